//! The size and the cost of each month, with the first limit.

use super::canvas::{ACCENT, Align, NORMAL, THROTTLED, WARNING, render_chart};
use super::{ChartOptions, RenderedChart};
use keyheat_engine::assess::{Forecast, Verdict};
use keyheat_messages::{formatting, msg};

const BYTE_UNITS: [&str; 7] = ["B", "KB", "MB", "GB", "TB", "PB", "EB"];

/// Draws the size as bars against the left axis, and the cost as a line against the right axis.
pub fn render_forecast_chart(options: ChartOptions, forecast: &Forecast) -> RenderedChart {
    let months = &forecast.months;
    let rows = (0..months.len()).map(|month| forecast.format_cells(month, options.catalogue));
    let max_bytes = months.iter().map(|month| month.bytes.0).fold(1.0, f64::max);
    let max_cost = (months.iter().map(|month| month.monthly_cost.0)).fold(0.0, f64::max);
    let exponent = ((max_bytes as u128).ilog2() as usize / 10).min(BYTE_UNITS.len() - 1);
    let unit_bytes = (1u64 << (10 * exponent)) as f64;
    render_chart(
        options,
        options.build_table(Forecast::HEADINGS, rows),
        |canvas| {
            canvas.top += 10;
            canvas.left += 6;
            canvas.right -= 40;
            let columns = canvas.split_columns(months.len());
            let size_scale = canvas.create_y_scale(0.0, max_bytes / unit_bytes * 1.25);
            let cost_scale = canvas.create_y_scale(0.0, max_cost * 1.05);
            canvas.draw_grid(&size_scale, size_scale.list_ticks(5), |tick| {
                format!(
                    "{} {}",
                    formatting::format_compact_number(tick),
                    BYTE_UNITS[exponent]
                )
            });
            for tick in cost_scale.list_ticks(5) {
                canvas.draw_label(
                    &format!("${}", formatting::format_compact_number(tick)),
                    (canvas.right + 5, cost_scale.to_pixel(tick)),
                    Align::Left,
                    ACCENT,
                );
            }
            let label_step = [1, 3, 6, 12, 24]
                .into_iter()
                .find(|step| months.len() / step * 40 < options.width as usize)
                .unwrap_or(48);
            let mut cost_points = Vec::new();
            for (index, (month, (left, right))) in months.iter().zip(&columns).enumerate() {
                let margin = (right - left) / 6;
                let top = size_scale.to_pixel(month.bytes.0 / unit_bytes);
                let from = (left + margin, top.min(canvas.bottom - 3));
                let to = (right - margin - 1, canvas.bottom);
                match month.verdict {
                    Verdict::Ok => canvas.fill_rectangle(from, to, NORMAL.into()),
                    Verdict::Risky => canvas.fill_rectangle(from, to, WARNING.into()),
                    _ => canvas.draw_hatching(from, to),
                }
                cost_points.push((
                    (left + right) / 2,
                    cost_scale.to_pixel(month.monthly_cost.0),
                ));
                if index % label_step == 0 {
                    canvas.draw_x_label(&index.to_string(), (left + right) / 2);
                }
            }
            canvas.draw_dot(cost_points[months.len() - 1], ACCENT);
            canvas.draw_line(cost_points, ACCENT, 2);
            if let Some(limit) = &forecast.limit {
                let x = columns[limit.month].0;
                let (offset, align) = match 2 * x < canvas.left + canvas.right {
                    true => (4, Align::Left),
                    false => (-4, Align::Right),
                };
                let label =
                    options.format_message(msg!("forecast-limit-label", date = &limit.date));
                canvas.draw_dashed_line((x, 4), (x, canvas.bottom), THROTTLED);
                canvas.draw_label(&label, (x + offset, 9), align, THROTTLED);
            }
            columns
        },
    )
}
