//! Serves a read's `range` with a key range or time buckets. `within`, which always ends at the
//! time of the request, is handled in `selectivity` and `condition`.

use super::condition::build_key_range;
use super::field_values::FieldValues;
use super::key_binding::{format_marker, replace_placeholders};
use super::range::{render_number, render_time};
use super::read_planner::ReadPlanner;
use super::selectivity::TimeCoverage;
use super::stream::{KeyDepth, KeyWeightFunction};
use super::{KeyRange, KeyStream, RangeCondition, RequestPlan, condition};
use crate::keys::{KeyTemplate, Placeholder, TemplateSegment, TimeOrder};
use keyheat_columns::sorting::StableSort;

/// A read's `range`, with the distribution of its field.
#[derive(Clone)]
pub struct RangeSelection<'a> {
    pub(crate) condition: RangeCondition,
    pub(crate) values: FieldValues<'a>,
}

impl RangeSelection<'_> {
    /// Returns the fraction of the field's present values that are in the range.
    pub(crate) fn get_fraction(&self) -> f64 {
        (self.values).get_interval_fraction(self.condition.bounds.to_interval())
    }

    /// Returns the part of the range in which the field has values.
    fn get_occupied_interval(&self) -> (f64, f64) {
        let (start, end) = self.condition.bounds.to_interval();
        let (lowest, highest) = self.values.get_extent();
        (start.max(lowest), end.min(highest).max(start.max(lowest)))
    }
}

