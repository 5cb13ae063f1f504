//! The score and the explanations of a finished test.

use super::Exam;
use crate::components::*;
use crate::pages::content::{ExamQuestion, Topic};
use keyheat_messages::{formatting, message_id};
use leptos::prelude::*;

impl Exam {
    pub(super) fn render_review(&self) -> AnyView {
        let answers = self.list_answers();
        let seed = self.app.exam.attempt.with_untracked(|attempt| attempt.seed);
        let compute_score = |topic: Option<Topic>| {
            let iter_topic_answers = || {
                answers
                    .iter()
                    .filter(|(question, _)| topic.is_none_or(|topic| question.topic == topic))
            };
            (
                iter_topic_answers()
                    .filter(|(question, selected_options)| {
                        question.is_correct_answer(selected_options)
                    })
                    .count(),
                iter_topic_answers().count(),
            )
        };
        let (correct_count, question_count) = compute_score(None);
        let topics = Topic::ALL
            .into_iter()
            .map(|topic| (topic, compute_score(Some(topic))))
            .filter(|(_, (_, question_count))| *question_count > 0);
        let topics = topics.map(|(topic, (correct_count, question_count))| {
            vec![
                topic.format_label(),
                format!("{correct_count} / {question_count}"),
            ]
        });
        let score_title = t!(
            "test-score",
            right = correct_count,
            of = question_count,
            share = formatting::format_percent(correct_count as f64 / question_count.max(1) as f64)
        );
        let score_table = render_table(
            &t!("timed-test"),
            build_table(&[message_id!("topic"), message_id!("correct")], topics),
            1,
        );
        let start_buttons = self.render_start_buttons();
        let summary = view! {
            <Card id="score" title=score_title>
                {score_table}
                {start_buttons}
            </Card>
        }
        .into_any();
        let render_answer = |(question_index, (question, selected_options)): (
            usize,
            (ExamQuestion, Vec<usize>),
        )| {
            let is_correct = question.is_correct_answer(&selected_options);
            let feedback = if is_correct {
                render_span("good", render_text(format!("✓ {}", t!("correct"))))
            } else {
                render_span("bad", render_text(format!("✕ {}", t!("incorrect"))))
            };
            let title = render_collapsible_title(
                render_text(t!(
                    "question-of",
                    n = question_index + 1,
                    of = question_count
                )),
                feedback,
            );
            view! {
                <Collapsible
                    class="card fold-card prose"
                    summary=title
                    should_expand={!is_correct}
                    body=Box::new(move || {
                        question.render_question(
                            seed + question_index as u64,
                            RwSignal::new(selected_options.clone()),
                            Signal::stored(true),
                        )
                    })
                />
            }
            .into_any()
        };
        render_fragment(
            std::iter::once(summary)
                .chain(answers.clone().into_iter().enumerate().map(render_answer)),
        )
    }
}
