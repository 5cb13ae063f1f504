//! No key exceeds a limit and a uniform distribution would fit, but many placements throttle.

use super::{Finding, RuleContext};
use crate::simulate::{LimitKind, StoreLimits, is_over_limit};
use keyheat_messages::formatting;
use keyheat_messages::msg;

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    let tightest_reason = context
        .assessment
        .bottlenecks
        .iter()
        .map(|bottleneck| bottleneck.reason)
        .filter(|reason| reason.limit == LimitKind::KeyRange)
        .take(1);
    let mut reasons = context.list_throttle_reasons(|limit| limit == LimitKind::KeyRange);
    reasons.extend(tightest_reason.filter(|_| context.get_first_throttle_time().is_none()));
    reasons.into_iter().find_map(|reason| {
        let store_limits = StoreLimits::new(context.workload, reason.store);
        let access = reason.access;
        let fits_if_uniform = !is_over_limit(
            context.assessment.peaks[reason.store][access],
            store_limits.partition_limits[access] * store_limits.partition_count as f64,
        );
        let has_hot_key = context
            .assessment
            .hot_keys
            .iter()
            .any(|hot_key| (hot_key.store, hot_key.access) == (reason.store, reason.access));
        let (_, demand) = context
            .workload
            .iter_store_demands(reason.store, reason.access)
            .find(|(_, demand)| !demand.keys.epochs[0].distribution.heavy_keys.is_empty())?;
        let key = super::format_display_key(&demand.keys.epochs[0].distribution.heavy_keys[0].key);
        let summary = msg!(
            "shard-collision-summary",
            key = key,
            partitions = store_limits.partition_count,
            chance = formatting::format_percent(
                context.assessment.placement_summary.throttle_probability.0
            )
        );
        (fits_if_uniform && !has_hot_key).then(|| {
            Finding::new_estimated(summary)
                .with_throttle_reason(reason, context.get_first_throttle_time())
        })
    })
}
