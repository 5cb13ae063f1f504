//! Chooses the capacity mode and the class of each table of a proposed design.

use super::context::{SearchContext, SeededCandidate};
use crate::evaluator::Sampling;
use crate::optimizer::CandidateDesign;
use crate::schema_search::is_locked_table;
use crate::{DesignChange, savings};
use keyheat_engine::assess::{Assessment, Verdict, get_table_prices, quotas};
use keyheat_engine::plan::Access;
use keyheat_engine::units::{Dollars, StoreId, TableId};
use keyheat_scenario::{Autoscale, Capacity, Design, Prices, TableClass};

/// A variant must cost less than this fraction of the design that it replaces.
const MAX_COST_RATIO: f64 = 0.95;
/// The number of times in a run at which the minimum demand is sought.
const DEMAND_SAMPLE_COUNT: u32 = 48;

fn list_table_stores(assessment: &Assessment, table: TableId) -> Vec<StoreId> {
    let workload = &assessment.workload;
    let stores = workload.iter_home_store_ids().filter(|store| {
        let store = &workload.stores[*store];
        store.location.table == table && !store.is_lsi()
    });
    stores.collect()
}

fn set_capacity(design: &mut Design, assessment: &Assessment, store: StoreId, capacity: Capacity) {
    let store = &assessment.workload.stores[store];
    let Some(table) = design.get_table_mut(store.location.table) else {
        return;
    };
    // An index that a repair adds is not in `design`, and inherits the table's capacity.
    if !store.is_index() {
        table.capacity = capacity;
    } else if let Some(index) = table.indexes.iter_mut().find(|it| it.name == store.name) {
        index.capacity = Some(capacity);
    }
}

/// Gives each GSI that `design` adds to a provisioned table the capacity for its own load. Returns
/// `None` if `design` is invalid.
pub fn provision_added_indexes(context: &SearchContext, mut design: Design) -> Option<Design> {
    let assessment = context
        .evaluator
        .assess_design(&design, Sampling::Subsample)?;
    let workload = &assessment.workload;
    for store in workload.iter_index_ids() {
        let is_provisioned = workload.stores[store]
            .get_capacity()
            .is_some_and(Capacity::is_provisioned);
        let mut current = context.current.iter().flat_map(Design::iter_indexes);
        let is_added = design
            .find_index(store)
            .is_some_and(|index| current.all(|(_, old)| !old.has_same_definition(index)));
        if is_provisioned && is_added {
            let units = Access::BOTH.map(|it| savings::get_required_units(&assessment, store, it));
            let autoscale = None;
            let units = units.map(|units| units.min(workload.assumptions.quota).max(1.0));
            set_capacity(
                &mut design,
                &assessment,
                store,
                Capacity::Provisioned { units, autoscale },
            );
        }
    }
    Some(design)
}

/// Returns the capacity that auto scaling would provision for `store` at evenly spaced times.
fn sample_scaled_units(assessment: &Assessment, store: StoreId, access: Access) -> Vec<f64> {
    let workload = &assessment.workload;
    let get_units = |sample: u32| {
        let time = workload.duration.0 * f64::from(sample) / f64::from(DEMAND_SAMPLE_COUNT);
        let demands = workload
            .iter_store_demands(store, access)
            .map(|(id, demand)| {
                workload.access_plans[id].rate.get_rate_at(time) * demand.get_mean_units().0
            });
        (demands.sum::<f64>() / Autoscale::DEFAULT.target)
            .ceil()
            .max(1.0)
    };
    (0..DEMAND_SAMPLE_COUNT).map(get_units).collect()
}

fn enable_auto_scaling(design: &mut Design, assessment: &Assessment, table: TableId) {
    for store in list_table_stores(assessment, table) {
        let samples = Access::BOTH.map(|access| sample_scaled_units(assessment, store, access));
        let capacity = Capacity::Provisioned {
            units: samples.each_ref().map(|units| units[0]),
            autoscale: Some(Autoscale {
                min: samples.map(|units| units.into_iter().reduce(f64::min)),
                ..Autoscale::DEFAULT
            }),
        };
        set_capacity(design, assessment, store, capacity);
    }
}

/// The monthly cost of one table and its GSIs in the Standard class, estimated without a simulation.
#[derive(Default)]
struct TableCosts {
    storage: Dollars,
    /// The throughput cost in the assessed mode, with fixed capacity, and with auto scaling.
    current: Dollars,
    fixed: Dollars,
    scaled: Dollars,
}

