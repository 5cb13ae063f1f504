//! Reads access patterns from the rows of a spreadsheet, as tab- or comma-separated text.

mod columns;
mod row;

use super::{CompoundEdit, format_name_list};
use columns::{COLUMNS, Column};
use keyheat_columns::cells::RowBlock;
use keyheat_messages::{Message, msg};
use keyheat_scenario::schema::{root, traffic};
use keyheat_scenario::{DocumentEdit, Literal, OperationKind, ScenarioPath, limits};

const SEPARATORS: [u8; 4] = *b"\t,;|";
const MAX_SHEET_BYTES: usize = 1 << 20;

#[derive(Clone, PartialEq)]
pub struct SheetRow {
    /// The row number in the spreadsheet, from 1.
    pub number: usize,
    pub name: String,
    /// Whether the scenario has an access pattern of this name, which the row replaces.
    pub is_replacement: bool,
    /// The `[[traffic]]` section, or an error that names the row and the cause.
    pub definition: Result<Literal, Message>,
}

#[derive(Clone, PartialEq)]
pub struct Sheet {
    pub rows: Vec<SheetRow>,
    /// Names the columns that were not read, if there are any.
    pub notice: Option<Message>,
}

/// A column that was recognized in the header row.
struct Heading {
    column: &'static Column,
    position: usize,
    text: String,
    /// The unit of a rate that has none of its own, such as `/h`.
    period: &'static str,
}

struct Header {
    block: RowBlock,
    separator: u8,
    row_index: usize,
    headings: Vec<Heading>,
    has_unclosed_quote: bool,
}

fn parse_headings(block: &RowBlock, row_index: usize) -> Vec<Heading> {
    let parse_cell = |(position, text): (usize, &str)| {
        let (column, period) = columns::parse_heading(text)?;
        Some(Heading {
            column,
            position,
            text: text.trim().to_owned(),
            period,
        })
    };
    block
        .iter_cells(row_index)
        .enumerate()
        .filter_map(parse_cell)
        .collect()
}

/// Returns the first row with the most recognized headings, for any of `SEPARATORS`.
fn find_header(text: &str) -> Option<Header> {
    let mut best: Option<Header> = None;
    for separator in SEPARATORS {
        let (block, remainder) = RowBlock::parse_rows(text.to_owned(), separator, true);
        let mut best_count = best.as_ref().map_or(1, |header| header.headings.len());
        let mut best_row = None;
        for row_index in 0..block.get_row_count().min(limits::ACCESS_PATTERNS) {
            let headings = parse_headings(&block, row_index);
            if headings.len() > best_count {
                best_count = headings.len();
                best_row = Some((row_index, headings));
            }
        }
        if let Some((row_index, headings)) = best_row {
            let has_unclosed_quote = !remainder.is_empty();
            best = Some(Header {
                block,
                separator,
                row_index,
                headings,
                has_unclosed_quote,
            });
        }
    }
    best
}

impl Header {
    fn find_heading(&self, key: &str) -> Option<&Heading> {
        self.headings
            .iter()
            .find(|heading| heading.column.key == key)
    }

    fn check_columns(&self) -> Result<(), Message> {
        let row = self.row_index + 1;
        for heading in &self.headings {
            let key = heading.column.key;
            if let Some(first) = self
                .find_heading(key)
                .filter(|first| first.position != heading.position)
            {
                return Err(msg!(
                    "sheet-column-twice",
                    row = row,
                    first = &first.text,
                    second = &heading.text,
                    key = key
                ));
            }
        }
        for key in [traffic::OP.key, traffic::RATE.key] {
            if self.find_heading(key).is_none() {
                return Err(msg!(
                    "sheet-column-missing",
                    row = row,
                    key = key,
                    options = format_column_keys()
                ));
            }
        }
        match self.has_unclosed_quote {
            true => Err(msg!(
                "sheet-unclosed-quote",
                row = self.block.get_row_count() + 1
            )),
            false => Ok(()),
        }
    }

