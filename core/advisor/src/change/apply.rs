//! Applies a change to a design.

use super::DesignChange;
use crate::DesignEvaluator;
use crate::keys::{self, KeySlot};
use keyheat_engine::keys::syntax::escape_braces;
use keyheat_engine::plan::Access;
use keyheat_engine::units::TableId;
use keyheat_scenario::{
    Capacity, Design, IndexDesign, LoadOrder, ServiceDesign, StorageClass, TableDesign,
};

fn raise_capacity(capacity: &mut Capacity, access: Access, new_units: f64) {
    let raise_maximum =
        |max: &mut [Option<f64>; 2]| max[access] = max[access].map(|max| max.max(new_units));
    match capacity {
        Capacity::OnDemand { max, .. } => raise_maximum(max),
        Capacity::Provisioned { units, autoscale } => {
            units[access] = new_units;
            if let Some(autoscale) = autoscale {
                raise_maximum(&mut autoscale.max);
            }
        }
    }
}

fn find_index<'a>(
    design: &'a mut Design,
    table: TableId,
    name: &str,
) -> Option<&'a mut IndexDesign> {
    let indexes = &mut design.get_table_mut(table)?.indexes;
    indexes.iter_mut().find(|index| index.name == name)
}

fn prefix_sort_keys(
    design: &mut Design,
    table: TableId,
    evaluator: &DesignEvaluator,
) -> Option<()> {
    let original = design.clone();
    for (index, definition) in evaluator.inputs.entities.iter().enumerate() {
        let entity = keyheat_engine::units::EntityId::new(index);
        if !original.get_table(table)?.has_entity(&definition.name) {
            continue;
        }
        let label = escape_braces(&definition.name.to_uppercase());
        let template =
            match keys::compile_key(&original, evaluator, table.into(), KeySlot::Sort, entity) {
                Some(sort_key) => format!("{label}#{}", keys::format_template(&sort_key)),
                None => label,
            };
        keys::set_key(
            design,
            &evaluator.inputs,
            table.into(),
            KeySlot::Sort,
            entity,
            &template,
        )?;
    }
    Some(())
}

/// Whether `after` has every key and index that is locked in `before`.
fn preserves_locked_keys(before: &TableDesign, after: &TableDesign) -> bool {
    let is_locked = |index: &&IndexDesign| index.locked || (before.locked && index.local);
    let is_kept = |index: &IndexDesign| {
        after
            .indexes
            .iter()
            .any(|new| new.has_same_definition(index))
    };
    (!before.locked || (&before.pk, &before.sk) == (&after.pk, &after.sk))
        && before.indexes.iter().filter(is_locked).all(is_kept)
}

impl DesignChange {
    /// Applies this change to `design`. Returns `None`, without modifying `design`, if the
    /// referenced index or key does not exist, or is locked.
    pub(crate) fn apply_to_design(
        &self,
        design: &mut Design,
        evaluator: &DesignEvaluator,
    ) -> Option<()> {
        let has_lock =
            |table: &TableDesign| table.locked || table.indexes.iter().any(|index| index.locked);
        if !design.get_tables().iter().any(has_lock) {
            return self.edit_design(design, evaluator);
        }
        let mut edited = design.clone();
        self.edit_design(&mut edited, evaluator)?;
        let mut tables = design.get_tables().iter().zip(edited.get_tables());
        if !tables.all(|(before, after)| preserves_locked_keys(before, after)) {
            return None;
        }
        *design = edited;
        Some(())
    }

