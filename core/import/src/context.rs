//! Accumulates the contents of the input files by kind, before `join` combines them.

use super::definition::TableCandidate;
use super::formats::changes::ChangeIndex;
use super::formats::logs::OperationCounts;
use super::formats::manifest::Manifest;
use super::insights::KeyTrafficReport;
use super::prompts::PromptAnswers;
use super::usage::FileUsage;
use super::{address, default_scenario};
use keyheat_columns::sorting::StableSort;
use keyheat_engine::data::{ColumnTable, TableBuilder};
use keyheat_messages::Message;
use keyheat_messages::msg;

const MAX_ROW_SETS: usize = 200;

/// The kind of rows in a row set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowSetRole {
    /// Rows of unknown origin.
    Plain,
    /// Items from a DynamoDB table.
    Items,
    /// The example items of a NoSQL Workbench model.
    Examples,
    Objects,
    BucketLog,
    TableLog,
    /// The change records of an incremental export or a stream.
    Changes,
}

impl RowSetRole {
    pub fn is_log(self) -> bool {
        matches!(self, Self::BucketLog | Self::TableLog | Self::Changes)
    }

    pub fn is_bucket(self) -> bool {
        matches!(self, Self::BucketLog | Self::Objects)
    }
}

/// Accumulates rows of one role from one or more files.
pub struct RowSetBuilder {
    pub role: RowSetRole,
    /// The name of the rows' table, bucket or sheet, if the file specifies one.
    pub section: String,
    /// Rows from different files are combined only if this value is equal.
    schema_key: String,
    pub files: Vec<String>,
    pub rows: TableBuilder,
    /// Whether the rows are a list in a JSON document of unrecognized format, which may be
    /// configuration or an API response.
    pub is_unconfirmed: bool,
    /// Whether an ambiguous first row was read as data, which the address must record.
    pub has_rejected_header: bool,
}

/// The rows of a finished `RowSetBuilder`.
pub struct RowSet {
    pub role: RowSetRole,
    pub section: String,
    /// The value of an entity's `file` key that selects these rows.
    pub address: String,
    pub table: ColumnTable,
}

pub struct ImportContext<'a> {
    pub answers: PromptAnswers<'a>,
    /// Whether a column's values are needed, or only its size.
    pub is_column_needed: &'a dyn Fn(&str) -> bool,
    /// The file being read.
    pub file: String,
    pub file_bytes: u64,
    pub row_set_builders: Vec<RowSetBuilder>,
    pub candidates: Vec<TableCandidate>,
    /// The paths of the files that contain all or part of a table definition.
    pub definition_files: Vec<String>,
    /// The report of the last of `report_files`.
    pub report: Option<KeyTrafficReport>,
    pub report_files: Vec<String>,
    pub manifests: Vec<Manifest>,
    pub notes: Vec<Message>,
    /// The first of `notes` that reports why a file contains no table or rows.
    pub no_data_cause: Option<Message>,
    pub usage: FileUsage,
    pub changes: ChangeIndex,
    /// Counts of logged requests that specify no table or bucket.
    pub skipped_events: OperationCounts,
    /// Whether the inputs include a software project, in which a file with an error is skipped.
    pub is_project: bool,
    /// Whether each of `candidates` is known to be a different table of one application.
    pub has_merged_tables: bool,
    /// The name of the directory that contains the inputs.
    pub root_name: Option<String>,
    /// See `ImportedScenario::required_files`.
    pub required_files: Option<Vec<String>>,
}

/// Sets the row sizes of `table` from its `size` column, using the mean where a value is missing.
/// Other columns add no bytes.
fn set_object_sizes(table: &mut ColumnTable) {
    let column = table.find_column("size").map(|index| &table.columns[index]);
    let texts = column.iter().flat_map(|column| {
        (0..column.texts.get_code_count() as u32).map(|code| column.texts.get(code))
    });
    let sizes: Vec<Option<f64>> = texts.map(|text| text.parse().ok()).collect();
    let size = |row: usize| sizes[column?.codes[row] as usize];
    let (sum, count) = (0..table.row_count)
        .filter_map(size)
        .fold((0.0, 0.0), |(sum, count), size| (sum + size, count + 1.0));
    let mean_size = sum / f64::max(count, 1.0);
    table.sizes = Some(
        (0..table.row_count)
            .map(|row| size(row).unwrap_or(mean_size) as u32)
            .collect::<Vec<_>>()
            .into(),
    );
    table.has_object_sizes = true;
}

