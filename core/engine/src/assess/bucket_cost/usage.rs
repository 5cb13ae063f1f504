//! The quantity that a bucket is billed for at each price.

use super::{BucketPricer, StoredObjects};
use crate::plan::Workload;
use keyheat_aws::PriceKey;
use keyheat_scenario::Prices;
use keyheat_units::Dollars;

/// A monthly quantity, in the unit of its price.
#[derive(Clone, Copy)]
pub struct PricedQuantity {
    pub(crate) key: PriceKey,
    pub(crate) quantity: f64,
    pub(crate) price: Dollars,
}

#[derive(Clone, Default)]
pub struct BucketUsage {
    pub(crate) throughput: Vec<PricedQuantity>,
    pub(crate) storage: Vec<PricedQuantity>,
    pub(crate) by_operation: Vec<Vec<PricedQuantity>>,
}

impl BucketUsage {
    /// Returns the usage for each element of `Cost::options`. The cost is linear in the prices, so
    /// a quantity is the cost when its price is 1 and all others are 0.
    pub(crate) fn list_option_usages(
        prices: &Prices,
        workload: &Workload,
        entities: &[StoredObjects],
    ) -> Vec<Self> {
        let classes = BucketPricer::new(prices, workload, entities).list_option_classes();
        let empty = Self {
            by_operation: vec![Vec::new(); workload.access_plans.len()],
            ..Self::default()
        };
        let mut usages = vec![empty; classes.len()];
        let mut unit_prices = prices.clone();
        unit_prices
            .list
            .iter_mut()
            .for_each(|(_, price)| *price = 0.0);
        for key in PriceKey::ALL
            .iter()
            .copied()
            .filter(|key| key.is_for_buckets())
        {
            unit_prices.list[key as usize].1 = 1.0;
            let add_quantity = |quantities: &mut Vec<PricedQuantity>,
                                Dollars(quantity): Dollars| {
                let price = Dollars(prices.get_price(key));
                quantities.extend((quantity > 0.0).then_some(PricedQuantity {
                    key,
                    quantity,
                    price,
                }));
            };
            let unit_pricer = BucketPricer::new(&unit_prices, workload, entities);
            for (usage, class) in usages.iter_mut().zip(&classes) {
                let pricer = unit_pricer.to_option(*class);
                let by_operation = pricer.price_access_plans();
                add_quantity(&mut usage.throughput, by_operation.iter().sum());
                add_quantity(&mut usage.storage, pricer.price_storage().0);
                for (quantities, quantity) in usage.by_operation.iter_mut().zip(by_operation) {
                    add_quantity(quantities, quantity);
                }
            }
            unit_prices.list[key as usize].1 = 0.0;
        }
        usages
    }
}
