//! Renames and removes the fields of an entity.

use super::{CompoundEdit, contains_name, format_name_list, get_entity_path};
use keyheat_engine::keys::syntax::{self, CallArgument, PlaceholderInput, Span, SyntaxNode};
use keyheat_messages::msg;
use keyheat_scenario::schema::{self, entity, field, index, traffic};
use keyheat_scenario::{DocumentEdit, GeneratorKind, KEY_PROPERTIES, Literal, ScenarioPath};

/// A ref or a lookup, with the field that it reads.
pub(super) struct Relation {
    /// `entity.NAME.fields.FIELD`
    pub path: ScenarioPath,
    pub parent_name: String,
    pub parent_field: String,
}

impl Relation {
    /// Returns the names of the child entity and of its field.
    pub fn get_source(&self) -> (&str, &str) {
        (&self.path.0[1], self.path.last())
    }
}

/// A value that names fields.
struct FieldReference {
    path: ScenarioPath,
    /// The field name as written in the value at `path`.
    spelling: String,
    /// The entities to whose fields the names refer.
    entity_names: Vec<String>,
    /// Whether the value lists attributes, each of which only some of the entities need to have.
    /// Otherwise a name means the same attribute in all of them.
    is_attribute_list: bool,
}

/// Returns `template` with each use of the field `old_name` replaced, or `None` if it has none.
fn rename_field_in_template(
    template: &str,
    fields: &[&str],
    old_name: &str,
    new_name: &str,
) -> Option<String> {
    let mut text = syntax::expand_shorthand(template, fields);
    let mut spans: Vec<Span> = Vec::new();
    let is_renamed_field = |name: &str| syntax::resolve_field(name, fields) == Some(old_name);
    for node in syntax::parse_template(&text, fields).nodes {
        let SyntaxNode::Placeholder { input, calls, .. } = node else {
            continue;
        };
        if let PlaceholderInput::Field(name, span) = input {
            spans.extend(is_renamed_field(&name).then_some(span));
        }
        // An argument can reference the field whose value selects the shard count.
        for call in calls.into_iter().filter(|call| call.name != "default") {
            for (argument, span) in call.arguments {
                if matches!(argument, CallArgument::Word(word) if is_renamed_field(&word)) {
                    spans.push(span);
                }
            }
        }
    }
    for span in spans.iter().rev() {
        text.replace_range(span.clone(), &syntax::quote_field(new_name));
    }
    (!spans.is_empty()).then_some(text)
}

/// Returns the sign of a sort order that precedes `field_name` in `text`, or `None` if `text` names
/// another field.
fn match_field_name<'a>(text: &'a str, field_name: &str) -> Option<&'a str> {
    text.strip_suffix(field_name)
        .filter(|sign| matches!(*sign, "" | "-" | "+"))
}

impl CompoundEdit {
    pub(super) fn get_generator_kind(&self, field_path: &ScenarioPath) -> Option<GeneratorKind> {
        let name = self.document.get_text(&field_path.join(field::KIND.key))?;
        name.parse().ok()
    }

    /// Returns the generated fields of `entity_name`: none if its rows come from a file.
    pub(super) fn list_field_names(&self, entity_name: &str) -> Vec<String> {
        let path = get_entity_path(entity_name).join(entity::FIELDS.key);
        self.document.list_child_keys(&path)
    }

    /// Whether any of `entity_names` has the field `field_name`, or has columns that the document
    /// does not list.
    pub(super) fn can_any_have_field(&self, entity_names: &[String], field_name: &str) -> bool {
        entity_names.iter().any(|entity_name| {
            let names = self.list_field_names(entity_name);
            names.is_empty() || contains_name(&names, field_name)
        })
    }

