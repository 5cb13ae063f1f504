//! Reads a code repository: selects the files that can define a table, parses its source code, and
//! merges their declarations.

mod file_roles;
mod file_tree;

pub use file_tree::FileTree;

use crate::context::{ImportContext, RowSetRole};
use crate::definition::{merging, serverless, source_code};
use crate::prompts::{ImportError, PromptAnswers};
use crate::sniff::{add_file_context, get_base_name};
use crate::usage::MAX_LISTED_FILES;
use crate::{ImportedScenario, InputFile, formats, join};
use file_roles::SelectedFiles;
use keyheat_messages::{Message, msg};
use keyheat_source::directories::{IGNORE_FILE, is_project_manifest};
use keyheat_source::{Answers, SourceFiles, SourceModel};

/// A directory with this many source files is a project, even without a manifest.
const MIN_PROJECT_SOURCE_FILES: usize = 20;

pub type SourceParser<'a> = &'a dyn Fn(&dyn SourceFiles, &Answers) -> SourceModel;
pub type FileOpener<'a> = Box<dyn Fn(&str) -> Option<InputFile<'static>> + 'a>;

/// The host services, which differ between the CLI and the browser.
pub struct ImportHost<'a> {
    /// The page runs the parsers in a module of their own, and passes their result.
    pub parse_sources: SourceParser<'a>,
    /// The directory that no import or include may leave, in the form of `InputFile::name`. By
    /// default, the innermost directory that contains the inputs.
    pub root: Option<String>,
    /// Opens a file under `root` that an input refers to, and that is not itself an input.
    pub open_related: FileOpener<'a>,
}

impl<'a> ImportHost<'a> {
    pub fn with_parser(parse_sources: SourceParser<'a>) -> Self {
        Self {
            parse_sources,
            root: None,
            open_related: Box::new(|_| None),
        }
    }
}

impl Default for ImportHost<'_> {
    fn default() -> Self {
        Self::with_parser(&keyheat_source::read_sources)
    }
}

/// The input files and the declarations in their source code.
pub struct Repository<'a, 'b> {
    inputs: &'a [&'a InputFile<'b>],
    answers: PromptAnswers<'a>,
    tree: FileTree<'a, 'b>,
    model: SourceModel,
}

impl<'a, 'b> Repository<'a, 'b> {
    pub fn new(
        inputs: &'a [&'a InputFile<'b>],
        answers: PromptAnswers<'a>,
        host: &'a ImportHost<'a>,
    ) -> Self {
        let tree = FileTree::new(inputs, host);
        let model = match tree.list_paths().is_empty() {
            true => SourceModel::default(),
            false => (host.parse_sources)(&tree, &answers.0.iter().cloned().collect()),
        };
        Self {
            inputs,
            answers,
            tree,
            model,
        }
    }

    fn iter_directory_names(&self) -> impl Iterator<Item = &str> {
        let inputs = self.inputs.iter().filter(|input| input.is_from_directory);
        inputs.map(|input| get_base_name(&input.name))
    }

    fn count_source_files(&self) -> usize {
        self.iter_directory_names()
            .filter(|name| crate::sniff::has_source_extension(name))
            .count()
    }

    /// Whether the inputs include a software project, whose data files are not the table's items.
    pub fn is_project(&self) -> bool {
        let source_count = self.count_source_files();
        let has_declarations = !self.model.tables.is_empty() || !self.model.diagnostics.is_empty();
        self.iter_directory_names().any(is_project_manifest)
            || source_count >= MIN_PROJECT_SOURCE_FILES
            || (source_count > 0 && has_declarations)
    }

    /// Counts the project indicators in the directories, from 0 to 2: source code and a
    /// `.gitignore`.
    pub fn count_project_indicators(&self) -> usize {
        let is_code =
            |name: &str| crate::sniff::has_source_extension(name) || name.ends_with(".tf");
        usize::from(self.iter_directory_names().any(is_code))
            + usize::from(self.iter_directory_names().any(|name| name == IGNORE_FILE))
    }

