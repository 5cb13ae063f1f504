//! The plan of one access pattern: its steps, the requests that send them, and their demand.
//!
//! A step is one operation on one entity, and is itself an [`AccessPlan`]. An access pattern has
//! several steps if it has `[[traffic.step]]`, reads several entities, or updates a field that
//! other entities look up. One with `batch` has a single step that is repeated.

use super::{ApiOperation, RequestPlan, StoreDemand};
use crate::keys::{Condition, KeyTemplate, Population, RowSelection};
use keyheat_scenario::{AccessPattern, RateCurve};
use keyheat_units::{Fraction, IdVec, ItemCount, OpsPerSecond, RequestCount, StepId};

#[derive(Clone, Debug)]
pub struct AccessPlan {
    /// Has one entity and no steps. If `steps` is not empty, it is that of the representative step,
    /// with the name and path of the whole access pattern.
    pub access_pattern: AccessPattern,
    pub selection: RowSelection,
    /// Operations per second; for a step, repetitions per second.
    pub rate: RateCurve,
    /// The mean of `rate` over the run, before the design's ramp is applied.
    pub mean_rate: OpsPerSecond,
    /// For a bulk load, the number of rows to write. Throttling reduces the write rate, and the
    /// load ends when all rows are written.
    pub load_row_count: Option<ItemCount>,
    /// If `steps` is not empty, the quantities are totals over all repetitions of all steps, and
    /// the request is that of the representative step.
    pub plan: RequestPlan,
    /// Includes the demands of all steps, multiplied by their `repetitions`.
    pub demands: Vec<StoreDemand>,
    /// Empty if this plan is its own only step. See `get_steps`.
    pub steps: IdVec<StepId, AccessPlan>,
    /// The requests of one operation, in the order in which they are sent. Each step belongs to
    /// exactly one. Empty for an element of `steps`.
    pub requests: Vec<PlannedRequest>,
    /// The mean number of times that one operation performs this step.
    pub repetitions: f64,
    pub origin: StepOrigin,
    /// The id of this step, or of the representative step, in its access plan.
    pub step_id: StepId,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StepOrigin {
    /// The scenario states the step.
    #[default]
    Declared,
    /// The step updates the `lookup` fields that copy a field that an earlier step sets.
    LookupRewrite,
}

/// One API operation, with its pages and repetitions, and the steps that it serves.
#[derive(Clone, Debug)]
pub struct PlannedRequest {
    pub kind: RequestKind,
    /// For `RequestKind::Collection`, in ascending sort key order.
    pub steps: Vec<StepId>,
    /// The mean number of API calls in one operation, including follow-up reads.
    pub api_calls: RequestCount,
}

#[derive(Clone, Debug)]
pub enum RequestKind {
    /// One step, whose `plan` is sent once for each repetition.
    Single,
    /// One step, whose repetitions are sent with BatchGetItem, BatchWriteItem or DeleteObjects.
    Batch { max_items: u32 },
    /// TransactGetItems or TransactWriteItems, with one action for each repetition of each step. A
    /// step that is a transaction by itself is one call for each `count`.
    Transaction,
    /// One Query that returns the items of several steps, one for each entity.
    Collection(CollectionQuery),
}

/// A Query over the adjacent items of several entities, on the store of its steps.
///
/// It has no `FilterExpression`. The client assigns each item to the step of its entity, and
/// applies that step's `client_filter`, `fetch`, `sort` and limit. If any step has `stop_after`,
/// paging stops when every such step has that many items.
#[derive(Clone, Debug)]
pub struct CollectionQuery {
    /// The step whose `lookup` gives the partition key, and which has the Query's units and demand.
    pub main_step: StepId,
    pub sort_key: SortKeyCondition,
    /// `ScanIndexForward: false`.
    pub is_reversed: bool,
    /// `Limit`.
    pub page_size: Option<ItemCount>,
}

#[derive(Clone, Debug)]
pub enum SortKeyCondition {
    /// `begins_with` of this prefix of the sort key of `CollectionQuery::main_step`, whose
    /// placeholders are all read parameters. If it is empty, there is no condition.
    Prefix(KeyTemplate),
    /// From the lowest key that the step `lower` selects to the highest that `upper` selects. A
    /// step with no range selects from its fixed prefix to that prefix followed by `char::MAX`, or
    /// exactly its key if that is complete. `None` leaves that side unbounded.
    Between {
        lower: Option<StepId>,
        upper: Option<StepId>,
    },
}

impl AccessPlan {
    /// Returns `steps`, or this plan if it has none.
    pub fn get_steps(&self) -> &[Self] {
        if self.steps.is_empty() {
            std::slice::from_ref(self)
        } else {
            &self.steps
        }
    }

    pub fn get_step(&self, step: StepId) -> &Self {
        &self.get_steps()[step.index()]
    }

    /// Returns the mean number of API calls in one operation, after batching.
    pub fn count_api_calls(&self) -> RequestCount {
        self.requests.iter().map(|request| request.api_calls).sum()
    }

    /// Returns this step's fields of `by`, with the `values` of the `by` of `source`, which reads
    /// another entity of the same access pattern. `population` is this step's.
    pub(crate) fn bind_parameters(
        &self,
        population: &Population,
        source: &Self,
        values: &[String],
    ) -> Vec<Condition> {
        let [names, source_names] = [self, source].map(|step| &step.access_pattern.by);
        let bind_parameter = |(index, name): (usize, &String)| {
            let source_index = match names.len() == source_names.len() {
                true => index,
                false => source_names.iter().position(|other| other == name)?,
            };
            Some((
                population.sample.table.find_column(name)?,
                values.get(source_index)?.clone(),
            ))
        };
        names
            .iter()
            .enumerate()
            .filter_map(bind_parameter)
            .collect()
    }

    /// Returns the fraction of a step's repetitions that find an item or change one.
    pub(crate) fn get_success_fraction(&self) -> Fraction {
        Fraction(1.0 - self.access_pattern.miss.0)
    }

    /// Returns the mean rate at which a step finds or changes items.
    pub(crate) fn get_success_rate(&self) -> OpsPerSecond {
        self.mean_rate * self.get_success_fraction().0
    }

    /// Whether a step is a Query that reads more than ten times the items that it returns.
    pub fn is_overfetching(&self) -> bool {
        self.get_steps().iter().any(|step| {
            let plan = &step.plan;
            // Reading `limit` items from each shard is inherent to sharding, so it is not counted.
            let merged_lookups =
                if plan.lookup.key_order_field.is_some() && step.access_pattern.limit.is_some() {
                    plan.lookups.0
                } else {
                    1.0
                };
            plan.method == ApiOperation::Query
                && plan.items_read.0 / merged_lookups
                    > 10.0 * plan.items_returned.0.max(1.0) * plan.items_per_row
        })
    }
}
