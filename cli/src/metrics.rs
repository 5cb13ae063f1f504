//! `keyheat metrics`, which prints the commands that fetch a table's metrics, and `keyheat fit`.

use crate::error::CliError;
use crate::input::{CliSession, InputArguments};
use crate::print::{format_observed_metrics, print_notice, sanitize_text};
use clap::Args;
use keyheat_engine::data::times::TimeStyle;
use keyheat_engine::report;
use keyheat_messages::{Catalogue, msg};
use keyheat_units::Seconds;
use keyheat_workbench::metrics::{FitResult, FitSearch, SeriesFit, SkewKind, list_fetch_commands};
use serde_json::{Value, json};
use std::time::{SystemTime, UNIX_EPOCH};

#[derive(Args)]
pub struct MetricsOptions {
    #[command(flatten)]
    subject: InputArguments,
    /// The length of the time range; CloudWatch keeps one-minute points for 360 hours
    #[arg(long, value_name = "N", default_value_t = 24, value_parser = clap::value_parser!(u32).range(1..=360))]
    hours: u32,
    /// The end of the time range, such as 2026-03-02T12:00:00Z; by default now
    #[arg(long, value_name = "TIME")]
    end: Option<String>,
}

#[derive(Args)]
pub struct FitOptions {
    #[command(flatten)]
    subject: InputArguments,
    /// Print the result, the fitted scenario and its report as JSON
    #[arg(long)]
    json: bool,
}

pub fn format_fetch_script(
    options: &MetricsOptions,
    catalogue: &Catalogue,
) -> Result<String, CliError> {
    let end_ms = match &options.end {
        Some(text) => (TimeStyle::default().time_format.parse_timestamp(text))
            .ok_or_else(|| msg!("fetch-end-invalid", value = text))?,
        None => SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default()
            .as_millis() as i64,
    };
    let parsed = options.subject.open_scenario(&[], catalogue)?;
    let length = Seconds(f64::from(options.hours) * 3600.0);
    let commands = list_fetch_commands(&parsed.document, &parsed.scenario, end_ms, length)
        .map_err(|diagnostic| diagnostic.message)?;
    let blocks: Vec<String> = commands
        .iter()
        .map(|command| {
            format!(
                "# {}\n{}\n",
                catalogue.format_message(&command.description),
                command.text
            )
        })
        .collect();
    Ok(sanitize_text(blocks.join("\n")))
}

fn convert_series(series: &SeriesFit) -> Value {
    let skew = series.skew.as_ref();
    let (kind, field) = match skew.map(|skew| &skew.kind) {
        Some(SkewKind::Value { field }) => (Some("value"), Some(field)),
        Some(SkewKind::Key) => (Some("key"), None),
        Some(SkewKind::Item) => (Some("item"), None),
        None => (None, None),
    };
    let range = skew.and_then(|skew| skew.range);
    json!({
        "store": series.store.index(),
        "access": series.access.as_str(),
        "fits": series.is_explained,
        "error": series.error,
        "observed_events": series.observed_count,
        "predicted_events": series.predicted_count,
        "skew": kind,
        "field": field,
        "hot_fraction": range.and(skew).map(|skew| skew.fraction),
        "range": range,
    })
}

fn format_json(result: &FitResult, messages: &[String], catalogue: &Catalogue) -> String {
    let report = report::format_json(std::slice::from_ref(&result.report), catalogue);
    let mut output: Value = serde_json::from_str(&report).unwrap_or_default();
    output["fit"] = json!({
        "fits": result.is_explained(),
        "summary": messages.join(" "),
        "partition_limit": result.partition_limit,
        "series": result.series.iter().map(convert_series).collect::<Vec<_>>(),
        "scenario": result.document.to_toml(),
    });
    format!("{output:#}\n")
}

/// Returns the text for standard output, and whether the model fits.
pub fn run_fit(options: &FitOptions, catalogue: &Catalogue) -> Result<(String, bool), CliError> {
    let mut session = CliSession::from_arguments(&options.subject, catalogue)?;
    let document = session.document.clone();
    let result = session.run_workbench_operation(|workbench| {
        FitSearch::new(workbench, document).run_to_completion()
    })?;
    let messages = result.list_messages();
    let messages: Vec<String> = messages
        .iter()
        .map(|message| catalogue.format_message(message))
        .collect();
    if options.json {
        return Ok((
            format_json(&result, &messages, catalogue),
            result.is_explained(),
        ));
    }
    print_notice(format!(
        "{}\n{}",
        format_observed_metrics(&result.report, catalogue),
        messages.join("\n")
    ));
    Ok((result.document.to_toml(), result.is_explained()))
}
