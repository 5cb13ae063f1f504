//! Common fixes that are reported only if simulation shows that they do not stop the throttling.

use super::evaluator::Sampling;
use super::keys::{self, KeySlot};
use super::strategy::FixContext;
use super::{DesignChange, DesignEvaluator, DesignScore, TrafficSource};
use keyheat_engine::assess::{Assessment, FindingKind, Verdict, findings::FindingGroup};
use keyheat_engine::simulate::StoreLimits;

use keyheat_messages::msg;
use keyheat_messages::{Message, formatting};
use keyheat_scenario::Design;

/// The title, the reason that the fix fails, and the resulting design.
type IneffectiveFix = (Message, Message, Design);

fn replace_partition_key(context: FixContext, template: &str) -> Option<Design> {
    let mut design = context.design.clone();
    let entity = context.find_stored_entity()?.entity;
    keys::set_key(
        &mut design,
        &context.evaluator.inputs,
        context.get_workload().stores[context.finding.store].location,
        KeySlot::Partition,
        entity,
        template,
    )?;
    Some(design)
}

fn shorten_time_bucket(context: FixContext) -> Option<IneffectiveFix> {
    let stored_entity = context.find_stored_entity()?;
    let access_plan = context.find_access_plan()?;
    let period = access_plan
        .demands
        .iter()
        .find(|demand| {
            demand.store == context.finding.store && !demand.keys.has_only_sort_key_rollover
        })?
        .keys
        .period;
    let (function, title) = match period {
        period
            if period.is_infinite() || period <= 60.0 || access_plan.load_row_count.is_some() =>
        {
            return None;
        }
        period if period > 3600.0 => (" | hour", msg!("tempting-hourly")),
        _ => (" | date('%Y-%m-%d-%H-%M')", msg!("tempting-minutely")),
    };
    let clock = stored_entity
        .key_schema
        .pk
        .iter_placeholders()
        .rfind(|placeholder| {
            placeholder
                .functions
                .first()
                .is_some_and(|step| step.get_time_step_ms().is_some())
        })?;
    let template = keys::rewrite_template(&stored_entity.key_schema.pk, |placeholder| {
        placeholder
            .field
            .filter(|_| placeholder.id == clock.id)
            .map(|field| keys::format_placeholder(&stored_entity.population, field, function))
    });
    Some((
        title,
        msg!("tempting-bucket-why"),
        replace_partition_key(context, &template)?,
    ))
}

fn double_capacity(context: FixContext) -> Option<IneffectiveFix> {
    let store = context.finding.store;
    let access = context.finding.access?;
    let limits = StoreLimits::new(&context.assessment.workload, store);
    let doubled = (2.0 * limits.partition_count as f64 * limits.partition_limits[access].0)
        .min(keyheat_scenario::limits::CAPACITY);
    let design = context.apply_change(&DesignChange::build_partition_increase(
        context.get_workload(),
        store,
        access,
        doubled,
    ));
    context
        .find_hot_key()
        .and(context.design.get_table(context.get_table_id()))
        .map(|_| {
            (
                msg!("tempting-capacity"),
                msg!(
                    "tempting-capacity-why",
                    cap = limits.partition_limits[access].0
                ),
                design,
            )
        })
}

fn add_random_prefix(context: FixContext) -> Option<IneffectiveFix> {
    let key = format!(
        "{{random(16)}}/{}",
        keys::format_template(&context.find_stored_entity()?.key_schema.pk)
    );
    let is_cold = context.finding.id == FindingKind::ColdBucket
        && !context
            .find_stored_entity()?
            .key_schema
            .pk
            .iter_placeholders()
            .next()?
            .discards_order();
    Some((
        msg!("tempting-folders"),
        msg!("tempting-folders-why"),
        replace_partition_key(context, &key).filter(|_| is_cold)?,
    ))
}

/// Evaluates a gradual ramp of production traffic, which reduces 503 responses but cannot eliminate
/// them.
fn evaluate_traffic_ramp(context: FixContext) -> Option<(Message, Message)> {
    let assessment = context.assessment;
    let inputs = &context.evaluator.inputs;
    let access = context.finding.access.filter(|_| {
        context.finding.id == FindingKind::ColdBucket && context.design.ramp.is_none()
    })?;
    let split_count = (assessment.peaks[assessment.workload.get_bucket_id()][access]
        / StoreLimits::new(&assessment.workload, assessment.workload.get_bucket_id())
            .partition_limits[access])
        .ceil();
    let seconds = (2.0 * split_count * inputs.assumptions.s3_split_after / 600.0).ceil() * 600.0;
    let design = Design {
        ramp: Some(seconds),
        ..context.design.clone()
    };
    let candidate = context
        .evaluator
        .assess_design(&design, Sampling::Subsample)
        .filter(|_| seconds < inputs.duration)?;
    let [before, after] = [assessment, &*candidate].map(|assessment| {
        formatting::format_percent(assessment.compute_throttled_fraction(|_| true).0)
    });
    let reason = msg!("tempting-ramp-why", before = before, after = after);
    (candidate.placement_summary.verdict != Verdict::Ok).then(|| {
        (
            msg!("tempting-ramp", wait = formatting::format_duration(seconds)),
            reason,
        )
    })
}

pub(super) fn find_ineffective_fixes(
    evaluator: &DesignEvaluator,
    design: &Design,
    assessment: &Assessment,
) -> Vec<(Message, Message)> {
    let Some(finding) = assessment
        .findings
        .iter()
        .find(|finding| finding.group == FindingGroup::Throughput && !finding.symptom)
    else {
        return Vec::new();
    };
    let context = FixContext {
        evaluator,
        design,
        assessment,
        finding,
        traffic_source: TrafficSource::Stated,
        is_first_step: true,
    };
    let before = DesignScore::from_assessment(assessment);
    let is_ineffective = |(_, _, design): &IneffectiveFix| {
        evaluator
            .assess_design(design, Sampling::Subsample)
            .is_some_and(|candidate| {
                candidate.placement_summary.verdict >= assessment.placement_summary.verdict
                    && DesignScore::from_assessment(&candidate).throttled_fraction
                        >= before.throttled_fraction * 0.95
            })
    };
    [shorten_time_bucket, double_capacity, add_random_prefix]
        .iter()
        .filter_map(|build_fix| build_fix(context))
        .filter(is_ineffective)
        .map(|(title, reason, _)| (title, reason))
        .chain(evaluate_traffic_ramp(context))
        .collect()
}
