//! `CfnTable` and `CfnGlobalTable`, whose props are CloudFormation's properties in camel case.

use super::props::PropsReader;
use crate::amplify::uppercase_initial;
use crate::javascript::{Call, Span, Value};
use crate::{Library, SourceTable, StoreLocation, UNRESOLVED};
use serde_json::{Map, Value as Json};

/// `tableName` is read separately. The others refer to resources, and change no result.
const SKIPPED_PROPS: [&str; 4] = [
    "tableName",
    "tags",
    "resourcePolicy",
    "kinesisStreamSpecification",
];

fn capitalize_name(name: &str) -> String {
    let name = uppercase_initial(name);
    name.replace("Sse", "SSE").replace("KmsMaster", "KMSMaster")
}

fn capitalize_members(value: Json) -> Json {
    match value {
        Json::Array(elements) => elements.into_iter().map(capitalize_members).collect(),
        Json::Object(members) if !members.contains_key(UNRESOLVED) => (members.into_iter())
            .map(|(name, member)| (capitalize_name(&name), capitalize_members(member)))
            .collect(),
        other => other,
    }
}

fn locate_store(reader: &PropsReader, props: &Value, span: Span) -> StoreLocation {
    let schema = props.get("keySchema").and_then(Value::as_array);
    let locate_key = |key_type: &str| {
        let has_type = |key: &&Value| key.get("keyType").and_then(Value::as_str) == Some(key_type);
        Some(
            reader
                .trace
                .locate_span(schema?.iter().find(has_type)?.span),
        )
    };
    StoreLocation {
        index_name: props.get("indexName").and_then(Value::format_scalar),
        location: reader.trace.locate_span(span),
        partition_key: locate_key("HASH"),
        sort_key: locate_key("RANGE"),
    }
}

pub fn read_table(reader: &mut PropsReader, call: &Call) -> Option<SourceTable> {
    let props = reader.expect_object(call.get_argument(2)?)?;
    props.get("keySchema")?;
    let properties: Map<String, Json> = (props.iter_properties())
        .filter(|property| !SKIPPED_PROPS.contains(&&*property.name))
        .map(|property| {
            (
                property.name.to_string(),
                reader.convert_to_json(&property.value),
            )
        })
        .collect();
    let mut table = SourceTable::new(
        &reader.get_label(call, 1),
        Library::Cdk,
        capitalize_members(properties.into()),
        reader.trace.locate_span(call.span),
    );
    table.is_global_table = call.callee.get_name() == "CfnGlobalTable";
    table.stores.push(locate_store(reader, props, call.span));
    for name in ["globalSecondaryIndexes", "localSecondaryIndexes"] {
        let indexes = reader.list_elements(props, name).iter();
        let locations = indexes.map(|index| locate_store(reader, index, index.span));
        (table.stores).extend(locations.filter(|store| store.index_name.is_some()));
    }
    reader.read_table_name(props, &mut table);
    Some(table)
}
