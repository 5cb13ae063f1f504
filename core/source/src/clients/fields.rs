//! An entity's attributes, with the expressions that derive or transform their values.

use super::keys::calls_function;
use crate::{
    AttributeType, SourceAttribute, ValueGenerator,
    javascript::{Kind, Reference, Root, Script, Span, Trace, Value},
};

const SORTABLE_ID_WORDS: [&str; 4] = ["ulid", "ksuid", "uuidv7", "v7"];
const RANDOM_ID_WORDS: [&str; 6] = ["uuid", "nanoid", "cuid", "createid", "v4", "randomid"];
const CLOCK_WORDS: [&str; 6] = [
    "date.now",
    "new date()",
    "dayjs()",
    "moment()",
    "moment.utc()",
    "datetime.now",
];

/// In each expression, a reference to `Root::Item` represents an attribute.
pub struct Field {
    pub attribute: SourceAttribute,
    /// The value, if it is always derived from other attributes or constant.
    pub formula: Option<Value>,
    /// A default, which is taken as the value if the attribute exists only to be a key.
    pub default: Option<Value>,
    /// The stored form of the value, if it differs.
    pub transform: Option<Value>,
    pub span: Span,
}

impl Field {
    pub fn new(name: &str, attribute_type: AttributeType, span: Span) -> Self {
        let attribute = SourceAttribute {
            name: name.to_owned(),
            attribute_type,
            ..SourceAttribute::default()
        };
        Self {
            attribute,
            formula: None,
            default: None,
            transform: None,
            span,
        }
    }

    /// Returns an attribute that the library sets to the time of a write.
    pub fn from_timestamp(name: &str, attribute_type: AttributeType, span: Span) -> Self {
        let mut field = Self::new(name, attribute_type, span);
        field.attribute.is_required = true;
        field.attribute.generator = Some(ValueGenerator::CurrentTime);
        field
    }

    pub fn set_constant(&mut self, value: Value) {
        self.attribute.values = Vec::from_iter(value.format_scalar());
        self.attribute.is_required = true;
        self.formula = Some(value);
    }

    pub fn set_stored_name(&mut self, stored_name: &str) {
        self.attribute.stored_name =
            (stored_name != self.attribute.name).then(|| stored_name.to_owned());
    }

    pub fn get_stored_name(&self) -> &str {
        self.attribute
            .stored_name
            .as_ref()
            .unwrap_or(&self.attribute.name)
    }

    /// Sets the enumeration's values, unless one of them is unresolved.
    pub fn set_values(&mut self, values: &[Value]) {
        self.attribute.values = values
            .iter()
            .map(Value::format_scalar)
            .collect::<Option<_>>()
            .unwrap_or_default();
    }

    /// Reads a default: a constant, a generator of ids or times, or a function of the item.
    pub fn set_default(&mut self, default: &Value, script: &mut Script) {
        let result = match default.kind {
            Kind::Function(_) => script.call_function(default, &[create_item(default.span)]),
            _ => default.clone(),
        };
        if depends_on_item(&result, script) {
            self.formula = Some(result);
            return;
        }
        self.attribute.is_required = true;
        let mut text = format!(
            "{} {}",
            script.get_text(default.span),
            script.get_text(result.span)
        );
        let callee = result
            .as_call()
            .map(|id| script.get_call(id).callee.clone());
        if let Some(reference) = callee.as_ref().or(result.as_reference()) {
            text = format!(
                "{text} {} {}",
                reference.get_module_specifier().unwrap_or_default(),
                reference.get_name()
            );
        }
        if result.is_unresolved() {
            self.detect_generator(&text.to_lowercase());
        }
        if self.attribute.generator.is_none() {
            let is_constant = !calls_function(&result) && result.kind != Kind::Unknown;
            self.default = is_constant.then_some(result);
        } else if let Kind::Concatenation(parts) = &result.kind
            && self.attribute.generator != Some(ValueGenerator::CurrentTime)
            && parts.iter().filter(|part| part.is_unresolved()).count() == 1
        {
            // In `ORDER#${ulid()}`, the attribute represents the generated part.
            let id = refer_to_attribute(&self.attribute.name, result.span);
            let parts = parts
                .iter()
                .map(|part| if part.is_unresolved() { &id } else { part });
            self.default =
                Some(Kind::Concatenation(parts.cloned().collect()).into_value(result.span));
        }
    }

