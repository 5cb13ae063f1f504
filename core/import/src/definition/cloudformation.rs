//! Reads CloudFormation, SAM and serverless.yml templates, and AWS CLI input and output, which have
//! the same properties.

use super::condition::build_condition_prompt;
use super::declaration::{Scalar, ScalingDeclaration};
use super::includes;
use super::intrinsics::IntrinsicResolver;
use super::origin::{DefinitionOrigin, SourceFile};
use super::serverless::INCLUDED_DOCUMENTS;
use super::settings::{list_unknown_members, read_settings};
use super::{ACCESS_NAMES, TableCandidate, get_elements, properties, yaml};
use crate::context::ImportContext;
use crate::importer::{Importer, OpenedFile, parse_json_documents};
use crate::sniff::{InputFileFormat, ReadError};
use keyheat_messages::msg;
use keyheat_scenario::{DefinitionFormat, ScalingResources};
use serde_json::{Value, json};

/// Appends every resource at any depth of `value` to `output`, with its logical id.
fn collect_resources<'a>(value: &'a Value, id: &'a str, output: &mut Vec<(&'a str, &'a Value)>) {
    match value {
        Value::Object(_)
            if value["Type"]
                .as_str()
                .is_some_and(|resource_type| resource_type.starts_with("AWS::")) =>
        {
            output.push((id, value))
        }
        Value::Object(map) => map
            .iter()
            .filter(|(id, _)| *id != INCLUDED_DOCUMENTS)
            .for_each(|(id, child)| collect_resources(child, id, output)),
        Value::Array(elements) => elements
            .iter()
            .for_each(|child| collect_resources(child, id, output)),
        _ => {}
    }
}

/// Whether `document` contains a resource with the logical id `id`.
pub(super) fn has_resource(document: &Value, id: &str) -> bool {
    let mut resources = Vec::new();
    collect_resources(document, "", &mut resources);
    resources.iter().any(|(other, _)| *other == id)
}

/// Converts the `properties` of a SAM `SimpleTable`. The defaults are the string key `id` and
/// on-demand mode.
fn convert_simple_table(properties: &Value) -> Value {
    let key = Some(&properties["PrimaryKey"]["Name"])
        .filter(|name| !name.is_null())
        .cloned()
        .unwrap_or(json!("id"));
    let attribute_type = match properties["PrimaryKey"]["Type"].as_str() {
        Some("Number") => "N",
        Some("Binary") => "B",
        _ => "S",
    };
    let mut table = json!({
        "KeySchema": [{ "AttributeName": key, "KeyType": "HASH" }],
        "AttributeDefinitions": [{ "AttributeName": key, "AttributeType": attribute_type }],
        "BillingMode": if properties["ProvisionedThroughput"].is_null() { "PAY_PER_REQUEST" } else { "PROVISIONED" },
    });
    for name in list_unknown_members(properties, |name| name == "PrimaryKey") {
        table[&name] = properties[&name].clone();
    }
    table
}

/// Whether the JSON text of `value` contains `name` as a whole token.
fn contains_token(value: &Value, name: &str) -> bool {
    value
        .to_string()
        .split(|character: char| !character.is_alphanumeric() && !"-_.".contains(character))
        .any(|token| token == name)
}

