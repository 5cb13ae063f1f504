//! Converts a rare operation from its mean rate to bursts: a caller requests its pages one after
//! another, however long the interval between operations is.

use crate::plan::{AccessPlan, Service, Workload};
use crate::simulate::count_rate_changes;
use keyheat_scenario::quantity::DAY;
use keyheat_scenario::{Design, RateCurve, limits};
use keyheat_units::Seconds;

/// Operations at a shorter interval keep their mean rate.
const MIN_INTERVAL: Seconds = Seconds(10.0);

/// Returns the time that a caller takes to request every page of one lookup.
pub(crate) fn compute_paging_time(access_plan: &AccessPlan, workload: &Workload) -> Seconds {
    if !access_plan.steps.is_empty() {
        let times = access_plan
            .steps
            .iter()
            .map(|step| compute_paging_time(step, workload));
        return times.fold(Seconds::ZERO, Seconds::max);
    }
    let plan = &access_plan.plan;
    if !access_plan.access_pattern.op.is_read() {
        return Seconds::ZERO;
    }
    // DynamoDB fetches the missing attributes of a page in batches; S3 needs a request for each.
    let batched_requests = match workload.service {
        Service::DynamoDb => plan.requests.0 - plan.items_fetched.0,
        Service::S3 => plan.requests.0,
    };
    workload.assumptions.page_time * (batched_requests / plan.lookups.0.max(1.0)).max(1.0)
}

/// Returns `None` if `access_plan` keeps its stated rate.
fn build_pulse(access_plan: &AccessPlan, workload: &Workload) -> Option<RateCurve> {
    let paging_time = compute_paging_time(access_plan, workload);
    let length = Seconds(paging_time.0.round().max(1.0));
    let interval = match access_plan.access_pattern.every {
        // Athena sends its requests in parallel, at a rate that AWS does not publish.
        _ if access_plan.plan.athena_scan.is_some() => return None,
        Some(interval) => interval,
        None if paging_time < Seconds(1.0) || workload.service == Service::S3 => return None,
        None => {
            let peak_rate = access_plan
                .access_pattern
                .rate
                .compute_peak_rate(workload.duration.0);
            Some(Seconds(1.0 / peak_rate))
                .filter(|interval| interval.is_finite() && *interval >= 2.0 * length)?
        }
    };
    // Burst capacity and auto scaling recover within a day, so a longer interval changes nothing.
    let max_period = Seconds(DAY.max(workload.duration.0)).max(2.0 * length);
    let period = match access_plan.access_pattern.every {
        Some(_) => interval,
        None => interval.min(max_period),
    };
    (interval >= MIN_INTERVAL && length < period)
        .then(|| RateCurve::from_pulse(length, Seconds(period.0.round())))
}

/// Replaces the rate of each access plan that has `every`, or is a rare read of many pages.
pub(crate) fn apply_pulses(workload: &mut Workload, design: &Design) {
    let mut implicit_pulses = Vec::new();
    for plan_index in workload.access_plans.ids() {
        let Some(pulse) = build_pulse(&workload.access_plans[plan_index], workload) else {
            continue;
        };
        let pulse = match design.ramp {
            Some(ramp) => pulse.to_ramped(Seconds(ramp)),
            None => pulse,
        };
        let access_plan = &mut workload.access_plans[plan_index];
        let stated_rate = std::mem::replace(&mut access_plan.rate, pulse);
        if access_plan.access_pattern.every.is_none() {
            implicit_pulses.push((plan_index, stated_rate));
        }
    }
    // A scenario with neither `repeat` nor `every` must stay within the limit, so its most frequent
    // reads keep their mean rate.
    while count_rate_changes(workload) > limits::RATE_CHANGES {
        let get_rate = |index: &usize| workload.access_plans[implicit_pulses[*index].0].mean_rate.0;
        let indexes = 0..implicit_pulses.len();
        let Some(index) = indexes.max_by(|left, right| get_rate(left).total_cmp(&get_rate(right)))
        else {
            return;
        };
        let (plan_index, stated_rate) = implicit_pulses.swap_remove(index);
        workload.access_plans[plan_index].rate = stated_rate;
    }
}
