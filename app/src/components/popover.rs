//! A button that opens a native popover. The browser positions it, and closes it on Escape or on a
//! click outside it.

use super::control_flow::ViewBuilder;
use super::{generate_element_id, render_if};
use leptos::prelude::*;
use wasm_bindgen::JsCast;

/// `body` is built when the popover first opens.
#[component]
pub fn Popover(
    class: &'static str,
    label: AnyView,
    /// The popover's accessible name and the button's tooltip.
    name: String,
    body: ViewBuilder,
) -> AnyView {
    let id = generate_element_id();
    let has_opened = RwSignal::new(false);
    view! {
        <button type="button" class=class popovertarget=id.clone() title=name.clone() on:click=move |_| has_opened.set(true)>
            {label}
        </button>
        <div class="popover" id=id popover="auto" role="dialog" tabindex="0" aria-label=name>
            {render_if(move || has_opened.get(), body)}
        </div>
    }
    .into_any()
}

pub fn close_popovers() {
    if let Ok(Some(popover)) = document().query_selector(":popover-open") {
        let _ = popover
            .unchecked_into::<web_sys::HtmlElement>()
            .hide_popover();
    }
}
