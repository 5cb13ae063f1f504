//! The table and the entity of each `@model` type.

use super::names::{format_index_name, uppercase_initial};
use super::relations::add_relations;
use super::schema::{Directive, FieldDefinition, Schema, TypeDefinition};
use crate::builder::ModelBuilder;
use crate::resource::{KeyAttribute, Store};
use crate::{
    AttributeType, EntityKeys, KeyPart, KeyTemplate, Library, SourceAttribute, SourceEntity,
    SourceLocation, ValueGenerator,
};
use serde_json::{Value, json};

/// Joins the names, and the values, of the fields of a composite sort key.
const COMPOSITE_SEPARATOR: &str = "#";
/// The default of `DynamoDBModelTableReadIOPS` and `DynamoDBModelTableWriteIOPS`.
const DEFAULT_PROVISIONED_UNITS: u32 = 5;

/// The primary key, or an index.
#[derive(Default)]
pub struct Key {
    /// `None` for the primary key.
    pub index_name: Option<String>,
    /// The partition key's field, then those of the sort key. Not empty.
    pub fields: Vec<String>,
    pub query_name: Option<String>,
    pub is_local: bool,
    /// The `projection` argument, or null.
    pub projection: Value,
    pub location: SourceLocation,
}

pub struct Model {
    pub name: String,
    /// The name of `@mapsTo`, from which the names of the table and of foreign keys derive.
    pub stored_name: String,
    pub attributes: Vec<SourceAttribute>,
    /// The primary key first.
    pub keys: Vec<Key>,
    pub location: SourceLocation,
}

fn read_attribute(field: &FieldDefinition, schema: &Schema) -> SourceAttribute {
    let values = (schema.enums.get(&field.type_name)).filter(|_| !field.is_list);
    let attribute_type = match field.type_name.as_str() {
        _ if field.is_list => AttributeType::List,
        _ if values.is_some() => AttributeType::String,
        "Int" | "Float" => AttributeType::Number,
        "Boolean" => AttributeType::Boolean,
        "AWSDateTime" => AttributeType::IsoTime,
        "AWSTimestamp" => AttributeType::EpochSeconds,
        "AWSJSON" => AttributeType::Map,
        name if schema.types.iter().any(|other| other.name == name) => AttributeType::Map,
        _ => AttributeType::String,
    };
    SourceAttribute {
        name: field.name.clone(),
        attribute_type,
        values: values.cloned().unwrap_or_default(),
        is_required: field.is_required,
        ..SourceAttribute::default()
    }
}

/// Reads `@key` on a type if `field` is `None`, and else `@primaryKey` or `@index`.
fn read_key(model_name: &str, directive: &Directive, field: Option<&str>) -> Option<Key> {
    let mut key = Key {
        index_name: directive.get_text("name").map(str::to_owned),
        query_name: directive.get_text("queryField").map(str::to_owned),
        projection: directive.arguments["projection"].clone(),
        location: directive.location.clone(),
        ..Key::default()
    };
    match (directive.name.as_str(), field) {
        ("key", None) => key.fields = directive.get_names("fields"),
        ("primaryKey" | "index", Some(field)) => {
            key.fields = vec![field.to_owned()];
            key.fields.extend(directive.get_names("sortKeyFields"));
        }
        _ => {}
    }
    if directive.name == "index" {
        let default_name = format_index_name(model_name, &key.fields);
        if directive.arguments.get("queryField").is_none() {
            key.query_name = Some(default_name.clone());
        }
        key.index_name.get_or_insert(default_name);
    }
    (!key.fields.is_empty()).then_some(key)
}

impl Model {
    /// Returns a model whose primary key is `id`, and which has no attributes yet.
    pub fn new(name: &str, location: &SourceLocation) -> Self {
        let primary_key = Key {
            fields: vec!["id".to_owned()],
            location: location.clone(),
            ..Key::default()
        };
        Self {
            name: name.to_owned(),
            stored_name: name.to_owned(),
            attributes: Vec::new(),
            keys: vec![primary_key],
            location: location.clone(),
        }
    }

