//! Estimates the duration and cost of migrating a deployed design to another design.

use keyheat_aws::PriceKey;
use keyheat_engine::assess::{Cost, get_table_prices};
use keyheat_engine::data::size::READ_UNIT_BYTES;
use keyheat_engine::keys::KeyTemplate;
use keyheat_engine::plan::{Access, FileLayout, Store, StoreDemand, StoredEntity, Workload};
use keyheat_engine::simulate::{Placement, StoreLimits, Timeline};
use keyheat_engine::units::{AccessPatternId, EntityId, Seconds, StoreId};
use keyheat_messages::msg;
use keyheat_messages::{Message, formatting};
use keyheat_scenario::quantity::{GB, TB};
use keyheat_scenario::{BucketDesign, Capacity, Design, Prices, StorageClass, TableClass};
use serde::{Deserialize, Serialize};

/// Variants are ordered by increasing effort.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum MigrationEstimate {
    /// Only capacity settings or application code change.
    InPlace {
        dollars: f64,
    },
    /// A lifecycle rule transitions the existing objects that exceed its minimum age.
    Lifecycle {
        dollars: f64,
    },
    NewIndex {
        seconds: f64,
        dollars: f64,
    },
    /// The index's key attributes are missing from existing items, so each item must be read, and
    /// rewritten if it belongs in the index.
    Backfill {
        seconds: f64,
        dollars: f64,
    },
    NewTable {
        seconds: f64,
        dollars: f64,
    },
    CopyObjects {
        seconds: f64,
        dollars: f64,
    },
    /// Rows are repartitioned across files, so an Athena query must read and rewrite all files.
    RewriteFiles {
        bytes: f64,
        dollars: f64,
    },
}

fn has_same_keys(left: &Store, right: &Store) -> bool {
    let list_keys = |store: &Store| {
        store
            .stored_entities
            .iter()
            .map(|stored_entity| {
                (
                    stored_entity.entity,
                    stored_entity.key_schema.pk.to_cache_key(),
                    stored_entity
                        .key_schema
                        .sk
                        .as_ref()
                        .map(|sk| sk.to_cache_key()),
                    stored_entity.key_schema.conditions.clone(),
                    stored_entity.projected.clone(),
                )
            })
            .collect::<Vec<_>>()
    };
    list_keys(left) == list_keys(right) && left.is_lsi() == right.is_lsi()
}

/// Whether the items of `before` lack a key attribute of the new `index`. A sparse index always has
/// a new attribute, which only the items that meet its conditions receive.
fn has_new_key_attribute(before: &Workload, index: &Store) -> bool {
    let is_stored = |entity: EntityId, key: &KeyTemplate| {
        let mut stored_entities =
            (before.stores.iter()).filter_map(|store| store.find_stored_entity(entity));
        key.has_only_existing_attributes()
            || stored_entities.any(|existing| {
                existing.key_schema.pk == *key || existing.key_schema.sk.as_ref() == Some(key)
            })
    };
    index.stored_entities.iter().any(|stored| {
        let mut keys = std::iter::once(&stored.key_schema.pk).chain(&stored.key_schema.sk);
        !stored.key_schema.conditions.is_empty() || keys.any(|key| !is_stored(stored.entity, key))
    })
}

/// Returns the number of the items of `stored` that are in any of `indexes`. It is an upper bound
/// if different conditions overlap.
fn count_indexed_items(stored: &StoredEntity, indexes: &[&Store]) -> f64 {
    let entries: Vec<&StoredEntity> = (indexes.iter())
        .filter_map(|index| index.find_stored_entity(stored.entity))
        .collect();
    let count_additional_items = |(position, entry): (usize, &&StoredEntity)| {
        let counted = (entries[..position].iter())
            .filter(|other| other.key_schema.conditions == entry.key_schema.conditions)
            .fold(0.0, |count, other| other.item_count.0.max(count));
        (entry.item_count.0 - counted).max(0.0)
    };
    let count: f64 = entries.iter().enumerate().map(count_additional_items).sum();
    count.min(stored.item_count.0)
}

