//! Evaluates a run's peak loads on the initial partitions. It runs no `Timeline`, so it is fast
//! enough for 1,000 placements.

use super::capacity::CapacityBudget;
use super::demand::get_offered_rate;
use super::{
    LimitKind, PartitionRanges, Placement, StoreLimits, ThrottleReason, Timeline, is_over_limit,
};
use crate::plan::{Access, Epoch, HeavyKey, StoreDemand, Workload};
use foldhash::HashMap;
use keyheat_columns::sorting::StableSort;
use keyheat_units::{
    AccessPatternId, ItemCount, OpsPerSecond, RateFactor, Seconds, StoreId, UnitsPerSecond,
};

/// The maximum number of heavy keys to evaluate per store and access. Above it, the least severe
/// samples are dropped.
const MAX_EVALUATED_KEYS: usize = 8000;
const MIN_LOAD_SAMPLES: usize = 4;
/// A sample is skipped if the upper bound on its probability of overloading any partition is below
/// this.
const MIN_OVERLOAD_PROBABILITY: f64 = 1e-5;

/// One store's read or write load at one instant.
struct LoadSample<'a> {
    time: f64,
    /// Each demand's epoch and units per second.
    flows: Vec<(&'a Epoch, f64)>,
    /// The total operations per second that cause `flows`.
    rate: f64,
    /// Each distinct heavy key's hash, whether its position is fixed, and its load on one
    /// partition.
    heavy_keys: Vec<(u64, bool, f64)>,
    tail_load: f64,
}

struct AccessLoad<'a> {
    store: StoreId,
    access: Access,
    limits: StoreLimits,
    samples: Vec<LoadSample<'a>>,
    /// The peak total units per second, with the operations per second and the time of that peak.
    peak: (f64, f64, f64),
}

pub struct PeakLoadAnalysis<'a> {
    workload: &'a Workload,
    access_loads: Vec<AccessLoad<'a>>,
}

/// A limit and the peak demand on it.
#[derive(Clone, Debug)]
pub struct Bottleneck {
    pub reason: ThrottleReason,
    /// The limit divided by the demand.
    pub headroom: RateFactor,
    pub limit: UnitsPerSecond,
    pub time: Seconds,
    /// The operations per second that cause the demand.
    pub rate: OpsPerSecond,
    /// The load on all partitions at `time`.
    pub(crate) store_load: UnitsPerSecond,
}

impl Bottleneck {
    pub(crate) fn get_demand(&self) -> UnitsPerSecond {
        self.limit / self.headroom.0
    }
}

fn list_load_samples<'a>(
    workload: &'a Workload,
    demands: &[(AccessPatternId, &'a StoreDemand)],
) -> Vec<LoadSample<'a>> {
    let duration = workload.duration.0;
    let end = demands
        .iter()
        .filter_map(|(plan_index, _)| workload.access_plans[*plan_index].rate.cycle)
        .fold(duration, |end, cycle| end.max(cycle.get_end().0));
    let mut times = vec![0.0, duration, end];
    for (plan_index, demand) in demands {
        let rate = &workload.access_plans[*plan_index].rate;
        let rate_end = if rate.cycle.is_some() { end } else { duration };
        let find_next = |time: &f64| Some(rate.find_next_point_time(*time));
        times.extend(
            std::iter::successors(Some(0.0), find_next).take_while(|time| *time <= rate_end),
        );
        match demand.keys.is_progress_based {
            true => times.extend((1..8).map(|eighth| duration * f64::from(eighth) / 8.0)),
            false => times.extend(
                demand
                    .keys
                    .epochs
                    .iter()
                    .map(|epoch| epoch.end.min(duration)),
            ),
        }
    }
    times.stable_sort_by(f64::total_cmp);
    times.dedup();
    let build_sample = |time: f64, is_left_limit: bool| {
        let rate = |plan_index: AccessPatternId| {
            get_offered_rate(
                &workload.access_plans[plan_index],
                time,
                is_left_limit,
                duration,
            )
        };
        let time = if is_left_limit { time - 0.5 } else { time };
        let run_time = if time < duration {
            time
        } else {
            duration - 0.5
        };
        let build_flow = |(plan_index, demand): &(AccessPatternId, &'a StoreDemand)| {
            let position = workload.access_plans[*plan_index]
                .load_row_count
                .map_or(run_time, |ItemCount(rows)| rows * run_time / duration);
            (
                &demand.keys.epochs[demand.keys.find_epoch_index(position)],
                rate(*plan_index) * demand.get_mean_units().0,
            )
        };
        let total = demands
            .chunk_by(|left, right| left.0 == right.0)
            .map(|plan_index| rate(plan_index[0].0))
            .sum();
        LoadSample {
            time,
            flows: demands.iter().map(build_flow).collect(),
            rate: total,
            heavy_keys: Vec::new(),
            tail_load: 0.0,
        }
    };
    let dominates = |left: &LoadSample, right: &LoadSample| {
        left.flows
            .iter()
            .zip(&right.flows)
            .all(|(left, right)| std::ptr::eq(left.0, right.0) && left.1 >= right.1)
    };
    let mut samples: Vec<LoadSample> = Vec::new();
    for next in times
        .windows(2)
        .flat_map(|pair| [build_sample(pair[0], false), build_sample(pair[1], true)])
    {
        if !samples.last().is_some_and(|last| dominates(last, &next)) {
            while samples.pop_if(|last| dominates(&next, last)).is_some() {}
            samples.push(next);
        }
    }
    samples
}

