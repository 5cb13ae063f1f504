//! Exports a design as table definitions, code, SQL or a decision record.
//! The page loads this stage on demand, so earlier stages must not depend on it.

mod athena;
mod baseline;
mod code;
mod definition;
mod layout;
mod migration;
mod record;
mod schema;
pub mod sql;
mod workflow;

pub use migration::{MigrationEndpoints, render_migration_export};
pub use record::markdown;
pub use workflow::{quote_shell_argument, render_workflow};

use keyheat_engine::assess::Verdict;
use keyheat_messages::msg;
use keyheat_messages::{Catalogue, Message, names};
use keyheat_scenario::{Design, Diagnostic, EntitySource, Scenario, ScenarioDocument};
use keyheat_workbench::{Evaluation, Workbench};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ExportKind {
    CloudFormation,
    Terraform,
    Cdk,
    CreateTable,
    Workbench,
    Python,
    TypeScript,
    ElectroDb,
    Athena,
    Markdown,
    Html,
    Migration,
    Backfill,
    BackfillTypeScript,
}

impl ExportKind {
    pub const ALL: [Self; 14] = [
        Self::CloudFormation,
        Self::Terraform,
        Self::Cdk,
        Self::CreateTable,
        Self::Workbench,
        Self::Python,
        Self::TypeScript,
        Self::ElectroDb,
        Self::Athena,
        Self::Markdown,
        Self::Html,
        Self::Migration,
        Self::Backfill,
        Self::BackfillTypeScript,
    ];

    /// Returns the value of `--as`. The label is the message `export-<name>`, and the description
    /// is `export-<name>-about`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::CloudFormation => "cloudformation",
            Self::Terraform => "terraform",
            Self::Cdk => "cdk",
            Self::CreateTable => "create-table",
            Self::Workbench => "workbench",
            Self::Python => "python",
            Self::TypeScript => "typescript",
            Self::ElectroDb => "electrodb",
            Self::Athena => "athena",
            Self::Markdown => "markdown",
            Self::Html => "html",
            Self::Migration => "migration",
            Self::Backfill => "backfill",
            Self::BackfillTypeScript => "backfill-typescript",
        }
    }

    pub fn supports_design(self, design: &Design) -> bool {
        match self {
            Self::Python | Self::TypeScript | Self::Markdown | Self::Html => true,
            _ if self.is_migration() => true,
            Self::Athena => design.as_bucket().is_some(),
            // A directory bucket needs an Availability Zone, which a scenario does not have.
            Self::CloudFormation | Self::Terraform | Self::Cdk => (design.as_bucket())
                .is_none_or(|bucket| bucket.class != keyheat_scenario::StorageClass::Express),
            _ => design.as_bucket().is_none(),
        }
    }

    /// Whether the export needs a second design, and so `render_migration_export`.
    pub fn is_migration(self) -> bool {
        matches!(
            self,
            Self::Migration | Self::Backfill | Self::BackfillTypeScript
        )
    }

    /// Whether the export is a program that reads and writes items.
    fn is_code(self) -> bool {
        matches!(self, Self::Python | Self::TypeScript | Self::ElectroDb)
    }

    fn get_file_suffix(self) -> &'static str {
        match self {
            Self::CloudFormation => ".template.yaml",
            Self::Terraform => ".tf",
            Self::Cdk => "-stack.ts",
            Self::CreateTable => ".create-table.json",
            Self::Workbench => ".workbench.json",
            Self::Python => "_store.py",
            Self::TypeScript => "-store.ts",
            Self::ElectroDb => "-entities.ts",
            Self::Athena => ".sql",
            Self::Markdown => "-decision.md",
            Self::Html => "-decision.html",
            Self::Migration => "-migration.md",
            Self::Backfill => "_backfill.py",
            Self::BackfillTypeScript => "-backfill.ts",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Export {
    pub file_name: String,
    pub text: String,
    /// Caveats for the user, such as settings that the format cannot represent. Backticks delimit
    /// code.
    pub notes: Vec<String>,
}

/// The design being exported, with its scenario, evaluation and message catalogue.
#[derive(Clone, Copy)]
struct ExportContext<'a> {
    scenario: &'a Scenario,
    design: &'a Design,
    evaluation: &'a Evaluation,
    catalogue: &'a Catalogue,
}

