//! Selects and applies the splits of one store's partitions.

use super::{PartitionState, StorePartitions, count_equal_ranges};
use crate::plan::{Access, KeyDistribution};
use crate::simulate::admission::Admission;
use crate::simulate::demand::Demand;
use crate::simulate::split_point::{LoadComponent, LoadProfileBuilder};
use crate::simulate::{KeyPosition, SplitPolicy, StoreLimits, is_over_limit};
use keyheat_columns::sorting::StableSort;
use keyheat_scenario::limits;

/// A partition and the position at which to split it.
struct PartitionSplit {
    partition: usize,
    position: KeyPosition,
    /// A split for size assigns half of the bytes to each side. Other splits assign bytes by key
    /// position.
    is_for_size: bool,
}

impl StorePartitions<'_> {
    fn add_load_component(
        &self,
        profile: &mut LoadProfileBuilder,
        distribution: &KeyDistribution,
        sort_offset: f64,
        amount: f64,
    ) {
        profile.add_component(LoadComponent {
            distribution,
            key_positions: &self.get_key_positions(distribution),
            sort_offset,
            amount,
        });
    }

    /// Collects the load of `access` that is offered to `partition`, multiplied by `scale`.
    fn collect_route_loads(
        &self,
        partition: usize,
        access: Access,
        scale: f64,
        demand: &Demand,
        admission: &Admission,
    ) -> LoadProfileBuilder {
        let start = self.ranges.starts[partition];
        let end = self.ranges.get_end(partition);
        let mut profile = LoadProfileBuilder::new(start, end, self.limits.can_split_keys());
        for (route, result) in demand.routes.iter().zip(&admission.routes) {
            if route.demand.store == self.store
                && route.demand.access == access
                && result.offered * route.partition_fractions[partition] > 0.0
            {
                let epoch = &route.demand.keys.epochs[route.epoch];
                let amount = result.offered * scale;
                self.add_load_component(
                    &mut profile,
                    &epoch.distribution,
                    epoch.sort_offset,
                    amount,
                );
            }
        }
        profile
    }

    /// Finds a split at the median of the stored data, not of the writes. `initial_bytes` of the
    /// partition's bytes existed at the start of the run.
    fn find_size_split(
        &self,
        partition: usize,
        initial_bytes: f64,
        demand: &Demand,
        admission: &Admission,
    ) -> Option<PartitionSplit> {
        let writes = &admission.loads[self.store][Access::Write];
        let collect_writes =
            |scale| self.collect_route_loads(partition, Access::Write, scale, demand, admission);
        let can_split_keys = self.limits.can_split_keys();
        let find_fallback_position = || {
            let profile = can_split_keys.then(|| collect_writes(1.0).into_profile())?;
            profile.find_split_before_append_point()
        };
        let written_bytes = (self.states[partition].bytes - initial_bytes).max(0.0);
        let mut profile = collect_writes(written_bytes / writes.offered[partition]);
        let stored = &self.workload.stores[self.store].storage_distribution;
        self.add_load_component(&mut profile, stored, 0.0, self.limits.bytes.0);
        let position = profile
            .into_profile()
            .find_split_point(f64::INFINITY, can_split_keys)
            .or_else(find_fallback_position)?;
        Some(PartitionSplit {
            partition,
            position,
            is_for_size: true,
        })
    }

    fn find_heat_split(
        &self,
        partition: usize,
        demand: &Demand,
        admission: &Admission,
    ) -> Option<PartitionSplit> {
        let loads = &admission.loads[self.store];
        let (_, hottest) = self.get_overload(partition, loads)?;
        let is_overloaded = |access: &Access| {
            loads[*access]
                .offered
                .get(partition)
                .is_some_and(|offered| {
                    is_over_limit(*offered, self.limits.partition_limits[*access].0)
                })
        };
        let find_split = |access: Access| {
            let profile = self
                .collect_route_loads(partition, access, 1.0, demand, admission)
                .into_profile();
            let position = profile.find_split_point(
                self.limits.partition_limits[access].0,
                self.limits.can_split_keys(),
            )?;
            let is_between_objects =
                matches!(self.limits.split_policy, SplitPolicy::OneAtATime { .. })
                    && position == KeyPosition::from_hash(position.hash);
            let position = if is_between_objects {
                profile.align_split_to_prefix(position, self.workload)
            } else {
                position
            };
            Some(PartitionSplit {
                partition,
                position,
                is_for_size: false,
            })
        };
        find_split(hottest).or_else(|| {
            Access::BOTH
                .into_iter()
                .filter(|access| *access != hottest)
                .find(is_overloaded)
                .and_then(find_split)
        })
    }

    /// `splits` must be in key order.
    fn apply_splits(&mut self, mut splits: Vec<PartitionSplit>) {
        splits.truncate((2 * limits::PARTITIONS).saturating_sub(self.ranges.get_partition_count()));
        if splits.is_empty() {
            return;
        }
        let count = self.states.len() + splits.len();
        let starts = std::mem::replace(&mut self.ranges.starts, Vec::with_capacity(count));
        let states = std::mem::replace(&mut self.states, Vec::with_capacity(count));
        self.last_splits.clear();
        let mut pending = splits.iter().peekable();
        for (partition, (start, state)) in starts.into_iter().zip(states).enumerate() {
            self.ranges.starts.push(start);
            match pending.next_if(|split| split.partition == partition) {
                Some(split) => {
                    self.last_splits.push(self.states.len());
                    self.ranges.starts.push(split.position);
                    self.states.extend(
                        [PartitionState {
                            bytes: state.bytes / 2.0,
                            ..PartitionState::default()
                        }; 2],
                    );
                }
                None => self.states.push(state),
            }
        }
        self.effective_count = count_equal_ranges(self.ranges.compute_max_width());
        if self.can_split_for_size && splits.iter().any(|split| !split.is_for_size) {
            self.rebalance_bytes(&splits);
        }
    }

    /// Divides the initial bytes of each applied split that is not for size by key position.
    fn rebalance_bytes(&mut self, splits: &[PartitionSplit]) {
        self.update_stored_fractions();
        for (preceding_count, split) in splits
            .iter()
            .enumerate()
            .filter(|(_, split)| !split.is_for_size)
        {
            let left = split.partition + preceding_count;
            let half = self.states[left].bytes;
            let imbalance = ((self.get_initial_bytes(left) - self.get_initial_bytes(left + 1))
                / 2.0)
                .clamp(-half, half);
            self.states[left].bytes += imbalance;
            self.states[left + 1].bytes -= imbalance;
        }
    }

    /// Splits the most overloaded partition that has a load-reducing split point. Returns false if
    /// there is none.
    pub fn split_hottest_partition(&mut self, demand: &Demand, admission: &Admission) -> bool {
        let loads = &admission.loads[self.store];
        let mut overloaded: Vec<(usize, f64)> = (0..self.states.len())
            .filter_map(|partition| Some((partition, self.get_overload(partition, loads)?.0)))
            .collect();
        overloaded.stable_sort_by(|left, right| right.1.total_cmp(&left.1));
        for (partition, _) in overloaded
            .into_iter()
            .filter(|_| self.limits.split_policy != SplitPolicy::Never)
            .collect::<Vec<_>>()
        {
            match self.find_heat_split(partition, demand, admission) {
                Some(split) => {
                    self.apply_splits(vec![split]);
                    return true;
                }
                None => self.states[partition].is_unsplittable = true,
            }
        }
        false
    }

    /// Halves wide ranges until `effective_count` reaches `count`.
    pub(super) fn increase_partition_count(&mut self, count: usize) {
        while self.effective_count < count && self.ranges.get_partition_count() < limits::PARTITIONS
        {
            let is_wide =
                |partition: &usize| count_equal_ranges(self.ranges.get_width(*partition)) < count;
            let halve = |partition: usize| {
                let middle = self.ranges.starts[partition]
                    .hash
                    .midpoint(self.ranges.get_end(partition).hash);
                PartitionSplit {
                    partition,
                    position: KeyPosition::from_hash(middle),
                    is_for_size: false,
                }
            };
            self.apply_splits(
                (0..self.ranges.get_partition_count())
                    .filter(is_wide)
                    .map(halve)
                    .collect(),
            );
        }
    }

    pub(super) fn apply_heat_and_size_splits(
        &mut self,
        end: f64,
        delay: f64,
        demand: &Demand,
        admission: &Admission,
    ) {
        let mut splits = Vec::new();
        for partition in 0..self.states.len() {
            let state = self.states[partition];
            let is_due = !state.is_unsplittable
                && state
                    .saturated_since
                    .is_some_and(|since| since + delay <= end);
            let mut split = None;
            if is_due {
                split = self.find_heat_split(partition, demand, admission);
                self.states[partition].is_unsplittable = split.is_none();
            }
            if split.is_none()
                && state.bytes_per_second > 0.0
                && state.bytes >= StoreLimits::PARTITION_BYTES
            {
                self.update_stored_fractions();
                let initial_bytes = self.get_initial_bytes(partition);
                split = self.find_size_split(partition, initial_bytes, demand, admission);
            }
            if let Some(split) = split {
                splits.push(split);
            }
        }
        self.apply_splits(splits);
    }
}
