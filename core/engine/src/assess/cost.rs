//! Computes the monthly cost: the run's mean demand, or the provisioned capacity, for 730 hours
//! with no free tier.

use super::stored_objects::StoredObjects;
use super::{AssessmentInput, bucket_cost, table_features};
use crate::plan::{Access, AccessPlan, StoreDemand, Workload};
use crate::simulate::{SimulationTrace, StoreLimits};
use keyheat_aws::{HOURS_PER_MONTH, PriceKey};
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_scenario::{Capacity, Design, Prices, TableClass, quantity};
use keyheat_units::{Dollars, IdVec, PerAccess, StoreId, UnitsPerSecond};
use serde::{Deserialize, Serialize};

/// Length of a billing month, in seconds.
pub const MONTH_SECONDS: f64 = HOURS_PER_MONTH * quantity::HOUR;
/// Target utilization at peak demand in `compute_provisioned_capacity`.
const PEAK_UTILIZATION: f64 = 0.8;

/// All amounts are US dollars per month, except `one_off`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    /// Excludes the writes counted in `replication`.
    pub throughput: Dollars,
    /// Excludes the replicas counted in `replication`.
    pub storage: Dollars,
    /// The writes and the storage of global tables outside the scenario's Region.
    pub replication: Dollars,
    /// Point-in-time recovery.
    pub backup: Dollars,
    /// The `GetRecords` requests of streams.
    pub stream: Dollars,
    /// S3 early-deletion charges included in `storage`.
    pub early_deletion: Dollars,
    /// The price of the whole demand.
    pub total: Dollars,
    /// `total`, less the requests that are still throttled in the steady state.
    pub billed: Dollars,
    /// One-time dollars for bulk loads and pre-warming.
    pub one_off: Dollars,
    pub by_operation: Vec<Dollars>,
    pub by_store: Vec<CostParts>,
    pub options: Vec<CostOption>,
    /// Why a storage class or a lifecycle rule saves less than its prices suggest.
    pub remarks: Vec<Message>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CostParts {
    pub throughput: Dollars,
    pub storage: Dollars,
}

/// The cost of the same workload under one billing mode or storage class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CostOption {
    pub label: Message,
    pub throughput: Dollars,
    pub storage: Dollars,
    pub current: bool,
}

/// The prices of reads or of writes.
#[derive(Clone, Copy, Debug)]
pub struct TablePrices {
    /// Price of one on-demand request unit.
    pub request_unit: Dollars,
    /// Monthly price of one provisioned capacity unit.
    pub capacity_unit: Dollars,
}

pub fn get_table_prices(prices: &Prices, class: TableClass, access: Access) -> TablePrices {
    get_regional_table_prices(prices, &prices.region, class, access)
}

fn get_regional_table_prices(
    prices: &Prices,
    region: &str,
    class: TableClass,
    access: Access,
) -> TablePrices {
    let keys = class.get_price_keys();
    let (million_requests, unit_hour) = match access {
        Access::Read => (keys.million_reads, keys.rcu_hour),
        Access::Write => (keys.million_writes, keys.wcu_hour),
    };
    TablePrices {
        request_unit: Dollars(prices.get_regional_price(million_requests, region) / 1e6),
        capacity_unit: Dollars(prices.get_regional_price(unit_hour, region) * HOURS_PER_MONTH),
    }
}

/// The billed throughput of one store, for reads or for writes.
pub struct ThroughputCharge {
    pub(crate) is_provisioned: bool,
    /// The mean provisioned capacity, or else the mean requested load.
    pub(crate) units: UnitsPerSecond,
    /// The mean load that a store with auto scaling throttles, and so never provisions. It is priced
    /// as on demand.
    pub(crate) throttled_units: UnitsPerSecond,
    pub(crate) prices: TablePrices,
}

impl ThroughputCharge {
    pub(crate) fn get_monthly_cost(&self) -> Dollars {
        let price_requests =
            |load: UnitsPerSecond| load.0 * MONTH_SECONDS * self.prices.request_unit;
        match self.is_provisioned {
            true => self.units.0 * self.prices.capacity_unit + price_requests(self.throttled_units),
            false => price_requests(self.units),
        }
    }
}

/// The settings of every table in one `CostOption`.
#[derive(Clone, Copy)]
pub struct OptionSettings {
    pub(crate) class: TableClass,
    is_provisioned: bool,
    is_current: bool,
}

