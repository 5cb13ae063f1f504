//! The `aws` commands that fetch a table's metrics, with labels that the import recognizes.

use super::get_live_design;
use keyheat_engine::data::times::format_utc_timestamp;
use keyheat_messages::{Message, msg};
use keyheat_scenario::schema::root;
use keyheat_scenario::{
    DefinitionFormat, DeployedTable, Diagnostic, Scenario, ScenarioDocument, ScenarioPath,
    TableDesign,
};
use keyheat_units::Seconds;

const METRIC_NAMES: [&str; 4] = [
    "ConsumedReadCapacityUnits",
    "ConsumedWriteCapacityUnits",
    "ReadThrottleEvents",
    "WriteThrottleEvents",
];
/// The placeholder for a table name that the scenario omits.
const TABLE_PLACEHOLDER: &str = "TABLE_NAME";
const PERIOD_SECONDS: i64 = 60;

pub struct FetchCommand {
    pub description: Message,
    /// In POSIX shell syntax.
    pub text: String,
}

/// Returns `text` as one shell argument, single-quoted if it contains special characters.
pub fn quote_shell_argument(text: &str) -> String {
    let is_safe = |character: char| character.is_alphanumeric() || "_-.:=/%".contains(character);
    if text.chars().all(is_safe) {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

fn quote_json_string(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            _ if character.is_control() => quoted += &format!("\\u{:04x}", u32::from(character)),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}

/// Returns the table of `[deployed]` that `table` describes.
pub fn find_deployed_table<'a>(
    scenario: &'a Scenario,
    table: &TableDesign,
) -> Option<&'a DeployedTable> {
    let first = scenario.deployed.as_ref()?;
    match table.name {
        None => Some(first),
        Some(_) => (first.iter_tables())
            .find(|deployed| deployed.name == table.name || deployed.address == table.name),
    }
}

/// Returns the Region that the scenario or its imported definition names.
fn find_region<'a>(document: &ScenarioDocument, scenario: &'a Scenario) -> Option<&'a str> {
    if document
        .get(&ScenarioPath::from_key(root::REGION.key))
        .is_some()
    {
        return Some(&scenario.inputs.prices.region);
    }
    let deployed = scenario.deployed.as_ref()?;
    // An import sets `region` to that of a described table, unless it is the default.
    let is_described = deployed.format == DefinitionFormat::DescribeTable;
    (deployed.settings.home_region.as_deref())
        .or(is_described.then_some(&scenario.inputs.prices.region))
}

fn format_query(id: usize, metric: &str, table: &str, index: Option<&str>) -> String {
    let format_dimension = |name: &str, value: &str| {
        format!(
            r#"{{"Name":"{name}","Value":{}}}"#,
            quote_json_string(value)
        )
    };
    let mut label = format!("{metric} period={PERIOD_SECONDS} table={table}");
    let mut dimensions = format_dimension("TableName", table);
    if let Some(index) = index {
        label += &format!(" index={index}");
        dimensions += &format!(",{}", format_dimension("GlobalSecondaryIndexName", index));
    }
    format!(
        "  {{\"Id\":\"m{id}\",\"Label\":{},\n   \"MetricStat\":{{\"Stat\":\"Sum\",\"Period\":{PERIOD_SECONDS},\"Metric\":{{\"Namespace\":\"AWS/DynamoDB\",\"MetricName\":\"{metric}\",\n   \"Dimensions\":[{dimensions}]}}}}}}",
        quote_json_string(&label)
    )
}

/// Returns the commands that fetch the metrics of the first design for `length` up to `end_ms`.
pub fn list_fetch_commands(
    document: &ScenarioDocument,
    scenario: &Scenario,
    end_ms: i64,
    length: Seconds,
) -> Result<Vec<FetchCommand>, Diagnostic> {
    let mut table_names = Vec::new();
    let mut queries = Vec::new();
    for table in get_live_design(scenario)?.get_tables() {
        let deployed = find_deployed_table(scenario, table);
        let deployed_name = deployed.and_then(|deployed| deployed.name.as_deref());
        let name = (deployed_name.or(table.name.as_deref())).unwrap_or(TABLE_PLACEHOLDER);
        let indexes = table.indexes.iter().filter(|index| !index.local);
        for index in std::iter::once(None).chain(indexes.map(|index| Some(index.name.as_str()))) {
            for metric in METRIC_NAMES {
                queries.push(format_query(queries.len() + 1, metric, name, index));
            }
        }
        table_names.push(name);
    }
    let region = find_region(document, scenario).map_or(String::new(), |region| {
        format!(" --region {}", quote_shell_argument(region))
    });
    let end_ms = end_ms - end_ms.rem_euclid(PERIOD_SECONDS * 1000);
    let [start, end] = [end_ms - (length.0 * 1000.0) as i64, end_ms]
        .map(|ms| format_utc_timestamp(ms, "%Y-%m-%dT%H:%M:%SZ"));
    let options = format!("{region} --output json \\\n  --start-time {start} --end-time {end}");
    let queries = quote_shell_argument(&format!("[\n{}\n]", queries.join(",\n")));
    let mut commands = vec![FetchCommand {
        description: match table_names.contains(&TABLE_PLACEHOLDER) {
            true => msg!("fetch-metrics-unnamed", placeholder = TABLE_PLACEHOLDER),
            false => msg!("fetch-metrics"),
        },
        text: format!(
            "aws cloudwatch get-metric-data{options} \\\n  --metric-data-queries {queries} > metrics.json"
        ),
    }];
    if let [name] = table_names[..] {
        // `PKC` is the rule of the most accessed partition keys.
        let rule = format!(
            "aws dynamodb describe-contributor-insights{region} --table-name {} \\\n    --query \"ContributorInsightsRuleList[?contains(@, '-PKC-')] | [0]\" --output text",
            quote_shell_argument(name)
        );
        commands.push(FetchCommand {
            description: msg!("fetch-insights"),
            text: format!(
                "aws cloudwatch get-insight-rule-report{options} \\\n  --period {PERIOD_SECONDS} --max-contributor-count 25 --metrics Sum \\\n  --rule-name \"$({rule})\" > insights.json"
            ),
        });
    }
    Ok(commands)
}
