//! One operation writes ten or more items of one entity, through a step's `count` or because they
//! copy an updated attribute. This reports a cost, not a design error.

use super::{Finding, RuleContext};
use crate::plan::{AccessPlan, StepOrigin};
use keyheat_messages::msg;

const MIN_FAN_OUT: f64 = 10.0;

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    let get_count = |step: &AccessPlan| step.access_pattern.count.unwrap_or(1.0);
    let get_unit_rate = |step: &AccessPlan| step.mean_rate.0 * step.plan.units.0;
    let (plan_index, step) = context
        .iter_access_plans()
        .filter(|(_, step)| step.plan.write.is_some() && get_count(step) >= MIN_FAN_OUT)
        .max_by(|left, right| get_unit_rate(left.1).total_cmp(&get_unit_rate(right.1)))?;
    let name = &context.workload.access_plans[plan_index]
        .access_pattern
        .name;
    let entity = &context.input.inputs.entities[step.access_pattern.entity.index()].name;
    let items = step.repetitions.round();
    let summary = match step.origin {
        StepOrigin::LookupRewrite => msg!(
            "write-fanout-lookup",
            name = name,
            entity = entity,
            items = items
        ),
        StepOrigin::Declared => msg!(
            "write-fanout-step",
            name = name,
            entity = entity,
            items = items
        ),
    };
    Some(Finding::new_certain(summary).with_access_plan(plan_index, step))
}
