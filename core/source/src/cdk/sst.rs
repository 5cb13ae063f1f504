//! SST's `Table` (up to v2) and `sst.aws.Dynamo` (from v3), as the props of the CDK's `Table`.

use super::props::{IndexProps, PropsReader};
use super::table::build_table;
use crate::javascript::{Call, Kind, Object, Property, Span, Value};
use crate::{DiagnosticKind, Library, SourceTable};

/// The members of v3's `transform.table` that have an equivalent prop.
const TRANSFORM_PROPS: [(&[&str], &str); 8] = [
    (&["name"], "tableName"),
    (&["billingMode"], "billingMode"),
    (&["readCapacity"], "readCapacity"),
    (&["writeCapacity"], "writeCapacity"),
    (&["tableClass"], "tableClass"),
    (&["pointInTimeRecovery", "enabled"], "pointInTimeRecovery"),
    (
        &["onDemandThroughput", "maxReadRequestUnits"],
        "maxReadRequestUnits",
    ),
    (
        &["onDemandThroughput", "maxWriteRequestUnits"],
        "maxWriteRequestUnits",
    ),
];

/// A builder of a props object.
#[derive(Default)]
struct Props(Object);

impl Props {
    fn set_property(&mut self, name: &str, value: Value, span: Span) {
        self.0.properties.retain(|other| &*other.name != name);
        let name = name.into();
        self.0.properties.push(Property { name, value, span });
    }

    fn set_constant(&mut self, name: &str, kind: Kind, span: Span) {
        self.set_property(name, kind.into_value(span), span);
    }

    fn copy_property(&mut self, name: &str, value: Option<&Value>) {
        if let Some(value) = value {
            self.set_property(name, value.clone(), value.span);
        }
    }

    fn merge_properties(&mut self, other: Option<&Value>) {
        for property in other.iter().flat_map(|other| other.iter_properties()) {
            self.set_property(&property.name, property.value.clone(), property.span);
        }
    }

    fn into_value(self, span: Span) -> Value {
        Kind::Object(self.0).into_value(span)
    }
}

fn is_dynamo_component(call: &Call) -> bool {
    call.callee.ends_with(&["aws", "Dynamo"])
}

pub fn is_sst_table(call: &Call) -> bool {
    let module = call.callee.get_module_specifier().unwrap_or_default();
    let is_construct =
        module.starts_with("sst/constructs") || module == "@serverless-stack/resources";
    is_dynamo_component(call) || (is_construct && call.callee.get_name() == "Table")
}

fn get_path<'v>(value: &'v Value, path: &[&str]) -> Option<&'v Value> {
    path.iter().try_fold(value, |value, name| value.get(name))
}

/// Converts `keys-only` or `keys_only` to `KEYS_ONLY`.
fn convert_enum(value: &Value) -> Value {
    let kind = match value.as_str() {
        Some(text) => Kind::String(text.to_uppercase().replace('-', "_").into()),
        None => value.kind.clone(),
    };
    let span = value.span;
    kind.into_value(span)
}

/// Returns the key attribute `name`, with its type from `fields`.
fn convert_attribute(name: &Value, fields: &Value) -> Value {
    let mut attribute = Props::default();
    attribute.copy_property("name", Some(name));
    let field_type = name
        .skip_fallbacks()
        .as_str()
        .and_then(|name| fields.get(name));
    let kind = match field_type.map(|field_type| (field_type.as_str(), field_type)) {
        Some((Some("number"), _)) => Kind::String("N".into()),
        Some((Some("binary"), _)) => Kind::String("B".into()),
        Some((None, other)) => other.kind.clone(),
        _ => Kind::String("S".into()),
    };
    attribute.set_constant("type", kind, field_type.unwrap_or(name).span);
    attribute.into_value(name.span)
}

fn convert_keys(reader: &mut PropsReader, index: &Value, fields: &Value) -> Props {
    let mut props = Props::default();
    for (name, v3_name) in [("partitionKey", "hashKey"), ("sortKey", "rangeKey")] {
        if let Some(key) = index.get_property(name).or(index.get_property(v3_name)) {
            let names = reader.list_elements(index, &key.name).iter();
            let attributes = names.map(|name| convert_attribute(name, fields)).collect();
            props.set_constant(name, Kind::Array(attributes), key.span);
        }
    }
    props
}

