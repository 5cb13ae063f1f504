//! Parses a listed object key with a regular expression that has one group for each placeholder of the key template.

use super::expression::{CodeExpression, CodeType, StringSegment};
use super::lookups::ReadLookups;
use keyheat_columns::sorting::StableSort;
use keyheat_engine::data::ColumnType;
use keyheat_engine::keys::{
    KeyTemplate, Placeholder, RolloverSchedule, TemplateFunction, TemplateSegment, TimeOrder,
};
use keyheat_engine::units::FieldId;

/// The length of `2026-01-26T12:00:00`. The remainder of a stored timestamp has variable length.
const FIXED_TIME_LENGTH: usize = 19;

pub fn escape_regex(text: &str) -> String {
    let escape = |character: char| {
        "\\^$.*+?()[]{}|"
            .contains(character)
            .then_some('\\')
            .into_iter()
            .chain([character])
    };
    text.chars().flat_map(escape).collect()
}

/// Builds a regular expression from `example`: each alphanumeric character matches `\w`, and other
/// characters match literally.
fn build_regex_from_example(example: &[char]) -> String {
    let format_run = |run: &[char]| match run[0].is_ascii_alphanumeric() {
        true => format!("\\w{{{}}}", run.len()),
        false => escape_regex(&run.iter().collect::<String>()),
    };
    example
        .chunk_by(|left, right| left.is_ascii_alphanumeric() == right.is_ascii_alphanumeric())
        .map(format_run)
        .collect()
}

/// The placeholders whose concatenated texts sort by creation time.
pub struct KeyTime<'a> {
    pub placeholders: Vec<&'a Placeholder>,
    pub order: TimeOrder,
    /// True if `placeholders` resolve the time at least as finely as `LastModified` does.
    pub is_exact: bool,
}

impl<'a> ReadLookups<'a> {
    /// Whether `placeholder` is an untransformed time field, which the generated code can parse.
    pub fn is_bare_time(&self, placeholder: &Placeholder) -> bool {
        placeholder.functions.is_empty()
            && placeholder
                .field
                .is_some_and(|field| self.entity.fields[field].column.kind == ColumnType::Time)
    }

