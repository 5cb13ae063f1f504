//! Time series charts: a heat map of key range utilization, and demand versus served operations.

use super::canvas::{
    BACKGROUND, Canvas, FOREGROUND, GRID, NORMAL, THROTTLED, WARNING, render_chart, truncate_middle,
};
use super::keys::{format_bar_label, is_throttled};
use super::{ChartOptions, ChartTable, RenderedChart};
use keyheat_engine::data::times;
use keyheat_engine::plan::Access;
use keyheat_engine::plan::Service;
use keyheat_engine::report::{ChartData, DesignReport, PartitionFrame, ThroughputSeries};
use keyheat_messages::formatting;
use keyheat_messages::message_id;
use keyheat_scenario::quantity::{DAY, HOUR, MINUTE};
use plotters::style::Color;

const MAX_CALLER_POINTS: usize = 360;

/// The top of the filled area, the top of the hatched area above it, and the line.
type LoadPoint = [f64; 3];

const TICK_STEPS: [f64; 14] = [
    1.0,
    5.0,
    15.0,
    30.0,
    MINUTE,
    5.0 * MINUTE,
    10.0 * MINUTE,
    30.0 * MINUTE,
    HOUR,
    3.0 * HOUR,
    6.0 * HOUR,
    DAY,
    2.0 * DAY,
    7.0 * DAY,
];

/// Formats the simulated UTC time at `fraction` of the run's duration.
pub fn format_clock_time(charts: &ChartData, fraction: f64) -> String {
    let pattern = match charts.duration.0 {
        long if long > DAY => "%m-%d %H:%M",
        short if short < 2.0 * HOUR => "%H:%M:%S",
        _ => "%H:%M",
    };
    times::format_utc_timestamp(
        charts.start_ms + (fraction * charts.duration.0 * 1000.0).round() as i64,
        pattern,
    )
}

pub(super) fn draw_time_labels(canvas: &Canvas, charts: &ChartData) {
    let max_tick_count = f64::from(canvas.right - canvas.left) / 56.0;
    let step = TICK_STEPS
        .into_iter()
        .find(|step| charts.duration.0 / step <= max_tick_count)
        .unwrap_or(14.0 * DAY);
    let start = charts.start_ms as f64 / 1000.0;
    let x = canvas.create_x_scale(0.0, charts.duration.0);
    let ticks = (0..).map(|n| ((start / step).ceil() + f64::from(n)) * step);
    for tick in ticks.take_while(|tick| *tick <= start + charts.duration.0) {
        let pattern = match step {
            _ if tick % DAY == 0.0 => "%m-%d",
            short if short < MINUTE => "%H:%M:%S",
            _ => "%H:%M",
        };
        canvas.draw_x_label(
            &times::format_utc_timestamp((tick * 1000.0) as i64, pattern),
            x.to_pixel(tick - start),
        );
    }
}

/// Returns the first heat map row of each bar of `frame`, followed by the row count of `finest`.
fn map_bars_to_rows(frame: &PartitionFrame, finest: &PartitionFrame) -> Vec<usize> {
    let mut rows: Vec<usize> = Vec::new();
    for bar in &frame.bars {
        let matching_row = finest
            .bars
            .partition_point(|candidate| candidate.from < bar.from);
        let next_free_row = rows.last().map_or(0, |previous_row| {
            previous_row + usize::from(finest.bars.len() == finest.partitions)
        });
        rows.push(
            matching_row
                .max(next_free_row)
                .min(finest.bars.len().saturating_sub(1)),
        );
    }
    rows.push(finest.bars.len());
    rows
}

