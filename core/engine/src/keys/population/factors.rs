//! Splits a key's placeholders into independent factors, computes the distribution of each, and
//! multiplies them.

use super::row_distribution::{
    build_tail_distribution, compute_row_distribution, estimate_population_distribution,
};
use super::{Population, RowSelection};
use crate::keys::{HEAVY_KEY_FRACTION, KeyEvaluator, Placeholder, ValueDistribution};
use keyheat_units::FieldId;

/// The source of values for the fields that are not redrawn.
#[derive(Clone, Copy)]
pub enum DistributionSource<'a> {
    /// Each field is drawn independently from its declared distribution.
    Declared,
    /// The fields are read jointly from rows. Unless `exact`, the rows are a sample of a larger
    /// population.
    Rows {
        evaluator: &'a KeyEvaluator,
        rows: Option<&'a [u32]>,
        weights: Option<&'a [f64]>,
        exact: bool,
        /// Whether a value that no two rows share is unique in the population, regardless of its
        /// weight.
        has_sampling_weights: bool,
    },
}

impl Population {
    pub(super) fn compute_joint_distribution(
        &self,
        placeholders: &[&Placeholder],
        selection: &RowSelection,
        source: DistributionSource,
    ) -> ValueDistribution {
        let is_redrawn = |field: FieldId| {
            let model = self.sample.models.get(field.index());
            selection.is_time_dependent(&self.sample, field)
                || selection.updated_fields.contains(&field)
                || model
                    .is_some_and(|model| selection.updated_fields.contains(&model.get_root_field()))
        };
        let is_filtered =
            |field: FieldId| selection.filter.iter().any(|(column, _)| *column == field);
        let is_read_from_row = |field: FieldId| match source {
            DistributionSource::Declared => false,
            DistributionSource::Rows { exact, .. } => {
                !is_redrawn(field)
                    && (exact || is_filtered(field) || !self.represents_unseen_values(field))
            }
        };
        let (correlated, independent): (Vec<&Placeholder>, Vec<&Placeholder>) =
            placeholders.iter().partition(|placeholder| {
                placeholder.field.is_some_and(is_read_from_row)
                    && placeholder
                        .get_selector_field()
                        .is_none_or(is_read_from_row)
            });
        let mut joint = match source {
            DistributionSource::Rows {
                evaluator,
                rows,
                weights,
                exact: true,
                has_sampling_weights,
            } if !correlated.is_empty()
                && (!has_sampling_weights
                    || !evaluator.group_rows(&correlated).has_only_singletons()) =>
            {
                compute_row_distribution(evaluator, &correlated, rows, weights).into_canonical()
            }
            DistributionSource::Rows {
                evaluator, rows, ..
            } if !correlated.is_empty() => {
                estimate_population_distribution(evaluator, &correlated, rows, true)
                    .into_canonical()
            }
            _ => ValueDistribution::new_constant(),
        };

        let (selector_dependent, mut independent): (Vec<&Placeholder>, Vec<&Placeholder>) =
            independent
                .into_iter()
                .partition(|placeholder| placeholder.get_selector_field().is_some());
        if self.sample.has_dependent_fields() {
            let reads_rows = matches!(source, DistributionSource::Rows { .. });
            let related = self.compute_related_distribution(
                std::mem::take(&mut independent),
                reads_rows.then_some(&correlated),
                selection,
            );
            joint = if correlated.is_empty() {
                related
            } else {
                joint.compute_joint_distribution(&related)
            };
        }
        while let Some(first) = independent.first().copied() {
            let same_field: Vec<&Placeholder> = independent
                .extract_if(.., |placeholder| {
                    placeholder.id == first.id
                        || (placeholder.field.is_some() && placeholder.field == first.field)
                })
                .collect();
            joint = joint.compute_joint_distribution(&match first.field {
                Some(field) => self
                    .compute_field_distribution(field, &same_field, selection)
                    .into_canonical(),
                None => self.compute_random_distribution(first),
            });
        }
        selector_dependent
            .into_iter()
            .fold(joint, |joint, placeholder| {
                self.compute_sharded_distribution(&joint, placeholder)
            })
    }

    /// Returns the distribution of a `random` or `uuid` placeholder.
    pub(super) fn compute_random_distribution(
        &self,
        placeholder: &Placeholder,
    ) -> ValueDistribution {
        match (
            placeholder.get_shard_counts(),
            self.get_max_cardinality(placeholder),
        ) {
            (Some(shards), _) => ValueDistribution::new_uniform(
                &placeholder.id,
                placeholder.render_shards(shards.default_count),
            ),
            (None, Some(cardinality)) if cardinality * HEAVY_KEY_FRACTION <= 1.0 => {
                estimate_population_distribution(&self.evaluator, &[placeholder], None, false)
                    .into_canonical()
            }
            (None, cardinality) => {
                build_tail_distribution(&[placeholder], cardinality.map_or(0.0, f64::recip))
            }
        }
    }

    /// Distributes each heavy key of `joint` uniformly over the shards of its selector value.
    fn compute_sharded_distribution(
        &self,
        joint: &ValueDistribution,
        placeholder: &Placeholder,
    ) -> ValueDistribution {
        let selector = placeholder
            .get_selector_field()
            .map(|field| Placeholder::from_field(&self.sample.table, field).id)
            .unwrap_or_default();
        let count = |value: &str| {
            placeholder
                .get_shard_counts()
                .map_or(1, |shards| shards.get_count(value))
        };
        let mut sharded = ValueDistribution {
            placeholder_ids: [
                joint.placeholder_ids.as_slice(),
                std::slice::from_ref(&placeholder.id),
            ]
            .concat(),
            ..ValueDistribution::default()
        };
        (sharded.tail_fraction.0, sharded.tail_collision) = (
            joint.tail_fraction.0,
            joint.tail_collision / f64::from(count("")),
        );
        for (values, fraction) in &joint.heavy_keys {
            let count = count(
                joint
                    .get_placeholder_value(values, &selector)
                    .map_or("", |value| value),
            );
            let shard_fraction = fraction / f64::from(count);
            if shard_fraction < HEAVY_KEY_FRACTION / 2.0 {
                (sharded.tail_fraction.0, sharded.tail_collision) = (
                    sharded.tail_fraction.0 + fraction,
                    sharded.tail_collision + fraction * shard_fraction,
                );
            } else {
                sharded.heavy_keys.extend(
                    placeholder
                        .render_shards(count)
                        .into_iter()
                        .map(|text| ([values.as_slice(), &[text.into()]].concat(), shard_fraction)),
                );
            }
        }
        sharded.into_canonical()
    }
}