    fn list_ignored_headings(&self) -> Vec<String> {
        let cells = self.block.iter_cells(self.row_index).map(str::trim);
        let ignored =
            cells.filter(|cell| !cell.is_empty() && columns::parse_heading(cell).is_none());
        ignored.map(str::to_owned).collect()
    }

    /// Whether the row is empty, a rule such as `---`, or a repetition of the header.
    fn is_filler_row(&self, row_index: usize) -> bool {
        let cells = self.block.iter_cells(row_index);
        cells
            .clone()
            .all(|cell| !cell.contains(char::is_alphanumeric))
            || cells.eq(self.block.iter_cells(self.row_index))
    }
}

fn format_column_keys() -> String {
    COLUMNS.each_ref().map(|column| column.key).join(", ")
}

impl CompoundEdit {
    /// Parses `text` and validates each row against the entities of the document.
    pub fn parse_sheet(&self, text: &str) -> Result<Sheet, Message> {
        if text.len() > MAX_SHEET_BYTES {
            return Err(msg!(
                "sheet-too-long",
                bytes = text.len(),
                most = MAX_SHEET_BYTES
            ));
        }
        let header = find_header(text.trim_start_matches('\u{feff}'))
            .ok_or_else(|| msg!("sheet-no-header", options = format_column_keys()))?;
        header.check_columns()?;
        let existing_names = self.list_access_pattern_names();
        let mut pattern_count = existing_names.len();
        let mut rows: Vec<SheetRow> = Vec::new();
        for row_index in header.row_index + 1..header.block.get_row_count() {
            if header.is_filler_row(row_index) {
                continue;
            }
            let number = row_index + 1;
            let (name, mut definition) = self.parse_row(&header, row_index, &existing_names);
            if rows.iter().any(|row| row.name == name) {
                definition = Err(msg!("name-twice", name = &name));
            }
            let is_replacement = existing_names.contains(&name);
            pattern_count += usize::from(!is_replacement);
            if pattern_count.max(rows.len() + 1) > limits::ACCESS_PATTERNS {
                return Err(msg!(
                    "sheet-too-many-rows",
                    row = number,
                    most = limits::ACCESS_PATTERNS
                ));
            }
            let definition =
                definition.map_err(|cause| msg!("sheet-row-error", row = number, cause = cause));
            rows.push(SheetRow {
                number,
                name,
                is_replacement,
                definition,
            });
        }
        if rows.is_empty() {
            return Err(msg!("sheet-no-rows", row = header.row_index + 1));
        }
        let ignored_headings = header.list_ignored_headings();
        let notice = (!ignored_headings.is_empty()).then(|| {
            msg!(
                "sheet-ignored-columns",
                names = format_name_list(&ignored_headings)
            )
        });
        Ok(Sheet { rows, notice })
    }

    /// Adds the rows of `sheet` as access patterns. If any row has an error, it returns the first
    /// and adds none.
    pub fn add_sheet(&mut self, sheet: &Sheet) -> Result<(), Message> {
        let definitions: Result<Vec<_>, _> = sheet
            .rows
            .iter()
            .map(|row| row.definition.clone())
            .collect();
        let list_path = ScenarioPath::from_key(root::TRAFFIC.key);
        let existing_names = self.list_access_pattern_names();
        for (row, definition) in sheet.rows.iter().zip(definitions?) {
            let position = existing_names.iter().position(|name| *name == row.name);
            let (Some(position), Literal::Table(entries)) = (position, &definition) else {
                self.apply_edit(DocumentEdit::Push(list_path.clone(), definition));
                continue;
            };
            let path = list_path.join(position);
            for child_path in self.document.list_child_paths(&path) {
                self.remove_value(&child_path);
            }
            for (key, value) in entries {
                self.set_value(&path.join(key), value.clone());
            }
            if self.document.get(&path.join(traffic::OP.key))
                != Some(OperationKind::Read.as_str().into())
            {
                self.remove_cache_entries(&path);
            }
        }
        self.notices.push(msg!("sheet-added", n = sheet.rows.len()));
        Ok(())
    }
}
