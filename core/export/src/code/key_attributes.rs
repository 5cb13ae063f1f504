//! Adapts fields that are stored as key attributes of an imported table, whose attribute names and
//! types are preserved.

use super::CodeGenerator;
use super::expression::CodeType;
use super::items::EntityField;
use crate::schema::TableSchema;
use keyheat_engine::data::times::{ISO, TimeFormat};
use keyheat_engine::keys::{TemplateFunction, TemplateSegment};
use keyheat_engine::units::{EntityId, FieldId};
use keyheat_messages::msg;

impl CodeGenerator<'_> {
    /// Sets the type and time format of `field` to those of the key attribute with the same name,
    /// so that a read item can be written back.
    pub fn adapt_to_key_attribute(
        &self,
        field: &mut EntityField,
        field_index: FieldId,
        entity: EntityId,
        schema: &TableSchema,
    ) {
        let attributes = schema.list_key_attributes();
        let Some(attribute) = attributes
            .iter()
            .find(|attribute| attribute.name == field.column.name)
        else {
            return;
        };
        let reject = || self.reject_design(msg!("code-derived-field", field = &attribute.name));
        match attribute
            .find_template(entity)
            .map(|template| (template, template.segments.as_slice()))
        {
            Some((_, [TemplateSegment::Placeholder(placeholder)]))
                if placeholder.field == Some(field_index) =>
            {
                match placeholder.functions.as_slice() {
                    [] | [TemplateFunction::Text] => {}
                    [TemplateFunction::Iso] => {
                        field.column.style.time_format = TimeFormat::Iso(ISO.to_owned())
                    }
                    [TemplateFunction::EpochSeconds] => {
                        field.column.style.time_format = TimeFormat::Epoch(1)
                    }
                    [TemplateFunction::EpochMillis] => {
                        field.column.style.time_format = TimeFormat::Epoch(1000)
                    }
                    _ => reject(),
                }
            }
            Some((template, _)) if template.uses_field(field_index) => reject(),
            Some(_) => {
                let mut templates = attributes
                    .iter()
                    .filter_map(|attribute| attribute.find_template(entity));
                field.is_derived = true;
                field.is_optional |= !templates.any(|template| template.uses_field(field_index));
            }
            None => {}
        }
        field.column.is_numeric = attribute.is_number;
        field.kind = match (attribute.is_binary, attribute.is_number) {
            (true, _) => CodeType::Binary,
            (_, false) => CodeType::Text,
            _ if !field.kind.is_text() => field.kind,
            _ if matches!(field.column.style.time_format, TimeFormat::Epoch(_)) => CodeType::Int,
            _ => CodeType::Decimal,
        };
    }
}
