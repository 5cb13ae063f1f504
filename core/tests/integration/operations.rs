//! Tests reads of several entities, ranges, batches, steps and assignments against hand
//! calculations.

use crate::run::{evaluate_first_design, find_diagnostic};
use keyheat_engine::assess::{FindingKind, Verdict};
use keyheat_engine::plan::ApiOperation;
use keyheat_engine::report::{AccessPatternReport, ItemUsage, ItemViewQuery, build_item_view};
use keyheat_engine::units::{AccessPatternId, StoreId};
use keyheat_workbench::Evaluation;
use std::rc::Rc;

/// A project has 400 issues, created over 100 days, and 10 members.
const ENTITIES: &str = r#"
[entity.project]
count = 50_000
rows = 500
size = "700B"
fields.id = { kind = "sequence", prefix = "p" }
fields.name = { kind = "uuid4" }

[entity.issue]
count = 20_000_000
rows = 3000
size = "500B"
fields.issue_id = { kind = "ulid" }
fields.project_id = { kind = "ref", entity = "project", field = "id" }
fields.project_name = { kind = "lookup", via = "project_id", field = "name" }
fields.created = { kind = "time", span = "100d" }
fields.due = { kind = "time", span = "30d", future = "70d", step = "1d", live = false }
fields.points = { kind = "number", min = 0, max = 199 }
fields.status = { kind = "choice", weights = { OPEN = 1, DONE = 3 } }
fields.closed_by = { kind = "id", count = 200, present_when = { status = "DONE" } }

[entity.member]
count = 500_000
rows = 1000
size = "100B"
fields.member_id = { kind = "uuid4" }
fields.project_id = { kind = "ref", entity = "project", field = "id" }
"#;
const LATEST: &str = "op = 'read'\nentity = ['project', 'issue']\nby = ['project_id']\norder = '-created'\nlimit = 20";
const ISSUE_KEY: &str = "ISSUE#{issue_id}";

fn format_scenario(traffic: &str, design: &str) -> String {
    format!("{ENTITIES}[[traffic]]\nrate = 0.5\n{traffic}\n[[design]]\n{design}")
}

/// Returns a table in which a project, its issues and its members share a partition key.
fn format_table([project, issue, member]: [&str; 3]) -> String {
    format!(
        "pk = {{ project = 'P#{{id}}', issue = 'P#{{project_id}}', member = 'P#{{project_id}}' }}\n\
         sk = {{ project = '{project}', issue = '{issue}', member = '{member}#{{member_id}}' }}\n"
    )
}

fn format_indexed_table(index: &str) -> String {
    let table = format_table(["META", ISSUE_KEY, "USER"]);
    format!("{table}[[design.index]]\nname = 'gsi'\n{index}")
}

fn evaluate_traffic(traffic: &str, design: &str) -> Rc<Evaluation> {
    evaluate_first_design(&format_scenario(traffic, design))
}

fn plan_traffic(traffic: &str, design: &str) -> AccessPatternReport {
    evaluate_traffic(traffic, design).report.traffic[0].clone()
}

#[track_caller]
fn assert_cost(report: &AccessPatternReport, expected: [f64; 3]) {
    let actual = [report.requests.0, report.api_calls.0, report.units.0];
    let mut pairs = actual.iter().zip(expected);
    assert!(
        pairs.all(|(actual, expected)| (actual - expected).abs() <= 0.005 * expected),
        "requests, calls and units are {actual:?}, not {expected:?}: {}",
        report.request
    );
}

#[test]
fn entities_share_a_query_only_where_they_are_adjacent() {
    // Together, 700 + 20 × 500 B are 1.5 RCU. Apart, the Query is 1.5 and the GetItem 0.5.
    for (sort_keys, is_adjacent) in [
        (["META", ISSUE_KEY, "USER"], true),
        (["META", ISSUE_KEY, "ADMIN"], true),
        (["META", ISSUE_KEY, "LEAD"], false),
        (["#META", ISSUE_KEY, "USER"], false),
        (["META", "{issue_id}", "USER"], true),
        (
            [
                "#META",
                "I#{created | epoch_ms | invert(9999999999999)}#{issue_id}",
                "USER",
            ],
            true,
        ),
    ] {
        let report = plan_traffic(LATEST, &format_table(sort_keys));
        assert_cost(
            &report,
            if is_adjacent {
                [1.0, 1.0, 1.5]
            } else {
                [2.0, 2.0, 2.0]
            },
        );
        assert_eq!(report.items_returned.0, 21.0);
    }
}

