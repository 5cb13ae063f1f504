//! Tests of fixes and the design search. Each recommendation is written into the scenario and
//! re-evaluated.

mod harm;
mod properties;
mod rules;
mod schema_search;
mod search_limits;

use crate::findings::read_finding_fixture;
use crate::run::{
    apply_overrides, assert_no_failures, evaluate_designs, format_english, parse_scenario,
    read_files,
};
use keyheat_advisor::{DesignScore, DesignSearch, Recommendation};
use keyheat_engine::assess::Verdict;
use keyheat_engine::assess::findings::RULES;
use keyheat_scenario::{Design, DocumentEdit, ScenarioDocument, ScenarioPath};
use keyheat_workbench::Workbench;

fn evaluate_recommendation(
    workbench: &mut Workbench,
    text: &str,
    recommendation: &Recommendation,
) -> DesignScore {
    let mut document = ScenarioDocument::from_toml(text).unwrap();
    document.apply_edit(&DocumentEdit::Remove(ScenarioPath::from_key("design")));
    document.apply_edit(&DocumentEdit::Push(
        ScenarioPath::from_key("design"),
        recommendation.to_named_design("offer", &[]),
    ));
    DesignScore::from_assessment(&evaluate_designs(workbench, &document.to_toml())[0].assessment)
}

/// Returns a failure message if `design` has an issue and its first fix does not resolve it with
/// the predicted score.
fn check_first_fix(workbench: &mut Workbench, text: &str, design: &Design) -> Option<String> {
    let inputs = parse_scenario(text).inputs;
    let before = DesignScore::from_assessment(
        &workbench
            .evaluate_design(&inputs, design, None)
            .unwrap()
            .assessment,
    );
    if before.verdict == Verdict::Ok && before.issue_count == 0 {
        return None;
    }
    let advice = workbench
        .create_fix_generator(&inputs, design)
        .unwrap()
        .run_to_completion();
    let Some(first) = advice.fixes.first() else {
        let reason = advice
            .unfixable_reason
            .map_or("no fix", |message| message.id.as_str());
        return advice.full_reads.is_empty().then(|| reason.to_owned());
    };
    let after = evaluate_recommendation(workbench, text, first);
    let steps = first.steps.iter().map(format_english).collect::<Vec<_>>();
    let is_resolved =
        after.verdict == Verdict::Ok && after.issue_count == 0 && advice.unfixable_reason.is_none();
    (!is_resolved || after != first.score)
        .then(|| format!("{steps:?} expected {:?}, actual {after:?}", first.score))
}

/// Returns the gallery scenario `text` with a sample of `row_count` rows for each entity.
fn resize_samples(text: &str, row_count: usize) -> String {
    let entities = parse_scenario(text).inputs.entities;
    let overrides: Vec<String> = entities
        .iter()
        .map(|entity| format!("entity.{}.rows={row_count}", entity.name))
        .collect();
    apply_overrides(
        text,
        &overrides.iter().map(String::as_str).collect::<Vec<_>>(),
    )
}

/// One workbench serves both checks, so that each sample is generated and each design evaluated once.
#[test]
fn gallery_designs_are_fixed_and_search_ranks_no_worse() {
    let mut failures = Vec::new();
    for (name, text) in read_files("public/scenarios", "toml") {
        // Above 5,000 rows, candidates are estimated on a subsample and then verified.
        let row_count = if name.starts_with("single-table") {
            8000
        } else {
            3000
        };
        // `schema_search` compares the search with these designs.
        if name.contains("aws-") {
            continue;
        }
        let text = resize_samples(&text, row_count);
        let mut workbench = Workbench::default();
        for design in &parse_scenario(&text).designs {
            let failure = check_first_fix(&mut workbench, &text, design);
            failures.extend(failure.map(|failure| format!("{name} {}: {failure}", design.name)));
        }
        let failure = check_search_result(&mut workbench, &text);
        failures.extend(failure.map(|failure| format!("{name}: {failure}")));
    }
    assert_no_failures(failures);
}

#[test]
fn first_fix_resolves_each_finding_fixture() {
    assert_no_failures(RULES.iter().filter_map(|rule| {
        let text = read_finding_fixture(rule);
        // No key divides an item that transactions contend for.
        let expected = (rule.id == "transaction-conflict").then_some("dead-end-conflict");
        let design = &parse_scenario(&text).designs[0];
        let actual = check_first_fix(&mut Workbench::default(), &text, design);
        (actual.as_deref() != expected).then(|| format!("{}: {actual:?}", rule.id))
    }));
}

#[test]
fn consistent_scan_is_fixed_by_rekeying_table() {
    let text = apply_overrides(
        &crate::run::read_repository_file("core/tests/findings/needs-scan.toml"),
        &["traffic.0.consistent=true"],
    );
    assert_eq!(
        check_first_fix(
            &mut Workbench::default(),
            &text,
            &parse_scenario(&text).designs[0]
        ),
        None
    );
}

#[test]
fn unfixable_design_reports_reason() {
    let cases = [
        ("1KB", 90_000, "dead-end-quota"),
        ("500KB", 1, "dead-end-item"),
    ];
    for (size, rate, reason) in cases {
        let scenario = parse_scenario(&format!(
            "[entity.row]\ncount = 2000\nsize = '{size}'\nfields.id = {{ kind = 'uuid4' }}\n\
             [[traffic]]\nop = 'insert'\nrate = {rate}\n[[design]]\npk = 'id'"
        ));
        let advice = Workbench::default()
            .create_fix_generator(&scenario.inputs, &scenario.designs[0])
            .unwrap()
            .run_to_completion();
        assert_eq!(
            advice.unfixable_reason.map(|message| message.id.as_str()),
            Some(reason)
        );
    }
}

