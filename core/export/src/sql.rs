//! Generates the SQL query that samples a table in its query engine.
//!
//! Rows are stratified by their heavy key, if any, under each design. Each stratum is sampled
//! separately and weighted to its exact row count, so that the counts of heavy keys are exact.

mod children;

use keyheat_columns::sorting::StableSort;
use keyheat_engine::data::SAMPLE_WEIGHT;
use keyheat_engine::keys::syntax::{
    self, CallArgument, FunctionCall, PlaceholderInput, SyntaxNode,
};
use keyheat_engine::units::EntityId;
use keyheat_messages::msg;
use keyheat_messages::{Catalogue, Message};
use keyheat_scenario::{Entity, EntitySource, Reference, Scenario};

/// The number of heavy values per key for 1, 2, 3, and 4 or more distinct keys. It decreases
/// because the stratum count grows as the product over all keys.
const HEAVY_VALUE_COUNTS: [usize; 4] = [1000, 100, 30, 20];
/// The minimum expected number of rows sampled from a stratum, so that none is empty.
const MIN_STRATUM_ROWS: usize = 20;
const ROW_INDEX: &str = "keyheat_row";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SqlDialect {
    Athena,
    Spark,
    DuckDb,
}

impl SqlDialect {
    pub const NAMES: [(&str, Self); 3] = [
        ("athena", Self::Athena),
        ("spark", Self::Spark),
        ("duckdb", Self::DuckDb),
    ];

    fn quote_identifier(self, name: &str) -> String {
        let quote = if self == Self::Spark { "`" } else { "\"" };
        format!("{quote}{}{quote}", name.replace(quote, &quote.repeat(2)))
    }

    fn get_text_type(self) -> &'static str {
        if self == Self::Spark {
            "STRING"
        } else {
            "VARCHAR"
        }
    }

    /// Formats the text of a column of the table `t`, which is empty for a missing value.
    fn format_column_text(self, (column, length): &KeyColumn) -> String {
        let text = format!(
            "CAST(t.{} AS {})",
            self.quote_identifier(column),
            self.get_text_type()
        );
        let prefix = length.map_or(text.clone(), |length| {
            format!("SUBSTR({text}, 1, {length})")
        });
        format!("COALESCE({prefix}, '')")
    }

    /// Returns the `FROM` source that has the rows of `source` as `t` and their order as `ROW_INDEX`,
    /// and the selection of the original columns. Returns `None` if a table has no row order.
    fn format_numbered_source(self, source: &str) -> Option<(String, String)> {
        match self {
            Self::Athena => None,
            Self::Spark => Some((
                format!(
                    "(SELECT struct(*) AS t, monotonically_increasing_id() AS {ROW_INDEX} FROM {source}) numbered"
                ),
                "t.*".to_owned(),
            )),
            Self::DuckDb => Some((
                format!("(SELECT *, ROW_NUMBER() OVER () AS {ROW_INDEX} FROM {source}) t"),
                format!("t.* EXCLUDE ({ROW_INDEX})"),
            )),
        }
    }

    /// Formats the `FROM` source of `entity`. DuckDB reads the scenario's file directly, with CSV
    /// values as text to preserve their format.
    fn format_source(self, entity: &Entity) -> String {
        match &entity.source {
            EntitySource::File(path) if self == Self::DuckDb => {
                let is_csv = [".csv", ".tsv", ".txt"]
                    .iter()
                    .any(|extension| path.trim_end_matches(".gz").ends_with(extension));
                let files = keyheat_scenario::file_address::parse_file_address(path, &|_| false).0;
                let quoted = files
                    .iter()
                    .map(|file| format!("'{}'", file.replace('\'', "''")))
                    .collect::<Vec<_>>()
                    .join(", ");
                match files.len() {
                    1 if is_csv => format!("read_csv({quoted}, all_varchar = true)"),
                    1 => quoted,
                    _ if is_csv => {
                        format!("read_csv([{quoted}], all_varchar = true, union_by_name = true)")
                    }
                    _ if path.contains(".json") => {
                        format!("read_json([{quoted}], union_by_name = true)")
                    }
                    _ => format!("read_parquet([{quoted}], union_by_name = true)"),
                }
            }
            _ => self.quote_identifier(&entity.name),
        }
    }
}

