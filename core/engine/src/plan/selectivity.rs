//! Estimates how many rows a read requests, and what fraction of a store a key condition selects.

use super::KeyRange;
use super::read_planner::ReadPlanner;
use crate::keys::{Condition, Placeholder, RowSelection, ValueDistribution};
use keyheat_units::{FieldId, Seconds};
use std::rc::Rc;

/// The frequency of one combination of placeholder values, in requests and in storage.
pub struct ValueFrequency {
    /// `None` represents the tail: all values below `HEAVY_KEY_FRACTION`.
    pub(crate) values: Option<Vec<Rc<str>>>,
    /// The fraction of the reads that request the value.
    pub(crate) request_fraction: f64,
    /// The fraction of the stored items that have the value.
    pub(crate) stored_fraction: f64,
}

/// The selectivity and bucket count of a condition on time placeholders.
#[derive(Clone, Copy)]
pub struct TimeCoverage {
    /// The fraction of the stored items whose rendered placeholder values occur in the time range.
    pub(crate) fraction: f64,
    /// The mean number of distinct rendered values in the time range.
    pub(crate) bucket_count: f64,
    /// The interval in seconds between changes of the rendered values.
    pub(crate) period: f64,
    /// The interval in seconds after which the rendered values repeat.
    pub(crate) cycle: Option<f64>,
    /// Whether the condition selects only items within the time range.
    pub(crate) is_exact: bool,
}

impl TimeCoverage {
    /// False if `cycle` is so short that the time range includes every value.
    pub(crate) fn is_selective(&self) -> bool {
        self.period.is_finite() && (self.cycle.is_none() || self.fraction < 1.0)
    }
}

