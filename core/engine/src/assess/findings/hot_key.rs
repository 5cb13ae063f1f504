//! The load on one partition key exceeds the partition limit, and the key can be split.

use super::{Finding, RuleContext, format_display_key, get_units_label};
use crate::assess::HotKey;
use keyheat_messages::formatting;
use keyheat_messages::msg;

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    // A key whose rollover period is at most `split_after` is never split.
    let persists_until_split = |hot_key: &HotKey| {
        let keys =
            &context.workload.access_plans[hot_key.plan_index].demands[hot_key.demand_index].keys;
        keys.is_progress_based || keys.period > context.workload.assumptions.split_after
    };
    let hot_key = context.iter_hot_keys().find(|hot_key| {
        hot_key.point.is_none() && hot_key.can_split && persists_until_split(hot_key)
    })?;
    let split_delay = formatting::format_duration(
        (libm::log2(hot_key.load / hot_key.partition_limit) - 1e-9).ceil()
            * context.workload.assumptions.split_after,
    );
    Some(
        Finding::new_estimated(msg!(
            "hot-key-summary",
            key = format_display_key(&hot_key.key),
            load = hot_key.load.0,
            units = get_units_label(hot_key.access),
            cap = hot_key.partition_limit.0,
            wait = split_delay
        ))
        .with_hot_key(hot_key),
    )
}
