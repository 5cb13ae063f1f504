//! Writes exceed the limit, and new keys always sort after every existing split point.

use super::{Finding, RuleContext, format_display_key};
use crate::assess::Verdict;
use crate::plan::Access;
use crate::simulate::{SplitPolicy, StoreLimits};
use keyheat_messages::msg;
use keyheat_units::Fraction;

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    let bucket = context.workload.get_bucket_id();
    let store_limits = StoreLimits::new(context.workload, bucket);
    if !matches!(store_limits.split_policy, SplitPolicy::OneAtATime { .. }) {
        return None;
    }
    let (plan_index, demand) = context
        .workload
        .iter_store_demands(bucket, Access::Write)
        .find(|(_, demand)| demand.keys.period.is_finite() && !demand.keys.is_progress_based)?;
    let writes_only = context.simulate_modified_workload(|workload| {
        workload
            .access_plans
            .iter_mut()
            .flat_map(|access_plan| &mut access_plan.demands)
            .filter(|demand| demand.access == Access::Read || demand.keys.period.is_infinite())
            .for_each(|demand| demand.fraction = Fraction::ZERO)
    });
    let key = format_display_key(
        &demand.keys.epochs[0]
            .distribution
            .heavy_keys
            .first()?
            .format_label(),
    );

    let summary = msg!(
        "time-first-key-summary",
        key = key,
        load = context.assessment.peaks[bucket].write.0,
        cap = store_limits.partition_limits.write.0
    );
    let rollover_time = Some(demand.keys.epochs[0].end)
        .filter(|time| *time < context.workload.duration.0)
        .or(context.get_first_throttle_time().map(f64::from));
    (writes_only.verdict == Verdict::Throttles).then(|| Finding {
        access: Some(Access::Write),
        limit: Some(crate::simulate::LimitKind::KeyRange),
        time: rollover_time.map(keyheat_units::Seconds),
        access_pattern: Some(plan_index),
        ..Finding::new_estimated(summary)
    })
}
