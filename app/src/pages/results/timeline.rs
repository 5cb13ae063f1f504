//! Time series cards: the heat map, whose cursor selects the partition chart's time slot, and
//! demand versus served load.

mod callers;

use super::load::{MetricSwitch, format_metric_name};
use super::{is_result_matching, render_with_result};
use crate::browser::{self, sleep_ms};
use crate::components::*;
use crate::state::{Session, use_session};
use keyheat_chart::ChartOptions;
use keyheat_engine::plan::Access;
use keyheat_engine::plan::Service;
use keyheat_engine::report::PartitionMetric;
use keyheat_messages::{MessageId, message_id};
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::sync::Arc;

const PLAYBACK_INTERVAL_MS: i32 = 60;
const HEAT_LEGEND: &[(&str, MessageId)] = &[
    ("swatch idle", message_id!("heat-idle")),
    ("swatch warm", message_id!("heat-warm")),
    ("swatch hot", message_id!("column-throttled")),
];
pub const DEMAND_LEGEND: &[(&str, MessageId)] = &[
    ("swatch line", message_id!("column-demand")),
    ("swatch cool", message_id!("column-served")),
    ("swatch hatch", message_id!("column-throttled")),
];

/// Returns the selected access type. If the selected metric is stored data, returns `Write` if the
/// store has writes, otherwise `Read`.
fn get_selected_access(session: &Session) -> Option<Access> {
    let selection = session.get_chart_selection()?;
    Some(match selection.metric {
        PartitionMetric::Live(access) => access,
        PartitionMetric::Stored
            if session.analysis.result.get()?.charts.stores[selection.store].active
                [Access::Write] =>
        {
            Access::Write
        }
        PartitionMetric::Stored => Access::Read,
    })
}

fn select_slot(session: &Session, slot: usize) {
    session
        .selection
        .metric
        .set(untrack(|| get_selected_access(session)).map(PartitionMetric::Live));
    session.selection.slot.set(Some(slot));
}

/// Advances the selected slot until `playback_token` changes, so that at most one playback task is
/// active.
async fn run_playback(session: &'static Session, playback_token: RwSignal<Option<u64>>) {
    let token = playback_token.get_untracked();
    let slot_count = session
        .analysis
        .result
        .get_untracked()
        .map_or(0, |analysis| analysis.charts.slots.len());
    for slot in session
        .selection
        .slot
        .get_untracked()
        .filter(|slot| slot + 1 < slot_count)
        .unwrap_or(0)..slot_count
    {
        select_slot(session, slot);
        sleep_ms(PLAYBACK_INTERVAL_MS).await;
        if playback_token.try_get_untracked() != Some(token) {
            return;
        }
    }
    playback_token.set(None);
}

fn has_traffic(session: &Session) -> bool {
    is_result_matching(session, |analysis| !analysis.report.traffic.is_empty())
}

#[component]
fn PlaybackButton() -> AnyView {
    let session = use_session();
    let playback_token = RwSignal::new(None);
    let is_playing = Signal::derive(move || playback_token.get().is_some());
    let toggle_playback = move || {
        playback_token.update(|token| *token = token.xor(Some(browser::generate_random_u64())));
        if is_playing.get_untracked() {
            spawn_local(run_playback(session, playback_token));
        }
    };
    let label = render_dynamic(move || match is_playing.get() {
        true => render_text(t!("pause")),
        false => render_text(t!("play")),
    });
    view! { <ToggleButton label is_pressed=is_playing on_click=toggle_playback /> }.into_any()
}

#[component]
fn PlacementButtons() -> AnyView {
    let placement_seed = use_session().selection.placement_seed;
    let shuffle_placement = move || {
        let next_seed = placement_seed
            .get_untracked()
            .map_or(browser::generate_random_u64(), |seed| seed + 1);
        placement_seed.set(Some(next_seed % 1000));
    };
    let reset_button = render_if(
        move || placement_seed.get().is_some(),
        move || {
            view! { <Button class="pill" label=t!("median") on_click=move || placement_seed.set(None) /> }.into_any()
        },
    );
    view! {
        <IconButton class="pill" icon=t!("shuffle") label=t!("shuffle-about") on_click=shuffle_placement />
        {reset_button}
    }
    .into_any()
}

