//! Divides the operations of each access plan into flows, by the pools that they pass. A retry has
//! the keys of its first attempt, so it passes the same pools.

use super::backoff::Backoff;
use super::queue::RetryQueue;
use super::solver::{Flow, Hop, PlanFlows, Pool};
use super::stage::{ActiveLimits, Class, NO_POOL, Stage, StageLoad};
use crate::simulate::admission::Admission;
use crate::simulate::demand::{Demand, RoutedDemand};
use crate::simulate::partitions::StorePartitions;
use keyheat_columns::sorting::StableSort;
use keyheat_units::{AccessPatternId, IdVec, StoreId};

/// A queue with fewer operations is empty.
const MIN_WAITING_COUNT: f64 = 1e-6;
/// The flows of an access plan are a product over its stages, so only this many of the most
/// throttled stages are simulated.
const MAX_STAGE_COUNT: usize = 5;
/// The maximum number of groups of partitions in a stage, if an access plan passes the pools of 1,
/// 2, 3, or more stages.
const MAX_GROUP_COUNTS: [usize; 4] = [60, 6, 3, 1];
/// The weight of a partition that receives no new operations, on which earlier ones can still wait.
const MIN_PARTITION_WEIGHT: f64 = 1e-12;

pub struct RetryNetwork {
    /// Parallel to `Demand::iter_limit_routes`.
    stages: Vec<Stage>,
    /// In the order in which an attempt passes them.
    pub pools: Vec<Pool>,
    pub flows: PlanFlows,
}

/// How the operations of one access plan use one stage.
struct StageVisit<'a> {
    stage: usize,
    /// The fraction of the operations that use the stage.
    fraction: f64,
    units_per_operation: f64,
    partition_fractions: &'a [f64],
    /// For each class: the fraction of all operations in it, and the fraction of all operations that
    /// its partitions admit at the first attempt.
    classes: Vec<(f64, f64)>,
    budget_fraction: f64,
}

