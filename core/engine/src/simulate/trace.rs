//! The recorded history of one simulation, for charts and metrics.

use super::admission::Admission;
use super::demand::Demand;
use super::partitions::StorePartitions;
use super::{
    CallerMetrics, PartitionRanges, Placement, SimulationOutcome, ThrottleReason, ThrottledRate,
};
use crate::plan::Workload;
use keyheat_units::{
    AccessPatternId, Fraction, IdVec, OpsPerSecond, PerAccess, Quantity, Seconds, StoreId,
    UnitsPerSecond,
};

use std::ops::Range;
use std::rc::Rc;

/// The maximum number of time slots, which are the columns of the heat map.
const MAX_SLOTS: f64 = 120.0;

/// An interval with constant state. Rates are operations per second for each access plan.
#[derive(Clone, Debug)]
pub struct TraceStep {
    pub(crate) start_time: Seconds,
    pub seconds: Seconds,
    pub demand: IdVec<AccessPatternId, OpsPerSecond>,
    pub served: IdVec<AccessPatternId, OpsPerSecond>,
    pub throttled: Vec<ThrottledRate>,
    pub(crate) partition_counts: IdVec<StoreId, usize>,
    pub(crate) budgets: IdVec<StoreId, PerAccess<UnitsPerSecond>>,
    pub(crate) offered: IdVec<StoreId, PerAccess<OfferedLoad>>,
}

#[derive(Clone, Copy, Debug)]
pub struct OfferedLoad {
    pub total: UnitsPerSecond,
    /// The load on the most loaded partition.
    pub(crate) hottest: UnitsPerSecond,
}

/// The load that one demand of an access plan offers to its store.
#[derive(Clone, Copy, Debug)]
pub struct RouteLoad {
    pub(crate) plan_index: AccessPatternId,
    pub(crate) demand_index: usize,
    pub(crate) epoch: usize,
    pub offered: f64,
}

/// Units per second on each partition, for reads and for writes. A vector is empty if there is no
/// such access.
#[derive(Clone, Debug)]
pub struct StoreLoad {
    pub ranges: PartitionRanges,
    pub offered: PerAccess<Vec<f64>>,
    pub served: PerAccess<Vec<f64>>,
}

#[derive(Clone, Debug)]
pub struct Snapshot {
    pub time: Seconds,
    /// The maximum ratio of a partition's demand to its limit.
    pub(crate) peak_utilization: f64,
    pub stores: IdVec<StoreId, StoreLoad>,
    pub routes: Vec<RouteLoad>,
}

#[derive(Clone, Debug)]
pub struct SimulationTrace {
    pub placement: Placement,
    pub duration: Seconds,
    pub steps: Vec<TraceStep>,
    /// For each equal time slot of the run, the snapshot with the highest `peak_utilization`.
    pub slots: Vec<Option<Rc<Snapshot>>>,
    pub outcome: SimulationOutcome,
    /// For each access plan, the effect of its retries. `steps` has only first attempts.
    pub(crate) callers: IdVec<AccessPatternId, CallerMetrics>,
    /// For each access plan, the fraction of its operations that is served once splits have stopped.
    pub(crate) settled_fractions: IdVec<AccessPatternId, Fraction>,
    /// The mean throughput limit of each store over the run, or over the last period of a cycle.
    pub(crate) mean_budgets: IdVec<StoreId, PerAccess<UnitsPerSecond>>,
}

fn list_overlapped_intervals(start: Seconds, seconds: Seconds, length: Seconds) -> Range<usize> {
    (start / length + 1e-9).floor() as usize..((start + seconds) / length - 1e-9).ceil() as usize
}

/// Adds a rate of `value` for `seconds` from `start` to the mean of each minute of a run.
pub(super) fn add_to_minute_means(
    means: &mut [f64],
    start: Seconds,
    seconds: Seconds,
    duration: Seconds,
    value: f64,
) {
    let minutes = list_overlapped_intervals(start, seconds, Seconds::MINUTE);
    for (minute, mean) in means
        .iter_mut()
        .enumerate()
        .take(minutes.end)
        .skip(minutes.start)
    {
        let start_time = minute as f64 * Seconds::MINUTE;
        let end_time = ((minute + 1) as f64 * Seconds::MINUTE).min(duration);
        *mean += value * ((start + seconds).min(end_time) - start.max(start_time))
            / (end_time - start_time);
    }
}

impl TraceStep {
    /// Returns the indexes of the intervals of `length` seconds that this step overlaps.
    pub(crate) fn get_interval_range(&self, length: Seconds) -> Range<usize> {
        list_overlapped_intervals(self.start_time, self.seconds, length)
    }

    pub(crate) fn is_throttled_by(&self, reason: ThrottleReason) -> bool {
        self.throttled
            .iter()
            .any(|throttled| throttled.reason == reason)
    }
}