impl TableCosts {
    fn new(prices: &Prices, assessment: &Assessment, table: TableId) -> Self {
        let mut costs = Self::default();
        for store in list_table_stores(assessment, table) {
            let parts = &assessment.cost.by_store[store.index()];
            costs.storage += parts.storage;
            costs.current += parts.throughput;
            for access in Access::BOTH {
                let price = get_table_prices(prices, TableClass::Standard, access).capacity_unit;
                let scaled: f64 = sample_scaled_units(assessment, store, access).iter().sum();
                costs.fixed += price * savings::get_required_units(assessment, store, access);
                costs.scaled += price * (scaled / f64::from(DEMAND_SAMPLE_COUNT));
            }
        }
        costs
    }

    /// Whether the Standard-IA class is cheaper if `throughput` is the throughput cost.
    fn is_dominated_by_storage(&self, prices: &Prices, throughput: Dollars) -> bool {
        let classes = [TableClass::Standard, TableClass::InfrequentAccess];
        let storage = classes.map(|class| prices.get_price(class.get_price_keys().gb_month));
        let writes = classes.map(|it| get_table_prices(prices, it, Access::Write).request_unit);
        let cold = self.storage * (storage[1] / storage[0]) + throughput * (writes[1] / writes[0]);
        cold < (self.storage + throughput) * MAX_COST_RATIO
    }
}

/// The outcome of `reduce_bill`.
pub enum BillReduction {
    Verified(Box<SeededCandidate>),
    /// Auto scaling throttles or saves too little, but fixed capacity may not.
    ScalingFailed,
    Unavailable,
}

/// Gives each table of `estimate` that is not locked its cheapest capacity mode and class, and
/// simulates the result once, on the full samples.
pub fn reduce_bill(
    context: &SearchContext,
    estimate: &SeededCandidate,
    allows_scaling: bool,
) -> BillReduction {
    let (evaluator, before) = (&context.evaluator, &estimate.candidate);
    let can_reduce = context.can_change_billing() && before.score.verdict == Verdict::Ok;
    let assessment =
        can_reduce.then(|| evaluator.assess_design(&before.design, Sampling::Subsample));
    let Some(assessment) = assessment.flatten() else {
        return BillReduction::Unavailable;
    };
    let prices = &evaluator.inputs.prices;
    let (mut seed, mut changes) = (estimate.seed.clone(), before.changes.clone());
    let mut uses_scaling = false;
    let tables = estimate.seed.iter_tables();
    for (table, _) in tables.filter(|(_, table)| !is_locked_table(table)) {
        let costs = TableCosts::new(prices, &assessment, table);
        let mut throughput = costs.current;
        // Growing traffic would exceed fixed capacity within months.
        let fixed = match evaluator.inputs.growth.0 > 0.0 {
            true => Dollars::INFINITY,
            false => costs.fixed,
        };
        if allows_scaling && costs.scaled < fixed.min(costs.current) * MAX_COST_RATIO {
            enable_auto_scaling(&mut seed, &assessment, table);
            (throughput, uses_scaling) = (costs.scaled, true);
        } else if fixed < costs.current * MAX_COST_RATIO
            && let Some(change) =
                savings::provision_capacity(evaluator, &before.design, table, &assessment)
        {
            changes.push(change);
            throughput = costs.fixed;
        }
        // Provisioned capacity replaces warm throughput.
        changes.retain(|change| {
            throughput == costs.current
                || !matches!(change, DesignChange::Prewarm { store, .. } if store.table == table)
        });
        if costs.is_dominated_by_storage(prices, throughput)
            && let Some(table) = seed.get_table_mut(table)
        {
            table.class = TableClass::InfrequentAccess;
        }
    }
    let is_better = |after: &CandidateDesign| {
        after.score.monthly_dollars < MAX_COST_RATIO * before.score.monthly_dollars
            && after.score.get_severity() <= before.score.get_severity()
            && after.score.issue_count <= before.score.issue_count
    };
    let can_scale = |after: &CandidateDesign| {
        let assessment = evaluator.assess_design(&after.design, Sampling::Full);
        assessment.is_some_and(|it| quotas::find_account_quota_excess(&it).is_none())
    };
    let optimizer = context.create_optimizer(&seed);
    match optimizer
        .evaluate_changes(changes, Sampling::Full)
        .filter(|after| is_better(after) && (!uses_scaling || can_scale(after)))
    {
        Some(candidate) => BillReduction::Verified(Box::new(SeededCandidate { seed, candidate })),
        None if uses_scaling => BillReduction::ScalingFailed,
        None => BillReduction::Unavailable,
    }
}
