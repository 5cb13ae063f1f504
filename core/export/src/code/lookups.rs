//! The lookups of a read: one for each shard, hash digit, field value and time bucket that the
//! caller enumerates.

use super::dialect::FunctionBody;
use super::expression::{CodeExpression, CodeType, StringSegment};
use super::items::{self, GeneratedEntity};
use super::{CodeDialect, CodeGenerator};
use crate::layout::SourceNode;
use keyheat_engine::keys::{KeyTemplate, Placeholder};
use keyheat_engine::plan::{AccessPlan, PlaceholderBinding, StoredEntity};
use keyheat_engine::units::FieldId;
use keyheat_messages::Message;

/// A parameter of the generated inner function `read`, and an expression for its enumerated values.
pub struct EnumeratedParameter {
    pub parameter: String,
    pub values: SourceNode,
}

/// How a read takes part in its access pattern.
#[derive(Clone, Default)]
pub struct ReadOptions {
    /// Whether the read takes and returns a cursor.
    pub is_paged: bool,
    /// Whether the read is one of several entities, each of which is returned as a list.
    pub has_several_entities: bool,
    /// The parameter name of each `by` field that is joined to another entity's field.
    pub joined_parameters: Vec<(FieldId, String)>,
    /// Distinguishes the local variables of reads that share a function.
    pub variable_prefix: String,
}

pub struct ReadLookups<'a> {
    pub generator: &'a CodeGenerator<'a>,
    pub entity: &'a GeneratedEntity<'a>,
    pub access_plan: &'a AccessPlan,
    /// The entity in the table, index or bucket that `access_plan` reads.
    pub stored_entity: &'a StoredEntity,
    /// The value of each placeholder that the read enumerates, by its id.
    pub enumerated: Vec<(&'a str, CodeExpression)>,
    enumerated_parameters: Vec<EnumeratedParameter>,
    pub period_parameter: Option<EnumeratedParameter>,
    pub doc: Vec<Message>,
    pub options: ReadOptions,
}

impl<'a> ReadLookups<'a> {
    pub fn new(
        generator: &'a CodeGenerator<'a>,
        access_plan: &'a AccessPlan,
        options: ReadOptions,
    ) -> Self {
        let entity = generator.get_entity(access_plan);
        let stored_entity = generator.workload.stores[access_plan.plan.store]
            .find_stored_entity(access_plan.access_pattern.entity)
            .unwrap_or(entity.stored_entity);
        let mut lookups = Self {
            generator,
            entity,
            access_plan,
            stored_entity,
            enumerated: Vec::new(),
            enumerated_parameters: Vec::new(),
            period_parameter: None,
            doc: Vec::new(),
            options,
        };
        let mut scope = entity.scope.clone();
        let mut bucket_placeholders: Vec<(&Placeholder, f64)> = Vec::new();
        for (placeholder, binding) in stored_entity
            .key_schema
            .pk
            .iter_placeholders()
            .zip(&access_plan.plan.lookup.bindings)
        {
            let is_new = !lookups.is_enumerated(placeholder)
                && bucket_placeholders
                    .iter()
                    .all(|(other, _)| other.id != placeholder.id);
            match binding {
                PlaceholderBinding::Enumerated(_) if is_new => {
                    let (values, kind) = lookups.build_enumerated_values(placeholder);
                    let bare_field = placeholder.field.filter(|field| {
                        placeholder.functions.is_empty() && !lookups.is_bound_field(*field)
                    });
                    let bare_field = bare_field.map(|field| &entity.fields[field]);
                    let name = bare_field.map_or_else(
                        || scope.allocate_name("shard"),
                        |field| field.variable.clone(),
                    );
                    lookups.enumerated_parameters.push(EnumeratedParameter {
                        parameter: format!("{name}: {}", kind.get_type_name(generator.dialect)),
                        values,
                    });
                    let is_binary = bare_field.is_some_and(|field| field.kind == CodeType::Binary);
                    let value = if is_binary {
                        generator.build_base64_decode_call(&name)
                    } else {
                        CodeExpression::new(name, kind)
                    };
                    lookups.enumerated.push((&placeholder.id, value));
                }
                PlaceholderBinding::Bucket(seconds) if is_new => {
                    bucket_placeholders.push((placeholder, *seconds))
                }
                _ => {}
            }
        }
        lookups.add_period_parameter(&bucket_placeholders);
        lookups
    }

    pub fn is_bound_field(&self, field: FieldId) -> bool {
        self.access_plan
            .plan
            .lookup
            .parameter_fields
            .contains(&field)
    }

    pub fn build_bound_field_value(&self, field: FieldId) -> CodeExpression {
        self.generator
            .build_field_variable(&self.entity.fields[field])
    }

