//! Reads the output of pandas' `DataFrame.to_json` with `orient` set to `columns`, `index` or
//! `split`.

use foldhash::HashMap;
use keyheat_engine::data::json::{self, JsonDocument, JsonType, JsonValue, RowCallback};
use keyheat_messages::Message;
use std::borrow::Cow;

#[derive(Clone, Copy)]
pub enum FrameOrient {
    Columns,
    Index,
    Split,
    /// `Columns` or `Index` with non-numeric labels. Distinguishing them requires the entire frame.
    TextLabels,
}

impl FrameOrient {
    /// Detects the orientation from the first two member names in `head`.
    pub fn from_head(head: &[u8]) -> Option<Self> {
        let start: Vec<u8> = head
            .iter()
            .copied()
            .filter(|byte| !byte.is_ascii_whitespace())
            .take(1024)
            .collect();
        let is_index = |name: &[u8]| !name.is_empty() && name.iter().all(u8::is_ascii_digit);
        match start
            .split(|byte| *byte == b'"')
            .take(4)
            .collect::<Vec<_>>()[..]
        {
            [b"{", b"columns" | b"index", list, ..] if list.starts_with(b":[") => Some(Self::Split),
            [b"{", b"data", lists, ..] if lists.starts_with(b":[[") => Some(Self::Split),
            [b"{", _, b":{", inner] if is_index(inner) => Some(Self::Columns),
            [b"{", outer, b":{", _] if is_index(outer) => Some(Self::Index),
            _ => None,
        }
    }
}

/// The maximum number of members of each object that are inspected to detect the orientation.
const SAMPLE_SIZE: usize = 200;
/// An object with fewer non-numeric labels than this is more likely a configuration file.
const MIN_WORD_LABELS: usize = 8;

/// Whether all non-null `values` have the same JSON type.
fn has_uniform_type<'a>(values: impl Iterator<Item = JsonValue<'a>>) -> bool {
    let mut types = values
        .map(JsonValue::get_type)
        .filter(|json_type| *json_type != JsonType::Null);
    types
        .next()
        .is_none_or(|first| types.all(|other| other == first))
}

/// Returns `Columns` or `Index` if `frame` is an object of objects with identical member names;
/// otherwise `None`.
///
/// The two orientations are transposes. The index axis is selected by uniform value types, then by
/// digits in its labels, then by label count.
fn detect_orientation(frame: JsonValue) -> Option<FrameOrient> {
    let objects: Vec<JsonValue> = frame.iter_children().take(SAMPLE_SIZE).collect();
    let first = *objects.first()?;
    let (object_count, label_count) =
        (frame.iter_children().count(), first.iter_children().count());
    let scalar_count = first
        .iter_children()
        .filter(|value| !value.is_object())
        .count();
    let is_aligned = |object: &JsonValue| {
        let [labels, first_labels] = [*object, first].map(|object| {
            object
                .iter_children()
                .take(SAMPLE_SIZE)
                .map(JsonValue::decode_name)
        });
        object.is_object() && labels.eq(first_labels)
    };
    if scalar_count * 2 <= label_count || !objects.iter().all(is_aligned) {
        return None;
    }
    let has_digits = |object: JsonValue| {
        object.iter_children().nth(1).is_some()
            && object.iter_children().all(|member| {
                member
                    .decode_name()
                    .contains(|digit: char| digit.is_ascii_digit())
            })
    };
    let by_column = objects
        .iter()
        .all(|object| has_uniform_type(object.iter_children()));
    let by_index = (0..label_count.min(SAMPLE_SIZE)).all(|index| {
        has_uniform_type(
            objects
                .iter()
                .filter_map(|object| object.iter_children().nth(index)),
        )
    });
    let min_label_count = if by_column && !by_index {
        2
    } else {
        MIN_WORD_LABELS
    };
    let are_columns = has_digits(first) || (object_count > 1 && label_count >= min_label_count);
    let are_rows = has_digits(frame) || object_count >= MIN_WORD_LABELS;
    let column_score = are_columns.then_some((by_column, has_digits(first), label_count));
    let index_score = are_rows.then_some((by_index, has_digits(frame), object_count));
    column_score.or(index_score).map(|_| {
        if column_score >= index_score {
            FrameOrient::Columns
        } else {
            FrameOrient::Index
        }
    })
}

