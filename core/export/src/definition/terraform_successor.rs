//! Adds a second table to the imported Terraform source, with the settings of the first.

use super::changes::{SchemaChanges, create_edit_error};
use super::hcl_block::HclBlock;
use super::hcl_editor::BlockSelector;
use super::hcl_editor::HclEditor;
use super::terraform::{
    CAPACITY_ARGUMENTS, build_index_block, build_resources, build_scaling_resources,
    build_setting_resources, build_table_resource, build_throughput_blocks,
};
use super::terraform_edit::{GLOBAL_INDEX, ModuleEditor, TableDeclaration};
use super::{ScalableTarget, describe_dependent_resources, describe_omitted_settings};
use hcl::edit::Span;
use hcl::edit::structure::Structure;
use keyheat_messages::{Message, msg};
use keyheat_scenario::Diagnostic;

const DELETION_PROTECTION: &str = "deletion_protection_enabled";
/// The arguments and blocks of a successor table that are generated from the design or must not be
/// inherited. All others are copied.
const NOT_COPIED: &str = "name hash_key range_key attribute billing_mode read_capacity write_capacity table_class \
    warm_throughput on_demand_throughput global_secondary_index local_secondary_index deletion_protection_enabled \
    lifecycle import_table restore_source_name restore_source_table_arn restore_date_time restore_to_latest_time";

/// The resource types that configure the table that they refer to.
const ATTACHMENT_TYPES: [&str; 5] = [
    "aws_dynamodb_contributor_insights",
    "aws_dynamodb_kinesis_streaming_destination",
    "aws_dynamodb_resource_policy",
    "aws_dynamodb_table_replica",
    "aws_dynamodb_tag",
];
/// The names in `TableSettings::untranslated` of the arguments and blocks that are always copied.
const COPIED_SETTINGS: &str = "TimeToLiveSpecification StreamSpecification PointInTimeRecoverySpecification \
    SSESpecification Tags DeletionProtectionEnabled Replicas lifecycle.ignore_changes";

/// Replaces each reference to `address` in `text`, but not a longer label that starts with it.
fn replace_references(text: &str, address: &str, replacement: &str) -> String {
    let mut parts = text.split(address);
    let mut result = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_longer =
            part.starts_with(|next: char| next.is_alphanumeric() || "_-".contains(next));
        result += if is_longer { address } else { replacement };
        result += part;
    }
    result
}

fn is_literal(expression: &str) -> bool {
    expression.parse::<f64>().is_ok() || (expression.starts_with('"') && !expression.contains("${"))
}

/// The old table's settings that were copied to, or omitted from, the successor.
#[derive(Default)]
struct CopyLog {
    /// The names of copied settings, and the types and addresses of copied resources.
    copied: Vec<String>,
    omitted: Vec<String>,
}

impl CopyLog {
    fn has_copy(&self, name: &str) -> bool {
        self.copied.iter().any(|copied| copied == name)
    }
}

