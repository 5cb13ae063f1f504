use super::times::TimeStyle;
use super::{Dictionary, FieldValue, StringPool, size};
use keyheat_units::Bytes;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::rc::Rc;

/// The entry in `Column::times` for a value that is not a timestamp, such as `NA`.
pub const NO_TIME: i64 = i64::MIN;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ColumnType {
    Text,
    Number,
    Time,
}

impl ColumnType {
    pub const NAMES: [&str; 3] = ["text", "number", "time"];

    pub(crate) fn as_str(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

/// Why inference left as text a column that may hold another type.
#[derive(Clone, Debug, PartialEq)]
pub enum TypeAmbiguity {
    /// Two date patterns read `example` differently.
    DatePatterns {
        example: String,
        patterns: [String; 2],
    },
    /// The values are numbers with thousands separators.
    GroupedNumbers,
    /// In a file with semicolons, `example`, such as `1.200`, may have a thousands separator or a
    /// decimal separator.
    DecimalSeparator { example: String },
}

/// A dictionary-encoded column: one code per row, and each distinct value stored once. Cloning
/// shares the buffers.
#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    pub kind: ColumnType,
    pub codes: Rc<Vec<u32>>,
    pub texts: Rc<StringPool>,
    /// For each code of a time column, milliseconds since the Unix epoch.
    pub times: Rc<Vec<i64>>,
    pub style: TimeStyle,
    /// Whether the values are stored as numbers. A time column can also be numeric.
    pub is_numeric: bool,
    pub ambiguity: Option<Rc<TypeAmbiguity>>,
}

impl Column {
    /// Creates a text or number column.
    pub(crate) fn new(name: String, kind: ColumnType, codes: Vec<u32>, texts: StringPool) -> Self {
        let codes = Rc::new(codes);
        let texts = Rc::new(texts);
        let is_numeric = kind == ColumnType::Number;
        Self {
            name,
            kind,
            codes,
            texts,
            times: Rc::default(),
            style: TimeStyle::default(),
            is_numeric,
            ambiguity: None,
        }
    }

    /// Returns the source text of the value in `row`, or `None` if it is missing.
    pub fn get_text(&self, row: usize) -> Option<&str> {
        Some(self.codes[row])
            .filter(|code| *code != 0)
            .map(|code| self.texts.get(code))
    }

    #[inline]
    pub(crate) fn decode_value(&self, code: u32) -> FieldValue<'_> {
        let text = Cow::Borrowed(self.texts.get(code));
        match self.kind {
            _ if code == 0 => FieldValue::Missing,
            ColumnType::Time if self.times[code as usize] != NO_TIME => {
                FieldValue::Time(self.times[code as usize], text)
            }
            ColumnType::Number => FieldValue::Decimal(text),
            ColumnType::Text | ColumnType::Time => FieldValue::Text(text),
        }
    }

