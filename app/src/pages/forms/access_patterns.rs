//! Forms for access patterns and their steps.

use super::controls::{Control, TEXT, Widget, render_controls};
use super::field::{
    FormField, Renamer, build_select_option, render_edit_button, render_remove_button,
    render_section_diagnostic,
};
use super::keys::list_visible_entities;
use super::operation::{
    change_operation, get_operation, list_operation_controls, render_entity_selects,
};
use super::paste::render_paste_button;
use super::path::{FormPath, render_rows};
use super::rate::{DEFAULT_RATE, RateSlider, describe_rate, render_rate_inputs};
use super::retry::render_retry_policy;
use super::steps::{
    STEP_OPERATIONS, add_step, convert_from_steps, convert_to_steps, describe_operation, has_steps,
    render_step_section,
};
use super::template::{get_field_names, list_fields};
use super::{count_entities, get_design_path, render_section, reveal_new_section};
use crate::components::*;
use crate::state::{Session, use_session};
use keyheat_engine::data::ColumnType;
use keyheat_messages::{message_id, msg};
use keyheat_scenario::schema::{bucket, multi_step, root, traffic};
use keyheat_scenario::{DocumentEdit, Literal, OperationKind, ScenarioPath};
use keyheat_workbench::editing::{CompoundEdit, generate_unique_name};
use leptos::prelude::*;

/// Above this count, each access pattern takes one line until it is expanded.
const MAX_VISIBLE_SLIDERS: usize = 4;

/// Returns operations per second: 0.003 (about 10 per hour) for Athena, and otherwise 100.
fn get_default_rate(op: OperationKind) -> Literal {
    if op == OperationKind::Athena {
        0.003
    } else {
        DEFAULT_RATE
    }
    .into()
}

/// Returns the controls of an access pattern whose operation is `op`, or that has steps.
fn list_pattern_controls(op: Option<OperationKind>) -> Vec<Control> {
    let mut controls = vec![Control::new(
        &traffic::RATE,
        message_id!("rate"),
        Widget::Custom(render_rate_inputs),
    )];
    let transaction = Control::new(
        &traffic::TRANSACTION,
        message_id!("transaction"),
        Widget::CheckBox,
    );
    match op {
        None => controls.push(transaction),
        Some(OperationKind::Athena | OperationKind::Load) => {
            controls.extend(list_operation_controls(op))
        }
        Some(_) => controls.extend(
            list_operation_controls(op)
                .into_iter()
                .chain([transaction.mark_rare()]),
        ),
    }
    controls.extend([
        // `render_rate_inputs` renders `every`.
        Control::new(
            &traffic::EVERY,
            message_id!("rate-every"),
            Widget::Custom(|_, _| render_empty()),
        ),
        Control::new(&traffic::REPEAT, message_id!("rate-repeat"), TEXT)
            .with_placeholder(&t!("none"))
            .mark_rare(),
        Control::new(&traffic::REGION, message_id!("traffic-region"), TEXT)
            .with_placeholder(&t!("as-in-scenario"))
            .mark_rare(),
        Control::new(
            &traffic::RETRY,
            message_id!("retry-policy"),
            Widget::Custom(render_retry_policy),
        )
        .mark_rare(),
    ]);
    controls
}

fn set_pattern_operation(
    session: &Session,
    edit: &mut CompoundEdit,
    path: &ScenarioPath,
    op: OperationKind,
) {
    let was_athena = get_operation(session, path) == Some(OperationKind::Athena);
    convert_from_steps(session, edit, path);
    change_operation(
        session,
        edit,
        path,
        op,
        &list_pattern_controls(Some(OperationKind::Read)),
    );
    if matches!(op, OperationKind::Athena | OperationKind::Load) {
        edit.remove_value(&path.join(traffic::TRANSACTION.key));
    }
    // Athena's rates are thousands of times lower, so each side remembers its own.
    let rate_path = path.join(traffic::RATE.key);
    let is_athena = op == OperationKind::Athena;
    if op != OperationKind::Replay
        && edit.document.get(&path.join(traffic::EVERY.key)).is_none()
        && (was_athena != is_athena || edit.document.get(&rate_path).is_none())
    {
        session
            .editor
            .stash_value(edit, &rate_path, &was_athena.to_string());
        session.editor.restore_value(
            edit,
            &rate_path,
            &is_athena.to_string(),
            Some(get_default_rate(op)),
        );
    }
}

