//! `keyheat check`.

use crate::error::{CliError, ScenarioSource};
use crate::input::{InputArguments, find_design_index};
use crate::print;
use crate::share::ShareArguments;
use clap::{Args, ValueEnum, ValueHint};
use keyheat_check::output::{self, OutputContext};
use keyheat_check::{Baseline, CheckError, CheckInput, Definitions, Policy};
use keyheat_engine::data::build_read_error;
use keyheat_messages::{Catalogue, Message, msg};
use keyheat_workbench::sharing::ShareOptions;
use std::path::Path;

#[derive(Clone, Copy, ValueEnum)]
enum OutputFormat {
    Text,
    Json,
    Markdown,
    Sarif,
}

#[derive(Args)]
pub struct CheckOptions {
    #[command(flatten)]
    subject: InputArguments,
    /// Only this design; with a definition, the design whose keys it replaces (by default the first)
    #[arg(long, value_name = "NAME")]
    design: Option<String>,
    /// Exit 1 on this finding too; may be repeated
    #[arg(long, value_name = "FINDING")]
    deny: Vec<String>,
    /// Do not exit 1 on needs-scan, or with needs-scan=NAME, on the scan of one access pattern
    #[arg(long, value_name = "FINDING")]
    allow: Vec<String>,
    /// Exit 1 if the monthly cost is higher
    #[arg(long, value_name = "DOLLARS", allow_negative_numbers = true)]
    max_cost: Option<String>,
    /// A JSON report to compare with
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    baseline: Option<String>,
    /// The format of the result
    #[arg(long, value_enum, default_value = "text")]
    format: OutputFormat,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    #[command(flatten)]
    sharing: ShareArguments,
}

fn convert_error(error: CheckError, source: &ScenarioSource) -> CliError {
    match error {
        CheckError::Invalid(diagnostic) => source.create_error(diagnostic),
        CheckError::NeedsAnswers(prompts) => CliError::Unanswered(prompts),
    }
}

fn read_baseline(path: &str) -> Result<Baseline, Message> {
    let json = std::fs::read(path).map_err(build_read_error);
    json.and_then(|json| Baseline::from_json(&json))
        .map_err(|cause| msg!("in-file", file = path, cause = cause))
}

/// Returns `file` relative to the root of its Git repository, or else to the working directory. A
/// file outside both has an absolute path.
fn convert_to_repository_path(file: &str) -> String {
    let Ok(path) = Path::new(file).canonicalize() else {
        return file.to_owned();
    };
    let mut ancestors = path.ancestors();
    let repository = ancestors.find(|directory| directory.join(".git").exists());
    let root = (repository.map(Path::to_owned)).or_else(|| Path::new(".").canonicalize().ok());
    let relative = root.and_then(|root| path.strip_prefix(root).ok());
    let text = relative.unwrap_or(&path).to_string_lossy();
    text.replace(std::path::MAIN_SEPARATOR, "/")
}

/// Returns the text for standard output, and whether the check passed.
pub fn run_check(
    options: &CheckOptions,
    catalogue: &Catalogue,
) -> Result<(String, bool), CliError> {
    let CheckOptions {
        subject, sharing, ..
    } = options;
    let policy = Policy::from_options(&options.deny, &options.allow, options.max_cost.as_deref())?;
    let baseline = options.baseline.as_deref().map(read_baseline).transpose()?;
    let directories: Vec<&str> = (subject.files.iter().map(String::as_str))
        .filter(|name| Path::new(name).is_dir())
        .collect();
    let answers = subject.collect_answers(catalogue);
    let mut definitions = Definitions::default();
    let parsed = subject.open_filtered_scenario(
        &[],
        &mut |files| {
            let host = files.create_host();
            definitions = keyheat_check::extract_definitions(
                &mut files.inputs,
                &directories,
                &answers,
                &host,
            )
            .map_err(|error| convert_error(error, &ScenarioSource::default()))?;
            Ok(())
        },
        catalogue,
    )?;
    if !parsed.unused_files.is_empty() {
        let files = keyheat_import::format_file_list(parsed.unused_files.iter());
        return Err(msg!("check-unused-files", files = files).into());
    }
    let mut session = parsed.load_session()?;
    let source = &session.source;
    let input = CheckInput {
        document: &session.document,
        scenario: &session.scenario,
        scenario_file: (source.file.as_deref()).map(|file| (file, source.text.as_str())),
        definitions: &definitions,
        table_name: subject.table.as_deref(),
        design_index: (options.design.as_deref())
            .map(|name| find_design_index(&session.scenario.designs, name))
            .transpose()?,
        policy: &policy,
    };
    let result = keyheat_check::run_check(&mut session.workbench, &input)
        .map_err(|error| convert_error(error, source))?;
    for notice in &result.notices {
        print::print_notice(catalogue.format_message(notice));
    }

    let context = OutputContext {
        result: &result,
        baseline: baseline.as_ref(),
        catalogue,
        convert_path: &convert_to_repository_path,
    };
    let share_options = ShareOptions {
        with_rows: sharing.with_rows,
        revealed: sharing.reveal.clone(),
    };
    let mut redact_results = || {
        session
            .run_workbench_operation(|workbench| result.redact_results(workbench, &share_options))
    };
    let format = if options.json {
        OutputFormat::Json
    } else {
        options.format
    };
    let text = match format {
        OutputFormat::Text => {
            let context = OutputContext {
                convert_path: &str::to_owned,
                ..context
            };
            let format_verdict = |report: &_| print::format_verdict(report, catalogue);
            print::sanitize_text(output::format_text(context, &format_verdict))
        }
        OutputFormat::Json => output::format_json(context),
        OutputFormat::Markdown => {
            output::format_markdown(context, &redact_results()?, &sharing.site)
        }
        OutputFormat::Sarif => output::format_sarif(context, &redact_results()?),
    };
    Ok((text, result.has_passed()))
}
