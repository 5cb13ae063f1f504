//! The client-side metrics of retries: attempts, failures and added delay.
//!
//! Retries follow a recorded timeline and do not change it: a saturated limit serves the same load
//! with or without them. They track burst capacity separately, and can exhaust it earlier. Nothing
//! is computed for a step in which no operation is throttled or waits.

mod backoff;
mod network;
mod queue;
mod solver;
mod stage;

pub use backoff::{Backoff, RetryDelay};

use super::SimulationTrace;
use super::admission::Admission;
use super::demand::Demand;
use super::partitions::StorePartitions;
use super::trace::add_to_minute_means;
use crate::plan::{AccessPlan, Workload};
use keyheat_aws::sdk::{QUOTA_TOKENS, SUCCESS_TOKENS};
use keyheat_units::{AccessPatternId, Fraction, IdVec, OpsPerSecond, Seconds, StoreId};
use network::RetryNetwork;
use solver::{Pool, RetryQuota};

/// The seconds in the first time step after an abrupt change. Each later one is `STEP_GROWTH`
/// times the previous one.
const MIN_STEP_SECONDS: f64 = 0.1;
const STEP_GROWTH: f64 = 1.15;
/// `MIN_STEP_SECONDS` doubles after this many steps of one flow, which bounds the work of a run
/// with thousands of changes.
const FLOW_STEPS_PER_DOUBLING: f64 = 10_000.0;
/// A change of a rate or a capacity by more than this fraction is abrupt.
const ABRUPT_CHANGE: f64 = 0.1;

/// The operations of one access plan, including retries. Each vector has the mean of each minute.
#[derive(Clone, Debug)]
pub struct CallerMetrics {
    pub backoff: Backoff,
    pub attempts: Vec<OpsPerSecond>,
    pub served: Vec<OpsPerSecond>,
    /// The operations whose last attempt was throttled.
    pub failed: Vec<OpsPerSecond>,
    pub failed_fraction: Fraction,
    pub delay: RetryDelay,
}

/// The history of one access plan. The vectors are empty until it is throttled.
#[derive(Clone, Default)]
struct CallerHistory {
    /// The means of each minute. `unserved` is the rate of new operations less the served rate.
    retries: Vec<f64>,
    unserved: Vec<f64>,
    failed: Vec<f64>,
    /// For each retry, the number of operations that succeed at it.
    retry_successes: Vec<f64>,
    unserved_count: f64,
    failed_count: f64,
}

pub struct RetrySimulator<'a> {
    workload: &'a Workload,
    backoffs: IdVec<AccessPatternId, Backoff>,
    quotas: IdVec<AccessPatternId, RetryQuota>,
    histories: IdVec<AccessPatternId, CallerHistory>,
    network: RetryNetwork,
    step_seconds: f64,
    flow_step_count: f64,
}

fn is_abrupt(previous: f64, current: f64) -> bool {
    (current - previous).abs() > ABRUPT_CHANGE * previous
}

impl<'a> RetrySimulator<'a> {
    pub fn new(workload: &'a Workload) -> Self {
        let build_backoff = |access_plan: &AccessPlan| {
            Backoff::new(
                access_plan.access_pattern.retry.unwrap_or_default(),
                workload.service,
            )
        };
        let backoffs: IdVec<AccessPatternId, Backoff> =
            workload.access_plans.iter().map(build_backoff).collect();
        let build_quota = |backoff: &Backoff| {
            let tokens = QUOTA_TOKENS * backoff.client_count.map_or(f64::INFINITY, f64::from);
            RetryQuota {
                max_tokens: tokens,
                tokens,
                allowed_fraction: 1.0,
                unthrottled_rate: 0.0,
            }
        };
        Self {
            workload,
            quotas: backoffs.iter().map(build_quota).collect(),
            histories: vec![CallerHistory::default(); backoffs.len()].into(),
            network: RetryNetwork::new(backoffs.len()),
            backoffs,
            step_seconds: MIN_STEP_SECONDS,
            flow_step_count: 0.0,
        }
    }

