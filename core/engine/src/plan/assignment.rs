//! The fields that an update changes, and their presence before and after it.

use super::Assignment;
use crate::data::{ColumnType, FieldValue};
use crate::keys::{Condition, Population};
use keyheat_messages::msg;
use keyheat_scenario::schema::traffic;
use keyheat_scenario::{AccessPattern, Diagnostic, Entity, FieldKind, ScenarioInputs};
use keyheat_units::FieldId;

/// Parses `text` as a value of `field`. Returns `Missing` if it has another type.
pub(crate) fn parse_field_value(
    population: &Population,
    field: FieldId,
    text: &str,
) -> FieldValue<'static> {
    let column = &population.sample.table.columns[field];
    match column.kind {
        ColumnType::Time => (column.style.time_format.parse_timestamp(text))
            .map_or(FieldValue::Missing, |ms| {
                FieldValue::Time(ms, text.to_owned().into())
            }),
        ColumnType::Number if !text.parse().is_ok_and(f64::is_finite) => FieldValue::Missing,
        ColumnType::Number | ColumnType::Text => FieldValue::from_string(text.to_owned()),
    }
}

/// Resolves `set` of `update`. A new value must have the field's type, and be one of its choices.
pub(crate) fn resolve_assignments(
    population: &Population,
    update: &AccessPattern,
) -> Result<Vec<Assignment>, Diagnostic> {
    let resolve_assignment = |name: &String| {
        let path = update.path.join(traffic::SET.key);
        let Some(entry) = update.set_values.iter().find(|(field, _)| field == name) else {
            let field = population.resolve_field(name, &path)?;
            return Ok(Assignment { field, value: None });
        };
        let value = &entry.1;
        let field = population.resolve_field(name, &path.join(name))?;
        if parse_field_value(population, field, value) == FieldValue::Missing {
            let kind = population.sample.table.columns[field].kind.as_str();
            let cause = msg!("set-value-type", value = value, field = name, kind = kind);
            return Err(Diagnostic::new(path.join(name), cause));
        }
        let distribution = population.sample.distributions.get(field.index());
        if let Some(FieldKind::Choice { weights }) = distribution.map(|source| &source.field.kind)
            && weights.iter().all(|(choice, _)| choice != value)
        {
            let choices = weights.iter().map(|(choice, _)| choice.as_str());
            let cause = msg!("no-such-value", field = name, value = value);
            let cause = cause.with_suggestion(value, choices);
            return Err(Diagnostic::new(path.join(name), cause));
        }
        let value = Some(value.clone());
        Ok(Assignment { field, value })
    };
    update.set.iter().map(resolve_assignment).collect()
}

/// Returns the `assignments` that differ from the update's `where`, followed by the fields of the
/// same row that depend on them: the lookups via a changed ref, and the fields whose presence
/// condition names a changed field.
pub(crate) fn list_changed_fields(
    inputs: &ScenarioInputs,
    population: &Population,
    update: &AccessPattern,
    assignments: &[Assignment],
) -> Vec<Assignment> {
    let find_field = |name: &str| population.sample.table.find_column(name);
    let is_changed = |assignment: &&Assignment| {
        !update.filter.iter().any(|(name, value)| {
            find_field(name) == Some(assignment.field) && assignment.value.as_ref() == Some(value)
        })
    };
    let mut changes: Vec<Assignment> = assignments.iter().filter(is_changed).cloned().collect();
    let entity = &inputs.entities[update.entity.index()];
    let definitions = entity.list_declared_fields();
    let mut next_index = 0;
    while let Some(source) = changes.get(next_index).map(|change| change.field) {
        for definition in definitions.iter().filter(|field| field.is_dependent()) {
            let mut dependencies = definition.list_local_dependencies().into_iter();
            if dependencies.any(|name| find_field(name) == Some(source))
                && let Some(field) = find_field(&definition.name)
                && changes.iter().all(|change| change.field != field)
            {
                changes.push(Assignment { field, value: None });
            }
        }
        next_index += 1;
    }
    // A field that is certainly present, or absent, both before and after the update is unchanged.
    let before = RowState::new(inputs, population, update);
    let after = before.apply_changes(assignments, &changes);
    changes.retain(|change| {
        let field = change.field;
        let definition = entity.find_field(population.get_field_name(field));
        let is_conditional =
            definition.is_some_and(|field| !matches!(field.kind, FieldKind::Lookup { .. }));
        !is_conditional
            || assignments.contains(change)
            || !matches!(
                [&before, &after].map(|state| state.get_present_fraction(vec![field])),
                [0.0, 0.0] | [1.0, 1.0]
            )
    });
    changes
}

