//! Chart data for the page. Its size is bounded because the worker sends it after every edit.

use super::bands::HeatMapBands;
use super::inspect;
use super::key_counts::KeyCounts;
use super::series::{ThroughputSeries, build_series};
use crate::assess::{Assessment, findings::format_display_key};
use crate::keys::{HEAVY_KEY_FRACTION, compute_siphash};
use crate::plan::{Access, Service, Store, Workload};
use crate::simulate::{
    KeyPosition, PartitionRanges, Placement, SimulationTrace, Snapshot, StoreLimits,
};
use keyheat_columns::sorting::StableSort;
use keyheat_units::{Fraction, PerAccess, Seconds, StoreId, UnitsPerSecond};
use serde::{Deserialize, Serialize};
use std::rc::Rc;

/// Above this partition count, each bar represents several adjacent partitions and shows the
/// maximum load.
const MAX_BARS: usize = 96;
const TOP_KEY_COUNT: usize = 6;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PartitionBar {
    pub partition: usize,
    /// Start position in the key space, from 0 to 1. On S3, `boundary` is the first prefix.
    pub from: f32,
    pub boundary: String,
    /// Read and write units per second. For stored data: bytes and item count.
    pub offered: [f32; 2],
    pub served: [f32; 2],
}

/// The load on each partition at one instant.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PartitionFrame {
    pub partitions: usize,
    pub bars: Vec<PartitionBar>,
    /// For reads and writes: the key with the highest load on the most loaded partition.
    pub hottest_keys: [Option<String>; 2],
    /// On S3, for reads and writes: whether each row of the heat map has no traffic.
    pub idle: [Vec<bool>; 2],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeyFractions {
    pub key: String,
    /// The key's fraction of the reads, the writes and the stored rows.
    pub fractions: [Fraction; 3],
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StoreChart {
    /// The store whose partitions contain this store: the table, for an LSI.
    pub host_store: StoreId,
    pub partition_limits: PerAccess<UnitsPerSecond>,
    pub active: [bool; 2],
    pub frames: Vec<PartitionFrame>,
    pub stored: PartitionFrame,
    /// The heat map rows: the union of all frames' partition boundaries, subdivided further on S3.
    pub rows: PartitionFrame,
    pub ranks: Vec<(f64, f64)>,
    pub top_keys: Vec<KeyFractions>,
    /// For each entity, example (partition key, sort key) pairs.
    pub examples: Vec<Vec<(String, String)>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ChartData {
    pub start_ms: i64,
    pub duration: Seconds,
    pub service: Service,
    /// Frame index for each equal-length time slot of the run.
    pub slots: Vec<usize>,
    pub hottest_slot: usize,
    pub stores: Vec<StoreChart>,
    /// For reads and writes: the most throttled second of each interval, and the one-minute means.
    pub series: [[ThroughputSeries; 2]; 2],
}

fn build_bars(
    workload: &Workload,
    ranges: &PartitionRanges,
    offered: [&[f64]; 2],
    served: [&[f64]; 2],
) -> Vec<PartitionBar> {
    let get_value =
        |values: &[f64], partition: usize| values.get(partition).copied().unwrap_or(0.0);
    let partitions_per_bar = ranges.get_partition_count().div_ceil(MAX_BARS);
    let build_bar = |first: usize| {
        let find_busiest = |access_index: usize| {
            (first..ranges.get_partition_count().min(first + partitions_per_bar))
                .max_by(|left, right| {
                    get_value(offered[access_index], *left)
                        .total_cmp(&get_value(offered[access_index], *right))
                })
                .unwrap_or(first)
        };
        let start = ranges.starts[first];
        PartitionBar {
            partition: first,
            from: start.to_fraction() as f32,
            boundary: if workload.service == Service::S3 {
                workload.find_boundary_prefix(start.hash)
            } else {
                String::new()
            },
            offered: [0, 1].map(|access_index| {
                get_value(offered[access_index], find_busiest(access_index)) as f32
            }),
            served: [0, 1].map(|access_index| {
                get_value(served[access_index], find_busiest(access_index)) as f32
            }),
        }
    };
    (0..ranges.get_partition_count())
        .step_by(partitions_per_bar.max(1))
        .map(build_bar)
        .collect()
}

fn build_load_frame(
    workload: &Workload,
    placement: Placement,
    snapshot: &Snapshot,
    store: StoreId,
    bands: Option<&HeatMapBands>,
) -> PartitionFrame {
    let load = &snapshot.stores[store];
    let find_hottest_key = |access: Access| {
        let (busiest, units) = load.offered[access]
            .iter()
            .enumerate()
            .max_by(|left, right| left.1.total_cmp(right.1))?;
        let keys = inspect::list_key_loads(
            workload,
            placement,
            snapshot,
            store,
            access,
            Some(busiest..busiest + 1),
            units / 5.0,
        );
        keys.first().map(|(key, _)| format_display_key(key))
    };
    let bars = build_bars(
        workload,
        &load.ranges,
        [&load.offered.read, &load.offered.write],
        [&load.served.read, &load.served.write],
    );
    let idle = Access::BOTH.map(|access| {
        bands
            .map(|bands| bands.compute_idle_flags(snapshot, access))
            .unwrap_or_default()
    });
    PartitionFrame {
        partitions: load.ranges.get_partition_count(),
        bars,
        hottest_keys: Access::BOTH.map(find_hottest_key),
        idle,
    }
}

/// Computes bytes and items per partition: exactly if the sample contains every item of `store`,
/// otherwise from `storage_distribution`.
#[inline(never)]
fn build_storage_frame(
    workload: &Workload,
    store: &Store,
    store_limits: &StoreLimits,
    ranges: &PartitionRanges,
    placement: Placement,
) -> PartitionFrame {
    let mut bytes = vec![0.0; ranges.get_partition_count()];
    let mut items = vec![0.0; ranges.get_partition_count()];
    if workload.service == Service::DynamoDb
        && ranges.get_partition_count() == store_limits.partition_count
        && store.stored_entities.iter().all(|stored_entity| {
            stored_entity.population.sample.is_complete() && stored_entity.items_per_row == 1.0
        })
    {
        for stored_entity in &store.stored_entities {
            let statistics = &stored_entity.statistics;
            for (&(rows, key_bytes), hash) in statistics.totals.iter().zip(&statistics.keys.hashes)
            {
                let position = placement.map_hash(*hash);
                let partition = PartitionRanges::find_uniform_partition(bytes.len(), position);
                if rows > 0.0 {
                    bytes[partition] += key_bytes;
                    items[partition] += rows;
                }
            }
        }
    } else {
        let fractions = ranges.compute_fractions(&store.storage_distribution, 0.0, placement);
        (bytes, items) = (
            fractions
                .iter()
                .map(|fraction| fraction * store.get_total_bytes().0)
                .collect(),
            fractions
                .iter()
                .map(|fraction| fraction * store.get_item_count().0)
                .collect(),
        );
    }
    let largest_partition = (0..bytes.len())
        .max_by(|left, right| bytes[*left].total_cmp(&bytes[*right]))
        .unwrap_or(0);
    let mut heavy_keys = store
        .storage_distribution
        .heavy_keys
        .iter()
        .take_while(|heavy_key| {
            heavy_key.fraction.0 * store.get_total_bytes().0 >= bytes[largest_partition] / 5.0
        });
    let largest_key = heavy_keys.find(|heavy_key| {
        !heavy_key.is_surrogate
            && ranges.find_partition(KeyPosition::from_hash(
                placement.locate_key(heavy_key, &store.storage_distribution),
            )) == largest_partition
    });
    PartitionFrame {
        partitions: ranges.get_partition_count(),
        bars: build_bars(workload, ranges, [&bytes, &items], [&bytes, &items]),
        hottest_keys: [
            largest_key.map(|heavy_key| format_display_key(&heavy_key.key)),
            None,
        ],
        ..PartitionFrame::default()
    }
}

fn list_top_keys(
    workload: &Workload,
    trace: &SimulationTrace,
    snapshot: &Snapshot,
    store_index: StoreId,
    key_counts: &KeyCounts,
) -> Vec<KeyFractions> {
    let store = &workload.stores[store_index];
    let live_fractions = PerAccess::from_fn(|access| {
        let total: f64 = snapshot.stores[store_index].offered[access].iter().sum();
        let keys = inspect::list_key_loads(
            workload,
            trace.placement,
            snapshot,
            store_index,
            access,
            None,
            total * HEAVY_KEY_FRACTION,
        );
        keys.into_iter()
            .map(|(key, units)| (key, units / total))
            .collect::<Vec<_>>()
    });
    let has_tail_traffic = PerAccess::from_fn(|access| {
        snapshot.stores[store_index].offered[access]
            .iter()
            .any(|units| *units > 0.0)
            && live_fractions[access]
                .iter()
                .map(|(_, fraction)| fraction)
                .sum::<f64>()
                < 0.999
    });
    let rows = store.compute_sample_weight();
    let mut keys: Vec<(String, f64)> = live_fractions
        .iter()
        .flat_map(|keys| keys.iter().take(TOP_KEY_COUNT / 2))
        .map(|(key, fraction)| (key.to_string(), *fraction))
        .collect();
    keys.stable_sort_by(|left, right| right.1.total_cmp(&left.1));
    let mut top_keys: Vec<KeyFractions> = Vec::new();
    for key in keys
        .into_iter()
        .map(|(key, _)| key)
        .chain(key_counts.top_keys.iter().map(|top| top.key.clone()))
    {
        if top_keys.len() < TOP_KEY_COUNT
            && !top_keys
                .iter()
                .any(|existing| format_display_key(&existing.key) == format_display_key(&key))
        {
            // A key below `HEAVY_KEY_FRACTION` is assigned half of that fraction if the unlisted
            // keys have nonzero load.
            let get_tail_fraction = |access: Access| {
                if has_tail_traffic[access] {
                    HEAVY_KEY_FRACTION / 2.0
                } else {
                    0.0
                }
            };
            let get_fraction = |access: Access| {
                live_fractions[access]
                    .iter()
                    .find(|(candidate, _)| **candidate == *key)
                    .map_or(get_tail_fraction(access), |(_, fraction)| *fraction)
            };
            let sample_fraction = key_counts
                .top_keys
                .iter()
                .find(|top| top.key == key)
                .map(|top| top.rows as f64 / rows);
            let hash = compute_siphash(key.as_bytes());
            let stored_fraction = sample_fraction
                .or_else(|| {
                    store
                        .storage_distribution
                        .heavy_keys
                        .iter()
                        .find(|heavy_key| heavy_key.hash == hash)
                        .map(|heavy_key| heavy_key.fraction.0)
                })
                .unwrap_or(0.0);
            top_keys.push(KeyFractions {
                fractions: [
                    get_fraction(Access::Read),
                    get_fraction(Access::Write),
                    stored_fraction,
                ]
                .map(Fraction),
                key,
            });
        }
    }
    top_keys
}

impl ChartData {
    pub fn new(assessment: &Assessment, key_counts: &[KeyCounts]) -> Self {
        let workload = &assessment.workload;
        let trace = &assessment.trace;
        let mut snapshots: Vec<&Rc<Snapshot>> = Vec::new();
        let mut slots = Vec::new();
        for snapshot in trace.slots.iter().flatten() {
            snapshots.extend(
                (!snapshots
                    .last()
                    .is_some_and(|last| Rc::ptr_eq(last, snapshot)))
                .then_some(snapshot),
            );
            slots.push(snapshots.len() - 1);
        }
        let hottest_slot = (0..slots.len()).fold(0, |best, slot| {
            if snapshots[slots[slot]].peak_utilization
                > snapshots[slots[best]].peak_utilization * 1.001
            {
                slot
            } else {
                best
            }
        });
        let bands =
            (workload.service == Service::S3).then(|| HeatMapBands::new(workload, &snapshots));
        let build_store_chart = |(store_index, store): (StoreId, &Store)| {
            let host_store = store.get_physical_store(store_index);
            let store_limits = StoreLimits::new(workload, host_store);
            let finest = bands.as_ref().map_or(
                &snapshots[snapshots.len() - 1].stores[host_store].ranges,
                |bands| &bands.ranges,
            );
            StoreChart {
                host_store,
                rows: PartitionFrame {
                    partitions: finest.get_partition_count(),
                    bars: build_bars(workload, finest, [&[]; 2], [&[]; 2]),
                    ..PartitionFrame::default()
                },
                partition_limits: store_limits.partition_limits,
                active: Access::BOTH.map(|access| {
                    workload
                        .iter_store_demands(host_store, access)
                        .next()
                        .is_some()
                }),
                frames: snapshots
                    .iter()
                    .map(|snapshot| {
                        build_load_frame(
                            workload,
                            trace.placement,
                            snapshot,
                            host_store,
                            bands.as_ref(),
                        )
                    })
                    .collect(),
                stored: build_storage_frame(
                    workload,
                    store,
                    &store_limits,
                    inspect::get_storage_ranges(assessment, host_store),
                    trace.placement,
                ),
                ranks: key_counts[store_index.index()].ranks.clone(),
                top_keys: list_top_keys(
                    workload,
                    trace,
                    snapshots[slots[hottest_slot]],
                    store_index,
                    &key_counts[store_index.index()],
                ),
                examples: (0..workload.get_entity_count())
                    .map(|entity| {
                        store
                            .find_stored_entity(keyheat_units::EntityId::new(entity))
                            .map_or(Vec::new(), |stored_entity| {
                                super::items::list_example_keys(workload, stored_entity)
                            })
                    })
                    .collect(),
            }
        };
        Self {
            start_ms: workload.start_ms,
            duration: workload.duration,
            service: workload.service,
            stores: workload
                .stores
                .iter_enumerated()
                .map(build_store_chart)
                .collect(),
            series: Access::BOTH.map(|access| build_series(workload, trace, access)),
            slots,
            hottest_slot,
        }
    }
}
