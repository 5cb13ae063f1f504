//! Measures the load on the heaviest partition key values, and chooses shards for them. The counts
//! are estimates: the simulation of the whole design raises those that do not suffice.

use super::entity::EntityModel;
use super::shapes::KeyShape;
use keyheat_aws::dynamodb::TABLE_PARTITION_LIMITS;
use keyheat_columns::sorting::StableSort;
use keyheat_engine::keys::sharding::format_shard_placeholder;
use keyheat_engine::keys::syntax::{quote_field, quote_text};
use keyheat_engine::plan::{Access, AccessPlan, HeavyKey};
use keyheat_engine::units::{FieldId, Fraction, StoreId};

/// Loads as fractions of the partition limit. A key above `HOT_LOAD` leaves too little for the
/// other keys of its partition.
const HOT_LOAD: Fraction = Fraction(0.7);
const SHARD_LOAD: Fraction = Fraction(0.25);
const BUSY_LOAD: Fraction = Fraction(0.1);
/// The maximum number of values that are sharded by name. With more, every value is sharded.
const MAX_NAMED_VALUES: usize = 4;
const MAX_SHARD_COUNT: f64 = 1000.0;

/// The heaviest partition key values, by descending fraction of the partition limit.
pub struct KeyLoads(Vec<(HeavyKey, Fraction)>);

impl KeyLoads {
    /// Sums the demands of `plans`, which have constant rates, on `store` or on every store.
    pub fn new<'a>(
        plans: impl IntoIterator<Item = &'a AccessPlan>,
        access: Access,
        store: Option<StoreId>,
    ) -> Self {
        let mut loads: Vec<(StoreId, &HeavyKey, Fraction)> = Vec::new();
        for plan in plans {
            let demands = plan.demands.iter();
            for demand in demands.filter(|it| store.is_none_or(|store| it.origin == store)) {
                let units = plan.mean_rate.0 * demand.get_mean_units().0;
                let keys = demand.keys.epochs[0].distribution.heavy_keys.iter();
                for key in keys.take(MAX_NAMED_VALUES + 1) {
                    let load = units * key.fraction / TABLE_PARTITION_LIMITS[access].0;
                    let mut known = loads.iter_mut();
                    match known.find(|it| it.0 == demand.store && it.1.hash == key.hash) {
                        Some((_, _, total)) => *total += load,
                        None => loads.push((demand.store, key, load)),
                    }
                }
            }
        }
        loads.stable_sort_by(|left, right| right.2.total_cmp(&left.2));
        let loads = loads.into_iter().map(|(_, key, load)| (key.clone(), load));
        Self(loads.collect())
    }

    fn get_max_load(&self) -> Fraction {
        self.0.first().map_or(Fraction::ZERO, |(_, load)| *load)
    }

    pub fn is_busy(&self) -> bool {
        self.get_max_load() > BUSY_LOAD
    }

    /// Returns the `Price::violations` of the heaviest key.
    pub fn get_violations(&self) -> f64 {
        let load = self.get_max_load();
        if load > HOT_LOAD { load.0 } else { 0.0 }
    }

    /// Returns the values of `field` that need shards, if there are few.
    fn list_named_values(&self, field: FieldId) -> Option<Vec<(&str, Fraction)>> {
        let heavy = self.0.iter().take_while(|(_, load)| *load > SHARD_LOAD);
        let mut values: Vec<(&str, Fraction)> = Vec::new();
        for (key, load) in heavy {
            let (_, value) = key.values.iter().find(|(id, _)| *id == field)?;
            if values.iter().any(|(named, _)| named == value) {
                return None;
            }
            values.push((value, *load));
        }
        (values.len() <= MAX_NAMED_VALUES).then_some(values)
    }
}

fn count_shards(load: Fraction) -> f64 {
    (load / SHARD_LOAD).ceil().min(MAX_SHARD_COUNT)
}

/// Returns the placeholder that spreads the write `loads` of `shape`, or `None` if no key is hot or
/// the hot key is one item. The shard is computed from the item's identity, so that a write finds
/// the item.
pub fn choose_shard(entity: &EntityModel, shape: &KeyShape, loads: &KeyLoads) -> Option<String> {
    if loads.get_violations() == 0.0 || entity.is_identified_by(&shape.pk) {
        return None;
    }
    let sources = entity.identity.iter().filter(|id| !shape.pk.contains(id));
    let source = sources.max_by_key(|id| entity.get_column(**id).get_distinct_count());
    if source.is_none() && entity.is_addressed {
        return None;
    }
    let selectors = shape
        .pk
        .iter()
        .filter(|id| entity.has_high_cardinality(&[**id]));
    let mut named = selectors.filter_map(|id| Some((*id, loads.list_named_values(*id)?)));
    let arguments = match named.next() {
        Some((selector, values)) => {
            let counts = values
                .iter()
                .map(|(value, load)| format!(", {} = {}", quote_text(value), count_shards(*load)));
            format!(
                "{}{}",
                quote_field(entity.get_name(selector)),
                counts.collect::<String>()
            )
        }
        None => count_shards(loads.get_max_load()).to_string(),
    };
    let source = source.map(|id| entity.get_name(*id));
    Some(format_shard_placeholder(source, &arguments))
}
