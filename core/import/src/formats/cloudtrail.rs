//! Reads CloudTrail data events of DynamoDB and S3, producing one row for each key in an event.

use super::logs::{self, BucketRequest, RequestType, SCAN_LIMIT_COLUMN, TABLE_COLUMNS};
use crate::context::{ImportContext, RowSetRole};
use keyheat_engine::data::CellType;
use keyheat_engine::data::json::{self, JsonValue};
use keyheat_messages::Message;
use std::borrow::Cow;

pub fn is_event(record: JsonValue) -> bool {
    ["eventSource", "eventTime", "eventName"]
        .iter()
        .all(|name| record.get_member(name).is_some())
}

/// Returns the text of the member `name`, or an empty string if it is absent.
fn get_member_text<'a>(members: JsonValue<'a>, name: &str) -> Cow<'a, str> {
    members.get_text(name).unwrap_or_default()
}

fn iter_objects<'a>(
    parent: JsonValue<'a>,
    name: &str,
) -> impl Iterator<Item = JsonValue<'a>> + use<'a> {
    parent
        .get_member(name)
        .unwrap_or_default()
        .iter_object_elements()
}

fn classify_bucket_operation(operation: &str) -> Option<RequestType> {
    Some(match operation {
        "GetObject" | "SelectObjectContent" => RequestType::Get,
        "CopyObject" => RequestType::Copy,
        "CreateMultipartUpload" | "UploadPart" | "UploadPartCopy" | "CompleteMultipartUpload" => {
            RequestType::Multipart
        }
        "AbortMultipartUpload" => RequestType::Delete,
        "ListParts" | "ListMultipartUploads" => RequestType::List,
        _ if operation.starts_with("ListObject") => RequestType::List,
        _ if operation.starts_with("GetObject") || operation == "HeadObject" => RequestType::Head,
        _ if operation.starts_with("PutObject") || operation == "PostObject" => RequestType::Put,
        _ if operation.starts_with("DeleteObject") => RequestType::Delete,
        _ => return None,
    })
}

fn add_bucket_request(
    context: &mut ImportContext,
    event: JsonValue,
    parameters: JsonValue,
) -> Result<(), Message> {
    let operation = get_member_text(event, "eventName");
    let request_type = classify_bucket_operation(&operation);
    let transfer = event.get_object("additionalEventData").unwrap_or_default();
    let size = match &*operation {
        "GetObject" => get_member_text(transfer, "bytesTransferredOut"),
        "PutObject" | "PostObject" | "UploadPart" => {
            get_member_text(transfer, "bytesTransferredIn")
        }
        _ => Cow::default(),
    };
    let request = BucketRequest {
        bucket: &get_member_text(parameters, "bucketName"),
        time: &get_member_text(event, "eventTime"),
        operation: &operation,
        request_type,
        key: &get_member_text(parameters, "key"),
        prefix: &get_member_text(parameters, "prefix"),
        size: &size,
        status: "",
    };
    logs::add_bucket_row(context, request.to_row())
}

/// One request to one table: a single call, or an element of a batch or a transaction.
struct TableRequest<'a> {
    table: Cow<'a, str>,
    /// For a batch or transaction element: `Put`, `Update`, `Delete` or `ConditionCheck`.
    action: Cow<'a, str>,
    parameters: JsonValue<'a>,
}

impl<'a> TableRequest<'a> {
    /// Accepts CloudTrail's flat form, and the API's `{"Put": {…}}` and `{"DeleteRequest": {…}}`.
    fn new(parameters: JsonValue<'a>, table: Option<Cow<'a, str>>) -> Self {
        let wrapped = parameters
            .get_only_member()
            .filter(|member| {
                member.is_object() && !member.get_name_bytes().eq_ignore_ascii_case(b"key")
            })
            .map(|member| (member.decode_name(), member));
        let (action, parameters) =
            wrapped.unwrap_or_else(|| (get_member_text(parameters, "operation"), parameters));
        Self {
            table: table.unwrap_or_else(|| get_member_text(parameters, "tableName")),
            action,
            parameters,
        }
    }

