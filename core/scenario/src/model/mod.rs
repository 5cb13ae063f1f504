//! The parsed scenario. Each type reads and writes its section through the descriptors of `schema`.

mod access_pattern;
mod capacity;
mod deployed;
mod design;
mod dynamodb;
mod entity;
mod field;
mod field_range;
mod item_size;
mod match_pattern;
mod observed;
mod prices;
mod provenance;
mod rate;
mod rate_shape;
mod relation_checks;
mod relations;
mod retry;
mod s3;
mod scaling_schedule;
mod scenario;
mod steps;
mod volume;

pub use access_pattern::{AccessPattern, Filter, LoadOrder, OperationKind, ReadOrder};
pub use capacity::{Autoscale, Capacity, CapacityMode};
pub use deployed::{
    AttributeType, DefinitionFormat, DeployedAttribute, DeployedIndex, DeployedStore,
    DeployedTable, ScalingResources, TableSettings,
};
pub use design::{Design, KeyDefinition, ServiceDesign};
pub use dynamodb::{IndexDesign, Projection, TableDesign};
pub use entity::{Entity, EntitySource};
pub use field::{FieldDefinition, FieldKind, GeneratorKind, IdFormat, NumberDistribution};
pub use field_range::{FieldRange, RangeBounds, parse_time_offset};
pub use item_size::ItemSize;
pub use match_pattern::{MatchPattern, PatternSegment};
pub use observed::ObservedSeries;
pub use prices::Prices;
pub use provenance::Provenance;
pub use rate::{RateCurve, RateCycle};
pub use rate_shape::RateShape;
pub use relations::{EntityField, Lookup, Reference, Relations};
pub use retry::{RetryMode, RetryPolicy};
pub use s3::{BucketDesign, FileBatching, StoragePolicy};
pub use scaling_schedule::{ScheduleTime, ScheduledAction};
pub use scenario::{Assumptions, LocalizedText, Scenario, ScenarioInputs};
pub use volume::{Volume, VolumeInput};
