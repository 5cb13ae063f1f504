//! A challenge's live checklist, and the submission that completes the challenge.

use super::ChallengeContext;
use crate::components::*;
use crate::localization::render_message;
use crate::state::exercises::ExerciseId;
use crate::state::{Session, progress, use_app_state, use_session};
use crate::storage::ChallengeAttempt;
use keyheat_messages::Message;
use keyheat_scenario::Design;
use leptos::prelude::*;

/// Each condition of the goal, and whether the design meets it.
type Checklist = Vec<(Message, bool)>;

#[derive(Clone, Copy, PartialEq)]
enum SubmissionResult {
    Passed,
    Failed,
    /// The design equals the solution, which the learner has seen.
    Copied,
}

/// Returns the learner's design and its checklist, or `None` if the design is invalid.
fn grade_design(session: &Session, context: &ChallengeContext) -> Option<(Design, Checklist)> {
    let analysis = session
        .analysis
        .result
        .get()
        .filter(|_| session.get_diagnostic().is_none())?;
    let design = session.editor.list_designs().into_iter().next()?;
    let checklist =
        context
            .challenge
            .goal
            .grade_design(&context.initial_design, &design, &analysis.report);
    Some((design, checklist))
}

fn evaluate_submission(
    session: &Session,
    context: &ChallengeContext,
    has_seen_solution: bool,
) -> SubmissionResult {
    match grade_design(session, context) {
        Some((design, checklist)) if checklist.iter().all(|(_, is_met)| *is_met) => {
            match has_seen_solution && design.is_equivalent_to(&context.solution) {
                true => SubmissionResult::Copied,
                false => SubmissionResult::Passed,
            }
        }
        _ => SubmissionResult::Failed,
    }
}

fn render_checklist(checklist: &Checklist) -> AnyView {
    let render_condition = |(condition, is_met): &(Message, bool)| {
        let (class, icon, name) = match is_met {
            true => ("mark ok", "✓", t!("goal-met")),
            false => ("mark throttles", "✕", t!("goal-unmet")),
        };
        view! {
            <li>
                <span class=class role="img" aria-label=name>{icon}</span>
                <span>{render_message(condition)}</span>
            </li>
        }
        .into_any()
    };
    view! { <ul class="checklist">{render_fragment(checklist.iter().map(render_condition))}</ul> }
        .into_any()
}

fn render_result(result: SubmissionResult, next_url: Option<String>) -> AnyView {
    match result {
        SubmissionResult::Failed => {
            render_paragraph("bad", render_text(t!("challenge-not-passed")))
        }
        SubmissionResult::Copied => {
            render_paragraph("", render_text(t!("challenge-solution-submitted")))
        }
        SubmissionResult::Passed => {
            let url = next_url.unwrap_or("#study".to_owned());
            let next_link = render_link("button primary", url, render_text(t!("challenge-next")));
            let label = render_span("good", render_text(t!("challenge-passed")));
            render_div("row spread passed", vec![label, next_link])
        }
    }
}

#[component]
pub(super) fn Submission(
    context: StoredValue<ChallengeContext>,
    attempt: RwSignal<ChallengeAttempt>,
) -> AnyView {
    let app = use_app_state();
    let session = use_session();
    let exercise_id = ExerciseId::Challenge(context.read_value().challenge.id.clone());
    let submitted_text = app.exercises.get_state(&exercise_id).input_text;
    // The previous checklist stays while an analysis is pending.
    let checklist =
        Memo::new(
            move |previous: Option<&Option<Checklist>>| match session.analysis.is_busy() {
                true => previous.cloned().unwrap_or(Some(Vec::new())),
                false => {
                    grade_design(session, &context.read_value()).map(|(_, checklist)| checklist)
                }
            },
        );
    // Any edit withdraws the result. A submission during an analysis waits for it.
    let result = Memo::new(move |_| {
        let is_current =
            session.editor.text.get() == submitted_text.get() && !session.analysis.is_busy();
        is_current.then(|| {
            evaluate_submission(
                session,
                &context.read_value(),
                attempt.read_untracked().has_seen_solution,
            )
        })
    });
    Effect::new(move || {
        if result.get() == Some(SubmissionResult::Passed) {
            let id = context.read_value().challenge.id.clone();
            progress::update_progress(app, |progress| _ = progress.challenges.insert(id));
        }
    });
    let status = render_keyed(
        move || result.get(),
        move |result| {
            render_fragment(
                result.map(|result| render_result(result, context.read_value().next_url.clone())),
            )
        },
    );
    let conditions = render_dynamic(move || match checklist.get() {
        Some(checklist) => render_checklist(&checklist),
        None => render_paragraph("about", render_text(t!("goal-invalid-design"))),
    });
    view! {
        {conditions}
        <div role="status">{status}</div>
        <button
            type="button"
            class="primary"
            hidden=move || result.get() == Some(SubmissionResult::Passed)
            on:click=move |_| submitted_text.set(session.editor.text.get_untracked())
        >
            {t!("challenge-submit")}
        </button>
    }
    .into_any()
}
