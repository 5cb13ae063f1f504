//! The foreign keys, GSIs and join tables that relations between models create.

use super::models::{Key, Model};
use super::names::{join_camel_case, lowercase_initial, uppercase_initial};
use super::schema::{Directive, FieldDefinition, Schema, TypeDefinition};
use crate::builder::ModelBuilder;
use crate::{AttributeReference, AttributeType, DiagnosticKind};
use std::collections::BTreeMap;

/// A relation's field. `owner` has the field, and `related` is its type: both index the models.
#[derive(Clone, Copy)]
struct Relation<'a> {
    owner: usize,
    related: usize,
    field: &'a FieldDefinition,
    directive: &'a Directive,
}

struct RelationWriter<'a> {
    definitions: &'a [&'a TypeDefinition],
    models: &'a mut Vec<Model>,
    /// Whether a generated foreign key follows the primary key's fields. Otherwise it is one `id`.
    follows_primary_key: bool,
}

impl<'a> RelationWriter<'a> {
    fn get_primary_fields(&self, model: usize) -> Vec<String> {
        self.models[model].keys[0].fields.clone()
    }

    /// Returns the fields of `parent` that a generated foreign key repeats, and the suffix of each.
    fn list_foreign_key_suffixes(&self, parent: usize) -> Vec<String> {
        match self.follows_primary_key {
            true => self.get_primary_fields(parent),
            false => vec!["id".to_owned()],
        }
    }

    fn generate_foreign_key(&self, relation: Relation, parent: usize) -> Vec<String> {
        let owner = &self.models[relation.owner].stored_name;
        (self.list_foreign_key_suffixes(parent).iter())
            .map(|suffix| join_camel_case(&[owner, &relation.field.name, suffix]))
            .collect()
    }

    /// Records that `child_fields` hold the values of `parent_fields`, and adds those that are absent.
    fn add_foreign_key(
        &mut self,
        (child, child_fields): (usize, &[String]),
        (parent, parent_fields): (usize, &[String]),
    ) {
        for (index, (name, parent_field)) in child_fields.iter().zip(parent_fields).enumerate() {
            let parent_model = &self.models[parent];
            let attribute_type = parent_model.get_attribute_type(parent_field);
            let is_mutual = (parent_model.find_attribute(parent_field))
                .and_then(|attribute| attribute.reference.as_ref())
                .is_some_and(|reference| reference.entity == self.models[child].name);
            let reference = AttributeReference {
                entity: parent_model.name.clone(),
                attribute: parent_field.clone(),
            };
            let attribute = self.models[child].ensure_attribute(name, attribute_type, false);
            if index == 0 && child != parent && !is_mutual && attribute.reference.is_none() {
                attribute.reference = Some(reference);
                attribute.generator = None;
            }
        }
    }

    fn reference_primary_key(&mut self, child: usize, fields: &[String], parent: usize) {
        let parent_fields = self.get_primary_fields(parent);
        self.add_foreign_key((child, fields), (parent, &parent_fields));
    }

    fn format_query_name(&self, relation: Relation) -> String {
        let owner = &self.models[relation.owner].name;
        format!("{owner}.{}", relation.field.name)
    }

    /// Adds the GSI through which `relation` finds the related items.
    fn add_index(&mut self, relation: Relation, name: Option<String>, fields: Vec<String>) {
        let owner = &self.models[relation.owner].stored_name;
        let name = name.unwrap_or_else(|| format!("gsi-{owner}.{}", relation.field.name));
        let key = Key {
            index_name: Some(name),
            fields,
            query_name: Some(self.format_query_name(relation)),
            location: relation.directive.location.clone(),
            ..Key::default()
        };
        let keys = &mut self.models[relation.related].keys;
        if keys.iter().all(|other| other.index_name != key.index_name) {
            keys.push(key);
        }
    }

    /// Applies a relation that queries a declared key. Returns `None` if there is no such index.
    fn add_key_relation(&mut self, relation: Relation, index_name: Option<&str>) -> Option<()> {
        let mut fields = relation.directive.get_names("fields");
        if fields.is_empty() {
            fields = self.get_primary_fields(relation.owner);
        }
        if !relation.field.is_list {
            self.reference_primary_key(relation.owner, &fields, relation.related);
            return Some(());
        }
        let query_name = self.format_query_name(relation);
        let mut keys = self.models[relation.related].keys.iter_mut();
        let key = keys.find(|key| key.index_name.as_deref() == index_name)?;
        if index_name.is_some() {
            key.query_name.get_or_insert(query_name);
        }
        let key_fields = key.fields.clone();
        self.add_foreign_key((relation.related, &key_fields), (relation.owner, &fields));
        Some(())
    }

    /// Returns the first relation from the related model to the owner that passes `is_inverse`.
    fn find_inverse_relation(
        &self,
        relation: Relation,
        is_inverse: impl Fn(&Directive) -> bool,
    ) -> Option<(&'a FieldDefinition, &'a Directive)> {
        let owner = &self.definitions[relation.owner].name;
        (self.definitions[relation.related].fields.iter())
            .filter(|field| field.type_name == *owner && !std::ptr::eq(*field, relation.field))
            .filter_map(|field| Some((field, field.find_relation()?)))
            .find(|(_, directive)| is_inverse(directive))
    }

