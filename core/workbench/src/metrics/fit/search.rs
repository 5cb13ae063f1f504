//! The search of a fit. The predicted events grow with the hot-key fraction, so it bisects on their
//! total. Retries inflate the events, so it alternates that with estimating how many were failures.

use super::skew::Skew;
use super::{FitResult, SeriesFit, SkewEstimate};
use crate::Workbench;
use crate::metrics::LiveScenario;
use keyheat_columns::sorting::StableSort;
use keyheat_engine::assess::PlacementSummary;
use keyheat_engine::report::{
    Agreement, ObservedComparison, PredictedMetrics, SeriesDistance, compare_observed_metrics,
};
use keyheat_engine::simulate::{Placement, SimulationTrace, Timeline};
use keyheat_messages::formatting::round_to_significant_digits;
use keyheat_messages::msg;
use keyheat_scenario::schema::{assume, root};
use keyheat_scenario::{Diagnostic, ObservedSeries, ScenarioDocument, ScenarioPath};
use keyheat_units::{Access, Fraction, StoreId};
use std::rc::Rc;
use std::task::Poll;

const MAX_FRACTION: f64 = 0.999;
/// A bisection ends when its interval is this narrow, relative to its upper end.
const RELATIVE_PRECISION: f64 = 0.005;
const MAX_BISECTIONS: usize = 16;
/// The maximum number of estimates of the failure fractions for one skew.
const MAX_ROUNDS: usize = 6;
/// With at most this error, no further skew is tried.
const GOOD_ERROR: f64 = 0.08;
/// The minimum error reduction for selecting a more complex skew.
const MIN_IMPROVEMENT: f64 = 0.04;
/// A higher partition limit with a higher fraction predicts similar events, and AWS guarantees no
/// higher limit. So another limit must reduce the error of a fit by this much.
const MIN_LIMIT_IMPROVEMENT: f64 = 0.15;
/// The documented limit, and the range that published experiments observed (`docs/model.md`).
const PARTITION_LIMITS: [f64; 6] = [1.0, 1.25, 1.5, 1.75, 2.0, 2.4];

#[derive(Clone)]
struct Candidate {
    skew: Rc<Skew>,
    fraction: f64,
    /// `None` keeps the scenario's.
    partition_limit: Option<f64>,
    failures: Rc<[Vec<Fraction>]>,
    placement: u64,
}

impl Candidate {
    fn build_document(&self) -> ScenarioDocument {
        let mut document = self
            .skew
            .build_document(Fraction(self.fraction), &self.failures);
        if let Some(limit) = &self.partition_limit {
            let path = ScenarioPath::from_key(root::ASSUME.key);
            document.apply_edit(&assume::PARTITION_LIMIT.build_edit(&path, limit));
        }
        document
    }
}

/// A candidate with its result for the series being fitted.
#[derive(Clone)]
struct Trial {
    candidate: Candidate,
    comparison: ObservedComparison,
    /// The error over all series.
    total_error: f64,
}

impl Trial {
    fn is_fit(&self) -> bool {
        self.comparison.agreement == Agreement::Fits
    }

    fn get_error(&self) -> Fraction {
        self.comparison.compute_distance().get_error()
    }

    fn is_underpredicted(&self) -> bool {
        self.comparison.count_predicted_events() < self.comparison.count_observed_events()
    }

    /// Replaces this trial with `other` if that fits and this does not, or else reduces the error by
    /// more than `margin`.
    fn update_best_trial(&mut self, other: &Self, margin: f64) {
        if (!other.is_fit(), other.total_error + margin) < (!self.is_fit(), self.total_error) {
            self.clone_from(other);
        }
    }
}

/// Returns `Pending` once, which ends the step.
async fn end_step() {
    let mut is_resumed = false;
    std::future::poll_fn(|_| match std::mem::replace(&mut is_resumed, true) {
        true => Poll::Ready(()),
        false => Poll::Pending,
    })
    .await;
}

