//! Generates `public/scenario.schema.json` and the tables of `docs/scenario.md` from the property
//! descriptors, and tests that both files are current.

pub mod describe;
mod json_schema;
mod reference;

use super::{Property, VariantSet};
use crate::Literal;
use describe::Describe;
use serde_json::Value as Json;

/// The JSON Schema's `$defs`.
pub type Definitions = serde_json::Map<String, Json>;

/// Implemented by `declare_section!`.
pub trait DeclaredSection {
    const NAME: &str;

    fn list_properties(definitions: &mut Definitions) -> Vec<PropertyMetadata>;

    fn list_inherited_properties(_: &mut Definitions) -> Vec<PropertyMetadata> {
        Vec::new()
    }
}

/// A [`Property`] with its type erased, and its description.
pub struct PropertyMetadata {
    pub key: &'static str,
    description: &'static str,
    type_name: String,
    type_schema: Json,
    default: Option<Literal>,
    accepted_in: VariantSet,
    required_in: VariantSet,
    is_discriminant: bool,
    is_alternative: bool,
}

impl PropertyMetadata {
    pub fn new<V: super::ValueType + Describe>(
        property: &Property<V>,
        description: &'static str,
        definitions: &mut Definitions,
    ) -> Self {
        Self {
            key: property.key,
            description: description.trim(),
            type_name: property.value_type.format_type(),
            type_schema: property.value_type.build_json_schema(definitions),
            default: property.encode_default_value(),
            accepted_in: property.accepted_in,
            required_in: match property.is_discriminant && property.default.is_none() {
                true => VariantSet::ALL,
                false => property.required_in,
            },
            is_discriminant: property.is_discriminant,
            is_alternative: property.is_alternative,
        }
    }

    /// Returns the values of a discriminant, in the order of their indexes in a `VariantSet`.
    fn list_variants(&self) -> Vec<Json> {
        let names = self.type_schema["enum"].as_array().cloned();
        names.unwrap_or_else(|| vec![false.into(), true.into()])
    }
}

const WRITE_COMMAND: &str = "KEYHEAT_WRITE_DOCS=1 cargo test the_manual";

/// Asserts that `generate` leaves the repository's file at `relative_path` unchanged. With
/// `KEYHEAT_WRITE_DOCS`, rewrites the file instead.
fn assert_file_is_current(relative_path: &str, generate: impl Fn(&str) -> String) {
    let path = format!("{}/../../{relative_path}", env!("CARGO_MANIFEST_DIR"));
    let actual = std::fs::read_to_string(&path).unwrap();
    let expected = generate(&actual);
    if std::env::var_os("KEYHEAT_WRITE_DOCS").is_some() {
        std::fs::write(&path, expected).unwrap();
    } else {
        assert!(
            actual == expected,
            "{relative_path} is stale: run `{WRITE_COMMAND}`"
        );
    }
}

#[test]
fn the_manual_matches_generated_json_schema() {
    assert_file_is_current("public/scenario.schema.json", |_| {
        json_schema::generate_json_schema()
    });
}

#[test]
fn the_manual_matches_generated_property_tables() {
    assert_file_is_current("docs/scenario.md", reference::replace_property_tables);
}
