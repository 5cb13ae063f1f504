//! The served and throttled rates over the run, downsampled for the timeline chart.

use crate::plan::{Access, Workload};
use crate::simulate::{SimulationTrace, ThrottleReason, TraceStep};
use keyheat_columns::sorting::StableSort;
use keyheat_units::{AccessPatternId, Seconds};
use serde::{Deserialize, Serialize};
use std::ops::Range;

const MAX_SERIES_POINTS: usize = 360;

/// Operations per second, at equal intervals over the run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ThroughputSeries {
    pub served: Vec<f32>,
    /// Throttled rates, grouped by AWS throttling reason.
    pub throttled: Vec<(String, Vec<f32>)>,
}

pub(crate) fn build_series(
    workload: &Workload,
    trace: &SimulationTrace,
    access: Access,
) -> [ThroughputSeries; 2] {
    let is_included = |plan_index: AccessPatternId| {
        workload.access_plans[plan_index]
            .access_pattern
            .op
            .is_read()
            == (access == Access::Read)
    };
    let sum_served = |step: &TraceStep| {
        step.served
            .iter_enumerated()
            .filter(|(plan_index, _)| is_included(*plan_index))
            .map(|(_, rate)| rate.0)
            .sum::<f64>()
    };
    let reason_name =
        |reason: &ThrottleReason| reason.format_aws_name(&workload.stores[reason.store].role);
    let mut names: Vec<String> = trace
        .outcome
        .reasons
        .iter()
        .filter(|reason| reason.access == access)
        .map(reason_name)
        .collect();
    names.stable_sort();
    names.dedup();
    // Each reason of `access`, with the index of its name.
    let name_indexes: Vec<(ThrottleReason, usize)> = (trace.outcome.reasons.iter())
        .filter(|reason| reason.access == access)
        .filter_map(|reason| Some((*reason, names.binary_search(&reason_name(reason)).ok()?)))
        .collect();
    let sum_throttled = |step: &TraceStep, name_index: usize| {
        step.throttled
            .iter()
            .filter(|throttled| name_indexes.contains(&(throttled.reason, name_index)))
            .map(|throttled| throttled.rate.0)
            .sum::<f64>()
    };
    let point_count = (trace.duration.0.ceil() as usize).min(MAX_SERIES_POINTS);
    let interval_seconds = trace.duration / point_count as f64;

    let mut step_points = WorstPoints::new(point_count, names.len());
    let mut row = Vec::new();
    for step in &trace.steps {
        row.clear();
        row.push(sum_served(step));
        row.extend((0..names.len()).map(|index| sum_throttled(step, index)));
        step_points.add_row(step.get_interval_range(interval_seconds), &row);
    }

    let mut means: Vec<Vec<f64>> = vec![trace.compute_minute_means(sum_served)];
    for index in 0..names.len() {
        means.push(trace.compute_minute_means(|step| sum_throttled(step, index)));
    }
    let mut minute_points = WorstPoints::new(point_count, names.len());
    for minute in 0..trace.get_minute_count() {
        let start = (minute as f64 * Seconds::MINUTE / interval_seconds) as usize;
        let end = ((minute + 1) as f64 * Seconds::MINUTE / interval_seconds - 1e-9).ceil() as usize;
        row.clear();
        row.extend(means.iter().map(|means| means[minute]));
        minute_points.add_row(start..end, &row);
    }
    [step_points, minute_points].map(|points| points.into_series(&names))
}

/// For each point of a series, the row with the highest throttled rate in its interval. A row is
/// the served rate, followed by the throttled rate of each reason.
struct WorstPoints {
    /// The throttled rate and the served rate of each point.
    severities: Vec<(f64, f64)>,
    /// One vector for each element of a row.
    columns: Vec<Vec<f32>>,
}

impl WorstPoints {
    fn new(point_count: usize, reason_count: usize) -> Self {
        Self {
            severities: vec![(0.0, -1.0); point_count],
            columns: vec![vec![0.0; point_count]; 1 + reason_count],
        }
    }

    fn add_row(&mut self, points: Range<usize>, row: &[f64]) {
        let severity = (row[1..].iter().sum::<f64>(), row[0]);
        for point in points.start..points.end.min(self.severities.len()) {
            if severity > self.severities[point] {
                self.severities[point] = severity;
                for (column, rate) in self.columns.iter_mut().zip(row) {
                    column[point] = *rate as f32;
                }
            }
        }
    }

    fn into_series(mut self, reason_names: &[String]) -> ThroughputSeries {
        let served = self.columns.remove(0);
        let throttled = reason_names.iter().cloned().zip(self.columns);
        ThroughputSeries {
            served,
            throttled: throttled
                .filter(|(_, rates)| rates.iter().any(|rate| *rate > 0.0))
                .collect(),
        }
    }
}
