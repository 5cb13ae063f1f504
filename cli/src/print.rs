//! Formats reports as terminal text.

use comfy_table::{CellAlignment, Table, presets};
use keyheat_engine::assess::Forecast;
use keyheat_engine::report::{
    AccessPatternReport, CapacityPlan, DesignReport, ObservedComparison, StoreReport,
};
use keyheat_messages::{Catalogue, Message, formatting};
use keyheat_messages::{MessageId, message_id, msg};
use keyheat_scenario::{DocumentEdit, Scenario};
use std::io::Write;

const MAX_LISTED_KEYS: usize = 10;
const MAX_REQUEST_LENGTH: usize = 72;

/// Replaces control characters other than newline in `text` with U+FFFD, so that user input cannot
/// inject terminal escape sequences.
pub fn sanitize_text(text: String) -> String {
    text.replace(
        |character: char| character.is_control() && character != '\n',
        "\u{fffd}",
    )
}

/// Writes `text` to standard error. Unlike `eprintln!`, does not panic on a closed pipe.
pub fn write_stderr(text: &str) {
    drop(writeln!(std::io::stderr(), "{text}"));
}

/// Sanitizes `text` and writes it to standard error.
pub fn print_notice(text: String) {
    write_stderr(&sanitize_text(text));
}

/// Formats `rows` under `headings`. The first `text_column_count` columns are left-aligned, and the
/// rest right-aligned.
fn format_table(
    catalogue: &Catalogue,
    headings: &[MessageId],
    text_column_count: usize,
    rows: impl Iterator<Item = Vec<String>>,
) -> String {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_header(
            headings
                .iter()
                .map(|id| catalogue.format_message(&Message::new(*id))),
        )
        .add_rows(rows);
    table
        .column_iter_mut()
        .skip(text_column_count)
        .for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    table
        .trim_fmt()
        .lines()
        .map(|line| format!("   {line}\n"))
        .collect()
}

pub fn format_verdict(report: &DesignReport, catalogue: &Catalogue) -> String {
    sanitize_text(format!(
        "{} {}: {}\n  {}\n",
        report.verdict.get_symbol(),
        report.name,
        catalogue.format_message(&report.headline),
        catalogue.format_message(&report.summary)
    ))
}

fn format_store_report(store: &StoreReport, catalogue: &Catalogue) -> String {
    let counts = msg!(
        "store-counts",
        rows = store.rows,
        keys = store.distinct_keys,
        overwritten = store.overwritten,
        without = store.without_key
    );
    let total_weight: f64 = store.sample_weight;
    let format_row = |key: &keyheat_engine::report::KeyCount| {
        vec![
            keyheat_engine::assess::findings::format_display_key(&key.key),
            formatting::format_number(key.rows as f64),
            formatting::format_percent(key.rows as f64 / total_weight),
            formatting::format_bytes(key.bytes as f64),
        ]
    };
    let key_table = format_table(
        catalogue,
        &[
            message_id!("column-key"),
            message_id!("column-rows"),
            message_id!("column-of-data"),
            message_id!("column-size"),
        ],
        1,
        store.top_keys.iter().take(MAX_LISTED_KEYS).map(format_row),
    );
    let has_repeated_keys = store
        .top_keys
        .first()
        .is_some_and(|top_key| top_key.rows > 1);
    format!(
        "\n  {}: {}\n{}",
        store.label,
        catalogue.format_message(&counts),
        if has_repeated_keys { &key_table } else { "" }
    )
}

