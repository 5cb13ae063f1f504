//! ElectroDB's entities and services.

mod key_format;

use super::{
    fields::{
        Field, create_item, depends_on_item, get_attribute_name, is_enabled, parse_type,
        refer_to_attribute,
    },
    keys::create_condition,
    tables::{ClientEntity, ClientTable, Store, report_unresolved_spread, resolve_name},
};
use crate::{
    AttributeType, DiagnosticKind, EntityKeys, KeyPart, Library,
    builder::ModelBuilder,
    javascript::{Call, Kind, Property, Script, Trace, Value},
};
use key_format::KeyFormat;
use std::rc::Rc;

/// The attributes that ElectroDB adds to each item, with the entity's name and version.
const IDENTIFIERS: [&str; 2] = ["__edb_e__", "__edb_v__"];

/// Returns the object that has `entity`, `service` and `version`, if `schema` is an entity's.
fn get_model(schema: &Value) -> Option<&Value> {
    schema.get("attributes").and(schema.get("indexes"))?;
    let model = schema.get("model").unwrap_or(schema);
    model.get("entity").map(|_| model)
}

/// Returns the argument of `createSchema(…)`, or else `value`.
fn unwrap_schema(value: &Value, trace: &Trace) -> Value {
    let call = value
        .as_call()
        .map(|id| trace.get_call(id))
        .filter(|call| call.callee.get_name() == "createSchema");
    call.and_then(|call| call.get_argument(0).cloned())
        .unwrap_or_else(|| value.clone())
}

/// Returns the table that is set on an entity, or on a service that contains it.
fn find_table_name(entity: &Call, services: &[Rc<Call>], trace: &Trace) -> Option<Value> {
    let find_own_name = |call: &Call| {
        let setter = trace
            .list_method_calls(call.id)
            .into_iter()
            .find(|method| method.callee.get_name() == "setTableName");
        let option = call
            .get_argument(1)
            .and_then(|options| options.get("table"))
            .cloned();
        option.or_else(|| setter?.get_argument(0).cloned())
    };
    let contains_entity = |service: &&Rc<Call>| {
        let joins = trace.list_method_calls(service.id);
        let members = service
            .arguments
            .iter()
            .take(1)
            .flat_map(Value::iter_properties)
            .map(|member| &member.value);
        members
            .chain(joins.iter().flat_map(|join| &join.arguments))
            .any(|member| member.as_call() == Some(entity.id))
    };
    services
        .iter()
        .filter(contains_entity)
        .find_map(|service| find_own_name(service))
        .or_else(|| find_own_name(entity))
}

pub fn read_entities(script: &mut Script, builder: &mut ModelBuilder) {
    let calls = script.list_calls();
    let services: Vec<_> = calls
        .iter()
        .filter(|call| call.is_new && call.callee.get_name() == "Service")
        .cloned()
        .collect();
    let mut declarations: Vec<(Value, Option<Value>)> = Vec::new();
    for call in calls.iter().filter(|call| call.is_new) {
        let Some(schema) = call
            .get_argument(0)
            .map(|argument| unwrap_schema(argument, script))
        else {
            continue;
        };
        if get_model(&schema).is_some() {
            declarations.push((schema, find_table_name(call, &services, script)));
        } else if call.callee.get_name() == "Entity"
            && (call.callee.get_module_specifier() == Some("electrodb")
                || schema.get("model").is_some())
        {
            script.report_diagnostic(DiagnosticKind::UnresolvedDeclaration, call.span, builder);
        }
    }
    // A schema may also be exported for code that is absent, or passed to a package's function.
    for schema in script.find_objects(&["attributes", "indexes"]) {
        let get_name = |schema: &Value| Some(get_model(schema)?.get("entity")?.kind.clone());
        if get_name(&schema).is_some()
            && declarations
                .iter()
                .all(|(other, _)| get_name(other) != get_name(&schema))
        {
            declarations.push((schema, None));
        }
    }
    // An entity with no table name joins a named table that has the same keys.
    let (named, unnamed): (Vec<_>, Vec<_>) = declarations
        .into_iter()
        .partition(|(_, name)| name.is_some());
    let mut tables: Vec<ClientTable> = Vec::new();
    for (schema, table_name) in named.into_iter().chain(unnamed) {
        let (entity, stores) = match read_entity(&schema, script, builder) {
            Ok(declaration) => declaration,
            Err(kind) => {
                script.report_diagnostic(kind, schema.span, builder);
                continue;
            }
        };
        let name = table_name.or_else(|| schema.get("table").cloned());
        let service =
            get_model(&schema).and_then(|model| model.get("service")?.skip_fallbacks().as_str());
        let label = service
            .filter(|service| !service.is_empty())
            .unwrap_or(&entity.name);
        let position = tables.iter().position(|table| {
            let inherited_name = table.name.as_ref().filter(|_| table.label == label);
            table.matches_declaration(name.as_ref().or(inherited_name), &stores[0], script)
        });
        let index = position.unwrap_or_else(|| {
            tables.push(ClientTable::new(label, name, Vec::new(), schema.span));
            tables.len() - 1
        });
        tables[index].merge_stores(stores);
        tables[index].entities.push(entity);
    }
    for table in tables {
        table.add_to_model(Library::ElectroDb, script, builder);
    }
}

