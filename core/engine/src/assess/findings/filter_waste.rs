//! A read is billed for over ten times the items or objects that it returns, and costs more than
//! the minimum.

use super::{Finding, RuleContext};
use crate::plan::{AccessPlan, ApiOperation, FetchMode};
use keyheat_messages::Message;
use keyheat_messages::msg;

fn describe_query_overfetch(access_plan: &AccessPlan) -> Option<Message> {
    let plan = &access_plan.plan;
    let min_units = plan.lookups.0
        * if access_plan.access_pattern.consistent {
            1.0
        } else {
            0.5
        };
    // Excludes `fetch_units` from the overfetch if only the returned items are fetched.
    let needed_units = if plan.request.get_fetch_mode() == Some(FetchMode::AfterLimit) {
        plan.fetch_units.0
    } else {
        0.0
    };
    (access_plan.is_overfetching() && plan.units.0 - needed_units > min_units * 1.01).then(|| {
        msg!(
            "filter-waste-summary",
            read = &access_plan.access_pattern.name,
            items = plan.items_read.0,
            returned = plan.items_returned.0,
            units = plan.units.0
        )
    })
}

fn describe_listing_overfetch(access_plan: &AccessPlan) -> Option<Message> {
    let plan = &access_plan.plan;
    (plan.method == ApiOperation::List
        && plan.items_fetched.0 > 10.0 * plan.items_returned.0.max(1.0))
    .then(|| {
        msg!(
            "filter-waste-listing",
            read = &access_plan.access_pattern.name,
            items = plan.items_fetched.0,
            returned = plan.items_returned.0
        )
    })
}

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    context
        .iter_access_plans()
        .find_map(|(index, access_plan)| {
            let summary = describe_query_overfetch(access_plan)
                .or_else(|| describe_listing_overfetch(access_plan))?;
            Some(Finding::new_estimated(summary).with_access_plan(index, access_plan))
        })
}
