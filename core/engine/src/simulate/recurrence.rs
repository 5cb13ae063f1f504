//! Detects throttling that returns with the traffic: in the last period of the repeating rates, or
//! in the last of several bursts of one rate.

use super::ThrottleReason;
use super::admission::Admission;
use super::demand::Demand;
use super::partitions::StorePartitions;
use crate::plan::{AccessPlan, Workload};
use keyheat_scenario::RateCycle;
use keyheat_units::{AccessPatternId, IdVec, PerAccess, Seconds, StoreId, UnitsPerSecond};
use std::ops::Range;

/// The last burst fails like the first if its throttled fraction is at least this multiple of the
/// first's.
const MIN_RECURRING_RATIO: f64 = 0.8;

/// Returns the last of the periods that a timeline must simulate, or `None` if no rate repeats. It
/// is a period of the longest cycle: the one in which the run ends, and at least the second.
pub fn find_last_period(workload: &Workload) -> Option<RateCycle> {
    let cycles = || {
        workload
            .access_plans
            .iter()
            .filter_map(|plan| plan.rate.cycle)
    };
    let period = cycles().map(|cycle| cycle.period).reduce(Seconds::max)?;
    let min_end = cycles()
        .map(|cycle| cycle.start + 2.0 * period)
        .fold(workload.duration, Seconds::max);
    Some(RateCycle {
        start: period * ((min_end / period).ceil() - 1.0),
        period,
    })
}

fn add_reason(reasons: &mut Vec<ThrottleReason>, reason: ThrottleReason) {
    reasons.extend((!reasons.contains(&reason)).then_some(reason));
}

/// Totals over one period of the longest cycle.
pub struct PeriodTotals {
    pub(crate) interval: RateCycle,
    pub(crate) reasons: Vec<ThrottleReason>,
    /// Whether throttling began in the period, after a step without any.
    pub(crate) has_onset: bool,
    /// Operation counts for each access plan.
    pub(crate) offered: IdVec<AccessPatternId, f64>,
    pub served: IdVec<AccessPatternId, f64>,
    pub(crate) mean_budgets: IdVec<StoreId, PerAccess<UnitsPerSecond>>,
    /// The burst capacity of each store when the period starts.
    pub(crate) initial_burst: IdVec<StoreId, PerAccess<f64>>,
}

impl PeriodTotals {
    pub fn new(workload: &Workload, interval: RateCycle) -> Self {
        let zeros: IdVec<AccessPatternId, f64> = vec![0.0; workload.access_plans.len()].into();
        Self {
            interval,
            reasons: Vec::new(),
            has_onset: false,
            offered: zeros.clone(),
            served: zeros,
            mean_budgets: vec![PerAccess::default(); workload.stores.len()].into(),
            initial_burst: IdVec::default(),
        }
    }

    pub(crate) fn add_step(
        &mut self,
        seconds: Seconds,
        demand: &Demand,
        admission: &Admission,
        stores: &IdVec<StoreId, StorePartitions>,
    ) {
        if self.initial_burst.is_empty() {
            self.initial_burst = stores
                .iter()
                .map(StorePartitions::get_burst_units)
                .collect();
        }
        for throttled in &admission.throttled {
            add_reason(&mut self.reasons, throttled.reason);
        }
        for (plan_index, rate) in demand.rates.iter_enumerated() {
            self.offered[plan_index] += rate * seconds.0;
            self.served[plan_index] += rate * seconds.0 * admission.served_fractions[plan_index];
        }
        let weight = seconds / self.interval.period;
        for (means, store) in self.mean_budgets.iter_mut().zip(stores) {
            let units = store.get_budget_units();
            *means = PerAccess::from_fn(|access| means[access] + units[access] * weight);
        }
    }
}

#[derive(Default)]
struct Burst {
    interval: Range<f64>,
    offered: f64,
    throttled: f64,
    has_onset: bool,
}

/// The bursts of a rate that does not repeat: the intervals in which it rises above the midpoint
/// of its range and falls again.
pub struct BurstSeries {
    plan_index: AccessPatternId,
    bursts: Vec<Burst>,
    is_throttling: bool,
    last_burst_reasons: Vec<ThrottleReason>,
}

fn list_burst_intervals(points: &[(f64, f64)]) -> Vec<Range<f64>> {
    let rates = || points.iter().map(|(_, rate)| *rate);
    let midpoint = (rates().fold(f64::INFINITY, f64::min) + rates().fold(0.0, f64::max)) / 2.0;
    let mut intervals = Vec::new();
    let mut start = 0.0;
    let mut is_above = false;
    for (time, rate) in points {
        if *rate <= midpoint {
            intervals.extend(is_above.then_some(start..*time));
            start = *time;
        }
        is_above = *rate > midpoint;
    }
    intervals
}

impl BurstSeries {
    /// Returns `None` unless the stated rate of `access_plan` has two bursts within `duration`.
    pub fn new(
        plan_index: AccessPatternId,
        access_plan: &AccessPlan,
        duration: f64,
    ) -> Option<Self> {
        let rate = &access_plan.access_pattern.rate;
        if rate.cycle.is_some() || access_plan.load_row_count.is_some() {
            return None;
        }
        let point_count = rate.points.partition_point(|(time, _)| *time <= duration);
        let intervals = list_burst_intervals(&rate.points[..point_count]);
        let build_burst = |interval| Burst {
            interval,
            ..Burst::default()
        };
        (intervals.len() > 1).then(|| Self {
            plan_index,
            bursts: intervals.into_iter().map(build_burst).collect(),
            is_throttling: false,
            last_burst_reasons: Vec::new(),
        })
    }

    pub(crate) fn add_step(
        &mut self,
        now: f64,
        seconds: f64,
        demand: &Demand,
        admission: &Admission,
    ) {
        let throttled_fraction = 1.0 - admission.served_fractions[self.plan_index];
        let was_throttling = std::mem::replace(&mut self.is_throttling, throttled_fraction > 0.0);
        let index = self
            .bursts
            .partition_point(|burst| burst.interval.end <= now);
        let is_last = index + 1 == self.bursts.len();
        let Some(burst) = self
            .bursts
            .get_mut(index)
            .filter(|burst| burst.interval.start <= now)
        else {
            return;
        };
        let offered = demand.rates[self.plan_index] * seconds;
        burst.offered += offered;
        burst.throttled += offered * throttled_fraction;
        burst.has_onset |= self.is_throttling && !was_throttling;
        for throttled in &admission.throttled {
            if is_last && throttled.plan_index == self.plan_index {
                add_reason(&mut self.last_burst_reasons, throttled.reason);
            }
        }
    }

    /// Returns the limits that throttle the last burst, if it fails like the first one that failed.
    pub(crate) fn find_recurring_reasons(&self) -> Option<&[ThrottleReason]> {
        let (last, earlier) = self.bursts.split_last()?;
        let first = earlier.iter().find(|burst| burst.throttled > 0.0)?;
        let get_fraction = |burst: &Burst| burst.throttled / burst.offered;
        (last.has_onset && get_fraction(last) >= MIN_RECURRING_RATIO * get_fraction(first))
            .then_some(&self.last_burst_reasons)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn burst_includes_its_ramps_and_must_end() {
        let points = [
            (0.0, 90.0),
            (10.0, 10.0),
            (20.0, 30.0),
            (30.0, 100.0),
            (40.0, 0.0),
            (50.0, 100.0),
        ];
        assert_eq!(list_burst_intervals(&points), [0.0..10.0, 20.0..40.0]);
    }
}