    /// Applies a `@connection` without `fields`.
    fn add_connection(&mut self, relation: Relation) {
        let name = relation.directive.get_text("name");
        let inverse = self.find_inverse_relation(relation, |other| {
            name.is_some() && other.get_text("name") == name
        });
        let inverse_of_list = inverse.filter(|_| relation.field.is_list);
        // The foreign key is named after the side that is not a list, if there is one.
        let (model, field, directive) = match inverse_of_list {
            Some((field, directive)) => (relation.related, field, directive),
            None => (relation.owner, relation.field, relation.directive),
        };
        let default_name = join_camel_case(&[&self.models[model].name, &field.name, "id"]);
        let key_field = directive.get_text("keyField");
        let mut fields = vec![key_field.map_or(default_name, str::to_owned)];
        if !relation.field.is_list {
            return self.reference_primary_key(relation.owner, &fields, relation.related);
        }
        self.reference_primary_key(relation.related, &fields, relation.owner);
        if inverse.is_some() {
            fields.extend(relation.directive.get_names("sortField"));
        }
        self.add_index(relation, name.map(|name| format!("gsi-{name}")), fields);
    }

    /// Adds one side of a `@manyToMany` to its join model, which the first side creates.
    fn add_join_side(&mut self, relation: Relation) -> Option<()> {
        let relation_name = relation.directive.get_text("relationName")?;
        let is_invalid = |character: char| !character.is_ascii_alphanumeric() && character != '_';
        let name = uppercase_initial(&relation_name.replace(is_invalid, ""));
        let join = self.models.iter().position(|model| model.name == name);
        let join = join.unwrap_or_else(|| {
            let mut model = Model::new(&name, &relation.directive.location);
            model.add_generated_attributes(None);
            self.models.push(model);
            self.models.len() - 1
        });
        let owner = self.models[relation.owner].stored_name.clone();
        let mut suffixes = self.get_primary_fields(relation.owner);
        suffixes[0] = match self.follows_primary_key {
            true => uppercase_initial(&suffixes[0]),
            false => "ID".to_owned(),
        };
        let fields: Vec<String> = (suffixes.iter())
            .map(|suffix| lowercase_initial(&owner) + suffix)
            .collect();
        self.reference_primary_key(join, &fields, relation.owner);
        for name in &fields {
            (self.models[join].ensure_attribute(name, AttributeType::String, true)).is_required =
                true;
        }
        let relation = Relation {
            related: join,
            ..relation
        };
        self.add_index(relation, Some(format!("by{owner}")), fields);
        Some(())
    }

    /// Returns `None` if Amplify would reject `relation`.
    fn add_relation(&mut self, relation: Relation) -> Option<()> {
        let Relation {
            owner,
            related,
            directive,
            ..
        } = relation;
        let references = directive.get_names("references");
        let index_name = (directive.get_text("indexName")).or(directive.get_text("keyName"));
        let uses_key = index_name.is_some() || !directive.get_list("fields").is_empty();
        match directive.name.as_str() {
            "manyToMany" => self.add_join_side(relation)?,
            "belongsTo" if !references.is_empty() => {
                self.reference_primary_key(owner, &references, related);
            }
            _ if !references.is_empty() => {
                self.reference_primary_key(related, &references, owner);
                self.add_index(relation, index_name.map(str::to_owned), references);
            }
            _ if uses_key => self.add_key_relation(relation, index_name)?,
            "connection" => self.add_connection(relation),
            "hasMany" => {
                let fields = self.generate_foreign_key(relation, owner);
                self.reference_primary_key(related, &fields, owner);
                self.add_index(relation, None, fields);
            }
            // It reads the foreign key that the `@hasMany` generates.
            "belongsTo"
                if (self.find_inverse_relation(relation, |other| other.name == "hasMany"))
                    .is_some() => {}
            _ => {
                let fields = self.generate_foreign_key(relation, related);
                self.reference_primary_key(owner, &fields, related);
            }
        }
        Some(())
    }
}

/// `models` has one element for each of `definitions`. Join models are appended to it.
pub fn add_relations(
    schema: &Schema,
    definitions: &[&TypeDefinition],
    models: &mut Vec<Model>,
    builder: &mut ModelBuilder,
) {
    let model_indexes: BTreeMap<&str, usize> = (definitions.iter().enumerate())
        .map(|(index, definition)| (definition.name.as_str(), index))
        .collect();
    let flag = schema.get_feature_flag("respectprimarykeyattributesonconnectionfield");
    let mut writer = RelationWriter {
        definitions,
        models,
        follows_primary_key: flag.unwrap_or(true),
    };
    for (owner, definition) in definitions.iter().enumerate() {
        for field in &definition.fields {
            let Some(directive) = field.find_relation() else {
                continue;
            };
            let result = (model_indexes.get(field.type_name.as_str())).and_then(|&related| {
                writer.add_relation(Relation {
                    owner,
                    related,
                    field,
                    directive,
                })
            });
            if result.is_none() {
                let detail = format!("{}: {} @{}", field.name, field.type_name, directive.name);
                let location = directive.location.clone();
                builder.add_diagnostic(DiagnosticKind::InvalidDeclaration, &detail, location);
            }
        }
    }
}
