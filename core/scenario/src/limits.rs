//! Input size limits. `docs/scenario.md` lists them.

use super::quantity::DAY;

const GIB: f64 = (1u64 << 30) as f64;

pub const SCENARIO_BYTES: usize = 4 << 20;
pub const TEMPLATE_BYTES: usize = 2048;
pub const DURATION: f64 = 31.0 * DAY;
pub const SPAN: f64 = 100.0 * 365.0 * DAY;
pub const HORIZON: f64 = 10.0 * 365.0 * DAY;
pub const COUNT: i64 = 1_000_000_000_000_000;
pub const GENERATED_ROWS: i64 = 5_000_000;
/// If a file exceeds `FILE_ROWS`, `FILE_CELLS` or `FILE_VALUE_BYTES`, a uniform sample of its rows
/// is loaded.
pub const FILE_ROWS: usize = 5_000_000;
pub const FILE_CELLS: usize = 50_000_000;
pub const FILE_VALUE_BYTES: usize = 600 << 20;
/// The maximum file size in bytes, both compressed and decompressed.
pub const FILE_BYTES: u64 = 64 << 30;
/// The memory in bytes for the samples of all entities. Above it, fewer rows are generated.
pub const SAMPLE_MEMORY: f64 = 1.5 * GIB;
/// The memory in bytes for the columns of all data files.
pub const FILES_MEMORY: f64 = 1.75 * GIB;
/// The memory in bytes for the samples and the keys of one design. With spare capacity and
/// fragmentation, this fits in the 4 GiB that WebAssembly addresses.
pub const SCENARIO_MEMORY: f64 = 2.25 * GIB;
/// The memory in bytes for the keys of the cached results of other designs.
pub const CACHE_MEMORY: f64 = 0.25 * GIB;
pub const ROW_BYTES: usize = 16 << 20;
/// The maximum size of a table definition, model or manifest, which is loaded entirely into memory.
pub const DEFINITION_BYTES: usize = 16 << 20;
pub const DEFINITION_DEPTH: usize = 64;
/// The maximum size of column- or index-oriented JSON, which is loaded entirely into memory.
pub const FRAME_BYTES: usize = 256 << 20;
/// The maximum decompressed size of a workbook or a Parquet row group.
pub const DECOMPRESSED_BYTES: u64 = 1 << 30;
pub const FIELDS: usize = 1000;
pub const ENTITIES: usize = 50;
/// The maximum length of a chain of refs, lookups and presence conditions.
pub const DEPENDENCY_DEPTH: usize = 16;
pub const ACCESS_PATTERNS: usize = 100;
pub const STEPS: usize = 100;
/// The maximum `count` of a step, and the maximum `batch`.
pub const REPETITIONS: i64 = 10_000_000;
pub const DESIGNS: usize = 50;
pub const RATE: f64 = 1e9;
pub const RATE_POINTS: usize = 2000;
/// The maximum number of points of all repeating rates, over the simulated periods.
pub const RATE_CHANGES: f64 = 100_000.0;
/// One-minute periods over `DURATION`.
pub const OBSERVED_PERIODS: usize = (DURATION / 60.0) as usize;
pub const METRIC_SERIES: usize = 1000;
pub const CAPACITY: f64 = 1e7;
pub const SHARDS: i64 = 100_000;
pub const OBJECT_BYTES: f64 = keyheat_aws::s3::MAX_OBJECT_BYTES;
pub const PARTITIONS: usize = 10_000;
