//! The load on one partition key exceeds the write limit, and its sort key is monotonic.

use super::{Finding, RuleContext, format_display_key};
use crate::plan::Access;
use keyheat_messages::msg;

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    context
        .iter_hot_keys()
        .filter(|hot_key| hot_key.access == Access::Write)
        .find_map(|hot_key| {
            let (_, load) = hot_key
                .point
                .as_ref()
                .filter(|(point, _)| point.is_append_point)?;
            Some(
                Finding::new_certain(msg!(
                    "hot-tail-summary",
                    key = format_display_key(&hot_key.key),
                    load = load.0,
                    cap = hot_key.partition_limit.0
                ))
                .with_hot_key(hot_key),
            )
        })
}
