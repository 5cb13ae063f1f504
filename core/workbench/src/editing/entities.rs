//! Adds and removes entities.

use super::{CompoundEdit, contains_name, format_name_list, generate_unique_name, get_entity_path};
use keyheat_messages::msg;
use keyheat_scenario::schema::{bucket, entity, field, index, named_table, table, traffic};
use keyheat_scenario::{
    DocumentEdit, Entity, GeneratorKind, KEY_PROPERTIES, Literal, ScenarioPath,
};

/// Returns a generator of `kind` with default values for its required properties. A ref and a
/// lookup have no default target.
pub fn build_default_generator(kind: GeneratorKind) -> Literal {
    let properties = match kind {
        GeneratorKind::Id => ", count = 10000",
        GeneratorKind::Choice => ", weights = { A = 80, B = 20 }",
        GeneratorKind::Number => ", max = 1000",
        GeneratorKind::Time => ", span = '30d'",
        _ => "",
    };
    Literal::from_input(&format!("{{ kind = '{}'{properties} }}", kind.as_str()))
}

impl CompoundEdit {
    /// Adds an entity with an id and a creation time to the first table of each design, and returns
    /// its path.
    pub fn add_entity(&mut self) -> ScenarioPath {
        let existing_names = self.document.list_entity_names();
        let name = generate_unique_name("entity", &existing_names);
        // With several entities, each access pattern must name its own.
        for step_path in self.document.list_all_step_paths() {
            let path = step_path.join(traffic::ENTITY.key);
            if let (None, Some(first)) = (self.document.get(&path), existing_names.first()) {
                self.set_value(&path, first.as_str().into());
            }
        }
        for store_path in self.document.list_all_store_paths() {
            for key in KEY_PROPERTIES {
                self.split_shared_key(&store_path.join(key));
            }
        }
        for design_path in self.document.list_design_paths() {
            let table_path = self.document.list_table_paths(&design_path).remove(0);
            if table_path != design_path {
                let path = table_path.join(named_table::ENTITIES.key);
                let names = [
                    self.document.list_table_entities(&table_path),
                    vec![name.clone()],
                ]
                .concat();
                self.set_value(&path, Literal::from_texts(&names));
            }
            for (key, template) in [
                (table::PK.key, format!("{name}#{{id}}")),
                (table::SK.key, "{id}".to_owned()),
                (bucket::KEY.key, format!("{name}/{{id}}")),
            ] {
                let key_path = table_path.join(key);
                if !self.document.list_child_keys(&key_path).is_empty() {
                    self.set_value(&key_path.join(&name), Literal::Text(template));
                }
            }
        }
        let fields = Literal::from_entries(vec![
            ("id", Some(build_default_generator(GeneratorKind::Uuid4))),
            (
                "created",
                Some(build_default_generator(GeneratorKind::Time)),
            ),
        ]);
        let definition = Literal::from_entries(vec![
            (entity::COUNT.key, Some(1e6.into())),
            (entity::FIELDS.key, Some(fields)),
        ]);
        let path = get_entity_path(&name);
        self.set_value(&path, definition);
        path
    }

    /// Removes the entity `name`, and the sections that depend on it.
    pub fn remove_entity(&mut self, name: &str) {
        self.notices.push(msg!("removed-named", name = name));
        self.remove_entity_from_access_patterns(name);
        for design_path in self.document.list_design_paths() {
            self.remove_entity_from_design(&design_path, name);
        }
        for path in self.document.list_entity_map_paths() {
            self.remove_value(&path.join(name));
        }
        self.detach_children(name);
        self.remove_value(&get_entity_path(name));
    }

    fn remove_entity_from_access_patterns(&mut self, name: &str) {
        let mut removed_names = Vec::new();
        let mut changed_names = Vec::new();
        for pattern_path in self.document.list_access_pattern_paths().iter().rev() {
            let pattern_name = self.document.get_access_pattern_name(pattern_path);
            let edit_count = self.edits.len();
            let step_paths = self.document.list_step_paths(pattern_path);
            let mut remaining_step_count = step_paths.len();
            for step_path in step_paths.iter().rev() {
                let entity_names = self.document.list_step_entities(step_path);
                if entity_names == [name] {
                    remaining_step_count -= 1;
                    if remaining_step_count > 0 {
                        self.remove_value(step_path);
                    }
                } else if contains_name(&entity_names, name) {
                    self.remove_name(&step_path.join(traffic::ENTITY.key), name);
                    self.remove_undefined_fields(step_path);
                }
            }
            if remaining_step_count == 0 {
                self.remove_access_pattern(pattern_path);
                removed_names.insert(0, pattern_name);
            } else if self.edits.len() > edit_count {
                changed_names.insert(0, pattern_name);
            }
        }
        if !removed_names.is_empty() {
            let names = format_name_list(&removed_names);
            self.notices
                .push(msg!("removed-access-patterns", names = names));
        }
        if !changed_names.is_empty() {
            let names = format_name_list(&changed_names);
            self.notices
                .push(msg!("changed-access-patterns", names = names));
        }
    }

