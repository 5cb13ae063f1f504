//! Generates Athena's `CREATE TABLE` over a bucket's prefixes, with partition projection where the
//! partition values can be enumerated.

use super::ExportContext;
use super::code::{enumerate_placeholder_values, get_future_span, parse_directives};
use super::layout::to_single_line;
use super::names::{self, NameAllocator};
use jiff::tz::TimeZone;
use keyheat_engine::data::{Column, ColumnType, FieldValue};
use keyheat_engine::keys::{Placeholder, RowSelection, TemplateFunction, TemplateSegment};
use keyheat_engine::plan::{PartitionColumn, StoredEntity, get_directory_segments};
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_scenario::{Diagnostic, OperationKind};

/// The maximum number of values in an `enum` projection. AWS recommends at most a few dozen.
const MAX_ENUM_VALUES: usize = 64;
/// The highest cardinality for which a placeholder's values are enumerated by probing.
const MAX_ENUMERATED_CARDINALITY: f64 = 100_000.0;
/// `strftime` directives from coarsest to finest, each with its Java date pattern and Athena
/// interval unit.
const DATE_UNITS: [(&str, &str, &str); 6] = [
    ("Y", "yyyy", "YEARS"),
    ("m", "MM", "MONTHS"),
    ("d", "dd", "DAYS"),
    ("H", "HH", "HOURS"),
    ("M", "mm", "MINUTES"),
    ("S", "ss", "SECONDS"),
];