/// Returns the Application Auto Scaling targets among `resources` that apply to `table` or its
/// indexes.
pub(super) fn read_scaling_targets(
    resources: &[(&str, &Value)],
    table: &TableCandidate,
    resolver: &IntrinsicResolver,
) -> Vec<ScalingDeclaration> {
    let filter_by_type = |resource_type: &'static str| {
        resources
            .iter()
            .filter(move |(_, resource)| resource["Type"] == resource_type)
    };
    let read_target = |(id, resource): &(&str, &Value)| {
        let properties = &resource["Properties"];
        let resource_id = &resource["Properties"]["ResourceId"];
        let is_disabled = !resource["Condition"].is_null()
            && resolver.resolve_value(&json!({ "Condition": resource["Condition"] })) == false;
        let resolved = resolver.resolve_value(resource_id);
        let references_name =
            |name: &str| contains_token(resource_id, name) || contains_token(&resolved, name);
        (!is_disabled && (references_name(&table.label) || references_name(&table.name)))
            .then_some(())?;
        let dimension = properties["ScalableDimension"].as_str()?;
        let indexes = table.declaration.global_indexes.as_slice().iter();
        let mut indexes = indexes.filter_map(|index| Some(index.name.as_value()?.as_str()));
        let index = if dimension.contains(":index:") {
            indexes.find(|name| references_name(name))?
        } else {
            ""
        };
        let mut policies = filter_by_type("AWS::ApplicationAutoScaling::ScalingPolicy");
        let policy = policies
            .find(|(_, policy)| contains_token(&policy["Properties"]["ScalingTargetId"], id));
        let tracking = policy.map_or(
            &Value::Null,
            |(_, policy)| &policy["Properties"]["TargetTrackingScalingPolicyConfiguration"],
        );
        let mut untranslated = list_unknown_members(tracking, |name| {
            ["TargetValue", "PredefinedMetricSpecification"].contains(&name)
        });
        untranslated.extend(list_unknown_members(properties, |name| {
            !["ScheduledActions", "SuspendedState"].contains(&name)
        }));
        let actions = resolver.resolve_value(&properties["ScheduledActions"]);
        let read_bounds = |action: &Value| {
            ["MinCapacity", "MaxCapacity"]
                .map(|name| Scalar::from_json(&action["ScalableTargetAction"][name]))
        };
        let resolve_scalar = |value: &Value| Scalar::from_json(&resolver.resolve_value(value));
        Some(ScalingDeclaration {
            index_name: index.to_owned(),
            access_index: ACCESS_NAMES
                .iter()
                .position(|access| dimension.contains(access))?,
            min_units: resolve_scalar(&properties["MinCapacity"]),
            max_units: resolve_scalar(&properties["MaxCapacity"]),
            target_percent: resolve_scalar(&tracking["TargetValue"]),
            resources: ScalingResources {
                target: Some((*id).to_owned()),
                policy: policy.map(|(id, _)| (*id).to_owned()),
            },
            scheduled_bounds: get_elements(&actions).iter().map(read_bounds).collect(),
            untranslated,
        })
    };
    filter_by_type("AWS::ApplicationAutoScaling::ScalableTarget")
        .filter_map(read_target)
        .collect()
}

/// Returns the Regions of the custom resources with which CDK's `replicationRegions` replicates the
/// table `id`.
fn list_cdk_replicas(document: &Value, id: &str, resolver: &IntrinsicResolver) -> Vec<String> {
    let resources = document["Resources"].as_object().into_iter().flatten();
    resources
        .filter(|(_, resource)| {
            resource["Type"] == "Custom::DynamoDBReplica"
                && resource["Properties"]["TableName"]["Ref"] == id
        })
        .map(|(_, resource)| resolver.resolve_value(&resource["Properties"]["Region"]))
        .filter_map(|region| region.as_str().map(str::to_owned))
        .collect()
}

/// Moves the replica in the stack's own Region to the start of `Replicas`, from which the table's
/// settings are read. If no replica has that Region, the CDK lists it last.
fn move_home_replica_first(
    properties: &mut Value,
    is_from_cdk: bool,
    resolver: &IntrinsicResolver,
) {
    let Some(replicas) = properties.get_mut("Replicas").and_then(Value::as_array_mut) else {
        return;
    };
    let stack_region = resolver.resolve_value(&json!({ "Ref": "AWS::Region" }));
    let home_index = replicas
        .iter()
        .position(|replica| replica["Region"] == stack_region)
        .or(replicas.len().checked_sub(1).filter(|_| is_from_cdk));
    if let Some(home_index) = home_index {
        replicas[..=home_index].rotate_right(1);
    }
}

/// Whether the CDK synthesized `resource`, which is in `document`.
fn is_cdk_resource(document: &Value, resource: &Value) -> bool {
    !resource["Metadata"]["aws:cdk:path"].is_null()
        || !document["Resources"]["CDKMetadata"].is_null()
        || !document["Parameters"]["BootstrapVersion"].is_null()
}

/// Reads a CreateTable request, or a response that describes a table.
fn read_api_table(
    table: &Value,
    is_response: bool,
    path: &str,
    file: &SourceFile,
) -> TableCandidate {
    let reports_state = ["TableStatus", "TableArn", "ItemCount"]
        .iter()
        .any(|name| !table[*name].is_null());
    let mut origin = DefinitionOrigin {
        settings: read_settings(table),
        ..DefinitionOrigin::default()
    };
    if is_response || reports_state {
        origin.format = DefinitionFormat::DescribeTable;
    } else {
        origin.files.push(file.clone());
    }
    let declaration = properties::read_table_declaration(table, !is_response && !reports_state);
    TableCandidate::new(path, "table", declaration, origin)
}