    /// `text` is the default's source text, in lower case.
    fn detect_generator(&mut self, text: &str) {
        let contains_any = |words: &[&str]| words.iter().any(|word| text.contains(word));
        let attribute = &mut self.attribute;
        if contains_any(&SORTABLE_ID_WORDS) {
            attribute.generator = Some(ValueGenerator::Ulid);
        } else if contains_any(&RANDOM_ID_WORDS) {
            attribute.generator = Some(ValueGenerator::Uuid);
        } else if contains_any(&CLOCK_WORDS) {
            let is_partial = contains_any(&["slice(", "split(", "substr", "format("]);
            attribute.attribute_type = match attribute.attribute_type {
                AttributeType::Number if contains_any(&["/ 1000", "/1000", "unix("]) => {
                    AttributeType::EpochSeconds
                }
                AttributeType::Number => AttributeType::EpochMilliseconds,
                AttributeType::String if contains_any(&["toiso", "tojson"]) && !is_partial => {
                    AttributeType::IsoTime
                }
                _ => return,
            };
            attribute.generator = Some(ValueGenerator::CurrentTime);
        }
    }
}

/// Parses the attribute type `name` of a client library.
pub fn parse_type(name: &str) -> AttributeType {
    match name.to_lowercase().as_str() {
        "string" | "enum" => AttributeType::String,
        "number" | "bigint" => AttributeType::Number,
        "boolean" => AttributeType::Boolean,
        "binary" | "buffer" | "arraybuffer" => AttributeType::Binary,
        "list" | "array" | "tuple" => AttributeType::List,
        "map" | "object" | "record" => AttributeType::Map,
        "set" => AttributeType::Set,
        _ => AttributeType::Any,
    }
}

pub fn is_numeric(attribute_type: AttributeType) -> bool {
    matches!(
        attribute_type,
        AttributeType::Number | AttributeType::EpochSeconds | AttributeType::EpochMilliseconds
    )
}

pub fn find_field<'a>(fields: &'a [Field], name: &str) -> Option<&'a Field> {
    fields.iter().find(|field| field.attribute.name == name)
}

/// Whether `object` has a truthy property `name`.
pub fn is_enabled(object: &Value, name: &str) -> bool {
    object.get(name).and_then(Value::to_truthiness) == Some(true)
}

/// Returns the symbolic argument that represents an item.
pub fn create_item(span: Span) -> Value {
    Kind::Reference(Reference {
        root: Root::Item,
        path: Vec::new(),
    })
    .into_value(span)
}

pub fn refer_to_attribute(name: &str, span: Span) -> Value {
    Kind::Reference(Reference {
        root: Root::Item,
        path: vec![name.into()],
    })
    .into_value(span)
}

/// Returns the attribute that `value` refers to. A nested one has a dotted name.
pub fn get_attribute_name(value: &Value) -> Option<String> {
    let reference = value
        .as_reference()
        .filter(|reference| reference.root == Root::Item && !reference.path.is_empty())?;
    Some(reference.path.join("."))
}

pub fn depends_on_item(value: &Value, trace: &Trace) -> bool {
    let mut pending = vec![value.clone()];
    let mut visited_calls = std::collections::BTreeSet::new();
    while let Some(value) = pending.pop() {
        match value.as_reference().map(|reference| &reference.root) {
            Some(Root::Item) => return true,
            Some(Root::Call(id)) if visited_calls.insert(*id) => {
                let call = trace.get_call(*id);
                pending.push(Kind::Reference(call.callee.clone()).into_value(call.span));
                pending.extend_from_slice(&call.arguments);
            }
            _ => pending.extend_from_slice(value.get_operands()),
        }
    }
    false
}

/// Returns the expression that pads `value` on the left to `width` characters.
pub fn pad_value(value: Value, width: Value, fill: Value) -> Value {
    let span = value.span;
    Kind::Operation("padStart", vec![value, width, fill]).into_value(span)
}

/// Splits a template such as `user#${id}`. `convert` receives the text between each `${` and `}`.
pub fn parse_template(template: &Value, convert: &dyn Fn(&str) -> Value) -> Value {
    let span = template.span;
    let mut parts = Vec::new();
    let segments = match &template.kind {
        Kind::Concatenation(segments) => segments.as_slice(),
        _ => std::slice::from_ref(template),
    };
    for segment in segments {
        let Some(mut text) = segment.as_str() else {
            parts.push(segment.clone());
            continue;
        };
        while let Some((literal, rest)) = text.split_once("${")
            && let Some((placeholder, rest)) = rest.split_once('}')
        {
            parts.extend([
                Kind::from_text(literal).into_value(span),
                convert(placeholder),
            ]);
            text = rest;
        }
        parts.push(Kind::from_text(text).into_value(span));
    }
    parts.retain(|part| part.as_str() != Some(""));
    Kind::Concatenation(parts).into_value(span)
}