/// The `<name>` and the value of each `projection.<column>.<name>` table property.
type ProjectionProperties = Vec<(&'static str, String)>;

fn quote_string(text: &str) -> String {
    format!(
        "'{}'",
        text.replace('\\', "\\\\")
            .replace('\'', "\\'")
            .replace('\n', "\\n")
            .replace('\r', "\\r")
    )
}

fn quote_identifier(name: &str) -> String {
    format!("`{}`", to_single_line(name).replace('`', "``"))
}

fn build_integer_projection(min: usize, max: usize, digits: usize) -> ProjectionProperties {
    let digits = (digits > 1).then(|| ("digits", digits.to_string()));
    [
        ("type", "integer".to_owned()),
        ("range", format!("{min},{max}")),
    ]
    .into_iter()
    .chain(digits)
    .collect()
}

/// Converts the `strftime` `pattern` to a Java date pattern. Java interprets letters as fields, so
/// literal text is quoted unless it contains only separators.
fn to_java_date_pattern(pattern: &str) -> String {
    let quote_literal =
        |text: &str| match text.chars().all(|character| "-/_:. =".contains(character)) {
            true => text.to_owned(),
            false => format!("'{}'", text.replace('\'', "''")),
        };
    let (first, rest) = pattern.split_once('%').unwrap_or((pattern, ""));
    let fields = rest
        .split('%')
        .zip(DATE_UNITS)
        .map(|(piece, (_, letters, _))| letters.to_owned() + &quote_literal(&piece[1..]));
    quote_literal(first) + &fields.collect::<String>()
}

fn build_date_projection(
    stored_entity: &StoredEntity,
    placeholder: &Placeholder,
) -> Option<ProjectionProperties> {
    let sample = &stored_entity.population.sample;
    let column = Some(&sample.table.columns[placeholder.field?])
        .filter(|column| column.kind == ColumnType::Time)?;
    let (floor, pattern, zone) = match placeholder.functions.as_slice() {
        [] if column.style.step >= 86_400_000 => {
            (None, column.style.time_format.as_pattern(), &TimeZone::UTC)
        }
        [TemplateFunction::Date { pattern, zone }] => (None, pattern.as_str(), zone),
        [
            TemplateFunction::Floor(ms),
            TemplateFunction::Date { pattern, zone },
        ] => (Some(*ms), pattern.as_str(), zone),
        _ => return None,
    };
    let (codes, pattern) = parse_directives(pattern);
    let integer_ranges = [("%m", 1, 12), ("%d", 1, 31), ("%H", 0, 23), ("%M", 0, 59)];
    if let Some((_, min, max)) = integer_ranges
        .iter()
        .find(|(directive, ..)| *directive == pattern)
    {
        return Some(build_integer_projection(*min, *max, 2));
    }
    let is_coarse_to_fine = codes.len() <= DATE_UNITS.len()
        && codes
            .iter()
            .zip(DATE_UNITS)
            .all(|(code, (directive, ..))| code == directive);
    let unit = DATE_UNITS[codes
        .len()
        .checked_sub(1)
        .filter(|_| is_coarse_to_fine && !pattern.contains(','))?]
    .2;
    // `interval` is `floor` in units if `floor` is a multiple of `unit_ms` and no daylight saving
    // transition can shift it.
    let unit_ms = keyheat_engine::data::times::get_pattern_step_ms(&pattern);
    let is_unit_multiple =
        |ms: &i64| ms % unit_ms == 0 && codes.len() > 2 && *zone == TimeZone::UTC;
    let interval = floor.filter(is_unit_multiple).map_or(1, |ms| ms / unit_ms);
    let oldest = column
        .compute_time_range()?
        .0
        .min(sample.end_ms - sample.span_ms);
    let first = placeholder.render_value(FieldValue::Time(
        oldest,
        column.style.format_timestamp(oldest).into(),
    ))?;
    // Athena's NOW is UTC, and no zone is more than 14 hours ahead of it.
    let zone_hours = if *zone == TimeZone::UTC { 0.0 } else { 14.0 };
    let future = get_future_span(sample, placeholder.field?);
    let last = match zone_hours + (future.0 / 3600.0).ceil() {
        0.0 => "NOW".to_owned(),
        hours => format!("NOW+{hours}HOURS"),
    };
    Some(vec![
        ("type", "date".to_owned()),
        ("format", to_java_date_pattern(&pattern)),
        ("range", format!("{first},{last}")),
        ("interval", interval.to_string()),
        ("interval.unit", unit.to_owned()),
    ])
}

fn build_enumerated_projection(
    stored_entity: &StoredEntity,
    placeholder: &Placeholder,
) -> Option<ProjectionProperties> {
    let population = &stored_entity.population;
    let is_bounded = population
        .get_max_cardinality(placeholder)
        .is_some_and(|count| count <= MAX_ENUMERATED_CARDINALITY);
    let is_time_dependent = placeholder.field.is_some_and(|field| {
        population.sample.time_dependences[field]
            != keyheat_engine::data::TimeDependence::Independent
    });
    let is_fully_sampled = || {
        population.get_max_cardinality(placeholder).is_none()
            && !is_time_dependent
            && population
                .get_distribution(&[placeholder], &RowSelection::default())
                .tail_fraction
                .0
                == 0.0
    };
    let texts = (is_bounded || is_fully_sampled())
        .then(|| enumerate_placeholder_values(stored_entity, placeholder))?;
    let is_integer_sequence = |digits: &usize| {
        (0..texts.len()).all(|n| texts.binary_search(&format!("{n:0digits$}")).is_ok())
    };
    match [1, texts.first()?.len()]
        .into_iter()
        .find(is_integer_sequence)
        .filter(|_| is_bounded)
    {
        Some(digits) => Some(build_integer_projection(0, texts.len() - 1, digits)),
        None if texts.len() <= MAX_ENUM_VALUES && texts.iter().all(|text| !text.contains(',')) => {
            Some(vec![
                ("type", "enum".to_owned()),
                ("values", texts.join(",")),
            ])
        }
        None => None,
    }
}

struct AthenaPartition<'a> {
    name: String,
    placeholder: &'a Placeholder,
    is_hive_style: bool,
    /// `None` if the values cannot be enumerated, so that each query must supply them.
    projection: Option<ProjectionProperties>,
}

struct AthenaTable<'a> {
    stored_entity: &'a StoredEntity,
    is_batched: bool,
    /// The directory segments of the object key. Ends in a slash unless it is empty.
    path: Vec<TemplateSegment>,
    partitions: Vec<AthenaPartition<'a>>,
}

impl<'a> AthenaTable<'a> {
    fn new(stored_entity: &'a StoredEntity, is_batched: bool) -> Self {
        let build_partition = |PartitionColumn {
                                   name,
                                   placeholder,
                                   is_hive_style,
                               }| {
            let projection = build_date_projection(stored_entity, placeholder)
                .or_else(|| build_enumerated_projection(stored_entity, placeholder));
            AthenaPartition {
                name,
                placeholder,
                is_hive_style,
                projection,
            }
        };
        let path = get_directory_segments(stored_entity, is_batched);
        let partitions = PartitionColumn::list_columns(stored_entity, is_batched);
        let partitions = partitions.into_iter().map(build_partition).collect();
        Self {
            stored_entity,
            is_batched,
            path,
            partitions,
        }
    }

