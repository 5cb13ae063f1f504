//! Plans each step of an access pattern, groups the steps into requests, and totals their cost.

use super::expansion::{StepExpander, StepGroup};
use super::key_binding::build_shared_parameter_stream;
use super::paging::get_consistency_factor;
use super::query::merge_reads;
use super::{
    AccessPlan, ApiOperation, FetchMode, PlanContext, PlannedRequest, Predicate, RequestKind,
    RequestPlan, Service, StepOrigin, Store, StoreDemand,
};
use crate::keys::Population;
use keyheat_scenario::{AccessPattern, Design, Diagnostic, ScenarioInputs};
use keyheat_units::{
    AccessPatternId, Bytes, EntityId, IdVec, ItemCount, RequestCount, Seconds, StepId, StoreId,
    Units,
};
use std::rc::Rc;

/// The inputs that all access patterns of a design share.
pub struct DesignPlanner<'a> {
    pub(crate) inputs: &'a ScenarioInputs,
    pub(crate) design: &'a Design,
    pub(crate) stores: &'a IdVec<StoreId, Store>,
    /// The steps of each access pattern.
    pub(crate) step_groups: Vec<Vec<StepGroup>>,
    /// For each entity, the rows inserted per second.
    pub(crate) insert_rates: IdVec<EntityId, f64>,
}

/// Returns the plan of each access pattern of `inputs` on `stores`.
pub(crate) fn plan_access_patterns(
    inputs: &ScenarioInputs,
    design: &Design,
    populations: &[Rc<Population>],
    stores: &IdVec<StoreId, Store>,
) -> Result<IdVec<AccessPatternId, AccessPlan>, Diagnostic> {
    let expander = StepExpander {
        inputs,
        populations,
    };
    let expand_line = |line: &AccessPattern| {
        let mut groups = expander.expand_access_pattern(line)?;
        let cache = design.cache.iter().find(|(name, _)| *name == line.name);
        for step in groups.iter_mut().flat_map(|group| &mut group.steps) {
            step.load_order = design.load_order.unwrap_or(step.load_order);
            if let Some((_, ratio)) = cache.filter(|_| step.op.is_read()) {
                step.cache = *ratio;
            }
        }
        Ok(groups)
    };
    let lines = &inputs.access_patterns;
    let planner = DesignPlanner {
        inputs,
        design,
        stores,
        step_groups: lines
            .iter()
            .map(expand_line)
            .collect::<Result<_, Diagnostic>>()?,
        insert_rates: (0..inputs.entities.len())
            .map(|entity| inputs.compute_insert_rate(EntityId::new(entity)).0)
            .collect(),
    };
    (lines.iter().zip(&planner.step_groups))
        .map(|(line, groups)| planner.plan_access_pattern(line, groups))
        .collect()
}

/// Reduces a read's cost by the lookups that find nothing and consume the minimum. A read that
/// filters on a parameter still reads the items that its key condition selects.
fn apply_read_miss(context: &PlanContext, step: &mut AccessPlan, sends_request: bool) {
    let miss = step.access_pattern.miss.0;
    if miss == 0.0 {
        return;
    }
    let plan = &mut step.plan;
    let by_count = step.access_pattern.by.len();
    let is_parameter = |predicate: &Predicate| {
        let mut fields = plan.lookup.parameter_fields.iter().take(by_count);
        fields.any(|field| *predicate == Predicate::Equals(*field))
    };
    let reads_items =
        plan.method == ApiOperation::Scan || plan.request.iter_predicates().any(is_parameter);
    let hit = 1.0 - miss;
    let lookups = if sends_request { plan.lookups.0 } else { 0.0 };
    let minimum_units = match context.get_base_store().get_service() {
        Service::DynamoDb => get_consistency_factor(context),
        Service::S3 => 1.0,
    };
    let fetch_scale = match plan.request.get_fetch_mode() {
        Some(FetchMode::BeforeFilter | FetchMode::ByService) if reads_items => 1.0,
        _ => hit,
    };
    let fetched = plan.count_follow_up_reads();
    let mut units = plan.units.0 - plan.fetch_units.0;
    let mut requests = plan.requests.0 - fetched;
    if !reads_items {
        units = hit * units + miss * lookups * minimum_units;
        requests = hit * requests + miss * lookups;
        plan.items_read.0 *= hit;
        plan.bytes.0 *= hit;
    }
    plan.items_returned.0 *= hit;
    plan.items_fetched.0 *= fetch_scale;
    plan.fetch_units.0 *= fetch_scale;
    plan.units = Units(units + plan.fetch_units.0);
    plan.requests = RequestCount(requests + fetched * fetch_scale);
    let (request_demand, fetch_demands) = step.demands.split_at_mut(usize::from(sends_request));
    (request_demand.iter_mut()).for_each(|demand| demand.units = Units(units));
    (fetch_demands.iter_mut()).for_each(|demand| demand.units.0 *= fetch_scale);
}

