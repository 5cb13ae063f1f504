//! Forms for the inputs common to all designs: title, start time, duration, assumptions and prices.

use super::controls::{Control, NUMBER, PAIRS, PERCENT, TEXT, Widget, render_controls};
use super::field::FormField;
use super::path::FormPath;
use super::retry::render_retry_policy;
use super::track_should_expand;
use crate::components::*;
use crate::localization::{format_message_id, render_rich_text};
use crate::state::{Session, use_session};
use keyheat_engine::plan::Service;
use keyheat_messages::{MessageId, formatting, message_id};
use keyheat_scenario::schema::{assume, root};
use keyheat_scenario::{InputFormat, Prices, Region, ScenarioPath};
use keyheat_workbench::editing::CompoundEdit;
use leptos::prelude::*;

fn get_region(session: &Session) -> String {
    session
        .editor
        .scenario
        .get()
        .map(|scenario| scenario.inputs.prices.region.clone())
        .unwrap_or_default()
}

fn render_price_fields() -> AnyView {
    let session = use_session();
    render_keyed(
        move || get_region(session),
        move |region| {
            let published = Prices::load_published_prices(&region);
            let render_price_input = |(name, default_price): &(String, f64)| {
                FormField::from_label(
                    FormPath::from_key(root::PRICES.key).join(name),
                    name.replace('_', " "),
                )
                .with_placeholder(&default_price.to_string())
                .render_input(InputFormat::Number)
            };
            let description = render_paragraph(
                "hint wide",
                render_text(t!("prices-about", month = &published.as_of)),
            );
            render_div(
                "grid",
                std::iter::once(description)
                    .chain(published.list.iter().map(render_price_input))
                    .collect(),
            )
        },
    )
}

/// Returns the control of each assumption, with the evidence for its default.
fn list_assumptions() -> Vec<(Control, MessageId)> {
    vec![
        (
            Control::new(
                &assume::SPLIT_AFTER,
                message_id!("assume-split-after"),
                TEXT,
            ),
            message_id!("evidence-split-after"),
        ),
        (
            Control::new(
                &assume::S3_SPLIT_AFTER,
                message_id!("assume-s3-split-after"),
                TEXT,
            ),
            message_id!("evidence-s3-split-after"),
        ),
        (
            Control::new(
                &assume::AUTOSCALE_DELAY,
                message_id!("assume-autoscale-delay"),
                TEXT,
            ),
            message_id!("evidence-autoscale-delay"),
        ),
        (
            Control::new(&assume::QUOTA, message_id!("assume-quota"), NUMBER),
            message_id!("evidence-quota"),
        ),
        (
            Control::new(
                &assume::PARTITION_LIMIT,
                message_id!("assume-partition-limit"),
                NUMBER,
            ),
            message_id!("evidence-partition-limit"),
        ),
        (
            Control::new(&assume::PAGE_TIME, message_id!("assume-page-time"), TEXT),
            message_id!("evidence-page-time"),
        ),
        (
            Control::new(
                &assume::TRANSACTION_TIME,
                message_id!("assume-transaction-time"),
                TEXT,
            ),
            message_id!("evidence-transaction-time"),
        ),
    ]
}

fn render_region_select() -> AnyView {
    let session = use_session();
    let path = FormPath::from_key(root::REGION.key);
    let set_region =
        move |edit: &mut CompoundEdit, name: &str| edit.set_value(&path.get(), name.into());
    FormField::new(path, message_id!("region"))
        .with_full_width()
        .render_controlled_select(
            Box::new(|| list_options!(Region::ALL)),
            Signal::derive(move || get_region(session)),
            Box::new(set_region),
        )
}

#[component]
pub fn AssumptionsCard() -> AnyView {
    let session = use_session();
    let root_path = FormPath::derive(ScenarioPath::default);
    let summary = render_dynamic(move || {
        let Some(scenario) = session.editor.scenario.get() else {
            return render_empty();
        };
        let assumptions = &scenario.inputs.assumptions;
        let design = scenario.designs.get(session.selection.design_index.get());
        let wait = match design.map(Service::from_design) {
            Some(Service::S3) => assumptions.s3_split_after,
            _ => assumptions.split_after,
        };
        render_text(t!(
            "assumptions-about",
            wait = formatting::format_duration(wait)
        ))
    });
    let render_form = move || {
        let render_assumption = |(control, evidence): (Control, MessageId)| {
            let evidence = render_paragraph("hint", render_rich_text(&format_message_id(evidence)));
            render_div(
                "wide",
                vec![
                    control.render_field(FormPath::from_key(root::ASSUME.key)),
                    evidence,
                ],
            )
        };
        let retry_policy = Control::new(
            &root::RETRY,
            message_id!("retry-policy"),
            Widget::Custom(render_retry_policy),
        )
        .render_field(root_path);
        let fields = list_assumptions().into_iter().map(render_assumption);
        view! {
            {render_div("grid", [retry_policy, render_region_select()].into_iter().chain(fields).collect())}
            <Collapsible
                class="fold"
                summary=render_text(t!("prices"))
                should_expand=track_should_expand(root_path, vec![root::PRICES.key])
                body=Box::new(render_price_fields)
            />
        }
        .into_any()
    };
    view! {
        <Collapsible
            class="card fold-card"
            summary=render_collapsible_title(render_text(t!("assumptions")), summary)
            should_expand=track_should_expand(root_path, vec![root::ASSUME.key, root::RETRY.key, root::REGION.key, root::PRICES.key])
            body=Box::new(render_form)
        />
    }
    .into_any()
}

fn list_scenario_controls() -> Vec<Control> {
    vec![
        Control::new(
            &root::TITLE,
            message_id!("title"),
            Widget::Custom(|field, _| field.render_text_area(1)),
        ),
        Control::new(
            &root::NOTES,
            message_id!("notes"),
            Widget::Custom(|field, _| field.render_text_area(4)),
        ),
        Control::new(&root::START, message_id!("start"), TEXT),
        Control::new(&root::DURATION, message_id!("duration"), TEXT),
        Control::new(&root::GROWTH, message_id!("traffic-growth"), PERCENT),
        Control::new(&root::HORIZON, message_id!("forecast-horizon"), TEXT).with_placeholder("2y"),
        Control::new(&root::PARAMS, message_id!("params"), PAIRS).with_placeholder("shards = 10"),
    ]
}

#[component]
pub fn ScenarioCard() -> AnyView {
    let session = use_session();
    let duration_summary = render_dynamic(move || {
        session
            .editor
            .scenario
            .get()
            .map_or(render_empty(), |scenario| {
                render_text(t!(
                    "run-about",
                    length = formatting::format_duration(scenario.inputs.duration)
                ))
            })
    });
    let path = FormPath::derive(ScenarioPath::default);
    let keys = list_scenario_controls()
        .iter()
        .map(|control| control.key)
        .collect();
    view! {
        <Collapsible
            class="card fold-card"
            summary=render_collapsible_title(render_text(t!("scenario")), duration_summary)
            should_expand=track_should_expand(path, keys)
            body=Box::new(move || render_div("grid", vec![render_controls(path, None, list_scenario_controls())]))
        />
    }
    .into_any()
}
