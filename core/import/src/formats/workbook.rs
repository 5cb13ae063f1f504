//! Reads an xlsx workbook. Each sheet is converted to CSV, so that the same title and header
//! detection applies.

use super::text::create_expansion_error;
use crate::InputFile;
use crate::context::ImportContext;
use crate::importer::{Importer, OpenedFile};
use crate::sniff::{self, PeekedStream, ReadError};
use calamine::{DataRef, Reader, SheetType, SheetVisible, Style, Xlsx};
use keyheat_engine::data::delimited::Dialect;
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_scenario::limits;
use std::borrow::Cow;
use std::io::{BufReader, Read, Seek};

/// The maximum size of all sheets as CSV. Shared strings can make it exceed that of the XML.
const MAX_CSV_BYTES: u64 = limits::DECOMPRESSED_BYTES / 2;
/// The parts that are loaded entirely, and the maximum decompressed size of each.
const LOADED_PARTS: [&str; 2] = ["xl/sharedStrings.xml", "xl/styles.xml"];
const MAX_LOADED_PART_BYTES: u64 = limits::DECOMPRESSED_BYTES / 4;

fn create_workbook_error(cause: impl ToString) -> Message {
    msg!("not-workbook", cause = cause.to_string())
}

/// Formats `value` as the sheet displays it, but with ISO 8601 dates and without digit grouping.
fn format_cell<'a>(value: &'a DataRef, style: Option<&Style>) -> Cow<'a, str> {
    // A format of only zeros, such as 00000, preserves an id's leading zeros.
    let format = style
        .and_then(|style| style.number_format.as_ref())
        .map_or("", |format| &format.format_code);
    let width = if format.bytes().all(|byte| byte == b'0') {
        format.len()
    } else {
        0
    };
    Cow::Owned(match value {
        DataRef::Int(integer) => format!("{integer:0width$}"),
        DataRef::Float(number) if width <= 1 && number.fract() == 0.0 && number.abs() < 1e15 => {
            itoa::Buffer::new().format(*number as i64).to_owned()
        }
        // Excel displays 15 significant digits.
        DataRef::Float(number) => format!(
            "{:0width$}",
            format!("{number:.14e}").parse().unwrap_or(*number)
        ),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            return text.into();
        }
        DataRef::SharedString(text) => return (*text).into(),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::DateTime(time) if time.is_duration() => time.as_f64().to_string(),
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, ms) = time.to_ymd_hms_milli();
            let fraction = if ms > 0 {
                format!(".{ms:03}")
            } else {
                String::new()
            };
            let date = format!("{year:04}-{month:02}-{day:02}");
            let time_of_day = format!("{hour:02}:{minute:02}:{second:02}{fraction}");
            match time.as_f64() {
                days if days < 1.0 => time_of_day,
                days if days.fract() == 0.0 && !format.contains(['h', 'H']) => date,
                _ => format!("{date}T{time_of_day}"),
            }
        }
        DataRef::Error(_) | DataRef::Empty => String::new(),
    })
}

