//! Tests of a table with a hot key, whose index has both a hot append point and insufficient
//! capacity.

use crate::run::{apply_overrides, evaluate_first_design, format_english, parse_scenario};
use keyheat_advisor::Advice;
use keyheat_engine::assess::FindingKind;
use keyheat_engine::assess::Verdict;
use keyheat_messages::formatting;
use keyheat_workbench::Workbench;

const SHIPMENTS: &str = "
[entity.shipment]
count = 100_000
rows = 3000
size = '200B'
fields.merchant = { kind = 'id', count = 800, hot = { acme = 0.45 } }
fields.id = { kind = 'uuid4' }
fields.zip = { kind = 'id', count = 5000 }
fields.status = { kind = 'choice', weights = { DELIVERED = 80, MOVING = 15, PENDING = 5 } }
fields.at = { kind = 'time', span = '30d' }
[[traffic]]
name = 'add'
op = 'insert'
rate = 4000
[[traffic]]
name = 'get'
op = 'read'
by = ['merchant', 'id']
rate = 100
[[design]]
pk = '{merchant}'
sk = '{id}'
capacity = { mode = 'provisioned', read = 3000, write = 6000 }
[[design.index]]
name = 'by-status'
pk = '{status}'
sk = '{at | iso}'
capacity = { mode = 'provisioned', read = 1000, write = 2000 }
";
const LATEST: &str = "[[traffic]]\nname = 'latest'\nop = 'read'\nby = ['status']\norder = '-at'\nlimit = 50\nrate = 100";

fn compute_advice(text: &str) -> Advice {
    let scenario = parse_scenario(text);
    Workbench::default()
        .create_fix_generator(&scenario.inputs, &scenario.designs[0])
        .unwrap()
        .run_to_completion()
}

#[test]
fn fixes_shard_and_raise_capacity_with_or_without_index_read() {
    for text in [SHIPMENTS.to_owned(), format!("{SHIPMENTS}{LATEST}")] {
        let advice = compute_advice(&text);
        assert_eq!(
            (advice.fixes[0].score.verdict, &advice.unfixable_reason),
            (Verdict::Ok, &None)
        );
        assert!(advice.shard_curve.unwrap().min_shard_count.is_some());
        for (_, key) in advice.fixes.iter().flat_map(|fix| &fix.keys) {
            let (first, added) = key.split_once('#').expect(key);
            assert!(
                ["{status}", "{merchant}"].contains(&first)
                    && (added.contains("shard(") || added.contains("random("))
                    && !added.contains('#'),
                "{key}"
            );
        }
    }
}

#[test]
fn capacity_fix_lists_read_and_write_steps() {
    let text = "[entity.row]\ncount = 2000\nsize = '500B'\nfields.id = { kind = 'uuid4' }\n\
        [[traffic]]\nop = 'insert'\nrate = 400\n[[traffic]]\nop = 'read'\nby = ['id']\nrate = 400\n\
        [[design]]\npk = 'id'\ncapacity = { mode = 'provisioned', read = 10, write = 10 }";
    let mut steps: Vec<String> = compute_advice(text).fixes[0]
        .steps
        .iter()
        .map(format_english)
        .collect();
    steps.sort();
    // 400 reads of 0.5 RCU and 400 writes of 1 WCU, at 80% utilization.
    assert_eq!(
        steps,
        ["Raise the table to 250 RCU", "Raise the table to 500 WCU"]
    );
}

#[test]
fn under_provisioning_is_reported_with_hot_keys_and_ranks_first_after_sharding() {
    let finding = evaluate_first_design(SHIPMENTS)
        .assessment
        .get_finding(FindingKind::UnderProvisioned)
        .cloned()
        .unwrap();
    assert_eq!((finding.store.index(), finding.symptom), (1, false));
    let sharded = evaluate_first_design(&apply_overrides(
        SHIPMENTS,
        &["design.0.index.0.pk=\"{status}#{id | shard(20)}\""],
    ));
    let summary = format_english(&sharded.report.summary);
    assert_eq!(sharded.report.verdict, Verdict::Throttles);
    assert!(
        summary.contains("by-status") && summary.contains("4,000") && summary.contains("2,000"),
        "{summary}"
    );
}

#[test]
fn breaking_point_label_includes_access_pattern() {
    let get_label = |text: &str| {
        format_english(&evaluate_first_design(text).report.list_headline_metrics()[0].label)
    };
    assert_eq!(get_label(SHIPMENTS), "Breaks at (add)");
    assert_eq!(
        get_label(&apply_overrides(SHIPMENTS, &["traffic.0.rate=1"])),
        "Breaks at (get)"
    );
}

#[test]
fn get_returns_one_item_despite_skewed_partition_keys() {
    let get = &evaluate_first_design(SHIPMENTS).report.traffic[1];
    assert_eq!(
        [get.items_read.0, get.items_returned.0].map(formatting::format_number),
        ["1", "1"]
    );
}
