//! The throughput cost that no design of a table can go below.

use keyheat_engine::assess::{MONTH_SECONDS, get_table_prices};
use keyheat_engine::data::size::READ_UNIT_BYTES;
use keyheat_engine::plan::{Access, AccessPlan, Workload};
use keyheat_engine::units::{Bytes, Dollars, Units};
use keyheat_scenario::{Prices, TableClass};

/// Returns the size of the attributes that one repetition of `step` returns.
fn measure_returned_bytes(workload: &Workload, step: &AccessPlan) -> Bytes {
    let sample = &workload
        .get_base_entity(step.access_pattern.entity)
        .population
        .sample;
    let item_bytes = step.access_pattern.select.as_ref().map_or_else(
        || sample.compute_mean_size().0,
        |names| {
            let columns = names
                .iter()
                .filter_map(|name| sample.table.find_column(name));
            columns
                .map(|it| sample.table.columns[it].compute_mean_size().0)
                .sum()
        },
    );
    Bytes(step.plan.items_returned.0 * item_bytes)
}

/// Returns the RCU of one operation of `access_plan` if each read were one request that is billed
/// for exactly the bytes that it returns, and at least for one unit.
fn compute_min_read_units(workload: &Workload, access_plan: &AccessPlan) -> Units {
    // The steps of a multi-entity read have the same path.
    let reads = access_plan
        .get_steps()
        .chunk_by(|left, right| left.access_pattern.path == right.access_pattern.path)
        .filter(|steps| steps[0].access_pattern.op.is_read());
    let price_read = |steps: &[AccessPlan]| {
        let read = &steps[0].access_pattern;
        let bytes: Bytes = steps
            .iter()
            .map(|it| measure_returned_bytes(workload, it))
            .sum();
        let factor = match (read.transaction, read.consistent) {
            (true, _) => 2.0,
            (false, true) => 1.0,
            (false, false) => 0.5,
        };
        let units = (bytes.0 / READ_UNIT_BYTES).max(1.0) * factor;
        Units(units * steps[0].repetitions * (1.0 - read.cache))
    };
    reads.map(price_read).sum()
}

/// Returns the monthly on-demand cost if each write went only to the table, in one Region, and each
/// read paid only for what it returns. `workload` is the plan of any design with immutable keys.
pub fn compute_throughput_lower_bound(prices: &Prices, workload: &Workload) -> Dollars {
    let get_price = |access| get_table_prices(prices, TableClass::Standard, access).request_unit;
    let price_access_plan = |access_plan: &AccessPlan| {
        let writes = access_plan.demands.iter().filter(|demand| {
            let store = &workload.stores[demand.origin];
            demand.access == Access::Write && !store.is_index() && !store.is_replica()
        });
        let write_units: f64 = writes.map(|demand| demand.get_mean_units().0).sum();
        let read_units = compute_min_read_units(workload, access_plan);
        (get_price(Access::Write) * write_units + get_price(Access::Read) * read_units.0)
            * (access_plan.mean_rate.0 * MONTH_SECONDS)
    };
    let recurring = workload
        .access_plans
        .iter()
        .filter(|it| it.load_row_count.is_none());
    recurring.map(price_access_plan).sum()
}