impl<'a> StageVisit<'a> {
    /// `routes` are those of one access plan. The most throttled route represents all of them.
    fn new(
        stage_index: usize,
        stage: &Stage,
        load: &StageLoad,
        routes: &'a [RoutedDemand<'a>],
        budget_fraction: f64,
    ) -> Option<Self> {
        let iter_demands = || routes.iter().map(|route| route.demand);
        let units: f64 = iter_demands().map(|demand| demand.get_mean_units().0).sum();
        let fraction = iter_demands().fold(0.0, |maximum, demand| demand.fraction.0.max(maximum));
        let build_visit = |route: &'a RoutedDemand<'a>| {
            let mut classes = vec![(0.0, 0.0); stage.get_class_count()];
            let bypassing = (1.0 - fraction).max(0.0);
            classes[usize::from(NO_POOL)] = (bypassing, bypassing);
            for (partition, partition_fraction) in route.partition_fractions.iter().enumerate() {
                let (offered, admitted) = &mut classes[usize::from(stage.get_class(partition))];
                let weight = fraction * partition_fraction;
                *offered += weight;
                *admitted += weight * load.get_admitted_fraction(partition);
            }
            Self {
                stage: stage_index,
                fraction,
                units_per_operation: units / fraction,
                partition_fractions: &route.partition_fractions,
                classes,
                budget_fraction,
            }
        };
        let visits = routes.iter().filter(|_| fraction > 0.0).map(build_visit);
        visits.max_by(|left, right| left.compare_throttling(right))
    }

    fn compute_throttled_fraction(&self) -> f64 {
        let classes = self.classes.iter().skip(1);
        classes
            .map(|(offered, admitted)| offered - admitted * self.budget_fraction)
            .sum()
    }

    fn compare_throttling(&self, other: &Self) -> std::cmp::Ordering {
        (self.compute_throttled_fraction()).total_cmp(&other.compute_throttled_fraction())
    }

    /// Appends the pools of `stage` that an operation of `class` passes.
    fn append_hops(&self, stage: &Stage, class: Class, hops: &mut Vec<Hop>) {
        let build_hop = |pool, admitted_fraction| Hop {
            pool,
            units: self.units_per_operation,
            admitted_fraction,
        };
        if let Some(pool) = stage.find_group_pool(class) {
            let (offered, admitted) = self.classes[usize::from(class)];
            let admitted_fraction = if offered > 0.0 {
                admitted / offered
            } else {
                1.0
            };
            hops.push(build_hop(pool, admitted_fraction));
        }
        let budget_pool = stage.find_budget_pool().filter(|_| class != NO_POOL);
        hops.extend(budget_pool.map(|pool| build_hop(pool, self.budget_fraction)));
    }

    /// Moves the waiting operations of `flows` from the classes of `previous` to those of `current`,
    /// in proportion to the operations on each partition.
    fn reassign_waiting_operations(
        &self,
        [previous, current]: [&Stage; 2],
        load: &StageLoad,
        backoff: &Backoff,
        flows: &mut Vec<Flow>,
    ) {
        let mut weights = vec![vec![0.0; current.get_class_count()]; previous.get_class_count()];
        weights[usize::from(NO_POOL)][usize::from(NO_POOL)] =
            (1.0 - self.fraction).max(MIN_PARTITION_WEIGHT);
        for (partition, partition_fraction) in self.partition_fractions.iter().enumerate() {
            let source = usize::from(previous.find_previous_class(load, partition));
            weights[source][usize::from(current.get_class(partition))] +=
                (self.fraction * partition_fraction).max(MIN_PARTITION_WEIGHT);
        }
        for mut source in std::mem::take(flows) {
            let row = (weights.get(usize::from(source.classes[self.stage])))
                .filter(|row| row.iter().any(|weight| *weight > 0.0))
                .unwrap_or(&weights[usize::from(NO_POOL)]);
            let total: f64 = row.iter().sum();
            let waiting_count = source.queue.count_waiting_operations();
            for (weight, class) in row.iter().zip(0..) {
                if waiting_count * weight / total > MIN_WAITING_COUNT {
                    source.classes[self.stage] = class;
                    let target = get_or_insert_flow(flows, &source.classes, backoff);
                    target
                        .queue
                        .add_waiting_operations(&source.queue, weight / total);
                }
            }
        }
    }
}

fn get_or_insert_flow<'f>(
    flows: &'f mut Vec<Flow>,
    classes: &[Class],
    backoff: &Backoff,
) -> &'f mut Flow {
    match flows.iter().position(|flow| flow.classes == classes) {
        Some(index) => &mut flows[index],
        None => flows.push_mut(Flow {
            classes: classes.to_vec(),
            hops: Vec::new(),
            rate: 0.0,
            throttle_probability: 0.0,
            queue: RetryQueue::new(backoff),
        }),
    }
}

/// Divides `rate` among the combinations of classes of `visits`, which are independent. `classes`
/// has those of the earlier visits.
fn distribute_rate(
    rate: f64,
    visits: &[StageVisit],
    classes: &mut [Class],
    backoff: &Backoff,
    flows: &mut Vec<Flow>,
) {
    let Some((visit, later_visits)) = visits.split_first() else {
        if classes.iter().any(|class| *class != NO_POOL) {
            get_or_insert_flow(flows, classes, backoff).rate = rate;
        }
        return;
    };
    for ((fraction, _), class) in visit.classes.iter().zip(0..) {
        if rate * fraction > 0.0 {
            classes[visit.stage] = class;
            distribute_rate(rate * fraction, later_visits, classes, backoff, flows);
        }
    }
}

