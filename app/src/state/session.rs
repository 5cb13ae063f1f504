//! The state of one open scenario, and the operations that involve more than one of its editor,
//! analysis and selection states.

use super::analysis::AnalysisState;
use super::editor::EditorState;
use super::history::{HistoryDirection, Snapshot};
use super::selection::{ChartSelection, SelectionState};
use super::set_signal_if_changed;
use crate::browser::Date;
use crate::protocol::AnalysisTarget;
use crate::worker::client;
use keyheat_scenario::schema::{self, root};
use keyheat_scenario::{Diagnostic, DocumentEdit, EntitySource, Literal, ScenarioPath};
use keyheat_workbench::editing::CompoundEdit;
use keyheat_workbench::sharing::SharedScenario;
use leptos::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum SessionKind {
    /// The user's scenario.
    Main,
    /// A lesson or challenge, whose data is read-only.
    Study,
}

pub struct Session {
    pub kind: SessionKind,
    pub editor: EditorState,
    pub analysis: AnalysisState,
    pub selection: SelectionState,
}

impl Session {
    pub(super) fn new(kind: SessionKind) -> Self {
        Self {
            kind,
            editor: EditorState::new(),
            analysis: AnalysisState::default(),
            selection: SelectionState::default(),
        }
    }

    pub fn get_diagnostic(&self) -> Option<Diagnostic> {
        self.editor.parse_error.get().or(self.analysis.error.get())
    }

    /// True if the diagnostic's path is the `file` property of an entity whose table is not loaded
    /// in the worker.
    pub fn is_missing_file(&self) -> bool {
        let (None, Some(diagnostic), Some(scenario)) = (
            self.editor.parse_error.get(),
            self.analysis.error.get(),
            self.editor.scenario.get(),
        ) else {
            return false;
        };
        scenario.inputs.entities.iter().any(|entity| {
            matches!(&entity.source, EntitySource::File(name) if !client::has_table(name))
                && diagnostic.path
                    == ScenarioPath::from_key(root::ENTITY.key)
                        .join(&entity.name)
                        .join(schema::entity::FILE.key)
        })
    }

    pub fn to_analysis_target(&self) -> AnalysisTarget {
        untrack(|| AnalysisTarget {
            scenario: self.editor.text.get(),
            design_index: self.selection.design_index.get(),
            placement_seed: self.selection.placement_seed.get(),
        })
    }

    pub fn get_chart_selection(&self) -> Option<ChartSelection> {
        Some(self.analysis.result.get()?.resolve_selection(
            self.selection.store.get(),
            self.selection.metric.get(),
            self.selection.slot.get(),
        ))
    }

    /// Resets the session and opens `text` with the design at `design_index` selected.
    pub fn open_scenario(&self, text: &str, design_index: usize) {
        self.editor.reset_document();
        self.analysis.reset_results();
        self.selection.reset_selection(design_index);
        self.load_text(text.to_owned());
        let scenario = self.editor.scenario.get_untracked();
        if scenario.is_some_and(|scenario| !scenario.inputs.observed.is_empty()) {
            self.selection.tab.set(super::ResultTab::Metrics);
        }
    }

    fn load_text(&self, text: String) {
        if let Some(scenario) = self.editor.load_text(text) {
            let design_index = self.selection.design_index;
            let last_index = scenario.designs.len().saturating_sub(1);
            set_signal_if_changed(design_index, design_index.get_untracked().min(last_index));
            if !untrack(|| self.editor.needs_redaction()) {
                let shared = SharedScenario::from_public(&self.editor.text.read_untracked());
                self.analysis
                    .shared_scenario
                    .set(shared.unwrap_or_default());
            }
        }
        self.analysis.invalidate_result();
    }

    fn create_snapshot(&self) -> Snapshot {
        (
            self.editor.text.get_untracked(),
            self.selection.design_index.get_untracked(),
        )
    }

    /// Sets the scenario text to `text` and records an undo step. Consecutive changes with the same
    /// `coalesce_path` are coalesced into one step.
    pub fn replace_text(&self, text: String, coalesce_path: Option<&ScenarioPath>) {
        let previous = self.create_snapshot();
        if previous.0 != text {
            self.editor
                .history
                .update(|history| history.record_edit(previous, coalesce_path, Date::now()));
            self.load_text(text);
        }
    }

    pub fn apply_coalesced_edits(
        &self,
        edits: &[DocumentEdit],
        coalesce_path: Option<&ScenarioPath>,
    ) {
        // While the TOML is invalid, the forms display an older document and must not overwrite the
        // newer text.
        if self.editor.is_toml.get_untracked() {
            let mut document = self.editor.document.get_untracked();
            edits.iter().for_each(|edit| document.apply_edit(edit));
            if self.kind == SessionKind::Main {
                self.editor.remove_derived_spans(edits);
                untrack(|| self.editor.derive_unset_inputs(&mut document, edits));
            }
            self.replace_text(document.to_toml(), coalesce_path);
        }
    }

    pub fn apply_edits(&self, edits: &[DocumentEdit]) {
        self.apply_coalesced_edits(edits, None);
    }

    /// Applies the edits that `build_edit` makes as one undo step, and displays their notices.
    pub fn apply_compound_edit(&self, build_edit: &dyn Fn(&mut CompoundEdit)) {
        let mut edit = untrack(|| self.editor.create_compound_edit());
        untrack(|| build_edit(&mut edit));
        self.apply_edits(&edit.edits);
        if self.editor.is_toml.get_untracked() {
            set_signal_if_changed(self.editor.notices, edit.notices);
        }
    }

    /// Sets `path` to `value`, or removes it if `value` is `None`. Consecutive calls with the same
    /// `path` are coalesced into one undo step.
    pub fn set_literal(&self, path: &ScenarioPath, value: Option<Literal>) {
        let edit = value.map_or(DocumentEdit::Remove(path.clone()), |value| {
            DocumentEdit::Set(path.clone(), value)
        });
        self.apply_coalesced_edits(&[edit], Some(path));
    }

    pub fn add_design(&self, design: Literal) {
        self.apply_edits(&[DocumentEdit::Push(
            ScenarioPath::from_key(root::DESIGN.key),
            design,
        )]);
        self.selection.select_design(
            untrack(|| {
                self.editor
                    .list_child_keys(&ScenarioPath::from_key(root::DESIGN.key))
            })
            .len()
            .saturating_sub(1),
        );
    }

    pub fn step_history(&self, direction: HistoryDirection) {
        let current = self.create_snapshot();
        let restored = self
            .editor
            .history
            .try_update(|history| history.pop_snapshot(direction, current));
        if let Some((text, design_index)) = restored.flatten() {
            self.selection.design_index.set(design_index);
            self.load_text(text);
        }
    }
}
