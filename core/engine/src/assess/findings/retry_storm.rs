//! In one minute, retries add at least half to an access pattern's requests. The retry quota of the
//! SDKs' standard mode prevents that.

use super::{Finding, RuleContext};
use crate::simulate::ThrottledRate;
use keyheat_messages::msg;
use keyheat_units::{OpsPerSecond, Seconds};

const MIN_ATTEMPTS_PER_OPERATION: f64 = 1.5;
/// A full retry quota allows fewer retries than this for a minute.
const MIN_RETRY_RATE: OpsPerSecond = OpsPerSecond(50.0);

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    let trace = &context.assessment.trace;
    context
        .iter_access_plans()
        .find_map(|(plan_index, access_plan)| {
            let callers = &trace.callers[plan_index];
            let mut throttled_rates = trace.steps.iter().flat_map(|step| &step.throttled);
            let ThrottledRate { reason, .. } =
                throttled_rates.find(|throttled| throttled.plan_index == plan_index)?;
            let rates = trace.compute_minute_means(|step| step.demand[plan_index]);
            let get_retry_rate = |minute: &usize| callers.attempts[*minute] - rates[*minute];
            let minute = (0..rates.len())
                .filter(|minute| {
                    callers.attempts[*minute] >= rates[*minute] * MIN_ATTEMPTS_PER_OPERATION
                        && callers.served[*minute] < rates[*minute]
                        && get_retry_rate(minute) >= MIN_RETRY_RATE
                })
                .max_by(|left, right| get_retry_rate(left).total_cmp(&get_retry_rate(right)))?;
            let summary = msg!(
                "retry-storm-summary",
                line = &access_plan.access_pattern.name,
                attempts = callers.attempts[minute].0,
                rate = rates[minute].0,
                served = callers.served[minute].0
            );
            let finding = Finding::new_estimated(summary).with_access_plan(plan_index, access_plan);
            Some(finding.with_throttle_reason(*reason, Some(Seconds::MINUTE * minute as f64)))
        })
}
