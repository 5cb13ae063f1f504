//! The load on one table or GSI over a day or a week.

use keyheat_engine::assess::Assessment;
use keyheat_engine::plan::Workload;
use keyheat_engine::simulate::find_last_period;
use keyheat_engine::units::{Access, PerAccess, Seconds, StoreId, UnitsPerSecond};
use keyheat_scenario::{Capacity, Design, RateCurve, ScheduleTime, StoreLocation};

pub const SLOT_LENGTH: Seconds = Seconds(900.0);

/// The lowest and the highest load in an interval.
#[derive(Clone, Copy, Default)]
pub struct LoadRange {
    pub min: UnitsPerSecond,
    pub max: UnitsPerSecond,
}

pub struct LoadProfile {
    pub store: StoreId,
    pub location: StoreLocation,
    /// The highest load in any Region.
    pub peak: PerAccess<UnitsPerSecond>,
    /// The load that the table is provisioned for when the run starts. If the traffic repeats, it
    /// is the peak, because an earlier period has already created the partitions for it.
    pub initial_load: PerAccess<UnitsPerSecond>,
    /// The warm throughput that the design already has.
    pub warm_units: PerAccess<UnitsPerSecond>,
    /// A day or a week, if the traffic repeats in that time.
    pub period: Option<Seconds>,
    /// The load in each slot of `period`, from Monday at midnight in UTC. With no `period`, the load
    /// in the whole run.
    pub slots: Vec<PerAccess<LoadRange>>,
}

fn compute_rate_range(rate: &RateCurve, start: Seconds, end: Seconds) -> (f64, f64) {
    let mut range = (f64::INFINITY, 0.0_f64);
    let mut time = start.0;
    while time < end.0 {
        let next = rate.find_next_point_time(time).min(end.0);
        for value in [rate.get_rate_at(time), rate.get_rate_before(next)] {
            range = (range.0.min(value), range.1.max(value));
        }
        time = next;
    }
    range
}

fn compute_load_ranges(
    workload: &Workload,
    store: StoreId,
    start: Seconds,
    length: Seconds,
) -> PerAccess<LoadRange> {
    let duration = workload.duration;
    PerAccess::from_fn(|access| {
        let mut load = LoadRange::default();
        for (plan_index, demand) in workload.iter_store_demands(store, access) {
            let access_plan = &workload.access_plans[plan_index];
            let rate = &access_plan.rate;
            let (min, max) = match rate.cycle {
                None if start >= duration && access_plan.load_row_count.is_some() => (0.0, 0.0),
                None if start >= duration => {
                    let final_rate = rate.get_rate_before(duration.0);
                    (final_rate, final_rate)
                }
                _ => compute_rate_range(rate, start, start + length),
            };
            if access_plan.load_row_count.is_none() {
                load.min += UnitsPerSecond(min * demand.get_mean_units().0);
            }
            load.max += UnitsPerSecond(max * demand.get_mean_units().0);
        }
        load
    })
}

impl LoadProfile {
    fn new(assessment: &Assessment, store: StoreId, capacity: &Capacity) -> Self {
        let workload = &assessment.workload;
        let location = workload.stores[store].location;
        let last_period = find_last_period(workload);
        let period = last_period.and_then(|cycle| {
            [ScheduleTime::DAY, ScheduleTime::WEEK]
                .into_iter()
                .find(|period| period.0 % cycle.period.0 == 0.0)
        });
        let end = last_period.map_or(workload.duration, |cycle| cycle.get_end());
        let slots = match period {
            Some(period) => {
                // The first Monday at midnight after the simulated periods.
                let week_offset = ScheduleTime::get_week_offset(workload.start_ms);
                let week_count = ((end + week_offset) / ScheduleTime::WEEK).ceil();
                let origin = ScheduleTime::WEEK * week_count - week_offset;
                let compute_slot = |slot: usize| {
                    compute_load_ranges(
                        workload,
                        store,
                        origin + SLOT_LENGTH * slot as f64,
                        SLOT_LENGTH,
                    )
                };
                (0..(period / SLOT_LENGTH) as usize)
                    .map(compute_slot)
                    .collect()
            }
            None => vec![compute_load_ranges(workload, store, Seconds::ZERO, end)],
        };
        let peak = PerAccess::from_fn(|access| {
            let stores = workload.stores.iter().zip(&assessment.peaks);
            let peaks = stores.filter(|(other, _)| other.location == location);
            peaks.fold(UnitsPerSecond::ZERO, |peak, (_, peaks)| {
                peak.max(peaks[access])
            })
        });
        let first_second = compute_load_ranges(workload, store, Seconds::ZERO, Seconds(1.0));
        Self {
            store,
            location,
            peak,
            initial_load: last_period.map_or(first_second.map(|range| range.max), |_| peak),
            warm_units: PerAccess::from_fn(|access| match capacity {
                Capacity::OnDemand { warm, .. } => UnitsPerSecond(warm[access].unwrap_or(0.0)),
                Capacity::Provisioned { .. } => UnitsPerSecond::ZERO,
            }),
            period,
            slots,
        }
    }

    /// Returns the profile of each table and GSI of `design` whose table is not locked.
    pub fn list_profiles(design: &Design, assessment: &Assessment) -> Vec<Self> {
        let stores = assessment.workload.stores.iter_enumerated();
        stores
            .filter(|(_, store)| {
                !store.is_replica()
                    && design
                        .get_table(store.location.table)
                        .is_some_and(|table| !table.locked)
            })
            .filter_map(|(store_id, store)| {
                Some(Self::new(assessment, store_id, store.get_capacity()?))
            })
            .collect()
    }

    pub fn get_minimum_load(&self, access: Access) -> UnitsPerSecond {
        let minimums = self.slots.iter().map(|slot| slot[access].min);
        minimums.fold(self.peak[access], UnitsPerSecond::min)
    }
}
