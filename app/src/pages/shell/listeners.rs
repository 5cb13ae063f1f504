//! Window-level handlers for dropped files, pasted text and the undo shortcuts.

use crate::state::route::Page;
use crate::state::{HistoryDirection, files, use_app_state};
use crate::worker::sources::take_dropped_entries;
use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsCast;

fn is_text_input_event(event: &web_sys::Event) -> bool {
    let element = event
        .target()
        .and_then(|target| target.dyn_into::<web_sys::Element>().ok());
    element.is_some_and(|element| {
        element
            .matches("textarea, input[type=text]")
            .unwrap_or(false)
    })
}

fn has_files(event: &ev::DragEvent) -> bool {
    event
        .data_transfer()
        .is_some_and(|data| data.types().includes(&"Files".into(), 0))
}

pub fn register_window_listeners(is_dragging: RwSignal<bool>) {
    let app = use_app_state();
    let listeners = [
        window_event_listener(ev::dragover, move |event| {
            if has_files(&event) {
                event.prevent_default();
                is_dragging.set(true);
            }
        }),
        window_event_listener(ev::dragleave, move |_| is_dragging.set(false)),
        window_event_listener(ev::drop, move |event| {
            is_dragging.set(false);
            if has_files(&event) {
                event.prevent_default();
                let data = event.data_transfer();
                match data.as_ref().and_then(take_dropped_entries) {
                    Some(entries) => files::open_directory(app, entries.into()),
                    None => files::open_file_list(app, data.and_then(|data| data.files())),
                }
            }
        }),
        window_event_listener(ev::paste, move |event| {
            let data = event
                .unchecked_ref::<web_sys::ClipboardEvent>()
                .clipboard_data();
            let text = data
                .and_then(|data| data.get_data("text/plain").ok())
                .filter(|text| !text.trim().is_empty());
            if let Some(text) = text.filter(|_| {
                !is_text_input_event(&event) && app.page.get_untracked() == Page::Workbench
            }) {
                files::open_pasted_text(app, &text);
            }
        }),
        window_event_listener(ev::keydown, move |event| {
            let key = event.key().to_lowercase();
            let is_history_shortcut =
                (event.ctrl_key() || event.meta_key()) && matches!(key.as_str(), "z" | "y");
            if is_history_shortcut
                && !is_text_input_event(&event)
                && app.page.with_untracked(Page::is_scenario_page)
            {
                event.prevent_default();
                app.main
                    .step_history(match key == "z" && !event.shift_key() {
                        true => HistoryDirection::Undo,
                        false => HistoryDirection::Redo,
                    });
            }
        }),
    ];
    std::mem::forget(listeners);
}
