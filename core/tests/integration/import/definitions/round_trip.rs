//! Import, then export: an unchanged design gives an equivalent definition, and a changed one destroys nothing.

use super::generated::{GeneratedFormat, GeneratedTable, generate_table};
use super::*;
use crate::run::apply_overrides;
use keyheat_export::ExportKind;
use keyheat_messages::{Catalogue, Language};
use keyheat_scenario::ScenarioDocument;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

/// Imports `files` as a scenario with a small sample.
fn import_text(files: &[TestFile], answers: &[&str]) -> String {
    apply_overrides(
        &import_scenario(files, answers).document.to_toml(),
        &["entity.item.rows=50", "duration=\"10s\""],
    )
}

fn try_export(scenario: &str, kind: ExportKind) -> Result<String, String> {
    let document = ScenarioDocument::from_toml(scenario).unwrap();
    let catalogue = Catalogue::new(Language::English);
    let result = keyheat_export::render_export(
        kind,
        &mut Workbench::default(),
        &document,
        0,
        "https://example.com/",
        &catalogue,
    );
    result
        .map(|export| export.text)
        .map_err(|diagnostic| format_english(&diagnostic.message))
}

#[track_caller]
fn export_text(scenario: &str, kind: ExportKind) -> String {
    try_export(scenario, kind).unwrap_or_else(|cause| panic!("{cause}\n{scenario}"))
}

/// The CreateTable request of the table `name` in an exported definition.
fn read_request(definition: &str, kind: ExportKind, name: &str) -> Value {
    let file_name = if kind == ExportKind::Terraform {
        "main.tf"
    } else {
        "definition"
    };
    let scenario = import_text(
        &[create_file(file_name, definition)],
        &[&format!("table={name}")],
    );
    serde_json::from_str(&export_text(&scenario, ExportKind::CreateTable)).unwrap()
}

fn generate_format() -> impl Strategy<Value = GeneratedFormat> {
    proptest::sample::select(vec![
        GeneratedFormat::Terraform,
        GeneratedFormat::CloudFormation,
        GeneratedFormat::CreateTable,
        GeneratedFormat::DescribeTable,
    ])
}

fn import_generated_table(table: &GeneratedTable, format: GeneratedFormat) -> String {
    let (name, text) = table.to_file(format);
    import_text(&[create_file(name, text)], &[])
}

proptest! {
    #![proptest_config(Config { cases: 16, rng_seed: RngSeed::Fixed(13), failure_persistence: None, max_shrink_iters: 20, ..Config::default() })]

    #[test]
    fn unchanged_design_exports_same_table_in_every_format(table in generate_table(), format in generate_format()) {
        let scenario = import_generated_table(&table, format);
        for (kind, export_format) in
            [(ExportKind::Terraform, GeneratedFormat::Terraform), (ExportKind::CloudFormation, GeneratedFormat::CloudFormation), (ExportKind::CreateTable, GeneratedFormat::CreateTable)]
        {
            let exported = export_text(&scenario, kind);
            prop_assert_eq!(read_request(&exported, kind, &table.name), table.to_request());
            if format == export_format {
                prop_assert_eq!(exported, table.to_file(format).1);
            }
        }
    }

    #[test]
    fn changed_table_key_exports_second_table(table in generate_table(), format in generate_format()) {
        let scenario = apply_overrides(&import_generated_table(&table, format), &["design.0.pk=\"{random(7)}\""]);
        for kind in [ExportKind::Terraform, ExportKind::CloudFormation] {
            let exported = export_text(&scenario, kind);
            let expected = GeneratedTable { has_protection: true, ..table.clone() }.to_request();
            prop_assert_eq!(&read_request(&exported, kind, &table.name), &expected);
            let successor = read_request(&exported, kind, &format!("{}-v2", table.name));
            prop_assert_ne!(&successor["KeySchema"][0], &expected["KeySchema"][0]);
            prop_assert_eq!(&successor["KeySchema"][1], &expected["KeySchema"][1]);
            for property in ["GlobalSecondaryIndexes", "StreamSpecification", "Tags", "DeletionProtectionEnabled"] {
                prop_assert_eq!(&successor[property], &expected[property]);
            }
        }
    }

    #[test]
    fn changed_index_key_exports_second_index(
        table in generate_table().prop_filter("has a GSI", |table| table.attributes.len() > 2),
        format in generate_format(),
    ) {
        let scenario = apply_overrides(&import_generated_table(&table, format), &["design.0.index.0.pk=\"S#{random(7)}\""]);
        for kind in [ExportKind::Terraform, ExportKind::CloudFormation, ExportKind::CreateTable] {
            let mut request = read_request(&export_text(&scenario, kind), kind, &table.name);
            let mut expected = table.to_request();
            let mut added = expected["GlobalSecondaryIndexes"][0].clone();
            added["IndexName"] = "index2-v2".into();
            added["KeySchema"][0]["AttributeName"] = "index2_v2_pk".into();
            expected["GlobalSecondaryIndexes"].as_array_mut().unwrap().push(added);
            let attribute = json!({ "AttributeName": "index2_v2_pk", "AttributeType": "S" });
            expected["AttributeDefinitions"].as_array_mut().unwrap().push(attribute);
            for definition in [&mut request, &mut expected] {
                for list in ["GlobalSecondaryIndexes", "AttributeDefinitions"] {
                    let elements: std::collections::BTreeSet<String> = definition[list].as_array().unwrap().iter().map(Value::to_string).collect();
                    definition[list] = elements.into_iter().collect();
                }
            }
            prop_assert_eq!(request, expected);
        }
    }

    #[test]
    fn redacted_scenario_never_exports_table_without_tags(table in generate_table(), format in generate_format()) {
        let mut document = ScenarioDocument::from_toml(&import_generated_table(&table, format)).unwrap();
        document.redact_deployed_section();
        prop_assert!(!document.to_toml().contains("canary"));
        match try_export(&document.to_toml(), ExportKind::Terraform) {
            Err(cause) => prop_assert!(table.tag.is_some() && cause.contains("lacks part of the imported definition")),
            Ok(exported) => prop_assert_eq!(read_request(&exported, ExportKind::Terraform, &table.name), table.to_request()),
        }
    }
}

