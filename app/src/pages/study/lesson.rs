//! The lesson page: a prediction question, a simulation with controls, and an explanation.

use super::question::AnswerChoice;
use super::{format_study_url, render_not_found_page, render_study_layout, render_task_tag};
use crate::components::*;
use crate::pages::content::{self, Lesson, LessonControl};
use crate::pages::{results, workbench};
use crate::state::exercises::{ExerciseId, ExerciseState};
use crate::state::route::{self, Page};
use crate::state::{Session, progress, provide_study_session, use_app_state};
use keyheat_messages::Language;
use keyheat_scenario::ScenarioPath;
use keyheat_workbench::prepare_bundled_scenario;
use keyheat_workbench::study::generate_permutation;
use leptos::prelude::*;

fn apply_control_option(session: &Session, control: &LessonControl, option_index: usize) {
    let value = &control.options[option_index].value;
    match value.as_str() {
        Some(name) if control.path == "design" => {
            session.selection.select_design(
                untrack(|| session.editor.list_designs())
                    .iter()
                    .position(|design| design.name == name)
                    .unwrap_or(0),
            );
        }
        _ => session.set_literal(
            &ScenarioPath::from_dotted(&control.path),
            Some(content::convert_to_literal(value)),
        ),
    }
}

fn render_control(
    session: &'static Session,
    control: &LessonControl,
    control_index: usize,
    control_options: RwSignal<Vec<usize>>,
) -> AnyView {
    let stored_control = StoredValue::new(control.clone());
    let render_option = |(option_index, option): (usize, &content::ControlOption)| {
        view! {
            <ToggleButton
                label=option.label.render_inline_text()
                is_pressed=Signal::derive(move || control_options.read()[control_index] == option_index)
                on_click={move || {
                    control_options.write()[control_index] = option_index;
                    apply_control_option(session, &stored_control.get_value(), option_index);
                }}
            />
        }
        .into_any()
    };
    let options = render_fragment(control.options.iter().enumerate().map(render_option));
    view! { <fieldset class="control"><legend>{control.label.render_inline_text()}</legend><div class="tabs">{options}</div></fieldset> }.into_any()
}

fn render_lesson_results(
    session: &'static Session,
    lesson: &Lesson,
    state: ExerciseState,
    next_url: Option<String>,
) -> AnyView {
    let controls = lesson
        .controls
        .iter()
        .enumerate()
        .map(|(index, control)| render_control(session, control, index, state.control_options))
        .collect::<Vec<_>>();
    let controls = view! {
        <Card id="controls" title=t!("lesson-try")>
            {controls}
            <workbench::SelectedDesignKeys />
        </Card>
    }
    .into_any();
    let result_cards = workbench::render_content_if_analyzed(session, || {
        view! {
            <results::LoadCard />
            <results::DemandCard />
            <results::OperationsCard />
            <results::FindingsCard />
            <results::CostCard />
        }
        .into_any()
    });
    let workbench_link = render_dynamic(move || {
        render_link(
            "button",
            route::format_fragment(
                &session.analysis.shared_scenario.get(),
                session.selection.design_index.get(),
                &Page::Workbench,
            ),
            render_text(t!("open-in-workbench")),
        )
    });
    let next_link = render_link(
        "button primary",
        next_url.clone().unwrap_or("#study".to_owned()),
        render_text(if next_url.is_some() {
            t!("lesson-next")
        } else {
            t!("finish")
        }),
    );
    let explanation = vec![
        lesson.explanation.render_text_blocks(),
        render_paragraph("takeaway", lesson.takeaway.render_inline_text()),
        render_div("row", vec![next_link, workbench_link]),
    ];
    let is_prediction_correct =
        state.selected_options.get_untracked() == [lesson.prediction.answer];
    let feedback = render_paragraph(
        if is_prediction_correct { "good" } else { "bad" },
        render_text(if is_prediction_correct {
            t!("predicted-right")
        } else {
            t!("predicted-wrong")
        }),
    );
    view! {
        {feedback}
        <div class="two-columns">
            <div class="column">
                {controls}
                <Card id="why" title=t!("lesson-why")>{explanation}</Card>
            </div>
            <div class="column">
                <results::VerdictCard />
                {result_cards}
            </div>
        </div>
    }
    .into_any()
}

fn render_lesson(lesson: Lesson, next_url: Option<String>, scenario: &str) -> AnyView {
    let app = use_app_state();
    let session = provide_study_session();
    let state = app
        .exercises
        .get_state(&ExerciseId::Lesson(lesson.id.clone()));
    let ExerciseState {
        selected_options,
        is_graded: has_run,
        control_options,
        ..
    } = state;
    // The controls and the explanation refer to designs by their English names.
    session.open_scenario(&prepare_bundled_scenario(scenario, Language::English), 0);
    control_options
        .write_untracked()
        .resize(lesson.controls.len(), 0);
    for (control, option_index) in lesson.controls.iter().zip(control_options.get_untracked()) {
        apply_control_option(session, control, option_index);
    }
    let prediction = &lesson.prediction;
    let render_option = |option_index: usize| {
        view! {
            <AnswerChoice
                option_index
                label=prediction.options[option_index].render_inline_text()
                selected_options
                required_count=1
                is_graded=has_run.into()
                is_correct=option_index == prediction.answer
                explanation=None
            />
        }
        .into_any()
    };
    let options = render_fragment(
        generate_permutation(prediction.options.len(), state.seed)
            .into_iter()
            .map(render_option),
    );
    let id = lesson.id.clone();
    let handle_run = move |_| {
        has_run.set(true);
        progress::update_progress(app, |progress| _ = progress.lessons.insert(id.clone()));
    };
    let prediction_form = view! {
        <div class="card prose">
            {lesson.intro.render_text_blocks()}
            <fieldset class="choices"><legend>{prediction.question.render_inline_text()}</legend>{options}</fieldset>
            <button type="button" class="primary" hidden=has_run disabled=move || selected_options.with(Vec::is_empty) on:click=handle_run>{t!("lesson-run")}</button>
        </div>
    };
    let title = lesson.title.to_localized_string();
    let tag = render_task_tag(&lesson.task);
    let result = render_if(
        move || has_run.get(),
        move || render_lesson_results(session, &lesson, state, next_url.clone()),
    );
    render_study_layout(
        "page medium-page",
        title,
        tag,
        vec![prediction_form.into_any(), result],
    )
}

pub fn render_lesson_page(
    is_requested: impl Fn(&Lesson) -> bool + Send + Sync + 'static,
) -> AnyView {
    content::render_with_lessons(move |lessons| {
        let Some(index) = lessons.iter().position(&is_requested) else {
            return render_not_found_page();
        };
        let lesson = lessons[index].clone();
        let next_url = lessons
            .get(index + 1)
            .map(|successor| format_study_url("lesson", &successor.id));
        content::render_fetched_file(&lessons[index].scenario, move |scenario| {
            Ok(render_lesson(lesson.clone(), next_url.clone(), scenario))
        })
    })
}
