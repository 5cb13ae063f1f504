//! A report's summary and figures describe one limit, and each figure equals its arithmetic.

use crate::property_runner::check_property;
use crate::random_scenario::arbitrary_scenario;
use crate::run::{
    apply_overrides, assert_no_failures, evaluate_designs, evaluate_first_design, format_english,
    read_files, read_repository_file,
};
use keyheat_engine::assess::{Finding, FindingKind, Verdict};
use keyheat_engine::report::{Calculation, Figure, Operator};
use keyheat_engine::units::{Access, AccessPatternId};
use keyheat_workbench::{Evaluation, Workbench};

/// Evaluates `calculation` from its inputs alone.
fn evaluate_calculation(calculation: &Calculation) -> f64 {
    let values: Vec<f64> = calculation
        .operands
        .iter()
        .map(evaluate_calculation)
        .collect();
    match calculation.operator {
        Operator::Input => calculation.value,
        Operator::Sum => values.iter().sum(),
        Operator::Difference => values[0] - values[1..].iter().sum::<f64>(),
        Operator::Product => values.iter().product(),
        Operator::Quotient | Operator::CeilingQuotient if values[0] == 0.0 => 0.0,
        Operator::Quotient => values[0] / values[1],
        Operator::CeilingQuotient => (values[0] / values[1] - 1e-9).ceil(),
    }
}

fn list_arithmetic_errors(evaluation: &Evaluation) -> Vec<String> {
    let report = &evaluation.report;
    let cost = &report.monthly_cost;
    let mut figures = vec![
        (Figure::TotalCost, cost.total.0),
        (Figure::BilledCost, cost.billed.0),
    ];
    if let Some((limit, rate)) = report.limit.zip(report.breaks_at) {
        figures.push((Figure::BreakingPoint, rate.0));
        figures.push((Figure::Headroom, limit.headroom.0));
        figures.push((
            Figure::Throttled,
            report.throttled_fractions[limit.access].0,
        ));
    }
    for (index, access_pattern) in report.traffic.iter().enumerate() {
        let id = AccessPatternId::new(index);
        figures.push((Figure::Units(id), access_pattern.units.0));
        figures.push((Figure::OperationCost(id), cost.by_operation[index].0));
    }
    for (store, parts) in evaluation
        .assessment
        .workload
        .stores
        .ids()
        .zip(&cost.by_store)
    {
        figures.push((
            Figure::StoreCost(store),
            (parts.throughput + parts.storage).0,
        ));
    }
    for (index, option) in cost.options.iter().enumerate() {
        figures.push((
            Figure::OptionCost(index),
            (option.throughput + option.storage).0,
        ));
    }
    let check_figure = |(figure, expected): (Figure, f64)| {
        let actual = report
            .get_calculation(figure)
            .map_or(f64::NAN, evaluate_calculation);
        let is_equal = (actual - expected).abs() <= 1e-6 * expected + 1e-9;
        (!is_equal)
            .then(|| format!("the arithmetic of {figure:?} gives {actual}; expected {expected}"))
    };
    figures.into_iter().filter_map(check_figure).collect()
}

fn list_disagreements(evaluation: &Evaluation) -> Vec<String> {
    let report = &evaluation.report;
    let assessment = &evaluation.assessment;
    let mut errors = list_arithmetic_errors(evaluation);
    let mut check = |is_met: bool, error: &str| errors.extend((!is_met).then(|| error.to_owned()));
    check(
        report.monthly_cost.billed <= report.monthly_cost.total,
        "`billed` exceeds `total`",
    );
    let Some(limit) = report.limit else {
        return errors;
    };
    let mut demands = assessment
        .workload
        .iter_store_demands(limit.store, limit.access)
        .peekable();
    check(demands.peek().is_some(), "the limit has no traffic");
    let names: Vec<&String> = demands
        .map(|(index, _)| &report.traffic[index.index()].name)
        .collect();
    check(
        report.breaks_on.iter().all(|name| names.contains(&name)),
        "`breaks_on` is about another limit",
    );
    if report.verdict == Verdict::Ok {
        check(
            report.headroom == Some(limit.headroom),
            "the summary has another headroom",
        );
        return errors;
    }
    let summarized = report
        .findings
        .iter()
        .find(|finding| finding.summary == report.summary);
    if let Some(reason) = summarized.and_then(Finding::get_throttle_reason) {
        check(
            (reason.store, reason.access, reason.limit) == (limit.store, limit.access, limit.kind),
            "the summary is about another limit",
        );
    }
    if let Some(outcome) = assessment.placement_summary.find_throttled_outcome() {
        let mut reasons = outcome.reasons.iter();
        check(
            reasons.any(|reason| (reason.store, reason.access) == (limit.store, limit.access)),
            "the limit does not throttle",
        );
    }
    if report.headline.id.as_str() == "headline-throttles" {
        let mut traffic = report.traffic.iter();
        check(
            traffic.any(|access_pattern| access_pattern.format_served_fraction() != "100%"),
            "throttling does not heal, but everything is served",
        );
    }
    errors
}

