//! Plans a write's demand on the table and on each index.

use super::assignment::{RowState, list_changed_fields, parse_field_value};
use super::key_binding::{bind_shard_selector, replace_placeholders};
use super::replay::Replay;
use super::stream::StreamBuilder;
use super::{
    Access, ApiOperation, Assignment, FileLayout, KeyStream, PlanContext, RequestPlan, StoreDemand,
    StoreRole, StoredEntity, WriteKind, WriteRequest,
};
use crate::keys::{Condition, KeyTemplate, Placeholder, RowSelection, TemplateSegment};
use keyheat_scenario::{Diagnostic, LoadOrder, OperationKind};
use keyheat_units::{Bytes, FieldId, Fraction, RequestCount, StepId, StoreId, Units};
use std::rc::Rc;

/// One write to a store, with the row's old values or, if `has_new_values`, the updated ones.
struct StoreWrite {
    fraction: f64,
    has_new_values: bool,
}

fn find_new_value(changes: &[Assignment], field: FieldId) -> Option<&str> {
    changes
        .iter()
        .find(|change| change.field == field)?
        .value
        .as_deref()
}

impl PlanContext<'_> {
    /// Returns the fraction of this access pattern's rows that satisfy `conditions`.
    fn get_matching_fraction(&self, conditions: &[Condition]) -> f64 {
        let filter = &self.selection.filter;
        if conditions.is_empty() {
            1.0
        } else {
            self.population
                .get_matching_fraction(&[filter.as_slice(), conditions].concat())
                / self.population.get_matching_fraction(filter)
        }
    }

    /// Returns the fraction of rows that satisfy `conditions` after `changes`.
    fn get_matching_fraction_after_update(
        &self,
        conditions: &[Condition],
        changes: &[Assignment],
    ) -> f64 {
        let (changed, unchanged): (Vec<Condition>, Vec<Condition>) = conditions
            .iter()
            .cloned()
            .partition(|(field, _)| changes.iter().any(|change| change.field == *field));
        let get_transition_probability = |condition: &Condition| match self
            .selection
            .filter
            .iter()
            .find(|(field, _)| *field == condition.0)
        {
            _ if find_new_value(changes, condition.0).is_some() => {
                f64::from(find_new_value(changes, condition.0) == Some(&condition.1))
            }
            Some(before) if before == condition => 0.0,
            before => {
                let get_fraction = |condition: &Condition| {
                    self.population
                        .get_matching_fraction(std::slice::from_ref(condition))
                        .0
                };
                get_fraction(condition) / (1.0 - before.map_or(0.0, get_fraction))
            }
        };
        self.get_matching_fraction(&unchanged)
            * changed
                .iter()
                .map(get_transition_probability)
                .product::<f64>()
    }

    fn list_store_writes(
        &self,
        stored_entity: &StoredEntity,
        changes: &[Assignment],
    ) -> Vec<StoreWrite> {
        let before = self.get_matching_fraction(&stored_entity.key_schema.conditions);
        let updates_any =
            |uses: &dyn Fn(FieldId) -> bool| changes.iter().any(|change| uses(change.field));
        if self.access_pattern.op != OperationKind::Update {
            return vec![StoreWrite {
                fraction: before,
                has_new_values: false,
            }];
        }
        let after =
            self.get_matching_fraction_after_update(&stored_entity.key_schema.conditions, changes);
        // A key change is a delete followed by a put.
        if updates_any(&|field| {
            stored_entity.key_schema.uses_field(field)
                || self.get_base_entity().key_schema.uses_field(field)
        }) {
            return vec![
                StoreWrite {
                    fraction: before,
                    has_new_values: false,
                },
                StoreWrite {
                    fraction: after,
                    has_new_values: true,
                },
            ];
        }
        let retained_fraction = if updates_any(&|field| {
            stored_entity
                .key_schema
                .conditions
                .iter()
                .any(|(column, _)| *column == field)
        }) {
            before * after
        } else {
            before
        };
        let is_rewritten = stored_entity
            .projected
            .as_ref()
            .is_none_or(|projected| updates_any(&|field| projected.contains(&field)));
        vec![
            StoreWrite {
                fraction: before - if is_rewritten { 0.0 } else { retained_fraction },
                has_new_values: false,
            },
            StoreWrite {
                fraction: after - retained_fraction,
                has_new_values: true,
            },
        ]
    }

    /// Returns the WCU or PUT requests per row. Batched rows cost one PUT per file.
    fn compute_write_units(
        &self,
        store: StoreId,
        stored_entity: &StoredEntity,
        is_transaction: bool,
    ) -> f64 {
        match self.get_base_store().as_bucket() {
            None => {
                stored_entity.write_units.0
                    * if !self.stores[store].is_index() && is_transaction {
                        2.0
                    } else {
                        1.0
                    }
            }
            Some(bucket) => match bucket
                .files
                .filter(|_| self.access_pattern.op.is_insertion())
            {
                Some(files) if self.access_pattern.op == OperationKind::Insert => {
                    FileLayout::compute_puts_per_row(stored_entity, files, self.insert_rate)
                }
                Some(_) => {
                    FileLayout::new(stored_entity, bucket.files).files.0
                        / stored_entity.item_count.0.max(1.0)
                }
                None => 1.0,
            },
        }
    }
}

