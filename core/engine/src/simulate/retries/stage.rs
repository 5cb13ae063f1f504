//! Groups the limits of one store's reads or writes into pools, for which attempts compete.

use super::solver::{BurstCapacity, Pool};
use crate::simulate::admission::{Admission, PartitionLoads};
use crate::simulate::capacity::CapacityBudget;
use crate::simulate::demand::RoutedDemand;
use crate::simulate::partitions::StorePartitions;
use crate::simulate::{LimitKind, PartitionRanges, is_over_limit};
use keyheat_aws::dynamodb::BURST_SECONDS;
use keyheat_columns::sorting::StableSort;
use keyheat_units::{AccessPatternId, IdVec};
use std::ops::Range;

/// Identifies the pools of one stage that an operation passes. It is less than 64.
pub type Class = u8;
/// The class of operations that pass no pool of a stage.
pub const NO_POOL: Class = 0;
/// The class of operations that pass only the pool of the store's capacity.
const BUDGET_ONLY: Class = 1;
/// The class of the first group of partitions.
const FIRST_GROUP: Class = 2;
/// Each of this many most loaded partitions is a group. Later groups double in size.
const SINGLE_PARTITION_GROUPS: usize = 4;
/// The capacity units by which retries must reduce the burst capacity to be tracked.
const MIN_BURST_DEFICIT: f64 = 1.0;

/// The first attempts on one store's reads or writes, in one step of the timeline.
pub struct StageLoad<'a> {
    pub routes: &'a [RoutedDemand<'a>],
    pub loads: &'a PartitionLoads,
    pub partition_limit: f64,
    ranges: &'a PartitionRanges,
    budget: &'a CapacityBudget,
    is_budget_saturated: bool,
    /// The factor by which retries can multiply the load.
    amplification: f64,
    /// The load amplification of retries caused by a limit other than these partitions.
    external_amplification: f64,
}

/// The pools of one store's reads or writes.
#[derive(Clone, Default)]
pub struct Stage {
    /// The partitions that `classes` refers to.
    ranges: PartitionRanges,
    /// The class of each partition. Empty if the stage has no pool.
    classes: Vec<Class>,
    /// The index of the first group's pool. The pool of the capacity follows the groups.
    first_pool: usize,
    group_count: usize,
    has_budget_pool: bool,
    /// The burst capacity that retries leave, or `None` if it is that of the timeline.
    burst_units: Option<f64>,
}

/// The limits of a stage that can throttle an attempt.
pub struct ActiveLimits {
    /// In descending order of load.
    partitions: Vec<usize>,
    has_budget: bool,
}

impl ActiveLimits {
    pub fn is_empty(&self) -> bool {
        self.partitions.is_empty() && !self.has_budget
    }
}

/// Divides `ranks` into at most `max_count` consecutive groups.
fn list_groups(ranks: Range<usize>, max_count: usize) -> Vec<Range<usize>> {
    let mut groups = Vec::new();
    let mut offset = 0;
    while offset < ranks.len() && groups.len() < max_count {
        let end = match offset < SINGLE_PARTITION_GROUPS {
            _ if groups.len() + 1 == max_count => ranks.len(),
            true => offset + 1,
            false => ranks.len().min(2 * offset),
        };
        groups.push(ranks.start + offset..ranks.start + end);
        offset = end;
    }
    groups
}

impl<'a> StageLoad<'a> {
    /// `routes` share a store and an access. `amplifications` has the factor by which the retries
    /// of each access plan can multiply its load.
    pub fn new(
        routes: &'a [RoutedDemand<'a>],
        admission: &'a Admission,
        partitions: &'a StorePartitions,
        amplifications: &IdVec<AccessPatternId, f64>,
    ) -> Self {
        let store = routes[0].demand.store;
        let access = routes[0].demand.access;
        let mut load = Self {
            routes,
            loads: &admission.loads[store][access],
            partition_limit: partitions.limits.partition_limits[access].0,
            ranges: &partitions.ranges,
            budget: &partitions.budgets[access],
            is_budget_saturated: false,
            amplification: 1.0,
            external_amplification: 1.0,
        };
        for throttled in &admission.throttled {
            let search =
                routes.binary_search_by_key(&throttled.plan_index, |route| route.plan_index);
            if search.is_err() {
                continue;
            }
            let is_same_stage =
                (throttled.reason.store, throttled.reason.access) == (store, access);
            let is_key_range = throttled.reason.limit == LimitKind::KeyRange;
            let amplification = amplifications[throttled.plan_index];
            load.is_budget_saturated |= is_same_stage && !is_key_range;
            load.amplification = load.amplification.max(amplification);
            if !(is_same_stage && is_key_range) {
                load.external_amplification = load.external_amplification.max(amplification);
            }
        }
        load
    }

    /// Returns the fraction of the first attempts that `partition` admits.
    pub fn get_admitted_fraction(&self, partition: usize) -> f64 {
        let offered = self.loads.offered[partition];
        match is_over_limit(offered, self.partition_limit) {
            true => self.partition_limit / offered,
            false => 1.0,
        }
    }

    /// Returns the units per second that the partitions admit at `factor` times the load.
    fn sum_passed_units(&self, factor: f64) -> f64 {
        let offered = self.loads.offered.iter();
        offered
            .map(|units| (units * factor).min(self.partition_limit))
            .sum()
    }

    /// Returns the fraction of the first attempts that the capacity admits after the partitions.
    pub fn compute_budget_fraction(&self) -> f64 {
        match self.is_budget_saturated {
            true => (self.budget.get_available_units() / self.sum_passed_units(1.0)).min(1.0),
            false => 1.0,
        }
    }

    /// Returns the pool of the store's capacity, of which `burst_units` of burst are left.
    fn build_budget_pool(&self, burst_units: f64) -> Pool {
        if self.is_budget_saturated {
            return Pool::new(burst_units - self.budget.burst, None);
        }
        let burst = BurstCapacity {
            units: burst_units,
            max_units: match self.budget.limit {
                LimitKind::Provisioned => self.budget.units * BURST_SECONDS,
                _ => 0.0,
            },
        };
        let consumed: f64 = self.loads.served.iter().sum();
        Pool::new(self.budget.units - consumed, Some(burst))
    }
}