/// Returns the cost in dollars of the synthetic traffic that pre-splits a bucket: a ramp from zero
/// to the peak rate.
fn compute_warm_up_cost(prices: &Prices, workload: &Workload) -> f64 {
    let split_count = Timeline::compute_initial_ranges(workload, Placement::new(0))
        [workload.get_bucket_id()]
    .get_partition_count()
        - 1;
    let get_dollars_per_second = |(plan_index, demand): (AccessPatternId, &StoreDemand)| {
        let price = [
            PriceKey::S3StandardThousandGets,
            PriceKey::S3StandardThousandPuts,
        ][demand.access];
        workload.compute_peak_units(plan_index, demand).0 * prices.get_price(price) / 1000.0
    };
    workload
        .iter_demands()
        .map(get_dollars_per_second)
        .sum::<f64>()
        * split_count as f64
        * workload.assumptions.s3_split_after
        / 2.0
}

/// Returns the cost in dollars of reading every object of `store` once from its current storage
/// class.
fn compute_retrieval_cost(prices: &Prices, store: &Store, bucket: &BucketDesign) -> f64 {
    let compute_entity_cost = |(stored_entity, layout): (&StoredEntity, FileLayout)| {
        let compute_class_cost = |class: StorageClass| {
            let keys = class.get_price_keys();
            layout.files.0
                * (layout.file_bytes.0 / GB * prices.get_optional_price(keys.gb_retrieved)
                    + prices.get_price(keys.thousand_gets) / 1000.0)
        };
        let population = &stored_entity.population;
        let policy = bucket.get_storage_policy(&population.sample.name);
        match policy.transition {
            Some((age, target_class)) => {
                let recent_fraction = population.get_recent_fraction(Seconds(age)).0;
                recent_fraction * compute_class_cost(policy.class)
                    + (1.0 - recent_fraction) * compute_class_cost(target_class)
            }
            None => compute_class_cost(policy.class),
        }
    };
    let entities = store.stored_entities.iter().zip(store.list_file_layouts());
    entities.map(compute_entity_cost).sum()
}

/// Returns the maximum write throughput of `store` in WCU: the sum of its partition limits, capped
/// by its provisioned or maximum capacity.
fn get_write_throughput(workload: &Workload, store: StoreId) -> f64 {
    let limits = StoreLimits::new(workload, store);
    let max_units = match &limits.capacity {
        Some(Capacity::Provisioned {
            autoscale: Some(autoscale),
            ..
        }) => autoscale.max[Access::Write],
        Some(Capacity::Provisioned { units, .. }) => Some(units[Access::Write]),
        Some(Capacity::OnDemand { max, .. }) => max[Access::Write],
        None => None,
    };
    (limits.partition_count.max(1) as f64 * StoreLimits::TABLE_PARTITION_LIMITS.write.0)
        .min(max_units.unwrap_or(f64::INFINITY))
}

impl MigrationEstimate {
    fn from_bucket_change(prices: &Prices, before: &Workload, after: &Workload) -> Self {
        let [old, new] = [before, after].map(|workload| {
            workload
                .get_bucket()
                .as_bucket()
                .cloned()
                .unwrap_or_default()
        });
        let stored_count = before
            .get_bucket()
            .list_file_layouts()
            .iter()
            .map(|file_layout| file_layout.files.0)
            .sum::<f64>();
        let object_count = if before.get_bucket().starts_empty {
            0.0
        } else {
            stored_count
        };
        let compute_put_cost = |class: StorageClass| {
            object_count / 1000.0 * prices.get_price(class.get_price_keys().thousand_puts)
        };
        let warm_up_cost = if new.warm && !old.warm {
            compute_warm_up_cost(prices, after)
        } else {
            0.0
        };
        let retrieval_cost = compute_retrieval_cost(prices, before.get_bucket(), &old);
        let is_repartitioned =
            !has_same_keys(before.get_bucket(), after.get_bucket()) || old.files != new.files;
        let is_rewritten = is_repartitioned || old.class != new.class;
        if object_count > 0.0 && is_repartitioned && old.files.or(new.files).is_some() {
            let bytes = before.get_bucket().get_total_bytes().0;
            let files = after.get_bucket().list_file_layouts();
            let read_cost =
                bytes / TB * prices.get_price(PriceKey::AthenaTbScanned) + retrieval_cost;
            let write_cost = files.iter().map(|layout| layout.files.0).sum::<f64>() / 1000.0
                * prices.get_price(new.class.get_price_keys().thousand_puts);
            return Self::RewriteFiles {
                bytes,
                dollars: read_cost + write_cost + warm_up_cost,
            };
        }
        match new.transition.filter(|_| new.transition != old.transition) {
            _ if object_count > 0.0 && is_rewritten => Self::CopyObjects {
                seconds: object_count
                    / StoreLimits::new(after, after.get_bucket_id())
                        .partition_limits
                        .write
                        .0,
                dollars: retrieval_cost + compute_put_cost(new.class) + warm_up_cost,
            },
            Some((_, target_class)) if object_count > 0.0 => Self::Lifecycle {
                dollars: compute_put_cost(target_class) + warm_up_cost,
            },
            _ => Self::InPlace {
                dollars: warm_up_cost,
            },
        }
    }

