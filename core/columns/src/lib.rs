//! Dictionary-encoded columns and the per-row loops. This is a separate crate so that the site can
//! optimize it for speed and the rest of the engine for size.

pub mod ascii;
mod batch;
pub mod cells;
mod coded;
mod dictionary;
pub mod digest;
mod groups;
pub mod json;
pub mod recode;
pub mod sorting;
mod strings;
pub mod timestamps;

pub use batch::{KeySegment, compute_siphash, hash_keys};
pub use coded::{CodedCells, HybridDecoder};
pub use dictionary::{Dictionary, is_equal};
pub use groups::{RowGroups, compute_sum, count_codes, find_max, has_zero};
pub use strings::StringPool;

/// The configuration of this crate's property tests: a fixed seed, and no regression files.
#[cfg(test)]
fn create_proptest_config() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(0),
        failure_persistence: None,
        ..Default::default()
    }
}
