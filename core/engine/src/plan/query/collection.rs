//! Replaces the separate reads of several entities with one Query wherever their items are adjacent
//! and the Query consumes no more RCU.

use super::access_path::AccessPath;
use super::adjacency::{Member, Parameters, find_sort_key_condition, group_into_blocks};
use super::pricing::PricedPath;
use super::{is_index_complete, is_store_eligible};
use crate::plan::fetch::{deduplicate_fields, round_mean};
use crate::plan::key_layout::KeyPrefix;
use crate::plan::paging::{compute_page_cost, get_consistency_factor};
use crate::plan::read_planner::ReadPlanner;
use crate::plan::{
    ApiOperation, CollectionQuery, ItemCollection, PlanContext, RequestPlan, StoreDemand,
    StoredEntity,
};
use keyheat_scenario::Diagnostic;
use keyheat_units::{ItemCount, RequestCount, StepId, StoreId, Units};

/// The RCU below which two costs are equal.
const UNIT_TOLERANCE: f64 = 1e-6;

/// A Query that serves several steps, with the plan and demands of each in sort key order.
pub struct MergedRead {
    pub(crate) query: CollectionQuery,
    pub(crate) steps: Vec<(StepId, RequestPlan, Vec<StoreDemand>)>,
}

/// A `MergedRead` before its key streams are built.
struct MergeCandidate<'a> {
    query: CollectionQuery,
    paths: Vec<(StepId, PricedPath<'a>)>,
    /// The pages and RCU of all lookups, without the client's follow-up reads.
    page_count: f64,
    query_units: f64,
    saved_units: f64,
}

/// Returns the direction in which the members that stop at a limit are read last, so that no item
/// beyond a limit lies between the others. `None` if there is no such direction.
fn choose_direction(blocks: &[Vec<&Member>]) -> Option<bool> {
    let get_order = |member: &Member| {
        let path = member.path;
        (path.lookup.key_order_field).map(|_| path.request.is_reversed)
    };
    let is_valid = |is_reversed: &bool| {
        let last_index = if *is_reversed { 0 } else { blocks.len() - 1 };
        blocks.iter().enumerate().all(|(index, block)| {
            block.iter().all(|member| {
                member.path.request.stop_after.is_none()
                    || (index == last_index
                        && get_order(member).is_none_or(|order| order == *is_reversed))
            })
        })
    };
    let preferred = blocks.iter().flatten().find_map(|member| get_order(member));
    let preferred = preferred.unwrap_or(false);
    [preferred, !preferred].into_iter().find(is_valid)
}

/// Returns the member's access path as a part of a Query in the direction `is_reversed`.
fn build_member_path<'a>(member: &Member<'a, '_>, is_reversed: bool) -> AccessPath<'a> {
    let mut path = member.path.clone();
    let planner = path.planner;
    if path.lookup.key_order_field.is_some() && path.request.is_reversed != is_reversed {
        path.lookup.key_order_field = None;
        path.request.sort = planner.build_field_sort();
        (path.request.projection.iter_mut()).for_each(|fields| fields.extend(planner.order));
    }
    let request = &mut path.request;
    request.is_reversed = is_reversed;
    request.client_filter.append(&mut request.filter);
    if let Some(fields) = &mut request.projection {
        let filtered = request
            .client_filter
            .iter()
            .filter_map(|predicate| predicate.get_field());
        *fields = deduplicate_fields(fields.iter().copied().chain(filtered));
    }
    path
}

/// Prices the members of `block`. If their items interleave, each is read until all of them have
/// reached their limits.
fn price_block<'a>(block: &[&Member<'a, '_>], is_reversed: bool) -> Vec<(StepId, PricedPath<'a>)> {
    let stops_early = block
        .iter()
        .all(|member| member.path.request.stop_after.is_some());
    let price_member = |member: &Member<'a, '_>, has_limit: bool| {
        let mut path = build_member_path(member, is_reversed);
        path.request.stop_after.take_if(|_| !has_limit);
        path.into_priced_path()
    };
    let mut paths: Vec<(StepId, PricedPath)> = (block.iter())
        .map(|member| (member.step, price_member(member, stops_early)))
        .collect();
    if stops_early && block.len() > 1 {
        let totals: Vec<f64> = (block.iter())
            .map(|member| price_member(member, false).plan.items_read.0)
            .collect();
        let fractions =
            (paths.iter().zip(&totals)).map(|((_, path), total)| path.plan.items_read.0 / total);
        let fraction = fractions.fold(0.0, f64::max);
        for ((_, path), total) in paths.iter_mut().zip(totals) {
            path.plan.items_read = ItemCount(round_mean(total * fraction));
        }
    }
    paths
}

