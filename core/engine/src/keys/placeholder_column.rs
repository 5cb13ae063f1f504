//! Evaluates one placeholder for every row, applying its functions once per distinct value.

use super::column_functions::map_column;
use super::{Placeholder, TemplateFunction};
use crate::data::{Column, Dictionary, FieldValue, StringPool};
use keyheat_columns::has_zero;
use keyheat_columns::recode::{expand_to_rows, map_by_shard, map_by_time_interval};
use std::rc::Rc;

/// The dictionary-encoded values of a placeholder. Code 0 marks a row with no value.
pub struct PlaceholderColumn {
    pub(crate) codes: Rc<Vec<u32>>,
    pub texts: Rc<StringPool>,
}

/// Collects a placeholder's results and deduplicates them at the end. Each small integer is
/// formatted only once.
#[derive(Default)]
struct PlaceholderColumnBuilder {
    texts: StringPool,
    small_integer_codes: Vec<u32>,
}

impl PlaceholderColumnBuilder {
    #[inline]
    fn encode_value(&mut self, value: FieldValue) -> u32 {
        let FieldValue::Int(number) = value else {
            return value.into_text().map_or(0, |text| self.texts.push(&text));
        };
        if !(0..=0x1_ffff).contains(&number) {
            return self.texts.push(itoa::Buffer::new().format(number));
        }
        let index = number as usize;
        if index >= self.small_integer_codes.len() {
            self.small_integer_codes.resize(index + 1, 0);
        }
        if self.small_integer_codes[index] == 0 {
            self.small_integer_codes[index] = self.texts.push(itoa::Buffer::new().format(number));
        }
        self.small_integer_codes[index]
    }

    fn into_column(self, mut codes: Vec<u32>) -> PlaceholderColumn {
        PlaceholderColumn {
            texts: Rc::new(Dictionary::from_strings(self.texts, &mut codes).strings),
            codes: Rc::new(codes),
        }
    }
}

impl PlaceholderColumn {
    pub(super) fn from_values<'a>(values: impl Iterator<Item = FieldValue<'a>>) -> Self {
        let mut builder = PlaceholderColumnBuilder::default();
        let codes = values.map(|value| builder.encode_value(value)).collect();
        builder.into_column(codes)
    }

    /// Evaluates a `placeholder` whose only input is `column`.
    pub(super) fn from_column(placeholder: &Placeholder, column: &Column) -> Self {
        let Some(first_function) = placeholder.functions.first() else {
            return Self {
                codes: column.codes.clone(),
                texts: column.texts.clone(),
            };
        };
        let mapped = match map_column(column, &placeholder.functions) {
            Some(mapped) if mapped.remaining_functions.is_empty() => {
                let mut codes = column.codes.clone();
                let texts = match mapped.is_distinct {
                    true => mapped.texts,
                    false => {
                        Dictionary::from_strings(mapped.texts, Rc::<Vec<u32>>::make_mut(&mut codes))
                            .strings
                    }
                };
                return Self {
                    codes,
                    texts: Rc::new(texts),
                };
            }
            mapped => mapped,
        };
        let apply = |index: usize| {
            let code = index as u32 + 1;
            let (value, functions) = match &mapped {
                Some(mapped) => (
                    FieldValue::Text(mapped.texts.get(code).into()),
                    mapped.remaining_functions,
                ),
                None => (column.decode_value(code), placeholder.functions.as_slice()),
            };
            Placeholder::apply_functions(functions, value, "", 0)
        };
        let mut builder = PlaceholderColumnBuilder::default();
        // The fallback of `default` is added only if the column has missing values.
        let fills_missing = (matches!(first_function, TemplateFunction::Default(_))
            || placeholder.functions.len() > 1)
            && has_zero(&column.codes);
        let missing_code = if fills_missing {
            builder.encode_value(placeholder.evaluate_value(FieldValue::Missing, "", 0))
        } else {
            0
        };
        let mut compute = |index: usize| builder.encode_value(apply(index));
        let by_value = match (
            first_function.get_time_step_ms().filter(|step| *step > 1),
            first_function,
        ) {
            (Some(step), _) => map_by_time_interval(&column.times[1..], step, &mut compute),
            (None, TemplateFunction::Shard(shards)) => {
                map_by_shard(&column.texts, shards.default_count, &mut compute)
            }
            (None, _) => (0..column.get_distinct_count()).map(compute).collect(),
        };
        builder.into_column(expand_to_rows(&column.codes, missing_code, by_value))
    }

    pub(super) fn as_codes(&self) -> (&[u32], usize) {
        (&self.codes, self.texts.get_code_count())
    }

    pub(super) fn has_missing_values(&self) -> bool {
        self.texts.get_code_count() <= self.codes.len() && has_zero(&self.codes)
    }
}
