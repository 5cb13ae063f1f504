//! Reads the Amazon Ion text of a DynamoDB export, by converting it to DynamoDB JSON.

use super::documents::JsonRowRouter;
use crate::context::ImportContext;
use crate::importer::{Importer, OpenedFile};
use crate::sniff::{InputFileFormat, PeekedStream, ReadError};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ion_rs::{Element, Sequence, Struct, Value};
use keyheat_columns::json::RowScanner;
use keyheat_engine::data::numbers;
use keyheat_engine::data::records::{self, InvalidUtf8, TextBlock};
use keyheat_engine::data::size::NESTING_LIMIT;
use keyheat_messages::{Message, msg};

const VERSION_MARKER: &str = "$ion_1_0";

/// Whether the brackets of `text` are balanced and within the nesting limit. The parser is
/// recursive and has no depth limit. Comments, clobs and long strings do not occur in exports and
/// are rejected.
fn has_safe_nesting(text: &str) -> bool {
    let mut depth = 0usize;
    let mut quote = None;
    let mut rest = text.as_bytes();
    while let Some((&byte, tail)) = rest.split_first() {
        rest = tail;
        match (quote, byte) {
            (Some(_), b'\\') => rest = rest.get(1..).unwrap_or_default(),
            (Some(end), _) => quote = quote.filter(|_| byte != end),
            (None, b'\'') if rest.starts_with(b"''") => return false,
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'{') if rest.starts_with(b"{") => {
                let end = memchr::memchr3(b'}', b'"', b'\'', rest).unwrap_or(rest.len());
                let Some(after_blob) = rest[end..].strip_prefix(b"}}") else {
                    return false;
                };
                rest = after_blob;
            }
            (None, b'{' | b'[') if depth <= 2 * NESTING_LIMIT => depth += 1,
            (None, b'}' | b']') if depth > 0 => depth -= 1,
            (None, b'{' | b'[' | b'}' | b']' | b'(' | b'/') => return false,
            (None, _) => {}
        }
    }
    depth == 0 && quote.is_none()
}

/// Returns the canonical text of a number, or `None` for any other value.
fn format_number(element: &Element) -> Option<String> {
    match element.value() {
        Value::Int(integer) => Some(integer.to_string()),
        Value::Float(float) => numbers::to_canonical(&float.to_string()),
        Value::Decimal(decimal) => {
            let coefficient = decimal.coefficient();
            let sign = if decimal.is_less_than_zero() { "-" } else { "" };
            numbers::to_canonical(&format!(
                "{sign}{}e{}",
                coefficient.magnitude(),
                decimal.exponent()
            ))
        }
        _ => None,
    }
}

fn write_string(json: &mut Vec<u8>, text: &str) -> Option<()> {
    serde_json::to_writer(json, text).ok()
}

/// Writes `entries` between `brackets`, separated by commas.
fn write_entries<T>(
    json: &mut Vec<u8>,
    brackets: &[u8; 2],
    entries: impl Iterator<Item = T>,
    write_entry: impl Fn(&mut Vec<u8>, T) -> Option<()>,
) -> Option<()> {
    json.push(brackets[0]);
    for (index, entry) in entries.enumerate() {
        json.extend((index > 0).then_some(b','));
        write_entry(json, entry)?;
    }
    json.push(brackets[1]);
    Some(())
}

/// Writes an element as JSON, or returns `None` if DynamoDB has no such type.
type ElementWriter = fn(&mut Vec<u8>, &Element) -> Option<()>;

fn write_list(json: &mut Vec<u8>, list: &Sequence, write_element: ElementWriter) -> Option<()> {
    write_entries(json, b"[]", list.elements(), write_element)
}

fn write_struct(json: &mut Vec<u8>, fields: &Struct, write_value: ElementWriter) -> Option<()> {
    write_entries(json, b"{}", fields.fields(), |json, (name, value)| {
        write_string(json, name.text()?)?;
        json.push(b':');
        write_value(json, value)
    })
}

fn get_type_tag(element: &Element) -> &str {
    let set_tag = element
        .annotations()
        .first()
        .and_then(|name| name.strip_prefix("$dynamodb_"));
    match (element.value(), set_tag) {
        (Value::List(_), Some(tag @ ("SS" | "NS" | "BS"))) => tag,
        (Value::List(_), _) => "L",
        (Value::Struct(_), _) => "M",
        (Value::String(_), _) => "S",
        (Value::Blob(_), _) => "B",
        (Value::Bool(_), _) => "BOOL",
        (Value::Null(_), _) => "NULL",
        _ => "N",
    }
}