impl Stage {
    pub fn get_class_count(&self) -> usize {
        usize::from(FIRST_GROUP) + self.group_count
    }

    pub fn get_class(&self, partition: usize) -> Class {
        self.classes.get(partition).copied().unwrap_or(NO_POOL)
    }

    /// Returns the class that `partition` of `load` had in this earlier state, before any split.
    pub fn find_previous_class(&self, load: &StageLoad, partition: usize) -> Class {
        if self.classes.is_empty() || self.classes.len() == load.loads.offered.len() {
            return self.get_class(partition);
        }
        self.classes[self.ranges.find_partition(load.ranges.starts[partition])]
    }

    pub fn has_same_classes(&self, other: &Self) -> bool {
        self.classes == other.classes
    }

    pub fn has_pools(&self) -> bool {
        !self.classes.is_empty()
    }

    pub fn has_burst_deficit(&self) -> bool {
        self.burst_units.is_some()
    }

    /// Returns the index of the pool of the partitions in `class`.
    pub fn find_group_pool(&self, class: Class) -> Option<usize> {
        let group = usize::from(class.checked_sub(FIRST_GROUP)?);
        (group < self.group_count).then_some(self.first_pool + group)
    }

    pub fn find_budget_pool(&self) -> Option<usize> {
        self.has_budget_pool
            .then_some(self.first_pool + self.group_count)
    }

    /// Records the burst capacity that is left in `pools` at the end of a step of the timeline.
    pub fn record_burst(&mut self, pools: &[Pool]) {
        let burst = self.find_budget_pool().and_then(|pool| pools[pool].burst);
        self.burst_units = burst.map(|burst| burst.units);
    }

    /// Returns the limits that first attempts exceed, that retries can exceed, or that a waiting
    /// operation will pass. `waiting_classes` has a bit for each class with waiting operations.
    pub fn find_active_limits(&mut self, load: &StageLoad, waiting_classes: u64) -> ActiveLimits {
        self.burst_units
            .take_if(|units| *units > load.budget.burst - MIN_BURST_DEFICIT);
        let offered = &load.loads.offered;
        let is_active = |partition: &usize| {
            let max_units = offered[*partition] * load.external_amplification;
            is_over_limit(max_units, load.partition_limit) || {
                let class = self.find_previous_class(load, *partition);
                class >= FIRST_GROUP && (waiting_classes >> class) & 1 == 1
            }
        };
        let mut partitions: Vec<usize> = (0..offered.len()).filter(is_active).collect();
        partitions.stable_sort_by(|left, right| offered[*right].total_cmp(&offered[*left]));
        let can_retries_exceed_budget = load.amplification > 1.0
            && is_over_limit(load.sum_passed_units(load.amplification), load.budget.units);
        ActiveLimits {
            partitions,
            has_budget: load.is_budget_saturated
                || can_retries_exceed_budget
                || self.has_burst_deficit()
                || (self.has_budget_pool && waiting_classes >> BUDGET_ONLY != 0),
        }
    }

    /// Appends the pools of `limits` to `pools`, and returns the stage that has them. Each pool has
    /// the capacity that remains after the first attempts.
    pub fn build_successor(
        &self,
        load: &StageLoad,
        limits: &ActiveLimits,
        max_group_count: usize,
        pools: &mut Vec<Pool>,
    ) -> Self {
        if limits.is_empty() {
            return Self::default();
        }
        let ranked = &limits.partitions;
        let saturated_count =
            ranked.partition_point(|partition| load.get_admitted_fraction(*partition) < 1.0);
        let mut groups = list_groups(0..saturated_count, max_group_count);
        let remaining_count = max_group_count - groups.len();
        groups.extend(list_groups(saturated_count..ranked.len(), remaining_count));
        let default_class = match limits.has_budget {
            true => BUDGET_ONLY,
            false => NO_POOL,
        };
        let mut stage = Self {
            ranges: load.ranges.clone(),
            classes: vec![default_class; load.loads.offered.len()],
            first_pool: pools.len(),
            group_count: groups.len(),
            has_budget_pool: limits.has_budget,
            burst_units: None,
        };
        for (ranks, class) in groups.into_iter().zip(FIRST_GROUP..) {
            let mut spare_units = 0.0;
            for partition in &ranked[ranks] {
                stage.classes[*partition] = class;
                spare_units += (load.partition_limit - load.loads.offered[*partition]).max(0.0);
            }
            pools.push(Pool::new(spare_units, None));
        }
        if limits.has_budget {
            pools.push(load.build_budget_pool(self.burst_units.unwrap_or(load.budget.burst)));
        }
        stage
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_cover_all_ranks() {
        let expected = [0..1, 1..2, 2..3, 3..4, 4..8, 8..11];
        assert_eq!(list_groups(0..11, usize::MAX), expected);
        assert_eq!(list_groups(2..11, 3), [2..3, 3..4, 4..11]);
        assert!(list_groups(2..11, 0).is_empty());
    }
}