    pub fn from_change(
        prices: &Prices,
        before: &Workload,
        design: &Design,
        after: &Workload,
    ) -> Self {
        let is_backfilled = |index: StoreId| has_new_key_attribute(before, &after.stores[index]);
        Self::from_change_with_backfill(prices, before, design, after, &is_backfilled)
    }

    /// `is_backfilled` returns whether existing items lack a key attribute of a new index of `after`.
    pub fn from_change_with_backfill(
        prices: &Prices,
        before: &Workload,
        design: &Design,
        after: &Workload,
        is_backfilled: &dyn Fn(StoreId) -> bool,
    ) -> Self {
        if design.as_bucket().is_some() {
            return Self::from_bucket_change(prices, before, after);
        }
        let estimates = design.iter_tables().map(|(table_id, table)| {
            Self::from_table_change(
                prices,
                before,
                after,
                design.get_store_id(table_id.into()),
                table.class,
                is_backfilled,
            )
        });
        estimates.fold(Self::InPlace { dollars: 0.0 }, Self::combine_estimates)
    }

    /// Returns the estimate of migrating two tables concurrently: the greater effort, the longer
    /// duration and the total cost.
    fn combine_estimates(self, other: Self) -> Self {
        let get_seconds = |estimate: Self| match estimate {
            Self::NewIndex { seconds, .. }
            | Self::Backfill { seconds, .. }
            | Self::NewTable { seconds, .. } => seconds,
            _ => 0.0,
        };
        let seconds = get_seconds(self).max(get_seconds(other));
        let dollars = self.get_dollars() + other.get_dollars();
        match if self < other { other } else { self } {
            Self::NewTable { .. } => Self::NewTable { seconds, dollars },
            Self::Backfill { .. } => Self::Backfill { seconds, dollars },
            Self::NewIndex { .. } => Self::NewIndex { seconds, dollars },
            _ => Self::InPlace { dollars },
        }
    }

