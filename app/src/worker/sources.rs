//! The page's interface to `public/sources.js`, which lists directories and runs the source parsers.

use super::scheduler::WorkerError;
use js_sys::Array;
use keyheat_source::directories::{is_project_manifest, is_skipped_entry};
use std::cell::RefCell;
use wasm_bindgen::prelude::*;
use web_sys::{DataTransfer, File};

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    type SourcesScript;
    /// Defined in `boot.js`.
    #[wasm_bindgen(catch, js_name = importSourcesScript)]
    async fn import_sources_script() -> Result<JsValue, JsValue>;
    /// Returns the dropped entries if one of them is a directory. Defined in `boot.js`.
    #[wasm_bindgen(js_name = takeDroppedEntries)]
    pub fn take_dropped_entries(data: &DataTransfer) -> Option<Array>;
    /// Returns a promise of a directory handle, if the browser has a picker that does not list the
    /// whole directory first. Defined in `boot.js`.
    #[wasm_bindgen(js_name = pickDirectory)]
    pub fn pick_directory() -> Option<js_sys::Promise>;

    #[wasm_bindgen(method, catch, js_name = listSelectedFiles)]
    async fn list_selected_files(
        this: &SourcesScript,
        selection: &JsValue,
        is_skipped: &JsValue,
        is_manifest: &JsValue,
    ) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch, js_name = parseSources)]
    async fn parse_sources(
        this: &SourcesScript,
        files: Array,
        request: &str,
        on_progress: &JsValue,
    ) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, js_name = cancelRequests)]
    fn cancel_requests(this: &SourcesScript);
}

thread_local! {
    static SCRIPT: RefCell<Option<SourcesScript>> = const { RefCell::new(None) };
}

async fn load_script() -> Result<SourcesScript, WorkerError> {
    let script = import_sources_script()
        .await
        .or(Err(WorkerError::DownloadFailed))?;
    let script: SourcesScript = script.unchecked_into();
    SCRIPT.set(Some(script.clone()));
    Ok(script)
}

fn convert_error(reason: JsValue) -> WorkerError {
    match reason.as_string().as_deref() {
        Some("cancelled") => WorkerError::Cancelled,
        Some("download") => WorkerError::DownloadFailed,
        _ => WorkerError::Crashed,
    }
}

/// Returns the files of `selection`: dropped entries, the files of a directory input, or a directory
/// handle. The name of a file in a directory is its path.
pub async fn list_directory_files(selection: &JsValue) -> Result<Vec<File>, WorkerError> {
    // A cancelled traversal may still call these, so JavaScript owns them.
    let is_skipped = Closure::<dyn Fn(String, bool, bool) -> bool>::new(
        |name: String, is_directory, is_in_project| {
            is_skipped_entry(&name, is_directory, is_in_project)
        },
    );
    let is_manifest =
        Closure::<dyn Fn(String) -> bool>::new(|name: String| is_project_manifest(&name));
    let (is_skipped, is_manifest) = (is_skipped.into_js_value(), is_manifest.into_js_value());
    let script = load_script().await?;
    let files = script
        .list_selected_files(selection, &is_skipped, &is_manifest)
        .await;
    let files: Array = files.map_err(convert_error)?.unchecked_into();
    Ok(files.iter().map(JsCast::unchecked_into).collect())
}

/// Returns the `SourceModel` of `files` as JSON. `request` is that of `ReadOutcome::NeedsSources`.
pub(super) async fn parse_sources(
    files: &[File],
    request: &str,
    on_progress: fn(f64),
) -> Result<String, WorkerError> {
    let on_progress = Closure::<dyn Fn(f64)>::new(on_progress).into_js_value();
    let script = load_script().await?;
    let model = script
        .parse_sources(files.iter().collect(), request, &on_progress)
        .await;
    model
        .map_err(convert_error)?
        .as_string()
        .ok_or(WorkerError::Crashed)
}

pub fn cancel_requests() {
    SCRIPT.with_borrow(|script| script.iter().for_each(SourcesScript::cancel_requests));
}