/// Each request of an access pattern has its own line, which is truncated.
fn format_request_table(report: &DesignReport, catalogue: &Catalogue) -> String {
    let has_units =
        (report.stores.iter()).all(|store| store.role != keyheat_engine::plan::StoreKind::Bucket);
    let has_batches = report
        .traffic
        .iter()
        .any(|pattern| pattern.api_calls != pattern.requests);
    let format_row = |pattern: &AccessPatternReport| {
        let requests = pattern
            .request
            .split("; ")
            .flat_map(|request| request.split(" + "));
        let lines: Vec<String> = requests
            .map(|request| request.chars().take(MAX_REQUEST_LENGTH).collect())
            .collect();
        let mut cells = vec![
            pattern.name.clone(),
            lines.join("\n"),
            formatting::format_number(pattern.requests.0),
        ];
        cells.extend(has_batches.then(|| formatting::format_number(pattern.api_calls.0)));
        cells.extend(has_units.then(|| formatting::format_number(pattern.units.0)));
        cells.push(pattern.format_served_fraction());
        cells
    };
    let mut headings = vec![
        message_id!("column-operation"),
        message_id!("column-request"),
        message_id!("column-requests"),
    ];
    headings.extend(has_batches.then_some(message_id!("column-batched-calls")));
    headings.extend(has_units.then_some(message_id!("column-units")));
    headings.push(message_id!("column-served"));
    format_table(
        catalogue,
        &headings,
        2,
        report.traffic.iter().map(format_row),
    )
}

/// Formats the attempts, failures and delay of the access patterns that are throttled and retry.
fn format_caller_table(report: &DesignReport, catalogue: &Catalogue) -> String {
    let is_throttled = |pattern: &&AccessPatternReport| pattern.has_throttled_callers();
    let patterns = || report.traffic.iter().filter(is_throttled);
    if patterns().next().is_none() {
        return String::new();
    }
    let format_row = |pattern: &AccessPatternReport| {
        let cells = pattern
            .list_caller_cells()
            .map(|cell| catalogue.format_message(&cell));
        std::iter::once(pattern.name.clone()).chain(cells).collect()
    };
    let mut text = format!(
        "\n  {}\n{}",
        catalogue.format_message(&msg!("callers-title")),
        format_table(
            catalogue,
            AccessPatternReport::CALLER_HEADINGS,
            1,
            patterns().map(format_row)
        )
    );
    for policy in report.list_retry_policies() {
        text += &format!("    {}\n", catalogue.format_message(&policy));
    }
    text
}

/// Formats the comparison with CloudWatch's metrics, or nothing if `report` has none.
pub fn format_observed_metrics(report: &DesignReport, catalogue: &Catalogue) -> String {
    if report.observed.is_empty() {
        return String::new();
    }
    let rows = report.list_observed_rows().into_iter();
    let rows = rows.map(|cells| cells.map(|cell| catalogue.format_message(&cell)).to_vec());
    format!(
        "\n  {}\n{}    {}\n",
        catalogue.format_message(&msg!("observed-title")),
        format_table(catalogue, ObservedComparison::HEADINGS, 2, rows),
        catalogue.format_message(&ObservedComparison::summarize_agreement(&report.observed))
    )
}

fn format_capacity_plans(plans: &[CapacityPlan], catalogue: &Catalogue) -> String {
    let format_message = |message: &Message| catalogue.format_message(message);
    let format_row = |plan: &CapacityPlan| {
        let mut name = format_message(&plan.kind.get_label());
        if plan.is_cheapest {
            name += &format!(" ({})", format_message(&msg!("capacity-plan-cheapest")));
        }
        vec![
            name,
            format_message(&plan.description),
            format!(
                "{} {}",
                plan.verdict.get_symbol(),
                format_message(&plan.verdict.get_label())
            ),
            formatting::format_dollars(plan.monthly_cost.0),
        ]
    };
    let mut text = format!("\n  {}\n", format_message(&msg!("plans-title")));
    if !plans.is_empty() {
        text += &format_table(
            catalogue,
            CapacityPlan::HEADINGS,
            3,
            plans.iter().map(format_row),
        );
    }
    text.extend(
        CapacityPlan::describe_absence(plans)
            .map(|reason| format!("    {}\n", format_message(&reason))),
    );
    let edits = plans
        .iter()
        .filter(|plan| plan.is_cheapest)
        .flat_map(|plan| &plan.edits);
    for edit in edits {
        if let DocumentEdit::Set(path, capacity) = edit {
            text += &format!("    {path} = {}\n", capacity.to_plain_text());
        }
    }
    text
}

fn format_calculations(report: &DesignReport, catalogue: &Catalogue) -> String {
    let mut text = format!(
        "\n  {}\n",
        catalogue.format_message(&msg!("calculation-title"))
    );
    for calculation in report.iter_main_calculations() {
        for row in calculation.list_rows() {
            let symbol = if row.depth == 0 { "\n   " } else { row.symbol };
            text += &format!(
                "{}{symbol} {}: {}\n",
                "  ".repeat(if row.depth == 0 { 0 } else { row.depth + 2 }),
                catalogue.format_message(&row.label),
                catalogue.format_message(&row.value)
            );
        }
    }
    text
}

