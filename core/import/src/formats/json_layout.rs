//! Detects from the start of a JSON file whether it is a definition, rows, or an unknown document.

use super::changes::ChangeRecord;
use super::cloudtrail;
use crate::default_scenario::normalize_name;
use crate::sniff::{PeekedStream, ReadError};
use keyheat_engine::data::json::{self, JsonDocument, JsonValue};
use keyheat_messages::msg;
use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::value::RawValue;

const DEFINITION_KEYS: [&str; 6] = [
    "DataModel",
    "ModelMetadata",
    "AWSTemplateFormatVersion",
    "KeySchema",
    "TableDescription",
    "TemplateBody",
];
/// The members that contain the results of AWS CLI commands. `RESULT_METADATA_KEYS` lists the other
/// members of that output.
pub const RESULT_LISTS: [&str; 4] = ["Items", "Records", "Contents", "Versions"];
const RESULT_METADATA_KEYS: [&str; 6] = [
    "Count",
    "ScannedCount",
    "LastEvaluatedKey",
    "KeyCount",
    "IsTruncated",
    "RequestCharged",
];
/// Conventional names for the list of rows in an API response, in the form that `normalize_name`
/// returns.
const ROW_LIST_NAMES: [&str; 11] = [
    "items",
    "records",
    "contents",
    "versions",
    "data",
    "rows",
    "results",
    "hits",
    "documents",
    "events",
    "features",
];
/// Member name sets that identify an object as a schema, a policy or a metric instead of a row. All
/// names of one set must be present.
const NON_ROW_SIGNATURES: [&[&str]; 16] = [
    &["cloudtrailevent"],
    &["terraformversion"],
    &["keyschema"],
    &["keyattributes"],
    &["attributedefinitions"],
    &["tableconfig"],
    &["attributename", "keytype"],
    &["attributename", "attributetype"],
    &["tablename", "partitionkey"],
    &["tablename", "hashkey"],
    &["tablename", "primarykey"],
    &["parameterkey", "parametervalue"],
    &["effect", "action", "resource"],
    &["timestamps", "values"],
    &["metricname", "namespace", "dimensions"],
    &["id", "metricstat"],
];
/// Names of lists that have row structure but contain metrics, policy statements or schema
/// elements.
const NON_ROW_LIST_NAMES: [&str; 14] = [
    "datapoints",
    "metricdataresults",
    "statement",
    "tables",
    "entities",
    "models",
    "attributes",
    "fields",
    "columns",
    "keys",
    "indexes",
    "globalsecondaryindexes",
    "accesspatterns",
    "parameters",
];
const SAMPLE_ELEMENT_COUNT: usize = 10;
const MAX_WRAPPER_DEPTH: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JsonLayout {
    /// An array of rows, or one row after another.
    Rows,
    /// Objects whose list members contain the rows.
    WrappedRows,
    /// One object that consists mostly of lists of similar objects. Configuration files and API
    /// responses also have this structure.
    UnconfirmedLists,
    /// One object that matches no other layout. It may still be a pandas frame.
    Unknown,
}

/// The members of a JSON object whose text may be truncated.
#[derive(Default)]
pub struct ObjectPrefix<'a> {
    /// Names and JSON values. The last value may be truncated.
    members: Vec<(String, &'a str)>,
    is_truncated: bool,
    /// Whether no other value follows the object.
    pub is_only_value: bool,
    error: Option<serde_json::Error>,
}

impl<'de> Visitor<'de> for &mut ObjectPrefix<'de> {
    type Value = ();

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        while let Some(name) = members.next_key()? {
            let value = members.next_value::<&RawValue>();
            self.is_truncated = value.is_err();
            self.members
                .push((name, value.as_ref().map_or("", |value| value.get())));
            value?;
        }
        Ok(())
    }
}

impl<'a> ObjectPrefix<'a> {
    pub fn from_json(json: &'a str) -> Self {
        let mut object = Self::default();
        let mut deserializer = serde_json::Deserializer::from_str(json);
        object.error = deserializer.deserialize_map(&mut object).err();
        object.is_only_value = object.error.is_some() || deserializer.end().is_ok();
        if let Some(((_, last_value), earlier)) = object
            .members
            .split_last_mut()
            .filter(|_| object.is_truncated)
        {
            let get_end = |value: &str| value.as_ptr().addr() - json.as_ptr().addr() + value.len();
            let offset = earlier.last().map_or(0, |(_, value)| get_end(value));
            *last_value = json[offset..]
                .split_once(':')
                .map_or("", |(_, value)| value.trim_start());
        }
        object
    }

