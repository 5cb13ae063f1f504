//! The top bar: navigation, the scenario's actions, help and the language switch.

use crate::components::*;
use crate::pages::workbench::use_tour;
use crate::state::drafts::SaveStatus;
use crate::state::route::Page;
use crate::state::{DialogKind, HistoryDirection, use_app_state, use_session};
use keyheat_messages::Language;
use leptos::prelude::*;

#[component]
fn Navigation() -> AnyView {
    let app = use_app_state();
    let render_entry = |(name, label): (&'static str, String)| {
        let get_aria_current = move || match (app.page.get(), name) {
            (Page::Workbench, "workbench")
            | (Page::Compare, "compare")
            | (Page::Gallery, "gallery")
            | (Page::Study(_), "study") => Some("page"),
            _ => None,
        };
        view! { <a href=format!("#{name}") aria-current=get_aria_current>{label}</a> }.into_any()
    };
    let entries = [
        ("workbench", t!("workbench")),
        ("compare", t!("compare")),
        ("gallery", t!("gallery")),
        ("study", t!("study")),
    ];
    view! { <nav aria-label=t!("navigation")>{render_fragment(entries.map(render_entry))}</nav> }
        .into_any()
}

#[component]
fn ScenarioActions() -> AnyView {
    let app = use_app_state();
    let session = use_session();
    let open_dialog = move |dialog| move || app.dialog.set(Some(dialog));
    let status = render_dynamic(move || {
        let save_status = match app.draft.with(|current| current.save_status) {
            SaveStatus::Unmodified => render_empty(),
            SaveStatus::Saved => render_text(format!(" · {}", t!("saved"))),
            SaveStatus::Failed => {
                render_span("bad", render_text(format!(" · {}", t!("not-saved"))))
            }
        };
        render_span(
            "status",
            render_fragment([
                render_span("name", render_text(session.editor.get_title())),
                save_status,
            ]),
        )
    });
    let render_history_button = |icon: &'static str, label: String, direction: HistoryDirection| {
        view! {
            <button type="button" aria-label=label.clone() title=label disabled=move || !session.editor.can_step_history(direction) on:click=move |_| session.step_history(direction)>
                {icon}
            </button>
        }
        .into_any()
    };
    view! {
        <div class="actions">
            {status}
            {render_history_button("↶", t!("undo"), HistoryDirection::Undo)}
            {render_history_button("↷", t!("redo"), HistoryDirection::Redo)}
            {render_link(
                "button",
                "#open/scenarios/blank".to_owned(),
                render_text(t!("new-scenario")),
            )}
            <Button label=t!("open") on_click=open_dialog(DialogKind::Open) />
            <Button label=t!("export") on_click=open_dialog(DialogKind::Export) />
            <Button class="primary" label=t!("share") on_click=open_dialog(DialogKind::Share) />
        </div>
    }
    .into_any()
}

#[component]
fn HelpMenu() -> AnyView {
    let tour = use_tour();
    let render_body = move || {
        let start_tour = move || {
            close_popovers();
            tour.start_tour();
            crate::browser::set_url_fragment("workbench");
            crate::browser::schedule_focus(".tour .primary");
        };
        view! {
            <div class="row spread">
                <h2>{t!("glossary")}</h2>
                <Button label=t!("tour-start") on_click=start_tour />
            </div>
            <Glossary />
        }
        .into_any()
    };
    view! { <Popover class="help" label=render_text("?") name=t!("help") body=Box::new(render_body) /> }
        .into_any()
}

#[component]
pub fn TopBar() -> AnyView {
    let app = use_app_state();
    let (other_language, tag) = if app.language.get_untracked() == Language::Korean {
        ("English", "en")
    } else {
        ("한국어", "ko")
    };
    view! {
        <header class="top">
            <a class="logo" href="#workbench">"key"<b>"heat"</b></a>
            <Navigation />
            {render_if(move || app.page.with(Page::is_scenario_page), || view! { <ScenarioActions /> }.into_any())}
            <HelpMenu />
            <button type="button" class="language" lang=tag on:click=move |_| app.switch_language()>{other_language}</button>
        </header>
    }
    .into_any()
}
