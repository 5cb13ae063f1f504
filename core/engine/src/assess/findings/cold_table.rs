//! Warm throughput of twice the peak removes the throttling, or the peak exceeds the initial
//! partitions even when uniformly distributed.

use super::{Finding, FindingKind, RuleContext, get_units_label};
use crate::assess::Verdict;
use crate::plan::{Access, StoreRole, Workload};
use crate::simulate::{LimitKind, StoreLimits};
use keyheat_messages::msg;
use keyheat_scenario::Capacity;

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    let reason = *context
        .list_throttle_reasons(|limit| limit == LimitKind::KeyRange)
        .first()?;
    let peaks = &context.assessment.peaks;
    let partitions = StoreLimits::new(context.workload, reason.store).partition_count;
    let is_on_demand = matches!(
        context.workload.stores[reason.store].get_capacity(),
        Some(Capacity::OnDemand { .. })
    );
    // Warm throughput does not raise a quota or a maximum throughput setting.
    let is_capacity_limited = context
        .find_previous_finding(FindingKind::UnderProvisioned)
        .is_some_and(|finding| {
            (finding.store, finding.access) == (reason.store, Some(reason.access))
        });
    if !is_on_demand
        || is_capacity_limited
        || !context.assessment.hot_keys.is_empty()
        || StoreLimits::count_required_partitions(peaks[reason.store].map(|peak| 2.0 * peak))
            <= partitions
    {
        return None;
    }
    let prewarm = |workload: &mut Workload| {
        for (store, peak) in workload.stores.iter_mut().zip(peaks) {
            if let StoreRole::Table { capacity } | StoreRole::Gsi { capacity, .. } = &mut store.role
                && let Capacity::OnDemand { warm, .. } = capacity
            {
                *warm = Access::BOTH.map(|access| {
                    Some(
                        warm[access]
                            .unwrap_or(0.0)
                            .max(2.0 * peak[access].0)
                            .min(keyheat_scenario::limits::CAPACITY),
                    )
                });
            }
        }
    };
    let access = reason.access;
    let summary = msg!(
        "cold-table-summary",
        store = context.get_store_label(reason.store),
        partitions = partitions,
        room = partitions as f64
            * StoreLimits::new(context.workload, reason.store).partition_limits[access].0,
        units = get_units_label(reason.access),
        peak = peaks[reason.store][access].0
    );
    let has_too_few_partitions =
        StoreLimits::count_required_partitions(peaks[reason.store]) > partitions;
    let summary = match has_too_few_partitions {
        true => summary,
        false => msg!("cold-table-uneven", summary = summary),
    };
    (has_too_few_partitions || context.simulate_modified_workload(prewarm).verdict == Verdict::Ok)
        .then(|| {
            Finding::new_estimated(summary)
                .with_throttle_reason(reason, context.get_first_throttle_time())
        })
}
