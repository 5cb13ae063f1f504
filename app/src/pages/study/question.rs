//! Exam-style questions, one at a time: by topic, or those due for review.

use super::scenario_link::ScenarioLink;
use super::{format_study_url, render_not_found_page, render_study_layout, render_task_tag};
use crate::browser::Date;
use crate::components::*;
use crate::pages::content::{self, ExamQuestion};
use crate::state::exercises::{ExerciseId, ExerciseState};
use crate::state::{progress, use_app_state};
use keyheat_workbench::study::generate_permutation;
use leptos::prelude::*;

/// Renders one option of a question that allows `required_count` selections. If `is_graded` is
/// true, also displays `is_correct` and `explanation`.
#[component]
pub fn AnswerChoice(
    option_index: usize,
    label: AnyView,
    selected_options: RwSignal<Vec<usize>>,
    required_count: usize,
    is_graded: Signal<bool>,
    is_correct: bool,
    explanation: Option<content::ContentText>,
) -> AnyView {
    let is_selected =
        move || selected_options.with(|selected_options| selected_options.contains(&option_index));
    let handle_change = move |_| {
        selected_options.update(|selected_options| {
            match selected_options.contains(&option_index) {
                true => selected_options.retain(|selected_index| *selected_index != option_index),
                false => {
                    selected_options.push(option_index);
                    selected_options.drain(..selected_options.len().saturating_sub(required_count));
                }
            }
        });
    };
    let get_class = move || match (is_graded.get(), is_correct, is_selected()) {
        (true, true, _) => "choice right",
        (true, false, true) => "choice wrong",
        _ => "choice",
    };
    let feedback = render_if(
        move || is_graded.get(),
        move || {
            let grade_label = match (is_correct, is_selected()) {
                (true, _) => render_span("good", render_text(format!("✓ {} ", t!("correct")))),
                (false, true) => render_span("bad", render_text(format!("✕ {} ", t!("incorrect")))),
                (false, false) => render_empty(),
            };
            render_span(
                "why",
                render_fragment([
                    grade_label,
                    render_fragment(
                        explanation
                            .as_ref()
                            .map(content::ContentText::render_inline_text),
                    ),
                ]),
            )
        },
    );
    view! {
        <label class=get_class>
            <input type=if required_count == 1 { "radio" } else { "checkbox" } prop:checked=is_selected disabled=is_graded on:change=handle_change />
            <span>{label}{feedback}</span>
        </label>
    }
    .into_any()
}

impl ExamQuestion {
    fn count_correct_options(&self) -> usize {
        self.options.iter().filter(|option| option.correct).count()
    }

    pub fn is_correct_answer(&self, selected_options: &[usize]) -> bool {
        selected_options.len() == self.count_correct_options()
            && selected_options.iter().all(|option_index| {
                self.options
                    .get(*option_index)
                    .is_some_and(|option| option.correct)
            })
    }

    pub fn render_question(
        &self,
        seed: u64,
        selected_options: RwSignal<Vec<usize>>,
        is_graded: Signal<bool>,
    ) -> AnyView {
        let render_option = |option_index: usize| {
            let option = &self.options[option_index];
            view! {
                <AnswerChoice
                    option_index
                    label=option.text.render_inline_text()
                    selected_options
                    required_count=self.count_correct_options()
                    is_graded
                    is_correct=option.correct
                    explanation=Some(option.why.clone())
                />
            }
            .into_any()
        };
        let options = render_fragment(
            generate_permutation(self.options.len(), seed)
                .into_iter()
                .map(render_option),
        );
        let question = self.clone();
        let scenario_link = render_if(
            move || is_graded.get(),
            move || view! { <ScenarioLink question=question.clone() /> }.into_any(),
        );
        let instruction = t!("choose-count", n = self.count_correct_options());
        view! { {self.stem.render_text_blocks()}<fieldset class="choices"><legend>{instruction}</legend>{options}</fieldset>{scenario_link} }
            .into_any()
    }
}

