//! Splits the values of one key attribute into components, and detects which are labels.

use super::MAX_ENTITIES;
use crate::default_scenario::{PARTITION_KEY_NAMES, SORT_KEY_NAMES, normalize_name};
use keyheat_engine::data::{Column, ColumnTable, ColumnType};

const MAX_KEY_COMPONENTS: usize = 12;
const CONSTANT_SORT_KEYS: [&str; 8] = [
    "info", "meta", "metadata", "profile", "details", "settings", "config", "root",
];

pub fn is_word(component: &str) -> bool {
    (1..=32).contains(&component.len())
        && component
            .chars()
            .all(|character| character.is_alphabetic() || "_-".contains(character))
}

pub fn is_uppercase_word(component: &str) -> bool {
    is_word(component)
        && !component.contains(char::is_lowercase)
        && component.contains(char::is_uppercase)
}

/// One key attribute.
pub struct KeyAttributeColumn<'a> {
    pub table: &'a ColumnTable,
    pub column: &'a Column,
    pub separator: Option<&'static str>,
    /// Whether the attribute has a generic name, such as `PK` or `GSI1SK`, which indicates that it
    /// stores keys of several entities.
    pub is_overloaded: bool,
    /// The column that contains each item's entity name, whose value may also be a label.
    pub type_column: Option<&'a Column>,
    /// The codes of whole values that are labels, such as a sort key `info`.
    pub constant_codes: Vec<u32>,
}

impl<'a> KeyAttributeColumn<'a> {
    pub fn new(
        table: &'a ColumnTable,
        column: &'a Column,
        type_column: Option<&'a Column>,
    ) -> Self {
        let sample_values = || {
            column
                .texts
                .iter_values()
                .step_by(column.get_distinct_count().div_ceil(1000).max(1))
        };
        let count_labeled = |delimiter: &str| {
            sample_values()
                .filter(|text| {
                    text.split_once(delimiter)
                        .is_some_and(|(label, rest)| is_word(label) && !rest.starts_with("//"))
                })
                .count()
        };
        let is_separator = |delimiter: &&str| match *delimiter {
            "#" | "|" => sample_values().any(|text| text.contains(delimiter)),
            _ => count_labeled(delimiter) * 2 > sample_values().count(),
        };
        let separator = ["#", "|", "::", ":", "/"]
            .into_iter()
            .find(is_separator)
            .filter(|_| column.kind == ColumnType::Text);
        let name = normalize_name(&column.name);
        let is_overloaded = PARTITION_KEY_NAMES
            .iter()
            .chain(&SORT_KEY_NAMES)
            .any(|generic| name.ends_with(generic));
        Self {
            table,
            column,
            separator,
            is_overloaded,
            type_column,
            constant_codes: Vec::new(),
        }
    }

    /// Sets `constant_codes` for a sort key. Up to `MAX_ENTITIES` distinct words are label
    /// candidates if `is_overloaded`, or if the other values are timestamps and ids.
    pub fn detect_constant_codes(&mut self) {
        let iter_values = || (1..).zip(self.column.texts.iter_values());
        let words: Vec<u32> = iter_values()
            .filter(|(_, text)| is_word(text))
            .map(|(code, _)| code)
            .take(MAX_ENTITIES + 1)
            .collect();
        let has_digit = |text: &str| text.contains(|digit: char| digit.is_ascii_digit());
        let is_among_ids = words.len() < self.column.get_distinct_count()
            && iter_values().all(|(_, text)| is_word(text) || has_digit(text));
        if words.len() <= MAX_ENTITIES && (self.is_overloaded || is_among_ids) {
            let counts = self.column.count_rows_by_code();
            let is_label = |code: &u32| {
                let is_conventional = CONSTANT_SORT_KEYS
                    .contains(&normalize_name(self.column.texts.get(*code)).as_str());
                words.len() == 1 || is_conventional || (counts[*code as usize] > 1 && is_among_ids)
            };
            self.constant_codes = words.iter().copied().filter(is_label).collect();
        }
    }

    /// Splits the key of `row` into at most `max_count` components. A time such as 12:00:00 is not
    /// split at its colons.
    pub fn split_key(&self, row: usize, max_count: usize) -> Vec<&'a str> {
        let text = self.column.get_text(row).unwrap_or_default();
        let Some(separator) = self.separator else {
            return vec![text];
        };
        let time_index = text.split(separator).position(|component| {
            separator == ":" && component.len() == 13 && component.matches('-').count() == 2
        });
        text.splitn(
            time_index.map_or(max_count, |index| max_count.min(index + 1)),
            separator,
        )
        .collect()
    }

    /// Returns, for each component of the key of `row`, its text if it is a label or `None` if it
    /// is a value.
    pub fn detect_labels(&self, row: usize) -> Vec<Option<&'a str>> {
        if self.constant_codes.contains(&self.column.codes[row]) {
            return vec![self.column.get_text(row)];
        }
        let components = self.split_key(row, MAX_KEY_COMPONENTS);
        let mut labels = Vec::<Option<&str>>::new();
        let iter_other_columns = || {
            self.table
                .columns
                .iter()
                .filter(|other| !std::ptr::eq(*other, self.column))
        };
        let is_attribute = |component: &str| {
            iter_other_columns().any(|other| {
                other.get_text(row) == Some(component)
                    && self
                        .type_column
                        .is_none_or(|type_column| type_column.name != other.name)
                    && !normalize_name(&other.name).ends_with('k')
            })
        };
        let has_composite_name = self
            .separator
            .is_some_and(|separator| self.column.name.contains(separator));
        for (index, component) in components.iter().enumerate() {
            let is_label = match labels.last() {
                _ if self.separator.is_none() => false,
                _ if component.is_empty() => true,
                Some(Some(previous)) if !previous.is_empty() => false,
                _ if has_composite_name || is_attribute(component) => false,
                _ if index + 1 == components.len() => {
                    is_uppercase_word(component) && labels.iter().all(Option::is_some)
                }
                _ => {
                    is_uppercase_word(component)
                        || (is_word(component)
                            && (self.is_overloaded || self.has_common_prefix(component)))
                }
            };
            labels.push(is_label.then_some(component));
        }
        labels
    }

    pub fn has_common_prefix(&self, prefix: &str) -> bool {
        self.column
            .texts
            .iter_values()
            .take(100)
            .all(|text| text.starts_with(prefix))
    }
}
