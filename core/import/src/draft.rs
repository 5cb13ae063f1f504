//! Builds an imported scenario, and records its preview messages and guessed values.

use super::ImportedScenario;
use super::prompts::{ImportError, ImportPrompt, PromptAnswers};
use keyheat_engine::data::{ColumnTable, TypeAmbiguity, infer};
use keyheat_messages::msg;
use keyheat_messages::{Catalogue, Language, Message, names};
use keyheat_scenario::schema;
use keyheat_scenario::{DocumentEdit, FORMAT_VERSION, Literal, ScenarioDocument, ScenarioPath};
use keyheat_workbench::sharing::SourceWords;

pub const DEFAULT_ENTITY_NAME: &str = "item";

pub struct ScenarioDraft<'a> {
    pub answers: PromptAnswers<'a>,
    /// Formats the comments that mark guesses.
    catalogue: Catalogue,
    pub document: ScenarioDocument,
    pub preview: Vec<Message>,
    /// Secondary notes, which are appended to `preview`.
    pub trailing_notes: Vec<Message>,
    pub tables: Vec<(String, ColumnTable)>,
    /// The name of the table being added, if the scenario has several.
    pub table_name: Option<String>,
    guesses: Vec<(ScenarioPath, Message)>,
    pub access_pattern_count: usize,
    source_words: SourceWords,
}

/// Returns a message with the row and field counts of `table`, followed by its reader's notices.
pub fn describe_rows(file: &str, table: &ColumnTable) -> impl Iterator<Item = Message> {
    let file = super::address::abbreviate_address(file);
    let rows = table.get_input_row_count().0.round();
    let counts = msg!(
        "read-rows",
        file = file,
        rows = rows,
        fields = table.columns.len()
    );
    std::iter::once(counts).chain(table.notices.iter().map(|(_, notice)| notice.clone()))
}

/// Returns the catalogue of the answer `language`.
pub fn load_embedded_catalogue(answers: &[(String, String)]) -> Catalogue {
    let tag = PromptAnswers(answers).get("language");
    Catalogue::new(Language::from_tag(tag.unwrap_or_default()))
}

impl<'a> ScenarioDraft<'a> {
    pub fn new(title: &str, answers: PromptAnswers<'a>) -> Self {
        Self::with_catalogue(title, answers, load_embedded_catalogue(answers.0))
    }

    pub fn with_catalogue(title: &str, answers: PromptAnswers<'a>, catalogue: Catalogue) -> Self {
        let mut draft = Self {
            answers,
            catalogue,
            document: ScenarioDocument::default(),
            preview: Vec::new(),
            trailing_notes: Vec::new(),
            tables: Vec::new(),
            table_name: None,
            guesses: Vec::new(),
            access_pattern_count: 0,
            source_words: SourceWords::default(),
        };
        draft.set_value(
            ScenarioPath::from_key(schema::root::FORMAT.key),
            FORMAT_VERSION as f64,
        );
        draft.set_value(ScenarioPath::from_key(schema::root::TITLE.key), title);
        // `into_imported_scenario` populates this section. It is created first, so that the design
        // is the last section of the text.
        draft.set_value(
            ScenarioPath::from_key(schema::root::PROVENANCE.key),
            Literal::Table(Vec::new()),
        );
        draft
    }

    pub fn set_value(&mut self, path: ScenarioPath, value: impl Into<Literal>) {
        self.document
            .apply_edit(&DocumentEdit::Set(path, value.into()));
    }

    pub fn mark_guess(&mut self, path: ScenarioPath, reason: Message) {
        self.guesses.push((path, reason));
    }

    pub fn set_guess(&mut self, path: ScenarioPath, value: impl Into<Literal>, reason: Message) {
        self.set_value(path.clone(), value);
        self.mark_guess(path, reason);
    }

    /// Returns `stem`, with a suffix if an entity has that name. If the scenario has several tables,
    /// an entity with the default name is named after its table.
    pub fn generate_entity_name(&self, stem: &str) -> String {
        let stem = match &self.table_name {
            Some(table) if stem == DEFAULT_ENTITY_NAME => names::to_snake_case(table, stem),
            _ => stem.to_owned(),
        };
        let existing = self
            .document
            .list_child_keys(&ScenarioPath::from_key(schema::root::ENTITY.key));
        names::generate_unique_name(&stem, |name| existing.iter().any(|other| other == name))
    }

