//! Key distribution charts: the load on each partition, and key frequency by rank.

use super::canvas::{
    ACCENT, Align, Canvas, FOREGROUND, NORMAL, THROTTLED, render_chart, truncate_middle,
};
use super::{ChartOptions, ChartTable, RenderedChart};
use keyheat_aws::dynamodb::PARTITION_BYTES;
use keyheat_engine::plan::Access;
use keyheat_engine::plan::Service;
use keyheat_engine::report::{
    ChartData, PartitionBar, PartitionFrame, PartitionMetric, StoreChart,
};
use keyheat_messages::formatting;
use keyheat_messages::message_id;
use keyheat_messages::msg;
use keyheat_scenario::quantity::KB;

const MAX_BAR_WIDTH: i32 = 56;

/// Returns the `Access` that indexes a bar's values for `metric`. A `Stored` frame records its
/// bytes at `Access::Read`.
fn get_metric_access(metric: PartitionMetric) -> Access {
    match metric {
        PartitionMetric::Live(access) => access,
        PartitionMetric::Stored => Access::Read,
    }
}

/// Returns the maximum of `metric` over the whole run, so that the axis is the same for every time
/// slot.
pub fn compute_peak_load(store: &StoreChart, metric: PartitionMetric) -> f64 {
    let (frames, limit) = match metric {
        PartitionMetric::Live(access) => {
            (store.frames.as_slice(), store.partition_limits[access].0)
        }
        PartitionMetric::Stored => (std::slice::from_ref(&store.stored), 0.0),
    };
    frames
        .iter()
        .flat_map(|frame| &frame.bars)
        .map(|bar| f64::from(bar.offered[get_metric_access(metric)]))
        .fold(limit, f64::max)
}

pub(super) fn is_throttled(bar: &PartitionBar, access: Access) -> bool {
    bar.served[access] < bar.offered[access] * 0.9999
}

/// Returns the partition number or range of the bar at `index`, or its first prefix on S3.
pub(super) fn format_bar_label(frame: &PartitionFrame, index: usize) -> String {
    let bar = &frame.bars[index];
    let end = frame
        .bars
        .get(index + 1)
        .map_or(frame.partitions, |next| next.partition);
    let number = if end > bar.partition + 1 {
        format!("{}–{end}", bar.partition + 1)
    } else {
        end.to_string()
    };
    if bar.boundary.is_empty() {
        number
    } else {
        bar.boundary.clone()
    }
}

fn build_partition_table(
    options: ChartOptions,
    frame: &PartitionFrame,
    metric: PartitionMetric,
) -> ChartTable {
    let format_number = |value: f32| formatting::format_number(f64::from(value));
    let rows = frame.bars.iter().enumerate().map(|(index, bar)| {
        let offered = bar.offered[get_metric_access(metric)];
        let served = bar.served[get_metric_access(metric)];
        match metric {
            PartitionMetric::Stored => vec![
                format_bar_label(frame, index),
                formatting::format_bytes(f64::from(offered)),
                format_number(bar.offered[1]),
            ],
            PartitionMetric::Live(_) => vec![
                format_bar_label(frame, index),
                format_number(offered),
                format_number(served),
                format_number(offered - served),
            ],
        }
    });
    match metric {
        PartitionMetric::Stored => options.build_table(
            &[
                message_id!("column-partition"),
                message_id!("column-size"),
                message_id!("column-items"),
            ],
            rows,
        ),
        PartitionMetric::Live(_) => options.build_table(
            &[
                message_id!("column-partition"),
                message_id!("column-demand"),
                message_id!("column-served"),
                message_id!("column-throttled"),
            ],
            rows,
        ),
    }
}

