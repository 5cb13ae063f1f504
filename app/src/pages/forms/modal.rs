//! A button that opens a form that is wider than the editor pane.

use crate::components::*;
use leptos::html::Dialog;
use leptos::prelude::*;

/// Closes the dialog, which returns the focus to its button.
#[derive(Clone, Copy)]
pub struct DialogHandle(NodeRef<Dialog>);

impl DialogHandle {
    pub fn close_dialog(self) {
        self.0.get_untracked().inspect(|dialog| dialog.close());
    }
}

pub fn render_dialog_button(
    class: &'static str,
    label: String,
    title: String,
    render_body: fn(DialogHandle) -> AnyView,
) -> AnyView {
    let is_open = RwSignal::new(false);
    let render_dialog = move || {
        let node = NodeRef::<Dialog>::new();
        let handle = DialogHandle(node);
        Effect::new(move || {
            node.get().map(|dialog| dialog.show_modal());
        });
        view! {
            <dialog class=class node_ref=node aria-label=title.clone() on:close=move |_: web_sys::Event| is_open.set(false)>
                <header class="row spread"><h2>{title.clone()}</h2><CloseButton on_click=move || handle.close_dialog() /></header>
                {render_body(handle)}
            </dialog>
        }
        .into_any()
    };
    view! {
        <Button class="quiet" label on_click=move || is_open.set(true) />
        {render_if(move || is_open.get(), render_dialog)}
    }
    .into_any()
}
