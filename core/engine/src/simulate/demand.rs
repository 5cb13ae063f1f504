//! The offered load: each access pattern's rate, and the stores and partitions that receive it.

use super::find_last_period;
use crate::plan::{AccessPlan, StoreDemand, Workload};
use keyheat_columns::sorting::StableSort;
use keyheat_scenario::{OperationKind, RateCycle};
use keyheat_units::{AccessPatternId, IdVec, Seconds};

/// The number of steps per rate ramp when no trace is recorded.
const COARSE_RAMP_STEPS: f64 = 40.0;
/// When no trace is recorded, a ramp step lasts at least `duration / MAX_COARSE_STEPS`.
const MAX_COARSE_STEPS: f64 = 1000.0;
/// A ramp step with a small rate change is extended to at most `duration / MIN_COARSE_STEPS`.
const MIN_COARSE_STEPS: f64 = 96.0;
/// The number of steps in a recorded run. The minimum step duration is one second.
const FINE_STEPS: f64 = 3600.0;

/// A store demand, with its access plan and the fraction of it that each partition receives.
pub struct RoutedDemand<'a> {
    pub(crate) plan_index: AccessPatternId,
    /// The index of `demand` within its access plan.
    pub(crate) demand_index: usize,
    pub(crate) demand: &'a StoreDemand,
    pub(crate) is_bulk_load: bool,
    pub(crate) epoch: usize,
    /// Empty after a change of `epoch`. Stale if its length is not the store's partition count.
    pub(crate) partition_fractions: Vec<f64>,
}

impl RoutedDemand<'_> {
    pub(crate) fn set_epoch(&mut self, epoch: usize) {
        self.epoch = epoch;
        self.partition_fractions.clear();
    }
}

/// The load that is offered at one instant.
pub struct Demand<'a> {
    pub rates: IdVec<AccessPatternId, f64>,
    pub(crate) peak_rates: IdVec<AccessPatternId, f64>,
    /// Sorted by store, access and access plan.
    pub(crate) routes: Vec<RoutedDemand<'a>>,
}

impl<'a> Demand<'a> {
    /// Initializes all `rates` to 0 and each route's `partition_fractions` to empty.
    pub fn new(workload: &'a Workload) -> Self {
        let mut routes = Vec::new();
        for (plan_index, access_plan) in workload.access_plans.iter_enumerated() {
            for (demand_index, demand) in access_plan.demands.iter().enumerate() {
                routes.push(RoutedDemand {
                    plan_index,
                    demand_index,
                    demand,
                    is_bulk_load: access_plan.load_row_count.is_some(),
                    epoch: 0,
                    partition_fractions: Vec::new(),
                });
            }
        }
        routes.stable_sort_by_key(|route| {
            (route.demand.store, route.demand.access, route.plan_index)
        });
        Self {
            rates: workload.access_plans.iter().map(|_| 0.0).collect(),
            peak_rates: workload
                .access_plans
                .iter()
                .map(|access_plan| access_plan.rate.compute_peak_rate(workload.duration.0))
                .collect(),
            routes,
        }
    }

    /// Iterates over the routes of each store and access.
    pub(crate) fn iter_limit_routes(&self) -> impl Iterator<Item = &[RoutedDemand<'a>]> {
        self.routes.chunk_by(|left, right| {
            (left.demand.store, left.demand.access) == (right.demand.store, right.demand.access)
        })
    }

    /// Returns the end of the interval from `now` in which every rate is treated as constant and no
    /// key rolls over. It is at most `end`.
    pub(crate) fn find_next_change_time(
        &self,
        workload: &Workload,
        now: f64,
        end: f64,
        is_fine_grained: bool,
    ) -> f64 {
        let duration = workload.duration.0;
        let find_rate_change = |(access_plan, peak_rate): (&AccessPlan, &f64)| {
            let rate = &access_plan.rate;
            if now >= duration && rate.cycle.is_none() {
                return end;
            }
            let next = rate.find_next_point_time(now).min(end);
            let rate_change = (rate.get_rate_before(next) - rate.get_rate_at(now)).abs();
            if rate_change == 0.0 {
                return next;
            }
            let ramp_start = rate.find_previous_point_time(now);
            let step = if is_fine_grained {
                duration / FINE_STEPS
            } else {
                let span = rate
                    .cycle
                    .map_or(duration, |cycle| cycle.period.0.max(duration));
                let seconds_per_peak = (next - now) * peak_rate / rate_change;
                ((next - ramp_start) / COARSE_RAMP_STEPS)
                    .max(span / MAX_COARSE_STEPS)
                    .max((seconds_per_peak / COARSE_RAMP_STEPS).min(span / MIN_COARSE_STEPS))
            };
            // The first and last second of a ramp are separate steps, because one of them has the
            // peak rate.
            if now == ramp_start {
                now + 1.0
            } else {
                (now + step.floor()).min(next - 1.0)
            }
        };
        let time_based_streams = self
            .routes
            .iter()
            .map(|route| &route.demand.keys)
            .filter(|keys| !keys.is_progress_based && now < duration);
        let rollovers = time_based_streams.map(|keys| keys.epochs[keys.find_epoch_index(now)].end);
        workload
            .access_plans
            .iter()
            .zip(&self.peak_rates)
            .map(find_rate_change)
            .chain(rollovers)
            .fold(end, f64::min)
            .max(now + 1.0)
    }
}

/// Returns the number of points of all rates up to the end of the last simulated period.
pub fn count_rate_changes(workload: &Workload) -> f64 {
    let end = find_last_period(workload).map_or(Seconds::ZERO, RateCycle::get_end);
    let count_points = |access_plan: &AccessPlan| {
        let rate = &access_plan.rate;
        rate.points.len() as f64 * rate.cycle.map_or(1.0, |cycle| end / cycle.get_end())
    };
    workload.access_plans.iter().map(count_points).sum()
}

/// Returns the rate of `access_plan` at `time`, or its left limit if `is_left_limit`. After
/// `duration`, a rate that does not repeat keeps its final value, and a replay stops.
pub fn get_offered_rate(
    access_plan: &AccessPlan,
    time: f64,
    is_left_limit: bool,
    duration: f64,
) -> f64 {
    let access_pattern = &access_plan.access_pattern;
    let rate = &access_plan.rate;
    let is_in_run = time < duration || (is_left_limit && time == duration);
    if is_in_run || rate.cycle.is_some() {
        return match is_left_limit {
            true => rate.get_rate_before(time),
            false => rate.get_rate_at(time),
        };
    }
    match access_pattern.op == OperationKind::Replay || access_pattern.replay_as.is_some() {
        true => 0.0,
        false => rate.get_rate_before(duration),
    }
}
