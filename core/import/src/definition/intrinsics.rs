//! Resolves CloudFormation intrinsic functions and Serverless Framework variables, using only the
//! template and the user's answers.

use super::{UNRESOLVED, create_unresolved_marker, format_scalar, get_elements};
use crate::prompts::PromptAnswers;
use serde_json::Value;
use std::cell::Cell;

/// References can be circular or expand exponentially. A value that exceeds `MAX_DEPTH` or
/// `MAX_EXPANDED_BYTES` is unresolved.
const MAX_DEPTH: usize = 100;
const MAX_EXPANDED_BYTES: usize = 16 << 20;
const VARIABLE_SOURCES: [&str; 10] = [
    "self:", "opt:", "env:", "sls:", "param:", "ssm", "file(", "cf:", "s3:", "aws:",
];

/// A resolved value, or the id of the missing input.
type Resolved<T = Value> = Result<T, String>;

pub struct IntrinsicResolver<'a> {
    root: &'a Value,
    /// The object that contains `Parameters`, `Mappings` and `Conditions`.
    pub template: &'a Value,
    answers: PromptAnswers<'a>,
    depth: Cell<usize>,
    expanded_bytes: Cell<usize>,
}

/// Returns the byte offset in `text` of the first `delimiter` outside any `${…}`.
pub fn find_top_level_delimiter(text: &str, delimiter: char) -> Option<usize> {
    let mut depth = 0;
    text.find(|character| {
        let is_match = character == delimiter && depth == 0;
        depth += i32::from(character == '{') - i32::from(character == '}');
        is_match
    })
}

impl<'a> IntrinsicResolver<'a> {
    pub fn new(root: &'a Value, answers: PromptAnswers<'a>) -> Self {
        let template = ["resources", "TemplateBody"]
            .iter()
            .map(|key| &root[key])
            .find(|inner| inner.is_object());
        Self {
            root,
            template: template.unwrap_or(root),
            answers,
            depth: Cell::new(0),
            expanded_bytes: Cell::new(0),
        }
    }

    /// Returns `value` with its functions and variables resolved. Those that cannot be resolved are
    /// replaced with `UNRESOLVED` markers.
    pub fn resolve_value(&self, value: &Value) -> Value {
        self.expanded_bytes
            .set(self.expanded_bytes.get() + 32 + value.as_str().map_or(0, str::len));
        if self.depth.get() > MAX_DEPTH || self.expanded_bytes.get() > MAX_EXPANDED_BYTES {
            return self
                .get_answer("(circular reference)")
                .unwrap_or_else(|id| create_unresolved_marker(&id));
        }
        self.depth.set(self.depth.get() + 1);
        let resolved = match value {
            // CloudFormation resolves a dynamic reference only at deployment.
            Value::String(text) if text.contains("{{resolve:") => self.get_answer(text),
            Value::String(text) => self.expand_variables(text),
            Value::Array(elements) => Ok(elements
                .iter()
                .map(|element| self.resolve_value(element))
                .filter(|element| !element.is_null())
                .collect()),
            Value::Object(map) => match map.iter().next().filter(|_| map.len() == 1) {
                Some((name, argument))
                    if name == "Ref" || name == "Condition" || name.starts_with("Fn::") =>
                {
                    self.evaluate_function(name, argument)
                }
                _ => Ok(Value::Object(
                    map.iter()
                        .map(|(key, element)| (key.clone(), self.resolve_value(element)))
                        .collect(),
                )),
            },
            other => Ok(other.clone()),
        };
        self.depth.set(self.depth.get() - 1);
        resolved.unwrap_or_else(|id| create_unresolved_marker(&id))
    }

    fn resolve_required_value(&self, value: &Value) -> Resolved {
        let value = self.resolve_value(value);
        value[UNRESOLVED]
            .as_str()
            .map(str::to_owned)
            .map_or(Ok(value), Err)
    }

    fn resolve_text(&self, value: &Value) -> Resolved<String> {
        self.resolve_required_value(value)
            .map(|value| format_scalar(&value).unwrap_or_default())
    }