fn render_question_card(
    question: &ExamQuestion,
    exercise_id: &ExerciseId,
    render_next: impl Fn() -> AnyView + Send + Sync + 'static,
) -> AnyView {
    let app = use_app_state();
    let ExerciseState {
        seed,
        selected_options,
        is_graded,
        ..
    } = app.exercises.get_state(exercise_id);
    let stored_question = StoredValue::new(question.clone());
    let is_correct = move || {
        stored_question
            .with_value(|question| question.is_correct_answer(&selected_options.get_untracked()))
    };
    let grade_answer = move |_| {
        is_graded.set(true);
        progress::update_progress(app, |progress| {
            progress.record_answer(&stored_question.get_value().id, is_correct(), Date::now())
        });
    };
    let required_count = question.count_correct_options();
    let result = render_if(
        move || is_graded.get(),
        move || {
            let feedback = if is_correct() {
                render_span("good", render_text(t!("answer-right")))
            } else {
                render_span("bad", render_text(t!("answer-wrong")))
            };
            render_div("row spread", vec![feedback, render_next()])
        },
    );
    view! {
        <div class="card prose">
            {question.render_question(seed, selected_options, is_graded.into())}
            <button type="button" class="primary" hidden=is_graded disabled=move || selected_options.with(Vec::len) != required_count on:click=grade_answer>{t!("check")}</button>
            <div role="status">{result}</div>
        </div>
    }
    .into_any()
}

#[component]
pub fn QuestionPage(id: String) -> AnyView {
    content::render_with_questions(move |questions| {
        let Some(question) = questions.iter().find(|question| question.id == id) else {
            return render_not_found_page();
        };
        let topic_questions: Vec<&ExamQuestion> = questions
            .iter()
            .filter(|candidate| candidate.topic == question.topic)
            .collect();
        let question_index = topic_questions
            .iter()
            .position(|candidate| candidate.id == id)
            .unwrap_or(0);
        let next_url = topic_questions
            .get(question_index + 1)
            .map(|successor| format_study_url("question", &successor.id));
        let render_next = move || {
            render_link(
                "button primary",
                next_url.clone().unwrap_or("#study".to_owned()),
                render_text(if next_url.is_some() {
                    t!("next")
                } else {
                    t!("finish")
                }),
            )
        };
        let subtitle = render_fragment([
            render_span(
                "",
                render_text(t!(
                    "question-of",
                    n = question_index + 1,
                    of = topic_questions.len()
                )),
            ),
            render_task_tag(&question.task),
        ]);
        render_study_layout(
            "page",
            question.topic.format_label(),
            subtitle,
            vec![render_question_card(
                question,
                &ExerciseId::Question(id.clone()),
                render_next,
            )],
        )
    })
}

#[component]
pub fn ReviewPage() -> AnyView {
    let app = use_app_state();
    let body = content::render_with_questions(move |questions| {
        let round = RwSignal::new(0);
        render_keyed(
            move || round.get(),
            move |_| {
                let progress = progress::get_progress(app);
                let due_questions = questions
                    .iter()
                    .filter(|question| progress.is_due(&question.id, Date::now()));
                let least_recent = due_questions.min_by_key(|question| {
                    progress
                        .questions
                        .get(&question.id)
                        .map(|record| record.at_ms as u64)
                });
                let render_next = move || {
                    view! {
                        <Button
                            class="primary"
                            label=t!("next")
                            on_click=move || {
                                app.exercises.reset_practice();
                                round.update(|round| *round += 1);
                            }
                        />
                    }
                    .into_any()
                };
                let current_id = app.exercises.find_review_question();
                let current = questions
                    .iter()
                    .find(|question| Some(&question.id) == current_id.as_ref());
                current.or(least_recent).map_or_else(
                    || render_paragraph("card", render_text(t!("review-none"))),
                    |question| {
                        render_question_card(
                            question,
                            &ExerciseId::Review(question.id.clone()),
                            render_next,
                        )
                    },
                )
            },
        )
    });
    render_study_layout(
        "page",
        t!("review"),
        render_text(t!("review-about")),
        vec![body],
    )
}
