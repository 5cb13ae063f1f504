//! Executes an access pattern's planned requests on the sample rows, for one example of its
//! parameters.

use super::{ItemUsage, compare_sort_keys, find_best_row, render_item_keys, score_collections};
use crate::keys::{Condition, KeyTemplate, Placeholder, TemplateSegment};
use crate::plan::{
    AccessPlan, ApiOperation, ClientSort, PlaceholderBinding, Service, StoredEntity, Workload,
    parse_field_value,
};
use crate::report::request::find_example_row;
use keyheat_columns::sorting::StableSort;
use keyheat_units::{FieldId, StoreId};

/// The maximum number of rows of one step that are sorted and marked.
const MAX_EXECUTED_ROWS: usize = 20_000;

/// Returns the rows whose object key has the same placeholder values as that of `row` before its
/// last `/`.
pub(crate) fn list_directory_rows(stored_entity: &StoredEntity, row: usize) -> Vec<usize> {
    let segments = &stored_entity.key_schema.pk.segments;
    let has_slash = |segment: &TemplateSegment| matches!(segment, TemplateSegment::Text(text) if text.contains('/'));
    let directory = KeyTemplate {
        segments: segments[..segments.iter().rposition(has_slash).unwrap_or(0)].to_vec(),
    };
    let evaluator = &stored_entity.population.evaluator;
    let keys = &stored_entity.statistics.key_by_row;
    let expected = evaluator.render_key(&directory, row);
    let start = row.saturating_sub(MAX_EXECUTED_ROWS / 2);
    (start..keys.len().min(start + MAX_EXECUTED_ROWS))
        .filter(|row| keys[*row] != 0 && evaluator.render_key(&directory, *row) == expected)
        .collect()
}

pub struct ExampleRead<'a> {
    workload: &'a Workload,
    access_plan: &'a AccessPlan,
    /// For each step, the values of its `by`.
    pub parameters: Vec<Vec<Condition>>,
}

impl<'a> ExampleRead<'a> {
    /// Takes the parameters of each read from a row of its last entity that the read returns, in an
    /// item collection that has many entities.
    pub(crate) fn new(workload: &'a Workload, access_plan: &'a AccessPlan) -> Self {
        let mut parameters = Vec::new();
        let is_same_read = |left: &AccessPlan, right: &AccessPlan| {
            left.access_pattern.path == right.access_pattern.path
        };
        for group in access_plan.get_steps().chunk_by(is_same_read) {
            let largest = group
                .iter()
                .max_by(|left, right| left.plan.items_read.total_cmp(&right.plan.items_read));
            let source = largest.unwrap_or(&group[0]);
            let values = Self::choose_values(workload, source).unwrap_or_default();
            parameters.extend(group.iter().map(|step| {
                let population = &workload
                    .get_base_entity(step.access_pattern.entity)
                    .population;
                step.bind_parameters(population, source, &values)
            }));
        }
        Self {
            workload,
            access_plan,
            parameters,
        }
    }

    fn choose_values(workload: &Workload, step: &AccessPlan) -> Option<Vec<String>> {
        let store = &workload.stores[step.plan.store];
        let stored_entity = store.find_stored_entity(step.access_pattern.entity)?;
        let table = &stored_entity.population.sample.table;
        let fields: Vec<FieldId> = step
            .access_pattern
            .by
            .iter()
            .filter_map(|name| table.find_column(name))
            .collect();
        fields.first()?;
        let rows = stored_entity
            .population
            .select_rows(&step.selection.filter, None);
        let candidates =
            rows.iter().map(|row| *row as usize).filter(|row| {
                fields
                    .iter()
                    .all(|field| table.columns[*field].codes[*row] != 0)
                    && step.plan.lookup.range.is_none_or(|range| {
                        range.contains_row(&stored_entity.population.sample, *row)
                    })
            });
        let row = find_best_row(stored_entity, candidates, &score_collections(store))
            .unwrap_or_else(|| find_example_row(stored_entity, step));
        fields
            .iter()
            .map(|field| Some(table.columns[*field].get_text(row)?.to_owned()))
            .collect()
    }

