//! Key distributions of an entity with refs, lookups or presence conditions. A ref and its lookups
//! are one factor, which is evaluated over the parents.

use super::cache_keys::{PresenceKey, ProbeTableKey, ProbeValues};
use super::field_distribution::PROBE_COUNT;
use super::row_distribution::{
    build_tail_distribution, compute_row_distribution, estimate_population_distribution,
};
use super::{Condition, Population, RowSelection};
use crate::data::{ColumnTable, ColumnType, FieldValue, ParentSelector, Requirements};
use crate::keys::{KeyEvaluator, KeySchema, Placeholder, ValueDistribution, list_placeholder_ids};
use keyheat_units::FieldId;
use std::rc::Rc;

fn iter_required_fields<'a>(
    placeholders: impl IntoIterator<Item = &'a Placeholder>,
) -> impl Iterator<Item = FieldId> {
    let placeholders = placeholders.into_iter();
    placeholders
        .filter_map(|placeholder| placeholder.field.filter(|_| placeholder.requires_value()))
}

impl Population {
    pub(super) fn build_requirements(
        &self,
        filter: &[Condition],
        present_fields: &[FieldId],
    ) -> Requirements {
        let models = &self.sample.models;
        let mut requirements = Requirements::default();
        for (field, value) in filter {
            requirements.require_field(&models[*field], Some(std::slice::from_ref(value)));
        }
        for field in present_fields {
            requirements.require_field(&models[*field], None);
        }
        requirements
    }

    /// Returns the fraction of a related entity's items that match `filter` and have
    /// `present_fields`.
    pub(super) fn get_related_fraction(
        &self,
        filter: &[Condition],
        present_fields: &[FieldId],
    ) -> f64 {
        let key = PresenceKey {
            filter: filter.to_vec(),
            present_fields: present_fields.to_vec(),
        };
        *self.related_fractions.get_or_compute(&key, || {
            self.build_requirements(filter, present_fields)
                .compute_fraction()
        })
    }

    /// Returns the fraction of the items that match `filter` in which all `fields` are present.
    pub(crate) fn get_joint_present_fraction(
        &self,
        fields: &[FieldId],
        filter: &[Condition],
    ) -> f64 {
        let sample = &self.sample;
        if sample.has_dependent_fields() {
            return self.get_related_fraction(filter, fields)
                / self
                    .get_related_fraction(filter, &[])
                    .max(f64::MIN_POSITIVE);
        }
        let optional_fields = sample.table.iter_fields().filter(|field| {
            fields.contains(field)
                && filter.iter().all(|(filtered, _)| filtered != field)
                && self.get_present_fraction(*field).0 < 1.0
        });
        let optional_fields: Vec<FieldId> = optional_fields.collect();
        if sample.is_generated() || optional_fields.is_empty() {
            return optional_fields
                .iter()
                .map(|field| self.get_present_fraction(*field).0)
                .product();
        }
        let (mut present_weight, mut total_weight) = (0.0, 0.0);
        for row in self
            .select_rows(filter, None)
            .iter()
            .map(|row| *row as usize)
        {
            let has_value = |field: &FieldId| sample.table.columns[*field].codes[row] != 0;
            total_weight += sample.get_weight(row);
            present_weight +=
                sample.get_weight(row) * f64::from(optional_fields.iter().all(has_value));
        }
        present_weight / f64::max(total_weight, f64::MIN_POSITIVE)
    }

    /// Returns the fields whose value or presence can change when `field` is updated.
    pub fn list_dependent_fields(&self, field: FieldId) -> Vec<FieldId> {
        let mut fields = vec![field];
        let mut next_index = 0;
        while let Some(changed) = fields.get(next_index).copied() {
            for (other, model) in FieldId::enumerate_fields(&self.sample.models) {
                if !fields.contains(&other)
                    && model.iter_condition_fields().any(|field| field == changed)
                {
                    fields.push(other);
                }
            }
            next_index += 1;
        }
        fields.split_off(1)
    }

    /// Returns the optional fields of a related entity without which an item has no key under
    /// `key_schema`, for `RowSelection::required_fields`.
    pub(crate) fn list_optional_key_fields(&self, key_schema: &KeySchema) -> Vec<FieldId> {
        iter_required_fields(key_schema.iter_placeholders())
            .filter(|field| {
                self.sample.has_dependent_fields() && self.get_present_fraction(*field).0 < 1.0
            })
            .collect()
    }

