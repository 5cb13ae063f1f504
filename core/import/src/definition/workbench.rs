//! Reads a NoSQL Workbench model: its tables, and the example items in the tables and their facets.

use super::declaration::{
    Declared, KeyDeclaration, KeyType, Scalar, ScalingDeclaration, StoreDeclaration,
    TableDeclaration,
};
use super::origin::{DefinitionOrigin, SourceFile};
use super::{ACCESS_NAMES, TableCandidate, format_scalar, get_elements, properties};
use crate::context::{ImportContext, RowSetRole};
use crate::importer::{Importer, OpenedFile};
use crate::sniff::ReadError;
use keyheat_engine::data::CellType;
use keyheat_engine::data::json::{self, JsonDocument, JsonValue};
use keyheat_messages::{Message, msg};
use keyheat_scenario::DefinitionFormat;
use serde_json::Value;

/// The name of the column that contains each item's facet name.
pub const FACET_COLUMN: &str = "_facet";

/// Returns the attributes of `key` in `store`. A multi-attribute key has several.
fn get_key_attributes<'a>(store: &'a Value, key: &str) -> &'a [Value] {
    let attribute = &store["KeyAttributes"][key];
    attribute
        .as_array()
        .map_or(std::slice::from_ref(attribute), Vec::as_slice)
}

const KEY_PROPERTIES: [(&str, KeyType); 2] =
    [("PartitionKey", KeyType::Hash), ("SortKey", KeyType::Range)];

/// The indexes of a model inherit the table's capacity settings.
fn read_table_declaration(table: &Value) -> TableDeclaration {
    let settings = &table["ProvisionedCapacitySettings"];
    let indexes = get_elements(&table["GlobalSecondaryIndexes"]);
    let throughput = &settings["ProvisionedThroughput"];
    let read_store = |store: &Value, name_property: &str| {
        let keys = KEY_PROPERTIES.iter().flat_map(|(property, key_type)| {
            get_key_attributes(store, property).iter().map(|attribute| {
                KeyDeclaration::new(Scalar::from_json(&attribute["AttributeName"]), *key_type)
            })
        });
        StoreDeclaration {
            name: Scalar::from_path(store, name_property),
            keys: Declared::Value(keys.collect()),
            projection_type: Scalar::from_path(store, "Projection.ProjectionType"),
            non_key_attributes: Declared::from_list(
                store,
                "Projection.NonKeyAttributes",
                Scalar::from_json,
            ),
            provisioned_units: ACCESS_NAMES
                .map(|access| Scalar::from_path(throughput, &format!("{access}CapacityUnits"))),
            ..StoreDeclaration::default()
        }
    };
    let iter_stores = || std::iter::once(table).chain(indexes);
    let read_scaling = |(store, access_index): (&Value, usize)| {
        let scaling = &settings[format!("AutoScaling{}", ACCESS_NAMES[access_index])];
        scaling.is_object().then(|| ScalingDeclaration {
            index_name: format_scalar(&store["IndexName"]).unwrap_or_default(),
            access_index,
            min_units: Scalar::from_path(scaling, "ScalableTargetRequest.MinCapacity"),
            max_units: Scalar::from_path(scaling, "ScalableTargetRequest.MaxCapacity"),
            target_percent: Scalar::from_path(scaling, "ScalingPolicyConfiguration.TargetValue"),
            ..ScalingDeclaration::default()
        })
    };
    let attributes = iter_stores()
        .flat_map(|store| KEY_PROPERTIES.map(|(property, _)| get_key_attributes(store, property)))
        .flatten()
        .map(properties::read_attribute);
    let is_provisioned = table["BillingMode"] == "PROVISIONED" && throughput.is_object();
    let billing_mode = if is_provisioned {
        "PROVISIONED"
    } else {
        "PAY_PER_REQUEST"
    };
    TableDeclaration {
        table: read_store(table, "TableName"),
        global_indexes: Declared::Value(
            indexes
                .iter()
                .map(|index| read_store(index, "IndexName"))
                .collect(),
        ),
        attributes: Declared::Value(attributes.collect()),
        billing_mode: Scalar::Value(billing_mode.to_owned()),
        scaling: iter_stores()
            .flat_map(|store| [(store, 0), (store, 1)])
            .filter_map(read_scaling)
            .collect(),
        ..TableDeclaration::default()
    }
}

fn list_objects<'a>(parent: JsonValue<'a>, name: &str) -> Vec<JsonValue<'a>> {
    let list = parent.get_member(name).unwrap_or_default();
    list.iter_object_elements().collect()
}

/// `text` is the JSON source of `model`. Unlike the parsed value, it preserves attribute order and
/// number precision.
fn read_model(context: &mut ImportContext, text: &str, model: &Value) -> Result<(), Message> {
    let document =
        JsonDocument::parse_text(text).map_err(|error| json::describe_syntax_error(text, error))?;
    let raw = list_objects(document.get_root(), "DataModel");
    let files = vec![SourceFile::new(&context.file, text)];
    let origin = DefinitionOrigin {
        format: DefinitionFormat::Workbench,
        files,
        ..DefinitionOrigin::default()
    };
    for (table, raw) in get_elements(&model["DataModel"])
        .iter()
        .filter(|table| table.is_object())
        .zip(raw)
    {
        let candidate = TableCandidate::new(
            &context.file,
            "table",
            read_table_declaration(table),
            origin.clone(),
        );
        let keys = candidate.declaration.table.keys.as_slice().iter();
        let keys: Vec<&str> = keys
            .filter_map(|key| Some(key.attribute.as_value()?.as_str()))
            .collect();
        let mut seen_keys = std::collections::BTreeSet::new();
        for container in list_objects(raw, "TableFacets").into_iter().chain([raw]) {
            let mut container_keys = Vec::new();
            for item in list_objects(container, "TableData") {
                let value = |key: &&str| {
                    item.get_member(key)
                        .and_then(json::parse_tagged_value)
                        .map(|(_, value)| value.get_source())
                };
                let key: Vec<Option<&str>> = keys.iter().map(value).collect();
                // The same item may appear in the table and a facet, or in two facets.
                if seen_keys.contains(&key) {
                    continue;
                }
                container_keys.push(key);
                let rows = context.get_table_builder(RowSetRole::Examples, &candidate.name, "")?;
                let bytes = json::add_attributes(rows, item)?;
                rows.add_row(
                    &[(
                        FACET_COLUMN,
                        &container.get_text("FacetName").unwrap_or_default(),
                        CellType::Text,
                    )],
                    bytes,
                )?;
            }
            seen_keys.extend(container_keys);
        }
        context.add_candidate(candidate);
    }
    Ok(())
}

pub struct WorkbenchImporter;

impl Importer for WorkbenchImporter {
    fn detect_format(&self, file: &OpenedFile) -> bool {
        file.is_json_definition && file.has_json_member("DataModel")
    }

    fn read_file(
        &mut self,
        context: &mut ImportContext,
        file: OpenedFile,
    ) -> Result<(), ReadError> {
        let text = file.into_definition_text()?;
        let model: Value =
            serde_json::from_str(&text).map_err(|error| json::build_parse_error(&error))?;
        if !model["DataModel"].is_array() {
            context.add_no_data_note(msg!("no-table-defined"));
        }
        Ok(read_model(context, &text, &model)?)
    }
}
