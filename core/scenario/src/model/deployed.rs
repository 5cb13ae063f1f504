//! The `[deployed]` section: an imported table definition, used as the baseline that exports
//! compare each design with.

mod redaction;
mod settings;

pub use settings::TableSettings;

use crate::reader::{SectionReader, TomlNode};
use crate::schema::{
    Entry, Names, Property, Text, deployed, deployed_attribute, deployed_index, deployed_store,
    root,
};
use crate::{Capacity, Diagnostic, Literal, Projection, ScenarioPath, TableClass};
use keyheat_messages::msg;
use strum::{EnumString, IntoStaticStr, VariantArray, VariantNames};

/// The properties for auto scaling resource addresses, as `[read, write]` pairs of `[target,
/// policy]`.
const SCALING_PROPERTIES: [[Property<Text>; 2]; 2] = [
    [deployed_store::READ_TARGET, deployed_store::READ_POLICY],
    [deployed_store::WRITE_TARGET, deployed_store::WRITE_POLICY],
];

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    EnumString,
    IntoStaticStr,
    VariantArray,
    VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum DefinitionFormat {
    /// Also SAM, serverless.yml and the output of `cdk synth`.
    #[strum(serialize = "cloudformation")]
    CloudFormation,
    Terraform,
    #[default]
    CreateTable,
    DescribeTable,
    Workbench,
    /// Code or a schema, which no export edits.
    SourceCode,
}

impl DefinitionFormat {
    pub const ALL: &[Self] = <Self as VariantArray>::VARIANTS;

    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    EnumString,
    IntoStaticStr,
    VariantArray,
    VariantNames,
)]
pub enum AttributeType {
    #[default]
    #[strum(serialize = "S")]
    String,
    #[strum(serialize = "N")]
    Number,
    #[strum(serialize = "B")]
    Binary,
}

impl AttributeType {
    pub const ALL: &[Self] = <Self as VariantArray>::VARIANTS;

    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// A key attribute of the table or of an index.
#[derive(Clone, Debug, PartialEq)]
pub struct DeployedAttribute {
    pub name: String,
    pub kind: AttributeType,
    /// Pairs of an entity name and the template that produces this attribute in its stored items.
    pub templates: Vec<(String, String)>,
}

/// The addresses of the auto scaling target and policy for read or write capacity.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ScalingResources {
    pub target: Option<String>,
    pub policy: Option<String>,
}

