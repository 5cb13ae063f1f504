//! The prefix browser of a bucket, with the Athena file layout and lifecycle rule results.

use super::{is_result_matching, render_with_result, track_inspection};
use crate::components::*;
use crate::localization::render_message;
use crate::protocol::AnalysisResult;
use crate::state::use_session;
use keyheat_engine::plan::Service;
use keyheat_engine::report::{Inspection, InspectionQuery, PrefixEntry};
use keyheat_messages::{formatting, message_id};
use leptos::prelude::*;

fn render_breadcrumbs(prefix: RwSignal<String>) -> AnyView {
    let full_prefix = prefix.get();
    let render_breadcrumb = |(end, name): (usize, &str)| {
        let ancestor_prefix = full_prefix[..end].to_owned();
        view! {
            <Button
                class="key"
                label=name.to_owned()
                on_click=move || prefix.set(ancestor_prefix.clone())
            />
        }
        .into_any()
    };
    let segments = full_prefix.split_inclusive('/').scan(0, |end, name| {
        *end += name.len();
        Some((*end, name))
    });
    render_div(
        "row trail",
        std::iter::once((0, "s3://bucket/"))
            .chain(segments)
            .map(render_breadcrumb)
            .collect(),
    )
}

fn render_prefix_table(prefix: RwSignal<String>, entries: &[PrefixEntry]) -> AnyView {
    let get_metrics =
        |entry: &PrefixEntry| [entry.object_count.0, entry.bytes.0, entry.request_rate.0];
    let totals = [0, 1, 2].map(|metric| {
        entries
            .iter()
            .map(|entry| get_metrics(entry)[metric])
            .sum::<f64>()
    });
    let rows = entries.iter().map(|entry| {
        let name = if entry.name.is_empty() {
            t!("other-folders")
        } else {
            entry.name.clone()
        };
        vec![
            name,
            formatting::format_compact_number(entry.object_count.0.round()),
            formatting::format_bytes(entry.bytes.0),
            formatting::format_number(entry.request_rate.0),
        ]
    });
    let prefix_table = build_table(
        &[
            message_id!("column-prefix"),
            message_id!("column-objects"),
            message_id!("column-size"),
            message_id!("column-requests-a-second"),
        ],
        rows,
    );
    render_custom_table(
        &t!("folders"),
        prefix_table,
        1,
        &|row, column, cell| match column {
            0 if cell.ends_with('/') => {
                let name = cell.to_owned();
                Some(
                    view! {
                        <Button
                            class="key"
                            label=name.clone()
                            on_click=move || prefix.update(|prefix| prefix.push_str(&name))
                        />
                    }
                    .into_any(),
                )
            }
            0 => Some(if entries[row].name.is_empty() {
                render_text(cell)
            } else {
                render_code(cell.to_owned())
            }),
            _ => {
                let total = totals[column - 1];
                Some(
                    view! {
                        {render_text(cell)}
                        <Meter fraction=get_metrics(&entries[row])[column - 1] / total.max(1e-9) />
                    }
                    .into_any(),
                )
            }
        },
    )
}

fn render_file_layout(AnalysisResult { report, .. }: &AnalysisResult) -> AnyView {
    let has_athena_queries = report
        .traffic
        .iter()
        .any(|access_pattern| access_pattern.scanned.is_some());
    render_fragment(
        report.stores[0]
            .datasets
            .iter()
            .flat_map(|(file_layout, lifecycle)| {
                let files = t!(
                    "dataset",
                    partitions = file_layout.partitions.0.round(),
                    files = file_layout.files.0.round(),
                    size = formatting::format_bytes(file_layout.file_bytes.0)
                );
                [
                    has_athena_queries.then(|| render_paragraph("", render_text(files))),
                    lifecycle
                        .as_ref()
                        .map(|rule| render_paragraph("", render_message(rule))),
                ]
                .into_iter()
                .flatten()
            }),
    )
}

#[component]
fn PrefixBrowser() -> AnyView {
    let session = use_session();
    let prefix = RwSignal::new(String::new());
    let filter = RwSignal::new(String::new());
    Effect::watch(
        move || session.analysis.target.track(),
        move |(), _, _| prefix.set(String::new()),
        false,
    );
    Effect::watch(
        move || prefix.track(),
        move |(), _, _| filter.set(String::new()),
        false,
    );
    // Typing a `/` opens the prefix before it.
    let handle_input = move |event| match event_target_value(&event) {
        text if text.contains('/') => {
            prefix.update(|prefix| prefix.push_str(&text[..=text.rfind('/').unwrap_or(0)]))
        }
        text => filter.set(text),
    };
    let response = track_inspection(session, move || {
        Some(InspectionQuery::Prefix {
            prefix: prefix.get() + &filter.get(),
            slot: session.get_chart_selection()?.slot,
        })
    });
    let list = render_dynamic(move || match response.get() {
        Some(Inspection::Prefix(entries)) => render_prefix_table(prefix, &entries),
        _ => render_empty(),
    });
    view! {
        <Card id="folders" title=t!("folders") subtitle=render_text(t!("folders-about"))>
            <div class="row prefix-bar">
                {render_dynamic(move || render_breadcrumbs(prefix))}
                <input type="text" aria-label=t!("prefix-filter") placeholder=t!("prefix-filter") prop:value=filter on:input=handle_input />
            </div>
            {list}
            {render_with_result(session, render_file_layout)}
        </Card>
    }
    .into_any()
}

#[component]
pub fn PrefixesCard() -> AnyView {
    let session = use_session();
    render_if(
        move || is_result_matching(session, |analysis| analysis.charts.service == Service::S3),
        || view! { <PrefixBrowser /> }.into_any(),
    )
}
