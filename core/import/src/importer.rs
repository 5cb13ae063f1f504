//! The interface of a file format, and the list of all formats.
//!
//! `import_lightweight` does not use this module, so the page's initial bundle contains no format
//! parser. It handles text with CSV row structure before any importer is called.

use super::InputFile;
use super::context::ImportContext;
use super::definition::{cloudformation, mcp_schema, terraform_state, terraform_tables, workbench};
use super::formats::json_layout::ObjectPrefix;
use super::formats::{
    access_log, contributors, delimited, documents, ion, listing, parquet, workbook,
};
use super::sniff::{InputFileFormat, PeekedStream, ReadError};
use keyheat_engine::data::{json, records};
use keyheat_messages::Message;
use keyheat_scenario::limits;
use serde_json::Value;

/// Reads one format, and adds table candidates, rows or a report to the `ImportContext`.
pub trait Importer {
    fn detect_format(&self, file: &OpenedFile) -> bool;

    fn read_file(&mut self, context: &mut ImportContext, file: OpenedFile)
    -> Result<(), ReadError>;

    /// Called after the last file, for a format whose files depend on each other.
    fn finish_reading(&mut self, _context: &mut ImportContext) -> Result<(), Message> {
        Ok(())
    }
}

/// Returns the importers in priority order. The first whose `detect_format` returns true reads the
/// file, so specific formats precede general ones.
pub fn create_importers() -> Vec<Box<dyn Importer>> {
    vec![
        Box::new(parquet::ParquetImporter),
        Box::new(workbook::WorkbookImporter),
        Box::new(listing::InventoryImporter),
        Box::new(workbench::WorkbenchImporter),
        Box::new(contributors::ContributorsImporter),
        Box::new(terraform_state::TerraformStateImporter),
        Box::new(mcp_schema::McpSchemaImporter),
        Box::new(cloudformation::CloudFormationImporter),
        Box::new(terraform_tables::TerraformImporter::default()),
        Box::new(documents::JsonRowsImporter),
        Box::new(ion::IonImporter),
        Box::new(access_log::AccessLogImporter),
        Box::new(listing::ListingImporter),
        Box::new(listing::KeyListImporter),
        Box::new(delimited::DelimitedImporter),
    ]
}

/// An input file with the metadata used for format detection.
pub struct OpenedFile<'a, 'b> {
    pub input: &'a InputFile<'b>,
    /// The decompressed content. Text is in UTF-8.
    pub stream: PeekedStream<'b>,
    /// `None` for a binary file.
    pub syntax: Option<InputFileFormat>,
    /// The column names specified for this file by a manifest.
    pub manifest_columns: Option<Vec<String>>,
    /// Whether the file is a JSON object that describes a table or its traffic, and is not rows.
    pub is_json_definition: bool,
    json_members: Vec<String>,
}

impl<'a, 'b> OpenedFile<'a, 'b> {
    pub fn new(
        input: &'a InputFile<'b>,
        stream: PeekedStream<'b>,
        is_text: bool,
        manifest_columns: Option<Vec<String>>,
    ) -> Self {
        let syntax = is_text.then(|| InputFileFormat::from_file(&input.name, &stream));
        let object = match syntax {
            Some(InputFileFormat::Json) => {
                let head = records::get_utf8_prefix(&stream.head);
                // An array of CreateTable requests is recognized by its first element.
                let first_element = head
                    .trim_start()
                    .strip_prefix('[')
                    .map(ObjectPrefix::from_json);
                first_element
                    .filter(|element| {
                        ["KeySchema", "AttributeDefinitions"]
                            .iter()
                            .all(|name| element.has_any_member(&[name]))
                    })
                    .unwrap_or_else(|| ObjectPrefix::from_json(head))
            }
            _ => ObjectPrefix::default(),
        };
        Self {
            is_json_definition: object.is_definition(),
            json_members: object.iter_names().map(str::to_owned).collect(),
            input,
            stream,
            syntax,
            manifest_columns,
        }
    }

    pub fn has_magic_bytes(&self, magic_bytes: &[u8]) -> bool {
        self.syntax.is_none() && self.stream.head.starts_with(magic_bytes)
    }

    /// Whether the file starts with a JSON object that has the member `name`.
    pub fn has_json_member(&self, name: &str) -> bool {
        self.json_members.iter().any(|member| member == name)
    }

    pub fn into_definition_text(self) -> Result<String, Message> {
        self.stream.into_text(limits::DEFINITION_BYTES)
    }
}

/// Parses a sequence of JSON values.
pub fn parse_json_documents(text: &str) -> Result<Vec<Value>, Message> {
    serde_json::Deserializer::from_str(text)
        .into_iter()
        .collect::<Result<_, _>>()
        .map_err(|error| json::build_parse_error(&error))
}
