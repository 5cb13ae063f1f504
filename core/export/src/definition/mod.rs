//! Generates the table's definition, with indexes and capacity, for each provisioning tool.

mod bucket;
mod cdk;
mod changes;
mod cloudformation;
mod cloudformation_edit;
mod cloudformation_features;
mod cloudformation_successor;
mod hcl_block;
mod hcl_editor;
mod lifecycle;
mod notes;
mod render;
mod settings;
mod terraform;
mod terraform_edit;
mod terraform_successor;
mod tree_text;
mod validation;
mod workbench;

pub(super) use notes::describe_migration;
pub(super) use render::{get_source_file_name, render_definition};

use super::ExportContext;
use super::layout::{self, OutputSyntax};
use super::schema::{KeyAttribute, ScalingSettings, StoreSchema, TableSchema, ThroughputSettings};
use keyheat_engine::plan::Access;
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_scenario::Literal;

const ACCESS_NAMES: [&str; 2] = ["Read", "Write"];
const INFREQUENT_ACCESS: &str = "STANDARD_INFREQUENT_ACCESS";

type PropertyList = Vec<(&'static str, Option<Literal>)>;

fn encode_text(text: &str) -> Option<Literal> {
    Some(text.into())
}

/// Returns `None` if `elements` is empty, because AWS rejects empty lists.
fn encode_list(elements: impl Iterator<Item = Literal>) -> Option<Literal> {
    Some(elements.collect::<Vec<_>>())
        .filter(|elements| !elements.is_empty())
        .map(Literal::List)
}

fn encode_read_write_pair(names: [&str; 2], units: [Option<f64>; 2]) -> Option<Literal> {
    let members = names
        .into_iter()
        .zip(units)
        .map(|(name, units)| (name, units.map(Literal::from)));
    units
        .iter()
        .any(Option::is_some)
        .then(|| Literal::from_entries(members.collect()))
}

fn build_provisioned_throughput(throughput: &ThroughputSettings) -> Option<Literal> {
    encode_read_write_pair(
        ["ReadCapacityUnits", "WriteCapacityUnits"],
        throughput.provisioned?.map(Some),
    )
}

fn list_throughput_members(throughput: &ThroughputSettings) -> PropertyList {
    vec![
        (
            "ProvisionedThroughput",
            build_provisioned_throughput(throughput),
        ),
        (
            "OnDemandThroughput",
            encode_read_write_pair(
                ["MaxReadRequestUnits", "MaxWriteRequestUnits"],
                throughput.max,
            ),
        ),
        (
            "WarmThroughput",
            encode_read_write_pair(
                ["ReadUnitsPerSecond", "WriteUnitsPerSecond"],
                throughput.warm,
            ),
        ),
    ]
}

fn build_typed_attribute(name: &str, type_code: &str) -> Literal {
    Literal::from_entries(vec![
        ("AttributeName", encode_text(name)),
        ("AttributeType", encode_text(type_code)),
    ])
}

fn build_attribute_definition(attribute: &KeyAttribute) -> Literal {
    build_typed_attribute(&attribute.name, attribute.get_type_code())
}

fn build_key_schema(store_schema: &StoreSchema) -> Option<Literal> {
    let build_element = |(attribute, role): (&KeyAttribute, &str)| {
        Literal::from_entries(vec![
            ("AttributeName", encode_text(&attribute.name)),
            ("KeyType", encode_text(role)),
        ])
    };
    encode_list(store_schema.iter_key_schema().map(build_element))
}

fn build_projection(index: &StoreSchema) -> Option<Literal> {
    Some(Literal::from_entries(vec![
        ("ProjectionType", encode_text(index.get_projection_type())),
        (
            "NonKeyAttributes",
            index.get_non_key_attributes().map(Literal::from_texts),
        ),
    ]))
}

fn format_table_class(schema: &TableSchema) -> &'static str {
    if schema.is_infrequent_access {
        INFREQUENT_ACCESS
    } else {
        "STANDARD"
    }
}

/// Builds the definition of `index`. `list_throughput` returns the capacity settings, which differ
/// for a global table.
fn build_index(
    index: &StoreSchema,
    list_throughput: fn(&ThroughputSettings) -> PropertyList,
) -> Literal {
    let keys = vec![
        ("IndexName", encode_text(&index.name)),
        ("KeySchema", build_key_schema(index)),
        ("Projection", build_projection(index)),
    ];
    Literal::from_entries([keys, list_throughput(&index.throughput)].concat())
}

/// Returns the name, keys, indexes and capacity, in the format that a CreateTable request and
/// CloudFormation share.
fn list_table_members(
    schema: &TableSchema,
    list_throughput: fn(&ThroughputSettings) -> PropertyList,
) -> PropertyList {
    let list_indexes = |local: bool| {
        encode_list(
            schema
                .iter_indexes_by_kind(local)
                .map(|index| build_index(index, list_throughput)),
        )
    };
    let keys = vec![
        ("TableName", encode_text(&schema.get_table().name)),
        (
            "AttributeDefinitions",
            encode_list(
                schema
                    .list_key_attributes()
                    .into_iter()
                    .map(build_attribute_definition),
            ),
        ),
        ("KeySchema", build_key_schema(schema.get_table())),
        (
            "TableClass",
            encode_text(INFREQUENT_ACCESS).filter(|_| schema.is_infrequent_access),
        ),
        ("BillingMode", encode_text(schema.get_billing_mode())),
    ];
    let indexes = vec![
        ("GlobalSecondaryIndexes", list_indexes(false)),
        ("LocalSecondaryIndexes", list_indexes(true)),
    ];
    [
        keys,
        list_throughput(&schema.get_table().throughput),
        indexes,
    ]
    .concat()
}

