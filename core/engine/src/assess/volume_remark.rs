//! Builds the remark for an entity whose `count`, time span and insert rate are inconsistent, if a
//! result depends on them.
//!
//! Stored items are uniformly distributed over the span, so a time range contains `count / span`
//! items per second. If the insert rate differs, every result that depends on the item count in a
//! time range is unreliable.

use super::{Assessment, AssessmentInput, Cost};
use crate::data::Sample;
use crate::keys::Population;
use crate::plan::{AccessPlan, Service, Workload};
use keyheat_messages::msg;
use keyheat_messages::{Message, formatting};
use keyheat_scenario::{OperationKind, StorageClass, Volume, VolumeInput};
use keyheat_units::{EntityId, ItemCount};
use std::rc::Rc;

/// Number of sample rows used to replan the design with the derived `count`.
const REPLAN_ROW_COUNT: usize = 2000;
/// A read's cost must change by more than this factor to be reported.
const SIGNIFICANT_FACTOR: f64 = 1.25;

/// Returns the volume of `entity` if its `count`, time span and insert rate are inconsistent.
pub(super) fn find_inconsistent_volume(input: AssessmentInput, entity: EntityId) -> Option<Volume> {
    let sample =
        Some(&input.populations[entity.index()].sample).filter(|sample| sample.has_timestamp())?;
    Volume::from_measurements(
        input.inputs,
        entity.index(),
        sample.count.0,
        sample.get_span_seconds().0,
    )
    .filter(|volume| !volume.is_consistent())
}

/// Returns the workload with the `count` of `entity` derived from the insert rate in `volume`, or
/// `None` if planning fails.
pub(super) fn replan_with_derived_count(
    input: AssessmentInput,
    entity: EntityId,
    volume: &Volume,
) -> Option<Workload> {
    let sample = &input.populations[entity.index()].sample;
    let build_workload = |mut sample: Sample| {
        sample.count = ItemCount(volume.derive_value(VolumeInput::Count));
        let mut populations = input.populations.to_vec();
        populations[entity.index()] = Rc::new(Population::new(Rc::new(sample)));
        Workload::new(input.inputs, input.design, &populations).ok()
    };
    // Planning fails if the subsample contains no row that matches a `where` filter. The full
    // sample is the fallback.
    let thinned = (sample.table.row_count > REPLAN_ROW_COUNT)
        .then(|| build_workload(sample.to_subsample(REPLAN_ROW_COUNT)));
    thinned
        .flatten()
        .or_else(|| build_workload(Sample::clone(sample)))
}

/// Describes the time-range read with the largest relative cost change: in dollars per month on S3,
/// and in RCU on DynamoDB.
fn describe_read_impact(
    input: AssessmentInput,
    assessment: &Assessment,
    entity: EntityId,
    volume: &Volume,
) -> Option<Message> {
    let workload = &assessment.workload;
    let reads_time_range = |access_plan: &AccessPlan| {
        let is_time_bucketed = access_plan.plan.lookup.bucket_count > 1.0;
        access_plan.access_pattern.entity == entity
            && access_plan.access_pattern.op.is_read()
            && (access_plan.access_pattern.within.is_some() || is_time_bucketed)
    };
    if !workload.iter_step_plans().any(reads_time_range) {
        return None;
    }
    let get_costs = |workload: &Workload| match workload.service {
        Service::S3 => Cost::from_bucket(&input.inputs.prices, workload)
            .by_operation
            .into_iter()
            .map(f64::from)
            .collect::<Vec<_>>(),
        Service::DynamoDb => workload
            .iter_step_plans()
            .map(|access_plan| access_plan.plan.units.0)
            .collect(),
    };
    let derived_costs = get_costs(&replan_with_derived_count(input, entity, volume)?);
    let get_factor = |(stated, derived): (f64, f64)| stated.max(derived) / stated.min(derived);
    let (access_plan, (stated, derived)) = (workload.iter_step_plans())
        .zip(get_costs(workload).into_iter().zip(derived_costs))
        .filter(|(access_plan, costs)| {
            reads_time_range(access_plan) && get_factor(*costs) > SIGNIFICANT_FACTOR
        })
        .max_by(|left, right| get_factor(left.1).total_cmp(&get_factor(right.1)))?;
    let read = &access_plan.access_pattern.name;
    Some(match workload.service {
        Service::S3 => msg!(
            "volume-impact-dollars",
            read = read,
            stated = formatting::format_dollars(stated),
            derived = formatting::format_dollars(derived)
        ),
        Service::DynamoDb => msg!(
            "volume-impact-units",
            read = read,
            stated = stated,
            derived = derived
        ),
    })
}

/// Describes the effect on a bucket's cost, which also depends on object ages and on the rows per
/// batched file.
fn describe_bucket_impact(
    input: AssessmentInput,
    assessment: &Assessment,
    entity: EntityId,
) -> Option<Message> {
    let bucket = input.design.as_bucket()?;
    let mut access_plans = assessment
        .workload
        .iter_step_plans()
        .filter(|access_plan| access_plan.access_pattern.entity == entity);
    if bucket.transition.is_some() || bucket.class == StorageClass::IntelligentTiering {
        return Some(msg!("volume-impact-ages"));
    }
    (bucket.files.is_some()
        && access_plans.any(|access_plan| {
            access_plan.access_pattern.op == OperationKind::Athena
                && access_plan.access_pattern.within.is_none()
        }))
    .then(|| msg!("volume-impact-files"))
}

pub(crate) fn build_volume_remark(
    input: AssessmentInput,
    assessment: &Assessment,
    entity: EntityId,
) -> Option<Message> {
    let volume = find_inconsistent_volume(input, entity)?;
    let impact = describe_read_impact(input, assessment, entity, &volume)
        .or_else(|| describe_bucket_impact(input, assessment, entity))?;
    Some(msg!(
        "remark-volume",
        mismatch = volume.describe_mismatch(),
        impact = impact,
        count = volume.derive_value(VolumeInput::Count),
        span = formatting::format_duration(volume.derive_value(VolumeInput::Span)),
        rate = formatting::format_rate(volume.derive_value(VolumeInput::InsertRate))
    ))
}
