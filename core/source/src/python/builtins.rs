//! Python's operators, and the built-in functions and methods with which names are composed.

use super::calls::Arguments;
use super::evaluator::create_unknown;
use crate::javascript::{Kind, Object, Property, Reference, Root, Span, Value};
use ruff_python_ast::Operator;

pub const BUILTIN_NAMES: [&str; 8] = [
    "super", "type", "str", "int", "dict", "list", "tuple", "object",
];
/// A longer string is unresolved.
const MAX_STRING_BYTES: usize = 4096;
/// A dict with more keys is unresolved beyond them.
const MAX_PROPERTIES: usize = 500;

pub fn create_string(text: &str, span: Span) -> Value {
    let kind = match text.len() {
        0..=MAX_STRING_BYTES => Kind::String(text.into()),
        _ => Kind::Unknown,
    };
    kind.into_value(span)
}

pub fn create_object(properties: Vec<Property>, span: Span) -> Value {
    let object = Object {
        properties,
        ..Object::default()
    };
    Kind::Object(object).into_value(span)
}

fn create_array(elements: Vec<Value>, span: Span) -> Value {
    Kind::Array(elements).into_value(span)
}

pub fn create_environment_variable(name: &str, span: Span) -> Value {
    let reference = Reference {
        root: Root::Global,
        path: vec!["process".into(), "env".into(), name.into()],
    };
    Kind::Reference(reference).into_value(span)
}

pub fn create_fallback(value: Value, fallback: Value, span: Span) -> Value {
    Kind::Fallback(Box::new([value, fallback])).into_value(span)
}

pub fn set_property(object: &mut Object, name: &str, value: Value, span: Span) {
    object.properties.retain(|other| &*other.name != name);
    if object.properties.len() < MAX_PROPERTIES {
        let name = name.into();
        object.properties.push(Property { name, value, span });
    } else {
        object.unresolved_spread = Some(span);
    }
}

/// Applies `**other`.
pub fn merge_properties(object: &mut Object, other: &Value) {
    let Kind::Object(other) = &other.kind else {
        object.unresolved_spread.get_or_insert(other.span);
        return;
    };
    object.unresolved_spread = object.unresolved_spread.or(other.unresolved_spread);
    for property in &other.properties {
        set_property(
            object,
            &property.name,
            property.value.clone(),
            property.span,
        );
    }
}

/// Returns `None` if the truth value is known only at runtime.
pub fn get_truth_value(value: &Value) -> Option<bool> {
    match &value.kind {
        Kind::Undefined => Some(false),
        Kind::Boolean(truth) => Some(*truth),
        Kind::Number(number) => Some(*number != 0.0),
        Kind::String(text) => Some(!text.is_empty()),
        Kind::Array(elements) => Some(!elements.is_empty()),
        Kind::Object(object) if object.unresolved_spread.is_none() => {
            Some(!object.properties.is_empty())
        }
        Kind::Function(_) => Some(true),
        _ => None,
    }
}

/// Returns the elements of an iterable. One `Unknown` represents all unresolved elements.
pub fn list_elements(value: &Value) -> Vec<Value> {
    match &value.kind {
        Kind::Array(elements) => elements.clone(),
        Kind::Object(object) => map_properties(object, |key, _| key),
        _ => vec![create_unknown(value.span)],
    }
}

fn map_properties(object: &Object, convert: impl Fn(Value, Value) -> Value) -> Vec<Value> {
    (object.properties.iter())
        .map(|entry| convert(create_string(&entry.name, entry.span), entry.value.clone()))
        .chain(object.unresolved_spread.map(create_unknown))
        .collect()
}

/// Converts `parts` to text, and joins them.
pub fn concatenate_values(parts: Vec<Value>, span: Span) -> Value {
    let mut joined: Vec<Value> = Vec::new();
    let flattened = parts.into_iter().flat_map(|part| match part.kind {
        Kind::Concatenation(parts) => parts,
        _ => vec![part],
    });
    for part in flattened {
        let text = match &part.kind {
            Kind::Undefined => Some("None".to_owned()),
            Kind::Boolean(truth) => Some(if *truth { "True" } else { "False" }.to_owned()),
            _ => part.format_scalar(),
        };
        let Some(text) = text else {
            joined.push(part);
            continue;
        };
        let previous = joined.pop_if(|last| last.as_str().is_some());
        let prefix = previous.as_ref().and_then(Value::as_str).unwrap_or("");
        joined.push(create_string(&format!("{prefix}{text}"), span));
    }
    match &joined[..] {
        [] => create_string("", span),
        [only] if only.as_str().is_some() => only.clone(),
        _ => Kind::Concatenation(joined).into_value(span),
    }
}

