//! Generates the part of an update that `append` describes: one more entry in a list attribute.

use super::CodeGenerator;
use super::expression::CodeType;
use super::function::Parameter;
use super::items::GeneratedEntity;
use super::writes::TableWriter;
use crate::layout::{SourceNode, quote_string};
use crate::names::generate_unique_name;
use keyheat_messages::msg;

impl CodeGenerator<'_> {
    /// Returns the list attribute that the updates of `entity` append to, if any does.
    pub fn find_appended_attribute(&self, entity: &GeneratedEntity) -> Option<String> {
        let keys = entity.schema?.list_key_attributes();
        self.iter_access_patterns(entity)
            .find(|access_pattern| access_pattern.append.is_some())?;
        Some(generate_unique_name("entries", |name| {
            entity.fields.iter().any(|field| field.column.name == name)
                || keys.iter().any(|key| key.name == name)
        }))
    }
}

impl TableWriter<'_> {
    /// If the update appends, adds a parameter for the entry, and returns a call of the runtime's
    /// `helper` on `target`, the attribute and the entry. Otherwise returns `target`.
    pub fn add_appended_entry(&mut self, helper: &str, target: SourceNode) -> SourceNode {
        let dialect = self.generator.dialect;
        let attribute = (self.access_plan.access_pattern.append)
            .and_then(|_| self.generator.find_appended_attribute(self.entity));
        let Some(attribute) = attribute else {
            return target;
        };
        let entry = self.entity.scope.find_unused_name("entry");
        // An optional parameter must follow the required ones.
        let index = (self.parameters.iter())
            .position(|parameter| parameter.default.is_some())
            .unwrap_or(self.parameters.len());
        let parameter = Parameter::new(&entry, CodeType::Text.get_type_name(dialect));
        self.parameters.insert(index, parameter);
        self.doc
            .push(msg!("code-appends", entry = &entry, attribute = &attribute));
        dialect.build_helper_call(
            helper,
            [target, quote_string(&attribute).into(), entry.into()],
        )
    }
}
