//! Published prices in US dollars. A scenario's `[prices]` overrides any of them by name.
//!
//! Source: the AWS Price List API as quoted in public repositories. DynamoDB: us-east-1 2026-09-11,
//! Seoul 2026-08-01. S3: 2026-09-28. "scaled" marks an unsourced Seoul price, computed as the
//! us-east-1 price times Seoul's ratio for the Standard class. "low confidence" marks a price from
//! an undated or single source.

use keyheat_messages::{Message, msg};
use strum::{EnumString, IntoStaticStr, VariantArray, VariantNames};

pub const PRICES_AS_OF: &str = "2026-09";
/// The length of a month in the AWS Pricing Calculator.
pub const HOURS_PER_MONTH: f64 = 730.0;

/// The Regions in the price table.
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
pub enum Region {
    #[default]
    #[strum(serialize = "us-east-1")]
    NorthVirginia,
    #[strum(serialize = "ap-northeast-2")]
    Seoul,
}

impl Region {
    pub const ALL: &[Self] = <Self as VariantArray>::VARIANTS;

    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// Whether `text` has the form of a Region code, such as `eu-west-1` or `us-gov-east-1`.
    pub fn is_valid_code(text: &str) -> bool {
        let parts: Vec<&str> = text.split('-').collect();
        let [partition, words @ .., number] = parts.as_slice() else {
            return false;
        };
        let is_word = |word: &&str| {
            (2..=9).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_lowercase())
        };
        const DIRECTIONS: [&str; 9] = [
            "central",
            "east",
            "north",
            "northeast",
            "northwest",
            "south",
            "southeast",
            "southwest",
            "west",
        ];
        is_word(partition)
            && partition.len() <= 4
            && matches!(words, [direction] | ["gov" | "de", direction] if DIRECTIONS.contains(direction))
            && matches!(number.as_bytes(), [b'1'..=b'9'])
    }

    pub fn get_label(self) -> Message {
        match self {
            Self::NorthVirginia => msg!("region-us-east-1"),
            Self::Seoul => msg!("region-ap-northeast-2"),
        }
    }
}

