//! The data card: entity forms, the import preview and the drop zone.

use super::controls::{Control, LIST, NUMBER, Widget, render_controls};
use super::entity_field::{render_file_column, render_generated_field};
use super::field::{
    FormField, Renamer, SelectOption, ValueShape, build_name_options, build_select_option,
    render_edit_button, render_remove_button, render_section_diagnostic,
};
use super::path::{FormPath, render_rows};
use super::template::insert_field_placeholder;
use super::volume::VolumeNote;
use super::{
    MAX_VISIBLE_ENTITIES, count_entities, list_field_names, render_section, reveal_new_section,
};
use crate::components::*;
use crate::localization::render_message;
use crate::state::{Session, files, use_app_state, use_session};
use keyheat_engine::data::ColumnType;
use keyheat_engine::report::{DataSummary, FieldSummary};
use keyheat_messages::{formatting, message_id, msg};
use keyheat_scenario::schema::{entity, root, size_range};
use keyheat_scenario::{GeneratorKind, Literal, ScenarioPath};
use keyheat_workbench::editing::{CompoundEdit, build_default_generator, generate_unique_name};
use leptos::prelude::*;
use std::sync::Arc;
use web_sys::HtmlInputElement;

fn find_entity_summary(session: &Session, entity: &ScenarioPath) -> Option<DataSummary> {
    let summaries = session.analysis.data_summaries.read();
    summaries
        .iter()
        .find(|summary| summary.name == entity.last())
        .cloned()
}

/// After a rename, the last summary remains until the worker returns the new one.
fn track_entity_summary(path: FormPath) -> Memo<Option<DataSummary>> {
    let session = use_session();
    Memo::new(move |last: Option<&Option<DataSummary>>| {
        find_entity_summary(session, &path.get()).or_else(|| last?.clone())
    })
}

fn list_column_options(
    session: &Session,
    path: &ScenarioPath,
    kind: ColumnType,
    empty_label: String,
) -> Vec<SelectOption> {
    let fields = find_entity_summary(session, path)
        .into_iter()
        .flat_map(|summary| summary.fields);
    let names = fields
        .filter(|field| field.kind == kind)
        .map(|field| field.name);
    build_name_options(Some(empty_label), names.collect())
}

fn render_size_inputs(field: FormField, _: FormPath) -> AnyView {
    let build_shape = |option, default: &str| ValueShape {
        option,
        default: (!default.is_empty()).then(|| Literal::from_input(default)),
    };
    field.render_shape_select(
        vec![
            build_shape(build_select_option("fixed", msg!("size-fixed")), ""),
            build_shape(
                build_select_option("uniform", msg!("size-uniform")),
                "{ min = '500B', max = '2KB' }",
            ),
            build_shape(
                build_select_option("log-normal", msg!("size-log-normal")),
                "{ p50 = '1KB', p99 = '8KB' }",
            ),
        ],
        |value| {
            let is_percentile = |(key, _): &(String, Literal)| {
                [size_range::P50.key, size_range::P99.key].contains(&key.as_str())
            };
            match value {
                Some(Literal::Table(entries)) if entries.iter().any(is_percentile) => "log-normal",
                Some(Literal::Table(_)) => "uniform",
                _ => "fixed",
            }
            .to_owned()
        },
        |path, shape| {
            let bounds = match shape {
                "uniform" => [
                    Control::new(&size_range::MIN, message_id!("size-min"), SIZE_BOUND),
                    Control::new(&size_range::MAX, message_id!("size-max"), SIZE_BOUND),
                ],
                "log-normal" => [
                    Control::new(&size_range::P50, message_id!("size-p50"), SIZE_BOUND),
                    Control::new(&size_range::P99, message_id!("size-p99"), SIZE_BOUND),
                ],
                _ => {
                    return FormField::new(path, message_id!("item-size"))
                        .with_placeholder(&t!("automatic"))
                        .render_input(keyheat_scenario::InputFormat::Text);
                }
            };
            render_div(
                "grid wide",
                vec![render_controls(path, None, bounds.to_vec())],
            )
        },
    )
}

/// Writes an empty string for an empty input, because the keys of a range determine its shape.
const SIZE_BOUND: Widget = Widget::Custom(|field, _| {
    field.render_required_input(keyheat_scenario::InputFormat::Text, "".into())
});

