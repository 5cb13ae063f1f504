//! The worker's results for a scenario, and the loop that updates them after each edit.

use super::{Session, set_signal_if_changed};
use crate::browser::sleep_ms;
use crate::protocol::{AdviceStep, AnalysisResult, AnalysisTarget, ShareScenario};
use crate::worker::client::{self, WorkerError};
use keyheat_advisor::Advice;
use keyheat_engine::report::DataSummary;
use keyheat_scenario::Diagnostic;
use keyheat_workbench::sharing::{ShareOptions, ShareResult, SharedScenario};
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::sync::Arc;

/// The debounce interval for background analysis, since an advice step would block the analysis of
/// the next keystroke.
const BACKGROUND_DEBOUNCE_MS: i32 = 250;

type DesignOutcome = Result<Arc<AnalysisResult>, Diagnostic>;

#[derive(Default)]
pub struct AnalysisState {
    pub data_summaries: RwSignal<Vec<DataSummary>>,
    /// The last valid result. `target` identifies its inputs.
    pub result: RwSignal<Option<Arc<AnalysisResult>>>,
    pub target: RwSignal<AnalysisTarget>,
    pub(super) error: RwSignal<Option<Diagnostic>>,
    /// The result of each design, by design name.
    design_results: RwSignal<Vec<(String, DesignOutcome)>>,
    /// The last valid result of each design, by design name, with its inputs.
    last_valid_results: RwSignal<Vec<(String, AnalysisTarget, Arc<AnalysisResult>)>>,
    pub advice: RwSignal<Advice>,
    /// Why `advice` is incomplete, such as a failed download of the advisor.
    pub advice_error: RwSignal<Option<Diagnostic>>,
    /// The scenario text and design index that `advice` was computed for.
    pub advice_target: RwSignal<(String, usize)>,
    pub is_advising: RwSignal<bool>,
    pub is_advice_enabled: RwSignal<bool>,
    /// The last valid scenario, as encoded in a share link.
    pub shared_scenario: RwSignal<SharedScenario>,
    /// True while the worker reads files.
    pub is_paused: RwSignal<bool>,
    /// Incremented on each change. The result is current when `analyzed_revision` equals it.
    revision: RwSignal<u64>,
    analyzed_revision: RwSignal<u64>,
    is_analyzing: RwSignal<bool>,
}

impl AnalysisState {
    pub(super) fn reset_results(&self) {
        self.error.set(None);
        self.result.set(None);
        self.data_summaries.set(Vec::new());
        self.design_results.set(Vec::new());
        self.last_valid_results.set(Vec::new());
        self.advice.set(Advice::default());
        self.advice_error.set(None);
        self.shared_scenario.set(SharedScenario::default());
    }

    pub(super) fn invalidate_result(&self) {
        self.revision.update(|revision| *revision += 1);
    }

    pub fn has_result(&self) -> bool {
        self.result.with(Option::is_some)
    }

    pub fn is_busy(&self) -> bool {
        self.revision.get() != self.analyzed_revision.get()
    }

    pub fn get_design_result(&self, design_name: &str) -> Option<DesignOutcome> {
        self.design_results.with(|results| {
            results
                .iter()
                .find(|(name, _)| name == design_name)
                .map(|(_, result)| result.clone())
        })
    }
}

impl Session {
    /// Analyzes the scenario after each change. At most one request is in flight, and each request
    /// uses the latest text.
    pub fn watch_edits(&'static self) {
        Effect::new(move || {
            self.editor.text.track();
            self.selection.design_index.track();
            self.selection.placement_seed.track();
            self.analysis.is_advice_enabled.track();
            self.analysis.is_paused.track();
            self.analysis.invalidate_result();
            if !self.analysis.is_analyzing.get_untracked() {
                self.analysis.is_analyzing.set(true);
                spawn_local(self.run_analysis_loop());
            }
        });
    }

    async fn run_analysis_loop(&'static self) {
        while self.analysis.analyzed_revision.get_untracked()
            != self.analysis.revision.get_untracked()
            && !self.analysis.is_paused.get_untracked()
        {
            let revision = self.analysis.revision.get_untracked();
            let target = self.to_analysis_target();
            let is_parsed = self.editor.parse_error.with_untracked(Option::is_none)
                && !target.scenario.is_empty();
            if is_parsed {
                self.update_analysis(&target).await;
            }
            if untrack(|| self.get_diagnostic().is_some()) {
                self.restore_last_valid_result();
            }
            self.analysis.analyzed_revision.set(revision);
            self.analysis
                .is_advising
                .set(is_parsed && self.analysis.is_advice_enabled.get_untracked());
            if is_parsed {
                spawn_local(self.run_background_analysis(target, revision));
            }
        }
        self.analysis.is_analyzing.set(false);
    }

