//! Computes the rows of a bucket's heat map. They subdivide its partitions, to show the load
//! distribution in key order.

use crate::plan::{Access, KeyDistribution, Workload};
use crate::simulate::{KeyPosition, PartitionRanges, Snapshot};
use keyheat_columns::sorting::StableSort;
use keyheat_units::AccessPatternId;
use std::collections::BTreeMap;
use std::rc::Rc;

const BAND_COUNT: usize = 32;

/// (access plan index, demand index, epoch index).
type DemandEpochId = (AccessPatternId, usize, usize);

pub struct HeatMapBands {
    pub ranges: PartitionRanges,
    /// For each route: its access type, and whether it sends load to each band.
    coverage: BTreeMap<DemandEpochId, (Access, Vec<bool>)>,
}

fn iter_active_routes(snapshot: &Snapshot) -> impl Iterator<Item = DemandEpochId> {
    snapshot
        .routes
        .iter()
        .filter(|route| route.offered > 0.0)
        .map(|route| (route.plan_index, route.demand_index, route.epoch))
}

impl HeatMapBands {
    /// Subdivides the final partitions so that each band has about the same number of active keys.
    pub(crate) fn new(workload: &Workload, snapshots: &[&Rc<Snapshot>]) -> Self {
        let distribution = |route: DemandEpochId| {
            let demand = &workload.access_plans[route.0].demands[route.1];
            (
                route,
                (demand.access, &demand.keys.epochs[route.2].distribution),
            )
        };
        let distributions: BTreeMap<DemandEpochId, (Access, &KeyDistribution)> = snapshots
            .iter()
            .flat_map(|snapshot| iter_active_routes(snapshot))
            .map(distribution)
            .collect();
        let mut positions: Vec<u64> = distributions
            .values()
            .flat_map(|(_, distribution)| &distribution.heavy_keys)
            .map(|heavy_key| heavy_key.hash)
            .collect();
        positions.stable_sort();
        positions.dedup();
        let mut ranges = snapshots
            .last()
            .map_or(PartitionRanges::new_uniform(1), |last| {
                last.stores[workload.get_bucket_id()].ranges.clone()
            });
        if ranges.get_partition_count() < BAND_COUNT {
            for index in (0..positions.len())
                .step_by(positions.len().div_ceil(BAND_COUNT).max(1))
                .skip(1)
            {
                let [left, right] = [positions[index - 1], positions[index]]
                    .map(|position| ranges.find_partition(KeyPosition::from_hash(position)));
                if left == right {
                    ranges
                        .starts
                        .insert(left + 1, KeyPosition::from_hash(positions[index]));
                }
            }
        }
        let compute_coverage =
            |(route, (access, distribution)): (DemandEpochId, (Access, &KeyDistribution))| {
                let mut reached = vec![false; ranges.get_partition_count()];
                for heavy_key in &distribution.heavy_keys {
                    ranges.distribute_key(heavy_key, heavy_key.hash, 0.0, |band, _| {
                        reached[band] = true
                    });
                }
                (route, (access, reached))
            };
        Self {
            coverage: distributions.into_iter().map(compute_coverage).collect(),
            ranges,
        }
    }

    /// Returns, for each band, whether it has no `access` traffic in `snapshot`.
    pub(crate) fn compute_idle_flags(&self, snapshot: &Snapshot, access: Access) -> Vec<bool> {
        let active: Vec<_> = iter_active_routes(snapshot)
            .map(|route| &self.coverage[&route])
            .filter(|(active, _)| *active == access)
            .collect();
        (0..self.ranges.get_partition_count())
            .map(|band| active.iter().all(|(_, reached)| !reached[band]))
            .collect()
    }
}
