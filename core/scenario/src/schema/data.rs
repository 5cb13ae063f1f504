//! The sections that describe entities and their generated fields.

use super::*;
use crate::quantity::DAY;
use crate::{GeneratorKind, NumberDistribution};

const NUMBER_BOUND: Integer = Integer::new(-limits::COUNT, limits::COUNT);
const RELATIVE_WEIGHT: Number = Number::new(0.0, limits::COUNT as f64);
/// The size of one item or object.
pub const ITEM_BYTES: Size = Size {
    max: limits::OBJECT_BYTES,
};

declare_section! {
    /// `[entity.NAME]`
    pub mod entity {
        /// The attributes of generated items, by name.
        pub const FIELDS: Property<Map<field::Section>> =
            Property::new("fields", Map::new(field::Section).with_length(1, limits::FIELDS))
                .mark_alternative();
        /// The path of a data file, relative to the scenario.
        pub const FILE: Property<Text> = Property::new("file", Text).mark_alternative();
        /// Inline items.
        pub const ITEMS: Property<List<AnyTable>> =
            Property::new("items", List::new(AnyTable)).mark_alternative();
        /// The refs and lookups among the columns of `file` or `items`, by name.
        pub const RELATIONS: Property<Map<field::Section>> =
            Property::new("relations", Map::new(field::Section));
        /// The number of items stored in production at the start. By default, the number of rows
        /// given, or 100,000.
        pub const COUNT: Property<Integer> = Property::new("count", POSITIVE_COUNT);
        /// The size of the generated sample. By default `count`, up to 100,000.
        pub const ROWS: Property<Integer> =
            Property::new("rows", Integer::new(1, limits::GENERATED_ROWS));
        /// The size of a whole item or object, such as `800B`, or a range of sizes. By default,
        /// computed from the attributes.
        pub const SIZE: Property<OneOf<Size, size_range::Section>> =
            Property::new("size", OneOf(ITEM_BYTES, size_range::Section));
        /// The time after creation at which an item expires: TTL, or on S3 a lifecycle expiration.
        pub const TTL: Property<Duration> = Property::new("ttl", Duration::new(1.0, limits::SPAN));
        /// The attribute that holds the creation time, or `""` for none. By default, inferred.
        pub const CLOCK: Property<Text> = Property::new("clock", Text);
        /// The attributes on which generated items are unique.
        pub const IDENTITY: Property<Names> = Property::new("identity", Names);
        /// The column that holds the number of items that each row represents.
        pub const WEIGHT: Property<Text> = Property::new("weight", Text);
        /// Overrides of inferred column types: `text`, `number`, `time`, a date pattern such as
        /// `%d/%m/%Y`, or the number format `1.234,5` or `1,234.5`.
        pub const TYPES: Property<Map<Text>> = Property::new("types", Map::new(Text));
        /// Selects the items that match these patterns, and adds the placeholders as attributes:
        /// `{ pk = "ORDER#{order_id}" }`.
        pub const MATCH: Property<Map<Text>> = Property::new("match", Map::new(Text));
        /// Whether the rows are logged requests, so that duplicate keys are not overwrites.
        pub const LOG: Property<Boolean> = Property::new("log", Boolean).with_default(&false);
        /// Whether a link omits the entity's values. By default, true for `file` and `items`.
        pub const PRIVATE: Property<Boolean> = Property::new("private", Boolean);
    }
}

declare_section! {
    /// An entity's `size` as a range: `min` and `max`, or `p50` and `p99`.
    pub mod size_range {
        /// The smallest of uniformly distributed sizes.
        pub const MIN: Property<Size> = Property::new("min", ITEM_BYTES);
        /// The largest of uniformly distributed sizes.
        pub const MAX: Property<Size> = Property::new("max", ITEM_BYTES);
        /// The median of log-normally distributed sizes.
        pub const P50: Property<Size> = Property::new("p50", ITEM_BYTES);
        /// The 99th percentile of log-normally distributed sizes.
        pub const P99: Property<Size> = Property::new("p99", ITEM_BYTES);
    }
}

