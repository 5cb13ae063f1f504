//! Sliders for a key's shard count and for the parameters that a design's templates use.

use super::get_design_path;
use super::keys::list_visible_locations;
use super::path::FormPath;
use super::template::{TemplateLocation, get_field_names, list_fields};
use crate::components::*;
use crate::localization::format_message_id;
use crate::state::{Session, use_session};
use keyheat_engine::keys::sharding;
use keyheat_messages::MessageId;
use keyheat_scenario::schema::{bucket, root, table};
use keyheat_scenario::{InputFormat, Literal, ScenarioPath, limits};
use leptos::html::Input;
use leptos::prelude::*;

const MIN_SLIDER_RANGE: f64 = 100.0;

/// Returns the end of a slider's range, which exceeds `count` so that the count can always rise.
fn compute_slider_range(count: f64) -> f64 {
    let mut range = MIN_SLIDER_RANGE;
    while range <= count && range < limits::SHARDS as f64 {
        range *= 2.0;
    }
    range.min(limits::SHARDS as f64)
}

/// Renders a slider and a text input for a count from 1 to `limits::SHARDS`.
fn render_count_slider(
    label: String,
    count: Memo<f64>,
    set_count: Box<dyn Fn(f64) + Send + Sync>,
) -> AnyView {
    let set_count = StoredValue::new(set_count);
    let id = generate_element_id();
    let is_dragging = RwSignal::new(false);
    let range = Memo::new(move |last: Option<&f64>| match (is_dragging.get(), last) {
        (true, Some(last)) => *last,
        _ => compute_slider_range(count.get()),
    });
    let parse_count = |text: &str| match InputFormat::Number.parse_input(text) {
        Some(Literal::Number(count)) => Some(count.round().clamp(1.0, limits::SHARDS as f64)),
        _ => None,
    };
    let handle_input = move |event| {
        if let Some(count) = parse_count(&event_target_value(&event)) {
            set_count.read_value()(count);
        }
    };
    let slider_node = NodeRef::<Input>::new();
    let text_node = NodeRef::<Input>::new();
    let display_count = move || {
        if let Some((slider, text_input)) = slider_node.get().zip(text_node.get()) {
            // The browser clamps `value` to the current `max`, so the order matters.
            slider.set_max(&range.get().to_string());
            slider.set_value(&count.get().to_string());
            text_input.set_value(&count.get().to_string());
        }
    };
    Effect::new(display_count);
    let handle_change = move |event| {
        handle_input(event);
        display_count();
    };
    view! {
        <div class="slider count">
            <div class="label">
                <label for=id.clone()>{label.clone()}</label>
                <input
                    type="text" inputmode="numeric" autocomplete="off" node_ref=text_node
                    aria-label=t!("exact-count", name = label) on:change=handle_change
                />
            </div>
            <input
                type="range" id=id min="1" node_ref=slider_node on:input=handle_input
                on:pointerdown=move |_| is_dragging.set(true) on:pointerup=move |_| is_dragging.set(false)
                on:pointercancel=move |_| is_dragging.set(false)
            />
        </div>
    }
    .into_any()
}

fn get_parameter_path(name: &str) -> ScenarioPath {
    ScenarioPath::from_key(root::PARAMS.key).join(name)
}

fn set_design_parameter(session: &Session, name: &str, value: f64) {
    let design_path = get_design_path(session);
    let mut edit = session.editor.create_compound_edit();
    edit.set_design_parameter(&design_path, name, value.into());
    session.apply_coalesced_edits(&edit.edits, Some(&design_path));
}

/// Returns the template of `key` that the shard slider edits: the first sharded template, or the
/// first template if none is sharded.
fn find_sharded_template(session: &Session, key: FormPath) -> Option<(TemplateLocation, String)> {
    let templates = list_visible_locations(session, key)
        .into_iter()
        .filter_map(|location| {
            let template = session.editor.get_literal(&location.get_path(session))?;
            Some((location, template.to_plain_text()))
        });
    templates.min_by_key(|(_, template)| sharding::find_shard_count(template).is_none())
}

/// Returns the shard count of `key` as it is written: a number or the name of a parameter.
fn find_shard_argument(session: &Session, key: FormPath) -> Option<String> {
    Some(sharding::find_shard_count(&find_sharded_template(session, key)?.1)?.text)
}

