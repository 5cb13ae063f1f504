//! Formats the result of a check.

mod comparison;
mod json;
mod markdown;
mod sarif;
mod text;

pub use json::format_json;
pub use markdown::format_markdown;
pub use sarif::format_sarif;
pub use text::format_text;

use crate::baseline::DesignSummary;
use crate::violations::{Rule, Violation, ViolationKind};
use crate::{Baseline, CheckResult, CheckedDesign};
use keyheat_engine::report::DesignReport;
use keyheat_messages::{Catalogue, msg};
use keyheat_scenario::Diagnostic;
use keyheat_source::SourceLocation;
use keyheat_workbench::Workbench;
use keyheat_workbench::sharing::{Redacted, ScenarioResults, ShareOptions, redact_results};

#[derive(Clone, Copy)]
pub struct OutputContext<'a> {
    pub result: &'a CheckResult,
    pub baseline: Option<&'a Baseline>,
    pub catalogue: &'a Catalogue,
    /// Converts the name of an input file to the path that the output shows.
    pub convert_path: &'a dyn Fn(&str) -> String,
}

impl CheckResult {
    /// Returns the results for Markdown and SARIF, which are published.
    pub fn redact_results(
        &self,
        workbench: &mut Workbench,
        options: &ShareOptions,
    ) -> Result<Redacted<ScenarioResults>, Diagnostic> {
        let design_index = self.designs.first().map_or(0, |design| design.design_index);
        redact_results(workbench, &self.document, design_index, options)
    }
}

/// The view of a checked design for one output format.
struct DesignView<'a> {
    checked: &'a CheckedDesign,
    /// The source of every name and value in the output.
    report: &'a DesignReport,
    has_pseudonyms: bool,
    baseline: Option<&'a DesignSummary>,
}

struct ViolationView {
    rule: Rule,
    message: String,
    location: Option<SourceLocation>,
    /// Whether the baseline lacks the violation. `None` if there is no baseline.
    is_new: Option<bool>,
}

impl DesignView<'_> {
    fn is_in_baseline(&self, violation: &Violation, baseline: &DesignSummary) -> bool {
        let report = &self.checked.report;
        match &violation.kind {
            ViolationKind::Verdict(None) => baseline.verdict == report.verdict.as_str(),
            ViolationKind::Verdict(Some(position)) | ViolationKind::DeniedFinding(position) => {
                let id = report.findings[*position].id.as_str();
                baseline.findings.iter().any(|finding| finding.id == id)
            }
            ViolationKind::Scan { access_pattern, .. } => baseline
                .find_access_pattern(&report.traffic[access_pattern.index()].name)
                .is_some_and(|previous| previous.plan == "scan"),
            ViolationKind::Cost(limit) => baseline.monthly_cost.total > *limit,
        }
    }
}

impl<'a> OutputContext<'a> {
    /// If `redacted` is `None`, the views have the values of the user's files.
    fn list_designs(self, redacted: Option<&'a ScenarioResults>) -> Vec<DesignView<'a>> {
        let build_view = |checked: &'a CheckedDesign| DesignView {
            checked,
            report: redacted.map_or(&checked.report, |results| {
                let result = results.designs[checked.design_index].as_ref();
                &result
                    .expect("the design was evaluated by the check")
                    .report
            }),
            has_pseudonyms: redacted.is_some_and(|results| results.has_pseudonyms),
            baseline: (self.baseline).and_then(|it| it.find_design(&checked.report.name)),
        };
        self.result.designs.iter().map(build_view).collect()
    }

    fn list_violations(self, design: &DesignView) -> Vec<ViolationView> {
        let workload = &design.checked.evaluation.assessment.workload;
        let build_view = |violation: &Violation| {
            let message =
                violation.describe_violation(design.report, workload, design.has_pseudonyms);
            ViolationView {
                rule: violation.get_rule(design.report),
                message: self.catalogue.format_message(&message),
                location: violation.location.as_ref().map(|location| SourceLocation {
                    file: (self.convert_path)(&location.file),
                    line: location.line,
                }),
                is_new: self.baseline.map(|_| {
                    (design.baseline).is_none_or(|it| !design.is_in_baseline(violation, it))
                }),
            }
        };
        design.checked.violations.iter().map(build_view).collect()
    }

    fn format_outcome(self) -> String {
        self.catalogue
            .format_message(&match self.result.count_violations() {
                0 => msg!("check-passed"),
                count => msg!("check-failed", count = count),
            })
    }
}
