//! Reads the object list of a bucket: `aws s3 ls` output, an S3 Inventory CSV file, or one key per
//! line.

use super::lines::{estimate_line_count, read_lines};
use crate::context::{ImportContext, RowSetRole};
use crate::importer::{Importer, OpenedFile};
use crate::sniff::{InputFileFormat, PeekedStream, ReadError};
use keyheat_engine::data::CellType::{Text, Unknown};
use keyheat_engine::data::pipeline::run_pipeline;
use keyheat_engine::data::records::{self, RowBlock};
use keyheat_engine::data::{ReadNotice, TableBuilder};
use keyheat_messages::Message;
use keyheat_messages::msg;
use percent_encoding::percent_decode_str;
use std::borrow::Cow;

const UNITS: [&str; 6] = ["Bytes", "KiB", "MiB", "GiB", "TiB", "PiB"];

/// Decodes `key` from the URL form encoding that S3 Inventory uses.
fn decode_inventory_key(key: &str) -> Cow<'_, str> {
    if memchr::memchr2(b'%', b'+', key.as_bytes()).is_none() {
        return key.into();
    }
    percent_decode_str(&key.replace('+', " "))
        .decode_utf8_lossy()
        .into_owned()
        .into()
}

/// Returns the time, size in bytes and key of `line`. `--human-readable` adds a unit to the size,
/// and pads both to 10 characters.
fn parse_ls_line(line: &str) -> Option<(&str, u64, &str)> {
    let time = line.get(..19)?;
    let rest = line.get(19..)?.strip_prefix(' ')?;
    time.starts_with(|first: char| first.is_ascii_digit())
        .then_some(())?;
    let padded = rest.trim_ascii_start();
    let number_length = padded.bytes().take_while(|byte| *byte != b' ').count();
    let (number, key) = (
        &padded[..number_length],
        padded.get(number_length + 1..).unwrap_or_default(),
    );
    if !key.starts_with(|first: char| first.is_ascii_uppercase()) {
        return Some((time, number.parse().ok()?, key));
    }
    let (token, after) = key.split_once(' ').unwrap_or((key, ""));
    let has_unit = number.contains('.') || rest.len() - key.len() + token.len() == 10;
    match UNITS
        .iter()
        .position(|unit| *unit == token || (token == "Byte" && *unit == "Bytes"))
        .filter(|_| has_unit)
    {
        Some(power) => Some((
            time,
            (number.parse::<f64>().ok()? * (1u64 << (10 * power)) as f64) as u64,
            after,
        )),
        None => Some((time, number.parse().ok()?, key)),
    }
}

fn read_ls_output(context: &mut ImportContext, text: PeekedStream) -> Result<(), Message> {
    let line_count = estimate_line_count(&text, context.file_bytes);
    let table = context.get_table_builder(RowSetRole::Objects, "", "ls")?;
    let mut has_prefixes = false;
    read_lines(
        text,
        |line_number, line, rows| {
            match parse_ls_line(line) {
                Some((time, size, key)) => {
                    rows.push_row([key, itoa::Buffer::new().format(size), time])
                }
                None if line.trim_start().starts_with("PRE ") => has_prefixes = true,
                None if line.trim_start().starts_with("Total ") => {}
                None => return Err(msg!("not-a-listing-line", line = line_number)),
            }
            Ok(())
        },
        |[key, size, time]| {
            table.reserve_expected_rows(line_count);
            table.add_row(
                &[
                    ("Key", key, Text),
                    ("Size", size, Unknown),
                    ("LastModified", time, Text),
                ],
                0,
            )
        },
    )?;
    if has_prefixes {
        table.add_notice(ReadNotice::ListingNotRecursive);
    }
    Ok(())
}

fn read_key_list(context: &mut ImportContext, text: PeekedStream) -> Result<(), Message> {
    let line_count = estimate_line_count(&text, context.file_bytes);
    let table = context.get_table_builder(RowSetRole::Objects, "", "keys")?;
    read_lines(
        text,
        |_, line, rows| {
            let in_bucket = line
                .strip_prefix("s3://")
                .and_then(|path| path.split_once('/'));
            rows.push_row([in_bucket.map_or(line, |(_, key)| key)]);
            Ok(())
        },
        |[key]| {
            table.reserve_expected_rows(line_count);
            table.add_row(&[("Key", key, Text)], 0)
        },
    )
}

