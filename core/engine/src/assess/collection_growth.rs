//! Projects the sizes of a table's item collections, which an LSI limits to 10 GB.

use super::projection::{ProjectedItems, Projection, get_count_change, iter_entity_steps};
use crate::plan::{AccessPlan, HeavyKey, KeyStream, StoredEntity};
use crate::simulate::StoreLimits;
use keyheat_scenario::{FieldKind, ScenarioInputs};
use keyheat_units::{Bytes, EntityId, Seconds, StoreId};
use std::rc::Rc;

/// The item collection that is the first to reach the size limit.
pub struct FullCollection {
    /// `None` if no key is more frequent than the others.
    pub(crate) key: Option<Rc<str>>,
    pub(crate) initial_bytes: Bytes,
    pub(crate) time: Seconds,
}

/// The part of one entity's growth that an item collection receives.
struct EntityShare {
    entity: EntityId,
    fraction: f64,
    /// The time for which a partition key with a time bucket receives inserts; otherwise infinite.
    period: Seconds,
    /// The parent that a uniform ref in the key selects. Its new items take a part of the growth.
    parent: Option<EntityId>,
}

struct CollectionProjector<'a> {
    inputs: &'a ScenarioInputs,
    projection: &'a Projection<'a>,
    table: StoreId,
    /// The table and its LSIs.
    stores: Vec<StoreId>,
}

/// Returns the number of partition keys that the generators of `stored_entity` can produce, or
/// `None` if it is unbounded or unknown.
fn count_possible_keys(stored_entity: &StoredEntity) -> Option<f64> {
    let distributions = &stored_entity.population.sample.distributions;
    (stored_entity.key_schema.pk.iter_placeholders())
        .map(|placeholder| match placeholder.get_shard_counts() {
            Some(shards) => Some(f64::from(shards.default_count)),
            None => distributions
                .get(placeholder.field?.index())?
                .get_cardinality(),
        })
        .product()
}

