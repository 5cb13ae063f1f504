//! The event loop of one placement. `phases` decides which intervals it simulates.

mod bounds;
mod phases;

use super::admission::{Admission, ThroughputLimit, solve_admission};
use super::bulk_load::BulkLoad;
use super::demand::{Demand, get_offered_rate};
use super::partitions::StorePartitions;
use super::recurrence::{BurstSeries, PeriodTotals, find_last_period};
use super::{
    LimitKind, Placement, RecoveryCause, SimulationOutcome, SimulationTrace, ThrottleReason,
    ThrottledRate,
};
use crate::plan::{Access, Workload};
use keyheat_units::{AccessPatternId, IdVec, Seconds, StoreId, UnitsPerSecond};
use std::cell::OnceCell;

/// Throttling is classified as persistent if it continues for this many steps after the run.
const MAX_SETTLING_STEPS: usize = 1000;
/// An unsplittable partition is examined again when a rate has changed by this fraction.
const SPLIT_RECHECK_CHANGE: f64 = 0.1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Run,
    /// After the run, while repeating rates continue. Keys and stored bytes no longer change.
    Cycles,
    /// After the run, at the final rates. Auto scaling no longer decreases capacity.
    Settling,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum RunUntil {
    /// Until this limit is exceeded, or any limit if it is `None`.
    FirstOverload(Option<ThrottleReason>),
    Settled,
}

pub struct Timeline<'a> {
    workload: &'a Workload,
    /// Multiplier for every rate. The initial splits of a warm bucket use the unscaled rates.
    rate_factor: f64,
    until: RunUntil,
    now: f64,
    phase: Phase,
    stores: IdVec<StoreId, StorePartitions<'a>>,
    demand: Demand<'a>,
    admission: Admission,
    bulk_loads: IdVec<AccessPatternId, Option<BulkLoad>>,
    /// The rates at which unsplittable partitions were last examined.
    split_check_rates: IdVec<AccessPatternId, f64>,
    /// The time of the most recent split or capacity increase.
    last_growth_time: f64,
    last_period: Option<PeriodTotals>,
    burst_series: Vec<BurstSeries>,
    is_throttling: bool,
    /// The most recent change, which is reported as the cause if throttling stops now.
    last_change: RecoveryCause,
    outcome: SimulationOutcome,
    /// Whether a store was split since `apply_load_bounds` last examined the partitions.
    has_unexamined_splits: bool,
    is_traced: bool,
    /// Whether the rest of the timeline cannot change `outcome`.
    is_outcome_final: bool,
}

impl<'a> Timeline<'a> {
    fn new(workload: &'a Workload, placement: Placement, rate_factor: f64) -> Self {
        let stores = workload
            .stores
            .ids()
            .map(|store| StorePartitions::new(workload, store, placement, rate_factor))
            .collect();
        let access_plans = workload.access_plans.len();
        let outcome = SimulationOutcome {
            finish_times: vec![None; access_plans].into(),
            ..SimulationOutcome::default()
        };
        let demand = Demand::new(workload);
        let admission = Admission::new(&demand, workload.stores.len());
        let bulk_loads = workload
            .access_plans
            .iter()
            .map(|access_plan| access_plan.load_row_count.map(f64::from).map(BulkLoad::new))
            .collect();
        let burst_series = workload
            .access_plans
            .iter_enumerated()
            .filter_map(|(plan_index, access_plan)| {
                BurstSeries::new(plan_index, access_plan, workload.duration.0)
            })
            .collect();
        let mut timeline = Self {
            workload,
            rate_factor,
            until: RunUntil::Settled,
            now: 0.0,
            phase: Phase::Run,
            stores,
            split_check_rates: demand.rates.clone(),
            demand,
            admission,
            bulk_loads,
            last_growth_time: 0.0,
            last_period: find_last_period(workload)
                .map(|period| PeriodTotals::new(workload, period)),
            burst_series,
            is_throttling: false,
            last_change: RecoveryCause::Splits,
            outcome,
            has_unexamined_splits: true,
            is_traced: true,
            is_outcome_final: false,
        };
        for store in timeline.stores.ids() {
            if timeline.stores[store].limits.is_warm {
                timeline.apply_warm_splits(store);
            }
        }
        timeline
    }

    /// Applies every split that the peak rates would cause.
    fn apply_warm_splits(&mut self, store: StoreId) {
        self.demand.rates = self.demand.peak_rates.clone();
        for _ in 0..MAX_SETTLING_STEPS {
            self.update_admission();
            if !self.stores[store].split_hottest_partition(&self.demand, &self.admission) {
                break;
            }
        }
    }

    pub fn compute_initial_ranges(
        workload: &'a Workload,
        placement: Placement,
    ) -> IdVec<StoreId, super::PartitionRanges> {
        Self::new(workload, placement, 1.0)
            .stores
            .into_iter()
            .map(|store| store.ranges)
            .collect()
    }

