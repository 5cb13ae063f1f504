//! The comparison with CloudWatch's metrics in the JSON report.

use crate::report::{Agreement, ObservedComparison};
use keyheat_units::Units;
use serde::Serialize;

#[derive(Serialize)]
pub struct ObservedV1<'a> {
    store: usize,
    access: &'static str,
    period: f64,
    agreement: &'static str,
    error: Option<f64>,
    observed_events: &'a [f64],
    predicted_events: &'a [f64],
    observed_units: &'a [Units],
    predicted_units: &'a [Units],
}

pub fn convert_comparison(comparison: &ObservedComparison) -> ObservedV1<'_> {
    ObservedV1 {
        store: comparison.store.index(),
        access: comparison.access.as_str(),
        period: comparison.period.0,
        agreement: match comparison.agreement {
            Agreement::Unknown => "unknown",
            Agreement::Fits => "fits",
            Agreement::Underpredicted => "underpredicted",
            Agreement::Overpredicted => "overpredicted",
            Agreement::TimesDiffer => "times-differ",
            Agreement::ConsumptionDiffers => "consumption-differs",
        },
        error: (comparison.compute_error()).map(|error| crate::report::round_report_value(error.0)),
        observed_events: &comparison.observed_events,
        predicted_events: &comparison.predicted_events,
        observed_units: &comparison.observed_units,
        predicted_units: &comparison.predicted_units,
    }
}