impl SimulationTrace {
    pub(super) fn new(workload: &Workload, placement: Placement) -> Self {
        let slots = vec![None; workload.duration.0.ceil().min(MAX_SLOTS) as usize];
        Self {
            placement,
            duration: workload.duration,
            steps: Vec::new(),
            slots,
            outcome: SimulationOutcome::default(),
            callers: IdVec::default(),
            settled_fractions: vec![Fraction(1.0); workload.access_plans.len()].into(),
            mean_budgets: IdVec::default(),
        }
    }

    pub(super) fn add_step(
        &mut self,
        start_time: Seconds,
        seconds: Seconds,
        demand: &Demand,
        admission: &Admission,
        stores: &IdVec<StoreId, StorePartitions>,
    ) {
        let get_sum_and_max = |offered: &[f64]| OfferedLoad {
            total: UnitsPerSecond(offered.iter().sum()),
            hottest: UnitsPerSecond(offered.iter().copied().fold(0.0, f64::max)),
        };
        let step = TraceStep {
            start_time,
            seconds: seconds.min(self.duration - start_time),
            demand: demand.rates.iter().copied().map(OpsPerSecond).collect(),
            served: demand
                .rates
                .iter()
                .zip(&admission.served_fractions)
                .map(|(rate, served_fraction)| OpsPerSecond(rate * served_fraction))
                .collect(),
            throttled: admission.throttled.clone(),
            partition_counts: stores
                .iter()
                .map(|store| store.ranges.get_partition_count())
                .collect(),
            budgets: stores
                .iter()
                .map(StorePartitions::get_budget_units)
                .collect(),
            offered: admission
                .loads
                .iter()
                .map(|loads| PerAccess::from_fn(|access| get_sum_and_max(&loads[access].offered)))
                .collect(),
        };
        let utilizations = step
            .offered
            .iter()
            .zip(stores)
            .flat_map(|(offered, store)| {
                PerAccess::from_fn(|access| {
                    offered[access].hottest / store.limits.partition_limits[access]
                })
            });
        let peak_utilization = utilizations.fold(0.0, f64::max);
        let mut snapshot = None;
        let build_snapshot = || {
            let load = |(store, partitions): (StoreId, &StorePartitions)| StoreLoad {
                ranges: partitions.ranges.clone(),
                offered: PerAccess::from_fn(|access| {
                    admission.loads[store][access].offered.clone()
                }),
                served: PerAccess::from_fn(|access| admission.loads[store][access].served.clone()),
            };
            let routes = demand
                .routes
                .iter()
                .zip(&admission.routes)
                .map(|(route, result)| RouteLoad {
                    plan_index: route.plan_index,
                    demand_index: route.demand_index,
                    epoch: route.epoch,
                    offered: result.offered,
                })
                .collect();
            Rc::new(Snapshot {
                time: start_time,
                peak_utilization,
                stores: stores.iter_enumerated().map(load).collect(),
                routes,
            })
        };
        let length = self.duration / self.slots.len() as f64;
        for slot in self
            .slots
            .iter_mut()
            .take(step.get_interval_range(length).end)
            .skip(step.get_interval_range(length).start)
        {
            if slot
                .as_ref()
                .is_none_or(|stored| peak_utilization > stored.peak_utilization * (1.0 + 1e-9))
            {
                *slot = Some(snapshot.get_or_insert_with(build_snapshot).clone());
            }
        }
        self.steps.push(step);
    }

    pub(crate) fn get_minute_count(&self) -> usize {
        (self.duration / Seconds::MINUTE).ceil() as usize
    }

    /// Returns the mean of `metric` in each minute, as CloudWatch reports it.
    pub(crate) fn compute_minute_means<Q: Quantity>(
        &self,
        metric: impl Fn(&TraceStep) -> Q,
    ) -> Vec<Q> {
        let mut means = vec![0.0; self.get_minute_count()];
        for (step, value) in self
            .steps
            .iter()
            .map(|step| (step, Into::<f64>::into(metric(step))))
            .filter(|(_, value)| *value != 0.0)
        {
            add_to_minute_means(
                &mut means,
                step.start_time,
                step.seconds,
                self.duration,
                value,
            );
        }
        means.into_iter().map(Q::from_f64).collect()
    }

    pub fn compute_mean<Q: Quantity>(&self, metric: impl Fn(&TraceStep) -> Q) -> Q {
        let get_area = |step: &TraceStep| Into::<f64>::into(metric(step)) * step.seconds.0;
        Q::from_f64(self.steps.iter().map(get_area).sum::<f64>() / self.duration.0)
    }

    /// Returns the fraction of the first attempts of `plan_index` that is served in the run.
    pub(crate) fn compute_served_fraction(&self, plan_index: AccessPatternId) -> Fraction {
        let demand = self.compute_mean(|step| step.demand[plan_index].0);
        let served = self.compute_mean(|step| step.served[plan_index].0);
        Fraction(if demand > 0.0 { served / demand } else { 1.0 })
    }

    pub(crate) fn find_step(&self, time: Seconds) -> &TraceStep {
        &self.steps[self
            .steps
            .partition_point(|step| step.start_time <= time)
            .max(1)
            - 1]
    }
}
