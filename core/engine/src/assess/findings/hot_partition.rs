//! The load on a partition exceeds its limit, and no other finding identifies the cause.

use super::{Finding, FindingGroup, RuleContext, get_units_label, has_reason_in};
use crate::plan::Service;
use crate::simulate::{LimitKind, StoreLimits};
use keyheat_messages::formatting;
use keyheat_messages::msg;

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    // A finding about a limit that does not throttle is not the cause.
    let reasons = context.list_throttle_reasons(|_| true);
    let is_cause = |finding: &Finding| {
        finding.group == FindingGroup::Throughput
            && finding.access.is_some()
            && (reasons.is_empty() || has_reason_in(finding, &reasons))
    };
    if context.previous_findings.iter().any(is_cause) {
        return None;
    }
    let placement_summary = &context.assessment.placement_summary;
    let first_overload = placement_summary
        .outcomes
        .iter()
        .find_map(|outcome| Some((outcome.first_overload?, outcome.first_throttle)));
    let tightest_bottleneck = context
        .assessment
        .bottlenecks
        .iter()
        .find(|bottleneck| bottleneck.reason.limit == LimitKind::KeyRange);
    let ((reason, load), time) = first_overload
        .or(tightest_bottleneck
            .map(|bottleneck| ((bottleneck.reason, bottleneck.get_demand()), None)))?;
    let partition_limit =
        StoreLimits::new(context.workload, reason.store).partition_limits[reason.access];
    let summary = match context.workload.service {
        Service::S3 => msg!(
            "hot-partition-bucket",
            load = load.0,
            cap = partition_limit.0
        ),
        Service::DynamoDb => msg!(
            "hot-partition-summary",
            chance = formatting::format_percent(placement_summary.throttle_probability.0),
            load = load.0,
            units = get_units_label(reason.access),
            cap = partition_limit.0
        ),
    };
    Some(Finding::new_estimated(summary).with_throttle_reason(reason, time))
}
