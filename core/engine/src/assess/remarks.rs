//! Builds remarks: caveats about a result that are not design errors.

use super::bucket_cost::build_early_deletion_remark;
use super::paged_reads::compute_paging_time;
use super::projection::Projection;
use super::volume_remark::build_volume_remark;
use super::{Assessment, AssessmentInput, MONTH_SECONDS, Verdict, quotas};
use crate::keys::syntax;
use crate::plan::{AccessPlan, ApiOperation, Service, Workload};
use crate::simulate::{LimitKind, RecoveryCause, StoreLimits, find_last_period};
use keyheat_aws::dynamodb::ACCOUNT_QUOTA;
use keyheat_messages::msg;
use keyheat_messages::{Message, formatting};
use keyheat_scenario::{Capacity, OperationKind, quantity};
use keyheat_units::{Fraction, Seconds, StoreId};

/// A sample with fewer rows can omit a value that receives a few percent of the traffic.
const SMALL_SAMPLE_ROWS: usize = 200;
/// The maximum reported duration of an S3 partition split, in seconds.
const MAX_S3_SPLIT_SECONDS: f64 = quantity::HOUR;

fn list_template_hints(input: AssessmentInput) -> Vec<Message> {
    let fields: Vec<&str> = input
        .populations
        .iter()
        .flat_map(|population| population.sample.table.iter_names())
        .collect();
    let get_hint = |(_, text): (_, &str)| {
        syntax::suggest_template(text, &fields)
            .map(|suggestion| msg!("constant-hint", text = text, guess = suggestion))
    };
    input
        .design
        .list_templates()
        .into_iter()
        .filter_map(get_hint)
        .collect()
}

/// Reports the range of scanned bytes. A query reads whole partitions, so the amount depends on the
/// current time's offset within a partition.
fn build_athena_range_remark(input: AssessmentInput, access_plan: &AccessPlan) -> Option<Message> {
    let partition_span = access_plan.plan.athena_scan?.partition_span?;
    let span = input.populations[access_plan.access_pattern.entity.index()]
        .sample
        .get_span_seconds()
        .0;
    let within = access_plan
        .access_pattern
        .within
        .filter(|within| partition_span > within / 50.0 && *within < span)?;
    let format_scanned_bytes = |seconds: f64| {
        formatting::format_bytes(
            access_plan.plan.bytes.0 * seconds.min(span)
                / (within + partition_span / 2.0).min(span),
        )
    };
    Some(msg!(
        "remark-athena-mean",
        read = &access_plan.access_pattern.name,
        least = format_scanned_bytes(within),
        most = format_scanned_bytes(within + partition_span)
    ))
}

fn list_access_plan_remarks(
    workload: &Workload,
    access_plan: &AccessPlan,
) -> impl Iterator<Item = Message> {
    let name = &access_plan.access_pattern.name;
    let plan = &access_plan.plan;
    let final_rate = access_plan
        .access_pattern
        .rate
        .get_rate_before(workload.duration.0);
    let incomplete_index_remark = plan.incomplete_index.map(|(store, Fraction(fraction))| {
        msg!(
            "remark-incomplete-index",
            index = &workload.stores[store].name,
            read = name,
            share = formatting::format_percent(fraction)
        )
    });
    let rises_later = access_plan
        .access_pattern
        .rate
        .points
        .iter()
        .any(|(time, rate)| *time >= workload.duration.0 && *rate > final_rate);
    let paging_time = compute_paging_time(access_plan, workload);
    let is_pulse = access_plan.rate.cycle.is_some()
        && paging_time >= Seconds(1.0)
        && access_plan.rate.cycle != access_plan.access_pattern.rate.cycle;
    let paging_remark = is_pulse.then(|| {
        msg!(
            "remark-paged-read",
            read = name,
            length = formatting::format_duration(paging_time.0),
            page = formatting::format_duration(workload.assumptions.page_time.0)
        )
    });
    let later_rate_remark = (rises_later && access_plan.rate.cycle.is_none()).then(|| {
        msg!(
            "remark-later-rate",
            line = name,
            length = formatting::format_duration(workload.duration.0)
        )
    });
    let is_transactional_query = access_plan.access_pattern.transaction
        && matches!(plan.method, ApiOperation::Query | ApiOperation::Scan)
        && workload.service == Service::DynamoDb;
    [
        incomplete_index_remark,
        later_rate_remark,
        paging_remark,
        is_transactional_query.then(|| msg!("remark-transactional-query", read = name)),
    ]
    .into_iter()
    .flatten()
}

/// Returns a remark if the stored bytes at least double within a month, because `cost.storage` is
/// computed from the initial size.
fn build_growth_remark(assessment: &Assessment) -> Option<Message> {
    if assessment
        .get_finding(super::FindingKind::Overwrite)
        .is_some()
    {
        return None;
    }
    let projection = Projection::new(&assessment.workload);
    let [stored, next_month] = [0.0, MONTH_SECONDS]
        .map(|time| projection.project_state(Seconds(time)).sum_billed_bytes().0);
    let added = next_month - stored;
    // With a TTL or with appends, the growth is not a constant amount that inserts cause.
    let mut flows = projection.entities.iter();
    if flows.any(|flow| flow.ttl.is_finite() || !flow.appends.is_empty()) {
        return None;
    }
    (stored > 0.0 && added >= stored).then(|| {
        let price = formatting::format_dollars(
            (assessment.cost.storage - assessment.cost.early_deletion).0 * added / stored,
        );
        msg!(
            "remark-growth",
            stored = formatting::format_bytes(stored),
            added = formatting::format_bytes(added),
            price = price
        )
    })
}

