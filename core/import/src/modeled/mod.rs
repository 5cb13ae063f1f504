//! The entities that code or a schema declares for a table, and their conversion to a scenario's
//! entities and access patterns.

mod access_patterns;
mod fields;
mod items;
mod templates;

pub use access_patterns::{
    add_declared_operations, add_guessed_reads, add_transactions, has_operations,
};
pub use fields::add_generated_entities;
pub use items::{add_entities_without_items, add_item_entities};

use crate::definition::TableDefinition;
use crate::draft::ScenarioDraft;
use crate::entities::ImportedEntity;
use crate::prompts::ImportPrompt;
use keyheat_messages::msg;
use keyheat_scenario::{IndexDesign, TableDesign};
use keyheat_source::{
    EntityKeys, KeyPart, KeyTemplate, QuestionKind, SourceAttribute, SourceLocation,
    SourceQuestion, SparseCondition, StoreLocation,
};

pub fn format_location(location: &SourceLocation) -> String {
    format!("{}:{}", location.file, location.line)
}

/// The source code declarations of a table, in addition to its definition. A location's `file` is
/// an input's name.
#[derive(Clone, Default)]
pub struct TableModel {
    pub entities: Vec<ModeledEntity>,
    /// `None` unless the table is declared in code or in an MCP schema.
    pub location: Option<SourceLocation>,
    pub stores: Vec<StoreLocation>,
    pub questions: Vec<SourceQuestion>,
    /// Whether only a client library describes the table, so that its other indexes are unknown.
    pub is_client: bool,
    pub has_guessed_capacity: bool,
    /// The expression that gives the table's name, if the name is a guess.
    pub name_expression: Option<String>,
}

#[derive(Clone, Default)]
pub struct ModeledEntity {
    pub name: String,
    pub location: SourceLocation,
    pub attributes: Vec<SourceAttribute>,
    /// The table's keys, then those of each index.
    pub keys: Vec<EntityKeys>,
    pub operations: Vec<ModeledOperation>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum OperationKind {
    #[default]
    Get,
    Query,
    Scan,
    Put,
    Update,
    Delete,
}

/// An access pattern that a schema states, without a rate.
#[derive(Clone, Default)]
pub struct ModeledOperation {
    /// The steps of one transaction have the same name.
    pub name: String,
    pub kind: OperationKind,
    pub index_name: Option<String>,
    pub parameters: Vec<String>,
    /// The attributes that a filter compares with a parameter for equality.
    pub filtered_attributes: Vec<String>,
    /// Whether the sort key has a condition other than equality.
    pub has_range: bool,
    pub is_consistent: bool,
    pub is_batch: bool,
    pub is_transaction_step: bool,
}

impl ModeledEntity {
    pub fn iter_key_templates(&self) -> impl Iterator<Item = &KeyTemplate> {
        (self.keys.iter()).flat_map(|keys| keys.partition_key.iter().chain(&keys.sort_key))
    }

    fn find_attribute(&self, name: &str) -> Option<&SourceAttribute> {
        self.attributes
            .iter()
            .find(|attribute| attribute.name == name)
    }

    /// Whether `other` is the same declaration, as in a compiled copy of its file.
    pub fn is_copy_of(&self, other: &Self) -> bool {
        let get_parts =
            |template: &KeyTemplate| (template.attribute.clone(), template.parts.clone());
        self.name == other.name
            && self
                .iter_key_templates()
                .map(get_parts)
                .eq(other.iter_key_templates().map(get_parts))
    }
}

impl TableModel {
    /// Returns the number of access patterns that an import cannot omit from the table.
    pub fn count_required_patterns(&self, index_count: usize) -> usize {
        match self.entities.len() {
            0 => 2 + index_count,
            entity_count => entity_count,
        }
    }

