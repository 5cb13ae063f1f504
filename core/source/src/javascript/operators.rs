//! Operators and string methods: computed for constants, and symbolic otherwise.

use super::{Kind, Span, Value};

const MAX_STRING_BYTES: usize = 16_384;
/// The limit of operands in a symbolic value, which also bounds its depth.
const MAX_OPERANDS: usize = 96;
/// Methods of strings, numbers and dates, which have no side effects.
pub(super) const SCALAR_METHODS: [&str; 19] = [
    "toLowerCase",
    "toUpperCase",
    "toLocaleLowerCase",
    "toLocaleUpperCase",
    "toString",
    "trim",
    "padStart",
    "slice",
    "substring",
    "substr",
    "charAt",
    "replace",
    "replaceAll",
    "startsWith",
    "endsWith",
    "includes",
    "concat",
    "toISOString",
    "getTime",
];

fn count_operands(value: &Value) -> usize {
    value
        .get_operands()
        .iter()
        .map(|operand| 1 + count_operands(operand))
        .sum()
}

/// Returns `Unknown` in place of a value that repeated expansion has made too large.
pub(super) fn limit_size(value: Value) -> Value {
    let is_too_large = value
        .as_str()
        .is_some_and(|text| text.len() > MAX_STRING_BYTES);
    if is_too_large || count_operands(&value) > MAX_OPERANDS {
        Kind::Unknown.into_value(value.span)
    } else {
        value
    }
}

/// Returns a value that is truthy if the truthiness of `test` is `expected`.
pub(super) fn build_truthiness_condition(test: &Value, expected: bool) -> Value {
    if expected {
        test.clone()
    } else {
        apply_operator("!", vec![test.clone()], test.span)
    }
}

pub(super) fn create_conditional(
    test: Value,
    consequent: Value,
    mut alternate: Value,
    span: Span,
) -> Value {
    // `if (a) x = 1; else x = 2` is represented as `!a ? 2 : a ? 1 : previous`.
    if let (Kind::Operation("!", negated), Kind::Conditional(inner)) = (&test.kind, &alternate.kind)
        && negated[0] == inner[0]
    {
        alternate = inner[1].clone();
    }
    if consequent.kind == alternate.kind && consequent.kind != Kind::Unknown {
        return consequent;
    }
    limit_size(Kind::Conditional(Box::new([test, consequent, alternate])).into_value(span))
}

/// Converts each of `operands` to a string, and joins them.
pub(super) fn concatenate_values(operands: Vec<Value>, span: Span) -> Value {
    let mut parts: Vec<Value> = Vec::new();
    let operands = operands.into_iter().flat_map(|operand| match operand.kind {
        Kind::Concatenation(inner_parts) => inner_parts,
        _ => vec![operand],
    });
    for operand in operands {
        let Some(text) = operand.format_scalar() else {
            // `undefined` in a name or a key means that the evaluator missed an assignment.
            let is_symbolic = operand.is_unresolved();
            parts.push(if is_symbolic {
                operand
            } else {
                Kind::Unknown.into_value(operand.span)
            });
            continue;
        };
        match parts.last_mut() {
            Some(Value {
                kind: Kind::String(previous),
                ..
            }) if previous.len() + text.len() <= MAX_STRING_BYTES => {
                *previous = format!("{previous}{text}").into();
            }
            Some(Value {
                kind: Kind::String(_),
                ..
            }) => return Kind::Unknown.into_value(span),
            _ if text.is_empty() => {}
            _ => parts.push(Kind::from_text(&text).into_value(operand.span)),
        }
    }
    match parts.as_slice() {
        [] => Kind::from_text("").into_value(span),
        [
            Value {
                kind: kind @ Kind::String(_),
                ..
            },
        ] => kind.clone().into_value(span),
        _ => limit_size(Kind::Concatenation(parts).into_value(span)),
    }
}

/// Applies a unary or binary operator, a conversion such as `Number`, or one of `SCALAR_METHODS`.
pub(super) fn apply_operator(operator: &'static str, operands: Vec<Value>, span: Span) -> Value {
    let is_string = |value: &Value| matches!(value.kind, Kind::String(_) | Kind::Concatenation(_));
    if operator == "String"
        || (matches!(operator, "+" | "concat")
            && operands.len() > 1
            && operands.iter().any(is_string))
    {
        return concatenate_values(operands, span);
    }
    if let ("!" | "Boolean", [operand]) = (operator, operands.as_slice())
        && let Some(is_truthy) = operand.to_truthiness()
    {
        return Kind::Boolean(is_truthy != (operator == "!")).into_value(span);
    }
    if operands.iter().any(Value::is_unresolved) {
        return limit_size(Kind::Operation(operator, operands).into_value(span));
    }
    let kind =
        compute_operator(operator, &operands).or_else(|| compute_method(operator, &operands));
    limit_size(kind.unwrap_or(Kind::Unknown).into_value(span))
}