    fn edit_design(&self, design: &mut Design, evaluator: &DesignEvaluator) -> Option<()> {
        match (self, &mut design.service) {
            (
                Self::EditKey {
                    store,
                    entity,
                    edit,
                },
                _,
            ) => {
                let store = store.find_location(design)?;
                edit.apply_to_design(design, evaluator, store, *entity)?;
            }
            (Self::KeyTableForRead { entity, pk, sk, .. }, _) => {
                let table =
                    design.find_entity_table(&evaluator.inputs.entities[entity.index()].name)?;
                keys::set_key(
                    design,
                    &evaluator.inputs,
                    table.into(),
                    KeySlot::Partition,
                    *entity,
                    pk,
                )?;
                keys::set_key(
                    design,
                    &evaluator.inputs,
                    table.into(),
                    KeySlot::Sort,
                    *entity,
                    sk.as_ref()?,
                )?;
            }
            (Self::PrefixSortKeys { table }, _) => prefix_sort_keys(design, *table, evaluator)?,
            (Self::AddIndex { table, index, .. }, _) => {
                let indexes = &mut design.get_table_mut(*table)?.indexes;
                indexes.retain(|existing| existing.name != index.name);
                indexes.push(IndexDesign::clone(index));
            }
            (Self::DropIndexes { table, names }, _) => {
                let indexes = &mut design.get_table_mut(*table)?.indexes;
                indexes.retain(|index| !names.contains(&index.name));
            }
            (
                Self::SetProjection {
                    table,
                    index,
                    projection,
                    ..
                },
                _,
            ) => {
                find_index(design, *table, index)?.project = projection.clone();
            }
            (Self::MakeSparse { table, index, when }, _) => {
                find_index(design, *table, index)?.when = when.clone();
            }
            (Self::ConvertLocalIndexes { table }, _) => {
                let table = design.get_table_mut(*table)?;
                for index in table.indexes.iter_mut().filter(|index| index.local) {
                    index.local = false;
                    index.pk = table.pk.clone();
                }
            }
            (
                Self::Prewarm {
                    store,
                    access,
                    units,
                },
                _,
            ) => store.edit_capacity(design, |capacity| {
                if let Capacity::OnDemand { warm, .. } = capacity {
                    warm[*access] = Some(*units);
                }
            })?,
            (
                Self::RaiseCapacity {
                    store,
                    access,
                    units,
                },
                _,
            ) => {
                store
                    .edit_capacity(design, |capacity| raise_capacity(capacity, *access, *units))?;
            }
            (Self::SwitchToOnDemand { table }, _) => {
                let table = design.get_table_mut(*table)?;
                table.capacity = Capacity::default();
                table
                    .indexes
                    .iter_mut()
                    .for_each(|index| index.capacity = None);
            }
            (Self::Provision { units }, _) => {
                for (store, units) in units {
                    let capacity = Capacity::Provisioned {
                        units: *units,
                        autoscale: None,
                    };
                    match &store.index {
                        None => design.get_table_mut(store.table)?.capacity = capacity,
                        Some(name) => {
                            if let Some(index) = find_index(design, store.table, name) {
                                index.capacity = Some(capacity);
                            }
                        }
                    }
                }
            }
            (Self::Cache { read, hit_ratio }, _) => {
                design.cache.retain(|(name, _)| name != read);
                design.cache.push((read.clone(), *hit_ratio));
            }
            (Self::ExpireItems { entity, ttl }, _) => {
                let entity_name = &evaluator.inputs.entities[entity.index()].name;
                design.ttl.retain(|(name, _)| name != entity_name);
                design.ttl.push((entity_name.clone(), ttl.0));
            }
            (Self::ShuffleLoad, _) => design.load_order = Some(LoadOrder::Shuffled),
            (Self::WarmBucket { .. }, ServiceDesign::Bucket(bucket)) => bucket.warm = true,
            (Self::SetStorageClass(class), ServiceDesign::Bucket(bucket)) => {
                bucket.class = *class;
                bucket.transition = None;
                bucket.entity_classes.clear();
            }
            (Self::AddTransition { after, class }, ServiceDesign::Bucket(bucket)) => {
                bucket.class = StorageClass::Standard;
                bucket.transition = Some((*after, *class));
            }
            (Self::SetFileInterval { seconds }, ServiceDesign::Bucket(bucket)) => {
                bucket.files.as_mut()?.interval_seconds = *seconds
            }
            _ => return None,
        }
        Some(())
    }
}
