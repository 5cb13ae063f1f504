//! The form of one operation: an access pattern, or one of its steps.

use super::controls::{Control, LIST, NUMBER, PAIRS, PERCENT, TEXT, Widget, switch_variant};
use super::field::{
    FormField, SelectOption, build_name_options, build_select_option, render_edit_button,
    render_section_diagnostic,
};
use super::path::FormPath;
use super::{count_entities, list_field_names};
use crate::components::*;
use crate::state::{Session, use_session};
use keyheat_engine::data::ColumnType;
use keyheat_messages::message_id;
use keyheat_scenario::schema::{range, traffic};
use keyheat_scenario::{InputFormat, Literal, LoadOrder, OperationKind, ScenarioPath};
use keyheat_workbench::editing::CompoundEdit;
use leptos::prelude::*;

pub fn get_operation(session: &Session, path: &ScenarioPath) -> Option<OperationKind> {
    session
        .editor
        .get_text(&path.join(traffic::OP.key))
        .parse()
        .ok()
}

fn list_entities(session: &Session, path: &ScenarioPath) -> Vec<String> {
    session.editor.read_document().list_step_entities(path)
}

fn set_entities(edit: &mut CompoundEdit, path: &ScenarioPath, names: &[String]) {
    let value = match names {
        [single] => single.as_str().into(),
        _ => Literal::from_texts(names),
    };
    edit.set_value(&path.join(traffic::ENTITY.key), value);
}

/// Returns the entities that the operation at `path` does not have, with the one at `position`.
fn list_available_entities(session: &Session, path: &ScenarioPath, position: usize) -> Vec<String> {
    let listed_names = list_entities(session, path);
    let mut names = session.editor.read_document().list_entity_names();
    names.retain(|name| !listed_names.contains(name) || listed_names.get(position) == Some(name));
    names
}

fn render_entity_select(path: FormPath, position: usize) -> AnyView {
    let session = use_session();
    let list_options = move || {
        let names = list_available_entities(session, &path.get(), position);
        build_name_options((position > 0).then(|| t!("none")), names)
    };
    let selected_name = Signal::derive(move || {
        list_entities(session, &path.get())
            .get(position)
            .cloned()
            .unwrap_or_default()
    });
    let set_entity = move |edit: &mut CompoundEdit, name: &str| {
        let mut names = list_entities(session, &path.get());
        names.splice(position..names.len().min(position + 1), [name.to_owned()]);
        names.retain(|name| !name.is_empty());
        set_entities(edit, &path.get(), &names);
    };
    let entity_path = path.join(traffic::ENTITY.key);
    match position {
        0 => FormField::new(entity_path, message_id!("entity")),
        _ => FormField::from_label(
            entity_path.join(&position.to_string()),
            t!("entity-number", n = position + 1),
        ),
    }
    .render_controlled_select(Box::new(list_options), selected_name, Box::new(set_entity))
}

/// Renders a select for each entity of the operation. A read can add more.
pub fn render_entity_selects(path: FormPath) -> AnyView {
    let session = use_session();
    let keys = Signal::derive(move || {
        let is_named = session
            .editor
            .get_literal(&path.get_child(traffic::ENTITY.key))
            .is_some();
        let count = if is_named || count_entities(session) > 1 {
            list_entities(session, &path.get()).len()
        } else {
            0
        };
        (0..count).map(|position| position.to_string()).collect()
    });
    let render_row = std::sync::Arc::new(move |position: String| {
        render_entity_select(path, position.parse().unwrap_or(0))
    });
    let can_add_entity = move || {
        get_operation(session, &path.get()) == Some(OperationKind::Read)
            && list_entities(session, &path.get()).len() < count_entities(session)
    };
    let add_button = render_if(can_add_entity, move || {
        render_edit_button(
            "quiet beside-input",
            message_id!("add-read-entity"),
            path,
            |session, edit, path| {
                let mut names = list_entities(session, path);
                let lookup_fields = edit.document.list_names(&path.join(traffic::BY.key));
                let lacks_lookup_field = |name: &String| {
                    let field_names = list_field_names(session, name);
                    lookup_fields
                        .iter()
                        .any(|field| !field_names.contains(field))
                };
                names.extend(
                    list_available_entities(session, path, names.len())
                        .into_iter()
                        .min_by_key(lacks_lookup_field),
                );
                set_entities(edit, path, &names);
            },
        )
    });
    view! { <KeyedList keys render_row /> {add_button} }.into_any()
}

fn list_range_field_options(session: &Session, path: &ScenarioPath) -> Vec<SelectOption> {
    let mut names = Vec::new();
    for entity_name in list_entities(session, path) {
        for (name, kind) in super::template::list_fields(session, Some(&entity_name)) {
            if kind != ColumnType::Text && !names.contains(&name) {
                names.push(name);
            }
        }
    }
    build_name_options(Some(t!("none")), names)
}

