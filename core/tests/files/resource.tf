variable "writes" {
  type = number
}

locals {
  name    = "scores"
  indexes = { by_game = "game" }
}

resource "aws_iam_policy" "reader" {
  policy = <<-JSON
    { "Statement": [{ "Action": "dynamodb:GetItem", "Resource": "${aws_dynamodb_table.scores.arn}" }] }
  JSON
}

resource "aws_dynamodb_table" "scores" {
  name           = "${local.name}-table"
  hash_key       = "player"
  range_key      = "game"
  read_capacity  = 20
  write_capacity = var.writes

  attribute {
    name = "player"
    type = "S"
  }

  dynamic "global_secondary_index" {
    for_each = local.indexes
    content {
      name            = global_secondary_index.key
      hash_key        = global_secondary_index.value
      projection_type = "KEYS_ONLY"
      read_capacity   = 3
      write_capacity  = var.writes * 2
    }
  }
}

resource "aws_dynamodb_global_secondary_index" "by_level" {
  table_name = aws_dynamodb_table.scores.name
  index_name = "by_level"
  key_schema {
    attribute_name = "level"
    key_type       = "HASH"
  }
  projection {
    projection_type = "KEYS_ONLY"
  }
  provisioned_throughput {
    read_capacity_units  = 7
    write_capacity_units = 8
  }
}
