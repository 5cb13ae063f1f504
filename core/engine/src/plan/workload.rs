//! The stores and access plans of one design.

use super::composition::plan_access_patterns;
use super::store::{build_stores, find_base_entity, find_base_store};
use super::{Access, AccessPlan, Service, Store, StoreDemand, StoredEntity};
use crate::keys::Population;
use keyheat_messages::{Message, msg};
use keyheat_scenario::{Assumptions, Design, Diagnostic, ScenarioInputs};
use keyheat_units::{
    AccessPatternId, EntityId, Fraction, IdVec, OpsPerSecond, Seconds, StepId, StoreId,
    UnitsPerSecond,
};
use std::rc::Rc;

/// The stores and access plans of a design: the input of the simulation.
#[derive(Clone)]
pub struct Workload {
    pub service: Service,
    /// The bucket, or each table followed by its indexes, and then their replicas.
    pub stores: IdVec<StoreId, Store>,
    pub access_plans: IdVec<AccessPatternId, AccessPlan>,
    pub start_ms: i64,
    pub duration: Seconds,
    /// The fraction by which traffic grows each month.
    pub growth: Fraction,
    pub horizon: Seconds,
    /// The TTL of each entity in this design.
    pub ttls: IdVec<EntityId, Option<Seconds>>,
    pub assumptions: Assumptions,
    /// For a bucket, every key with an assigned key space position, in byte order.
    pub key_order: Rc<Vec<Rc<str>>>,
    /// Whether the results only screen a candidate design, with fewer timelines, and a trace
    /// that has coarse steps and no retries.
    pub is_estimate: bool,
}

/// Joins the `name` of a store with the `table` and the `region` that are needed to identify it.
pub fn format_store_label(table: Option<&str>, name: &str, region: Option<&str>) -> String {
    let prefix = table.map_or(String::new(), |table| format!("{table} / "));
    let suffix = region.map_or(String::new(), |region| format!(" ({region})"));
    format!("{prefix}{name}{suffix}")
}

impl Workload {
    pub fn new(
        inputs: &ScenarioInputs,
        design: &Design,
        populations: &[Rc<Population>],
    ) -> Result<Self, Diagnostic> {
        // Extend the run to the end of the ramp, so that the full rate is always simulated.
        let extended_inputs = design
            .ramp
            .filter(|ramp| *ramp > inputs.duration)
            .map(|duration| ScenarioInputs {
                duration,
                ..inputs.clone()
            });
        let inputs = extended_inputs.as_ref().unwrap_or(inputs);
        let stores = build_stores(inputs, design, populations)?;
        let access_plans = plan_access_patterns(inputs, design, populations, &stores)?;
        let start_ms = inputs.start_ms;
        let duration = inputs.duration;
        let assumptions = inputs.assumptions.clone();
        let service = Service::from_design(design);
        let mut workload = Self {
            service,
            stores,
            access_plans,
            start_ms,
            duration: Seconds(duration),
            growth: inputs.growth,
            horizon: inputs.horizon,
            ttls: (inputs.entities.iter().map(|entity| design.get_ttl(entity))).collect(),
            assumptions,
            key_order: Rc::default(),
            is_estimate: false,
        };
        match service {
            Service::S3 => workload.assign_key_positions(),
            Service::DynamoDb => workload.add_replicas(design, &inputs.prices.region),
        }
        Ok(workload)
    }

    /// Iterates over the steps of every access plan. An access plan with no steps is its own step.
    pub fn iter_steps(&self) -> impl Iterator<Item = (AccessPatternId, &AccessPlan)> + Clone {
        self.access_plans
            .iter_enumerated()
            .flat_map(|(plan_index, access_plan)| {
                access_plan
                    .get_steps()
                    .iter()
                    .map(move |step| (plan_index, step))
            })
    }

    /// Iterates over the steps of `iter_steps` without their ids.
    pub fn iter_step_plans(&self) -> impl Iterator<Item = &AccessPlan> + Clone {
        self.access_plans.iter().flat_map(AccessPlan::get_steps)
    }

    pub fn get_step(&self, plan_index: AccessPatternId, step: StepId) -> &AccessPlan {
        self.access_plans[plan_index].get_step(step)
    }

    pub fn iter_demands(&self) -> impl Iterator<Item = (AccessPatternId, &StoreDemand)> + Clone {
        self.access_plans
            .iter_enumerated()
            .flat_map(|(plan_index, access_plan)| {
                access_plan
                    .demands
                    .iter()
                    .map(move |demand| (plan_index, demand))
            })
    }

