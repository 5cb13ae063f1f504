//! Renames and removes access patterns, with the `cache` entries that name them.

use super::CompoundEdit;
use keyheat_scenario::schema::traffic;
use keyheat_scenario::{DocumentEdit, Literal, ScenarioPath};

impl CompoundEdit {
    pub fn list_access_pattern_names(&self) -> Vec<String> {
        let paths = self.document.list_access_pattern_paths();
        let get_name = |path| self.document.get_access_pattern_name(path);
        paths.iter().map(get_name).collect()
    }

    pub fn rename_access_pattern(&mut self, pattern_path: &ScenarioPath, new_name: &str) {
        let old_name = self.document.get_access_pattern_name(pattern_path);
        for path in self.document.list_cache_paths(&old_name) {
            self.apply_edit(DocumentEdit::Rename(path, new_name.to_owned()));
        }
        self.set_value(&pattern_path.join(traffic::NAME.key), new_name.into());
    }

    /// Removes the designs' `cache` entries for the access pattern at `pattern_path`.
    pub fn remove_cache_entries(&mut self, pattern_path: &ScenarioPath) {
        let name = self.document.get_access_pattern_name(pattern_path);
        for path in self.document.list_cache_paths(&name) {
            self.remove_name(&path.get_parent(), &name);
        }
    }

    pub fn remove_access_pattern(&mut self, pattern_path: &ScenarioPath) {
        self.remove_cache_entries(pattern_path);
        // A default name contains the position, which the removal changes.
        let position = pattern_path.last().parse().unwrap_or(0);
        for path in self
            .document
            .list_access_pattern_paths()
            .iter()
            .skip(position + 1)
        {
            let name_path = path.join(traffic::NAME.key);
            if self.document.get(&name_path).is_none() {
                self.set_value(
                    &name_path,
                    Literal::Text(self.document.get_access_pattern_name(path)),
                );
            }
        }
        self.remove_value(pattern_path);
    }
}
