//! Visits every string in a scenario that is not a keyword of the format. Unrecognized keys are
//! visited too, so a new key cannot leak data.

use keyheat_engine::keys::FUNCTIONS;
use keyheat_engine::keys::syntax::{
    self, CallArgument, FunctionCall, PlaceholderInput, Span, SyntaxNode,
};
use keyheat_scenario::{Literal, ScenarioDocument, ScenarioPath, quantity};

/// The role of a string in a scenario.
#[derive(Clone, Copy, PartialEq)]
pub enum TextSlot {
    Title,
    Entity,
    /// The name of a field or of a template parameter.
    Field,
    /// Constant text in a key template.
    Label,
    /// A value of a field, or its prefix.
    Value,
    /// Any other name, or a note.
    Text,
}

/// A callback that maps a scenario path, a slot and a string to the replacement string.
pub type Rewriter<'a> = dyn FnMut(&[&str], TextSlot, &str) -> String + 'a;

/// Keys whose text is a keyword of the format.
const KEYWORD_KEYS: [&str; 11] = [
    "as",
    "class",
    "distribution",
    "kind",
    "load_order",
    "mode",
    "op",
    "project",
    "region",
    "start",
    "to",
];

/// Returns `path` without the segments that select one of several tables or steps, so that each has
/// the slots of a design with one table, or of an access pattern with one operation.
fn remove_nesting_segments<'a>(path: &[&'a str]) -> Vec<&'a str> {
    match path {
        ["design", _, "table", _, rest @ ..] => [&path[..2], rest].concat(),
        ["traffic", _, "step", _, rest @ ..] => [&path[..2], rest].concat(),
        ["deployed", "other_table", _, rest @ ..] => [&path[..1], rest].concat(),
        _ => path.to_vec(),
    }
}

fn get_key_slot(table_path: &[&str]) -> Option<TextSlot> {
    match table_path {
        ["entity"]
        | ["design", _, "pk" | "sk" | "key" | "entity_class" | "ttl"]
        | ["design", _, "index", _, "pk" | "sk"] => Some(TextSlot::Entity),
        ["deployed", "attributes", _, "template"] => Some(TextSlot::Entity),
        ["entity", _, "fields", _, "weights" | "hot"] => Some(TextSlot::Value),
        ["params"]
        | ["entity", _, "fields" | "relations"]
        | ["entity", _, "fields", _, "present_when"]
        | ["traffic", _, "where" | "set"]
        | ["design", _, "index", _, "when"] => Some(TextSlot::Field),
        ["deployed", "attributes"] => Some(TextSlot::Field),
        ["design", _, "cache"] => Some(TextSlot::Text),
        _ => None,
    }
}

fn get_text_slot(path: &[&str], text: &str) -> Option<TextSlot> {
    match path {
        ["title", ..] => Some(TextSlot::Title),
        ["notes", ..] | ["design", _, "notes", ..] | [.., "name"] => Some(TextSlot::Text),
        ["observed", _, "table" | "index"] => Some(TextSlot::Text),
        ["observed", _, "access"] => None,
        ["deployed", "settings", "ttl_attribute"] => Some(TextSlot::Field),
        // `ScenarioDocument::redact_deployed_section` determines which of a definition's settings are
        // retained.
        ["deployed", ..] => None,
        ["design", _, "entity_class", _] | ["design", _, "replicas" | "stream", ..] => None,
        ["retry"] | ["traffic", _, "retry"] | ["design", .., "autoscale", "schedule", _, "at"] => {
            None
        }
        ["design", _, "entities", ..] => Some(TextSlot::Entity),
        ["traffic", _, "entity", ..] | ["entity", _, "fields" | "relations", _, "entity"] => {
            Some(TextSlot::Entity)
        }
        ["traffic", _, "range", "from" | "to"] => None,
        ["entity", _, "fields", _, "prefix"] => Some(TextSlot::Value),
        ["entity", _, "clock" | "weight" | "identity", ..]
        | [
            "entity",
            _,
            "fields" | "relations",
            _,
            "via" | "field" | "present_with",
        ]
        | ["traffic", _, "by" | "set" | "select" | "order", ..]
        | ["design", _, "index", _, "project", _] => Some(TextSlot::Field),
        [.., key] if KEYWORD_KEYS.contains(key) => None,
        _ if quantity::parse_seconds(text).is_some() || quantity::parse_bytes(text).is_some() => {
            None
        }
        _ => Some(TextSlot::Field),
    }
}

