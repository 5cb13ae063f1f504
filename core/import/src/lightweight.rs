//! Reads the most common inputs, a plain CSV file or a scenario with CSV files, without linking the
//! other format parsers.

use super::draft::ScenarioDraft;
use super::prompts::{self, PromptAnswers};
use super::sniff::{self, InputFileFormat, PeekedStream, ReadError, add_file_context};
use super::{ImportOutcome, InputFile, address, default_scenario, tabular};
use keyheat_engine::data::delimited::Dialect;
use keyheat_engine::data::{ColumnTable, TableBuilder};
use keyheat_messages::{Catalogue, Message};
use keyheat_scenario::limits;

enum LightweightInput<'a> {
    Scenario(String),
    Rows(Dialect, PeekedStream<'a>),
}

fn open_input<'a>(input: &InputFile<'a>) -> Result<Option<LightweightInput<'a>>, Message> {
    let text = PeekedStream::new(sniff::open_stream(input)?)?;
    match text
        .is_utf8()
        .then(|| InputFileFormat::from_file(&input.name, &text))
    {
        Some(InputFileFormat::Scenario) if sniff::is_scenario(input, &text) => Ok(Some(
            LightweightInput::Scenario(text.into_text(limits::SCENARIO_BYTES)?),
        )),
        Some(InputFileFormat::Delimited) => {
            let dialect = match tabular::detect_dialect(&input.name, &text) {
                Ok(dialect) => dialect,
                // Another importer may detect its format.
                Err(ReadError::Unrecognized(_)) => return Ok(None),
                Err(ReadError::Invalid(cause)) => return Err(cause),
            };
            Ok((!default_scenario::has_key_columns(&dialect.names))
                .then_some(LightweightInput::Rows(dialect, text)))
        }
        _ => Ok(None),
    }
}

/// Returns `None` if `input` is not plain delimited rows.
fn read_delimited_table(input: &InputFile) -> Result<Option<ColumnTable>, Message> {
    let read_rows = || {
        let Some(LightweightInput::Rows(dialect, mut text)) = open_input(input)? else {
            return Ok(None);
        };
        let mut table = TableBuilder::default();
        dialect.read_rows(
            &mut text.as_head_and_reader().1,
            input.size,
            &mut table,
            &|_| true,
        )?;
        table.into_table().map(Some)
    };
    read_rows().map_err(|cause| add_file_context(input, cause))
}

fn read_inputs(
    inputs: &[&InputFile],
    answers: PromptAnswers,
    load_catalogue: &dyn Fn() -> Catalogue,
) -> Result<Option<ImportOutcome>, Message> {
    if let [single_input] = inputs
        && let Some(rows) = read_delimited_table(single_input)?
    {
        if rows.has_ambiguous_header {
            return Ok(None);
        }
        let title = sniff::get_base_name(&single_input.name);
        let draft = ScenarioDraft::with_catalogue(title, answers, load_catalogue());
        return prompts::to_outcome(default_scenario::build_scenario(
            draft,
            vec![(single_input.name.clone(), rows)],
        ))
        .map(Some);
    }
    let mut scenarios = Vec::new();
    for input in inputs {
        match open_input(input) {
            Ok(Some(LightweightInput::Scenario(text))) => scenarios.push((*input, text)),
            Ok(Some(LightweightInput::Rows(..))) => {}
            Ok(None) | Err(_) => return Ok(None),
        }
    }
    let Some((scenario_input, text)) = address::extract_single_scenario(scenarios)? else {
        return Ok(None);
    };
    let mut is_complete = true;
    let mut read_rows = |address: &str| {
        let found = match address::find_inputs(address, scenario_input, inputs).as_slice() {
            [input] => read_delimited_table(input)?.map(|table| (table, vec![input.name.clone()])),
            _ => None,
        };
        is_complete &= found.is_some() || inputs.len() == 1;
        Ok(found)
    };
    let imported =
        address::load_scenario_with_data(&text, scenario_input, inputs, &mut read_rows, &|_| {
            false
        })?;
    Ok(is_complete.then(|| ImportOutcome::Done(imported.into())))
}

/// Like `import_files`, but only for a UTF-8 CSV file, or a scenario with any number of them.
/// Returns `None` if `import_files` is required. `load_catalogue` is a parameter so that the
/// caller need not link every language.
pub fn import_lightweight(
    inputs: &[InputFile],
    answers: &[(String, String)],
    load_catalogue: &dyn Fn() -> Catalogue,
) -> Option<Result<ImportOutcome, Message>> {
    read_inputs(
        &inputs.iter().collect::<Vec<_>>(),
        PromptAnswers(answers),
        load_catalogue,
    )
    .transpose()
}
