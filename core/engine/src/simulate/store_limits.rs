//! The simulation parameters that differ between DynamoDB and S3. Sources are listed in
//! `docs/model.md`.

use crate::plan::{StoreRole, Workload};
use keyheat_aws::dynamodb::{DEFAULT_WARM_THROUGHPUT, PARTITION_BYTES, TABLE_PARTITION_LIMITS};
use keyheat_aws::s3::{BUCKET_PREFIX_LIMITS, EXPRESS_BUCKET_LIMITS};
use keyheat_scenario::{Capacity, StorageClass};
use keyheat_units::{Bytes, PerAccess, Seconds, StoreId, UnitsPerSecond};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SplitPolicy {
    /// Every partition that is saturated for `delay` seconds is split. With an LSI, an item
    /// collection cannot be split.
    ForHeat {
        delay: Seconds,
        can_split_keys: bool,
    },
    /// The most loaded partition is split once per `delay` seconds of overload. If rows are batched
    /// into files, a key is a directory and can be split.
    OneAtATime {
        delay: Seconds,
        can_split_keys: bool,
    },
    Never,
}

#[derive(Clone, Debug)]
pub struct StoreLimits {
    pub partition_limits: PerAccess<UnitsPerSecond>,
    pub(crate) split_policy: SplitPolicy,
    /// The initial number of equal ranges; 0 for an LSI, which uses the table's partitions.
    pub partition_count: usize,
    pub bytes: Bytes,
    pub capacity: Option<Capacity>,
    /// Whether the bucket is pre-split for the workload's peak rates.
    pub(crate) is_warm: bool,
}

impl StoreLimits {
    pub const PARTITION_BYTES: f64 = PARTITION_BYTES;
    pub const TABLE_PARTITION_LIMITS: PerAccess<UnitsPerSecond> = TABLE_PARTITION_LIMITS;
    pub const DEFAULT_WARM_THROUGHPUT: PerAccess<UnitsPerSecond> = DEFAULT_WARM_THROUGHPUT;

    pub(crate) fn count_required_partitions(units: PerAccess<UnitsPerSecond>) -> usize {
        ((units.read / TABLE_PARTITION_LIMITS.read).max(units.write / TABLE_PARTITION_LIMITS.write)
            - 1e-9)
            .ceil() as usize
    }

    pub fn new(workload: &Workload, store: StoreId) -> Self {
        let target_store = &workload.stores[store];
        let assumptions = &workload.assumptions;
        let iter_local_indexes = || {
            workload
                .stores
                .iter()
                .filter(|candidate| candidate.role == StoreRole::Lsi { table: store })
        };
        let bytes = if target_store.starts_empty {
            0.0
        } else {
            target_store.get_total_bytes().0
                + iter_local_indexes()
                    .map(|local| local.get_total_bytes().0)
                    .sum::<f64>()
        };
        let scale_limit = |limit: UnitsPerSecond| limit * assumptions.partition_limit;
        let defaults = Self {
            partition_limits: TABLE_PARTITION_LIMITS.map(scale_limit),
            split_policy: SplitPolicy::Never,
            partition_count: 0,
            bytes: Bytes(bytes),
            capacity: None,
            is_warm: false,
        };
        match &target_store.role {
            StoreRole::Lsi { .. } => defaults,
            StoreRole::Bucket(bucket) if bucket.class == StorageClass::Express => Self {
                partition_limits: EXPRESS_BUCKET_LIMITS,
                partition_count: 1,
                ..defaults
            },
            StoreRole::Bucket(bucket) => Self {
                partition_limits: BUCKET_PREFIX_LIMITS.map(scale_limit),
                split_policy: SplitPolicy::OneAtATime {
                    delay: Seconds(assumptions.s3_split_after),
                    can_split_keys: bucket.files.is_some(),
                },
                partition_count: 1,
                is_warm: bucket.warm,
                ..defaults
            },
            StoreRole::Table { capacity } | StoreRole::Gsi { capacity, .. } => {
                let units = match capacity {
                    Capacity::OnDemand { warm, .. } => PerAccess::from_fn(|access| {
                        UnitsPerSecond(warm[access].unwrap_or(0.0))
                            .max(DEFAULT_WARM_THROUGHPUT[access])
                    }),
                    // Partitions never merge, so an earlier day's scheduled minimum still counts.
                    Capacity::Provisioned { units, autoscale } => PerAccess::from_fn(|access| {
                        let actions = autoscale.iter().flat_map(|autoscale| &autoscale.schedule);
                        let minimums = actions.filter_map(|action| action.min[access]);
                        minimums.fold(UnitsPerSecond(units[access]), UnitsPerSecond::max)
                    }),
                };
                let partition_count = Self::count_required_partitions(units)
                    .max((bytes / PARTITION_BYTES - 1e-9).ceil() as usize)
                    .max(1);
                let split_policy = SplitPolicy::ForHeat {
                    delay: Seconds(assumptions.split_after),
                    can_split_keys: iter_local_indexes().count() == 0,
                };
                Self {
                    split_policy,
                    partition_count,
                    capacity: Some(capacity.clone()),
                    ..defaults
                }
            }
        }
    }

    pub(crate) fn can_split_keys(&self) -> bool {
        matches!(
            self.split_policy,
            SplitPolicy::ForHeat {
                can_split_keys: true,
                ..
            } | SplitPolicy::OneAtATime {
                can_split_keys: true,
                ..
            }
        )
    }

    /// Returns the number of partitions that a key with `stored_fraction` of the stored bytes
    /// initially spans.
    pub(crate) fn count_key_partitions(&self, stored_fraction: f64) -> usize {
        if self.capacity.is_some() && self.can_split_keys() {
            ((self.bytes.0 * stored_fraction / PARTITION_BYTES - 1e-9).ceil() as usize).max(1)
        } else {
            1
        }
    }
}
