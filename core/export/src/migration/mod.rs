//! Exports the migration from one design to another, as a plan or as a backfill script.

mod changes;
mod estimates;
mod plan;
mod simulation;

use changes::TableChange;

use crate::record::markdown;
use crate::schema::TableSchema;
use crate::{Export, ExportContext, ExportKind, code};
use keyheat_engine::assess::Verdict;
use keyheat_engine::plan::Workload;
use keyheat_engine::units::EntityId;
use keyheat_messages::{Catalogue, Message, msg, names};
use keyheat_scenario::{Design, Diagnostic, ScenarioDocument, StorageClass};
use keyheat_workbench::Workbench;
use simulation::Simulator;

/// The positions of two designs in a scenario.
#[derive(Clone, Copy)]
pub struct MigrationEndpoints {
    pub source_index: usize,
    pub target_index: usize,
}

/// A design with the schemas of its tables, of which a bucket has none.
pub(crate) struct DesignSchemas<'a> {
    pub context: ExportContext<'a>,
    pub schemas: Vec<TableSchema>,
}

impl<'a> DesignSchemas<'a> {
    fn new(context: ExportContext<'a>) -> Result<Self, Diagnostic> {
        let schemas = match context.design.as_bucket() {
            Some(_) => Vec::new(),
            None => TableSchema::list_schemas(context)?,
        };
        Ok(Self { context, schemas })
    }

    pub fn get_workload(&self) -> &'a Workload {
        &self.context.evaluation.assessment.workload
    }

    pub fn find_schema(&self, entity: EntityId) -> Option<&TableSchema> {
        let table = self.get_workload().get_base_store_id(entity);
        self.schemas.iter().find(|schema| schema.base == table)
    }
}

pub(crate) struct Migration<'a> {
    pub source: DesignSchemas<'a>,
    pub target: DesignSchemas<'a>,
    /// One for each table of `target`.
    pub tables: Vec<TableChange>,
}

impl Migration<'_> {
    pub fn find_table_change(&self, entity: EntityId) -> Option<&TableChange> {
        (self.tables.iter()).find(|table| table.entities.contains(&entity))
    }

    /// Whether the items or objects of `entity` are copied to a new table or bucket.
    pub fn is_copied(&self, entity: EntityId) -> bool {
        match self.find_table_change(entity) {
            Some(table) => table.source_position.is_none(),
            None => changes::has_new_layout(&self.source, &self.target),
        }
    }

    /// Returns the entities whose items the script writes.
    fn list_written_entities(&self) -> Vec<EntityId> {
        let is_written = |entity: &EntityId| {
            self.is_copied(*entity)
                || (self.find_table_change(*entity))
                    .is_some_and(|table| !table.added_attributes.is_empty())
        };
        self.iter_entities().filter(is_written).collect()
    }

    /// Returns the entities whose items the script reads. For a GSI on existing attributes it only
    /// checks their types.
    pub fn list_scanned_entities(&self) -> Vec<EntityId> {
        let written = self.list_written_entities();
        let is_scanned = |entity: &EntityId| {
            written.contains(entity)
                || (self.find_table_change(*entity))
                    .is_some_and(|table| !table.added_indexes.is_empty())
        };
        self.iter_entities().filter(is_scanned).collect()
    }

    fn iter_entities(&self) -> impl Iterator<Item = EntityId> {
        (self.source.get_workload().iter_base_entities()).map(|stored| stored.entity)
    }

    pub fn get_source_name(&self, entity: EntityId) -> String {
        match self.source.find_schema(entity) {
            Some(schema) => schema.get_table().name.clone(),
            None => self.source.context.derive_resource_name(),
        }
    }

    pub fn get_target_name(&self, entity: EntityId) -> String {
        match self.find_table_change(entity) {
            Some(table) => table.name.clone(),
            None => format!("{}-v2", self.get_source_name(entity)),
        }
    }

    fn has_batched_files(&self) -> bool {
        [&self.source, &self.target].into_iter().any(|side| {
            (side.context.design.as_bucket()).is_some_and(|bucket| bucket.files.is_some())
        })
    }

    /// Returns the reason that no script can move the data, if there is one.
    fn find_script_incompatibility(&self) -> Option<Message> {
        if self.has_batched_files() {
            return Some(msg!("migration-batched-files"));
        }
        let list_classes = |side: &DesignSchemas| -> Vec<StorageClass> {
            let Some(bucket) = side.context.design.as_bucket() else {
                return Vec::new();
            };
            (side.get_workload().iter_base_entities())
                .map(|stored| bucket.get_storage_policy(&stored.population.sample.name))
                .flat_map(|policy| {
                    std::iter::once(policy.class).chain(policy.transition.map(|(_, class)| class))
                })
                .collect()
        };
        let [old_classes, new_classes] = [&self.source, &self.target].map(list_classes);
        if old_classes.contains(&StorageClass::Express)
            || new_classes.contains(&StorageClass::Express)
        {
            return Some(msg!("migration-directory-bucket"));
        }
        if old_classes.contains(&StorageClass::GlacierFlexible)
            || old_classes.contains(&StorageClass::DeepArchive)
        {
            return Some(msg!("migration-archived"));
        }
        let counter = (self.list_written_entities().into_iter())
            .filter(|entity| self.is_copied(*entity))
            .map(|entity| self.source.get_workload().get_base_entity(entity))
            .find(|stored| stored.items_per_row > 1.0)?;
        Some(msg!(
            "migration-sharded-counter",
            entity = &counter.population.sample.name
        ))
    }
}

