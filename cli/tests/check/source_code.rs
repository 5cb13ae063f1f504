//! `keyheat check` on a repository whose key templates are in source code.

use super::definitions::{TEMPLATE, remove_index};
use super::{DESIGN, TestDirectory, WORKLOAD, locate_text};

const ENTITY: &str = r#"import { Entity } from "electrodb";
export const Parcel = new Entity({
  model: { entity: "Parcel", version: "1", service: "post" },
  attributes: {
    parcel_id: { type: "string" },
    sender: { type: "string" },
    state: { type: "string" },
    depot: { type: "string" },
    sent_at: { type: "string" },
  },
  indexes: {
    primary: { pk: { field: "PK", composite: ["parcel_id"] } },
    outbox: {
      index: "by-sender",
      pk: { field: "GSI1PK", composite: ["sender"] },
      sk: { field: "GSI1SK", composite: ["sent_at"] },
    },
  },
}, { table: "dev-parcels" });
"#;

fn create_repository(entity: &str, template: &str) -> TestDirectory {
    TestDirectory::with_files(&[
        ("package.json", "{}"),
        ("src/parcel.ts", entity),
        ("infra/t.yaml", template),
        ("s.toml", &[WORKLOAD, DESIGN].concat()),
        ("workload.toml", WORKLOAD),
    ])
}

#[test]
fn templates_of_entities_need_no_design() {
    let directory = create_repository(ENTITY, TEMPLATE);
    for files in [".", "src", "src/parcel.ts", "src/parcel.ts infra/t.yaml"] {
        let output = directory.run_command(&format!("check {files} workload.toml"));
        output.assert_passed();
    }
}

