//! Formats a planned Athena query, for the table that the `athena` export defines.

use super::RequestFormatter;
use crate::data::{ColumnType, times};
use crate::plan::{Comparison, PartitionCondition, PlaceholderBinding, Predicate};
use keyheat_messages::names;

/// Reserved keywords of Athena SELECT statements, plus keywords commonly reserved by other SQL
/// engines.
const RESERVED_WORDS: &str = "all alter and any array as asc at between both by case cast check column constraint \
    create cross cube current_catalog current_date current_path current_role current_schema current_time \
    current_timestamp current_user deallocate default delete desc describe distinct drop else end escape except \
    execute exists extract false fetch first for from full group grouping having in inner insert intersect into is \
    join json_array json_exists json_object json_query json_table json_value last left like limit listagg localtime \
    localtimestamp natural normalize not null of offset on only or order outer prepare primary recursive references \
    right rollup select show skip some table then to trim true uescape union unique unnest using values when where \
    window with";

/// Pairs of (`strftime` directive, equivalent in Athena's `date_parse`). Composite directives are
/// replaced last.
const DATE_DIRECTIVES: [(&str, &str); 6] = [
    ("%M", "%i"),
    ("%B", "%M"),
    ("%S", "%s"),
    ("%I", "%h"),
    ("%.f", ""),
    ("%F", "%Y-%m-%d"),
];

fn format_sql_string(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

fn format_identifier(name: &str) -> String {
    let is_plain =
        name.is_ascii() && name.starts_with(char::is_alphabetic) && names::is_identifier(name);
    let is_reserved = RESERVED_WORDS
        .split(' ')
        .any(|word| word.eq_ignore_ascii_case(name));
    if is_plain && !is_reserved {
        name.to_owned()
    } else {
        format!("\"{}\"", name.replace('"', "\"\""))
    }
}

fn format_timestamp(ms: i64) -> String {
    let pattern = if ms % 1000 == 0 {
        "%Y-%m-%d %H:%M:%S"
    } else {
        "%Y-%m-%d %H:%M:%S%.3f"
    };
    format!("TIMESTAMP '{}'", times::format_utc_timestamp(ms, pattern))
}

fn format_partition_condition(condition: &PartitionCondition) -> String {
    let comparison = match &condition.comparison {
        Comparison::In(texts) => match texts
            .iter()
            .map(|text| format_sql_string(text))
            .collect::<Vec<_>>()
            .as_slice()
        {
            [only] => format!("= {only}"),
            texts => format!("IN ({})", texts.join(", ")),
        },
        Comparison::Between(low, high) => {
            format!(
                "BETWEEN {} AND {}",
                format_sql_string(low),
                format_sql_string(high)
            )
        }
        Comparison::Greater(text) => format!("> {}", format_sql_string(text)),
        Comparison::GreaterOrEqual(text) => format!(">= {}", format_sql_string(text)),
        Comparison::Less(text) => format!("< {}", format_sql_string(text)),
        Comparison::LessOrEqual(text) => format!("<= {}", format_sql_string(text)),
    };
    format!("{} {comparison}", format_identifier(&condition.column))
}

impl RequestFormatter<'_> {
    /// If `is_batched`, the files are Parquet and time columns have the timestamp type. Otherwise
    /// time values retain their source format.
    fn format_sql_predicate(&self, predicate: Predicate, is_batched: bool) -> Option<String> {
        let population = &self.stored_entity.population;
        let field = predicate.get_field()?;
        let column = &population.sample.table.columns[field];
        let name = format_identifier(&column.name);
        let is_timestamp = is_batched && column.kind == ColumnType::Time;
        let format_value = |text: String| match column
            .style
            .time_format
            .parse_timestamp(&text)
            .filter(|_| is_timestamp)
        {
            Some(ms) => format_timestamp(ms),
            None if column.is_numeric && text.parse::<f64>().is_ok_and(f64::is_finite) => text,
            None => format_sql_string(&text),
        };
        let start = self.get_range_start();
        let start_timestamp =
            || format_timestamp(population.sample.start_ms + (start * 1000.0) as i64);
        Some(match predicate {
            Predicate::InRange(_) if is_timestamp => format!("{name} >= {}", start_timestamp()),
            Predicate::InRange(_) if population.is_sortable_by_time(field) => {
                let [lowest, _] = self.format_field_bounds(field);
                format!("{name} >= {}", format_value(lowest))
            }
            Predicate::InRange(_) => {
                let pattern = column.style.time_format.as_pattern().to_owned();
                let parsed = if matches!(column.style.time_format, times::TimeFormat::Iso(_)) {
                    format!("from_iso8601_timestamp({name})")
                } else {
                    let pattern = DATE_DIRECTIVES
                        .iter()
                        .fold(pattern, |pattern, (from, to)| pattern.replace(from, to));
                    format!("date_parse({name}, {})", format_sql_string(&pattern))
                };
                format!("{parsed} >= {}", start_timestamp())
            }
            Predicate::Exists(_) => format!("{name} IS NOT NULL"),
            _ => format!("{name} = {}", format_value(self.get_field_value(field))),
        })
    }

    pub(super) fn format_sql_query(&self, is_batched: bool) -> String {
        let request = &self.access_plan.plan.request;
        let partitions = &request.partition_filter;
        let equality_conditions =
            partitions
                .bound_columns
                .iter()
                .filter_map(|(column, placeholder)| {
                    Some(format!(
                        "{} = {}",
                        format_identifier(column),
                        format_sql_string(
                            &self.format_placeholder(placeholder, PlaceholderBinding::Known)?
                        )
                    ))
                });
        let format_conjunction = |conditions: &Vec<PartitionCondition>| {
            format!(
                "({})",
                conditions
                    .iter()
                    .map(format_partition_condition)
                    .collect::<Vec<_>>()
                    .join(" AND ")
            )
        };
        let alternatives: Vec<String> = partitions
            .alternatives
            .iter()
            .map(format_conjunction)
            .collect();
        let conditions: Vec<String> = equality_conditions
            .chain(partitions.required.iter().map(format_partition_condition))
            .chain((!alternatives.is_empty()).then(|| format!("({})", alternatives.join(" OR "))))
            .chain(
                request
                    .filter
                    .iter()
                    .filter_map(|predicate| self.format_sql_predicate(*predicate, is_batched)),
            )
            .collect();
        let table = format_identifier(&names::to_snake_case(
            &self.stored_entity.population.sample.name,
            "items",
        ));
        if conditions.is_empty() {
            format!("SELECT * FROM {table}")
        } else {
            format!("SELECT * FROM {table} WHERE {}", conditions.join(" AND "))
        }
    }
}
