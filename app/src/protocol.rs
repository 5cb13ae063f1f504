//! Messages between the page and the worker. The worker sends one response per request, in request
//! order.

use keyheat_advisor::{Advice, Recommendation};
use keyheat_engine::report::{ChartData, DataSummary, DesignReport, Inspection, InspectionQuery};
use keyheat_export::{Export, ExportKind};
use keyheat_import::{ImportPrompt, MergeResult};
use keyheat_messages::Message;
use keyheat_scenario::Diagnostic;
use keyheat_workbench::sharing::{ShareOptions, ShareResult, SharedScenario};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The build id, which the worker sends as its first message. It differs from the page's if a
/// release was deployed while the tab was open.
pub const BUILD_ID: &str = match option_env!("KEYHEAT_BUILD") {
    Some(build) => build,
    None => "",
};

pub trait WorkerRequest: Serialize + DeserializeOwned {
    /// The type tag that is sent with the encoded request. `dispatch_request` matches on it.
    const NAME: &'static str;
    /// Whether the client must load the tools module before it sends the request.
    const NEEDS_TOOLS: bool;
    type Response: Serialize + DeserializeOwned;
}

pub trait RequestHandler<R: WorkerRequest> {
    fn handle_request(&mut self, request: R) -> Result<R::Response, Diagnostic>;
}

pub fn encode_value(value: &impl Serialize) -> Vec<u8> {
    postcard::to_vec(value).unwrap_or_default()
}

/// Returns `None` unless `bytes` encodes a response to `R`.
pub fn decode_response<R: WorkerRequest>(bytes: &[u8]) -> Option<Result<R::Response, Diagnostic>> {
    postcard::from_bytes(bytes).ok()
}

fn run_handler<R: WorkerRequest>(
    handler: &mut impl RequestHandler<R>,
    bytes: &[u8],
) -> Option<Vec<u8>> {
    let request = postcard::from_bytes(bytes).ok()?;
    Some(encode_value(&handler.handle_request(request)))
}

macro_rules! define_requests {
    ($dispatch:ident, needs_tools = $needs_tools:literal; $($request:ident => $response:ty;)*) => {
        $(impl WorkerRequest for $request {
            const NAME: &'static str = stringify!($request);
            const NEEDS_TOOLS: bool = $needs_tools;
            type Response = $response;
        })*

        /// Passes the request in `bytes` to `handler` and returns the encoded response, or `None`
        /// unless `bytes` encodes a request of this group called `name`.
        pub fn $dispatch<H>(handler: &mut H, name: &str, bytes: &[u8]) -> Option<Vec<u8>>
        where
            $(H: RequestHandler<$request>,)*
        {
            match name {
                $($request::NAME => run_handler::<$request>(handler, bytes),)*
                _ => None,
            }
        }
    };
}

// The requests that lead to a verdict. Their handlers are in the first download.
define_requests! {
    dispatch_request, needs_tools = false;
    ReadFiles => ReadOutcome;
    CommitFiles => ();
    ClearFiles => ();
    AnalyzeDesign => AnalysisResponse;
    InspectDesign => Option<Inspection>;
    SimulateForecast => keyheat_engine::assess::Forecast;
}

