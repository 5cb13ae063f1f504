//! The comparison's tables: figures that describe a whole design, and each access pattern's request.

use super::{DesignResult, open_design};
use crate::components::*;
use crate::localization::format_message;
use crate::pages::results::FigureButton;
use crate::state::Session;
use keyheat_chart::ChartTable;
use keyheat_engine::plan::{Access, ApiOperation};
use keyheat_engine::report::{AccessPatternReport, DesignReport, Figure};
use keyheat_messages::formatting::{self, format_dollars, format_percent};
use keyheat_messages::message_id;
use keyheat_units::RateFactor;
use leptos::prelude::*;

/// The columns before the figures: the design, its verdict and its capacity mode.
const TEXT_COLUMN_COUNT: usize = 3;

/// Returns the text of each figure, and the `Figure` whose arithmetic gives it, if there is one.
fn list_figures(report: &DesignReport) -> [(String, Option<Figure>); 6] {
    let describe_throttling = |access: Access| {
        let is_calculated = report.limit.is_some_and(|limit| limit.access == access);
        (
            format_percent(report.throttled_fractions[access].0),
            is_calculated.then_some(Figure::Throttled),
        )
    };
    let headroom = report
        .headroom
        .map_or("–".to_owned(), |RateFactor(headroom)| {
            t!("times", n = headroom)
        });
    let is_headroom_calculated = report.headroom == report.limit.map(|limit| limit.headroom);
    let cost = &report.monthly_cost;
    [
        (headroom, is_headroom_calculated.then_some(Figure::Headroom)),
        describe_throttling(Access::Write),
        describe_throttling(Access::Read),
        (
            format_percent(report.throttle_chance.0),
            Some(Figure::ThrottleChance),
        ),
        (format_dollars(cost.total.0), Some(Figure::TotalCost)),
        (format_dollars(cost.billed.0), Some(Figure::BilledCost)),
    ]
}

fn format_summary_row((_, analysis): &DesignResult) -> Vec<String> {
    let report = &analysis.report;
    let texts = [
        report.name.clone(),
        format_message(&report.verdict.get_label()),
        format_message(&report.billing_mode),
    ];
    texts
        .into_iter()
        .chain(list_figures(report).map(|(text, _)| text))
        .collect()
}

fn render_summary_cell(
    session: &'static Session,
    (design_index, analysis): DesignResult,
    column: usize,
    text: &str,
) -> Option<AnyView> {
    let report = &analysis.report;
    Some(match column {
        0 => view! { <Button class="quiet" label=text.to_owned() on_click=move || open_design(session, design_index) /> }.into_any(),
        1 => view! { <VerdictIcon verdict=report.verdict is_wasteful=report.is_wasteful() />{render_text(text)} }.into_any(),
        _ => {
            let figure = list_figures(report)[column.checked_sub(TEXT_COLUMN_COUNT)?].1?;
            let name = format!("{}, {}", report.name, format_message(&report.get_calculation(figure)?.label));
            view! { <FigureButton figure name text=render_text(text) analysis=analysis.clone() /> }.into_any()
        }
    })
}

/// Headroom is a factor of the whole workload, so it is comparable between designs that throttle on
/// different access patterns.
pub fn render_summary_table(session: &'static Session, results: &[DesignResult]) -> AnyView {
    let headings = [
        message_id!("design"),
        message_id!("verdict"),
        message_id!("mode"),
        message_id!("figure-headroom"),
        message_id!("figure-writes-refused"),
        message_id!("figure-reads-refused"),
        message_id!("figure-chance"),
        message_id!("figure-total"),
        message_id!("figure-billed"),
    ];
    let table = build_table(&headings, results.iter().map(format_summary_row));
    render_custom_table(
        &t!("compare"),
        table,
        TEXT_COLUMN_COUNT,
        &|row, column, text| render_summary_cell(session, results[row].clone(), column, text),
    )
}

fn format_request_summary(access_pattern: &AccessPatternReport) -> String {
    let method = match access_pattern.plan {
        ApiOperation::Athena => {
            return format!(
                "Athena · {}",
                formatting::format_bytes(access_pattern.bytes.0)
            );
        }
        ApiOperation::Put => "Put",
        ApiOperation::Update => "Update",
        ApiOperation::Delete => "Delete",
        ApiOperation::Get => "Get",
        ApiOperation::Query => "Query",
        ApiOperation::List => "List",
        ApiOperation::Scan => "▲ Scan",
    };
    format!(
        "{method} × {}",
        formatting::format_number(access_pattern.requests.0)
    )
}

/// Renders a row for each access pattern and a column for each design.
pub fn render_request_table(results: &[DesignResult]) -> AnyView {
    let Some((_, first)) = results
        .first()
        .filter(|(_, first)| !first.report.traffic.is_empty())
    else {
        return render_empty();
    };
    let reports = results.iter().map(|(_, analysis)| &analysis.report);
    let format_row = |(index, access_pattern): (usize, &AccessPatternReport)| {
        let format_cell = |report: &DesignReport| {
            let cost = format_dollars(report.monthly_cost.by_operation.get(index)?.0);
            Some(format!(
                "{} · {cost}",
                format_request_summary(report.traffic.get(index)?)
            ))
        };
        let cells = reports
            .clone()
            .map(|report| format_cell(report).unwrap_or_default());
        std::iter::once(access_pattern.name.clone())
            .chain(cells)
            .collect()
    };
    let table = ChartTable {
        rows: first
            .report
            .traffic
            .iter()
            .enumerate()
            .map(format_row)
            .collect(),
        headings: std::iter::once(t!("column-operation"))
            .chain(reports.map(|report| report.name.clone()))
            .collect(),
    };
    let title = t!("compare-requests");
    let content = render_table(&title, table, results.len() + 1);
    view! { <Card id="compared-requests" title>{content}</Card> }.into_any()
}
