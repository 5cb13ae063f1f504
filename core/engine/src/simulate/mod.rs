//! A discrete-event simulation of request rates over key ranges. Its cost is independent of the
//! request rate.

mod admission;
mod bulk_load;
mod capacity;
mod demand;
mod outcome;
mod partitions;
mod peak_load;
mod ranges;
mod recurrence;
mod retries;
mod split_point;
mod store_limits;
mod throttling;
mod timeline;
mod trace;

pub use demand::count_rate_changes;
pub use outcome::{RecoveryCause, Recurrence, SimulationOutcome};
pub use peak_load::{Bottleneck, PeakLoadAnalysis};
pub use ranges::{KeyPosition, PartitionRanges, Placement};
pub use recurrence::find_last_period;
pub use retries::{Backoff, CallerMetrics, RetryDelay};
pub use store_limits::{SplitPolicy, StoreLimits};
pub use throttling::{LimitKind, ThrottleReason, ThrottledRate};
pub use timeline::Timeline;
pub use trace::{OfferedLoad, RouteLoad, SimulationTrace, Snapshot, StoreLoad, TraceStep};

/// Whether `load` exceeds `limit` by more than rounding error.
#[inline(always)]
pub fn is_over_limit<Q: keyheat_units::Quantity>(load: Q, limit: Q) -> bool {
    load.into() > limit.into() * (1.0 + 1e-7)
}
