//! Builds one field's model from its definition, and checks the definition against the data.

use super::base_entity::parse_sequence_row;
use super::field_model::{FieldCondition, FieldSource};
use super::row_space::RowSpace;
use super::{FieldModel, NO_ROW, ParentSelector, Requirements};
use crate::data::{Column, FieldDistribution, FieldValue};
use keyheat_messages::{Message, msg};
use keyheat_scenario::{Diagnostic, FieldDefinition, FieldKind, ScenarioPath, schema};
use keyheat_units::FieldId;
use std::rc::Rc;

/// The number of existing values among which a correction for a misspelled one is searched.
const MAX_SUGGESTED_VALUES: usize = 1000;

pub struct ModelBuilder<'a> {
    pub(crate) rows: &'a Rc<RowSpace>,
    pub(crate) field: FieldId,
    /// The fields of `list_local_dependencies`. A ref adds its target, and a lookup adds its ref's
    /// target and its source.
    pub(crate) dependencies: &'a [Rc<FieldModel>],
    pub(crate) path: &'a ScenarioPath,
}

fn build_unknown_value_message(field: &FieldModel, value: &str) -> Message {
    let values = field.column.texts.iter_values().take(MAX_SUGGESTED_VALUES);
    msg!("no-such-value", field = &field.column.name, value = value).with_suggestion(value, values)
}

/// Returns the parent that a `hot` key such as `#1` selects by its position in the sample.
fn find_row_at_position(target: &FieldModel, text: &str) -> Option<u64> {
    let index = parse_sequence_row(text, "#")?;
    target
        .rows
        .get_sampled_rows()
        .get(usize::try_from(index).ok()?)
        .copied()
}

impl ModelBuilder<'_> {
    fn check_target(&self, target: &FieldModel) -> Result<(), Diagnostic> {
        let entity = &target.rows.sample.name;
        let column = &target.column;
        let cause = if !target.is_from_file() {
            return Ok(());
        } else if keyheat_columns::has_zero(&column.codes) {
            msg!("ref-to-optional", entity = entity, field = &column.name)
        } else if column.get_distinct_count() < column.codes.len() {
            msg!("ref-not-unique", entity = entity, field = &column.name)
        } else {
            return Ok(());
        };
        Err(Diagnostic::new(
            self.path.join(schema::field::FIELD.key),
            cause,
        ))
    }

    fn build_conditions(
        &self,
        definition: &FieldDefinition,
    ) -> Result<Vec<FieldCondition>, Diagnostic> {
        let mut conditions = Vec::new();
        let local_fields = &self.dependencies[..definition.list_local_dependencies().len()];
        for (index, field) in local_fields.iter().enumerate() {
            let listed = definition.present_when.get(index);
            let mut distinct_values: Vec<String> = Vec::new();
            for (name, value) in listed
                .iter()
                .flat_map(|(name, values)| values.iter().map(move |value| (name, value)))
            {
                let mut requirements = Requirements::default();
                requirements.require_field(field, Some(std::slice::from_ref(value)));
                if requirements.compute_fraction() == 0.0 {
                    let path = self.path.join(schema::field::PRESENT_WHEN.key).join(name);
                    return Err(Diagnostic::new(
                        path,
                        build_unknown_value_message(field, value),
                    ));
                }
                if !distinct_values.contains(value) {
                    distinct_values.push(value.clone());
                }
            }
            conditions.push(FieldCondition {
                field: field.clone(),
                values: listed.map(|_| distinct_values),
            });
        }
        Ok(conditions)
    }

    fn build_selector(
        &self,
        target: &Rc<FieldModel>,
        hot: &[(String, f64)],
    ) -> Result<ParentSelector, Diagnostic> {
        let path = self.path.join(schema::field::HOT.key);
        let entity = &target.rows.sample.name;
        let find_hot_row = |(value, _): &(String, f64)| {
            target
                .find_row(value)
                .or_else(|| find_row_at_position(target, value))
                .ok_or_else(|| {
                    let example = target.column.get_text(0).unwrap_or_default();
                    let cause = msg!(
                        "hot-not-parent",
                        value = value,
                        entity = entity,
                        example = example
                    );
                    Diagnostic::new(path.join(value), cause)
                })
        };
        let hot_rows: Vec<u64> = hot.iter().map(find_hot_row).collect::<Result<_, _>>()?;
        if let Some(index) =
            (1..hot_rows.len()).find(|index| hot_rows[..*index].contains(&hot_rows[*index]))
        {
            let value = &hot[index].0;
            return Err(Diagnostic::new(
                path.join(value),
                msg!("hot-parent-twice", value = value),
            ));
        }
        let total: f64 = hot.iter().map(|(_, fraction)| fraction).sum();
        if hot_rows.len() as u64 == target.rows.count && total < 1.0 - 1e-9 {
            return Err(Diagnostic::new(
                path,
                msg!("hot-covers-parents", entity = entity, total = total),
            ));
        }
        Ok(ParentSelector::new(
            self.rows.clone(),
            self.field,
            target.clone(),
            hot_rows,
        ))
    }

    /// Returns the parent row of each row of a file's `column`, or an error if none has a parent.
    fn join_rows(&self, column: &Column, target: &FieldModel) -> Result<Vec<u64>, Diagnostic> {
        let parents = column
            .texts
            .iter_values()
            .map(|text| target.find_row(text).unwrap_or(NO_ROW));
        let by_code: Vec<u64> = std::iter::once(NO_ROW).chain(parents).collect();
        if by_code.iter().all(|row| *row == NO_ROW) {
            let cause = msg!(
                "ref-matches-no-parent",
                field = &column.name,
                entity = &target.rows.sample.name,
                parent_field = &target.column.name
            );
            return Err(Diagnostic::new(self.path.clone(), cause));
        }
        Ok(column
            .codes
            .iter()
            .map(|code| by_code[*code as usize])
            .collect())
    }

    pub(crate) fn build_model(
        &self,
        definition: Option<&FieldDefinition>,
    ) -> Result<FieldModel, Diagnostic> {
        let sample = &self.rows.sample;
        let build = |column: &Column, source, conditions| {
            Ok(FieldModel::new(
                self.rows.clone(),
                self.field,
                column,
                source,
                conditions,
            ))
        };
        let kind = definition.map(|definition| &definition.kind);
        let (Some(column), Some(definition)) =
            (sample.table.columns.get(self.field.index()), definition)
        else {
            return match (definition, self.dependencies) {
                (Some(definition), [via, target, source]) => {
                    let column = Column {
                        name: definition.name.clone(),
                        ..source.gather_rows(&self.join_rows(&via.column, target)?)
                    };
                    build(&column, FieldSource::Joined, Vec::new())
                }
                _ => build(
                    &sample.table.columns[self.field],
                    FieldSource::Independent,
                    Vec::new(),
                ),
            };
        };
        if let (Some(FieldKind::Reference { .. }), [.., target]) = (kind, self.dependencies) {
            self.check_target(target)?;
            if !sample.is_generated() && target.rows.is_fully_sampled() {
                self.join_rows(column, target)?;
            }
        }
        if !sample.is_generated() {
            return build(column, FieldSource::Independent, Vec::new());
        }
        let source = match (&definition.kind, self.dependencies) {
            (FieldKind::Reference { hot, .. }, [.., target]) => {
                FieldSource::Reference(self.build_selector(target, hot)?)
            }
            (FieldKind::Lookup { .. }, [.., via, _, source]) => FieldSource::Lookup {
                via: via.clone(),
                source: source.clone(),
            },
            _ => FieldSource::Independent,
        };
        build(column, source, self.build_conditions(definition)?)
    }
}

