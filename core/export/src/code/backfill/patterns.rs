//! The regular expressions with which a backfill script recognizes an entity's keys, and recovers
//! the fields that only a key holds.

use crate::code::key_pattern::escape_regex;
use keyheat_engine::keys::{KeyTemplate, Placeholder, TemplateFunction, TemplateSegment};
use keyheat_engine::plan::StoredEntity;
use keyheat_engine::units::FieldId;

/// The number of sample rows that are examined for the length of a placeholder's values.
const EXAMINED_ROW_COUNT: usize = 500;

/// Returns the name under which the script stores the text of `placeholder`: that of its field if
/// the text is the field's value, and otherwise the placeholder's source text.
pub fn get_capture_name(stored: &StoredEntity, placeholder: &Placeholder) -> String {
    let columns = &stored.population.sample.table.columns;
    let preserves_value = |field: &FieldId| {
        placeholder.functions.iter().all(|function| match function {
            TemplateFunction::Pad(_) => columns[*field].is_numeric,
            function => matches!(function, TemplateFunction::Text),
        })
    };
    match placeholder.field.filter(preserves_value) {
        Some(field) => columns[field].name.clone(),
        None => placeholder.text.clone(),
    }
}

/// Returns the constant text of `template`.
pub fn collect_literals(template: &KeyTemplate) -> String {
    let texts = template.segments.iter().map(|segment| match segment {
        TemplateSegment::Text(text) => text.as_str(),
        TemplateSegment::Placeholder(_) => "",
    });
    texts.collect()
}

/// Builds a regular expression with one group for each placeholder of `template`. A group has a
/// fixed length only if the template's separators cannot delimit it.
pub fn build_key_regex(stored: &StoredEntity, template: &KeyTemplate) -> String {
    let literals = collect_literals(template);
    let is_separator =
        |character: char| !character.is_alphanumeric() && literals.contains(character);
    let population = &stored.population;
    let format_segment = |(position, segment): (usize, &TemplateSegment)| {
        let placeholder = match segment {
            TemplateSegment::Text(text) => return escape_regex(text),
            TemplateSegment::Placeholder(placeholder) => placeholder,
        };
        let values: Vec<String> = (0..population.sample.table.row_count.min(EXAMINED_ROW_COUNT))
            .filter_map(|row| population.evaluator.render_placeholder(placeholder, row))
            .collect();
        let length = values.first().map_or(0, |value| value.chars().count());
        let is_adjacent = matches!(
            template.segments.get(position + 1),
            Some(TemplateSegment::Placeholder(_))
        );
        let needs_length = is_adjacent || values.iter().any(|value| value.contains(is_separator));
        match needs_length
            && length > 0
            && values.iter().all(|value| value.chars().count() == length)
        {
            true => format!("(.{{{length}}})"),
            false => "(.*?)".to_owned(),
        }
    };
    template
        .segments
        .iter()
        .enumerate()
        .map(format_segment)
        .collect()
}
