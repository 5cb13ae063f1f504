//! Generates a CDK stack in TypeScript.

use super::cloudformation::{get_imported_logical_id, get_logical_id};
use super::settings::{build_kinesis_specification, build_sse_specification};
use super::{INFREQUENT_ACCESS, ScalableTarget, format_header_comment};
use crate::layout::{self, OutputSyntax, SourceNode, quote_string};
use crate::names::NameAllocator;
use crate::schema::{
    DeploymentRelation, KeyAttribute, StoreSchema, TableSchema, ThroughputSettings,
};
use crate::{ExportContext, names};
use keyheat_scenario::TableSettings;

fn build_property(name: &str, value: impl Into<SourceNode>) -> SourceNode {
    value.into().with_key(name)
}

fn build_read_write_props(names: [&str; 2], units: [Option<f64>; 2]) -> Vec<SourceNode> {
    names
        .into_iter()
        .zip(units)
        .filter_map(|(name, units)| Some(build_property(name, units?.to_string())))
        .collect()
}

fn build_key_prop(name: &str, attributes: &[KeyAttribute]) -> Option<SourceNode> {
    let build_attribute = |attribute: &KeyAttribute| {
        let kind = match attribute {
            KeyAttribute {
                is_binary: true, ..
            } => "dynamodb.AttributeType.BINARY",
            KeyAttribute {
                is_number: true, ..
            } => "dynamodb.AttributeType.NUMBER",
            _ => "dynamodb.AttributeType.STRING",
        };
        SourceNode::new_object([
            build_property("name", quote_string(&attribute.name)),
            build_property("type", kind),
        ])
    };
    match attributes {
        [] => None,
        [single] => Some(build_property(name, build_attribute(single))),
        multiple => Some(build_property(
            &format!("{name}s"),
            SourceNode::new_list(multiple.iter().map(build_attribute)),
        )),
    }
}

fn build_key_props(store_schema: &StoreSchema) -> Vec<SourceNode> {
    build_key_prop("partitionKey", &store_schema.pk)
        .filter(|_| !store_schema.is_local)
        .into_iter()
        .chain(build_key_prop("sortKey", &store_schema.sk))
        .collect()
}

fn build_throughput_props(throughput: &ThroughputSettings) -> Vec<SourceNode> {
    let mut members = build_read_write_props(
        ["readCapacity", "writeCapacity"],
        throughput.get_provisioned_units(),
    );
    members.extend(build_read_write_props(
        ["maxReadRequestUnits", "maxWriteRequestUnits"],
        throughput.max,
    ));
    let warm = build_read_write_props(
        ["readUnitsPerSecond", "writeUnitsPerSecond"],
        throughput.warm,
    );
    members.extend(
        (!warm.is_empty()).then(|| build_property("warmThroughput", SourceNode::new_object(warm))),
    );
    members
}

fn build_string_array(texts: &[String]) -> SourceNode {
    SourceNode::new_list(texts.iter().map(|text| quote_string(text).into()))
}

fn list_setting_props(settings: &TableSettings) -> Vec<SourceNode> {
    let stream = settings
        .stream
        .as_deref()
        .filter(|view| names::is_identifier(view));
    let mut recovery = vec![build_property("pointInTimeRecoveryEnabled", "true")];
    recovery.extend(
        settings
            .recovery_days
            .map(|days| build_property("recoveryPeriodInDays", days.to_string())),
    );
    let has_managed_key = settings.kms_encryption && settings.kms_key.is_none();
    let props = [
        settings
            .deletion_protection
            .then(|| build_property("deletionProtection", "true")),
        settings
            .ttl_attribute
            .as_deref()
            .map(|name| build_property("timeToLiveAttribute", quote_string(name))),
        stream.map(|view| build_property("stream", format!("dynamodb.StreamViewType.{view}"))),
        settings.point_in_time_recovery.then(|| {
            build_property(
                "pointInTimeRecoverySpecification",
                SourceNode::new_object(recovery),
            )
        }),
        has_managed_key
            .then(|| build_property("encryption", "dynamodb.TableEncryption.AWS_MANAGED")),
        settings
            .contributor_insights
            .then(|| build_property("contributorInsightsSpecification", "{ enabled: true }")),
        (!settings.replicas.is_empty())
            .then(|| build_property("replicationRegions", build_string_array(&settings.replicas))),
    ];
    props.into_iter().flatten().collect()
}

