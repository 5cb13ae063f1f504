//! The table's writes are not throttled once the throttled GSI is removed.

use super::{Finding, RuleContext, format_display_key};
use crate::assess::Verdict;
use crate::plan::Access;
use keyheat_messages::msg;

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    let mut index_reasons = context.list_throttle_reasons(|_| true);
    index_reasons.retain(|reason| {
        context.workload.stores[reason.store].is_index() && reason.access == Access::Write
    });
    let reason = *index_reasons.first()?;
    let without_indexes = context.simulate_modified_workload(|workload| {
        for access_plan in &mut workload.access_plans {
            access_plan.demands.retain(|demand| {
                demand.access == Access::Write
                    && !index_reasons
                        .iter()
                        .any(|index_reason| index_reason.store == demand.store)
            });
        }
    });
    let index = &context.workload.stores[reason.store].name;
    let load = context.assessment.peaks[reason.store][Access::Write];
    let finding = match context
        .iter_hot_keys()
        .find(|hot_key| hot_key.store == reason.store && hot_key.access == Access::Write)
    {
        Some(hot_key) => Finding::new_estimated(msg!(
            "index-backpressure-key",
            index = index,
            key = format_display_key(&hot_key.key),
            load = hot_key.load.0,
            cap = hot_key.partition_limit.0
        ))
        .with_hot_key(hot_key),
        None => Finding::new_estimated(msg!(
            "index-backpressure-summary",
            index = index,
            load = load.0
        ))
        .with_throttle_reason(reason, context.get_first_throttle_time()),
    };
    (without_indexes.verdict == Verdict::Ok).then_some(finding)
}
