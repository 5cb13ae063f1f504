//! A challenge's hints, its solution, and the buttons that undo edits.

use super::ChallengeContext;
use crate::components::*;
use crate::localization::render_message;
use crate::state::{HistoryDirection, use_session};
use crate::storage::ChallengeAttempt;
use keyheat_scenario::schema::root;
use keyheat_scenario::{Design, DocumentEdit, ScenarioPath};
use keyheat_workbench::study::list_design_changes;
use leptos::prelude::*;

fn render_solution_changes(context: &ChallengeContext) -> AnyView {
    let changes = list_design_changes(&context.initial_design, &context.solution);
    let items = changes
        .iter()
        .map(|change| view! { <li>{render_message(change)}</li> }.into_any());
    view! {
        <div class="takeaway solution">
            <strong>{t!("solution-changes")}</strong>
            <ul>{render_fragment(items)}</ul>
        </div>
    }
    .into_any()
}

#[component]
pub(super) fn Hints(
    context: StoredValue<ChallengeContext>,
    attempt: RwSignal<ChallengeAttempt>,
) -> AnyView {
    let session = use_session();
    let replace_design = move |design: &Design| {
        let path = ScenarioPath::from_key(root::DESIGN.key).join(0);
        session.apply_edits(&[DocumentEdit::Set(path, design.to_literal())]);
    };
    let visible_hints = render_dynamic(move || {
        let context = context.read_value();
        let hints = context
            .challenge
            .hints
            .iter()
            .take(attempt.read().hint_count);
        render_fragment(hints.map(|hint| render_paragraph("takeaway", hint.render_inline_text())))
    });
    let solution_changes = render_if(
        move || attempt.read().has_seen_solution,
        move || context.with_value(render_solution_changes),
    );
    let show_hint = move || attempt.write().hint_count += 1;
    let show_solution = move || {
        attempt.write().has_seen_solution = true;
        replace_design(&context.read_value().solution);
    };
    let hint_button = render_keyed(
        move || attempt.read().hint_count < context.read_value().challenge.hints.len(),
        move |has_more_hints| match has_more_hints {
            true => view! { <Button label=t!("hint") on_click=show_hint /> }.into_any(),
            false => {
                view! { <Button label=t!("show-solution") on_click=show_solution /> }.into_any()
            }
        },
    );
    view! {
        {visible_hints}
        {solution_changes}
        <div class="row">
            {hint_button}
            <Button label=t!("undo") on_click=move || session.step_history(HistoryDirection::Undo) />
            <Button label=t!("start-over") on_click=move || replace_design(&context.read_value().initial_design) />
        </div>
    }
    .into_any()
}