fn render_range(_: FormField, path: FormPath) -> AnyView {
    let session = use_session();
    let range_path = path.join(traffic::RANGE.key);
    let set_field = move |edit: &mut CompoundEdit, name: &str| {
        let path = range_path.get();
        if name.is_empty() {
            session.editor.stash_value(edit, &path, traffic::RANGE.key);
            return edit.remove_value(&path);
        }
        if edit.document.get(&path).is_none() {
            let is_time = super::template::list_fields(session, None)
                .contains(&(name.to_owned(), ColumnType::Time));
            let from = if is_time { "-7d".into() } else { 0.0.into() };
            let default = Literal::from_entries(vec![
                (range::FIELD.key, Some(name.into())),
                (range::FROM.key, Some(from)),
            ]);
            session
                .editor
                .restore_value(edit, &path, traffic::RANGE.key, Some(default));
        }
        edit.set_value(&path.join(range::FIELD.key), name.into());
    };
    let render_bounds = move || {
        render_fragment([
            Control::new(&range::FROM, message_id!("range-from"), NUMBER)
                .with_placeholder(&t!("none"))
                .render_field(range_path),
            Control::new(&range::TO, message_id!("range-to"), NUMBER)
                .with_placeholder(&t!("none"))
                .render_field(range_path),
            render_section_diagnostic(range_path),
        ])
    };
    render_fragment([
        FormField::new(
            range_path.join(range::FIELD.key),
            message_id!("range-field"),
        )
        .with_full_width()
        .render_select_with_handler(
            Box::new(move || list_range_field_options(session, &path.get())),
            Box::new(set_field),
        ),
        render_if(
            move || session.editor.get_literal(&range_path.get()).is_some(),
            render_bounds,
        ),
    ])
}

/// Returns the controls of the properties that describe the operation `op` itself.
pub fn list_operation_controls(op: Option<OperationKind>) -> Vec<Control> {
    let any = t!("any");
    let none = t!("none");
    let filter = match op {
        Some(OperationKind::Read | OperationKind::Athena) => {
            Control::new(&traffic::WHERE, message_id!("read-where"), PAIRS)
        }
        Some(OperationKind::Update | OperationKind::Delete) => {
            Control::new(&traffic::WHERE, message_id!("where"), PAIRS)
        }
        _ => Control::new(&traffic::WHERE, message_id!("where"), PAIRS).mark_rare(),
    };
    let replay_select = Widget::Select(|_, _| {
        let put = build_select_option("", OperationKind::Insert.get_label());
        [vec![put], list_options!(traffic::AS.value_type.options)].concat()
    });
    vec![
        Control::new(&traffic::SPEED, message_id!("speed"), NUMBER),
        Control::new(&traffic::AS, message_id!("replay-as"), replay_select),
        Control::new(&traffic::BY, message_id!("read-by"), LIST),
        filter.with_placeholder(&any),
        Control::new(
            &traffic::SET,
            message_id!("update-set"),
            Widget::Input(InputFormat::ListOrPairs),
        )
        .with_placeholder(&t!("update-set-usual")),
        Control::new(&traffic::APPEND, message_id!("update-append"), TEXT).with_placeholder(&none),
        Control::new(&traffic::SELECT, message_id!("read-select"), LIST)
            .with_placeholder(&t!("read-select-usual")),
        Control::new(&traffic::READ_ORDER, message_id!("read-order"), TEXT)
            .with_placeholder(&t!("read-order-usual")),
        Control::new(&traffic::LIMIT, message_id!("read-limit"), NUMBER).with_placeholder(&none),
        Control::new(&traffic::WITHIN, message_id!("read-within"), TEXT).with_placeholder(&any),
        Control::new(&traffic::CACHE, message_id!("cache"), PERCENT),
        Control::new(
            &traffic::LOAD_ORDER,
            message_id!("load-order"),
            Widget::Select(|_, _| list_options!(LoadOrder::ALL)),
        ),
        Control::new(
            &traffic::RANGE,
            message_id!("range-field"),
            Widget::Custom(render_range),
        )
        .mark_rare(),
        Control::new(&traffic::BATCH, message_id!("batch-size"), NUMBER)
            .with_placeholder("1")
            .mark_rare(),
        Control::new(&traffic::MISS, message_id!("miss-ratio"), PERCENT).mark_rare(),
        Control::new(&traffic::AGE, message_id!("age"), TEXT)
            .with_placeholder(&any)
            .mark_rare(),
        Control::new(&traffic::ZIPF, message_id!("zipf"), NUMBER).mark_rare(),
        Control::new(
            &traffic::CONSISTENT,
            message_id!("consistent"),
            Widget::CheckBox,
        )
        .mark_rare(),
    ]
}

/// Sets the `op` of the access pattern or step at `path`, whose properties have `controls`.
pub fn change_operation(
    session: &Session,
    edit: &mut CompoundEdit,
    path: &ScenarioPath,
    op: OperationKind,
    controls: &[Control],
) {
    let op_path = path.join(traffic::OP.key);
    let old_op: Option<OperationKind> = edit
        .document
        .get_text(&op_path)
        .and_then(|name| name.parse().ok());
    let entity_names = edit.document.list_step_entities(path);
    if op != OperationKind::Read && entity_names.len() > 1 {
        set_entities(edit, path, &entity_names[..1]);
    }
    edit.set_value(&op_path, op.as_str().into());
    switch_variant(
        session,
        edit,
        path,
        controls,
        (old_op.map(|op| op as usize), op as usize),
        Literal::Table(Vec::new()),
    );
}