fn to_number(value: &Value) -> Option<f64> {
    match &value.kind {
        Kind::String(text) => text.trim().parse().ok(),
        Kind::Boolean(value) => Some(f64::from(*value)),
        _ => value.as_number(),
    }
}

fn compute_operator(operator: &str, operands: &[Value]) -> Option<Kind> {
    Some(match (operator, operands) {
        ("===" | "!==", [left, right]) => {
            Kind::Boolean((left.kind == right.kind) == (operator == "==="))
        }
        ("==" | "!=", [left, right]) => {
            let is_same_text = left
                .format_scalar()
                .is_some_and(|text| Some(text) == right.format_scalar());
            Kind::Boolean((left.kind == right.kind || is_same_text) == (operator == "=="))
        }
        ("typeof", [operand]) => Kind::from_text(match operand.kind {
            Kind::Undefined => "undefined",
            Kind::Boolean(_) => "boolean",
            Kind::Number(_) => "number",
            Kind::String(_) => "string",
            Kind::Function(_) => "function",
            _ => "object",
        }),
        ("void", _) => Kind::Undefined,
        ("-", [operand]) => Kind::Number(-to_number(operand)?),
        ("+" | "Number" | "parseFloat", [operand]) => Kind::Number(to_number(operand)?),
        ("parseInt", [operand, radix @ ..])
            if radix.iter().all(|radix| radix.as_number() == Some(10.0)) =>
        {
            Kind::Number(to_number(operand)?.trunc())
        }
        ("floor", [operand]) => Kind::Number(to_number(operand)?.floor()),
        ("ceil", [operand]) => Kind::Number(to_number(operand)?.ceil()),
        (_, [left, right]) => {
            let (left, right) = (to_number(left)?, to_number(right)?);
            match operator {
                "+" => Kind::Number(left + right),
                "-" => Kind::Number(left - right),
                "*" => Kind::Number(left * right),
                "/" => Kind::Number(left / right),
                "%" => Kind::Number(left % right),
                "min" => Kind::Number(left.min(right)),
                "max" => Kind::Number(left.max(right)),
                "<" => Kind::Boolean(left < right),
                "<=" => Kind::Boolean(left <= right),
                ">" => Kind::Boolean(left > right),
                ">=" => Kind::Boolean(left >= right),
                _ => return None,
            }
        }
        _ => return None,
    })
}

fn compute_method(method: &str, operands: &[Value]) -> Option<Kind> {
    let (receiver, arguments) = operands.split_first()?;
    let text = receiver.format_scalar()?;
    let get_text = |index: usize| arguments.get(index).and_then(Value::as_str);
    let char_count = text.chars().count();
    // Returns the argument as an offset, where a negative one counts from the end.
    let get_offset = |index: usize, default: usize| match arguments.get(index) {
        None => Some(default),
        Some(argument) => match argument.as_number()? {
            number if number >= 0.0 => Some(number as usize),
            number => (method == "slice").then(|| char_count.saturating_sub(-number as usize)),
        },
    };
    let result: String = match method {
        "toLowerCase" | "toLocaleLowerCase" => text.to_lowercase(),
        "toUpperCase" | "toLocaleUpperCase" => text.to_uppercase(),
        "toString" if arguments.is_empty() => text,
        "trim" => text.trim().to_owned(),
        "padStart" => {
            let fill_count = get_offset(0, 0)?
                .min(MAX_STRING_BYTES + 1)
                .saturating_sub(char_count);
            get_text(1)
                .unwrap_or(" ")
                .chars()
                .cycle()
                .take(fill_count)
                .chain(text.chars())
                .collect()
        }
        "slice" | "substring" => text
            .chars()
            .take(get_offset(1, char_count)?)
            .skip(get_offset(0, 0)?)
            .collect(),
        "substr" => text
            .chars()
            .skip(get_offset(0, 0)?)
            .take(get_offset(1, char_count)?)
            .collect(),
        "charAt" => text.chars().skip(get_offset(0, 0)?).take(1).collect(),
        "replace" => text.replacen(get_text(0)?, get_text(1)?, 1),
        "replaceAll" if text.len() * get_text(1)?.len() < 1 << 20 => {
            text.replace(get_text(0)?, get_text(1)?)
        }
        "startsWith" => return Some(Kind::Boolean(text.starts_with(get_text(0)?))),
        "endsWith" => return Some(Kind::Boolean(text.ends_with(get_text(0)?))),
        "includes" => return Some(Kind::Boolean(text.contains(get_text(0)?))),
        _ => return None,
    };
    Some(Kind::from_text(&result))
}
