mod generated;
mod repositories;
mod round_trip;
mod source_entities;
mod stacks;

use super::*;
use keyheat_scenario::{Autoscale, Capacity, KeyDefinition, Projection};
use serde_json::json;

fn create_provisioned_capacity(read: f64, write: f64) -> Capacity {
    Capacity::Provisioned {
        units: [read, write],
        autoscale: None,
    }
}

fn get_prompt_ids(prompts: &[ImportPrompt]) -> Vec<&str> {
    prompts.iter().map(|prompt| prompt.id.as_str()).collect()
}

#[test]
fn multiple_tables_prompt_for_selection() {
    assert_eq!(
        expect_prompts(&[read_fixture("stack.yaml")], &[])[0].options,
        ["orders-prod", "Profiles", "Sessions", "all"]
    );
    let typo_error = try_import(&[read_fixture("stack.yaml")], &["table=Profile"])
        .err()
        .unwrap();
    assert!(format_english(&typo_error).ends_with("Did you mean `Profiles`?"));
}

#[test]
fn cloudformation_resolves_intrinsics_and_prompts_for_missing_parameters() {
    let stack = [read_fixture("stack.yaml")];
    assert_eq!(
        get_prompt_ids(&expect_prompts(&stack, &["table=orders-prod"])),
        ["KeyName"]
    );

    let orders = import_scenario(&stack, &["table=Orders", "KeyName=customer"]);
    let table = get_design(&orders);
    assert_eq!(
        (table.pk, table.sk),
        (
            KeyDefinition::build_shared_definitions("{customer}"),
            KeyDefinition::build_shared_definitions("{created | epoch_ms}")
        )
    );
    let autoscale = Autoscale {
        schedule: Vec::new(),
        target: 0.6,
        min: [Some(1000.0), Some(100.0)],
        max: [Some(1000.0), Some(4000.0)],
    };
    assert_eq!(
        table.capacity,
        Capacity::Provisioned {
            units: [1000.0, 400.0],
            autoscale: Some(autoscale)
        }
    );
    let [global, local] = table.indexes.as_slice() else {
        panic!("expected two indexes")
    };
    assert_eq!(
        (&global.project, &global.capacity),
        (
            &Projection::Keys,
            &Some(create_provisioned_capacity(10.0, 20.0))
        )
    );
    assert_eq!(
        (local.local, &local.sk),
        (true, &KeyDefinition::build_shared_definitions("{status}"))
    );
    assert_eq!(compute_report(&orders).stores.len(), 3);

    let small = import_scenario(&stack, &["table=Orders", "KeyName=customer", "Stage=test"]);
    assert_eq!(get_scenario_value(&small, "design.0.capacity.read"), "5");
}

#[test]
fn global_table_read_capacity_comes_from_replica() {
    let profiles = import_scenario(&[read_fixture("stack.yaml")], &["table=Profiles"]);
    let autoscale = Autoscale {
        schedule: Vec::new(),
        target: 0.7,
        min: [Some(30.0), Some(50.0)],
        max: [Some(30.0), Some(500.0)],
    };
    assert_eq!(
        get_design(&profiles).capacity,
        Capacity::Provisioned {
            units: [30.0, 50.0],
            autoscale: Some(autoscale)
        }
    );
    assert!(format_preview(&profiles).contains("global table with replicas"));
}

#[test]
fn sam_table_defaults_to_on_demand_with_id_key() {
    let table = get_design(&import_scenario(
        &[read_fixture("stack.yaml")],
        &["table=Sessions"],
    ));
    assert_eq!(
        (table.pk, table.capacity),
        (
            KeyDefinition::build_shared_definitions("{id}"),
            Capacity::default()
        )
    );
}

#[test]
fn serverless_variables_are_resolved() {
    assert_eq!(
        get_prompt_ids(&expect_prompts(&[read_fixture("serverless.yml")], &[])),
        ["env:MOST_WRITES"]
    );
    let carts = import_scenario(&[read_fixture("serverless.yml")], &["env:MOST_WRITES=700"]);
    assert_eq!(get_scenario_value(&carts, "title"), "carts-live");
    let capacity = Capacity::OnDemand {
        warm: [Some(15000.0), Some(9000.0)],
        max: [None, Some(700.0)],
    };
    assert_eq!(get_design(&carts).capacity, capacity);
}

