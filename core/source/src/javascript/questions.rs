//! Resolves a symbolic value with the user's answers, or prompts for its unresolved operands.

use super::{
    Kind, Reference, Root, Span, Trace, Value,
    operators::{apply_operator, concatenate_values},
};
use crate::{QuestionKind, SourceQuestion, builder::ModelBuilder, create_unresolved_marker};
use serde_json::Value as Json;

/// Converts an answer to the type of the value that it is compared with, or falls back to.
fn convert_answer(answer: &Value, sibling: &Value) -> Value {
    let kind = match (answer.as_str(), &sibling.kind) {
        (Some(text), Kind::Number(_)) => text.parse().ok().map(Kind::Number),
        (Some(text), Kind::Boolean(_)) => text.parse().ok().map(Kind::Boolean),
        _ => None,
    };
    kind.map_or_else(|| answer.clone(), |kind| kind.into_value(answer.span))
}

impl Trace {
    /// Returns the question about `value` as a whole. All uses of a variable share one id.
    pub fn create_question(&self, value: &Value, kind: QuestionKind) -> SourceQuestion {
        let format_position = |span: Span| {
            let (location, column) = self.locate_with_column(span);
            format!("{}:{}:{column}", location.file, location.line)
        };
        let location = self.locate_span(value.span);
        let id = match &value.kind {
            Kind::Reference(Reference { root, path }) if kind == QuestionKind::Value => {
                let members: String = path.iter().flat_map(|name| [".", name]).collect();
                match root {
                    Root::Global => members
                        .strip_prefix(".process.env.")
                        .unwrap_or(members.trim_start_matches('.'))
                        .to_owned(),
                    Root::Module(specifier) => format!("{specifier}{members}"),
                    Root::Parameter(name) => format!("{}:{name}{members}", location.file),
                    Root::Call(id) => format_position(self.get_call(*id).span) + &members,
                    Root::Item => format_position(value.span),
                }
            }
            _ => format_position(value.span),
        };
        SourceQuestion {
            id,
            kind,
            expression: self.get_text(value.span).to_owned(),
            guess: None,
            location,
        }
    }

    fn prompt_for_value(
        &self,
        value: &Value,
        guess: Option<String>,
        builder: &mut ModelBuilder,
    ) -> Result<Value, String> {
        let question = SourceQuestion {
            guess,
            ..self.create_question(value, QuestionKind::Value)
        };
        let id = question.id.clone();
        builder
            .ask_question(question)
            .map(|answer| Kind::from_text(&answer).into_value(value.span))
            .ok_or(id)
    }

    /// Resolves `left ?? right`, where `right` is the guess for `left`.
    fn resolve_fallback(
        &self,
        left: &Value,
        right: &Value,
        builder: &mut ModelBuilder,
    ) -> Result<Value, String> {
        // `Number(process.env.A) || 5` and `process.env.A || process.env.B || 'c'` ask for `A`.
        let mut variable = left;
        while let Kind::Fallback(_) | Kind::Operation("Number" | "parseInt" | "+", _) =
            &variable.kind
        {
            variable = &variable.get_operands()[0];
        }
        if let Some(answer) =
            builder.get_answer(&self.create_question(variable, QuestionKind::Value).id)
        {
            return Ok(convert_answer(
                &Kind::from_text(answer).into_value(variable.span),
                right,
            ));
        }
        let fallback = self.resolve_value(right, builder);
        // A library's constant, such as `BillingMode.PROVISIONED`, is used unchanged as the guess.
        let guess = match &fallback {
            Ok(value) => value
                .format_scalar()
                .unwrap_or_else(|| self.get_text(value.span).to_owned()),
            Err(_) => return fallback,
        };
        self.prompt_for_value(variable, Some(guess), builder)?;
        fallback
    }

    fn resolve_truthiness(&self, test: &Value, builder: &mut ModelBuilder) -> Result<bool, String> {
        let resolved = self.resolve_value(test, builder)?;
        Ok(resolved.to_truthiness() == Some(true) && resolved.as_str() != Some("false"))
    }

