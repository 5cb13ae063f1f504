//! The same bulk load finishes at least twice as fast in shuffled order.

use super::{Finding, RuleContext};
use crate::assess::{AssessmentInput, PlacementSummary};
use crate::simulate::LimitKind;
use keyheat_messages::formatting;
use keyheat_messages::msg;
use keyheat_scenario::{Design, LoadOrder};
use keyheat_units::Seconds;

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    let reason = *context
        .list_throttle_reasons(|limit| limit == LimitKind::KeyRange)
        .first()?;
    let sorted_loads: Vec<_> = context
        .iter_access_plans()
        .filter(|(_, access_plan)| {
            access_plan.load_row_count.is_some()
                && access_plan.access_pattern.load_order != LoadOrder::Shuffled
        })
        .collect();
    let design = sorted_loads.first().map(|_| Design {
        load_order: Some(LoadOrder::Shuffled),
        ..context.input.design.clone()
    })?;
    let shuffled = PlacementSummary::from_workload(
        &AssessmentInput {
            design: &design,
            ..context.input
        }
        .build_workload()
        .ok()?,
    );
    sorted_loads
        .into_iter()
        .find_map(|(plan_index, access_plan)| {
            let sorted_seconds = context
                .assessment
                .placement_summary
                .get_median_outcome()
                .finish_times[plan_index]?;
            let shuffled_seconds = shuffled.get_median_outcome().finish_times[plan_index]?;
            let summary = msg!(
                "sorted-load-summary",
                name = &access_plan.access_pattern.name,
                slow = formatting::format_duration(sorted_seconds.0),
                fast = formatting::format_duration(shuffled_seconds.0)
            );
            (sorted_seconds >= 2.0 * shuffled_seconds).then(|| {
                Finding::new_estimated(summary)
                    .with_access_plan(plan_index, access_plan)
                    .with_throttle_reason(reason, Some(Seconds::ZERO))
            })
        })
}