/// Rewrites the text between the `%` directives of a date pattern.
pub fn rewrite_date_pattern(pattern: &str, rewrite: &mut dyn FnMut(&str) -> String) -> String {
    let mut result = String::new();
    let mut rest = pattern;
    while let Some((text, directive)) = rest.split_once('%') {
        let conversion =
            directive.find(|character: char| character.is_ascii_alphabetic() || character == '%');
        let length = conversion.map_or(directive.len(), |offset| offset + 1);
        result.extend([&rewrite(text), "%", &directive[..length]]);
        rest = &directive[length..];
    }
    result + &rewrite(rest)
}

type TemplateRewriter<'a> = dyn FnMut(TextSlot, &str) -> String + 'a;

/// Returns the rewritten source of the argument at `index` of `call`, or `None` if it is unchanged.
fn rewrite_argument(
    call: &FunctionCall,
    index: usize,
    rewrite: &mut TemplateRewriter,
) -> Option<String> {
    let mut rewrite_identifier = |word: &String| match word.parse::<i64>() {
        Ok(_) => word.clone(),
        Err(_) => rewrite(TextSlot::Field, word),
    };
    let (old, new) = match (call.name.as_str(), &call.arguments[index].0) {
        (_, CallArgument::Pair(value, count)) => {
            let count = syntax::quote_field(&rewrite_identifier(count));
            return Some(format!(
                "{} = {count}",
                syntax::quote_text(&rewrite(TextSlot::Value, value))
            ));
        }
        ("date", CallArgument::Quoted(pattern) | CallArgument::Word(pattern)) if index == 0 => (
            pattern,
            rewrite_date_pattern(pattern, &mut |text| rewrite(TextSlot::Label, text)),
        ),
        // A time zone or a duration.
        ("date" | "floor", _) => return None,
        ("default", CallArgument::Word(text)) | (_, CallArgument::Quoted(text)) => {
            (text, rewrite(TextSlot::Label, text))
        }
        (_, CallArgument::Word(word)) => {
            return Some(rewrite_identifier(word))
                .filter(|new| new != word)
                .map(|new| syntax::quote_field(&new));
        }
    };
    (new != *old).then(|| syntax::quote_text(&new))
}

/// Applies `rewrite` to the labels, fields and values of `template`, which must have explicit
/// braces. Unparsable text is treated as a label.
pub fn rewrite_template(template: &str, rewrite: &mut TemplateRewriter) -> String {
    let mut replacements: Vec<(Span, String)> = Vec::new();
    let mut text_start = 0;
    for node in syntax::parse_template(template, &[]).nodes {
        let SyntaxNode::Placeholder { input, calls, span } = node else {
            continue;
        };
        replacements.push((
            text_start..span.start,
            rewrite(TextSlot::Label, &template[text_start..span.start]),
        ));
        text_start = span.end;
        match input {
            PlaceholderInput::Field(name, span) => {
                replacements.push((span, syntax::quote_field(&rewrite(TextSlot::Field, &name))))
            }
            PlaceholderInput::Constant(_) => {
                let span = span.start..calls.first().map_or(span.end, |call| call.span.start);
                replacements.push((span.clone(), rewrite(TextSlot::Label, &template[span])));
            }
            PlaceholderInput::Call => {}
        }
        for call in &calls {
            if FUNCTIONS.iter().all(|function| function.name != call.name) {
                replacements.push((
                    call.span.clone(),
                    rewrite(TextSlot::Text, &template[call.span.clone()]),
                ));
                continue;
            }
            for (index, (_, span)) in call.arguments.iter().enumerate() {
                replacements.extend(
                    rewrite_argument(call, index, rewrite).map(|text| (span.clone(), text)),
                );
            }
        }
    }
    replacements.push((
        text_start..template.len(),
        rewrite(TextSlot::Label, &template[text_start..]),
    ));
    let mut result = template.to_owned();
    replacements
        .into_iter()
        .rev()
        .for_each(|(span, text)| result.replace_range(span, &text));
    result
}

