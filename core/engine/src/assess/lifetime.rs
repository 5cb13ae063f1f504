//! Estimates the lifetime of a bucket's objects, from creation to overwrite or deletion.
//!
//! By Little's law, `n` objects that are removed at `r` per second have a mean lifetime of `n / r`
//! seconds. AWS bills each object's actual lifetime; the model assumes that all objects of a cohort
//! have the same lifetime.

use crate::data::Zipf;
use crate::plan::{AccessPlan, FileLayout, StoredEntity, Workload};
use keyheat_columns::sorting::StableSort;
use keyheat_scenario::OperationKind;

/// Objects of one entity that have the same lifetime.
#[derive(Clone, Copy, Debug)]
pub struct Cohort {
    /// Fraction of the entity's stored objects.
    pub(crate) fraction: f64,
    /// Seconds from creation to overwrite or deletion; infinite if the traffic removes none.
    pub(crate) lifetime: f64,
}

/// One access pattern's removals from the objects in `start..end`, which are fractions of the
/// entity's objects.
struct RemovalRange {
    start: f64,
    end: f64,
    /// Removals per second per object.
    frequency: f64,
}

/// Returns the fraction of the replayed writes of `access_plan` that overwrite an object written
/// earlier in the log.
fn compute_replay_overwrite_fraction(
    access_plan: &AccessPlan,
    stored_entity: &StoredEntity,
) -> f64 {
    let rows = stored_entity
        .population
        .select_rows(&access_plan.selection.filter, None);
    let mut is_written = vec![false; stored_entity.statistics.totals.len()];
    let keys = rows
        .iter()
        .map(|row| stored_entity.statistics.key_by_row[*row as usize] as usize)
        .filter(|key| *key != 0);
    let overwrite_count = keys
        .filter(|key| std::mem::replace(&mut is_written[*key], true))
        .count();
    overwrite_count as f64 / rows.len().max(1) as f64
}

/// Returns the number of objects that `access_plan` overwrites or deletes per second.
fn get_removal_rate(
    access_plan: &AccessPlan,
    stored_entity: &StoredEntity,
    is_batched: bool,
) -> f64 {
    match access_plan.access_pattern.op {
        OperationKind::Update | OperationKind::Delete => access_plan.mean_rate.0,
        OperationKind::Replay if !is_batched => {
            access_plan.mean_rate.0 * compute_replay_overwrite_fraction(access_plan, stored_entity)
        }
        _ => 0.0,
    }
}

/// Splits `object_count` objects into bands of similar request frequency under the Zipf exponent
/// `zipf`. Returns (object count, request fraction) for each band.
fn compute_popularity_bands(object_count: f64, zipf: f64) -> Vec<(f64, f64)> {
    if zipf == 0.0 || object_count < 2.0 {
        return vec![(object_count, 1.0)];
    }
    let rank_count = object_count as u64;
    let distribution = Zipf::new(rank_count, zipf);
    let mut bands = Vec::new();
    let mut first_rank = 1;
    while first_rank <= rank_count {
        let last_rank = (first_rank + first_rank / 4).min(rank_count);
        let size = (last_rank - first_rank + 1) as f64;
        bands.push((
            size,
            size * distribution
                .get_probability(first_rank.midpoint(last_rank))
                .0,
        ));
        first_rank = last_rank + 1;
    }
    let total: f64 = bands.iter().map(|(_, fraction)| fraction).sum();
    bands
        .into_iter()
        .map(|(size, fraction)| (size, fraction / total))
        .collect()
}

/// Assumes that access patterns with different `where` filters remove disjoint objects, and that
/// all others overlap.
fn list_removal_ranges(
    workload: &Workload,
    stored_entity: &StoredEntity,
    file_layout: &FileLayout,
) -> Vec<RemovalRange> {
    let population = &stored_entity.population;
    let sample = &population.sample;
    let is_batched = workload
        .get_bucket()
        .as_bucket()
        .is_some_and(|bucket| bucket.files.is_some());
    let mut filter_starts = Vec::new();
    let mut next_start = 0.0;
    let mut removals = Vec::new();
    for access_plan in workload
        .iter_step_plans()
        .filter(|access_plan| access_plan.access_pattern.entity == stored_entity.entity)
    {
        let rate = get_removal_rate(access_plan, stored_entity, is_batched);
        if rate <= 0.0 || file_layout.files.0 <= 0.0 {
            continue;
        }
        let filter = &access_plan.selection.filter;
        let filter_fraction = population.get_matching_fraction(filter).0;
        let mut start = match filter_starts
            .iter()
            .find(|(existing, _)| *existing == filter)
        {
            Some((_, start)) => *start,
            None if filter.is_empty() => 0.0,
            None => {
                let start = f64::min(next_start, 1.0 - filter_fraction);
                filter_starts.push((filter, start));
                next_start = start + filter_fraction;
                start
            }
        };
        // A lifetime is at most the sample's time span. Objects selected by `age` have a mean age
        // of `age / 2`.
        let span = if sample.clock.is_some() {
            sample.get_span_seconds().0
        } else {
            f64::INFINITY
        };
        let max_lifetime = access_plan
            .access_pattern
            .age
            .map_or(span, |age| (age / 2.0).min(span));
        for (object_count, fraction) in compute_popularity_bands(
            file_layout.files.0 * filter_fraction,
            access_plan.access_pattern.zipf,
        ) {
            let lifetime = (object_count / (rate * fraction)).min(max_lifetime);
            let end = start + rate * fraction * lifetime / file_layout.files.0;
            removals.push(RemovalRange {
                start,
                end,
                frequency: 1.0 / lifetime,
            });
            start = end;
        }
    }
    removals
}

/// Returns the cohorts of the objects of `stored_entity`. Their fractions sum to 1.
pub(crate) fn compute_cohorts(
    workload: &Workload,
    stored_entity: &StoredEntity,
    file_layout: &FileLayout,
) -> Vec<Cohort> {
    let removals = list_removal_ranges(workload, stored_entity, file_layout);
    let mut bounds: Vec<f64> = removals
        .iter()
        .flat_map(|removal| [removal.start, removal.end.min(1.0)])
        .collect();
    bounds.extend([0.0, 1.0]);
    bounds.stable_sort_by(f64::total_cmp);
    bounds.dedup();
    let to_cohort = |pair: &[f64]| {
        let covering = removals
            .iter()
            .filter(|removal| removal.start <= pair[0] && pair[0] < removal.end);
        let frequency = covering.fold(0.0, |sum, removal| sum + removal.frequency);
        Cohort {
            fraction: pair[1] - pair[0],
            lifetime: 1.0 / frequency,
        }
    };
    bounds.windows(2).map(to_cohort).collect()
}
