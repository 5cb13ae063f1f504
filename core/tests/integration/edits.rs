//! Tests that a scenario stays valid after a rename, a removal or a move.

mod spreadsheet;

use crate::run::{apply_overrides, find_diagnostic, format_english, parse_scenario};
use keyheat_scenario::{Literal, RateShape, ScenarioDocument, ScenarioPath};
use keyheat_workbench::editing::CompoundEdit;

const SINGLE_ENTITY: &str = r#"[entity.post]
rows = 500
# Who wrote it.
fields.user = { kind = "id", count = 50 }
# When.
fields.made = { kind = "time" }
[[traffic]]
name = "latest"
entity = "post"
op = "read"
by = ["user"]
where = { user = 7 }
order = "-made"
rate = 1
[[design]]
pk = "user"
sk = "{made | iso}#{user}#{random(user, '7' = 4)}"
cache = { latest = 0.5 }
"#;

const APPLICATION: &str = r#"params = { shards = 4 }
[entity.org]
count = 20
fields.org_id = { kind = "sequence", prefix = "o" }
fields.plan = { kind = "choice", weights = { FREE = 9, PAID = 1 } }
[entity.project]
count = 100
fields.project_id = { kind = "sequence", prefix = "p" }
fields.org_id = { kind = "ref", entity = "org" }
fields.plan = { kind = "lookup", via = "org_id" }
fields.created = { kind = "time" }
[entity.issue]
count = 500
fields.issue_id = { kind = "ulid" }
fields.project_id = { kind = "ref", entity = "project" }
fields.org_id = { kind = "lookup", via = "project_id" }
fields.status = { kind = "choice", weights = { OPEN = 1, DONE = 3 } }
fields.closer = { kind = "id", count = 5, present_when = { status = "DONE" } }
fields.closed = { kind = "time", present_with = "closer", live = false }
fields.created = { kind = "time" }
[[traffic]]
name = "org home"
op = "read"
entity = ["org", "project"]
by = ["org_id"]
order = "-created"
rate = 1
[[traffic]]
name = "open issues"
op = "read"
entity = "issue"
by = ["project_id"]
where = { status = "OPEN" }
range = { field = "created", from = "-7d" }
select = ["status", "created"]
rate = 1
[[traffic]]
name = "close"
rate = 1
step = [{ op = "update", entity = "issue", set = { status = "DONE" } }, { op = "insert", entity = "project" }]
[[design]]
name = "one"
pk = "{org_id}"
sk = { org = "META", project = "P#{project_id}", issue = "I#{issue_id}" }
cache = { "open issues" = 0.5 }
[[design.index]]
name = "open"
pk = { issue = "{project_id}#{issue_id | shard(shards)}" }
sk = { issue = "{created | iso}" }
when = { status = "OPEN" }
project = ["status"]
[[design.index]]
name = "recent"
pk = { project = "{project_id}", issue = "{issue_id}" }
project = ["created", "closer"]
[[design]]
name = "two"
[[design.table]]
name = "main"
entities = ["org", "project"]
pk = "{org_id}"
sk = { org = "META", project = "{project_id}" }
[[design.table]]
name = "issues"
entities = ["issue"]
pk = "{issue_id}#{issue_id | shard(shards)}"
"#;

/// Returns the edit that `build_edit` makes of `text`, after checking that replaying it gives a valid
/// scenario.
fn edit_scenario(text: &str, build_edit: impl FnOnce(&mut CompoundEdit)) -> CompoundEdit {
    let mut document = ScenarioDocument::from_toml(text).unwrap();
    let mut edit = CompoundEdit::new(document.clone());
    build_edit(&mut edit);
    edit.edits.iter().for_each(|edit| document.apply_edit(edit));
    let text = document.to_toml();
    assert_eq!(find_diagnostic(&text), None, "{text}");
    edit.document = ScenarioDocument::from_toml(&text).unwrap();
    edit
}

