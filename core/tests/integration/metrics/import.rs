use super::*;
use crate::run::{evaluate_first_design, get_repository_path, parse_scenario};
use keyheat_engine::assess::FindingKind;
use keyheat_engine::report::Agreement;
use keyheat_scenario::{ObservedSeries, RateCurve, Scenario};
use keyheat_workbench::metrics::list_fetch_commands;
use keyheat_workbench::sharing::{ShareOptions, build_shared_scenario};

fn get_curve(scenario: &Scenario, name: &str) -> RateCurve {
    let mut access_patterns = scenario.inputs.access_patterns.iter();
    access_patterns
        .find(|pattern| pattern.name == name)
        .expect(name)
        .rate
        .clone()
}

/// Returns the rate of the access pattern `name` in each minute of the run.
fn list_rates(document: &ScenarioDocument, name: &str) -> Vec<f64> {
    let scenario = document.to_scenario().unwrap();
    let curve = get_curve(&scenario, name);
    let minutes = 0..(scenario.inputs.duration / 60.0) as usize;
    minutes
        .map(|minute| curve.get_rate_at(minute as f64 * 60.0 + 30.0))
        .collect()
}

fn get_observed_series(document: &ScenarioDocument) -> Vec<ObservedSeries> {
    document.to_scenario().unwrap().inputs.observed.to_vec()
}

fn format_statistics(label: &str, statistic: &str, points: &[(usize, f64)]) -> String {
    let to_point = |(minute, value): &(usize, f64)| json!({"Timestamp": format_time(*minute), statistic: value, "Unit": "Count"});
    json!({"Label": label, "Datapoints": points.iter().map(to_point).collect::<Vec<_>>()})
        .to_string()
}

fn import_with_table(
    files: &[(&str, &str)],
    answers: &[(&str, &str)],
) -> Result<ScenarioDocument, String> {
    Ok(try_import(&[&[("table.json", TABLE)], files].concat(), answers)?.document)
}

#[test]
fn acceptance_files_keep_their_spikes() {
    let read_file = |name: &str| {
        std::fs::read_to_string(get_repository_path("../shared/acceptance/production").join(name))
    };
    let (Ok(metrics), Ok(insights)) = (
        read_file("cloudwatch-metrics.json"),
        read_file("insights-spike.json"),
    ) else {
        return eprintln!("skipped: ../shared is absent");
    };
    let document = try_import(&[("metrics.json", &metrics)], &[])
        .unwrap()
        .document;
    assert_eq!(
        list_rates(&document, "add item"),
        [100.0, 100.0, 1500.0, 1500.0, 100.0]
    );
    let document =
        import_with_table(&[("insights.json", &insights)], &[("insights", "writes")]).unwrap();
    let evaluation = evaluate_first_design(&document.to_toml());
    assert!(
        evaluation
            .assessment
            .get_finding(FindingKind::HotKey)
            .is_some()
    );
}

#[test]
fn consumed_units_and_events_become_the_demand() {
    let document = import_results(
        TABLE,
        &[
            create_result(CONSUMED_WRITES, &[18_000.0, 0.0, 90_000.0]),
            create_result(WRITE_EVENTS, &[0.0, 0.0, 600.0]),
            create_result("by-buyer WriteThrottleEvents", &[0.0, 0.0, 1200.0]),
            create_result(CONSUMED_READS, &[600.0, 600.0, 1200.0]),
            create_result("by-buyer ConsumedReadCapacityUnits", &[300.0, 300.0, 300.0]),
        ],
    );
    // A write is 3 WCU, and the throttled table and GSI add 10 and 20 a second. A read is 0.5 RCU.
    assert_eq!(list_rates(&document, "add item"), [100.0, 0.0, 530.0]);
    assert_eq!(list_rates(&document, "get item"), [20.0, 20.0, 40.0]);
    assert_eq!(list_rates(&document, "query by-buyer"), [10.0; 3]);
    assert_eq!(
        document.to_scenario().unwrap().inputs.start_ms,
        1_772_409_600_000
    );
    let report = &evaluate_first_design(&document.to_toml()).report;
    let agreements: Vec<Agreement> = report
        .observed
        .iter()
        .map(|series| series.agreement)
        .collect();
    assert_eq!(
        agreements,
        [Agreement::Unknown, Agreement::Underpredicted].repeat(2)
    );
}