/// Returns a failure message if the first search result ranks below a design of the scenario `text`.
fn check_search_result(workbench: &mut Workbench, text: &str) -> Option<String> {
    let scenario = parse_scenario(text);
    let get_rank = |score: &DesignScore| {
        let cents = (score.monthly_dollars * 100.0).round() as u64;
        (score.verdict, score.scan_count, score.issue_count, cents)
    };
    let ranks: Vec<_> = evaluate_designs(workbench, text)
        .iter()
        .map(|result| get_rank(&DesignScore::from_assessment(&result.assessment)))
        .collect();
    let mut best = *ranks.iter().min()?;
    // A table search has no baseline. A bucket search starts from the gallery's first design.
    let baseline = scenario
        .designs
        .first()
        .filter(|design| design.as_bucket().is_some());
    // If the baseline differs from the best design only in cost, new keys must also recover the
    // copy within 12 months, at $0.005 per 1,000 PUTs.
    if let Some(baseline) = baseline
        && (ranks[0].0, ranks[0].1, ranks[0].2) == (best.0, best.1, best.2)
    {
        let get_key = |design: &Design| design.as_bucket().map(|bucket| bucket.key.clone());
        let object_count: u64 = scenario
            .inputs
            .entities
            .iter()
            .filter_map(|entity| entity.count)
            .sum();
        let copy_cents = object_count / 2000 / 12;
        let amortized_ranks = ranks.iter().zip(&scenario.designs).map(|(rank, design)| {
            let needs_copy = get_key(design) != get_key(baseline);
            (
                rank.0,
                rank.1,
                rank.2,
                rank.3 + if needs_copy { copy_cents } else { 0 },
            )
        });
        best = amortized_ranks.min()?;
    }
    let recommendations =
        DesignSearch::new(workbench.get_evaluator(&scenario.inputs).unwrap(), baseline)
            .run_to_completion();
    // The search returns nothing if it cannot improve on the design that it was given.
    let actual = recommendations.first().map_or(ranks[0], |recommendation| {
        get_rank(&evaluate_recommendation(workbench, text, recommendation))
    });
    (actual > best || actual.0 != Verdict::Ok)
        .then(|| format!("{actual:?}, and the gallery has {best:?}"))
}

/// Five shards of 1,000 WCU on ten partitions avoid throttling only if none collide, with
/// probability 10·9·8·7·6 / 10⁵.
#[test]
fn shard_curve_matches_collision_probability() {
    let scenario = parse_scenario(&crate::run::read_repository_file(
        "core/tests/findings/shard-collision.toml",
    ));
    let curve = Workbench::default()
        .create_fix_generator(&scenario.inputs, &scenario.designs[0])
        .unwrap()
        .run_to_completion()
        .shard_curve
        .unwrap();
    let get_probability = |shard_count: u32| {
        curve
            .points
            .iter()
            .find(|point| point.shard_count == shard_count)
            .unwrap()
            .throttle_probability
    };
    assert_eq!((curve.naive_shard_count, get_probability(4)), (5, 1.0));
    assert!(
        (get_probability(5) - (1.0 - 0.3024)).abs() < 0.04,
        "{}",
        get_probability(5)
    );
    // Fifty shards throttle in 9% of placements, and two hundred in none.
    assert!(
        curve
            .min_shard_count
            .is_some_and(|min_count| (51..200).contains(&min_count)),
        "{:?}",
        curve.min_shard_count
    );
}

#[test]
fn finer_partitioning_is_recommended_for_cost_alone() {
    let text = apply_overrides(
        &crate::run::read_repository_file("public/scenarios/athena-too-few.toml"),
        &["design.0.key=logs/month={at | month}/"],
    );
    let scenario = crate::run::parse_scenario(&text);
    let advice = keyheat_workbench::Workbench::default()
        .create_fix_generator(&scenario.inputs, &scenario.designs[0])
        .unwrap()
        .run_to_completion();
    let before = advice.before.unwrap();
    assert!(
        before.issue_count == 0
            && advice.fixes[0].steps[0].id.as_str() == "fix-regrain"
            && advice.fixes[0].score.monthly_dollars < before.monthly_dollars / 2.0
    );
}

/// Each of 1,000,000 items of 800 bytes costs one write unit in the table and one in the index, at
/// $0.625 per million, plus a table scan.
#[test]
fn sharding_index_requires_backfill_of_every_item() {
    let text = "[entity.order]\ncount = 1_000_000\nrows = 2000\nsize = '800B'
fields = { id = { kind = 'uuid4' }, state = { kind = 'choice', weights = { NEW = 1 } }, made = { kind = 'time' } }
[[traffic]]\nop = 'insert'\nrate = 1200\n[[traffic]]\nop = 'read'\nby = ['state']\nlimit = 1\nrate = 1
[[design]]\npk = 'id'\nindex = [{ name = 'open', pk = 'state', sk = 'made' }]";
    let scenario = crate::run::parse_scenario(text);
    let advice = keyheat_workbench::Workbench::default()
        .create_fix_generator(&scenario.inputs, &scenario.designs[0])
        .unwrap()
        .run_to_completion();
    let Some(keyheat_advisor::MigrationEstimate::Backfill { dollars, .. }) =
        advice.fixes[0].migration
    else {
        panic!("{advice:?}")
    };
    assert!(
        (dollars - 1.25 - 800e6 / 8192.0 * 0.125e-6).abs() < 1e-6,
        "{dollars}"
    );
}
