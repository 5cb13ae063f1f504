//! Study mode: lessons, challenges, questions and drills for the part of SAA-C03 that keyheat models.

mod challenge;
mod claims;
mod drill;
mod exam;
mod home;
mod lesson;
mod question;
mod scenario_link;

use crate::components::*;
use leptos::prelude::*;

fn format_study_url(section: &str, id: &str) -> String {
    format!("#study/{section}/{id}")
}

fn render_task_tag(task: &str) -> AnyView {
    render_span("tag", render_text(t!("task", task = task)))
}

/// Renders the layout of a study subpage: a back link, `title`, `subtitle` and `body`.
fn render_study_layout(
    class: &'static str,
    title: String,
    subtitle: AnyView,
    body: Vec<AnyView>,
) -> AnyView {
    let back_link = render_link(
        "back",
        "#study".to_owned(),
        render_text(format!("← {}", t!("study"))),
    );
    render_div(
        class,
        [back_link, view! { <PageTitle title subtitle /> }.into_any()]
            .into_iter()
            .chain(body)
            .collect(),
    )
}

fn render_not_found_page() -> AnyView {
    render_study_layout(
        "page",
        t!("study"),
        render_paragraph("problem", render_text(t!("study-missing"))),
        Vec::new(),
    )
}

/// Renders the page for `segments`, the path segments after `#study/` in the URL.
pub fn render_study_page(segments: &[String]) -> AnyView {
    let id = segments.get(1).cloned().unwrap_or_default();
    match segments.first().map_or("", String::as_str) {
        "" => view! { <home::StudyHome /> }.into_any(),
        "lesson" => lesson::render_lesson_page(move |lesson| lesson.id == id),
        "why" => lesson::render_lesson_page(move |lesson| lesson.findings.contains(&id)),
        "challenge" => view! { <challenge::ChallengePage id /> }.into_any(),
        "question" => view! { <question::QuestionPage id /> }.into_any(),
        "review" => view! { <question::ReviewPage /> }.into_any(),
        "test" => view! { <exam::ExamPage /> }.into_any(),
        "drill" => view! { <drill::DrillPage is_shard_drill=id == "shards" /> }.into_any(),
        "claims" => view! { <claims::ClaimsPage id /> }.into_any(),
        _ => render_not_found_page(),
    }
}