    /// Returns the joint distribution of `placeholders`. Its total is the fraction of the selected
    /// rows that have their fields, given that they have those of `row_placeholders`, which the
    /// caller reads from rows.
    pub(super) fn compute_related_distribution(
        &self,
        mut placeholders: Vec<&Placeholder>,
        row_placeholders: Option<&[&Placeholder]>,
        selection: &RowSelection,
    ) -> ValueDistribution {
        let models = &self.sample.models;
        let is_updated = |field: FieldId| {
            [field, models[field].get_root_field()]
                .iter()
                .any(|field| selection.updated_fields.contains(field))
        };
        let mut filter = selection.filter.clone();
        filter.retain(|(field, _)| !is_updated(*field));
        let mut present_fields = Vec::new();
        if let Some(row_placeholders) = row_placeholders {
            present_fields.extend(iter_required_fields(row_placeholders.iter().copied()));
            present_fields.extend(selection.iter_stored_required_fields());
        }
        let given_fraction = self.get_related_fraction(&filter, &present_fields);
        present_fields.extend(iter_required_fields(placeholders.iter().copied()));
        present_fields.extend(&selection.required_fields);
        let fraction = self.get_related_fraction(&filter, &present_fields);
        if fraction == 0.0 {
            return ValueDistribution {
                placeholder_ids: list_placeholder_ids(&placeholders),
                ..ValueDistribution::default()
            };
        }

        let mut joint = ValueDistribution::new_constant();
        let get_root = |placeholder: &Placeholder| {
            placeholder
                .field
                .map(|field| models[field].get_root_field())
        };
        while let Some(first) = placeholders.first().copied() {
            let Some(root) = get_root(first) else {
                joint = joint.compute_joint_distribution(
                    &self.compute_random_distribution(placeholders.remove(0)),
                );
                continue;
            };
            let group: Vec<&Placeholder> = placeholders
                .extract_if(.., |placeholder| get_root(placeholder) == Some(root))
                .collect();
            // A field that only has placeholders with `default` gives a key when it is missing too.
            let with_root = [present_fields.as_slice(), &[root]].concat();
            let root_fraction =
                (self.get_related_fraction(&filter, &with_root) / fraction).min(1.0);
            let mut factor = self.compute_constant_distribution(&group, None);
            if root_fraction > 0.0 {
                let requirements = self.build_requirements(&filter, &with_root);
                let present = self.compute_root_distribution(root, group, &requirements, selection);
                factor = factor.into_mixture(1.0 - root_fraction, &present, root_fraction);
            }
            joint = joint.compute_joint_distribution(&factor.into_canonical());
        }
        joint.into_scaled((fraction / given_fraction).min(1.0))
    }

    /// Returns the distribution of `placeholders` when their fields are all `value`.
    fn compute_constant_distribution(
        &self,
        placeholders: &[&Placeholder],
        value: Option<FieldValue>,
    ) -> ValueDistribution {
        let render = |placeholder: &&Placeholder| {
            placeholder
                .render_value(value.clone().unwrap_or(FieldValue::Missing))
                .map(Rc::from)
        };
        let values: Option<Vec<Rc<str>>> = placeholders.iter().map(render).collect();
        ValueDistribution {
            placeholder_ids: list_placeholder_ids(placeholders),
            heavy_keys: values.into_iter().map(|values| (values, 1.0)).collect(),
            ..ValueDistribution::default()
        }
    }

