//! A design's simulated score, compared with that of the design that it replaces.

use crate::components::*;
use crate::localization::{format_message, format_message_id};
use keyheat_advisor::DesignScore;
use keyheat_messages::{MessageId, formatting, message_id};
use leptos::prelude::*;

/// Renders each metric of `after`, preceded by its value in `before` if that differs.
pub fn render_score_changes(before: Option<&DesignScore>, after: &DesignScore) -> AnyView {
    type MetricFormatter = fn(&DesignScore) -> Option<String>;
    // Each entry is `(label, is_hidden, format_metric)`. A row with `is_hidden` is rendered only if
    // its value changes.
    let metrics: [(MessageId, bool, MetricFormatter); 6] = [
        (
            message_id!("score-refused"),
            after.throttled_fraction < 1e-9,
            |score| Some(formatting::format_percent(score.throttled_fraction)),
        ),
        (message_id!("figure-chance"), false, |score| {
            Some(formatting::format_percent(score.throttle_probability))
        }),
        (message_id!("score-look-ups"), false, |score| {
            (score.fan_out > 0.0).then(|| formatting::format_number(score.fan_out))
        }),
        (message_id!("score-scans"), after.scan_count == 0, |score| {
            Some(score.scan_count.to_string())
        }),
        (message_id!("score-load"), false, |score| {
            score
                .load_seconds
                .map(|seconds| format_message(&formatting::format_duration(seconds)))
        }),
        (message_id!("figure-per-month"), false, |score| {
            Some(formatting::format_dollars(score.monthly_dollars))
        }),
    ];
    let render_row = |(label, is_hidden, format_metric): (MessageId, bool, MetricFormatter)| {
        let old_text = before.and_then(format_metric);
        let new_text = format_metric(after)?;
        let previous_value = old_text
            .filter(|old_text| *old_text != new_text)
            .map(|old_text| render_span("was", render_text(format!("{old_text} → "))));
        (previous_value.is_some() || !is_hidden).then(|| {
            render_div(
                "",
                vec![
                    render_span("", render_text(format_message_id(label))),
                    render_span(
                        "value",
                        render_fragment(previous_value.into_iter().chain([render_text(new_text)])),
                    ),
                ],
            )
        })
    };
    render_div(
        "changes",
        metrics.into_iter().filter_map(render_row).collect(),
    )
}
