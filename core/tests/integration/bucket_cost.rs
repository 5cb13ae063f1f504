//! Compares S3 storage class costs with independently calculated values. A month is 730 hours, or
//! 30.4167 days.

use crate::run::{apply_overrides, evaluate_designs, evaluate_first_design, format_english};
use keyheat_engine::assess::Cost;
use keyheat_import::InputFile;
use keyheat_workbench::Workbench;

const DAYS_PER_MONTH: f64 = 730.0 / 24.0;

/// 8,640 objects of 1 GB, so 0.1 operations a second reach each object once a day.
const OBJECTS: &str = "[entity.image]\ncount = 8640\nrows = 500\nsize = '1GB'\nfields.id = { kind = 'uuid4' }\n\
    fields.tier = { kind = 'choice', weights = { scratch = 1, kept = 3 } }\n";

fn build_scenario(access_patterns: &[&str], design: &str) -> String {
    let sections: String = access_patterns
        .iter()
        .map(|access_pattern| format!("[[traffic]]\n{access_pattern}\n"))
        .collect();
    format!("{OBJECTS}{sections}[[design]]\nkey = '{{id}}'\n{design}\n")
}

fn get_cost(access_patterns: &[&str], design: &str) -> Cost {
    evaluate_first_design(&build_scenario(access_patterns, design))
        .report
        .monthly_cost
        .clone()
}

#[track_caller]
fn assert_close(actual: f64, expected: f64) {
    assert!(
        (actual - expected).abs() <= 0.002 * expected + 1e-9,
        "actual {actual}, expected {expected}"
    );
}

#[test]
fn object_overwritten_daily_is_billed_for_minimum_duration() {
    let classes = [
        ("standard", 0.023, 1.0),
        ("standard-ia", 0.0125, 30.0),
        ("glacier-instant", 0.004, 90.0),
    ];
    for (class, price, billed_days) in classes {
        let cost = get_cost(
            &["op = 'update'\nrate = 0.1"],
            &format!("class = '{class}'"),
        );
        assert_close(cost.storage.0, 8640.0 * price * billed_days);
        assert_close(cost.early_deletion.0, 8640.0 * price * (billed_days - 1.0));
    }
}

#[test]
fn early_deletion_remark_includes_lifetime() {
    let text = build_scenario(&["op = 'update'\nrate = 0.01"], "class = 'standard-ia'");
    let remarks: Vec<String> = evaluate_first_design(&text)
        .report
        .remarks
        .iter()
        .map(format_english)
        .collect();
    assert!(
        remarks
            .iter()
            .any(|remark| remark.contains("$216") && remark.contains("10 days")),
        "{remarks:?}"
    );
}

#[test]
fn delete_rate_determines_object_lifetime() {
    for (rate, billed_multiple) in [(0.01, 9.0), (0.001, 1.0)] {
        let access_patterns = [
            format!("op = 'insert'\nrate = {rate}"),
            format!("op = 'delete'\nrate = {rate}"),
        ];
        let cost = get_cost(
            &[&access_patterns[0], &access_patterns[1]],
            "class = 'glacier-instant'",
        );
        assert_close(cost.storage.0, 8640.0 * 0.004 * billed_multiple);
        assert_eq!(cost.by_operation[1].0, 0.0);
    }
}

#[test]
fn overwrite_and_delete_rates_are_summed() {
    let cost = get_cost(
        &["op = 'update'\nrate = 0.05", "op = 'delete'\nrate = 0.05"],
        "class = 'standard-ia'",
    );
    assert_close(cost.storage.0, 8640.0 * 0.0125 * 30.0);
}

#[test]
fn early_deletion_applies_only_to_selected_objects() {
    // 2,160 objects have a lifetime of 25 days; the other 6,480 are never replaced.
    let cost = get_cost(
        &["op = 'update'\nwhere = { tier = 'scratch' }\nrate = 0.001"],
        "class = 'glacier-instant'",
    );
    assert_close(cost.storage.0, (6480.0 + 2160.0 * 90.0 / 25.0) * 0.004);
    // 43.2 objects a day are deleted at a mean age of one day.
    let cost = get_cost(
        &["op = 'delete'\nage = '2d'\nrate = 0.0005"],
        "class = 'glacier-instant'",
    );
    assert_close(cost.early_deletion.0, 43.2 * 89.0 * 0.004);
}

#[test]
fn skewed_overwrites_incur_early_deletion_despite_long_mean_lifetime() {
    assert_eq!(
        get_cost(&["op = 'update'\nrate = 0.001"], "class = 'standard-ia'")
            .early_deletion
            .0,
        0.0
    );
    // Rank k gets 86.4 / (k² H) overwrites a day, and pays for 30 days each, less the one object that is stored.
    let harmonic: f64 = (1..=8640).map(|rank| 1.0 / f64::from(rank * rank)).sum();
    let objects: f64 = (1..=8640)
        .map(|rank| (30.0 * 86.4 / f64::from(rank * rank) / harmonic - 1.0).max(0.0))
        .sum();
    let cost = get_cost(
        &["op = 'update'\nzipf = 2\nrate = 0.001"],
        "class = 'standard-ia'",
    );
    assert!(
        (cost.early_deletion.0 / (objects * 0.0125) - 1.0).abs() < 0.01,
        "{}",
        cost.early_deletion.0
    );
}

