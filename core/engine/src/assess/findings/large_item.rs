//! An update consumes at least five times the write units that its changed attributes need.

use super::{Finding, RuleContext};
use keyheat_messages::formatting;
use keyheat_messages::msg;
use keyheat_scenario::OperationKind;
use keyheat_units::Bytes;

/// Minimum ratio of the item's write units to those of the changed attributes alone.
const MIN_WRITE_AMPLIFICATION: f64 = 5.0;

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    context
        .iter_access_plans()
        .filter(|(_, access_plan)| access_plan.access_pattern.op == OperationKind::Update)
        .find_map(|(plan_index, access_plan)| {
            let stored_entity = context
                .workload
                .get_base_entity(access_plan.access_pattern.entity);
            let table = &stored_entity.population.sample.table;
            let get_changed_bytes = || {
                access_plan
                    .access_pattern
                    .set
                    .iter()
                    .filter_map(|name| table.find_column(name))
                    .map(|field| table.columns[field].compute_mean_size().0)
                    .sum::<f64>()
            };
            let is_amplified = stored_entity.write_units.0 >= MIN_WRITE_AMPLIFICATION
                && stored_entity.write_units.0
                    >= MIN_WRITE_AMPLIFICATION
                        * crate::data::size::compute_write_units(Bytes(get_changed_bytes())).0;
            let summary = msg!(
                "large-item-summary",
                name = &access_plan.access_pattern.name,
                size = formatting::format_bytes(stored_entity.item_bytes.0),
                units = stored_entity.write_units.0
            );
            is_amplified
                .then(|| Finding::new_certain(summary).with_access_plan(plan_index, access_plan))
        })
}
