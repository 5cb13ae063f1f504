//! The readers of rows and reports, and the loop that passes each input to its importer.

pub mod access_log;
pub mod changes;
mod cloudtrail;
pub mod contributors;
pub mod delimited;
pub mod documents;
mod frames;
pub mod ion;
pub mod json_layout;
mod lines;
pub mod listing;
pub mod logs;
pub mod manifest;
pub mod parquet;
pub mod text;
pub mod workbook;

use super::InputFile;
use super::context::ImportContext;
use super::importer::{Importer, OpenedFile, create_importers};
use super::prompts::PromptAnswers;
use super::sniff::{self, InputFileFormat, ReadError, add_file_context};
use super::usage::{FileUsage, is_marker_file};
use changes::ChangeIndex;
use keyheat_columns::sorting::StableSort;
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_scenario::limits;
use text::FileContent;

pub fn read_scenario_text(input: &InputFile) -> Result<Option<String>, Message> {
    let is_named_as_scenario = input.name.ends_with(".toml") && !input.is_from_directory;
    if input.size > limits::SCENARIO_BYTES as u64 && !is_named_as_scenario {
        return Ok(None);
    }
    match text::open_content(input) {
        Ok(FileContent::Text(text, _)) if sniff::is_scenario(input, &text) => {
            text.into_text(limits::SCENARIO_BYTES).map(Some)
        }
        Err(error) if is_named_as_scenario => Err(error.into_message()),
        _ => Ok(None),
    }
}

/// Returns the error message for a `file` whose format no importer detects.
fn describe_unknown_file(file: &OpenedFile) -> Message {
    match file.syntax {
        None => text::create_binary_format_error(&file.stream.head),
        Some(InputFileFormat::Scenario) => msg!("scenario-not-data"),
        Some(InputFileFormat::Program) => msg!("file-is-program"),
        Some(_) => msg!("text-not-rows"),
    }
}

fn read_file_content(
    context: &mut ImportContext,
    importers: &mut [Box<dyn Importer>],
    input: &InputFile,
) -> Result<(), ReadError> {
    let (stream, is_text, encoding) = match text::open_content(input)? {
        FileContent::Binary(stream) => (stream, false, None),
        FileContent::Text(stream, encoding) => (stream, true, encoding),
    };
    if stream.head.trim_ascii().is_empty() {
        return Ok(());
    }
    let mut manifests = context.manifests.iter();
    let columns = manifests.find_map(|manifest| manifest.get_columns(&input.name));
    let file = OpenedFile::new(input, stream, is_text, columns);
    match importers
        .iter_mut()
        .find(|importer| importer.detect_format(&file))
    {
        Some(importer) => importer.read_file(context, file)?,
        None => return Err(ReadError::Unrecognized(describe_unknown_file(&file))),
    }
    if let Some(name) = encoding {
        context.add_note(msg!("read-as-encoding", encoding = name));
    }
    Ok(())
}

/// Reads `input`, and records in `context.usage` whether it was used.
fn read_input(
    context: &mut ImportContext,
    importers: &mut [Box<dyn Importer>],
    input: &InputFile,
) -> Result<(), Message> {
    (context.file, context.file_bytes) = (input.name.clone(), input.size);
    let is_listed = context
        .manifests
        .iter()
        .any(|manifest| manifest.contains_file(&input.name));
    let may_skip = input.is_from_directory && !is_listed && !sniff::has_data_extension(&input.name);
    match read_file_content(context, importers, input) {
        Err(ReadError::Unrecognized(cause)) if may_skip => {
            context.usage.record_unrecognized_file(input, cause)
        }
        Err(error) if context.is_project && may_skip => {
            let cause = add_file_context(input, error.into_message());
            context.add_no_data_note(msg!("project-file-skipped", cause = cause));
        }
        Err(error) => return Err(add_file_context(input, error.into_message())),
        Ok(()) => {
            let mut file_lists = context
                .row_set_builders
                .iter()
                .map(|builder| &builder.files)
                .chain([&context.definition_files, &context.report_files]);
            if !is_listed && !file_lists.any(|files| files.last() == Some(&input.name)) {
                context.usage.record_unrelated_file(&input.name);
            }
        }
    }
    Ok(())
}

