//! Compares a design's keys with those of the deployed table. DynamoDB cannot change a key in place.

use keyheat_engine::keys::{ATTRIBUTE_SEPARATOR, KeyTemplate, TemplateSegment};
use keyheat_engine::plan::{Store, StoredEntity};
use keyheat_engine::units::EntityId;
use keyheat_scenario::{
    AttributeType, DeployedAttribute, DeployedIndex, DeployedStore, DeployedTable, IndexDesign,
    Projection,
};

/// The `(entity index, template)` pairs of one key attribute.
pub type EntityTemplates = Vec<(EntityId, KeyTemplate)>;

/// The templates of a store's partition key and sort key attributes. `pk` is empty for an LSI.
pub struct StoreKeys {
    pub pk: Vec<EntityTemplates>,
    pub sk: Vec<EntityTemplates>,
}

/// Splits `key` at `ATTRIBUTE_SEPARATOR` into one template per attribute.
fn split_key_attributes(key: &KeyTemplate) -> Vec<KeyTemplate> {
    let mut attributes = vec![KeyTemplate::default()];
    for segment in &key.segments {
        let TemplateSegment::Text(text) = segment else {
            attributes
                .last_mut()
                .into_iter()
                .for_each(|last| last.segments.push(segment.clone()));
            continue;
        };
        for (position, piece) in text.split(ATTRIBUTE_SEPARATOR).enumerate() {
            attributes.extend((position > 0).then(KeyTemplate::default));
            let piece = (!piece.is_empty()).then(|| TemplateSegment::Text(piece.to_owned()));
            attributes
                .last_mut()
                .into_iter()
                .for_each(|last| last.segments.extend(piece.clone()));
        }
    }
    attributes
}

fn group_by_attribute(
    store: &Store,
    get_key: fn(&StoredEntity) -> Option<&KeyTemplate>,
) -> Vec<EntityTemplates> {
    let mut attributes: Vec<EntityTemplates> = Vec::new();
    for stored_entity in &store.stored_entities {
        for (position, template) in get_key(stored_entity)
            .map(split_key_attributes)
            .into_iter()
            .flatten()
            .enumerate()
        {
            attributes.resize_with(attributes.len().max(position + 1), Vec::new);
            attributes[position].push((stored_entity.entity, template));
        }
    }
    attributes
}

impl StoreKeys {
    pub fn new(store: &Store) -> Self {
        let pk = if store.is_lsi() {
            Vec::new()
        } else {
            group_by_attribute(store, |stored_entity| Some(&stored_entity.key_schema.pk))
        };
        Self {
            pk,
            sk: group_by_attribute(store, |stored_entity| stored_entity.key_schema.sk.as_ref()),
        }
    }
}

pub fn is_numeric_template(template: &KeyTemplate) -> bool {
    template
        .iter_placeholders()
        .any(|placeholder| placeholder.is_number_key)
}

/// Returns `entity` from the `stored_entities` of its table.
pub fn get_stored_entity(stored_entities: &[StoredEntity], entity: EntityId) -> &StoredEntity {
    let mut candidates = stored_entities.iter();
    candidates
        .find(|candidate| candidate.entity == entity)
        .expect("a key has templates only for the entities of its table")
}

/// Returns the field name if `template` consists of a single untransformed field.
pub fn get_bare_field_name<'a>(
    stored_entity: &'a StoredEntity,
    template: &KeyTemplate,
) -> Option<&'a str> {
    let field = template
        .iter_placeholders()
        .next()
        .filter(|_| template.has_only_existing_attributes())?
        .field?;
    Some(stored_entity.population.get_field_name(field))
}

#[derive(Clone, Copy)]
pub struct Baseline<'a> {
    pub deployed: &'a DeployedTable,
    /// The table's stored entities.
    pub stored_entities: &'a [StoredEntity],
    pub params: &'a [(String, i64)],
}

impl<'a> Baseline<'a> {
    fn is_same_template(&self, entity: EntityId, template: &KeyTemplate, text: &str) -> bool {
        let compiled = KeyTemplate::from_source(
            text,
            &get_stored_entity(self.stored_entities, entity)
                .population
                .sample
                .table,
            self.params,
        );
        compiled.is_ok_and(|compiled| compiled.to_cache_key() == template.to_cache_key())
    }

