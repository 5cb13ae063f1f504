//! Solves one time step of the retries: the probability that each pool throttles an attempt, and
//! the probability that each access pattern's quota allows a retry.

use super::queue::{AttemptRates, RetryQueue};
use super::stage::Class;
use keyheat_aws::sdk::{RETRY_TOKENS, SUCCESS_TOKENS};
use keyheat_units::{AccessPatternId, IdVec};

const MAX_ROOT_ITERATIONS: usize = 60;
/// The maximum number of alternations between the two probabilities.
const MAX_SWEEPS: usize = 40;
const SWEEP_TOLERANCE: f64 = 1e-3;
/// The relative change of a pool's admitted fraction at which consecutive pools have converged.
const POOL_TOLERANCE: f64 = 2e-4;

/// One pool that a flow passes.
pub struct Hop {
    pub pool: usize,
    /// The units of one attempt.
    pub units: f64,
    /// The fraction of the attempts that the pool admits when there are no retries.
    pub admitted_fraction: f64,
}

/// The operations of one access plan that pass the same pools.
pub struct Flow {
    /// The class in each stage.
    pub classes: Vec<Class>,
    pub hops: Vec<Hop>,
    /// New operations per second.
    pub rate: f64,
    /// The probability that any of `hops` throttles an attempt.
    pub throttle_probability: f64,
    pub queue: RetryQueue,
}

/// The unused capacity units that a store retains.
#[derive(Clone, Copy)]
pub struct BurstCapacity {
    pub units: f64,
    pub max_units: f64,
}

/// A group of partitions, or a store's capacity.
pub struct Pool {
    /// Units per second.
    pub capacity: f64,
    /// The units per second of the first attempts.
    pub offered: f64,
    /// Only for a store's capacity that first attempts do not exhaust. Such a pool is charged for
    /// the attempts that succeed, and any other for those that it admits.
    pub burst: Option<BurstCapacity>,
    pub throttle_probability: f64,
    /// The access plan, the flow index and the hop index of each flow that passes the pool.
    pub members: Vec<(AccessPatternId, usize, usize)>,
}

pub type PlanFlows = IdVec<AccessPatternId, Vec<Flow>>;

/// The retry quota of all clients of one access plan.
pub struct RetryQuota {
    /// Infinite if the policy has no quota.
    pub max_tokens: f64,
    pub tokens: f64,
    /// The fraction of the retries that the quota allows.
    pub allowed_fraction: f64,
    /// Operations per second that are in no pool, and succeed at the first attempt.
    pub unthrottled_rate: f64,
}

/// Returns the root in `0..=1` of the decreasing function `evaluate`, or the nearer bound if it has
/// none. Uses the Illinois method.
fn find_root(tolerance: f64, evaluate: &dyn Fn(f64) -> f64) -> f64 {
    let mut previous = (0.0, evaluate(0.0));
    let mut current = (1.0, evaluate(1.0));
    if previous.1 <= tolerance {
        return 0.0;
    }
    if current.1 >= 0.0 {
        return 1.0;
    }
    for _ in 0..MAX_ROOT_ITERATIONS {
        let root = (previous.0 * current.1 - current.0 * previous.1) / (current.1 - previous.1);
        let value = evaluate(root);
        if value.abs() <= tolerance {
            return root;
        }
        previous = match (value > 0.0) == (current.1 > 0.0) {
            true => (previous.0, previous.1 / 2.0),
            false => current,
        };
        current = (root, value);
    }
    current.0
}

impl Flow {
    pub fn compute_attempts(
        &self,
        throttle_probability: f64,
        allowed_fraction: f64,
    ) -> AttemptRates {
        self.queue
            .compute_attempts(self.rate, throttle_probability * allowed_fraction)
    }

    /// Returns the net tokens per second that this flow returns to its quota.
    pub fn compute_token_rate(&self, allowed_fraction: f64) -> f64 {
        let throttle_probability = self.throttle_probability;
        let attempts = self.compute_attempts(throttle_probability, allowed_fraction);
        let scheduled = (attempts.total - attempts.last) * throttle_probability * allowed_fraction;
        let refund = SUCCESS_TOKENS * self.rate + RETRY_TOKENS * (attempts.total - self.rate);
        refund * (1.0 - throttle_probability) - RETRY_TOKENS * scheduled
    }
}

impl Pool {
    pub fn new(capacity: f64, burst: Option<BurstCapacity>) -> Self {
        Self {
            capacity,
            offered: 0.0,
            burst,
            throttle_probability: 0.0,
            members: Vec::new(),
        }
    }
}

/// Returns the probability that every one of `hops` admits an attempt.
fn compute_admitted_fraction(pools: &[Pool], hops: &[Hop]) -> f64 {
    hops.iter()
        .map(|hop| 1.0 - pools[hop.pool].throttle_probability)
        .product()
}

