//! The sections that describe a deployed table. Imports write them, and exports read them.

use super::*;
use crate::{AttributeType, DefinitionFormat, TableClass};
use keyheat_aws::dynamodb::MAX_RECOVERY_DAYS;

declare_section! {
    /// The properties that a deployed table and its indexes have in common.
    pub mod deployed_store {
        /// The attributes of the sort key.
        pub const SK: Property<Names> = Property::new("sk", Names);
        /// The capacity mode and throughput.
        pub const CAPACITY: Property<capacity::Section> =
            Property::new("capacity", capacity::Section);
        /// The address of the scalable target for reads.
        pub const READ_TARGET: Property<Text> = Property::new("read_target", Text);
        /// The address of the scaling policy for reads.
        pub const READ_POLICY: Property<Text> = Property::new("read_policy", Text);
        /// The address of the scalable target for writes.
        pub const WRITE_TARGET: Property<Text> = Property::new("write_target", Text);
        /// The address of the scaling policy for writes.
        pub const WRITE_POLICY: Property<Text> = Property::new("write_policy", Text);
    }
}

declare_section! {
    /// `[deployed]`
    pub mod deployed extends deployed_store {
        /// The format of the imported definition.
        pub const FORMAT: Property<Choice<DefinitionFormat>> =
            Property::new("format", Choice::new(DefinitionFormat::ALL)).mark_required();
        /// The table name. Absent if the deployment tool generates it.
        pub const NAME: Property<Text> = Property::new("name", Text);
        /// The Terraform address or the CloudFormation logical id.
        pub const ADDRESS: Property<Text> = Property::new("address", Text);
        /// The attribute of the partition key.
        pub const PK: Property<Names> = Property::new("pk", Names).mark_required();
        /// The table class.
        pub const CLASS: Property<Choice<TableClass>> =
            Property::new("class", Choice::new(TableClass::ALL))
                .with_default(&TableClass::Standard);
        /// The key attributes, by name.
        pub const ATTRIBUTES: Property<Map<deployed_attribute::Section>> =
            Property::new("attributes", Map::new(deployed_attribute::Section)).mark_required();
        /// The secondary indexes.
        pub const INDEX: Property<List<deployed_index::Section>> =
            Property::new("index", List::new(deployed_index::Section));
        /// Settings that are not simulated, for exports in another format.
        pub const SETTINGS: Property<deployed_settings::Section> =
            Property::new("settings", deployed_settings::Section);
        /// The names of the files that `source` holds.
        pub const FILES: Property<Names> = Property::new("files", Names);
        /// The definition as it was written.
        pub const SOURCE: Property<Text> = Property::new("source", Text);
        /// The labels and table names in the Terraform module that a second table could collide
        /// with.
        pub const RESERVED_NAMES: Property<Names> = Property::new("reserved_names", Names);
        /// The addresses of the Terraform resources and modules that refer to the table or to its
        /// auto scaling.
        pub const DEPENDENTS: Property<Names> = Property::new("dependents", Names);
        /// Whether `source` also has other resources, or expressions.
        pub const HAS_CONTEXT: Property<Boolean> =
            Property::new("has_context", Boolean).with_default(&false);
        /// The other tables of the definition, each with the properties of this section. One
        /// without `source` is defined in this section's `source`.
        pub const OTHER_TABLE: Property<List<AnyTable>> =
            Property::new("other_table", List::new(AnyTable).with_length(0, limits::ENTITIES));
        /// Whether part of the definition was removed, so that exports are rejected.
        pub const REDACTED: Property<Boolean> =
            Property::new("redacted", Boolean).with_default(&false);
    }
}

declare_section! {
    /// One of `deployed.attributes`.
    pub mod deployed_attribute {
        /// The attribute type.
        pub const TYPE: Property<Choice<AttributeType>> =
            Property::new("type", Choice::new(AttributeType::ALL)).mark_required();
        /// The template that produces this attribute in the stored items of each entity.
        pub const TEMPLATE: Property<Map<Text>> = Property::new("template", Map::new(Text));
    }
}

declare_section! {
    /// `[[deployed.index]]`
    pub mod deployed_index extends deployed_store {
        /// The name of the index.
        pub const NAME: Property<Text> = Property::new("name", Text).mark_required();
        /// Whether it is an LSI.
        pub const LOCAL: Property<Boolean> = Property::new("local", Boolean).with_default(&false);
        /// The attributes of the partition key. Absent for an LSI.
        pub const PK: Property<Names> = Property::new("pk", Names);
        /// The projected attributes. By default, all.
        pub const PROJECT: Property<OneOf<Keyword, List<Text>>> =
            Property::new("project", index::PROJECT.value_type);
        /// Whether no design lists the index. Exports keep it.
        pub const UNMODELED: Property<Boolean> =
            Property::new("unmodeled", Boolean).with_default(&false);
    }
}

declare_section! {
    /// `deployed.settings`
    pub mod deployed_settings {
        /// The attribute that holds the expiration time.
        pub const TTL_ATTRIBUTE: Property<Text> = Property::new("ttl_attribute", Text);
        /// The `StreamViewType` of the table's stream.
        pub const STREAM: Property<Text> = Property::new("stream", Text);
        /// Whether point-in-time recovery is enabled.
        pub const POINT_IN_TIME_RECOVERY: Property<Boolean> =
            Property::new("point_in_time_recovery", Boolean).with_default(&false);
        /// The period of point-in-time recovery.
        pub const RECOVERY_DAYS: Property<Integer> =
            Property::new("recovery_days", Integer::new(1, MAX_RECOVERY_DAYS));
        /// Whether the table is encrypted with a KMS key: `kms_key`, or else the AWS managed key.
        pub const KMS_ENCRYPTION: Property<Boolean> =
            Property::new("kms_encryption", Boolean).with_default(&false);
        /// The customer managed KMS key.
        pub const KMS_KEY: Property<Text> = Property::new("kms_key", Text);
        /// The tags of the table.
        pub const TAGS: Property<Map<Text>> = Property::new("tags", Map::new(Text));
        /// Whether deletion protection is enabled.
        pub const DELETION_PROTECTION: Property<Boolean> =
            Property::new("deletion_protection", Boolean).with_default(&false);
        /// CloudFormation's `DeletionPolicy: Retain`, or Terraform's `prevent_destroy`.
        pub const RETAIN: Property<Boolean> = Property::new("retain", Boolean).with_default(&false);
        /// The Regions of a global table, except the one that it is deployed from.
        pub const REPLICAS: Property<Names> = Property::new("replicas", Names);
        /// The Region that a global table is deployed from, if the definition names it.
        pub const HOME_REGION: Property<Text> = Property::new("home_region", Text);
        /// Whether Contributor Insights is enabled.
        pub const CONTRIBUTOR_INSIGHTS: Property<Boolean> =
            Property::new("contributor_insights", Boolean).with_default(&false);
        /// The ARN of the Kinesis data stream.
        pub const KINESIS_STREAM: Property<Text> = Property::new("kinesis_stream", Text);
        /// The names of the settings that only the source format can express.
        pub const UNTRANSLATED: Property<Names> = Property::new("untranslated", Names);
    }
}
