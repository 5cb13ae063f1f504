use crate::reader::TomlNode;
use crate::schema::{entity, root};
use crate::{Diagnostic, FieldDefinition, FieldKind, ItemSize, MatchPattern, ScenarioPath};
use keyheat_messages::msg;
use keyheat_units::Seconds;
use toml_edit::Value;

/// An item type and the source of its sample.
#[derive(Clone, Debug, PartialEq)]
pub struct Entity {
    pub name: String,
    pub source: EntitySource,
    /// The number of items stored in production at the start of the run.
    pub count: Option<u64>,
    pub rows: Option<usize>,
    /// The size of a whole item.
    pub size: Option<ItemSize>,
    /// The time after creation at which an item expires. A design can override it.
    pub ttl: Option<Seconds>,
    /// The refs and lookups of an entity that has `file` or `items`.
    pub relations: Vec<FieldDefinition>,
    /// The name of the creation time field; an empty string disables the clock.
    pub clock: Option<String>,
    pub weight: Option<String>,
    pub identity: Vec<String>,
    /// Whether the values are real data, which is excluded from shared links.
    pub private: bool,
    /// Overrides of inferred column types: `text`, `number`, `time` or a date pattern.
    pub types: Vec<(String, String)>,
    /// The patterns of the entity's `match`. `excluded_patterns` contains those of the preceding
    /// entities with the same `source`.
    pub patterns: Vec<MatchPattern>,
    pub excluded_patterns: Vec<Vec<MatchPattern>>,
    /// Whether the rows are logged requests, so that duplicate keys are not overwrites.
    pub log: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum EntitySource {
    Fields(Vec<FieldDefinition>),
    File(String),
    /// Inline items, as JSON Lines.
    Items(String),
}

fn convert_node_to_json(node: TomlNode) -> Result<String, Diagnostic> {
    let quote = |text: &str| serde_json::Value::from(text).to_string();
    if node.is_section() {
        let members: Vec<String> = node
            .read_entries(convert_node_to_json)?
            .iter()
            .map(|(key, json)| format!("{}:{json}", quote(key)))
            .collect();
        return Ok(format!("{{{}}}", members.join(",")));
    }
    if node.is_list() {
        return Ok(format!(
            "[{}]",
            node.read_list()?
                .into_iter()
                .map(convert_node_to_json)
                .collect::<Result<Vec<_>, _>>()?
                .join(",")
        ));
    }
    match node.as_value() {
        Some(Value::Float(number)) if !number.value().is_finite() => {
            Err(node.build_type_diagnostic(msg!("a-value")))
        }
        Some(Value::String(_) | Value::Datetime(_)) => Ok(quote(&node.read_scalar()?)),
        _ => node.read_scalar(),
    }
}

fn read_items(node: TomlNode) -> Result<EntitySource, Diagnostic> {
    let lines = node
        .read_list()?
        .into_iter()
        .map(|item| item.read_section().and_then(|_| convert_node_to_json(item)));
    Ok(EntitySource::Items(
        lines.collect::<Result<Vec<_>, _>>()?.join("\n"),
    ))
}

fn read_fields(node: TomlNode) -> Result<EntitySource, Diagnostic> {
    let fields: Vec<FieldDefinition> = node
        .read_entries(FieldDefinition::from_node)?
        .into_iter()
        .map(|(_, field)| field)
        .collect();
    let bounds = entity::FIELDS.value_type;
    if !bounds.is_valid_length(fields.len()) {
        return Err(node.build_diagnostic(msg!(
            "fields-needed",
            count = fields.len(),
            most = bounds.max_length
        )));
    }
    Ok(EntitySource::Fields(fields))
}

fn read_relation(node: TomlNode) -> Result<FieldDefinition, Diagnostic> {
    let field = FieldDefinition::from_node(node.clone())?;
    let is_relation = match &field.kind {
        FieldKind::Reference { zipf, hot, .. } => *zipf == 0.0 && hot.is_empty(),
        kind => matches!(kind, FieldKind::Lookup { .. }),
    };
    if is_relation && !field.is_optional() {
        Ok(field)
    } else {
        Err(node.build_diagnostic(msg!("relation-kind")))
    }
}

impl Entity {
    /// The default `count` of a generated entity that sets neither `count` nor `rows`.
    pub const DEFAULT_COUNT: u64 = 100_000;

