//! The dialog that adds access patterns from the rows of a spreadsheet.

use super::modal::{DialogHandle, render_dialog_button};
use crate::components::*;
use crate::localization::render_message;
use crate::state::{Session, use_session};
use keyheat_scenario::Literal;
use keyheat_scenario::schema::traffic;
use keyheat_workbench::editing::spreadsheet::{Sheet, SheetRow};
use leptos::prelude::*;

/// Returns a header and one row, with names from the open scenario.
fn build_example(session: &Session) -> String {
    let entity_name = session
        .editor
        .read_document()
        .list_entity_names()
        .into_iter()
        .next()
        .unwrap_or_default();
    let field_name = super::list_field_names(session, &entity_name)
        .into_iter()
        .next()
        .unwrap_or_default();
    format!(
        "name, op, entity, by, rate\nget {entity_name}, read, {entity_name}, {field_name}, 200\nput {entity_name}, insert, {entity_name}, , 10/h"
    )
}

fn render_preview_row(row: &SheetRow) -> AnyView {
    let definition = match &row.definition {
        Ok(Literal::Table(entries)) => {
            let properties = entries.iter().filter(|(key, _)| key != traffic::NAME.key);
            let properties: Vec<String> = properties
                .map(|(key, value)| format!("{key} = {}", value.to_plain_text()))
                .collect();
            render_code(properties.join(" · "))
        }
        Ok(_) => render_empty(),
        Err(cause) => render_span("problem", render_message(cause)),
    };
    let tag = row
        .is_replacement
        .then(|| render_span("tag", render_text(t!("sheet-replaces"))));
    view! { <tr><td>{row.number.to_string()}</td><th scope="row">{row.name.clone()}{tag}</th><td>{definition}</td></tr> }.into_any()
}

fn render_preview(sheet: Sheet, dialog: DialogHandle) -> AnyView {
    let session = use_session();
    let rows = render_fragment(sheet.rows.iter().map(render_preview_row));
    let notice = sheet
        .notice
        .as_ref()
        .map(|notice| render_paragraph("hint", render_message(notice)));
    let label = t!("sheet-add", n = sheet.rows.len());
    let action = match sheet
        .rows
        .iter()
        .filter(|row| row.definition.is_err())
        .count()
    {
        0 => {
            let on_click = move || {
                session.apply_compound_edit(&|edit| drop(edit.add_sheet(&sheet)));
                dialog.close_dialog();
            };
            view! { <Button class="primary" label on_click /> }.into_any()
        }
        error_count => render_paragraph(
            "problem",
            render_text(t!("sheet-error-count", n = error_count)),
        ),
    };
    view! {
        <div class="sheet-preview" tabindex="0" role="group" aria-label=t!("sheet-preview")>
            <table>
                <thead><tr><th scope="col">{t!("sheet-row")}</th><th scope="col">{t!("name")}</th><th scope="col">{t!("sheet-definition")}</th></tr></thead>
                <tbody>{rows}</tbody>
            </table>
        </div>
        {notice}
        <div class="row" role="status">{action}</div>
    }
    .into_any()
}

fn render_dialog_body(dialog: DialogHandle) -> AnyView {
    let session = use_session();
    let text = RwSignal::new(String::new());
    let parse_text = move || {
        let text = Some(text.get()).filter(|text| !text.trim().is_empty())?;
        Some(untrack(|| session.editor.create_compound_edit()).parse_sheet(&text))
    };
    let preview = render_keyed(parse_text, move |sheet| match sheet {
        Some(Ok(sheet)) => render_preview(sheet, dialog),
        Some(Err(cause)) => {
            view! { <p class="problem" role="status">{render_message(&cause)}</p> }.into_any()
        }
        None => render_empty(),
    });
    view! {
        <div class="stack">
            <p class="hint">{render_message(&keyheat_messages::msg!("sheet-about"))}</p>
            <textarea
                rows="7" wrap="off" spellcheck="false" autocapitalize="off" autofocus aria-label=t!("sheet-input")
                placeholder=build_example(session) on:input=move |event| text.set(event_target_value(&event))
            ></textarea>
            {preview}
        </div>
    }
    .into_any()
}

pub fn render_paste_button() -> AnyView {
    render_dialog_button(
        "paste-dialog",
        t!("sheet-open"),
        t!("sheet-title"),
        render_dialog_body,
    )
}
