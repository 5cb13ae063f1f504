//! Executes a read of a project and its issues on every combination of sort keys. A shared Query is
//! executed from the text of its request, so that its bounds, direction and limit are all checked.

use crate::run::evaluate_designs;
use keyheat_engine::plan::{RequestKind, Workload};
use keyheat_engine::units::AccessPatternId;
use keyheat_workbench::Workbench;

const ENTITIES: &str = r#"
[entity.project]
items = [{ project = "p1" }, { project = "p10" }]
[entity.issue]
items = [
  { project = "p10", rank = 11 }, { project = "p10", rank = 15 }, { project = "p1", rank = 12 },
  { project = "p1", rank = 13 }, { project = "p1", rank = 14 }, { project = "p1", rank = 16 },
]
[entity.member]
items = [{ project = "p10", user = "u1" }, { project = "p1", user = "u2" }, { project = "p1", user = "u3" }]
"#;
/// Each read's options, with the ranks of the issues of `p1` that it returns.
const READS: [(&str, &[&str]); 6] = [
    ("", &["12", "13", "14", "16"]),
    ("order = 'rank'\nlimit = 2", &["12", "13"]),
    ("order = '-rank'\nlimit = 2", &["14", "16"]),
    ("range = { field = 'rank', from = 13 }", &["13", "14", "16"]),
    ("range = { field = 'rank', to = 15 }", &["12", "13", "14"]),
    (
        "range = { field = 'rank', from = 13, to = 15 }",
        &["13", "14"],
    ),
];

fn list_designs() -> Vec<String> {
    let mut designs = Vec::new();
    for (pk, prefix) in [("P#{project}", ""), ("ALL", "{project}#")] {
        for project in ["#META", "I", "META"] {
            for member in ["!", "H", "J", "Z"] {
                designs.push(format!(
                    "[[design]]\npk = '{pk}'\nsk = {{ project = '{prefix}{project}', \
                     issue = '{prefix}I#{{rank}}', member = '{prefix}{member}#{{user}}' }}\n"
                ));
            }
        }
    }
    designs
}

/// Returns the entity name and the sort key of each item that the Query `request` reads.
fn execute_query(workload: &Workload, request: &str) -> Vec<(String, String)> {
    let call = request.split(" → ").next().unwrap_or_default();
    let strings: Vec<&str> = call.split('"').skip(1).step_by(2).collect();
    let is_selected = |key: &str| match strings[1..] {
        [] => true,
        [prefix] if call.contains("begins_with") => key.starts_with(prefix),
        [lower] if call.contains(">=") => key >= lower,
        [upper] => key <= upper,
        [lower, upper] => (lower..=upper).contains(&key),
        _ => panic!("unexpected condition in {request}"),
    };
    let mut items = Vec::new();
    for stored_entity in workload.iter_base_entities() {
        let population = &stored_entity.population;
        let key_schema = &stored_entity.key_schema;
        for row in 0..population.sample.table.row_count {
            let [pk, sk] = [&key_schema.pk, key_schema.sk.as_ref().unwrap()]
                .map(|template| population.evaluator.render_key(template, row).unwrap());
            if pk == strings[0] && is_selected(&sk) {
                items.push((population.sample.name.clone(), sk));
            }
        }
    }
    items.sort_by(|left, right| left.1.cmp(&right.1));
    if call.contains("ScanIndexForward: false") {
        items.reverse();
    }
    let limit = call
        .split_once("Limit: ")
        .map(|(_, limit)| limit.parse().unwrap());
    items.truncate(limit.unwrap_or(usize::MAX));
    items
}

#[test]
fn shared_query_reads_the_requested_items_and_no_other_entity() {
    let designs = list_designs();
    let mut shared_counts = Vec::new();
    for (options, expected) in READS {
        let text = format!(
            "{ENTITIES}[[traffic]]\nop = 'read'\nrate = 0.01\nentity = ['project', 'issue']\n\
             where = {{ project = 'p1' }}\n{options}\n{}",
            designs.concat()
        );
        let evaluations = evaluate_designs(&mut Workbench::default(), &text);
        let mut shared_count = 0;
        for (design, evaluation) in designs.iter().zip(&evaluations) {
            let report = &evaluation.report.traffic[0];
            let context = format!("{options}\n{design}{}", report.request);
            assert_eq!(
                report.items_returned.0, evaluations[0].report.traffic[0].items_returned.0,
                "{context}"
            );
            let workload = &evaluation.assessment.workload;
            let requests = &workload.access_plans[AccessPatternId::new(0)].requests;
            if !matches!(requests[0].kind, RequestKind::Collection(_)) {
                assert_eq!(requests.len(), 2, "{context}");
                continue;
            }
            shared_count += 1;
            let items = execute_query(workload, &report.request);
            let count_items = |name: &str| items.iter().filter(|item| item.0 == name).count();
            assert_eq!(
                [count_items("project"), count_items("member")],
                [1, 0],
                "{context}"
            );
            assert!(
                items.iter().all(|item| !item.1.starts_with("p10")),
                "{context}"
            );
            let has_rank = |rank: &&str| {
                items
                    .iter()
                    .any(|item| item.1.ends_with(&format!("I#{rank}")))
            };
            assert!(expected.iter().all(has_rank), "{context}");
        }
        shared_counts.push(shared_count);
    }
    // `H` is between `#META` and the issues, and `J` between them and `META`: 10 of 12 orders are
    // adjacent under each partition key. In 7 the project precedes the issues, and in 3 it follows.
    assert_eq!(shared_counts[..3], [20, 14, 6]);
}
