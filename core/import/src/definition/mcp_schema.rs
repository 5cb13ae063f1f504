//! Reads the `schema.json` of AWS's DynamoDB MCP server: tables, entities and access patterns.

use super::{format_scalar, get_elements, source_code};
use crate::context::ImportContext;
use crate::importer::{Importer, OpenedFile, parse_json_documents};
use crate::modeled::{ModeledEntity, ModeledOperation, OperationKind, TableModel};
use crate::sniff::ReadError;
use keyheat_messages::names::generate_unique_name;
use keyheat_messages::{Message, msg};
use keyheat_source::{
    AttributeType, EntityKeys, KeyFunction, KeyPart, KeyTemplate, SourceAttribute, SourceLocation,
    ValueGenerator,
};
use serde_json::{Map, Value, json};

/// Returns the string or the list of strings `value`. A list is a multi-attribute key.
fn list_texts(value: &Value) -> Vec<String> {
    let elements = get_elements(value).iter().chain([value]);
    elements.filter_map(format_scalar).collect()
}

fn get_text(value: &Value, name: &str) -> String {
    format_scalar(&value[name]).unwrap_or_default()
}

fn read_attribute(field: &Value) -> SourceAttribute {
    SourceAttribute {
        name: get_text(field, "name"),
        attribute_type: match field["type"].as_str() {
            Some("integer" | "decimal") => AttributeType::Number,
            Some("boolean") => AttributeType::Boolean,
            Some("array") => AttributeType::List,
            Some("object") => AttributeType::Map,
            _ => AttributeType::String,
        },
        is_required: field["required"] == true,
        generator: (field["type"] == "uuid").then_some(ValueGenerator::Uuid),
        ..SourceAttribute::default()
    }
}

/// Parses a Python format string. Of the format specifications, only zero padding such as `05d`
/// has an equivalent; any other is appended to `unsupported`.
fn parse_template(mut text: &str, unsupported: &mut Vec<String>) -> Vec<KeyPart> {
    let mut parts = Vec::new();
    while let Some((before, (placeholder, after))) =
        (text.split_once('{')).and_then(|(before, tail)| Some((before, tail.split_once('}')?)))
    {
        let (name, format) = placeholder.split_once(':').unwrap_or((placeholder, ""));
        let width = format
            .strip_prefix('0')
            .and_then(|width| width.trim_end_matches('d').parse().ok());
        if width.is_none() && !["", "d", "s"].contains(&format) {
            unsupported.push(format!("{{{placeholder}}}"));
        }
        let padding = width.map(|width| KeyFunction::PadStart {
            width,
            fill: "0".to_owned(),
        });
        parts.extend((!before.is_empty()).then(|| KeyPart::Literal(before.to_owned())));
        parts.push(KeyPart::Attribute {
            name: name.to_owned(),
            functions: Vec::from_iter(padding),
        });
        text = after;
    }
    parts.extend((!text.is_empty()).then(|| KeyPart::Literal(text.to_owned())));
    parts
}

fn parse_operation_kind(name: &str) -> Option<OperationKind> {
    Some(match name {
        "GetItem" | "BatchGetItem" | "Get" => OperationKind::Get,
        "Query" => OperationKind::Query,
        "Scan" => OperationKind::Scan,
        "PutItem" | "BatchWriteItem" | "Put" => OperationKind::Put,
        "UpdateItem" | "Update" => OperationKind::Update,
        "DeleteItem" | "Delete" => OperationKind::Delete,
        _ => return None,
    })
}

struct SchemaReader<'a> {
    file: &'a str,
    text: &'a str,
    pattern_names: Vec<String>,
    notes: Vec<Message>,
}

