//! Writes declared keys in keyheat's template syntax.

use super::ModeledEntity;
use crate::definition::TableDefinition;
use keyheat_engine::keys::syntax::{
    escape_braces, expand_shorthand, quote_field, quote_text, suggest_template,
};
use keyheat_source::{
    AttributeType, KeyFunction, KeyPart, KeyTemplate, SourceAttribute, SourceLocation,
};

/// How a template reads one attribute.
pub(super) struct FieldSource {
    pub name: String,
    /// The function that converts the field's value to the stored one, or an empty string.
    pub conversion: &'static str,
}

pub(super) fn get_stored_name(attribute: &SourceAttribute) -> &str {
    attribute.stored_name.as_ref().unwrap_or(&attribute.name)
}

pub(super) fn is_number_type(attribute_type: AttributeType) -> bool {
    matches!(
        attribute_type,
        AttributeType::Number | AttributeType::EpochSeconds | AttributeType::EpochMilliseconds
    )
}

pub(super) fn get_time_conversion(attribute_type: AttributeType) -> &'static str {
    match attribute_type {
        AttributeType::EpochSeconds => " | epoch_s",
        AttributeType::EpochMilliseconds => " | epoch_ms",
        _ => "",
    }
}

/// Returns `None` if the template syntax has no equivalent of `function`.
fn format_function(function: &KeyFunction) -> Option<String> {
    Some(match function {
        KeyFunction::Lower => " | lower".to_owned(),
        KeyFunction::Upper => " | upper".to_owned(),
        KeyFunction::PadStart {
            width: width @ 1..=64,
            fill,
        } if fill == "0" => format!(" | pad({width})"),
        KeyFunction::PadStart { .. } => return None,
        KeyFunction::First(count) => format!(" | first({count})"),
        KeyFunction::Iso => " | iso".to_owned(),
        KeyFunction::EpochMilliseconds => " | epoch_ms".to_owned(),
    })
}

pub(super) fn is_time_function(function: &KeyFunction) -> bool {
    matches!(function, KeyFunction::Iso | KeyFunction::EpochMilliseconds)
}

/// Iterates over the name and the functions of each attribute in `template`.
pub(super) fn iter_placeholders(
    template: &KeyTemplate,
) -> impl Iterator<Item = (&String, &[KeyFunction])> {
    template.parts.iter().filter_map(|part| match part {
        KeyPart::Attribute { name, functions } => Some((name, functions.as_slice())),
        _ => None,
    })
}

pub(super) fn is_exact(template: &KeyTemplate) -> bool {
    let mut functions = iter_placeholders(template).flat_map(|(_, functions)| functions);
    functions.all(|function| format_function(function).is_some())
}

impl ModeledEntity {
    pub(super) fn format_template(
        &self,
        template: &KeyTemplate,
        get_source: &dyn Fn(&str) -> FieldSource,
    ) -> String {
        let fields: Vec<&str> = self
            .attributes
            .iter()
            .map(|attribute| attribute.name.as_str())
            .collect();
        let format_part = |part: &KeyPart| match part {
            KeyPart::Literal(text) => escape_braces(text),
            KeyPart::Template(text) => expand_shorthand(text, &fields),
            KeyPart::Unresolved(_) => String::new(),
            KeyPart::Attribute { name, functions } => {
                let source = get_source(name);
                let conversion = if functions.iter().any(is_time_function) {
                    ""
                } else {
                    source.conversion
                };
                let is_number = match functions.last() {
                    Some(function) => *function == KeyFunction::EpochMilliseconds,
                    None => self
                        .find_attribute(name)
                        .is_some_and(|attribute| is_number_type(attribute.attribute_type)),
                };
                let needs_text = is_number && template.parts.len() == 1 && !template.is_number;
                let functions: String = functions.iter().filter_map(format_function).collect();
                let cast = if needs_text { " | text" } else { "" };
                format!(
                    "{{{}{conversion}{functions}{cast}}}",
                    quote_field(&source.name)
                )
            }
        };
        match template.parts.as_slice() {
            // Without quotes, a constant that resembles an attribute's name would be read as that attribute.
            [KeyPart::Literal(text)]
                if expand_shorthand(text, &fields) != *text
                    || suggest_template(text, &fields).is_some() =>
            {
                format!("{{{}}}", quote_text(text))
            }
            parts => parts.iter().map(format_part).collect(),
        }
    }

    /// Returns the name, the template and the location of each key attribute that the code declares.
    pub fn list_templates(&self) -> Vec<(String, String, SourceLocation)> {
        let get_source = |name: &str| FieldSource {
            name: name.to_owned(),
            conversion: self.find_attribute(name).map_or("", |attribute| {
                get_time_conversion(attribute.attribute_type)
            }),
        };
        let mut templates: Vec<(String, String, SourceLocation)> = Vec::new();
        for template in self.iter_key_templates() {
            if templates
                .iter()
                .all(|(attribute, ..)| *attribute != template.attribute)
            {
                let text = self.format_template(template, &get_source);
                templates.push((template.attribute.clone(), text, template.location.clone()));
            }
        }
        templates
    }

    /// Returns the template of each key attribute of `definition` that the entity's items have, those
    /// of the primary key first. As in DynamoDB, an ordinary attribute is a key of any index that
    /// names it.
    pub(super) fn resolve_templates(&self, definition: &TableDefinition) -> Vec<KeyTemplate> {
        let primary = definition.list_primary_attributes();
        let resolve = |key: &String| {
            if let Some(template) = self
                .iter_key_templates()
                .find(|template| template.attribute == *key)
            {
                return Some(template.clone());
            }
            let attribute = self
                .attributes
                .iter()
                .find(|attribute| get_stored_name(attribute) == key);
            let name = attribute
                .map(|attribute| &attribute.name)
                .or(primary.contains(key).then_some(key))?;
            Some(KeyTemplate::from_attribute(
                key,
                name,
                definition.has_type(key, "N"),
                self.location.clone(),
            ))
        };
        primary
            .iter()
            .chain(&definition.list_index_attributes())
            .filter_map(resolve)
            .collect()
    }
}
