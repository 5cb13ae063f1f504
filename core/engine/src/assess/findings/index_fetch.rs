//! A read uses an index that does not project an attribute that it needs, and so also reads the table.

use super::{Finding, RuleContext};
use crate::plan::{AccessPlan, FetchMode};
use keyheat_messages::msg;

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    let fetching_plans = context.iter_access_plans().filter(|(_, access_plan)| {
        context.workload.stores[access_plan.plan.store].is_index()
            && access_plan.plan.request.fetch.is_some()
    });
    let get_fetch_rate =
        |access_plan: &AccessPlan| access_plan.mean_rate.0 * access_plan.plan.items_fetched.0;
    let (index, access_plan) = fetching_plans
        .max_by(|left, right| get_fetch_rate(left.1).total_cmp(&get_fetch_rate(right.1)))?;
    let plan = &access_plan.plan;
    let read = &access_plan.access_pattern.name;
    let name = &context.workload.stores[plan.store].name;
    let summary = if plan.request.get_fetch_mode() == Some(FetchMode::ByService) {
        msg!(
            "index-fetch-local",
            read = read,
            index = name,
            items = plan.items_fetched.0,
            units = plan.units.0
        )
    } else {
        msg!(
            "index-fetch-global",
            read = read,
            index = name,
            items = plan.items_fetched.0,
            fetch = plan.fetch_units.0,
            units = plan.units.0
        )
    };
    Some(Finding::new_certain(summary).with_access_plan(index, access_plan))
}
