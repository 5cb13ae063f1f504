//! Builds the GetItem or Query that a read can send to one table or index.

use crate::keys::{KeyTemplate, Placeholder, TimeOrder};
use crate::plan::condition::{build_key_range, list_bucket_placeholders};
use crate::plan::read_planner::ReadPlanner;
use crate::plan::selectivity::TimeCoverage;
use crate::plan::{ApiOperation, ClientSort, Lookup, PlaceholderBinding, Predicate, ReadRequest};
use keyheat_units::{ItemCount, StoreId};

/// The key condition and remaining request parameters of a read on one store.
#[derive(Clone)]
pub struct AccessPath<'a> {
    pub(crate) planner: &'a ReadPlanner<'a>,
    pub(crate) store: StoreId,
    pub(crate) method: ApiOperation,
    pub(crate) lookup: Lookup,
    pub(crate) request: ReadRequest,
    /// The partition key and sort key placeholders that are supplied as read parameters and bound
    /// by the key condition.
    pub(crate) fixed: Vec<&'a Placeholder>,
    pub(crate) time: TimeCoverage,
}

impl<'a> AccessPath<'a> {
    /// Returns `None` if a partition key placeholder is neither supplied as a read parameter nor
    /// enumerable.
    pub(crate) fn new(planner: &'a ReadPlanner<'a>, store: StoreId) -> Option<Self> {
        let key_schema = &planner.stored_entity.key_schema;
        let bindings: Vec<PlaceholderBinding> = key_schema
            .pk
            .iter_placeholders()
            .map(|placeholder| planner.get_binding(placeholder))
            .collect();
        if bindings.contains(&PlaceholderBinding::Unknown) {
            return None;
        }
        let sort_placeholders: Vec<&Placeholder> = key_schema
            .sk
            .iter()
            .flat_map(KeyTemplate::iter_placeholders)
            .collect();
        let is_fixed = |placeholder: &&&Placeholder| {
            planner.is_bound_by_parameters(placeholder)
                || key_schema
                    .pk
                    .iter_placeholders()
                    .any(|partition_placeholder| partition_placeholder.id == placeholder.id)
        };
        let fixed_sort_count = sort_placeholders.iter().take_while(is_fixed).count();
        let unbound_placeholder = sort_placeholders.get(fixed_sort_count).copied();
        let fixed: Vec<&Placeholder> = key_schema
            .pk
            .iter_placeholders()
            .chain(sort_placeholders[..fixed_sort_count].iter().copied())
            .filter(|placeholder| planner.is_bound_by_parameters(placeholder))
            .collect();
        let key_order_field = planner.order.filter(|_| {
            unbound_placeholder
                .is_some_and(|placeholder| planner.is_in_requested_order(placeholder))
        });
        let bucket_placeholders = list_bucket_placeholders(&key_schema.pk, &bindings);
        let has_time_range = planner.has_time_range();
        let range = key_schema
            .sk
            .as_ref()
            .zip(unbound_placeholder)
            .filter(|_| planner.range_condition.is_some())
            .and_then(|(sk, placeholder)| {
                // A timestamp that does not sort chronologically is still used as a range; the
                // `wrong-order` finding reports it.
                let order = if placeholder.inverts_order() {
                    TimeOrder::Descending
                } else {
                    TimeOrder::Ascending
                };
                let unsorted = || {
                    (planner.range.is_none() && planner.renders_creation_time(placeholder))
                        .then(|| build_key_range(sk, fixed_sort_count, fixed_sort_count, order))
                };
                planner
                    .find_key_range(sk, fixed_sort_count, &bucket_placeholders)
                    .or_else(unsorted)
            });

        let buckets = planner.get_time_coverage(&bucket_placeholders);
        let uses_buckets = buckets.is_selective()
            && (has_time_range || planner.is_ordered_by_buckets(&bucket_placeholders));
        let is_selective = !fixed.is_empty()
            || range.is_some()
            || uses_buckets
            || key_order_field.is_some()
            || !key_schema.conditions.is_empty();
        // Enumerating every value of a field with no other condition is equivalent to a Scan.
        let enumerates_field = |(placeholder, binding): (&Placeholder, &PlaceholderBinding)| {
            *binding != PlaceholderBinding::Known && !placeholder.discards_order()
        };
        if !is_selective
            && key_schema
                .pk
                .iter_placeholders()
                .zip(&bindings)
                .any(enumerates_field)
        {
            return None;
        }

        let time = planner.get_range_coverage(&bucket_placeholders, buckets, range.as_ref());
        let method = if !planner.context.stores[store].is_index() && unbound_placeholder.is_none() {
            ApiOperation::Get
        } else {
            ApiOperation::Query
        };
        let lookup = Lookup {
            parameter_fields: planner.parameter_fields.clone(),
            bindings,
            fixed_sort_count,
            key_order_field,
            bucket_count: buckets.bucket_count,
            range: planner.range_condition,
        };
        let mut path = Self {
            planner,
            store,
            method,
            lookup,
            request: ReadRequest::default(),
            fixed,
            time,
        };
        path.request = ReadRequest {
            range,
            bucket_traversal: planner.plan_bucket_traversal(&bucket_placeholders, &buckets),
            ..path.build_request(unbound_placeholder, &bucket_placeholders)
        };
        Some(path)
    }

    /// Builds the filters, order and limit. `unbound_placeholder` is the first sort key placeholder
    /// not bound by the key condition.
    fn build_request(
        &self,
        unbound_placeholder: Option<&Placeholder>,
        bucket_placeholders: &[&Placeholder],
    ) -> ReadRequest {
        let planner = self.planner;
        let stored_entity = planner.stored_entity;
        let lookup = &self.lookup;
        let mut predicates = planner.list_residual_predicates(&self.fixed, &self.time);
        if let Some(sk) = &stored_entity.key_schema.sk {
            planner.add_prefix_predicate(sk, lookup.fixed_sort_count, &mut predicates);
        }
        if self.method == ApiOperation::Query && stored_entity.item_collection.needs_entity_filter {
            predicates.push(Predicate::Entity);
        }
        let is_key_ordered = lookup.key_order_field.is_some();
        let is_reversed = is_key_ordered
            && planner.is_descending()
                != unbound_placeholder.is_some_and(Placeholder::inverts_order);
        let has_comparable_keys = |sk: &KeyTemplate| {
            // A shard or time bucket at the start of the sort key orders each lookup, but not their union.
            sk.iter_placeholders()
                .take(lookup.fixed_sort_count)
                .all(|placeholder| planner.is_bound_by_parameters(placeholder))
                && planner.is_ordered_across_buckets(
                    sk,
                    lookup.fixed_sort_count,
                    bucket_placeholders,
                )
        };
        let sort = if !is_key_ordered || stored_entity.items_per_row > 1.0 {
            planner.build_field_sort()
        } else if !lookup.has_fan_out() {
            None
        } else if stored_entity
            .key_schema
            .sk
            .as_ref()
            .is_some_and(has_comparable_keys)
        {
            Some(ClientSort::Key {
                is_descending: is_reversed,
            })
        } else {
            planner.build_field_sort()
        };
        let stops_early = self.method == ApiOperation::Query
            && (is_key_ordered || planner.get_sort_field().is_none());
        ReadRequest {
            is_reversed,
            stop_after: planner
                .get_early_stop_limit()
                .filter(|_| stops_early)
                .map(ItemCount),
            ..planner.build_table_request(self.store, self.method, predicates, sort)
        }
    }
}
