//! Estimates the items, pages and RCU of an access path.

use super::access_path::AccessPath;
use crate::keys::{Placeholder, ValueDistribution};
use crate::plan::clustering::MatchRun;
use crate::plan::fetch::round_mean;
use crate::plan::paging::{
    KeyConditionEstimate, compute_lookup_units, compute_page_cost, get_consistency_factor,
};
use crate::plan::read_planner::ReadPlanner;
use crate::plan::selectivity::ValueFrequency;
use crate::plan::stream::KeyDepth;
use crate::plan::{ApiOperation, KeyStream, Lookup, ReadRequest, RequestPlan, StoredEntity};
use foldhash::HashMap;
use keyheat_units::{Bytes, FieldId, ItemCount, RequestCount, Units};
use std::rc::Rc;

/// Returns the number of other entities' items per item of `stored_entity` under a condition on the
/// sort key's constant prefix, and the mean size in bytes of all those items.
fn measure_other_entities(
    stored_entities: &[StoredEntity],
    stored_entity: &StoredEntity,
) -> (f64, f64) {
    let included = || {
        stored_entity
            .item_collection
            .selected_entities
            .iter()
            .map(|index| &stored_entities[*index])
            .chain([stored_entity])
    };
    let item_count: f64 = included()
        .map(|stored_entity| stored_entity.item_count.0)
        .sum();
    let bytes: f64 = included()
        .map(|stored_entity| stored_entity.item_count.0 * stored_entity.item_bytes.0)
        .sum();
    if stored_entity.item_count.0 > 0.0 {
        (
            item_count / stored_entity.item_count.0 - 1.0,
            bytes / item_count,
        )
    } else {
        (0.0, stored_entity.item_bytes.0)
    }
}

/// Selectivity estimates for an access path, averaged over the partition key values supplied as
/// read parameters.
struct Selectivity {
    /// The fraction of the entity's items in one item collection.
    collection_fraction: f64,
    /// The fractions of one item collection that the key condition selects, and that the read
    /// requests.
    read_fraction: f64,
    requested_fraction: f64,
    /// The number of other entities' items that the condition selects per item of this entity.
    other_entity_ratio: f64,
    item_bytes: f64,
    match_runs: Vec<MatchRun>,
}

