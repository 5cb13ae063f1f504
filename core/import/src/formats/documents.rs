//! Reads JSON rows, and extracts them from AWS response wrappers.

use super::changes::{self, ChangeRecord};
use super::frames::{self, FrameOrient};
use super::json_layout::{self, JsonLayout, ObjectPrefix, RESULT_LISTS};
use super::{cloudtrail, listing};
use crate::context::{ImportContext, RowSetBuilder, RowSetRole};
use crate::importer::{Importer, OpenedFile};
use crate::sniff::{self, InputFileFormat, PeekedStream, ReadError};
use keyheat_engine::data::ReadNotice;
use keyheat_engine::data::json::{self, JsonValue};
use keyheat_engine::data::records;
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_scenario::limits;

const IGNORED_LISTS: [&str; 4] = [
    "CommonPrefixes",
    "DeleteMarkers",
    "ConsumedCapacity",
    "Keys",
];

/// The destination of a row, which also applies to subsequent rows of the same shape.
#[derive(Clone, Copy)]
enum Destination {
    CloudTrail,
    Table {
        builder_index: usize,
        /// The item's index for `JsonValue::get_descendant`.
        item_index: usize,
    },
}

/// Routes the rows of one file to row set builders. The first row of each list determines the role
/// of all its rows.
pub struct JsonRowRouter<'a, 'b> {
    context: &'a mut ImportContext<'b>,
    routes: Vec<(String, RowSetRole, String)>,
    /// Whether the list `fields` describes the columns, as with pandas' `orient="table"`.
    has_schema: bool,
    is_unconfirmed: bool,
    previous_destination: Option<Destination>,
}

/// Whether `item`, which is for `builder`, is a noncurrent version or a delete marker.
fn is_noncurrent_object(builder: &RowSetBuilder, item: JsonValue) -> bool {
    builder.role == RowSetRole::Objects
        && item.iter_children().any(|member| {
            member.get_type() == json::JsonType::Boolean
                && listing::is_noncurrent_version(&member.decode_name(), member.get_source())
        })
}

impl<'a, 'b> JsonRowRouter<'a, 'b> {
    pub fn new(context: &'a mut ImportContext<'b>) -> Self {
        Self {
            context,
            routes: Vec::new(),
            has_schema: false,
            is_unconfirmed: false,
            previous_destination: None,
        }
    }

    /// Must be called for every object of a stream, in order.
    pub fn add_row(&mut self, list: &str, row: JsonValue) -> Result<(), Message> {
        let (builder_index, item_index) = match self
            .previous_destination
            .filter(|_| row.has_previous_shape())
        {
            Some(Destination::Table {
                builder_index,
                item_index,
            }) => (builder_index, item_index),
            Some(Destination::CloudTrail) => return cloudtrail::add_event(self.context, row),
            None => return self.route_row(list, row),
        };
        let builder = &mut self.context.row_set_builders[builder_index];
        let item = row.get_descendant(item_index);
        if is_noncurrent_object(builder, item) {
            return self.route_row(list, row);
        }
        if !builder.role.is_bucket() {
            builder.rows.apply_projection(self.context.is_column_needed);
        }
        json::add_row_of_previous_shape(&mut builder.rows, item)
    }

