//! Adds many rows at once, column by column, and selects the columns whose values are stored.

use super::{CellType, PartialColumn, TableBuilder};
use crate::data::SAMPLE_WEIGHT;
use keyheat_columns::CodedCells;

impl TableBuilder {
    /// The number of rows from which `apply_projection` infers the types of the columns.
    pub const PROBE_ROW_COUNT: usize = 1000;

    /// Stops storing the values of the columns for which `is_needed` is false. It has an effect
    /// only when exactly `PROBE_ROW_COUNT` rows have been read. Later rows must be added with their
    /// total size, or by `add_coded_rows` or `add_untyped_rows`.
    #[inline]
    pub fn apply_projection(&mut self, is_needed: &dyn Fn(&str) -> bool) {
        if self.input_row_count == Self::PROBE_ROW_COUNT as u64 && self.stride == 1 {
            self.skip_unneeded_columns(is_needed);
        }
    }

    fn skip_unneeded_columns(&mut self, is_needed: &dyn Fn(&str) -> bool) {
        self.columns
            .iter_mut()
            .for_each(PartialColumn::deduplicate_values);
        let iter_needed = || self.columns.iter().filter(|column| is_needed(&column.name));
        if iter_needed().next().is_none() {
            return;
        }
        // Inferring a time column's time dependence requires the clock column.
        let needs_clock = iter_needed().any(PartialColumn::has_times);
        for column in &mut self.columns {
            let is_measurable =
                column.cell_type != CellType::Unknown && !column.has_nested_values();
            if is_needed(&column.name)
                || column.name.eq_ignore_ascii_case(SAMPLE_WEIGHT)
                || (needs_clock && column.has_times())
                || !(self.has_total_sizes || is_measurable)
            {
                continue;
            }
            let cells = column.stop_storing();
            if !self.has_total_sizes {
                column.measure_coded_cells(&cells, &mut self.sizes);
                column.clear_value_cache();
            }
        }
    }

    /// Whether `row_count` more rows can be added without sampling.
    fn can_store_all_rows(&self, row_count: usize) -> bool {
        self.stride == 1 && self.sizes.len() + row_count <= self.row_budget
    }

    /// Ends rows whose cells have been appended to the columns.
    fn end_rows(&mut self, extra_bytes: &[u32]) {
        self.sizes.extend(extra_bytes);
        self.input_row_count += extra_bytes.len() as u64;
        self.downsample_to_budget();
        self.start_stratum();
    }

    /// Adds rows of untyped cells. `collect_texts` appends one column's texts; `extra_bytes` has
    /// one entry per row, as in `end_row`.
    pub fn add_untyped_rows<'a>(
        &mut self,
        columns: &[usize],
        extra_bytes: &[u32],
        collect_texts: &dyn Fn(usize, &mut Vec<&'a str>),
    ) {
        let mut texts = Vec::with_capacity(extra_bytes.len());
        let mut extra_bytes = std::borrow::Cow::Borrowed(extra_bytes);
        let can_store_all_rows = self.can_store_all_rows(extra_bytes.len());
        for (index, column) in columns.iter().enumerate() {
            let column = &mut self.columns[*column];
            let start = texts.len();
            collect_texts(index, &mut texts);
            if !column.is_stored {
                let mut cells = CodedCells::default();
                cells.values.push_strings(&texts[start..], &mut cells.codes);
                column.measure_coded_cells(&cells, extra_bytes.to_mut());
            } else if can_store_all_rows {
                column.cell_type = column.cell_type.max(CellType::Unknown);
                column.codes.resize(self.sizes.len(), 0);
                column.push_texts(&texts);
            }
            if can_store_all_rows {
                texts.clear();
            }
        }
        if can_store_all_rows {
            return self.end_rows(&extra_bytes);
        }
        for (row, bytes) in extra_bytes.iter().enumerate() {
            let cells = columns
                .iter()
                .zip(texts.iter().skip(row).step_by(extra_bytes.len()));
            cells
                .filter(|(_, text)| !text.is_empty())
                .for_each(|(index, text)| self.set_cell(*index, text, CellType::Unknown));
            self.end_row(*bytes);
        }
    }

    /// Adds `row_count` rows. Each of `batches` is a column's index, type and cells.
    pub fn add_coded_rows(&mut self, row_count: usize, batches: &[(usize, CellType, &CodedCells)]) {
        let mut extra_bytes = vec![0; row_count];
        let can_store_all_rows = self.can_store_all_rows(row_count);
        for (index, cell_type, cells) in batches {
            let column = &mut self.columns[*index];
            column.cell_type = column.cell_type.max(*cell_type);
            if !column.is_stored {
                column.measure_coded_cells(cells, &mut extra_bytes);
            } else if can_store_all_rows {
                column.codes.resize(self.sizes.len(), 0);
                column.push_coded_cells(cells);
            } else {
                column.clear_value_cache();
            }
        }
        if can_store_all_rows {
            return self.end_rows(&extra_bytes);
        }
        for (row, bytes) in extra_bytes.into_iter().enumerate() {
            for (column, cell_type, cells) in batches {
                let text = cells.values.get(cells.codes[row]);
                if !text.is_empty() {
                    self.set_cell(*column, text, *cell_type);
                }
            }
            self.end_row(bytes);
        }
    }
}
