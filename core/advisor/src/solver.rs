//! Finds a shard count by computing the throttle probability and read cost of successive counts.

use super::capacity_repairs::round_up_units;
use super::counter::is_increment;
use super::fields::EntityFields;
use super::score::{TARGET_THROTTLE_PROBABILITY, is_avoidable_scan};
use super::{DesignChange, DesignEvaluator, KeyEdit, StoreName};
use keyheat_engine::assess::{Assessment, RISKY_PROBABILITY};
use keyheat_engine::keys::Condition;
use keyheat_engine::plan::{Access, ApiOperation, StoredEntity, Workload};
use keyheat_engine::simulate::{PeakLoadAnalysis, StoreLimits};
use keyheat_engine::units::{AccessPatternId, FieldId, StoreId, UnitsPerSecond};
use keyheat_scenario::{Capacity, Design, OperationKind};
use serde::{Deserialize, Serialize};

const MAX_SHARDS: u32 = 1000;
const PLACEMENT_COUNT: u64 = 1000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShardPoint {
    pub shard_count: u32,
    pub throttle_probability: f64,
    /// Read units per second on this store.
    pub read_units: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShardCurve {
    pub store: StoreId,
    pub points: Vec<ShardPoint>,
    /// The key's write units divided by 1,000, rounded up.
    pub naive_shard_count: u32,
    /// The smallest shard count that avoids throttling in 95% of placements.
    pub min_shard_count: Option<u32>,
    /// The warm throughput or provisioned units that the curve assumes, if no shard count suffices
    /// with the current partitions.
    pub assumed_capacity: Option<(Access, f64)>,
    pub partition_count: usize,
}

/// Determines the range of shard counts to evaluate.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SolverGoal {
    /// From one shard to about three times the smallest count that is not `risky`.
    Chart,
    /// From `naive_shard_count` to the smallest count that meets `TARGET_THROTTLE_PROBABILITY`.
    Fix,
}

/// Evaluates shard counts for one sharding scheme of one store's key.
pub(super) struct ShardSolver<'a> {
    pub evaluator: &'a DesignEvaluator,
    pub store: StoreId,
    pub store_name: StoreName,
    pub stored_entity: &'a StoredEntity,
    /// True if a single item exceeds a partition's limit.
    pub has_hot_item: bool,
    /// The field that the shard is computed from; `None` for a random shard.
    pub source: Option<FieldId>,
    /// The single (field, value) pair to shard; `None` shards all values.
    pub only: Option<&'a Condition>,
    /// Indexes of inefficient reads that a later repair reroutes. They are excluded from the
    /// required capacity.
    pub excluded_reads: Vec<AccessPatternId>,
}

impl<'a> ShardSolver<'a> {
    /// Uses computed shards if a field can distribute the load. A single hot item requires random
    /// shards.
    pub fn new(
        evaluator: &'a DesignEvaluator,
        assessment: &Assessment,
        store: StoreId,
        stored_entity: &'a StoredEntity,
    ) -> Self {
        let mut hot_keys = assessment
            .hot_keys
            .iter()
            .filter(|hot_key| hot_key.store == store);
        let has_hot_item = hot_keys.any(|hot_key| {
            hot_key
                .point
                .as_ref()
                .is_some_and(|(point, _)| !point.is_append_point)
        });
        let table_key = &assessment
            .workload
            .get_base_entity(stored_entity.entity)
            .key_schema;
        let mut fields =
            EntityFields::new(evaluator, stored_entity.entity).list_high_cardinality_fields();
        // The shard of a table item must be computable from the fields of its primary key.
        fields.retain(|field| {
            !stored_entity
                .key_schema
                .pk
                .iter_placeholders()
                .any(|placeholder| placeholder.field == Some(*field) && placeholder.is_injective())
                && (assessment.workload.stores[store].is_index() || table_key.uses_field(*field))
        });
        let unique_field = fields
            .iter()
            .find(|field| stored_entity.population.is_unique(**field));
        let source = unique_field
            .or(fields.first())
            .copied()
            .filter(|_| !has_hot_item);
        let store_name = StoreName::from_index(&assessment.workload, store);
        Self {
            evaluator,
            store,
            store_name,
            stored_entity,
            has_hot_item,
            source,
            only: None,
            excluded_reads: Vec::new(),
        }
    }

