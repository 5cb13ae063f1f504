//! The request handlers that only the tools module links: advice, sharing, merging and exports.

use super::server::{WorkerHandlers, WorkerState, get_design, parse_target, serve_requests};
use crate::protocol::*;
use keyheat_advisor::{DesignSearch, FixGenerator, TrafficSource};
use keyheat_export::{
    Export, MigrationEndpoints, RecordOptions, render_export_with_options, render_migration_export,
};
use keyheat_import::{MergeResult, merge_edits};
use keyheat_messages::{Catalogue, Language, Message};
use keyheat_scenario::{Diagnostic, ScenarioDocument};
use keyheat_workbench::Workbench;
use keyheat_workbench::metrics::FitSearch;
use keyheat_workbench::sharing::{self, ShareOptions, ShareResult};

/// The resumable computations, which are discarded when the files change.
#[derive(Default)]
pub(super) struct ToolsState {
    fix_generator: Option<(AnalysisTarget, FixGenerator)>,
    search: Option<DesignSearch>,
    /// A running fit, and its input scenario text.
    fit: Option<(String, FitSearch)>,
}

impl RequestHandler<MergeEdits> for WorkerState {
    fn handle_request(&mut self, request: MergeEdits) -> Result<MergeResult, Diagnostic> {
        merge_edits(
            &mut self.workbench,
            &request.baseline,
            &request.edited,
            &request.imported,
        )
    }
}

impl RequestHandler<RunAdviceStep> for WorkerState {
    fn handle_request(
        &mut self,
        RunAdviceStep(target): RunAdviceStep,
    ) -> Result<AdviceStep, Diagnostic> {
        let (document, scenario) = parse_target(&target)?;
        let inputs = &scenario.inputs;
        let mut fix_generator = match self.tools.fix_generator.take() {
            Some((previous_target, fix_generator)) if previous_target == target => fix_generator,
            _ => self
                .workbench
                .create_fix_generator(inputs, get_design(&scenario, &target)?)?
                .with_traffic_source(TrafficSource::from_document(&document, inputs)),
        };
        let has_more = fix_generator.run_step();
        let advice = fix_generator.advice.clone();
        self.tools.fix_generator = has_more.then_some((target, fix_generator));
        Ok(AdviceStep { advice, has_more })
    }
}

impl RequestHandler<RunSearchStep> for WorkerState {
    fn handle_request(
        &mut self,
        RunSearchStep { target, restart }: RunSearchStep,
    ) -> Result<SearchStep, Diagnostic> {
        let (document, scenario) = parse_target(&target)?;
        let inputs = &scenario.inputs;
        let design = scenario.designs.get(target.design_index);
        let mut search = match self.tools.search.take().filter(|_| !restart) {
            Some(search) => search,
            None => DesignSearch::new(self.workbench.get_evaluator(inputs)?, design)
                .with_traffic_source(TrafficSource::from_document(&document, inputs)),
        };
        let has_more = search.run_step();
        if let Some(diagnostic) = search.diagnostic.take() {
            return Err(diagnostic);
        }
        let step = SearchStep {
            recommendations: search.recommendations.clone(),
            completed_fraction: search.get_progress(),
            has_more,
        };
        self.tools.search = has_more.then_some(search);
        Ok(step)
    }
}

impl RequestHandler<RunFitStep> for WorkerState {
    fn handle_request(&mut self, request: RunFitStep) -> Result<Option<FitOutcome>, Diagnostic> {
        let mut fit = match self.tools.fit.take() {
            Some((scenario, fit)) if scenario == request.scenario => fit,
            _ => FitSearch::new(
                &self.workbench,
                ScenarioDocument::from_toml(&request.scenario)?,
            ),
        };
        let result = fit.run_step().transpose()?;
        self.tools.fit = result.is_none().then_some((request.scenario, fit));
        Ok(result.map(|result| FitOutcome {
            messages: result.list_messages(),
            scenario: Some(result.document.to_toml()),
        }))
    }
}

impl RequestHandler<ShareScenario> for WorkerState {
    fn handle_request(
        &mut self,
        ShareScenario { target, options }: ShareScenario,
    ) -> Result<ShareResult, Diagnostic> {
        let (document, _) = parse_target(&target)?;
        sharing::build_shared_scenario(
            &mut self.workbench,
            &document,
            target.design_index,
            &options,
        )
    }
}

impl RequestHandler<ListCapacityPlans> for WorkerState {
    fn handle_request(
        &mut self,
        ListCapacityPlans(target): ListCapacityPlans,
    ) -> Result<Vec<keyheat_engine::report::CapacityPlan>, Diagnostic> {
        let (_, scenario) = parse_target(&target)?;
        self.workbench
            .list_capacity_plans(&scenario.inputs, get_design(&scenario, &target)?)
    }
}

impl RequestHandler<ListVerdictMismatches> for WorkerState {
    fn handle_request(
        &mut self,
        request: ListVerdictMismatches,
    ) -> Result<Vec<Message>, Diagnostic> {
        let (_, scenario) = parse_target(&request.target)?;
        Ok(sharing::list_verdict_mismatches(
            &mut self.workbench,
            &scenario,
            &request.shared,
        ))
    }
}

fn export_report(
    workbench: &mut Workbench,
    document: &ScenarioDocument,
    options: RecordOptions,
    catalogue: &Catalogue,
) -> Result<Export, Diagnostic> {
    // The report omits invalid designs, so return the diagnostic of the first invalid design
    // instead.
    let scenario = document.to_scenario()?;
    scenario.designs.iter().try_for_each(|design| {
        workbench
            .evaluate_design(&scenario.inputs, design, None)
            .map(drop)
    })?;
    let options = ShareOptions {
        with_rows: options.with_rows,
        revealed: options.revealed.to_vec(),
    };
    let results = sharing::redact_results(workbench, document, 0, &options)?;
    let text = sharing::format_json_report(&results, catalogue);
    Ok(Export {
        file_name: "report.json".to_owned(),
        text,
        notes: Vec::new(),
    })
}

impl RequestHandler<ExportDesign> for WorkerState {
    fn handle_request(&mut self, request: ExportDesign) -> Result<Export, Diagnostic> {
        let (document, _) = parse_target(&request.target)?;
        let options = RecordOptions {
            site_url: &request.site_url,
            with_rows: false,
            revealed: &request.revealed,
        };
        let catalogue = Catalogue::new(Language::from_tag(&request.language));
        let workbench = &mut self.workbench;
        match request.kind {
            Some(kind) if kind.is_migration() => {
                let endpoints = MigrationEndpoints {
                    source_index: request.source_index,
                    target_index: request.target.design_index,
                };
                render_migration_export(kind, workbench, &document, endpoints, &catalogue)
            }
            Some(kind) => render_export_with_options(
                kind,
                workbench,
                &document,
                request.target.design_index,
                options,
                &catalogue,
            ),
            None => export_report(workbench, &document, options, &catalogue),
        }
    }
}

/// Runs the tools worker, which handles every request and reads every format.
pub fn serve_all_requests() {
    serve_requests(WorkerHandlers {
        import_files: super::import::import_files,
        resolve_time_zone: keyheat_engine::keys::time_zones::resolve_bundled_time_zone,
        dispatch_tools_request,
    });
}