    fn format_location(
        &self,
        bucket: &str,
        format_value: impl Fn(&AthenaPartition) -> String,
    ) -> String {
        let format_segment = |segment: &TemplateSegment| match segment {
            TemplateSegment::Text(format_segment) => format_segment.clone(),
            TemplateSegment::Placeholder(placeholder) => self
                .partitions
                .iter()
                .filter(|partition| partition.placeholder.id == placeholder.id)
                .map(&format_value)
                .collect(),
        };
        format!(
            "s3://{bucket}/{}",
            self.path.iter().map(format_segment).collect::<String>()
        )
    }

    fn format_root_location(&self, bucket: &str) -> String {
        let constant_prefix = if let Some(TemplateSegment::Text(text)) = self.path.first() {
            text.as_str()
        } else {
            ""
        };
        format!(
            "s3://{bucket}/{}",
            &constant_prefix[..constant_prefix.rfind('/').map_or(0, |slash| slash + 1)]
        )
    }

    fn infer_column_type(&self, column: &Column) -> &'static str {
        let all_values_match =
            |predicate: fn(&str) -> bool| column.texts.iter_values().all(predicate);
        match column.kind {
            ColumnType::Time if self.is_batched => "timestamp",
            _ if !column.is_numeric => "string",
            _ if all_values_match(|text| text.parse::<i64>().is_ok()) => "bigint",
            _ if all_values_match(|text| text.parse::<i128>().is_ok()) => "decimal(38, 0)",
            _ => "double",
        }
    }

    /// Formats the data column definitions, omitting those whose name equals a partition column's
    /// name. Athena compares names case-insensitively.
    fn format_columns(&self) -> Vec<String> {
        let mut allocator = NameAllocator::with_reserved(
            self.partitions
                .iter()
                .map(|partition| partition.name.as_str()),
        );
        let columns = self.stored_entity.population.sample.table.columns.iter();
        let data_columns = columns
            .filter(|column| allocator.reserve_name(&to_single_line(&column.name).to_lowercase()));
        data_columns
            .map(|column| {
                format!(
                    "  {} {}",
                    quote_identifier(&column.name),
                    self.infer_column_type(column)
                )
            })
            .collect()
    }

    fn format_table_properties(&self, bucket: &str) -> Vec<String> {
        let mut properties = vec![("projection.enabled".to_owned(), "true".to_owned())];
        for partition in &self.partitions {
            let projection = partition
                .projection
                .clone()
                .unwrap_or(vec![("type", "injected".to_owned())]);
            properties.extend(projection.into_iter().map(|(property_name, value)| {
                (
                    format!("projection.{}.{property_name}", partition.name),
                    value,
                )
            }));
        }
        properties.push((
            "storage.location.template".to_owned(),
            self.format_location(bucket, |column| format!("${{{}}}", column.name)),
        ));
        properties
            .iter()
            .map(|(name, value)| format!("  {} = {}", quote_string(name), quote_string(value)))
            .collect()
    }

    /// Returns the statement that registers partitions in the Glue Data Catalog when projection is
    /// not used.
    fn format_partition_registration(&self, table: &str, bucket: &str) -> String {
        if self
            .partitions
            .iter()
            .all(|partition| partition.is_hive_style)
        {
            return format!("MSCK REPAIR TABLE {table};");
        }
        let values: Vec<String> = self
            .partitions
            .iter()
            .map(|column| format!("{} = '<{}>'", quote_identifier(&column.name), column.name))
            .collect();
        let location =
            quote_string(&self.format_location(bucket, |column| format!("<{}>", column.name)));
        format!(
            "ALTER TABLE {table} ADD PARTITION ({}) LOCATION {location};",
            values.join(", ")
        )
    }

    /// Finds a partition column that cannot be projected: its values cannot be enumerated, and
    /// `injected` requires every query to filter on it.
    fn find_unprojectable_partition(&self, context: ExportContext) -> Option<&AthenaPartition<'a>> {
        let access_plans = context.evaluation.assessment.workload.access_plans.iter();
        let queries = access_plans.filter(|access_plan| {
            access_plan.access_pattern.op == OperationKind::Athena
                && access_plan.access_pattern.entity == self.stored_entity.entity
        });
        let is_in_every_filter = |placeholder: &Placeholder| {
            queries.clone().all(|access_plan| {
                placeholder
                    .field
                    .is_some_and(|field| access_plan.plan.lookup.parameter_fields.contains(&field))
            })
        };
        self.partitions.iter().find(|partition| {
            partition.projection.is_none()
                && !(queries.clone().next().is_some() && is_in_every_filter(partition.placeholder))
        })
    }

    fn format_create_table(
        &self,
        context: ExportContext,
        table: &str,
        bucket: &str,
    ) -> Result<String, Message> {
        let mut remarks = vec![if self.is_batched {
            msg!("athena-parquet")
        } else {
            msg!("athena-json")
        }];
        let columns = Some(self.format_columns())
            .filter(|columns| !columns.is_empty())
            .ok_or(msg!("export-no-columns"))?;
        let mut clauses = vec![format!(
            "CREATE EXTERNAL TABLE {table} (\n{}\n)",
            columns.join(",\n")
        )];
        let format_partition = |column: &AthenaPartition| {
            format!(
                "  {} string COMMENT {}",
                quote_identifier(&column.name),
                quote_string(&column.placeholder.text)
            )
        };
        let partitions: Vec<String> = self.partitions.iter().map(format_partition).collect();
        clauses.extend(
            (!partitions.is_empty())
                .then(|| format!("PARTITIONED BY (\n{}\n)", partitions.join(",\n"))),
        );
        let format = if self.is_batched {
            "STORED AS PARQUET"
        } else {
            "ROW FORMAT SERDE 'org.openx.data.jsonserde.JsonSerDe'"
        };
        clauses.extend([
            format.to_owned(),
            format!(
                "LOCATION {}",
                quote_string(&self.format_root_location(bucket))
            ),
        ]);
        let names: Vec<&str> = self
            .partitions
            .iter()
            .map(|column| column.name.as_str())
            .collect();
        remarks.extend(
            (!names.is_empty()).then(|| msg!("athena-pruning", columns = names.join(", "))),
        );
        match self.find_unprojectable_partition(context) {
            _ if partitions.is_empty() => remarks.push(msg!("athena-no-folders")),
            Some(column) => remarks.push(msg!(
                "athena-catalogue",
                column = &column.name,
                statement = self.format_partition_registration(table, bucket)
            )),
            None => {
                if self.path.iter().any(
                    |segment| matches!(segment, TemplateSegment::Text(text) if text.contains("${")),
                ) {
                    return Err(msg!("export-location"));
                }
                clauses.push(format!(
                    "TBLPROPERTIES (\n{}\n)",
                    self.format_table_properties(bucket).join(",\n")
                ));
                remarks.extend(self.partitions.iter().filter_map(|column| {
                    match &column.projection {
                        None => Some(msg!("athena-injected", column = &column.name)),
                        Some(projection)
                            if projection[0].1 == "enum"
                                && self
                                    .stored_entity
                                    .population
                                    .get_max_cardinality(column.placeholder)
                                    .is_none() =>
                        {
                            Some(msg!("athena-enum", column = &column.name))
                        }
                        Some(_) => None,
                    }
                }));
            }
        }
        let comments: String = remarks
            .iter()
            .map(|remark| format_comment(&context.catalogue.format_message(remark)))
            .collect();
        Ok(format!("{comments}{};\n", clauses.join("\n")))
    }
}

