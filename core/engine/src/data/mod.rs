//! Columnar row storage. Rows are read from a file or generated, and represent a sample of a
//! population.

mod builder;
mod column;
pub mod delimited;

mod distribution;
mod generate;
pub mod ids;
pub mod infer;
pub mod json;
pub mod memory;
pub mod numbers;
mod partial_column;
pub mod pipeline;
mod presence;
mod random;
mod read_notice;
pub mod records;
mod related;
mod sample;
pub mod size;
mod size_distribution;
pub mod split;
mod time_dependence;

mod table;
pub mod times;
mod value;
mod zipf;

pub use builder::{CellType, TableBuilder};
pub use column::{Column, ColumnBuilder, ColumnType, NO_TIME, TypeAmbiguity};
pub use distribution::FieldDistribution;
pub use keyheat_columns::{Dictionary, StringPool};
pub use presence::{InferredPresence, PresenceInference};
pub use random::{Random, mix_bits};
pub use read_notice::ReadNotice;
pub use related::{Dataset, FieldModel, ParentSelector, Requirements, WeightedParents};
pub use sample::Sample;
pub use size_distribution::SizeDistribution;
pub use time_dependence::{InsertionPoint, TimeDependence};

pub use table::{
    BYTE_ORDER_MARK, ColumnTable, HEAD_BYTES, SAMPLE_WEIGHT, build_read_error, is_binary,
};
pub use value::FieldValue;
pub(crate) use value::compare_numbers;
pub use zipf::Zipf;