    /// Returns true if random shards preserve item addressability and correctness in `workload`:
    /// the store is an index, no operation addresses a single item, or the hot item is a counter
    /// whose shards are summed.
    pub fn allows_random_shards(&self, workload: &Workload) -> bool {
        let entity = self.stored_entity.entity;
        let fields = EntityFields::new(self.evaluator, entity);
        let is_already_random = self
            .stored_entity
            .key_schema
            .pk
            .iter_placeholders()
            .any(|placeholder| placeholder.field.is_none());
        let mut access_plans = workload
            .iter_step_plans()
            .filter(|access_plan| access_plan.access_pattern.entity == entity);
        workload.stores[self.store].is_index()
            || is_already_random
            || access_plans.all(|access_plan| {
                let pattern = &access_plan.access_pattern;
                match pattern.replay_as.unwrap_or(pattern.op) {
                    OperationKind::Update => self.has_hot_item && is_increment(fields, pattern),
                    OperationKind::Delete => false,
                    _ => self.has_hot_item || access_plan.plan.method != ApiOperation::Get,
                }
            })
    }

    pub fn to_change(&self, count: u32) -> DesignChange {
        let get_name = |field: FieldId| {
            self.stored_entity
                .population
                .get_field_name(field)
                .to_owned()
        };
        let only = self
            .only
            .map(|(field, value)| (get_name(*field), value.clone()));
        let edit = KeyEdit::Shard {
            source: self.source.map(get_name),
            only,
            count,
        };
        DesignChange::EditKey {
            store: self.store_name.clone(),
            entity: self.stored_entity.entity,
            edit,
        }
    }

    /// Plans `design`, retaining only the demand that this store's shards must serve.
    fn plan_store_workload(&self, design: &Design) -> Option<Workload> {
        let mut workload = self.evaluator.plan_workload(design)?;
        for plan_index in workload.access_plans.ids() {
            let is_included = !is_avoidable_scan(&workload, &workload.access_plans[plan_index])
                && !self.excluded_reads.contains(&plan_index);
            let access_plan = &mut workload.access_plans[plan_index];
            access_plan.demands = access_plan
                .demands
                .iter()
                .filter(|demand| is_included && demand.store == self.store)
                .cloned()
                .collect();
        }
        Some(workload)
    }

    /// For `SolverGoal::Fix`, a probability above `RISKY_PROBABILITY` is only a lower bound.
    fn evaluate_shard_count(
        &self,
        base: &Design,
        shard_count: u32,
        goal: SolverGoal,
    ) -> Option<ShardPoint> {
        let workload = self.plan_store_workload(
            &self
                .evaluator
                .apply_changes(base, &[self.to_change(shard_count)]),
        )?;
        let analysis = PeakLoadAnalysis::new(&workload);
        let stop_count = match goal {
            SolverGoal::Chart => PLACEMENT_COUNT,
            SolverGoal::Fix => (RISKY_PROBABILITY * PLACEMENT_COUNT as f64).round() as u64 + 1,
        };
        let throttle_probability = analysis
            .find_overloaded_placements_until(PLACEMENT_COUNT, stop_count)
            .iter()
            .filter(|is_overloaded| **is_overloaded)
            .count() as f64
            / PLACEMENT_COUNT as f64;
        Some(ShardPoint {
            shard_count,
            throttle_probability,
            read_units: analysis.get_peak_units(self.store, Access::Read).0,
        })
    }

