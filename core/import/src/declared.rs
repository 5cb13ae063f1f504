//! The tables that files declare, with their locations, for a caller that has its own scenario.

mod lines;

use crate::definition::{TableCandidate, TableDefinition};
use crate::formats::text::{FileContent, open_content};
use crate::modeled::ModeledEntity;
use crate::prompts::{ImportError, PromptAnswers};
use crate::repository::{ImportHost, Repository};
use crate::{InputFile, sniff};
use keyheat_columns::sorting::StableSort;
use keyheat_messages::{Message, msg};
use keyheat_scenario::{DefinitionFormat, TableDesign};
use keyheat_source::{SourceLocation, SparseCondition, StoreLocation};
use lines::Outline;

/// The maximum size of a definition file. A larger file contains items or logs.
const MAX_DEFINITION_BYTES: u64 = 16 << 20;

/// The settings of a table that the format of its declaration can specify.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SettingsCoverage {
    /// A client library declares only key attributes and the indexes that it uses.
    Keys,
    /// One API request or model has no auto scaling, backups or replicas.
    Request,
    All,
}

pub struct DeclaredKey {
    pub attribute: String,
    pub template: String,
    pub location: SourceLocation,
}

pub struct DeclaredEntity {
    pub name: String,
    pub keys: Vec<DeclaredKey>,
    /// The name of each index that has only some of the entity's items, with its condition.
    pub conditions: Vec<(String, SparseCondition)>,
}

impl DeclaredEntity {
    fn from_model(entity: &ModeledEntity) -> Self {
        let build_key = |(attribute, template, location)| DeclaredKey {
            attribute,
            template,
            location,
        };
        let conditions = (entity.keys.iter())
            .filter_map(|keys| keys.index_name.clone().zip(keys.condition.clone()));
        Self {
            name: entity.name.clone(),
            keys: entity.list_templates().into_iter().map(build_key).collect(),
            conditions: conditions.collect(),
        }
    }
}

#[derive(Default)]
pub struct Declarations {
    pub tables: Vec<DeclaredTable>,
    /// The file and the cause of each declaration in source code that could not be read.
    pub skipped: Vec<(String, Message)>,
    /// Notices about assumptions and about conflicts between the files.
    pub notes: Vec<Message>,
    /// The files that were named and contribute to no table.
    pub unused_files: Vec<String>,
}

pub struct DeclaredTable {
    pub name: String,
    /// The table's identifier in its file, such as a logical id.
    pub label: String,
    pub coverage: SettingsCoverage,
    /// Whether the capacity is declared, and not a default for an unresolved value.
    pub has_capacity: bool,
    /// Empty unless source code declares the key templates.
    pub entities: Vec<DeclaredEntity>,
    pub location: SourceLocation,
    /// The locations of the table's own keys and of its indexes, where they are known.
    pub stores: Vec<StoreLocation>,
    /// The input files that contribute to the declaration.
    pub used_files: Vec<String>,
    /// The ids of the prompts whose question already has a location in source code.
    pub located_prompt_ids: Vec<String>,
    design: Result<TableDesign, ImportError>,
}

impl DeclaredTable {
    /// Returns the design, whose key templates are attribute names. An invalid or unresolved table
    /// is an error only for a caller that needs it.
    pub fn get_design(&self) -> Result<&TableDesign, ImportError> {
        self.design.as_ref().map_err(|error| match error {
            ImportError::NeedsAnswers(prompts) => ImportError::NeedsAnswers(prompts.clone()),
            ImportError::Rejected(cause) => ImportError::Rejected(cause.clone()),
        })
    }

    /// `index_name` is `None` for the table's own keys.
    pub fn find_store(&self, index_name: Option<&str>) -> Option<&StoreLocation> {
        let mut stores = self.stores.iter();
        stores.find(|store| store.index_name.as_deref() == index_name)
    }

