//! Refs, lookups, presence conditions and size ranges. Expected values are calculated by hand from
//! the declared distributions, or counted in the sample's rows.

mod imports;

use crate::run::{apply_overrides, evaluate_first_design, find_diagnostic, parse_scenario};
use keyheat_engine::keys::{Placeholder, Population, RowSelection, ValueDistribution};
use keyheat_engine::units::FieldId;
use keyheat_workbench::Workbench;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

const TRACKER: &str = r#"
[entity.org]
count = 50
fields.org_id = { kind = "sequence", prefix = "o" }
fields.plan = { kind = "choice", weights = { FREE = 4, PAID = 1 } }
[entity.project]
count = 2000
fields.project_id = { kind = "sequence", prefix = "p" }
fields.org_id = { kind = "ref", entity = "org" }
[entity.issue]
count = 20_000_000
rows = 20_000
fields.issue_id = { kind = "ulid" }
fields.project_id = { kind = "ref", entity = "project", hot = { p7 = 0.6 } }
fields.org_id = { kind = "lookup", via = "project_id" }
fields.status = { kind = "choice", weights = { OPEN = 1, DONE = 3 } }
fields.closed_by = { kind = "id", count = 200, present_when = { status = "DONE" }, missing = 0.2 }
fields.closed_at = { kind = "time", present_with = "closed_by" }
fields.created = { kind = "time" }
[entity.comment]
count = 60_000_000
rows = 10_000
fields.comment_id = { kind = "ulid" }
fields.issue = { kind = "ref", entity = "issue", field = "issue_id" }
fields.org_id = { kind = "lookup", via = "issue" }
"#;

fn load_populations(text: &str) -> Vec<Rc<Population>> {
    Workbench::default()
        .load_populations(&parse_scenario(text).inputs)
        .unwrap()
}

fn find_field(population: &Population, name: &str) -> FieldId {
    population.sample.table.find_column(name).unwrap()
}

fn list_values<'a>(population: &'a Population, name: &str) -> Vec<Option<&'a str>> {
    let column = &population.sample.table.columns[find_field(population, name)];
    (0..column.codes.len())
        .map(|row| column.get_text(row))
        .collect()
}

fn map_values<'a>(
    population: &'a Population,
    key: &str,
    value: &str,
) -> BTreeMap<Option<&'a str>, Option<&'a str>> {
    list_values(population, key)
        .into_iter()
        .zip(list_values(population, value))
        .collect()
}

fn get_distribution(
    population: &Population,
    names: &[&str],
    filter: &[(&str, &str)],
) -> Rc<ValueDistribution> {
    let to_placeholder = |name: &&str| {
        Placeholder::from_field(&population.sample.table, find_field(population, name))
    };
    let placeholders: Vec<Placeholder> = names.iter().map(to_placeholder).collect();
    let selection = RowSelection {
        filter: filter
            .iter()
            .map(|(name, value)| (find_field(population, name), (*value).to_owned()))
            .collect(),
        ..RowSelection::default()
    };
    population.get_distribution(&placeholders.iter().collect::<Vec<_>>(), &selection)
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!(
        (actual - expected).abs() <= tolerance * expected,
        "{actual} is not {expected}"
    );
}

#[test]
fn sampled_children_have_the_values_of_sampled_parents() {
    let populations = load_populations(TRACKER);
    for (child, via, parent, key) in [
        (2, "project_id", 1, "project_id"),
        (3, "issue", 2, "issue_id"),
    ] {
        let orgs = map_values(&populations[parent], key, "org_id");
        let child = &populations[child];
        for (parent_key, org) in list_values(child, via)
            .into_iter()
            .zip(list_values(child, "org_id"))
        {
            assert_eq!(orgs.get(&parent_key), Some(&org), "{via} = {parent_key:?}");
        }
    }
}

#[test]
fn parent_larger_than_its_sample_gets_no_hot_key() {
    let populations = load_populations(&apply_overrides(TRACKER, &["entity.issue.rows=10"]));
    let issues = get_distribution(&populations[3], &["issue"], &[]);
    assert!(issues.heavy_keys.is_empty());
    assert_near(issues.get_collision_probability().0, 1.0 / 20e6, 1e-6);
    // 10,000 draws from 20,000,000 issues repeat 2.5 of them on average.
    assert!(BTreeSet::from_iter(list_values(&populations[3], "issue")).len() > 9985);
}