fn estimate_failure_fractions(
    live: &LiveScenario,
    trace: &SimulationTrace,
    series: &ObservedSeries,
) -> Option<Vec<Fraction>> {
    let store = series.find_store(live.get_design())?;
    let PredictedMetrics {
        events, failures, ..
    } = PredictedMetrics::new(&live.workload, trace, series, store);
    let event_count = Some(events.iter().sum::<f64>()).filter(|count| *count >= 1.0)?;
    let mean = failures.iter().sum::<f64>() / event_count;
    let get_fraction = |(events, failures): (&f64, &f64)| {
        Fraction(
            if *events >= 1.0 {
                failures / events
            } else {
                mean
            }
            .min(1.0),
        )
    };
    Some(events.iter().zip(&failures).map(get_fraction).collect())
}

/// Fits the reads or the writes of one store.
struct SeriesSearch<'a> {
    workbench: &'a mut Workbench,
    store: StoreId,
    access: Access,
}

impl SeriesSearch<'_> {
    async fn run_trial(&mut self, candidate: Candidate) -> Result<Trial, Diagnostic> {
        end_step().await;
        let live = LiveScenario::new(self.workbench, candidate.build_document())?;
        let trace = Timeline::record_trace(&live.workload, Placement::new(candidate.placement));
        let observed = &live.scenario.inputs.observed;
        let comparisons =
            compare_observed_metrics(observed, live.get_design(), &live.workload, &trace);
        let mut total = SeriesDistance::default();
        for distance in comparisons.iter().map(ObservedComparison::compute_distance) {
            total.difference += distance.difference;
            total.scale += distance.scale;
        }
        let is_target = |comparison: &ObservedComparison| {
            (comparison.store, comparison.access) == (self.store, self.access)
        };
        Ok(Trial {
            candidate,
            comparison: (comparisons.into_iter().find(is_target))
                .ok_or(msg!("fit-needs-events"))?,
            total_error: total.get_error().0,
        })
    }

    async fn try_fraction(&mut self, base: &Candidate, fraction: f64) -> Result<Trial, Diagnostic> {
        let candidate = Candidate {
            fraction,
            ..base.clone()
        };
        self.run_trial(candidate).await
    }

    /// Returns `candidate` with the placement that a report would show, and with the failure
    /// fractions of its own simulation.
    async fn update_estimates(&mut self, candidate: &Candidate) -> Result<Candidate, Diagnostic> {
        end_step().await;
        let live = LiveScenario::new(self.workbench, candidate.build_document())?;
        let placement = PlacementSummary::from_workload(&live.workload).median_placement;
        let trace = Timeline::record_trace(&live.workload, Placement::new(placement));
        let estimate_series = |(position, series): (usize, &ObservedSeries)| {
            estimate_failure_fractions(&live, &trace, series)
                .or_else(|| candidate.failures.get(position).cloned())
                .unwrap_or_default()
        };
        let observed = live.scenario.inputs.observed.iter();
        Ok(Candidate {
            failures: observed.enumerate().map(estimate_series).collect(),
            placement,
            ..candidate.clone()
        })
    }

    /// Searches from the fraction of `start` towards `end` for the last that satisfies `is_inside`.
    /// Returns that fraction, and the best trial.
    async fn bisect_fraction(
        &mut self,
        start: &Trial,
        end: f64,
        is_inside: fn(&Trial) -> bool,
    ) -> Result<(f64, Trial), Diagnostic> {
        let mut best = start.clone();
        let (mut inside, mut outside, mut next) = (start.candidate.fraction, end, end);
        for _ in 0..MAX_BISECTIONS {
            if (inside - outside).abs() <= RELATIVE_PRECISION * inside.max(outside) {
                break;
            }
            let trial = self.try_fraction(&start.candidate, next).await?;
            best.update_best_trial(&trial, 0.0);
            match is_inside(&trial) {
                true => inside = next,
                false => outside = next,
            }
            next = round_to_significant_digits(inside.midpoint(outside), 4);
        }
        Ok((inside, best))
    }

    /// Returns the best fraction for the other parameters of `candidate`.
    async fn find_best_fraction(&mut self, candidate: Candidate) -> Result<Trial, Diagnostic> {
        if candidate.skew.kind.is_none() {
            return self.run_trial(candidate).await;
        }
        let uniform = self.try_fraction(&candidate, 0.0).await?;
        if !uniform.is_underpredicted() {
            return Ok(uniform);
        }
        let search = self.bisect_fraction(&uniform, MAX_FRACTION, Trial::is_underpredicted);
        Ok(search.await?.1)
    }

    /// Alternates between the fraction and the estimates until the error stops decreasing.
    async fn refine_candidate(&mut self, candidate: Candidate) -> Result<Trial, Diagnostic> {
        let mut best = self.find_best_fraction(candidate).await?;
        for round in 0..MAX_ROUNDS {
            if best.comparison.count_predicted_events() == 0.0 {
                break;
            }
            let candidate = self.update_estimates(&best.candidate).await?;
            let trial = self.find_best_fraction(candidate).await?;
            let change = (trial.candidate.fraction - best.candidate.fraction).abs();
            let is_converged = change <= 4.0 * RELATIVE_PRECISION * best.candidate.fraction
                && trial.total_error > best.total_error - 0.005;
            // The first trial assumed no retries, so it is replaced even if its error is lower.
            if round > 0 && trial.total_error > best.total_error + MIN_IMPROVEMENT {
                break;
            }
            best = trial;
            if is_converged {
                break;
            }
        }
        Ok(best)
    }

    /// Returns the best trial of `skews`. `base` is the unmodified scenario.
    async fn find_best_skew(
        &mut self,
        base: &Candidate,
        skews: &[Rc<Skew>],
        may_vary_limit: bool,
    ) -> Result<Option<Trial>, Diagnostic> {
        let mut trials: Vec<Trial> = Vec::new();
        let mut best: Option<Trial> = None;
        for skew in skews {
            let candidate = Candidate {
                skew: skew.clone(),
                ..base.clone()
            };
            let trial = self.refine_candidate(candidate).await?;
            let best = best.get_or_insert_with(|| trial.clone());
            best.update_best_trial(&trial, MIN_IMPROVEMENT);
            if best.is_fit() && best.total_error <= GOOD_ERROR {
                return Ok(Some(best.clone()));
            }
            trials.push(trial);
        }
        let Some(mut best) = best else {
            return Ok(None);
        };
        if !may_vary_limit || (best.is_fit() && best.get_error().0 <= MIN_LIMIT_IMPROVEMENT) {
            return Ok(Some(best));
        }
        let current_limit = base.skew.live.scenario.inputs.assumptions.partition_limit;
        let mut best_varied = best.clone();
        for trial in &trials {
            for limit in PARTITION_LIMITS
                .into_iter()
                .filter(|limit| *limit != current_limit)
            {
                let candidate = Candidate {
                    partition_limit: Some(limit),
                    ..trial.candidate.clone()
                };
                let varied = self.find_best_fraction(candidate).await?;
                best_varied.update_best_trial(&varied, 0.005);
                // A higher limit throttles less.
                if limit > current_limit && varied.comparison.count_predicted_events() == 0.0 {
                    break;
                }
            }
        }
        if best_varied.candidate.partition_limit.is_some() {
            let refined = self.refine_candidate(best_varied.candidate).await?;
            if refined.is_fit() {
                best.update_best_trial(&refined, MIN_LIMIT_IMPROVEMENT);
            }
        }
        Ok(Some(best))
    }

    /// Returns the result for the series, and the candidate that explains it.
    async fn fit_series(
        &mut self,
        base: Candidate,
        may_vary_limit: bool,
    ) -> Result<(SeriesFit, Option<Candidate>), Diagnostic> {
        let live = base.skew.live.clone();
        let is_target = |series: &&ObservedSeries| {
            series.access == self.access && series.find_store(live.get_design()) == Some(self.store)
        };
        let mut observed = live.scenario.inputs.observed.iter();
        let series = observed.find(is_target).ok_or(msg!("fit-needs-events"))?;
        let skews = Skew::list_skews(self.workbench, &live, series, self.store);
        let mut skews: Vec<Rc<Skew>> = skews.into_iter().map(Rc::new).collect();
        skews.stable_sort_by_key(|skew| skew.current == Fraction::ZERO);

        let unchanged = self.refine_candidate(base.clone()).await?;
        let is_skewed = skews.iter().any(|skew| skew.current > Fraction::ZERO);
        let is_sufficient =
            unchanged.is_fit() && (!is_skewed || unchanged.get_error().0 <= GOOD_ERROR);
        let best = match skews.first() {
            Some(skew) if is_sufficient => Some(Trial {
                candidate: Candidate {
                    skew: skew.clone(),
                    fraction: skew.current.0,
                    ..unchanged.candidate.clone()
                },
                ..unchanged.clone()
            }),
            _ => self.find_best_skew(&base, &skews, may_vary_limit).await?,
        };
        let best = best.unwrap_or_else(|| unchanged.clone());
        let mut skew = None;
        if let Some(kind) = best.candidate.skew.kind.clone() {
            let mut range = best
                .is_fit()
                .then_some([Fraction::ZERO, Fraction(MAX_FRACTION)]);
            for bound in range.iter_mut().flatten() {
                bound.0 = self.bisect_fraction(&best, bound.0, Trial::is_fit).await?.0;
            }
            skew = Some(SkewEstimate {
                kind,
                fraction: Fraction(best.candidate.fraction),
                range,
            });
        }
        let fit = SeriesFit {
            store: self.store,
            access: self.access,
            name: (best.comparison).describe_series(&live.workload.format_store_label(self.store)),
            is_explained: best.is_fit(),
            error: best.get_error(),
            observed_count: best.comparison.count_observed_events(),
            predicted_count: best.comparison.count_predicted_events(),
            skew,
        };
        let chosen = if is_sufficient { unchanged } else { best };
        Ok((fit, chosen.is_fit().then_some(chosen.candidate)))
    }
}

