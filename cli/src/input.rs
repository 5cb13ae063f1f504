//! Opens a scenario with its data files, or imports a scenario from other files.

use crate::error::{CliError, ScenarioSource};
use crate::files::InputFileSet;
use crate::print;
use clap::{Args, ValueHint};
use keyheat_engine::data::{ColumnTable, memory};
use keyheat_engine::report::DesignReport;
use keyheat_engine::units::Bytes;
use keyheat_import::ImportOutcome;
use keyheat_messages::Catalogue;
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_scenario::{
    Design, Diagnostic, DocumentEdit, EntitySource, Scenario, ScenarioDocument, limits, link,
};
use keyheat_workbench::Workbench;
use keyheat_workbench::editing::CompoundEdit;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct InputArguments {
    /// A scenario or a link; or a table definition, items and logs, as files or directories (- is standard input)
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    pub files: Vec<String>,
    /// The table, bucket or sheet to take, where the files hold several
    #[arg(long, value_name = "NAME")]
    pub table: Option<String>,
    /// A value that the files leave open, such as a template's parameter
    #[arg(long, value_name = "NAME=VALUE", value_parser = crate::arguments::parse_name_value_from_end)]
    answer: Vec<(String, String)>,
    /// Replay the rows at their own timestamps, in place of guessed access patterns
    #[arg(long)]
    replay: bool,
    /// Keep a model's few example items as they are
    #[arg(long)]
    no_grow: bool,
    /// Add the access patterns of a CSV or TSV file, whose header names columns such as name, op, entity, by and rate
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    access_patterns: Option<String>,
}

type InputFilter<'a> = dyn FnMut(&mut InputFileSet) -> Result<(), CliError> + 'a;

/// A parsed scenario whose data files are not necessarily loaded.
pub struct ParsedScenario {
    source: ScenarioSource,
    pub document: ScenarioDocument,
    pub scenario: Scenario,
    tables: Vec<(String, ColumnTable)>,
    /// The directory that data file paths are relative to. `None` for a link, which is untrusted
    /// and must not select local files.
    base_directory: Option<PathBuf>,
    /// Input files that have no effect on `scenario`.
    pub unused_files: Vec<String>,
}

impl InputArguments {
    pub fn collect_answers(&self, catalogue: &Catalogue) -> Vec<(String, String)> {
        let option_answers = [
            ("language", Some(catalogue.language.as_tag())),
            ("table", self.table.as_deref()),
            ("traffic", self.replay.then_some("replay")),
            ("grow", self.no_grow.then_some("no")),
        ];
        let option_answers = option_answers
            .into_iter()
            .filter_map(|(id, value)| Some((id.to_owned(), value?.to_owned())));
        option_answers.chain(self.answer.iter().cloned()).collect()
    }

    /// Parses or imports the scenario, applies `edits`, and adds the access patterns of
    /// `--access-patterns`.
    pub fn open_scenario(
        &self,
        edits: &[DocumentEdit],
        catalogue: &Catalogue,
    ) -> Result<ParsedScenario, CliError> {
        self.open_filtered_scenario(edits, &mut |_| Ok(()), catalogue)
    }

    /// Like `open_scenario`, with only the input files that `filter` retains.
    pub fn open_filtered_scenario(
        &self,
        edits: &[DocumentEdit],
        filter: &mut InputFilter,
        catalogue: &Catalogue,
    ) -> Result<ParsedScenario, CliError> {
        let parsed = self.open_files(edits, filter, catalogue)?;
        let Some(path) = &self.access_patterns else {
            return Ok(parsed);
        };
        let mut edit = CompoundEdit::new(parsed.document);
        for input in &InputFileSet::open_paths(Path::new(""), &[path])?.inputs {
            let sheet = edit.parse_sheet(&keyheat_import::read_text_file(input)?)?;
            edit.add_sheet(&sheet)?;
            if let Some(notice) = &sheet.notice {
                print::print_notice(catalogue.format_message(notice));
            }
        }
        // The text no longer matches the file, so an error must not cite the file's lines.
        let source = ScenarioSource {
            file: None,
            ..parsed.source
        };
        Ok(ParsedScenario {
            unused_files: parsed.unused_files,
            ..ParsedScenario::new(source, &edit.edits, parsed.tables, parsed.base_directory)?
        })
    }

