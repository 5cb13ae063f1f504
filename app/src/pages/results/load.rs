//! The partition load card. Selecting a bar lists its keys, and selecting a key lists its items.

use super::{ItemsTable, track_inspection};
use crate::components::*;
use crate::state::{Session, use_session};
use keyheat_chart::ChartOptions;
use keyheat_engine::assess::findings::format_display_key;
use keyheat_engine::plan::Access;
use keyheat_engine::plan::Service;
use keyheat_engine::report::{Inspection, InspectionQuery, PartitionMetric};
use keyheat_messages::{MessageId, formatting, message_id};
use keyheat_units::StoreId;
use leptos::prelude::*;
use std::ops::Range;
use std::sync::Arc;

pub const LOAD_LEGEND: &[(&str, MessageId)] = &[
    ("swatch cool", message_id!("column-served")),
    ("swatch hot", message_id!("served-at-limit")),
    ("swatch hatch", message_id!("column-throttled")),
];

pub fn format_metric_name(metric: PartitionMetric) -> String {
    match metric {
        PartitionMetric::Live(Access::Write) => t!("writes"),
        PartitionMetric::Live(Access::Read) => t!("reads"),
        PartitionMetric::Stored => t!("stored"),
    }
}

fn format_load_caption(session: &Session) -> Option<String> {
    let selection = session.get_chart_selection()?;
    let analysis = session.analysis.result.get()?;
    let time = keyheat_chart::format_clock_time(
        &analysis.charts,
        selection.slot as f64 / analysis.charts.slots.len().max(1) as f64,
    );
    Some(match selection.metric {
        PartitionMetric::Stored => t!("load-stored"),
        PartitionMetric::Live(_) if analysis.charts.service == Service::S3 => {
            t!("load-requests", time = time)
        }
        PartitionMetric::Live(access) => {
            t!(
                "load-units",
                units = keyheat_engine::assess::findings::get_units_label(access),
                time = time
            )
        }
    })
}

/// Selects a table or an index, if the design has more than one. Replicas follow all other stores.
#[component]
pub(super) fn StoreSwitch(
    selected: Signal<Option<usize>>,
    selection: RwSignal<Option<usize>>,
    has_replicas: bool,
) -> AnyView {
    let session = use_session();
    let list_labels = move || {
        let analysis = session.analysis.result.get();
        let stores = analysis.iter().flat_map(|analysis| &analysis.report.stores);
        stores
            .filter(|store| has_replicas || !store.is_replica)
            .map(|store| store.label.clone())
            .collect::<Vec<_>>()
    };
    let render_option = move |(store_index, label): (usize, String)| {
        view! {
            <ToggleButton
                label=render_text(label)
                is_pressed=Signal::derive(move || selected.get() == Some(store_index))
                on_click=move || selection.set(Some(store_index))
            />
        }
        .into_any()
    };
    render_keyed(list_labels, move |labels| match labels.len() {
        0 | 1 => render_empty(),
        _ => render_div(
            "tabs",
            labels.into_iter().enumerate().map(render_option).collect(),
        ),
    })
}

fn get_partition_range(session: &Session, bar_index: usize) -> Option<Range<usize>> {
    let selection = session.get_chart_selection()?;
    let analysis = session.analysis.result.get()?;
    let store = &analysis.charts.stores[selection.store];
    let frame = if selection.metric == PartitionMetric::Stored {
        &store.stored
    } else {
        store
            .frames
            .get(*analysis.charts.slots.get(selection.slot)?)?
    };
    Some(
        frame.bars.get(bar_index)?.partition
            ..frame
                .bars
                .get(bar_index + 1)
                .map_or(frame.partitions, |next| next.partition),
    )
}

#[component]
fn OpenedDetail(title: AnyView, body: AnyView, #[prop(into)] on_close: ClickHandler) -> AnyView {
    view! {
        <div class="opened">
            <div class="row spread"><h3>{title}</h3><CloseButton on_click=on_close /></div>
            {body}
        </div>
    }
    .into_any()
}

/// Renders the items whose partition key is `key`.
#[component]
pub(super) fn KeyItems(key: RwSignal<Option<String>>) -> AnyView {
    let session = use_session();
    let build_query = move || {
        let key = key.get()?;
        let selection = session.get_chart_selection()?;
        Some(InspectionQuery::Items {
            store: StoreId::new(selection.store),
            key,
            slot: selection.slot,
        })
    };
    let response = track_inspection(session, build_query);
    render_dynamic(move || match (key.get(), response.get()) {
        (Some(selected_key), Some(Inspection::Items(items))) => {
            let title = render_code(format_display_key(&selected_key));
            let body = view! { <ItemsTable items /> }.into_any();
            view! { <OpenedDetail title body on_close=move || key.set(None) /> }.into_any()
        }
        _ => render_empty(),
    })
}

