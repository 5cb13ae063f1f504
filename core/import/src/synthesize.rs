//! Builds generated entities from a table's example items, or from its key attributes alone. All
//! inferred values are marked as guesses.

pub mod field;
mod index_presence;
mod related_fields;

use super::definition::workbench::FACET_COLUMN;
use super::definition::{TableDefinition, iter_key_attributes};
use super::draft::ScenarioDraft;
use super::entities::ImportedEntity;
use super::shapes::RowSubset;
use field::{InferredField, InferredFieldKind, ensure_key_cardinality};
use index_presence::compute_presence_fractions;
use keyheat_engine::data::{Column, ColumnTable, ColumnType};
use keyheat_messages::msg;
use keyheat_scenario::schema;
use keyheat_scenario::{Literal, PatternSegment, Projection, ScenarioPath};

pub const GUESSED_ITEM_COUNT: f64 = 1_000_000.0;
pub const GUESSED_ITEM_BYTES: f64 = 500.0;
/// The number of items per value of a shared id, such as a customer id.
const ITEMS_PER_ID: f64 = 10.0;
/// Sort key values that mark the one item that describes its partition.
const CONSTANT_SORT_KEYS: [&str; 6] = ["info", "meta", "metadata", "profile", "details", "summary"];

/// Returns the number of values of an id that `item_count` items share.
pub fn estimate_id_count(item_count: f64) -> f64 {
    (item_count / ITEMS_PER_ID).round().max(1000.0)
}

/// Returns the sort key's name and value, if the value is the same word in all rows of `subset`.
fn find_constant_sort_key<'a>(
    definition: &TableDefinition,
    subset: &'a RowSubset,
) -> Option<(&'a str, &'a str)> {
    let name = iter_key_attributes(&definition.design.sk).next()?;
    let column = subset
        .table
        .columns
        .iter()
        .find(|column| column.name == *name)?;
    let value = column
        .texts
        .iter_values()
        .next()
        .filter(|_| column.get_distinct_count() == 1 && column.kind == ColumnType::Text)?;
    let is_whole_field = subset.get_segments(name)? == [PatternSegment::Field(name.clone())];
    let is_word = value
        .chars()
        .all(|character| character.is_alphabetic() || "_-".contains(character));
    let is_repeated =
        subset.table.row_count > 1 || CONSTANT_SORT_KEYS.contains(&value.to_lowercase().as_str());
    (is_whole_field && is_word && is_repeated).then_some((column.name.as_str(), value))
}

/// Adds a generated entity with `count` of the table's `total` items, and returns its fields
/// for `add_fields`. They include `required_attributes` even if they are absent from `subset`.
fn synthesize_entity<'a>(
    draft: &mut ScenarioDraft,
    definition: &TableDefinition,
    subset: &'a RowSubset,
    required_attributes: &[String],
    count: f64,
    total: f64,
) -> (ImportedEntity, Vec<InferredField<'a>>) {
    let primary = definition.list_primary_attributes();
    let path = ScenarioPath::from_key(schema::root::ENTITY.key).join(&subset.name);
    let constant = find_constant_sort_key(definition, subset);
    let segments = |attribute: &String| {
        if let Some((_, value)) = constant.filter(|(name, _)| *name == attribute.as_str()) {
            return Some(vec![PatternSegment::Text(value.to_owned())]);
        }
        subset.get_segments(attribute).or_else(|| {
            required_attributes
                .contains(attribute)
                .then(|| vec![PatternSegment::Field(attribute.clone())])
        })
    };
    let keys: Vec<(String, Vec<PatternSegment>)> = primary
        .iter()
        .chain(&definition.list_index_attributes())
        .filter_map(|name| Some((name.clone(), segments(name)?)))
        .collect();
    let is_in_key = |name: &str| {
        keys.iter()
            .flat_map(|(_, segments)| segments)
            .any(|segment| segment.get_field() == Some(name))
    };
    let is_number = |name: &str, column: Option<&Column>| {
        definition.has_type(name, "N")
            || column.is_some_and(|column| column.is_numeric && !definition.has_type(name, "S"))
    };
    let example_fields = subset
        .table
        .columns
        .iter()
        .filter(|column| {
            column.name != FACET_COLUMN && constant.is_none_or(|(name, _)| name != column.name)
        })
        .map(|column| (column.name.as_str(), Some(column)));
    let required_fields = required_attributes
        .iter()
        .filter(|name| subset.get_segments(name).is_none())
        .map(|name| (name.as_str(), None));
    let mut fields: Vec<InferredField> = example_fields
        .chain(required_fields)
        .map(|(name, column)| {
            InferredField::new(name, column, is_number(name, column), is_in_key(name))
        })
        .collect();
    for (name, presence) in compute_presence_fractions(definition) {
        let unobserved = fields
            .iter_mut()
            .filter(|field| field.name == name && field.examples.is_none());
        unobserved.for_each(|field| field.presence = Some(presence));
    }

    let mut entity = ImportedEntity {
        name: subset.name.clone(),
        ..ImportedEntity::default()
    };
    keys.iter().for_each(|(name, segments)| {
        entity.add_key(name, segments, primary.contains(name), &|_| String::new())
    });
    entity.count = if ensure_key_cardinality(&mut fields, &entity.identity) {
        count
    } else {
        1.0
    };
    let get_function = |name: &str| {
        fields
            .iter()
            .find(|field| field.name == name)
            .map_or("", InferredField::get_time_function)
            .to_owned()
    };
    entity.keys.clear();
    keys.iter()
        .for_each(|(name, segments)| entity.add_key(name, segments, false, &get_function));

    draft.set_value(path.join(schema::entity::COUNT.key), entity.count);
    if subset.table.row_count > 0 {
        draft.set_value(path.join(schema::entity::PRIVATE.key), Literal::Flag(true));
    }
    if definition.item_count.is_none() || count < total {
        draft.mark_guess(path.join(schema::entity::COUNT.key), msg!("guess-count"));
    }
    // The example sizes exclude the key attributes that were split into fields.
    let estimate_key_bytes = |(name, segments): &(String, Vec<PatternSegment>)| {
        if segments.len() > 1 {
            name.len() + 6 * segments.len()
        } else {
            0
        }
    };
    let mean_example_bytes = subset
        .table
        .compute_row_sizes(None)
        .iter()
        .map(|size| f64::from(*size))
        .sum::<f64>()
        / subset.table.row_count as f64;
    let observed_bytes = (subset.table.row_count > 0)
        .then(|| mean_example_bytes + keys.iter().map(estimate_key_bytes).sum::<usize>() as f64);
    entity.size = definition
        .item_bytes
        .or(observed_bytes)
        .unwrap_or(GUESSED_ITEM_BYTES)
        .round()
        .max(1.0);
    draft.set_value(
        path.join(schema::entity::SIZE.key),
        format!("{}B", entity.size).as_str(),
    );
    if definition.item_bytes.is_none() {
        draft.mark_guess(path.join(schema::entity::SIZE.key), msg!("guess-size"));
    }
    entity.fields = fields.iter().map(|field| field.name.clone()).collect();
    (entity, fields)
}

