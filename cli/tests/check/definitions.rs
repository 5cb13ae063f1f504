//! `keyheat check DEFINITION... SCENARIO`.

use super::{DESIGN, TestDirectory, WORKLOAD, locate_text};
use serde_json::Value;

pub const TEMPLATE: &str = "Parameters:
  Stage: { Type: String, Default: dev }
Resources:
  ParcelsTable:
    Type: AWS::DynamoDB::Table
    Properties:
      TableName: !Sub ${Stage}-parcels
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
      - { AttributeName: PK, AttributeType: S }
      - { AttributeName: GSI1PK, AttributeType: S }
      - { AttributeName: GSI1SK, AttributeType: S }
      KeySchema:
      - AttributeName: PK
        KeyType: HASH
      GlobalSecondaryIndexes:
      - IndexName: by-sender
        KeySchema:
        - { AttributeName: GSI1PK, KeyType: HASH }
        - { AttributeName: GSI1SK, KeyType: RANGE }
        Projection: { ProjectionType: ALL }
";
const SECOND_TABLE: &str = "  Depots:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{ AttributeName: depot_id, AttributeType: S }]
      KeySchema: [{ AttributeName: depot_id, KeyType: HASH }]
";
const TERRAFORM: &str = r#"# Parcels, by-sender too.
resource "aws_dynamodb_table" "parcels" {
  name         = "parcels"
  billing_mode = "PAY_PER_REQUEST"
  attribute {
    name = "parcel_id"
    type = "S"
  }
  attribute {
    name = "sender"
    type = "S"
  }
  hash_key = "parcel_id"
  global_secondary_index {
    hash_key        = "sender"
    name            = "by-sender"
    projection_type = "ALL"
  }
}
"#;

fn create_repository(files: &[(&str, &str)]) -> TestDirectory {
    let directory = TestDirectory::with_files(files);
    directory.write_file("s.toml", &[WORKLOAD, DESIGN].concat());
    directory.write_file("workload.toml", WORKLOAD);
    directory
}

pub fn remove_index(template: &str) -> String {
    let (table, _) = template.split_once("      GlobalSecondaryIndexes").unwrap();
    let lines = table.lines().filter(|line| !line.contains("GSI1"));
    lines.map(|line| format!("{line}\n")).collect()
}

#[test]
fn unchanged_definition_gives_the_result_of_the_design() {
    let directory = create_repository(&[("t.yaml", TEMPLATE)]);
    let [expected, actual] = ["run s.toml --json", "check t.yaml s.toml --json"].map(|command| {
        let output = directory.run_command(command);
        output.assert_passed();
        serde_json::from_str::<Value>(&output.stdout).unwrap()["designs"].take()
    });
    assert_eq!(actual, expected);
}

#[test]
fn exported_definitions_pass() {
    let directory = create_repository(&[]);
    for (kind, file) in [
        ("cloudformation", "t.yaml"),
        ("terraform", "t.tf"),
        ("create-table", "t.json"),
        ("workbench", "model.json"),
    ] {
        let definition = directory
            .run_command(&format!("export s.toml --as {kind}"))
            .stdout;
        directory.write_file(file, &definition);
        directory
            .run_command(&format!("check {file} s.toml"))
            .assert_passed();
        // The index on `state` has one partition key.
        directory.write_file(file, &definition.replace("by_sender_pk", "state"));
        let output = directory.run_command(&format!("check {file} s.toml"));
        let line = locate_text(file, &definition, "by-sender");
        output.assert_failed_with(&format!("{line}: error[needs-scan]"));
    }
}

#[test]
fn dropped_index_fails_at_its_table() {
    let template = remove_index(TEMPLATE) + SECOND_TABLE;
    let directory = create_repository(&[("infra/t.yaml", &template), ("README.md", "# Parcels\n")]);
    for arguments in ["infra/t.yaml s.toml", "s.toml infra", ". s.toml"] {
        let output = directory.run_command(&format!("check {arguments}"));
        output.assert_failed_with("infra/t.yaml:4: error[needs-scan]: No key serves `outbox`");
        output.assert_failed_with("the index `by-sender`, which the definition does not have");
        assert!(output.stderr.contains("no entity in them: `Depots`"));
    }
}

#[test]
fn hot_key_fails_at_the_key_or_the_index() {
    let hot_table = TEMPLATE.replace(": PK", ": state");
    let hot_index = TERRAFORM.replace("\"sender\"", "\"state\"");
    let directory = create_repository(&[("t.yaml", &hot_table), ("t.tf", &hot_index)]);
    let output = directory.run_command("check t.yaml s.toml");
    output.assert_failed_with("t.yaml:14: error[overwrite]");
    let output = directory.run_command("check t.tf s.toml --allow needs-scan");
    output.assert_failed_with("t.tf:16: error[index-backpressure]");
}

