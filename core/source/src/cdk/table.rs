//! The `Table` construct, and its auto scaling.

use super::props::{IndexProps, PropsReader};
use crate::javascript::{Call, Value};
use crate::resource::{Store, remove_nulls};
use crate::{Library, SourceTable};
use serde_json::{Value as Json, json};

/// The default of `readCapacity` and `writeCapacity`.
const DEFAULT_PROVISIONED_UNITS: u32 = 5;

fn read_capacity(reader: &mut PropsReader, props: &Value, mode: &Json, store: &mut Store) {
    if mode == "PROVISIONED" {
        store.set_provisioned_units(["readCapacity", "writeCapacity"].map(|name| {
            let units = reader.read_prop(props, name);
            match units.is_null() || units.as_f64() == Some(0.0) {
                true => json!(DEFAULT_PROVISIONED_UNITS),
                false => units,
            }
        }));
    } else {
        let limits = reader.read_members(props, &["maxReadRequestUnits", "maxWriteRequestUnits"]);
        store.set_property("OnDemandThroughput", limits);
    }
}

/// Adds the resources of a call of one of the four `autoScale…Capacity` methods.
fn read_auto_scaling(reader: &mut PropsReader, call: &Call, table: &mut SourceTable) -> Option<()> {
    let target = call.callee.get_name().strip_prefix("autoScale")?;
    let target = target.strip_suffix("Capacity")?;
    let mut resource_id = format!("table/{}", table.label);
    let (store_kind, access) = match target.strip_prefix("GlobalSecondaryIndex") {
        Some(access) => {
            let name = reader.convert_to_json(call.get_argument(0)?);
            resource_id += &format!("/index/{}", name.as_str()?);
            ("index", access)
        }
        None => ("table", target),
    };
    let bound_names = ["minCapacity", "maxCapacity"];
    let bounds = reader.expect_object(call.arguments.last()?)?;
    let mut properties = reader.read_members(bounds, &bound_names);
    properties["ResourceId"] = json!(resource_id);
    properties["ScalableDimension"] = json!(format!("dynamodb:{store_kind}:{access}CapacityUnits"));
    let mut scheduled_actions = Vec::new();
    for method in reader.trace.list_method_calls(call.id) {
        if let ("scaleOnSchedule", Some(props)) = (method.callee.get_name(), method.get_argument(1))
        {
            let action = reader.read_members(props, &bound_names);
            scheduled_actions.push(json!({ "ScalableTargetAction": action }));
        }
    }
    properties["ScheduledActions"] =
        json!((!scheduled_actions.is_empty()).then_some(scheduled_actions));
    let id = format!("{}Scaling{}", table.label, table.scaling_resources.len());
    for (props, _) in reader.list_added_props(call, "scaleOnUtilization") {
        let policy = json!({
            "Type": "AWS::ApplicationAutoScaling::ScalingPolicy",
            "Properties": {
                "ScalingTargetId": { "Ref": id },
                "TargetTrackingScalingPolicyConfiguration": {
                    "TargetValue": reader.read_prop(&props, "targetUtilizationPercent"),
                },
            },
        });
        table
            .scaling_resources
            .insert(format!("{id}Policy"), policy);
    }
    let target = json!({
        "Type": "AWS::ApplicationAutoScaling::ScalableTarget",
        "Properties": remove_nulls(properties),
    });
    table.scaling_resources.insert(id, target);
    Some(())
}

/// Returns `None` if `props` has no partition key.
pub fn build_table(
    reader: &mut PropsReader,
    call: &Call,
    (label, library): (&str, Library),
    props: &Value,
    indexes: &[IndexProps],
) -> Option<SourceTable> {
    let mut store = reader.read_store(props, call.span);
    store.partition_key.first()?;
    let regions = reader.list_elements(props, "replicationRegions");
    let mode = match reader.read_prop(props, "billingMode") {
        Json::Null if reader.get(props, "replicationRegions").is_some() => json!("PAY_PER_REQUEST"),
        Json::Null => json!("PROVISIONED"),
        declared => declared,
    };
    read_capacity(reader, props, &mode, &mut store);
    reader.read_regional_settings(props, &mut store);
    store.set_ttl_attribute(reader.read_setting(props, "timeToLiveAttribute"));
    store.set_stream(reader.read_setting(props, "stream"));
    reader.read_encryption(props, &mut store);
    if !regions.is_empty() {
        let read_replica = |region| json!({ "RegionName": reader.convert_to_json(region) });
        store.set_property("Replicas", regions.iter().map(read_replica).collect());
        store.set_stream(json!("NEW_AND_OLD_IMAGES"));
    }
    let read_index = |index: &IndexProps| {
        let mut store = reader.read_index(index);
        if !index.is_local {
            read_capacity(reader, &index.props, &mode, &mut store);
        }
        store
    };
    let indexes = indexes.iter().map(read_index).collect();
    store.set_property("BillingMode", mode);
    let mut table = store.into_table(label, library, indexes);
    reader.read_table_name(props, &mut table);
    for method in reader.trace.list_method_calls(call.id) {
        read_auto_scaling(reader, &method, &mut table);
    }
    Some(table)
}

pub fn read_table(reader: &mut PropsReader, call: &Call) -> Option<SourceTable> {
    let props = reader.expect_object(call.get_argument(2)?)?;
    let indexes = reader.list_indexes(call, props);
    let label = reader.get_label(call, 1);
    build_table(reader, call, (&label, Library::Cdk), props, &indexes)
}