impl OptionSettings {
    /// Returns `None` for the current settings, because an index may have another capacity mode.
    pub(crate) fn get_mode_override(self) -> Option<bool> {
        (!self.is_current).then_some(self.is_provisioned)
    }
}

pub struct TablePricer<'a> {
    design: &'a Design,
    prices: &'a Prices,
    pub(crate) workload: &'a Workload,
    trace: &'a SimulationTrace,
    peaks: &'a IdVec<StoreId, PerAccess<UnitsPerSecond>>,
}

impl<'a> TablePricer<'a> {
    pub(crate) fn new(
        input: AssessmentInput<'a>,
        workload: &'a Workload,
        trace: &'a SimulationTrace,
        peaks: &'a IdVec<StoreId, PerAccess<UnitsPerSecond>>,
    ) -> Self {
        Self {
            design: input.design,
            prices: &input.inputs.prices,
            workload,
            trace,
            peaks,
        }
    }

    pub(crate) fn list_option_settings(&self) -> Vec<OptionSettings> {
        let build_settings = |class: TableClass, is_provisioned: bool| OptionSettings {
            class,
            is_provisioned,
            is_current: (self.design.get_tables().iter()).all(|table| {
                class == table.class && is_provisioned == table.capacity.is_provisioned()
            }),
        };
        let classes = TableClass::ALL.iter();
        classes
            .flat_map(|class| [build_settings(*class, false), build_settings(*class, true)])
            .collect()
    }

    pub(crate) fn get_class(&self, store: StoreId) -> TableClass {
        let table = self
            .design
            .get_table(self.workload.stores[store].location.table);
        table.map(|table| table.class).unwrap_or_default()
    }

    /// Returns mean capacity units per second, or 0 for a bulk load, which is a one-time cost.
    fn compute_mean_units(&self, access_plan: &AccessPlan, demand: &StoreDemand) -> f64 {
        if access_plan.load_row_count.is_some() {
            0.0
        } else {
            access_plan.mean_rate.0 * demand.get_mean_units().0
        }
    }

    pub(crate) fn sum_mean_units(&self, store: StoreId, access: Access) -> f64 {
        self.workload
            .iter_store_demands(store, access)
            .map(|(plan_index, demand)| {
                self.compute_mean_units(&self.workload.access_plans[plan_index], demand)
            })
            .sum()
    }

    fn has_auto_scaling(&self, store: StoreId) -> bool {
        matches!(
            self.workload.stores[store].get_capacity(),
            Some(Capacity::Provisioned {
                autoscale: Some(_),
                ..
            })
        )
    }

    /// Returns the mean load that is still throttled in the steady state.
    fn sum_throttled_units(&self, store: StoreId, access: Access) -> UnitsPerSecond {
        let mut units = 0.0;
        for (plan_index, demand) in self.workload.iter_store_demands(store, access) {
            let throttled_fraction = (1.0 - self.trace.settled_fractions[plan_index].0).max(0.0);
            units += throttled_fraction
                * self.compute_mean_units(&self.workload.access_plans[plan_index], demand);
        }
        UnitsPerSecond(units)
    }

    /// Returns `None` for an LSI. `provisioned_override` replaces the store's capacity mode.
    pub(crate) fn get_throughput_charge(
        &self,
        store_id: StoreId,
        access: Access,
        class: TableClass,
        provisioned_override: Option<bool>,
    ) -> Option<ThroughputCharge> {
        let store = &self.workload.stores[store_id];
        let has_provisioned_capacity = store.get_capacity()?.is_provisioned();
        let is_provisioned = provisioned_override.unwrap_or(has_provisioned_capacity);
        Some(ThroughputCharge {
            is_provisioned,
            units: match (is_provisioned, has_provisioned_capacity) {
                (false, _) => UnitsPerSecond(self.sum_mean_units(store_id, access)),
                (true, true) => self.trace.mean_budgets[store_id][access],
                (true, false) => Cost::compute_provisioned_capacity(self.peaks[store_id][access]),
            },
            throttled_units: match is_provisioned && self.has_auto_scaling(store_id) {
                true => self.sum_throttled_units(store_id, access),
                false => UnitsPerSecond(0.0),
            },
            prices: get_regional_table_prices(self.prices, &store.region, class, access),
        })
    }

    /// Returns dollars per month.
    fn price_throughput(
        &self,
        store: StoreId,
        access: Access,
        class: TableClass,
        provisioned_override: Option<bool>,
    ) -> f64 {
        self.get_throughput_charge(store, access, class, provisioned_override)
            .map_or(0.0, |charge| charge.get_monthly_cost().0)
    }

