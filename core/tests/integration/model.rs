//! Tests of individual rules in `docs/model.md`.

use crate::run::{apply_overrides, evaluate_first_design, format_english, read_repository_file};
use keyheat_engine::assess::FindingKind;
use keyheat_engine::assess::Verdict;
use keyheat_engine::report::{Inspection, InspectionQuery, inspect_assessment};
use keyheat_engine::units::{Seconds, StoreId};

fn load_fixture(finding: &str, changes: &[&str]) -> String {
    apply_overrides(
        &read_repository_file(&format!("core/tests/findings/{finding}.toml")),
        changes,
    )
}

/// Each partition starts at about 10 GB, so some split for size immediately.
#[test]
fn size_split_does_not_divide_new_hot_key() {
    let text = load_fixture(
        "moving-hot-key",
        &[
            "entity.event.count=85_000_000",
            "design.0.sk={id}",
            "traffic.0.rate=1800",
        ],
    );
    let scenario = crate::run::parse_scenario(&text);
    let mut workbench = keyheat_workbench::Workbench::default();
    for placement in 0..20 {
        let report = &workbench
            .evaluate_design(&scenario.inputs, &scenario.designs[0], Some(placement))
            .unwrap()
            .report;
        assert_eq!(
            report.traffic[0].served[5].0, 1000.0,
            "placement {placement}"
        );
    }
}

#[test]
fn on_demand_table_serves_twice_previous_peak_after_30_minutes() {
    for (peak, after, verdict) in [
        (2500, 31, Verdict::Ok),
        (3900, 31, Verdict::Ok),
        (3900, 29, Verdict::Heals),
    ] {
        let rate = format!(
            "traffic.0.rate=[['{after}m', {peak}], ['{after}m', {}]]",
            2 * peak
        );
        assert_eq!(
            evaluate_first_design(&load_fixture("cold-table", &["duration=1h", &rate]))
                .report
                .verdict,
            verdict,
            "{rate}"
        );
    }
}

/// 300 s of burst capacity at 400 WCU covers an excess of 300 WCU for 400 s.
#[test]
fn burst_capacity_is_exhausted_at_expected_time() {
    let result = evaluate_first_design(&load_fixture("under-provisioned", &[]));
    assert_eq!(
        result.assessment.trace.outcome.first_throttle,
        Some(Seconds(400.0))
    );
    assert_eq!(
        (
            result.report.traffic[0].served[5].0,
            result.report.traffic[0].served[7].0
        ),
        (700.0, 400.0)
    );
}

/// The load gets 20 / 50,020 of the partition's 1,000 writes a second, so its 100 rows take 250 s.
#[test]
fn starved_bulk_load_finishes_after_last_row() {
    let changes = ["entity.message.count=100", "traffic.0.rate=50_000"];
    let result = evaluate_first_design(
        &(load_fixture("hot-tail", &changes) + "[[traffic]]\nop = 'load'\nrate = 20\n"),
    );
    let seconds = result.report.traffic[1].finishes_after.unwrap().0;
    assert!((250.0..=252.0).contains(&seconds), "{seconds}");
}

#[test]
fn lsi_item_collection_over_10_gb_is_rejected() {
    // `OPEN` has 80% of the items, each 500 bytes in the table and again in the index.
    for (count, verdict, has_finding) in [
        (10, Verdict::Ok, false),
        (12, Verdict::Ok, true),
        (14, Verdict::Broken, true),
    ] {
        let result = evaluate_first_design(&load_fixture(
            "lsi-limit",
            &[
                "traffic.0.rate=0.01",
                &format!("entity.ticket.count={count}_000_000"),
            ],
        ));
        assert_eq!(
            (
                result.report.verdict,
                result
                    .assessment
                    .get_finding(FindingKind::LsiLimit)
                    .is_some()
            ),
            (verdict, has_finding)
        );
    }
}

#[test]
fn one_second_key_reports_only_moving_hot_key() {
    let report = &evaluate_first_design(&load_fixture(
        "moving-hot-key",
        &["design.0.pk={at | epoch_s}", "design.0.sk={id}"],
    ))
    .report;
    assert_eq!(
        report
            .findings
            .iter()
            .map(|finding| finding.id.as_str())
            .collect::<Vec<_>>(),
        ["moving-hot-key"]
    );
}

#[test]
fn date_key_is_time_dependent_in_table_younger_than_one_day() {
    let text = load_fixture("moving-hot-key", &["entity.event.fields.at.span=10m"]);
    assert!(
        evaluate_first_design(&text)
            .assessment
            .get_finding(FindingKind::MovingHotKey)
            .is_some()
    );
}

/// Three of the ten shards collide on one of the 40 partitions in about one second out of fifteen.
#[test]
fn intermittent_shard_collisions_report_recurring_throttling() {
    let changes = [
        "design.0.pk={at | epoch_s}#{random(10)}",
        "design.0.capacity.warm_write=40_000",
        "traffic.0.rate=4000",
    ];
    let report = &evaluate_first_design(&load_fixture("moving-hot-key", &changes)).report;
    assert_eq!(
        format_english(&report.headline),
        "Throttles again each time the key rolls over"
    );
}

#[test]
fn bucket_append_point_is_labeled_as_prefix() {
    let cases = [
        ("traces/{id}.json", "traces/01KFX2"),
        ("{at | iso}-{id}", "2026-01-26T12:0…"),
    ];
    for (key, prefix) in cases {
        let result = evaluate_first_design(&load_fixture(
            "time-first-key",
            &[&format!("design.0.key={key}")],
        ));
        let chart = result.build_chart_data().stores.remove(0);
        let busiest = chart.top_keys[0].key.clone();
        assert!(
            busiest.starts_with(prefix) && busiest.ends_with('…') && busiest.len() < 20,
            "{busiest}"
        );
        assert_eq!(chart.frames[0].hottest_keys[1].as_ref(), Some(&busiest));
        let inspection = inspect_assessment(
            &result.assessment,
            &InspectionQuery::Items {
                store: StoreId::new(0),
                key: busiest,
                slot: 0,
            },
        );
        assert!(matches!(inspection, Some(Inspection::Items(items)) if items.total_count > 1000));
    }
}

/// The query scans on average 1.5 of the 30 days of 200 GB, in hourly files, at $5 per TB.
#[test]
fn athena_summary_reports_scanned_bytes_files_and_cost() {
    let report = &evaluate_first_design(&load_fixture(
        "no-pruning",
        &["design.0.key=clicks/dt={at | day}/"],
    ))
    .report;
    assert_eq!(
        format_english(&report.summary),
        "`last day` scans 9.31 GB in 36 files, for $0.05 a query."
    );
}
