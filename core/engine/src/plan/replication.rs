//! Global tables: each replica is a copy of a table and its indexes that receives every write.

use super::{Access, AccessPlan, Store, StoreDemand, StoreRole, Workload};
use keyheat_scenario::Design;
use keyheat_units::{IdVec, StoreId};

/// Returns the copy of `store` in `region`. `home` is the id of `store`, and `base` is the id of the
/// copy's table.
fn copy_store(store: &Store, home: StoreId, base: StoreId, region: &str) -> Store {
    let mut replica = Store {
        base,
        region: region.to_owned(),
        replica_of: Some(home),
        ..store.clone()
    };
    if let StoreRole::Gsi { table, .. } | StoreRole::Lsi { table } = &mut replica.role {
        *table = base;
    }
    replica
}

/// Returns `demand` on the replica whose table is `base`.
fn move_demand(stores: &IdVec<StoreId, Store>, demand: &StoreDemand, base: StoreId) -> StoreDemand {
    let home_base = stores[demand.store].base;
    // A replica's stores are in the same order as those of its table.
    let move_id = |store: StoreId| StoreId::new(base.index() + store.index() - home_base.index());
    StoreDemand {
        store: move_id(demand.store),
        origin: move_id(demand.origin),
        ..demand.clone()
    }
}

/// Sends the reads of `access_plan` to its Region, and its writes to every Region.
fn distribute_demands(stores: &IdVec<StoreId, Store>, access_plan: &mut AccessPlan) {
    let access_pattern = &access_plan.access_pattern;
    let mut demands = Vec::new();
    for demand in &access_plan.demands {
        let home_base = stores[demand.store].base;
        let iter_bases = || {
            let replicas = stores
                .ids()
                .filter(|store| stores[*store].replica_of == Some(home_base));
            std::iter::once(home_base).chain(replicas)
        };
        let receiving_base = iter_bases()
            .find(|base| access_pattern.region.as_ref() == Some(&stores[*base].region))
            .unwrap_or(home_base);
        if demand.access == Access::Read {
            demands.push(move_demand(stores, demand, receiving_base));
            continue;
        }
        let step = &access_plan.get_step(demand.step).access_pattern;
        for base in iter_bases() {
            let mut copy = move_demand(stores, demand, base);
            // The same keys are hot in each Region, so the same operations are throttled.
            copy.is_correlated_with_table |= base != home_base;
            // A write whose condition fails is not replicated. A transaction is atomic only in the
            // receiving Region, and is replicated as standard writes.
            if base != receiving_base && copy.origin == base {
                copy.fraction.0 *= 1.0 - step.miss.0;
                copy.units.0 /= if step.transaction { 2.0 } else { 1.0 };
            }
            demands.extend((copy.fraction.0 > 0.0).then_some(copy));
        }
    }
    access_plan.demands = demands;
}

impl Workload {
    /// Appends the replicas of the tables of `design` to `stores`, and adds their demands.
    pub(super) fn add_replicas(&mut self, design: &Design, home_region: &str) {
        let home_store_count = self.stores.len();
        for (table_id, table) in design.iter_tables() {
            let home_base = design.get_store_id(table_id.into());
            for region in table.iter_replica_regions(home_region) {
                let base = StoreId::new(self.stores.len());
                for offset in 0..=table.indexes.len() {
                    let home = StoreId::new(home_base.index() + offset);
                    let replica = copy_store(&self.stores[home], home, base, region);
                    self.stores.push(replica);
                }
            }
        }
        if self.stores.len() > home_store_count {
            for access_plan in &mut self.access_plans {
                distribute_demands(&self.stores, access_plan);
            }
        }
    }
}
