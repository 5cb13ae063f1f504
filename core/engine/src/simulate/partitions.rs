//! One store's partitions, which are split on sustained overload (split for heat), size and
//! capacity increases, and are never merged.

mod splitting;

use super::admission::{Admission, PartitionLoads};
use super::capacity::CapacityBudget;
use super::demand::Demand;
use super::split_point::{HeavyKeyPositions, compute_key_positions};
use super::timeline::Phase;
use super::{PartitionRanges, Placement, SplitPolicy, StoreLimits};
use crate::plan::{Access, KeyDistribution, Workload};
use foldhash::HashMap;
use keyheat_scenario::{Capacity, limits};
use keyheat_units::{PerAccess, StoreId, UnitsPerSecond};
use std::cell::{RefCell, RefMut};
use std::collections::VecDeque;

/// Seconds after a served peak until an on-demand table has capacity for twice that peak.
pub const GROWTH_DELAY: f64 = 1800.0;
/// The maximum number of checks for size splits in a run.
const MAX_SIZE_CHECKS: f64 = 200.0;
/// After more simultaneous splits than this, the fractions of all partitions are recomputed.
const MAX_INCREMENTAL_SPLITS: usize = 8;

#[derive(Clone, Copy, Default)]
struct PartitionState {
    saturated_since: Option<f64>,
    /// True if no split reduces the load. Reset when an epoch changes, or a rate by a tenth.
    is_unsplittable: bool,
    bytes: f64,
    bytes_per_second: f64,
}

pub struct StorePartitions<'a> {
    workload: &'a Workload,
    store: StoreId,
    placement: Placement,
    pub limits: StoreLimits,
    pub ranges: PartitionRanges,
    pub budgets: PerAccess<CapacityBudget>,
    /// Whether splits are skipped because none could change the verdict.
    skips_splits: bool,
    /// False if no partition can reach its size limit in the run. Bytes are then not tracked.
    can_split_for_size: bool,
    states: Vec<PartitionState>,
    /// Whether any of `states` has `saturated_since`.
    has_saturated_partition: bool,
    /// Whether any of `states` can have a nonzero `bytes_per_second`.
    is_growing: bool,
    /// Each partition's fraction of the initially stored bytes, as of `update_stored_fractions`.
    stored_fractions: Vec<f64>,
    /// The left partition of each of the most recent simultaneous splits, in ascending order.
    last_splits: Vec<usize>,
    /// The equivalent number of equal partitions under uniform traffic, determined by the widest
    /// range.
    effective_count: usize,
    /// For a bucket, the start time of the delay before its next split.
    overloaded_since: Option<f64>,
    /// The scheduled times and partition counts of an on-demand table's growth.
    growth: VecDeque<(f64, usize)>,
    /// Caches the sorted heavy key positions of each distribution, to avoid a linear scan in later
    /// splits.
    position_cache: RefCell<HashMap<*const KeyDistribution, HeavyKeyPositions>>,
}

/// Returns the number of ranges of `width` that fit in the key space.
fn count_equal_ranges(width: f64) -> usize {
    (1.0 / width + 1e-6) as usize
}

/// Whether the writes to `store`, at `rate_factor` times their peak rates, can bring its size near
/// the size limit of one partition.
fn can_reach_size_limit(
    workload: &Workload,
    store: StoreId,
    limits: &StoreLimits,
    rate_factor: f64,
) -> bool {
    let mut bytes_per_second = 0.0;
    let mut adds_bytes = false;
    for (plan_index, demand) in workload.iter_store_demands(store, Access::Write) {
        if demand.bytes_added.0 > 0.0 {
            let rate = &workload.access_plans[plan_index].rate;
            let peak_rate = rate.compute_peak_rate(workload.duration.0) * rate_factor;
            bytes_per_second += peak_rate * demand.fraction.0 * demand.bytes_added.0;
            adds_bytes = true;
        }
    }
    let max_bytes = limits.bytes.0 + bytes_per_second * (workload.duration.0 + 1.0);
    limits.capacity.is_some() && adds_bytes && max_bytes > 0.9 * StoreLimits::PARTITION_BYTES
}

