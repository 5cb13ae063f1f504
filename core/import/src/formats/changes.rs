//! Change records from an incremental export or a stream. Each is a logged write, and also updates
//! the stored items.

use super::logs::{self, RequestType};
use crate::context::{ImportContext, RowSetRole};
use foldhash::HashMap;
use keyheat_engine::data::json::{self, JsonValue, TypeTag};
use keyheat_engine::data::times::{self, TimeFormat};
use keyheat_engine::data::{numbers, size};
use keyheat_messages::Message;

/// The `#` suffix of an entity's `file` that selects the change records instead of the resulting
/// items.
pub const SECTION: &str = "changes";

pub struct ChangeRecord<'a> {
    keys: JsonValue<'a>,
    old_image: Option<JsonValue<'a>>,
    new_image: Option<JsonValue<'a>>,
    request_type: RequestType,
    time_ms: Option<i64>,
}

impl<'a> ChangeRecord<'a> {
    /// Reads the JSON of an incremental export or of a stream record.
    pub fn from_json(record: JsonValue<'a>) -> Option<Self> {
        let body = record.get_object("dynamodb").unwrap_or(record);
        let mut change = Self::from_body(body)?;
        if let Some(time) = body.get_text("ApproximateCreationDateTime") {
            change.time_ms = TimeFormat::list_matching_formats(&time, true)
                .first()
                .and_then(|time_format| time_format.parse_timestamp(&time));
        }
        change.request_type = match record.get_text("eventName").as_deref() {
            Some("INSERT") => RequestType::Insert,
            Some("MODIFY") => RequestType::Update,
            Some("REMOVE") => RequestType::Delete,
            _ => change.request_type,
        };
        Some(change)
    }

    /// `body` is the object that has the members `Keys`, `OldImage` and `NewImage`.
    fn from_body(body: JsonValue<'a>) -> Option<Self> {
        let keys = body
            .get_object("Keys")
            .filter(|keys| json::is_tagged(*keys))?;
        let old_image = body.get_object("OldImage");
        let new_image = body.get_object("NewImage");
        let request_type = match (&old_image, &new_image) {
            (_, None) => RequestType::Delete,
            (None, Some(_)) => RequestType::Insert,
            (Some(_), Some(_)) => RequestType::Update,
        };
        // The AWS developer guide documents a string, but actual exports contain `{"N": "…"}`.
        let timestamp = body
            .get_object("Metadata")
            .and_then(|metadata| metadata.get_member("WriteTimestampMicros"));
        let timestamp = timestamp.map(|value| {
            json::parse_tagged_value(value)
                .map_or(value, |(_, inner)| inner)
                .decode_text()
        });
        let time_ms =
            timestamp.and_then(|micros| TimeFormat::Epoch(1_000_000).parse_timestamp(&micros));
        Some(Self {
            keys,
            old_image,
            new_image,
            request_type,
            time_ms,
        })
    }
}

/// The last change to each item. It is populated in the first pass over the files, and applied in
/// the second.
#[derive(Default)]
pub struct ChangeIndex {
    pub key_names: Vec<String>,
    /// For each primary key, the time and the sequence number of its last change.
    last_changes: HashMap<Vec<String>, (Option<i64>, u64)>,
    next_sequence_number: u64,
    is_complete: bool,
}

impl ChangeIndex {
    /// Ends the first pass. Returns `None` if the files had no change records.
    pub fn finish_first_pass(self) -> Option<Self> {
        (!self.last_changes.is_empty()).then_some(Self {
            next_sequence_number: 0,
            is_complete: true,
            ..self
        })
    }

    fn get_key(&self, item: JsonValue) -> Vec<String> {
        let get_value = |name: &String| {
            let attribute = item
                .iter_children()
                .find(|member| member.decode_name() == *name)?;
            let (tag, value) = json::parse_tagged_value(attribute)?;
            let text = value.decode_text();
            (tag == TypeTag::Number)
                .then(|| numbers::to_canonical(&text))
                .flatten()
                .or(Some(text.into_owned()))
        };
        self.key_names
            .iter()
            .map(|name| get_value(name).unwrap_or_default())
            .collect()
    }

    /// Whether a change record replaces or deletes `item`, which is from a full export.
    pub fn contains_key(&self, item: JsonValue) -> bool {
        self.is_complete && self.last_changes.contains_key(&self.get_key(item))
    }

    /// Records `change`. Returns whether this is the second pass and `change` is the last change to
    /// its item.
    fn record_change(&mut self, change: &ChangeRecord) -> bool {
        if self.key_names.is_empty() {
            self.key_names = change
                .keys
                .iter_children()
                .map(|key| key.decode_name().into_owned())
                .collect();
        }
        let version = (change.time_ms, self.next_sequence_number);
        self.next_sequence_number += 1;
        let key = self.get_key(change.keys);
        let last_version = self.last_changes.entry(key).or_insert(version);
        *last_version = version.max(*last_version);
        self.is_complete && version == *last_version
    }
}

fn get_item_size(item: JsonValue) -> u64 {
    item.iter_children()
        .map(|member| {
            member.decode_name().len() as u64
                + u64::from(size::measure_tagged_value(member, 0).unwrap_or(0))
        })
        .sum()
}

pub fn add_change(context: &mut ImportContext, change: &ChangeRecord) -> Result<(), Message> {
    let is_last = context.changes.record_change(change);
    let items = context.get_table_builder(RowSetRole::Items, "", "json")?;
    if is_last && change.request_type != RequestType::Delete {
        json::add_row(items, change.new_image.unwrap_or(change.keys))?;
    }
    let Some(time_ms) = change.time_ms.filter(|_| context.changes.is_complete) else {
        return Ok(());
    };
    let rows = context.get_table_builder(RowSetRole::Changes, SECTION, "")?;
    let image = change.new_image.or(change.old_image).unwrap_or(change.keys);
    // An update is billed for the larger of the two images.
    let bytes = json::add_attributes(rows, image)?.max(change.old_image.map_or(0, get_item_size));
    let request_type = change.request_type;
    rows.add_row(
        &logs::TABLE_COLUMNS.get_cells(
            &times::format_iso_timestamp(time_ms),
            request_type.as_str(),
            Some(request_type),
        ),
        bytes,
    )
}