#[test]
fn lookup_inherits_the_skew_of_its_ref() {
    let populations = load_populations(TRACKER);
    let orgs = map_values(&populations[1], "project_id", "org_id");
    let hot_org = orgs[&Some("p7")].unwrap();
    let other_project_count = orgs.values().filter(|org| **org == Some(hot_org)).count() - 1;
    let expected = 0.6 + 0.4 * other_project_count as f64 / 1999.0;
    let get_top_key = |entity: usize, names: &[&str], filter: &[(&str, &str)]| {
        get_distribution(&populations[entity], names, filter).heavy_keys[0].clone()
    };
    assert_near(get_top_key(2, &["org_id", "project_id"], &[]).1, 0.6, 1e-9);
    assert_eq!(&*get_top_key(2, &["org_id"], &[]).0[0], hot_org);
    assert_near(get_top_key(2, &["org_id"], &[]).1, expected, 1e-9);
    assert_near(get_top_key(3, &["org_id"], &[]).1, expected, 0.02);
    assert_near(
        get_top_key(2, &["project_id"], &[("org_id", hot_org)]).1,
        0.6 / expected,
        1e-9,
    );
    let filter = [(find_field(&populations[3], "org_id"), hot_org.to_owned())];
    assert_near(
        populations[3].get_matching_fraction(&filter).0,
        expected,
        1e-9,
    );
}

#[test]
fn presence_conditions_are_correlated() {
    let issue = &load_populations(TRACKER)[2];
    let get_total = |names: &[&str], filter: &[(&str, &str)]| {
        get_distribution(issue, names, filter)
            .get_total_fraction()
            .0
    };
    assert_near(
        get_total(&["closed_by", "closed_at"], &[]),
        0.75 * 0.8,
        1e-9,
    );
    assert_near(get_total(&["closed_at"], &[("status", "DONE")]), 0.8, 1e-9);
    assert_eq!(get_total(&["closed_at"], &[("status", "OPEN")]), 0.0);
    let keys = &get_distribution(issue, &["status", "closed_by"], &[]).heavy_keys;
    assert_eq!(keys.len(), 200);
    assert_near(keys[0].1, 0.6 / 200.0, 1e-9);
    let [status, closed_by, closed_at] =
        ["status", "closed_by", "closed_at"].map(|name| list_values(issue, name));
    for row in 0..status.len() {
        assert_eq!(closed_by[row].is_some(), closed_at[row].is_some());
        assert!(closed_by[row].is_none() || status[row] == Some("DONE"));
    }
    assert_eq!(issue.sample.clock, Some(find_field(issue, "created")));
}

#[test]
fn index_with_a_sparse_sort_key_gets_only_its_items_and_writes() {
    let evaluation = evaluate_first_design(
        r#"
        [entity.ticket]
        count = 1_000_000
        rows = 1000
        size = "500B"
        fields.id = { kind = "uuid4" }
        fields.team = { kind = "id", count = 10 }
        fields.level = { kind = "choice", weights = { HIGH = 1, LOW = 9999 } }
        fields.paged_at = { kind = "time", present_when = { level = "HIGH" } }
        [[traffic]]
        op = "insert"
        rate = 100
        [[design]]
        pk = "{id}"
        index = [{ name = "paged", pk = "{team}", sk = "{paged_at | iso}" }]
        "#,
    );
    let workload = &evaluation.assessment.workload;
    assert_near(
        workload.stores.last().unwrap().get_item_count().0,
        100.0,
        1e-6,
    );
    let demands = &workload.access_plans.first().unwrap().demands;
    assert_near(demands[1].fraction.0, 1e-4, 1e-6);
}

#[test]
fn refs_may_form_cycles_and_many_to_many_relations() {
    let populations = load_populations(
        r#"
        [entity.user]
        count = 40
        fields.user_id = { kind = "uuid4" }
        fields.name = { kind = "id", count = 1000 }
        fields.manager = { kind = "ref", entity = "user", field = "user_id", zipf = 1 }
        fields.manager_name = { kind = "lookup", via = "manager", field = "name" }
        fields.team_id = { kind = "ref", entity = "team" }
        [entity.team]
        count = 10
        fields.team_id = { kind = "sequence" }
        fields.owner = { kind = "ref", entity = "user", field = "user_id" }
        [entity.member]
        count = 300
        identity = ["user_id", "team_id"]
        fields.user_id = { kind = "ref", entity = "user" }
        fields.team_id = { kind = "ref", entity = "team", hot = { 3 = 0.12 } }
        "#,
    );
    let names = map_values(&populations[0], "user_id", "name");
    for (manager, name) in map_values(&populations[0], "manager", "manager_name") {
        assert_eq!(names[&manager], name);
    }
    let pairs = list_values(&populations[2], "user_id")
        .into_iter()
        .zip(list_values(&populations[2], "team_id"));
    assert_eq!(BTreeSet::from_iter(pairs).len(), 300);
}