    /// Evaluates increasing shard counts. Returns the points and the smallest count that meets the
    /// threshold of `goal`.
    fn search_shard_counts(
        &self,
        base: &Design,
        start_count: u32,
        goal: SolverGoal,
    ) -> (Vec<ShardPoint>, Option<u32>) {
        let (is_chart, max_probability) = if goal == SolverGoal::Chart {
            (true, RISKY_PROBABILITY)
        } else {
            (false, TARGET_THROTTLE_PROBABILITY)
        };
        let (mut points, mut min_shard_count, mut count): (Vec<ShardPoint>, Option<u32>, u32) =
            (Vec::new(), None, if is_chart { 1 } else { start_count });
        while count
            <= min_shard_count.map_or(MAX_SHARDS, |min_shard_count| {
                if is_chart {
                    (3 * min_shard_count).max(10)
                } else {
                    0
                }
            })
        {
            let Some(point) = self.evaluate_shard_count(base, count, goal) else {
                break;
            };
            if min_shard_count.is_none() && point.throttle_probability <= max_probability {
                // Refine between the last two counts, with at most 12 evaluations.
                let lower_bound = points.last().map_or(count, |last| last.shard_count + 1);
                let between = (lower_bound..count)
                    .step_by((count - lower_bound).div_ceil(12).max(1) as usize)
                    .filter_map(|count| self.evaluate_shard_count(base, count, goal));
                for refined in between {
                    if refined.throttle_probability <= max_probability {
                        min_shard_count.get_or_insert(refined.shard_count);
                    }
                    points.push(refined);
                    if min_shard_count.is_some() && !is_chart {
                        break;
                    }
                }
                min_shard_count.get_or_insert(count);
            }
            points.push(point);
            let next = (count + 1).max(count * 5 / 4);
            count = if count < start_count {
                next.min(start_count)
            } else {
                next
            };
        }
        (points, min_shard_count)
    }

    /// Returns the shard curve of `base`, with additional partitions if no shard count meets `goal`
    /// at the current partition count.
    pub fn compute_shard_curve(
        &self,
        base: &Design,
        assessment: &Assessment,
        goal: SolverGoal,
    ) -> ShardCurve {
        let mut peak = assessment.peaks[self.store];
        let limits = StoreLimits::new(&assessment.workload, self.store);
        if !self.excluded_reads.is_empty() {
            peak.read = self
                .plan_store_workload(base)
                .map_or(peak.read, |workload| {
                    PeakLoadAnalysis::new(&workload).get_peak_units(self.store, Access::Read)
                });
        }
        let max_hot_key_load = assessment
            .hot_keys
            .iter()
            .filter(|hot_key| hot_key.store == self.store && hot_key.access == Access::Write)
            .map(|hot_key| hot_key.load)
            .fold(UnitsPerSecond::ZERO, UnitsPerSecond::max);
        let current_shard_count = self
            .stored_entity
            .key_schema
            .pk
            .iter_placeholders()
            .filter_map(|placeholder| placeholder.get_shard_counts())
            .map(|shards| f64::from(shards.get_max_count()))
            .product::<f64>();
        let max_key_fraction = assessment
            .workload
            .iter_store_demands(self.store, Access::Write)
            .filter_map(|(_, demand)| demand.keys.epochs[0].distribution.heavy_keys.first())
            .map(|heavy_key| heavy_key.fraction.0)
            .fold(0.0, f64::max);
        let key_load = (max_hot_key_load.max(max_key_fraction * peak.write) * current_shard_count)
            .min(peak.write);
        let naive_shard_count = ((key_load / StoreLimits::TABLE_PARTITION_LIMITS.write - 1e-9)
            .ceil() as u32)
            .clamp(1, MAX_SHARDS);
        let is_on_demand = matches!(limits.capacity, Some(Capacity::OnDemand { .. }));
        let access = if peak.read / StoreLimits::TABLE_PARTITION_LIMITS.read
            > peak.write / StoreLimits::TABLE_PARTITION_LIMITS.write
        {
            Access::Read
        } else {
            Access::Write
        };
        let mut curve = ShardCurve {
            store: self.store,
            points: Vec::new(),
            naive_shard_count,
            min_shard_count: None,
            assumed_capacity: None,
            partition_count: limits.partition_count,
        };
        // `peak_multiple` is the ratio of capacity to peak load; `None` retains the current
        // partition count. Provisioned capacity is billed hourly, so a lower multiple is evaluated
        // first.
        for peak_multiple in [None]
            .into_iter()
            .chain((!is_on_demand).then_some(Some(2.0)))
            .chain([Some(3.0), Some(6.0)])
        {
            let capacity_units = peak_multiple.map(|peak_multiple| {
                round_up_units(peak[access].0 * peak_multiple).min(
                    self.evaluator
                        .inputs
                        .assumptions
                        .quota
                        .max(round_up_units(peak[access].0 * 1.5)),
                )
            });
            let partition_count = capacity_units
                .map_or(0, |capacity_units| {
                    (capacity_units / StoreLimits::TABLE_PARTITION_LIMITS[access].0).ceil() as usize
                })
                .max(limits.partition_count);
            let is_saturated = peak[access]
                > if is_on_demand { 0.7 } else { 1.0 }
                    * partition_count as f64
                    * StoreLimits::TABLE_PARTITION_LIMITS[access];
            if (peak_multiple.is_some() && partition_count == limits.partition_count)
                || (peak_multiple.is_none() && is_saturated)
            {
                continue;
            }
            let design = capacity_units.map_or(base.clone(), |capacity_units| {
                self.evaluator.apply_changes(
                    base,
                    &[DesignChange::build_partition_increase(
                        &assessment.workload,
                        self.store,
                        access,
                        capacity_units,
                    )],
                )
            });
            let (points, min_shard_count) = self.search_shard_counts(
                &design,
                naive_shard_count.max(if goal == SolverGoal::Chart { 1 } else { 2 }),
                goal,
            );
            curve = ShardCurve {
                points,
                min_shard_count,
                assumed_capacity: capacity_units.map(|capacity_units| (access, capacity_units)),
                ..curve
            };
            if min_shard_count.is_some() {
                break;
            }
        }
        curve
    }
}

