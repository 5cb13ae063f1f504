//! Generates a NoSQL Workbench model that includes about `ITEMS_PER_ENTITY` sample items per
//! entity.

use super::changes::{SchemaChanges, create_edit_error};
use super::cloudformation_edit::{append_element, remove_element};
use super::tree_text::format_json;
use super::{
    build_attribute_definition, build_projection, build_provisioned_throughput,
    build_typed_attribute, encode_list, encode_text,
};
use crate::ExportContext;
use crate::layout::{self, OutputSyntax};
use crate::names::NameAllocator;
use crate::schema::{
    DeploymentRelation, ScalingSettings, StoreSchema, TableSchema, ThroughputSettings,
};
use base64::Engine;
use keyheat_engine::data::times;
use keyheat_engine::plan::{StoredEntity, Workload};
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_scenario::tree::DefinitionTree;
use keyheat_scenario::{Diagnostic, Literal};

const ITEMS_PER_ENTITY: usize = 20;
/// The maximum number of sample items per partition key, which suffices to show an item collection.
const MAX_ITEMS_PER_KEY: usize = 4;
/// The maximum number of rows scanned for sample items.
const MAX_SCANNED_ROWS: usize = 100_000;

/// An attribute's name, type code (`S`, `N` or `B`) and value.
type ItemAttribute = (String, &'static str, String);

fn build_item(
    workload: &Workload,
    schema: &TableSchema,
    stored_entity: &StoredEntity,
    row: usize,
) -> Vec<ItemAttribute> {
    let population = &stored_entity.population;
    let mut attributes = Vec::new();
    for (store_schema, store) in schema.stores.iter().zip(&workload.stores) {
        if store
            .find_stored_entity(stored_entity.entity)
            .is_some_and(|store_entity| store_entity.statistics.key_by_row[row] != 0)
        {
            attributes.extend(store_schema.iter_key_attributes().filter_map(|attribute| {
                let key = population
                    .evaluator
                    .render_key(attribute.find_template(stored_entity.entity)?, row)?;
                let key = if attribute.is_binary {
                    base64::engine::general_purpose::STANDARD.encode(key)
                } else {
                    key
                };
                Some((attribute.name.clone(), attribute.get_type_code(), key))
            }));
        }
    }
    attributes.extend(
        schema
            .discriminator
            .clone()
            .map(|discriminator| (discriminator, "S", population.sample.name.clone())),
    );
    attributes.extend(population.sample.table.columns.iter().filter_map(|column| {
        Some((
            column.name.clone(),
            if column.is_numeric { "N" } else { "S" },
            column.get_value(row).into_text()?.into_owned(),
        ))
    }));
    let mut seen = NameAllocator::default();
    attributes.retain(|(name, _, _)| seen.reserve_name(name));
    attributes
}

/// Selects rows of `stored_entity` with distinct primary keys, up to `MAX_ITEMS_PER_KEY` per
/// partition key, until at least `ITEMS_PER_ENTITY` are selected.
fn select_sample_rows(stored_entity: &StoredEntity) -> Vec<usize> {
    let keys = &stored_entity.statistics.key_by_row;
    let evaluator = &stored_entity.population.evaluator;
    let iter_stored_rows = || (0..keys.len().min(MAX_SCANNED_ROWS)).filter(|row| keys[*row] != 0);
    let (mut rows, mut seen): (Vec<usize>, _) = (Vec::new(), NameAllocator::default());
    for first_row in iter_stored_rows() {
        if rows.len() >= ITEMS_PER_ENTITY {
            break;
        }
        if rows.iter().all(|row| keys[*row] != keys[first_row]) {
            let render_sort_key = |row: usize| {
                stored_entity
                    .key_schema
                    .sk
                    .as_ref()
                    .and_then(|sk| evaluator.render_key(sk, row))
                    .unwrap_or_default()
            };
            let collection = iter_stored_rows()
                .filter(|row| keys[*row] == keys[first_row])
                .take(MAX_ITEMS_PER_KEY);
            rows.extend(collection.filter(|row| {
                seen.reserve_name(&format!("{} {}", keys[*row], render_sort_key(*row)))
            }));
        }
    }
    rows
}

fn build_key_attributes(store_schema: &StoreSchema) -> Option<Literal> {
    let [pk, sk] =
        [&store_schema.pk, &store_schema.sk].map(|key| key.first().map(build_attribute_definition));
    Some(Literal::from_entries(vec![
        ("PartitionKey", pk),
        ("SortKey", sk),
    ]))
}

fn build_capacity_settings(throughput: &ThroughputSettings) -> Option<Literal> {
    let build_scaling = |scaling: ScalingSettings| {
        let target = Literal::from_entries(vec![
            ("MinCapacity", Some(scaling.min_capacity.into())),
            ("MaxCapacity", Some(scaling.max_capacity.into())),
            (
                "ServiceRole",
                encode_text("AWSServiceRoleForApplicationAutoScaling_DynamoDBTable"),
            ),
        ]);
        let policy =
            Literal::from_entries(vec![("TargetValue", Some(scaling.target_percent.into()))]);
        Literal::from_entries(vec![
            ("ScalableTargetRequest", Some(target)),
            ("ScalingPolicyConfiguration", Some(policy)),
        ])
    };
    Some(Literal::from_entries(vec![
        (
            "ProvisionedThroughput",
            Some(build_provisioned_throughput(throughput)?),
        ),
        ("AutoScalingRead", throughput.scaling[0].map(build_scaling)),
        ("AutoScalingWrite", throughput.scaling[1].map(build_scaling)),
    ]))
}

fn is_supported_index(index: &StoreSchema) -> bool {
    !index.is_local && index.pk.len() == 1 && index.sk.len() <= 1
}

fn describe_limitations(context: ExportContext, schema: &TableSchema) -> Vec<Message> {
    let omitted_indexes = schema
        .list_indexes()
        .filter(|index| !is_supported_index(index));
    let mut notes: Vec<Message> = omitted_indexes
        .map(|index| msg!("export-model-index", index = &index.name))
        .collect();
    let table = &schema.get_table().throughput;
    let has_index_capacity = context
        .design
        .find_table(schema.base)
        .is_some_and(|table| table.indexes.iter().any(|index| index.capacity.is_some()));
    if has_index_capacity
        || schema.is_infrequent_access
        || table.warm.iter().chain(&table.max).any(Option::is_some)
    {
        notes.push(msg!("export-model-capacity"));
    }
    if context.has_file_source() {
        notes.push(msg!("export-model-rows"));
    }
    notes
}

fn build_index(index: &StoreSchema) -> Literal {
    Literal::from_entries(vec![
        ("IndexName", encode_text(&index.name)),
        ("KeyAttributes", build_key_attributes(index)),
        ("Projection", build_projection(index)),
    ])
}

/// Builds an element of `DataModel`.
fn build_table(context: ExportContext, schema: &TableSchema) -> Literal {
    let workload = &context.evaluation.assessment.workload;
    let table = schema.get_table();
    let items: Vec<Vec<ItemAttribute>> = (workload.stores[schema.base].stored_entities.iter())
        .flat_map(|stored_entity| {
            select_sample_rows(stored_entity)
                .into_iter()
                .map(move |row| build_item(workload, schema, stored_entity, row))
        })
        .collect();
    let keys = schema
        .list_key_attributes()
        .into_iter()
        .map(|key| (&key.name, key.get_type_code()));
    let columns = workload.stores[schema.base]
        .stored_entities
        .iter()
        .flat_map(|stored_entity| &stored_entity.population.sample.table.columns);
    let fields = columns.map(|column| (&column.name, if column.is_numeric { "N" } else { "S" }));
    let mut seen =
        NameAllocator::with_reserved(table.iter_key_attributes().map(|key| key.name.as_str()));
    let non_key_attributes = keys
        .chain(
            schema
                .discriminator
                .iter()
                .map(|discriminator| (discriminator, "S")),
        )
        .chain(fields);
    let non_key_attributes = non_key_attributes
        .filter(|(name, _)| seen.reserve_name(name))
        .map(|(name, type_code)| build_typed_attribute(name, type_code));

    let encode_item = |attributes: &Vec<ItemAttribute>| {
        let value = |(name, type_code, value): &ItemAttribute| {
            (
                name.clone(),
                Literal::from_entries(vec![(type_code, encode_text(value))]),
            )
        };
        Literal::Table(attributes.iter().map(value).collect())
    };
    Literal::from_entries(vec![
        ("TableName", encode_text(&table.name)),
        ("KeyAttributes", build_key_attributes(table)),
        ("NonKeyAttributes", encode_list(non_key_attributes)),
        (
            "GlobalSecondaryIndexes",
            encode_list(
                schema
                    .list_indexes()
                    .filter(|index| is_supported_index(index))
                    .map(build_index),
            ),
        ),
        ("TableData", encode_list(items.iter().map(encode_item))),
        (
            "DataAccess",
            Some(Literal::from_entries(vec![(
                "MySql",
                Some(Literal::Table(Vec::new())),
            )])),
        ),
        ("BillingMode", encode_text(schema.get_billing_mode())),
        (
            "ProvisionedCapacitySettings",
            build_capacity_settings(&table.throughput),
        ),
    ])
}

pub fn generate_model(
    context: ExportContext,
    tables: &[TableSchema],
    notes: &mut Vec<Message>,
) -> String {
    notes.extend(
        tables
            .iter()
            .flat_map(|schema| describe_limitations(context, schema)),
    );
    let workload = &context.evaluation.assessment.workload;
    let date = times::format_utc_timestamp(workload.start_ms, "%b %d, %Y, %I:%M %p");
    let description = [
        vec![context.format_heading()],
        tables
            .iter()
            .flat_map(|schema| schema.describe_added_attributes(workload))
            .collect(),
    ]
    .concat()
    .join("\n");
    let metadata = Literal::from_entries(vec![
        ("Author", encode_text("keyheat")),
        ("DateCreated", encode_text(&date)),
        ("DateLastModified", encode_text(&date)),
        ("Description", encode_text(&description)),
        ("AWSService", encode_text("Amazon DynamoDB")),
        ("Version", encode_text("3.0")),
    ]);
    let name = match tables {
        [schema] => schema.get_table().name.clone(),
        _ => context.derive_resource_name(),
    };
    let file = vec![
        ("ModelName", encode_text(&name)),
        ("ModelMetadata", Some(metadata)),
        (
            "DataModel",
            Some(Literal::List(
                tables
                    .iter()
                    .map(|schema| build_table(context, schema))
                    .collect(),
            )),
        ),
    ];
    layout::build_json(&Literal::from_entries(file)).format_lines(OutputSyntax::Json, 0)
}

/// Applies `changes` to the imported model in `source`, or adds `schema` to it if `changes` is `None`.
/// Preserves the model's other tables, facets and items.
pub fn edit_model(
    context: ExportContext,
    source: &str,
    schema: &TableSchema,
    changes: Option<&SchemaChanges>,
    notes: &mut Vec<Message>,
) -> Result<String, Diagnostic> {
    const INDEXES: &str = "GlobalSecondaryIndexes";
    notes.extend(describe_limitations(context, schema));
    let mut model = DefinitionTree::parse_documents(source)?
        .into_iter()
        .next()
        .unwrap_or_default();
    let Some(DefinitionTree::List(tables)) = model.get_mut("DataModel") else {
        return Err(create_edit_error("DataModel"));
    };
    let Some(changes) = changes.filter(|_| schema.relation == DeploymentRelation::InPlace) else {
        tables.push(build_table(context, schema).into());
        return Ok(format_json(&model));
    };
    let table = tables
        .iter_mut()
        .find(|table| table.get_text("TableName") == changes.deployed.name.as_deref());
    let table = table.ok_or_else(|| create_edit_error("TableName"))?;
    for index in changes.list_removed_indexes() {
        remove_element(table, INDEXES, "IndexName", &index.name)?;
    }
    for index in changes
        .list_added_indexes()
        .into_iter()
        .filter(|index| is_supported_index(index))
    {
        append_element(table, INDEXES, build_index(index).into())?;
    }
    for attribute in changes.list_added_attributes() {
        // Any existing entry for `attribute` is replaced, because the key schema determines its
        // type.
        remove_element(table, "NonKeyAttributes", "AttributeName", &attribute.name).ok();
        append_element(
            table,
            "NonKeyAttributes",
            build_attribute_definition(attribute).into(),
        )?;
    }
    if changes.has_throughput_change() {
        table.set_entry(
            "BillingMode",
            encode_text(changes.new.get_billing_mode()).map(DefinitionTree::from),
        );
        table.set_entry(
            "ProvisionedCapacitySettings",
            build_capacity_settings(&changes.new.get_table().throughput).map(DefinitionTree::from),
        );
    }
    Ok(format_json(&model))
}