    pub fn simulate_outcome(workload: &'a Workload, placement: Placement) -> SimulationOutcome {
        Self::simulate_shared_outcome(workload, placement, &OnceCell::new())
    }

    /// Simulates `placement` without a trace. `shared_outcome` caches the outcome of the placements
    /// of `workload` in which no partition can be overloaded.
    pub(crate) fn simulate_shared_outcome(
        workload: &'a Workload,
        placement: Placement,
        shared_outcome: &OnceCell<SimulationOutcome>,
    ) -> SimulationOutcome {
        let timeline = Self::new_untraced(workload, placement, 1.0);
        let is_shared = timeline.stores.iter().all(StorePartitions::is_merged);
        match is_shared {
            true => shared_outcome
                .get_or_init(|| timeline.run_phases(None))
                .clone(),
            false => timeline.run_phases(None),
        }
    }

    /// Returns the `first_overload` of the timeline with every rate multiplied by `rate_factor`.
    /// If `reason` is given, other limits are applied but not reported.
    pub(crate) fn find_overload(
        workload: &'a Workload,
        placement: Placement,
        rate_factor: f64,
        reason: Option<ThrottleReason>,
    ) -> Option<(ThrottleReason, UnitsPerSecond)> {
        let mut timeline = Self::new_untraced(workload, placement, rate_factor);
        timeline.until = RunUntil::FirstOverload(reason);
        timeline.run_phases(None).first_overload
    }

    /// Creates a timeline that omits the work that cannot change its outcome.
    fn new_untraced(workload: &'a Workload, placement: Placement, rate_factor: f64) -> Self {
        let mut timeline = Self::new(workload, placement, rate_factor);
        timeline.merge_safe_stores();
        timeline.is_traced = false;
        timeline
    }

    pub fn record_trace(workload: &'a Workload, placement: Placement) -> SimulationTrace {
        let mut trace = SimulationTrace::new(workload, placement);
        trace.outcome = Self::new(workload, placement, 1.0).run_phases(Some(&mut trace));
        trace
    }

    fn update_route_fractions(&mut self) {
        for route in &mut self.demand.routes {
            let epoch = &route.demand.keys.epochs[route.epoch];
            self.stores[route.demand.store].update_fractions(
                &mut route.partition_fractions,
                &epoch.distribution,
                epoch.sort_offset,
            );
        }
    }

    fn update_admission(&mut self) {
        self.update_route_fractions();
        let stores = &self.stores;
        let get_limit = |store: StoreId, access: Access| {
            let partitions = &stores[store];

            ThroughputLimit {
                partition_count: partitions.ranges.get_partition_count(),
                partition_limit: partitions.limits.partition_limits[access].0,
                budget: partitions.budgets[access].get_available_units(),
                kind: partitions.budgets[access].limit,
            }
        };
        solve_admission(&self.demand, get_limit, &mut self.admission);
    }

    /// Returns the rate of `plan_index` at `time`, or 0 for a finished bulk load.
    fn compute_rate(&self, plan_index: AccessPatternId, time: f64) -> f64 {
        if self.bulk_loads[plan_index].is_some_and(|load| load.is_finished()) {
            return 0.0;
        }
        let access_plan = &self.workload.access_plans[plan_index];
        get_offered_rate(access_plan, time, false, self.workload.duration.0) * self.rate_factor
    }

    fn set_rates(&mut self, time: f64) {
        let mut decrease_cause = None;
        let mut needs_split_check = false;
        for plan_index in self.demand.rates.ids() {
            let rate = self.compute_rate(plan_index, time);
            if rate < self.demand.rates[plan_index] {
                decrease_cause.get_or_insert(match self.bulk_loads[plan_index] {
                    Some(_) => RecoveryCause::LoadCompletion,
                    None => RecoveryCause::TrafficDecrease,
                });
            }
            self.demand.rates[plan_index] = rate;
            let checked_rate = self.split_check_rates[plan_index];
            needs_split_check |= (rate - checked_rate).abs() > SPLIT_RECHECK_CHANGE * checked_rate;
        }
        self.last_change = decrease_cause.unwrap_or(self.last_change);
        if needs_split_check {
            self.split_check_rates.copy_from_slice(&self.demand.rates);
            self.stores
                .iter_mut()
                .for_each(StorePartitions::reset_unsplittable_flags);
        }
    }

    fn get_served_rate(&self, plan_index: AccessPatternId) -> f64 {
        self.demand.rates[plan_index] * self.admission.served_fractions[plan_index]
    }

    /// Limits the rate of each bulk load to its remaining row count in its final second.
    fn start_load_steps(&mut self) {
        for plan_index in self.bulk_loads.ids() {
            let served = self.get_served_rate(plan_index);
            let load = self.bulk_loads[plan_index].as_mut();
            if let Some(final_rate) = load.and_then(|load| load.start_step(served)) {
                self.demand.rates[plan_index] = final_rate;
                self.last_change = RecoveryCause::LoadCompletion;
                self.update_admission();
            }
        }
    }

