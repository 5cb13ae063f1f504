//! Invariants of the advice for any scenario. `PROPTEST_CASES=500` runs more cases.

use super::evaluate_recommendation;
use crate::random_scenario::generate_scenario;
use crate::run::{apply_overrides, evaluate_first_design, format_english, parse_scenario};
use keyheat_advisor::{DesignChange, DesignScore, Recommendation};
use keyheat_engine::assess::{Assessment, Verdict};
use keyheat_engine::plan::ApiOperation;
use keyheat_workbench::Workbench;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

fn create_config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(13),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    }
}

fn format_steps(recommendation: &Recommendation) -> Vec<String> {
    recommendation.steps.iter().map(format_english).collect()
}

/// The definition of an improvement, stated without the product's thresholds.
fn is_improvement(before: &DesignScore, after: &DesignScore) -> bool {
    let is_no_worse = after.verdict <= before.verdict && after.scan_count <= before.scan_count;
    let is_better_at_the_same_price = (after.issue_count < before.issue_count
        || after.read_requests < before.read_requests)
        && after.monthly_dollars <= 1.03 * before.monthly_dollars + 0.02;
    let is_better = after.verdict < before.verdict
        || after.scan_count < before.scan_count
        || after.throttled_fraction < before.throttled_fraction
        || (before.verdict != Verdict::Ok
            && after.throttle_probability < before.throttle_probability)
        || after.monthly_dollars < before.monthly_dollars
        || after.load_seconds < before.load_seconds
        || is_better_at_the_same_price;
    is_no_worse && is_better
}

fn list_scans(assessment: &Assessment) -> Vec<bool> {
    assessment
        .workload
        .access_plans
        .iter()
        .map(|access_plan| {
            access_plan.plan.method == ApiOperation::Scan
                && !assessment.workload.stores[access_plan.plan.store].is_index()
        })
        .collect()
}

/// Returns true if the advice reports the design as unfixable.
fn check_advice(text: &str) -> Result<bool, TestCaseError> {
    let scenario = parse_scenario(text);
    let inputs = &scenario.inputs;
    let design = &scenario.designs[0];
    let mut workbench = Workbench::default();
    // AWS rejects some random designs, such as those that mix capacity modes.
    let Ok(original) = workbench.evaluate_design(inputs, design, None) else {
        return Ok(false);
    };
    let before = DesignScore::from_assessment(&original.assessment);
    let advice = workbench
        .create_fix_generator(inputs, design)
        .unwrap()
        .run_to_completion();
    let evaluator = workbench.get_evaluator(inputs).unwrap();
    for fix in &advice.fixes {
        let steps = format_steps(fix);
        let after = evaluate_recommendation(&mut workbench, text, fix);
        prop_assert_eq!(&after, &fix.score, "{:?}\n{}", steps, text);
        prop_assert!(
            is_improvement(&before, &after),
            "{steps:?}: {before:?} to {after:?}\n{text}"
        );

        let fixed = workbench
            .evaluate_design(inputs, &evaluator.apply_changes(design, &fix.changes), None)
            .unwrap();
        let mut scans = list_scans(&original.assessment)
            .into_iter()
            .zip(list_scans(&fixed.assessment));
        prop_assert!(
            scans.all(|(scanned, scans)| scanned || !scans),
            "{steps:?} adds a scan\n{text}"
        );
        for change in &fix.changes {
            if let DesignChange::Cache { read, .. } = change {
                let pattern = inputs
                    .access_patterns
                    .iter()
                    .find(|access_pattern| access_pattern.name == *read)
                    .unwrap();
                prop_assert!(
                    pattern.op.is_read() && !pattern.consistent,
                    "{steps:?}\n{text}"
                );
            }
        }

        for index in (0..fix.changes.len()).filter(|_| after.verdict == Verdict::Ok) {
            let mut changes = fix.changes.clone();
            changes.remove(index);
            let Ok(reduced) =
                workbench.evaluate_design(inputs, &evaluator.apply_changes(design, &changes), None)
            else {
                continue;
            };
            let reduced = DesignScore::from_assessment(&reduced.assessment);
            let is_needed = reduced.verdict != Verdict::Ok
                || reduced.scan_count > after.scan_count
                || reduced.issue_count > after.issue_count
                || (before.verdict == Verdict::Ok && is_improvement(&reduced, &after));
            prop_assert!(is_needed, "step {index} of {steps:?} is redundant\n{text}");
        }
    }
    if let Some((first, others)) = advice.fixes.split_first() {
        for other in others {
            let is_no_worse = other.score.verdict <= first.score.verdict
                && other.score.scan_count <= first.score.scan_count
                && other.score.monthly_dollars <= first.score.monthly_dollars
                && other.score.read_requests <= first.score.read_requests
                && other.score.throttle_probability <= first.score.throttle_probability
                && other.risk <= first.risk
                && other.is_premature <= first.is_premature;
            let is_better = other.score.monthly_dollars < 0.95 * first.score.monthly_dollars - 0.02
                || other.score.read_requests < 0.95 * first.score.read_requests
                || other.risk < first.risk;
            prop_assert!(
                !(is_no_worse && is_better),
                "{:?} dominates {:?}\n{text}",
                format_steps(other),
                format_steps(first)
            );
        }
    }
    let has_ok_fix = advice
        .fixes
        .iter()
        .any(|fix| fix.score.verdict == Verdict::Ok);
    prop_assert!(
        before.verdict == Verdict::Ok || has_ok_fix || advice.unfixable_reason.is_some(),
        "{text}"
    );
    Ok(advice.unfixable_reason.is_some())
}

