//! Adds dropped files to the open scenario, by importing them together with the files that it was imported from.

use super::files::{self, ImportDestination};
use super::{AppState, DialogKind, drafts, file_cache, route};
use crate::browser;
use crate::protocol::{
    AnalysisTarget, CommitMode, ExportDesign, ImportSummary, MergeEdits, ReadOutcome,
};
use crate::storage::Draft;
use crate::worker::client::{self, FileBatch};
use js_sys::Array;
use keyheat_export::ExportKind;
use keyheat_import::MergeResult;
use keyheat_messages::{Message, msg};
use keyheat_scenario::Scenario;
use leptos::prelude::*;
use std::cell::RefCell;
use web_sys::File;

/// The files that the open scenario was imported from.
#[derive(Clone)]
pub struct ImportOrigin {
    batch: FileBatch,
    baseline: String,
    has_rows: bool,
}

/// Dropped files whose destination the user has not yet selected.
#[derive(Clone)]
pub struct PendingDrop {
    batch: FileBatch,
    has_rows: bool,
    /// `Err` contains the reason why the files cannot be added to the open scenario.
    pub origin: Result<ImportOrigin, Message>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum DropChoice {
    Add,
    /// Replaces the open scenario's files that have the same names as the dropped files.
    Replace,
    OpenSeparately,
}

thread_local! {
    static PENDING_DROP: RefCell<Option<PendingDrop>> = const { RefCell::new(None) };
}

fn contains_file_name(files: &[File], name: &str) -> bool {
    files.iter().any(|file| file.name() == name)
}

/// Returns `file`, renamed if `files` contains its name: `scan.json` to `scan (2).json`, or the
/// next unused number.
fn rename_duplicate_file(file: &File, files: &[File]) -> File {
    let name = file.name();
    if !contains_file_name(files, &name) {
        return file.clone();
    }
    let (stem, extension) = name.split_at(name.find('.').unwrap_or(name.len()));
    let mut candidates = (2..files.len() + 2).map(|number| format!("{stem} ({number}){extension}"));
    let unused_name = candidates
        .find(|candidate| !contains_file_name(files, candidate))
        .unwrap_or_default();
    File::new_with_blob_sequence(&Array::of1(file), &unused_name).unwrap_or_else(|_| file.clone())
}

impl PendingDrop {
    pub fn list_file_names(&self) -> Vec<String> {
        self.batch.files.iter().map(File::name).collect()
    }

    /// Returns the first dropped file name that the open scenario's batch also contains.
    pub fn find_duplicate_name(&self) -> Option<String> {
        let origin = self.origin.as_ref().ok()?;
        self.list_file_names()
            .into_iter()
            .find(|name| contains_file_name(&origin.batch.files, name))
    }

