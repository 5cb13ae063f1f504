//! The top level of a scenario, and the sections that apply to both services.

use super::*;
use crate::quantity::{DAY, MINUTE};
use crate::{FORMAT_VERSION, LoadOrder, PriceKey};
use keyheat_aws::dynamodb::TABLE_QUOTA;
use strum::VariantNames;

/// Another name for `ap-northeast-2`.
pub const SEOUL_ALIAS: &str = "seoul";
/// 2026-01-26T12:00:00Z. The system clock is never read, so that a link's results are reproducible.
const DEFAULT_START_MS: i64 = 1_769_428_800_000;

type Translatable = OneOf<Text, localized_text::Section>;
const TRANSLATABLE: Translatable = OneOf(Text, localized_text::Section);
type AnyDesign = OneOf<table::Section, OneOf<tables::Section, bucket::Section>>;
const ANY_DESIGN: AnyDesign = OneOf(table::Section, OneOf(tables::Section, bucket::Section));
const DELAY: Duration = Duration::new(10.0, DAY);
const RUN_DURATION: Duration = Duration::new(1.0, limits::DURATION);

declare_section! {
    /// The top level of the document.
    pub mod root {
        /// The version of the scenario format. A newer version is rejected.
        pub const FORMAT: Property<Integer> =
            Property::new("format", Integer::new(1, FORMAT_VERSION)).with_default(&FORMAT_VERSION);
        /// The title: text, or `{ en = "…", ko = "…" }`.
        pub const TITLE: Property<Translatable> = Property::new("title", TRANSLATABLE);
        /// Notes for the reader, in the same form as `title`.
        pub const NOTES: Property<Translatable> = Property::new("notes", TRANSLATABLE);
        /// The simulated time at which the run starts. The system clock is never used.
        pub const START: Property<Timestamp> =
            Property::new("start", Timestamp).with_default(&DEFAULT_START_MS);
        /// The length of the run that the charts show. The verdict also considers later times.
        pub const DURATION: Property<Duration> =
            Property::new("duration", RUN_DURATION).with_default(&(30.0 * MINUTE));
        /// The fraction by which traffic grows each month, for the forecast.
        pub const GROWTH: Property<Number> =
            Property::new("growth", Number::new(-0.5, 1.0)).with_default(&0.0);
        /// How far the forecast looks. A size limit reached within it makes the verdict `broken`.
        pub const HORIZON: Property<Duration> =
            Property::new("horizon", Duration::new(0.0, limits::HORIZON)).with_default(&(730.0 * DAY));
        /// Parameters that templates can name. Each becomes a slider.
        pub const PARAMS: Property<Map<Integer>> =
            Property::new("params", Map::new(Integer::new(1, limits::SHARDS)));
        /// How callers retry a throttled request: `"sdk"`, the default, `"legacy"`, `"none"` or a
        /// table.
        pub const RETRY: Property<Retry> = Property::new("retry", RETRY_POLICY);
        /// Parameters that AWS does not publish.
        pub const ASSUME: Property<assume::Section> = Property::new("assume", assume::Section);
        /// The Region of the tables and buckets; by default, `us-east-1`. Prices are known for it
        /// and for `ap-northeast-2` (or `seoul`). Any other Region takes those of `us-east-1`.
        pub const REGION: Property<Text> = Property::new("region", Text);
        /// Prices in US dollars, by name, that override the published ones.
        pub const PRICES: Property<Map<Number>> = Property::new(
            "prices",
            Map::new(Number::new(0.0, 1000.0)).with_allowed_keys(PriceKey::VARIANTS),
        );
        /// The item types, by name.
        pub const ENTITY: Property<Map<entity::Section>> =
            Property::new("entity", Map::new(entity::Section).with_length(1, limits::ENTITIES))
                .mark_required();
        /// The access patterns.
        pub const TRAFFIC: Property<List<OneOf<traffic::Section, multi_step::Section>>> = Property::new(
            "traffic",
            List::new(OneOf(traffic::Section, multi_step::Section)).with_length(0, limits::ACCESS_PATTERNS),
        );
        /// The key designs to evaluate.
        pub const DESIGN: Property<List<AnyDesign>> = Property::new(
            "design",
            List::new(ANY_DESIGN).with_length(0, limits::DESIGNS),
        );
        /// CloudWatch metrics of the live table, which are compared with the first design.
        pub const OBSERVED: Property<List<observed::Section>> = Property::new(
            "observed",
            List::new(observed::Section).with_length(0, limits::METRIC_SERIES),
        );
        /// Written by an import: the table that exists. Exports compare each design with it.
        pub const DEPLOYED: Property<deployed::Section> =
            Property::new("deployed", deployed::Section);
        /// Written by an import or a link: the origin of the scenario's words and attributes.
        pub const PROVENANCE: Property<provenance::Section> =
            Property::new("provenance", provenance::Section);
    }
}

