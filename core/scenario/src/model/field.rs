//! A generated field and the parameters of its generator.

use crate::reader::{SectionReader, TomlNode};
use crate::schema::{Decode, Entry, Integer, field};
use crate::{Diagnostic, Literal};
use keyheat_messages::{Message, msg};
use keyheat_units::Seconds;
use strum::{EnumString, IntoStaticStr, VariantArray, VariantNames};

#[derive(Clone, Debug, PartialEq)]
pub struct FieldDefinition {
    pub name: String,
    pub kind: FieldKind,
    /// The fraction of rows in which this field is missing.
    pub missing: f64,
    /// The field exists only on rows in which each named field has one of its listed values.
    pub present_when: Vec<(String, Vec<String>)>,
    /// The field exists only on rows that have the named field.
    pub present_with: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FieldKind {
    Id {
        prefix: String,
        count: u64,
        zipf: f64,
        hot: Vec<(String, f64)>,
    },
    Choice {
        weights: Vec<(String, f64)>,
    },
    Number {
        min: i64,
        max: i64,
        distribution: NumberDistribution,
    },
    Sequence {
        prefix: String,
    },
    Time {
        span: f64,
        /// The period after the start of the run over which the times also run.
        future: Seconds,
        step: f64,
        live: bool,
    },
    Unique(IdFormat),
    /// A value of the unique `field` of the parent `entity`.
    Reference {
        entity: String,
        field: String,
        zipf: f64,
        hot: Vec<(String, f64)>,
    },
    /// The value of `field` on the parent row that the ref `via` selects.
    Lookup {
        via: String,
        field: String,
    },
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, EnumString, IntoStaticStr, VariantArray, VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum NumberDistribution {
    #[default]
    Uniform,
    Normal,
    Exponential,
}

impl NumberDistribution {
    pub const ALL: &[Self] = <Self as VariantArray>::VARIANTS;

    pub fn as_str(self) -> &'static str {
        self.into()
    }

    pub fn get_label(self) -> Message {
        match self {
            Self::Uniform => msg!("distribution-uniform"),
            Self::Normal => msg!("distribution-normal"),
            Self::Exponential => msg!("distribution-exponential"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IdFormat {
    Uuid4,
    Uuid7,
    Ulid,
    Ksuid,
    Snowflake,
    /// A random number of 63 bits.
    Random64,
}

/// A field's `kind`: a [`FieldKind`] without its parameters.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantArray, VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum GeneratorKind {
    Id,
    Choice,
    Number,
    Sequence,
    Time,
    Uuid4,
    Uuid7,
    Ulid,
    Ksuid,
    Snowflake,
    Random64,
    Ref,
    Lookup,
}

impl GeneratorKind {
    pub const ALL: &[Self] = <Self as VariantArray>::VARIANTS;

    pub fn as_str(self) -> &'static str {
        self.into()
    }

    pub fn get_label(self) -> Message {
        match self {
            Self::Id => msg!("generator-id"),
            Self::Choice => msg!("generator-choice"),
            Self::Number => msg!("generator-number"),
            Self::Sequence => msg!("generator-sequence"),
            Self::Time => msg!("generator-time"),
            Self::Uuid4 => msg!("generator-uuid4"),
            Self::Uuid7 => msg!("generator-uuid7"),
            Self::Ulid => msg!("generator-ulid"),
            Self::Ksuid => msg!("generator-ksuid"),
            Self::Snowflake => msg!("generator-snowflake"),
            Self::Random64 => msg!("generator-random64"),
            Self::Ref => msg!("generator-ref"),
            Self::Lookup => msg!("generator-lookup"),
        }
    }
}

fn read_parent_field(section: &mut SectionReader) -> Result<String, Diagnostic> {
    let name = section.read_optional(&field::FIELD)?;
    Ok(name.unwrap_or_else(|| section.path.last().to_owned()))
}

fn read_presence_values(node: TomlNode) -> Result<Vec<String>, Diagnostic> {
    if !node.is_list() {
        return Ok(vec![node.read_scalar()?]);
    }
    let values = node.read_list()?;
    if values.is_empty() {
        let cause = msg!("presence-values-needed", field = node.path().last());
        return Err(node.build_diagnostic(cause));
    }
    values.into_iter().map(TomlNode::read_scalar).collect()
}

fn read_field_kind(section: &mut SectionReader) -> Result<FieldKind, Diagnostic> {
    Ok(match section.read_discriminant(&field::KIND)? {
        GeneratorKind::Id => FieldKind::Id {
            hot: section
                .read_property_with(&field::HOT, read_hot_values)?
                .unwrap_or_default(),
            prefix: section.read_property(&field::PREFIX)?,
            count: section.read_property(&field::COUNT)? as u64,
            zipf: section.read_property(&field::ZIPF)?,
        },
        GeneratorKind::Choice => FieldKind::Choice {
            weights: section
                .read_property_with(&field::WEIGHTS, read_weights)?
                .unwrap_or_default(),
        },
        GeneratorKind::Number => read_number_generator(section)?,
        GeneratorKind::Sequence => FieldKind::Sequence {
            prefix: section.read_property(&field::PREFIX)?,
        },
        GeneratorKind::Time => read_time_generator(section)?,
        GeneratorKind::Uuid4 => FieldKind::Unique(IdFormat::Uuid4),
        GeneratorKind::Uuid7 => FieldKind::Unique(IdFormat::Uuid7),
        GeneratorKind::Ulid => FieldKind::Unique(IdFormat::Ulid),
        GeneratorKind::Ksuid => FieldKind::Unique(IdFormat::Ksuid),
        GeneratorKind::Snowflake => FieldKind::Unique(IdFormat::Snowflake),
        GeneratorKind::Random64 => FieldKind::Unique(IdFormat::Random64),
        GeneratorKind::Ref => FieldKind::Reference {
            entity: section.read_property(&field::ENTITY)?,
            field: read_parent_field(section)?,
            zipf: section.read_property(&field::ZIPF)?,
            hot: section
                .read_property_with(&field::HOT, read_hot_values)?
                .unwrap_or_default(),
        },
        GeneratorKind::Lookup => FieldKind::Lookup {
            via: section.read_property(&field::VIA)?,
            field: read_parent_field(section)?,
        },
    })
}

fn read_hot_values(node: TomlNode) -> Result<Vec<(String, f64)>, Diagnostic> {
    let fractions = field::HOT.value_type.decode(node.clone())?;
    let total: f64 = fractions.iter().map(|(_, fraction)| fraction).sum();
    if total > 1.0 + 1e-9 {
        Err(node.build_diagnostic(msg!("shares-over-one", total = total)))
    } else {
        Ok(fractions)
    }
}

fn read_weights(node: TomlNode) -> Result<Vec<(String, f64)>, Diagnostic> {
    let weights = field::WEIGHTS.value_type.decode(node.clone())?;
    if weights.iter().any(|(_, weight)| *weight > 0.0) {
        Ok(weights)
    } else {
        Err(node.build_diagnostic(msg!("no-weights")))
    }
}

fn read_time_generator(section: &mut SectionReader) -> Result<FieldKind, Diagnostic> {
    let span = section.read_property(&field::SPAN)?;
    let step = section.read_property(&field::STEP)?;
    let live = section.read_optional(&field::LIVE)?;
    let future = Seconds(section.read_property(&field::FUTURE)?);
    let is_past = future == Seconds::ZERO;
    if live == Some(true) && !is_past {
        let path = section.path.join(field::LIVE.key);
        return Err(Diagnostic::new(path, msg!("future-not-live")));
    }
    Ok(FieldKind::Time {
        span,
        future,
        step,
        live: is_past && live.unwrap_or_else(|| field::LIVE.get_default()),
    })
}

fn read_number_generator(section: &mut SectionReader) -> Result<FieldKind, Diagnostic> {
    let min = section.read_property(&field::MIN)?;
    let max_bounds = Integer {
        min,
        ..field::MAX.value_type
    };
    Ok(FieldKind::Number {
        min,
        max: section
            .read_property_with(&field::MAX, |node| max_bounds.decode(node))?
            .unwrap_or_default(),
        distribution: section.read_property(&field::DISTRIBUTION)?,
    })
}

impl FieldDefinition {
    /// Returns the property that makes a field exist only where the field `name` does and, if there
    /// are `values`, has one of them.
    pub fn encode_presence_entry(name: &str, values: Option<&[String]>) -> Entry {
        let values = match values {
            None => return field::PRESENT_WITH.encode_entry(&name.to_owned()),
            Some([value]) => Literal::from(value.as_str()),
            Some(values) => Literal::from_texts(values),
        };
        field::PRESENT_WHEN.encode_entry(&vec![(name.to_owned(), values)])
    }

    pub fn has_presence_condition(&self) -> bool {
        !self.present_when.is_empty() || self.present_with.is_some()
    }

    /// Whether `missing` or a presence condition omits the field from some rows.
    pub fn is_optional(&self) -> bool {
        self.missing > 0.0 || self.has_presence_condition()
    }

    /// Whether the field's value or presence depends on another field.
    pub fn is_dependent(&self) -> bool {
        self.has_presence_condition()
            || matches!(
                self.kind,
                FieldKind::Reference { .. } | FieldKind::Lookup { .. }
            )
    }

    /// Returns the fields of the same entity that this field's value or presence depends on.
    pub fn list_local_dependencies(&self) -> Vec<&str> {
        let via = match &self.kind {
            FieldKind::Lookup { via, .. } => Some(via),
            _ => None,
        };
        let conditions = self.present_when.iter().map(|(name, _)| name);
        let names = conditions.chain(&self.present_with).chain(via);
        names.map(String::as_str).collect()
    }

    pub(super) fn from_node(node: TomlNode) -> Result<Self, Diagnostic> {
        let mut section = node.read_section()?;
        let kind = read_field_kind(&mut section)?;
        let missing = section.read_property(&field::MISSING)?;
        let present_when = section
            .read_property_with(&field::PRESENT_WHEN, |node| {
                node.read_entries(read_presence_values)
            })?
            .unwrap_or_default();
        let present_with = section.read_optional(&field::PRESENT_WITH)?;
        section.finish_section(Self {
            name: node.path().last().to_owned(),
            kind,
            missing,
            present_when,
            present_with,
        })
    }
}