    pub fn get_value(&self, row: usize) -> FieldValue<'_> {
        self.decode_value(self.codes[row])
    }

    pub fn get_time_ms(&self, row: usize) -> Option<i64> {
        self.times
            .get(self.codes[row] as usize)
            .copied()
            .filter(|ms| *ms != NO_TIME)
    }

    pub fn compute_time_range(&self) -> Option<(i64, i64)> {
        let iter_times = || self.times.iter().copied().filter(|ms| *ms != NO_TIME);
        Some((iter_times().min()?, iter_times().max()?))
    }

    pub fn get_distinct_count(&self) -> usize {
        self.texts.get_code_count() - 1
    }

    /// Returns a column of only `rows`, which are ascending, and their values.
    pub(crate) fn select_rows(&self, rows: &[usize]) -> Self {
        let code_count = self.texts.get_code_count();
        let (codes, old_codes) =
            keyheat_columns::recode::select_codes(&self.codes, code_count, rows);
        let mut column = Self {
            codes: codes.into(),
            ..self.clone()
        };
        if !old_codes.iter().copied().eq(0..code_count as u32) {
            let mut texts = StringPool::default();
            old_codes[1..]
                .iter()
                .for_each(|code| _ = texts.push(self.texts.get(*code)));
            let times = old_codes
                .iter()
                .map_while(|code| self.times.get(*code as usize));
            (column.texts, column.times) = (texts.into(), Rc::new(times.copied().collect()));
        }
        column
    }

    /// Returns the number of rows with each code.
    pub fn count_rows_by_code(&self) -> Vec<u32> {
        keyheat_columns::count_codes(&self.codes, self.texts.get_code_count())
    }

    pub fn find_code(&self, text: &str) -> Option<u32> {
        self.texts
            .iter_values()
            .position(|candidate| candidate == text)
            .map(|index| index as u32 + 1)
    }

    pub fn compute_mean_size(&self) -> Bytes {
        let sizes = self.compute_sizes_by_code();
        Bytes(
            self.codes
                .iter()
                .map(|code| f64::from(sizes[*code as usize]))
                .sum::<f64>()
                / self.codes.len() as f64,
        )
    }

    /// Adds the attribute's size in bytes to each row's entry in `sizes`.
    pub(crate) fn add_sizes(&self, sizes: &mut [u32]) {
        if !self.is_numeric {
            return self
                .texts
                .add_lengths(&self.codes, self.name.len() as u32, 0, sizes);
        }
        let by_code = self.compute_sizes_by_code();
        sizes
            .iter_mut()
            .zip(self.codes.iter())
            .for_each(|(size, code)| *size = size.saturating_add(by_code[*code as usize]));
    }

    pub(crate) fn subtract_sizes(&self, sizes: &mut [u32]) {
        let by_code = self.compute_sizes_by_code();
        sizes
            .iter_mut()
            .zip(self.codes.iter())
            .for_each(|(size, code)| *size = size.saturating_sub(by_code[*code as usize]));
    }

    /// Returns, for each code, the bytes that the attribute adds to an item.
    pub(crate) fn compute_sizes_by_code(&self) -> Vec<u32> {
        let mut sizes = vec![0];
        let name_bytes = self.name.len() as u32;
        match self.is_numeric {
            true => sizes.extend(
                self.texts
                    .iter_values()
                    .map(|text| name_bytes + size::measure_number(text)),
            ),
            false => sizes.extend(self.texts.iter_lengths().map(|length| name_bytes + length)),
        }
        sizes
    }
}

#[derive(Default)]
pub struct ColumnBuilder {
    pub(crate) name: String,
    pub(crate) codes: Vec<u32>,
    dictionary: Dictionary,
    times: Vec<i64>,
}

impl ColumnBuilder {
    pub(crate) fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            times: vec![NO_TIME],
            ..Self::default()
        }
    }

    #[inline]
    pub(crate) fn push_text(&mut self, text: &str) {
        self.codes.push(self.dictionary.encode_value(text));
    }

    pub(crate) fn push_value(&mut self, value: FieldValue) {
        let time = if let FieldValue::Time(ms, _) = value {
            ms
        } else {
            NO_TIME
        };
        let code = value
            .into_text()
            .map_or(0, |text| self.dictionary.encode_value(&text));
        if code as usize == self.times.len() {
            self.times.push(time);
        }
        self.codes.push(code);
    }

    pub(crate) fn into_column(self, kind: ColumnType) -> Column {
        let times = Rc::new(if kind == ColumnType::Time {
            self.times
        } else {
            Vec::new()
        });
        Column {
            times,
            ..Column::new(self.name, kind, self.codes, self.dictionary.strings)
        }
    }

    /// Builds a column of `values` with the name, type and style of `prototype`.
    pub(crate) fn collect_column<'a>(
        prototype: &Column,
        values: impl Iterator<Item = FieldValue<'a>>,
    ) -> Column {
        let mut builder = Self::new(&prototype.name);
        values.for_each(|value| builder.push_value(value));
        builder.into_column_like(prototype)
    }

    /// Finishes the column with the type and style of `prototype`.
    pub(crate) fn into_column_like(self, prototype: &Column) -> Column {
        Column {
            style: prototype.style.clone(),
            is_numeric: prototype.is_numeric,
            ..self.into_column(prototype.kind)
        }
    }
}