fn to_owned_value(value: FieldValue) -> FieldValue<'static> {
    match value {
        FieldValue::Time(ms, text) => FieldValue::Time(ms, text.into_owned().into()),
        value => value.into_text().map_or(FieldValue::Missing, |text| {
            FieldValue::from_string(text.into_owned())
        }),
    }
}

/// Returns the distribution of `model` on its own, given its distribution in the base sample. It
/// describes the values, and `Population` computes their exact frequencies from the model.
pub(crate) fn build_marginal_distribution(
    model: &FieldModel,
    base: &FieldDistribution,
) -> FieldDistribution {
    let (Some(source), Some(selector)) = (model.get_parent_field(), model.find_selector()) else {
        return base.clone();
    };
    let parent_count = selector.target.rows.count as f64;
    let source_distribution = source
        .get_base_distribution()
        .map(|base| build_marginal_distribution(source, base));
    let origin = source_distribution
        .as_ref()
        .and_then(FieldDistribution::get_origin_kind)
        .cloned();
    let column = &source.column;
    if matches!(model.source, FieldSource::Reference(_)) {
        let to_parent_value = |(rank, fraction): &(FieldValue, f64)| {
            (
                to_owned_value(source.get_value(selector.resolve_rank(rank))),
                *fraction,
            )
        };
        let listed = base.listed.iter().map(to_parent_value).collect();
        return base.to_copied(
            column.kind,
            origin,
            listed,
            base.unlisted_collision,
            parent_count,
        );
    }
    let (listed, cardinality) = match source_distribution {
        Some(distribution) => (distribution.listed.clone(), distribution.get_cardinality()),
        None => (
            Vec::new(),
            (!source.is_unique()).then(|| column.get_distinct_count() as f64),
        ),
    };
    let cardinality = cardinality.unwrap_or(parent_count).min(parent_count);
    base.to_copied(
        column.kind,
        origin,
        listed,
        1.0 / cardinality.max(1.0),
        cardinality,
    )
}
