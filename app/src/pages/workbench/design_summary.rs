//! Read-only descriptions of a design: its notes and its key templates.

use crate::components::*;
use crate::localization::{get_language, render_paragraphs};
use crate::state::{Session, use_session};
use keyheat_scenario::ScenarioPath;
use leptos::prelude::*;

#[component]
pub fn Notes() -> AnyView {
    let session = use_session();
    let get_notes = move || {
        let scenario = session.editor.scenario.get()?;
        let language = get_language();
        let design_notes = scenario
            .designs
            .get(session.selection.design_index.get())
            .map_or("", |design| design.notes.get(language));
        Some(
            [scenario.notes.get(language), design_notes]
                .join(" ")
                .trim()
                .to_owned(),
        )
        .filter(|notes| !notes.is_empty())
    };
    render_keyed(get_notes, |notes| {
        notes.map_or(render_empty(), |notes| {
            render_div("notes", vec![render_paragraphs(&notes)])
        })
    })
}

/// Renders the key templates of `design` and the parameters that they use, read-only.
pub fn render_design_keys(session: &Session, design: &keyheat_scenario::Design) -> AnyView {
    let render_key = |(path, template): (ScenarioPath, &str)| {
        let owner = design
            .iter_store_locations()
            .filter(|location| path.is_within(&design.get_location_path(*location)))
            .last()
            .unwrap_or_default();
        let table_name = design
            .get_table(owner.table)
            .and_then(|table| table.name.clone());
        let index_name = design.get_index(owner).map(|index| index.name.clone());
        let mut label: Vec<String> = table_name.into_iter().chain(index_name).collect();
        label.extend_from_slice(&path.0[design.get_location_path(owner).0.len()..]);
        render_labelled_key(&label.join(" "), template)
    };
    let params = session
        .editor
        .scenario
        .get()
        .map(|scenario| scenario.inputs.params.clone())
        .unwrap_or_default();
    let used_params = params.iter().filter(|(name, _)| {
        design
            .list_templates()
            .iter()
            .any(|(_, template)| template.contains(&format!("({name}")))
    });
    let render_parameter =
        |(name, value): &(String, i64)| render_labelled_key(name, &value.to_string());
    render_fragment(
        design
            .list_templates()
            .into_iter()
            .map(render_key)
            .chain(used_params.map(render_parameter)),
    )
}

#[component]
pub fn SelectedDesignKeys() -> AnyView {
    let session = use_session();
    render_dynamic(move || {
        session
            .editor
            .list_designs()
            .get(session.selection.design_index.get())
            .map_or(render_empty(), |design| render_design_keys(session, design))
    })
}
