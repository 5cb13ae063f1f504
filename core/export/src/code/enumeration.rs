//! The values that a read enumerates for a placeholder: shards, hash digits, field values and time
//! buckets.

use super::dialect::build_string_list;
use super::expression::{CodeExpression, CodeType};
use super::lookups::{EnumeratedParameter, ReadLookups};
use super::placeholder_values::enumerate_placeholder_values;
use crate::layout::SourceNode;
use jiff::tz::TimeZone;
use keyheat_engine::keys::{Placeholder, TemplateFunction};
use keyheat_messages::msg;
use keyheat_scenario::quantity::DAY;

impl<'a> ReadLookups<'a> {
    pub fn build_enumerated_values(&mut self, placeholder: &Placeholder) -> (SourceNode, CodeType) {
        let generator = self.generator;
        let dialect = self.generator.dialect;
        if let Some(shards) = placeholder.get_shard_counts().filter(|_| {
            matches!(
                placeholder.functions.last(),
                Some(TemplateFunction::Shard(_) | TemplateFunction::Random(_))
            )
        }) {
            let selector_value = shards
                .field
                .filter(|field| self.is_bound_field(*field))
                .map(|field| self.build_bound_field_value(field));
            return (
                dialect.format_integer_range(&generator.format_shard_count(shards, selector_value)),
                CodeType::Natural,
            );
        }
        let texts = enumerate_placeholder_values(self.stored_entity, placeholder);
        let count = texts.len();
        let width = texts.first().map_or(0, String::len);
        if self
            .stored_entity
            .population
            .get_max_cardinality(placeholder)
            .is_none()
        {
            self.doc
                .push(msg!("code-listed-values", hole = &placeholder.text));
        } else if (0..count).all(|number| texts.binary_search(&number.to_string()).is_ok()) {
            return (
                dialect.format_integer_range(&count.to_string()),
                CodeType::Natural,
            );
        }
        let is_sequence_in_base = |base: u32| {
            let matches_index = |(index, text): (usize, &String)| {
                text.len() == width
                    && *text == text.to_lowercase()
                    && usize::from_str_radix(text, base) == Ok(index)
            };
            Some(count) == (base as usize).checked_pow(width as u32)
                && texts.iter().enumerate().all(matches_index)
        };
        let values = match [(16, 'x'), (10, 'd'), (2, 'b')]
            .into_iter()
            .find(|(base, _)| is_sequence_in_base(*base))
        {
            Some((base, format_code)) => dialect
                .select_by_dialect(
                    format!("_list_digit_strings({count}, \"0{width}{format_code}\")"),
                    format!("_listDigitStrings({base}, {width})"),
                )
                .into(),
            None => build_string_list(texts.iter().map(String::as_str)),
        };
        (values, CodeType::Text)
    }

    /// Returns an expression for the values of `placeholders` over the time range. Each is paired
    /// with its period in seconds.
    fn build_period_list(&self, placeholders: &[(&Placeholder, f64)]) -> SourceNode {
        let generator = self.generator;
        let dialect = self.generator.dialect;
        // A step must not exceed the shortest bucket: months vary in length, and so do days at
        // daylight saving transitions.
        let step = |(placeholder, seconds): &(&Placeholder, f64)| {
            let has_time_zone = placeholder
                .functions
                .iter()
                .any(|step| matches!(step, TemplateFunction::Date { zone, .. } if *zone != TimeZone::UTC));
            (seconds.min(if has_time_zone { 900.0 } else { DAY }) * 1000.0).round() as i64
        };
        let names: Vec<String> = placeholders
            .iter()
            .map(|(placeholder, _)| {
                generator
                    .build_text_conversion(&self.build_placeholder_at_time(
                        placeholder,
                        "instant",
                        false,
                    ))
                    .code
            })
            .collect();
        let name = if let [single_name] = names.as_slice() {
            single_name.clone()
        } else {
            dialect.select_by_dialect("(", "[").to_owned()
                + &names.join(", ")
                + dialect.select_by_dialect(")", "]")
        };
        let step = generator.format_duration(placeholders.iter().map(step).min().unwrap_or(1000));
        let [start, end] = self.get_time_variables();
        SourceNode::new_call(
            &dialect.format_helper_name("list_periods"),
            [
                &start,
                &end,
                &step,
                &dialect.format_lambda("instant", &name),
            ]
            .map(SourceNode::from),
        )
    }

    pub fn add_period_parameter(&mut self, placeholders: &[(&'a Placeholder, f64)]) {
        let dialect = self.generator.dialect;
        let has_multiple = placeholders.len() > 1;
        for (index, (placeholder, _)) in placeholders.iter().enumerate() {
            let code = if has_multiple {
                format!("period[{index}]{}", dialect.select_by_dialect("", "!"))
            } else {
                "period".to_owned()
            };
            self.enumerated
                .push((&placeholder.id, CodeExpression::new(code, CodeType::Text)));
        }
        let kind = if has_multiple {
            dialect.select_by_dialect("tuple[str, ...]", "string[]")
        } else {
            CodeType::Text.get_type_name(dialect)
        };
        self.period_parameter = (!placeholders.is_empty()).then(|| EnumeratedParameter {
            parameter: format!("period: {kind}"),
            values: self.build_period_list(placeholders),
        });
    }
}
