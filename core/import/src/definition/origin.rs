//! The source of a table definition, and the `[deployed]` section that records it.

use super::{TableCandidate, iter_key_attributes};
use crate::prompts::ImportPrompt;
use keyheat_columns::sorting::StableSort;
use keyheat_messages::Message;
use keyheat_scenario::{
    AttributeType, Capacity, DefinitionFormat, DeployedAttribute, DeployedIndex, DeployedStore,
    DeployedTable, KeyDefinition, ScalingResources, TableDesign, TableSettings, limits,
};
use std::rc::Rc;

/// A third of the scenario size limit, so that the other sections fit even if escaping doubles the
/// source.
const MAX_SOURCE_BYTES: usize = limits::SCENARIO_BYTES / 3;

#[derive(Clone)]
pub struct SourceFile {
    pub name: String,
    pub text: Rc<str>,
}

#[derive(Clone, Default)]
pub struct DefinitionOrigin {
    pub format: DefinitionFormat,
    pub address: Option<String>,
    /// The file that declares the table, then any that declare its auto scaling.
    pub files: Vec<SourceFile>,
    pub has_context: bool,
    /// Whether the definition is Terraform's state or plan, and not its configuration.
    pub is_state: bool,
    pub reserved_names: Vec<String>,
    pub dependents: Vec<String>,
    pub settings: TableSettings,
    /// The prompt to answer if the table's `Condition` is false or unresolved.
    pub condition: Option<ImportPrompt>,
    /// The error message if part of the definition cannot be read.
    pub error: Option<Message>,
}

impl SourceFile {
    pub fn new(path: &str, text: &str) -> Self {
        Self {
            name: crate::sniff::get_base_name(path).to_owned(),
            text: text.into(),
        }
    }
}

impl DefinitionOrigin {
    /// Concatenates the text of `files`. Only a Terraform definition has several files, so the file
    /// name headings are HCL comments.
    fn concatenate_source_files(&self) -> Option<String> {
        let with_heading = |file: &SourceFile| {
            format!(
                "# {}\n{}\n",
                file.name.replace(char::is_control, " "),
                file.text
            )
        };
        let source = match self.files.as_slice() {
            [] => return None,
            [file] => file.text.to_string(),
            files => files.iter().map(with_heading).collect(),
        };
        Some(source.trim_start_matches('\u{feff}').to_owned())
    }
}

/// `index` is empty for the table.
fn build_deployed_store(
    candidate: &TableCandidate,
    index: &str,
    keys: [&[KeyDefinition]; 2],
    capacity: &Capacity,
) -> DeployedStore {
    let [pk, sk] = keys.map(|key| iter_key_attributes(key).cloned().collect());
    let scaling = [0, 1].map(|access_index| {
        let scaling = candidate.declaration.find_scaling(index, access_index);
        scaling.map_or_else(ScalingResources::default, |scaling| {
            scaling.resources.clone()
        })
    });
    DeployedStore {
        pk,
        sk,
        capacity: capacity.clone(),
        scaling,
    }
}

/// Builds the `[deployed]` section without key templates. The templates of `design` are attribute
/// names.
pub fn build_deployed_table(
    candidate: &TableCandidate,
    design: &TableDesign,
    types: &[(String, String)],
    untranslated: Vec<String>,
) -> DeployedTable {
    let origin = &candidate.origin;
    let table = build_deployed_store(candidate, "", [&design.pk, &design.sk], &design.capacity);
    let mut indexes = Vec::new();
    for index in &design.indexes {
        let capacity = index
            .capacity
            .as_ref()
            .or((!index.local).then_some(&design.capacity));
        indexes.push(DeployedIndex {
            name: index.name.clone(),
            local: index.local,
            store: build_deployed_store(
                candidate,
                &index.name,
                [&index.pk, &index.sk],
                capacity.unwrap_or(&Capacity::default()),
            ),
            project: index.project.clone(),
            unmodeled: false,
        });
    }
    let mut key_attributes: Vec<DeployedAttribute> = Vec::new();
    let stores = std::iter::once(&table).chain(indexes.iter().map(|index| &index.store));
    for name in stores.flat_map(|store| store.pk.iter().chain(&store.sk)) {
        if key_attributes
            .iter()
            .all(|attribute| attribute.name != *name)
        {
            let is_declared = |type_code: &str| {
                types.iter().any(|(attribute_name, declared)| {
                    attribute_name == name && declared == type_code
                })
            };
            let declared = AttributeType::ALL
                .iter()
                .find(|kind| is_declared(kind.as_str()));
            let kind = declared.copied().unwrap_or_default();
            key_attributes.push(DeployedAttribute {
                name: name.clone(),
                kind,
                templates: Vec::new(),
            });
        }
    }
    let mut settings = origin.settings.clone();
    settings.untranslated.extend(untranslated);
    for scaling in &candidate.declaration.scaling {
        settings
            .untranslated
            .extend_from_slice(&scaling.untranslated);
    }
    settings.untranslated.stable_sort();
    settings.untranslated.dedup();
    let source = origin.concatenate_source_files();
    let is_too_large = source
        .as_ref()
        .is_some_and(|source| source.len() > MAX_SOURCE_BYTES);
    DeployedTable {
        format: origin.format,
        name: candidate.declaration.table.name.as_value().cloned(),
        address: origin.address.clone(),
        table,
        class: design.class,
        attributes: key_attributes,
        indexes,
        redacted: is_too_large && (origin.has_context || !settings.untranslated.is_empty()),
        settings,
        files: origin
            .files
            .iter()
            .map(|file| file.name.clone())
            .filter(|name| name.contains('.'))
            .collect(),
        source: source.filter(|_| !is_too_large),
        has_context: origin.has_context,
        reserved_names: origin.reserved_names.clone(),
        dependents: origin.dependents.clone(),
        other_tables: Vec::new(),
    }
}
