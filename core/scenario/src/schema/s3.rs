//! The sections of an S3 design.

use super::*;
use crate::StorageClass;
use crate::StorageClass::{Express, Standard};
use crate::quantity::DAY;

const STORAGE_CLASS: Choice<StorageClass> = Choice::new(StorageClass::ALL);

declare_section! {
    /// A `[[design]]` that has a `key`.
    pub mod bucket extends design {
        /// The object key.
        pub const KEY: Property<Key> = Property::new("key", KEY_TEMPLATES).mark_required();
        /// The storage class.
        pub const CLASS: Property<Choice<StorageClass>> =
            Property::new("class", STORAGE_CLASS).with_default(&Standard);
        /// Overrides `class` for the named entities: `{ invoice = "deep-archive" }`.
        pub const ENTITY_CLASS: Property<Map<Choice<StorageClass>>> = Property::new(
            "entity_class",
            Map::new(STORAGE_CLASS.with_rejected_options(&[Express])),
        );
        /// Batches records into files, with `key` as their prefix. By default, each is one object.
        pub const FILES: Property<files::Section> = Property::new("files", files::Section);
        /// Whether the bucket is already partitioned for this traffic.
        pub const WARM: Property<Boolean> = Property::new("warm", Boolean).with_default(&false);
        /// A lifecycle rule.
        pub const TRANSITION: Property<transition::Section> =
            Property::new("transition", transition::Section);
    }
}

declare_section! {
    /// A bucket's `files`.
    pub mod files {
        /// The interval at which each writer puts one file under each prefix that has records.
        pub const EVERY: Property<Duration> =
            Property::new("every", Duration::new(1.0, 366.0 * DAY)).mark_required();
        /// The number of concurrent writers.
        pub const WRITERS: Property<Integer> =
            Property::new("writers", Integer::new(1, limits::SHARDS)).with_default(&1);
    }
}

declare_section! {
    /// A bucket's `transition`.
    pub mod transition {
        /// The age at which an object transitions, in whole days.
        pub const AFTER: Property<Duration> =
            Property::new("after", Duration::new(0.0, limits::SPAN)).mark_required();
        /// The target storage class.
        pub const CLASS: Property<Choice<StorageClass>> =
            Property::new("class", STORAGE_CLASS.with_rejected_options(&[Standard, Express]))
                .mark_required();
    }
}
