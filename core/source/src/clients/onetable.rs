//! OneTable's schemas: https://doc.onetable.io/api/table/schemas/

use super::{
    fields::{
        Field, find_field, is_enabled, pad_value, parse_template, parse_type, refer_to_attribute,
    },
    tables::{
        ClientEntity, ClientTable, KeyAttribute, Projection, Store, create_key_attribute,
        report_unresolved_spread, resolve_name,
    },
};
use crate::{
    AttributeType, DiagnosticKind, Library, ValueGenerator,
    builder::ModelBuilder,
    javascript::{Call, Kind, Property, Script, Span, Trace, Value},
};

/// OneTable's own models, which hold the schema and its migrations.
const INTERNAL_MODELS: [&str; 2] = ["_Schema", "_Migration"];

fn is_schema(value: &Value) -> bool {
    value
        .get("indexes")
        .and_then(|indexes| indexes.get("primary")?.get("hash"))
        .is_some()
}

pub fn read_schemas(script: &mut Script, builder: &mut ModelBuilder) {
    let mut schemas: Vec<(Value, Option<&Call>)> = Vec::new();
    let calls = script.list_calls();
    for call in calls.iter().filter(|call| call.is_new) {
        let Some(options) = call.get_argument(0) else {
            continue;
        };
        let mut setters = script
            .list_method_calls(call.id)
            .into_iter()
            .filter(|method| method.callee.get_name() == "setSchema");
        let schema = options
            .get("schema")
            .cloned()
            .or_else(|| setters.next_back()?.get_argument(0).cloned());
        let is_table = call.callee.get_name() == "Table" && options.get("name").is_some();
        match schema {
            Some(schema) if is_schema(&schema) => schemas.push((schema, Some(call))),
            Some(_) if is_table => {
                script.report_diagnostic(DiagnosticKind::UnresolvedDeclaration, call.span, builder)
            }
            _ => {}
        }
    }
    for schema in script.find_objects(&["indexes", "models"]) {
        let get_span = |schema: &Value| schema.get("indexes").map(|indexes| indexes.span);
        if is_schema(&schema)
            && schemas
                .iter()
                .all(|(other, _)| get_span(other) != get_span(&schema))
        {
            schemas.push((schema, None));
        }
    }
    let mut tables: Vec<ClientTable> = Vec::new();
    for (schema, call) in schemas {
        let Some(table) = read_table(&schema, call, script, builder) else {
            continue;
        };
        // Each function of a service may construct the same table.
        let is_same = |other: &&mut ClientTable| {
            other.matches_declaration(table.name.as_ref(), &table.stores[0], script)
                && !other.conflicts_with(&table.stores)
                && (table.name.is_some() || other.span == table.span)
        };
        match tables.iter_mut().find(is_same) {
            Some(other) => {
                other.merge_stores(table.stores);
                other.entities.extend(table.entities);
            }
            None => tables.push(table),
        }
    }
    for table in tables {
        table.add_to_model(Library::OneTable, script, builder);
    }
}

/// The schema's `params`, and the constructor's options, which had them before OneTable 2.
struct Settings<'a>([Option<&'a Value>; 2]);

impl Settings<'_> {
    fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().find_map(|source| (*source)?.get(name))
    }

    fn get_name<'a>(&'a self, name: &str, default: &'a str) -> &'a str {
        self.get(name).and_then(Value::as_str).unwrap_or(default)
    }

    /// `definition` is that of a field, which may specify the ISO date format.
    fn get_date_type(&self, definition: Option<&Value>) -> AttributeType {
        let is_iso = self.get("isoDates").and_then(Value::as_bool) == Some(true)
            || definition.is_some_and(|field| is_enabled(field, "isoDates"));
        if is_iso {
            AttributeType::IsoTime
        } else {
            AttributeType::EpochMilliseconds
        }
    }
}

/// Returns the name, the fields and the location of each model of the schema, or added later.
fn list_models(
    schema: &Value,
    table: Option<&Call>,
    trace: &Trace,
    builder: &mut ModelBuilder,
) -> Vec<(String, Value, Span)> {
    let declared = schema
        .get("models")
        .inspect(|models| report_unresolved_spread(models, trace, builder));
    let declared = declared
        .into_iter()
        .flat_map(Value::iter_properties)
        .filter(|model| !INTERNAL_MODELS.contains(&&*model.name));
    let mut models: Vec<_> = declared
        .map(|model| (model.name.to_string(), model.value.clone(), model.span))
        .collect();
    let Some(table) = table else {
        return models;
    };
    for call in trace.list_calls() {
        let (name, fields) = match (call.callee.get_name(), call.arguments.as_slice()) {
            ("addModel", [name, fields]) if call.get_receiver() == Some(table.id) => {
                (name, Some(fields))
            }
            ("Model", [owner, name, options]) if owner.as_call() == Some(table.id) => {
                (name, options.get("fields"))
            }
            _ => continue,
        };
        models.extend(fields.map(|fields| {
            (
                resolve_name(name, trace, builder),
                fields.clone(),
                call.span,
            )
        }));
    }
    models
}

