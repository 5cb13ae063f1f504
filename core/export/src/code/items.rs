//! The code generator's model of an entity: its fields, indexes and identifiers.

use super::expression::{CodeExpression, CodeType, StringSegment};
use super::function::Parameter;
use super::template_functions::has_effective_default;
use super::{CodeGenerator, LOCAL_VARIABLES};
use crate::names::{self, NameAllocator};
use crate::schema::{KeyAttribute, TableSchema};
use keyheat_engine::data::{Column, ColumnType, Sample};
use keyheat_engine::keys::{KeyTemplate, Placeholder, TemplateFunction, TemplateSegment};
use keyheat_engine::plan::StoredEntity;
use keyheat_engine::units::{FieldId, StoreId};
use keyheat_scenario::{AccessPattern, OperationKind};

pub struct EntityField {
    /// The sample's column, with the time format that the table stores.
    pub column: Column,
    pub variable: String,
    pub kind: CodeType,
    pub is_optional: bool,
    /// True if a key attribute of the same name is computed from other fields and overwrites its
    /// value.
    pub is_derived: bool,
}

/// An index whose key attributes must be computed on each write.
pub struct EntityIndex<'a> {
    pub store: StoreId,
    pub stored_entity: &'a StoredEntity,
    pub key_builder: String,
}

pub struct GeneratedEntity<'a> {
    /// The entity as stored in the base table or the bucket.
    pub stored_entity: &'a StoredEntity,
    /// `None` in a bucket.
    pub schema: Option<&'a TableSchema>,
    pub fields: Vec<EntityField>,
    pub type_name: String,
    pub variable: String,
    pub key_builder: String,
    pub item_builder: String,
    pub indexes: Vec<EntityIndex<'a>>,
    /// For a sharded counter, the attributes that updates increment.
    pub counters: Vec<String>,
    /// The identifiers in use in functions that bind the entity's fields to variables.
    pub scope: NameAllocator,
}

/// Returns the indexes of the fields that `placeholders` require to produce a value.
pub fn list_required_fields<'a>(
    placeholders: impl Iterator<Item = &'a Placeholder>,
) -> Vec<FieldId> {
    placeholders
        .flat_map(|placeholder| {
            placeholder
                .field
                .filter(|_| !has_effective_default(&placeholder.functions))
                .into_iter()
                .chain(placeholder.get_selector_field())
        })
        .collect()
}

/// Returns the computed key attributes of the index `store`, excluding the table's key attributes.
pub fn list_added_attributes(
    schema: &TableSchema,
    store: StoreId,
) -> impl Iterator<Item = &KeyAttribute> {
    let is_table_key = |attribute: &KeyAttribute| {
        schema
            .get_table()
            .iter_key_attributes()
            .any(|key| key.name == attribute.name)
    };
    schema
        .get_store(store)
        .iter_key_attributes()
        .filter(move |attribute| attribute.is_added && !is_table_key(attribute))
}

/// Returns the counter attributes of a sharded counter: an entity that is updated but never
/// inserted, with `random(n)` in its key. Its total is the sum of n items.
fn list_counter_attributes(generator: &CodeGenerator, stored_entity: &StoredEntity) -> Vec<String> {
    let iter_patterns = || {
        generator
            .workload
            .iter_steps()
            .map(|(_, step)| &step.access_pattern)
            .filter(|access_pattern| access_pattern.entity == stored_entity.entity)
    };
    let is_random = |placeholder: &Placeholder| {
        matches!(
            placeholder.functions.first(),
            Some(TemplateFunction::Random(_))
        )
    };
    if !stored_entity.key_schema.iter_placeholders().any(is_random)
        || iter_patterns().any(|access_pattern| access_pattern.op.is_insertion())
    {
        return Vec::new();
    }
    let table = &stored_entity.population.sample.table;
    let iter_updates =
        || iter_patterns().filter(|access_pattern| access_pattern.op == OperationKind::Update);
    let is_updated = |field: &FieldId| {
        iter_updates()
            .flat_map(|access_pattern| &access_pattern.set)
            .any(|name| table.find_column(name) == Some(*field))
    };
    let numeric_fields = table.iter_fields().filter(|field| {
        table.columns[*field].kind == ColumnType::Number
            && !stored_entity.key_schema.uses_field(*field)
    });
    let mut names: Vec<String> = numeric_fields
        .filter(is_updated)
        .map(|field| table.columns[field].name.clone())
        .collect();
    if names.is_empty() && iter_updates().any(|access_pattern| access_pattern.set.is_empty()) {
        names.push(NameAllocator::with_reserved(table.iter_names()).allocate_name("count"));
    }
    names
}

