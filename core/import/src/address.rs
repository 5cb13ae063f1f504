//! File addresses, the values of an entity's `file` key: one path or several joined by ` | `, with
//! an optional `#name` suffix that selects a table or a sheet, and an optional `#no-header`.

use super::context::{ImportContext, RowSet, RowSetBuilder, RowSetRole};
use super::formats::{self, changes, manifest::Manifest};
use super::prompts::{HEADER_PROMPT_ID, ImportError, ImportPrompt, PromptAnswers};
use super::sniff::{add_file_context, get_base_name};
use super::usage::{FileUsage, format_file_list, is_marker_file};
use super::{ImportedScenario, InputFile, list_manifest_files};
use keyheat_engine::data::ColumnTable;
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_scenario::file_address::{FILE_SEPARATOR, parse_file_address};
use keyheat_scenario::{EntitySource, ScenarioDocument};
use std::collections::BTreeSet;

/// The last `#` suffix of an address whose ambiguous first row is data.
const NO_HEADER_SUFFIX: &str = "no-header";

/// Returns the address of the rows of `builder`. A manifest's name replaces its files if none of
/// them is missing.
pub(super) fn format_address(
    builder: &RowSetBuilder,
    with_section: bool,
    manifests: &[Manifest],
) -> String {
    let manifest = manifests.iter().find(|manifest| {
        builder
            .files
            .iter()
            .all(|file| manifest.contains_file(file))
    });
    let files = match manifest {
        Some(manifest) if manifest.missing_count == 0 => vec![manifest.file.clone()],
        Some(manifest) => [std::slice::from_ref(&manifest.file), &builder.files].concat(),
        None => builder.files.clone(),
    };
    let files = files.join(FILE_SEPARATOR);
    let mut parts = vec![files.as_str()];
    parts.extend(with_section.then_some(builder.section.as_str()));
    parts.extend(builder.has_rejected_header.then_some(NO_HEADER_SUFFIX));
    parts.join("#")
}

/// Converts `suffix`, the text after an address's first `#`, to (prompt id, answer) pairs.
fn parse_address_suffix(suffix: Option<&str>) -> Vec<(String, String)> {
    let before_no_header = suffix
        .and_then(|suffix| suffix.strip_suffix(NO_HEADER_SUFFIX))
        .filter(|rest| rest.is_empty() || rest.ends_with('#'));
    let section = before_no_header.map_or(suffix, |rest| rest.strip_suffix('#'));
    let answers = [
        section.map(|section| ("table", section)),
        before_no_header.map(|_| (HEADER_PROMPT_ID, "no")),
    ];
    answers
        .into_iter()
        .flatten()
        .map(|(id, value)| (id.to_owned(), value.to_owned()))
        .collect()
}

/// Returns the base name of the first file in `address`, with the count of the other files.
pub(super) fn abbreviate_address(address: &str) -> String {
    match address.split_once(FILE_SEPARATOR) {
        Some((first, rest)) => format!(
            "{} (+{})",
            get_base_name(first),
            rest.split(FILE_SEPARATOR).count()
        ),
        None => get_base_name(address).to_owned(),
    }
}

/// The rows of one or more files, read without building a scenario.
pub struct ImportedRows {
    pub address: String,
    pub table: ColumnTable,
    /// Whether the rows are logged requests, in which a key may repeat.
    pub is_log: bool,
}

fn read_row_set(
    inputs: &[&InputFile],
    section: Option<&str>,
    is_column_needed: &dyn Fn(&str) -> bool,
) -> Result<RowSet, ImportError> {
    let answer = parse_address_suffix(section);
    let mut context = formats::read_files(inputs, PromptAnswers(&answer), is_column_needed)?;
    if section != Some(changes::SECTION) && context.row_set_builders.len() > 1 {
        context
            .row_set_builders
            .retain(|builder| builder.role != RowSetRole::Changes);
    }
    let sections: Vec<&str> = context
        .row_set_builders
        .iter()
        .map(|builder| builder.section.as_str())
        .collect();
    let first = inputs.first().ok_or(msg!("file-empty"))?;
    if sections.is_empty() {
        return Err(if context.has_table_description() {
            add_file_context(first, msg!("no-items"))
        } else {
            context.create_no_data_error(inputs)
        }
        .into());
    }
    let index = context
        .answers
        .select_option("table", msg!("ask-table"), &sections);
    if sections
        .iter()
        .filter(|section| **section == sections[*index.as_ref().unwrap_or(&0)])
        .count()
        > 1
    {
        return Err(msg!("files-differ").into());
    }
    let index = index?;
    let mut row_set = context
        .finish_row_sets(|other_index| other_index == index)?
        .remove(0);
    context.notes.extend(context.usage.get_notices());
    row_set
        .table
        .notices
        .extend(context.notes.into_iter().map(|note| (None, note)));
    Ok(row_set)
}

