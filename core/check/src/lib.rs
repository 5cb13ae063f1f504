//! `keyheat check`: evaluates the keys of table definitions with the workload of a scenario, and
//! reports each violation of a policy with its file and line.

mod attributes;
mod baseline;
mod definition;
mod inputs;
mod locations;
mod names;
pub mod output;
mod policy;
mod tables;
mod violations;

pub use baseline::Baseline;
pub use inputs::{Definitions, extract_definitions};
pub use keyheat_source::SourceLocation;
pub use policy::Policy;

use keyheat_engine::report::DesignReport;
use keyheat_import::{ImportError, ImportPrompt};
use keyheat_messages::{Message, msg};
use keyheat_scenario::{Design, Diagnostic, Scenario, ScenarioDocument};
use keyheat_workbench::{Evaluation, Workbench};
use locations::Locator;
use std::rc::Rc;
use violations::Violation;

pub enum CheckError {
    Invalid(Diagnostic),
    NeedsAnswers(Vec<ImportPrompt>),
}

impl From<Diagnostic> for CheckError {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Invalid(diagnostic)
    }
}

impl From<Message> for CheckError {
    fn from(cause: Message) -> Self {
        Self::Invalid(cause.into())
    }
}

impl From<ImportError> for CheckError {
    fn from(error: ImportError) -> Self {
        match error {
            ImportError::NeedsAnswers(prompts) => Self::NeedsAnswers(prompts),
            ImportError::Rejected(cause) => cause.into(),
        }
    }
}

pub struct CheckInput<'a> {
    pub document: &'a ScenarioDocument,
    pub scenario: &'a Scenario,
    /// The name and the text of the scenario's file, if it has one.
    pub scenario_file: Option<(&'a str, &'a str)>,
    pub definitions: &'a Definitions,
    /// The name of the declared table to check, if the design has one table.
    pub table_name: Option<&'a str>,
    /// If `None`, definitions replace the keys of the first design; without any, all are checked.
    pub design_index: Option<usize>,
    pub policy: &'a Policy,
}

struct CheckedDesign {
    /// The position in the designs of `CheckResult::document`.
    design_index: usize,
    evaluation: Rc<Evaluation>,
    report: DesignReport,
    violations: Vec<Violation>,
}

pub struct CheckResult {
    /// The scenario that was evaluated, with the keys of the definitions.
    document: ScenarioDocument,
    designs: Vec<CheckedDesign>,
    /// Notices about the matched tables and the limitations of the result.
    pub notices: Vec<Message>,
}

impl CheckResult {
    fn count_violations(&self) -> usize {
        let designs = self.designs.iter();
        designs.map(|design| design.violations.len()).sum()
    }

    pub fn has_passed(&self) -> bool {
        self.count_violations() == 0
    }
}

fn check_design(
    workbench: &mut Workbench,
    input: &CheckInput,
    design_index: usize,
    locator: &Locator,
    replaced_design: Option<&Design>,
) -> Result<CheckedDesign, Diagnostic> {
    let inputs = &input.scenario.inputs;
    let evaluation = workbench.evaluate_design(inputs, locator.design, None)?;
    let report = evaluation.build_complete_report();
    let workload = &evaluation.assessment.workload;
    // The replaced design shows which index an access pattern has lost.
    let replaced = replaced_design
        .filter(|_| workload.iter_scans().next().is_some())
        .and_then(|design| workbench.evaluate_design(inputs, design, None).ok());
    let replaced = replaced.as_ref().map(|it| &it.assessment.workload);
    Ok(CheckedDesign {
        design_index,
        violations: violations::list_violations(&report, workload, replaced, input.policy, locator),
        evaluation,
        report,
    })
}

fn check_definitions(
    workbench: &mut Workbench,
    input: &CheckInput,
) -> Result<CheckResult, CheckError> {
    let original = input.scenario.designs.get(input.design_index.unwrap_or(0));
    let populations = workbench.load_populations(&input.scenario.inputs)?;
    let applied = definition::apply_definitions(input, original, &populations)?;
    let locator = Locator {
        design: &applied.design,
        tables: &applied.tables,
        scenario_file: input.scenario_file,
    };
    let to_located_error = |diagnostic| locator.relocate_diagnostic(diagnostic);
    let document = applied.to_document(input.document);
    document.to_scenario().map_err(to_located_error)?;
    let checked =
        check_design(workbench, input, 0, &locator, original).map_err(to_located_error)?;
    Ok(CheckResult {
        document,
        designs: vec![checked],
        notices: applied.notices,
    })
}

pub fn run_check(workbench: &mut Workbench, input: &CheckInput) -> Result<CheckResult, CheckError> {
    input.policy.validate_access_patterns(input.scenario)?;
    if input.definitions.is_replacement {
        return check_definitions(workbench, input);
    }
    if input.scenario.designs.is_empty() {
        return Err(msg!("no-design").into());
    }
    let mut designs = Vec::new();
    for (design_index, design) in input.scenario.designs.iter().enumerate() {
        if input.design_index.is_some_and(|only| only != design_index) {
            continue;
        }
        let locator = Locator {
            design,
            tables: &definition::find_imported_tables(input, design),
            scenario_file: input.scenario_file,
        };
        designs.push(check_design(
            workbench,
            input,
            design_index,
            &locator,
            None,
        )?);
    }
    Ok(CheckResult {
        document: input.document.clone(),
        designs,
        notices: Vec::new(),
    })
}
