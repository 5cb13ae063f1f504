//! Generates CloudFormation resources.

use super::settings::{list_regional_properties, list_shared_properties};
use super::tree_text::format_yaml;
use super::{
    ACCESS_NAMES, INFREQUENT_ACCESS, PropertyList, ScalableTarget, build_index, encode_list,
    encode_read_write_pair, encode_text, format_header_comment, list_table_members,
};
use crate::ExportContext;
use crate::names::{self, NameAllocator};
use crate::schema::{
    DEFAULT_TABLE_ID, DeploymentRelation, StoreSchema, TableSchema, ThroughputSettings,
};
use keyheat_engine::plan::Access;
use keyheat_scenario::{DefinitionFormat, Literal, TableSettings};

pub const TABLE_TYPE: &str = "AWS::DynamoDB::Table";
pub const GLOBAL_TABLE_TYPE: &str = "AWS::DynamoDB::GlobalTable";

fn build_intrinsic_function(function: &str, argument: &str) -> Option<Literal> {
    Some(Literal::from_entries(vec![(
        function,
        encode_text(argument),
    )]))
}

/// Returns the logical id of the deployed table, if it was imported from a CloudFormation template.
pub fn get_imported_logical_id<'a>(
    context: ExportContext<'a>,
    schema: &TableSchema,
) -> Option<&'a str> {
    let deployed = context.find_deployed_table(schema)?;
    deployed
        .address
        .as_deref()
        .filter(|_| deployed.format == DefinitionFormat::CloudFormation)
}

pub fn get_logical_id(context: ExportContext, schema: &TableSchema) -> String {
    let id = get_imported_logical_id(context, schema).unwrap_or(&schema.id);
    match schema.relation {
        DeploymentRelation::Successor { version } => format!("{id}V{version}"),
        DeploymentRelation::New | DeploymentRelation::InPlace => id.to_owned(),
    }
}

/// Builds the scalable target and scaling policy resources for `scalable_target` of the table
/// `table_id`. `ids` contains the allocated logical ids.
pub fn build_scaling_resources(
    scalable_target: &ScalableTarget,
    table_id: &str,
    ids: &mut NameAllocator,
) -> [(String, Literal); 2] {
    let prefix = if table_id == DEFAULT_TABLE_ID {
        ""
    } else {
        table_id
    };
    let base_name = format!(
        "{prefix}{}",
        names::to_pascal_case(&scalable_target.format_label(), "index")
    );
    let [target_id, policy_id] = ["Target", "Policy"].map(|kind| {
        ids.allocate_name(&format!("{base_name}{kind}"))
            .replace('_', "X")
    });
    let build_resource = |kind: &str, properties| {
        let kind = format!("AWS::ApplicationAutoScaling::{kind}");
        Literal::from_entries(vec![
            ("Type", encode_text(&kind)),
            ("Properties", Some(Literal::from_entries(properties))),
        ])
    };
    let build_action = |action: super::ScheduledMinimum| {
        let bounds = Literal::from_entries(vec![("MinCapacity", Some(action.min_capacity.into()))]);
        Literal::from_entries(vec![
            ("ScheduledActionName", encode_text(&action.name)),
            ("Schedule", encode_text(&action.cron_expression)),
            ("ScalableTargetAction", Some(bounds)),
        ])
    };
    let actions = scalable_target.list_scheduled_minimums().into_iter();
    let target = vec![
        ("ServiceNamespace", encode_text("dynamodb")),
        (
            "ResourceId",
            build_intrinsic_function(
                "Fn::Sub",
                &scalable_target.format_resource_id(&format!("${{{table_id}}}")),
            ),
        ),
        (
            "ScalableDimension",
            encode_text(&scalable_target.format_dimension()),
        ),
        (
            "MinCapacity",
            Some(scalable_target.scaling.min_capacity.into()),
        ),
        (
            "MaxCapacity",
            Some(scalable_target.scaling.max_capacity.into()),
        ),
        ("ScheduledActions", encode_list(actions.map(build_action))),
    ];
    let policy = vec![
        (
            "PolicyName",
            encode_text(&scalable_target.format_metric_type()),
        ),
        ("PolicyType", encode_text("TargetTrackingScaling")),
        (
            "ScalingTargetId",
            build_intrinsic_function("Ref", &target_id),
        ),
        (
            "TargetTrackingScalingPolicyConfiguration",
            Some(scalable_target.build_scaling_policy()),
        ),
    ];
    [
        (target_id, build_resource("ScalableTarget", target)),
        (policy_id, build_resource("ScalingPolicy", policy)),
    ]
}