    /// Returns those of `fields` that the primary key or object key of `entity_name` uses in the
    /// design at `design_path`.
    pub fn list_key_fields(
        &self,
        design_path: &ScenarioPath,
        entity_name: &str,
        fields: &[&str],
    ) -> Vec<String> {
        let mut names = Vec::new();
        let table_path = self
            .find_entity_table(design_path, entity_name)
            .unwrap_or_else(|| design_path.clone());
        for key in KEY_PROPERTIES {
            let mut path = table_path.join(key);
            if let Some(Literal::Table(_)) = self.document.get(&path) {
                path = path.join(entity_name);
            }
            for template in self.document.list_names(&path) {
                for field in fields {
                    let is_used =
                        rename_field_in_template(&template, fields, field, field).is_some();
                    if is_used && !contains_name(&names, field) {
                        names.push((*field).to_owned());
                    }
                }
            }
        }
        names
    }

    pub(super) fn list_relations(&self) -> Vec<Relation> {
        let mut relations = Vec::new();
        for entity_name in self.document.list_entity_names() {
            for path in self.document.list_field_paths(&entity_name) {
                let get_property = |key| self.document.get_text(&path.join(key));
                let ref_path = get_property(field::VIA.key)
                    .map_or_else(|| path.clone(), |via| path.get_parent().join(via));
                if let Some(parent_name) = self.document.get_text(&ref_path.join(field::ENTITY.key))
                {
                    relations.push(Relation {
                        parent_name,
                        parent_field: get_property(field::FIELD.key)
                            .unwrap_or_else(|| path.last().to_owned()),
                        path,
                    });
                }
            }
        }
        relations
    }

    /// Returns the values, other than key templates, that name a field `field_name`.
    fn list_field_references(&self, field_name: &str) -> Vec<FieldReference> {
        let document = &self.document;
        let mut references = Vec::new();
        let mut add_references = |section: &ScenarioPath,
                                  keys: &[&str],
                                  entity_names: &[String]| {
            for key in keys {
                let path = section.join(key);
                let is_keyword = *key == index::PROJECT.key
                    && matches!(document.get(&path), Some(Literal::Text(_)));
                let names = document.list_names(&path);
                // Letter case matters only between two fields that would both match.
                let is_match = |name: &&str| {
                    *name == field_name
                        || (name.eq_ignore_ascii_case(field_name)
                            && !entity_names
                                .iter()
                                .any(|entity| contains_name(&self.list_field_names(entity), name)))
                };
                let mut spellings = names
                    .iter()
                    .flat_map(|name| [name.as_str(), name.trim_start_matches(['-', '+'])]);
                if let Some(spelling) = spellings.find(is_match).filter(|_| !is_keyword) {
                    references.push(FieldReference {
                        path,
                        spelling: spelling.to_owned(),
                        entity_names: entity_names.to_vec(),
                        is_attribute_list: [index::PROJECT.key, traffic::SELECT.key].contains(key),
                    });
                }
            }
        };
        for entity_name in document.list_entity_names() {
            let scope = std::slice::from_ref(&entity_name);
            let keys = [entity::CLOCK.key, entity::IDENTITY.key];
            add_references(&get_entity_path(&entity_name), &keys, scope);
            for path in document.list_field_paths(&entity_name) {
                let keys = [
                    field::VIA.key,
                    field::PRESENT_WHEN.key,
                    field::PRESENT_WITH.key,
                ];
                add_references(&path, &keys, scope);
            }
        }
        for path in document.list_all_step_paths() {
            let scope = document.list_step_entities(&path);
            let keys = [
                traffic::BY.key,
                traffic::WHERE.key,
                traffic::SELECT.key,
                traffic::SET.key,
            ];
            add_references(&path, &keys, &scope);
            add_references(
                &path.join(traffic::RANGE.key),
                &[schema::range::FIELD.key],
                &scope,
            );
            // The `order` of a bulk load is a keyword.
            if document.get(&path.join(traffic::OP.key)) != Some("load".into()) {
                add_references(&path, &[traffic::READ_ORDER.key], &scope);
            }
        }
        for path in document.list_all_store_paths() {
            let keys = [index::WHEN.key, index::PROJECT.key];
            add_references(&path, &keys, &document.list_index_entities(&path));
        }
        references
    }

