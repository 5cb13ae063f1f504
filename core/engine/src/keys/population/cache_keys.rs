//! The inputs that determine each cached result of a `Population`.

use super::{Condition, RowSelection};
use crate::keys::{KeyTemplate, TemplateCacheKey};
use keyheat_units::FieldId;

#[derive(Clone, PartialEq)]
pub struct RowFilterKey {
    pub(crate) filter: Vec<Condition>,
    pub(crate) age: Option<f64>,
}

#[derive(Clone, PartialEq)]
pub struct PresenceKey {
    pub(crate) filter: Vec<Condition>,
    pub(crate) present_fields: Vec<FieldId>,
}

#[derive(Clone, PartialEq)]
pub struct RowSizesKey {
    pub(crate) sk: Option<KeyTemplate>,
    pub(crate) added_attributes: Vec<(KeyTemplate, u32)>,
}

#[derive(Clone, PartialEq)]
pub struct DistributionKey {
    pub(crate) placeholder_ids: Vec<String>,
    pub(crate) selection: RowSelection,
}

#[derive(Clone, PartialEq)]
pub struct TimeOrderKey {
    pub(crate) template: TemplateCacheKey,
    pub(crate) bucket_placeholder_ids: Vec<String>,
}

/// The contents of a small table on which placeholders are evaluated.
#[derive(Clone, PartialEq)]
pub enum ProbeTableKey {
    SurrogateRows {
        row_count: usize,
        rows: RowFilterKey,
    },
    Field {
        field: FieldId,
        values: ProbeValues,
    },
    /// The values of the ref `field` and its lookups, for each of the parent's `rows`.
    Parents {
        field: FieldId,
        rows: Vec<u64>,
    },
}

/// The values of one field in a probe table.
#[derive(Clone, PartialEq)]
pub enum ProbeValues {
    Constant(String),
    /// The values that a filter or a presence condition allows.
    Allowed(Vec<String>),
    /// The values in `FieldDistribution::listed`, followed by the missing value.
    Listed,
    /// The most recent values of a time field. The payload is their count.
    TimeSteps(i64),
    /// Random values. The payload is the name that seeds the generator.
    Drawn {
        id: String,
        step_ms: Option<i64>,
    },
}