impl SchemaReader<'_> {
    /// Returns the location of the first occurrence of `token`.
    fn find_location(&self, token: &str) -> SourceLocation {
        let offset = self.text.find(token).unwrap_or(0);
        SourceLocation {
            file: self.file.to_owned(),
            line: self.text[..offset].matches('\n').count() as u32 + 1,
        }
    }

    fn reserve_pattern_name(&mut self, pattern: &Value) -> String {
        let name = generate_unique_name(&get_text(pattern, "name"), |name| {
            name.is_empty() || self.pattern_names.iter().any(|other| other == name)
        });
        self.pattern_names.push(name.clone());
        name
    }

    fn read_operation(&mut self, pattern: &Value) -> Option<ModeledOperation> {
        let operation = get_text(pattern, "operation");
        let Some(kind) = parse_operation_kind(&operation) else {
            self.notes
                .push(msg!("left-out", what = get_text(pattern, "name")));
            return None;
        };
        let filter = &pattern["filter_expression"];
        let equalities = get_elements(&filter["conditions"])
            .iter()
            .filter(|condition| {
                condition["operator"] == "="
                    && condition["function"].is_null()
                    && filter["logical_operator"] != "OR"
            });
        Some(ModeledOperation {
            name: self.reserve_pattern_name(pattern),
            kind,
            index_name: format_scalar(&pattern["index_name"]),
            parameters: (get_elements(&pattern["parameters"]).iter())
                .map(|parameter| get_text(parameter, "name"))
                .collect(),
            filtered_attributes: equalities
                .map(|condition| get_text(condition, "field"))
                .collect(),
            has_range: pattern["range_condition"].is_string(),
            is_consistent: pattern["consistent_read"] == true,
            is_batch: operation.starts_with("Batch"),
            is_transaction_step: false,
        })
    }

    /// `store` has the key attributes' names, and `mapping` has their templates.
    fn read_keys(
        &mut self,
        store: &Value,
        mapping: &Value,
        attributes: &[SourceAttribute],
    ) -> EntityKeys {
        let mut unsupported = Vec::new();
        let [partition_key, sort_key] = [
            ("partition_key", "pk_template"),
            ("sort_key", "sk_template"),
        ]
        .map(|(key, template)| {
            let pairs = list_texts(&store[key])
                .into_iter()
                .zip(list_texts(&mapping[template]));
            let build_template = |(attribute, text): (String, String)| {
                let parts = parse_template(&text, &mut unsupported);
                let is_whole_number = |field: &SourceAttribute| {
                    field.attribute_type == AttributeType::Number
                        && parts == [KeyPart::from_attribute(&field.name)]
                };
                KeyTemplate {
                    attribute,
                    is_number: attributes.iter().any(is_whole_number),
                    location: self.find_location(&format!("\"{text}\"")),
                    parts,
                }
            };
            pairs.map(build_template).collect::<Vec<_>>()
        });
        for placeholder in unsupported {
            let location = crate::modeled::format_location(&self.find_location(&placeholder));
            self.notes.push(msg!(
                "source-unsupported",
                location = location,
                detail = placeholder
            ));
        }
        EntityKeys {
            index_name: format_scalar(&store["name"]),
            location: partition_key
                .first()
                .map(|key| key.location.clone())
                .unwrap_or_default(),
            partition_key,
            sort_key,
            ..EntityKeys::default()
        }
    }

    fn read_entity(
        &mut self,
        table: &Value,
        name: &str,
        entity: &Value,
    ) -> Result<ModeledEntity, Message> {
        let attributes: Vec<SourceAttribute> = get_elements(&entity["fields"])
            .iter()
            .map(read_attribute)
            .collect();
        let create_error = |cause: Message| msg!("in-schema-entity", entity = name, cause = cause);
        if list_texts(&entity["pk_template"]).is_empty() {
            return Err(create_error(msg!("missing-key", key = "pk_template")));
        }
        let mut keys = vec![self.read_keys(&table["table_config"], entity, &attributes)];
        for mapping in get_elements(&entity["gsi_mappings"]) {
            let indexes = get_elements(&table["gsi_list"]);
            let index = indexes
                .iter()
                .find(|index| index["name"] == mapping["name"])
                .ok_or_else(|| {
                    let names: Vec<String> = indexes
                        .iter()
                        .map(|index| get_text(index, "name"))
                        .collect();
                    create_error(msg!(
                        "not-one-of",
                        value = get_text(mapping, "name"),
                        options = names.join(", ")
                    ))
                })?;
            keys.push(self.read_keys(index, mapping, &attributes));
        }
        let patterns = get_elements(&entity["access_patterns"]).iter();
        Ok(ModeledEntity {
            name: name.to_owned(),
            location: self.find_location(&format!("\"{name}\":")),
            operations: patterns
                .filter_map(|pattern| self.read_operation(pattern))
                .collect(),
            attributes,
            keys,
        })
    }

    fn read_model(&mut self, table: &Value) -> Result<TableModel, Message> {
        let entities = table["entities"].as_object().into_iter().flatten();
        Ok(TableModel {
            entities: entities
                .map(|(name, entity)| self.read_entity(table, name, entity))
                .collect::<Result<_, _>>()?,
            location: Some(self.find_location(&table["table_config"]["table_name"].to_string())),
            is_client: true,
            ..TableModel::default()
        })
    }

    /// Adds each action of the transaction `pattern` to its entity in `models`.
    fn read_transaction(&mut self, pattern: &Value, tables: &[Value], models: &mut [TableModel]) {
        let name = self.reserve_pattern_name(pattern);
        for action in get_elements(&pattern["entities_involved"]) {
            let entity = (tables.iter().zip(models.iter_mut()))
                .filter(|(table, _)| table["table_config"]["table_name"] == action["table"])
                .flat_map(|(_, model)| &mut model.entities)
                .find(|entity| action["entity"] == entity.name);
            // A condition check is billed as a write of its item.
            let kind = match get_text(action, "action").as_str() {
                "ConditionCheck" => Some(OperationKind::Update),
                other => parse_operation_kind(other),
            };
            match entity.zip(kind) {
                Some((entity, kind)) => entity.operations.push(ModeledOperation {
                    name: name.clone(),
                    kind,
                    is_transaction_step: true,
                    ..ModeledOperation::default()
                }),
                None => self.notes.push(msg!(
                    "left-out",
                    what = format!("{name}: {}", get_text(action, "entity"))
                )),
            }
        }
    }
}

