//! One read needs ten or more lookups, excluding pages and files. This reports a cost, not a design
//! error.

use super::{Finding, RuleContext};
use keyheat_messages::msg;

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    let fan_out_plans = context.iter_access_plans().filter(|(_, access_plan)| {
        access_plan.access_pattern.op.is_read() && access_plan.plan.lookups.0 >= 10.0
    });
    let (plan_index, access_plan) =
        fan_out_plans.max_by(|left, right| left.1.plan.lookups.total_cmp(&right.1.plan.lookups))?;
    Some(
        Finding::new_certain(msg!(
            "scatter-gather-summary",
            read = &access_plan.access_pattern.name,
            n = access_plan.plan.lookups.0.round()
        ))
        .with_access_plan(plan_index, access_plan),
    )
}
