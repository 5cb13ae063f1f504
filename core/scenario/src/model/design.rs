mod stores;

use crate::reader::TomlNode;

use crate::schema::{bucket, design, root, tables};
use crate::{
    AccessPattern, BucketDesign, Diagnostic, Entity, Literal, LoadOrder, LocalizedText,
    ScenarioPath, TableDesign, limits,
};
use keyheat_aws::dynamodb::MAX_KEY_ATTRIBUTES;
use keyheat_messages::msg;
use keyheat_units::Seconds;

/// One candidate key design for the scenario's data.
#[derive(Clone, Debug, PartialEq)]
pub struct Design {
    pub name: String,
    pub path: ScenarioPath,
    pub notes: LocalizedText,
    pub service: ServiceDesign,
    /// The cache hit ratio of each named read. Applies only to this design.
    pub cache: Vec<(String, f64)>,
    /// The TTL in seconds of each named entity. Applies only to this design.
    pub ttl: Vec<(String, f64)>,
    /// The order of every bulk load. Applies only to this design.
    pub load_order: Option<LoadOrder>,
    /// The seconds over which traffic ramps up on this design, as in a migration.
    pub ramp: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ServiceDesign {
    /// At least one table. Each entity is in exactly one.
    Tables(Vec<TableDesign>),
    Bucket(BucketDesign),
}

/// A key's templates for `entity`, or for all entities if it is `None`. Several templates form a
/// multi-attribute key.
#[derive(Clone, Debug, PartialEq)]
pub struct KeyDefinition {
    pub entity: Option<String>,
    pub templates: Vec<String>,
}

impl KeyDefinition {
    pub fn build_shared_definitions(template: &str) -> Vec<Self> {
        vec![Self {
            entity: None,
            templates: vec![template.to_owned()],
        }]
    }

    pub fn find_entity_definition<'a>(keys: &'a [Self], entity: &str) -> Option<&'a Self> {
        keys.iter()
            .find(|key| key.entity.as_deref().is_none_or(|name| name == entity))
    }

    /// Returns the path of the template at index `attribute`. `key_path` is the path of the `pk`,
    /// `sk` or `key`.
    pub fn get_template_path(&self, key_path: &ScenarioPath, attribute: usize) -> ScenarioPath {
        let path = self
            .entity
            .as_ref()
            .map_or_else(|| key_path.clone(), |entity| key_path.join(entity));
        if self.templates.len() > 1 {
            path.join(attribute)
        } else {
            path
        }
    }

    pub(super) fn read_definitions(
        node: TomlNode,
        entities: &[Entity],
        max_attributes: usize,
    ) -> Result<Vec<Self>, Diagnostic> {
        let templates = |node: TomlNode| match node.clone().read_texts()? {
            list if list.is_empty() || list.len() > max_attributes => {
                Err(node.build_diagnostic(msg!(
                    "key-attributes",
                    key = node.get_parameter_name(),
                    count = list.len(),
                    most = MAX_KEY_ATTRIBUTES
                )))
            }
            list => {
                list.iter()
                    .try_for_each(|text| node.check_length(text, limits::TEMPLATE_BYTES))?;
                Ok(list)
            }
        };
        if !node.is_section() {
            return Ok(vec![Self {
                entity: None,
                templates: templates(node)?,
            }]);
        }
        let iter_names = || entities.iter().map(|entity| entity.name.as_str());
        let keys = node
            .read_entries(templates)?
            .into_iter()
            .map(|(name, templates)| {
                if iter_names().any(|entity_name| entity_name == name) {
                    return Ok(Self {
                        entity: Some(name),
                        templates,
                    });
                }
                Err(Diagnostic::new(
                    node.path().join(&name),
                    msg!("unknown-entity", name = &name).with_suggestion(&name, iter_names()),
                ))
            });
        keys.collect()
    }

    pub(super) fn encode_definitions(keys: &[Self]) -> Option<Literal> {
        let templates = |key: &Self| match key.templates.as_slice() {
            [single] => Literal::from(single.as_str()),
            multiple => Literal::from_texts(multiple),
        };
        let entries = keys
            .iter()
            .map(|key| Some((key.entity.clone()?, templates(key))));
        Some(
            entries
                .collect::<Option<_>>()
                .map_or(templates(keys.first()?), Literal::Table),
        )
    }
}

impl Design {
    pub fn new(name: &str, service: ServiceDesign) -> Self {
        let path = ScenarioPath::from_key(root::DESIGN.key).join(0);
        let notes = LocalizedText::default();
        Self {
            name: name.to_owned(),
            path,
            notes,
            service,
            cache: Vec::new(),
            ttl: Vec::new(),
            load_order: None,
            ramp: None,
        }
    }

    pub fn from_table(name: &str, table: TableDesign) -> Self {
        Self::new(name, ServiceDesign::Tables(vec![table]))
    }

    /// Returns `stem`, with a numeric suffix if a design in `existing` already has that name.
    pub fn generate_unique_name(stem: &str, existing: &[Self]) -> String {
        let mut names = (1..).map(|suffix| {
            if suffix == 1 {
                stem.to_owned()
            } else {
                format!("{stem} {suffix}")
            }
        });
        names
            .find(|name| existing.iter().all(|design| design.name != *name))
            .unwrap_or_default()
    }