/// Applies `template.format(…)`, for fields without a format specification.
fn format_fields(template: &str, arguments: &Arguments, span: Span) -> Option<Value> {
    let mut pieces = template.split('{');
    let mut parts = vec![create_string(pieces.next()?, span)];
    for (ordinal, piece) in pieces.enumerate() {
        let (field, suffix) = piece.split_once('}')?;
        let mut keywords = arguments.keywords.properties.iter();
        let value = match field.parse::<usize>() {
            _ if field.is_empty() => arguments.positional.get(ordinal)?,
            Ok(index) => arguments.positional.get(index)?,
            Err(_) => &keywords.find(|keyword| &*keyword.name == field)?.value,
        };
        parts.extend([value.clone(), create_string(suffix, span)]);
    }
    Some(concatenate_values(parts, span))
}

/// Applies `template % operand`, for `%s` and `%d`.
fn format_percent(template: &str, operand: &Value, span: Span) -> Option<Value> {
    let mut values = (operand.as_array().unwrap_or(std::slice::from_ref(operand))).iter();
    let mut pieces = template.split('%');
    let mut parts = vec![create_string(pieces.next()?, span)];
    for piece in pieces {
        let suffix = create_string(piece.strip_prefix(['s', 'd'])?, span);
        parts.extend([values.next()?.clone(), suffix]);
    }
    Some(concatenate_values(parts, span))
}

pub fn apply_operator(left: Value, operator: Operator, right: Value, span: Span) -> Value {
    let kind = match (&left.kind, operator, &right.kind) {
        (Kind::Number(left), _, Kind::Number(right)) => match operator {
            Operator::Add => Kind::Number(left + right),
            Operator::Sub => Kind::Number(left - right),
            Operator::Mult => Kind::Number(left * right),
            Operator::Div => Kind::Number(left / right),
            Operator::FloorDiv => Kind::Number((left / right).floor()),
            _ => Kind::Unknown,
        },
        (Kind::Array(_), Operator::Add, _) => {
            Kind::Array([list_elements(&left), list_elements(&right)].concat())
        }
        (Kind::Object(object), Operator::BitOr, _) => {
            let mut object = object.clone();
            merge_properties(&mut object, &right);
            Kind::Object(object)
        }
        (Kind::String(template), Operator::Mod, _) => {
            format_percent(template, &right, span).map_or(Kind::Unknown, |value| value.kind)
        }
        (Kind::String(_) | Kind::Concatenation(_), Operator::Add, _)
        | (_, Operator::Add, Kind::String(_) | Kind::Concatenation(_)) => {
            return concatenate_values(vec![left, right], span);
        }
        _ => Kind::Unknown,
    };
    kind.into_value(span)
}

/// Returns `container[key]`.
pub fn get_element(container: Value, key: &Value, span: Span) -> Value {
    let element = match (&container.kind, &key.kind) {
        (Kind::Reference(reference), Kind::String(name)) if reference.get_name() == "environ" => {
            Some(create_environment_variable(name, span))
        }
        // The type arguments of a generic class.
        (Kind::Reference(reference), _) if reference.get_name().contains(char::is_lowercase) => {
            (reference.get_name().starts_with(char::is_uppercase)).then_some(container)
        }
        (Kind::Function(_), Kind::Function(_) | Kind::Reference(_)) => Some(container),
        (Kind::Array(elements), Kind::Number(index)) if *index >= 0.0 => {
            elements.get(*index as usize).cloned()
        }
        (Kind::Object(_), _) => {
            (key.format_scalar()).and_then(|name| container.get(&name).cloned())
        }
        _ => None,
    };
    element.unwrap_or(create_unknown(span))
}

