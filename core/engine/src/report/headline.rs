//! The headline and the one-sentence summary of a design's report.

use crate::assess::findings::FindingGroup;
use crate::assess::{Assessment, AssessmentInput, Cost, Finding, Verdict};
use crate::plan::{StoreDemand, StoreRole};
use crate::simulate::{Bottleneck, LimitKind, RecoveryCause, Recurrence, is_over_limit};
use keyheat_messages::{Message, formatting, msg};
use keyheat_units::AccessPatternId;

/// A `headroom` below this value is formatted as 1.
const MIN_NOTABLE_HEADROOM: f64 = 1.005;

fn build_throttling_headline(assessment: &Assessment) -> Message {
    let trace = &assessment.trace;
    // The median of the outcomes can differ in kind from the majority that gave the verdict.
    let outcomes = assessment.placement_summary.outcomes.iter();
    let mut outcomes = std::iter::once(&trace.outcome).chain(outcomes);
    let outcome = outcomes
        .find(|outcome| outcome.is_permanent())
        .unwrap_or(&trace.outcome);
    let Some(reason) = outcome.persistent_reasons.first() else {
        return match outcome.recurrence {
            Some(Recurrence::Cycle(period)) => {
                msg!(
                    "headline-recurs-cycle",
                    period = formatting::format_period(period.0)
                )
            }
            Some(Recurrence::Burst) => msg!("headline-recurs-burst"),
            Some(Recurrence::Rollover) | None => msg!("headline-recurs"),
        };
    };
    match outcome.last_onset.filter(|time| *time >= trace.duration) {
        Some(time) if reason.limit == LimitKind::Provisioned => {
            msg!(
                "headline-throttles-later",
                time = formatting::format_duration(time.0)
            )
        }
        Some(_) => msg!("headline-throttles-after-run"),
        None => msg!("headline-throttles"),
    }
}

pub(crate) fn build_load_headline(assessment: &Assessment) -> Message {
    let placement_summary = &assessment.placement_summary;
    let outcome = placement_summary
        .find_throttled_outcome()
        .unwrap_or(placement_summary.get_median_outcome());
    match (
        placement_summary.verdict,
        outcome.first_throttle.zip(outcome.recovery),
    ) {
        (Verdict::Throttles, _) => build_throttling_headline(assessment),
        (Verdict::Heals, Some((from, (to, recovery_cause)))) => {
            let cause = match recovery_cause {
                RecoveryCause::Splits => msg!("relief-splits"),
                RecoveryCause::AutoScaling => msg!("relief-autoscale"),
                RecoveryCause::TrafficDecrease => msg!("relief-traffic"),
                RecoveryCause::LoadCompletion => msg!("relief-load"),
                RecoveryCause::Rollover => msg!("relief-rollover"),
            };
            let throttled_duration = formatting::format_duration((to - from).0);
            match outcome.seconds_throttled < (to - from) / 2.0 {
                true => msg!(
                    "headline-on-and-off",
                    wait = throttled_duration,
                    cause = cause
                ),
                false => msg!("headline-heals", wait = throttled_duration, cause = cause),
            }
        }
        (Verdict::Heals | Verdict::Risky, _) => {
            msg!(
                "headline-risky",
                chance = formatting::format_percent(placement_summary.throttle_probability.0)
            )
        }
        _ if assessment.bottlenecks.is_empty() => msg!("headline-no-traffic"),
        _ if assessment
            .get_finding(crate::assess::FindingKind::TransactionConflict)
            .is_some() =>
        {
            msg!("headline-conflicts")
        }
        _ if assessment.findings.iter().any(Finding::is_waste) => msg!("headline-wasteful"),
        _ => msg!("headline-ok"),
    }
}

