//! A design's tables and indexes, or its bucket, with each entity's templates compiled.

mod builder;
mod entity_size;
mod key_compiler;
mod key_memory;

pub(crate) use builder::build_stores;

use super::{FileLayout, ItemCollection, KeyDistribution};
use crate::keys::{KeySchema, KeyStatistics, Population};
use keyheat_aws::dynamodb::STORAGE_OVERHEAD_BYTES;
use keyheat_scenario::{BucketDesign, Capacity, Design, ServiceDesign};
use keyheat_units::{Bytes, EntityId, FieldId, IdVec, ItemCount, StoreId, StoreLocation, Units};
use serde::{Deserialize, Serialize};
use std::rc::Rc;

#[derive(Clone, Debug, PartialEq)]
pub enum StoreRole {
    Table {
        capacity: Capacity,
    },
    Gsi {
        table: StoreId,
        capacity: Capacity,
    },
    /// An LSI is stored in the partitions of `table` and consumes its capacity.
    Lsi {
        table: StoreId,
    },
    Bucket(BucketDesign),
}

/// A [`StoreRole`] without its parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StoreKind {
    Table,
    Gsi,
    Lsi,
    Bucket,
}

impl StoreKind {
    pub fn is_index(self) -> bool {
        matches!(self, Self::Gsi | Self::Lsi)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Service {
    #[default]
    DynamoDb,
    S3,
}

impl Service {
    pub fn from_design(design: &Design) -> Self {
        match design.service {
            ServiceDesign::Tables(_) => Self::DynamoDb,
            ServiceDesign::Bucket(_) => Self::S3,
        }
    }
}

/// One entity in one store.
#[derive(Clone)]
pub struct StoredEntity {
    pub entity: EntityId,
    pub population: Rc<Population>,
    pub key_schema: KeySchema,
    pub statistics: Rc<KeyStatistics>,
    /// The fields projected into an index entry; `None` for all.
    pub projected: Option<Vec<FieldId>>,
    /// Items per row: more than one for a sharded counter.
    pub items_per_row: f64,
    /// The number of items stored at the start of the run.
    pub item_count: ItemCount,
    pub item_bytes: Bytes,
    pub write_units: Units,
    /// Set when the entity is added to a `Store`.
    pub item_collection: ItemCollection,
}

#[derive(Clone)]
pub struct Store {
    pub name: String,
    pub role: StoreRole,
    /// This store if it is a table or a bucket, otherwise its table in the same Region.
    pub base: StoreId,
    /// The name of `base`.
    pub table_name: String,
    /// The table or index of the design that defines this store.
    pub location: StoreLocation,
    pub region: String,
    /// For a replica, the corresponding store in the scenario's Region.
    pub(crate) replica_of: Option<StoreId>,
    /// Only the entities in this store: use `find_stored_entity`.
    pub stored_entities: Vec<StoredEntity>,
    /// Whether every entity is written by a bulk load, so that the store starts empty.
    pub starts_empty: bool,
    /// The distribution of the stored bytes over the partition keys.
    pub(crate) storage_distribution: KeyDistribution,
}

impl StoredEntity {
    pub(crate) fn get_billed_bytes(&self) -> Bytes {
        Bytes(self.item_count.0 * (self.item_bytes.0 + STORAGE_OVERHEAD_BYTES))
    }
}

impl Store {
    pub fn find_stored_entity(&self, entity: EntityId) -> Option<&StoredEntity> {
        self.stored_entities
            .iter()
            .find(|stored_entity| stored_entity.entity == entity)
    }

    /// Returns the id of the store whose partitions contain this store's items: the table for an
    /// LSI, otherwise `store_index`.
    pub fn get_physical_store(&self, store_index: StoreId) -> StoreId {
        match self.role {
            StoreRole::Lsi { table } => table,
            _ => store_index,
        }
    }

    pub(crate) fn get_service(&self) -> Service {
        match self.role {
            StoreRole::Table { .. } | StoreRole::Gsi { .. } | StoreRole::Lsi { .. } => {
                Service::DynamoDb
            }
            StoreRole::Bucket(_) => Service::S3,
        }
    }

    pub(crate) fn get_kind(&self) -> StoreKind {
        match self.role {
            StoreRole::Table { .. } => StoreKind::Table,
            StoreRole::Gsi { .. } => StoreKind::Gsi,
            StoreRole::Lsi { .. } => StoreKind::Lsi,
            StoreRole::Bucket(_) => StoreKind::Bucket,
        }
    }

    pub fn is_index(&self) -> bool {
        self.get_kind().is_index()
    }

    pub fn is_replica(&self) -> bool {
        self.replica_of.is_some()
    }

    pub fn is_lsi(&self) -> bool {
        matches!(self.role, StoreRole::Lsi { .. })
    }

    pub fn as_bucket(&self) -> Option<&BucketDesign> {
        if let StoreRole::Bucket(bucket) = &self.role {
            Some(bucket)
        } else {
            None
        }
    }

    pub fn get_capacity(&self) -> Option<&Capacity> {
        if let StoreRole::Table { capacity } | StoreRole::Gsi { capacity, .. } = &self.role {
            Some(capacity)
        } else {
            None
        }
    }

    pub fn get_item_count(&self) -> ItemCount {
        self.stored_entities
            .iter()
            .map(|stored_entity| stored_entity.item_count)
            .sum()
    }

    pub fn get_total_bytes(&self) -> Bytes {
        self.stored_entities
            .iter()
            .map(|stored_entity| stored_entity.item_count.0 * stored_entity.item_bytes)
            .sum()
    }

    /// Returns the entities whose rows are counted as stored data. The rows of a log entity
    /// represent requests, and are included only if no entity has `key_schema.is_unique`.
    pub fn list_data_entities(&self) -> Vec<&StoredEntity> {
        let has_items = self
            .stored_entities
            .iter()
            .any(|member| member.key_schema.is_unique);
        self.stored_entities
            .iter()
            .filter(|member| member.key_schema.is_unique || !has_items)
            .collect()
    }

    /// Returns the total weight of the sample rows in this store.
    pub(crate) fn compute_sample_weight(&self) -> f64 {
        self.list_data_entities()
            .iter()
            .map(|stored_entity| {
                stored_entity.statistics.stored_fraction.0
                    * stored_entity.population.sample.compute_total_weight()
            })
            .sum()
    }

    pub fn get_billed_bytes(&self) -> Bytes {
        self.stored_entities
            .iter()
            .map(StoredEntity::get_billed_bytes)
            .sum()
    }

    /// Returns each entity's file layout, or an empty list if this is not a bucket.
    pub fn list_file_layouts(&self) -> Vec<FileLayout> {
        self.as_bucket().map_or(Vec::new(), |bucket| {
            self.stored_entities
                .iter()
                .map(|stored_entity| FileLayout::new(stored_entity, bucket.files))
                .collect()
        })
    }
}

/// Returns the table or the bucket that stores `entity` in the scenario's Region.
pub(crate) fn find_base_store(stores: &IdVec<StoreId, Store>, entity: EntityId) -> StoreId {
    stores
        .find_id(|store| !store.is_index() && store.find_stored_entity(entity).is_some())
        .expect("the scenario assigns each entity to a table")
}

/// Returns the `StoredEntity` of `entity` in its table or bucket.
pub(crate) fn find_base_entity(stores: &IdVec<StoreId, Store>, entity: EntityId) -> &StoredEntity {
    stores[find_base_store(stores, entity)]
        .find_stored_entity(entity)
        .expect("the base store of an entity contains it")
}
