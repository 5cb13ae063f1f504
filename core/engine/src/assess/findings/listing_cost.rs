//! One read's LIST requests cost at least $10 a month, and more than storing the whole bucket.

use super::{Finding, RuleContext};
use crate::plan::ApiOperation;
use keyheat_messages::formatting;
use keyheat_messages::msg;

const MIN_MONTHLY_DOLLARS: f64 = 10.0;

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    let cost = &context.assessment.cost;
    // Excludes unprefixed listings, which `needs-scan` reports, and listings with `items_fetched >
    // 0`, whose cost is mostly GET requests.
    let listings = context.iter_access_plans().filter(|(_, access_plan)| {
        access_plan.plan.method == ApiOperation::List && access_plan.plan.items_fetched.0 == 0.0
    });
    let (index, access_plan) = listings.max_by(|left, right| {
        cost.by_operation[left.0.index()].total_cmp(&cost.by_operation[right.0.index()])
    })?;
    let dollars = Some(cost.by_operation[index.index()].0)
        .filter(|dollars| *dollars >= MIN_MONTHLY_DOLLARS.max(cost.storage.0))?;
    let summary = msg!(
        "listing-cost-summary",
        read = &access_plan.access_pattern.name,
        requests = access_plan.plan.requests.0,
        cost = formatting::format_dollars(dollars),
        storage = formatting::format_dollars(cost.storage.0)
    );
    Some(Finding::new_certain(summary).with_access_plan(index, access_plan))
}
