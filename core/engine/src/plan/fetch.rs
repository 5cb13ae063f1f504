//! Assigns each predicate of a DynamoDB read to the server or the client, and plans the follow-up
//! reads for attributes missing from an index or a listing.

use super::paging::get_consistency_factor;
use super::read_planner::ReadPlanner;
use super::selectivity::TimeCoverage;
use super::stream::StreamBuilder;
use super::{
    ApiOperation, ClientSort, FetchMode, ItemFetch, Predicate, ReadRequest, RequestPlan,
    StoreDemand, StoreRole,
};
use crate::keys::Placeholder;
use keyheat_units::{Bytes, FieldId, ItemCount, Seconds, StoreId, Units};

impl ReadPlanner<'_> {
    fn is_projected(&self, field: FieldId) -> bool {
        self.stored_entity
            .projected
            .as_ref()
            .is_none_or(|projected| projected.contains(&field))
    }

    /// Whether the store projects every attribute that the read selects.
    fn is_selection_projected(&self) -> bool {
        let sample = &self.context.population.sample;
        match &self.select {
            _ if self.stored_entity.projected.is_none() => true,
            Some(fields) => fields.iter().all(|field| self.is_projected(*field)),
            // A `declared_size` above the total field size represents attributes that the scenario
            // does not define.
            None => {
                sample
                    .declared_size
                    .is_none_or(|Bytes(size)| size <= self.stored_entity.item_bytes.0)
                    && sample
                        .table
                        .iter_fields()
                        .all(|field| self.is_projected(field))
            }
        }
    }

    /// Whether DynamoDB can evaluate `predicate` for `method`. GetItem supports no filter, and a
    /// Query's `FilterExpression` cannot reference a key attribute.
    fn is_server_side(&self, predicate: Predicate, method: ApiOperation) -> bool {
        let key_schema = &self.stored_entity.key_schema;
        let is_key_attribute = |field: FieldId| {
            std::iter::once(&key_schema.pk)
                .chain(&key_schema.sk)
                .any(|key| key.has_attribute(field))
        };
        match predicate {
            _ if method == ApiOperation::Get => false,
            Predicate::InRange(field) if !self.context.population.is_sortable_by_time(field) => {
                false
            }
            _ => {
                method == ApiOperation::Scan || !predicate.get_field().is_some_and(is_key_attribute)
            }
        }
    }

    /// Builds a request on `store` with the filters, projection and fetch required by `predicates`
    /// and `sort`.
    pub(crate) fn build_table_request(
        &self,
        store: StoreId,
        method: ApiOperation,
        mut predicates: Vec<Predicate>,
        sort: Option<ClientSort>,
    ) -> ReadRequest {
        let sort_field = if let Some(ClientSort::Field { field, .. }) = sort {
            Some(field)
        } else {
            None
        };
        let mut used_fields: Vec<FieldId> = predicates
            .iter()
            .filter_map(|predicate| predicate.get_field())
            .collect();
        used_fields.extend(sort_field);
        let projects_used_fields = used_fields.iter().all(|field| self.is_projected(*field));
        let mode = match &self.context.stores[store].role {
            _ if projects_used_fields && self.is_selection_projected() => None,
            StoreRole::Lsi { .. } => Some(FetchMode::ByService),
            _ if projects_used_fields => Some(FetchMode::AfterLimit),
            _ => Some(FetchMode::BeforeFilter),
        };
        let needs_fetched_item = |predicate: &mut Predicate| {
            mode == Some(FetchMode::BeforeFilter)
                && predicate
                    .get_field()
                    .is_some_and(|field| !self.is_projected(field))
        };
        let fetch_filter: Vec<Predicate> = predicates.extract_if(.., needs_fetched_item).collect();
        let (filter, client_filter): (Vec<Predicate>, Vec<Predicate>) = predicates
            .into_iter()
            .partition(|predicate| self.is_server_side(*predicate, method));

        let client_fields = client_filter
            .iter()
            .chain(&fetch_filter)
            .filter_map(|predicate| predicate.get_field());
        let projection = self.select.as_ref().map(|fields| {
            deduplicate_fields(
                fields
                    .iter()
                    .copied()
                    .chain(client_fields)
                    .chain(sort_field),
            )
        });
        if mode.is_none() {
            let all_fields = || self.context.population.sample.table.iter_fields().collect();
            used_fields.extend(self.select.clone().unwrap_or_else(all_fields));
        }
        used_fields
            .retain(|field| self.stored_entity.projected.is_some() && self.is_projected(*field));
        ReadRequest {
            filter,
            client_filter,
            projection,
            entry_fields: deduplicate_fields(used_fields.into_iter()),
            sort,
            fetch: mode.map(|mode| ItemFetch {
                mode,
                filter: fetch_filter,
            }),
            ..ReadRequest::default()
        }
    }

    /// Returns the RCU of a strongly consistent read of one table item.
    fn get_item_read_units(&self) -> f64 {
        self.context
            .get_base_entity()
            .statistics
            .read_units
            .0
            .max(1.0)
    }

    /// Returns the strongly consistent RCU per index entry for the table fetch of
    /// `FetchMode::ByService`, or 0 if `request` has another fetch mode.
    pub(crate) fn get_service_fetch_units(&self, request: &ReadRequest) -> f64 {
        if request.get_fetch_mode() == Some(FetchMode::ByService) {
            self.get_item_read_units()
        } else {
            0.0
        }
    }

    /// Returns the fraction of the items selected by the key condition (`fixed` and `time`) that
    /// match the pre-fetch filters of `request`.
    pub(crate) fn get_candidate_fraction(
        &self,
        request: &ReadRequest,
        fixed: &[&Placeholder],
        time: &TimeCoverage,
    ) -> f64 {
        let mut fields = Vec::new();
        let mut fraction = 1.0;
        for predicate in request.filter.iter().chain(&request.client_filter) {
            match predicate {
                Predicate::Equals(field) => fields.push(*field),
                Predicate::InRange(_) => {
                    fraction *= self.get_range_fraction() / time.fraction.max(f64::MIN_POSITIVE);
                }
                Predicate::Exists(field) => {
                    fraction *= self.context.population.get_present_fraction(*field).0
                }
                Predicate::Entity => {}
            }
        }
        let filtered = self.build_field_placeholders(&fields);
        let placeholders: Vec<&Placeholder> = fixed.iter().copied().chain(&filtered).collect();
        (fraction * self.get_match_fraction(&placeholders) / self.get_match_fraction(fixed))
            .min(1.0)
    }

    /// Sets `items_returned` and `items_fetched` of `plan`, and adds the cost of the client's
    /// follow-up reads. `candidate_fraction` returns the fraction of `items_read` that is fetched
    /// with `FetchMode::BeforeFilter`.
    pub(crate) fn finalize_request_plan(
        &self,
        mut plan: RequestPlan,
        candidate_fraction: impl FnOnce(&ReadRequest) -> f64,
    ) -> RequestPlan {
        let context = self.context;
        plan.lookup.range = self.range_condition;
        plan.items_per_row = self.stored_entity.items_per_row;
        plan.items_returned = ItemCount(round_mean(self.returned_rows));
        if plan.method == ApiOperation::Get {
            // Rows that have the same primary key are stored as one item.
            plan.items_returned = plan.items_returned.min(ItemCount(plan.lookups.0));
        }
        plan.items_read = plan.items_read.max(plan.items_returned);
        plan.items_fetched = ItemCount(match plan.request.get_fetch_mode() {
            None => return plan,
            Some(FetchMode::ByService) => {
                return RequestPlan {
                    items_fetched: plan.items_read,
                    ..plan
                };
            }
            Some(FetchMode::AfterLimit) => plan.items_returned.0 * self.stored_entity.items_per_row,
            Some(FetchMode::BeforeFilter) => {
                round_mean(plan.items_read.0 * candidate_fraction(&plan.request))
                    .max(plan.items_returned.0)
            }
        });

        let item_units = if context.get_base_store().as_bucket().is_some() {
            1.0
        } else {
            self.get_item_read_units() * get_consistency_factor(context)
        };
        plan.fetch_units = Units(plan.items_fetched.0 * item_units);
        plan.units += plan.fetch_units;
        plan.requests.0 += plan.items_fetched.0;
        plan.bytes.0 += plan.items_fetched.0 * context.get_base_entity().item_bytes.0;
        plan
    }

    /// Returns the demand of the follow-up reads of `plan` on the table or bucket.
    pub(crate) fn build_fetch_demand(&self, plan: &RequestPlan) -> Option<StoreDemand> {
        let fetch = plan
            .request
            .fetch
            .as_ref()
            .filter(|_| plan.fetch_units.0 > 0.0)?;
        let context = self.context;
        let table = context.get_base_entity();
        let mut selection = context.selection.clone();
        selection
            .filter
            .retain(|(field, _)| !fetch.filter.contains(&Predicate::Equals(*field)));
        if plan.items_fetched.0 > 1.5 {
            // `zipf` applies to the row that supplies the read parameters, not to the other
            // matching rows.
            selection.zipf = 0.0;
        }
        // With a limit, every read of one key fetches the same items. They are modeled as the
        // newest rows, which is exact for a newest-first read and has no effect if the table's key
        // contains no timestamp.
        let is_newest_first = self.is_descending()
            && self
                .order
                .is_some_and(|field| context.population.is_creation_time(field));
        let mut age = context.access_pattern.within;
        if fetch.mode == FetchMode::AfterLimit
            && (is_newest_first
                || !table
                    .key_schema
                    .iter_placeholders()
                    .any(|placeholder| self.has_timestamp(placeholder)))
        {
            let returned_fraction = plan.items_returned.0 / self.matching_rows;
            age = (returned_fraction < 0.99)
                .then(|| self.get_time_span() * returned_fraction)
                .or(age);
        }
        selection.age = age
            .filter(|_| !selection.new_rows)
            .or(selection.age.map(f64::from))
            .map(Seconds);
        let builder = StreamBuilder::new(
            context,
            selection,
            age.or(context.access_pattern.age).unwrap_or(0.0),
            1.0,
        );
        let (keys, _) = builder.build_stream(
            table,
            table.key_schema.sk.as_ref(),
            context.get_full_key_depth(),
            None,
        );
        Some(StoreDemand::from_read(
            context.get_base_store_id(),
            context.get_base_store_id(),
            plan.fetch_units.0,
            keys,
        ))
    }
}

/// Rounds a `mean` of at least 0.5 to six decimal places to remove the floating-point error of
/// summed probabilities, so that a single-request read reports exactly 1.
pub(crate) fn round_mean(mean: f64) -> f64 {
    if mean < 0.5 {
        mean
    } else {
        (mean * 1e6).round() / 1e6
    }
}

pub(crate) fn deduplicate_fields(fields: impl Iterator<Item = FieldId>) -> Vec<FieldId> {
    let mut distinct = Vec::new();
    for field in fields {
        if !distinct.contains(&field) {
            distinct.push(field);
        }
    }
    distinct
}
