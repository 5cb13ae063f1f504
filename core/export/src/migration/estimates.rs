//! The one-time costs of a migration's steps. The advisor's estimate covers one scan and the writes;
//! this adds the script's other reads.

use super::{DesignSchemas, Migration};
use keyheat_advisor::MigrationEstimate;
use keyheat_aws::PriceKey;
use keyheat_engine::assess::get_table_prices;
use keyheat_engine::data::size::READ_UNIT_BYTES;
use keyheat_engine::plan::{Access, Workload};
use keyheat_engine::units::{Dollars, EntityId, StoreId};
use keyheat_scenario::Design;

/// The cost of reading every item of an entity once, with strong consistency.
struct ReadCost {
    by_scan: f64,
    by_key: f64,
}

fn compute_read_cost(side: &DesignSchemas, entity: EntityId) -> ReadCost {
    let prices = &side.context.scenario.inputs.prices;
    let workload = side.get_workload();
    let stored = workload.get_base_entity(entity);
    let Some(table) = (side.context.design).find_table(workload.get_base_store_id(entity)) else {
        // A listing has no metadata, so the scan sends a HEAD request for each object.
        let cost =
            stored.item_count.0 * prices.get_price(PriceKey::S3StandardThousandGets) / 1000.0;
        return ReadCost {
            by_scan: cost,
            by_key: cost,
        };
    };
    let unit_price = get_table_prices(prices, table.class, Access::Read).request_unit;
    let units = stored.item_bytes.0 / READ_UNIT_BYTES;
    ReadCost {
        by_scan: stored.item_count.0 * units * unit_price.0,
        by_key: stored.item_count.0 * units.ceil() * unit_price.0,
    }
}

impl Migration<'_> {
    pub fn count_items(&self, entities: &[EntityId]) -> f64 {
        let workload = self.source.get_workload();
        (entities.iter())
            .map(|entity| workload.get_base_entity(*entity).item_count.0)
            .sum()
    }

    /// Returns the advisor's estimate for the change from the source design to `design`.
    pub(super) fn estimate_change(&self, design: &Design, after: &Workload) -> MigrationEstimate {
        let prices = &self.source.context.scenario.inputs.prices;
        MigrationEstimate::from_change(prices, self.source.get_workload(), design, after)
    }

    /// Whether the script writes a key attribute of the target design's `index` to existing items.
    fn is_backfilled(&self, index: StoreId) -> bool {
        let table = self.target.get_workload().stores[index].base;
        (self.target.schemas.iter().zip(&self.tables)).any(|(schema, change)| {
            schema.base == table
                && (schema.get_store(index).iter_key_attributes())
                    .any(|attribute| change.added_attributes.contains(&attribute.name))
        })
    }

    /// Returns the cost of the script's `run`. `index_cost` is that of the GSIs that DynamoDB
    /// builds by itself.
    pub(super) fn compute_backfill_cost(&self, index_cost: Dollars) -> Dollars {
        let total = MigrationEstimate::from_change_with_backfill(
            &self.source.context.scenario.inputs.prices,
            self.source.get_workload(),
            self.target.context.design,
            self.target.get_workload(),
            &|index| self.is_backfilled(index),
        );
        let compute_extra_cost = |entity: EntityId| {
            let cost = compute_read_cost(&self.source, entity);
            // The advisor prices an eventually consistent Scan, at half the units, or one GET.
            let scan_fraction = if self.tables.is_empty() { 0.0 } else { 0.5 };
            scan_fraction * cost.by_scan + f64::from(self.is_copied(entity)) * cost.by_key
        };
        let entities = self.list_written_entities().into_iter();
        let extra_cost: f64 = entities.map(compute_extra_cost).sum();
        Dollars((total.get_dollars() - index_cost.0).max(0.0) + extra_cost)
    }

    pub(super) fn compute_verify_cost(&self) -> Dollars {
        let compute_entity_cost = |entity: EntityId| {
            let [old, new] =
                [&self.source, &self.target].map(|side| compute_read_cost(side, entity));
            match self.is_copied(entity) {
                true => old.by_scan + new.by_key + new.by_scan + old.by_key,
                false => new.by_scan,
            }
        };
        let entities = self.list_written_entities().into_iter();
        Dollars(entities.map(compute_entity_cost).sum())
    }
}
