//! Forms for a design's tables: their keys, and which entities each stores.

use super::field::{
    FormField, render_edit_button, render_remove_button, render_section_diagnostic,
};
use super::index::render_index_list;
use super::keys::{
    KeyOwner, list_table_entities, list_visible_entities, render_entity_tabs, render_example_keys,
    render_key_editors,
};
use super::path::FormPath;
use super::shards::render_shard_slider;
use super::{get_design_path, track_should_expand};
use crate::components::*;
use crate::state::{Session, SessionKind, use_session};
use keyheat_messages::message_id;
use keyheat_scenario::schema::{named_table, table};
use keyheat_scenario::{InputFormat, ScenarioPath};
use keyheat_workbench::editing::CompoundEdit;
use leptos::prelude::*;
use std::sync::Arc;

pub fn render_table_keys(path: FormPath) -> AnyView {
    let pk = path.join(table::PK.key);
    render_fragment([
        render_entity_tabs(path),
        render_key_editors(pk, message_id!("partition-key"), KeyOwner::Base),
        render_key_editors(
            path.join(table::SK.key),
            message_id!("sort-key"),
            KeyOwner::Base,
        ),
        render_shard_slider(pk, message_id!("shards")),
        render_example_keys(path),
        render_index_list(path),
    ])
}

/// Expands the table that stores `entity_name`, and displays that entity's keys.
fn reveal_entity(session: &Session, edit: &CompoundEdit, entity_name: &str) {
    session.selection.entity.set(Some(entity_name.to_owned()));
    session
        .selection
        .expanded_path
        .set(edit.find_entity_table(&get_design_path(session), entity_name));
}

/// Returns the entity that a new table takes: the selected one, or else the last that is not alone
/// in its table.
fn find_movable_entity(session: &Session, design_path: &ScenarioPath) -> Option<String> {
    let table_paths = session.editor.read_document().list_table_paths(design_path);
    let mut names = Vec::new();
    for path in table_paths
        .iter()
        .filter(|path| list_table_entities(session, path).len() > 1)
    {
        names.extend(list_visible_entities(session, path));
    }
    session
        .selection
        .entity
        .get()
        .filter(|name| names.contains(name))
        .or(names.pop())
}

pub fn render_add_table_button(design: FormPath) -> AnyView {
    let session = use_session();
    render_if(
        move || find_movable_entity(session, &design.get()).is_some(),
        move || {
            render_edit_button(
                "quiet",
                message_id!("add-named-table"),
                design,
                |session, edit, path| {
                    if let Some(name) = find_movable_entity(session, path) {
                        edit.add_table(path, &name);
                        reveal_entity(session, edit, &name);
                    }
                },
            )
        },
    )
}

fn list_table_paths(session: &Session) -> Vec<ScenarioPath> {
    session
        .editor
        .read_document()
        .list_table_paths(&get_design_path(session))
}

fn get_table_name(session: &Session, path: &ScenarioPath) -> String {
    session.editor.get_text(&path.join(named_table::NAME.key))
}

/// Renders the select that moves the entity `name` from the table at `path` to another.
fn render_table_select(path: FormPath, name: String) -> AnyView {
    let session = use_session();
    let list_options = move || {
        let build_option =
            |path: &ScenarioPath| (path.last().to_owned(), get_table_name(session, path));
        list_table_paths(session).iter().map(build_option).collect()
    };
    let field = FormField::from_label(
        path.join(named_table::ENTITIES.key).join(&name),
        t!("table-of", entity = &name),
    );
    let move_entity = move |edit: &mut CompoundEdit, position: &str| {
        edit.move_entity(
            &get_design_path(session),
            &name,
            &path.get().get_parent().join(position),
        );
        reveal_entity(session, edit, &name);
        crate::browser::schedule_focus(".edit-notice > button");
    };
    field.render_controlled_select(
        Box::new(list_options),
        Signal::derive(move || path.get_key()),
        Box::new(move_entity),
    )
}

fn render_table_form(path: FormPath) -> AnyView {
    let session = use_session();
    let has_other_tables = move || list_table_paths(session).len() > 1;
    let render_moves = move || {
        let keys = Signal::derive(move || list_visible_entities(session, &path.get()));
        let remove_button =
            render_remove_button(message_id!("remove-table"), path, |edit, path| {
                edit.remove_table(&path.get_parent().get_parent(), path)
            });
        view! { <KeyedList keys render_row=Arc::new(move |name| render_table_select(path, name)) /> {remove_button} }.into_any()
    };
    let properties = vec![
        FormField::new(path.join(named_table::NAME.key), message_id!("table-name"))
            .render_input(InputFormat::Text),
        render_if(has_other_tables, render_moves),
    ];
    let entities_diagnostic = render_section_diagnostic(path.join(named_table::ENTITIES.key));
    render_div(
        "stack",
        vec![
            render_section_diagnostic(path),
            entities_diagnostic,
            render_table_keys(path),
            render_div("grid", properties),
        ],
    )
}

pub fn render_table_section(path: FormPath) -> AnyView {
    let session = use_session();
    let summary = render_dynamic(move || {
        let entity_names = list_table_entities(session, &path.get()).join(", ");
        render_collapsible_title(
            render_text(get_table_name(session, &path.get())),
            render_text(entity_names),
        )
    });
    let has_target = track_should_expand(path, Vec::new());
    let is_first = path.get_key() == "0" || session.kind == SessionKind::Study;
    let should_expand = Signal::derive(move || has_target.get() || is_first);
    view! { <Collapsible class="fold table-section" summary should_expand body=Box::new(move || render_table_form(path)) /> }.into_any()
}
