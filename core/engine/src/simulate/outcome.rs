//! The result of simulating one placement.

use super::ThrottleReason;
use keyheat_units::{AccessPatternId, IdVec, RequestCount, Seconds, UnitsPerSecond};

/// The event that ended throttling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecoveryCause {
    Splits,
    AutoScaling,
    TrafficDecrease,
    LoadCompletion,
    Rollover,
}

/// The event at which throttling returns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Recurrence {
    /// Each rollover of the time-dependent placeholders.
    Rollover,
    /// Each period of the repeating rates.
    Cycle(Seconds),
    /// Each burst of a rate.
    Burst,
}

#[derive(Clone, Debug, Default)]
pub struct SimulationOutcome {
    /// The number of operations throttled during the run.
    pub(crate) throttled_count: RequestCount,
    pub first_throttle: Option<Seconds>,
    /// The time at which throttling last began.
    pub(crate) last_onset: Option<Seconds>,
    pub(crate) seconds_throttled: Seconds,
    /// The first limit exceeded, including at the rollover after the run, and the units per second
    /// requested from it.
    pub first_overload: Option<(ThrottleReason, UnitsPerSecond)>,
    /// The time at which throttling last ended, and the cause.
    pub(crate) recovery: Option<(Seconds, RecoveryCause)>,
    /// The reasons for throttling that remains in the steady state.
    pub(crate) persistent_reasons: Vec<ThrottleReason>,
    pub recurrence: Option<Recurrence>,
    /// The reasons for throttling in the last period or burst, if that is the `recurrence`.
    pub(crate) recurring_reasons: Vec<ThrottleReason>,
    pub reasons: Vec<ThrottleReason>,
    /// For each access plan, the time at which its bulk load finished.
    pub finish_times: IdVec<AccessPatternId, Option<Seconds>>,
}

impl SimulationOutcome {
    /// Whether throttling never ends, or returns.
    pub(crate) fn is_permanent(&self) -> bool {
        !self.persistent_reasons.is_empty() || self.recurrence.is_some()
    }
}
