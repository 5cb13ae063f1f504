//! Advice that would corrupt data, fail later or misstate its migration.

use super::rules::{compute_advice, list_changes, list_keys};
use crate::run::{apply_overrides, evaluate_first_design, format_english};
use keyheat_advisor::{DesignChange, MigrationEstimate, Recommendation};
use keyheat_engine::assess::Verdict;

fn format_steps(recommendation: &Recommendation) -> String {
    let steps: Vec<String> = recommendation.steps.iter().map(format_english).collect();
    steps.join(". ")
}

#[test]
fn random_shards_are_offered_only_for_counter() {
    let format_scenario = |field: &str| {
        format!(
            "[entity.product]\ncount = 1\nsize = '100B'\nfields.id = {{ kind = 'sequence', prefix = 'p' }}\n\
             fields.{field} = {{ kind = 'number', max = 1000 }}\n\
             [[traffic]]\nname = 'write'\nop = 'update'\nset = ['{field}']\nrate = 1500\n[[design]]\npk = '{{id}}'"
        )
    };
    let (advice, search_results) = compute_advice(&format_scenario("price"));
    assert_eq!(list_keys(&advice, &search_results), Vec::<&str>::new());
    assert_eq!(advice.shard_curve, None);
    let reason = format_english(&advice.unfixable_reason.unwrap());
    assert!(
        reason.contains("`write` writes one item") && reason.contains("#{random(10)}"),
        "{reason}"
    );

    let (advice, _) = compute_advice(&format_scenario("views"));
    let steps = format_steps(&advice.fixes[0]);
    assert!(steps.contains("only if `write` adds to `views`"), "{steps}");
}

#[test]
fn random_key_is_offered_only_if_no_write_needs_it() {
    for (operation, is_offered) in [("insert", true), ("update", false), ("delete", false)] {
        let (advice, search_results) = compute_advice(&format!(
            "[entity.event]\ncount = 500\nsize = '300B'\nfields.user = {{ kind = 'id', count = 200 }}\n\
             [[traffic]]\nop = '{operation}'\nrate = 10\n[[design]]\npk = '{{user}}'"
        ));
        let keys = list_keys(&advice, &search_results);
        assert_eq!(
            keys.iter().any(|key| key.contains("uuid()")),
            is_offered,
            "{operation}: {keys:?}"
        );
        let reason = advice.unfixable_reason.as_ref().map(format_english);
        assert_eq!(
            reason.is_some_and(|reason| reason.contains("`identity`")),
            !is_offered
        );
    }
}

const LOCAL_INDEX: &str = "[entity.event]\ncount = 1_000_000\nrows = 1000\nsize = '1KB'\n\
    fields.id = { kind = 'uuid4' }\nfields.tenant = { kind = 'choice', weights = { big = 1 } }\n\
    fields.at = { kind = 'time', span = '30d' }\n[[traffic]]\nop = 'insert'\nrate = 100\n\
    [[traffic]]\nop = 'read'\nby = ['tenant']\norder = '-at'\nlimit = 10\nrate = 1\n\
    [[design]]\npk = '{tenant}'\nsk = '{id}'\n[[design.index]]\nname = 'by-time'\nlocal = true\nsk = '{at | iso}'";

#[test]
fn item_collection_growth_is_reported_for_any_duration() {
    // 1.9 GB is stored and 200 KB is added each second, so the other 8.1 GB take about 12 hours.
    for duration in ["duration=10m", "duration=13h"] {
        let evaluation = evaluate_first_design(&apply_overrides(LOCAL_INDEX, &[duration]));
        let summary = format_english(&evaluation.assessment.findings[0].summary);
        assert_eq!(evaluation.report.verdict, Verdict::Broken);
        assert!(
            summary.contains("in about 12 hours") || summary.contains("in about 11."),
            "{summary}"
        );
    }
    let balanced = format!("{LOCAL_INDEX}\n[[traffic]]\nop = 'delete'\nrate = 100");
    assert_eq!(
        evaluate_first_design(&balanced).assessment.findings.len(),
        0
    );
}

#[test]
fn fix_for_growing_item_collection_removes_lsi() {
    let (advice, search_results) = compute_advice(&apply_overrides(
        LOCAL_INDEX,
        &["entity.event.count=6_000_000"],
    ));
    assert_eq!(advice.fixes[0].score.verdict, Verdict::Ok);
    for recommendation in advice.fixes.iter().chain(&search_results) {
        let design = format!("{:?}", recommendation.design);
        assert!(!design.contains("\"local\""), "{design}");
    }
}

