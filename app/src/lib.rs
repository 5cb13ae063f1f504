//! The web front end: the page, and the web worker that runs the engine.

#[macro_use]
mod localization;

mod browser;
mod components;
mod pages;
mod protocol;
mod state;
mod storage;
pub mod worker;

use leptos::prelude::*;

pub fn mount_app() {
    wasm_bindgen_futures::spawn_local(async {
        // If the catalogue cannot be downloaded, the page opens in English.
        localization::load_language(state::get_preferred_language())
            .await
            .ok();
        leptos::mount::mount_to_body(|| {
            state::provide_state();
            view! { <pages::shell::Shell /> }.into_any()
        });
    });
}
