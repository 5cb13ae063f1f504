//! Generates Terraform resources.

use super::hcl_block::{HclBlock, quote_string};
use super::{INFREQUENT_ACCESS, ScalableTarget, format_header_comment};
use crate::names::{self, NameAllocator};
use crate::schema::{
    DeploymentRelation, KeyAttribute, StoreSchema, TableSchema, ThroughputSettings,
};
use crate::{ExportContext, layout};
use keyheat_scenario::{DefinitionFormat, TableSettings};

pub const CAPACITY_ARGUMENTS: [&str; 2] = ["read_capacity", "write_capacity"];
/// Settings that DescribeTable does not report. Terraform disables them unless they are in
/// `ignore_changes`.
const UNREPORTED_SETTINGS: [&str; 3] = ["point_in_time_recovery", "tags", "ttl"];

impl HclBlock {
    fn with_throughput(self, throughput: &ThroughputSettings) -> Self {
        self.with_number_pair(CAPACITY_ARGUMENTS, throughput.get_provisioned_units())
            .with_blocks(build_throughput_blocks(throughput))
    }
}

/// Builds the `on_demand_throughput` and `warm_throughput` blocks for `throughput`. Either may be
/// empty.
pub fn build_throughput_blocks(throughput: &ThroughputSettings) -> [HclBlock; 2] {
    [
        HclBlock::new("on_demand_throughput").with_number_pair(
            ["max_read_request_units", "max_write_request_units"],
            throughput.max,
        ),
        HclBlock::new("warm_throughput").with_number_pair(
            ["read_units_per_second", "write_units_per_second"],
            throughput.warm,
        ),
    ]
}

fn format_flag(flag: bool) -> Option<String> {
    flag.then(|| "true".to_owned())
}

pub fn build_attribute_block(attribute: &KeyAttribute) -> HclBlock {
    HclBlock::new("attribute")
        .with_argument("name", quote_string(&attribute.name))
        .with_argument("type", quote_string(attribute.get_type_code()))
}

/// Builds the block for `index`. If `prefers_key_schema` is false, only a multi-attribute key is
/// written as `key_schema` blocks.
pub fn build_index_block(index: &StoreSchema, prefers_key_schema: bool) -> HclBlock {
    let has_key_schema =
        !index.is_local && (prefers_key_schema || index.pk.len() > 1 || index.sk.len() > 1);
    let format_key = |key: &[KeyAttribute]| {
        key.first()
            .filter(|_| !has_key_schema)
            .map(|first_attribute| quote_string(&first_attribute.name))
    };
    let format_list = |names: &[String]| {
        format!(
            "[{}]",
            names
                .iter()
                .map(|name| quote_string(name))
                .collect::<Vec<_>>()
                .join(", ")
        )
    };
    let block = HclBlock::new(if index.is_local {
        "local_secondary_index"
    } else {
        "global_secondary_index"
    })
    .with_argument("name", quote_string(&index.name))
    .with_argument(
        "hash_key",
        format_key(&index.pk).filter(|_| !index.is_local),
    )
    .with_argument("range_key", format_key(&index.sk))
    .with_argument("projection_type", quote_string(index.get_projection_type()))
    .with_argument(
        "non_key_attributes",
        index.get_non_key_attributes().map(format_list),
    );
    let keys = index
        .iter_key_schema()
        .filter(|_| has_key_schema)
        .map(|(attribute, role)| {
            HclBlock::new("key_schema")
                .with_argument("attribute_name", quote_string(&attribute.name))
                .with_argument("key_type", quote_string(role))
        });
    block.with_blocks(keys).with_throughput(&index.throughput)
}

/// Builds the table resource with its keys, indexes and capacity, and `name` as its first argument.
/// `ignored` is added to `ignore_changes`.
pub fn build_table_resource(
    schema: &TableSchema,
    label: &str,
    prefers_key_schema: bool,
    ignored: &[&str],
) -> HclBlock {
    let table = schema.get_table();
    // Otherwise each `terraform apply` would revert the capacity that auto scaling set.
    let scaled_arguments = CAPACITY_ARGUMENTS
        .into_iter()
        .zip(table.throughput.scaling)
        .filter_map(|(name, scaling)| scaling.and(Some(name)));
    let ignored: Vec<&str> = ignored
        .iter()
        .copied()
        .chain(scaled_arguments.map(|name| -> &str { name }))
        .collect();
    let lifecycle = HclBlock::new("lifecycle")
        .with_argument("prevent_destroy", format_flag(schema.settings.retain))
        .with_argument(
            "ignore_changes",
            (!ignored.is_empty()).then(|| format!("[{}]", ignored.join(", "))),
        );
    HclBlock::new_resource("aws_dynamodb_table", label)
        .with_argument("name", quote_string(&table.name))
        .with_argument("hash_key", quote_string(&table.pk[0].name))
        .with_argument(
            "range_key",
            table.sk.first().map(|key| quote_string(&key.name)),
        )
        .with_argument(
            "table_class",
            schema
                .is_infrequent_access
                .then(|| quote_string(INFREQUENT_ACCESS)),
        )
        .with_argument("billing_mode", quote_string(schema.get_billing_mode()))
        .with_blocks(
            schema
                .list_key_attributes()
                .into_iter()
                .map(build_attribute_block),
        )
        .with_throughput(&table.throughput)
        .with_blocks(
            schema
                .list_indexes()
                .map(|index| build_index_block(index, prefers_key_schema)),
        )
        .with_blocks([lifecycle])
}

