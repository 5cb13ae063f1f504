//! An Athena query's filter prunes no partition.

use super::{Finding, RuleContext};
use keyheat_messages::formatting;
use keyheat_messages::msg;

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    let mut filtered_plans = context.iter_access_plans().filter(|(_, access_plan)| {
        access_plan.access_pattern.within.is_some()
            || !access_plan.plan.lookup.parameter_fields.is_empty()
    });
    let (plan_index, access_plan) = filtered_plans.find(|(_, access_plan)| {
        access_plan
            .plan
            .athena_scan
            .is_some_and(|scanned| !scanned.pruned)
    })?;
    let returned_percent = formatting::format_percent(
        access_plan.plan.items_returned.0 / access_plan.plan.items_read.0.max(1.0),
    );
    Some(
        Finding::new_certain(msg!(
            "no-pruning-summary",
            read = &access_plan.access_pattern.name,
            size = formatting::format_bytes(access_plan.plan.bytes.0),
            wanted = returned_percent
        ))
        .with_access_plan(plan_index, access_plan),
    )
}
