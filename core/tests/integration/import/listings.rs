use super::*;

#[test]
fn listing_preserves_spaces_prefixes_and_sizes() {
    let table = import_rows(&[read_fixture("listing.txt")]);
    assert_eq!(
        get_values(&table, "Key"),
        [
            "logs/",
            "logs/2026/01/25/a b.gz",
            "logs/2026/01/26/한글.gz",
            "logs/2026/01/26/c.gz"
        ]
    );
    assert_eq!(
        get_values(&table, "Size"),
        ["0", "1024", "1572864", "12345678901"]
    );
}

#[test]
fn date_prefixes_become_one_time_field() {
    let keys: String = (1..=20)
        .map(|day| {
            format!(
                "s3://bucket/logs/region=r{}/2026/01/{day:02}/{day}.gz\n",
                day % 2
            )
        })
        .collect();
    let bucket = import_scenario(&[create_file("pasted", keys)], &[]);
    assert_eq!(
        get_scenario_value(&bucket, "entity.object.match.Key"),
        "logs/region={region}/{date:%Y/%m/%d}/{name}"
    );
    assert_eq!(
        get_scenario_value(&bucket, "design.0.key"),
        "logs/region={region}/{date}/{name}"
    );
    assert_eq!(
        compute_report(&bucket).stores[0].top_keys[0].key,
        "logs/region=r1/2026/01/01/1.gz"
    );
}

#[test]
fn inventory_columns_come_from_manifest() {
    let manifest = r#"{"sourceBucket": "b", "fileFormat": "CSV", "fileSchema": "Bucket, Key, IsLatest, Size",
        "files": [{"key": "b/all/data/one.csv.gz", "size": 1}]}"#;
    let lines = "\"b\",\"a+b%2Bc/%ED%95%9C\",\"true\",\"7\"\n\"b\",\"old\",\"false\",\"9\"\n";
    let table = import_rows(&[
        create_file("one.csv.gz", compress_gzip(lines)),
        create_file("manifest.json", manifest),
    ]);
    assert_eq!(
        (get_values(&table, "Key"), table.compute_row_sizes(None)),
        (vec!["a b+c/한"], vec![7])
    );
}

#[test]
fn access_log_fields_are_parsed_left_to_right() {
    let table = import_rows(&[read_fixture("access.log")]);
    assert_eq!(
        get_values(&table, "key"),
        [
            "logs/2026/01/26/a b.gz",
            "logs/2026/01/26/c.gz",
            "",
            "logs/2026/01/25/d.gz",
            ""
        ]
    );
    assert_eq!(
        get_values(&table, "access"),
        ["write", "read", "read", "write", ""]
    );
    assert_eq!(
        get_values(&table, "request_type"),
        ["put", "get", "list", "delete", ""]
    );
    assert_eq!(get_values(&table, "size"), ["4096", "512", "", "77", "99"]);
    assert_eq!(get_values(&table, "time")[1], "2026-01-26T12:00:01.000Z");
}

#[test]
fn cloudtrail_imports_one_row_per_key() {
    let table = import_rows(&[read_fixture("trail.json")]);
    assert_eq!(
        get_values(&table, "PK"),
        ["USER#1", "USER#1", "USER#2", "USER#1"]
    );
    assert_eq!(
        get_values(&table, "SK"),
        ["ORDER#9", "ORDER#9", "ORDER#8", ""]
    );
    assert_eq!(
        get_values(&table, "eventAccess"),
        ["write", "read", "read", "read"]
    );
}

#[test]
fn key_list_has_no_header() {
    for keys in ["a.jpg\nb.jpg\n", r#"["a.jpg", "b.jpg"]"#] {
        let table = import_rows(&[create_file("pasted", keys)]);
        assert_eq!(
            (get_values(&table, "Key"), table.has_object_sizes),
            (vec!["a.jpg", "b.jpg"], true)
        );
    }
}

#[test]
fn inventory_without_manifest_error_names_manifest() {
    let quoted = "\"media\",\"a/1.jpg\",\"7\",\"2026-01-01T00:00:00.000Z\"\n\"media\",\"a/2.jpg\",\"9\",\"2026-01-02T00:00:00.000Z\"\n";
    let texts = [
        quoted.to_owned(),
        quoted.replace('"', ""),
        "\"media\",\"a/1.jpg\"\n".to_owned(),
    ];
    for bytes in texts
        .iter()
        .flat_map(|text| [text.clone().into_bytes(), compress_gzip(text)])
    {
        assert!(expect_error(&[create_file("0a1b.csv", bytes)]).contains("`manifest.json`"));
    }
}

#[test]
fn objects_are_priced_by_storage_class() {
    let get_storage_cost = |classes: &[&str]| {
        let format_object = |(index, class)| {
            format!(r#"{{"Key": "a/{index}.bin", "Size": 1073741824, "StorageClass": "{class}"}}"#)
        };
        let objects: Vec<String> = classes.iter().enumerate().map(format_object).collect();
        let listing = create_file(
            "list.json",
            format!(r#"{{"Contents": [{}]}}"#, objects.join(",")),
        );
        compute_report(&import_scenario(&[listing], &[]))
            .monthly_cost
            .storage
            .0
    };
    // A GB costs $0.023 in Standard, $0.0125 in Standard-IA and $0.004 in Glacier Instant Retrieval.
    let cases: [(&[&str], f64); 3] = [
        (&["STANDARD_IA"; 2], 0.025),
        (
            &["GLACIER_IR", "STANDARD", "GLACIER_IR", "STANDARD_IA"],
            0.0435,
        ),
        (&["STANDARD", "STANDARD", "GLACIER_IR"], 0.05),
    ];
    for (classes, expected) in cases {
        let actual = get_storage_cost(classes);
        assert!((actual - expected).abs() < 1e-6, "{classes:?}: {actual}");
    }
}

#[test]
fn new_objects_go_to_the_newest_prefix() {
    let format_line = |day: u32| {
        format!("2026-03-{day:02} 19:50:07     2000 logs/2026/03/{day:02}/part-{day}.json\n")
    };
    let listing: String = (1..=21).map(format_line).collect();
    let imported = import_scenario(&[create_file("listing.txt", listing)], &[]);
    let request = &compute_report(&imported).traffic[0].request;
    assert!(request.contains("logs/2026/03/21/"), "{request}");
}
