//! A per-request reference simulator based on token buckets, which shares only the hash function
//! with the engine. On seeded random scenarios, both must serve the same rate in each minute, and
//! agree on the attempts, failures and delay of callers that retry.

mod case;
mod fit;
mod requests;
mod store;

use crate::property_runner::{check_property, sample_strategy};
use crate::run::assert_no_failures;
use case::{ItemLayout, MINUTES, SimulationCase, arbitrary_case, arbitrary_retry_case};
use keyheat_engine::simulate::Placement;
use requests::{ReferenceTotals, simulate_requests};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

/// The maximum relative difference of a rate, and the maximum difference of a delay's rank.
const RETRY_TOLERANCE: f64 = 0.05;
/// The seeds of cases whose retries use up burst capacity (10, 84), or saturate both a table and its
/// GSI (89, 99).
const SEVERAL_LIMIT_SEEDS: [u64; 4] = [10, 84, 89, 99];

#[test]
fn engine_matches_reference_simulator() {
    let throttled_count = Cell::new(0);
    let split_count = Cell::new(0);
    check_property(
        60,
        (arbitrary_case(), 0..60_u64),
        |(case, placement_seed)| {
            let report = case.evaluate_engine(placement_seed);
            let partition_counts = &report.stores[0].partitions;
            throttled_count.update(|count| {
                count + u32::from(report.throttled_fractions != Default::default())
            });
            split_count.update(|count| {
                count + u32::from(partition_counts.first() != partition_counts.last())
            });
            let expected_rates = simulate_requests(&case, Placement::new(placement_seed));
            for (access_pattern, expected) in report.traffic.iter().zip(expected_rates) {
                let expected = expected.served;
                let mut minutes = access_pattern.served.iter().zip(expected);
                assert!(
                    minutes
                        .all(|(actual, expected)| (actual.0 - expected).abs()
                            <= 0.02 * actual.0 + 2.0),
                    "{} is served at {:.0?}; expected {expected:.0?}",
                    access_pattern.name,
                    access_pattern.served
                );
            }
        },
    );
    let throttled_count = throttled_count.get();
    let split_count = split_count.get();
    assert!(
        throttled_count >= 40 && split_count >= 20,
        "insufficient coverage: {throttled_count} cases throttle (minimum 40), {split_count} split (minimum 20)"
    );
}

fn get_class_name(case: &SimulationCase) -> &'static str {
    match case.layout {
        ItemLayout::Bucket => "bucket",
        _ if !case.index_key_weights.is_empty() => "table with a GSI",
        _ if case.provisioned.is_some() => "provisioned table",
        _ => "on-demand table",
    }
}

/// Returns the relative difference of each rate in each minute, beyond 2 operations per second, with
/// a description. Failures are a small difference of large rates, so theirs is relative to the
/// operations.
fn list_rate_differences(
    actual: [[f64; MINUTES]; 3],
    expected: &ReferenceTotals,
) -> Vec<(f64, String)> {
    let [attempts, served, failed] = actual;
    let operations =
        std::array::from_fn(|minute| expected.served[minute] + expected.failed[minute]);
    let mut differences = Vec::new();
    for (name, actual, expected, scale) in [
        ("attempts", attempts, expected.attempts, expected.attempts),
        ("served", served, expected.served, expected.served),
        ("failed", failed, expected.failed, operations),
    ] {
        for (minute, (actual, expected)) in actual.into_iter().zip(expected).enumerate() {
            differences.push((
                ((actual - expected).abs() - 2.0) / scale[minute].max(f64::MIN_POSITIVE),
                format!("{name}[{minute}] is {actual:.0}; expected {expected:.0}"),
            ));
        }
    }
    differences
}

/// Returns the distance from `rank` to the rank of `seconds` in `sorted_delays`, with a description.
/// Ranks are compared because a percentile is discontinuous where delays are fixed.
fn compute_rank_difference(rank: f64, seconds: f64, sorted_delays: &[u64]) -> (f64, String) {
    let get_rank = |seconds: f64| {
        let count = sorted_delays.partition_point(|delay| *delay as f64 <= seconds * 1e6);
        count as f64 / sorted_delays.len() as f64
    };
    (
        (rank - get_rank(seconds + 0.001)).max(get_rank(seconds - 0.001) - rank),
        format!(
            "percentile {rank} is {seconds} s, which has rank {}",
            get_rank(seconds)
        ),
    )
}

/// Collects the differences of all cases, because shrinking would repeat slow simulations.
/// `--nocapture` shows the largest difference of each class.
#[test]
fn retries_match_reference_simulator() {
    let retry_count = Cell::new(0);
    let failures = RefCell::new(Vec::new());
    let max_differences = RefCell::new(BTreeMap::new());
    let strategy = |needs_index_quota| (arbitrary_retry_case(needs_index_quota), 0..60_u64);
    let check_case = |(case, placement_seed): (SimulationCase, u64)| {
        let report = case.evaluate_engine(placement_seed);
        let totals = simulate_requests(&case, Placement::new(placement_seed));
        for (actual, mut expected) in report.traffic.iter().zip(totals) {
            let rates = [&actual.attempts, &actual.served, &actual.failed]
                .map(|rates| std::array::from_fn(|minute| rates[minute].0));
            let mut differences = list_rate_differences(rates, &expected);
            expected.delays.sort_unstable();
            let delay = actual.retry_delay;
            if !expected.delays.is_empty() {
                for (rank, seconds) in [(0.5, delay.p50.0), (0.99, delay.p99.0)] {
                    differences.push(compute_rank_difference(rank, seconds, &expected.delays));
                }
            }
            for (difference, description) in differences {
                let mut max_differences = max_differences.borrow_mut();
                let maximum = max_differences.entry(get_class_name(&case)).or_insert(0.0);
                *maximum = difference.max(*maximum);
                if difference.is_nan() || difference > RETRY_TOLERANCE {
                    let failure =
                        format!("{description} for placement {placement_seed} of {case:?}");
                    failures.borrow_mut().push(failure);
                }
            }
            retry_count.update(|count| count + u32::from(delay.p99.0 > 0.0));
        }
    };
    check_property(24, strategy(true), check_case);
    for seed in SEVERAL_LIMIT_SEEDS {
        check_case(sample_strategy(strategy(false), seed));
    }
    println!("largest differences: {:.3?}", max_differences.into_inner());
    assert_no_failures(failures.into_inner());
    assert!(
        retry_count.get() >= 20,
        "only {} access patterns retry; expected 20",
        retry_count.get()
    );
}
