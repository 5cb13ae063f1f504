//! The retry policy of a scenario or of one access pattern.

use super::*;
use crate::RetryMode;
use crate::quantity::HOUR;
use keyheat_aws::sdk::{BASE_DELAY, MAX_DELAY};

pub type Retry = Named<OneOf<Choice<RetryMode>, retry::Section>>;

pub const RETRY_MODE: Choice<RetryMode> = Choice::new(RetryMode::ALL);
pub const RETRY_POLICY: Retry = Named("retry policy", OneOf(RETRY_MODE, retry::Section));
const RETRY_DELAY: Duration = Duration::new(0.001, HOUR);

declare_section! {
    /// `retry`, as a table.
    pub mod retry {
        /// The number of attempts, including the first. By default, 4 for DynamoDB and 3 for S3.
        pub const ATTEMPTS: Property<Integer> = Property::new("attempts", Integer::new(1, 50));
        /// The delay before the first retry. Each later delay is twice the previous one.
        pub const BASE: Property<Duration> =
            Property::new("base", RETRY_DELAY).with_default(&BASE_DELAY.0);
        /// The maximum delay before one retry.
        pub const MAX: Property<Duration> =
            Property::new("max_delay", RETRY_DELAY).with_default(&MAX_DELAY.0);
        /// Whether each delay is multiplied by a random number from 0 to 1.
        pub const JITTER: Property<Boolean> = Property::new("jitter", Boolean).with_default(&true);
        /// The number of SDK clients, each with a retry quota of 500 tokens. By default, there is
        /// no quota.
        pub const CLIENTS: Property<Integer> = Property::new("clients", Integer::new(1, 1_000_000));
    }
}
