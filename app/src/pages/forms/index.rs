//! Forms for secondary indexes.

use super::capacity::{build_index_capacity, render_throughput_fields};
use super::controls::{Control, PAIRS, TEXT, Widget, render_controls};
use super::field::{
    FormField, ValueShape, build_select_option, remove_named_section, render_edit_button,
    render_remove_button, render_section_diagnostic,
};
use super::keys::{KeyOwner, list_visible_entities, render_example_keys, render_key_editors};
use super::path::{FormPath, render_rows};
use super::shards::render_shard_slider;
use super::{count_entities, list_field_names, track_should_expand};
use crate::components::*;
use crate::state::{Session, use_session};
use keyheat_engine::keys::syntax::quote_field;
use keyheat_messages::{message_id, msg};
use keyheat_scenario::schema::{PROJECT_ALL, PROJECT_KEYS, index, table};
use keyheat_scenario::{DocumentEdit, InputFormat, Literal, ScenarioPath};
use keyheat_workbench::editing::CompoundEdit;
use leptos::prelude::*;

const PROJECT_LIST: &str = "fields";

pub fn is_local_index(session: &Session, path: &ScenarioPath) -> bool {
    session.editor.get_literal(&path.join(index::LOCAL.key)) == Some(Literal::Flag(true))
}

fn render_projection(field: FormField, _: FormPath) -> AnyView {
    let shapes = [
        (PROJECT_ALL, msg!("project-all"), None),
        (
            PROJECT_KEYS,
            msg!("project-keys"),
            Some(PROJECT_KEYS.into()),
        ),
        (
            PROJECT_LIST,
            msg!("project-fields"),
            Some(Literal::List(Vec::new())),
        ),
    ];
    let shapes = shapes.map(|(name, label, default)| ValueShape {
        option: build_select_option(name, label),
        default,
    });
    field.render_shape_select(
        shapes.into(),
        |value| match value {
            Some(Literal::List(_)) => PROJECT_LIST.to_owned(),
            _ => value.map_or(PROJECT_ALL.to_owned(), Literal::to_plain_text),
        },
        |path, shape| match shape {
            PROJECT_LIST => FormField::new(path, message_id!("project-list"))
                .render_required_input(InputFormat::List, Literal::List(Vec::new())),
            _ => render_empty(),
        },
    )
}

fn set_local(session: &Session, edit: &mut CompoundEdit, path: &ScenarioPath, is_local: bool) {
    let [pk, sk] = [index::PK.key, index::SK.key].map(|key| path.join(key));
    let gsi_paths = [pk.clone(), path.join(index::CAPACITY.key)];
    // The key that this index type requires (`sk` for an LSI, `pk` for a GSI) defaults to a copy of
    // the other key.
    if is_local {
        let key = edit.document.get(&sk).or(edit.document.get(&pk));
        edit.set_value(&path.join(index::LOCAL.key), Literal::Flag(true));
        edit.set_value(&sk, key.unwrap_or("".into()));
        for gsi_path in gsi_paths {
            session.editor.stash_value(edit, &gsi_path, "gsi");
            edit.remove_value(&gsi_path);
        }
    } else {
        let key = edit.document.get(&pk).or(edit.document.get(&sk));
        edit.remove_value(&path.join(index::LOCAL.key));
        for (gsi_path, default) in gsi_paths.iter().zip([key, None]) {
            session.editor.restore_value(edit, gsi_path, "gsi", default);
        }
    }
}

fn render_local_check_box(_: FormField, path: FormPath) -> AnyView {
    let session = use_session();
    let is_checked = Signal::derive(move || is_local_index(session, &path.get()));
    let on_change = Box::new(move |is_local| {
        session.apply_compound_edit(&|edit| set_local(session, edit, &path.get(), is_local))
    });
    view! { <CheckBox label=t!("local-index") is_checked on_change /> {render_section_diagnostic(path.join(index::LOCAL.key))} }.into_any()
}

fn render_index_capacity(_: FormField, path: FormPath) -> AnyView {
    let session = use_session();
    let capacity = path.join(index::CAPACITY.key);
    let has_capacity = move || session.editor.get_literal(&capacity.get()).is_some();
    render_if(
        move || has_capacity() || !is_local_index(session, &path.get()),
        move || {
            render_fragment([
                FormField::new(capacity, message_id!("own-capacity")).render_toggle(
                    false,
                    Box::new(move || build_index_capacity(session, &path.get())),
                ),
                render_if(has_capacity, move || render_throughput_fields(capacity)),
            ])
        },
    )
}

