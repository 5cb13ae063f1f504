//! Reads the data rows of a file whose dialect is known.

use super::{Dialect, FirstRowKind, TextRow, is_blank, is_number_or_time};
use crate::data::pipeline::run_pipeline;
use crate::data::records::{self, RowBlock};
use crate::data::{ReadNotice, TableBuilder};
use keyheat_messages::{Message, msg};
use std::io::Read;
use std::ops::Range;

const FOOTER_ROWS: usize = 3;
const TOTAL_WORDS: [&str; 7] = [
    "total",
    "totals",
    "grand total",
    "sum",
    "합계",
    "총계",
    "계",
];

/// A block's data rows. `extra_bytes` is the size of each row's cells that are not stored.
struct RowBatch {
    block: RowBlock,
    rows: Vec<Range<usize>>,
    extra_bytes: Vec<u32>,
}

impl Dialect {
    /// Returns the total size in bytes of `columns` for each of `rows`.
    fn measure_rows(&self, block: &RowBlock, rows: &[Range<usize>], columns: &[usize]) -> Vec<u32> {
        let mut sizes = vec![0; rows.len()];
        for (column, name_bytes) in columns
            .iter()
            .map(|index| (*index, self.names[*index].len()))
        {
            for (size, row) in sizes
                .iter_mut()
                .zip(rows)
                .filter(|(_, row)| column < row.len())
            {
                let length = if self.is_padded {
                    block.get_cell(row.start + column).trim().len()
                } else {
                    block.get_cell_length(row.start + column)
                };
                *size += if length > 0 {
                    (name_bytes + length) as u32
                } else {
                    0
                };
            }
        }
        sizes
    }

    /// Reads the rows of `source` into `table`. A column for which `is_requested` is false may be
    /// measured without being stored, which is much faster. `size` is a lower bound on the file
    /// size in bytes.
    pub fn read_rows(
        &self,
        source: &mut dyn Read,
        size: u64,
        table: &mut TableBuilder,
        is_requested: &dyn Fn(&str) -> bool,
    ) -> Result<(), Message> {
        table.has_semicolons |= self.separator == b';';
        let (stored, measured) = self.partition_columns(is_requested);
        let columns = stored
            .iter()
            .map(|index| table.get_or_add_column(&self.names[*index], *index))
            .collect::<Result<Vec<_>, _>>()?;
        let mut rows_to_skip =
            self.title_count + usize::from(self.header.is_some()) + usize::from(self.has_units_row);
        let mut notices = Vec::new();
        let produce_batches = |send_batch: &mut dyn FnMut(RowBatch)| {
            records::for_each_block(source, self.separator, &mut |block| {
                let rows = self.find_data_rows(&block, &mut rows_to_skip, &mut notices)?;
                send_batch(RowBatch {
                    extra_bytes: self.measure_rows(&block, &rows, &measured),
                    block,
                    rows,
                });
                Ok(())
            })
        };
        let mut remaining_blocks = (size / records::BLOCK_BYTES as u64) as usize;
        run_pipeline(
            produce_batches,
            |RowBatch {
                 block,
                 rows,
                 extra_bytes,
             }| {
                table.add_untyped_rows(&columns, &extra_bytes, &|index, texts| {
                    block.collect_column(&rows, stored[index], texts);
                    if self.is_padded {
                        texts.iter_mut().for_each(|text| *text = text.trim());
                    }
                });
                if remaining_blocks > 0 {
                    table.reserve_rows(
                        rows.len()
                            .saturating_mul(std::mem::take(&mut remaining_blocks) + 1),
                    );
                }
            },
        )?;
        notices
            .into_iter()
            .for_each(|notice| table.add_notice(notice));
        match self.first_row_kind {
            FirstRowKind::Header => {}
            FirstRowKind::Ambiguous => table.mark_ambiguous_header(),
            FirstRowKind::Data => table.add_notice(ReadNotice::NoHeader),
        }
        if self.has_units_row {
            table.add_notice(ReadNotice::UnitsRow);
        }
        if self.title_count > 0 {
            table.add_notice(ReadNotice::TitleRows(self.title_count));
        }
        Ok(())
    }

    /// Returns the range of cell indexes of each data row in `block`.
    #[inline(never)]
    fn find_data_rows(
        &self,
        block: &RowBlock,
        rows_to_skip: &mut usize,
        notices: &mut Vec<ReadNotice>,
    ) -> Result<Vec<Range<usize>>, Message> {
        let width = self.names.len();
        let mut rows = Vec::with_capacity(block.get_row_count());
        let first_header_cell = self.header.as_ref().map(|header| header[0].as_str());
        let body_end =
            block
                .get_row_count()
                .saturating_sub(if block.is_last() { FOOTER_ROWS } else { 0 });
        let mut has_short_row = false;
        let mut add_notice = |notice: ReadNotice| notice.add_to(notices);
        for row in 0..block.get_row_count() {
            let cell_range = block.get_cell_range(row);
            let cells = block.iter_cells(row);
            let first = block.get_cell(cell_range.start);
            // Fast path for a regular data row.
            let starts_with_data = first.as_bytes().first().is_some_and(u8::is_ascii_graphic)
                && Some(first) != first_header_cell;
            if starts_with_data && cell_range.len() == width && *rows_to_skip == 0 && row < body_end
            {
                rows.push(cell_range);
                continue;
            }
            if first.chars().all(char::is_whitespace) && cells.clone().all(is_blank) {
                continue;
            }
            if *rows_to_skip > 0 {
                *rows_to_skip -= 1;
                continue;
            }
            let is_header = |header: &TextRow| {
                first == header[0] && cells.clone().eq(header.iter().map(String::as_str))
            };
            if width > 1 && self.header.as_ref().is_some_and(is_header) {
                add_notice(ReadNotice::RepeatedHeader);
                continue;
            }
            if row >= body_end && self.is_footer(block, row) {
                add_notice(ReadNotice::FooterRow {
                    line: block.get_line_number(row),
                    text: first.to_owned(),
                });
                continue;
            }
            if cell_range.len() > width && !cells.clone().skip(width).all(is_blank) {
                return Err(msg!(
                    "row-too-wide",
                    line = block.get_line_number(row),
                    cells = cell_range.len(),
                    width = width
                ));
            }
            if cell_range.len() < width {
                if cells.clone().any(|cell| cell.contains('\n')) {
                    return Err(msg!("unclosed-quote", line = block.get_line_number(row)));
                }
                if first.starts_with("# ") {
                    add_notice(ReadNotice::CommentRows);
                    continue;
                }
                if !std::mem::replace(&mut has_short_row, true) {
                    add_notice(ReadNotice::ShortRows {
                        line: block.get_line_number(row),
                        width,
                    });
                }
            }
            rows.push(cell_range);
        }
        Ok(rows)
    }

    /// Whether `row` is a totals row with blank cells, or a single-cell comment in a table of at
    /// least three columns.
    fn is_footer(&self, block: &RowBlock, row: usize) -> bool {
        let first = block.get_cell(block.get_cell_range(row).start).trim();
        let width = self.names.len();
        let nonblank_count = block.iter_cells(row).filter(|cell| !is_blank(cell)).count();
        let is_total = TOTAL_WORDS.contains(&first.trim_end_matches(':').to_lowercase().as_str());
        let is_comment =
            nonblank_count == 1 && width > 2 && first.contains(' ') && !is_number_or_time(first);
        (is_total && nonblank_count < width) || is_comment
    }
}
