//! Express One Zone has hierarchical directories, and a random prefix creates many sparse ones
//! without increasing throughput.

use super::{Finding, RuleContext};
use crate::keys::TemplateSegment;
use keyheat_messages::msg;
use keyheat_scenario::StorageClass;

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    context
        .input
        .design
        .as_bucket()
        .filter(|bucket| bucket.class == StorageClass::Express)?;
    context
        .workload
        .get_bucket()
        .stored_entities
        .iter()
        .find_map(|stored_entity| {
            let segments = &stored_entity.key_schema.pk.segments;
            let last_slash = segments.iter().rposition(
                |segment| matches!(segment, TemplateSegment::Text(text) if text.contains('/')),
            )?;
            let placeholder = segments[..last_slash].iter().find_map(|segment| {
                if let TemplateSegment::Placeholder(placeholder) = segment {
                    Some(placeholder).filter(|placeholder| placeholder.discards_order())
                } else {
                    None
                }
            })?;
            Some(Finding::new_certain(msg!(
                "sparse-directories-summary",
                hole = &placeholder.text
            )))
        })
}
