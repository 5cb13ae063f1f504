//! Imports a scenario from table definitions, items, listings and logs.
//!
//! `formats` reads each file into an `ImportContext`, and `join` builds one scenario from it.

mod address;
mod bucket_scenario;
mod context;
mod declared;
mod default_scenario;
mod definition;
mod draft;
mod entities;
mod formats;
mod importer;
mod insights;
mod join;
mod keys;
mod lightweight;
mod merge;
mod metrics;
mod modeled;
mod prompts;
mod relations;
mod repository;
mod request_log;
mod selection;
mod shapes;
mod sniff;
mod syntax_lines;
mod synthesize;
mod table_log;
mod table_scenario;
mod tabular;
mod traffic;
mod usage;

pub use address::{ImportedRows, read_rows};
pub use declared::{
    Declarations, DeclaredEntity, DeclaredKey, DeclaredTable, SettingsCoverage, read_declarations,
};
pub use default_scenario::create_file_document;
pub use formats::manifest::list_manifest_files;
pub use lightweight::import_lightweight;
pub use merge::{MergeResult, merge_edits};
pub use prompts::{ImportError, ImportPrompt};
pub use repository::{ImportHost, SourceParser, list_source_paths};
pub use usage::format_file_list;

use keyheat_engine::data::ColumnTable;
use keyheat_messages::Message;
use keyheat_scenario::{ScenarioDocument, ScenarioPath};
use std::io::{Read, Seek};

pub trait SeekableReader: Read + Seek {}

impl<T: Read + Seek> SeekableReader for T {}

/// A file, or pasted text. It may be opened more than once.
pub struct InputFile<'a> {
    pub name: String,
    pub size: u64,
    /// Whether the file was found by directory traversal. Such a file is skipped if its format is
    /// not recognized.
    pub is_from_directory: bool,
    pub open: Box<dyn Fn() -> std::io::Result<Box<dyn SeekableReader + 'a>> + 'a>,
}

impl<'a> InputFile<'a> {
    pub fn from_bytes(name: &str, bytes: &'a [u8]) -> Self {
        let open =
            Box::new(move || Ok(Box::new(std::io::Cursor::new(bytes)) as Box<dyn SeekableReader>));
        Self {
            name: name.to_owned(),
            size: bytes.len() as u64,
            is_from_directory: false,
            open,
        }
    }
}

pub struct ImportedScenario {
    pub document: ScenarioDocument,
    /// The rows of each `file` address in `document`.
    pub tables: Vec<(String, ColumnTable)>,
    /// Messages that summarize what was read.
    pub preview: Vec<Message>,
    /// The path of each guessed value, with the reason for the guess.
    pub guesses: Vec<(ScenarioPath, Message)>,
    /// The names of the input files that have no effect on the scenario. They are also listed in
    /// `preview`.
    pub unused_files: Vec<String>,
    /// The name and the text of the input that is the scenario. `None` if the scenario was generated.
    pub scenario_file: Option<(String, String)>,
    /// For a project, the names of the few inputs that give the same result without the others.
    pub required_files: Option<Vec<String>>,
}

pub enum ImportOutcome {
    NeedsAnswers(Vec<ImportPrompt>),
    Done(Box<ImportedScenario>),
}

/// Imports `inputs` as one scenario. If one of them is a scenario, it is returned with its data,
/// and unchanged unless others are CloudWatch metrics.
///
/// `answers` pairs an `ImportPrompt::id` with its value. Three more ids have no prompt: `language`
/// (of the comments), `grow` (`no` uses a small model's example items unchanged) and `traffic`
/// (`replay` replays the rows at their timestamps).
pub fn import_files(
    inputs: &[InputFile],
    answers: &[(String, String)],
) -> Result<ImportOutcome, Message> {
    import_files_with_host(inputs, answers, &ImportHost::default())
}

