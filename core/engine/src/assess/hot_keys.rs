//! Finds keys whose individual load exceeds the partition limit in every placement.

use crate::keys::Condition;
use crate::plan::{Access, AccessPlan, HeavyKey, SortKeyPoint, Workload};
use crate::simulate::{PeakLoadAnalysis, StoreLimits, is_over_limit};
use keyheat_columns::sorting::StableSort;
use keyheat_units::{AccessPatternId, Fraction, Seconds, StepId, StoreId, UnitsPerSecond};
use std::rc::Rc;

#[derive(Clone, Debug)]
pub struct HotKey {
    pub store: StoreId,
    pub access: Access,
    pub(crate) time: Seconds,
    pub key: Rc<str>,
    pub values: Rc<[Condition]>,
    pub load: UnitsPerSecond,
    /// `load` divided by the store's total load.
    pub(crate) fraction: Fraction,
    pub partition_limit: UnitsPerSecond,
    /// Index of the access plan that contributes the most load. `demand_index` indexes that plan's
    /// demands.
    pub plan_index: AccessPatternId,
    pub demand_index: usize,
    /// The step that causes that demand.
    pub(crate) step: StepId,
    /// The key's indivisible sort key point with the highest load, and that load, if it also
    /// exceeds `partition_limit`.
    pub point: Option<(SortKeyPoint, UnitsPerSecond)>,
    pub(crate) can_split: bool,
}

impl HotKey {
    /// Returns the step that contributes the most load.
    pub fn get_step<'a>(&self, workload: &'a Workload) -> &'a AccessPlan {
        workload.get_step(self.plan_index, self.step)
    }

    /// Returns the single item that exceeds `partition_limit`, with its load. For reads, an append
    /// point counts as an item, because reads of the latest items repeat; only writes advance the
    /// append point.
    pub fn get_hot_item(&self) -> Option<&(SortKeyPoint, UnitsPerSecond)> {
        self.point
            .as_ref()
            .filter(|(point, _)| !point.is_append_point || self.access == Access::Read)
    }

    /// For a bucket: true for a single object or listed prefix; false for a prefix of batched files
    /// or an append point.
    pub(crate) fn is_single_object(&self) -> bool {
        self.point
            .as_ref()
            .map_or(!self.can_split, |(point, _)| !point.is_append_point)
    }
}

/// Returns hot keys in descending order of `load / partition_limit`.
pub(crate) fn find_hot_keys(workload: &Workload, peak_load: &PeakLoadAnalysis) -> Vec<HotKey> {
    let mut hot_keys = Vec::new();
    for (store, access) in workload
        .stores
        .ids()
        .flat_map(|store| Access::BOTH.map(|access| (store, access)))
    {
        let Some((time, flows)) = peak_load.get_worst_sample(store, access) else {
            continue;
        };
        let store_limits = StoreLimits::new(workload, store);
        let total_units = UnitsPerSecond(flows.iter().map(|(_, units)| units).sum());
        let partition_limit = store_limits.partition_limits[access];
        let mut loads: Vec<(&HeavyKey, UnitsPerSecond, usize)> = Vec::new();
        for (flow_index, (epoch, units)) in flows.iter().enumerate() {
            loads.extend(
                epoch
                    .distribution
                    .heavy_keys
                    .iter()
                    .filter(|heavy_key| !heavy_key.is_surrogate)
                    .map(|heavy_key| {
                        (
                            heavy_key,
                            UnitsPerSecond(units * heavy_key.fraction.0),
                            flow_index,
                        )
                    }),
            );
        }
        loads.stable_sort_by(|left, right| {
            left.0
                .hash
                .cmp(&right.0.hash)
                .then(right.1.total_cmp(&left.1))
        });
        for group in loads.chunk_by(|left, right| left.0.hash == right.0.hash) {
            let load: UnitsPerSecond = group.iter().map(|(_, load, _)| load).sum();
            let (heavy_key, _, flow_index) = group[0];
            let partition_count = workload.stores[store]
                .storage_distribution
                .heavy_keys
                .iter()
                .find(|stored| {
                    is_over_limit(load, partition_limit) && stored.hash == heavy_key.hash
                })
                .map_or(1, |stored| {
                    store_limits.count_key_partitions(stored.fraction.0)
                });
            let Some((plan_index, demand)) = workload
                .iter_store_demands(store, access)
                .nth(flow_index)
                .filter(|_| is_over_limit(load, partition_limit))
            else {
                continue;
            };
            let mut points: Vec<(&SortKeyPoint, UnitsPerSecond)> = group
                .iter()
                .flat_map(|(heavy_key, load, _)| {
                    heavy_key
                        .points
                        .iter()
                        .map(move |point| (point, *load * point.fraction.0))
                })
                .collect();
            points.stable_sort_by(|left, right| {
                left.0
                    .position
                    .total_cmp(&right.0.position)
                    .then(right.1.total_cmp(&left.1))
            });
            let merged = points
                .chunk_by(|left, right| left.0.position == right.0.position)
                .map(|group| {
                    (
                        group[0].0.clone(),
                        group.iter().map(|(_, load)| load).sum::<UnitsPerSecond>(),
                    )
                });
            let point = merged
                .max_by(|left, right| left.1.total_cmp(&right.1))
                .filter(|(_, load)| is_over_limit(*load, partition_limit));
            if point.is_some() || is_over_limit(load / partition_count as f64, partition_limit) {
                let step = demand.step;
                let demand = workload.access_plans[plan_index]
                    .demands
                    .iter()
                    .position(|candidate| std::ptr::eq(candidate, demand))
                    .unwrap_or(0);
                let key = heavy_key.format_label();
                let values = heavy_key.values.clone();
                let can_split = store_limits.can_split_keys();
                hot_keys.push(HotKey {
                    store,
                    access,
                    time,
                    key,
                    values,
                    load,
                    fraction: Fraction(load / total_units),
                    partition_limit,
                    plan_index,
                    demand_index: demand,
                    step,
                    point,
                    can_split,
                });
            }
        }
    }
    hot_keys.stable_sort_by(|left, right| {
        (right.load / right.partition_limit).total_cmp(&(left.load / left.partition_limit))
    });
    hot_keys
}
