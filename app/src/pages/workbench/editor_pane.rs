//! The editor pane: the design tabs, then the forms or the TOML source.

use super::Notes;
use crate::browser;
use crate::components::*;
use crate::pages::forms;
use crate::state::{use_app_state, use_session};
use keyheat_messages::msg;
use leptos::prelude::*;

#[component]
fn Forms() -> AnyView {
    view! {
        <fieldset class="card" id="design" aria-label=t!("design")><forms::DesignForm /></fieldset>
        <Notes />
        <forms::DataCard />
        <forms::AccessPatternsCard />
        <forms::CapacityCard />
        <forms::AssumptionsCard />
        <forms::ScenarioCard />
    }
    .into_any()
}

/// Buttons that scroll the forms to a section.
#[component]
fn SectionLinks() -> AnyView {
    let render_link = |(id, label): (&'static str, String)| {
        let name = t!("go-to-section", section = &label);
        view! { <IconButton class="quiet" icon=label label=name on_click=move || browser::scroll_to_top(id) /> }
            .into_any()
    };
    let sections = [
        ("design", t!("section-keys")),
        ("data", t!("data")),
        ("traffic", t!("traffic")),
    ];
    render_div("row sections", sections.map(render_link).into())
}

#[component]
fn EditorFooter(is_toml_mode: RwSignal<bool>) -> AnyView {
    let app = use_app_state();
    let session = use_session();
    let switch_to_forms = move || match session.editor.is_toml.get_untracked() {
        true => is_toml_mode.set(false),
        false => app.show_notice(msg!("mend-toml-first")),
    };
    view! {
        <div class="editor-footer">
            {render_if(move || !is_toml_mode.get(), || view! { <SectionLinks /> }.into_any())}
            <div class="segmented">
                <ToggleButton
                    label=render_text(t!("forms"))
                    is_pressed=Signal::derive(move || !is_toml_mode.get())
                    on_click=switch_to_forms
                />
                <ToggleButton
                    label=render_text("TOML")
                    is_pressed=is_toml_mode.into()
                    on_click=move || is_toml_mode.set(true)
                />
            </div>
        </div>
    }
    .into_any()
}

#[component]
pub fn EditorPane() -> AnyView {
    let session = use_session();
    let is_toml_mode = RwSignal::new(false);
    // Invalid TOML can only be fixed in the source editor.
    Effect::new(move || {
        if !session.editor.is_toml.get() {
            is_toml_mode.set(true);
        }
    });
    let content = render_keyed(
        move || is_toml_mode.get(),
        |is_toml_mode| match is_toml_mode {
            true => view! { <forms::SourceEditor /> }.into_any(),
            false => view! { <Forms /> }.into_any(),
        },
    );
    view! {
        <div class="editor-pane">
            <fieldset class="design-bar" aria-label=t!("designs") disabled=move || !session.editor.is_toml.get()>
                <forms::DesignToolbar />
            </fieldset>
            <div class="inputs">{content}</div>
            <EditorFooter is_toml_mode />
        </div>
    }
    .into_any()
}
