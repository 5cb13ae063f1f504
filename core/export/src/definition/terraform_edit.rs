//! Applies a design to the imported Terraform source, and preserves all other content.

use super::changes::{ScalingChange, SchemaChanges, create_edit_error};
use super::format_table_class;
use super::hcl_block::{HclBlock, quote_string};
use super::hcl_editor::{BlockSelector, HclEditor};
use super::terraform::{
    CAPACITY_ARGUMENTS, TableReference, build_attribute_block, build_index_block,
    build_replica_block, build_resources, build_scaling_resources, build_throughput_blocks,
    format_label, format_resources,
};
use crate::ExportContext;
use crate::names::NameAllocator;
use crate::schema::{DeploymentRelation, StoreSchema, TableSchema};
use keyheat_engine::plan::Access;
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_scenario::{Diagnostic, ScalingResources};

pub const GLOBAL_INDEX: &str = "global_secondary_index";
const RECOVERY: &str = "point_in_time_recovery";

#[derive(Clone, Copy, PartialEq)]
pub enum TableDeclaration {
    Resource,
    /// A call of terraform-aws-modules/dynamodb-table, or of a module with its inputs.
    CommunityModule,
    OtherModule,
}

pub struct ModuleEditor<'a> {
    pub editor: HclEditor,
    pub address: &'a str,
    pub declaration: TableDeclaration,
    pub labels: NameAllocator,
}

fn format_units(units: Option<f64>) -> Option<String> {
    units.map(|units| units.to_string())
}