#[test]
fn shared_query_excludes_a_neighboring_entity() {
    let request = plan_traffic(LATEST, &format_table(["META", ISSUE_KEY, "USER"])).request;
    assert!(
        request.ends_with(r#"AND sk <= "META", ScanIndexForward: false, Limit: 21"#),
        "{request}"
    );
    let request = plan_traffic(LATEST, &format_table(["META", ISSUE_KEY, "ADMIN"])).request;
    assert!(request.contains(r#"AND sk >= "ISSUE#","#), "{request}");
}

#[test]
fn whole_item_collection_is_one_query() {
    // 700 + 400 × 500 + 10 × 100 = 201,700 B, which is 50 blocks of 4 KB.
    let traffic = "op = 'read'\nentity = ['project', 'issue', 'member']\nby = ['project_id']";
    let report = plan_traffic(traffic, &format_table(["META", ISSUE_KEY, "LEAD"]));
    assert_cost(&report, [1.0, 1.0, 25.0]);
    assert!(!report.request.contains("sk"), "{}", report.request);
}

#[test]
fn open_end_of_a_range_can_adjoin_the_parent() {
    // Five days have 20 issues. An upper bound leaves newer issues between them and `META`.
    let design = format_table(["META", "I#{created | iso}#{issue_id}", "USER"]);
    for (bounds, expected) in [
        ("from = '-5d'", [1.0, 1.0, 1.5]),
        ("from = '-10d', to = '-5d'", [2.0, 2.0, 2.0]),
    ] {
        let traffic = format!(
            "op = 'read'\nentity = ['project', 'issue']\nby = ['project_id']\nrange = {{ field = 'created', {bounds} }}"
        );
        assert_cost(&plan_traffic(&traffic, &design), expected);
    }
}

#[test]
fn entities_share_a_query_on_a_gsi() {
    let design = "pk = { project = 'P#{id}', issue = 'I#{issue_id}', member = 'M#{member_id}' }\n\
        [[design.index]]\nname = 'gsi'\npk = { project = '{id}', member = '{project_id}' }\n\
        sk = { project = 'A', member = 'M#{member_id}' }";
    let report = plan_traffic(
        "op = 'read'\nentity = ['project', 'member']\nby = ['id']",
        design,
    );
    assert_cost(&report, [1.0, 1.0, 0.5]);
    assert_eq!(report.index.as_deref(), Some("gsi"));
}

#[test]
fn separate_requests_have_the_same_hot_key() {
    let text = format_scenario(LATEST, &format_table(["#META", ISSUE_KEY, "USER"]));
    let evaluation = evaluate_first_design(&text.replacen(
        "field = \"id\" }",
        "field = \"id\", hot = { p7 = 0.6 } }",
        1,
    ));
    let demands = &evaluation.assessment.workload.access_plans[AccessPatternId::new(0)].demands;
    assert_eq!(demands.len(), 2);
    for demand in demands {
        let key = &demand.keys.epochs[0].distribution.heavy_keys[0];
        assert_eq!(&*key.key, "P#p7");
        assert!((key.fraction.0 - 0.6).abs() < 1e-3);
    }
}

#[test]
fn number_range_is_a_key_condition_only_if_the_key_sorts_numerically() {
    // 10 of 200 values select 20 of a project's 400 issues, whose 200,000 B are 24.5 RCU.
    let traffic = "op = 'read'\nentity = 'issue'\nby = ['project_id']\nrange = { field = 'points', from = 90, to = 100 }";
    for (key, units) in [
        ("I#{points | pad(3)}#{issue_id}", 1.5),
        ("I#{points}#{issue_id}", 24.5),
    ] {
        let report = plan_traffic(traffic, &format_table(["META", key, "USER"]));
        assert_cost(&report, [1.0, 1.0, units]);
        assert!((report.items_returned.0 - 20.0).abs() < 1e-3);
    }
}

#[test]
fn range_of_dates_reads_one_bucket_per_day() {
    let traffic = "op = 'read'\nentity = 'issue'\nrange = { field = 'due', from = '0s', to = '3d' }\nselect = []";
    let evaluation = evaluate_traffic(
        traffic,
        &format_indexed_table("pk = { issue = '{due | day}' }"),
    );
    let access_plan = &evaluation.assessment.workload.access_plans[AccessPatternId::new(0)];
    assert_eq!(access_plan.plan.lookups.0, 3.0);
    assert!((access_plan.plan.items_read.0 - 600_000.0).abs() < 1.0);
    let keys = &access_plan.demands[0].keys.epochs[0]
        .distribution
        .heavy_keys;
    assert_eq!(keys.len(), 3);
}

#[test]
fn batches_are_rounded_per_item_and_split_into_calls() {
    let table = format_indexed_table("pk = { issue = '{issue_id}' }");
    let bucket = "key = { project = 'p/{id}', issue = 'i/{issue_id}', member = 'm/{member_id}' }";
    for (traffic, design, expected) in [
        (
            "op = 'read'\nentity = 'project'\nby = ['id']\nbatch = 101",
            table.as_str(),
            [101.0, 2.0, 50.5],
        ),
        (
            "op = 'insert'\nentity = 'issue'\nbatch = 60",
            &table,
            [60.0, 3.0, 120.0],
        ),
        (
            "op = 'insert'\nentity = 'issue'\nbatch = 60\ntransaction = true",
            &table,
            [60.0, 1.0, 180.0],
        ),
        (
            "op = 'insert'\nentity = 'issue'\nmiss = 0.25",
            &table,
            [1.0, 1.0, 1.75],
        ),
        (
            "op = 'read'\nentity = 'issue'\nby = ['project_id']\nmiss = 0.5",
            &table,
            [1.0, 1.0, 12.5],
        ),
        (
            "op = 'delete'\nentity = 'issue'\nbatch = 1500",
            bucket,
            [1500.0, 2.0, 1500.0],
        ),
        (
            "op = 'insert'\nentity = 'issue'\nbatch = 30",
            bucket,
            [30.0, 30.0, 30.0],
        ),
    ] {
        assert_cost(&plan_traffic(traffic, design), expected);
    }
}

#[test]
fn transition_writes_only_the_index_entries_that_change() {
    let [close, reopen] = [("OPEN", "DONE"), ("DONE", "OPEN")].map(|(old, new)| {
        format!("op = 'update'\nentity = 'issue'\nwhere = {{ status = '{old}' }}\nset = {{ status = '{new}' }}")
    });
    for (index, units) in [
        ("pk = { issue = '{status}' }", 3.0),
        ("pk = { issue = '{issue_id}' }\nproject = 'keys'", 1.0),
        ("pk = { issue = '{closed_by}' }", 2.0),
    ] {
        for traffic in [&close, &reopen] {
            assert_cost(
                &plan_traffic(traffic, &format_indexed_table(index)),
                [1.0, 1.0, units],
            );
        }
    }
    let evaluation = evaluate_traffic(
        &close,
        &format_indexed_table("pk = { issue = 'S#{status}' }"),
    );
    let demands = &evaluation.assessment.workload.access_plans[AccessPatternId::new(0)].demands;
    let keys =
        (demands[1..].iter()).flat_map(|demand| &demand.keys.epochs[0].distribution.heavy_keys);
    let keys: Vec<(&str, f64)> = keys.map(|key| (&*key.key, key.fraction.0)).collect();
    assert_eq!(keys, [("S#OPEN", 1.0), ("S#DONE", 1.0)]);
}

#[test]
fn update_rewrites_the_copies_and_their_index_entries() {
    let design = format_indexed_table("pk = { issue = '{project_name}' }");
    let evaluation = evaluate_traffic("op = 'update'\nentity = 'project'\nset = ['name']", &design);
    // The project, and for each of 400 issues a table write, an index delete and an index put.
    assert_cost(&evaluation.report.traffic[0], [401.0, 401.0, 1201.0]);
    assert!(
        evaluation
            .assessment
            .get_finding(FindingKind::WriteFanout)
            .is_some()
    );
}

#[test]
fn failed_transaction_is_billed_on_no_index() {
    let traffic = "transaction = true\nstep = [{ op = 'update', entity = 'member', miss = 0.5 }, \
        { op = 'insert', entity = 'issue', count = 3 }]";
    let design = format_indexed_table("pk = { issue = '{issue_id}' }");
    assert_cost(&plan_traffic(traffic, &design), [4.0, 1.0, 2.0 + 6.0 + 1.5]);
}

#[test]
fn findings_see_a_later_step() {
    let traffic = "step = [{ op = 'insert', entity = 'issue' }, { op = 'read', entity = 'member', by = ['member_id'] }]";
    let evaluation = evaluate_traffic(traffic, &format_table(["META", ISSUE_KEY, "USER"]));
    assert_eq!(evaluation.report.traffic[0].plan, ApiOperation::Scan);
    let finding = evaluation.assessment.get_finding(FindingKind::NeedsScan);
    assert_eq!(finding.map(|finding| finding.step.index()), Some(1));
}

#[test]
fn conflicts_over_one_percent_are_risky() {
    // At 0.5 a second, 1 - e^(-0.5 × time) is 0.5% for 10 ms and 1.5% for 30 ms.
    let traffic = "op = 'update'\nentity = 'project'\nwhere = { id = 'p1' }\ntransaction = true";
    let text = format_scenario(traffic, &format_table(["META", ISSUE_KEY, "USER"]));
    for (time, expected) in [("10ms", Verdict::Ok), ("30ms", Verdict::Risky)] {
        let evaluation =
            evaluate_first_design(&format!("assume.transaction_time = '{time}'\n{text}"));
        assert_eq!(evaluation.report.verdict, expected);
    }
}

#[test]
fn invalid_operations_are_reported_at_their_key() {
    let design = format_table(["META", ISSUE_KEY, "USER"]);
    let read = "op = 'read'\nentity = ['project', 'issue']";
    for (traffic, expected) in [
        (format!("{read}\nby = ['owner']"), "by"),
        (format!("{read}\nby = ['issue_id']"), "by"),
        (format!("{read}\norder = 'rank'"), "order"),
        (
            format!("{read}\nrange = {{ field = 'status', from = 1 }}"),
            "range.field",
        ),
        (
            format!("{read}\nrange = {{ field = 'points', from = 5, to = 5 }}"),
            "range.to",
        ),
        (
            "op = 'read'\nentity = ['issue', 'issue']".into(),
            "entity.1",
        ),
        (
            "op = 'update'\nentity = 'issue'\nset = { status = 'DONNE' }".into(),
            "set.status",
        ),
        (
            "op = 'insert'\nstep = [{ op = 'insert', entity = 'issue' }]".into(),
            "op",
        ),
        (
            "transaction = true\nstep = [{ op = 'insert', entity = 'issue', count = 101 }]".into(),
            "transaction",
        ),
        (
            "transaction = true\nstep = [{ op = 'read', entity = 'issue', by = ['project_id'] }]"
                .into(),
            "step.0.by",
        ),
    ] {
        let path = find_diagnostic(&format_scenario(&traffic, &design))
            .map(|error| error.path.to_string());
        assert_eq!(path, Some(format!("traffic.0.{expected}")), "{traffic}");
    }
    let traffic = "transaction = true\nstep = [{ op = 'insert', entity = 'issue', count = 14 }]";
    let text = format_scenario(traffic, &design).replace("500B", "300KB");
    let path = find_diagnostic(&text).map(|error| error.path.to_string());
    assert_eq!(path.as_deref(), Some("traffic.0.transaction"));
}

#[test]
fn item_view_marks_the_items_of_a_shared_query() {
    let traffic = LATEST.replace("limit = 20", "limit = 1");
    let evaluation = evaluate_traffic(&traffic, &format_table(["META", ISSUE_KEY, "USER"]));
    let query = ItemViewQuery {
        store: StoreId::new(0),
        access_pattern: Some(AccessPatternId::new(0)),
    };
    let view = build_item_view(&evaluation.assessment.workload, query);
    let collection = &view.collections[0];
    assert!(
        view.request
            .unwrap()
            .contains(&format!("\"{}\"", collection.partition_key))
    );
    assert!(collection.items.is_sorted_by_key(|item| &item.sort_key));
    let parent = collection
        .items
        .iter()
        .position(|item| item.sort_key == "META")
        .unwrap();
    for (index, item) in collection.items.iter().enumerate() {
        let is_returned = index == parent || index + 1 == parent;
        assert_eq!(
            item.usage == ItemUsage::Returned,
            is_returned,
            "{collection:?}"
        );
    }
}

#[test]
fn index_with_no_sample_items_has_finite_cost() {
    let report = evaluate_first_design(
        r#"
        [entity.ticket]
        count = 100
        fields.id = { kind = "uuid4" }
        fields.agent = { kind = "id", count = 2, missing = 0.9999 }
        fields.escalated = { kind = "time", present_with = "agent" }
        [[traffic]]
        op = "read"
        order = "-escalated"
        rate = 1
        [[design]]
        pk = "{id}"
        index = [{ name = "escalations", pk = "{agent}", sk = "{escalated | iso}" }]
        "#,
    )
    .report
    .clone();
    // A Query that finds nothing costs the minimum of an eventually consistent read.
    assert_eq!(report.traffic[0].units.0, 0.5);
}
