//! The ElectroDB export: TypeScript whose items, keys and key conditions come from ElectroDB
//! entities. The other request parameters, paging and retries are those of the TypeScript export.

mod definition;
mod keys;
mod queries;

use super::CodeGenerator;
use super::dialect::build_string_list;
use super::expression::{CodeExpression, CodeType};
use super::items::GeneratedEntity;
use crate::layout::{SourceNode, quote_string};
use crate::names::NameAllocator;
use keyheat_engine::keys::Placeholder;
use keyheat_engine::units::StoreId;

/// The `version` of every entity, which ElectroDB stores in each item.
const ENTITY_VERSION: &str = "1";

/// A stored attribute whose setter evaluates a placeholder, because an ElectroDB template can only
/// concatenate attributes.
struct ComputedAttribute {
    name: String,
    placeholder: Placeholder,
    is_number: bool,
    /// The first store whose key uses the attribute.
    store: StoreId,
}

#[derive(PartialEq)]
enum KeySource {
    /// The key attribute is a field of the entity.
    Field,
    /// ElectroDB renders the template from one composite attribute for each placeholder.
    Template,
    /// A setter computes the whole value, or omits it. With a template, ElectroDB would write a
    /// partial key for an item that a sparse index must exclude, and a multi-attribute key has none.
    Setter(StoreId),
}

struct ModelKey {
    attribute: String,
    source: KeySource,
    /// In ElectroDB's syntax, such as `ORG#${org_id}`.
    template: String,
    composites: Vec<Composite>,
}

#[derive(Clone)]
struct Composite {
    name: String,
    is_number: bool,
}

/// The table or an index, as one entity declares it.
struct ModelIndex {
    store: StoreId,
    /// The key in the entity's `indexes`, and the method of its `query`.
    name: String,
    collection: Option<String>,
}

pub struct EntityModel {
    /// The name of the exported constant.
    variable: String,
    /// The entity's key in its service.
    alias: String,
    /// The name of the exported constant for the service of the entity's table.
    service: String,
    entity_name: String,
    computed_attributes: Vec<ComputedAttribute>,
    keys: Vec<ModelKey>,
    indexes: Vec<ModelIndex>,
}

/// Whether ElectroDB's attribute type `number` holds every value of `kind`.
fn is_number_type(kind: CodeType) -> bool {
    matches!(kind, CodeType::Natural | CodeType::Int | CodeType::Decimal)
}

/// Converts `value` to ElectroDB's attribute type `number` if `is_number`, and otherwise `string`.
fn format_attribute_value(
    generator: &CodeGenerator,
    value: &CodeExpression,
    is_number: bool,
) -> String {
    match is_number {
        true if is_number_type(value.kind) => value.code.clone(),
        true => format!("Number({})", value.code),
        false => generator.build_text_conversion(value).code,
    }
}

impl EntityModel {
    fn get_key(&self, attribute: &str) -> &ModelKey {
        let key = self.keys.iter().find(|key| key.attribute == attribute);
        key.expect("the model has every key attribute of its stores")
    }

    fn get_index(&self, store: StoreId) -> &ModelIndex {
        let index = self.indexes.iter().find(|index| index.store == store);
        index.expect("the model has every store of its entity")
    }

    /// Returns an expression for the attributes that ElectroDB stores for the variable `item`.
    pub fn format_put_item(&self, item: &str) -> String {
        format!("{}.put({item}).params().Item", self.variable)
    }

    /// Builds a spread of the attributes of the variable `item` that hold the random parts of its key
    /// in `table`, if it has any.
    pub fn build_random_attributes(&self, item: &str, table: StoreId) -> Option<SourceNode> {
        let names: Vec<&str> = (self.computed_attributes.iter())
            .filter(|computed| computed.store == table && computed.placeholder.field.is_none())
            .map(|computed| computed.name.as_str())
            .collect();
        names.first()?;
        Some(SourceNode::new_call(
            "..._selectAttributes",
            [item.into(), build_string_list(names)],
        ))
    }

    /// Builds the attributes by which ElectroDB recognizes the entity's items.
    pub fn build_identifier_entries(&self) -> [SourceNode; 2] {
        [
            ("__edb_e__", self.entity_name.as_str()),
            ("__edb_v__", ENTITY_VERSION),
        ]
        .map(|(name, value)| SourceNode::from(quote_string(value)).with_key(name))
    }
}

impl CodeGenerator<'_> {
    /// Returns the ElectroDB model of `entity`, or `None` in another export.
    pub fn find_model(&self, entity: &GeneratedEntity) -> Option<&EntityModel> {
        self.models.get(entity.stored_entity.entity.index())
    }

    /// Builds the model of each of `entities`.
    pub fn build_models(&self, entities: &[GeneratedEntity]) -> Vec<EntityModel> {
        let members = self.list_table_members();
        let services: Vec<String> = (0..self.schemas.len())
            .map(|index| format!("{} service", members.get(index).map_or("", String::as_str)))
            .map(|words| self.allocate_global_name(&words))
            .collect();
        let mut aliases = NameAllocator::default();
        let mut models: Vec<EntityModel> = (entities.iter())
            .filter_map(|entity| {
                let schema = entity.schema?;
                let name = &entity.get_sample().name;
                let table_index = self
                    .schemas
                    .iter()
                    .position(|other| other.base == schema.base)?;
                let alias = aliases.allocate_name(&self.dialect.format_identifier(name, "entity"));
                let mut model = EntityModel {
                    variable: self.allocate_global_name(&format!("{alias} entity")),
                    alias,
                    service: services[table_index].clone(),
                    entity_name: name.clone(),
                    computed_attributes: Vec::new(),
                    keys: Vec::new(),
                    indexes: Vec::new(),
                };
                model.add_stores(self, entity, schema);
                Some(model)
            })
            .collect();
        for schema in self.schemas {
            self.assign_collections(&mut models, schema, &mut aliases);
        }
        models
    }
}