fn read_table(
    schema: &Value,
    call: Option<&Call>,
    script: &mut Script,
    builder: &mut ModelBuilder,
) -> Option<ClientTable> {
    let options = call.and_then(|call| call.get_argument(0));
    let settings = Settings([schema.get("params"), options]);
    let mut entities = Vec::new();
    let mut ttl_attribute = None;
    for (name, definitions, span) in list_models(schema, call, script, builder) {
        report_unresolved_spread(&definitions, script, builder);
        if definitions.as_object().is_some() {
            let fields = read_fields(&name, &definitions, &settings, script);
            let ttl_field = fields.iter().find(|field| {
                definitions
                    .get(&field.attribute.name)
                    .is_some_and(|field| is_enabled(field, "ttl"))
            });
            ttl_attribute =
                ttl_attribute.or(ttl_field.map(|field| field.get_stored_name().to_owned()));
            entities.push(ClientEntity {
                name,
                fields,
                keys: Vec::new(),
                span,
            });
        }
    }
    let indexes = schema.get("indexes")?;
    report_unresolved_spread(indexes, script, builder);
    let primary = read_store(
        indexes.get_property("primary")?,
        None,
        &entities,
        script,
        builder,
    )?;
    let mut stores = vec![primary];
    for index in indexes
        .iter_properties()
        .filter(|index| &*index.name != "primary")
    {
        match read_store(index, stores.first(), &entities, script, builder) {
            Some(store) => stores.push(store),
            None => script.report_diagnostic(
                DiagnosticKind::UnresolvedDeclaration,
                index.value.span,
                builder,
            ),
        }
    }
    let name = options.and_then(|options| options.get("name")).cloned();
    let label = call
        .and_then(|call| call.variable_name.as_deref())
        .unwrap_or("table");
    let mut table = ClientTable::new(label, name, stores, schema.span);
    table.ttl_attribute = ttl_attribute;
    for entity in entities {
        table.add_entity(entity, None, script, builder);
    }
    Some(table)
}

/// `primary` is `None` if `property` is the primary index itself.
fn read_store(
    property: &Property,
    primary: Option<&Store>,
    entities: &[ClientEntity],
    trace: &Trace,
    builder: &mut ModelBuilder,
) -> Option<Store> {
    let index = &property.value;
    let mut read_key = |name: &str| -> Vec<KeyAttribute> {
        let Some(key) = index.get_property(name) else {
            return Vec::new();
        };
        let name = resolve_name(&key.value, trace, builder);
        let owner = entities.iter().find(|entity| {
            entity
                .fields
                .iter()
                .any(|field| field.get_stored_name() == name)
        });
        vec![create_key_attribute(
            &name,
            owner.map_or(&[], |entity| &entity.fields),
            key.span,
        )]
    };
    let (mut partition_key, sort_key) = (read_key("hash"), read_key("sort"));
    let is_local =
        primary.is_some() && (index.get_str("type") == Some("local") || partition_key.is_empty());
    if is_local {
        sort_key.first()?;
        partition_key.clone_from(&primary?.partition_key);
    }
    let projection = match index
        .get("project")
        .map(|project| (project.as_array(), project.as_str()))
    {
        Some((Some(names), _)) => {
            let is_primary_key = |name: &str| {
                primary
                    .into_iter()
                    .flat_map(Store::iter_keys)
                    .any(|key| key.name == name)
            };
            Projection::Include(
                names
                    .iter()
                    .filter_map(Value::format_scalar)
                    .filter(|name| !is_primary_key(name))
                    .collect(),
            )
        }
        Some((_, Some("keys"))) => Projection::KeysOnly,
        _ => Projection::All,
    };
    let index_name = primary.map(|_| property.name.to_string());
    Some(Store {
        index_name,
        partition_key,
        sort_key,
        is_local,
        projection,
        span: property.span,
    })
}

