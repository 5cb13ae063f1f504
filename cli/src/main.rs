//! The `keyheat` command-line entry point.

mod analyze;
mod arguments;
mod check;
mod error;
mod export;
mod files;
mod input;
mod metrics;
mod print;
mod share;
mod suggest;

use arguments::{CliArguments, CliCommand};
use clap::{CommandFactory, Parser};
use error::CliError;
use input::CliSession;
use keyheat_engine::report;
use keyheat_export::sql;
use keyheat_messages::msg;
use keyheat_messages::{Catalogue, Language};
use keyheat_scenario::{DocumentEdit, Literal, ScenarioPath};
use std::io::Write;
use std::process::ExitCode;

/// With the system allocator, page faults account for 20% of the run time on a large file. mimalloc
/// requests huge pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The parts of a report that are printed on request.
#[derive(Default)]
struct ReportDetails {
    has_arithmetic: bool,
    has_capacity_plans: bool,
}

fn render_reports(
    mut session: CliSession,
    design: Option<&str>,
    json: bool,
    details: ReportDetails,
    catalogue: &Catalogue,
) -> Result<String, CliError> {
    let mut reports = session.evaluate_designs(design)?;
    let scenario = session.scenario.clone();
    for report in &mut reports {
        if !details.has_arithmetic {
            report.calculations.clear();
        }
        if details.has_capacity_plans {
            let design =
                &scenario.designs[input::find_design_index(&scenario.designs, &report.name)?];
            let plans = session.run_workbench_operation(|workbench| {
                workbench.list_capacity_plans(&scenario.inputs, design)
            });
            report.capacity_plans = Some(plans?);
        }
    }
    Ok(if json {
        report::format_json(&reports, catalogue)
    } else {
        print::format_reports(&scenario, &reports, catalogue)
    })
}

/// Runs `command`. Returns the text for standard output, and whether the exit code is 0.
fn run_command(command: CliCommand, catalogue: &Catalogue) -> Result<(String, bool), CliError> {
    let output = match command {
        CliCommand::Run {
            subject: input,
            json,
            design,
            explain,
            capacity,
            set,
        } => {
            let build_edit = |(path, value): &(String, String)| {
                DocumentEdit::Set(ScenarioPath::from_dotted(path), Literal::from_input(value))
            };
            let parsed =
                input.open_scenario(&set.iter().map(build_edit).collect::<Vec<_>>(), catalogue)?;
            let details = ReportDetails {
                has_arithmetic: explain,
                has_capacity_plans: capacity,
            };
            render_reports(
                parsed.load_session()?,
                design.as_deref(),
                json,
                details,
                catalogue,
            )?
        }
        CliCommand::Check(options) => return check::run_check(&options, catalogue),
        CliCommand::Analyze(options) => render_reports(
            options.load_session()?,
            None,
            options.json,
            ReportDetails::default(),
            catalogue,
        )?,
        CliCommand::Import(input) => input.open_scenario(&[], catalogue)?.document.to_toml(),
        CliCommand::Export(options) => export::run_export(options, catalogue)?,
        CliCommand::Suggest(options) => suggest::run_suggest(&options, catalogue)?,
        CliCommand::Metrics(options) => metrics::format_fetch_script(&options, catalogue)?,
        CliCommand::Fit(options) => return metrics::run_fit(&options, catalogue),
        CliCommand::Link {
            subject: input,
            sharing,
        } => share::create_link(&input, &sharing, catalogue)?,
        CliCommand::Sql {
            subject: input,
            dialect,
            from,
            entity,
            rows,
        } => {
            let request = sql::SampleQueryOptions {
                dialect,
                entity: entity.as_deref(),
                from: from.as_deref(),
                row_count: rows,
            };
            sql::generate_sample_query(
                &input.open_scenario(&[], catalogue)?.scenario,
                &request,
                catalogue,
            )?
        }
        CliCommand::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut CliArguments::command(), "keyheat", &mut script);
            String::from_utf8_lossy(&script).into_owned()
        }
    };
    Ok((output, true))
}

/// Installs a panic hook that exits with code 2 (invalid input) if the parquet crate panics. That
/// crate panics on some corrupt pages, and the release build cannot unwind.
fn install_parquet_panic_hook(language: Language) {
    let default_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if panic
            .location()
            .is_some_and(|location| location.file().contains("parquet-"))
        {
            let cause = msg!("not-parquet", cause = msg!("file-cut-short"));
            print::write_stderr(&CliError::from(cause).render_message(&Catalogue::new(language)));
            std::process::exit(2);
        }
        default_hook(panic);
    }));
}

fn main() -> ExitCode {
    let arguments = CliArguments::parse();
    let language = Language::from_tag(&arguments.lang);
    install_parquet_panic_hook(language);
    let catalogue = Catalogue::new(language);
    let cli_error = match run_command(arguments.command, &catalogue) {
        Ok((output, is_success)) => match std::io::stdout().write_all(output.as_bytes()) {
            Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
                msg!("cannot-write", cause = error.to_string()).into()
            }
            _ => return ExitCode::from(u8::from(!is_success)),
        },
        Err(cli_error) => cli_error,
    };
    print::write_stderr(&cli_error.render_message(&catalogue));
    ExitCode::from(2)
}
