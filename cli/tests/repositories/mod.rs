//! Tests the file selection of directory traversal.

use super::TestDirectory;

/// Returns an ElectroDB entity that imports its service's name from `module`.
fn create_entity(name: &str, module: &str) -> String {
    format!(
        "import {{ Entity }} from 'electrodb';\nimport {{ SERVICE }} from '{module}';\nexport default new Entity({{\n\
         model: {{ entity: '{name}', version: '1', service: SERVICE }}, attributes: {{ code: {{ type: 'string' }} }},\n\
         indexes: {{ main: {{ pk: {{ field: 'pk', composite: ['code'] }} }} }} }}, {{ table: 'stock' }});\n"
    )
}

const TEMPLATE: &str = r#"{"Resources": {"Shop": {"Type": "AWS::DynamoDB::Table", "Properties":
    {"BillingMode": "PAY_PER_REQUEST", "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}]}}}}"#;
const NAMES: &str = "export const SERVICE = 'depot';\n";

fn list_entities(scenario: &str) -> Vec<&str> {
    let headers = scenario
        .lines()
        .filter_map(|line| line.strip_prefix("[entity."));
    headers.map(|rest| rest.trim_end_matches(']')).collect()
}

#[test]
fn ignored_files_dependencies_and_build_output_are_skipped() {
    let directory = TestDirectory::with_files(&[
        ("package.json", "{}"),
        (".gitignore", "generated/\n*.old.ts\n"),
        ("src/.gitignore", "!kept.old.ts\n"),
        ("src/names.ts", NAMES),
    ]);
    for (file, name) in [
        ("src/crate.ts", "crate"),
        ("src/kept.old.ts", "kept"),
        ("src/stale.old.ts", "stale"),
        ("generated/a.ts", "generated"),
        ("node_modules/a.js", "dependency"),
        ("dist/a.js", "output"),
    ] {
        directory.write_file(file, &create_entity(name, "../src/names"));
    }
    let output = directory.run_command("import .");
    assert_eq!(
        list_entities(&output.stdout),
        ["crate", "kept"],
        "{}",
        output.stderr
    );
}

#[test]
fn ignored_directory_is_read_if_it_is_named() {
    let directory = TestDirectory::with_files(&[
        (".git/HEAD", ""),
        (".gitignore", "cdk.out\n*.csv\n"),
        ("cdk.out/cdk.out", "{}"),
        ("cdk.out/Shop.template.json", TEMPLATE),
        ("data/.gitignore", "*\n"),
        ("data/orders.csv", super::ORDERS),
    ]);
    assert!(
        directory
            .run_command("import cdk.out")
            .stdout
            .contains("[deployed]")
    );
    assert!(
        directory
            .run_command("import data")
            .stdout
            .contains("orders.csv")
    );
}

#[test]
fn import_is_followed_within_the_project_but_not_out_of_a_named_directory() {
    let entity = create_entity("crate", "../names");
    let directory = TestDirectory::with_files(&[
        ("package.json", "{}"),
        ("names.ts", NAMES),
        ("src/crate.ts", &entity),
    ]);
    assert!(
        directory
            .run_command("import src/crate.ts")
            .stdout
            .contains("$depot$crate_1#")
    );
    let output = directory.run_command("import src");
    assert!(
        output.exit_code == 2 && output.stderr.contains("src/crate.ts:"),
        "{}",
        output.stderr
    );
}

#[cfg(unix)]
#[test]
fn symbolic_link_out_of_the_directory_is_not_followed() {
    let directory = TestDirectory::with_files(&[
        ("app/names.ts", NAMES),
        ("app/crate.ts", &create_entity("crate", "./names")),
        ("outside/secret.ts", &create_entity("secret", "./names")),
    ]);
    for (target, link) in [
        ("../outside", "app/linked"),
        ("../outside/secret.ts", "app/secret.ts"),
        (".", "app/loop"),
    ] {
        std::os::unix::fs::symlink(target, directory.0.path().join(link)).unwrap();
    }
    assert_eq!(
        list_entities(&directory.run_command("import app").stdout),
        ["crate"]
    );
}
