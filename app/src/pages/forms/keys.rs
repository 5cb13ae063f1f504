//! Forms for the keys of a table, index or bucket: the entity tabs, template editors and example
//! keys.

use super::field::{render_edit_button, render_section_diagnostic};
use super::path::FormPath;
use super::template::{TemplateLocation, render_template_editor};
use super::{MAX_VISIBLE_ENTITIES, get_design_path};
use crate::components::*;
use crate::localization::format_message_id;
use crate::state::{Session, use_session};
use keyheat_engine::assess::findings::format_display_key;
use keyheat_messages::{MessageId, message_id};
use keyheat_scenario::schema::table;
use keyheat_scenario::{KEY_PROPERTIES, Literal, MAX_KEY_ATTRIBUTES, ScenarioPath};
use leptos::prelude::*;
use std::sync::Arc;

pub fn list_table_entities(session: &Session, path: &ScenarioPath) -> Vec<String> {
    session.editor.read_document().list_table_entities(path)
}

/// Returns the entities whose keys are displayed for the table that is or contains `path`: all, or
/// only the selected one if there are many.
pub fn list_visible_entities(session: &Session, path: &ScenarioPath) -> Vec<String> {
    let mut names = list_table_entities(session, path);
    if names.len() > MAX_VISIBLE_ENTITIES {
        let selected_name = session.selection.entity.get();
        let position = names
            .iter()
            .position(|name| Some(name) == selected_name.as_ref());
        names = vec![names.swap_remove(position.unwrap_or(0))];
    }
    names
}

fn find_highest_rate_entity(session: &Session) -> Option<String> {
    let inputs = &session.editor.scenario.get()?.inputs;
    let rates = inputs.access_patterns.iter().rev().map(|access_pattern| {
        (
            access_pattern.rate.compute_peak_rate(inputs.duration),
            &access_pattern.path,
        )
    });
    let (_, path) = rates.max_by(|left, right| left.0.total_cmp(&right.0))?;
    let document = session.editor.read_document();
    document
        .list_step_entities(&document.list_step_paths(path)[0])
        .pop()
}

/// Renders the tabs of the entities of `table`. Selects an entity automatically when one of its keys
/// has a diagnostic.
pub fn render_entity_tabs(table: FormPath) -> AnyView {
    let session = use_session();
    if session.selection.entity.get_untracked().is_none() {
        session
            .selection
            .entity
            .set(untrack(|| find_highest_rate_entity(session)));
    }
    let names = Memo::new(move |_| list_table_entities(session, &table.get()));
    let diagnostic_path = Memo::new(move |_| {
        let path = session.get_diagnostic()?.path;
        path.is_within(&table.get()).then_some(path)
    });
    Effect::new(move || {
        let segments = diagnostic_path.get().map(|path| path.0).unwrap_or_default();
        let key_and_entity = segments
            .windows(2)
            .rev()
            .find(|pair| KEY_PROPERTIES.contains(&pair[0].as_str()));
        key_and_entity
            .filter(|pair| names.get_untracked().contains(&pair[1]))
            .inspect(|pair| session.selection.entity.set(Some(pair[1].clone())));
    });
    render_if(
        move || names.read().len() > MAX_VISIBLE_ENTITIES,
        move || {
            let render_tab = move |name: String| {
                let name_to_select = Some(name.clone());
                let label = render_text(&name);
                let is_pressed = Signal::derive(move || {
                    list_visible_entities(session, &table.get()).contains(&name)
                });
                let on_click = move || session.selection.entity.set(name_to_select.clone());
                view! { <ToggleButton label is_pressed on_click /> }.into_any()
            };
            view! {
                <div class="tabs entities" role="group" aria-label=t!("keys-of")>
                    <span class="about">{t!("keys-of")}</span>
                    <KeyedList keys=names.into() render_row=Arc::new(render_tab) />
                </div>
            }
            .into_any()
        },
    )
}

/// Returns the location of each attribute of the key of `entity`, or of the shared key.
pub fn list_attribute_locations(
    session: &Session,
    key: FormPath,
    entity: Option<String>,
) -> Vec<TemplateLocation> {
    let location = TemplateLocation {
        key,
        entity,
        attribute_index: None,
    };
    let Some(Literal::List(attributes)) = session.editor.get_literal(&location.get_path(session))
    else {
        return vec![location];
    };
    let locate_attribute = |index| TemplateLocation {
        attribute_index: Some(index),
        ..location.clone()
    };
    (0..attributes.len()).map(locate_attribute).collect()
}

fn is_per_entity(session: &Session, key: FormPath) -> bool {
    matches!(
        session.editor.get_literal(&key.get()),
        Some(Literal::Table(_))
    )
}

pub fn list_visible_locations(session: &Session, key: FormPath) -> Vec<TemplateLocation> {
    if !is_per_entity(session, key) {
        return list_attribute_locations(session, key, None);
    }
    let names = list_visible_entities(session, &key.get()).into_iter();
    names
        .flat_map(|name| list_attribute_locations(session, key, Some(name)))
        .collect()
}