    fn update_epochs(&mut self) {
        for route in &mut self.demand.routes {
            let keys = &route.demand.keys;
            let epoch = match self.bulk_loads[route.plan_index] {
                Some(load) if keys.is_progress_based => keys.find_epoch_index(load.get_position()),
                _ if keys.is_progress_based || self.phase != Phase::Run => continue,
                _ => keys.find_epoch_index(self.now),
            };
            if epoch != route.epoch {
                route.set_epoch(epoch);
                self.stores[route.demand.store].reset_unsplittable_flags();
                if self.last_change != RecoveryCause::Splits || !self.is_throttling {
                    self.last_change = RecoveryCause::Rollover;
                }
            }
        }
    }

    /// Solves the admission at the current time, and returns the seconds for which it remains valid.
    fn solve_step(&mut self, horizon: f64) -> f64 {
        let now = self.now;
        self.update_epochs();
        self.set_rates(match self.phase {
            Phase::Run => now
                .midpoint(horizon)
                .min(now.midpoint(self.workload.duration.0)),
            Phase::Cycles => now.midpoint(horizon),
            Phase::Settling => now,
        });
        self.update_admission();
        self.start_load_steps();
        self.record_throttling();
        let mut end_time = horizon;
        for store in &mut self.stores {
            end_time = end_time.min(store.update_partition_states(
                now,
                self.phase,
                &self.demand,
                &self.admission,
            ));
        }
        for route in self
            .demand
            .routes
            .iter()
            .filter(|route| self.demand.rates[route.plan_index] > 0.0)
        {
            if let Some(load) = &self.bulk_loads[route.plan_index] {
                let served = self.get_served_rate(route.plan_index);
                let epoch_end = route.demand.keys.epochs[route.epoch].end;
                end_time = end_time.min(now + load.compute_seconds_to_event(served, epoch_end));
            }
        }
        (end_time - now).max(1.0)
    }

    fn record_overload(&mut self) {
        let is_reported = |throttled: &&ThrottledRate| match self.until {
            RunUntil::FirstOverload(Some(reason)) => throttled.reason == reason,
            _ => true,
        };
        if self.outcome.first_overload.is_none()
            && let Some(ThrottledRate { reason, .. }) =
                self.admission.throttled.iter().find(is_reported)
        {
            let offered = self.admission.loads[reason.store][reason.access]
                .offered
                .iter()
                .copied();
            let units = if reason.limit == LimitKind::KeyRange {
                offered.fold(0.0, f64::max)
            } else {
                offered.sum::<f64>()
            };
            self.outcome.first_overload = Some((*reason, UnitsPerSecond(units)));
        }
    }

    fn record_throttling(&mut self) {
        self.record_overload();
        let outcome = &mut self.outcome;
        let is_throttling = !self.admission.throttled.is_empty();
        for ThrottledRate { reason, .. } in &self.admission.throttled {
            outcome.first_throttle.get_or_insert(Seconds(self.now));
            outcome
                .reasons
                .extend((!outcome.reasons.contains(reason)).then_some(*reason));
        }
        if self.is_throttling && !is_throttling {
            outcome.recovery = Some((Seconds(self.now), self.last_change));
        }
        if let Some(period) = &mut self.last_period
            && self.now >= period.interval.start.0
        {
            period.has_onset |= is_throttling && !self.is_throttling;
        }
        if is_throttling && !self.is_throttling {
            self.outcome.last_onset = Some(Seconds(self.now));
        }
        self.is_throttling = is_throttling;
    }

    fn advance_time(&mut self, seconds: f64) {
        self.last_change = RecoveryCause::Rollover;
        self.outcome.seconds_throttled += Seconds(if self.is_throttling { seconds } else { 0.0 });
        for plan_index in self.bulk_loads.ids() {
            let served = self.get_served_rate(plan_index);
            if let Some(load) = &mut self.bulk_loads[plan_index] {
                load.finish_step(served * seconds);
                if load.is_finished() {
                    self.outcome.finish_times[plan_index]
                        .get_or_insert(Seconds(self.now + seconds));
                }
            }
        }
        for store in self.stores.ids() {
            let previous_count = self.stores[store].ranges.get_partition_count();
            let has_scaled_up =
                self.stores[store].advance_time(self.now, seconds, &self.demand, &self.admission);
            if self.stores[store].ranges.get_partition_count() != previous_count {
                self.last_change = RecoveryCause::Splits;
                self.has_unexamined_splits = true;
            }
            if has_scaled_up {
                self.last_change = RecoveryCause::AutoScaling;
            }
        }
        if self.last_change != RecoveryCause::Rollover {
            self.last_growth_time = self.now + seconds;
        }
        self.now += seconds;
    }
}
