//! Reads the output of `get-metric-data` and `get-metric-statistics`: whole, concatenated, in an
//! array, or reduced to its list by `--query`.

use crate::InputFile;
use crate::formats::json_layout::ObjectPrefix;
use crate::formats::text::{FileContent, open_content};
use crate::importer::parse_json_documents;
use crate::sniff::{add_file_context, get_extension};
use keyheat_columns::sorting::StableSort;
use keyheat_engine::data::records::get_utf8_prefix;
use keyheat_engine::data::times::TimeStyle;
use keyheat_messages::{Message, msg};
use keyheat_scenario::limits;
use serde_json::Value;

const STATISTICS: [&str; 5] = ["Sum", "Average", "Maximum", "Minimum", "SampleCount"];
/// A larger numeric timestamp is in milliseconds.
const MAX_EPOCH_SECONDS: f64 = 1e11;

/// One metric, or one page of it.
pub struct RawSeries {
    pub file: String,
    pub id: String,
    pub label: String,
    /// Identifies the series in a prompt.
    pub key: String,
    status: String,
    /// Whether the file has values of other statistics, but no sums.
    pub lacks_sums: bool,
    /// Whether the file states that the values are sums.
    pub is_known_sum: bool,
    /// Each time in epoch seconds, with its value.
    pub points: Vec<(i64, f64)>,
}

/// The response to one request.
pub struct MetricDocument {
    pub file: String,
    has_next_token: bool,
    messages: Vec<String>,
    series: Vec<RawSeries>,
}

impl RawSeries {
    /// Returns `cause` with the file and the name of this series.
    pub fn add_context(&self, cause: Message) -> Message {
        let name = [&self.label, &self.id]
            .into_iter()
            .find(|name| !name.is_empty());
        match name {
            Some(name) => msg!(
                "in-metric-series",
                file = &self.file,
                series = name,
                cause = cause
            ),
            None => msg!("in-file", file = &self.file, cause = cause),
        }
    }
}

/// Returns a timestamp of the AWS CLI or an SDK in epoch seconds.
pub fn parse_timestamp(time: &Value) -> Result<i64, Message> {
    let seconds = match time.as_f64() {
        Some(number) if number >= MAX_EPOCH_SECONDS => Some(number / 1000.0),
        Some(number) => Some(number),
        None => (time.as_str())
            .and_then(|text| TimeStyle::default().time_format.parse_timestamp(text))
            .map(|ms| ms as f64 / 1000.0),
    };
    let seconds = seconds.filter(|seconds| (0.0..MAX_EPOCH_SECONDS).contains(seconds));
    seconds
        .map(|seconds| seconds as i64)
        .ok_or_else(|| msg!("metric-time-invalid", value = abbreviate_json(time)))
}

fn abbreviate_json(value: &Value) -> String {
    value.to_string().chars().take(40).collect()
}

fn parse_value(value: &Value) -> Result<f64, Message> {
    let number = value.as_f64().or_else(|| value.as_str()?.parse().ok());
    number
        .filter(|number| (0.0..=1e15).contains(number))
        .ok_or_else(|| msg!("metric-value-invalid", value = abbreviate_json(value)))
}

