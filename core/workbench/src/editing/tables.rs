//! Moves entities between the tables of a design.

use super::{CompoundEdit, contains_name, generate_unique_name};
use keyheat_engine::keys::syntax::escape_braces;
use keyheat_messages::msg;
use keyheat_scenario::schema::{design, index, named_table, table, tables};
use keyheat_scenario::{DocumentEdit, Literal, ScenarioPath};

const TABLE_KEYS: [&str; 2] = [table::PK.key, table::SK.key];
/// The properties that stay on the design when its table moves into `[[design.table]]`.
const DESIGN_PROPERTIES: [&str; 6] = [
    design::NAME.key,
    design::NOTES.key,
    design::CACHE.key,
    design::TTL.key,
    design::LOAD_ORDER.key,
    design::RAMP.key,
];

impl CompoundEdit {
    /// Returns the entries of the section at `path`, other than `excluded_keys`.
    fn list_other_entries(
        &self,
        path: &ScenarioPath,
        excluded_keys: &[&str],
    ) -> Vec<(String, Literal)> {
        let Some(Literal::Table(mut entries)) = self.document.get(path) else {
            return Vec::new();
        };
        entries.retain(|(key, _)| !excluded_keys.contains(&key.as_str()));
        entries
    }

    /// Appends a section to the list at `list_path` with a unique name, and returns its path.
    fn push_named_section(
        &mut self,
        list_path: &ScenarioPath,
        name: &str,
        mut entries: Vec<(String, Literal)>,
    ) -> ScenarioPath {
        let existing_names = self.list_element_names(list_path);
        let name = Literal::Text(generate_unique_name(name, &existing_names));
        entries.insert(0, (named_table::NAME.key.to_owned(), name));
        self.apply_edit(DocumentEdit::Push(
            list_path.clone(),
            Literal::Table(entries),
        ));
        list_path.join(existing_names.len())
    }

    /// Moves the entity `entity_name`, with its keys and indexes, to a new table.
    pub fn add_table(&mut self, design_path: &ScenarioPath, entity_name: &str) {
        let list_path = design_path.join(tables::TABLE.key);
        if self.document.get(&list_path).is_none() {
            let mut entries = self.list_other_entries(design_path, &DESIGN_PROPERTIES);
            for (key, _) in &entries {
                self.remove_value(&design_path.join(key));
            }
            let entity_names = Literal::from_texts(&self.document.list_entity_names());
            entries.insert(0, (named_table::ENTITIES.key.to_owned(), entity_names));
            self.push_named_section(&list_path, "main", entries);
        }
        let mut entries = vec![(
            named_table::ENTITIES.key.to_owned(),
            Literal::List(Vec::new()),
        )];
        if let Some(source_path) = self.find_entity_table(design_path, entity_name) {
            // A design's only table need not list its entities.
            let entity_names =
                Literal::from_texts(&self.document.list_table_entities(&source_path));
            self.set_value(&source_path.join(named_table::ENTITIES.key), entity_names);
            let excluded_keys = [
                named_table::NAME.key,
                named_table::ENTITIES.key,
                table::PK.key,
                table::SK.key,
                table::INDEX.key,
                table::LOCKED.key,
            ];
            entries.extend(self.list_other_entries(&source_path, &excluded_keys));
        }
        let name = keyheat_messages::names::to_resource_name(entity_name);
        let path = self.push_named_section(&list_path, name.as_deref().unwrap_or("table"), entries);
        self.move_entity(design_path, entity_name, &path);
    }

    pub fn find_entity_table(
        &self,
        design_path: &ScenarioPath,
        entity_name: &str,
    ) -> Option<ScenarioPath> {
        let mut table_paths = self.document.list_table_paths(design_path).into_iter();
        table_paths
            .find(|path| contains_name(&self.document.list_table_entities(path), entity_name))
    }

    /// Removes the table at `table_path`, after moving its entities to the first other table.
    pub fn remove_table(&mut self, design_path: &ScenarioPath, table_path: &ScenarioPath) {
        let mut table_paths = self.document.list_table_paths(design_path).into_iter();
        let Some(target_path) = table_paths.find(|path| path != table_path) else {
            return;
        };
        let entity_names = self.document.list_table_entities(table_path);
        if entity_names.is_empty() {
            self.remove_value(table_path);
        }
        for entity_name in entity_names {
            self.move_entity(design_path, &entity_name, &target_path);
        }
    }

