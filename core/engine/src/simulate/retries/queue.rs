//! The operations of one access pattern that wait to retry on the same limits, as a continuous
//! quantity.
//!
//! Each delay is a chain of stages with exponential delays, which is integrated with the backward
//! Euler method. That conserves operations for any time step, and a long step gives the steady state.

use super::Backoff;

/// Three stages have the mean and the variance of a delay with full jitter.
const JITTERED_STAGE_COUNT: usize = 3;
const FIXED_STAGE_COUNT: usize = 24;

#[derive(Clone)]
pub struct RetryQueue {
    stage_count: usize,
    /// For each retry, the mean seconds in one of its stages.
    stage_delays: Vec<f64>,
    /// The operations in each stage of each retry.
    waiting: Vec<f64>,
    /// For each retry, its rate in the current step as (intercept, slope) over the rate at which it
    /// is scheduled.
    responses: Vec<(f64, f64)>,
}

/// Attempts per second in one step.
#[derive(Clone, Copy)]
pub struct AttemptRates {
    /// Includes the first attempts.
    pub total: f64,
    /// The attempts that are the last one that the policy allows.
    pub last: f64,
}

impl RetryQueue {
    pub fn new(backoff: &Backoff) -> Self {
        let stage_count = match backoff.has_jitter {
            true => JITTERED_STAGE_COUNT,
            false => FIXED_STAGE_COUNT,
        };
        let retry_count = backoff.get_retry_count();
        Self {
            stage_count,
            stage_delays: (0..retry_count)
                .map(|index| backoff.get_mean_delay(index).0 / stage_count as f64)
                .collect(),
            waiting: vec![0.0; retry_count * stage_count],
            responses: vec![(0.0, 0.0); retry_count],
        }
    }

    pub fn count_waiting_operations(&self) -> f64 {
        self.waiting.iter().sum()
    }

    /// Adds `fraction` of the operations in `source`, which must have the same delays.
    pub fn add_waiting_operations(&mut self, source: &Self, fraction: f64) {
        for (waiting, added) in self.waiting.iter_mut().zip(&source.waiting) {
            *waiting += added * fraction;
        }
    }

    pub fn start_step(&mut self, seconds: f64) {
        let retries = self
            .waiting
            .chunks(self.stage_count)
            .zip(&self.stage_delays);
        for (response, (stages, delay)) in self.responses.iter_mut().zip(retries) {
            let scale = 1.0 / (delay + seconds);
            *response = stages
                .iter()
                .fold((0.0, 1.0), |(intercept, slope), waiting| {
                    (
                        (waiting + intercept * seconds) * scale,
                        slope * seconds * scale,
                    )
                });
        }
    }

    /// Returns the attempts in the current step, if `rate` new operations arrive per second and
    /// `retry_probability` of the attempts are followed by a retry.
    pub fn compute_attempts(&self, rate: f64, retry_probability: f64) -> AttemptRates {
        let first = AttemptRates {
            total: rate,
            last: rate,
        };
        self.responses
            .iter()
            .fold(first, |rates, (intercept, slope)| {
                let last = intercept + slope * retry_probability * rates.last;
                AttemptRates {
                    total: rates.total + last,
                    last,
                }
            })
    }

    /// Applies the step, and calls `on_retry` with the index and the rate of each retry.
    pub fn finish_step(
        &mut self,
        seconds: f64,
        rate: f64,
        retry_probability: f64,
        mut on_retry: impl FnMut(usize, f64),
    ) {
        let mut flow = rate;
        let retries = self
            .waiting
            .chunks_mut(self.stage_count)
            .zip(&self.stage_delays);
        for (index, (stages, delay)) in retries.enumerate() {
            let scale = 1.0 / (delay + seconds);
            flow *= retry_probability;
            for waiting in stages {
                flow = (*waiting + flow * seconds) * scale;
                *waiting = flow * delay;
            }
            on_retry(index, flow);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::Service;
    use keyheat_scenario::RetryPolicy;

    #[test]
    fn long_step_gives_steady_state() {
        let mut queue = RetryQueue::new(&Backoff::new(RetryPolicy::default(), Service::S3));
        queue.start_step(1e9);
        assert!((queue.compute_attempts(100.0, 0.5).total - 175.0).abs() < 1e-3);
        queue.finish_step(1e9, 100.0, 0.5, |_, _| {});
        // Little's law: 50 a second wait 0.5 s, and 25 a second wait 1 s.
        assert!((queue.count_waiting_operations() - 50.0).abs() < 1e-3);
    }
}
