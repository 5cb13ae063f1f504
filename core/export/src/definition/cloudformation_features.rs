//! Writes the stream, point-in-time recovery and replicas that a design adds into the properties of
//! an imported CloudFormation table.

use super::PropertyList;
use super::changes::{SchemaChanges, create_edit_error};
use super::cloudformation::list_global_properties;
use super::settings::{list_regional_properties, list_shared_properties};
use keyheat_messages::msg;
use keyheat_scenario::tree::DefinitionTree;
use keyheat_scenario::{Diagnostic, Literal};

const REPLICAS: &str = "Replicas";

/// Sets each of `entries` that has a value. Other members of an existing property are preserved.
pub fn set_properties(properties: &mut DefinitionTree, entries: PropertyList) {
    for (name, value) in entries {
        let Some(mut value) = value.map(DefinitionTree::from) else {
            continue;
        };
        for (member, existing) in properties
            .get(name)
            .map_or(&[][..], DefinitionTree::as_entries)
        {
            if value.get(member).is_none() && member != "Ref" && !member.starts_with("Fn::") {
                value.set_entry(member, Some(existing.clone()));
            }
        }
        properties.set_entry(name, Some(value));
    }
}

/// `is_global` is true if `properties` are those of an `AWS::DynamoDB::GlobalTable`.
pub fn add_features(
    properties: &mut DefinitionTree,
    changes: &SchemaChanges,
    is_global: bool,
) -> Result<(), Diagnostic> {
    let added = changes.get_added_features();
    set_properties(properties, list_shared_properties(&added));
    if !is_global {
        set_properties(properties, list_regional_properties(&added));
        return match added.replicas.is_empty() {
            true => Ok(()),
            false => Err(msg!(
                "export-convert-to-global",
                table = &changes.old.get_table().name
            )
            .into()),
        };
    }
    if added.replicas.is_empty() && !added.point_in_time_recovery {
        return Ok(());
    }
    let Some(DefinitionTree::List(replicas)) = properties.get_mut(REPLICAS) else {
        return Err(create_edit_error(REPLICAS));
    };
    // A conditional replica is an `Fn::If`, which has no properties to set.
    for replica in replicas
        .iter_mut()
        .filter(|replica| replica.get("Region").is_some())
    {
        set_properties(replica, list_regional_properties(&added));
    }
    let generated =
        DefinitionTree::from(Literal::from_entries(list_global_properties(changes.new)));
    if let Some(DefinitionTree::List(candidates)) = generated.get(REPLICAS) {
        let is_added = |replica: &&DefinitionTree| {
            added
                .replicas
                .iter()
                .any(|region| replica.get_text("Region") == Some(region))
        };
        replicas.extend(candidates.iter().filter(is_added).cloned());
    }
    Ok(())
}
