use super::*;
use keyheat_engine::assess::Verdict;

const DEFINITION: &str = r#"{"TableName": "shop", "BillingMode": "PAY_PER_REQUEST", "KeySchema":
    [{"AttributeName": "PK", "KeyType": "HASH"}, {"AttributeName": "SK", "KeyType": "RANGE"}]}"#;

fn create_orders_file() -> TestFile {
    let format_item = |n: usize| {
        format!(
            "{{\"PK\": \"USER#{}\", \"SK\": \"ORDER#{n}\", \"note\": \"{:480}\"}}\n",
            n % 10,
            ""
        )
    };
    create_file(
        "orders.jsonl",
        (100..400).map(format_item).collect::<String>(),
    )
}

/// Returns a CloudTrail log of `rate` writes per second for five seconds. The key of write `n` is
/// `USER#{get_user(n)}`.
fn create_write_log(rate: usize, get_user: fn(usize) -> usize) -> TestFile {
    let format_event = |n: usize| {
        let time = format!(r#""eventTime": "2026-01-26T12:00:{:02}Z""#, n / rate);
        let request = format!(
            r#"{{"tableName": "shop", "key": {{"PK": "USER#{}", "SK": "CART"}}}}"#,
            get_user(n)
        );
        format!(
            r#"{{{time}, "eventSource": "dynamodb.amazonaws.com", "eventName": "PutItem", "requestParameters": {request}}}"#
        )
    };
    create_file(
        "trail.json",
        (0..5 * rate).map(format_event).collect::<String>(),
    )
}

#[test]
fn import_is_independent_of_file_order() {
    let mut files = [
        create_file("table.json", DEFINITION),
        create_orders_file(),
        read_fixture("trail.json"),
    ];
    let shop = import_scenario(&files, &[]);
    assert_eq!(get_scenario_value(&shop, "title"), "shop");
    // PK 2+6, SK 2+9 and note 4+480 bytes, minus the two keys, which the design adds.
    assert_eq!(get_scenario_value(&shop, "entity.request.size"), "484B");
    let names: Vec<String> = compute_report(&shop)
        .traffic
        .into_iter()
        .map(|access_pattern| access_pattern.name)
        .collect();
    assert_eq!(names, ["put request", "get request", "query"]);
    files.reverse();
    assert_eq!(
        import_scenario(&files, &[]).document.to_toml(),
        shop.document.to_toml()
    );
}

#[test]
fn replayed_log_throttles_only_when_key_exceeds_limit() {
    let get_throttled_fraction = |log: TestFile| {
        compute_report(&import_scenario(
            &[
                create_file("table.json", DEFINITION),
                create_orders_file(),
                log,
            ],
            &[],
        ))
        .throttled_fractions
        .write
        .0
    };
    assert_eq!(get_throttled_fraction(create_write_log(1500, |n| n)), 0.0);
    assert_eq!(get_throttled_fraction(create_write_log(900, |_| 7)), 0.0);
    let hot = get_throttled_fraction(create_write_log(1500, |_| 7));
    assert!((hot - 1.0 / 3.0).abs() < 0.02, "{hot}");
}

#[test]
fn any_timestamped_table_can_be_replayed() {
    let events = [create_file(
        "events.csv",
        "user,at\na,2026-01-26T12:00:00Z\nb,2026-01-26T12:09:59Z\n",
    )];
    let replay = import_scenario(&events, &["traffic=replay"]);
    assert_eq!(
        [
            get_scenario_value(&replay, "traffic.0.op"),
            get_scenario_value(&replay, "duration")
        ],
        ["replay", "10m"]
    );
}

#[test]
fn insights_report_sets_key_fractions() {
    let get_verdict = |top_units: u32| {
        let points = r#"[{"Timestamp": "2026-01-26T12:00:00Z"}]"#;
        let top_contributor = format!(
            r#"{{"Keys": ["whale"], "ApproximateAggregateValue": {top_units}, "Datapoints": {points}}}"#
        );
        let text = format!(
            r#"{{"AggregateValue": 240000, "ApproximateUniqueCount": 5000, "Contributors": [{top_contributor}]}}"#
        );
        let insights = import_scenario(&[create_file("report.json", text)], &["insights=reads"]);
        assert_eq!(get_scenario_value(&insights, "traffic.0.rate"), "4000");
        compute_report(&insights).verdict
    };
    // 210,000 units per minute is 3,500 RCU, and the partition limit is 3,000.
    assert_eq!(
        [get_verdict(210_000), get_verdict(6000)],
        [Verdict::Throttles, Verdict::Ok]
    );
}

#[test]
fn insights_report_prompts_for_reads_or_writes() {
    let text = r#"{"AggregateValue": 270000, "Contributors": [{"Keys": ["k"], "ApproximateAggregateValue": 270000}]}"#;
    let files = [create_file("report.json", text)];
    assert_eq!(expect_prompts(&files, &[])[0].options, ["reads", "writes"]);
    // 270,000 in a minute is 4,500 RCU a second, or 1,500 WCU.
    for (answer, op, rate) in [
        ("insights=reads", "read", "4500"),
        ("insights=writes", "update", "1500"),
    ] {
        let insights = import_scenario(&files, &[answer]);
        assert_eq!(
            [
                get_scenario_value(&insights, "traffic.0.op"),
                get_scenario_value(&insights, "traffic.0.rate")
            ],
            [op, rate]
        );
        assert_eq!(compute_report(&insights).verdict, Verdict::Throttles);
    }
}

#[test]
fn insights_report_preserves_spike() {
    let format_point = |minute: usize| {
        let units = if minute == 5 { 360_000 } else { 1800 };
        format!(r#"{{"Timestamp": "2026-01-26T12:0{minute}:00Z", "ApproximateValue": {units}}}"#)
    };
    let points = (0..10).map(format_point).collect::<Vec<_>>().join(",");
    let contributor = format!(
        r#"{{"Keys": ["k"], "ApproximateAggregateValue": 376200, "Datapoints": [{points}]}}"#
    );
    let text = format!(
        r#"{{"AggregateValue": 556200, "ApproximateUniqueCount": 900, "Contributors": [{contributor}]}}"#
    );
    let insights = import_scenario(&[create_file("report.json", text)], &["insights=writes"]);
    // 376,200 / 3 writes on the key, and 180,000 / 3 on the others. The key's mean is 209 a second, and its peak 2,000.
    assert_eq!(
        summarize_traffic(&insights),
        [
            "update busy_key 1: Update × 125400",
            "update other_key: Update × 60000"
        ]
    );
    assert!(compute_report(&insights).throttled_fractions.write.0 > 0.0);
}

#[test]
fn items_without_key_attribute_are_rejected() {
    let items = create_file("other.csv", format!("PKK,n\n{}", "a,1\n".repeat(300)));
    assert!(
        expect_error(&[create_file("table.json", DEFINITION), items])
            .contains("do not have the key attribute `PK`")
    );
}

#[test]
fn lightweight_import_handles_only_csv_and_scenarios() {
    let csv = create_file("a.tsv", "id\tn\nx\t1\ny\t2\n");
    let scenario = create_file("s.toml", "[entity.e]\nfile = \"data/a.tsv\"\n");
    let summarize_import = |files: &[TestFile]| match keyheat_import::import_lightweight(
        &create_inputs(files),
        &[],
        &keyheat_messages::Catalogue::new_english,
    ) {
        Some(Ok(ImportOutcome::Done(done))) => Some(
            done.tables
                .iter()
                .map(|(name, table)| format!("{name} {}", table.row_count))
                .collect::<String>(),
        ),
        Some(_) => panic!("expected a completed import or `None`"),
        None => None,
    };
    assert_eq!(
        summarize_import(std::slice::from_ref(&csv)).as_deref(),
        Some("a.tsv 2")
    );
    assert_eq!(
        summarize_import(std::slice::from_ref(&scenario)).as_deref(),
        Some("")
    );
    assert_eq!(
        summarize_import(&[csv.clone(), scenario.clone()]).as_deref(),
        Some("data/a.tsv 2")
    );
    let compressed = [scenario, create_file("a.tsv", compress_gzip(&csv.1))];
    assert_eq!(summarize_import(&compressed), None);
    assert_eq!(import_scenario(&compressed, &[]).tables[0].1.row_count, 2);
    for unsupported in [
        read_fixture("stack.yaml"),
        read_fixture("module.tf"),
        create_orders_file(),
        create_file("cp949.csv", b"\xc0\xcc\xb8\xa7\n1\n"),
    ] {
        assert_eq!(summarize_import(&[unsupported]), None);
    }
}

#[test]
fn log_entities_preserve_relative_start_times() {
    // One partition key receives 700 cart writes in the first second, and 700 order writes two
    // minutes later.
    let format_event = |n: usize| {
        let (minute, sk) = if n < 700 {
            (0, format!("CART#{n}"))
        } else {
            (2, format!("ORDER#{n}"))
        };
        let request =
            format!(r#"{{"tableName": "shop", "key": {{"PK": "USER#7", "SK": "{sk}"}}}}"#);
        let source = r#""eventSource": "dynamodb.amazonaws.com", "eventName": "PutItem""#;
        format!(
            r#"{{"eventTime": "2026-01-26T12:0{minute}:00Z", {source}, "requestParameters": {request}}}"#
        )
    };
    let log = import_scenario(
        &[
            create_file("table.json", DEFINITION),
            create_file(
                "trail.json",
                (0..1400).map(format_event).collect::<String>(),
            ),
        ],
        &[],
    );
    let result = compute_report(&log);
    let find_first_active_minute = |pattern_index: usize| {
        result.traffic[pattern_index]
            .served
            .iter()
            .position(|rate| rate.0 > 0.0)
    };
    let mut minutes = [find_first_active_minute(0), find_first_active_minute(1)];
    minutes.sort();
    assert_eq!(
        (minutes, result.verdict),
        ([Some(0), Some(2)], Verdict::Ok),
        "{}",
        log.document.to_toml()
    );
}

fn create_link(imported: &ImportedScenario, with_rows: bool) -> String {
    let mut workbench = Workbench::default();
    workbench.add_files(imported.tables.clone());
    crate::links::share_text(&mut workbench, &imported.document.to_toml(), with_rows)
}

#[test]
fn link_excludes_customer_names_in_keys() {
    let format_item =
        |n: usize| format!("{}#{n},ORDER#{n},5\n", ["ACME", "GLOBEX", "INITECH"][n % 3]);
    let format_object = |n: usize| {
        let key = [
            format!("acme-corp/2026/01/0{}/{n}.gz", 1 + n % 9),
            format!("globex/{n}.pdf"),
            format!("initech/img/{n}/a.png"),
        ];
        format!("2026-01-20 12:00:00    5000000 logs/{}\n", key[n % 3])
    };
    let files = [
        (
            create_file(
                "t.csv",
                format!(
                    "PK,SK,amount\n{}",
                    (0..300).map(format_item).collect::<String>()
                ),
            ),
            "order#",
        ),
        (
            create_file("ls.txt", (0..300).map(format_object).collect::<String>()),
            "logs/",
        ),
    ];
    for (file, label) in files {
        let original = import_scenario(&[file], &[]);
        let link = create_link(&original, false);
        assert!(
            ["acme", "globex", "initech"]
                .iter()
                .all(|name| !link.to_lowercase().contains(name)),
            "{link}"
        );
        assert!(!link.to_lowercase().contains(label), "{link}");
        let summarize_storage = |report: &DesignReport| {
            (
                report.verdict,
                (report.monthly_cost.storage.0 * 1000.0).round(),
            )
        };
        assert_eq!(
            crate::run::evaluate_first_design(&link).report.verdict,
            compute_report(&original).verdict
        );
        assert_eq!(
            summarize_storage(
                &crate::run::evaluate_first_design(&create_link(&original, true)).report
            ),
            summarize_storage(&compute_report(&original))
        );
    }
}

#[test]
fn scenario_resolves_file_relative_to_its_directory() {
    let files = [
        create_file("x/d.csv", "id\n1\n"),
        create_file("y/d.csv", "id\n1\n2\n"),
        create_file("y/s.toml", "[entity.row]\nfile = 'd.csv'"),
    ];
    assert_eq!(import_scenario(&files, &[]).tables[0].1.row_count, 2);
}

#[test]
fn contributors_field_is_not_detected_as_insights_report() {
    assert_eq!(
        import_rows(&[create_file(
            "books.jsonl",
            "{\"isbn\": 1, \"Contributors\": [\"a\"]}\n".repeat(2)
        )])
        .row_count,
        2
    );
}
