//! A column of a table that is still being read.

use super::builder::CellType;
use super::times::TimeFormat;
use super::{Dictionary, StringPool, size};
use keyheat_columns::{CodedCells, recode};

/// A value with at least this many sampled rows is weighted to its counted total.
pub(super) const MIN_HEAVY_ROWS: u32 = 100;

/// Above this many distinct values, the hash table exceeds the CPU cache, and single cells are
/// buffered and looked up in batches of `PENDING_CELL_COUNT`.
const MAX_DIRECT_CODES: usize = 4096;
const PENDING_CELL_COUNT: usize = 256;

pub(super) struct PartialColumn {
    pub name: String,
    pub cell_type: CellType,
    pub codes: Vec<u32>,
    pub dictionary: Dictionary,
    /// Replaces `dictionary` while the values are assumed to be unique.
    assumed_unique: Option<StringPool>,
    /// While sampling, the number of input rows with each code since its value was first sampled.
    pub input_counts: Vec<u64>,
    /// False if only the sizes of the values are needed.
    pub is_stored: bool,
    /// The cells whose entries in `codes` are not yet set, and their rows.
    pending_texts: StringPool,
    pending_rows: Vec<usize>,
    /// For each code of the previous `CodedCells`, its code in this column or, unless `is_stored`,
    /// its size.
    value_cache: Vec<u32>,
}

impl PartialColumn {
    pub fn new(name: &str) -> Self {
        let name = name.to_owned();
        let dictionary = Dictionary::default();
        Self {
            name,
            cell_type: CellType::Number,
            codes: Vec::new(),
            dictionary,
            assumed_unique: None,
            input_counts: vec![0],
            is_stored: true,
            pending_texts: StringPool::default(),
            pending_rows: Vec::new(),
            value_cache: Vec::new(),
        }
    }

    /// Returns the memory usage of the values in bytes.
    pub fn get_memory_bytes(&self) -> usize {
        self.dictionary.get_memory_bytes()
            + self.pending_texts.get_total_bytes()
            + self.assumed_unique.as_ref().map_or(0, |texts| {
                texts.get_total_bytes() + 4 * texts.get_code_count()
            })
    }

    /// Reserves capacity for `additional` rows. If all existing values are distinct, subsequent
    /// values bypass the dictionary lookup, because one final `deduplicate_values` is much faster.
    pub fn reserve_rows(&mut self, additional: usize) {
        self.encode_pending_cells();
        self.codes.reserve(additional);
        if self.dictionary.strings.get_code_count() > self.codes.len() {
            self.dictionary.strings.reserve(additional);
            if !self.dictionary.is_ascending() {
                self.assumed_unique = Some(std::mem::take(&mut self.dictionary).strings);
            }
        }
    }

    /// Sets the value of `row`, which is at or after the last row.
    #[inline]
    pub fn push_text(&mut self, row: usize, text: &str) {
        if self.codes.len() != row {
            self.codes.resize(row, 0);
        }
        let dictionary = &mut self.dictionary;
        let code = match &mut self.assumed_unique {
            Some(strings) => strings.push(text),
            None if dictionary.strings.get_code_count() <= MAX_DIRECT_CODES
                || dictionary.is_ascending() =>
            {
                dictionary.encode_value(text)
            }
            None => self.defer_text(row, text),
        };
        self.codes.push(code);
    }

    /// Returns the code of `text`, or 0 if it is buffered for `encode_pending_cells`.
    fn defer_text(&mut self, row: usize, text: &str) -> u32 {
        if row == MAX_DIRECT_CODES && self.pending_rows.is_empty() {
            // All previous values are distinct.
            let strings = std::mem::take(&mut self.dictionary).strings;
            self.value_cache.clear();
            return self.assumed_unique.insert(strings).push(text);
        }
        if self.pending_rows.len() == PENDING_CELL_COUNT || text.is_empty() {
            self.encode_pending_cells();
        }
        if text.is_empty() {
            return self.dictionary.encode_value(text);
        }
        self.pending_texts.push(text);
        self.pending_rows.push(row);
        0
    }

    fn encode_pending_cells(&mut self) {
        let texts: Vec<&str> = self.pending_texts.iter_values().collect();
        let mut codes = Vec::with_capacity(texts.len());
        self.dictionary.encode_values(&texts, &mut codes);
        for (row, code) in self.pending_rows.drain(..).zip(codes) {
            // A row is absent while a duplicate member replaces its cell.
            if let Some(cell) = self.codes.get_mut(row) {
                *cell = code;
            }
        }
        self.pending_texts.truncate(0);
    }

    fn encode_texts(&mut self, texts: &[&str], codes: &mut Vec<u32>) {
        match &mut self.assumed_unique {
            Some(strings) => strings.push_strings(texts, codes),
            None => self.dictionary.encode_values(texts, codes),
        }
    }