    /// Resolves the conditionals and fallbacks at the top of `value`, and returns the branch that
    /// applies. The error is the id of a question that has no answer.
    pub fn resolve_branch(
        &self,
        value: &Value,
        builder: &mut ModelBuilder,
    ) -> Result<Value, String> {
        match &value.kind {
            Kind::Conditional(operands) => {
                let is_truthy = self.resolve_truthiness(&operands[0], builder)?;
                self.resolve_branch(&operands[if is_truthy { 1 } else { 2 }], builder)
            }
            Kind::Fallback(operands) => self.resolve_fallback(&operands[0], &operands[1], builder),
            Kind::Operation("&&", operands)
                if self.resolve_truthiness(&operands[0], builder)? =>
            {
                self.resolve_branch(&operands[1], builder)
            }
            Kind::Operation("&&", _) => Ok(Kind::Boolean(false).into_value(value.span)),
            _ => Ok(value.clone()),
        }
    }

    /// Returns `value` with its top level resolved. The error is the id of the first
    /// question that has no answer.
    pub fn resolve_value(
        &self,
        value: &Value,
        builder: &mut ModelBuilder,
    ) -> Result<Value, String> {
        let value = self.resolve_branch(value, builder)?;
        if let Kind::Operation("!", operands) = &value.kind {
            return Ok(
                Kind::Boolean(!self.resolve_truthiness(&operands[0], builder)?)
                    .into_value(value.span),
            );
        }
        // Every operand is visited, so that all their questions are listed at once.
        let operands: Vec<_> = value
            .get_operands()
            .iter()
            .map(|operand| self.resolve_value(operand, builder))
            .collect();
        let mut operands = operands.into_iter().collect::<Result<Vec<_>, _>>()?;
        let resolved = match value.kind {
            Kind::Concatenation(_) => concatenate_values(operands, value.span),
            Kind::Operation(operator, _) => {
                if let ("===" | "!==", [left, right]) = (operator, operands.as_slice()) {
                    operands = vec![convert_answer(left, right), convert_answer(right, left)];
                }
                apply_operator(operator, operands, value.span)
            }
            _ => value,
        };
        if resolved.is_unresolved() {
            self.prompt_for_value(&resolved, None, builder)
        } else {
            Ok(resolved)
        }
    }

    /// Returns `value` as text. The error is the id of a question that has no answer.
    pub fn resolve_text(
        &self,
        value: &Value,
        builder: &mut ModelBuilder,
    ) -> Result<String, String> {
        match self.resolve_value(value, builder)?.format_scalar() {
            Some(text) => Ok(text),
            None => Ok(self
                .prompt_for_value(value, None, builder)?
                .format_scalar()
                .unwrap_or_default()),
        }
    }

    /// Returns `value` as JSON, with a marker for each question that has no answer.
    pub fn resolve_json(&self, value: &Value, builder: &mut ModelBuilder) -> Json {
        let value = match self.resolve_value(value, builder) {
            Ok(value) => value,
            Err(id) => return create_unresolved_marker(&id),
        };
        match &value.kind {
            Kind::Boolean(value) => (*value).into(),
            Kind::Number(number) if *number == (*number as i64) as f64 => (*number as i64).into(),
            Kind::Number(number) => (*number).into(),
            Kind::String(text) => (**text).into(),
            Kind::Array(elements) => {
                let elements = elements
                    .iter()
                    .map(|element| self.resolve_json(element, builder));
                elements.filter(|element| !element.is_null()).collect()
            }
            Kind::Object(_) => {
                let members = value.iter_properties().map(|property| {
                    (
                        property.name.to_string(),
                        self.resolve_json(&property.value, builder),
                    )
                });
                members.filter(|(_, member)| !member.is_null()).collect()
            }
            _ => Json::Null,
        }
    }
}
