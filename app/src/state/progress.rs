//! The learner's progress in browser storage.

use super::AppState;
use crate::storage::{self, PROGRESS_KEY, Storable};
use keyheat_messages::msg;
use keyheat_workbench::study::Progress;
use leptos::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::File;

const MAX_FILE_BYTES: f64 = 1e6;

/// Returns this tab's progress merged with the stored progress, which other tabs may have updated.
pub fn get_progress(app: &'static AppState) -> Progress {
    app.storage_changed.track();
    let mut progress = app.progress.get();
    progress.merge_progress(storage::read_value(PROGRESS_KEY).unwrap_or_default());
    progress
}

/// Writes `value` under `key`. If the write fails, shows a notice and returns false.
pub fn save_record(app: &'static AppState, key: &str, value: &impl Storable) -> bool {
    let is_saved = storage::write_value(key, value);
    if !is_saved {
        app.show_notice(msg!("progress-not-saved"));
    }
    is_saved
}

pub fn update_progress(app: &'static AppState, apply_change: impl FnOnce(&mut Progress)) {
    let mut progress = untrack(|| get_progress(app));
    apply_change(&mut progress);
    save_record(app, PROGRESS_KEY, &progress);
    app.progress.set(progress);
}

async fn read_progress_file(file: &File) -> Option<Progress> {
    let text = JsFuture::from(
        Some(file)
            .filter(|file| file.size() <= MAX_FILE_BYTES)?
            .text(),
    )
    .await
    .ok()?
    .as_string()?;
    Progress::from_json(&text)
}

pub async fn import_progress(app: &'static AppState, file: File) {
    match read_progress_file(&file).await {
        Some(imported) => {
            app.show_notice(msg!("progress-imported"));
            update_progress(app, |progress| progress.merge_progress(imported));
        }
        None => app.show_notice(msg!("progress-unreadable", file = file.name())),
    }
}
