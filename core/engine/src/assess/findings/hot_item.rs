//! The load on one item exceeds the partition limit, so no split can reduce it.

use super::{Finding, RuleContext, format_display_key, get_units_label};
use crate::plan::ApiOperation;
use keyheat_messages::msg;

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    context.iter_hot_keys().find_map(|hot_key| {
        let (point, load) = hot_key.get_hot_item()?;
        let key = if point.sort_key.is_empty() {
            hot_key.key.to_string()
        } else {
            format!("{} / {}", hot_key.key, point.sort_key)
        };
        let key = format_display_key(&key);
        let load = *load;
        let units = get_units_label(hot_key.access);
        let summary = match hot_key.get_step(context.workload).plan.method {
            ApiOperation::Query => {
                msg!(
                    "hot-item-query",
                    key = key,
                    load = load.0,
                    units = units,
                    cap = hot_key.partition_limit.0
                )
            }
            _ => msg!(
                "hot-item-summary",
                key = key,
                load = load.0,
                units = units,
                cap = hot_key.partition_limit.0
            ),
        };
        Some(Finding::new_certain(summary).with_hot_key(hot_key))
    })
}