fn rewrite_scalar(literal: &Literal, path: &[&str], rewrite: &mut Rewriter) -> Literal {
    let path = remove_nesting_segments(path);
    let path = path.as_slice();
    let text = literal.to_plain_text();
    let new_text = match (path, literal) {
        (
            ["traffic", _, "where", ..]
            | ["design", _, "index", _, "when", ..]
            | ["entity", _, "fields", _, "present_when", ..],
            _,
        ) => rewrite(path, TextSlot::Value, &text),
        // A table of new values, as opposed to a list of fields.
        (["traffic", _, "set", key], _) if key.parse::<usize>().is_err() => {
            rewrite(path, TextSlot::Value, &text)
        }
        (_, Literal::Number(_) | Literal::Flag(_)) => return literal.clone(),
        (
            ["design", _, "pk" | "sk" | "key", ..]
            | ["design", _, "index", _, "pk" | "sk", ..]
            | ["deployed", "attributes", _, "template", _],
            _,
        ) => rewrite_template(&text, &mut |slot, text| rewrite(path, slot, text)),
        (["deployed", "address"], _) => {
            let (resource_type, name) = text.split_at(text.rfind('.').map_or(0, |dot| dot + 1));
            resource_type.to_owned() + &rewrite(path, TextSlot::Text, name)
        }
        (["traffic", _, "order"], _) if text.starts_with(['-', '+']) => {
            text[..1].to_owned() + &rewrite(path, TextSlot::Field, &text[1..])
        }
        _ => get_text_slot(path, &text).map_or(text.clone(), |slot| rewrite(path, slot, &text)),
    };
    if new_text == text {
        literal.clone()
    } else {
        Literal::Text(new_text)
    }
}

pub fn rewrite_literal(literal: &Literal, path: &[&str], rewrite: &mut Rewriter) -> Literal {
    match (path, literal) {
        // These keys define rows. A link replaces all rows of a private entity, and retains those
        // of a public entity.
        (["entity", _, "file" | "items" | "match" | "types"] | ["provenance"], _) => {
            literal.clone()
        }
        (_, Literal::List(elements)) => {
            let rewrite_element = |(index, element): (usize, &Literal)| {
                rewrite_literal(
                    element,
                    &[path, &[index.to_string().as_str()]].concat(),
                    rewrite,
                )
            };
            Literal::List(elements.iter().enumerate().map(rewrite_element).collect())
        }
        (_, Literal::Table(entries)) => {
            let is_load = entries.iter().any(|(key, value)| {
                key == "op" && value.to_plain_text().eq_ignore_ascii_case("load")
            });
            let rewrite_entry = |(key, value): &(String, Literal)| match key.as_str() {
                // `order` is a keyword in a load, and a field name in a read.
                "order" if is_load => (key.clone(), value.clone()),
                _ => (
                    rewrite_key(path, key, rewrite),
                    rewrite_literal(value, &[path, &[key]].concat(), rewrite),
                ),
            };
            Literal::Table(entries.iter().map(rewrite_entry).collect())
        }
        _ => rewrite_scalar(literal, path, rewrite),
    }
}

pub fn rewrite_key(table_path: &[&str], key: &str, rewrite: &mut Rewriter) -> String {
    let table_path = &remove_nesting_segments(table_path);
    get_key_slot(table_path).map_or(key.to_owned(), |slot| rewrite(table_path, slot, key))
}

pub fn visit_slots(document: &ScenarioDocument, visit: &mut dyn FnMut(&[&str], TextSlot, &str)) {
    if let Some(root) = document.get(&ScenarioPath::default()) {
        rewrite_literal(&root, &[], &mut |path, slot, text| {
            visit(path, slot, text);
            text.to_owned()
        });
    }
}
