//! Builds a table from the rows of any reader. Above `row_budget`, it stores a stratified sample
//! and counts all input occurrences of each sampled value, so that row weights can reproduce the
//! true counts of frequent values.

mod batches;

use super::ReadNotice;
use super::json::RowLayout;
use super::partial_column::{MIN_HEAVY_ROWS, PartialColumn};
use super::{Column, ColumnTable, ColumnType, Random, TypeAmbiguity, numbers, size};
use keyheat_columns::is_equal;
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_scenario::limits;

/// The iteration count of proportional fitting. Fitting one column perturbs the others; 8
/// iterations suffice for convergence.
const FITTING_ROUNDS: usize = 8;
/// The memory usage is computed once for this many bytes of single cells.
const MEMORY_CHECK_BYTES: usize = 1 << 20;

/// The type that the file format declares for a value. A column's type is the maximum over its
/// cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CellType {
    Number,
    /// The format declares no type, as in CSV.
    Unknown,
    Text,
}

pub struct TableBuilder {
    columns: Vec<PartialColumn>,
    /// For each stored row, its size in bytes excluding the stored columns, or its total size if
    /// `has_total_sizes`.
    sizes: Vec<u32>,
    has_total_sizes: bool,
    /// Whether a row had a duplicate column name, which can result in an unreferenced dictionary
    /// value.
    has_duplicate_cells: bool,
    has_ambiguous_header: bool,
    /// Whether the cells were separated by semicolons, as in locales with a decimal comma.
    pub(super) has_semicolons: bool,
    notices: Vec<ReadNotice>,
    /// The layout of the last JSON object.
    pub(super) json_layout: RowLayout,
    row_budget: usize,
    /// The bytes of the cells since the memory usage was last computed.
    unchecked_bytes: usize,
    input_row_count: u64,
    /// One of every `stride` rows is stored: `sampled_row`, in the stratum that ends at
    /// `stratum_end`.
    stride: u64,
    sampled_row: u64,
    stratum_end: u64,
    random: Random,
}

impl Default for TableBuilder {
    fn default() -> Self {
        Self::with_budget(limits::FILE_ROWS)
    }
}

impl TableBuilder {
    pub fn with_budget(row_budget: usize) -> Self {
        Self {
            columns: Vec::new(),
            sizes: Vec::new(),
            has_total_sizes: false,
            has_duplicate_cells: false,
            has_ambiguous_header: false,
            has_semicolons: false,
            notices: Vec::new(),
            json_layout: RowLayout::default(),
            row_budget,
            unchecked_bytes: 0,
            input_row_count: 0,
            stride: 1,
            sampled_row: 0,
            stratum_end: 1,
            random: Random::new(0),
        }
    }

    /// The number of rows read so far, including those that sampling skipped.
    pub fn input_row_count(&self) -> u64 {
        self.input_row_count
    }

    pub fn get_column_count(&self) -> usize {
        self.columns.len()
    }

    pub fn iter_names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// Adds `notice`, unless a notice of the same kind exists.
    pub fn add_notice(&mut self, notice: ReadNotice) {
        notice.add_to(&mut self.notices);
    }

    /// Records that the column names are from a row that may be data.
    pub fn mark_ambiguous_header(&mut self) {
        self.has_ambiguous_header = true;
        self.add_notice(ReadNotice::AmbiguousHeader);
    }

    /// Returns the index of the column `name`. The search starts at `index_hint`.
    pub fn find_column(&self, name: &str, index_hint: usize) -> Option<usize> {
        let index_hint = index_hint.min(self.columns.len());
        (index_hint..self.columns.len())
            .chain(0..index_hint)
            .find(|index| self.columns[*index].name == name)
    }

    /// Returns the index of the column `name`, adding the column if it does not exist.
    #[inline(always)]
    pub fn get_or_add_column(&mut self, name: &str, index_hint: usize) -> Result<usize, Message> {
        match self.columns.get(index_hint) {
            Some(column) if is_equal(column.name.as_bytes(), name.as_bytes()) => Ok(index_hint),
            _ => self.find_or_add_column(name, index_hint),
        }
    }

    fn find_or_add_column(&mut self, name: &str, index_hint: usize) -> Result<usize, Message> {
        if let Some(index) = self.find_column(name, index_hint) {
            return Ok(index);
        }
        if self.columns.len() == limits::FIELDS {
            return Err(msg!("too-many-columns", most = limits::FIELDS));
        }
        self.columns.push(PartialColumn::new(name));
        Ok(self.columns.len() - 1)
    }

    /// Whether `set_cell` has an effect on `column`.
    #[inline]
    pub fn is_column_stored(&self, column: usize) -> bool {
        self.columns[column].is_stored
    }