/// The known values of a row, which determine the presence of its fields.
#[derive(Clone)]
pub struct RowState<'a> {
    entity: &'a Entity,
    population: &'a Population,
    pub(crate) values: Vec<Condition>,
    /// The fields that an update has set, which are therefore present.
    assigned_fields: Vec<FieldId>,
}

impl<'a> RowState<'a> {
    /// Returns the state of a row that `write` selects.
    pub(crate) fn new(
        inputs: &'a ScenarioInputs,
        population: &'a Population,
        write: &AccessPattern,
    ) -> Self {
        let resolve_condition = |(name, value): &(String, String)| {
            Some((population.sample.table.find_column(name)?, value.clone()))
        };
        Self {
            entity: &inputs.entities[write.entity.index()],
            population,
            values: write.filter.iter().filter_map(resolve_condition).collect(),
            assigned_fields: Vec::new(),
        }
    }

    /// Returns the state after an update that sets `assignments` and so causes `changes`.
    pub(crate) fn apply_changes(&self, assignments: &[Assignment], changes: &[Assignment]) -> Self {
        let mut state = self.clone();
        for change in changes {
            let field = change.field;
            state.values.retain(|(known, _)| *known != field);
            state
                .values
                .extend(change.value.clone().map(|value| (field, value)));
        }
        state.assigned_fields = assignments
            .iter()
            .map(|assignment| assignment.field)
            .collect();
        state
    }

    /// Returns the probability that `field` has one of `choices`.
    fn get_value_probability(&self, field: FieldId, choices: &[String]) -> f64 {
        match self.values.iter().find(|(known, _)| *known == field) {
            Some((_, value)) => f64::from(choices.contains(value)),
            None => (choices.iter())
                .map(|choice| {
                    self.population
                        .get_matching_fraction(&[(field, choice.clone())])
                        .0
                })
                .sum(),
        }
    }

    /// Returns the probability that the row has all of `fields`.
    pub(crate) fn get_present_fraction(&self, mut fields: Vec<FieldId>) -> f64 {
        let table = &self.population.sample.table;
        let mut visited = self.assigned_fields.clone();
        visited.extend(self.values.iter().map(|(field, _)| *field));
        let mut conditions: Vec<(FieldId, Vec<String>)> = Vec::new();
        let mut fraction = 1.0;
        while let Some(field) = fields.pop() {
            if visited.contains(&field) {
                continue;
            }
            visited.push(field);
            let definition = self
                .entity
                .find_field(self.population.get_field_name(field));
            let Some(definition) = definition.filter(|definition| {
                self.population.sample.is_generated()
                    && !matches!(definition.kind, FieldKind::Lookup { .. })
            }) else {
                fraction *= self.population.get_present_fraction(field).0;
                continue;
            };
            fraction *= 1.0 - definition.missing;
            fields.extend(
                (definition.present_with.iter()).filter_map(|name| table.find_column(name)),
            );
            for (name, choices) in &definition.present_when {
                let Some(source) = table.find_column(name) else {
                    continue;
                };
                match conditions.iter_mut().find(|(field, _)| *field == source) {
                    Some((_, common)) => common.retain(|choice| choices.contains(choice)),
                    None => conditions.push((source, choices.clone())),
                }
            }
        }
        let probabilities =
            (conditions.iter()).map(|(field, choices)| self.get_value_probability(*field, choices));
        fraction * probabilities.product::<f64>()
    }
}
