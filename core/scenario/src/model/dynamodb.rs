mod table_list;

use crate::reader::{SectionReader, TomlNode};
use crate::schema::{Decode, Entry, PROJECT_KEYS, PROJECTION_KEYWORD, capacity, index, table};
use crate::{Capacity, Diagnostic, Entity, Filter, KeyDefinition, Literal, Prices, ScenarioPath};
use keyheat_aws::dynamodb::{self, MAX_KEY_ATTRIBUTES, MAX_LOCAL_INDEXES, StreamView, TableClass};
use keyheat_messages::msg;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TableDesign {
    /// The name of a `[[design.table]]`. `None` if the `[[design]]` itself has the table's keys.
    pub name: Option<String>,
    /// The names of the stored entities. Empty if the table stores all of them.
    pub entities: Vec<String>,
    pub pk: Vec<KeyDefinition>,
    pub sk: Vec<KeyDefinition>,
    pub indexes: Vec<IndexDesign>,
    pub capacity: Capacity,
    pub class: TableClass,
    /// The Region codes of a global table's replicas. The scenario's Region is implied.
    pub replicas: Vec<String>,
    pub pitr: bool,
    pub stream: Option<StreamView>,
    /// Whether advice must keep the primary key and the LSIs.
    pub locked: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct IndexDesign {
    pub name: String,
    pub pk: Vec<KeyDefinition>,
    pub sk: Vec<KeyDefinition>,
    pub local: bool,
    pub project: Projection,
    pub when: Filter,
    pub capacity: Option<Capacity>,
    /// Whether advice must keep the keys, `project` and `when`.
    pub locked: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Projection {
    #[default]
    All,
    Keys,
    Fields(Vec<String>),
}

impl Projection {
    pub(super) fn from_node(node: TomlNode) -> Result<Self, Diagnostic> {
        if node.is_list() {
            return Ok(Self::Fields(node.read_texts()?));
        }
        Ok(match PROJECTION_KEYWORD.decode(node)? {
            PROJECT_KEYS => Self::Keys,
            _ => Self::All,
        })
    }

    /// Encodes the projection, or returns `None` for the default, `All`.
    pub(crate) fn to_literal(&self) -> Option<Literal> {
        match self {
            Self::All => None,
            Self::Keys => Some(PROJECT_KEYS.into()),
            Self::Fields(fields) => Some(Literal::from_texts(fields)),
        }
    }

    /// Maps this projection's top-level attributes to the matching `fields`. A nested field is
    /// named `attribute.member`.
    pub fn restrict_to_fields(&self, fields: &[&str]) -> Self {
        let Self::Fields(names) = self else {
            return self.clone();
        };
        let is_nested = |field: &&str| {
            names.iter().any(|name| {
                field
                    .strip_prefix(name.as_str())
                    .is_some_and(|rest| rest.starts_with('.'))
            })
        };
        let nested: std::collections::BTreeSet<&str> =
            fields.iter().copied().filter(is_nested).collect();
        let top_level = names
            .iter()
            .map(String::as_str)
            .filter(|name| fields.contains(name));
        let projected: Vec<String> = top_level.chain(nested).map(str::to_owned).collect();
        if projected.is_empty() {
            Self::Keys
        } else {
            Self::Fields(projected)
        }
    }

    /// Returns the attribute names of `Fields`, or an empty slice for `All` and `Keys`.
    pub fn as_fields(&self) -> &[String] {
        if let Self::Fields(names) = self {
            names
        } else {
            &[]
        }
    }
}

/// The maximum length of `replicas`.
const MAX_REPLICAS: usize = 40;

fn read_replicas(node: TomlNode) -> Result<Vec<String>, Diagnostic> {
    let nodes = match node.is_list() {
        true => node.read_list()?,
        false => vec![node.clone()],
    };
    if nodes.len() > MAX_REPLICAS {
        return Err(node.build_length_diagnostic(nodes.len(), MAX_REPLICAS));
    }
    let mut regions = Vec::new();
    for node in nodes {
        let region = Prices::read_region_code(node.clone())?;
        if regions.contains(&region) {
            return Err(node.build_diagnostic(msg!("replica-twice", region = region)));
        }
        regions.push(region);
    }
    Ok(regions)
}

fn read_stream_view(node: TomlNode) -> Result<Option<StreamView>, Diagnostic> {
    let value = node.as_value();
    if let Some(is_enabled) = value.and_then(|value| value.as_bool()) {
        return Ok(is_enabled.then_some(StreamView::NewAndOldImages));
    }
    match value.and_then(|value| StreamView::from_api_name(value.as_str()?)) {
        Some(view) => Ok(Some(view)),
        None => table::STREAM.value_type.1.decode(node).map(Some),
    }
}

impl IndexDesign {
    /// Whether `other` has the same name, keys, projection and `when`.
    pub fn has_same_definition(&self, other: &Self) -> bool {
        (
            &self.name,
            &self.pk,
            &self.sk,
            self.local,
            &self.project,
            &self.when,
        ) == (
            &other.name,
            &other.pk,
            &other.sk,
            other.local,
            &other.project,
            &other.when,
        )
    }

    fn from_node(node: TomlNode, entities: &[Entity]) -> Result<Self, Diagnostic> {
        let mut section = node.read_section()?;
        let name = section.read_property(&index::NAME)?;
        let local = section.read_discriminant(&index::LOCAL)?;
        let max_attributes = if local { 1 } else { MAX_KEY_ATTRIBUTES };
        let read_key = |node| KeyDefinition::read_definitions(node, entities, max_attributes);
        let index = Self {
            name,
            local,
            // An LSI shares the table's partition key, so its own `pk` is validated and ignored.
            pk: section
                .read_property_with(&index::PK, read_key)?
                .filter(|_| !local)
                .unwrap_or_default(),
            sk: section
                .read_property_with(&index::SK, read_key)?
                .unwrap_or_default(),
            project: section
                .read_property_with(&index::PROJECT, Projection::from_node)?
                .unwrap_or_default(),
            when: section.read_property(&index::WHEN)?,
            capacity: section.read_property_with(&index::CAPACITY, Capacity::from_node)?,
            locked: section.read_property(&index::LOCKED)?,
        };
        section.finish_section(index)
    }

    pub fn to_literal(&self) -> Literal {
        Literal::from_entries(vec![
            index::NAME.encode_entry(&self.name),
            index::LOCAL.encode_non_default_entry(&self.local),
            (index::PK.key, KeyDefinition::encode_definitions(&self.pk)),
            (index::SK.key, KeyDefinition::encode_definitions(&self.sk)),
            (index::PROJECT.key, self.project.to_literal()),
            index::WHEN.encode_non_default_entry(&self.when),
            (
                index::CAPACITY.key,
                self.capacity.as_ref().map(Capacity::to_literal),
            ),
            index::LOCKED.encode_non_default_entry(&self.locked),
        ])
    }
}

impl TableDesign {
    pub const MAX_GLOBAL_INDEXES: usize = dynamodb::MAX_GLOBAL_INDEXES;
    /// DynamoDB's limit on `NonKeyAttributes`, summed over all indexes of a table.
    pub const MAX_PROJECTED_ATTRIBUTES: usize = dynamodb::MAX_PROJECTED_ATTRIBUTES;

    /// The name in reports of a table that has no `name`.
    pub const DEFAULT_NAME: &str = "table";

    pub fn get_name(&self) -> &str {
        self.name.as_deref().unwrap_or(Self::DEFAULT_NAME)
    }

    pub fn has_entity(&self, entity: &str) -> bool {
        self.entities.is_empty() || self.entities.iter().any(|name| name == entity)
    }

    /// Iterates over `replicas`, without `home_region`.
    pub fn iter_replica_regions<'a>(
        &'a self,
        home_region: &'a str,
    ) -> impl Iterator<Item = &'a String> + Clone {
        self.replicas
            .iter()
            .filter(move |region| *region != home_region)
    }

    /// Returns the number of projected attributes summed over `indexes`, counting an attribute once
    /// per index.
    pub fn count_projected_attributes(&self) -> usize {
        self.indexes
            .iter()
            .map(|index| index.project.as_fields().len())
            .sum()
    }

    /// Validates that each index uses the table's capacity mode, as DynamoDB requires. `path` is
    /// the table's path. Called during evaluation, so that the scenario still loads and the
    /// diagnostic is shown at its field.
    pub fn validate_capacity_modes(&self, path: &ScenarioPath) -> Result<(), Diagnostic> {
        for (position, index) in self.indexes.iter().enumerate() {
            let Some(capacity) = &index.capacity else {
                continue;
            };
            let path = path
                .join(table::INDEX.key)
                .join(position)
                .join(index::CAPACITY.key);
            match (self.capacity.is_provisioned(), capacity.is_provisioned()) {
                (false, true) => {
                    return Err(Diagnostic::new(
                        path.join(capacity::MODE.key),
                        msg!("index-provisioned", index = &index.name),
                    ));
                }
                (true, false) => {
                    return Err(Diagnostic::new(
                        path.join(capacity::MODE.key),
                        msg!("index-on-demand", index = &index.name),
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn from_section(
        section: &mut SectionReader,
        entities: &[Entity],
    ) -> Result<Self, Diagnostic> {
        let read_key = |node| KeyDefinition::read_definitions(node, entities, 1);
        let pk = section
            .read_property_with(&table::PK, read_key)?
            .unwrap_or_default();
        let sk = section
            .read_property_with(&table::SK, read_key)?
            .unwrap_or_default();
        let capacity = section
            .read_property_with(&table::CAPACITY, Capacity::from_node)?
            .unwrap_or_default();
        let class = section.read_property(&table::CLASS)?;
        let replicas = section.read_property_with(&table::REPLICAS, read_replicas)?;
        let pitr = section.read_property(&table::PITR)?;
        let stream = section.read_property_with(&table::STREAM, read_stream_view)?;
        let locked = section.read_property(&table::LOCKED)?;
        let indexes = section.read_property_with(&table::INDEX, |node| {
            let indexes = node.read_named_list(
                table::INDEX.value_type.max_length,
                |index| IndexDesign::from_node(index, entities),
                |index| &index.name,
            )?;
            let local_count = indexes.iter().filter(|index| index.local).count();
            for (kind, count, max) in [
                ("LSI", local_count, MAX_LOCAL_INDEXES),
                ("GSI", indexes.len() - local_count, Self::MAX_GLOBAL_INDEXES),
            ] {
                if count > max {
                    return Err(node.build_diagnostic(msg!(
                        "too-many-indexes",
                        kind = kind,
                        count = count,
                        most = max
                    )));
                }
            }
            Ok(indexes)
        })?;
        Ok(Self {
            name: None,
            entities: Vec::new(),
            replicas: replicas.unwrap_or_default(),
            pitr,
            stream: stream.flatten(),
            locked,
            pk,
            sk,
            indexes: indexes.unwrap_or_default(),
            capacity,
            class,
        })
    }

    pub(super) fn to_entries(&self) -> Vec<Entry> {
        let indexes = self.indexes.iter().map(IndexDesign::to_literal).collect();
        vec![
            (table::PK.key, KeyDefinition::encode_definitions(&self.pk)),
            (table::SK.key, KeyDefinition::encode_definitions(&self.sk)),
            (
                table::CAPACITY.key,
                self.capacity.encode_non_default_capacity(),
            ),
            table::CLASS.encode_non_default_entry(&self.class),
            table::REPLICAS.encode_non_default_entry(&self.replicas),
            table::PITR.encode_non_default_entry(&self.pitr),
            (
                table::STREAM.key,
                self.stream.map(|view| view.as_str().into()),
            ),
            table::LOCKED.encode_non_default_entry(&self.locked),
            table::INDEX.encode_non_default_entry(&indexes),
        ]
    }
}