    /// Returns the answer to the prompt `id`. An answer that starts with `[` or `{` is parsed as a
    /// YAML or JSON list or map.
    fn get_answer(&self, id: &str) -> Resolved {
        let answer = self.answers.get(id).ok_or_else(|| id.to_owned())?;
        let structure = Some(answer)
            .filter(|text| text.starts_with(['[', '{']))
            .and_then(|text| super::yaml::parse_values(text).ok()?.pop());
        Ok(structure.unwrap_or_else(|| answer.into()))
    }

    fn resolve_reference(&self, name: &str) -> Resolved {
        let parameter = &self.template["Parameters"][name];
        let is_ssm_parameter = parameter["Type"]
            .as_str()
            .is_some_and(|parameter_type| parameter_type.starts_with("AWS::SSM::"));
        let table_name = &self.template["Resources"][name]["Properties"]["TableName"];
        match self.get_answer(name) {
            _ if name == "AWS::NoValue" => Ok(Value::Null),
            Err(_) if !parameter["Default"].is_null() && !is_ssm_parameter => {
                self.resolve_required_value(&parameter["Default"])
            }
            Err(_) if !table_name.is_null() => self.resolve_required_value(table_name),
            answer => answer,
        }
    }

    fn resolve_boolean(&self, condition: &Value) -> Resolved<bool> {
        Ok(self.resolve_text(condition)?.eq_ignore_ascii_case("true"))
    }

    fn resolve_condition(&self, name: &Value) -> Resolved<bool> {
        let name = self.resolve_text(name)?;
        match self.get_answer(&name) {
            Err(_) if !self.template["Conditions"][&name].is_null() => {
                self.resolve_boolean(&self.template["Conditions"][&name])
            }
            answer => self.resolve_boolean(&answer?),
        }
    }

    /// Evaluates `Fn::Sub`. `variables` is its optional variable map.
    fn substitute_variables(&self, text: &Value, variables: &Value) -> Resolved {
        let text = self.resolve_text(text)?;
        let mut output = String::new();
        let mut rest = text.as_str();
        while let Some((before, (name, after))) = rest
            .split_once("${")
            .and_then(|(before, tail)| Some((before, tail.split_once('}')?)))
        {
            let value = if variables[name].is_null() {
                self.resolve_reference(name)?
            } else {
                self.resolve_required_value(&variables[name])?
            };
            output.extend([before, &format_scalar(&value).unwrap_or_default()]);
            rest = after;
        }
        Ok(Value::from(output + rest))
    }

    fn evaluate_function(&self, name: &str, argument: &Value) -> Resolved {
        let resolve_operands = || {
            get_elements(argument)
                .iter()
                .map(|element| self.resolve_boolean(element))
                .collect::<Resolved<Vec<bool>>>()
        };
        match name.trim_start_matches("Fn::") {
            "Ref" => self.resolve_reference(&self.resolve_text(argument)?),
            "Condition" => Ok(self.resolve_condition(argument)?.into()),
            "If" => self.resolve_required_value(
                &argument[if self.resolve_condition(&argument[0])? {
                    1
                } else {
                    2
                }],
            ),
            "Equals" => {
                Ok((self.resolve_text(&argument[0])? == self.resolve_text(&argument[1])?).into())
            }
            "Not" => Ok((!self.resolve_boolean(&argument[0])?).into()),
            "And" => Ok((!resolve_operands()?.contains(&false)).into()),
            "Or" => Ok(resolve_operands()?.contains(&true).into()),
            "Sub" if argument.is_array() => self.substitute_variables(&argument[0], &argument[1]),
            "Sub" => self.substitute_variables(argument, &Value::Null),
            "Join" => {
                let parts = get_elements(&self.resolve_required_value(&argument[1])?)
                    .iter()
                    .map(|part| self.resolve_text(part))
                    .collect::<Resolved<Vec<_>>>()?;
                Ok(parts.join(&self.resolve_text(&argument[0])?).into())
            }
            "Split" => Ok(self
                .resolve_text(&argument[1])?
                .split(&self.resolve_text(&argument[0])?)
                .collect()),
            "Select" => {
                let index = self.resolve_text(&argument[0])?.parse().unwrap_or(0);
                let collection = self.resolve_required_value(&argument[1])?;
                collection.as_str().map_or_else(
                    || self.resolve_required_value(&collection[index]),
                    |text| Ok(text.split(',').nth(index).map(str::trim).into()),
                )
            }
            "FindInMap" => {
                let path = [
                    self.resolve_text(&argument[0])?,
                    self.resolve_text(&argument[1])?,
                    self.resolve_text(&argument[2])?,
                ];
                let candidates = [
                    path.iter()
                        .fold(&self.template["Mappings"], |map, key| &map[key]),
                    &argument[3]["DefaultValue"],
                ];
                candidates
                    .into_iter()
                    .find(|value| !value.is_null())
                    .map_or_else(
                        || self.get_answer(&path.join(".")),
                        |value| self.resolve_required_value(value),
                    )
            }
            function => self.get_answer(&format!(
                "{function}:{}",
                format_scalar(argument).unwrap_or_else(|| argument.to_string())
            )),
        }
    }

