//! Compares the type of each key attribute with the values that the table's entities write to it.

use super::TableCandidate;
use crate::modeled::format_location;
use keyheat_messages::{Message, msg};
use keyheat_source::{KeyPart, KeyTemplate};

/// Returns `S` or `N`, or `None` if `template` does not determine the type of its values.
fn infer_value_type(template: &KeyTemplate) -> Option<&'static str> {
    let is_numeric = |character: char| matches!(character, '0'..='9' | '.' | '-');
    let is_text =
        |part: &KeyPart| matches!(part, KeyPart::Literal(text) if !text.chars().all(is_numeric));
    if template.parts.iter().any(is_text) {
        Some("S")
    } else {
        template.is_number.then_some("N")
    }
}

impl TableCandidate {
    /// Describes the first key template whose values DynamoDB rejects for their type.
    pub fn find_key_type_conflict(&self) -> Option<Message> {
        // A client library only implies the types of its table.
        if self.model.is_client {
            return None;
        }
        let find_conflict = |entity: &str, template: &KeyTemplate| {
            let mut attributes = self.declaration.attributes.as_slice().iter();
            let attribute =
                attributes.find(|it| it.name.as_value() == Some(&template.attribute))?;
            let expected = attribute.attribute_type.as_value()?.as_str();
            let actual = infer_value_type(template)?;
            matches!((expected, actual), ("S" | "B", "N") | ("N", "S")).then(|| {
                msg!(
                    "entity-key-type-differs",
                    location = format_location(&template.location),
                    entity = entity,
                    attribute = &template.attribute,
                    actual = actual,
                    expected = expected,
                    table = &self.name
                )
            })
        };
        self.model.entities.iter().find_map(|entity| {
            let mut templates = entity.iter_key_templates();
            templates.find_map(|template| find_conflict(&entity.name, template))
        })
    }
}
