//! The workbench: the editor and the result, side by side.

mod design_summary;
mod editor_pane;
mod layout;
mod result_pane;
mod splitter;
mod tour;

pub use design_summary::{Notes, SelectedDesignKeys, render_design_keys};
pub use layout::{provide_layout_state, use_tour};

use crate::components::*;
use crate::state::{Session, use_session};
use editor_pane::EditorPane;
use leptos::prelude::*;
use result_pane::ResultPane;
use splitter::Splitter;
use tour::Tour;

/// From this entity count, the editor is wider by default, for the table of keys.
const WIDE_EDITOR_ENTITY_COUNT: usize = 3;

pub fn render_content_if_analyzed(
    session: &'static Session,
    render_content: fn() -> AnyView,
) -> AnyView {
    render_if(move || session.analysis.has_result(), render_content)
}

#[component]
pub fn WorkbenchPage() -> AnyView {
    let session = use_session();
    let layout = layout::use_layout();
    session.analysis.is_advice_enabled.set(true);
    on_cleanup(move || session.analysis.is_advice_enabled.set(false));
    // A highlight describes the result that it was selected in.
    Effect::watch(
        move || session.editor.text.track(),
        move |(), _, _| {
            let paths = session.selection.highlighted_paths;
            paths.maybe_update(|paths| !std::mem::take(paths).is_empty());
        },
        false,
    );
    let has_many_entities = move || {
        let scenario = session.editor.scenario.get();
        scenario.is_some_and(|scenario| scenario.inputs.entities.len() >= WIDE_EDITOR_ENTITY_COUNT)
    };
    let format_pixels = |length: f64| format!("{length}px");
    let panes = render_keyed(
        move || session.editor.generation.get(),
        |_| view! { <EditorPane /><Splitter /><ResultPane /> }.into_any(),
    );
    view! {
        <h1 class="unseen">{move || session.editor.get_title()}</h1>
        <div
            class="workbench"
            class:many-entities=has_many_entities
            data-tour=move || layout.tour.get_step().map(|step| step.target)
            style=("--editor-width", move || layout.editor_width.get().map(format_pixels))
            style=("--viewport-top", move || Some(format_pixels(layout.viewport_top.get())))
        >
            {panes}
        </div>
        <Tour />
    }
    .into_any()
}
