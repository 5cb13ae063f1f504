//! Rejects a table that DynamoDB or the provisioning tool would reject.

use crate::schema::{DeploymentRelation, StoreSchema, TableSchema, has_dynamic_reference};
use crate::{ExportContext, ExportKind};
use keyheat_aws::dynamodb::MAX_NON_KEY_ATTRIBUTES;
use keyheat_messages::msg;
use keyheat_scenario::{DefinitionFormat, DeployedTable, Diagnostic, TableDesign};

/// Checks DynamoDB's limits on `schema`, including retained indexes and attributes that are
/// projected for reads.
fn validate_index_limits(context: ExportContext, schema: &TableSchema) -> Result<(), Diagnostic> {
    let count_projected = |index: &StoreSchema| index.included.as_ref().map_or(0, Vec::len);
    let projected_count: usize = schema.list_indexes().map(count_projected).sum();
    let too_wide = schema
        .list_indexes()
        .find(|index| count_projected(index) > MAX_NON_KEY_ATTRIBUTES);
    let cause = if projected_count > TableDesign::MAX_PROJECTED_ATTRIBUTES {
        msg!(
            "export-too-many-projected",
            count = projected_count,
            most = TableDesign::MAX_PROJECTED_ATTRIBUTES
        )
    } else if let Some(index) = too_wide {
        msg!(
            "export-index-too-wide",
            index = &index.name,
            count = count_projected(index),
            most = MAX_NON_KEY_ATTRIBUTES
        )
    } else if schema.iter_indexes_by_kind(false).count() > TableDesign::MAX_GLOBAL_INDEXES {
        msg!(
            "export-too-many-indexes",
            most = TableDesign::MAX_GLOBAL_INDEXES
        )
    } else {
        return Ok(());
    };
    Err(Diagnostic::new(
        context
            .design
            .get_store_path(schema.base)
            .join(keyheat_scenario::schema::table::INDEX.key),
        cause,
    ))
}

/// Validates table and index names, because imported names are used verbatim in resource ids and
/// shell commands.
pub fn validate_store_names(schema: &TableSchema) -> Result<(), Diagnostic> {
    let is_valid = |name: &str| {
        name.chars()
            .all(|character| character.is_ascii_alphanumeric() || "_.-".contains(character))
    };
    match schema
        .stores
        .iter()
        .chain(&schema.retained)
        .find(|store| !is_valid(&store.name))
    {
        Some(store) => Err(Diagnostic::new(
            DeployedTable::get_section_path(),
            msg!("export-invalid-name", name = &store.name),
        )),
        None => Ok(()),
    }
}

fn reject_dynamic_references(
    context: ExportContext,
    schema: &TableSchema,
) -> Result<(), Diagnostic> {
    let projected = schema
        .list_indexes()
        .flat_map(|index| index.included.iter().flatten());
    let keys = schema
        .list_key_attributes()
        .into_iter()
        .map(|attribute| &attribute.name);
    match projected
        .chain(keys)
        .find(|name| has_dynamic_reference(name))
    {
        Some(name) => Err(Diagnostic::new(
            context.design.get_store_path(schema.base),
            msg!("export-reference", field = name),
        )),
        None => Ok(()),
    }
}

/// Rejects replicas for a table of a stack whose template is not available. The generated resource
/// would have the same logical id and another type.
fn reject_type_change(context: ExportContext, schema: &TableSchema) -> Result<(), Diagnostic> {
    let has_source = context
        .list_deployed_tables()
        .iter()
        .any(|table| table.source.is_some());
    let is_regional_resource = context.find_deployed_table(schema).is_some_and(|deployed| {
        deployed.format == DefinitionFormat::CloudFormation && deployed.settings.replicas.is_empty()
    });
    let is_in_place = schema.relation == DeploymentRelation::InPlace;
    if !has_source && is_regional_resource && is_in_place && !schema.settings.replicas.is_empty() {
        return Err(msg!("export-convert-to-global", table = &schema.get_table().name).into());
    }
    Ok(())
}

pub fn validate_schema(
    kind: ExportKind,
    context: ExportContext,
    schema: &TableSchema,
) -> Result<(), Diagnostic> {
    validate_index_limits(context, schema)?;
    if kind != ExportKind::Workbench {
        validate_store_names(schema)?;
    }
    if matches!(kind, ExportKind::CloudFormation | ExportKind::Cdk) {
        reject_dynamic_references(context, schema)?;
    }
    if kind == ExportKind::CloudFormation {
        reject_type_change(context, schema)?;
    }
    Ok(())
}
