//! Key templates, their evaluation over a sample, and the distribution of traffic over the
//! resulting keys.

mod column_functions;
mod completion;
mod distribution;
mod estimate;
mod evaluator;
mod function;
mod lru_cache;
mod placeholder;
mod placeholder_column;
mod population;
mod rollover;
mod row_sizes;
mod seed;
pub mod sharding;
mod statistics;
pub mod syntax;
mod template;
pub mod time_zones;
mod type_checker;

pub use completion::{Completion, Completions, list_completions};
pub use distribution::{HEAVY_KEY_FRACTION, ValueDistribution};
pub use evaluator::{DistinctKeys, KeyEvaluator};
pub use function::{FUNCTIONS, FunctionSignature, ShardCounts, TemplateFunction};
pub use keyheat_columns::{RowGroups, compute_siphash};
pub use lru_cache::LruCache;
pub use placeholder::Placeholder;
use placeholder::list_placeholder_ids;
pub use population::{Condition, Population, RowSelection, TimeOrder};
pub use rollover::{RolloverSchedule, StreamAxis};
pub use statistics::{KeyLimits, KeySchema, KeyStatistics, RejectionReason};
pub use template::{ATTRIBUTE_SEPARATOR, KeyTemplate, TemplateCacheKey, TemplateSegment};
