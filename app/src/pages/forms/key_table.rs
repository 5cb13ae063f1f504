//! The table of every entity's keys in every index, editable in place.

use super::field::render_edit_button;
use super::index::{add_index, is_local_index};
use super::keys::{
    list_attribute_locations, list_table_entities, render_key_diagnostic, render_template_editors,
};
use super::modal::render_dialog_button;
use super::path::{FormPath, render_rows};
use super::{count_entities, get_design_path};
use crate::components::*;
use crate::localization::{format_message, render_message};
use crate::state::{Session, use_session};
use keyheat_messages::{formatting, message_id};
use keyheat_scenario::ScenarioPath;
use keyheat_scenario::schema::{index, named_table, table, tables};
use leptos::prelude::*;
use std::sync::Arc;

/// Returns the name of the table or index at `store_path`.
fn get_store_name(session: &Session, store_path: &ScenarioPath) -> String {
    match *store_path == get_design_path(session) {
        true => t!("table"),
        false => session
            .editor
            .get_text(&store_path.join(named_table::NAME.key)),
    }
}

fn render_key_cell(
    store: FormPath,
    key_name: &'static str,
    entity_name: &str,
    is_index: bool,
) -> AnyView {
    let session = use_session();
    let key = store.join(key_name);
    let entity_name = StoredValue::new(entity_name.to_owned());
    let label = Signal::derive(move || {
        let key_label = if key_name == table::PK.key {
            t!("partition-key")
        } else {
            t!("sort-key")
        };
        format!("{} · {key_label}", get_store_name(session, &store.get()))
    });
    let list_locations =
        move || list_attribute_locations(session, key, Some(entity_name.get_value()));
    let is_inherited = move || key_name == table::PK.key && is_local_index(session, &store.get());
    let content = render_keyed(is_inherited, move |is_inherited| match is_inherited {
        true => render_paragraph("hint", render_text(t!("key-of-table"))),
        false => render_template_editors(key, label, is_index, Box::new(list_locations)),
    });
    // An index silently omits an entity that has only one of its two keys.
    let is_incomplete = move || {
        let has_template = |key_name: &str| {
            let path = store.get_child(key_name).join(entity_name.get_value());
            session.editor.get_literal(&path).is_some()
        };
        is_index
            && !has_template(key_name)
            && (has_template(index::PK.key) || has_template(index::SK.key))
            && !session.editor.list_child_keys(&key.get()).is_empty()
            && !session
                .editor
                .read_document()
                .list_index_entities(&store.get())
                .contains(&entity_name.get_value())
    };
    let hint = render_if(is_incomplete, || {
        render_paragraph("hint incomplete", render_text(t!("key-needed")))
    });
    view! { <td class=key_name>{content}{hint}</td> }.into_any()
}

/// Calls `render_store` for the table at `table_path` and for each of its indexes, with whether it is
/// an index.
fn render_stores(
    table_path: FormPath,
    render_store: Arc<dyn Fn(FormPath, bool) -> AnyView + Send + Sync>,
) -> AnyView {
    let session = use_session();
    let indexes = table_path.join(table::INDEX.key);
    let keys = Signal::derive(move || session.editor.list_child_keys(&indexes.get()));
    let table_view = render_store(table_path, false);
    let render_row = Arc::new(move |position: String| render_store(indexes.join(&position), true));
    view! { {table_view} <KeyedList keys render_row /> }.into_any()
}

fn render_key_table(path: FormPath) -> AnyView {
    let session = use_session();
    let render_store_heading = move |store: FormPath, _| {
        let name = render_dynamic(move || render_text(get_store_name(session, &store.get())));
        view! { <th scope="colgroup" colspan="2" class="pk">{name}</th> }.into_any()
    };
    let render_key_headings = |_, _| {
        view! { <th scope="col" class="pk">{t!("partition-key")}</th><th scope="col">{t!("sort-key")}</th> }.into_any()
    };
    let render_entity_row = move |name: String| {
        let heading = name.clone();
        let render_cells = move |store, is_index| {
            render_fragment(
                [table::PK.key, table::SK.key]
                    .map(|key| render_key_cell(store, key, &name, is_index)),
            )
        };
        view! { <tr><th scope="row">{heading}</th>{render_stores(path, Arc::new(render_cells))}</tr> }.into_any()
    };
    let render_diagnostics = |store: FormPath, _| {
        render_fragment(
            [table::PK.key, table::SK.key].map(|key| render_key_diagnostic(store.join(key))),
        )
    };
    let keys = Signal::derive(move || list_table_entities(session, &path.get()));
    view! {
        <table class="key-table">
            <thead>
                <tr><th scope="col" rowspan="2">{t!("entity")}</th>{render_stores(path, Arc::new(render_store_heading))}</tr>
                <tr>{render_stores(path, Arc::new(render_key_headings))}</tr>
            </thead>
            <tbody><KeyedList keys render_row=Arc::new(render_entity_row) /></tbody>
        </table>
        {render_stores(path, Arc::new(render_diagnostics))}
        {render_edit_button("quiet", message_id!("add-index"), path, add_index)}
    }
    .into_any()
}

/// Renders the verdict, which the dialog would otherwise cover.
fn render_verdict_line(session: &Session) -> AnyView {
    if let Some(diagnostic) = session.get_diagnostic() {
        return render_span("bad", render_message(&diagnostic.message));
    }
    let Some(result) = session.analysis.result.get() else {
        return render_empty();
    };
    let report = &result.report;
    let cost = formatting::format_dollars(report.monthly_cost.total.0);
    let finding = report
        .findings
        .first()
        .map(|finding| format!(" · {}", format_message(&finding.id.get_title())));
    view! {
        <VerdictIcon verdict=report.verdict is_wasteful=report.is_wasteful() />
        {t!("key-table-verdict", verdict = report.verdict.get_label(), cost = cost) + &finding.unwrap_or_default()}
    }
    .into_any()
}

fn render_dialog_body() -> AnyView {
    let session = use_session();
    let design = FormPath::derive(move || get_design_path(session));
    let tables = design.join(tables::TABLE.key);
    let key_tables = render_keyed(
        move || session.editor.list_child_keys(&tables.get()).is_empty(),
        move |is_single| {
            if is_single {
                render_key_table(design)
            } else {
                render_rows(tables, render_key_table)
            }
        },
    );
    view! {
        <p class="hint">{t!("key-table-about")}</p>
        <div class="key-tables">{key_tables}</div>
        <p class="key-table-verdict" role="status">{render_dynamic(move || render_verdict_line(session))}</p>
    }
    .into_any()
}

#[component]
pub fn KeyTableButton() -> AnyView {
    let session = use_session();
    render_if(
        move || count_entities(session) > 1,
        || {
            render_dialog_button(
                "key-table-dialog",
                t!("key-table-open"),
                t!("key-table-title"),
                |_| render_dialog_body(),
            )
        },
    )
}
