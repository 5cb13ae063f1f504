//! Infers a table's key attributes when there is no definition.

use super::context::{ImportContext, RowSetRole};
use super::default_scenario::{PARTITION_KEY_NAMES, SORT_KEY_NAMES, normalize_name};
use super::definition::TableDefinition;
use super::formats::logs;
use super::selection::ImportSelection;
use foldhash::HashSet;
use keyheat_columns::sorting::StableSort;
use keyheat_engine::data::{Column, ColumnTable, mix_bits};
use keyheat_scenario::{IndexDesign, KeyDefinition, TableDesign};

/// Returns the number of rows that have all `key` and `other_required` fields, and the number of
/// distinct `key` values among them.
pub fn count_rows_and_keys(
    table: &ColumnTable,
    key: &[String],
    other_required: &[String],
) -> (usize, usize) {
    let table = table.merge_equal_numbers(&|name| key.iter().all(|key_name| key_name != name));
    let column = |name: &String| table.columns.iter().find(|column| column.name == *name);
    let Some(columns) = key
        .iter()
        .chain(other_required)
        .map(column)
        .collect::<Option<Vec<&Column>>>()
    else {
        return (0, 0);
    };
    let iter_rows =
        || (0..table.row_count).filter(|row| columns.iter().all(|column| column.codes[*row] != 0));
    let is_unique = |column: &&Column| column.get_distinct_count() == table.row_count;
    if columns[..key.len()].iter().any(is_unique) {
        let row_count = iter_rows().count();
        return (row_count, row_count);
    }
    let hash_key = |row: usize| {
        columns[..key.len()].iter().fold(0, |hash, column| {
            mix_bits(hash ^ u64::from(column.codes[row]))
        })
    };
    (
        iter_rows().count(),
        iter_rows().map(hash_key).collect::<HashSet<u64>>().len(),
    )
}

/// Changes attribute names in `definition` to the column names of `table`, where they differ only
/// in letter case.
pub fn match_attribute_case(definition: &mut TableDefinition, table: &ColumnTable) {
    let TableDesign {
        pk, sk, indexes, ..
    } = &mut definition.design;
    let keys = indexes
        .iter_mut()
        .flat_map(|index| index.pk.iter_mut().chain(&mut index.sk))
        .chain(pk)
        .chain(sk);
    for name in keys
        .flat_map(|key| &mut key.templates)
        .chain(definition.attribute_types.iter_mut().map(|(name, _)| name))
    {
        table
            .find_column(name)
            .into_iter()
            .for_each(|column_index| name.clone_from(&table.columns[column_index].name));
    }
}

fn create_key_definition(name: Option<&str>) -> Vec<KeyDefinition> {
    name.map_or(Vec::new(), KeyDefinition::build_shared_definitions)
}

/// Infers keys from column names: `PK` and `SK`, with pairs such as `GSI1PK` and `GSI1SK` as
/// indexes.
fn infer_keys_from_names(table: &ColumnTable) -> Option<TableDesign> {
    let find_column = |prefix: &str, names: &[&str]| {
        table.iter_names().find(|name| {
            names
                .iter()
                .any(|suffix| normalize_name(name) == format!("{prefix}{suffix}"))
        })
    };
    let infer_index = |name: &str| {
        let prefix = normalize_name(name)
            .strip_suffix("pk")
            .filter(|prefix| prefix.starts_with("gs"))?
            .to_owned();
        Some(IndexDesign {
            name: prefix.to_uppercase(),
            pk: create_key_definition(Some(name)),
            sk: create_key_definition(find_column(&prefix, &["sk"])),
            ..IndexDesign::default()
        })
    };
    let pk = create_key_definition(Some(find_column("", &PARTITION_KEY_NAMES)?));
    let sk = create_key_definition(find_column("", &SORT_KEY_NAMES));
    Some(TableDesign {
        pk,
        sk,
        indexes: table
            .iter_names()
            .filter_map(infer_index)
            .take(TableDesign::MAX_GLOBAL_INDEXES)
            .collect(),
        ..TableDesign::default()
    })
}

/// Infers keys from `log`, which contains only key attributes. A Query specifies only the partition
/// key, so that is the column with the fewest missing values.
fn infer_keys_from_requests(log: &ColumnTable) -> Option<TableDesign> {
    let mut keys: Vec<&Column> = log
        .columns
        .iter()
        .filter(|column| logs::is_table_attribute(&column.name))
        .collect();
    keys.stable_sort_by_key(|column| column.count_rows_by_code()[0]);
    build_design(&keys)
}

/// Infers keys from `key_names`, which change records list in no fixed order. The attribute with
/// fewer distinct values in `changes` is used as the partition key.
fn infer_keys_from_changes(changes: &ColumnTable, key_names: &[String]) -> Option<TableDesign> {
    let mut keys: Vec<&Column> = changes
        .columns
        .iter()
        .filter(|column| key_names.contains(&column.name))
        .collect();
    keys.stable_sort_by_key(|column| column.get_distinct_count());
    build_design(&keys)
}

fn build_design(keys: &[&Column]) -> Option<TableDesign> {
    let pk = create_key_definition(Some(&keys.first()?.name));
    let sk = create_key_definition(keys.get(1).map(|column| column.name.as_str()));
    Some(TableDesign {
        pk,
        sk,
        ..TableDesign::default()
    })
}

/// Uses as the partition key an attribute that is present and unique in all `items`, preferring a
/// name that ends in `id`.
fn infer_keys_from_values(items: &ColumnTable) -> Option<TableDesign> {
    let is_short = |column: &&Column| {
        column
            .texts
            .iter_lengths()
            .all(|length| (1..=256).contains(&length))
    };
    let unique = items
        .columns
        .iter()
        .filter(|column| column.get_distinct_count() == items.row_count)
        .filter(is_short);
    let best = unique.rev().max_by_key(|column| {
        (
            normalize_name(&column.name) == "id",
            normalize_name(&column.name).ends_with("id"),
        )
    })?;
    Some(TableDesign {
        pk: create_key_definition(Some(&best.name)),
        ..TableDesign::default()
    })
}

/// Returns `None` if no key attributes can be inferred.
pub fn infer_definition(
    selection: &ImportSelection,
    context: &ImportContext,
) -> Option<TableDefinition> {
    let has_report = context.report.is_some();
    let stored = selection.stored.first();
    let log = selection.log.as_ref();
    let design = stored
        .or(log)
        .and_then(|row_set| infer_keys_from_names(&row_set.table));
    let design = design
        .or_else(|| infer_keys_from_changes(&log.or(stored)?.table, &context.changes.key_names));
    let design = design.or_else(|| infer_keys_from_requests(&log?.table));
    let design = design.or_else(|| {
        infer_keys_from_values(
            &stored
                .filter(|row_set| row_set.role == RowSetRole::Items || has_report || log.is_some())?
                .table,
        )
    });
    let design = design.or_else(|| {
        (has_report || log.is_some()).then(|| TableDesign {
            pk: create_key_definition(Some("key")),
            ..TableDesign::default()
        })
    })?;
    Some(TableDefinition {
        name: "table".to_owned(),
        design,
        ..TableDefinition::default()
    })
}
