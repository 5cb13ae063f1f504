//! An entity's `attributes`, as DynamoDB-Toolbox had them before version 1.

use super::KeyRole;
use crate::{
    AttributeType,
    builder::ModelBuilder,
    clients::{
        fields::{Field, create_item, is_enabled, parse_type, refer_to_attribute},
        tables::{ClientTable, KeyAttribute, report_unresolved_spread},
    },
    javascript::{Kind, Property, Script, Value},
};

/// Returns the attribute, the position and the options of a composite's part: `['sk', 0, {…}]`.
fn parse_composite_part(definition: &Value) -> Option<(&str, u32, Option<&Value>)> {
    let [owner, position, options @ ..] = definition.as_array()? else {
        return None;
    };
    Some((
        owner.as_str()?,
        position.as_number()? as u32,
        options.first(),
    ))
}

/// Returns the parts that other attributes declare for `owner`, joined by its delimiter.
fn join_composite_parts(owner: &Property, attributes: &Value) -> Option<Value> {
    let parts: std::collections::BTreeMap<u32, Value> = (attributes.iter_properties())
        .filter_map(|part| {
            let (name, position, _) = parse_composite_part(&part.value)?;
            (name == &*owner.name).then(|| (position, refer_to_attribute(&part.name, part.span)))
        })
        .collect();
    let delimiter = owner
        .value
        .get("delimiter")
        .cloned()
        .unwrap_or(Kind::from_text("#").into_value(owner.span));
    let joined: Vec<Value> = parts
        .into_values()
        .flat_map(|part| [delimiter.clone(), part])
        .skip(1)
        .collect();
    (!joined.is_empty()).then(|| Kind::Concatenation(joined).into_value(owner.span))
}

pub fn read_fields(
    options: &Value,
    script: &mut Script,
    builder: &mut ModelBuilder,
) -> (Vec<Field>, Vec<KeyRole>) {
    let (mut fields, mut roles) = (Vec::new(), Vec::new());
    let Some(attributes) = options.get("attributes") else {
        return (fields, roles);
    };
    report_unresolved_spread(attributes, script, builder);
    for (field_index, property) in attributes.iter_properties().enumerate() {
        let definition = parse_composite_part(&property.value)
            .and_then(|(_, _, options)| options)
            .unwrap_or(&property.value);
        let attribute_type = definition
            .as_str()
            .or(definition.get_str("type"))
            .map_or(AttributeType::String, parse_type);
        let name = definition.get_str("alias").unwrap_or(&property.name);
        let mut field = Field::new(name, attribute_type, property.span);
        field.set_stored_name(definition.get_str("map").unwrap_or(&property.name));
        field.attribute.is_required = is_enabled(definition, "required");
        if let Some(default) = definition.get("default") {
            field.set_default(default, script);
        }
        field.formula = join_composite_parts(property, attributes).or(field.formula);
        let mut stored = refer_to_attribute(name, property.span);
        if let Some(transform) = definition.get("transform") {
            stored = script.call_function(transform, &[stored, create_item(property.span)]);
        }
        let parts = [
            definition.get("prefix"),
            Some(&stored),
            definition.get("suffix"),
        ];
        field.transform = Some(
            Kind::Concatenation(parts.into_iter().flatten().cloned().collect())
                .into_value(property.span),
        );
        fields.push(field);
        for (option, is_sort_key) in [("partitionKey", false), ("sortKey", true)] {
            let targets = definition.get(option).map_or(&[][..], |value| {
                value.as_array().unwrap_or(std::slice::from_ref(value))
            });
            let targets = targets
                .iter()
                .filter(|target| target.to_truthiness() == Some(true));
            roles.extend(targets.map(|target| KeyRole {
                field_index,
                index_name: target.as_str().map(str::to_owned),
                is_sort_key,
            }));
        }
    }
    (fields, roles)
}

/// Stores each key field under the name that `table` gives that key, which takes the field's type.
pub fn map_key_fields(fields: &mut [Field], roles: &[KeyRole], table: &mut ClientTable) {
    for role in roles {
        let store = table
            .stores
            .iter()
            .find(|store| store.index_name == role.index_name);
        if let Some(key) = store.and_then(|store| {
            if role.is_sort_key {
                store.sort_key.first()
            } else {
                store.partition_key.first()
            }
        }) {
            fields[role.field_index].set_stored_name(&key.name);
        }
    }
    for key in table
        .stores
        .iter_mut()
        .flat_map(|store| store.partition_key.iter_mut().chain(&mut store.sort_key))
    {
        if let Some(field) = fields
            .iter()
            .find(|field| key.key_type == "S" && field.get_stored_name() == key.name)
        {
            *key = KeyAttribute::new(&key.name, field.attribute.attribute_type, key.span);
        }
    }
}
