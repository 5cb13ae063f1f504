//! The Metrics tab: predicted against observed throttling, Fit, and the commands that fetch metrics.

mod commands;
mod fit;

use super::{is_result_matching, render_with_result};
use crate::components::*;
use crate::localization::{format_message, render_message};
use crate::protocol::AnalysisResult;
use crate::state::{Session, use_session};
use keyheat_chart::ChartOptions;
use keyheat_engine::report::{Agreement, ObservedComparison};
use keyheat_messages::formatting::format_duration;
use keyheat_messages::{MessageId, message_id};
use leptos::prelude::*;

const LEGEND: &[(&str, MessageId)] = &[
    ("swatch observed", message_id!("observed-column-observed")),
    (
        "swatch line accent",
        message_id!("observed-column-predicted"),
    ),
];

fn render_comparison_table(AnalysisResult { report, .. }: &AnalysisResult) -> AnyView {
    let rows = report.list_observed_rows().into_iter();
    let rows = rows.map(|cells| {
        cells
            .map(|cell| format_message(&cell).replace('`', ""))
            .to_vec()
    });
    render_table(
        &t!("observed-title"),
        build_table(ObservedComparison::HEADINGS, rows),
        2,
    )
}

/// Returns the position and the title of each comparison that has events.
fn list_chart_titles(AnalysisResult { report, .. }: &AnalysisResult) -> Vec<(usize, String)> {
    let mut titles = Vec::new();
    for (position, comparison) in report.observed.iter().enumerate() {
        if comparison.count_observed_events() + comparison.count_predicted_events() > 0.0 {
            let name = comparison.describe_series(&report.stores[comparison.store.index()].label);
            let unit = t!(
                "observed-chart-period",
                period = format_duration(comparison.period.0)
            );
            titles.push((
                position,
                format!("{} · {unit}", format_message(&name).replace('`', "")),
            ));
        }
    }
    titles
}

fn render_comparison_chart(session: &'static Session, position: usize, title: String) -> AnyView {
    let draw_chart = move |options: ChartOptions| {
        let analysis = session.analysis.result.get()?;
        let comparison = analysis.report.observed.get(position)?;
        Some(keyheat_chart::render_observed_chart(
            options,
            &analysis.charts,
            comparison,
        ))
    };
    let heading = render_heading(render_text(title.clone()));
    view! { {heading}<Chart name=title height=170 draw=draw_chart legend=LEGEND /> }.into_any()
}

fn render_comparison_card(session: &'static Session) -> AnyView {
    let summary = render_with_result(session, |analysis| {
        let summary = ObservedComparison::summarize_agreement(&analysis.report.observed);
        render_paragraph("strong", render_message(&summary))
    });
    let charts = render_keyed(
        move || {
            session
                .analysis
                .result
                .get()
                .as_deref()
                .map(list_chart_titles)
        },
        move |titles: Option<Vec<(usize, String)>>| {
            let titles = titles.into_iter().flatten();
            render_fragment(
                titles.map(|(position, title)| render_comparison_chart(session, position, title)),
            )
        },
    );
    view! {
        <Card id="observed" title=t!("observed-title") subtitle=render_text(t!("observed-about"))>
            <div aria-live="polite">{summary}</div>
            {charts}
            {render_with_result(session, render_comparison_table)}
        </Card>
    }
    .into_any()
}

#[component]
pub fn MetricsCards() -> AnyView {
    let session = use_session();
    let is_compared =
        move || is_result_matching(session, |analysis| !analysis.report.observed.is_empty());
    let has_events = |analysis: &AnalysisResult| {
        let mut comparisons = analysis.report.observed.iter();
        comparisons.any(|comparison| comparison.agreement != Agreement::Unknown)
    };
    let is_other_design = move || {
        let scenario = session.editor.scenario.get();
        session.selection.design_index.get() > 0
            && scenario.is_some_and(|scenario| !scenario.inputs.observed.is_empty())
    };
    render_fragment([
        render_if(is_other_design, || {
            render_paragraph("hint", render_text(t!("observed-other-design")))
        }),
        render_if(
            move || is_result_matching(session, has_events),
            move || fit::render_fit_card(session),
        ),
        render_if(is_compared, move || render_comparison_card(session)),
        commands::render_commands_card(session),
    ])
}