/// Returns the sheet `name` as CSV, and whether it has more than one row and column.
/// `used_bytes` is the size of the earlier sheets.
fn convert_sheet_to_csv(
    workbook: &mut Xlsx<impl Read + Seek>,
    name: &str,
    used_bytes: usize,
) -> Result<(String, bool), Message> {
    let mut cells = workbook
        .worksheet_cells_reader(name)
        .map_err(create_workbook_error)?;
    let mut text = String::new();
    let mut rows = Vec::<(u32, usize, usize)>::new();
    let mut width = 0;
    while let Some((cell, style)) = cells
        .next_cell_with_style_id()
        .map_err(create_workbook_error)?
    {
        let (row, column) = cell.get_position();
        let value = format_cell(cell.get_value(), cells.styles().get(style));
        if value.is_empty() {
            continue;
        }
        if column as usize >= limits::FIELDS {
            return Err(msg!("too-many-columns", most = limits::FIELDS));
        }
        if (used_bytes + text.len() + value.len() + rows.len() * width) as u64 > MAX_CSV_BYTES {
            return Err(create_expansion_error(MAX_CSV_BYTES));
        }
        let previous_column = rows
            .pop_if(|(last_row, _, _)| *last_row == row)
            .map_or(0, |(_, _, column)| column);
        text.extend(std::iter::repeat_n(
            ',',
            (column as usize).saturating_sub(previous_column),
        ));
        match value.contains('"') {
            true => text.extend(["\"", &value.replace('"', "\"\""), "\""]),
            false => text.extend(["\"", &value, "\""]),
        }
        rows.push((row, text.len(), column as usize));
        width = width.max(column as usize);
    }
    // A sheet omits trailing empty cells, so pad each row to `width`.
    let mut csv = String::with_capacity(text.len() + rows.len());
    let mut start = 0;
    for (_, end, last_column) in &rows {
        csv.extend([&text[start..*end], &",".repeat(width - last_column), "\n"]);
        start = *end;
    }
    Ok((
        csv,
        rows.len() > 1 && rows.iter().filter(|(_, _, column)| *column > 0).count() > 1,
    ))
}

fn read_workbook(context: &mut ImportContext, input: &InputFile) -> Result<(), ReadError> {
    let mut archive = zip::ZipArchive::new(BufReader::new(sniff::open_stream(input)?))
        .map_err(create_workbook_error)?;
    if archive.index_for_name("[Content_Types].xml").is_none() {
        return Err(ReadError::Unrecognized(msg!("unpack-first")));
    }
    if archive
        .decompressed_size()
        .is_some_and(|size| size > u128::from(limits::DECOMPRESSED_BYTES))
    {
        return Err(create_expansion_error(limits::DECOMPRESSED_BYTES).into());
    }
    for name in LOADED_PARTS {
        if let Some(index) = archive.index_for_name(name)
            && archive
                .by_index_raw(index)
                .is_ok_and(|part| part.size() > MAX_LOADED_PART_BYTES)
        {
            return Err(create_expansion_error(MAX_LOADED_PART_BYTES).into());
        }
    }
    let mut workbook =
        Xlsx::new(BufReader::new(sniff::open_stream(input)?)).map_err(create_workbook_error)?;
    let visible_sheets = workbook.sheets_metadata().iter();
    let visible_sheets = visible_sheets.filter(|sheet| {
        sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible
    });
    let mut sheets = Vec::new();
    let mut used_bytes = 0;
    for name in visible_sheets
        .map(|sheet| sheet.name.clone())
        .collect::<Vec<_>>()
    {
        let (csv, is_table) = convert_sheet_to_csv(&mut workbook, &name, used_bytes)?;
        used_bytes += csv.len();
        sheets.extend((!csv.is_empty()).then_some((name, csv, is_table)));
    }
    // If any sheet is a table, skip cover and notes sheets, unless the `table` answer selects one.
    let has_table = sheets.iter().any(|(_, _, is_table)| *is_table);
    for (name, csv, is_table) in sheets {
        if is_table || !has_table || context.answers.get("table") == Some(&name) {
            let text = PeekedStream::new(Box::new(csv.as_bytes()))?;
            let dialect = Dialect::from_head(&text.head, text.is_complete, Some(b','))?;
            super::delimited::read_delimited_rows(context, text, dialect, &name)?;
        } else {
            context.add_note(msg!("left-out", what = name));
        }
    }
    Ok(())
}

pub struct WorkbookImporter;

impl Importer for WorkbookImporter {
    fn detect_format(&self, file: &OpenedFile) -> bool {
        file.has_magic_bytes(b"PK\x03\x04")
    }

    fn read_file(
        &mut self,
        context: &mut ImportContext,
        file: OpenedFile,
    ) -> Result<(), ReadError> {
        read_workbook(context, file.input)
    }
}