    /// Appends an access pattern with `entries`, and returns its path.
    pub fn add_access_pattern(&mut self, entries: Vec<(&str, Option<Literal>)>) -> ScenarioPath {
        self.document.apply_edit(&DocumentEdit::Push(
            ScenarioPath::from_key(schema::root::TRAFFIC.key),
            Literal::from_entries(entries),
        ));
        self.access_pattern_count += 1;
        ScenarioPath::from_key(schema::root::TRAFFIC.key).join(self.access_pattern_count - 1)
    }

    pub fn add_design(&mut self, design: &keyheat_scenario::Design) {
        self.document.apply_edit(&DocumentEdit::Push(
            ScenarioPath::from_key(schema::root::DESIGN.key),
            design.to_literal(),
        ));
    }

    /// Resolves each date column of `table` that could be day-first or month-first, and sets its
    /// type on `entity`. Returns prompts for the columns without an answer.
    pub fn resolve_ambiguous_dates(
        &mut self,
        entity: &ScenarioPath,
        table: &mut ColumnTable,
    ) -> Result<(), ImportError> {
        let mut prompts = Vec::new();
        for column in &mut table.columns {
            let ambiguity = column.ambiguity.clone();
            let Some(TypeAmbiguity::DatePatterns { example, patterns }) = ambiguity.as_deref()
            else {
                continue;
            };
            let id = format!("type:{}", column.name);
            if let Some(answer) = self.answers.get(&id) {
                *column = infer::convert_column(column, answer)?;
                column.ambiguity = None;
                table
                    .notices
                    .retain(|(field, _)| field.as_ref() != Some(&column.name));
                self.set_value(
                    entity.join(schema::entity::TYPES.key).join(&column.name),
                    answer,
                );
            } else {
                prompts.push(ImportPrompt {
                    id,
                    question: msg!("ask-date", field = &column.name, value = example),
                    options: [patterns.as_slice(), &["text".to_owned()]].concat(),
                });
            }
        }
        if prompts.is_empty() {
            Ok(())
        } else {
            Err(ImportError::NeedsAnswers(prompts))
        }
    }

    pub fn add_table_preview(&mut self, file: &str, table: &ColumnTable) {
        self.preview.extend(describe_rows(file, table));
        self.source_words.add_column_names(file, table);
    }

    /// Makes the values that code lists for the attributes of `entity` private. Its name and key
    /// labels are public, like the names of a definition.
    pub fn hide_declared_values(&mut self, entity: &str) {
        let path = ScenarioPath::from_key(schema::root::ENTITY.key).join(entity);
        self.set_value(path.join(schema::entity::PRIVATE.key), Literal::Flag(true));
        self.source_words.add_declared_entity(entity);
    }

    pub fn into_imported_scenario(mut self) -> Result<ImportedScenario, ImportError> {
        let scenario = self.document.to_scenario().map_err(|diagnostic| {
            msg!(
                "in-file",
                file = diagnostic.path.to_string(),
                cause = diagnostic.message
            )
        })?;
        self.source_words
            .write_provenance(&mut self.document, &scenario);
        for (path, reason) in &self.guesses {
            self.document
                .mark_guess(path, &self.catalogue.format_message(reason));
        }
        let document = ScenarioDocument::from_toml(&self.document.to_toml())
            .map_err(|diagnostic| diagnostic.message)?;
        let add_subject = |(path, guess_reason): &(ScenarioPath, Message)| {
            let add_subject = document
                .find_owner_name(path)
                .map(|name| msg!("guess-about", name = name, why = guess_reason.clone()));
            (path.clone(), add_subject.unwrap_or(guess_reason.clone()))
        };
        let guesses = self.guesses.iter().map(add_subject).collect();
        let preview = [self.preview, self.trailing_notes].concat();
        Ok(ImportedScenario {
            document,
            tables: self.tables,
            preview,
            guesses,
            unused_files: Vec::new(),
            scenario_file: None,
            required_files: None,
        })
    }
}
