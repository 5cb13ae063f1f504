//! The timed test's attempt, which all tabs share through browser storage.

use super::{AppState, progress, set_signal_if_changed};
use crate::storage::{self, EXAM_KEY, ExamAttempt};
use leptos::prelude::*;

#[derive(Default)]
pub struct ExamState {
    pub attempt: RwSignal<ExamAttempt>,
    /// True if the last write failed, so that `attempt` is newer than the stored record.
    has_unsaved_changes: StoredValue<bool>,
}

/// Replaces the attempt with the stored one. Each tab stays on its own question.
pub fn reload_attempt(app: &'static AppState) {
    if app.exam.has_unsaved_changes.get_value() {
        return;
    }
    let mut stored: ExamAttempt = storage::read_value(EXAM_KEY).unwrap_or_default();
    app.exam.attempt.with_untracked(|current| {
        if current.seed == stored.seed && current.question_index < stored.answers.len() {
            stored.question_index = current.question_index;
        }
    });
    set_signal_if_changed(app.exam.attempt, stored);
}

/// Applies `apply_change` to the latest stored attempt, so that no answer from another tab is lost.
pub fn update_attempt(app: &'static AppState, apply_change: impl FnOnce(&mut ExamAttempt)) {
    reload_attempt(app);
    let mut attempt = app.exam.attempt.get_untracked();
    apply_change(&mut attempt);
    let is_saved = progress::save_record(app, EXAM_KEY, &attempt);
    app.exam.has_unsaved_changes.set_value(!is_saved);
    app.exam.attempt.set(attempt);
}