impl LoadSample<'_> {
    fn get_total_units(&self) -> f64 {
        self.flows.iter().map(|(_, units)| units).sum()
    }

    /// Sums the load of each heavy key. `partition_counts` maps the hash of each very large key to
    /// the number of partitions that it initially spans.
    fn aggregate_loads(&mut self, partition_counts: &HashMap<u64, usize>) {
        let get_max_partition_fraction =
            |heavy_key: &HeavyKey| match partition_counts.get(&heavy_key.hash) {
                Some(partition_counts) => heavy_key
                    .points
                    .iter()
                    .map(|point| point.fraction.0)
                    .fold(0.0, f64::max)
                    .max(1.0 / *partition_counts as f64),
                None => 1.0,
            };
        let loads = self.flows.iter().flat_map(|(epoch, units)| {
            epoch.distribution.heavy_keys.iter().map(move |heavy_key| {
                (
                    heavy_key.hash,
                    epoch.distribution.has_fixed_positions,
                    units * heavy_key.fraction.0 * get_max_partition_fraction(heavy_key),
                )
            })
        });
        let mut loads: Vec<(u64, bool, f64)> = loads.collect();
        loads.stable_sort_by_key(|(hash, _, _)| *hash);
        self.heavy_keys = loads
            .chunk_by(|left, right| left.0 == right.0)
            .map(|duplicates| {
                (
                    duplicates[0].0,
                    duplicates[0].1,
                    duplicates.iter().map(|heavy_key| heavy_key.2).sum(),
                )
            })
            .collect();
        self.tail_load = self
            .flows
            .iter()
            .map(|(epoch, units)| units * epoch.distribution.tail_fraction.0)
            .sum();
    }

    /// Whether Bernstein's bound on the probability that a partition exceeds `partition_limit` is
    /// above `MIN_OVERLOAD_PROBABILITY`.
    fn can_overload(&self, partition_count: f64, partition_limit: f64) -> bool {
        let (sum, squares, max_load) = self.heavy_keys.iter().fold(
            (0.0, 0.0, 0.0),
            |(sum, squares, max_load): (f64, f64, f64), (_, _, load)| {
                (sum + load, squares + load * load, max_load.max(*load))
            },
        );
        let slack = partition_limit - (sum + self.tail_load) / partition_count;
        let bound = partition_count
            * libm::exp(
                -slack * slack / (2.0 * (squares / partition_count + max_load * slack / 3.0)),
            );
        is_over_limit(sum + self.tail_load / partition_count, partition_limit)
            && (slack <= 0.0 || bound > MIN_OVERLOAD_PROBABILITY)
    }

    /// Returns the maximum partition load. `scratch` must contain one zero per partition, and is
    /// zeroed again on return.
    fn compute_max_load(&self, placement: Placement, scratch: &mut [f64]) -> f64 {
        let partition_count = scratch.len();
        let find_partition = |hash: u64, is_fixed: bool| {
            let position = if is_fixed {
                hash
            } else {
                placement.map_hash(hash)
            };
            PartitionRanges::find_uniform_partition(partition_count, position)
        };
        let mut max_load = 0.0;
        for &(hash, is_fixed, key_load) in &self.heavy_keys {
            let load = &mut scratch[find_partition(hash, is_fixed)];
            *load += key_load;
            if *load > max_load {
                max_load = *load;
            }
        }
        if partition_count < 16 * self.heavy_keys.len() {
            scratch.fill(0.0);
        } else {
            for &(hash, is_fixed, _) in &self.heavy_keys {
                scratch[find_partition(hash, is_fixed)] = 0.0;
            }
        }
        max_load + self.tail_load / partition_count as f64
    }
}