/// Returns the key placeholders of `table` that are absent from the key of `stored_entity`. They
/// distinguish index entries with equal keys.
fn list_tiebreakers<'a>(
    table: &'a StoredEntity,
    stored_entity: &StoredEntity,
) -> Vec<&'a Placeholder> {
    let is_unique = |placeholder: &Placeholder| {
        placeholder.is_injective()
            && placeholder
                .field
                .is_some_and(|field| stored_entity.population.is_unique(field))
    };
    let is_missing = |placeholder: &&Placeholder| {
        stored_entity
            .key_schema
            .iter_placeholders()
            .all(|key_placeholder| key_placeholder.id != placeholder.id)
    };
    let tiebreakers: Vec<&Placeholder> = table
        .key_schema
        .iter_placeholders()
        .filter(is_missing)
        .collect();
    if tiebreakers.is_empty() || stored_entity.key_schema.iter_placeholders().any(is_unique) {
        Vec::new()
    } else {
        tiebreakers
    }
}

/// One write of an entity, planned on each store that has the entity.
struct WritePlanner<'a> {
    context: &'a PlanContext<'a>,
    replay: Option<&'a Replay>,
    request: &'a WriteRequest,
    changes: Vec<Assignment>,
}

impl WritePlanner<'_> {
    /// Returns the rows whose keys `write` accesses in `stored_entity`.
    fn build_row_selection(
        &self,
        stored_entity: &StoredEntity,
        write: &StoreWrite,
    ) -> RowSelection {
        let conditions = &stored_entity.key_schema.conditions;
        let is_condition = |field: &FieldId| conditions.iter().any(|(column, _)| column == field);
        let mut selection = self.context.selection.clone();
        selection.new_rows |= self.replay.is_some();
        if write.has_new_values {
            selection.updated_fields = self.changes.iter().map(|change| change.field).collect();
            // The old values must not decide whether a dependent field is present.
            if !self.request.dependent_fields.is_empty() {
                (selection.filter).retain(|(field, _)| !selection.updated_fields.contains(field));
            }
        }
        selection
            .updated_fields
            .retain(|field| !is_condition(field));
        selection.filter.retain(|(field, _)| !is_condition(field));
        selection.filter.extend(conditions.iter().cloned());
        selection
    }

    /// Returns `stored_entity` with the constants of `set` in its keys, or `None` if its keys use
    /// none of them.
    fn bind_new_values(&self, stored_entity: &StoredEntity) -> Option<StoredEntity> {
        let bind_placeholder = |placeholder: &Placeholder| {
            let find_value = |field: Option<FieldId>| find_new_value(&self.changes, field?);
            let selector_value = find_value(placeholder.get_selector_field());
            let bound = selector_value.map(|value| bind_shard_selector(placeholder, value));
            let Some((field, text)) = placeholder.field.zip(find_value(placeholder.field)) else {
                return bound.map(TemplateSegment::Placeholder);
            };
            let value = parse_field_value(self.context.population, field, text);
            bound
                .as_ref()
                .unwrap_or(placeholder)
                .render_value(value)
                .map(TemplateSegment::Text)
        };
        (stored_entity.key_schema.iter_placeholders())
            .any(|placeholder| bind_placeholder(placeholder).is_some())
            .then(|| replace_placeholders(stored_entity, &bind_placeholder))
    }

    /// Adds the constants of `set` that appear unmodified in `pk` to the values of each heavy key.
    fn add_new_values(&self, pk: &KeyTemplate, keys: &mut KeyStream) {
        let constants: Vec<Condition> = (pk.iter_placeholders())
            .filter(|placeholder| placeholder.functions.is_empty())
            .filter_map(|placeholder| placeholder.field)
            .filter_map(|field| Some((field, find_new_value(&self.changes, field)?.to_owned())))
            .collect();
        for epoch in &mut keys.epochs {
            for key in &mut epoch.distribution.heavy_keys {
                key.values = key.values.iter().chain(&constants).cloned().collect();
            }
        }
    }

    /// Returns the key stream of `write`, and the fraction of its rows that have a key.
    fn build_key_stream(
        &self,
        stored_entity: &StoredEntity,
        write: &StoreWrite,
        units: f64,
    ) -> (KeyStream, f64) {
        let context = self.context;
        let access_pattern = context.access_pattern;
        let table = context.get_base_entity();
        let window = (access_pattern.age)
            .filter(|_| !write.has_new_values && !access_pattern.op.is_insertion())
            .unwrap_or(0.0);
        let selection = self.build_row_selection(stored_entity, write);
        let mut builder = StreamBuilder::new(context, selection, window, units);
        builder.tiebreakers = list_tiebreakers(table, stored_entity);
        let pk = &stored_entity.key_schema.pk;
        let is_sequential = access_pattern.op == OperationKind::Load
            && matches!(access_pattern.load_order, LoadOrder::Key | LoadOrder::Scan)
            && pk
                .iter_placeholders()
                .eq(table.key_schema.pk.iter_placeholders());
        if is_sequential && let Some(keys) = builder.build_sequential_stream(stored_entity) {
            return (keys, 1.0);
        }
        let bound = write
            .has_new_values
            .then(|| self.bind_new_values(stored_entity))
            .flatten();
        let target = bound.as_ref().unwrap_or(stored_entity);
        let (mut keys, present_fraction) = match self.replay {
            Some(replay) => (
                builder.build_replay_stream(target, &replay.list_intervals(units)),
                1.0,
            ),
            None => builder.build_stream(
                target,
                target.key_schema.sk.as_ref(),
                context.get_full_key_depth(),
                None,
            ),
        };
        if bound.is_some() {
            self.add_new_values(pk, &mut keys);
        }
        (keys, present_fraction)
    }

    /// Returns the fraction of the rows of `write` that have every field of an index's key, if it
    /// depends on a presence condition or on the update.
    fn find_indexed_fraction(
        &self,
        stored_entity: &StoredEntity,
        write: &StoreWrite,
    ) -> Option<f64> {
        let context = self.context;
        let population = context.population;
        let optional_fields: Vec<FieldId> = (stored_entity.key_schema.iter_placeholders())
            .filter(|placeholder| placeholder.requires_value())
            .filter_map(|placeholder| placeholder.field)
            .filter(|field| population.get_present_fraction(*field).0 < 1.0)
            .collect();
        let entity = &context.inputs.entities[context.access_pattern.entity.index()];
        let is_variable = |field: &FieldId| {
            let definition = entity.find_field(population.get_field_name(*field));
            definition.is_some_and(|definition| definition.has_presence_condition())
                || context
                    .selection
                    .filter
                    .iter()
                    .any(|(known, _)| known == field)
                || (write.has_new_values
                    && self.changes.iter().any(|change| change.field == *field))
        };
        if !optional_fields.iter().any(is_variable) {
            return None;
        }
        let mut state = RowState::new(context.inputs, population, context.access_pattern);
        if write.has_new_values {
            state = state.apply_changes(&self.request.assignments, &self.changes);
        }
        state
            .values
            .extend(stored_entity.key_schema.conditions.iter().cloned());
        Some(state.get_present_fraction(optional_fields))
    }

    fn build_demand(
        &self,
        store: StoreId,
        stored_entity: &StoredEntity,
        write: &StoreWrite,
    ) -> Option<StoreDemand> {
        let context = self.context;
        let target = &context.stores[store];
        let key_schema = &stored_entity.key_schema;
        // A write whose condition fails is billed on the table, and changes no index.
        let success_fraction = 1.0 - context.access_pattern.miss.0;
        let known_fraction = target
            .is_index()
            .then(|| self.find_indexed_fraction(stored_entity, write))
            .flatten();
        if write.fraction * known_fraction.unwrap_or(1.0) <= 1e-12 {
            return None;
        }
        let units = context.compute_write_units(store, stored_entity, self.request.is_transaction);
        let (keys, mut present_fraction) = self.build_key_stream(stored_entity, write, units);
        if target.is_index() && key_schema.conditions.is_empty() {
            present_fraction = present_fraction.min(stored_entity.statistics.stored_fraction.0);
        }
        let indexed_fraction = known_fraction.unwrap_or(present_fraction);
        let mut fraction = write.fraction
            * if indexed_fraction > 1.0 - 1e-9 {
                1.0
            } else {
                indexed_fraction
            };
        let mut bytes_added = if context.access_pattern.op.is_insertion() {
            stored_entity.item_bytes.0
        } else {
            0.0
        };
        if target.is_index() {
            fraction *= success_fraction;
        } else {
            bytes_added *= success_fraction;
        }
        let table_pk = &context.get_base_entity().key_schema.pk;
        let is_in_table_key = |placeholder: &Placeholder| {
            table_pk
                .iter_placeholders()
                .any(|other| other.id == placeholder.id)
        };
        Some(StoreDemand {
            store: target.get_physical_store(store),
            origin: store,
            step: StepId::default(),
            access: Access::Write,
            fraction: Fraction(fraction),
            units: Units(units),
            bytes_added: Bytes(bytes_added),
            is_correlated_with_table: matches!(target.role, StoreRole::Gsi { .. })
                && key_schema.pk.iter_placeholders().any(is_in_table_key),
            keys: Rc::new(keys),
        })
    }
}

