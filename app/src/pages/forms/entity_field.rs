//! The form of one field of an entity: its most frequent values, and its generator or column type.

use super::controls::{
    Control, NUMBER, PAIRS, PERCENT, TEXT, Widget, render_controls, switch_variant,
};
use super::field::{
    FormField, Renamer, SelectOption, build_name_options, render_remove_button,
    render_section_diagnostic,
};
use super::path::FormPath;
use super::{list_field_names, render_section};
use crate::components::*;
use crate::localization::format_message;
use crate::state::{Session, use_session};
use keyheat_engine::data::ColumnType;
use keyheat_engine::report::FieldSummary;
use keyheat_messages::{formatting, message_id};
use keyheat_scenario::schema::{entity, field};
use keyheat_scenario::{GeneratorKind, InputFormat, Literal, NumberDistribution, ScenarioPath};
use keyheat_workbench::editing::{CompoundEdit, build_default_generator};
use leptos::prelude::*;

/// Returns the name of the entity that contains the field at `path`.
fn get_entity_name(path: &ScenarioPath) -> &str {
    &path.0[1]
}

fn find_field_summary(session: &Session, path: &ScenarioPath) -> Option<FieldSummary> {
    let summaries = session.analysis.data_summaries.read();
    let summary = summaries
        .iter()
        .find(|summary| summary.name == get_entity_name(path))?;
    summary
        .fields
        .iter()
        .find(|field| field.name == path.last())
        .cloned()
}

fn get_kind(session: &Session, path: &ScenarioPath) -> Option<GeneratorKind> {
    session
        .editor
        .get_text(&path.join(field::KIND.key))
        .parse()
        .ok()
}

fn list_sibling_names(session: &Session, path: &ScenarioPath) -> Vec<String> {
    let mut names = list_field_names(session, get_entity_name(path));
    names.retain(|name| name != path.last());
    names
}

fn list_sibling_refs(session: &Session, path: &ScenarioPath) -> Vec<String> {
    let mut names = list_sibling_names(session, path);
    names.retain(|name| {
        get_kind(session, &path.get_parent().join(name)) == Some(GeneratorKind::Ref)
    });
    names
}

/// Returns the entity that the ref or lookup at `path` reads.
fn get_parent_name(session: &Session, path: &ScenarioPath) -> String {
    let ref_path = match session.editor.get_literal(&path.join(field::VIA.key)) {
        Some(via) => path.get_parent().join(via.to_plain_text()),
        None => path.clone(),
    };
    session.editor.get_text(&ref_path.join(field::ENTITY.key))
}

fn list_parent_field_options(session: &Session, path: &ScenarioPath) -> Vec<SelectOption> {
    let names = list_field_names(session, &get_parent_name(session, path));
    build_name_options(Some(t!("same-name")), names)
}

/// Returns the `field` that a ref or lookup named `name` needs to read `parent_name`: none if the
/// parent has a field of that name, and otherwise the parent's field with the most distinct values.
fn choose_parent_field(session: &Session, parent_name: &str, name: &str) -> Option<Literal> {
    let summaries = session.analysis.data_summaries.read();
    let summary = summaries
        .iter()
        .find(|summary| summary.name == parent_name)?;
    if summary.fields.iter().any(|field| field.name == name) {
        return None;
    }
    let first_name = summary.fields.first().map(|field| field.name.as_str());
    summary
        .find_shard_source_field()
        .or(first_name)
        .map(Literal::from)
}

fn render_parent_select(form_field: FormField, path: FormPath) -> AnyView {
    let session = use_session();
    let list_options =
        move || build_name_options(None, session.editor.read_document().list_entity_names());
    let set_parent = move |edit: &mut CompoundEdit, parent_name: &str| {
        edit.set_value(&path.get_child(field::ENTITY.key), parent_name.into());
        match choose_parent_field(session, parent_name, &path.get_key()) {
            Some(name) => edit.set_value(&path.get_child(field::FIELD.key), name),
            None => edit.remove_value(&path.get_child(field::FIELD.key)),
        }
    };
    form_field.render_select_with_handler(Box::new(list_options), Box::new(set_parent))
}

