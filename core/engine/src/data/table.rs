use super::delimited::Dialect;
use super::{Column, TableBuilder, json};
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_units::{FieldId, ItemCount};
use std::io::Read;
use std::rc::Rc;

/// The number of leading bytes examined to detect a file's format, separator and header.
pub const HEAD_BYTES: usize = 1 << 20;
/// The column that `keyheat sql` adds. It is an entity's default `weight`.
pub const SAMPLE_WEIGHT: &str = "keyheat_weight";
pub const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone, Debug, Default)]
pub struct ColumnTable {
    pub columns: Vec<Column>,
    pub row_count: usize,
    /// Each row's size in bytes, if it cannot be computed from `columns`, as with JSON nulls,
    /// booleans, lists and maps.
    pub sizes: Option<Rc<Vec<u32>>>,
    /// Whether `sizes` are S3 object sizes, which exclude the key and the other columns.
    pub has_object_sizes: bool,
    /// Whether the column names are from a first row that may be data.
    pub has_ambiguous_header: bool,
    /// For a file that exceeded the row budget, the number of file rows that each row represents.
    pub weights: Option<Rc<[f64]>>,
    /// The reader's assumptions and warnings, each with the name of the affected column, if any.
    pub notices: Vec<(Option<String>, Message)>,
}

pub fn build_read_error(error: impl ToString) -> Message {
    msg!("file-unreadable", cause = error.to_string())
}

/// Whether `head` is binary data. Up to 1% zero bytes are accepted as text, because fixed-width
/// exports can contain them.
pub fn is_binary(head: &[u8]) -> bool {
    let start = &head[..head.len().min(4096)];
    let zero_count = start.iter().filter(|byte| **byte == 0).count();
    zero_count * 100 > start.len()
        || (zero_count > 0
            && [b"PAR1", b"PK\x03\x04"]
                .iter()
                .any(|magic_bytes| start.starts_with(*magic_bytes)))
}

impl ColumnTable {
    pub(crate) fn from_columns(columns: Vec<Column>) -> Self {
        Self {
            row_count: columns.first().map_or(0, |column| column.codes.len()),
            columns,
            ..Self::default()
        }
    }

    /// Reads CSV, TSV, JSON or JSON Lines as a stream, detecting the format from the content.
    pub fn from_reader(source: &mut dyn Read) -> Result<Self, Message> {
        let mut head = Vec::new();
        source
            .take(HEAD_BYTES as u64)
            .read_to_end(&mut head)
            .map_err(build_read_error)?;
        let is_entire_file = head.len() < HEAD_BYTES;
        let head = head.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&head);
        if is_binary(head) {
            return Err(msg!("file-not-text"));
        }
        let mut text = head.chain(source);
        let mut table = TableBuilder::default();
        match json::is_json(head) {
            true => json::for_each_row(head, &mut text, false, &mut |_, row| {
                json::add_row(&mut table, row)
            })?,
            false => Dialect::from_head(head, is_entire_file, None)?.read_rows(
                &mut text,
                0,
                &mut table,
                &|_| true,
            )?,
        }
        table.into_table()
    }

    /// Returns the index of the column `name`, or else of the only case-insensitive match.
    pub fn find_column(&self, name: &str) -> Option<FieldId> {
        self.columns
            .iter()
            .position(|column| column.name == name)
            .or_else(|| {
                let mut matches = (0..self.columns.len())
                    .filter(|&index| self.columns[index].name.eq_ignore_ascii_case(name));
                matches.next().filter(|_| matches.next().is_none())
            })
            .map(FieldId::new)
    }

    pub(crate) fn require_column(&self, name: &str) -> Result<FieldId, Message> {
        self.find_column(name).ok_or_else(|| {
            msg!("unknown-field", field = name).with_suggestion(name, self.iter_names())
        })
    }

    /// Returns a copy in which each number has one representation, except in the columns for which
    /// `is_text` is true.
    pub fn merge_equal_numbers(&self, is_text: &dyn Fn(&str) -> bool) -> Self {
        let mut table = self.clone();
        for column in table
            .columns
            .iter_mut()
            .filter(|column| !is_text(&column.name))
        {
            if let Some(merged) = super::numbers::merge_equal_numbers(column) {
                *column = merged;
            }
        }
        table
    }

    pub fn infer_clock_column(&self) -> Option<FieldId> {
        super::infer::infer_clock_column(&self.columns)
    }

    pub fn iter_fields(&self) -> impl DoubleEndedIterator<Item = FieldId> + Clone + use<> {
        FieldId::iter_all(self.columns.len())
    }

    pub fn iter_names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// Returns the number of rows in the file, including those that sampling skipped.
    pub fn get_input_row_count(&self) -> ItemCount {
        ItemCount(
            self.weights
                .as_ref()
                .map_or(self.row_count as f64, |weights| weights.iter().sum()),
        )
    }

    /// Multiplies `column_weights` by the sampling weights. Either may be absent.
    pub(crate) fn combine_weights(&self, column_weights: Option<Vec<f64>>) -> Option<Vec<f64>> {
        match (column_weights, &self.weights) {
            (Some(column_weights), Some(sampling_weights)) => Some(
                column_weights
                    .iter()
                    .zip(sampling_weights.iter())
                    .map(|(column_weights, sampling_weights)| column_weights * sampling_weights)
                    .collect(),
            ),
            (column_weights, sampling_weights) => {
                column_weights.or(sampling_weights.as_deref().map(Vec::from))
            }
        }
    }

    pub fn compute_row_sizes(&self, excluded_column: Option<FieldId>) -> Vec<u32> {
        let mut sizes = self
            .sizes
            .as_deref()
            .cloned()
            .unwrap_or_else(|| vec![0; self.row_count]);
        for (index, column) in FieldId::enumerate_fields(&self.columns) {
            match (self.sizes.is_some(), excluded_column == Some(index)) {
                (false, false) => column.add_sizes(&mut sizes),
                (true, true) if !self.has_object_sizes => column.subtract_sizes(&mut sizes),
                _ => {}
            }
        }
        sizes
    }

    pub(super) fn add_inferred_column(&mut self, column: Column, allow_numbers: bool) {
        let (column, warning) = super::infer::infer_column_type(column, allow_numbers);
        self.notices
            .extend(warning.map(|warning| (Some(column.name.clone()), warning)));
        self.columns.push(column);
    }
}