impl<'a> AccessLoad<'a> {
    fn new(workload: &'a Workload, store: StoreId, access: Access) -> Option<Self> {
        let demands: Vec<(AccessPatternId, &StoreDemand)> =
            workload.iter_store_demands(store, access).collect();
        let limits = StoreLimits::new(workload, store);
        let mut samples = list_load_samples(workload, &demands);
        let peak = samples
            .iter()
            .map(|sample| (sample.get_total_units(), sample.rate, sample.time))
            .reduce(|best, candidate| {
                if candidate.0 > best.0 {
                    candidate
                } else {
                    best
                }
            });
        let peak = peak.filter(|(units, _, _)| *units > 0.0)?;
        let get_max_fraction = |epoch: &Epoch| {
            epoch
                .distribution
                .heavy_keys
                .first()
                .map_or(0.0, |heavy_key| heavy_key.fraction.0)
                + 1.0 / limits.partition_count as f64
        };
        let severity = |sample: &LoadSample| {
            sample
                .flows
                .iter()
                .map(|(epoch, units)| units * get_max_fraction(epoch))
                .sum::<f64>()
        };
        samples.stable_sort_by(|left, candidate| severity(candidate).total_cmp(&severity(left)));
        let heavy_key_count: usize = samples[0]
            .flows
            .iter()
            .map(|(epoch, _)| epoch.distribution.heavy_keys.len())
            .sum();
        samples.truncate((MAX_EVALUATED_KEYS / (heavy_key_count + 16)).max(MIN_LOAD_SAMPLES));
        let stored = workload.stores[store]
            .storage_distribution
            .heavy_keys
            .iter();
        let partition_counts = stored
            .map(|heavy_key| {
                (
                    heavy_key.hash,
                    limits.count_key_partitions(heavy_key.fraction.0),
                )
            })
            .filter(|(_, partition_counts)| *partition_counts > 1)
            .collect();
        samples
            .iter_mut()
            .for_each(|sample| sample.aggregate_loads(&partition_counts));
        Some(Self {
            store,
            access,
            limits,
            samples,
            peak,
        })
    }

    fn get_partition_limit(&self) -> f64 {
        self.limits.partition_limits[self.access].0
    }
}

impl<'a> PeakLoadAnalysis<'a> {
    pub fn new(workload: &'a Workload) -> Self {
        let access_loads = workload
            .stores
            .ids()
            .flat_map(|store| Access::BOTH.map(|access| AccessLoad::new(workload, store, access)));
        Self {
            workload,
            access_loads: access_loads.flatten().collect(),
        }
    }

    /// Whether the load depends on the placement.
    pub(crate) fn is_placement_dependent(&self) -> bool {
        let has_hashed_keys = |access_load: &AccessLoad| {
            access_load
                .samples
                .iter()
                .any(|sample| sample.heavy_keys.iter().any(|(_, is_fixed, _)| !is_fixed))
        };
        self.access_loads.iter().any(has_hashed_keys)
    }

    /// Returns, for each of the first `count` placements, whether an initial partition exceeds its
    /// limit.
    pub fn find_overloaded_placements(&self, count: u64) -> Vec<bool> {
        self.find_overloaded_placements_until(count, count)
    }