/// Writes what follows the type tag of `element`.
fn write_content(json: &mut Vec<u8>, element: &Element) -> Option<()> {
    match element.value() {
        Value::List(list) if get_type_tag(element) == "L" => {
            write_list(json, list, write_tagged_value)
        }
        Value::List(list) => write_list(json, list, write_content),
        Value::Struct(fields) => write_struct(json, fields, write_tagged_value),
        Value::String(text) => write_string(json, text.text()),
        Value::Blob(_) => write_string(json, &STANDARD.encode(element.as_blob()?)),
        Value::Bool(flag) => serde_json::to_writer(json, flag).ok(),
        Value::Null(_) => serde_json::to_writer(json, &true).ok(),
        _ => write_string(json, &format_number(element)?),
    }
}

fn write_tagged_value(json: &mut Vec<u8>, element: &Element) -> Option<()> {
    json.push(b'{');
    write_string(json, get_type_tag(element))?;
    json.push(b':');
    write_content(json, element)?;
    json.push(b'}');
    Some(())
}

fn get_struct<'a>(record: &'a Struct, name: &str) -> Option<&'a Struct> {
    record.get(name)?.as_struct()
}

/// Returns `None` if `element` is neither an item nor a change record.
fn write_record(json: &mut Vec<u8>, element: &Element) -> Option<()> {
    let record = element.as_struct()?;
    let record = get_struct(record, "Record").unwrap_or(record);
    if let Some(keys) = get_struct(record, "Keys") {
        keys.fields().next()?;
        return write_struct(json, record, write_content);
    }
    let item = get_struct(record, "Item").or_else(|| get_struct(record, "NewImage"))?;
    json.extend(b"{\"Item\":");
    write_struct(json, item, write_tagged_value)?;
    json.push(b'}');
    Some(())
}

/// Returns the records of `text` as DynamoDB JSON, or `None` if one is malformed.
fn convert_records(text: &str) -> Option<String> {
    has_safe_nesting(text).then_some(())?;
    let mut json = Vec::new();
    for record in Element::read_all(text).ok()?.elements() {
        write_record(&mut json, record)?;
    }
    String::from_utf8(json).ok()
}

/// Returns the complete records of `block` as DynamoDB JSON, and their length in bytes. They are
/// parsed together, because creating a reader is slower than parsing one record.
fn convert_block(block: TextBlock) -> Result<(String, usize), Message> {
    let text = block.text;
    // A record spans several lines if it is pretty-printed, and these are indented.
    let line_starts = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).map(|offset| offset + 1);
    let record_starts = line_starts.filter(|start| {
        text[*start..].starts_with(VERSION_MARKER) || text[*start..].starts_with('{')
    });
    let mut boundaries = vec![0];
    boundaries.extend(record_starts.chain(block.is_last.then_some(text.len())));
    let length = boundaries[boundaries.len() - 1];
    let json = convert_records(&text[..length]).ok_or_else(|| {
        let mut records = boundaries.windows(2);
        let malformed =
            records.find(|record| convert_records(&text[record[0]..record[1]]).is_none());
        let position = block
            .position
            .skip_text(&text[..malformed.map_or(0, |record| record[0])]);
        msg!("not-ion", line = position.line_count + 1)
    })?;
    Ok((json, length))
}

fn read_ion(context: &mut ImportContext, text: PeekedStream) -> Result<(), Message> {
    let mut scanner = RowScanner::new(false);
    let mut router = JsonRowRouter::new(context);
    let mut parse_block = |block: TextBlock| {
        let (json, length) = convert_block(block)?;
        let (rows, _) = scanner
            .scan_block(&json, true)
            .map_err(|_| msg!("not-ion", line = block.position.line_count + 1))?;
        Ok(((json, rows), length))
    };
    records::parse_blocks(
        &mut text.into_stream(),
        InvalidUtf8::Reject,
        &mut parse_block,
        &mut |_, (json, rows)| {
            let mut records = rows.iter_lists(&json).flat_map(|(_, records)| records);
            records.try_for_each(|record| router.add_row("", record))
        },
    )
}

pub struct IonImporter;

impl Importer for IonImporter {
    fn detect_format(&self, file: &OpenedFile) -> bool {
        file.syntax == Some(InputFileFormat::Ion)
    }

    fn read_file(
        &mut self,
        context: &mut ImportContext,
        file: OpenedFile,
    ) -> Result<(), ReadError> {
        Ok(read_ion(context, file.stream)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nesting_check_ignores_brackets_in_strings_and_blobs() {
        assert!(has_safe_nesting(r#"{a:"[\"[",'b}':{{ab/+}},c:[{}]}"#));
        let deep = "[".repeat(100) + &"]".repeat(100);
        for text in [&deep, "{a:[}", "{a:1} /* \" */", "(a)"] {
            assert!(!has_safe_nesting(text), "{text}");
        }
    }
}