/// Returns the throttle probability of `pool` for a step of `seconds`, given those of the others.
fn solve_throttle_probability(
    pool: &Pool,
    pools: &[Pool],
    flows: &PlanFlows,
    quotas: &IdVec<AccessPatternId, RetryQuota>,
    seconds: f64,
) -> f64 {
    // A later pool that throttles a flow determines its attempts, so they are constant here.
    // Varying them in both pools would make the sweeps oscillate.
    let mut constant_units = 0.0;
    let mut variable_flows = Vec::with_capacity(pool.members.len());
    for (plan_index, flow_index, hop_index) in pool.members.iter().copied() {
        let flow = &flows[plan_index][flow_index];
        let allowed_fraction = quotas[plan_index].allowed_fraction;
        let upstream = compute_admitted_fraction(pools, &flow.hops[..hop_index]);
        let downstream = compute_admitted_fraction(pools, &flow.hops[hop_index + 1..]);
        let units = flow.hops[hop_index].units * upstream * pool.burst.map_or(1.0, |_| downstream);
        if downstream < 1.0 {
            let probability = 1.0 - compute_admitted_fraction(pools, &flow.hops);
            constant_units += units * flow.compute_attempts(probability, allowed_fraction).total;
        } else {
            variable_flows.push((flow, allowed_fraction, upstream, units));
        }
    }
    let capacity = (pool.capacity + pool.burst.map_or(0.0, |burst| burst.units / seconds)).max(0.0);
    let compute_excess = |probability: f64| {
        let mut offered = constant_units;
        for (flow, allowed_fraction, upstream, units) in &variable_flows {
            let flow_probability = 1.0 - upstream * (1.0 - probability);
            offered += units
                * flow
                    .compute_attempts(flow_probability, *allowed_fraction)
                    .total;
        }
        offered * (1.0 - probability) - capacity
    };
    find_root(1e-11 * capacity, &compute_excess)
}

/// Returns the largest fraction of retries for which `quota` has tokens throughout `seconds`.
fn solve_allowed_fraction(quota: &RetryQuota, flows: &[Flow], seconds: f64) -> f64 {
    let supply = quota.tokens / seconds + SUCCESS_TOKENS * quota.unthrottled_rate;
    let compute_surplus = |allowed_fraction: f64| {
        let get_token_rate = |flow: &Flow| flow.compute_token_rate(allowed_fraction);
        supply + flows.iter().map(get_token_rate).sum::<f64>()
    };
    if supply.is_infinite() || compute_surplus(1.0) >= 0.0 {
        return 1.0;
    }
    find_root(1e-6 * compute_surplus(0.0), &compute_surplus)
}

/// Solves each pool once, in order. Returns whether another sweep would not change them.
fn sweep_pools(
    pools: &mut [Pool],
    flows: &mut PlanFlows,
    quotas: &IdVec<AccessPatternId, RetryQuota>,
    seconds: f64,
) -> bool {
    let mut has_changed = false;
    for index in 0..pools.len() {
        let probability = solve_throttle_probability(&pools[index], pools, flows, quotas, seconds);
        let previous = std::mem::replace(&mut pools[index].throttle_probability, probability);
        has_changed |= (probability - previous).abs() > POOL_TOLERANCE * (1.0 - probability);
    }
    let mut are_pools_coupled = false;
    for flow in flows.iter_mut().flatten() {
        flow.throttle_probability = 1.0 - compute_admitted_fraction(pools, &flow.hops);
        are_pools_coupled |= flow.hops.len() > 1;
    }
    !(has_changed && are_pools_coupled)
}

/// Sets `throttle_probability` of `pools` and `flows`, and `allowed_fraction` of `quotas`, for a step
/// of `seconds`.
pub fn solve_step(
    pools: &mut [Pool],
    flows: &mut PlanFlows,
    quotas: &mut IdVec<AccessPatternId, RetryQuota>,
    seconds: f64,
) {
    (flows.iter_mut().flatten()).for_each(|flow| flow.queue.start_step(seconds));
    // More retries raise the throttle probability, which lowers the allowed fraction. The
    // correction is damped whenever its sign changes.
    let mut damping = 1.0;
    let mut previous_change = 0.0;
    for sweep in 1..=MAX_SWEEPS {
        let have_pools_converged = sweep_pools(pools, flows, quotas, seconds);
        let mut changes = Vec::new();
        for (plan_index, quota) in quotas.iter_enumerated() {
            let target = solve_allowed_fraction(quota, &flows[plan_index], seconds);
            let change = target - quota.allowed_fraction;
            changes
                .extend((change.abs() > SWEEP_TOLERANCE * target).then_some((plan_index, change)));
        }
        if (changes.is_empty() && have_pools_converged) || sweep == MAX_SWEEPS {
            return;
        }
        let total_change: f64 = changes.iter().map(|(_, change)| change).sum();
        if total_change * previous_change < 0.0 {
            damping *= 0.6;
        }
        previous_change = total_change;
        for (plan_index, change) in changes {
            quotas[plan_index].allowed_fraction += damping * change;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn root_is_found_or_clamped() {
        assert!((find_root(1e-12, &|x| 0.2 - x * x) - 0.2_f64.sqrt()).abs() < 1e-9);
        assert_eq!(find_root(1e-12, &|x| -0.1 - x), 0.0);
        assert_eq!(find_root(1e-12, &|x| 2.0 - x), 1.0);
    }
}
