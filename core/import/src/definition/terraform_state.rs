//! Reads Terraform state, and the output of `terraform show -json` for a state or a plan.
//!
//! These files contain the secrets of every resource. Only the arguments of tables and of their
//! auto scaling are read, and the scenario keeps no text of the file.

use super::declaration::{Scalar, ScalingDeclaration};
use super::origin::DefinitionOrigin;
use super::settings::read_settings;
use super::terraform::read_arguments;
use super::terraform_settings::convert_settings;
use super::{ACCESS_NAMES, TableCandidate, get_elements};
use crate::context::ImportContext;
use crate::formats::json_layout::ObjectPrefix;
use crate::importer::{Importer, OpenedFile, parse_json_documents};
use crate::sniff::ReadError;
use keyheat_engine::data::records;
use keyheat_messages::msg;
use keyheat_scenario::DefinitionFormat;
use serde_json::Value;

/// One instance of a managed resource.
struct ResourceInstance<'a> {
    resource_type: &'a str,
    name: &'a str,
    /// The `count` index or the `for_each` key; null for a single instance.
    key: &'a Value,
    module: &'a str,
    attributes: &'a Value,
}

fn get_text<'a>(value: &'a Value, name: &str) -> &'a str {
    value[name].as_str().unwrap_or_default()
}

/// Appends the instances in `module` and its descendants. A state file is one module of this form.
fn collect_instances<'a>(module: &'a Value, output: &mut Vec<ResourceInstance<'a>>) {
    for resource in get_elements(&module["resources"])
        .iter()
        .filter(|resource| resource["mode"] != "data")
    {
        let stored = (get_elements(&resource["instances"]).iter())
            .filter(|instance| instance["deposed"].is_null())
            .map(|instance| (&instance["index_key"], &instance["attributes"]));
        let shown = (&resource["index"], &resource["values"]);
        for (key, attributes) in stored
            .chain([shown])
            .filter(|(_, attributes)| attributes.is_object())
        {
            output.push(ResourceInstance {
                resource_type: get_text(resource, "type"),
                name: get_text(resource, "name"),
                key,
                module: resource["module"]
                    .as_str()
                    .unwrap_or(get_text(module, "address")),
                attributes,
            });
        }
    }
    for child in get_elements(&module["child_modules"]) {
        collect_instances(child, output);
    }
}

/// Returns `value` without the empty strings and lists that represent unset arguments.
fn remove_unset_arguments(value: &Value) -> Value {
    let is_set =
        |member: &Value| *member != "" && member.as_array().is_none_or(|list| !list.is_empty());
    match value {
        Value::Object(map) => Value::Object(
            (map.iter())
                .filter(|(_, member)| is_set(member))
                .map(|(name, member)| (name.clone(), remove_unset_arguments(member)))
                .collect(),
        ),
        Value::Array(elements) => elements.iter().map(remove_unset_arguments).collect(),
        scalar => scalar.clone(),
    }
}

fn filter_by_type<'a>(
    instances: &'a [ResourceInstance],
    resource_type: &'a str,
) -> impl Iterator<Item = &'a Value> {
    (instances.iter())
        .filter(move |instance| instance.resource_type == resource_type)
        .map(|instance| instance.attributes)
}

fn read_scaling(instances: &[ResourceInstance], table_name: &str) -> Vec<ScalingDeclaration> {
    let read_target = |target: &Value| {
        let resource_id = get_text(target, "resource_id");
        let store = resource_id
            .strip_prefix("table/")?
            .strip_prefix(table_name)?;
        let index_name = if store.is_empty() {
            ""
        } else {
            store.strip_prefix("/index/")?
        };
        let dimension = get_text(target, "scalable_dimension");
        let policy = filter_by_type(instances, "aws_appautoscaling_policy").find(|policy| {
            policy["resource_id"] == resource_id && policy["scalable_dimension"] == dimension
        });
        Some(ScalingDeclaration {
            index_name: index_name.to_owned(),
            access_index: ACCESS_NAMES
                .iter()
                .position(|access| dimension.contains(access))?,
            min_units: Scalar::from_path(target, "min_capacity"),
            max_units: Scalar::from_path(target, "max_capacity"),
            target_percent: Scalar::from_path(
                policy.unwrap_or(&Value::Null),
                "target_tracking_scaling_policy_configuration.0.target_value",
            ),
            ..ScalingDeclaration::default()
        })
    };
    filter_by_type(instances, "aws_appautoscaling_target")
        .filter_map(read_target)
        .collect()
}

fn build_candidate(
    file: &str,
    table: &ResourceInstance,
    instances: &[ResourceInstance],
) -> TableCandidate {
    let arguments = remove_unset_arguments(table.attributes);
    let name = get_text(&arguments, "name");
    let standalone_indexes = filter_by_type(instances, "aws_dynamodb_global_secondary_index")
        .filter(|index| index["table_name"] == name)
        .map(remove_unset_arguments);
    let mut declaration = read_arguments(&arguments, standalone_indexes.collect());
    declaration.scaling = read_scaling(instances, name);
    declaration.region = get_text(&arguments, "arn")
        .split(':')
        .nth(3)
        .map(str::to_owned);
    let mut properties = convert_settings(&arguments);
    if let Some(replicas) = properties["Replicas"].as_array_mut() {
        // A replica's other attributes are mostly computed, such as its ARN.
        for replica in replicas.iter_mut().filter_map(Value::as_object_mut) {
            replica.retain(|name, _| ["RegionName", "kms_key_arn"].contains(&name.as_str()));
        }
    }
    let origin = DefinitionOrigin {
        format: DefinitionFormat::Terraform,
        address: Some(format!("aws_dynamodb_table.{}", table.name)),
        has_context: instances.len() > 1,
        is_state: true,
        settings: read_settings(&properties),
        ..DefinitionOrigin::default()
    };
    let key = super::format_scalar(table.key).unwrap_or_default();
    let parts = [table.module.trim_start_matches("module."), table.name, &key];
    let label: Vec<&str> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    TableCandidate::new(file, &label.join("."), declaration, origin)
}

pub struct TerraformStateImporter;

impl Importer for TerraformStateImporter {
    fn detect_format(&self, file: &OpenedFile) -> bool {
        let head = records::get_utf8_prefix(&file.stream.head);
        file.syntax.is_some() && head.trim_start().starts_with('{') && {
            let object = ObjectPrefix::from_json(head);
            object.has_any_member(&["planned_values"])
                || (object.has_any_member(&["terraform_version"])
                    && object.has_any_member(&[
                        "format_version",
                        "lineage",
                        "serial",
                        "resources",
                        "values",
                    ]))
        }
    }

    fn read_file(
        &mut self,
        context: &mut ImportContext,
        file: OpenedFile,
    ) -> Result<(), ReadError> {
        for document in parse_json_documents(&file.into_definition_text()?)? {
            let mut instances = Vec::new();
            for module in [
                &document,
                &document["values"]["root_module"],
                &document["planned_values"]["root_module"],
            ] {
                collect_instances(module, &mut instances);
            }
            let mut tables = (instances.iter())
                .filter(|instance| instance.resource_type == "aws_dynamodb_table")
                .peekable();
            if tables.peek().is_none() {
                context.add_no_data_note(msg!("no-table-defined"));
            }
            for table in tables {
                context.add_candidate(build_candidate(&context.file, table, &instances));
            }
        }
        Ok(())
    }
}
