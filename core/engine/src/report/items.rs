//! Example items: a store's keys, an item collection, and a read's first results.

use super::inspect::MAX_ROWS;
use super::request::find_example_row;
use crate::assess::findings::format_display_key;
use crate::data::ColumnTable;
use crate::keys::{KeyEvaluator, KeyTemplate, compute_siphash};
use crate::plan::{ClientSort, HeavyKey, Service, StoredEntity, Workload};
use keyheat_columns::sorting::StableSort;
use keyheat_scenario::OperationKind;
use keyheat_units::{AccessPatternId, FieldId, Seconds, StoreId};
use serde::{Deserialize, Serialize};
use std::rc::Rc;

const MAX_COLUMNS: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ItemTable {
    /// Field names. The first cell of each entry in `rows` is the sort key.
    pub fields: Vec<String>,
    pub rows: Vec<Vec<String>>,
    pub total_count: usize,
    /// True if the sample has no rows with this key, and `rows` are projected from the insert
    /// traffic.
    pub is_projected: bool,
}

/// Returns an evaluator over up to `count` rows with insertion times starting at `seconds`, or
/// `None` if `stored_entity` has no insert access pattern.
fn project_inserted_rows(
    workload: &Workload,
    stored_entity: &StoredEntity,
    seconds: f64,
    count: usize,
) -> Option<KeyEvaluator> {
    let access_plan = workload.iter_step_plans().find(|access_plan| {
        access_plan.access_pattern.entity == stored_entity.entity
            && access_plan.access_pattern.op == OperationKind::Insert
    })?;
    let sample = &stored_entity.population.sample;
    let rate = access_plan.mean_rate.0.max(1.0);
    let stored_rows =
        (0..sample.table.row_count).filter(|row| stored_entity.statistics.key_by_row[*row] != 0);
    let rows: Vec<usize> = stored_rows.take(count).collect();
    Some(KeyEvaluator::new(Rc::new(
        sample.copy_rows_at_times(&rows, |index| {
            Some(sample.get_live_insertion_point(seconds + (index + 1) as f64 / rate, rate))
        }),
    )))
}

pub(super) fn list_example_keys(
    workload: &Workload,
    stored_entity: &StoredEntity,
) -> Vec<(String, String)> {
    const EXAMPLE_COUNT: usize = 3;
    let projected = project_inserted_rows(workload, stored_entity, 0.0, EXAMPLE_COUNT);
    let key_schema = &stored_entity.key_schema;
    let evaluator = projected
        .as_ref()
        .unwrap_or(&stored_entity.population.evaluator);
    let rows = (0..evaluator.table.row_count)
        .filter(|row| projected.is_some() || stored_entity.statistics.key_by_row[*row] != 0)
        .take(EXAMPLE_COUNT);
    let render_sort_key = |row: usize| {
        key_schema
            .sk
            .as_ref()
            .and_then(|sk| evaluator.render_key(sk, row))
            .unwrap_or_default()
    };
    rows.filter_map(|row| {
        Some((
            format_display_key(&evaluator.render_key(&key_schema.pk, row)?),
            format_display_key(&render_sort_key(row)),
        ))
    })
    .collect()
}

/// Formats `rows`, which may belong to several entities, as one table.
fn build_item_table(mut rows: Vec<(String, &ColumnTable, usize)>, is_projected: bool) -> ItemTable {
    let total_count = rows.len();
    rows.truncate(MAX_ROWS);
    let mut fields: Vec<String> = Vec::new();
    for name in rows.iter().flat_map(|(_, table, _)| table.iter_names()) {
        fields.extend(
            (fields.len() < MAX_COLUMNS && !fields.iter().any(|existing| existing == name))
                .then(|| name.to_owned()),
        );
    }
    let format_row = |(sort_key, table, row): &(String, &ColumnTable, usize)| {
        let format_cell = |name: &String| {
            table
                .find_column(name)
                .and_then(|field| table.columns[field].get_value(*row).into_text())
                .map(|text| format_display_key(&text))
                .unwrap_or_default()
        };
        std::iter::once(format_display_key(sort_key))
            .chain(fields.iter().map(format_cell))
            .collect()
    };
    ItemTable {
        rows: rows.iter().map(format_row).collect(),
        fields,
        total_count,
        is_projected,
    }
}

fn attach_sort_keys<'a>(
    stored_entity: &StoredEntity,
    evaluator: &'a KeyEvaluator,
    rows: impl Iterator<Item = usize>,
) -> Vec<(String, &'a ColumnTable, usize)> {
    rows.map(|row| {
        (
            stored_entity
                .key_schema
                .sk
                .as_ref()
                .and_then(|sk| evaluator.render_key(sk, row))
                .unwrap_or_default(),
            &*evaluator.table,
            row,
        )
    })
    .collect()
}