declare_section! {
    /// One of an entity's `fields`.
    pub mod field {
        /// The generator of the values.
        pub const KIND: Property<Choice<GeneratorKind>> =
            Property::new("kind", Choice::new(GeneratorKind::ALL)).mark_discriminant();
        /// The fraction of items that lack this attribute.
        pub const MISSING: Property<Number> = Property::new("missing", FRACTION).with_default(&0.0);
        /// The attribute exists only on items that have these values: `{ status = "DONE" }`. A list
        /// means any of its values.
        pub const PRESENT_WHEN: Property<Map<OneOf<Scalar, List<Scalar>>>> = Property::new(
            "present_when",
            Map::new(OneOf(Scalar, List::new(Scalar).with_length(1, usize::MAX))),
        );
        /// The attribute exists only on items that have this other attribute.
        pub const PRESENT_WITH: Property<Text> = Property::new("present_with", Text);
        /// The parent entity.
        pub const ENTITY: Property<Text> = Property::new("entity", Text)
            .mark_required()
            .restrict_to_variants(variants![GeneratorKind::Ref]);
        /// The ref that selects the parent.
        pub const VIA: Property<Text> = Property::new("via", Text)
            .mark_required()
            .restrict_to_variants(variants![GeneratorKind::Lookup]);
        /// The parent's attribute, which for a ref must be unique. By default, the attribute of the same
        /// name.
        pub const FIELD: Property<Text> = Property::new("field", Text)
            .restrict_to_variants(variants![GeneratorKind::Ref, GeneratorKind::Lookup]);
        /// The number of distinct ids.
        pub const COUNT: Property<Integer> = Property::new("count", POSITIVE_COUNT)
            .mark_required()
            .restrict_to_variants(variants![GeneratorKind::Id]);
        /// The text before the number.
        pub const PREFIX: Property<BoundedText> =
            Property::new("prefix", BoundedText { max_bytes: 2 * limits::TEMPLATE_BYTES })
                .restrict_to_variants(variants![GeneratorKind::Id, GeneratorKind::Sequence]);
        /// The Zipf exponent that skews the ids or the parents. 0 is uniform.
        pub const ZIPF: Property<Number> = Property::new("zipf", ZIPF_EXPONENT)
            .with_default(&0.0)
            .restrict_to_variants(variants![GeneratorKind::Id, GeneratorKind::Ref]);
        /// Additional ids, or existing parents, each with its fraction of the items:
        /// `{ acme = 0.5 }`.
        pub const HOT: Property<Map<Number>> = Property::new("hot", Map::new(FRACTION))
            .restrict_to_variants(variants![GeneratorKind::Id, GeneratorKind::Ref]);
        /// The values and their relative frequencies: `{ PAID = 80, FAILED = 20 }`.
        pub const WEIGHTS: Property<Map<Number>> =
            Property::new("weights", Map::new(RELATIVE_WEIGHT).with_length(1, usize::MAX))
                .mark_required()
                .restrict_to_variants(variants![GeneratorKind::Choice]);
        /// The smallest value.
        pub const MIN: Property<Integer> = Property::new("min", NUMBER_BOUND)
            .with_default(&0)
            .restrict_to_variants(variants![GeneratorKind::Number]);
        /// The largest value.
        pub const MAX: Property<Integer> = Property::new("max", NUMBER_BOUND)
            .mark_required()
            .restrict_to_variants(variants![GeneratorKind::Number]);
        /// The distribution between `min` and `max`.
        pub const DISTRIBUTION: Property<Choice<NumberDistribution>> =
            Property::new("distribution", Choice::new(NumberDistribution::ALL))
                .with_default(&NumberDistribution::Uniform)
                .restrict_to_variants(variants![GeneratorKind::Number]);
        /// The period before `start` over which stored items are spread.
        pub const SPAN: Property<Duration> = Property::new("span", TIME_SPAN)
            .with_default(&(30.0 * DAY))
            .restrict_to_variants(variants![GeneratorKind::Time]);
        /// The period after `start` over which the times also run.
        pub const FUTURE: Property<Duration> = Property::new("future", Duration::new(0.0, limits::SPAN))
            .with_default(&0.0)
            .restrict_to_variants(variants![GeneratorKind::Time]);
        /// The resolution: every time is a multiple of it.
        pub const STEP: Property<Duration> = Property::new("step", Duration::new(0.001, DAY))
            .with_default(&0.001)
            .restrict_to_variants(variants![GeneratorKind::Time]);
        /// Whether a new item gets the current simulated time.
        pub const LIVE: Property<Boolean> = Property::new("live", Boolean)
            .with_default(&true)
            .restrict_to_variants(variants![GeneratorKind::Time]);
    }
}
