//! Assigns sample items to the declared entities whose primary keys they match.

use super::ModeledEntity;
use super::templates::{FieldSource, get_stored_name, is_time_function, iter_placeholders};
use crate::context::RowSet;
use crate::definition::TableDefinition;
use crate::draft::{DEFAULT_ENTITY_NAME, ScenarioDraft};
use crate::entities::{ImportedEntity, list_template_fields};
use crate::join::add_subset_entities;
use crate::prompts::ImportError;
use crate::shapes::{RowSubset, assign_rows};
use keyheat_columns::sorting::StableSort;
use keyheat_engine::data::ColumnTable;
use keyheat_messages::names::generate_unique_name;
use keyheat_scenario::{Literal, MatchPattern, PatternSegment, ScenarioPath, schema};
use keyheat_source::{KeyPart, KeyTemplate};

fn has_column(table: &ColumnTable, name: &str) -> bool {
    table.iter_names().any(|column| column == name)
}

/// Returns the name of the column that holds the attribute `name` of `entity`.
fn get_column_name<'a>(entity: &'a ModeledEntity, name: &'a str) -> &'a str {
    entity.find_attribute(name).map_or(name, get_stored_name)
}

/// Returns the pattern of the keys that `template` builds, or `None` if any key matches.
fn build_pattern(
    entity: &ModeledEntity,
    template: &KeyTemplate,
    table: &ColumnTable,
) -> Option<MatchPattern> {
    let mut pattern = MatchPattern::new(&template.attribute);
    for part in &template.parts {
        let field = match part {
            KeyPart::Literal(text) => {
                pattern.push_text(text);
                continue;
            }
            // Two placeholders cannot be adjacent, so the first captures both values.
            _ if matches!(pattern.segments.last(), Some(PatternSegment::Field(_))) => continue,
            KeyPart::Attribute { name, .. } => get_column_name(entity, name),
            KeyPart::Unresolved(_) | KeyPart::Template(_) => "part",
        };
        // A placeholder that is named after a column must equal it, which a transformed value does not.
        let is_plain = matches!(part, KeyPart::Attribute { functions, .. } if functions.is_empty());
        let field = match is_plain && field != template.attribute {
            true => field.to_owned(),
            false if field == "part" || has_column(table, field) => {
                let stem = format!("{}_{field}", template.attribute);
                generate_unique_name(&stem, |name| {
                    has_column(table, name)
                        || pattern
                            .segments
                            .iter()
                            .any(|segment| segment.get_field() == Some(name))
                })
            }
            false => field.to_owned(),
        };
        pattern.segments.push(PatternSegment::Field(field));
    }
    let has_text = pattern
        .segments
        .iter()
        .any(|segment| segment.get_field().is_none());
    has_text.then_some(pattern)
}

/// Replaces the keys of `imported` with the declared templates that its fields can reproduce.
fn apply_templates(
    imported: &mut ImportedEntity,
    entity: &ModeledEntity,
    definition: &TableDefinition,
) {
    let get_source = |name: &str| FieldSource {
        name: get_column_name(entity, name).to_owned(),
        conversion: "",
    };
    for template in entity.resolve_templates(definition) {
        let text = entity.format_template(&template, &get_source);
        let needs_time = iter_placeholders(&template)
            .any(|(_, functions)| functions.iter().any(is_time_function));
        let is_available =
            |field: &String| imported.fields.contains(field) && *field != template.attribute;
        // The stored keys show which items are in a sparse index.
        let is_conditional = entity.keys.iter().any(|keys| {
            keys.condition.is_some()
                && keys
                    .partition_key
                    .iter()
                    .any(|key| key.attribute == template.attribute)
        });
        if !needs_time && !is_conditional && list_template_fields(&text).iter().all(is_available) {
            let key = imported
                .keys
                .iter_mut()
                .find(|(attribute, _)| *attribute == template.attribute);
            key.into_iter()
                .for_each(|(_, existing)| existing.clone_from(&text));
        }
    }
    let primary = definition.list_primary_attributes();
    imported.identity.clear();
    for (_, template) in imported
        .keys
        .iter()
        .filter(|(attribute, _)| primary.contains(attribute))
    {
        for field in list_template_fields(template) {
            imported
                .identity
                .extend((!imported.identity.contains(&field)).then_some(field));
        }
    }
}

type EntitiesWithRows = (Vec<ImportedEntity>, Vec<RowSubset>);

/// Adds an entity for each declared entity that has items in `row_set`, and one for any other items.
/// Returns `None` if no item matches a declared entity.
pub fn add_item_entities(
    draft: &mut ScenarioDraft,
    definition: &TableDefinition,
    row_set: &RowSet,
) -> Result<Option<EntitiesWithRows>, ImportError> {
    let declared = &definition.model.entities;
    if declared.is_empty() {
        return Ok(None);
    }
    let (primary, indexed) = (
        definition.list_primary_attributes(),
        definition.list_index_attributes(),
    );
    let build_proposal = |entity: &ModeledEntity| {
        let templates = entity.resolve_templates(definition);
        let patterns = templates
            .iter()
            .take(primary.len())
            .filter_map(|template| build_pattern(entity, template, &row_set.table));
        (entity.name.clone(), patterns.collect::<Vec<_>>())
    };
    let mut proposals: Vec<_> = declared.iter().map(build_proposal).collect();
    // An item belongs to the first entity that it matches, so the most specific patterns are first.
    proposals.stable_sort_by_key(|(_, patterns)| {
        let segments = patterns.iter().flat_map(|pattern| &pattern.segments);
        let count_bytes = |segment: &PatternSegment| match segment {
            PatternSegment::Text(text) => text.len(),
            _ => 0,
        };
        std::cmp::Reverse(segments.map(count_bytes).sum::<usize>())
    });
    let is_declared = |name: &str| declared.iter().any(|entity| entity.name == name);
    proposals.push((
        generate_unique_name(DEFAULT_ENTITY_NAME, is_declared),
        Vec::new(),
    ));
    let mut subsets = assign_rows(&row_set.table, proposals)?;
    let positions: Vec<Option<usize>> = (subsets.iter())
        .map(|subset| {
            declared
                .iter()
                .position(|entity| entity.name == subset.name)
        })
        .collect();
    if positions.iter().all(Option::is_none) {
        return Ok(None);
    }
    let mut entities = add_subset_entities(draft, row_set, &mut subsets, [&primary, &indexed])?;
    for (entity, position) in entities.iter_mut().zip(positions) {
        entity.declared_index = position;
        if let Some(position) = position {
            apply_templates(entity, &declared[position], definition);
            let path = ScenarioPath::from_key(schema::root::ENTITY.key).join(&entity.name);
            draft.set_value(
                path.join(schema::entity::IDENTITY.key),
                Literal::from_texts(&entity.identity),
            );
        }
    }
    Ok(Some((entities, subsets)))
}

/// Appends to `entities` a generated entity for each declared one that has no sample item. Together
/// they have as many items as the smallest of `entities`.
pub fn add_entities_without_items(
    draft: &mut ScenarioDraft,
    definition: &TableDefinition,
    entities: &mut Vec<ImportedEntity>,
) {
    let positions = (0..definition.model.entities.len()).filter(|position| {
        entities
            .iter()
            .all(|entity| entity.declared_index != Some(*position))
    });
    let item_count = entities.iter().map(|entity| entity.count).reduce(f64::min);
    let request = (definition, positions.collect(), item_count);
    entities.extend(
        super::add_generated_entities(draft, &[request])
            .into_iter()
            .flatten(),
    );
}
