//! Computes the S3 cost for each storage class, including minimum sizes and durations, transition
//! and retrieval fees, and Athena scans.

mod missed_savings;
mod projected;
mod usage;

pub(crate) use projected::price_projected_bucket;
pub use usage::{BucketUsage, PricedQuantity};

use super::lifetime::Cohort;
use super::stored_objects::{ObjectTotals, SMALL_OBJECT_BYTES, StoredObjects, count_puts};
use super::{Cost, CostOption, CostParts, MONTH_SECONDS, validation};
use crate::plan::{AccessPlan, ApiOperation, Workload};
use keyheat_aws::s3::{
    ACCESS_TIERS, ARCHIVE_OVERHEAD_BYTES, ARCHIVE_STANDARD_OVERHEAD_BYTES, STANDARD_VOLUME_TIERS,
};
use keyheat_aws::{PriceKey, athena};
use keyheat_messages::msg;
use keyheat_messages::{Message, formatting};
use keyheat_scenario::quantity::{GB, MB, TB};
use keyheat_scenario::{OperationKind, Prices, StorageClass, StoragePolicy};
use keyheat_units::{Dollars, EntityId};

/// Minimum fraction of the total cost at which early-deletion charges produce a remark.
const NOTABLE_FRACTION: f64 = 0.01;

/// Computes the cost of `workload` under the storage classes in `policies`.
struct BucketPricer<'a> {
    prices: &'a Prices,
    workload: &'a Workload,
    entities: &'a [StoredObjects],
    /// The bucket's default class.
    class: StorageClass,
    /// Indexed by entity.
    policies: Vec<StoragePolicy>,
}

/// Monthly storage summed over all entities, because volume discounts apply to the sum.
#[derive(Default)]
struct StorageUsage {
    standard_bytes: f64,
    frequent_tier_bytes: f64,
    /// Dollars for all storage that has no volume discount.
    flat_dollars: f64,
    early_deletion_dollars: f64,
}

/// The cost of one Athena query.
#[derive(Clone, Copy, Debug)]
pub struct QueryCost {
    /// Charge for the scanned bytes.
    pub scan: Dollars,
    /// Charge for the GET and LIST requests, at the S3 Standard rates.
    pub requests: Dollars,
}

impl Cost {
    pub fn compute_query_cost(prices: &Prices, access_plan: &AccessPlan) -> QueryCost {
        let scanned = access_plan.plan.athena_scan.unwrap_or_default();
        let requests = scanned.files.0 * prices.get_price(PriceKey::S3StandardThousandGets)
            + scanned.lists.0 * prices.get_price(PriceKey::S3StandardThousandPuts);
        QueryCost {
            scan: Dollars(
                ((access_plan.plan.bytes.0 / MB).ceil() * MB).max(athena::MIN_BILLED_BYTES) / TB
                    * prices.get_price(PriceKey::AthenaTbScanned),
            ),
            requests: Dollars(requests / 1000.0),
        }
    }
}

/// Returns the bytes billed at the rate of `class`. `objects` must be all below or all at least
/// `SMALL_OBJECT_BYTES`.
fn get_billable_bytes(class: StorageClass, objects: ObjectTotals) -> f64 {
    match class {
        StorageClass::StandardIa | StorageClass::OneZoneIa | StorageClass::GlacierInstant => {
            objects.bytes.max(objects.count * SMALL_OBJECT_BYTES)
        }
        StorageClass::GlacierFlexible | StorageClass::DeepArchive => {
            objects.bytes + objects.count * ARCHIVE_OVERHEAD_BYTES
        }
        StorageClass::Standard | StorageClass::IntelligentTiering | StorageClass::Express => {
            objects.bytes
        }
    }
}

impl<'a> BucketPricer<'a> {
    fn new(prices: &'a Prices, workload: &'a Workload, entities: &'a [StoredObjects]) -> Self {
        let store = workload.get_bucket();
        let bucket = store.as_bucket().cloned().unwrap_or_default();
        let policies = (store.stored_entities.iter())
            .map(|stored_entity| bucket.get_storage_policy(&stored_entity.population.sample.name))
            .collect();
        Self {
            prices,
            workload,
            entities,
            class: bucket.class,
            policies,
        }
    }

    /// Lists the current class, and each other that can serve the workload.
    fn list_option_classes(&self) -> Vec<StorageClass> {
        let is_read = self
            .workload
            .iter_step_plans()
            .any(validation::reads_object_data);
        let can_serve =
            |class: &StorageClass| *class == self.class || !(class.is_archive() && is_read);
        StorageClass::ALL
            .iter()
            .copied()
            .filter(can_serve)
            .collect()
    }

