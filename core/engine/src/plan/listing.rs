//! Plans an S3 read: GetObject, or the prefix listing with the fewest LIST requests.

use super::condition::{list_bucket_placeholders, list_segment_literals};
use super::paging::KeyConditionEstimate;
use super::read_planner::ReadPlanner;
use super::selectivity::TimeCoverage;
use super::stream::KeyDepth;
use super::{
    ApiOperation, ClientSort, FetchMode, FileLayout, ItemFetch, KeyStream, Lookup,
    PlaceholderBinding, PlanContext, Predicate, ReadRequest, RequestPlan, StoreDemand,
    StoredEntity,
};
use crate::keys::{KeyTemplate, Placeholder, TemplateSegment};
pub use keyheat_aws::s3::KEYS_PER_LIST;
use keyheat_scenario::quantity::HOUR;
use keyheat_scenario::{Diagnostic, FileBatching, StorageClass};
use keyheat_units::{FieldId, ItemCount, RequestCount, Units};

/// A read of one entity's objects.
struct BucketRead<'a> {
    planner: ReadPlanner<'a>,
    key: &'a KeyTemplate,
    placeholders: Vec<&'a Placeholder>,
    /// The bindings of the leading placeholders that are supplied as read parameters or are
    /// enumerable.
    bindings: Vec<PlaceholderBinding>,
    files: Option<FileBatching>,
    /// A directory bucket returns unordered listings, does not support `StartAfter`, and requires a
    /// prefix that ends in `/`.
    is_directory_bucket: bool,
    object_count: f64,
}

/// The key condition of one request, with the estimated objects that it selects.
struct PrefixCondition<'a> {
    lookup: Lookup,
    request: ReadRequest,
    fixed: Vec<&'a Placeholder>,
    time: TimeCoverage,
    candidates: KeyConditionEstimate,
    predicates: Vec<Predicate>,
}

impl<'a> BucketRead<'a> {
    /// Returns the longest valid prefix with `fixed_count` placeholders, or `None` if there is
    /// none.
    fn build_prefix(&self, fixed_count: usize) -> Option<KeyTemplate> {
        let mut prefix = self.key.take_placeholders(fixed_count);
        if self.files.is_some() && fixed_count == self.placeholders.len() {
            prefix = KeyTemplate {
                segments: super::get_directory_segments(self.planner.stored_entity, true),
            };
        }
        if self.is_directory_bucket {
            let last_text = prefix
                .segments
                .pop_if(|segment| matches!(segment, TemplateSegment::Text(_)));
            if let Some(TemplateSegment::Text(text)) = last_text
                && let Some(slash) = text.rfind('/')
            {
                prefix
                    .segments
                    .push(TemplateSegment::Text(text[..=slash].to_owned()));
            } else if fixed_count > 0 {
                return None;
            }
        }
        Some(prefix)
    }

    /// Whether the key order under a prefix of `fixed_count` placeholders is used as the read's
    /// order.
    fn is_key_ordered(&self, fixed_count: usize, bucket_placeholders: &[&Placeholder]) -> bool {
        let planner = &self.planner;
        let unbound_placeholders = &self.placeholders[fixed_count..];
        let Some(first) = unbound_placeholders.first().filter(|placeholder| {
            planner.is_in_requested_order(placeholder) && !placeholder.discards_order()
        }) else {
            return false;
        };
        if !planner.renders_creation_time(first) {
            return true;
        }
        // A date in the key does not order the objects within that date, so they are sorted by
        // `LastModified`.
        let has_full_time = |placeholders: &[&Placeholder]| {
            let time = planner.get_recent_coverage(placeholders);
            time.is_exact || time.period <= 1.0
        };
        match planner.find_time_range(self.key, fixed_count, bucket_placeholders) {
            Some(range) => has_full_time(&range.iter_placeholders().collect::<Vec<_>>()),
            None => planner.get_period(first) < HOUR && has_full_time(&[first]),
        }
    }

