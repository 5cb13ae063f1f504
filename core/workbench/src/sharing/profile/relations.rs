//! Keeps refs, lookups and presence conditions in a profile. A value of a ref or a lookup has the
//! pseudonym that it has in the field where it originates.

use super::ProfileInput;
use super::fit::{self, FittedField};
use keyheat_engine::data::PresenceInference;
use keyheat_engine::units::{EntityId, FieldId};
use keyheat_scenario::schema::{self, Entry};
use keyheat_scenario::{
    DocumentEdit, EntitySource, FieldDefinition, FieldKind, Filter, GeneratorKind, Literal,
    ScenarioDocument,
};

/// For each entity, its fitted fields in column order; empty for an entity that is not private.
pub type FittedEntities = Vec<Vec<FittedField>>;

/// The entity and column in which a field's values originate.
type Origin = (EntityId, FieldId);

/// Gives each parent that has no pseudonym a position, which is the same for all of its children.
#[derive(Default)]
pub struct ParentPositions {
    parents: Vec<(Origin, String)>,
    max_position: usize,
}

impl ParentPositions {
    /// Returns every key of `hot` that has been assigned.
    pub fn iter_keys(&self) -> impl Iterator<Item = String> {
        (1..=self.max_position).map(|position| format!("#{position}"))
    }

    /// Returns a position from 1, after the `reserved_count` that pseudonyms take.
    fn assign_position(&mut self, origin: Origin, value: &str, reserved_count: usize) -> usize {
        let entry = (origin, value.to_owned());
        if !self.parents.contains(&entry) {
            self.parents.push(entry.clone());
        }
        let earlier = self
            .parents
            .iter()
            .take_while(|existing| **existing != entry);
        let position = reserved_count + 1 + earlier.filter(|(other, _)| *other == origin).count();
        self.max_position = self.max_position.max(position);
        position
    }
}

fn replace_entries(field: &mut Literal, entries: Vec<Entry>) {
    if let Literal::Table(existing) = field {
        for (key, value) in entries {
            existing.retain(|(name, _)| name != key);
            existing.extend(value.map(|value| (key.to_owned(), value)));
        }
    }
}