fn get_query_bytes(path: &PricedPath) -> f64 {
    path.plan.items_read.0 * path.planner.stored_entity.item_bytes.0
}

/// Returns the page count and RCU of one lookup that reads the items of `paths`.
fn compute_lookup_cost(paths: &[&PricedPath], lookups: f64) -> (f64, f64) {
    let sum = |get_value: &dyn Fn(&PricedPath) -> f64| -> f64 {
        paths.iter().map(|path| get_value(path)).sum()
    };
    let item_count = sum(&|path| path.plan.items_read.0).max(f64::MIN_POSITIVE);
    let fetch_units = sum(&|path| {
        path.plan.items_read.0 * path.planner.get_service_fetch_units(&path.plan.request)
    });
    let (pages, units) = compute_page_cost(
        item_count / lookups,
        sum(&get_query_bytes) / item_count,
        fetch_units / item_count,
    );
    (
        pages,
        units * get_consistency_factor(paths[0].planner.context),
    )
}

impl<'a> MergeCandidate<'a> {
    /// `separate_units` is the RCU of the best separate read of each step.
    fn new(
        blocks: &[Vec<&Member<'a, '_>>],
        store_entities: &'a [StoredEntity],
        parameters: &Parameters,
        separate_units: &dyn Fn(StepId) -> f64,
    ) -> Option<Self> {
        let members: Vec<&Member> = blocks.iter().flatten().copied().collect();
        let is_reversed = choose_direction(blocks)?;
        let neighbors: Vec<KeyPrefix> = (store_entities.iter())
            .filter(|other| {
                (members.iter())
                    .all(|member| member.path.planner.stored_entity.entity != other.entity)
            })
            .filter_map(|other| members[0].find_neighbor_prefix(other, parameters))
            .collect();
        find_sort_key_condition(blocks, &neighbors, members[0], parameters)?;
        let paths: Vec<(StepId, PricedPath)> = (blocks.iter())
            .flat_map(|block| price_block(block, is_reversed))
            .collect();
        let main_index = (0..paths.len()).max_by(|left, right| {
            get_query_bytes(&paths[*left].1).total_cmp(&get_query_bytes(&paths[*right].1))
        })?;
        let sort_key =
            find_sort_key_condition(blocks, &neighbors, members[main_index], parameters)?;
        let main = &paths[main_index].1;
        let lookups = main.plan.lookups.0;
        let all: Vec<&PricedPath> = paths.iter().map(|(_, path)| path).collect();
        let (pages, units) = compute_lookup_cost(&all, lookups);
        let mut page_count = lookups * pages;
        let mut query_units = lookups * units;
        if main.plan.method == ApiOperation::Query && blocks.iter().all(|block| block.len() == 1) {
            // The main step's own cost is a mean over its partition key values, which differs from
            // the cost of its mean item count.
            let (main_pages, main_units) = compute_lookup_cost(&[main], lookups);
            page_count +=
                main.plan.requests.0 - main.plan.count_follow_up_reads() - lookups * main_pages;
            query_units += main.plan.units.0 - main.plan.fetch_units.0 - lookups * main_units;
        }
        let stops_early = all
            .iter()
            .any(|path| path.plan.request.stop_after.is_some());
        let page_sizes = all.iter().map(|path| {
            let mean_count = (path.plan.items_read.0 / lookups - 1e-6).ceil();
            path.plan
                .request
                .page_size
                .unwrap_or_default()
                .0
                .max(mean_count)
        });
        let query = CollectionQuery {
            main_step: paths[main_index].0,
            sort_key,
            is_reversed,
            page_size: stops_early
                .then(|| page_sizes.sum::<f64>().min(i32::MAX.into()))
                .map(ItemCount),
        };
        let savings = paths
            .iter()
            .map(|(step, path)| separate_units(*step) - path.plan.fetch_units.0);
        let saved_units = savings.sum::<f64>() - query_units;
        (saved_units > -UNIT_TOLERANCE).then_some(Self {
            query,
            paths,
            page_count: round_mean(page_count),
            query_units: round_mean(query_units),
            saved_units,
        })
    }

    fn is_better_than(&self, other: &Self) -> bool {
        let difference = self.saved_units - other.saved_units;
        difference > UNIT_TOLERANCE
            || (difference > -UNIT_TOLERANCE && self.paths.len() > other.paths.len())
    }

