//! Compares the simulated throttle events and consumed capacity with a live table's metrics.

use crate::assess::AssessmentInput;
use crate::plan::{Access, AccessPlan, Workload};
use crate::simulate::{SimulationTrace, TraceStep};
use keyheat_messages::{Message, MessageId, formatting, message_id, msg};
use keyheat_scenario::schema::root;
use keyheat_scenario::{Design, ObservedSeries, ScenarioPath};
use keyheat_units::{AccessPatternId, Fraction, Seconds, StoreId, Units};
use serde::{Deserialize, Serialize};

/// The maximum `error` of a prediction that fits.
pub const FIT_TOLERANCE: Fraction = Fraction(0.25);
/// A difference below this fraction of the events of all series fits, regardless of `error`.
const NEGLIGIBLE_FRACTION: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Agreement {
    /// The series has no throttle events to compare with.
    Unknown,
    Fits,
    Underpredicted,
    Overpredicted,
    /// The totals match, but the events are in different periods.
    TimesDiffer,
    /// The events match, but the capacity consumed in their periods does not.
    ConsumptionDiffers,
}

impl Agreement {
    pub fn is_mismatch(self) -> bool {
        !matches!(self, Self::Unknown | Self::Fits)
    }

    pub fn get_label(self) -> Message {
        match self {
            Self::Unknown => msg!("agreement-unknown"),
            Self::Fits => msg!("agreement-fits"),
            Self::Underpredicted => msg!("agreement-underpredicted"),
            Self::Overpredicted => msg!("agreement-overpredicted"),
            Self::TimesDiffer => msg!("agreement-times-differ"),
            Self::ConsumptionDiffers => msg!("agreement-consumption-differs"),
        }
    }
}

/// Each list has the sum of each period within the run. An observed list is empty if its metric was
/// not imported.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ObservedComparison {
    pub store: StoreId,
    pub access: Access,
    pub period: Seconds,
    pub observed_events: Vec<f64>,
    /// Includes throttled retries, as CloudWatch does.
    pub predicted_events: Vec<f64>,
    pub observed_units: Vec<Units>,
    pub predicted_units: Vec<Units>,
    pub agreement: Agreement,
}

/// The distance between two series.
#[derive(Clone, Copy, Debug, Default)]
pub struct SeriesDistance {
    /// The sum of the absolute differences.
    pub difference: f64,
    /// The sum of the larger value of each period.
    pub scale: f64,
}

impl SeriesDistance {
    pub fn add_pair(&mut self, left: f64, right: f64) {
        self.difference += (left - right).abs();
        self.scale += left.max(right);
    }

    /// Returns 0 for equal series, and 1 for series that are never nonzero in the same period.
    pub fn get_error(self) -> Fraction {
        Fraction(self.difference / self.scale.max(1.0))
    }
}

/// Returns the number of items for which one operation of `access_plan` uses `access` of `store`.
/// CloudWatch counts one event for each that is throttled.
pub fn count_events_per_operation(access_plan: &AccessPlan, store: StoreId, access: Access) -> f64 {
    let is_included = |step: &&AccessPlan| {
        let mut demands = access_plan.demands.iter();
        demands.any(|demand| {
            (demand.store, demand.access, demand.step) == (store, access, step.step_id)
        })
    };
    let steps = access_plan.get_steps().iter().filter(is_included);
    steps.map(|step| step.repetitions).sum::<f64>().max(1.0)
}

/// Returns the units that one operation of `access_plan` consumes on `store`.
pub fn compute_units_per_operation(
    access_plan: &AccessPlan,
    store: StoreId,
    access: Access,
) -> Units {
    let demands = access_plan.demands.iter();
    let demands = demands.filter(|demand| (demand.store, demand.access) == (store, access));
    demands.map(|demand| demand.get_mean_units()).sum()
}

/// The predicted CloudWatch metrics of one store and access, as the sum of each period.
pub struct PredictedMetrics {
    pub events: Vec<f64>,
    /// The `events` that were the last attempt of their operation.
    pub failures: Vec<f64>,
    pub units: Vec<Units>,
}

/// Returns, for each minute, the fraction of the throttled operations of `plan_index` that `access`
/// of `store` throttles. A minute that has only retries takes the fraction of the whole run.
fn compute_throttle_shares(
    trace: &SimulationTrace,
    plan_index: AccessPatternId,
    store: StoreId,
    access: Access,
) -> Vec<f64> {
    let [own, all] = [true, false].map(|is_filtered| {
        trace.compute_minute_means(|step: &TraceStep| {
            let rates = step.throttled.iter().filter(|throttled| {
                let is_own = (throttled.reason.store, throttled.reason.access) == (store, access);
                throttled.plan_index == plan_index && (is_own || !is_filtered)
            });
            rates.map(|throttled| throttled.rate.0).sum::<f64>()
        })
    });
    let run_share = own.iter().sum::<f64>() / all.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let get_share = |(own, all): (&f64, &f64)| if *all > 0.0 { own / all } else { run_share };
    own.iter().zip(&all).map(get_share).collect()
}

