//! The CloudWatch metrics of a live table.

use super::*;
use crate::quantity::{DAY, MINUTE};

const PERIOD_SUMS: List<Number> =
    List::new(Number::new(0.0, 1e15)).with_length(1, limits::OBSERVED_PERIODS);

declare_section! {
    /// `[[observed]]`
    pub mod observed {
        /// The name of the table, if the first design has several.
        pub const TABLE: Property<Text> = Property::new("table", Text);
        /// The name of the GSI. Absent for the table itself.
        pub const INDEX: Property<Text> = Property::new("index", Text);
        /// Whether the metrics are of reads or of writes.
        pub const ACCESS: Property<Keyword> =
            Property::new("access", Keyword(&["read", "write"])).mark_required();
        /// The length of each period, in whole minutes. The first begins at `start`.
        pub const PERIOD: Property<Duration> =
            Property::new("period", Duration::new(MINUTE, DAY)).with_default(&MINUTE);
        /// The capacity units consumed in each period.
        pub const CONSUMED: Property<List<Number>> = Property::new("consumed", PERIOD_SUMS);
        /// The throttle events in each period.
        pub const THROTTLE_EVENTS: Property<List<Number>> =
            Property::new("throttle_events", PERIOD_SUMS);
    }
}
