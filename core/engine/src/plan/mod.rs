//! Plans the requests of a design's access patterns: the API operation, cost and key distribution
//! of each.

mod access_plan;
mod api_calls;
mod assignment;
mod athena;
mod clustering;
mod composition;
mod condition;
mod context;
mod expansion;
mod fetch;
mod field_values;
mod item_collection;
mod key_binding;
mod key_layout;
mod key_order;
mod listing;
mod paging;
mod partition_columns;
mod pruning;
mod query;
mod range;
mod range_access;
mod read_planner;
mod replay;
mod replication;
mod request;
mod scan;
mod selectivity;
mod store;
mod stream;
mod workload;
mod write;
mod write_request;

pub use access_plan::{
    AccessPlan, CollectionQuery, PlannedRequest, RequestKind, SortKeyCondition, StepOrigin,
};
pub(crate) use assignment::parse_field_value;
pub use athena::{AthenaScan, FileLayout};
pub use expansion::{StepExpander, StepGroup};
pub use item_collection::ItemCollection;
pub use keyheat_units::Access;
pub use partition_columns::{PartitionColumn, get_directory_segments};
pub use range::RangeCondition;
pub(crate) use range::render_time;
pub use read_planner::{Lookup, PlaceholderBinding};
pub use request::{
    BucketTraversal, ClientSort, Comparison, FetchMode, ItemFetch, KeyRange, PartitionCondition,
    PartitionFilter, Predicate, ReadRequest,
};
pub use store::{Service, Store, StoreKind, StoreRole, StoredEntity};
pub use stream::{Epoch, HeavyKey, KeyDistribution, KeyStream, SortKeyPoint};
pub use workload::{Workload, format_store_label};
pub use write_request::{Assignment, Precondition, WriteKind, WriteRequest};

use context::PlanContext;
use keyheat_units::{Bytes, Fraction, ItemCount, RequestCount, StepId, StoreId, Units};
use serde::{Deserialize, Serialize};
use std::rc::Rc;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ApiOperation {
    #[default]
    Put,
    Update,
    Delete,
    Get,
    Query,
    List,
    Scan,
    Athena,
}

/// The requests that serve one operation. Quantities are means over the rows that it accesses.
#[derive(Clone, Debug, Default)]
pub struct RequestPlan {
    pub method: ApiOperation,
    pub store: StoreId,
    /// The number of distinct keys or prefixes requested.
    pub lookups: RequestCount,
    /// The request count of all lookups and their pages, plus the client's follow-up reads before
    /// batching.
    pub requests: RequestCount,
    pub units: Units,
    pub bytes: Bytes,
    pub items_read: ItemCount,
    pub items_returned: ItemCount,
    /// Items per returned row: more than one for a sharded counter.
    pub(crate) items_per_row: f64,
    /// The number of table items or objects fetched for attributes missing from the index or the
    /// listing.
    pub items_fetched: ItemCount,
    /// The part of `units` consumed by the client's follow-up reads.
    pub(crate) fetch_units: Units,
    pub lookup: Lookup,
    pub request: ReadRequest,
    /// `None` for a read.
    pub write: Option<WriteRequest>,
    pub athena_scan: Option<AthenaScan>,
    /// An index that would consume fewer `units`, and the fraction of the requested rows missing
    /// from it.
    pub incomplete_index: Option<(StoreId, Fraction)>,
}

impl RequestPlan {
    /// Returns the number of `items_fetched` that the client requests, and `requests` includes.
    pub(crate) fn count_follow_up_reads(&self) -> f64 {
        match self.request.get_fetch_mode() {
            Some(FetchMode::ByService) | None => 0.0,
            Some(FetchMode::BeforeFilter | FetchMode::AfterLimit) => self.items_fetched.0,
        }
    }
}

/// The load of one operation on one store.
#[derive(Clone, Debug)]
pub struct StoreDemand {
    pub store: StoreId,
    /// The store that causes the demand. It differs from `store` for an LSI, which uses the table's
    /// partitions.
    pub origin: StoreId,
    /// The step of the access plan that causes the demand.
    pub step: StepId,
    pub access: Access,
    /// The fraction of the operations that access this store: less than 1 with a sparse index or a
    /// cache.
    pub fraction: Fraction,
    /// Units per operation that accesses this store.
    pub(crate) units: Units,
    pub(crate) bytes_added: Bytes,
    /// Whether the partition key shares a placeholder with the table's, so that the same operations
    /// are throttled in both.
    pub(crate) is_correlated_with_table: bool,
    pub keys: Rc<KeyStream>,
}

impl StoreDemand {
    fn from_read(store: StoreId, origin: StoreId, units: f64, keys: KeyStream) -> Self {
        let keys = Rc::new(keys);
        Self {
            store,
            origin,
            step: StepId::default(),
            access: Access::Read,
            fraction: Fraction(1.0),
            units: Units(units),
            bytes_added: Bytes::ZERO,
            is_correlated_with_table: false,
            keys,
        }
    }

    /// Returns the mean units per operation of the access pattern.
    pub fn get_mean_units(&self) -> Units {
        self.fraction.0 * self.units
    }
}