    /// Simulates the retries during one step of the timeline.
    pub fn add_step(
        &mut self,
        start: Seconds,
        seconds: Seconds,
        demand: &Demand,
        admission: &Admission,
        stores: &IdVec<StoreId, StorePartitions>,
    ) {
        for (quota, rate) in self.quotas.iter_mut().zip(&demand.rates) {
            quota.unthrottled_rate = *rate;
        }
        if admission.throttled.is_empty() && self.network.is_idle() {
            self.network.pools.clear();
            return self.refill_quotas(seconds.0);
        }
        let previous_pools = (self.network).start_step(demand, admission, stores, &self.backoffs);
        for (quota, flows) in self.quotas.iter_mut().zip(&self.network.flows) {
            quota.unthrottled_rate -= flows.iter().map(|flow| flow.rate).sum::<f64>();
        }
        let min_seconds =
            MIN_STEP_SECONDS * libm::exp2(self.flow_step_count / FLOW_STEPS_PER_DOUBLING);
        if self.restore_probabilities(&previous_pools) {
            self.step_seconds = min_seconds;
        }
        let mut time = start;
        let mut remaining = seconds.0;
        while remaining > 0.0 {
            let step_seconds = self.step_seconds.min(remaining);
            let RetryNetwork { pools, flows, .. } = &mut self.network;
            solver::solve_step(pools, flows, &mut self.quotas, step_seconds);
            let burst_seconds = self.consume_burst(step_seconds);
            let quota_seconds = self.finish_step(time, step_seconds);
            self.step_seconds = (self.step_seconds * STEP_GROWTH)
                .min(burst_seconds.min(quota_seconds))
                .clamp(min_seconds, min_seconds.max(self.workload.duration.0));
            time += Seconds(step_seconds);
            remaining -= step_seconds;
        }
        self.network.finish_step();
    }

    fn refill_quotas(&mut self, seconds: f64) {
        for quota in &mut self.quotas {
            let tokens = quota.tokens + SUCCESS_TOKENS * quota.unthrottled_rate * seconds;
            quota.tokens = tokens.min(quota.max_tokens);
        }
    }

    /// Starts each pool at its probability in `previous_pools`. Returns whether any of them changed
    /// abruptly.
    fn restore_probabilities(&mut self, previous_pools: &[Pool]) -> bool {
        if previous_pools.len() != self.network.pools.len() {
            return true;
        }
        let mut has_abrupt_change = false;
        for (pool, previous) in self.network.pools.iter_mut().zip(previous_pools) {
            pool.throttle_probability = previous.throttle_probability;
            has_abrupt_change |= is_abrupt(previous.capacity, pool.capacity)
                || is_abrupt(previous.offered, pool.offered);
        }
        has_abrupt_change
    }

    /// Deducts a solved step from the burst capacities. Returns the seconds until the first is
    /// exhausted, or 0 if this step exhausted one.
    fn consume_burst(&mut self, seconds: f64) -> f64 {
        let mut seconds_to_exhaustion = f64::INFINITY;
        for pool in &mut self.network.pools {
            let Some(burst) = &mut pool.burst else {
                continue;
            };
            let mut excess = -pool.capacity;
            for (plan_index, flow_index, hop_index) in pool.members.iter().copied() {
                let flow = &self.network.flows[plan_index][flow_index];
                let probability = flow.throttle_probability;
                let attempts =
                    flow.compute_attempts(probability, self.quotas[plan_index].allowed_fraction);
                excess += attempts.total * (1.0 - probability) * flow.hops[hop_index].units;
            }
            let had_burst = burst.units >= 1.0;
            burst.units = (burst.units - excess * seconds).clamp(0.0, burst.max_units);
            if had_burst && excess > 0.0 {
                seconds_to_exhaustion = seconds_to_exhaustion.min(burst.units / excess);
            }
        }
        seconds_to_exhaustion
    }