impl<'a> GeneratedEntity<'a> {
    pub fn new(generator: &CodeGenerator<'a>, stored_entity: &'a StoredEntity) -> Self {
        let table = generator.workload.get_base_store_id(stored_entity.entity);
        let schema = generator.schemas.iter().find(|schema| schema.base == table);
        let sample = &stored_entity.population.sample;
        let required_fields = list_required_fields(stored_entity.key_schema.iter_placeholders());
        let field = |(field_index, column): (FieldId, &'a Column)| {
            let has_missing_values = column.codes.contains(&0)
                || sample
                    .distributions
                    .get(field_index.index())
                    .is_some_and(|distribution| distribution.field.is_optional());
            let is_optional = has_missing_values && !required_fields.contains(&field_index);
            let mut field = EntityField {
                column: column.clone(),
                variable: String::new(),
                kind: CodeType::from_column(column),
                is_optional,
                is_derived: false,
            };
            if let Some(schema) = schema {
                generator.adapt_to_key_attribute(
                    &mut field,
                    field_index,
                    stored_entity.entity,
                    schema,
                );
            }
            field
        };
        let allocate_builder_name = |suffix: &str| {
            generator.allocate_identifier(
                &format!(
                    "{} {suffix}",
                    generator.dialect.format_identifier(&sample.name, "entity")
                ),
                "entity",
            )
        };
        let find_index = |store: StoreId| {
            list_added_attributes(schema?, store).next()?;
            let stored_entity =
                generator.workload.stores[store].find_stored_entity(stored_entity.entity)?;
            Some(EntityIndex {
                store,
                stored_entity,
                key_builder: allocate_builder_name(&format!(
                    "{} key",
                    schema?.get_store(store).name
                )),
            })
        };
        let indexes = (schema.iter())
            .flat_map(|schema| generator.workload.iter_table_index_ids(schema.base))
            .filter_map(find_index);
        let type_name = generator
            .names
            .borrow_mut()
            .allocate_name(&names::to_pascal_case(&sample.name, "entity"));
        Self {
            stored_entity,
            schema,
            fields: FieldId::enumerate_fields(&sample.table.columns)
                .map(field)
                .collect(),
            type_name,
            variable: String::new(),
            key_builder: allocate_builder_name("key"),
            item_builder: allocate_builder_name("item"),
            indexes: indexes.collect(),
            counters: list_counter_attributes(generator, stored_entity),
            scope: NameAllocator::default(),
        }
    }

    pub fn allocate_variable_names(&mut self, generator: &CodeGenerator) {
        self.scope = generator.names.borrow().clone();
        for name in LOCAL_VARIABLES {
            self.scope
                .reserve_name(&generator.dialect.format_identifier(name, name));
        }
        for field in &mut self.fields {
            field.variable = self.scope.allocate_name(
                &generator
                    .dialect
                    .format_identifier(&field.column.name, "field"),
            );
        }
        self.variable = self.scope.allocate_name(
            &generator
                .dialect
                .format_identifier(&self.get_sample().name, "entity"),
        );
        let mut variables = generator.variables.borrow_mut();
        for name in self
            .fields
            .iter()
            .map(|field| &field.variable)
            .chain([&self.variable])
        {
            variables.reserve_name(name);
        }
    }

