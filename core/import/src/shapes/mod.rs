//! Infers the patterns of existing keys, and from them the entities that share a table or a bucket.

mod bucket;
mod table;

pub use bucket::split_objects_by_key_shape;
pub use table::split_items_by_entity;

use keyheat_columns::sorting::StableSort;
use keyheat_engine::data::{Column, ColumnTable, split};
use keyheat_messages::Message;
use keyheat_messages::names::generate_unique_name;
use keyheat_scenario::{MatchPattern, PatternSegment};

/// The maximum number of evenly spaced rows used to infer key shapes. Keys whose shape is absent
/// from the sample are not split.
const MAX_SAMPLE_ROWS: usize = 20_000;

/// The rows of a file that belong to one entity.
pub struct RowSubset {
    pub name: String,
    pub patterns: Vec<MatchPattern>,
    pub table: ColumnTable,
}

impl RowSubset {
    /// Returns the pattern segments that build `attribute` from this entity's fields, or `None` if
    /// the entity has no such attribute.
    pub fn get_segments(&self, attribute: &str) -> Option<Vec<PatternSegment>> {
        let has_column = self.table.iter_names().any(|name| name == attribute);
        let mut patterns = self
            .patterns
            .iter()
            .filter(|pattern| pattern.field == attribute);
        match patterns.find(|pattern| pattern.iter_placeholders().next().is_some() || !has_column) {
            Some(pattern) => Some(pattern.segments.clone()),
            None => has_column.then(|| vec![PatternSegment::Field(attribute.to_owned())]),
        }
    }

    /// Removes the columns of constant keys, so that `get_segments` returns their text instead of a
    /// field.
    pub fn inline_constant_keys(mut self) -> Self {
        self.table.sizes = Some(self.table.compute_row_sizes(None).into());
        for pattern in self
            .patterns
            .iter()
            .filter(|pattern| !table::is_type_attribute(&pattern.field))
        {
            // A template equal to a field name would be parsed as a reference to that field.
            if matches!(pattern.segments.as_slice(), [PatternSegment::Text(text)] if self.table.find_column(text).is_none())
            {
                self.table
                    .columns
                    .retain(|column| column.name != pattern.field);
            }
        }
        self
    }
}

/// Returns evenly spaced row indexes of `table`, omitting rows with a missing value in any of
/// `keys`.
fn sample_rows(table: &ColumnTable, keys: &[&Column]) -> Vec<usize> {
    let rows = (0..table.row_count).step_by(table.row_count.div_ceil(MAX_SAMPLE_ROWS));
    rows.filter(|row| keys.iter().all(|key| key.codes[*row] != 0))
        .collect()
}

/// Groups `rows` by the result of `get_shape`, largest group first.
fn group_rows<S: Ord>(rows: &[usize], get_shape: impl Fn(usize) -> S) -> Vec<(S, Vec<usize>)> {
    let mut groups = std::collections::BTreeMap::<S, Vec<usize>>::new();
    rows.iter()
        .for_each(|row| groups.entry(get_shape(*row)).or_default().push(*row));
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.stable_sort_by_key(|(_, rows)| (std::cmp::Reverse(rows.len()), rows[0]));
    groups
}

/// Converts `text` to a field or entity name of at most 40 characters.
fn to_identifier(text: &str) -> String {
    let words = text
        .split(|character: char| !character.is_alphanumeric())
        .filter(|word| !word.is_empty());
    words
        .collect::<Vec<_>>()
        .join("_")
        .chars()
        .take(40)
        .collect()
}

/// Appends a pattern that requires a value for each of `keys` that has missing values and no entry
/// in `patterns`.
fn add_key_presence_patterns(
    mut patterns: Vec<MatchPattern>,
    keys: &[&Column],
) -> Vec<MatchPattern> {
    for key in keys.iter().filter(|key| key.codes.contains(&0)) {
        if patterns.iter().all(|pattern| pattern.field != key.name) {
            patterns.push(MatchPattern {
                segments: vec![PatternSegment::Field(key.name.clone())],
                ..MatchPattern::new(&key.name)
            });
        }
    }
    patterns
}

/// Assigns each row to the first of `proposals` that it matches, as a scenario does, and drops
/// proposals with no rows.
pub fn assign_rows(
    table: &ColumnTable,
    proposals: Vec<(String, Vec<MatchPattern>)>,
) -> Result<Vec<RowSubset>, Message> {
    let mut subsets = Vec::<RowSubset>::new();
    let mut earlier_patterns = Vec::new();
    let mut remaining_rows = table.row_count;
    for (base_name, patterns) in proposals {
        let matched = match remaining_rows {
            0 => break,
            _ if patterns.is_empty() && earlier_patterns.is_empty() => table.clone(),
            _ => split::select_rows(table, &patterns, &earlier_patterns)?,
        };
        if matched.row_count > 0 {
            remaining_rows -= matched.row_count;
            earlier_patterns.push(patterns.clone());
            let name = generate_unique_name(&base_name, |name| {
                subsets.iter().any(|subset| subset.name == name)
            });
            subsets.push(RowSubset {
                name,
                patterns,
                table: matched,
            });
        }
    }
    Ok(subsets)
}
