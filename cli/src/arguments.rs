use crate::input::InputArguments;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand};
use keyheat_export::sql::SqlDialect;

/// Find hot partitions in a DynamoDB or S3 key design before it is in production.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit codes: 0 done, 1 `check` failed, 2 bad input."
)]
pub struct CliArguments {
    #[command(subcommand)]
    pub command: CliCommand,
    /// The language of reports and errors: en or ko
    #[arg(
        long,
        global = true,
        env = "LANG",
        default_value = "en",
        hide_env_values = true
    )]
    pub lang: String,
}

#[derive(Subcommand)]
pub enum CliCommand {
    /// Simulate each design of a scenario
    Run {
        #[command(flatten)]
        subject: InputArguments,
        /// Print the report as JSON
        #[arg(long)]
        json: bool,
        /// Only this design
        #[arg(long, value_name = "NAME")]
        design: Option<String>,
        /// Add the arithmetic of each figure: items, bytes, rounding, units and price
        #[arg(long)]
        explain: bool,
        /// Add the cheapest plan of each capacity mode that holds
        #[arg(long)]
        capacity: bool,
        /// Change one value first, such as traffic.0.rate=5000
        #[arg(long, value_name = "PATH=VALUE", value_parser = parse_name_value)]
        set: Vec<(String, String)>,
    },
    /// Exit 1 if a design throttles, scans or costs too much; for CI
    ///
    /// Given table definitions and a scenario, checks the definitions' keys, indexes and capacity
    /// with the scenario's workload.
    Check(crate::check::CheckOptions),
    /// Count the keys that a template makes of a data file
    Analyze(crate::analyze::AnalyzeOptions),
    /// Print a scenario made of a table definition, items, a listing or logs
    Import(InputArguments),
    /// Print the scenario again, with the best fixes and the best designs found added to it
    Suggest(crate::suggest::SuggestOptions),
    /// Print the aws commands that fetch the CloudWatch metrics of a scenario's table
    Metrics(crate::metrics::MetricsOptions),
    /// Print the scenario again, with the hot key that explains its observed throttling; exit 1 if none does
    Fit(crate::metrics::FitOptions),
    /// Print a design as a table definition, as code, or as a decision record
    Export(crate::export::ExportOptions),
    /// Print a link that opens the scenario in the workbench
    Link {
        #[command(flatten)]
        subject: InputArguments,
        #[command(flatten)]
        sharing: crate::share::ShareArguments,
    },
    /// Print a query that takes a weighted sample of a table too large to fetch
    Sql {
        #[command(flatten)]
        subject: InputArguments,
        /// Where the query will run
        #[arg(long, value_parser = create_dialect_parser())]
        dialect: SqlDialect,
        /// The table to read, such as shop.orders; by default the entity's name, or for DuckDB its file
        #[arg(long, value_name = "TABLE")]
        from: Option<String>,
        /// The entity to sample; by default the first
        #[arg(long, value_name = "NAME")]
        entity: Option<String>,
        /// About how many rows to sample, besides those of the heavy keys
        #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = clap::value_parser!(u64).range(1..))]
        rows: u64,
    },
    /// Print a script that completes keyheat's commands in a shell
    Completions { shell: clap_complete::Shell },
}

fn create_dialect_parser() -> impl TypedValueParser<Value = SqlDialect> {
    let find_dialect = |name: String| {
        SqlDialect::NAMES
            .iter()
            .find(|(dialect_name, _)| *dialect_name == name)
            .map(|(_, dialect)| *dialect)
            .ok_or("unknown dialect")
    };
    PossibleValuesParser::new(SqlDialect::NAMES.map(|(name, _)| name)).try_map(find_dialect)
}

fn to_owned_pair(pair: Option<(&str, &str)>) -> Result<(String, String), &'static str> {
    pair.map(|(name, value)| (name.to_owned(), value.to_owned()))
        .ok_or("expected NAME=VALUE")
}

pub fn parse_name_value(text: &str) -> Result<(String, String), &'static str> {
    to_owned_pair(text.split_once('='))
}

/// Splits `text` at its last `=`, because the name may be a Terraform expression that contains `=`.
pub fn parse_name_value_from_end(text: &str) -> Result<(String, String), &'static str> {
    to_owned_pair(text.rsplit_once('='))
}
