//! The requests and prices of reads. Each expected value is calculated in the comment above it.

use crate::run::{evaluate_first_design, find_diagnostic, format_english};
use keyheat_engine::assess::Verdict;
use keyheat_engine::plan::{Access, ApiOperation};
use keyheat_engine::report::{AccessPatternReport, DesignReport};
use keyheat_engine::units::StoreId;

/// Each of 100 users has 30,000 items of 2 KB: 500 a day for 60 days, of which 5% are open.
const TASKS: &str = "[entity.task]\ncount = 3_000_000\nrows = 2000\nsize = '2KB'
fields.id = { kind = 'uuid4' }
fields.serial = { kind = 'ulid' }
fields.user = { kind = 'id', prefix = 'u', count = 100 }
fields.owner = { kind = 'id', prefix = 'o', count = 10_000 }
fields.state = { kind = 'choice', weights = { OPEN = 5, DONE = 95 } }
fields.created = { kind = 'time', span = '60d' }
fields.updated = { kind = 'time', span = '60d' }
fields.due = { kind = 'time', span = '10d', step = '1d', live = false }
fields.reviewer = { kind = 'id', prefix = 'r', count = 100, missing = 0.9 }";
const USER_READ: &str = "op = 'read'\nrate = 0.001\nwhere.user = 'u1'";

/// Semicolons in `traffic` and `design` separate lines, and `INDEX` starts an index.
fn format_scenario(traffic: &str, design: &str) -> String {
    let text = format!("{TASKS}\n[[traffic]]\n{traffic}\n[[design]]\n{design}");
    text.replace("; ", "\n")
        .replace("INDEX", "[[design.index]]\nname = 'index'")
}

fn evaluate_design(traffic: &str, design: &str) -> DesignReport {
    evaluate_first_design(&format_scenario(traffic, design))
        .report
        .clone()
}

/// Plans a read of the items of the user `u1`.
fn plan_user_read(options: &str, design: &str) -> AccessPatternReport {
    evaluate_design(&format!("{USER_READ}\n{options}"), design)
        .traffic
        .remove(0)
}

fn has_finding(report: &DesignReport, id: &str) -> bool {
    report
        .findings
        .iter()
        .any(|finding| finding.id.as_str() == id)
}

#[track_caller]
fn assert_near(actual: f64, expected: f64) {
    assert!(
        (actual - expected).abs() <= 0.01 * expected,
        "actual {actual}, expected {expected}"
    );
}

#[test]
fn where_is_key_condition_sparse_index_or_paid_filter() {
    // An owner has 300 items, of which 15 are open. Two items fill 4 KB, which is 0.5 RCU.
    let read = "op = 'read'; rate = 1; by = ['owner']; where.state = 'OPEN'";
    for (design, expected_units) in [
        ("pk = '{owner}'; sk = '{id}'", 75.0),
        ("pk = '{owner}'; sk = '{state}#{id}'", 4.0),
        ("pk = '{owner}'; sk = '{state | first(1)}#{id}'", 4.0),
        ("pk = '{state}#{owner}'; sk = '{id}'", 4.0),
        (
            "pk = '{id}'; INDEX; pk = '{owner}'; when.state = 'OPEN'",
            4.0,
        ),
    ] {
        let access_pattern = evaluate_design(read, design).traffic.remove(0);
        assert_near(access_pattern.units.0, expected_units);
        assert_near(access_pattern.items_returned.0, 15.0);
    }
}

#[test]
fn filtered_query_sizes_its_limit_for_the_filter() {
    // 20 open items are among 400.
    let access_pattern = plan_user_read(
        "where.state = 'OPEN'; limit = 20",
        "pk = '{user}'; sk = '{id}'",
    );
    assert_eq!(
        access_pattern.request,
        "Query pk = \"u1\", FilterExpression: state = \"OPEN\", Limit: 400 → take(20)"
    );
    assert_eq!(access_pattern.units.0, 100.0);
}

#[test]
fn scan_of_sparse_index_reads_only_matches() {
    // 150,000 open items of 2 KB.
    let report = evaluate_design(
        "op = 'read'; rate = 0.001; where.state = 'OPEN'",
        "pk = '{id}'; INDEX; pk = '{id}'; when.state = 'OPEN'",
    );
    assert_eq!(report.traffic[0].request, "Scan IndexName: index");
    assert_near(report.traffic[0].units.0, 37_500.0);
    assert!(!has_finding(&report, "needs-scan"));
}