fn list_entity_controls(is_generated: bool) -> Vec<Control> {
    let clock_select = Widget::Select(|session, path| {
        list_column_options(session, path, ColumnType::Time, t!("automatic"))
    });
    let weight_select = Widget::Select(|session, path| {
        list_column_options(session, path, ColumnType::Number, t!("none"))
    });
    let mut controls = vec![
        Control::new(&entity::COUNT, message_id!("entity-count"), NUMBER)
            .with_placeholder(&t!("automatic")),
        Control::new(
            &entity::SIZE,
            message_id!("size-shape"),
            Widget::Custom(render_size_inputs),
        ),
        Control::new(
            &entity::TTL,
            message_id!("entity-ttl"),
            super::controls::TEXT,
        )
        .with_placeholder(&t!("none")),
        Control::new(&entity::CLOCK, message_id!("clock"), clock_select).mark_rare(),
    ];
    controls.extend(match is_generated {
        true => vec![
            Control::new(&entity::ROWS, message_id!("sample-rows"), NUMBER)
                .with_placeholder("100,000")
                .mark_rare(),
            Control::new(&entity::IDENTITY, message_id!("identity"), LIST).mark_rare(),
        ],
        false => {
            vec![Control::new(&entity::WEIGHT, message_id!("weight"), weight_select).mark_rare()]
        }
    });
    controls
}

fn add_field(session: &Session, edit: &mut CompoundEdit, entity_path: &ScenarioPath) {
    let fields_path = entity_path.join(entity::FIELDS.key);
    let path = fields_path.join(generate_unique_name(
        "attribute",
        &edit.document.list_child_keys(&fields_path),
    ));
    edit.set_value(&path, build_default_generator(GeneratorKind::Id));
    reveal_new_section(session, path);
}

fn render_file_columns(path: FormPath) -> AnyView {
    let session = use_session();
    let keys = Memo::new(move |last: Option<&Vec<String>>| {
        let names = list_field_names(session, &path.get_key());
        last.filter(|_| names.is_empty()).cloned().unwrap_or(names)
    });
    let render_column =
        move |name: String| render_file_column(path.join(entity::RELATIONS.key).join(&name));
    view! { <KeyedList keys=keys.into() render_row=Arc::new(render_column) /> }.into_any()
}

fn render_entity_form(path: FormPath) -> AnyView {
    let session = use_session();
    let is_generated = move || {
        let keys = session.editor.list_child_keys(&path.get());
        keys.iter().any(|key| key == entity::FIELDS.key)
    };
    render_keyed(is_generated, move |is_generated| {
        let renamer = Renamer::for_key(|edit, path, name| {
            for rename in edit.document.build_entity_rename_edits(path.last(), name) {
                edit.apply_edit(rename);
            }
        });
        let inputs = vec![
            FormField::new(path, message_id!("name")).render_name_input(renamer),
            render_controls(path, None, list_entity_controls(is_generated)),
            render_section_diagnostic(path),
            render_section_diagnostic(path.join(entity::FIELDS.key)),
        ];
        let (fields, add_button) = match is_generated {
            true => (
                render_rows(path.join(entity::FIELDS.key), render_generated_field),
                render_edit_button("quiet", message_id!("add-field"), path, add_field),
            ),
            false => (render_file_columns(path), render_empty()),
        };
        let remove_button = render_if(
            move || count_entities(session) > 1,
            move || {
                render_remove_button(message_id!("remove-entity"), path, |edit, path| {
                    edit.remove_entity(path.last())
                })
            },
        );
        render_fragment([
            render_div("grid", inputs),
            render_div("attributes", vec![fields]),
            render_div("row actions-row", vec![add_button, remove_button]),
        ])
    })
}

fn render_notices(summary: &DataSummary) -> AnyView {
    render_fragment(
        summary
            .notices
            .iter()
            .map(|notice| render_paragraph("hint", render_message(notice))),
    )
}

