//! Converts the expression of a key to a key template.

use super::fields::{Field, depends_on_item, find_field, get_attribute_name, is_numeric};
use crate::{
    AttributeTest, AttributeType, KeyFunction, KeyPart, KeyTemplate, QuestionKind, SparseCondition,
    builder::ModelBuilder,
    javascript::{Kind, Root, Span, Trace, Value},
};

/// The limit of attributes whose formulas one key expands.
const MAX_EXPANSIONS: usize = 32;

pub struct KeyComposer<'a, 'b> {
    trace: &'a Trace,
    fields: &'a [Field],
    builder: &'a mut ModelBuilder<'b>,
    /// The attributes whose formulas are being expanded.
    open_names: Vec<String>,
    expansion_count: usize,
    /// The condition under which the keys so far have values.
    pub condition: Option<SparseCondition>,
}

impl<'a, 'b> KeyComposer<'a, 'b> {
    pub fn new(trace: &'a Trace, fields: &'a [Field], builder: &'a mut ModelBuilder<'b>) -> Self {
        Self {
            trace,
            fields,
            builder,
            open_names: Vec::new(),
            expansion_count: 0,
            condition: None,
        }
    }

    /// Returns the template of the key attribute `attribute`, which `span` declares.
    pub fn compose_key(
        &mut self,
        attribute: &str,
        expression: &Value,
        is_number: bool,
        span: Span,
    ) -> KeyTemplate {
        self.expansion_count = 0;
        let mut parts: Vec<KeyPart> = Vec::new();
        for part in self.convert_value(expression) {
            match (parts.last_mut(), part) {
                (Some(KeyPart::Literal(previous)), KeyPart::Literal(text)) => {
                    previous.push_str(&text)
                }
                (_, KeyPart::Literal(text)) if text.is_empty() => {}
                (_, part) => parts.push(part),
            }
        }
        KeyTemplate {
            attribute: attribute.to_owned(),
            parts,
            is_number,
            location: self.trace.locate_span(span),
        }
    }

    fn convert_value(&mut self, value: &Value) -> Vec<KeyPart> {
        if let Some(parts) = self.convert_supported_value(value) {
            return parts;
        }
        let varies_by_item = depends_on_item(value, self.trace)
            || matches!(
                value.kind,
                Kind::Unknown | Kind::Function(_) | Kind::Boolean(_)
            )
            || calls_function(value);
        if !varies_by_item {
            return vec![
                self.trace
                    .resolve_text(value, self.builder)
                    .map_or_else(KeyPart::Unresolved, KeyPart::Literal),
            ];
        }
        let question = self.trace.create_question(value, QuestionKind::KeyTemplate);
        let id = question.id.clone();
        vec![
            self.builder
                .ask_question(question)
                .map_or(KeyPart::Unresolved(id), KeyPart::Template),
        ]
    }

    fn convert_supported_value(&mut self, value: &Value) -> Option<Vec<KeyPart>> {
        if let Some(name) = get_attribute_name(value) {
            return self.convert_attribute(name);
        }
        if let [test, consequent, alternate] = value.get_operands()
            && matches!(value.kind, Kind::Conditional(_))
            && let Some(is_truthy) = self.evaluate_presence_test(test)
            && let branch = if is_truthy { consequent } else { alternate }
            && branch.is_defined()
        {
            return Some(self.convert_value(branch));
        }
        let is_of_item = depends_on_item(value, self.trace);
        match (&value.kind, value.get_operands()) {
            (Kind::String(_) | Kind::Number(_), _) => {
                Some(vec![KeyPart::Literal(value.format_scalar()?)])
            }
            (Kind::Concatenation(_), parts) => Some(
                parts
                    .iter()
                    .flat_map(|part| self.convert_value(part))
                    .collect(),
            ),
            (Kind::Fallback(_), [left, _]) if get_attribute_name(left).is_some() => {
                Some(self.convert_value(left))
            }
            (Kind::Conditional(_), [test, consequent, alternate])
                if is_of_item && !alternate.is_defined() =>
            {
                Some(self.convert_sparse_value(test, true, consequent))
            }
            (Kind::Conditional(_), [test, consequent, alternate])
                if is_of_item && !consequent.is_defined() =>
            {
                Some(self.convert_sparse_value(test, false, alternate))
            }
            (Kind::Operation("&&", _), [test, operand]) if is_of_item => {
                Some(self.convert_sparse_value(test, true, operand))
            }
            (Kind::Operation(method, _), [receiver, arguments @ ..]) => {
                self.convert_method(method, receiver, arguments)
            }
            _ => None,
        }
    }

