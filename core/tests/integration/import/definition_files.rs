//! Definitions that span several files: modules, overrides, variable files and includes.

use super::*;
use keyheat_scenario::Capacity;

const TABLE: &str = r#"
variable "title" { default = "sample" }
variable "writes" { default = 2 }
resource "aws_dynamodb_table" "this" {
  name           = var.title
  hash_key       = "sku"
  read_capacity  = 1
  write_capacity = var.writes
}
"#;
const TEMPLATE: &str = "service: shop
resources:
  Resources:
    Parts:
      Type: AWS::DynamoDB::Table
      Properties:
        KeySchema: [{AttributeName: sku, KeyType: HASH}]
        ProvisionedThroughput: {ReadCapacityUnits: 1, WriteCapacityUnits: 2}
";

fn create_call(label: &str, source: &str, arguments: &str) -> String {
    format!("module \"{label}\" {{\nsource = \"{source}\"\n{arguments}\n}}\n")
}

/// Returns the table's name and its write capacity units.
#[track_caller]
fn import_table(files: &[TestFile], answers: &[&str]) -> (String, f64) {
    let imported = import_scenario(files, answers);
    let Capacity::Provisioned { units, .. } = get_design(&imported).capacity else {
        panic!("expected provisioned capacity")
    };
    (get_scenario_value(&imported, "title"), units[1])
}

#[test]
fn each_module_call_passes_its_arguments() {
    let calls = create_call("a", "../shared", "title = \"parts\"\nwrites = 70")
        + &create_call("b", "../shared", "title = \"bins\"");
    let files = [
        create_file("live/main.tf", calls),
        create_file("shared/table.tf", TABLE),
    ];
    assert_eq!(
        expect_prompts(&files, &[])[0].options,
        ["parts", "bins", "all"]
    );
    assert_eq!(
        import_table(&files, &["table=parts"]),
        ("parts".to_owned(), 70.0)
    );
    assert_eq!(import_table(&files, &["table=b"]), ("bins".to_owned(), 2.0));
    assert!(
        import_scenario(&files, &["table=b"])
            .unused_files
            .is_empty()
    );
}

#[test]
fn unresolved_argument_of_nested_module_prompts_for_root_variable() {
    let files = [
        create_file("main.tf", create_call("app", "./app", "peak = var.load")),
        create_file(
            "app/main.tf",
            create_call("db", "./db", "writes = var.peak * 2"),
        ),
        create_file("app/db/main.tf", TABLE),
    ];
    assert_eq!(expect_prompts(&files, &[])[0].id, "var.load");
    assert_eq!(import_table(&files, &["var.load=30"]).1, 60.0);
}

#[test]
fn module_files_without_directories_prompt_instead_of_using_defaults() {
    let files = [
        create_file("main.tf", create_call("db", "./db", "writes = 70")),
        create_file("table.tf", TABLE),
    ];
    assert_eq!(expect_prompts(&files, &[])[0].id, "var.writes");
    assert_eq!(import_table(&files, &["var.writes=70"]).1, 70.0);
}

#[test]
fn recursive_module_is_error() {
    let files = [
        create_file("main.tf", create_call("a", "./a", "")),
        create_file("a/main.tf", create_call("again", "./", "") + TABLE),
    ];
    assert!(expect_error(&files).contains("nested deeper"));
}