impl<'a> AccessPath<'a> {
    fn list_known_partition_placeholders(&self) -> Vec<&'a Placeholder> {
        self.planner
            .stored_entity
            .key_schema
            .pk
            .iter_placeholders()
            .filter(|placeholder| self.planner.is_bound_by_parameters(placeholder))
            .collect()
    }

    fn list_match_runs(&self) -> Vec<MatchRun> {
        let key_schema = &self.planner.stored_entity.key_schema;
        key_schema.sk.as_ref().map_or(Vec::new(), |sk| {
            let bound: Vec<&Placeholder> = key_schema
                .pk
                .iter_placeholders()
                .chain(sk.iter_placeholders().take(self.lookup.fixed_sort_count))
                .collect();
            self.planner
                .list_match_runs(sk, &bound, &self.request, &self.time)
        })
    }

    fn estimate_selectivity(&self) -> Selectivity {
        let planner = self.planner;
        let collection_fraction =
            planner.get_match_fraction(&self.list_known_partition_placeholders());
        let read_fraction = (planner.get_match_fraction(&self.fixed) / collection_fraction)
            .min(1.0)
            * self.time.fraction;
        let (other_entity_ratio, item_bytes) = if self.method == ApiOperation::Query
            && self.lookup.fixed_sort_count == 0
            && self.request.range.is_none()
        {
            measure_other_entities(
                &planner.context.stores[self.store].stored_entities,
                planner.stored_entity,
            )
        } else {
            (0.0, planner.stored_entity.item_bytes.0)
        };
        let requested_fraction =
            (planner.get_requested_fraction() / collection_fraction).min(read_fraction);
        Selectivity {
            collection_fraction,
            read_fraction,
            requested_fraction,
            other_entity_ratio,
            item_bytes,
            match_runs: self.list_match_runs(),
        }
    }

    /// Estimates the items selected by the key condition for the partition key values in
    /// `frequency`.
    fn estimate_candidate_items(
        &self,
        selectivity: &Selectivity,
        distribution: &ValueDistribution,
        frequency: &ValueFrequency,
    ) -> KeyConditionEstimate {
        let stored_entity = self.planner.stored_entity;
        let get_value = |field: FieldId| {
            let placeholder =
                Placeholder::from_field(&stored_entity.population.sample.table, field);
            Some(
                distribution
                    .get_placeholder_value(frequency.values.as_ref()?, &placeholder.id)?
                    .to_string(),
            )
        };
        // A full primary key matches one item, regardless of the size of its item collection.
        let is_full_key = self.method == ApiOperation::Get && self.lookup.fixed_sort_count > 0;
        let stored_fraction = if is_full_key {
            selectivity.collection_fraction
        } else {
            frequency.stored_fraction
        };
        let collection_items = (stored_entity.item_count.0 * stored_fraction)
            .max(stored_entity.items_per_row.min(stored_entity.item_count.0));
        let partition_placeholders: Vec<&Placeholder> =
            stored_entity.key_schema.pk.iter_placeholders().collect();
        KeyConditionEstimate {
            fan_out: self.planner.compute_fan_out(
                &partition_placeholders,
                &self.lookup.bindings,
                &get_value,
            ),
            bucket_count: self.lookup.bucket_count,
            item_count: collection_items
                * selectivity.read_fraction
                * (1.0 + selectivity.other_entity_ratio),
            match_count: collection_items * selectivity.requested_fraction,
            match_runs: selectivity.match_runs.clone(),
        }
    }

    fn compute_read_cost(
        &self,
        selectivity: &Selectivity,
        candidates: &KeyConditionEstimate,
    ) -> ReadCost {
        let traversal = candidates.estimate_traversal(&self.request);
        let mut item_count = traversal.items_per_lookup;
        let (pages, units) = if self.method == ApiOperation::Get {
            item_count = item_count.min(1.0);
            (
                1.0,
                compute_lookup_units(
                    item_count,
                    self.planner.stored_entity.statistics.read_units.0,
                ),
            )
        } else {
            compute_page_cost(
                item_count,
                selectivity.item_bytes,
                self.planner.get_service_fetch_units(&self.request),
            )
        };
        ReadCost {
            lookups: traversal.lookups,
            bucket_count: traversal.bucket_count,
            requests: traversal.lookups * pages,
            units: traversal.lookups * units * get_consistency_factor(self.planner.context),
            items_read: traversal.lookups * item_count,
            unclustered_items: traversal.lookups
                * if selectivity.match_runs.is_empty() {
                    item_count
                } else {
                    traversal.unclustered_items_per_lookup
                },
        }
    }

    pub(crate) fn into_priced_path(self) -> PricedPath<'a> {
        let selectivity = self.estimate_selectivity();
        let (distribution, frequencies) = self
            .planner
            .get_value_frequencies(&self.list_known_partition_placeholders());
        let candidates: Vec<KeyConditionEstimate> = frequencies
            .iter()
            .map(|frequency| self.estimate_candidate_items(&selectivity, &distribution, frequency))
            .collect();
        let prices: Vec<ReadCost> = candidates
            .iter()
            .map(|value_candidates| self.compute_read_cost(&selectivity, value_candidates))
            .collect();
        let get_mean = |metric: fn(&ReadCost) -> f64| {
            round_mean(
                frequencies
                    .iter()
                    .zip(&prices)
                    .map(|(frequency, price)| frequency.request_fraction * metric(price))
                    .sum(),
            )
        };
        let items_read = get_mean(|price| price.items_read);
        let unclustered_ratio =
            get_mean(|price| price.unclustered_items) / items_read.max(f64::MIN_POSITIVE);
        let page_size = candidates
            .first()
            .and_then(|candidates| candidates.get_page_size(&self.request));
        let plan = RequestPlan {
            method: self.method,
            store: self.store,
            lookups: RequestCount(get_mean(|price| price.lookups)),
            requests: RequestCount(get_mean(|price| price.requests)),
            units: Units(get_mean(|price| price.units)),
            bytes: Bytes(items_read * selectivity.item_bytes),
            items_read: ItemCount(items_read),
            lookup: Lookup {
                bucket_count: get_mean(|price| price.bucket_count),
                ..self.lookup
            },
            request: ReadRequest {
                page_size: page_size.map(ItemCount),
                ..self.request
            },
            ..RequestPlan::default()
        };
        let has_many_pages = plan.requests.0 > 1.5 * plan.lookups.0;
        let plan = self.planner.finalize_request_plan(plan, |request| {
            self.planner
                .get_candidate_fraction(request, &self.fixed, &self.time)
                / (1.0 + selectivity.other_entity_ratio)
                * unclustered_ratio
        });
        let units_by_value = frequencies
            .into_iter()
            .zip(prices)
            .map(|(frequency, price)| (frequency.values, price.units))
            .collect();
        PricedPath {
            planner: self.planner,
            plan,
            distribution,
            units_by_value,
            has_many_pages,
        }
    }
}

/// The cost of a read for one combination of the supplied partition key values.
struct ReadCost {
    lookups: f64,
    bucket_count: f64,
    requests: f64,
    units: f64,
    items_read: f64,
    /// See `Traversal::unclustered_items_per_lookup`.
    unclustered_items: f64,
}

pub struct PricedPath<'a> {
    pub(crate) planner: &'a ReadPlanner<'a>,
    pub(crate) plan: RequestPlan,
    /// The distribution of the partition key placeholders supplied as read parameters.
    /// `units_by_value` lists the RCU for each value.
    distribution: Rc<ValueDistribution>,
    units_by_value: Vec<(Option<Vec<Rc<str>>>, f64)>,
    has_many_pages: bool,
}

impl PricedPath<'_> {
    pub(crate) fn build_key_stream(&self) -> KeyStream {
        let plan = &self.plan;
        let units: HashMap<Option<&[Rc<str>]>, f64> = self
            .units_by_value
            .iter()
            .map(|(values, units)| (values.as_deref(), *units))
            .collect();
        let get_weight = |distribution: &ValueDistribution, values: &[Rc<str>]| {
            let known = distribution.project_values(values, &self.distribution);
            let value_units = units.get(&Some(known.as_slice())).or(units.get(&None));
            value_units.map_or(1.0, |units| units / (plan.units.0 - plan.fetch_units.0))
        };
        let depth = match plan.method {
            ApiOperation::Get => KeyDepth::Item,
            _ if self.has_many_pages => KeyDepth::Wide,
            _ => KeyDepth::Prefix(plan.lookup.fixed_sort_count),
        };
        if let Some(keys) = self
            .planner
            .build_range_bucket_stream(plan, depth, Some(&get_weight))
        {
            return keys;
        }
        let window = ReadPlanner::find_min_bucket_period(&plan.lookup.bindings)
            .map(|period| (plan.lookup.bucket_count - 1.0) * period);
        let stored_entity = self.planner.stored_entity;
        self.planner
            .create_stream_builder(window)
            .build_stream(
                stored_entity,
                stored_entity.key_schema.sk.as_ref(),
                depth,
                Some(&get_weight),
            )
            .0
    }
}