#[test]
fn projection_and_capacity_come_from_the_definition() {
    let keys_only = TERRAFORM.replace("\"ALL\"", "\"KEYS_ONLY\"");
    let provisioned = TERRAFORM
        .replace(
            "\"PAY_PER_REQUEST\"",
            "\"PROVISIONED\"\n  read_capacity = 50\n  write_capacity = 50",
        )
        .replace(
            "\"ALL\"",
            "\"ALL\"\n    read_capacity = 50\n    write_capacity = 4000",
        );
    let directory = create_repository(&[("keys.tf", &keys_only), ("small.tf", &provisioned)]);
    let output = directory.run_command("check keys.tf s.toml --deny index-fetch");
    output.assert_failed_with("keys.tf:16: error[index-fetch]");
    let output = directory.run_command("check small.tf s.toml");
    output.assert_failed_with("small.tf:2: error[under-provisioned]");
}

#[test]
fn scenario_needs_no_design_if_keys_are_attributes() {
    let directory = create_repository(&[("t.tf", TERRAFORM), ("t.yaml", TEMPLATE)]);
    directory
        .run_command("check t.tf workload.toml")
        .assert_passed();
    let output = directory.run_command("check t.yaml workload.toml");
    output.assert_rejected_with("t.yaml:14: The scenario does not give the values of `PK`");
}

#[test]
fn unknown_attribute_is_never_replaced_by_the_key_of_the_design() {
    let directory = create_repository(&[]);
    for (old, new, expected) in [
        (": PK", ": tenant", "t.yaml:14: "),
        (": PK", ": parcelid", "Did you mean `parcel_id`?"),
        ("GSI1PK", "risk", "t.yaml:17: "),
        ("by-sender", "by-depot", "t.yaml:17: "),
    ] {
        directory.write_file("t.yaml", &TEMPLATE.replace(old, new));
        directory
            .run_command("check t.yaml s.toml")
            .assert_rejected_with(expected);
    }
}

#[test]
fn deployed_section_identifies_tables_and_attributes() {
    let deployed = r#"[deployed]
format = "cloudformation"
name = "prod-parcels"
pk = "PK"
attributes.PK = { type = "S", template = { parcel = "P#{parcel_id}" } }
attributes.GSI1PK = { type = "S", template = { parcel = "S#{sender}" } }
attributes.GSI1SK = { type = "S", template = { parcel = "{sent_at}" } }
[[deployed.index]]
name = "by-sender"
pk = "GSI1PK"
sk = "GSI1SK"
"#;
    let directory =
        TestDirectory::with_files(&[("s.toml", &[WORKLOAD, DESIGN, deployed].concat())]);
    let run_check = |template: &str, options: &str| {
        directory.write_file("t.yaml", template);
        directory.run_command(&format!("check t.yaml s.toml{options}"))
    };
    run_check(&TEMPLATE.replace("by-sender", "renamed"), "").assert_passed();
    run_check(&TEMPLATE.replace("GSI1PK", "GSI2PK"), "").assert_rejected_with("`GSI2PK`");
    let other_table = TEMPLATE
        .replace("Parcels", "Users")
        .replace("parcels", "users");
    run_check(&other_table, "").assert_rejected_with("No declared table matches `prod-parcels`");
    run_check(&other_table, " --table dev-users").assert_passed();
}

#[test]
fn each_table_of_a_design_is_matched() {
    let workload = WORKLOAD.replace("\nop =", "\nentity = \"parcel\"\nop =");
    let scenario = format!(
        r#"{workload}[entity.depot]
rows = 50
fields.depot_id = {{ kind = "sequence" }}
[[design]]
[[design.table]]
name = "depots"
entities = ["depot"]
pk = "{{depot_id}}"
[[design.table]]
name = "parcels"
entities = ["parcel"]
pk = "{{parcel_id}}"
"#
    );
    let directory = TestDirectory::with_files(&[
        ("s.toml", &scenario),
        ("t.tf", TERRAFORM),
        ("t.yaml", &format!("Resources:\n{SECOND_TABLE}")),
    ]);
    directory
        .run_command("check t.tf t.yaml s.toml")
        .assert_passed();
    let output = directory.run_command("check t.tf s.toml");
    output.assert_rejected_with("No declared table matches `depots`");
}

#[test]
fn directory_without_a_table_gives_no_verdict() {
    let directory = create_repository(&[("infra/README.md", "# Moved\n")]);
    let output = directory.run_command("check infra s.toml");
    output.assert_rejected_with("No table definition was found in `infra`");
    let output = directory.run_command("check . s.toml");
    output.assert_rejected_with("No table definition was found in `.`");
}