    /// Returns a pricer that keeps every object in `class`, unless that is the current class.
    fn to_option(&self, class: StorageClass) -> Self {
        let policies = match class == self.class {
            true => self.policies.clone(),
            false => vec![
                StoragePolicy {
                    class,
                    transition: None
                };
                self.policies.len()
            ],
        };
        Self { policies, ..*self }
    }

    /// Returns dollars per month at the flat rate of `class`.
    fn price_flat_storage(&self, class: StorageClass, objects: ObjectTotals) -> f64 {
        get_billable_bytes(class, objects) / GB
            * self.prices.get_price(class.get_price_keys().gb_month)
    }

    fn price_standard_storage(&self, bytes: f64) -> f64 {
        let price_tier = |(from, to, key): (f64, f64, PriceKey)| {
            (bytes.min(to) - from).max(0.0) / GB * self.prices.get_price(key)
        };
        STANDARD_VOLUME_TIERS.into_iter().map(price_tier).sum()
    }

    /// Returns the early-deletion charge in dollars for `objects` stored in `class` for `seconds`:
    /// the cost of the remaining minimum storage duration.
    fn price_early_deletion(
        &self,
        class: StorageClass,
        objects: ObjectTotals,
        seconds: f64,
    ) -> f64 {
        self.price_flat_storage(class, objects) * (class.get_min_duration() - seconds).max(0.0)
            / MONTH_SECONDS
    }

    /// Returns the early-deletion charge in the initial storage class, in dollars per written
    /// object of `entity`. Applies only to objects of at least `SMALL_OBJECT_BYTES`.
    fn price_early_transition(&self, entity: EntityId) -> f64 {
        let stored = &self.entities[entity.index()];
        let policy = self.policies[entity.index()];
        let per_object = stored
            .large
            .scale_totals(1.0 / stored.get_totals().count.max(f64::MIN_POSITIVE));
        policy.transition.map_or(0.0, |(after, _)| {
            self.price_early_deletion(policy.class, per_object, after)
        })
    }

    /// Returns reads per second per object, counting only access patterns that have no age limit.
    fn get_read_frequency(&self, entity: EntityId) -> f64 {
        let reads_any_age = |access_plan: &&AccessPlan| {
            let access_pattern = &access_plan.access_pattern;
            access_pattern.entity == entity
                && access_pattern.op.is_read()
                && access_pattern.within.or(access_pattern.age).is_none()
        };
        let get_byte_rate = |access_plan: &AccessPlan| {
            access_plan.mean_rate.0
                * (1.0 - access_plan.access_pattern.cache)
                * access_plan.plan.bytes.0
        };
        let byte_rate: f64 = self
            .workload
            .iter_step_plans()
            .filter(reads_any_age)
            .map(get_byte_rate)
            .sum();
        byte_rate / self.entities[entity.index()].get_totals().bytes.max(1.0)
    }

    /// Adds `objects` to `usage`. Their storage duration in `class` ranges from 0 to `max_seconds`.
    fn add_class_usage(
        &self,
        usage: &mut StorageUsage,
        entity: EntityId,
        class: StorageClass,
        objects: ObjectTotals,
        max_seconds: f64,
    ) {
        match class {
            StorageClass::Standard => usage.standard_bytes += objects.bytes,
            StorageClass::IntelligentTiering
                if objects.bytes < objects.count * SMALL_OBJECT_BYTES * (1.0 - 1e-9) =>
            {
                usage.frequent_tier_bytes += objects.bytes;
            }
            StorageClass::IntelligentTiering => {
                let read_frequency = self.get_read_frequency(entity);
                let mut colder_fraction = 0.0;
                for (idle_seconds, tier) in ACCESS_TIERS.into_iter().rev() {
                    let idle_fraction = (1.0 - idle_seconds / max_seconds).max(0.0)
                        * libm::exp(-read_frequency * idle_seconds);
                    usage.flat_dollars += self.price_flat_storage(
                        tier,
                        objects.scale_totals(idle_fraction - colder_fraction),
                    );
                    colder_fraction = idle_fraction;
                }
                usage.frequent_tier_bytes += objects.bytes * (1.0 - colder_fraction);
                usage.flat_dollars += objects.count / 1000.0
                    * self
                        .prices
                        .get_price(PriceKey::S3IntelligentTieringThousandObjects);
            }
            _ => usage.flat_dollars += self.price_flat_storage(class, objects),
        }
        if class.is_archive() {
            usage.standard_bytes += objects.count * ARCHIVE_STANDARD_OVERHEAD_BYTES;
        }
    }

