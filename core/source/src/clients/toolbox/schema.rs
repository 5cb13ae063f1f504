//! An entity's `schema`, which DynamoDB-Toolbox 1 and 2 build with chains of calls.

use super::KeyRole;
use crate::{
    AttributeType, DiagnosticKind,
    builder::ModelBuilder,
    clients::{
        fields::{Field, create_item, parse_type, refer_to_attribute},
        tables::report_unresolved_spread,
    },
    javascript::{Call, Kind, Property, Script, Trace, Value},
};
use std::rc::Rc;

const MAX_CHAIN_LENGTH: usize = 64;
/// The limit of schemas or transformers that one of them is composed of.
const MAX_COMPONENTS: usize = 32;

/// Returns the calls of `a(…).b(…).c(…)` from first to last. Empty if `value` is not a call.
fn list_chained_calls(value: &Value, trace: &Trace) -> Vec<Rc<Call>> {
    let last = value.as_call().map(|id| trace.get_call(id));
    let calls = std::iter::successors(last, |call| {
        call.get_receiver().map(|id| trace.get_call(id))
    });
    let mut chain: Vec<_> = calls.take(MAX_CHAIN_LENGTH).collect();
    chain.reverse();
    chain
}

/// Returns the attributes of `item({…})` or `schema({…})`, after any `and`, `pick` and `omit`.
fn list_attributes(
    schema: &Value,
    component_count: &mut usize,
    script: &mut Script,
    builder: &mut ModelBuilder,
) -> Vec<Property> {
    // `other.attributes` has the same attributes as `other`.
    let mut schema = schema.clone();
    if let Kind::Reference(reference) = &mut schema.kind {
        reference.path.pop_if(|name| &**name == "attributes");
    }
    let chain = list_chained_calls(&schema, script);
    *component_count += 1;
    let is_within_limit = *component_count <= MAX_COMPONENTS;
    if chain.is_empty() || !is_within_limit {
        let spread = schema
            .as_object()
            .and_then(|object| object.spread_source.as_deref())
            .filter(|_| is_within_limit);
        let mut attributes = match spread {
            Some(source) => list_attributes(source, component_count, script, builder),
            None => {
                report_unresolved_spread(&schema, script, builder);
                Vec::new()
            }
        };
        attributes.retain(|attribute| schema.get(&attribute.name).is_none());
        attributes.extend(schema.iter_properties().cloned());
        return attributes;
    }
    let mut attributes: Vec<Property> = Vec::new();
    for call in chain {
        let is_listed = |attribute: &Property| {
            call.arguments
                .iter()
                .any(|name| name.as_str() == Some(&attribute.name))
        };
        match (call.callee.get_name(), call.get_argument(0)) {
            ("item" | "schema" | "map" | "and" | "ItemSchema", Some(argument)) => {
                let argument = match argument.kind {
                    Kind::Function(_) => {
                        script.call_function(argument, &[Kind::Unknown.into_value(call.span)])
                    }
                    _ => argument.clone(),
                };
                let added = list_attributes(&argument, component_count, script, builder);
                attributes
                    .retain(|attribute| added.iter().all(|other| other.name != attribute.name));
                attributes.extend(added);
            }
            ("pick", _) => attributes.retain(is_listed),
            ("omit", _) => attributes.retain(|attribute| !is_listed(attribute)),
            ("strict", _) => {}
            _ => {
                script.report_diagnostic(DiagnosticKind::UnresolvedDeclaration, call.span, builder)
            }
        }
    }
    attributes
}

/// Returns the stored form of `value` under a transformer, or a `pipe` of them.
fn apply_transformer(
    transformer: &Value,
    mut value: Value,
    component_count: &mut usize,
    script: &mut Script,
) -> Value {
    let span = transformer.span;
    if let Some(encode) = transformer.get("encode").or(transformer.get("parse")) {
        return script.call_function(encode, &[value]);
    }
    let chain = list_chained_calls(transformer, script);
    *component_count += chain.len();
    if chain.is_empty() || *component_count > MAX_COMPONENTS {
        return Kind::Unknown.into_value(span);
    }
    for call in chain {
        let delimiter = call
            .get_argument(1)
            .and_then(|options| options.get("delimiter"));
        let delimiter = delimiter
            .cloned()
            .unwrap_or(Kind::from_text("#").into_value(span));
        value = match (call.callee.get_name(), call.get_argument(0).cloned()) {
            ("prefix", Some(prefix)) => {
                Kind::Concatenation(vec![prefix, delimiter, value]).into_value(span)
            }
            ("suffix", Some(suffix)) => {
                Kind::Concatenation(vec![value, delimiter, suffix]).into_value(span)
            }
            ("pipe", _) => call.arguments.iter().fold(value, |value, next| {
                apply_transformer(next, value, component_count, script)
            }),
            ("trim", _) => value,
            _ => Kind::Unknown.into_value(span),
        };
    }
    value
}

