//! Cards, sections and collapsible panels.

use super::control_flow::ViewBuilder;
use super::{render_fragment, render_if, render_span, render_terms};
use leptos::html::Details;
use leptos::prelude::*;

#[component]
pub fn Card(
    id: &'static str,
    title: String,
    #[prop(optional)] subtitle: Option<AnyView>,
    #[prop(optional)] toolbar: Option<AnyView>,
    children: Children,
) -> AnyView {
    view! {
        <section class="card" id=id>
            <header>
                <h2>{render_terms(&title)}</h2>
                <span class="about">{subtitle}</span>
                <div class="tools">{toolbar}</div>
            </header>
            {children()}
        </section>
    }
    .into_any()
}

#[component]
pub fn PageTitle(title: String, subtitle: AnyView) -> AnyView {
    view! {
        <header class="page-title">
            <h1>{title}</h1>
            <div class="lead">{subtitle}</div>
        </header>
    }
    .into_any()
}

#[component]
pub fn PageSection(title: String, body: AnyView) -> AnyView {
    view! { <section class="section"><h2>{title}</h2>{body}</section> }.into_any()
}

/// A `<details>` element whose `body` is built on first expansion. It expands whenever
/// `should_expand` changes to true, and collapses only on user input.
#[component]
pub fn Collapsible(
    class: &'static str,
    summary: AnyView,
    #[prop(into, default = Signal::stored(false))] should_expand: Signal<bool>,
    body: ViewBuilder,
) -> AnyView {
    let has_expanded = RwSignal::new(should_expand.get_untracked());
    let node = NodeRef::<Details>::new();
    Effect::new(move || {
        if let Some(details) = node.get().filter(|_| should_expand.get()) {
            details.set_open(true);
            has_expanded.set(true);
        }
    });
    view! {
        <details class=class node_ref=node>
            <summary on:click=move |_| has_expanded.set(true)>{summary}</summary>
            {render_if(move || has_expanded.get(), body)}
        </details>
    }
    .into_any()
}

pub fn render_collapsible_title(title: AnyView, subtitle: AnyView) -> AnyView {
    render_fragment([render_span("title", title), render_span("about", subtitle)])
}