fn build_account_quota_remark(assessment: &Assessment) -> Option<Message> {
    let (access, total) = quotas::find_account_quota_excess(assessment)?;
    Some(msg!(
        "remark-account-quota",
        total = total.0,
        units = super::findings::get_units_label(access),
        quota = ACCOUNT_QUOTA
    ))
}

pub(crate) fn collect_remarks(input: AssessmentInput, assessment: &Assessment) -> Vec<Message> {
    let workload = &assessment.workload;
    let assumptions = &input.inputs.assumptions;
    let mut remarks = list_template_hints(input);
    for (entity, sample) in input
        .populations
        .iter()
        .map(|population| &population.sample)
        .enumerate()
    {
        let entity = keyheat_units::EntityId::new(entity);
        remarks.extend(
            sample
                .table
                .notices
                .iter()
                .map(|(_, notice)| notice.clone()),
        );
        remarks.extend(build_volume_remark(input, assessment, entity));
        let iter_operations = || {
            workload
                .iter_step_plans()
                .filter(|access_plan| access_plan.access_pattern.entity == entity)
                .map(|access_plan| access_plan.access_pattern.op)
        };
        if !sample.is_generated()
            && sample.table.row_count < SMALL_SAMPLE_ROWS
            && iter_operations().next().is_some()
        {
            let entity = &sample.name;
            let rows = sample.table.row_count;
            let is_complete =
                sample.is_complete() && iter_operations().any(|op| op != OperationKind::Insert);
            remarks.push(if is_complete {
                msg!("remark-sample-is-all", entity = entity, rows = rows)
            } else {
                msg!("remark-small-sample", entity = entity, rows = rows)
            });
        }
    }
    let outcome = assessment
        .placement_summary
        .find_throttled_outcome()
        .filter(|_| assessment.placement_summary.verdict != Verdict::Ok);
    match (
        outcome.and_then(|outcome| Some((outcome.first_throttle?, outcome.recovery?))),
        workload.service,
    ) {
        (Some((from, (to, RecoveryCause::Splits))), Service::S3) => {
            let slowest = (to - from) * MAX_S3_SPLIT_SECONDS.max(assumptions.s3_split_after)
                / assumptions.s3_split_after;
            remarks.push(msg!(
                "remark-s3-wait",
                fastest = formatting::format_duration((to - from).0),
                slowest = formatting::format_duration(slowest.0)
            ));
        }
        (Some((_, (_, RecoveryCause::Splits))), Service::DynamoDb) => remarks.push(msg!(
            "remark-split-assumed",
            wait = formatting::format_duration(assumptions.split_after)
        )),
        (Some((_, (_, RecoveryCause::AutoScaling))), _) => remarks.push(msg!(
            "remark-autoscale-assumed",
            wait = formatting::format_duration(assumptions.autoscale_delay)
        )),
        _ => {}
    }
    let recovers_after_run = outcome
        .and_then(|outcome| outcome.recovery)
        .is_some_and(|(time, _)| time.0 >= workload.duration.0);
    if recovers_after_run && assessment.placement_summary.verdict == Verdict::Heals {
        remarks.push(msg!(
            "remark-heals-later",
            length = formatting::format_duration(workload.duration.0)
        ));
    }
    if outcome.is_some_and(|outcome| {
        outcome
            .reasons
            .iter()
            .any(|reason| reason.limit == LimitKind::Quota)
    }) {
        remarks.push(msg!("remark-quota-assumed", quota = assumptions.quota));
    }
    if quotas::exceeds_table_quota(workload) {
        remarks.push(msg!("remark-over-quota", quota = assumptions.quota));
    }
    remarks.extend(build_account_quota_remark(assessment));
    let exceeds_initial_partitions = |store: StoreId| {
        let is_on_demand = matches!(
            workload.stores[store].get_capacity(),
            Some(Capacity::OnDemand { .. })
        );
        is_on_demand
            && StoreLimits::count_required_partitions(assessment.peaks[store])
                > StoreLimits::new(workload, store).partition_count
    };
    if assessment.placement_summary.verdict == Verdict::Ok
        && workload.stores.ids().any(exceeds_initial_partitions)
    {
        remarks.push(msg!("remark-ramp"));
    }
    remarks.extend(
        workload
            .iter_step_plans()
            .flat_map(|access_plan| list_access_plan_remarks(workload, access_plan)),
    );
    let cycles_end = find_last_period(workload).map(|period| period.get_end().0);
    remarks.extend(
        cycles_end
            .filter(|end| *end > workload.duration.0)
            .map(|end| {
                msg!(
                    "remark-cycles",
                    length = formatting::format_duration(workload.duration.0),
                    end = formatting::format_duration(end)
                )
            }),
    );
    remarks.extend(build_growth_remark(assessment));
    remarks.extend(
        workload
            .iter_step_plans()
            .filter_map(|access_plan| build_athena_range_remark(input, access_plan)),
    );
    if let Some(bucket) = input.design.as_bucket() {
        let partitions =
            assessment.trace.find_step(Seconds::ZERO).partition_counts[workload.get_bucket_id()];
        remarks.extend(
            (bucket.warm && partitions > 1).then(|| msg!("remark-warm-bucket", n = partitions)),
        );
        remarks.extend(build_early_deletion_remark(
            &assessment.stored_objects,
            &assessment.cost,
        ));
        remarks.extend(assessment.cost.remarks.iter().cloned());
    }
    remarks.dedup();
    remarks
}
