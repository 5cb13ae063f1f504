//! The forecast: projected sizes and costs, the dates of limits, and TTL as a fix and in exports.

use crate::run::{
    apply_overrides, evaluate_first_design, find_diagnostic, format_english, parse_scenario,
};
use keyheat_advisor::Recommendation;
use keyheat_engine::assess::{FindingKind, Forecast, MONTH_SECONDS, Verdict};
use keyheat_export::{Export, ExportKind, render_export};
use keyheat_messages::{Catalogue, Language};
use keyheat_scenario::ScenarioDocument;
use keyheat_scenario::quantity::{DAY, GB};
use keyheat_workbench::Workbench;

const EVENTS: &str = r#"
[entity.event]
count = 1_000_000
rows = 2000
size = "1KB"
fields.id = { kind = "uuid4" }
fields.tenant = { kind = "id", count = 10 }
fields.ts = { kind = "time", span = "30d" }

[[traffic]]
op = "insert"
rate = 10

[[design]]
pk = "{id}"
"#;
const INDEX: &str = "[[design.index]]\nname = 'by-tenant'\npk = '{tenant}'\nsk = '{id}'\n";
const LSI: &str = "sk = '{id}'\n[[design.index]]\nname = 'by-time'\nlocal = true\nsk = '{ts}'\n";
const BILLED_ITEM_BYTES: f64 = 1124.0;

fn compute_forecast(text: &str, changes: &[&str]) -> Forecast {
    let evaluation = evaluate_first_design(&apply_overrides(text, changes));
    evaluation.build_complete_report().forecast
}

fn find_limit_days(text: &str, changes: &[&str], kind: FindingKind) -> Option<f64> {
    let evaluation = evaluate_first_design(&apply_overrides(text, changes));
    let time = evaluation.assessment.get_finding(kind)?.limit_time?;
    assert_eq!(evaluation.report.verdict, Verdict::Broken);
    Some(time.0 / DAY)
}

fn build_bucket_scenario() -> String {
    EVENTS
        .replace("pk = \"{id}\"", "key = 'events/{id}'")
        .replace("1KB", "1MB")
}

#[track_caller]
fn assert_near(actual: f64, expected: f64) {
    assert!(
        (actual - expected).abs() <= 0.01 * expected,
        "actual {actual}, expected {expected}"
    );
}

#[test]
fn size_counts_steps_cycles_indexes_and_replicas() {
    // Each of a mean of 2 operations per second inserts 3 items and deletes 1.
    let steps = "[[traffic]]\nrate = [['0s', 0], ['12h', 4], ['24h', 0]]\nrepeat = '1d'\n\
        [[traffic.step]]\nop = 'insert'\ncount = 3\n[[traffic.step]]\nop = 'delete'\n";
    let text = format!("{EVENTS}replicas = ['eu-west-1']\n{INDEX}{steps}");
    let forecast = compute_forecast(&text, &[]);
    let item_count = 1e6 + 14.0 * 24.0 * MONTH_SECONDS;
    assert_eq!(forecast.months.len(), 25);
    assert_near(forecast.months[24].item_count.0, item_count);
    assert_near(
        forecast.months[24].bytes.0,
        4.0 * item_count * BILLED_ITEM_BYTES,
    );
    assert_near(
        (forecast.months[24].monthly_cost - forecast.months[0].monthly_cost).0,
        4.0 * (item_count - 1e6) * BILLED_ITEM_BYTES / GB * 0.25,
    );
}

#[test]
fn constant_data_keeps_todays_cost() {
    let text = format!("{EVENTS}pitr = true\n{INDEX}");
    let autoscale = "capacity = { mode = 'provisioned', read = 5, write = 5, autoscale = { target = 0.5 } }\npitr";
    for text in [text.replace("pitr", autoscale), text] {
        let forecast = compute_forecast(&text, &["traffic.0.op=update"]);
        assert_near(
            forecast.months[24].monthly_cost.0,
            forecast.months[0].monthly_cost.0,
        );
    }
}

#[test]
fn ttl_bounds_item_count_and_design_overrides_it() {
    let forecast = compute_forecast(EVENTS, &["entity.event.ttl=90d"]);
    assert_near(forecast.months[1].item_count.0, 1e6 + 10.0 * MONTH_SECONDS);
    assert_near(forecast.months[24].item_count.0, 10.0 * 90.0 * DAY);
    let forecast = compute_forecast(EVENTS, &["entity.event.ttl=90d", "design.0.ttl.event=7d"]);
    assert_near(forecast.months[24].item_count.0, 10.0 * 7.0 * DAY);
    let diagnostic = find_diagnostic(&apply_overrides(EVENTS, &["design.0.ttl.evnt=7d"])).unwrap();
    assert_eq!(diagnostic.path.last(), "evnt");
}

#[test]
fn lifecycle_expiration_bounds_bucket_cost() {
    let forecast = compute_forecast(&build_bucket_scenario(), &["entity.event.ttl=10d"]);
    let stored_gb = 10.0 * 10.0 * DAY / 1024.0;
    assert_near(forecast.months[24].bytes.0, stored_gb * GB);
    assert_near(
        forecast.months[24].monthly_cost.0,
        stored_gb * 0.023 + 10.0 * MONTH_SECONDS / 1000.0 * 0.005,
    );
}