pub fn build_replica_block(region: &str, settings: &TableSettings) -> HclBlock {
    HclBlock::new("replica")
        .with_argument("region_name", quote_string(region))
        .with_argument(
            "point_in_time_recovery",
            format_flag(settings.point_in_time_recovery),
        )
}

/// Adds `schema.settings` to `table`. The provider requires a KMS key ARN, so a data source is also
/// returned for any other key id.
fn add_table_settings(
    table: HclBlock,
    schema: &TableSchema,
    label: &str,
) -> (HclBlock, Option<HclBlock>) {
    let settings = &schema.settings;
    let is_key_arn = |key: &&str| key.starts_with("arn:") && key.contains(":key/");
    let key = settings.kms_key.as_deref();
    let key_lookup = key.filter(|key| !is_key_arn(key)).map(|key| {
        HclBlock::new(&format!("data \"aws_kms_key\" \"{label}\""))
            .with_argument("key_id", quote_string(key))
    });
    let key_arn = key.map(|key| {
        if is_key_arn(&key) {
            quote_string(key)
        } else {
            format!("data.aws_kms_key.{label}.arn")
        }
    });
    let tags: Vec<String> = settings
        .tags
        .iter()
        .map(|(key, value)| format!("{} = {}", quote_string(key), quote_string(value)))
        .collect();
    let ttl = settings.ttl_attribute.as_deref();
    let blocks = [
        HclBlock::new("ttl")
            .with_argument("attribute_name", ttl.map(quote_string))
            .with_argument("enabled", format_flag(ttl.is_some())),
        HclBlock::new("point_in_time_recovery")
            .with_argument("enabled", format_flag(settings.point_in_time_recovery))
            .with_argument(
                "recovery_period_in_days",
                settings.recovery_days.map(|days| days.to_string()),
            ),
        HclBlock::new("server_side_encryption")
            .with_argument("enabled", format_flag(settings.kms_encryption))
            .with_argument("kms_key_arn", key_arn),
    ];
    let table = table
        .with_argument(
            "deletion_protection_enabled",
            format_flag(settings.deletion_protection),
        )
        .with_argument("stream_enabled", format_flag(settings.stream.is_some()))
        .with_argument(
            "stream_view_type",
            settings.stream.as_deref().map(quote_string),
        )
        .with_argument(
            "tags",
            (!tags.is_empty()).then(|| format!("{{ {} }}", tags.join(", "))),
        )
        .with_blocks(blocks)
        .with_blocks(
            settings
                .replicas
                .iter()
                .map(|region| build_replica_block(region, settings)),
        );
    (table, key_lookup)
}

/// The label and meta-arguments with which other resources reference a table resource.
#[derive(Default)]
pub struct TableReference {
    pub label: String,
    pub has_count: bool,
    /// The table's `provider` and `region`, which its related resources share.
    pub meta_arguments: Vec<(&'static str, String)>,
}

impl TableReference {
    fn format_instance(&self, kind: &str, label: &str) -> String {
        format!(
            "{kind}.{label}{}",
            if self.has_count { "[count.index]" } else { "" }
        )
    }

    fn format_name(&self) -> String {
        self.format_instance("aws_dynamodb_table", &self.label) + ".name"
    }

