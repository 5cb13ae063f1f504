//! Builds the `Calculation` of each figure from the inputs that determine it.

mod costs;
mod units;

use super::metrics::get_throttled_label;
use super::{Calculation, Figure, Operator, ValueFormat};
use crate::assess::findings::get_units_label;
use crate::assess::{Assessment, AssessmentInput};
use crate::plan::{Access, Service};
use crate::simulate::{Bottleneck, LimitKind, TraceStep};
use keyheat_messages::{Message, msg};
use keyheat_units::{AccessPatternId, IdVec, OpsPerSecond};

/// A relative difference below this is floating-point error.
const TOLERANCE: f64 = 1e-9;

fn is_equal(left: f64, right: f64) -> bool {
    (left - right).abs() <= TOLERANCE * left.abs().max(right.abs())
}

fn build_number(label: Message, value: f64) -> Calculation {
    Calculation::from_input(label, ValueFormat::Number, value)
}

/// Multiplies `base` by the `factors` that are not 1, and gives the result `label`.
fn apply_factors(label: Message, base: Calculation, mut factors: Vec<Calculation>) -> Calculation {
    factors.retain(|factor| !is_equal(factor.value, 1.0));
    if factors.is_empty() {
        return Calculation { label, ..base };
    }
    let format = base.format;
    factors.insert(0, base);
    Calculation::new(label, format, Operator::Product, factors)
}

fn explain_headroom(assessment: &Assessment, limit: &Bottleneck) -> Option<Calculation> {
    let reason = limit.reason;
    let initial = assessment.find_bottleneck(reason)?;
    let units = match assessment.workload.service {
        Service::DynamoDb => get_units_label(reason.access),
        Service::S3 => msg!("calculation-request-rate"),
    };
    let limit_label = match reason.limit {
        LimitKind::KeyRange => msg!("calculation-partition-limit", units = units.clone()),
        _ => msg!("calculation-store-limit", units = units.clone()),
    };
    let demand = vec![
        explain_peak_rate(initial),
        build_number(
            msg!("calculation-mean-units"),
            initial.store_load.0 / initial.rate.0,
        ),
    ];
    let hottest_fraction = initial.get_demand() / initial.store_load;
    let hottest = Calculation::from_input(
        msg!("calculation-hottest"),
        ValueFormat::Percent,
        hottest_fraction,
    );
    let demand = demand
        .into_iter()
        .chain((reason.limit == LimitKind::KeyRange).then_some(hottest));
    let demand_label = msg!("calculation-peak-load", units = units);
    let ratio = vec![
        build_number(limit_label, initial.limit.0),
        Calculation::new(
            demand_label,
            ValueFormat::Number,
            Operator::Product,
            demand.collect(),
        ),
    ];
    let ratio = Calculation::new(
        msg!("calculation-initial-headroom"),
        ValueFormat::Factor,
        Operator::Quotient,
        ratio,
    );
    let dynamics = limit.headroom / initial.headroom;
    let dynamics =
        Calculation::from_input(msg!("calculation-dynamics"), ValueFormat::Factor, dynamics);
    Some(apply_factors(
        msg!("figure-headroom"),
        ratio,
        vec![dynamics],
    ))
}

fn explain_peak_rate(limit: &Bottleneck) -> Calculation {
    Calculation::from_input(
        msg!("calculation-peak-rate"),
        ValueFormat::Rate,
        limit.rate.0,
    )
}

fn explain_throttled_fraction(assessment: &Assessment, access: Access) -> Calculation {
    let trace = &assessment.trace;
    let count_operations = |get_rates: fn(&TraceStep) -> &IdVec<AccessPatternId, OpsPerSecond>| {
        let sum_rates = |step: &TraceStep| {
            let rates = assessment.workload.access_plans.iter().zip(get_rates(step));
            let rates = rates
                .filter(|(plan, _)| plan.access_pattern.op.is_read() == (access == Access::Read));
            rates.map(|(_, rate)| rate.0).sum::<f64>()
        };
        trace.compute_mean(sum_rates) * trace.duration.0
    };
    let offered = build_number(
        msg!("calculation-offered"),
        count_operations(|step| &step.demand),
    );
    let admitted = build_number(
        msg!("calculation-admitted"),
        count_operations(|step| &step.served),
    );
    let operands = vec![offered.clone(), admitted];
    let excess = Calculation::new(
        msg!("calculation-excess"),
        ValueFormat::Number,
        Operator::Difference,
        operands,
    );
    Calculation::new(
        get_throttled_label(access),
        ValueFormat::Percent,
        Operator::Quotient,
        vec![excess, offered],
    )
}

fn explain_throttle_chance(assessment: &Assessment) -> Calculation {
    let summary = &assessment.placement_summary;
    let placement_count = summary.placement_count as f64;
    let throttled_count = (summary.throttle_probability.0 * placement_count).round();
    let operands = vec![
        build_number(msg!("throttled-placement-count"), throttled_count),
        build_number(msg!("placement-count"), placement_count),
    ];
    Calculation::new(
        msg!("figure-chance"),
        ValueFormat::Percent,
        Operator::Quotient,
        operands,
    )
}

/// `limit` is the limit that the report's figures describe.
pub(crate) fn list_calculations(
    input: AssessmentInput,
    assessment: &Assessment,
    limit: Option<&Bottleneck>,
) -> Vec<(Figure, Calculation)> {
    let mut calculations = vec![(Figure::ThrottleChance, explain_throttle_chance(assessment))];
    if let Some(limit) = limit
        && let Some(headroom) = explain_headroom(assessment, limit)
    {
        let operands = vec![explain_peak_rate(limit), headroom.clone()];
        let rate = Calculation::new(
            msg!("figure-breaks-at"),
            ValueFormat::Rate,
            Operator::Product,
            operands,
        );
        calculations.extend([
            (Figure::BreakingPoint, rate),
            (Figure::Headroom, headroom),
            (
                Figure::Throttled,
                explain_throttled_fraction(assessment, limit.reason.access),
            ),
        ]);
    }
    let workload = &assessment.workload;
    for (plan_index, access_plan) in workload.access_plans.iter_enumerated() {
        calculations.push((
            Figure::Units(plan_index),
            units::explain_units(workload, access_plan),
        ));
    }
    costs::append_cost_calculations(input, assessment, &mut calculations);
    calculations
}