    fn from_definition(definition: &TypeDefinition, schema: &Schema) -> Self {
        let mut model = Self::new(&definition.name, &definition.location);
        if let Some(name) = (definition.find_directive("mapsTo")).and_then(|to| to.get_text("name"))
        {
            model.stored_name = name.to_owned();
        }
        let type_directives = definition.directives.iter().map(|other| (other, None));
        let field_directives = definition.fields.iter().flat_map(|field| {
            let name = Some(field.name.as_str());
            field.directives.iter().map(move |other| (other, name))
        });
        for (directive, field) in type_directives.chain(field_directives) {
            let Some(mut key) = read_key(&definition.name, directive, field) else {
                continue;
            };
            // The flag is on by default for `@index`, and off for `@key`.
            key.is_local =
                !(schema.get_feature_flag("secondarykeyasgsi")).unwrap_or(field.is_some());
            match key.index_name {
                Some(_) => model.keys.push(key),
                None => model.keys[0] = key,
            }
        }
        let partition_field = model.keys[0].fields[0].clone();
        for key in &mut model.keys {
            key.is_local &= key.index_name.is_some() && key.fields[0] == partition_field;
        }
        let is_stored = |field: &&FieldDefinition| {
            let is_resolved = |other: &Directive| other.name == "function" || other.name == "http";
            field.find_relation().is_none() && !field.directives.iter().any(is_resolved)
        };
        let fields = definition.fields.iter().filter(is_stored);
        model.attributes = fields.map(|field| read_attribute(field, schema)).collect();
        let owner_rules = (definition.find_directive("auth").into_iter())
            .flat_map(|auth| auth.get_list("rules"))
            .filter(|rule| rule["allow"] == "owner");
        for rule in owner_rules {
            let name = rule["ownerField"].as_str().unwrap_or("owner");
            model.ensure_attribute(name, AttributeType::String, true);
        }
        model.add_generated_attributes(definition.find_directive("model"));
        model
    }

    /// Adds what Amplify's resolvers write to each item. `directive` is the type's `@model`.
    pub fn add_generated_attributes(&mut self, directive: Option<&Directive>) {
        if self.keys[0].fields[0] == "id" {
            if self.find_attribute("id").is_none() {
                self.ensure_attribute("id", AttributeType::String, true);
                self.attributes.rotate_right(1);
            }
            let id = self.ensure_attribute("id", AttributeType::String, true);
            if id.attribute_type == AttributeType::String {
                id.generator = Some(ValueGenerator::Uuid);
            }
        }
        let timestamps = directive.and_then(|model| model.arguments.get("timestamps"));
        for default_name in ["createdAt", "updatedAt"] {
            let name = match timestamps.map(|names| (names, names.get(default_name))) {
                Some((Value::Null, _) | (_, Some(Value::Null))) => continue,
                Some((_, Some(Value::String(name)))) => name.as_str(),
                _ => default_name,
            };
            let timestamp = self.ensure_attribute(name, AttributeType::IsoTime, true);
            if let AttributeType::String | AttributeType::IsoTime = timestamp.attribute_type {
                timestamp.attribute_type = AttributeType::IsoTime;
                timestamp.generator = Some(ValueGenerator::CurrentTime);
                timestamp.is_required = true;
            }
        }
        let type_name = self.name.clone();
        (self.ensure_attribute("__typename", AttributeType::String, true)).values = vec![type_name];
    }

    pub fn find_attribute(&self, name: &str) -> Option<&SourceAttribute> {
        self.attributes.iter().find(|other| other.name == name)
    }

    pub fn get_attribute_type(&self, name: &str) -> AttributeType {
        (self.find_attribute(name)).map_or(AttributeType::String, |other| other.attribute_type)
    }

    /// Returns the attribute `name`. The other parameters apply only if it has to be added.
    pub fn ensure_attribute(
        &mut self,
        name: &str,
        attribute_type: AttributeType,
        is_required: bool,
    ) -> &mut SourceAttribute {
        let index = self.attributes.iter().position(|other| other.name == name);
        let index = index.unwrap_or_else(|| {
            self.attributes.push(SourceAttribute {
                name: name.to_owned(),
                attribute_type,
                is_required,
                ..SourceAttribute::default()
            });
            self.attributes.len() - 1
        });
        &mut self.attributes[index]
    }