fn list_controls() -> Vec<Control> {
    let fractions = Widget::Input(InputFormat::Fractions);
    let via_select =
        Widget::Select(|session, path| build_name_options(None, list_sibling_refs(session, path)));
    let sibling_select = Widget::Select(|session, path| {
        build_name_options(Some(t!("none")), list_sibling_names(session, path))
    });
    vec![
        Control::new(
            &field::ENTITY,
            message_id!("parent-entity"),
            Widget::Custom(render_parent_select),
        ),
        Control::new(&field::VIA, message_id!("lookup-via"), via_select),
        Control::new(
            &field::FIELD,
            message_id!("parent-field"),
            Widget::Select(list_parent_field_options),
        ),
        Control::new(&field::COUNT, message_id!("id-count"), NUMBER),
        Control::new(&field::PREFIX, message_id!("prefix"), TEXT),
        Control::new(&field::ZIPF, message_id!("zipf"), NUMBER),
        Control::new(&field::HOT, message_id!("hot-values"), fractions)
            .with_placeholder("acme = 40%"),
        Control::new(&field::WEIGHTS, message_id!("weights"), fractions),
        Control::new(&field::MIN, message_id!("least"), NUMBER),
        Control::new(&field::MAX, message_id!("most"), NUMBER),
        Control::new(
            &field::DISTRIBUTION,
            message_id!("distribution"),
            Widget::Select(|_, _| list_options!(NumberDistribution::ALL)),
        ),
        Control::new(&field::SPAN, message_id!("span"), TEXT),
        Control::new(&field::STEP, message_id!("time-step"), TEXT),
        Control::new(&field::LIVE, message_id!("time-live"), Widget::CheckBox),
        Control::new(&field::FUTURE, message_id!("time-future"), TEXT).mark_rare(),
        Control::new(&field::MISSING, message_id!("missing-share"), PERCENT).mark_rare(),
        Control::new(
            &field::PRESENT_WITH,
            message_id!("present-with"),
            sibling_select,
        )
        .mark_rare(),
        Control::new(&field::PRESENT_WHEN, message_id!("present-when"), PAIRS)
            .with_placeholder("status = DONE")
            .mark_rare(),
    ]
}

/// Returns the properties that make the field at `path` a valid ref or lookup.
fn build_default_relation(session: &Session, path: &ScenarioPath, kind: GeneratorKind) -> Literal {
    let via = list_sibling_refs(session, path)
        .into_iter()
        .next()
        .filter(|_| kind == GeneratorKind::Lookup);
    let mut candidates = session.editor.read_document().list_entity_names();
    candidates.retain(|name| name != get_entity_name(path));
    let namesake = candidates
        .iter()
        .find(|name| path.last().starts_with(name.as_str()));
    let parent_name = match &via {
        Some(via) => get_parent_name(session, &path.get_parent().join(via)),
        None => namesake
            .or(candidates.first())
            .map_or(get_entity_name(path), String::as_str)
            .to_owned(),
    };
    Literal::from_entries(vec![
        (
            field::ENTITY.key,
            (kind == GeneratorKind::Ref).then(|| parent_name.as_str().into()),
        ),
        (field::VIA.key, via.map(Literal::Text)),
        (
            field::FIELD.key,
            choose_parent_field(session, &parent_name, path.last()),
        ),
    ])
}

fn render_generator_form(path: FormPath) -> AnyView {
    let session = use_session();
    let set_kind = move |edit: &mut CompoundEdit, name: &str| {
        let (path, Ok(kind)) = (path.get(), name.parse::<GeneratorKind>()) else {
            return;
        };
        let defaults = match kind {
            GeneratorKind::Ref | GeneratorKind::Lookup => {
                build_default_relation(session, &path, kind)
            }
            _ => build_default_generator(kind),
        };
        let old_index = get_kind(session, &path).map(|kind| kind as usize);
        edit.set_value(&path.join(field::KIND.key), name.into());
        switch_variant(
            session,
            edit,
            &path,
            &list_controls(),
            (old_index, kind as usize),
            defaults,
        );
    };
    // A lookup needs a ref to go through.
    let list_kinds = move || {
        let path = path.get();
        let has_ref = !list_sibling_refs(session, &path).is_empty();
        let is_generated = path.get_parent().last() == entity::FIELDS.key;
        let mut kinds = GeneratorKind::ALL.to_vec();
        kinds.retain(|kind| match kind {
            GeneratorKind::Ref => true,
            GeneratorKind::Lookup => has_ref,
            _ => is_generated,
        });
        list_options!(kinds)
    };
    render_fragment([
        FormField::new(path.join(field::KIND.key), message_id!("generator"))
            .render_select_with_handler(Box::new(list_kinds), Box::new(set_kind)),
        render_section_diagnostic(path),
        render_keyed(
            move || get_kind(session, &path.get()),
            move |kind| {
                kind.map_or(render_empty(), |kind| {
                    render_controls(path, Some(kind as usize), list_controls())
                })
            },
        ),
    ])
}