/// A row's index label, and the name and value of each of its cells.
type FrameRow<'a> = (Cow<'a, str>, Vec<(Cow<'a, str>, JsonValue<'a>)>);
type FrameRows<'a> = Box<dyn Iterator<Item = FrameRow<'a>> + 'a>;

fn is_range_index(labels: impl Iterator<Item = impl AsRef<str>>) -> bool {
    labels
        .enumerate()
        .all(|(position, label)| label.as_ref().parse() == Ok(position))
}

/// Returns the rows of `frame`, and whether its index is the default range from 0.
fn extract_rows(orient: FrameOrient, frame: JsonValue<'_>) -> Option<(FrameRows<'_>, bool)> {
    let are_all_objects = frame.iter_children().all(JsonValue::is_object);
    match orient {
        FrameOrient::TextLabels => extract_rows(detect_orientation(frame)?, frame),
        FrameOrient::Index => {
            let has_range_index = is_range_index(frame.iter_children().map(JsonValue::decode_name));
            let rows = frame.iter_children().map(|row| {
                let cells = row.iter_children().map(|cell| (cell.decode_name(), cell));
                (row.decode_name(), cells.collect())
            });
            are_all_objects.then_some((Box::new(rows), has_range_index))
        }
        FrameOrient::Columns => {
            let mut cells = frame.iter_children().flat_map(JsonValue::iter_children);
            let is_frame = detect_orientation(frame).is_some()
                || cells.all(|cell| cell.decode_name().parse::<u64>().is_ok());
            (is_frame && are_all_objects).then_some(())?;
            let mut rows = Vec::<FrameRow>::new();
            let mut row_indexes = HashMap::default();
            for column in frame.iter_children() {
                for cell in column.iter_children() {
                    let position = *row_indexes.entry(cell.decode_name()).or_insert(rows.len());
                    rows.extend((position == rows.len()).then(|| (cell.decode_name(), Vec::new())));
                    rows[position].1.push((column.decode_name(), cell));
                }
            }
            let has_range_index = row_indexes
                .keys()
                .all(|label| label.parse().is_ok_and(|index: usize| index < rows.len()));
            Some((Box::new(rows.into_iter()), has_range_index))
        }
        FrameOrient::Split => {
            let is_array = |value: &JsonValue| value.get_type() == JsonType::Array;
            let get_elements = |name: &str| {
                frame
                    .get_member(name)
                    .filter(is_array)
                    .map(JsonValue::iter_children)
            };
            let get_texts =
                |name: &str| Some(get_elements(name)?.map(JsonValue::decode_text).collect());
            let (names, labels): (Vec<_>, Vec<_>) = (
                get_texts("columns")?,
                get_texts("index").unwrap_or_default(),
            );
            let data = get_elements("data")?;
            let has_range_index = is_range_index(labels.iter());
            let are_all_lists = data.clone().all(|row| is_array(&row));
            let rows = data.enumerate().map(move |(position, row)| {
                (
                    labels.get(position).cloned().unwrap_or_default(),
                    names.iter().cloned().zip(row.iter_children()).collect(),
                )
            });
            are_all_lists.then_some((Box::new(rows), has_range_index))
        }
    }
}

/// Returns `row` as a JSON object. Its label is the member `index`, unless `has_range_index`.
fn format_row((label, cells): FrameRow, has_range_index: bool) -> String {
    let quote_text = |text: &str| serde_json::to_string(text).unwrap_or_default();
    let mut json = String::from("{");
    for (name, value) in &cells {
        json.extend([&quote_text(name), ":", value.get_source(), ","]);
    }
    if !has_range_index
        && !cells
            .iter()
            .any(|(name, _)| name.eq_ignore_ascii_case("index"))
    {
        json.extend(["\"index\":", &quote_text(&label)]);
    }
    json.truncate(json.trim_end_matches(',').len());
    json + "}"
}

/// Calls `visit` for each row. Returns `None` if `text` is not a frame with this `orient`.
pub fn read_frame(
    orient: FrameOrient,
    text: &str,
    visit: &mut RowCallback,
) -> Option<Result<(), Message>> {
    let document = JsonDocument::parse_text(text).ok()?;
    let (mut rows, has_range_index) = extract_rows(orient, document.get_root())?;
    Some(rows.try_for_each(|row| {
        let json = format_row(row, has_range_index);
        let row = JsonDocument::parse_text(&json)
            .map_err(|error| json::describe_syntax_error(&json, error))?;
        visit("", row.get_root())
    }))
}