prop_compose! {
    /// Inserts under a skewed key, in the table or in a GSI. Returns the text and the path of that key.
    fn generate_skewed_scenario()(
        seller_count in select(vec![2, 3, 5, 12, 40, 300, 20_000]),
        hot_fraction in select(vec![0.1, 0.25, 0.4, 0.7]),
        zipf in select(vec![0.0, 1.2]),
        rate in select(vec![900, 2000, 3200, 3800, 7000]),
        size in select(vec!["300B", "2KB"]),
        sort_key in select(vec!["{id}", "{at | iso}#{id}"]),
        capacity in select(vec![
            "{}",
            "{ warm_write = 12_000 }",
            "{ warm_write = 40_000 }",
            "{ mode = 'provisioned', read = 3000, write = 8000 }",
        ]),
        other_pattern in select(vec![
            "op = 'read'\nby = ['seller']\nlimit = 10",
            "op = 'read'\nby = ['seller', 'id', 'at']\nconsistent = true",
            "op = 'update'\nset = ['state']",
        ]),
        is_index in any::<bool>(),
    ) -> (String, &'static str) {
        let table_key = if is_index { "pk = '{id}'\n[[design.index]]\nname = 'by-seller'\n" } else { "" };
        let text = format!(
            "duration = '15m'\n[entity.order]\ncount = 1_000_000\nrows = 1000\nsize = '{size}'\n\
             fields.id = {{ kind = 'uuid4' }}\nfields.at = {{ kind = 'time', span = '9d' }}\n\
             fields.state = {{ kind = 'choice', weights = {{ OPEN = 1, DONE = 9 }} }}\n\
             fields.seller = {{ kind = 'id', prefix = 's', count = {seller_count}, zipf = {zipf}, hot = {{ big = {hot_fraction} }} }}\n\
             [[traffic]]\nop = 'insert'\nrate = {rate}\n[[traffic]]\n{other_pattern}\nrate = 20\n\
             [[design]]\ncapacity = {capacity}\n{table_key}pk = '{{seller}}'\nsk = '{sort_key}'"
        );
        (text, if is_index { "design.0.index.0.pk" } else { "design.0.pk" })
    }
}

proptest! {
    #![proptest_config(create_config(12))]

    #[test]
    fn fixes_are_minimal_improvements_and_first_is_not_dominated(seed in any::<u64>()) {
        check_advice(&generate_scenario(seed))?;
    }

    #[test]
    fn skewed_key_has_minimal_fix_unless_no_shard_count_suffices((text, key_path) in generate_skewed_scenario()) {
        if check_advice(&text)? {
            for count in [2, 4, 8, 12, 24, 50, 100, 300, 1000] {
                let sharded = apply_overrides(&text, &[&format!("{key_path}=\"{{seller}}#{{id | shard({count})}}\"")]);
                prop_assert_ne!(evaluate_first_design(&sharded).report.verdict, Verdict::Ok, "{} shards give verdict ok\n{}", count, text);
            }
        }
    }
}
