//! Repeating traffic, rare operations, retry policies and capacity plans.

use crate::run::{
    apply_overrides, evaluate_first_design, find_diagnostic, format_english, parse_scenario,
};
use keyheat_engine::assess::Verdict;
use keyheat_engine::report::{CapacityPlan, CapacityPlanKind};
use keyheat_export::{ExportKind, render_export};
use keyheat_messages::{Catalogue, Language};
use keyheat_scenario::ScenarioDocument;
use keyheat_workbench::Workbench;

/// The run is from 12:00 to 12:30, and the job from 14:00 to 14:15.
const DAILY_JOB: &str = "[entity.row]\ncount = 2000\nsize = '500B'\n\
    fields.id = { kind = 'uuid4' }\nfields.at = { kind = 'time' }\n\
    [[traffic]]\nop = 'insert'\nrate = [['2h', 200], ['2h', 1800], ['135m', 1800], ['135m', 200]]\nrepeat = '1d'\n\
    [[design]]\npk = '{id}'\n";

fn get_verdict(changes: &[&str]) -> Verdict {
    evaluate_first_design(&apply_overrides(DAILY_JOB, changes))
        .report
        .verdict
}

#[test]
fn verdict_and_cost_cover_a_job_after_the_run() {
    let text = apply_overrides(
        DAILY_JOB,
        &["design.0.pk=LOG", "design.0.sk={at | iso}#{id}"],
    );
    let report = &evaluate_first_design(&text).report;
    assert_eq!(
        format_english(&report.headline),
        "Throttles again every day"
    );
    assert_eq!(report.breaks_at.map(|rate| rate.0.round()), Some(1000.0));
    // The mean is 200 + 1,600 / 96 WCU, of which 800 / 96 are throttled. One WCU costs $1.6425.
    let cost = &report.monthly_cost;
    assert_eq!(
        [cost.total, cost.billed].map(|dollars| dollars.0.round()),
        [356.0, 342.0]
    );
}

#[test]
fn split_in_the_first_period_heals_only_if_the_job_outlasts_its_delay() {
    let splittable = ["design.0.pk=LOG", "design.0.sk={id}"];
    assert_eq!(get_verdict(&splittable), Verdict::Heals);
    assert_eq!(
        get_verdict(&[&splittable[..], &["assume.split_after=20m"]].concat()),
        Verdict::Throttles
    );
    assert_eq!(
        get_verdict(&[&splittable[..], &["assume.partition_limit=2"]].concat()),
        Verdict::Ok
    );
}

/// The mean is 150 WCU, so a capacity of 149 loses 60 units of burst capacity in each period.
#[test]
fn slow_loss_of_burst_capacity_is_found() {
    let wave = [
        "traffic.0.rate=[['0s', 100], ['60s', 200]]",
        "traffic.0.repeat=1m",
    ];
    for (units, expected) in [(149, Verdict::Throttles), (151, Verdict::Ok)] {
        let capacity =
            format!("design.0.capacity={{ mode = 'provisioned', read = 1, write = {units} }}");
        assert_eq!(
            get_verdict(&[wave[0], wave[1], &capacity]),
            expected,
            "{units} WCU"
        );
    }
}

#[test]
fn written_out_burst_heals_if_the_last_one_passes() {
    let bursts = "traffic.0.rate=[['0s', 1800], ['12m', 1800], ['12m', 0], ['15m', 0], ['15m', 1800], ['27m', 1800], ['27m', 0]]";
    let text = DAILY_JOB.replace("repeat = '1d'\n", "");
    for (sort_key, expected) in [
        ("{id}", Verdict::Heals),
        ("{at | iso}#{id}", Verdict::Throttles),
    ] {
        let changes = [
            bursts,
            "design.0.pk=LOG",
            &format!("design.0.sk={sort_key}"),
        ];
        assert_eq!(
            evaluate_first_design(&apply_overrides(&text, &changes))
                .report
                .verdict,
            expected
        );
    }
}

/// A scan of 2,000 pages of 128 RCU takes 100 s, at 2,560 RCU.
#[test]
fn rare_scan_is_a_burst_at_the_page_time() {
    for schedule in ["every = '6h'", "rate = 0.00005"] {
        let text = format!(
            "[entity.row]\ncount = 2_048_000\nrows = 500\nsize = '1KB'\nfields.id = {{ kind = 'uuid4' }}\n\
             [[traffic]]\nop = 'read'\n{schedule}\n[[design]]\npk = 'id'\n\
             capacity = {{ mode = 'provisioned', read = 300, write = 1 }}"
        );
        let evaluation = evaluate_first_design(&text);
        assert_eq!(evaluation.report.verdict, Verdict::Throttles);
        assert!((evaluation.assessment.peaks.first().unwrap().read.0 - 2560.0).abs() < 30.0);
        let slower = evaluate_first_design(&apply_overrides(&text, &["assume.page_time=1s"]));
        assert_eq!(slower.report.verdict, Verdict::Ok);
    }
}

#[test]
fn invalid_schedule_is_reported_at_its_property() {
    for (change, path) in [
        ("traffic.0.repeat=2h", "traffic.0.repeat"),
        ("traffic.0.every=1h", "traffic.0.every"),
        ("retry=adaptive", "retry"),
        (
            "traffic.0.retry={ attempts = 0 }",
            "traffic.0.retry.attempts",
        ),
        (
            "design.0.capacity={ mode = 'provisioned', read = 1, write = 1, autoscale.schedule = [{ at = '25:00', min_read = 5 }] }",
            "design.0.capacity.autoscale.schedule.0.at",
        ),
    ] {
        let diagnostic = find_diagnostic(&apply_overrides(DAILY_JOB, &[change])).expect(change);
        assert_eq!(diagnostic.path.to_string(), path);
    }
    let frequent = "[[traffic]]\nop = 'insert'\nrate = [['0s', 1], ['1s', 2]]\nrepeat = '2s'";
    let diagnostic = find_diagnostic(&format!("{DAILY_JOB}{frequent}")).unwrap();
    assert_eq!(diagnostic.path.to_string(), "traffic.1.repeat");
}

