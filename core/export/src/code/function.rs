//! The signature and the source text of a generated function.

use super::dialect::{CodeDialect, FunctionBody};
use crate::layout::SourceNode;
use keyheat_engine::units::FieldId;

#[derive(Clone, PartialEq)]
pub struct Parameter {
    pub name: String,
    pub type_name: String,
    pub default: Option<String>,
    pub role: ParameterRole,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ParameterRole {
    Value,
    /// The table or the bucket.
    Store,
    /// The items that a batch or a transaction found for one read.
    Page,
    /// An instant, which is the same for all repetitions of a read.
    Time,
    /// The value that an update gives to a field.
    NewValue(FieldId),
}

impl Parameter {
    pub fn new(name: &str, type_name: &str) -> Self {
        Self {
            name: name.to_owned(),
            type_name: type_name.to_owned(),
            default: None,
            role: ParameterRole::Value,
        }
    }

    pub fn with_default(self, default: &str) -> Self {
        Self {
            default: Some(default.to_owned()),
            ..self
        }
    }

    pub fn with_role(self, role: ParameterRole) -> Self {
        Self { role, ..self }
    }

    pub fn into_nullable(self, dialect: CodeDialect) -> Self {
        Self {
            type_name: format!("{} | {}", self.type_name, dialect.get_null_literal()),
            ..self
        }
    }

    /// Makes the parameter nullable, with null as its default.
    pub fn into_optional(self, dialect: CodeDialect) -> Self {
        self.into_nullable(dialect)
            .with_default(dialect.get_null_literal())
    }

    fn format_declaration(&self) -> String {
        let default = self.default.iter().map(|value| format!(" = {value}"));
        format!(
            "{}: {}{}",
            self.name,
            self.type_name,
            default.collect::<String>()
        )
    }
}

pub struct GeneratedFunction {
    /// The function is private if this starts with an underscore.
    pub name: String,
    pub doc: String,
    pub parameters: Vec<Parameter>,
    pub return_type: String,
    /// True if the generated function sends AWS requests (`async` in TypeScript).
    pub is_async: bool,
    pub body: FunctionBody,
}

impl GeneratedFunction {
    pub fn to_source(&self) -> String {
        let dialect = self.body.dialect;
        let parameters =
            (self.parameters.iter()).map(|parameter| parameter.format_declaration().into());
        let name = &self.name;
        let return_type = &self.return_type;
        let body = &self.body.text;
        let format_signature = |open: String, close: String| {
            SourceNode::new_bracketed(&open, parameters, &close)
                .format_lines(dialect.to_syntax(), 0)
        };
        match dialect {
            CodeDialect::Python => {
                let starts_with_closure = body.trim_start().starts_with("def ");
                let separator = if starts_with_closure && !self.doc.is_empty() {
                    "\n"
                } else {
                    ""
                };
                let signature =
                    format_signature(format!("def {name}("), format!(") -> {return_type}:"));
                let doc = dialect.format_doc_comment(&self.doc, "    ");
                format!("{signature}{doc}{separator}{body}")
            }
            CodeDialect::TypeScript => {
                let visibility = if name.starts_with('_') { "" } else { "export " };
                let (modifier, return_type) = match self.is_async {
                    true => ("async ", format!("Promise<{return_type}>")),
                    false => ("", return_type.clone()),
                };
                let signature = format_signature(
                    format!("{visibility}{modifier}function {name}("),
                    format!("): {return_type} {{"),
                );
                let doc = dialect.format_doc_comment(&self.doc, "");
                format!("{doc}{signature}{body}}}\n")
            }
        }
    }
}
