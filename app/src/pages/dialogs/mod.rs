//! Modal dialogs. At most one is open.

mod destination;
mod export;
mod open;
mod share;
mod storage;

pub use storage::BackupSection;

use crate::browser;
use crate::components::*;
use crate::state::{DialogKind, use_app_state};
use leptos::html;
use leptos::prelude::*;
use leptos::task::spawn_local;

#[component]
fn Modal(title: String, children: Children) -> AnyView {
    let app = use_app_state();
    let node = NodeRef::<html::Dialog>::new();
    Effect::new(move || drop(node.get().map(|dialog| dialog.show_modal())));
    // Calling `close` before removal returns the focus to the element that opened the dialog.
    let close = move || {
        node.get_untracked()
            .iter()
            .for_each(|dialog| dialog.close())
    };
    view! {
        <dialog node_ref=node aria-label=title.clone() on:close=move |_| app.dialog.set(None)>
            <header class="row spread"><h2>{title.clone()}</h2><CloseButton on_click=close /></header>
            {children()}
            <div class="toasts" role="alert"><super::shell::Notice /></div>
        </dialog>
    }
    .into_any()
}

#[component]
pub fn CodeBlock(label: String, text: String) -> AnyView {
    view! { <pre tabindex="0" role="group" aria-label=label>{text}</pre> }.into_any()
}

fn copy_text_with_status(text: String, status: RwSignal<String>, success_message: String) {
    spawn_local(async move {
        status.try_set(if browser::copy_to_clipboard(&text).await {
            success_message
        } else {
            t!("not-copied")
        });
    });
}

pub fn render_copy_button(
    label: String,
    get_text: impl Fn() -> String + 'static,
    status: RwSignal<String>,
) -> AnyView {
    view! {
        <Button
            label
            on_click=move || copy_text_with_status(untrack(&get_text), status, t!("copied"))
        />
    }
    .into_any()
}

#[component]
fn StatusLine(status: RwSignal<String>) -> AnyView {
    view! { <p class="good" role="status">{status}</p> }.into_any()
}

#[component]
pub fn ActiveDialog() -> AnyView {
    let app = use_app_state();
    render_keyed(
        move || app.dialog.get(),
        |dialog| match dialog {
            None => render_empty(),
            Some(DialogKind::Open) => view! {
                <Modal title=t!("open")><open::OpenDialog /></Modal>
            }
            .into_any(),
            Some(DialogKind::ImportPrompts) => view! {
                <Modal title=t!("asks")><open::PromptDialog /></Modal>
            }
            .into_any(),
            Some(DialogKind::Destination) => view! {
                <Modal title=t!("destination")><destination::DestinationDialog /></Modal>
            }
            .into_any(),
            Some(DialogKind::Share) => view! {
                <Modal title=t!("share")><share::ShareDialog /></Modal>
            }
            .into_any(),
            Some(DialogKind::Export) => view! {
                <Modal title=t!("export")><export::ExportDialog /></Modal>
            }
            .into_any(),
        },
    )
}
