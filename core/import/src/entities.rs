//! The entities of an imported table or bucket, and the design that reproduces their original keys.

use super::definition::TableDefinition;
use super::draft::ScenarioDraft;
use keyheat_engine::keys::syntax::{
    self, PlaceholderInput, SyntaxNode, escape_braces, quote_field,
};
use keyheat_messages::msg;
use keyheat_scenario::{DeployedTable, IndexDesign, KeyDefinition, PatternSegment, TableDesign};

/// An entity that has been added to the `ScenarioDraft`.
#[derive(Default)]
pub struct ImportedEntity {
    pub name: String,
    /// The name and template of each of the entity's key attributes.
    pub keys: Vec<(String, String)>,
    pub fields: Vec<String>,
    /// The fields of the primary key.
    pub identity: Vec<String>,
    /// The number of items. `size` is the mean item size in bytes.
    pub count: f64,
    pub size: f64,
    /// The entity's position in its table's `TableModel::entities`, if code declares it.
    pub declared_index: Option<usize>,
}

/// Returns the name of the field in each placeholder of `template`.
pub fn list_template_fields(template: &str) -> Vec<String> {
    let get_field = |node| match node {
        SyntaxNode::Placeholder {
            input: PlaceholderInput::Field(name, _),
            ..
        } => Some(name),
        _ => None,
    };
    let nodes = syntax::parse_template(template, &[]).nodes;
    nodes.into_iter().filter_map(get_field).collect()
}

impl ImportedEntity {
    /// Adds the template of `attribute`. `get_function` returns the text that follows a field's
    /// name in its placeholder.
    pub fn add_key(
        &mut self,
        attribute: &str,
        segments: &[PatternSegment],
        is_primary: bool,
        get_function: &dyn Fn(&str) -> String,
    ) {
        let format_segment = |segment: &PatternSegment| match segment {
            PatternSegment::Text(text) => escape_braces(text),
            PatternSegment::Field(field) | PatternSegment::Time { field, .. } => {
                format!("{{{}{}}}", quote_field(field), get_function(field))
            }
        };
        self.keys.push((
            attribute.to_owned(),
            segments.iter().map(format_segment).collect(),
        ));
        for field in segments
            .iter()
            .filter_map(PatternSegment::get_field)
            .filter(|_| is_primary)
        {
            self.identity.extend(
                self.identity
                    .iter()
                    .all(|existing| existing != field)
                    .then(|| field.to_owned()),
            );
        }
    }

    pub fn is_in_index(&self, index: &IndexDesign) -> bool {
        self.get_templates(&index.pk)
            .and(self.get_templates(&index.sk))
            .is_some()
    }

    /// Returns the fields that the entity's templates for `key` use, or `None` if there are none.
    pub fn list_key_fields(&self, key: &[KeyDefinition]) -> Option<Vec<String>> {
        let templates = self.get_templates(key)?;
        let fields = templates
            .iter()
            .flat_map(|template| list_template_fields(template));
        Some(fields.collect::<Vec<_>>()).filter(|fields| !fields.is_empty())
    }

    fn get_templates(&self, key: &[KeyDefinition]) -> Option<Vec<String>> {
        let template = |attribute: &String| {
            self.keys
                .iter()
                .find(|(name, _)| name == attribute)
                .map(|(_, template)| template.clone())
        };
        super::definition::iter_key_attributes(key)
            .map(template)
            .collect()
    }
}

/// Returns the templates of each of `entities` for the attributes `key`, or one shared definition
/// if the templates of all `entity_count` entities are equal.
pub fn build_key_definitions(
    key: &[KeyDefinition],
    entities: &[&ImportedEntity],
    entity_count: usize,
) -> Vec<KeyDefinition> {
    let definition = |entity: &&ImportedEntity| {
        Some(KeyDefinition {
            entity: Some(entity.name.clone()),
            templates: entity.get_templates(key)?,
        })
    };
    let definitions: Vec<KeyDefinition> = entities
        .iter()
        .filter_map(definition)
        .filter(|definition| !definition.templates.is_empty())
        .collect();
    match definitions.first() {
        Some(first)
            if definitions.len() == entity_count
                && definitions
                    .iter()
                    .all(|definition| definition.templates == first.templates) =>
        {
            vec![KeyDefinition {
                entity: None,
                templates: first.templates.clone(),
            }]
        }
        _ => definitions,
    }
}

/// Returns the deployed table of `definition`, with the template of each of `entities` for each key
/// attribute.
pub fn build_deployed_table(
    definition: &TableDefinition,
    entities: &[ImportedEntity],
) -> Option<DeployedTable> {
    let mut deployed = definition.deployed.clone()?;
    for attribute in &mut deployed.attributes {
        // An attribute name in the items may differ in letter case from the definition.
        let is_exact = entities
            .iter()
            .flat_map(|entity| &entity.keys)
            .any(|(name, _)| *name == attribute.name);
        let is_attribute = |name: &str| {
            name == attribute.name || (!is_exact && name.eq_ignore_ascii_case(&attribute.name))
        };
        let find_template = |entity: &ImportedEntity| {
            let (_, template) = entity.keys.iter().find(|(name, _)| is_attribute(name))?;
            Some((entity.name.clone(), template.clone()))
        };
        attribute.templates = entities.iter().filter_map(find_template).collect();
    }
    for (deployed_index, index) in deployed.indexes.iter_mut().zip(&definition.design.indexes) {
        deployed_index.unmodeled = !entities.iter().any(|entity| entity.is_in_index(index));
    }
    Some(deployed)
}

/// Returns the design of `definition`, omitting any index that contains none of `entities`.
pub fn build_table_design(
    draft: &mut ScenarioDraft,
    definition: &TableDefinition,
    entities: &[ImportedEntity],
) -> TableDesign {
    let table = &definition.design;
    let all_entities = entities.iter().collect::<Vec<_>>();
    let entity_count = entities.len();
    let mut indexes = Vec::new();
    for index in &table.indexes {
        let indexed_entities: Vec<&ImportedEntity> = entities
            .iter()
            .filter(|entity| entity.is_in_index(index))
            .collect();
        if indexed_entities.is_empty() {
            draft
                .preview
                .push(msg!("index-left-out", index = &index.name));
            continue;
        }
        let fields: Vec<&str> = indexed_entities
            .iter()
            .flat_map(|entity| &entity.fields)
            .map(String::as_str)
            .collect();
        let project = index.project.restrict_to_fields(&fields);
        indexes.push(IndexDesign {
            pk: build_key_definitions(&index.pk, &indexed_entities, entity_count),
            sk: build_key_definitions(&index.sk, &indexed_entities, entity_count),
            project,
            ..index.clone()
        });
    }
    TableDesign {
        pk: build_key_definitions(&table.pk, &all_entities, entity_count),
        sk: build_key_definitions(&table.sk, &all_entities, entity_count),
        indexes,
        ..table.clone()
    }
}