    /// Returns an expression for `placeholder`, or `None` if it is neither computable from bound
    /// fields nor enumerated.
    pub fn build_placeholder_value(&self, placeholder: &Placeholder) -> Option<CodeExpression> {
        if let Some((_, value)) = self.enumerated.iter().find(|(id, _)| *id == placeholder.id) {
            return Some(value.clone());
        }
        let has_inputs = self.is_bound_field(placeholder.field?)
            && placeholder
                .get_selector_field()
                .is_none_or(|field| self.is_bound_field(field));
        has_inputs.then(|| {
            self.generator
                .translate_placeholder(placeholder, &|field| self.build_bound_field_value(field))
        })
    }

    /// Returns the leading segments of `template` that have values, with at most `remaining_count`
    /// placeholders. Decrements `remaining_count` for each.
    pub fn build_segments(
        &self,
        template: &KeyTemplate,
        remaining_count: &mut usize,
    ) -> Vec<StringSegment> {
        items::build_segments(template, |placeholder| {
            *remaining_count = remaining_count.checked_sub(1)?;
            self.build_placeholder_value(placeholder)
        })
    }

    pub fn is_enumerated(&self, placeholder: &Placeholder) -> bool {
        self.enumerated.iter().any(|(id, _)| *id == placeholder.id)
    }

    pub fn has_fan_out(&self) -> bool {
        !self.enumerated.is_empty()
    }

    /// Returns the value of `field` in the access pattern's `where`.
    pub fn get_filter_value(&self, field: FieldId) -> Option<&'a str> {
        let filter = &self.access_plan.selection.filter;
        filter
            .iter()
            .find(|(filter_field, _)| *filter_field == field)
            .map(|(_, value)| value.as_str())
    }

    /// Returns the limit to apply to the merged results, or `None` if a single lookup already
    /// applies it.
    pub fn get_merge_limit(&self) -> Option<f64> {
        self.access_plan
            .access_pattern
            .limit
            .filter(|_| self.has_fan_out() || self.access_plan.plan.request.stop_after.is_none())
    }

    /// Returns an expression for the result count at which the planned traversal of time buckets
    /// stops.
    pub fn format_traversal_limit(&self) -> Option<String> {
        let traversal = self.access_plan.plan.request.bucket_traversal?;
        Some(traversal.stop_after.0.to_string())
    }

    /// Writes statements that set `results` to the results of the call `lookup` for every key. With
    /// `traversal_limit`, time buckets are read one at a time until there are that many results.
    pub fn write_lookups(
        &self,
        body: &mut FunctionBody,
        lookup: SourceNode,
        element_type: &str,
        traversal_limit: Option<String>,
    ) {
        let dialect = self.generator.dialect;
        let list_type = dialect.format_list_type(element_type);
        if !self.has_fan_out() {
            return body.write_results_assignment(dialect.build_await_expression(lookup), None);
        }
        if let Some(periods) = &self.period_parameter {
            body.define_variable("periods", periods.values.clone());
        }
        let parameters: Vec<String> = self
            .period_parameter
            .iter()
            .chain(&self.enumerated_parameters)
            .map(|enumerated_parameter| enumerated_parameter.parameter.clone())
            .collect();
        body.write_closure("read", &parameters, &list_type, lookup);
        let read_parallel = |periods: Option<&str>| {
            let choices = self
                .enumerated_parameters
                .iter()
                .map(|enumerated_parameter| enumerated_parameter.values.clone());
            let arguments = std::iter::once("read")
                .chain(periods)
                .map(SourceNode::from)
                .chain(choices);
            dialect.build_await_expression(dialect.build_helper_call("read_parallel", arguments))
        };
        let traversal = self.access_plan.plan.request.bucket_traversal;
        let Some((traversal, limit)) =
            (traversal.zip(traversal_limit)).filter(|_| self.period_parameter.is_some())
        else {
            return body.write_results_assignment(
                read_parallel(self.period_parameter.as_ref().map(|_| "periods")),
                None,
            );
        };
        let read_period = if self.enumerated_parameters.is_empty() {
            dialect.build_await_expression("read(period)".into())
        } else {
            read_parallel(Some("[period]"))
        };
        let periods = if traversal.is_newest_first {
            dialect.select_by_dialect("reversed(periods)", "periods.toReversed()")
        } else {
            "periods"
        };
        body.write_results_assignment("[]", Some(&list_type));
        body.write_for_loop("period", periods, |body| {
            match dialect {
                CodeDialect::Python => {
                    body.write_statement(read_period.with_affixes("results += ", ""))
                }
                CodeDialect::TypeScript => body.write_results_assignment(
                    read_period.with_affixes("results.concat(", ")"),
                    None,
                ),
            }
            let has_enough = format!(
                "{} >= {limit}",
                dialect.select_by_dialect("len(results)", "results.length"),
            );
            body.write_if_block(&has_enough, |body| body.write_statement("break"));
        });
    }
}