    /// Returns no template if `fields` is empty, and else one.
    fn build_templates(&self, fields: &[String], location: &SourceLocation) -> Vec<KeyTemplate> {
        let separator = KeyPart::Literal(COMPOSITE_SEPARATOR.to_owned());
        let parts = (fields.iter())
            .flat_map(|name| [separator.clone(), KeyPart::from_attribute(name)])
            .skip(1);
        let is_number = match fields {
            [] => return Vec::new(),
            [name] => matches!(
                self.get_attribute_type(name),
                AttributeType::Number | AttributeType::EpochSeconds
            ),
            _ => false,
        };
        vec![KeyTemplate {
            attribute: fields.join(COMPOSITE_SEPARATOR),
            parts: parts.collect(),
            is_number,
            location: location.clone(),
        }]
    }

    fn build_entity_keys(&self, key: &Key) -> EntityKeys {
        let get_query =
            (key.index_name.is_none()).then(|| format!("get{}", uppercase_initial(&self.name)));
        EntityKeys {
            index_name: key.index_name.clone(),
            access_pattern: key.query_name.clone().or(get_query),
            partition_key: self.build_templates(&key.fields[..1], &key.location),
            sort_key: self.build_templates(&key.fields[1..], &key.location),
            location: key.location.clone(),
            ..EntityKeys::default()
        }
    }
}

fn build_store(key: &Key, templates: &EntityKeys, parameters: &Value) -> Store {
    let convert_key = |templates: &[KeyTemplate]| {
        let convert_template = |template: &KeyTemplate| KeyAttribute {
            name: json!(template.attribute),
            attribute_type: json!(if template.is_number { "N" } else { "S" }),
            location: template.location.clone(),
        };
        templates.iter().map(convert_template).collect()
    };
    let mut store = Store {
        index_name: json!(key.index_name),
        is_local: key.is_local,
        partition_key: convert_key(&templates.partition_key),
        sort_key: convert_key(&templates.sort_key),
        location: key.location.clone(),
        ..Store::default()
    };
    let is_provisioned = parameters["DynamoDBBillingMode"] == "PROVISIONED";
    if is_provisioned && !key.is_local {
        store.set_provisioned_units(["Read", "Write"].map(|access| {
            let units = parameters.get(format!("DynamoDBModelTable{access}IOPS"));
            units.cloned().unwrap_or(json!(DEFAULT_PROVISIONED_UNITS))
        }));
    }
    if key.index_name.is_some() {
        store.set_projection(
            json!(key.projection["type"].as_str().unwrap_or("ALL")),
            key.projection["nonKeyAttributes"].clone(),
        );
    } else {
        let mode = match is_provisioned {
            true => "PROVISIONED",
            false => "PAY_PER_REQUEST",
        };
        store.set_property("BillingMode", json!(mode));
        store.set_stream(json!("NEW_AND_OLD_IMAGES"));
        store.set_recovery(parameters["DynamoDBEnablePointInTimeRecovery"].clone());
    }
    store
}

fn add_model(mut model: Model, parameters: &Value, builder: &mut ModelBuilder) {
    let key_fields = model.keys.iter().flat_map(|key| key.fields.clone());
    for name in key_fields.collect::<Vec<_>>() {
        let is_primary = model.keys[0].fields.contains(&name);
        (model.ensure_attribute(&name, AttributeType::String, false)).is_required |= is_primary;
    }
    let keys: Vec<EntityKeys> = (model.keys.iter())
        .map(|key| model.build_entity_keys(key))
        .collect();
    let mut indexes: Vec<Store> = (model.keys.iter().zip(&keys))
        .map(|(key, templates)| build_store(key, templates, parameters))
        .collect();
    let mut table = indexes.remove(0);
    table.location = model.location.clone();
    let table = table.into_table(&model.stored_name, Library::Amplify, indexes);
    let table_index = builder.add_table(table);
    builder.model.entities.push(SourceEntity {
        name: model.name,
        library: Library::Amplify,
        table_index,
        attributes: model.attributes,
        keys,
        location: model.location,
    });
}

pub fn add_models(schema: &Schema, builder: &mut ModelBuilder) {
    let definitions: Vec<&TypeDefinition> =
        (schema.types.iter().filter(|other| other.is_model())).collect();
    let mut models = (definitions.iter())
        .map(|definition| Model::from_definition(definition, schema))
        .collect();
    add_relations(schema, &definitions, &mut models, builder);
    for model in models {
        add_model(model, &schema.parameters, builder);
    }
}