/// Builds the summary for a design that does not throttle. It includes the key template with the
/// minimum headroom.
fn build_headroom_summary(assessment: &Assessment, breaking_point: Option<&Bottleneck>) -> Message {
    let workload = &assessment.workload;
    let initial_limit = &assessment.bottlenecks[0];
    let bottleneck = breaking_point.unwrap_or(initial_limit);
    let get_peak_units = |(plan_index, demand): &(AccessPatternId, &StoreDemand)| {
        workload.compute_peak_units(*plan_index, demand)
    };
    let demands = workload.iter_store_demands(bottleneck.reason.store, bottleneck.reason.access);
    let busiest =
        demands.max_by(|left, right| get_peak_units(left).total_cmp(&get_peak_units(right)));
    let store = &workload.stores[bottleneck.reason.store];
    let stored_entity = busiest.and_then(|(plan_index, demand)| {
        store.find_stored_entity(
            workload
                .get_step(plan_index, demand.step)
                .access_pattern
                .entity,
        )
    });
    let key = stored_entity
        .unwrap_or(&store.stored_entities[0])
        .key_schema
        .pk
        .to_source();
    let headroom = bottleneck.headroom.0;
    match store.role {
        _ if breaking_point.is_none() => msg!("summary-ok-at-any-rate", key = key),
        _ if headroom < MIN_NOTABLE_HEADROOM => msg!("summary-ok-at-limit", key = key),
        _ if is_over_limit(1.0, initial_limit.headroom.0) => {
            msg!("summary-ok-for-now", key = key, headroom = headroom)
        }
        StoreRole::Table { .. } | StoreRole::Bucket(_) => {
            msg!("summary-ok", key = key, headroom = headroom)
        }
        _ => msg!(
            "summary-ok-index",
            key = key,
            headroom = headroom,
            index = &store.name
        ),
    }
}

/// Summarizes the Athena query with the highest monthly cost. Reports scanned bytes, the main cost
/// driver, instead of the request rate.
fn build_athena_summary(input: AssessmentInput, assessment: &Assessment) -> Option<Message> {
    let access_plans = assessment
        .workload
        .access_plans
        .iter()
        .zip(&assessment.cost.by_operation);
    let (access_plan, _) = access_plans
        .filter(|(access_plan, _)| access_plan.plan.athena_scan.is_some())
        .max_by(|left, right| left.1.total_cmp(right.1))?;
    let file_count = access_plan.plan.athena_scan?.files.0.round();
    let cost = Cost::compute_query_cost(&input.inputs.prices, access_plan);
    let size = formatting::format_bytes(access_plan.plan.bytes.0);
    let price = formatting::format_dollars((cost.scan + cost.requests).0);
    Some(msg!(
        "summary-athena",
        read = &access_plan.access_pattern.name,
        size = size,
        files = file_count,
        price = price
    ))
}

pub(crate) fn build_summary(
    input: AssessmentInput,
    assessment: &Assessment,
    breaking_point: Option<&Bottleneck>,
) -> Message {
    let workload = &assessment.workload;
    let findings = &assessment.findings;
    let cause = findings
        .iter()
        .find(|finding| finding.group != FindingGroup::Throughput || finding.access.is_some());
    match (
        cause,
        findings.iter().find(|finding| !finding.is_informational()),
        assessment.bottlenecks.first(),
    ) {
        (Some(cause), _, _) if assessment.verdict != Verdict::Ok => cause.summary.clone(),
        (_, Some(design_error), _) => msg!("summary-ok-but", fault = design_error.summary.clone()),
        (_, None, Some(_)) => build_athena_summary(input, assessment)
            .unwrap_or_else(|| build_headroom_summary(assessment, breaking_point)),
        (_, None, None) => {
            let rows: usize = workload
                .iter_base_entities()
                .map(|stored_entity| stored_entity.population.sample.table.row_count)
                .sum();
            msg!(
                "summary-no-traffic",
                key = workload
                    .get_base_entity(keyheat_units::EntityId::default())
                    .key_schema
                    .pk
                    .to_source(),
                rows = rows
            )
        }
    }
}