impl ShardCurve {
    /// Computes the curve for the store with a hot key, or else with a sharded key. Returns `None`
    /// if sharding does not apply.
    pub fn from_assessment(
        evaluator: &DesignEvaluator,
        design: &Design,
        assessment: &Assessment,
    ) -> Option<Self> {
        design.get_tables().first()?;
        let workload = &assessment.workload;
        let hot_key = assessment
            .hot_keys
            .iter()
            .find(|hot_key| hot_key.access == Access::Write);
        let hot_key = hot_key.and_then(|hot_key| {
            Some((
                hot_key.store,
                workload.stores[hot_key.store]
                    .find_stored_entity(hot_key.get_step(workload).access_pattern.entity)?,
            ))
        });
        let mut stored_entities =
            workload
                .stores
                .iter_enumerated()
                .flat_map(|(store_index, store)| {
                    store
                        .stored_entities
                        .iter()
                        .map(move |stored_entity| (store_index, stored_entity))
                });
        let (store, stored_entity) = hot_key.or_else(|| {
            stored_entities.find(|(store_index, stored_entity)| {
                assessment.peaks[*store_index].write > StoreLimits::TABLE_PARTITION_LIMITS.write
                    && stored_entity
                        .key_schema
                        .pk
                        .iter_placeholders()
                        .any(|placeholder| placeholder.get_shard_counts().is_some())
            })
        })?;
        if workload
            .access_plans
            .iter()
            .any(|access_plan| access_plan.access_pattern.op == OperationKind::Load)
        {
            return None;
        }
        let existing = stored_entity
            .key_schema
            .pk
            .iter_placeholders()
            .find(|placeholder| placeholder.get_shard_counts().is_some());
        let hot_value = existing.and_then(|placeholder| {
            Some((
                placeholder.get_selector_field()?,
                placeholder.get_shard_counts()?.overrides.first()?.0.clone(),
            ))
        });
        let default_solver = ShardSolver::new(evaluator, assessment, store, stored_entity);
        let solver = ShardSolver {
            source: existing.map_or(default_solver.source, |placeholder| placeholder.field),
            only: hot_value.as_ref(),
            ..default_solver
        };
        if solver.has_hot_item && solver.source.is_none() && !solver.allows_random_shards(workload)
        {
            return None;
        }
        Some(solver.compute_shard_curve(design, assessment, SolverGoal::Chart))
            .filter(|curve| !curve.points.is_empty())
    }
}
