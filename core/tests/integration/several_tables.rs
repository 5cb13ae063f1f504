//! Designs with several tables, locked keys, replicas, point-in-time recovery and streams.

use crate::links::share_text;
use crate::run::{
    apply_overrides, evaluate_first_design, find_diagnostic, format_english, parse_scenario,
};
use keyheat_advisor::Recommendation;
use keyheat_engine::assess::{FindingKind, Verdict};
use keyheat_engine::plan::StoreKind;
use keyheat_scenario::{Design, DocumentEdit, ScenarioDocument, ScenarioPath};
use keyheat_workbench::Workbench;

const SHOP: &str = r#"
[entity.user]
count = 1_000_000
rows = 500
size = "1KB"
fields.id = { kind = "uuid4" }
fields.city = { kind = "id", count = 500 }

[entity.event]
count = 1_000_000
rows = 500
size = "1KB"
fields.id = { kind = "uuid4" }
fields.source = { kind = "id", count = 5000 }
fields.at = { kind = "time" }

[[traffic]]
name = "sign up"
op = "insert"
entity = "user"
rate = 100

[[traffic]]
name = "log"
op = "insert"
entity = "event"
rate = 200

[[design]]
[[design.table]]
name = "users"
entities = ["user"]
pk = "{id}"
[[design.table.index]]
name = "lookup"
pk = "{city}"
[[design.table]]
name = "events"
entities = ["event"]
class = "standard-ia"
pk = "{id}"
[[design.table.index]]
name = "lookup"
pk = "{source}"
"#;
/// Every write of `log` goes to one key of `events`.
const HOT_EVENTS: [&str; 3] = [
    "traffic.1.rate=2500",
    "design.0.table.1.pk=ALL",
    "design.0.table.1.sk={at | iso}#{id}",
];
const CART: &str = r#"
[entity.cart]
count = 100_000_000
rows = 500
size = "1KB"
fields.id = { kind = "uuid4" }

[[traffic]]
name = "save"
op = "update"
rate = 1000

[[traffic]]
name = "load"
op = "read"
by = ["id"]
rate = 0

[[design]]
pk = "{id}"
"#;
const MONTH_SECONDS: f64 = 730.0 * 3600.0;
/// The billed size of `cart`: 1,024 bytes and 100 bytes of overhead for each item.
const CART_GB: f64 = 1e8 * 1124.0 / (1u64 << 30) as f64;

#[track_caller]
fn assert_near(actual: f64, expected: f64) {
    assert!(
        (actual / expected - 1.0).abs() < 1e-3,
        "{actual} is not {expected}"
    );
}

fn list_fixes(text: &str) -> Vec<Recommendation> {
    let scenario = parse_scenario(text);
    let generator =
        Workbench::default().create_fix_generator(&scenario.inputs, &scenario.designs[0]);
    generator.unwrap().run_to_completion().fixes
}

fn apply_fix(text: &str, fix: &Recommendation) -> String {
    let mut document = ScenarioDocument::from_toml(text).unwrap();
    document.apply_edit(&DocumentEdit::Remove(ScenarioPath::from_key("design")));
    document.apply_edit(&DocumentEdit::Push(
        ScenarioPath::from_key("design"),
        fix.design.clone(),
    ));
    document.to_toml()
}

fn parse_design(text: &str) -> Design {
    parse_scenario(text).designs.remove(0)
}

#[test]
fn cost_is_the_sum_of_tables_at_their_own_class() {
    let report = &evaluate_first_design(SHOP).report;
    let stores: Vec<_> = report
        .stores
        .iter()
        .map(|store| (store.label.as_str(), store.role))
        .collect();
    let expected = [
        ("users", StoreKind::Table),
        ("users / lookup", StoreKind::Gsi),
        ("events", StoreKind::Table),
        ("events / lookup", StoreKind::Gsi),
    ];
    assert_eq!(stores, expected);
    assert_eq!(report.traffic[1].store, "events");
    // Each insert costs 1 WCU in its table and 1 WCU in the GSI.
    assert_near(
        report.monthly_cost.throughput.0,
        2.0 * (100.0 * 0.625 + 200.0 * 0.78) * MONTH_SECONDS / 1e6,
    );
    assert_near(
        report.monthly_cost.storage.0,
        2.0 * CART_GB / 100.0 * (0.25 + 0.10),
    );
}

