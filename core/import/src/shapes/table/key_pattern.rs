//! Builds the `match` patterns that extract fields from the keys of one entity.

use super::key_attribute::KeyAttributeColumn;
use crate::shapes::to_identifier;
use keyheat_engine::data::times::TimeFormat;
use keyheat_engine::data::{Column, ColumnTable};
use keyheat_messages::names::generate_unique_name;
use keyheat_scenario::{MatchPattern, PatternSegment};

/// A field extracted from a key, with the preceding label and its value in each row of the group.
pub struct ExtractedField<'a> {
    name: String,
    label: &'a str,
    values: Vec<&'a str>,
}

/// Builds the key patterns of one group of rows.
pub struct KeyPatternBuilder<'a> {
    pub table: &'a ColumnTable,
    pub rows: &'a [usize],
    pub extracted_fields: Vec<ExtractedField<'a>>,
    /// All key attributes. Those that have a separator are split, and so cannot be reused as
    /// fields.
    pub keys: &'a [KeyAttributeColumn<'a>],
}

impl<'a> KeyPatternBuilder<'a> {
    /// Returns the name of a field that has exactly `values`, adding a field if there is none.
    fn get_or_add_field(
        &mut self,
        key: &KeyAttributeColumn,
        index: usize,
        label: &'a str,
        values: Vec<&'a str>,
    ) -> String {
        let is_split = |column: &Column| {
            self.keys
                .iter()
                .any(|key| key.column.name == column.name && key.separator.is_some())
        };
        let has_same_values = |column: &&Column| {
            !is_split(column)
                && to_identifier(&column.name).len() == column.name.len()
                && self
                    .rows
                    .iter()
                    .zip(&values)
                    .all(|(row, value)| column.get_text(*row).unwrap_or_default() == *value)
        };
        // With few items, `o#1` and `c#1` can have equal values by coincidence.
        let is_equivalent = |extracted: &&ExtractedField| {
            extracted.values == values
                && (extracted.label == label || label.is_empty() || values.len() > 20)
        };
        let existing = self
            .table
            .columns
            .iter()
            .find(has_same_values)
            .map(|column| &column.name);
        if let Some(name) = existing.or(self
            .extracted_fields
            .iter()
            .find(is_equivalent)
            .map(|extracted| &extracted.name))
        {
            return name.clone();
        }
        let example = values
            .iter()
            .find(|value| !value.is_empty())
            .copied()
            .unwrap_or_default();
        let name_component = key
            .separator
            .filter(|delimiter| key.column.name.contains(delimiter))
            .and_then(|delimiter| key.column.name.split(delimiter).nth(index));
        let base_name = match name_component
            .map(to_identifier)
            .filter(|name| !name.is_empty())
        {
            Some(name) => name,
            None if !TimeFormat::list_matching_formats(example, false).is_empty() => {
                "time".to_owned()
            }
            None if !to_identifier(label).is_empty() => {
                format!("{}_id", to_identifier(label).to_lowercase())
            }
            None => format!(
                "{}_{}",
                to_identifier(&key.column.name).to_lowercase(),
                index + 1
            ),
        };
        let is_taken = |name: &str| {
            self.table
                .iter_names()
                .chain(
                    self.extracted_fields
                        .iter()
                        .map(|extracted| extracted.name.as_str()),
                )
                .any(|existing| existing.eq_ignore_ascii_case(name))
        };
        let name = generate_unique_name(&base_name, is_taken);
        self.extracted_fields.push(ExtractedField {
            name: name.clone(),
            label,
            values,
        });
        name
    }

    /// Returns `None` if the group's values of `key` have no common pattern.
    pub fn build_pattern(
        &mut self,
        key: &KeyAttributeColumn<'a>,
        is_primary: bool,
    ) -> Option<MatchPattern> {
        let present_rows: Vec<usize> = self
            .rows
            .iter()
            .copied()
            .filter(|row| key.column.codes[*row] != 0)
            .collect();
        let labels: Vec<Vec<Option<&str>>> = present_rows
            .iter()
            .map(|row| key.detect_labels(*row))
            .collect();
        let separator = key.separator.unwrap_or_default();
        let count = labels.iter().map(Vec::len).min()?;
        let label = |index: usize| {
            labels[0][index].filter(|_| {
                labels.iter().all(|row_components| {
                    row_components[index] == labels[0][index]
                        && (index + 1 < count || row_components.len() == count)
                })
            })
        };
        let components: Vec<Vec<&str>> = self
            .rows
            .iter()
            .map(|row| key.split_key(*row, count))
            .collect();
        let has_gap = |index: usize| {
            label(index).is_none()
                && components.iter().any(|row_components| {
                    row_components.len() == count && row_components[index].is_empty()
                })
        };
        let is_constant = (0..count).all(|index| label(index).is_some());
        if (is_constant && !is_primary) || (!is_constant && count == 1) || (0..count).any(has_gap) {
            return None;
        }
        let mut pattern = MatchPattern {
            optional: present_rows.len() < self.rows.len(),
            ..MatchPattern::new(&key.column.name)
        };
        for index in 0..count {
            pattern.push_text(if index > 0 { separator } else { "" });
            match label(index) {
                Some(label) => pattern.push_text(label),
                None => {
                    let values = components
                        .iter()
                        .map(|row_components| {
                            row_components.get(index).copied().unwrap_or_default()
                        })
                        .collect();
                    let previous_label = index.checked_sub(1).and_then(label).unwrap_or_default();
                    pattern
                        .segments
                        .push(PatternSegment::Field(self.get_or_add_field(
                            key,
                            index,
                            previous_label,
                            values,
                        )));
                }
            }
        }
        Some(pattern)
    }
}
