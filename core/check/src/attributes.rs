//! Finds each entity's template for the key attributes of a declared table.

use crate::names::{KeyRole, is_equivalent_name, parse_generic_attribute, split_words};
use keyheat_engine::keys::syntax::{quote_field, resolve_field};
use keyheat_engine::keys::{KeyTemplate, Population};
use keyheat_import::{DeclaredEntity, DeclaredKey, DeclaredTable};
use keyheat_scenario::{DeployedTable, Filter, IndexDesign, KeyDefinition, TableDesign};

const ROLES: [KeyRole; 2] = [KeyRole::Partition, KeyRole::Sort];

/// The position of an attribute in the keys of a table. `index` is `None` for the table's own keys.
#[derive(Clone, Copy)]
struct KeySlot<'a> {
    index: Option<&'a str>,
    role: KeyRole,
    position: usize,
    /// The number of attributes in the key.
    length: usize,
}

impl KeySlot<'_> {
    fn get_index(self, table: &TableDesign) -> Option<&IndexDesign> {
        let name = self.index?;
        let mut indexes = table.indexes.iter();
        (indexes.clone().find(|index| index.name == name))
            .or_else(|| indexes.find(|index| split_words(&index.name) == split_words(name)))
    }

    /// Returns the key of `table` that has this slot, if it has the same number of attributes.
    fn get_key(self, table: &TableDesign) -> Option<&[KeyDefinition]> {
        let (pk, sk) = match self.index {
            None => (&table.pk, &table.sk),
            Some(_) => self.get_index(table).map(|index| (&index.pk, &index.sk))?,
        };
        let key = if self.role == KeyRole::Partition {
            pk
        } else {
            sk
        };
        let has_length = |definition: &KeyDefinition| definition.templates.len() == self.length;
        (!key.is_empty() && key.iter().all(has_length)).then_some(key.as_slice())
    }
}

/// Appends the slots of `attribute` in the keys, `[pk, sk]`, of one table or index.
fn collect_slots<'a>(
    slots: &mut Vec<KeySlot<'a>>,
    index: Option<&'a str>,
    keys: [&[String]; 2],
    attribute: &str,
) {
    for (role, names) in ROLES.into_iter().zip(keys) {
        let position = names.iter().position(|name| name == attribute);
        slots.extend(position.map(|position| KeySlot {
            index,
            role,
            position,
            length: names.len(),
        }));
    }
}

/// Returns the attribute names of a key of a declared table.
pub fn get_attribute_names(key: &[KeyDefinition]) -> &[String] {
    key.first().map_or(&[], |key| &key.templates)
}

/// The value of a key attribute in the items of one entity.
pub struct AttributeValue<'a> {
    pub template: String,
    /// The declaration in source code that has `template`.
    pub declaration: Option<&'a DeclaredKey>,
    /// The `when` of the design's index, if the application writes the attribute only for that index.
    pub condition: Option<&'a Filter>,
}

impl AttributeValue<'_> {
    fn from_template(template: String) -> Self {
        Self {
            template,
            declaration: None,
            condition: None,
        }
    }
}

pub struct AttributeResolver<'a> {
    pub declared: &'a DeclaredTable,
    /// The design of `declared`, whose key templates are attribute names.
    pub schema: &'a TableDesign,
    /// The scenario's design of the table.
    pub original: &'a TableDesign,
    pub deployed: Option<&'a DeployedTable>,
    /// The entities that the table stores.
    pub populations: Vec<&'a Population>,
    pub params: &'a [(String, i64)],
}

pub fn find_field<'a>(population: &'a Population, attribute: &str) -> Option<&'a str> {
    let fields: Vec<&str> = population.sample.table.iter_names().collect();
    resolve_field(attribute, &fields)
}

