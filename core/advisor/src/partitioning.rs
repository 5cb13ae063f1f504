//! Compares the cost of a design's Athena queries across partition granularities.

use super::evaluator::Sampling;
use super::fields::EntityFields;
use super::object_key::{ObjectKey, TimeGranularity};
use super::{DesignChange, DesignEvaluator, KeyEdit, StoreName};
use keyheat_engine::assess::{Assessment, Cost, QueryCost};
use keyheat_engine::plan::StoredEntity;
use keyheat_engine::units::{Dollars, EntityId, FieldId};
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_scenario::Design;
use serde::{Deserialize, Serialize};

/// Maximum number of fields evaluated as partition directories.
const MAX_PARTITION_FIELDS: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PartitioningOption {
    pub label: Message,
    pub key: String,
    pub partition_count: f64,
    pub file_bytes: f64,
    /// Mean cost of a query for bytes scanned. `request_dollars` is the cost of its S3 requests,
    /// and `dollars` the sum.
    pub scan_dollars: f64,
    pub request_dollars: f64,
    pub dollars: f64,
    pub issue_count: usize,
}

fn find_queried_entity(assessment: &Assessment) -> Option<&StoredEntity> {
    let query = assessment
        .workload
        .access_plans
        .iter()
        .find(|access_plan| access_plan.plan.athena_scan.is_some())?;
    Some(
        assessment
            .workload
            .get_base_entity(query.access_pattern.entity),
    )
}

fn build_repartition_change(
    entity: EntityId,
    granularity: Message,
    template: String,
) -> DesignChange {
    DesignChange::EditKey {
        store: StoreName::BUCKET,
        entity,
        edit: KeyEdit::Repartition {
            granularity,
            template,
        },
    }
}

/// Returns the label and key template of each granularity. The templates retain the root, labels
/// and object name of the current key of `stored_entity`.
fn list_partitionings(
    evaluator: &DesignEvaluator,
    stored_entity: &StoredEntity,
    is_batched: bool,
) -> Vec<(Message, String)> {
    let fields = EntityFields::new(evaluator, stored_entity.entity);
    let population = fields.population;
    let mut layout = ObjectKey::from_template(&stored_entity.key_schema.pk);
    layout.uses_labels = true;
    let format_time =
        |granularity: TimeGranularity| layout.format_time_directories(population, granularity);
    let mut partitionings = vec![
        (msg!("grain-none"), Some(String::new())),
        (msg!("grain-month"), format_time(TimeGranularity::Month)),
        (msg!("grain-day"), format_time(TimeGranularity::Day)),
        (msg!("grain-hour"), format_time(TimeGranularity::Hour)),
    ];
    let mut partition_fields: Vec<FieldId> = Vec::new();
    for field in fields
        .iter_reads()
        .flat_map(|read| fields.list_read_parameter_fields(read))
    {
        if !partition_fields.contains(&field) && !fields.is_mutable(field) {
            partition_fields.push(field);
        }
    }
    if partition_fields.is_empty() {
        let is_usable =
            |field: &FieldId| !population.is_unique(*field) && !fields.is_measure(*field);
        partition_fields.extend(
            fields
                .list_high_cardinality_fields()
                .into_iter()
                .find(is_usable),
        );
    }
    for field in partition_fields.into_iter().take(MAX_PARTITION_FIELDS) {
        let directories = layout.format_field_directory(population, field)
            + &format_time(TimeGranularity::Day).unwrap_or_default();
        partitionings.push((
            msg!("grain-field", field = population.get_field_name(field)),
            Some(directories),
        ));
    }
    let format_key = |(label, directories): (Message, Option<String>)| {
        let key = format!(
            "{}{}{}",
            layout.format_root(),
            directories?,
            layout.get_name(is_batched)
        );
        Some((
            label,
            if key.is_empty() {
                "data/".to_owned()
            } else {
                key
            },
        ))
    };
    partitionings.into_iter().filter_map(format_key).collect()
}

/// Returns an empty list unless `design` has an Athena query.
pub fn list_partitioning_options(
    evaluator: &DesignEvaluator,
    design: &Design,
    assessment: &Assessment,
) -> Vec<PartitioningOption> {
    let Some(stored_entity) = find_queried_entity(assessment) else {
        return Vec::new();
    };
    let is_batched = design
        .as_bucket()
        .is_some_and(|bucket| bucket.files.is_some());
    let evaluate_option = |(label, key): (Message, String)| {
        let changed = evaluator.apply_changes(
            design,
            &[build_repartition_change(
                stored_entity.entity,
                label.clone(),
                key.clone(),
            )],
        );
        let candidate = evaluator.assess_design(&changed, Sampling::Subsample)?;
        let queries: Vec<(f64, QueryCost)> = candidate
            .workload
            .access_plans
            .iter()
            .filter(|access_plan| access_plan.plan.athena_scan.is_some())
            .map(|access_plan| {
                (
                    access_plan.mean_rate.0.max(1e-12),
                    Cost::compute_query_cost(&evaluator.inputs.prices, access_plan),
                )
            })
            .collect();
        let compute_mean = |select_cost: fn(QueryCost) -> Dollars| {
            queries
                .iter()
                .map(|(rate, dollars)| rate * select_cost(*dollars).0)
                .sum::<f64>()
                / queries.iter().map(|(rate, _)| rate).sum::<f64>()
        };
        let file_layout =
            candidate.workload.get_bucket().list_file_layouts()[stored_entity.entity.index()];
        let scan_dollars = compute_mean(|cost| cost.scan);
        let request_dollars = compute_mean(|cost| cost.requests);
        let issue_count = super::DesignScore::from_assessment(&candidate).issue_count;
        Some(PartitioningOption {
            label,
            key,
            partition_count: file_layout.partitions.0,
            file_bytes: file_layout.file_bytes.0,
            scan_dollars,
            request_dollars,
            dollars: scan_dollars + request_dollars,
            issue_count,
        })
    };
    list_partitionings(evaluator, stored_entity, is_batched)
        .into_iter()
        .filter_map(evaluate_option)
        .collect()
}

/// Chooses the option with the lowest `issue_count`, breaking ties by query cost.
pub(super) fn choose_partitioning(
    evaluator: &DesignEvaluator,
    design: &Design,
    assessment: &Assessment,
) -> Option<DesignChange> {
    let best = list_partitioning_options(evaluator, design, assessment)
        .into_iter()
        .min_by(|left, right| {
            left.issue_count
                .cmp(&right.issue_count)
                .then(left.dollars.total_cmp(&right.dollars))
        })?;
    Some(build_repartition_change(
        find_queried_entity(assessment)?.entity,
        best.label,
        best.key,
    ))
}