fn render_top_values(field: &FieldSummary) -> AnyView {
    let render_row = |(value, fraction): &(String, keyheat_units::Fraction)| {
        view! {
            <div class="top-value">
                {render_code(value.clone())}
                <Meter fraction={fraction.0} />
                <span class="value">{render_text(formatting::format_percent(fraction.0))}</span>
            </div>
        }
        .into_any()
    };
    let missing = (field.missing > 0)
        .then(|| render_paragraph("hint", render_text(t!("missing-rows", n = field.missing))));
    render_div(
        "wide",
        field
            .top_values
            .iter()
            .map(render_row)
            .chain(missing)
            .collect(),
    )
}

fn describe_field(session: &Session, path: &ScenarioPath, summary: &FieldSummary) -> String {
    let kind = match (get_kind(session, path), summary.kind) {
        (Some(GeneratorKind::Ref), _) => format!("→ {}", get_parent_name(session, path)),
        (Some(GeneratorKind::Lookup), _) => {
            t!("lookup-from", entity = get_parent_name(session, path))
        }
        (Some(kind), _) => format_message(&kind.get_label()),
        (None, ColumnType::Text) => t!("kind-text"),
        (None, ColumnType::Number) => t!("kind-number"),
        (None, ColumnType::Time) => t!("kind-time"),
    };
    t!("field-about", kind = kind, n = summary.distinct)
}

/// Renders the collapsible form of the field at `path`, with the inputs of `render_inputs`.
fn render_field_section(path: FormPath, render_inputs: fn(FormPath) -> AnyView) -> AnyView {
    let session = use_session();
    // After a rename, the last summary remains until the worker returns the new one.
    let summary = Memo::new(move |last: Option<&Option<FieldSummary>>| {
        find_field_summary(session, &path.get()).or_else(|| last?.clone())
    });
    let title = render_dynamic(move || {
        let description = summary
            .get()
            .map(|summary| describe_field(session, &path.get(), &summary));
        render_collapsible_title(
            render_code(path.get_key()),
            render_text(description.unwrap_or_default()),
        )
    });
    let render_body = move || {
        let top_values = render_dynamic(move || {
            summary
                .get()
                .map_or(render_empty(), |field| render_top_values(&field))
        });
        render_div("grid", vec![top_values, render_inputs(path)])
    };
    render_section("fold", path, title, Box::new(render_body))
}

pub fn render_generated_field(path: FormPath) -> AnyView {
    render_field_section(path, |path| {
        let renamer = Renamer::for_key(|edit, path, name| {
            edit.rename_field(get_entity_name(path), path.last(), name)
        });
        render_fragment([
            FormField::new(path, message_id!("name")).render_name_input(renamer),
            render_generator_form(path),
            render_remove_button(message_id!("remove-field"), path, |edit, path| {
                edit.remove_field(get_entity_name(path), path.last())
            }),
        ])
    })
}

/// Renders the form of a file's column, whose path is within the entity's `relations`.
pub fn render_file_column(relation_path: FormPath) -> AnyView {
    render_field_section(relation_path, |path| {
        let session = use_session();
        let build_relation = move || {
            let relation = build_default_relation(session, &path.get(), GeneratorKind::Ref);
            let Literal::Table(entries) = relation else {
                return relation;
            };
            let kind = (
                field::KIND.key.to_owned(),
                GeneratorKind::Ref.as_str().into(),
            );
            Literal::Table([vec![kind], entries].concat())
        };
        let has_relation = move || session.editor.get_literal(&path.get()).is_some();
        let has_other_entity =
            move || has_relation() || session.editor.read_document().list_entity_names().len() > 1;
        render_fragment([
            FormField::new(get_type_path(path), message_id!("column-type"))
                .with_placeholder(&t!("column-type-usual"))
                .with_full_width()
                .render_input(InputFormat::Text),
            render_if(has_other_entity, move || {
                FormField::new(path, message_id!("column-relation"))
                    .render_toggle(false, Box::new(build_relation))
            }),
            render_if(has_relation, move || render_generator_form(path)),
        ])
    })
}

fn get_type_path(relation_path: FormPath) -> FormPath {
    FormPath::derive(move || {
        let mut path = relation_path.get();
        path.0[2] = entity::TYPES.key.to_owned();
        path
    })
}
