//! The notice of what an edit also changed.

use crate::components::*;
use crate::localization::render_message;
use crate::state::{HistoryDirection, use_app_state};
use leptos::prelude::*;

#[component]
pub fn EditNotice() -> AnyView {
    let app = use_app_state();
    render_fragment([&app.main, &app.study].map(|session| {
        render_dynamic(move || {
            let notices = session.editor.notices.get();
            if notices.is_empty() {
                return render_empty();
            }
            let lines = notices.iter().map(|notice| render_paragraph("", render_message(notice)));
            let undo_edit = move || session.step_history(HistoryDirection::Undo);
            render_div(
                "toast edit-notice",
                vec![
                    render_div("", lines.collect()),
                    view! { <Button label=t!("undo") on_click=undo_edit /> }.into_any(),
                    view! { <CloseButton on_click=move || session.editor.notices.set(Vec::new()) /> }.into_any(),
                ],
            )
        })
    }))
}
