//! The timed test, with the exam's time per question. The attempt persists across reloads.

mod attempt;
mod review;

use super::render_study_layout;
use crate::browser::{self, Date};
use crate::components::*;
use crate::pages::content::{self, ExamQuestion};
use crate::state::exam::{reload_attempt, update_attempt};
use crate::state::{AppState, progress, use_app_state};
use crate::storage::ExamAttempt;
use attempt::ActiveAttempt;
use keyheat_workbench::study::generate_permutation;
use leptos::prelude::*;

/// The SAA-C03 time limit is 130 minutes for 65 questions.
const MINUTES_PER_QUESTION: usize = 2;
const QUESTION_COUNTS: [usize; 3] = [10, 20, 65];

#[derive(Clone, Copy)]
struct Exam {
    app: &'static AppState,
    questions: StoredValue<Vec<ExamQuestion>>,
}

impl Exam {
    fn list_answers(&self) -> Vec<(ExamQuestion, Vec<usize>)> {
        let find_question = |(id, selected_options): (String, Vec<usize>)| {
            Some((
                self.questions
                    .read_value()
                    .iter()
                    .find(|question| question.id == id)?
                    .clone(),
                selected_options,
            ))
        };
        self.app
            .exam
            .attempt
            .get_untracked()
            .answers
            .into_iter()
            .filter_map(find_question)
            .collect()
    }

    fn start_attempt(&self, question_count: usize) {
        let seed = browser::generate_random_u64();
        let questions = self.questions.read_value();
        let answers = generate_permutation(questions.len(), seed)
            .into_iter()
            .take(question_count)
            .map(|question_index| (questions[question_index].id.clone(), Vec::new()));
        let deadline_ms = Date::now() + (question_count * MINUTES_PER_QUESTION * 60_000) as f64;
        update_attempt(self.app, |attempt| {
            *attempt = ExamAttempt {
                seed,
                answers: answers.collect(),
                question_index: 0,
                deadline_ms,
                is_finished: false,
            }
        });
    }

    fn finish_attempt(&self) {
        let mut was_finished = false;
        update_attempt(self.app, |attempt| {
            was_finished = std::mem::replace(&mut attempt.is_finished, true)
        });
        // Another tab may have recorded these answers already.
        if was_finished {
            return;
        }
        progress::update_progress(self.app, |progress| {
            self.list_answers()
                .iter()
                .for_each(|(question, selected_options)| {
                    progress.record_answer(
                        &question.id,
                        question.is_correct_answer(selected_options),
                        Date::now(),
                    )
                });
        });
        window().scroll_to_with_x_and_y(0.0, 0.0);
    }

    fn render_start_buttons(&self) -> AnyView {
        let render_start_button = |question_count: usize| {
            let exam = *self;
            view! {
                <Button
                    class="primary"
                    label=t!(
                        "test-length",
                        n = question_count,
                        minutes = question_count * MINUTES_PER_QUESTION
                    )
                    on_click=move || exam.start_attempt(question_count)
                />
            }
            .into_any()
        };
        render_div("row", QUESTION_COUNTS.map(render_start_button).into())
    }
}

#[component]
pub fn ExamPage() -> AnyView {
    let app = use_app_state();
    reload_attempt(app);
    let listener = window_event_listener(leptos::ev::storage, move |_| reload_attempt(app));
    on_cleanup(move || listener.remove());
    let body = content::render_with_questions(move |questions| {
        let exam = Exam {
            app,
            questions: StoredValue::new(questions),
        };
        render_keyed(
            move || {
                app.exam
                    .attempt
                    .with(|attempt| (attempt.seed, attempt.is_finished))
            },
            move |(_, is_finished)| match is_finished {
                _ if exam.list_answers().is_empty() => render_div(
                    "card prose",
                    vec![
                        render_paragraph("", render_text(t!("test-rules"))),
                        exam.render_start_buttons(),
                    ],
                ),
                false => view! { <ActiveAttempt exam /> }.into_any(),
                true => exam.render_review(),
            },
        )
    });
    render_study_layout(
        "page",
        t!("timed-test"),
        render_text(t!("timed-test-about")),
        vec![body],
    )
}
