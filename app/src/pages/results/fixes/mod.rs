//! The card of simulated fixes.

pub(super) mod recommendation;
mod score;

use crate::components::*;
use crate::localization::render_message;
use crate::state::{Session, use_session};
use keyheat_advisor::{DesignScore, Recommendation};
use keyheat_messages::Message;
use leptos::prelude::*;
use recommendation::{
    adopt_design, render_keys, render_messages, render_migration, render_verdict,
};
use score::render_score_changes;

#[component]
fn Fix(fix: Recommendation, before: Option<DesignScore>, is_best: bool) -> AnyView {
    let session = use_session();
    let (title, other_steps) = fix.steps.split_at(fix.steps.len().min(1));
    let description = render_fragment([
        render_heading(render_fragment(title.iter().map(render_message))),
        render_messages("", other_steps),
        render_keys(&fix),
        render_score_changes(before.as_ref(), &fix.score),
        render_migration(&fix),
    ]);
    let verdict = render_verdict(&fix);
    let apply_fix = move |_| {
        let designs = untrack(|| session.editor.list_designs());
        if let Some(design) = designs.get(session.selection.design_index.get_untracked()) {
            adopt_design(session, &fix, &t!("fixed-name", name = &design.name));
        }
    };
    let is_stale = move || {
        session.analysis.advice_target.get()
            != session
                .analysis
                .target
                .with(|target| (target.scenario.clone(), target.design_index))
    };
    view! {
        <div class="offer">
            {description}
            <div class="row spread">
                {verdict}
                <button type="button" class:primary=is_best disabled=is_stale on:click=apply_fix>{t!("apply")}</button>
            </div>
        </div>
    }
    .into_any()
}

fn render_fix_list(session: &'static Session) -> AnyView {
    let advice = session.analysis.advice.get();
    let is_advising = session.analysis.is_advising.get();
    let fixes = advice.fixes.iter().enumerate().map(|(rank, fix)| {
        view! { <Fix fix=fix.clone() before=advice.before.clone() is_best={rank == 0} /> }
            .into_any()
    });
    let render_ineffective_fix = |(title, rationale): &(Message, Message)| {
        render_div(
            "offer tempting",
            vec![
                render_heading(render_message(title)),
                render_paragraph("", render_message(rationale)),
            ],
        )
    };
    let status = match &advice.unfixable_reason {
        _ if is_advising => render_paragraph("about working", render_text(t!("simulating"))),
        Some(reason) => render_paragraph("", render_message(reason)),
        None if advice.fixes.is_empty()
            && advice.full_reads.is_empty()
            && advice.before.is_some() =>
        {
            render_paragraph("about", render_text(t!("nothing-to-fix")))
        }
        None => session
            .analysis
            .advice_error
            .get()
            .map_or(render_empty(), |error| {
                render_paragraph("bad", render_message(&error.message))
            }),
    };
    let full_reads = advice
        .full_reads
        .iter()
        .map(|explanation| render_paragraph("", render_message(explanation)));
    render_fragment([
        status,
        render_fragment(full_reads),
        render_fragment(fixes),
        render_fragment(advice.ineffective_fixes.iter().map(render_ineffective_fix)),
    ])
}

#[component]
pub fn FixesCard() -> AnyView {
    let session = use_session();
    view! {
        <Card id="fixes" title=t!("fixes") subtitle=render_text(t!("fixes-about"))>
            {render_dynamic(move || render_fix_list(session))}
        </Card>
    }
    .into_any()
}