/// Lists `keys` with their loads, and the `tail_load` of all others. A click sets `selected_key`.
fn render_key_table(
    title: &str,
    metric: PartitionMetric,
    keys: &[(String, f64)],
    tail_load: f64,
    selected_key: RwSignal<Option<String>>,
) -> AnyView {
    let format_row = |name: String, load: f64| vec![name, formatting::format_number(load)];
    let mut rows: Vec<_> = keys
        .iter()
        .map(|(key, load)| format_row(format_display_key(key), *load))
        .collect();
    rows.extend((tail_load > 0.005).then(|| format_row(t!("lighter-keys"), tail_load)));
    if rows.is_empty() {
        return render_paragraph("hint", render_text(t!("keys-none")));
    }
    let load_heading = match metric {
        PartitionMetric::Stored => message_id!("column-rows"),
        PartitionMetric::Live(_) => message_id!("column-demand"),
    };
    let render_key_cell = |row: usize, column: usize, label: &str| {
        let key = keys.get(row).filter(|_| column == 0)?.0.clone();
        let select_key = move || selected_key.set(Some(key.clone()));
        Some(view! { <Button class="key" label=label.to_owned() on_click=select_key /> }.into_any())
    };
    let table = build_table(&[message_id!("column-key"), load_heading], rows);
    render_custom_table(title, table, 1, &render_key_cell)
}

#[component]
fn PartitionKeys(selected_bar: RwSignal<Option<usize>>) -> AnyView {
    let session = use_session();
    let build_query = move || {
        let partitions = get_partition_range(session, selected_bar.get()?)?;
        let selection = session.get_chart_selection()?;
        Some(InspectionQuery::Keys {
            store: StoreId::new(selection.store),
            metric: selection.metric,
            slot: selection.slot,
            partitions,
        })
    };
    let response = track_inspection(session, build_query);
    let key = RwSignal::new(None);
    let list = render_dynamic(move || {
        let (
            Some(Inspection::Keys(keys, tail_load)),
            Some(InspectionQuery::Keys {
                metric, partitions, ..
            }),
        ) = (response.get(), untrack(build_query))
        else {
            return render_empty();
        };
        let title = t!("keys-on", partition = (partitions.start + 1).to_string());
        let body = render_key_table(&title, metric, &keys, tail_load, key);
        let close_list = move || {
            selected_bar.set(None);
            key.set(None);
        };
        view! { <OpenedDetail title=render_text(title) body on_close=close_list /> }.into_any()
    });
    view! {
        {list}
        <KeyItems key />
    }
    .into_any()
}

/// Selects writes, reads or, with `has_stored`, stored data.
#[component]
pub fn MetricSwitch(
    selected: Signal<Option<PartitionMetric>>,
    selection: RwSignal<Option<PartitionMetric>>,
    has_stored: bool,
) -> AnyView {
    let render_option = |metric: PartitionMetric| {
        view! {
            <ToggleButton
                label=render_text(format_metric_name(metric))
                is_pressed=Signal::derive(move || selected.get() == Some(metric))
                on_click=move || selection.set(Some(metric))
            />
        }
        .into_any()
    };
    let live_metrics = [Access::Write, Access::Read].map(PartitionMetric::Live);
    let metrics = live_metrics
        .into_iter()
        .chain(has_stored.then_some(PartitionMetric::Stored));
    render_div("segmented", metrics.map(render_option).collect())
}

#[component]
pub fn LoadCard() -> AnyView {
    let session = use_session();
    let selected = Signal::derive(move || Some(session.get_chart_selection()?.metric));
    let metric_tabs =
        view! { <MetricSwitch selected selection=session.selection.metric has_stored=true /> }
            .into_any();
    let selected_bar = RwSignal::new(None);
    let draw_chart = move |options: ChartOptions| {
        let selection = session.get_chart_selection()?;
        let analysis = session.analysis.result.get()?;
        Some(keyheat_chart::render_partition_chart(
            options,
            &analysis.charts,
            selection.store,
            selection.metric,
            selection.slot,
            0.0,
        ))
    };

    view! {
        <Card
            id="load"
            title=t!("load")
            subtitle=render_dynamic(move || render_terms(&format_load_caption(session).unwrap_or_default()))
            toolbar=metric_tabs
        >
            <StoreSwitch
                selected=Signal::derive(move || Some(session.get_chart_selection()?.store))
                selection=session.selection.store
                has_replicas=true
            />
            <Chart
                name=t!("load")
                height=210
                draw=draw_chart
                legend=LOAD_LEGEND
                on_select=Arc::new(move |bar_index| selected_bar.set(Some(bar_index)))
            />
            <PartitionKeys selected_bar />
        </Card>
    }
    .into_any()
}