    /// Like `find_overloaded_placements`, but stops once `stop_count` placements are overloaded.
    pub fn find_overloaded_placements_until(&self, count: u64, stop_count: u64) -> Vec<bool> {
        let mut overloaded = vec![false; count as usize];
        let mut overloaded_count = 0;
        'loads: for access_load in &self.access_loads {
            let mut scratch = vec![0.0; access_load.limits.partition_count];
            for sample in access_load.samples.iter().filter(|sample| {
                sample.can_overload(
                    access_load.limits.partition_count as f64,
                    access_load.get_partition_limit(),
                )
            }) {
                let is_certain =
                    sample.heavy_keys.iter().any(|heavy_key| {
                        is_over_limit(heavy_key.2, access_load.get_partition_limit())
                    }) || is_over_limit(
                        sample.get_total_units(),
                        access_load.get_partition_limit() * scratch.len() as f64,
                    );
                for (number, overloaded) in (0..count)
                    .zip(&mut overloaded)
                    .filter(|(_, overloaded)| !**overloaded)
                {
                    *overloaded = is_certain
                        || is_over_limit(
                            sample.compute_max_load(Placement::new(number), &mut scratch),
                            access_load.get_partition_limit(),
                        );
                    overloaded_count += u64::from(*overloaded);
                    if overloaded_count >= stop_count {
                        break 'loads;
                    }
                }
            }
        }
        overloaded
    }

    /// Returns the maximum ratio of demand to limit over the initial partitions.
    pub(crate) fn compute_peak_utilization(&self, placement: Placement) -> f64 {
        let get_utilization = |access_load: &AccessLoad| {
            let mut scratch = vec![0.0; access_load.limits.partition_count];
            access_load
                .samples
                .iter()
                .map(|sample| sample.compute_max_load(placement, &mut scratch))
                .fold(0.0, f64::max)
                / access_load.get_partition_limit()
        };
        self.access_loads
            .iter()
            .map(get_utilization)
            .fold(0.0, f64::max)
    }

    /// Returns every limit in ascending order of headroom. Burst capacity is ignored.
    pub(crate) fn list_bottlenecks(&self, placement: Placement) -> Vec<Bottleneck> {
        let ranges = Timeline::compute_initial_ranges(self.workload, placement);
        let mut bottlenecks = Vec::new();
        for access_load in &self.access_loads {
            let reason = |limit| ThrottleReason {
                store: access_load.store,
                access: access_load.access,
                limit,
            };
            let partition_bottlenecks = access_load.samples.iter().map(|sample| {
                let mut loads = vec![0.0; ranges[access_load.store].get_partition_count()];
                for (epoch, units) in &sample.flows {
                    loads
                        .iter_mut()
                        .zip(ranges[access_load.store].compute_epoch_fractions(epoch, placement))
                        .for_each(|(load, fraction)| *load += units * fraction);
                }
                let headroom =
                    access_load.get_partition_limit() / loads.into_iter().fold(0.0, f64::max);
                Bottleneck {
                    reason: reason(LimitKind::KeyRange),
                    headroom: RateFactor(headroom),
                    limit: UnitsPerSecond(access_load.get_partition_limit()),
                    time: Seconds(sample.time),
                    rate: OpsPerSecond(sample.rate),
                    store_load: UnitsPerSecond(sample.get_total_units()),
                }
            });
            bottlenecks.extend(partition_bottlenecks.reduce(|best, right| {
                if right.headroom.0 < best.headroom.0 * (1.0 - 1e-9) {
                    right
                } else {
                    best
                }
            }));
            let budget = CapacityBudget::new(
                access_load.limits.capacity.as_ref(),
                access_load.access,
                self.workload,
            );
            let (units, rate, time) = access_load.peak;
            bottlenecks.push(Bottleneck {
                reason: reason(budget.limit),
                headroom: RateFactor(budget.units / units),
                limit: UnitsPerSecond(budget.units),
                time: Seconds(time),
                rate: OpsPerSecond(rate),
                store_load: UnitsPerSecond(units),
            });
        }
        bottlenecks.retain(|bottleneck| bottleneck.headroom.0.is_finite());
        bottlenecks.stable_sort_by(|left, right| left.headroom.total_cmp(&right.headroom));
        bottlenecks
    }

    /// Returns the peak units per second requested from `store` for `access`.
    pub fn get_peak_units(&self, store: StoreId, access: Access) -> UnitsPerSecond {
        self.access_loads
            .iter()
            .find(|access_load| access_load.store == store && access_load.access == access)
            .map_or(UnitsPerSecond::ZERO, |access_load| {
                UnitsPerSecond(access_load.peak.0)
            })
    }

    /// Returns the most severe sample of `store` for `access`: its time, and each demand's epoch
    /// and units per second.
    pub(crate) fn get_worst_sample(
        &self,
        store: StoreId,
        access: Access,
    ) -> Option<(Seconds, &[(&'a Epoch, f64)])> {
        let sample = self
            .access_loads
            .iter()
            .find(|access_load| access_load.store == store && access_load.access == access)?
            .samples
            .first()?;
        Some((Seconds(sample.time), &sample.flows))
    }
}
