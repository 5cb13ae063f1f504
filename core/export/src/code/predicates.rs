//! Generates the client-side filters and sort of a read.

use super::dialect::{CodeDialect, FunctionBody};
use super::expression::{CodeExpression, CodeType};
use super::items::EntityField;
use super::lookups::ReadLookups;
use crate::layout::{SourceNode, quote_string};
use keyheat_engine::plan::Predicate;
use keyheat_engine::units::FieldId;

/// Returns the sort key expressions for the element variable whose name is the argument.
pub type SortValues<'a> = Box<dyn Fn(&str) -> Vec<String> + 'a>;

impl CodeDialect {
    /// Formats the condition that `value` is within the inclusive bounds that are present.
    pub fn format_range_condition(self, value: &str, bounds: [Option<String>; 2]) -> String {
        match bounds {
            [Some(low), Some(high)] => self.select_by_dialect(
                format!("{low} <= {value} <= {high}"),
                format!("{low} <= {value} && {value} <= {high}"),
            ),
            [Some(low), None] => format!("{low} <= {value}"),
            [None, Some(high)] => format!("{value} <= {high}"),
            [None, None] => self.select_by_dialect("True", "true").to_owned(),
        }
    }

    /// Returns an expression for the elements of `page` that satisfy all `conditions` on `item`, or
    /// `None` if `conditions` is empty.
    pub fn build_page_filter(self, conditions: &[String]) -> Option<SourceNode> {
        let python = format!("[item for item in page if {}]", conditions.join(" and "));
        let typescript = format!("page.filter((item) => {})", conditions.join(" && "));
        (!conditions.is_empty()).then(|| self.select_by_dialect(python, typescript).into())
    }

    /// Returns an expression for the first `limit` elements of `results`.
    pub fn format_limited_results(self, limit: Option<f64>) -> String {
        limit.map_or("results".to_owned(), |limit| {
            self.select_by_dialect(
                format!("results[:{limit}]"),
                format!("results.slice(0, {limit})"),
            )
        })
    }

    pub fn generate_sort_statement(
        self,
        body: &mut FunctionBody,
        get_values: &SortValues,
        is_descending: bool,
    ) {
        let arguments = match self {
            Self::Python => {
                let values = get_values("item");
                let key = if let [single_value] = values.as_slice() {
                    single_value.clone()
                } else {
                    format!("({})", values.join(", "))
                };
                [
                    Some(format!("key=lambda item: {key}")),
                    is_descending.then(|| "reverse=True".to_owned()),
                ]
            }
            Self::TypeScript => {
                let [left, right] = if is_descending {
                    ["b", "a"]
                } else {
                    ["a", "b"]
                }
                .map(get_values);
                let comparisons: Vec<String> = left
                    .iter()
                    .zip(&right)
                    .map(|(left, right)| format!("_compareValues({left}, {right})"))
                    .collect();
                [
                    Some(format!("(a, b) => {}", comparisons.join(" || "))),
                    None,
                ]
            }
        };
        body.write_statement(SourceNode::new_call(
            "results.sort",
            arguments.into_iter().flatten().map(SourceNode::from),
        ));
    }
}

impl ReadLookups<'_> {
    /// Builds an expression for the value of `field` in the object `item`.
    fn build_field_access(&self, field: &EntityField, item: &str) -> CodeExpression {
        self.generator.attach_parsed_time(
            &field.column,
            CodeExpression::new(
                self.generator
                    .dialect
                    .format_member_access(item, &field.column.name),
                field.kind,
            ),
        )
    }

    /// Returns an expression for the instant in the field `field_index` of `item`, if the field's
    /// stored values do not sort chronologically.
    fn format_unsortable_time(&self, field_index: FieldId, item: &str) -> Option<String> {
        let time = self
            .build_field_access(&self.entity.fields[field_index], item)
            .time;
        time.filter(|_| {
            !self
                .stored_entity
                .population
                .is_sortable_by_time(field_index)
        })
    }

    /// Returns the comparisons of the stored value of `field` that the read's range consists of,
    /// each as an operator and its right operand.
    pub fn list_range_comparisons(&self, field: FieldId) -> Vec<(&'static str, CodeExpression)> {
        let bounds = match self.find_number_range() {
            Some(range) => {
                let [from, to] = range
                    .bounds
                    .to_array()
                    .map(|bound| Some(self.build_number_literal(bound?)));
                [(">=", from), ("<", to)]
            }
            None => {
                let [start, end] = self.get_time_bounds();
                [
                    (
                        ">=",
                        start.map(|time| self.build_field_at_time(field, &time, false)),
                    ),
                    (
                        "<=",
                        end.map(|time| self.build_field_at_time(field, &time, true)),
                    ),
                ]
            }
        };
        (bounds.into_iter())
            .filter_map(|(operator, bound)| Some((operator, bound?)))
            .collect()
    }

    /// Formats the condition that `value`, a stored value of `field`, is in the read's range.
    pub fn format_range_comparisons(&self, field: FieldId, value: &str) -> String {
        let comparisons: Vec<String> = (self.list_range_comparisons(field).iter())
            .map(|(operator, bound)| format!("{value} {operator} {}", bound.code))
            .collect();
        comparisons.join(self.generator.dialect.select_by_dialect(" and ", " && "))
    }

    /// Formats `predicate` as conditions on the fields of the object `item`. The result is empty
    /// for `Predicate::Entity`.
    pub fn format_predicate(&self, predicate: Predicate, item: &str) -> Vec<String> {
        let dialect = self.generator.dialect;
        let Some(field_index) = predicate.get_field() else {
            return Vec::new();
        };
        let field = &self.entity.fields[field_index];
        let value = self.build_field_access(field, item).code;
        let comparison = match predicate {
            Predicate::Equals(_) => {
                let expected = self.build_bound_field_value(field_index).code;
                Some(match (dialect, field.kind) {
                    (CodeDialect::Python, _) => format!("{value} == {expected}"),
                    (_, CodeType::BigInt | CodeType::Binary) => {
                        format!("_compareValues({value}, {expected}) === 0")
                    }
                    _ => format!("{value} === {expected}"),
                })
            }
            Predicate::InRange(_) => Some(match self.format_unsortable_time(field_index, item) {
                Some(time) => dialect.format_range_condition(&time, self.get_time_bounds()),
                None => self.format_range_comparisons(field_index, &value),
            }),
            Predicate::Exists(_) | Predicate::Entity => None,
        };
        let presence = (field.is_optional || comparison.is_none())
            .then(|| format!("{} in {item}", quote_string(&field.column.name)));
        presence.into_iter().chain(comparison).collect()
    }

    /// Returns the sort key expression for the field `field_index` of the object `item`. The plan
    /// filters out items in which the field is missing.
    pub fn format_sort_value(&self, field_index: FieldId, item: &str) -> String {
        let field = &self.entity.fields[field_index];
        match self.format_unsortable_time(field_index, item) {
            Some(time) => self.generator.dialect.format_timestamp(&time),
            None => self.generator.dialect.format_comparable_value(
                self.build_field_access(field, item).code,
                field.kind == CodeType::Binary,
            ),
        }
    }
}
