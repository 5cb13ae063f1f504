//! The capacity mode and throughput of a table or GSI.

use crate::reader::{SectionReader, TomlNode};
use crate::schema::{CapacityUnits, Entry, Property, autoscale, capacity};
use crate::{Diagnostic, Literal, ScheduledAction};
use keyheat_messages::{Message, msg};
use strum::{EnumString, IntoStaticStr, VariantArray, VariantNames};

/// Each pair is `[read, write]`, in capacity units per second.
#[derive(Clone, Debug, PartialEq)]
pub enum Capacity {
    OnDemand {
        warm: [Option<f64>; 2],
        max: [Option<f64>; 2],
    },
    Provisioned {
        units: [f64; 2],
        autoscale: Option<Autoscale>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Autoscale {
    /// The target utilization (consumed / provisioned), from 0.2 to 0.9.
    pub target: f64,
    pub min: [Option<f64>; 2],
    pub max: [Option<f64>; 2],
    pub schedule: Vec<ScheduledAction>,
}

impl Default for Capacity {
    fn default() -> Self {
        Self::OnDemand {
            warm: [None; 2],
            max: [None; 2],
        }
    }
}

/// A [`Capacity`] without its parameters.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantArray, VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum CapacityMode {
    OnDemand,
    Provisioned,
}

impl CapacityMode {
    pub const ALL: &[Self] = <Self as VariantArray>::VARIANTS;

    pub fn as_str(self) -> &'static str {
        self.into()
    }

    pub fn get_label(self) -> Message {
        match self {
            Self::OnDemand => msg!("mode-on-demand"),
            Self::Provisioned => msg!("mode-provisioned"),
        }
    }
}

/// The `[read, write]` properties of one capacity setting.
type PropertyPair = [Property<CapacityUnits>; 2];

const WARM_THROUGHPUT: PropertyPair = [capacity::WARM_READ, capacity::WARM_WRITE];
const MAX_THROUGHPUT: PropertyPair = [capacity::MAX_READ, capacity::MAX_WRITE];
const SCALING_MIN: PropertyPair = [autoscale::MIN_READ, autoscale::MIN_WRITE];
const SCALING_MAX: PropertyPair = [autoscale::MAX_READ, autoscale::MAX_WRITE];

fn read_capacity_pair(
    section: &mut SectionReader,
    [read, write]: &PropertyPair,
) -> Result<[Option<f64>; 2], Diagnostic> {
    Ok([section.read_optional(read)?, section.read_optional(write)?])
}

fn encode_capacity_pair(properties: &PropertyPair, pair: [Option<f64>; 2]) -> [Entry; 2] {
    [0, 1].map(|access| properties[access].encode_optional_entry(pair[access].as_ref()))
}

impl Autoscale {
    pub const DEFAULT_TARGET: f64 = 0.7;
    pub const DEFAULT: Self = Self {
        target: Self::DEFAULT_TARGET,
        schedule: Vec::new(),
        min: [None; 2],
        max: [None; 2],
    };

    fn from_node(node: TomlNode) -> Result<Option<Self>, Diagnostic> {
        if !node.is_section() {
            return Ok(node.read_bool()?.then_some(Self::DEFAULT));
        }
        let mut section = node.read_section()?;
        let target = section.read_property(&autoscale::TARGET)?;
        let min = read_capacity_pair(&mut section, &SCALING_MIN)?;
        let max = read_capacity_pair(&mut section, &SCALING_MAX)?;
        let schedule =
            section.read_property_with(&autoscale::SCHEDULE, ScheduledAction::read_schedule)?;
        let schedule = schedule.unwrap_or_default();
        for access in keyheat_units::Access::BOTH {
            let scheduled = schedule
                .iter()
                .filter_map(|action| action.min[access])
                .map(f64::from);
            if let Some((min, max)) = scheduled
                .chain(min[access])
                .reduce(f64::max)
                .zip(max[access])
                && max < min
            {
                let max_key = SCALING_MAX[access].key;
                return Err(Diagnostic::new(
                    node.path().join(max_key),
                    msg!(
                        "max-below-min",
                        max_key = max_key,
                        max = max,
                        min_key = SCALING_MIN[access].key,
                        min = min
                    ),
                ));
            }
        }
        section.finish_section(Some(Self {
            target,
            min,
            max,
            schedule,
        }))
    }

    fn to_literal(&self) -> Literal {
        let mut entries = vec![autoscale::TARGET.encode_entry(&self.target)];
        entries.extend(encode_capacity_pair(&SCALING_MIN, self.min));
        entries.extend(encode_capacity_pair(&SCALING_MAX, self.max));
        let actions: Vec<Literal> = self
            .schedule
            .iter()
            .map(|action| action.to_literal())
            .collect();
        entries.push((
            autoscale::SCHEDULE.key,
            (!actions.is_empty()).then_some(Literal::List(actions)),
        ));
        Literal::from_entries(entries)
    }
}

impl Capacity {
    pub fn get_mode(&self) -> CapacityMode {
        match self {
            Self::OnDemand { .. } => CapacityMode::OnDemand,
            Self::Provisioned { .. } => CapacityMode::Provisioned,
        }
    }

    pub fn is_provisioned(&self) -> bool {
        matches!(self, Self::Provisioned { .. })
    }

    pub(crate) fn from_node(node: TomlNode) -> Result<Self, Diagnostic> {
        let mut section = node.read_section()?;
        let capacity = if section.read_discriminant(&capacity::MODE)? == CapacityMode::Provisioned {
            let units = [
                section.read_property(&capacity::READ)?,
                section.read_property(&capacity::WRITE)?,
            ];
            let autoscale = section
                .read_property_with(&capacity::AUTOSCALE, Autoscale::from_node)?
                .flatten();
            // Auto scaling clamps the provisioned capacity to its bounds as soon as it is enabled.
            let get_max_units = |access: usize| {
                autoscale
                    .as_ref()
                    .and_then(|scaling| scaling.max[access])
                    .unwrap_or(f64::INFINITY)
            };
            Self::Provisioned {
                units: [0, 1].map(|access| units[access].min(get_max_units(access))),
                autoscale,
            }
        } else {
            Self::OnDemand {
                warm: read_capacity_pair(&mut section, &WARM_THROUGHPUT)?,
                max: read_capacity_pair(&mut section, &MAX_THROUGHPUT)?,
            }
        };
        section.finish_section(capacity)
    }

    pub fn to_literal(&self) -> Literal {
        let mut entries = vec![capacity::MODE.encode_entry(&self.get_mode())];
        match self {
            Self::OnDemand { warm, max } => {
                entries.extend(encode_capacity_pair(&WARM_THROUGHPUT, *warm));
                entries.extend(encode_capacity_pair(&MAX_THROUGHPUT, *max));
            }
            Self::Provisioned { units, autoscale } => entries.extend([
                capacity::READ.encode_entry(&units[0]),
                capacity::WRITE.encode_entry(&units[1]),
                (
                    capacity::AUTOSCALE.key,
                    autoscale.as_ref().map(Autoscale::to_literal),
                ),
            ]),
        }
        Literal::from_entries(entries)
    }

    /// Encodes the capacity, or returns `None` if it equals `Capacity::default()`, so that its key
    /// is omitted.
    pub(super) fn encode_non_default_capacity(&self) -> Option<Literal> {
        (*self != Self::default()).then(|| self.to_literal())
    }
}
