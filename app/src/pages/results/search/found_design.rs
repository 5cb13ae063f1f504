//! A design that the search found, with the access patterns that each key serves.

use crate::components::*;
use crate::localization::{format_message, render_message};
use crate::pages::results::fixes::recommendation::*;
use crate::state::use_session;
use keyheat_advisor::{DesignScore, KeyExplanation, KeyUse, Recommendation, StoreExplanation};
use keyheat_messages::{Message, formatting};
use leptos::prelude::*;

/// An explanation of more keys starts collapsed, so that the other designs stay in view.
const MAX_EXPANDED_KEYS: usize = 8;

fn render_sentences(messages: &[Message]) -> AnyView {
    render_fragment(
        messages
            .iter()
            .flat_map(|message| [render_text(" "), render_message(message)]),
    )
}

fn render_key_use(key_use: &KeyUse) -> AnyView {
    let name = render_span("strong", render_text(&key_use.access_pattern));
    render_paragraph(
        "",
        render_fragment([
            name,
            render_span("about", render_sentences(&key_use.reasons)),
        ]),
    )
}

fn render_key_explanation(key: &KeyExplanation) -> AnyView {
    let sort_key = key.sk.as_ref().map(|sk| render_labelled_key("sk", sk));
    view! {
        <div class="explained-key">
            <span>{key.entity.clone()}</span>
            <div>{render_labelled_key("pk", &key.pk)}{sort_key}</div>
            <div>{render_fragment(key.uses.iter().map(render_key_use))}</div>
        </div>
    }
    .into_any()
}

fn render_store_explanation(store: &StoreExplanation) -> AnyView {
    let kind = if store.is_index {
        t!("index-kind")
    } else {
        t!("table")
    };
    view! {
        <p class="explained-store">
            <span class="tag">{kind}</span>" "<span class="strong">{store.name.clone()}</span>
            <span class="hint">{render_sentences(&store.summary)}</span>
        </p>
        {render_fragment(store.keys.iter().map(render_key_explanation))}
    }
    .into_any()
}

fn render_score(score: &DesignScore) -> AnyView {
    render_figure_list([
        (
            t!("figure-per-month"),
            formatting::format_dollars(score.monthly_dollars),
        ),
        (
            t!("requests-per-operation"),
            formatting::format_number(score.requests_per_operation),
        ),
        (t!("index-count"), score.index_count.to_string()),
        (
            t!("figure-chance"),
            formatting::format_percent(score.throttle_probability),
        ),
    ])
}

fn format_title(design: &Recommendation, rank: usize) -> String {
    let labels: Vec<String> = design
        .objectives
        .iter()
        .map(|objective| format_message(&objective.get_label()))
        .collect();
    match labels.is_empty() {
        true => t!("found-title", n = rank + 1),
        false => labels.join(" · "),
    }
}

#[component]
pub fn FoundDesign(design: Recommendation, rank: usize) -> AnyView {
    let session = use_session();
    let title = format_title(&design, rank);
    let verdict = render_verdict(&design);
    let summary = render_fragment([
        render_score(&design.score),
        render_messages("hint", design.unfixable_reason.as_slice()),
        render_messages("good", &design.gains),
        render_migration(&design),
    ]);
    let key_count: usize = design.stores.iter().map(|store| store.keys.len()).sum();
    let should_expand = Signal::stored(rank == 0 && key_count <= MAX_EXPANDED_KEYS);
    let design = StoredValue::new(design);
    let render_explanation = move || {
        design.with_value(|design| {
            let keys = match design.stores.as_slice() {
                [] => render_keys(design),
                stores => render_fragment(stores.iter().map(render_store_explanation)),
            };
            render_div(
                "explanation",
                vec![keys, render_messages("hint", &design.steps)],
            )
        })
    };
    let handle_adopt =
        move || design.with_value(|design| adopt_design(session, design, design.get_name_stem()));
    view! {
        <div class="offer found">
            <div class="row">
                <h3>{title}</h3>
                {verdict}
                <Button class={if rank == 0 { "primary" } else { "" }} label=t!("adopt") on_click=handle_adopt />
            </div>
            {summary}
            <Collapsible
                class="fold"
                summary=render_text(t!("explained-keys"))
                should_expand
                body=Box::new(render_explanation)
            />
        </div>
    }
    .into_any()
}
