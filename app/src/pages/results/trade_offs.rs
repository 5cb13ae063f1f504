//! Charts of one design parameter against its effects: the shard count and the partition granularity.

use crate::components::*;
use crate::localization::render_message;
use crate::state::use_session;
use keyheat_chart::ChartOptions;
use keyheat_engine::assess::findings::get_units_label;
use keyheat_messages::{MessageId, message_id, msg};
use leptos::prelude::*;

#[component]
fn ShardSolverCard(has_reads: bool) -> AnyView {
    let session = use_session();
    let curve = Memo::new(move |_| {
        session
            .analysis
            .advice
            .with(|advice| advice.shard_curve.clone())
    });
    let draw_chart = move |options: ChartOptions| {
        Some(keyheat_chart::render_shard_chart(options, &curve.get()?))
    };
    let conclusion = render_dynamic(move || {
        let Some(curve) = curve.get() else {
            return render_empty();
        };
        render_paragraph(
            "",
            render_message(&match (curve.min_shard_count, curve.assumed_capacity) {
                (Some(shard_count), Some((access, warm_throughput))) => msg!(
                    "solver-warm",
                    n = f64::from(shard_count),
                    partitions = curve.partition_count,
                    warm = warm_throughput,
                    units = get_units_label(access)
                ),
                (Some(shard_count), None) => {
                    msg!(
                        "solver-holds",
                        n = f64::from(shard_count),
                        thumb = f64::from(curve.naive_shard_count)
                    )
                }
                (None, _) => msg!("solver-none"),
            }),
        )
    });
    const LEGEND: &[(&str, MessageId)] = &[
        ("swatch line hot", message_id!("figure-chance")),
        ("swatch line accent", message_id!("solver-units")),
    ];
    let margin_note = render_if(
        move || {
            curve
                .get()
                .is_some_and(|curve| curve.min_shard_count.is_some())
        },
        || render_paragraph("hint", render_text(t!("solver-margin"))),
    );
    view! {
        <Card id="solver" title=t!("solver")>
            {conclusion}
            {margin_note}
            <Chart
                name=t!("solver")
                height=200
                draw=draw_chart
                legend={&LEGEND[..1 + usize::from(has_reads)]}
            />
        </Card>
    }
    .into_any()
}

#[component]
fn GranularityCard() -> AnyView {
    let session = use_session();
    let draw_chart = move |options: ChartOptions| {
        Some(session.analysis.advice.with(|advice| {
            keyheat_chart::render_granularity_chart(options, &advice.partitioning_options)
        }))
    };
    const LEGEND: &[(&str, MessageId)] = &[
        ("swatch cool", message_id!("column-scan-cost")),
        ("swatch amber", message_id!("column-request-cost")),
    ];

    view! {
        <Card id="grain" title=t!("grain") subtitle=render_text(t!("grain-about"))>
            <Chart name=t!("grain") height=200 draw=draw_chart legend=LEGEND />
        </Card>
    }
    .into_any()
}

#[component]
pub fn TradeOffs() -> AnyView {
    let session = use_session();
    let get_has_reads = move || {
        session.analysis.advice.with(|advice| {
            Some(
                advice
                    .shard_curve
                    .as_ref()?
                    .points
                    .iter()
                    .any(|point| point.read_units > 0.0),
            )
        })
    };
    render_fragment([
        render_keyed(get_has_reads, move |has_reads| {
            render_fragment(
                has_reads.map(|has_reads| view! { <ShardSolverCard has_reads /> }.into_any()),
            )
        }),
        render_if(
            move || {
                session
                    .analysis
                    .advice
                    .with(|advice| !advice.partitioning_options.is_empty())
            },
            move || view! { <GranularityCard /> }.into_any(),
        ),
    ])
}