    /// Returns the prompt for the question `id` of the source code.
    pub fn build_prompt(&self, id: &str) -> Option<ImportPrompt> {
        let question = self.questions.iter().find(|question| question.id == id)?;
        let (location, expression) = (format_location(&question.location), &question.expression);
        let message = match question.kind {
            QuestionKind::Value => msg!(
                "ask-source-value",
                location = location,
                expression = expression
            ),
            QuestionKind::KeyTemplate => msg!(
                "ask-source-template",
                location = location,
                expression = expression
            ),
        };
        Some(ImportPrompt::from_options(id, message, &[]))
    }

    /// Returns the question ids of the key parts that are known only at runtime.
    pub fn list_unresolved_ids(&self) -> Vec<&str> {
        let templates = self
            .entities
            .iter()
            .flat_map(ModeledEntity::iter_key_templates);
        let parts = templates.flat_map(|template| &template.parts);
        parts
            .filter_map(|part| match part {
                KeyPart::Unresolved(id) => Some(id.as_str()),
                _ => None,
            })
            .collect()
    }
}

/// Adds to the preview the entities of `definition`, with their locations.
pub fn describe_entities(draft: &mut ScenarioDraft, definition: &TableDefinition) {
    let entities = &definition.model.entities;
    let names: Vec<String> = entities.iter().map(|entity| entity.name.clone()).collect();
    let mut files: Vec<String> = entities
        .iter()
        .map(|entity| entity.location.file.clone())
        .collect();
    files.sort();
    files.dedup();
    draft.preview.extend((!entities.is_empty()).then(|| {
        msg!(
            "read-declared-entities",
            n = names.len(),
            names = crate::format_file_list(names.iter()),
            files = crate::format_file_list(files.iter())
        )
    }));
    for entity in entities {
        for template in entity
            .iter_key_templates()
            .filter(|template| !templates::is_exact(template))
        {
            let location = format_location(&template.location);
            draft.preview.push(msg!(
                "source-unsupported",
                location = location,
                detail = "padStart"
            ));
        }
    }
}

fn find_condition<'a>(
    definition: &'a TableDefinition,
    entity: &ImportedEntity,
    index: &IndexDesign,
) -> Option<&'a SparseCondition> {
    let keys = &definition.model.entities[entity.declared_index?].keys;
    let keys = keys
        .iter()
        .find(|keys| keys.index_name.as_ref() == Some(&index.name))?;
    keys.condition.as_ref()
}

/// Returns the attribute and the value that decide whether an item of `entities` is in `index`, if
/// all of its entities have the same such condition.
fn find_index_filter(
    definition: &TableDefinition,
    entities: &[ImportedEntity],
    index: &IndexDesign,
) -> Option<(String, String)> {
    let find_filter = |entity: &ImportedEntity| {
        let test = find_condition(definition, entity, index)?.test.as_ref()?;
        let is_equality =
            !test.is_negated && test.values.len() == 1 && entity.fields.contains(&test.attribute);
        is_equality.then(|| (test.attribute.clone(), test.values[0].clone()))
    };
    let mut filters = entities
        .iter()
        .filter(|entity| entity.is_in_index(index))
        .map(find_filter);
    let first = filters.next()??;
    filters
        .all(|filter| filter.as_ref() == Some(&first))
        .then_some(first)
}

/// Sets `when` on each index of `design` that has an equivalent condition, and reports every other
/// condition.
pub fn apply_index_conditions(
    draft: &mut ScenarioDraft,
    definition: &TableDefinition,
    entities: &[ImportedEntity],
    design: &mut TableDesign,
) {
    for index in &definition.design.indexes {
        let filter = find_index_filter(definition, entities, index);
        let designed = design
            .indexes
            .iter_mut()
            .find(|designed| designed.name == index.name);
        if let Some((designed, filter)) = designed.zip(filter) {
            designed.when = vec![filter];
            continue;
        }
        draft.preview.extend(entities.iter().filter_map(|entity| {
            let condition = find_condition(definition, entity, index)?;
            Some(msg!(
                "index-condition-ignored",
                location = format_location(&condition.location),
                expression = &condition.expression,
                entity = &entity.name,
                index = &index.name
            ))
        }));
    }
}