/// Builds the statement that assigns a `dynamodb.Table` construct to the expression `table`, such
/// as `this.table`.
fn build_table_construct(schema: &TableSchema, table: &str, construct_id: &str) -> SourceNode {
    let mut props: Vec<SourceNode> = schema
        .has_name
        .then(|| build_property("tableName", quote_string(&schema.get_table().name)))
        .into_iter()
        .collect();
    props.extend(build_key_props(schema.get_table()));
    props.extend(schema.is_infrequent_access.then(|| {
        build_property(
            "tableClass",
            format!("dynamodb.TableClass.{INFREQUENT_ACCESS}"),
        )
    }));
    props.push(build_property(
        "billingMode",
        format!("dynamodb.BillingMode.{}", schema.get_billing_mode()),
    ));
    props.extend(build_throughput_props(&schema.get_table().throughput));
    props.extend(list_setting_props(&schema.settings));
    SourceNode::new_call(
        &format!("{table} = new dynamodb.Table"),
        [
            "this".into(),
            quote_string(construct_id).into(),
            SourceNode::new_object(props),
        ],
    )
}

fn build_add_index_call(index: &StoreSchema, table: &str) -> SourceNode {
    let mut props = vec![build_property("indexName", quote_string(&index.name))];
    props.extend(build_key_props(index));
    props.push(build_property(
        "projectionType",
        format!("dynamodb.ProjectionType.{}", index.get_projection_type()),
    ));
    props.extend(
        index
            .get_non_key_attributes()
            .map(|names| build_property("nonKeyAttributes", build_string_array(names))),
    );
    props.extend(build_throughput_props(&index.throughput));
    let method = if index.is_local {
        "addLocalSecondaryIndex"
    } else {
        "addGlobalSecondaryIndex"
    };
    SourceNode::new_call(
        &format!("{table}.{method}"),
        [SourceNode::new_object(props)],
    )
}

fn format_scaling_statement(target: &ScalableTarget, table: &str) -> String {
    let access = target.access;
    let bounds = format!(
        "{{ minCapacity: {}, maxCapacity: {} }}",
        target.scaling.min_capacity, target.scaling.max_capacity
    );
    let call = match target.index {
        Some(index) => format!(
            "autoScaleGlobalSecondaryIndex{access}Capacity({}, {bounds})",
            quote_string(index)
        ),
        None => format!("autoScale{access}Capacity({bounds})"),
    };
    let percent = target.scaling.target_percent;
    let tracking = format!("scaleOnUtilization({{ targetUtilizationPercent: {percent} }})");
    let format_action = |action: &super::ScheduledMinimum| {
        format!(
            "      capacity.scaleOnSchedule({}, {{ schedule: Schedule.expression({}), minCapacity: {} }});\n",
            quote_string(&action.name),
            quote_string(&action.cron_expression),
            action.min_capacity
        )
    };
    let actions: String = target
        .list_scheduled_minimums()
        .iter()
        .map(format_action)
        .collect();
    match actions.is_empty() {
        true => format!("    {table}\n      .{call}\n      .{tracking};\n"),
        false => format!(
            "    {{\n      const capacity = {table}.{call};\n      capacity.{tracking};\n{actions}    }}\n"
        ),
    }
}

fn format_construct_id(schema: &TableSchema) -> String {
    match schema.relation {
        DeploymentRelation::Successor { version } => format!("{}V{version}", schema.id),
        DeploymentRelation::New | DeploymentRelation::InPlace => schema.id.clone(),
    }
}

