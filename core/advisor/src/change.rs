//! The steps of a fix as data: each is applied to a design, and formatted as a message.

mod apply;
mod describe;
mod store_name;

pub use store_name::StoreName;

use super::KeyEdit;
use keyheat_engine::plan::{Access, Workload};
use keyheat_engine::units::{EntityId, Seconds, StoreId, TableId};
use keyheat_scenario::{Capacity, Filter, IndexDesign, Projection, StorageClass};

#[derive(Clone, Debug, PartialEq)]
pub enum DesignChange {
    EditKey {
        store: StoreName,
        entity: EntityId,
        edit: KeyEdit,
    },
    /// Replaces an entity's table key with one that serves `read`.
    KeyTableForRead {
        read: String,
        entity: EntityId,
        pk: String,
        sk: Option<String>,
    },
    /// Prefixes each entity's sort key with the entity name.
    PrefixSortKeys {
        table: TableId,
    },
    AddIndex {
        table: TableId,
        read: String,
        index: Box<IndexDesign>,
    },
    DropIndexes {
        table: TableId,
        names: Vec<String>,
    },
    /// `needs_fetch` is true if `projection` requires a read to fetch attributes from the table.
    SetProjection {
        table: TableId,
        index: String,
        projection: Projection,
        needs_fetch: bool,
    },
    MakeSparse {
        table: TableId,
        index: String,
        when: Filter,
    },
    ConvertLocalIndexes {
        table: TableId,
    },
    /// Sets the warm throughput of an on-demand store.
    Prewarm {
        store: StoreName,
        access: Access,
        units: f64,
    },
    /// Sets the provisioned capacity, or the on-demand maximum.
    RaiseCapacity {
        store: StoreName,
        access: Access,
        units: f64,
    },
    SwitchToOnDemand {
        table: TableId,
    },
    /// Read and write capacity units for one table, and then for each of its GSIs.
    Provision {
        units: Vec<(StoreName, [f64; 2])>,
    },
    Cache {
        read: String,
        hit_ratio: f64,
    },
    /// Sets a TTL, or a lifecycle expiration.
    ExpireItems {
        entity: EntityId,
        ttl: Seconds,
    },
    ShuffleLoad,
    WarmBucket {
        partition_count: usize,
        seconds: f64,
    },
    SetStorageClass(StorageClass),
    /// Stores objects in Standard, and transitions them to `class` at an age of `after` seconds.
    AddTransition {
        after: f64,
        class: StorageClass,
    },
    SetFileInterval {
        seconds: f64,
    },
}

impl DesignChange {
    /// Returns a change that sets the provisioned capacity or warm throughput of `store` to
    /// `units`. That property determines the initial partition count.
    pub(super) fn build_partition_increase(
        workload: &Workload,
        store: StoreId,
        access: Access,
        units: f64,
    ) -> Self {
        let is_provisioned = workload.stores[store]
            .get_capacity()
            .is_some_and(Capacity::is_provisioned);
        let store = StoreName::from_index(workload, store);
        if is_provisioned {
            Self::RaiseCapacity {
                store,
                access,
                units,
            }
        } else {
            Self::Prewarm {
                store,
                access,
                units,
            }
        }
    }

    /// Returns true if this change sets the same property as `earlier`, and therefore replaces it
    /// in a fix.
    pub(super) fn is_replacement_for(&self, earlier: &Self) -> bool {
        match (self, earlier) {
            (
                Self::EditKey {
                    store,
                    entity,
                    edit,
                },
                Self::EditKey {
                    store: earlier_store,
                    entity: earlier_entity,
                    edit: earlier_edit,
                },
            ) => {
                store == earlier_store
                    && entity == earlier_entity
                    && edit.is_replacement_for(earlier_edit)
            }
            (
                Self::Prewarm { store, access, .. },
                Self::Prewarm {
                    store: earlier_store,
                    access: earlier_access,
                    ..
                },
            )
            | (
                Self::RaiseCapacity { store, access, .. },
                Self::RaiseCapacity {
                    store: earlier_store,
                    access: earlier_access,
                    ..
                },
            ) => store == earlier_store && access == earlier_access,
            (
                Self::SetProjection { table, index, .. },
                Self::SetProjection {
                    table: earlier_table,
                    index: earlier_index,
                    ..
                },
            ) => table == earlier_table && index == earlier_index,
            (
                Self::Cache { read: name, .. },
                Self::Cache {
                    read: earlier_name, ..
                },
            ) => name == earlier_name,
            (Self::SetFileInterval { .. }, Self::SetFileInterval { .. }) => true,
            _ => false,
        }
    }
}
