//! One example for each rule in `docs/advice.md`.

use crate::run::{
    apply_overrides, evaluate_first_design, format_english, parse_scenario, parse_table,
};
use keyheat_advisor::{
    Advice, DesignChange, DesignSearch, KeyEdit, MigrationEstimate, Recommendation, TrafficSource,
};
use keyheat_engine::assess::Verdict;
use keyheat_scenario::{Projection, ScenarioDocument};
use keyheat_workbench::Workbench;

/// Returns the fixes and the search results for the first design. `csv` is the content of
/// `rows.csv`.
fn compute_advice_with_file(text: &str, csv: Option<&str>) -> (Advice, Vec<Recommendation>) {
    let scenario = parse_scenario(text);
    let traffic_source = TrafficSource::from_document(
        &ScenarioDocument::from_toml(text).unwrap(),
        &scenario.inputs,
    );
    let mut workbench = Workbench::default();
    workbench.add_files(
        csv.map(|csv| ("rows.csv".to_owned(), parse_table(csv)))
            .into_iter()
            .collect(),
    );
    let generator = workbench
        .create_fix_generator(&scenario.inputs, &scenario.designs[0])
        .unwrap();
    let search = DesignSearch::new(
        workbench.get_evaluator(&scenario.inputs).unwrap(),
        scenario.designs.first(),
    );
    (
        generator
            .with_traffic_source(traffic_source)
            .run_to_completion(),
        search
            .with_traffic_source(traffic_source)
            .run_to_completion(),
    )
}

pub(super) fn compute_advice(text: &str) -> (Advice, Vec<Recommendation>) {
    compute_advice_with_file(text, None)
}

pub(super) fn list_keys<'a>(
    advice: &'a Advice,
    search_results: &'a [Recommendation],
) -> Vec<&'a str> {
    advice
        .fixes
        .iter()
        .chain(search_results)
        .flat_map(|recommendation| &recommendation.keys)
        .map(|(_, key)| key.as_str())
        .collect()
}

pub(super) fn list_changes<'a>(
    advice: &'a Advice,
    search_results: &'a [Recommendation],
) -> Vec<&'a DesignChange> {
    advice
        .fixes
        .iter()
        .chain(search_results)
        .flat_map(|recommendation| &recommendation.changes)
        .collect()
}

const TICKETS: &str = "[entity.ticket]\ncount = 2_000_000\nrows = 2000\nsize = '2KB'\n\
    fields.id = { kind = 'uuid4' }\nfields.owner = { kind = 'id', prefix = 'u', count = 50_000 }\n\
    fields.title = { kind = 'uuid4' }\nfields.at = { kind = 'time', span = '30d' }\n\
    fields.state = { kind = 'choice', weights = { open = 2, held = 8, closed = 90 } }\n";
const BY_ID: &str = "[[design]]\npk = '{id}'\n";
const GET: &str = "[[traffic]]\nname = 'get'\nop = 'read'\nby = ['id']\nrate = 50\n";
const BACKUP: &str = "[[traffic]]\nname = 'backup'\nop = 'read'\nrate = 0.00001\n";

#[test]
fn full_read_gets_explanation_and_no_index() {
    let (advice, search_results) = compute_advice(&format!("{TICKETS}{GET}{BACKUP}{BY_ID}"));
    assert_eq!((advice.fixes, search_results), (Vec::new(), Vec::new()));
    // 2,000,000 items of 2 KB are 1,000,000 units of 4 KB, halved for eventual consistency.
    let explanation = format_english(&advice.full_reads[0]);
    assert!(
        explanation.contains("500,000") && explanation.contains("export to S3"),
        "{explanation}"
    );
}

#[test]
fn avoidable_scan_is_fixed_despite_unavoidable_scan() {
    let by_owner = "[[traffic]]\nname = 'mine'\nop = 'read'\nby = ['owner']\nselect = ['title']\nrate = 0.001\n";
    let (advice, _) = compute_advice(&format!("{TICKETS}{GET}{BACKUP}{by_owner}{BY_ID}"));
    let [DesignChange::AddIndex { read, index, .. }] = advice.fixes[0].changes.as_slice() else {
        panic!("{advice:?}")
    };
    assert_eq!(
        (read.as_str(), &index.project),
        ("mine", &Projection::Fields(vec!["title".to_owned()]))
    );
    assert_eq!(
        (advice.fixes[0].score.scan_count, advice.full_reads.len()),
        (1, 1)
    );
}

