//! Data tables with a CSV download.

use super::{IconButton, render_terms, render_text};
use crate::browser;
use crate::localization::format_message_id;
use keyheat_chart::ChartTable;
use keyheat_messages::MessageId;
use leptos::prelude::*;

/// The maximum number of rendered table rows. The CSV download contains all rows.
const MAX_VISIBLE_ROWS: usize = 400;

fn get_column_class(column_index: usize, text_column_count: usize) -> &'static str {
    match column_index < text_column_count {
        true => "words",
        false => "figure",
    }
}

pub fn render_table_header(headings: &[String], text_column_count: usize) -> AnyView {
    let cells = headings.iter().enumerate().map(|(column_index, name)| {
        view! { <th scope="col" class=get_column_class(column_index, text_column_count)>{render_terms(name)}</th> }
    });
    view! { <thead><tr>{cells.collect::<Vec<_>>()}</tr></thead> }.into_any()
}

/// Renders `data`. The first `text_column_count` columns are text and the rest are numeric.
/// `render_cell` receives a cell's row, column and text, and may return a custom view.
pub fn render_custom_table(
    name: &str,
    data: ChartTable,
    text_column_count: usize,
    render_cell: &dyn Fn(usize, usize, &str) -> Option<AnyView>,
) -> AnyView {
    let render_row = |(row, cells): (usize, &Vec<String>)| {
        let cells = cells.iter().enumerate().map(|(column_index, value)| {
            view! { <td class=get_column_class(column_index, text_column_count)>{render_cell(row, column_index, value).unwrap_or_else(|| render_text(value))}</td> }
        });
        view! { <tr>{cells.collect::<Vec<_>>()}</tr> }
    };
    let header = render_table_header(&data.headings, text_column_count);
    let body = data
        .rows
        .iter()
        .take(MAX_VISIBLE_ROWS)
        .enumerate()
        .map(render_row)
        .collect::<Vec<_>>();
    let content = view! { {header}<tbody>{body}</tbody> }.into_any();
    view! { <TableFrame name=name.to_owned() content build_data=Box::new(move || data.clone()) /> }
        .into_any()
}

/// A scrollable `<table>` around `content`, with a button that downloads `build_data` as CSV.
#[component]
pub fn TableFrame(
    name: String,
    content: AnyView,
    build_data: Box<dyn Fn() -> ChartTable>,
) -> AnyView {
    let file_name = format!("{name}.csv");
    let label = t!("download-csv", name = &name);
    let download_csv = move || browser::download_text(&file_name, &build_data().to_csv());
    view! {
        <div class="sheet">
            <div class="scroll" tabindex="0" role="group" aria-label=name><table>{content}</table></div>
            <div class="downloads"><IconButton class="small" icon="CSV" label on_click=download_csv /></div>
        </div>
    }
    .into_any()
}

pub fn render_table(name: &str, data: ChartTable, text_column_count: usize) -> AnyView {
    render_custom_table(name, data, text_column_count, &|_, _, _| None)
}

pub fn build_table(
    heading_ids: &[MessageId],
    rows: impl IntoIterator<Item = Vec<String>>,
) -> ChartTable {
    ChartTable {
        headings: heading_ids
            .iter()
            .map(|id| format_message_id(*id))
            .collect(),
        rows: rows.into_iter().collect(),
    }
}
