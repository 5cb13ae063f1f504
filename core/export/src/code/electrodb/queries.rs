//! Builds keys and key conditions with an entity's `get` and `query` methods.

use super::{Composite, EntityModel, KeySource, format_attribute_value};
use crate::code::dialect::build_string_list;
use crate::code::expression::{CodeExpression, StringSegment};
use crate::code::items::GeneratedEntity;
use crate::code::key_condition::{KeyComparison, KeyCondition};
use crate::code::lookups::ReadLookups;
use crate::code::{CodeDialect, CodeGenerator};
use crate::layout::{OutputSyntax, SourceNode};
use crate::names::NameAllocator;
use crate::schema::KeyAttribute;
use keyheat_engine::units::FieldId;

/// Composite attributes, each with an expression for its value.
type CompositeValues<'a> = Vec<(&'a Composite, CodeExpression)>;

fn build_composite_object(
    generator: &CodeGenerator,
    values: &[(&Composite, CodeExpression)],
) -> SourceNode {
    let mut seen = NameAllocator::default();
    let entries = (values
        .iter()
        .filter(|(composite, _)| seen.reserve_name(&composite.name)))
    .map(|(composite, value)| {
        let code = format_attribute_value(generator, value, composite.is_number);
        CodeDialect::TypeScript.build_object_entry(&composite.name, code)
    });
    SourceNode::new_object(entries)
}

impl EntityModel {
    /// Builds the table key from the variables of the entity's key fields.
    pub fn build_table_key(
        &self,
        generator: &CodeGenerator,
        entity: &GeneratedEntity,
    ) -> SourceNode {
        let attributes =
            (entity.schema.into_iter()).flat_map(|schema| schema.get_table().iter_key_attributes());
        let get_field = |field: FieldId| generator.build_key_argument(&entity.fields[field]);
        let mut values = CompositeValues::new();
        for attribute in attributes {
            let placeholders = (attribute
                .find_template(entity.stored_entity.entity)
                .into_iter())
            .flat_map(|template| template.iter_placeholders())
            .map(|placeholder| generator.translate_placeholder(placeholder, &get_field));
            values.extend(
                self.get_key(&attribute.name)
                    .composites
                    .iter()
                    .zip(placeholders),
            );
        }
        SourceNode::new_call(
            &format!("{}.get", self.variable),
            [build_composite_object(generator, &values)],
        )
        .with_affixes("", ".params().Key")
    }

    /// Builds the index key `attributes` of the entity's item variable, with the computed attributes
    /// that they consist of. Returns `None` if ElectroDB takes them from the key builder instead.
    pub fn build_index_key(
        &self,
        generator: &CodeGenerator,
        entity: &GeneratedEntity,
        attributes: &[&KeyAttribute],
    ) -> Option<SourceNode> {
        let mut names = Vec::new();
        for key in attributes
            .iter()
            .map(|attribute| self.get_key(&attribute.name))
        {
            if matches!(key.source, KeySource::Setter(_)) {
                return None;
            }
            let is_computed = |name: &&str| {
                self.computed_attributes
                    .iter()
                    .any(|computed| computed.name == *name)
            };
            names.push(key.attribute.as_str());
            names.extend(
                key.composites
                    .iter()
                    .map(|composite| composite.name.as_str())
                    .filter(is_computed),
            );
        }
        let arguments = [
            self.format_put_item(&entity.variable).into(),
            build_string_list(names),
        ];
        Some(
            generator
                .dialect
                .build_helper_call("select_attributes", arguments),
        )
    }

    /// Returns the composite attributes that have the same value in every item of `condition`.
    fn list_fixed_values(&self, condition: &KeyCondition) -> CompositeValues<'_> {
        let key = self.get_key(&condition.attribute.name);
        match (&key.source, &condition.comparison) {
            (KeySource::Template, _) => {
                let values = condition.prefix.iter().filter_map(|segment| match segment {
                    StringSegment::Value(value) => Some(value.clone()),
                    StringSegment::Text(_) => None,
                });
                key.composites.iter().zip(values).collect()
            }
            (_, KeyComparison::Equal(value)) => vec![(&key.composites[0], value.clone())],
            _ => Vec::new(),
        }
    }

    /// Returns the method call that applies `condition` beyond its fixed values, if it needs one.
    fn format_comparison(&self, lookups: &ReadLookups, condition: &KeyCondition) -> Option<String> {
        let key = self.get_key(&condition.attribute.name);
        let (method, composite, operands) = match (&condition.comparison, &key.source) {
            // The rest of the key is passed as the next composite attribute, since ElectroDB ends a
            // bound after the last one that it is given.
            (KeyComparison::Between(_), KeySource::Template) => {
                let range = lookups.access_plan.plan.request.range.as_ref()?;
                let bounds = lookups.build_key_bounds(condition.attribute, &[], range);
                (
                    "between",
                    key.composites
                        .get(self.list_fixed_values(condition).len())?,
                    bounds.to_vec(),
                )
            }
            (KeyComparison::Between(bounds), _) => ("between", &key.composites[0], bounds.to_vec()),
            (KeyComparison::BeginsWith(prefix), KeySource::Field | KeySource::Setter(_)) => {
                ("begins", &key.composites[0], vec![prefix.clone()])
            }
            _ => return None,
        };
        let format_operand = |operand: &CodeExpression| {
            let code = match composite.is_number && operand.kind.is_text() {
                true => format!("{} as never", operand.to_operand()),
                false => operand.code.clone(),
            };
            SourceNode::new_object([
                CodeDialect::TypeScript.build_object_entry(&composite.name, code)
            ])
            .format_inline(OutputSyntax::TypeScript)
        };
        let operands: Vec<String> = operands.iter().map(format_operand).collect();
        Some(format!(".{method}({})", operands.join(", ")))
    }

    fn build_chain(
        &self,
        lookups: &ReadLookups,
        method: &str,
        conditions: &[KeyCondition],
    ) -> SourceNode {
        let values: CompositeValues = conditions
            .iter()
            .flat_map(|condition| self.list_fixed_values(condition))
            .collect();
        let comparison = conditions
            .last()
            .and_then(|condition| self.format_comparison(lookups, condition));
        SourceNode::new_call(method, [build_composite_object(lookups.generator, &values)])
            .with_affixes("", &format!("{}.params()", comparison.unwrap_or_default()))
    }

    /// Builds the parameters of the entity's query with `conditions`.
    pub fn build_query(&self, lookups: &ReadLookups, conditions: &[KeyCondition]) -> SourceNode {
        let index = self.get_index(lookups.access_plan.plan.store);
        self.build_chain(
            lookups,
            &format!("{}.query.{}", self.variable, index.name),
            conditions,
        )
    }

    /// Builds the parameters of the query of the entity's collection, if it is in one.
    pub fn build_collection_query(
        &self,
        lookups: &ReadLookups,
        partition_key: &[KeyCondition],
    ) -> Option<SourceNode> {
        let collection = self
            .get_index(lookups.access_plan.plan.store)
            .collection
            .as_ref()?;
        Some(self.build_chain(
            lookups,
            &format!("{}.collections.{collection}", self.service),
            partition_key,
        ))
    }
}