#[test]
fn inline_parent_stands_for_its_count() {
    let text = r#"
        [entity.shop]
        items = [{ id = "acme", tier = "gold" }, { id = "bolt", tier = "gold" }, { id = "cask", tier = "free" }]
        [entity.sale]
        count = 1e6
        rows = 1000
        fields.shop = { kind = "ref", entity = "shop", field = "id", hot = { cask = 0.5 } }
        fields.tier = { kind = "lookup", via = "shop" }
    "#;
    let get_fractions = |text: &str, name: &str| -> Vec<f64> {
        let distribution = get_distribution(&load_populations(text)[1], &[name], &[]);
        distribution
            .heavy_keys
            .iter()
            .map(|(_, fraction)| *fraction)
            .collect()
    };
    assert_eq!(get_fractions(text, "shop"), [0.5, 0.25, 0.25]);
    assert_eq!(get_fractions(text, "tier"), [0.5, 0.5]);
    assert_eq!(
        get_fractions(
            &apply_overrides(text, &["entity.shop.count=1000000"]),
            "shop"
        ),
        [0.5]
    );
}

#[test]
fn edit_regenerates_only_the_entities_that_depend_on_it() {
    let mut workbench = Workbench::default();
    let mut load = |changes: &[&str]| {
        workbench
            .load_populations(&parse_scenario(&apply_overrides(TRACKER, changes)).inputs)
            .unwrap()
    };
    let before = load(&[]);
    let after = load(&["entity.project.count=3000"]);
    let is_reused: Vec<bool> = before
        .iter()
        .zip(&after)
        .map(|(old, new)| Rc::ptr_eq(old, new))
        .collect();
    assert_eq!(is_reused, [true, false, false, false]);
    let fresh = load_populations(&apply_overrides(TRACKER, &["entity.project.count=3000"]));
    assert_eq!(
        list_values(&after[3], "org_id"),
        list_values(&fresh[3], "org_id")
    );
}

#[test]
fn invalid_relation_is_an_error_at_its_location() {
    let cases = [
        (
            "project.fields.org_id.entity=orgs",
            "project.fields.org_id.entity",
            "did-you-mean",
        ),
        (
            "project.fields.org_id.field=plan",
            "project.fields.org_id.field",
            "ref-not-unique",
        ),
        (
            "issue.fields.org_id.via=status",
            "issue.fields.org_id.via",
            "via-not-ref",
        ),
        (
            "issue.fields.org_id.field=title",
            "issue.fields.org_id.field",
            "entity-lacks-field",
        ),
        (
            "issue.fields.status.present_with=closed_at",
            "issue.fields.status",
            "field-cycle",
        ),
        (
            "issue.fields.project_id.hot.acme=0.1",
            "issue.fields.project_id.hot.acme",
            "hot-not-parent",
        ),
        (
            "issue.fields.closed_by.present_when.status=SHIPPED",
            "issue.fields.closed_by.present_when.status",
            "no-such-value",
        ),
        (
            "org.size={ min = '2KB', max = '1KB' }",
            "org.size.max",
            "size-range-reversed",
        ),
    ];
    for (change, path, id) in cases {
        let diagnostic =
            find_diagnostic(&apply_overrides(TRACKER, &[&format!("entity.{change}")])).unwrap();
        assert_eq!(
            (diagnostic.path.to_string(), diagnostic.message.id.as_str()),
            (format!("entity.{path}"), id)
        );
    }
}

#[test]
fn future_extends_a_time_past_the_start() {
    let text = "[entity.task]\nrows = 3000\ncount = 1e6\nfields.due = { kind = 'time', span = '30d', future = '60d', step = '1d' }";
    let task = &load_populations(text)[0];
    assert_eq!(get_distribution(task, &["due"], &[]).heavy_keys.len(), 90);
    let column = &task.sample.table.columns[0];
    let future_rows =
        (0..3000).filter(|row| column.get_time_ms(*row).unwrap() >= task.sample.start_ms);
    assert_near(future_rows.count() as f64, 2000.0, 0.05);
}

#[test]
fn size_range_rounds_units_for_each_item() {
    // Half of the items take 1 WCU and half take 2, although the mean size takes 1.
    let text = "[entity.doc]\nrows = 50\nsize = { min = '24B', max = '2024B' }\nfields.id = { kind = 'uuid4' }\n[[design]]\npk = '{id}'";
    let evaluation = evaluate_first_design(text);
    let doc = &evaluation
        .assessment
        .workload
        .stores
        .first()
        .unwrap()
        .stored_entities[0];
    assert_near(doc.write_units.0, 1.5, 1e-9);
    assert_near(doc.item_bytes.0, 1024.0, 1e-9);
}