pub fn render_heat_map(
    options: ChartOptions,
    charts: &ChartData,
    store: usize,
    access: Access,
) -> RenderedChart {
    let Some(store) = charts.stores.get(store) else {
        return RenderedChart::default();
    };
    let finest = &store.rows;
    let rows = charts.slots.iter().enumerate().map(|(slot, frame)| {
        let frame = &store.frames[*frame];
        let max_load = frame
            .bars
            .iter()
            .map(|bar| f64::from(bar.offered[access]))
            .fold(0.0, f64::max);
        let time = format_clock_time(charts, slot as f64 / charts.slots.len() as f64);
        let key = frame.hottest_keys[access].clone().unwrap_or_default();
        vec![
            time,
            formatting::format_number(frame.partitions as f64),
            formatting::format_number(max_load),
            key,
        ]
    });
    let table = options.build_table(
        &[
            message_id!("column-time"),
            message_id!("column-partitions"),
            message_id!("column-busiest"),
            message_id!("column-key"),
        ],
        rows,
    );
    let format_row_label = |row: usize| {
        if charts.service == Service::S3 {
            truncate_middle(&finest.bars[row].boundary, 16)
        } else {
            format_bar_label(finest, row)
        }
    };
    render_chart(options, table, |canvas| {
        canvas.top = canvas.top.min(4);
        canvas.left = (0..finest.bars.len())
            .map(|row| 7 * format_row_label(row).chars().count() as i32 + 8)
            .fold(canvas.left, i32::max);
        let columns = canvas.split_columns(charts.slots.len());
        let y = canvas.create_y_scale(0.0, finest.bars.len() as f64);
        let y = |row: usize| y.to_pixel((finest.bars.len() - row) as f64);
        let gap = i32::from(y(1) - y(0) >= 4);
        let mut slot = 0;
        let get_frame_state =
            |frame: usize| (&store.frames[frame].bars, &store.frames[frame].idle[access]);
        for run in charts
            .slots
            .chunk_by(|first, second| get_frame_state(*first) == get_frame_state(*second))
        {
            let frame = &store.frames[run[0]];
            let left = columns[slot].0;
            let right = columns[slot + run.len() - 1].1;
            slot += run.len();
            canvas.fill_rectangle((left, canvas.top), (right, canvas.bottom), GRID.into());
            let rows = map_bars_to_rows(frame, finest);
            for (bar, rows) in frame.bars.iter().zip(rows.windows(2)) {
                let utilization = f64::from(bar.offered[access]) / store.partition_limits[access].0;
                let is_idle = |row: usize| {
                    finest.bars.len() == finest.partitions
                        && frame.idle[access].get(row) == Some(&true)
                };
                let bar_rows: Vec<usize> = (rows[0]..rows[1].max(rows[0] + 1)).collect();
                for active_rows in bar_rows
                    .chunk_by(|first, second| is_idle(*first) == is_idle(*second))
                    .filter(|run| !is_idle(run[0]))
                {
                    let top = y(active_rows[0]);
                    let bottom = y(active_rows[0] + active_rows.len()).max(y(active_rows[0]) + 2);
                    if is_throttled(bar, access) {
                        canvas.fill_rectangle((left, top), (right, bottom), THROTTLED.into());
                        canvas.draw_dashed_line(
                            (left, (top + bottom) / 2),
                            (right, (top + bottom) / 2),
                            BACKGROUND,
                        );
                    } else if utilization >= 0.005 {
                        canvas.fill_rectangle(
                            (left, top),
                            (right, bottom),
                            WARNING.mix(
                                (utilization.min(1.0) * utilization.min(1.0) * 17.0 + 2.0).round()
                                    / 20.0,
                            ),
                        );
                    }
                }
                if gap > 0 && rows[0] > 0 {
                    canvas.fill_rectangle(
                        (left, y(rows[0])),
                        (right, y(rows[0]) + gap),
                        BACKGROUND.into(),
                    );
                }
            }
        }
        let label_stride = (finest.bars.len() * 30)
            .div_ceil((canvas.bottom - canvas.top).max(1) as usize)
            .max(1);
        for row in (0..finest.bars.len()).step_by(label_stride) {
            canvas.draw_y_label(&format_row_label(row), (y(row) + y(row + 1)) / 2);
        }
        draw_time_labels(canvas, charts);
        columns
    })
}

fn get_total_demand(series: &ThroughputSeries, index: usize) -> f64 {
    f64::from(
        series.served[index]
            + series
                .throttled
                .iter()
                .map(|(_, rates)| rates[index])
                .sum::<f32>(),
    )
}

pub fn compute_peak_demand(charts: &ChartData, access: Access) -> f64 {
    let series = &charts.series[access][0];
    (0..series.served.len())
        .map(|index| get_total_demand(series, index))
        .fold(0.0, f64::max)
}