    /// Estimates the migration to `table` of `after`, and to its indexes and replicas.
    fn from_table_change(
        prices: &Prices,
        before: &Workload,
        after: &Workload,
        table: StoreId,
        class: TableClass,
        is_backfilled: &dyn Fn(StoreId) -> bool,
    ) -> Self {
        let entities = &after.stores[table].stored_entities;
        let old_table = before.get_base_store_id(entities[0].entity);
        // An index and a table are not interchangeable, even if their keys are identical.
        let is_new = |store: &StoreId| {
            let new = &after.stores[*store];
            !before.stores.iter().any(|old| {
                old.is_index() == new.is_index()
                    && old.region == new.region
                    && has_same_keys(old, new)
            })
        };
        let stored_fraction = f64::from(!before.stores[old_table].starts_empty);
        let count_local_indexes = |workload: &Workload, table: StoreId| {
            workload
                .iter_table_index_ids(table)
                .filter(|store| workload.stores[*store].is_lsi())
                .count()
        };
        // An LSI cannot be added to or removed from an existing table.
        let needs_new_table = is_new(&table)
            || count_local_indexes(before, old_table) != count_local_indexes(after, table)
            || after
                .iter_table_index_ids(table)
                .any(|store| after.stores[store].is_lsi() && is_new(&store));
        let backfilled_indexes: Vec<&Store> = after
            .iter_table_index_ids(table)
            .filter(|index| is_new(index) && is_backfilled(*index))
            .map(|index| &after.stores[index])
            .collect();
        let needs_backfill = !backfilled_indexes.is_empty();
        // A new attribute rewrites the item in the table, and in each index that projects all of it.
        let has_all_attributes = |stored: &StoredEntity| stored.projected.is_none();
        let written_stores: Vec<StoreId> = after
            .stores
            .ids()
            .filter(|store| after.get_home_store_id(after.stores[*store].base) == table)
            .filter(|store| {
                needs_new_table
                    || is_new(store)
                    || (needs_backfill
                        && after.stores[*store]
                            .stored_entities
                            .iter()
                            .any(has_all_attributes))
            })
            .collect();
        let sum_write_units = |store: &StoreId| {
            // In an existing table, only the items that receive a new attribute are written.
            let is_updated = !needs_new_table && !is_new(store);
            let count_written_items = |stored: &StoredEntity| match is_updated {
                true if !has_all_attributes(stored) => 0.0,
                true => count_indexed_items(stored, &backfilled_indexes),
                false => stored.item_count.0,
            };
            stored_fraction
                * after.stores[*store]
                    .stored_entities
                    .iter()
                    .map(|stored| count_written_items(stored) * stored.write_units.0)
                    .sum::<f64>()
        };
        let seconds = written_stores
            .iter()
            .map(|store| {
                // An LSI consumes the table's capacity.
                let get_physical_store =
                    |store: StoreId| after.stores[store].get_physical_store(store);
                let physical_store = get_physical_store(*store);
                let sharing = written_stores
                    .iter()
                    .filter(|other| get_physical_store(**other) == physical_store);
                sharing.map(sum_write_units).sum::<f64>()
                    / get_write_throughput(after, physical_store)
            })
            .fold(0.0, f64::max);
        let compute_warming_cost = |workload: &Workload, table: StoreId| {
            workload
                .stores
                .iter()
                .filter(|store| workload.get_home_store_id(store.base) == table)
                .filter_map(|store| {
                    Some(Cost::compute_prewarming_cost(prices, store.get_capacity()?).0)
                })
                .sum::<f64>()
        };
        let scan_cost = if needs_new_table || needs_backfill {
            let old_entities = entities
                .iter()
                .map(|entity| before.get_base_entity(entity.entity));
            let bytes: f64 = old_entities
                .map(|entity| entity.item_count.0 * entity.item_bytes.0)
                .sum();
            stored_fraction * bytes / (2.0 * READ_UNIT_BYTES)
                * get_table_prices(prices, class, Access::Read).request_unit.0
        } else {
            0.0
        };
        let dollars = scan_cost
            + written_stores.iter().map(sum_write_units).sum::<f64>()
                * get_table_prices(prices, class, Access::Write)
                    .request_unit
                    .0
            + (compute_warming_cost(after, table)
                - if needs_new_table {
                    0.0
                } else {
                    compute_warming_cost(before, old_table)
                })
            .max(0.0);
        match written_stores.first() {
            Some(_) if needs_new_table => Self::NewTable { seconds, dollars },
            Some(&store) if store == table => Self::Backfill { seconds, dollars },
            Some(_) => Self::NewIndex { seconds, dollars },
            None => Self::InPlace { dollars },
        }
    }

    /// Returns the one-time cost in dollars.
    pub fn get_dollars(self) -> f64 {
        match self {
            Self::InPlace { dollars }
            | Self::Lifecycle { dollars }
            | Self::NewIndex { dollars, .. }
            | Self::Backfill { dollars, .. }
            | Self::NewTable { dollars, .. }
            | Self::CopyObjects { dollars, .. }
            | Self::RewriteFiles { dollars, .. } => dollars,
        }
    }

    pub fn to_message(self) -> Message {
        let add_estimate = |message: Message, seconds: f64, dollars: f64| {
            message
                .with_argument("time", formatting::format_duration(seconds.max(1.0)).into())
                .with_argument(
                    "price",
                    formatting::format_dollars(dollars.max(0.01)).into(),
                )
        };
        match self {
            Self::InPlace { dollars: 0.0 } => msg!("adopt-in-place"),
            Self::InPlace { dollars } => {
                msg!("adopt-warming", price = formatting::format_dollars(dollars))
            }
            Self::Lifecycle { dollars } => msg!(
                "adopt-lifecycle",
                price = formatting::format_dollars(dollars)
            ),
            Self::NewIndex { seconds, dollars } => {
                add_estimate(msg!("adopt-index"), seconds, dollars)
            }
            Self::Backfill { seconds, dollars } => {
                add_estimate(msg!("adopt-backfill"), seconds, dollars)
            }
            Self::NewTable { seconds, dollars } => {
                add_estimate(msg!("adopt-table"), seconds, dollars)
            }
            Self::CopyObjects { seconds, dollars } => {
                add_estimate(msg!("adopt-objects"), seconds, dollars)
            }
            Self::RewriteFiles { bytes, dollars } => {
                msg!(
                    "adopt-rewrite",
                    size = formatting::format_bytes(bytes),
                    price = formatting::format_dollars(dollars.max(0.01))
                )
            }
        }
    }
}