#[test]
fn optional_field_matches_same_rows_with_and_without_index() {
    // A tenth of 3,000,000 items, over 100 reviewers.
    for design in [
        "pk = '{id}'",
        "pk = '{id}'; INDEX; pk = '{reviewer}'",
        "key = '{id}'",
    ] {
        assert_near(
            evaluate_design("op = 'read'; rate = 0; by = ['reviewer']", design).traffic[0]
                .items_returned
                .0,
            3000.0,
        );
    }
}

#[test]
fn index_fetches_unprojected_attributes() {
    let gsi = "pk = '{id}'; INDEX; pk = '{user}'; sk = '{created | iso}'; project = 'keys'";
    let lsi =
        "pk = '{user}'; sk = '{id}'; INDEX; local = true; sk = '{created | iso}'; project = 'keys'";
    let latest = "order = '-created'; limit = 20";
    // 20 entries are under 4 KB, and each fetched item is rounded up to 4 KB.
    let global = plan_user_read(latest, gsi);
    assert_eq!(
        (global.units.0, global.requests.0, global.items_fetched.0),
        (10.5, 21.0, 20.0)
    );
    assert!(
        global.request.ends_with("Limit: 20 → BatchGetItem"),
        "{}",
        global.request
    );
    let local = plan_user_read(&format!("{latest}; consistent = true"), lsi);
    assert_eq!(
        (local.units.0, local.requests.0, local.items_fetched.0),
        (21.0, 1.0, 20.0)
    );
    assert!(
        local.request.contains("Select: ALL_ATTRIBUTES"),
        "{}",
        local.request
    );
    assert_eq!(
        plan_user_read(&format!("{latest}; select = ['id']"), gsi)
            .units
            .0,
        0.5
    );
    // A filter on an unprojected attribute needs all 400 candidates, regardless of the selected
    // attributes.
    assert_eq!(
        plan_user_read(
            &format!("{latest}; select = ['id']; where.state = 'OPEN'"),
            gsi
        )
        .items_fetched
        .0,
        400.0
    );
}

#[test]
fn index_fetch_loads_the_table() {
    let read = "op = 'read'; rate = 2000; by = ['owner']; limit = 20";
    let evaluation = evaluate_first_design(&format_scenario(
        read,
        "pk = '{id}'; INDEX; pk = '{owner}'; project = 'keys'",
    ));
    let workload = &evaluation.assessment.workload;
    let units = [0, 1].map(|store| {
        workload
            .iter_store_demands(StoreId::new(store), Access::Read)
            .map(|(_, touch)| touch.get_mean_units().0)
            .sum::<f64>()
    });
    assert_eq!(units, [10.0, 0.5]);
    // 20,000 RCU on a new on-demand table, which starts with 12,000.
    assert_ne!(evaluation.report.verdict, Verdict::Ok);
    assert!(
        evaluation.report.traffic[0]
            .reasons
            .iter()
            .all(|reason| reason.starts_with("TableRead"))
    );
}

#[test]
fn select_of_unknown_field_is_error_at_its_key() {
    let diagnostic = find_diagnostic(&format_scenario(
        &format!("{USER_READ}; select = ['stat']"),
        "pk = '{id}'",
    ))
    .unwrap();
    assert_eq!(diagnostic.path.last(), "select");
    assert!(format_english(&diagnostic.message).contains("`state`"));
}

#[test]
fn time_range_spans_several_parts_of_sort_key() {
    // 500 items a day are 20.8 in an hour.
    for sort_key in [
        "{created | day}#{created | iso}#{id}",
        "{created | year}#{created | date('%m')}#{created | date('%d')}#{created | date('%H%M%S')}#{id}",
        "{created | day}#{serial}",
    ] {
        assert_near(
            plan_user_read(
                "within = '1h'",
                &format!("pk = '{{user}}'; sk = \"{sort_key}\""),
            )
            .items_read
            .0,
            20.83,
        );
    }
    let request = plan_user_read(
        "within = '1h'",
        "pk = '{user}'; sk = '{created | day}#{created | iso}'",
    )
    .request;
    assert!(
        request
            .ends_with("BETWEEN \"2026-01-26#2026-01-26T11:00:00.000Z\" AND \"2026-01-26#2026-01-26T12:00:00.000Z\"")
    );
}

