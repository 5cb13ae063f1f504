use crate::reader::{SectionReader, TomlNode};
use crate::schema::{multi_step, traffic};
use crate::{Diagnostic, Entity, FieldRange, RateCurve, RetryPolicy, ScenarioPath};
use keyheat_messages::{Message, msg};
use keyheat_units::{Bytes, EntityId, Fraction, Seconds};
use strum::{EnumString, IntoStaticStr, VariantArray, VariantNames};

/// Pairs of a field name and its required value.
pub type Filter = Vec<(String, String)>;

/// One operation of the application, defined in terms of fields and independent of any key design.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AccessPattern {
    pub name: String,
    pub path: ScenarioPath,
    /// With `steps`, `op` and `entity` are those of the first write, or else of the first step.
    pub op: OperationKind,
    pub entity: EntityId,
    /// The entities that a read lists after `entity`.
    pub other_entities: Vec<EntityId>,
    /// The `[[traffic.step]]` entries. Each has the `rate` of the whole operation.
    pub steps: Vec<AccessPattern>,
    /// The mean number of times that one operation performs a step.
    pub count: Option<f64>,
    /// The number of keys or items in one operation.
    pub batch: Option<u32>,
    /// The fraction of lookups that find nothing, or of writes whose condition fails.
    pub miss: Fraction,
    /// With `every`, the constant mean rate.
    pub rate: RateCurve,
    pub every: Option<Seconds>,
    /// `None` if the scenario's policy applies.
    pub retry: Option<RetryPolicy>,
    pub filter: Filter,
    pub age: Option<f64>,
    pub zipf: f64,
    pub transaction: bool,
    /// The Region that receives the requests, or `None` for the scenario's.
    pub region: Option<String>,
    /// The fields that an update modifies.
    pub set: Vec<String>,
    /// The new values of the fields of `set`, if the scenario gives them.
    pub set_values: Filter,
    /// The size by which an update grows the item.
    pub append: Option<Bytes>,
    /// The fields whose values are supplied as read parameters.
    pub by: Vec<String>,
    pub within: Option<f64>,
    pub range: Option<FieldRange>,
    pub order: Option<ReadOrder>,
    pub limit: Option<f64>,
    /// The attributes that a read must return: `None` for all, or an empty list for only the keys.
    pub select: Option<Vec<String>>,
    pub consistent: bool,
    /// The cache hit ratio of a read, from 0 to 1.
    pub cache: f64,
    pub load_order: LoadOrder,
    pub speed: f64,
    /// The operation that a replay applies to each row instead of a put: `Update` or `Delete`.
    pub replay_as: Option<OperationKind>,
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
#[strum(serialize_all = "kebab-case")]
pub enum OperationKind {
    #[default]
    Insert,
    Update,
    Delete,
    Read,
    Load,
    Replay,
    Athena,
}

impl OperationKind {
    pub const ALL: &[Self] = <Self as VariantArray>::VARIANTS;