#[test]
fn hot_second_table_sets_the_verdict_and_is_fixed_alone() {
    let text = apply_overrides(SHOP, &HOT_EVENTS);
    let report = &evaluate_first_design(&text).report;
    assert_eq!(report.verdict, Verdict::Throttles);
    assert_eq!(report.traffic[0].served_fraction.0, 1.0);
    assert!(format_english(&report.findings[0].summary).starts_with("In the table `events`"));

    let fixed = apply_fix(&text, &list_fixes(&text)[0]);
    assert_eq!(evaluate_first_design(&fixed).report.verdict, Verdict::Ok);
    assert_eq!(
        parse_design(&fixed).get_tables()[0],
        parse_design(&text).get_tables()[0]
    );
}

#[test]
fn fixes_keep_locked_keys_and_indexes() {
    let locks = [
        "design.0.table.1.locked=true",
        "design.0.table.1.index.0.locked=true",
    ];
    let text = apply_overrides(&apply_overrides(SHOP, &HOT_EVENTS), &locks);
    let locked = parse_design(&text).get_tables()[1].clone();
    let changes_keys = |text: &str| {
        list_fixes(text).iter().any(|fix| {
            let design = parse_design(&apply_fix(text, fix));
            let table = &design.get_tables()[1];
            (&table.pk, &table.sk, table.indexes.len()) != (&locked.pk, &locked.sk, 1)
        })
    };
    assert!(!changes_keys(&text));
    assert!(changes_keys(&apply_overrides(SHOP, &HOT_EVENTS)));
}

#[test]
fn overwrite_is_detected_in_its_own_table() {
    let report =
        &evaluate_first_design(&apply_overrides(SHOP, &["design.0.table.1.pk={source}"])).report;
    let finding = &report.findings[0];
    assert_eq!(
        (finding.id, finding.store.index()),
        (FindingKind::Overwrite, 2)
    );
}