    fn from_candidate(
        candidate: &TableCandidate,
        outlines: &[Outline],
        answers: PromptAnswers,
    ) -> Self {
        let definition = TableDefinition::from_candidate(candidate, answers);
        let deployed = definition.as_ref().ok().and_then(|it| it.deployed.as_ref());
        let model = &candidate.model;
        let coverage = match deployed.map(|deployed| deployed.format) {
            _ if model.is_client => SettingsCoverage::Keys,
            Some(
                DefinitionFormat::CreateTable
                | DefinitionFormat::DescribeTable
                | DefinitionFormat::Workbench,
            ) => SettingsCoverage::Request,
            _ => SettingsCoverage::All,
        };
        let design = definition.and_then(|definition| match candidate.find_key_type_conflict() {
            Some(cause) => Err(ImportError::Rejected(cause)),
            None => Ok(definition.design),
        });
        let (own, others): (Vec<&Outline>, Vec<&Outline>) = (outlines.iter())
            .filter(|outline| candidate.used_files.contains(&outline.file))
            .partition(|outline| outline.file == candidate.file);
        let block = (own.into_iter().chain(others))
            .find_map(|outline| outline.find_table(&candidate.label, &candidate.name));
        let (location, stores) = match (&model.location, block) {
            (Some(location), _) => (location.clone(), model.stores.clone()),
            (None, Some(block)) => {
                let stores = design.as_ref().map(|design| block.locate_stores(design));
                (block.get_location(), stores.unwrap_or_default())
            }
            (None, None) => {
                let file = candidate.file.clone();
                (SourceLocation { file, line: 1 }, Vec::new())
            }
        };
        Self {
            name: candidate.name.clone(),
            label: candidate.label.clone(),
            coverage,
            has_capacity: !model.has_guessed_capacity,
            entities: model
                .entities
                .iter()
                .map(DeclaredEntity::from_model)
                .collect(),
            location,
            stores,
            used_files: (candidate.used_files.iter())
                .chain(model.entities.iter().map(|entity| &entity.location.file))
                .cloned()
                .collect(),
            located_prompt_ids: (model.questions.iter())
                .map(|question| question.id.clone())
                .collect(),
            design,
        }
    }
}

fn read_definition_text(input: &InputFile) -> Option<String> {
    match open_content(input).ok()? {
        FileContent::Text(stream, _) => stream.into_text(MAX_DEFINITION_BYTES as usize).ok(),
        FileContent::Binary(_) => None,
    }
}

/// Returns every table that `inputs` declare, even an invalid one. Items and logs are ignored.
pub fn read_declarations(
    inputs: &[&InputFile],
    answers: &[(String, String)],
    host: &ImportHost,
) -> Result<Declarations, ImportError> {
    let may_declare = |input: &&InputFile| {
        input.size <= MAX_DEFINITION_BYTES
            && !sniff::has_data_extension(&input.name)
            && !input.name.ends_with(".gz")
    };
    let inputs: Vec<&InputFile> = inputs.iter().copied().filter(may_declare).collect();
    let answers = PromptAnswers(answers);
    let repository = Repository::new(&inputs, answers, host);
    let has_directory = inputs.iter().any(|input| input.is_from_directory);
    let context = repository.read_all_candidates(has_directory)?;
    let candidates = &context.candidates;

    let mut files: Vec<&String> = (candidates.iter())
        .filter(|candidate| candidate.model.location.is_none())
        .flat_map(|candidate| &candidate.used_files)
        .collect();
    files.stable_sort();
    files.dedup();
    let build_outline = |file: &String| {
        let text = match inputs.iter().find(|input| input.name == *file) {
            Some(input) => read_definition_text(input),
            None => read_definition_text(&(host.open_related)(file)?),
        };
        Some(Outline::new(file, &text?))
    };
    let outlines: Vec<Outline> = files.into_iter().filter_map(build_outline).collect();
    let build_table = |candidate| DeclaredTable::from_candidate(candidate, &outlines, answers);
    let mut skipped = repository.list_skipped_declarations();
    // A template that cannot be parsed may deploy the table that only a client library declares.
    if candidates.iter().any(|candidate| candidate.model.is_client) {
        let cause =
            (context.no_data_cause.clone()).filter(|cause| *cause != msg!("no-table-defined"));
        skipped.extend(cause.map(|cause| (String::new(), cause)));
    }
    let mut notes = context.notes.clone();
    if !candidates.is_empty() {
        notes.retain(|note| *note != msg!("no-table-defined"));
    }
    Ok(Declarations {
        tables: candidates.iter().map(build_table).collect(),
        skipped,
        unused_files: context.usage.get_unused_files(),
        notes,
    })
}
