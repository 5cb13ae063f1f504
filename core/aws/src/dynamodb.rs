//! DynamoDB's quotas and table classes. A name in parentheses is a page of the DynamoDB Developer
//! Guide, or a type of the API Reference, as of 2026-04-13.

use crate::{GB, KB, MB, PriceKey};
use keyheat_messages::{Message, msg};
use keyheat_units::{PerAccess, UnitsPerSecond};
use strum::{EnumString, IntoStaticStr, VariantArray, VariantNames};

/// RCU and WCU per second for one partition (burst-adaptive-capacity).
pub const TABLE_PARTITION_LIMITS: PerAccess<UnitsPerSecond> =
    PerAccess::new(UnitsPerSecond(3000.0), UnitsPerSecond(1000.0));
/// Maximum size in bytes of one partition, and of an item collection in a table with an LSI
/// (Constraints).
pub const PARTITION_BYTES: f64 = 10.0 * GB;
/// RCU and WCU per second for a new on-demand table (warm-throughput).
pub const DEFAULT_WARM_THROUGHPUT: PerAccess<UnitsPerSecond> =
    PerAccess::new(UnitsPerSecond(12_000.0), UnitsPerSecond(4000.0));
/// The default quota of RCU, and of WCU, for each table and GSI (ServiceQuotas).
pub const TABLE_QUOTA: f64 = 40_000.0;
/// The default quota of provisioned RCU, and of WCU, for an account in one Region (ServiceQuotas).
pub const ACCOUNT_QUOTA: f64 = 80_000.0;
/// Seconds of unused capacity that are retained as burst capacity (burst-adaptive-capacity).
pub const BURST_SECONDS: f64 = 300.0;

/// The consecutive one-minute data points that trigger an auto scaling increase (AutoScaling).
pub const SCALE_UP_MINUTES: u32 = 2;
/// The consecutive one-minute data points that trigger an auto scaling decrease (AutoScaling).
pub const SCALE_DOWN_MINUTES: u32 = 15;
/// The minimum and maximum target utilization of auto scaling, in percent (AutoScaling).
pub const TARGET_UTILIZATION_PERCENT: (f64, f64) = (20.0, 90.0);
/// The maximum number of available capacity decreases. One is replenished each hour (ServiceQuotas).
pub const MAX_DECREASES: f64 = 4.0;
/// The maximum number of scheduled actions of one scalable target (Application Auto Scaling User
/// Guide, quotas).
pub const MAX_SCHEDULED_ACTIONS: usize = 200;
/// Reserved capacity is sold in multiples of this many units (reserved-capacity).
pub const RESERVED_BLOCK_UNITS: f64 = 100.0;

/// The maximum size of an item in bytes (Constraints).
pub const ITEM_LIMIT: f64 = 400.0 * KB;
/// The maximum number of keys of one BatchGetItem (Constraints).
pub const MAX_BATCH_GET_ITEMS: f64 = 100.0;
/// The maximum number of puts and deletes of one BatchWriteItem (Constraints).
pub const MAX_BATCH_WRITE_ITEMS: f64 = 25.0;
/// The maximum total item size of one batch in bytes (Constraints).
pub const MAX_BATCH_BYTES: f64 = 16.0 * MB;
/// The maximum number of actions of one transaction (Constraints).
pub const MAX_TRANSACTION_ACTIONS: f64 = 100.0;
/// The maximum total item size of one transaction in bytes (Constraints).
pub const MAX_TRANSACTION_BYTES: f64 = 4.0 * MB;
/// The maximum depth of nested attributes (Constraints).
pub const NESTING_LIMIT: usize = 32;
/// The maximum length of a partition key value in bytes (Constraints).
pub const MAX_PARTITION_KEY_BYTES: u32 = 2048;
/// The maximum length of a sort key value in bytes (Constraints).
pub const MAX_SORT_KEY_BYTES: u32 = 1024;
/// The maximum length of a table, index or key attribute name (Constraints).
pub const MAX_NAME_BYTES: usize = 255;
/// The bytes that one WCU writes (read-write-operations).
pub const WRITE_UNIT_BYTES: f64 = KB;
/// The bytes that one RCU reads with strong consistency (read-write-operations).
pub const READ_UNIT_BYTES: f64 = 4.0 * KB;
/// The maximum bytes that one Query or Scan request reads (Constraints).
pub const PAGE_BYTES: f64 = MB;
/// The bytes added to each item and index entry when storage is billed (CapacityUnitCalculations).
pub const STORAGE_OVERHEAD_BYTES: f64 = 100.0;

