//! Calculation drills with random inputs, graded by the engine.

use super::render_study_layout;
use crate::components::*;
use crate::localization::render_message;
use crate::protocol::AnalysisTarget;
use crate::state::exercises::{ExerciseId, ExerciseState};
use crate::state::route::{self, Page};
use crate::state::use_app_state;
use crate::worker::client;
use keyheat_engine::plan::Access;
use keyheat_messages::{Message, msg};
use keyheat_workbench::sharing::SharedScenario;
use keyheat_workbench::study::Drill;
use leptos::prelude::*;
use leptos::task::spawn_local;

async fn grade_answer(drill: Drill, input_text: &str) -> Result<(bool, Message), Message> {
    let actual: f64 = input_text
        .trim_end_matches(|unit: char| !unit.is_ascii_digit())
        .trim()
        .replace(',', "")
        .parse()
        .map_err(|_| msg!("drill-type-number"))?;
    let response = client::evaluate_design(AnalysisTarget {
        scenario: drill.build_scenario(),
        ..AnalysisTarget::default()
    })
    .await;
    let analysis = response
        .map_err(|diagnostic| diagnostic.message)?
        .ok_or(msg!("no-design"))?;
    let (expected, explanation) = drill.compute_answer(
        &analysis.report,
        analysis.charts.stores[0].partition_limits[Access::Write],
    );
    Ok((actual == expected, explanation))
}

#[component]
fn DrillForm(drill: Drill, state: ExerciseState, round: RwSignal<u32>) -> AnyView {
    let app = use_app_state();
    let ExerciseState {
        input_text,
        is_graded,
        ..
    } = state;
    let grade = RwSignal::new(None);
    let check_answer = move || {
        is_graded.set(true);
        spawn_local(async move {
            drop(grade.try_set(Some(grade_answer(drill, &input_text.get_untracked()).await)))
        });
    };
    if is_graded.get_untracked() {
        check_answer();
    }
    let handle_submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        check_answer();
    };
    let handle_input = move |event| {
        is_graded.set(false);
        input_text.set(event_target_value(&event));
    };
    let result = render_dynamic(move || match grade.get() {
        None => render_empty(),
        Some(Err(cause)) => render_paragraph("problem", render_message(&cause)),
        Some(Ok((is_correct, explanation))) => {
            let feedback = if is_correct {
                render_paragraph("good", render_text(t!("answer-right")))
            } else {
                render_paragraph("bad", render_text(t!("incorrect")))
            };
            let scenario = SharedScenario::from_public(&drill.build_scenario()).unwrap_or_default();
            let scenario_link = view! {
                <NewTabLink
                    url=route::format_fragment(&scenario, 0, &Page::Workbench)
                    label=t!("see-it")
                />
            }
            .into_any();
            view! {
                {feedback}
                <p>{render_message(&explanation)}</p>
                <div class="row spread">
                    {scenario_link}
                    <Button
                        class="primary"
                        label=t!("next")
                        on_click=move || {
                            app.exercises.reset_practice();
                            round.update(|round| *round += 1);
                        }
                    />
                </div>
            }
            .into_any()
        }
    });
    view! {
        <form class="card prose" on:submit=handle_submit>
            <p><label for="drill-answer">{render_message(&drill.format_question())}</label></p>
            <div class="row answer-box">
                <input type="text" id="drill-answer" inputmode="numeric" autocomplete="off" prop:value=input_text.get_untracked() on:input=handle_input />
                <button>{t!("check")}</button>
            </div>
            <div role="status">{result}</div>
        </form>
    }
    .into_any()
}

#[component]
pub fn DrillPage(is_shard_drill: bool) -> AnyView {
    let app = use_app_state();
    let round = RwSignal::new(0);
    let (title, id, generate_drill): (_, _, fn(u64) -> Drill) = match is_shard_drill {
        true => (
            t!("drill-shards-title"),
            ExerciseId::ShardsDrill,
            Drill::generate_shard_drill,
        ),
        false => (
            t!("drill-units-title"),
            ExerciseId::UnitsDrill,
            Drill::generate_capacity_drill,
        ),
    };
    let form = render_keyed(
        move || round.get(),
        move |_| {
            let state = app.exercises.get_state(&id);
            view! { <DrillForm drill=generate_drill(state.seed) state round /> }.into_any()
        },
    );
    render_study_layout("page", title, render_text(t!("drill-about")), vec![form])
}
