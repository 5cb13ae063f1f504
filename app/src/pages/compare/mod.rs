//! The comparison page: every design under the same access patterns, on shared chart scales.

mod column;
mod scales;
mod tables;

use super::results::MetricSwitch;
use crate::browser;
use crate::components::*;
use crate::localization::render_message;
use crate::protocol::AnalysisResult;
use crate::state::{Session, use_session};
use column::DesignColumn;
use keyheat_engine::report::PartitionMetric;
use keyheat_scenario::Design;
use leptos::prelude::*;
use scales::SharedScales;
use std::sync::Arc;
use tables::{render_request_table, render_summary_table};

/// A design's index and its result.
type DesignResult = (usize, Arc<AnalysisResult>);

fn list_design_results(session: &Session) -> Vec<DesignResult> {
    let get_result = |(design_index, design): (usize, Design)| {
        Some((
            design_index,
            session.analysis.get_design_result(&design.name)?.ok()?,
        ))
    };
    session
        .editor
        .list_designs()
        .into_iter()
        .enumerate()
        .filter_map(get_result)
        .collect()
}

fn open_design(session: &Session, design_index: usize) {
    session.selection.select_design(design_index);
    browser::set_url_fragment("workbench");
}

fn render_subtitle(session: &Session) -> AnyView {
    let title = session.editor.get_title();
    match session.get_diagnostic() {
        Some(diagnostic) => render_paragraph("problem", render_message(&diagnostic.message)),
        None if session.editor.list_designs().len() < 2 => {
            render_text(t!("compare-one", title = title))
        }
        None => render_text(t!("compare-about", title = title)),
    }
}

#[component]
pub fn ComparePage() -> AnyView {
    let session = use_session();
    let selection = RwSignal::new(None);
    let selected = Signal::derive(move || {
        selection
            .get()
            .or_else(|| Some(session.get_chart_selection()?.metric))
    });
    let scales = Memo::new(move |_| {
        SharedScales::new(
            &list_design_results(session),
            selected.get().unwrap_or(PartitionMetric::Stored),
        )
    });
    let render_column = move |(design_index, design)| {
        view! { <DesignColumn design_index design scales /> }.into_any()
    };
    let columns = render_keyed(
        move || session.editor.list_designs(),
        move |designs| {
            render_div(
                "side-by-side",
                designs.into_iter().enumerate().map(render_column).collect(),
            )
        },
    );
    view! {
        <div class="page wide-page">
            <PageTitle title=t!("compare") subtitle=render_dynamic(move || render_subtitle(session)) />
            <div class="card" id="compared-designs">
                {render_dynamic(move || render_summary_table(session, &list_design_results(session)))}
                <p class="hint">{t!("compare-costs-about")}</p>
            </div>
            {render_dynamic(move || render_request_table(&list_design_results(session)))}
            <MetricSwitch selected selection has_stored=true />
            {columns}
        </div>
    }
    .into_any()
}