/// Returns a global table's settings for `access`. Its write capacity
/// always has auto scaling settings.
fn list_global_throughput(throughput: &ThroughputSettings, access: Access) -> PropertyList {
    let name = ACCESS_NAMES[access];
    let provisioned = throughput.provisioned.map(|units| {
        let scaling = throughput.scaling[access];
        if access == Access::Read && scaling.is_none() {
            return Literal::from_entries(vec![("ReadCapacityUnits", Some(units[access].into()))]);
        }
        let target = Literal::from_entries(vec![(
            "TargetValue",
            Some(
                scaling
                    .map_or(70.0, |scaling_settings| scaling_settings.target_percent)
                    .into(),
            ),
        )]);
        let settings = Literal::from_entries(vec![
            (
                "MinCapacity",
                Some(
                    scaling
                        .map_or(units[access], |scaling_settings| {
                            scaling_settings.min_capacity
                        })
                        .into(),
                ),
            ),
            (
                "MaxCapacity",
                Some(
                    scaling
                        .map_or(units[access], |scaling_settings| {
                            scaling_settings.max_capacity
                        })
                        .into(),
                ),
            ),
            ("TargetTrackingScalingPolicyConfiguration", Some(target)),
        ]);
        Literal::Table(vec![(
            format!("{name}CapacityAutoScalingSettings"),
            settings,
        )])
    });
    let max = throughput.max[access]
        .map(|units| Literal::Table(vec![(format!("Max{name}RequestUnits"), units.into())]));
    vec![
        (
            [
                "ReadProvisionedThroughputSettings",
                "WriteProvisionedThroughputSettings",
            ][access],
            provisioned,
        ),
        (
            [
                "ReadOnDemandThroughputSettings",
                "WriteOnDemandThroughputSettings",
            ][access],
            max,
        ),
    ]
}

fn list_global_write_settings(throughput: &ThroughputSettings) -> PropertyList {
    let warm = (
        "WarmThroughput",
        encode_read_write_pair(
            ["ReadUnitsPerSecond", "WriteUnitsPerSecond"],
            throughput.warm,
        ),
    );
    [
        list_global_throughput(throughput, Access::Write),
        vec![warm],
    ]
    .concat()
}

pub fn build_global_index(index: &StoreSchema) -> Literal {
    build_index(index, list_global_write_settings)
}

/// Builds a replica's entry for `index`, or `None` if `index` has no read settings.
pub fn build_replica_index(index: &StoreSchema) -> Option<Literal> {
    let settings = list_global_throughput(&index.throughput, Access::Read);
    let has_settings = settings.iter().any(|(_, value)| value.is_some());
    has_settings.then(|| {
        Literal::from_entries([vec![("IndexName", encode_text(&index.name))], settings].concat())
    })
}

pub fn list_global_properties(schema: &TableSchema) -> PropertyList {
    let settings = &schema.settings;
    let build_replica = |region: Option<Literal>, settings: &TableSettings| {
        let key = settings
            .kms_key
            .as_deref()
            .map(|key| Literal::from_entries(vec![("KMSMasterKeyId", encode_text(key))]));
        let replica_properties = vec![
            ("Region", region),
            (
                "TableClass",
                encode_text(INFREQUENT_ACCESS).filter(|_| schema.is_infrequent_access),
            ),
            ("SSESpecification", key),
            (
                "GlobalSecondaryIndexes",
                encode_list(
                    schema
                        .iter_indexes_by_kind(false)
                        .filter_map(build_replica_index),
                ),
            ),
        ];
        let read_settings = list_global_throughput(&schema.get_table().throughput, Access::Read);
        Literal::from_entries(
            [
                replica_properties,
                read_settings,
                list_regional_properties(settings),
            ]
            .concat(),
        )
    };
    // A KMS key and a Kinesis stream are regional, so other replicas omit them.
    let portable = TableSettings {
        kms_key: None,
        kinesis_stream: None,
        ..settings.clone()
    };
    let primary_replica = build_replica(build_intrinsic_function("Ref", "AWS::Region"), settings);
    let replicas = std::iter::once(primary_replica).chain(
        settings
            .replicas
            .iter()
            .map(|region| build_replica(encode_text(region), &portable)),
    );
    let mut properties = list_table_members(schema, list_global_write_settings);
    properties.retain(|(name, _)| *name != "TableClass");
    [
        properties,
        list_shared_properties(&portable),
        vec![("Replicas", encode_list(replicas))],
    ]
    .concat()
}

/// Builds the table resource `id`, followed by its auto scaling resources.
pub fn build_resources(
    schema: &TableSchema,
    id: &str,
    ids: &mut NameAllocator,
) -> Vec<(String, Literal)> {
    let is_global = !schema.settings.replicas.is_empty();
    let mut properties = if is_global {
        list_global_properties(schema)
    } else {
        let modeled = list_table_members(schema, super::list_throughput_members);
        [
            modeled,
            list_shared_properties(&schema.settings),
            list_regional_properties(&schema.settings),
        ]
        .concat()
    };
    properties.retain(|(name, _)| *name != "TableName" || schema.has_name);
    let table = Literal::from_entries(vec![
        (
            "Type",
            encode_text(if is_global {
                GLOBAL_TABLE_TYPE
            } else {
                TABLE_TYPE
            }),
        ),
        // A key change replaces the table. `Retain` prevents deletion of the replaced table's data.
        ("DeletionPolicy", encode_text("Retain")),
        ("UpdateReplacePolicy", encode_text("Retain")),
        ("Properties", Some(Literal::from_entries(properties))),
    ]);
    let mut resources = vec![(id.to_owned(), table)];
    for scalable_target in ScalableTarget::list_targets(schema)
        .iter()
        .filter(|_| !is_global)
    {
        resources.extend(build_scaling_resources(scalable_target, id, ids));
    }
    resources
}

pub fn generate_template(context: ExportContext, tables: &[TableSchema]) -> String {
    let mut ids = NameAllocator::default();
    let resources = tables
        .iter()
        .flat_map(|table| build_resources(table, &get_logical_id(context, table), &mut ids));
    let template = Literal::from_entries(vec![
        ("AWSTemplateFormatVersion", encode_text("2010-09-09")),
        ("Resources", Some(Literal::Table(resources.collect()))),
    ]);
    format_header_comment(context, tables, "#") + &format_yaml(&template.into())
}
