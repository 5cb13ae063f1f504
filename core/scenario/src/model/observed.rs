//! `[[observed]]`: the CloudWatch metrics of the live table, which the first design describes.

use crate::quantity::format_seconds;
use crate::reader::{SectionReader, TomlNode};
use crate::schema::{Decode, List, Number, Property, observed};
use crate::{Design, Diagnostic, Literal};
use keyheat_messages::msg;
use keyheat_units::{Access, Seconds, StoreId, Units};

/// The metrics of the reads or the writes of one table or GSI. A list is empty if its metric was
/// not imported.
#[derive(Clone, Debug, PartialEq)]
pub struct ObservedSeries {
    pub table: Option<String>,
    pub index: Option<String>,
    pub access: Access,
    pub period: Seconds,
    pub consumed: Vec<Units>,
    pub throttle_events: Vec<f64>,
}

fn read_period(node: TomlNode) -> Result<Seconds, Diagnostic> {
    let period = observed::PERIOD.value_type.decode(node.clone())?;
    if period % Seconds::MINUTE.0 != 0.0 {
        let cause = msg!("observed-period-invalid", period = format_seconds(period));
        return Err(node.build_diagnostic(cause));
    }
    Ok(Seconds(period))
}

fn read_sums(
    section: &mut SectionReader,
    property: &Property<List<Number>>,
) -> Result<Vec<f64>, Diagnostic> {
    let list = property.value_type;
    let read_list = |node: TomlNode| {
        let elements = node.read_list()?;
        if elements.len() > list.max_length {
            return Err(node.build_length_diagnostic(elements.len(), list.max_length));
        }
        let decode_element = |element| list.elements.decode(element);
        elements.into_iter().map(decode_element).collect()
    };
    let sums = section.read_property_with(property, read_list)?;
    Ok(sums.unwrap_or_default())
}

impl ObservedSeries {
    fn from_node(node: &TomlNode) -> Result<Self, Diagnostic> {
        let mut section = node.read_section()?;
        let is_read = section.read_property(&observed::ACCESS)? == Access::Read.as_str();
        let series = Self {
            table: section.read_optional(&observed::TABLE)?,
            index: section.read_optional(&observed::INDEX)?,
            access: if is_read { Access::Read } else { Access::Write },
            period: section
                .read_property_with(&observed::PERIOD, read_period)?
                .unwrap_or(Seconds(observed::PERIOD.get_default())),
            consumed: (read_sums(&mut section, &observed::CONSUMED)?.into_iter())
                .map(Units)
                .collect(),
            throttle_events: read_sums(&mut section, &observed::THROTTLE_EVENTS)?,
        };
        section.finish_section(())?;
        match (series.consumed.len(), series.throttle_events.len()) {
            (0, 0) => Err(node.build_diagnostic(msg!("observed-empty"))),
            (consumed @ 1.., events @ 1..) if consumed != events => {
                let cause = msg!(
                    "observed-lengths-differ",
                    consumed = consumed,
                    events = events
                );
                Err(node.build_diagnostic(cause))
            }
            _ => Ok(series),
        }
    }

    pub(super) fn read_list(node: TomlNode) -> Result<Vec<Self>, Diagnostic> {
        let elements = node.read_list()?;
        let max_length = crate::schema::root::OBSERVED.value_type.max_length;
        if elements.len() > max_length {
            return Err(node.build_length_diagnostic(elements.len(), max_length));
        }
        let mut list: Vec<Self> = Vec::new();
        for element in elements {
            let series = Self::from_node(&element)?;
            let is_duplicate = |other: &Self| {
                (&other.table, &other.index, other.access)
                    == (&series.table, &series.index, series.access)
            };
            if list.iter().any(is_duplicate) {
                return Err(element.build_diagnostic(msg!("observed-duplicate")));
            }
            list.push(series);
        }
        Ok(list)
    }

    pub fn get_period_count(&self) -> usize {
        self.consumed.len().max(self.throttle_events.len())
    }

    /// Returns the table or GSI of `design` that the metrics describe.
    pub fn find_store(&self, design: &Design) -> Option<StoreId> {
        let (table_id, _) = design.iter_tables().find(|(_, table)| match &self.table {
            Some(name) => table.get_name() == name,
            None => design.get_tables().len() == 1,
        })?;
        let location = match &self.index {
            None => table_id.into(),
            Some(name) => design.iter_indexes().find_map(|(location, index)| {
                (location.table == table_id && !index.local && index.name == *name)
                    .then_some(location)
            })?,
        };
        Some(design.get_store_id(location))
    }

    pub fn to_literal(&self) -> Literal {
        let consumed: Vec<f64> = self.consumed.iter().map(|units| units.0).collect();
        Literal::from_entries(vec![
            observed::TABLE.encode_optional_entry(self.table.as_ref()),
            observed::INDEX.encode_optional_entry(self.index.as_ref()),
            observed::ACCESS.encode_entry(&self.access.as_str()),
            observed::PERIOD.encode_entry(&self.period.0),
            observed::CONSUMED.encode_non_default_entry(&consumed),
            observed::THROTTLE_EVENTS.encode_non_default_entry(&self.throttle_events),
        ])
    }
}