    /// Adds `cohort.fraction` of `objects` to `usage`. `transition` is `None` for objects below
    /// `SMALL_OBJECT_BYTES`.
    fn add_cohort_usage(
        &self,
        usage: &mut StorageUsage,
        entity: EntityId,
        cohort: &Cohort,
        objects: ObjectTotals,
        transition: Option<(f64, StorageClass)>,
    ) {
        let policy = self.policies[entity.index()];
        let objects = objects.scale_totals(cohort.fraction);
        let max_age = self.entities[entity.index()].get_max_age(cohort);
        let (entry_age, last_class) = transition
            .filter(|(after, _)| *after < max_age)
            .unwrap_or((0.0, policy.class));
        if entry_age > 0.0 {
            self.add_class_usage(
                usage,
                entity,
                policy.class,
                objects.scale_totals(entry_age / max_age),
                entry_age,
            );
        }
        self.add_class_usage(
            usage,
            entity,
            last_class,
            objects.scale_totals(1.0 - entry_age / max_age),
            max_age - entry_age,
        );
        let removed_each_month = objects.scale_totals(MONTH_SECONDS / cohort.lifetime);
        usage.early_deletion_dollars +=
            self.price_early_deletion(last_class, removed_each_month, max_age - entry_age);
    }

    /// Returns dollars per month as (total storage, early-deletion charges included in that total).
    fn price_storage(&self) -> (Dollars, Dollars) {
        let mut usage = StorageUsage::default();
        for (index, stored) in self.entities.iter().enumerate() {
            let entity = EntityId::new(index);
            let policy = self.policies[entity.index()];
            for cohort in &stored.cohorts {
                self.add_cohort_usage(&mut usage, entity, cohort, stored.small, None);
                self.add_cohort_usage(&mut usage, entity, cohort, stored.large, policy.transition);
            }
            let survival_fraction = policy
                .transition
                .map_or(0.0, |(after, _)| stored.get_survival_fraction(after));
            usage.early_deletion_dollars += stored.put_rate.0
                * MONTH_SECONDS
                * survival_fraction
                * self.price_early_transition(entity);
        }
        let tiered_dollars = self.price_standard_storage(usage.standard_bytes)
            + self.price_standard_storage(usage.frequent_tier_bytes);
        (
            Dollars(tiered_dollars + usage.flat_dollars + usage.early_deletion_dollars),
            Dollars(usage.early_deletion_dollars),
        )
    }

    /// Returns dollars for `get_count` GET requests that fetch `bytes` from the objects that
    /// `access_plan` reads.
    fn price_retrieval(&self, access_plan: &AccessPlan, get_count: f64, bytes: f64) -> f64 {
        let policy = self.policies[access_plan.access_pattern.entity.index()];
        let price_in = |class: StorageClass, count_fraction: f64, byte_fraction: f64| {
            count_fraction * get_count / 1000.0
                * self.prices.get_price(class.get_price_keys().thousand_gets)
                + byte_fraction * bytes / GB
                    * self
                        .prices
                        .get_optional_price(class.get_price_keys().gb_retrieved)
        };
        let Some((after, target)) = policy.transition else {
            return price_in(policy.class, 1.0, 1.0);
        };
        let stored = &self.entities[access_plan.access_pattern.entity.index()];
        let old_fraction =
            stored.get_fraction_older_than(after, validation::get_max_read_age(access_plan));
        let (count_fraction, byte_fraction) = stored.get_large_object_fractions();
        price_in(
            target,
            old_fraction * count_fraction,
            old_fraction * byte_fraction,
        ) + price_in(
            policy.class,
            1.0 - old_fraction * count_fraction,
            1.0 - old_fraction * byte_fraction,
        )
    }

    /// Returns dollars per write of `access_plan`: the PUT request, plus the transition request if
    /// the object's lifetime exceeds the transition age.
    fn price_write(&self, access_plan: &AccessPlan) -> f64 {
        let policy = self.policies[access_plan.access_pattern.entity.index()];
        let stored = &self.entities[access_plan.access_pattern.entity.index()];
        let bytes = self
            .workload
            .get_base_entity(access_plan.access_pattern.entity)
            .item_bytes
            .0;
        let transition_dollars = policy.transition.map_or(0.0, |(after, target)| {
            let request = stored.get_large_object_fractions().0
                * self.prices.get_price(target.get_price_keys().thousand_puts)
                / 1000.0;
            match access_plan.load_row_count {
                Some(_) => request + self.price_early_transition(access_plan.access_pattern.entity),
                None => request * stored.get_survival_fraction(after),
            }
        });
        // An update that changes the key copies the object, which incurs a retrieval charge.
        let is_copy = access_plan.access_pattern.op == OperationKind::Update
            && access_plan.plan.requests.0 > 1.0;
        count_puts(access_plan)
            * (self
                .prices
                .get_price(policy.class.get_price_keys().thousand_puts)
                / 1000.0
                + transition_dollars)
            + bytes / GB
                * self
                    .prices
                    .get_optional_price(policy.class.get_price_keys().gb_uploaded)
            + if is_copy {
                self.price_retrieval(access_plan, 0.0, bytes)
            } else {
                0.0
            }
    }