impl ModuleEditor<'_> {
    /// Copies into `table` the arguments and blocks of the old resource that the design does not replace.
    fn copy_settings(
        &self,
        table: &mut HclBlock,
        changes: &SchemaChanges,
        log: &mut CopyLog,
    ) -> Option<()> {
        let [old_groups, new_groups] = [&changes.old, changes.new]
            .map(|schema| build_throughput_blocks(&schema.get_table().throughput));
        // A block that is empty in both schemas is conditional, or is not modeled in this billing
        // mode.
        let is_unmodeled = |name: &str| {
            !changes.has_billing_mode_change()
                && old_groups.iter().zip(&new_groups).any(|(old, new)| {
                    old.header == name && old.arguments.is_empty() && new.arguments.is_empty()
                })
        };
        for structure in self
            .editor
            .find_block(&[BlockSelector::Address(self.address)])?
            .body
            .iter()
        {
            let name = match structure {
                Structure::Attribute(argument) => argument.key.as_str(),
                Structure::Block(block) => block
                    .labels
                    .first()
                    .map_or(block.ident.as_str(), |label| label.as_str()),
            };
            if is_unmodeled(name) || NOT_COPIED.split_whitespace().all(|skipped| skipped != name) {
                table
                    .verbatim
                    .push(self.editor.text[structure.span()?].trim_end().to_owned());
                log.copied
                    .push(name.replace("warm_throughput", "WarmThroughput"));
            } else if structure
                .as_block()
                .is_some_and(|block| block.has_ident("dynamic"))
            {
                log.omitted.push(format!("dynamic \"{name}\""));
            }
        }
        Some(())
    }

    /// Copies the expression of each of `names` whose value is the same in `old` and `new`.
    fn copy_expressions(
        &mut self,
        [source, target]: [&[BlockSelector]; 2],
        [old, new]: [&HclBlock; 2],
        names: &[&str],
        log: &mut CopyLog,
    ) {
        for name in names {
            let Some(expression) = self
                .editor
                .get_argument(source, name)
                .filter(|expression| !is_literal(expression))
            else {
                continue;
            };
            if old.get_argument(name) == new.get_argument(name) {
                self.editor.set_argument(target, name, Some(&expression));
            } else {
                log.omitted.push(format!("{name} = {expression}"));
            }
        }
    }

    /// Copies the capacity expressions to the table at `address` and its GSIs, which preserves the
    /// variable values of other environments.
    fn copy_capacity_expressions(
        &mut self,
        changes: &SchemaChanges,
        address: &str,
        log: &mut CopyLog,
    ) {
        let [source, target] = [self.address, address].map(BlockSelector::Address);
        let tables =
            [&changes.old, changes.new].map(|schema| build_table_resource(schema, "", false, &[]));
        let names = [["billing_mode", "table_class"], CAPACITY_ARGUMENTS].concat();
        self.copy_expressions([&[source], &[target]], tables.each_ref(), &names, log);
        let has_variable_billing = !changes.has_billing_mode_change()
            && self
                .get_argument("billing_mode")
                .is_some_and(|mode| !is_literal(&mode));
        for index in changes.new.iter_indexes_by_kind(false) {
            let selector = BlockSelector::Named(GLOBAL_INDEX, &index.name);
            if let Some(old) = changes.old.find_index(&index.name) {
                let indexes = [old, index].map(|index| build_index_block(index, false));
                self.copy_expressions(
                    [&[source, selector], &[target, selector]],
                    indexes.each_ref(),
                    &CAPACITY_ARGUMENTS,
                    log,
                );
            } else if has_variable_billing {
                // In any environment where the table is provisioned, a new GSI also requires
                // capacity.
                for name in CAPACITY_ARGUMENTS {
                    let expression = self.editor.get_argument(&[target], name);
                    self.editor
                        .set_argument(&[target, selector], name, expression.as_deref());
                }
            }
        }
    }

    /// Returns a copy, for the table at `address`, of each resource in the source that configures the old table.
    fn copy_setting_resources(
        &mut self,
        address: &str,
        version: usize,
        log: &mut CopyLog,
    ) -> Option<String> {
        let mut copies = String::new();
        for block in hcl::edit::parser::parse_body(&self.editor.text)
            .ok()?
            .get_blocks("resource")
        {
            let [kind, label] = block.labels.as_slice() else {
                continue;
            };
            let [kind, label] = [kind.as_str(), label.as_str()];
            let (_, body) = self.editor.text[block.span()?].split_once('{')?;
            let new_body = replace_references(body, self.address, address);
            if ATTACHMENT_TYPES.contains(&kind) && new_body != body {
                let new_label = self.labels.allocate_name(&format!("{label}_v{version}"));
                copies += &format!("\nresource \"{kind}\" \"{new_label}\" {{{new_body}\n");
                log.copied
                    .extend([kind.to_owned(), format!("{kind}.{label}")]);
            }
        }
        Some(copies)
    }

    /// Builds the successor's table resource `label`, followed by its auto scaling and setting
    /// resources.
    fn copy_table_resource(
        &mut self,
        changes: &SchemaChanges,
        label: &str,
        log: &mut CopyLog,
    ) -> Option<Vec<HclBlock>> {
        let ignored = self.get_ignored_changes().unwrap_or_default();
        let lines = ignored
            .lines()
            .filter_map(|line| line.split('#').next()?.split("//").next());
        let ignored = lines.collect::<String>();
        let list = ignored
            .strip_prefix('[')
            .and_then(|list| list.strip_suffix(']'));
        log.omitted
            .extend((ignored == "all").then(|| "ignore_changes = all".to_owned()));
        // `CAPACITY_ARGUMENTS` are removed, because `build_table_resource` adds those that the
        // design auto scales.
        let ignored: Vec<&str> = list
            .unwrap_or_default()
            .split(',')
            .map(str::trim)
            .filter(|name| !name.is_empty() && !CAPACITY_ARGUMENTS.contains(name))
            .collect();
        let mut table = build_table_resource(changes.new, label, self.uses_key_schema(), &ignored)
            .with_argument(DELETION_PROTECTION, "true".to_owned());
        self.copy_settings(&mut table, changes, log)?;
        log.copied
            .extend(COPIED_SETTINGS.split_whitespace().map(str::to_owned));
        let reference = self.build_table_reference(label);
        let mut resources = vec![table];
        for scalable_target in ScalableTarget::list_targets(changes.new) {
            resources.extend(build_scaling_resources(
                &scalable_target,
                &reference,
                &mut self.labels,
            ));
        }
        let is_copied = |resource: &HclBlock| {
            resource
                .header
                .split('"')
                .nth(1)
                .is_some_and(|kind| log.has_copy(kind))
        };
        resources.extend(
            build_setting_resources(changes.new, &reference)
                .into_iter()
                .filter(|resource| !is_copied(resource)),
        );
        Some(resources)
    }

    pub fn add_successor_table(
        &mut self,
        changes: &SchemaChanges,
        label: &str,
        version: usize,
        notes: &mut Vec<Message>,
    ) -> Result<(), Diagnostic> {
        let address = format!("aws_dynamodb_table.{label}");
        let has_instances = self.get_argument("for_each").is_some();
        let is_copy = self.declaration == TableDeclaration::Resource && !has_instances;
        let mut log = CopyLog::default();
        let (attachments, mut resources) = if is_copy {
            let attachments = self.copy_setting_resources(&address, version, &mut log);
            attachments
                .zip(self.copy_table_resource(changes, label, &mut log))
                .ok_or_else(|| create_edit_error(self.address))?
        } else {
            (
                String::new(),
                build_resources(changes.new, label, &[], &mut self.labels),
            )
        };
        if let Some(name) = self
            .get_argument("name")
            .filter(|name| !has_instances && !name.contains("count."))
        {
            let is_template =
                name.starts_with('"') && name.matches('"').count() == 2 && name.ends_with('"');
            let base_name = if is_template {
                name[1..name.len() - 1].to_owned()
            } else {
                format!("${{{name}}}")
            };
            resources[0].arguments[0].1 = format!("\"{base_name}-v{version}\"");
        }
        if self.declaration != TableDeclaration::OtherModule
            || self.get_argument(DELETION_PROTECTION).is_some()
        {
            self.set_argument(DELETION_PROTECTION, "true");
        } else {
            notes.push(msg!("export-protect-module", address = self.address));
        }
        if self.declaration == TableDeclaration::Resource {
            self.set_lifecycle_argument("prevent_destroy", "true");
        }
        self.append_resources(&resources);
        self.editor.text += &attachments;
        if is_copy {
            self.copy_capacity_expressions(changes, &address, &mut log);
            let mut successor = ModuleEditor {
                editor: HclEditor {
                    text: std::mem::take(&mut self.editor.text),
                },
                address: &address,
                declaration: TableDeclaration::Resource,
                labels: Default::default(),
            };
            successor
                .add_features(changes)
                .ok_or_else(|| create_edit_error(&address))?;
            self.editor = successor.editor;
        }
        let is_omitted = |name: &&String| {
            !log.has_copy(name) && !log.has_copy(name.split('.').next().unwrap_or_default())
        };
        let untranslated = changes
            .deployed
            .settings
            .untranslated
            .iter()
            .filter(is_omitted);
        notes.extend(describe_omitted_settings(
            &log.omitted
                .iter()
                .chain(untranslated)
                .cloned()
                .collect::<Vec<_>>(),
        ));
        let dependents = changes
            .deployed
            .dependents
            .iter()
            .filter(|address| !log.has_copy(address));
        notes.extend(describe_dependent_resources(
            &dependents.cloned().collect::<Vec<_>>(),
        ));
        notes.extend(
            log.has_copy("aws_dynamodb_resource_policy")
                .then(|| msg!("export-policy-copied")),
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replacement_skips_longer_labels() {
        assert_eq!(
            replace_references("[a.t.arn, a.t2.arn, a.t[0], a.t_old]", "a.t", "a.u"),
            "[a.u.arn, a.t2.arn, a.u[0], a.t_old]"
        );
    }
}