/// Renders an editor for each of the locations of `key` that `list_locations` returns.
pub fn render_template_editors(
    key: FormPath,
    label: Signal<String>,
    is_index: bool,
    list_locations: Box<dyn Fn() -> Vec<TemplateLocation> + Send + Sync>,
) -> AnyView {
    // A row's key is `[attribute index][/entity]`.
    let keys = Signal::derive(move || {
        let format_location = |location: TemplateLocation| {
            let index = location
                .attribute_index
                .map(|index| index.to_string())
                .unwrap_or_default();
            location
                .entity
                .map_or(index.clone(), |name| format!("{index}/{name}"))
        };
        list_locations().into_iter().map(format_location).collect()
    });
    let render_editor = move |row_key: String| {
        let mut parts = row_key.splitn(2, '/');
        let attribute_index = parts.next().and_then(|index| index.parse::<usize>().ok());
        let entity = parts.next().map(str::to_owned);
        let is_optional = attribute_index.is_none()
            && ((is_index && entity.is_some()) || key.get_key() == table::SK.key);
        let location = TemplateLocation {
            key,
            entity,
            attribute_index,
        };
        render_keyed(
            move || label.get(),
            move |label| {
                let parts = [
                    Some(label),
                    location.entity.clone(),
                    attribute_index.map(|index| (index + 1).to_string()),
                ];
                let label = parts.into_iter().flatten().collect::<Vec<_>>().join(" · ");
                render_template_editor(location.clone(), label, is_optional)
            },
        )
    };
    view! { <KeyedList keys render_row=Arc::new(render_editor) /> }.into_any()
}

/// Renders the diagnostic of a per-entity `key` as a whole, such as a missing template.
pub fn render_key_diagnostic(key: FormPath) -> AnyView {
    let session = use_session();
    render_if(
        move || is_per_entity(session, key),
        move || render_section_diagnostic(key),
    )
}

/// Renders buttons that split `key` into one template per entity, or add or remove a GSI key
/// attribute.
fn render_key_structure_buttons(key: FormPath, is_gsi: bool) -> AnyView {
    let session = use_session();
    // 0 if the key has a template for each entity.
    let attribute_count = Memo::new(move |_| match is_per_entity(session, key) {
        true => 0,
        false => list_attribute_locations(session, key, None).len(),
    });
    let split_button = render_if(
        move || attribute_count.get() > 0 && list_table_entities(session, &key.get()).len() > 1,
        move || {
            render_edit_button(
                "quiet small",
                message_id!("key-each-entity"),
                key,
                |_, edit, path| match edit.document.get(path) {
                    Some(_) => edit.split_shared_key(path),
                    None => edit.set_value(path, Literal::Table(Vec::new())),
                },
            )
        },
    );
    let add_button = render_if(
        move || is_gsi && (1..MAX_KEY_ATTRIBUTES).contains(&attribute_count.get()),
        move || {
            render_edit_button(
                "quiet small",
                message_id!("key-add-attribute"),
                key,
                |_, edit, path| {
                    let mut templates = edit.document.list_names(path);
                    templates.resize(templates.len().max(1) + 1, String::new());
                    edit.set_value(path, Literal::from_texts(&templates));
                },
            )
        },
    );
    let remove_button = render_if(
        move || attribute_count.get() > 1,
        move || {
            render_edit_button(
                "quiet small",
                message_id!("key-drop-attribute"),
                key,
                |_, edit, path| match edit.document.list_names(path).as_slice() {
                    [first, _] => edit.set_value(path, first.as_str().into()),
                    [remaining @ .., _] => edit.set_value(path, Literal::from_texts(remaining)),
                    [] => {}
                },
            )
        },
    );
    render_div(
        "reshape wide",
        vec![split_button, add_button, remove_button],
    )
}

#[derive(Clone, Copy, PartialEq)]
pub enum KeyOwner {
    /// A table or a bucket.
    Base,
    Gsi,
    Lsi,
}

pub fn render_key_editors(key: FormPath, label: MessageId, owner: KeyOwner) -> AnyView {
    let session = use_session();
    let label = Signal::stored(format_message_id(label));
    let list_locations = Box::new(move || list_visible_locations(session, key));
    render_fragment([
        render_template_editors(key, label, owner != KeyOwner::Base, list_locations),
        render_key_diagnostic(key),
        render_key_structure_buttons(key, owner == KeyOwner::Gsi),
    ])
}

/// Renders example keys of the table, index or bucket at `store`.
pub fn render_example_keys(store: FormPath) -> AnyView {
    let session = use_session();
    let list_examples = move || {
        let result = session.analysis.result.get()?;
        let document = session.editor.read_document();
        let store_paths = document.list_store_paths(&get_design_path(session));
        let store_index = store_paths.iter().position(|path| *path == store.get())?;
        let visible_names = list_visible_entities(session, &store.get());
        let keys_per_entity = if visible_names.len() > 1 { 1 } else { 3 };
        let mut examples = Vec::new();
        for (name, keys) in document
            .list_entity_names()
            .iter()
            .zip(&result.charts.stores.get(store_index)?.examples)
        {
            if visible_names.contains(name) {
                examples.extend(keys.iter().take(keys_per_entity).cloned());
            }
        }
        Some(examples).filter(|examples| !examples.is_empty())
    };
    render_keyed(list_examples, |examples| {
        let Some(examples) = examples else {
            return render_empty();
        };
        let render_row = |(pk, sk): &(String, String)| {
            let title = format!("{} {}", format_display_key(pk), format_display_key(sk));
            view! { <li title=title>{render_span("pk", render_text(format_display_key(pk)))}{render_span("sk", render_text(format_display_key(sk)))}</li> }.into_any()
        };
        let rows = render_fragment(examples.iter().map(render_row));
        view! { <ul class="examples wide" aria-label=t!("example-keys")>{rows}</ul> }.into_any()
    })
}
