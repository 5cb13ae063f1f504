//! Invariants of the simulation for any scenario.

use crate::property_runner::check_property;
use crate::random_scenario::arbitrary_scenario;
use crate::run::{evaluate_designs, evaluate_first_design};
use keyheat_engine::assess::findings::FindingGroup;
use keyheat_engine::assess::{Assessment, Verdict};
use keyheat_engine::simulate::{KeyPosition, StoreLimits};
use keyheat_engine::units::{AccessPatternId, ItemCount};
use keyheat_workbench::Workbench;
use proptest::collection::vec;

fn is_close(left: f64, right: f64) -> bool {
    (left - right).abs() <= 1e-6 * left.max(right).max(1.0)
}

fn is_demand_conserved(assessment: &Assessment) -> bool {
    let steps = &assessment.trace.steps;
    let is_balanced = steps.iter().all(|step| {
        let sum_throttled = |plan: AccessPatternId| {
            step.throttled
                .iter()
                .filter(|entry| entry.plan_index == plan)
                .map(|entry| entry.rate.0)
                .sum::<f64>()
        };
        step.demand.ids().all(|plan| {
            step.served[plan].0 >= 0.0
                && is_close(
                    step.served[plan].0 + sum_throttled(plan),
                    step.demand[plan].0,
                )
        })
    });
    let matches_stated_rate =
        assessment
            .workload
            .access_plans
            .iter_enumerated()
            .all(|(plan_index, plan)| {
                plan.load_row_count.is_some()
                    || (assessment
                        .trace
                        .compute_mean(|step| step.demand[plan_index].0)
                        - plan.mean_rate.0)
                        .abs()
                        <= 1e-4 * plan.mean_rate.0
            });
    is_balanced
        && matches_stated_rate
        && is_close(
            steps.iter().map(|step| step.seconds.0).sum(),
            assessment.trace.duration.0,
        )
}

fn is_within_partition_limits(assessment: &Assessment) -> bool {
    assessment
        .trace
        .slots
        .iter()
        .flatten()
        .flat_map(|snapshot| snapshot.stores.iter_enumerated())
        .all(|(store, load)| {
            let limits = StoreLimits::new(&assessment.workload, store).partition_limits;
            keyheat_engine::plan::Access::BOTH
                .into_iter()
                .all(|access| {
                    let mut pairs = load.served[access].iter().zip(&load.offered[access]);
                    pairs.all(|(served, offered)| {
                        *served <= limits[access].0.min(*offered) * (1.0 + 1e-6)
                    })
                })
        })
}

fn has_contiguous_unmerged_ranges(assessment: &Assessment) -> bool {
    let snapshots: Vec<_> = assessment.trace.slots.iter().flatten().collect();
    let is_contiguous = snapshots
        .iter()
        .flat_map(|snapshot| &snapshot.stores)
        .all(|load| {
            let starts = &load.ranges.starts;
            starts
                .first()
                .is_none_or(|first| *first == KeyPosition::from_hash(0))
                && starts.is_sorted_by(|previous, next| previous < next)
        });
    let preserves_boundaries = snapshots.windows(2).all(|pair| {
        let mut stores = pair[0].stores.iter().zip(&pair[1].stores);
        stores.all(|(old, new)| {
            old.ranges.starts.iter().all(|boundary| {
                new.ranges.starts[new.ranges.find_partition(*boundary)] == *boundary
            })
        })
    });
    is_contiguous && preserves_boundaries
}

fn is_all_demand_routed(assessment: &Assessment) -> bool {
    assessment.trace.slots.iter().flatten().all(|snapshot| {
        let offered = snapshot
            .stores
            .iter()
            .flat_map(|load| load.offered.iter().flatten())
            .sum();
        is_close(
            offered,
            snapshot.routes.iter().map(|route| route.offered).sum(),
        )
    })
}

fn is_load_within_row_count(assessment: &Assessment) -> bool {
    assessment
        .workload
        .access_plans
        .iter_enumerated()
        .all(|(plan_index, access_plan)| {
            let written = assessment
                .trace
                .compute_mean(|step| step.served[plan_index].0)
                * assessment.trace.duration.0;
            access_plan
                .load_row_count
                .is_none_or(|ItemCount(rows)| written <= rows * (1.0 + 1e-6))
        })
}

fn is_verdict_consistent_with_trace(assessment: &Assessment) -> bool {
    let outcome = &assessment.trace.outcome;
    match assessment.placement_summary.verdict {
        Verdict::Ok | Verdict::Risky => outcome.first_throttle.is_none(),
        Verdict::Heals => outcome.first_throttle.is_some(),
        _ => outcome.first_throttle.is_some() || outcome.recurrence.is_some(),
    }
}

fn has_finding_if_throttling(assessment: &Assessment) -> bool {
    assessment.placement_summary.verdict == Verdict::Ok
        || assessment
            .findings
            .iter()
            .any(|finding| finding.group == FindingGroup::Throughput)
}

#[test]
fn invariants_hold_for_random_scenarios() {
    check_property(200, arbitrary_scenario(), |text| {
        let assessment = &evaluate_first_design(&text).assessment;
        assert!(is_demand_conserved(assessment));
        assert!(is_within_partition_limits(assessment));
        assert!(has_contiguous_unmerged_ranges(assessment));
        assert!(is_all_demand_routed(assessment));
        assert!(is_load_within_row_count(assessment));
        assert!(is_verdict_consistent_with_trace(assessment));
        assert!(has_finding_if_throttling(assessment));
    });
}

#[test]
fn report_is_independent_of_cache_state() {
    check_property(6, vec(arbitrary_scenario(), 1..=9), |texts| {
        let mut workbench = Workbench::default();
        for text in texts {
            evaluate_designs(&mut workbench, &text.replace("rate = ", "rate = 3 # "));
            let expected = evaluate_first_design(&text);
            let actual = evaluate_designs(&mut workbench, &text).remove(0);
            assert!(expected.report == actual.report);
            assert!(expected.build_chart_data() == actual.build_chart_data());
        }
    });
}
