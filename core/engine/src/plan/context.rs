//! Plans one step: an operation on one entity.

use super::composition::DesignPlanner;
use super::expansion::StepGroup;
use super::stream::KeyDepth;
use super::{
    AccessPlan, StepOrigin, Store, StoredEntity, athena, listing, query, replay, store, write,
};
use crate::keys::{Population, RowSelection};
use keyheat_messages::msg;
use keyheat_scenario::schema::traffic;
use keyheat_scenario::{AccessPattern, Diagnostic, OperationKind, ScenarioInputs};
use keyheat_units::{FieldId, IdVec, ItemCount, OpsPerSecond, Seconds, StepId, StoreId};
use std::rc::Rc;

/// The inputs for planning one step.
pub struct PlanContext<'a> {
    pub(crate) inputs: &'a ScenarioInputs,
    pub(crate) stores: &'a IdVec<StoreId, Store>,
    pub(crate) population: &'a Rc<Population>,
    pub(crate) access_pattern: &'a AccessPattern,
    /// The steps of all access patterns.
    pub(crate) step_groups: &'a [Vec<StepGroup>],
    pub(crate) selection: RowSelection,
    /// Rows inserted into this entity per second.
    pub(crate) insert_rate: f64,
}

impl<'a> PlanContext<'a> {
    pub(crate) fn new(
        planner: &'a DesignPlanner<'a>,
        access_pattern: &'a AccessPattern,
    ) -> Result<Self, Diagnostic> {
        let population = &store::find_base_entity(planner.stores, access_pattern.entity).population;
        let sample = &population.sample;
        let path = &access_pattern.path;
        if access_pattern.within.is_some() && !sample.has_timestamp() {
            return Err(Diagnostic::new(
                path.join(traffic::WITHIN.key),
                msg!("needs-clock", entity = &sample.name),
            ));
        }
        let insert_rate = planner.insert_rates[access_pattern.entity];
        // If `insert_rate` is positive, `age` selects newly inserted rows instead of the most recent
        // rows of the stored sample.
        let new_rows = access_pattern.op == OperationKind::Insert
            || (access_pattern.age.is_some()
                && insert_rate > 0.0
                && !access_pattern.op.is_insertion());
        let selection = RowSelection {
            filter: population
                .resolve_conditions(&access_pattern.filter, &path.join(traffic::WHERE.key))?,
            zipf: access_pattern.zipf,
            age: access_pattern
                .age
                .filter(|_| !new_rows && !access_pattern.op.is_insertion())
                .map(Seconds),
            new_rows,
            ..RowSelection::default()
        };
        Ok(Self {
            inputs: planner.inputs,
            stores: planner.stores,
            population,
            access_pattern,
            step_groups: &planner.step_groups,
            selection,
            insert_rate,
        })
    }

    /// Plans one repetition of the step by itself.
    pub(crate) fn plan_step(&self) -> Result<AccessPlan, Diagnostic> {
        let access_pattern = self.access_pattern;
        let mut rate = access_pattern.rate.clone();
        let (plan, demands) = match (access_pattern.op, self.get_base_store().as_bucket()) {
            (OperationKind::Athena, None) => {
                return Err(Diagnostic::new(
                    access_pattern.path.join(traffic::OP.key),
                    msg!("athena-needs-bucket"),
                ));
            }
            (OperationKind::Athena, Some(_)) => athena::plan_athena_query(self)?,
            (OperationKind::Read, Some(_)) => listing::plan_bucket_read(self)?,
            (OperationKind::Read, None) => query::plan_table_read(self)?,
            (op, _) if op == OperationKind::Replay || access_pattern.replay_as.is_some() => {
                let replay = replay::Replay::new(self)?;
                rate = replay.to_rate_curve();
                write::plan_write(self, Some(&replay))?
            }
            _ => write::plan_write(self, None)?,
        };
        let load_row_count = (access_pattern.op == OperationKind::Load).then(|| {
            self.population.sample.count.0
                * self
                    .population
                    .get_matching_fraction(&self.selection.filter)
                    .0
        });
        Ok(AccessPlan {
            access_pattern: access_pattern.clone(),
            selection: self.selection.clone(),
            mean_rate: OpsPerSecond(rate.compute_mean_rate(self.inputs.duration)),
            rate,
            load_row_count: load_row_count.map(ItemCount),
            plan,
            demands,
            steps: IdVec::default(),
            requests: Vec::new(),
            repetitions: 1.0,
            origin: StepOrigin::Declared,
            step_id: StepId::default(),
        })
    }

    pub(crate) fn resolve_fields(
        &self,
        names: &[String],
        key: &str,
    ) -> Result<Vec<FieldId>, Diagnostic> {
        names
            .iter()
            .map(|name| {
                self.population
                    .resolve_field(name, &self.access_pattern.path.join(key))
            })
            .collect()
    }

    /// Returns the table or the bucket of the access pattern's entity.
    pub(crate) fn get_base_store_id(&self) -> StoreId {
        store::find_base_store(self.stores, self.access_pattern.entity)
    }

    pub(crate) fn get_base_store(&self) -> &Store {
        &self.stores[self.get_base_store_id()]
    }

    pub(crate) fn find_stored_entity(&self, store: StoreId) -> Option<&StoredEntity> {
        self.stores[store].find_stored_entity(self.access_pattern.entity)
    }

    pub(crate) fn get_base_entity(&self) -> &StoredEntity {
        store::find_base_entity(self.stores, self.access_pattern.entity)
    }

    /// Returns the depth of a request for a full key: one item, or any file in a directory if rows
    /// are batched.
    pub(crate) fn get_full_key_depth(&self) -> KeyDepth {
        let is_batched = self
            .get_base_store()
            .as_bucket()
            .is_some_and(|bucket| bucket.files.is_some());
        if is_batched {
            KeyDepth::Wide
        } else {
            KeyDepth::Item
        }
    }

    pub(crate) fn get_split_delay(&self) -> f64 {
        let assumptions = &self.inputs.assumptions;
        if self.get_base_store().as_bucket().is_some() {
            assumptions.s3_split_after
        } else {
            assumptions.split_after
        }
    }
}