/// Each of `expected_values` is a dotted path and its TOML value, or an empty string if it is absent.
fn assert_values(edit: &CompoundEdit, expected_values: &[(&str, &str)]) {
    for (path, expected) in expected_values {
        let expected = (!expected.is_empty()).then(|| Literal::from_input(expected));
        assert_eq!(
            edit.document.get(&ScenarioPath::from_dotted(path)),
            expected,
            "{path}"
        );
    }
}

#[test]
fn field_rename_updates_references_and_preserves_comments() {
    for (old, new) in [("user", "author"), ("made", "posted")] {
        let edit = edit_scenario(SINGLE_ENTITY, |edit| edit.rename_field("post", old, new));
        let text = edit.document.to_toml();
        assert!(
            !text.contains(old) && text.contains("# Who wrote it.") && text.contains("# When."),
            "{text}"
        );
    }
}

#[test]
fn every_field_and_entity_can_be_renamed() {
    let document = ScenarioDocument::from_toml(APPLICATION).unwrap();
    for entity in document.list_entity_names() {
        for path in document.list_field_paths(&entity) {
            edit_scenario(APPLICATION, |edit| {
                edit.rename_field(&entity, path.last(), "renamed")
            });
        }
        edit_scenario(APPLICATION, |edit| {
            for rename in document.build_entity_rename_edits(&entity, "renamed") {
                edit.apply_edit(rename);
            }
        });
    }
}

#[test]
fn field_rename_follows_references_while_the_scenario_has_an_error() {
    let text = apply_overrides(
        APPLICATION,
        &["traffic.0.rate=fast", "traffic.1.select.0=Status"],
    );
    let edit = edit_scenario(&text, |edit| {
        edit.rename_field("issue", "status", "state");
        edit.rename_field("issue", "created", "opened");
        edit.set_value(&ScenarioPath::from_dotted("traffic.0.rate"), 1.0.into());
    });
    assert_values(
        &edit,
        &[
            ("design.0.index.0.when", "{ state = 'OPEN' }"),
            ("design.0.index.0.project", "['state']"),
            ("design.0.index.0.sk.issue", "'{opened | iso}'"),
            // `project` still has `created`.
            (
                "design.0.index.1.project",
                "['created', 'closer', 'opened']",
            ),
            ("traffic.0.order", "'-created'"),
            ("traffic.1.select", "['state', 'opened']"),
            ("traffic.1.range.field", "'opened'"),
            ("traffic.2.step.0.set", "{ state = 'DONE' }"),
        ],
    );
}

#[test]
fn field_that_one_read_uses_for_two_entities_is_renamed_in_both() {
    let edit = edit_scenario(APPLICATION, |edit| {
        edit.rename_field("org", "org_id", "tenant")
    });
    assert_values(
        &edit,
        &[
            ("traffic.0.by", "['tenant']"),
            (
                "entity.project.fields.tenant",
                "{ kind = 'ref', entity = 'org' }",
            ),
            ("entity.project.fields.plan.via", "'tenant'"),
            ("entity.issue.fields.org_id.field", "'tenant'"),
            (
                "design.0.pk",
                "{ org = '{tenant}', project = '{tenant}', issue = '{org_id}' }",
            ),
            ("design.1.table.0.pk", "'{tenant}'"),
        ],
    );
    assert_eq!(edit.notices.len(), 1);
}

#[test]
fn entity_removal_removes_what_has_no_other_purpose_and_lists_it() {
    let edit = edit_scenario(APPLICATION, |edit| edit.remove_entity("issue"));
    assert_values(
        &edit,
        &[
            (
                "design.0.index",
                "[{ name = 'recent', pk = { project = '{project_id}' }, project = ['created'] }]",
            ),
            ("design.0.cache", ""),
            ("design.1.table.1", ""),
            ("traffic.1.step", "[{ op = 'insert', entity = 'project' }]"),
        ],
    );
    let notices: String = edit.notices.iter().map(format_english).collect();
    for name in ["`open issues`", "`close`", "`open`", "`issues`"] {
        assert!(notices.contains(name), "{notices}");
    }
}

