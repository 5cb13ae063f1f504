//! The warnings on a verdict: an error in the scenario, and guessed inputs.

use crate::browser;
use crate::components::*;
use crate::localization::render_message;
use crate::pages::forms::DropZone;
use crate::state::{Session, use_session};
use keyheat_messages::msg;
use keyheat_scenario::schema::root;
use keyheat_scenario::{ScenarioDocument, ScenarioPath};
use leptos::prelude::*;

pub fn render_diagnostic(session: &'static Session) -> AnyView {
    let Some(diagnostic) = session.get_diagnostic() else {
        return render_empty();
    };
    let line = session
        .editor
        .text
        .with(|text| ScenarioDocument::locate_diagnostic(text, &diagnostic))
        .map(|location| location.line.to_string());
    let needs_file = session.is_missing_file();
    let other_design = match diagnostic.path.0.as_slice() {
        [list, index, ..] if list == root::DESIGN.key => index
            .parse()
            .ok()
            .filter(|index| *index != session.selection.design_index.get()),
        _ => None,
    };
    let design_button = other_design.map(|index: usize| {
        view! {
            <Button
                class="quiet"
                label=t!("go-there")
                on_click=move || session.selection.select_design(index)
            />
        }
        .into_any()
    });
    let message = match line {
        Some(line) if !needs_file => {
            msg!(
                "at-path",
                path = diagnostic.path.to_string(),
                line = line,
                cause = diagnostic.message
            )
        }
        _ => diagnostic.message,
    };
    let stale_result_note = if session.analysis.has_result() {
        render_paragraph("hint", render_text(t!("last-good")))
    } else {
        render_empty()
    };
    render_div(
        "trouble",
        vec![
            render_paragraph("problem", render_message(&message)),
            render_fragment(design_button),
            if needs_file {
                view! { <DropZone /> }.into_any()
            } else {
                stale_result_note
            },
        ],
    )
}

/// A guessed rate is constant, unless it was derived from metrics.
fn describe_guessed_rate(session: &Session) -> String {
    let is_from_metrics = session.editor.scenario.get().is_some_and(|scenario| {
        let first = scenario.inputs.access_patterns.first();
        !scenario.inputs.observed.is_empty()
            && first.is_some_and(|pattern| pattern.rate.points.len() > 1)
    });
    match is_from_metrics {
        true => t!("rate-includes-retries"),
        false => t!("rate-is-guess"),
    }
}

/// Renders warnings that the verdict depends on a guessed rate, a fitted profile or guessed field
/// values.
#[component]
pub fn GuessWarnings(has_rate_form: bool) -> AnyView {
    let session = use_session();
    let rate_warning = render_if(
        move || {
            session
                .editor
                .get_guess_reason(&ScenarioPath::from_dotted("traffic.0.rate"))
                .is_some()
        },
        move || {
            let focus_rate_input = move || {
                session
                    .selection
                    .expanded_path
                    .set(Some(ScenarioPath::from_dotted("traffic.0")));
                browser::schedule_focus("#traffic .field.wide input");
            };
            let rate_button = has_rate_form.then(|| {
                view! {
                    <Button class="quiet" label=t!("set-real-rate") on_click=focus_rate_input />
                }
            });
            view! {
                <div class="row hint">
                    <span>
                        <span class="guess">{t!("guess")}</span>
                        {move || describe_guessed_rate(session)}
                    </span>
                    {rate_button}
                </div>
            }
            .into_any()
        },
    );
    let is_fitted_profile = move || {
        session
            .editor
            .scenario
            .get()
            .is_some_and(|scenario| scenario.is_fitted_profile())
    };
    render_fragment([
        rate_warning,
        render_if(is_fitted_profile, || {
            render_paragraph("hint", render_text(t!("fitted-profile")))
        }),
        render_if(
            move || session.editor.has_guessed_fields(),
            || {
                render_paragraph(
                    "hint",
                    render_fragment([
                        render_span("guess", render_text(t!("guess"))),
                        render_text(t!("values-are-guess")),
                    ]),
                )
            },
        ),
    ])
}
