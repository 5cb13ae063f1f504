//! Tests one separator on a file's first rows.

use super::{TextRow, count_nonblank_cells};
use crate::data::records::RowBlock;

const PROBE_ROWS: usize = 60;

/// The first rows, parsed with `separator`. `width` is their most frequent cell count, and
/// `matching_row_count` is the number of rows with `width` cells.
pub struct DelimiterProbe {
    pub separator: u8,
    pub rows: Vec<TextRow>,
    pub width: usize,
    pub matching_row_count: usize,
}

impl DelimiterProbe {
    pub fn new(head: &str, separator: u8, is_entire_file: bool) -> Self {
        let block = RowBlock::parse_rows(head.to_owned(), separator, is_entire_file).0;
        let rows = (0..block.get_row_count()).map(|row| {
            block
                .iter_cells(row)
                .map(str::to_owned)
                .collect::<TextRow>()
        });
        let rows: Vec<TextRow> = rows
            .filter(|row| count_nonblank_cells(row) > 0)
            .take(PROBE_ROWS)
            .collect();
        let count_matching_rows =
            |width: usize| rows.iter().filter(|row| row.len() == width).count();
        let width = rows
            .iter()
            .map(TextRow::len)
            .max_by_key(|width| (count_matching_rows(*width), *width))
            .unwrap_or(1);
        Self {
            separator,
            matching_row_count: count_matching_rows(width),
            rows,
            width,
        }
    }

    pub fn is_table(&self) -> bool {
        self.width > 1 && self.matching_row_count * 2 >= self.rows.len()
    }

    /// Whether the first row has multiple cells, and the later multi-cell rows are at least half of
    /// `rows`. Their cell counts may differ.
    pub fn is_ragged_table(&self) -> bool {
        let mut rows = self.rows.iter().skip_while(|row| row[0].starts_with("# "));
        rows.next().is_some_and(|row| row.len() > 1)
            && rows.filter(|row| row.len() > 1).count() * 2 >= self.rows.len()
    }

    /// Returns the number of rows before the header: comments, and rows that are narrower than the
    /// table or mostly blank.
    pub fn count_title_rows(&self) -> usize {
        let table_rows = self
            .rows
            .iter()
            .filter(|row| row.len() <= self.width || !row[0].starts_with('#'));
        let max_nonblank_count = table_rows.map(count_nonblank_cells).max().unwrap_or(0);
        let is_title = |row: &TextRow| {
            let unnamed_first_column =
                row[0].is_empty() && count_nonblank_cells(row) + 1 == max_nonblank_count;
            let is_sparse = row.len() + 1 < self.width
                || count_nonblank_cells(row) * 2 <= max_nonblank_count.max(2);
            let is_comment = row[0].starts_with("sep=")
                || (row[0].starts_with("# ") && (row.len() != self.width || self.width == 1));
            is_comment
                || (count_nonblank_cells(row) < max_nonblank_count
                    && !unnamed_first_column
                    && is_sparse)
        };
        self.rows
            .iter()
            .take(self.rows.len().saturating_sub(1))
            .take_while(|row| is_title(row))
            .count()
    }
}