#[test]
fn invalid_table_list_is_reported_at_its_location() {
    for (change, path, cause) in [
        (
            "design.0.table.1.entities=['event', 'user']",
            "design.0.table.1.entities",
            "already in the table `users`",
        ),
        (
            "design.0.table.1.entities=['evnt']",
            "design.0.table.1.entities",
            "Did you mean `event`?",
        ),
        (
            "design.0.table.1.entities=[]",
            "design.0.table.1.entities",
            "is empty",
        ),
        (
            "entity.tag={ fields.id = { kind = 'uuid4' } }",
            "design.0.table.1.entities",
            "`tag` is in no table",
        ),
        (
            "design.0.table.1.name=users",
            "design.0.table.1.name",
            "already in use",
        ),
        (
            "design.0.table.1.pk={ user = '{id}' }",
            "design.0.table.1.pk.user",
            "not in the `entities`",
        ),
        (
            "design.0.table.1.index.0.pk={city}",
            "design.0.table.1.index.0.pk",
            "city",
        ),
        ("design.0.pk={id}", "design.0.pk", "pk"),
        (
            "design.0.table.0.replicas=['us-wset-2']",
            "design.0.table.0.replicas.0",
            "Region code",
        ),
        (
            "design.0.table.0.replicas=['us-west-2', 'us-west-2']",
            "design.0.table.0.replicas.1",
            "twice",
        ),
        (
            "traffic.0.region=us-west-2",
            "traffic.0.region",
            "no table lists it",
        ),
    ] {
        let diagnostic = find_diagnostic(&apply_overrides(SHOP, &[change])).expect(change);
        let message = format_english(&diagnostic.message);
        assert_eq!(diagnostic.path.to_string(), path, "{message}");
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn private_link_keeps_tables_and_replicas() {
    let changes = [
        "entity.user.private=true",
        "entity.event.private=true",
        "design.0.table.1.replicas=['eu-west-1']",
        "design.0.table.1.stream=keys-only",
    ];
    let text = apply_overrides(SHOP, &changes);
    let shared = share_text(&mut Workbench::default(), &text, false);
    assert_eq!(parse_design(&shared).service, parse_design(&text).service);
}

#[test]
fn each_replica_bills_writes_and_storage_at_its_own_prices() {
    let changes = [
        "design.0.replicas=['us-west-2', 'ap-northeast-2']",
        "design.0.pitr=true",
    ];
    let report = &evaluate_first_design(&apply_overrides(CART, &changes)).report;
    let cost = &report.monthly_cost;
    let price_region =
        |write: f64, gb_month: f64| 1000.0 * MONTH_SECONDS / 1e6 * write + CART_GB * gb_month;
    assert_near(
        cost.throughput.0 + cost.storage.0,
        price_region(0.625, 0.25),
    );
    assert_near(
        cost.replication.0,
        price_region(0.625, 0.25) + price_region(0.68, 0.27075),
    );
    assert_near(cost.backup.0, CART_GB * (0.2 + 0.2 + 0.2166));
    assert_near(
        cost.total.0,
        cost.throughput.0 + cost.storage.0 + cost.replication.0 + cost.backup.0,
    );
    assert_eq!(report.traffic[0].units.0, 1.0);
    let mut remarks = report.remarks.iter().map(format_english);
    assert!(remarks.any(|remark| remark.starts_with("Prices for us-west-2 are not")));
}

#[test]
fn replica_receives_successful_writes_at_the_standard_cost() {
    let changes = [
        "design.0.replicas=['us-west-2']",
        "traffic.0.transaction=true",
        "traffic.0.miss=0.25",
    ];
    let report = &evaluate_first_design(&apply_overrides(CART, &changes)).report;
    let dollars_per_unit = MONTH_SECONDS / 1e6 * 0.625;
    assert_near(report.monthly_cost.throughput.0, 2000.0 * dollars_per_unit);
    assert_near(
        report.monthly_cost.replication.0,
        750.0 * dollars_per_unit + CART_GB * 0.25,
    );
}

#[test]
fn reads_use_only_the_capacity_of_their_region() {
    // 1,600 eventually consistent reads need 800 RCU of the 1,000 in each Region.
    let text = apply_overrides(
        &format!(
            "{CART}[[traffic]]\nname = 'load abroad'\nop = 'read'\nby = ['id']\nrate = 1600\n"
        ),
        &[
            "traffic.1.rate=1600",
            "design.0.replicas=['eu-west-1']",
            "design.0.capacity={ mode = 'provisioned', read = 1000, write = 2000 }",
        ],
    );
    assert_eq!(
        evaluate_first_design(&text).report.verdict,
        Verdict::Throttles
    );
    let distributed = apply_overrides(&text, &["traffic.2.region=eu-west-1"]);
    assert_eq!(
        evaluate_first_design(&distributed).report.verdict,
        Verdict::Ok
    );
}

#[test]
fn hot_key_in_one_region_is_hot_in_all() {
    // Each Region receives 700 WCU for the key `ALL` from its own clients, and 700 by replication.
    let changes = [
        "traffic.0={ op = 'insert', entity = 'event', rate = 700, region = 'eu-west-1' }",
        "traffic.1.rate=700",
        "design.0.table.1.replicas=['eu-west-1']",
    ];
    let evaluation = evaluate_first_design(&apply_overrides(
        &apply_overrides(SHOP, &HOT_EVENTS),
        &changes,
    ));
    assert_eq!(evaluation.report.verdict, Verdict::Throttles);
    let stores = &evaluation.report.stores;
    let hot_keys = evaluation.assessment.hot_keys.iter();
    let mut regions: Vec<&str> = hot_keys
        .map(|hot_key| stores[hot_key.store.index()].region.as_str())
        .collect();
    regions.sort_unstable();
    regions.dedup();
    assert_eq!(regions, ["eu-west-1", "us-east-1"]);
}

#[test]
fn stream_bills_one_poll_a_second_for_each_partition() {
    // 95.4 GB need 10 partitions.
    let report = &evaluate_first_design(&apply_overrides(CART, &["design.0.stream=true"])).report;
    assert_near(
        report.monthly_cost.stream.0,
        10.0 * MONTH_SECONDS * 0.02 / 100_000.0,
    );
}