fn render_index_form(path: FormPath) -> AnyView {
    let session = use_session();
    let pk = path.join(index::PK.key);
    let sk = path.join(index::SK.key);
    let keys = render_keyed(
        move || is_local_index(session, &path.get()),
        move |is_local| match is_local {
            true => render_key_editors(sk, message_id!("index-sort-key"), KeyOwner::Lsi),
            false => render_fragment([
                render_key_editors(pk, message_id!("index-partition-key"), KeyOwner::Gsi),
                render_key_editors(sk, message_id!("index-sort-key"), KeyOwner::Gsi),
                render_shard_slider(pk, message_id!("index-shards")),
            ]),
        },
    );
    let controls = vec![
        Control::new(&index::NAME, message_id!("name"), TEXT),
        Control::new(
            &index::PROJECT,
            message_id!("project"),
            Widget::Custom(render_projection),
        ),
        Control::new(&index::WHEN, message_id!("only-when"), PAIRS)
            .with_placeholder("status = OPEN"),
        Control::new(
            &index::LOCAL,
            message_id!("local-index"),
            Widget::Custom(render_local_check_box),
        )
        .mark_rare(),
        Control::new(
            &index::CAPACITY,
            message_id!("own-capacity"),
            Widget::Custom(render_index_capacity),
        )
        .mark_rare(),
        Control::new(
            &index::LOCKED,
            message_id!("index-locked"),
            Widget::CheckBox,
        )
        .mark_rare(),
    ];
    render_div(
        "grid",
        vec![
            render_section_diagnostic(path),
            keys,
            render_example_keys(path),
            render_controls(path, None, controls),
            render_remove_button(message_id!("remove-index"), path, remove_named_section),
        ],
    )
}

fn render_index_section(path: FormPath) -> AnyView {
    let session = use_session();
    let summary = render_dynamic(move || {
        let path = path.get();
        let mut description = if is_local_index(session, &path) {
            "LSI"
        } else {
            "GSI"
        }
        .to_owned();
        if count_entities(session) > 1 {
            description += " · ";
            description += &session
                .editor
                .read_document()
                .list_index_entities(&path)
                .join(", ");
        }
        let name = session.editor.get_text(&path.join(index::NAME.key));
        render_collapsible_title(render_text(name), render_text(description))
    });
    let is_only_index = session
        .editor
        .list_child_keys(&path.get().get_parent())
        .len()
        == 1;
    let has_target = track_should_expand(path, Vec::new());
    let should_expand = Signal::derive(move || is_only_index || has_target.get());
    view! { <Collapsible class="fold" summary should_expand body=Box::new(move || render_index_form(path)) /> }.into_any()
}

/// Adds a GSI for the displayed entity, keyed on a field that the table's keys do not use yet.
pub fn add_index(session: &Session, edit: &mut CompoundEdit, table_path: &ScenarioPath) {
    let list_path = table_path.join(table::INDEX.key);
    let entity_name = list_visible_entities(session, table_path)
        .into_iter()
        .next()
        .unwrap_or_default();
    let table_text = edit.document.get_text(table_path).unwrap_or_default();
    let field_names = list_field_names(session, &entity_name);
    let field_name = field_names
        .iter()
        .min_by_key(|name| table_text.contains(name.as_str()));
    let mut key = Literal::Text(format!(
        "{{{}}}",
        quote_field(field_name.map_or("", String::as_str))
    ));
    if count_entities(session) > 1 {
        key = Literal::Table(vec![(entity_name, key)]);
    }
    let existing_names = edit.list_element_names(&list_path);
    let mut names = (1..).map(|number| format!("GSI{number}"));
    let name = names.find(|name| {
        !existing_names
            .iter()
            .any(|existing| existing.eq_ignore_ascii_case(name))
    });
    let definition = Literal::from_entries(vec![
        (index::NAME.key, name.map(Literal::Text)),
        (index::PK.key, Some(key)),
    ]);
    session
        .selection
        .expanded_path
        .set(Some(list_path.join(existing_names.len())));
    edit.apply_edit(DocumentEdit::Push(list_path, definition));
}

pub fn render_index_list(table_path: FormPath) -> AnyView {
    let list_path = table_path.join(table::INDEX.key);
    render_fragment([
        render_div("rows", vec![render_rows(list_path, render_index_section)]),
        render_section_diagnostic(list_path),
        render_edit_button("quiet", message_id!("add-index"), table_path, add_index),
    ])
}
