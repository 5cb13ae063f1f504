//! The chart component: an SVG sized to its container, with a tooltip on hover and focus, a table
//! view and downloads.

mod drawing;
mod state;

use super::*;
use crate::{browser, localization};
use drawing::Drawing;
use keyheat_chart::{ChartOptions, RenderedChart};
use keyheat_messages::MessageId;
use leptos::html::Div;
use leptos::prelude::*;
use leptos::task::spawn_local;
use state::{ChartState, SelectCallback, observe_size};

pub struct ChartRenderer(Box<dyn Fn(ChartOptions) -> Option<RenderedChart> + Send + Sync>);

impl<F: Fn(ChartOptions) -> Option<RenderedChart> + Send + Sync + 'static> From<F>
    for ChartRenderer
{
    fn from(draw: F) -> Self {
        Self(Box::new(draw))
    }
}

/// Renders an overlay on the x range of `row`. `class` styles it as a band or as a center line.
fn render_marker(chart: &RenderedChart, row: usize, class: &'static str) -> Option<AnyView> {
    let (left, right) = *chart.hover_ranges.get(row)?;
    let (top, bottom) = chart.vertical_range;
    let format_pixels = |length: i32| format!("{length}px");
    let view = view! {
        <div class=class style:left=format_pixels(left) style:width=format_pixels((right - left).max(2)) style:top=format_pixels(top) style:height=format_pixels(bottom - top)></div>
    };
    Some(view.into_any())
}

fn render_tooltip(chart: &RenderedChart, row: usize, width: u32) -> Option<AnyView> {
    let (left, right) = *chart.hover_ranges.get(row)?;
    let cells = chart.table.rows.get(row)?;
    let lines = chart
        .table
        .headings
        .iter()
        .zip(cells)
        .filter(|(_, cell)| !cell.is_empty());
    let lines = render_fragment(lines.map(|(heading, cell)| {
        render_div(
            "",
            vec![
                render_span("", render_text(heading)),
                render_span("value", render_text(cell)),
            ],
        )
    }));
    let is_left_of_row = left + right > width as i32;
    let (left_offset, right_offset) = match is_left_of_row {
        true => (
            "auto".to_owned(),
            format!("{}px", (width as i32 - left + 8).min(width as i32 / 2)),
        ),
        false => (
            format!("{}px", (right + 8).min(width as i32 / 2)),
            "auto".to_owned(),
        ),
    };
    Some(
        view! { <div class="tip" style:left=left_offset style:right=right_offset>{lines}</div> }
            .into_any(),
    )
}

fn render_hover_overlay(chart: &RenderedChart, row: usize, width: u32) -> Option<AnyView> {
    Some(render_fragment([
        render_marker(chart, row, "band")?,
        render_tooltip(chart, row, width)?,
    ]))
}

#[component]
fn ChartFooter(
    name: String,
    legend: &'static [(&'static str, MessageId)],
    chart: Memo<RenderedChart>,
    is_table_visible: RwSignal<bool>,
) -> AnyView {
    let legend = legend.iter().map(|(class, id)| {
        render_span(
            "key",
            render_fragment([
                render_span(class, render_empty()),
                render_text(localization::format_message_id(*id)),
            ]),
        )
    });
    let svg_name = format!("{name}.svg");
    let png_name = format!("{name}.png");
    let download_svg =
        move || chart.with_untracked(|chart| browser::download_text(&svg_name, &chart.svg));
    let download_png = move || {
        let name = png_name.clone();
        let svg = chart.with_untracked(|chart| chart.svg.clone());
        spawn_local(async move { drop(browser::download_png(&name, &svg).await) });
    };
    let buttons = vec![
        view! {
            <ToggleButton
                label=render_text(t!("as-table"))
                is_pressed=Signal::derive(move || is_table_visible.get())
                on_click=move || is_table_visible.update(|is_visible| *is_visible = !*is_visible)
            />
        }
        .into_any(),
        view! {
            <IconButton
                class="small"
                icon="SVG"
                label=t!("download-svg", name = &name)
                on_click=download_svg
            />
        }
        .into_any(),
        view! {
            <IconButton
                class="small"
                icon="PNG"
                label=t!("download-png", name = &name)
                on_click=download_png
            />
        }
        .into_any(),
    ];
    render_div(
        "chart-foot",
        vec![
            render_div("legend", legend.collect()),
            render_div("downloads", buttons),
        ],
    )
}

#[component]
pub fn Chart(
    name: String,
    /// In CSS pixels, before the `--chart-scale` property multiplies it.
    height: u32,
    #[prop(into)] draw: ChartRenderer,
    /// The CSS class and label of each legend entry.
    #[prop(optional)]
    legend: &'static [(&'static str, MessageId)],
    #[prop(optional)] on_select: Option<SelectCallback>,
    /// The row index of the cursor line. If set, dragging calls `on_select`.
    #[prop(optional)]
    cursor: Option<Signal<usize>>,
) -> AnyView {
    let node = NodeRef::<Div>::new();
    let hovered_row = RwSignal::new(None::<usize>);
    let is_table_visible = RwSignal::new(false);
    let size = observe_size(node);
    let chart = Memo::new(move |_| {
        let (width, height) = size.get();
        let options = ChartOptions {
            width,
            height,
            catalogue: &localization::get_catalogue(),
        };
        Some(options)
            .filter(|options| options.width > 100)
            .and_then(&draw.0)
            .unwrap_or_default()
    });
    let class = if on_select.is_some() {
        "plot pickable"
    } else {
        "plot"
    };
    let state = ChartState {
        node,
        chart,
        hovered_row,
        cursor,
        on_select: StoredValue::new(on_select),
    };
    let cursor_line = render_dynamic(move || {
        chart
            .with(|chart| render_marker(chart, cursor?.get(), "cursor"))
            .unwrap_or_else(render_empty)
    });
    let hover_overlay = render_dynamic(move || {
        let overlay = hovered_row
            .get()
            .and_then(|row| chart.with(|chart| render_hover_overlay(chart, row, size.get().0)));
        overlay.unwrap_or_else(render_empty)
    });
    let footer = view! { <ChartFooter name=name.clone() legend chart is_table_visible /> };
    let title = name.clone();
    let data_table = render_dynamic(move || {
        if is_table_visible.get() {
            render_table(&title, chart.get().table, 1)
        } else {
            render_empty()
        }
    });
    view! {
            <div class="chart">
                <div
                    class=class node_ref=node tabindex="0" role="group" aria-label=t!("chart-name", name = name)
                    style:height=format!("calc({height}px * var(--chart-scale, 1))")
                    on:pointermove=move |event| state.handle_pointer(&event, event.buttons() == 1)
                    on:pointerdown=move |event| state.handle_pointer(&event, true)
                    on:click=move |_| state.select_hovered_row()
                    on:mouseleave=move |_| hovered_row.set(None)
                    on:focus=move |_| state.handle_focus()
                    on:blur=move |_| _ = hovered_row.try_set(None)
                    on:keydown=move |event| state.handle_key_down(&event)
                >
                    <Drawing chart />
                    {cursor_line}
                    <div aria-live="polite">{hover_overlay}</div>
                </div>
                {footer}
                {data_table}
            </div>
        }
        .into_any()
}
