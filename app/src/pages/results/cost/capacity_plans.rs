//! The cheapest settings of each capacity mode, which the worker simulates on request.

use crate::components::*;
use crate::localization::{format_message, render_message};
use crate::pages::results::is_result_matching;
use crate::protocol::{AnalysisResult, AnalysisTarget, ListCapacityPlans};
use crate::state::{Session, use_session};
use crate::worker::client;
use keyheat_engine::assess::Verdict;
use keyheat_engine::plan::Service;
use keyheat_engine::report::CapacityPlan;
use keyheat_messages::Message;
use keyheat_messages::formatting::format_dollars;
use keyheat_scenario::Diagnostic;
use leptos::prelude::*;
use leptos::task::spawn_local;

/// `None` while the worker is simulating.
type PlanOutcome = Option<Result<Vec<CapacityPlan>, Message>>;

fn render_plan_name(session: &'static Session, plan: &CapacityPlan, name: &str) -> AnyView {
    let edits = plan.edits.clone();
    let tag = plan
        .is_cheapest
        .then(|| render_span("tag", render_text(t!("capacity-plan-cheapest"))));
    let button = (plan.verdict == Verdict::Ok).then(|| {
        let label = t!("capacity-plan-apply-about", plan = name);
        let apply_plan = move || session.apply_edits(&edits);
        view! { <IconButton class="pill" icon=t!("capacity-plan-apply") label on_click=apply_plan /> }
    });
    view! { {name.to_owned()}" "{tag}" "{button} }.into_any()
}

fn render_plan_table(session: &'static Session, plans: &[CapacityPlan]) -> AnyView {
    let format_row = |plan: &CapacityPlan| {
        vec![
            format_message(&plan.kind.get_label()),
            format_message(&plan.description),
            format!(
                "{} {}",
                plan.verdict.get_symbol(),
                format_message(&plan.verdict.get_label())
            ),
            format_dollars(plan.monthly_cost.0),
        ]
    };
    let table = (!plans.is_empty()).then(|| {
        let table = build_table(CapacityPlan::HEADINGS, plans.iter().map(format_row));
        render_custom_table(&t!("plans-title"), table, 3, &|row, column, cell| {
            (column == 0).then(|| render_plan_name(session, &plans[row], cell))
        })
    });
    let absence = CapacityPlan::describe_absence(plans)
        .map(|reason| render_paragraph("hint", render_message(&reason)));
    render_fragment(table.into_iter().chain(absence))
}

fn render_plans_card(session: &'static Session) -> AnyView {
    let last_request = RwSignal::new(None::<(AnalysisTarget, PlanOutcome)>);
    let request_plans = move || {
        let target = session.analysis.target.get_untracked();
        last_request.set(Some((target.clone(), None)));
        spawn_local(async move {
            let response = client::send_request(ListCapacityPlans(target.clone())).await;
            let outcome = response.map_err(|error| Diagnostic::from(error).message);
            last_request.try_set(Some((target, Some(outcome))));
        });
    };
    let content = render_dynamic(move || {
        let target = session.analysis.target.get();
        match last_request
            .get()
            .filter(|(requested, _)| *requested == target)
        {
            None => render_empty(),
            Some((_, None)) => render_paragraph("hint", render_text(t!("plans-running"))),
            Some((_, Some(Ok(plans)))) => render_plan_table(session, &plans),
            Some((_, Some(Err(message)))) => render_paragraph("hint", render_message(&message)),
        }
    });
    let toolbar =
        view! { <Button class="pill" label=t!("plans-find") on_click=request_plans /> }.into_any();
    view! {
        <Card id="capacity-plans" title=t!("plans-title") subtitle=render_text(t!("plans-about")) toolbar>
            <div aria-live="polite">{content}</div>
        </Card>
    }
    .into_any()
}

#[component]
pub fn CapacityPlansCard() -> AnyView {
    let session = use_session();
    let has_table_traffic = |analysis: &AnalysisResult| {
        analysis.charts.service == Service::DynamoDb && !analysis.report.traffic.is_empty()
    };
    render_if(
        move || is_result_matching(session, has_table_traffic),
        move || render_plans_card(session),
    )
}
