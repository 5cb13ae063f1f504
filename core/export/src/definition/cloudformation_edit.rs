//! Applies a design to the imported CloudFormation template or CreateTable request, and preserves
//! all other content.

use super::changes::{ScalingChange, SchemaChanges, create_edit_error};
use super::cloudformation::{
    GLOBAL_TABLE_TYPE, TABLE_TYPE, build_global_index, build_replica_index, build_resources,
    build_scaling_resources, get_logical_id,
};
use super::cloudformation_features::{add_features, set_properties};
use super::cloudformation_successor::{convert_to_successor, list_dependent_resources};
use super::settings::list_request_members;
use super::tree_text::format_in_source_syntax;
use super::{
    ScalableTarget, build_attribute_definition, build_index, describe_dependent_resources,
    format_table_class, list_throughput_members,
};
use crate::ExportContext;
use crate::names::NameAllocator;
use crate::schema::{DeploymentRelation, StoreSchema, TableSchema};
use keyheat_messages::Message;
use keyheat_scenario::tree::DefinitionTree;
use keyheat_scenario::{Diagnostic, Literal, ScalingResources};

pub const GLOBAL_INDEXES: &str = "GlobalSecondaryIndexes";
pub const ATTRIBUTES: &str = "AttributeDefinitions";
const DELETION_PROTECTION: &str = "DeletionProtectionEnabled";

fn encode_literal(value: impl Into<Literal>) -> Option<DefinitionTree> {
    Some(DefinitionTree::from(value.into()))
}

/// Returns the list at `key` in `parent`, creating it if it is missing.
fn get_or_create_list<'a>(
    parent: &'a mut DefinitionTree,
    key: &str,
) -> Result<&'a mut Vec<DefinitionTree>, Diagnostic> {
    if parent
        .get(key)
        .is_none_or(|list| *list == DefinitionTree::Null)
    {
        parent.set_entry(key, Some(DefinitionTree::List(Vec::new())));
    }
    match parent.get_mut(key) {
        Some(DefinitionTree::List(elements)) => Ok(elements),
        _ => Err(create_edit_error(key)),
    }
}

pub fn append_element(
    parent: &mut DefinitionTree,
    key: &str,
    element: DefinitionTree,
) -> Result<(), Diagnostic> {
    get_or_create_list(parent, key)?.push(element);
    Ok(())
}

/// Removes from the list at `key` the element whose member `name_key` is `name`, and then the list if it is empty.
pub fn remove_element(
    parent: &mut DefinitionTree,
    key: &str,
    name_key: &str,
    name: &str,
) -> Result<(), Diagnostic> {
    let elements = get_or_create_list(parent, key)?;
    let position = elements
        .iter()
        .position(|element| element.get_text(name_key) == Some(name));
    elements.remove(position.ok_or_else(|| create_edit_error(name))?);
    if elements.is_empty() {
        parent.set_entry(key, None);
    }
    Ok(())
}

/// Updates in `store` only the throughput values that differ between `old` and `new`, which
/// preserves the other values' expressions.
fn edit_throughput(store: &mut DefinitionTree, old: &StoreSchema, new: &StoreSchema) {
    for ((key, old_value), (_, new_value)) in list_throughput_members(&old.throughput)
        .into_iter()
        .zip(list_throughput_members(&new.throughput))
    {
        let [old_value, new_value] =
            [old_value, new_value].map(|value| value.map(DefinitionTree::from));
        if old_value == new_value {
            continue;
        }
        let is_literal = |group: &&mut DefinitionTree| {
            group
                .as_entries()
                .iter()
                .any(|(name, _)| name.contains("Units"))
        };
        match (store.get_mut(key).filter(is_literal), old_value, new_value) {
            (Some(group), Some(old_value), Some(new_value)) => {
                for (name, _) in old_value.as_entries().iter().chain(new_value.as_entries()) {
                    if old_value.get(name) != new_value.get(name) {
                        group.set_entry(name, new_value.get(name).cloned());
                    }
                }
            }
            (_, _, new_value) => store.set_entry(key, new_value),
        }
    }
}