impl DesignPlanner<'_> {
    /// Appends the plans of the steps of `group` to `steps`, and returns their merged Queries.
    fn plan_group(
        &self,
        group: &StepGroup,
        steps: &mut IdVec<StepId, AccessPlan>,
    ) -> Result<Vec<PlannedRequest>, Diagnostic> {
        let contexts: Vec<PlanContext> = (group.steps.iter())
            .map(|step| PlanContext::new(self, step))
            .collect::<Result<_, _>>()?;
        let mut members = Vec::new();
        for context in &contexts {
            members.push((StepId::new(steps.len()), context));
            steps.push(AccessPlan {
                origin: group.origin,
                ..context.plan_step()?
            });
        }
        let first = &group.steps[0];
        let mut queries = Vec::new();
        if members.len() > 1
            && !first.transaction
            && contexts[0].get_base_store().get_service() == Service::DynamoDb
        {
            for merged in merge_reads(&members, &|step| steps[step].plan.units.0)? {
                let mut ids = Vec::new();
                for (id, plan, demands) in merged.steps {
                    steps[id].plan = plan;
                    steps[id].demands = demands;
                    ids.push(id);
                }
                queries.push((ids, merged.query));
            }
            // One value of `by` serves all entities. It is drawn as for the entity with most items.
            let get_item_count = |id: StepId| steps[id].plan.items_returned.0;
            let source = members
                .iter()
                .max_by(|left, right| get_item_count(left.0).total_cmp(&get_item_count(right.0)))
                .unwrap_or(&members[0]);
            for (id, context) in &members {
                if *id != source.0
                    && !queries.iter().any(|(ids, _)| ids.contains(id))
                    && let Some(keys) = build_shared_parameter_stream(
                        context,
                        &steps[*id],
                        source.1,
                        &steps[source.0],
                    )
                {
                    steps[*id].demands[0].keys = Rc::new(keys);
                }
            }
        }
        for (id, context) in members {
            let step = &mut steps[id];
            if step.access_pattern.op.is_read() {
                let sends_request = (queries.iter())
                    .all(|(ids, query)| query.main_step == id || !ids.contains(&id));
                apply_read_miss(context, step, sends_request);
            }
            self.finalize_step(id, step);
        }
        let build_request = |(ids, query): (Vec<StepId>, _)| PlannedRequest {
            kind: RequestKind::Collection(query),
            api_calls: RequestCount(
                ids.iter()
                    .map(|id| self.count_step_calls(&steps[*id]))
                    .sum(),
            ),
            steps: ids,
        };
        Ok(queries.into_iter().map(build_request).collect())
    }

    /// Applies the step's repetitions and cache, and the design's ramp.
    fn finalize_step(&self, id: StepId, step: &mut AccessPlan) {
        let access_pattern = &step.access_pattern;
        step.step_id = id;
        step.repetitions = access_pattern.get_repetitions();
        if let Some(batch) = access_pattern
            .batch
            .filter(|_| step.plan.method == ApiOperation::Scan)
        {
            // One Scan finds the items of the whole batch.
            step.repetitions /= f64::from(batch);
            step.plan.items_returned =
                (step.plan.items_returned * f64::from(batch)).min(step.plan.items_read);
        }
        for demand in &mut step.demands {
            demand.step = id;
            demand.fraction.0 *= 1.0 - access_pattern.cache;
        }
        step.demands
            .retain(|demand| demand.get_mean_units().0 > 0.0);
        if let Some(seconds) = self.design.ramp {
            step.rate = step.rate.to_ramped(Seconds(seconds));
        }
    }

    fn plan_access_pattern(
        &self,
        line: &AccessPattern,
        groups: &[StepGroup],
    ) -> Result<AccessPlan, Diagnostic> {
        let mut steps: IdVec<StepId, AccessPlan> = IdVec::default();
        let mut queries = Vec::new();
        for group in groups {
            queries.extend(self.plan_group(group, &mut steps)?);
        }
        let declared: Vec<StepId> = (steps
            .ids()
            .filter(|id| steps[*id].origin == StepOrigin::Declared))
        .collect();
        let mut requests: Vec<PlannedRequest> = Vec::new();
        if line.transaction && (declared.len() > 1 || !line.steps.is_empty()) {
            let members: Vec<&AccessPlan> = declared.iter().map(|id| &steps[*id]).collect();
            self.check_transaction(line, &members, 1.0)?;
            requests.push(PlannedRequest {
                kind: RequestKind::Transaction,
                steps: declared,
                api_calls: RequestCount(1.0),
            });
        }
        for (id, step) in steps.iter_enumerated() {
            if let Some(index) = queries.iter().position(|query| query.steps.contains(&id)) {
                requests.push(queries.remove(index));
            } else if !requests.iter().any(|request| request.steps.contains(&id)) {
                requests.push(self.plan_step_request(id, step)?);
            }
        }
        Ok(combine_steps(line, steps, requests))
    }
}

