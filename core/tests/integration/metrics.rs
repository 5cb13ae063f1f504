//! CloudWatch metrics: their import, the comparison with the simulation, and Fit.

mod fit;
mod import;

use crate::run::format_english;
use keyheat_import::{ImportOutcome, ImportedScenario, InputFile};
use keyheat_scenario::ScenarioDocument;
use keyheat_workbench::Workbench;
use keyheat_workbench::metrics::{FitResult, FitSearch};
use serde_json::{Value, json};

pub const CONSUMED_READS: &str = "ConsumedReadCapacityUnits";
pub const CONSUMED_WRITES: &str = "ConsumedWriteCapacityUnits";
pub const READ_EVENTS: &str = "ReadThrottleEvents";
pub const WRITE_EVENTS: &str = "WriteThrottleEvents";

/// An on-demand table with 3 KB items and one GSI.
const TABLE: &str = r#"{"Table": {"TableName": "orders", "ItemCount": 20000, "TableSizeBytes": 58000000,
    "TableArn": "arn:aws:dynamodb:eu-west-1:111122223333:table/orders",
    "BillingModeSummary": {"BillingMode": "PAY_PER_REQUEST"},
    "KeySchema": [{"AttributeName": "shop", "KeyType": "HASH"}, {"AttributeName": "id", "KeyType": "RANGE"}],
    "AttributeDefinitions": [{"AttributeName": "shop", "AttributeType": "S"},
        {"AttributeName": "id", "AttributeType": "S"}, {"AttributeName": "buyer", "AttributeType": "S"}],
    "GlobalSecondaryIndexes": [{"IndexName": "by-buyer", "Projection": {"ProjectionType": "KEYS_ONLY"},
        "KeySchema": [{"AttributeName": "buyer", "KeyType": "HASH"}]}]}}"#;

/// Returns the time `minute` minutes after 2026-03-02T00:00:00Z.
fn format_time(minute: usize) -> String {
    let day = 2 + minute / 1440;
    format!(
        "2026-03-{day:02}T{:02}:{:02}:00+00:00",
        minute / 60 % 24,
        minute % 60
    )
}

/// Returns a result of `get-metric-data` with the sum of each minute, newest first. Like CloudWatch,
/// it omits zeros.
pub fn create_result(label: &str, sums: &[f64]) -> Value {
    let points = sums.iter().enumerate().rev().filter(|(_, sum)| **sum > 0.0);
    let (times, values): (Vec<String>, Vec<f64>) = points
        .map(|(minute, sum)| (format_time(minute), *sum))
        .unzip();
    let id = format!(
        "m{}",
        keyheat_engine::keys::compute_siphash(label.as_bytes()) % 1000
    );
    json!({"Id": id, "Label": label, "Timestamps": times, "Values": values, "StatusCode": "Complete"})
}

pub fn format_response(results: &[Value]) -> String {
    json!({"MetricDataResults": results, "Messages": []}).to_string()
}

/// Returns the error, or the id and the options of each prompt, as text.
fn try_import(
    files: &[(&str, &str)],
    answers: &[(&str, &str)],
) -> Result<ImportedScenario, String> {
    let create_input = |(name, text): &(&str, &'_ str)| (name.to_string(), text.to_string());
    let files: Vec<(String, String)> = files.iter().map(create_input).collect();
    let inputs: Vec<InputFile> = (files.iter())
        .map(|(name, text)| InputFile::from_bytes(name, text.as_bytes()))
        .collect();
    let answers: Vec<(String, String)> = answers.iter().map(create_input).collect();
    match keyheat_import::import_files(&inputs, &answers).map_err(|cause| format_english(&cause))? {
        ImportOutcome::Done(imported) => Ok(*imported),
        ImportOutcome::NeedsAnswers(prompts) => Err(prompts
            .iter()
            .map(|prompt| format!("{}? {};", prompt.id, prompt.options.join(" ")))
            .collect()),
    }
}

/// Imports `results` into the scenario or definition `base`.
#[track_caller]
pub fn import_results(base: &str, results: &[Value]) -> ScenarioDocument {
    let files = [("base", base), ("metrics.json", &format_response(results))];
    try_import(&files, &[]).unwrap().document
}

pub fn fit_document(document: ScenarioDocument) -> FitResult {
    let result = FitSearch::new(&Workbench::default(), document).run_to_completion();
    result.unwrap_or_else(|diagnostic| panic!("{}", format_english(&diagnostic.message)))
}

pub fn describe_fit(result: &FitResult) -> String {
    let messages: Vec<String> = result.list_messages().iter().map(format_english).collect();
    messages.join(" ")
}
