//! The costs and assumptions of point-in-time recovery, streams and global tables.

use super::{AssessmentInput, MONTH_SECONDS};
use crate::plan::{Access, Store, StoreKind, StoredEntity, Workload};
use crate::simulate::SimulationTrace;
use keyheat_aws::PriceKey;
use keyheat_aws::dynamodb::{GET_RECORDS_BYTES, GET_RECORDS_LIMIT};
use keyheat_messages::{Message, msg};
use keyheat_scenario::{OperationKind, Prices, StreamView, TableDesign, quantity};
use keyheat_units::{Dollars, StoreId};

/// The `GetRecords` requests per second to each shard: the default of the Kinesis Client Library.
pub const POLL_RATE: f64 = 1.0;

fn find_table<'a>(input: AssessmentInput<'a>, store: &Store) -> Option<&'a TableDesign> {
    input.design.get_table(store.location.table)
}

/// Returns the monthly cost of point-in-time recovery, which is billed for a table and its LSIs in
/// each Region.
pub(crate) fn price_backup(input: AssessmentInput, workload: &Workload) -> Dollars {
    let is_billed = |store: &&Store| {
        store.get_kind() != StoreKind::Gsi
            && find_table(input, store).is_some_and(|table| table.pitr)
    };
    let price_store = |store: &Store| {
        let gb_month = input
            .inputs
            .prices
            .get_regional_price(PriceKey::PitrGbMonth, &store.region);
        store.get_billed_bytes().0 / quantity::GB * gb_month
    };
    let stores = workload.stores.iter().filter(is_billed);
    Dollars(stores.fold(0.0, |sum, store| sum + price_store(store)))
}

fn get_record_bytes(view: StreamView, op: OperationKind, stored_entity: &StoredEntity) -> f64 {
    let image_count = match view {
        StreamView::KeysOnly => 0,
        StreamView::NewImage => u8::from(op != OperationKind::Delete),
        StreamView::OldImage => u8::from(!op.is_insertion()),
        StreamView::NewAndOldImages => 1 + u8::from(op == OperationKind::Update),
    };
    stored_entity.statistics.key_bytes.0 + f64::from(image_count) * stored_entity.item_bytes.0
}

/// Returns the `GetRecords` requests per second that return every record of `table`, if each
/// response is full.
fn compute_min_request_rate(workload: &Workload, table: StoreId, view: StreamView) -> f64 {
    let mut record_rate = 0.0;
    let mut byte_rate = 0.0;
    for (plan_index, demand) in workload.iter_store_demands(table, Access::Write) {
        let access_plan = &workload.access_plans[plan_index];
        if demand.origin == table && access_plan.load_row_count.is_none() {
            let step = access_plan.get_step(demand.step);
            let access_pattern = &step.access_pattern;
            let stored_entity = workload.get_base_entity(access_pattern.entity);
            let rate = access_plan.mean_rate.0
                * demand.fraction.0
                * step.repetitions.max(1.0)
                * step.get_success_fraction().0;
            record_rate += rate;
            byte_rate += rate * get_record_bytes(view, access_pattern.op, stored_entity);
        }
    }
    (record_rate / GET_RECORDS_LIMIT).max(byte_rate / GET_RECORDS_BYTES)
}

/// Returns the monthly cost of one consumer of each stream, in the scenario's Region. A stream has
/// one open shard for each partition of its table.
pub(crate) fn price_streams(
    input: AssessmentInput,
    workload: &Workload,
    trace: &SimulationTrace,
) -> Dollars {
    let compute_request_rate = |table: StoreId| {
        let view = find_table(input, &workload.stores[table])?.stream?;
        let shard_count = trace.steps.last()?.partition_counts[table] as f64;
        Some((shard_count * POLL_RATE).max(compute_min_request_rate(workload, table, view)))
    };
    let request_rates = workload
        .iter_base_store_ids()
        .filter_map(compute_request_rate);
    let request_price = input
        .inputs
        .prices
        .get_price(PriceKey::StreamMillionRequests)
        / 1e6;
    Dollars(request_rates.fold(0.0, |sum, rate| sum + rate) * MONTH_SECONDS * request_price)
}

pub(crate) fn collect_remarks(input: AssessmentInput, workload: &Workload) -> Vec<Message> {
    let mut remarks = Vec::new();
    let mut unpriced_regions: Vec<&str> = Vec::new();
    for store in &workload.stores {
        let region = store.region.as_str();
        if !Prices::has_published_prices(region) && !unpriced_regions.contains(&region) {
            unpriced_regions.push(region);
        }
    }
    if !unpriced_regions.is_empty() {
        remarks.push(msg!(
            "remark-region-prices",
            regions = unpriced_regions.join(", ")
        ));
    }
    if workload.stores.iter().any(Store::is_replica) {
        remarks.push(msg!("remark-replication"));
    }
    for access_plan in &workload.access_plans {
        let access_pattern = &access_plan.access_pattern;
        let table = workload.get_home_store_id(workload.stores[access_plan.plan.store].base);
        let has_replica = |region: &String| {
            workload.stores.iter_enumerated().any(|(store_id, store)| {
                workload.get_home_store_id(store_id) == table && store.region == *region
            })
        };
        if let Some(region) = access_pattern
            .region
            .as_ref()
            .filter(|region| !has_replica(region))
        {
            remarks.push(msg!(
                "remark-no-replica",
                name = &access_pattern.name,
                region = region,
                home = &input.inputs.prices.region
            ));
        }
    }
    if input
        .design
        .get_tables()
        .iter()
        .any(|table| table.stream.is_some())
    {
        remarks.push(msg!("remark-stream"));
    }
    remarks
}
