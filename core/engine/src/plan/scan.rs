//! Plans a read with no usable key condition: a Scan of the table, or of an index that contains all
//! requested rows.

use super::paging::{KeyConditionEstimate, compute_page_cost, get_consistency_factor};
use super::read_planner::ReadPlanner;
use super::{ApiOperation, Lookup, Predicate, RequestPlan};
use keyheat_units::{Bytes, ItemCount, RequestCount, StoreId, Units};

/// `store` is the index of the store that `planner` reads.
fn plan_scan(planner: &ReadPlanner, store: StoreId) -> RequestPlan {
    let context = planner.context;
    let scanned = &context.stores[store];
    let time = planner.get_time_coverage(&[]);
    let mut predicates = planner.list_residual_predicates(&[], &time);
    predicates.extend((scanned.stored_entities.len() > 1).then_some(Predicate::Entity));
    let mut request = planner.build_table_request(
        store,
        ApiOperation::Scan,
        predicates,
        planner.build_field_sort(),
    );
    request.stop_after = planner
        .get_early_stop_limit()
        .filter(|_| request.sort.is_none())
        .map(ItemCount);
    let candidates = KeyConditionEstimate {
        fan_out: 1.0,
        bucket_count: 1.0,
        match_runs: Vec::new(),
        item_count: scanned.get_item_count().0,
        match_count: planner.stored_entity.item_count.0 * planner.get_requested_fraction(),
    };
    request.page_size = candidates.get_page_size(&request).map(ItemCount);
    let items_read = candidates.estimate_traversal(&request).items_per_lookup;
    let item_bytes = scanned.get_total_bytes().0 / scanned.get_item_count().0.max(1.0);
    let (requests, units) = compute_page_cost(
        items_read,
        item_bytes,
        planner.get_service_fetch_units(&request),
    );
    let plan = RequestPlan {
        method: ApiOperation::Scan,
        store,
        lookups: RequestCount(1.0),
        requests: RequestCount(requests),
        units: Units(units * get_consistency_factor(context)),
        bytes: Bytes(items_read * item_bytes),
        items_read: ItemCount(items_read),
        lookup: Lookup {
            parameter_fields: planner.parameter_fields.clone(),
            ..Lookup::default()
        },
        request,
        ..RequestPlan::default()
    };
    let entity_fraction = planner.stored_entity.item_count.0 / scanned.get_item_count().0.max(1.0);
    planner.finalize_request_plan(plan, |request| {
        entity_fraction * planner.get_candidate_fraction(request, &[], &time)
    })
}

/// Returns the Scan with the fewest RCU, and its planner. An entry of `indexes` is a candidate if
/// it is sparse or the read specifies `select`.
pub(crate) fn select_cheapest_scan<'a>(
    table: &'a ReadPlanner<'a>,
    indexes: &[(StoreId, &'a ReadPlanner<'a>)],
) -> (RequestPlan, &'a ReadPlanner<'a>) {
    let is_smaller = |index: &ReadPlanner| {
        index.select.is_some()
            || index.stored_entity.statistics.row_count < table.stored_entity.statistics.row_count
    };
    let scans = indexes
        .iter()
        .filter(|(_, index)| is_smaller(index))
        .map(|(store, index)| (plan_scan(index, *store), *index));
    scans.fold(
        (plan_scan(table, table.context.get_base_store_id()), table),
        |best, scan| {
            if scan.0.units < best.0.units {
                scan
            } else {
                best
            }
        },
    )
}
