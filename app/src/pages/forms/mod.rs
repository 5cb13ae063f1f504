//! Forms that edit the scenario document. Each control reads and writes one path, and displays that
//! path's diagnostic.

/// Returns a `(name, label)` select option for each value of a slice of enum variants.
macro_rules! list_options {
    ($variants:expr) => {
        $variants
            .iter()
            .map(|variant| {
                $crate::pages::forms::field::build_select_option(
                    variant.as_str(),
                    variant.get_label(),
                )
            })
            .collect::<Vec<_>>()
    };
}

mod access_patterns;
mod bucket;
mod capacity;
mod controls;
mod data;
mod design;
mod design_tabs;
mod entity_field;
mod field;
mod index;
mod inputs;
mod key_table;
mod keys;
mod modal;
mod notice;
mod operation;
mod paste;
mod path;
mod rate;
mod retry;
mod schedule;
mod shards;
mod source;
mod steps;
mod table;
mod template;
mod volume;

pub use access_patterns::AccessPatternsCard;
pub use capacity::CapacityCard;
pub use data::{DataCard, DropZone, EntitySummaries};
pub use design::DesignForm;
pub use design_tabs::{DesignTabs, DesignToolbar};
pub use inputs::{AssumptionsCard, ScenarioCard};
pub use notice::EditNotice;
pub use source::SourceEditor;

use crate::components::*;
use crate::state::{Session, use_session};
use keyheat_scenario::ScenarioPath;
use keyheat_scenario::schema::{entity, root};
use leptos::prelude::*;
use path::FormPath;

/// Above this entity count, the forms display one entity at a time.
const MAX_VISIBLE_ENTITIES: usize = 2;

/// Returns the paths whose forms must be visible: the diagnostic's, and `expanded_path`.
fn list_target_paths(session: &Session) -> Vec<ScenarioPath> {
    let diagnostic_path = session.get_diagnostic().map(|diagnostic| diagnostic.path);
    diagnostic_path
        .into_iter()
        .chain(session.selection.expanded_path.get())
        .collect()
}

/// Tracks whether a target path is within one of the `keys` of `section`, or anywhere within
/// `section` if `keys` is empty.
fn track_should_expand(section: FormPath, keys: Vec<&'static str>) -> Memo<bool> {
    let session = use_session();
    Memo::new(move |_| {
        list_target_paths(session).iter().any(|target| {
            let section = section.get();
            let key = target.0.get(section.0.len());
            target.is_within(&section)
                && (keys.is_empty() || key.is_some_and(|key| keys.contains(&key.as_str())))
        })
    })
}

/// Renders the collapsible form of the section at `path`.
fn render_section(
    class: &'static str,
    path: FormPath,
    summary: AnyView,
    body: Box<dyn Fn() -> AnyView + Send + Sync>,
) -> AnyView {
    let should_expand = track_should_expand(path, Vec::new());
    view! { <Collapsible class summary should_expand body /> }.into_any()
}

/// Expands the form of the section that is being added at `path`, and focuses its name.
fn reveal_new_section(session: &Session, path: ScenarioPath) {
    session.editor.focus_path.set(Some(path.clone()));
    session.selection.expanded_path.set(Some(path));
}

fn count_entities(session: &Session) -> usize {
    session.editor.read_document().list_entity_names().len()
}

/// Returns the generated fields of the entity `entity_name`, or else the columns of its data.
fn list_field_names(session: &Session, entity_name: &str) -> Vec<String> {
    let path = ScenarioPath::from_key(root::ENTITY.key)
        .join(entity_name)
        .join(entity::FIELDS.key);
    let mut names = session.editor.list_child_keys(&path);
    if names.is_empty() {
        names.extend(
            template::list_fields(session, Some(entity_name))
                .into_iter()
                .map(|(name, _)| name),
        );
    }
    names
}

fn get_design_path(session: &Session) -> ScenarioPath {
    ScenarioPath::from_key(root::DESIGN.key).join(session.selection.design_index.get())
}
