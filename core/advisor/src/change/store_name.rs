//! Identifies a store of a design in a change.

use keyheat_engine::plan::Workload;
use keyheat_engine::units::{EntityId, StoreId, StoreLocation, TableId};
use keyheat_messages::{Message, msg};
use keyheat_scenario::{Capacity, Design};

/// Identifies an index by name, so that a change still applies when other changes add or drop
/// indexes. No change adds or removes a table.
#[derive(Clone, Debug, PartialEq)]
pub struct StoreName {
    pub table: TableId,
    /// `None` for the table itself, or the bucket.
    pub index: Option<String>,
}

impl StoreName {
    pub const BUCKET: Self = Self {
        table: TableId::new(0),
        index: None,
    };

    pub(crate) fn from_index(workload: &Workload, store: StoreId) -> Self {
        let store = &workload.stores[store];
        Self {
            table: store.location.table,
            index: store.is_index().then(|| store.name.clone()),
        }
    }

    /// Returns the name of the table or the bucket that stores `entity`.
    pub(crate) fn from_entity(workload: &Workload, entity: EntityId) -> Self {
        Self::from_index(workload, workload.get_base_store_id(entity))
    }

    pub(super) fn find_location(&self, design: &Design) -> Option<StoreLocation> {
        let index = match &self.index {
            Some(name) => {
                let indexes = &design.get_table(self.table)?.indexes;
                Some(indexes.iter().position(|index| index.name == *name)?)
            }
            None => None,
        };
        Some(StoreLocation {
            table: self.table,
            index,
        })
    }

    pub(super) fn to_message(&self) -> Message {
        match &self.index {
            None => msg!("the-table"),
            Some(name) => msg!("the-index", name = name),
        }
    }

    /// Returns a message that identifies the stores of `design` affected by a capacity change. A
    /// GSI without explicit capacity inherits the table's capacity.
    pub(super) fn describe_capacity_scope(&self, design: &Design) -> Message {
        let table = design.get_table(self.table);
        let mut indexes = table.into_iter().flat_map(|table| &table.indexes);
        if self.index.is_none() && indexes.any(|index| !index.local && index.capacity.is_none()) {
            msg!("the-table-and-indexes")
        } else {
            self.to_message()
        }
    }

    /// Applies `edit` to this store's capacity in `design`. A GSI that inherits the table's
    /// capacity is assigned an explicit capacity only if `edit` changes the value.
    pub(super) fn edit_capacity(
        &self,
        design: &mut Design,
        edit: impl FnOnce(&mut Capacity),
    ) -> Option<()> {
        let position = self.find_location(design)?.index;
        let table = design.get_table_mut(self.table)?;
        match position
            .map(|position| &mut table.indexes[position])
            .filter(|index| !index.local)
        {
            Some(index) => {
                let current = index.capacity.as_ref().unwrap_or(&table.capacity);
                let mut edited = current.clone();
                edit(&mut edited);
                if edited != *current {
                    index.capacity = Some(edited);
                }
            }
            None => edit(&mut table.capacity),
        }
        Some(())
    }
}
