//! DynamoDB-Toolbox's tables and entities: https://www.dynamodbtoolbox.com/docs

mod attributes;
mod schema;

use super::{
    fields::{Field, create_item, parse_type},
    tables::{
        ClientEntity, ClientTable, KeyAttribute, Store, create_key_attribute,
        report_unresolved_spread, resolve_name,
    },
};
use crate::{
    AttributeType, DiagnosticKind, Library,
    builder::ModelBuilder,
    javascript::{Call, CallId, Kind, Property, Script, Trace, Value},
};
use std::rc::Rc;

/// A field that is declared as a key attribute.
struct KeyRole {
    field_index: usize,
    /// `None` for the table.
    index_name: Option<String>,
    is_sort_key: bool,
}

/// Whether `call` constructs the class `name`, or a variant such as the beta's `TableV2`.
fn is_construction(call: &Call, name: &str) -> bool {
    call.is_new && call.arguments.len() == 1 && call.callee.get_name().contains(name)
}

pub fn read_entities(script: &mut Script, builder: &mut ModelBuilder) {
    let calls = script.list_calls();
    let mut tables: Vec<ClientTable> = Vec::new();
    // Each constructor call, with its index in `tables`.
    let mut table_calls: Vec<(Rc<Call>, usize)> = Vec::new();
    for call in calls.iter().filter(|call| is_construction(call, "Table")) {
        match read_table(call, script, builder) {
            Some(table) => table_calls.push((call.clone(), add_table(&mut tables, table, script))),
            None if call
                .callee
                .get_module_specifier()
                .is_some_and(|module| module.contains("dynamodb-toolbox")) =>
            {
                script.report_diagnostic(DiagnosticKind::UnresolvedDeclaration, call.span, builder);
            }
            None => {}
        }
    }
    for call in calls.iter().filter(|call| is_construction(call, "Entity")) {
        let options = &call.arguments[0];
        let Some(name) = options.get("name").filter(|_| {
            options
                .get("schema")
                .or(options.get("attributes"))
                .is_some()
        }) else {
            continue;
        };
        let table_id = find_table_id(call, &table_calls, script);
        let table = table_calls
            .iter()
            .find(|(table, _)| Some(table.id) == table_id);
        let table_options = table.map(|(table, _)| &table.arguments[0]);
        let name = resolve_name(name, script, builder);
        let (mut fields, roles) = match options.get("schema") {
            Some(schema) => schema::read_fields(schema, script, builder),
            None => attributes::read_fields(options, script, builder),
        };
        add_internal_fields(&mut fields, &name, options, table_options);
        let primary_keys = options
            .get("computeKey")
            .map(|function| script.call_function(function, &[create_item(function.span)]));
        let table_index = match table {
            Some((_, index)) => Some(*index),
            None => infer_table(options, &fields, &roles, primary_keys.as_ref(), script)
                .map(|table| add_table(&mut tables, table, script)),
        };
        let Some(table) = table_index.map(|index| &mut tables[index]) else {
            script.report_diagnostic(DiagnosticKind::UnresolvedDeclaration, call.span, builder);
            continue;
        };
        if let (None, Some(reference)) = (table_options, options.get("table")) {
            script.report_diagnostic(
                DiagnosticKind::UnresolvedDeclaration,
                reference.span,
                builder,
            );
        }
        if options.get("schema").is_none() {
            attributes::map_key_fields(&mut fields, &roles, table);
        }
        let entity = ClientEntity {
            name,
            fields,
            keys: Vec::new(),
            span: call.span,
        };
        table.add_entity(entity, primary_keys.as_ref(), script, builder);
    }
    for table in tables {
        table.add_to_model(Library::Toolbox, script, builder);
    }
}

/// Returns the index of `table`, or of the same table constructed elsewhere.
fn add_table(tables: &mut Vec<ClientTable>, table: ClientTable, trace: &Trace) -> usize {
    let is_same = |other: &ClientTable| {
        other.matches_declaration(table.name.as_ref(), &table.stores[0], trace)
            && (table.name.is_some() || other.label == table.label)
    };
    if let Some(index) = tables.iter().position(is_same) {
        tables[index].merge_stores(table.stores);
        return index;
    }
    tables.push(table);
    tables.len() - 1
}