#[test]
fn terraform_variables_resolve_from_answer_or_tfvars() {
    assert_eq!(
        get_prompt_ids(&expect_prompts(&[read_fixture("resource.tf")], &[])),
        ["var.writes"]
    );
    let answered = import_scenario(&[read_fixture("resource.tf")], &["var.writes=40"]);
    let table = get_design(&answered);
    assert_eq!(
        (
            get_scenario_value(&answered, "title").as_str(),
            &table.capacity
        ),
        ("scores-table", &create_provisioned_capacity(20.0, 40.0))
    );
    let indexes: Vec<_> = table
        .indexes
        .iter()
        .map(|index| (index.name.as_str(), index.capacity.clone()))
        .collect();
    assert_eq!(
        indexes,
        [
            ("by_game", Some(create_provisioned_capacity(3.0, 80.0))),
            ("by_level", Some(create_provisioned_capacity(7.0, 8.0)))
        ]
    );
    assert_eq!(
        get_design(&import_scenario(
            &[
                read_fixture("resource.tf"),
                create_file("prod.tfvars", "writes = 40\n")
            ],
            &[]
        )),
        table
    );
}

#[test]
fn terraform_module_imports_as_table_unless_disabled() {
    assert_eq!(
        get_prompt_ids(&expect_prompts(&[read_fixture("module.tf")], &[])),
        ["table_name"]
    );
    let table = get_design(&import_scenario(
        &[read_fixture("module.tf")],
        &["table_name=devices-emu"],
    ));
    assert_eq!(
        table.capacity,
        Capacity::OnDemand {
            warm: [None, Some(8000.0)],
            max: [None; 2]
        }
    );
    assert_eq!(
        table.indexes[0].pk,
        KeyDefinition::build_shared_definitions("{owner}")
    );

    let custom_module = "module \"t\" {\n source = \"./table\"\n hash_key = \"id\"\n global_secondary_indexes = { by_age = { hash_key = \"age\" } }\n}";
    assert_eq!(
        get_prompt_ids(&expect_prompts(
            &[create_file("main.tf", custom_module)],
            &[]
        )),
        ["billing_mode"]
    );
    assert_eq!(
        get_design(&import_scenario(
            &[create_file("main.tf", custom_module)],
            &["billing_mode=PAY_PER_REQUEST"]
        ))
        .indexes[0]
            .name,
        "by_age"
    );
}

#[test]
fn describe_table_sets_item_count_and_size() {
    let described = r#"{"Table": {"TableName": "t", "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
        "ItemCount": 2000000, "TableSizeBytes": 600000000,
        "ProvisionedThroughput": {"ReadCapacityUnits": 0, "WriteCapacityUnits": 0}}}"#;
    let table = import_scenario(&[create_file("pasted", described)], &[]);
    assert_eq!(
        [
            get_scenario_value(&table, "entity.item.count"),
            get_scenario_value(&table, "entity.item.size")
        ],
        ["2000000", "300B"]
    );
    assert_eq!(get_design(&table).capacity, Capacity::default());
    let guessed: Vec<String> = table
        .guesses
        .iter()
        .map(|(path, _)| path.to_string())
        .collect();
    assert_eq!(
        guessed,
        ["entity.item.fields.id", "traffic.0.rate", "traffic.1.rate"]
    );
    assert_eq!(table.document.to_toml().matches("# guess").count(), 3);
    let reasons: Vec<String> = table
        .guesses
        .iter()
        .map(|(_, reason)| crate::run::format_english(reason))
        .collect();
    let subjects: Vec<&str> = reasons
        .iter()
        .filter_map(|reason| reason.split('`').nth(1))
        .collect();
    assert_eq!(subjects, ["id", "add item", "get item"]);
}

