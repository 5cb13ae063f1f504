//! Remembers the values that a change of mode removes, such as `warm_write` on a switch to
//! provisioned capacity, so that changing back restores them.

use super::editor::EditorState;
use keyheat_scenario::schema::design;
use keyheat_scenario::{Literal, ScenarioDocument, ScenarioPath};
use keyheat_workbench::editing::CompoundEdit;
use leptos::prelude::*;

/// Returns `path` followed by `mode`, with each named list element identified by its name, because
/// its index changes when an earlier element is removed.
fn build_stash_key(document: &ScenarioDocument, path: &ScenarioPath, mode: &str) -> ScenarioPath {
    let mut key = path.join(mode);
    for (depth, segment) in path.0.iter().enumerate() {
        let name_path = ScenarioPath(path.0[..=depth].to_vec()).join(design::NAME.key);
        if segment.parse::<usize>().is_ok()
            && let Some(name) = document.get_text(&name_path)
        {
            key.0[depth] = name;
        }
    }
    key
}

impl EditorState {
    /// Remembers the value at `path` as that of `mode`.
    pub fn stash_value(&self, edit: &CompoundEdit, path: &ScenarioPath, mode: &str) {
        let key = build_stash_key(&edit.document, path, mode);
        self.stashed_values.update(|values| {
            values.retain(|(existing, _)| *existing != key);
            values.extend(edit.document.get(path).map(|value| (key, value)));
        });
    }

    /// Sets `path` to the value that it last had in `mode`, or else to `default`, or else removes it.
    pub fn restore_value(
        &self,
        edit: &mut CompoundEdit,
        path: &ScenarioPath,
        mode: &str,
        default: Option<Literal>,
    ) {
        let key = build_stash_key(&edit.document, path, mode);
        let mut values = self.stashed_values.get_untracked().into_iter();
        let stashed = values.find(|(existing, _)| *existing == key);
        match stashed.map(|(_, value)| value).or(default) {
            Some(value) => edit.set_value(path, value),
            None => edit.remove_value(path),
        }
    }
}
