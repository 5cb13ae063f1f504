//! The study home page: the content list and the learner's progress.

use super::{format_study_url, render_task_tag};
use crate::browser::{self, Date};
use crate::components::*;
use crate::pages::content::{self, ContentText, ExamQuestion, Topic};
use crate::pages::dialogs;
use crate::state::{progress, use_app_state};
use crate::storage::Storable;
use keyheat_engine::assess::Verdict;
use leptos::prelude::*;
use leptos::task::spawn_local;

fn render_study_entry(
    url: String,
    index: usize,
    title: &ContentText,
    task: &str,
    is_completed: bool,
) -> AnyView {
    let icon = match is_completed {
        true => view! { <span class="number done" role="img" aria-label=t!("done")>{Verdict::Ok.get_symbol()}</span> }
            .into_any(),
        false => render_span("number", render_text((index + 1).to_string())),
    };
    render_link(
        "card entry",
        url,
        render_fragment([
            icon,
            render_span("title", title.render_inline_text()),
            render_task_tag(task),
        ]),
    )
}

fn render_topic_card(topic: Topic, questions: &[ExamQuestion]) -> AnyView {
    let app = use_app_state();
    let progress = progress::get_progress(app);
    let topic_questions: Vec<&ExamQuestion> = questions
        .iter()
        .filter(|question| question.topic == topic)
        .collect();
    let correct_count = topic_questions
        .iter()
        .filter(|question| progress.is_last_answer_correct(&question.id) == Some(true))
        .count();
    let Some(next_question) = topic_questions
        .iter()
        .min_by_key(|question| progress.is_last_answer_correct(&question.id))
    else {
        return render_empty();
    };
    let score = render_paragraph(
        "about",
        render_text(t!(
            "topic-score",
            right = correct_count,
            of = topic_questions.len()
        )),
    );
    let body = view! {
        <h3>{render_text(topic.format_label())}</h3>
        <Meter fraction=correct_count as f64 / topic_questions.len() as f64 />
        {score}
    }
    .into_any();
    render_link(
        "card tile",
        format_study_url("question", &next_question.id),
        body,
    )
}

fn render_practice_cards(questions: &[ExamQuestion]) -> AnyView {
    let app = use_app_state();
    let progress = progress::get_progress(app);
    let due_count = questions
        .iter()
        .filter(|question| progress.is_due(&question.id, Date::now()))
        .count();
    let render_tile = |url: &str, title: String, description: String| {
        render_link(
            "card tile",
            url.to_owned(),
            render_fragment([
                render_heading(render_text(title)),
                render_paragraph("about", render_text(description)),
            ]),
        )
    };
    let other_tiles = [
        render_tile("#study/test", t!("timed-test"), t!("timed-test-about")),
        render_tile(
            "#study/review",
            t!("review"),
            t!("review-due", n = due_count),
        ),
        render_tile(
            "#study/drill/units",
            t!("drill-units-title"),
            t!("drill-about"),
        ),
        render_tile(
            "#study/drill/shards",
            t!("drill-shards-title"),
            t!("drill-about"),
        ),
        render_tile("#study/claims", t!("claims"), t!("claims-about")),
    ];
    render_div(
        "tiles",
        Topic::ALL
            .into_iter()
            .map(|topic| render_topic_card(topic, questions))
            .chain(other_tiles)
            .collect(),
    )
}

#[component]
fn TransferButtons() -> AnyView {
    let app = use_app_state();
    let export_progress = move || {
        browser::download_text(
            "keyheat-progress.json",
            &untrack(|| progress::get_progress(app)).to_json(),
        )
    };
    let import_button = view! {
        <FileButton
            label=t!("progress-import")
            on_choose=Box::new(move |file| spawn_local(progress::import_progress(app, file)))
        />
    }
    .into_any();
    view! {
        <div class="row">
            <Button label=t!("progress-export") on_click=export_progress />
            {import_button}
        </div>
    }
    .into_any()
}

#[component]
pub fn StudyHome() -> AnyView {
    let app = use_app_state();
    app.exercises.reset_practice();
    let lessons = content::render_with_lessons(move |lessons| {
        render_dynamic(move || {
            let completed_ids = progress::get_progress(app).lessons;
            let entries = lessons.iter().enumerate().map(|(index, item)| {
                render_study_entry(
                    format_study_url("lesson", &item.id),
                    index,
                    &item.title,
                    &item.task,
                    completed_ids.contains(&item.id),
                )
            });
            render_div("entries", entries.collect())
        })
    });
    let challenges = content::render_with_challenges(move |challenges| {
        render_dynamic(move || {
            let completed_ids = progress::get_progress(app).challenges;
            let entries = challenges.iter().enumerate().map(|(index, item)| {
                render_study_entry(
                    format_study_url("challenge", &item.id),
                    index,
                    &item.title,
                    &item.task,
                    completed_ids.contains(&item.id),
                )
            });
            render_div("entries", entries.collect())
        })
    });
    let render_part = |title: String, description: String, body: AnyView| {
        view! {
            <PageSection
                title
                body=render_fragment([render_paragraph("about", render_text(description)), body])
            />
        }
        .into_any()
    };
    view! {
        <div class="page medium-page">
            <PageTitle title=t!("study-title") subtitle=render_text(t!("study-about")) />
            {render_part(t!("lessons"), t!("lessons-about"), lessons)}
            {render_part(t!("challenges"), t!("challenges-about"), challenges)}
            {render_part(
                t!("practice"),
                t!("practice-about"),
                content::render_with_questions(|questions| {
                    render_dynamic(move || render_practice_cards(&questions))
                }),
            )}
            {render_part(
                t!("progress"),
                t!("progress-about"),
                view! {
                    <TransferButtons />
                    <dialogs::BackupSection />
                }
                .into_any(),
            )}
        </div>
    }
    .into_any()
}
