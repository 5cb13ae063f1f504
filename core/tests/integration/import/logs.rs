//! Every logged operation is simulated at its own price, or reported as skipped.

use super::*;

/// Each request is logged once in a run of 60 seconds, and a month has 730 hours.
const REQUESTS_PER_MONTH: f64 = 730.0 * 60.0;
/// S3 Standard, in dollars for one request.
const PUT_PRICE: f64 = 0.005 / 1000.0;
const GET_PRICE: f64 = 0.0004 / 1000.0;
const DEFINITION: &str = r#"{"Table": {"TableName": "shop", "ItemCount": 100000, "TableSizeBytes": 51200000,
    "BillingModeSummary": {"BillingMode": "PAY_PER_REQUEST"},
    "KeySchema": [{"AttributeName": "user", "KeyType": "HASH"}, {"AttributeName": "order", "KeyType": "RANGE"}]}}"#;
const KEY: &str = r#""key": {"user": "u1", "order": "o1"}"#;

fn format_event(service: &str, name: &str, parameters: &str) -> String {
    let source =
        format!(r#""eventTime": "2026-01-26T12:00:00Z", "eventSource": "{service}.amazonaws.com""#);
    format!("{{{source}, \"eventName\": \"{name}\", \"requestParameters\": {{{parameters}}}}}\n")
}

fn format_access(operation: &str, key: &str) -> String {
    let request = format!(
        "{operation} {key} \"GET /?prefix=data%2F HTTP/1.1\" 200 - 10 10 1 1 \"-\" \"cli\" -"
    );
    format!("owner media [26/Jan/2026:12:00:00 +0000] 192.0.2.1 - R {request}\n")
}

#[test]
fn s3_operations_have_expected_prices() {
    let cases = [
        (
            "REST.PUT.OBJECT",
            "PutObject",
            "put request: Put",
            PUT_PRICE,
        ),
        (
            "REST.COPY.OBJECT",
            "CopyObject",
            "copy request: Put",
            PUT_PRICE,
        ),
        (
            "REST.POST.UPLOADS",
            "CreateMultipartUpload",
            "multipart request: Put",
            PUT_PRICE,
        ),
        (
            "REST.PUT.PART",
            "UploadPart",
            "multipart request: Put",
            PUT_PRICE,
        ),
        (
            "REST.GET.OBJECT",
            "GetObject",
            "get request: Get",
            GET_PRICE,
        ),
        (
            "REST.HEAD.OBJECT",
            "HeadObject",
            "head request: Get",
            GET_PRICE,
        ),
        (
            "REST.GET.BUCKET",
            "ListObjectsV2",
            "list prefix: List",
            PUT_PRICE,
        ),
        (
            "REST.GET.UPLOAD",
            "ListParts",
            "list prefix: List",
            PUT_PRICE,
        ),
        (
            "BATCH.DELETE.OBJECT",
            "DeleteObject",
            "delete request: Delete",
            0.0,
        ),
        (
            "REST.DELETE.UPLOAD",
            "AbortMultipartUpload",
            "delete request: Delete",
            0.0,
        ),
    ];
    let mut combined_log = String::new();
    for (operation, event_name, expected, price) in cases {
        let event = format_event(
            "s3",
            event_name,
            r#""bucketName": "media", "key": "data/a.bin""#,
        );
        combined_log += &format_access(operation, "data/a.bin");
        for text in [format_access(operation, "data/a.bin"), event] {
            let log = import_scenario(&[create_file("log", &text)], &[]);
            assert_eq!(
                summarize_traffic(&log),
                [format!("{expected} × 1")],
                "{text}"
            );
            let cost = compute_report(&log).monthly_cost.throughput.0;
            assert!(
                (cost - price * REQUESTS_PER_MONTH).abs() < 1e-6,
                "{text}: {cost}"
            );
        }
    }
    let cost = compute_report(&import_scenario(&[create_file("log", combined_log)], &[]))
        .monthly_cost
        .throughput
        .0;
    assert!(
        (cost - (6.0 * PUT_PRICE + 2.0 * GET_PRICE) * REQUESTS_PER_MONTH).abs() < 1e-6,
        "{cost}"
    );
}

#[test]
fn dynamodb_operations_consume_expected_units() {
    let single = format!(r#""tableName": "shop", {KEY}"#);
    let format_request_item =
        |action: &str| format!(r#""requestItems": [{{"operation": "{action}", {single}}}]"#);
    let cases = [
        ("PutItem", single.clone(), "put request: Put", 1.0),
        ("UpdateItem", single.clone(), "update request: Update", 1.0),
        ("DeleteItem", single.clone(), "delete request: Delete", 1.0),
        ("GetItem", single.clone(), "get request: Get", 0.5),
        (
            "GetItem",
            format!(r#"{single}, "consistentRead": true"#),
            "consistent-get request: Get",
            1.0,
        ),
        (
            "Query",
            r#""tableName": "shop", "key": {"user": "u1"}"#.to_owned(),
            "query request: Query",
            0.5,
        ),
        (
            "BatchWriteItem",
            format_request_item("Delete"),
            "delete request: Delete",
            1.0,
        ),
        (
            "BatchWriteItem",
            format!(r#""requestItems": {{"shop": [{{"deleteRequest": {{{KEY}}}}}]}}"#),
            "delete request: Delete",
            1.0,
        ),
        (
            "TransactWriteItems",
            format_request_item("Put"),
            "transact-put request: Put",
            2.0,
        ),
        (
            "TransactWriteItems",
            format_request_item("ConditionCheck"),
            "condition-check request: Update",
            2.0,
        ),
        (
            "TransactGetItems",
            format_request_item("Get"),
            "transact-get request: Get",
            2.0,
        ),
        // One page of 1 MB is 256 units of 4 KB, and 80 items of 512 bytes are 10.
        (
            "Scan",
            r#""tableName": "shop""#.to_owned(),
            "scan item: Scan",
            128.0,
        ),
        (
            "Scan",
            r#""tableName": "shop", "limit": 80, "consistentRead": true"#.to_owned(),
            "consistent-scan item: Scan",
            10.0,
        ),
    ];
    for (name, parameters, expected, units) in cases {
        let event = format_event("dynamodb", name, &parameters);
        let log = import_scenario(
            &[
                create_file("table.json", DEFINITION),
                create_file("trail.json", &event),
            ],
            &[],
        );
        assert_eq!(
            summarize_traffic(&log),
            [format!("{expected} × 1")],
            "{event}"
        );
        assert_eq!(compute_report(&log).traffic[0].units.0, units, "{event}");
    }
}

#[test]
fn scan_only_log_reports_needs_scan_finding() {
    let log = import_scenario(
        &[create_file(
            "trail.json",
            format_event("dynamodb", "Scan", r#""tableName": "shop""#).repeat(7),
        )],
        &[],
    );
    assert_eq!(summarize_traffic(&log), ["scan item: Scan × 7"]);
    assert!(
        compute_report(&log)
            .findings
            .iter()
            .any(|finding| finding.id == keyheat_engine::assess::FindingKind::NeedsScan)
    );
}

#[test]
fn skipped_operations_are_reported_with_their_counts() {
    let on_index = format_event(
        "dynamodb",
        "Query",
        r#""tableName": "shop", "indexName": "g", "key": {"day": "1"}"#,
    );
    let statement = format_event(
        "dynamodb",
        "ExecuteStatement",
        r#""statement": "SELECT * FROM shop""#,
    );
    let put = format_event(
        "dynamodb",
        "PutItem",
        &format!(r#""tableName": "shop", {KEY}"#),
    );
    let notices = format_preview(&import_scenario(
        &[create_file(
            "trail.json",
            on_index.repeat(3) + &statement.repeat(2) + &put,
        )],
        &[],
    ));
    assert!(
        notices.contains("`Query` × 3") && notices.contains("`ExecuteStatement` × 2"),
        "{notices}"
    );

    let skipped = format_access("REST.GET.VERSIONING", "-").repeat(4)
        + &format_access("S3.EXPIRE.OBJECT", "a/b");
    let expected =
        "5 logged requests were skipped: `REST.GET.VERSIONING` × 4, `S3.EXPIRE.OBJECT` × 1.";
    let notices = format_preview(&import_scenario(
        &[create_file(
            "log",
            skipped.clone() + &format_access("REST.PUT.OBJECT", "a/c"),
        )],
        &[],
    ));
    assert!(notices.contains(expected), "{notices}");
    assert!(expect_error(&[create_file("log", skipped)]).contains(expected));
    assert!(
        expect_error(&[create_file("trail.json", statement)]).contains("`ExecuteStatement` × 1")
    );
}

#[test]
fn saved_scenario_can_filter_on_access_column() {
    let scenario = "[entity.request]\nfile = 'access.log'\nmatch = { key = '{key}' }\nlog = true\nclock = 'time'\n\
        [[traffic]]\nname = 'write'\nop = 'replay'\nwhere = { access = 'write' }\n[[design]]\nkey = '{key}'";
    assert_eq!(
        summarize_traffic(&import_scenario(
            &[
                create_file("saved.toml", scenario),
                read_fixture("access.log")
            ],
            &[]
        )),
        ["write: Put × 2"]
    );
}