    /// Builds a resource with only the table's `count` and meta-arguments.
    fn build_resource(&self, kind: &str, label: &str) -> HclBlock {
        let count = self
            .has_count
            .then(|| format!("length(aws_dynamodb_table.{})", self.label));
        let mut resource = HclBlock::new_resource(kind, label).with_argument("count", count);
        resource.arguments.extend(self.meta_arguments.clone());
        resource
    }
}

/// Builds the target, policy and scheduled action resources for `scalable_target`. `labels` contains the allocated
/// resource labels.
pub fn build_scaling_resources(
    scalable_target: &ScalableTarget,
    table: &TableReference,
    labels: &mut NameAllocator,
) -> Vec<HclBlock> {
    let label = labels.allocate_name(&names::to_snake_case(
        &format!("{} {}", table.label, scalable_target.format_label()),
        "table",
    ));
    let target = table
        .build_resource("aws_appautoscaling_target", &label)
        .with_argument("service_namespace", quote_string("dynamodb"))
        .with_argument(
            "resource_id",
            layout::quote_string(
                &scalable_target.format_resource_id(&format!("${{{}}}", table.format_name())),
            ),
        )
        .with_argument(
            "scalable_dimension",
            quote_string(&scalable_target.format_dimension()),
        )
        .with_number_pair(
            ["min_capacity", "max_capacity"],
            [
                Some(scalable_target.scaling.min_capacity),
                Some(scalable_target.scaling.max_capacity),
            ],
        );
    let metric = HclBlock::new("predefined_metric_specification").with_argument(
        "predefined_metric_type",
        quote_string(&scalable_target.format_metric_type()),
    );
    let tracking = HclBlock::new("target_tracking_scaling_policy_configuration")
        .with_argument(
            "target_value",
            scalable_target.scaling.target_percent.to_string(),
        )
        .with_blocks([metric]);
    let add_target_reference = |resource: HclBlock| {
        let target = table.format_instance("aws_appautoscaling_target", &label);
        let names = ["service_namespace", "resource_id", "scalable_dimension"].into_iter();
        names.fold(resource, |resource, name| {
            resource.with_argument(name, format!("{target}.{name}"))
        })
    };
    let policy = table
        .build_resource("aws_appautoscaling_policy", &label)
        .with_argument("name", quote_string(&scalable_target.format_metric_type()))
        .with_argument("policy_type", quote_string("TargetTrackingScaling"));
    let mut resources = vec![target, add_target_reference(policy).with_blocks([tracking])];
    for action in scalable_target.list_scheduled_minimums() {
        let bounds = HclBlock::new("scalable_target_action")
            .with_argument("min_capacity", action.min_capacity.to_string());
        let resource = table
            .build_resource(
                "aws_appautoscaling_scheduled_action",
                &labels.allocate_name(&format!("{label}_{}", action.name.to_ascii_lowercase())),
            )
            .with_argument("name", quote_string(&action.name))
            .with_argument("schedule", quote_string(&action.cron_expression));
        resources.push(add_target_reference(resource).with_blocks([bounds]));
    }
    resources
}

/// Builds the separate resources that the provider requires for Contributor Insights and Kinesis
/// streaming.
pub fn build_setting_resources(schema: &TableSchema, table: &TableReference) -> Vec<HclBlock> {
    let build = |kind: &str| {
        table
            .build_resource(kind, &table.label)
            .with_argument("table_name", table.format_name())
    };
    let insights = schema
        .settings
        .contributor_insights
        .then(|| build("aws_dynamodb_contributor_insights"));
    let kinesis = schema.settings.kinesis_stream.as_deref();
    let kinesis = kinesis.map(|arn| {
        build("aws_dynamodb_kinesis_streaming_destination")
            .with_argument("stream_arn", quote_string(arn))
    });
    insights.into_iter().chain(kinesis).collect()
}

/// Builds the table resource, followed by its KMS data source, auto scaling resources and setting
/// resources.
pub fn build_resources(
    schema: &TableSchema,
    label: &str,
    ignored: &[&str],
    labels: &mut NameAllocator,
) -> Vec<HclBlock> {
    let reference = TableReference {
        label: label.to_owned(),
        ..TableReference::default()
    };
    let (table, key_lookup) = add_table_settings(
        build_table_resource(schema, label, true, ignored),
        schema,
        label,
    );
    let mut resources = vec![table];
    resources.extend(key_lookup);
    resources.extend(
        ScalableTarget::list_targets(schema)
            .iter()
            .flat_map(|scalable_target| {
                build_scaling_resources(scalable_target, &reference, labels)
            }),
    );
    resources.extend(build_setting_resources(schema, &reference));
    resources
}

pub fn format_resources(resources: &[HclBlock]) -> String {
    resources
        .iter()
        .map(|resource| resource.format_source(""))
        .collect::<Vec<_>>()
        .join("\n")
}

/// Returns the table resource's label, derived from the imported label if one exists and otherwise
/// from the table name.
pub fn format_label(context: ExportContext, schema: &TableSchema) -> String {
    let deployed = context
        .find_deployed_table(schema)
        .filter(|deployed| deployed.format == DefinitionFormat::Terraform);
    let label = deployed.and_then(|deployed| deployed.address.as_deref()?.rsplit('.').next());
    match (
        label.filter(|label| hcl::Identifier::new(label.to_string()).is_ok()),
        schema.relation,
    ) {
        (Some(label), DeploymentRelation::Successor { version }) => format!("{label}_v{version}"),
        (Some(label), _) => label.to_owned(),
        (None, _) => names::to_snake_case(&schema.get_table().name, "table"),
    }
}

pub fn generate_module(context: ExportContext, tables: &[TableSchema]) -> String {
    let mut labels = NameAllocator::default();
    let mut table_labels = NameAllocator::default();
    let mut resources = Vec::new();
    for table in tables {
        let format = context
            .find_deployed_table(table)
            .map(|deployed| deployed.format);
        let is_described = format == Some(DefinitionFormat::DescribeTable)
            && table.relation == DeploymentRelation::InPlace;
        let ignored: &[&str] = if is_described {
            &UNREPORTED_SETTINGS
        } else {
            &[]
        };
        resources.extend(build_resources(
            table,
            &table_labels.allocate_name(&format_label(context, table)),
            ignored,
            &mut labels,
        ));
    }
    format!(
        "{}\n{}",
        format_header_comment(context, tables, "#"),
        format_resources(&resources)
    )
}
