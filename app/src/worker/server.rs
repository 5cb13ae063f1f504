//! The worker: stores the imported data and handles the page's requests sequentially.

use super::file;
use super::tools::ToolsState;
use crate::localization::create_catalogue;
use crate::protocol::*;
use js_sys::{Array, Uint8Array};
use keyheat_engine::assess::Forecast;
use keyheat_engine::data::ColumnTable;
use keyheat_engine::keys::time_zones::{TimeZoneResolver, set_time_zone_resolver};
use keyheat_engine::report::{Inspection, inspect_assessment};
use keyheat_import::{ImportOutcome, InputFile};
use keyheat_messages::{Message, msg};
use keyheat_scenario::{Design, Diagnostic, Scenario, ScenarioDocument};
use keyheat_workbench::Workbench;
use std::cell::Cell;
use wasm_bindgen::prelude::*;
use web_sys::{DedicatedWorkerGlobalScope, File, MessageEvent};

/// `Ok(Err(outcome))` is the response if the import cannot start yet.
type ImportHandler =
    fn(&[InputFile], &ReadFiles) -> Result<Result<ImportOutcome, ReadOutcome>, Message>;

thread_local! {
    /// Whether the current request needs code that only the tools module links.
    static NEEDS_TOOLS: Cell<bool> = const { Cell::new(false) };
}

/// The functions that differ between the WebAssembly modules, so that each links only what it uses.
pub(super) struct WorkerHandlers {
    pub import_files: ImportHandler,
    pub resolve_time_zone: TimeZoneResolver,
    pub dispatch_tools_request: fn(&mut WorkerState, &str, &[u8]) -> Option<Vec<u8>>,
}

pub(super) struct WorkerState {
    handlers: WorkerHandlers,
    pub workbench: Workbench,
    /// The files attached to the current request.
    attached_files: Vec<File>,
    /// The tables of the last `ReadFiles` request. `CommitFiles` moves them into `workbench`.
    staged_tables: Option<Vec<(String, ColumnTable)>>,
    pub tools: ToolsState,
}

fn get_global_scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

pub(super) fn post_message_to_page(message: &JsValue) {
    get_global_scope().post_message(message).unwrap_throw();
}

pub(super) fn parse_target(
    target: &AnalysisTarget,
) -> Result<(ScenarioDocument, Scenario), Diagnostic> {
    let document = ScenarioDocument::from_toml(&target.scenario)?;
    let scenario = document.to_scenario()?;
    Ok((document, scenario))
}

pub(super) fn get_design<'a>(
    scenario: &'a Scenario,
    target: &AnalysisTarget,
) -> Result<&'a Design, Diagnostic> {
    scenario
        .designs
        .get(target.design_index)
        .ok_or_else(|| msg!("no-design").into())
}

impl RequestHandler<ReadFiles> for WorkerState {
    fn handle_request(&mut self, request: ReadFiles) -> Result<ReadOutcome, Diagnostic> {
        self.staged_tables = None;
        let inputs = file::create_input_files(&self.attached_files);
        Ok(match (self.handlers.import_files)(&inputs, &request)? {
            Err(outcome) => outcome,
            Ok(ImportOutcome::NeedsAnswers(prompts)) => ReadOutcome::NeedsAnswers(prompts),
            Ok(ImportOutcome::Done(imported)) => {
                let summary = ImportSummary {
                    scenario: imported.document.to_toml(),
                    is_scenario_file: imported.scenario_file.is_some(),
                    required_files: imported.required_files,
                    tables: imported
                        .tables
                        .iter()
                        .map(|(name, _)| name.clone())
                        .collect(),
                    unused_files: imported.unused_files,
                    preview: imported.preview,
                    guesses: imported
                        .guesses
                        .into_iter()
                        .map(|(_, reason)| reason)
                        .collect(),
                };
                self.staged_tables = Some(imported.tables);
                ReadOutcome::Done(summary)
            }
        })
    }
}

impl RequestHandler<CommitFiles> for WorkerState {
    /// A no-op if `staged_tables` is `None`, as when the request is resent to a new worker.
    fn handle_request(&mut self, CommitFiles(mode): CommitFiles) -> Result<(), Diagnostic> {
        if let Some(tables) = self.staged_tables.take() {
            if mode == CommitMode::Replace {
                self.workbench = Workbench::default();
            }
            self.workbench.add_files(tables);
            self.tools = ToolsState::default();
        }
        Ok(())
    }
}