const READINGS: &str = r#"resource "aws_dynamodb_table" "main" {
  name         = "readings"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "device"
  range_key    = "timestamp"
  attribute {
    name = "timestamp"
    type = "N"
  }
}
"#;

#[test]
fn renaming_field_or_entity_preserves_exported_keys() {
    let mut document =
        ScenarioDocument::from_toml(&import_text(&[create_file("main.tf", READINGS)], &[]))
            .unwrap();
    let mut edit = keyheat_workbench::editing::CompoundEdit::new(document);
    edit.rename_field("item", "device", "sensor");
    document = edit.document;
    for rename in document.build_entity_rename_edits("item", "reading") {
        document.apply_edit(&rename);
    }
    assert_eq!(
        document.get(&ScenarioPath::from_dotted("design.0.pk")),
        Some("{sensor}".into())
    );
    assert_eq!(
        export_text(&document.to_toml(), ExportKind::Terraform),
        READINGS
    );
}

#[test]
fn new_lsi_exports_second_table() {
    let index = "design.0.index=[{ name = \"by-day\", local = true, sk = \"{timestamp | day}\" }]";
    let exported = export_text(
        &apply_overrides(
            &import_text(&[create_file("main.tf", READINGS)], &[]),
            &[index],
        ),
        ExportKind::Terraform,
    );
    assert_eq!(
        read_request(&exported, ExportKind::Terraform, "readings")["LocalSecondaryIndexes"],
        Value::Null
    );
    assert_eq!(
        read_request(&exported, ExportKind::Terraform, "readings-v2")["LocalSecondaryIndexes"][0]["IndexName"],
        "by-day"
    );
}

#[test]
fn reported_warm_throughput_is_exported_only_where_the_design_raises_it() {
    let described = r#"{"Table": {"TableName": "grown", "BillingMode": "PAY_PER_REQUEST",
        "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
        "WarmThroughput": {"ReadUnitsPerSecond": 30000, "WriteUnitsPerSecond": 9000}}}"#;
    let scenario = import_text(&[create_file("table.json", described)], &[]);
    let export_warm = |changes: &[&str]| {
        let request: Value = serde_json::from_str(&export_text(
            &apply_overrides(&scenario, changes),
            ExportKind::CreateTable,
        ))
        .unwrap();
        request["WarmThroughput"].clone()
    };
    assert_eq!(export_warm(&[]), Value::Null);
    assert_eq!(
        export_warm(&["design.0.capacity.warm_write=5000"]),
        Value::Null
    );
    assert_eq!(
        export_warm(&["design.0.capacity.warm_write=9500"]),
        json!({ "WriteUnitsPerSecond": 9500 })
    );
}

#[test]
fn redaction_removes_account_id() {
    let template = "Resources:\n  Main:\n    Type: AWS::DynamoDB::Table\n    Properties:\n      \
        TableName: logs-111122223333\n      BillingMode: PAY_PER_REQUEST\n      \
        KeySchema: [{AttributeName: id, KeyType: HASH}]\n      \
        SSESpecification: {SSEEnabled: true, KMSMasterKeyId: 'arn:aws:kms:us-east-1:111122223333:key/a'}\n";
    let mut document = import_scenario(&[create_file("stack.yaml", template)], &[]).document;
    assert!(document.to_toml().contains("arn:aws:kms"));
    document.redact_deployed_section();
    assert!(!document.to_toml().contains("111122223333") && !document.to_toml().contains("arn:"));
}

#[test]
fn export_includes_corrected_index_capacity_mode() {
    let request = json!({
        "TableName": "jobs",
        "BillingMode": "PAY_PER_REQUEST",
        "KeySchema": [{ "AttributeName": "id", "KeyType": "HASH" }],
        "GlobalSecondaryIndexes": [{
            "IndexName": "by-user",
            "KeySchema": [{ "AttributeName": "user", "KeyType": "HASH" }],
            "ProvisionedThroughput": { "ReadCapacityUnits": 5, "WriteCapacityUnits": 5 },
        }],
    });
    let scenario = import_text(&[create_file("table.json", request.to_string())], &[]);
    let corrected = apply_overrides(
        &scenario,
        &["design.0.index.0.capacity={ mode = \"on-demand\" }"],
    );
    let mut expected = request;
    expected["GlobalSecondaryIndexes"][0]
        .as_object_mut()
        .unwrap()
        .remove("ProvisionedThroughput");
    assert_eq!(
        serde_json::from_str::<Value>(&export_text(&corrected, ExportKind::CreateTable)).unwrap(),
        expected
    );
}
