//! Computes the admitted and throttled load of each partition at one instant. A request is checked
//! against the table first, then against each index in order.

use super::demand::{Demand, RoutedDemand};
use super::{LimitKind, ThrottleReason, ThrottledRate, is_over_limit};
use crate::plan::Access;
use keyheat_units::{AccessPatternId, IdVec, OpsPerSecond, PerAccess, StoreId};

/// The current limits on one store's reads or writes.
pub struct ThroughputLimit {
    pub partition_count: usize,
    pub partition_limit: f64,
    pub budget: f64,
    pub kind: LimitKind,
}

/// One store's read or write load per partition. Empty if no route has that access.
#[derive(Clone, Debug, Default)]
pub struct PartitionLoads {
    pub offered: Vec<f64>,
    pub served: Vec<f64>,
    /// The load that this store admitted. A later index may still throttle it.
    pub admitted: Vec<f64>,
    /// The sum of `served`.
    pub total_served: f64,
    /// Whether any of `offered` exceeds the partition limit.
    pub has_overload: bool,
}

impl PartitionLoads {
    /// Whether `partition` is offered more than `limit`, and admits nearly all of `limit`.
    #[inline(always)]
    pub fn is_saturated(&self, partition: usize, limit: f64) -> bool {
        self.has_overload
            && is_over_limit(self.offered[partition], limit)
            && self.admitted[partition] >= limit * 0.98
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct RouteAdmission {
    /// The load offered to the store, in units per second.
    pub offered: f64,
    /// The fraction of `offered` that the partition limits admit.
    partition_fraction: f64,
    /// The fraction of the remainder that the store's budget admits.
    budget_fraction: f64,
    /// The fraction of the access pattern's operations admitted by this store and the preceding
    /// ones.
    upstream_fraction: f64,
    partition_limit: f64,
}

#[derive(Clone, Debug)]
pub struct Admission {
    /// For each access plan, the fraction of its operations that is served.
    pub served_fractions: IdVec<AccessPatternId, f64>,
    /// Parallel to `Demand::routes`.
    pub routes: Vec<RouteAdmission>,
    pub loads: IdVec<StoreId, PerAccess<PartitionLoads>>,
    pub throttled: Vec<ThrottledRate>,
}

/// Overwrites `admission` with the result of offering `demand` to the limits that `get_limit`
/// returns. The output parameter lets a timeline reuse the per-partition vectors in every step.
pub fn solve_admission(
    demand: &Demand,
    get_limit: impl Fn(StoreId, Access) -> ThroughputLimit,
    admission: &mut Admission,
) {
    admission.served_fractions.fill(1.0);
    admission.throttled.clear();
    let mut start = 0;
    for routes in demand.iter_limit_routes() {
        let limit = get_limit(routes[0].demand.store, routes[0].demand.access);
        admission.apply_limit(demand, routes, start, &limit);
        for plan_routes in routes.chunk_by(|left, right| left.plan_index == right.plan_index) {
            admission.throttle_access_plan(demand, plan_routes, start, limit.kind);
            start += plan_routes.len();
        }
    }
    admission.distribute_served_load(demand);
}

impl Admission {
    pub fn new(demand: &Demand, store_count: usize) -> Self {
        Self {
            served_fractions: demand.rates.iter().map(|_| 1.0).collect(),
            routes: vec![RouteAdmission::default(); demand.routes.len()],
            loads: (0..store_count).map(|_| Default::default()).collect(),
            throttled: Vec::new(),
        }
    }

    pub fn get_throttled_rate(&self) -> OpsPerSecond {
        self.throttled.iter().map(|throttled| throttled.rate).sum()
    }

    /// Applies `limit` to `routes`, which share a store and an access, and start at index `start`
    /// of `demand.routes`.
    fn apply_limit(
        &mut self,
        demand: &Demand,
        routes: &[RoutedDemand],
        start: usize,
        limit: &ThroughputLimit,
    ) {
        let results = &mut self.routes[start..][..routes.len()];
        let load = &mut self.loads[routes[0].demand.store][routes[0].demand.access];
        for values in [&mut load.offered, &mut load.served, &mut load.admitted] {
            values.clear();
            values.resize(limit.partition_count, 0.0);
        }
        for (route, result) in routes.iter().zip(&mut *results) {
            let upstream_fraction = if route.demand.is_correlated_with_table {
                1.0
            } else {
                self.served_fractions[route.plan_index]
            };
            result.offered = demand.rates[route.plan_index]
                * upstream_fraction
                * route.demand.get_mean_units().0;
            for (offered, fraction) in load.offered.iter_mut().zip(&route.partition_fractions) {
                *offered += result.offered * *fraction;
            }
        }
        load.has_overload = false;
        for offered in &load.offered {
            load.has_overload |= is_over_limit(*offered, limit.partition_limit);
        }
        for (route, result) in routes.iter().zip(&mut *results) {
            result.partition_fraction = match load.has_overload {
                true => compute_partition_fraction(route, &load.offered, limit.partition_limit),
                false => 1.0,
            };
        }
        let admitted = results
            .iter()
            .map(|result| result.offered * result.partition_fraction);
        let budget_fraction = compute_admitted_fraction(admitted.sum(), limit.budget);
        for result in results {
            result.budget_fraction = budget_fraction;
            result.partition_limit = limit.partition_limit;
        }
    }

    /// Reduces the served fraction of the access plan of `routes`, which start at index `start` of
    /// `demand.routes`: first for the partition limits, then for the store's budget.
    fn throttle_access_plan(
        &mut self,
        demand: &Demand,
        routes: &[RoutedDemand],
        start: usize,
        budget_kind: LimitKind,
    ) {
        let results = &mut self.routes[start..][..routes.len()];
        let get_admitted_fraction = |budget_fraction: f64| {
            let fractions = routes.iter().zip(&*results).map(|(route, result)| {
                1.0 - route.demand.fraction.0 * (1.0 - result.partition_fraction * budget_fraction)
            });
            fractions.fold(1.0, f64::min)
        };
        let after_partitions = get_admitted_fraction(1.0);
        let after_budget = get_admitted_fraction(results[0].budget_fraction);
        let plan_index = routes[0].plan_index;
        let store_demand = routes[0].demand;
        let rate = demand.rates[plan_index];
        let served_fraction = &mut self.served_fractions[plan_index];
        let previous_fraction = *served_fraction;
        for (limit, admitted_fraction) in [
            (LimitKind::KeyRange, after_partitions),
            (budget_kind, after_budget),
        ] {
            let combined_fraction = if store_demand.is_correlated_with_table {
                previous_fraction.min(admitted_fraction)
            } else {
                previous_fraction * admitted_fraction
            };
            if combined_fraction < *served_fraction && rate > 0.0 {
                self.throttled.push(ThrottledRate {
                    plan_index,
                    reason: ThrottleReason {
                        store: store_demand.store,
                        access: store_demand.access,
                        limit,
                    },
                    rate: OpsPerSecond(rate * (*served_fraction - combined_fraction)),
                });
                *served_fraction = combined_fraction;
            }
        }
        for result in results {
            result.upstream_fraction = if store_demand.is_correlated_with_table {
                after_budget
            } else {
                *served_fraction
            };
        }
    }

    /// Computes each partition's `admitted` and `served` load. Must be called after every limit is
    /// applied.
    fn distribute_served_load(&mut self, demand: &Demand) {
        for (route, result) in demand.routes.iter().zip(&self.routes) {
            let downstream_fraction = self.served_fractions[route.plan_index]
                / result.upstream_fraction.max(f64::MIN_POSITIVE);
            let load = &mut self.loads[route.demand.store][route.demand.access];
            let is_uniform = route.is_bulk_load || !load.has_overload;
            let count = route.partition_fractions.len();
            let offered = &load.offered[..count];
            let admitted = &mut load.admitted[..count];
            let served = &mut load.served[..count];
            for (partition, fraction) in route.partition_fractions.iter().enumerate() {
                let admitted_fraction = match is_uniform {
                    true => result.partition_fraction,
                    false => compute_admitted_fraction(offered[partition], result.partition_limit),
                };
                let units = result.offered * *fraction * admitted_fraction * result.budget_fraction;
                admitted[partition] += units;
                served[partition] += units * downstream_fraction;
            }
        }
        for loads in &mut self.loads {
            for load in [&mut loads.read, &mut loads.write] {
                load.total_served = load.served.iter().sum();
            }
        }
    }
}

/// Returns the fraction of `route` that the partitions admit, given the load `offered` to each.
fn compute_partition_fraction(route: &RoutedDemand, offered: &[f64], limit: f64) -> f64 {
    let mut min_admitted = 1.0_f64;
    let mut excess = 0.0_f64;
    for (fraction, offered) in route.partition_fractions.iter().zip(offered) {
        if *fraction > 0.0 && is_over_limit(*offered, limit) {
            let admitted = limit / *offered;
            if admitted < min_admitted {
                min_admitted = admitted;
            }
            excess += fraction * (1.0 - admitted);
        }
    }
    // A bulk load is limited by its most overloaded partition. For other routes, only the excess on
    // each partition is throttled.
    match route.is_bulk_load {
        true => min_admitted,
        false => (1.0 - excess).max(0.0),
    }
}

#[inline(always)]
fn compute_admitted_fraction(offered: f64, limit: f64) -> f64 {
    if is_over_limit(offered, limit) {
        limit / offered
    } else {
        1.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::{KeyDistribution, KeyStream, StoreDemand};
    use keyheat_units::{Bytes, Fraction, Units};
    use std::rc::Rc;

    const TABLE: StoreId = StoreId::new(0);
    const INDEX: StoreId = StoreId::new(1);
    const PLAN: AccessPatternId = AccessPatternId::new(0);

    /// Returns a write demand on `store` of 1 WCU per operation.
    fn build_write_demand(store: StoreId) -> StoreDemand {
        StoreDemand {
            store,
            origin: store,
            step: keyheat_units::StepId::default(),
            access: Access::Write,
            fraction: Fraction(1.0),
            units: Units(1.0),
            bytes_added: Bytes::ZERO,
            is_correlated_with_table: false,
            keys: Rc::new(KeyStream::from_distribution(KeyDistribution::default())),
        }
    }

    /// Routes `hot_fraction` of `demand` to the first of two partitions.
    fn build_route(demand: &StoreDemand, hot_fraction: f64) -> RoutedDemand<'_> {
        RoutedDemand {
            plan_index: PLAN,
            demand_index: 0,
            demand,
            is_bulk_load: false,
            epoch: 0,
            partition_fractions: vec![hot_fraction, 1.0 - hot_fraction],
        }
    }

    /// Each store has two partitions of 1,000 WCU, and `budget` provisioned WCU.
    fn solve_routes(rate: f64, budget: f64, routes: Vec<RoutedDemand>) -> Admission {
        let demand = Demand {
            rates: [rate].into_iter().collect(),
            peak_rates: [rate].into_iter().collect(),
            routes,
        };
        let get_limit = |_, _| ThroughputLimit {
            partition_count: 2,
            partition_limit: 1000.0,
            budget,
            kind: LimitKind::Provisioned,
        };
        let mut admission = Admission::new(&demand, 2);
        // The second call verifies that `solve_admission` resets `admission`.
        solve_admission(&demand, get_limit, &mut admission);
        solve_admission(&demand, get_limit, &mut admission);
        admission
    }

    fn list_throttled_rates(admission: &Admission) -> Vec<(StoreId, LimitKind, f64)> {
        let summarize = |throttled: &ThrottledRate| {
            let reason = throttled.reason;
            (reason.store, reason.limit, throttled.rate.0.round())
        };
        admission.throttled.iter().map(summarize).collect()
    }

    fn list_served_loads(admission: &Admission, store: StoreId) -> Vec<f64> {
        let served = &admission.loads[store][Access::Write].served;
        served.iter().map(|load| load.round()).collect()
    }

    #[test]
    fn load_at_every_limit_is_served() {
        let table = build_write_demand(TABLE);
        let admission = solve_routes(2000.0, 2000.0, vec![build_route(&table, 0.5)]);
        assert_eq!(list_throttled_rates(&admission), []);
        assert_eq!(list_served_loads(&admission, TABLE), [1000.0, 1000.0]);
    }

    #[test]
    fn hot_partition_throttles_only_excess_load() {
        let table = build_write_demand(TABLE);
        let admission = solve_routes(2000.0, 9000.0, vec![build_route(&table, 0.8)]);
        let expected = [(TABLE, LimitKind::KeyRange, 600.0)];
        assert_eq!(list_throttled_rates(&admission), expected);
        assert_eq!(list_served_loads(&admission, TABLE), [1000.0, 400.0]);
    }

    #[test]
    fn bulk_load_rate_is_limited_by_hottest_partition() {
        let table = build_write_demand(TABLE);
        let route = RoutedDemand {
            is_bulk_load: true,
            ..build_route(&table, 0.8)
        };
        let admission = solve_routes(2000.0, 9000.0, vec![route]);
        assert_eq!(list_served_loads(&admission, TABLE), [1000.0, 250.0]);
    }

    #[test]
    fn budget_applies_after_partition_limits() {
        let table = build_write_demand(TABLE);
        let admission = solve_routes(2000.0, 700.0, vec![build_route(&table, 0.8)]);
        let expected = [
            (TABLE, LimitKind::KeyRange, 600.0),
            (TABLE, LimitKind::Provisioned, 700.0),
        ];
        assert_eq!(list_throttled_rates(&admission), expected);
        assert_eq!(list_served_loads(&admission, TABLE), [500.0, 200.0]);
    }

    #[test]
    fn hot_index_throttles_table_writes() {
        let table = build_write_demand(TABLE);
        let index = build_write_demand(INDEX);
        let routes = vec![build_route(&table, 0.5), build_route(&index, 1.0)];
        let admission = solve_routes(1600.0, 9000.0, routes);
        let expected = [(INDEX, LimitKind::KeyRange, 600.0)];
        assert_eq!(list_throttled_rates(&admission), expected);
        assert_eq!(list_served_loads(&admission, TABLE), [500.0, 500.0]);
    }

    #[test]
    fn sparse_index_throttles_only_indexed_writes() {
        let table = build_write_demand(TABLE);
        let index = StoreDemand {
            fraction: Fraction(0.25),
            units: Units(4.0),
            ..build_write_demand(INDEX)
        };
        let routes = vec![build_route(&table, 0.5), build_route(&index, 1.0)];
        // 500 operations request 2,000 WCU from one partition, which admits half of them.
        let admission = solve_routes(2000.0, 9000.0, routes);
        let expected = [(INDEX, LimitKind::KeyRange, 250.0)];
        assert_eq!(list_throttled_rates(&admission), expected);
    }

    #[test]
    fn correlated_index_does_not_throttle_the_same_operations_twice() {
        let table = build_write_demand(TABLE);
        let index = StoreDemand {
            is_correlated_with_table: true,
            ..build_write_demand(INDEX)
        };
        let routes = vec![build_route(&table, 0.75), build_route(&index, 0.75)];
        let admission = solve_routes(2000.0, 9000.0, routes);
        let expected = [(TABLE, LimitKind::KeyRange, 500.0)];
        assert_eq!(list_throttled_rates(&admission), expected);
    }
}
