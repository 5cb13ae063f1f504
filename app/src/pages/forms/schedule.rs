//! The form of auto scaling's scheduled actions.

use super::controls::{Control, NUMBER, TEXT, render_controls};
use super::field::{
    FormField, render_edit_button, render_remove_button, render_section_diagnostic,
};
use super::path::{FormPath, render_rows};
use crate::components::*;
use crate::state::Session;
use keyheat_messages::{message_id, msg};
use keyheat_scenario::schema::{autoscale, capacity, scheduled_action};
use keyheat_scenario::{DocumentEdit, Literal, ScenarioPath};
use keyheat_workbench::editing::CompoundEdit;
use leptos::prelude::*;

fn render_scheduled_action(path: FormPath) -> AnyView {
    let controls = vec![
        Control::new(&scheduled_action::AT, message_id!("scheduled-at"), TEXT)
            .with_placeholder("08:45")
            .with_full_width(),
        Control::new(
            &scheduled_action::MIN_WRITE,
            message_id!("scheduled-min-write"),
            NUMBER,
        ),
        Control::new(
            &scheduled_action::MIN_READ,
            message_id!("scheduled-min-read"),
            NUMBER,
        ),
    ];
    let remove_button = render_remove_button(
        message_id!("remove-scheduled-action"),
        path,
        |edit, path| {
            let time = edit.document.get_text(&path.join(scheduled_action::AT.key));
            edit.notices
                .push(msg!("removed-named", name = time.unwrap_or_default()));
            edit.remove_value(path);
        },
    );
    render_div(
        "grid wide scheduled-action",
        vec![
            render_controls(path, None, controls),
            render_section_diagnostic(path),
            remove_button,
        ],
    )
}

/// Appends an action at the next hour from 08:00, with the provisioned WCU as its minimum.
fn add_scheduled_action(_: &Session, edit: &mut CompoundEdit, list_path: &ScenarioPath) {
    let hour = (8 + edit.document.list_child_keys(list_path).len()) % 24;
    let units_path = list_path
        .get_parent()
        .get_parent()
        .join(capacity::WRITE.key);
    let action = Literal::from_entries(vec![
        (
            scheduled_action::AT.key,
            Some(Literal::Text(format!("{hour:02}:00"))),
        ),
        (
            scheduled_action::MIN_WRITE.key,
            edit.document.get(&units_path),
        ),
    ]);
    edit.apply_edit(DocumentEdit::Push(list_path.clone(), action));
}

pub fn render_schedule(_: FormField, autoscale_path: FormPath) -> AnyView {
    let path = autoscale_path.join(autoscale::SCHEDULE.key);
    render_fragment([
        render_rows(path, render_scheduled_action),
        render_section_diagnostic(path),
        render_edit_button(
            "quiet wide",
            message_id!("scaling-schedule"),
            path,
            add_scheduled_action,
        ),
    ])
}