/// Returns the name of the stack's property for each of `tables`.
fn list_member_names(tables: &[TableSchema]) -> Vec<String> {
    let mut members = NameAllocator::default();
    let allocate_member = |(position, table): (usize, &TableSchema)| {
        let has_successor = tables[position + 1..]
            .iter()
            .any(|other| other.id == table.id);
        let prefix = if has_successor { "previous " } else { "" };
        members.allocate_name(&names::to_camel_case(
            &format!("{prefix}{}", table.id),
            "table",
        ))
    };
    tables.iter().enumerate().map(allocate_member).collect()
}

fn format_statements(context: ExportContext, schema: &TableSchema, table: &str) -> String {
    let settings = &schema.settings;
    let construct_id = format_construct_id(schema);
    let mut calls = vec![build_table_construct(schema, table, &construct_id)];
    calls.extend(
        schema
            .list_indexes()
            .map(|index| build_add_index_call(index, table)),
    );
    let resource = format!("({table}.node.defaultChild as dynamodb.CfnTable)");
    if get_imported_logical_id(context, schema).is_some() {
        let logical_id = quote_string(&get_logical_id(context, schema));
        calls.push(SourceNode::new_call(
            &format!("{resource}.overrideLogicalId"),
            [logical_id.into()],
        ));
    }
    // The construct accepts a KMS key or Kinesis stream only as another construct, but `settings`
    // contains only their ids, so they are set with property overrides.
    let encryption =
        build_sse_specification(settings, "SSEEnabled").filter(|_| settings.kms_key.is_some());
    for (name, value) in [
        ("SSESpecification", encryption),
        (
            "KinesisStreamSpecification",
            build_kinesis_specification(settings),
        ),
    ] {
        let arguments = value.map(|value| [quote_string(name).into(), layout::build_json(&value)]);
        calls.extend(arguments.map(|arguments| {
            SourceNode::new_call(&format!("{resource}.addPropertyOverride"), arguments)
        }));
    }
    for (key, value) in &settings.tags {
        calls.push(SourceNode::new_call(
            &format!("Tags.of({table}).add"),
            [quote_string(key).into(), quote_string(value).into()],
        ));
    }
    let mut statements: String = calls
        .into_iter()
        .map(|call| {
            call.with_affixes("", ";")
                .format_lines(OutputSyntax::TypeScript, 2)
        })
        .collect();
    statements.extend(
        ScalableTarget::list_targets(schema)
            .iter()
            .map(|target| format_scaling_statement(target, table)),
    );
    statements
}

/// Generates the stack. In `tables`, a deployed table precedes its successor.
pub fn generate_stack(context: ExportContext, tables: &[TableSchema]) -> String {
    let members = list_member_names(tables);
    let declarations: String = members
        .iter()
        .map(|name| format!("  readonly {name}: dynamodb.Table;\n"))
        .collect();
    let statements: Vec<String> = tables
        .iter()
        .zip(members)
        .map(|(table, name)| format_statements(context, table, &format!("this.{name}")))
        .collect();
    let mut stores = tables.iter().flat_map(|table| &table.stores);
    let schedule_import = match stores.all(|store| store.throughput.schedule.is_empty()) {
        true => "",
        false => "import { Schedule } from \"aws-cdk-lib/aws-applicationautoscaling\";\n",
    };
    format!(
        r#"{}
import {{ Stack, type StackProps{} }} from "aws-cdk-lib";
{schedule_import}import * as dynamodb from "aws-cdk-lib/aws-dynamodb";
import type {{ Construct }} from "constructs";

export class {}Stack extends Stack {{
{declarations}
  constructor(scope: Construct, id: string, props?: StackProps) {{
    super(scope, id, props);

{}  }}
}}
"#,
        format_header_comment(context, tables, "//"),
        if tables.iter().all(|table| table.settings.tags.is_empty()) {
            ""
        } else {
            ", Tags"
        },
        names::to_pascal_case(&tables[0].get_table().name, "table"),
        statements.join("\n"),
    )
}
