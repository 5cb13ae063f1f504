//! Generates the functions that build an entity's keys and items.

use super::dialect::{FunctionBody, build_string_list};
use super::expression::{CodeExpression, CodeType, StringSegment};
use super::function::{GeneratedFunction, Parameter};
use super::items::{
    EntityField, EntityIndex, GeneratedEntity, build_segments, list_added_attributes,
    list_required_fields,
};
use super::{CodeDialect, CodeGenerator};
use crate::layout::{SourceNode, quote_string};
use crate::schema::{KeyAttribute, StoreSchema, TableSchema};
use keyheat_engine::keys::{KeyTemplate, Placeholder};
use keyheat_engine::plan::{Service, StoredEntity};
use keyheat_engine::units::FieldId;
use keyheat_messages::msg;

impl CodeGenerator<'_> {
    /// Returns `field` as a required parameter.
    pub fn build_parameter(&self, field: &EntityField) -> Parameter {
        Parameter::new(&field.variable, field.kind.get_type_name(self.dialect))
    }

    pub fn build_field_variable(&self, field: &EntityField) -> CodeExpression {
        self.attach_parsed_time(
            &field.column,
            CodeExpression::new(&field.variable, field.kind),
        )
    }

    pub fn list_key_parameters(&self, entity: &GeneratedEntity) -> Vec<Parameter> {
        let format_field = |field: &EntityField| match field.is_optional {
            true => self.build_parameter(field).into_nullable(self.dialect),
            false => self.build_parameter(field),
        };
        entity
            .list_key_fields()
            .into_iter()
            .map(|field| format_field(&entity.fields[field]))
            .collect()
    }

    /// Builds a call of the key builder on the fields of `item`, or on the fields' variables if
    /// `item` is `None`.
    pub fn build_key_builder_call(
        &self,
        entity: &GeneratedEntity,
        item: Option<&str>,
    ) -> SourceNode {
        let format_argument = |field: &EntityField| match item {
            Some(item) if field.is_optional && self.dialect == CodeDialect::Python => {
                format!("{item}.get({})", quote_string(&field.column.name))
            }
            Some(item) => self.dialect.format_member_access(item, &field.column.name),
            None => field.variable.clone(),
        };
        SourceNode::new_call(
            &entity.key_builder,
            entity
                .list_key_fields()
                .into_iter()
                .map(|field| format_argument(&entity.fields[field]).into()),
        )
    }

    /// Returns the segments of each of `templates`. A random placeholder that occurs more than once
    /// is evaluated once, into a variable in `body`.
    fn translate_templates(
        &self,
        entity: &GeneratedEntity,
        templates: &[&KeyTemplate],
        body: &mut FunctionBody,
        get_field: &dyn Fn(FieldId) -> CodeExpression,
    ) -> Vec<Vec<StringSegment>> {
        let iter_placeholders = || {
            templates
                .iter()
                .flat_map(|template| template.iter_placeholders())
        };
        let (mut scope, mut random_variables): (_, Vec<(&str, CodeExpression)>) =
            (entity.scope.clone(), Vec::new());
        for placeholder in iter_placeholders().filter(|placeholder| {
            placeholder.field.is_none()
                && iter_placeholders()
                    .filter(|other| other.id == placeholder.id)
                    .count()
                    > 1
        }) {
            if random_variables.iter().all(|(id, _)| *id != placeholder.id) {
                let name = scope.allocate_name(&self.dialect.format_identifier("random part", ""));
                let value = self.translate_placeholder(placeholder, get_field);
                body.define_variable(&name, value.code);
                random_variables.push((&placeholder.id, CodeExpression::new(name, value.kind)));
            }
        }
        let value = |placeholder: &Placeholder| match random_variables
            .iter()
            .find(|(id, _)| *id == placeholder.id)
        {
            Some((_, value)) => Some(value.clone()),
            None => Some(self.translate_placeholder(placeholder, get_field)),
        };
        templates
            .iter()
            .map(|template| build_segments(template, value))
            .collect()
    }

    fn write_attributes_return(
        &self,
        entity: &GeneratedEntity,
        attributes: &[&KeyAttribute],
        body: &mut FunctionBody,
        get_field: &dyn Fn(FieldId) -> CodeExpression,
    ) {
        let templates: Vec<&KeyTemplate> = attributes
            .iter()
            .filter_map(|key_attribute| key_attribute.find_template(entity.stored_entity.entity))
            .collect();
        let to_entry = |(attribute, segments): (&&KeyAttribute, Vec<StringSegment>)| {
            self.dialect.build_object_entry(
                &attribute.name,
                self.build_attribute_value(&segments, attribute).code,
            )
        };
        let entries: Vec<SourceNode> = attributes
            .iter()
            .zip(self.translate_templates(entity, &templates, body, get_field))
            .map(to_entry)
            .collect();
        body.write_return_statement(SourceNode::new_object(entries));
    }

    pub fn build_key_argument(&self, field: &EntityField) -> CodeExpression {
        let mut value = self.build_field_variable(field);
        value.absence_condition = field
            .is_optional
            .then(|| self.format_absence_check(&field.variable));
        value
    }

    fn create_builder_function(
        &self,
        name: &str,
        doc: String,
        parameters: Vec<Parameter>,
        body: FunctionBody,
    ) -> GeneratedFunction {
        let return_type = if self.workload.service == Service::S3 {
            CodeType::Text.get_type_name(self.dialect)
        } else {
            "Attributes"
        };
        GeneratedFunction {
            name: name.to_owned(),
            doc,
            parameters,
            return_type: return_type.to_owned(),
            is_async: false,
            body,
        }
    }

    pub fn generate_object_key_builder(&self, entity: &GeneratedEntity) -> GeneratedFunction {
        let mut body = FunctionBody::new(self.dialect);
        let template = &entity.stored_entity.key_schema.pk;
        let segments = self.translate_templates(entity, &[template], &mut body, &|field| {
            self.build_key_argument(&entity.fields[field])
        });
        body.write_return_statement(self.build_concatenation(&segments.concat()).code);
        self.create_builder_function(
            &entity.key_builder,
            template.to_source(),
            self.list_key_parameters(entity),
            body,
        )
    }

    fn describe_added_attributes(entity: &GeneratedEntity, attributes: &[&KeyAttribute]) -> String {
        let describe_attribute = |attribute: &&KeyAttribute| {
            Some(format!(
                "{} = {}",
                attribute.name,
                attribute
                    .find_template(entity.stored_entity.entity)?
                    .to_source()
            ))
        };
        attributes
            .iter()
            .filter(|attribute| attribute.is_added)
            .filter_map(describe_attribute)
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub fn generate_table_key_builder(
        &self,
        entity: &GeneratedEntity,
        table: &StoreSchema,
    ) -> GeneratedFunction {
        let mut body = FunctionBody::new(self.dialect);
        let attributes = table.iter_key_attributes().collect::<Vec<_>>();
        match self.find_model(entity) {
            Some(model) => body.write_return_statement(model.build_table_key(self, entity)),
            None => self.write_attributes_return(entity, &attributes, &mut body, &|field| {
                self.build_key_argument(&entity.fields[field])
            }),
        }
        self.create_builder_function(
            &entity.key_builder,
            Self::describe_added_attributes(entity, &attributes),
            self.list_key_parameters(entity),
            body,
        )
    }

    fn format_missing_field_check(&self, item: &str, field: &EntityField) -> String {
        let name = &field.column.name;
        self.dialect.select_by_dialect(
            format!("{} not in {item}", quote_string(name)),
            self.format_absence_check(&self.dialect.format_member_access(item, name)),
        )
    }

    /// Returns the conditions under which an item is excluded from `index`.
    pub fn list_exclusion_conditions(
        &self,
        entity: &GeneratedEntity,
        index: &StoredEntity,
    ) -> Vec<String> {
        let dialect = self.dialect;
        let item = &entity.variable;
        let key_schema = &index.key_schema;
        let required_fields = list_required_fields(key_schema.iter_placeholders());
        let is_required = |field_index: &FieldId| {
            required_fields.contains(field_index)
                || key_schema
                    .conditions
                    .iter()
                    .any(|(field, _)| field == field_index)
        };
        let optional_fields = FieldId::iter_all(entity.fields.len())
            .filter(is_required)
            .map(|field_index| &entity.fields[field_index])
            .filter(|field| field.is_optional);
        let format_mismatch = |(field, value): &(FieldId, String)| {
            let field = &entity.fields[*field];
            let actual = self
                .build_text_conversion(&CodeExpression::new(
                    dialect.format_member_access(item, &field.column.name),
                    field.kind,
                ))
                .code;
            format!(
                "{actual} {} {}",
                dialect.select_by_dialect("!=", "!=="),
                quote_string(value)
            )
        };
        optional_fields
            .map(|field| self.format_missing_field_check(item, field))
            .chain(key_schema.conditions.iter().map(format_mismatch))
            .collect()
    }

    pub fn generate_index_key_builder(
        &self,
        entity: &GeneratedEntity,
        index: &EntityIndex,
        schema: &TableSchema,
    ) -> GeneratedFunction {
        let store_schema = schema.get_store(index.store);
        let dialect = self.dialect;
        let item = &entity.variable;
        let mut body = FunctionBody::new(self.dialect);
        let key_schema = &index.stored_entity.key_schema;
        let mut sort_placeholders = key_schema
            .sk
            .iter()
            .flat_map(KeyTemplate::iter_placeholders)
            .filter(|_| store_schema.is_local);
        if sort_placeholders.any(|placeholder| {
            placeholder.field.is_none()
                && key_schema
                    .pk
                    .iter_placeholders()
                    .any(|candidate| candidate.id == placeholder.id)
        }) {
            self.reject_design(msg!("export-random-in-lsi", index = &store_schema.name));
        }
        let exclusions = self.list_exclusion_conditions(entity, index.stored_entity);
        if !exclusions.is_empty() {
            body.write_if_block(
                &exclusions.join(dialect.select_by_dialect(" or ", " || ")),
                |body| body.write_return_statement("{}"),
            );
        }
        let field = |field_index: FieldId| {
            let field = &entity.fields[field_index];
            let mut value = self.attach_parsed_time(
                &field.column,
                CodeExpression::new(
                    dialect.format_member_access(item, &field.column.name),
                    field.kind,
                ),
            );
            value.absence_condition = Some(self.format_missing_field_check(item, field))
                .filter(|condition| field.is_optional && !exclusions.contains(condition));
            value
        };
        let attributes: Vec<&KeyAttribute> = list_added_attributes(schema, index.store).collect();
        match (self.find_model(entity))
            .and_then(|model| model.build_index_key(self, entity, &attributes))
        {
            Some(key) => body.write_return_statement(key),
            None => self.write_attributes_return(entity, &attributes, &mut body, &field),
        }
        self.create_builder_function(
            &index.key_builder,
            Self::describe_added_attributes(entity, &attributes),
            vec![entity.to_parameter()],
            body,
        )
    }

    pub fn build_discriminator_entry(
        &self,
        entity: &GeneratedEntity,
        schema: &TableSchema,
    ) -> Option<SourceNode> {
        Some(self.dialect.build_object_entry(
            schema.discriminator.as_ref()?,
            quote_string(&entity.get_sample().name),
        ))
    }

    /// Returns the TTL attribute of a new item of `entity`. Returns `None` if the entity does not
    /// expire, or if the attribute is one of its fields, which the caller supplies.
    pub fn build_expiration_entry(
        &self,
        entity: &GeneratedEntity,
        schema: &TableSchema,
    ) -> Option<SourceNode> {
        let ttl = self.workload.ttls[entity.stored_entity.entity]?;
        let attribute = (schema.settings.ttl_attribute.as_ref()).filter(|name| {
            entity
                .fields
                .iter()
                .all(|field| field.column.name != **name)
        })?;
        let seconds = SourceNode::from(ttl.0.ceil().to_string());
        let time = self
            .dialect
            .build_helper_call("compute_expiration_time", [seconds]);
        Some(self.dialect.build_object_entry(attribute, time))
    }

    pub fn build_index_key_spread(&self, index: &EntityIndex, item: &str) -> SourceNode {
        self.dialect
            .build_spread(format!("{}({item})", index.key_builder))
    }

    pub fn build_attribute_omission(&self, item: &str, names: &[&str]) -> SourceNode {
        match names {
            [] => item.into(),
            _ => self.dialect.build_helper_call(
                "omit_attributes",
                [item.into(), build_string_list(names.iter().copied())],
            ),
        }
    }

    pub fn generate_item_builder(
        &self,
        entity: &GeneratedEntity,
        schema: &TableSchema,
    ) -> GeneratedFunction {
        let dialect = self.dialect;
        let item = &entity.variable;
        let mut body = FunctionBody::new(self.dialect);
        // A previously read item contains the key attributes of the sparse indexes that included
        // it.
        let sparse_indexes = entity.indexes.iter().filter(|index| {
            !self
                .list_exclusion_conditions(entity, index.stored_entity)
                .is_empty()
        });
        let stale_names: Vec<&str> = sparse_indexes
            .flat_map(|index| entity.list_removable_key_attributes(index, schema))
            .collect();
        // The expiration time precedes the item, so that a previously read item keeps its own.
        let mut entries = Vec::from_iter(self.build_expiration_entry(entity, schema));
        entries.push(dialect.build_spread(self.build_attribute_omission(item, &stale_names)));
        if let Some(model) = self.find_model(entity) {
            entries.push(dialect.build_spread(model.format_put_item(item)));
        } else {
            let has_added_key = (schema.get_table().iter_key_attributes()).any(|key| key.is_added);
            entries.extend(self.build_discriminator_entry(entity, schema));
            entries
                .extend(has_added_key.then(|| {
                    dialect.build_spread(self.build_key_builder_call(entity, Some(item)))
                }));
            entries.extend(
                (entity.indexes.iter()).map(|index| self.build_index_key_spread(index, item)),
            );
        }
        body.write_return_statement(SourceNode::new_object(entries));
        self.create_builder_function(
            &entity.item_builder,
            String::new(),
            vec![entity.to_parameter()],
            body,
        )
    }
}
