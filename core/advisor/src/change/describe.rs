//! Formats a change as a step of a fix.

use super::{DesignChange, StoreName};
use crate::fields::EntityFields;
use crate::{DesignEvaluator, KeyEdit};
use keyheat_engine::assess::findings;
use keyheat_engine::units::TableId;
use keyheat_messages::{Message, formatting, msg};
use keyheat_scenario::{Design, Projection, StorageClass};

impl DesignChange {
    /// Returns the table that this change edits, or `None` if it edits no single table.
    fn find_table(&self, design: &Design, evaluator: &DesignEvaluator) -> Option<TableId> {
        match self {
            Self::EditKey { store, .. }
            | Self::Prewarm { store, .. }
            | Self::RaiseCapacity { store, .. } => Some(store.table),
            Self::KeyTableForRead { entity, .. } => {
                design.find_entity_table(&evaluator.inputs.entities[entity.index()].name)
            }
            Self::PrefixSortKeys { table }
            | Self::AddIndex { table, .. }
            | Self::DropIndexes { table, .. }
            | Self::SetProjection { table, .. }
            | Self::MakeSparse { table, .. }
            | Self::ConvertLocalIndexes { table }
            | Self::SwitchToOnDemand { table } => Some(*table),
            Self::Provision { units } => Some(units.first()?.0.table),
            _ => None,
        }
    }

    /// Formats this change. `design` is the result of applying all changes of the fix.
    pub(crate) fn to_message(&self, design: &Design, evaluator: &DesignEvaluator) -> Message {
        let step = self.describe_step(design, evaluator);
        let table = self
            .find_table(design, evaluator)
            .and_then(|table| design.get_table(table));
        match table.filter(|_| design.get_tables().len() > 1) {
            Some(table) => msg!("fix-in-table", fix = step, table = table.get_name()),
            None => step,
        }
    }

    fn describe_step(&self, design: &Design, evaluator: &DesignEvaluator) -> Message {
        match self {
            Self::EditKey {
                store: StoreName { index: None, .. },
                entity,
                edit:
                    KeyEdit::Shard {
                        source: None,
                        count,
                        ..
                    },
            } if let Some(update) = EntityFields::new(evaluator, *entity).find_increment() => {
                msg!(
                    "fix-shard-counter",
                    n = f64::from(*count),
                    write = &update.name,
                    fields = update.set.join(", ")
                )
            }
            Self::EditKey { store, edit, .. } => edit.to_message(store.to_message()),
            Self::KeyTableForRead { read, .. } => msg!("fix-key-for-read", read = read),
            Self::PrefixSortKeys { .. } => msg!("fix-label-entities"),
            Self::AddIndex { read, index, .. } if index.when.is_empty() => {
                msg!("fix-index", read = read, name = &index.name)
            }
            Self::AddIndex { read, index, .. } => {
                msg!("fix-sparse-index", read = read, name = &index.name)
            }
            Self::DropIndexes { names, .. } => match names.as_slice() {
                [name] => msg!("fix-drop-index", name = name),
                _ => msg!("fix-drop-indexes", names = names.join(", ")),
            },
            Self::SetProjection {
                index,
                projection,
                needs_fetch,
                ..
            } => {
                let step = match projection {
                    Projection::All => msg!("fix-project-all", name = index),
                    Projection::Keys => msg!("fix-project-keys", name = index),
                    Projection::Fields(fields) => msg!(
                        "fix-project-fields",
                        name = index,
                        fields = fields.join(", ")
                    ),
                };
                if *needs_fetch {
                    msg!("fix-with-fetch", fix = step)
                } else {
                    step
                }
            }
            Self::MakeSparse { index, when, .. } => {
                let conditions: Vec<String> = when
                    .iter()
                    .map(|(field, value)| format!("{field} = {value}"))
                    .collect();
                msg!(
                    "fix-make-sparse",
                    name = index,
                    condition = conditions.join(", ")
                )
            }
            Self::ConvertLocalIndexes { .. } => msg!("fix-make-global"),
            Self::Prewarm {
                store,
                access,
                units,
            }
            | Self::RaiseCapacity {
                store,
                access,
                units,
            } => {
                let scope = store.describe_capacity_scope(design);
                let label = findings::get_units_label(*access);
                match self {
                    Self::Prewarm { .. } => {
                        msg!("fix-prewarm", store = scope, n = *units, units = label)
                    }
                    _ => msg!("fix-capacity", store = scope, n = *units, units = label),
                }
            }
            Self::SwitchToOnDemand { .. } => msg!("fix-on-demand"),
            Self::Provision { units } => {
                let [read, write] = units.first().map_or([0.0; 2], |(_, units)| *units);
                let index_count = units.len().saturating_sub(1);
                msg!(
                    "fix-provisioned",
                    read = read,
                    write = write,
                    n = index_count
                )
            }
            Self::Cache { read, hit_ratio } => {
                msg!(
                    "fix-cache",
                    read = read,
                    ratio = formatting::format_percent(*hit_ratio)
                )
            }
            Self::ExpireItems { entity, ttl } => {
                let entity = &evaluator.inputs.entities[entity.index()].name;
                let ttl = formatting::format_duration(ttl.0);
                match design.as_bucket() {
                    Some(_) => msg!("fix-expiration", entity = entity, ttl = ttl),
                    None => msg!("fix-ttl", entity = entity, ttl = ttl),
                }
            }
            Self::ShuffleLoad => msg!("fix-shuffle"),
            Self::WarmBucket {
                partition_count,
                seconds,
            } => {
                msg!(
                    "fix-warm-up",
                    wait = formatting::format_duration(*seconds),
                    n = *partition_count
                )
            }
            Self::SetStorageClass(StorageClass::Express) => msg!("fix-express"),
            Self::SetStorageClass(class) => msg!("fix-class", class = class.get_label()),
            Self::AddTransition { after, class } => {
                msg!(
                    "fix-lifecycle",
                    class = class.get_label(),
                    after = formatting::format_duration(*after)
                )
            }
            Self::SetFileInterval { seconds } => {
                msg!(
                    "fix-larger-files",
                    every = formatting::format_period(*seconds)
                )
            }
        }
    }
}