/// Before version 1, either side could be joined to the other after its construction.
fn find_table_id(entity: &Call, tables: &[(Rc<Call>, usize)], trace: &Trace) -> Option<CallId> {
    let list_arguments = |call: &Call, methods: [&str; 2]| -> Vec<CallId> {
        let calls = trace
            .list_method_calls(call.id)
            .into_iter()
            .filter(|call| methods.contains(&call.callee.get_name()));
        let arguments: Vec<Value> = calls.flat_map(|call| call.arguments.clone()).collect();
        let values = arguments
            .iter()
            .flat_map(|value| value.as_array().unwrap_or(std::slice::from_ref(value)));
        values.filter_map(Value::as_call).collect()
    };
    let option = entity.arguments[0]
        .get("table")
        .and_then(|table| table.skip_fallbacks().as_call());
    option
        .or_else(|| list_arguments(entity, ["setTable", "table="]).pop())
        .or_else(|| {
            let mut owners = tables.iter().filter(|(table, _)| {
                list_arguments(table, ["addEntity", "entities="]).contains(&entity.id)
            });
            // The table parameter of a factory function is assumed to be the only table.
            owners
                .next()
                .or(tables.first().filter(|_| tables.len() == 1))
                .map(|(table, _)| table.id)
        })
}

fn read_table(call: &Call, script: &mut Script, builder: &mut ModelBuilder) -> Option<ClientTable> {
    let options = &call.arguments[0];
    let mut stores = vec![
        read_store(options, options, script, builder)
            .filter(|store| !store.partition_key.is_empty())?,
    ];
    let indexes = options
        .get("indexes")
        .inspect(|indexes| report_unresolved_spread(indexes, script, builder));
    for Property { name, value, span } in indexes.into_iter().flat_map(Value::iter_properties) {
        let Some(mut store) = read_store(value, options, script, builder) else {
            script.report_diagnostic(DiagnosticKind::UnresolvedDeclaration, value.span, builder);
            continue;
        };
        let shares_partition_key = store
            .partition_key
            .iter()
            .all(|key| key.name == stores[0].partition_key[0].name);
        store.is_local = value
            .get_str("type")
            .map_or(shares_partition_key && !store.sort_key.is_empty(), |name| {
                name == "local"
            });
        if store.partition_key.is_empty() {
            store.partition_key.clone_from(&stores[0].partition_key);
        }
        stores.push(Store {
            index_name: Some(name.to_string()),
            span: *span,
            ..store
        });
    }
    let setter = script
        .list_method_calls(call.id)
        .into_iter()
        .find(|method| ["tableName=", "name="].contains(&method.callee.get_name()));
    let name = options
        .get("name")
        .or_else(|| setter.as_ref()?.get_argument(0));
    let name = name.map(|name| match name.kind {
        Kind::Function(_) => script.call_function(name, &[]),
        _ => name.clone(),
    });
    Some(ClientTable::new(
        call.variable_name.as_deref().unwrap_or("table"),
        name,
        stores,
        call.span,
    ))
}

/// Reads the keys of a table or an index. Each is `{ name, type }`, or a name before version 1.
fn read_store(
    definition: &Value,
    table_options: &Value,
    trace: &Trace,
    builder: &mut ModelBuilder,
) -> Option<Store> {
    let mut read_key = |names: [&str; 2]| -> Vec<KeyAttribute> {
        let Some(Property { value, span, .. }) =
            names.iter().find_map(|name| definition.get_property(name))
        else {
            return Vec::new();
        };
        let convert = |key: &Value| {
            let name = resolve_name(key.get("name").unwrap_or(key), trace, builder);
            let declared = table_options
                .get("attributes")
                .and_then(|attributes| attributes.get(&name));
            let type_name = key
                .get_str("type")
                .or_else(|| declared?.as_str().or(declared?.get_str("type")));
            KeyAttribute::new(
                &name,
                type_name.map_or(AttributeType::String, parse_type),
                *span,
            )
        };
        value
            .as_array()
            .unwrap_or(std::slice::from_ref(value))
            .iter()
            .map(convert)
            .collect()
    };
    let store = Store {
        partition_key: read_key(["partitionKey", "partitionKeys"]),
        sort_key: read_key(["sortKey", "sortKeys"]),
        span: definition.span,
        ..Store::default()
    };
    let has_keys = store.iter_keys().next().is_some();
    has_keys.then_some(store)
}

