//! Tests that a timeline which merges partitions or ends early has the outcome of a complete one.

use crate::run::evaluate_first_design;
use keyheat_engine::simulate::{Placement, Timeline};

const ON_DEMAND: &str = "{ mode = 'on-demand' }";
const PROVISIONED: &str = "{ mode = 'provisioned', read = 1, write = 3000 }";
const AUTO_SCALED: &str =
    "{ mode = 'provisioned', read = 1, write = 3000, autoscale = { target = 0.7 } }";

/// Has no ramp, so that a traced and an untraced timeline sample the same rates.
fn build_scenario(peak_rate: u32, repeat: &str, capacity: &str) -> String {
    format!(
        "duration = '8h'\n[entity.row]\nrows = 2000\ncount = 1_000_000\nsize = '900B'\n\
         fields.id = {{ kind = 'uuid4' }}\n\
         fields.user = {{ kind = 'id', count = 200, zipf = 0.8 }}\n\
         [[traffic]]\nop = 'insert'\n{repeat}\n\
         rate = [['0h', 500], ['1h', 500], ['1h', {peak_rate}], ['2h', {peak_rate}], ['2h', 500]]\n\
         [[design]]\npk = '{{user}}'\nsk = '{{id}}'\ncapacity = {capacity}"
    )
}

#[test]
fn untraced_outcome_equals_traced_outcome() {
    let mut throttled_count = 0;
    let mut unthrottled_count = 0;
    for capacity in [ON_DEMAND, PROVISIONED, AUTO_SCALED] {
        for repeat in ["", "repeat = '3h'"] {
            for peak_rate in [900, 2600, 7000] {
                let text = build_scenario(peak_rate, repeat, capacity);
                let evaluation = evaluate_first_design(&text);
                let workload = &evaluation.assessment.workload;
                for placement in (0..4).map(Placement::new) {
                    let expected = Timeline::record_trace(workload, placement).outcome;
                    let actual = Timeline::simulate_outcome(workload, placement);
                    assert_eq!(actual.first_throttle, expected.first_throttle, "{text}");
                    assert_eq!(actual.recurrence, expected.recurrence, "{text}");
                    assert_eq!(actual.reasons, expected.reasons, "{text}");
                    throttled_count += usize::from(expected.first_throttle.is_some());
                    unthrottled_count += usize::from(expected.first_throttle.is_none());
                }
            }
        }
    }
    assert!(throttled_count >= 24 && unthrottled_count >= 24);
}
