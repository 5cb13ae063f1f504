//! One design's column: its keys, its verdict and its charts.

use super::open_design;
use super::scales::{SharedScales, find_peak_store};
use crate::components::*;
use crate::localization::{format_message, render_message};
use crate::pages::results::{DEMAND_LEGEND, LOAD_LEGEND};
use crate::pages::workbench::render_design_keys;
use crate::protocol::AnalysisResult;
use crate::state::use_session;
use keyheat_chart::ChartOptions;
use keyheat_engine::report::PartitionMetric;
use keyheat_scenario::Design;
use leptos::prelude::*;
use std::sync::Arc;

#[component]
fn LoadChart(analysis: Arc<AnalysisResult>, scales: Memo<SharedScales>) -> AnyView {
    let name = format!("{} · {}", analysis.report.name, t!("load"));
    let analysis = StoredValue::new(analysis);
    let get_store = move || find_peak_store(&analysis.get_value(), scales.get().metric);
    let draw_chart = move |options: ChartOptions| {
        let charts = &analysis.get_value().charts;
        let SharedScales {
            metric, max_load, ..
        } = scales.get();
        Some(keyheat_chart::render_partition_chart(
            options,
            charts,
            get_store(),
            metric,
            charts.hottest_slot,
            max_load,
        ))
    };
    let format_caption = move || match analysis.get_value().report.stores.as_slice() {
        [_] => t!("load"),
        stores => format!("{} · {}", t!("load"), stores[get_store()].label),
    };
    view! {
        <div>
            <p class="hint">{format_caption}</p>
            <Chart name height=170 draw=draw_chart legend=LOAD_LEGEND />
        </div>
    }
    .into_any()
}

#[component]
fn DemandChart(analysis: Arc<AnalysisResult>, scales: Memo<SharedScales>) -> AnyView {
    let name = format!("{} · {}", analysis.report.name, t!("demand"));
    let draw_chart = move |options: ChartOptions| match scales.get().metric {
        PartitionMetric::Live(access) => Some(keyheat_chart::render_demand_chart(
            options,
            &analysis.charts,
            access,
            false,
            scales.get().max_demand,
        )),
        PartitionMetric::Stored => None,
    };
    view! {
        <div hidden=move || scales.get().metric == PartitionMetric::Stored>
            <p class="hint">{t!("demand")}</p>
            <Chart name height=130 draw=draw_chart legend=DEMAND_LEGEND />
        </div>
    }
    .into_any()
}

fn render_result(analysis: &Arc<AnalysisResult>, scales: Memo<SharedScales>) -> AnyView {
    let report = &analysis.report;
    view! {
        <div class="answer">
            <h3>
                <VerdictIcon verdict=report.verdict is_wasteful=report.is_wasteful() />
                {render_message(&report.headline)}
            </h3>
            <p>{render_terms(&format_message(&report.summary))}</p>
        </div>
        <div class="stack">
            <LoadChart analysis=analysis.clone() scales />
            <DemandChart analysis=analysis.clone() scales />
        </div>
    }
    .into_any()
}

#[component]
pub fn DesignColumn(design_index: usize, design: Design, scales: Memo<SharedScales>) -> AnyView {
    let session = use_session();
    let keys = untrack(|| render_design_keys(session, &design));
    let name = design.name.clone();
    let body = render_keyed(
        move || session.analysis.get_design_result(&name),
        move |result| match result {
            None => render_paragraph("about working", render_text(t!("working"))),
            Some(Err(diagnostic)) => {
                render_paragraph("problem", render_message(&diagnostic.message))
            }
            Some(Ok(analysis)) => render_result(&analysis, scales),
        },
    );
    view! {
        <div class="card">
            <div class="row spread">
                <h2>{design.name}</h2>
                <Button class="quiet" label=t!("edit") on_click=move || open_design(session, design_index) />
            </div>
            <div>{keys}</div>
            {body}
        </div>
    }
    .into_any()
}
