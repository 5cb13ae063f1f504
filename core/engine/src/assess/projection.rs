//! Projects the item counts and sizes of a workload to a later time, in closed form.

use super::MONTH_SECONDS;
use crate::data::size::{ITEM_LIMIT, compute_read_units, compute_write_units};
use crate::data::times::format_utc_timestamp;
use crate::plan::{
    Access, AccessPlan, ApiOperation, Service, Store, StoreDemand, StoredEntity, Workload,
};
use keyheat_aws::dynamodb::STORAGE_OVERHEAD_BYTES;
use keyheat_scenario::{OperationKind, limits};
use keyheat_units::{Bytes, EntityId, IdVec, OpsPerSecond, Seconds, StoreId};

const BISECTION_COUNT: usize = 24;

/// The rates at which the items of one entity are created, removed and extended. Rates are those
/// of today.
pub struct EntityFlow<'a> {
    pub(crate) initial_count: f64,
    pub(crate) insert_rate: OpsPerSecond,
    pub(crate) delete_rate: OpsPerSecond,
    /// Infinite if the items do not expire.
    pub(crate) ttl: Seconds,
    /// The ages of the initial items are uniform from zero to this value.
    pub(crate) max_age: Seconds,
    /// The updates that have `append`.
    pub(crate) appends: Vec<&'a AccessPlan>,
}

/// The items of one entity in one store.
#[derive(Clone, Copy)]
pub struct ProjectedItems {
    pub(crate) entity: EntityId,
    pub(crate) count: f64,
    pub(crate) item_bytes: Bytes,
}

/// The parameters of one `StoredEntity` that differ between a table and its indexes.
struct StoredFlow {
    /// Inserts less deletes.
    net_rate: OpsPerSecond,
    has_appended_data: bool,
}

pub struct Projection<'a> {
    pub workload: &'a Workload,
    pub entities: IdVec<EntityId, EntityFlow<'a>>,
    /// In the order of `Store::stored_entities`.
    stores: IdVec<StoreId, Vec<StoredFlow>>,
    /// The natural logarithm of the traffic's growth factor in one second.
    growth_exponent: f64,
}

/// The stored data and the traffic at one time.
pub struct ProjectedState<'a> {
    workload: &'a Workload,
    pub(crate) time: Seconds,
    traffic_factor: f64,
    /// In the order of `Store::stored_entities`.
    pub(crate) stores: IdVec<StoreId, Vec<ProjectedItems>>,
}

/// Returns 1 if `step` adds an item, -1 if it removes one, and otherwise 0. `count` already includes
/// a bulk load, and a logged put may overwrite an item.
pub(crate) fn get_count_change(step: &AccessPlan, stored_entity: &StoredEntity) -> f64 {
    match (step.access_pattern.op, step.plan.method) {
        (OperationKind::Insert, _) => 1.0,
        (OperationKind::Delete, _) => -1.0,
        (OperationKind::Replay, _) if !stored_entity.key_schema.is_unique => 0.0,
        (OperationKind::Replay, ApiOperation::Put) => 1.0,
        (OperationKind::Replay, ApiOperation::Delete) => -1.0,
        _ => 0.0,
    }
}

pub(crate) fn iter_entity_steps(
    workload: &Workload,
    entity: EntityId,
) -> impl Iterator<Item = &AccessPlan> + Clone {
    let steps = workload.iter_step_plans();
    steps.filter(move |step| step.access_pattern.entity == entity)
}

impl<'a> EntityFlow<'a> {
    fn new(workload: &'a Workload, stored_entity: &StoredEntity) -> Self {
        let steps = iter_entity_steps(workload, stored_entity.entity);
        let sum_rates = |change: f64| {
            (steps.clone())
                .filter(|step| get_count_change(step, stored_entity) == change)
                .map(AccessPlan::get_success_rate)
                .sum()
        };
        let ttl = workload.ttls[stored_entity.entity].unwrap_or(Seconds::INFINITY);
        let sample = &stored_entity.population.sample;
        Self {
            initial_count: stored_entity.item_count.0,
            insert_rate: sum_rates(1.0),
            delete_rate: sum_rates(-1.0),
            ttl,
            max_age: match sample.clock {
                Some(_) => sample.get_span_seconds().max(Seconds(1.0)),
                None => ttl,
            },
            appends: (steps.clone())
                .filter(|step| step.access_pattern.append.is_some())
                .collect(),
        }
    }

