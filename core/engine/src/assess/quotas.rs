//! Compares the capacity of a design with the throughput quotas of DynamoDB.

use super::Assessment;
use crate::plan::{Access, Store, Workload};
use crate::simulate::TraceStep;
use keyheat_aws::dynamodb::ACCOUNT_QUOTA;
use keyheat_scenario::Capacity;
use keyheat_units::UnitsPerSecond;

/// Whether the provisioned capacity or warm throughput of a table or GSI exceeds its quota.
pub(super) fn exceeds_table_quota(workload: &Workload) -> bool {
    let is_over_quota = |units: &f64| *units > workload.assumptions.quota;
    let mut capacities = workload.stores.iter().filter_map(Store::get_capacity);
    capacities.any(|capacity| match capacity {
        Capacity::Provisioned { units, .. } => units.iter().any(is_over_quota),
        Capacity::OnDemand { warm, .. } => warm.iter().flatten().any(is_over_quota),
    })
}

/// Returns the initial provisioned capacity of `store` if it counts toward `ACCOUNT_QUOTA`.
fn get_account_units(store: &Store, access: Access) -> Option<f64> {
    match store.get_capacity()? {
        Capacity::Provisioned { units, .. } if !store.is_replica() => Some(units[access]),
        _ => None,
    }
}

/// Whether AWS rejects the initial capacity of `workload`, under the table or the account quota.
pub fn exceeds_capacity_quota(workload: &Workload) -> bool {
    let exceeds_account_quota = |access: Access| {
        let stores = workload.stores.iter();
        let units = stores.filter_map(|store| get_account_units(store, access));
        units.sum::<f64>() > ACCOUNT_QUOTA
    };
    exceeds_table_quota(workload) || Access::BOTH.into_iter().any(exceeds_account_quota)
}

/// Returns the peak of the total provisioned capacity, including auto scaling increases during the
/// run, if it exceeds `ACCOUNT_QUOTA`.
pub fn find_account_quota_excess(assessment: &Assessment) -> Option<(Access, UnitsPerSecond)> {
    Access::BOTH.into_iter().rev().find_map(|access| {
        let sum_provisioned = |step: &TraceStep| -> UnitsPerSecond {
            let budgets = assessment.workload.stores.iter().zip(&step.budgets);
            let provisioned =
                budgets.filter(|(store, _)| get_account_units(store, access).is_some());
            provisioned.map(|(_, units)| units[access]).sum()
        };
        let totals = assessment.trace.steps.iter().map(sum_provisioned);
        let total = totals.fold(UnitsPerSecond::ZERO, UnitsPerSecond::max);
        (total.0 > ACCOUNT_QUOTA).then_some((access, total))
    })
}
