//! Tests of drills, challenges and review scheduling.

use crate::run::{
    apply_overrides, assert_no_failures, evaluate_designs, evaluate_first_design, parse_scenario,
    read_repository_file,
};
use keyheat_messages::MessageArgument;
use keyheat_workbench::Workbench;
use keyheat_workbench::study::{ChallengeGoal, Drill, Progress, generate_permutation};
use serde::Deserialize;
use std::collections::BTreeSet;

#[test]
fn drill_answers_match_capacity_formulas() {
    let mut kinds = BTreeSet::new();
    for drill in (0..60)
        .map(Drill::generate_capacity_drill)
        .chain((0..20).map(Drill::generate_shard_drill))
    {
        let question = drill.format_question();
        let [
            ("rate", MessageArgument::Number(rate)),
            ("size", MessageArgument::Number(size)),
        ] = question
            .args
            .iter()
            .map(|(name, arg)| (name.as_str(), arg))
            .collect::<Vec<_>>()[..]
        else {
            panic!("{question:?}")
        };
        let reads = rate * (size / 4.0).ceil();
        let writes = rate * size.ceil();
        let expected = match question.id.as_str() {
            "drill-eventual" => reads / 2.0,
            "drill-strong" => reads,
            "drill-transactional-read" => reads * 2.0,
            "drill-write" => writes,
            "drill-transactional-write" => writes * 2.0,
            _ => writes / 1000.0,
        };
        assert_eq!(
            drill
                .compute_answer(
                    &evaluate_first_design(&drill.build_scenario()).report,
                    keyheat_engine::units::UnitsPerSecond(1000.0)
                )
                .0,
            expected.ceil(),
            "{question:?}"
        );
        kinds.insert(question.id.as_str());
    }
    assert_eq!(kinds.len(), 6);
}

/// Returns the ids of the conditions of `goal` that the design at `design_index` fails.
fn list_unmet_conditions(goal: &ChallengeGoal, text: &str, design_index: usize) -> Vec<String> {
    let designs = parse_scenario(text).designs;
    let results = evaluate_designs(&mut Workbench::default(), text);
    let grades = goal.grade_design(
        &designs[0],
        &designs[design_index],
        &results[design_index].report,
    );
    grades
        .into_iter()
        .filter(|(_, is_met)| !is_met)
        .map(|(condition, _)| condition.id.as_str().to_owned())
        .collect()
}

#[test]
fn challenge_fails_initially_and_passes_with_solution() {
    #[derive(Deserialize)]
    struct Challenge {
        scenario: String,
        goal: ChallengeGoal,
        solution: String,
    }
    let challenges: Vec<Challenge> =
        serde_json::from_str(&read_repository_file("public/study/challenges.json")).unwrap();
    assert!(challenges.len() >= 12);
    assert_no_failures(challenges.iter().filter_map(|challenge| {
        let text = read_repository_file(&format!("public/{}", challenge.scenario));
        let solution = parse_scenario(&text)
            .designs
            .iter()
            .position(|design| design.name == challenge.solution)
            .unwrap();
        let [initial, solved] = [0, solution]
            .map(|design_index| list_unmet_conditions(&challenge.goal, &text, design_index));
        (initial.is_empty() || !solved.is_empty())
            .then(|| format!("{}: {initial:?}, then {solved:?}", challenge.scenario))
    }));
}

#[test]
fn goal_reports_each_unmet_condition() {
    // Each read takes ten lookups. 500 WCU and 50 RCU cost $821 and $16 per month.
    let counter = read_repository_file("core/tests/findings/scatter-gather.toml");
    let build_goal = |monthly, lookups, without: &str| ChallengeGoal {
        monthly,
        lookups,
        without: vec![keyheat_engine::assess::FindingKind::from_id(without).unwrap()],
        cache: false,
    };
    assert_eq!(
        list_unmet_conditions(
            &build_goal(Some(840.0), Some(10.0), "hot-item"),
            &counter,
            0
        ),
        [""; 0]
    );
    assert_eq!(
        list_unmet_conditions(
            &build_goal(Some(835.0), Some(9.0), "scatter-gather"),
            &counter,
            0
        ),
        ["goal-lookups", "goal-monthly", "goal-without"]
    );
    assert_eq!(
        list_unmet_conditions(
            &ChallengeGoal::default(),
            &read_repository_file("core/tests/findings/needs-scan.toml"),
            0
        ),
        ["goal-no-scan"]
    );
}