pub(crate) fn plan_write(
    context: &PlanContext,
    replay: Option<&Replay>,
) -> Result<(RequestPlan, Vec<StoreDemand>), Diagnostic> {
    let access_pattern = context.access_pattern;
    let table = context.get_base_entity();
    let request = context.build_write_request()?;
    let planner = WritePlanner {
        context,
        replay,
        request: &request,
        changes: list_changed_fields(
            context.inputs,
            context.population,
            access_pattern,
            &request.assignments,
        ),
    };
    let mut demands = Vec::new();
    for store in context.stores.ids() {
        if let Some(stored_entity) = context.find_stored_entity(store) {
            let writes = context.list_store_writes(stored_entity, &planner.changes);
            demands.extend(
                writes
                    .iter()
                    .filter_map(|write| planner.build_demand(store, stored_entity, write)),
            );
        }
    }
    let method = match access_pattern.op {
        OperationKind::Update => ApiOperation::Update,
        OperationKind::Delete => ApiOperation::Delete,
        _ => ApiOperation::Put,
    };
    let key_count = if request.kind == WriteKind::Move {
        2.0
    } else {
        1.0
    };
    let (lookups, requests) = match context.get_base_store().as_bucket() {
        Some(_) => {
            let request_count =
                key_count * context.compute_write_units(context.get_base_store_id(), table, false);
            (request_count, request_count)
        }
        None => (key_count, 1.0),
    };
    Ok((
        RequestPlan {
            method,
            store: context.get_base_store_id(),
            lookups: RequestCount(lookups),
            requests: RequestCount(requests),
            units: demands.iter().map(StoreDemand::get_mean_units).sum(),
            write: Some(request),
            ..RequestPlan::default()
        },
        demands,
    ))
}