#[test]
fn variable_files_apply_in_terraform_order() {
    let mut files = vec![create_file("main.tf", TABLE)];
    let variable_files = [
        ("terraform.tfvars", "writes = 3", 3.0),
        ("terraform.tfvars.json", r#"{"writes": 4}"#, 4.0),
        ("a.auto.tfvars.json", r#"{"writes": 5}"#, 5.0),
    ];
    for (name, text, expected) in variable_files {
        files.push(create_file(name, text));
        assert_eq!(import_table(&files, &[]).1, expected);
    }
}

#[test]
fn override_file_changes_table() {
    let changes = "resource \"aws_dynamodb_table\" \"this\" { write_capacity = 9 }";
    let base = create_file("main.tf", TABLE);
    let files = [base.clone(), create_file("a_override.tf", changes)];
    assert_eq!(import_table(&files, &[]), ("sample".to_owned(), 9.0));
    assert!(expect_error(&files[1..]).contains("`aws_dynamodb_table.this`"));
    assert!(expect_error(&[base, create_file("override.tf.json", "{}")]).contains(".tf.json"));
}

#[test]
fn tables_with_one_name_are_offered_by_file() {
    let files = [
        create_file("test/main.tf", TABLE),
        create_file("test/terraform.tfvars", "writes = 3"),
        create_file("live/main.tf", TABLE),
        create_file("live/terraform.tfvars", "writes = 80"),
    ];
    for answers in [&[][..], &["table=sample"]] {
        assert_eq!(
            expect_prompts(&files, answers)[0].options,
            ["live/main.tf:sample", "test/main.tf:sample"]
        );
    }
    assert_eq!(
        import_table(&files, &["table=live/main.tf:sample"]),
        ("sample".to_owned(), 80.0)
    );
}

#[test]
fn terraform_file_of_another_table_is_unused() {
    let other = "resource \"aws_dynamodb_table\" \"bins\" { hash_key = \"id\" }";
    let files = [
        create_file("a.tf", TABLE),
        create_file("b.tf", other),
        create_file("provider.tf", "provider \"aws\" {}"),
    ];
    assert_eq!(
        import_scenario(&files, &["table=sample"]).unused_files,
        ["b.tf"]
    );
}

#[test]
fn disabled_table_error_names_argument() {
    let text = TABLE.replace("hash_key ", "count = var.writes > 5 ? 1 : 0\nhash_key ");
    assert!(expect_error(&[create_file("main.tf", text)]).contains("its `count` is `0`"));
}

#[test]
fn missing_include_must_be_answered_with_list() {
    let files = [
        create_file(
            "s.yml",
            format!("{TEMPLATE}        LocalSecondaryIndexes: ${{file(i.yml)}}"),
        ),
        create_file(
            "i.yml",
            "[{IndexName: by_shelf, KeySchema: [{AttributeName: shelf, KeyType: RANGE}]}]",
        ),
    ];
    assert_eq!(
        get_design(&import_scenario(&files, &[])).indexes[0].name,
        "by_shelf"
    );
    let files = [files[0].clone()];
    assert_eq!(expect_prompts(&files, &[])[0].id, "file(i.yml)");
    let error = try_import(&files, &["file(i.yml)=i.yml"]).err().unwrap();
    assert!(format_english(&error).contains("`LocalSecondaryIndexes` must be a list"));
    let answer =
        "file(i.yml)=[{IndexName: by_bin, KeySchema: [{AttributeName: bin, KeyType: RANGE}]}]";
    assert_eq!(
        get_design(&import_scenario(&files, &[answer])).indexes[0].name,
        "by_bin"
    );
}

#[test]
fn unreadable_or_rejected_properties_are_errors() {
    let cases = [
        (
            "        Fn::Transform: {Name: AWS::Include}",
            "`Fn::Transform`",
        ),
        ("      Fn::Transform: {Name: AddIndexes}", "`Fn::Transform`"),
        (
            "  extensions: {Parts: {Properties: {TableClass: x}}}",
            "`resources.extensions.Parts`",
        ),
        ("        BillingMode: PAY_PER_REQUEST", "AWS rejects"),
    ];
    for (line, expected) in cases {
        let error = expect_error(&[create_file("s.yml", format!("{TEMPLATE}{line}"))]);
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn included_resources_beside_provisioned_table_need_confirmation() {
    let files = [create_file(
        "s.yml",
        format!("{TEMPLATE}    Scaling: ${{file(scaling.yml)}}"),
    )];
    assert_eq!(expect_prompts(&files, &[])[0].id, "includes");
    assert_eq!(import_table(&files, &["includes=no"]).1, 2.0);
}
