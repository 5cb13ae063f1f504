//! The rows of a request log, which are the same for S3 server access logs and CloudTrail.

use crate::context::{ImportContext, RowSetRole};
use keyheat_columns::sorting::StableSort;
use keyheat_engine::data::CellType::{self, Text, Unknown};
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_scenario::OperationKind;
use std::collections::BTreeMap;

/// The maximum number of operations listed in a notice.
const MAX_LISTED_OPERATIONS: usize = 20;

/// The names of the columns common to all logs.
#[derive(Clone, Copy)]
pub struct LogColumns {
    pub time: &'static str,
    /// The operation name as it appears in the log.
    pub operation: &'static str,
    /// Read or write, with or without a transaction. Saved scenarios filter on this column.
    pub access: &'static str,
    /// A `RequestType`; empty for a request that is not simulated.
    pub request_type: &'static str,
}

pub const BUCKET_COLUMNS: LogColumns = LogColumns {
    time: "time",
    operation: "operation",
    access: "access",
    request_type: "request_type",
};
/// The `event` prefix avoids collisions with the table's key attribute names.
pub const TABLE_COLUMNS: LogColumns = LogColumns {
    time: "eventTime",
    operation: "eventName",
    access: "eventAccess",
    request_type: "eventRequest",
};
pub const LIST_PREFIX_COLUMN: &str = "list_prefix";
pub const SCAN_LIMIT_COLUMN: &str = "eventLimit";

/// Whether the column `name` of a table's log is an item attribute.
pub fn is_table_attribute(name: &str) -> bool {
    let LogColumns {
        time,
        operation,
        access,
        request_type,
    } = TABLE_COLUMNS;
    ![time, operation, access, request_type, SCAN_LIMIT_COLUMN].contains(&name)
}

impl LogColumns {
    pub fn get_cells<'a>(
        self,
        time: &'a str,
        operation: &'a str,
        request_type: Option<RequestType>,
    ) -> [(&'a str, &'a str, CellType); 4] {
        [
            (self.time, time, Text),
            (self.operation, operation, Text),
            (
                self.access,
                request_type.map_or("", RequestType::get_access),
                Text,
            ),
            (
                self.request_type,
                request_type.map_or("", RequestType::as_str),
                Text,
            ),
        ]
    }
}

/// A group of logged operations with identical simulation and pricing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RequestType {
    Insert,
    Put,
    Copy,
    /// The start, a part or the completion of a multipart upload.
    Multipart,
    Update,
    Delete,
    TransactPut,
    TransactUpdate,
    TransactDelete,
    ConditionCheck,
    Get,
    ConsistentGet,
    TransactGet,
    /// A read of an object's metadata, tags or ACL.
    Head,
    Query,
    ConsistentQuery,
    Scan,
    ConsistentScan,
    List,
}

impl RequestType {
    /// The name of each variant, in declaration order.
    pub const NAMES: [(&str, Self); 19] = [
        ("insert", Self::Insert),
        ("put", Self::Put),
        ("copy", Self::Copy),
        ("multipart", Self::Multipart),
        ("update", Self::Update),
        ("delete", Self::Delete),
        ("transact-put", Self::TransactPut),
        ("transact-update", Self::TransactUpdate),
        ("transact-delete", Self::TransactDelete),
        ("condition-check", Self::ConditionCheck),
        ("get", Self::Get),
        ("consistent-get", Self::ConsistentGet),
        ("transact-get", Self::TransactGet),
        ("head", Self::Head),
        ("query", Self::Query),
        ("consistent-query", Self::ConsistentQuery),
        ("scan", Self::Scan),
        ("consistent-scan", Self::ConsistentScan),
        ("list", Self::List),
    ];

