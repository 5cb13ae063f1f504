//! The sections of a DynamoDB design.

use super::*;
use crate::CapacityMode::{OnDemand, Provisioned};
use crate::{Autoscale, CapacityMode, StreamView, TableClass};
use keyheat_aws::dynamodb::{MAX_GLOBAL_INDEXES, MAX_LOCAL_INDEXES};

pub const PROJECT_ALL: &str = "all";
pub const PROJECT_KEYS: &str = "keys";
pub const PROJECTION_KEYWORD: Keyword = Keyword(&[PROJECT_ALL, PROJECT_KEYS]);

/// The values of an index's `local`.
const GSI: bool = false;
const LSI: bool = true;

declare_section! {
    /// The properties of a table: a `[[design]]` that has a `pk`, or a `[[design.table]]`.
    pub mod table extends design {
        /// The partition key.
        pub const PK: Property<Key> = Property::new("pk", KEY_TEMPLATES).mark_required();
        /// The sort key.
        pub const SK: Property<Key> = Property::new("sk", KEY_TEMPLATES);
        /// The capacity mode and throughput. By default, on-demand.
        pub const CAPACITY: Property<capacity::Section> =
            Property::new("capacity", capacity::Section);
        /// The table class.
        pub const CLASS: Property<Choice<TableClass>> =
            Property::new("class", Choice::new(TableClass::ALL))
                .with_default(&TableClass::Standard);
        /// The other Regions of a global table. Each stores every item and receives every write.
        pub const REPLICAS: Property<Names> = Property::new("replicas", Names);
        /// Enables point-in-time recovery.
        pub const PITR: Property<Boolean> = Property::new("pitr", Boolean).with_default(&false);
        /// Enables a stream with this view type. `true` is `new-and-old-images`.
        pub const STREAM: Property<OneOf<Boolean, Choice<StreamView>>> =
            Property::new("stream", OneOf(Boolean, Choice::new(StreamView::ALL)));
        /// Fixes and the schema search keep the table's primary key and LSIs. They may add GSIs.
        pub const LOCKED: Property<Boolean> = Property::new("locked", Boolean).with_default(&false);
        /// The GSIs and LSIs.
        pub const INDEX: Property<List<index::Section>> = Property::new(
            "index",
            List::new(index::Section).with_length(0, MAX_GLOBAL_INDEXES + MAX_LOCAL_INDEXES),
        );
    }
}

declare_section! {
    /// A `[[design]]` that lists its tables.
    pub mod tables extends design {
        /// The tables. Each entity is in exactly one.
        pub const TABLE: Property<List<named_table::Section>> =
            Property::new("table", List::new(named_table::Section).with_length(1, limits::ENTITIES))
                .mark_required();
    }
}

declare_section! {
    /// `[[design.table]]`
    pub mod named_table extends table {
        /// The name of the table.
        pub const NAME: Property<Text> = Property::new("name", Text).mark_required();
        /// The entities that the table stores. Required if there are several tables.
        pub const ENTITIES: Property<Names> = Property::new("entities", Names);
    }
}

declare_section! {
    /// `[[design.index]]`
    pub mod index {
        /// The name of the index.
        pub const NAME: Property<Text> = Property::new("name", Text).mark_required();
        /// Whether it is an LSI, which has the table's `pk` and capacity.
        pub const LOCAL: Property<Boolean> =
            Property::new("local", Boolean).with_default(&false).mark_discriminant();
        /// The partition key. On a GSI, a list of up to four templates is a multi-attribute key.
        pub const PK: Property<Key> =
            Property::new("pk", KEY_TEMPLATES).require_for_variants(variants![GSI]);
        /// The sort key. Entities and items that lack either key are not indexed.
        pub const SK: Property<Key> =
            Property::new("sk", KEY_TEMPLATES).require_for_variants(variants![LSI]);
        /// The projected attributes. By default, all. A read fetches the others from the table.
        pub const PROJECT: Property<OneOf<Keyword, List<Text>>> =
            Property::new("project", OneOf(PROJECTION_KEYWORD, List::new(Text)));
        /// Indexes only the items with these values: a sparse index.
        pub const WHEN: Property<Map<Scalar>> = Property::new("when", Map::new(Scalar));
        /// The throughput of the index. By default, the same as the table's.
        pub const CAPACITY: Property<capacity::Section> =
            Property::new("capacity", capacity::Section).restrict_to_variants(variants![GSI]);
        /// Fixes and the schema search keep the index's keys, projection and `when`.
        pub const LOCKED: Property<Boolean> = Property::new("locked", Boolean).with_default(&false);
    }
}

