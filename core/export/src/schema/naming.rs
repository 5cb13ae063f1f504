//! Assigns a name and a type to each key attribute of a design.

use super::{KeyAttribute, has_dynamic_reference};
use crate::baseline::{
    Baseline, EntityTemplates, get_bare_field_name, get_stored_entity, is_numeric_template,
};
use crate::layout;
use crate::names::NameAllocator;
use keyheat_aws::dynamodb::MAX_NAME_BYTES;
use keyheat_engine::keys::KeyTemplate;
use keyheat_engine::plan::StoredEntity;
use keyheat_scenario::{AttributeType, DeployedAttribute};

pub struct AttributeNamer<'a> {
    /// The table's stored entities, indexed by entity.
    stored_entities: &'a [StoredEntity],
    baseline: Option<Baseline<'a>>,
    pub names: NameAllocator,
}

impl<'a> AttributeNamer<'a> {
    pub fn new(stored_entities: &'a [StoredEntity], baseline: Option<Baseline<'a>>) -> Self {
        let fields = stored_entities
            .iter()
            .flat_map(|stored_entity| stored_entity.population.sample.table.iter_names());
        let deployed = baseline
            .iter()
            .flat_map(|baseline| &baseline.deployed.attributes);
        let names = NameAllocator::with_reserved(
            fields.chain(deployed.map(|attribute| attribute.name.as_str())),
        );
        Self {
            stored_entities,
            baseline,
            names,
        }
    }

    /// Finds the field that can be used directly as the key attribute. It must be absent from
    /// entities outside `templates`, whose items would otherwise be indexed too.
    fn find_key_field(&self, templates: &EntityTemplates) -> Option<String> {
        let (first_entity, first_template) = templates.first()?;
        let name = get_bare_field_name(
            get_stored_entity(self.stored_entities, *first_entity),
            first_template,
        )?;
        let is_consistent = |stored_entity: &StoredEntity| match templates
            .iter()
            .find(|(entity, _)| *entity == stored_entity.entity)
        {
            Some((_, template)) => get_bare_field_name(stored_entity, template) == Some(name),
            None => stored_entity
                .population
                .sample
                .table
                .iter_names()
                .all(|field_name| field_name != name),
        };
        let is_usable = (1..=MAX_NAME_BYTES).contains(&name.len())
            && !name.contains(layout::is_non_printing)
            && !has_dynamic_reference(name);
        (is_usable && self.stored_entities.iter().all(is_consistent)).then(|| name.to_owned())
    }

    /// Builds a key attribute with the name and type of `deployed` and the given `templates`.
    fn reuse_attribute(
        &self,
        deployed: &DeployedAttribute,
        templates: EntityTemplates,
    ) -> KeyAttribute {
        let is_same_field =
            |(entity, template): &(keyheat_engine::units::EntityId, KeyTemplate)| {
                get_bare_field_name(get_stored_entity(self.stored_entities, *entity), template)
                    == Some(deployed.name.as_str())
                    && (deployed.kind == AttributeType::Binary
                        || is_numeric_template(template)
                            == (deployed.kind == AttributeType::Number))
            };
        KeyAttribute {
            is_added: !templates.iter().all(is_same_field),
            templates,
            ..KeyAttribute::from(deployed)
        }
    }

    /// Builds the attributes of `key` from the deployed attributes `names`.
    pub fn reuse_key_attributes(
        &self,
        names: &[String],
        key: Vec<EntityTemplates>,
    ) -> Vec<KeyAttribute> {
        let deployed = names
            .iter()
            .filter_map(|name| self.baseline?.deployed.find_attribute(name));
        deployed
            .zip(key)
            .map(|(attribute, templates)| self.reuse_attribute(attribute, templates))
            .collect()
    }

    /// Finds a deployed attribute that stores the values of `templates` for the same entities.
    fn find_reusable_attribute(
        &self,
        templates: &EntityTemplates,
        key_field: Option<&str>,
    ) -> Option<&'a DeployedAttribute> {
        let baseline = self.baseline?;
        baseline.deployed.attributes.iter().find(|attribute| {
            (key_field == Some(attribute.name.as_str())
                || baseline.has_same_entities(attribute, templates))
                && baseline.matches_attribute(attribute, templates)
        })
    }

    /// Allocates the attribute names of a new `key`. `partition_key` is the store's partition key
    /// if `key` is its sort key, and otherwise empty.
    pub fn allocate_key_attributes(
        &mut self,
        key: Vec<EntityTemplates>,
        base_name: &str,
        partition_key: &[KeyAttribute],
        is_sparse: bool,
    ) -> Vec<KeyAttribute> {
        let attribute_count = key.len();
        let mut attributes: Vec<KeyAttribute> = Vec::new();
        for (position, templates) in key.into_iter().enumerate() {
            let is_numeric = templates
                .iter()
                .all(|(_, template)| is_numeric_template(template));
            let has_one_type = is_numeric
                || !templates
                    .iter()
                    .any(|(_, template)| is_numeric_template(template));
            // A sparse index excludes items in which a key attribute is missing, so its first
            // attribute must be newly allocated.
            let must_be_new = is_sparse && position == 0;
            let is_free = |name: &str| {
                !must_be_new
                    && partition_key
                        .iter()
                        .chain(&attributes)
                        .all(|other| other.name != name)
            };
            let key_field = self.find_key_field(&templates);
            if let Some(deployed) = self
                .find_reusable_attribute(&templates, key_field.as_deref())
                .filter(|existing| is_free(&existing.name))
            {
                attributes.push(self.reuse_attribute(deployed, templates));
                continue;
            }
            let is_deployed = |name: &str| {
                self.baseline
                    .is_some_and(|existing| existing.deployed.find_attribute(name).is_some())
            };
            let key_field =
                key_field.filter(|name| has_one_type && is_free(name) && !is_deployed(name));
            let is_added = key_field.is_none();
            let proposed = if attribute_count == 1 {
                base_name.to_owned()
            } else {
                format!("{base_name}{}", position + 1)
            };
            let name = key_field.unwrap_or_else(|| self.names.allocate_name(&proposed));
            attributes.push(KeyAttribute {
                name,
                is_number: is_numeric,
                is_binary: false,
                is_added,
                templates,
            });
        }
        attributes
    }
}
