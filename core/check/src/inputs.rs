//! Separates the table definitions from the scenario and its data files.

use crate::CheckError;
use keyheat_import::{Declarations, ImportHost, InputFile, find_scenario, read_declarations};
use keyheat_messages::{Message, msg};
use keyheat_scenario::file_address::parse_file_address;
use keyheat_scenario::{EntitySource, Scenario};
use keyheat_source::is_source_path;
use std::path::Path;

#[derive(Default)]
pub struct Definitions {
    pub(crate) declarations: Declarations,
    /// Whether the tables replace the keys of a scenario. Otherwise the scenario is imported from
    /// them, and they only give locations.
    pub(crate) is_replacement: bool,
    /// The definition files that were named one by one, each of which must affect the result.
    pub(crate) required_files: Vec<String>,
    /// Whether an argument is a directory, from which a definition can disappear without an error.
    pub(crate) has_directory: bool,
}

/// Returns the name and the text of the scenario. One that is named as an argument takes precedence
/// over those in directories. Moves the named files to the start of `inputs`.
fn select_scenario(inputs: &mut Vec<InputFile>) -> Result<Option<(String, String)>, Message> {
    let directory_files: Vec<InputFile> = inputs
        .extract_if(.., |input| input.is_from_directory)
        .collect();
    let named_count = inputs.len();
    inputs.extend(directory_files);
    let (named_files, directory_files) = inputs.split_at(named_count);
    let scenario = match find_scenario(named_files)? {
        None => find_scenario(directory_files)?,
        named => named,
    };
    Ok(scenario.map(|(input, text)| (input.name.clone(), text)))
}

/// Whether the `file` of an entity names `path`, or a directory that contains it.
fn is_data_file(scenario: &Scenario, path: &str) -> bool {
    let is_in_path = |name: &str| {
        let base_name = Path::new(name).file_name();
        Path::new(path).iter().any(|part| Some(part) == base_name)
    };
    let mut entities = scenario.inputs.entities.iter();
    entities.any(|entity| match &entity.source {
        EntitySource::File(address) => {
            let (names, _) = parse_file_address(address, &is_in_path);
            names.into_iter().any(is_in_path)
        }
        _ => false,
    })
}

/// Reads the tables that `inputs` declare. If one of `inputs` is a scenario, removes the
/// definitions from them. `directories` are the arguments that were traversed.
pub fn extract_definitions(
    inputs: &mut Vec<InputFile>,
    directories: &[&str],
    answers: &[(String, String)],
    host: &ImportHost,
) -> Result<Definitions, CheckError> {
    let Some((scenario_name, text)) = select_scenario(inputs)? else {
        // The import reports any error.
        let declarations = read_declarations(&inputs.iter().collect::<Vec<_>>(), answers, host);
        return Ok(Definitions {
            declarations: declarations.unwrap_or_default(),
            ..Definitions::default()
        });
    };
    let is_scenario = |input: &InputFile| input.name == scenario_name;
    if inputs.len() == 1 && directories.is_empty() {
        return Ok(Definitions::default());
    }
    let Ok(scenario) = Scenario::from_toml(&text) else {
        // The caller reports the error with its location.
        inputs.retain(is_scenario);
        return Ok(Definitions::default());
    };
    let others: Vec<&InputFile> = inputs.iter().filter(|input| !is_scenario(input)).collect();
    let declarations = read_declarations(&others, answers, host)?;
    let tables = &declarations.tables;
    let is_definition =
        |input: &InputFile| (tables.iter()).any(|table| table.used_files.contains(&input.name));

    // A directory whose table was deleted or not recognized must not pass with the scenario's keys.
    let is_scenario_named = (inputs.iter()).any(|it| is_scenario(it) && !it.is_from_directory);
    let is_relevant = |directory: &&str| {
        let contains = |name: &str| {
            Path::new(name).starts_with(directory)
                || (Path::new(directory) == Path::new(".") && Path::new(name).is_relative())
        };
        let mut files = inputs.iter().filter(|input| contains(&input.name));
        match contains(&scenario_name) {
            true => !is_scenario_named,
            false => files.any(|input| is_data_file(&scenario, &input.name)),
        }
    };
    if tables.is_empty() {
        if let Some((_, cause)) = declarations.skipped.first() {
            return Err(msg!("check-declaration-skipped", cause = cause.clone()).into());
        }
        return match directories.iter().find(|name| !is_relevant(name)) {
            Some(directory) => Err(msg!("check-no-table-in", directory = *directory).into()),
            None => Ok(Definitions::default()),
        };
    }
    let required_files = (inputs.iter())
        .filter(|input| !input.is_from_directory && is_definition(input))
        .map(|input| input.name.clone())
        .collect();
    // The caller reports a named file that is neither a definition nor the scenario's data.
    let is_imported =
        |name: &String| is_source_path(name) && !declarations.unused_files.contains(name);
    inputs.retain(|input| {
        is_scenario(input)
            || !(input.is_from_directory || is_definition(input) || is_imported(&input.name))
    });
    Ok(Definitions {
        declarations,
        is_replacement: true,
        required_files,
        has_directory: !directories.is_empty(),
    })
}