    fn route_row(&mut self, list: &str, row: JsonValue) -> Result<(), Message> {
        self.previous_destination = None;
        if IGNORED_LISTS.contains(&list) || (self.has_schema && list == "fields") {
            return Ok(());
        }
        // Change records, wrapped items and requests all have nested objects.
        let has_nested_object = row.has_nested_object();
        if has_nested_object && let Some(change) = ChangeRecord::from_json(row) {
            return changes::add_change(self.context, &change);
        }
        let unwrapped = has_nested_object
            .then_some(row)
            .and_then(json_layout::unwrap_item);
        match unwrapped {
            None if cloudtrail::is_event(row) => {
                self.previous_destination = Some(Destination::CloudTrail);
                return cloudtrail::add_event(self.context, row);
            }
            None if has_nested_object && row.get_member("DeleteRequest").is_some() => {
                self.context.add_no_data_note(msg!("no-deletions"));
                return Ok(());
            }
            _ => {}
        }
        let item = unwrapped.unwrap_or(row);
        let section = if RESULT_LISTS.contains(&list) {
            ""
        } else {
            list
        };
        let index = self
            .routes
            .iter()
            .position(|(route_section, _, _)| route_section == section)
            .unwrap_or_else(|| {
                let is_object = item.get_member("Key").is_some()
                    && (item.get_member("LastModified").is_some()
                        || list == "Contents"
                        || item.get_only_member().is_some());
                let first_name = item.iter_children().next().map(JsonValue::decode_name);
                let (role, schema_key) = match &first_name {
                    _ if unwrapped.is_some() || json::is_tagged(item) => {
                        (RowSetRole::Items, "json")
                    }
                    _ if is_object => (RowSetRole::Objects, "json"),
                    // The pages of one scan may start with different attributes.
                    _ if list == "Items" => (RowSetRole::Plain, list),
                    first => (RowSetRole::Plain, first.as_deref().unwrap_or_default()),
                };
                self.routes
                    .push((section.to_owned(), role, schema_key.to_owned()));
                self.routes.len() - 1
            });
        let (_, role, schema_key) = &self.routes[index];
        let is_superseded = *role == RowSetRole::Items && self.context.changes.contains_key(item);
        let is_column_needed = self.context.is_column_needed;
        let builder = self
            .context
            .get_row_set_builder(*role, section, schema_key)?;
        builder.is_unconfirmed |=
            self.is_unconfirmed && *role == RowSetRole::Plain && !section.is_empty();
        if is_superseded {
            return Ok(());
        }
        if is_noncurrent_object(builder, item) {
            builder.rows.add_notice(ReadNotice::OldVersions);
            return Ok(());
        }
        if !role.is_bucket() {
            builder.rows.apply_projection(is_column_needed);
        }
        json::add_row(&mut builder.rows, item)?;
        // Whether an item is superseded depends on its values.
        let builder = std::ptr::from_ref(builder);
        if self.context.changes.key_names.is_empty() {
            let mut builders = self.context.row_set_builders.iter();
            let builder_index = builders.position(|other| std::ptr::eq(other, builder));
            self.previous_destination = builder_index.map(|builder_index| Destination::Table {
                builder_index,
                item_index: row.get_descendant_index(item),
            });
        }
        Ok(())
    }
}

fn read_json(context: &mut ImportContext, mut text: PeekedStream) -> Result<(), ReadError> {
    let head = records::get_utf8_prefix(&text.head);
    let object = ObjectPrefix::from_json(head);
    let layout = json_layout::detect_layout(
        &text,
        head,
        &object,
        sniff::has_data_extension(&context.file),
    )?;
    if layout == JsonLayout::WrappedRows && object.has_any_member(&["ScannedCount"]) {
        // The last page of a Scan may be empty, and must still count as a used input.
        context.get_table_builder(RowSetRole::Items, "", "json")?;
    }
    let orient = FrameOrient::from_head(&text.head).filter(|_| object.is_only_value);
    let orient = orient.or((layout == JsonLayout::Unknown && object.has_only_objects())
        .then_some(FrameOrient::TextLabels));
    let mut router = JsonRowRouter {
        has_schema: object.has_any_member(&["schema"]),
        is_unconfirmed: layout == JsonLayout::UnconfirmedLists && orient.is_none(),
        ..JsonRowRouter::new(context)
    };
    let mut visit_row = |list: &str, row: JsonValue| router.add_row(list, row);
    let read_rows = |head: &[u8],
                     source: &mut dyn std::io::Read,
                     visit_row: &mut json::RowCallback| match layout {
        JsonLayout::Unknown => Err(ReadError::Unrecognized(msg!("json-unknown"))),
        _ => Ok(json::for_each_row(
            head,
            source,
            layout != JsonLayout::Rows,
            visit_row,
        )?),
    };
    if let Some(orient) = orient {
        let text = text.into_text(limits::FRAME_BYTES)?;
        return match frames::read_frame(orient, &text, &mut visit_row) {
            Some(result) => Ok(result?),
            None => read_rows(text.as_bytes(), &mut text.as_bytes(), &mut visit_row),
        };
    }
    let (head, mut stream) = text.as_head_and_reader();
    read_rows(head, &mut stream, &mut visit_row)
}

pub struct JsonRowsImporter;

impl Importer for JsonRowsImporter {
    fn detect_format(&self, file: &OpenedFile) -> bool {
        file.syntax == Some(InputFileFormat::Json)
    }

    fn read_file(
        &mut self,
        context: &mut ImportContext,
        file: OpenedFile,
    ) -> Result<(), ReadError> {
        read_json(context, file.stream)
    }
}