/// Applies a method of an attribute's schema, or the option of the same name.
fn apply_setting(
    field: &mut Field,
    is_key: &mut bool,
    name: &str,
    arguments: &[Value],
    script: &mut Script,
) {
    match (name, arguments.first()) {
        ("key", value) => *is_key = value.and_then(Value::as_bool) != Some(false),
        ("optional", _) => field.attribute.is_required = false,
        ("required", value) => {
            field.attribute.is_required = value.and_then(Value::as_str) != Some("never")
        }
        ("enum", value) => field.set_values(value.and_then(Value::as_array).unwrap_or(arguments)),
        ("const", Some(value)) => field.set_constant(value.clone()),
        ("savedAs", Some(value)) => {
            field.set_stored_name(value.as_str().unwrap_or(script.get_text(value.span)))
        }
        ("default" | "keyDefault" | "putDefault", Some(value)) => field.set_default(value, script),
        ("link" | "keyLink" | "putLink", Some(function)) => {
            field.formula = Some(script.call_function(function, &[create_item(function.span)]))
        }
        ("transform", Some(transformer)) => {
            let value = refer_to_attribute(&field.attribute.name, transformer.span);
            field.transform = Some(apply_transformer(transformer, value, &mut 0, script));
        }
        ("defaults" | "links", Some(value)) => {
            if let Some(value) = value.get("key").or(value.get("put")) {
                apply_setting(
                    field,
                    is_key,
                    name.trim_end_matches('s'),
                    std::slice::from_ref(value),
                    script,
                );
            }
        }
        _ => {}
    }
}

/// Returns the field, and whether it is marked as a key.
fn read_field(property: &Property, script: &mut Script) -> (Field, bool) {
    let chain = list_chained_calls(&property.value, script);
    let attribute_type = chain.first().map_or(AttributeType::Any, |call| {
        parse_type(call.callee.get_name())
    });
    let mut field = Field::new(&property.name, attribute_type, property.span);
    field.attribute.is_required = true;
    let mut is_key = false;
    let Some((constructor, methods)) = chain.split_first() else {
        return (field, is_key);
    };
    let is_container = matches!(
        attribute_type,
        AttributeType::List | AttributeType::Map | AttributeType::Set
    );
    let options = constructor
        .arguments
        .iter()
        .skip(usize::from(is_container))
        .flat_map(Value::iter_properties);
    for option in options {
        apply_setting(
            &mut field,
            &mut is_key,
            &option.name,
            std::slice::from_ref(&option.value),
            script,
        );
    }
    for method in methods {
        apply_setting(
            &mut field,
            &mut is_key,
            method.callee.get_name(),
            &method.arguments,
            script,
        );
    }
    (field, is_key)
}

pub fn read_fields(
    schema: &Value,
    script: &mut Script,
    builder: &mut ModelBuilder,
) -> (Vec<Field>, Vec<KeyRole>) {
    let attributes = list_attributes(schema, &mut 0, script, builder);
    let (fields, key_flags): (Vec<Field>, Vec<bool>) = attributes
        .iter()
        .map(|property| read_field(property, script))
        .unzip();
    // A schema does not distinguish the partition key from the sort key. The roles are used only if
    // the table is absent.
    let key_indexes: Vec<usize> = (0..fields.len())
        .filter(|index| key_flags[*index])
        .collect();
    let find_named = |names: [&str; 2]| {
        let has_name = |index: &usize| {
            names
                .iter()
                .any(|name| fields[*index].get_stored_name().eq_ignore_ascii_case(name))
        };
        key_indexes.iter().copied().find(has_name)
    };
    let named_partition = find_named(["pk", "partitionKey"]);
    let named_sort = find_named(["sk", "sortKey"]);
    let mut others = key_indexes
        .iter()
        .copied()
        .filter(|index| Some(*index) != named_sort);
    let partition = named_partition.or_else(|| others.next());
    let sort = named_sort.or_else(|| others.next().filter(|_| named_partition.is_none()));
    let roles =
        [(partition, false), (sort, true)]
            .into_iter()
            .filter_map(|(field_index, is_sort_key)| {
                Some(KeyRole {
                    field_index: field_index?,
                    index_name: None,
                    is_sort_key,
                })
            });
    (fields, roles.collect())
}
