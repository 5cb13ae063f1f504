//! Scales the rates of the access patterns so that they produce the observed consumption.
//!
//! Consumed capacity is only what was served, so the demand also has the operations that failed.

use super::LiveScenario;
use super::rate_steps::{build_step_curve, encode_rate};
use keyheat_columns::sorting::StableSort;
use keyheat_engine::plan::Access;
use keyheat_engine::report::{compute_units_per_operation, count_events_per_operation};
use keyheat_scenario::schema::traffic;
use keyheat_scenario::{
    AccessPattern, DocumentEdit, ObservedSeries, OperationKind, RateCurve, ScenarioDocument,
};
use keyheat_units::{AccessPatternId, Fraction, OpsPerSecond, Seconds, StoreId, Units};

/// For each observed series and period, the fraction of the throttle events that were the last
/// attempt of an operation. A missing value is 1, as it is without retries.
pub type FailureFractions = [Vec<Fraction>];

/// An access pattern that consumes the capacity of one series.
#[derive(Clone, Copy)]
pub struct Consumer {
    pub id: AccessPatternId,
    pub units: Units,
    event_count: f64,
}

/// The rate of one access pattern.
#[derive(Clone)]
pub struct CalibratedRate {
    pub curve: RateCurve,
    /// Whether `curve` was derived from consumed capacity.
    pub is_calibrated: bool,
    /// Whether `curve` includes operations that were throttled.
    pub has_failures: bool,
    pub is_changed: bool,
}

pub fn has_scalable_rate(access_pattern: &AccessPattern) -> bool {
    access_pattern.every.is_none()
        && !matches!(
            access_pattern.op,
            OperationKind::Load | OperationKind::Replay
        )
}

pub fn get_period_middle(series: &ObservedSeries, period: usize) -> f64 {
    (period as f64 + 0.5) * series.period.0
}

impl LiveScenario {
    pub(super) fn get_access_pattern(&self, id: AccessPatternId) -> &AccessPattern {
        &self.scenario.inputs.access_patterns[id.index()]
    }

    pub(super) fn list_consumers(&self, store: StoreId, access: Access) -> Vec<Consumer> {
        let access_plans = self.workload.access_plans.iter_enumerated();
        let consumers = access_plans.map(|(id, access_plan)| Consumer {
            id,
            units: compute_units_per_operation(access_plan, store, access),
            event_count: count_events_per_operation(access_plan, store, access),
        });
        consumers
            .filter(|consumer| consumer.units.0 > 0.0)
            .collect()
    }

    /// Returns each series that has consumed capacity, with its store, in the order in which they
    /// determine rates: a GSI's writes follow from its table's, and its reads may also read the table.
    pub(super) fn list_consumed_series(&self) -> Vec<(&ObservedSeries, StoreId)> {
        let mut list: Vec<_> = (self.scenario.inputs.observed.iter())
            .filter(|series| !series.consumed.is_empty())
            .filter_map(|series| Some((series, series.find_store(self.get_design())?)))
            .collect();
        list.stable_sort_by_key(|(series, _)| {
            let is_read = series.access == Access::Read;
            (is_read, series.index.is_some() != is_read)
        });
        list
    }

    /// Returns the number of failed items in each period of `series`. A throttled GSI fails writes
    /// to its table.
    fn count_failures(&self, series: &ObservedSeries, fractions: &FailureFractions) -> Vec<f64> {
        let mut counts = vec![0.0; series.consumed.len()];
        for (position, other) in self.scenario.inputs.observed.iter().enumerate() {
            let is_related = (&other.table, other.access) == (&series.table, series.access)
                && (series.access == Access::Write || other.index == series.index);
            for (period, count) in counts.iter_mut().enumerate().filter(|_| is_related) {
                let other_period = (get_period_middle(series, period) / other.period.0) as usize;
                let events = other.throttle_events.get(other_period).unwrap_or(&0.0);
                let fraction = fractions
                    .get(position)
                    .and_then(|list| list.get(other_period));
                *count += events
                    * fraction.map_or(1.0, |fraction| fraction.0)
                    * (series.period / other.period);
            }
        }
        counts
    }