/// Each row is `Variant = "name in a scenario", [price in each Region];`.
macro_rules! declare_prices {
    ($($variant:ident = $name:literal, $dollars:expr;)*) => {
        /// A charge that has a price in every [`Region`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray, VariantNames)]
        pub enum PriceKey {
            $(#[strum(serialize = $name)] $variant,)*
        }

        const PUBLISHED_PRICES: &[[f64; Region::ALL.len()]] = &[$($dollars),*];
    };
}

declare_prices! {
    // DynamoDB
    StandardMillionWrites = "standard_million_writes", [0.625, 0.68];
    StandardMillionReads = "standard_million_reads", [0.125, 0.1355];
    StandardWcuHour = "standard_wcu_hour", [0.00065, 0.0007049];
    StandardRcuHour = "standard_rcu_hour", [0.00013, 0.00014098];
    StandardGbMonth = "standard_gb_month", [0.25, 0.27075];
    StandardIaMillionWrites = "standard-ia_million_writes", [0.78, 0.845];
    StandardIaMillionReads = "standard-ia_million_reads", [0.155, 0.1695];
    StandardIaWcuHour = "standard-ia_wcu_hour", [0.00081, 0.000878]; // scaled
    StandardIaRcuHour = "standard-ia_rcu_hour", [0.00016, 0.0001762];
    StandardIaGbMonth = "standard-ia_gb_month", [0.10, 0.1083]; // low confidence
    WarmWriteUnit = "warm_write_unit", [0.00065, 0.0007049]; // low confidence
    WarmReadUnit = "warm_read_unit", [0.00013, 0.00014098]; // low confidence
    ReservedWcuUpfront = "reserved_wcu_upfront", [1.50, 1.627]; // one year; scaled
    ReservedWcuHour = "reserved_wcu_hour", [0.000128, 0.0001388]; // scaled
    ReservedRcuUpfront = "reserved_rcu_upfront", [0.30, 0.3253]; // one year; scaled
    ReservedRcuHour = "reserved_rcu_hour", [0.000025, 0.0000271]; // scaled
    PitrGbMonth = "pitr_gb_month", [0.20, 0.2166]; // scaled
    StreamMillionRequests = "stream_million_requests", [0.20, 0.2166]; // scaled

    // S3. LIST and COPY requests are billed at the PUT price.
    S3StandardGbMonth = "s3_standard_gb_month", [0.023, 0.025];
    S3StandardGbMonthOver50tb = "s3_standard_gb_month_over_50tb", [0.022, 0.024];
    S3StandardGbMonthOver500tb = "s3_standard_gb_month_over_500tb", [0.021, 0.023];
    S3StandardThousandPuts = "s3_standard_thousand_puts", [0.005, 0.0045];
    S3StandardThousandGets = "s3_standard_thousand_gets", [0.0004, 0.00035];
    S3IntelligentTieringThousandPuts = "s3_intelligent-tiering_thousand_puts", [0.005, 0.0045];
    S3IntelligentTieringThousandGets = "s3_intelligent-tiering_thousand_gets", [0.0004, 0.00035];
    S3IntelligentTieringThousandObjects = "s3_intelligent-tiering_thousand_objects", [0.0025, 0.0025];
    S3StandardIaGbMonth = "s3_standard-ia_gb_month", [0.0125, 0.0138];
    S3StandardIaThousandPuts = "s3_standard-ia_thousand_puts", [0.01, 0.009]; // scaled
    S3StandardIaThousandGets = "s3_standard-ia_thousand_gets", [0.001, 0.000875]; // scaled
    S3StandardIaGbRetrieved = "s3_standard-ia_gb_retrieved", [0.01, 0.01];
    S3OneZoneIaGbMonth = "s3_one-zone-ia_gb_month", [0.01, 0.011];
    S3OneZoneIaThousandPuts = "s3_one-zone-ia_thousand_puts", [0.01, 0.009]; // low confidence, scaled
    S3OneZoneIaThousandGets = "s3_one-zone-ia_thousand_gets", [0.001, 0.000875]; // low confidence, scaled
    S3OneZoneIaGbRetrieved = "s3_one-zone-ia_gb_retrieved", [0.01, 0.01]; // low confidence
    S3GlacierInstantGbMonth = "s3_glacier-instant_gb_month", [0.004, 0.005];
    S3GlacierInstantThousandPuts = "s3_glacier-instant_thousand_puts", [0.02, 0.018]; // low confidence, scaled
    S3GlacierInstantThousandGets = "s3_glacier-instant_thousand_gets", [0.01, 0.00875]; // low confidence, scaled
    S3GlacierInstantGbRetrieved = "s3_glacier-instant_gb_retrieved", [0.03, 0.03]; // low confidence
    S3GlacierFlexibleGbMonth = "s3_glacier-flexible_gb_month", [0.0036, 0.0045]; // low confidence
    S3GlacierFlexibleThousandPuts = "s3_glacier-flexible_thousand_puts", [0.03, 0.027]; // low confidence, scaled
    S3GlacierFlexibleThousandGets = "s3_glacier-flexible_thousand_gets", [0.0004, 0.00035]; // low confidence
    S3GlacierFlexibleGbRetrieved = "s3_glacier-flexible_gb_retrieved", [0.01, 0.01]; // low confidence
    S3DeepArchiveGbMonth = "s3_deep-archive_gb_month", [0.00099, 0.002]; // low confidence
    S3DeepArchiveThousandPuts = "s3_deep-archive_thousand_puts", [0.05, 0.045]; // low confidence, scaled
    S3DeepArchiveThousandGets = "s3_deep-archive_thousand_gets", [0.0004, 0.00035]; // low confidence
    S3DeepArchiveGbRetrieved = "s3_deep-archive_gb_retrieved", [0.02, 0.02]; // low confidence
    S3ExpressGbMonth = "s3_express_gb_month", [0.11, 0.1196]; // scaled
    S3ExpressThousandPuts = "s3_express_thousand_puts", [0.00113, 0.001017]; // scaled
    S3ExpressThousandGets = "s3_express_thousand_gets", [0.00003, 0.00002625]; // scaled
    S3ExpressGbRetrieved = "s3_express_gb_retrieved", [0.0006, 0.0006];
    S3ExpressGbUploaded = "s3_express_gb_uploaded", [0.0032, 0.0032];

    // Athena
    AthenaTbScanned = "athena_tb_scanned", [5.0, 5.0];
}

impl PriceKey {
    pub const ALL: &[Self] = <Self as VariantArray>::VARIANTS;

    pub fn as_str(self) -> &'static str {
        <Self as VariantNames>::VARIANTS[self as usize]
    }

    /// Whether S3 or Athena charges this price. Those follow DynamoDB's in the table.
    pub fn is_for_buckets(self) -> bool {
        self as usize >= Self::S3StandardGbMonth as usize
    }

    pub fn get_published_price(self, region: Region) -> f64 {
        PUBLISHED_PRICES[self as usize][region as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_price_is_positive() {
        for key in PriceKey::ALL {
            for region in Region::ALL {
                assert!(
                    key.get_published_price(*region) > 0.0,
                    "{key:?} in {region:?}"
                );
            }
        }
    }

    #[test]
    fn region_code_has_partition_direction_and_number() {
        for code in [
            "us-east-1",
            "ap-southeast-7",
            "us-gov-west-1",
            "eusc-de-east-1",
        ] {
            assert!(Region::is_valid_code(code), "{code}");
        }
        for text in [
            "",
            "seoul",
            "us-east",
            "us-east-1a",
            "us-eats-1",
            "US-EAST-1",
        ] {
            assert!(!Region::is_valid_code(text), "{text}");
        }
    }

    #[test]
    fn price_depends_on_region() {
        let key = PriceKey::StandardMillionWrites;
        assert_eq!(key.get_published_price(Region::NorthVirginia), 0.625);
        assert_eq!(key.get_published_price(Region::Seoul), 0.68);
    }
}