impl ProfileInput<'_> {
    fn find_origin(&self, entity: EntityId, name: &str) -> Option<Origin> {
        self.populations[entity.index()]
            .sample
            .table
            .find_column(name)?;
        let origin = self
            .scenario
            .inputs
            .get_relations()
            .find_origin(entity, name);
        let entity = origin.entity;
        Some((
            entity,
            self.populations[entity.index()]
                .sample
                .table
                .find_column(origin.name)?,
        ))
    }

    /// Returns the pseudonym of `value` in the field `name` of `entity`, if it has one.
    pub(super) fn find_pseudonym<'a>(
        &self,
        fitted: &'a FittedEntities,
        entity: EntityId,
        name: &str,
        value: &str,
    ) -> Option<&'a str> {
        let (entity, column) = self.find_origin(entity, name)?;
        let mut pseudonyms = fitted[entity.index()]
            .get(column.index())?
            .pseudonyms
            .iter();
        pseudonyms
            .find(|(original, _)| original == value)
            .map(|(_, pseudonym)| pseudonym.as_str())
    }

    /// Returns the values that the `present_when` and the refs' `hot` of `entity` name.
    fn list_declared_values(&self, entity: EntityId) -> Filter {
        let mut values = Vec::new();
        for field in self.scenario.inputs.entities[entity.index()].list_declared_fields() {
            for (name, allowed) in &field.present_when {
                values.extend(allowed.iter().map(|value| (name.clone(), value.clone())));
            }
            if let FieldKind::Reference { hot, .. } = &field.kind {
                let named = hot.iter().filter(|(value, _)| !is_position(value));
                values.extend(named.map(|(value, _)| (field.name.clone(), value.clone())));
            }
        }
        values
    }

    /// Returns each (field, value) pair of `entity` that the scenario names, in that entity or
    /// through a ref or a lookup of another.
    pub(super) fn list_originating_values(&self, entity: EntityId) -> Filter {
        let mut values = Vec::new();
        for other in self.iter_entity_indexes(|_| true) {
            let named = [
                self.list_referenced_values(other),
                self.list_declared_values(other),
            ];
            for (name, value) in named.into_iter().flatten() {
                if let Some((origin, column)) = self.find_origin(other, &name)
                    && origin == entity
                {
                    values.push((
                        self.populations[entity.index()]
                            .get_field_name(column)
                            .to_owned(),
                        value,
                    ));
                }
            }
        }
        values
    }

    pub(super) fn is_ref_target(&self, entity: EntityId, column: FieldId) -> bool {
        let references = self.scenario.inputs.get_relations().list_all_references();
        references.iter().any(|reference| {
            reference.parent.entity == entity
                && self.populations[entity.index()]
                    .sample
                    .table
                    .find_column(reference.parent.name)
                    == Some(column)
        })
    }

    /// Returns the key of `hot` for the parent that has `value`: its pseudonym, or else a position.
    fn format_hot_key(
        &self,
        fitted: &FittedEntities,
        positions: &mut ParentPositions,
        (entity, name): (EntityId, &str),
        value: &str,
    ) -> Option<String> {
        if let Some(pseudonym) = self.find_pseudonym(fitted, entity, name, value) {
            return Some(pseudonym.to_owned());
        }
        let origin = self.find_origin(entity, name)?;
        let reserved_count = fitted[origin.0.index()]
            .get(origin.1.index())
            .map_or(0, |field| field.pseudonyms.len());
        let position = positions.assign_position(origin, value, reserved_count);
        let parent = self
            .scenario
            .inputs
            .get_relations()
            .find_reference(entity, name)?
            .parent;
        // At least one parent remains for the children of all the others.
        (position
            < self.populations[parent.entity.index()]
                .sample
                .table
                .row_count)
            .then(|| format!("#{position}"))
    }

    /// Replaces the values in the `present_when` and the refs' `hot` of a generated `entity`.
    pub(super) fn pseudonymize_declared_values(
        &self,
        document: &mut ScenarioDocument,
        entity: EntityId,
        fitted: &FittedEntities,
        positions: &mut ParentPositions,
    ) {
        let entities = &self.scenario.inputs.entities;
        let EntitySource::Fields(fields) = &entities[entity.index()].source else {
            return;
        };
        for field in fields {
            let path = entities[entity.index()].get_field_path(&field.name);
            for (name, values) in &field.present_when {
                let rename = |value: &String| {
                    self.find_pseudonym(fitted, entity, name, value)
                        .unwrap_or(value)
                        .to_owned()
                };
                let renamed: Vec<String> = values.iter().map(rename).collect();
                if renamed != *values {
                    let path = path.join(schema::field::PRESENT_WHEN.key).join(name);
                    document.apply_edit(&DocumentEdit::Set(path, Literal::from_texts(&renamed)));
                }
            }
            let origin = self.find_origin(entity, &field.name);
            if let FieldKind::Reference { hot, .. } = &field.kind
                && !hot.is_empty()
                && origin.is_some_and(|(origin, _)| entities[origin.index()].private)
            {
                let rename = |(value, fraction): &(String, f64)| {
                    let key = self.format_hot_key(fitted, positions, (entity, &field.name), value);
                    Some((key?, *fraction))
                };
                document.apply_edit(
                    &schema::field::HOT.build_edit(&path, &hot.iter().filter_map(rename).collect()),
                );
            }
        }
    }

    /// Returns the definition of the ref or lookup in `column` of an entity whose rows are fitted.
    fn fit_relation(
        &self,
        entity: EntityId,
        column: FieldId,
        fitted: &FittedEntities,
        positions: &mut ParentPositions,
    ) -> Option<Literal> {
        let population = &self.populations[entity.index()];
        let name = population.get_field_name(column);
        let mut missing_fraction = 1.0 - population.get_present_fraction(column).0;
        let mut entries = match &self.scenario.inputs.entities[entity.index()]
            .find_field(name)?
            .kind
        {
            FieldKind::Lookup { via, field } => {
                // The ref and the parent account for the missing values.
                missing_fraction = 0.0;
                vec![
                    schema::field::KIND.encode_entry(&GeneratorKind::Lookup),
                    schema::field::VIA.encode_entry(via),
                    schema::field::FIELD.encode_entry(field),
                ]
            }
            FieldKind::Reference {
                entity: parent,
                field,
                ..
            } => {
                let parent_id = self.scenario.inputs.get_relations().find_entity(parent)?;
                let parent_count = self.populations[parent_id.index()].sample.count.0;
                let (top_values, zipf) = fit::fit_reference_skew(population, column, parent_count);
                let rename = |(value, fraction): &(String, f64)| {
                    Some((
                        self.format_hot_key(fitted, positions, (entity, name), value)?,
                        *fraction,
                    ))
                };
                vec![
                    schema::field::KIND.encode_entry(&GeneratorKind::Ref),
                    schema::field::ENTITY.encode_entry(parent),
                    schema::field::FIELD.encode_entry(field),
                    schema::field::ZIPF.encode_non_default_entry(&zipf),
                    schema::field::HOT
                        .encode_non_default_entry(&top_values.iter().filter_map(rename).collect()),
                ]
            }
            _ => return None,
        };
        entries.push(
            schema::field::MISSING
                .encode_non_default_entry(&fit::round_to_three_digits(missing_fraction)),
        );
        Some(Literal::from_entries(entries))
    }

    /// Returns the definition of each column of an entity whose rows are fitted, with its declared
    /// relations and the presence conditions that its rows show.
    pub(super) fn fit_related_fields(
        &self,
        entity: EntityId,
        fitted: &FittedEntities,
        positions: &mut ParentPositions,
    ) -> Vec<Literal> {
        let population = &self.populations[entity.index()];
        let sample = &population.sample;
        let relations = self.scenario.inputs.get_relations();
        let is_lookup = |column: FieldId| {
            relations
                .find_lookup(entity, population.get_field_name(column))
                .is_some()
        };
        let inference = PresenceInference::new(&sample.table, sample.weights.as_deref());
        let mut fields = Vec::new();
        for (column, independent) in FieldId::enumerate_fields(&fitted[entity.index()]) {
            let relation = self.fit_relation(entity, column, fitted, positions);
            let mut field = relation.unwrap_or_else(|| independent.field.clone());
            let presence = inference
                .infer_condition(column, &|other, _| !is_lookup(column) && !is_lookup(other));
            let entries = presence.and_then(|presence| {
                let name = population.get_field_name(presence.column);
                let rename = |value: &String| {
                    Some(self.find_pseudonym(fitted, entity, name, value)?.to_owned())
                };
                let values = match &presence.values {
                    Some(values) => Some(values.iter().map(rename).collect::<Option<Vec<_>>>()?),
                    None => None,
                };
                let missing = fit::round_to_three_digits(presence.missing_fraction.0);
                Some(vec![
                    FieldDefinition::encode_presence_entry(name, values.as_deref()),
                    schema::field::MISSING.encode_non_default_entry(&missing),
                ])
            });
            replace_entries(&mut field, entries.unwrap_or_default());
            fields.push(field);
        }
        fields
    }
}

/// Whether a key of `hot` selects a parent by its position, as `#1` does.
fn is_position(key: &str) -> bool {
    key.strip_prefix('#')
        .is_some_and(|digits| digits.parse::<u64>().is_ok())
}