fn read_inputs(context: &mut ImportContext, inputs: &[&InputFile]) -> Result<(), Message> {
    context.usage = FileUsage::new(inputs);
    let mut data_inputs = Vec::new();
    // Read manifests first, because an inventory's column names are only in its manifest.
    for input in inputs
        .iter()
        .filter(|input| inputs.len() == 1 || !is_marker_file(&input.name))
    {
        match manifest::read_manifest(input, inputs)
            .map_err(|cause| add_file_context(input, cause))?
        {
            Some(manifest) => context.manifests.push(manifest),
            None => data_inputs.push(input),
        }
    }
    // The order of drag-and-drop inputs is browser-dependent, so sort them for a deterministic
    // result.
    data_inputs.stable_sort_by_key(|input| &input.name);
    let mut importers = create_importers();
    for input in data_inputs {
        read_input(context, &mut importers, input)?;
    }
    for importer in &mut importers {
        match importer.finish_reading(context) {
            Err(cause) if context.is_project => {
                context.add_no_data_note(msg!("project-file-skipped", cause = cause))
            }
            result => result?,
        }
    }
    Ok(())
}

pub fn read_files<'a>(
    inputs: &[&InputFile],
    answers: PromptAnswers<'a>,
    is_column_needed: &'a dyn Fn(&str) -> bool,
) -> Result<ImportContext<'a>, Message> {
    read_files_with_mode(inputs, answers, is_column_needed, false)
}

/// `is_project` sets `ImportContext::is_project`.
pub fn read_files_with_mode<'a>(
    inputs: &[&InputFile],
    answers: PromptAnswers<'a>,
    is_column_needed: &'a dyn Fn(&str) -> bool,
    is_project: bool,
) -> Result<ImportContext<'a>, Message> {
    let mut context = ImportContext::new(answers, is_column_needed);
    context.is_project = is_project;
    read_inputs(&mut context, inputs)?;
    // Change records require two passes: the first finds the last change to each item.
    if let Some(changes) = ChangeIndex::finish_first_pass(std::mem::take(&mut context.changes)) {
        context = ImportContext {
            changes,
            is_project,
            ..ImportContext::new(answers, is_column_needed)
        };
        read_inputs(&mut context, inputs)?;
        // A manifest's `item_count` is either the item count before the changes or the number of
        // change records.
        if context
            .manifests
            .iter()
            .all(|manifest| manifest.missing_count == 0)
        {
            context
                .manifests
                .iter_mut()
                .for_each(|manifest| manifest.item_count = None);
        }
    }
    context
        .row_set_builders
        .retain(|builder| builder.rows.input_row_count() > 0);
    for manifest in context
        .manifests
        .iter()
        .filter(|manifest| manifest.missing_count > 0)
    {
        context.notes.push(msg!(
            "manifest-files-missing",
            missing = manifest.missing_count,
            files = manifest.files.len()
        ));
        if manifest.missing_count == manifest.files.len() && manifest.item_count.is_none() {
            context.usage.record_unused_file(&manifest.file);
        }
    }
    context.notes.extend(context.skipped_events.to_notice());
    Ok(context)
}

impl ImportContext<'_> {
    /// Returns the error that explains why `inputs` contain no importable data.
    pub fn create_no_data_error(&self, inputs: &[&InputFile]) -> Message {
        let note = self.no_data_cause.clone();
        let cause = match (self.skipped_events.to_notice(), &self.usage.first_error) {
            _ if !self.manifests.is_empty() => msg!("manifest-alone"),
            (Some(notice), _) => msg!("no-simulated-requests", cause = notice),
            (None, Some(error)) if note.is_none() => return error.clone(),
            (None, _) => note.unwrap_or(msg!("file-empty")),
        };
        match inputs {
            [] => cause,
            [input] => add_file_context(input, cause),
            [first, others @ ..] => {
                msg!(
                    "in-file",
                    file = format!("{} (+{})", first.name, others.len()),
                    cause = cause
                )
            }
        }
    }
}