    /// Removes from the read at `step_path` the fields that none of its entities has.
    fn remove_undefined_fields(&mut self, step_path: &ScenarioPath) {
        let entity_names = self.document.list_step_entities(step_path);
        let range_path = step_path.join(traffic::RANGE.key);
        let range_field_path = range_path.join(keyheat_scenario::schema::range::FIELD.key);
        if !self
            .list_undefined_fields(&range_field_path, &entity_names)
            .is_empty()
        {
            self.remove_value(&range_path);
        }
        for key in [
            traffic::READ_ORDER.key,
            traffic::WHERE.key,
            traffic::SELECT.key,
        ] {
            let path = step_path.join(key);
            for field_name in self.list_undefined_fields(&path, &entity_names) {
                self.remove_name(&path, &field_name);
            }
        }
    }

    fn list_undefined_fields(&self, path: &ScenarioPath, entity_names: &[String]) -> Vec<String> {
        let mut names = self.document.list_names(path);
        names.retain(|name| {
            !self.can_any_have_field(entity_names, name.trim_start_matches(['-', '+']))
        });
        names
    }

    /// Removes the entity `name` from the design's tables and indexes, and removes those that held
    /// nothing else.
    fn remove_entity_from_design(&mut self, design_path: &ScenarioPath, name: &str) {
        let mut removed_names = Vec::new();
        for table_path in self.document.list_table_paths(design_path).iter().rev() {
            let index_paths = self
                .document
                .list_child_paths(&table_path.join(table::INDEX.key));
            for index_path in index_paths.iter().rev() {
                let mut entity_names = self.document.list_index_entities(index_path);
                if entity_names == [name] {
                    removed_names.insert(0, self.get_name(index_path));
                    self.remove_value(index_path);
                    continue;
                }
                entity_names.retain(|entity_name| entity_name != name);
                let project_path = index_path.join(index::PROJECT.key);
                if let Some(Literal::List(_)) = self.document.get(&project_path) {
                    for field_name in self.list_undefined_fields(&project_path, &entity_names) {
                        self.remove_projected_field(&project_path, &field_name);
                    }
                }
            }
            if self.remove_name(&table_path.join(named_table::ENTITIES.key), name) {
                removed_names.insert(0, self.get_name(table_path));
                self.remove_value(table_path);
            }
        }
        if !removed_names.is_empty() {
            self.notices.push(msg!(
                "removed-stores",
                names = format_name_list(&removed_names),
                design = self.get_design_name(design_path)
            ));
        }
    }

    fn get_design_name(&self, design_path: &ScenarioPath) -> String {
        Some(self.get_name(design_path))
            .filter(|name| !name.is_empty())
            .unwrap_or_else(|| format!("design {}", design_path.last().parse().unwrap_or(0) + 1))
    }

    /// Replaces each ref to `parent_name`, and each lookup through it, by an independent field, so
    /// that the children's keys remain valid.
    fn detach_children(&mut self, parent_name: &str) {
        let parent_path = get_entity_path(parent_name);
        let parent_count = [entity::COUNT.key, entity::ROWS.key]
            .iter()
            .find_map(|key| self.document.get(&parent_path.join(key)))
            .unwrap_or((Entity::DEFAULT_COUNT as f64).into());
        let mut detached_names = Vec::new();
        for relation in self.list_relations() {
            let (child_name, field_name) = relation.get_source();
            if relation.parent_name != parent_name || child_name == parent_name {
                continue;
            }
            detached_names.push(format!("{child_name}.{field_name}"));
            if relation.path.get_parent().last() == entity::RELATIONS.key {
                self.remove_value(&relation.path);
                continue;
            }
            let target_path = parent_path
                .join(entity::FIELDS.key)
                .join(&relation.parent_field);
            let target_kind = self.get_generator_kind(&target_path);
            let is_copy = self.get_generator_kind(&relation.path) == Some(GeneratorKind::Lookup)
                && matches!(
                    target_kind,
                    Some(
                        GeneratorKind::Id
                            | GeneratorKind::Choice
                            | GeneratorKind::Number
                            | GeneratorKind::Time
                            | GeneratorKind::Ref
                    )
                );
            let mut entries = match self.document.get(&target_path) {
                Some(Literal::Table(entries)) => entries,
                _ => Vec::new(),
            };
            entries.retain(|(key, _)| match is_copy {
                true => ![field::PRESENT_WHEN.key, field::PRESENT_WITH.key].contains(&key.as_str()),
                false => key == field::PREFIX.key,
            });
            for key in [field::ENTITY.key, field::VIA.key, field::FIELD.key] {
                self.remove_value(&relation.path.join(key));
            }
            if !is_copy {
                entries.push((
                    field::KIND.key.to_owned(),
                    GeneratorKind::Id.as_str().into(),
                ));
                entries.push((field::COUNT.key.to_owned(), parent_count.clone()));
            } else if target_kind == Some(GeneratorKind::Ref) && field_name != relation.parent_field
            {
                entries.insert(
                    0,
                    (
                        field::FIELD.key.to_owned(),
                        relation.parent_field.as_str().into(),
                    ),
                );
            }
            for (key, value) in entries {
                self.apply_edit(DocumentEdit::Set(relation.path.join(key), value));
            }
        }
        if !detached_names.is_empty() {
            let names = format_name_list(&detached_names);
            self.notices.push(msg!("detached-fields", names = names));
        }
    }
}
