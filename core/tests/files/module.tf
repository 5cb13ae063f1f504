module "off" {
  source       = "terraform-aws-modules/dynamodb-table/aws"
  create_table = false
  hash_key     = "id"
}

module "devices" {
  source     = "terraform-aws-modules/dynamodb-table/aws"
  name       = "devices-${random_pet.this.id}"
  hash_key   = "device"
  attributes = [{ name = "device", type = "N" }, { name = "owner", type = "S" }]

  global_secondary_indexes = [{ name = "by_owner", hash_key = "owner", projection_type = "ALL" }]
  warm_throughput          = { write_units_per_second = 8000 }
}
