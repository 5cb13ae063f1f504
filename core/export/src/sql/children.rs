//! Keeps related entities together: the sample of a parent includes every row that the samples of
//! its children refer to.

use super::{SqlDialect, find_source_column, list_key_columns};
use keyheat_engine::units::EntityId;
use keyheat_scenario::{EntitySource, KeyDefinition, Reference, Scenario};

/// Returns the refs between two tables whose columns the query can join.
fn list_joinable_references(scenario: &Scenario) -> Vec<Reference<'_>> {
    let relations = scenario.inputs.get_relations();
    let mut references = relations.list_all_references();
    references.retain(|reference| {
        [reference.child, reference.parent].iter().all(|field| {
            let entity = relations.get_entity(field.entity);
            matches!(entity.source, EntitySource::File(_)) && entity.patterns.is_empty()
        })
    });
    references
}

fn is_ancestor(references: &[Reference], ancestor: EntityId, entity: EntityId) -> bool {
    let mut entities = vec![entity];
    let mut next_index = 0;
    while let Some(child) = entities.get(next_index).copied() {
        for reference in references
            .iter()
            .filter(|reference| reference.child.entity == child)
        {
            if !entities.contains(&reference.parent.entity) {
                entities.push(reference.parent.entity);
            }
        }
        next_index += 1;
    }
    entities.contains(&ancestor)
}

/// Returns the refs that the samples follow. Those in a cycle are omitted, because following them
/// could select a whole table.
pub fn list_followed_references(scenario: &Scenario) -> Vec<Reference<'_>> {
    let references = list_joinable_references(scenario);
    let is_acyclic = |reference: &&Reference| {
        !is_ancestor(&references, reference.child.entity, reference.parent.entity)
    };
    references.iter().filter(is_acyclic).copied().collect()
}

/// Returns the columns that distinguish the rows of `id`: its `identity`, its refs, the targets of
/// refs, its clock, and its primary keys in every design.
fn list_row_columns(scenario: &Scenario, id: EntityId) -> Vec<String> {
    let relations = scenario.inputs.get_relations();
    let entity = relations.get_entity(id);
    let mut names = entity.identity.clone();
    for reference in relations.list_all_references() {
        let fields = [reference.child, reference.parent].into_iter();
        names.extend(
            fields
                .filter(|field| field.entity == id)
                .map(|field| field.name.to_owned()),
        );
    }
    names.extend(entity.clock.clone().filter(|clock| !clock.is_empty()));
    for design in &scenario.designs {
        let tables = design
            .get_tables()
            .iter()
            .filter(|table| table.has_entity(&entity.name));
        let keys = tables
            .flat_map(|table| [&table.pk, &table.sk])
            .chain(design.as_bucket().map(|bucket| &bucket.key));
        let definitions =
            keys.filter_map(|key| KeyDefinition::find_entity_definition(key, &entity.name));
        for template in definitions.flat_map(|definition| &definition.templates) {
            names.extend(
                list_key_columns(template, entity)
                    .into_iter()
                    .map(|(name, _)| name),
            );
        }
    }
    let mut columns: Vec<String> = Vec::new();
    for name in names {
        if find_source_column(entity, &name).is_none() && !columns.contains(&name) {
            columns.push(name);
        }
    }
    columns
}

/// Returns an expression that is uniform from 0 to 1 and is the same for a row in every query, so
/// that a parent's query can repeat its child's sample.
pub fn format_row_quantile(scenario: &Scenario, id: EntityId, dialect: SqlDialect) -> String {
    let columns = list_row_columns(scenario, id);
    let texts: Vec<String> = columns
        .into_iter()
        .map(|name| dialect.format_column_text(&(name, None)))
        .collect();
    let text = texts.join(" || '#' || ");
    match dialect {
        SqlDialect::DuckDb => format!("hash({text}) / 18446744073709551616e0"),
        SqlDialect::Spark => format!("xxhash64({text}) / 18446744073709551616e0 + 0.5"),
        SqlDialect::Athena => {
            format!("from_big_endian_64(xxhash64(to_utf8({text}))) / 18446744073709551616e0 + 0.5")
        }
    }
}