pub struct SampleQueryOptions<'a> {
    pub dialect: SqlDialect,
    pub entity: Option<&'a str>,
    /// The dot-separated qualified name of the table.
    pub from: Option<&'a str>,
    /// The approximate number of rows to sample, in addition to those of the heavy keys.
    pub row_count: u64,
}

/// A column name, and the length of the prefix that the key uses, if limited. For example, the
/// first 10 characters of a time are its day.
type KeyColumn = (String, Option<usize>);

/// Returns the length of the value's prefix that `calls` depend on: `Some(None)` for the entire
/// value, and `None` if they distribute the values uniformly, as a shard or hash function does.
fn compute_prefix_length(calls: &[FunctionCall]) -> Option<Option<usize>> {
    let Some(call) = calls.first() else {
        return Some(None);
    };
    let argument = call
        .arguments
        .first()
        .map_or("", |(argument, _)| match argument {
            CallArgument::Word(text) | CallArgument::Quoted(text) | CallArgument::Pair(text, _) => {
                text
            }
        });
    match call.name.as_str() {
        "year" => Some(Some(4)),
        "month" => Some(Some(7)),
        "day" => Some(Some(10)),
        "date"
            if call.arguments.len() == 1
                && keyheat_engine::data::times::get_pattern_step_ms(argument) >= 86_400_000 =>
        {
            Some(Some(10))
        }
        "hour" | "date" | "floor" => Some(Some(13)),
        "first" => Some(argument.parse().ok()),
        "shard" | "mod" | "last" | "bits" => None,
        _ if calls
            .iter()
            .any(|call| ["first", "last", "mod", "bits"].contains(&call.name.as_str())) =>
        {
            None
        }
        _ => Some(None),
    }
}

/// Returns the column from which `match` extracts `field`, which is not itself a column.
fn find_source_column<'a>(entity: &'a Entity, field: &str) -> Option<&'a String> {
    let pattern = entity.patterns.iter().find(|pattern| {
        pattern
            .iter_placeholders()
            .any(|placeholder| placeholder.get_field() == Some(field))
    });
    pattern.map(|pattern| &pattern.field)
}

fn list_key_columns(template: &str, entity: &Entity) -> Vec<KeyColumn> {
    // The file may be unavailable, so any word that is not all uppercase is treated as a field, as
    // in a template.
    let words: Vec<&str> = template
        .split(syntax::SEPARATORS)
        .map(str::trim)
        .filter(|word| word.contains(|character: char| !character.is_ascii_uppercase()))
        .collect();
    let to_key_column = |node: SyntaxNode| {
        let SyntaxNode::Placeholder {
            input: PlaceholderInput::Field(field, _),
            calls,
            ..
        } = node
        else {
            return None;
        };
        match find_source_column(entity, &field) {
            Some(key) => Some((key.clone(), None)),
            None => Some((field, compute_prefix_length(&calls)?)),
        }
    };
    let mut columns: Vec<KeyColumn> = syntax::parse_template(template, &words)
        .nodes
        .into_iter()
        .filter_map(to_key_column)
        .collect();
    columns.stable_sort();
    columns.dedup();
    columns
}

/// Returns the columns of each distinct partition key that the designs define for `entity`.
fn list_partition_keys(scenario: &Scenario, entity: &Entity) -> Vec<Vec<KeyColumn>> {
    let mut keys = Vec::new();
    for design in &scenario.designs {
        let tables = design
            .get_tables()
            .iter()
            .filter(|table| table.has_entity(&entity.name))
            .flat_map(|table| {
                std::iter::once(&table.pk).chain(table.indexes.iter().map(|index| &index.pk))
            });
        let definitions = tables
            .chain(design.as_bucket().map(|bucket| &bucket.key))
            .filter_map(|key| {
                keyheat_scenario::KeyDefinition::find_entity_definition(key, &entity.name)
            });
        for key in definitions.map(|key| {
            key.templates
                .iter()
                .flat_map(|template| list_key_columns(template, entity))
                .collect::<Vec<_>>()
        }) {
            keys.extend((!key.is_empty() && !keys.contains(&key)).then_some(key));
        }
    }
    keys
}

