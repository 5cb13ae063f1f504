//! Files are so small that a query's request cost exceeds its scan cost. If `count` and the
//! insert rate are inconsistent, this must hold for both.

use super::{Finding, RuleContext};
use crate::assess::Cost;
use crate::assess::volume_remark::{find_inconsistent_volume, replan_with_derived_count};
use keyheat_messages::formatting;
use keyheat_messages::msg;
use keyheat_units::AccessPatternId;

/// Returns true if the request cost of `plan_index` is at most its scan cost at the `count` derived
/// from the insert rate.
fn is_contradicted_by_insert_rate(context: &RuleContext, plan_index: AccessPatternId) -> bool {
    let entity = context.workload.access_plans[plan_index]
        .access_pattern
        .entity;
    find_inconsistent_volume(context.input, entity)
        .and_then(|volume| replan_with_derived_count(context.input, entity, &volume))
        .is_some_and(|workload| {
            let cost = Cost::compute_query_cost(
                &context.input.inputs.prices,
                &workload.access_plans[plan_index],
            );
            cost.requests <= cost.scan
        })
}

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    context
        .iter_access_plans()
        .find_map(|(plan_index, access_plan)| {
            let file_count = access_plan.plan.athena_scan?.files.0;
            let cost = Cost::compute_query_cost(&context.input.inputs.prices, access_plan);
            let size = formatting::format_bytes(access_plan.plan.bytes.0 / file_count);
            let summary = msg!(
                "small-files-summary",
                read = &access_plan.access_pattern.name,
                files = file_count.round(),
                size = size,
                requests = formatting::format_dollars(cost.requests.0),
                bytes = formatting::format_dollars(cost.scan.0)
            );
            (cost.requests > cost.scan && !is_contradicted_by_insert_rate(context, plan_index))
                .then(|| Finding::new_estimated(summary).with_access_plan(plan_index, access_plan))
        })
}