#[test]
fn figures_agree_in_gallery() {
    for (path, text) in read_files("public/scenarios", "toml") {
        for evaluation in evaluate_designs(&mut Workbench::default(), &text) {
            let add_location = |error| format!("{path}, {}: {error}", evaluation.report.name);
            assert_no_failures(
                list_disagreements(&evaluation)
                    .into_iter()
                    .map(add_location),
            );
        }
    }
}

#[test]
fn figures_agree_for_steps_and_replicas() {
    let text = read_repository_file("core/tests/every-key.toml");
    let evaluations = evaluate_designs(&mut Workbench::default(), &text);
    assert_no_failures(
        evaluations
            .iter()
            .flat_map(|evaluation| list_disagreements(evaluation)),
    );
}

#[test]
fn read_over_two_days_shows_both_prefixes() {
    let text = "[entity.line]\ncount = 5_000_000\nrows = 500\nsize = '1500B'\nfields.id = { kind = 'uuid4' }\n\
        fields.user = { kind = 'id', count = 50 }\nfields.at = { kind = 'time' }\n\
        [[traffic]]\nop = 'read'\nby = ['user']\nwithin = '1d'\nrate = 1\n\
        [[design]]\nkey = '{at | day}/{user}/{id}'";
    let request = &evaluate_first_design(text).report.traffic[0].request;
    assert!(
        request.contains("Prefix: \"2026-01-25/") && request.contains("Prefix: \"2026-01-26/"),
        "{request}"
    );
}

#[test]
fn figures_agree_in_random_scenarios() {
    check_property(100, arbitrary_scenario(), |text| {
        assert_no_failures(list_disagreements(&evaluate_first_design(&text)));
    });
}

const LOG: &str = "[entity.line]\ncount = 1000\nsize = '1500B'\nfields.id = { kind = 'uuid4' }\n\
    fields.at = { kind = 'time' }\n[[traffic]]\nname = 'add'\nop = 'insert'\nrate = 1500\n[[design]]\n";

/// 3,000 WCU are requested from one partition, which serves 1,000 at $0.625 a million.
#[test]
fn only_served_requests_are_billed_on_demand() {
    let text = format!("{LOG}pk = 'LOG'\nsk = '{{at | iso}}#{{id}}'\n");
    let cost = &evaluate_first_design(&text).report.monthly_cost;
    assert_eq!(
        [cost.total, cost.billed].map(|dollars| dollars.0.round()),
        [4928.0, 1643.0]
    );
    let provisioned =
        format!("{text}capacity = {{ mode = 'provisioned', read = 1, write = 3000 }}");
    let cost = &evaluate_first_design(&provisioned).report.monthly_cost;
    assert_eq!(cost.billed, cost.total);
    let healing = &evaluate_first_design(&format!("{LOG}pk = 'LOG'\nsk = '{{id}}'")).report;
    assert_eq!(healing.verdict, Verdict::Heals);
    assert_eq!(healing.monthly_cost.billed, healing.monthly_cost.total);
}

#[test]
fn write_arithmetic_shows_rounding() {
    let report = &evaluate_first_design(&format!("{LOG}pk = 'id'")).report;
    let calculation = report
        .get_calculation(Figure::Units(AccessPatternId::new(0)))
        .unwrap();
    let rows = calculation.list_rows().into_iter();
    let values: Vec<String> = rows
        .map(|row| format!("{}{}", row.symbol, format_english(&row.value)))
        .collect();
    assert_eq!(values, ["2", "=1.46 KB", "÷1 KB"]);
}

