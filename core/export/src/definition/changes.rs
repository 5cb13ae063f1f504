//! The differences between the deployed table and a design with the same table key.

use super::ScalableTarget;
use crate::ExportContext;
use crate::schema::{KeyAttribute, ScalingSettings, StoreSchema, TableSchema, subtract_features};
use keyheat_messages::msg;
use keyheat_scenario::{DeployedTable, Diagnostic, ScalingResources, TableSettings};

pub struct SchemaChanges<'a> {
    pub deployed: &'a DeployedTable,
    pub old: TableSchema,
    pub new: &'a TableSchema,
}

pub enum ScalingChange<'a> {
    Add(ScalableTarget<'a>),
    Update {
        resources: &'a ScalingResources,
        old: Option<ScalingSettings>,
        new: ScalingSettings,
    },
    Remove(&'a ScalingResources),
}

fn subtract_indexes<'a>(schema: &'a TableSchema, other: &TableSchema) -> Vec<&'a StoreSchema> {
    schema
        .iter_indexes_by_kind(false)
        .filter(|index| other.find_index(&index.name).is_none())
        .collect()
}

fn subtract_attributes<'a>(schema: &'a TableSchema, other: &TableSchema) -> Vec<&'a KeyAttribute> {
    let other_attributes = other.list_key_attributes();
    schema
        .list_key_attributes()
        .into_iter()
        .filter(|attribute| {
            other_attributes
                .iter()
                .all(|candidate| candidate.name != attribute.name)
        })
        .collect()
}

/// Returns the error for a change to `subject` that cannot be written into the source, because an
/// expression generates it.
pub fn create_edit_error(subject: &str) -> Diagnostic {
    Diagnostic::new(
        DeployedTable::get_section_path().join(keyheat_scenario::schema::deployed::SOURCE.key),
        msg!("export-cannot-edit", subject = subject),
    )
}

impl<'a> SchemaChanges<'a> {
    /// Returns `None` if no deployed table corresponds to `schema`.
    pub fn from_schema(context: ExportContext<'a>, schema: &'a TableSchema) -> Option<Self> {
        Some(Self {
            deployed: context.find_deployed_table(schema)?,
            old: context
                .list_deployed_schemas()
                .swap_remove(schema.deployed_position?),
            new: schema,
        })
    }

    pub fn list_added_indexes(&self) -> Vec<&StoreSchema> {
        subtract_indexes(self.new, &self.old)
    }

    pub fn list_removed_indexes(&self) -> Vec<&StoreSchema> {
        subtract_indexes(&self.old, self.new)
    }

    /// Returns the `(old, new)` schemas of each GSI whose throughput differs.
    pub fn list_resized_indexes(&self) -> Vec<(&StoreSchema, &StoreSchema)> {
        let pairs = self
            .old
            .iter_indexes_by_kind(false)
            .filter_map(|old| Some((old, self.new.find_index(&old.name)?)));
        pairs
            .filter(|(old, new)| old.throughput != new.throughput)
            .collect()
    }

    pub fn list_added_attributes(&self) -> Vec<&KeyAttribute> {
        subtract_attributes(self.new, &self.old)
    }

    pub fn list_removed_attributes(&self) -> Vec<&KeyAttribute> {
        subtract_attributes(&self.old, self.new)
    }

    pub fn has_billing_mode_change(&self) -> bool {
        self.old.get_billing_mode() != self.new.get_billing_mode()
    }

    pub fn has_table_class_change(&self) -> bool {
        self.old.is_infrequent_access != self.new.is_infrequent_access
    }

    pub fn has_throughput_change(&self) -> bool {
        self.old.get_table().throughput != self.new.get_table().throughput
            || !self.list_resized_indexes().is_empty()
    }

    /// Returns the stream, point-in-time recovery and replicas that the design adds.
    pub fn get_added_features(&self) -> TableSettings {
        subtract_features(&self.new.settings, &self.old.settings)
    }

    pub fn is_empty(&self) -> bool {
        self.get_added_features() == TableSettings::default()
            && !self.has_table_class_change()
            && !self.has_throughput_change()
            && self.list_added_indexes().is_empty()
            && self.list_removed_indexes().is_empty()
    }

    /// Lists the auto scaling changes. Returns an error if a changed capacity has no dedicated
    /// target resource, as when a module scales it.
    pub fn list_scaling_changes(&self) -> Result<Vec<ScalingChange<'_>>, Diagnostic> {
        let old_targets = ScalableTarget::list_targets(&self.old);
        let new_targets = ScalableTarget::list_targets(self.new);
        let find_resources = |target: &ScalableTarget| {
            let index = self
                .deployed
                .indexes
                .iter()
                .find(|index| Some(index.name.as_str()) == target.index);
            let store = if target.index.is_some() {
                &index?.store
            } else {
                &self.deployed.table
            };
            Some(&store.scaling[target.get_access()]).filter(|candidate| candidate.target.is_some())
        };
        let is_same_target = |left: &ScalableTarget, right: &ScalableTarget| {
            left.index == right.index && left.access == right.access
        };
        let mut changes = Vec::new();
        for old in old_targets
            .iter()
            .filter(|old| !new_targets.iter().any(|new| is_same_target(old, new)))
        {
            changes.push(ScalingChange::Remove(
                find_resources(old).ok_or_else(|| create_edit_error(&old.format_dimension()))?,
            ));
        }
        for new in new_targets {
            let old = old_targets
                .iter()
                .find(|old| is_same_target(old, &new))
                .map(|old| old.scaling);
            match find_resources(&new) {
                existing if (existing.is_some() || old.is_some()) && !new.schedule.is_empty() => {
                    return Err(msg!("export-schedule-unsupported").into());
                }
                _ if old == Some(new.scaling) => {}
                Some(resources) => changes.push(ScalingChange::Update {
                    resources,
                    old,
                    new: new.scaling,
                }),
                None if old.is_none() => changes.push(ScalingChange::Add(new)),
                None => return Err(create_edit_error(&new.format_dimension())),
            }
        }
        Ok(changes)
    }
}