fn read_field(property: &Property, script: &mut Script) -> Field {
    let definition = &property.value;
    let mut type_value = definition.get("type").unwrap_or(definition).clone();
    // `CustomAttributeType<T>("string")`
    if let Some(call) = type_value
        .as_call()
        .map(|id| script.get_call(id))
        .filter(|call| call.callee.get_name() == "CustomAttributeType")
    {
        type_value = call.get_argument(0).cloned().unwrap_or(type_value);
    }
    let attribute_type = type_value
        .as_str()
        .map_or(AttributeType::String, parse_type);
    let mut field = Field::new(&property.name, attribute_type, property.span);
    field.set_values(type_value.as_array().unwrap_or_default());
    field.attribute.is_required = is_enabled(definition, "required");
    if let Some(stored_name) = definition.get_str("field") {
        field.set_stored_name(stored_name);
    }
    if let Some(default) = definition.get("default") {
        field.set_default(default, script);
    }
    // A setter that watches other attributes derives the value from them.
    if let (Some(watched), Some(setter)) = (definition.get("watch"), definition.get("set")) {
        let arguments = [
            refer_to_attribute(&property.name, property.span),
            create_item(property.span),
        ];
        let result = script.call_function(setter, &arguments);
        let is_plain = |part: &Value| part.as_str().is_some() || get_attribute_name(part).is_some();
        if watched.as_array().is_some()
            && matches!(&result.kind, Kind::Concatenation(parts) if parts.iter().all(is_plain))
        {
            field.formula = Some(result);
        } else if field.attribute.generator.is_none() && !depends_on_item(&result, script) {
            field.set_default(&result, script);
        }
    }
    field
}

/// The error is the reason that the entity is skipped.
fn read_entity(
    schema: &Value,
    script: &mut Script,
    builder: &mut ModelBuilder,
) -> Result<(ClientEntity, Vec<Store>), DiagnosticKind> {
    let (Some(model), Some(attributes), Some(indexes)) = (
        get_model(schema),
        schema.get("attributes"),
        schema.get("indexes"),
    ) else {
        return Err(DiagnosticKind::InvalidDeclaration);
    };
    report_unresolved_spread(attributes, script, builder);
    report_unresolved_spread(indexes, script, builder);
    let mut fields: Vec<Field> = attributes
        .iter_properties()
        .map(|property| read_field(property, script))
        .collect();
    let [name, version] = [("entity", ""), ("version", "1")].map(|(property, default)| {
        model.get(property).map_or_else(
            || default.to_owned(),
            |value| resolve_name(value, script, builder),
        )
    });
    if model.get("service").is_none() {
        script.report_diagnostic(DiagnosticKind::UnresolvedDeclaration, model.span, builder);
    }
    for (identifier, value) in IDENTIFIERS.into_iter().zip([&name, &version]) {
        let mut field = Field::new(identifier, AttributeType::String, model.span);
        field.set_constant(Kind::from_text(value).into_value(model.span));
        fields.push(field);
    }
    let format = KeyFormat {
        is_beta: schema.get("model").is_none(),
        entity: &name,
        service: model.get("service"),
        version: &version,
        attributes,
        fields: &fields,
    };
    let mut members: Vec<(EntityKeys, Store)> = Vec::new();
    for index in indexes.iter_properties() {
        let Some((mut keys, store)) = format.read_index(index, &members, script, builder) else {
            script.report_diagnostic(
                DiagnosticKind::UnresolvedDeclaration,
                index.value.span,
                builder,
            );
            continue;
        };
        if let Some(function) = index.value.get("condition") {
            let test = script.call_function(function, &[create_item(function.span)]);
            keys.condition = (test.to_truthiness() != Some(true))
                .then(|| create_condition(&test, true, function.span, script));
        }
        members.push((keys, store));
    }
    let primary_position = members
        .iter()
        .position(|(keys, _)| keys.index_name.is_none())
        .ok_or(DiagnosticKind::UnresolvedDeclaration)?;
    members[..=primary_position].rotate_right(1);
    let (mut keys, mut stores): (Vec<_>, Vec<_>) = members.into_iter().unzip();
    if stores[1..].iter().any(|store| store.index_name.is_none()) {
        return Err(DiagnosticKind::InvalidDeclaration);
    }
    // ElectroDB writes an index's keys only if one of their composite attributes is set.
    keys.retain(|keys| {
        let mut parts = keys
            .partition_key
            .iter()
            .chain(&keys.sort_key)
            .flat_map(|template| &template.parts);
        keys.index_name.is_none() || parts.any(|part| !matches!(part, KeyPart::Literal(_)))
    });
    let (primary, indexes) = stores
        .split_first_mut()
        .ok_or(DiagnosticKind::InvalidDeclaration)?;
    // An ElectroDB schema does not mark LSIs. An index on the table's partition key is usually an
    // LSI.
    for index in indexes {
        let shares_partition_key =
            matches!(&index.partition_key[..], [key] if key.name == primary.partition_key[0].name);
        index.is_local =
            shares_partition_key && index.sort_key.len() == 1 && !primary.sort_key.is_empty();
    }
    Ok((
        ClientEntity {
            name,
            fields,
            keys,
            span: schema.span,
        },
        stores,
    ))
}