    /// Returns the rate of each access pattern. Those that share a series keep their proportions:
    /// those at the same time plus `offset`, or of their means if `offset` is `None`.
    pub(super) fn calibrate_rates(
        &self,
        fractions: &FailureFractions,
        offset: Option<Seconds>,
    ) -> Vec<CalibratedRate> {
        let create_rate = |access_pattern: &AccessPattern| CalibratedRate {
            curve: access_pattern.rate.clone(),
            is_calibrated: false,
            has_failures: false,
            is_changed: false,
        };
        let access_patterns = self.scenario.inputs.access_patterns.iter();
        let mut rates: Vec<CalibratedRate> = access_patterns.map(create_rate).collect();
        for (series, store) in self.list_consumed_series() {
            let consumers = self.list_consumers(store, series.access).into_iter();
            let (scaled, fixed): (Vec<Consumer>, Vec<Consumer>) = consumers.partition(|consumer| {
                has_scalable_rate(self.get_access_pattern(consumer.id))
                    && !rates[consumer.id.index()].is_calibrated
            });
            let get_mean_rate = |id| self.workload.access_plans[id].mean_rate.0;
            let mut mean_weights: Vec<f64> =
                (scaled.iter().map(|consumer| get_mean_rate(consumer.id))).collect();
            if mean_weights.iter().all(|weight| *weight == 0.0) {
                mean_weights.fill(1.0);
            }
            let failures = self.count_failures(series, fractions);
            let mut period_rates = vec![Vec::new(); scaled.len()];
            for (period, consumed) in series.consumed.iter().enumerate() {
                let time = get_period_middle(series, period);
                let get_rate = |consumer: &Consumer, time: f64| {
                    rates[consumer.id.index()].curve.get_rate_at(time.max(0.0))
                };
                let get_fixed_load = |consumer: &Consumer| {
                    let is_scalable = has_scalable_rate(self.get_access_pattern(consumer.id));
                    let rate = is_scalable.then(|| get_rate(consumer, time));
                    rate.unwrap_or_else(|| get_mean_rate(consumer.id)) * consumer.units.0
                };
                let list_weights = |offset: Seconds| -> Vec<f64> {
                    let get_weight = |consumer| get_rate(consumer, time + offset.0);
                    scaled.iter().map(get_weight).collect()
                };
                let weights = offset.map(list_weights);
                let weights = (weights.as_ref())
                    .filter(|weights| weights.iter().any(|weight| *weight > 0.0))
                    .unwrap_or(&mean_weights);
                let sum_weighted = |get_value: fn(&Consumer) -> f64| {
                    let terms = scaled.iter().zip(weights);
                    terms
                        .map(|(consumer, weight)| get_value(consumer) * weight)
                        .sum::<f64>()
                };
                let load =
                    consumed.0 / series.period.0 - fixed.iter().map(get_fixed_load).sum::<f64>();
                let factor = load.max(0.0) / sum_weighted(|consumer| consumer.units.0)
                    + failures[period]
                        / series.period.0
                        / sum_weighted(|consumer| consumer.event_count);
                for (list, weight) in period_rates.iter_mut().zip(weights) {
                    list.push(OpsPerSecond(weight * factor));
                }
            }
            for (consumer, list) in scaled.iter().zip(period_rates) {
                rates[consumer.id.index()] = CalibratedRate {
                    curve: build_step_curve(&list, series.period, &|period| failures[period] > 0.0),
                    is_calibrated: true,
                    has_failures: failures.iter().any(|count| *count > 0.0),
                    is_changed: true,
                };
            }
        }
        rates
    }

    /// Returns the document with each of `rates` that is changed.
    pub(super) fn apply_rates(&self, rates: &[CalibratedRate]) -> ScenarioDocument {
        let mut document = self.document.clone();
        for (access_pattern, rate) in self.scenario.inputs.access_patterns.iter().zip(rates) {
            let path = &access_pattern.path;
            if rate.is_changed {
                let value = encode_rate(&rate.curve);
                document.apply_edit(&DocumentEdit::Set(path.join(traffic::RATE.key), value));
                if rate.curve.cycle.is_none() {
                    document.apply_edit(&DocumentEdit::Remove(path.join(traffic::REPEAT.key)));
                }
            }
        }
        document
    }
}