fn set_shard_count(session: &Session, key: FormPath, count: f64) {
    let is_parameter = |name: &String| {
        session
            .editor
            .get_literal(&get_parameter_path(name))
            .is_some()
    };
    if let Some(name) = find_shard_argument(session, key).filter(is_parameter) {
        return set_design_parameter(session, &name, count);
    }
    let Some((location, template)) = find_sharded_template(session, key) else {
        return;
    };
    let entity_names = match &location.entity {
        Some(name) => vec![name.clone()],
        None => session
            .editor
            .read_document()
            .list_table_entities(&key.get()),
    };
    let mut summaries = session.analysis.data_summaries.get();
    summaries.retain(|summary| entity_names.contains(&summary.name));
    // If multiple entities use the template, the shard source must be a field common to all of
    // them.
    let is_common_field = |name: &&str| {
        summaries
            .iter()
            .all(|summary| summary.fields.iter().any(|field| field.name == *name))
    };
    let source = summaries
        .iter()
        .find_map(|summary| summary.find_shard_source_field().filter(is_common_field));
    let fields = list_fields(session, location.entity.as_deref());
    let is_object_key = key.get_key() == bucket::KEY.key;
    let template = sharding::set_shard_count(
        &template,
        count as u32,
        &get_field_names(&fields),
        source,
        is_object_key,
    );
    session.set_literal(&location.get_path(session), Some(Literal::Text(template)));
}

pub fn render_shard_slider(key: FormPath, label: MessageId) -> AnyView {
    let session = use_session();
    let count = Memo::new(move |_| {
        let argument = find_shard_argument(session, key).unwrap_or_default();
        let parameter = session.editor.get_literal(&get_parameter_path(&argument));
        parameter
            .map_or(argument, |value| value.to_plain_text())
            .parse()
            .unwrap_or(1.0)
    });
    let has_template = move || find_sharded_template(session, key).is_some();
    render_if(has_template, move || {
        render_count_slider(
            format_message_id(label),
            count,
            Box::new(move |count| set_shard_count(session, key, count)),
        )
    })
}

/// Returns the parameters that the selected design uses, other than as the shard count of a
/// partition key or object key, in the order of their first use.
fn list_slider_parameters(session: &Session) -> Vec<String> {
    let names = session
        .editor
        .list_child_keys(&ScenarioPath::from_key(root::PARAMS.key));
    if names.is_empty() {
        return names;
    }
    let mut used_names = Vec::new();
    let mut shard_count_names = Vec::new();
    for (path, template) in session
        .editor
        .read_document()
        .list_design_templates(&get_design_path(session))
    {
        for name in &names {
            if !used_names.contains(name)
                && keyheat_workbench::editing::uses_parameter(&template, name)
            {
                used_names.push(name.clone());
            }
        }
        if !path.0.iter().any(|segment| segment == table::SK.key) {
            shard_count_names
                .extend(sharding::find_shard_count(&template).map(|argument| argument.text));
        }
    }
    used_names.retain(|name| !shard_count_names.contains(name));
    used_names
}

pub fn render_parameter_sliders() -> AnyView {
    let session = use_session();
    let names = Memo::new(move |_| list_slider_parameters(session));
    // A slider is identified by its position, because moving it can rename its parameter.
    render_keyed(
        move || (get_design_path(session), names.read().len()),
        move |(_, count)| {
            render_fragment((0..count).map(|position| {
                let get_name = move || names.read().get(position).cloned().unwrap_or_default();
                let value = Memo::new(move |_| {
                    session
                        .editor
                        .get_text(&get_parameter_path(&get_name()))
                        .parse()
                        .unwrap_or(1.0)
                });
                render_count_slider(
                    get_name(),
                    value,
                    Box::new(move |value| set_design_parameter(session, &get_name(), value)),
                )
            }))
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slider_range_exceeds_the_count_up_to_the_limit() {
        assert_eq!(
            [1.0, 99.0, 100.0, 250.0, 1e5].map(compute_slider_range),
            [100.0, 100.0, 200.0, 400.0, 1e5]
        );
    }
}
