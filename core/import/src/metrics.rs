//! Imports CloudWatch metrics. The other inputs are imported first, and the metrics are then added
//! to that scenario, because their rates depend on the units that each access pattern consumes.

mod documents;
mod identification;
mod periods;

pub use documents::parse_timestamp;
pub use periods::find_common_period;

use super::draft::{DEFAULT_ENTITY_NAME, ScenarioDraft, load_embedded_catalogue};
use super::prompts::{self, ImportError, PromptAnswers};
use super::{ImportOutcome, ImportedScenario, InputFile, address};
use documents::MetricDocument;
use identification::{LabelledSeries, StoreCatalogue};
use keyheat_messages::{Message, msg};
use keyheat_scenario::schema::{entity, field, root};
use keyheat_scenario::{
    Design, Diagnostic, IndexDesign, KeyDefinition, Literal, ScenarioDocument, ScenarioPath,
    TableDesign,
};
use keyheat_workbench::Workbench;
use keyheat_workbench::metrics::attach_metrics;

/// The shape of a table that only its metrics describe.
const GUESSED_ITEM_COUNT: f64 = 1_000_000.0;
const GUESSED_KEY_COUNT: f64 = 100_000.0;
const GUESSED_ITEM_SIZE: &str = "500B";

type ImportFunction<'a> = &'a dyn Fn(&[InputFile]) -> Result<ImportOutcome, Message>;

/// Returns a scenario whose table has the GSIs of `stores`, and guessed values for all other
/// properties.
fn create_guessed_scenario(
    stores: &StoreCatalogue,
    answers: PromptAnswers,
) -> Result<ImportedScenario, ImportError> {
    let mut draft = ScenarioDraft::new(stores.get_title(), answers);
    draft.preview.push(msg!("metrics-alone"));
    let path = ScenarioPath::from_key(root::ENTITY.key).join(DEFAULT_ENTITY_NAME);
    draft.set_guess(
        path.join(entity::COUNT.key),
        GUESSED_ITEM_COUNT,
        msg!("guess-count"),
    );
    draft.set_guess(
        path.join(entity::SIZE.key),
        GUESSED_ITEM_SIZE,
        msg!("guess-size"),
    );
    let mut add_key = |name: &str, is_unique: bool| {
        let definition = Literal::from_entries(vec![
            (
                field::KIND.key,
                Some(if is_unique { "uuid4" } else { "id" }.into()),
            ),
            (
                field::COUNT.key,
                (!is_unique).then(|| GUESSED_KEY_COUNT.into()),
            ),
        ]);
        let field_path = path.join(entity::FIELDS.key).join(name);
        draft.set_guess(field_path, definition, msg!("guess-metrics-key"));
        KeyDefinition::build_shared_definitions(&format!("{{{name}}}"))
    };
    let mut table = TableDesign {
        pk: add_key("key", false),
        sk: add_key("id", true),
        ..TableDesign::default()
    };
    for (position, name) in stores.iter_index_names().enumerate() {
        table.indexes.push(IndexDesign {
            name: name.to_owned(),
            pk: add_key(&format!("index_key_{}", position + 1), false),
            sk: table.sk.clone(),
            ..IndexDesign::default()
        });
    }
    draft.add_design(&Design::from_table("current", table));
    draft.into_imported_scenario()
}

fn add_metrics(
    mut imported: ImportedScenario,
    series: Vec<LabelledSeries>,
    mut notes: Vec<Message>,
    answers: PromptAnswers,
) -> Result<ImportedScenario, ImportError> {
    // The caller reports an invalid scenario, with its source location.
    let Ok(scenario) = imported.document.to_scenario() else {
        return Ok(imported);
    };
    let get_message = |diagnostic: Diagnostic| diagnostic.message;
    let stores = StoreCatalogue::from_scenario(&scenario).map_err(get_message)?;
    let assigned = stores.assign_series(series, answers, &mut notes)?;
    let (start_ms, observed) =
        periods::align_series(assigned, &scenario.inputs, answers, &mut notes)?;
    let mut workbench = Workbench::default();
    workbench.add_files(imported.tables.clone());
    let attached = attach_metrics(&mut workbench, &imported.document, &observed, start_ms)
        .map_err(|diagnostic| msg!("metrics-not-added", cause = diagnostic.message))?;

    let mut document = attached.document;
    let is_kept = |path: &ScenarioPath| {
        document.get_guess_reason(path).is_some()
            || imported.document.get_guess_reason(path).is_none()
    };
    imported.guesses.retain(|(path, _)| is_kept(path));
    let catalogue = load_embedded_catalogue(answers.0);
    for (path, reason) in attached.guesses {
        document.mark_guess(&path, &catalogue.format_message(&reason));
        let name = document.find_owner_name(&path).unwrap_or_default();
        let description = msg!("guess-about", name = name, why = reason);
        imported.guesses.push((path, description));
    }
    if let Some((_, text)) = &mut imported.scenario_file {
        *text = document.to_toml();
    }
    imported.document = ScenarioDocument::from_toml(&document.to_toml()).map_err(get_message)?;
    imported
        .preview
        .extend(notes.into_iter().chain(attached.notes));
    Ok(imported)
}

fn import_with_metrics(
    documents: Vec<MetricDocument>,
    others: &[InputFile],
    answers: PromptAnswers,
    import_others: ImportFunction,
) -> Result<ImportedScenario, ImportError> {
    let mut notes = Vec::new();
    let mut files: Vec<String> = documents
        .iter()
        .map(|document| document.file.clone())
        .collect();
    files.dedup();
    let series = documents::collect_complete_series(documents, &mut notes)?;
    let series = identification::identify_metrics(series, answers, &mut notes)?;
    let mut imported = match (!others.is_empty()).then(|| import_others(others)) {
        Some(Ok(ImportOutcome::Done(imported))) => *imported,
        Some(Ok(ImportOutcome::NeedsAnswers(prompts))) => {
            return Err(ImportError::NeedsAnswers(prompts));
        }
        Some(Err(cause)) if !others.iter().all(address::is_unrelated_file) => {
            return Err(cause.into());
        }
        _ => {
            let names = others.iter().map(|input| &input.name);
            let skipped = msg!("files-skipped", files = super::format_file_list(names));
            notes.extend((!others.is_empty()).then_some(skipped));
            create_guessed_scenario(&StoreCatalogue::from_labels(&series, answers)?, answers)?
        }
    };
    if let Some(required_files) = &mut imported.required_files {
        required_files.extend(files);
    }
    add_metrics(imported, series, notes, answers)
}

/// Imports the inputs that are not metrics with `import_others`, and adds the metrics to the result.
pub fn import_files(
    inputs: &[InputFile],
    answers: &[(String, String)],
    import_others: ImportFunction,
) -> Result<ImportOutcome, Message> {
    let mut documents = Vec::new();
    let mut others = Vec::new();
    for input in inputs {
        match documents::read_documents(input)? {
            Some(file_documents) => documents.extend(file_documents),
            None => others.push(input),
        }
    }
    if others.len() == inputs.len() {
        return import_others(inputs);
    }
    let others: Vec<InputFile> = others.into_iter().map(InputFile::to_borrowed).collect();
    let answers = PromptAnswers(answers);
    prompts::to_outcome(import_with_metrics(
        documents,
        &others,
        answers,
        import_others,
    ))
}

impl InputFile<'_> {
    fn to_borrowed(&self) -> InputFile<'_> {
        InputFile {
            name: self.name.clone(),
            size: self.size,
            is_from_directory: self.is_from_directory,
            open: Box::new(|| (self.open)()),
        }
    }
}
