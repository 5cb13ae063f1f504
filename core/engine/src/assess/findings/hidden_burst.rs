//! The load in one second exceeds the limit, but its one-minute mean does not.

use super::{Finding, RuleContext, get_units_label};
use crate::simulate::{LimitKind, StoreLimits, TraceStep, is_over_limit};
use keyheat_messages::msg;
use keyheat_units::Seconds;

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    let trace = &context.assessment.trace;
    trace.outcome.reasons.iter().find_map(|reason| {
        let store = reason.store;
        let access = reason.access;
        let is_partition_limit = reason.limit == LimitKind::KeyRange;
        let get_load = |step: &TraceStep| {
            if is_partition_limit {
                step.offered[store][access].hottest
            } else {
                step.offered[store][access].total
            }
        };
        let minute_means = trace.compute_minute_means(get_load);
        let total_means =
            trace.compute_minute_means(|step: &TraceStep| step.offered[store][access].total);
        let partition_limit = StoreLimits::new(context.workload, store).partition_limits[access];
        let is_throttled = |step: &&TraceStep| {
            step.throttled.iter().any(|throttled| {
                throttled.reason == *reason
                    && context.workload.access_plans[throttled.plan_index]
                        .load_row_count
                        .is_none()
            })
        };
        // Adjacent minutes are checked too, to exclude the start or end of a longer overload.
        let is_hidden = |step: &&TraceStep| {
            let minutes = step.get_interval_range(Seconds::MINUTE);
            let limit = if is_partition_limit {
                partition_limit
            } else {
                step.budgets[store][access]
            };
            // Metrics also show a mean that exceeds the capacity of the whole store.
            let budget = step.budgets[store][access];
            (minute_means.iter().zip(&total_means))
                .take(minutes.end + 1)
                .skip(minutes.start.saturating_sub(1))
                .all(|(mean, total)| !is_over_limit(*mean, limit) && !is_over_limit(*total, budget))
        };
        let ends_before_run_end = |step: &&TraceStep| {
            step.start_time + Seconds::MINUTE < trace.duration
                || !trace.steps.last().is_some_and(|last| is_throttled(&last))
        };
        let step = trace
            .steps
            .iter()
            .filter(is_throttled)
            .filter(is_hidden)
            .filter(ends_before_run_end)
            .max_by(|left, right| get_load(left).total_cmp(&get_load(right)))?;
        // A `TraceStep` stores a one-second mean. Report the instantaneous peak, for consistency
        // with other findings and `headroom`.
        let time_range =
            step.start_time - Seconds(1.0)..=step.start_time + step.seconds + Seconds(1.0);
        let peak = context.assessment.bottlenecks.iter().find(|bottleneck| {
            bottleneck.reason == *reason && time_range.contains(&bottleneck.time)
        });
        let (peak_time, peak) = peak.map_or((step.start_time, get_load(step)), |bottleneck| {
            (
                Seconds(bottleneck.time.0.ceil()),
                bottleneck.get_demand().max(get_load(step)),
            )
        });
        let time = crate::data::times::format_utc_timestamp(
            context.workload.start_ms + peak_time.0 as i64 * 1000,
            "%H:%M:%S",
        );
        let summary = msg!(
            "hidden-burst-summary",
            time = time,
            place = if is_partition_limit {
                msg!("one-partition")
            } else {
                context.get_store_label(store)
            },
            load = peak.0,
            units = get_units_label(reason.access),
            mean = minute_means[step.get_interval_range(Seconds::MINUTE).start].0
        );
        Some(Finding::new_estimated(summary).with_throttle_reason(*reason, Some(step.start_time)))
    })
}