/// Like `import_files`, with the source parsers and the file system of `host`.
pub fn import_files_with_host(
    inputs: &[InputFile],
    answers: &[(String, String)],
    host: &ImportHost,
) -> Result<ImportOutcome, Message> {
    let load_catalogue = || draft::load_embedded_catalogue(answers);
    if let Some(outcome) = import_lightweight(inputs, answers, &load_catalogue) {
        return outcome;
    }
    metrics::import_files(inputs, answers, &|others| {
        import_without_metrics(others, answers, host)
    })
}

fn import_without_metrics(
    inputs: &[InputFile],
    answers: &[(String, String)],
    host: &ImportHost,
) -> Result<ImportOutcome, Message> {
    let inputs: Vec<&InputFile> = inputs.iter().collect();
    let named_inputs = || {
        inputs
            .iter()
            .copied()
            .filter(|input| !input.is_from_directory)
    };
    if find_scenario_among(&mut named_inputs())?.is_some()
        && let Some(opened) = open_scenario(&inputs)?
    {
        return prompts::to_outcome(Ok(opened));
    }
    let repository = repository::Repository::new(&inputs, prompts::PromptAnswers(answers), host);
    if repository.is_project() {
        return prompts::to_outcome(repository.import_project().and_then(|imported| {
            imported.or_else(|cause| Ok(open_scenario(&inputs)?.ok_or(cause)?))
        }));
    }
    if let Some(opened) = open_scenario(&inputs)? {
        return prompts::to_outcome(Ok(opened));
    }
    let sign_count = repository.count_project_indicators();
    if sign_count == 2
        && let Some(imported) = repository.import_project().map(Result::ok).transpose()
    {
        return prompts::to_outcome(imported);
    }
    let imported =
        (repository.read_context(false)).and_then(|context| join::build_scenario(context, &inputs));
    prompts::to_outcome(match imported {
        // An unrecognized file may be unrelated to the table.
        Err(error) if sign_count == 1 => repository
            .import_project()
            .and_then(|imported| imported.map_err(|_| error)),
        imported => imported,
    })
}

/// Returns the scenario among `inputs`, unchanged and with its data.
fn open_scenario(inputs: &[&InputFile]) -> Result<Option<ImportedScenario>, Message> {
    let Some((scenario_input, text)) = find_scenario_among(&mut inputs.iter().copied())? else {
        return Ok(None);
    };
    let mut read_rows =
        |address: &str| address::read_table_at_address(address, scenario_input, inputs);
    let is_unrelated = &address::is_unrelated_file;
    address::load_scenario_with_data(&text, scenario_input, inputs, &mut read_rows, is_unrelated)
        .map(Some)
}

/// Decodes `input` from its detected encoding to UTF-8.
pub fn read_text_file(input: &InputFile) -> Result<String, Message> {
    let text = match formats::text::open_content(input) {
        Ok(formats::text::FileContent::Text(text, _)) => {
            text.into_text(keyheat_scenario::limits::SCENARIO_BYTES)
        }
        Ok(formats::text::FileContent::Binary(_)) => Err(keyheat_messages::msg!("sheet-not-text")),
        Err(error) => Err(error.into_message()),
    };
    text.map_err(|cause| sniff::add_file_context(input, cause))
}

/// Returns the scenario file among `inputs`, with its text in UTF-8. More than one scenario is an
/// error.
pub fn find_scenario<'a, 'b>(
    inputs: &'a [InputFile<'b>],
) -> Result<Option<(&'a InputFile<'b>, String)>, Message> {
    find_scenario_among(&mut inputs.iter())
}

fn find_scenario_among<'a, 'b>(
    inputs: &mut dyn Iterator<Item = &'a InputFile<'b>>,
) -> Result<Option<(&'a InputFile<'b>, String)>, Message> {
    let mut scenarios = Vec::new();
    for input in inputs {
        let text = formats::read_scenario_text(input)
            .map_err(|cause| sniff::add_file_context(input, cause))?;
        scenarios.extend(text.map(|text| (input, text)));
    }
    address::extract_single_scenario(scenarios)
}