    /// Returns `None` for an unknown `operation`, or for a request to an index, whose key has no
    /// column in the table's log.
    fn classify_operation(&self, operation: &str) -> Option<RequestType> {
        let action = self.action.to_ascii_lowercase();
        let is_consistent = get_member_text(self.parameters, "consistentRead") == "true";
        Some(
            match (operation, action.strip_suffix("request").unwrap_or(&action)) {
                _ if self.parameters.get_text("indexName").is_some() => return None,
                ("GetItem" | "BatchGetItem", _) if is_consistent => RequestType::ConsistentGet,
                ("GetItem" | "BatchGetItem", _) => RequestType::Get,
                ("Query", _) if is_consistent => RequestType::ConsistentQuery,
                ("Query", _) => RequestType::Query,
                ("Scan", _) if is_consistent => RequestType::ConsistentScan,
                ("Scan", _) => RequestType::Scan,
                ("DeleteItem", _) | ("BatchWriteItem", "delete") => RequestType::Delete,
                ("PutItem" | "BatchWriteItem", _) => RequestType::Put,
                ("UpdateItem", _) => RequestType::Update,
                ("TransactGetItems", _) => RequestType::TransactGet,
                ("TransactWriteItems", "update") => RequestType::TransactUpdate,
                ("TransactWriteItems", "delete") => RequestType::TransactDelete,
                ("TransactWriteItems", "conditioncheck") => RequestType::ConditionCheck,
                ("TransactWriteItems", _) => RequestType::TransactPut,
                _ => return None,
            },
        )
    }

    fn add_rows(&self, context: &mut ImportContext, event: JsonValue) -> Result<(), Message> {
        let operation = get_member_text(event, "eventName");
        if self.table.is_empty() {
            context.skipped_events.add_count(&operation, 1.0);
            return Ok(());
        }
        let request_type = self.classify_operation(&operation);
        let is_scan = request_type.is_some_and(RequestType::is_scan);
        let mut keys = iter_objects(self.parameters, "keys")
            .chain(self.parameters.get_object("key"))
            .filter(|_| request_type.is_some() && !is_scan);
        let time = get_member_text(event, "eventTime");
        let limit = if is_scan {
            get_member_text(self.parameters, "limit")
        } else {
            Cow::default()
        };
        let cells = TABLE_COLUMNS.get_cells(&time, &operation, request_type);
        let [time, operation, access, request] = cells;
        let cells = [
            time,
            operation,
            access,
            request,
            (SCAN_LIMIT_COLUMN, &limit, CellType::Unknown),
        ];
        let table_name = match self.table.starts_with("arn:") {
            true => self.table.rsplit(":table/").next().unwrap_or_default(),
            false => &self.table,
        };
        let is_column_needed = context.is_column_needed;
        let rows = context.get_table_builder(RowSetRole::TableLog, table_name, "")?;
        let mut add_row = |key: JsonValue| {
            rows.apply_projection(is_column_needed);
            let bytes = json::add_attributes(rows, key)?;
            rows.add_row(&cells, bytes)
        };
        // A request with no key is one row.
        add_row(keys.next().unwrap_or_default())?;
        keys.try_for_each(add_row)
    }
}

/// Adds one request for each batch or transaction element in `parameters`, or a single request for
/// any other operation.
fn add_table_requests(
    context: &mut ImportContext,
    event: JsonValue,
    parameters: JsonValue,
) -> Result<(), Message> {
    let mut has_requests = false;
    let mut add_request = |request: TableRequest| {
        has_requests = true;
        request.add_rows(context, event)
    };
    for name in ["requestItems", "transactItems"] {
        iter_objects(parameters, name)
            .try_for_each(|part| add_request(TableRequest::new(part, None)))?;
    }
    // In the API's format, `requestItems` maps each table name to its requests.
    for table in parameters
        .get_object("requestItems")
        .unwrap_or_default()
        .iter_children()
    {
        for part in table
            .iter_object_elements()
            .chain(table.is_object().then_some(table))
        {
            add_request(TableRequest::new(part, Some(table.decode_name())))?;
        }
    }
    match has_requests {
        true => Ok(()),
        false => TableRequest::new(parameters, None).add_rows(context, event),
    }
}

pub fn add_event(context: &mut ImportContext, event: JsonValue) -> Result<(), Message> {
    let source = get_member_text(event, "eventSource");
    let is_management = event
        .get_text("eventCategory")
        .is_some_and(|category| category != "Data");
    match event
        .get_object("requestParameters")
        .filter(|_| !is_management)
    {
        Some(parameters)
            if source.starts_with("s3") && parameters.get_member("bucketName").is_some() =>
        {
            add_bucket_request(context, event, parameters)
        }
        Some(parameters) if source.starts_with("dynamodb.") => {
            add_table_requests(context, event, parameters)
        }
        _ => {
            context
                .skipped_events
                .add_count(&get_member_text(event, "eventName"), 1.0);
            Ok(())
        }
    }
}