    /// Returns the number of other entities' objects under `prefix` per object of this entity.
    fn get_other_entity_ratio(&self, prefix: &KeyTemplate) -> f64 {
        let constants = list_segment_literals(prefix);
        let is_under_prefix = |other: &&StoredEntity| {
            let other_constants = list_segment_literals(&other.key_schema.pk);
            constants.split_last().is_none_or(|(last, leading)| {
                other_constants.starts_with(leading)
                    && other_constants
                        .get(leading.len())
                        .is_some_and(|text| text.starts_with(last))
            })
        };
        let others = self.iter_other_entities().filter(is_under_prefix);
        others
            .map(|other| FileLayout::new(other, self.files).files.0)
            .sum::<f64>()
            / self.object_count.max(1.0)
    }

    fn iter_other_entities(&self) -> impl Iterator<Item = &'a StoredEntity> + use<'a> {
        let entity = self.planner.stored_entity.entity;
        self.planner
            .context
            .get_base_store()
            .stored_entities
            .iter()
            .filter(move |other| other.entity != entity)
    }

    fn build_prefix_condition(&self, fixed_count: usize) -> PrefixCondition<'a> {
        let planner = &self.planner;
        let bindings = &self.bindings[..fixed_count];
        let fixed: Vec<&Placeholder> = self.placeholders[..fixed_count]
            .iter()
            .copied()
            .filter(|placeholder| planner.is_bound_by_parameters(placeholder))
            .collect();
        let bucket_placeholders = list_bucket_placeholders(self.key, bindings);
        let buckets = planner.get_time_coverage(&bucket_placeholders);
        let range = (!self.is_directory_bucket)
            .then(|| planner.find_key_range(self.key, fixed_count, &bucket_placeholders))
            .flatten();
        let time = planner.get_range_coverage(&bucket_placeholders, buckets, range.as_ref());
        let item_count = self.object_count * planner.get_match_fraction(&fixed) * time.fraction;
        let candidates = KeyConditionEstimate {
            fan_out: planner.compute_fan_out(
                &self.placeholders[..fixed_count],
                bindings,
                &|field| planner.get_filter_value(field),
            ),
            bucket_count: buckets.bucket_count,
            item_count,
            match_count: (self.object_count * planner.get_requested_fraction()).min(item_count),
            match_runs: Vec::new(),
        };
        let lookup = Lookup {
            parameter_fields: planner.parameter_fields.clone(),
            bindings: bindings.to_vec(),
            range: planner.range_condition,
            key_order_field: planner
                .order
                .filter(|_| self.is_key_ordered(fixed_count, &bucket_placeholders)),
            ..Lookup::default()
        };
        let request = ReadRequest {
            range,
            bucket_traversal: planner.plan_bucket_traversal(&bucket_placeholders, &buckets),
            ..ReadRequest::default()
        };
        let predicates = planner.list_residual_predicates(&fixed, &time);
        PrefixCondition {
            lookup,
            request,
            fixed,
            time,
            candidates,
            predicates,
        }
    }

    /// Plans one GetObject for each full key derived from read parameters or by enumeration.
    fn plan_get_object(&self) -> RequestPlan {
        let PrefixCondition {
            lookup,
            request,
            candidates,
            predicates,
            ..
        } = self.build_prefix_condition(self.placeholders.len());
        let sort = self
            .planner
            .build_field_sort()
            .filter(|_| lookup.has_fan_out());
        let request = ReadRequest {
            client_filter: predicates,
            sort,
            ..request
        };
        let traversal = candidates.estimate_traversal(&request);
        let items_read = traversal.lookups * traversal.items_per_lookup.min(1.0);
        let plan = RequestPlan {
            method: ApiOperation::Get,
            lookups: RequestCount(traversal.lookups),
            requests: RequestCount(traversal.lookups),
            units: Units(traversal.lookups),
            bytes: items_read * self.planner.stored_entity.item_bytes,
            items_read: ItemCount(items_read),
            lookup: Lookup {
                bucket_count: traversal.bucket_count,
                ..lookup
            },
            request,
            ..RequestPlan::default()
        };
        self.planner.finalize_request_plan(plan, |_| 1.0)
    }

    /// Sets `sort` and `stop_after` of the listing `request`.
    fn set_listing_sort_and_limit(&self, lookup: &Lookup, request: &mut ReadRequest) {
        let planner = &self.planner;
        let fixed_count = lookup.bindings.len();
        let is_key_ordered = lookup.key_order_field.is_some();
        let is_descending = planner.is_descending()
            != self
                .placeholders
                .get(fixed_count)
                .is_some_and(|placeholder| placeholder.inverts_order());
        // S3 lists only in ascending key order.
        let is_listed_in_order = is_key_ordered && !is_descending && !self.is_directory_bucket;
        let bucket_placeholders = list_bucket_placeholders(self.key, &lookup.bindings);
        request.sort = if is_listed_in_order && !lookup.has_fan_out() {
            None
        } else if is_key_ordered
            && planner.is_ordered_across_buckets(self.key, fixed_count, &bucket_placeholders)
        {
            Some(ClientSort::Key { is_descending })
        } else {
            planner.build_field_sort()
        };
        request.stop_after = planner
            .get_early_stop_limit()
            .filter(|_| is_listed_in_order || planner.get_sort_field().is_none())
            .map(ItemCount);
    }

    /// Splits `predicates` into `request.client_filter`, evaluated on the listing, and
    /// `request.fetch`, which requires the object contents.
    fn assign_listing_filters(&self, mut predicates: Vec<Predicate>, request: &mut ReadRequest) {
        let population = self.planner.context.population;
        let is_listed = |field: FieldId| population.is_lossless(&self.placeholders, field);
        // A listing of batched files returns the files that may contain matching rows; the client
        // reads them regardless of the filter.
        let is_one_row = self.files.is_none();
        let needs_contents = |predicate: &mut Predicate| match *predicate {
            Predicate::Equals(field) | Predicate::Exists(field) => is_one_row && !is_listed(field),
            // `LastModified` represents the creation time.
            Predicate::InRange(field) => {
                is_one_row && !is_listed(field) && !population.is_creation_time(field)
            }
            Predicate::Entity => false,
        };
        let filter: Vec<Predicate> = predicates.extract_if(.., needs_contents).collect();
        let sorts_by_contents = matches!(request.sort, Some(ClientSort::Field { field, .. })
            if is_one_row && !is_listed(field) && !population.is_creation_time(field));
        request.client_filter = predicates;
        request.fetch = (sorts_by_contents || !filter.is_empty()).then_some(ItemFetch {
            mode: FetchMode::BeforeFilter,
            filter,
        });
    }

    /// Plans ListObjectsV2 for every prefix of `fixed_count` placeholders. Returns `None` if the
    /// bucket accepts no such prefix.
    fn plan_listing(&self, fixed_count: usize) -> Option<RequestPlan> {
        let planner = &self.planner;
        let prefix = self.build_prefix(fixed_count)?;
        let PrefixCondition {
            lookup,
            mut request,
            fixed,
            time,
            mut candidates,
            mut predicates,
        } = self.build_prefix_condition(fixed_count);
        planner.add_prefix_predicate(self.key, fixed_count, &mut predicates);
        let other_entity_ratio = if request.range.is_some() {
            0.0
        } else {
            self.get_other_entity_ratio(&prefix)
        };
        if other_entity_ratio > 0.0 || planner.stored_entity.item_collection.needs_entity_filter {
            predicates.push(Predicate::Entity);
        }
        candidates.item_count *= 1.0 + other_entity_ratio;
        request.prefix = prefix;
        self.set_listing_sort_and_limit(&lookup, &mut request);
        self.assign_listing_filters(predicates, &mut request);
        // A LIST request has the same price at any page size, so a filtered listing requests full
        // pages.
        request.page_size = request
            .stop_after
            .map(f64::from)
            .filter(|limit| !request.is_filtered() && *limit < KEYS_PER_LIST)
            .map(ItemCount);
        if !self.is_directory_bucket {
            candidates.match_runs = planner.list_match_runs(
                self.key,
                &self.placeholders[..fixed_count],
                &request,
                &time,
            );
        }

        let traversal = candidates.estimate_traversal(&request);
        let requests = traversal.lookups
            * (traversal.items_per_lookup / KEYS_PER_LIST - 1e-9)
                .ceil()
                .max(1.0);
        let is_selective = !fixed.is_empty()
            || if planner.has_time_range() {
                time.is_selective()
            } else {
                request.range.is_some()
            };
        let requests_all = planner.parameter_fields.is_empty() && planner.range_condition.is_none();
        let plan = RequestPlan {
            method: if is_selective || requests_all {
                ApiOperation::List
            } else {
                ApiOperation::Scan
            },
            lookups: RequestCount(traversal.lookups),
            requests: RequestCount(requests),
            units: Units(requests),
            items_read: ItemCount(traversal.lookups * traversal.items_per_lookup),
            lookup: Lookup {
                bucket_count: traversal.bucket_count,
                ..lookup
            },
            request,
            ..RequestPlan::default()
        };
        if self.files.is_some() {
            let limit = planner
                .context
                .access_pattern
                .limit
                .unwrap_or(f64::INFINITY);
            return Some(RequestPlan {
                items_returned: ItemCount(candidates.match_count.min(plan.items_read.0).min(limit)),
                ..plan
            });
        }
        Some(planner.finalize_request_plan(plan, |request| {
            planner.get_candidate_fraction(request, &fixed, &time) / (1.0 + other_entity_ratio)
                * (traversal.unclustered_items_per_lookup
                    / traversal.items_per_lookup.max(f64::MIN_POSITIVE))
        }))
    }

    fn build_key_stream(&self, plan: &RequestPlan) -> KeyStream {
        let context = self.planner.context;
        if plan.method == ApiOperation::Scan {
            return KeyStream::from_distribution(
                context.get_base_store().storage_distribution.clone(),
            );
        }
        // The load of a multi-page listing is distributed over the keys under its prefix.
        let has_many_pages = plan.requests.0 - plan.items_fetched.0 > 1.5 * plan.lookups.0;
        let depth = if has_many_pages {
            context.get_full_key_depth()
        } else {
            KeyDepth::Prefix(plan.lookup.bindings.len())
        };
        if let Some(keys) = self.planner.build_range_bucket_stream(plan, depth, None) {
            return keys;
        }
        let is_time_dependent = ReadPlanner::find_min_bucket_period(&plan.lookup.bindings)
            .is_some()
            || plan.request.range.is_some();
        let window = self
            .planner
            .find_recent_window()
            .filter(|_| is_time_dependent);
        self.planner
            .create_stream_builder(window)
            .build_stream(self.planner.stored_entity, None, depth, None)
            .0
    }
}

