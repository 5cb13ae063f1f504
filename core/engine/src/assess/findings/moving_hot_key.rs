//! The hottest key is time-dependent: it receives a large fraction of the current traffic but
//! stores a small fraction of the data.

use super::{Finding, RuleContext, format_display_key};
use keyheat_messages::formatting;
use keyheat_messages::msg;
use keyheat_scenario::quantity::DAY;

/// A key with a shorter rollover period counts as time-dependent even if the data spans less than
/// one period.
const MIN_HORIZON_SECONDS: f64 = 30.0 * DAY;

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    context.iter_hot_keys().find_map(|hot_key| {
        let access_plan = &context.workload.access_plans[hot_key.plan_index];
        let keys = &access_plan.demands[hot_key.demand_index].keys;
        let span = context.input.populations[hot_key
            .get_step(context.workload)
            .access_pattern
            .entity
            .index()]
        .sample
        .get_span_seconds()
        .0;
        let summary = msg!(
            "moving-hot-key-summary",
            key = format_display_key(&hot_key.key),
            share = formatting::format_percent(hot_key.fraction.0),
            period = formatting::format_duration(keys.period),
            cap = hot_key.partition_limit.0,
            units = super::get_units_label(hot_key.access)
        );
        (keys.period < span.max(MIN_HORIZON_SECONDS)
            && !keys.is_progress_based
            && !keys.has_only_sort_key_rollover)
            .then(|| Finding::new_certain(summary).with_hot_key(hot_key))
    })
}
