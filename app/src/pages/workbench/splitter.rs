//! The draggable boundary between the editor and the result.

use super::layout::{get_window_width, use_layout};
use leptos::ev::{KeyboardEvent, PointerEvent};
use leptos::html::Div;
use leptos::prelude::*;

/// In CSS pixels, like `KEYBOARD_STEP`.
const MIN_PANE_WIDTH: f64 = 320.0;
const KEYBOARD_STEP: f64 = 48.0;

#[component]
pub fn Splitter() -> AnyView {
    let editor_width = use_layout().editor_width;
    let node = NodeRef::<Div>::new();
    let set_width = move |width: f64| {
        let max_width = get_window_width() - MIN_PANE_WIDTH;
        editor_width.set(Some(width.min(max_width).max(MIN_PANE_WIDTH)));
    };
    let measure_width = move || {
        let bounds = node
            .get_untracked()
            .map(|node| node.get_bounding_client_rect());
        bounds.map_or(0.0, |bounds| bounds.left())
    };
    let start_drag = move |event: PointerEvent| {
        event.prevent_default();
        node.get_untracked()
            .map(|node| node.set_pointer_capture(event.pointer_id()));
    };
    let handle_drag = move |event: PointerEvent| {
        if node
            .get_untracked()
            .is_some_and(|node| node.has_pointer_capture(event.pointer_id()))
        {
            set_width(f64::from(event.client_x()));
        }
    };
    let handle_key_down = move |event: KeyboardEvent| match event.key().as_str() {
        "ArrowLeft" => set_width(measure_width() - KEYBOARD_STEP),
        "ArrowRight" => set_width(measure_width() + KEYBOARD_STEP),
        "Enter" => editor_width.set(None),
        _ => {}
    };
    let has_focused = RwSignal::new(false);
    let format_percent = move || {
        has_focused.track();
        let width = editor_width.get().unwrap_or_else(measure_width);
        (100.0 * width / get_window_width()).round().to_string()
    };
    view! {
        <div
            class="splitter" node_ref=node role="separator" tabindex="0" aria-orientation="vertical"
            aria-label=t!("editor-width") aria-valuenow=format_percent
            on:focus=move |_| has_focused.set(true)
            on:pointerdown=start_drag on:pointermove=handle_drag on:keydown=handle_key_down
            on:dblclick=move |_| editor_width.set(None)
        ></div>
    }
    .into_any()
}