declare_section! {
    /// A `title` or `notes` in both languages.
    pub mod localized_text {
        /// The English text.
        pub const EN: Property<Text> = Property::new("en", Text);
        /// The Korean text.
        pub const KO: Property<Text> = Property::new("ko", Text);
    }
}

declare_section! {
    /// `[assume]`. `docs/model.md` gives the evidence for each default.
    pub mod assume {
        /// How long a DynamoDB partition stays at its throughput limit before it splits.
        pub const SPLIT_AFTER: Property<Duration> =
            Property::new("split_after", DELAY).with_default(&600.0);
        /// The duration of each split of an S3 bucket.
        pub const S3_SPLIT_AFTER: Property<Duration> =
            Property::new("s3_split_after", DELAY).with_default(&390.0);
        /// The delay from an auto scaling alarm to the new capacity.
        pub const AUTOSCALE_DELAY: Property<Duration> =
            Property::new("autoscale_delay", DELAY).with_default(&180.0);
        /// The quota of RCU, and of WCU, for each table and GSI.
        pub const QUOTA: Property<Number> =
            Property::new("quota", Number::new(1.0, limits::CAPACITY)).with_default(&TABLE_QUOTA);
        /// The throughput of one partition, as a multiple of its documented limits.
        pub const PARTITION_LIMIT: Property<Number> =
            Property::new("partition_limit", Number::new(0.1, 10.0)).with_default(&1.0);
        /// The time that a caller takes to get one page of a read.
        pub const PAGE_TIME: Property<Duration> =
            Property::new("page_time", Duration::new(0.001, MINUTE)).with_default(&0.05);
        /// The time for which a transaction holds its items.
        pub const TRANSACTION_TIME: Property<Duration> =
            Property::new("transaction_time", Duration::new(0.001, MINUTE)).with_default(&0.01);
    }
}

declare_section! {
    /// `[provenance]`
    pub mod provenance {
        /// Words taken from a file's values, map keys or name. A link replaces them with
        /// pseudonyms.
        pub const PRIVATE_WORDS: Property<Names> = Property::new("private_words", Names);
        /// Top-level attribute names of the imported files. A link keeps them.
        pub const ATTRIBUTES: Property<Names> = Property::new("attributes", Names);
        /// Whether the generated attributes are a profile fitted to private data.
        pub const FITTED: Property<Boolean> = Property::new("fitted", Boolean).with_default(&false);
    }
}

declare_section! {
    /// The properties of every `[[design]]`.
    pub mod design {
        /// The name shown in results.
        pub const NAME: Property<Text> = Property::new("name", Text);
        /// Notes for the reader.
        pub const NOTES: Property<Translatable> = Property::new("notes", TRANSLATABLE);
        /// Cache hit ratios of named reads, in this design only: `{ "view profile" = 0.95 }`.
        pub const CACHE: Property<Map<Number>> = Property::new("cache", Map::new(FRACTION));
        /// The `ttl` of named entities, in this design only: `{ event = "90d" }`.
        pub const TTL: Property<Map<Duration>> = Property::new("ttl", Map::new(entity::TTL.value_type));
        /// The order of every bulk load, in this design only.
        pub const LOAD_ORDER: Property<Choice<LoadOrder>> =
            Property::new("load_order", Choice::new(LoadOrder::ALL));
        /// The time over which all traffic ramps up. It extends a shorter run.
        pub const RAMP: Property<Duration> = Property::new("ramp", RUN_DURATION);
    }
}