    pub fn as_str(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    pub fn to_operation_kind(self) -> OperationKind {
        match self {
            Self::Insert | Self::Put | Self::Copy | Self::Multipart | Self::TransactPut => {
                OperationKind::Insert
            }
            // A condition check consumes write units, as an update does.
            Self::Update | Self::TransactUpdate | Self::ConditionCheck => OperationKind::Update,
            Self::Delete | Self::TransactDelete => OperationKind::Delete,
            _ => OperationKind::Read,
        }
    }

    pub fn is_transaction(self) -> bool {
        matches!(
            self,
            Self::TransactPut
                | Self::TransactUpdate
                | Self::TransactDelete
                | Self::ConditionCheck
                | Self::TransactGet
        )
    }

    pub fn is_consistent(self) -> bool {
        matches!(
            self,
            Self::ConsistentGet | Self::ConsistentQuery | Self::ConsistentScan
        )
    }

    pub fn is_scan(self) -> bool {
        matches!(self, Self::Scan | Self::ConsistentScan)
    }

    fn get_access(self) -> &'static str {
        match (self.is_transaction(), self.to_operation_kind().is_read()) {
            (false, true) => "read",
            (false, false) => "write",
            (true, true) => "transact-read",
            (true, false) => "transact-write",
        }
    }
}

/// Requests that are not simulated, by operation.
#[derive(Default)]
pub struct OperationCounts(BTreeMap<String, f64>);

impl OperationCounts {
    pub fn add_count(&mut self, operation: &str, count: f64) {
        *self.0.entry(operation.to_owned()).or_default() += count;
    }

    /// Returns the notice that lists the skipped operations, or `None` if no request was skipped.
    pub fn to_notice(&self) -> Option<Message> {
        let counts = self
            .0
            .iter()
            .map(|(operation, count)| (operation, count.round() as u64));
        let mut counts: Vec<(&String, u64)> = counts.filter(|(_, count)| *count > 0).collect();
        counts.stable_sort_by_key(|(operation, count)| (std::cmp::Reverse(*count), *operation));
        let total: u64 = counts.iter().map(|(_, count)| count).sum();
        let listed = counts
            .iter()
            .take(MAX_LISTED_OPERATIONS)
            .map(|(operation, count)| format!("`{operation}` × {count}"));
        let listed: Vec<String> = listed
            .chain((counts.len() > MAX_LISTED_OPERATIONS).then(|| "…".to_owned()))
            .collect();
        (total > 0).then(|| {
            msg!(
                "requests-skipped",
                n = total,
                operations = listed.join(", ")
            )
        })
    }
}

#[derive(Default)]
pub struct BucketRequest<'a> {
    pub bucket: &'a str,
    pub time: &'a str,
    pub operation: &'a str,
    /// `None` for an operation that is not simulated, such as a lifecycle action or a bucket
    /// configuration request.
    pub request_type: Option<RequestType>,
    pub key: &'a str,
    /// The `prefix` parameter of a listing.
    pub prefix: &'a str,
    pub size: &'a str,
    pub status: &'a str,
}

/// A request's bucket, then the texts of its row.
pub type BucketRow<'a> = [&'a str; 9];

impl<'a> BucketRequest<'a> {
    pub fn to_row(&self) -> BucketRow<'a> {
        let (key, prefix) = match self.request_type {
            None => ("", ""),
            // An empty cell is a missing value, so the bucket's root prefix is stored as `/`.
            Some(RequestType::List) => (
                "",
                [self.prefix, self.key]
                    .into_iter()
                    .find(|text| !text.is_empty())
                    .unwrap_or("/"),
            ),
            Some(_) => (self.key, ""),
        };
        let [time, operation, access, request_type] = BUCKET_COLUMNS
            .get_cells(self.time, self.operation, self.request_type)
            .map(|(_, text, _)| text);
        [
            self.bucket,
            time,
            operation,
            access,
            request_type,
            key,
            prefix,
            self.size,
            self.status,
        ]
    }
}

pub fn add_bucket_row(context: &mut ImportContext, row: BucketRow) -> Result<(), Message> {
    let [
        bucket,
        time,
        operation,
        access,
        request_type,
        key,
        prefix,
        size,
        status,
    ] = row;
    let cells = [
        (BUCKET_COLUMNS.time, time, Text),
        (BUCKET_COLUMNS.operation, operation, Text),
        (BUCKET_COLUMNS.access, access, Text),
        (BUCKET_COLUMNS.request_type, request_type, Text),
        ("key", key, Text),
        (LIST_PREFIX_COLUMN, prefix, Text),
        ("size", size, Unknown),
        ("status", status, Unknown),
    ];
    context
        .get_table_builder(RowSetRole::BucketLog, bucket, "")?
        .add_row(&cells, 0)
}
