//! S3's quotas and storage classes. A name in parentheses is a page of the S3 User Guide as of
//! 2026-04-13.

use crate::{DAY, GB, KB, PriceKey, TB};
use keyheat_messages::{Message, msg};
use keyheat_units::{PerAccess, UnitsPerSecond};
use strum::{EnumString, IntoStaticStr, VariantArray, VariantNames};

/// GET and PUT requests per second for one partitioned prefix (optimizing-performance).
pub const BUCKET_PREFIX_LIMITS: PerAccess<UnitsPerSecond> =
    PerAccess::new(UnitsPerSecond(5500.0), UnitsPerSecond(3500.0));
/// GET and PUT requests per second for an entire Express One Zone bucket (s3-express-performance).
pub const EXPRESS_BUCKET_LIMITS: PerAccess<UnitsPerSecond> =
    PerAccess::new(UnitsPerSecond(200_000.0), UnitsPerSecond(100_000.0));
/// The maximum length of an object key in bytes (object-keys).
pub const MAX_KEY_BYTES: u32 = 1024;
/// The maximum object size in bytes: 10,000 parts of 5 GB (qfacts).
pub const MAX_OBJECT_BYTES: f64 = 50_000.0 * GB;
/// The maximum number of keys per LIST response (ListingKeysUsingAPIs).
pub const KEYS_PER_LIST: f64 = 1000.0;
/// The maximum number of lifecycle rules of a bucket (intro-lifecycle-rules).
pub const MAX_LIFECYCLE_RULES: f64 = 1000.0;
/// The maximum number of keys of one DeleteObjects request (API_DeleteObjects).
pub const MAX_DELETE_KEYS: f64 = 1000.0;

/// A smaller object is billed at this size in the infrequent-access classes, and is never tiered or
/// transitioned (storage-class-intro, lifecycle-transition-general-considerations).
pub const SMALL_OBJECT_BYTES: f64 = 128.0 * KB;
/// The metadata of an archived object that is billed at the Standard rate (storage-class-intro).
pub const ARCHIVE_STANDARD_OVERHEAD_BYTES: f64 = 8.0 * KB;
/// The metadata of an archived object that is billed at the archive's rate (storage-class-intro).
pub const ARCHIVE_OVERHEAD_BYTES: f64 = 32.0 * KB;
/// Intelligent-Tiering access tiers, as (seconds without a read before an object enters the tier,
/// storage class with the same price) (storage-class-intro).
pub const ACCESS_TIERS: [(f64, StorageClass); 2] = [
    (30.0 * DAY, StorageClass::StandardIa),
    (90.0 * DAY, StorageClass::GlacierInstant),
];
/// The volume discounts of S3 Standard, as (from bytes, to bytes, price). Source: the price list.
pub const STANDARD_VOLUME_TIERS: [(f64, f64, PriceKey); 3] = [
    (0.0, 50.0 * TB, PriceKey::S3StandardGbMonth),
    (50.0 * TB, 500.0 * TB, PriceKey::S3StandardGbMonthOver50tb),
    (
        500.0 * TB,
        f64::INFINITY,
        PriceKey::S3StandardGbMonthOver500tb,
    ),
];

/// The prices that depend on the storage class. `None` means that the class has no such charge.
pub struct StoragePriceKeys {
    /// For Intelligent-Tiering, the Frequent Access tier price, which equals the S3 Standard price.
    pub gb_month: PriceKey,
    pub thousand_puts: PriceKey,
    pub thousand_gets: PriceKey,
    pub gb_retrieved: Option<PriceKey>,
    pub gb_uploaded: Option<PriceKey>,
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
pub enum StorageClass {
    #[default]
    Standard,
    IntelligentTiering,
    StandardIa,
    OneZoneIa,
    GlacierInstant,
    GlacierFlexible,
    DeepArchive,
    Express,
}

impl StorageClass {
    /// Whether objects in this class must be restored before they can be read.
    pub fn is_archive(self) -> bool {
        matches!(self, Self::GlacierFlexible | Self::DeepArchive)
    }

    /// Whether a lifecycle rule can transition objects from this class to `target`, at any age (S3
    /// User Guide, lifecycle-transition-general-considerations).
    pub fn can_transition_to(self, target: Self) -> bool {
        use StorageClass::{
            DeepArchive, GlacierFlexible, GlacierInstant, IntelligentTiering, OneZoneIa, Standard,
            StandardIa,
        };
        let transition_order = [
            Standard,
            StandardIa,
            IntelligentTiering,
            OneZoneIa,
            GlacierInstant,
            GlacierFlexible,
            DeepArchive,
        ];
        let is_later = transition_order
            .iter()
            .skip_while(|class| **class != self)
            .skip(1)
            .any(|class| *class == target);
        is_later && (self, target) != (OneZoneIa, GlacierInstant)
    }

