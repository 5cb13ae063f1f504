//! The parts that a fix and a found design have in common.

use crate::components::*;
use crate::localization::{format_message, render_message};
use crate::state::Session;
use keyheat_advisor::Recommendation;
use keyheat_messages::Message;
use leptos::prelude::*;

/// Adds the recommended design under an unused name that starts with `name_stem`, and selects it.
pub fn adopt_design(session: &Session, recommendation: &Recommendation, name_stem: &str) {
    let designs = untrack(|| session.editor.list_designs());
    session.add_design(recommendation.to_named_design(name_stem, &designs));
    crate::browser::schedule_scroll(".design-bar [aria-pressed=true]");
}

pub fn render_messages(class: &'static str, messages: &[Message]) -> AnyView {
    render_fragment(
        messages
            .iter()
            .map(|message| render_paragraph(class, render_message(message))),
    )
}

pub fn render_keys(recommendation: &Recommendation) -> AnyView {
    render_fragment(
        recommendation
            .keys
            .iter()
            .map(|(label, template)| render_labelled_key(label, template)),
    )
}

pub fn render_migration(recommendation: &Recommendation) -> AnyView {
    let message = recommendation
        .migration
        .map(|migration| migration.to_message());
    render_messages("hint", message.as_slice())
}

pub fn render_verdict(recommendation: &Recommendation) -> AnyView {
    let verdict = recommendation.score.verdict;
    view! { <span class="strong"><VerdictIcon verdict />{format_message(&verdict.get_label())}</span> }.into_any()
}
