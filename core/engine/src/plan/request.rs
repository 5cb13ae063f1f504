//! The data model of a read request. The planner computes its cost; the report and the code
//! generators only format it.
//!
//! `RequestPlan::method` is the API operation, `RequestPlan::store` its table or index, and
//! `RequestPlan::lookup` the equality conditions on the key. The steps of a read run in this order:
//!
//! 1. For each lookup, request pages with `range` and `filter`, and apply `client_filter` to each.
//! 2. With `FetchMode::BeforeFilter`, fetch each remaining entry and apply `ItemFetch::filter`.
//! 3. Stop paging at `stop_after`, and stop reading time buckets at `BucketTraversal::stop_after`.
//! 4. Merge the lookups, apply `sort`, and truncate to `AccessPattern::limit`.
//! 5. With `FetchMode::AfterLimit`, fetch each remaining entry.

use crate::keys::{KeyTemplate, Placeholder};
use keyheat_units::{FieldId, ItemCount};

#[derive(Clone, Debug, Default)]
pub struct ReadRequest {
    /// The `Prefix` of an S3 listing. Its placeholders correspond to `Lookup::bindings`.
    pub prefix: KeyTemplate,
    /// `BETWEEN` on the sort key; on S3, `StartAfter` and the key at which paging stops.
    pub range: Option<KeyRange>,
    /// Evaluated by the service: a `FilterExpression`, or Athena's conditions on data columns.
    pub filter: Vec<Predicate>,
    /// Evaluated client-side: on the item or object, or on a listed object's key and
    /// `LastModified`.
    pub client_filter: Vec<Predicate>,
    /// The `ProjectionExpression`: the selected fields, plus the fields used by client-side filters
    /// and sorts. `None` requests every attribute.
    pub projection: Option<Vec<FieldId>>,
    /// The fields read from the entries of an index that does not project all attributes.
    pub entry_fields: Vec<FieldId>,
    /// `ScanIndexForward: false`.
    pub is_reversed: bool,
    /// `Limit` or `MaxKeys`. It counts items before any filter.
    pub page_size: Option<ItemCount>,
    /// The number of items matching every filter at which each lookup stops paging.
    pub stop_after: Option<ItemCount>,
    pub bucket_traversal: Option<BucketTraversal>,
    pub sort: Option<ClientSort>,
    pub fetch: Option<ItemFetch>,
    /// Athena's conditions on partition columns.
    pub(crate) partition_filter: PartitionFilter,
}

impl ReadRequest {
    /// Iterates over the conditions that the key condition does not enforce: `filter`,
    /// `client_filter` and `ItemFetch::filter`.
    pub fn iter_predicates(&self) -> impl Iterator<Item = &Predicate> {
        self.filter
            .iter()
            .chain(&self.client_filter)
            .chain(self.fetch.iter().flat_map(|fetch| &fetch.filter))
    }

    pub(crate) fn is_filtered(&self) -> bool {
        self.iter_predicates().next().is_some()
    }

    pub fn get_fetch_mode(&self) -> Option<FetchMode> {
        self.fetch.as_ref().map(|fetch| fetch.mode)
    }

    /// Whether the response can contain items of another entity, which the read must discard.
    pub fn has_entity_filter(&self) -> bool {
        self.iter_predicates()
            .any(|predicate| *predicate == Predicate::Entity)
    }
}

/// `Lookup::range` as a range of keys. A bound is the key's fixed prefix followed by `template`
/// rendered for that time or number.
#[derive(Clone, Debug)]
pub struct KeyRange {
    /// The number placeholder, or the consecutive time placeholders, after the fixed prefix.
    pub template: KeyTemplate,
    /// Whether later timestamps render to lower keys, so that the end of the time range is the
    /// lower bound.
    pub is_descending: bool,
    /// Whether `template` sorts chronologically only within one time bucket, such as a time of day.
    /// The start of the time range then bounds only the oldest bucket, and its end only the newest.
    pub is_per_bucket: bool,
    /// Appended to the upper bound, so that it includes keys with a suffix after `template`. `None`
    /// if no key has such a suffix.
    pub upper_suffix: Option<char>,
}

impl KeyRange {
    pub(crate) fn iter_placeholders(&self) -> impl Iterator<Item = &Placeholder> + Clone {
        self.template.iter_placeholders()
    }
}

/// A condition on one item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Predicate {
    /// The field equals the read parameter from `by` or `where`.
    Equals(FieldId),
    /// The field is in `Lookup::range`.
    InRange(FieldId),
    /// The read's `order` field is present in the item.
    Exists(FieldId),
    /// The item belongs to the read's entity.
    Entity,
}

impl Predicate {
    pub fn get_field(self) -> Option<FieldId> {
        match self {
            Self::Equals(field) | Self::InRange(field) | Self::Exists(field) => Some(field),
            Self::Entity => None,
        }
    }
}

/// A sequential, instead of parallel, traversal of time buckets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BucketTraversal {
    pub is_newest_first: bool,
    /// The number of items matching every filter at which the traversal stops.
    pub stop_after: ItemCount,
}

/// A client-side sort of the merged results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClientSort {
    /// By the sort key; on S3, by the part of the object key that follows the prefix.
    Key { is_descending: bool },
    /// By `field`. For a listing, its value is read from the object key, `LastModified` or the
    /// fetched object.
    Field { field: FieldId, is_descending: bool },
}

/// Follow-up reads for attributes missing from the index entries or the listed keys.
#[derive(Clone, Debug, PartialEq)]
pub struct ItemFetch {
    pub(crate) mode: FetchMode,
    /// Evaluated client-side on each fetched item.
    pub filter: Vec<Predicate>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FetchMode {
    /// An LSI: DynamoDB reads the table item of every entry, within the same request.
    ByService,
    /// `BatchGetItem` or `GetObject` for every candidate, because a filter or the sort requires the
    /// full item.
    BeforeFilter,
    /// `BatchGetItem` for the items that the read returns.
    AfterLimit,
}

/// Athena's conditions on partition columns, with the time range that ends at the scenario's `start`.
#[derive(Clone, Debug, Default)]
pub struct PartitionFilter {
    /// Each column name, with the placeholder that renders its value from the read parameters.
    pub(crate) bound_columns: Vec<(String, Placeholder)>,
    /// Conditions combined with `AND`.
    pub(crate) required: Vec<PartitionCondition>,
    /// Groups combined with `OR`, each a list of conditions combined with `AND`. Ignored if empty.
    pub(crate) alternatives: Vec<Vec<PartitionCondition>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PartitionCondition {
    pub(crate) column: String,
    pub(crate) comparison: Comparison,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Comparison {
    In(Vec<String>),
    Between(String, String),
    Greater(String),
    GreaterOrEqual(String),
    Less(String),
    LessOrEqual(String),
}