declare_section! {
    /// The `capacity` of a table or GSI.
    pub mod capacity {
        /// The capacity mode.
        pub const MODE: Property<Choice<CapacityMode>> =
            Property::new("mode", Choice::new(CapacityMode::ALL))
                .with_default(&OnDemand)
                .mark_discriminant();
        /// The warm throughput in RCU.
        pub const WARM_READ: Property<CapacityUnits> =
            Property::new("warm_read", CapacityUnits).restrict_to_variants(variants![OnDemand]);
        /// The warm throughput in WCU.
        pub const WARM_WRITE: Property<CapacityUnits> =
            Property::new("warm_write", CapacityUnits).restrict_to_variants(variants![OnDemand]);
        /// The maximum throughput in RCU.
        pub const MAX_READ: Property<CapacityUnits> =
            Property::new("max_read", CapacityUnits).restrict_to_variants(variants![OnDemand]);
        /// The maximum throughput in WCU.
        pub const MAX_WRITE: Property<CapacityUnits> =
            Property::new("max_write", CapacityUnits).restrict_to_variants(variants![OnDemand]);
        /// The provisioned RCU.
        pub const READ: Property<CapacityUnits> =
            Property::new("read", CapacityUnits).mark_required().restrict_to_variants(variants![Provisioned]);
        /// The provisioned WCU.
        pub const WRITE: Property<CapacityUnits> =
            Property::new("write", CapacityUnits).mark_required().restrict_to_variants(variants![Provisioned]);
        /// Enables auto scaling. `true` uses the default settings.
        pub const AUTOSCALE: Property<OneOf<Boolean, autoscale::Section>> =
            Property::new("autoscale", OneOf(Boolean, autoscale::Section))
                .restrict_to_variants(variants![Provisioned]);
    }
}

declare_section! {
    /// `capacity.autoscale`
    pub mod autoscale {
        /// The target utilization, as a percentage or a fraction.
        pub const TARGET: Property<Utilization> =
            Property::new("target", Utilization).with_default(&Autoscale::DEFAULT_TARGET);
        /// The minimum RCU. By default, `read`.
        pub const MIN_READ: Property<CapacityUnits> = Property::new("min_read", CapacityUnits);
        /// The minimum WCU. By default, `write`.
        pub const MIN_WRITE: Property<CapacityUnits> = Property::new("min_write", CapacityUnits);
        /// The maximum RCU. By default, the quota.
        pub const MAX_READ: Property<CapacityUnits> = Property::new("max_read", CapacityUnits);
        /// The maximum WCU. By default, the quota.
        pub const MAX_WRITE: Property<CapacityUnits> = Property::new("max_write", CapacityUnits);
        /// Scheduled scaling: changes of the minimum at fixed times.
        pub const SCHEDULE: Property<List<scheduled_action::Section>> = Property::new(
            "schedule",
            List::new(scheduled_action::Section).with_length(0, keyheat_aws::dynamodb::MAX_SCHEDULED_ACTIONS),
        );
    }
}

declare_section! {
    /// An element of `autoscale.schedule`.
    pub mod scheduled_action {
        /// The time in UTC: `"08:45"` for every day, or `"mon 08:45"` for every week.
        pub const AT: Property<Text> = Property::new("at", Text).mark_required();
        /// The new minimum RCU.
        pub const MIN_READ: Property<CapacityUnits> = Property::new("min_read", CapacityUnits);
        /// The new minimum WCU.
        pub const MIN_WRITE: Property<CapacityUnits> = Property::new("min_write", CapacityUnits);
    }
}