fn add_resource_attributes(origin: &mut DefinitionOrigin, resource: &Value) {
    origin.settings.retain = resource["DeletionPolicy"] == "Retain";
    let is_known = |name: &str| match name {
        "DeletionPolicy" | "UpdateReplacePolicy" => {
            resource[name] == "Retain" || resource[name] == "Delete"
        }
        _ => ["Type", "Properties", "Metadata"].contains(&name),
    };
    origin
        .settings
        .untranslated
        .extend(list_unknown_members(resource, is_known));
}

/// Adds a candidate for each table in `document`. `source` is the text of the file that contains
/// `document`.
pub(super) fn read_template(context: &mut ImportContext, document: &Value, source: &str) {
    let initial_count = context.candidates.len();
    let file = SourceFile::new(&context.file, source);
    for (table, is_response) in [
        (document, false),
        (&document["Table"], true),
        (&document["TableDescription"], true),
    ] {
        if table["KeySchema"].is_array() {
            context.add_candidate(read_api_table(table, is_response, &context.file, &file));
        }
    }

    let mut all_resources = Vec::new();
    collect_resources(document, "table", &mut all_resources);
    for (id, resource) in &all_resources {
        let resolver = IntrinsicResolver::new(document, context.answers);
        let properties = match resource["Type"].as_str().unwrap_or_default() {
            "AWS::DynamoDB::Table" => resolver.resolve_value(&resource["Properties"]),
            "AWS::DynamoDB::GlobalTable" => {
                let mut properties = resolver.resolve_value(&resource["Properties"]);
                let is_from_cdk = is_cdk_resource(document, resource);
                move_home_replica_first(&mut properties, is_from_cdk, &resolver);
                properties
            }
            "AWS::Serverless::SimpleTable" => {
                convert_simple_table(&resolver.resolve_value(&resource["Properties"]))
            }
            _ => continue,
        };
        let is_plain_table =
            resource["Type"] == "AWS::DynamoDB::Table" && properties == resource["Properties"];
        let other_sections = list_unknown_members(document, |name| {
            ["Resources", "AWSTemplateFormatVersion"].contains(&name)
        });
        let origin = DefinitionOrigin {
            format: DefinitionFormat::CloudFormation,
            address: Some((*id).to_owned()),
            files: vec![file.clone()],
            has_context: !is_plain_table
                || !other_sections.is_empty()
                || document["Resources"]
                    .as_object()
                    .is_some_and(|resources| resources.len() > 1),
            ..DefinitionOrigin::default()
        };
        let declaration = properties::read_table_declaration(&properties, true);
        let mut table = TableCandidate::new(&context.file, id, declaration, origin);
        let scaling = read_scaling_targets(&all_resources, &table, &resolver);
        table.declaration.scaling.splice(..0, scaling);
        table.origin.settings = read_settings(&properties);
        (table.origin.settings.replicas).extend(list_cdk_replicas(document, id, &resolver));
        add_resource_attributes(&mut table.origin, resource);
        table.origin.condition =
            build_condition_prompt(document, resource, &table.name, context.answers)
                .or_else(|| includes::build_includes_prompt(document, &table, context.answers));
        table.origin.error = includes::find_unsupported_transform(document, id, resource);
        context.add_candidate(table);
    }
    if context.candidates.len() == initial_count {
        context.add_no_data_note(msg!("no-table-defined"));
    }
}

pub struct CloudFormationImporter;

impl Importer for CloudFormationImporter {
    fn detect_format(&self, file: &OpenedFile) -> bool {
        file.syntax == Some(InputFileFormat::Yaml) || file.is_json_definition
    }

    fn read_file(
        &mut self,
        context: &mut ImportContext,
        file: OpenedFile,
    ) -> Result<(), ReadError> {
        let is_json = file.is_json_definition;
        let source = file.into_definition_text()?;
        let documents = if is_json {
            parse_json_documents(&source)?
        } else {
            // Other tools' templates, such as Helm's, are often not valid YAML.
            let may_define_table = source.contains("AWS::") || source.contains("KeySchema");
            yaml::parse_values(&source).map_err(|cause| match may_define_table {
                true => ReadError::Invalid(cause),
                false => ReadError::Unrecognized(cause),
            })?
        };
        for document in &documents {
            let requests = document.as_array().filter(|_| is_json);
            for template in requests.map_or(std::slice::from_ref(document), Vec::as_slice) {
                read_template(context, template, &source);
            }
        }
        Ok(())
    }
}
