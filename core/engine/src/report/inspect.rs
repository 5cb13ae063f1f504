//! Evaluates an `InspectionQuery`: a partition's keys, a key's items, a read's first results, or a
//! prefix's entries.

use super::item_view::{ItemView, ItemViewQuery, build_item_view};
use super::items::{ItemTable, list_collection_items, preview_read_results};
use super::key_counts::{TopKeys, visit_distinct_keys};
use crate::assess::Assessment;
use keyheat_units::{AccessPatternId, Bytes, ItemCount, OpsPerSecond, StoreId};

use crate::plan::{Access, Service, Workload};
use crate::simulate::{KeyPosition, PartitionRanges, Placement, RouteLoad, Snapshot};
use keyheat_columns::sorting::StableSort;

use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::rc::Rc;

pub(super) const MAX_ROWS: usize = 50;
/// A year of daily prefixes. A longer `prefix` in the query lists any of the others.
const MAX_PREFIX_ENTRIES: usize = 366;

/// The quantity that a partition chart plots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PartitionMetric {
    Live(Access),
    Stored,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum InspectionQuery {
    Keys {
        store: StoreId,
        metric: PartitionMetric,
        slot: usize,
        partitions: Range<usize>,
    },
    Items {
        store: StoreId,
        key: String,
        slot: usize,
    },
    Results {
        plan_index: AccessPatternId,
    },
    ItemView {
        /// By default, the store that serves `access_pattern`, or else the first store.
        store: Option<StoreId>,
        access_pattern: Option<AccessPatternId>,
    },
    Prefix {
        /// Entries are named relative to its last `/`, and start with the text after that.
        prefix: String,
        slot: usize,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Inspection {
    /// Keys with their units per second or sample row count, and the total for all unlisted keys.
    Keys(Vec<(String, f64)>, f64),
    Items(ItemTable),
    ItemView(StoreId, ItemView),
    Prefix(Vec<PrefixEntry>),
}

/// A common prefix or an object under a prefix, scaled to production volume.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PrefixEntry {
    /// Empty for the entry that aggregates all unlisted entries.
    pub name: String,
    pub object_count: ItemCount,
    pub bytes: Bytes,
    /// Requests per second.
    pub request_rate: OpsPerSecond,
}

pub(super) fn get_storage_ranges(assessment: &Assessment, store: StoreId) -> &PartitionRanges {
    // A bucket initially has one partition, so its final ranges have a higher resolution.
    let mut snapshots = assessment.trace.slots.iter().flatten();
    let snapshot = if assessment.workload.service == Service::S3 {
        snapshots.next_back()
    } else {
        snapshots.next()
    };
    const EMPTY_RANGES: &PartitionRanges = &PartitionRanges { starts: Vec::new() };
    snapshot.map_or(EMPTY_RANGES, |snapshot| &snapshot.stores[store].ranges)
}

/// Returns the heavy keys with at least `min_units` units per second on `partitions`, in descending
/// order of load.
pub(super) fn list_key_loads(
    workload: &Workload,
    placement: Placement,
    snapshot: &Snapshot,
    store: StoreId,
    access: Access,
    partitions: Option<Range<usize>>,
    min_units: f64,
) -> Vec<(Rc<str>, f64)> {
    let mut loads: Vec<(Rc<str>, f64)> = Vec::new();
    for RouteLoad {
        plan_index,
        demand_index,
        epoch,
        offered,
    } in &snapshot.routes
    {
        let demand = &workload.access_plans[*plan_index].demands[*demand_index];
        let epoch = &demand.keys.epochs[*epoch];
        let heavy_keys = epoch.distribution.heavy_keys.iter().filter(|heavy_key| {
            !heavy_key.is_surrogate
                && *offered > 0.0
                && offered * heavy_key.fraction.0 >= min_units / 2.0
        });
        for heavy_key in heavy_keys.take(if (demand.store, demand.access) == (store, access) {
            usize::MAX
        } else {
            0
        }) {
            let mut selected_fraction = f64::from(partitions.is_none());
            if let Some(partitions) = &partitions {
                let add_fraction = |partition: usize, fraction: f64| {
                    selected_fraction += if partitions.contains(&partition) {
                        fraction
                    } else {
                        0.0
                    }
                };
                snapshot.stores[store].ranges.distribute_key(
                    heavy_key,
                    placement.locate_key(heavy_key, &epoch.distribution),
                    epoch.sort_offset,
                    add_fraction,
                );
            }
            loads.extend((selected_fraction > 0.0).then(|| {
                (
                    heavy_key.format_label(),
                    offered * heavy_key.fraction.0 * selected_fraction,
                )
            }));
        }
    }
    loads.stable_sort_by(|left, right| left.0.cmp(&right.0));
    let merged = loads
        .chunk_by(|left, right| left.0 == right.0)
        .map(|group| {
            (
                group[0].0.clone(),
                group.iter().map(|(_, units)| units).sum(),
            )
        });
    let mut merged: Vec<(Rc<str>, f64)> = merged.filter(|(_, units)| *units >= min_units).collect();
    merged.stable_sort_by(|left, right| right.1.total_cmp(&left.1));
    merged
}

fn list_prefix_entries(workload: &Workload, snapshot: &Snapshot, prefix: &str) -> Vec<PrefixEntry> {
    let mut entries: Vec<PrefixEntry> = Vec::new();
    let name_start = prefix.rfind('/').map_or(0, |index| index + 1);
    let mut add_entry = |key: &str, object_count: f64, bytes: f64, request_rate: f64| {
        let name = key
            .strip_prefix(prefix)
            .and_then(|_| key[name_start..].split_inclusive('/').next());
        entries.extend(name.map(|name| PrefixEntry {
            name: name.to_owned(),
            object_count: ItemCount(object_count),
            bytes: Bytes(bytes),
            request_rate: OpsPerSecond(request_rate),
        }));
    };
    for (stored_entity, file_layout) in workload
        .get_bucket()
        .stored_entities
        .iter()
        .zip(workload.get_bucket().list_file_layouts())
    {
        let sample = &stored_entity.population.sample;
        let stride = stored_entity.statistics.keys.hashes.len().div_ceil(200_000);
        let scale = stride as f64 / sample.compute_total_weight();
        super::key_counts::iter_key_entries(stored_entity)
            .step_by(stride)
            .for_each(|entry| {
                add_entry(
                    &entry.render_key(),
                    entry.rows * scale * file_layout.files.0,
                    entry.bytes * scale * sample.count.0,
                    0.0,
                )
            });
    }
    for RouteLoad {
        plan_index,
        demand_index,
        epoch,
        offered,
    } in &snapshot.routes
    {
        workload.access_plans[*plan_index].demands[*demand_index]
            .keys
            .epochs[*epoch]
            .distribution
            .heavy_keys
            .iter()
            .for_each(|heavy_key| {
                add_entry(
                    &heavy_key.format_label(),
                    0.0,
                    0.0,
                    offered * heavy_key.fraction.0,
                )
            });
    }
    let sum_entries = |name: &str, grouped: &[PrefixEntry]| {
        let sum_values = |get_value: fn(&PrefixEntry) -> f64| grouped.iter().map(get_value).sum();
        PrefixEntry {
            name: name.to_owned(),
            object_count: ItemCount(sum_values(|prefix_entry| prefix_entry.object_count.0)),
            bytes: Bytes(sum_values(|prefix_entry| prefix_entry.bytes.0)),
            request_rate: OpsPerSecond(sum_values(|prefix_entry| prefix_entry.request_rate.0)),
        }
    };
    entries.stable_sort_by(|left, right| left.name.cmp(&right.name));
    let mut grouped: Vec<PrefixEntry> = entries
        .chunk_by(|left, right| left.name == right.name)
        .map(|group| sum_entries(&group[0].name, group))
        .collect();
    let totals = sum_entries("", &grouped);
    let get_weight = |prefix_entry: &PrefixEntry| {
        prefix_entry.bytes.0 / totals.bytes.0.max(1.0)
            + prefix_entry.request_rate.0 / totals.request_rate.0.max(1e-9)
    };
    grouped.stable_sort_by(|left, right| get_weight(right).total_cmp(&get_weight(left)));
    let remainder = grouped.split_off(grouped.len().min(MAX_PREFIX_ENTRIES));
    grouped.stable_sort_by(|left, right| left.name.cmp(&right.name));
    grouped.extend((!remainder.is_empty()).then(|| sum_entries("", &remainder)));
    grouped
}

fn list_partition_keys(
    assessment: &Assessment,
    snapshot: &Snapshot,
    store: StoreId,
    metric: PartitionMetric,
    partitions: &Range<usize>,
) -> Inspection {
    let workload = &assessment.workload;
    let placement = assessment.trace.placement;
    let host_store = workload.stores[store].get_physical_store(store);
    let (mut keys, mut total): (Vec<(String, f64)>, f64) = (Vec::new(), 0.0);
    if let PartitionMetric::Live(access) = metric {
        let live = list_key_loads(
            workload,
            placement,
            snapshot,
            host_store,
            access,
            Some(partitions.clone()),
            0.0,
        );
        keys.extend(
            live.into_iter()
                .take(MAX_ROWS)
                .map(|(key, units)| (key.to_string(), units)),
        );
        total = snapshot.stores[host_store].offered[access]
            .iter()
            .take(partitions.end)
            .skip(partitions.start)
            .sum();
    } else {
        let ranges = get_storage_ranges(assessment, host_store);
        let mut top_keys = TopKeys(Vec::new());
        let get_boundary = |partition: usize| {
            ranges
                .starts
                .get(partition)
                .map(|start| workload.find_boundary_prefix(start.hash))
        };
        let from = get_boundary(partitions.start);
        let to = get_boundary(partitions.end);
        visit_distinct_keys(&workload.stores[store], |entry| {
            let is_in_range = match workload.service {
                Service::S3 => {
                    Some(entry.render_key()) >= from
                        && to.as_ref().is_none_or(|to| entry.render_key() < *to)
                }
                Service::DynamoDb => partitions.contains(
                    &ranges.find_partition(KeyPosition::from_hash(placement.map_hash(entry.hash))),
                ),
            };
            if is_in_range {
                total += entry.rows;
                top_keys.insert_entry(entry);
            }
        });
        keys.extend(
            top_keys
                .0
                .iter()
                .map(|entry| (entry.render_key(), entry.rows)),
        );
    }
    let remainder = total - keys.iter().map(|(_, amount)| amount).sum::<f64>();
    Inspection::Keys(
        keys,
        if remainder > total * 1e-6 {
            remainder
        } else {
            0.0
        },
    )
}

/// Returns `None` if `query` refers to a store, slot or access plan that no longer exists.
pub fn inspect_assessment(assessment: &Assessment, query: &InspectionQuery) -> Option<Inspection> {
    let workload = &assessment.workload;
    let slots = &assessment.trace.slots;
    let validate_store = |id: &StoreId| workload.stores.get(*id).map(|_| *id);
    Some(match query {
        InspectionQuery::Keys {
            store,
            metric,
            slot,
            partitions,
        } => list_partition_keys(
            assessment,
            slots.get(*slot)?.as_ref()?,
            validate_store(store)?,
            *metric,
            partitions,
        ),
        InspectionQuery::Items { store, key, slot } => Inspection::Items(list_collection_items(
            workload,
            validate_store(store)?,
            key,
            slots.get(*slot)?.as_ref()?.time.0,
        )),
        InspectionQuery::Results { plan_index } => {
            Inspection::Items(preview_read_results(workload, *plan_index)?)
        }
        &InspectionQuery::ItemView {
            store,
            access_pattern,
        } => {
            let find_serving_store =
                || Some(workload.access_plans.get(access_pattern?)?.plan.store);
            let store = store.or_else(find_serving_store).unwrap_or_default();
            Inspection::ItemView(
                store,
                build_item_view(
                    workload,
                    ItemViewQuery {
                        store,
                        access_pattern,
                    },
                ),
            )
        }
        InspectionQuery::Prefix { prefix, slot } => Inspection::Prefix(list_prefix_entries(
            workload,
            slots.get(*slot)?.as_ref()?,
            prefix,
        )),
    })
}
