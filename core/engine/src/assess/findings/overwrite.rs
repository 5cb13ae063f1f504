//! Two different rows have the same primary key: in the sample, or at least once a month at the
//! stated rate.

use super::{Finding, RuleContext, format_primary_key};
use crate::assess::MONTH_SECONDS;
use crate::data::TimeDependence;
use crate::keys::{Placeholder, RolloverSchedule, RowSelection, StreamAxis};
use crate::plan::{AccessPlan, StoredEntity};
use foldhash::{HashMap, HashMapExt};
use keyheat_messages::msg;
use keyheat_scenario::OperationKind;
use keyheat_units::{AccessPatternId, FieldId};

fn detect_sample_overwrite(stored_entity: &StoredEntity) -> Option<Finding> {
    let (first_row, second_row) = stored_entity.statistics.example_overwrite?;
    let sample = &stored_entity.population.sample;
    let key = format_primary_key(
        &stored_entity.population.evaluator,
        &stored_entity.key_schema,
        first_row,
    );
    Some(Finding::new_certain(msg!(
        "overwrite-in-sample",
        n = stored_entity.statistics.overwritten_count,
        rows = sample.table.row_count,
        first = first_row + 1,
        second = second_row + 1,
        key = key
    )))
}

fn detect_cross_entity_overwrite(stored_entities: &[StoredEntity]) -> Option<Finding> {
    let can_collide = |left: &StoredEntity, right: &StoredEntity| {
        let get_literal_prefixes = |stored_entity: &StoredEntity| {
            [
                stored_entity.key_schema.pk.get_constant_prefix().to_owned(),
                stored_entity
                    .key_schema
                    .sk
                    .as_ref()
                    .map_or("", |sk| sk.get_constant_prefix())
                    .to_owned(),
            ]
        };
        left.entity != right.entity
            && get_literal_prefixes(left)
                .iter()
                .zip(&get_literal_prefixes(right))
                .all(|(left, right)| left.starts_with(right) || right.starts_with(left))
    };
    let mut owners: HashMap<u64, &StoredEntity> = HashMap::new();
    stored_entities
        .iter()
        .filter(|stored_entity| {
            stored_entity.key_schema.is_unique
                && stored_entities
                    .iter()
                    .any(|right| can_collide(stored_entity, right))
        })
        .find_map(|stored_entity| {
            let mut hashes = stored_entity
                .statistics
                .hash_primary_keys(&stored_entity.population, &stored_entity.key_schema)
                .into_iter();
            let (row, owner) = hashes.find_map(|(row, hash)| {
                Some((row, *owners.entry(hash).or_insert(stored_entity)))
                    .filter(|(_, owner)| owner.entity != stored_entity.entity)
            })?;
            let key = format_primary_key(
                &stored_entity.population.evaluator,
                &stored_entity.key_schema,
                row,
            );
            Some(Finding::new_certain(msg!(
                "overwrite-between-entities",
                one = &owner.population.sample.name,
                other = &stored_entity.population.sample.name,
                key = key
            )))
        })
}

