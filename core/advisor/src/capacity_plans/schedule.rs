//! Derives scheduled scaling actions from a load profile.

use super::compute_capacity;
use super::load_profile::{LoadProfile, SLOT_LENGTH};
use keyheat_engine::units::{Access, Fraction, PerAccess, Seconds, UnitsPerSecond};
use keyheat_scenario::schema::autoscale;
use keyheat_scenario::{Autoscale, Capacity, ScheduleTime, ScheduledAction};

/// An increase covers the load of this many slots, so that a gradual rise takes few actions.
const LOOKAHEAD_SLOTS: usize = 4;
/// The minimum is lowered when the load needs less than this fraction of it.
const DECREASE_THRESHOLD: f64 = 0.7;
/// The lead time of an increase is a multiple of this, and longer than the scaling delay.
const LEAD_STEP: Seconds = Seconds(300.0);

/// Returns the minimum capacity in each slot of a period whose slots require `required` units.
fn list_minimums(required: &[f64]) -> Vec<f64> {
    let mut minimums = vec![0.0; required.len()];
    let mut minimum = 0.0;
    // The first pass finds the minimum that is in effect when the period starts.
    for slot in (0..required.len()).chain(0..required.len()) {
        let upcoming = required.iter().cycle().skip(slot).take(LOOKAHEAD_SLOTS);
        // A sudden rise gets its own action.
        let gradual = upcoming.take_while(|units| **units * DECREASE_THRESHOLD <= required[slot]);
        let units = gradual.copied().fold(0.0, f64::max);
        if required[slot] > minimum || units < minimum * DECREASE_THRESHOLD {
            minimum = units;
        }
        minimums[slot] = minimum;
    }
    minimums
}

/// Returns auto scaling with actions that raise the minimum before each rise of the load. Returns
/// `None` if the load does not repeat each day or week, or needs more actions than AWS allows.
pub fn build_scheduled_capacity(
    profile: &LoadProfile,
    utilization: Fraction,
    scaling_delay: Seconds,
) -> Option<Capacity> {
    let period = profile.period?;
    let lead_time = LEAD_STEP * ((scaling_delay / LEAD_STEP).floor() + 1.0);
    let minimums = PerAccess::from_fn(|access| {
        let slots = profile.slots.iter();
        let required: Vec<f64> = slots
            .map(|slot| compute_capacity(slot[access].max, utilization.0))
            .collect();
        list_minimums(&required)
    });
    let mut schedule: Vec<ScheduledAction> = Vec::new();
    for slot in 0..profile.slots.len() {
        for access in Access::BOTH {
            let units = minimums[access][slot];
            let previous = minimums[access][slot.checked_sub(1).unwrap_or(profile.slots.len() - 1)];
            if units == previous {
                continue;
            }
            let lead_time = if units > previous {
                lead_time
            } else {
                Seconds::ZERO
            };
            let time = ScheduleTime::from_offset(SLOT_LENGTH * slot as f64 - lead_time, period);
            let action = match schedule.iter().position(|action| action.time == time) {
                Some(index) => &mut schedule[index],
                None => schedule.push_mut(ScheduledAction {
                    time,
                    min: PerAccess::default(),
                }),
            };
            action.min[access] = Some(UnitsPerSecond(units));
        }
    }
    if schedule.len() > autoscale::SCHEDULE.value_type.max_length {
        return None;
    }
    let autoscale = Autoscale {
        target: utilization.0,
        min: Access::BOTH.map(|access| minimums[access].iter().copied().reduce(f64::min)),
        schedule,
        ..Autoscale::DEFAULT
    };
    Some(Capacity::Provisioned {
        units: Access::BOTH.map(|access| compute_capacity(profile.peak[access], utilization.0)),
        autoscale: Some(autoscale),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn minimum_follows_a_spike_and_anticipates_a_gradual_rise() {
        let required = [100.0, 100.0, 900.0, 100.0, 110.0, 120.0, 130.0, 60.0];
        let expected = [100.0, 100.0, 900.0, 130.0, 130.0, 130.0, 130.0, 60.0];
        assert_eq!(list_minimums(&required), expected);
    }
}