/// The read or write capacity of a table or GSI that Application Auto Scaling manages.
pub struct ScalableTarget<'a> {
    index: Option<&'a str>,
    /// `Read` or `Write`.
    access: &'static str,
    scaling: ScalingSettings,
    schedule: &'a [keyheat_scenario::ScheduledAction],
}

/// A scheduled action of one `ScalableTarget`.
struct ScheduledMinimum {
    name: String,
    cron_expression: String,
    min_capacity: f64,
}

impl<'a> ScalableTarget<'a> {
    fn list_targets(schema: &'a TableSchema) -> Vec<Self> {
        let iter_store_targets = |(store_index, store_schema): (usize, &'a StoreSchema)| {
            let index = (store_index > 0).then_some(store_schema.name.as_str());
            let accesses = store_schema
                .throughput
                .scaling
                .into_iter()
                .zip(ACCESS_NAMES);
            accesses.filter_map(move |(scaling, access)| {
                Some(Self {
                    index,
                    access,
                    scaling: scaling?,
                    schedule: &store_schema.throughput.schedule,
                })
            })
        };
        schema
            .stores
            .iter()
            .chain(&schema.retained)
            .enumerate()
            .flat_map(iter_store_targets)
            .collect()
    }

    fn get_access(&self) -> Access {
        if self.access == ACCESS_NAMES[Access::Write] {
            Access::Write
        } else {
            Access::Read
        }
    }

    /// Returns the store and the access, such as `table Read`, from which resource names are
    /// derived.
    fn format_label(&self) -> String {
        format!("{} {}", self.index.unwrap_or("table"), self.access)
    }

    fn format_resource_id(&self, table: &str) -> String {
        self.index.map_or(format!("table/{table}"), |index| {
            format!("table/{table}/index/{index}")
        })
    }

    fn format_dimension(&self) -> String {
        format!(
            "dynamodb:{}:{}CapacityUnits",
            if self.index.is_some() {
                "index"
            } else {
                "table"
            },
            self.access
        )
    }

    fn list_scheduled_minimums(&self) -> Vec<ScheduledMinimum> {
        let build_minimum = |(index, action): (usize, &keyheat_scenario::ScheduledAction)| {
            Some(ScheduledMinimum {
                name: format!("{}Minimum{}", self.access, index + 1),
                cron_expression: action.time.to_cron_expression(),
                min_capacity: action.min[self.get_access()]?
                    .0
                    .min(self.scaling.max_capacity),
            })
        };
        self.schedule
            .iter()
            .enumerate()
            .filter_map(build_minimum)
            .collect()
    }

    fn format_metric_type(&self) -> String {
        format!("DynamoDB{}CapacityUtilization", self.access)
    }

    fn build_scaling_policy(&self) -> Literal {
        let metric = Literal::from_entries(vec![(
            "PredefinedMetricType",
            encode_text(&self.format_metric_type()),
        )]);
        Literal::from_entries(vec![
            ("TargetValue", Some(self.scaling.target_percent.into())),
            ("PredefinedMetricSpecification", Some(metric)),
        ])
    }

    fn format_cli_commands(&self, table: &str) -> String {
        let resource = self.format_resource_id(table);
        let dimension = self.format_dimension();
        let target = format!(
            "--service-namespace dynamodb --resource-id {resource} --scalable-dimension {dimension}"
        );
        let format_action = |action: &ScheduledMinimum| {
            format!(
                " && aws application-autoscaling put-scheduled-action {target} --scheduled-action-name {} \
                 --schedule '{}' --scalable-target-action MinCapacity={}",
                action.name, action.cron_expression, action.min_capacity
            )
        };
        let actions: String = self
            .list_scheduled_minimums()
            .iter()
            .map(format_action)
            .collect();
        format!(
            "aws application-autoscaling register-scalable-target {target} --min-capacity {} --max-capacity {} && \
             aws application-autoscaling put-scaling-policy {target} --policy-name {} --policy-type TargetTrackingScaling \
             --target-tracking-scaling-policy-configuration '{}'{actions}",
            self.scaling.min_capacity,
            self.scaling.max_capacity,
            self.format_metric_type(),
            layout::build_json(&self.build_scaling_policy()).format_inline(OutputSyntax::Json),
        )
    }
}

/// Formats a file's header comment: its heading, and the attributes that writers must add.
fn format_header_comment(
    context: ExportContext,
    tables: &[TableSchema],
    comment_prefix: &str,
) -> String {
    let workload = &context.evaluation.assessment.workload;
    let descriptions: Vec<String> = tables
        .iter()
        .flat_map(|table| table.describe_added_attributes(workload))
        .collect();
    let introduction = (!descriptions.is_empty())
        .then(|| context.catalogue.format_message(&msg!("export-recipes")));
    let lines = std::iter::once(context.format_heading())
        .chain(introduction)
        .chain(descriptions.iter().map(|line| format!("  {line}")));
    lines
        .map(|line| format!("{comment_prefix} {}\n", line.trim_end()))
        .collect()
}

/// Returns a note that lists `names`, the imported settings that the export omits, or `None` if
/// `names` is empty.
fn describe_omitted_settings(names: &[String]) -> Option<Message> {
    (!names.is_empty()).then(|| msg!("export-settings-omitted", names = names.join("`, `")))
}

/// Returns a note that lists `addresses`, the resources that reference the old table and are not
/// copied for its successor, or `None` if `addresses` is empty.
fn describe_dependent_resources(addresses: &[String]) -> Option<Message> {
    (!addresses.is_empty()).then(|| msg!("export-dependents", addresses = addresses.join("`, `")))
}
