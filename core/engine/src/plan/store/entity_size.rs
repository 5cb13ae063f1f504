//! Computes the item count and item size of one entity in a table, index or bucket.

use super::StoredEntity;
use super::key_compiler::IndexKeys;
use crate::data::size;
use crate::keys::{KeyLimits, KeySchema, KeyTemplate, Placeholder, Population};
use crate::plan::ItemCollection;
use keyheat_scenario::{IndexDesign, OperationKind, ScenarioInputs};
use keyheat_units::{Bytes, EntityId, FieldId, ItemCount, Units};
use std::rc::Rc;

pub(crate) fn build_stored_entity(
    inputs: &ScenarioInputs,
    entity: EntityId,
    population: &Rc<Population>,
    key_schema: KeySchema,
) -> StoredEntity {
    let has_operation = |op: fn(OperationKind) -> bool| {
        inputs
            .iter_steps()
            .any(|access_pattern| access_pattern.entity == entity && op(access_pattern.op))
    };
    let random_shard_count: f64 = key_schema
        .iter_placeholders()
        .filter(|placeholder| placeholder.field.is_none())
        .filter_map(Placeholder::get_shard_counts)
        .map(|shards| f64::from(shards.default_count))
        .product();
    let is_counter = key_schema.is_unique
        && has_operation(|op| op == OperationKind::Update)
        && !has_operation(OperationKind::is_insertion);
    let items_per_row = if is_counter { random_shard_count } else { 1.0 };
    let statistics = population.get_key_statistics(&key_schema);
    let stored_fraction = if key_schema.conditions.is_empty() || statistics.rejected_count == 0 {
        statistics.stored_fraction.0
    } else {
        let optional_fields = population.list_optional_key_fields(&key_schema);
        population.get_matching_fraction(&key_schema.conditions).0
            * population.get_joint_present_fraction(&optional_fields, &key_schema.conditions)
    };
    let item_bytes = Some(statistics.item_bytes.0)
        .filter(|bytes| *bytes > 0.0)
        .or(population.sample.declared_size.map(f64::from))
        .unwrap_or(0.0);
    let write_units = Some(statistics.write_units.0)
        .filter(|units| *units > 0.0)
        .unwrap_or(size::compute_write_units(Bytes(item_bytes)).0);
    let item_count = population.sample.count.0 * stored_fraction * items_per_row;
    StoredEntity {
        item_collection: ItemCollection::default(),
        entity,
        population: population.clone(),
        key_schema,
        statistics,
        projected: None,
        items_per_row,
        item_count: ItemCount(item_count),
        item_bytes: Bytes(item_bytes),
        write_units: Units(write_units),
    }
}

/// Returns the length in bytes of a key's attribute name: that of the field names if `template`
/// consists of existing attributes, otherwise `generated_length`.
fn get_attribute_name_bytes(
    template: &KeyTemplate,
    population: &Population,
    generated_length: usize,
) -> f64 {
    let field_lengths = template
        .iter_placeholders()
        .filter_map(|placeholder| placeholder.field)
        .map(|field| population.get_field_name(field).len());
    (if template.has_only_existing_attributes() {
        field_lengths.sum()
    } else {
        generated_length
    }) as f64
}

/// Builds the `StoredEntity` for `index`. Each entry contains the keys of `table`, the index `keys`
/// and the projected fields.
pub(crate) fn build_index_entity(
    inputs: &ScenarioInputs,
    table: &StoredEntity,
    index: &IndexDesign,
    keys: IndexKeys,
) -> StoredEntity {
    let population = &table.population;
    let mut added_attributes = table.key_schema.added_attributes.clone();
    added_attributes.retain(|(template, _)| index.local || *template != keys.pk);
    added_attributes.extend(
        table
            .key_schema
            .pk_name_bytes
            .filter(|_| !index.local)
            .map(|name| (table.key_schema.pk.clone(), name)),
    );
    let pk_name_bytes = if index.local {
        table.key_schema.pk_name_bytes
    } else {
        (!keys.pk.has_only_existing_attributes()).then_some(index.name.len() as u32 + 3)
    };
    let key_schema = KeySchema {
        pk: keys.pk,
        sk: keys.sk,
        conditions: keys.conditions,
        limits: KeyLimits::TABLE,
        is_unique: false,
        pk_name_bytes,
        added_attributes,
    };
    let mut stored_entity = StoredEntity {
        item_collection: ItemCollection::default(),
        items_per_row: table.items_per_row,
        ..build_stored_entity(inputs, table.entity, population, key_schema)
    };
    stored_entity.item_count.0 *= table.items_per_row;
    let Some(mut projected) = keys.projected else {
        return stored_entity;
    };

    let templates = [
        (&table.key_schema, 2),
        (&stored_entity.key_schema, index.name.len() + 3),
    ];
    let templates = templates.iter().flat_map(|(key_schema, name)| {
        std::iter::once(&key_schema.pk)
            .chain(&key_schema.sk)
            .map(move |template| (template, *name))
    });
    let total_name_bytes: f64 = templates
        .map(|(template, generated_length)| {
            get_attribute_name_bytes(template, population, generated_length)
        })
        .sum();
    let is_key = |field: &FieldId| {
        [&table.key_schema, &stored_entity.key_schema]
            .iter()
            .any(|key_schema| key_schema.uses_field(*field))
    };
    let mean_size = |field: &FieldId| {
        population.sample.table.columns[*field]
            .compute_mean_size()
            .0
    };
    let attribute_bytes: f64 = projected
        .iter()
        .filter(|field| !is_key(field))
        .map(mean_size)
        .sum();
    stored_entity.item_bytes = stored_entity.item_bytes.min(Bytes(
        total_name_bytes
            + table.statistics.key_bytes.0
            + stored_entity.statistics.key_bytes.0
            + attribute_bytes,
    ));
    stored_entity.write_units = size::compute_write_units(stored_entity.item_bytes);
    // A field's value cannot be recovered from its hash, nor a timestamp from its date.
    let key_placeholders: Vec<&Placeholder> = table
        .key_schema
        .iter_placeholders()
        .chain(stored_entity.key_schema.iter_placeholders())
        .filter(|placeholder| !placeholder.discards_order())
        .collect();
    let key_fields = key_placeholders
        .iter()
        .filter_map(|placeholder| placeholder.field);
    projected.extend(key_fields.filter(|field| population.is_lossless(&key_placeholders, *field)));
    StoredEntity {
        item_collection: ItemCollection::default(),
        projected: Some(projected),
        ..stored_entity
    }
}
