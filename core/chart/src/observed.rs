//! Predicted against observed throttle events.

use super::canvas::{ACCENT, THROTTLED, render_chart};
use super::time::{draw_time_labels, format_clock_time};
use super::{ChartOptions, RenderedChart};
use keyheat_engine::report::{ChartData, ObservedComparison};
use keyheat_messages::{formatting, message_id};
use plotters::style::Color;

const MAX_POINTS: usize = 360;

/// Draws the observed events of each period as an area, and the predicted ones as a line. Where a
/// point covers several periods, it shows the one with the most events.
pub fn render_observed_chart(
    options: ChartOptions,
    charts: &ChartData,
    comparison: &ObservedComparison,
) -> RenderedChart {
    let predicted = &comparison.predicted_events;
    let get_events = |period: usize| {
        let observed = comparison.observed_events.get(period);
        [observed.copied().unwrap_or(0.0), predicted[period]]
    };
    let get_peak = |period: &usize| get_events(*period).into_iter().fold(0.0, f64::max);
    let point_count = predicted.len().min(MAX_POINTS);
    let get_first_period = |point: usize| point * predicted.len() / point_count;
    let select_period = |point: usize| {
        let periods = get_first_period(point)..get_first_period(point + 1);
        periods.max_by(|left, right| get_peak(left).total_cmp(&get_peak(right)))
    };
    let periods: Vec<usize> = (0..point_count).filter_map(select_period).collect();
    let to_run_fraction = |period: usize| period as f64 * comparison.period / charts.duration;
    let format_row = |period: &usize| {
        let [observed, predicted] = get_events(*period).map(formatting::format_number);
        let has_observed = !comparison.observed_events.is_empty();
        vec![
            format_clock_time(charts, to_run_fraction(*period)),
            if has_observed {
                observed
            } else {
                String::new()
            },
            predicted,
        ]
    };
    let headings = [
        message_id!("column-time"),
        message_id!("observed-column-observed"),
        message_id!("observed-column-predicted"),
    ];
    let table = options.build_table(&headings, periods.iter().map(format_row));
    render_chart(options, table, |canvas| {
        let x = canvas.create_x_scale(0.0, 1.0);
        let get_edge = |point: usize| x.to_pixel(to_run_fraction(get_first_period(point)));
        let columns: Vec<(i32, i32)> = (0..point_count)
            .map(|point| (get_edge(point), get_edge(point + 1)))
            .collect();
        let peak = periods.iter().map(get_peak).fold(4.0, f64::max);
        let y = canvas.create_y_scale(0.0, peak * 1.06);
        canvas.draw_grid(&y, y.list_ticks(5), formatting::format_compact_number);
        let [mut observed, predicted] = [0, 1].map(|series| {
            let mut outline = Vec::new();
            for ((left, right), period) in columns.iter().zip(&periods) {
                let top = y.to_pixel(get_events(*period)[series]);
                match outline.last_mut() {
                    Some((end, previous_top)) if *previous_top == top => *end = *right,
                    _ => outline.extend([(*left, top), (*right, top)]),
                }
            }
            outline
        });
        let end = columns.last().map_or(canvas.left, |(_, right)| *right);
        observed.extend([(end, canvas.bottom), (canvas.left, canvas.bottom)]);
        canvas.fill_polygon(observed, THROTTLED.mix(0.6));
        canvas.draw_line(predicted, ACCENT, 2);
        draw_time_labels(canvas, charts);
        columns
    })
}