    /// Renames the field `old_name` of `entity_name` and updates every reference to it. Where one
    /// condition or sort order covers the same field of other entities, it renames those too.
    pub fn rename_field(&mut self, entity_name: &str, old_name: &str, new_name: &str) {
        let references = self.list_field_references(old_name);
        let mut renamed_entities = vec![entity_name.to_owned()];
        let mut next_index = 0;
        while let Some(current) = renamed_entities.get(next_index).cloned() {
            for reference in &references {
                if reference.is_attribute_list || !reference.entity_names.contains(&current) {
                    continue;
                }
                for other in &reference.entity_names {
                    let fields = self.list_field_names(other);
                    if contains_name(&fields, old_name)
                        && !contains_name(&fields, new_name)
                        && !renamed_entities.contains(other)
                    {
                        renamed_entities.push(other.clone());
                    }
                }
            }
            next_index += 1;
        }
        for reference in &references {
            self.rename_field_in_reference(reference, &renamed_entities, old_name, new_name);
        }
        self.rename_field_in_keys(&renamed_entities, old_name, new_name);
        for name in &renamed_entities {
            let path = get_entity_path(name)
                .join(entity::FIELDS.key)
                .join(old_name);
            self.apply_edit(DocumentEdit::Rename(path, new_name.to_owned()));
        }
        self.retarget_relations(&renamed_entities, old_name, new_name);
        if renamed_entities.len() > 1 {
            self.notices.push(msg!(
                "renamed-together",
                old = old_name,
                new = new_name,
                names = format_name_list(&renamed_entities)
            ));
        }
    }

    fn rename_field_in_reference(
        &mut self,
        reference: &FieldReference,
        renamed_entities: &[String],
        old_name: &str,
        new_name: &str,
    ) {
        let path = &reference.path;
        let mut other_entities = reference.entity_names.clone();
        other_entities.retain(|name| !renamed_entities.contains(name));
        if other_entities.len() == reference.entity_names.len() {
            return;
        }
        let mut names = self.document.list_names(path);
        if reference.is_attribute_list && self.can_any_have_field(&other_entities, old_name) {
            if !contains_name(&names, new_name) {
                names.push(new_name.to_owned());
            }
            return self.set_value(path, Literal::from_texts(&names));
        }
        for name in &mut names {
            if let Some(sign) = match_field_name(name, &reference.spelling) {
                *name = format!("{sign}{new_name}");
            }
        }
        match self.document.get(path) {
            Some(Literal::Text(_)) => self.set_value(path, Literal::Text(names.concat())),
            Some(Literal::List(_)) => self.set_value(path, Literal::from_texts(&names)),
            _ => self.apply_edit(DocumentEdit::Rename(
                path.join(&reference.spelling),
                new_name.to_owned(),
            )),
        }
    }

    /// Returns the edits that rename the field in the templates of `entity_name` at `path`.
    fn build_template_edits(
        &self,
        path: &ScenarioPath,
        entity_name: &str,
        old_name: &str,
        new_name: &str,
    ) -> Vec<DocumentEdit> {
        let fields = self.list_field_names(entity_name);
        let fields: Vec<&str> = fields.iter().map(String::as_str).collect();
        let build_edit = |path: ScenarioPath| {
            let template = self.document.get_text(&path)?;
            let renamed = rename_field_in_template(&template, &fields, old_name, new_name)?;
            Some(DocumentEdit::Set(path, Literal::Text(renamed)))
        };
        let template_paths = self.document.list_template_paths(path);
        template_paths.into_iter().filter_map(build_edit).collect()
    }

