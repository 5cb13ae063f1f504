//! Translates key templates to ElectroDB's, and groups entities into collections.

use super::{
    Composite, ComputedAttribute, EntityModel, KeySource, ModelIndex, ModelKey, is_number_type,
};
use crate::code::CodeGenerator;
use crate::code::expression::{CodeType, MAX_SAFE_INTEGER};
use crate::code::items::GeneratedEntity;
use crate::names::{self, NameAllocator};
use crate::schema::{KeyAttribute, StoreSchema, TableSchema};
use keyheat_engine::keys::{KeyTemplate, Placeholder, TemplateFunction, TemplateSegment};
use keyheat_engine::units::StoreId;
use keyheat_messages::{Message, msg};

/// Whether `store` needs ElectroDB's index type `composite`.
pub fn has_multi_attribute_key(store: &StoreSchema) -> bool {
    store.pk.len() > 1 || store.sk.len() > 1
}

/// Translates the key attributes of one entity in one store.
struct KeyTranslator<'a> {
    generator: &'a CodeGenerator<'a>,
    entity: &'a GeneratedEntity<'a>,
    store: StoreId,
    model: &'a mut EntityModel,
    attribute_names: &'a mut NameAllocator,
    uses_setters: bool,
    /// The composite attributes of the store's keys so far. ElectroDB rejects a repeated one.
    used_composites: Vec<String>,
    random_ids: Vec<String>,
}