#[test]
fn lsi_of_consistent_read_becomes_table_key() {
    let overrides = ["entity.event.count=6_000_000", "traffic.1.consistent=true"];
    let (advice, _) = compute_advice(&apply_overrides(LOCAL_INDEX, &overrides));
    let score = &advice.fixes[0].score;
    assert_eq!((score.verdict, score.index_count), (Verdict::Ok, 0));
    assert_eq!(advice.fixes[0].keys[0].1, "{at | iso}#{id}");
}

#[test]
fn newest_objects_are_listed_first_by_inverted_time() {
    let (advice, _) = compute_advice(
        "[entity.clip]\ncount = 8_640_000\nrows = 1000\nsize = '1MB'\nfields.id = { kind = 'uuid4' }\n\
         fields.camera = { kind = 'id', count = 10 }\nfields.at = { kind = 'time', span = '10d' }\n\
         [[traffic]]\nop = 'read'\nby = ['camera']\norder = '-at'\nlimit = 10\nrate = 1\n\
         [[design]]\nkey = 'video/camera={camera}/{at | iso}-{id}.mp4'",
    );
    assert_eq!(
        (
            advice.fixes[0].keys[0].1.as_str(),
            advice.fixes[0].score.issue_count
        ),
        (
            "video/camera={camera}/{at | epoch_ms | invert(9999999999999)}-{id}.mp4",
            0
        )
    );
}

#[test]
fn copying_objects_includes_retrieval() {
    let (advice, _) = compute_advice(
        "[entity.file]\ncount = 604_800\nrows = 500\nsize = '20MB'\nfields.id = { kind = 'uuid4' }\n\
         fields.at = { kind = 'time', span = '7d' }\n[[traffic]]\nop = 'insert'\nrate = 1\n\
         [[traffic]]\nop = 'delete'\nrate = 1\n[[design]]\nkey = 'tmp/{id}'\nclass = 'glacier-instant'",
    );
    // 11,812.5 GB at $0.03, and for each object a GET at $0.01 and a PUT at $0.005 per thousand.
    let dollars = advice.fixes[0].migration.unwrap().get_dollars();
    assert!(
        (dollars - (354.375 + 604.8 * 0.015)).abs() < 0.01,
        "{dollars}"
    );
}

const ORDERS: &str = "[entity.order]\ncount = 2_000_000\nrows = 1000\nsize = '900B'\nfields.id = { kind = 'uuid4' }\n\
    fields.email = { kind = 'uuid4' }\nfields.state = { kind = 'choice', weights = { open = 9, done = 1 } }\n\
    fields.at = { kind = 'time', span = '30d' }\n[[design]]\npk = '{id}'\n";
const STATE_INDEX: &str =
    "[[design.index]]\nname = 'by-state'\npk = '{state}'\nsk = '{at | iso}'\n";
const INSERT: &str = "[[traffic]]\nop = 'insert'\nrate = 1500\n";
const GET: &str = "[[traffic]]\nop = 'read'\nby = ['id']\nrate = 100\n";

#[test]
fn migration_is_limited_by_provisioned_capacity() {
    let (advice, _) = compute_advice(&format!(
        "{ORDERS}capacity = {{ mode = 'provisioned', read = 100, write = 2 }}\n\
         [[traffic]]\nop = 'read'\nby = ['email']\nrate = 1"
    ));
    // 2,000,000 index entries of 1 WCU, at 2 WCU.
    let mut migrations = advice.fixes.iter().filter_map(|fix| fix.migration);
    assert!(
        migrations
            .any(|migration| matches!(migration, MigrationEstimate::NewIndex { seconds: 1e6, .. })),
        "{advice:?}"
    );
}

#[test]
fn search_result_names_what_it_removes() {
    let (_, search_results) = compute_advice(&format!(
        "{ORDERS}capacity = {{ max_write = 100 }}\n{STATE_INDEX}{INSERT}{GET}"
    ));
    let steps: Vec<String> = search_results.iter().map(format_steps).collect();
    // 50 RCU and 1,500 WCU, at 80% utilization.
    assert_eq!(
        steps,
        [
            "Delete the current index `by-state`. Provision 63 RCU and 1,875 WCU",
            "Delete the current index `by-state`. Remove `max_write` from the design"
        ][..steps.len().max(1)]
    );
}