pub fn generate_sample_query(
    scenario: &Scenario,
    options: &SampleQueryOptions,
    catalogue: &Catalogue,
) -> Result<String, Message> {
    let entities = &scenario.inputs.entities;
    let dialect = options.dialect;
    let iter_names = || entities.iter().map(|entity| entity.name.as_str());
    let entity = entities
        .iter()
        .find(|entity| options.entity.is_none_or(|name| name == entity.name))
        .ok_or_else(|| {
            let name = options.entity.unwrap_or_default();
            msg!("unknown-entity", name = name).with_suggestion(name, iter_names())
        })?;
    let quote_table_name = |table: &str| {
        table
            .split('.')
            .map(|part| dialect.quote_identifier(part))
            .collect::<Vec<_>>()
            .join(".")
    };
    let source = options
        .from
        .map_or_else(|| dialect.format_source(entity), quote_table_name);
    let id = scenario
        .inputs
        .get_relations()
        .find_entity(&entity.name)
        .unwrap_or_default();
    let mut builder = QueryBuilder {
        scenario,
        options,
        references: children::list_followed_references(scenario),
        tables: Vec::new(),
        sampled_children: Vec::new(),
    };
    let (sampled_rows, strata) = builder.add_sample(id, &source, "");

    let source_weight = entity
        .weight
        .as_ref()
        .map_or(String::new(), |source_weight| {
            format!(
                " * CAST(t.{} AS DOUBLE)",
                dialect.quote_identifier(source_weight)
            )
        });
    // Row order determines which attributes are monotonic, so the sample must preserve it.
    let clock = (entity.clock.as_ref())
        .filter(|clock| !clock.is_empty() && find_source_column(entity, clock).is_none());
    let numbered_source = (dialect.format_numbered_source(&source)).filter(|_| clock.is_none());
    let order = match (clock, &numbered_source) {
        (Some(clock), _) => format!("\nORDER BY t.{}", dialect.quote_identifier(clock)),
        (None, Some(_)) => format!("\nORDER BY {ROW_INDEX}"),
        (None, None) => String::new(),
    };
    let (rows, columns) =
        numbered_source.unwrap_or_else(|| (format!("{source} t"), "t.*".to_owned()));
    let weight = format!(
        "CAST({strata}.n AS DOUBLE) / COUNT(*) OVER (PARTITION BY {strata}.stratum){source_weight}"
    );
    let header_comment = catalogue
        .format_message(&msg!("sql-about", weight = SAMPLE_WEIGHT))
        .replace('\n', "\n-- ");
    Ok(format!(
        "-- {header_comment}\nWITH {}\nSELECT {columns}, {weight} AS {SAMPLE_WEIGHT}\nFROM {rows}{sampled_rows}{order}\n",
        builder.tables.join(",\n")
    ))
}

struct QueryBuilder<'a> {
    scenario: &'a Scenario,
    options: &'a SampleQueryOptions<'a>,
    references: Vec<Reference<'a>>,
    /// The common table expressions, each after those that it reads.
    tables: Vec<String>,
    sampled_children: Vec<EntityId>,
}

