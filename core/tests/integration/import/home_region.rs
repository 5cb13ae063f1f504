//! Tests of which replica of an `AWS::DynamoDB::GlobalTable` is the home Region.

use super::{create_file, get_design, import_scenario};
use serde_json::{Value, json};

/// Imports a table with replicas in `eu-west-1` and `last_region`, and returns its `replicas`.
fn import_replicas(last_region: &Value, metadata: &Value) -> Vec<String> {
    let template = json!({ "Resources": { "Orders": {
        "Type": "AWS::DynamoDB::GlobalTable",
        "Metadata": metadata,
        "Properties": {
            "BillingMode": "PAY_PER_REQUEST",
            "AttributeDefinitions": [{ "AttributeName": "id", "AttributeType": "S" }],
            "KeySchema": [{ "AttributeName": "id", "KeyType": "HASH" }],
            "Replicas": [{ "Region": "eu-west-1" }, { "Region": last_region }],
        },
    }}});
    let files = [create_file("template.json", template.to_string())];
    get_design(&import_scenario(&files, &[])).replicas
}

#[test]
fn home_is_stack_region_or_last_replica_of_cdk_template() {
    let cdk_metadata = json!({ "aws:cdk:path": "Stack/Orders/Resource" });
    let oregon = json!("us-west-2");
    let stack_region = json!({ "Ref": "AWS::Region" });
    assert_eq!(import_replicas(&oregon, &json!({})), ["us-west-2"]);
    assert_eq!(import_replicas(&oregon, &cdk_metadata), ["eu-west-1"]);
    assert_eq!(import_replicas(&stack_region, &json!({})), ["eu-west-1"]);
}