#[test]
fn parent_removal_makes_its_refs_and_lookups_independent() {
    let edit = edit_scenario(APPLICATION, |edit| edit.remove_entity("project"));
    assert_values(
        &edit,
        &[
            (
                "entity.issue.fields.project_id",
                "{ kind = 'id', prefix = 'p', count = 100 }",
            ),
            (
                "entity.issue.fields.org_id",
                "{ kind = 'ref', entity = 'org' }",
            ),
            ("traffic.0.order", ""),
        ],
    );
    edit_scenario(APPLICATION, |edit| edit.remove_entity("org"));
}

#[test]
fn field_removal_removes_its_lookups_and_optional_references() {
    let edit = edit_scenario(APPLICATION, |edit| {
        edit.remove_field("org", "plan");
        edit.remove_field("issue", "closer");
    });
    assert_values(
        &edit,
        &[
            ("entity.project.fields.plan", ""),
            ("entity.issue.fields.closed.present_with", ""),
            ("design.0.index.1.project", "['created']"),
        ],
    );
}

#[test]
fn cache_entry_stays_with_its_read() {
    let path = ScenarioPath::from_dotted("traffic.0");
    let edit = edit_scenario(SINGLE_ENTITY, |edit| {
        edit.rename_access_pattern(&path, "new")
    });
    assert_values(&edit, &[("design.0.cache", "{ new = 0.5 }")]);
    let unnamed_read = "[[traffic]]\nop = 'read'\nby = ['user']\nrate = 7\n";
    let text =
        SINGLE_ENTITY.replace("latest = 0.5", "'read 2' = 0.5") + unnamed_read + unnamed_read;
    let edit = edit_scenario(&text, |edit| edit.remove_access_pattern(&path));
    assert_eq!(edit.list_access_pattern_names(), ["read 2", "read 3"]);
}

#[test]
fn shared_parameter_changes_in_one_design_only() {
    let path = ScenarioPath::from_dotted("design.1");
    let edit = edit_scenario(APPLICATION, |edit| {
        edit.set_design_parameter(&path, "shards", 8.0.into());
        edit.set_design_parameter(&path, "shards_2", 9.0.into());
    });
    assert_values(
        &edit,
        &[
            ("params", "{ shards = 4, shards_2 = 9 }"),
            (
                "design.1.table.1.pk",
                "'{issue_id}#{issue_id | shard(shards_2)}'",
            ),
        ],
    );
}

#[test]
fn entity_moves_between_tables_with_its_keys_and_indexes() {
    let design = ScenarioPath::from_dotted("design.0");
    let edit = edit_scenario(APPLICATION, |edit| edit.add_table(&design, "issue"));
    assert_values(
        &edit,
        &[
            ("design.0.table.0.entities", "['org', 'project']"),
            (
                "design.0.table.0.index.0.pk",
                "{ project = '{project_id}' }",
            ),
            ("design.0.table.1.sk", "{ issue = 'I#{issue_id}' }"),
            ("design.0.table.1.index.0.when", "{ status = 'OPEN' }"),
            ("design.0.table.1.index.1.name", "'recent'"),
        ],
    );
    let edit = edit_scenario(&edit.document.to_toml(), |edit| {
        edit.remove_table(&design, &ScenarioPath::from_dotted("design.0.table.1"));
        edit.remove_table(
            &ScenarioPath::from_dotted("design.1"),
            &ScenarioPath::from_dotted("design.1.table.0"),
        );
        edit.add_entity();
    });
    assert_values(
        &edit,
        &[
            ("design.0.table.1", ""),
            (
                "design.0.table.0.index.0.pk",
                "{ project = '{project_id}', issue = '{issue_id}' }",
            ),
            ("design.1.table.0.sk.issue", "'ISSUE'"),
        ],
    );
    assert_eq!(
        parse_scenario(&edit.document.to_toml())
            .inputs
            .entities
            .len(),
        4
    );
}

#[test]
fn rate_shape_preserves_very_low_rate() {
    assert_eq!(
        RateShape::Ramp.build_rate(0.003, 1800.0),
        Literal::from_input("[['0s', 0], ['20m', 0.003]]")
    );
}
