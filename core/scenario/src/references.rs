//! Locates the parts of a document that refer to one another. It reads the TOML and not the model,
//! so that it also works while the scenario has an error.

use crate::schema::{
    bucket, deployed, deployed_attribute, design, entity, field, index, multi_step, named_table,
    root, table, tables, traffic,
};
use crate::{DocumentEdit, Literal, ScenarioDocument, ScenarioPath};

/// The properties of a table, index or bucket that hold key templates.
pub const KEY_PROPERTIES: [&str; 3] = [table::PK.key, table::SK.key, bucket::KEY.key];

impl ScenarioPath {
    pub fn get_parent(&self) -> Self {
        Self(self.0[..self.0.len().saturating_sub(1)].to_vec())
    }
}

impl ScenarioDocument {
    /// Returns the paths of the entries of the table, or the elements of the list, at `path`.
    pub fn list_child_paths(&self, path: &ScenarioPath) -> Vec<ScenarioPath> {
        let keys = self.list_child_keys(path);
        keys.iter().map(|key| path.join(key)).collect()
    }

    pub fn get_text(&self, path: &ScenarioPath) -> Option<String> {
        self.get(path).as_ref().map(Literal::to_plain_text)
    }

    /// Returns the string, the strings of the list, or the keys of the table at `path`.
    pub fn list_names(&self, path: &ScenarioPath) -> Vec<String> {
        match self.get(path) {
            Some(Literal::Text(name)) => vec![name],
            Some(Literal::List(names)) => names.iter().map(Literal::to_plain_text).collect(),
            _ => self.list_child_keys(path),
        }
    }

    pub fn list_entity_names(&self) -> Vec<String> {
        self.list_child_keys(&ScenarioPath::from_key(root::ENTITY.key))
    }

    pub fn list_design_paths(&self) -> Vec<ScenarioPath> {
        self.list_child_paths(&ScenarioPath::from_key(root::DESIGN.key))
    }

    pub fn list_access_pattern_paths(&self) -> Vec<ScenarioPath> {
        self.list_child_paths(&ScenarioPath::from_key(root::TRAFFIC.key))
    }

    /// Returns the paths of the generated fields and the relations of the entity `entity_name`.
    pub fn list_field_paths(&self, entity_name: &str) -> Vec<ScenarioPath> {
        let entity_path = ScenarioPath::from_key(root::ENTITY.key).join(entity_name);
        [entity::FIELDS.key, entity::RELATIONS.key]
            .map(|key| self.list_child_paths(&entity_path.join(key)))
            .concat()
    }

    /// Returns the path of each `[[design.table]]`, or `design_path` if there is none.
    pub fn list_table_paths(&self, design_path: &ScenarioPath) -> Vec<ScenarioPath> {
        self.list_children_or_parent(design_path, tables::TABLE.key)
    }

    /// Returns the path of each `[[traffic.step]]`, or `pattern_path` if there is none.
    pub fn list_step_paths(&self, pattern_path: &ScenarioPath) -> Vec<ScenarioPath> {
        self.list_children_or_parent(pattern_path, multi_step::STEP.key)
    }

    fn list_children_or_parent(&self, parent: &ScenarioPath, key: &str) -> Vec<ScenarioPath> {
        let mut paths = self.list_child_paths(&parent.join(key));
        if paths.is_empty() {
            paths.push(parent.clone());
        }
        paths
    }

    /// Returns the paths of the design's tables, each followed by its indexes: the order of
    /// `StoreId`.
    pub fn list_store_paths(&self, design_path: &ScenarioPath) -> Vec<ScenarioPath> {
        let mut paths = Vec::new();
        for table_path in self.list_table_paths(design_path) {
            let index_paths = self.list_child_paths(&table_path.join(table::INDEX.key));
            paths.push(table_path);
            paths.extend(index_paths);
        }
        paths
    }

    pub fn list_all_store_paths(&self) -> Vec<ScenarioPath> {
        let mut paths = Vec::new();
        for design_path in self.list_design_paths() {
            paths.extend(self.list_store_paths(&design_path));
        }
        paths
    }

    pub fn list_all_step_paths(&self) -> Vec<ScenarioPath> {
        let mut paths = Vec::new();
        for pattern_path in self.list_access_pattern_paths() {
            paths.extend(self.list_step_paths(&pattern_path));
        }
        paths
    }

    /// Returns the path of each string in the key at `path`.
    pub fn list_template_paths(&self, path: &ScenarioPath) -> Vec<ScenarioPath> {
        if let Some(Literal::Text(_)) = self.get(path) {
            return vec![path.clone()];
        }
        let mut paths = Vec::new();
        for child_path in self.list_child_paths(path) {
            paths.extend(self.list_template_paths(&child_path));
        }
        paths
    }

    /// Returns the path and text of every key template of the design at `design_path`.
    pub fn list_design_templates(&self, design_path: &ScenarioPath) -> Vec<(ScenarioPath, String)> {
        let mut templates = Vec::new();
        for store_path in self.list_store_paths(design_path) {
            for key in KEY_PROPERTIES {
                for path in self.list_template_paths(&store_path.join(key)) {
                    templates.extend(self.get_text(&path).map(|template| (path, template)));
                }
            }
        }
        templates
    }

