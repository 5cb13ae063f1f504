//! Edits that span several parts of a scenario, such as a rename with all its references. They read
//! the TOML document and not the model, so that they also work while the scenario has an error.

mod access_patterns;
mod entities;
mod fields;
mod parameters;
pub mod spreadsheet;
mod tables;

pub use entities::build_default_generator;
pub use parameters::uses_parameter;

use keyheat_messages::Message;
use keyheat_scenario::schema::root;
use keyheat_scenario::{DocumentEdit, Literal, ScenarioDocument, ScenarioPath};

/// A sequence of edits that forms one undo step.
pub struct CompoundEdit {
    /// The document with `edits` applied.
    pub document: ScenarioDocument,
    pub edits: Vec<DocumentEdit>,
    /// Notices about side effects of the edit that are not visible at the edited control.
    pub notices: Vec<Message>,
}

fn get_entity_path(entity_name: &str) -> ScenarioPath {
    ScenarioPath::from_key(root::ENTITY.key).join(entity_name)
}

fn contains_name(names: &[String], name: &str) -> bool {
    names.iter().any(|existing| existing == name)
}

/// Returns `stem`, with a numeric suffix if it is one of `existing_names`.
pub fn generate_unique_name(stem: &str, existing_names: &[String]) -> String {
    keyheat_messages::names::generate_unique_name(stem, |name| contains_name(existing_names, name))
}

/// Joins `names` for a message that encloses its variable in backticks.
fn format_name_list(names: &[String]) -> String {
    names.join("`, `")
}

impl CompoundEdit {
    pub fn new(document: ScenarioDocument) -> Self {
        Self {
            document,
            edits: Vec::new(),
            notices: Vec::new(),
        }
    }

    pub fn apply_edit(&mut self, edit: DocumentEdit) {
        self.document.apply_edit(&edit);
        self.edits.push(edit);
    }

    pub fn set_value(&mut self, path: &ScenarioPath, value: Literal) {
        if self.document.get(path).as_ref() != Some(&value) {
            self.apply_edit(DocumentEdit::Set(path.clone(), value));
        }
    }

    /// Sets `path` to `text`, or removes it if `text` is empty.
    pub fn set_optional_text(&mut self, path: &ScenarioPath, text: &str) {
        match text {
            "" => self.remove_value(path),
            _ => self.set_value(path, text.into()),
        }
    }

    pub fn remove_value(&mut self, path: &ScenarioPath) {
        if self.document.get(path).is_some() {
            self.apply_edit(DocumentEdit::Remove(path.clone()));
        }
    }

    /// Removes `name` from the name, list of names or table at `path`. If no name would remain, it
    /// removes the whole value and returns true.
    fn remove_name(&mut self, path: &ScenarioPath, name: &str) -> bool {
        let names = self.document.list_names(path);
        let Some(position) = names.iter().position(|existing| existing == name) else {
            return false;
        };
        match self.document.list_child_paths(path).get(position) {
            Some(child_path) if names.len() > 1 => self.remove_value(child_path),
            _ => self.remove_value(path),
        }
        names.len() == 1
    }

    /// Replaces a key that all entities of its table share by one template for each of them.
    pub fn split_shared_key(&mut self, key_path: &ScenarioPath) {
        if let Some(shared @ (Literal::Text(_) | Literal::List(_))) = self.document.get(key_path) {
            let entity_names = self.document.list_table_entities(key_path);
            let templates = entity_names.into_iter().map(|name| (name, shared.clone()));
            self.set_value(key_path, Literal::Table(templates.collect()));
        }
    }

    /// Returns the `name` of each element of the list at `list_path`.
    pub fn list_element_names(&self, list_path: &ScenarioPath) -> Vec<String> {
        let paths = self.document.list_child_paths(list_path);
        paths.iter().map(|path| self.get_name(path)).collect()
    }

    fn get_name(&self, section_path: &ScenarioPath) -> String {
        let name_path = section_path.join(keyheat_scenario::schema::design::NAME.key);
        self.document.get_text(&name_path).unwrap_or_default()
    }
}