    /// Returns the result of `test` if it only checks whether a required attribute is present.
    fn evaluate_presence_test(&self, test: &Value) -> Option<bool> {
        let test = convert_test(test).filter(|test| test.values.is_empty())?;
        let attribute = &find_field(self.fields, &test.attribute)?.attribute;
        let can_be_falsy = matches!(
            attribute.attribute_type,
            AttributeType::Boolean | AttributeType::Any
        );
        (attribute.is_required && !can_be_falsy).then_some(!test.is_negated)
    }

    fn convert_attribute(&mut self, name: String) -> Option<Vec<KeyPart>> {
        let formula = find_field(self.fields, &name).and_then(|field| field.formula.as_ref());
        let Some(formula) = formula.filter(|_| !self.open_names.contains(&name)) else {
            return Some(vec![KeyPart::from_attribute(&name)]);
        };
        self.expansion_count += 1;
        if self.expansion_count > MAX_EXPANSIONS {
            return None;
        }
        self.open_names.push(name);
        let parts = self.convert_value(formula);
        self.open_names.pop();
        Some(parts)
    }

    /// Converts `value`, which exists only if the truthiness of `test` is `expected`.
    fn convert_sparse_value(
        &mut self,
        test: &Value,
        expected: bool,
        value: &Value,
    ) -> Vec<KeyPart> {
        let condition = create_condition(test, expected, test.span, self.trace);
        match &mut self.condition {
            Some(previous) if previous.test != condition.test => previous.test = None,
            Some(_) => {}
            None => self.condition = Some(condition),
        }
        self.convert_value(value)
    }

    fn convert_method(
        &mut self,
        method: &str,
        receiver: &Value,
        arguments: &[Value],
    ) -> Option<Vec<KeyPart>> {
        let get_count = |value: &Value| {
            value
                .as_number()
                .filter(|count| (0.0..=2048.0).contains(count))
                .map(|count| count as u32)
        };
        let function = match (method, arguments) {
            ("toString", []) => return Some(self.convert_value(receiver)),
            ("toLowerCase" | "toLocaleLowerCase", []) => KeyFunction::Lower,
            ("toUpperCase" | "toLocaleUpperCase", []) => KeyFunction::Upper,
            ("toISOString", []) => KeyFunction::Iso,
            ("getTime", []) => KeyFunction::EpochMilliseconds,
            ("padStart", [width, fill @ ..]) => {
                let fill = fill.first().map_or(Some(" "), Value::as_str)?.to_owned();
                KeyFunction::PadStart {
                    width: get_count(width)?,
                    fill,
                }
            }
            ("slice" | "substring" | "substr", [start, end]) if get_count(start)? == 0 => {
                KeyFunction::First(get_count(end)?)
            }
            ("charAt", [index]) if get_count(index)? == 0 => KeyFunction::First(1),
            _ => return None,
        };
        let is_casing = matches!(function, KeyFunction::Lower | KeyFunction::Upper);
        // `new Date(at)` is the time `at`.
        let date = receiver
            .as_call()
            .map(|id| self.trace.get_call(id))
            .filter(|call| call.callee.get_name() == "Date");
        let receiver = date
            .as_ref()
            .and_then(|call| call.get_argument(0))
            .unwrap_or(receiver);
        if !is_casing && !depends_on_item(receiver, self.trace) {
            return None;
        }
        let mut parts = self.convert_value(receiver);
        if !is_casing
            && !matches!(
                parts[..],
                [KeyPart::Attribute { .. } | KeyPart::Unresolved(_) | KeyPart::Template(_)]
            )
        {
            return None;
        }
        for part in &mut parts {
            match part {
                KeyPart::Literal(text) if function == KeyFunction::Lower => {
                    *text = text.to_lowercase()
                }
                KeyPart::Literal(text) => *text = text.to_uppercase(),
                KeyPart::Attribute { name, functions }
                    if !is_casing || self.is_affected_by_casing(name, functions, &function) =>
                {
                    functions.push(function.clone());
                }
                _ => {}
            }
        }
        Some(parts)
    }

