//! Generates each entity's type, followed by its builder functions.

use super::dialect::is_python_keyword;
use super::expression::CodeType;
use super::function::GeneratedFunction;
use super::items::GeneratedEntity;
use super::{CodeDialect, CodeGenerator};
use crate::layout::{self, quote_string};
use crate::names;
use crate::schema::TableSchema;
use keyheat_engine::data::{Column, ColumnType};

impl CodeGenerator<'_> {
    fn generate_item_type(&self, entity: &GeneratedEntity) -> String {
        let dialect = self.dialect;
        let name = &entity.type_name;
        // The example value is `workload.start_ms`, which shows the time format without disclosing
        // user data.
        let example = |column: &Column| {
            (column.kind == ColumnType::Time)
                .then(|| column.style.format_timestamp(self.workload.start_ms))
        };
        let format_type = |kind: CodeType| kind.get_type_name(dialect).to_owned();
        let list_attribute = self.find_appended_attribute(entity);
        let mut members: Vec<(&str, String, bool, Option<String>)> = entity
            .fields
            .iter()
            .map(|field| {
                (
                    field.column.name.as_str(),
                    format_type(field.kind),
                    field.is_optional,
                    example(&field.column),
                )
            })
            .collect();
        let undeclared_counters = entity.counters.iter().filter(|counter| {
            entity
                .get_sample()
                .table
                .iter_names()
                .all(|field_name| field_name != *counter)
        });
        members.extend(
            undeclared_counters
                .map(|counter| (counter.as_str(), format_type(CodeType::Int), true, None)),
        );
        let list_type = dialect.format_list_type(&format_type(CodeType::Text));
        members.extend((list_attribute.as_deref()).map(|name| (name, list_type, true, None)));
        let is_plain = |name: &str| {
            names::is_identifier(name) && !name.starts_with("__") && !is_python_keyword(name)
        };
        // A member named after a type would shadow that type for the members after it.
        let uses_class_syntax = members
            .iter()
            .all(|(name, ..)| is_plain(name) && !["str", "int", "Decimal"].contains(name))
            && (list_attribute.is_none() || members.iter().all(|(name, ..)| *name != "list"));
        let format_member =
            |(name, kind, is_optional, example): &(&str, String, bool, Option<String>)| {
                let python = if *is_optional {
                    format!("NotRequired[{kind}]")
                } else {
                    kind.to_owned()
                };
                let declaration = match dialect {
                    CodeDialect::Python if uses_class_syntax => format!("    {name}: {python}"),
                    CodeDialect::Python => format!("        {}: {python},", quote_string(name)),
                    CodeDialect::TypeScript => {
                        format!(
                            "  {}{}: {kind};",
                            dialect.format_object_key(name),
                            if *is_optional { "?" } else { "" }
                        )
                    }
                };
                let comment = example.iter().map(|example| {
                    format!(
                        "{} {}",
                        dialect.select_by_dialect("  #", " //"),
                        layout::to_single_line(example)
                    )
                });
                format!("{declaration}{}\n", comment.collect::<String>())
            };
        let lines: String = members.iter().map(format_member).collect();
        match dialect {
            CodeDialect::Python if uses_class_syntax => {
                format!("class {name}(TypedDict):\n{lines}")
            }
            CodeDialect::Python => {
                format!("{name} = TypedDict(\n    \"{name}\",\n    {{\n{lines}    }},\n)\n")
            }
            CodeDialect::TypeScript => format!("export type {name} = {{\n{lines}}};\n"),
        }
    }

    pub fn generate_entity_definitions(
        &self,
        entity: &GeneratedEntity,
        schema: &TableSchema,
    ) -> Vec<String> {
        let mut functions = vec![self.generate_table_key_builder(entity, schema.get_table())];
        functions.extend(
            entity
                .indexes
                .iter()
                .map(|index| self.generate_index_key_builder(entity, index, schema)),
        );
        functions.push(self.generate_item_builder(entity, schema));
        let model = self
            .find_model(entity)
            .map(|model| model.format_definition(self, entity, schema));
        std::iter::once(self.generate_item_type(entity))
            .chain(model)
            .chain(functions.iter().map(GeneratedFunction::to_source))
            .collect()
    }
}