/// Reads `inputs` as one table. A column for which `is_column_needed` is false may be omitted, but
/// still counts toward row sizes.
pub fn read_rows(
    inputs: &[InputFile],
    section: Option<&str>,
    is_column_needed: &dyn Fn(&str) -> bool,
) -> Result<Result<ImportedRows, Vec<ImportPrompt>>, Message> {
    match read_row_set(
        &inputs.iter().collect::<Vec<_>>(),
        section,
        is_column_needed,
    ) {
        Ok(RowSet {
            role,
            address,
            table,
            ..
        }) => Ok(Ok(ImportedRows {
            address,
            table,
            is_log: RowSetRole::is_log(role),
        })),
        Err(ImportError::NeedsAnswers(prompts)) => Ok(Err(prompts)),
        Err(ImportError::Rejected(message)) => Err(message),
    }
}

/// Returns the components of `path`, with `.` and `..` resolved lexically.
pub(super) fn split_path(path: &str) -> Vec<&str> {
    let mut components = Vec::new();
    for component in path
        .split(['/', '\\'])
        .filter(|component| !["", "."].contains(component))
    {
        if component != ".." || components.pop_if(|last: &mut &str| *last != "..").is_none() {
            components.push(component);
        }
    }
    components
}

fn find_by_base_name<'a, 'b>(
    inputs: &[&'a InputFile<'b>],
    name: &str,
) -> Option<&'a InputFile<'b>> {
    let mut matches = inputs
        .iter()
        .filter(|input| get_base_name(&input.name) == get_base_name(name));
    matches.next().filter(|_| matches.next().is_none()).copied()
}

/// Returns the inputs at or under `path`, which is relative to the `scenario` file.
///
/// Falls back to the only input with the same base name, because a browser provides no paths. A
/// file in another subdirectory of an input directory never matches.
pub(super) fn find_inputs<'a, 'b>(
    path: &str,
    scenario: &InputFile,
    inputs: &[&'a InputFile<'b>],
) -> Vec<&'a InputFile<'b>> {
    let directory = scenario
        .name
        .strip_suffix(get_base_name(&scenario.name))
        .filter(|_| !path.starts_with('/'));
    let full_path = format!("{}{path}", directory.unwrap_or_default());
    let components = split_path(&full_path);
    let mut others: Vec<&InputFile> = inputs
        .iter()
        .copied()
        .filter(|input| input.name != scenario.name)
        .collect();
    let matches: Vec<&InputFile> = others
        .iter()
        .copied()
        .filter(|input| split_path(&input.name).starts_with(&components))
        .collect();
    if !matches.is_empty() {
        return matches;
    }
    others.retain(|input| !input.is_from_directory || get_base_name(&input.name) == input.name);
    let exact = others.iter().copied().find(|input| input.name == path);
    exact
        .or_else(|| find_by_base_name(&others, path))
        .into_iter()
        .collect()
}

/// The rows at an address, with the names of the inputs that they were read from.
pub(super) type FoundTable = Option<(ColumnTable, Vec<String>)>;