impl ExportContext<'_> {
    fn get_title(&self) -> &str {
        self.scenario.title.get(self.catalogue.language)
    }

    fn has_file_source(&self) -> bool {
        self.scenario
            .inputs
            .entities
            .iter()
            .any(|entity| matches!(entity.source, EntitySource::File(_)))
    }

    /// Formats the one-line description in a generated file's header.
    fn format_heading(&self) -> String {
        let heading = match self.get_title() {
            "" => msg!("export-heading-untitled", design = &self.design.name),
            title => msg!("export-heading", title = title, design = &self.design.name),
        };
        layout::to_single_line(&self.catalogue.format_message(&heading))
    }

    /// Returns a name that is valid for DynamoDB, S3 and every file system.
    fn derive_resource_name(&self) -> String {
        let title = self.scenario.title.en.as_str();
        match self.scenario.inputs.entities.as_slice() {
            _ if names::to_resource_name(title).is_some_and(|name| name == title) => {
                title.to_owned()
            }
            [entity] => names::to_resource_name(&entity.name).unwrap_or("items".to_owned()),
            _ => "items".to_owned(),
        }
    }
}

/// The options for sharing a decision record.
#[derive(Clone, Copy)]
pub struct RecordOptions<'a> {
    /// The workbench's URL, which is the base of the record's link.
    pub site_url: &'a str,
    /// If true, the record includes a data file's values, and the link includes its rows.
    pub with_rows: bool,
    /// Private values that are written verbatim instead of as pseudonyms, at the user's request.
    pub revealed: &'a [String],
}

/// Calls `render_export_with_options` with `with_rows` false, so a decision record contains none of
/// a data file's values.
pub fn render_export(
    kind: ExportKind,
    workbench: &mut Workbench,
    document: &ScenarioDocument,
    design_index: usize,
    site_url: &str,
    catalogue: &Catalogue,
) -> Result<Export, Diagnostic> {
    render_export_with_options(
        kind,
        workbench,
        document,
        design_index,
        RecordOptions {
            site_url,
            with_rows: false,
            revealed: &[],
        },
        catalogue,
    )
}

pub fn render_export_with_options(
    kind: ExportKind,
    workbench: &mut Workbench,
    document: &ScenarioDocument,
    design_index: usize,
    options: RecordOptions,
    catalogue: &Catalogue,
) -> Result<Export, Diagnostic> {
    let scenario = document.to_scenario()?;
    let design = scenario
        .designs
        .get(design_index)
        .ok_or(msg!("no-design"))?;
    if !kind.supports_design(design) {
        let supported_kinds: Vec<&str> = ExportKind::ALL
            .into_iter()
            .filter(|kind| kind.supports_design(design))
            .map(ExportKind::as_str)
            .collect();
        let cause = msg!(
            "export-unsuited",
            kind = kind.as_str(),
            design = &design.name,
            options = supported_kinds.join(", ")
        );
        return Err(Diagnostic::new(design.path.clone(), cause));
    }
    let evaluation = workbench.evaluate_design(&scenario.inputs, design, None)?;
    let context = ExportContext {
        scenario: &scenario,
        design,
        evaluation: &evaluation,
        catalogue,
    };
    let mut notes: Vec<Message> = Vec::new();
    let is_record = matches!(kind, ExportKind::Markdown | ExportKind::Html);
    if is_record && options.with_rows && context.scenario.inputs.has_private_data() {
        notes.push(msg!("export-record-values"));
    }
    if !is_record && evaluation.report.verdict != Verdict::Ok {
        notes.push(msg!(
            "export-not-ok",
            design = &design.name,
            headline = evaluation.report.headline.clone()
        ));
    }
    if kind == ExportKind::ElectroDb {
        notes.push(msg!("electrodb-item-size"));
    }
    if kind.is_code() {
        notes.extend(definition::describe_migration(kind, context)?);
    }
    let text = match kind {
        ExportKind::CloudFormation
        | ExportKind::Terraform
        | ExportKind::Cdk
        | ExportKind::CreateTable
        | ExportKind::Workbench => definition::render_definition(kind, context, &mut notes)?,
        ExportKind::Python | ExportKind::TypeScript | ExportKind::ElectroDb => {
            code::generate_code(context, kind)?
        }
        ExportKind::Migration | ExportKind::Backfill | ExportKind::BackfillTypeScript => {
            return Err(msg!("migration-needs-source", kind = kind.as_str()).into());
        }
        ExportKind::Athena => athena::generate_create_tables(context)?,
        ExportKind::Markdown => record::markdown::render_page(&record::build_record(
            context, workbench, document, options,
        )?),
        ExportKind::Html => record::html::render_page(&record::build_record(
            context, workbench, document, options,
        )?),
    };
    let stem = match kind {
        ExportKind::Python => names::to_snake_case(&context.derive_resource_name(), "items"),
        // The title may contain a private value.
        _ if is_record && context.scenario.is_private() => "keyheat".to_owned(),
        _ => context.derive_resource_name(),
    };
    Ok(Export {
        file_name: definition::get_source_file_name(kind, &scenario)
            .unwrap_or_else(|| stem + kind.get_file_suffix()),
        text,
        notes: notes
            .iter()
            .map(|note| catalogue.format_message(note))
            .collect(),
    })
}
