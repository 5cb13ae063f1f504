//! The item view: sample items of one store, grouped by partition key in sort key order, with the
//! items that one access pattern reads and returns.

mod execution;

use super::request::format_example_request;
use crate::assess::findings::format_display_key;
use crate::keys::KeyTemplate;
use crate::plan::{Store, StoredEntity, Workload};
use execution::ExampleRead;
use foldhash::{HashMap, HashMapExt};
use keyheat_columns::sorting::StableSort;
use keyheat_units::{AccessPatternId, EntityId, FieldId, StoreId};
use serde::{Deserialize, Serialize};
use std::cmp::Ordering;

const MAX_COLLECTIONS: usize = 8;
/// The number of items shown from each end of a run of one entity's items with equal `ItemUsage`.
const RUN_END_ITEMS: usize = 2;
const MAX_COLLECTION_ITEMS: usize = 40;
const MAX_ATTRIBUTES: usize = 12;
/// The number of items of one entity above which a collection is not a better example.
const PREFERRED_ITEM_COUNT: f64 = 3.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ItemViewQuery {
    pub store: StoreId,
    pub access_pattern: Option<AccessPatternId>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ItemView {
    pub has_sort_key: bool,
    /// The entities of the store.
    pub entities: Vec<ItemViewEntity>,
    /// Those that the access pattern accesses come first.
    pub collections: Vec<ItemViewCollection>,
    /// The example request of the access pattern.
    pub request: Option<String>,
    /// The stores that the access pattern's requests are sent to.
    pub request_stores: Vec<StoreId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ItemViewEntity {
    pub id: EntityId,
    pub name: String,
    /// The names of the attributes that the store projects.
    pub attributes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ItemViewCollection {
    /// On S3, the object key up to its last `/`.
    pub partition_key: String,
    /// In ascending sort key order.
    pub items: Vec<ItemViewItem>,
    /// The number of sample items with this partition key, including those that are not shown.
    pub item_count: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ItemViewItem {
    /// An index into `ItemView::entities`.
    pub entity_index: usize,
    /// On S3, the rest of the object key.
    pub sort_key: String,
    /// One value for each of the entity's `attributes`; `None` if the item lacks it.
    pub values: Vec<Option<String>>,
    pub usage: ItemUsage,
    /// The number of items after this one that are not shown.
    pub omitted_count: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ItemUsage {
    #[default]
    Unused,
    /// Read and billed, and then discarded by a filter or a limit.
    Read,
    Returned,
    Written,
}

/// One sample row in the store.
#[derive(Clone)]
struct SampleItem {
    entity_index: usize,
    row: usize,
    sort_key: String,
    usage: ItemUsage,
}

/// Returns the key that groups `row`, and the key that sorts it within the group.
fn render_item_keys(
    store: &Store,
    stored_entity: &StoredEntity,
    row: usize,
) -> Option<(String, String)> {
    let evaluator = &stored_entity.population.evaluator;
    let key_schema = &stored_entity.key_schema;
    let mut key = evaluator.render_key(&key_schema.pk, row)?;
    let sort_key = match &key_schema.sk {
        Some(sk) => evaluator.render_key(sk, row)?,
        None if store.as_bucket().is_some() => {
            key.split_off(key.rfind('/').map_or(0, |slash| slash + 1))
        }
        None => String::new(),
    };
    Some((key, sort_key))
}

fn compare_sort_keys(store: &Store, left: &str, right: &str) -> Ordering {
    let first = store.stored_entities.first();
    let sk = first.and_then(|stored_entity| stored_entity.key_schema.sk.as_ref());
    sk.unwrap_or(&KeyTemplate::default())
        .compare_keys(left, right)
}

/// Returns, for each partition key's hash, how good an example its item collection is: better with
/// more entities, and then with a few items of each.
fn score_collections(store: &Store) -> HashMap<u64, f64> {
    let mut scores: HashMap<u64, f64> = HashMap::new();
    for statistics in store
        .stored_entities
        .iter()
        .map(|entity| &entity.statistics)
    {
        let totals = statistics
            .keys
            .hashes
            .iter()
            .zip(&statistics.totals)
            .skip(1);
        for (hash, (item_count, _)) in totals.filter(|(_, total)| total.0 > 0.0) {
            *scores.entry(*hash).or_default() += 100.0 + item_count.min(PREFERRED_ITEM_COUNT);
        }
    }
    scores
}

/// Returns the first of the `rows` in the store whose item collection has the highest score.
fn find_best_row(
    stored_entity: &StoredEntity,
    rows: impl DoubleEndedIterator<Item = usize>,
    scores: &HashMap<u64, f64>,
) -> Option<usize> {
    let statistics = &stored_entity.statistics;
    let get_score = |row: &usize| {
        let hash = statistics.keys.hashes[statistics.key_by_row[*row] as usize];
        scores.get(&hash).copied().unwrap_or(0.0)
    };
    (rows.rev().filter(|row| statistics.key_by_row[*row] != 0))
        .map(|row| (row, get_score(&row)))
        .max_by(|left, right| left.1.total_cmp(&right.1))
        .map(|(row, _)| row)
}

/// Returns the items of `store` that have the partition key of `row`, in sort key order. On S3, only
/// the objects of the same entity are listed.
fn list_collection(
    store: &Store,
    entity_index: usize,
    row: usize,
) -> Option<(String, Vec<SampleItem>)> {
    let owner = &store.stored_entities[entity_index];
    let (key, _) = render_item_keys(store, owner, row)?;
    let hash = owner.statistics.keys.hashes[owner.statistics.key_by_row[row] as usize];
    let mut items = Vec::new();
    for (index, stored_entity) in store.stored_entities.iter().enumerate() {
        let statistics = &stored_entity.statistics;
        let rows: Vec<usize> = if store.as_bucket().is_some() {
            if index != entity_index {
                continue;
            }
            execution::list_directory_rows(stored_entity, row)
        } else {
            let mut hashes = statistics.keys.hashes.iter().skip(1);
            let Some(position) = hashes.position(|other| *other == hash) else {
                continue;
            };
            let keys = statistics.key_by_row.iter().enumerate();
            keys.filter(|(_, key)| **key as usize == position + 1)
                .map(|(row, _)| row)
                .collect()
        };
        items.extend(rows.into_iter().filter_map(|row| {
            let (_, sort_key) =
                render_item_keys(store, stored_entity, row).filter(|keys| keys.0 == key)?;
            Some(SampleItem {
                entity_index: index,
                row,
                sort_key,
                usage: ItemUsage::Unused,
            })
        }));
    }
    items.stable_sort_by(|left, right| compare_sort_keys(store, &left.sort_key, &right.sort_key));
    Some((key, items))
}

fn list_shown_fields(stored_entity: &StoredEntity) -> impl Iterator<Item = FieldId> {
    let is_projected = |field: &FieldId| {
        (stored_entity.projected.as_ref()).is_none_or(|fields| fields.contains(field))
    };
    stored_entity
        .population
        .sample
        .table
        .iter_fields()
        .filter(is_projected)
        .take(MAX_ATTRIBUTES)
}

fn build_collection(store: &Store, key: &str, items: &[SampleItem]) -> ItemViewCollection {
    let mut shown: Vec<ItemViewItem> = Vec::new();
    let runs = items.chunk_by(|left, right| {
        (left.entity_index, left.usage) == (right.entity_index, right.usage)
    });
    for run in runs {
        for (index, item) in run.iter().enumerate() {
            let is_inner = run.len() > 2 * RUN_END_ITEMS + 1
                && (RUN_END_ITEMS..run.len() - RUN_END_ITEMS).contains(&index);
            let limit = MAX_COLLECTION_ITEMS / if item.usage > ItemUsage::Read { 1 } else { 2 };
            let is_omitted = is_inner || shown.len() >= limit;
            if let Some(last) = shown.last_mut().filter(|_| is_omitted) {
                last.omitted_count += 1;
                continue;
            }
            let stored_entity = &store.stored_entities[item.entity_index];
            let columns = &stored_entity.population.sample.table.columns;
            shown.push(ItemViewItem {
                entity_index: item.entity_index,
                sort_key: format_display_key(&item.sort_key),
                values: list_shown_fields(stored_entity)
                    .map(|field| {
                        Some(format_display_key(
                            &columns[field].get_value(item.row).into_text()?,
                        ))
                    })
                    .collect(),
                usage: item.usage,
                omitted_count: 0,
            });
        }
    }
    ItemViewCollection {
        partition_key: format_display_key(key),
        items: shown,
        item_count: items.len(),
    }
}

/// Returns an empty view if `query` names a store that `workload` does not have.
pub fn build_item_view(workload: &Workload, query: ItemViewQuery) -> ItemView {
    if workload.stores.get(query.store).is_none() {
        return ItemView::default();
    }
    let store_id = workload.get_home_store_id(query.store);
    let store = &workload.stores[store_id];
    let scores = score_collections(store);
    let access_plan = query
        .access_pattern
        .and_then(|id| workload.access_plans.get(id));
    let example = access_plan.map(|access_plan| ExampleRead::new(workload, access_plan));
    let usages = example
        .as_ref()
        .map_or(Vec::new(), |example| example.list_usages(store_id));

    // Show the collections that are used, then the best one of each entity, then further ones.
    let mut seeds: Vec<(usize, usize)> = Vec::new();
    let used = usages
        .iter()
        .map(|(entity_index, row, _)| (*entity_index, *row));
    seeds.extend(used.take(MAX_COLLECTIONS * MAX_COLLECTION_ITEMS));
    let used_count = seeds.len();
    for (index, stored_entity) in store.stored_entities.iter().enumerate() {
        let rows = 0..stored_entity.statistics.key_by_row.len();
        seeds.extend(find_best_row(stored_entity, rows, &scores).map(|row| (index, row)));
    }
    let required_count = seeds.len();
    for part in 1..MAX_COLLECTIONS {
        for (index, stored_entity) in store.stored_entities.iter().enumerate() {
            let row_count = stored_entity.statistics.key_by_row.len();
            let rows = row_count * part / MAX_COLLECTIONS..row_count * (part + 1) / MAX_COLLECTIONS;
            seeds.extend(find_best_row(stored_entity, rows, &scores).map(|row| (index, row)));
        }
    }
    let usage_by_item: HashMap<(usize, usize), ItemUsage> = (usages
        .iter()
        .rev()
        .map(|(entity_index, row, usage)| ((*entity_index, *row), *usage)))
    .collect();
    let mut keys: Vec<String> = Vec::new();
    let mut collections = Vec::new();
    for (position, (entity_index, row)) in seeds.into_iter().enumerate() {
        let limit = match position {
            _ if position < used_count => MAX_COLLECTIONS / 2,
            _ if position < required_count => usize::MAX,
            _ => MAX_COLLECTIONS,
        };
        let is_new = || {
            let item_keys = render_item_keys(store, &store.stored_entities[entity_index], row);
            item_keys.is_some_and(|(key, _)| !keys.contains(&key))
        };
        if keys.len() < limit
            && is_new()
            && let Some((key, mut items)) = list_collection(store, entity_index, row)
        {
            for item in &mut items {
                item.usage = usage_by_item
                    .get(&(item.entity_index, item.row))
                    .copied()
                    .unwrap_or_default();
            }
            collections.push(build_collection(store, &key, &items));
            keys.push(key);
        }
    }
    let build_entity = |stored_entity: &StoredEntity| ItemViewEntity {
        id: stored_entity.entity,
        name: stored_entity.population.sample.name.clone(),
        attributes: list_shown_fields(stored_entity)
            .map(|field| stored_entity.population.get_field_name(field).to_owned())
            .collect(),
    };
    let mut request_stores: Vec<StoreId> = Vec::new();
    for step in access_plan
        .iter()
        .flat_map(|access_plan| access_plan.get_steps())
    {
        request_stores
            .extend(Some(step.plan.store).filter(|store| !request_stores.contains(store)));
    }
    ItemView {
        has_sort_key: store.as_bucket().is_some()
            || store
                .stored_entities
                .iter()
                .any(|entity| entity.key_schema.sk.is_some()),
        entities: store.stored_entities.iter().map(build_entity).collect(),
        collections,
        request: access_plan.zip(example).map(|(access_plan, example)| {
            format_example_request(workload, access_plan, &example.parameters)
        }),
        request_stores,
    }
}