/// Renders the entity's item count and size, and a button for each field that inserts it into a key
/// template.
fn render_entity_summary(path: FormPath) -> AnyView {
    let session = use_session();
    let summary = track_entity_summary(path);
    render_dynamic(move || {
        let Some(summary) = summary.get() else {
            return render_empty();
        };
        let render_chip = |field: &FieldSummary| {
            let name = field.name.clone();
            let description = t!("insert-field", field = &field.name, n = field.distinct);
            view! {
                <IconButton
                    class="chip"
                    icon={&field.name}
                    label=description
                    on_click=move || untrack(|| insert_field_placeholder(session, &name))
                />
            }
            .into_any()
        };
        let description = t!(
            "entity-about",
            name = &summary.name,
            n = summary.count.0,
            size = formatting::format_bytes(summary.item_bytes.0)
        );
        render_fragment([
            render_paragraph("about", render_text(description)),
            render_div("chips", summary.fields.iter().map(render_chip).collect()),
            render_notices(&summary),
        ])
    })
}

#[component]
pub fn EntitySummaries() -> AnyView {
    render_rows(FormPath::from_key(root::ENTITY.key), render_entity_summary)
}

/// Above `MAX_VISIBLE_ENTITIES` entities, each takes one line until it is expanded.
fn render_entity_section(path: FormPath) -> AnyView {
    let session = use_session();
    let is_compact = Memo::new(move |_| count_entities(session) > MAX_VISIBLE_ENTITIES);
    let summary = track_entity_summary(path);
    let render_overview = move |is_inside: bool| {
        render_if(
            move || is_compact.get() == is_inside,
            move || {
                render_div(
                    "entity-overview",
                    vec![
                        render_entity_summary(path),
                        view! { <VolumeNote path /> }.into_any(),
                    ],
                )
            },
        )
    };
    let title = render_dynamic(move || {
        if !is_compact.get() {
            return render_text(t!("edit-entity", name = path.get_key()));
        }
        let describe_entity = |summary: DataSummary| {
            t!(
                "entity-summary",
                count = summary.count.0,
                size = formatting::format_bytes(summary.item_bytes.0),
                n = summary.fields.len()
            )
        };
        let description = summary.get().map(describe_entity).unwrap_or_default();
        render_collapsible_title(render_text(path.get_key()), render_text(description))
    });
    let render_body = move || render_fragment([render_overview(true), render_entity_form(path)]);
    render_div(
        "entity",
        vec![
            render_overview(false),
            render_section("fold", path, title, Box::new(render_body)),
        ],
    )
}

#[component]
pub fn DropZone() -> AnyView {
    let app = use_app_state();
    let handle_change = move |event| {
        let input: HtmlInputElement = event_target(&event);
        files::open_file_list(app, input.files());
        input.set_value("");
    };
    view! { <label class="drop-zone"><input type="file" multiple class="unseen" on:change=handle_change />{t!("drop-here")}</label> }.into_any()
}

/// Renders the summary of the last import and its guessed values.
fn render_import_preview() -> AnyView {
    let app = use_app_state();
    let messages = app.import_preview.get();
    let guesses = app.import_guesses.get();
    if messages.is_empty() && guesses.is_empty() {
        return render_empty();
    }
    let guess_lines = guesses.iter().map(|reason| {
        render_paragraph(
            "",
            render_fragment([
                render_span("guess", render_text(t!("guess"))),
                render_message(reason),
            ]),
        )
    });
    let lines = render_fragment(
        messages
            .iter()
            .map(|message| render_paragraph("", render_message(message)))
            .chain(guess_lines),
    );
    view! {
        <div class="preview">
            {lines}
            <Button
                class="quiet small"
                label=t!("dismiss")
                on_click={move || {
                    app.import_preview.set(Vec::new());
                    app.import_guesses.set(Vec::new());
                }}
            />
        </div>
    }
    .into_any()
}

#[component]
pub fn DataCard() -> AnyView {
    let entities = FormPath::from_key(root::ENTITY.key);
    let add_button = render_edit_button(
        "quiet",
        message_id!("add-entity"),
        entities,
        |session, edit, _| reveal_new_section(session, edit.add_entity()),
    );
    view! {
        <Card id="data" title=t!("data") toolbar=add_button>
            {render_dynamic(render_import_preview)}
            {render_div("rows", vec![render_rows(entities, render_entity_section)])}
            <DropZone />
        </Card>
    }
    .into_any()
}