impl KeyTranslator<'_> {
    fn reject_key(&self, attribute: &KeyAttribute, template: &KeyTemplate, cause: Message) {
        self.generator.record_error(msg!(
            "electrodb-cannot-express",
            attribute = &attribute.name,
            key = template.to_source(),
            entity = &self.model.entity_name,
            cause = cause
        ));
    }

    fn translate_placeholder(
        &mut self,
        placeholder: &Placeholder,
        is_number_key: bool,
    ) -> Composite {
        let field = placeholder.field.map(|field| &self.entity.fields[field]);
        if let Some(field) = field
            && placeholder.functions.is_empty()
            && (is_number_type(field.kind) || (field.kind.is_text() && !is_number_key))
            && names::is_identifier(&field.column.name)
            && !self.used_composites.contains(&field.column.name)
        {
            return Composite {
                name: field.column.name.clone(),
                is_number: is_number_type(field.kind),
            };
        }
        // Each store draws its own random value, as in the other exports.
        let is_reusable = |computed: &&ComputedAttribute| {
            computed.placeholder.id == placeholder.id
                && computed.is_number == is_number_key
                && field.is_some()
                && !self.used_composites.contains(&computed.name)
        };
        let reusable = self.model.computed_attributes.iter().find(is_reusable);
        let name = reusable
            .map(|computed| computed.name.clone())
            .unwrap_or_else(|| {
                let suffix = if placeholder.functions.is_empty() {
                    " key"
                } else {
                    ""
                };
                let words = names::to_snake_case(&format!("{}{suffix}", placeholder.text), "key");
                let name = self.attribute_names.allocate_name(if words.is_ascii() {
                    &words
                } else {
                    "key"
                });
                self.model.computed_attributes.push(ComputedAttribute {
                    name: name.clone(),
                    placeholder: placeholder.clone(),
                    is_number: is_number_key,
                    store: self.store,
                });
                name
            });
        Composite {
            name,
            is_number: is_number_key,
        }
    }

    fn translate_template(&mut self, attribute: &KeyAttribute, template: &KeyTemplate) -> ModelKey {
        let mut text = String::new();
        let mut composites = Vec::new();
        for segment in &template.segments {
            match segment {
                TemplateSegment::Text(literal) => text += literal,
                TemplateSegment::Placeholder(placeholder) => {
                    let composite = self.translate_placeholder(placeholder, attribute.is_number);
                    text += &format!("${{{}}}", composite.name);
                    self.used_composites.push(composite.name.clone());
                    composites.push(composite);
                }
            }
        }
        if text.matches("${").count() > composites.len() {
            self.reject_key(attribute, template, msg!("electrodb-template-syntax"));
        }
        ModelKey {
            attribute: attribute.name.clone(),
            source: KeySource::Template,
            template: text,
            composites,
        }
    }

    /// Returns the reason why ElectroDB cannot store `template` in `attribute`, if there is one.
    fn find_incompatibility(
        &mut self,
        attribute: &KeyAttribute,
        template: &KeyTemplate,
    ) -> Option<Message> {
        let fields = &self.entity.fields;
        if attribute.is_binary {
            return Some(msg!("electrodb-binary-key"));
        }
        for placeholder in template.iter_placeholders() {
            let Some(field) = placeholder.field.map(|field| &fields[field]) else {
                if self.random_ids.contains(&placeholder.id) {
                    return Some(msg!("electrodb-repeated-random"));
                }
                self.random_ids.push(placeholder.id.clone());
                continue;
            };
            if field.is_derived {
                return Some(msg!("code-derived-field", field = &field.column.name));
            }
            if attribute.is_number
                && self
                    .generator
                    .may_exceed_safe_integer(self.entity, placeholder)
            {
                return Some(msg!("electrodb-large-number"));
            }
        }
        let is_one_placeholder = matches!(template.segments[..], [TemplateSegment::Placeholder(_)]);
        (attribute.is_number && !is_one_placeholder && !self.uses_setters)
            .then(|| msg!("electrodb-composite-number"))
    }

    fn add_key(&mut self, attribute: &KeyAttribute, is_multi_attribute: bool) {
        let Some(template) = attribute.find_template(self.entity.stored_entity.entity) else {
            return;
        };
        // An attribute of the table's key, or of another index, keeps its definition.
        if let Some(key) = self
            .model
            .keys
            .iter()
            .find(|key| key.attribute == attribute.name)
        {
            let names: Vec<String> = key
                .composites
                .iter()
                .map(|composite| composite.name.clone())
                .collect();
            let is_repeated =
                names.len() > 1 && names.iter().any(|name| self.used_composites.contains(name));
            if is_repeated || (is_multi_attribute && key.source == KeySource::Template) {
                self.reject_key(attribute, template, msg!("electrodb-shared-attribute"));
            }
            return self.used_composites.extend(names);
        }
        if let Some(cause) = self.find_incompatibility(attribute, template) {
            self.reject_key(attribute, template, cause);
        }
        let is_field = (self.entity.fields.iter())
            .any(|field| field.column.name == attribute.name && !field.is_derived);
        if !is_field && !self.uses_setters {
            let key = self.translate_template(attribute, template);
            return self.model.keys.push(key);
        }
        if attribute.name.contains('}') || attribute.name.trim().is_empty() {
            self.reject_key(attribute, template, msg!("electrodb-template-syntax"));
        }
        self.used_composites.push(attribute.name.clone());
        self.model.keys.push(ModelKey {
            attribute: attribute.name.clone(),
            source: if is_field {
                KeySource::Field
            } else {
                KeySource::Setter(self.store)
            },
            template: format!("${{{}}}", attribute.name),
            composites: vec![Composite {
                name: attribute.name.clone(),
                is_number: attribute.is_number,
            }],
        });
    }
}