impl<'a> AttributeResolver<'a> {
    fn find_named_entity(&self, name: &str) -> Option<&'a DeclaredEntity> {
        let entities = &self.declared.entities;
        (entities.iter().find(|entity| entity.name == name))
            .or_else(|| (entities.iter()).find(|entity| is_equivalent_name(&entity.name, name)))
    }

    /// Returns the entity that source code has in place of the scenario's entity `name`: the only
    /// one with a name unknown to the scenario whose templates fit that entity, and no other.
    fn find_renamed_entity(&self, name: &str) -> Option<&'a DeclaredEntity> {
        let (named, unnamed): (Vec<&Population>, Vec<&Population>) =
            (self.populations.iter().copied())
                .partition(|population| self.find_named_entity(&population.sample.name).is_some());
        let is_renamed = |entity: &&DeclaredEntity| {
            let has_name = |population: &&Population| {
                entity.name == population.sample.name
                    || is_equivalent_name(&entity.name, &population.sample.name)
            };
            let has_fields = |population: &&&Population| {
                (entity.keys.iter()).all(|key| {
                    KeyTemplate::from_source(&key.template, &population.sample.table, self.params)
                        .is_ok()
                })
            };
            let names = unnamed
                .iter()
                .filter(has_fields)
                .map(|it| it.sample.name.as_str());
            !named.iter().any(has_name) && names.eq([name])
        };
        let mut candidates = self.declared.entities.iter().filter(is_renamed);
        let first = candidates.next();
        first.filter(|_| candidates.next().is_none())
    }

    pub fn find_source_entity(&self, name: &str) -> Option<&'a DeclaredEntity> {
        match (self.declared.entities.as_slice(), self.populations.len()) {
            ([], _) => None,
            ([only], 1) => Some(only),
            _ => (self.find_named_entity(name)).or_else(|| self.find_renamed_entity(name)),
        }
    }

    /// Returns the `when` that source code gives the items of `population` in `index`. Returns
    /// `None` if it does not declare the entity, or if `when` cannot express its condition.
    pub fn find_source_condition(&self, index: &str, population: &Population) -> Option<Filter> {
        let mut conditions = self
            .find_source_entity(&population.sample.name)?
            .conditions
            .iter();
        let Some((_, condition)) = conditions.find(|(name, _)| name == index) else {
            return Some(Filter::new());
        };
        let test = condition.test.as_ref().filter(|test| !test.is_negated)?;
        let field = find_field(population, &test.attribute)?;
        match test.values.as_slice() {
            [value] => Some(vec![(field.to_owned(), value.clone())]),
            _ => None,
        }
    }

    /// Whether source code declares the keys of the entity of `population`.
    pub fn has_source_entity(&self, population: &Population) -> bool {
        self.find_source_entity(&population.sample.name).is_some()
    }

    fn list_declared_slots(&self, attribute: &str) -> Vec<KeySlot<'a>> {
        let mut slots = Vec::new();
        let keys = [&self.schema.pk, &self.schema.sk].map(|key| get_attribute_names(key));
        collect_slots(&mut slots, None, keys, attribute);
        for index in &self.schema.indexes {
            let keys = [&index.pk, &index.sk].map(|key| get_attribute_names(key));
            collect_slots(&mut slots, Some(&index.name), keys, attribute);
        }
        slots
    }

    fn list_deployed_slots(&self, attribute: &str) -> Vec<KeySlot<'a>> {
        let mut slots = Vec::new();
        if let Some(deployed) = self.deployed {
            let table = &deployed.table;
            collect_slots(&mut slots, None, [&table.pk, &table.sk], attribute);
            for index in &deployed.indexes {
                let keys = [index.store.pk.as_slice(), &index.store.sk];
                collect_slots(&mut slots, Some(&index.name), keys, attribute);
            }
        }
        slots
    }

    /// Infers the design's slot from the attribute name. An unrecognized name may be a key that the
    /// scenario does not describe, and must not match a slot.
    fn infer_design_slot(&self, attribute: &str) -> Option<KeySlot<'a>> {
        let slots = self.list_declared_slots(attribute);
        let Some((prefix, role)) = parse_generic_attribute(attribute) else {
            // `status_date` matches `{status}#{created_at | date}`.
            let words = split_words(attribute);
            let is_named_after_template = |slot: &KeySlot| {
                let mut definitions = slot.get_key(self.original).into_iter().flatten();
                definitions.any(|definition| {
                    let template_words = split_words(&definition.templates[slot.position]);
                    words.len() > 1
                        && (words.iter()).all(|word| word == "key" || template_words.contains(word))
                })
            };
            return slots.into_iter().find(is_named_after_template);
        };
        // The name's role applies even where the definition swaps the two attributes.
        let mut slots = slots.into_iter().map(|slot| KeySlot { role, ..slot });
        let mut indexes = self.original.indexes.iter();
        if let Some(index) = indexes.find(|index| split_words(&index.name).concat() == prefix) {
            return slots.next().map(|slot| KeySlot {
                index: Some(&index.name),
                ..slot
            });
        }
        let is_index_attribute = prefix.starts_with("gs") || prefix.starts_with("ls");
        slots.find(|slot| {
            (slot.index.is_some() || !is_index_attribute) && slot.get_key(self.original).is_some()
        })
    }

    fn read_design_slot(
        &self,
        slot: KeySlot,
        population: &Population,
    ) -> Option<AttributeValue<'a>> {
        let key = slot.get_key(self.original)?;
        let definition = KeyDefinition::find_entity_definition(key, &population.sample.name)?;
        let template = &definition.templates[slot.position];
        let is_valid = |population: &Population| {
            KeyTemplate::from_source(template, &population.sample.table, self.params).is_ok()
        };
        // An index's shared template excludes the entities that lack its attributes.
        let is_excluded = slot.index.is_some()
            && definition.entity.is_none()
            && !is_valid(population)
            && self.populations.iter().any(|other| is_valid(other));
        (!is_excluded).then(|| AttributeValue {
            condition: slot.get_index(self.original).map(|index| &index.when),
            ..AttributeValue::from_template(template.clone())
        })
    }

    /// Whether `[deployed]` lists `attribute` and no entity has it, as for an index with no items.
    pub fn is_known_unused(&self, attribute: &str) -> bool {
        let deployed = self.deployed.and_then(|it| it.find_attribute(attribute));
        let is_in_other_entity = (self
            .declared
            .entities
            .iter()
            .flat_map(|entity| &entity.keys))
        .any(|key| key.attribute == attribute);
        is_in_other_entity || deployed.is_some_and(|deployed| deployed.templates.is_empty())
    }

    /// Returns `None` if the items of `population` do not have `attribute`.
    pub fn resolve_attribute(
        &self,
        attribute: &str,
        population: &Population,
    ) -> Option<AttributeValue<'a>> {
        let entity = &population.sample.name;
        let field_value = find_field(population, attribute)
            .map(|field| AttributeValue::from_template(format!("{{{}}}", quote_field(field))));
        if let Some(source) = self.find_source_entity(entity) {
            let key = source.keys.iter().find(|key| key.attribute == attribute);
            let value = key.map(|key| AttributeValue {
                declaration: Some(key),
                ..AttributeValue::from_template(key.template.clone())
            });
            return value.or(field_value);
        }
        let deployed = self.deployed.and_then(|it| it.find_attribute(attribute));
        let deployed_value = deployed.and_then(|deployed| {
            let mut templates = deployed.templates.iter();
            let (_, template) = templates.find(|(name, _)| name == entity)?;
            Some(AttributeValue::from_template(template.clone()))
        });
        let is_field = (self.populations.iter()).any(|it| find_field(it, attribute).is_some());
        let is_generic = parse_generic_attribute(attribute).is_some();
        if field_value.is_some() || (is_field && !is_generic) {
            return deployed_value.or(field_value);
        }
        // The design has the current templates of the keys that `[deployed]` imported.
        let slot = match deployed {
            Some(_) if !is_generic => return deployed_value,
            Some(_) => (self.list_deployed_slots(attribute).into_iter().next())
                .filter(|slot| slot.get_key(self.original).is_some()),
            None => self
                .infer_design_slot(attribute)
                .filter(|slot| !self.is_deployed_under_other_name(*slot, population)),
        };
        match slot {
            Some(slot) => self.read_design_slot(slot, population),
            None => deployed_value,
        }
    }

    /// Whether the design's template at `slot` is that of a deployed attribute at the same slot.
    /// A new attribute there has values that the scenario does not describe.
    fn is_deployed_under_other_name(&self, slot: KeySlot, population: &Population) -> bool {
        let Some(value) = self.read_design_slot(slot, population) else {
            return false;
        };
        let mut attributes = self.deployed.iter().flat_map(|table| &table.attributes);
        attributes.any(|attribute| {
            let has_slot = |other: &KeySlot| (other.index, other.role) == (slot.index, slot.role);
            (attribute.templates.iter()).any(|(_, template)| *template == value.template)
                && self
                    .list_deployed_slots(&attribute.name)
                    .iter()
                    .any(has_slot)
        })
    }
}