impl<'a> CollectionProjector<'a> {
    /// Iterates over the inserts of `stored_entity`, each with its partition keys.
    fn iter_inserts(
        &self,
        stored_entity: &'a StoredEntity,
    ) -> impl Iterator<Item = (&'a AccessPlan, &'a KeyStream)> + use<'a> {
        let table = self.table;
        iter_entity_steps(self.projection.workload, stored_entity.entity)
            .filter(move |step| get_count_change(step, stored_entity) > 0.0)
            .filter_map(move |step| {
                let demand = step.demands.iter().find(|demand| demand.origin == table)?;
                Some((step, &*demand.keys))
            })
    }

    fn find_uniform_parent(&self, stored_entity: &StoredEntity) -> Option<EntityId> {
        let entities = &self.inputs.entities;
        let mut placeholders = stored_entity.key_schema.pk.iter_placeholders();
        placeholders.find_map(|placeholder| {
            let name = stored_entity.population.get_field_name(placeholder.field?);
            match &entities[stored_entity.entity.index()]
                .find_field(name)?
                .kind
            {
                FieldKind::Reference {
                    entity, zipf, hot, ..
                } if *zipf == 0.0 && hot.is_empty() && placeholder.is_injective() => {
                    (entities.iter().position(|parent| parent.name == *entity)).map(EntityId::new)
                }
                _ => None,
            }
        })
    }

    /// `stored_fraction` is the fraction of today's bytes that `key` has.
    fn build_share(
        &self,
        stored_entity: &'a StoredEntity,
        key: Option<&HeavyKey>,
        stored_fraction: f64,
    ) -> EntityShare {
        let insert_rate = self.projection.entities[stored_entity.entity].insert_rate;
        let mut share = EntityShare {
            entity: stored_entity.entity,
            fraction: if insert_rate.0 > 0.0 {
                0.0
            } else {
                stored_fraction
            },
            period: Seconds::INFINITY,
            parent: self.find_uniform_parent(stored_entity),
        };
        for (step, keys) in self
            .iter_inserts(stored_entity)
            .filter(|_| insert_rate.0 > 0.0)
        {
            let distribution = &keys.epochs[0].distribution;
            let fraction = match key {
                Some(key) => (distribution.heavy_keys.iter())
                    .find(|other| other.hash == key.hash)
                    .map(|other| other.fraction.0),
                None => count_possible_keys(stored_entity)
                    .map(|count| distribution.tail_fraction.0 / count),
            };
            share.fraction += fraction.unwrap_or(0.0) * (step.get_success_rate() / insert_rate);
            if !keys.has_only_sort_key_rollover {
                share.period = share.period.min(Seconds(keys.period));
            }
        }
        share
    }

    fn project_stores(&self, time: Seconds) -> Vec<ProjectedItems> {
        (self.stores.iter())
            .flat_map(|store| self.projection.project_store(*store, time))
            .collect()
    }

    /// Returns the size at `time` of the collection that has `shares`, and `stored_fraction` of the
    /// bytes of `initial`.
    fn compute_size(
        &self,
        shares: &[EntityShare],
        stored_fraction: f64,
        initial: &[ProjectedItems],
        time: Seconds,
    ) -> Bytes {
        let projection = self.projection;
        let projected = self.project_stores(time);
        let get_entity_bytes = |share: &EntityShare| {
            let [old_bytes, new_bytes] = [initial, projected.as_slice()].map(|items| {
                (items.iter().filter(|items| items.entity == share.entity))
                    .map(ProjectedItems::get_total_bytes)
                    .sum::<Bytes>()
            });
            let flow = &projection.entities[share.entity];
            let bytes = if share.period.is_finite() {
                let inserted_count = (flow.insert_rate - flow.delete_rate).0
                    * projection.count_operations(time, share.period.min(flow.ttl));
                old_bytes / flow.initial_count.max(1.0) * inserted_count * share.fraction
            } else {
                old_bytes * stored_fraction + (new_bytes - old_bytes) * share.fraction
            };
            let dilution = share.parent.map_or(1.0, |parent| {
                projection.count_updated_items(parent, Seconds::ZERO)
                    / projection.count_updated_items(parent, time)
            });
            bytes.max(Bytes::ZERO) * dilution.min(1.0)
        };
        shares.iter().map(get_entity_bytes).sum()
    }

    fn project_collection(&self, key: Option<&HeavyKey>) -> Option<FullCollection> {
        let store = &self.projection.workload.stores[self.table];
        let stored_fraction = (store.storage_distribution.heavy_keys.iter())
            .find(|other| key.is_some_and(|key| key.hash == other.hash))
            .map_or(0.0, |other| other.fraction.0);
        let shares: Vec<EntityShare> = (store.stored_entities.iter())
            .map(|stored_entity| self.build_share(stored_entity, key, stored_fraction))
            .collect();
        let initial = self.project_stores(Seconds::ZERO);
        let compute_size = |time| self.compute_size(&shares, stored_fraction, &initial, time);
        let is_full = |time| compute_size(time) > Bytes(StoreLimits::PARTITION_BYTES);
        Some(FullCollection {
            time: self.projection.find_first_time(&is_full)?,
            key: key.map(|key| key.key.clone()),
            initial_bytes: compute_size(Seconds::ZERO),
        })
    }
}

/// Returns the first item collection of `table` to exceed 10 GB within the horizon. The candidates
/// are the largest stored key, the most frequent key of each insert, and a key of mean frequency.
pub(crate) fn find_full_collection(
    inputs: &ScenarioInputs,
    projection: &Projection,
    table: StoreId,
) -> Option<FullCollection> {
    let workload = projection.workload;
    let indexes = workload.iter_table_index_ids(table);
    let projector = CollectionProjector {
        inputs,
        projection,
        table,
        stores: (indexes.filter(|index| workload.stores[*index].is_lsi()))
            .chain([table])
            .collect(),
    };
    let store = &workload.stores[table];
    let distributions = (store.stored_entities.iter())
        .flat_map(|stored_entity| projector.iter_inserts(stored_entity))
        .map(|(_, keys)| &keys.epochs[0].distribution)
        .chain([&store.storage_distribution]);
    let keys = distributions.filter_map(|distribution| {
        (distribution.heavy_keys.iter())
            .max_by(|left, right| left.fraction.total_cmp(&right.fraction))
    });
    (keys.map(Some).chain([None]))
        .filter_map(|key| projector.project_collection(key))
        .min_by(|left, right| left.time.total_cmp(&right.time))
}
