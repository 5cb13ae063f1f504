//! Finds the declared table that stores the entities of a design's table.

use crate::CheckError;
use crate::locations::{add_location, format_location};
use crate::names::{is_equivalent_name, is_qualified_name};
use keyheat_import::{DeclaredTable, SettingsCoverage};
use keyheat_messages::msg;
use keyheat_scenario::{DeployedTable, Scenario, TableDesign};

/// The scenario's properties that identify one table.
pub struct TableQuery<'a> {
    /// The name of the `[[design.table]]`.
    pub name: Option<&'a str>,
    pub deployed: Option<&'a DeployedTable>,
    /// The name and the field names of each entity.
    pub entities: Vec<(&'a str, Vec<&'a str>)>,
    /// Whether the table stores every entity of the scenario.
    pub is_only_table: bool,
}

fn list_deployed_names(deployed: &DeployedTable) -> Vec<&str> {
    let address = deployed.address.as_deref();
    let label = address.and_then(|address| address.rsplit('.').next());
    deployed.name.as_deref().into_iter().chain(label).collect()
}

/// Returns the `[deployed]` table that has the name of `table`, or else its entities.
pub fn find_deployed_table<'a>(
    scenario: &'a Scenario,
    table: &TableDesign,
) -> Option<&'a DeployedTable> {
    let first = scenario.deployed.as_ref()?;
    let has_name = |deployed: &&DeployedTable| {
        (table.name.as_deref()).is_some_and(|name| list_deployed_names(deployed).contains(&name))
    };
    let has_entities = |deployed: &&DeployedTable| {
        let attributes = deployed.attributes.iter();
        let mut templates = attributes.flat_map(|attribute| &attribute.templates);
        table.entities.is_empty() || templates.any(|(entity, _)| table.has_entity(entity))
    };
    (first.iter_tables().find(has_name)).or_else(|| first.iter_tables().find(has_entities))
}

fn format_table_list<'a>(tables: impl IntoIterator<Item = &'a DeclaredTable>) -> String {
    let format_table =
        |table: &DeclaredTable| format!("`{}` ({})", table.name, format_location(&table.location));
    let tables: Vec<String> = tables.into_iter().map(format_table).collect();
    tables.join(", ")
}

impl TableQuery<'_> {
    fn has_key_fields(&self, table: &DeclaredTable) -> bool {
        table.get_design().is_ok_and(|design| {
            let keys = design.pk.iter().chain(&design.sk);
            keys.flat_map(|key| &key.templates).all(|attribute| {
                (self.entities.iter()).all(|(_, fields)| fields.contains(&attribute.as_str()))
            })
        })
    }

    /// `requested_name` overrides the names in the scenario.
    pub fn find_table<'a>(
        &self,
        tables: &'a [DeclaredTable],
        requested_name: Option<&str>,
    ) -> Result<&'a DeclaredTable, CheckError> {
        let deployed_names = self.deployed.map_or(Vec::new(), list_deployed_names);
        let names: Vec<&str> = match requested_name {
            Some(name) => vec![name],
            None => self
                .name
                .into_iter()
                .chain(deployed_names.iter().copied())
                .collect(),
        };
        let entity_names: Vec<&str> = self.entities.iter().map(|(name, _)| *name).collect();
        let has_name = |table: &DeclaredTable, names: &[&str], is_match: fn(&str, &str) -> bool| {
            (names.iter()).any(|name| is_match(name, &table.name) || is_match(name, &table.label))
        };
        let has_entities = |table: &DeclaredTable| {
            entity_names.iter().all(|name| {
                (table.entities.iter()).any(|entity| is_equivalent_name(name, &entity.name))
            })
        };
        // If the deployed table was deleted or is invalid, another table must not be substituted.
        let may_guess = requested_name.is_none() && deployed_names.is_empty();
        let are_all_valid = tables.iter().all(|table| table.get_design().is_ok());
        let criteria: [&dyn Fn(&DeclaredTable) -> bool; 8] = [
            &|table| has_name(table, &names, |left, right| left == right),
            &|table| requested_name.is_none() && has_name(table, &names, is_equivalent_name),
            &|table| requested_name.is_none() && has_entities(table),
            &|table| {
                requested_name.is_none()
                    && self
                        .deployed
                        .is_none_or(|deployed| has_same_key(deployed, table))
                    && has_name(table, &names, is_qualified_name)
            },
            &|_| may_guess && self.is_only_table && tables.len() == 1,
            &|table| may_guess && has_name(table, &entity_names, is_equivalent_name),
            &|table| {
                may_guess && names.is_empty() && has_name(table, &entity_names, is_qualified_name)
            },
            &|table| may_guess && are_all_valid && self.has_key_fields(table),
        ];
        let description = names.first().or(entity_names.first()).copied();
        let description = description.unwrap_or_default();
        for (rank, is_match) in criteria.into_iter().enumerate() {
            let matches: Vec<&DeclaredTable> = tables.iter().filter(|it| is_match(it)).collect();
            let Some((first, others)) = matches.split_first() else {
                continue;
            };
            // A stack and its synthesized template declare the same table twice.
            let is_duplicate = |other: &&DeclaredTable| {
                other.name == first.name && other.get_design().ok() == first.get_design().ok()
            };
            // Entities are not joined to a table whose keys have changed, and must not be
            // substituted for it.
            let is_client = |table: &DeclaredTable| table.coverage == SettingsCoverage::Keys;
            let mut unjoined = (tables.iter())
                .filter(|it| !is_client(it) && it.entities.is_empty())
                .peekable();
            if rank > 0 && is_client(first) && unjoined.peek().is_some() {
                let cause = msg!(
                    "check-entities-unjoined",
                    name = &first.name,
                    tables = format_table_list(unjoined)
                );
                return Err(add_location(&first.location, cause).into());
            }
            if others.iter().all(is_duplicate) {
                return Ok(first);
            }
            let tables = format_table_list(matches);
            return Err(msg!("check-table-ambiguous", name = description, tables = tables).into());
        }
        let cause = msg!(
            "check-table-missing",
            name = description,
            tables = format_table_list(tables)
        );
        let declared_names = tables.iter().map(|table| table.name.as_str());
        Err(cause.with_suggestion(description, declared_names).into())
    }
}

/// Whether `table` has the partition key attribute of `deployed`, or cannot be read.
fn has_same_key(deployed: &DeployedTable, table: &DeclaredTable) -> bool {
    (table.get_design().ok()).is_none_or(|design| {
        design
            .pk
            .iter()
            .any(|key| key.templates == deployed.table.pk)
    })
}
