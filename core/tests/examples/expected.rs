//! Prints as JSON the engine's output for each scenario path given: the sample, the keys of every
//! row and the results of each read. `proof/exports` compares the exported code with it, so it does
//! not use `export`.

use keyheat_engine::assess::findings::format_display_key;
use keyheat_engine::keys::{KeyTemplate, TemplateSegment};
use keyheat_engine::plan::{AccessPlan, Service, StoredEntity};
use keyheat_engine::report::{Inspection, InspectionQuery, inspect_assessment};
use keyheat_engine::units::AccessPatternId;
use keyheat_scenario::Scenario;
use keyheat_workbench::{Evaluation, Workbench};
use serde_json::{Value, json};

/// Returns the segments of the key of `row`. A random segment is the list of its possible values,
/// or null if there are too many.
fn encode_key(stored_entity: &StoredEntity, template: &KeyTemplate, row: usize) -> Value {
    let encode_segment = |segment: &TemplateSegment| match segment {
        TemplateSegment::Text(text) => json!(text),
        TemplateSegment::Placeholder(placeholder) if placeholder.field.is_some() => {
            json!(
                stored_entity
                    .population
                    .evaluator
                    .render_placeholder(placeholder, row)
            )
        }
        TemplateSegment::Placeholder(placeholder) => {
            json!(placeholder.get_shard_counts().map(|shards| {
                let selected = shards.field.and_then(|field| {
                    stored_entity.population.sample.table.columns[field]
                        .get_value(row)
                        .into_text()
                });
                placeholder.render_shards(shards.get_count(&selected.unwrap_or_default()))
            }))
        }
    };
    template.segments.iter().map(encode_segment).collect()
}

fn encode_keys(stored_entity: &StoredEntity) -> Value {
    let encode_row = |row: usize| {
        let templates =
            std::iter::once(&stored_entity.key_schema.pk).chain(&stored_entity.key_schema.sk);
        (stored_entity.statistics.key_by_row[row] != 0).then(|| {
            templates
                .map(|template| encode_key(stored_entity, template, row))
                .collect::<Value>()
        })
    };
    json!(
        (0..stored_entity.statistics.key_by_row.len())
            .map(encode_row)
            .collect::<Vec<_>>()
    )
}

fn encode_entity(stored_entity: &StoredEntity) -> Value {
    let sample = &stored_entity.population.sample;
    let fields = sample.table.columns.iter().map(|column| {
        let rows = 0..sample.table.row_count;
        let values: Vec<_> = rows.clone().map(|row| column.get_value(row).into_text()).collect();
        let times: Vec<_> = rows.map(|row| column.get_time_ms(row)).collect();
        json!({ "name": column.name, "numeric": column.is_numeric, "values": values, "times": times })
    });
    let fields: Vec<Value> = fields.collect();
    json!({ "fields": fields, "size": sample.declared_size, "clock": sample.clock, "end": sample.end_ms, "span": sample.span_ms })
}

/// Returns the sample row indexes of the displayed results of `access_plan`, and the total result
/// count.
fn find_result_rows(
    evaluation: &Evaluation,
    plan_index: AccessPatternId,
    access_plan: &AccessPlan,
) -> Option<(Vec<usize>, usize)> {
    let Inspection::Items(items) = inspect_assessment(
        &evaluation.assessment,
        &InspectionQuery::Results { plan_index },
    )?
    else {
        return None;
    };
    let table = &evaluation
        .assessment
        .workload
        .get_base_entity(access_plan.access_pattern.entity)
        .population
        .sample
        .table;
    let is_row = |cells: &[String], row: usize| {
        let format_cell = |field: usize| {
            table.columns[field]
                .get_value(row)
                .into_text()
                .map(|text| format_display_key(&text))
                .unwrap_or_default()
        };
        cells[1..]
            .iter()
            .enumerate()
            .all(|(field, text)| *text == format_cell(field))
    };
    let rows = items
        .rows
        .iter()
        .map(|cells| (0..table.row_count).find(|row| is_row(cells, *row)));
    Some((rows.collect::<Option<_>>()?, items.total_count))
}

fn encode_design(evaluation: &Evaluation) -> Value {
    let workload = &evaluation.assessment.workload;
    let stores = workload.stores.iter().map(|store| {
        (0..workload.get_entity_count())
            .map(|entity| {
                json!(
                    store
                        .find_stored_entity(keyheat_engine::units::EntityId::new(entity))
                        .map(encode_keys)
                )
            })
            .collect::<Value>()
    });
    let access_plans = workload.access_plans.iter_enumerated().map(|(plan_index, access_plan)| {
        let table_units =
            access_plan.demands.iter().filter(|demand| demand.origin == workload.get_base_store_id(access_plan.access_pattern.entity)).map(|demand| demand.get_mean_units().0).sum::<f64>();
        json!({
            "name": access_plan.access_pattern.name, "op": access_plan.access_pattern.op.as_str(), "entity": access_plan.access_pattern.entity,
            "where": access_plan.access_pattern.filter, "consistent": access_plan.access_pattern.consistent, "filters": access_plan.plan.request.iter_predicates().next().is_some(),
            "by": access_plan.access_pattern.by, "set": access_plan.access_pattern.set, "within": access_plan.access_pattern.within, "limit": access_plan.access_pattern.limit,
            "order": access_plan.access_pattern.order.as_ref().map(|order| &order.field), "transaction": access_plan.access_pattern.transaction,
            "plan": access_plan.plan.method, "store": access_plan.plan.store, "lookups": access_plan.plan.lookups.0,
            "requests": access_plan.plan.requests.0, "select": access_plan.access_pattern.select, "fetches": access_plan.plan.request.fetch.is_some(),
            "units": if access_plan.access_pattern.op.is_read() { access_plan.plan.units.0 } else { table_units },
            "results": find_result_rows(evaluation, plan_index, access_plan),
        })
    });
    json!({
        "name": evaluation.report.name,
        "bucket": workload.service == Service::S3,
        "entities": workload.iter_base_entities().map(encode_entity).collect::<Value>(),
        "keys": stores.collect::<Value>(),
        "lines": access_plans.collect::<Value>(),
    })
}

fn main() -> Result<(), String> {
    for path in std::env::args().skip(1) {
        let text = std::fs::read_to_string(&path).map_err(|error| format!("{path}: {error}"))?;
        let scenario =
            Scenario::from_toml(&text).map_err(|diagnostic| format!("{path}: {diagnostic:?}"))?;
        let mut workbench = Workbench::default();
        let designs = scenario.designs.iter().map(|candidate| {
            Ok(encode_design(&*workbench.evaluate_design(
                &scenario.inputs,
                candidate,
                None,
            )?))
        });
        let designs: Result<Value, keyheat_scenario::Diagnostic> = designs.collect();
        println!(
            "{}",
            designs.map_err(|diagnostic| format!("{path}: {diagnostic:?}"))?
        );
    }
    Ok(())
}