    fn rename_field_in_keys(&mut self, entity_names: &[String], old_name: &str, new_name: &str) {
        let mut key_paths = self.document.list_deployed_template_paths();
        for store_path in self.document.list_all_store_paths() {
            key_paths.extend(KEY_PROPERTIES.map(|key| store_path.join(key)));
        }
        for key_path in key_paths {
            let table_entities = self.document.list_table_entities(&key_path);
            let is_renamed_in_all = table_entities
                .iter()
                .all(|name| entity_names.contains(name));
            for name in entity_names
                .iter()
                .filter(|name| table_entities.contains(name))
            {
                let is_shared = !matches!(self.document.get(&key_path), Some(Literal::Table(_)));
                let mut path = key_path.join(name);
                if is_shared && is_renamed_in_all {
                    path = key_path.clone();
                } else if is_shared
                    && !self
                        .build_template_edits(&key_path, name, old_name, new_name)
                        .is_empty()
                {
                    self.split_shared_key(&key_path);
                }
                for edit in self.build_template_edits(&path, name, old_name, new_name) {
                    self.apply_edit(edit);
                }
            }
        }
    }

    /// Updates the `field` of each ref and lookup, which defaults to the relation's own name, after
    /// the fields of `renamed_entities` were renamed.
    fn retarget_relations(&mut self, renamed_entities: &[String], old_name: &str, new_name: &str) {
        for relation in self.list_relations() {
            let (child_name, field_name) = relation.get_source();
            let path = relation.path.join(field::FIELD.key);
            let is_source_renamed =
                field_name == new_name && contains_name(renamed_entities, child_name);
            let mut target = relation.parent_field.as_str();
            if is_source_renamed && self.document.get(&path).is_none() {
                target = old_name;
            }
            if target == old_name && renamed_entities.contains(&relation.parent_name) {
                target = new_name;
            } else if !is_source_renamed {
                continue;
            }
            match target == field_name {
                true => self.remove_value(&path),
                false => self.set_value(&path, target.into()),
            }
        }
    }

    /// Removes `field_name` from the list at `project_path`. Without a list, an index would project
    /// all attributes.
    pub(super) fn remove_projected_field(&mut self, project_path: &ScenarioPath, field_name: &str) {
        if self.remove_name(project_path, field_name) {
            self.set_value(project_path, schema::PROJECT_KEYS.into());
        }
    }

    /// Removes the field `field_name` of `entity_name`, with the lookups that depend on it. A key,
    /// condition or sort order that uses it is left for the user to decide, and reports an error.
    pub fn remove_field(&mut self, entity_name: &str, field_name: &str) {
        let name = format!("{entity_name}.{field_name}");
        self.notices.push(msg!("removed-named", name = name));
        let fields_path = get_entity_path(entity_name).join(entity::FIELDS.key);
        let mut dependent_lookups = self.list_relations();
        dependent_lookups.retain(|relation| {
            let via = self.document.get_text(&relation.path.join(field::VIA.key));
            let is_target =
                relation.parent_name == entity_name && relation.parent_field == field_name;
            via.is_some_and(|via| {
                is_target || (relation.get_source().0 == entity_name && via == field_name)
            })
        });
        for FieldReference {
            path,
            spelling,
            mut entity_names,
            ..
        } in self.list_field_references(field_name)
        {
            let is_in_scope = contains_name(&entity_names, entity_name);
            entity_names.retain(|name| name != entity_name);
            if !is_in_scope || self.can_any_have_field(&entity_names, field_name) {
                continue;
            }
            let key = path.last();
            let is_optional = [
                traffic::SET.key,
                entity::CLOCK.key,
                entity::IDENTITY.key,
                field::PRESENT_WHEN.key,
                field::PRESENT_WITH.key,
            ]
            .contains(&key);
            if key == index::PROJECT.key {
                self.remove_projected_field(&path, &spelling);
            } else if key == traffic::SELECT.key && self.remove_name(&path, &spelling) {
                self.set_value(&path, Literal::List(Vec::new()));
            } else if is_optional {
                self.remove_name(&path, &spelling);
            }
        }
        self.remove_value(&fields_path.join(field_name));
        for lookup in dependent_lookups {
            let (child_name, lookup_name) = lookup.get_source();
            if contains_name(&self.list_field_names(child_name), lookup_name) {
                self.remove_field(child_name, lookup_name);
            } else {
                self.remove_value(&lookup.path);
            }
        }
    }
}
