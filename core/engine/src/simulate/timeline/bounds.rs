//! Upper bounds on the future load, which determine when a timeline can skip computation. A split
//! never raises the load of a partition, so a bound that holds now holds for the rest of the
//! timeline.

use super::Timeline;
use crate::simulate::demand::RoutedDemand;
use keyheat_scenario::quantity::DAY;
use keyheat_units::StoreId;

impl Timeline<'_> {
    fn get_peak_units(&self, route: &RoutedDemand) -> f64 {
        self.demand.peak_rates[route.plan_index]
            * route.demand.get_mean_units().0
            * self.rate_factor
    }

    /// Whether no partition exceeds its limit with all of `routes` at their peak rates. They share a
    /// store and an access. A route whose keys change is assumed to load every partition in full.
    fn is_within_partition_limit(&self, routes: &[RoutedDemand]) -> bool {
        let store = &self.stores[routes[0].demand.store];
        let mut limit = store.limits.partition_limits[routes[0].demand.access].0;
        let mut loads = vec![0.0; store.ranges.get_partition_count()];
        for route in routes {
            let units = self.get_peak_units(route);
            if route.demand.keys.epochs.len() > 1 {
                limit -= units;
                continue;
            }
            for (load, fraction) in loads.iter_mut().zip(&route.partition_fractions) {
                *load += units * fraction;
            }
        }
        loads.iter().all(|load| *load <= limit)
    }

    /// Whether the capacity covers all of `routes` at their peak rates. They share a store and an
    /// access.
    fn is_within_budget(&self, routes: &[RoutedDemand]) -> bool {
        let units = routes.iter().map(|route| self.get_peak_units(route)).sum();
        self.stores[routes[0].demand.store].budgets[routes[0].demand.access]
            .is_always_sufficient(units)
    }

    /// Whether the keys of `store` are constant, and none of its partitions can be overloaded.
    fn is_store_within_partition_limits(&self, store: StoreId) -> bool {
        self.demand.iter_limit_routes().all(|routes| {
            routes[0].demand.store != store
                || (routes
                    .iter()
                    .all(|route| route.demand.keys.epochs.len() == 1)
                    && self.is_within_partition_limit(routes))
        })
    }

    /// Merges the partitions of each store in which none can be overloaded.
    pub(super) fn merge_safe_stores(&mut self) {
        self.update_route_fractions();
        for store in self.stores.ids() {
            if !self.stores[store].is_merged() && self.is_store_within_partition_limits(store) {
                self.stores[store].merge_partitions();
            }
        }
    }

    /// Whether `outcome` is complete if no later request is throttled.
    fn is_outcome_recorded(&self) -> bool {
        !self.is_throttling
            && self
                .bulk_loads
                .iter()
                .flatten()
                .all(|load| load.is_finished())
            && (self.burst_series.is_empty() || self.outcome.first_throttle.is_none())
            && self
                .last_period
                .as_ref()
                .is_none_or(|period| !period.has_onset)
    }

    /// After a split, sets `is_outcome_final` if no limit can be exceeded again. Must be called
    /// between steps, and only if no trace is recorded.
    pub(super) fn apply_load_bounds(&mut self) {
        if !self.has_unexamined_splits || !self.is_outcome_recorded() {
            return;
        }
        self.has_unexamined_splits = false;
        // Merging removes the steps that end at a size split, which shifts the instants at which a
        // ramp is sampled. That is accepted only in long timelines.
        if self.last_period.is_some() || self.workload.duration.0 > DAY {
            self.merge_safe_stores();
        }
        self.update_route_fractions();
        let is_safe = |routes: &[RoutedDemand]| {
            self.is_within_budget(routes) && self.is_within_partition_limit(routes)
        };
        let is_outcome_final = self.demand.iter_limit_routes().all(is_safe);
        self.is_outcome_final = is_outcome_final;
    }
}