/// Renders the export `kind`, for which `ExportKind::is_migration` must be true. Like a definition,
/// the result has no value from a data file other than those that the designs name.
pub fn render_migration_export(
    kind: ExportKind,
    workbench: &mut Workbench,
    document: &ScenarioDocument,
    endpoints: MigrationEndpoints,
    catalogue: &Catalogue,
) -> Result<Export, Diagnostic> {
    let scenario = document.to_scenario()?;
    let get_design = |index: usize| scenario.designs.get(index).ok_or(msg!("no-design"));
    let source_design = get_design(endpoints.source_index)?;
    let mut target_design: Design = get_design(endpoints.target_index)?.clone();
    let target_path = target_design.path.clone();
    let create_error = |cause: Message| Diagnostic::new(target_path.clone(), cause);
    let add_names = {
        let target_name = target_design.name.clone();
        move |message: Message| {
            message
                .with_argument("source", (&source_design.name).into())
                .with_argument("target", (&target_name).into())
        }
    };
    if endpoints.source_index == endpoints.target_index {
        return Err(create_error(add_names(msg!("migration-same-design"))));
    }
    if source_design.as_bucket().is_some() != target_design.as_bucket().is_some() {
        return Err(create_error(add_names(msg!("migration-across-services"))));
    }
    let source_evaluation = workbench.evaluate_design(&scenario.inputs, source_design, None)?;
    let source = DesignSchemas::new(ExportContext {
        scenario: &scenario,
        design: source_design,
        evaluation: &source_evaluation,
        catalogue,
    })?;
    let declared_design = target_design.clone();
    let declared_evaluation =
        workbench.evaluate_design(&scenario.inputs, &declared_design, None)?;
    let declared = DesignSchemas::new(ExportContext {
        design: &declared_design,
        evaluation: &declared_evaluation,
        ..source.context
    })?;
    let mut notes = changes::rename_changed_indexes(&source, &declared, &mut target_design);
    let target_evaluation = workbench.evaluate_design(&scenario.inputs, &target_design, None)?;
    let target = DesignSchemas::new(ExportContext {
        design: &target_design,
        evaluation: &target_evaluation,
        ..source.context
    })?;
    let migration = Migration {
        tables: changes::list_table_changes(&source, &target),
        source,
        target,
    };
    if declared_evaluation.report.verdict != Verdict::Ok {
        notes.push(msg!(
            "export-not-ok",
            design = &target_design.name,
            headline = declared_evaluation.report.verdict.get_label()
        ));
    }
    let mut simulator = Simulator::new(&migration, workbench);
    let stem = migration.source.context.derive_resource_name();
    let (stem, text) = if kind == ExportKind::Migration {
        let page = plan::build_plan(&migration, &mut simulator, &notes)?;
        (stem, markdown::render_page(&page))
    } else {
        if migration.list_scanned_entities().is_empty() {
            return Err(create_error(add_names(msg!("migration-no-backfill"))));
        }
        if let Some(cause) = migration.find_script_incompatibility() {
            return Err(create_error(cause));
        }
        if migration.list_written_entities().is_empty() {
            notes.push(msg!("migration-check-only"));
        }
        let text = code::generate_backfill(&migration, kind, simulator.find_backfill_rate()?)?;
        match kind {
            ExportKind::Backfill => (names::to_snake_case(&stem, "items"), text),
            _ => (stem, text),
        }
    };
    Ok(Export {
        file_name: stem + kind.get_file_suffix(),
        text,
        notes: (notes.iter())
            .map(|note| catalogue.format_message(note))
            .collect(),
    })
}
