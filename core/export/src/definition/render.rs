//! Chooses between editing the imported source and generating a definition.

use super::changes::SchemaChanges;
use super::notes::{describe_conversion_omissions, describe_deployment, describe_omitted_features};
use super::settings::list_request_members;
use super::tree_text::{format_json, is_json};
use super::validation::{validate_schema, validate_store_names};
use super::{
    ScalableTarget, cdk, cloudformation, cloudformation_edit, format_header_comment,
    list_table_members, list_throughput_members, terraform, terraform_edit, workbench,
};
use crate::layout::{self, OutputSyntax};
use crate::schema::{DeploymentRelation, TableSchema};
use crate::{ExportContext, ExportKind};
use keyheat_messages::{Message, msg};
use keyheat_scenario::tree::DefinitionTree;
use keyheat_scenario::{DefinitionFormat, DeployedTable, Diagnostic, Literal, Scenario};

pub fn is_same_format(kind: ExportKind, deployed: &DeployedTable) -> bool {
    matches!(
        (kind, deployed.format),
        (ExportKind::CloudFormation, DefinitionFormat::CloudFormation)
            | (ExportKind::Terraform, DefinitionFormat::Terraform)
            | (ExportKind::CreateTable, DefinitionFormat::CreateTable)
            | (ExportKind::Workbench, DefinitionFormat::Workbench)
    )
}

/// Returns the imported file's name, if an export of `kind` replaces that file.
pub fn get_source_file_name(kind: ExportKind, scenario: &Scenario) -> Option<String> {
    let deployed = scenario
        .deployed
        .as_ref()
        .filter(|deployed| is_same_format(kind, deployed))
        .filter(|deployed| {
            deployed
                .iter_tables()
                .all(|table| table.files == deployed.files)
        })?;
    deployed
        .files
        .first()
        .map(|name| name.replace(['/', '\\'], "_"))
}

/// Whether `changes` leave the deployed table as it is.
fn is_unchanged(changes: &SchemaChanges) -> bool {
    changes.new.relation == DeploymentRelation::InPlace && changes.is_empty()
}

/// Applies each of `schemas` to the template, module or model in `deployed`, whose text is `source`.
fn edit_source(
    kind: ExportKind,
    context: ExportContext,
    (deployed, source): (&DeployedTable, &str),
    schemas: &[TableSchema],
    notes: &mut Vec<Message>,
) -> Result<String, Diagnostic> {
    let files = &deployed.files;
    notes.extend(
        (files.len() > 1).then(|| msg!("export-replaces-files", files = files.join("`, `"))),
    );
    let header = format_header_comment(context, schemas, "#");
    let mut edited: Option<String> = None;
    for schema in schemas {
        let changes = SchemaChanges::from_schema(context, schema);
        if changes.as_ref().is_some_and(is_unchanged) {
            continue;
        }
        if kind == ExportKind::CloudFormation && !is_json(source) && source.contains("# ") {
            notes.push(msg!("export-yaml-rewritten"));
        }
        let text = edited.as_deref().unwrap_or(source);
        edited = Some(match (kind, &changes) {
            (ExportKind::Workbench, _) => {
                workbench::edit_model(context, text, schema, changes.as_ref(), notes)?
            }
            (ExportKind::Terraform, Some(changes)) => {
                terraform_edit::edit_module(context, text, changes, notes)?
            }
            (ExportKind::Terraform, None) => terraform_edit::append_table(context, text, schema),
            (_, Some(changes)) => {
                cloudformation_edit::edit_template(context, text, &header, changes, notes)?
            }
            (_, None) => {
                let existing_id = deployed.address.as_deref().unwrap_or_default();
                cloudformation_edit::append_table(text, &header, existing_id, schema)?
            }
        });
    }
    Ok(match edited {
        Some(text) if kind == ExportKind::Terraform => format!("{header}\n{text}"),
        Some(text) => text,
        None => source.to_owned(),
    })
}

/// Renders the CreateTable request of `schema`. If `is_only_table`, an unchanged source is returned
/// whole.
fn render_request(
    context: ExportContext,
    schema: &TableSchema,
    is_only_table: bool,
    notes: &mut Vec<Message>,
) -> Result<String, Diagnostic> {
    const KIND: ExportKind = ExportKind::CreateTable;
    if let Some(changes) = SchemaChanges::from_schema(context, schema) {
        let shared_source = context
            .scenario
            .deployed
            .as_ref()
            .and_then(|first| first.source.as_ref());
        let source = changes.deployed.source.as_ref().or(shared_source);
        match source.filter(|_| is_same_format(KIND, changes.deployed)) {
            Some(source) if is_only_table && is_unchanged(&changes) => return Ok(source.clone()),
            Some(source) => return cloudformation_edit::edit_request(source, &changes, notes),
            None => notes.extend(describe_conversion_omissions(KIND, changes.deployed)),
        }
    }
    let members = [
        list_table_members(schema, list_throughput_members),
        list_request_members(&schema.settings),
    ];
    Ok(layout::build_json(&Literal::from_entries(members.concat()))
        .format_lines(OutputSyntax::Json, 0))
}