    /// Returns a generated entity's initial item count: `count`, else `rows`, else `DEFAULT_COUNT`.
    pub fn get_generated_count(&self) -> u64 {
        self.count
            .or(self.rows.map(|rows| rows as u64))
            .unwrap_or(Self::DEFAULT_COUNT)
    }

    pub fn get_path(&self) -> ScenarioPath {
        ScenarioPath::from_key(root::ENTITY.key).join(&self.name)
    }

    /// Returns the `fields` of a generated entity, or else its `relations`.
    pub fn list_declared_fields(&self) -> &[FieldDefinition] {
        match &self.source {
            EntitySource::Fields(fields) => fields,
            EntitySource::File(_) | EntitySource::Items(_) => &self.relations,
        }
    }

    /// Returns the declared field `name`. Letter case matters only between two that match.
    pub fn find_field(&self, name: &str) -> Option<&FieldDefinition> {
        let fields = self.list_declared_fields();
        let exact = fields.iter().find(|field| field.name == name);
        exact.or_else(|| {
            fields
                .iter()
                .find(|field| field.name.eq_ignore_ascii_case(name))
        })
    }

    /// Returns the clock of a generated entity that names none: its first live time, preferring one
    /// without a presence condition.
    pub fn find_default_clock(&self) -> Option<&FieldDefinition> {
        let fields = self.list_declared_fields().iter();
        fields
            .filter(|field| matches!(field.kind, FieldKind::Time { live: true, .. }))
            .min_by_key(|field| field.has_presence_condition())
    }

    /// Returns the path of the declared field `name`.
    pub fn get_field_path(&self, name: &str) -> ScenarioPath {
        let key = match self.source {
            EntitySource::Fields(_) => entity::FIELDS.key,
            EntitySource::File(_) | EntitySource::Items(_) => entity::RELATIONS.key,
        };
        self.get_path().join(key).join(name)
    }

    /// Whether the generator or `identity` gives every row a different value of the field `name`.
    pub fn is_unique_field(&self, name: &str) -> bool {
        matches!(&self.identity[..], [only] if only.eq_ignore_ascii_case(name))
            || self.find_field(name).is_some_and(|field| {
                matches!(
                    field.kind,
                    FieldKind::Sequence { .. } | FieldKind::Unique(_)
                )
            })
    }

    pub(super) fn from_node(node: TomlNode) -> Result<Self, Diagnostic> {
        let mut section = node.read_section()?;
        let fields = section.read_property_with(&entity::FIELDS, read_fields)?;
        let file = section
            .read_optional(&entity::FILE)?
            .map(EntitySource::File);
        let items = section.read_property_with(&entity::ITEMS, read_items)?;
        let count = section
            .read_optional(&entity::COUNT)?
            .map(|count| count as u64);
        let rows = section
            .read_optional(&entity::ROWS)?
            .map(|rows| rows as usize);
        let size = section.read_property_with(&entity::SIZE, ItemSize::from_node)?;
        let relations = section
            .read_property_with(&entity::RELATIONS, |node| match fields {
                Some(_) => Err(node.build_diagnostic(msg!("relations-need-data"))),
                None => node.read_entries(read_relation),
            })?
            .unwrap_or_default();
        let ttl = section.read_optional(&entity::TTL)?.map(Seconds);
        let clock = section.read_optional(&entity::CLOCK)?;
        let weight = section.read_optional(&entity::WEIGHT)?;
        let private = section
            .read_optional(&entity::PRIVATE)?
            .unwrap_or(fields.is_none());
        let identity = section.read_property(&entity::IDENTITY)?;
        let types = section.read_property(&entity::TYPES)?;
        let patterns = section
            .read_property_with(&entity::MATCH, MatchPattern::read_patterns)?
            .unwrap_or_default();
        let log = section.read_property(&entity::LOG)?;
        section.finish_section(())?;
        let name = node.path().last().to_owned();
        let sources: Vec<EntitySource> = [fields, file, items].into_iter().flatten().collect();
        let [source] = <[EntitySource; 1]>::try_from(sources).map_err(|sources| {
            node.build_diagnostic(msg!("one-source", entity = &name, count = sources.len()))
        })?;
        Ok(Self {
            name,
            source,
            count,
            rows,
            size,
            ttl,
            relations: relations.into_iter().map(|(_, field)| field).collect(),
            clock,
            weight,
            identity,
            private,
            types,
            patterns,
            excluded_patterns: Vec::new(),
            log,
        })
    }
}