fn build_key_schema(store: &Value) -> Vec<Value> {
    let list_keys = |(name, key_type): (&str, &'static str)| {
        let names = list_texts(&store[name]).into_iter();
        names.map(move |name| json!({ "AttributeName": name, "KeyType": key_type }))
    };
    [("partition_key", "HASH"), ("sort_key", "RANGE")]
        .into_iter()
        .flat_map(list_keys)
        .collect()
}

/// Returns `table` as the properties of a CloudFormation resource.
fn convert_table(table: &Value, model: &TableModel) -> Value {
    let convert_index = |index: &Value| {
        json!({
            "IndexName": index["name"],
            "KeySchema": build_key_schema(index),
            "Projection": { "ProjectionType": index["projection"], "NonKeyAttributes": index["included_attributes"] },
        })
    };
    let number_keys = (model
        .entities
        .iter()
        .flat_map(ModeledEntity::iter_key_templates))
    .filter(|template| template.is_number)
    .map(|template| json!({ "AttributeName": template.attribute, "AttributeType": "N" }));
    json!({
        "TableName": table["table_config"]["table_name"],
        "KeySchema": build_key_schema(&table["table_config"]),
        "AttributeDefinitions": number_keys.collect::<Value>(),
        "GlobalSecondaryIndexes": get_elements(&table["gsi_list"]).iter().map(convert_index).collect::<Value>(),
    })
}

pub struct McpSchemaImporter;

impl Importer for McpSchemaImporter {
    fn detect_format(&self, file: &OpenedFile) -> bool {
        let contains =
            |word: &str| memchr::memmem::find(&file.stream.head, word.as_bytes()).is_some();
        file.has_json_member("tables")
            && (contains("\"table_config\"") || contains("\"pk_template\""))
    }

    fn read_file(
        &mut self,
        context: &mut ImportContext,
        file: OpenedFile,
    ) -> Result<(), ReadError> {
        let text = file.into_definition_text()?;
        let document = parse_json_documents(&text)?.pop().unwrap_or_default();
        let file = context.file.clone();
        let mut reader = SchemaReader {
            file: &file,
            text: &text,
            pattern_names: Vec::new(),
            notes: Vec::new(),
        };
        let tables = get_elements(&document["tables"]);
        let mut models = tables
            .iter()
            .map(|table| reader.read_model(table))
            .collect::<Result<Vec<_>, _>>()?;
        for pattern in get_elements(&document["cross_table_access_patterns"]) {
            reader.read_transaction(pattern, tables, &mut models);
        }
        for (table, model) in tables.iter().zip(models) {
            let name =
                format_scalar(&table["table_config"]["table_name"]).unwrap_or("table".to_owned());
            let properties = convert_table(table, &model);
            context.add_candidate(source_code::build_candidate(
                &name,
                &properties,
                &Map::new(),
                model,
            ));
        }
        reader
            .notes
            .into_iter()
            .for_each(|note| context.add_note(note));
        Ok(())
    }
}
