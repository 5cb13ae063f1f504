//! The scenario text, which is the single source of truth, and the values parsed from it.

use super::history::{HistoryDirection, UndoHistory};
use super::set_signal_if_changed;
use crate::localization;
use keyheat_messages::Message;
use keyheat_scenario::schema::{self, root};
use keyheat_scenario::{
    Design, Diagnostic, DocumentEdit, Literal, Scenario, ScenarioDocument, ScenarioPath,
};
use keyheat_workbench::editing::CompoundEdit;
use leptos::prelude::*;
use std::ops::Deref;
use std::sync::Arc;

pub struct EditorState {
    pub text: RwSignal<String>,
    pub is_toml: RwSignal<bool>,
    /// The last text that parsed as TOML.
    pub document: RwSignal<ScenarioDocument>,
    /// The last valid scenario.
    pub scenario: RwSignal<Option<Arc<Scenario>>>,
    pub(super) parse_error: RwSignal<Option<Diagnostic>>,
    pub(super) history: RwSignal<UndoHistory>,
    /// The edits that set a time span to a derived value.
    pub(super) derived_spans: RwSignal<Vec<DocumentEdit>>,
    /// Incremented each time a scenario is opened.
    pub generation: RwSignal<u64>,
    /// The side effects of the last edit. Any later change clears them.
    pub notices: RwSignal<Vec<Message>>,
    /// The values that a change of mode removed, which changing back restores.
    pub(super) stashed_values: RwSignal<Vec<(ScenarioPath, Literal)>>,
    /// The path of a new entity, field or access pattern whose name input has yet to get the focus.
    pub focus_path: RwSignal<Option<ScenarioPath>>,
}

impl EditorState {
    pub(super) fn new() -> Self {
        Self {
            text: RwSignal::default(),
            is_toml: RwSignal::new(true),
            document: RwSignal::default(),
            scenario: RwSignal::default(),
            parse_error: RwSignal::default(),
            history: RwSignal::default(),
            derived_spans: RwSignal::default(),
            generation: RwSignal::default(),
            notices: RwSignal::default(),
            stashed_values: RwSignal::default(),
            focus_path: RwSignal::default(),
        }
    }

    pub(super) fn reset_document(&self) {
        self.generation.update(|generation| *generation += 1);
        self.history.set(UndoHistory::default());
        self.derived_spans.set(Vec::new());
        self.stashed_values.set(Vec::new());
        self.document.set(ScenarioDocument::default());
        self.scenario.set(None);
    }

    /// Sets and parses `text`, and returns the scenario if it is valid.
    pub(super) fn load_text(&self, text: String) -> Option<Arc<Scenario>> {
        let document = ScenarioDocument::from_toml(&text);
        set_signal_if_changed(self.is_toml, document.is_ok());
        set_signal_if_changed(self.notices, Vec::new());
        let scenario = document.and_then(|document| {
            let scenario = document.to_scenario();
            self.document.set(document);
            scenario
        });
        set_signal_if_changed(self.parse_error, scenario.as_ref().err().cloned());
        self.text.set(text);
        let scenario = Arc::new(scenario.ok()?);
        self.scenario.set(Some(scenario.clone()));
        Some(scenario)
    }

    pub fn can_step_history(&self, direction: HistoryDirection) -> bool {
        self.history.with(|history| history.has_step(direction))
    }

    pub fn get_literal(&self, path: &ScenarioPath) -> Option<Literal> {
        self.document.with(|document| document.get(path))
    }

    pub fn get_text(&self, path: &ScenarioPath) -> String {
        self.get_literal(path)
            .map(|value| value.to_plain_text())
            .unwrap_or_default()
    }

    /// Returns the keys of the table, or the indexes of the list, at `path`.
    pub fn list_child_keys(&self, path: &ScenarioPath) -> Vec<String> {
        self.document
            .with(|document| document.list_child_keys(path))
    }

    /// Tracks and borrows the document. The guard must be dropped before the next edit.
    pub fn read_document(&self) -> impl Deref<Target = ScenarioDocument> + use<> {
        self.document.read()
    }

    /// Tracks the document, and returns an empty edit of a copy of it.
    pub fn create_compound_edit(&self) -> CompoundEdit {
        CompoundEdit::new(self.document.get())
    }

    pub fn get_guess_reason(&self, path: &ScenarioPath) -> Option<String> {
        self.document
            .with(|document| document.get_guess_reason(path))
    }

    /// True if any entity has a field generator marked as a guess, which results from an import
    /// without items.
    pub fn has_guessed_fields(&self) -> bool {
        let list_paths = |path: ScenarioPath| {
            self.list_child_keys(&path)
                .into_iter()
                .map(move |child| path.join(child))
        };
        let mut fields = list_paths(ScenarioPath::from_key(root::ENTITY.key))
            .flat_map(|entity| list_paths(entity.join(schema::entity::FIELDS.key)));
        fields.any(|field| self.get_guess_reason(&field).is_some())
    }

    pub fn list_designs(&self) -> Vec<Design> {
        self.scenario.with(|scenario| {
            scenario
                .as_ref()
                .map(|scenario| scenario.designs.clone())
                .unwrap_or_default()
        })
    }

    pub fn is_private(&self) -> bool {
        self.scenario
            .get()
            .is_some_and(|scenario| scenario.is_private())
    }

    /// True if the share link requires a redacted scenario, which is computed in the worker.
    pub fn needs_redaction(&self) -> bool {
        self.scenario
            .get()
            .is_some_and(|scenario| keyheat_workbench::sharing::needs_redaction(&scenario))
    }

    pub fn get_title(&self) -> String {
        let language = localization::get_language();
        let path = ScenarioPath::from_key(root::TITLE.key);
        // An invalid scenario's title is read from the TOML document.
        let get_raw_title = || {
            self.get_text(&if self.list_child_keys(&path).is_empty() {
                path.clone()
            } else {
                path.join(language.as_tag())
            })
        };
        let title = self.scenario.get().map_or_else(get_raw_title, |scenario| {
            scenario.title.get(language).to_owned()
        });
        if title.is_empty() {
            t!("untitled")
        } else {
            title
        }
    }
}