    /// Returns dollars for one operation of `access_plan`.
    fn price_operation(&self, access_plan: &AccessPlan) -> f64 {
        let steps = access_plan.get_steps().iter();
        steps
            .map(|step| step.repetitions * self.price_step(step))
            .sum()
    }

    /// Returns dollars for one repetition of the step `access_plan`.
    fn price_step(&self, access_plan: &AccessPlan) -> f64 {
        let policy = self.policies[access_plan.access_pattern.entity.index()];
        let plan = &access_plan.plan;
        // LIST requests are billed at the Standard PUT price in every general purpose class.
        let list_class = if policy.class == StorageClass::Express {
            policy.class
        } else {
            StorageClass::Standard
        };
        let list_price = self
            .prices
            .get_price(list_class.get_price_keys().thousand_puts)
            / 1000.0;
        let dollars = match (plan.method, plan.athena_scan) {
            (_, Some(scanned)) => {
                Cost::compute_query_cost(self.prices, access_plan).scan.0
                    + self.price_retrieval(access_plan, scanned.files.0, plan.bytes.0)
                    + scanned.lists.0 * list_price
            }
            (ApiOperation::Get, _) => {
                self.price_retrieval(access_plan, plan.requests.0, plan.bytes.0)
            }
            (ApiOperation::List | ApiOperation::Scan, _) => {
                (plan.requests.0 - plan.items_fetched.0) * list_price
                    + self.price_retrieval(access_plan, plan.items_fetched.0, plan.bytes.0)
            }
            (ApiOperation::Delete, _) => 0.0,
            _ => self.price_write(access_plan),
        };
        dollars * (1.0 - access_plan.access_pattern.cache)
    }

    /// Returns dollars per month for each access plan. A bulk load is a one-time cost, so its entry
    /// is 0.
    fn price_access_plans(&self) -> Vec<Dollars> {
        let price_access_plan = |access_plan: &AccessPlan| {
            if access_plan.load_row_count.is_some() {
                0.0
            } else {
                self.price_operation(access_plan) * access_plan.mean_rate.0 * MONTH_SECONDS
            }
        };
        self.workload
            .access_plans
            .iter()
            .map(price_access_plan)
            .map(Dollars)
            .collect()
    }
}

pub(crate) fn price_bucket(
    prices: &Prices,
    workload: &Workload,
    entities: &[StoredObjects],
) -> Cost {
    let pricer = BucketPricer::new(prices, workload, entities);
    let price_option = |class: StorageClass| {
        let option = pricer.to_option(class);
        CostOption {
            label: class.get_label(),
            throughput: option.price_access_plans().iter().sum(),
            storage: option.price_storage().0,
            current: class == pricer.class,
        }
    };
    let by_operation = pricer.price_access_plans();
    let throughput: Dollars = by_operation.iter().sum();
    let (storage, early_deletion) = pricer.price_storage();
    Cost {
        throughput,
        storage,
        replication: Dollars::ZERO,
        backup: Dollars::ZERO,
        stream: Dollars::ZERO,
        early_deletion,
        total: throughput + storage,
        billed: throughput + storage,
        one_off: workload
            .access_plans
            .iter()
            .map(|access_plan| {
                access_plan.load_row_count.unwrap_or_default().0
                    * pricer.price_operation(access_plan)
            })
            .map(Dollars)
            .sum(),
        by_operation,
        by_store: vec![CostParts {
            throughput,
            storage,
        }],
        options: pricer
            .list_option_classes()
            .into_iter()
            .map(price_option)
            .collect(),
        remarks: pricer.list_missed_savings(),
    }
}

/// Returns a remark with `cost.early_deletion` and the assumed object lifetime, or `None` if it is
/// at most `NOTABLE_FRACTION` of `cost.total`.
pub(crate) fn build_early_deletion_remark(
    entities: &[StoredObjects],
    cost: &Cost,
) -> Option<Message> {
    if cost.early_deletion <= NOTABLE_FRACTION * cost.total {
        return None;
    }
    let mut removal_rate = 0.0;
    let mut object_count = 0.0;
    for stored in entities {
        for cohort in stored
            .cohorts
            .iter()
            .filter(|cohort| cohort.lifetime.is_finite())
        {
            removal_rate += stored.get_removal_rate(cohort);
            object_count += stored.get_totals().count * cohort.fraction;
        }
    }
    let price = formatting::format_dollars(cost.early_deletion.0);
    Some(match removal_rate > 0.0 {
        true => msg!(
            "remark-early-deletion",
            price = price,
            lifetime = formatting::format_duration(object_count / removal_rate)
        ),
        false => msg!("remark-early-transition", price = price),
    })
}