fn edit_indexes(
    properties: &mut DefinitionTree,
    changes: &SchemaChanges,
    build: fn(&StoreSchema) -> Literal,
) -> Result<(), Diagnostic> {
    for index in changes.list_removed_indexes() {
        remove_element(properties, GLOBAL_INDEXES, "IndexName", &index.name)?;
    }
    for attribute in changes.list_removed_attributes() {
        remove_element(properties, ATTRIBUTES, "AttributeName", &attribute.name)?;
    }
    for attribute in changes.list_added_attributes() {
        append_element(
            properties,
            ATTRIBUTES,
            build_attribute_definition(attribute).into(),
        )?;
    }
    for index in changes.list_added_indexes() {
        append_element(properties, GLOBAL_INDEXES, build(index).into())?;
    }
    Ok(())
}

fn edit_properties(
    properties: &mut DefinitionTree,
    changes: &SchemaChanges,
) -> Result<(), Diagnostic> {
    if changes.has_billing_mode_change() {
        properties.set_entry(
            "BillingMode",
            encode_literal(changes.new.get_billing_mode()),
        );
    }
    if changes.has_table_class_change() {
        properties.set_entry(
            "TableClass",
            encode_literal(format_table_class(changes.new)),
        );
    }
    edit_throughput(properties, changes.old.get_table(), changes.new.get_table());
    for (old, new) in changes.list_resized_indexes() {
        let mut indexes = get_or_create_list(properties, GLOBAL_INDEXES)?.iter_mut();
        let index = indexes.find(|index| index.get_text("IndexName") == Some(&old.name));
        edit_throughput(index.ok_or_else(|| create_edit_error(&old.name))?, old, new);
    }
    edit_indexes(properties, changes, |index| {
        build_index(index, list_throughput_members)
    })
}

fn edit_global_properties(
    properties: &mut DefinitionTree,
    changes: &SchemaChanges,
) -> Result<(), Diagnostic> {
    // Each replica may have different capacity settings, but the design has only one set.
    if changes.has_throughput_change() {
        return Err(create_edit_error(GLOBAL_TABLE_TYPE));
    }
    for replica in get_or_create_list(properties, "Replicas")? {
        if changes.has_table_class_change() {
            replica.set_entry(
                "TableClass",
                encode_literal(format_table_class(changes.new)),
            );
        }
        for index in changes.list_removed_indexes() {
            if let Some(DefinitionTree::List(entries)) = replica.get_mut(GLOBAL_INDEXES) {
                entries.retain(|entry| entry.get_text("IndexName") != Some(&index.name));
            }
        }
        for entry in changes
            .list_added_indexes()
            .into_iter()
            .filter_map(build_replica_index)
        {
            append_element(replica, GLOBAL_INDEXES, entry.into())?;
        }
    }
    edit_indexes(properties, changes, build_global_index)
}

/// Finds the map that contains the resource `id`, at any depth of `tree`.
fn find_resources<'a>(tree: &'a mut DefinitionTree, id: &str) -> Option<&'a mut DefinitionTree> {
    if tree
        .get(id)
        .and_then(|resource| resource.get_text("Type"))
        .is_some_and(|kind| kind.starts_with("AWS::"))
    {
        return Some(tree);
    }
    match tree {
        DefinitionTree::Map(entries) => entries
            .iter_mut()
            .find_map(|(_, value)| find_resources(value, id)),
        DefinitionTree::List(elements) => elements
            .iter_mut()
            .find_map(|element| find_resources(element, id)),
        _ => None,
    }
}

fn get_properties<'a>(
    resources: &'a mut DefinitionTree,
    id: &str,
) -> Result<&'a mut DefinitionTree, Diagnostic> {
    let properties = resources
        .get_mut(id)
        .and_then(|resource| resource.get_mut("Properties"));
    let is_literal = |properties: &&mut DefinitionTree| {
        properties
            .as_entries()
            .iter()
            .any(|(key, _)| !key.starts_with("Fn::"))
    };
    properties
        .filter(is_literal)
        .ok_or_else(|| create_edit_error(id))
}

struct TemplateEditor<'a> {
    resources: &'a mut DefinitionTree,
    /// The imported table's logical id, and its resource before any edit.
    id: &'a str,
    original: DefinitionTree,
    ids: NameAllocator,
}

