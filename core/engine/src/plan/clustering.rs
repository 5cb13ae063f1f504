//! Estimates the key-order positions of the items that match a read's filters. If the key sorts by
//! a filtered field, the matching items are contiguous, and a read with a limit must first read all
//! preceding items.

use super::read_planner::ReadPlanner;
use super::selectivity::TimeCoverage;
use super::{Predicate, ReadRequest};
use crate::data::compare_numbers;
use crate::keys::{KeyTemplate, Placeholder, ValueDistribution};
use keyheat_columns::sorting::StableSort;
use std::cmp::Ordering;

/// The maximum number of sample rows from which the rank of a rare value is estimated.
const MAX_RANKED_ROWS: usize = 1024;

/// The item grouping induced by one filtered placeholder of a key. The preceding placeholders
/// partition the items into groups, each with one contiguous run of items that match the requested
/// value.
#[derive(Clone, Copy, Debug)]
pub struct MatchRun {
    /// The fractions of the items in the first group that is read, and in each later group.
    first_group_fraction: f64,
    group_fraction: f64,
    /// The fractions of a group before the run (`offset_fraction`) and within it (`run_fraction`).
    offset_fraction: f64,
    run_fraction: f64,
    /// Whether evaluating the filter requires a client-side fetch of the item.
    pub(crate) needs_fetch: bool,
}

/// Returns the number of items read until `limit` items match the filters, where `match_count` of
/// `item_count` items match in total. Each entry of `match_runs` subdivides the run of the previous
/// entry.
pub(crate) fn count_items_to_limit(
    match_runs: &[MatchRun],
    item_count: f64,
    match_count: f64,
    limit: f64,
) -> f64 {
    // Key order has no effect if `limit` exceeds `match_count` or most groups contain no match.
    let Some((match_run, inner_match_runs)) = match_runs.split_first().filter(|(match_run, _)| {
        limit <= match_count * (1.0 + 1e-9) && match_count * match_run.group_fraction >= 1.0
    }) else {
        return limit * (item_count / match_count).max(1.0);
    };
    let later_group_count =
        ((limit / match_count - match_run.first_group_fraction) / match_run.group_fraction - 1e-9)
            .ceil();
    // The fractions of the items in the fully read groups and in the last group.
    let (whole_fraction, last_fraction) = if later_group_count < 1.0 {
        (0.0, match_run.first_group_fraction)
    } else {
        let whole_fraction =
            match_run.first_group_fraction + (later_group_count - 1.0) * match_run.group_fraction;
        (
            whole_fraction,
            match_run.group_fraction.min(1.0 - whole_fraction),
        )
    };
    item_count * (whole_fraction + last_fraction * match_run.offset_fraction)
        + count_items_to_limit(
            inner_match_runs,
            item_count * last_fraction * match_run.run_fraction,
            match_count * last_fraction,
            limit - match_count * whole_fraction,
        )
}

/// Compares the values `left` and `right` of `placeholder` in key order, descending if
/// `is_reversed`.
fn compare_in_scan_order(
    placeholder: &Placeholder,
    is_reversed: bool,
    left: &str,
    right: &str,
) -> Ordering {
    let ordering = if placeholder.is_number_key {
        compare_numbers(left, right)
    } else {
        left.cmp(right)
    };
    if is_reversed {
        ordering.reverse()
    } else {
        ordering
    }
}

/// The creation-time range of the items not yet partitioned into groups.
struct TimeExtent {
    seconds: f64,
    /// Whether the range starts at a boundary of the key's time buckets.
    is_aligned: bool,
}

impl TimeExtent {
    /// Narrows the extent to one bucket of `period` seconds. Returns the fractions of the original
    /// extent in the first bucket (averaged over start times) and in each later bucket.
    fn divide_by_period(&mut self, period: f64) -> (f64, f64) {
        let fraction = (period / self.seconds).min(1.0);
        let first_fraction = match self.is_aligned {
            true => fraction,
            false if period < self.seconds => fraction / 2.0,
            false => 1.0 - self.seconds / period / 2.0,
        };
        self.is_aligned |= period < self.seconds;
        self.seconds = self.seconds.min(period);
        (first_fraction, fraction)
    }
}

