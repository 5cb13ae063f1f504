//! Indicators of a verdict or a fraction.

use super::{render_fragment, render_terms};
use crate::localization::format_message;
use keyheat_engine::assess::Verdict;
use leptos::prelude::*;

#[component]
pub fn VerdictIcon(verdict: Verdict, #[prop(optional)] is_wasteful: bool) -> AnyView {
    let (class, name, symbol) = match is_wasteful {
        true => ("risky", t!("headline-wasteful"), "$"),
        false => (
            verdict.as_str(),
            format_message(&verdict.get_label()),
            verdict.get_symbol(),
        ),
    };
    view! { <span class=format!("mark {class}") role="img" aria-label=name.clone() title=name>{symbol}</span> }
        .into_any()
}

#[component]
pub fn Meter(fraction: f64) -> AnyView {
    let width = format!("{:.1}%", (fraction * 100.0).clamp(0.0, 100.0));
    view! { <span class="meter"><span style:width=width></span></span> }.into_any()
}

#[component]
pub fn ProgressBar(label: String, fraction: Signal<f64>) -> AnyView {
    view! { <progress aria-label=label max="1" value=move || fraction.get().to_string()></progress> }.into_any()
}

/// Renders each (label, value) pair of `figures` in one row.
pub fn render_figure_list(figures: impl IntoIterator<Item = (String, String)>) -> AnyView {
    let render_figure = |(label, value): (String, String)| {
        view! { <div><dt>{render_terms(&label)}</dt><dd>{value}</dd></div> }.into_any()
    };
    view! { <dl class="figures small">{render_fragment(figures.into_iter().map(render_figure))}</dl> }.into_any()
}
