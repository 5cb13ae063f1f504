//! Refs, lookups and presence conditions.
//!
//! Each entity is first sampled on its own, as a *base sample* in which a ref is a number that
//! selects a parent. A `FieldModel` then resolves each field against the models that it depends
//! on. A model has a value for every production row, and not only for those in the sample, so a
//! ref can select any of 20,000,000 parents.

mod base_entity;
mod dataset;
mod field_model;
mod model_builder;
mod parent_selector;
mod requirement;
mod row_space;
mod surrogate_rows;

pub use dataset::Dataset;
pub use field_model::FieldModel;
pub use parent_selector::{ParentSelector, WeightedParents};
pub use requirement::Requirements;

/// The parent row of a child whose ref is missing.
const NO_ROW: u64 = u64::MAX;