    fn combine_batches(&self, origin: &ImportOrigin, choice: DropChoice) -> FileBatch {
        let mut files = origin.batch.files.clone();
        files.retain(|file| {
            choice != DropChoice::Replace || !contains_file_name(&self.batch.files, &file.name())
        });
        for file in &self.batch.files {
            files.push(rename_duplicate_file(file, &files));
        }
        // In a batch that contains only rows, the prompt id `table` selects the sheet or table of
        // rows. In a batch that also contains a definition, that prompt id is `rows`.
        let convert_answers = |batch: &FileBatch, has_rows: bool| -> Vec<(String, String)> {
            let selects_rows =
                |id: &str| id == "table" && has_rows && origin.has_rows != self.has_rows;
            let convert = |(id, value): &(String, String)| {
                (
                    if selects_rows(id) {
                        "rows".to_owned()
                    } else {
                        id.clone()
                    },
                    value.clone(),
                )
            };
            batch.answers.iter().map(convert).collect()
        };
        let answers = [
            convert_answers(&origin.batch, origin.has_rows),
            convert_answers(&self.batch, self.has_rows),
        ];
        FileBatch {
            files,
            answers: answers.concat(),
        }
    }
}

/// Whether the dropped files are CloudWatch metrics with no table definition, which can be added to
/// any scenario.
fn has_only_metrics(import: &ImportSummary) -> bool {
    import.tables.is_empty()
        && Scenario::from_toml(&import.scenario).is_ok_and(|scenario| {
            !scenario.inputs.observed.is_empty() && scenario.deployed.is_none()
        })
}

/// Returns the open scenario's text and data files as the origin of an import.
async fn create_scenario_origin(app: &'static AppState) -> Option<ImportOrigin> {
    let text = app.main.editor.text.get_untracked();
    let mut batch = FileBatch {
        files: vec![files::create_text_file("scenario.toml", &text)?],
        answers: Vec::new(),
    };
    for reference in app
        .draft
        .with_untracked(|current| current.draft.files.clone())
    {
        for file in file_cache::load_batch(&reference).await?.files {
            if !file.name().ends_with(".toml") && !contains_file_name(&batch.files, &file.name()) {
                batch.files.push(file);
            }
        }
    }
    Some(ImportOrigin {
        batch,
        baseline: text,
        has_rows: false,
    })
}

pub fn can_extend_open_scenario(app: &'static AppState, import: &ImportSummary) -> bool {
    let is_imported = app
        .draft
        .with_untracked(|current| current.draft.import.is_some());
    let needs_items = !import.tables.is_empty() && untrack(|| app.main.editor.has_guessed_fields());
    let is_workbench = app.page.get_untracked() == route::Page::Workbench;
    !import.is_scenario_file
        && (is_imported || needs_items || (is_workbench && has_only_metrics(import)))
}

/// Reconstructs the `ImportOrigin` of a scenario without a cached definition, such as one opened
/// from a link, by exporting its first design.
async fn export_import_origin(app: &'static AppState) -> Option<ImportOrigin> {
    let language = app.language.get_untracked().as_tag().to_owned();
    let target = AnalysisTarget {
        scenario: app.main.editor.text.get_untracked(),
        ..AnalysisTarget::default()
    };
    let request = ExportDesign {
        target,
        kind: Some(ExportKind::CreateTable),
        source_index: 0,
        site_url: browser::get_base_url(),
        language: language.clone(),
        revealed: Vec::new(),
    };
    let export = client::send_request(request).await.ok()?;
    let file = files::create_text_file(&export.file_name, &export.text)?;
    let batch = FileBatch {
        files: vec![file],
        answers: vec![("language".to_owned(), language)],
    };
    let Ok(ReadOutcome::Done(import)) = files::read_batch(&batch).await else {
        return None;
    };
    Some(ImportOrigin {
        batch,
        baseline: import.scenario,
        has_rows: false,
    })
}

async fn load_import_origin(app: &'static AppState) -> Option<ImportOrigin> {
    let draft = app.draft.with_untracked(|current| current.draft.clone());
    if let Some(record) = draft.import
        && let Some(batch) = file_cache::load_batch(&record.batch).await
    {
        return Some(ImportOrigin {
            batch,
            baseline: record.baseline,
            has_rows: draft.files.contains(&record.batch),
        });
    }
    if untrack(|| app.main.editor.has_guessed_fields()) {
        export_import_origin(app).await
    } else {
        None
    }
}

/// Merges `batch` into the open scenario if one is a definition and the other contains matching
/// rows, in either order. Otherwise prompts the user for a destination.
pub async fn extend_scenario_or_prompt(
    app: &'static AppState,
    batch: FileBatch,
    import: &ImportSummary,
    generation: u64,
) {
    let is_imported = (app.draft).with_untracked(|current| current.draft.import.is_some());
    let origin = match !is_imported && has_only_metrics(import) {
        true => create_scenario_origin(app).await,
        false => load_import_origin(app).await,
    };
    let origin = origin.ok_or(msg!("origin-unavailable"));
    let mut pending = PendingDrop {
        batch,
        has_rows: !import.tables.is_empty(),
        origin,
    };
    if let Ok(origin) = pending.origin.clone()
        && origin.has_rows != pending.has_rows
    {
        let combined = pending.combine_batches(&origin, DropChoice::Add);
        match files::read_batch(&combined).await {
            Ok(ReadOutcome::Done(import))
                if !import.tables.is_empty()
                    && import.unused_files.is_empty()
                    && files::is_current_generation(app, generation) =>
            {
                return replace_import(app, &combined, import, &origin.baseline, generation).await;
            }
            Ok(_) => {}
            Err(cause) => pending.origin = Err(cause),
        }
    }
    if !files::is_current_generation(app, generation) {
        return files::start_import(app, pending.batch, ImportDestination::NewScenario);
    }
    PENDING_DROP.set(Some(pending));
    app.dialog.set(Some(DialogKind::Destination));
}

pub fn get_pending_drop() -> Option<PendingDrop> {
    PENDING_DROP.with_borrow(Clone::clone)
}

pub fn resolve_pending_drop(app: &'static AppState, choice: DropChoice) {
    let Some(pending) = PENDING_DROP.take() else {
        return;
    };
    match &pending.origin {
        Ok(origin) if choice != DropChoice::OpenSeparately => {
            let destination = ImportDestination::OpenScenario {
                baseline: origin.baseline.clone(),
            };
            files::start_import(app, pending.combine_batches(origin, choice), destination);
        }
        _ => files::start_import(app, pending.batch.clone(), ImportDestination::NewScenario),
    }
}

/// Merges the open scenario's edits since `baseline` into `imported`. Retries if the text changes
/// while the request is pending.
async fn merge_edits(app: &'static AppState, baseline: &str, imported: &str) -> MergeResult {
    loop {
        let edited = app.main.editor.text.get_untracked();
        let request = MergeEdits {
            baseline: baseline.to_owned(),
            edited: edited.clone(),
            imported: imported.to_owned(),
        };
        let result = client::send_request(request).await;
        if app.main.editor.text.with_untracked(|text| *text == edited) {
            let reject_all = |_| MergeResult {
                text: imported.to_owned(),
                rejected_edits: vec!["*".to_owned()],
            };
            return result.unwrap_or_else(reject_all);
        }
    }
}

/// Returns the index in `text` of the design that is selected in the open scenario.
fn find_selected_design(app: &'static AppState, text: &str) -> Option<usize> {
    let name = untrack(|| app.main.editor.list_designs())
        .get(app.main.selection.design_index.get_untracked())?
        .name
        .clone();
    Scenario::from_toml(text)
        .ok()?
        .designs
        .iter()
        .position(|design| design.name == name)
}

/// Replaces the open scenario with `import` of the staged `batch`, merged with the edits made since
/// `baseline`.
///
/// If an edit cannot be applied, the open draft is unchanged and the result is saved as a new
/// draft.
pub async fn replace_import(
    app: &'static AppState,
    batch: &FileBatch,
    import: ImportSummary,
    baseline: &str,
    generation: u64,
) {
    let previous = app.draft.with_untracked(|current| current.draft.clone());
    let mut attached_batches = previous.files;
    attached_batches.retain(|attached| {
        previous
            .import
            .as_ref()
            .is_none_or(|record| record.batch != *attached)
    });
    client::commit_batch(batch, &import.tables, CommitMode::Replace);
    files::load_batches(app, &attached_batches, generation).await;
    let merged = merge_edits(app, baseline, &import.scenario).await;
    if !files::is_current_generation(app, generation) {
        return app.show_notice(msg!("reading-cancelled"));
    }
    let design_index = find_selected_design(app, &merged.text).unwrap_or(0);
    let mut draft = Draft {
        text: merged.text,
        design_index,
        ..files::create_draft(app, batch, &import)
    };
    draft.files.extend(attached_batches);
    if merged.rejected_edits.is_empty() {
        drafts::replace_open_draft(app, draft);
        app.page.set(route::Page::Workbench);
    } else {
        let title = untrack(|| app.main.editor.get_title());
        drafts::save_draft(app);
        route::push_history_entry(app);
        drafts::open_new_draft(app, draft);
        drafts::save_draft(app);
        app.show_notice(msg!(
            "edits-rejected",
            edits = merged.rejected_edits.join("`, `"),
            title = title
        ));
    }
    let names: Vec<String> = batch.files.iter().map(File::name).collect();
    files::show_import_preview(
        app,
        Some(msg!("files-joined", files = names.join("`, `"))),
        import,
    );
}
