//! Compares the requests and costs of reads and writes with independently calculated values.

use crate::run::{evaluate_first_design, format_english};
use keyheat_engine::assess::Verdict;
use keyheat_engine::plan::ApiOperation;
use keyheat_engine::report::DesignReport;

/// A million items of 800 bytes: 10,000 for each customer, of which a tenth have shipped.
const ORDERS: &str = "[entity.order]\ncount = 1_000_000\nrows = 5000\nsize = '800B'
fields.id = { kind = 'uuid4' }
fields.customer = { kind = 'id', count = 100 }
fields.state = { kind = 'choice', weights = { A = 80, B = 20 } }
fields.made = { kind = 'time' }
fields.shipped = { kind = 'number', max = 999, missing = 0.9 }";
const ONE_KEY: &str = "pk = 'X'\nsk = '{made | iso}#{id}'";

fn evaluate_design(access_pattern: &str, design: &str) -> DesignReport {
    evaluate_first_design(&format!(
        "{ORDERS}\n[[traffic]]\n{access_pattern}\n[[design]]\n{design}"
    ))
    .report
    .clone()
}

fn format_remarks(report: &DesignReport) -> String {
    report.remarks.iter().map(format_english).collect()
}

#[test]
fn sparse_index_does_not_serve_read_of_missing_rows() {
    let design = "pk = '{customer}'\nsk = '{id}'\n[[design.index]]\nname = 'sent'\npk = '{customer}'\nsk = '{shipped}'";
    let all = evaluate_design("op = 'read'\nby = ['customer']\nrate = 1", design);
    assert_eq!(
        (
            all.traffic[0].store.as_str(),
            all.traffic[0].items_returned.0.round()
        ),
        ("table", 10_000.0)
    );
    assert!(format_remarks(&all).contains("`sent` cannot serve"));
    assert_eq!(
        evaluate_design(
            "op = 'read'\nby = ['customer']\norder = '-shipped'\nrate = 1",
            design
        )
        .traffic[0]
            .store,
        "sent"
    );
}

#[test]
fn ramp_preserves_full_rate_and_spikes() {
    assert_eq!(
        evaluate_design(
            "op = 'insert'\nrate = 3000",
            &format!("{ONE_KEY}\nramp = '2h'")
        )
        .verdict,
        Verdict::Throttles
    );
    let spike =
        "op = 'insert'\nrate = [['545s', 100], ['545s', 9000], ['565s', 9000], ['565s', 100]]";
    assert_eq!(
        evaluate_design(spike, &format!("{ONE_KEY}\nramp = '10m'")).verdict,
        Verdict::Heals
    );
}

#[test]
fn rate_increase_after_run_adds_remark() {
    let get_remarks = |time: &str| {
        format_remarks(&evaluate_design(
            &format!("op = 'insert'\nrate = [['0s', 9], ['{time}', 9], ['{time}', 99]]"),
            ONE_KEY,
        ))
    };
    assert!(
        get_remarks("40m").contains("rises after the run")
            && !get_remarks("20m").contains("rises after the run")
    );
}

#[test]
fn current_cost_option_equals_design_total() {
    let index =
        "name = 'own'\npk = '{id}'\ncapacity = { mode = 'provisioned', read = 1, write = 10_000 }";
    let table = "pk = '{id}'\ncapacity = { mode = 'provisioned', read = 1, write = 20 }";
    let cost = evaluate_design(
        "op = 'insert'\nrate = 10",
        &format!("{table}\n[[design.index]]\n{index}"),
    )
    .monthly_cost;
    let current = cost.options.iter().find(|option| option.current).unwrap();
    assert!(cost.total.0 > 4000.0 && current.throughput.0 + current.storage.0 == cost.total.0);
}

#[test]
fn listing_stops_at_limit() {
    let plan_listing = |options: &str| {
        evaluate_design(
            &format!("op = 'read'\nby = ['customer']\nrate = 1\n{options}"),
            "key = '{customer}/{id}'",
        )
        .traffic
        .remove(0)
    };
    assert_eq!(
        [plan_listing(""), plan_listing("limit = 10")]
            .map(|access_pattern| (access_pattern.plan, access_pattern.requests.0)),
        [(ApiOperation::List, 10.0), (ApiOperation::List, 1.0)]
    );
}

/// 100 requests per second for 730 hours, at $0.005 per thousand.
#[test]
fn object_move_is_billed_as_one_request() {
    let cost = evaluate_design(
        "op = 'update'\nset = ['state']\nrate = 100",
        "key = '{state}/{id}'",
    )
    .monthly_cost;
    assert_eq!(cost.throughput.0.round(), 1314.0);
}

#[test]
fn item_collection_over_10_gb_is_broken_regardless_of_load() {
    let design =
        "pk = '{state}'\nsk = '{id}'\n[[design.index]]\nname = 'l'\nlocal = true\nsk = '{made}'";
    let text = format!(
        "{}\n[[traffic]]\nop = 'insert'\nrate = 3000\n[[design]]\n{design}",
        ORDERS.replace("1_000", "100_000")
    );
    assert_eq!(evaluate_first_design(&text).report.verdict, Verdict::Broken);
}

#[test]
fn transactional_query_adds_unsupported_remark() {
    let read = evaluate_design(
        "op = 'read'\nby = ['customer']\ntransaction = true\nrate = 1",
        "pk = '{customer}'\nsk = '{id}'",
    );
    assert!(format_remarks(&read).contains("only by full primary key"));
}