fn format_comment(text: &str) -> String {
    format!("-- {}\n", to_single_line(text))
}

pub(super) fn generate_create_tables(context: ExportContext) -> Result<String, Diagnostic> {
    // AWS reserves this bucket name for examples, so it cannot match a real bucket.
    let bucket = "amzn-s3-demo-bucket";
    let is_batched = context
        .design
        .as_bucket()
        .is_some_and(|bucket| bucket.files.is_some());
    let mut statements = vec![
        format_comment(&context.format_heading())
            + &format_comment(
                &context
                    .catalogue
                    .format_message(&msg!("athena-bucket", name = bucket)),
            ),
    ];
    let mut tables = NameAllocator::default();
    for stored_entity in &context
        .evaluation
        .assessment
        .workload
        .get_bucket()
        .stored_entities
    {
        let table = quote_identifier(&tables.allocate_name(&names::to_snake_case(
            &stored_entity.population.sample.name,
            "items",
        )));
        let statement = AthenaTable::new(stored_entity, is_batched)
            .format_create_table(context, &table, bucket);
        statements.push(statement.map_err(|cause| {
            Diagnostic::new(
                context
                    .design
                    .path
                    .join(keyheat_scenario::schema::bucket::KEY.key),
                cause,
            )
        })?);
    }
    Ok(statements.join("\n"))
}
