//! Redacts results for a decision record and the page's JSON report. Numeric results are computed
//! from the original data. Every string is private, except formatted quantities, and scenario names
//! and templates, which use the same pseudonyms as the link.

mod redaction;

use super::share::{Redaction, redact_scenario};
use super::{ShareOptions, SharedScenario, list_verdict_mismatches};
use crate::{Evaluation, Workbench};
use keyheat_engine::report::{self, ChartData, DataSummary, DesignReport};
use keyheat_messages::{Catalogue, Message};
use keyheat_scenario::{
    Diagnostic, EntitySource, OperationKind, Scenario, ScenarioDocument, ScenarioPath,
};
use redaction::ResultRedactor;

pub const HIDDEN_TEXT: &str = "•••";

/// A value that contains no private data, except what the user's [`ShareOptions`] include.
pub struct Redacted<T>(T);

impl<T> std::ops::Deref for Redacted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

pub struct DesignResult {
    pub report: DesignReport,
    pub charts: ChartData,
    /// The mean and peak operations per second of each access pattern.
    pub rates: Vec<[f64; 2]>,
}

pub struct ScenarioResults {
    pub scenario: Scenario,
    pub link: SharedScenario,
    pub verdict_mismatches: Vec<Message>,
    /// For each design, its result or its error message. The message is `None` if redacted.
    pub designs: Vec<Result<DesignResult, Option<Message>>>,
    pub data: Vec<DataSummary>,
    /// For each guessed value: its path, the name of the owning section, and the reason.
    pub guesses: Vec<(ScenarioPath, String, String)>,
    pub has_pseudonyms: bool,
    /// True if the results were computed from private rows and the link contains a profile of them.
    pub link_is_profile: bool,
    /// True if the results were computed from a profile received in a link.
    pub input_is_profile: bool,
}

fn create_design_result(evaluation: &Evaluation, duration: f64) -> DesignResult {
    let rates = evaluation
        .assessment
        .workload
        .access_plans
        .iter()
        .map(|access_plan| {
            let is_replay = access_plan.access_pattern.op == OperationKind::Replay
                || access_plan.access_pattern.replay_as.is_some();
            let rate = if is_replay {
                &access_plan.rate
            } else {
                &access_plan.access_pattern.rate
            };
            [access_plan.mean_rate.0, rate.compute_peak_rate(duration)]
        });
    DesignResult {
        report: evaluation.build_complete_report(),
        charts: evaluation.build_chart_data(),
        rates: rates.collect(),
    }
}

fn list_named_guesses(document: &ScenarioDocument) -> Vec<(ScenarioPath, String, String)> {
    let add_name = |(path, reason): (ScenarioPath, String)| {
        let name = document
            .find_owner_name(&path)
            .unwrap_or_else(|| path.to_string());
        (path, name, reason)
    };
    document.list_guesses().into_iter().map(add_name).collect()
}

/// Evaluates every design of `document`. The link opens the design at `design_index`.
pub fn redact_results(
    workbench: &mut Workbench,
    document: &ScenarioDocument,
    design_index: usize,
    options: &ShareOptions,
) -> Result<Redacted<ScenarioResults>, Diagnostic> {
    let original = document.to_scenario()?;
    let inputs = &original.inputs;
    let Redaction {
        share: share_result,
        document: redacted_document,
        redactor,
    } = redact_scenario(workbench, document, design_index, options)?;
    let evaluations: Vec<_> = original
        .designs
        .iter()
        .map(|design| workbench.evaluate_design(inputs, design, None))
        .collect();
    let designs = evaluations.iter().map(|evaluation| match evaluation {
        Ok(evaluation) => Ok(create_design_result(evaluation, inputs.duration)),
        Err(diagnostic) => Err(Some(diagnostic.message.clone())),
    });
    let has_private_rows = inputs
        .entities
        .iter()
        .any(|entity| entity.private && !matches!(entity.source, EntitySource::Fields(_)));
    let mut results = ScenarioResults {
        scenario: redacted_document.to_scenario()?,
        verdict_mismatches: list_verdict_mismatches(workbench, &original, &share_result.scenario),
        link: share_result.scenario,
        designs: designs.collect(),
        data: workbench
            .load_entities(inputs)?
            .iter()
            .map(|loaded| loaded.get_summary().clone())
            .collect(),
        guesses: list_named_guesses(&redacted_document),
        has_pseudonyms: redactor.is_some(),
        link_is_profile: redactor.is_some() && has_private_rows,
        input_is_profile: original.is_fitted_profile(),
    };
    if let Some(redactor) = &redactor {
        // Restore `op`, because `build_profile` converts replays to inserts.
        for (redacted_pattern, access_pattern) in results
            .scenario
            .inputs
            .access_patterns
            .iter_mut()
            .zip(&inputs.access_patterns)
        {
            redacted_pattern.op = access_pattern.op;
        }
        let populations = workbench.load_populations(inputs)?;
        let redactor = ResultRedactor::new(
            redactor,
            [&original, &results.scenario],
            &populations,
            &evaluations,
        );
        redactor.redact_results(&mut results);
    }
    Ok(Redacted(results))
}

/// Returns the JSON report of every design in `results` that was evaluated successfully.
pub fn format_json_report(results: &Redacted<ScenarioResults>, catalogue: &Catalogue) -> String {
    let reports: Vec<DesignReport> = results
        .designs
        .iter()
        .flatten()
        .map(|design| DesignReport {
            calculations: Vec::new(),
            ..design.report.clone()
        })
        .collect();
    report::format_json(&reports, catalogue)
}