    /// Applies a solved step. Returns the seconds until the first quota would run out.
    fn finish_step(&mut self, start: Seconds, seconds: f64) -> f64 {
        let duration = self.workload.duration;
        let get_income = |quota: &RetryQuota| SUCCESS_TOKENS * quota.unthrottled_rate;
        let mut token_rates: IdVec<AccessPatternId, f64> =
            self.quotas.iter().map(get_income).collect();
        for plan_index in self.backoffs.ids() {
            for flow in &mut self.network.flows[plan_index] {
                let probability = flow.throttle_probability;
                let allowed_fraction = self.quotas[plan_index].allowed_fraction;
                let attempts = flow.compute_attempts(probability, allowed_fraction);
                token_rates[plan_index] += flow.compute_token_rate(allowed_fraction);
                let retried = (attempts.total - attempts.last) * allowed_fraction;
                let failed = (attempts.total - retried) * probability;
                let unserved = flow.rate - attempts.total * (1.0 - probability);
                let history = &mut self.histories[plan_index];
                history.unserved_count += unserved * seconds;
                history.failed_count += failed * seconds;
                for (means, rate) in [
                    (&mut history.retries, attempts.total - flow.rate),
                    (&mut history.unserved, unserved),
                    (&mut history.failed, failed),
                ] {
                    means.resize((duration / Seconds::MINUTE).ceil() as usize, 0.0);
                    add_to_minute_means(means, start, Seconds(seconds), duration, rate);
                }
                let successes = &mut history.retry_successes;
                successes.resize(self.backoffs[plan_index].get_retry_count(), 0.0);
                let add_successes = |index: usize, rate: f64| {
                    successes[index] += rate * (1.0 - probability) * seconds
                };
                flow.queue.finish_step(
                    seconds,
                    flow.rate,
                    probability * allowed_fraction,
                    add_successes,
                );
                self.flow_step_count += 1.0;
            }
        }
        let mut seconds_to_exhaustion = f64::INFINITY;
        for (quota, token_rate) in self.quotas.iter_mut().zip(token_rates) {
            quota.tokens = (quota.tokens + token_rate * seconds).clamp(0.0, quota.max_tokens);
            if token_rate < 0.0 && quota.allowed_fraction > 0.99 && quota.tokens >= 1.0 {
                seconds_to_exhaustion = seconds_to_exhaustion.min(quota.tokens / -token_rate);
            }
        }
        seconds_to_exhaustion
    }

    pub fn into_caller_metrics(
        self,
        trace: &SimulationTrace,
    ) -> IdVec<AccessPatternId, CallerMetrics> {
        let build_metrics = |(plan_index, history): (AccessPatternId, &CallerHistory)| {
            let is_bulk_load = self.workload.access_plans[plan_index]
                .load_row_count
                .is_some();
            let get_rate = |step: &super::TraceStep| match is_bulk_load {
                true => step.served[plan_index].0,
                false => step.demand[plan_index].0,
            };
            let new_rates = trace.compute_minute_means(get_rate);
            let operation_count = trace.compute_mean(get_rate) * trace.duration.0;
            let combine = |new_weight: f64, means: &[f64], weight: f64| {
                let get_mean = |(minute, rate): (usize, &f64)| {
                    let mean = new_weight * rate + weight * means.get(minute).unwrap_or(&0.0);
                    OpsPerSecond(mean.max(0.0))
                };
                new_rates.iter().enumerate().map(get_mean).collect()
            };
            let backoff = self.backoffs[plan_index];
            let success_count = operation_count - history.unserved_count;
            CallerMetrics {
                backoff,
                attempts: combine(1.0, &history.retries, 1.0),
                served: combine(1.0, &history.unserved, -1.0),
                failed: combine(0.0, &history.failed, 1.0),
                failed_fraction: Fraction(
                    history.failed_count / operation_count.max(f64::MIN_POSITIVE),
                ),
                delay: backoff.estimate_delay(success_count, &history.retry_successes),
            }
        };
        self.histories
            .iter_enumerated()
            .map(build_metrics)
            .collect()
    }
}