    /// Returns the fraction of the initial items that have not expired at `time`.
    fn get_unexpired_fraction(&self, time: Seconds) -> f64 {
        match self.ttl.is_finite() && time > Seconds::ZERO {
            true => ((self.ttl - time) / self.max_age).clamp(0.0, 1.0),
            false => 1.0,
        }
    }

    /// Whether the entries of `stored_entity` contain the attributes that `appends` extend.
    pub(crate) fn is_appended_in(&self, stored_entity: &StoredEntity) -> bool {
        let table = &stored_entity.population.sample.table;
        self.appends.iter().any(|step| {
            let names = step.access_pattern.set.iter();
            let mut fields = names.filter_map(|name| table.find_column(name));
            (stored_entity.projected.as_ref())
                .is_none_or(|projected| fields.any(|field| projected.contains(&field)))
        })
    }
}

impl StoredFlow {
    fn new(
        workload: &Workload,
        store: StoreId,
        stored_entity: &StoredEntity,
        flow: &EntityFlow,
    ) -> Self {
        let steps = iter_entity_steps(workload, stored_entity.entity);
        let base_entity = workload.get_base_entity(stored_entity.entity);
        let is_update = |step: &AccessPlan| step.plan.method == ApiOperation::Update;
        let get_entry_rate = |step: &AccessPlan| {
            let demands = step.demands.iter();
            let fraction: f64 = demands
                .filter(|demand| demand.origin == workload.get_home_store_id(store))
                .map(|demand| demand.fraction.0)
                .sum();
            step.mean_rate * fraction * get_count_change(step, base_entity)
        };
        // Updates move items into and out of a sparse index, so it keeps its fraction of the items.
        let net_rate = if workload.stores[store].is_index() && !steps.clone().any(is_update) {
            steps.map(get_entry_rate).sum()
        } else {
            (flow.insert_rate - flow.delete_rate) * stored_entity.item_count.0
                / flow.initial_count.max(f64::MIN_POSITIVE)
        };
        Self {
            net_rate,
            has_appended_data: flow.is_appended_in(stored_entity),
        }
    }
}

impl<'a> Projection<'a> {
    pub(crate) fn new(workload: &'a Workload) -> Self {
        let entities: IdVec<EntityId, EntityFlow> = workload
            .iter_base_entities()
            .map(|stored_entity| EntityFlow::new(workload, stored_entity))
            .collect();
        let build_flows = |(id, store): (StoreId, &Store)| {
            (store.stored_entities.iter())
                .map(|stored| StoredFlow::new(workload, id, stored, &entities[stored.entity]))
                .collect()
        };
        Self {
            workload,
            stores: workload.stores.iter_enumerated().map(build_flows).collect(),
            entities,
            growth_exponent: libm::log1p(workload.growth.0) / MONTH_SECONDS,
        }
    }

    /// Returns the ratio of every rate at `time` to its value today.
    pub(crate) fn get_traffic_factor(&self, time: Seconds) -> f64 {
        libm::exp(self.growth_exponent * time.0)
    }

    /// Returns the number of operations in the `window` before `end`, for a rate of one per second
    /// today. Operations before today are excluded.
    pub(crate) fn count_operations(&self, end: Seconds, window: Seconds) -> f64 {
        let length = window.min(end);
        if self.growth_exponent == 0.0 {
            return length.0;
        }
        self.get_traffic_factor(end - length) * libm::expm1(self.growth_exponent * length.0)
            / self.growth_exponent
    }

    fn project_count(
        &self,
        flow: &EntityFlow,
        initial_count: f64,
        net_rate: OpsPerSecond,
        time: Seconds,
    ) -> f64 {
        let added_count = net_rate.0 * self.count_operations(time, flow.ttl);
        (initial_count * flow.get_unexpired_fraction(time) + added_count).max(0.0)
    }

    pub(crate) fn count_items(&self, entity: EntityId, time: Seconds) -> f64 {
        let flow = &self.entities[entity];
        let net_rate = flow.insert_rate - flow.delete_rate;
        self.project_count(flow, flow.initial_count, net_rate, time)
    }

