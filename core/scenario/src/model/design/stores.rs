//! Finds the tables and indexes of a design. Stores are numbered in document order: each table is
//! followed by its indexes. The replicas of global tables follow all of these.

use crate::schema::{table, tables, traffic};
use crate::{
    AccessPattern, Design, Diagnostic, IndexDesign, ScenarioPath, ServiceDesign, TableDesign,
};
use keyheat_messages::msg;
use keyheat_units::{StoreId, StoreLocation, TableId};

impl Design {
    /// Returns the tables, or an empty slice for an S3 design.
    pub fn get_tables(&self) -> &[TableDesign] {
        match &self.service {
            ServiceDesign::Tables(tables) => tables,
            ServiceDesign::Bucket(_) => &[],
        }
    }

    pub fn get_tables_mut(&mut self) -> &mut [TableDesign] {
        match &mut self.service {
            ServiceDesign::Tables(tables) => tables,
            ServiceDesign::Bucket(_) => &mut [],
        }
    }

    pub fn iter_tables(&self) -> impl Iterator<Item = (TableId, &TableDesign)> + Clone {
        (0..).map(TableId::new).zip(self.get_tables())
    }

    pub fn get_table(&self, table: TableId) -> Option<&TableDesign> {
        self.get_tables().get(table.index())
    }

    pub fn get_table_mut(&mut self, table: TableId) -> Option<&mut TableDesign> {
        self.get_tables_mut().get_mut(table.index())
    }

    pub fn get_index(&self, location: StoreLocation) -> Option<&IndexDesign> {
        self.get_table(location.table)?.indexes.get(location.index?)
    }

    pub fn find_entity_table(&self, entity: &str) -> Option<TableId> {
        let (table_id, _) = self
            .iter_tables()
            .find(|(_, table)| table.has_entity(entity))?;
        Some(table_id)
    }

    /// Returns the path of the section that has the keys of `table`.
    pub fn get_table_path(&self, table: TableId) -> ScenarioPath {
        match self.get_tables() {
            [] | [TableDesign { name: None, .. }] => self.path.clone(),
            _ => self.path.join(tables::TABLE.key).join(table.index()),
        }
    }

    /// Returns the path of the section that has the keys of the table or index at `location`.
    pub fn get_location_path(&self, location: StoreLocation) -> ScenarioPath {
        let path = self.get_table_path(location.table);
        match location.index {
            Some(position) => path.join(table::INDEX.key).join(position),
            None => path,
        }
    }

    /// Iterates over the tables and indexes in the order of their store ids.
    pub fn iter_store_locations(&self) -> impl Iterator<Item = StoreLocation> + Clone {
        self.iter_tables().flat_map(|(table_id, table)| {
            (0..=table.indexes.len()).map(move |position| StoreLocation {
                table: table_id,
                index: position.checked_sub(1),
            })
        })
    }

    /// Iterates over the indexes of all tables.
    pub fn iter_indexes(&self) -> impl Iterator<Item = (StoreLocation, &IndexDesign)> + Clone {
        self.iter_store_locations()
            .filter_map(|location| Some((location, self.get_index(location)?)))
    }

    /// Returns `None` for a bucket or a replica.
    pub fn locate_store(&self, store: StoreId) -> Option<StoreLocation> {
        self.iter_store_locations().nth(store.index())
    }

    pub fn get_store_id(&self, location: StoreLocation) -> StoreId {
        let preceding = self
            .iter_store_locations()
            .take_while(|other| *other != location);
        StoreId::new(preceding.count())
    }

    /// Returns the table that `store` is, or that it is an index of.
    pub fn find_table(&self, store: StoreId) -> Option<&TableDesign> {
        self.get_table(self.locate_store(store)?.table)
    }

    pub fn find_index(&self, store: StoreId) -> Option<&IndexDesign> {
        self.get_index(self.locate_store(store)?)
    }

    /// Returns the path of the section that has the keys of `store`.
    pub fn get_store_path(&self, store: StoreId) -> ScenarioPath {
        self.get_location_path(self.locate_store(store).unwrap_or_default())
    }

    /// Checks that each `region` of `access_patterns` is `home_region`, or a replica in one of
    /// `designs`.
    pub(crate) fn validate_traffic_regions(
        designs: &[Self],
        access_patterns: &[AccessPattern],
        home_region: &str,
    ) -> Result<(), Diagnostic> {
        let mut regions = vec![home_region];
        for table in designs.iter().flat_map(Self::get_tables) {
            for region in &table.replicas {
                if !regions.contains(&region.as_str()) {
                    regions.push(region);
                }
            }
        }
        for access_pattern in access_patterns {
            if let Some(region) = access_pattern.region.as_deref()
                && !designs.is_empty()
                && !regions.contains(&region)
            {
                return Err(Diagnostic::new(
                    access_pattern.path.join(traffic::REGION.key),
                    msg!(
                        "region-without-replica",
                        region = region,
                        options = regions.join(", ")
                    ),
                ));
            }
        }
        Ok(())
    }
}