#[test]
fn narrowed_projection_is_single_step_and_covers_selected_attributes() {
    // 700 updates of 2 KB take 1,400 WCU from the key `open`, and 700 WCU once an entry is under 1 KB.
    let text = format!(
        "{TICKETS}[[traffic]]\nop = 'update'\nwhere = {{ state = 'open' }}\nset = ['title']\nrate = 700\n\
         [[traffic]]\nop = 'read'\nby = ['state']\nwhere = {{ state = 'open' }}\nselect = ['title']\nlimit = 20\nrate = 1\n\
         {BY_ID}capacity = {{ warm_write = 8000 }}\n[[design.index]]\nname = 'by-state'\npk = '{{state}}'\nsk = '{{at | iso}}'"
    );
    let (advice, _) = compute_advice(&text);
    let projection = Projection::Fields(vec!["title".to_owned()]);
    let expected = DesignChange::SetProjection {
        table: Default::default(),
        index: "by-state".to_owned(),
        projection,
        needs_fetch: false,
    };
    assert_eq!(advice.fixes[0].changes, [expected]);
    assert_eq!(advice.fixes[0].score.verdict, Verdict::Ok);
}

#[test]
fn unused_index_is_dropped_unless_traffic_is_guessed() {
    let drop = DesignChange::DropIndexes {
        table: Default::default(),
        names: vec!["by-state".to_owned()],
    };
    for rate in [5, 1500] {
        let format_scenario = |comment: &str| {
            format!(
                "{TICKETS}{GET}[[traffic]]\nop = 'insert'\nrate = {rate} {comment}\n{BY_ID}\
                 [[design.index]]\nname = 'by-state'\npk = '{{state}}'\nsk = '{{at | iso}}'"
            )
        };
        let (stated, _) = compute_advice(&format_scenario(""));
        assert!(
            stated.fixes.iter().any(|fix| fix.changes == [drop.clone()]),
            "{stated:?}"
        );
        let (guessed, _) = compute_advice(&format_scenario(
            "# guess: the files say nothing of traffic",
        ));
        assert!(!list_changes(&guessed, &[]).contains(&&drop), "{guessed:?}");
    }
}

#[test]
fn moving_index_key_to_table_requires_new_table_and_keeps_id() {
    let (_, search_results) = compute_advice(&format!(
        "{TICKETS}[[traffic]]\nop = 'read'\nby = ['owner']\norder = '-at'\nlimit = 5\nrate = 1\n\
         {BY_ID}[[design.index]]\nname = 'by-owner'\npk = '{{owner}}'\nsk = '{{at | iso}}'"
    ));
    let rekeyed = search_results
        .iter()
        .find(|recommendation| recommendation.score.index_count == 0)
        .unwrap();
    assert_eq!(rekeyed.keys[1].1, "{at | iso}#{id}");
    assert!(
        matches!(rekeyed.migration, Some(MigrationEstimate::NewTable { .. })),
        "{rekeyed:?}"
    );
}

#[test]
fn strongly_consistent_read_is_never_cached() {
    let text = "[entity.page]\ncount = 1\nsize = '1KB'\nfields.id = { kind = 'sequence', prefix = 'p' }\n\
        [[traffic]]\nname = 'view'\nop = 'read'\nby = ['id']\nrate = 8000\n[[design]]\npk = '{id}'";
    let is_cache = |change: &&DesignChange| matches!(change, DesignChange::Cache { .. });
    assert!(
        list_changes(&compute_advice(text).0, &[])
            .iter()
            .any(is_cache)
    );
    let (advice, search_results) =
        compute_advice(&apply_overrides(text, &["traffic.0.consistent=true"]));
    assert!(!list_changes(&advice, &search_results).iter().any(is_cache));
    assert!(format_english(&advice.unfixable_reason.unwrap()).contains("eventually consistent"));
}

#[test]
fn table_key_excludes_mutable_fields() {
    let text = format!(
        "{TICKETS}[[traffic]]\nop = 'update'\nset = ['owner']\nrate = 10\n\
         [[traffic]]\nop = 'read'\nby = ['owner']\nrate = 1\n{BY_ID}"
    );
    let (advice, search_results) = compute_advice(&text);
    assert_eq!(advice.fixes[0].score.scan_count, 0);
    let keys = advice
        .fixes
        .iter()
        .chain(&search_results)
        .flat_map(|recommendation| &recommendation.keys);
    assert_eq!(
        keys.filter(|(label, key)| (label == "pk" || label == "sk") && key.contains("owner"))
            .count(),
        0
    );
}