impl EntityModel {
    /// Adds the table of `schema`, and each of its indexes that has `entity`.
    pub(super) fn add_stores(
        &mut self,
        generator: &CodeGenerator,
        entity: &GeneratedEntity,
        schema: &TableSchema,
    ) {
        let workload = generator.workload;
        let key_attributes = schema.list_key_attributes();
        let mut attribute_names = NameAllocator::with_reserved(
            (workload.stores[schema.base].stored_entities.iter())
                .flat_map(|stored_entity| stored_entity.population.sample.table.iter_names())
                .chain(
                    key_attributes
                        .iter()
                        .map(|attribute| attribute.name.as_str()),
                )
                .chain(schema.discriminator.as_deref()),
        );
        let mut index_names = NameAllocator::default();
        for store in std::iter::once(schema.base).chain(workload.iter_table_index_ids(schema.base))
        {
            let Some(stored_entity) =
                workload.stores[store].find_stored_entity(entity.stored_entity.entity)
            else {
                continue;
            };
            let store_schema = schema.get_store(store);
            let is_multi_attribute = has_multi_attribute_key(store_schema);
            let is_sparse = !generator
                .list_exclusion_conditions(entity, stored_entity)
                .is_empty();
            let words = if store == schema.base {
                "primary"
            } else {
                &store_schema.name
            };
            self.indexes.push(ModelIndex {
                store,
                name: index_names
                    .allocate_name(&generator.dialect.format_identifier(words, "index")),
                collection: None,
            });
            let mut translator = KeyTranslator {
                generator,
                entity,
                store,
                model: self,
                attribute_names: &mut attribute_names,
                uses_setters: store != schema.base && (is_sparse || is_multi_attribute),
                used_composites: Vec::new(),
                random_ids: Vec::new(),
            };
            for attribute in store_schema.iter_key_attributes() {
                translator.add_key(attribute, is_multi_attribute);
            }
        }
    }

    /// Returns the partition key of `store`, if ElectroDB allows the entity in a collection on it.
    fn find_collection_key(&self, id: StoreId, store: &StoreSchema) -> Option<&ModelKey> {
        self.indexes.iter().find(|index| index.store == id)?;
        let ([pk], [sk]) = (store.pk.as_slice(), store.sk.as_slice()) else {
            return None;
        };
        let [pk, sk] = [pk, sk].map(|attribute| self.get_key(&attribute.name));
        (pk.source == KeySource::Template && sk.source == KeySource::Template).then_some(pk)
    }
}

impl CodeGenerator<'_> {
    /// Whether `placeholder` yields an integer that a JavaScript number may not hold.
    fn may_exceed_safe_integer(&self, entity: &GeneratedEntity, placeholder: &Placeholder) -> bool {
        let value = self.translate_placeholder(placeholder, &|field| {
            self.build_field_variable(&entity.fields[field])
        });
        let is_small_remainder = matches!(placeholder.functions.last(), Some(TemplateFunction::Mod(divisor)) if *divisor <= MAX_SAFE_INTEGER);
        value.kind == CodeType::BigInt && !is_small_remainder
    }

    /// Makes a collection of each set of entities with the same partition key template in a store
    /// of `schema` that projects all attributes. `names` has the names in use in any service.
    pub(super) fn assign_collections(
        &self,
        models: &mut [EntityModel],
        schema: &TableSchema,
        names: &mut NameAllocator,
    ) {
        for id in
            std::iter::once(schema.base).chain(self.workload.iter_table_index_ids(schema.base))
        {
            let store = schema.get_store(id);
            let keys: Vec<Option<(String, String)>> = (models.iter())
                .map(|model| {
                    let key = model
                        .find_collection_key(id, store)
                        .filter(|_| store.included.is_none())?;
                    let composites: Vec<&str> = key
                        .composites
                        .iter()
                        .map(|composite| composite.name.as_str())
                        .collect();
                    Some((key.template.clone(), format!("by {}", composites.join(" "))))
                })
                .collect();
            for (first, key) in keys.iter().enumerate() {
                let members: Vec<usize> = (0..keys.len())
                    .filter(|other| keys[*other] == *key)
                    .collect();
                let Some((_, words)) = key
                    .as_ref()
                    .filter(|_| members.len() > 1 && members[0] == first)
                else {
                    continue;
                };
                let prefix = if id == schema.base { "" } else { &store.name };
                let name = names.allocate_name(
                    &self
                        .dialect
                        .format_identifier(&format!("{prefix} {words}"), "collection"),
                );
                let indexes = (models.iter_mut().enumerate())
                    .filter(|(index, _)| members.contains(index))
                    .flat_map(|(_, model)| &mut model.indexes);
                for index in indexes.filter(|index| index.store == id) {
                    index.collection = Some(name.clone());
                }
            }
        }
    }
}