    /// Appends the code of each of `texts`. An empty string is encoded as 0.
    pub fn push_texts(&mut self, texts: &[&str]) {
        self.encode_pending_cells();
        let mut codes = std::mem::take(&mut self.codes);
        self.encode_texts(texts, &mut codes);
        self.codes = codes;
    }

    /// Appends the code of each of `cells`, with one lookup for each of their distinct values.
    pub fn push_coded_cells(&mut self, cells: &CodedCells) {
        self.encode_pending_cells();
        let mut codes = std::mem::take(&mut self.codes);
        let mut cache = std::mem::take(&mut self.value_cache);
        cells.map_values(&mut cache, &mut codes, &mut |texts, codes| {
            self.encode_texts(texts, codes)
        });
        (self.codes, self.value_cache) = (codes, cache);
    }

    /// Adds to `sizes` the bytes that each of `cells` adds to its item.
    pub fn measure_coded_cells(&mut self, cells: &CodedCells, sizes: &mut [u32]) {
        let name_bytes = self.name.len() as u32;
        if self.cell_type != CellType::Number {
            return cells.add_text_sizes(name_bytes, sizes);
        }
        let measure_cell = |text: &&str| match text.is_empty() {
            true => 0,
            false => name_bytes + size::measure_number(text),
        };
        let mut cell_sizes = Vec::new();
        cells.map_values(
            &mut self.value_cache,
            &mut cell_sizes,
            &mut |texts, sizes| sizes.extend(texts.iter().map(measure_cell)),
        );
        for (size, cell_size) in sizes.iter_mut().zip(cell_sizes) {
            *size = size.saturating_add(cell_size);
        }
    }

    /// Completes `codes` and `dictionary`: encodes the buffered cells, and merges the codes of the
    /// duplicates in `assumed_unique`.
    #[inline]
    pub fn deduplicate_values(&mut self) {
        if !self.pending_rows.is_empty() {
            self.encode_pending_cells();
        }
        if let Some(strings) = self.assumed_unique.take() {
            self.dictionary = Dictionary::from_strings(strings, &mut self.codes);
            self.value_cache.clear();
        }
    }

    /// Whether one of the first values is a timestamp.
    pub fn has_times(&self) -> bool {
        let mut texts = self.dictionary.strings.iter_values().take(5);
        texts.any(|text| !TimeFormat::list_matching_formats(text, true).is_empty())
    }

    /// Whether a value may be a list or map with type tags, whose size is not its text length.
    pub fn has_nested_values(&self) -> bool {
        let mut texts = self.dictionary.strings.iter_values();
        texts.any(|text| text.starts_with(['[', '{']))
    }

    /// Returns the stored cells, and disables further storage.
    pub fn stop_storing(&mut self) -> CodedCells {
        self.is_stored = false;
        self.value_cache.clear();
        CodedCells {
            values: std::mem::take(&mut self.dictionary).strings,
            codes: std::mem::take(&mut self.codes),
            unchanged_code_count: 0,
        }
    }

    /// Discards the results for the previous `CodedCells`.
    pub fn clear_value_cache(&mut self) {
        self.value_cache.clear();
    }

    /// Retains only `rows` and the dictionary values that they reference.
    pub fn retain_rows(&mut self, rows: &[usize]) {
        let strings = std::mem::take(&mut self.dictionary).strings;
        self.value_cache.clear();
        let old_codes;
        (self.codes, old_codes) = recode::select_codes(&self.codes, strings.get_code_count(), rows);
        for code in &old_codes[1..] {
            self.dictionary.encode_value(strings.get(*code));
        }
        let get_count = |code: &u32| self.input_counts.get(*code as usize).copied().unwrap_or(0);
        self.input_counts = std::iter::once(0)
            .chain(old_codes[1..].iter().map(get_count))
            .collect();
    }

    /// Returns each row's class and each class's count among the `total` input rows. Each frequent
    /// value is a separate class; class 0 contains all other values.
    pub fn compute_marginals(&self, total: u64) -> Option<(Vec<u32>, Vec<f64>)> {
        let mut classes = vec![0; self.input_counts.len()];
        self.codes
            .iter()
            .for_each(|code| classes[*code as usize] += 1);
        let mut counts = vec![total as f64];
        for (code, class) in classes.iter_mut().enumerate() {
            if code != 0 && *class >= MIN_HEAVY_ROWS {
                *class = counts.len() as u32;
                counts.push(self.input_counts[code] as f64);
                counts[0] -= self.input_counts[code] as f64;
            } else {
                *class = 0;
            }
        }
        (counts.len() > 1).then(|| {
            (
                self.codes
                    .iter()
                    .map(|code| classes[*code as usize])
                    .collect(),
                counts,
            )
        })
    }
}
