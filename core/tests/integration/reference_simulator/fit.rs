//! Fit recovers a known skew from the metrics that the reference simulator's requests would produce.

use super::case::{ItemLayout, READ, SPLIT_AFTER, SimulationCase, WRITE};
use super::requests::simulate_requests;
use crate::metrics::{
    CONSUMED_READS, CONSUMED_WRITES, READ_EVENTS, WRITE_EVENTS, create_result, describe_fit,
    fit_document, import_results,
};
use crate::reference_retries::ReferencePolicy;
use keyheat_engine::simulate::Placement;

const OTHER_KEY_COUNT: usize = 400;

fn build_weights(hot_fraction: f64) -> Vec<f64> {
    let mut weights = vec![(1.0 - hot_fraction) / OTHER_KEY_COUNT as f64; OTHER_KEY_COUNT];
    weights.push(hot_fraction);
    weights
}

/// Returns the scenario of `case` with uniform keys and no rates.
fn format_uniform_scenario(case: &SimulationCase) -> String {
    let (sort_key, write, by) = match case.layout {
        ItemLayout::OnePerKey => ("", "update", "'key'"),
        ItemLayout::RandomSortKey => ("sk = '{id}'", "insert", "'key', 'id'"),
        _ => ("sk = '{at | iso}#{id}'", "insert", "'key', 'at', 'id'"),
    };
    let index = match case.index_key_weights.is_empty() {
        true => "",
        false => "[[design.index]]\nname = 'other'\npk = '{other}'\nsk = '{at | iso}'",
    };
    format!(
        "retry = {}\nassume = {{ split_after = '{SPLIT_AFTER}s' }}\n[entity.row]\ncount = 100_000\nrows = 4000\nsize = '{}KB'\n\
         fields.key = {{ kind = 'id', count = 400 }}\nfields.other = {{ kind = 'id', count = 400 }}\n\
         fields.id = {{ kind = 'uuid4' }}\nfields.at = {{ kind = 'time' }}\n\
         [[traffic]]\nop = 'read'\nby = [{by}]\nconsistent = true\nrate = 0\n[[traffic]]\nop = '{write}'\nrate = 0\n\
         [[design]]\npk = '{{key}}'\n{sort_key}\n{index}\n",
        case.retry.0, case.kilobytes
    )
}

#[test]
fn fit_recovers_the_hot_fraction() {
    use ItemLayout::{AscendingSortKey, OnePerKey, RandomSortKey};
    let mut differences = Vec::new();
    // The layout, retry mode, item size, access, first and last rate, fraction, and whether the hot
    // key is a GSI's.
    for (layout, mode, kilobytes, access, rates, expected, is_index) in [
        (OnePerKey, "none", 1.0, WRITE, (3000.0, 3000.0), 0.45, false),
        (OnePerKey, "sdk", 1.0, READ, (3000.0, 6000.0), 0.7, false),
        (
            AscendingSortKey,
            "sdk",
            2.0,
            WRITE,
            (600.0, 1500.0),
            0.55,
            false,
        ),
        (
            AscendingSortKey,
            "legacy",
            5.0,
            WRITE,
            (500.0, 500.0),
            0.6,
            false,
        ),
        (
            RandomSortKey,
            "none",
            1.0,
            WRITE,
            (3000.0, 3000.0),
            0.8,
            false,
        ),
        (
            RandomSortKey,
            "sdk",
            1.0,
            WRITE,
            (2000.0, 2000.0),
            0.75,
            true,
        ),
    ] {
        let mut case = SimulationCase {
            layout,
            key_weights: build_weights(if is_index { 0.001 } else { expected }),
            index_key_weights: if is_index {
                build_weights(expected)
            } else {
                Vec::new()
            },
            kilobytes,
            rates: [(0.0, 0.0); 2],
            provisioned: None,
            is_spike: false,
            retry: (format!("'{mode}'"), ReferencePolicy::from_mode(mode, false)),
        };
        case.rates[access] = rates;
        let totals = &simulate_requests(&case, Placement::new(7))[access];
        let (units, consumed_label, events_label) = match access {
            READ => ((kilobytes / 4.0_f64).ceil(), CONSUMED_READS, READ_EVENTS),
            _ => (kilobytes, CONSUMED_WRITES, WRITE_EVENTS),
        };
        let consumed = totals.served.map(|rate| (rate * 60.0).round() * units);
        let events: Vec<f64> = (totals.attempts.iter().zip(totals.served))
            .map(|(attempts, served)| ((attempts - served) * 60.0).round())
            .collect();
        let events_label = format!(
            "{events_label}{}",
            if is_index { " index=other" } else { "" }
        );
        let results = [
            create_result(consumed_label, &consumed),
            create_result(&events_label, &events),
        ];

        let result = fit_document(import_results(&format_uniform_scenario(&case), &results));
        let description = format!(
            "{layout:?}, {mode}, expected {expected}: {}",
            describe_fit(&result)
        );
        println!("{description}");
        let skew = result.series[0].skew.as_ref().expect(&description);
        let [min, max] = skew.range.expect(&description);
        assert!(result.is_explained(), "{description}");
        assert!((min.0..=max.0).contains(&expected), "{description}");
        // The metrics do not distinguish the hot key from the other keys of its partition, one of
        // four.
        let difference = (skew.fraction.0 - expected).abs();
        assert!(difference <= (1.0 - expected) / 4.0, "{description}");
        differences.push(difference);
    }
    let mean_difference = differences.iter().sum::<f64>() / differences.len() as f64;
    assert!(mean_difference <= 0.02, "{differences:?}");
}