/// With the pass probability `s`, 1,000 s + 1,000 (1 − (1 − s)²) = 1,000, so s = (3 − √5) / 2.
#[test]
fn line_that_retries_takes_capacity_from_one_that_does_not() {
    let text = "retry = 'none'\n[entity.row]\ncount = 1\nsize = '100B'\nfields.id = { kind = 'sequence' }\n\
        [[traffic]]\nop = 'update'\nrate = 1000\n\
        [[traffic]]\nop = 'update'\nrate = 1000\nretry = { attempts = 2 }\n[[design]]\npk = '{id}'";
    let report = &evaluate_first_design(text).report;
    let served: Vec<f64> = report
        .traffic
        .iter()
        .map(|line| line.served[10].0.round())
        .collect();
    assert_eq!(served, [382.0, 618.0]);
    assert_eq!(report.traffic[0].attempts[10].0, 1000.0);
}

fn list_plans(text: &str) -> Vec<CapacityPlan> {
    let scenario = parse_scenario(text);
    Workbench::default()
        .list_capacity_plans(&scenario.inputs, &scenario.designs[0])
        .unwrap()
}

#[test]
fn capacity_plan_has_its_verdict_and_cost_when_applied() {
    let plans = list_plans(DAILY_JOB);
    assert_eq!(plans.len(), 5);
    for plan in plans
        .iter()
        .filter(|plan| plan.kind != CapacityPlanKind::Reserved)
    {
        let mut document = ScenarioDocument::from_toml(DAILY_JOB).unwrap();
        plan.edits.iter().for_each(|edit| document.apply_edit(edit));
        let report = &evaluate_first_design(&document.to_toml()).report;
        assert_eq!(
            (report.verdict, report.monthly_cost.total),
            (plan.verdict, plan.monthly_cost)
        );
        assert_eq!(plan.verdict, Verdict::Ok, "{:?}", plan.kind);
    }
    // 2,000 WCU at $0.4745 cost $949 all month. 223 WCU, and 2,000 for about 40 minutes, cost $130.
    assert_eq!(plans[1].monthly_cost.0.round(), 949.0);
    assert!(
        (125.0..135.0).contains(&plans[3].monthly_cost.0),
        "{:?}",
        plans[3]
    );
    // A reserved WCU costs $1.50 / 12 + 730 × $0.000128 = $0.21844, and 200 are always in use.
    let saving = plans[3].monthly_cost - plans[4].monthly_cost;
    assert!((saving.0 - 200.0 * (0.4745 - 0.21844)).abs() < 0.01 && plans[4].is_cheapest);
}

#[test]
fn no_capacity_plan_holds_for_a_hot_key() {
    let plans = list_plans(&apply_overrides(
        DAILY_JOB,
        &["design.0.pk=LOG", "design.0.sk={at | iso}#{id}"],
    ));
    assert!(
        plans.len() == 4
            && plans
                .iter()
                .all(|plan| plan.verdict == Verdict::Throttles && !plan.is_cheapest)
    );
}

#[test]
fn job_that_auto_scaling_throttles_is_priced_but_not_billed() {
    let get_cost = |capacity: &str| {
        let rate = "traffic.0.rate=[['2h', 0], ['2h', 900], ['122m', 900], ['122m', 0]]";
        let capacity = format!("design.0.capacity={capacity}");
        let evaluation = evaluate_first_design(&apply_overrides(DAILY_JOB, &[rate, &capacity]));
        evaluation.report.monthly_cost.clone()
    };
    // 108,000 writes a day for 730 hours, at $0.625 a million.
    let on_demand = get_cost("{ mode = 'on-demand' }");
    assert!((on_demand.total.0 - 2.053).abs() < 0.01, "{on_demand:?}");
    // 1 WCU and its burst capacity serve 420 of them.
    let scaled = get_cost("{ mode = 'provisioned', read = 1, write = 1, autoscale.target = 0.7 }");
    let unbilled = (scaled.total - scaled.billed).0;
    assert!((unbilled - 2.045).abs() < 0.01, "{scaled:?}");
    assert!(scaled.total > on_demand.total);
}

#[test]
fn schedule_is_exported_or_rejected() {
    let capacity = "design.0.capacity={ mode = 'provisioned', read = 5, write = 300, \
        autoscale.schedule = [{ at = 'mon 13:55', min_write = 2000 }] }";
    let document = ScenarioDocument::from_toml(&apply_overrides(DAILY_JOB, &[capacity])).unwrap();
    let catalogue = Catalogue::new(Language::English);
    let export = |kind| {
        render_export(
            kind,
            &mut Workbench::default(),
            &document,
            0,
            "",
            &catalogue,
        )
    };
    for kind in [
        ExportKind::CloudFormation,
        ExportKind::Terraform,
        ExportKind::Cdk,
        ExportKind::CreateTable,
    ] {
        let export = export(kind).unwrap();
        let text = export.text + &export.notes.concat();
        assert_eq!(text.matches("cron(55 13 ? * MON *)").count(), 1, "{text}");
    }
    let diagnostic = export(ExportKind::Workbench).err().unwrap();
    assert_eq!(diagnostic.path.to_string(), "design.0.capacity");
}