    /// Returns the minimum billable storage duration in seconds (S3 User Guide,
    /// storage-class-intro).
    pub fn get_min_duration(self) -> f64 {
        let days = match self {
            Self::Standard | Self::IntelligentTiering | Self::Express => 0.0,
            Self::StandardIa | Self::OneZoneIa => 30.0,
            Self::GlacierInstant | Self::GlacierFlexible => 90.0,
            Self::DeepArchive => 180.0,
        };
        days * DAY
    }

    pub const ALL: &[Self] = <Self as VariantArray>::VARIANTS;

    pub fn as_str(self) -> &'static str {
        self.into()
    }

    pub fn get_label(self) -> Message {
        match self {
            Self::Standard => msg!("class-standard"),
            Self::IntelligentTiering => msg!("class-intelligent-tiering"),
            Self::StandardIa => msg!("class-standard-ia"),
            Self::OneZoneIa => msg!("class-one-zone-ia"),
            Self::GlacierInstant => msg!("class-glacier-instant"),
            Self::GlacierFlexible => msg!("class-glacier-flexible"),
            Self::DeepArchive => msg!("class-deep-archive"),
            Self::Express => msg!("class-express"),
        }
    }

    pub fn get_price_keys(self) -> StoragePriceKeys {
        match self {
            Self::Standard => StoragePriceKeys {
                gb_month: PriceKey::S3StandardGbMonth,
                thousand_puts: PriceKey::S3StandardThousandPuts,
                thousand_gets: PriceKey::S3StandardThousandGets,
                gb_retrieved: None,
                gb_uploaded: None,
            },
            Self::IntelligentTiering => StoragePriceKeys {
                gb_month: PriceKey::S3StandardGbMonth,
                thousand_puts: PriceKey::S3IntelligentTieringThousandPuts,
                thousand_gets: PriceKey::S3IntelligentTieringThousandGets,
                gb_retrieved: None,
                gb_uploaded: None,
            },
            Self::StandardIa => StoragePriceKeys {
                gb_month: PriceKey::S3StandardIaGbMonth,
                thousand_puts: PriceKey::S3StandardIaThousandPuts,
                thousand_gets: PriceKey::S3StandardIaThousandGets,
                gb_retrieved: Some(PriceKey::S3StandardIaGbRetrieved),
                gb_uploaded: None,
            },
            Self::OneZoneIa => StoragePriceKeys {
                gb_month: PriceKey::S3OneZoneIaGbMonth,
                thousand_puts: PriceKey::S3OneZoneIaThousandPuts,
                thousand_gets: PriceKey::S3OneZoneIaThousandGets,
                gb_retrieved: Some(PriceKey::S3OneZoneIaGbRetrieved),
                gb_uploaded: None,
            },
            Self::GlacierInstant => StoragePriceKeys {
                gb_month: PriceKey::S3GlacierInstantGbMonth,
                thousand_puts: PriceKey::S3GlacierInstantThousandPuts,
                thousand_gets: PriceKey::S3GlacierInstantThousandGets,
                gb_retrieved: Some(PriceKey::S3GlacierInstantGbRetrieved),
                gb_uploaded: None,
            },
            Self::GlacierFlexible => StoragePriceKeys {
                gb_month: PriceKey::S3GlacierFlexibleGbMonth,
                thousand_puts: PriceKey::S3GlacierFlexibleThousandPuts,
                thousand_gets: PriceKey::S3GlacierFlexibleThousandGets,
                gb_retrieved: Some(PriceKey::S3GlacierFlexibleGbRetrieved),
                gb_uploaded: None,
            },
            Self::DeepArchive => StoragePriceKeys {
                gb_month: PriceKey::S3DeepArchiveGbMonth,
                thousand_puts: PriceKey::S3DeepArchiveThousandPuts,
                thousand_gets: PriceKey::S3DeepArchiveThousandGets,
                gb_retrieved: Some(PriceKey::S3DeepArchiveGbRetrieved),
                gb_uploaded: None,
            },
            Self::Express => StoragePriceKeys {
                gb_month: PriceKey::S3ExpressGbMonth,
                thousand_puts: PriceKey::S3ExpressThousandPuts,
                thousand_gets: PriceKey::S3ExpressThousandGets,
                gb_retrieved: Some(PriceKey::S3ExpressGbRetrieved),
                gb_uploaded: Some(PriceKey::S3ExpressGbUploaded),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn price_keys_match_the_price_list() {
        for class in StorageClass::ALL {
            let keys = class.get_price_keys();
            let has_own_rate = *class != StorageClass::IntelligentTiering;
            for (key, suffix) in [
                (has_own_rate.then_some(keys.gb_month), "gb_month"),
                (Some(keys.thousand_puts), "thousand_puts"),
                (Some(keys.thousand_gets), "thousand_gets"),
                (keys.gb_retrieved, "gb_retrieved"),
                (keys.gb_uploaded, "gb_uploaded"),
            ] {
                let name = format!("s3_{}_{suffix}", class.as_str());
                let expected = PriceKey::ALL.iter().find(|key| key.as_str() == name);
                assert_eq!(key.as_ref(), expected, "{name}");
            }
        }
    }
}
