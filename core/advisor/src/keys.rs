//! Reads, formats and replaces the key templates of candidate designs.

use super::DesignEvaluator;
use keyheat_engine::data::{ColumnType, FieldValue};
use keyheat_engine::keys::syntax::{escape_braces, quote_field};
use keyheat_engine::keys::{
    ATTRIBUTE_SEPARATOR, KeyTemplate, Placeholder, Population, TemplateSegment,
};
use keyheat_engine::units::{EntityId, FieldId, StoreLocation};
use keyheat_scenario::{Design, Entity, KeyDefinition, ScenarioInputs, ServiceDesign};

/// Selects the partition key or the sort key. A bucket's object key uses the `Partition` slot.
#[derive(Clone, Copy, PartialEq)]
pub enum KeySlot {
    Partition,
    Sort,
}

pub fn format_placeholder(population: &Population, field: FieldId, functions: &str) -> String {
    format!(
        "{{{}{functions}}}",
        quote_field(population.get_field_name(field))
    )
}

/// Returns a placeholder whose lexicographic order matches the order of `field`.
pub fn format_sortable_placeholder(population: &Population, field: FieldId) -> String {
    let column = &population.sample.table.columns[field];
    let functions = match column.kind {
        ColumnType::Time => " | iso".to_owned(),
        ColumnType::Text => String::new(),
        ColumnType::Number => {
            let iter_integers = || {
                column
                    .texts
                    .iter_values()
                    .filter_map(|text| FieldValue::Text(text.into()).to_integer())
            };
            let digit_count = iter_integers()
                .map(|integer| integer.unsigned_abs().to_string().len())
                .max()
                .unwrap_or(1);
            if iter_integers().any(|integer| integer < 0) {
                // `invert` subtracts from a larger number, which removes the sign. A reverse read
                // restores the order.
                format!(
                    " | invert({}) | pad({})",
                    10u64.pow((digit_count as u32 + 2).min(18)),
                    digit_count + 3
                )
            } else {
                format!(" | pad({})", (digit_count + 3).max(10))
            }
        }
    };
    format_placeholder(population, field, &functions)
}

/// Returns the source of `template`, with each placeholder replaced if `replace` returns `Some`.
pub fn rewrite_template(
    template: &KeyTemplate,
    replace: impl Fn(&Placeholder) -> Option<String>,
) -> String {
    let format_segment = |segment: &TemplateSegment| match segment {
        TemplateSegment::Placeholder(placeholder) => {
            replace(placeholder).unwrap_or_else(|| placeholder.text.clone())
        }
        TemplateSegment::Text(text) => escape_braces(text),
    };
    template.segments.iter().map(format_segment).collect()
}

/// Returns the source of `template`, with `ATTRIBUTE_SEPARATOR` between the attributes of a
/// multi-attribute key.
pub fn format_template(template: &KeyTemplate) -> String {
    rewrite_template(template, |_| None)
}

/// Returns the key definitions for `slot` of `store`. An LSI's partition key resolves to the
/// table's.
fn find_key_definitions(
    service: &mut ServiceDesign,
    store: StoreLocation,
    slot: KeySlot,
) -> Option<&mut Vec<KeyDefinition>> {
    let table = match service {
        ServiceDesign::Bucket(bucket) => {
            return (slot == KeySlot::Partition).then_some(&mut bucket.key);
        }
        ServiceDesign::Tables(tables) => tables.get_mut(store.table.index())?,
    };
    let index = match store.index {
        Some(index_number) => Some(table.indexes.get_mut(index_number)?),
        None => None,
    };
    Some(match (index, slot) {
        (Some(index), KeySlot::Sort) => &mut index.sk,
        (Some(index), KeySlot::Partition) if !index.local => &mut index.pk,
        (_, KeySlot::Partition) => &mut table.pk,
        (None, KeySlot::Sort) => &mut table.sk,
    })
}

/// Compiles the key template of `entity` in `slot` of `store`. Returns `None` if no such key is
/// defined.
pub fn compile_key(
    design: &Design,
    evaluator: &DesignEvaluator,
    store: StoreLocation,
    slot: KeySlot,
    entity: EntityId,
) -> Option<KeyTemplate> {
    let sample = &evaluator.populations[entity.index()].sample;
    let mut service = design.service.clone();
    let definition = KeyDefinition::find_entity_definition(
        find_key_definitions(&mut service, store, slot)?,
        &sample.name,
    )?;
    let compile = |text: &String| {
        KeyTemplate::from_source(text, &sample.table, &evaluator.inputs.params).ok()
    };
    Some(KeyTemplate::from_attributes(
        definition
            .templates
            .iter()
            .map(compile)
            .collect::<Option<_>>()?,
    ))
}

/// Sets the key of `entity` in `slot` of `store` to `template`. For a multi-attribute key,
/// `template` contains `ATTRIBUTE_SEPARATOR`.
pub fn set_key(
    design: &mut Design,
    inputs: &ScenarioInputs,
    store: StoreLocation,
    slot: KeySlot,
    entity: EntityId,
    template: &str,
) -> Option<()> {
    let table = design.get_table(store.table);
    let entities: Vec<(usize, &Entity)> = (inputs.entities.iter().enumerate())
        .filter(|(_, entity)| table.is_none_or(|table| table.has_entity(&entity.name)))
        .collect();
    let definitions = find_key_definitions(&mut design.service, store, slot)?;
    let templates: Vec<String> = template
        .split(ATTRIBUTE_SEPARATOR)
        .map(str::to_owned)
        .collect();
    if entities.len() == 1
        || (store.index.is_some() && definitions.iter().all(|key| key.entity.is_none()))
    {
        *definitions = vec![KeyDefinition {
            entity: None,
            templates,
        }];
        return Some(());
    }
    let mut replacements = Vec::new();
    for (index, definition) in entities {
        let templates = match KeyDefinition::find_entity_definition(definitions, &definition.name) {
            _ if index == entity.index() => templates.clone(),
            Some(key) => key.templates.clone(),
            // Adding a sort key to a table requires a sort key template for every entity.
            None if store.index.is_none() => vec![escape_braces(&definition.name.to_uppercase())],
            None => continue,
        };
        replacements.push(KeyDefinition {
            entity: Some(definition.name.clone()),
            templates,
        });
    }
    *definitions = replacements;
    Some(())
}