    pub fn find_time_placeholders(&self) -> Option<KeyTime<'a>> {
        let population = &self.stored_entity.population;
        let renders_time = |placeholder: &&Placeholder| {
            !placeholder.discards_order()
                && placeholder
                    .field
                    .is_some_and(|field| population.is_creation_time(field))
        };
        let mut placeholders: Vec<&Placeholder> = self
            .stored_entity
            .key_schema
            .pk
            .iter_placeholders()
            .filter(renders_time)
            .collect();
        placeholders.stable_sort_by(|left, right| {
            population
                .get_period(right)
                .total_cmp(&population.get_period(left))
        });
        let build_key_time = |placeholders: &[&'a Placeholder]| {
            let templates = placeholders.iter().map(|placeholder| KeyTemplate {
                segments: vec![TemplateSegment::Placeholder((*placeholder).clone())],
            });
            let order = match placeholders {
                [placeholder] if self.is_bare_time(placeholder) => TimeOrder::Ascending,
                _ => population
                    .get_time_order(&KeyTemplate::from_attributes(templates.collect()), &[])?,
            };
            let finest = placeholders.last()?;
            let is_exact = population.get_period(finest).0 <= 1.0
                || population.is_lossless(placeholders, finest.field?);
            Some(KeyTime {
                placeholders: placeholders.to_vec(),
                order,
                is_exact,
            })
        };
        let single = placeholders
            .iter()
            .rev()
            .filter_map(|placeholder| build_key_time(&[placeholder]))
            .find(|time| time.is_exact);
        single.or_else(|| {
            (1..=placeholders.len())
                .rev()
                .find_map(|count| build_key_time(&placeholders[..count]))
        })
    }

    /// Returns an expression for the text of `placeholder` in the key of the listed object `entry`.
    pub fn build_capture_group_access(
        &self,
        placeholder: &Placeholder,
        entry: &str,
    ) -> CodeExpression {
        let index = self
            .stored_entity
            .key_schema
            .pk
            .iter_placeholders()
            .position(|other| other.id == placeholder.id)
            .unwrap_or(0);
        let text = CodeExpression::new(
            format!(
                "{}[{index}]",
                self.generator.dialect.format_member_access(entry, "Groups")
            ),
            CodeType::Text,
        );
        match placeholder.field.filter(|_| self.is_bare_time(placeholder)) {
            Some(field) => self
                .generator
                .attach_parsed_time(&self.entity.fields[field].column, text),
            None => text,
        }
    }

    /// Whether the text of `placeholder` is a decimal number that preserves or inverts the order of
    /// its field.
    pub fn is_decimal_text(&self, placeholder: &Placeholder) -> bool {
        placeholder
            .field
            .is_some_and(|field| self.entity.fields[field].column.is_numeric)
            && placeholder.functions.iter().all(|function| {
                matches!(
                    function,
                    TemplateFunction::Pad(_) | TemplateFunction::Text | TemplateFunction::Invert(_)
                )
            })
    }

    /// Builds the regular expression for `placeholder` when its value is not supplied as a read
    /// parameter.
    fn build_placeholder_regex(
        &self,
        placeholder: &Placeholder,
        time_placeholders: &[&Placeholder],
    ) -> String {
        let sample = self.entity.get_sample();
        if self.is_decimal_text(placeholder) {
            return r"-?\d+(?:\.\d+)?".to_owned();
        }
        if time_placeholders
            .iter()
            .any(|other| other.id == placeholder.id)
        {
            let example: Vec<char> = RolloverSchedule::from_clock(sample)
                .render_placeholder(placeholder, 0.0)
                .chars()
                .collect();
            if !self.is_bare_time(placeholder) {
                return build_regex_from_example(&example);
            }
            if let Some(fixed_part) = example.get(..FIXED_TIME_LENGTH) {
                return build_regex_from_example(fixed_part) + ".*?";
            }
        }
        // The keys of two entities may differ only in their number of slashes.
        let has_slash = |field: FieldId| {
            sample.table.columns[field]
                .texts
                .iter_values()
                .any(|text| text.contains('/'))
                || placeholder.text.contains('/')
        };
        let excludes_slash = self.access_plan.plan.request.has_entity_filter()
            && !placeholder.field.is_some_and(has_slash);
        let wildcard = if excludes_slash { "[^/]*?" } else { ".*?" };
        // A value such as a UUID contains separators, which must not terminate its capture group.
        let example = (sample.table.row_count > 0)
            .then(|| {
                self.stored_entity
                    .population
                    .evaluator
                    .render_placeholder(placeholder, 0)
            })
            .flatten()
            .unwrap_or_default();
        match example.contains(|character: char| character.is_ascii_punctuation())
            && example.is_ascii()
        {
            true => format!(
                "{}|{wildcard}",
                build_regex_from_example(&example.chars().collect::<Vec<_>>())
            ),
            false => wildcard.to_owned(),
        }
    }

    /// Builds the regular expression that matches the entity's keys, with the values supplied as
    /// read parameters as literals.
    pub fn build_key_regex(&self) -> CodeExpression {
        let generator = self.generator;
        let time_placeholders = self
            .find_time_placeholders()
            .map_or(Vec::new(), |time| time.placeholders);
        let mut segments = Vec::new();
        for segment in &self.stored_entity.key_schema.pk.segments {
            let placeholder = match segment {
                TemplateSegment::Text(text) => {
                    segments.push(StringSegment::Text(escape_regex(text)));
                    continue;
                }
                TemplateSegment::Placeholder(placeholder) => placeholder,
            };
            let group = match self
                .build_placeholder_value(placeholder)
                .filter(|_| !self.is_enumerated(placeholder))
            {
                Some(value) => {
                    let call = format!(
                        "{}.escape({})",
                        generator.dialect.select_by_dialect("re", "RegExp"),
                        generator.build_text_conversion(&value).code
                    );
                    StringSegment::Value(CodeExpression::new(call, CodeType::Text))
                }
                None => StringSegment::Text(
                    self.build_placeholder_regex(placeholder, &time_placeholders),
                ),
            };
            segments.extend([
                StringSegment::Text("(".to_owned()),
                group,
                StringSegment::Text(")".to_owned()),
            ]);
        }
        if generator.is_batched() {
            let separator = super::bucket::get_directory_separator(self.entity);
            segments.push(StringSegment::Text(format!("{separator}[^/]*")));
        }
        generator.build_concatenation(&segments)
    }
}
