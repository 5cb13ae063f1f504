//! The embed and presenter views, which display one design without its forms.

use super::workbench::{Notes, SelectedDesignKeys, render_content_if_analyzed};
use super::{forms, results};
use crate::components::*;
use crate::state::route::{self, Page};
use crate::state::use_session;
use leptos::prelude::*;

/// Renders `page`, which is `Page::Embed` or `Page::Present`.
#[component]
pub fn ReadOnlyPage(page: Page) -> AnyView {
    let session = use_session();
    let is_embedded = page == Page::Embed;
    let class = if is_embedded {
        "read-only embed"
    } else {
        "read-only present"
    };
    let get_url = move || {
        route::format_fragment(
            &session.analysis.shared_scenario.get(),
            session.selection.design_index.get(),
            &Page::Workbench,
        )
    };
    let exit_link = match is_embedded {
        true => render_dynamic(move || {
            view! { <NewTabLink url=get_url() label=t!("open-in-keyheat") /> }.into_any()
        }),
        false => render_link(
            "",
            "#workbench".to_owned(),
            render_text(t!("leave-presenter")),
        ),
    };
    let header = view! { <header class="row spread"><h1>{move || session.editor.get_title()}</h1>{exit_link}</header> };
    let charts = render_content_if_analyzed(session, || {
        view! {
            <results::LoadCard />
            <results::HeatMapCard />
            <results::OperationsCard />
            <results::FindingsCard />
        }
        .into_any()
    });
    view! {
        <div class=class>
            {header}
            <div class="column">
                <Notes />
                <div class="card">
                    <div class="tabs"><forms::DesignTabs /></div>
                    <SelectedDesignKeys />
                </div>
                <results::VerdictCard />
            </div>
            <div class="column">{charts}</div>
        </div>
    }
    .into_any()
}