/// Reads the rows at `address`. Returns `None` if a file in `address` is not among `inputs`.
pub(super) fn read_table_at_address(
    address: &str,
    scenario: &InputFile,
    inputs: &[&InputFile],
) -> Result<FoundTable, Message> {
    let (files, section) = parse_file_address(address, &|name| {
        !find_inputs(name, scenario, inputs).is_empty()
    });
    let matches: Vec<Vec<&InputFile>> = files
        .iter()
        .map(|file| find_inputs(file, scenario, inputs))
        .collect();
    if matches.iter().any(Vec::is_empty) {
        return Ok(None);
    }
    let mut table_inputs = matches.concat();
    let mut index = 0;
    while files.len() == 1 && index < table_inputs.len() {
        for listed_input in list_manifest_files(table_inputs[index])
            .iter()
            .filter_map(|name| find_by_base_name(inputs, name))
        {
            table_inputs.extend(Some(listed_input).filter(|listed_input| {
                !table_inputs
                    .iter()
                    .any(|existing| std::ptr::eq(*existing, *listed_input))
            }));
        }
        index += 1;
    }
    match read_row_set(&table_inputs, section, &|_| true) {
        Ok(row_set) => Ok(Some((
            row_set.table,
            table_inputs
                .iter()
                .map(|input| input.name.clone())
                .collect(),
        ))),
        Err(ImportError::NeedsAnswers(prompts)) => Err(msg!(
            "address-needs-table",
            file = address,
            options = prompts[0].options.join(", ")
        )),
        Err(ImportError::Rejected(message)) => Err(message),
    }
}

/// Whether `input` is from a directory and contains no rows, definition or report.
pub(super) fn is_unrelated_file(input: &InputFile) -> bool {
    let is_empty = |context: ImportContext| {
        context.row_set_builders.is_empty() && !context.has_table_description()
    };
    input.is_from_directory
        && formats::read_files(&[input], PromptAnswers(&[]), &|_| false).is_ok_and(is_empty)
}

pub(super) fn extract_single_scenario<'a, 'b>(
    mut scenarios: Vec<(&'a InputFile<'b>, String)>,
) -> Result<Option<(&'a InputFile<'b>, String)>, Message> {
    if scenarios.len() > 1 {
        return Err(msg!(
            "several-scenarios",
            files = format_file_list(scenarios.iter().map(|(input, _)| &input.name))
        ));
    }
    Ok(scenarios.pop())
}

/// Parses the scenario `text`, and loads those of its data files that are among `inputs`.
pub(super) fn load_scenario_with_data(
    text: &str,
    scenario_input: &InputFile,
    inputs: &[&InputFile],
    read_rows: &mut dyn FnMut(&str) -> Result<FoundTable, Message>,
    is_unrelated: &dyn Fn(&InputFile) -> bool,
) -> Result<ImportedScenario, Message> {
    let document = ScenarioDocument::from_toml(text).map_err(|diagnostic| {
        match ScenarioDocument::locate_diagnostic(text, &diagnostic) {
            Some(location) => add_file_context(
                scenario_input,
                msg!("on-line", line = location.line, cause = diagnostic.message),
            ),
            None => add_file_context(scenario_input, diagnostic.message),
        }
    })?;
    let mut imported = ImportedScenario {
        document,
        tables: Vec::new(),
        preview: Vec::new(),
        guesses: Vec::new(),
        unused_files: Vec::new(),
        scenario_file: Some((scenario_input.name.clone(), text.to_owned())),
        required_files: None,
    };
    // The caller reports an invalid scenario, with its source location.
    let Ok(scenario) = imported.document.to_scenario() else {
        return Ok(imported);
    };
    let mut used_files = BTreeSet::from([scenario_input.name.clone()]);
    for entity in scenario.inputs.entities {
        if let EntitySource::File(address) = entity.source
            && imported
                .tables
                .iter()
                .all(|(existing, _)| *existing != address)
            && let Some((table, files)) = read_rows(&address)?
        {
            imported
                .preview
                .extend(super::draft::describe_rows(&address, &table));
            imported.tables.push((address, table));
            used_files.extend(files);
        }
    }
    let mut usage = FileUsage::new(inputs);
    for input in inputs
        .iter()
        .filter(|input| !used_files.contains(&input.name) && !is_marker_file(&input.name))
    {
        if is_unrelated(input) {
            usage.record_unrelated_file(&input.name)
        } else {
            usage.record_unused_file(&input.name)
        }
    }
    imported.unused_files = usage.get_unused_files();
    imported.preview.extend(
        (!imported.unused_files.is_empty())
            .then(|| msg!("scenario-alone", file = get_base_name(&scenario_input.name))),
    );
    imported.preview.extend(usage.get_notices());
    Ok(imported)
}