#[test]
fn time_range_does_not_narrow_another_time_field() {
    assert_near(
        plan_user_read(
            "within = '1h'",
            "pk = '{user}'; sk = '{updated | iso}#{id}'",
        )
        .items_read
        .0,
        30_000.0,
    );
}

#[test]
fn date_field_is_exact_under_day_and_filtered_under_month() {
    // One of ten dates has 300,000 items, and all ten are in January.
    let read = "op = 'read'; rate = 0.0001; by = ['due']";
    let by_day = evaluate_design(read, "pk = '{due | day}'; sk = '{id}'")
        .traffic
        .remove(0);
    assert_near(by_day.items_read.0, 300_000.0);
    assert!(!by_day.request.contains("FilterExpression"));
    assert_near(
        evaluate_design(read, "pk = '{due | month}'; sk = '{id}'").traffic[0]
            .items_read
            .0,
        3_000_000.0,
    );
    assert_near(
        evaluate_design(read, "key = '{due}/{id}'").traffic[0]
            .requests
            .0,
        300.0,
    );
    let ordered = format!("{USER_READ}; order = 'due'");
    assert_eq!(
        evaluate_design(&ordered, "pk = '{user}'; sk = '{due | day}#{id}'").verdict,
        Verdict::Ok
    );
    assert!(has_finding(
        &evaluate_design(&ordered, "pk = '{user}'; sk = '{due | month}#{id}'"),
        "wrong-order"
    ));
}

#[test]
fn lookup_miss_costs_minimum_units() {
    // One hit of 40 KB is 5 RCU, and each of seven misses 0.5.
    for design in [
        "pk = '{id}#{random(8)}'",
        "pk = '{id}#{random(8)}'; sk = '{serial}'",
    ] {
        let text =
            format_scenario("op = 'read'; rate = 1; by = ['id']", design).replace("2KB", "40KB");
        assert_eq!(
            evaluate_first_design(&text).report.traffic[0].units.0,
            8.5,
            "{design}"
        );
    }
}

#[test]
fn listing_stops_at_limit_only_in_ascending_key_order() {
    let ascending = "key = '{user}/{created | iso}-{id}'";
    let oldest = plan_user_read("order = 'created'; limit = 20", ascending);
    assert_eq!(
        (oldest.requests.0, oldest.request.as_str()),
        (1.0, "ListObjectsV2 Prefix: \"u1/\", MaxKeys: 20")
    );
    let newest = "order = '-created'; limit = 20";
    assert_eq!(plan_user_read(newest, ascending).requests.0, 30.0);
    assert_eq!(
        plan_user_read(
            newest,
            "key = '{user}/{created | epoch_ms | invert(9999999999999)}-{id}'"
        )
        .requests
        .0,
        1.0
    );
    // Today's directory has fewer than 20 objects for the first 4% of the day.
    assert_near(
        plan_user_read(newest, "key = '{user}/{created | day}/{id}'")
            .requests
            .0,
        1.04,
    );
}

#[test]
fn listing_in_wrong_byte_order_is_broken() {
    let read = format!("{USER_READ}; order = 'created'");
    let report = evaluate_design(
        &read,
        "key = \"{user}/{created | date('%d-%m-%Y %H%M%S')}-{id}\"",
    );
    assert!(has_finding(&report, "wrong-order"));
    // Date directories are listed one by one, so their names need not sort.
    assert_eq!(
        evaluate_design(&read, "key = \"{user}/{created | date('%d-%m-%Y')}/{id}\"").verdict,
        Verdict::Ok
    );
}

#[test]
fn listing_starts_after_any_sortable_time() {
    // Five days are 2,500 objects, and the rest of the oldest day 250 at most.
    for time in [
        "{created | date('%Y%m%d%H%M')}",
        "{created | epoch_s}",
        "{created | year}/{created | date('%m/%d')}",
        "{serial}",
    ] {
        let access_pattern = plan_user_read(
            "within = '5d'",
            &format!("key = \"{{user}}/{time}.{{id}}\""),
        );
        assert!(
            access_pattern.requests.0 == 3.0 && access_pattern.request.contains("StartAfter"),
            "{access_pattern:?}"
        );
    }
    let unsortable = plan_user_read(
        "within = '5d'",
        "key = \"{user}/{created | date('%d%m%Y')}.{id}\"",
    );
    assert!(
        unsortable.requests.0 == 6.0 && !unsortable.request.contains("StartAfter"),
        "{unsortable:?}"
    );
}

