//! A live table's CloudWatch metrics: the commands that fetch them, the rates that follow from
//! them, and the skew that explains their throttle events. See `docs/metrics.md`.

mod attach;
mod calibration;
mod commands;
mod fit;
mod rate_steps;

pub use attach::{AttachedMetrics, attach_metrics};
pub use commands::{FetchCommand, find_deployed_table, list_fetch_commands, quote_shell_argument};
pub use fit::{FitResult, FitSearch, SeriesFit, SkewEstimate, SkewKind};
pub use rate_steps::{build_step_curve, encode_rate};

use crate::Workbench;
use keyheat_engine::assess::AssessmentInput;
use keyheat_engine::keys::KeyTemplate;
use keyheat_engine::plan::{StoredEntity, Workload};
use keyheat_messages::msg;
use keyheat_scenario::{Design, Diagnostic, Scenario, ScenarioDocument};

/// A scenario with the workload of its first design, which is the one that metrics describe.
struct LiveScenario {
    document: ScenarioDocument,
    scenario: Scenario,
    workload: Workload,
}

/// Returns the first design of `scenario`, or an error unless it is a DynamoDB design.
pub fn get_live_design(scenario: &Scenario) -> Result<&Design, Diagnostic> {
    let design = scenario.designs.first();
    (design.filter(|design| !design.get_tables().is_empty()))
        .ok_or_else(|| msg!("metrics-need-table").into())
}

impl LiveScenario {
    fn new(workbench: &mut Workbench, document: ScenarioDocument) -> Result<Self, Diagnostic> {
        let scenario = document.to_scenario()?;
        let input = AssessmentInput {
            inputs: &scenario.inputs,
            design: get_live_design(&scenario)?,
            populations: &workbench.load_populations(&scenario.inputs)?,
        };
        Ok(Self {
            workload: input.build_workload()?,
            document,
            scenario,
        })
    }

    fn get_design(&self) -> &Design {
        &self.scenario.designs[0]
    }
}

/// Returns the names of the fields in the partition key of `entity`, and of those in its whole key.
fn list_key_fields(entity: &StoredEntity) -> [Vec<String>; 2] {
    let columns = &entity.population.sample.table.columns;
    let mut names: Vec<String> = Vec::new();
    let keys = [Some(&entity.key_schema.pk), entity.key_schema.sk.as_ref()];
    keys.map(|key| {
        let placeholders = key.into_iter().flat_map(KeyTemplate::iter_placeholders);
        for field in placeholders.filter_map(|placeholder| placeholder.field) {
            if !names.contains(&columns[field].name) {
                names.push(columns[field].name.clone());
            }
        }
        names.clone()
    })
}