#[test]
fn invalid_definition_error_includes_cause() {
    let exponential_aliases: String = (0..40)
        .map(|n| format!("  a{}: &a{} [*a{n}, *a{n}]\n", n + 1, n + 1))
        .collect();
    let cases = [
        ("Resources:\n  A:\n    Type: AWS::S3::Bucket\n".to_owned(), "No DynamoDB table"),
        (
            "Resources:\n  A:\n    Type: AWS::DynamoDB::Table\n    Properties: {BillingMode: PAY_PER_REQUEST}\n"
                .to_owned(),
            "no partition key",
        ),
        ("Resources:\n  A: [1, 2\n".to_owned(), "YAML cannot be read at line"),
        (format!("Resources:\n  a0: &a0 x\n{exponential_aliases}"), "aliases make it too large"),
        ("resource \"aws_dynamodb_table\" \"t\" {\n name = \n}\n".to_owned(), "Terraform cannot be read at line 2"),
        (format!("locals {{\n a = {}\n}}", "[".repeat(5000)), "at line 2: invalid nesting depth"),
        (
            format!("locals {{\n a = {}1{}\n}}", "[for a in [1, 2, 3, 4, 5, 6, 7, 8]: ".repeat(12), "]".repeat(12)),
            "No DynamoDB table",
        ),
        ("import * as cdk from 'aws-cdk-lib';\nexport class Stack {}\n".to_owned(), "cdk synth"),
    ];
    for (text, expected) in cases {
        let error = expect_error(&[create_file("pasted", text)]);
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn terraform_division_by_zero_prompts_for_value() {
    let create_files = |units: &str| {
        [create_file(
            "main.tf",
            read_repository_file("core/tests/files/module.tf").replace("8000", units),
        )]
    };
    assert_eq!(
        get_scenario_value(
            &import_scenario(&create_files("16000 / 2"), &["table_name=devices"]),
            "design.0.capacity.warm_write"
        ),
        "8000"
    );
    for units in ["8 % 0", "8 / 0"] {
        assert_eq!(
            get_prompt_ids(&expect_prompts(
                &create_files(units),
                &["table_name=devices"]
            )),
            [units]
        );
    }
}

const SCALED: &str = r#"
variable "w" { default = 5 }
resource "aws_dynamodb_table" "t" {
  name           = "t"
  hash_key       = "id"
  read_capacity  = 5
  write_capacity = var.w
  global_secondary_index {
    name           = "g"
    hash_key       = "status"
    read_capacity  = 5
    write_capacity = 5
  }
}
"#;

#[test]
fn disabled_auto_scaling_is_ignored() {
    let import_with_target = |meta_argument: &str, resource_suffix: &str| {
        let settings = "min_capacity = 900\nmax_capacity = 4000\nscalable_dimension = \"dynamodb:WriteCapacityUnits\"";
        let text = format!(
            "{SCALED}resource \"aws_appautoscaling_target\" \"s\" {{\n{meta_argument}\nresource_id = \"table/t{resource_suffix}\"\n{settings}\n}}"
        );
        get_design(&import_scenario(&[create_file("main.tf", text)], &[]))
    };
    let has_autoscale = |capacity: &Capacity| {
        matches!(
            capacity,
            Capacity::Provisioned {
                autoscale: Some(_),
                ..
            }
        )
    };
    assert_eq!(
        [
            has_autoscale(&import_with_target("count = 1", "").capacity),
            has_autoscale(&import_with_target("count = 0", "").capacity)
        ],
        [true, false]
    );
    assert!(
        import_with_target("for_each = toset([\"g\"])", "/index/${each.key}").indexes[0]
            .capacity
            .as_ref()
            .is_some_and(has_autoscale)
    );

    let stage_has_autoscale = |stage: &str| {
        let text = format!("Conditions: {{Prod: {{'Fn::Equals': [{stage}, prod]}}}}
Resources:
  T:
    Type: AWS::DynamoDB::Table
    Properties: {{KeySchema: [{{AttributeName: id, KeyType: HASH}}], ProvisionedThroughput: {{ReadCapacityUnits: 5, WriteCapacityUnits: 5}}}}
  S:
    Type: AWS::ApplicationAutoScaling::ScalableTarget
    Condition: Prod
    Properties: {{ResourceId: table/T, ScalableDimension: 'dynamodb:table:WriteCapacityUnits', MinCapacity: 9, MaxCapacity: 40}}");
        has_autoscale(
            &get_design(&import_scenario(&[create_file("stack.yaml", text)], &[])).capacity,
        )
    };
    assert_eq!(
        [stage_has_autoscale("prod"), stage_has_autoscale("dev")],
        [true, false]
    );
}

#[test]
fn tfvars_file_sets_variables_regardless_of_first_line() {
    let create_main_file = || create_file("main.tf", SCALED);
    for values in ["w=4000", "region = \"us-east-1\"\nw = 4000"] {
        assert_eq!(
            get_design(&import_scenario(
                &[create_main_file(), create_file("prod.tfvars", values)],
                &[]
            ))
            .capacity,
            create_provisioned_capacity(5.0, 4000.0)
        );
    }
    assert!(
        expect_error(&[
            create_main_file(),
            create_file("prod.tfvars", "w = 4000"),
            create_file("test.tfvars", "w = 10")
        ])
        .contains("`w` a different value")
    );
    let unset = SCALED.replace("name           = \"t\"", "table_class = var.class");
    assert_eq!(
        get_prompt_ids(&expect_prompts(&[create_file("main.tf", unset)], &[])),
        ["var.class"]
    );
}

#[test]
fn import_adds_index_query_and_table_region() {
    let table = import_scenario(&[create_file("main.tf", SCALED)], &[]);
    assert_eq!(
        compute_report(&table)
            .traffic
            .last()
            .map(|access_pattern| (access_pattern.name.as_str(), access_pattern.store.as_str())),
        Some(("query g", "g"))
    );
    let described = r#"{"Table": {"TableArn": "arn:aws:dynamodb:ap-northeast-2:1:table/t", "BillingMode": "PAY_PER_REQUEST",
        "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}]}}"#;
    assert_eq!(
        get_scenario_value(
            &import_scenario(&[create_file("t.json", described)], &[]),
            "region"
        ),
        "ap-northeast-2"
    );
}

#[test]
fn unresolved_table_name_prompts_for_variable() {
    let terraform = [create_file(
        "main.tf",
        SCALED.replace("name           = \"t\"", "name = \"${var.stage}-jobs\""),
    )];
    assert_eq!(
        get_prompt_ids(&expect_prompts(&terraform, &[])),
        ["var.stage"]
    );
    assert_eq!(
        get_scenario_value(
            &import_scenario(&terraform, &["var.stage=prod"]),
            "deployed.name"
        ),
        "prod-jobs"
    );
    let template = [create_file(
        "stack.yaml",
        CONDITIONAL
            .replace("Condition: Live", "")
            .replace("audit", "!Sub ${AWS::StackName}-a"),
    )];
    assert_eq!(
        get_prompt_ids(&expect_prompts(&template, &[])),
        ["AWS::StackName"]
    );
}

const CONDITIONAL: &str = "Parameters:
  Stage: { Type: String, Default: dev }
Conditions:
  Live: !Equals [!Ref Stage, prod]
Resources:
  Audit:
    Type: AWS::DynamoDB::Table
    Condition: Live
    Properties:
      TableName: audit
      KeySchema: [{ AttributeName: id, KeyType: HASH }]
      BillingMode: PAY_PER_REQUEST
";

#[test]
fn false_condition_prompts_for_enabling_parameter_value() {
    let template = [create_file("stack.yaml", CONDITIONAL)];
    assert!(
        format_english(&expect_prompts(&template, &[])[0].question)
            .contains("`--answer Stage=prod`")
    );
    assert_eq!(
        get_scenario_value(
            &import_scenario(&template, &["Stage=prod"]),
            "deployed.address"
        ),
        "Audit"
    );
    let negated = CONDITIONAL.replace(
        "!Equals [!Ref Stage, prod]",
        "!Not [!Equals [!Ref Stage, dev]]",
    );
    assert_eq!(
        get_prompt_ids(&expect_prompts(&[create_file("stack.yaml", negated)], &[])),
        ["Live"]
    );
}

#[test]
fn preview_reports_scheduled_scaling_action() {
    let scaling = r#"resource "aws_appautoscaling_target" "write" {
  resource_id        = "table/t"
  scalable_dimension = "dynamodb:table:WriteCapacityUnits"
  min_capacity       = 5
  max_capacity       = 2000
}
resource "aws_appautoscaling_scheduled_action" "lunch" {
  resource_id = aws_appautoscaling_target.write.resource_id
  scalable_target_action { min_capacity = 900 }
}"#;
    assert!(
        format_preview(&import_scenario(
            &[create_file("main.tf", format!("{SCALED}{scaling}"))],
            &[]
        ))
        .contains("(MinCapacity: 900)")
    );
}

/// A DescribeTable response for a million on-demand items, with a GSI on each list of key attributes.
fn describe_indexes(indexes: &[(&[&str], Option<u32>)]) -> [TestFile; 1] {
    let build_index = |(position, (keys, count)): (usize, &(&[&str], Option<u32>))| {
        let keys = keys
            .iter()
            .zip(["HASH", "RANGE"])
            .map(|(name, role)| json!({ "AttributeName": name, "KeyType": role }));
        json!({ "IndexName": format!("index{position}"), "KeySchema": keys.collect::<Vec<_>>(), "ItemCount": count })
    };
    let table = json!({ "Table": {
        "TableName": "mails",
        "BillingMode": "PAY_PER_REQUEST",
        "ItemCount": 1_000_000,
        "KeySchema": [{ "AttributeName": "id", "KeyType": "HASH" }],
        "GlobalSecondaryIndexes": indexes.iter().enumerate().map(build_index).collect::<Vec<_>>(),
    }});
    [create_file("table.json", table.to_string())]
}

#[test]
fn index_item_count_sets_missing_fraction() {
    let table = import_scenario(
        &describe_indexes(&[(&["owner", "due"], Some(1000)), (&["owner"], Some(500_000))]),
        &[],
    );
    // Half of the items have an owner, and 1,000 of those 500,000 are due.
    let missing = ["owner", "due"]
        .map(|field| get_scenario_value(&table, &format!("entity.item.fields.{field}.missing")));
    assert_eq!(missing, ["0.5", "0.998"]);
}

#[test]
fn boolean_attribute_has_two_values() {
    for name in [
        "hasAttachment",
        "is_deleted",
        "IsActive",
        "spam_flag",
        "archived",
    ] {
        let table = import_scenario(&describe_indexes(&[(&[name], None)]), &[]);
        let values = table
            .document
            .list_child_keys(&ScenarioPath::from_dotted(&format!(
                "entity.item.fields.{name}.weights"
            )));
        assert_eq!(values, ["false", "true"], "{name}");
    }
    for name in ["hash", "issuer", "candidate"] {
        let table = import_scenario(&describe_indexes(&[(&[name], None)]), &[]);
        assert_eq!(
            get_scenario_value(&table, &format!("entity.item.fields.{name}.kind")),
            "id"
        );
    }
}

#[test]
fn sort_key_shared_by_all_examples_is_constant() {
    let items =
        ["Team#red", "Team#blue"].map(|key| json!({ "PK": { "S": key }, "SK": { "S": "about" } }));
    let keys =
        json!({ "PartitionKey": { "AttributeName": "PK" }, "SortKey": { "AttributeName": "SK" } });
    let model = json!({ "DataModel": [{ "TableName": "teams", "KeyAttributes": keys, "TableData": items }] });
    assert_eq!(
        get_design(&import_scenario(
            &[create_file("model.json", model.to_string())],
            &[]
        ))
        .sk,
        KeyDefinition::build_shared_definitions("about")
    );
}

#[test]
fn provisioned_index_on_on_demand_table_reports_error_at_mode() {
    let index = "      GlobalSecondaryIndexes:
        - IndexName: by-user
          KeySchema: [{ AttributeName: user, KeyType: HASH }]
          ProvisionedThroughput: { ReadCapacityUnits: 5, WriteCapacityUnits: 5 }\n";
    let table = import_scenario(
        &[create_file("stack.yaml", format!("{CONDITIONAL}{index}"))],
        &["Stage=prod"],
    );
    let diagnostic = crate::run::find_diagnostic(&table.document.to_toml()).unwrap();
    assert_eq!(
        diagnostic.path.to_string(),
        "design.0.index.0.capacity.mode"
    );
}