pub(super) fn list_collection_items(
    workload: &Workload,
    store: StoreId,
    key: &str,
    seconds: f64,
) -> ItemTable {
    let stored_entities = &workload.stores[store].stored_entities;
    let hash = compute_siphash(key.as_bytes());
    let mut rows = Vec::new();
    for stored_entity in stored_entities {
        let candidate = stored_entity
            .statistics
            .keys
            .hashes
            .iter()
            .skip(1)
            .position(|candidate| *candidate == hash)
            .map(|index| index as u32 + 1);
        rows.extend(attach_sort_keys(
            stored_entity,
            &stored_entity.population.evaluator,
            (0..stored_entity.statistics.key_by_row.len())
                .filter(|row| Some(stored_entity.statistics.key_by_row[*row]) == candidate),
        ));
    }
    let projected: Vec<(&StoredEntity, KeyEvaluator)> = stored_entities
        .iter()
        .filter(|_| rows.is_empty())
        .filter_map(|stored_entity| {
            Some((
                stored_entity,
                project_inserted_rows(workload, stored_entity, seconds, 2000)?,
            ))
        })
        .collect();
    let matches_key = |candidate: String| {
        key.strip_suffix(HeavyKey::ELLIPSIS)
            .map_or(candidate == key, |prefix| candidate.starts_with(prefix))
    };
    for (stored_entity, evaluator) in &projected {
        rows.extend(attach_sort_keys(
            stored_entity,
            evaluator,
            (0..evaluator.table.row_count).filter(|row| {
                evaluator
                    .render_key(&stored_entity.key_schema.pk, *row)
                    .is_some_and(matches_key)
            }),
        ));
    }
    if let Some(sk) = stored_entities
        .first()
        .and_then(|stored_entity| stored_entity.key_schema.sk.as_ref())
    {
        rows.stable_sort_by(|left, right| sk.compare_keys(&left.0, &right.0));
    }
    build_item_table(rows, !projected.is_empty())
}

/// Returns a read's results in the order that the store returns them, even if that differs from the
/// requested order.
pub(super) fn preview_read_results(
    workload: &Workload,
    plan_index: AccessPatternId,
) -> Option<ItemTable> {
    let access_plan = workload
        .access_plans
        .get(plan_index)
        .filter(|access_plan| access_plan.access_pattern.op.is_read())?;
    let access_pattern = &access_plan.access_pattern;
    let lookup = &access_plan.plan.lookup;
    let stored_entity = workload.stores[access_plan.plan.store]
        .find_stored_entity(access_plan.access_pattern.entity)?;
    let population = &stored_entity.population;
    let example_index = find_example_row(stored_entity, access_plan);
    let columns = &population.sample.table.columns;
    let build_condition = |field: &FieldId| {
        (
            *field,
            access_plan
                .selection
                .filter
                .iter()
                .find(|(condition, _)| condition == field)
                .map_or(
                    columns[*field]
                        .texts
                        .get(columns[*field].codes[example_index]),
                    |(_, value)| value,
                )
                .to_owned(),
        )
    };
    let matching_rows = population.select_rows(
        &lookup
            .parameter_fields
            .iter()
            .map(build_condition)
            .collect::<Vec<_>>(),
        access_pattern.within.map(Seconds),
    );
    let mut rows = attach_sort_keys(
        stored_entity,
        &population.evaluator,
        matching_rows
            .iter()
            .map(|row| *row as usize)
            .filter(|row| stored_entity.statistics.key_by_row[*row] != 0),
    );
    if let Some(range) = lookup.range.filter(|_| access_pattern.range.is_some()) {
        rows.retain(|row| range.contains_row(&population.sample, row.2));
    }
    let request = &access_plan.plan.request;
    rows.retain(|row| {
        request
            .iter_predicates()
            .filter_map(|condition| condition.get_field())
            .all(|field| columns[field].codes[row.2] != 0)
    });
    if workload.service == Service::S3 {
        rows.iter_mut().for_each(|row| {
            row.0 = population
                .evaluator
                .render_key(&stored_entity.key_schema.pk, row.2)
                .unwrap_or_default()
        });
    }
    // Merged listings are sorted by the key segments after `request.prefix`.
    let merged_key = KeyTemplate {
        segments: stored_entity
            .key_schema
            .pk
            .segments
            .iter()
            .skip(request.prefix.segments.len())
            .cloned()
            .collect(),
    };
    match (request.sort, &stored_entity.key_schema.sk) {
        (Some(ClientSort::Field { field, .. }), _) => {
            rows.stable_sort_by(|left, right| {
                columns[field]
                    .get_value(left.2)
                    .compare_values(&columns[field].get_value(right.2))
            });
        }
        (_, Some(sk)) => rows.stable_sort_by(|left, right| sk.compare_keys(&left.0, &right.0)),
        (Some(ClientSort::Key { .. }), None) => {
            let mut keyed: Vec<_> = rows
                .into_iter()
                .map(|row| (population.evaluator.render_key(&merged_key, row.2), row))
                .collect();
            keyed.stable_sort_by(|left, right| left.0.cmp(&right.0));
            rows = keyed.into_iter().map(|(_, row)| row).collect();
        }
        (None, None) => rows.stable_sort_by(|left, right| left.0.cmp(&right.0)),
    }
    let is_reversed = match request.sort {
        Some(ClientSort::Key { is_descending } | ClientSort::Field { is_descending, .. }) => {
            is_descending
        }
        None => request.is_reversed,
    };
    if is_reversed {
        rows.reverse();
    }
    rows.truncate(
        access_pattern
            .limit
            .map_or(usize::MAX, |limit| limit as usize),
    );
    Some(build_item_table(rows, false))
}