#[test]
fn saved_forms_give_the_same_series() {
    let result = create_result(CONSUMED_WRITES, &[180.0, 360.0, 540.0]);
    let expected = get_observed_series(&import_results(TABLE, std::slice::from_ref(&result)));
    let statistics = format_statistics(
        CONSUMED_WRITES,
        "Sum",
        &[(1, 360.0), (2, 540.0), (0, 180.0)],
    );
    let mut first_page = create_result(CONSUMED_WRITES, &[0.0, 360.0, 540.0]);
    first_page["StatusCode"] = "PartialData".into();
    let last_page = create_result(CONSUMED_WRITES, &[180.0]);
    let paged = json!({"MetricDataResults": [first_page], "NextToken": "t"}).to_string();
    let epoch_times = json!({"Label": CONSUMED_WRITES, "Timestamps": [1_772_409_600.0, 1_772_409_660, 1_772_409_720], "Values": [180, 360, 540]});
    let forms = [
        vec![statistics.clone()],
        vec![
            statistics
                .replace("T00:", " 09:")
                .replace("+00:00", "+09:00"),
        ],
        vec![statistics.replace("\"Sum\"", "\"SampleCount\":1,\"Average\"")],
        vec![json!([result]).to_string()],
        vec![epoch_times.to_string()],
        vec![format_response(&[first_page, last_page.clone()])],
        vec![format!(
            "{paged}\n{}",
            format_response(std::slice::from_ref(&last_page))
        )],
        vec![format_response(&[last_page]), paged],
        vec![statistics.clone(), statistics],
    ];
    for texts in forms {
        let files: Vec<(&str, &str)> = ["a.json", "b.json"]
            .into_iter()
            .zip(texts.iter().map(String::as_str))
            .collect();
        assert_eq!(
            get_observed_series(&import_with_table(&files, &[]).unwrap()),
            expected,
            "{texts:?}"
        );
    }
}

#[test]
fn period_follows_the_timestamps_or_an_answer() {
    let import_points = |points: &[(usize, f64)], answers: &[(&str, &str)]| {
        let text = format_statistics(CONSUMED_WRITES, "Sum", points);
        import_with_table(&[("m.json", &text)], answers)
            .map(|document| list_rates(&document, "add item"))
    };
    let points = [(0, 900.0), (5, 1800.0)];
    assert_eq!(
        import_points(&points, &[]).unwrap(),
        [[1.0; 5], [2.0; 5]].concat()
    );
    assert_eq!(
        import_points(&points, &[("period", "60")]).unwrap(),
        [5.0, 0.0, 0.0, 0.0, 0.0, 10.0]
    );
    assert_eq!(
        import_points(&points[..1], &[]).unwrap_err(),
        "period? 60 300 3600;"
    );
}

