//! Forms for the selected design: its keys and its other properties.

use super::controls::{Control, TEXT, Widget, render_controls};
use super::field::{
    FormField, remove_named_section, render_remove_button, render_section_diagnostic,
};
use super::key_table::KeyTableButton;
use super::keys::{KeyOwner, render_entity_tabs, render_example_keys, render_key_editors};
use super::path::{FormPath, render_rows};
use super::shards::{render_parameter_sliders, render_shard_slider};
use super::table::{render_add_table_button, render_table_keys, render_table_section};
use super::{get_design_path, track_should_expand};
use crate::components::*;
use crate::state::{Session, SessionKind, use_session};
use keyheat_messages::message_id;
use keyheat_scenario::schema::{bucket, design, tables};
use keyheat_scenario::{InputFormat, LoadOrder, OperationKind};
use leptos::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum DesignLayout {
    /// A bucket with one object for each item.
    Objects,
    /// A bucket whose items are batched into files.
    Files,
    OneTable,
    NamedTables,
}

/// Returns `None` if the scenario has no design.
pub fn get_design_layout(session: &Session) -> Option<DesignLayout> {
    let keys = session.editor.list_child_keys(&get_design_path(session));
    let has_key = |name: &str| keys.iter().any(|key| key == name);
    (!keys.is_empty()).then(|| match has_key(bucket::KEY.key) {
        true if has_key(bucket::FILES.key) => DesignLayout::Files,
        true => DesignLayout::Objects,
        false if has_key(tables::TABLE.key) => DesignLayout::NamedTables,
        false => DesignLayout::OneTable,
    })
}

fn render_design_options(path: FormPath) -> AnyView {
    let session = use_session();
    let list_operations = move || {
        let scenario = session.editor.scenario.get();
        let access_patterns = scenario
            .iter()
            .flat_map(|scenario| &scenario.inputs.access_patterns);
        access_patterns
            .map(|pattern| (pattern.name.clone(), pattern.op))
            .collect::<Vec<_>>()
    };
    let pattern_fields = render_keyed(list_operations, move |operations| {
        let render_cache_input = |name: &String| {
            FormField::from_label(
                path.join(design::CACHE.key).join(name),
                t!("cache-of", read = name),
            )
            .with_placeholder("0%")
            .render_input(InputFormat::Percent)
        };
        let reads = operations
            .iter()
            .filter(|(_, op)| *op == OperationKind::Read);
        let has_bulk_load = operations.iter().any(|(_, op)| *op == OperationKind::Load);
        let order_select = Widget::Select(|_, _| {
            [
                vec![(String::new(), t!("as-in-traffic"))],
                list_options!(LoadOrder::ALL),
            ]
            .concat()
        });
        let load_order = has_bulk_load.then(|| {
            Control::new(&design::LOAD_ORDER, message_id!("load-order"), order_select)
                .render_field(path)
        });
        render_fragment(
            reads
                .map(|(name, _)| render_cache_input(name))
                .chain(load_order),
        )
    });
    if session.kind != SessionKind::Main {
        return render_div("grid", vec![pattern_fields]);
    }
    let controls = vec![
        Control::new(&design::NAME, message_id!("name"), TEXT),
        Control::new(
            &design::TTL,
            message_id!("design-ttl"),
            super::controls::PAIRS,
        )
        .with_placeholder(&t!("none")),
        Control::new(&design::RAMP, message_id!("ramp"), TEXT).with_placeholder(&t!("none")),
        Control::new(
            &design::NOTES,
            message_id!("notes"),
            Widget::Custom(|field, _| field.render_text_area(3)),
        ),
    ];
    render_div(
        "grid",
        vec![
            render_controls(path, None, controls),
            pattern_fields,
            render_remove_button(message_id!("remove-design"), path, remove_named_section),
        ],
    )
}

fn render_bucket_keys(path: FormPath, layout: DesignLayout) -> AnyView {
    let key = path.join(bucket::KEY.key);
    let label = match layout {
        DesignLayout::Files => message_id!("folder-key"),
        _ => message_id!("object-key"),
    };
    render_fragment([
        render_entity_tabs(path),
        render_key_editors(key, label, KeyOwner::Base),
        render_shard_slider(key, message_id!("shards")),
        render_example_keys(path),
    ])
}

#[component]
pub fn DesignForm() -> AnyView {
    let session = use_session();
    let path = FormPath::derive(move || get_design_path(session));
    let render_form = move |layout| {
        let (keys, actions) = match layout {
            None => return render_empty(),
            Some(layout @ (DesignLayout::Objects | DesignLayout::Files)) => {
                (render_bucket_keys(path, layout), render_empty())
            }
            Some(layout) => (
                match layout {
                    DesignLayout::OneTable => render_table_keys(path),
                    _ => render_div(
                        "rows",
                        vec![render_rows(
                            path.join(tables::TABLE.key),
                            render_table_section,
                        )],
                    ),
                },
                render_div(
                    "row actions-row",
                    vec![
                        view! { <KeyTableButton /> }.into_any(),
                        render_add_table_button(path),
                    ],
                ),
            ),
        };
        let option_keys = vec![
            design::NAME.key,
            design::NOTES.key,
            design::RAMP.key,
            design::TTL.key,
            design::CACHE.key,
            design::LOAD_ORDER.key,
        ];
        let options = view! {
            <Collapsible
                class="fold"
                summary=render_text(t!("design-more"))
                should_expand=track_should_expand(path, option_keys)
                body=Box::new(move || render_design_options(path))
            />
        };
        render_div(
            "stack",
            vec![
                render_section_diagnostic(path),
                render_section_diagnostic(path.join(tables::TABLE.key)),
                keys,
                render_parameter_sliders(),
                actions,
                options.into_any(),
            ],
        )
    };
    render_keyed(move || get_design_layout(session), render_form)
}