    /// Sets the current row's value in `column`.
    #[inline]
    pub fn set_cell(&mut self, column_index: usize, text: &str, cell_type: CellType) {
        let column = &mut self.columns[column_index];
        if !column.is_stored {
            return;
        }
        column.cell_type = column.cell_type.max(cell_type);
        if self.stride > 1 {
            return self.set_sampled_cell(column_index, text);
        }
        self.unchecked_bytes += text.len() + size_of::<u64>();
        self.has_duplicate_cells |= column.codes.len() > self.sizes.len();
        column.push_text(self.sizes.len(), text);
    }

    /// Stores `text` if the current row is in the sample, and counts it if it is a sampled value.
    fn set_sampled_cell(&mut self, column: usize, text: &str) {
        let column = &mut self.columns[column];
        column.deduplicate_values();
        self.unchecked_bytes += text.len() + size_of::<u64>();
        let code = if self.input_row_count == self.sampled_row {
            self.has_duplicate_cells |= column.codes.len() > self.sizes.len();
            column.codes.resize(self.sizes.len(), 0);
            column.codes.push(column.dictionary.encode_value(text));
            column.codes.last().copied()
        } else {
            column.dictionary.find_code(text)
        };
        if let Some(code) = code {
            column
                .input_counts
                .resize(column.dictionary.strings.get_code_count(), 0);
            column.input_counts[code as usize] += 1;
        }
    }

    /// Adds a row of named `cells`, omitting empty ones. `bytes` is the row's total size.
    pub fn add_row(&mut self, cells: &[(&str, &str, CellType)], bytes: u64) -> Result<(), Message> {
        let mut next_column = 0;
        for (name, text, cell_type) in cells.iter().filter(|(_, text, _)| !text.is_empty()) {
            let column = self.get_or_add_column(name, next_column)?;
            self.set_cell(column, text, *cell_type);
            next_column = column + 1;
        }
        self.end_sized_row(bytes);
        Ok(())
    }

    /// Ends a row whose total size is `bytes`.
    pub fn end_sized_row(&mut self, bytes: u64) {
        self.has_total_sizes = true;
        self.end_row(u32::try_from(bytes).unwrap_or(u32::MAX));
    }

    /// Ends a row whose size is that of its cells plus `extra_bytes`.
    pub fn end_row(&mut self, extra_bytes: u32) {
        if self.input_row_count == self.sampled_row {
            self.sizes.push(extra_bytes);
            if self.unchecked_bytes > MEMORY_CHECK_BYTES || !self.has_capacity_for_rows(0) {
                self.downsample_to_budget();
            }
        }
        self.input_row_count += 1;
        if self.input_row_count == self.stratum_end {
            self.start_stratum();
        }
    }

    fn start_stratum(&mut self) {
        self.sampled_row = self.input_row_count
            + if self.stride > 1 {
                self.random.draw_bounded_integer(self.stride)
            } else {
                0
            };
        self.stratum_end = self.input_row_count + self.stride;
    }

    /// Reserves capacity for about `additional` rows of the current mean size, to avoid repeated
    /// reallocation.
    pub fn reserve_rows(&mut self, additional: usize) {
        let row_count = self.sizes.len();
        let column_count = self.columns.len();
        let text_bytes: usize = self
            .columns
            .iter()
            .map(|column| column.dictionary.strings.get_total_bytes())
            .sum();
        // Use half of `FILE_VALUE_BYTES`, so that reserved capacity alone never exceeds it.
        let max_rows = limits::FILE_VALUE_BYTES
            / 2
            / (text_bytes / row_count.max(1) + 32 * column_count).max(1);
        let additional = additional.min(max_rows.min(self.row_budget).saturating_sub(row_count));
        self.sizes.reserve(additional);
        self.columns
            .iter_mut()
            .filter(|column| column.is_stored)
            .for_each(|column| column.reserve_rows(additional));
    }

    /// Calls `reserve_rows` for a file of about `row_count` rows, once enough rows have been read
    /// to estimate their mean size and detect unique columns.
    #[inline]
    pub fn reserve_expected_rows(&mut self, row_count: usize) {
        const SAMPLE_ROW_COUNT: u64 = 4000;
        if self.input_row_count == SAMPLE_ROW_COUNT {
            self.reserve_rows(row_count);
        }
    }

    /// Whether `additional` more rows are within the limits on rows and cells.
    fn has_capacity_for_rows(&self, additional: usize) -> bool {
        let row_count = self.sizes.len() + additional;
        row_count <= self.row_budget && row_count * self.columns.len() <= limits::FILE_CELLS
    }

    fn is_within_budget(&self) -> bool {
        let text_bytes = self.columns.iter().map(PartialColumn::get_memory_bytes);
        self.has_capacity_for_rows(0) && text_bytes.sum::<usize>() <= limits::FILE_VALUE_BYTES
    }