impl PredictedMetrics {
    pub fn new(
        workload: &Workload,
        trace: &SimulationTrace,
        series: &ObservedSeries,
        store: StoreId,
    ) -> Self {
        let access = series.access;
        let period_minutes = (series.period / Seconds::MINUTE) as usize;
        let period_count =
            ((trace.duration / series.period) as usize).min(series.get_period_count());
        let mut metrics = Self {
            events: vec![0.0; period_count],
            failures: vec![0.0; period_count],
            units: vec![Units::ZERO; period_count],
        };
        for (plan_index, access_plan) in workload.access_plans.iter_enumerated() {
            let units = compute_units_per_operation(access_plan, store, access);
            if units == Units::ZERO {
                continue;
            }
            let callers = &trace.callers[plan_index];
            let item_count = count_events_per_operation(access_plan, store, access);
            let shares = compute_throttle_shares(trace, plan_index, store, access);
            for (minute, share) in shares
                .iter()
                .take(period_count * period_minutes)
                .enumerate()
            {
                let period = minute / period_minutes;
                let weight = share * item_count * Seconds::MINUTE.0;
                let served = callers.served[minute];
                metrics.events[period] += (callers.attempts[minute] - served).0.max(0.0) * weight;
                metrics.failures[period] += callers.failed[minute].0 * weight;
                metrics.units[period] += served * units * Seconds::MINUTE;
            }
        }
        metrics
    }
}

impl ObservedComparison {
    pub const HEADINGS: &[MessageId] = &[
        message_id!("observed-column-series"),
        message_id!("observed-column-agreement"),
        message_id!("observed-column-observed"),
        message_id!("observed-column-predicted"),
        message_id!("observed-column-error"),
        message_id!("observed-column-consumed"),
    ];

    /// Returns `None` if the run is shorter than one period.
    fn new(
        workload: &Workload,
        trace: &SimulationTrace,
        series: &ObservedSeries,
        store: StoreId,
    ) -> Option<Self> {
        let predicted = PredictedMetrics::new(workload, trace, series, store);
        let count = predicted.events.len();
        let round_units = |units: &Units| Units(units.0.round());
        (count > 0).then(|| Self {
            store,
            access: series.access,
            period: series.period,
            observed_events: series.throttle_events.iter().copied().take(count).collect(),
            predicted_events: predicted.events.into_iter().map(f64::round).collect(),
            observed_units: series.consumed.iter().copied().take(count).collect(),
            predicted_units: predicted.units.iter().map(round_units).collect(),
            agreement: Agreement::Unknown,
        })
    }

    pub fn count_observed_events(&self) -> f64 {
        self.observed_events.iter().sum()
    }

    pub fn count_predicted_events(&self) -> f64 {
        self.predicted_events.iter().sum()
    }

    pub fn compute_distance(&self) -> SeriesDistance {
        let mut distance = SeriesDistance::default();
        for (observed, predicted) in self.observed_events.iter().zip(&self.predicted_events) {
            distance.add_pair(*observed, *predicted);
        }
        distance
    }

    /// Returns the error of the events, or `None` if they were not imported.
    pub fn compute_error(&self) -> Option<Fraction> {
        (!self.observed_events.is_empty()).then(|| self.compute_distance().get_error())
    }

    /// Returns the error of the consumed units in the periods that have observed events.
    fn compute_consumption_error(&self) -> Fraction {
        let mut distance = SeriesDistance::default();
        let units = self.observed_units.iter().zip(&self.predicted_units);
        for ((observed, predicted), events) in units.zip(&self.observed_events) {
            if *events > 0.0 {
                distance.add_pair(observed.0, predicted.0);
            }
        }
        distance.get_error()
    }

    fn classify_agreement(&self, negligible_count: f64) -> Agreement {
        let distance = self.compute_distance();
        let observed = self.count_observed_events();
        let predicted = self.count_predicted_events();
        let min_ratio = 1.0 - FIT_TOLERANCE.0;
        match () {
            () if self.observed_events.is_empty() => Agreement::Unknown,
            () if distance.scale <= negligible_count => Agreement::Fits,
            () if predicted < min_ratio * observed => Agreement::Underpredicted,
            () if observed < min_ratio * predicted => Agreement::Overpredicted,
            () if distance.get_error() > FIT_TOLERANCE => Agreement::TimesDiffer,
            () if self.compute_consumption_error() > FIT_TOLERANCE => Agreement::ConsumptionDiffers,
            () => Agreement::Fits,
        }
    }

