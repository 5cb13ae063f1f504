//! The attributes of a PynamoDB model or index.

use crate::builder::ModelBuilder;
use crate::javascript::{Call, Kind, Span, Value};
use crate::python::{ObjectId, Program};
use crate::resource::KeyAttribute;
use crate::{AttributeType, KeyTemplate, SourceAttribute, SourceLocation, ValueGenerator};
use serde_json::json;
use std::rc::Rc;

/// Each type, by a part of its class's name in `pynamodb` or `pynamodb_attributes`. The first match
/// applies.
const ATTRIBUTE_TYPES: [(&str, AttributeType); 19] = [
    ("SetAttribute", AttributeType::Set),
    ("Unicode", AttributeType::String),
    ("UUID", AttributeType::String),
    ("JSON", AttributeType::String),
    ("Discriminator", AttributeType::String),
    ("UTCDateTime", AttributeType::IsoTime),
    ("TTL", AttributeType::EpochSeconds),
    ("TimestampMs", AttributeType::EpochMilliseconds),
    ("TimestampUs", AttributeType::Number),
    ("Timestamp", AttributeType::EpochSeconds),
    ("Timedelta", AttributeType::Number),
    ("Number", AttributeType::Number),
    ("Integer", AttributeType::Number),
    ("Float", AttributeType::Number),
    ("Version", AttributeType::Number),
    ("Boolean", AttributeType::Boolean),
    ("Binary", AttributeType::Binary),
    ("List", AttributeType::List),
    ("Map", AttributeType::Map),
];
/// Each generator, by a word in the source text of an attribute's default.
const GENERATORS: [(&str, ValueGenerator); 7] = [
    ("ulid", ValueGenerator::Ulid),
    ("ksuid", ValueGenerator::Ulid),
    ("uuid7", ValueGenerator::Ulid),
    ("uuid", ValueGenerator::Uuid),
    ("now", ValueGenerator::CurrentTime),
    ("time.time", ValueGenerator::CurrentTime),
    ("current_time", ValueGenerator::CurrentTime),
];

#[derive(Clone)]
pub struct Attribute {
    pub declared: SourceAttribute,
    /// The name of its class, or of its class's external base.
    pub class_name: String,
    pub is_hash_key: bool,
    pub is_range_key: bool,
    pub location: SourceLocation,
}

impl Attribute {
    pub fn get_stored_name(&self) -> &str {
        (self.declared.stored_name.as_ref()).unwrap_or(&self.declared.name)
    }

    fn get_key_type(&self) -> &'static str {
        use AttributeType::{Binary, EpochMilliseconds, EpochSeconds, Number};
        match self.declared.attribute_type {
            Number | EpochSeconds | EpochMilliseconds => "N",
            Binary => "B",
            _ => "S",
        }
    }

    pub fn to_key_attribute(&self) -> KeyAttribute {
        KeyAttribute {
            name: json!(self.get_stored_name()),
            attribute_type: json!(self.get_key_type()),
            location: self.location.clone(),
        }
    }

    /// Returns the template of this key, for an entity that names the attribute `name`.
    pub fn to_template(&self, name: &str) -> KeyTemplate {
        let is_number = self.get_key_type() == "N";
        KeyTemplate::from_attribute(
            self.get_stored_name(),
            name,
            is_number,
            self.location.clone(),
        )
    }
}

/// Returns the value of a constant of `pynamodb.constants`, or the name of any other.
pub fn get_library_constant(value: &Value) -> Option<&str> {
    let reference =
        (value.as_reference()).filter(|other| other.get_module_specifier() == Some("pynamodb"))?;
    let name = reference.get_name();
    Some(match name {
        "STRING" | "NUMBER" | "BINARY" => &name[..1],
        "STREAM_NEW_AND_OLD_IMAGE" => "NEW_AND_OLD_IMAGES",
        _ => (name.strip_prefix("STREAM_"))
            .or(name.strip_suffix("_BILLING_MODE"))
            .unwrap_or(name),
    })
}

/// Returns the external constructor call that created `value`.
pub fn find_constructor_call(program: &Program, value: &Value) -> Option<Rc<Call>> {
    let id = match value.as_object_id() {
        Some(id) => program.objects.get_instance(id)?.base_call?,
        None => value.as_call()?,
    };
    Some(program.trace.get_call(id))
}

/// Returns the type that a custom attribute class declares in `attr_type`.
fn read_custom_type(program: &Program, value: &Value) -> Option<AttributeType> {
    let declared = &(program
        .objects
        .find_member(value.as_object_id()?, "attr_type")?)
    .value;
    Some(
        match get_library_constant(declared).or(declared.as_str())? {
            "S" => AttributeType::String,
            "N" => AttributeType::Number,
            "B" => AttributeType::Binary,
            _ => AttributeType::Any,
        },
    )
}

fn read_attribute(
    program: &Program,
    (name, span): (&str, Span),
    value: &Value,
    builder: &mut ModelBuilder,
) -> Option<Attribute> {
    let trace = &program.trace;
    let call = find_constructor_call(program, value)?;
    let keywords = call.arguments.last()?;
    // An unresolved flag counts as set.
    let is_set = |name| (keywords.get(name)).is_some_and(|flag| flag.as_bool() != Some(false));
    let (is_hash_key, is_range_key) = (is_set("hash_key"), is_set("range_key"));
    let class_name = call.callee.get_name();
    if !class_name.ends_with("Attribute") && !is_hash_key && !is_range_key {
        return None;
    }
    let mut known_types = ATTRIBUTE_TYPES.iter();
    let known_type = known_types.find(|(part, _)| class_name.contains(part));
    let attribute_type = read_custom_type(program, value).or(known_type.map(|entry| entry.1));
    let attribute_type = attribute_type.unwrap_or_else(|| {
        if !is_hash_key && !is_range_key {
            return AttributeType::Any;
        }
        let key_type = Kind::Unknown.into_value(call.span);
        match trace.resolve_with_guess(&key_type, "S", builder).as_str() {
            "N" => AttributeType::Number,
            "B" => AttributeType::Binary,
            _ => AttributeType::String,
        }
    });
    let default = keywords.get("default").or(keywords.get("default_for_new"));
    let default = default.filter(|default| default.format_scalar().is_none());
    let default_text = default
        .map_or("", |default| trace.get_text(default.span))
        .to_lowercase();
    let generator = (GENERATORS.iter()).find(|(word, _)| default_text.contains(word));
    let stored_name = (keywords.get("attr_name"))
        .map(|stored_name| trace.resolve_with_guess(stored_name, name, builder));
    Some(Attribute {
        declared: SourceAttribute {
            name: name.to_owned(),
            stored_name: stored_name.filter(|stored_name| stored_name != name),
            attribute_type,
            is_required: is_hash_key || is_range_key || !is_set("null"),
            generator: generator.map(|entry| entry.1),
            ..SourceAttribute::default()
        },
        class_name: class_name.to_owned(),
        is_hash_key,
        is_range_key,
        location: trace.locate_span(span),
    })
}

/// Returns the attributes that `class` declares or inherits.
pub fn read_attributes(
    program: &Program,
    class: ObjectId,
    builder: &mut ModelBuilder,
) -> Vec<Attribute> {
    (program.objects.list_members(class).into_iter())
        .filter_map(|member| {
            read_attribute(program, (&member.name, member.span), &member.value, builder)
        })
        .collect()
}
