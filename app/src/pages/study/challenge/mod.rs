//! The challenge page: the user fixes a design until it meets the goal. Only the design is
//! editable.

mod hints;
mod submission;

use super::{format_study_url, render_not_found_page, render_study_layout, render_task_tag};
use crate::components::*;
use crate::pages::content::{self, Challenge};
use crate::pages::{forms, results, workbench};
use crate::state::{progress, provide_study_session, use_app_state};
use crate::storage::{self, ChallengeAttempt};
use hints::Hints;
use keyheat_messages::Message;
use keyheat_scenario::schema::root;
use keyheat_scenario::{Design, DocumentEdit, ScenarioDocument, ScenarioPath};
use leptos::prelude::*;
use submission::Submission;

struct ChallengeContext {
    challenge: Challenge,
    initial_design: Design,
    solution: Design,
    next_url: Option<String>,
}

fn render_challenge(
    challenge: Challenge,
    next_url: Option<String>,
    scenario: &str,
) -> Result<AnyView, Message> {
    let app = use_app_state();
    let mut document =
        ScenarioDocument::from_toml(scenario).map_err(|diagnostic| diagnostic.message)?;
    let designs = document
        .to_scenario()
        .map_err(|diagnostic| diagnostic.message)?
        .designs;
    let solution = designs
        .iter()
        .find(|design| design.name == challenge.solution);
    let (initial_design, solution) = designs
        .first()
        .cloned()
        .zip(solution.cloned())
        .ok_or(keyheat_messages::msg!("no-design"))?;
    (1..designs.len()).for_each(|_| {
        document.apply_edit(&DocumentEdit::Remove(
            ScenarioPath::from_key(root::DESIGN.key).join(1),
        ))
    });

    let session = provide_study_session();
    let key = format!("{}{}", storage::CHALLENGE_PREFIX, challenge.id);
    let attempt = RwSignal::new(storage::read_value(&key).unwrap_or(ChallengeAttempt {
        scenario: document.to_toml(),
        ..ChallengeAttempt::default()
    }));
    // A change of language rebuilds this view, and must not clear the undo history.
    let saved_text = attempt.get_untracked().scenario;
    if saved_text != session.editor.text.get_untracked() {
        session.open_scenario(&saved_text, 0);
    }
    Effect::watch(
        move || ChallengeAttempt {
            scenario: session.editor.text.get(),
            ..attempt.get()
        },
        move |attempt, _, _| _ = progress::save_record(app, &key, attempt),
        false,
    );
    let context = StoredValue::new(ChallengeContext {
        challenge: challenge.clone(),
        initial_design,
        solution,
        next_url,
    });
    let goal = view! {
        <Submission context attempt />
        <Hints context attempt />
    }
    .into_any();
    let editor = view! {
        <Card id="design" title=t!("your-design")>
            <forms::DesignForm />
            <forms::EntitySummaries />
        </Card>
    }
    .into_any();
    let result_cards = workbench::render_content_if_analyzed(session, || {
        view! {
            <results::LoadCard />
            <results::OperationsCard />
            <results::FindingsCard />
            <results::CostCard />
        }
        .into_any()
    });
    let columns = view! {
        <div class="two-columns">
            <div class="column">
                {editor}
                <Card id="goal" title=t!("goal")>{goal}</Card>
                <forms::CapacityCard />
            </div>
            <div class="column">
                <results::VerdictCard />
                {result_cards}
            </div>
        </div>
    }
    .into_any();
    let brief = render_div("card prose", vec![challenge.brief.render_text_blocks()]);
    Ok(render_study_layout(
        "page medium-page",
        challenge.title.to_localized_string(),
        render_task_tag(&challenge.task),
        vec![brief, columns],
    ))
}

#[component]
pub fn ChallengePage(id: String) -> AnyView {
    content::render_with_challenges(move |challenges| {
        let Some(index) = challenges.iter().position(|challenge| challenge.id == id) else {
            return render_not_found_page();
        };
        let challenge = challenges[index].clone();
        let next_url = challenges
            .get(index + 1)
            .map(|successor| format_study_url("challenge", &successor.id));
        content::render_fetched_file(&challenges[index].scenario, move |scenario| {
            render_challenge(challenge.clone(), next_url.clone(), scenario)
        })
    })
}