impl ReadPlanner<'_> {
    /// Returns the fraction of the tail of `stored` that a lookup reads before `value`.
    fn estimate_tail_rank(
        &self,
        placeholder: &Placeholder,
        stored: &ValueDistribution,
        value: &str,
        is_reversed: bool,
    ) -> f64 {
        let population = self.context.population;
        let row_count = population.sample.table.row_count;
        let heavy_keys = stored.to_fraction_map();
        let mut tail_count = 0.0;
        let mut preceding_count = 0.0;
        for text in (0..row_count)
            .step_by(row_count.div_ceil(MAX_RANKED_ROWS).max(1))
            .filter_map(|row| population.evaluator.render_placeholder(placeholder, row))
            .filter(|text| !heavy_keys.contains_key([text.as_str().into()].as_slice()))
        {
            tail_count += 1.0;
            preceding_count +=
                f64::from(compare_in_scan_order(placeholder, is_reversed, &text, value).is_lt());
        }
        if tail_count > 0.0 {
            preceding_count / tail_count
        } else {
            0.5
        }
    }

    /// Returns the mean fraction of the items that a lookup reads before the requested value of
    /// `placeholder`.
    fn estimate_offset_fraction(&self, placeholder: &Placeholder, is_reversed: bool) -> f64 {
        let stored = self
            .context
            .population
            .get_distribution(&[placeholder], &self.build_stored_selection());
        let total = stored.get_total_fraction().0.max(f64::MIN_POSITIVE);
        let compare =
            |left: &str, right: &str| compare_in_scan_order(placeholder, is_reversed, left, right);
        let mut cumulative: Vec<(&str, f64)> = stored
            .heavy_keys
            .iter()
            .map(|(values, fraction)| (&*values[0], *fraction))
            .collect();
        cumulative.stable_sort_by(|left, right| compare(left.0, right.0));
        for index in 1..cumulative.len() {
            cumulative[index].1 += cumulative[index - 1].1;
        }
        let (_, frequencies) = self.get_value_frequencies(&[placeholder]);
        let get_offset = |value: &str| {
            let preceding = &cumulative
                [..cumulative.partition_point(|(other, _)| compare(other, value).is_lt())];
            let tail_rank = if frequencies.len() == 1 && stored.tail_fraction.0 > 0.0 {
                self.estimate_tail_rank(placeholder, &stored, value, is_reversed)
            } else {
                0.5
            };
            (preceding.last().map_or(0.0, |(_, fraction)| *fraction)
                + stored.tail_fraction.0 * tail_rank)
                / total
        };
        frequencies
            .iter()
            .map(|frequency| {
                frequency.request_fraction
                    * frequency
                        .values
                        .as_ref()
                        .map_or(0.5, |values| get_offset(&values[0]))
            })
            .sum()
    }

    /// Returns the fraction of the items with the first value of `placeholder` in scan order, and
    /// the fraction with each subsequent value.
    fn estimate_group_fractions(&self, placeholder: &Placeholder, is_reversed: bool) -> (f64, f64) {
        let stored = self
            .context
            .population
            .get_distribution(&[placeholder], &self.build_stored_selection());
        let total = stored.get_total_fraction().0.max(f64::MIN_POSITIVE);
        let first = stored.heavy_keys.iter().min_by(|left, right| {
            compare_in_scan_order(placeholder, is_reversed, &left.0[0], &right.0[0])
        });
        match first {
            Some((_, fraction)) if stored.tail_fraction.0 == 0.0 => {
                (fraction / total, 1.0 / stored.heavy_keys.len() as f64)
            }
            _ => {
                let fraction = stored.get_collision_probability().0 / total / total;
                (fraction, fraction)
            }
        }
    }

    /// Returns the match runs in the placeholder order of `template`. `bound` lists the placeholders
    /// that are constant within a lookup, and `time` is the coverage of the lookups' key
    /// conditions.
    pub(crate) fn list_match_runs(
        &self,
        template: &KeyTemplate,
        bound: &[&Placeholder],
        request: &ReadRequest,
        time: &TimeCoverage,
    ) -> Vec<MatchRun> {
        let mut match_runs = Vec::new();
        if request.stop_after.is_none() || !request.is_filtered() {
            return match_runs;
        }
        let span = self.context.population.sample.get_span_seconds().0;
        let mut seen = bound.to_vec();
        let mut times: Vec<&Placeholder> = bound
            .iter()
            .copied()
            .filter(|placeholder| self.renders_creation_time(placeholder))
            .collect();
        let bucket_period = times
            .iter()
            .map(|placeholder| self.get_period(placeholder))
            .fold(f64::INFINITY, f64::min);
        let mut extent = TimeExtent {
            seconds: (span * time.fraction).min(bucket_period),
            is_aligned: time.period.is_finite(),
        };
        let mut time_filter = request.iter_predicates().copied().find(|predicate| {
            matches!(predicate, Predicate::InRange(field) if self.context.population.is_creation_time(*field)) && time.period.is_infinite()
        });
        let mut first_group_fraction = 1.0;
        let mut group_fraction = 1.0;
        for (index, placeholder) in template.iter_placeholders().enumerate() {
            if seen.iter().any(|other| other.id == placeholder.id) {
                continue;
            }
            seen.push(placeholder);
            let mut add_match_run =
                |predicate: Predicate, offset_fraction: f64, run_fraction: f64| {
                    match_runs.push(MatchRun {
                        first_group_fraction: std::mem::replace(&mut first_group_fraction, 1.0),
                        group_fraction: std::mem::replace(&mut group_fraction, 1.0),
                        offset_fraction,
                        run_fraction,
                        needs_fetch: request
                            .fetch
                            .iter()
                            .any(|fetch| fetch.filter.contains(&predicate)),
                    });
                };
            if self.is_bound_by_parameters(placeholder) {
                // A field that is supplied as a read parameter and has no filter is constant within
                // the lookup.
                if let Some(predicate) = placeholder.field.map(Predicate::Equals)
                    && request.iter_predicates().any(|other| *other == predicate)
                {
                    let mut same_field = seen.clone();
                    same_field.retain(|other| other.field == placeholder.field);
                    let run_fraction = self.get_match_fraction(&same_field)
                        / self.get_match_fraction(&same_field[..same_field.len() - 1]);
                    let offset = self.estimate_offset_fraction(placeholder, request.is_reversed);
                    add_match_run(
                        predicate,
                        offset.min(1.0 - run_fraction).max(0.0),
                        run_fraction,
                    );
                }
                continue;
            }
            let fractions = if self.renders_creation_time(placeholder) {
                if let Some(predicate) = time_filter.take()
                    && let Some(range) = self.find_time_range(template, index, &[])
                {
                    let recent = self.get_range_coverage(&[], *time, Some(&range)).fraction;
                    let is_newest_first = range.is_descending != request.is_reversed;
                    let newer = self.range.as_ref().map_or(0.0, |range| {
                        1.0 - range
                            .values
                            .get_fraction_below(range.condition.bounds.to_interval().1)
                    });
                    add_match_run(
                        predicate,
                        if is_newest_first {
                            newer
                        } else {
                            (1.0 - recent - newer).max(0.0)
                        },
                        recent,
                    );
                    extent = TimeExtent {
                        seconds: span * recent,
                        is_aligned: true,
                    };
                }
                times.push(placeholder);
                let coverage = self.get_recent_coverage(&times);
                if let Some(cycle) = coverage.cycle.filter(|cycle| *cycle < extent.seconds) {
                    extent = TimeExtent {
                        seconds: cycle,
                        is_aligned: true,
                    };
                }
                extent.divide_by_period(coverage.period)
            } else {
                self.estimate_group_fractions(placeholder, request.is_reversed)
            };
            first_group_fraction *= fractions.0;
            group_fraction *= fractions.1;
            // Clustering has no effect once a group contains at most one item.
            if group_fraction * self.stored_entity.item_count.0 <= 1.0 {
                break;
            }
        }
        match_runs
    }
}

#[cfg(test)]
mod tests {
    use super::{MatchRun, count_items_to_limit};

    #[test]
    fn item_count_includes_preceding_groups_and_run_offset() {
        // Four groups of 250 items each end with 25 matches.
        let match_run = MatchRun {
            first_group_fraction: 0.25,
            group_fraction: 0.25,
            offset_fraction: 0.9,
            run_fraction: 0.1,
            needs_fetch: false,
        };
        for (limit, expected) in [
            (10.0, 235.0),
            (25.0, 250.0),
            (26.0, 476.0),
            (60.0, 735.0),
            (100.0, 1000.0),
        ] {
            let actual = count_items_to_limit(&[match_run], 1000.0, 100.0, limit);
            assert!((actual - expected).abs() < 1e-6, "limit {limit}: {actual}");
        }
    }
}