#[test]
fn object_replaced_before_transition_stays_in_standard() {
    let access_patterns = ["op = 'update'\nrate = 0.1"];
    let cost = get_cost(
        &access_patterns,
        "transition = { after = '7d', class = 'glacier-instant' }",
    );
    assert_close(cost.total.0, get_cost(&access_patterns, "").total.0);
    assert_close(
        get_cost(&access_patterns, "class = 'intelligent-tiering'")
            .storage
            .0,
        8640.0 * 0.023 + 8.64 * 0.0025,
    );
}

#[test]
fn minimum_duration_starts_at_transition() {
    // Each object's lifetime is 40 days: 30 in Standard, and 10 in Glacier Instant that are billed
    // as 90.
    let cost = get_cost(
        &["op = 'update'\nrate = 0.0025"],
        "transition = { after = '30d', class = 'glacier-instant' }",
    );
    assert_close(cost.storage.0, 216.0 * (30.0 * 0.023 + 90.0 * 0.004));
    assert_close(
        cost.throughput.0,
        216.0 * DAYS_PER_MONTH * (0.005 + 0.02) / 1000.0,
    );
}

#[test]
fn early_transition_is_billed_for_remaining_minimum_duration() {
    let design = "class = 'standard-ia'\ntransition = { after = '10d', class = 'glacier-instant' }";
    assert_close(
        get_cost(&["op = 'insert'\nrate = 0.001"], design)
            .early_deletion
            .0,
        86.4 * 20.0 * 0.0125,
    );
}

#[test]
fn day_zero_transition_excludes_small_objects() {
    let text = build_scenario(&[], "transition = { after = '0d', class = 'standard-ia' }");
    assert_close(
        evaluate_first_design(&text).report.monthly_cost.storage.0,
        8640.0 * 0.0125,
    );
    let small = apply_overrides(&text, &["entity.image.size=64KB"]);
    assert_close(
        evaluate_first_design(&small).report.monthly_cost.storage.0,
        8640.0 / 16_384.0 * 0.023,
    );
}

#[test]
fn list_is_priced_as_put_and_get_includes_retrieval_fee() {
    let access_patterns = [
        "op = 'read'\nrate = 1",
        "op = 'read'\nby = ['id']\nrate = 1",
    ];
    let cost = get_cost(&access_patterns, "class = 'standard-ia'");
    assert_close(cost.by_operation[0].0, 2_628_000.0 * 9.0 * 0.005 / 1000.0);
    assert_close(
        cost.by_operation[1].0,
        2_628_000.0 * (0.001 / 1000.0 + 0.01),
    );
}

#[test]
fn large_objects_are_billed_at_full_size_with_shared_volume_tiers() {
    let text = apply_overrides(
        &build_scenario(&[], ""),
        &["entity.image.count=50", "entity.image.size=20TB"],
    );
    assert_close(
        evaluate_first_design(&text).report.monthly_cost.storage.0,
        1024.0 * (50.0 * 0.023 + 450.0 * 0.022 + 500.0 * 0.021),
    );
    let two_entities = "entity.a = { count = 5, size = '10TB', fields.id = { kind = 'uuid4' } }\n\
        entity.b = { count = 5, size = '10TB', fields.id = { kind = 'uuid4' } }\n[[design]]\nkey = '{id}'\n";
    assert_close(
        evaluate_first_design(two_entities)
            .report
            .monthly_cost
            .storage
            .0,
        51_200.0 * (0.023 + 0.022),
    );
    let mixed = format!("{two_entities}entity_class = {{ b = 'one-zone-ia' }}");
    assert_close(
        evaluate_first_design(&mixed).report.monthly_cost.storage.0,
        51_200.0 * (0.023 + 0.01),
    );
}

#[test]
fn listed_objects_are_billed_by_individual_size() {
    let format_line =
        |index: u64, bytes: u64| format!("2026-01-26 12:00:00 {bytes:>14} data/{index}.bin\n");
    let get_storage_cost = |sizes: [u64; 2]| {
        let listing: String = (0..100)
            .map(|index| format_line(index, sizes[index as usize % 2]))
            .collect();
        let rows = keyheat_import::read_rows(
            &[InputFile::from_bytes("objects.txt", listing.as_bytes())],
            None,
            &|_| true,
        );
        let mut workbench = Workbench::default();
        workbench.add_files(vec![(
            "objects.txt".to_owned(),
            rows.unwrap().unwrap().table,
        )]);
        let text =
            "entity.object.file = 'objects.txt'\n[[design]]\nkey = '{key}'\nclass = 'standard-ia'";
        evaluate_designs(&mut workbench, text)[0]
            .report
            .monthly_cost
            .storage
            .0
    };
    assert_close(
        get_storage_cost([1 << 30, 100 << 30]),
        50.0 * 101.0 * 0.0125,
    );
    assert_close(
        get_storage_cost([1 << 10, 384 << 10]),
        50.0 * (128.0 + 384.0) / 1_048_576.0 * 0.0125,
    );
}
