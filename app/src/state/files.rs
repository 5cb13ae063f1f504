//! Imports dropped or pasted files, as a new scenario or into the open scenario.

use super::drafts::{self, SaveStatus};
use super::{AppState, DialogKind, backup, file_cache, reimport, route};
use crate::browser;
use crate::protocol::{CommitMode, ImportSummary, ReadOutcome};
use crate::storage::{BatchReference, Draft, ImportRecord};
use crate::worker::client::{self, FileBatch, WorkerError};
use crate::worker::sources;
use js_sys::Array;
use keyheat_messages::{Message, msg};
use keyheat_scenario::{Diagnostic, EntitySource, link};
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::cell::RefCell;
use wasm_bindgen::JsValue;
use web_sys::{File, FileList};

/// The number of guesses that a preview lists, if there are many. The forms mark all of them.
const LISTED_GUESS_COUNT: usize = 8;

#[derive(Clone)]
pub enum ImportDestination {
    /// Determined from the files' contents, or by prompting the user.
    Undecided,
    NewScenario,
    /// The batch includes the open scenario's files, which produced `baseline`.
    OpenScenario {
        baseline: String,
    },
}

thread_local! {
    /// The batch that the prompts in `AppState::import_prompts` refer to.
    static BATCH_AWAITING_ANSWERS: RefCell<Option<(FileBatch, ImportDestination)>> = const { RefCell::new(None) };
}

pub fn create_text_file(name: &str, text: &str) -> Option<File> {
    File::new_with_str_sequence(&Array::of1(&text.into()), name).ok()
}

/// Whether `generation` is still the main session's generation, that is, no other scenario has been
/// opened.
pub fn is_current_generation(app: &'static AppState, generation: u64) -> bool {
    app.main.editor.generation.get_untracked() == generation
}

/// Waits until `import_progress` is `None`, then sets it as a lock, because the worker stages one
/// batch at a time.
async fn lock_reader(app: &'static AppState) {
    while app.import_progress.get_untracked().is_some() {
        browser::sleep_ms(20).await;
    }
    app.import_progress.set(Some(0.0));
}

fn unlock_reader(app: &'static AppState, generation: u64) {
    app.import_progress.set(None);
    if is_current_generation(app, generation) {
        app.main.analysis.is_paused.set(false);
    }
}

pub async fn read_batch(batch: &FileBatch) -> Result<ReadOutcome, Message> {
    client::stage_batch(batch)
        .await
        .map_err(describe_read_error)
}

fn describe_read_error(error: WorkerError) -> Message {
    match error {
        WorkerError::Crashed => msg!("reading-died"),
        error => Diagnostic::from(error).message,
    }
}

/// Loads the batches of `references` into the worker. Skips a batch that is no longer cached; the
/// scenario then reports its file as missing.
pub async fn load_batches(app: &'static AppState, references: &[BatchReference], generation: u64) {
    for reference in references {
        let Some(batch) = file_cache::load_batch(reference).await else {
            continue;
        };
        match read_batch(&batch).await {
            _ if !is_current_generation(app, generation) => return,
            Ok(ReadOutcome::Done(import)) => {
                client::commit_batch(&batch, &import.tables, CommitMode::Add)
            }
            Ok(_) => {}
            Err(cause) => app.show_notice(cause),
        }
    }
}

pub async fn restore_batches(
    app: &'static AppState,
    references: Vec<BatchReference>,
    generation: u64,
) {
    lock_reader(app).await;
    load_batches(app, &references, generation).await;
    unlock_reader(app, generation);
}

/// Displays `first_line`, followed by the preview and guesses of `import`.
pub fn show_import_preview(
    app: &'static AppState,
    first_line: Option<Message>,
    import: ImportSummary,
) {
    if !import.unused_files.is_empty() && app.notice.with_untracked(Option::is_none) {
        app.show_notice(msg!(
            "dropped-files-unused",
            files = import.unused_files.join("`, `")
        ));
    }
    app.import_preview
        .set(first_line.into_iter().chain(import.preview).collect());
    let mut guesses = import.guesses;
    if guesses.len() > 2 * LISTED_GUESS_COUNT {
        let omitted_count = guesses.split_off(LISTED_GUESS_COUNT).len();
        guesses.push(msg!("more-guesses", n = omitted_count));
    }
    app.import_guesses.set(guesses);
}

