//! The layout shared by all pages.

mod listeners;
mod notices;
mod top_bar;

pub use notices::Notice;

use super::{compare, dialogs, gallery, read_only, results, study, workbench};
use crate::components::*;
use crate::localization::render_message;
use crate::state::route::Page;
use crate::state::use_app_state;
use keyheat_messages::Message;
use leptos::prelude::*;
use listeners::register_window_listeners;
use notices::{Toasts, UnreadableBanner};
use top_bar::TopBar;

fn render_invalid_link(cause: &Message, is_read_only: bool) -> AnyView {
    let workbench_link = (!is_read_only).then(|| {
        render_link(
            "",
            "#workbench".to_owned(),
            render_text(t!("open-workbench")),
        )
    });
    let subtitle = render_fragment([
        render_paragraph("problem", render_message(cause)),
        render_paragraph("", render_text(t!("invalid-link-about"))),
    ]);
    view! {
        <div class="page invalid-link">
            <PageTitle title=t!("invalid-link") subtitle />
            {render_fragment(workbench_link)}
        </div>
    }
    .into_any()
}

fn render_page(page: Page) -> AnyView {
    match page {
        Page::Workbench => view! { <workbench::WorkbenchPage /> }.into_any(),
        Page::Compare => view! { <compare::ComparePage /> }.into_any(),
        Page::Embed | Page::Present => view! { <read_only::ReadOnlyPage page /> }.into_any(),
        Page::Gallery => view! { <gallery::GalleryPage /> }.into_any(),
        Page::Study(segments) => study::render_study_page(&segments),
        Page::InvalidLink {
            cause,
            is_read_only,
        } => render_invalid_link(&cause, is_read_only),
    }
}

#[component]
pub fn Shell() -> AnyView {
    let app = use_app_state();
    let is_dragging = RwSignal::new(false);
    let is_banner_dismissed = RwSignal::new(false);
    register_window_listeners(is_dragging);
    // This state outlives a change of route or language.
    results::provide_search_state();
    workbench::provide_layout_state();
    Effect::new(move || {
        app.language.track();
        let title = match app.page.get() {
            Page::Gallery => t!("gallery"),
            Page::Study(_) => t!("study"),
            Page::InvalidLink { .. } => t!("invalid-link"),
            _ => app.main.editor.get_title(),
        };
        document().set_title(&format!("{title} · keyheat"));
    });
    render_keyed(
        move || app.language.get(),
        move |_| {
            let bar = render_if(
                move || !app.page.with(Page::is_read_only),
                move || {
                    view! {
                        <TopBar />
                        <UnreadableBanner is_dismissed=is_banner_dismissed />
                    }
                    .into_any()
                },
            );
            let main = view! { <main>{render_keyed(move || app.page.get(), render_page)}<TermTooltip /></main> };
            let drop_overlay = render_if(
                move || is_dragging.get(),
                || render_div("veil", vec![render_text(t!("drop-here"))]),
            );
            view! {
                {bar}
                {main}
                <dialogs::ActiveDialog />
                <Toasts />
                {drop_overlay}
            }
            .into_any()
        },
    )
}
