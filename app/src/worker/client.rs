//! The worker client: starts the worker, sends requests, and replaces the worker after a crash.

pub use super::scheduler::WorkerError;
use super::scheduler::{EncodedResponse, Priority, RequestId, Scheduler};
use crate::browser;
use crate::protocol::{
    self, AdviceStep, AnalysisResponse, AnalysisResult, AnalysisTarget, AnalyzeDesign, BUILD_ID,
    ClearFiles, CommitFiles, CommitMode, ImportSummary, ReadFiles, ReadOutcome, RunAdviceStep,
    WorkerRequest,
};
use futures_channel::oneshot;
use js_sys::{Array, Uint8Array};
use keyheat_scenario::Diagnostic;
use leptos::prelude::*;
use std::cell::RefCell;
use wasm_bindgen::prelude::*;
use web_sys::{File, MessageEvent, Worker};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(thread_local_v2, js_namespace = ["import", "meta"], js_name = url)]
    static SCRIPT_URL: JsValue;
    /// Returns a new worker. Defined in `boot.js`.
    #[wasm_bindgen(catch, js_name = takeWorker)]
    fn take_worker() -> Result<Worker, JsValue>;
    /// Downloads and compiles the tools module. Defined in `boot.js`.
    #[wasm_bindgen(catch, js_name = compileToolsModule)]
    async fn compile_tools_module() -> Result<JsValue, JsValue>;
}

/// The maximum time that an advice step can block an analysis request before the worker is
/// restarted.
const ADVICE_TIMEOUT_MS: i32 = 3000;

const IDLE_POLL_INTERVAL_MS: i32 = 20;

/// The tools worker reads the committed files again when it starts. Above this total size, that
/// takes longer than downloading the tools module before the first read.
const MAX_DEFAULT_WORKER_BYTES: f64 = 200e6;

/// Files opened together, with the answers to their import prompts.
#[derive(Clone)]
pub struct FileBatch {
    pub files: Vec<File>,
    pub answers: Vec<(String, String)>,
}

#[derive(Default)]
struct WorkerClient {
    worker: Option<Worker>,
    /// Whether `worker` has loaded its scripts and sent its build id.
    has_started: bool,
    /// The compiled tools module. Once it is set, every new worker runs it.
    tools_module: Option<JsValue>,
    scheduler: Scheduler<Array>,
    /// The names of the committed tables.
    table_names: Vec<String>,
    /// The signal that receives the fraction of bytes read. It is updated only while its value is
    /// `Some`.
    read_progress: Option<RwSignal<Option<f64>>>,
}

thread_local! {
    static WORKER_CLIENT: RefCell<WorkerClient> = RefCell::default();
    /// The `ReadFiles::source_model` of the last staged batch.
    static STAGED_SOURCE_MODEL: RefCell<Option<String>> = const { RefCell::new(None) };
}

fn build_message(name: &str, bytes: &[u8], files: &[File]) -> Array {
    Array::of3(
        &name.into(),
        &Uint8Array::from(bytes),
        &files.iter().collect::<Array>(),
    )
}

fn encode_request<R: WorkerRequest>(request: &R, files: &[File]) -> Array {
    build_message(R::NAME, &protocol::encode_value(request), files)
}

impl FileBatch {
    /// Removes the files of a project that do not affect `import`, so that they are not stored.
    pub fn retain_required_files(&mut self, import: &ImportSummary) {
        if let Some(names) = &import.required_files {
            self.files.retain(|file| names.contains(&file.name()));
        }
    }

    /// Returns the request that reads the batch, which must be the last staged one.
    fn to_read_request(&self) -> ReadFiles {
        ReadFiles {
            source_model: STAGED_SOURCE_MODEL.with_borrow(Clone::clone),
            answers: self.answers.clone(),
            korean_catalogue: crate::localization::get_korean_source(),
        }
    }
}

impl WorkerClient {
    fn spawn_worker(&mut self) -> Result<Worker, JsValue> {
        let worker = take_worker()?;
        let on_message = Closure::<dyn Fn(MessageEvent)>::new(|event: MessageEvent| {
            handle_worker_message(event.data())
        });
        let on_error = Closure::<dyn Fn()>::new(|| {
            terminate_worker(
                match WORKER_CLIENT.with_borrow(|client| client.has_started) {
                    true => WorkerError::Crashed,
                    false => WorkerError::DownloadFailed,
                },
            )
        });
        self.has_started = false;
        worker.set_onmessage(Some(on_message.into_js_value().unchecked_ref()));
        worker.set_onerror(Some(on_error.into_js_value().unchecked_ref()));
        let module = match &self.tools_module {
            Some(module) => Array::of2(&"./keyheat-tools.js".into(), module),
            None => Array::of2(&SCRIPT_URL.with(JsValue::clone), &wasm_bindgen::module()),
        };
        worker.post_message(&module)?;
        self.scheduler
            .enqueue_replay_messages()
            .try_for_each(|message| worker.post_message(message))?;
        Ok(worker)
    }

