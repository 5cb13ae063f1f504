//! Reads the settings that keyheat does not simulate from a Terraform resource or module call.

use super::UNRESOLVED;
use super::hcl_module::{TerraformModule, get_label, iter_names_after};
use super::settings::{is_true, list_unknown_members, read_settings};
use super::terraform::{GLOBAL_INDEXES, LOCAL_INDEXES, get_argument, map_elements};
use hcl::Block;
use hcl::eval::Context;
use keyheat_scenario::TableSettings;
use serde_json::{Value, json};

/// Arguments that are stored in the design or `TableSettings`, or that do not configure the table.
const KNOWN_ARGUMENTS: &str = "name hash_key range_key hash_key_type range_key_type attribute attributes \
    dynamodb_attributes billing_mode read_capacity write_capacity table_class warm_throughput on_demand_throughput \
    autoscaling_enabled autoscaling_read autoscaling_write autoscaling_indexes source version create_table lifecycle \
    ttl ttl_enabled ttl_attribute_name stream_enabled stream_view_type point_in_time_recovery \
    point_in_time_recovery_enabled point_in_time_recovery_period_in_days server_side_encryption \
    server_side_encryption_enabled server_side_encryption_kms_key_arn tags deletion_protection_enabled replica \
    replica_regions";

/// Returns the setting `name` in the resource's block `group`, or the community module's
/// `argument`.
fn get_nested_setting<'a>(table: &'a Value, group: &str, name: &str, argument: &str) -> &'a Value {
    match &table[group] {
        Value::Null => &table[argument],
        blocks if !blocks[0][UNRESOLVED].is_null() => &blocks[0],
        _ => get_argument(table, group, name),
    }
}

/// `has_recovery` is the table's point-in-time recovery setting, which exports repeat for each replica.
fn convert_replica(replica: &Value, has_recovery: &Value) -> Value {
    let is_translated = |name: &str| {
        name == "region_name"
            || (name == "point_in_time_recovery" && replica[name] == *has_recovery)
    };
    let mut converted = json!({ "RegionName": replica["region_name"] });
    for name in list_unknown_members(replica, is_translated) {
        converted[&name] = replica[&name].clone();
    }
    converted
}

/// Converts the settings among the arguments `table` to CloudFormation's properties.
pub fn convert_settings(table: &Value) -> Value {
    let ttl_attribute = get_nested_setting(table, "ttl", "attribute_name", "ttl_attribute_name");
    let get_recovery_setting = |name: &str, argument: &str| {
        get_nested_setting(table, "point_in_time_recovery", name, argument)
    };
    let get_encryption_setting = |name: &str| {
        get_nested_setting(
            table,
            "server_side_encryption",
            name,
            &format!("server_side_encryption_{name}"),
        )
    };
    let has_recovery = get_recovery_setting("enabled", "point_in_time_recovery_enabled");
    let convert_replica = |replica: &Value| convert_replica(replica, has_recovery);
    let replicas = [
        map_elements(&table["replica"], convert_replica),
        map_elements(&table["replica_regions"], convert_replica),
    ];
    json!({
        "TimeToLiveSpecification": {
            "AttributeName": ttl_attribute,
            "Enabled": get_nested_setting(table, "ttl", "enabled", "ttl_enabled"),
        },
        "StreamSpecification": {
            "StreamEnabled": if table["stream_enabled"].is_null() { &Value::Bool(false) } else { &table["stream_enabled"] },
            "StreamViewType": table["stream_view_type"],
        },
        "PointInTimeRecoverySpecification": {
            "PointInTimeRecoveryEnabled": has_recovery,
            "RecoveryPeriodInDays": get_recovery_setting("recovery_period_in_days", "point_in_time_recovery_period_in_days"),
        },
        "SSESpecification": { "SSEEnabled": get_encryption_setting("enabled"), "KMSMasterKeyId": get_encryption_setting("kms_key_arn") },
        "Tags": table["tags"],
        "DeletionProtectionEnabled": table["deletion_protection_enabled"],
        "Replicas": replicas.concat(),
    })
}

/// `table` contains the evaluated arguments of `block`.
pub fn read_terraform_settings(
    module: &TerraformModule,
    block: &Block,
    table: &Value,
    has_scaling: bool,
    context: &Context,
) -> TableSettings {
    let mut properties = convert_settings(table);
    // The AWS provider configures some settings through separate resources.
    let refers_to_table = |resource: &&&Block| {
        let text = hcl::format::to_string(**resource).unwrap_or_default();
        iter_names_after(&text, "aws_dynamodb_table.").any(|name| name == get_label(block, 1))
    };
    let attached = module
        .blocks
        .iter()
        .filter(|resource| get_label(resource, 0).starts_with("aws_dynamodb_"));
    for resource in attached
        .filter(|resource| resource.identifier() == "resource")
        .filter(refers_to_table)
    {
        for (_, arguments, _) in module.expand_instances(resource, context) {
            match get_label(resource, 0) {
                "aws_dynamodb_table"
                | "aws_dynamodb_table_item"
                | "aws_dynamodb_global_secondary_index" => {}
                "aws_dynamodb_kinesis_streaming_destination" => {
                    properties["KinesisStreamSpecification"] =
                        json!({ "StreamArn": arguments["stream_arn"] });
                }
                "aws_dynamodb_contributor_insights" if arguments["index_name"].is_null() => {
                    properties["ContributorInsightsSpecification"] = json!({ "Enabled": true });
                }
                resource_type => properties[resource_type] = Value::Bool(true),
            }
        }
    }
    let mut settings = read_settings(&properties);
    settings
        .untranslated
        .extend(list_unknown_members(table, |name| {
            KNOWN_ARGUMENTS
                .split_whitespace()
                .chain(GLOBAL_INDEXES)
                .chain(LOCAL_INDEXES)
                .any(|known| known == name)
        }));
    let lifecycle = &table["lifecycle"][0];
    settings.retain = is_true(&lifecycle["prevent_destroy"]);
    // With auto scaling, every export ignores changes to capacity.
    let is_known =
        |name: &str| name == "prevent_destroy" || (name == "ignore_changes" && has_scaling);
    settings.untranslated.extend(
        list_unknown_members(lifecycle, is_known)
            .iter()
            .map(|name| format!("lifecycle.{name}")),
    );
    settings
}
