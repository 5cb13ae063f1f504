//! Demand exceeds the table's capacity or quota, not a partition limit.

use super::{Finding, RuleContext, get_units_label};
use crate::simulate::{Bottleneck, LimitKind, ThrottleReason, TraceStep, is_over_limit};
use keyheat_messages::msg;
use keyheat_scenario::Capacity;

/// Returns a store-wide limit that throttles, preferring one that does so permanently.
fn find_throttling_limit(context: &RuleContext) -> Option<ThrottleReason> {
    let outcome = context
        .assessment
        .placement_summary
        .find_throttled_outcome()?;
    let reasons = [
        &outcome.persistent_reasons,
        &outcome.recurring_reasons,
        &outcome.reasons,
    ];
    reasons
        .into_iter()
        .flatten()
        .find(|reason| reason.limit != LimitKind::KeyRange)
        .copied()
}

/// Provisioned capacity also determines the partition count, so a shortfall can first appear as
/// partition throttling, or be hidden by throttling in another store.
fn find_shortfall(context: &RuleContext) -> Option<ThrottleReason> {
    let throttle_reasons = context.list_throttle_reasons(|_| true);
    let is_shortfall = |bottleneck: &&Bottleneck| {
        let ThrottleReason {
            store,
            access,
            limit,
        } = bottleneck.reason;
        let is_fixed = matches!(
            context.workload.stores[store].get_capacity(),
            Some(Capacity::Provisioned {
                autoscale: None,
                ..
            })
        );
        let mut reasons = throttle_reasons.iter();
        limit == LimitKind::Provisioned
            && is_over_limit(1.0, bottleneck.headroom.0)
            && (is_fixed || reasons.any(|reason| (reason.store, reason.access) == (store, access)))
    };
    Some(
        context
            .assessment
            .bottlenecks
            .iter()
            .find(is_shortfall)?
            .reason,
    )
}

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    let reason = find_throttling_limit(context).or_else(|| find_shortfall(context))?;
    let ThrottleReason {
        store,
        access,
        limit,
    } = reason;
    let initial_capacity = context.assessment.find_bottleneck(reason)?.limit;
    let steps = context.assessment.trace.steps.iter();
    let mut throttled_steps = steps.filter(|step| step.is_throttled_by(reason)).peekable();
    let time = throttled_steps.peek().map(|step| step.start_time);
    let get_shortfall =
        |step: &TraceStep| step.offered[store][access].total - step.budgets[store][access];
    let worst_step = throttled_steps.reduce(|worst, step| {
        if get_shortfall(step) > get_shortfall(worst) {
            step
        } else {
            worst
        }
    });
    let summary = match worst_step.filter(|step| step.budgets[store][access] != initial_capacity) {
        Some(step) => msg!(
            "under-provisioned-scaled",
            time = crate::data::times::format_utc_timestamp(
                context.workload.start_ms + step.start_time.0 as i64 * 1000,
                "%H:%M",
            ),
            store = context.get_store_label(store),
            peak = step.offered[store][access].total.0,
            units = get_units_label(access),
            budget = step.budgets[store][access].0
        ),
        None => {
            let shortfall = msg!(
                "under-provisioned-summary",
                store = context.get_store_label(store),
                peak = context.assessment.peaks[store][access].0,
                units = get_units_label(access),
                limit = match limit {
                    LimitKind::Quota => msg!("limit-quota"),
                    LimitKind::Maximum => msg!("limit-maximum"),
                    _ => msg!("limit-provisioned"),
                },
                budget = initial_capacity.0
            );
            match limit {
                LimitKind::Quota => msg!("under-provisioned-quota", shortfall = shortfall),
                _ => shortfall,
            }
        }
    };
    Some(Finding::new_certain(summary).with_throttle_reason(reason, time))
}