/// Formats today, the middle and the end of the horizon, and the month of the first limit. Returns
/// an empty string if nothing changes.
fn format_forecast(forecast: &Forecast, catalogue: &Catalogue) -> String {
    if !forecast.has_changes() {
        return String::new();
    }
    let last_month = forecast.months.len() - 1;
    let limit_month = forecast.limit.as_ref().map_or(0, |limit| limit.month);
    let rows = (0..=last_month)
        .filter(|month| [0, last_month / 2, last_month, limit_month].contains(month))
        .map(|month| forecast.format_cells(month, catalogue));
    format!(
        "\n  {}\n{}",
        catalogue.format_message(&msg!("forecast-title")),
        format_table(catalogue, Forecast::HEADINGS, 2, rows)
    )
}

fn format_design_report(report: &DesignReport, catalogue: &Catalogue) -> String {
    let format_message = |message: &Message| catalogue.format_message(message);
    let mut text = format_verdict(report, catalogue);
    text.extend(report.under_load.iter().map(|load| {
        format!(
            "  {}\n",
            format_message(&msg!("under-load", headline = load.clone()))
        )
    }));
    let metrics: Vec<String> = report
        .list_headline_metrics()
        .iter()
        .map(|metric| {
            format!(
                "{} {}",
                format_message(&metric.label),
                format_message(&metric.value)
            )
        })
        .collect();
    text += &format!("  {}\n", metrics.join(" · "));
    for (label, cost) in report.monthly_cost.list_feature_costs() {
        let price = formatting::format_dollars(cost.0);
        text += &format!(
            "  {}\n",
            format_message(&msg!("cost-included", part = label, price = price))
        );
    }
    for finding in &report.findings {
        let certainty = if finding.certain {
            msg!("certain")
        } else {
            msg!("estimated")
        };
        text += &format!(
            "\n  [{}] {} ({})\n    {}\n",
            finding.id,
            format_message(&finding.get_title()),
            format_message(&certainty),
            format_message(&finding.summary)
        );
    }
    if !report.traffic.is_empty() {
        text += &format!("\n{}", format_request_table(report, catalogue));
        for access_pattern in &report.traffic {
            text.extend((!access_pattern.reasons.is_empty()).then(|| {
                format!(
                    "    {}: {}\n",
                    access_pattern.name,
                    access_pattern.reasons.join(", ")
                )
            }));
            text.extend(access_pattern.finishes_after.map(|seconds| {
                format!(
                    "    {}: {}\n",
                    access_pattern.name,
                    format_message(&msg!(
                        "load-finishes",
                        time = formatting::format_duration(seconds.0)
                    ))
                )
            }));
        }
    }
    text += &format_caller_table(report, catalogue);
    text += &format_observed_metrics(report, catalogue);
    text.extend(
        report
            .stores
            .iter()
            .map(|store_report| format_store_report(store_report, catalogue)),
    );
    text += &format_forecast(&report.forecast, catalogue);
    text.extend(report.remarks.iter().map(|remark| {
        format!(
            "\n  {}\n",
            format_message(&msg!("note", remark = remark.clone()))
        )
    }));
    text.extend(
        report
            .capacity_plans
            .iter()
            .map(|plans| format_capacity_plans(plans, catalogue)),
    );
    text.extend((!report.calculations.is_empty()).then(|| format_calculations(report, catalogue)));
    text
}

pub fn format_reports(
    scenario: &Scenario,
    reports: &[DesignReport],
    catalogue: &Catalogue,
) -> String {
    let title = Some(scenario.title.get(catalogue.language))
        .filter(|title| !title.is_empty())
        .map(|title| format!("{title}\n"));
    sanitize_text(
        title
            .into_iter()
            .chain(
                reports
                    .iter()
                    .map(|report| format_design_report(report, catalogue)),
            )
            .collect::<Vec<_>>()
            .join("\n"),
    )
}