#[test]
fn directory_bucket_lists_whole_directories_unsorted() {
    let read = "within = '1h'; order = 'created'; limit = 5";
    let directory = plan_user_read(
        read,
        "key = '{user}/at-{created | iso}-{id}'; class = 'express'",
    );
    assert_eq!(directory.requests.0, 30.0);
    assert!(
        directory
            .request
            .starts_with("ListObjectsV2 Prefix: \"u1/\" → filter(created BETWEEN")
    );
    assert!(directory.request.ends_with("→ sort(Key) → take(5)"));
    let dash = plan_user_read(
        read,
        "key = 'logs/{user}-{created | iso}-{id}'; class = 'express'",
    );
    assert_eq!((dash.plan, dash.requests.0), (ApiOperation::Scan, 3000.0));
}

#[test]
fn listing_gets_objects_to_filter_by_field_outside_key() {
    // 30 LISTs at $0.005 a thousand and 30,000 GETs at $0.0004 a thousand, 2,628 times a month.
    let report = evaluate_design(
        &format!("{USER_READ}; where.state = 'OPEN'"),
        "key = '{user}/{id}'",
    );
    assert_near(report.traffic[0].requests.0, 30_030.0);
    assert_near(
        report.monthly_cost.throughput.0,
        2628.0 * (30.0 * 0.005 + 30_000.0 * 0.0004) / 1000.0,
    );
    assert!(has_finding(&report, "filter-waste"));
    assert_eq!(
        plan_user_read("where.state = 'OPEN'", "key = '{user}/{id}-{state}'")
            .requests
            .0,
        30.0
    );
}

#[test]
fn athena_scans_every_directory_that_its_conditions_match() {
    // 50,000 rows a day. Two days touch three daily directories. The newest is half full, unless it recurs.
    for (directory, expected_days, is_pruned) in [
        ("{created | day}", 2.5, true),
        ("{created | date('%d-%m-%Y')}", 2.5, true),
        ("{created | date('%d')}", 3.0 * 2.0, true),
        ("{created | date('%a')}", 3.0 * 60.0 / 7.0, true),
        ("{created | date('%H')}", 60.0, false),
        ("{created | year}", 60.0, false),
        ("{updated | day}", 60.0, false),
    ] {
        let design = format!("key = \"part={directory}/\"; files.every = '1h'");
        let report = evaluate_design("op = 'athena'; rate = 0.001; within = '2d'", &design);
        assert_near(report.traffic[0].items_read.0, expected_days * 50_000.0);
        assert_eq!(
            has_finding(&report, "no-pruning"),
            !is_pruned,
            "{directory}"
        );
    }
}

#[test]
fn index_key_shared_by_many_items_is_not_hot_item() {
    for index in ["pk = '{state}'", "pk = 'ALL'; sk = '{state}'"] {
        let report = evaluate_design(
            "op = 'insert'; rate = 1500",
            &format!("pk = '{{id}}'; INDEX; {index}"),
        );
        assert!(
            has_finding(&report, "index-backpressure") && !has_finding(&report, "hot-item"),
            "{index}"
        );
        assert_eq!(report.verdict, Verdict::Heals, "{index}");
    }
}

/// Each of 10 users has 100,000 events of 1 KB from 10 days. 10% have the kind `z`.
const EVENTS: &str = "start = '2026-03-26T12:00:00Z'
[entity.event]\ncount = 1_000_000\nrows = 2000\nsize = '1KB'
fields.id = { kind = 'uuid4' }
fields.user = { kind = 'id', prefix = 'u', count = 10 }
fields.site = { kind = 'id', prefix = 's', count = 50 }
fields.kind = { kind = 'choice', weights = { a = 90, z = 10 } }
fields.state = { kind = 'choice', weights = { off = 50, on = 50 } }
fields.at = { kind = 'time', span = '10d' }";

fn plan_event_operation(traffic: &str, design: &str) -> AccessPatternReport {
    let text = format!("{EVENTS}\n[[traffic]]\nrate = 0.001\n{traffic}\n[[design]]\n{design}");
    evaluate_first_design(&text.replace("; ", "\n"))
        .report
        .traffic[0]
        .clone()
}