#[test]
fn growth_past_provisioned_capacity_is_a_remark() {
    // 10 × 1.1^13 is 34.5 WCU, and 10 × 1.1^14 is 38.
    let text =
        format!("growth = 0.1{EVENTS}capacity = {{ mode = 'provisioned', read = 5, write = 36 }}");
    let report = evaluate_first_design(&text).build_complete_report();
    assert_eq!(report.verdict, Verdict::Ok);
    assert_eq!(report.forecast.months[13].verdict, Verdict::Ok);
    assert_eq!(report.forecast.months[14].verdict, Verdict::Throttles);
    assert_eq!(
        format_english(report.remarks.last().unwrap()),
        "Holds today, throttles in month 14 (2027-03-28)."
    );
}

#[test]
fn on_demand_table_follows_growth_until_its_quota() {
    // 1,000 × 1.2^20 is 38,338 WCU, and 1,000 × 1.2^21 is above the quota of 40,000.
    let forecast = compute_forecast(EVENTS, &["growth=0.2", "traffic.0.rate=1000"]);
    assert_eq!(forecast.months[20].verdict, Verdict::Ok);
    assert_eq!(forecast.limit.unwrap().month, 21);
}

#[test]
fn constant_load_needs_no_simulation() {
    assert!(evaluate_first_design(EVENTS).report.forecast.is_complete);
}

#[test]
fn item_growth_depends_on_item_count_and_lifetime() {
    let append = "[[traffic]]\nop = 'update'\nappend = '1KB'\nrate = 100\n";
    let text = format!("{EVENTS}{append}");
    let find_days = |changes: &[&str]| find_limit_days(&text, changes, FindingKind::ItemGrowth);
    // 399 appends, one each 10,000 seconds.
    assert_near(
        find_days(&["traffic.0.rate=0"]).unwrap(),
        399.0 * 10_000.0 / DAY,
    );
    assert_eq!(
        find_days(&["traffic.0.rate=0", "entity.event.ttl=45d"]),
        None
    );
    // With inserts, the oldest item receives 100 / 0.1 × ln(count / initial count) appends.
    assert_near(
        find_days(&["traffic.0.rate=0.1"]).unwrap(),
        0.399f64.exp_m1() * 1e7 / DAY,
    );
    assert_eq!(find_days(&[]), None);
}

#[test]
fn item_collection_reaches_limit_at_its_insert_rate() {
    let text = format!(
        "{}{LSI}",
        EVENTS.replace("pk = \"{id}\"", "pk = '{tenant}'")
    );
    let find_days = |changes: &[&str]| find_limit_days(&text, changes, FindingKind::LsiLimit);
    // 10 GB hold 5,242,880 items with their LSI entries. A tenant has a tenth of all items.
    let max_count = 10.0 * GB / 2048.0;
    assert_near(find_days(&[]).unwrap(), (max_count - 1e5) / DAY);
    assert_near(
        find_days(&[
            "entity.event.fields.tenant.count=20_000",
            "traffic.0.rate=2000",
        ])
        .unwrap(),
        max_count * 10.0 / DAY,
    );
    assert_eq!(find_days(&["horizon=50d"]), None);
    assert_eq!(find_days(&["entity.event.ttl=50d"]), None);
    assert_eq!(
        find_days(&["design.0.pk={tenant}#{ts | date('%Y-%m-%d')}"]),
        None
    );
    assert_eq!(find_days(&["design.0.pk={id}"]), None);
    let verdicts: Vec<Verdict> = (compute_forecast(&text, &[]).months.iter())
        .map(|month| month.verdict)
        .collect();
    assert_eq!(verdicts[..3], [Verdict::Ok, Verdict::Ok, Verdict::Broken]);
}

fn list_fixes(text: &str) -> Vec<Recommendation> {
    let scenario = parse_scenario(text);
    let generator =
        Workbench::default().create_fix_generator(&scenario.inputs, &scenario.designs[0]);
    generator.unwrap().run_to_completion().fixes
}

#[test]
fn advisor_expires_only_items_that_no_access_pattern_selects() {
    let find_expiration = |read: &str| {
        let text = format!(
            "{}sk = '{{ts | iso}}#{{id}}'\n[[traffic]]\nop = 'read'\nby = ['tenant']\nlimit = 5\nrate = 1\n{read}",
            EVENTS.replace("pk = \"{id}\"", "pk = '{tenant}'")
        );
        let steps = list_fixes(&text).into_iter().flat_map(|fix| fix.steps);
        steps
            .map(|step| format_english(&step))
            .find(|step| step.contains("TTL"))
    };
    assert!(
        find_expiration("within = '60d'")
            .unwrap()
            .contains("90 days")
    );
    assert_eq!(find_expiration(""), None);
}

fn export_design(kind: ExportKind, text: &str) -> Export {
    let document =
        ScenarioDocument::from_toml(&apply_overrides(text, &["entity.event.ttl=90d"])).unwrap();
    let catalogue = Catalogue::new(Language::English);
    render_export(
        kind,
        &mut Workbench::default(),
        &document,
        0,
        "",
        &catalogue,
    )
    .unwrap()
}

#[test]
fn exports_enable_ttl_and_write_its_attribute() {
    for (kind, expected) in [
        (ExportKind::CloudFormation, "AttributeName: expires_at"),
        (ExportKind::Cdk, "timeToLiveAttribute: \"expires_at\""),
        (
            ExportKind::Python,
            "\"expires_at\": _compute_expiration_time(7776000)",
        ),
        (
            ExportKind::TypeScript,
            "expires_at: _computeExpirationTime(7776000)",
        ),
    ] {
        let text = export_design(kind, EVENTS).text;
        assert!(text.contains(expected), "{text}");
    }
    let notes = export_design(ExportKind::Python, &build_bucket_scenario())
        .notes
        .concat();
    assert!(
        notes.contains(r#""Prefix": "events/""#) && notes.contains(r#""Days": 90"#),
        "{notes}"
    );
}