    fn ensure_worker_started(&mut self) {
        if self.worker.is_none() {
            self.worker = self.spawn_worker().ok();
        }
        if self.worker.is_none() {
            self.scheduler.fail_pending_requests(&WorkerError::Crashed);
        }
    }

    /// Replaces the worker and resends the pending requests.
    fn replace_worker(&mut self) {
        self.worker.take().inspect(|worker| worker.terminate());
        self.ensure_worker_started();
    }

    fn post_request(
        &mut self,
        message: Array,
        priority: Priority,
    ) -> oneshot::Receiver<EncodedResponse> {
        if let Some(worker) = &self.worker {
            worker.post_message(&message).unwrap_throw();
        }
        let receiver = self.scheduler.enqueue_request(message, priority);
        self.ensure_worker_started();
        receiver
    }
}

fn report_progress(fraction: f64) {
    if let Some(progress) = WORKER_CLIENT.with_borrow(|client| client.read_progress) {
        progress
            .maybe_update(|progress| progress.as_mut().map(|value| *value = fraction).is_some());
    }
}

/// Dispatches on the type of `data`: bytes are a response, `null` is the response
/// `NeedsTools`, a number is read progress, and a string is the worker's build id.
fn handle_worker_message(data: JsValue) {
    WORKER_CLIENT.with_borrow_mut(|client| client.has_started = true);
    if let Some(fraction) = data.as_f64() {
        report_progress(fraction);
    } else if data.as_string().is_some_and(|build| build != BUILD_ID) {
        terminate_worker(WorkerError::BuildMismatch);
        WORKER_CLIENT.with_borrow_mut(|client| client.tools_module = None);
    } else if !data.is_string() {
        let response = data
            .dyn_into::<Uint8Array>()
            .map(|bytes| bytes.to_vec())
            .or(Err(WorkerError::NeedsTools));
        WORKER_CLIENT.with_borrow_mut(|client| client.scheduler.complete_oldest_request(response));
    }
}

/// Terminates the worker and fails the pending requests with `error`. The next request starts a new
/// worker.
pub fn terminate_worker(error: WorkerError) {
    WORKER_CLIENT.with_borrow_mut(|client| {
        client.worker.take().inspect(|worker| worker.terminate());
        client.scheduler.fail_pending_requests(&error);
    });
}

/// Cancels the pending requests by terminating the worker, unless it has committed batches that
/// would have to be replayed, or the browser is offline and may be unable to load another.
pub fn preempt_worker() {
    if window().navigator().on_line()
        && WORKER_CLIENT.with_borrow(|client| client.scheduler.should_preempt())
    {
        terminate_worker(WorkerError::Preempted);
    }
}

pub fn start_worker(read_progress: RwSignal<Option<f64>>) {
    WORKER_CLIENT.with_borrow_mut(|client| {
        client.read_progress = Some(read_progress);
        client.ensure_worker_started();
    });
}

pub fn restart_worker() {
    WORKER_CLIENT.with_borrow_mut(WorkerClient::replace_worker);
}

/// Switches to the tools worker. The default worker keeps answering during the download, and is
/// replaced only when it is idle, so that no request is run twice.
async fn ensure_tools_worker() -> Result<(), WorkerError> {
    let has_tools = || WORKER_CLIENT.with_borrow(|client| client.tools_module.is_some());
    if has_tools() {
        return Ok(());
    }
    let module = compile_tools_module()
        .await
        .map_err(|_| WorkerError::DownloadFailed)?;
    while !has_tools() {
        if WORKER_CLIENT.with_borrow(|client| client.scheduler.is_idle()) {
            WORKER_CLIENT.with_borrow_mut(|client| {
                client.tools_module = Some(module.clone());
                client.replace_worker();
            });
        } else {
            browser::sleep_ms(IDLE_POLL_INTERVAL_MS).await;
        }
    }
    Ok(())
}

async fn send_message(message: Array, priority: Priority) -> EncodedResponse {
    WORKER_CLIENT
        .with_borrow_mut(|client| client.post_request(message, priority))
        .await
        .unwrap_or(Err(WorkerError::Crashed))
}