fn convert_index(reader: &mut PropsReader, entry: &Property, fields: &Value) -> Option<Value> {
    let index = reader.expect_object(&entry.value)?;
    let mut props = convert_keys(reader, index, fields);
    props.set_constant("indexName", Kind::String(entry.name.clone()), entry.span);
    match reader.get(index, "projection") {
        Some(names) if names.as_array().is_some() => {
            props.set_constant("projectionType", Kind::String("INCLUDE".into()), names.span);
            props.copy_property("nonKeyAttributes", Some(names));
        }
        other => props.copy_property("projectionType", other.map(convert_enum).as_ref()),
    }
    props.merge_properties(get_path(index, &["cdk", "index"]).or(index.get("indexProps")));
    Some(props.into_value(index.span))
}

fn list_indexes(
    reader: &mut PropsReader,
    call: &Call,
    args: &Value,
    fields: &Value,
) -> Vec<IndexProps> {
    let mut indexes = Vec::new();
    for (is_local, name, method) in [
        (false, "globalIndexes", "addGlobalIndexes"),
        (false, "secondaryIndexes", "addSecondaryIndexes"),
        (true, "localIndexes", "addLocalIndexes"),
    ] {
        let declared = args.get(name).and_then(|map| reader.expect_object(map));
        let added = reader.list_added_props(call, method);
        let maps = declared.into_iter().chain(added.iter().map(|(map, _)| map));
        for entry in maps.flat_map(Value::iter_properties) {
            indexes.extend(
                convert_index(reader, entry, fields).map(|props| IndexProps {
                    props,
                    is_local,
                    span: entry.span,
                }),
            );
        }
    }
    indexes
}

fn apply_transform(reader: &mut PropsReader, transform: &Value, props: &mut Props) {
    for (path, name) in TRANSFORM_PROPS {
        props.copy_property(name, get_path(transform, path));
    }
    let unsupported = [
        "globalSecondaryIndexes",
        "localSecondaryIndexes",
        "replicas",
    ];
    if transform.as_object().is_none()
        || unsupported.iter().any(|name| transform.get(name).is_some())
    {
        reader.report_diagnostic(DiagnosticKind::UnsupportedSetting, transform.span);
    }
}

pub fn read_table(reader: &mut PropsReader, call: &Call) -> Option<SourceTable> {
    let id_index = usize::from(!is_dynamo_component(call));
    let args = reader.expect_object(call.get_argument(id_index + 1)?)?;
    let fields = reader.expect_object(args.get("fields")?)?;
    let primary_index = reader.get(args, "primaryIndex")?;
    let mut props = convert_keys(reader, primary_index, fields);
    props.set_constant(
        "billingMode",
        Kind::String("PAY_PER_REQUEST".into()),
        call.span,
    );
    props.set_constant("pointInTimeRecovery", Kind::Boolean(true), call.span);
    props.copy_property(
        "timeToLiveAttribute",
        args.get("ttl").or(args.get("timeToLiveAttribute")),
    );
    props.copy_property("deletionProtection", args.get("deletionProtection"));
    match reader
        .get(args, "stream")
        .map(|stream| (stream.as_bool(), stream))
    {
        Some((Some(true), stream)) => {
            props.set_constant(
                "stream",
                Kind::String("NEW_AND_OLD_IMAGES".into()),
                stream.span,
            );
        }
        Some((None, stream)) => props.copy_property("stream", Some(&convert_enum(stream))),
        _ => {}
    }
    let overrides = get_path(args, &["cdk", "table"]).or(args.get("dynamodbTable"));
    props.merge_properties(overrides.and_then(|overrides| reader.expect_object(overrides)));
    if let Some(transform) = get_path(args, &["transform", "table"]) {
        apply_transform(reader, transform, &mut props);
    }
    let indexes = list_indexes(reader, call, args, fields);
    let label = reader.get_label(call, id_index);
    let props = props.into_value(args.span);
    build_table(reader, call, (&label, Library::Sst), &props, &indexes)
}