/// Stages are not always independent, so this scales the hops of `flows` to throttle
/// `throttled_rate` first attempts per second, as the timeline does.
fn calibrate_hops(flows: &mut [Flow], throttled_rate: f64) {
    let get_admitted_fraction =
        |flow: &Flow| -> f64 { flow.hops.iter().map(|hop| hop.admitted_fraction).product() };
    let get_throttled_rate = |flow: &Flow| flow.rate * (1.0 - get_admitted_fraction(flow));
    let total: f64 = flows.iter().map(get_throttled_rate).sum();
    if total <= 0.0 || (throttled_rate - total).abs() < 1e-12 * total {
        return;
    }
    for flow in flows {
        let admitted = get_admitted_fraction(flow);
        if admitted > 0.0 && admitted < 1.0 {
            let target = (1.0 - (1.0 - admitted) * throttled_rate / total).max(0.0);
            let exponent = libm::log(target) / libm::log(admitted);
            for hop in &mut flow.hops {
                hop.admitted_fraction = libm::pow(hop.admitted_fraction, exponent);
            }
        }
    }
}

/// Adds the flows of `plan_index` to their pools, with the capacity that their first attempts use.
fn add_members(pools: &mut [Pool], plan_index: AccessPatternId, flows: &[Flow]) {
    for (flow_index, flow) in flows.iter().enumerate() {
        let served_fraction: f64 = flow.hops.iter().map(|hop| hop.admitted_fraction).product();
        let mut admitted_fraction = 1.0;
        for (hop_index, hop) in flow.hops.iter().enumerate() {
            admitted_fraction *= hop.admitted_fraction;
            let pool = &mut pools[hop.pool];
            let charged_fraction = match pool.burst {
                Some(_) => served_fraction,
                None => admitted_fraction,
            };
            pool.capacity += flow.rate * hop.units * charged_fraction;
            pool.offered += flow.rate * hop.units;
            pool.members.push((plan_index, flow_index, hop_index));
        }
    }
}

fn iter_plan_routes<'a>(load: &StageLoad<'a>) -> impl Iterator<Item = &'a [RoutedDemand<'a>]> {
    (load.routes).chunk_by(|left, right| left.plan_index == right.plan_index)
}

impl RetryNetwork {
    pub fn new(plan_count: usize) -> Self {
        Self {
            stages: Vec::new(),
            pools: Vec::new(),
            flows: (0..plan_count).map(|_| Vec::new()).collect(),
        }
    }

    /// Whether earlier retries no longer have an effect.
    pub fn is_idle(&self) -> bool {
        self.flows.iter().all(Vec::is_empty) && !self.stages.iter().any(Stage::has_burst_deficit)
    }

    /// Ends a step of the timeline, and removes the flows in which no operation waits.
    pub fn finish_step(&mut self) {
        for flows in &mut self.flows {
            flows.retain(|flow| flow.queue.count_waiting_operations() > MIN_WAITING_COUNT);
            flows.iter_mut().for_each(|flow| flow.rate = 0.0);
        }
        for stage in &mut self.stages {
            stage.record_burst(&self.pools);
        }
    }

    /// Rebuilds the stages and their pools for `loads`, and returns the previous stages.
    fn replace_stages(&mut self, loads: &[StageLoad]) -> Vec<Stage> {
        let mut previous_stages = std::mem::take(&mut self.stages);
        previous_stages.resize(loads.len(), Stage::default());
        let mut stage_counts = vec![0; self.flows.len()];
        let mut limits: Vec<ActiveLimits> = Vec::new();
        for (index, (stage, load)) in previous_stages.iter_mut().zip(loads).enumerate() {
            let flows = self.flows.iter().flatten();
            let waiting_classes =
                flows.fold(0, |mask: u64, flow| mask | (1 << flow.classes[index]));
            if !limits
                .push_mut(stage.find_active_limits(load, waiting_classes))
                .is_empty()
            {
                iter_plan_routes(load)
                    .for_each(|routes| stage_counts[routes[0].plan_index.index()] += 1);
            }
        }
        for ((stage, load), limits) in previous_stages.iter().zip(loads).zip(&limits) {
            let counts = (load.routes.iter()).map(|route| stage_counts[route.plan_index.index()]);
            let stage_count: usize = counts.fold(1, usize::max);
            let max_group_count = MAX_GROUP_COUNTS[stage_count.min(MAX_GROUP_COUNTS.len()) - 1];
            (self.stages).push(stage.build_successor(
                load,
                limits,
                max_group_count,
                &mut self.pools,
            ));
        }
        previous_stages
    }