fn draw_column_labels(canvas: &Canvas, frame: &PartitionFrame, columns: &[(i32, i32)]) {
    let names: Vec<String> = (0..columns.len())
        .map(|index| truncate_middle(&format_bar_label(frame, index), 14))
        .collect();
    let label_width = names
        .iter()
        .map(|name| 7 * name.chars().count() + 10)
        .max()
        .unwrap_or(1);
    let label_stride = (label_width * columns.len())
        .div_ceil((canvas.right - canvas.left).max(1) as usize)
        .max(1);
    for (name, (from, to)) in names.iter().zip(columns).step_by(label_stride) {
        canvas.draw_x_label(name, (from + to) / 2);
    }
}

/// `axis_max` is a lower bound for the y-axis maximum, for charts that share a scale.
pub fn render_partition_chart(
    options: ChartOptions,
    charts: &ChartData,
    store: usize,
    metric: PartitionMetric,
    slot: usize,
    axis_max: f64,
) -> RenderedChart {
    let Some(store) = charts.stores.get(store) else {
        return RenderedChart::default();
    };
    let access = get_metric_access(metric);
    let axis_max = compute_peak_load(store, metric).max(axis_max) * 1.06;
    let (frame, limit) = match metric {
        PartitionMetric::Live(_) => (
            store
                .frames
                .get(charts.slots.get(slot).copied().unwrap_or(0)),
            store.partition_limits[access].0,
        ),
        PartitionMetric::Stored => (
            Some(&store.stored),
            if charts.service == Service::S3 {
                f64::INFINITY
            } else {
                PARTITION_BYTES
            },
        ),
    };
    let Some(frame) = frame else {
        return RenderedChart::default();
    };
    let (format_value, unit): (fn(f64) -> String, f64) = match metric {
        PartitionMetric::Live(_) => (formatting::format_compact_number, 1.0),
        PartitionMetric::Stored => (
            formatting::format_bytes,
            libm::pow(KB, (libm::log2(axis_max.max(1.0)) / 10.0).floor()),
        ),
    };
    let axis_max = if limit < 2.0 * axis_max {
        axis_max.max(limit * 1.06)
    } else {
        axis_max
    };
    render_chart(
        options,
        build_partition_table(options, frame, metric),
        |canvas| {
            let y = canvas.create_y_scale(0.0, axis_max);
            let columns = canvas.split_columns(frame.bars.len());
            canvas.draw_grid(
                &y,
                canvas
                    .create_y_scale(0.0, axis_max / unit)
                    .list_ticks(5)
                    .into_iter()
                    .map(|tick| tick * unit),
                format_value,
            );
            let get_bar_edges = |index: usize| {
                let (from, to) = columns[index];
                let width = ((to - from) * 4 / 5).clamp(1, MAX_BAR_WIDTH);
                ((from + to - width) / 2, (from + to + width) / 2)
            };
            for (index, bar) in frame.bars.iter().enumerate() {
                let (left, right) = get_bar_edges(index);
                let throttled = is_throttled(bar, access);
                let offered = y.to_pixel(f64::from(bar.offered[access]));
                let served = y.to_pixel(f64::from(bar.served[access]));
                let colour = if throttled { THROTTLED } else { NORMAL };
                canvas.fill_rectangle(
                    (left, served.min(canvas.bottom - 1)),
                    (right, canvas.bottom),
                    colour.into(),
                );
                if throttled {
                    canvas.draw_hatching((left, offered), (right, served));
                    canvas.draw_line(
                        vec![
                            (left, served),
                            (left, offered),
                            (right, offered),
                            (right, served),
                        ],
                        THROTTLED,
                        1,
                    );
                }
            }
            draw_column_labels(canvas, frame, &columns);

            let get_load = |index: &usize| frame.bars[*index].offered[access];
            let busiest = (0..frame.bars.len())
                .max_by(|first, second| get_load(first).total_cmp(&get_load(second)));
            let busiest_on_left = busiest.is_some_and(|index| 2 * index < frame.bars.len());
            if limit < axis_max {
                canvas.draw_limit_line(
                    y.to_pixel(limit),
                    &options.format_message(msg!("chart-limit", limit = format_value(limit))),
                    busiest_on_left,
                );
            }
            if let (Some(index), Some(key)) = (busiest, &frame.hottest_keys[access]) {
                let bar = &frame.bars[index];
                let (left, right) = get_bar_edges(index);
                let height = y.to_pixel(f64::from(bar.offered[access]));
                let key = truncate_middle(key, options.width as usize / 22 + 4);
                if is_throttled(bar, access) && height + 40 < y.to_pixel(limit) {
                    let (x, align) = if busiest_on_left {
                        (right + 8, Align::Left)
                    } else {
                        (left - 8, Align::Right)
                    };
                    let throttled = msg!(
                        "chart-throttled",
                        n = f64::from(bar.offered[access] - bar.served[access])
                    );
                    canvas.draw_label(&key, (x, height + 8), align, THROTTLED);
                    canvas.draw_label(
                        &options.format_message(throttled),
                        (x, height + 23),
                        align,
                        THROTTLED,
                    );
                } else {
                    let (x, align) = if busiest_on_left {
                        (left, Align::Left)
                    } else {
                        (right, Align::Right)
                    };
                    canvas.draw_label(
                        &key,
                        (x, height - 9),
                        align,
                        if is_throttled(bar, access) {
                            THROTTLED
                        } else {
                            FOREGROUND
                        },
                    );
                }
            }
            columns
        },
    )
}