    /// Like `read_all_candidates`, without a project's invalid tables.
    pub fn read_context(&self, is_project: bool) -> Result<ImportContext<'a>, ImportError> {
        let mut context = self.read_all_candidates(is_project)?;
        if context.has_merged_tables {
            merging::remove_invalid_tables(&mut context);
        }
        Ok(context)
    }

    /// Returns the file and the cause of each declaration in source code that was not read.
    /// Syntax errors are first, since they leave the declarations of other files unresolved.
    pub fn list_skipped_declarations(&self) -> Vec<(String, Message)> {
        use keyheat_source::DiagnosticKind::{
            ConditionalDeclaration, SyntaxError, UnsupportedSetting,
        };
        let diagnostics = self.model.diagnostics.iter();
        (diagnostics.clone().filter(|it| it.kind == SyntaxError))
            .chain(diagnostics.filter(|it| it.kind != SyntaxError))
            .filter(|it| !matches!(it.kind, ConditionalDeclaration | UnsupportedSetting))
            .map(|diagnostic| {
                let cause = source_code::describe_diagnostic(diagnostic, &self.tree);
                (self.tree.format_name(&diagnostic.location.file), cause)
            })
            .collect()
    }

    /// Reads the inputs. If `is_project`, a file from a directory is read only if it can define a
    /// table or is DynamoDB's own output, and an error in it is a notice.
    pub fn read_all_candidates(&self, is_project: bool) -> Result<ImportContext<'a>, ImportError> {
        let mut selected = match is_project {
            true => file_roles::select_project_files(self.inputs, &self.tree),
            false => SelectedFiles::from_all(self.inputs),
        };
        let services = serverless::expand_services(&selected.inputs, &self.tree, self.answers);
        let mut consumed: Vec<String> = (services.iter())
            .flat_map(|service| service.list_files())
            .collect();
        if !self.model.tables.is_empty() {
            let parsed_files = self.model.parsed_files.iter();
            consumed.extend(parsed_files.map(|path| self.tree.format_name(path)));
        }
        consumed.sort();
        let is_consumed = |input: &InputFile| consumed.binary_search(&input.name).is_ok();
        let (source_inputs, other_inputs): (Vec<&InputFile>, _) = (selected.inputs.drain(..))
            .filter(|input| !is_consumed(input) && get_base_name(&input.name) != IGNORE_FILE)
            .partition(|input| {
                !input.is_from_directory && keyheat_source::is_source_path(&input.name)
            });
        let mut context =
            formats::read_files_with_mode(&other_inputs, self.answers, &|_| true, is_project)?;
        context.row_set_builders.retain(|builder| {
            builder.role == RowSetRole::Examples
                || !builder
                    .files
                    .iter()
                    .all(|file| selected.definition_names.contains(file))
        });
        for service in &services {
            service.add_candidates(&mut context);
        }
        source_code::add_candidates(&mut context, &self.model, &self.tree);
        for input in source_inputs {
            if self.model.tables.is_empty() {
                return Err(self.create_no_table_error(Some(input)).into());
            }
            context.usage.record_unused_file(&input.name);
        }
        selected.skipped.retain(|input| !is_consumed(input));
        match selected.skipped.len() {
            0..=MAX_LISTED_FILES => (selected.skipped.iter())
                .for_each(|input| context.usage.record_skipped_file(&input.name)),
            count => context.add_note(msg!("project-files-skipped", n = count)),
        }
        if is_project {
            context.required_files = Some(self.list_required_files(&other_inputs, consumed));
        }
        context.root_name = self.tree.get_root_name();
        merging::merge_candidates(&mut context)?;
        Ok(context)
    }

    /// Returns the names of the inputs that give the same import without the others.
    fn list_required_files(&self, read: &[&InputFile], mut names: Vec<String>) -> Vec<String> {
        names.extend(read.iter().map(|input| input.name.clone()));
        let is_manifest = |input: &&&InputFile| is_project_manifest(get_base_name(&input.name));
        names.extend(
            self.inputs
                .iter()
                .find(is_manifest)
                .map(|input| input.name.clone()),
        );
        names
    }

    /// `input` is the source file that the user named, if any.
    fn create_no_table_error(&self, input: Option<&InputFile>) -> Message {
        let mut diagnostics = self.model.diagnostics.iter();
        match (diagnostics.next(), input) {
            (Some(diagnostic), _) => msg!(
                "no-table-read",
                cause = source_code::describe_diagnostic(diagnostic, &self.tree)
            ),
            (None, Some(input)) => add_file_context(input, msg!("source-has-no-table")),
            (None, None) => msg!("project-has-no-table"),
        }
    }

    /// Imports the inputs as a project. Returns `Ok(Err(cause))` if they have no table or rows.
    pub fn import_project(&self) -> Result<Result<ImportedScenario, Message>, ImportError> {
        let context = self.read_context(true)?;
        if !context.candidates.is_empty() || !context.row_set_builders.is_empty() {
            return join::build_scenario(context, self.inputs).map(Ok);
        }
        let no_table = msg!("no-table-defined");
        let cause = context.no_data_cause.filter(|cause| *cause != no_table);
        Ok(Err(
            cause.unwrap_or_else(|| self.create_no_table_error(None))
        ))
    }
}

/// Returns the path under the root of each of `inputs`, and the paths that `host.parse_sources` would
/// search.
pub fn list_source_paths(inputs: &[InputFile], host: &ImportHost) -> (Vec<String>, Vec<String>) {
    let tree = FileTree::new(&inputs.iter().collect::<Vec<_>>(), host);
    let paths = inputs.iter().map(|input| tree.format_path(&input.name));
    (paths.collect(), tree.list_paths())
}