/// Returns `None` unless it is a known method of a string or a dict.
pub fn call_value_method(
    owner: &Value,
    name: &str,
    arguments: &Arguments,
    span: Span,
) -> Option<Value> {
    let list_properties = |object, convert: &dyn Fn(Value, Value) -> Value| {
        create_array(map_properties(object, convert), span)
    };
    Some(match (&owner.kind, name, &arguments.positional[..]) {
        (Kind::String(text), "format", _) => format_fields(text, arguments, span)?,
        (Kind::String(text), "lower", []) => create_string(&text.to_lowercase(), span),
        (Kind::String(text), "upper", []) => create_string(&text.to_uppercase(), span),
        (Kind::String(text), "strip", []) => create_string(text.trim(), span),
        (Kind::String(text), "replace", [old, new]) => {
            let new = new
                .as_str()
                .filter(|new| text.len() * new.len() <= 16 * MAX_STRING_BYTES)?;
            create_string(&text.replace(old.as_str()?, new), span)
        }
        (Kind::String(_), "join", [list]) => {
            let parts = list.as_array()?.iter().flat_map(|part| [owner, part]);
            concatenate_values(parts.skip(1).cloned().collect(), span)
        }
        (Kind::Object(object), "get" | "pop", [key, default @ ..]) => {
            let absent = default
                .first()
                .cloned()
                .unwrap_or(Kind::Undefined.into_value(span));
            match owner.get(key.as_str()?) {
                Some(value) => value.clone(),
                None if object.unresolved_spread.is_none() => absent,
                None => create_fallback(create_unknown(span), absent, span),
            }
        }
        (Kind::Object(_), "copy", []) => owner.clone(),
        (Kind::Object(object), "keys", []) => list_properties(object, &|key, _| key),
        (Kind::Object(object), "values", []) => list_properties(object, &|_, value| value),
        (Kind::Object(object), "items", []) => {
            list_properties(object, &|key, value| create_array(vec![key, value], span))
        }
        _ => return None,
    })
}

/// Returns `None` unless `callee` is a known function of the standard library.
pub fn call_builtin(callee: &Reference, arguments: &Arguments, span: Span) -> Option<Value> {
    let positional = &arguments.positional[..];
    if callee.ends_with(&["environ", "get"]) || callee.get_name() == "getenv" {
        let variable = create_environment_variable(positional.first()?.as_str()?, span);
        let mut keywords = arguments.keywords.properties.iter();
        let keyword = keywords.find(|keyword| &*keyword.name == "default");
        let default = positional.get(1).or(keyword.map(|keyword| &keyword.value));
        return Some(match default.filter(|default| default.is_defined()) {
            Some(default) => create_fallback(variable, default.clone(), span),
            None => variable,
        });
    }
    if callee.root != Root::Global && callee.get_module_specifier() != Some("typing") {
        return None;
    }
    Some(match (callee.get_name(), positional) {
        // A reader accepts a number as text, and the reverse.
        ("int" | "str", [value]) | ("cast", [_, value]) => value.clone(),
        ("list" | "tuple", [value]) => create_array(list_elements(value), span),
        ("enumerate", [value]) => {
            let pairs = list_elements(value).into_iter().enumerate();
            let create_pair = |(index, element): (usize, Value)| match element.kind {
                Kind::Unknown => element,
                _ => create_array(
                    vec![Kind::Number(index as f64).into_value(span), element],
                    span,
                ),
            };
            create_array(pairs.map(create_pair).collect(), span)
        }
        ("range", [_] | [_, _]) => {
            let start = positional
                .get(1)
                .map_or(Some(0.0), |_| positional[0].as_number())?;
            let count = positional.last()?.as_number()? - start;
            let count = (count <= MAX_PROPERTIES as f64).then_some(count as usize)?;
            let numbers =
                (0..count).map(|offset| Kind::Number(start + offset as f64).into_value(span));
            create_array(numbers.collect(), span)
        }
        ("dict", others) => {
            let mut object = Object::default();
            let keywords = create_object(arguments.keywords.properties.clone(), span);
            object.unresolved_spread = arguments.keywords.unresolved_spread;
            (others.iter().chain([&keywords]))
                .for_each(|other| merge_properties(&mut object, other));
            Kind::Object(object).into_value(span)
        }
        _ => return None,
    })
}
