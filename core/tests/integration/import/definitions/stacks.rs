//! Tables declared with the CDK, SST, Amplify and PynamoDB.

mod amplify;
mod cdk;
mod pynamodb;

use keyheat_source::{Answers, DiagnosticKind, SourceModel, SourceTable, read_sources};
use serde_json::Value;
use std::collections::BTreeMap;

fn read_with_answers(files: &[(&str, &str)], answers: &[(&str, &str)]) -> SourceModel {
    let to_map = |pairs: &[(&str, &str)]| -> BTreeMap<String, String> {
        let pairs = pairs.iter();
        pairs
            .map(|(key, value)| (key.to_string(), value.to_string()))
            .collect()
    };
    let answers: Answers = to_map(answers);
    read_sources(&to_map(files), &answers)
}

fn read_files(files: &[(&str, &str)]) -> SourceModel {
    read_with_answers(files, &[])
}

fn list_elements(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Formats a table as `name(pk:S; sk:N) GSI name(…) LSI name(…)`.
fn format_table(table: &SourceTable) -> String {
    let properties = &table.properties;
    let format_store = |name: &str, store: &Value| {
        let format_key = |key_type: &str| {
            let keys = list_elements(&store["KeySchema"]).iter();
            let attributes = keys.filter(|key| key["KeyType"] == key_type).map(|key| {
                let mut definitions = list_elements(&properties["AttributeDefinitions"]).iter();
                let name = &key["AttributeName"];
                let definition = definitions.find(|other| other["AttributeName"] == *name);
                let attribute_type = definition.unwrap()["AttributeType"].as_str().unwrap();
                format!("{}:{attribute_type}", name.as_str().unwrap_or("?"))
            });
            attributes.collect::<Vec<_>>().join(", ")
        };
        let keys = format!("{}; {}", format_key("HASH"), format_key("RANGE"));
        format!("{name}({})", keys.trim_end_matches("; "))
    };
    let name = properties["TableName"].as_str().unwrap_or(&table.label);
    let mut text = format_store(name, properties);
    for (kind, list) in [
        ("GSI", "GlobalSecondaryIndexes"),
        ("LSI", "LocalSecondaryIndexes"),
    ] {
        for index in list_elements(&properties[list]) {
            text += &format!(
                " {kind} {}",
                format_store(index["IndexName"].as_str().unwrap(), index)
            );
        }
    }
    text
}

fn format_tables(model: &SourceModel) -> Vec<String> {
    model.tables.iter().map(format_table).collect()
}

fn list_diagnostics(model: &SourceModel) -> Vec<(DiagnosticKind, u32)> {
    let diagnostics = model.diagnostics.iter();
    diagnostics
        .map(|diagnostic| (diagnostic.kind, diagnostic.location.line))
        .collect()
}
