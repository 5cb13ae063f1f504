//! The retry logic of the reference simulator, for one request at a time. It shares no code or
//! constant with the engine, and `proof/engine/test_retries.py` holds boto3 to the same transcript.

use crate::run::read_repository_file;
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ReferencePolicy {
    pub max_attempts: u32,
    pub base_delay: f64,
    pub max_delay: f64,
    pub has_jitter: bool,
    /// `None` if there is no quota.
    pub client_count: Option<u32>,
}

impl ReferencePolicy {
    /// `mode` is a keyword of `retry`.
    pub fn from_mode(mode: &str, is_s3: bool) -> Self {
        let (max_attempts, base_delay, has_jitter) = match (mode, is_s3) {
            ("sdk", false) => (4, 1.0, true),
            ("sdk", true) => (3, 1.0, true),
            ("legacy", false) => (10, 0.05, false),
            ("legacy", true) => (5, 1.0, true),
            _ => (1, 1.0, true),
        };
        Self {
            max_attempts,
            base_delay,
            max_delay: if mode == "sdk" { 20.0 } else { 3600.0 },
            has_jitter,
            client_count: (mode == "sdk").then_some(10),
        }
    }
}

#[derive(Clone)]
pub struct ReferenceClient {
    policy: ReferencePolicy,
    tokens: u32,
}

impl ReferenceClient {
    pub fn new(policy: ReferencePolicy) -> Self {
        Self {
            policy,
            tokens: 500,
        }
    }

    /// `attempt` counts from 1.
    pub fn record_success(&mut self, attempt: u32) {
        self.tokens = (self.tokens + if attempt == 1 { 1 } else { 5 }).min(500);
    }

    /// Returns the seconds until the attempt after the throttled `attempt`, or `None` if the
    /// operation fails. `jitter` is a random number from 0 to 1.
    pub fn schedule_retry(&mut self, attempt: u32, jitter: f64) -> Option<f64> {
        let policy = self.policy;
        if attempt == policy.max_attempts {
            return None;
        }
        if policy.client_count.is_some() {
            self.tokens = self.tokens.checked_sub(5)?;
        }
        let delay = (policy.base_delay * f64::from(1 << (attempt - 1))).min(policy.max_delay);
        Some(if policy.has_jitter {
            delay * jitter
        } else {
            delay
        })
    }
}

#[test]
fn reference_client_matches_boto3_transcript() {
    let transcript: Value =
        serde_json::from_str(&read_repository_file("core/tests/retry-transcript.json")).unwrap();
    let groups: Vec<(u32, u32)> = serde_json::from_value(transcript["groups"].clone()).unwrap();
    let jitter = transcript["jitter"].as_f64().unwrap();
    for case in transcript["cases"].as_array().unwrap() {
        let policy =
            ReferencePolicy::from_mode(case["mode"].as_str().unwrap(), case["service"] == "s3");
        let mut client = ReferenceClient::new(policy);
        let run_group = |&(operation_count, throttle_count): &(u32, u32)| {
            let mut attempt_count = 0;
            let mut failure_count = 0;
            let mut total_delay = 0.0;
            for _ in 0..operation_count {
                for attempt in 1.. {
                    attempt_count += 1;
                    if attempt > throttle_count {
                        client.record_success(attempt);
                        break;
                    }
                    let Some(delay) = client.schedule_retry(attempt, jitter) else {
                        failure_count += 1;
                        break;
                    };
                    total_delay += delay;
                }
            }
            json!([
                attempt_count,
                failure_count,
                (total_delay * 1000.0).round() as u64
            ])
        };
        let totals: Value = groups.iter().map(run_group).collect();
        assert_eq!(totals, case["totals"], "{case}");
    }
}