#[test]
fn colliding_keys_are_sharded() {
    // 800 WCU for one seller and 300 for each of four others: no key is hot, and no warm throughput
    // separates all five.
    for has_id in [true, false] {
        let mut csv = "seller,amount,order_id\n".to_owned();
        for row in 0..2000 {
            let seller = if row % 5 < 2 { 0 } else { 1 + row / 5 % 4 };
            csv += &format!("s{seller},{},o{}\n", row % 90, if has_id { row } else { 0 });
        }
        let sort_key = if has_id { "{order_id}" } else { "{uuid()}" };
        let text = format!(
            "[entity.order]\nfile = 'rows.csv'\n[[traffic]]\nop = 'insert'\nrate = 2000\n\
             [[design]]\npk = '{{seller}}'\nsk = '{sort_key}'"
        );
        let (advice, search_results) = compute_advice_with_file(&text, Some(&csv));
        assert_eq!(
            (advice.fixes[0].score.verdict, &advice.unfixable_reason),
            (Verdict::Ok, &None)
        );
        assert!(matches!(
            advice.fixes[0].changes[..],
            [DesignChange::EditKey {
                edit: KeyEdit::Shard { .. },
                ..
            }]
        ));
        let keys = list_keys(&advice, &search_results);
        assert!(keys.iter().all(|key| !key.contains("amount")), "{keys:?}");
        assert!(
            !search_results
                .iter()
                .flat_map(|recommendation| &recommendation.keys)
                .any(|(label, key)| label == "pk" && key == "{uuid()}")
        );
    }
}

#[test]
fn object_key_excludes_fields_unknown_to_readers() {
    let mut csv = "name,Size,ETag,modified\n".to_owned();
    for row in 0..2000_u64 {
        let etag = row.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        csv += &format!(
            "f{},{},e{etag:x},2026-01-{:02}T10:00:00Z\n",
            etag % 1_000_000_007,
            1000 + row * 7 % 900,
            1 + row / 100
        );
    }
    let text = "[entity.object]\nfile = 'rows.csv'\n[[traffic]]\nop = 'insert'\nrate = 5000\n\
        [[design]]\nkey = 'in/dt={modified | day}/{name}.gz'";
    let (advice, search_results) = compute_advice_with_file(text, Some(&csv));
    assert_eq!(advice.fixes[0].score.verdict, Verdict::Ok);
    let keys = list_keys(&advice, &search_results);
    assert!(
        !keys.is_empty()
            && keys
                .iter()
                .all(|key| !key.contains("Size") && !key.contains("ETag")),
        "{keys:?}"
    );
}

const READINGS: &str = "[entity.reading]\ncount = 3_000_000\nrows = 2000\nsize = '30KB'\n\
    fields.meter = { kind = 'id', count = 600 }\nfields.at = { kind = 'time', span = '30d' }\n\
    fields.id = { kind = 'uuid4' }\n[[design]]\nkey = 'raw/day={at | day}/meter={meter | pad(6)}/{id}.json.gz'\n\
    [[traffic]]\nop = 'insert'\nrate = 1\n";

#[test]
fn optimal_layout_gets_no_recommendation() {
    let (advice, search_results) = compute_advice(READINGS);
    assert_eq!((advice.fixes, search_results), (Vec::new(), Vec::new()));
}

#[test]
fn new_layout_preserves_labels_padding_and_extension_and_reports_gains() {
    let (advice, search_results) = compute_advice(&format!(
        "{READINGS}[[traffic]]\nop = 'read'\nby = ['meter']\nrate = 5"
    ));
    assert!(
        !search_results.is_empty()
            && search_results
                .iter()
                .all(|recommendation| !recommendation.gains.is_empty())
    );
    for key in list_keys(&advice, &search_results) {
        assert!(
            key.starts_with("raw/meter={meter | pad(6)}/") && key.ends_with("/{id}.json.gz"),
            "{key}"
        );
        assert!(
            !key.contains("{at") || key.contains("/day={at | day}/"),
            "{key}"
        );
    }
}

#[test]
fn colder_class_is_recommended_only_if_lifetime_exceeds_minimum_duration() {
    let text = "[entity.image]\ncount = 2000\nsize = '5GB'\nfields.host = { kind = 'uuid4' }\n\
        [[traffic]]\nop = 'update'\nrate = 0.01\n[[design]]\nkey = '{host}/disk.img'";
    // Each object is replaced every 2.3 days: 30 days of Standard-IA at $0.0125 cost seven times 2.3 days at $0.023.
    let (advice, search_results) = compute_advice(text);
    assert_eq!((advice.fixes, search_results), (Vec::new(), Vec::new()));
    let rarely_replaced = apply_overrides(text, &["traffic.0.rate=0.00001"]);
    let (advice, _) = compute_advice(&rarely_replaced);
    assert!(
        advice.fixes[0].score.monthly_dollars
            < evaluate_first_design(&rarely_replaced)
                .assessment
                .cost
                .total
                .0
                / 2.0
    );
}
