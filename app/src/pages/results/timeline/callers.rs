//! The attempts, failures and added delay of the access patterns that are throttled.

use crate::components::*;
use crate::localization::{format_message, render_message};
use crate::pages::results::{is_result_matching, render_with_result};
use crate::protocol::AnalysisResult;
use crate::state::{Session, use_session};
use keyheat_chart::ChartOptions;
use keyheat_engine::report::AccessPatternReport;
use keyheat_messages::{MessageId, message_id};
use leptos::prelude::*;

const LEGEND: &[(&str, MessageId)] = &[
    ("swatch line", message_id!("series-attempts")),
    ("swatch cool", message_id!("column-served")),
    ("swatch hatch", message_id!("series-failed")),
];

fn render_caller_table(AnalysisResult { report, .. }: &AnalysisResult) -> AnyView {
    let format_row = |pattern: &AccessPatternReport| {
        let cells = pattern
            .list_caller_cells()
            .map(|cell| format_message(&cell));
        std::iter::once(pattern.name.clone())
            .chain(cells)
            .collect::<Vec<_>>()
    };
    let patterns = report
        .traffic
        .iter()
        .filter(|pattern| pattern.has_throttled_callers());
    let table = build_table(
        AccessPatternReport::CALLER_HEADINGS,
        patterns.map(format_row),
    );
    let policies = report.list_retry_policies();
    let policies = policies
        .iter()
        .map(|policy| render_paragraph("hint", render_message(policy)));
    render_fragment(std::iter::once(render_table(&t!("callers-title"), table, 1)).chain(policies))
}

fn render_callers_card(session: &'static Session) -> AnyView {
    let draw_chart = move |options: ChartOptions| {
        let analysis = session.analysis.result.get()?;
        Some(keyheat_chart::render_caller_chart(
            options,
            &analysis.charts,
            &analysis.report,
        ))
    };
    view! {
        <Card id="callers" title=t!("callers-title") subtitle=render_text(t!("callers-about"))>
            <Chart name=t!("callers-title") height=150 draw=draw_chart legend=LEGEND />
            {render_with_result(session, render_caller_table)}
        </Card>
    }
    .into_any()
}

#[component]
pub fn CallersCard() -> AnyView {
    let session = use_session();
    let has_throttling = |analysis: &AnalysisResult| {
        analysis
            .report
            .traffic
            .iter()
            .any(AccessPatternReport::has_throttled_callers)
    };
    render_if(
        move || is_result_matching(session, has_throttling),
        move || render_callers_card(session),
    )
}