impl<'a> ImportContext<'a> {
    pub fn new(answers: PromptAnswers<'a>, is_column_needed: &'a dyn Fn(&str) -> bool) -> Self {
        Self {
            answers,
            is_column_needed,
            file: String::new(),
            file_bytes: 0,
            row_set_builders: Vec::new(),
            candidates: Vec::new(),
            definition_files: Vec::new(),
            report: None,
            report_files: Vec::new(),
            manifests: Vec::new(),
            notes: Vec::new(),
            no_data_cause: None,
            usage: FileUsage::default(),
            changes: ChangeIndex::default(),
            skipped_events: OperationCounts::default(),
            is_project: false,
            has_merged_tables: false,
            root_name: None,
            required_files: None,
        }
    }

    /// Returns the builder for the current file's rows with this `role`, `section` and
    /// `schema_key`, creating it if necessary.
    pub fn get_row_set_builder(
        &mut self,
        role: RowSetRole,
        section: &str,
        schema_key: &str,
    ) -> Result<&mut RowSetBuilder, Message> {
        let is_match = |builder: &RowSetBuilder| {
            builder.role == role && builder.section == section && builder.schema_key == schema_key
        };
        let index = self
            .row_set_builders
            .iter()
            .position(is_match)
            .unwrap_or(self.row_set_builders.len());
        if index == MAX_ROW_SETS {
            return Err(msg!("too-many-tables", most = MAX_ROW_SETS));
        }
        if index == self.row_set_builders.len() {
            let section = section.to_owned();
            let schema_key = schema_key.to_owned();
            self.row_set_builders.push(RowSetBuilder {
                role,
                section,
                schema_key,
                files: Vec::new(),
                rows: TableBuilder::default(),
                is_unconfirmed: false,
                has_rejected_header: false,
            });
        }
        let builder = &mut self.row_set_builders[index];
        if builder.files.last() != Some(&self.file) {
            builder.files.push(self.file.clone());
        }
        Ok(builder)
    }

    pub fn get_table_builder(
        &mut self,
        role: RowSetRole,
        section: &str,
        schema_key: &str,
    ) -> Result<&mut TableBuilder, Message> {
        Ok(&mut self.get_row_set_builder(role, section, schema_key)?.rows)
    }

    /// Returns the builder for rows with the columns `names`. Its role is `Objects` if they are an
    /// inventory's columns.
    pub fn get_builder_for_columns(
        &mut self,
        section: &str,
        names: &[String],
    ) -> Result<&mut RowSetBuilder, Message> {
        let role = if default_scenario::is_object_list(names.iter().map(String::as_str)) {
            RowSetRole::Objects
        } else {
            RowSetRole::Plain
        };
        let mut sorted = names.to_vec();
        sorted.stable_sort();
        self.get_row_set_builder(role, section, &sorted.join("\n"))
    }

    pub fn add_candidate(&mut self, candidate: TableCandidate) {
        self.candidates.push(candidate);
        self.definition_files.push(self.file.clone());
    }

    pub fn set_report(&mut self, report: KeyTrafficReport) {
        self.report = Some(report);
        self.report_files.push(self.file.clone());
    }

    /// Whether any input file contains a table definition or a Contributor Insights report.
    pub fn has_table_description(&self) -> bool {
        !self.definition_files.is_empty() || self.report.is_some()
    }

    pub fn add_no_data_note(&mut self, note: Message) {
        self.no_data_cause.get_or_insert_with(|| note.clone());
        self.add_note(note);
    }

    pub fn add_note(&mut self, note: Message) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Removes all builders, and finishes those whose index satisfies `is_selected`.
    pub fn finish_row_sets(
        &mut self,
        is_selected: impl Fn(usize) -> bool,
    ) -> Result<Vec<RowSet>, Message> {
        let needs_section = |builder: &RowSetBuilder| {
            let others = self
                .row_set_builders
                .iter()
                .filter(|other| other.role != RowSetRole::Changes);
            builder.role == RowSetRole::Changes
                || others
                    .filter(|other| other.files.iter().any(|file| builder.files.contains(file)))
                    .count()
                    > 1
        };
        let address = |builder: &RowSetBuilder| {
            address::format_address(builder, needs_section(builder), &self.manifests)
        };
        let addresses: Vec<String> = self.row_set_builders.iter().map(address).collect();
        let builders = std::mem::take(&mut self.row_set_builders)
            .into_iter()
            .zip(addresses)
            .enumerate();
        let finish_builder = |(builder, address): (RowSetBuilder, String)| {
            let mut table = builder.rows.into_table()?;
            if builder.role.is_bucket() {
                set_object_sizes(&mut table);
            }
            Ok(RowSet {
                role: builder.role,
                section: builder.section,
                address,
                table,
            })
        };
        builders
            .filter(|(index, _)| is_selected(*index))
            .map(|(_, builder)| finish_builder(builder))
            .collect()
    }
}
