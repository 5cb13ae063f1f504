//! Tests that the verdict, the headroom and the breaking point are consistent.

use crate::property_runner::check_property;
use crate::random_scenario::arbitrary_scenario;
use crate::run::{apply_overrides, evaluate_first_design};
use keyheat_engine::assess::Verdict;
use keyheat_engine::simulate::Timeline;

const INSERTS: &str = "[entity.row]\nrows = 2000\nsize = '900B'\nfields.id = { kind = 'uuid4' }\n\
    fields.at = { kind = 'time' }\n[[traffic]]\nop = 'insert'\nrate = 9000\n[[design]]\n";

#[test]
fn warm_bucket_with_date_prefix_throttles_at_single_partition_limit() {
    let report = &evaluate_first_design(&format!(
        "{INSERTS}key = '{{at | day}}/{{id}}'\nwarm = true"
    ))
    .report;
    assert_eq!(report.verdict, Verdict::Throttles);
    assert_eq!(report.breaks_at.map(|rate| rate.0.round()), Some(3500.0));
}

/// 300 s of burst capacity at 100 WCU covers a 60 s spike of up to 100 + 30,000 / 60 = 600 WCU.
#[test]
fn burst_capacity_raises_breaking_point() {
    let text = format!(
        "{INSERTS}pk = '{{id}}'\ncapacity = {{ mode = 'provisioned', read = 1, write = 100 }}"
    );
    for (peak, verdict) in [(80, Verdict::Ok), (300, Verdict::Ok), (900, Verdict::Heals)] {
        let rate = format!("traffic.0.rate=[['0s', {peak}], ['60s', {peak}], ['60s', 0]]");
        let report = &evaluate_first_design(&apply_overrides(&text, &[&rate])).report;
        assert_eq!(report.verdict, verdict);
        assert!(
            (594.0..=600.001).contains(&report.breaks_at.unwrap().0),
            "{peak}: {:?}",
            report.breaks_at
        );
    }
}

#[test]
fn headroom_is_below_one_iff_verdict_is_throttling() {
    check_property(100, arbitrary_scenario(), |text| {
        let evaluation = evaluate_first_design(&text);
        let assessment = &evaluation.assessment;
        let headroom = evaluation
            .report
            .headroom
            .map(f64::from)
            .unwrap_or(f64::INFINITY);
        let verdict = assessment.placement_summary.verdict;
        assert_eq!(
            headroom < 1.0,
            verdict >= Verdict::Heals,
            "{verdict:?} at headroom {headroom}"
        );

        // Scaling the rates changes how a warm bucket is pre-split, so warm buckets are skipped.
        let is_warm = assessment
            .workload
            .get_base_store(keyheat_engine::units::EntityId::default())
            .as_bucket()
            .is_some_and(|bucket| bucket.warm);
        let throttles_at = |factor: f64| {
            let mut workload = assessment.workload.clone();
            workload
                .access_plans
                .iter_mut()
                .for_each(|access_plan| access_plan.rate = access_plan.rate.to_scaled(factor));
            Timeline::simulate_outcome(&workload, assessment.trace.placement)
                .first_overload
                .is_some()
        };
        if headroom.is_finite() && !is_warm {
            assert!(
                !throttles_at(0.999 * headroom),
                "throttles under headroom {headroom}"
            );
            assert!(
                throttles_at(1.02 * headroom),
                "does not throttle over headroom {headroom}"
            );
        }
    });
}

/// The table has one partition, which writes all 1,000 items of 1 WCU in one second.
#[test]
fn load_that_fits_in_one_second_never_throttles() {
    for rate in [9_000, 53_100, 60_000] {
        let evaluation = evaluate_first_design(&format!(
            "[entity.row]\ncount = 1000\nsize = '200B'\nfields.id = {{ kind = 'uuid4' }}\n\
             fields.status = {{ kind = 'choice', weights = {{ OPEN = 1, PAID = 2, DONE = 7 }} }}\n\
             [[traffic]]\nop = 'load'\norder = 'shuffled'\nrate = {rate}\n\
             [[design]]\npk = '{{status}}'\nsk = '{{id}}'\n\
             capacity = {{ mode = 'provisioned', read = 100, write = 300 }}"
        ));
        assert_eq!(evaluation.report.verdict, Verdict::Ok, "rate {rate}");
    }
}
