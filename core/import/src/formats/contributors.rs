//! Reads a CloudWatch Contributor Insights report.

use crate::context::ImportContext;
use crate::importer::{Importer, OpenedFile, parse_json_documents};
use crate::insights::{Contributor, KeyTrafficReport, ReportTimeRange};
use crate::metrics::{find_common_period, parse_timestamp};
use crate::sniff::ReadError;
use keyheat_columns::sorting::StableSort;
use keyheat_messages::formatting::format_duration;
use keyheat_messages::{Message, msg};
use keyheat_scenario::limits;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// The shortest period of a report, and that of one with a single data point.
const MIN_PERIOD_SECONDS: i64 = 60;

fn iter_elements(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Returns the time and the member `value_name` of each of `points` that has one.
fn read_points(points: &Value, value_name: &str) -> Result<Vec<(i64, f64)>, Message> {
    let read_point = |point: &Value| {
        let value = point[value_name].as_f64()?.max(0.0);
        Some(parse_timestamp(&point["Timestamp"]).map(|time| (time, value)))
    };
    iter_elements(points).filter_map(read_point).collect()
}

fn read_time_range(report: &Value) -> Result<ReportTimeRange, Message> {
    let points = iter_elements(&report["Contributors"])
        .flat_map(|contributor| iter_elements(&contributor["Datapoints"]));
    let times: BTreeSet<i64> = points
        .chain(iter_elements(&report["MetricDatapoints"]))
        .map(|point| parse_timestamp(&point["Timestamp"]))
        .collect::<Result<_, _>>()?;
    let period = find_common_period(times.iter().copied()).max(MIN_PERIOD_SECONDS);
    let start = times.first().copied();
    let duration = times
        .last()
        .zip(start)
        .map_or(0, |(last, start)| last - start)
        + period;
    if duration as f64 > limits::DURATION {
        let [length, most] = [duration as f64, limits::DURATION].map(format_duration);
        return Err(msg!("metrics-too-long", length = length, most = most));
    }
    Ok(ReportTimeRange {
        start,
        period,
        duration,
    })
}

/// Returns the keys with nonzero traffic, in descending order of units.
fn read_contributors(report: &Value) -> Result<Vec<(String, Contributor)>, Message> {
    let mut contributors = BTreeMap::<String, Contributor>::new();
    for entry in iter_elements(&report["Contributors"]) {
        let key = iter_elements(&entry["Keys"])
            .filter_map(Value::as_str)
            .collect::<Vec<_>>()
            .join("#");
        let contributor = contributors.entry(key).or_default();
        contributor.units += entry["ApproximateAggregateValue"]
            .as_f64()
            .unwrap_or(0.0)
            .max(0.0);
        contributor
            .points
            .extend(read_points(&entry["Datapoints"], "ApproximateValue")?);
    }
    let mut contributors: Vec<_> = contributors
        .into_iter()
        .filter(|(key, contributor)| !key.is_empty() && contributor.units > 0.0)
        .collect();
    contributors.stable_sort_by(|left, right| right.1.units.total_cmp(&left.1.units));
    Ok(contributors)
}

pub struct ContributorsImporter;

impl Importer for ContributorsImporter {
    fn detect_format(&self, file: &OpenedFile) -> bool {
        file.is_json_definition && file.has_json_member("Contributors")
    }

    fn read_file(
        &mut self,
        context: &mut ImportContext,
        file: OpenedFile,
    ) -> Result<(), ReadError> {
        for report in parse_json_documents(&file.into_definition_text()?)? {
            context.set_report(KeyTrafficReport {
                contributors: read_contributors(&report)?,
                total_units: report["AggregateValue"].as_f64().unwrap_or(0.0),
                key_count: report["ApproximateUniqueCount"].as_f64().unwrap_or(0.0),
                has_item_keys: iter_elements(&report["KeyLabels"]).count() > 1,
                total_points: read_points(&report["MetricDatapoints"], "Sum")?,
                time_range: read_time_range(&report)?,
            });
        }
        Ok(())
    }
}