impl QueryBuilder<'_> {
    /// Adds a table of the refs in the sample of `child`, unless it exists, and returns its name.
    fn add_child_sample(&mut self, child: EntityId) -> String {
        let name = format!("child_{}", child.index() + 1);
        if !self.sampled_children.contains(&child) {
            self.sampled_children.push(child);
            let entity = self.scenario.inputs.get_relations().get_entity(child);
            let source = self.options.dialect.format_source(entity);
            let (sampled_rows, _) = self.add_sample(child, &source, &format!("{name}_"));
            self.tables.push(format!(
                "{name} AS (\nSELECT t.* FROM {source} t{sampled_rows}\n)"
            ));
        }
        name
    }

    /// Adds a table of the keys of `parent` that its children's samples refer to. Returns its join,
    /// or `None` if there are no children.
    fn add_referenced_keys(&mut self, parent: EntityId, name: &str) -> Option<String> {
        let dialect = self.options.dialect;
        let mut references = self.references.clone();
        references.retain(|reference| reference.parent.entity == parent);
        let target = references.first()?.parent;
        let format_text = |name: &str| dialect.format_column_text(&(name.to_owned(), None));
        let selections: Vec<String> = references
            .iter()
            .filter(|reference| reference.parent == target)
            .map(|reference| {
                let child = self.add_child_sample(reference.child.entity);
                format!(
                    "SELECT DISTINCT {} AS k FROM {child} t",
                    format_text(reference.child.name)
                )
            })
            .collect();
        self.tables.push(format!(
            "{name} AS (\n  {}\n)",
            selections.join("\n  UNION ")
        ));
        Some(format!(
            "\n  LEFT JOIN {name} ON {name}.k = {}",
            format_text(target.name)
        ))
    }

    /// Adds the tables that sample the entity `id` from `source`, with names that start with
    /// `prefix`. Returns the joins and the `WHERE` clause that follow `FROM source t`, and the table of its strata.
    fn add_sample(&mut self, id: EntityId, source: &str, prefix: &str) -> (String, String) {
        let dialect = self.options.dialect;
        let entity = self.scenario.inputs.get_relations().get_entity(id);
        let keys = list_partition_keys(self.scenario, entity);
        let heavy_value_count =
            HEAVY_VALUE_COUNTS[keys.len().clamp(1, HEAVY_VALUE_COUNTS.len()) - 1];
        let mut joins = String::new();
        let mut stratum = "'s'".to_owned();
        for (columns, key_number) in keys.iter().zip(1..) {
            let texts: Vec<String> = columns
                .iter()
                .map(|column| dialect.format_column_text(column))
                .collect();
            let key = texts.join(" || '#' || ");
            let heavy = format!("{prefix}heavy_{key_number}");
            self.tables.push(format!(
                "{heavy} AS (\n  SELECT k, ROW_NUMBER() OVER (ORDER BY k) AS key_rank FROM (\n    \
                 SELECT {key} AS k, COUNT(*) AS n FROM {source} t\n    \
                 GROUP BY 1 HAVING COUNT(*) > 1 ORDER BY 2 DESC, 1 LIMIT {heavy_value_count}) heavy_keys\n)"
            ));
            joins += &format!("\n  LEFT JOIN {heavy} ON {heavy}.k = {key}");
            stratum += &format!(
                " || '-' || CAST(COALESCE({heavy}.key_rank, 0) AS {})",
                dialect.get_text_type()
            );
        }
        // The referenced rows form their own strata, which are included whole.
        let referenced = format!("{prefix}referenced");
        let mut is_referenced = String::new();
        if let Some(join) = self.add_referenced_keys(id, &referenced) {
            joins += &join;
            stratum += &format!(" || CASE WHEN {referenced}.k IS NULL THEN '' ELSE '-r' END");
            is_referenced = format!(" OR {referenced}.k IS NOT NULL");
        }
        let strata = format!("{prefix}strata");
        self.tables.push(format!(
            "{strata} AS (\n  \
             SELECT stratum, n, GREATEST({}e0 / SUM(n) OVER (), {MIN_STRATUM_ROWS}e0 / n) AS sampling_rate FROM (\n    \
             SELECT {stratum} AS stratum, COUNT(*) AS n FROM {source} t{joins}\n  GROUP BY 1) stratum_counts\n)",
            self.options.row_count
        ));
        let quantile = if self
            .references
            .iter()
            .any(|reference| reference.child.entity == id)
        {
            children::format_row_quantile(self.scenario, id, dialect)
        } else if dialect == SqlDialect::DuckDb {
            "random()".to_owned()
        } else {
            "rand()".to_owned()
        };
        // `LEFT JOIN` is required: with an inner join, DuckDB pushes the random filter below the
        // join, and includes or excludes entire strata.
        let sampled_rows = format!(
            "{joins}\n  LEFT JOIN {strata} ON {strata}.stratum = {stratum}\n\
             WHERE {quantile} < COALESCE({strata}.sampling_rate, 1){is_referenced}"
        );
        (sampled_rows, strata)
    }
}