    pub fn as_str(self) -> &'static str {
        self.into()
    }

    pub fn get_label(self) -> Message {
        match self {
            Self::Insert => msg!("op-insert"),
            Self::Update => msg!("op-update"),
            Self::Delete => msg!("op-delete"),
            Self::Read => msg!("op-read"),
            Self::Load => msg!("op-load"),
            Self::Replay => msg!("op-replay"),
            Self::Athena => msg!("op-athena"),
        }
    }

    pub fn is_read(self) -> bool {
        matches!(self, Self::Read | Self::Athena)
    }

    pub fn is_insertion(self) -> bool {
        matches!(self, Self::Insert | Self::Load | Self::Replay)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ReadOrder {
    pub field: String,
    pub descending: bool,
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
#[strum(serialize_all = "kebab-case")]
pub enum LoadOrder {
    #[default]
    File,
    Key,
    Scan,
    Shuffled,
}

impl LoadOrder {
    pub const ALL: &[Self] = <Self as VariantArray>::VARIANTS;

    pub fn as_str(self) -> &'static str {
        self.into()
    }

    pub fn get_label(self) -> Message {
        match self {
            Self::File => msg!("order-file"),
            Self::Key => msg!("order-key"),
            Self::Scan => msg!("order-scan"),
            Self::Shuffled => msg!("order-shuffled"),
        }
    }
}

impl ReadOrder {
    fn from_text(text: &str) -> Self {
        Self {
            descending: text.starts_with('-'),
            field: text.strip_prefix(['-', '+']).unwrap_or(text).to_owned(),
        }
    }
}

/// Reads one entity name, or for a read a list of distinct names.
fn read_entity_ids(
    node: TomlNode,
    names: &[&str],
    op: OperationKind,
) -> Result<Vec<EntityId>, Diagnostic> {
    if !node.is_list() {
        return Ok(vec![EntityId::new(node.read_name_index(names)?)]);
    }
    let elements = node.read_list()?;
    if elements.is_empty() {
        return Err(node.build_diagnostic(msg!("entities-empty")));
    }
    if op != OperationKind::Read {
        return Err(node.build_diagnostic(msg!("entity-list-needs-read")));
    }
    let mut ids = Vec::new();
    for element in elements {
        let id = EntityId::new(element.clone().read_name_index(names)?);
        if ids.contains(&id) {
            let cause = msg!("entity-listed-twice", entity = names[id.index()]);
            return Err(element.build_diagnostic(cause));
        }
        ids.push(id);
    }
    Ok(ids)
}

/// Reads `set` as its field names and, if it is a table, their new values.
fn read_assignments(
    node: TomlNode,
    op: OperationKind,
) -> Result<(Vec<String>, Filter), Diagnostic> {
    if !node.is_section() {
        return Ok((node.read_texts()?, Vec::new()));
    }
    if op != OperationKind::Update {
        return Err(node.build_diagnostic(msg!("set-values-need-update")));
    }
    let values = node.read_entries(TomlNode::read_scalar)?;
    Ok((
        values.iter().map(|(name, _)| name.clone()).collect(),
        values,
    ))
}

impl AccessPattern {
    pub(super) fn from_node(node: TomlNode, entities: &[Entity]) -> Result<Self, Diagnostic> {
        let mut section = node.read_section()?;
        let path = node.path();
        let steps = node.read_section()?.request_key(multi_step::STEP.key);
        let op = match steps {
            None => section.read_discriminant(&traffic::OP)?,
            Some(_) if node.read_section()?.request_key(traffic::OP.key).is_some() => {
                return Err(Diagnostic::new(
                    path.join(traffic::OP.key),
                    msg!("steps-with-op"),
                ));
            }
            Some(_) => {
                section.request_key(multi_step::STEP.key);
                OperationKind::default()
            }
        };
        let name = section.read_optional(&traffic::NAME)?.unwrap_or_else(|| {
            let kind = if steps.is_some() {
                "operation"
            } else {
                op.as_str()
            };
            format!("{kind} {}", path.last().parse().unwrap_or(0) + 1)
        });
        let schedule = RateCurve::from_section(&mut section, path)?;
        let is_rate_missing = schedule.is_none() && op != OperationKind::Replay;
        let (rate, every) = schedule.unwrap_or_default();
        let mut line = Self {
            name,
            path: path.clone(),
            op,
            rate,
            every,
            retry: section.read_property_with(&traffic::RETRY, RetryPolicy::from_node)?,
            region: section
                .read_property_with(&traffic::REGION, crate::Prices::read_region_code)?,
            ..Self::default()
        };
        let access_pattern = match steps {
            Some(steps) => {
                line.transaction = section.read_property(&traffic::TRANSACTION)?;
                section.finish_section(line)?.read_steps(steps, entities)?
            }
            None => line.read_operation(section, entities)?,
        };
        if is_rate_missing {
            let key = traffic::RATE.key;
            return Err(Diagnostic::new(
                path.join(key),
                msg!("missing-key", key = key),
            ));
        }
        access_pattern.check_transaction_actions()?;
        Ok(access_pattern)
    }

    /// Reads the properties that a step also has, and finishes `section`.
    pub(super) fn read_operation(
        self,
        mut section: SectionReader,
        entities: &[Entity],
    ) -> Result<Self, Diagnostic> {
        let op = self.op;
        let section_path = section.path.clone();
        let names: Vec<&str> = entities.iter().map(|entity| entity.name.as_str()).collect();
        let read_ids = |node: TomlNode| read_entity_ids(node, &names, op);
        let ids = match op {
            OperationKind::Read => section.read_property_with(&traffic::ENTITIES, read_ids)?,
            _ => section.read_property_with(&traffic::ENTITY, read_ids)?,
        };
        let (entity, other_entities) = ids.as_deref().and_then(<[_]>::split_first).unzip();
        let transaction = section.read_optional(&traffic::TRANSACTION)?;
        let build_diagnostic = |key: &str, cause| Diagnostic::new(section_path.join(key), cause);
        if self.transaction && transaction == Some(false) {
            return Err(build_diagnostic(
                traffic::TRANSACTION.key,
                msg!("step-outside-transaction"),
            ));
        }
        let (set, set_values) = section
            .read_property_with(&traffic::SET, |node| read_assignments(node, op))?
            .unwrap_or_default();
        let access_pattern = Self {
            entity: entity.copied().unwrap_or_default(),
            other_entities: other_entities.unwrap_or_default().to_vec(),
            transaction: transaction.unwrap_or(self.transaction),
            set,
            set_values,
            append: section.read_optional(&traffic::APPEND)?.map(Bytes),
            speed: section.read_property(&traffic::SPEED)?,
            replay_as: section.read_optional(&traffic::AS)?,
            filter: section.read_property(&traffic::WHERE)?,
            age: section.read_optional(&traffic::AGE)?,
            zipf: section.read_property(&traffic::ZIPF)?,
            miss: Fraction(section.read_property(&traffic::MISS)?),
            batch: section
                .read_optional(&traffic::BATCH)?
                .map(|batch| batch as u32),
            load_order: section.read_property(&traffic::LOAD_ORDER)?,
            by: section.read_property(&traffic::BY)?,
            within: section.read_optional(&traffic::WITHIN)?,
            range: section.read_property_with(&traffic::RANGE, FieldRange::from_node)?,
            order: section
                .read_optional(&traffic::READ_ORDER)?
                .as_deref()
                .map(ReadOrder::from_text),
            limit: section
                .read_optional(&traffic::LIMIT)?
                .map(|limit| limit as f64),
            select: section.read_optional(&traffic::SELECT)?,
            consistent: section.read_property(&traffic::CONSISTENT)?,
            cache: section.read_property(&traffic::CACHE)?,
            ..self
        };
        section.finish_section(())?;
        if entity.is_none() && entities.len() > 1 {
            return Err(build_diagnostic(
                traffic::ENTITY.key,
                msg!("which-entity", options = names.join(", ")),
            ));
        }
        if access_pattern.range.is_some() && access_pattern.within.is_some() {
            return Err(build_diagnostic(
                traffic::RANGE.key,
                msg!("range-with-within"),
            ));
        }
        Ok(access_pattern)
    }
}