/// Returns the step that represents an access pattern: a Scan, or else the first write, or else
/// the read with the most items.
fn find_representative_step(steps: &[AccessPlan]) -> &AccessPlan {
    let find_step =
        |predicate: fn(&RequestPlan) -> bool| steps.iter().find(|step| predicate(&step.plan));
    let largest_read =
        (steps.iter()).max_by(|left, right| left.plan.items_read.total_cmp(&right.plan.items_read));
    find_step(|plan| plan.method == ApiOperation::Scan)
        .or_else(|| find_step(|plan| plan.write.is_some()))
        .or(largest_read)
        .unwrap_or(&steps[0])
}

fn combine_steps(
    line: &AccessPattern,
    mut steps: IdVec<StepId, AccessPlan>,
    requests: Vec<PlannedRequest>,
) -> AccessPlan {
    if line.steps.is_empty() && line.batch.is_none() && line.count.is_none() && steps.len() == 1 {
        let step = steps.into_iter().next().expect("`steps` has one element");
        return AccessPlan { requests, ..step };
    }
    let mut total = find_representative_step(&steps).clone();
    let sum = |get_value: fn(&RequestPlan) -> f64| -> f64 {
        (steps
            .iter()
            .map(|step| step.repetitions * get_value(&step.plan)))
        .sum()
    };
    let count_lookups = |request: &PlannedRequest| -> f64 {
        let ids = match &request.kind {
            RequestKind::Collection(query) => std::slice::from_ref(&query.main_step),
            _ => &request.steps,
        };
        (ids.iter()
            .map(|id| steps[*id].repetitions * steps[*id].plan.lookups.0))
        .sum()
    };
    total.plan = RequestPlan {
        lookups: RequestCount(requests.iter().map(count_lookups).sum()),
        requests: RequestCount(sum(|plan| plan.requests.0)),
        units: Units(sum(|plan| plan.units.0)),
        bytes: Bytes(sum(|plan| plan.bytes.0)),
        items_read: ItemCount(sum(|plan| plan.items_read.0)),
        items_returned: ItemCount(sum(|plan| plan.items_returned.0)),
        items_fetched: ItemCount(sum(|plan| plan.items_fetched.0)),
        fetch_units: Units(sum(|plan| plan.fetch_units.0)),
        ..total.plan
    };
    total.access_pattern.name.clone_from(&line.name);
    total.access_pattern.path.clone_from(&line.path);
    // A replay derives its rate from its rows, and that rate applies to its rewrites too.
    total.rate = steps[StepId::new(0)].rate.clone();
    total.mean_rate = steps[StepId::new(0)].mean_rate;
    total.demands.clear();
    for step in &mut steps {
        let repetitions = step.repetitions;
        step.rate = total.rate.to_scaled(repetitions);
        step.mean_rate = total.mean_rate * repetitions;
        total
            .demands
            .extend(step.demands.iter().map(|demand| StoreDemand {
                fraction: demand.fraction * repetitions.min(1.0),
                units: demand.units * repetitions.max(1.0),
                bytes_added: demand.bytes_added * repetitions.max(1.0),
                ..demand.clone()
            }));
    }
    AccessPlan {
        steps,
        requests,
        repetitions: 1.0,
        ..total
    }
}