/// Adds the `fields` of `entity`, and its `identity` unless one of them is unique.
pub fn add_fields(
    draft: &mut ScenarioDraft,
    entity: &ImportedEntity,
    fields: &[InferredField],
    id_count: f64,
) {
    let path = ScenarioPath::from_key(schema::root::ENTITY.key).join(&entity.name);
    let is_unique =
        |field: &InferredField| field.kind == InferredFieldKind::Unique && field.relation.is_none();
    if !fields.iter().any(is_unique)
        && (entity.declared_index.is_none() || !entity.identity.is_empty())
    {
        draft.set_value(
            path.join(schema::entity::IDENTITY.key),
            Literal::from_texts(&entity.identity),
        );
    }
    for field in fields {
        let (literal, reason) = field.build_definition(id_count);
        draft.set_guess(
            path.join(schema::entity::FIELDS.key).join(&field.name),
            literal,
            reason,
        );
    }
}

/// Adds a generated entity for each of `subsets`. If there are none, adds one entity with only the
/// key attributes.
pub fn synthesize_entities(
    draft: &mut ScenarioDraft,
    definition: &TableDefinition,
    mut subsets: Vec<RowSubset>,
) -> Vec<ImportedEntity> {
    if subsets.is_empty() {
        subsets.push(RowSubset {
            name: super::draft::DEFAULT_ENTITY_NAME.to_owned(),
            patterns: Vec::new(),
            table: ColumnTable::default(),
        });
    }
    let example_count = subsets
        .iter()
        .map(|subset| subset.table.row_count)
        .sum::<usize>();
    let total = definition.item_count.unwrap_or(GUESSED_ITEM_COUNT);
    let mut required_attributes = definition.list_primary_attributes();
    // If no example belongs to an index, its attributes are added to the first entity.
    for index in &definition.design.indexes {
        let iter_keys = || iter_key_attributes(&index.pk).chain(iter_key_attributes(&index.sk));
        if !subsets
            .iter()
            .any(|subset| iter_keys().all(|name| subset.get_segments(name).is_some()))
        {
            let projected = if let Projection::Fields(names) = &index.project {
                names.as_slice()
            } else {
                &[]
            };
            iter_keys().chain(projected).for_each(|name| {
                required_attributes
                    .extend((!required_attributes.contains(name)).then(|| name.clone()))
            });
        }
    }
    draft
        .preview
        .push(msg!("grown", examples = example_count, items = total));
    for subset in &mut subsets {
        subset.name = draft.generate_entity_name(&subset.name);
        // Reserves the name, so that the next entity gets another.
        let path = ScenarioPath::from_key(schema::root::ENTITY.key).join(&subset.name);
        draft.set_value(path.join(schema::entity::COUNT.key), 1.0);
    }
    let synthesize_subset = |position: usize| {
        let subset = &subsets[position];
        let count = (total * subset.table.row_count.max(1) as f64 / example_count.max(1) as f64)
            .round()
            .max(1.0);
        synthesize_entity(
            draft,
            definition,
            subset,
            &required_attributes[..if position == 0 {
                required_attributes.len()
            } else {
                definition.list_primary_attributes().len()
            }],
            count,
            total,
        )
    };
    let (entities, mut fields): (Vec<_>, Vec<_>) =
        (0..subsets.len()).map(synthesize_subset).unzip();
    let id_count = estimate_id_count(total);
    related_fields::apply_relations(&subsets, &entities, &mut fields, id_count);
    for ((subset, entity), fields) in subsets.iter().zip(&entities).zip(&mut fields) {
        related_fields::apply_presence_conditions(&subset.table, fields);
        add_fields(draft, entity, fields, id_count);
    }
    entities
}