// The requests whose handlers only the tools module links.
define_requests! {
    dispatch_tools_request, needs_tools = true;
    MergeEdits => MergeResult;
    RunAdviceStep => AdviceStep;
    RunSearchStep => SearchStep;
    ListCapacityPlans => Vec<keyheat_engine::report::CapacityPlan>;
    RunFitStep => Option<FitOutcome>;
    ShareScenario => ShareResult;
    ListVerdictMismatches => Vec<Message>;
    ExportDesign => Export;
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AnalysisTarget {
    pub scenario: String,
    pub design_index: usize,
    pub placement_seed: Option<u64>,
}

/// Reads the attached files and stages their rows for `CommitFiles`.
#[derive(Serialize, Deserialize)]
pub struct ReadFiles {
    pub answers: Vec<(String, String)>,
    /// The page's Korean catalogue, if that is its language. The default worker embeds only English.
    pub korean_catalogue: Option<String>,
    /// The `SourceModel` of the files as JSON, once `ReadOutcome::NeedsSources` has asked for it.
    pub source_model: Option<String>,
}

/// Adds the tables staged by `ReadFiles` to the worker's `Workbench`.
#[derive(Serialize, Deserialize)]
pub struct CommitFiles(pub CommitMode);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum CommitMode {
    Add,
    /// Removes all previously committed files first, so that a scenario never reads another
    /// scenario's file of the same name.
    Replace,
}

/// Removes all committed files from the worker.
#[derive(Serialize, Deserialize)]
pub struct ClearFiles;

/// Applies the difference between `baseline` and `edited` to `imported`.
#[derive(Serialize, Deserialize)]
pub struct MergeEdits {
    pub baseline: String,
    pub edited: String,
    pub imported: String,
}

#[derive(Serialize, Deserialize)]
pub struct AnalyzeDesign(pub AnalysisTarget);

#[derive(Serialize, Deserialize)]
pub struct InspectDesign {
    pub target: AnalysisTarget,
    pub query: InspectionQuery,
}

#[derive(Serialize, Deserialize)]
pub struct SimulateForecast(pub AnalysisTarget);

#[derive(Serialize, Deserialize)]
pub struct RunAdviceStep(pub AnalysisTarget);

#[derive(Serialize, Deserialize)]
pub struct ListCapacityPlans(pub AnalysisTarget);

#[derive(Serialize, Deserialize)]
pub struct RunSearchStep {
    pub target: AnalysisTarget,
    pub restart: bool,
}

/// Runs one simulation of the fit of `scenario`. The response is `None` until the last.
#[derive(Serialize, Deserialize)]
pub struct RunFitStep {
    pub scenario: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct FitOutcome {
    pub messages: Vec<Message>,
    /// The text of the fitted scenario, or `None` after an error.
    pub scenario: Option<String>,
}

/// Computes the scenario to encode in a share link, and its word list.
#[derive(Serialize, Deserialize)]
pub struct ShareScenario {
    pub target: AnalysisTarget,
    pub options: ShareOptions,
}

/// Computes a warning for each design whose verdict differs in `shared`.
#[derive(Serialize, Deserialize)]
pub struct ListVerdictMismatches {
    pub target: AnalysisTarget,
    pub shared: SharedScenario,
}

#[derive(Serialize, Deserialize)]
pub struct ExportDesign {
    pub target: AnalysisTarget,
    /// `None` exports the JSON report of every design.
    pub kind: Option<ExportKind>,
    /// The design that a migration starts from. Other kinds ignore it.
    pub source_index: usize,
    pub site_url: String,
    pub language: String,
    pub revealed: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct AnalysisResponse {
    pub data_summaries: Vec<DataSummary>,
    /// `Ok(None)` if the scenario has no design.
    pub outcome: Result<Option<AnalysisResult>, Diagnostic>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AnalysisResult {
    pub report: DesignReport,
    pub charts: ChartData,
}

#[derive(Default, Serialize, Deserialize)]
pub struct AdviceStep {
    pub advice: Advice,
    pub has_more: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct SearchStep {
    pub recommendations: Vec<Recommendation>,
    pub completed_fraction: f64,
    pub has_more: bool,
}

#[derive(Serialize, Deserialize)]
pub enum ReadOutcome {
    NeedsAnswers(Vec<ImportPrompt>),
    /// The files include source code. Contains the JSON request for `public/parsers.js`.
    NeedsSources(String),
    Done(ImportSummary),
}

#[derive(Serialize, Deserialize)]
pub struct ImportSummary {
    pub scenario: String,
    /// True if `scenario` was read from an input file; false if it was generated from the input
    /// files.
    pub is_scenario_file: bool,
    /// The name of each imported table, as referenced by an entity's `file` property.
    pub tables: Vec<String>,
    /// The names of the files that have no effect on `scenario`.
    pub unused_files: Vec<String>,
    /// For a project, the names of the files that give the same import without the others.
    pub required_files: Option<Vec<String>>,
    pub preview: Vec<Message>,
    pub guesses: Vec<Message>,
}