    /// Returns the rows that the key condition of `step` selects.
    fn select_rows(
        stored_entity: &StoredEntity,
        step: &AccessPlan,
        values: &[Condition],
    ) -> Vec<usize> {
        let plan = &step.plan;
        let population = &stored_entity.population;
        let key_schema = &stored_entity.key_schema;
        let partition = key_schema.pk.iter_placeholders().zip(&plan.lookup.bindings);
        let sort_placeholders = key_schema
            .sk
            .iter()
            .flat_map(KeyTemplate::iter_placeholders);
        let bound = (partition.filter(|(_, binding)| **binding == PlaceholderBinding::Known))
            .map(|(placeholder, _)| placeholder)
            .chain(sort_placeholders.take(plan.lookup.fixed_sort_count));
        let mut exact: Vec<Condition> = Vec::new();
        let mut rendered: Vec<(&Placeholder, Option<String>)> = Vec::new();
        for placeholder in bound {
            match values
                .iter()
                .find(|(field, _)| placeholder.field == Some(*field))
            {
                Some(condition) if placeholder.is_injective() => exact.push(condition.clone()),
                Some((field, text)) => {
                    let value = parse_field_value(population, *field, text);
                    rendered.push((placeholder, placeholder.render_value(value)));
                }
                None => {}
            }
        }
        let has_bucket = plan
            .lookup
            .bindings
            .iter()
            .any(|binding| matches!(binding, PlaceholderBinding::Bucket(_)));
        let range = plan
            .lookup
            .range
            .filter(|_| plan.request.range.is_some() || has_bucket);
        let rows = population
            .filter_rows(&exact)
            .into_iter()
            .map(|row| row as usize);
        rows.filter(|row| {
            stored_entity.statistics.key_by_row[*row] != 0
                && range
                    .is_none_or(|range| range.contains_row(&stored_entity.population.sample, *row))
                && rendered.iter().all(|(placeholder, text)| {
                    population.evaluator.render_placeholder(placeholder, *row) == *text
                })
        })
        .take(MAX_EXECUTED_ROWS)
        .collect()
    }

    /// Returns the rows that `step` reads, and whether it returns each.
    fn execute_read(
        &self,
        step: &AccessPlan,
        parameters: &[Condition],
    ) -> Option<Vec<(usize, ItemUsage)>> {
        let plan = &step.plan;
        let request = &plan.request;
        let store = &self.workload.stores[plan.store];
        let stored_entity = store.find_stored_entity(step.access_pattern.entity)?;
        let columns = &stored_entity.population.sample.table.columns;
        let values = [parameters, &step.selection.filter].concat();
        let mut items: Vec<((String, String), usize)> =
            (Self::select_rows(stored_entity, step, &values).into_iter())
                .filter_map(|row| Some((render_item_keys(store, stored_entity, row)?, row)))
                .collect();
        items.stable_sort_by(|left, right| {
            let ordering = compare_sort_keys(store, &left.0.1, &right.0.1);
            (left.0.0.cmp(&right.0.0)).then(if request.is_reversed {
                ordering.reverse()
            } else {
                ordering
            })
        });
        let order = step.access_pattern.order.as_ref();
        let order_field = order.and_then(|order| {
            stored_entity
                .population
                .sample
                .table
                .find_column(&order.field)
        });
        let is_match = |row: usize| {
            values
                .iter()
                .all(|(field, value)| columns[*field].get_text(row) == Some(value))
                && plan
                    .lookup
                    .range
                    .is_none_or(|range| range.contains_row(&stored_entity.population.sample, row))
                && order_field.is_none_or(|field| columns[field].codes[row] != 0)
        };
        let is_one_lookup = match store.get_service() {
            Service::DynamoDb => plan.method == ApiOperation::Scan,
            Service::S3 => plan.method == ApiOperation::Scan || !plan.lookup.has_fan_out(),
        };
        let mut read_rows = Vec::new();
        let mut matches = Vec::new();
        for lookup in items.chunk_by(|left, right| is_one_lookup || left.0.0 == right.0.0) {
            let end =
                matches.len() as f64 + request.stop_after.map(f64::from).unwrap_or(f64::INFINITY);
            for (_, row) in lookup {
                if matches.len() as f64 >= end {
                    break;
                }
                read_rows.push(*row);
                matches.extend(is_match(*row).then_some(*row));
            }
        }
        let sort_field = match request.sort {
            Some(ClientSort::Field { field, .. }) => Some(field),
            Some(ClientSort::Key { .. }) => order_field,
            None => None,
        };
        if let Some(column) = sort_field.map(|field| &columns[field]) {
            matches.stable_sort_by(|left, right| {
                column
                    .get_value(*left)
                    .compare_values(&column.get_value(*right))
            });
            if order.is_some_and(|order| order.descending) {
                matches.reverse();
            }
        }
        matches.truncate(
            step.access_pattern
                .limit
                .map_or(usize::MAX, |limit| limit as usize),
        );
        let returned = matches.into_iter().map(|row| (row, ItemUsage::Returned));
        Some(
            returned
                .chain(read_rows.into_iter().map(|row| (row, ItemUsage::Read)))
                .collect(),
        )
    }