    /// Returns the stages that the flows of each access plan pass, in order.
    fn list_visits<'a>(
        &self,
        loads: &[StageLoad<'a>],
        admission: &Admission,
    ) -> IdVec<AccessPatternId, Vec<StageVisit<'a>>> {
        let mut visits: IdVec<AccessPatternId, Vec<StageVisit>> =
            self.flows.iter().map(|_| Vec::new()).collect();
        for (index, (stage, load)) in self.stages.iter().zip(loads).enumerate() {
            if !stage.has_pools() {
                continue;
            }
            let budget_fraction = load.compute_budget_fraction();
            for routes in iter_plan_routes(load) {
                let RoutedDemand {
                    plan_index, demand, ..
                } = routes[0];
                // An index adds no retries if it throttles only operations that its table already
                // throttles.
                let is_redundant = |visit: &StageVisit| {
                    demand.is_correlated_with_table
                        && visit.compute_throttled_fraction() > 0.0
                        && !admission.throttled.iter().any(|throttled| {
                            (throttled.plan_index, throttled.reason.store)
                                == (plan_index, demand.store)
                        })
                };
                let visit = StageVisit::new(index, stage, load, routes, budget_fraction);
                // A bulk load reduces its rate and does not retry.
                visits[plan_index]
                    .extend(visit.filter(|visit| !routes[0].is_bulk_load && !is_redundant(visit)));
            }
        }
        for visits in (visits.iter_mut()).filter(|visits| visits.len() > MAX_STAGE_COUNT) {
            visits.stable_sort_by(|left, right| right.compare_throttling(left));
            visits.truncate(MAX_STAGE_COUNT);
            visits.stable_sort_by_key(|visit| visit.stage);
        }
        visits
    }

    /// Sets the pools and the flows for a step of the timeline, and returns the previous pools.
    pub fn start_step(
        &mut self,
        demand: &Demand,
        admission: &Admission,
        stores: &IdVec<StoreId, StorePartitions>,
        backoffs: &IdVec<AccessPatternId, Backoff>,
    ) -> Vec<Pool> {
        let amplifications = backoffs
            .iter()
            .map(Backoff::estimate_amplification)
            .collect();
        let loads: Vec<StageLoad> = (demand.iter_limit_routes())
            .map(|routes| {
                StageLoad::new(
                    routes,
                    admission,
                    &stores[routes[0].demand.store],
                    &amplifications,
                )
            })
            .collect();
        let previous_pools = std::mem::take(&mut self.pools);
        let previous_stages = self.replace_stages(&loads);
        for (plan_index, visits) in self.list_visits(&loads, admission).iter_enumerated() {
            let flows = &mut self.flows[plan_index];
            let backoff = &backoffs[plan_index];
            for visit in visits {
                let stages = [&previous_stages[visit.stage], &self.stages[visit.stage]];
                if !flows.is_empty() && !stages[0].has_same_classes(stages[1]) {
                    visit.reassign_waiting_operations(stages, &loads[visit.stage], backoff, flows);
                }
            }
            let rate = demand.rates[plan_index];
            distribute_rate(
                rate,
                visits,
                &mut vec![NO_POOL; loads.len()],
                backoff,
                flows,
            );
            for flow in flows.iter_mut() {
                flow.hops.clear();
                for visit in visits {
                    let class = flow.classes[visit.stage];
                    visit.append_hops(&self.stages[visit.stage], class, &mut flow.hops);
                }
            }
            calibrate_hops(flows, rate * (1.0 - admission.served_fractions[plan_index]));
            add_members(&mut self.pools, plan_index, flows);
        }
        previous_pools
    }
}