    fn is_affected_by_casing(
        &self,
        name: &str,
        functions: &[KeyFunction],
        casing: &KeyFunction,
    ) -> bool {
        let attribute_type = find_field(self.fields, name)
            .map(|field| field.attribute.attribute_type)
            .unwrap_or_default();
        let adds_letters = functions.iter().any(|function| match function {
            KeyFunction::PadStart { fill, .. } => fill.chars().any(char::is_alphabetic),
            _ => *function == KeyFunction::Iso || *function == KeyFunction::Upper,
        });
        let is_unaffected = is_numeric(attribute_type)
            || (attribute_type == AttributeType::Boolean && *casing == KeyFunction::Lower);
        adds_letters || !is_unaffected
    }
}

/// Whether `value` contains the result of a call, which may differ each time.
pub fn calls_function(value: &Value) -> bool {
    value
        .as_reference()
        .is_some_and(|reference| matches!(reference.root, Root::Call(_)))
        || value.get_operands().iter().any(calls_function)
}

/// Returns the condition that the truthiness of `test` is `expected`. `span` is its source.
pub fn create_condition(
    test: &Value,
    expected: bool,
    span: Span,
    trace: &Trace,
) -> SparseCondition {
    let text = crate::builder::format_excerpt(trace.get_text(span));
    SparseCondition {
        expression: if expected { text } else { format!("!({text})") },
        test: convert_test(test).map(|test| AttributeTest {
            is_negated: test.is_negated == expected,
            ..test
        }),
        location: trace.locate_span(span),
    }
}

fn convert_test(value: &Value) -> Option<AttributeTest> {
    if let Some(attribute) = get_attribute_name(value) {
        return Some(AttributeTest {
            attribute,
            ..AttributeTest::default()
        });
    }
    let negate = |test: AttributeTest| AttributeTest {
        is_negated: !test.is_negated,
        ..test
    };
    match (&value.kind, value.get_operands()) {
        (Kind::Operation("Boolean", _), [operand]) => convert_test(operand),
        (Kind::Operation("!", _), [operand]) => convert_test(operand).map(negate),
        (Kind::Operation(operator @ ("===" | "==" | "!==" | "!="), _), [left, right]) => {
            let (reference, constant) = if left.is_unresolved() {
                (left, right)
            } else {
                (right, left)
            };
            let values = if constant.is_defined() {
                vec![constant.format_scalar()?]
            } else {
                Vec::new()
            };
            let is_negated = operator.starts_with('!') != values.is_empty();
            Some(AttributeTest {
                attribute: get_attribute_name(reference)?,
                values,
                is_negated,
            })
        }
        (Kind::Conditional(_), [test, consequent, alternate]) => {
            match (consequent.as_bool(), alternate.as_bool()) {
                (Some(true), Some(false)) => convert_test(test),
                (Some(false), Some(true)) => convert_test(test).map(negate),
                // `a === 'x' || a === 'y'`, or `['x', 'y'].includes(a)`.
                (is_true, _) if is_true == Some(true) || consequent == test => {
                    let (mut first, second) = (convert_test(test)?, convert_test(alternate)?);
                    let is_value_list =
                        |test: &AttributeTest| !test.is_negated && !test.values.is_empty();
                    let is_union = first.attribute == second.attribute
                        && is_value_list(&first)
                        && is_value_list(&second);
                    first.values.extend(second.values);
                    is_union.then_some(first)
                }
                _ => None,
            }
        }
        _ => None,
    }
}