    /// Returns the path of the `template` of each key attribute of the deployed tables.
    pub fn list_deployed_template_paths(&self) -> Vec<ScenarioPath> {
        let deployed_path = ScenarioPath::from_key(root::DEPLOYED.key);
        let other_paths = self.list_child_paths(&deployed_path.join(deployed::OTHER_TABLE.key));
        let mut paths = Vec::new();
        for table_path in other_paths.iter().chain([&deployed_path]) {
            for path in self.list_child_paths(&table_path.join(deployed::ATTRIBUTES.key)) {
                paths.push(path.join(deployed_attribute::TEMPLATE.key));
            }
        }
        paths
    }

    /// Returns the entities of the access pattern or step at `step_path`.
    pub fn list_step_entities(&self, step_path: &ScenarioPath) -> Vec<String> {
        let mut names = self.list_names(&step_path.join(traffic::ENTITY.key));
        if names.is_empty() {
            names.extend(self.list_entity_names().into_iter().next());
        }
        names
    }

    /// Returns the entities of the table or bucket that is, or that contains, the value at `path`.
    pub fn list_table_entities(&self, path: &ScenarioPath) -> Vec<String> {
        let table_path = path
            .0
            .get(..4)
            .filter(|segments| segments[2] == tables::TABLE.key);
        table_path
            .map(|segments| ScenarioPath(segments.to_vec()).join(named_table::ENTITIES.key))
            .filter(|path| self.get(path).is_some())
            .map_or_else(|| self.list_entity_names(), |path| self.list_names(&path))
    }

    /// Returns the entities that have a template for each key of the index at `index_path`.
    pub fn list_index_entities(&self, index_path: &ScenarioPath) -> Vec<String> {
        let mut names = self.list_table_entities(index_path);
        let is_local = self.get(&index_path.join(index::LOCAL.key)) == Some(Literal::Flag(true));
        let required_key = if is_local {
            index::SK.key
        } else {
            index::PK.key
        };
        for key in [index::PK.key, index::SK.key] {
            if let Some(Literal::Table(templates)) = self.get(&index_path.join(key))
                && (key == required_key || !templates.is_empty())
            {
                names.retain(|name| templates.iter().any(|(entity, _)| entity == name));
            }
        }
        names
    }

    /// Returns the `name` of the access pattern at `pattern_path`, or its default, such as `read 2`.
    pub fn get_access_pattern_name(&self, pattern_path: &ScenarioPath) -> String {
        self.get_text(&pattern_path.join(traffic::NAME.key))
            .unwrap_or_else(|| {
                let op = self.get_text(&pattern_path.join(traffic::OP.key));
                let position = pattern_path.last().parse().unwrap_or(0) + 1;
                format!("{} {position}", op.as_deref().unwrap_or("operation"))
            })
    }

    /// Returns the paths of the designs' `cache` entries for the read `read_name`.
    pub fn list_cache_paths(&self, read_name: &str) -> Vec<ScenarioPath> {
        let mut paths = self.list_design_paths();
        for path in &mut paths {
            *path = path.join(design::CACHE.key).join(read_name);
        }
        paths.retain(|path| self.get(path).is_some());
        paths
    }

    /// Returns the paths of the tables whose keys are entity names.
    pub fn list_entity_map_paths(&self) -> Vec<ScenarioPath> {
        let mut paths = self.list_deployed_template_paths();
        for store_path in self.list_all_store_paths() {
            paths.extend(KEY_PROPERTIES.map(|key| store_path.join(key)));
            paths.push(store_path.join(bucket::ENTITY_CLASS.key));
        }
        for design_path in self.list_design_paths() {
            paths.push(design_path.join(design::TTL.key));
        }
        paths.retain(|path| matches!(self.get(path), Some(Literal::Table(_))));
        paths
    }

    /// Returns the edits that rename the entity `old_name` and update every reference to it.
    pub fn build_entity_rename_edits(&self, old_name: &str, new_name: &str) -> Vec<DocumentEdit> {
        let mut edits = Vec::new();
        let mut name_paths = Vec::new();
        for path in self.list_all_step_paths() {
            name_paths.push(path.join(traffic::ENTITY.key));
        }
        for path in self.list_all_store_paths() {
            name_paths.push(path.join(named_table::ENTITIES.key));
        }
        for entity_name in self.list_entity_names() {
            for path in self.list_field_paths(&entity_name) {
                name_paths.push(path.join(field::ENTITY.key));
            }
        }
        for path in name_paths {
            for path in [self.list_child_paths(&path), vec![path]].concat() {
                if self.get(&path) == Some(old_name.into()) {
                    edits.push(DocumentEdit::Set(path, new_name.into()));
                }
            }
        }
        let mut map_paths = self.list_entity_map_paths();
        map_paths.push(ScenarioPath::from_key(root::ENTITY.key));
        for path in map_paths {
            edits.push(DocumentEdit::Rename(
                path.join(old_name),
                new_name.to_owned(),
            ));
        }
        edits
    }
}