impl ReadPlanner<'_> {
    /// Whether `placeholder` renders, without hashing it, the value that the read's range bounds.
    /// With no `range`, that is the creation time.
    pub(crate) fn renders_range_value(&self, placeholder: &Placeholder) -> bool {
        let Some(range) = &self.range else {
            return self.renders_creation_time(placeholder);
        };
        let field = range.condition.field;
        if range.condition.bounds.is_time() && self.context.population.is_creation_time(field) {
            self.renders_creation_time(placeholder)
        } else {
            placeholder.field == Some(field) && !placeholder.discards_order()
        }
    }

    /// Returns the range over the placeholder of `template` at index `first`, if its rendered
    /// values sort like the numbers of `range`.
    pub(crate) fn find_number_range(
        &self,
        range: &RangeSelection,
        template: &KeyTemplate,
        first: usize,
    ) -> Option<KeyRange> {
        let placeholder = template
            .iter_placeholders()
            .nth(first)
            .filter(|placeholder| {
                self.renders_range_value(placeholder)
                    && placeholder.is_injective()
                    && (placeholder.is_number_key || range.condition.step > 0.0)
            })?;
        let (lowest, highest) = range.values.get_extent();
        let bounds = (range.condition).get_inclusive_bounds(&self.context.population.sample);
        let mut probes: Vec<f64> = bounds.into_iter().flatten().collect();
        probes.extend([lowest, highest]);
        let minimum = probes.iter().copied().fold(lowest, f64::min);
        let maximum = probes.iter().copied().fold(highest, f64::max);
        // Text order differs from numeric order where the sign or the digit count changes.
        let powers = std::iter::successors(Some(1.0), |power| Some(power * 10.0)).take(19);
        let boundaries = powers.flat_map(|power: f64| [-power - 1.0, -power, power - 1.0, power]);
        probes.extend(boundaries.filter(|value| (minimum..=maximum).contains(value)));
        probes.stable_sort_by(f64::total_cmp);
        probes.dedup();
        let keys: Vec<String> = (probes.iter())
            .map(|number| render_number(placeholder, *number))
            .collect::<Option<_>>()?;
        let order = if placeholder.inverts_order() {
            TimeOrder::Descending
        } else {
            TimeOrder::Ascending
        };
        let key_range = build_key_range(template, first, first, order);
        let is_monotonic = keys.windows(2).all(|pair| {
            let ordering = key_range.template.compare_keys(&pair[0], &pair[1]);
            ordering.is_ne() && ordering.is_gt() == key_range.is_descending
        });
        is_monotonic.then_some(key_range)
    }

    /// Returns the coverage of `range` by a condition on `placeholders`, which all render its value.
    pub(crate) fn get_bounded_coverage(
        &self,
        range: &RangeSelection,
        placeholders: &[&Placeholder],
    ) -> TimeCoverage {
        let population = self.context.population;
        let mut coverage = TimeCoverage {
            fraction: 1.0,
            bucket_count: 1.0,
            period: f64::INFINITY,
            cycle: None,
            is_exact: false,
        };
        if placeholders.is_empty() {
            return coverage;
        }
        if !range.condition.bounds.is_time() {
            coverage.fraction = range.get_fraction();
            coverage.is_exact = range.condition.step > 0.0;
            return coverage;
        }
        let periods = placeholders
            .iter()
            .map(|placeholder| self.get_period(placeholder));
        let period = periods.fold(f64::INFINITY, f64::min);
        if period.is_infinite() {
            return coverage;
        }
        coverage.period = period;
        coverage.is_exact = (placeholders
            .iter()
            .filter_map(|placeholder| placeholder.field))
        .any(|field| population.is_lossless(placeholders, field));
        // On average, half of the bucket at each end is outside the range.
        let margin = if coverage.is_exact { 0.0 } else { period / 2.0 };
        let (start, end) = range.condition.bounds.to_interval();
        coverage.fraction = (range.values).get_interval_fraction((start - margin, end + margin));
        let (start, end) = range.get_occupied_interval();
        coverage.bucket_count = 1.0 + (end - start - range.condition.step).max(0.0) / period;
        if !coverage.is_exact
            && let Some(cycle) = population.find_time_cycle(placeholders)
        {
            coverage.cycle = Some(cycle);
            coverage.fraction = (coverage.fraction).max(((end - start + period) / cycle).min(1.0));
            coverage.bucket_count = coverage.bucket_count.min((cycle / period).round());
        }
        coverage
    }

    /// Returns the length in seconds of the read's time range, if it ends at the newest rows.
    pub(crate) fn find_recent_window(&self) -> Option<f64> {
        let Some(range) = &self.range else {
            return self.context.access_pattern.within;
        };
        let (start, end) = range.get_occupied_interval();
        let is_creation_time = (self.context.population).is_creation_time(range.condition.field);
        (self.has_time_range() && is_creation_time && end == 0.0).then_some(-start)
    }

    /// Returns the key stream of `plan` if its lookups enumerate the time buckets of a `range`
    /// that does not follow the newest rows. The buckets are those at the start of the run.
    pub(crate) fn build_range_bucket_stream(
        &self,
        plan: &RequestPlan,
        depth: KeyDepth,
        get_weight: Option<KeyWeightFunction>,
    ) -> Option<KeyStream> {
        let range = (self.range.as_ref()).filter(|range| range.condition.bounds.is_time())?;
        let period = Self::find_min_bucket_period(&plan.lookup.bindings)?;
        let population = self.context.population;
        let (start, end) = range.get_occupied_interval();
        if self.find_recent_window().is_some() {
            return None;
        }
        let pk = &self.stored_entity.key_schema.pk;
        let buckets = condition::list_bucket_placeholders(pk, &plan.lookup.bindings);
        let marked = replace_placeholders(self.stored_entity, &|placeholder| {
            let index = buckets
                .iter()
                .position(|bucket| bucket.id == placeholder.id)?;
            Some(TemplateSegment::Text(format_marker(index)))
        });
        // A marker is not a placeholder, so it does not count toward the prefix of an object key.
        let is_ordered = self.context.get_base_store().as_bucket().is_some();
        let depth = match depth {
            KeyDepth::Prefix(count) if is_ordered => {
                KeyDepth::Prefix(count.saturating_sub(buckets.len()))
            }
            depth => depth,
        };
        let sk = self.stored_entity.key_schema.sk.as_ref();
        let builder = self.create_stream_builder(None);
        let (mut keys, _) = builder.build_stream(&marked, sk, depth, get_weight);
        let traversal = plan.request.bucket_traversal;
        let render_buckets = |index: f64| {
            let seconds = match traversal.is_some_and(|traversal| traversal.is_newest_first) {
                true => end - range.condition.step - index * period,
                false => start + index * period,
            };
            let ms = population.sample.start_ms + (seconds * 1000.0) as i64;
            (buckets.iter())
                .map(|bucket| render_time(&population.sample, bucket, ms, 0).unwrap_or_default())
                .collect()
        };
        let count = plan.lookup.bucket_count.round().max(1.0);
        keys.expand_markers(count, is_ordered, &render_buckets);
        Some(keys)
    }
}
