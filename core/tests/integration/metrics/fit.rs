//! Tests Fit against manually calculated metrics. Without retries, one item's events are its demand
//! less the limit of a partition, once splits have isolated it.

use super::*;
use keyheat_workbench::metrics::SkewKind;

const SCENARIO: &str = "retry = 'none'\nassume = { split_after = '10s' }\n\
    [entity.e]\ncount = 2000\nsize = '1KB'\nfields.id = { kind = 'uuid4' }\n\
    [[traffic]]\nop = 'update'\nrate = 1\n[[design]]\npk = '{id}'\n";

/// Fits `scenario` to the write `demands`, of which `throttled` fail, both per second.
fn fit_rates(scenario: &str, demands: &[f64], throttled: impl Fn(f64) -> f64) -> FitResult {
    let list_sums = |get_rate: &dyn Fn(f64) -> f64| -> Vec<f64> {
        demands
            .iter()
            .map(|demand| get_rate(*demand) * 60.0)
            .collect()
    };
    let results = [
        create_result(
            CONSUMED_WRITES,
            &list_sums(&|demand| demand - throttled(demand)),
        ),
        create_result(WRITE_EVENTS, &list_sums(&throttled)),
    ];
    fit_document(import_results(scenario, &results))
}

#[test]
fn hot_item_is_recovered_and_fitting_again_keeps_it() {
    let demands = [500.0, 3000.0, 3000.0, 2400.0, 2400.0, 500.0];
    let result = fit_rates(SCENARIO, &demands, |demand| {
        (0.6 * demand - 1000.0).max(0.0)
    });
    let again = fit_document(result.document.clone());
    for result in [result, again] {
        let skew = result.series[0].skew.as_ref().unwrap();
        assert!(
            result.is_explained() && (skew.fraction.0 - 0.6).abs() < 0.02,
            "{}",
            describe_fit(&result)
        );
        assert_eq!(
            (&skew.kind, result.partition_limit),
            (&SkewKind::Item, None)
        );
        assert_eq!(result.report.traffic.len(), 2);
    }
}

#[test]
fn partition_limit_is_varied_if_no_fraction_fits() {
    let demands = [2200.0, 2400.0, 2400.0, 2400.0, 2400.0, 3200.0, 3200.0];
    let result = fit_rates(SCENARIO, &demands, |demand| {
        (0.8 * demand - 2000.0).max(0.0)
    });
    let fraction = result.series[0].skew.as_ref().unwrap().fraction;
    assert_eq!(
        result.partition_limit,
        Some(2.0),
        "{}",
        describe_fit(&result)
    );
    assert!(
        result.is_explained() && (fraction.0 - 0.8).abs() < 0.03,
        "{}",
        describe_fit(&result)
    );
}

#[test]
fn maximum_throughput_needs_no_skew() {
    let scenario = format!("{SCENARIO}capacity = {{ mode = 'on-demand', max_write = 500 }}\n");
    let result = fit_rates(&scenario, &[300.0, 800.0, 800.0], |demand| {
        (demand - 500.0).max(0.0)
    });
    assert!(result.is_explained() && describe_fit(&result).contains("no hot key is needed"));
    assert_eq!(result.report.traffic.len(), 1);
}

#[test]
fn events_that_no_skew_explains_leave_the_scenario_unchanged() {
    // No partition can be at its limit of 1,000 WCU while the table consumes 200; and no constant
    // fraction throttles at 1,500 a second but not at 3,000.
    for (demands, throttled_demand, rate) in [
        ([200.0, 5200.0, 200.0], 5200.0, 5000.0),
        ([3000.0, 1500.0, 3000.0], 1500.0, 300.0),
        ([200.0, 250.0, 200.0], 250.0, 50.0),
    ] {
        let result = fit_rates(SCENARIO, &demands, |demand| {
            f64::from(demand == throttled_demand) * rate
        });
        let description = describe_fit(&result);
        assert!(
            !result.is_explained() && description.contains("no skew explains"),
            "{description}"
        );
        assert_eq!(
            (result.report.traffic.len(), result.partition_limit),
            (1, None)
        );
    }
}
