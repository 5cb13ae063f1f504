//! Import tests. The fixtures in `tests/files` are written from each format's documentation.

mod all_tables;
mod ambiguous_input;
mod budget;
mod changes;
mod definition_files;
mod definitions;
mod format_variants;
mod fuzz;
mod home_region;
mod items;
mod joining;
mod json_readers;
mod listings;
mod logs;
mod lookalike_values;
mod merge;
mod numbers;
mod parquet_files;
mod recognition;
mod unused_files;

use crate::run::{evaluate_designs, format_english, read_repository_file};
use keyheat_engine::data::ColumnTable;
use keyheat_engine::report::DesignReport;
use keyheat_import::{ImportOutcome, ImportPrompt, ImportedScenario, InputFile};
use keyheat_messages::Message;
use keyheat_scenario::{ScenarioPath, TableDesign};
use keyheat_workbench::Workbench;
use std::io::Write;

type TestFile = (&'static str, Vec<u8>);

fn create_file(name: &'static str, content: impl AsRef<[u8]>) -> TestFile {
    (name, content.as_ref().to_vec())
}

fn read_fixture(name: &'static str) -> TestFile {
    create_file(
        name,
        read_repository_file(&format!("core/tests/files/{name}")),
    )
}

fn compress_gzip(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn create_inputs(files: &[TestFile]) -> Vec<InputFile<'_>> {
    files
        .iter()
        .map(|(name, bytes)| InputFile::from_bytes(name, bytes))
        .collect()
}

/// Each answer is `id=value`.
fn try_import(files: &[TestFile], answers: &[&str]) -> Result<ImportOutcome, Message> {
    let parse_answer = |answer: &&str| {
        answer
            .split_once('=')
            .map(|(id, value)| (id.to_owned(), value.to_owned()))
            .unwrap()
    };
    keyheat_import::import_files(
        &create_inputs(files),
        &answers.iter().map(parse_answer).collect::<Vec<_>>(),
    )
}

#[track_caller]
fn import_scenario(files: &[TestFile], answers: &[&str]) -> ImportedScenario {
    match try_import(files, answers) {
        Ok(ImportOutcome::Done(imported)) => *imported,
        Ok(ImportOutcome::NeedsAnswers(prompts)) => {
            panic!("{}", format_english(&prompts[0].question))
        }
        Err(cause) => panic!("{}", format_english(&cause)),
    }
}

#[track_caller]
fn expect_prompts(files: &[TestFile], answers: &[&str]) -> Vec<ImportPrompt> {
    let Ok(ImportOutcome::NeedsAnswers(prompts)) = try_import(files, answers) else {
        panic!("expected import prompts")
    };
    prompts
}

#[track_caller]
fn expect_error(files: &[TestFile]) -> String {
    format_english(&try_import(files, &[]).err().expect("the import fails"))
}

#[track_caller]
fn import_rows(files: &[TestFile]) -> ColumnTable {
    let rows = keyheat_import::read_rows(&create_inputs(files), None, &|_| true);
    rows.unwrap_or_else(|cause| panic!("{}", format_english(&cause)))
        .expect("the import has no prompts")
        .table
}

/// Reads `files` as `keyheat analyze` does for a template of only `field`.
#[track_caller]
fn import_projected_rows(files: &[TestFile], field: &str) -> ColumnTable {
    let rows = keyheat_import::read_rows(&create_inputs(files), None, &|name| name == field);
    rows.unwrap_or_else(|cause| panic!("{}", format_english(&cause)))
        .expect("the import has no prompts")
        .table
}

/// Returns the text of `field` in each row. A missing value is an empty string.
#[track_caller]
fn get_values<'a>(table: &'a ColumnTable, field: &str) -> Vec<&'a str> {
    let index = table.find_column(field).unwrap_or_else(|| {
        panic!(
            "{field} is not in {:?}",
            table.iter_names().collect::<Vec<_>>()
        )
    });
    (0..table.row_count)
        .map(|row| table.columns[index].get_text(row).unwrap_or_default())
        .collect()
}

#[track_caller]
fn get_scenario_value(imported: &ImportedScenario, path: &str) -> String {
    let value = imported.document.get(&ScenarioPath::from_dotted(path));
    value
        .unwrap_or_else(|| panic!("{path} is not in\n{}", imported.document.to_toml()))
        .to_plain_text()
}

fn get_design(imported: &ImportedScenario) -> TableDesign {
    imported.document.to_scenario().unwrap().designs[0].get_tables()[0].clone()
}

fn format_preview(imported: &ImportedScenario) -> String {
    imported
        .preview
        .iter()
        .map(format_english)
        .collect::<Vec<_>>()
        .join("\n")
}

/// Formats each access pattern as its name, its request method, and its operation count over the
/// whole run.
fn summarize_traffic(imported: &ImportedScenario) -> Vec<String> {
    let mut workbench = Workbench::default();
    workbench.add_files(imported.tables.clone());
    let results = evaluate_designs(&mut workbench, &imported.document.to_toml());
    let workload = &results[0].assessment.workload;
    let summarize_plan = |access_plan: &keyheat_engine::plan::AccessPlan| {
        format!(
            "{}: {:?} × {}",
            access_plan.access_pattern.name,
            access_plan.plan.method,
            (access_plan.mean_rate.0 * workload.duration.0).round()
        )
    };
    workload.access_plans.iter().map(summarize_plan).collect()
}

fn compute_report(imported: &ImportedScenario) -> DesignReport {
    let mut workbench = Workbench::default();
    workbench.add_files(imported.tables.clone());
    evaluate_designs(&mut workbench, &imported.document.to_toml())[0]
        .report
        .clone()
}
