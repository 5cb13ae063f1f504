//! Every scenario property, declared once with its key, type, bounds, default and description.
//!
//! There is one module of [`Property`] constants for each section of the document. The parser, the
//! serializer and document edits name properties through them, and a test generates
//! `public/scenario.schema.json` and the tables of `docs/scenario.md` from them.

/// Declares the module of one section. A property's doc comment is its description, which is
/// compiled only into tests. With `extends`, the section also has the properties of another,
/// or those of them that are listed.
macro_rules! declare_section {
    (
        $(#[doc = $section_doc:literal])+
        pub mod $name:ident $(extends $base:ident $([$($inherited:ident),+])?)? {
            $($(#[doc = $doc:literal])+ pub const $property:ident: $type:ty = $declaration:expr;)+
        }
    ) => {
        $(#[doc = $section_doc])+
        pub mod $name {
            use super::*;

            $($(#[doc = $doc])+ pub const $property: $type = $declaration;)+

            /// The type of a property whose value is this section.
            #[derive(Clone, Copy)]
            pub struct Section;

            impl ValueType for Section {
                type Value = crate::Literal;

                fn encode(&self, value: &Self::Value) -> crate::Literal {
                    value.clone()
                }
            }

            #[cfg(test)]
            impl generate::DeclaredSection for Section {
                const NAME: &str = stringify!($name);

                fn list_properties(definitions: &mut generate::Definitions) -> Vec<generate::PropertyMetadata> {
                    vec![$(generate::PropertyMetadata::new(&$property, concat!($($doc),+), definitions)),+]
                }

                $(fn list_inherited_properties(definitions: &mut generate::Definitions) -> Vec<generate::PropertyMetadata> {
                    let keys: &[&str] = &[$($($base::$inherited.key),+)?];
                    let mut properties = <$base::Section as generate::DeclaredSection>::list_properties(definitions);
                    properties.retain(|property| keys.is_empty() || keys.contains(&property.key));
                    properties
                })?
            }
        }
    };
}

/// The [`VariantSet`] of the listed values of a section's discriminant.
macro_rules! variants {
    ($($variant:expr),+) => {
        VariantSet::from_indexes(&[$($variant as usize),+])
    };
}

mod access_pattern;
mod data;
mod deployment;
mod dynamodb;
#[cfg(test)]
mod generate;
pub(crate) mod layout;
mod observation;
mod property;
mod retry_policy;
mod s3;
mod scenario;
mod value_type;

pub use access_pattern::{RANGE_VALUE, RATE_POINTS, RATE_VALUE, multi_step, range, step, traffic};
pub use data::{ITEM_BYTES, entity, field, size_range};
pub use deployment::{
    deployed, deployed_attribute, deployed_index, deployed_settings, deployed_store,
};
pub use dynamodb::{
    PROJECT_ALL, PROJECT_KEYS, PROJECTION_KEYWORD, autoscale, capacity, index, named_table,
    scheduled_action, table, tables,
};
pub use observation::observed;
pub use property::{Entry, Property, VariantSet};
pub use retry_policy::{RETRY_MODE, RETRY_POLICY, Retry, retry};
pub use s3::{bucket, files, transition};
pub use scenario::{SEOUL_ALIAS, assume, design, localized_text, provenance, root};
pub use value_type::*;

use crate::limits;
use keyheat_aws::dynamodb::MAX_KEY_ATTRIBUTES;

const FRACTION: Number = Number::new(0.0, 1.0);
const ZIPF_EXPONENT: Number = Number::new(0.0, 5.0);
const POSITIVE_COUNT: Integer = Integer::new(1, limits::COUNT);
const TIME_SPAN: Duration = Duration::new(0.001, limits::SPAN);

type Templates = OneOf<Text, List<Text>>;
/// A key template or a list of them, for all entities or for each one.
pub type Key = Named<OneOf<Templates, Map<Templates>>>;

const TEMPLATES: Templates = OneOf(Text, List::new(Text).with_length(1, MAX_KEY_ATTRIBUTES));
const KEY_TEMPLATES: Key = Named("template", OneOf(TEMPLATES, Map::new(TEMPLATES)));
