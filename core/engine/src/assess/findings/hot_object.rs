//! The load on one object exceeds the limit of its partitioned prefix.

use super::{Finding, RuleContext, format_display_key};
use keyheat_messages::msg;
use keyheat_scenario::StorageClass;

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    context
        .input
        .design
        .as_bucket()
        .filter(|bucket| bucket.class != StorageClass::Express)?;
    let hot_key = context
        .assessment
        .hot_keys
        .iter()
        .find(|hot_key| hot_key.is_single_object())?;
    let summary = msg!(
        "hot-object-summary",
        key = format_display_key(&hot_key.key),
        load = hot_key.load.0,
        cap = hot_key.partition_limit.0
    );
    Some(Finding::new_certain(summary).with_hot_key(hot_key))
}