async fn send_request_with_options<R: WorkerRequest>(
    request: R,
    files: &[File],
    priority: Priority,
) -> Result<R::Response, WorkerError> {
    if R::NEEDS_TOOLS {
        ensure_tools_worker().await?;
    }
    let message = encode_request(&request, files);
    let bytes = match send_message(message.clone(), priority).await {
        Err(WorkerError::NeedsTools) => {
            ensure_tools_worker().await?;
            send_message(message, priority).await
        }
        response => response,
    }?;
    protocol::decode_response::<R>(&bytes)
        .ok_or(WorkerError::BuildMismatch)?
        .map_err(WorkerError::Rejected)
}

pub fn send_request<R: WorkerRequest>(
    request: R,
) -> impl Future<Output = Result<R::Response, WorkerError>> {
    send_request_with_options(request, &[], Priority::Normal)
}

async fn cancel_request_after_timeout(id: RequestId) {
    browser::sleep_ms(ADVICE_TIMEOUT_MS).await;
    WORKER_CLIENT.with_borrow_mut(|client| {
        if client.scheduler.cancel_running_request(id) {
            client.replace_worker();
        }
    });
}

pub async fn run_advice_step(target: AnalysisTarget) -> Result<AdviceStep, WorkerError> {
    send_request_with_options(RunAdviceStep(target), &[], Priority::Background).await
}

/// Analyzes `target`. A running advice step is cancelled if it does not complete within
/// `ADVICE_TIMEOUT_MS`.
pub async fn analyze_design(target: AnalysisTarget) -> Result<AnalysisResponse, WorkerError> {
    if let Some(id) = WORKER_CLIENT.with_borrow_mut(|client| client.scheduler.take_background_id())
    {
        leptos::task::spawn_local(cancel_request_after_timeout(id));
    }
    send_request(AnalyzeDesign(target)).await
}

/// Returns the outcome of `analyze_design`, without the data summaries.
pub async fn evaluate_design(target: AnalysisTarget) -> Result<Option<AnalysisResult>, Diagnostic> {
    analyze_design(target).await?.outcome
}

pub async fn stage_batch(batch: &FileBatch) -> Result<ReadOutcome, WorkerError> {
    if batch.files.iter().map(|file| file.size()).sum::<f64>() > MAX_DEFAULT_WORKER_BYTES {
        // Without the network, the default worker can still read a CSV file.
        ensure_tools_worker().await.ok();
    }
    STAGED_SOURCE_MODEL.set(None);
    loop {
        match send_request_with_options(batch.to_read_request(), &batch.files, Priority::Normal)
            .await?
        {
            ReadOutcome::NeedsSources(request) => {
                let model =
                    super::sources::parse_sources(&batch.files, &request, report_progress).await?;
                STAGED_SOURCE_MODEL.set(Some(model));
            }
            outcome => return Ok(outcome),
        }
    }
}

/// Commits the staged tables of `batch` with `mode`. Must be called immediately after `stage_batch`
/// returns for `batch`.
pub fn commit_batch(batch: &FileBatch, table_names: &[String], mode: CommitMode) {
    WORKER_CLIENT.with_borrow_mut(|client| {
        drop(client.post_request(encode_request(&CommitFiles(mode), &[]), Priority::Normal));
        let scheduler = &mut client.scheduler;
        if mode == CommitMode::Replace {
            scheduler.clear_replay_messages();
            client.table_names.clear();
        }
        if !table_names.is_empty() {
            scheduler.add_replay_message(encode_request(&batch.to_read_request(), &batch.files));
            scheduler.add_replay_message(encode_request(&CommitFiles(CommitMode::Add), &[]));
        }
        client.table_names.extend_from_slice(table_names);
    });
}

/// Makes a restarted worker read `copy` in place of the committed file `original`.
pub fn replace_committed_file(original: &File, copy: &File) {
    WORKER_CLIENT.with_borrow(|client| {
        for message in client.scheduler.get_replay_messages() {
            let files: Array = message.get(2).unchecked_into();
            if let Ok(index) = u32::try_from(files.index_of(original, 0)) {
                files.set(index, copy.into());
            }
        }
    });
}

pub fn has_table(name: &str) -> bool {
    WORKER_CLIENT.with_borrow(|client| {
        client
            .table_names
            .iter()
            .any(|table_name| table_name == name)
    })
}

/// Removes all committed files from the worker, so that a scenario never reads another scenario's
/// file of the same name.
pub fn clear_files() {
    WORKER_CLIENT.with_borrow_mut(|client| {
        client.table_names.clear();
        if client.scheduler.clear_replay_messages() {
            drop(client.post_request(encode_request(&ClearFiles, &[]), Priority::Normal));
        }
    });
}
