//! Sends every request of a case, and its retries, to the reference stores.

use super::case::{ItemLayout, MINUTES, READ, SimulationCase, WRITE};
use super::store::{ReferenceStore, RequestPosition};
use crate::reference_retries::ReferenceClient;
use keyheat_engine::data::Random;
use keyheat_engine::keys::compute_siphash;
use keyheat_engine::simulate::Placement;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The round trip of a throttled request. Without it, a fixed delay would put every retry at the same
/// phase of a token bucket's refill.
const MAX_LATENCY_MICROSECONDS: u64 = 20_000;

/// Returns element `index` of a low-discrepancy sequence, so that each second's requests match the
/// declared weights without noise.
fn compute_quasirandom(index: u64, step: f64) -> f64 {
    (index as f64 * step).fract()
}

fn build_key_sampler(weights: &[f64], placement: Placement) -> impl Fn(f64) -> u64 {
    let hashes: Vec<u64> = (0..weights.len())
        .map(|index| placement.map_hash(compute_siphash(format!("k{index}").as_bytes())))
        .collect();
    let cumulative_weights: Vec<f64> = (1..=weights.len())
        .map(|end| weights[..end].iter().sum())
        .collect();
    move |quantile| {
        hashes[cumulative_weights.partition_point(|end| {
            *end <= quantile * cumulative_weights[cumulative_weights.len() - 1]
        })]
    }
}

/// One attempt of an operation. Ordered by time.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Attempt {
    microseconds: u64,
    /// The total backoff before this attempt.
    backoff_microseconds: u64,
    /// Counts from 1.
    number: u32,
    client: usize,
    position: RequestPosition,
    index_position: RequestPosition,
}

/// The client-side metrics of one access pattern. The arrays have the mean rate of each minute.
#[derive(Default)]
pub struct ReferenceTotals {
    pub attempts: [f64; MINUTES],
    pub served: [f64; MINUTES],
    pub failed: [f64; MINUTES],
    /// The microseconds that each served operation waited.
    pub delays: Vec<u64>,
}

/// Returns the totals of reads and of writes.
pub fn simulate_requests(case: &SimulationCase, placement: Placement) -> [ReferenceTotals; 2] {
    let create_stores = || {
        [case.layout, ItemLayout::AscendingSortKey].map(|layout| ReferenceStore::new(case, layout))
    };
    let mut stores = create_stores();
    // The model assumes that retries cause no split, so the splits are those of stores that
    // receive only first attempts.
    let mut first_attempt_stores = (case.retry.1.max_attempts > 1).then(create_stores);
    let sample_key = build_key_sampler(&case.key_weights, placement);
    let sample_index_key = build_key_sampler(&case.index_key_weights, placement);
    let policy = case.retry.1;
    let client_count = policy.client_count.unwrap_or(1) as usize;
    let mut clients = [READ, WRITE].map(|_| vec![ReferenceClient::new(policy); client_count]);
    let mut pending: [BinaryHeap<Reverse<Attempt>>; 2] = Default::default();
    let mut totals: [ReferenceTotals; 2] = Default::default();
    let mut random = Random::new(1);
    let mut sent = 0;
    for second in 0..MINUTES * 60 {
        for access in [READ, WRITE] {
            let rate = case.get_rate(access, second) as u64;
            let start = second as u64 * 1_000_000;
            // Evenly spaced requests would take the tokens ahead of retries, so they are random then.
            let mut arrival_times: Vec<u64> = (0..rate)
                .map(|index| match policy.max_attempts {
                    1 => start + index * 1_000_000 / rate,
                    _ => start + random.draw_bounded_integer(1_000_000),
                })
                .collect();
            arrival_times.sort_unstable();
            let mut request = 0_usize;
            loop {
                let next_time = arrival_times
                    .get(request)
                    .copied()
                    .unwrap_or(start + 1_000_000);
                let is_retry_due = pending[access]
                    .peek()
                    .is_some_and(|retry| retry.0.microseconds < next_time);
                let attempt = match is_retry_due {
                    true => pending[access].pop().unwrap().0,
                    false if request == arrival_times.len() => break,
                    false => {
                        request += 1;
                        sent += 1;
                        let [table_quantile, index_quantile, uniform_quantile] =
                            [0.618_033_988_75, 0.414_213_562_37, 0.732_050_807_57]
                                .map(|step| compute_quasirandom(sent, step));
                        let uniform_position = (uniform_quantile * u64::MAX as f64) as u64;
                        let position = match case.layout {
                            ItemLayout::Bucket => (uniform_position, 0),
                            ItemLayout::RandomSortKey => {
                                (sample_key(table_quantile), uniform_position)
                            }
                            // With an ascending sort key, each new item follows every split point,
                            // so it maps to one partition as a single item does.
                            ItemLayout::OnePerKey | ItemLayout::AscendingSortKey => {
                                (sample_key(table_quantile), u64::MAX)
                            }
                        };
                        let has_index = access == WRITE && !case.index_key_weights.is_empty();
                        Attempt {
                            microseconds: next_time,
                            backoff_microseconds: 0,
                            number: 1,
                            client: random.draw_bounded_integer(client_count as u64) as usize,
                            position,
                            index_position: (
                                if has_index {
                                    sample_index_key(index_quantile)
                                } else {
                                    0
                                },
                                u64::MAX,
                            ),
                        }
                    }
                };
                let now = attempt.microseconds as f64 / 1e6;
                let send_attempt = |[table, index]: &mut [ReferenceStore; 2]| {
                    table.serve_request(now, access, attempt.position)
                        && (access == READ
                            || case.index_key_weights.is_empty()
                            || index.serve_request(now, access, attempt.index_position))
                };
                if attempt.number == 1 {
                    first_attempt_stores.as_mut().map(send_attempt);
                }
                let is_served = send_attempt(&mut stores);
                let client = &mut clients[access][attempt.client];
                let totals = &mut totals[access];
                totals.attempts[second / 60] += 1.0 / 60.0;
                if is_served {
                    client.record_success(attempt.number);
                    totals.served[second / 60] += 1.0 / 60.0;
                    totals.delays.push(attempt.backoff_microseconds);
                } else if let Some(delay) = client.schedule_retry(attempt.number, random.next_f64())
                {
                    let backoff = (delay * 1e6) as u64;
                    let latency = random.draw_bounded_integer(MAX_LATENCY_MICROSECONDS);
                    pending[access].push(Reverse(Attempt {
                        microseconds: attempt.microseconds + latency + backoff,
                        backoff_microseconds: attempt.backoff_microseconds + backoff,
                        number: attempt.number + 1,
                        ..attempt
                    }));
                } else {
                    totals.failed[second / 60] += 1.0 / 60.0;
                }
            }
        }
        match &mut first_attempt_stores {
            Some(sources) => {
                for (store, source) in stores.iter_mut().zip(sources) {
                    source.advance_second();
                    store.copy_splits(source);
                }
            }
            None => stores.iter_mut().for_each(ReferenceStore::advance_second),
        }
    }
    totals
}