    /// Returns the distribution of the `placeholders` of `root` and its lookups, among the rows
    /// that meet `requirements`.
    fn compute_root_distribution(
        &self,
        root: FieldId,
        mut placeholders: Vec<&Placeholder>,
        requirements: &Requirements,
        selection: &RowSelection,
    ) -> ValueDistribution {
        let sample = &self.sample;
        if let Some(selector) = sample.models[root].find_selector() {
            // A sample of the parents may have too few with a required value to show that it is
            // constant.
            let mut joint = ValueDistribution::new_constant();
            placeholders.retain(|placeholder| {
                let field = placeholder.field.unwrap_or(root);
                let distribution = &sample.distributions[field];
                let Some([value]) = requirements
                    .find_allowed_values(field)
                    .filter(|_| distribution.kind != ColumnType::Time)
                else {
                    return true;
                };
                let value = Some(distribution.parse_value(value));
                joint = joint.compute_joint_distribution(
                    &self.compute_constant_distribution(&[placeholder], value),
                );
                false
            });
            if placeholders.is_empty() {
                return joint;
            }
            let varying =
                self.compute_parent_distribution(root, selector, &placeholders, requirements);
            return joint.compute_joint_distribution(&varying.into_canonical());
        }
        if selection.is_time_dependent(sample, root) {
            return self.compute_field_distribution(root, &placeholders, selection);
        }
        let Some(values) = requirements.find_allowed_values(root) else {
            return self.compute_declared_distribution(root, &placeholders, selection, 0.0);
        };
        let distribution = sample.models[root]
            .get_base_distribution()
            .unwrap_or(&sample.distributions[root]);
        let weights: Vec<f64> = values
            .iter()
            .map(|value| distribution.get_value_fraction(value, sample.count.0))
            .collect();
        let evaluator = self.get_probe_evaluator(
            ProbeValues::Allowed(values.to_vec()),
            root,
            values.iter().map(|value| distribution.parse_value(value)),
        );
        compute_row_distribution(&evaluator, &placeholders, None, Some(&weights))
    }

    /// Returns an evaluator with one row for each parent in `rows`, in which the ref `root` and its
    /// lookups have that parent's values.
    fn get_parent_evaluator(&self, root: FieldId, rows: &[u64]) -> Rc<KeyEvaluator> {
        let key = ProbeTableKey::Parents {
            field: root,
            rows: rows.to_vec(),
        };
        self.probe_evaluators.get_or_compute(&key, || {
            let gather = |field: FieldId| {
                let model = &self.sample.models[field];
                let source = model
                    .get_parent_field()
                    .filter(|_| model.get_root_field() == root);
                source.map(|source| source.gather_rows(rows))
            };
            // Placeholders address columns by index, so the others are filled with the ref's.
            let columns: Vec<_> = FieldId::iter_all(self.sample.models.len())
                .map(gather)
                .collect();
            let filled = columns
                .iter()
                .filter_map(|column| column.as_ref().or(columns[root].as_ref()));
            KeyEvaluator::new(Rc::new(ColumnTable::from_columns(
                filled.cloned().collect(),
            )))
        })
    }

    fn compute_parent_distribution(
        &self,
        root: FieldId,
        selector: &ParentSelector,
        placeholders: &[&Placeholder],
        requirements: &Requirements,
    ) -> ValueDistribution {
        let parents = requirements.select_parents(root, selector);
        let head_fraction: f64 = parents.weights.iter().sum();
        let total = head_fraction + parents.tail_fraction;
        let mut distribution = build_tail_distribution(placeholders, 0.0);
        if head_fraction > 0.0 {
            let evaluator = self.get_parent_evaluator(root, &parents.rows);
            distribution =
                compute_row_distribution(&evaluator, placeholders, None, Some(&parents.weights));
        }
        if parents.tail_fraction == 0.0 {
            return distribution;
        }
        let identifies_parent = placeholders.iter().any(|placeholder| {
            let source = placeholder
                .field
                .and_then(|field| self.sample.models[field].get_parent_field());
            placeholder.is_injective() && source.is_some_and(|source| source.is_unique())
        });
        let mut tail = build_tail_distribution(placeholders, 0.0);
        if !identifies_parent {
            let rows = selector.list_tail_parents(PROBE_COUNT);
            let matches = requirements.to_parent_requirements(root).match_rows(&rows);
            let (indexes, matching_rows): (Vec<u32>, Vec<u64>) = (0..)
                .zip(rows.iter().copied())
                .filter(|(index, _)| matches[*index as usize])
                .unzip();
            let evaluator = self.get_parent_evaluator(root, &rows);
            tail = match selector.list_tail_weights(&matching_rows) {
                _ if indexes.is_empty() => tail,
                Some(weights) => compute_row_distribution(
                    &evaluator,
                    placeholders,
                    Some(&indexes),
                    Some(&weights),
                ),
                None => estimate_population_distribution(
                    &evaluator,
                    placeholders,
                    Some(&indexes),
                    selector.target.is_from_file(),
                ),
            };
        }
        // Two children of one parent have the same values.
        tail.tail_collision = tail
            .tail_collision
            .max(parents.tail_collision * tail.tail_fraction.0);
        distribution.into_mixture(head_fraction / total, &tail, parents.tail_fraction / total)
    }
}