    /// Returns the item count of `entity` at `time` over which updates are distributed. It is the
    /// initial count if the insert rate does not exceed the delete rate.
    pub(crate) fn count_updated_items(&self, entity: EntityId, time: Seconds) -> f64 {
        let flow = &self.entities[entity];
        match flow.insert_rate > flow.delete_rate {
            true => self.count_items(entity, time).max(1.0),
            false => flow.initial_count.max(1.0),
        }
    }

    /// Returns the time from an item's creation to its expiration or, by Little's law, its deletion.
    pub(crate) fn get_lifetime(&self, entity: EntityId, time: Seconds) -> Seconds {
        let flow = &self.entities[entity];
        match flow.delete_rate.0 * self.get_traffic_factor(time) {
            rate if rate > 0.0 => {
                (flow.ttl).min(Seconds(self.count_updated_items(entity, time) / rate))
            }
            _ => flow.ttl,
        }
    }

    /// Returns the rate at which TTL deletes the items of `entity`.
    pub(crate) fn get_expiration_rate(&self, entity: EntityId, time: Seconds) -> OpsPerSecond {
        let flow = &self.entities[entity];
        if time >= flow.ttl {
            (flow.insert_rate - flow.delete_rate).max(OpsPerSecond::ZERO)
                * self.get_traffic_factor(time - flow.ttl)
        } else if flow.get_unexpired_fraction(time) < 1.0 {
            OpsPerSecond(flow.initial_count / flow.max_age.0)
        } else {
            OpsPerSecond::ZERO
        }
    }

    /// Returns the mean number of bytes that have been appended to an item.
    fn compute_appended_bytes(&self, entity: EntityId, time: Seconds) -> Bytes {
        let get_retained_bytes = |step: &&AccessPlan| {
            // An item receives its appends at a mean age of half its lifetime, or of half of `age`.
            let lifetime = self.get_lifetime(entity, time);
            let age = step.access_pattern.age.map_or(lifetime, Seconds);
            let retention = match lifetime.is_finite() {
                true => lifetime - age.min(lifetime) / 2.0,
                false => lifetime,
            };
            step.access_pattern.append.unwrap_or_default()
                * step.get_success_rate().0
                * self.count_operations(time, retention)
                / self.count_updated_items(entity, time)
        };
        let appends = self.entities[entity].appends.iter();
        appends.map(get_retained_bytes).sum()
    }

    pub(crate) fn project_store(&self, store: StoreId, time: Seconds) -> Vec<ProjectedItems> {
        let max_bytes = Bytes(match self.workload.service {
            Service::DynamoDb => ITEM_LIMIT,
            Service::S3 => limits::OBJECT_BYTES,
        });
        let project_items = |(stored, stored_flow): (&StoredEntity, &StoredFlow)| {
            let flow = &self.entities[stored.entity];
            let bytes = stored.item_bytes;
            ProjectedItems {
                entity: stored.entity,
                count: self.project_count(flow, stored.item_count.0, stored_flow.net_rate, time),
                item_bytes: match stored_flow.has_appended_data {
                    true => (bytes + self.compute_appended_bytes(stored.entity, time))
                        .min(max_bytes.max(bytes)),
                    false => bytes,
                },
            }
        };
        let stored_entities = self.workload.stores[store].stored_entities.iter();
        (stored_entities.zip(&self.stores[store]).map(project_items)).collect()
    }

    pub(crate) fn project_state(&self, time: Seconds) -> ProjectedState<'a> {
        let ids = self.workload.stores.ids();
        ProjectedState {
            workload: self.workload,
            time,
            traffic_factor: self.get_traffic_factor(time),
            stores: ids.map(|store| self.project_store(store, time)).collect(),
        }
    }

    /// Returns the first time within the horizon at which `is_reached` is true. It tests times that
    /// double up to a month, and then each month.
    pub(crate) fn find_first_time(&self, is_reached: &dyn Fn(Seconds) -> bool) -> Option<Seconds> {
        let horizon = self.workload.horizon;
        let mut start = Seconds::ZERO;
        let mut end = Seconds::MINUTE.min(horizon);
        while !is_reached(end) {
            if end >= horizon {
                return None;
            }
            start = end;
            end = (end + end.min(Seconds(MONTH_SECONDS))).min(horizon);
        }
        for _ in 0..BISECTION_COUNT {
            let middle = (start + end) / 2.0;
            match is_reached(middle) {
                true => end = middle,
                false => start = middle,
            }
        }
        Some(end)
    }
}

