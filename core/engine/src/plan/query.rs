//! Plans a DynamoDB read: the GetItem or Query with the fewest RCU, or else a Scan.

mod access_path;
mod adjacency;
mod collection;
mod pricing;

pub(crate) use collection::merge_reads;

use super::read_planner::ReadPlanner;
use super::scan::select_cheapest_scan;
use super::{
    ApiOperation, KeyStream, PlanContext, RequestPlan, StoreDemand, StoreRole, StoredEntity,
};
use access_path::AccessPath;
use keyheat_scenario::Diagnostic;
use keyheat_units::{FieldId, Fraction, StoreId};

/// The maximum fraction of a file's requested rows that can be missing from a usable index. Such
/// rows are treated as malformed.
const MAX_MISSING_FRACTION: f64 = 0.01;
/// The maximum number of lookups of a candidate access path.
const MAX_LOOKUPS: f64 = 100_000.0;

/// Returns the fraction of the requested rows that are absent from the index of `planner` because a
/// key field is missing.
fn get_missing_fraction(planner: &ReadPlanner) -> f64 {
    let context = planner.context;
    let index = &planner.stored_entity.statistics;
    let table = &context.get_base_entity().statistics;
    if index.rejected_count == table.rejected_count {
        return 0.0;
    }
    let sample = &context.population.sample;
    let required: Vec<FieldId> = planner
        .parameter_fields
        .iter()
        .copied()
        .chain(planner.order)
        .chain(planner.get_range_field())
        .collect();
    let mut requested_weight = f64::MIN_POSITIVE;
    let mut missing_weight = 0.0;
    let rows = context
        .population
        .select_rows(&context.selection.filter, None);
    for row in rows
        .iter()
        .map(|row| *row as usize)
        .filter(|row| table.key_by_row[*row] != 0)
    {
        if required
            .iter()
            .all(|field| sample.table.columns[*field].codes[row] != 0)
        {
            requested_weight += sample.get_weight(row);
            missing_weight += sample.get_weight(row) * f64::from(index.key_by_row[row] == 0);
        }
    }
    missing_weight / requested_weight
}

fn get_missing_tolerance(context: &PlanContext) -> f64 {
    if context.population.sample.is_generated() {
        0.0
    } else {
        MAX_MISSING_FRACTION
    }
}

/// Whether the store of `planner` has all the requested rows.
fn is_index_complete(planner: &ReadPlanner) -> bool {
    get_missing_fraction(planner) <= get_missing_tolerance(planner.context)
}

/// Whether `store` supports the read's consistency, and the read's `where` implies the store's
/// `when`.
fn is_store_eligible(context: &PlanContext, store: StoreId, stored_entity: &StoredEntity) -> bool {
    let is_global = matches!(context.stores[store].role, StoreRole::Gsi { .. });
    let lacks_consistency = (is_global && context.access_pattern.consistent)
        || (context.stores[store].is_index() && context.access_pattern.transaction);
    !lacks_consistency
        && stored_entity
            .key_schema
            .conditions
            .iter()
            .all(|condition| context.selection.filter.contains(condition))
}

pub(crate) fn plan_table_read(
    context: &PlanContext,
) -> Result<(RequestPlan, Vec<StoreDemand>), Diagnostic> {
    let table_planner = ReadPlanner::new(context, context.get_base_entity())?;
    let index_planners: Vec<(StoreId, ReadPlanner)> = context
        .stores
        .ids()
        .filter(|store| context.stores[*store].is_index())
        .filter_map(|store| {
            Some((
                store,
                context
                    .find_stored_entity(store)
                    .filter(|stored_entity| is_store_eligible(context, store, stored_entity))?,
            ))
        })
        .map(|(store, stored_entity)| {
            (
                store,
                ReadPlanner {
                    stored_entity,
                    ..table_planner.clone()
                },
            )
        })
        .collect();
    let readers = || {
        std::iter::once((context.get_base_store_id(), &table_planner)).chain(
            index_planners
                .iter()
                .map(|(store, planner)| (*store, planner)),
        )
    };
    let tolerance = get_missing_tolerance(context);
    let mut complete = Vec::new();
    let mut incomplete = Vec::new();
    for path in readers()
        .filter_map(|(store, planner)| AccessPath::new(planner, store))
        .map(AccessPath::into_priced_path)
    {
        match get_missing_fraction(path.planner) {
            fraction if fraction > tolerance => incomplete.push((path.plan, fraction)),
            _ => complete.push(path),
        }
    }

    let get_rank = |plan: &RequestPlan| {
        (
            plan.units.0,
            plan.method != ApiOperation::Get,
            plan.items_read.0,
        )
    };
    let best = complete
        .into_iter()
        .filter(|path| path.plan.lookups.0 <= MAX_LOOKUPS)
        .reduce(|best, path| {
            if get_rank(&path.plan) < get_rank(&best.plan) {
                path
            } else {
                best
            }
        });
    let (keys, mut plan, planner) = match best {
        Some(path) => (path.build_key_stream(), path.plan, path.planner),
        None => {
            let indexes: Vec<(StoreId, &ReadPlanner)> = readers()
                .skip(1)
                .filter(|(_, planner)| is_index_complete(planner))
                .collect();
            let (plan, planner) = select_cheapest_scan(&table_planner, &indexes);
            (
                KeyStream::from_distribution(
                    context.stores[plan.store].storage_distribution.clone(),
                ),
                plan,
                planner,
            )
        }
    };
    let cheaper = incomplete
        .iter()
        .find(|(incomplete, _)| incomplete.units < plan.units);
    plan.incomplete_index =
        cheaper.map(|(incomplete, fraction)| (incomplete.store, Fraction(*fraction)));
    let store = context.stores[plan.store].get_physical_store(plan.store);
    let mut demands = vec![StoreDemand::from_read(
        store,
        plan.store,
        plan.units.0 - plan.fetch_units.0,
        keys,
    )];
    demands.extend(planner.build_fetch_demand(&plan));
    Ok((plan, demands))
}
