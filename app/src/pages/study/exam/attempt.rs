//! A test in progress: the timer, the current question and the question list.

use super::Exam;
use crate::browser::Date;
use crate::components::*;
use crate::state::exam::update_attempt;
use crate::storage::ExamAttempt;
use leptos::prelude::*;
use std::time::Duration;

/// An action that awaits confirmation.
#[derive(Clone, Copy, PartialEq)]
enum PendingAction {
    Finish,
    Abandon,
}

impl Exam {
    fn get_question_index(&self) -> usize {
        self.app.exam.attempt.read().question_index
    }

    fn get_selected_options(&self, question_index: usize) -> Vec<usize> {
        let attempt = self.app.exam.attempt.read();
        let answer = attempt.answers.get(question_index);
        answer
            .map(|(_, options)| options.clone())
            .unwrap_or_default()
    }

    fn select_question(&self, question_index: usize) {
        update_attempt(self.app, |attempt| {
            attempt.question_index = question_index.min(attempt.answers.len().saturating_sub(1));
        });
        window().scroll_to_with_x_and_y(0.0, 0.0);
    }
}

#[component]
fn Timer(exam: Exam) -> AnyView {
    let now = RwSignal::new(Date::now());
    let interval =
        set_interval_with_handle(move || _ = now.try_set(Date::now()), Duration::from_secs(1)).ok();
    on_cleanup(move || interval.iter().for_each(|interval| interval.clear()));
    let deadline_ms = exam.app.exam.attempt.read_untracked().deadline_ms;
    let remaining_seconds =
        Memo::new(move |_| ((deadline_ms - now.get()) / 1000.0).ceil().max(0.0) as u64);
    Effect::new(move |_| (remaining_seconds.get() == 0).then(|| untrack(|| exam.finish_attempt())));
    let format_time = move || {
        format!(
            "{}:{:02}",
            remaining_seconds.get() / 60,
            remaining_seconds.get() % 60
        )
    };
    view! { <span class="timer" role="timer" aria-label=t!("time-left")>{format_time}</span> }
        .into_any()
}

fn render_question(exam: Exam, question_index: usize) -> AnyView {
    let Some((question, selected_options)) = exam.list_answers().into_iter().nth(question_index)
    else {
        return render_empty();
    };
    let seed = exam.app.exam.attempt.read_untracked().seed;
    let selected_options = RwSignal::new(selected_options);
    // Only a selection made in this tab is written, and only to the attempt that it belongs to.
    Effect::watch(
        move || selected_options.get(),
        move |options, _, _| {
            if *options != untrack(|| exam.get_selected_options(question_index)) {
                update_attempt(exam.app, |attempt| {
                    if attempt.seed == seed && !attempt.is_finished {
                        attempt.answers[question_index].1 = options.clone();
                    }
                });
            }
        },
        false,
    );
    Effect::watch(
        move || exam.get_selected_options(question_index),
        move |options, previous, _| {
            if Some(options) != previous {
                selected_options.set(options.clone());
            }
        },
        false,
    );
    question.render_question(
        seed + question_index as u64,
        selected_options,
        Signal::stored(false),
    )
}

fn render_step_buttons(
    exam: Exam,
    question_count: usize,
    pending_action: RwSignal<Option<PendingAction>>,
) -> AnyView {
    let is_last = move || exam.get_question_index() + 1 == question_count;
    let advance = move |_| match untrack(is_last) {
        true => pending_action.set(Some(PendingAction::Finish)),
        false => exam.select_question(untrack(|| exam.get_question_index()) + 1),
    };
    let go_back =
        move |_| exam.select_question(untrack(|| exam.get_question_index()).saturating_sub(1));
    view! {
        <div class="row spread">
            <button type="button" disabled=move || exam.get_question_index() == 0 on:click=go_back>{t!("previous")}</button>
            <button type="button" class="primary" on:click=advance>
                {move || if is_last() { t!("test-finish") } else { t!("next") }}
            </button>
        </div>
    }
    .into_any()
}

/// Renders the question list and the button that abandons the test.
fn render_overview(
    exam: Exam,
    question_count: usize,
    pending_action: RwSignal<Option<PendingAction>>,
) -> AnyView {
    let render_number = |question_index: usize| {
        let label = render_dynamic(move || {
            let is_answered = !exam.get_selected_options(question_index).is_empty();
            render_text(format!(
                "{}{}",
                question_index + 1,
                if is_answered { " •" } else { "" }
            ))
        });
        view! {
            <ToggleButton
                label
                is_pressed=Signal::derive(move || exam.get_question_index() == question_index)
                on_click=move || exam.select_question(question_index)
            />
        }
        .into_any()
    };
    let numbers = render_fragment((0..question_count).map(render_number));
    view! {
        <div class="tabs numbers" role="group" aria-label=t!("test-questions")>{numbers}</div>
        <div class="row">
            <Button label=t!("test-abandon") on_click=move || pending_action.set(Some(PendingAction::Abandon)) />
        </div>
    }
    .into_any()
}

fn render_confirmation(
    exam: Exam,
    action: PendingAction,
    pending_action: RwSignal<Option<PendingAction>>,
) -> AnyView {
    let answers = exam.list_answers();
    let unanswered_count = answers
        .iter()
        .filter(|(_, options)| options.is_empty())
        .count();
    let (prompt, label) = match action {
        PendingAction::Finish => (
            t!("test-confirm-finish", n = unanswered_count),
            t!("test-score-now"),
        ),
        PendingAction::Abandon => (t!("test-confirm-abandon"), t!("test-discard")),
    };
    let confirm = move || match action {
        PendingAction::Finish => exam.finish_attempt(),
        PendingAction::Abandon => {
            update_attempt(exam.app, |attempt| *attempt = ExamAttempt::default())
        }
    };
    let element = NodeRef::<leptos::html::Div>::new();
    element.on_load(|element| _ = element.focus());
    view! {
        <div class="card prose confirmation" role="alertdialog" aria-label=prompt.clone() tabindex="-1" node_ref=element>
            <p>{prompt.clone()}</p>
            <div class="row">
                <Button class="primary" label on_click=confirm />
                <Button label=t!("test-continue") on_click=move || pending_action.set(None) />
            </div>
        </div>
    }
    .into_any()
}

#[component]
pub(super) fn ActiveAttempt(exam: Exam) -> AnyView {
    let question_count = exam.list_answers().len();
    let pending_action = RwSignal::new(None);
    let question = render_keyed(
        move || exam.get_question_index(),
        move |index| render_question(exam, index),
    );
    // The confirmation appears below the button that opened it, so a repeated tap cannot confirm.
    let footer = render_keyed(
        move || pending_action.get(),
        move |action| match action {
            Some(action) => render_confirmation(exam, action, pending_action),
            None => render_overview(exam, question_count, pending_action),
        },
    );
    let format_position = move || {
        t!(
            "question-of",
            n = exam.get_question_index() + 1,
            of = question_count
        )
    };
    view! {
        <div class="row spread"><span class="about">{format_position}</span><Timer exam /></div>
        <div class="card prose">{question}{render_step_buttons(exam, question_count, pending_action)}</div>
        {footer}
    }
    .into_any()
}