    pub fn has_any_member(&self, names: &[&str]) -> bool {
        self.members
            .iter()
            .any(|(name, _)| names.contains(&name.as_str()))
    }

    pub fn has_only_objects(&self) -> bool {
        self.members.iter().all(|(_, value)| value.starts_with('{'))
    }

    pub fn iter_names(&self) -> impl Iterator<Item = &str> {
        self.members.iter().map(|(name, _)| name.as_str())
    }

    pub fn is_definition(&self) -> bool {
        let is_definition_member = |(name, value): &(String, &str)| match name.as_str() {
            "Table" => value.contains("\"KeySchema\""),
            "Contributors" => {
                self.has_any_member(&["KeyLabels", "AggregateValue"]) || value.contains("\"Keys\"")
            }
            _ => value.starts_with('{') && value.contains("\"AWS::"),
        };
        !self.has_any_member(&["eventSource"])
            && (self.has_any_member(&DEFINITION_KEYS)
                || self.members.iter().any(is_definition_member))
    }

    /// Whether the object is the output of an AWS command, or a batch request.
    fn is_aws_wrapper(&self) -> bool {
        let is_result = self.has_any_member(&RESULT_LISTS)
            && (self.members.len() == 1 || self.has_any_member(&RESULT_METADATA_KEYS));
        let is_batch = self.has_any_member(&["RequestItems", "Responses"])
            || (!self.members.is_empty()
                && self
                    .members
                    .iter()
                    .all(|(_, value)| value.contains("\"PutRequest\"")));
        !self.has_any_member(&["eventSource"]) && (is_result || is_batch)
    }

    /// Whether a list of rows is reachable through only the lower-case `ROW_LIST_NAMES`. AWS
    /// responses use capitalized names, such as `Events` and `ResultSet.Rows`.
    fn has_conventional_list(&self, depth: usize) -> bool {
        let mut members = self.members.iter();
        members.any(|(name, value)| match value.starts_with('{') {
            _ if !ROW_LIST_NAMES.contains(&name.as_str()) => false,
            true => {
                depth < MAX_WRAPPER_DEPTH
                    && ObjectPrefix::from_json(value).has_conventional_list(depth + 1)
            }
            false => is_row_list(&sample_elements(value), true),
        })
    }

    /// Whether a list named in `ROW_LIST_NAMES` contains rows or, if `accepts_any_name`, lists of
    /// rows exceed 70% of the object's value bytes.
    fn has_wrapped_rows(&self, depth: usize, accepts_any_name: bool) -> bool {
        let mut row_bytes = 0;
        for (name, value) in self
            .members
            .iter()
            .filter(|(name, _)| !NON_ROW_LIST_NAMES.contains(&normalize_name(name).as_str()))
        {
            let is_conventional = ROW_LIST_NAMES.contains(&normalize_name(name).as_str());
            let has_rows = match value.starts_with('{') {
                true => {
                    depth < MAX_WRAPPER_DEPTH
                        && ObjectPrefix::from_json(value)
                            .has_wrapped_rows(depth + 1, is_conventional)
                }
                false => {
                    (is_conventional || accepts_any_name)
                        && is_row_list(&sample_elements(value), is_conventional)
                }
            };
            if has_rows && is_conventional {
                return true;
            }
            row_bytes += if has_rows { value.len() } else { 0 };
        }
        row_bytes * 10
            > self
                .members
                .iter()
                .map(|(_, value)| value.len())
                .sum::<usize>()
                * 7
    }
}

/// Returns up to `SAMPLE_ELEMENT_COUNT` complete leading elements of the array `json`, which may be
/// truncated.
fn sample_elements(json: &str) -> Vec<JsonDocument<'_>> {
    let mut elements = Vec::new();
    let mut rest = json.strip_prefix('[');
    while elements.len() < SAMPLE_ELEMENT_COUNT
        && let Some(Ok((element, after))) = rest.map(JsonDocument::parse_prefix)
    {
        elements.push(element);
        rest = after.trim_start().strip_prefix(',');
    }
    elements
}

