//! The phases of a timeline: the run; then the repeating rates for whole periods, or else the final
//! rates until splits stop; and then one rollover.

use super::{MAX_SETTLING_STEPS, Phase, RunUntil, Timeline};
use crate::plan::{Access, Service};
use crate::simulate::demand::RoutedDemand;
use crate::simulate::partitions::GROWTH_DELAY;
use crate::simulate::recurrence::{BurstSeries, PeriodTotals};
use crate::simulate::retries::RetrySimulator;
use crate::simulate::{LimitKind, Recurrence, SimulationOutcome, SimulationTrace, is_over_limit};
use keyheat_scenario::RateCycle;
use keyheat_units::{AccessPatternId, Fraction, IdVec, PerAccess, Seconds};

/// No further period is started after this many steps beyond the required periods.
const MAX_EXTRA_CYCLE_STEPS: usize = 5000;

fn to_served_fraction(served: f64, offered: f64) -> Fraction {
    Fraction(if offered > 0.0 { served / offered } else { 1.0 })
}

impl Timeline<'_> {
    pub(super) fn run_phases(
        mut self,
        mut trace: Option<&mut SimulationTrace>,
    ) -> SimulationOutcome {
        self.run_until(self.workload.duration.0, trace.as_deref_mut());
        match self.last_period {
            Some(_) => self.run_cycles(),
            None => self.run_settling(),
        }
        if self.is_done() {
            return self.outcome;
        }
        if let Some(trace) = trace {
            self.record_settled_state(trace);
        }
        let has_rollover_throttling = self.detect_rollover_throttling();
        let mut burst_series = self.burst_series.iter();
        if self.outcome.recurrence.is_none()
            && let Some(reasons) = burst_series.find_map(BurstSeries::find_recurring_reasons)
        {
            self.outcome.recurrence = Some(Recurrence::Burst);
            self.outcome.recurring_reasons = reasons.to_vec();
        }
        if has_rollover_throttling {
            self.outcome.recurrence.get_or_insert(Recurrence::Rollover);
        }
        self.outcome
    }

    fn is_done(&self) -> bool {
        self.is_outcome_final
            || (self.until != RunUntil::Settled && self.outcome.first_overload.is_some())
    }

    /// Simulates up to `end`, and returns the number of steps.
    fn run_until(&mut self, end: f64, trace: Option<&mut SimulationTrace>) -> usize {
        let mut recorders = trace.map(|trace| (trace, RetrySimulator::new(self.workload)));
        let is_detailed = !self.workload.is_estimate;
        let mut step_count = 0;
        while self.now < end && !self.is_done() {
            let is_fine_grained = recorders.is_some() && is_detailed;
            let horizon =
                self.demand
                    .find_next_change_time(self.workload, self.now, end, is_fine_grained);
            let seconds = self.solve_step(horizon);
            let now = Seconds(self.now);
            let Self {
                demand,
                admission,
                stores,
                ..
            } = &*self;
            if let Some((trace, retries)) = &mut recorders {
                trace.add_step(now, Seconds(seconds), demand, admission, stores);
                if is_detailed {
                    let seconds = Seconds(seconds.min(end - now.0));
                    retries.add_step(now, seconds, demand, admission, stores);
                }
            }
            self.add_step_totals(seconds);
            self.advance_time(seconds);
            step_count += 1;
            if !self.is_traced {
                self.apply_load_bounds();
            }
        }
        if let Some((trace, retries)) = recorders {
            trace.callers = retries.into_caller_metrics(trace);
        }
        step_count
    }

    fn add_step_totals(&mut self, seconds: f64) {
        self.outcome.throttled_count.0 += self.admission.get_throttled_rate().0 * seconds;
        for series in &mut self.burst_series {
            series.add_step(self.now, seconds, &self.demand, &self.admission);
        }
        if let Some(period) = &mut self.last_period
            && self.now >= period.interval.start.0
        {
            period.add_step(
                Seconds(seconds),
                &self.demand,
                &self.admission,
                &self.stores,
            );
        }
    }

    fn record_persistent_reasons(&mut self) {
        let throttled = self.admission.throttled.iter();
        self.outcome.persistent_reasons = throttled.map(|throttled| throttled.reason).collect();
    }

    fn run_settling(&mut self) {
        self.phase = Phase::Settling;
        for _ in 0..MAX_SETTLING_STEPS {
            if self.is_done() {
                return;
            }
            match self.solve_step(f64::INFINITY) {
                f64::INFINITY => break,
                seconds => self.advance_time(seconds),
            }
        }
        self.record_persistent_reasons();
    }

    /// Simulates periods until the last one shows whether throttling returns, stays or has ended.
    fn run_cycles(&mut self) {
        self.phase = Phase::Cycles;
        let assumptions = &self.workload.assumptions;
        let growth_timeout = GROWTH_DELAY + assumptions.split_after.max(assumptions.s3_split_after);
        let mut extra_step_count = None;
        while let Some(interval) = self.last_period.as_ref().map(|period| period.interval) {
            let step_count = self.run_until(interval.get_end().0, None);
            let extra_steps = extra_step_count.map_or(0, |count: usize| count + step_count + 1);
            extra_step_count = Some(extra_steps);
            let Some(period) = self.last_period.as_ref().filter(|_| !self.is_done()) else {
                return;
            };
            if period.has_onset {
                self.outcome.recurrence = Some(Recurrence::Cycle(interval.period));
                self.outcome.recurring_reasons = period.reasons.clone();
                return;
            }
            let may_change =
                !self.is_throttling || self.now < self.last_growth_time + growth_timeout;
            let skipped_periods = match period.reasons.is_empty() {
                true => self.skip_to_burst_exhaustion(),
                false => may_change.then_some(0.0),
            };
            let Some(count) = skipped_periods.filter(|_| extra_steps < MAX_EXTRA_CYCLE_STEPS)
            else {
                break;
            };
            self.now += count * interval.period.0;
            let next = RateCycle {
                start: interval.get_end() + count * interval.period,
                ..interval
            };
            self.last_period = Some(PeriodTotals::new(self.workload, next));
        }
        self.record_persistent_reasons();
    }

    /// If the last period used more burst capacity than it restored, spends all but a few periods'
    /// worth of the first to run out, and returns the number of periods that this takes.
    fn skip_to_burst_exhaustion(&mut self) -> Option<f64> {
        let period = self.last_period.as_ref()?;
        let mut declines = Vec::new();
        for (store, initial_burst) in period.initial_burst.iter_enumerated() {
            for access in Access::BOTH {
                let budget = &self.stores[store].budgets[access];
                if is_over_limit(initial_burst[access], budget.burst) && !budget.can_scale_up() {
                    declines.push((store, access, initial_burst[access] - budget.burst));
                }
            }
        }
        let lifetimes = declines
            .iter()
            .map(|(store, access, decline)| self.stores[*store].budgets[*access].burst / decline);
        let period_count = (lifetimes.reduce(f64::min)?.floor() - 1.0).max(0.0);
        for (store, access, decline) in declines {
            self.stores[store].budgets[access].burst -= period_count * decline;
        }
        Some(period_count)
    }

    /// Returns the served fraction of each access plan when the rates of the run are offered to
    /// the current partitions.
    fn compute_settled_fractions(&mut self) -> IdVec<AccessPatternId, Fraction> {
        let final_rates = self.demand.rates.clone();
        let duration = self.workload.duration.0;
        let mut totals = vec![(0.0, 0.0); final_rates.len()];
        let mut time = 0.0;
        while time < duration {
            let end = self
                .demand
                .find_next_change_time(self.workload, time, duration, false);
            for plan_index in final_rates.ids() {
                self.demand.rates[plan_index] = self.compute_rate(plan_index, time.midpoint(end));
            }
            self.update_admission();
            for (plan_index, (served, offered)) in final_rates.ids().zip(&mut totals) {
                *served += self.get_served_rate(plan_index) * (end - time);
                *offered += self.demand.rates[plan_index] * (end - time);
            }
            time = end;
        }
        self.demand.rates = final_rates;
        let to_fraction = |(served, offered)| to_served_fraction(served, offered);
        totals.into_iter().map(to_fraction).collect()
    }

    fn record_settled_state(&mut self, trace: &mut SimulationTrace) {
        if let Some(period) = &self.last_period {
            let totals = period.served.iter().zip(&period.offered);
            trace.settled_fractions = totals
                .map(|(served, offered)| to_served_fraction(*served, *offered))
                .collect();
            trace.mean_budgets = period.mean_budgets.clone();
        } else {
            if self.outcome.first_throttle.is_some() {
                trace.settled_fractions = self.compute_settled_fractions();
            }
            let compute_means = |store| {
                PerAccess::from_fn(|access| trace.compute_mean(|step| step.budgets[store][access]))
            };
            trace.mean_budgets = self.stores.ids().map(compute_means).collect();
        }
        // A key that rolls over within the run loses its splits each time, so it never settles.
        for (plan_index, access_plan) in self.workload.access_plans.iter_enumerated() {
            let mut key_periods = access_plan.demands.iter().map(|demand| demand.keys.period);
            if self.last_period.is_none()
                && key_periods.any(|period| period <= self.workload.duration.0)
            {
                trace.settled_fractions[plan_index] = trace.compute_served_fraction(plan_index);
            }
        }
    }

    /// Whether the current keys are throttled at the final rates, or else exceed a partition's
    /// limit at the peak of a repeating rate.
    fn is_throttled_at_peak(&mut self) -> bool {
        let Some(start) = self
            .last_period
            .as_ref()
            .map(|period| period.interval.start.0)
        else {
            self.update_admission();
            return !self.admission.throttled.is_empty();
        };
        let workload = self.workload;
        workload
            .access_plans
            .iter_enumerated()
            .any(|(peak_index, access_plan)| {
                let peak_rate = self.demand.peak_rates[peak_index];
                let mut points = access_plan.rate.points.iter();
                let (Some(cycle), Some((peak_time, _))) = (
                    access_plan.rate.cycle,
                    points.rfind(|(_, rate)| *rate == peak_rate),
                ) else {
                    return false;
                };
                let time = peak_time + cycle.period.0 * (start / cycle.period.0).ceil();
                for plan_index in workload.access_plans.ids() {
                    self.demand.rates[plan_index] = self.compute_rate(plan_index, time);
                }
                self.demand.rates[peak_index] = peak_rate * self.rate_factor;
                self.update_admission();
                let throttled = &mut self.admission.throttled;
                throttled.retain(|throttled| throttled.reason.limit == LimitKind::KeyRange);
                !throttled.is_empty()
            })
    }

    /// Returns whether the keys after the next rollover are throttled on the final partitions.
    fn detect_rollover_throttling(&mut self) -> bool {
        let mut has_rollover = false;
        for route in &mut self.demand.routes {
            let keys = &route.demand.keys;
            if !keys.is_progress_based && route.epoch + 1 < keys.epochs.len() {
                route.set_epoch(route.epoch + 1);
                has_rollover = true;
            }
        }
        if has_rollover && self.is_throttled_at_peak() {
            self.record_overload();
            return true;
        }
        self.outcome.first_throttle.is_some()
            && !self.outcome.is_permanent()
            && self.detect_short_epoch_throttling()
    }

    /// A table key with a rollover period below `split_after` is rehashed to a new position at each
    /// rollover, so one unthrottled rollover is inconclusive. Returns whether any epoch of the run
    /// throttles on the final partitions.
    fn detect_short_epoch_throttling(&mut self) -> bool {
        let split_delay = self.workload.assumptions.split_after;
        let is_table = self.workload.service == Service::DynamoDb;
        let is_short_lived = |route: &RoutedDemand| {
            is_table
                && !route.demand.keys.is_progress_based
                && route.demand.keys.period < split_delay
        };
        let epochs = self
            .demand
            .routes
            .iter()
            .filter(|route| is_short_lived(route))
            .map(|route| route.demand.keys.epochs.len());
        (0..epochs.max().unwrap_or(0)).any(|epoch| {
            for route in self
                .demand
                .routes
                .iter_mut()
                .filter(|route| is_short_lived(route))
            {
                route.set_epoch(epoch.min(route.demand.keys.epochs.len() - 1));
            }
            self.is_throttled_at_peak()
        })
    }
}
