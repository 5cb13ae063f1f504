//! The axis ranges that every design's charts share.

use super::DesignResult;
use crate::protocol::AnalysisResult;
use keyheat_chart::{compute_peak_demand, compute_peak_load};
use keyheat_engine::report::PartitionMetric;

/// The maxima are in the unit of `metric`.
#[derive(Clone, Copy, PartialEq)]
pub struct SharedScales {
    pub metric: PartitionMetric,
    pub max_load: f64,
    pub max_demand: f64,
}

/// Returns the index of the store with the highest peak of `metric`. On a tie, returns the lowest
/// index.
pub fn find_peak_store(analysis: &AnalysisResult, metric: PartitionMetric) -> usize {
    let get_peak =
        |store_index: &usize| compute_peak_load(&analysis.charts.stores[*store_index], metric);
    (0..analysis.charts.stores.len())
        .rev()
        .max_by(|left, right| get_peak(left).total_cmp(&get_peak(right)))
        .unwrap_or(0)
}

impl SharedScales {
    pub fn new(results: &[DesignResult], metric: PartitionMetric) -> Self {
        let mut scales = Self {
            metric,
            max_load: 0.0,
            max_demand: 0.0,
        };
        for (_, analysis) in results {
            let store = &analysis.charts.stores[find_peak_store(analysis, metric)];
            scales.max_load = scales.max_load.max(compute_peak_load(store, metric));
            if let PartitionMetric::Live(access) = metric {
                scales.max_demand = scales
                    .max_demand
                    .max(compute_peak_demand(&analysis.charts, access));
            }
        }
        scales
    }
}
