//! Splits table keys such as `ORDER#123#2026-01-26` into labels, which distinguish entities, and
//! values, which are extracted as fields.

mod key_attribute;
mod key_pattern;

use super::{
    RowSubset, add_key_presence_patterns, assign_rows, group_rows, sample_rows, to_identifier,
};
use crate::default_scenario::normalize_name;
use crate::definition::workbench::FACET_COLUMN;
use key_attribute::KeyAttributeColumn;
use key_pattern::KeyPatternBuilder;
use keyheat_columns::sorting::StableSort;
use keyheat_engine::data::{Column, ColumnTable, ColumnType};
use keyheat_messages::Message;
use keyheat_scenario::MatchPattern;

const MAX_ENTITIES: usize = 20;
const TYPE_NAMES: [&str; 7] = [
    "entitytype",
    "type",
    "entity",
    "et",
    "typename",
    "itemtype",
    "recordtype",
];

/// Whether an attribute called `name` may contain each item's entity name.
pub fn is_type_attribute(name: &str) -> bool {
    name == FACET_COLUMN || TYPE_NAMES.contains(&normalize_name(name).as_str())
}

/// Returns the column of `table` that contains each item's entity name.
fn find_type_column<'a>(table: &'a ColumnTable, primary: &[&Column]) -> Option<&'a Column> {
    let is_overloaded = primary
        .iter()
        .any(|key| KeyAttributeColumn::new(table, key, None).is_overloaded);
    let is_type_column = |column: &&Column| {
        let is_named = column.name == FACET_COLUMN
            || (is_overloaded && TYPE_NAMES.contains(&normalize_name(&column.name).as_str()));
        is_named
            && column.kind == ColumnType::Text
            && column.get_distinct_count() <= MAX_ENTITIES
            && !column.codes.contains(&0)
    };
    table
        .columns
        .iter()
        .rev()
        .filter(is_type_column)
        .max_by_key(|column| column.name == FACET_COLUMN)
}

type KeyShape<'a> = Vec<Vec<Option<&'a str>>>;

/// Merges `groups` that differ only in their partition key labels, so that those labels are treated
/// as values: `ACME#1`, `GLOBEX#7` and `INITECH#2` are tenants of one entity.
fn merge_sibling_groups<'a>(
    table: &ColumnTable,
    groups: Vec<(KeyShape<'a>, Vec<usize>)>,
) -> Vec<(KeyShape<'a>, Vec<usize>)> {
    const MIN_SIBLINGS: usize = 3;
    let get_signature = |index: usize| {
        let mut shape = groups[index].0.clone();
        let rows = &groups[index].1;
        let labelled: Vec<bool> = shape[0]
            .iter_mut()
            .map(|label| label.take().is_some())
            .collect();
        let has_values = |column: &Column| rows.iter().any(|row| column.codes[*row] != 0);
        (
            shape,
            labelled,
            table.columns.iter().map(has_values).collect::<Vec<_>>(),
        )
    };
    let mut merged = Vec::new();
    for ((shape, ..), siblings) in group_rows(&(0..groups.len()).collect::<Vec<_>>(), get_signature)
    {
        let siblings = siblings.into_iter().map(|index| groups[index].clone());
        match siblings.len() {
            MIN_SIBLINGS.. => merged.push((shape, siblings.flat_map(|(_, rows)| rows).collect())),
            _ => merged.extend(siblings),
        }
    }
    merged.stable_sort_by_key(|(_, rows)| (std::cmp::Reverse(rows.len()), rows[0]));
    merged
}

/// Splits the items of `table` into one subset for each entity. If `is_log`, Query requests, which
/// have no sort key, form a separate subset. Other rows with a missing `primary` attribute are
/// omitted.
pub fn split_items_by_entity(
    table: &ColumnTable,
    primary: &[String],
    indexed: &[String],
    is_log: bool,
) -> Result<Vec<RowSubset>, Message> {
    let find_columns = |names: &[String]| -> Vec<&Column> {
        table
            .columns
            .iter()
            .filter(|column| names.contains(&column.name))
            .collect()
    };
    let primary: Vec<&Column> = primary
        .iter()
        .flat_map(|name| find_columns(std::slice::from_ref(name)))
        .collect();
    let rows = sample_rows(table, &primary);
    let type_column = find_type_column(table, &primary);
    let mut keys: Vec<KeyAttributeColumn> = primary
        .iter()
        .chain(&find_columns(indexed))
        .map(|column| KeyAttributeColumn::new(table, column, type_column))
        .collect();
    keys[..primary.len()]
        .iter_mut()
        .skip(1)
        .for_each(KeyAttributeColumn::detect_constant_codes);
    let shape = |row: usize| match type_column {
        Some(type_column) => vec![vec![type_column.get_text(row)]],
        None => keys[..primary.len()]
            .iter()
            .map(|key| key.detect_labels(row))
            .collect(),
    };
    let mut groups = group_rows(&rows, shape);
    if type_column.is_none() && !primary.is_empty() {
        groups = merge_sibling_groups(table, groups);
    }
    if groups.len() > 2 * MAX_ENTITIES {
        groups = vec![(Vec::new(), rows)];
    }
    groups.truncate(MAX_ENTITIES);
    // A placeholder matches the rest of a key, so shapes with more components and labels must be
    // matched first.
    groups.stable_sort_by_key(|(shape, _)| {
        std::cmp::Reverse((
            shape.iter().flatten().count(),
            shape.iter().flatten().flatten().count(),
        ))
    });

    let base_name = if is_log { "request" } else { "item" };
    let mut proposals = Vec::new();
    for (shape, rows) in &groups {
        let mut builder = KeyPatternBuilder {
            table,
            rows,
            extracted_fields: Vec::new(),
            keys: &keys,
        };
        let mut patterns = Vec::new();
        if let Some(type_column) = type_column {
            patterns.push(MatchPattern::new(&type_column.name));
            patterns[0].push_text(type_column.get_text(rows[0]).unwrap_or_default());
        }
        patterns.extend(
            keys.iter()
                .enumerate()
                .filter_map(|(index, key)| builder.build_pattern(key, index < primary.len())),
        );
        // A constant sort key is omitted from the entity name if no other entity has the same
        // partition key labels.
        let is_named_by_partition_key = shape.len() == 2
            && keys[1]
                .constant_codes
                .contains(&keys[1].column.codes[rows[0]])
            && shape[0].iter().any(Option::is_some)
            && groups
                .iter()
                .filter(|(other, _)| other[0] == shape[0])
                .count()
                == 1;
        let mut labels: Vec<&str> = shape[..shape.len() - usize::from(is_named_by_partition_key)]
            .iter()
            .flatten()
            .flatten()
            .copied()
            .filter(|label| !label.is_empty())
            .collect();
        labels.dedup();
        labels.extend(is_log.then_some(base_name));
        let name = Some(to_identifier(&labels.join("_")))
            .filter(|name| !name.is_empty() && (groups.len() > 1 || type_column.is_some()));
        let name = name.map_or(base_name.to_owned(), |name| {
            if type_column.is_some() {
                name
            } else {
                name.to_lowercase()
            }
        });
        proposals.push((name, add_key_presence_patterns(patterns, &primary)));
    }
    proposals.push((
        format!("other_{base_name}"),
        add_key_presence_patterns(Vec::new(), &primary),
    ));
    proposals.extend(is_log.then(|| {
        (
            "query".to_owned(),
            add_key_presence_patterns(Vec::new(), &primary[..1]),
        )
    }));
    assign_rows(table, proposals)
}