impl TemplateEditor<'_> {
    /// Adds `resource` as `id`, with the table's `Condition`.
    fn add_resource(&mut self, id: &str, mut resource: DefinitionTree) {
        resource.set_entry("Condition", self.original.get("Condition").cloned());
        self.resources.set_entry(id, Some(resource));
    }

    fn add_scaling_resources(&mut self, scalable_target: &ScalableTarget, table_id: &str) {
        for (id, resource) in build_scaling_resources(scalable_target, table_id, &mut self.ids) {
            self.add_resource(&id, resource.into());
        }
    }

    fn edit_scaling_resources(&mut self, changes: &SchemaChanges) -> Result<(), Diagnostic> {
        let table_id = self.id;
        for change in changes.list_scaling_changes()? {
            match change {
                ScalingChange::Add(scalable_target) => {
                    self.add_scaling_resources(&scalable_target, table_id)
                }
                ScalingChange::Remove(ScalingResources { target, policy }) => {
                    target
                        .iter()
                        .chain(policy)
                        .for_each(|id| self.resources.set_entry(id, None));
                }
                ScalingChange::Update {
                    resources,
                    old,
                    new,
                } => {
                    let target = get_properties(
                        self.resources,
                        resources.target.as_deref().unwrap_or_default(),
                    )?;
                    if old.is_none_or(|old| old.min_capacity != new.min_capacity) {
                        target.set_entry("MinCapacity", encode_literal(new.min_capacity));
                    }
                    if old.is_none_or(|old| old.max_capacity != new.max_capacity) {
                        target.set_entry("MaxCapacity", encode_literal(new.max_capacity));
                    }
                    if old.is_none_or(|old| old.target_percent != new.target_percent) {
                        let id = resources.policy.as_deref().unwrap_or("TargetValue");
                        let tracking = get_properties(self.resources, id)?
                            .get_mut("TargetTrackingScalingPolicyConfiguration");
                        tracking
                            .ok_or_else(|| create_edit_error(id))?
                            .set_entry("TargetValue", encode_literal(new.target_percent));
                    }
                }
            }
        }
        Ok(())
    }

    /// Replaces a SAM `SimpleTable`, which supports neither indexes nor deletion protection, with
    /// the table that SAM would generate.
    fn expand_simple_table(&mut self, old: &TableSchema) {
        let (_, generated) =
            build_resources(old, self.id, &mut NameAllocator::default()).swap_remove(0);
        let mut properties = DefinitionTree::from(generated)
            .get("Properties")
            .cloned()
            .unwrap_or_default();
        for (key, value) in self
            .original
            .get("Properties")
            .map_or(&[][..], DefinitionTree::as_entries)
        {
            let build_tag = |(name, value): &(String, DefinitionTree)| {
                DefinitionTree::Map(vec![
                    ("Key".to_owned(), DefinitionTree::Text(name.clone())),
                    ("Value".to_owned(), value.clone()),
                ])
            };
            match key.as_str() {
                "PrimaryKey" => {}
                "Tags" => properties.set_entry(
                    key,
                    Some(DefinitionTree::List(
                        value.as_entries().iter().map(build_tag).collect(),
                    )),
                ),
                _ => properties.set_entry(key, Some(value.clone())),
            }
        }
        self.original.set_entry("Type", encode_literal(TABLE_TYPE));
        self.original.set_entry("Properties", Some(properties));
        self.resources
            .set_entry(self.id, Some(self.original.clone()));
    }

    fn is_global(&self) -> bool {
        self.original.get_text("Type") == Some(GLOBAL_TABLE_TYPE)
    }

    fn enable_deletion_protection(&mut self, id: &str) -> Result<(), Diagnostic> {
        if let Some(resource) = self.resources.get_mut(id) {
            resource.set_entry("DeletionPolicy", encode_literal("Retain"));
            resource.set_entry("UpdateReplacePolicy", encode_literal("Retain"));
        }
        let is_global = self.is_global();
        let properties = get_properties(self.resources, id)?;
        let targets = if is_global {
            get_or_create_list(properties, "Replicas")?.as_mut_slice()
        } else {
            std::slice::from_mut(properties)
        };
        // A conditional replica is an `Fn::If`, which has no properties to set.
        for target in targets
            .iter_mut()
            .filter(|target| !is_global || target.get("Region").is_some())
        {
            target.set_entry(DELETION_PROTECTION, encode_literal(Literal::Flag(true)));
        }
        Ok(())
    }

    fn add_successor_table(
        &mut self,
        changes: &SchemaChanges,
        id: &str,
        version: usize,
        notes: &mut Vec<Message>,
    ) -> Result<(), Diagnostic> {
        notes.extend(describe_dependent_resources(&list_dependent_resources(
            self.resources,
            self.id,
            changes,
        )));
        let mut resource = self.original.clone();
        resource.set_entry("Metadata", None);
        self.add_resource(id, resource);
        let is_global = self.is_global();
        notes.extend(convert_to_successor(
            get_properties(self.resources, id)?,
            changes,
            version,
            is_global,
        ));
        if !is_global {
            for scalable_target in ScalableTarget::list_targets(changes.new) {
                self.add_scaling_resources(&scalable_target, id);
            }
        }
        add_features(get_properties(self.resources, id)?, changes, is_global)?;
        self.enable_deletion_protection(id)?;
        self.enable_deletion_protection(self.id)
    }
}

