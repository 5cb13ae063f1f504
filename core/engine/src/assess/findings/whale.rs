//! The table or index does not throttle once one dominant value of a high-cardinality field is
//! removed.

use super::{Finding, RuleContext, format_display_key};
use crate::assess::{HotKey, Verdict};
use keyheat_messages::formatting;
use keyheat_messages::msg;
use keyheat_units::StoreId;
use std::rc::Rc;

/// A field with fewer distinct values is a low-cardinality key, which this rule does not report.
const MIN_DISTINCT_VALUES: usize = 10;

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    let find_hottest_key = |store: StoreId| {
        context
            .iter_hot_keys()
            .find(|hot_key| hot_key.store == store && hot_key.get_hot_item().is_none())
    };
    context
        .workload
        .stores
        .ids()
        .filter_map(find_hottest_key)
        .find_map(|hot_key| detect_dominant_value(context, hot_key))
}

fn detect_dominant_value(context: &RuleContext, hot_key: &HotKey) -> Option<Finding> {
    let population = &context.input.populations[hot_key
        .get_step(context.workload)
        .access_pattern
        .entity
        .index()];
    let mut candidates = hot_key.values.iter().filter(|(field, _)| {
        population.sample.table.columns[*field].get_distinct_count() >= MIN_DISTINCT_VALUES
    });
    let (field, value) = candidates.find(|field_value| {
        let without_value = context.simulate_modified_workload(|workload| {
            workload.access_plans.iter_mut().for_each(|access_plan| {
                access_plan
                    .demands
                    .retain(|demand| demand.store == hot_key.store)
            });
            let epochs = workload
                .access_plans
                .iter_mut()
                .flat_map(|access_plan| &mut access_plan.demands)
                .flat_map(|demand| &mut Rc::make_mut(&mut demand.keys).epochs);
            epochs.for_each(|epoch| {
                epoch
                    .distribution
                    .heavy_keys
                    .retain(|heavy_key| !heavy_key.values.contains(field_value))
            });
        });
        without_value.verdict == Verdict::Ok
    })?;
    let summary = msg!(
        "whale-summary",
        value = format_display_key(value),
        field = population.get_field_name(*field),
        share = formatting::format_percent(hot_key.fraction.0),
        load = hot_key.load.0,
        units = super::get_units_label(hot_key.access),
        cap = hot_key.partition_limit.0
    );
    Some(Finding::new_estimated(summary).with_hot_key(hot_key))
}