#[test]
fn goal_rejects_prewarming_and_disallowed_cache() {
    let cold =
        read_repository_file("core/tests/findings/cold-bucket.toml") + "[[design]]\nkey = '{id}'\n";
    assert_eq!(
        list_unmet_conditions(&ChallengeGoal::default(), &cold, 1),
        ["goal-holds"]
    );
    assert_eq!(
        list_unmet_conditions(
            &ChallengeGoal::default(),
            &apply_overrides(&cold, &["design.1.warm=true"]),
            1
        ),
        ["goal-same-start"]
    );
    let cached = apply_overrides(&cold, &["design.1.cache.get=0.9"]);
    assert_eq!(
        list_unmet_conditions(&ChallengeGoal::default(), &cached, 1),
        ["goal-no-cache"]
    );
    assert_eq!(
        list_unmet_conditions(
            &ChallengeGoal {
                cache: true,
                ..ChallengeGoal::default()
            },
            &cached,
            1
        ),
        [""; 0]
    );
}

const DAY_MS: f64 = 86_400_000.0;

#[test]
fn missed_question_is_reviewed_at_increasing_intervals() {
    let mut progress = Progress::default();
    let mut due_days = Vec::new();
    progress.record_answer("known", true, 0.0);
    progress.record_answer("missed", false, 0.0);
    for day in 0..100 {
        let now = f64::from(day) * DAY_MS;
        due_days.extend(progress.is_due("missed", now).then_some(day));
        // Answers before the due date must not advance the schedule.
        progress.record_answer("missed", true, now);
        assert!(!progress.is_due("known", now) && !progress.is_due("unseen", now));
    }
    assert_eq!(due_days, [0, 1, 4, 11, 32]);
    progress.record_answer("missed", false, 100.0 * DAY_MS);
    assert!(progress.is_due("missed", 100.0 * DAY_MS));
    assert_eq!(
        ["known", "missed", "unseen"].map(|id| progress.is_last_answer_correct(id)),
        [Some(true), Some(false), None]
    );
}

#[test]
fn progress_merge_keeps_all_completions_and_latest_answer() {
    let mut local = Progress::default();
    let mut imported = Progress::default();
    local.lessons.insert("hashing".to_owned());
    imported.challenges.insert("whale".to_owned());
    for (question, local_ms, imported_ms) in [("one", 1.0, 2.0), ("two", 4.0, 3.0)] {
        local.record_answer(question, false, local_ms);
        imported.record_answer(question, true, imported_ms);
    }
    local.merge_progress(imported);
    assert_eq!((local.lessons.len(), local.challenges.len()), (1, 1));
    assert_eq!(
        ["one", "two"].map(|id| local.is_last_answer_correct(id)),
        [Some(true), Some(false)]
    );
}

#[test]
fn shuffle_produces_every_permutation() {
    let orders: BTreeSet<Vec<usize>> = (0..300).map(|seed| generate_permutation(4, seed)).collect();
    assert_eq!(orders.len(), 24);
}

#[test]
fn goal_rejects_batching_into_too_many_prefixes() {
    // 9,000 uploads a second for five minutes reach 10,000,000 x (1 - e^-0.27) = 2.4 million cameras.
    let text = read_repository_file("public/study/scenarios/challenge-midnight.toml");
    let batched = format!("{text}files = {{ every = \"5m\" }}\n");
    let unmet = list_unmet_conditions(&ChallengeGoal::default(), &batched, 1);
    assert!(
        unmet.contains(&"goal-open-prefixes".to_owned()),
        "{unmet:?}"
    );
}
