//! HTML element constructors for lists of views that are built outside `view!`. They are
//! `#[inline(never)]` to reduce the WebAssembly module's size.

use leptos::prelude::*;

pub fn render_empty() -> AnyView {
    ().into_any()
}

pub fn render_fragment(views: impl IntoIterator<Item = AnyView>) -> AnyView {
    views.into_iter().collect::<Vec<_>>().into_any()
}

pub fn render_text(text: impl Into<String>) -> AnyView {
    text.into().into_any()
}

#[inline(never)]
pub fn render_div(class: &'static str, children: Vec<AnyView>) -> AnyView {
    view! { <div class=class>{children}</div> }.into_any()
}

#[inline(never)]
pub fn render_span(class: &'static str, child: AnyView) -> AnyView {
    view! { <span class=class>{child}</span> }.into_any()
}

#[inline(never)]
pub fn render_paragraph(class: &'static str, child: AnyView) -> AnyView {
    view! { <p class=class>{child}</p> }.into_any()
}

#[inline(never)]
pub fn render_code(text: String) -> AnyView {
    view! { <code>{text}</code> }.into_any()
}

#[inline(never)]
pub fn render_heading(title: AnyView) -> AnyView {
    view! { <h3>{title}</h3> }.into_any()
}

#[inline(never)]
pub fn render_link(class: &'static str, url: String, label: AnyView) -> AnyView {
    view! { <a class=class href=url>{label}</a> }.into_any()
}

/// Renders a key's `label` beside its `template`.
pub fn render_labelled_key(label: &str, template: &str) -> AnyView {
    render_div(
        "offer-key",
        vec![
            render_span("about", render_text(label)),
            render_code(template.to_owned()),
        ],
    )
}