/// Whether `value` in `column` marks the row as a noncurrent version or a delete marker.
pub fn is_noncurrent_version(column: &str, value: &str) -> bool {
    matches!(
        (column, value),
        ("IsLatest" | "is_latest", "false") | ("IsDeleteMarker" | "is_delete_marker", "true")
    )
}

fn add_inventory_rows(
    table: &mut TableBuilder,
    block: &RowBlock,
    columns: &[String],
) -> Result<(), Message> {
    let may_be_noncurrent = |name: &String| {
        ["true", "false"]
            .iter()
            .any(|flag| is_noncurrent_version(name, flag))
    };
    let has_versions = columns.iter().any(may_be_noncurrent);
    for row in 0..block.get_row_count() {
        let cell_count = block.get_cell_range(row).len();
        if block.iter_cells(row).all(str::is_empty) {
            continue;
        }
        if cell_count != columns.len() {
            return Err(msg!(
                "inventory-row-differs",
                line = block.get_line_number(row),
                cells = cell_count,
                width = columns.len()
            ));
        }
        let cells = columns.iter().zip(block.iter_cells(row));
        if has_versions
            && cells
                .clone()
                .any(|(name, text)| is_noncurrent_version(name, text))
        {
            table.add_notice(ReadNotice::OldVersions);
            continue;
        }
        let mut next_column = 0;
        for (name, text) in cells.filter(|(_, text)| !text.is_empty()) {
            let column = table.get_or_add_column(name, next_column)?;
            match name == "Key" {
                true => table.set_cell(column, &decode_inventory_key(text), Text),
                false => table.set_cell(column, text, Unknown),
            }
            next_column = column + 1;
        }
        table.end_sized_row(0);
    }
    Ok(())
}

fn read_inventory(
    context: &mut ImportContext,
    text: PeekedStream,
    columns: &[String],
) -> Result<(), Message> {
    let table = context.get_table_builder(RowSetRole::Objects, "", "inventory")?;
    let first_error = std::sync::OnceLock::new();
    let result = run_pipeline(
        |send_block| {
            records::for_each_block(&mut text.into_stream(), b',', &mut |block| {
                send_block(block);
                first_error.get().cloned().map_or(Ok(()), Err)
            })
        },
        |block| {
            if let Err(error) = add_inventory_rows(table, &block, columns) {
                _ = first_error.set(error);
            }
        },
    );
    first_error.into_inner().map_or(result, Err)
}

pub struct InventoryImporter;

impl Importer for InventoryImporter {
    fn detect_format(&self, file: &OpenedFile) -> bool {
        file.syntax.is_some() && file.manifest_columns.is_some()
    }

    fn read_file(
        &mut self,
        context: &mut ImportContext,
        file: OpenedFile,
    ) -> Result<(), ReadError> {
        let columns = file.manifest_columns.unwrap_or_default();
        Ok(read_inventory(context, file.stream, &columns)?)
    }
}

pub struct ListingImporter;

impl Importer for ListingImporter {
    fn detect_format(&self, file: &OpenedFile) -> bool {
        file.syntax == Some(InputFileFormat::Listing)
    }

    fn read_file(
        &mut self,
        context: &mut ImportContext,
        file: OpenedFile,
    ) -> Result<(), ReadError> {
        Ok(read_ls_output(context, file.stream)?)
    }
}

pub struct KeyListImporter;

impl Importer for KeyListImporter {
    fn detect_format(&self, file: &OpenedFile) -> bool {
        file.syntax == Some(InputFileFormat::Keys)
    }

    fn read_file(
        &mut self,
        context: &mut ImportContext,
        file: OpenedFile,
    ) -> Result<(), ReadError> {
        crate::tabular::validate_value_list(&context.file, &file.stream, 0)?;
        Ok(read_key_list(context, file.stream)?)
    }
}