    /// Returns the items of other entities that a read of `entity_index` is billed for, given one
    /// `row` that it reads.
    fn list_other_items(
        &self,
        step: &AccessPlan,
        entity_index: usize,
        row: usize,
    ) -> Vec<(usize, usize)> {
        let plan = &step.plan;
        let store = &self.workload.stores[plan.store];
        if plan.method == ApiOperation::Scan {
            let others = store
                .stored_entities
                .iter()
                .enumerate()
                .filter(|(index, _)| *index != entity_index);
            let list_items = |(index, other): (usize, &StoredEntity)| {
                (0..other.statistics.key_by_row.len().min(MAX_EXECUTED_ROWS))
                    .map(move |row| (index, row))
            };
            return others
                .filter(|_| plan.request.stop_after.is_none())
                .flat_map(list_items)
                .collect();
        }
        let selected = &store.stored_entities[entity_index]
            .item_collection
            .selected_entities;
        let reads_others = plan.request.has_entity_filter()
            && plan.lookup.fixed_sort_count == 0
            && plan.request.range.is_none()
            && plan.request.stop_after.is_none();
        let items = reads_others
            .then(|| super::list_collection(store, entity_index, row))
            .flatten();
        (items.into_iter().flat_map(|(_, items)| items))
            .filter(|item| selected.contains(&item.entity_index))
            .map(|item| (item.entity_index, item.row))
            .collect()
    }

    /// Returns the entity index and the row of each item of `store_id` that the operation uses. If
    /// an item is listed twice, its first usage applies.
    pub(crate) fn list_usages(&self, store_id: StoreId) -> Vec<(usize, usize, ItemUsage)> {
        let store = &self.workload.stores[store_id];
        let mut usages = Vec::new();
        for (step, parameters) in self.access_plan.get_steps().iter().zip(&self.parameters) {
            let entity = step.access_pattern.entity;
            let Some(index) = store
                .stored_entities
                .iter()
                .position(|other| other.entity == entity)
            else {
                continue;
            };
            let is_accessed = step.plan.store == store_id
                || step.demands.iter().any(|demand| demand.origin == store_id);
            if !is_accessed {
                continue;
            }
            let mut rows = match step.plan.write {
                Some(_) => vec![(
                    find_example_row(self.workload.get_base_entity(entity), step),
                    ItemUsage::Written,
                )],
                None => self.execute_read(step, parameters).unwrap_or_default(),
            };
            rows.retain(|(row, usage)| {
                store.stored_entities[index].statistics.key_by_row[*row] != 0
                    && (step.plan.store == store_id || *usage != ItemUsage::Read)
            });
            usages.extend(rows.iter().map(|(row, usage)| (index, *row, *usage)));
            if let Some((row, _)) = rows
                .first()
                .filter(|_| step.plan.store == store_id && step.plan.write.is_none())
            {
                let others = self.list_other_items(step, index, *row);
                usages.extend(
                    others
                        .into_iter()
                        .map(|(index, row)| (index, row, ItemUsage::Read)),
                );
            }
        }
        usages.stable_sort_by_key(|(_, _, usage)| std::cmp::Reverse(*usage));
        usages
    }
}
