//! The scenario document: its property descriptors, model, parser, edits and URL encoding.

mod diagnostic;
#[cfg(test)]
mod diagnostic_tests;
mod document;
pub mod file_address;
mod input_format;
pub mod limits;
pub mod link;
mod literal;
mod model;
pub mod quantity;
mod reader;
mod references;
pub mod schema;
pub mod tree;

pub use diagnostic::{Diagnostic, ScenarioPath, SourceLocation};
pub use document::{DocumentEdit, GUESS_COMMENT_PREFIX, ScenarioDocument};
pub use input_format::InputFormat;
pub use keyheat_aws::dynamodb::MAX_KEY_ATTRIBUTES;
pub use keyheat_aws::dynamodb::{StreamView, TableClass};
pub use keyheat_aws::s3::StorageClass;
pub use keyheat_aws::{PriceKey, Region};
pub use keyheat_units::{StoreLocation, TableId};
pub use literal::Literal;
pub use model::*;
pub use references::KEY_PROPERTIES;

pub const FORMAT_VERSION: i64 = 1;