#[test]
fn hot_template_fails_at_its_line() {
    let entity = ENTITY.replace(r#"["sender"]"#, r#"["state"]"#);
    let output = create_repository(&entity, TEMPLATE).run_command("check . s.toml");
    let location = locate_text("src/parcel.ts", &entity, "GSI1PK");
    output.assert_failed_with(&format!("{location}: error[hot-tail]"));
    output.assert_failed_with(&format!("{location}: error[needs-scan]"));
}

#[test]
fn index_that_only_the_entity_has_is_dropped() {
    let output = create_repository(ENTITY, &remove_index(TEMPLATE)).run_command("check . s.toml");
    output.assert_failed_with("infra/t.yaml:4: error[needs-scan]");
}

#[test]
fn unreadable_declaration_gives_no_verdict() {
    for (entity, template, expected) in [
        (
            ENTITY.replace(r#"["sender"]"#, r#"["depot"]"#),
            TEMPLATE.to_owned(),
            "src/parcel.ts:15: ",
        ),
        (
            ENTITY.replace("indexes: {", "indexes: {{"),
            TEMPLATE.to_owned(),
            "src/parcel.ts:1",
        ),
        (
            ENTITY.to_owned(),
            TEMPLATE.replace("dev }", "dev"),
            "infra/t.yaml",
        ),
        (
            ENTITY.to_owned(),
            TEMPLATE.replace("PAY_PER", "PAY_BY"),
            "infra/t.yaml:4: ",
        ),
    ] {
        let output = create_repository(&entity, &template).run_command("check . s.toml");
        output.assert_rejected_with(expected);
    }
}

const STACK: &str = r#"import { Table } from "aws-cdk-lib/aws-dynamodb";
const key = (name) => ({ name, type: "S" });
const table = new Table(stack, "Store", {
  tableName: "dev-parcels", partitionKey: key("PK"), billingMode: "PAY_PER_REQUEST",
});
table.addGlobalSecondaryIndex({ indexName: "by-sender", partitionKey: key("GSI1PK"), sortKey: key("GSI1SK") });
"#;

/// Writes the import of `directory` to `keyheat.toml`, with few sample rows.
fn import_scenario(directory: &TestDirectory) {
    let output = directory.run_command("import .");
    output.assert_passed();
    let scenario = output.stdout.replace("\nsize = ", "\nrows = 2000\nsize = ");
    directory.write_file("keyheat.toml", &scenario);
}

#[test]
fn deleted_table_gives_no_verdict() {
    for (file, definition) in [("infra/t.yaml", TEMPLATE), ("infra/stack.ts", STACK)] {
        let files = [
            ("package.json", "{}"),
            ("src/parcel.ts", ENTITY),
            (file, definition),
        ];
        let directory = TestDirectory::with_files(&files);
        import_scenario(&directory);
        directory
            .run_command("check . keyheat.toml")
            .assert_passed();
        directory.write_file(file, "");
        let output = directory.run_command("check . keyheat.toml");
        output.assert_rejected_with("no stack or template");
        let output = directory.run_command("check . keyheat.toml --table dev-parcels");
        output.assert_passed();
        // A project that never had a stack needs no option.
        directory.write_file("keyheat.toml", "");
        import_scenario(&directory);
        directory
            .run_command("check . keyheat.toml")
            .assert_passed();
    }
}

#[test]
fn text_in_a_number_key_is_rejected() {
    let template = TEMPLATE.replace("GSI1SK, AttributeType: S", "GSI1SK, AttributeType: N");
    let directory = create_repository(ENTITY, &template);
    let location = locate_text("src/parcel.ts", ENTITY, "GSI1SK");
    let expected = format!("{location}: the entity `Parcel` writes values of type `S`");
    let output = directory.run_command("check . s.toml");
    output.assert_rejected_with(&expected);
    let output = directory.run_command("import .");
    assert!(output.stderr.contains(&expected), "{}", output.stderr);
}

#[test]
fn renamed_entity_is_still_checked() {
    let other = ENTITY.replace("Parcel", "Letter");
    let directory = TestDirectory::with_files(&[
        ("package.json", "{}"),
        ("src/parcel.ts", ENTITY),
        ("src/letter.ts", &other.replace("parcel_id", "letter_id")),
        ("infra/t.yaml", TEMPLATE),
    ]);
    import_scenario(&directory);
    let renamed = ENTITY.replace("Parcel", "Shipment");
    directory.write_file("src/parcel.ts", &renamed);
    directory
        .run_command("check . keyheat.toml")
        .assert_passed();
    directory.write_file(
        "src/parcel.ts",
        &renamed.replace(r#"["sender"]"#, r#"["depot"]"#),
    );
    let location = locate_text("src/parcel.ts", &renamed, "GSI1PK");
    let output = directory.run_command("check . keyheat.toml");
    output.assert_failed_with(&format!("{location}: error[needs-scan]"));

    directory.write_file("src/parcel.ts", &renamed.replace("parcel_id", "code"));
    let stderr = directory.run_command("check . keyheat.toml").stderr;
    for expected in ["of the code: `Shipment`", "are the scenario's: `Parcel`"] {
        assert!(stderr.contains(expected), "{expected}\n{stderr}");
    }
}

#[test]
fn markdown_keeps_the_names_of_code_and_hides_its_values() {
    let entity = ENTITY.replace(
        r#"depot: { type: "string" }"#,
        r#"depot: { type: ["acme", "globex"] }"#,
    );
    let directory = create_repository(&entity, TEMPLATE);
    import_scenario(&directory);
    let link = directory.run_command("link keyheat.toml").stdout;
    let shared = directory
        .run_command(&format!("import {}", link.trim()))
        .stdout;
    assert!(shared.contains("[entity.Parcel]"), "{shared}");
    assert!(
        !shared.contains("acme") && !shared.contains("globex"),
        "{shared}"
    );
    directory.write_file("infra/t.yaml", &remove_index(TEMPLATE));
    let output = directory.run_command("check . keyheat.toml --format markdown");
    output.assert_failed_with("No key serves `query Parcel outbox`");
}

#[test]
fn default_capacity_of_a_stack_is_under_provisioned() {
    let files = [
        ("package.json", "{}"),
        ("src/parcel.ts", ENTITY),
        ("stack.ts", STACK),
    ];
    let directory = TestDirectory::with_files(&files);
    import_scenario(&directory);
    directory.write_file(
        "stack.ts",
        &STACK.replace(r#"billingMode: "PAY_PER_REQUEST","#, ""),
    );
    let output = directory.run_command("check . keyheat.toml");
    output.assert_failed_with("error[under-provisioned]");
    output.assert_failed_with("stack.ts:");
}

#[test]
fn unresolved_key_name_has_one_location() {
    let stack = STACK.replace(r#"key("PK")"#, "key(process.env.KEY)");
    let directory = TestDirectory::with_files(&[("stack.ts", &stack), ("s.toml", WORKLOAD)]);
    let output = directory.run_command("check stack.ts s.toml");
    output.assert_rejected_with("error: stack.ts:4: `process.env.KEY`");
}

#[test]
fn syntax_error_is_reported_before_its_consequence() {
    let client = r#"const { Table } = require("dynamodb-onetable");
module.exports = new Table({ name: process.env.TABLE, schema: require("./schema") });"#;
    let schema = r#"module.exports = { indexes: { primary: { hash: "PK" } }, models: {
  parcel: { PK: { type: String, value: "P#${parcel_id}" }, parcel_id: { type: String } } } };"#;
    let directory = create_repository("", TEMPLATE);
    directory.write_file("src/db.js", client);
    directory.write_file("src/schema.js", schema);
    let stderr = directory.run_command("import .").stderr;
    assert!(stderr.contains("is assumed to be `table`"), "{stderr}");
    directory.write_file("src/schema.js", &schema.replace("models: {", "models: {{"));
    let output = directory.run_command("check . s.toml");
    output.assert_rejected_with("src/schema.js:1: the file was skipped");
}