    async fn update_analysis(&self, target: &AnalysisTarget) {
        let generation = self.editor.generation.get_untracked();
        let design_name = self.get_design_name(target.design_index);
        let response = client::analyze_design(target.clone()).await;
        let is_preempted = matches!(response, Err(WorkerError::Preempted));
        if is_preempted || generation != self.editor.generation.get_untracked() {
            return;
        }
        let outcome = response.map_err(Diagnostic::from).and_then(|response| {
            set_signal_if_changed(self.analysis.data_summaries, response.data_summaries);
            response.outcome
        });
        set_signal_if_changed(self.analysis.error, outcome.as_ref().err().cloned());
        if let Ok(analysis) = outcome {
            let result = analysis.map(Arc::new);
            if let Some((name, result)) = design_name.zip(result.clone()) {
                self.record_valid_result(name, target.clone(), result);
            }
            self.analysis.target.set(target.clone());
            self.analysis.result.set(result);
        }
    }

    fn get_design_name(&self, design_index: usize) -> Option<String> {
        let scenario = self.editor.scenario.get_untracked()?;
        Some(scenario.designs.get(design_index)?.name.clone())
    }

    fn record_valid_result(
        &self,
        name: String,
        target: AnalysisTarget,
        result: Arc<AnalysisResult>,
    ) {
        let designs = untrack(|| self.editor.list_designs());
        self.analysis.last_valid_results.update(|results| {
            results.retain(|(existing, ..)| {
                *existing != name && designs.iter().any(|design| design.name == *existing)
            });
            results.push((name, target, result));
        });
    }

    /// Displays the selected design's own last valid result, or none, in place of another design's.
    fn restore_last_valid_result(&self) {
        let design_index = self.selection.design_index.get_untracked();
        let name = self.get_design_name(design_index);
        let results = self.analysis.last_valid_results.get_untracked();
        let own_entry = results
            .into_iter()
            .find(|entry| Some(&entry.0) == name.as_ref());
        match (own_entry, self.analysis.result.get_untracked()) {
            (Some((_, _, own)), Some(displayed)) if Arc::ptr_eq(&own, &displayed) => {}
            (Some((_, target, own)), _) => {
                self.analysis.target.set(AnalysisTarget {
                    design_index,
                    ..target
                });
                self.analysis.result.set(Some(own));
            }
            // A design that was renamed while it had an error keeps the displayed result.
            (None, _) if self.analysis.target.read_untracked().design_index == design_index => {}
            (None, _) => self.analysis.result.set(None),
        }
    }

    /// Computes the share link, every design's result and the fixes. Stops as soon as `revision` is
    /// outdated.
    async fn run_background_analysis(&'static self, target: AnalysisTarget, revision: u64) {
        let is_current = move || self.analysis.revision.get_untracked() == revision;
        sleep_ms(BACKGROUND_DEBOUNCE_MS).await;
        let target = AnalysisTarget {
            placement_seed: None,
            ..target
        };
        if is_current() && untrack(|| self.editor.needs_redaction()) {
            let shared = client::send_request(ShareScenario {
                target: target.clone(),
                options: ShareOptions::default(),
            })
            .await;
            if let (true, Ok(ShareResult { scenario, .. })) = (is_current(), shared) {
                self.analysis.shared_scenario.set(scenario);
            }
        }
        let names: Vec<String> = untrack(|| self.editor.list_designs())
            .into_iter()
            .map(|design| design.name)
            .collect();
        for (design_index, name) in names.iter().enumerate() {
            if !is_current() {
                return;
            }
            let target = AnalysisTarget {
                design_index,
                ..target.clone()
            };
            let response = client::evaluate_design(target.clone()).await;
            if let Some(result) = response.transpose().filter(|_| is_current()) {
                let result = result.map(Arc::new);
                if let Ok(result) = &result
                    && design_index != self.selection.design_index.get_untracked()
                {
                    self.record_valid_result(name.clone(), target, result.clone());
                }
                self.analysis.design_results.update(|results| {
                    results.retain(|(existing, _)| existing != name && names.contains(existing));
                    results.push((name.clone(), result));
                });
            }
        }
        while is_current() && self.analysis.is_advising.get_untracked() {
            let step = client::run_advice_step(target.clone()).await;
            if is_current() {
                let error = step.as_ref().err().filter(|error| {
                    matches!(
                        error,
                        WorkerError::DownloadFailed
                            | WorkerError::Crashed
                            | WorkerError::BuildMismatch
                    )
                });
                set_signal_if_changed(
                    self.analysis.advice_error,
                    error.cloned().map(Diagnostic::from),
                );
                let AdviceStep { advice, has_more } = step.unwrap_or_default();
                set_signal_if_changed(self.analysis.advice, advice);
                set_signal_if_changed(
                    self.analysis.advice_target,
                    (target.scenario.clone(), target.design_index),
                );
                self.analysis.is_advising.set(has_more);
            }
        }
    }
}