    /// Returns the parameter for an item of this entity.
    pub fn to_parameter(&self) -> Parameter {
        Parameter::new(&self.variable, &self.type_name)
    }

    pub fn get_sample(&self) -> &'a Sample {
        &self.stored_entity.population.sample
    }

    /// Returns the distinct fields of the key, in order of first use.
    pub fn list_key_fields(&self) -> Vec<FieldId> {
        let mut fields = Vec::new();
        for field in self
            .stored_entity
            .key_schema
            .iter_placeholders()
            .filter_map(|placeholder| placeholder.field)
        {
            fields.extend((!fields.contains(&field)).then_some(field));
        }
        fields
    }

    /// Returns the indexes of the fields in `access_pattern.set`, in column order.
    pub fn list_updated_fields(&self, access_pattern: &AccessPattern) -> Vec<FieldId> {
        let is_set = |field: &FieldId| {
            access_pattern
                .set
                .iter()
                .any(|name| self.get_sample().table.find_column(name) == Some(*field))
        };
        FieldId::iter_all(self.fields.len())
            .filter(is_set)
            .collect()
    }

    /// Returns the fields that determine the values and presence of the computed key attributes of
    /// `index`.
    pub fn list_index_input_fields(
        &self,
        index: &EntityIndex,
        schema: &TableSchema,
    ) -> Vec<FieldId> {
        let key_schema = &index.stored_entity.key_schema;
        let required_fields = list_required_fields(key_schema.iter_placeholders());
        let templates: Vec<&KeyTemplate> = list_added_attributes(schema, index.store)
            .filter_map(|attribute| attribute.find_template(self.stored_entity.entity))
            .collect();
        let is_input = |field: &FieldId| {
            templates.iter().any(|template| template.uses_field(*field))
                || key_schema
                    .conditions
                    .iter()
                    .any(|(condition_field, _)| condition_field == field)
                || (self.fields[*field].is_optional && required_fields.contains(field))
        };
        FieldId::iter_all(self.fields.len())
            .filter(is_input)
            .collect()
    }

    /// Returns the attributes to remove when an item is excluded from `index`: those that are
    /// neither a field nor another index's key.
    pub fn list_removable_key_attributes<'s>(
        &self,
        index: &EntityIndex,
        schema: &'s TableSchema,
    ) -> Vec<&'s str> {
        let is_shared = |name: &str| {
            let mut other_indexes = self
                .indexes
                .iter()
                .filter(|other| other.store != index.store);
            other_indexes.any(|other| {
                schema
                    .get_store(other.store)
                    .iter_key_attributes()
                    .any(|key| key.name == name)
            })
        };
        let is_field = |name: &str| {
            self.fields
                .iter()
                .any(|field| field.column.name == name && !field.is_derived)
        };
        let names =
            list_added_attributes(schema, index.store).map(|attribute| attribute.name.as_str());
        names
            .filter(|name| !is_shared(name) && !is_field(name))
            .collect()
    }

    /// Whether the key has a random component. It cannot be recomputed, so the caller must store it
    /// to modify the item.
    pub fn has_random_key(&self) -> bool {
        self.stored_entity
            .key_schema
            .iter_placeholders()
            .any(|placeholder| placeholder.field.is_none())
    }
}

/// Returns the segments of `template` up to the first placeholder for which `get_value` returns
/// `None`.
pub fn build_segments(
    template: &KeyTemplate,
    mut get_value: impl FnMut(&Placeholder) -> Option<CodeExpression>,
) -> Vec<StringSegment> {
    let convert_segment = |segment: &TemplateSegment| match segment {
        TemplateSegment::Text(text) => Some(StringSegment::Text(text.clone())),
        TemplateSegment::Placeholder(placeholder) => {
            get_value(placeholder).map(StringSegment::Value)
        }
    };
    template
        .segments
        .iter()
        .map_while(convert_segment)
        .collect()
}
