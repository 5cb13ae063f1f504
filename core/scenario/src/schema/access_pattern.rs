//! The section that describes an access pattern.

use super::*;
use crate::OperationKind::{Athena, Delete, Insert, Load, Read, Replay, Update};
use crate::{LoadOrder, OperationKind};

/// Operations per second.
pub const RATE_VALUE: Number = Number::new(0.0, limits::RATE);
/// The `[time, rate]` points of a piecewise-linear rate.
pub const RATE_POINTS: List<Pair<Duration, Number>> =
    List::new(Pair(Duration::new(0.0, limits::DURATION), RATE_VALUE))
        .with_length(1, limits::RATE_POINTS);

/// A bound of a `range` on a number.
pub const RANGE_VALUE: Number = Number::new(-limits::COUNT as f64, limits::COUNT as f64);
const RANGE_BOUND: OneOf<Number, Text> = OneOf(RANGE_VALUE, Text);

type Rate = Named<OneOf<Number, List<Pair<Duration, Number>>>>;

declare_section! {
    /// `[[traffic]]`
    pub mod traffic {
        /// The operation.
        pub const OP: Property<Choice<OperationKind>> =
            Property::new("op", Choice::new(OperationKind::ALL)).mark_discriminant();
        /// The name shown in results.
        pub const NAME: Property<Text> = Property::new("name", Text);
        /// The name of the entity. Required if there are several.
        pub const ENTITY: Property<Text> =
            Property::new("entity", Text).exclude_variants(variants![Read]);
        /// The name of the entity, or a list of entities that are read for one `by`.
        pub const ENTITIES: Property<Names> =
            Property::new("entity", Names).restrict_to_variants(variants![Read]);
        /// Operations per second, or points with linear interpolation: `[["0s", 0], ["10m",
        /// 3000]]`. The last rate is held, and two points at one time make a step. Required
        /// unless `every` is given.
        pub const RATE: Property<Rate> =
            Property::new("rate", Named("rate", OneOf(RATE_VALUE, RATE_POINTS)))
                .exclude_variants(variants![Replay]);
        /// The period with which the points of `rate` repeat, such as `"1d"`.
        pub const REPEAT: Property<Duration> =
            Property::new("repeat", Duration::new(2.0, limits::DURATION))
                .exclude_variants(variants![Load, Replay]);
        /// The interval between single operations, in place of `rate`. The first is at the start.
        pub const EVERY: Property<Duration> =
            Property::new("every", Duration::new(0.001, limits::DURATION))
                .exclude_variants(variants![Load, Replay]);
        /// How this access pattern's callers retry. By default, the scenario's `retry`.
        pub const RETRY: Property<Retry> =
            Property::new("retry", RETRY_POLICY).exclude_variants(variants![Load]);
        /// Selects the items with these values: `{ tenant = "acme" }`. On a read it becomes a key
        /// condition, a sparse index or a billed filter.
        pub const WHERE: Property<Map<Scalar>> = Property::new("where", Map::new(Scalar));
        /// Selects the items that are at most this old.
        pub const AGE: Property<Duration> = Property::new("age", TIME_SPAN);
        /// The Zipf exponent that skews requests over the items. 0 is uniform.
        pub const ZIPF: Property<Number> = Property::new("zipf", ZIPF_EXPONENT).with_default(&0.0);
        /// Sends the operation, or all its steps, as one transaction. This doubles the table's
        /// capacity units, but not the indexes'.
        pub const TRANSACTION: Property<Boolean> =
            Property::new("transaction", Boolean).with_default(&false);
        /// The Region of a global table that receives the requests. By default, the scenario's.
        pub const REGION: Property<Text> = Property::new("region", Text);
        /// The attributes that change, or their new values: `{ status = "DONE" }`.
        pub const SET: Property<OneOf<Names, Map<Scalar>>> =
            Property::new("set", OneOf(Names, Map::new(Scalar)))
                .restrict_to_variants(variants![Update, Delete]);
        /// The size by which each update grows the item, such as `4KB`.
        pub const APPEND: Property<Size> =
            Property::new("append", ITEM_BYTES).restrict_to_variants(variants![Update]);
        /// The fraction of lookups that find nothing, or of writes whose condition fails.
        pub const MISS: Property<Number> = Property::new("miss", FRACTION)
            .with_default(&0.0)
            .restrict_to_variants(variants![Read, Insert, Update, Delete]);
        /// The number of keys or items in one operation.
        pub const BATCH: Property<Integer> =
            Property::new("batch", Integer::new(1, limits::REPETITIONS))
                .restrict_to_variants(variants![Read, Insert, Delete]);
        /// The attributes whose values the caller supplies.
        pub const BY: Property<Names> =
            Property::new("by", Names).restrict_to_variants(variants![Read, Athena]);
        /// The length of a time range that ends at the time of the request.
        pub const WITHIN: Property<Duration> =
            Property::new("within", TIME_SPAN).restrict_to_variants(variants![Read, Athena]);
        /// Selects the items with an attribute in a range of times or numbers.
        pub const RANGE: Property<range::Section> =
            Property::new("range", range::Section).restrict_to_variants(variants![Read]);
        /// The attribute to sort by. `-score` sorts in descending order.
        pub const READ_ORDER: Property<Text> =
            Property::new("order", Text).restrict_to_variants(variants![Read]);
        /// The maximum number of items returned.
        pub const LIMIT: Property<Integer> =
            Property::new("limit", POSITIVE_COUNT).restrict_to_variants(variants![Read]);
        /// The attributes that the caller needs. By default, all.
        pub const SELECT: Property<Names> =
            Property::new("select", Names).restrict_to_variants(variants![Read]);
        /// Whether the read is strongly consistent.
        pub const CONSISTENT: Property<Boolean> =
            Property::new("consistent", Boolean).with_default(&false).restrict_to_variants(variants![Read]);
        /// The fraction of reads that a cache serves.
        pub const CACHE: Property<Number> =
            Property::new("cache", FRACTION).with_default(&0.0).restrict_to_variants(variants![Read]);
        /// The order in which items are written.
        pub const LOAD_ORDER: Property<Choice<LoadOrder>> =
            Property::new("order", Choice::new(LoadOrder::ALL))
                .with_default(&LoadOrder::File)
                .restrict_to_variants(variants![Load]);
        /// The replay speed, as a multiple of real time.
        pub const SPEED: Property<Number> = Property::new("speed", Number::new(0.001, 1e9))
            .with_default(&1.0)
            .restrict_to_variants(variants![Replay]);
        /// The operation applied to each item instead of a put.
        pub const AS: Property<Choice<OperationKind>> =
            Property::new("as", Choice::new(&[Update, Delete])).restrict_to_variants(variants![Replay]);
    }
}