/// If `by_minute` is true, plots one-minute means, as CloudWatch does. The y-axis scale is
/// unchanged, to show the peaks that averaging removes.
pub fn render_demand_chart(
    options: ChartOptions,
    charts: &ChartData,
    access: Access,
    by_minute: bool,
    axis_max: f64,
) -> RenderedChart {
    let series = &charts.series[access][usize::from(by_minute)];
    let point_count = series.served.len();
    let rows = (0..point_count).map(|index| {
        let rates = [
            get_total_demand(series, index),
            f64::from(series.served[index]),
        ]
        .into_iter();
        let rates = rates.chain(
            series
                .throttled
                .iter()
                .map(|(_, rates)| f64::from(rates[index])),
        );
        std::iter::once(format_clock_time(charts, index as f64 / point_count as f64))
            .chain(rates.map(formatting::format_number))
            .collect()
    });
    let mut table = options.build_table(
        &[
            message_id!("column-time"),
            message_id!("column-demand"),
            message_id!("column-served"),
        ],
        rows,
    );
    table
        .headings
        .extend(series.throttled.iter().map(|(reason, _)| reason.clone()));
    let points: Vec<LoadPoint> = (0..point_count)
        .map(|index| {
            let demand = get_total_demand(series, index);
            [f64::from(series.served[index]), demand, demand]
        })
        .collect();
    let axis_max = compute_peak_demand(charts, access).max(axis_max);
    render_load_areas(options, table, charts, &points, axis_max)
}

/// Renders the attempts, served operations and failures of all throttled access patterns. Each
/// point is the minute with the most attempts in its interval.
pub fn render_caller_chart(
    options: ChartOptions,
    charts: &ChartData,
    report: &DesignReport,
) -> RenderedChart {
    let patterns: Vec<_> = report
        .traffic
        .iter()
        .filter(|pattern| pattern.has_throttled_callers())
        .collect();
    let minute_count = patterns.first().map_or(0, |pattern| pattern.attempts.len());
    let sum_patterns = |minute: usize| {
        patterns
            .iter()
            .fold([0.0; 3], |[served, completed, attempts], pattern| {
                let rate = pattern.served[minute].0;
                [
                    served + rate,
                    completed + rate + pattern.failed[minute].0,
                    attempts + pattern.attempts[minute].0,
                ]
            })
    };
    let point_count = minute_count.min(MAX_CALLER_POINTS);
    let select_point = |index: usize| {
        let minutes = index * minute_count / point_count..(index + 1) * minute_count / point_count;
        minutes
            .map(sum_patterns)
            .max_by(|left, right| left[2].total_cmp(&right[2]))
    };
    let points: Vec<LoadPoint> = (0..point_count).filter_map(select_point).collect();
    let rows = points
        .iter()
        .enumerate()
        .map(|(index, [served, completed, attempts])| {
            std::iter::once(format_clock_time(charts, index as f64 / point_count as f64))
                .chain([*attempts, *served, completed - served].map(formatting::format_number))
                .collect()
        });
    let headings = [
        message_id!("column-time"),
        message_id!("series-attempts"),
        message_id!("column-served"),
        message_id!("series-failed"),
    ];
    let axis_max = points.iter().map(|point| point[2]).fold(0.0, f64::max);
    render_load_areas(
        options,
        options.build_table(&headings, rows),
        charts,
        &points,
        axis_max,
    )
}

fn render_load_areas(
    options: ChartOptions,
    table: ChartTable,
    charts: &ChartData,
    points: &[LoadPoint],
    axis_max: f64,
) -> RenderedChart {
    render_chart(options, table, |canvas| {
        let columns = canvas.split_columns(points.len());
        let y = canvas.create_y_scale(0.0, axis_max * 1.06);
        canvas.draw_grid(&y, y.list_ticks(5), formatting::format_compact_number);
        // Segments of constant value, as (left, right, the y of each value).
        let mut segments: Vec<(i32, i32, [i32; 3])> = Vec::new();
        for ((left, right), point) in columns.iter().zip(points) {
            let pixels = point.map(|value| y.to_pixel(value));
            match segments.last_mut().filter(|last| last.2 == pixels) {
                Some(last) => last.1 = *right,
                None => segments.push((*left, *right, pixels)),
            }
        }
        let iter_outline = |index: usize| {
            segments.iter().flat_map(move |(left, right, pixels)| {
                [(*left, pixels[index]), (*right, pixels[index])]
            })
        };
        let corners = [(canvas.right, canvas.bottom), (canvas.left, canvas.bottom)];
        canvas.fill_polygon(iter_outline(0).chain(corners).collect(), NORMAL.mix(0.55));
        for (left, right, [served, top, _]) in &segments {
            if top < served {
                canvas.draw_hatching((*left, *top), (*right, *served));
            }
        }
        canvas.draw_line(iter_outline(2).collect(), FOREGROUND, 2);
        draw_time_labels(canvas, charts);
        columns
    })
}
