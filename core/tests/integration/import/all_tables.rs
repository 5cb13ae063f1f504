//! Imports every table of a definition as one design.

use super::{
    compute_report, create_file, expect_prompts, get_scenario_value, import_scenario, read_fixture,
    try_import,
};
use crate::links::share_text;
use crate::run::{format_english, parse_scenario};
use keyheat_workbench::Workbench;

const ALL: &[&str] = &["table=all"];

fn format_request(table: &str, key: &str) -> String {
    format!(
        r#"{{"TableName": "{table}", "BillingMode": "PAY_PER_REQUEST",
            "KeySchema": [{{"AttributeName": "{key}", "KeyType": "HASH"}}],
            "AttributeDefinitions": [{{"AttributeName": "{key}", "AttributeType": "S"}}]}}"#
    )
}

#[test]
fn template_imports_as_one_design_and_its_link_omits_the_source() {
    let stack = [read_fixture("stack.yaml")];
    assert_eq!(expect_prompts(&stack, ALL)[0].id, "KeyName");
    let imported = import_scenario(&stack, &["table=all", "KeyName=customer"]);
    let report = compute_report(&imported);
    let tables = report
        .stores
        .iter()
        .filter(|store| !store.role.is_index() && !store.is_replica);
    let names: Vec<&str> = tables.map(|store| store.name.as_str()).collect();
    assert_eq!(names, ["orders-prod", "Profiles", "Sessions"]);
    assert!(
        report
            .stores
            .iter()
            .any(|store| store.is_replica && store.table == "Profiles")
    );

    let shared = share_text(
        &mut Workbench::default(),
        &imported.document.to_toml(),
        false,
    );
    let deployed = parse_scenario(&shared).deployed.unwrap();
    assert_eq!(deployed.other_tables.len(), 2);
    assert!(
        deployed
            .iter_tables()
            .all(|table| table.source.is_none() && table.settings.tags.is_empty())
    );
}

#[test]
fn items_belong_to_the_table_with_their_key() {
    let create_files = |second_key: &str| {
        [
            create_file("a.json", format_request("carts", "cart")),
            create_file("b.json", format_request("users", second_key)),
            create_file("rows.csv", "cart,total\nc1,5\nc2,7\n"),
        ]
    };
    let imported = import_scenario(&create_files("user"), ALL);
    assert_eq!(
        get_scenario_value(&imported, "entity.carts.file"),
        "rows.csv"
    );
    assert_eq!(
        get_scenario_value(&imported, "design.0.table.1.entities.0"),
        "users"
    );
    let error = try_import(&create_files("cart"), ALL).err().unwrap();
    assert!(format_english(&error).contains("several tables: `carts`, `users`"));
}