/// Returns the UTC date at `time` after the start of the run.
pub(crate) fn format_date(workload: &Workload, time: Seconds) -> String {
    format_utc_timestamp(workload.start_ms + (time.0 * 1000.0) as i64, "%Y-%m-%d")
}

impl ProjectedItems {
    pub(crate) fn get_total_bytes(&self) -> Bytes {
        self.count * self.item_bytes
    }
}

impl ProjectedState<'_> {
    pub(crate) fn count_items(&self, store: StoreId) -> f64 {
        self.stores[store].iter().map(|items| items.count).sum()
    }

    pub(crate) fn get_total_bytes(&self, store: StoreId) -> Bytes {
        let items = self.stores[store].iter();
        items.map(ProjectedItems::get_total_bytes).sum()
    }

    pub(crate) fn get_billed_bytes(&self, store: StoreId) -> Bytes {
        let overhead = match self.workload.service {
            Service::DynamoDb => Bytes(STORAGE_OVERHEAD_BYTES),
            Service::S3 => Bytes::ZERO,
        };
        self.get_total_bytes(store) + self.count_items(store) * overhead
    }

    pub(crate) fn sum_billed_bytes(&self) -> Bytes {
        let ids = self.stores.ids();
        ids.map(|store| self.get_billed_bytes(store)).sum()
    }

    /// Returns the ratio of the rate of `access_plan` to its value today. A scheduled read keeps
    /// its interval.
    pub(crate) fn get_rate_factor(&self, access_plan: &AccessPlan) -> f64 {
        let access_pattern = &access_plan.access_pattern;
        match access_pattern.every.is_some() && access_pattern.op.is_read() {
            true => 1.0,
            false => self.traffic_factor,
        }
    }

    /// Returns the ratio of the pages that `step` reads to their number today. Only a Scan or a
    /// listing of a whole store grows with the data.
    pub(crate) fn get_scan_factor(&self, step: &AccessPlan) -> f64 {
        let id = step.plan.store;
        let store = &self.workload.stores[id];
        if step.plan.method != ApiOperation::Scan || step.plan.request.stop_after.is_some() {
            return 1.0;
        }
        match self.workload.service {
            Service::DynamoDb => self.get_total_bytes(id).0 / store.get_total_bytes().0.max(1.0),
            Service::S3 => self.count_items(id) / store.get_item_count().0.max(1.0),
        }
    }

    /// Returns the ratio of the units of `demand`, which belongs to `access_plan`, to their value
    /// today.
    pub(crate) fn get_unit_factor(&self, access_plan: &AccessPlan, demand: &StoreDemand) -> f64 {
        let step = access_plan.get_step(demand.step);
        let stored_entities = &self.workload.stores[demand.origin].stored_entities;
        let sizes = (stored_entities.iter().zip(&self.stores[demand.origin]))
            .find(|(_, items)| items.entity == step.access_pattern.entity)
            .map(|(stored, items)| (stored.item_bytes.0.max(1.0), items.item_bytes.0))
            .filter(|(old, new)| new > old && self.workload.service == Service::DynamoDb);
        match (step.plan.method, demand.access, sizes) {
            (ApiOperation::Scan, ..) => self.get_scan_factor(step),
            (ApiOperation::Put, ..) | (_, _, None) => 1.0,
            (_, Access::Write, Some((old, new))) => {
                compute_write_units(Bytes(new)) / compute_write_units(Bytes(old))
            }
            (_, Access::Read, Some((old, new))) => {
                let item_count = step.plan.items_read.0.max(1.0);
                compute_read_units(Bytes(item_count * new)).0
                    / compute_read_units(Bytes(item_count * old)).0
            }
        }
    }

    /// Returns the ratio of the load of `demand` to its value today.
    pub(crate) fn get_load_factor(&self, access_plan: &AccessPlan, demand: &StoreDemand) -> f64 {
        self.get_rate_factor(access_plan) * self.get_unit_factor(access_plan, demand)
    }
}