#[test]
fn incomplete_or_unsuitable_series_is_rejected() {
    let response = format_response(&[create_result(CONSUMED_WRITES, &[180.0, 360.0])]);
    let average = format_statistics(CONSUMED_WRITES, "Average", &[(0, 1.0), (1, 1.0)]);
    for (text, expected) in [
        (
            response.replace("Complete", "PartialData"),
            "data points are missing",
        ),
        (
            response.replace("Complete", "Forbidden"),
            "The status is `Forbidden`",
        ),
        (
            response.replace("\"Messages\"", "\"NextToken\":\"t\",\"Messages\""),
            "only one page",
        ),
        (
            response.replace("360.0,", ""),
            "`Timestamps` has 2 entries and `Values` has 1",
        ),
        (response.replace("360.0", "-1"), "`-1` is not a number"),
        (
            response.replace("2026-03-02T00:01", "soon"),
            "is not a timestamp",
        ),
        (
            response.replace("03-02T00:01", "05-02T00:01"),
            "The period is",
        ),
        (response.replace("Units", "Units / 60"), "not sums"),
        (
            response.replace(CONSUMED_WRITES, "ThrottledRequests"),
            "The metrics have none of",
        ),
        (
            format_response(&[create_result(CONSUMED_WRITES, &[])]),
            "no data points",
        ),
        (average, "not sums"),
    ] {
        let actual = import_with_table(&[("m.json", &text)], &[]).unwrap_err();
        assert!(actual.contains(expected), "{actual}");
    }
}

#[test]
fn unlabelled_or_ambiguous_series_is_prompted_for() {
    let [first, second] =
        [180.0, 60.0].map(|sum| format_statistics(CONSUMED_WRITES, "Sum", &[(0, sum), (1, sum)]));
    let files = [("a.json", first.as_str()), ("b.json", &second)];
    assert_eq!(
        import_with_table(&files, &[]).unwrap_err(),
        "store:a.json? table by-buyer skip;store:b.json? table by-buyer skip;"
    );
    let answered = import_with_table(
        &files,
        &[("store:a.json", "table"), ("store:b.json", "by-buyer")],
    )
    .unwrap();
    let named = import_with_table(&[files[0], ("writes-by-buyer.json", &second)], &[]).unwrap();
    assert_eq!(
        get_observed_series(&answered)[1].index.as_deref(),
        Some("by-buyer")
    );
    assert_eq!(get_observed_series(&answered), get_observed_series(&named));

    let unlabelled = first.replace(CONSUMED_WRITES, "");
    let files = [("a.json", unlabelled.as_str())];
    assert!(
        import_with_table(&files, &[])
            .unwrap_err()
            .starts_with("metric:a.json? ConsumedRead")
    );
    let answered = import_with_table(&files, &[("metric:a.json", CONSUMED_WRITES)]).unwrap();
    assert_eq!(list_rates(&answered, "add item"), [1.0, 1.0]);
    let other_table = first.replace("Units", "Units table=users");
    assert!(
        import_with_table(&[("a.json", &other_table)], &[])
            .unwrap_err()
            .starts_with("store:a.json?")
    );
}

#[test]
fn scenario_keeps_its_proportions_and_gains_missing_reads() {
    let scenario = "# mine\n[entity.e]\ncount = 1000\nsize = '1KB'\nfields.id = { kind = 'uuid4' }\n\
        [[traffic]]\nname = 'a'\nop = 'insert'\nrate = [['0s', 30], ['1m', 30]]\nrepeat = '1m'\n\
        [[traffic]]\nname = 'b'\nop = 'update'\nrate = 5\ntransaction = true\n[[design]]\npk = '{id}'\n";
    let results = [
        create_result(CONSUMED_WRITES, &[2400.0, 4800.0]),
        create_result(CONSUMED_READS, &[30.0, 30.0]),
    ];
    let document = import_results(scenario, &results);
    // 30 × 1 WCU + 5 × 2 WCU are 2,400 units a minute.
    assert_eq!(list_rates(&document, "a"), [30.0, 60.0]);
    assert_eq!(list_rates(&document, "b"), [5.0, 10.0]);
    assert_eq!(list_rates(&document, "get e"), [1.0, 1.0]);
    assert!(document.to_toml().contains("# mine"));
}