/// Adds the attributes for the entity's name and for the times of its creation and modification.
fn add_internal_fields(
    fields: &mut Vec<Field>,
    entity_name: &str,
    options: &Value,
    table_options: Option<&Value>,
) {
    let is_disabled = |value: Option<&Value>| value.and_then(Value::as_bool) == Some(false);
    let mut internal_fields = Vec::new();
    let attribute = options.get("entityAttribute");
    let stored_name = table_options.and_then(|table| {
        table
            .get("entityAttributeSavedAs")
            .or(table.get("entityField"))
    });
    if !is_disabled(attribute) && !is_disabled(stored_name) {
        let name = attribute
            .and_then(|attribute| attribute.get_str("name"))
            .or(options.get_str("entityAttributeName"));
        let mut field = Field::new(
            name.or(options.get_str("typeAlias")).unwrap_or("entity"),
            AttributeType::String,
            options.span,
        );
        field.set_stored_name(stored_name.and_then(Value::as_str).unwrap_or("_et"));
        field.set_constant(Kind::from_text(entity_name).into_value(options.span));
        internal_fields.push(field);
    }
    let timestamps = options.get("timestamps");
    for (event, default_stored_name) in [("created", "_ct"), ("modified", "_md")] {
        let setting = timestamps.and_then(|timestamps| timestamps.get(event));
        if is_disabled(timestamps)
            || is_disabled(setting)
            || (setting.is_none() && timestamps.and_then(Value::as_object).is_some())
        {
            continue;
        }
        let name = setting
            .and_then(|setting| setting.get_str("name"))
            .or(options.get_str(&format!("{event}Alias")));
        let stored_name = setting
            .and_then(|setting| setting.get_str("savedAs"))
            .or(options.get_str(event));
        let mut field =
            Field::from_timestamp(name.unwrap_or(event), AttributeType::IsoTime, options.span);
        field.set_stored_name(stored_name.unwrap_or(default_stored_name));
        internal_fields.push(field);
    }
    internal_fields.retain(|field| {
        fields
            .iter()
            .all(|other| other.attribute.name != field.attribute.name)
    });
    fields.extend(internal_fields);
}

/// Returns the index name and whether it is a sort key, for a name such as `GSI1PK` or `gsi1_sk`.
fn parse_index_attribute(name: &str) -> Option<(&str, bool)> {
    let (index_name, role) = name.split_at_checked(name.len().checked_sub(2)?)?;
    let is_sort_key = role.eq_ignore_ascii_case("sk");
    let is_index_key = index_name.to_lowercase().starts_with("gs")
        && (is_sort_key || role.eq_ignore_ascii_case("pk"));
    is_index_key.then(|| (index_name.trim_end_matches(['_', '-']), is_sort_key))
}

/// Returns the table that an entity's keys imply, for one whose table is declared elsewhere.
fn infer_table(
    options: &Value,
    fields: &[Field],
    roles: &[KeyRole],
    primary_keys: Option<&Value>,
    trace: &Trace,
) -> Option<ClientTable> {
    let mut stores = vec![Store {
        span: options.span,
        ..Store::default()
    }];
    let mut add_key = |index_name: Option<&str>, is_sort_key: bool, key: KeyAttribute| {
        let position = stores
            .iter()
            .position(|store| store.index_name.as_deref() == index_name);
        let position = position.unwrap_or_else(|| {
            stores.push(Store {
                index_name: index_name.map(str::to_owned),
                span: key.span,
                ..Store::default()
            });
            stores.len() - 1
        });
        let store = &mut stores[position];
        let keys = if is_sort_key {
            &mut store.sort_key
        } else {
            &mut store.partition_key
        };
        if keys.is_empty() {
            keys.push(key);
        }
    };
    for (position, key) in primary_keys
        .into_iter()
        .flat_map(Value::iter_properties)
        .enumerate()
    {
        add_key(
            None,
            position > 0,
            create_key_attribute(&key.name, fields, key.span),
        );
    }
    for role in roles
        .iter()
        .filter(|role| role.index_name.is_some() || primary_keys.is_none())
    {
        let field = &fields[role.field_index];
        add_key(
            role.index_name.as_deref(),
            role.is_sort_key,
            create_key_attribute(field.get_stored_name(), fields, field.span),
        );
    }
    for (field_index, field) in fields.iter().enumerate() {
        if let Some((index_name, is_sort_key)) = parse_index_attribute(field.get_stored_name())
            && roles
                .iter()
                .all(|role| role.field_index != field_index || role.index_name.is_none())
        {
            add_key(
                Some(index_name),
                is_sort_key,
                create_key_attribute(field.get_stored_name(), fields, field.span),
            );
        }
    }
    stores[0].partition_key.first()?;
    stores.retain(|store| !store.partition_key.is_empty());
    let reference = options.get("table").map(|table| trace.get_text(table.span));
    let label = reference.filter(|text| text.chars().all(char::is_alphanumeric));
    Some(ClientTable::new(
        label.unwrap_or("table"),
        None,
        stores,
        options.span,
    ))
}