/// Returns the expected number of rows overwritten per month, or in total for a bulk load.
fn estimate_overwritten_rows(access_plan: &AccessPlan, stored_entity: &StoredEntity) -> f64 {
    let population = &stored_entity.population;
    let sample = &stored_entity.population.sample;
    let is_in_key = |field: FieldId| {
        stored_entity
            .key_schema
            .iter_placeholders()
            .any(|placeholder| placeholder.field == Some(field) && placeholder.is_injective())
    };
    let is_id = |field: FieldId| {
        population.is_unique(field)
            && !matches!(sample.time_dependences[field], TimeDependence::Clock(_))
    };
    if !stored_entity.key_schema.is_unique
        || FieldId::iter_all(sample.time_dependences.len())
            .any(|field| is_in_key(field) && is_id(field))
        || (!sample.identity.is_empty() && sample.identity.iter().all(|field| is_in_key(*field)))
    {
        return 0.0;
    }
    if let Some(rows) = access_plan.load_row_count.map(f64::from) {
        let collision_probability = if sample.is_complete() {
            0.0
        } else {
            population
                .get_distribution(
                    &stored_entity
                        .key_schema
                        .iter_placeholders()
                        .collect::<Vec<_>>(),
                    &access_plan.selection,
                )
                .get_collision_probability()
                .0
        };
        return rows * (rows * collision_probability / 2.0).min(1.0);
    }
    let rate = access_plan.mean_rate.0;
    let selection = RowSelection {
        window: Some((
            sample.get_live_insertion_point(0.0, rate),
            sample.get_live_insertion_point(MONTH_SECONDS, rate),
        )),
        ..access_plan.selection.clone()
    };
    let rollover = RolloverSchedule {
        sample,
        axis: StreamAxis::Live { rate },
    };
    let period = |placeholder: &Placeholder| {
        placeholder
            .field
            .filter(|field| {
                !placeholder.discards_order() && selection.is_time_dependent(sample, *field)
            })
            .map(|_| rollover.compute_period(placeholder))
            .filter(|period| *period > 0.0)
    };
    let (time_placeholders, other_placeholders): (Vec<&Placeholder>, Vec<&Placeholder>) =
        stored_entity
            .key_schema
            .iter_placeholders()
            .partition(|placeholder| period(placeholder).is_some());
    // A new row can collide with the rows in its time bucket, or with all rows if the key has no
    // time component.
    let candidate_row_count = time_placeholders
        .into_iter()
        .filter_map(period)
        .reduce(f64::min)
        .map_or(sample.count.0 + rate * MONTH_SECONDS / 2.0, |period| {
            rate * period.min(MONTH_SECONDS) / 2.0
        });
    rate * MONTH_SECONDS
        * (candidate_row_count
            * population
                .get_distribution(&other_placeholders, &selection)
                .get_collision_probability()
                .0)
            .min(1.0)
}

pub(crate) fn detect_finding(context: &RuleContext) -> Option<Finding> {
    let workload = context.workload;
    let detect_at_rate = |(plan_index, access_plan): (AccessPatternId, &AccessPlan)| {
        let stored_entity = workload.get_base_entity(access_plan.access_pattern.entity);
        let overwritten_count = Some(access_plan)
            .filter(|access_plan| {
                matches!(
                    access_plan.access_pattern.op,
                    OperationKind::Insert | OperationKind::Load
                )
            })
            .map(|access_plan| estimate_overwritten_rows(access_plan, stored_entity))
            .filter(|overwritten_count| *overwritten_count >= 1.0)?;
        let overwritten_count =
            keyheat_messages::formatting::round_to_significant_digits(overwritten_count.round(), 2);
        let name = &access_plan.access_pattern.name;
        let key = format_primary_key(
            &stored_entity.population.evaluator,
            &stored_entity.key_schema,
            stored_entity.population.sample.table.row_count - 1,
        );
        let summary = if access_plan.load_row_count.is_some() {
            msg!(
                "overwrite-in-load",
                name = name,
                n = overwritten_count,
                key = key
            )
        } else {
            msg!(
                "overwrite-at-rate",
                name = name,
                n = overwritten_count,
                key = key
            )
        };
        Some(Finding::new_certain(summary).with_access_plan(plan_index, access_plan))
    };
    let detect_in_store = |store| {
        let stored_entities = &workload.stores[store].stored_entities;
        let finding = stored_entities
            .iter()
            .find_map(detect_sample_overwrite)
            .or_else(|| detect_cross_entity_overwrite(stored_entities))?;
        Some(finding.with_store(store))
    };
    workload
        .iter_base_store_ids()
        .find_map(detect_in_store)
        .or_else(|| context.iter_access_plans().find_map(detect_at_rate))
}
