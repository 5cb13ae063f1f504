//! Table definitions. Each format is read into a `TableDeclaration`, and the selected one is
//! validated into a `TableDefinition`.

pub mod cloudformation;
mod condition;
mod declaration;
mod hcl_module;
mod includes;
mod intrinsics;
mod key_types;
pub mod mcp_schema;
pub mod merging;
mod origin;
mod properties;
pub mod serverless;
mod settings;
pub mod source_code;
mod terraform;
mod terraform_files;
mod terraform_settings;
pub mod terraform_state;
pub mod terraform_tables;
mod validation;
pub mod workbench;

pub use keyheat_scenario::tree::yaml;

use crate::modeled::TableModel;
use declaration::TableDeclaration;
use keyheat_messages::Message;
use keyheat_scenario::{DefinitionFormat, DeployedTable, KeyDefinition, TableDesign};
use keyheat_source::{UNRESOLVED, create_unresolved_marker};
use origin::DefinitionOrigin;
use serde_json::Value;

const ACCESS_NAMES: [&str; 2] = ["Read", "Write"];

fn format_scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

fn get_elements(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A table defined in a file, not yet validated: only the selected one must be complete.
pub struct TableCandidate {
    pub name: String,
    /// The table's identifier in the file, such as a logical id.
    pub label: String,
    /// The path of the file that contains the table declaration or its module call.
    pub file: String,
    /// The paths of the input files that count as used if this candidate is selected.
    pub used_files: Vec<String>,
    pub model: TableModel,
    declaration: TableDeclaration,
    origin: DefinitionOrigin,
}

/// Whether `candidates` are the tables of one application, which one export can update: those of one
/// template, model or Terraform module, or separate requests and descriptions.
pub fn is_one_definition(candidates: &[TableCandidate]) -> bool {
    let get_directory = |path: &str| path.rfind(['/', '\\']).map(|end| path[..end].to_owned());
    let is_request = |candidate: &TableCandidate| {
        matches!(
            candidate.origin.format,
            DefinitionFormat::CreateTable | DefinitionFormat::DescribeTable
        )
    };
    let [first, others @ ..] = candidates else {
        return false;
    };
    others.iter().all(|other| match first.origin.format {
        _ if is_request(first) => is_request(other),
        format if format != other.origin.format => false,
        DefinitionFormat::Terraform if !first.origin.is_state && !other.origin.is_state => {
            get_directory(&first.file) == get_directory(&other.file)
        }
        _ => first.file == other.file,
    })
}

/// Gives each Terraform table of `candidates` the source files of all of them.
pub fn share_source_files(candidates: &mut [TableCandidate]) {
    let mut files: Vec<origin::SourceFile> = Vec::new();
    for file in candidates
        .iter()
        .flat_map(|candidate| &candidate.origin.files)
    {
        if files.iter().all(|other| other.name != file.name) {
            files.push(file.clone());
        }
    }
    for candidate in candidates {
        if candidate.origin.format == DefinitionFormat::Terraform {
            candidate.origin.files.clone_from(&files);
        }
    }
}

impl TableCandidate {
    /// Returns the number of entities, and the number of access patterns, that an import needs for
    /// the table.
    pub fn estimate_scenario_size(&self) -> [usize; 2] {
        let index_count = self.declaration.global_indexes.as_slice().len();
        [
            self.model.entities.len().max(1),
            self.model.count_required_patterns(index_count),
        ]
    }

    fn new(
        file: &str,
        label: &str,
        declaration: TableDeclaration,
        origin: DefinitionOrigin,
    ) -> Self {
        Self {
            name: declaration
                .table
                .name
                .as_value()
                .map_or(label, String::as_str)
                .to_owned(),
            label: label.to_owned(),
            file: file.to_owned(),
            used_files: vec![file.to_owned()],
            model: TableModel::default(),
            declaration,
            origin,
        }
    }
}

/// A validated table definition. The key templates of `design` are attribute names.
#[derive(Clone, Default)]
pub struct TableDefinition {
    pub name: String,
    pub design: TableDesign,
    /// Each key attribute's type: `S`, `N` or `B`.
    pub attribute_types: Vec<(String, String)>,
    pub item_count: Option<f64>,
    pub item_bytes: Option<f64>,
    /// The table's Region, unless it is the default one and the table has no replicas.
    pub region: Option<String>,
    pub notes: Vec<Message>,
    /// The name and `ItemCount` of each index that declares an `ItemCount`.
    pub index_counts: Vec<(String, f64)>,
    /// `None` if the keys were guessed from items.
    pub deployed: Option<DeployedTable>,
    pub model: TableModel,
}

pub fn iter_key_attributes(key: &[KeyDefinition]) -> impl Iterator<Item = &String> {
    key.iter().flat_map(|key| &key.templates)
}

impl TableDefinition {
    /// Returns the attribute names of the partition key, then of the sort key if there is one.
    pub fn list_primary_attributes(&self) -> Vec<String> {
        iter_key_attributes(&self.design.pk)
            .chain(iter_key_attributes(&self.design.sk))
            .cloned()
            .collect()
    }

    /// Returns the key attributes of the indexes that are not in the primary key.
    pub fn list_index_attributes(&self) -> Vec<String> {
        let mut names = self.list_primary_attributes();
        for name in
            self.design.indexes.iter().flat_map(|index| {
                iter_key_attributes(&index.pk).chain(iter_key_attributes(&index.sk))
            })
        {
            names.extend((!names.contains(name)).then(|| name.clone()));
        }
        names.split_off(self.list_primary_attributes().len())
    }

    pub fn has_type(&self, attribute: &str, expected: &str) -> bool {
        self.attribute_types
            .iter()
            .any(|(name, attribute_type)| name == attribute && attribute_type == expected)
    }
}
