//! Prices a bucket whose objects and traffic have been projected to a later month.

use super::BucketPricer;
use crate::assess::MONTH_SECONDS;
use crate::assess::stored_objects::StoredObjects;
use crate::plan::{AccessPlan, Workload};
use keyheat_scenario::Prices;
use keyheat_units::Dollars;

/// `get_rate_factor` scales the rate of an access plan, and `get_step_factor` the price of a step.
pub(crate) fn price_projected_bucket(
    prices: &Prices,
    workload: &Workload,
    entities: &[StoredObjects],
    get_rate_factor: &dyn Fn(&AccessPlan) -> f64,
    get_step_factor: &dyn Fn(&AccessPlan) -> f64,
) -> Dollars {
    let pricer = BucketPricer::new(prices, workload, entities);
    let mut total = pricer.price_storage().0;
    for access_plan in &workload.access_plans {
        if access_plan.load_row_count.is_none() {
            let operation_price: f64 = (access_plan.get_steps().iter())
                .map(|step| step.repetitions * get_step_factor(step) * pricer.price_step(step))
                .sum();
            let rate = access_plan.mean_rate.0 * get_rate_factor(access_plan);
            total += Dollars(operation_price * rate * MONTH_SECONDS);
        }
    }
    total
}