/// 300 s of burst capacity at 2,900 WCU cover a shortfall of 100 for 8,700 s.
#[test]
fn throttling_after_the_run_has_its_time_in_the_headline() {
    let text = format!(
        "{LOG}pk = '{{id}}'\ncapacity = {{ mode = 'provisioned', read = 12_000, write = 2900 }}"
    );
    let headline = format_english(&evaluate_first_design(&text).report.headline);
    assert_eq!(
        headline,
        "Throttles after 2.4 hours, when burst capacity runs out"
    );
}

#[test]
fn leading_finding_is_a_limit_that_throttled() {
    let text = apply_overrides(
        &read_repository_file("public/scenarios/date-key.toml"),
        &[
            "design.3.capacity={ mode = 'provisioned', read = 400, write = 16_000, autoscale = { min_write = 100 } }",
            "traffic.0.rate=[['80m', 100], ['80m', 3000], ['104m', 3000], ['104m', 100]]",
        ],
    );
    let report = &evaluate_designs(&mut Workbench::default(), &text)[3].report;
    assert_eq!(report.findings[0].id, FindingKind::UnderProvisioned);
    assert_eq!(report.limit.unwrap().access, Access::Write);
    // 100 WCU at the target of 70% need 143.
    let summary = format_english(&report.summary);
    assert!(
        summary.contains("3,000") && summary.contains("143"),
        "{summary}"
    );
}

#[test]
fn day_prefix_note_follows_the_key() {
    let entity = "[entity.event]\ncount = 500\nsize = '1MB'\nfields.id = { kind = 'ulid' }\nfields.user = { kind = 'uuid4' }\n\
        fields.tier = { kind = 'choice', weights = { a = 1, b = 1, c = 1 } }\nfields.at = { kind = 'time' }\n";
    for (key, expected) in [
        ("{at | day}/{user}", "One lifecycle rule"),
        ("{at | iso}-{user}", "One lifecycle rule"),
        (
            "{at | year}/{at | date('%m')}/{at | date('%d')}/{user}",
            "One lifecycle rule",
        ),
        ("{at | date('%d/%m/%Y')}/{user}", "One lifecycle rule"),
        ("{at | hour('Asia/Seoul')}/{user}", "One lifecycle rule"),
        ("{tier}/{at | day}/{user}", "3 lifecycle rules"),
        ("{at | date('%H')}/{at | day}/{user}", "24 lifecycle rules"),
        ("{user}/{at | day}", "comes before the date"),
        ("{user}", "no day in it"),
        ("{at | month}/{user}", "no day in it"),
        ("{at | date('%d')}/{user}", "no day in it"),
        ("{at | epoch_s}/{user}", "no day in it"),
        ("{id}", "no day in it"),
    ] {
        let report = &evaluate_first_design(&format!("{entity}[[design]]\nkey = \"{key}\"")).report;
        let note = format_english(report.stores[0].datasets[0].1.as_ref().unwrap());
        assert!(note.contains(expected), "{key}: {note}");
    }
}

#[test]
fn cost_says_why_a_storage_class_saves_nothing() {
    let rule = "transition = { after = '30d', class = 'standard-ia' }";
    for (size, span, settings, expected) in [
        ("1MB", "10d", rule, Some("no object is that old")),
        ("20KB", "90d", rule, Some("does not move")),
        (
            "20KB",
            "90d",
            "class = 'standard-ia'",
            Some("bills each as 128 KB"),
        ),
        (
            "20KB",
            "90d",
            "class = 'intelligent-tiering'",
            Some("Frequent Access"),
        ),
        ("130KB", "31d", rule, Some("more than it saves")),
        ("100MB", "900d", rule, None),
    ] {
        let text = format!(
            "[entity.file]\ncount = 3_000_000\nrows = 500\nsize = '{size}'\nfields.id = {{ kind = 'uuid4' }}\n\
             fields.at = {{ kind = 'time', span = '{span}' }}\n[[traffic]]\nop = 'insert'\nrate = 1\n\
             [[design]]\nkey = '{{id}}'\n{settings}"
        );
        let remarks = &evaluate_first_design(&text).report.monthly_cost.remarks;
        let remark = remarks.first().map(format_english);
        assert_eq!(remark.is_some(), expected.is_some(), "{text}: {remark:?}");
        assert!(
            remark
                .iter()
                .zip(expected)
                .all(|(remark, expected)| remark.contains(expected)),
            "{remark:?}"
        );
    }
}