fn read_field(property: &Property, settings: &Settings, script: &mut Script) -> Field {
    let definition = &property.value;
    let type_name = definition.get("type").and_then(|name| {
        name.as_str()
            .or(name.as_reference().map(|global| global.get_name()))
    });
    let attribute_type = match type_name.unwrap_or("string") {
        "Date" | "date" if is_enabled(definition, "ttl") => AttributeType::EpochSeconds,
        "Date" | "date" => settings.get_date_type(Some(definition)),
        name => parse_type(name),
    };
    let mut field = Field::new(&property.name, attribute_type, property.span);
    field.attribute.is_required = is_enabled(definition, "required");
    field.set_values(
        definition
            .get("enum")
            .and_then(Value::as_array)
            .unwrap_or_default(),
    );
    if let Some(stored_name) = definition.get_str("map") {
        field.set_stored_name(stored_name);
    }
    if let Some(default) = definition.get("default") {
        field.set_default(default, script);
    }
    // OneTable 1 had the properties `uuid`, `ulid` and `ksuid`.
    let generator_name = ["generate", "uuid", "ulid", "ksuid"]
        .into_iter()
        .find(|name| is_enabled(definition, name));
    if let Some(name) = generator_name {
        let is_sortable = matches!(definition.get_str(name).unwrap_or(name), "ulid" | "ksuid");
        field.attribute.generator = Some(if is_sortable {
            ValueGenerator::Ulid
        } else {
            ValueGenerator::Uuid
        });
        field.attribute.is_required = true;
    }
    field
}

fn read_fields(
    model_name: &str,
    definitions: &Value,
    settings: &Settings,
    script: &mut Script,
) -> Vec<Field> {
    let span = definitions.span;
    let mut fields: Vec<Field> = definitions
        .iter_properties()
        .map(|property| read_field(property, settings, script))
        .collect();
    let mut get_or_add = |name: &str, create: &dyn Fn() -> Field| {
        fields
            .iter()
            .position(|field| field.attribute.name == name)
            .unwrap_or_else(|| {
                fields.push(create());
                fields.len() - 1
            })
    };
    let type_name = settings.get_name("typeField", "_type");
    let type_index = get_or_add(type_name, &|| {
        Field::new(type_name, AttributeType::String, span)
    });
    let mut timestamp_indexes = Vec::new();
    for (event, setting, default) in [
        ("create", "createdField", "created"),
        ("update", "updatedField", "updated"),
    ] {
        if settings
            .get("timestamps")
            .is_some_and(|value| value.as_bool() == Some(true) || value.as_str() == Some(event))
        {
            let name = settings.get_name(setting, default);
            timestamp_indexes.push(get_or_add(name, &|| {
                Field::from_timestamp(name, settings.get_date_type(None), span)
            }));
        }
    }
    for index in timestamp_indexes {
        let attribute = &mut fields[index].attribute;
        if !matches!(attribute.attribute_type, AttributeType::IsoTime) {
            attribute.attribute_type = settings.get_date_type(None);
        }
        (attribute.generator, attribute.is_required) = (Some(ValueGenerator::CurrentTime), true);
    }
    fields[type_index].set_constant(Kind::from_text(model_name).into_value(span));
    for (index, property) in definitions.iter_properties().enumerate() {
        if let Some(template) = property.value.get("value").filter(|_| index != type_index) {
            let date_type = settings.get_date_type(Some(&property.value));
            let formula = parse_template(template, &|placeholder| {
                read_placeholder(placeholder, &fields, date_type, template.span)
            });
            fields[index].formula = Some(formula);
        }
    }
    fields
}

/// Reads `name:size:pad`. A date takes the format `date_type` of the field that has the template.
fn read_placeholder(
    placeholder: &str,
    fields: &[Field],
    date_type: AttributeType,
    span: Span,
) -> Value {
    let mut segments = placeholder.split(':');
    let name = segments.next().unwrap_or_default();
    let mut value = refer_to_attribute(name, span);
    let own_type = find_field(fields, name)
        .map(|field| field.attribute.attribute_type)
        .filter(|own_type| *own_type != date_type);
    if let Some(
        AttributeType::IsoTime | AttributeType::EpochSeconds | AttributeType::EpochMilliseconds,
    ) = own_type
    {
        let method = if date_type == AttributeType::IsoTime {
            "toISOString"
        } else {
            "getTime"
        };
        value = Kind::Operation(method, vec![value]).into_value(span);
    }
    let Some(width) = segments.next().and_then(|width| width.parse().ok()) else {
        return value;
    };
    let fill = segments
        .next()
        .filter(|fill| !fill.is_empty())
        .unwrap_or("0");
    pad_value(
        value,
        Kind::Number(width).into_value(span),
        Kind::from_text(fill).into_value(span),
    )
}