    /// Randomly drops one of each pair of adjacent rows if the row count, cell count or text size
    /// exceeds its limit.
    fn downsample_to_budget(&mut self) {
        self.unchecked_bytes = 0;
        if self.is_within_budget() {
            return;
        }
        self.columns
            .iter_mut()
            .for_each(PartialColumn::deduplicate_values);
        if self.is_within_budget() {
            return;
        }
        let row_count = self.sizes.len();
        let retained_rows: Vec<usize> = (0..row_count)
            .step_by(2)
            .map(|pair| pair + self.random.draw_bounded_integer(2) as usize)
            .collect();
        let retained_rows = &retained_rows[..retained_rows.partition_point(|row| *row < row_count)];
        for column in self.columns.iter_mut().filter(|column| column.is_stored) {
            if self.stride == 1 {
                column.input_counts = vec![0; column.dictionary.strings.get_code_count()];
                column
                    .codes
                    .iter()
                    .for_each(|code| column.input_counts[*code as usize] += 1);
            }
            column.retain_rows(retained_rows);
        }
        self.sizes = retained_rows.iter().map(|row| self.sizes[*row]).collect();
        self.stride *= 2;
    }

    /// Returns row weights under which each column's frequent values sum to their counted totals,
    /// by iterative proportional fitting.
    fn fit_weights(&self) -> Vec<f64> {
        let mut weights =
            vec![self.input_row_count as f64 / self.sizes.len() as f64; self.sizes.len()];
        let marginals: Vec<_> = self
            .columns
            .iter()
            .filter_map(|column| column.compute_marginals(self.input_row_count))
            .collect();
        for (classes, counts) in marginals
            .iter()
            .cycle()
            .take(FITTING_ROUNDS * marginals.len())
        {
            let mut sums = vec![0.0; counts.len()];
            classes
                .iter()
                .zip(&weights)
                .for_each(|(class, weight)| sums[*class as usize] += weight);
            let factors: Vec<f64> = counts
                .iter()
                .zip(sums)
                .map(|(count, sum)| count.max(1.0) / sum)
                .collect();
            classes
                .iter()
                .zip(&mut weights)
                .for_each(|(class, weight)| *weight *= factors[*class as usize]);
        }
        weights
    }

    pub fn into_table(mut self) -> Result<ColumnTable, Message> {
        let row_count = self.sizes.len();
        self.columns.retain(|column| column.is_stored);
        if row_count == 0 || self.columns.is_empty() {
            return Err(msg!("file-empty"));
        }
        for column in &mut self.columns {
            column.deduplicate_values();
            column.codes.resize(row_count, 0);
            if self.has_duplicate_cells {
                column.retain_rows(&(0..row_count).collect::<Vec<_>>());
            }
        }
        let mut table = ColumnTable {
            row_count,
            has_ambiguous_header: self.has_ambiguous_header,
            ..ColumnTable::default()
        };
        table.notices.extend(
            self.notices
                .iter()
                .map(|notice| (None, notice.clone().into_message())),
        );
        if self.stride > 1 {
            table.weights = Some(self.fit_weights().into());
            let min_heavy_count =
                self.input_row_count / row_count as u64 * u64::from(MIN_HEAVY_ROWS);
            table.notices.push((
                None,
                msg!(
                    "file-sampled",
                    rows = self.input_row_count,
                    kept = row_count,
                    heavy = min_heavy_count
                ),
            ));
        }
        let may_have_decimal_commas = self.has_semicolons
            && !self
                .columns
                .iter()
                .any(|column| numbers::has_decimal_periods(&column.dictionary.strings));
        for PartialColumn {
            name,
            cell_type,
            codes,
            dictionary,
            ..
        } in self.columns
        {
            let is_numeric =
                cell_type == CellType::Number && dictionary.strings.get_code_count() > 1;
            let kind = if is_numeric {
                ColumnType::Number
            } else {
                ColumnType::Text
            };
            let mut column = Column::new(name, kind, codes, dictionary.strings);
            if may_have_decimal_commas
                && let Some(example) = numbers::find_ambiguous_number(&column.texts)
            {
                let example = example.to_owned();
                column.ambiguity = Some(TypeAmbiguity::DecimalSeparator { example }.into());
            }
            table.add_inferred_column(column, cell_type == CellType::Unknown);
        }
        if !self.has_total_sizes {
            let nested = table
                .columns
                .iter()
                .filter_map(|column| Some((column, size::compute_tag_overhead(column)?)));
            let nested: Vec<_> = nested.collect();
            if nested.is_empty() && self.sizes.iter().all(|extra_bytes| *extra_bytes == 0) {
                return Ok(table);
            }
            table
                .columns
                .iter()
                .for_each(|column| column.add_sizes(&mut self.sizes));
            for (column, savings) in nested {
                let row_count = self.sizes.iter_mut().zip(column.codes.iter());
                row_count.for_each(|(size, code)| *size -= savings[*code as usize]);
            }
        }
        Ok(ColumnTable {
            sizes: Some(self.sizes.into()),
            ..table
        })
    }
}