impl<'a> StorePartitions<'a> {
    pub fn new(
        workload: &'a Workload,
        store: StoreId,
        placement: Placement,
        rate_factor: f64,
    ) -> Self {
        let store_limits = StoreLimits::new(workload, store);
        let ranges = PartitionRanges::new_initial(
            &store_limits,
            &workload.stores[store].storage_distribution,
            placement,
        );
        let budgets = PerAccess::from_fn(|access| {
            CapacityBudget::new(store_limits.capacity.as_ref(), access, workload)
        });
        let states = vec![PartitionState::default(); ranges.get_partition_count()];
        let can_split_for_size = can_reach_size_limit(workload, store, &store_limits, rate_factor);
        let growth = VecDeque::new();
        let effective_count = count_equal_ranges(ranges.compute_max_width());
        let mut partitions = Self {
            workload,
            store,
            placement,
            limits: store_limits,
            ranges,
            budgets,
            skips_splits: false,
            effective_count,
            states,
            can_split_for_size,
            has_saturated_partition: false,
            is_growing: false,
            stored_fractions: Vec::new(),
            last_splits: Vec::new(),
            overloaded_since: None,
            growth,
            position_cache: RefCell::default(),
        };
        if can_split_for_size {
            partitions.update_stored_fractions();
            for partition in 0..partitions.states.len() {
                partitions.states[partition].bytes = partitions.get_initial_bytes(partition);
            }
        }
        partitions
    }

    /// Sets `fractions` to each partition's fraction of `distribution`. It must be empty, or have
    /// the fractions of an earlier state of these partitions.
    pub fn update_fractions(
        &self,
        fractions: &mut Vec<f64>,
        distribution: &KeyDistribution,
        sort_offset: f64,
    ) {
        let partition_count = self.ranges.get_partition_count();
        if fractions.len() == partition_count {
            return;
        }
        // Sorting the keys is worthwhile only if many splits follow, as with splits for size.
        let is_incremental = self.can_split_for_size
            && self.last_splits.len() <= MAX_INCREMENTAL_SPLITS
            && fractions.len() + self.last_splits.len() == partition_count;
        if !is_incremental {
            *fractions = self
                .ranges
                .compute_fractions(distribution, sort_offset, self.placement);
            return;
        }
        let positions = self.get_key_positions(distribution);
        let compute_fraction = |partition: usize| {
            self.ranges
                .compute_partition_fraction(partition, distribution, &positions, sort_offset)
        };
        for &left in &self.last_splits {
            fractions[left] = compute_fraction(left);
            fractions.insert(left + 1, compute_fraction(left + 1));
        }
    }

