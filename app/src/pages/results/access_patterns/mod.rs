//! The access pattern table: the request that serves each one, and what it reads and costs.

mod row;

use super::ItemsCard;
use super::arithmetic::FigureButton;
use super::request::render_requests;
use crate::browser;
use crate::components::*;
use crate::state::{ResultTab, use_session};
use keyheat_engine::plan::Service;
use keyheat_scenario::ScenarioPath;
use keyheat_scenario::schema::root;
use keyheat_units::AccessPatternId;
use leptos::prelude::*;
use row::{Cell, Column, PatternRow, build_download_table, build_row, list_columns};
use std::sync::Arc;

/// Opens the item view on the access pattern `name`.
#[component]
fn ItemsButton(name: String) -> AnyView {
    let selection = &use_session().selection;
    let label = t!("show-items-of", name = &name);
    let icon = name.clone();
    let show_items = move || {
        selection.access_pattern.set(Some(name.clone()));
        selection.tab.set(ResultTab::Items);
        browser::schedule_focus("#items select");
    };
    view! { <IconButton class="quiet" icon label on_click=show_items /> }.into_any()
}

fn render_cell(pattern_name: &str, cell: Cell) -> AnyView {
    let content = match cell.figure {
        Some(figure) => {
            let name = format!("{pattern_name}, {}", cell.column.format_heading());
            view! { <FigureButton figure name text=render_text(cell.text) /> }.into_any()
        }
        None if cell.column == Column::Name => view! { <ItemsButton name=cell.text /> }.into_any(),
        None if cell.is_warning => render_span("bad", render_text(format!("▲ {}", cell.text))),
        None => render_text(cell.text),
    };
    let class = if cell.column.is_text() {
        "words"
    } else {
        "figure"
    };
    view! { <td class=class>{content}</td> }.into_any()
}

fn render_row(row: PatternRow) -> AnyView {
    let column_count = row.cells.len().to_string();
    let cells = render_fragment(
        row.cells
            .into_iter()
            .map(|cell| render_cell(&row.name, cell)),
    );
    let detail = row
        .detail
        .map(|detail| render_div("detail", vec![render_text(detail)]));
    view! {
        <tr>{cells}</tr>
        <tr><td class="request" colspan=column_count>{render_requests(&row.request)}{detail}</td></tr>
    }
    .into_any()
}

#[component]
fn PatternTable(service: Service) -> AnyView {
    let session = use_session();
    let result = session.analysis.result;
    let indexes = Signal::derive(move || {
        let count = result
            .get()
            .map_or(0, |analysis| analysis.report.traffic.len());
        (0..count).map(|index| index.to_string()).collect()
    });
    let render_pattern = move |index: String| {
        let id = AccessPatternId::new(index.parse().unwrap_or(0));
        let path = ScenarioPath::from_key(root::TRAFFIC.key).join(index);
        let rows = render_keyed(
            move || build_row(&*result.get()?, id),
            |row| render_fragment(row.map(render_row)),
        );
        view! { <tbody class:marked=move || session.selection.is_highlighted(&path)>{rows}</tbody> }
            .into_any()
    };
    let columns = list_columns(service);
    let headings: Vec<String> = columns
        .iter()
        .map(|column| column.format_heading())
        .collect();
    let content = view! {
        {render_table_header(&headings, columns.iter().filter(|column| column.is_text()).count())}
        <KeyedList keys=indexes render_row=Arc::new(render_pattern) />
    };
    let build_data = move || {
        result
            .get_untracked()
            .map(|analysis| build_download_table(&analysis))
            .unwrap_or_default()
    };
    view! { <TableFrame name=t!("operations") content=content.into_any() build_data=Box::new(build_data) /> }.into_any()
}

#[component]
pub fn OperationsCard(
    /// Whether the page has a tab for the item view. Otherwise that view opens under this card.
    #[prop(optional)]
    has_items_tab: bool,
) -> AnyView {
    let session = use_session();
    let get_service = move || {
        let analysis = session.analysis.result.get()?;
        (!analysis.report.traffic.is_empty()).then_some(analysis.charts.service)
    };
    let render_card = |service| {
        view! {
            <Card id="operations" title=t!("operations") subtitle=render_text(t!("operations-about"))>
                <PatternTable service />
            </Card>
        }
        .into_any()
    };
    render_fragment([
        render_keyed(get_service, move |service| {
            render_fragment(service.map(render_card))
        }),
        render_if(
            move || !has_items_tab && session.selection.access_pattern.with(Option::is_some),
            || view! { <ItemsCard /> }.into_any(),
        ),
    ])
}
