//! Formats the `Entity` of each entity and the `Service` of each table.

use super::keys::has_multi_attribute_key;
use super::{
    ComputedAttribute, ENTITY_VERSION, EntityModel, KeySource, ModelIndex, format_attribute_value,
    is_number_type,
};
use crate::code::dialect::build_string_list;
use crate::code::expression::{CodeExpression, CodeType};
use crate::code::items::GeneratedEntity;
use crate::code::{CodeDialect, CodeGenerator};
use crate::layout::{OutputSyntax, SourceNode, quote_string};
use crate::schema::{KeyAttribute, TableSchema};
use keyheat_engine::units::FieldId;
use keyheat_messages::msg;

fn build_entry(name: &str, value: impl Into<SourceNode>) -> SourceNode {
    value
        .into()
        .with_key(&CodeDialect::TypeScript.format_object_key(name))
}

fn build_text_entry(name: &str, text: &str) -> SourceNode {
    build_entry(name, quote_string(text))
}

fn build_type_entry(is_number: bool) -> SourceNode {
    build_text_entry("type", if is_number { "number" } else { "string" })
}

fn format_constant(
    name: &str,
    class: &str,
    definition: SourceNode,
    schema: &TableSchema,
) -> String {
    let options = SourceNode::new_object([build_text_entry("table", &schema.get_table().name)]);
    SourceNode::new_call(
        &format!("export const {name} = new {class}"),
        [definition, options],
    )
    .with_affixes("", ";")
    .format_lines(OutputSyntax::TypeScript, 0)
}

impl ComputedAttribute {
    fn build_definition(
        &self,
        generator: &CodeGenerator,
        entity: &GeneratedEntity,
        schema: &TableSchema,
    ) -> SourceNode {
        let placeholder = &self.placeholder;
        let mut inputs: Vec<FieldId> = placeholder
            .field
            .into_iter()
            .chain(placeholder.get_selector_field())
            .collect();
        inputs.dedup();
        let get_field = |index: FieldId| {
            let field = &entity.fields[index];
            let name = &field.column.name;
            let code = match inputs.len() {
                1 => generator.dialect.format_member_access("item", name),
                _ => format!("_requireAttribute(item, {})", quote_string(name)),
            };
            CodeExpression {
                absence_condition: field
                    .is_optional
                    .then(|| generator.format_absence_check(&code)),
                ..generator
                    .attach_parsed_time(&field.column, CodeExpression::new(&code, field.kind))
            }
        };
        let value = format_attribute_value(
            generator,
            &generator.translate_placeholder(placeholder, &get_field),
            self.is_number,
        );
        let mut members = vec![build_type_entry(self.is_number)];
        // A put requires the composite attributes of the table's key before it calls any setter.
        if self.store == schema.base {
            members.push(build_entry(
                "default",
                if self.is_number { "0" } else { "\"\"" },
            ));
        }
        if inputs.is_empty() {
            members.push(build_entry("set", format!("() => {value}")));
        } else {
            let names = inputs
                .iter()
                .map(|field| entity.fields[*field].column.name.as_str());
            members.push(build_entry("watch", build_string_list(names)));
            members.push(build_entry("set", format!("(_, item) => {value}")));
        }
        build_entry(&self.name, SourceNode::new_object(members))
    }
}

impl EntityModel {
    fn list_field_definitions(entity: &GeneratedEntity) -> Vec<SourceNode> {
        let key_schema = &entity.stored_entity.key_schema;
        let mut definitions = Vec::new();
        for (index, field) in
            FieldId::enumerate_fields(&entity.fields).filter(|(_, field)| !field.is_derived)
        {
            let members = [
                Some(match field.kind {
                    CodeType::BigInt | CodeType::Binary => build_text_entry("type", "any"),
                    kind => build_type_entry(is_number_type(kind)),
                }),
                (!field.is_optional).then(|| build_entry("required", "true")),
                key_schema
                    .uses_field(index)
                    .then(|| build_entry("readOnly", "true")),
            ];
            definitions.push(build_entry(
                &field.column.name,
                SourceNode::new_object(members.into_iter().flatten()),
            ));
        }
        let is_declared = |name: &&String| {
            entity
                .fields
                .iter()
                .any(|field| field.column.name == **name)
        };
        let counters = entity.counters.iter().filter(|name| !is_declared(name));
        definitions.extend(
            counters
                .map(|name| build_entry(name, SourceNode::new_object([build_type_entry(true)]))),
        );
        definitions
    }

    /// Builds the definitions of the key attributes whose whole value a setter computes.
    fn list_setter_definitions(
        &self,
        entity: &GeneratedEntity,
        schema: &TableSchema,
    ) -> Vec<SourceNode> {
        let definitions = self.keys.iter().filter_map(|key| {
            let index = (entity.indexes.iter())
                .find(|index| key.source == KeySource::Setter(index.store))?;
            let inputs = entity.list_index_input_fields(index, schema);
            let names = build_string_list(
                inputs
                    .iter()
                    .map(|field| entity.fields[*field].column.name.as_str()),
            );
            let arguments = [
                "item".into(),
                quote_string(&key.attribute).into(),
                names.clone(),
                index.key_builder.as_str().into(),
            ];
            let members = [
                build_type_entry(key.composites[0].is_number),
                build_entry("watch", names),
                build_entry(
                    "set",
                    SourceNode::new_call("(_, item) => _computeIndexKey", arguments),
                ),
            ];
            Some(build_entry(&key.attribute, SourceNode::new_object(members)))
        });
        definitions.collect()
    }

