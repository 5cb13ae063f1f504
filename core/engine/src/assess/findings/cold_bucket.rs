//! Demand exceeds the capacity of the existing partitions, regardless of the prefix layout.

use super::{Finding, RuleContext};
use crate::simulate::{SplitPolicy, StoreLimits, is_over_limit};
use keyheat_messages::msg;
use keyheat_units::UnitsPerSecond;

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    let bucket = context.workload.get_bucket_id();
    let store_limits = StoreLimits::new(context.workload, bucket);
    context
        .list_throttle_reasons(|_| true)
        .into_iter()
        .find_map(|reason| {
            let access = reason.access;
            let partition_limit = store_limits.partition_limits[reason.access];
            let peak = context.assessment.peaks[bucket][access];
            if store_limits.split_policy == SplitPolicy::Never {
                return Some(
                    Finding::new_certain(msg!(
                        "cold-bucket-express",
                        load = peak.0,
                        cap = partition_limit.0
                    ))
                    .with_throttle_reason(reason, context.get_first_throttle_time()),
                );
            }
            // Excludes the excess load on single hot objects, which splitting cannot reduce.
            let hot_objects =
                context.assessment.hot_keys.iter().filter(|hot_key| {
                    hot_key.access == reason.access && hot_key.is_single_object()
                });
            let unsplittable_excess: UnitsPerSecond = hot_objects
                .map(|hot_key| hot_key.load - partition_limit)
                .sum();
            let step = context.assessment.trace.steps.iter().find(|step| {
                is_over_limit(
                    step.offered[bucket][access].total - unsplittable_excess,
                    partition_limit * step.partition_counts[bucket] as f64,
                )
            })?;
            let summary = msg!(
                "cold-bucket-summary",
                load = peak.0,
                cap = partition_limit.0,
                partitions = step.partition_counts[bucket],
                needed = (peak / partition_limit).ceil()
            );
            Some(
                Finding::new_estimated(summary).with_throttle_reason(reason, Some(step.start_time)),
            )
        })
}
