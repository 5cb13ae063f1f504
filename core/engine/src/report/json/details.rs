//! The parts of the JSON report that are written on request: arithmetic and capacity plans.

use crate::report::{Calculation, CapacityPlan, CapacityPlanKind, Figure, Operator};
use keyheat_messages::Catalogue;
use keyheat_scenario::DocumentEdit;
use serde::Serialize;

#[derive(Serialize)]
pub struct FigureV1 {
    /// The path of the figure in the design's JSON.
    figure: String,
    calculation: CalculationV1,
}

#[derive(Serialize)]
struct CalculationV1 {
    label: String,
    value: f64,
    operator: &'static str,
    operands: Vec<CalculationV1>,
}

#[derive(Serialize)]
pub struct CapacityPlanV1 {
    kind: &'static str,
    verdict: &'static str,
    monthly_cost: f64,
    description: String,
    cheapest: bool,
    /// Each is an argument of `--set`.
    set: Vec<String>,
}

fn convert_calculation(calculation: &Calculation, catalogue: &Catalogue) -> CalculationV1 {
    let operands = calculation.operands.iter();
    CalculationV1 {
        label: catalogue.format_message(&calculation.label),
        value: calculation.value,
        operator: match calculation.operator {
            Operator::Input => "input",
            Operator::Sum => "sum",
            Operator::Difference => "difference",
            Operator::Product => "product",
            Operator::Quotient => "quotient",
            Operator::CeilingQuotient => "ceiling-quotient",
        },
        operands: operands
            .map(|operand| convert_calculation(operand, catalogue))
            .collect(),
    }
}

pub(crate) fn convert_figure(
    figure: Figure,
    calculation: &Calculation,
    catalogue: &Catalogue,
) -> FigureV1 {
    FigureV1 {
        figure: match figure {
            Figure::BreakingPoint => "breaks_at".to_owned(),
            Figure::Headroom => "limit.headroom".to_owned(),
            Figure::Throttled => "refused".to_owned(),
            Figure::ThrottleChance => "throttle_chance".to_owned(),
            Figure::TotalCost => "monthly_cost.total".to_owned(),
            Figure::BilledCost => "monthly_cost.billed".to_owned(),
            Figure::Units(id) => format!("traffic.{}.units", id.index()),
            Figure::OperationCost(id) => format!("monthly_cost.by_operation.{}", id.index()),
            Figure::StoreCost(id) => format!("monthly_cost.by_store.{}", id.index()),
            Figure::OptionCost(index) => format!("monthly_cost.options.{index}"),
        },
        calculation: convert_calculation(calculation, catalogue),
    }
}

pub(crate) fn convert_capacity_plan(plan: &CapacityPlan, catalogue: &Catalogue) -> CapacityPlanV1 {
    let format_edit = |edit: &DocumentEdit| match edit {
        DocumentEdit::Set(path, value) => Some(format!("{path}={}", value.to_plain_text())),
        _ => None,
    };
    CapacityPlanV1 {
        kind: match plan.kind {
            CapacityPlanKind::OnDemand => "on-demand",
            CapacityPlanKind::Provisioned => "provisioned",
            CapacityPlanKind::AutoScaling => "auto-scaling",
            CapacityPlanKind::Scheduled => "scheduled",
            CapacityPlanKind::Reserved => "reserved",
        },
        verdict: plan.verdict.as_str(),
        monthly_cost: plan.monthly_cost.0,
        description: catalogue.format_message(&plan.description),
        cheapest: plan.is_cheapest,
        set: plan.edits.iter().filter_map(format_edit).collect(),
    }
}