fn render_operation_select(path: FormPath) -> AnyView {
    let session = use_session();
    let selected_name = Signal::derive(move || match has_steps(session, &path.get()) {
        true => multi_step::STEP.key.to_owned(),
        false => session.editor.get_text(&path.get_child(traffic::OP.key)),
    });
    let list_options = || {
        [
            list_options!(OperationKind::ALL),
            vec![build_select_option(multi_step::STEP.key, msg!("op-steps"))],
        ]
        .concat()
    };
    let handle_change = move |edit: &mut CompoundEdit, name: &str| {
        let path = path.get();
        let op = name.parse::<OperationKind>().ok();
        if !op.is_some_and(OperationKind::is_read) {
            edit.remove_cache_entries(&path);
        }
        match op {
            Some(op) => set_pattern_operation(session, edit, &path, op),
            None => {
                if get_operation(session, &path).is_none_or(|op| !STEP_OPERATIONS.contains(&op)) {
                    set_pattern_operation(session, edit, &path, OperationKind::Insert);
                }
                convert_to_steps(session, edit, &path);
            }
        }
    };
    FormField::new(path.join(traffic::OP.key), message_id!("operation-kind"))
        .render_controlled_select(
            Box::new(list_options),
            selected_name,
            Box::new(handle_change),
        )
}

fn render_pattern_form(path: FormPath) -> AnyView {
    let session = use_session();
    let renamer = Renamer {
        get_name: |session, path| session.editor.read_document().get_access_pattern_name(path),
        list_names: |edit, _| edit.list_access_pattern_names(),
        rename: CompoundEdit::rename_access_pattern,
    };
    let steps = path.join(multi_step::STEP.key);
    let operation = render_keyed(
        move || has_steps(session, &path.get()),
        move |has_steps| match has_steps {
            true => render_div(
                "wide steps",
                vec![
                    render_rows(steps, render_step_section),
                    render_section_diagnostic(steps),
                    render_edit_button("quiet", message_id!("add-step"), path, add_step),
                ],
            ),
            false => render_entity_selects(path),
        },
    );
    let remove_button = render_remove_button(message_id!("remove-traffic"), path, |edit, path| {
        edit.notices.push(msg!(
            "removed-named",
            name = edit.document.get_access_pattern_name(path)
        ));
        edit.remove_access_pattern(path);
    });
    render_div(
        "grid",
        vec![
            render_section_diagnostic(path),
            FormField::new(path, message_id!("name")).render_name_input(renamer),
            render_operation_select(path),
            operation,
            render_keyed(
                move || get_operation(session, &path.get()),
                move |op| {
                    render_controls(path, op.map(|op| op as usize), list_pattern_controls(op))
                },
            ),
            remove_button,
        ],
    )
}

