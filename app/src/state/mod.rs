//! Application state. It is never dropped, so references to it are `&'static`.

mod analysis;
pub mod backup;
pub mod drafts;
mod editor;
pub mod exam;
pub mod exercises;
mod file_cache;
pub mod files;
mod history;
pub mod progress;
pub mod reimport;
pub mod route;
mod selection;
mod session;
mod stash;
mod volume;

pub use history::HistoryDirection;
pub use selection::ResultTab;
pub use session::{Session, SessionKind};

use crate::worker::client;
use crate::{localization, storage};
use keyheat_messages::{Language, Message};
use keyheat_workbench::study::Progress;
use leptos::prelude::*;
use route::Page;

#[derive(Clone, Copy, PartialEq)]
pub enum DialogKind {
    Open,
    Share,
    Export,
    ImportPrompts,
    Destination,
}

pub struct AppState {
    pub language: RwSignal<Language>,
    pub page: RwSignal<Page>,
    /// The session of the user's scenario.
    pub main: Session,
    /// The session of the open lesson or challenge.
    pub study: Session,
    pub exercises: exercises::Exercises,
    pub exam: exam::ExamState,
    /// The file text of the bundled scenario that was opened last.
    bundled_text: StoredValue<String>,
    pub dialog: RwSignal<Option<DialogKind>>,
    pub notice: RwSignal<Option<Message>>,
    pub draft: RwSignal<drafts::OpenDraft>,
    /// The fraction of bytes read by the running import, or `None` if no import is running.
    pub import_progress: RwSignal<Option<f64>>,
    pub import_prompts: RwSignal<Vec<keyheat_import::ImportPrompt>>,
    /// The summary messages of the last import.
    pub import_preview: RwSignal<Vec<Message>>,
    pub import_guesses: RwSignal<Vec<Message>>,
    /// Notified when a record is deleted, activated or restored from a backup.
    pub storage_changed: RwSignal<()>,
    /// The in-memory copy of the learner's progress, which is available even if storage is blocked.
    progress: RwSignal<Progress>,
}

/// Returns the `AppState` from the reactive context. The context is unavailable inside an `async`
/// block.
pub fn use_app_state() -> &'static AppState {
    expect_context()
}

/// Returns the session that the enclosing page displays.
pub fn use_session() -> &'static Session {
    expect_context()
}

/// Provides the study session as context, so that `use_session` returns it within the current view.
pub fn provide_study_session() -> &'static Session {
    let session = &use_app_state().study;
    provide_context(session);
    session
}

fn set_signal_if_changed<T: PartialEq + Send + Sync + 'static>(signal: RwSignal<T>, value: T) {
    if signal.with_untracked(|old| *old != value) {
        signal.set(value);
    }
}

impl AppState {
    fn new() -> Self {
        Self {
            language: RwSignal::new(localization::get_language()),
            page: RwSignal::new(Page::Workbench),
            main: Session::new(SessionKind::Main),
            study: Session::new(SessionKind::Study),
            exercises: exercises::Exercises::new(),
            exam: exam::ExamState::default(),
            bundled_text: StoredValue::default(),
            dialog: RwSignal::default(),
            notice: RwSignal::default(),
            draft: RwSignal::default(),
            import_progress: RwSignal::default(),
            import_prompts: RwSignal::default(),
            import_preview: RwSignal::default(),
            import_guesses: RwSignal::default(),
            storage_changed: RwSignal::default(),
            progress: RwSignal::default(),
        }
    }

    pub fn show_notice(&self, message: Message) {
        self.notice.set(Some(message));
    }

    pub fn switch_language(&'static self) {
        let other_language = if self.language.get_untracked() == Language::Korean {
            Language::English
        } else {
            Language::Korean
        };
        leptos::task::spawn_local(async move {
            match localization::load_language(other_language).await {
                Ok(()) => {
                    storage::write_value(storage::LANGUAGE_KEY, &other_language);
                    route::translate_bundled_scenario(self, self.language.get_untracked());
                    self.language.set(other_language);
                }
                Err(message) => self.show_notice(message),
            }
        });
    }
}

/// Returns the language that the user chose, or else the browser's.
pub fn get_preferred_language() -> Language {
    storage::read_value(storage::LANGUAGE_KEY)
        .unwrap_or_else(|| Language::from_tag(&window().navigator().language().unwrap_or_default()))
}

/// Creates the state, provides it and the main session as context, and starts its effects.
pub fn provide_state() {
    let app: &'static AppState = Box::leak(Box::new(AppState::new()));
    provide_context(app);
    provide_context(&app.main);
    client::start_worker(app.import_progress);
    app.main.watch_edits();
    app.study.watch_edits();
    drafts::enable_autosave(app);
    drafts::watch_deletions(app);
    route::start_router(app);
    leptos::task::spawn_local(file_cache::remove_unreferenced_files());
}
