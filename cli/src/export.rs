//! `keyheat export`: writes the generated file to standard output, and its notes to standard error.

use crate::error::CliError;
use crate::input::{CliSession, InputArguments};
use crate::share::ShareArguments;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use keyheat_export::{ExportKind, MigrationEndpoints, RecordOptions};
use keyheat_messages::msg;
use keyheat_messages::{Catalogue, Message};
use keyheat_scenario::Design;

#[derive(Args)]
pub struct ExportOptions {
    #[command(flatten)]
    subject: InputArguments,
    /// The design to export; needed if the scenario has several
    #[arg(long, value_name = "NAME")]
    design: Option<String>,
    /// The design that a migration or a backfill starts from
    #[arg(long = "from", value_name = "NAME")]
    source: Option<String>,
    /// What to make of it
    #[arg(long = "as", value_name = "KIND", value_parser = create_kind_parser())]
    kind: ExportKind,
    #[command(flatten)]
    sharing: ShareArguments,
}

fn create_kind_parser() -> impl TypedValueParser<Value = ExportKind> {
    let find_kind = |name: String| {
        ExportKind::ALL
            .into_iter()
            .find(|kind| kind.as_str() == name)
            .ok_or("unknown kind")
    };
    PossibleValuesParser::new(ExportKind::ALL.map(ExportKind::as_str)).try_map(find_kind)
}

/// Returns the index of the design `name`. `name` is required if `designs` has several elements,
/// because the first design is often the failing one.
fn select_design(designs: &[Design], name: Option<&str>) -> Result<usize, Message> {
    let names: Vec<&str> = designs.iter().map(|design| design.name.as_str()).collect();
    match name {
        Some(name) if !names.is_empty() => crate::input::find_design_index(designs, name),
        None if names.len() > 1 => Err(msg!("export-which-design", options = names.join(", "))),
        _ => Ok(0),
    }
}

pub fn run_export(options: ExportOptions, catalogue: &Catalogue) -> Result<String, CliError> {
    let mut session = CliSession::from_arguments(&options.subject, catalogue)?;
    let document = session.document.clone();
    let design_index = select_design(&session.scenario.designs, options.design.as_deref())?;
    let source_index = match &options.source {
        Some(_) if !options.kind.is_migration() => {
            return Err(msg!("migration-unused-source", kind = options.kind.as_str()).into());
        }
        Some(name) => Some(select_design(&session.scenario.designs, Some(name))?),
        None => None,
    };
    let ShareArguments {
        site,
        with_rows,
        reveal,
    } = &options.sharing;
    let sharing = RecordOptions {
        site_url: site,
        with_rows: *with_rows,
        revealed: reveal,
    };
    let export = session.run_workbench_operation(|workbench| {
        if let Some(source_index) = source_index {
            let endpoints = MigrationEndpoints {
                source_index,
                target_index: design_index,
            };
            return keyheat_export::render_migration_export(
                options.kind,
                workbench,
                &document,
                endpoints,
                catalogue,
            );
        }
        keyheat_export::render_export_with_options(
            options.kind,
            workbench,
            &document,
            design_index,
            sharing,
            catalogue,
        )
    })?;
    if matches!(options.kind, ExportKind::Markdown | ExportKind::Html) {
        options
            .sharing
            .redact_and_print_summary(&mut session, design_index, catalogue)?;
    }
    for note in export.notes {
        crate::print::print_notice(catalogue.format_message(&msg!("note", remark = note)));
    }
    Ok(export.text)
}