/// The key schema and capacity of a table or an index. `pk` and `sk` are attribute names.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DeployedStore {
    pub pk: Vec<String>,
    pub sk: Vec<String>,
    pub capacity: Capacity,
    /// The auto scaling resources, as `[read, write]`.
    pub scaling: [ScalingResources; 2],
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DeployedIndex {
    pub name: String,
    pub local: bool,
    /// An LSI's `pk` is empty.
    pub store: DeployedStore,
    pub project: Projection,
    /// True if no imported item has this index's key attributes. The index is omitted from designs
    /// and preserved in exports.
    pub unmodeled: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DeployedTable {
    pub format: DefinitionFormat,
    /// `None` if the deployment tool generates the name.
    pub name: Option<String>,
    /// The Terraform address or the CloudFormation logical id.
    pub address: Option<String>,
    pub table: DeployedStore,
    pub class: TableClass,
    pub attributes: Vec<DeployedAttribute>,
    pub indexes: Vec<DeployedIndex>,
    pub settings: TableSettings,
    /// The names of the files included in `source`.
    pub files: Vec<String>,
    /// The original text of the definition.
    pub source: Option<String>,
    /// The labels and table names in the Terraform module that a second table could collide with.
    pub reserved_names: Vec<String>,
    /// The addresses of the Terraform resources and modules that refer to the table or to its auto scaling.
    pub dependents: Vec<String>,
    /// True if `source` also contains other resources or expressions.
    pub has_context: bool,
    /// True if part of the definition was redacted, so deploying an export would remove that part
    /// from the table.
    pub redacted: bool,
    /// The other tables of the same definition. One without `source` is defined in this table's.
    pub other_tables: Vec<DeployedTable>,
}

impl DeployedAttribute {
    fn from_node(node: TomlNode) -> Result<Self, Diagnostic> {
        let mut section = node.read_section()?;
        let kind = section.read_property(&deployed_attribute::TYPE)?;
        let templates = section.read_property(&deployed_attribute::TEMPLATE)?;
        section.finish_section(Self {
            name: node.path().last().to_owned(),
            kind,
            templates,
        })
    }

    fn to_entry(&self) -> (String, Literal) {
        let entries = vec![
            deployed_attribute::TYPE.encode_entry(&self.kind),
            deployed_attribute::TEMPLATE.encode_non_default_entry(&self.templates),
        ];
        (self.name.clone(), Literal::from_entries(entries))
    }
}

impl DeployedStore {
    fn from_section(
        section: &mut SectionReader,
        pk_property: &Property<Names>,
    ) -> Result<Self, Diagnostic> {
        let pk = section.read_property(pk_property)?;
        let sk = section.read_property(&deployed_store::SK)?;
        let capacity = section
            .read_property_with(&deployed_store::CAPACITY, Capacity::from_node)?
            .unwrap_or_default();
        let mut scaling: [ScalingResources; 2] = Default::default();
        for (resources, [target, policy]) in scaling.iter_mut().zip(SCALING_PROPERTIES) {
            resources.target = section.read_optional(&target)?;
            resources.policy = section.read_optional(&policy)?;
        }
        Ok(Self {
            pk,
            sk,
            capacity,
            scaling,
        })
    }

    fn to_entries(&self, pk_property: &Property<Names>) -> Vec<Entry> {
        let mut entries = vec![
            pk_property.encode_non_default_entry(&self.pk),
            deployed_store::SK.encode_non_default_entry(&self.sk),
            (
                deployed_store::CAPACITY.key,
                self.capacity.encode_non_default_capacity(),
            ),
        ];
        for (resources, [target, policy]) in self.scaling.iter().zip(SCALING_PROPERTIES) {
            entries.extend([
                target.encode_optional_entry(resources.target.as_ref()),
                policy.encode_optional_entry(resources.policy.as_ref()),
            ]);
        }
        entries
    }
}

impl DeployedIndex {
    fn from_node(node: TomlNode) -> Result<Self, Diagnostic> {
        let mut section = node.read_section()?;
        let name = section.read_property(&deployed_index::NAME)?;
        let local = section.read_property(&deployed_index::LOCAL)?;
        let store = DeployedStore::from_section(&mut section, &deployed_index::PK)?;
        let project = section
            .read_property_with(&deployed_index::PROJECT, Projection::from_node)?
            .unwrap_or_default();
        let unmodeled = section.read_property(&deployed_index::UNMODELED)?;
        section.finish_section(Self {
            name,
            local,
            store,
            project,
            unmodeled,
        })
    }

    fn to_literal(&self) -> Literal {
        let mut entries = vec![
            deployed_index::NAME.encode_entry(&self.name),
            deployed_index::LOCAL.encode_non_default_entry(&self.local),
        ];
        entries.extend(self.store.to_entries(&deployed_index::PK));
        entries.extend([
            (deployed_index::PROJECT.key, self.project.to_literal()),
            deployed_index::UNMODELED.encode_non_default_entry(&self.unmodeled),
        ]);
        Literal::from_entries(entries)
    }
}

impl DeployedTable {
    pub fn get_section_path() -> ScenarioPath {
        ScenarioPath::from_key(root::DEPLOYED.key)
    }

    /// Iterates over this table and `other_tables`.
    pub fn iter_tables(&self) -> impl Iterator<Item = &Self> + Clone {
        std::iter::once(self).chain(&self.other_tables)
    }

    fn read_other_tables(node: TomlNode) -> Result<Vec<Self>, Diagnostic> {
        let nodes = node.read_list()?;
        let max_count = deployed::OTHER_TABLE.value_type.max_length;
        if nodes.len() > max_count {
            return Err(node.build_length_diagnostic(nodes.len(), max_count));
        }
        let read_table = |node: TomlNode| Self::from_section(node.read_section()?);
        nodes.into_iter().map(read_table).collect()
    }

    pub(super) fn from_node(node: TomlNode) -> Result<Self, Diagnostic> {
        let mut section = node.read_section()?;
        let other_tables =
            section.read_property_with(&deployed::OTHER_TABLE, Self::read_other_tables)?;
        Ok(Self {
            other_tables: other_tables.unwrap_or_default(),
            ..Self::from_section(section)?
        })
    }

    fn from_section(mut section: SectionReader) -> Result<Self, Diagnostic> {
        let read_indexes = |node: TomlNode| {
            node.read_list()?
                .into_iter()
                .map(DeployedIndex::from_node)
                .collect()
        };
        let attributes = section
            .read_property_with(&deployed::ATTRIBUTES, |node| {
                node.read_entries(DeployedAttribute::from_node)
            })?
            .unwrap_or_default();
        let deployed = Self {
            format: section.read_property(&deployed::FORMAT)?,
            name: section.read_optional(&deployed::NAME)?,
            address: section.read_optional(&deployed::ADDRESS)?,
            table: DeployedStore::from_section(&mut section, &deployed::PK)?,
            class: section.read_property(&deployed::CLASS)?,
            attributes: attributes
                .into_iter()
                .map(|(_, attribute)| attribute)
                .collect(),
            indexes: section
                .read_property_with(&deployed::INDEX, read_indexes)?
                .unwrap_or_default(),
            settings: section
                .read_property_with(&deployed::SETTINGS, TableSettings::from_node)?
                .unwrap_or_default(),
            files: section.read_property(&deployed::FILES)?,
            source: section.read_optional(&deployed::SOURCE)?,
            reserved_names: section.read_property(&deployed::RESERVED_NAMES)?,
            dependents: section.read_property(&deployed::DEPENDENTS)?,
            has_context: section.read_property(&deployed::HAS_CONTEXT)?,
            redacted: section.read_property(&deployed::REDACTED)?,
            other_tables: Vec::new(),
        };
        section.finish_section(())?;
        deployed.validate_key_attributes(&section.path)?;
        Ok(deployed)
    }

    /// Checks that the table has a partition key, and that `attributes` declares each key attribute.
    fn validate_key_attributes(&self, path: &ScenarioPath) -> Result<(), Diagnostic> {
        if self.table.pk.is_empty() {
            return Err(Diagnostic::new(
                path.join(deployed::PK.key),
                msg!("missing-key", key = deployed::PK.key),
            ));
        }
        let stores =
            std::iter::once(&self.table).chain(self.indexes.iter().map(|index| &index.store));
        let mut names = stores.flat_map(|store| store.pk.iter().chain(&store.sk));
        match names.find(|name| self.find_attribute(name).is_none()) {
            Some(name) => Err(Diagnostic::new(
                path.join(deployed::ATTRIBUTES.key),
                msg!("missing-key", key = name),
            )),
            None => Ok(()),
        }
    }

    pub fn find_attribute(&self, name: &str) -> Option<&DeployedAttribute> {
        self.attributes
            .iter()
            .find(|attribute| attribute.name == name)
    }

    /// Returns every key template with its path, whose last segment is the entity name.
    pub fn list_templates(&self) -> Vec<(ScenarioPath, &str)> {
        let mut templates = Vec::new();
        for (position, table) in self.iter_tables().enumerate() {
            let mut table_path = Self::get_section_path();
            if let Some(position) = position.checked_sub(1) {
                table_path = table_path.join(deployed::OTHER_TABLE.key).join(position);
            }
            for attribute in &table.attributes {
                let path = table_path
                    .join(deployed::ATTRIBUTES.key)
                    .join(&attribute.name)
                    .join(deployed_attribute::TEMPLATE.key);
                templates.extend(
                    attribute
                        .templates
                        .iter()
                        .map(|(entity, text)| (path.join(entity), text.as_str())),
                );
            }
        }
        templates
    }

    pub fn to_literal(&self) -> Literal {
        let indexes: Vec<Literal> = self.indexes.iter().map(DeployedIndex::to_literal).collect();
        let mut entries = vec![
            deployed::FORMAT.encode_entry(&self.format),
            deployed::NAME.encode_optional_entry(self.name.as_ref()),
            deployed::ADDRESS.encode_optional_entry(self.address.as_ref()),
        ];
        entries.extend(self.table.to_entries(&deployed::PK));
        entries.extend([
            deployed::CLASS.encode_non_default_entry(&self.class),
            (
                deployed::ATTRIBUTES.key,
                Some(Literal::Table(
                    self.attributes
                        .iter()
                        .map(DeployedAttribute::to_entry)
                        .collect(),
                )),
            ),
            (
                deployed::SETTINGS.key,
                (self.settings != TableSettings::default()).then(|| self.settings.to_literal()),
            ),
            deployed::RESERVED_NAMES.encode_non_default_entry(&self.reserved_names),
            deployed::DEPENDENTS.encode_non_default_entry(&self.dependents),
            deployed::HAS_CONTEXT.encode_non_default_entry(&self.has_context),
            deployed::REDACTED.encode_non_default_entry(&self.redacted),
            deployed::FILES.encode_non_default_entry(&self.files),
            deployed::SOURCE.encode_optional_entry(self.source.as_ref()),
            deployed::INDEX.encode_non_default_entry(&indexes),
            deployed::OTHER_TABLE.encode_non_default_entry(
                &self.other_tables.iter().map(Self::to_literal).collect(),
            ),
        ]);
        Literal::from_entries(entries)
    }
}