    fn get_key_positions(&self, distribution: &KeyDistribution) -> RefMut<'_, HeavyKeyPositions> {
        RefMut::map(self.position_cache.borrow_mut(), |cache| {
            cache
                .entry(std::ptr::from_ref(distribution))
                .or_insert_with(|| compute_key_positions(distribution, self.placement))
        })
    }

    fn update_stored_fractions(&mut self) {
        let mut fractions = std::mem::take(&mut self.stored_fractions);
        let stored = &self.workload.stores[self.store].storage_distribution;
        self.update_fractions(&mut fractions, stored, 0.0);
        self.stored_fractions = fractions;
    }

    /// Returns the bytes of initially stored items in `partition`. `update_stored_fractions` must
    /// have been called since the last split.
    fn get_initial_bytes(&self, partition: usize) -> f64 {
        self.stored_fractions[partition] * self.limits.bytes.0
    }

    /// Replaces the partitions, none of which can be overloaded, by one that has no limit and is
    /// never split. Only the store's capacity is then simulated.
    pub fn merge_partitions(&mut self) {
        self.ranges = PartitionRanges::new_uniform(1);
        self.limits.partition_limits = PerAccess::from_fn(|_| UnitsPerSecond(f64::INFINITY));
        self.states = vec![PartitionState::default()];
        self.growth.clear();
        self.skips_splits = true;
        self.can_split_for_size = false;
    }

    pub fn is_merged(&self) -> bool {
        self.skips_splits
    }

    pub fn get_budget_units(&self) -> PerAccess<UnitsPerSecond> {
        PerAccess::from_fn(|access| UnitsPerSecond(self.budgets[access].units))
    }

    pub fn get_burst_units(&self) -> PerAccess<f64> {
        PerAccess::from_fn(|access| self.budgets[access].burst)
    }

    pub fn reset_unsplittable_flags(&mut self) {
        self.states
            .iter_mut()
            .for_each(|state| state.is_unsplittable = false);
    }

    /// Returns the highest ratio of offered load to limit, and its access, if `partition` is
    /// saturated.
    fn get_overload(
        &self,
        partition: usize,
        loads: &PerAccess<PartitionLoads>,
    ) -> Option<(f64, Access)> {
        let mut overload: Option<(f64, Access)> = None;
        for access in Access::BOTH {
            let load = &loads[access];
            let partition_limit = self.limits.partition_limits[access].0;
            if load.is_saturated(partition, partition_limit) {
                let ratio = load.offered[partition] / partition_limit;
                if overload.is_none_or(|(highest, _)| ratio >= highest) {
                    overload = Some((ratio, access));
                }
            }
        }
        overload
    }

    /// Updates each partition's `saturated_since`, and returns the earliest of a partition that may
    /// be split.
    fn update_saturation(&mut self, now: f64, loads: &PerAccess<PartitionLoads>) -> Option<f64> {
        let had_saturated_partition = std::mem::take(&mut self.has_saturated_partition);
        if !(had_saturated_partition || loads.read.has_overload || loads.write.has_overload) {
            return None;
        }
        let limits = self.limits.partition_limits;
        let mut earliest = f64::INFINITY;
        for (partition, state) in self.states.iter_mut().enumerate() {
            if loads.read.is_saturated(partition, limits.read.0)
                || loads.write.is_saturated(partition, limits.write.0)
            {
                let since = *state.saturated_since.get_or_insert(now);
                self.has_saturated_partition = true;
                if !state.is_unsplittable && since < earliest {
                    earliest = since;
                }
            } else {
                state.saturated_since = None;
            }
        }
        earliest.is_finite().then_some(earliest)
    }

    /// Updates each partition's state from `admission`, and returns the time of this store's next
    /// event.
    pub fn update_partition_states(
        &mut self,
        now: f64,
        phase: Phase,
        demand: &Demand,
        admission: &Admission,
    ) -> f64 {
        let loads = &admission.loads[self.store];
        if std::mem::take(&mut self.is_growing) {
            self.states
                .iter_mut()
                .for_each(|state| state.bytes_per_second = 0.0);
        }
        let earliest_saturation = self
            .update_saturation(now, loads)
            .filter(|_| self.ranges.get_partition_count() < 2 * limits::PARTITIONS);
        self.overloaded_since = earliest_saturation.map(|_| self.overloaded_since.unwrap_or(now));
        let split_time = match self.limits.split_policy {
            SplitPolicy::ForHeat { delay, .. } => earliest_saturation.map(|since| since + delay.0),
            SplitPolicy::OneAtATime { delay, .. } => {
                self.overloaded_since.map(|since| since + delay.0)
            }
            SplitPolicy::Never => None,
        };

        let consumed = PerAccess::from_fn(|access| loads[access].total_served);
        let required_count = StoreLimits::count_required_partitions(
            consumed.map(|consumed| UnitsPerSecond(2.0 * consumed)),
        );
        if !self.skips_splits
            && self.ranges.get_partition_count() < limits::PARTITIONS
            && matches!(self.limits.capacity, Some(Capacity::OnDemand { .. }))
            && required_count
                > self
                    .growth
                    .back()
                    .map_or(self.effective_count, |(_, scheduled_count)| {
                        *scheduled_count
                    })
        {
            self.growth.push_back((now + GROWTH_DELAY, required_count));
        }
        let events = [
            split_time,
            self.growth.front().map(|(time, _)| *time),
            (phase == Phase::Run && self.can_split_for_size)
                .then(|| self.find_next_size_split_time(now, demand, admission)),
        ];
        let budgets = PerAccess::from_fn(|access| {
            self.budgets[access].find_next_event_time(
                now,
                consumed[access],
                phase == Phase::Settling,
            )
        });
        events
            .into_iter()
            .flatten()
            .chain(budgets)
            .fold(f64::INFINITY, f64::min)
            .ceil()
    }

    fn find_next_size_split_time(
        &mut self,
        now: f64,
        demand: &Demand,
        admission: &Admission,
    ) -> f64 {
        let loads = &admission.loads[self.store];
        let writes = &loads[Access::Write];
        self.is_growing = true;
        for (route, result) in demand.routes.iter().zip(&admission.routes) {
            if route.demand.store != self.store || route.demand.bytes_added.0 <= 0.0 {
                continue;
            }
            let (units, bytes_added) = (route.demand.units.0, route.demand.bytes_added.0);
            for (partition, state) in self.states.iter_mut().enumerate() {
                let offered = writes.offered[partition];
                let route_offered = result.offered * route.partition_fractions[partition];
                if offered > 0.0 && route_offered > 0.0 {
                    let served = route_offered * writes.served[partition] / offered;
                    state.bytes_per_second += served / units * bytes_added;
                }
            }
        }
        let mut min_seconds = f64::INFINITY;
        for state in &self.states {
            if state.bytes_per_second > 0.0 {
                let seconds = (StoreLimits::PARTITION_BYTES - state.bytes) / state.bytes_per_second;
                if seconds < min_seconds {
                    min_seconds = seconds;
                }
            }
        }
        now + min_seconds.max(self.workload.duration.0 / MAX_SIZE_CHECKS)
    }

    /// Advances time by `seconds`, then applies the splits that are due. Returns true if the
    /// capacity increased.
    pub fn advance_time(
        &mut self,
        now: f64,
        seconds: f64,
        demand: &Demand,
        admission: &Admission,
    ) -> bool {
        let loads = &admission.loads[self.store];
        let end = now + seconds;
        let mut has_full_partition = false;
        if self.is_growing {
            for state in &mut self.states {
                state.bytes += state.bytes_per_second * seconds;
                has_full_partition |= state.bytes >= StoreLimits::PARTITION_BYTES;
            }
        }
        match self.limits.split_policy {
            SplitPolicy::ForHeat { delay, .. }
                if has_full_partition || self.has_saturated_partition =>
            {
                self.apply_heat_and_size_splits(end, delay.0, demand, admission)
            }
            SplitPolicy::OneAtATime { delay, .. }
                if self
                    .overloaded_since
                    .is_some_and(|since| since + delay.0 <= end) =>
            {
                self.split_hottest_partition(demand, admission);
                self.overloaded_since = None;
            }
            _ => {}
        }
        while let Some((_, count)) = self.growth.pop_front_if(|(time, _)| *time <= end) {
            self.increase_partition_count(count);
        }
        let has_scaled_up = PerAccess::from_fn(|access| {
            self.budgets[access].consume_units(now, seconds, loads[access].total_served)
        })
        .iter()
        .any(|has_increased| *has_increased);
        if has_scaled_up && !self.skips_splits {
            self.increase_partition_count(StoreLimits::count_required_partitions(
                self.get_budget_units(),
            ));
        }
        has_scaled_up
    }
}