    /// Provisioned cost is allocated to operations in proportion to the units that they consume.
    fn price_demand(&self, access_plan: &AccessPlan, demand: &StoreDemand) -> Dollars {
        let total_units = self.sum_mean_units(demand.store, demand.access);
        let fraction =
            self.compute_mean_units(access_plan, demand) / total_units.max(f64::MIN_POSITIVE);
        let class = self.get_class(demand.store);
        Dollars(fraction * self.price_throughput(demand.store, demand.access, class, None))
    }

    fn is_on_demand(&self, demand: &StoreDemand) -> bool {
        let capacity = self.workload.stores[demand.store].get_capacity();
        !capacity.is_some_and(Capacity::is_provisioned)
    }

    /// Returns the on-demand cost of `access_plan` on the stores whose throttled requests are priced
    /// but not billed: all but those with fixed capacity.
    pub(crate) fn price_requests(&self, access_plan: &AccessPlan) -> Dollars {
        let price_demand = |demand: &StoreDemand| {
            let region = &self.workload.stores[demand.store].region;
            let class = self.get_class(demand.store);
            let prices = get_regional_table_prices(self.prices, region, class, demand.access);
            self.compute_mean_units(access_plan, demand) * MONTH_SECONDS * prices.request_unit
        };
        (access_plan.demands.iter())
            .filter(|demand| self.is_on_demand(demand) || self.has_auto_scaling(demand.store))
            .map(price_demand)
            .sum()
    }

    /// Returns the monthly price of one GB.
    pub(crate) fn get_storage_price(&self, store: StoreId, class: TableClass) -> Dollars {
        let region = &self.workload.stores[store].region;
        Dollars(
            self.prices
                .get_regional_price(class.get_price_keys().gb_month, region),
        )
    }

    /// Returns the throughput cost and the storage cost of each store. `class` and `provisioned`
    /// replace the settings of every table.
    fn price_stores(&self, class: Option<TableClass>, provisioned: Option<bool>) -> Vec<CostParts> {
        let price_store = |(store_id, store): (StoreId, &crate::plan::Store)| {
            let class = class.unwrap_or(self.get_class(store_id));
            let gb_month = self.get_storage_price(store_id, class).0;
            let throughput_costs = Access::BOTH
                .iter()
                .map(|access| self.price_throughput(store_id, *access, class, provisioned));
            CostParts {
                throughput: Dollars(throughput_costs.sum()),
                storage: Dollars(store.get_billed_bytes().0 / quantity::GB * gb_month),
            }
        };
        self.workload
            .stores
            .iter_enumerated()
            .map(price_store)
            .collect()
    }

    /// Returns the throughput, storage and replication costs in `by_store`.
    fn split_replication_cost(&self, by_store: &[CostParts]) -> (Dollars, Dollars, Dollars) {
        let mut costs = (Dollars::ZERO, Dollars::ZERO, Dollars::ZERO);
        for (
            (store_id, store),
            &CostParts {
                throughput,
                storage,
            },
        ) in self.workload.stores.iter_enumerated().zip(by_store)
        {
            if store.is_replica() {
                let read_cost = Dollars(self.price_throughput(
                    store_id,
                    Access::Read,
                    self.get_class(store_id),
                    None,
                ));
                costs.0 += read_cost;
                costs.2 += throughput - read_cost + storage;
            } else {
                costs.0 += throughput;
                costs.1 += storage;
            }
        }
        costs
    }

    fn price_one_time_charges(&self) -> f64 {
        let price_demand = |demand: &StoreDemand| {
            let region = &self.workload.stores[demand.store].region;
            let class = self.get_class(demand.store);
            let prices = get_regional_table_prices(self.prices, region, class, Access::Write);
            demand.get_mean_units().0 * prices.request_unit.0
        };
        let price_load = |access_plan: &AccessPlan| {
            let demands = access_plan
                .demands
                .iter()
                .filter(|demand| self.is_on_demand(demand));
            access_plan.load_row_count.unwrap_or_default().0
                * demands.map(price_demand).sum::<f64>()
        };
        let load_cost: f64 = self.workload.access_plans.iter().map(price_load).sum();
        let prewarming_costs = self.workload.stores.iter().filter_map(|store| {
            Some(Cost::compute_prewarming_cost(
                self.prices,
                store.get_capacity()?,
            ))
        });
        load_cost + prewarming_costs.sum::<Dollars>().0
    }
}

