//! Prices one-year reserved capacity on top of a provisioned plan.

use super::load_profile::LoadProfile;
use super::{Candidate, compute_capacity};
use keyheat_aws::dynamodb::RESERVED_BLOCK_UNITS;
use keyheat_aws::{HOURS_PER_MONTH, PriceKey};
use keyheat_engine::assess::get_table_prices;
use keyheat_engine::report::{CapacityPlan, CapacityPlanKind};
use keyheat_engine::units::{Access, Dollars, PerAccess};
use keyheat_messages::msg;
use keyheat_scenario::{Capacity, Prices, TableClass};

/// Returns the monthly price of one reserved unit, including a twelfth of its upfront fee.
fn get_reserved_price(prices: &Prices, access: Access) -> Dollars {
    let (upfront, hourly) = match access {
        Access::Read => (PriceKey::ReservedRcuUpfront, PriceKey::ReservedRcuHour),
        Access::Write => (PriceKey::ReservedWcuUpfront, PriceKey::ReservedWcuHour),
    };
    Dollars(prices.get_price(upfront) / 12.0 + prices.get_price(hourly) * HOURS_PER_MONTH)
}

/// Returns a lower bound of the capacity in each slot that a reservation can cover. That excludes
/// the Standard-IA class and replicated writes.
fn list_eligible_units(
    candidate: &Candidate,
    profiles: &[LoadProfile],
    access: Access,
) -> Vec<f64> {
    let mut totals = vec![0.0; profiles.first().map_or(0, |profile| profile.slots.len())];
    for profile in profiles {
        let is_eligible = candidate
            .design
            .get_table(profile.location.table)
            .is_some_and(|table| {
                table.class == TableClass::Standard
                    && (table.replicas.is_empty() || access == Access::Read)
            });
        let capacity = candidate.assessment.workload.stores[profile.store].get_capacity();
        let Some(Capacity::Provisioned { units, autoscale }) = capacity.filter(|_| is_eligible)
        else {
            continue;
        };
        for (total, slot) in totals.iter_mut().zip(&profile.slots) {
            *total += autoscale.as_ref().map_or(units[access], |autoscale| {
                let min_units = autoscale.min[access].unwrap_or(units[access]);
                compute_capacity(slot[access].min, autoscale.target).max(min_units)
            });
        }
    }
    totals
}

/// Returns the reserved units that save the most, and their monthly saving.
fn find_best_reservation(
    slots: &[f64],
    provisioned_price: Dollars,
    reserved_price: Dollars,
) -> (f64, Dollars) {
    let evaluate = |slot_units: &f64| {
        let reserved = (slot_units / RESERVED_BLOCK_UNITS).floor() * RESERVED_BLOCK_UNITS;
        let used = slots.iter().map(|units| units.min(reserved)).sum::<f64>() / slots.len() as f64;
        (
            reserved,
            provisioned_price * used - reserved_price * reserved,
        )
    };
    let options = slots.iter().map(evaluate);
    options.fold((0.0, Dollars::ZERO), |best, option| {
        if option.1 > best.1 { option } else { best }
    })
}

/// Returns `plan` with the reservation that saves the most, or `None` if none saves anything.
pub(super) fn add_reservation(
    plan: &CapacityPlan,
    candidate: &Candidate,
    profiles: &[LoadProfile],
    prices: &Prices,
) -> Option<CapacityPlan> {
    let PerAccess { read, write } = PerAccess::from_fn(|access| {
        find_best_reservation(
            &list_eligible_units(candidate, profiles, access),
            get_table_prices(prices, TableClass::Standard, access).capacity_unit,
            get_reserved_price(prices, access),
        )
    });
    let saving = read.1 + write.1;
    (saving > Dollars::ZERO).then(|| CapacityPlan {
        kind: CapacityPlanKind::Reserved,
        monthly_cost: plan.monthly_cost - saving,
        description: msg!(
            "capacity-plan-reserved-about",
            plan = plan.kind.get_label(),
            read = read.0,
            write = write.0
        ),
        ..plan.clone()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reservation_covers_capacity_that_is_used_often_enough() {
        // At 40% of the price, the units up to 500 pay (used half the time) and those above do not.
        let slots = [250.0, 250.0, 520.0, 1000.0];
        let (units, saving) = find_best_reservation(&slots, Dollars(1.0), Dollars(0.4));
        assert_eq!((units, saving), (500.0, Dollars(175.0)));
    }
}
