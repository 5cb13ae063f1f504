//! Indexes consume over twice the table's write units.

use super::{Finding, RuleContext};
use crate::plan::Access;
use crate::simulate::is_over_limit;
use keyheat_messages::msg;
use keyheat_units::{IdVec, StoreId};

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    let stores = &context.workload.stores;
    let mut units: IdVec<StoreId, f64> = vec![0.0; stores.len()].into();
    for (plan_index, demand) in context
        .workload
        .iter_demands()
        .filter(|(_, demand)| demand.access == Access::Write)
    {
        units[demand.origin] +=
            context.workload.access_plans[plan_index].mean_rate.0 * demand.get_mean_units().0;
    }
    let detect_in_table = |table: StoreId| {
        let indexes = context.workload.iter_table_index_ids(table);
        let index_units: f64 = indexes.clone().map(|index| units[index]).sum();
        let costliest_index =
            indexes.max_by(|left, right| units[*left].total_cmp(&units[*right]))?;
        let summary = msg!(
            "index-amplification-summary",
            times = index_units / units[table],
            index = &stores[costliest_index].name
        );
        is_over_limit(index_units, 2.0 * units[table]).then(|| Finding {
            store: costliest_index,
            access: Some(Access::Write),
            ..Finding::new_certain(summary)
        })
    };
    context
        .workload
        .iter_base_store_ids()
        .find_map(detect_in_table)
}
