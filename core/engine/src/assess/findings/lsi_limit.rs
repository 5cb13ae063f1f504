//! An LSI prevents a hot key from splitting, or an item collection is near 10 GB. If a collection
//! exceeds 10 GB within the horizon, or an item and its LSI entries together exceed 400 KB, writes
//! are rejected and the verdict is `broken`.

use super::{Finding, FindingGroup, RuleContext, format_display_key};
use crate::assess::collection_growth::find_full_collection;
use crate::assess::projection::{Projection, format_date};
use crate::data::size::ITEM_LIMIT;
use crate::plan::{Store, StoredEntity, Workload};
use crate::simulate::StoreLimits;
use keyheat_messages::formatting;
use keyheat_messages::msg;
use keyheat_units::StoreId;

const WARNING_FRACTION: f64 = 0.8;

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    let tables = context.workload.iter_base_store_ids();
    tables
        .filter_map(|table| check_table(context, table))
        .min_by_key(|finding| (finding.group, finding.limit_time.map(|time| time.0 as u64)))
}

fn iter_local_indexes(workload: &Workload, table: StoreId) -> impl Iterator<Item = &Store> {
    let indexes = workload.iter_table_index_ids(table);
    indexes
        .map(|index| &workload.stores[index])
        .filter(|store| store.is_lsi())
}

fn check_table(context: &RuleContext, table: StoreId) -> Option<Finding> {
    let workload = context.workload;
    let index = &iter_local_indexes(workload, table).next()?.name;
    let size_finding = workload.stores[table]
        .stored_entities
        .iter()
        .find_map(|stored_entity| check_item_size(context, table, stored_entity))
        .or_else(|| check_collection_size(context, table, index))
        .map(|finding| finding.with_store(table));
    if (size_finding.as_ref()).is_some_and(|finding| finding.group == FindingGroup::WrongData) {
        return size_finding;
    }
    let growth_finding = check_collection_growth(context, table, index);
    let Some(hot_key) = context.iter_hot_keys().find(|hot_key| {
        workload.get_home_store_id(hot_key.store) == table && hot_key.point.is_none()
    }) else {
        return growth_finding.or(size_finding);
    };
    let heat = msg!(
        "lsi-limit-heat",
        index = index,
        key = format_display_key(&hot_key.key),
        load = hot_key.load.0,
        units = super::get_units_label(hot_key.access),
        cap = hot_key.partition_limit.0
    );
    let finding = match growth_finding {
        Some(growth) => Finding {
            summary: msg!(
                "lsi-limit-heat-and-growth",
                heat = heat,
                growth = growth.summary.clone()
            ),
            ..growth
        },
        None => Finding::new_certain(heat),
    };
    Some(finding.with_hot_key(hot_key))
}

/// An item and its entries in all LSIs count together toward the item size limit (DynamoDB Developer Guide, constraints).
fn check_item_size(
    context: &RuleContext,
    table: StoreId,
    stored_entity: &StoredEntity,
) -> Option<Finding> {
    let entries: Vec<(&String, &StoredEntity)> = iter_local_indexes(context.workload, table)
        .filter_map(|store| Some((&store.name, store.find_stored_entity(stored_entity.entity)?)))
        .collect();
    let sample = &stored_entity.population.sample;
    // Size of the key attributes that the design adds, which `get_row_bytes` excludes.
    let added_bytes = (stored_entity.item_bytes.0 - sample.compute_mean_size().0).max(0.0);
    (0..sample.table.row_count)
        .filter(|row| stored_entity.statistics.key_by_row[*row] != 0)
        .find_map(|row| {
            let item_bytes = sample.get_row_bytes(row).0 + added_bytes;
            let mut indexed = entries
                .iter()
                .filter(|(_, entry)| entry.statistics.key_by_row[row] != 0);
            let get_entry_bytes = |entry: &StoredEntity| match entry.projected {
                Some(_) => entry.item_bytes.0.min(item_bytes),
                None => item_bytes,
            };
            let total_bytes = item_bytes
                + indexed
                    .clone()
                    .map(|(_, entry)| get_entry_bytes(entry))
                    .sum::<f64>();
            let (index, _) = indexed.next().filter(|_| total_bytes > ITEM_LIMIT)?;
            let summary = msg!(
                "lsi-limit-item",
                entity = &sample.name,
                size = formatting::format_bytes(item_bytes),
                index = *index,
                total = formatting::format_bytes(total_bytes)
            );
            Some(Finding {
                group: FindingGroup::WrongData,
                ..Finding::new_certain(summary)
            })
        })
}

/// Returns a finding if the largest item collection is near the limit or above it today.
fn check_collection_size(context: &RuleContext, table: StoreId, index: &str) -> Option<Finding> {
    let table_store = &context.workload.stores[table];
    let stores = std::iter::once(table_store).chain(iter_local_indexes(context.workload, table));
    let stored_bytes = stores
        .map(Store::get_total_bytes)
        .map(f64::from)
        .sum::<f64>();
    let largest_key = table_store
        .storage_distribution
        .heavy_keys
        .iter()
        .max_by(|left, right| left.fraction.total_cmp(&right.fraction))?;
    let bytes = stored_bytes * largest_key.fraction.0;
    let group = match bytes / StoreLimits::PARTITION_BYTES {
        fraction if fraction > 1.0 => FindingGroup::WrongData,
        fraction if fraction >= WARNING_FRACTION => FindingGroup::Throughput,
        _ => return None,
    };
    let key = format_display_key(&largest_key.key);
    let size = formatting::format_bytes(bytes);
    Some(Finding {
        key: Some(largest_key.key.to_string()),
        group,
        ..Finding::new_estimated(msg!(
            "lsi-limit-size",
            index = index,
            key = key,
            size = size
        ))
    })
}

fn check_collection_growth(context: &RuleContext, table: StoreId, index: &str) -> Option<Finding> {
    let projection = Projection::new(context.workload);
    let collection = find_full_collection(context.input.inputs, &projection, table)?;
    let time = formatting::format_duration(collection.time.0);
    let date = format_date(context.workload, collection.time);
    let summary = match &collection.key {
        Some(key) => msg!(
            "lsi-limit-growth",
            index = index,
            key = format_display_key(key),
            size = formatting::format_bytes(collection.initial_bytes.0),
            time = time,
            date = date
        ),
        None => msg!(
            "lsi-limit-growth-uniform",
            index = index,
            time = time,
            date = date
        ),
    };
    Some(Finding {
        key: collection.key.map(|key| key.to_string()),
        group: FindingGroup::WrongData,
        limit_time: Some(collection.time),
        ..Finding::new_estimated(summary).with_store(table)
    })
}