impl ReadPlanner<'_> {
    /// Returns the value frequencies among the rows that match `scope`, and the fraction of those
    /// rows in which the fields of `placeholders` are present.
    fn list_scoped_frequencies(
        &self,
        placeholders: &[&Placeholder],
        scope: &[Condition],
    ) -> (Rc<ValueDistribution>, Vec<ValueFrequency>, f64) {
        let population = self.context.population;
        let selection = &self.context.selection;
        // The frequency of a `where` value is computed directly, which is more precise than the
        // joint distribution's tail estimate.
        let is_enforced = |condition: &&Condition| {
            scope.contains(condition) || population.is_lossless(placeholders, condition.0)
        };
        let mut filter: Vec<Condition> = selection
            .filter
            .iter()
            .filter(is_enforced)
            .cloned()
            .collect();
        filter.extend(
            scope
                .iter()
                .filter(|condition| !selection.filter.contains(condition))
                .cloned(),
        );
        let scale = population.get_matching_fraction(&filter).0
            / population
                .get_matching_fraction(scope)
                .0
                .max(f64::MIN_POSITIVE);
        let requested = population.get_distribution(
            placeholders,
            &RowSelection {
                new_rows: false,
                ..selection.clone()
            },
        );
        let stored = population.get_distribution(
            placeholders,
            &RowSelection {
                filter,
                ..RowSelection::default()
            },
        );
        let requested_total = requested.get_total_fraction().0;
        let stored_by_values = stored.to_fraction_map();
        let build_frequency = |(values, fraction): &(Vec<Rc<str>>, f64)| {
            let stored_fraction = stored_by_values
                .get(requested.project_values(values, &stored).as_slice())
                .copied();
            ValueFrequency {
                values: Some(values.clone()),
                request_fraction: fraction / requested_total,
                stored_fraction: stored_fraction.unwrap_or(stored.get_mean_tail_key_fraction().0)
                    * scale,
            }
        };
        let mut frequencies: Vec<ValueFrequency> =
            requested.heavy_keys.iter().map(build_frequency).collect();
        if requested.tail_fraction.0 > 0.0 || frequencies.is_empty() {
            let requested = if frequencies.is_empty() {
                1.0
            } else {
                requested.tail_fraction.0 / requested_total
            };
            frequencies.push(ValueFrequency {
                values: None,
                request_fraction: requested,
                stored_fraction: stored.get_mean_tail_key_fraction().0 * scale,
            });
        }
        (requested, frequencies, stored.get_total_fraction().0)
    }

    /// Returns the values of `placeholders` that the read requests, each with its fraction of the
    /// entity's stored items.
    pub(crate) fn get_value_frequencies(
        &self,
        placeholders: &[&Placeholder],
    ) -> (Rc<ValueDistribution>, Vec<ValueFrequency>) {
        let stored_entity = self.stored_entity;
        let population = self.context.population;
        let (requested, mut frequencies, present_fraction) =
            self.list_scoped_frequencies(placeholders, &stored_entity.key_schema.conditions);
        let scope_items = population.sample.count.0
            * population
                .get_matching_fraction(&stored_entity.key_schema.conditions)
                .0
            * stored_entity.items_per_row;
        // A store excludes rows with a missing key field, and includes rows with a missing non-key
        // field.
        let stored_fraction = present_fraction
            .max((stored_entity.item_count.0 / scope_items).min(1.0))
            .max(f64::MIN_POSITIVE);
        frequencies
            .iter_mut()
            .for_each(|frequency| frequency.stored_fraction /= stored_fraction);
        (requested, frequencies)
    }

    /// Returns the fraction of the entity's stored items that match the requested row on
    /// `placeholders`.
    pub(crate) fn get_match_fraction(&self, placeholders: &[&Placeholder]) -> f64 {
        if placeholders.is_empty() {
            return 1.0;
        }
        let fraction: f64 = self
            .get_value_frequencies(placeholders)
            .1
            .iter()
            .map(|frequency| frequency.request_fraction * frequency.stored_fraction)
            .sum();
        fraction.max(self.stored_entity.items_per_row / self.stored_entity.item_count.0.max(1.0))
    }

    pub(crate) fn build_field_placeholders(&self, fields: &[FieldId]) -> Vec<Placeholder> {
        fields
            .iter()
            .map(|field| Placeholder::from_field(&self.context.population.sample.table, *field))
            .collect()
    }

    /// Returns the mean number of matching rows, before and after the read's `limit`. Both are
    /// independent of the design.
    pub(crate) fn estimate_row_counts(&self) -> (f64, f64) {
        let population = self.context.population;
        let sample = &population.sample;
        let placeholders = self.build_field_placeholders(&self.parameter_fields);
        let (_, frequencies, _) =
            self.list_scoped_frequencies(&placeholders.iter().collect::<Vec<_>>(), &[]);
        let knows_identity = !sample.identity.is_empty()
            && sample
                .identity
                .iter()
                .all(|field| self.parameter_fields.contains(field));
        let required_fields = self
            .get_range_field()
            .into_iter()
            .chain(self.order.filter(|_| self.order != self.get_range_field()));
        let required_fields: Vec<FieldId> = required_fields
            .filter(|field| !self.parameter_fields.contains(field))
            .collect();
        let present_fraction = if sample.has_dependent_fields() && !required_fields.is_empty() {
            let filter = &self.context.selection.filter;
            let all_fields = [&self.parameter_fields[..], &required_fields].concat();
            population.get_joint_present_fraction(&all_fields, filter)
                / population
                    .get_joint_present_fraction(&self.parameter_fields, filter)
                    .max(f64::MIN_POSITIVE)
        } else {
            required_fields
                .iter()
                .map(|field| population.get_present_fraction(*field).0)
                .product()
        };
        let fraction = present_fraction * self.get_range_fraction();
        let count_value_rows = |frequency: &ValueFrequency, limit: f64| {
            // The read parameters are drawn from a stored row, so at least one row matches.
            let row_count = if knows_identity {
                1.0
            } else {
                (sample.count.0 * frequency.stored_fraction).max(1.0)
            };
            frequency.request_fraction * (row_count * fraction).min(limit)
        };
        let get_mean = |limit: f64| {
            frequencies
                .iter()
                .map(|frequency| count_value_rows(frequency, limit))
                .sum()
        };
        (
            get_mean(f64::INFINITY),
            get_mean(self.context.access_pattern.limit.unwrap_or(f64::INFINITY)),
        )
    }

    /// Returns the fraction of the entity's stored items that the read requests, before its limit.
    pub(crate) fn get_requested_fraction(&self) -> f64 {
        (self.matching_rows * self.stored_entity.items_per_row
            / self.stored_entity.item_count.0.max(f64::MIN_POSITIVE))
        .min(1.0)
    }

    /// Returns the combined coverage of `bucket_placeholders` and `range`. `buckets` is the
    /// coverage of `bucket_placeholders` alone.
    pub(crate) fn get_range_coverage(
        &self,
        bucket_placeholders: &[&Placeholder],
        buckets: TimeCoverage,
        range: Option<&KeyRange>,
    ) -> TimeCoverage {
        let Some(range) = range else { return buckets };
        self.get_time_coverage(
            &bucket_placeholders
                .iter()
                .copied()
                .chain(range.iter_placeholders())
                .collect::<Vec<_>>(),
        )
    }

    /// Returns the coverage of the read's `range` or `within` by a condition on `placeholders`.
    pub(crate) fn get_time_coverage(&self, placeholders: &[&Placeholder]) -> TimeCoverage {
        let Some(range) = &self.range else {
            return self.get_recent_coverage(placeholders);
        };
        let (bounded, unbounded): (Vec<&Placeholder>, Vec<&Placeholder>) = placeholders
            .iter()
            .partition(|placeholder| self.renders_range_value(placeholder));
        let coverage = self.get_bounded_coverage(range, &bounded);
        if unbounded.is_empty() {
            return coverage;
        }
        TimeCoverage {
            fraction: coverage.fraction,
            is_exact: coverage.is_exact,
            ..self.get_recent_coverage(&unbounded)
        }
    }

    /// Returns the coverage of the last `get_time_span` seconds by a condition on `placeholders`.
    pub(crate) fn get_recent_coverage(&self, placeholders: &[&Placeholder]) -> TimeCoverage {
        let population = self.context.population;
        let time_span = self.get_time_span();
        let periods: Vec<f64> = placeholders
            .iter()
            .map(|placeholder| self.get_period(placeholder))
            .collect();
        let period = periods.iter().copied().fold(f64::INFINITY, f64::min);
        let is_exact = placeholders
            .iter()
            .filter_map(|placeholder| placeholder.field)
            .any(|field| population.is_lossless(placeholders, field));
        // On average, half of the oldest bucket is outside the time range.
        let covered_seconds = time_span + if is_exact { 0.0 } else { period / 2.0 };
        let cycle = if is_exact || period.is_infinite() {
            None
        } else {
            population.find_time_cycle(placeholders)
        };
        let mut fraction = population.get_recent_fraction(Seconds(covered_seconds)).0;
        let mut bucket_count = 1.0 + time_span / period;
        if let Some(cycle) = cycle {
            // A coarser placeholder still excludes older cycles: the month, in `month=…/hour=…`.
            let outer_period = periods
                .iter()
                .copied()
                .filter(|period| *period > cycle)
                .fold(f64::INFINITY, f64::min);
            let outer_fraction = population
                .get_recent_fraction(Seconds(time_span + outer_period / 2.0))
                .0;
            // Items from earlier cycles fully cover the buckets at both ends of the time range.
            fraction = fraction.max(outer_fraction * ((time_span + period) / cycle).min(1.0));
            bucket_count =
                bucket_count.min((cycle / period).round() * (1.0 + time_span / outer_period));
        }
        TimeCoverage {
            fraction,
            bucket_count,
            period,
            cycle,
            is_exact,
        }
    }
}