fn get_elements(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Whether the first object of the JSON text `head` is a response, a series or a data point.
fn is_metrics_head(head: &str) -> bool {
    let unwrapped =
        head.trim_start_matches(|character: char| character == '[' || character.is_whitespace());
    let object = ObjectPrefix::from_json(unwrapped);
    let has_all = |names: &[&str]| names.iter().all(|name| object.has_any_member(&[name]));
    let has_only = |names: &[&str]| object.iter_names().all(|name| names.contains(&name));
    let is_statistic = |name: &str| STATISTICS.contains(&name);
    let is_point = has_all(&["Timestamp", "Unit"])
        && object.iter_names().any(is_statistic)
        && object
            .iter_names()
            .all(|name| is_statistic(name) || ["Timestamp", "Unit"].contains(&name));
    has_all(&["MetricDataResults"])
        || has_all(&["Label", "Datapoints"])
        || (has_all(&["Datapoints"]) && has_only(&["Datapoints", "ResponseMetadata"]))
        || (has_all(&["Timestamps"])
            && has_only(&[
                "Id",
                "Label",
                "Timestamps",
                "Values",
                "StatusCode",
                "Messages",
            ]))
        || is_point
}

fn read_points(series: &mut RawSeries, object: &Value, points: &[Value]) -> Result<(), Message> {
    let [times, values] = ["Timestamps", "Values"].map(|name| get_elements(&object[name]));
    if times.len() != values.len() {
        return Err(msg!(
            "metric-lengths-differ",
            times = times.len(),
            values = values.len()
        ));
    }
    for (time, value) in times.iter().zip(values) {
        series
            .points
            .push((parse_timestamp(time)?, parse_value(value)?));
    }
    for point in points {
        let sum = match (&point["Sum"], &point["Average"], &point["SampleCount"]) {
            (Value::Null, Value::Null, _) | (Value::Null, _, Value::Null) => {
                series.lacks_sums = true;
                continue;
            }
            (Value::Null, mean, count) => parse_value(mean)? * parse_value(count)?,
            (sum, ..) => parse_value(sum)?,
        };
        series.is_known_sum = true;
        series
            .points
            .push((parse_timestamp(&point["Timestamp"])?, sum));
    }
    Ok(())
}

/// Reads `object`, which has either `Timestamps` and `Values`, or the data points `points`.
fn read_series(file: &str, object: &Value, points: &[Value]) -> Result<RawSeries, Message> {
    let [id, label, status] = ["Id", "Label", "StatusCode"]
        .map(|name| object[name].as_str().unwrap_or_default().to_owned());
    let mut series = RawSeries {
        file: file.to_owned(),
        id,
        label,
        key: String::new(),
        status,
        lacks_sums: false,
        is_known_sum: false,
        points: Vec::new(),
    };
    read_points(&mut series, object, points).map_err(|cause| series.add_context(cause))?;
    Ok(series)
}

fn collect_documents(
    file: &str,
    values: &[Value],
    documents: &mut Vec<MetricDocument>,
) -> Result<(), Message> {
    let create_document = |object: &Value, series: Vec<RawSeries>| {
        let results = get_elements(&object["MetricDataResults"])
            .iter()
            .chain([object]);
        let messages = results.flat_map(|result| get_elements(&result["Messages"]));
        MetricDocument {
            file: file.to_owned(),
            has_next_token: object["NextToken"]
                .as_str()
                .is_some_and(|token| !token.is_empty()),
            messages: messages
                .filter_map(|message| message["Value"].as_str().or(message["Code"].as_str()))
                .map(str::to_owned)
                .collect(),
            series,
        }
    };
    if values
        .first()
        .is_some_and(|first| !first["Timestamp"].is_null())
    {
        documents.push(create_document(
            &Value::Null,
            vec![read_series(file, &Value::Null, values)?],
        ));
        return Ok(());
    }
    for value in values {
        if let Value::Array(elements) = value {
            collect_documents(file, elements, documents)?;
            continue;
        }
        let results = match &value["MetricDataResults"] {
            Value::Array(results) => results.as_slice(),
            _ => std::slice::from_ref(value),
        };
        let read_result = |result: &Value| match result["Datapoints"].is_array()
            || result["Timestamps"].is_array()
        {
            true => read_series(file, result, get_elements(&result["Datapoints"])),
            false => {
                let cause = msg!("metric-series-invalid", value = abbreviate_json(result));
                Err(msg!("in-file", file = file, cause = cause))
            }
        };
        documents.push(create_document(
            value,
            results.iter().map(read_result).collect::<Result<_, _>>()?,
        ));
    }
    Ok(())
}

/// Returns `None` unless `input` has CloudWatch metrics.
pub fn read_documents(input: &InputFile) -> Result<Option<Vec<MetricDocument>>, Message> {
    if input.is_from_directory && get_extension(&input.name) != "json" {
        return Ok(None);
    }
    // A directory may have the metrics of other services.
    let is_included = |head: &str| {
        let has_table_metric = || {
            ["CapacityUnits", "ThrottleEvents"]
                .iter()
                .any(|name| head.contains(name))
        };
        is_metrics_head(head) && (!input.is_from_directory || has_table_metric())
    };
    let stream = match open_content(input) {
        Ok(FileContent::Text(stream, _)) if is_included(get_utf8_prefix(&stream.head)) => stream,
        _ => return Ok(None),
    };
    let values = stream
        .into_text(limits::DEFINITION_BYTES)
        .and_then(|text| parse_json_documents(&text))
        .map_err(|cause| add_file_context(input, cause))?;
    let mut documents = Vec::new();
    collect_documents(&input.name, &values, &mut documents)?;
    Ok(Some(documents))
}

/// Returns the series of `documents`, with the pages of each joined. It is an error if CloudWatch
/// reported that one is incomplete, and its last page is absent.
pub fn collect_complete_series(
    mut documents: Vec<MetricDocument>,
    notes: &mut Vec<Message>,
) -> Result<Vec<RawSeries>, Message> {
    // The order of dropped files depends on the browser.
    documents.stable_sort_by(|left, right| left.file.cmp(&right.file));
    let mut list: Vec<RawSeries> = Vec::new();
    let mut paged_file = None;
    let mut has_last_page = false;
    let mut partial_pages = Vec::new();
    for document in documents {
        let add_file = |cause: Message| msg!("in-file", file = &document.file, cause = cause);
        notes.extend(
            document
                .messages
                .iter()
                .map(|text| add_file(msg!("metric-message", text = text))),
        );
        match document.has_next_token {
            true => paged_file = Some(add_file(msg!("metric-page-missing"))),
            false => has_last_page |= document.series.iter().any(|series| !series.id.is_empty()),
        }
        for series in document.series {
            if list.len() + partial_pages.len() == limits::METRIC_SERIES {
                return Err(add_file(msg!(
                    "metric-series-too-many",
                    most = limits::METRIC_SERIES
                )));
            }
            match series.status.as_str() {
                "" | "Complete" => list.push(series),
                "PartialData" => partial_pages.push(series),
                status => {
                    return Err(series.add_context(msg!("metric-status-failed", status = status)));
                }
            }
        }
    }
    if let Some(cause) = paged_file.filter(|_| !has_last_page) {
        return Err(cause);
    }
    for page in partial_pages {
        let candidates = list
            .iter_mut()
            .filter(|last| (&last.id, &last.label) == (&page.id, &page.label));
        let Some(last_page) = candidates.min_by_key(|last| last.file != page.file) else {
            return Err(page.add_context(msg!("metric-partial")));
        };
        last_page.points.extend(page.points);
    }
    let mut keys: Vec<String> = Vec::new();
    for series in &mut list {
        let stem = match series.id.as_str() {
            "" => series.file.clone(),
            id => format!("{}:{id}", series.file),
        };
        series.key = keyheat_messages::names::generate_unique_name(&stem, |key| {
            keys.iter().any(|other| other == key)
        });
        keys.push(series.key.clone());
        series.points.stable_sort_by_key(|(time, _)| *time);
        series.points.dedup();
    }
    Ok(list)
}