/// `header` is the comment that precedes a YAML result.
pub fn edit_template(
    context: ExportContext,
    source: &str,
    header: &str,
    changes: &SchemaChanges,
    notes: &mut Vec<Message>,
) -> Result<String, Diagnostic> {
    let id = changes.deployed.address.as_deref().unwrap_or_default();
    let mut documents = DefinitionTree::parse_documents(source)?;
    let resources = documents
        .iter_mut()
        .find_map(|document| find_resources(document, id))
        .ok_or_else(|| create_edit_error(id))?;
    let ids =
        NameAllocator::with_reserved(resources.as_entries().iter().map(|(id, _)| id.as_str()));
    let mut editor = TemplateEditor {
        original: resources.get(id).cloned().unwrap_or_default(),
        resources,
        id,
        ids,
    };
    if editor.original.get_text("Type") == Some("AWS::Serverless::SimpleTable") {
        editor.expand_simple_table(&changes.old);
    }
    match changes.new.relation {
        DeploymentRelation::Successor { version } => editor.add_successor_table(
            changes,
            &get_logical_id(context, changes.new),
            version,
            notes,
        )?,
        _ if editor.is_global() => {
            let properties = get_properties(editor.resources, id)?;
            edit_global_properties(properties, changes)?;
            add_features(properties, changes, true)?;
        }
        _ => {
            let properties = get_properties(editor.resources, id)?;
            add_features(properties, changes, false)?;
            edit_properties(properties, changes)?;
            editor.edit_scaling_resources(changes)?;
        }
    }
    Ok(format_in_source_syntax(source, &documents, header))
}

/// Adds the new table `schema` to the template in `source`, which has the resource `existing_id`.
pub fn append_table(
    source: &str,
    header: &str,
    existing_id: &str,
    schema: &TableSchema,
) -> Result<String, Diagnostic> {
    let mut documents = DefinitionTree::parse_documents(source)?;
    let resources = documents
        .iter_mut()
        .find_map(|document| find_resources(document, existing_id))
        .ok_or_else(|| create_edit_error(existing_id))?;
    let mut ids =
        NameAllocator::with_reserved(resources.as_entries().iter().map(|(id, _)| id.as_str()));
    let table_id = ids.allocate_name(&schema.id).replace('_', "X");
    for (id, resource) in build_resources(schema, &table_id, &mut ids) {
        resources.set_entry(&id, Some(resource.into()));
    }
    Ok(format_in_source_syntax(source, &documents, header))
}

/// Edits the CreateTable request in `source`. A request creates one table and deletes none, so a
/// successor's request omits the old table.
pub fn edit_request(
    source: &str,
    changes: &SchemaChanges,
    notes: &mut Vec<Message>,
) -> Result<String, Diagnostic> {
    let list_requests = |document| match document {
        DefinitionTree::List(requests) => requests,
        request => vec![request],
    };
    let mut documents = DefinitionTree::parse_documents(source)?
        .into_iter()
        .flat_map(list_requests);
    let request = documents
        .find(|document| document.get_text("TableName") == changes.deployed.name.as_deref());
    let mut request = request.ok_or_else(|| create_edit_error("TableName"))?;
    match changes.new.relation {
        DeploymentRelation::Successor { version } => {
            notes.extend(convert_to_successor(&mut request, changes, version, false));
            request.set_entry(DELETION_PROTECTION, encode_literal(Literal::Flag(true)));
        }
        DeploymentRelation::New | DeploymentRelation::InPlace => {
            edit_properties(&mut request, changes)?
        }
    }
    set_properties(
        &mut request,
        list_request_members(&changes.get_added_features()),
    );
    Ok(format_in_source_syntax(source, &[request], ""))
}