pub(crate) fn plan_bucket_read(
    context: &PlanContext,
) -> Result<(RequestPlan, Vec<StoreDemand>), Diagnostic> {
    let stored_entity = context.get_base_entity();
    let bucket = context.get_base_store().as_bucket();
    let files = bucket.and_then(|bucket| bucket.files);
    let planner = ReadPlanner::new(context, stored_entity)?;
    let key = &stored_entity.key_schema.pk;
    let read = BucketRead {
        key,
        placeholders: key.iter_placeholders().collect(),
        bindings: key
            .iter_placeholders()
            .map(|placeholder| planner.get_binding(placeholder))
            .take_while(|binding| *binding != PlaceholderBinding::Unknown)
            .collect(),
        files,
        is_directory_bucket: bucket.is_some_and(|bucket| bucket.class == StorageClass::Express),
        object_count: FileLayout::new(stored_entity, files).files.0,
        planner,
    };
    let get = (files.is_none() && read.bindings.len() == read.placeholders.len())
        .then(|| read.plan_get_object());
    let listings = (0..=read.bindings.len())
        .rev()
        .filter_map(|fixed_count| read.plan_listing(fixed_count));
    let plans = get.into_iter().chain(listings);
    let plan = plans
        .reduce(|best, plan| {
            if plan.requests < best.requests {
                plan
            } else {
                best
            }
        })
        .unwrap_or_default();
    let mut demands = vec![StoreDemand::from_read(
        context.get_base_store_id(),
        context.get_base_store_id(),
        plan.units.0 - plan.fetch_units.0,
        read.build_key_stream(&plan),
    )];
    demands.extend(read.planner.build_fetch_demand(&plan));
    Ok((plan, demands))
}