/// Caches `batch` and returns a draft of `import` that refers to it.
pub fn create_draft(app: &'static AppState, batch: &FileBatch, import: &ImportSummary) -> Draft {
    let mut draft = Draft {
        text: import.scenario.clone(),
        ..Draft::default()
    };
    if !import.tables.is_empty() || !import.is_scenario_file {
        let reference = file_cache::store_batch(app, batch);
        draft
            .files
            .extend((!import.tables.is_empty()).then(|| reference.clone()));
        let record = ImportRecord {
            batch: reference,
            baseline: import.scenario.clone(),
        };
        draft.import = (!import.is_scenario_file).then_some(record);
    }
    draft
}

fn open_import_as_scenario(app: &'static AppState, batch: &FileBatch, import: ImportSummary) {
    let is_saved = app
        .draft
        .with_untracked(|current| current.save_status == SaveStatus::Saved);
    let note = is_saved.then(|| {
        msg!(
            "opened-separately",
            title = untrack(|| app.main.editor.get_title())
        )
    });
    client::commit_batch(batch, &import.tables, CommitMode::Replace);
    route::push_history_entry(app);
    drafts::open_new_draft(app, create_draft(app, batch, &import));
    show_import_preview(app, note, import);
    drafts::save_draft(app);
}

/// Returns the `file` of each entity of the open scenario that is not loaded in the worker.
fn list_missing_tables(app: &'static AppState) -> Vec<String> {
    let Some(scenario) = app.main.editor.scenario.get_untracked() else {
        return Vec::new();
    };
    let get_missing_name = |source: &EntitySource| match source {
        EntitySource::File(name) if !client::has_table(name) => Some(name.clone()),
        _ => None,
    };
    scenario
        .inputs
        .entities
        .iter()
        .filter_map(|entity| get_missing_name(&entity.source))
        .collect()
}

/// Adds `dropped` to the open draft if it contains a missing file of the scenario, and otherwise
/// returns `None`.
async fn attach_missing_files(
    app: &'static AppState,
    dropped: &FileBatch,
    generation: u64,
) -> Option<()> {
    let missing_tables = Some(list_missing_tables(app)).filter(|names| !names.is_empty())?;
    // Add the scenario text to `batch`, so that the importer resolves each entity's `file` against
    // the dropped files.
    let text = app.main.editor.text.get_untracked();
    let mut batch = dropped.clone();
    batch.files.push(create_text_file("scenario.toml", &text)?);
    let Ok(ReadOutcome::Done(import)) = read_batch(&batch).await else {
        return None;
    };
    let is_requested = import.scenario == text
        && import
            .tables
            .iter()
            .any(|name| missing_tables.contains(name));
    if !is_requested || !is_current_generation(app, generation) {
        return None;
    }
    client::commit_batch(&batch, &import.tables, CommitMode::Add);
    app.draft.update(|current| {
        current
            .draft
            .files
            .push(file_cache::store_batch(app, &batch))
    });
    app.page.set(route::Page::Workbench);
    show_import_preview(app, None, import);
    drafts::save_draft(app);
    Some(())
}

async fn import_batch(
    app: &'static AppState,
    mut batch: FileBatch,
    destination: ImportDestination,
    generation: u64,
) {
    if matches!(destination, ImportDestination::Undecided)
        && attach_missing_files(app, &batch, generation)
            .await
            .is_some()
    {
        return;
    }
    let import = match read_batch(&batch).await {
        Ok(ReadOutcome::Done(import)) => import,
        Ok(ReadOutcome::NeedsAnswers(prompts)) => {
            BATCH_AWAITING_ANSWERS.set(Some((batch, destination)));
            app.import_prompts.set(prompts);
            return app.dialog.set(Some(DialogKind::ImportPrompts));
        }
        Ok(ReadOutcome::NeedsSources(_)) => return,
        Err(cause) => return app.show_notice(cause),
    };
    batch.retain_required_files(&import);
    match destination {
        ImportDestination::OpenScenario { baseline } if is_current_generation(app, generation) => {
            reimport::replace_import(app, &batch, import, &baseline, generation).await;
        }
        ImportDestination::Undecided
            if is_current_generation(app, generation)
                && import.required_files.is_none()
                && reimport::can_extend_open_scenario(app, &import) =>
        {
            reimport::extend_scenario_or_prompt(app, batch, &import, generation).await;
        }
        _ => open_import_as_scenario(app, &batch, import),
    }
}