    /// An import prints its preview to standard error.
    fn open_files(
        &self,
        edits: &[DocumentEdit],
        filter: &mut InputFilter,
        catalogue: &Catalogue,
    ) -> Result<ParsedScenario, CliError> {
        if let [argument] = self.files.as_slice()
            && link::is_link(argument)
            && !Path::new(argument).exists()
        {
            return ParsedScenario::new(
                ScenarioSource {
                    file: None,
                    text: link::decode_scenario(argument)?,
                },
                edits,
                Vec::new(),
                None,
            );
        }
        let mut files = InputFileSet::open_paths(Path::new(""), &self.files)?;
        filter(&mut files)?;
        let get_directory = |file: Option<&str>| {
            let directory = file.and_then(|file| Path::new(file).parent());
            Some(directory.unwrap_or(Path::new("")).to_owned())
        };
        if files.inputs.len() == 1
            && let Some((input, text)) = keyheat_import::find_scenario(&files.inputs)?
        {
            let source = ScenarioSource {
                file: Some(input.name.clone()),
                text,
            };
            return ParsedScenario::new(
                source,
                edits,
                Vec::new(),
                get_directory(Some(&input.name)),
            );
        }
        let answers = self.collect_answers(catalogue);
        let imported = match keyheat_import::import_files_with_host(
            &files.inputs,
            &answers,
            &files.create_host(),
        )? {
            ImportOutcome::NeedsAnswers(prompts) => return Err(CliError::Unanswered(prompts)),
            ImportOutcome::Done(imported) => imported,
        };
        drop(files);
        let guess_notice = (!imported.guesses.is_empty())
            .then(|| msg!("guesses-marked", n = imported.guesses.len()));
        imported
            .preview
            .iter()
            .chain(&guess_notice)
            .for_each(|message| print::print_notice(catalogue.format_message(message)));
        let (file, text) = imported.scenario_file.unzip();
        let base_directory = get_directory(file.as_deref());
        let text = text.unwrap_or_else(|| imported.document.to_toml());
        let source = ScenarioSource { file, text };
        Ok(ParsedScenario {
            unused_files: imported.unused_files,
            ..ParsedScenario::new(source, edits, imported.tables, base_directory)?
        })
    }
}

/// Reads the rows at `address`, which is the value of an entity's `file` key.
fn read_table(base_directory: &Path, address: &str) -> Result<ColumnTable, CliError> {
    let (names, section) = keyheat_scenario::file_address::parse_file_address(address, &|name| {
        base_directory.join(name).exists()
    });
    match keyheat_import::read_rows(
        &InputFileSet::open_paths(base_directory, &names)?.inputs,
        section,
        &|_| true,
    )? {
        Ok(rows) => Ok(rows.table),
        Err(prompts) => Err(msg!(
            "address-needs-table",
            file = address,
            options = prompts[0].options.join(", ")
        )
        .into()),
    }
}

impl ParsedScenario {
    pub fn new(
        mut source: ScenarioSource,
        edits: &[DocumentEdit],
        tables: Vec<(String, ColumnTable)>,
        base_directory: Option<PathBuf>,
    ) -> Result<Self, CliError> {
        let mut document = ScenarioDocument::from_toml(&source.text)
            .map_err(|diagnostic| source.create_error(diagnostic))?;
        if !edits.is_empty() {
            edits.iter().for_each(|edit| document.apply_edit(edit));
            source.text = document.to_toml();
        }
        let scenario = document
            .to_scenario()
            .map_err(|diagnostic| source.create_error(diagnostic))?;
        Ok(Self {
            source,
            document,
            scenario,
            tables,
            base_directory,
            unused_files: Vec::new(),
        })
    }

    pub fn load_session(self) -> Result<CliSession, CliError> {
        let Self {
            source,
            document,
            scenario,
            mut tables,
            base_directory,
            ..
        } = self;
        for entity in &scenario.inputs.entities {
            if let (EntitySource::File(address), Some(base_directory)) =
                (&entity.source, &base_directory)
                && tables.iter().all(|(existing, _)| existing != address)
            {
                tables.push((address.clone(), read_table(base_directory, address)?));
                memory::check_file_memory(&tables, Bytes(limits::FILES_MEMORY))?;
            }
        }
        let mut workbench = Workbench::default();
        workbench.add_files(tables);
        Ok(CliSession {
            source,
            document,
            scenario,
            workbench,
        })
    }
}

pub struct CliSession {
    pub source: ScenarioSource,
    pub document: ScenarioDocument,
    pub scenario: Scenario,
    pub workbench: Workbench,
}

impl CliSession {
    pub fn from_arguments(
        arguments: &InputArguments,
        catalogue: &Catalogue,
    ) -> Result<Self, CliError> {
        arguments.open_scenario(&[], catalogue)?.load_session()
    }

    pub fn run_workbench_operation<T>(
        &mut self,
        operation: impl FnOnce(&mut Workbench) -> Result<T, Diagnostic>,
    ) -> Result<T, CliError> {
        operation(&mut self.workbench).map_err(|diagnostic| self.source.create_error(diagnostic))
    }

    pub fn evaluate_designs(
        &mut self,
        design_name: Option<&str>,
    ) -> Result<Vec<DesignReport>, CliError> {
        let Scenario {
            inputs, designs, ..
        } = self.scenario.clone();
        let selected = match design_name {
            _ if designs.is_empty() => return Err(msg!("no-design").into()),
            Some(name) => std::slice::from_ref(&designs[find_design_index(&designs, name)?]),
            None => &designs,
        };
        self.run_workbench_operation(|workbench| {
            selected
                .iter()
                .map(|design| {
                    Ok(workbench
                        .evaluate_design(&inputs, design, None)?
                        .build_complete_report())
                })
                .collect()
        })
    }
}

pub fn find_design_index(designs: &[Design], name: &str) -> Result<usize, Message> {
    let names: Vec<&str> = designs.iter().map(|design| design.name.as_str()).collect();
    let index = names.iter().position(|existing| *existing == name);
    index.ok_or_else(|| {
        msg!("not-one-of", value = name, options = names.join(", ")).with_suggestion(name, names)
    })
}