declare_section! {
    /// A read's `range`.
    pub mod range {
        /// The attribute: a time or a number.
        pub const FIELD: Property<Text> = Property::new("field", Text).mark_required();
        /// The lowest value: a number, or for a time an offset from now such as `"-29d"`.
        pub const FROM: Property<OneOf<Number, Text>> = Property::new("from", RANGE_BOUND);
        /// The value at which the range ends, which it does not include.
        pub const TO: Property<OneOf<Number, Text>> = Property::new("to", RANGE_BOUND);
    }
}

declare_section! {
    /// A `[[traffic]]` that has steps in place of an `op`.
    pub mod multi_step extends traffic [NAME, RATE, REPEAT, EVERY, RETRY, REGION, TRANSACTION] {
        /// The operations, in order.
        pub const STEP: Property<List<step::Section>> =
            Property::new("step", List::new(step::Section).with_length(1, limits::STEPS))
                .mark_required();
    }
}

declare_section! {
    /// `[[traffic.step]]`
    pub mod step extends traffic [
        NAME, ENTITY, WHERE, AGE, ZIPF, TRANSACTION, SET, MISS, BATCH, BY, WITHIN, RANGE, READ_ORDER,
        LIMIT, SELECT, CONSISTENT, CACHE, APPEND
    ] {
        /// The operation.
        pub const OP: Property<Choice<OperationKind>> =
            Property::new(traffic::OP.key, Choice::new(&[Insert, Update, Delete, Read]))
                .mark_discriminant();
        /// The mean number of times that one operation performs this step.
        pub const COUNT: Property<Number> =
            Property::new("count", Number::new(0.001, limits::REPETITIONS as f64)).with_default(&1.0);
    }
}