impl ModuleEditor<'_> {
    pub fn get_argument(&self, name: &str) -> Option<String> {
        self.editor
            .get_argument(&[BlockSelector::Address(self.address)], name)
    }

    pub fn set_argument(&mut self, name: &str, expression: &str) -> Option<()> {
        self.editor.set_argument(
            &[BlockSelector::Address(self.address)],
            name,
            Some(expression),
        )
    }

    fn append_block(&mut self, block: &HclBlock) -> Option<()> {
        self.editor
            .append_block(&[BlockSelector::Address(self.address)], |indent| {
                block.format_source(indent)
            })
    }

    pub fn append_resources(&mut self, resources: &[HclBlock]) {
        self.editor.text = format!(
            "{}\n\n{}",
            self.editor.text.trim_end(),
            format_resources(resources)
        );
    }

    pub fn build_table_reference(&self, label: &str) -> TableReference {
        let meta_arguments = ["provider", "region"]
            .into_iter()
            .filter_map(|name| Some((name, self.get_argument(name)?)));
        TableReference {
            label: label.to_owned(),
            has_count: self.get_argument("count").is_some(),
            meta_arguments: meta_arguments.collect(),
        }
    }

    /// Updates at `path` only the throughput values that differ between `old` and `new`, which
    /// preserves the other values' expressions.
    fn edit_throughput(
        &mut self,
        path: &[BlockSelector],
        old: &StoreSchema,
        new: &StoreSchema,
    ) -> Option<()> {
        let old_units = old.throughput.get_provisioned_units();
        let new_units = new.throughput.get_provisioned_units();
        for access in Access::BOTH
            .into_iter()
            .filter(|access| old_units[*access] != new_units[*access])
        {
            self.editor.set_argument(
                path,
                CAPACITY_ARGUMENTS[access],
                format_units(new_units[access]).as_deref(),
            )?;
        }
        for (old, new) in build_throughput_blocks(&old.throughput)
            .iter()
            .zip(build_throughput_blocks(&new.throughput))
        {
            let group_path = [path, &[BlockSelector::Type(&new.header)]].concat();
            if old.arguments == new.arguments {
                continue;
            } else if self.declaration != TableDeclaration::Resource {
                let map = (!new.arguments.is_empty()).then(|| new.format_object());
                self.editor
                    .set_argument(path, &new.header, map.as_deref())?;
            } else if old.arguments.is_empty() && self.editor.find_block(&group_path).is_none() {
                self.editor
                    .append_block(path, |indent| new.format_source(indent))?;
            } else if new.arguments.is_empty() {
                self.editor.remove_block(&group_path)?;
            } else {
                for (name, _) in old.arguments.iter().chain(&new.arguments) {
                    if old.get_argument(name) != new.get_argument(name) {
                        self.editor
                            .set_argument(&group_path, name, new.get_argument(name))?;
                    }
                }
            }
        }
        Some(())
    }

    fn edit_resource_indexes(&mut self, changes: &SchemaChanges) -> Result<(), Diagnostic> {
        let table = BlockSelector::Address(self.address);
        for (old, new) in changes.list_resized_indexes() {
            let edited = self.edit_throughput(
                &[table, BlockSelector::Named(GLOBAL_INDEX, &old.name)],
                old,
                new,
            );
            edited.ok_or_else(|| create_edit_error(&old.name))?;
        }
        let indexes = changes
            .list_removed_indexes()
            .into_iter()
            .map(|index| (GLOBAL_INDEX, &index.name));
        let attributes = changes
            .list_removed_attributes()
            .into_iter()
            .map(|attribute| ("attribute", &attribute.name));
        for (kind, name) in indexes.chain(attributes) {
            self.editor
                .remove_block(&[table, BlockSelector::Named(kind, name)])
                .ok_or_else(|| create_edit_error(name))?;
        }
        let attributes = changes
            .list_added_attributes()
            .into_iter()
            .map(build_attribute_block);
        let has_key_schema = self.uses_key_schema();
        let indexes = changes
            .list_added_indexes()
            .into_iter()
            .map(|index| build_index_block(index, has_key_schema));
        for block in attributes.chain(indexes) {
            self.append_block(&block)
                .ok_or_else(|| create_edit_error(self.address))?;
        }
        Ok(())
    }

    /// Whether the source contains `key_schema` blocks, which older provider versions do not
    /// support.
    pub fn uses_key_schema(&self) -> bool {
        self.editor.text.contains("key_schema")
    }

    fn edit_module_indexes(&mut self, changes: &SchemaChanges) -> Result<(), Diagnostic> {
        const INDEXES: &str = "global_secondary_indexes";
        let path = [BlockSelector::Address(self.address)];
        let resized: Vec<&StoreSchema> = changes
            .list_resized_indexes()
            .into_iter()
            .map(|(_, new)| new)
            .collect();
        let indexes = changes
            .list_removed_indexes()
            .into_iter()
            .chain(resized.clone())
            .map(|index| (INDEXES, &index.name));
        let attributes = changes
            .list_removed_attributes()
            .into_iter()
            .map(|attribute| ("attributes", &attribute.name));
        for (list, name) in indexes.chain(attributes) {
            self.editor
                .remove_element(&path, list, name)
                .ok_or_else(|| create_edit_error(name))?;
        }
        let attributes = changes
            .list_added_attributes()
            .into_iter()
            .map(|added| ("attributes", build_attribute_block(added)));
        let indexes = changes
            .list_added_indexes()
            .into_iter()
            .chain(resized)
            .map(|added| (INDEXES, build_index_block(added, false)));
        for (list, block) in attributes.chain(indexes) {
            self.editor
                .add_element(&path, list, &block.format_object())
                .ok_or_else(|| create_edit_error(list))?;
        }
        Ok(())
    }

    /// Returns the path of the block at `address`. Returns an error if it is missing or has
    /// `for_each`, which would apply the edit to other tables or indexes.
    fn find_single_block<'b>(
        &self,
        address: Option<&'b str>,
    ) -> Result<[BlockSelector<'b>; 1], Diagnostic> {
        let address = address.unwrap_or("aws_appautoscaling_policy");
        let path = [BlockSelector::Address(address)];
        let block = self
            .editor
            .find_block(&path)
            .filter(|block| !block.body.has_attribute("for_each"));
        block
            .map(|_| path)
            .ok_or_else(|| create_edit_error(address))
    }

    fn edit_scaling_resources(&mut self, changes: &SchemaChanges) -> Result<(), Diagnostic> {
        for change in changes.list_scaling_changes()? {
            match change {
                // The module replaces its table when `autoscaling_enabled` changes.
                ScalingChange::Add(scalable_target)
                    if self.declaration != TableDeclaration::Resource =>
                {
                    return Err(create_edit_error(&scalable_target.format_dimension()));
                }
                ScalingChange::Add(scalable_target) => {
                    let reference = self
                        .build_table_reference(self.address.rsplit('.').next().unwrap_or_default());
                    let resources =
                        build_scaling_resources(&scalable_target, &reference, &mut self.labels);
                    self.append_resources(&resources);
                    if scalable_target.index.is_none() {
                        self.add_ignored_argument(CAPACITY_ARGUMENTS[scalable_target.get_access()]);
                    }
                }
                ScalingChange::Remove(ScalingResources { target, policy }) => {
                    for address in target.iter().chain(policy) {
                        let path = self.find_single_block(Some(address.as_str()))?;
                        self.editor.remove_block(&path);
                    }
                }
                ScalingChange::Update {
                    resources,
                    old,
                    new,
                } => {
                    let target = self.find_single_block(resources.target.as_deref())?;
                    if old.is_none_or(|old| old.min_capacity != new.min_capacity) {
                        self.editor.set_argument(
                            &target,
                            "min_capacity",
                            Some(&new.min_capacity.to_string()),
                        );
                    }
                    if old.is_none_or(|old| old.max_capacity != new.max_capacity) {
                        self.editor.set_argument(
                            &target,
                            "max_capacity",
                            Some(&new.max_capacity.to_string()),
                        );
                    }
                    if old.is_none_or(|old| old.target_percent != new.target_percent) {
                        let [policy] = self.find_single_block(resources.policy.as_deref())?;
                        let path = [
                            policy,
                            BlockSelector::Type("target_tracking_scaling_policy_configuration"),
                        ];
                        let edited = self.editor.set_argument(
                            &path,
                            "target_value",
                            Some(&new.target_percent.to_string()),
                        );
                        edited.ok_or_else(|| create_edit_error("target_value"))?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Sets an argument of the table's `lifecycle` block, which is created if it is missing.
    pub fn set_lifecycle_argument(&mut self, name: &'static str, expression: &str) {
        let path = [
            BlockSelector::Address(self.address),
            BlockSelector::Type("lifecycle"),
        ];
        if self
            .editor
            .set_argument(&path, name, Some(expression))
            .is_none()
        {
            self.append_block(
                &HclBlock::new("lifecycle").with_argument(name, expression.to_owned()),
            );
        }
    }

    pub fn get_ignored_changes(&self) -> Option<String> {
        self.editor.get_argument(
            &[
                BlockSelector::Address(self.address),
                BlockSelector::Type("lifecycle"),
            ],
            "ignore_changes",
        )
    }

    fn add_ignored_argument(&mut self, argument: &str) {
        match self.get_ignored_changes() {
            None => self.set_lifecycle_argument("ignore_changes", &format!("[{argument}]")),
            Some(list) if list.starts_with('[') && !list.contains(argument) => {
                self.set_lifecycle_argument(
                    "ignore_changes",
                    &format!("[{argument}, {}", &list[1..]),
                );
            }
            Some(_) => {}
        }
    }

    /// Enables the TTL, stream, point-in-time recovery and replicas that the design adds.
    pub fn add_features(&mut self, changes: &SchemaChanges) -> Option<()> {
        let added = changes.get_added_features();
        let table = BlockSelector::Address(self.address);
        let is_resource = self.declaration == TableDeclaration::Resource;
        if let Some(view) = &added.stream {
            self.set_argument("stream_enabled", "true")?;
            self.set_argument("stream_view_type", &quote_string(view))?;
        }
        if let Some(attribute) = added.ttl_attribute.as_deref().map(quote_string) {
            let path = [table, BlockSelector::Type("ttl")];
            if !is_resource {
                self.set_argument("ttl_enabled", "true")?;
                self.set_argument("ttl_attribute_name", &attribute)?;
            } else if self.editor.find_block(&path).is_some() {
                self.editor
                    .set_argument(&path, "attribute_name", Some(&attribute))?;
                self.editor.set_argument(&path, "enabled", Some("true"))?;
            } else {
                let block = HclBlock::new("ttl").with_argument("attribute_name", attribute);
                self.append_block(&block.with_argument("enabled", "true".to_owned()))?;
            }
        }
        if added.point_in_time_recovery {
            let path = [table, BlockSelector::Type(RECOVERY)];
            if !is_resource {
                self.set_argument("point_in_time_recovery_enabled", "true")?;
            } else if self.editor.find_block(&path).is_some() {
                self.editor.set_argument(&path, "enabled", Some("true"))?;
            } else {
                self.append_block(
                    &HclBlock::new(RECOVERY).with_argument("enabled", "true".to_owned()),
                )?;
            }
        }
        for region in &added.replicas {
            let block = build_replica_block(region, &changes.new.settings);
            match is_resource {
                true => self.append_block(&block)?,
                false => {
                    self.editor
                        .add_element(&[table], "replica_regions", &block.format_object())?
                }
            }
        }
        Some(())
    }

    fn edit_table(
        &mut self,
        changes: &SchemaChanges,
        notes: &mut Vec<Message>,
    ) -> Result<(), Diagnostic> {
        let path = self.find_single_block(Some(self.address))?;
        if self.declaration == TableDeclaration::OtherModule {
            return Err(create_edit_error(self.address));
        }
        notes.extend(
            self.get_ignored_changes()
                .map(|list| msg!("export-ignored-changes", list = list)),
        );
        if changes.has_billing_mode_change() {
            self.set_argument(
                "billing_mode",
                &quote_string(changes.new.get_billing_mode()),
            );
        }
        if changes.has_table_class_change() {
            self.set_argument(
                "table_class",
                &quote_string(format_table_class(changes.new)),
            );
        }
        self.edit_throughput(&path, changes.old.get_table(), changes.new.get_table())
            .ok_or_else(|| create_edit_error(self.address))?;
        self.add_features(changes)
            .ok_or_else(|| create_edit_error(self.address))?;
        match self.declaration {
            TableDeclaration::Resource => self.edit_resource_indexes(changes)?,
            _ => self.edit_module_indexes(changes)?,
        }
        self.edit_scaling_resources(changes)
    }
}

pub fn edit_module(
    context: ExportContext,
    source: &str,
    changes: &SchemaChanges,
    notes: &mut Vec<Message>,
) -> Result<String, Diagnostic> {
    let address = changes.deployed.address.as_deref().unwrap_or_default();
    let editor = HclEditor {
        text: source.to_owned(),
    };
    let block = editor
        .find_block(&[BlockSelector::Address(address)])
        .ok_or_else(|| create_edit_error(address))?;
    let declaration = match block.has_ident("resource") {
        true => TableDeclaration::Resource,
        false if block.body.has_attribute("attributes") => TableDeclaration::CommunityModule,
        false => TableDeclaration::OtherModule,
    };
    // Every quoted string in `source` is reserved as a label.
    let mut module = ModuleEditor {
        editor,
        address,
        declaration,
        labels: NameAllocator::with_reserved(
            source
                .split('"')
                .chain(changes.deployed.reserved_names.iter().map(String::as_str)),
        ),
    };
    match changes.new.relation {
        DeploymentRelation::Successor { version } => module.add_successor_table(
            changes,
            &format_label(context, changes.new),
            version,
            notes,
        )?,
        DeploymentRelation::New | DeploymentRelation::InPlace => {
            module.edit_table(changes, notes)?
        }
    }
    module
        .editor
        .find_block(&[BlockSelector::Address(address)])
        .ok_or_else(|| create_edit_error(address))?;
    Ok(module.editor.text)
}

/// Appends the resources of the new table `schema` to `source`.
pub fn append_table(context: ExportContext, source: &str, schema: &TableSchema) -> String {
    let deployed_tables = context.list_deployed_tables();
    let reserved_names = deployed_tables
        .iter()
        .flat_map(|table| &table.reserved_names);
    let mut labels =
        NameAllocator::with_reserved(source.split('"').chain(reserved_names.map(String::as_str)));
    let mut label = format_label(context, schema);
    if !labels.reserve_name(&label) {
        label = labels.allocate_name(&format!("{label}_table"));
    }
    let resources = build_resources(schema, &label, &[], &mut labels);
    format!("{}\n\n{}", source.trim_end(), format_resources(&resources))
}