fn render_pattern_row(path: FormPath) -> AnyView {
    let session = use_session();
    let is_compact = Memo::new(move |_| {
        session
            .editor
            .list_child_keys(&path.get().get_parent())
            .len()
            > MAX_VISIBLE_SLIDERS
    });
    let name = Memo::new(move |_| {
        session
            .editor
            .read_document()
            .get_access_pattern_name(&path.get())
    });
    let render_slider = move |is_inside: bool| {
        let has_rate = move || {
            session
                .editor
                .get_literal(&path.get_child(traffic::RATE.key))
                .is_some()
        };
        render_keyed(
            move || (is_compact.get() == is_inside).then(|| (name.get(), has_rate())),
            move |state| match state {
                Some((name, true)) => view! { <RateSlider path name /> }.into_any(),
                Some((name, false)) if !is_inside => {
                    render_paragraph("label strong", render_text(name))
                }
                _ => render_empty(),
            },
        )
    };
    let description = Memo::new(move |_| describe_operation(session, &path.get()));
    let title = render_dynamic(move || match is_compact.get() {
        true => render_fragment([
            render_collapsible_title(render_text(name.get()), render_text(description.get())),
            render_span("rate", render_text(describe_rate(session, &path.get()))),
        ]),
        false => render_text(description.get()),
    });
    let render_body = move || render_fragment([render_slider(true), render_pattern_form(path)]);
    view! {
        <div class="traffic-line" class:compact=move || is_compact.get() class:highlighted=move || session.selection.is_highlighted(&path.get())>
            {render_slider(false)}
            {render_section("fold bare", path, title, Box::new(render_body))}
        </div>
    }
    .into_any()
}

/// Adds a read by the selected design's key, or an insert if there is no access pattern yet.
fn add_access_pattern(session: &Session, edit: &mut CompoundEdit, list_path: &ScenarioPath) {
    let design_path = get_design_path(session);
    let entity_name = list_visible_entities(session, &design_path)
        .into_iter()
        .next()
        .unwrap_or_default();
    let existing_names = edit.list_access_pattern_names();
    let fields = list_fields(session, Some(&entity_name));
    let mut key_fields =
        edit.list_key_fields(&design_path, &entity_name, &get_field_names(&fields));
    let mut window = None;
    let (op, name) = if existing_names.is_empty() {
        key_fields.clear();
        (
            OperationKind::Insert,
            t!("new-insert-name", entity = &entity_name),
        )
    } else if edit
        .document
        .get(&design_path.join(bucket::FILES.key))
        .is_some()
    {
        let key_field_count = key_fields.len();
        key_fields.retain(|name| !fields.contains(&(name.clone(), ColumnType::Time)));
        window = (key_fields.len() < key_field_count).then(|| "1d".into());
        (
            OperationKind::Athena,
            t!("new-query-name", entity = &entity_name),
        )
    } else {
        if key_fields.is_empty() {
            let summaries = session.analysis.data_summaries.read();
            let summary = summaries.iter().find(|summary| summary.name == entity_name);
            let id_field = summary.and_then(|summary| summary.find_shard_source_field());
            key_fields.extend(
                id_field
                    .or(get_field_names(&fields).first().copied())
                    .map(str::to_owned),
            );
        }
        (
            OperationKind::Read,
            t!("new-read-name", entity = &entity_name),
        )
    };
    let definition = Literal::from_entries(vec![
        (
            traffic::NAME.key,
            Some(Literal::Text(generate_unique_name(&name, &existing_names))),
        ),
        (traffic::OP.key, Some(op.as_str().into())),
        (
            traffic::ENTITY.key,
            (count_entities(session) > 1).then_some(Literal::Text(entity_name)),
        ),
        (
            traffic::BY.key,
            (!key_fields.is_empty()).then(|| Literal::from_texts(&key_fields)),
        ),
        (traffic::WITHIN.key, window),
        (traffic::RATE.key, Some(get_default_rate(op))),
    ]);
    reveal_new_section(session, list_path.join(existing_names.len()));
    edit.apply_edit(DocumentEdit::Push(list_path.clone(), definition));
}

#[component]
pub fn AccessPatternsCard() -> AnyView {
    let path = FormPath::from_key(root::TRAFFIC.key);
    let add_button = render_edit_button(
        "quiet",
        message_id!("add-traffic"),
        path,
        add_access_pattern,
    );
    view! {
        <Card id="traffic" title=t!("traffic") toolbar=add_button>
            {render_div("rows", vec![render_rows(path, render_pattern_row)])}
            {render_paste_button()}
        </Card>
    }
    .into_any()
}
