//! The dialog that opens a file, pasted text or a saved scenario, and the dialog for import
//! prompts.

use super::storage;
use crate::components::*;
use crate::localization::render_message;
use crate::pages::forms::DropZone;
use crate::state::{files, use_app_state};
use crate::worker::sources::pick_directory;
use keyheat_import::ImportPrompt;
use leptos::prelude::*;

fn render_directory_chooser() -> AnyView {
    let app = use_app_state();
    let handle_click = move |event: web_sys::MouseEvent| {
        let Some(picked) = pick_directory() else {
            return;
        };
        event.prevent_default();
        leptos::task::spawn_local(async move {
            // The promise is rejected if the user cancels.
            if let Ok(handle) = wasm_bindgen_futures::JsFuture::from(picked).await {
                files::open_directory(app, handle);
            }
        });
    };
    let handle_change = move |event| {
        let input: web_sys::HtmlInputElement = event_target(&event);
        if let Some(list) = input.files() {
            files::open_directory(app, js_sys::Array::from(&list).into());
        }
    };
    let input = view! { <input type="file" class="unseen" on:click=handle_click on:change=handle_change /> };
    let input = leptos::attr::custom::CustomAttribute::attr(input, "webkitdirectory", "");
    view! {
        <div class="row">
            <label class="button">{input}{t!("choose-directory")}</label>
            <span class="hint">{t!("directory-formats")}</span>
        </div>
    }
    .into_any()
}

#[component]
pub fn OpenDialog() -> AnyView {
    let app = use_app_state();
    let pasted_text = RwSignal::new(String::new());
    let paste_input = view! {
        <textarea rows="3" aria-label=t!("paste-here") placeholder=t!("paste-here") on:input=move |event| pasted_text.set(event_target_value(&event))></textarea>
    };
    let actions = vec![
        view! {
            <Button
                label=t!("read-pasted")
                on_click=move || files::open_pasted_text(app, &pasted_text.get_untracked())
            />
        }
        .into_any(),
    ];
    view! {
        <div class="stack">
            <DropZone />
            <p class="hint">{t!("formats")}</p>
            {render_directory_chooser()}
            {paste_input}
            {render_div("row spread", actions)}
            <h3>{t!("saved-here")}</h3>
            <storage::DraftList />
            <storage::BackupSection />
        </div>
    }
    .into_any()
}

fn render_prompt(prompt: &ImportPrompt, answer: RwSignal<String>) -> AnyView {
    let id = generate_element_id();
    let handle_input = move |event| answer.set(event_target_value(&event));
    let control = match prompt.options.is_empty() {
        true => {
            view! { <input type="text" id=id.clone() required spellcheck="false" on:input=handle_input /> }.into_any()
        }
        false => {
            let options: Vec<_> = prompt
                .options
                .iter()
                .map(|option| view! { <option value=option.clone()>{option.clone()}</option> })
                .collect();
            view! { <select id=id.clone() required on:change=handle_input><option value="">{t!("choose")}</option>{options}</select> }.into_any()
        }
    };
    view! { <div class="field"><label for=id>{render_message(&prompt.question)}</label>{control}</div> }.into_any()
}

#[component]
pub fn PromptDialog() -> AnyView {
    let app = use_app_state();
    let prompts: Vec<(ImportPrompt, RwSignal<String>)> = app
        .import_prompts
        .get_untracked()
        .into_iter()
        .map(|prompt| (prompt, RwSignal::default()))
        .collect();
    let controls = render_fragment(
        prompts
            .iter()
            .map(|(prompt, answer)| render_prompt(prompt, *answer)),
    );
    let handle_submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        files::submit_answers(
            app,
            prompts
                .iter()
                .map(|(prompt, answer)| (prompt.id.clone(), answer.get_untracked()))
                .collect(),
        );
    };
    view! { <form class="stack" on:submit=handle_submit>{controls}<div class="row"><button class="primary">{t!("go-on")}</button></div></form> }.into_any()
}
