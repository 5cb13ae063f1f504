//! Prices the projected data and traffic of one month.

use crate::assess::projection::{ProjectedState, Projection};
use crate::assess::stored_objects::StoredObjects;
use crate::assess::{Assessment, AssessmentInput, MONTH_SECONDS, TablePricer, bucket_cost};
use crate::plan::{Access, Service, StoreKind};
use crate::simulate::StoreLimits;
use keyheat_aws::PriceKey;
use keyheat_scenario::Capacity;
use keyheat_scenario::quantity::GB;
use keyheat_units::{Bytes, Dollars, IdVec, PerAccess, Seconds, StoreId, UnitsPerSecond};

pub struct ForecastPricer<'a> {
    input: AssessmentInput<'a>,
    assessment: &'a Assessment,
    projection: &'a Projection<'a>,
    tables: TablePricer<'a>,
}

impl<'a> ForecastPricer<'a> {
    pub(crate) fn new(
        input: AssessmentInput<'a>,
        assessment: &'a Assessment,
        projection: &'a Projection<'a>,
    ) -> Self {
        let Assessment {
            workload,
            trace,
            peaks,
            ..
        } = assessment;
        Self {
            input,
            assessment,
            projection,
            tables: TablePricer::new(input, workload, trace, peaks),
        }
    }

    pub(crate) fn compute_billed_bytes(&self, state: &ProjectedState) -> Bytes {
        match self.assessment.workload.service {
            Service::DynamoDb => state.sum_billed_bytes(),
            Service::S3 => (self.project_objects(state).iter())
                .map(|objects| Bytes(objects.get_totals().bytes))
                .sum(),
        }
    }

    pub(crate) fn price_month(&self, state: &ProjectedState) -> Dollars {
        match self.assessment.workload.service {
            _ if state.time == Seconds::ZERO => self.assessment.cost.total,
            Service::DynamoDb => self.price_tables(state),
            Service::S3 => bucket_cost::price_projected_bucket(
                &self.input.inputs.prices,
                &self.assessment.workload,
                &self.project_objects(state),
                &|access_plan| state.get_rate_factor(access_plan),
                &|step| state.get_scan_factor(step),
            ),
        }
    }

    fn project_objects(&self, state: &ProjectedState) -> Vec<StoredObjects> {
        let workload = &self.assessment.workload;
        let bucket = workload.get_bucket_id();
        let entities = workload.stores[bucket].stored_entities.iter();
        let mut projected = self.assessment.stored_objects.clone();
        for ((objects, stored), items) in
            (projected.iter_mut().zip(entities)).zip(&state.stores[bucket])
        {
            let count_factor = items.count / stored.item_count.0.max(f64::MIN_POSITIVE);
            for totals in [&mut objects.small, &mut objects.large] {
                *totals = totals.scale_totals(count_factor);
                totals.bytes *= items.item_bytes.0.max(1.0) / stored.item_bytes.0.max(1.0);
            }
            objects.put_rate = objects.put_rate * self.projection.get_traffic_factor(state.time);
            objects.span += state.time;
            objects.apply_expiration(workload.ttls[stored.entity]);
        }
        projected
    }

    /// Returns the mean load on each store. A replica also pays a replicated write for each item
    /// that TTL deletes.
    fn sum_mean_loads(&self, state: &ProjectedState) -> IdVec<StoreId, PerAccess<UnitsPerSecond>> {
        let workload = &self.assessment.workload;
        let mut loads: IdVec<StoreId, _> = (workload.stores.ids())
            .map(|_| PerAccess::from_fn(|_| UnitsPerSecond::ZERO))
            .collect();
        for (plan_index, demand) in workload.iter_demands() {
            let access_plan = &workload.access_plans[plan_index];
            if access_plan.load_row_count.is_none() {
                loads[demand.store][demand.access] +=
                    UnitsPerSecond(access_plan.mean_rate.0 * demand.get_mean_units().0)
                        * state.get_load_factor(access_plan, demand);
            }
        }
        for (id, store) in workload.stores.iter_enumerated() {
            if store.is_replica() && !store.is_index() {
                for stored in &store.stored_entities {
                    let rate = self
                        .projection
                        .get_expiration_rate(stored.entity, state.time);
                    loads[id].write += UnitsPerSecond(rate.0 * stored.write_units.0);
                }
            }
        }
        loads
    }

    fn price_throughput(&self, store: StoreId, access: Access, load: UnitsPerSecond) -> Dollars {
        let workload = &self.assessment.workload;
        let class = self.tables.get_class(store);
        let Some(mut charge) = (self.tables).get_throughput_charge(store, access, class, None)
        else {
            return Dollars::ZERO;
        };
        match workload.stores[store].get_capacity() {
            Some(Capacity::Provisioned {
                units,
                autoscale: Some(autoscale),
            }) => {
                let min = autoscale.min[access].unwrap_or(units[access]);
                let max = autoscale.max[access].unwrap_or(workload.assumptions.quota);
                // Capacity above the minimum keeps the utilization that the simulation found.
                let initial_load = self.tables.sum_mean_units(store, access);
                let utilization = match charge.units.0 > min * 1.001 && initial_load > 0.0 {
                    true => initial_load / charge.units.0,
                    false => autoscale.target.max(initial_load / charge.units.0),
                };
                if initial_load > 0.0 {
                    charge.throttled_units = charge.throttled_units * (load.0 / initial_load);
                }
                charge.units = (load / utilization)
                    .min(UnitsPerSecond(max).max(charge.units))
                    .max(UnitsPerSecond(min).min(charge.units));
            }
            Some(Capacity::OnDemand { .. }) => charge.units = load,
            _ => {}
        }
        charge.get_monthly_cost()
    }

    /// Returns today's stream cost, plus the polling of the shards that storage adds.
    fn price_streams(&self, state: &ProjectedState) -> Dollars {
        let workload = &self.assessment.workload;
        let count_added_shards = |table: StoreId| {
            (self
                .input
                .design
                .get_table(workload.stores[table].location.table))?
            .stream?;
            let shard_count = self.assessment.trace.steps.last()?.partition_counts[table];
            let required = (state.get_total_bytes(table).0 / StoreLimits::PARTITION_BYTES).ceil();
            Some((required - shard_count as f64).max(0.0))
        };
        let added: f64 = (workload
            .iter_base_store_ids()
            .filter_map(count_added_shards))
        .sum();
        let price = (self.input.inputs.prices).get_price(PriceKey::StreamMillionRequests) / 1e6;
        self.assessment.cost.stream
            + Dollars(added * crate::assess::table_features::POLL_RATE * MONTH_SECONDS * price)
    }

    fn price_tables(&self, state: &ProjectedState) -> Dollars {
        let loads = self.sum_mean_loads(state);
        let mut total = self.price_streams(state);
        for (id, store) in self.assessment.workload.stores.iter_enumerated() {
            let table = self.input.design.get_table(store.location.table);
            let mut gb_price = self.tables.get_storage_price(id, self.tables.get_class(id));
            if store.get_kind() != StoreKind::Gsi && table.is_some_and(|table| table.pitr) {
                let prices = &self.input.inputs.prices;
                gb_price +=
                    Dollars(prices.get_regional_price(PriceKey::PitrGbMonth, &store.region));
            }
            total += state.get_billed_bytes(id).0 / GB * gb_price;
            for access in Access::BOTH {
                total += self.price_throughput(id, access, loads[id][access]);
            }
        }
        total
    }
}
