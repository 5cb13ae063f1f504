//! Notices, toasts and banners.

use crate::components::*;
use crate::localization::render_message;
use crate::state::{DialogKind, files, use_app_state};
use crate::storage;
use leptos::prelude::*;

#[component]
pub fn Notice() -> AnyView {
    let app = use_app_state();
    render_dynamic(move || {
        let close_button =
            view! { <CloseButton on_click=move || app.notice.set(None) /> }.into_any();
        app.notice.get().map_or(render_empty(), |notice| {
            render_div(
                "toast",
                vec![render_paragraph("", render_message(&notice)), close_button],
            )
        })
    })
}

/// Renders a banner about unreadable storage records, until the user dismisses it or deletes them.
#[component]
pub fn UnreadableBanner(is_dismissed: RwSignal<bool>) -> AnyView {
    let app = use_app_state();
    render_dynamic(move || {
        app.storage_changed.track();
        let count = storage::list_records()
            .iter()
            .filter(|record| !record.is_readable())
            .count();
        if count == 0 || is_dismissed.get() {
            return render_empty();
        }
        let show_records = move || {
            app.dialog.set(Some(DialogKind::Open));
            crate::browser::schedule_focus("dialog .inactive-records button");
        };
        let show_button =
            view! { <Button class="quiet" label=t!("unreadable-show") on_click=show_records /> }
                .into_any();
        let close_button =
            view! { <CloseButton on_click=move || is_dismissed.set(true) /> }.into_any();
        view! { <div class="banner" role="status"><p>{t!("unreadable-records", n = count)}</p>{show_button}{close_button}</div> }
            .into_any()
    })
}

#[component]
pub fn Toasts() -> AnyView {
    let app = use_app_state();
    // A modal dialog covers the page, so it renders the notice itself.
    let notice = render_if(
        move || app.dialog.get().is_none(),
        || view! { <Notice /> }.into_any(),
    );
    let import_toast = render_if(
        move || app.import_progress.with(Option::is_some),
        move || {
            let fraction = Signal::derive(move || app.import_progress.get().unwrap_or(0.0));
            view! {
                <div class="toast">
                    {t!("reading")}
                    <ProgressBar label=t!("reading") fraction />
                    <Button label=t!("cancel") on_click=files::cancel_import />
                </div>
            }
            .into_any()
        },
    );
    view! { <div class="toasts" role="alert">{notice}<crate::pages::forms::EditNotice />{import_toast}</div> }.into_any()
}