#[test]
fn week_of_noise_keeps_each_one_minute_spike() {
    let spikes = [100, 103, 9000];
    let get_sum = |minute: usize| {
        180.0
            * if spikes.contains(&minute) {
                900
            } else {
                100 + minute * 7 % 23
            } as f64
    };
    let sums: Vec<f64> = (0..7 * 1440).map(get_sum).collect();
    let rates = list_rates(
        &import_results(TABLE, &[create_result(CONSUMED_WRITES, &sums)]),
        "add item",
    );
    assert_eq!(spikes.map(|minute| rates[minute]), [900.0; 3]);
    assert!((rates.iter().sum::<f64>() * 180.0 / sums.iter().sum::<f64>() - 1.0).abs() < 1e-4);
}

#[test]
fn insights_keeps_the_spike_of_a_key_with_a_small_total() {
    let create_contributor = |rank: usize| {
        let units: Vec<f64> = (0..100)
            .map(|minute| {
                if rank < 12 {
                    9000.0
                } else {
                    f64::from(minute == 7) * 240_000.0
                }
            })
            .collect();
        let points: Vec<Value> = (units.iter().enumerate())
            .map(|(minute, units)| json!({"Timestamp": format_time(minute), "ApproximateValue": units}))
            .collect();
        json!({"Keys": [format!("k{rank}")], "ApproximateAggregateValue": units.iter().sum::<f64>(), "Datapoints": points})
    };
    let report = json!({"KeyLabels": ["PartitionKey"], "Contributors": (0..13).map(create_contributor).collect::<Vec<_>>()});
    let document = try_import(
        &[("report.json", &report.to_string())],
        &[("insights", "reads")],
    )
    .unwrap()
    .document;
    assert_eq!(
        list_rates(&document, "get busy_key 1")[6..9],
        [0.0, 4000.0, 0.0]
    );
}

#[test]
fn labels_of_the_printed_command_need_no_prompt() {
    let document = try_import(&[("table.json", TABLE)], &[]).unwrap().document;
    let scenario = document.to_scenario().unwrap();
    let commands = list_fetch_commands(
        &document,
        &scenario,
        1_772_409_659_000,
        scenario.inputs.horizon / 730.0,
    )
    .unwrap();
    let command = &commands[0].text;
    assert!(command.contains("--region eu-west-1"));
    assert!(command.contains("--start-time 2026-03-01T00:00:00Z --end-time 2026-03-02T00:00:00Z"));
    let queries: Vec<Value> = serde_json::from_str(command.split('\'').nth(1).unwrap()).unwrap();
    let to_result = |query: &Value| create_result(query["Label"].as_str().unwrap(), &[60.0]);
    let response = format_response(&queries.iter().map(to_result).collect::<Vec<_>>());
    for files in [
        &[("table.json", TABLE), ("m.json", &response)][..],
        &[("m.json", &response)],
    ] {
        let observed = get_observed_series(&try_import(files, &[]).unwrap().document);
        let indexes: Vec<_> = observed
            .iter()
            .map(|series| series.index.as_deref())
            .collect();
        assert_eq!(indexes, [None, None, Some("by-buyer"), Some("by-buyer")]);
    }
}

#[test]
fn link_renames_the_observed_index_with_its_design() {
    let scenario = "[entity.e]\nprivate = true\nitems = [{ id = 'a', shop = 'wombat' }, { id = 'b', shop = 'wombat' }]\n\
        [[traffic]]\nop = 'insert'\nrate = 1\n[[design]]\npk = '{id}'\n[[design.index]]\nname = 'wombat'\npk = '{shop}'\n\
        [[observed]]\nindex = 'wombat'\naccess = 'write'\nthrottle_events = [3]\n";
    let document = ScenarioDocument::from_toml(scenario).unwrap();
    let shared = build_shared_scenario(
        &mut Workbench::default(),
        &document,
        0,
        &ShareOptions::default(),
    )
    .unwrap();
    assert!(!shared.scenario.as_str().contains("wombat"));
    let shared = parse_scenario(shared.scenario.as_str());
    assert!(
        shared.inputs.observed[0]
            .find_store(&shared.designs[0])
            .is_some()
    );
}