/// Renders the request of one table, or a JSON array with the request of each of several.
fn render_requests(
    context: ExportContext,
    schemas: &[TableSchema],
    notes: &mut Vec<Message>,
) -> Result<String, Diagnostic> {
    if let [schema] = schemas {
        return render_request(context, schema, true, notes);
    }
    let mut requests = Vec::new();
    for schema in schemas {
        requests.extend(DefinitionTree::parse_documents(&render_request(
            context, schema, false, notes,
        )?)?);
    }
    notes.push(msg!("export-request-list"));
    Ok(format_json(&DefinitionTree::List(requests)))
}

/// Returns `schemas`, preceded by each deployed table that is not among them, so that deploying the
/// export deletes no table.
fn list_managed_tables(
    context: ExportContext,
    schemas: &[TableSchema],
) -> Result<Vec<TableSchema>, Diagnostic> {
    let mut tables = context.list_deployed_schemas();
    tables.retain(|deployed| {
        schemas.iter().all(|schema| {
            (schema.deployed_position, schema.relation)
                != (deployed.deployed_position, DeploymentRelation::InPlace)
        })
    });
    for table in &mut tables {
        validate_store_names(table)?;
        table.settings.deletion_protection = true;
        table.settings.retain = true;
    }
    tables.extend_from_slice(schemas);
    Ok(tables)
}

fn render_tables(
    kind: ExportKind,
    context: ExportContext,
    notes: &mut Vec<Message>,
) -> Result<String, Diagnostic> {
    let schemas = TableSchema::list_schemas(context)?;
    let deployed_tables = context.list_deployed_tables();
    if deployed_tables.iter().any(|table| table.redacted) && kind != ExportKind::Workbench {
        return Err(Diagnostic::new(
            DeployedTable::get_section_path()
                .join(keyheat_scenario::schema::deployed::REDACTED.key),
            msg!("export-redacted"),
        ));
    }
    for schema in &schemas {
        validate_schema(kind, context, schema)?;
        notes.extend(schema.describe_projection_differences(context));
        notes.extend(describe_omitted_features(kind, context, schema));
        let settings = &schema.settings;
        if kind == ExportKind::Cdk && settings.point_in_time_recovery {
            notes.extend((!settings.replicas.is_empty()).then(|| {
                msg!(
                    "export-cdk-replica-recovery",
                    regions = settings.replicas.join(", ")
                )
            }));
        }
        if kind == ExportKind::CreateTable {
            // Application Auto Scaling is a separate service, so its CLI commands are appended to
            // `notes`.
            for target in ScalableTarget::list_targets(schema) {
                let commands = target.format_cli_commands(&schema.get_table().name);
                notes.push(msg!("export-scaling-commands", commands = commands));
            }
        }
    }
    notes.extend(describe_deployment(kind, context, &schemas));
    if kind == ExportKind::CreateTable {
        return render_requests(context, &schemas, notes);
    }
    if let Some(deployed) = &context.scenario.deployed
        && let Some(source) = &deployed.source
        && is_same_format(kind, deployed)
    {
        return edit_source(kind, context, (deployed, source), &schemas, notes);
    }
    for deployed in deployed_tables {
        notes.extend(describe_conversion_omissions(kind, deployed));
    }
    if kind == ExportKind::Workbench {
        return Ok(workbench::generate_model(context, &schemas, notes));
    }
    let tables = list_managed_tables(context, &schemas)?;
    Ok(match kind {
        ExportKind::Terraform => terraform::generate_module(context, &tables),
        ExportKind::Cdk => cdk::generate_stack(context, &tables),
        _ => cloudformation::generate_template(context, &tables),
    })
}

/// Renders the definition of the design's tables or bucket for `kind`, which must be one of the five
/// definition formats. Appends caveats to `notes`.
pub fn render_definition(
    kind: ExportKind,
    context: ExportContext,
    notes: &mut Vec<Message>,
) -> Result<String, Diagnostic> {
    if context.design.as_bucket().is_some() {
        return Ok(super::bucket::generate_definition(kind, context, notes));
    }
    check_scaling_schedules(kind, context)?;
    let mut table_notes = Vec::new();
    let text = render_tables(kind, context, &mut table_notes)?;
    for note in table_notes {
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    Ok(text)
}

/// A Workbench model and the definition of a global table have no scheduled scaling.
fn check_scaling_schedules(kind: ExportKind, context: ExportContext) -> Result<(), Diagnostic> {
    let design = context.design;
    for store in &context.evaluation.assessment.workload.stores {
        let is_global = design
            .get_table(store.location.table)
            .is_some_and(|table| !table.replicas.is_empty());
        if let Some(keyheat_scenario::Capacity::Provisioned {
            autoscale: Some(autoscale),
            ..
        }) = store.get_capacity()
            && !autoscale.schedule.is_empty()
            && (is_global || kind == ExportKind::Workbench)
        {
            let path = design
                .get_location_path(store.location)
                .join(keyheat_scenario::schema::table::CAPACITY.key);
            return Err(Diagnostic::new(path, msg!("export-schedule-unsupported")));
        }
    }
    Ok(())
}