/// The default quota of GSIs per table (ServiceQuotas).
pub const MAX_GLOBAL_INDEXES: usize = 20;
/// The maximum number of LSIs per table (ServiceQuotas).
pub const MAX_LOCAL_INDEXES: usize = 5;
/// The maximum attribute count of a GSI's partition key, and of its sort key (GSI).
pub const MAX_KEY_ATTRIBUTES: usize = 4;
/// The maximum number of `NonKeyAttributes` per index (Projection).
pub const MAX_NON_KEY_ATTRIBUTES: usize = 20;
/// The maximum number of `NonKeyAttributes`, summed over all indexes of a table (ServiceQuotas).
pub const MAX_PROJECTED_ATTRIBUTES: usize = 100;
/// The maximum point-in-time recovery period in days (PointInTimeRecoverySpecification).
pub const MAX_RECOVERY_DAYS: i64 = 35;
/// The maximum number of stream records that one `GetRecords` request returns (GetRecords).
pub const GET_RECORDS_LIMIT: f64 = 1000.0;
/// The maximum bytes that one `GetRecords` request returns (GetRecords).
pub const GET_RECORDS_BYTES: f64 = MB;

/// The contents of each record of a table's stream (StreamSpecification).
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum StreamView {
    KeysOnly,
    NewImage,
    OldImage,
    NewAndOldImages,
}

impl StreamView {
    pub const ALL: &[Self] = <Self as VariantArray>::VARIANTS;

    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// Returns the value of `StreamViewType`.
    pub fn get_api_name(self) -> &'static str {
        match self {
            Self::KeysOnly => "KEYS_ONLY",
            Self::NewImage => "NEW_IMAGE",
            Self::OldImage => "OLD_IMAGE",
            Self::NewAndOldImages => "NEW_AND_OLD_IMAGES",
        }
    }

    pub fn from_api_name(name: &str) -> Option<Self> {
        let mut views = Self::ALL.iter().copied();
        views.find(|view| view.get_api_name() == name)
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    EnumString,
    IntoStaticStr,
    VariantArray,
    VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum TableClass {
    #[default]
    Standard,
    #[strum(serialize = "standard-ia")]
    InfrequentAccess,
}

/// The prices that depend on the table class.
pub struct TablePriceKeys {
    pub million_reads: PriceKey,
    pub million_writes: PriceKey,
    pub rcu_hour: PriceKey,
    pub wcu_hour: PriceKey,
    pub gb_month: PriceKey,
}

impl TableClass {
    pub const ALL: &[Self] = <Self as VariantArray>::VARIANTS;

    pub fn as_str(self) -> &'static str {
        self.into()
    }

    pub fn get_label(self) -> Message {
        match self {
            Self::Standard => msg!("class-standard"),
            Self::InfrequentAccess => msg!("class-standard-ia"),
        }
    }

    pub fn get_price_keys(self) -> TablePriceKeys {
        match self {
            Self::Standard => TablePriceKeys {
                million_reads: PriceKey::StandardMillionReads,
                million_writes: PriceKey::StandardMillionWrites,
                rcu_hour: PriceKey::StandardRcuHour,
                wcu_hour: PriceKey::StandardWcuHour,
                gb_month: PriceKey::StandardGbMonth,
            },
            Self::InfrequentAccess => TablePriceKeys {
                million_reads: PriceKey::StandardIaMillionReads,
                million_writes: PriceKey::StandardIaMillionWrites,
                rcu_hour: PriceKey::StandardIaRcuHour,
                wcu_hour: PriceKey::StandardIaWcuHour,
                gb_month: PriceKey::StandardIaGbMonth,
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn price_key_names_start_with_table_class() {
        for class in TableClass::ALL {
            let keys = class.get_price_keys();
            for (key, suffix) in [
                (keys.million_reads, "million_reads"),
                (keys.million_writes, "million_writes"),
                (keys.rcu_hour, "rcu_hour"),
                (keys.wcu_hour, "wcu_hour"),
                (keys.gb_month, "gb_month"),
            ] {
                assert_eq!(key.as_str(), format!("{}_{suffix}", class.as_str()));
            }
        }
    }
}