impl Cost {
    /// Whether `billed` is noticeably less than `total`.
    pub(crate) fn is_billed_less(&self) -> bool {
        self.billed < self.total * 0.995
    }

    pub fn compute_provisioned_capacity(peak: UnitsPerSecond) -> UnitsPerSecond {
        UnitsPerSecond((peak.0 / PEAK_UTILIZATION - 1e-9).ceil().max(1.0))
    }

    /// Returns the label and the monthly cost of replication, point-in-time recovery and streams,
    /// omitting each that costs nothing.
    pub fn list_feature_costs(&self) -> Vec<(Message, Dollars)> {
        let mut costs = vec![
            (msg!("cost-replication"), self.replication),
            (msg!("cost-backup"), self.backup),
            (msg!("cost-stream"), self.stream),
        ];
        costs.retain(|(_, dollars)| *dollars > Dollars::ZERO);
        costs
    }

    pub fn from_bucket(prices: &Prices, workload: &Workload) -> Self {
        bucket_cost::price_bucket(prices, workload, &StoredObjects::from_workload(workload))
    }

    pub fn compute_prewarming_cost(prices: &Prices, capacity: &Capacity) -> Dollars {
        let Capacity::OnDemand { warm, .. } = capacity else {
            return Dollars::ZERO;
        };
        let get_added_units = |access: Access| {
            (warm[access].unwrap_or(0.0) - StoreLimits::DEFAULT_WARM_THROUGHPUT[access].0).max(0.0)
        };
        Access::BOTH
            .iter()
            .map(|access| {
                get_added_units(*access)
                    * prices.get_price(match access {
                        Access::Read => PriceKey::WarmReadUnit,
                        Access::Write => PriceKey::WarmWriteUnit,
                    })
            })
            .map(Dollars)
            .sum()
    }

    pub(super) fn new(
        input: AssessmentInput,
        workload: &Workload,
        trace: &SimulationTrace,
        peaks: &IdVec<StoreId, PerAccess<UnitsPerSecond>>,
        stored_objects: &[StoredObjects],
    ) -> Self {
        let prices = &input.inputs.prices;
        if input.design.as_bucket().is_some() {
            let mut cost = bucket_cost::price_bucket(prices, workload, stored_objects);
            for (dollars, fraction) in cost.by_operation.iter().zip(&trace.settled_fractions) {
                cost.billed -= *dollars * (1.0 - fraction.0);
            }
            return cost;
        }
        let pricer = TablePricer::new(input, workload, trace, peaks);
        let by_store = pricer.price_stores(None, None);
        let price_operation = |access_plan: &AccessPlan| {
            let demands = access_plan.demands.iter();
            demands
                .map(|demand| pricer.price_demand(access_plan, demand))
                .sum()
        };
        let by_operation = workload.access_plans.iter().map(price_operation).collect();
        let build_option = |settings: OptionSettings| {
            let by_store = pricer.price_stores(Some(settings.class), settings.get_mode_override());
            let mode = match settings.is_provisioned {
                true => msg!("mode-provisioned"),
                false => msg!("mode-on-demand"),
            };
            CostOption {
                label: msg!(
                    "cost-option",
                    mode = mode,
                    class = settings.class.get_label()
                ),
                throughput: by_store.iter().map(|parts| parts.throughput).sum(),
                storage: by_store.iter().map(|parts| parts.storage).sum(),
                current: settings.is_current,
            }
        };
        let options = pricer
            .list_option_settings()
            .into_iter()
            .map(build_option)
            .collect();
        let (throughput, storage, replication) = pricer.split_replication_cost(&by_store);
        let backup = table_features::price_backup(input, workload);
        let stream = table_features::price_streams(input, workload, trace);
        let total = throughput + storage + (replication + backup + stream);
        // A throttled request is not billed, but provisioned capacity is.
        let mut billed = total;
        for (access_plan, served) in workload.access_plans.iter().zip(&trace.settled_fractions) {
            if served.0 < 1.0 {
                billed -= pricer.price_requests(access_plan) * (1.0 - served.0);
            }
        }
        Self {
            throughput,
            storage,
            replication,
            backup,
            stream,
            early_deletion: Dollars::ZERO,
            total,
            billed,
            one_off: Dollars(pricer.price_one_time_charges()),
            by_operation,
            by_store,
            options,
            remarks: Vec::new(),
        }
    }
}