/// Renders the row count by key rank for `store`. Both axes are logarithmic, so a uniform
/// distribution has zero slope and a skewed one has a negative slope.
pub fn render_rank_chart(options: ChartOptions, store: &StoreChart) -> RenderedChart {
    let (Some((max_rows, _)), Some((_, key_count))) = (store.ranks.first(), store.ranks.last())
    else {
        return RenderedChart::default();
    };
    let iter_start_ranks =
        || std::iter::once(0.0).chain(store.ranks.iter().map(|(_, last_rank)| *last_rank));
    let rows = iter_start_ranks()
        .zip(&store.ranks)
        .map(|(previous_rank, (rows, last_rank))| {
            let from = if *last_rank > previous_rank + 1.0 {
                format!("{}–", formatting::format_number(previous_rank + 1.0))
            } else {
                String::new()
            };
            vec![
                from + &formatting::format_number(*last_rank),
                formatting::format_number(*rows),
            ]
        });
    render_chart(
        options,
        options.build_table(
            &[message_id!("column-rank"), message_id!("column-rows")],
            rows,
        ),
        |canvas| {
            let height = libm::log10(max_rows.max(1.0)) + 0.3;
            let width = libm::log10(key_count + 1.0);
            let x = canvas.create_x_scale(0.0, width);
            let y = canvas.create_y_scale(-0.2, height);
            let iter_exponents = |max_exponent: f64| {
                (0..=max_exponent as usize)
                    .step_by(max_exponent as usize / 5 + 1)
                    .map(|exponent| exponent as f64)
            };
            let format_tick =
                |exponent: f64| formatting::format_compact_number(libm::pow(10.0, exponent));
            canvas.draw_grid(&y, iter_exponents(height), format_tick);
            iter_exponents(width).for_each(|exponent| {
                canvas.draw_x_label(&format_tick(exponent), x.to_pixel(exponent))
            });
            let get_x = |rank: f64| x.to_pixel(libm::log10(rank + 1.0));
            let hover_ranges: Vec<_> = iter_start_ranks()
                .zip(&store.ranks)
                .map(|(previous_rank, (_, last_rank))| (get_x(previous_rank), get_x(*last_rank)))
                .collect();
            let heights = store
                .ranks
                .iter()
                .map(|(rows, _)| y.to_pixel(libm::log10(rows.max(1.0))));
            canvas.draw_line(
                hover_ranges
                    .iter()
                    .zip(heights)
                    .flat_map(|((from, to), y)| [(*from, y), (*to, y)])
                    .collect(),
                ACCENT,
                2,
            );
            hover_ranges
        },
    )
}