    /// Moves the entity `entity_name`, with its keys and indexes, to the table at `target_path`.
    /// Removes an index or table that held nothing else.
    pub fn move_entity(
        &mut self,
        design_path: &ScenarioPath,
        entity_name: &str,
        target_path: &ScenarioPath,
    ) {
        let source_path = self.find_entity_table(design_path, entity_name);
        let Some(source_path) = source_path.filter(|path| path != target_path) else {
            return;
        };
        self.notices.push(msg!(
            "moved-entity",
            entity = entity_name,
            table = self.get_name(target_path)
        ));
        for store_path in self.document.list_store_paths(design_path) {
            if store_path.is_within(&source_path) || store_path.is_within(target_path) {
                for key in TABLE_KEYS {
                    self.split_shared_key(&store_path.join(key));
                }
            }
        }
        self.move_templates(entity_name, &source_path, target_path);
        let mut empty_index_paths = Vec::new();
        for index_path in self
            .document
            .list_child_paths(&source_path.join(table::INDEX.key))
        {
            let entity_names = self.document.list_index_entities(&index_path);
            if contains_name(&entity_names, entity_name) {
                let target_index_path = self.find_or_add_index(target_path, &index_path);
                self.move_templates(entity_name, &index_path, &target_index_path);
                empty_index_paths.extend((entity_names.len() == 1).then_some(index_path));
            } else {
                for key in TABLE_KEYS {
                    self.remove_value(&index_path.join(key).join(entity_name));
                }
            }
        }
        for index_path in empty_index_paths.iter().rev() {
            self.remove_value(index_path);
        }
        let mut entity_names = self.document.list_table_entities(target_path);
        entity_names.push(entity_name.to_owned());
        self.set_value(
            &target_path.join(named_table::ENTITIES.key),
            Literal::from_texts(&entity_names),
        );
        // If a table has a sort key, every item needs one.
        let sk_path = target_path.join(table::SK.key);
        if !self.document.list_child_keys(&sk_path).is_empty() {
            for name in entity_names {
                if self.document.get(&sk_path.join(&name)).is_none() {
                    self.set_value(
                        &sk_path.join(&name),
                        Literal::Text(escape_braces(&name.to_uppercase())),
                    );
                }
            }
        }
        if self.remove_name(&source_path.join(named_table::ENTITIES.key), entity_name) {
            self.notices
                .push(msg!("removed-named", name = self.get_name(&source_path)));
            self.remove_value(&source_path);
        }
    }

    fn move_templates(
        &mut self,
        entity_name: &str,
        source_path: &ScenarioPath,
        target_path: &ScenarioPath,
    ) {
        for key in TABLE_KEYS {
            let path = source_path.join(key).join(entity_name);
            if let Some(template) = self.document.get(&path) {
                self.remove_value(&path);
                self.set_value(&target_path.join(key).join(entity_name), template);
            }
        }
    }

    /// Returns the index of the table at `table_path` that has the name and settings of the index at
    /// `source_path`. Adds it if there is none.
    fn find_or_add_index(
        &mut self,
        table_path: &ScenarioPath,
        source_path: &ScenarioPath,
    ) -> ScenarioPath {
        let list_path = table_path.join(table::INDEX.key);
        let get_settings = |path: &ScenarioPath| {
            let has_sort_key = !self
                .document
                .list_child_keys(&path.join(index::SK.key))
                .is_empty();
            (self.list_other_entries(path, &TABLE_KEYS), has_sort_key)
        };
        let mut index_paths = self.document.list_child_paths(&list_path).into_iter();
        let matching_path =
            index_paths.find(|path| get_settings(path) == get_settings(source_path));
        matching_path.unwrap_or_else(|| {
            let excluded_keys = [
                index::NAME.key,
                index::PK.key,
                index::SK.key,
                index::LOCKED.key,
            ];
            let settings = self.list_other_entries(source_path, &excluded_keys);
            self.push_named_section(&list_path, &self.get_name(source_path), settings)
        })
    }
}