    /// Expands each `${source:name, fallback}` in `text`. If one variable spans all of `text`, the
    /// result may be a list or a map.
    fn expand_variables(&self, text: &str) -> Resolved {
        let mut output = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once("${") {
            let is_variable = VARIABLE_SOURCES
                .iter()
                .any(|source| after.starts_with(source));
            let Some(end) = is_variable
                .then(|| find_top_level_delimiter(after, '}'))
                .flatten()
            else {
                output.extend([before, "${"]);
                rest = after;
                continue;
            };
            let value = self.resolve_first_alternative(&after[..end])?;
            if end + 3 == text.len() {
                return Ok(value);
            }
            output.extend([before, &format_scalar(&value).unwrap_or_default()]);
            rest = &after[end + 1..];
        }
        Ok(Value::from(output + rest))
    }

    /// Returns the value of the first of the comma-separated `alternatives` that resolves.
    fn resolve_first_alternative(&self, mut alternatives: &str) -> Resolved {
        let mut missing = None;
        loop {
            let end = find_top_level_delimiter(alternatives, ',').unwrap_or(alternatives.len());
            match self
                .resolve_text(&alternatives[..end].trim().into())
                .and_then(|name| self.resolve_variable(&name))
            {
                Err(id) if end < alternatives.len() => missing = missing.or(Some(id)),
                outcome => return outcome.map_err(|id| missing.unwrap_or(id)),
            }
            alternatives = &alternatives[end + 1..];
        }
    }

    /// Returns the value at the dotted `path` of the document. An intermediate variable may resolve
    /// to a map.
    fn find_self_value(&self, path: &str) -> Value {
        let mut keys = path.split('.').peekable();
        let mut value = self.root;
        while let Some(key) = keys.next_if(|_| !value.is_string()) {
            value = &value[key];
        }
        if keys.peek().is_none() {
            return value.clone();
        }
        let resolved = self.resolve_value(value);
        keys.fold(&resolved, |value, key| &value[key]).clone()
    }

    fn resolve_variable(&self, name: &str) -> Resolved {
        if !VARIABLE_SOURCES
            .iter()
            .any(|source| name.starts_with(source))
        {
            return Ok(name.trim_matches(['\'', '"']).into());
        }
        let self_path = name
            .strip_prefix("self:")
            .or((name == "sls:stage").then_some("provider.stage"));
        let self_value = self_path.map(|path| self.find_self_value(path));
        match (self.get_answer(name), self_value) {
            (Err(_), Some(value)) if !value.is_null() => self.resolve_required_value(&value),
            // The Serverless Framework's default stage is `dev`.
            (Err(_), _) if self_path == Some("provider.stage") => {
                self.get_answer("opt:stage").or(Ok("dev".into()))
            }
            (answer, _) => answer,
        }
    }
}
