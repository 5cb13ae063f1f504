//! Turns generated fields into the refs, lookups and conditional fields that the examples suggest.

use super::field::{InferredField, InferredFieldKind};
use crate::entities::ImportedEntity;
use crate::relations::{InferredRelation, RelationKind, infer_relations, list_entity_rows};
use crate::shapes::RowSubset;
use keyheat_engine::data::{ColumnTable, PresenceInference};
use keyheat_engine::units::FieldId;
use keyheat_scenario::FieldDefinition;

fn find_field(fields: &[InferredField], table: &ColumnTable, column: FieldId) -> Option<usize> {
    fields
        .iter()
        .position(|field| field.name == table.columns[column].name)
}

/// `fields` has one list for each of `subsets` and `entities`. A shared id has `id_count` values.
pub fn apply_relations(
    subsets: &[RowSubset],
    entities: &[ImportedEntity],
    fields: &mut [Vec<InferredField>],
    id_count: f64,
) {
    let rows = list_entity_rows(subsets, entities);
    let relations = infer_relations(&rows);
    let get_name =
        |relation: &InferredRelation| &rows[relation.child].table.columns[relation.column].name;
    // The guessed counts may leave too few parents for each child to have its own key.
    let has_enough_keys = |child: usize| {
        let key_fields = fields[child]
            .iter()
            .filter(|field| entities[child].identity.contains(&field.name));
        let cardinalities = key_fields.map(|field| {
            let relation = relations
                .iter()
                .find(|relation| relation.child == child && *get_name(relation) == field.name);
            relation.map_or(field.estimate_cardinality(id_count), |relation| {
                entities[relation.parent].count
            })
        });
        cardinalities.product::<f64>() >= entities[child].count
    };
    let has_enough_keys: Vec<bool> = (0..entities.len()).map(has_enough_keys).collect();
    let mut applied: Vec<(usize, usize)> = Vec::new();
    for relation in &relations {
        let InferredRelation { child, parent, .. } = *relation;
        let (Some(field), Some(source)) = (
            find_field(
                &fields[child],
                rows[child].table,
                FieldId::new(relation.column),
            ),
            find_field(
                &fields[parent],
                rows[parent].table,
                FieldId::new(relation.parent_column),
            ),
        ) else {
            continue;
        };
        match relation.kind {
            RelationKind::Reference => {
                let is_in_key = entities[child].identity.contains(get_name(relation));
                let is_whole_parent_key =
                    entities[parent].identity == [fields[parent][source].name.as_str()];
                let target = &mut fields[parent][source];
                let is_one_to_one = relations
                    .iter()
                    .any(|other| (other.child, other.column) == (parent, relation.parent_column));
                if (is_in_key && !has_enough_keys[child]) || (is_one_to_one && !is_whole_parent_key)
                {
                    continue;
                }
                target.kind = InferredFieldKind::Unique;
                target.has_no_missing_values = true;
            }
            RelationKind::Lookup(via) if applied.contains(&(child, via)) => {
                fields[child][field].has_no_missing_values = true;
            }
            RelationKind::Lookup(_) => continue,
        }
        fields[child][field].relation = Some(relation.build_entries(&rows));
        applied.push((child, relation.column));
    }
}

pub fn apply_presence_conditions(table: &ColumnTable, fields: &mut [InferredField]) {
    let inference = PresenceInference::new(table, None);
    for column in table.iter_fields() {
        // Only a `choice` keeps the values of the examples.
        let is_candidate = |other: FieldId, needs_values: bool| {
            find_field(fields, table, other)
                .map(|index| &fields[index])
                .is_some_and(|field| {
                    !field.has_no_missing_values
                        && (!needs_values
                            || (field.kind == InferredFieldKind::Category
                                && field.relation.is_none()))
                })
        };
        let presence = inference.infer_condition(column, &is_candidate);
        if let Some((presence, field)) = presence.zip(find_field(fields, table, column)) {
            let name = &table.columns[presence.column].name;
            let entry = FieldDefinition::encode_presence_entry(name, presence.values.as_deref());
            fields[field].condition = Some((entry, presence.missing_fraction.0));
        }
    }
}