    pub fn iter_store_demands(
        &self,
        store: StoreId,
        access: Access,
    ) -> impl Iterator<Item = (AccessPatternId, &StoreDemand)> + Clone {
        self.iter_demands()
            .filter(move |(_, demand)| demand.store == store && demand.access == access)
    }

    /// Returns the peak units per second of `demand`, which belongs to access plan `plan_index`.
    pub fn compute_peak_units(
        &self,
        plan_index: AccessPatternId,
        demand: &StoreDemand,
    ) -> UnitsPerSecond {
        let peak_rate = self.access_plans[plan_index]
            .rate
            .compute_peak_rate(self.duration.0);
        OpsPerSecond(peak_rate) * demand.get_mean_units()
    }

    /// Returns the table or the bucket that stores `entity` in the scenario's Region.
    pub fn get_base_store_id(&self, entity: EntityId) -> StoreId {
        find_base_store(&self.stores, entity)
    }

    pub fn get_base_store(&self, entity: EntityId) -> &Store {
        &self.stores[self.get_base_store_id(entity)]
    }

    /// Returns the `StoredEntity` of `entity` in its table or bucket.
    pub fn get_base_entity(&self, entity: EntityId) -> &StoredEntity {
        find_base_entity(&self.stores, entity)
    }

    pub fn get_entity_count(&self) -> usize {
        let count_entities = |store| self.stores[store].stored_entities.len();
        self.iter_base_store_ids().map(count_entities).sum()
    }

    /// Iterates over the `StoredEntity` of each entity in its table or bucket, in scenario order.
    pub fn iter_base_entities(&self) -> impl ExactSizeIterator<Item = &StoredEntity> + Clone {
        (0..self.get_entity_count()).map(|index| self.get_base_entity(EntityId::new(index)))
    }

    /// Returns the bucket of an S3 design, which stores every entity.
    pub fn get_bucket_id(&self) -> StoreId {
        self.get_base_store_id(EntityId::default())
    }

    pub fn get_bucket(&self) -> &Store {
        &self.stores[self.get_bucket_id()]
    }

    /// Iterates over the stores in the scenario's Region.
    pub fn iter_home_store_ids(&self) -> impl Iterator<Item = StoreId> + Clone {
        self.stores
            .ids()
            .filter(|store| !self.stores[*store].is_replica())
    }

    /// Returns the store in the scenario's Region that `store` is, or that it is a replica of.
    pub fn get_home_store_id(&self, store: StoreId) -> StoreId {
        self.stores[store].replica_of.unwrap_or(store)
    }

    /// Iterates over the tables, or the bucket, in the scenario's Region.
    pub fn iter_base_store_ids(&self) -> impl Iterator<Item = StoreId> + Clone {
        self.iter_home_store_ids()
            .filter(|store| !self.stores[*store].is_index())
    }

    /// Iterates over the GSIs and LSIs of all tables in the scenario's Region.
    pub fn iter_index_ids(&self) -> impl Iterator<Item = StoreId> + Clone {
        self.iter_home_store_ids()
            .filter(|store| self.stores[*store].is_index())
    }

    pub fn iter_table_index_ids(&self, table: StoreId) -> impl Iterator<Item = StoreId> + Clone {
        self.stores
            .ids()
            .filter(move |store| *store != table && self.stores[*store].base == table)
    }

    pub(crate) fn has_several_tables(&self) -> bool {
        self.iter_base_store_ids().nth(1).is_some()
    }

    /// Returns a name that is unique in the design, such as `orders / by-date (eu-west-1)`.
    pub fn format_store_label(&self, store: StoreId) -> String {
        let store = &self.stores[store];
        format_store_label(
            (store.is_index() && self.has_several_tables()).then_some(&store.table_name),
            &store.name,
            store.is_replica().then_some(&store.region),
        )
    }

    /// Returns a noun phrase for `store`, which names its table if there are several.
    pub(crate) fn describe_store(&self, store: StoreId) -> Message {
        let store = &self.stores[store];
        match (store.is_index(), self.has_several_tables()) {
            (true, true) => msg!(
                "the-index-of-table",
                name = &store.name,
                table = &store.table_name
            ),
            (true, false) => msg!("the-index", name = &store.name),
            (false, true) => msg!("the-named-table", name = &store.name),
            (false, false) => msg!("the-table"),
        }
    }
}
