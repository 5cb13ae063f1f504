//! Pairs the tables of a design with the deployed tables, and names the new ones.

use super::TableSchema;
use super::deployed::get_table_name;
use crate::ExportContext;
use crate::names::{self, NameAllocator};
use keyheat_scenario::{DeployedTable, TableDesign};

/// The id of the only table of a design or of an imported definition.
pub const DEFAULT_TABLE_ID: &str = "Table";

pub struct TableIdentity {
    /// The position of the corresponding table in `ExportContext::list_deployed_tables`.
    pub deployed_position: Option<usize>,
    /// The table's name if it is not deployed.
    pub new_name: String,
    pub id: String,
}

/// Allocates an alphanumeric id for the table `name`.
fn allocate_table_id(name: &str, ids: &mut NameAllocator) -> String {
    let stem = names::to_pascal_case(name, "new");
    let stem = stem.replace(|character: char| !character.is_ascii_alphanumeric(), "");
    let id = match stem.strip_suffix(DEFAULT_TABLE_ID) {
        Some(prefix) if !prefix.is_empty() => stem,
        _ => stem + DEFAULT_TABLE_ID,
    };
    ids.allocate_name(&id).replace('_', "X")
}

fn allocate_deployed_ids(tables: &[&DeployedTable], ids: &mut NameAllocator) -> Vec<String> {
    let mut allocate_id = |table: &DeployedTable| match tables.len() {
        1 => DEFAULT_TABLE_ID.to_owned(),
        _ => allocate_table_id(get_table_name(table), ids),
    };
    tables.iter().map(|table| allocate_id(table)).collect()
}

/// Whether `table` stores every entity that has items in `deployed`.
fn has_deployed_entities(table: &TableDesign, deployed: &DeployedTable) -> bool {
    let templates = deployed
        .attributes
        .iter()
        .flat_map(|attribute| &attribute.templates);
    let mut entities = templates.map(|(entity, _)| entity).peekable();
    table.entities.is_empty()
        || (entities.peek().is_some() && entities.all(|entity| table.has_entity(entity)))
}

/// Returns the position in `deployed` of each of `tables`: the table of the same name, or else one
/// whose entities it stores.
fn match_tables(tables: &[TableDesign], deployed: &[&DeployedTable]) -> Vec<Option<usize>> {
    let find_namesake = |table: &TableDesign| {
        deployed
            .iter()
            .position(|other| table.name.as_deref() == Some(get_table_name(other)))
    };
    let mut positions: Vec<Option<usize>> = tables.iter().map(find_namesake).collect();
    for (index, table) in tables.iter().enumerate() {
        if positions[index].is_none() {
            positions[index] = (0..deployed.len()).find(|position| {
                !positions.contains(&Some(*position))
                    && has_deployed_entities(table, deployed[*position])
            });
        }
    }
    positions
}

impl<'a> ExportContext<'a> {
    pub fn list_deployed_tables(self) -> Vec<&'a DeployedTable> {
        self.scenario
            .deployed
            .iter()
            .flat_map(DeployedTable::iter_tables)
            .collect()
    }

    /// Returns the deployed table that `schema` is, or that it succeeds.
    pub fn find_deployed_table(self, schema: &TableSchema) -> Option<&'a DeployedTable> {
        self.scenario
            .deployed
            .as_ref()?
            .iter_tables()
            .nth(schema.deployed_position?)
    }

    /// Returns the schema of each deployed table as imported.
    pub fn list_deployed_schemas(self) -> Vec<TableSchema> {
        let tables = self.list_deployed_tables();
        let ids = allocate_deployed_ids(&tables, &mut NameAllocator::default());
        let quota = self.scenario.inputs.assumptions.quota;
        let build_schema = |(position, id): (usize, String)| {
            TableSchema::from_deployed(tables[position], position, id, quota)
        };
        ids.into_iter().enumerate().map(build_schema).collect()
    }

    /// Returns the identity of each table of the design.
    pub(super) fn identify_tables(self) -> Vec<TableIdentity> {
        let tables = self.design.get_tables();
        let deployed = self.list_deployed_tables();
        let mut ids = NameAllocator::default();
        let deployed_ids = allocate_deployed_ids(&deployed, &mut ids);
        for address in deployed.iter().filter_map(|table| table.address.as_deref()) {
            ids.reserve_name(address);
        }
        let mut table_names =
            NameAllocator::with_reserved(deployed.iter().map(|table| get_table_name(table)));
        let identify_table = |(table, deployed_position): (&TableDesign, Option<usize>)| {
            let name = match &table.name {
                Some(name) => names::to_resource_name(name)
                    .or_else(|| names::to_resource_name(&format!("{name}-table")))
                    .unwrap_or_else(|| TableDesign::DEFAULT_NAME.to_owned()),
                None => self.derive_resource_name(),
            };
            let id = match deployed_position {
                Some(position) => deployed_ids[position].clone(),
                None if tables.len() == 1 && deployed.is_empty() => DEFAULT_TABLE_ID.to_owned(),
                None => allocate_table_id(&name, &mut ids),
            };
            TableIdentity {
                deployed_position,
                new_name: table_names.allocate_name(&name),
                id,
            }
        };
        tables
            .iter()
            .zip(match_tables(tables, &deployed))
            .map(identify_table)
            .collect()
    }
}
