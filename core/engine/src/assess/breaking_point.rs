//! Finds the factor by which all rates can be multiplied before the reported placement throttles.
//!
//! The search runs the same `Timeline` as the verdict computation, so it includes the same effects:
//! burst capacity, auto scaling, splits that complete before an overload, and the key rollover
//! after the run.

use super::Assessment;
use crate::plan::{AccessPlan, Store, Workload};
use crate::simulate::{Bottleneck, ThrottleReason, Timeline, find_last_period};
use keyheat_scenario::Capacity;
use keyheat_units::{RateFactor, Seconds};

/// The search stops when `throttled_factor / safe_factor` is at most this ratio.
const PRECISION: f64 = 1.01;
/// Each probe multiplies or divides the factor by this until the breaking point is bracketed.
const EXPANSION: f64 = 2.0;
/// A finite bulk load may be unthrottled at every rate. The search returns `None` above this
/// multiple of the first estimate.
const MAX_ESTIMATE_MULTIPLE: f64 = 1024.0;
/// Maximum number of `limit / demand` estimates. On a ramp, that ratio is close to 1 and converges
/// slowly.
const MAX_ESTIMATE_COUNT: usize = 3;
const MAX_PROBE_COUNT: usize = 60;

/// Returns `workload` with a run of one period, if its run is longer than the two periods that are
/// then simulated, and nothing but the repeating rates changes in it.
fn shorten_periodic_run(workload: &Workload) -> Option<Workload> {
    let duration = find_last_period(workload)?.period.0;
    let is_periodic = |access_plan: &AccessPlan| {
        let rate = &access_plan.rate;
        (rate.cycle.is_some() || rate.points.len() == 1)
            && access_plan.load_row_count.is_none()
            && (access_plan.demands.iter()).all(|demand| demand.keys.epochs.len() == 1)
    };
    let has_schedule = |store: &Store| matches!(store.get_capacity(), Some(Capacity::Provisioned { autoscale: Some(autoscale), .. }) if !autoscale.schedule.is_empty());
    (workload.duration.0 > 2.0 * duration
        && workload.access_plans.iter().all(is_periodic)
        && !workload.stores.iter().any(has_schedule))
    .then(|| {
        let mut shortened = workload.clone();
        shortened.duration = Seconds(duration);
        shortened
    })
}

/// Returns the limit that is exceeded first as rates rise. Its `headroom` is the factor, which is
/// below 1 if and only if the reported placement throttles. Returns `None` if no factor throttles.
/// With `only_reason`, the factor is that at which this limit throttles.
pub(crate) fn find_breaking_point(
    assessment: &Assessment,
    only_reason: Option<ThrottleReason>,
) -> Option<Bottleneck> {
    let trace = &assessment.trace;
    let tightest_bottleneck = match only_reason {
        Some(reason) => assessment.find_bottleneck(reason)?,
        None => assessment.bottlenecks.first()?,
    };
    let shortened = shorten_periodic_run(&assessment.workload);
    let workload = shortened.as_ref().unwrap_or(&assessment.workload);
    let find_overload =
        |factor: f64| Timeline::find_overload(workload, trace.placement, factor, only_reason);
    let max_factor = tightest_bottleneck.headroom.0.max(1.0) * MAX_ESTIMATE_MULTIPLE;

    // `safe_factor` does not throttle and `throttled_factor` does. The recorded run, at factor 1, is the first probe.
    let mut safe_factor = 0.0;
    let mut throttled_factor = f64::INFINITY;
    let mut bottleneck = tightest_bottleneck;
    let mut factor = 1.0;
    let mut overload = only_reason.map_or(trace.outcome.first_overload, |_| find_overload(factor));
    let mut estimates = vec![tightest_bottleneck.headroom.0];
    let mut estimate_count = 0;
    let mut is_estimate = false;
    for _ in 0..MAX_PROBE_COUNT {
        match overload {
            Some((reason, demand)) => {
                throttled_factor = factor;
                bottleneck = assessment
                    .find_bottleneck(reason)
                    .unwrap_or(tightest_bottleneck);
                estimates.insert(0, factor * bottleneck.limit / demand);
            }
            None => safe_factor = factor,
        }
        if throttled_factor <= safe_factor * PRECISION {
            break;
        }
        if safe_factor > max_factor {
            return None;
        }
        // `limit / demand` is exact if no limit depends on the rate. Two probes then confirm it.
        let is_confirming = is_estimate && overload.is_none();
        estimates.retain(|estimate| safe_factor <= *estimate && *estimate < throttled_factor);
        is_estimate =
            !is_confirming && !estimates.is_empty() && estimate_count < MAX_ESTIMATE_COUNT;
        factor = if is_confirming {
            safe_factor * PRECISION
        } else if is_estimate {
            estimate_count += 1;
            estimates.remove(estimates.len() - 1)
        } else if safe_factor == 0.0 {
            throttled_factor / EXPANSION
        } else {
            (safe_factor * throttled_factor)
                .sqrt()
                .min(safe_factor * EXPANSION)
        };
        overload = find_overload(factor);
    }
    Some(Bottleneck {
        headroom: RateFactor(safe_factor),
        ..bottleneck.clone()
    })
}