impl RequestHandler<ClearFiles> for WorkerState {
    fn handle_request(&mut self, _: ClearFiles) -> Result<(), Diagnostic> {
        self.workbench = Workbench::default();
        self.tools = ToolsState::default();
        Ok(())
    }
}

impl RequestHandler<AnalyzeDesign> for WorkerState {
    fn handle_request(
        &mut self,
        AnalyzeDesign(target): AnalyzeDesign,
    ) -> Result<AnalysisResponse, Diagnostic> {
        let (_, scenario) = parse_target(&target)?;
        let entities = self.workbench.load_entities(&scenario.inputs)?;
        let evaluate_design = |design| {
            let result =
                self.workbench
                    .evaluate_design(&scenario.inputs, design, target.placement_seed)?;
            Ok(AnalysisResult {
                report: result.report.clone(),
                charts: result.build_chart_data(),
            })
        };
        let outcome = scenario
            .designs
            .get(target.design_index)
            .map(evaluate_design)
            .transpose();
        Ok(AnalysisResponse {
            data_summaries: entities
                .iter()
                .map(|entity| entity.get_summary().clone())
                .collect(),
            outcome,
        })
    }
}

impl RequestHandler<InspectDesign> for WorkerState {
    fn handle_request(
        &mut self,
        InspectDesign { target, query }: InspectDesign,
    ) -> Result<Option<Inspection>, Diagnostic> {
        let (_, scenario) = parse_target(&target)?;
        let design = get_design(&scenario, &target)?;
        let result =
            self.workbench
                .evaluate_design(&scenario.inputs, design, target.placement_seed)?;
        Ok(inspect_assessment(&result.assessment, &query))
    }
}

impl RequestHandler<SimulateForecast> for WorkerState {
    fn handle_request(
        &mut self,
        SimulateForecast(target): SimulateForecast,
    ) -> Result<Forecast, Diagnostic> {
        let (_, scenario) = parse_target(&target)?;
        let design = get_design(&scenario, &target)?;
        let result =
            self.workbench
                .evaluate_design(&scenario.inputs, design, target.placement_seed)?;
        Ok(result.build_complete_report().forecast)
    }
}

/// Installs the message handler. Each message from the page is an array: the request's name, its
/// bytes, and an array of files.
pub(super) fn serve_requests(handlers: WorkerHandlers) {
    set_time_zone_resolver(handlers.resolve_time_zone);
    let mut worker = WorkerState {
        handlers,
        workbench: Workbench::default(),
        attached_files: Vec::new(),
        staged_tables: None,
        tools: ToolsState::default(),
    };
    let handler = Closure::<dyn FnMut(MessageEvent)>::new(move |event: MessageEvent| {
        let parts: Array = event.data().unchecked_into();
        let name = parts.get(0).as_string().unwrap_or_default();
        let bytes = parts.get(1).unchecked_into::<Uint8Array>().to_vec();
        let files: Array = parts.get(2).unchecked_into();
        worker.attached_files = files.iter().map(JsCast::unchecked_into).collect();
        // The page reports an empty response as a build mismatch.
        let response = dispatch_request(&mut worker, &name, &bytes)
            .or_else(|| (worker.handlers.dispatch_tools_request)(&mut worker, &name, &bytes))
            .unwrap_or_default();
        match NEEDS_TOOLS.take() {
            true => post_message_to_page(&JsValue::NULL),
            false => post_message_to_page(&Uint8Array::from(response.as_slice())),
        }
    });
    get_global_scope().set_onmessage(Some(handler.into_js_value().unchecked_ref()));
    post_message_to_page(&BUILD_ID.into());
}

/// Runs the default worker, which reads only CSV and scenario files, and has no time zones.
pub fn serve_default_requests() {
    serve_requests(WorkerHandlers {
        import_files: |inputs, request| {
            let load_catalogue = || create_catalogue(request.korean_catalogue.as_deref());
            keyheat_import::import_lightweight(inputs, &request.answers, &load_catalogue)
                .unwrap_or_else(|| {
                    NEEDS_TOOLS.set(true);
                    Err(msg!("download-failed"))
                })
                .map(Ok)
        },
        resolve_time_zone: |_| {
            NEEDS_TOOLS.set(true);
            None
        },
        dispatch_tools_request: |_, _, _| None,
    });
}
