//! Reads CSV and other delimited text, tolerating title rows, footers and missing headers.

mod header;
mod probe;
mod rows;

pub use header::is_conventional_name;

use super::infer::is_number;
use super::records;
use super::times::TimeFormat;
use header::FirstRowKind;
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_scenario::limits;
use probe::DelimiterProbe;

const SEPARATORS: [u8; 4] = *b",\t;|";
const PROBE_BYTES: usize = 256 * 1024;

type TextRow = Vec<String>;

fn is_blank(cell: &str) -> bool {
    cell.trim().is_empty()
}

fn count_nonblank_cells(row: &TextRow) -> usize {
    row.iter().filter(|cell| !is_blank(cell)).count()
}

/// Whether `cell` parses as a number or a timestamp.
pub fn is_number_or_time(cell: &str) -> bool {
    is_number(cell.trim()) || !TimeFormat::list_matching_formats(cell, false).is_empty()
}

fn build_column_names(header: &TextRow, has_header: bool) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for (index, cell) in header.iter().map(|cell| cell.trim()).enumerate() {
        let mut name = if has_header && !cell.is_empty() {
            cell.to_owned()
        } else {
            format!("column_{}", index + 1)
        };
        while names.contains(&name) {
            name = format!("{name}_{}", index + 1);
        }
        names.push(name);
    }
    names
}

/// A file's format, inferred from its first rows.
pub struct Dialect {
    separator: u8,
    title_count: usize,
    /// The unmodified header row, if there is one.
    header: Option<TextRow>,
    first_row_kind: FirstRowKind,
    /// Whether a row of units follows the header.
    has_units_row: bool,
    pub names: Vec<String>,
    /// Whether a space follows each separator.
    is_padded: bool,
    /// The first rows after the title rows, including the header.
    sample_rows: Vec<TextRow>,
}

impl Dialect {
    /// `head` is the start of the file, or all of it if `is_entire_file`. `separator` is detected
    /// if it is `None`.
    pub fn from_head(
        head: &[u8],
        is_entire_file: bool,
        separator: Option<u8>,
    ) -> Result<Self, Message> {
        let text = records::get_utf8_prefix(&head[..head.len().min(PROBE_BYTES)]);
        let is_entire_file = is_entire_file && text.len() == head.len();
        let separators = SEPARATORS
            .iter()
            .rev()
            .filter(|candidate| separator.is_none_or(|required| required == **candidate));
        let probes =
            separators.map(|separator| DelimiterProbe::new(text, *separator, is_entire_file));
        let best = probes.max_by_key(|probe| {
            (
                probe.is_table(),
                probe.is_table() || probe.is_ragged_table(),
                probe.matching_row_count,
                probe.width,
            )
        });
        let mut probe =
            best.filter(|probe| !probe.rows.is_empty())
                .ok_or_else(|| match is_blank(text) {
                    true => msg!("file-empty"),
                    false => msg!("no-first-row"),
                })?;
        let title_count = probe.count_title_rows();
        let mut body = probe.rows.split_off(title_count + 1);
        let first_row = probe.rows.swap_remove(title_count);
        if first_row.len() > limits::FIELDS {
            return Err(msg!("too-many-columns", most = limits::FIELDS));
        }
        let has_units_row = body.split_first().is_some_and(|(second_row, data_rows)| {
            header::is_units_row(second_row, data_rows)
                && header::classify_first_row(&first_row, data_rows) == FirstRowKind::Header
        });
        if has_units_row {
            body.remove(0);
        }
        let first_row_kind = header::classify_first_row(&first_row, &body);
        let has_header = first_row_kind != FirstRowKind::Data;
        let has_padding =
            |row: &TextRow| row.len() > 1 && row.iter().skip(1).all(|cell| cell.starts_with(' '));
        let is_padded =
            has_padding(&first_row) || (!body.is_empty() && body.iter().all(has_padding));
        let names = build_column_names(&first_row, has_header);
        let separator = probe.separator;
        let header = has_header.then(|| first_row.clone());
        Ok(Self {
            separator,
            title_count,
            header,
            first_row_kind,
            has_units_row,
            names,
            is_padded,
            sample_rows: [vec![first_row], body].concat(),
        })
    }

    /// The first rows after the title rows, including the header. Never empty.
    pub fn sample_rows(&self) -> &[TextRow] {
        &self.sample_rows
    }

    pub fn title_count(&self) -> usize {
        self.title_count
    }

    pub fn has_header(&self) -> bool {
        self.header.is_some()
    }

    /// Whether the first row is read as a header although it may be data.
    pub fn has_ambiguous_header(&self) -> bool {
        self.first_row_kind == FirstRowKind::Ambiguous
    }

    /// Reads an ambiguous first row as data.
    pub fn reject_ambiguous_header(&mut self) {
        if self.has_ambiguous_header() {
            self.first_row_kind = FirstRowKind::Data;
            self.header = None;
            self.names = build_column_names(&self.sample_rows[0], false);
        }
    }

    pub fn is_padded(&self) -> bool {
        self.is_padded
    }

    fn get_body_rows(&self) -> &[TextRow] {
        &self.sample_rows[1..]
    }

    /// Whether there are no title rows and at least 90% of the sample rows have as many cells as
    /// the first.
    pub fn is_rectangular(&self) -> bool {
        self.get_body_rows()
            .iter()
            .filter(|row| row.len() == self.names.len())
            .count()
            * 10
            >= self.get_body_rows().len() * 9
            && self.title_count == 0
    }

    fn iter_sample_cells(&self, index: usize) -> impl Iterator<Item = &str> {
        self.get_body_rows()
            .iter()
            .filter_map(move |row| row.get(index))
            .map(|cell| cell.trim())
            .filter(|cell| !cell.is_empty())
    }

    /// Whether the stored size of column `index` equals its text length: most sampled cells are
    /// non-numeric, and none is a nested value from the DynamoDB console.
    fn is_plain_text(&self, index: usize) -> bool {
        let text_count = self
            .iter_sample_cells(index)
            .filter(|cell| !is_number(cell))
            .count();
        text_count * 2 > self.get_body_rows().len()
            && !self
                .iter_sample_cells(index)
                .any(|cell| cell.starts_with(['[', '{']))
    }

    /// Returns the indexes of the columns whose values are stored, and of those that are only
    /// measured for size.
    fn partition_columns(&self, is_requested: &dyn Fn(&str) -> bool) -> (Vec<usize>, Vec<usize>) {
        let iter_indexes = || 0..self.names.len();
        let is_unnamed = |index: usize| {
            self.header
                .as_ref()
                .is_some_and(|header| is_blank(&header[index]))
        };
        let is_empty =
            |index: usize| is_unnamed(index) && self.iter_sample_cells(index).next().is_none();
        let has_times = |index: usize| {
            self.iter_sample_cells(index)
                .take(5)
                .any(|cell| !TimeFormat::list_matching_formats(cell, true).is_empty())
        };
        // Inferring a time column's time dependence requires the clock column.
        let needs_clock =
            iter_indexes().any(|index| is_requested(&self.names[index]) && has_times(index));
        let is_needed = |index: usize| {
            is_requested(&self.names[index])
                || !self.is_plain_text(index)
                || (needs_clock && has_times(index))
        };
        let (stored, measured): (Vec<usize>, _) =
            iter_indexes().partition(|index| !is_empty(*index) && is_needed(*index));
        if stored.is_empty() {
            (measured, stored)
        } else {
            (stored, measured)
        }
    }
}
