//! A leading hash or shard multiplies the number of LIST requests.

use super::{Finding, RuleContext};
use crate::plan::{ApiOperation, PlaceholderBinding};
use keyheat_messages::msg;

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    context
        .iter_access_plans()
        .find_map(|(plan_index, access_plan)| {
            let stored_entity = context
                .workload
                .get_base_entity(access_plan.access_pattern.entity);
            let lookup = &access_plan.plan.lookup;
            let enumerated_placeholder = match access_plan.plan.method {
                ApiOperation::List => stored_entity
                    .key_schema
                    .pk
                    .iter_placeholders()
                    .zip(&lookup.bindings)
                    .find(|(placeholder, part)| {
                        placeholder.discards_order()
                            && matches!(part, PlaceholderBinding::Enumerated(_))
                    })
                    .map(|(placeholder, _)| placeholder),
                // `ApiOperation::Scan` is planned when a full listing costs less than one listing per
                // prefix.
                ApiOperation::Scan => stored_entity
                    .key_schema
                    .pk
                    .iter_placeholders()
                    .next()
                    .filter(|placeholder| placeholder.discards_order()),
                _ => None,
            };
            let (placeholder, prefix_count) = enumerated_placeholder.and_then(|placeholder| {
                Some((
                    placeholder,
                    stored_entity
                        .population
                        .get_max_cardinality(placeholder)
                        .filter(|range| *range > 1.0)?,
                ))
            })?;
            let read = &access_plan.access_pattern.name;
            let requests = access_plan.plan.requests.0.round();
            let summary = match access_plan.plan.method {
                ApiOperation::Scan => {
                    msg!(
                        "list-fanout-scan",
                        read = read,
                        hole = &placeholder.text,
                        n = prefix_count,
                        requests = requests
                    )
                }
                _ => msg!(
                    "list-fanout-summary",
                    read = read,
                    hole = &placeholder.text,
                    n = prefix_count,
                    requests = requests
                ),
            };
            Some(Finding::new_certain(summary).with_access_plan(plan_index, access_plan))
        })
}
