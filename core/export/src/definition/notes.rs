//! Describes how an export affects the deployed tables, and what it omits.

use super::changes::SchemaChanges;
use super::describe_omitted_settings;
use super::render::is_same_format;
use super::settings::{list_omitted_settings, list_request_members};
use crate::schema::{DeploymentRelation, StoreSchema, TableSchema, subtract_features};
use crate::{ExportContext, ExportKind};
use keyheat_messages::{Message, msg};
use keyheat_scenario::{DefinitionFormat, DeployedTable, Diagnostic, TableSettings};

fn join_index_names(indexes: &[&StoreSchema]) -> String {
    indexes
        .iter()
        .map(|index| index.name.as_str())
        .collect::<Vec<_>>()
        .join("`, `")
}

/// Returns notes on the generated code's preconditions for the deployed tables, or for a bucket's
/// lifecycle rules.
pub fn describe_migration(
    kind: ExportKind,
    context: ExportContext,
) -> Result<Vec<Message>, Diagnostic> {
    if context.design.as_bucket().is_some() {
        let workload = &context.evaluation.assessment.workload;
        return Ok(super::lifecycle::describe_lifecycle_rules(workload));
    }
    if context.scenario.deployed.is_none() {
        return Ok(Vec::new());
    }
    Ok(describe_deployment(
        kind,
        context,
        &TableSchema::list_schemas(context)?,
    ))
}

/// Returns notes on how the design's tables, `schemas`, differ from the deployed ones.
pub fn describe_deployment(
    kind: ExportKind,
    context: ExportContext,
    schemas: &[TableSchema],
) -> Vec<Message> {
    let mut notes = Vec::new();
    let deployed_schemas = context.list_deployed_schemas();
    let is_code = kind.is_code();
    for (schema, design) in schemas.iter().zip(context.design.get_tables()) {
        let table = &schema.get_table().name;
        let Some(changes) = SchemaChanges::from_schema(context, schema) else {
            notes.extend(
                (!deployed_schemas.is_empty()).then(|| msg!("export-table-added", table = table)),
            );
            continue;
        };
        notes.extend(describe_changes(kind, &changes).into_iter().map(
            |note| match schemas.len() {
                1 => note,
                _ => msg!("in-design-table", table = table, summary = note),
            },
        ));
        notes.extend(
            schema
                .describe_kept_features(design, &changes.old.settings)
                .filter(|_| !is_code),
        );
    }
    for deployed in &deployed_schemas {
        if schemas
            .iter()
            .all(|schema| schema.deployed_position != deployed.deployed_position)
        {
            notes.push(msg!(
                "export-table-kept",
                table = &deployed.get_table().name
            ));
        }
    }
    notes
}

/// Returns notes on how applying the export changes the deployed table.
fn describe_changes(kind: ExportKind, changes: &SchemaChanges) -> Vec<Message> {
    let table = &changes.old.get_table().name;
    if let DeploymentRelation::Successor { .. } = changes.new.relation {
        return vec![msg!(
            "export-new-table",
            table = table,
            successor = &changes.new.get_table().name
        )];
    }
    let added = changes.list_added_indexes();
    let removed = changes.list_removed_indexes();
    let is_superseded = |index: &&StoreSchema| {
        changes
            .deployed
            .indexes
            .iter()
            .any(|candidate| candidate.name == index.name && !candidate.unmodeled)
    };
    let superseded: Vec<&StoreSchema> = changes.new.retained.iter().filter(is_superseded).collect();
    let new_attributes = changes
        .list_added_attributes()
        .into_iter()
        .filter(|attribute| attribute.is_added);
    let backfilled: Vec<&str> = new_attributes
        .map(|candidate| candidate.name.as_str())
        .chain(changes.new.discriminator.as_deref())
        .collect();
    let is_code = kind.is_code();
    let is_template = matches!(kind, ExportKind::CloudFormation | ExportKind::Cdk);
    let notes = [
        (!superseded.is_empty()).then(|| {
            msg!(
                "export-index-kept",
                old = join_index_names(&superseded),
                new = join_index_names(&added)
            )
        }),
        (!removed.is_empty() && !is_code)
            .then(|| msg!("export-index-deleted", indexes = join_index_names(&removed))),
        (!backfilled.is_empty() && (is_code || !changes.is_empty())).then(|| {
            msg!(
                "export-needs-backfill",
                attributes = backfilled.join("`, `")
            )
        }),
        (is_template && added.len() + removed.len() > 1)
            .then(|| msg!("export-one-index-per-update")),
    ];
    notes.into_iter().flatten().collect()
}

/// Returns the names of the enabled `settings` that `kind` cannot express.
fn list_unsupported_settings(kind: ExportKind, settings: &TableSettings) -> Vec<String> {
    match kind {
        ExportKind::CreateTable => list_omitted_settings(settings, &list_request_members(settings)),
        ExportKind::Workbench => list_omitted_settings(settings, &Vec::new()),
        _ => Vec::new(),
    }
}

/// Returns notes on the parts of the imported definition that a generated one omits.
pub fn describe_conversion_omissions(kind: ExportKind, deployed: &DeployedTable) -> Vec<Message> {
    let mut omitted = list_unsupported_settings(kind, &deployed.settings);
    omitted.extend(deployed.settings.untranslated.iter().cloned());
    let is_managed = matches!(
        kind,
        ExportKind::CloudFormation | ExportKind::Terraform | ExportKind::Cdk
    );
    let needs_name =
        matches!(kind, ExportKind::Terraform | ExportKind::CreateTable) && deployed.name.is_none();
    let notes = [
        describe_omitted_settings(&omitted),
        deployed
            .settings
            .home_region
            .as_ref()
            .filter(|_| kind != ExportKind::Workbench)
            .map(|region| msg!("export-home-region", region = region)),
        (is_managed && deployed.has_context).then(|| msg!("export-table-only")),
        (is_managed
            && !is_same_format(kind, deployed)
            && deployed.format != DefinitionFormat::Workbench)
            .then(|| msg!("export-import-first")),
        (deployed.format == DefinitionFormat::DescribeTable)
            .then(|| msg!("export-unreported-settings")),
        needs_name.then(|| msg!("export-name-unknown")),
    ];
    notes.into_iter().flatten().collect()
}

/// Returns a note on the features that the design adds to `schema` and that `kind` cannot express.
pub fn describe_omitted_features(
    kind: ExportKind,
    context: ExportContext,
    schema: &TableSchema,
) -> Option<Message> {
    let no_settings = TableSettings::default();
    let deployed = context.find_deployed_table(schema);
    let added = subtract_features(
        &schema.settings,
        deployed.map_or(&no_settings, |table| &table.settings),
    );
    let names = list_unsupported_settings(kind, &added);
    (!names.is_empty()).then(|| {
        msg!(
            "export-features-omitted",
            table = &schema.get_table().name,
            names = names.join("`, `")
        )
    })
}
