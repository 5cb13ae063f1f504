//! Sampling above the row budget preserves the counts of frequent values.

use super::*;
use keyheat_engine::data::{CellType, Random, TableBuilder};
use std::collections::BTreeMap;

const ROW_COUNT: u64 = 200_000;

/// Returns a table sampled to `budget` rows, and the true count of each `field=value`.
fn build_sampled_table(budget: usize) -> (ColumnTable, BTreeMap<String, f64>) {
    let mut builder = TableBuilder::with_budget(budget);
    let mut random = Random::new(1);
    let mut counts = BTreeMap::new();
    for row in 0..ROW_COUNT {
        let user = match random.draw_bounded_integer(100) {
            0..10 => "whale".to_owned(),
            // This value first appears long after sampling starts.
            10..40 if row > ROW_COUNT * 3 / 4 => "latecomer".to_owned(),
            _ => random.draw_bounded_integer(50_000).to_string(),
        };
        // A fixed sampling stride would select only one of these values.
        let parity = ["even", "odd"][row as usize % 2];
        builder
            .add_row(
                &[
                    ("user", &user, CellType::Text),
                    ("turn", parity, CellType::Text),
                ],
                10,
            )
            .unwrap();
        [format!("user={user}"), format!("turn={parity}")]
            .into_iter()
            .for_each(|key| *counts.entry(key).or_default() += 1.0);
    }
    (builder.into_table().unwrap(), counts)
}

#[test]
fn sampling_preserves_frequent_value_counts_and_adds_notice() {
    let (table, counts) = build_sampled_table(5000);
    assert!(
        (2500..=5000).contains(&table.row_count),
        "{}",
        table.row_count
    );
    assert!((table.get_input_row_count().0 - ROW_COUNT as f64).abs() < 0.5);
    let weights = table.weights.clone().unwrap();
    for (field, value, tolerance) in [
        ("user", "whale", 0.5),
        ("turn", "odd", 0.5),
        ("user", "latecomer", 200.0),
    ] {
        let matching = get_values(&table, field)
            .into_iter()
            .zip(weights.iter())
            .filter(|(matching, _)| *matching == value);
        let actual = matching.map(|(_, weight)| weight).sum::<f64>();
        let expected = counts[&format!("{field}={value}")];
        assert!(
            (actual - expected).abs() < tolerance,
            "{value}: {actual} for {expected}"
        );
    }
    assert!(
        format_english(&table.notices[0].1)
            .starts_with("The file has 200,000 rows, and an even sample")
    );
}

#[test]
fn file_at_row_budget_is_not_sampled() {
    let (table, _) = build_sampled_table(ROW_COUNT as usize);
    assert_eq!(
        (table.row_count as u64, table.weights, table.notices.len()),
        (ROW_COUNT, None, 0)
    );
}