pub fn start_import(app: &'static AppState, batch: FileBatch, destination: ImportDestination) {
    app.dialog.set(None);
    app.notice.set(None);
    spawn_local(async move {
        lock_reader(app).await;
        let generation = app.main.editor.generation.get_untracked();
        app.main.analysis.is_paused.set(true);
        if app.page.get_untracked() == route::Page::Workbench {
            client::preempt_worker();
        }
        import_batch(app, batch, destination, generation).await;
        unlock_reader(app, generation);
    });
}

fn open_files(app: &'static AppState, files: Vec<File>) {
    let (backups, files): (Vec<File>, Vec<File>) = files
        .into_iter()
        .partition(|file| file.name().ends_with(backup::EXTENSION) && !file.name().contains('/'));
    if !files.is_empty() {
        let answers = vec![(
            "language".to_owned(),
            app.language.get_untracked().as_tag().to_owned(),
        )];
        start_import(
            app,
            FileBatch { files, answers },
            ImportDestination::Undecided,
        );
    }
    for file in backups {
        app.dialog.set(Some(DialogKind::Open));
        spawn_local(backup::restore_backup(app, file));
    }
}

pub fn open_file_list(app: &'static AppState, files: Option<FileList>) {
    open_files(
        app,
        files
            .iter()
            .flat_map(|files| (0..files.length()).filter_map(|index| files.get(index)))
            .collect(),
    );
}

/// Returns a file name for pasted `text`. Source code is recognized by its extension.
fn get_pasted_name(text: &str) -> &'static str {
    const SIGNATURES: [(&str, &str); 7] = [
        ("from pynamodb", "pasted.py"),
        ("new Entity(", "pasted.ts"),
        ("partitionKey: {", "pasted.ts"),
        ("sst.aws.Dynamo(", "pasted.ts"),
        ("'onetable:", "pasted.ts"),
        ("a.schema(", "pasted.ts"),
        (" @model", "pasted.graphql"),
    ];
    let is_data = text.trim_start().starts_with(['{', '[']) || text.contains("\n[entity.");
    let signature = SIGNATURES
        .iter()
        .find(|(word, _)| !is_data && text.contains(word));
    signature.map_or("pasted", |(_, name)| name)
}

/// Imports the files of `selection`, as `sources::list_directory_files` lists them.
pub fn open_directory(app: &'static AppState, selection: JsValue) {
    app.dialog.set(None);
    spawn_local(async move {
        lock_reader(app).await;
        let files = sources::list_directory_files(&selection).await;
        app.import_progress.set(None);
        match files {
            Ok(files) if files.is_empty() => app.show_notice(msg!("directory-empty")),
            Ok(files) => open_files(app, files),
            Err(error) => app.show_notice(describe_read_error(error)),
        }
    });
}

pub fn open_pasted_text(app: &'static AppState, text: &str) {
    match text
        .trim()
        .split_once('#')
        .filter(|_| link::get_parameter(text, "s1").is_some() && !text.trim().contains('\n'))
    {
        Some((_, fragment)) => browser::set_url_fragment(fragment),
        None => open_files(
            app,
            create_text_file(get_pasted_name(text), text)
                .into_iter()
                .collect(),
        ),
    }
}

pub fn submit_answers(app: &'static AppState, answers: Vec<(String, String)>) {
    if let Some((mut batch, destination)) = BATCH_AWAITING_ANSWERS.take() {
        batch.answers.extend(answers);
        start_import(app, batch, destination);
    }
}

pub fn cancel_import() {
    sources::cancel_requests();
    client::terminate_worker(WorkerError::Cancelled);
}