fn render_heat_map_card(session: &'static Session) -> AnyView {
    let placement_buttons = render_if(
        move || {
            is_result_matching(session, |analysis| {
                analysis.charts.service == Service::DynamoDb
            })
        },
        || view! { <PlacementButtons /> }.into_any(),
    );
    let toolbar = view! { <PlaybackButton />{placement_buttons} }.into_any();
    let store_and_access = Memo::new(move |_| {
        Some((
            session.get_chart_selection()?.store,
            get_selected_access(session)?,
        ))
    });
    let draw_chart = move |options: ChartOptions| {
        let (store, access) = store_and_access.get()?;
        let analysis = session.analysis.result.get()?;
        Some(keyheat_chart::render_heat_map(
            options,
            &analysis.charts,
            store,
            access,
        ))
    };
    let cursor = Signal::derive(move || {
        session
            .get_chart_selection()
            .map_or(0, |selection| selection.slot)
    });
    view! {
        <Card id="heat" title=t!("heat") subtitle=render_text(t!("heat-about")) toolbar>
            <Chart
                name=t!("heat")
                height=170
                draw=draw_chart
                legend=HEAT_LEGEND
                on_select=Arc::new(move |slot| select_slot(session, slot))
                cursor
            />
        </Card>
    }
    .into_any()
}

#[component]
pub fn HeatMapCard() -> AnyView {
    let session = use_session();
    render_if(
        move || has_traffic(session),
        move || render_heat_map_card(session),
    )
}

#[component]
fn ResolutionSwitch(is_per_minute: RwSignal<bool>) -> AnyView {
    let render_option = |(label, value): (String, bool)| {
        view! {
            <ToggleButton
                label=render_text(label)
                is_pressed=Signal::derive(move || is_per_minute.get() == value)
                on_click=move || is_per_minute.set(value)
            />
        }
        .into_any()
    };
    let options = [(t!("by-second"), false), (t!("by-minute"), true)];
    render_div("segmented", options.map(render_option).into())
}

#[component]
fn ThrottleReasons(access: Memo<Access>) -> AnyView {
    render_with_result(use_session(), move |analysis| {
        let throttled = &analysis.charts.series[access.get()][0].throttled;
        if throttled.is_empty() {
            return render_empty();
        }
        let names = throttled
            .iter()
            .flat_map(|(reason, _)| [render_text(" "), render_code(reason.clone())]);
        render_paragraph(
            "hint",
            render_fragment(std::iter::once(render_text(t!("reasons"))).chain(names)),
        )
    })
}

fn render_demand_card(session: &'static Session, has_access_switch: bool) -> AnyView {
    let is_per_minute = RwSignal::new(false);
    let access = Memo::new(move |_| get_selected_access(session).unwrap_or(Access::Write));
    let draw_chart = move |options: ChartOptions| {
        let analysis = session.analysis.result.get()?;
        Some(keyheat_chart::render_demand_chart(
            options,
            &analysis.charts,
            access.get(),
            is_per_minute.get(),
            0.0,
        ))
    };
    let get_metric = move || PartitionMetric::Live(access.get());
    let subtitle = render_dynamic(move || {
        render_text(t!("demand-about", side = format_metric_name(get_metric())))
    });
    let access_switch = has_access_switch.then(|| {
        let selected = Signal::derive(move || Some(get_metric()));
        view! { <MetricSwitch selected selection=session.selection.metric has_stored=false /> }
    });
    let toolbar = view! { {access_switch}<ResolutionSwitch is_per_minute /> }.into_any();
    view! {
        <Card id="demand" title=t!("demand") subtitle toolbar>
            <Chart name=t!("demand") height=170 draw=draw_chart legend=DEMAND_LEGEND />
            <ThrottleReasons access />
        </Card>
        <callers::CallersCard />
    }
    .into_any()
}

#[component]
pub fn DemandCard(#[prop(optional)] has_access_switch: bool) -> AnyView {
    let session = use_session();
    render_if(
        move || has_traffic(session),
        move || render_demand_card(session, has_access_switch),
    )
}