#[test]
fn limited_query_reads_items_that_sort_before_its_matches() {
    for (conditions, sk, expected_items) in [
        // A site has 2,000 items of the user: 1,800 of kind `a`, then 200 of kind `z`.
        (
            "by = ['user']; where.kind = 'z'",
            "{site}#{kind}#{id}",
            1810.0,
        ),
        (
            "by = ['user']; where.kind = 'a'",
            "{site}#{kind}#{id}",
            10.0,
        ),
        // 10% of the reads request `z`, and skip 1,800 items.
        ("by = ['user', 'kind']", "{site}#{kind}#{id}", 190.0),
        // Among the 200 items of kind `z`, 100 are `off`.
        (
            "by = ['user']; where = { kind = 'z', state = 'on' }",
            "{site}#{kind}#{state}#{id}",
            1910.0,
        ),
        (
            "by = ['user']; where = { kind = 'z', state = 'on' }",
            "{site}#{kind}#{id}",
            1820.0,
        ),
        // On average, the oldest day is half full: 5,000 items.
        (
            "by = ['user']; where.kind = 'z'",
            "{at | day}#{kind}#{id}",
            4510.0,
        ),
        // On 10 days of 365, the oldest year has on average half of the items: 90,000 × (1 - 5 / 365).
        (
            "by = ['user']; where.kind = 'z'",
            "{at | year}#{kind}#{id}",
            88_777.0,
        ),
        // Of the 90,000 items of kind `a`, 81,000 are older than a day.
        (
            "by = ['user']; within = '1d'",
            "{kind}#{at | epoch_ms}#{id}",
            81_010.0,
        ),
        (
            "by = ['user']; within = '1d'",
            "{kind}#{at | epoch_ms | invert(9999999999999)}#{id}",
            10.0,
        ),
        // A unique id spreads the kinds uniformly.
        ("by = ['user']; where.kind = 'z'", "{id}#{kind}", 100.0),
    ] {
        let read = plan_event_operation(
            &format!("op = 'read'; limit = 10; {conditions}"),
            &format!("pk = '{{user}}'; sk = '{sk}'"),
        );
        assert!(
            (read.items_read.0 / expected_items - 1.0).abs() < 0.01,
            "{conditions}, {sk}: {} items",
            read.items_read.0
        );
    }
}

#[test]
fn limited_listing_reads_keys_that_sort_before_its_matches() {
    // The first site has 18,000 keys of kind `a`, which fill 18 pages.
    let traffic = "op = 'read'; limit = 10; where.kind = 'z'";
    let read = plan_event_operation(traffic, "key = '{site}/{kind}/{id}'");
    assert_near(read.items_read.0, 18_010.0);
    assert_near(read.requests.0, 19.0);
    // Half of the keys of kind `z` are `on`, so 20 objects are fetched.
    let read = plan_event_operation(
        &format!("{traffic}; where.state = 'on'"),
        "key = '{site}/{kind}/{id}'",
    );
    assert_near(read.items_fetched.0, 20.0);
    // One prefix for each day avoids the keys of kind `a`.
    let read = plan_event_operation(traffic, "key = '{at | day}/{kind}/{id}'");
    assert!(read.request.contains("2026-03-26/z/"), "{}", read.request);
}

#[test]
fn report_shows_first_request_that_is_sent() {
    let oldest = "op = 'read'; order = 'at'; limit = 10";
    let daily_table = "pk = '{at | day}'; sk = \"{at | date('%H:%M:%S')}#{id}\"";
    let table = "pk = '{kind}#{id}'";
    for (traffic, design, expected) in [
        (oldest, "key = '{at | day}/{id}'", "Prefix: \"2026-03-16/\""),
        (
            "op = 'read'; order = '-at'; limit = 10",
            "key = '{at | day}/{id}'",
            "Prefix: \"2026-03-26/\"",
        ),
        (
            &format!("{oldest}; within = '2d'"),
            daily_table,
            "pk = \"2026-03-24\" AND sk >= \"12:00:00\"",
        ),
        ("op = 'load'", table, "BatchWriteItem"),
        ("op = 'update'", table, "PutItem"),
        ("op = 'update'; set = ['state']", table, "UpdateItem"),
        (
            "op = 'update'; set = ['kind']",
            table,
            "TransactWriteItems Delete + Put",
        ),
        (
            "op = 'update'; set = ['kind']",
            "key = '{kind}/{id}'",
            "→ DeleteObject",
        ),
    ] {
        let request = plan_event_operation(traffic, design).request;
        assert!(request.contains(expected), "{traffic}: {request}");
    }
}