/// Fits the series with the most events, and then each other that does not fit.
pub(super) async fn fit_scenario(
    mut workbench: Workbench,
    document: ScenarioDocument,
) -> Result<FitResult, Diagnostic> {
    let mut live = Rc::new(LiveScenario::new(&mut workbench, document)?);
    let mut failures: Rc<[Vec<Fraction>]> = Rc::default();
    let mut series: Vec<SeriesFit> = Vec::new();
    let mut partition_limit = None;
    loop {
        end_step().await;
        let evaluation =
            workbench.evaluate_design(&live.scenario.inputs, live.get_design(), None)?;
        let report = &evaluation.report;
        let is_pending = |comparison: &&ObservedComparison| match series.is_empty() {
            true => comparison.agreement != Agreement::Unknown,
            false => {
                let is_same = |fit: &SeriesFit| {
                    (fit.store, fit.access) == (comparison.store, comparison.access)
                };
                comparison.agreement.is_mismatch() && !series.iter().any(is_same)
            }
        };
        let get_priority = |comparison: &&ObservedComparison| {
            let units = comparison.predicted_units.iter().map(|units| units.0);
            (
                comparison.compute_distance().scale as u64,
                units.sum::<f64>() as u64,
            )
        };
        let pending = report.observed.iter().filter(is_pending);
        let Some(target) = pending.rev().max_by_key(get_priority) else {
            if series.is_empty() {
                return Err(msg!("fit-needs-events").into());
            }
            return Ok(FitResult {
                document: live.document.clone(),
                report: evaluation.build_complete_report(),
                series,
                partition_limit,
            });
        };
        let base = Candidate {
            skew: Rc::new(Skew::from_scenario(live.clone())),
            fraction: 0.0,
            partition_limit: None,
            failures: failures.clone(),
            placement: report.placement,
        };
        let mut search = SeriesSearch {
            workbench: &mut workbench,
            store: target.store,
            access: target.access,
        };
        let (fit, candidate) = search.fit_series(base, series.is_empty()).await?;
        series.push(fit);
        if let Some(candidate) = candidate {
            live = Rc::new(LiveScenario::new(
                &mut workbench,
                candidate.build_document(),
            )?);
            partition_limit = partition_limit.or(candidate.partition_limit);
            failures = candidate.failures;
        }
    }
}