    fn into_merged_read(self) -> MergedRead {
        let build_step = |(step, path): (StepId, PricedPath)| {
            let planner = path.planner;
            let store = path.plan.store;
            let mut demands = Vec::new();
            let mut requests = path.plan.count_follow_up_reads();
            let mut units = path.plan.fetch_units.0;
            if step == self.query.main_step {
                let physical_store = planner.context.stores[store].get_physical_store(store);
                let keys = path.build_key_stream();
                demands.push(StoreDemand::from_read(
                    physical_store,
                    store,
                    self.query_units,
                    keys,
                ));
                requests += self.page_count;
                units += self.query_units;
            }
            demands.extend(planner.build_fetch_demand(&path.plan));
            let plan = RequestPlan {
                method: ApiOperation::Query,
                requests: RequestCount(requests),
                units: Units(units),
                ..path.plan
            };
            (step, plan, demands)
        };
        MergedRead {
            steps: self.paths.into_iter().map(build_step).collect(),
            query: self.query,
        }
    }
}

/// Returns the best Query on one store over some of `paths`.
fn find_best_candidate<'a>(
    paths: &[(StepId, &AccessPath<'a>)],
    separate_units: &dyn Fn(StepId) -> f64,
) -> Option<MergeCandidate<'a>> {
    let (_, first) = paths.first().filter(|_| paths.len() > 1)?;
    let context = first.planner.context;
    let store_entities = &context.stores[first.store].stored_entities;
    let all_paths: Vec<&AccessPath> = paths.iter().map(|(_, path)| *path).collect();
    let parameters = Parameters::new(context.inputs.get_relations(), &all_paths);
    let mut members: Vec<Member> = (paths.iter())
        .filter_map(|(step, path)| Member::new(*step, path, &parameters))
        .collect();
    let mut best: Option<MergeCandidate> = None;
    while let Some(last) = members.pop() {
        let mut collection: Vec<Member> = members
            .extract_if(.., |member| {
                member.has_same_partition_keys(&last, &parameters)
            })
            .collect();
        collection.push(last);
        let blocks = group_into_blocks(collection.iter());
        for start in 0..blocks.len() {
            for end in start..blocks.len() {
                let run = &blocks[start..=end];
                if (start < end || run[0].len() > 1)
                    && let Some(candidate) =
                        MergeCandidate::new(run, store_entities, &parameters, separate_units)
                    && best
                        .as_ref()
                        .is_none_or(|best| candidate.is_better_than(best))
                {
                    best = Some(candidate);
                }
            }
        }
    }
    best
}

/// Returns the Queries that each replace the separate reads of several `steps`.
pub(crate) fn merge_reads(
    steps: &[(StepId, &PlanContext)],
    separate_units: &dyn Fn(StepId) -> f64,
) -> Result<Vec<MergedRead>, Diagnostic> {
    // The merged Query tells the entities apart, so no read is planned as if it filtered out others.
    let mut isolated: Vec<(usize, StoreId, StoredEntity)> = Vec::new();
    let mut base_planners = Vec::new();
    for (index, (_, context)) in steps.iter().enumerate() {
        base_planners.push(ReadPlanner::new(context, context.get_base_entity())?);
        for store in context.stores.ids() {
            let is_shared = (steps
                .iter()
                .filter(|(_, other)| other.find_stored_entity(store).is_some()))
            .count()
                > 1;
            if let Some(stored_entity) = context.find_stored_entity(store)
                && is_shared
                && is_store_eligible(context, store, stored_entity)
            {
                let mut stored_entity = stored_entity.clone();
                stored_entity.item_collection = ItemCollection::default();
                isolated.push((index, store, stored_entity));
            }
        }
    }
    let planners: Vec<(StepId, StoreId, ReadPlanner)> = (isolated.iter())
        .map(|(index, store, stored_entity)| {
            let planner = ReadPlanner {
                stored_entity,
                ..base_planners[*index].clone()
            };
            (steps[*index].0, *store, planner)
        })
        .collect();
    let mut paths: Vec<(StepId, AccessPath)> = (planners.iter())
        .filter_map(|(step, store, planner)| Some((*step, AccessPath::new(planner, *store)?)))
        .filter(|(_, path)| is_index_complete(path.planner))
        .collect();
    let mut merged_reads = Vec::new();
    loop {
        let stores = steps
            .first()
            .into_iter()
            .flat_map(|(_, context)| context.stores.ids());
        let candidates = stores.filter_map(|store| {
            let store_paths: Vec<(StepId, &AccessPath)> = (paths.iter())
                .filter(|(_, path)| path.store == store)
                .map(|(step, path)| (*step, path))
                .collect();
            find_best_candidate(&store_paths, separate_units)
        });
        let Some(best) =
            candidates.reduce(|best, candidate| match candidate.is_better_than(&best) {
                true => candidate,
                false => best,
            })
        else {
            return Ok(merged_reads);
        };
        paths.retain(|(step, _)| best.paths.iter().all(|(merged, _)| merged != step));
        merged_reads.push(best.into_merged_read());
    }
}