    fn find_template<'b>(
        &self,
        attribute: &'b DeployedAttribute,
        entity: EntityId,
    ) -> Option<&'b str> {
        let name = &get_stored_entity(self.stored_entities, entity)
            .population
            .sample
            .name;
        attribute
            .templates
            .iter()
            .find(|(entity_name, _)| entity_name == name)
            .map(|(_, text)| text.as_str())
    }

    /// Whether `templates` produce the stored values of `attribute`.
    pub fn matches_attribute(
        &self,
        attribute: &DeployedAttribute,
        templates: &EntityTemplates,
    ) -> bool {
        let has_known_entity = templates
            .iter()
            .any(|(entity, _)| self.find_template(attribute, *entity).is_some());
        templates.iter().all(
            |(entity, template)| match self.find_template(attribute, *entity) {
                Some(text) => self.is_same_template(*entity, template, text),
                // A new entity has no stored items, so only the type constrains it.
                None if has_known_entity => {
                    attribute.kind != AttributeType::Number || is_numeric_template(template)
                }
                None if attribute.templates.is_empty() => {
                    get_bare_field_name(get_stored_entity(self.stored_entities, *entity), template)
                        == Some(attribute.name.as_str())
                }
                // The entity was renamed in the scenario source.
                None => attribute
                    .templates
                    .iter()
                    .any(|(_, text)| self.is_same_template(*entity, template, text)),
            },
        )
    }

    /// Whether `attribute` is defined for exactly the entities in `templates`.
    pub fn has_same_entities(
        &self,
        attribute: &DeployedAttribute,
        templates: &EntityTemplates,
    ) -> bool {
        let is_listed = |entity: EntityId| {
            templates
                .iter()
                .any(|(listed_entity, _)| *listed_entity == entity)
        };
        self.stored_entities
            .iter()
            .map(|stored_entity| stored_entity.entity)
            .all(|entity| self.find_template(attribute, entity).is_some() == is_listed(entity))
    }

    pub fn matches_store(&self, store: &DeployedStore, keys: &StoreKeys) -> bool {
        let matches = |(name, templates): (&String, &EntityTemplates)| {
            self.deployed
                .find_attribute(name)
                .is_some_and(|attribute| self.matches_attribute(attribute, templates))
        };
        [(&store.pk, &keys.pk), (&store.sk, &keys.sk)]
            .iter()
            .all(|(names, key)| {
                names.len() == key.len() && names.iter().zip(key.iter()).all(matches)
            })
    }

    fn matches_index(&self, deployed: &DeployedIndex, index: &IndexDesign, store: &Store) -> bool {
        let tables = store
            .stored_entities
            .iter()
            .map(|stored_entity| &stored_entity.population.sample.table);
        let fields: Vec<&str> = tables.flat_map(|table| table.iter_names()).collect();
        // Import omits from the design each projected attribute that is absent from all items.
        let expected = deployed.project.restrict_to_fields(&fields);
        let contains_all = |superset: &Projection, subset: &Projection| {
            subset.as_fields().iter().all(|name| {
                superset
                    .as_fields()
                    .iter()
                    .any(|candidate| candidate.eq_ignore_ascii_case(name))
            })
        };
        let has_same_projection = (expected == Projection::All)
            == (index.project == Projection::All)
            && contains_all(&expected, &index.project)
            && contains_all(&index.project, &expected);
        deployed.local == index.local
            && index.when.is_empty()
            && has_same_projection
            && self.matches_store(&deployed.store, &StoreKeys::new(store))
    }

    /// Returns the equivalent deployed index, if any, for each of `indexes`. `stores` is parallel
    /// to `indexes`.
    pub fn match_indexes(
        &self,
        indexes: &[IndexDesign],
        stores: &[Store],
    ) -> Vec<Option<&'a DeployedIndex>> {
        let mut matches: Vec<Option<&DeployedIndex>> = Vec::new();
        for (index, store) in indexes.iter().zip(stores) {
            // DynamoDB cannot rename an index, so an index that the design only renames retains its
            // deployed name.
            let is_available = |deployed: &&DeployedIndex| {
                deployed.name == index.name
                    || (indexes.iter().all(|other| other.name != deployed.name)
                        && matches
                            .iter()
                            .flatten()
                            .all(|matched| matched.name != deployed.name))
            };
            let mut candidates = self.deployed.indexes.iter().filter(is_available);
            let found = candidates.find(|deployed| self.matches_index(deployed, index, store));
            matches.push(found);
        }
        matches
    }

    /// Whether the key of `table` or the LSIs in `indexes` differ from the deployed table's.
    pub fn needs_new_table(
        &self,
        table: &Store,
        indexes: &[IndexDesign],
        matches: &[Option<&DeployedIndex>],
    ) -> bool {
        let adds_lsi = indexes
            .iter()
            .zip(matches)
            .any(|(index, matched)| index.local && matched.is_none());
        let is_matched = |deployed: &DeployedIndex| {
            matches
                .iter()
                .flatten()
                .any(|candidate| candidate.name == deployed.name)
        };
        let drops_lsi = self
            .deployed
            .indexes
            .iter()
            .any(|index| index.local && !index.unmodeled && !is_matched(index));
        adds_lsi || drops_lsi || !self.matches_store(&self.deployed.table, &StoreKeys::new(table))
    }
}