/// Returns the item inside `{"Item": …}`, `{"PutRequest": {"Item": …}}` or a record with an image,
/// or `None` if `row` has no wrapper.
pub fn unwrap_item(row: JsonValue<'_>) -> Option<JsonValue<'_>> {
    if let Some(member) = row.get_only_member() {
        match member.get_name_bytes() {
            b"Item" => return member.is_object().then_some(member),
            b"PutRequest" | b"Put" => return member.get_object("Item"),
            _ => {}
        }
    }
    let image = row.get_object("dynamodb").unwrap_or(row);
    image
        .get_object("NewImage")
        .or_else(|| image.get_object("Item"))
        .filter(|item| json::is_tagged(*item))
}

/// Whether `row` is an item, a change record or an event in an AWS format.
fn is_aws_record(row: JsonValue) -> bool {
    json::is_tagged(row)
        || unwrap_item(row).is_some()
        || ChangeRecord::from_json(row).is_some()
        || cloudtrail::is_event(row)
}

fn has_non_row_signature(row: JsonValue) -> bool {
    let names: Vec<String> = row
        .iter_children()
        .map(|member| normalize_name(&member.decode_name()))
        .collect();
    let has_member = |name: &&str| names.iter().any(|existing| existing == name);
    // A flat object with an `id`, `pk` or `uuid` member is a record, even if it describes a policy
    // or a table.
    let is_record = ["id", "pk", "uuid"].iter().any(has_member)
        && !row.iter_children().any(JsonValue::is_container);
    !is_record
        && NON_ROW_SIGNATURES
            .iter()
            .any(|signature| signature.iter().all(has_member))
}

/// Whether `elements` are rows. `is_expected` is true if the list's position or name indicates
/// rows, which relaxes the checks.
fn is_row_list(elements: &[JsonDocument], is_expected: bool) -> bool {
    let rows = elements.iter().map(JsonDocument::get_root);
    let rows: Vec<JsonValue> = rows.filter(|element| element.is_object()).collect();
    let Some(&first) = rows.first() else {
        return false;
    };
    if is_aws_record(first) || has_non_row_signature(first) {
        return is_aws_record(first);
    }
    let matches_half = |predicate: &dyn Fn(&JsonValue) -> bool| {
        first.iter_children().filter(predicate).count() * 2 >= first.iter_children().count()
    };
    let is_flat = matches_half(&|member| !member.is_container());
    let is_similar =
        |row: &JsonValue| matches_half(&|member| row.get_member(&member.decode_name()).is_some());
    match is_expected {
        true => is_flat || rows.len() > 1,
        false => {
            rows.len() > 1
                && rows.iter().all(is_similar)
                && (is_flat || rows.len() == SAMPLE_ELEMENT_COUNT)
        }
    }
}

/// `head` is the start of `text`, and `object` is the result of parsing it. `is_json_lines` is true
/// if the file extension indicates row data.
pub fn detect_layout(
    text: &PeekedStream,
    head: &str,
    object: &ObjectPrefix,
    is_json_lines: bool,
) -> Result<JsonLayout, ReadError> {
    let untrimmed_head = head;
    let head = head.trim_start();
    if head.starts_with('[') {
        // Non-object elements are object keys, or errors that the row reader reports with their
        // location.
        let elements = sample_elements(head);
        let has_objects = elements
            .first()
            .is_some_and(|element| element.get_root().is_object());
        let is_unknown = has_objects
            && !is_row_list(&elements, true)
            && serde_json::from_str::<&RawValue>(head).is_ok();
        return if is_unknown {
            Err(ReadError::Unrecognized(msg!("json-unknown")))
        } else {
            Ok(JsonLayout::Rows)
        };
    }
    let document = JsonDocument::parse_prefix(untrimmed_head);
    let first = document
        .as_ref()
        .ok()
        .map(|(document, _)| document.get_root());
    match (&object.error, first) {
        _ if object.is_aws_wrapper() => Ok(JsonLayout::WrappedRows),
        (_, Some(row)) if is_aws_record(row) => Ok(JsonLayout::Rows),
        (_, Some(row)) if has_non_row_signature(row) => Ok(JsonLayout::Unknown),
        _ if !object.is_only_value => Ok(JsonLayout::Rows),
        _ if object.has_conventional_list(0) => Ok(JsonLayout::WrappedRows),
        _ if object.has_wrapped_rows(0, true) => Ok(JsonLayout::UnconfirmedLists),
        _ if is_json_lines => Ok(JsonLayout::Rows),
        (Some(error), _) if text.is_complete || !error.is_eof() => {
            // Configuration files are indented, and often have comments or trailing commas.
            let is_indented = head.lines().next().is_some_and(|line| line.trim() == "{");
            Err(if is_indented {
                ReadError::Unrecognized
            } else {
                ReadError::Invalid
            }(match &document {
                Err(error) => json::describe_syntax_error(untrimmed_head, *error),
                Ok(_) => json::build_parse_error(error),
            }))
        }
        _ => Ok(JsonLayout::Unknown),
    }
}
