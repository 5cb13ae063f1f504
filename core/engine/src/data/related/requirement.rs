//! Conditions on the fields of one row, and the fraction of the production rows that meet them.

use super::field_model::FieldCondition;
use super::{FieldModel, ParentSelector, WeightedParents};
use keyheat_units::FieldId;
use std::rc::Rc;

/// A conjunction of conditions on one entity. It includes the presence conditions of every field
/// that it requires, so that the remaining randomness of different roots is independent. The root
/// of a lookup is its ref, and any other field is its own root.
#[derive(Clone, Default)]
pub struct Requirements {
    conditions: Vec<FieldCondition>,
}

impl Requirements {
    /// Requires that `field` is present and, if there are `values`, has one of them.
    pub(crate) fn require_field(&mut self, field: &Rc<FieldModel>, values: Option<&[String]>) {
        let mut conditions = self.conditions.iter_mut();
        if let Some(existing) = conditions.find(|existing| existing.field.field == field.field) {
            match (&mut existing.values, values) {
                (Some(allowed), Some(values)) => allowed.retain(|value| values.contains(value)),
                (allowed @ None, values) => *allowed = values.map(<[String]>::to_vec),
                (Some(_), None) => {}
            }
            return;
        }
        self.conditions.push(FieldCondition {
            field: field.clone(),
            values: values.map(<[String]>::to_vec),
        });
        for condition in &field.conditions {
            self.require_field(&condition.field, condition.values.as_deref());
        }
    }

    fn find_condition(&self, field: FieldId) -> Option<&FieldCondition> {
        self.conditions
            .iter()
            .find(|condition| condition.field.field == field)
    }

    pub(crate) fn requires_field(&self, field: FieldId) -> bool {
        self.find_condition(field).is_some()
    }

    /// Returns the values that the column `field` is restricted to, if any.
    pub(crate) fn find_allowed_values(&self, field: FieldId) -> Option<&[String]> {
        self.find_condition(field)?.values.as_deref()
    }

    /// Returns what these requirements imply for the parent that the ref `root` selects.
    pub(crate) fn to_parent_requirements(&self, root: FieldId) -> Self {
        let mut requirements = Self::default();
        for condition in &self.conditions {
            let field = &condition.field;
            if let Some(source) = field.get_parent_field()
                && field.get_root_field() == root
                && (field.field != root || condition.values.is_some())
            {
                requirements.require_field(source, condition.values.as_deref());
            }
        }
        requirements
    }

    /// Returns, for each of the production `rows`, whether it meets the requirements.
    pub(crate) fn match_rows(&self, rows: &[u64]) -> Vec<bool> {
        let mut matches = vec![true; rows.len()];
        for condition in &self.conditions {
            condition.filter_rows(&condition.field.gather_rows(rows), &mut matches);
        }
        matches
    }

    /// Returns the parents of the ref `root`, with a weight of 0 for each that fails the
    /// requirements, and a tail of only those that meet them.
    pub(crate) fn select_parents(
        &self,
        root: FieldId,
        selector: &ParentSelector,
    ) -> Rc<WeightedParents> {
        let requirements = self.to_parent_requirements(root);
        if requirements.conditions.is_empty() {
            return selector.get_weighted_parents().clone();
        }
        let mut parents = match self.find_allowed_values(root) {
            None => WeightedParents::clone(selector.get_weighted_parents()),
            Some(values) => {
                let rows = values
                    .iter()
                    .filter_map(|value| selector.target.find_row(value));
                let rows: Vec<u64> = rows.collect();
                WeightedParents {
                    weights: rows
                        .iter()
                        .map(|row| selector.get_parent_fraction(*row))
                        .collect(),
                    rows,
                    ..WeightedParents::default()
                }
            }
        };
        for (weight, is_match) in parents
            .weights
            .iter_mut()
            .zip(requirements.match_rows(&parents.rows))
        {
            *weight *= f64::from(is_match);
        }
        if parents.tail_fraction > 0.0 {
            let fraction = requirements.compute_fraction();
            parents.tail_fraction *= fraction;
            parents.tail_collision = (parents.tail_collision / fraction).min(1.0);
        }
        parents.into()
    }

    fn compute_condition_fraction(&self, condition: &FieldCondition) -> f64 {
        let field = &condition.field;
        let Some(distribution) = field.get_base_distribution() else {
            return 1.0;
        };
        let present_fraction = 1.0 - distribution.field.missing;
        match (field.find_selector(), &condition.values) {
            (Some(selector), _) if field.get_root_field() == field.field => {
                let parents = self.select_parents(field.field, selector);
                let is_unrestricted = Rc::ptr_eq(&parents, selector.get_weighted_parents());
                present_fraction
                    * match is_unrestricted {
                        true => 1.0,
                        false => parents.tail_fraction + parents.weights.iter().sum::<f64>(),
                    }
            }
            (None, Some(values)) => values
                .iter()
                .map(|value| distribution.get_value_fraction(value, field.rows.count as f64))
                .sum(),
            _ => present_fraction,
        }
    }

    /// Returns the fraction of the entity's production rows that meet the requirements.
    pub(crate) fn compute_fraction(&self) -> f64 {
        if let Some(first) = self
            .conditions
            .first()
            .filter(|first| first.field.is_from_file())
        {
            let rows = &first.field.rows;
            let matches = self
                .match_rows(rows.get_sampled_rows())
                .into_iter()
                .enumerate();
            let weights =
                matches.map(|(row, is_match)| rows.sample.get_weight(row) * f64::from(is_match));
            return weights.sum::<f64>() / rows.sample.compute_total_weight();
        }
        let conditions = self.conditions.iter();
        conditions
            .map(|condition| self.compute_condition_fraction(condition))
            .product()
    }
}