    fn build_key_definition(
        &self,
        attributes: &[KeyAttribute],
        is_multi_attribute: bool,
    ) -> SourceNode {
        if is_multi_attribute {
            let names = attributes.iter().map(|attribute| attribute.name.as_str());
            return SourceNode::new_object([build_entry("composite", build_string_list(names))]);
        }
        let key = self.get_key(&attributes[0].name);
        let names = key
            .composites
            .iter()
            .map(|composite| composite.name.as_str());
        let mut members = vec![
            build_text_entry("field", &key.attribute),
            build_entry("composite", build_string_list(names)),
            build_text_entry("template", &key.template),
            // ElectroDB lowercases a key by default.
            build_text_entry("casing", "none"),
        ];
        if matches!(&key.composites[..], [composite] if composite.is_number) {
            members.push(build_text_entry(
                "cast",
                if attributes[0].is_number {
                    "number"
                } else {
                    "string"
                },
            ));
        }
        SourceNode::new_object(members)
    }

    fn build_index_definition(
        &self,
        index: &ModelIndex,
        entity: &GeneratedEntity,
        schema: &TableSchema,
    ) -> SourceNode {
        let store = schema.get_store(index.store);
        let is_multi_attribute = has_multi_attribute_key(store);
        let is_attribute = |name: &&str| {
            schema.discriminator.as_deref() == Some(name)
                || (entity.fields.iter())
                    .any(|field| field.column.name == *name && !field.is_derived)
        };
        let projection = store.included.as_ref().map(|included| {
            let names: Vec<&str> = included
                .iter()
                .map(String::as_str)
                .filter(is_attribute)
                .collect();
            build_entry(
                "projection",
                if names.is_empty() {
                    quote_string("keys_only").into()
                } else {
                    build_string_list(names)
                },
            )
        });
        let members = [
            (index.store != schema.base).then(|| build_text_entry("index", &store.name)),
            is_multi_attribute.then(|| build_text_entry("type", "composite")),
            index
                .collection
                .as_ref()
                .map(|name| build_text_entry("collection", name)),
            projection,
            Some(build_entry(
                "pk",
                self.build_key_definition(&store.pk, is_multi_attribute),
            )),
            (!store.sk.is_empty()).then(|| {
                build_entry(
                    "sk",
                    self.build_key_definition(&store.sk, is_multi_attribute),
                )
            }),
        ];
        build_entry(
            &index.name,
            SourceNode::new_object(members.into_iter().flatten()),
        )
    }

    pub fn format_definition(
        &self,
        generator: &CodeGenerator,
        entity: &GeneratedEntity,
        schema: &TableSchema,
    ) -> String {
        let model = [
            ("entity", self.entity_name.as_str()),
            ("version", ENTITY_VERSION),
            ("service", &schema.get_table().name),
        ];
        let mut attributes = Self::list_field_definitions(entity);
        attributes.extend(generator.find_appended_attribute(entity).map(|name| {
            build_entry(
                &name,
                SourceNode::new_object([build_text_entry("type", "any")]),
            )
        }));
        attributes.extend(schema.discriminator.iter().map(|name| {
            let members = [
                build_type_entry(false),
                build_text_entry("default", &self.entity_name),
                build_entry("readOnly", "true"),
            ];
            build_entry(name, SourceNode::new_object(members))
        }));
        attributes.extend(
            (self.computed_attributes.iter())
                .map(|computed| computed.build_definition(generator, entity, schema)),
        );
        attributes.extend(self.list_setter_definitions(entity, schema));
        let indexes = self
            .indexes
            .iter()
            .map(|index| self.build_index_definition(index, entity, schema));
        let definition = SourceNode::new_object([
            build_entry(
                "model",
                SourceNode::new_object(model.map(|(name, text)| build_text_entry(name, text))),
            ),
            build_entry("attributes", SourceNode::new_object(attributes)),
            build_entry("indexes", SourceNode::new_object(indexes)),
        ]);
        format_constant(&self.variable, "ElectroEntity", definition, schema)
    }
}

impl CodeGenerator<'_> {
    /// Returns the definition of each table's service. Empty in another export.
    pub fn generate_services(&self) -> Vec<String> {
        let generate_service = |schema: &TableSchema| {
            let models: Vec<&EntityModel> = (self.models.iter())
                .filter(|model| model.indexes[0].store == schema.base)
                .collect();
            let entities = models
                .iter()
                .map(|model| build_entry(&model.alias, &model.variable));
            let name = &models.first()?.service;
            let doc = self.format_message(msg!("electrodb-service", service = name));
            let definition = format_constant(
                name,
                "ElectroService",
                SourceNode::new_object(entities),
                schema,
            );
            Some(self.dialect.format_doc_comment(&doc, "") + &definition)
        };
        self.schemas.iter().filter_map(generate_service).collect()
    }
}
