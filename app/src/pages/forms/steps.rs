//! Forms for the steps of an access pattern.

use super::controls::{Control, NUMBER, Widget, render_controls};
use super::field::{FormField, render_remove_button, render_section_diagnostic};
use super::operation::{
    change_operation, get_operation, list_operation_controls, render_entity_selects,
};
use super::path::FormPath;
use super::{count_entities, render_section};
use crate::components::*;
use crate::localization::format_message;
use crate::state::{Session, use_session};
use keyheat_messages::{message_id, msg};
use keyheat_scenario::schema::{multi_step, step, traffic};
use keyheat_scenario::{DocumentEdit, Literal, OperationKind, ScenarioPath};
use keyheat_workbench::editing::CompoundEdit;
use leptos::prelude::*;

pub const STEP_OPERATIONS: [OperationKind; 4] = [
    OperationKind::Insert,
    OperationKind::Update,
    OperationKind::Delete,
    OperationKind::Read,
];

pub fn has_steps(session: &Session, path: &ScenarioPath) -> bool {
    !session
        .editor
        .list_child_keys(&path.join(multi_step::STEP.key))
        .is_empty()
}

fn list_step_controls(op: Option<OperationKind>) -> Vec<Control> {
    let count = Control::new(&step::COUNT, message_id!("step-count"), NUMBER);
    let transaction = Control::new(
        &traffic::TRANSACTION,
        message_id!("step-transaction"),
        Widget::CheckBox,
    );
    [
        vec![count],
        list_operation_controls(op),
        vec![transaction.mark_rare()],
    ]
    .concat()
}

/// Returns the keys that belong to a step if the access pattern has steps.
fn list_operation_keys() -> Vec<&'static str> {
    let keys = list_operation_controls(None)
        .into_iter()
        .map(|control| control.key);
    [traffic::OP.key, traffic::ENTITY.key]
        .into_iter()
        .chain(keys)
        .collect()
}

/// Appends an insert of the entity of the last step.
pub fn add_step(session: &Session, edit: &mut CompoundEdit, pattern_path: &ScenarioPath) {
    let step_paths = edit.document.list_step_paths(pattern_path);
    let entity_name = step_paths
        .last()
        .and_then(|path| edit.document.list_step_entities(path).pop());
    let definition = Literal::from_entries(vec![
        (traffic::OP.key, Some(OperationKind::Insert.as_str().into())),
        (
            traffic::ENTITY.key,
            entity_name
                .filter(|_| count_entities(session) > 1)
                .map(Literal::Text),
        ),
    ]);
    let list_path = pattern_path.join(multi_step::STEP.key);
    session
        .selection
        .expanded_path
        .set(Some(list_path.join(step_paths.len())));
    edit.apply_edit(DocumentEdit::Push(list_path, definition));
}

/// Makes the operation of the access pattern at `path` its first step.
pub fn convert_to_steps(session: &Session, edit: &mut CompoundEdit, path: &ScenarioPath) {
    let mut entries = Vec::new();
    for key in list_operation_keys() {
        entries.push((key, edit.document.get(&path.join(key))));
        edit.remove_value(&path.join(key));
    }
    let list_path = path.join(multi_step::STEP.key);
    session
        .editor
        .restore_value(edit, &list_path, multi_step::STEP.key, None);
    if edit.document.get(&list_path).is_none() {
        edit.apply_edit(DocumentEdit::Push(
            list_path,
            Literal::from_entries(entries),
        ));
        add_step(session, edit, path);
    }
}

/// Replaces the steps of the access pattern at `path`, if it has any, by the first of them.
pub fn convert_from_steps(session: &Session, edit: &mut CompoundEdit, path: &ScenarioPath) {
    let list_path = path.join(multi_step::STEP.key);
    if edit.document.get(&list_path).is_none() {
        return;
    }
    for key in list_operation_keys() {
        if let Some(value) = edit.document.get(&list_path.join(0).join(key)) {
            edit.set_value(&path.join(key), value);
        }
    }
    session
        .editor
        .stash_value(edit, &list_path, multi_step::STEP.key);
    edit.remove_value(&list_path);
}

/// Returns a summary such as `Read · issue · by project_id`.
pub fn describe_operation(session: &Session, path: &ScenarioPath) -> String {
    let document = session.editor.read_document();
    let step_count = document
        .list_child_keys(&path.join(multi_step::STEP.key))
        .len();
    if step_count > 0 {
        return match document.get(&path.join(traffic::TRANSACTION.key)) {
            Some(Literal::Flag(true)) => t!("transaction-steps", n = step_count),
            _ => t!("step-summary", n = step_count),
        };
    }
    let lookup_fields = document.list_names(&path.join(traffic::BY.key));
    let parts = [
        get_operation(session, path).map(|op| format_message(&op.get_label())),
        (count_entities(session) > 1).then(|| document.list_step_entities(path).join(", ")),
        (!lookup_fields.is_empty()).then(|| t!("by-fields", fields = lookup_fields.join(", "))),
        document
            .get_text(&path.join(step::COUNT.key))
            .map(|count| format!("× {count}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

fn render_step_form(path: FormPath) -> AnyView {
    let session = use_session();
    let set_operation = move |edit: &mut CompoundEdit, name: &str| {
        if let Ok(op) = name.parse() {
            change_operation(session, edit, &path.get(), op, &list_step_controls(None));
        }
    };
    let has_other_steps = move || {
        session
            .editor
            .list_child_keys(&path.get().get_parent())
            .len()
            > 1
    };
    let remove_button = render_if(has_other_steps, move || {
        render_remove_button(message_id!("remove-step"), path, |edit, path| {
            edit.notices.push(msg!(
                "removed-step",
                n = path.last().parse().unwrap_or(0usize) + 1
            ));
            edit.remove_value(path);
        })
    });
    render_div(
        "grid",
        vec![
            render_section_diagnostic(path),
            FormField::new(path.join(traffic::OP.key), message_id!("operation-kind"))
                .render_select_with_handler(
                    Box::new(|| list_options!(STEP_OPERATIONS)),
                    Box::new(set_operation),
                ),
            render_entity_selects(path),
            render_keyed(
                move || get_operation(session, &path.get()),
                move |op| render_controls(path, op.map(|op| op as usize), list_step_controls(op)),
            ),
            remove_button,
        ],
    )
}

pub fn render_step_section(path: FormPath) -> AnyView {
    let session = use_session();
    let title = render_dynamic(move || {
        let number = t!(
            "step-number",
            n = path.get_key().parse().unwrap_or(0usize) + 1
        );
        render_collapsible_title(
            render_text(number),
            render_text(describe_operation(session, &path.get())),
        )
    });
    render_section(
        "fold",
        path,
        title,
        Box::new(move || render_step_form(path)),
    )
}
