//! Reads Terraform tables: the `aws_dynamodb_table` resource, and calls of the community module and
//! similar modules.

use super::declaration::{
    AttributeDeclaration, Declared, KeyDeclaration, KeyType, Scalar, ScalingDeclaration,
    StoreDeclaration, TableDeclaration,
};
use super::hcl_module::{TerraformModule, get_attribute_text, get_label, iter_names_after};
use super::{UNRESOLVED, format_scalar, get_elements};
use crate::prompts::PromptAnswers;
use hcl::Block;
use hcl::eval::Context;
use serde_json::{Value, json};

const ACCESS_PREFIXES: [&str; 2] = ["read", "write"];
/// The argument names that the resource and the modules use for GSIs and LSIs.
pub(super) const GLOBAL_INDEXES: [&str; 4] = [
    "global_secondary_index",
    "global_secondary_indexes",
    "global_secondary_index_map",
    "standalone_global_secondary_indexes",
];
pub(super) const LOCAL_INDEXES: [&str; 3] = [
    "local_secondary_index",
    "local_secondary_indexes",
    "local_secondary_index_map",
];

/// Returns the argument `name` inside `group`, which is a block in the resource and a map in the
/// module. Without `group`, returns the top-level argument.
pub(super) fn get_argument<'a>(arguments: &'a Value, group: &str, name: &str) -> &'a Value {
    match &arguments[group] {
        Value::Null => &arguments[name],
        Value::Array(_) => &arguments[group][0][name],
        missing if !missing[UNRESOLVED].is_null() => missing,
        map => &map[name],
    }
}

/// Applies `convert` to each element of `collection`, which is a list or a map keyed by name.
/// Unresolved values are unchanged.
pub(super) fn map_elements(collection: &Value, convert: impl Fn(&Value) -> Value) -> Vec<Value> {
    let convert_element = |element: &Value| {
        if element[UNRESOLVED].is_null() {
            convert(element)
        } else {
            element.clone()
        }
    };
    let convert_entry = |(name, entry): (&String, &Value)| {
        let mut entry = entry.clone();
        entry
            .as_object_mut()
            .map(|entry| entry.entry("name").or_insert(json!(name)));
        convert_element(&entry)
    };
    match collection {
        Value::Object(_) if !collection[UNRESOLVED].is_null() => vec![collection.clone()],
        Value::Object(map) => map.iter().map(convert_entry).collect(),
        // Validation reports a scalar as an error.
        Value::String(_) | Value::Number(_) | Value::Bool(_) => vec![collection.clone()],
        _ => get_elements(collection)
            .iter()
            .map(convert_element)
            .collect(),
    }
}

/// Returns the elements of the collections `names` of `arguments`.
fn list_elements(arguments: &Value, names: &[&str]) -> Vec<Value> {
    names
        .iter()
        .flat_map(|name| map_elements(&arguments[*name], Value::clone))
        .collect()
}

/// Returns the attribute types that a standalone index or a module declares with its keys.
fn list_key_types(store: &Value) -> Vec<AttributeDeclaration> {
    let in_schema = get_elements(&store["key_schema"])
        .iter()
        .map(|key| (&key["attribute_name"], &key["attribute_type"]));
    let in_arguments =
        ["hash_key", "range_key"].map(|key| (&store[key], &store[format!("{key}_type")]));
    in_schema
        .chain(in_arguments)
        .filter(|(_, attribute_type)| !attribute_type.is_null())
        .map(|(name, attribute_type)| AttributeDeclaration {
            name: Scalar::from_json(name),
            attribute_type: Scalar::from_json(attribute_type),
        })
        .collect()
}

/// Reads the arguments that a table and an index have in common.
fn read_store_declaration(arguments: &Value) -> StoreDeclaration {
    let read_scalar = |name: &str| Scalar::from_path(arguments, name);
    let read_grouped =
        |group: &str, name: &str| Scalar::from_json(get_argument(arguments, group, name));
    let read_key = |key: &Value| {
        KeyDeclaration::from_scalars(
            Scalar::from_path(key, "attribute_name"),
            Scalar::from_path(key, "key_type"),
        )
    };
    let keys = match &arguments["key_schema"] {
        Value::Null => vec![
            KeyDeclaration::new(read_scalar("hash_key"), KeyType::Hash),
            KeyDeclaration::new(read_scalar("range_key"), KeyType::Range),
        ],
        _ => list_elements(arguments, &["key_schema"])
            .iter()
            .map(read_key)
            .collect(),
    };
    let non_key_attributes = get_argument(arguments, "projection", "non_key_attributes");
    StoreDeclaration {
        name: read_scalar("index_name").or(read_scalar("name")),
        keys: Declared::Value(keys),
        projection_type: read_grouped("projection", "projection_type"),
        non_key_attributes: Declared::from_list(non_key_attributes, "", Scalar::from_json),
        provisioned_units: ACCESS_PREFIXES.map(|access| {
            read_scalar(&format!("{access}_capacity")).or(read_grouped(
                "provisioned_throughput",
                &format!("{access}_capacity_units"),
            ))
        }),
        warm_units: ACCESS_PREFIXES
            .map(|access| read_grouped("warm_throughput", &format!("{access}_units_per_second"))),
        max_on_demand_units: ACCESS_PREFIXES.map(|access| {
            read_grouped(
                "on_demand_throughput",
                &format!("max_{access}_request_units"),
            )
        }),
        ..StoreDeclaration::default()
    }
}

