//! Cards for the hottest keys and the distribution of sample rows over keys.

use super::{load, render_with_result};
use crate::components::*;
use crate::state::{Session, use_session};
use keyheat_chart::ChartOptions;
use keyheat_engine::assess::findings::format_display_key;
use keyheat_engine::plan::StoreKind;
use keyheat_messages::{MessageId, formatting, message_id};
use leptos::prelude::*;

fn track_store_index(session: &'static Session) -> Memo<usize> {
    Memo::new(move |_| {
        session
            .get_chart_selection()
            .map_or(0, |selection| selection.store)
    })
}

#[component]
pub fn TopKeysCard() -> AnyView {
    let session = use_session();
    let selected_key = RwSignal::new(None);
    let store = track_store_index(session);
    let list = render_with_result(session, move |result| {
        let Some(store) = result.charts.stores.get(store.get()) else {
            return render_empty();
        };
        let columns = [
            (1, message_id!("column-of-writes")),
            (0, message_id!("column-of-reads")),
            (2, message_id!("column-of-data")),
        ];
        let columns: Vec<_> = columns
            .into_iter()
            .filter(|(fraction_index, _)| *store.active.get(*fraction_index).unwrap_or(&true))
            .collect();
        let rows = store.top_keys.iter().map(|top_key| {
            std::iter::once(format_display_key(&top_key.key))
                .chain(columns.iter().map(|(fraction_index, _)| {
                    formatting::format_percent(top_key.fractions[*fraction_index].0)
                }))
                .collect()
        });
        let headings: Vec<MessageId> = std::iter::once(message_id!("column-key"))
            .chain(columns.iter().map(|(_, heading)| *heading))
            .collect();
        render_custom_table(
            &t!("busiest"),
            build_table(&headings, rows),
            1,
            &|row, column, label| {
                let row_key = store.top_keys[row].key.clone();
                (column == 0).then(|| {
                    view! {
                        <IconButton
                            class="key"
                            icon=label
                            label=label.to_owned()
                            on_click=move || selected_key.set(Some(row_key.clone()))
                        />
                    }
                    .into_any()
                })
            },
        )
    });
    view! {
        <Card id="busiest" title=t!("busiest")>
            {list}
            <load::KeyItems key=selected_key />
        </Card>
    }
    .into_any()
}

#[component]
pub fn KeyDistributionCard() -> AnyView {
    let session = use_session();
    let store_index = track_store_index(session);
    let counts = render_with_result(session, move |analysis| {
        let Some(store_report) = analysis.report.stores.get(store_index.get()) else {
            return render_empty();
        };
        let missing_key_label = if matches!(store_report.role, StoreKind::Table | StoreKind::Bucket)
        {
            t!("count-no-key")
        } else {
            t!("count-left-out")
        };
        let counts = [
            (t!("column-rows"), store_report.rows),
            (t!("count-keys"), store_report.distinct_keys),
            (t!("count-overwritten"), store_report.overwritten),
            (missing_key_label, store_report.without_key),
        ];
        render_figure_list(
            counts.map(|(label, count)| (label, formatting::format_number(count as f64))),
        )
    });
    let draw_chart = move |options: ChartOptions| {
        Some(keyheat_chart::render_rank_chart(
            options,
            session
                .analysis
                .result
                .get()?
                .charts
                .stores
                .get(store_index.get())?,
        ))
    };
    view! {
        <Card id="spread" title=t!("ranks") subtitle=render_text(t!("ranks-about"))>
            {counts}
            <Chart name=t!("ranks") height=150 draw=draw_chart />
        </Card>
    }
    .into_any()
}