#[test]
fn search_does_not_copy_table_for_the_cost_of_keeping_it() {
    let (_, search_results) = compute_advice(&format!(
        "{ORDERS}{GET}[[traffic]]\nop = 'read'\nby = ['email']\nrate = 1"
    ));
    assert!(!search_results.is_empty());
    for recommendation in &search_results {
        let steps = format_steps(recommendation);
        // The whole bill is under $20, so provisioned capacity is not recommended.
        assert!(
            !steps.contains("primary key") && !steps.contains("Provision"),
            "{steps}"
        );
    }
}

#[test]
fn index_is_kept_first_if_scenario_has_no_reads() {
    let is_drop = |change: &DesignChange| matches!(change, DesignChange::DropIndexes { .. });
    let text = format!("{ORDERS}{STATE_INDEX}{INSERT}");
    let (advice, search_results) = compute_advice(&text);
    assert_eq!(
        (
            advice.fixes[0].score.verdict,
            advice.fixes[0].score.index_count
        ),
        (Verdict::Ok, 1)
    );
    assert!(
        search_results
            .iter()
            .all(|result| result.score.index_count == 1)
    );
    let (advice, search_results) = compute_advice(&apply_overrides(&text, &["traffic.0.rate=50"]));
    assert!(
        !list_changes(&advice, &search_results)
            .into_iter()
            .any(is_drop)
    );
}

#[test]
fn new_layout_keeps_labels_and_without_reads_every_directory() {
    let text = "[entity.event]\ncount = 500_000_000\nrows = 1000\nsize = '200KB'\nfields.id = { kind = 'uuid4' }\n\
        fields.dev = { kind = 'id', count = 500 }\nfields.at = { kind = 'time', span = '1d' }\n\
        [[design]]\nkey = 'raw/dt={at | day}/device={dev}/{id}.avro'\n[[traffic]]\nop = 'insert'\nrate = 6000\n";
    for read in [
        "",
        "[[traffic]]\nop = 'read'\nby = ['dev']\nwithin = '10m'\nrate = 1",
    ] {
        let (advice, search_results) = compute_advice(&format!("{text}{read}"));
        assert!(!search_results.is_empty());
        for key in list_keys(&advice, &search_results) {
            assert!(
                !key.contains("dev=") && key.ends_with("/{id}.avro"),
                "{key}"
            );
            assert!(
                !read.is_empty()
                    || (key.contains("/device={dev}/") && key.contains("/dt={at | day}/")),
                "{key}"
            );
        }
    }
}

#[test]
fn files_are_not_small_if_insert_rate_contradicts_count() {
    // 1,000 rows of 10 KB a second make a file of 2.9 GB every five minutes.
    let (advice, _) = compute_advice(
        "[entity.log]\nrows = 1000\nsize = '10KB'\nfields.at = { kind = 'time', span = '30d' }\n\
         [[traffic]]\nop = 'insert'\nrate = 1000\n[[traffic]]\nop = 'athena'\nwithin = '1d'\nrate = 0.001\n\
         [[design]]\nkey = 'logs/dt={at | day}/'\nfiles = { every = '5m' }",
    );
    assert_eq!(
        (advice.before.unwrap().issue_count, advice.fixes.len()),
        (0, 0)
    );
    assert!(
        format_english(&advice.inconsistent_volumes[0]).contains("set `count` to 2,592,000,000")
    );
}

/// A shorter hash needs 1/16 of the requests for a listing that runs once in 116 days, but copying
/// 20 billion objects at $0.005 per 1,000 PUTs costs $100,000. The objects are too small for
/// another storage class to need that copy anyway.
#[test]
fn fewer_requests_do_not_justify_costly_copy() {
    let (advice, search_results) = compute_advice(
        "[entity.clip]\ncount = 20_000_000_000\nrows = 1000\nsize = '1KB'\nfields.id = { kind = 'uuid4' }\n\
         fields.at = { kind = 'time', span = '1y' }\n\
         [[traffic]]\nop = 'read'\nwithin = '1m'\nrate = 0.0000001\n\
         [[design]]\nkey = '{id | md5 | first(3)}/{at | iso}/{id}'",
    );
    for recommendation in advice.fixes.iter().chain(&search_results) {
        let steps = format_steps(recommendation);
        assert!(!steps.contains("md5") && !steps.contains("{at"), "{steps}");
    }
}
