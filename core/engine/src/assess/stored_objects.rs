//! One entity's objects in a bucket: their sizes, ages and lifetimes, none of which depends on the storage class.

use super::lifetime::{Cohort, compute_cohorts};
use crate::plan::{AccessPlan, FileLayout, StoredEntity, Workload};
pub use keyheat_aws::s3::SMALL_OBJECT_BYTES;
use keyheat_scenario::OperationKind;
use keyheat_units::{OpsPerSecond, Seconds};

#[derive(Clone, Copy, Debug, Default)]
pub struct ObjectTotals {
    pub(crate) count: f64,
    pub(crate) bytes: f64,
}

impl ObjectTotals {
    pub(crate) fn scale_totals(self, factor: f64) -> Self {
        Self {
            count: self.count * factor,
            bytes: self.bytes * factor,
        }
    }
}

#[derive(Clone)]
pub struct StoredObjects {
    /// Objects smaller than `SMALL_OBJECT_BYTES`.
    pub small: ObjectTotals,
    pub large: ObjectTotals,
    pub cohorts: Vec<Cohort>,
    /// The interval over which the stored objects were created.
    pub span: Seconds,
    /// Excludes bulk loads.
    pub put_rate: OpsPerSecond,
}

/// Returns the number of PUT or COPY requests per operation of `access_plan`. Excludes the unbilled
/// DELETE of an update that changes the key.
pub(crate) fn count_puts(access_plan: &AccessPlan) -> f64 {
    match access_plan.access_pattern.op {
        OperationKind::Update => access_plan.plan.requests.0.min(1.0),
        op if op.is_insertion() => access_plan.plan.requests.0,
        _ => 0.0,
    }
}

/// Returns the (count fraction, byte fraction) of the objects smaller than `SMALL_OBJECT_BYTES`.
fn compute_small_object_fractions(
    stored_entity: &StoredEntity,
    file_layout: &FileLayout,
    is_batched: bool,
) -> (f64, f64) {
    let sample = &stored_entity.population.sample;
    if is_batched || sample.declared_size.is_some() {
        let fraction = f64::from(file_layout.file_bytes.0 < SMALL_OBJECT_BYTES);
        return (fraction, fraction);
    }
    let mut small = ObjectTotals::default();
    let mut total = ObjectTotals::default();
    for row in
        (0..sample.table.row_count).filter(|row| stored_entity.statistics.key_by_row[*row] != 0)
    {
        let bytes = sample.get_row_bytes(row).0;
        let weight = sample.get_weight(row);
        for totals in
            std::iter::once(&mut total).chain((bytes < SMALL_OBJECT_BYTES).then_some(&mut small))
        {
            totals.count += weight;
            totals.bytes += weight * bytes;
        }
    }
    (
        small.count / total.count.max(f64::MIN_POSITIVE),
        small.bytes / total.bytes.max(f64::MIN_POSITIVE),
    )
}

impl StoredObjects {
    pub(crate) fn new(workload: &Workload, stored_entity: &StoredEntity) -> Self {
        let files = workload
            .get_bucket()
            .as_bucket()
            .and_then(|bucket| bucket.files);
        let file_layout = FileLayout::new(stored_entity, files);
        let (count_fraction, byte_fraction) =
            compute_small_object_fractions(stored_entity, &file_layout, files.is_some());
        let bytes = file_layout.files.0 * file_layout.file_bytes.0;
        let small = ObjectTotals {
            count: file_layout.files.0 * count_fraction,
            bytes: bytes * byte_fraction,
        };
        let access_plans = workload.iter_step_plans().filter(|access_plan| {
            access_plan.access_pattern.entity == stored_entity.entity
                && access_plan.load_row_count.is_none()
        });
        let mut objects = Self {
            small,
            large: ObjectTotals {
                count: file_layout.files.0 - small.count,
                bytes: bytes - small.bytes,
            },
            cohorts: compute_cohorts(workload, stored_entity, &file_layout),
            span: stored_entity.population.sample.get_span_seconds(),
            put_rate: access_plans
                .map(|access_plan| access_plan.mean_rate * count_puts(access_plan))
                .sum(),
        };
        objects.apply_expiration(workload.ttls[stored_entity.entity]);
        objects
    }

    /// Limits every lifetime to `ttl`, once the oldest objects have reached that age.
    pub(crate) fn apply_expiration(&mut self, ttl: Option<Seconds>) {
        if let Some(Seconds(ttl)) = ttl.filter(|ttl| *ttl <= self.span) {
            for cohort in &mut self.cohorts {
                cohort.lifetime = cohort.lifetime.min(ttl);
            }
        }
    }

    /// Returns one value per entity, in scenario order.
    pub(crate) fn from_workload(workload: &Workload) -> Vec<Self> {
        workload
            .get_bucket()
            .stored_entities
            .iter()
            .map(|stored_entity| Self::new(workload, stored_entity))
            .collect()
    }

    pub(crate) fn get_totals(&self) -> ObjectTotals {
        ObjectTotals {
            count: self.small.count + self.large.count,
            bytes: self.small.bytes + self.large.bytes,
        }
    }

    /// Returns the (count fraction, byte fraction) of the objects of at least `SMALL_OBJECT_BYTES`,
    /// which are eligible for transition.
    pub(crate) fn get_large_object_fractions(&self) -> (f64, f64) {
        let totals = self.get_totals();
        (
            self.large.count / totals.count.max(f64::MIN_POSITIVE),
            self.large.bytes / totals.bytes.max(f64::MIN_POSITIVE),
        )
    }

    /// Returns the maximum age in seconds. Ages in `cohort` are uniformly distributed from 0 to
    /// this value.
    pub(crate) fn get_max_age(&self, cohort: &Cohort) -> f64 {
        if cohort.lifetime.is_finite() {
            cohort.lifetime
        } else {
            self.span.0
        }
    }

    /// Returns the fraction of objects older than `age` seconds, among those at most `max_age`
    /// seconds old.
    pub(crate) fn get_fraction_older_than(&self, age: f64, max_age: f64) -> f64 {
        let get_fraction =
            |cohort: &Cohort| (1.0 - age / self.get_max_age(cohort).min(max_age)).max(0.0);
        self.cohorts
            .iter()
            .map(|cohort| cohort.fraction * get_fraction(cohort))
            .sum()
    }

    /// Returns the number of objects of `cohort` overwritten or deleted per second.
    pub(crate) fn get_removal_rate(&self, cohort: &Cohort) -> f64 {
        self.get_totals().count * cohort.fraction / cohort.lifetime
    }

    /// Returns the fraction of written objects whose lifetime exceeds `age` seconds.
    pub(crate) fn get_survival_fraction(&self, age: f64) -> f64 {
        let short_lived = self.cohorts.iter().filter(|cohort| cohort.lifetime <= age);
        let removal_rate: f64 = short_lived
            .map(|cohort| self.get_removal_rate(cohort))
            .sum();
        (1.0 - removal_rate / self.put_rate.0.max(f64::MIN_POSITIVE)).max(0.0)
    }
}