fn read_module_scaling(call: &Value) -> Vec<ScalingDeclaration> {
    let mut targets = Vec::new();
    if format_scalar(&call["autoscaling_enabled"]).as_deref() != Some("true") {
        return targets;
    }
    for (access_index, access) in ACCESS_PREFIXES.into_iter().enumerate() {
        let mut add_target = |index_name: &str, [min, max, target]: [&Value; 3]| {
            targets.extend((!max.is_null()).then(|| ScalingDeclaration {
                index_name: index_name.to_owned(),
                access_index,
                min_units: Scalar::from_json(min),
                max_units: Scalar::from_json(max),
                target_percent: Scalar::from_json(target),
                ..ScalingDeclaration::default()
            }));
        };
        let get_setting = |name: &str| get_argument(call, &format!("autoscaling_{access}"), name);
        add_target(
            "",
            [
                &call[format!("{access}_capacity")],
                get_setting("max_capacity"),
                get_setting("target_value"),
            ],
        );
        for (index_name, scaling) in call["autoscaling_indexes"]
            .as_object()
            .into_iter()
            .flatten()
        {
            let get_bound = |bound_name: &str| &scaling[format!("{access}_{bound_name}_capacity")];
            add_target(
                index_name,
                [get_bound("min"), get_bound("max"), &scaling["target_value"]],
            );
        }
    }
    targets
}

fn get_answer(answers: PromptAnswers, id: &str) -> Scalar {
    match answers.get(id) {
        Some(answer) => Scalar::Value(answer.to_owned()),
        None => Scalar::Unresolved(id.to_owned()),
    }
}

/// Returns the billing mode of `table`. The resource defaults to provisioned and the community
/// module to on-demand. Other modules require a prompt.
fn read_billing_mode(block: &Block, table: &Value, answers: PromptAnswers) -> Scalar {
    let is_community = get_attribute_text(block, "source").contains("terraform-aws-modules")
        || !table["attributes"].is_null();
    match Scalar::from_path(table, "billing_mode") {
        Scalar::Absent if block.identifier() != "module" => Scalar::Absent,
        Scalar::Absent if is_community => Scalar::Value("PAY_PER_REQUEST".to_owned()),
        Scalar::Absent => get_answer(answers, "billing_mode"),
        declared => declared,
    }
}

/// Returns the arguments of the GSIs of `table` that are declared as separate resources.
fn list_standalone_indexes(
    module: &TerraformModule,
    table: &Block,
    name: &Value,
    context: &Context,
) -> Vec<Value> {
    let list_instances = |block: &&Block| {
        let table_reference = get_attribute_text(block, "table_name");
        let references_table = iter_names_after(&table_reference, "aws_dynamodb_table.")
            .any(|matching| matching == get_label(table, 1));
        module
            .expand_instances(block, context)
            .into_iter()
            .map(|(_, index, _)| index)
            .filter(|index| references_table || index["table_name"] == *name)
            .collect::<Vec<_>>()
    };
    module
        .blocks
        .iter()
        .filter(|block| get_label(block, 0) == "aws_dynamodb_global_secondary_index")
        .flat_map(list_instances)
        .collect()
}

/// Reads a table from its evaluated `arguments`, without auto scaling. `standalone_indexes` are the
/// arguments of the GSIs that are separate resources.
pub(super) fn read_arguments(
    arguments: &Value,
    standalone_indexes: Vec<Value>,
) -> TableDeclaration {
    let mut global_indexes = list_elements(arguments, &GLOBAL_INDEXES);
    global_indexes.extend(standalone_indexes);
    let read_attribute = |attribute: &Value| AttributeDeclaration {
        name: Scalar::from_path(attribute, "name"),
        attribute_type: Scalar::from_path(attribute, "type"),
    };
    let attributes = list_elements(
        arguments,
        &["attribute", "attributes", "dynamodb_attributes"],
    )
    .iter()
    .map(read_attribute)
    .chain(
        global_indexes
            .iter()
            .chain([arguments])
            .flat_map(list_key_types),
    )
    .collect();
    let read_indexes =
        |indexes: &[Value]| Declared::Value(indexes.iter().map(read_store_declaration).collect());
    TableDeclaration {
        table: read_store_declaration(arguments),
        global_indexes: read_indexes(&global_indexes),
        local_indexes: read_indexes(&list_elements(arguments, &LOCAL_INDEXES)),
        attributes: Declared::Value(attributes),
        billing_mode: Scalar::from_path(arguments, "billing_mode"),
        table_class: Scalar::from_path(arguments, "table_class"),
        ..TableDeclaration::default()
    }
}

/// `arguments` are the evaluated arguments of `block`.
pub(super) fn read_table_declaration(
    module: &TerraformModule,
    block: &Block,
    arguments: &Value,
    context: &Context,
) -> TableDeclaration {
    let name = &arguments["name"];
    let mut declaration = read_arguments(
        arguments,
        list_standalone_indexes(module, block, name, context),
    );
    declaration.table.name = match Scalar::from_json(name) {
        // The name does not depend on an unset variable, so prompt for the entire name.
        Scalar::Unresolved(id) if !id.starts_with("var.") => {
            get_answer(module.answers, "table_name")
        }
        declared => declared,
    };
    declaration.billing_mode = read_billing_mode(block, arguments, module.answers);
    declaration.scaling = read_module_scaling(arguments);
    (declaration.scaling).extend(module.read_scaling_targets(block, name, context));
    declaration
}
