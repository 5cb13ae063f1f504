//! Selects the files of a project that can define a table or hold its items. A file whose name
//! excludes both roles is not opened.

use super::file_tree::{FileTree, read_bytes};
use crate::sniff::{get_base_name, get_extension, is_terraform_json};
use crate::{InputFile, list_manifest_files};
use keyheat_source::directories::IGNORE_FILE;
use memchr::memmem::Finder;
use std::collections::BTreeSet;

const TEST_DIRECTORIES: [&str; 14] = [
    "test",
    "tests",
    "__tests__",
    "spec",
    "specs",
    "e2e",
    "fixture",
    "fixtures",
    "__fixtures__",
    "testdata",
    "test-data",
    "mocks",
    "__mocks__",
    "__snapshots__",
];
/// Files that may mention a table, and never define one.
const UNRELATED_FILES: [&str; 7] = [
    "package.json",
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "tsconfig.json",
    "tree.json",
    "manifest.json",
];
/// A JSON or YAML definition contains all the words of one of these lists.
const DEFINITION_SIGNATURES: [&[&str]; 7] = [
    &["AWS::DynamoDB::"],
    &["AWS::Serverless::SimpleTable"],
    &["KeySchema", "AttributeName"],
    &["KeyAttributes", "DataModel"],
    &["aws_dynamodb_table", "terraform_version"],
    &["table_config", "entities"],
    &["${file(", "provider"],
];
/// The output of Scan and Query has these members.
const SCAN_SIGNATURE: &[&str] = &["\"ScannedCount\"", "\"Items\""];
/// A Terraform configuration defines a table only if one of its files contains one of these words.
const TERRAFORM_WORDS: [&str; 2] = ["aws_dynamodb_table", "hash_key"];
const EXPORT_MANIFESTS: [&str; 2] = ["manifest-summary.json", "manifest-files.json"];

/// Whether `path`, which is relative to the project's root, is a test or a test's data.
pub fn is_test_path(path: &str) -> bool {
    let (directory, name) = path.rsplit_once('/').unwrap_or(("", path));
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    directory
        .split('/')
        .any(|name| TEST_DIRECTORIES.contains(&name))
        || [".test", ".spec", ".test-d", "_test"]
            .iter()
            .any(|suffix| stem.ends_with(suffix))
        || (name.ends_with(".py")
            && (stem.starts_with("test_") || ["tests", "conftest"].contains(&stem)))
}

#[derive(Default)]
pub struct SelectedFiles<'a, 'b> {
    pub inputs: Vec<&'a InputFile<'b>>,
    /// The names of those `inputs` that were selected as definitions, and so must not become rows.
    pub definition_names: BTreeSet<String>,
    pub skipped: Vec<&'a InputFile<'b>>,
}

impl<'a, 'b> SelectedFiles<'a, 'b> {
    pub fn from_all(inputs: &[&'a InputFile<'b>]) -> Self {
        Self {
            inputs: inputs.to_vec(),
            ..Self::default()
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum FileRole {
    /// The user named the file, or it is DynamoDB's own output.
    Input,
    Definition,
    Terraform,
    Unrelated,
}

fn create_finders(words: &[&'static str]) -> Vec<Finder<'static>> {
    words.iter().map(|word| Finder::new(*word)).collect()
}

/// Returns the content of `input` without NUL bytes, so that an ASCII word matches in UTF-16 too.
fn read_searchable_bytes(input: &InputFile) -> Vec<u8> {
    let mut bytes = read_bytes(input).unwrap_or_default();
    if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        bytes.retain(|byte| *byte != 0);
    }
    bytes
}

pub fn select_project_files<'a, 'b>(
    inputs: &[&'a InputFile<'b>],
    tree: &FileTree,
) -> SelectedFiles<'a, 'b> {
    let definition_finders = DEFINITION_SIGNATURES.map(create_finders);
    let scan_finders = create_finders(SCAN_SIGNATURE);
    let is_test = |input: &InputFile| is_test_path(&tree.format_path(&input.name));
    let export_files: BTreeSet<String> = (inputs.iter())
        .filter(|input| EXPORT_MANIFESTS.contains(&get_base_name(&input.name)) && !is_test(input))
        .flat_map(|input| list_manifest_files(input))
        .collect();
    let find_role = |input: &InputFile| {
        let name = get_base_name(&input.name);
        match get_extension(name).as_str() {
            _ if !input.is_from_directory => FileRole::Input,
            _ if UNRELATED_FILES.contains(&name) || is_test(input) => FileRole::Unrelated,
            _ if EXPORT_MANIFESTS.contains(&name) || export_files.contains(name) => FileRole::Input,
            "tf" | "tfvars" => FileRole::Terraform,
            "json" if is_terraform_json(name) => FileRole::Terraform,
            "json" | "yaml" | "yml" | "template" | "tfstate" => {
                let bytes = read_searchable_bytes(input);
                let contains_all = |finders: &Vec<Finder>| {
                    finders.iter().all(|finder| finder.find(&bytes).is_some())
                };
                match definition_finders.iter().any(contains_all) {
                    true => FileRole::Definition,
                    false if contains_all(&scan_finders) => FileRole::Input,
                    false => FileRole::Unrelated,
                }
            }
            _ => FileRole::Unrelated,
        }
    };
    let roles: Vec<FileRole> = inputs.iter().map(|input| find_role(input)).collect();
    let terraform_finders = create_finders(&TERRAFORM_WORDS);
    let has_terraform_table = inputs.iter().zip(&roles).any(|(input, role)| {
        *role != FileRole::Unrelated && input.name.ends_with(".tf") && {
            let bytes = read_searchable_bytes(input);
            terraform_finders
                .iter()
                .any(|finder| finder.find(&bytes).is_some())
        }
    });
    let mut selected = SelectedFiles::default();
    for (input, role) in inputs.iter().zip(roles) {
        match role {
            FileRole::Input => selected.inputs.push(*input),
            FileRole::Terraform if has_terraform_table => selected.inputs.push(*input),
            FileRole::Definition => {
                selected.definition_names.insert(input.name.clone());
                selected.inputs.push(*input);
            }
            _ if get_base_name(&input.name) == IGNORE_FILE => {}
            FileRole::Terraform | FileRole::Unrelated => selected.skipped.push(*input),
        }
    }
    selected
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_are_recognized_by_directory_or_name() {
        for path in [
            "test/a.ts",
            "a/__tests__/b.js",
            "a/b.spec.ts",
            "a/test_b.py",
        ] {
            assert!(is_test_path(path), "{path}");
        }
        for path in ["src/contest.ts", "latest/a.ts", "src/test_run.ts"] {
            assert!(!is_test_path(path), "{path}");
        }
    }
}