    /// Returns a name such as "`orders`, writes". `store_label` is that of `self.store`.
    pub fn describe_series(&self, store_label: &str) -> Message {
        match self.access {
            Access::Read => msg!("observed-reads", store = store_label),
            Access::Write => msg!("observed-writes", store = store_label),
        }
    }

    /// Returns the cells under `HEADINGS`.
    pub fn list_cells(&self, store_label: &str) -> [Message; 6] {
        let format_cell = |text: Option<String>| match text {
            Some(text) => msg!("observed-cell", text = text),
            None => msg!("observed-cell-empty"),
        };
        let error = self.compute_error();
        let [observed_units, predicted_units] =
            [&self.observed_units, &self.predicted_units].map(|units| units.iter().sum::<Units>());
        [
            self.describe_series(store_label),
            self.agreement.get_label(),
            format_cell(error.map(|_| formatting::format_number(self.count_observed_events()))),
            format_cell(Some(formatting::format_number(
                self.count_predicted_events(),
            ))),
            format_cell(error.map(|error| formatting::format_percent(error.0))),
            format_cell(
                (observed_units > Units::ZERO)
                    .then(|| formatting::format_percent(predicted_units / observed_units)),
            ),
        ]
    }

    /// Returns whether the model fits `comparisons`, in one sentence.
    pub fn summarize_agreement(comparisons: &[Self]) -> Message {
        let has_agreement = |is_match: fn(Agreement) -> bool| {
            (comparisons.iter()).any(|comparison| is_match(comparison.agreement))
        };
        let has_events = |comparison: &Self| comparison.count_observed_events() > 0.0;
        match () {
            () if has_agreement(Agreement::is_mismatch) => msg!("observed-mismatch"),
            () if !has_agreement(|agreement| agreement == Agreement::Fits) => {
                msg!("observed-no-events-metric")
            }
            () if !comparisons.iter().any(has_events) => msg!("observed-no-throttling"),
            () => msg!(
                "observed-match",
                tolerance = formatting::format_percent(FIT_TOLERANCE.0)
            ),
        }
    }
}

/// Returns the scenario's metrics if the design is the first, which describes the live table.
pub(super) fn get_design_series(input: AssessmentInput<'_>) -> &[ObservedSeries] {
    match input.design.path == ScenarioPath::from_key(root::DESIGN.key).join(0) {
        true => &input.inputs.observed,
        false => &[],
    }
}

/// Compares `trace` with each of `observed` that `design` has a store for, in the same order.
pub fn compare_observed_metrics(
    observed: &[ObservedSeries],
    design: &Design,
    workload: &Workload,
    trace: &SimulationTrace,
) -> Vec<ObservedComparison> {
    let compare_series = |series: &ObservedSeries| {
        ObservedComparison::new(workload, trace, series, series.find_store(design)?)
    };
    let mut comparisons: Vec<_> = observed.iter().filter_map(compare_series).collect();
    let counts = (comparisons.iter()).map(ObservedComparison::count_observed_events);
    let negligible_count = NEGLIGIBLE_FRACTION * counts.sum::<f64>();
    for comparison in &mut comparisons {
        comparison.agreement = comparison.classify_agreement(negligible_count);
    }
    comparisons
}

/// Returns a remark for each of `observed` that is not fully compared.
pub(super) fn list_uncompared_remarks(
    observed: &[ObservedSeries],
    design: &Design,
    duration: Seconds,
) -> Vec<Message> {
    let mut remarks = Vec::new();
    for (position, series) in observed.iter().enumerate() {
        let length = series.period * series.get_period_count() as f64;
        let remark = match series.find_store(design) {
            None => msg!("observed-store-missing", n = position + 1),
            Some(_) if length > duration => msg!(
                "observed-beyond-run",
                length = formatting::format_duration(length.0),
                duration = formatting::format_duration(duration.0)
            ),
            Some(_) => continue,
        };
        if !remarks.contains(&remark) {
            remarks.push(remark);
        }
    }
    remarks
}

impl super::DesignReport {
    /// Returns the cells of each of `observed`.
    pub fn list_observed_rows(&self) -> Vec<[Message; 6]> {
        let list_cells = |comparison: &ObservedComparison| {
            comparison.list_cells(&self.stores[comparison.store.index()].label)
        };
        self.observed.iter().map(list_cells).collect()
    }
}
