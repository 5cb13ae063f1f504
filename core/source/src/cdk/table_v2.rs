//! The `TableV2` construct, which is a global table even in one Region.

use super::props::PropsReader;
use crate::javascript::{Call, Value};
use crate::resource::{Store, remove_nulls};
use crate::{DiagnosticKind, Library, SourceTable};
use serde_json::{Value as Json, json};
use std::rc::Rc;

/// The defaults of `Capacity.autoscaled`.
const DEFAULT_MIN_UNITS: u32 = 1;
const DEFAULT_TARGET_PERCENT: u32 = 70;
/// The props of a replica that would change its cost, and that are taken from the table instead.
const REPLICA_OVERRIDES: [&str; 4] = [
    "readCapacity",
    "maxReadRequestUnits",
    "tableClass",
    "globalSecondaryIndexOptions",
];

fn find_call(reader: &PropsReader, value: &Value) -> Option<Rc<Call>> {
    Some(reader.trace.get_call(value.skip_fallbacks().as_call()?))
}

/// Converts a `Capacity`. `access` is `Read` or `Write`.
fn read_capacity(reader: &mut PropsReader, capacity: &Value, access: &str) -> Json {
    let call = find_call(reader, capacity);
    let factory = call
        .as_ref()
        .map(|call| (call.callee.get_name(), call.get_argument(0)));
    let units = match factory {
        Some(("autoscaled", Some(options))) if options.as_object().is_some() => {
            let mut read_option = |name, default: u32| match reader.read_prop(options, name) {
                Json::Null => json!(default),
                declared => declared,
            };
            return json!({ format!("{access}CapacityAutoScalingSettings"): {
                "MinCapacity": read_option("minCapacity", DEFAULT_MIN_UNITS),
                "MaxCapacity": read_option("maxCapacity", DEFAULT_MIN_UNITS),
                "TargetTrackingScalingPolicyConfiguration": {
                    "TargetValue": read_option("targetUtilizationPercent", DEFAULT_TARGET_PERCENT),
                },
            }});
        }
        Some(("fixed", Some(units))) => units,
        _ => capacity,
    };
    json!({ format!("{access}CapacityUnits"): reader.convert_to_json(units) })
}

/// Sets the write settings in `store`, and the read settings in `replica`. A provisioned capacity
/// that `props` lacks is that of `defaults`.
fn read_throughput(
    reader: &mut PropsReader,
    [props, defaults]: [Option<&Value>; 2],
    store: &mut Store,
    replica: &mut Store,
) {
    for (access, name, target) in [
        ("Read", "readCapacity", replica),
        ("Write", "writeCapacity", store),
    ] {
        let mut sources = props.into_iter().chain(defaults);
        if let Some(capacity) = sources.find_map(|source| reader.get(source, name)) {
            let settings = read_capacity(reader, capacity, access);
            target.set_property(&format!("{access}ProvisionedThroughputSettings"), settings);
        }
        if let Some(props) = props {
            let limit = reader.read_members(props, &[&format!("max{access}RequestUnits")]);
            target.set_property(&format!("{access}OnDemandThroughputSettings"), limit);
        }
    }
}

/// Returns the Region of the stack that is the construct's scope, if it is a constant.
fn find_stack_region(reader: &PropsReader, construct: &Call) -> Option<String> {
    let stack = find_call(reader, construct.get_argument(0)?)?;
    let region = stack.get_argument(2)?.get("env")?.get("region")?;
    region.skip_fallbacks().format_scalar()
}

fn read_replicas(reader: &mut PropsReader, call: &Call, props: &Value) -> Vec<Json> {
    let elements = reader.list_elements(props, "replicas").iter();
    let mut replicas: Vec<Value> = elements
        .filter_map(|replica| reader.expect_object(replica).cloned())
        .collect();
    let added = reader.list_added_props(call, "addReplica");
    replicas.extend(added.into_iter().map(|(replica, _)| replica));
    let read_replica = |replica: &Value| {
        for property in REPLICA_OVERRIDES
            .iter()
            .filter_map(|name| replica.get_property(name))
        {
            reader.report_diagnostic(DiagnosticKind::UnsupportedSetting, property.span);
        }
        reader.read_members(replica, &["region"])
    };
    replicas.iter().map(read_replica).collect()
}

pub fn read_table(reader: &mut PropsReader, call: &Call) -> Option<SourceTable> {
    let props = reader.expect_object(call.get_argument(2)?)?;
    let mut store = reader.read_store(props, call.span);
    store.partition_key.first()?;
    let billing = reader.get(props, "billing");
    let factory = billing.and_then(|billing| find_call(reader, billing));
    let mode = match (billing, factory.as_ref().map(|call| call.callee.get_name())) {
        (_, Some("provisioned")) => json!("PROVISIONED"),
        (None, _) | (_, Some("onDemand")) => json!("PAY_PER_REQUEST"),
        (Some(unresolved), _) => json!(reader.resolve_with_guess(unresolved, "PAY_PER_REQUEST")),
    };
    store.set_property("BillingMode", mode);
    let billing_props = factory.as_ref().and_then(|call| call.get_argument(0));
    let mut home = Store::default();
    read_throughput(reader, [billing_props, None], &mut store, &mut home);
    reader.read_regional_settings(props, &mut home);
    reader.read_encryption(props, &mut store);
    store.set_ttl_attribute(reader.read_setting(props, "timeToLiveAttribute"));
    store.set_property(
        "MultiRegionConsistency",
        reader.read_prop(props, "multiRegionConsistency"),
    );

    let mut indexes = Vec::new();
    let mut home_indexes = Vec::new();
    for declared in reader.list_indexes(call, props) {
        let mut index = reader.read_index(&declared);
        if !declared.is_local {
            let mut home_index = Store::default();
            home_index.set_property("IndexName", index.index_name.clone());
            let sources = [Some(&declared.props), billing_props];
            read_throughput(reader, sources, &mut index, &mut home_index);
            home_indexes.push(remove_nulls(home_index.properties.into()));
        }
        indexes.push(index);
    }
    if !home_indexes.is_empty() {
        home.set_property("GlobalSecondaryIndexes", home_indexes.into());
    }

    let mut replicas = read_replicas(reader, call, props);
    if !replicas.is_empty() {
        store.set_stream(json!("NEW_AND_OLD_IMAGES"));
    }
    store.set_stream(reader.read_setting(props, "dynamoStream"));
    (home.properties).insert("Region".to_owned(), json!(find_stack_region(reader, call)));
    replicas.insert(0, home.properties.into());
    store.set_property("Replicas", replicas.into());
    let mut table = store.into_table(&reader.get_label(call, 1), Library::Cdk, indexes);
    table.is_global_table = true;
    reader.read_table_name(props, &mut table);
    Some(table)
}