    /// Whether this design equals `other`, ignoring `name`, `path` and `notes`.
    pub fn is_equivalent_to(&self, other: &Self) -> bool {
        (
            &self.service,
            &self.cache,
            &self.ttl,
            self.load_order,
            self.ramp,
        ) == (
            &other.service,
            &other.cache,
            &other.ttl,
            other.load_order,
            other.ramp,
        )
    }

    /// Returns the TTL of `entity` in this design.
    pub fn get_ttl(&self, entity: &Entity) -> Option<Seconds> {
        let entry = self.ttl.iter().find(|(name, _)| *name == entity.name);
        entry.map(|(_, seconds)| Seconds(*seconds)).or(entity.ttl)
    }

    /// Returns every template with its path.
    pub fn list_templates(&self) -> Vec<(ScenarioPath, &str)> {
        let mut keys: Vec<(ScenarioPath, &[KeyDefinition])> = Vec::new();
        if let Some(bucket) = self.as_bucket() {
            keys.push((self.path.join(bucket::KEY.key), &bucket.key));
        }
        for (table_id, table) in self.iter_tables() {
            keys.extend(table.list_keys(&self.get_table_path(table_id)));
        }
        let texts = keys
            .iter()
            .flat_map(|(path, keys)| keys.iter().map(move |key| (path, key)));
        texts
            .flat_map(|(path, key)| {
                key.templates
                    .iter()
                    .enumerate()
                    .map(move |(position, text)| {
                        (key.get_template_path(path, position), text.as_str())
                    })
            })
            .collect()
    }

    pub fn has_same_service(&self, other: &Self) -> bool {
        std::mem::discriminant(&self.service) == std::mem::discriminant(&other.service)
    }

    pub fn as_bucket(&self) -> Option<&BucketDesign> {
        match &self.service {
            ServiceDesign::Bucket(bucket) => Some(bucket),
            ServiceDesign::Tables(_) => None,
        }
    }

    pub(super) fn from_node(
        node: TomlNode,
        entities: &[Entity],
        access_patterns: &[AccessPattern],
    ) -> Result<Self, Diagnostic> {
        let mut section = node.read_section()?;
        let name = section.read_optional(&design::NAME)?;
        let name = name
            .unwrap_or_else(|| format!("design {}", node.path().last().parse().unwrap_or(0) + 1));
        let notes = section
            .read_property_with(&design::NOTES, LocalizedText::from_node)?
            .unwrap_or_default();
        let service = match section.request_key(bucket::KEY.key) {
            Some(key) => ServiceDesign::Bucket(BucketDesign::from_section(
                &mut section,
                KeyDefinition::read_definitions(key, entities, 1)?,
            )?),
            None => ServiceDesign::Tables(match section.request_key(tables::TABLE.key) {
                Some(list) => TableDesign::read_list(list, entities)?,
                None => vec![TableDesign::from_section(&mut section, entities)?],
            }),
        };
        let cache = section.read_property(&design::CACHE)?;
        let iter_read_names = || {
            access_patterns
                .iter()
                .filter(|access_pattern| access_pattern.op.is_read())
                .map(|access_pattern| access_pattern.name.as_str())
        };
        if let Some((name, _)) = cache
            .iter()
            .find(|(name, _)| !iter_read_names().any(|read| read == name))
        {
            let cause = msg!("unknown-read", name = name).with_suggestion(name, iter_read_names());
            return Err(Diagnostic::new(
                node.path().join(design::CACHE.key).join(name),
                cause,
            ));
        }
        let ttl = section.read_property(&design::TTL)?;
        let iter_entity_names = || entities.iter().map(|entity| entity.name.as_str());
        let mut names = ttl.iter().map(|(name, _)| name);
        if let Some(name) = names.find(|name| !iter_entity_names().any(|entity| entity == *name)) {
            return Err(Diagnostic::new(
                node.path().join(design::TTL.key).join(name),
                msg!("unknown-entity", name = name).with_suggestion(name, iter_entity_names()),
            ));
        }
        let load_order = section.read_optional(&design::LOAD_ORDER)?;
        let ramp = section.read_optional(&design::RAMP)?;
        section.finish_section(Self {
            name,
            path: node.path().clone(),
            notes,
            service,
            cache,
            ttl,
            load_order,
            ramp,
        })
    }

    /// Serializes the design, omitting default values and notes.
    pub fn to_literal(&self) -> Literal {
        let mut entries = vec![design::NAME.encode_entry(&self.name)];
        entries.extend(match &self.service {
            ServiceDesign::Tables(tables) => TableDesign::encode_list(tables),
            ServiceDesign::Bucket(bucket) => bucket.to_entries(),
        });
        entries.extend([
            design::CACHE.encode_non_default_entry(&self.cache),
            design::TTL.encode_non_default_entry(&self.ttl),
            design::LOAD_ORDER.encode_optional_entry(self.load_order.as_ref()),
            design::RAMP.encode_optional_entry(self.ramp.as_ref()),
        ]);
        Literal::from_entries(entries)
    }
}
