//! Each finding has a fixture in `tests/findings/` that triggers it. Each `# near miss:` line is a
//! change after which it must not trigger.

use crate::run::{
    apply_overrides, assert_no_failures, evaluate_first_design, format_english,
    get_repository_path, parse_scenario, read_repository_file,
};
use keyheat_advisor::Recommendation;
use keyheat_engine::assess::findings::{FindingGroup, FindingRule, RULES};
use keyheat_engine::assess::{Finding, Verdict};
use keyheat_workbench::Workbench;

pub fn read_finding_fixture(rule: &FindingRule) -> String {
    read_repository_file(&format!("core/tests/findings/{}.toml", rule.id))
}

fn find_finding(text: &str, id: &str) -> Option<Finding> {
    evaluate_first_design(text)
        .assessment
        .get_finding(keyheat_engine::assess::FindingKind::from_id(id)?)
        .cloned()
}

#[test]
fn finding_fixture_reports_expected_finding_first() {
    assert_no_failures(RULES.iter().filter_map(|rule| {
        let report = &evaluate_first_design(&read_finding_fixture(rule)).report;
        let ids: Vec<&str> = report
            .findings
            .iter()
            .map(|finding| finding.id.as_str())
            .collect();
        let is_expected_verdict = match rule.group {
            _ if rule.id == "transaction-conflict" => report.verdict == Verdict::Risky,
            FindingGroup::WrongData => report.verdict == Verdict::Broken,
            FindingGroup::Throughput => {
                matches!(report.verdict, Verdict::Heals | Verdict::Throttles)
            }
            FindingGroup::Cost => report.verdict == Verdict::Ok,
        };
        // Retries follow throttling, so `retry-storm` is listed after its cause.
        let expected_index = usize::from(rule.id == "retry-storm");
        (ids.get(expected_index) != Some(&rule.id) || !is_expected_verdict)
            .then(|| format!("{}: {:?} {ids:?}", rule.id, report.verdict))
    }));
}

#[test]
fn near_miss_does_not_trigger_finding() {
    let mut failures = Vec::new();
    for rule in RULES {
        let text = read_finding_fixture(rule);
        let misses: Vec<&str> = text
            .lines()
            .filter_map(|line| line.strip_prefix("# near miss: "))
            .collect();
        assert!(!misses.is_empty(), "{} has no near miss", rule.id);
        let triggers_finding = |miss: &&str| {
            find_finding(
                &apply_overrides(&text, &miss.split(" ; ").collect::<Vec<_>>()),
                rule.id,
            )
            .is_some()
        };
        failures.extend(
            misses
                .into_iter()
                .filter(triggers_finding)
                .map(|miss| format!("{}: {miss}", rule.id)),
        );
    }
    assert_no_failures(failures);
}

#[test]
fn healthy_designs_have_no_findings() {
    let format_scenario = |count: u64, rate: u32, keys: &str| {
        format!(
            "[entity.row]\ncount = {count}\nrows = 5000\nsize = '1KB'\nfields.id = {{ kind = 'ulid' }}\n\
             fields.serial = {{ kind = 'sequence' }}\nfields.at = {{ kind = 'time' }}\n\
             [[traffic]]\nop = 'insert'\nrate = {rate}\n[[design]]\n{keys}"
        )
    };
    let items: Vec<String> = (0..20)
        .map(|index| format!("{{ user = 'u{}' }}", index * 37 % 101))
        .collect();
    let cases = [
        format_scenario(1_000_000, 3500, "pk = '{id}'"),
        format_scenario(1_000_000, 3500, "pk = '{serial}'"),
        format_scenario(1_000_000, 5, "pk = 'ALL'\nsk = '{id}'"),
        format_scenario(30_000_000, 5, "pk = 'ALL'\nsk = '{id}'"),
        format_scenario(1_000_000, 3000, "key = '{at | day}/{id}'"),
        format!(
            "entity.user.items = [{}]\n[[traffic]]\nop = 'insert'\nrate = 20_000\n\
             [[design]]\npk = 'user'\ncapacity = {{ warm_write = 24_000 }}",
            items.join(", ")
        ),
    ];
    for text in cases {
        let report = &evaluate_first_design(&text).report;
        assert_eq!(
            (report.verdict, &report.findings),
            (Verdict::Ok, &Vec::new()),
            "{text}"
        );
    }
}

fn format_rule_section(rule: &FindingRule) -> String {
    let id = rule.id;
    let text = read_finding_fixture(rule);
    let source = read_repository_file(&format!(
        "core/engine/src/assess/findings/{}.rs",
        id.replace('-', "_")
    ));
    let condition_lines: Vec<&str> = source
        .lines()
        .map_while(|line| line.strip_prefix("//! "))
        .collect();
    let finding = find_finding(&text, id).expect(id);
    let scenario = parse_scenario(&text);
    let advice = Workbench::default()
        .create_fix_generator(&scenario.inputs, &scenario.designs[0])
        .unwrap()
        .run_to_completion();
    let format_steps = |fix: &Recommendation| {
        fix.steps
            .iter()
            .map(format_english)
            .collect::<Vec<_>>()
            .join(". ")
    };
    let fix = advice.fixes.first().filter(|_| !finding.is_informational());
    format!(
        "### `{id}`: {}\n\n{}\n\n- **Fires when:** {}\n- **[Example](../core/tests/findings/{id}.toml):** {}\n{}\n",
        format_english(&finding.get_title()),
        format_english(&finding.get_explanation()),
        condition_lines.join(" "),
        format_english(&finding.summary),
        fix.map_or(String::new(), |fix| format!(
            "- **Its first fix:** {}.\n",
            format_steps(fix)
        )),
    )
}

#[test]
fn the_manual_matches_generated_findings_page() {
    let mut page = "# Findings\n\n<!-- Generated: run `KEYHEAT_WRITE_DOCS=1 cargo test the_manual`. -->\n\n\
        A finding says what is wrong, where and why, in the design's own keys. The root cause comes first, and what \
        follows\nfrom it is marked as a symptom. A finding is *certain* if it holds in every placement and under any \
        assumption, and\notherwise *estimated*. A healthy design has none.\n\n"
        .to_owned();
    let groups = [
        (
            FindingGroup::WrongData,
            "Wrong data",
            "These make the verdict `broken`, whatever the load.",
        ),
        (
            FindingGroup::Throughput,
            "Throughput",
            "These explain why a limit is exceeded. Several can fire together.",
        ),
        (
            FindingGroup::Cost,
            "Reads and cost",
            "These leave the verdict as it is.",
        ),
    ];
    for (group, heading, introduction) in groups {
        page += &format!("## {heading}\n\n{introduction}\n\n");
        page.extend(
            RULES
                .iter()
                .filter(|rule| rule.group == group)
                .map(format_rule_section),
        );
    }
    page.pop();
    if std::env::var_os("KEYHEAT_WRITE_DOCS").is_some() {
        std::fs::write(get_repository_path("docs/findings.md"), &page).unwrap();
    }
    assert!(
        page == read_repository_file("docs/findings.md"),
        "docs/findings.md is stale: run `KEYHEAT_WRITE_DOCS=1 cargo test the_manual`"
    );
}
