//! The parameters of a retry policy for one service, and the delay that its retries add.

use crate::data::Random;
use crate::plan::Service;
use keyheat_aws::sdk;
use keyheat_columns::sorting::StableSort;
use keyheat_scenario::{RetryMode, RetryPolicy};
use keyheat_units::Seconds;
use serde::{Deserialize, Serialize};

/// The number of SDK clients that `retry = "sdk"` assumes for each access pattern.
const ASSUMED_CLIENT_COUNT: u32 = 10;
/// The assumed maximum load amplification of retries that have a quota.
const QUOTA_AMPLIFICATION: f64 = 2.0;
/// The number of random delay sequences from which percentiles are estimated.
const DELAY_SAMPLE_COUNT: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Backoff {
    /// Includes the first attempt.
    pub attempt_count: u32,
    pub base_delay: Seconds,
    pub max_delay: Seconds,
    pub has_jitter: bool,
    /// `None` if there is no retry quota.
    pub client_count: Option<u32>,
}

/// Percentiles of the time spent in backoff, over all operations that succeed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RetryDelay {
    pub p50: Seconds,
    pub p99: Seconds,
}

impl Backoff {
    pub fn new(policy: RetryPolicy, service: Service) -> Self {
        let standard = Self {
            attempt_count: match service {
                Service::DynamoDb => sdk::STANDARD_DYNAMODB_ATTEMPTS,
                Service::S3 => sdk::STANDARD_ATTEMPTS,
            },
            base_delay: sdk::BASE_DELAY,
            max_delay: sdk::MAX_DELAY,
            has_jitter: true,
            client_count: Some(ASSUMED_CLIENT_COUNT),
        };
        let legacy = Self {
            attempt_count: sdk::LEGACY_ATTEMPTS,
            max_delay: Seconds::INFINITY,
            client_count: None,
            ..standard
        };
        match (policy, service) {
            (RetryPolicy::Mode(RetryMode::Sdk), _) => standard,
            (RetryPolicy::Mode(RetryMode::None), _) => Self {
                attempt_count: 1,
                ..legacy
            },
            (RetryPolicy::Mode(RetryMode::Legacy), Service::S3) => legacy,
            (RetryPolicy::Mode(RetryMode::Legacy), Service::DynamoDb) => Self {
                attempt_count: sdk::LEGACY_DYNAMODB_ATTEMPTS,
                base_delay: sdk::LEGACY_DYNAMODB_BASE_DELAY,
                has_jitter: false,
                ..legacy
            },
            (
                RetryPolicy::Custom {
                    attempt_count,
                    base_delay,
                    max_delay,
                    has_jitter,
                    client_count,
                },
                _,
            ) => Self {
                attempt_count: attempt_count.unwrap_or(standard.attempt_count),
                base_delay,
                max_delay,
                has_jitter,
                client_count,
            },
        }
    }

    pub(super) fn get_retry_count(&self) -> usize {
        self.attempt_count as usize - 1
    }

    /// Returns the factor by which retries can multiply a load.
    pub(super) fn estimate_amplification(&self) -> f64 {
        let limit = self
            .client_count
            .map_or(f64::INFINITY, |_| QUOTA_AMPLIFICATION);
        f64::from(self.attempt_count).min(limit)
    }

    /// Returns the delay before retry `index`, from 0, without jitter.
    fn get_delay_bound(&self, index: usize) -> Seconds {
        (self.base_delay * (1_u64 << index) as f64).min(self.max_delay)
    }

    pub(super) fn get_mean_delay(&self, index: usize) -> Seconds {
        self.get_delay_bound(index) * if self.has_jitter { 0.5 } else { 1.0 }
    }

    /// `retry_successes` has the number of operations that succeed at each retry, which are
    /// included in `success_count`.
    pub(super) fn estimate_delay(&self, success_count: f64, retry_successes: &[f64]) -> RetryDelay {
        let delayed_count: f64 = retry_successes.iter().sum();
        if delayed_count <= 0.01 * success_count {
            return RetryDelay::default();
        }
        let sample_count = if self.has_jitter {
            DELAY_SAMPLE_COUNT
        } else {
            1
        };
        let mut random = Random::new(0);
        // Each sample is a total delay and the number of operations that it represents.
        let mut samples = vec![(Seconds::ZERO, (success_count - delayed_count).max(0.0))];
        for sample in 0..sample_count {
            let mut delay = Seconds::ZERO;
            for (index, count) in retry_successes.iter().enumerate() {
                // The first delay is stratified, because most delayed operations have only that one.
                let jitter = match index {
                    _ if !self.has_jitter => 1.0,
                    0 => (sample as f64 + 0.5) / sample_count as f64,
                    _ => random.next_f64(),
                };
                delay += self.get_delay_bound(index) * jitter;
                samples.push((delay, count / sample_count as f64));
            }
        }
        samples.stable_sort_by(|left, right| left.0.total_cmp(&right.0));
        let find_percentile = |fraction: f64| {
            let mut remaining = fraction * success_count;
            let sample = samples.iter().find(|(_, count)| {
                remaining -= count;
                remaining <= 0.0
            });
            sample.map_or(Seconds::ZERO, |(delay, _)| *delay)
        };
        RetryDelay {
            p50: find_percentile(0.5),
            p99: find_percentile(0.99),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn legacy_delay_is_the_sum_of_doubling_delays() {
        let backoff = Backoff::new(RetryPolicy::Mode(RetryMode::Legacy), Service::DynamoDb);
        let delay = backoff.estimate_delay(100.0, &[20.0, 0.0, 40.0]);
        assert_eq!(delay.p50, Seconds(0.05));
        assert!((delay.p99.0 - 0.35).abs() < 1e-9);
    }

    #[test]
    fn single_jittered_delay_is_uniform() {
        let backoff = Backoff::new(RetryPolicy::default(), Service::S3);
        let delay = backoff.estimate_delay(100.0, &[10.0, 0.0]);
        assert_eq!(delay.p50, Seconds::ZERO);
        assert!((delay.p99.0 - 0.9).abs() < 0.002);
    }
}
