//! Applies an entity's `match`: selects its rows from a file, and parses keys such as `ORDER#123`
//! into fields.

use super::partial_column::PartialColumn;
use super::times::{self, TimeFormat};
use super::{Column, ColumnTable, ColumnType, infer};
use foldhash::HashSet;
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_scenario::{Entity, MatchPattern, PatternSegment};
use keyheat_units::FieldId;

/// The maximum number of texts in a `TimePrefixParser`'s cache.
const MAX_CACHED_TIMES: usize = 10_000;

/// Recognizes the timestamps of one format in keys. Many keys have the same timestamp.
struct TimePrefixParser<'a> {
    time_format: TimeFormat,
    length: usize,
    valid_texts: HashSet<&'a str>,
}

impl<'a> TimePrefixParser<'a> {
    fn new(format: &str) -> Self {
        Self {
            time_format: TimeFormat::Pattern(format.to_owned()),
            length: times::format_utc_timestamp(0, format).len(),
            valid_texts: HashSet::default(),
        }
    }

    /// Returns the length of the timestamp that `text` starts with.
    fn match_prefix(&mut self, text: &'a str) -> Option<usize> {
        let prefix = text.get(..self.length)?;
        if !self.valid_texts.contains(prefix) {
            self.time_format.parse_timestamp(prefix)?;
            if self.valid_texts.len() == MAX_CACHED_TIMES {
                self.valid_texts.clear();
            }
            self.valid_texts.insert(prefix);
        }
        Some(self.length)
    }
}

/// Equivalent to `text.find(literal)`, without its setup cost for short texts.
fn find_literal(text: &str, literal: &str) -> Option<usize> {
    let (text, literal) = (text.as_bytes(), literal.as_bytes());
    (0..text.len()).find(|offset| {
        Some(&text[*offset]) == literal.first() && text[*offset..].starts_with(literal)
    })
}

/// Appends the values of the placeholders of `pattern` to `captures`, or returns `None` if `text`
/// does not match. A placeholder ends at the first occurrence of the literal that follows it.
fn capture_values<'a>(
    pattern: &MatchPattern,
    mut text: &'a str,
    time_parsers: &mut Vec<TimePrefixParser<'a>>,
    captures: &mut Vec<&'a str>,
) -> Option<()> {
    for (index, segment) in pattern.segments.iter().enumerate() {
        let length = match (segment, &pattern.segments[index + 1..]) {
            (PatternSegment::Text(literal), _) => {
                text = text.strip_prefix(literal.as_str())?;
                continue;
            }
            (PatternSegment::Time { format, .. }, _) => {
                let has_format =
                    |parser: &TimePrefixParser| parser.time_format.as_pattern() == format;
                let index = time_parsers.iter().position(has_format).unwrap_or_else(|| {
                    time_parsers.push(TimePrefixParser::new(format));
                    time_parsers.len() - 1
                });
                time_parsers[index].match_prefix(text)?
            }
            (_, [PatternSegment::Text(last)]) => text.strip_suffix(last.as_str())?.len(),
            (_, [PatternSegment::Text(next), ..]) => find_literal(text, next)?,
            _ => text.len(),
        };
        captures.push(text.get(..length).filter(|capture| !capture.is_empty())?);
        text = &text[length..];
    }
    text.is_empty().then_some(())
}

/// The existing column or earlier placeholder whose value a repeated placeholder must equal.
enum BackReference {
    Column(FieldId),
    Placeholder(usize),
}

/// One entity's patterns, resolved against a table.
struct PatternMatcher<'a> {
    table: &'a ColumnTable,
    patterns: Vec<(&'a MatchPattern, FieldId)>,
    /// The placeholders of all patterns, in order.
    placeholders: Vec<(&'a PatternSegment, Option<BackReference>)>,
    time_parsers: Vec<TimePrefixParser<'a>>,
}

impl<'a> PatternMatcher<'a> {
    fn new(table: &'a ColumnTable, patterns: &'a [MatchPattern]) -> Result<Self, Message> {
        let mut matcher = Self {
            table,
            patterns: Vec::new(),
            placeholders: Vec::new(),
            time_parsers: Vec::new(),
        };
        for pattern in patterns {
            matcher
                .patterns
                .push((pattern, table.require_column(&pattern.field)?));
            for placeholder in pattern.iter_placeholders() {
                let column = table
                    .iter_names()
                    .position(|name| Some(name) == placeholder.get_field())
                    .map(FieldId::new);
                let earlier = matcher
                    .placeholders
                    .iter()
                    .position(|(existing, _)| existing.get_field() == placeholder.get_field());
                matcher.placeholders.push((
                    placeholder,
                    column
                        .map(BackReference::Column)
                        .or(earlier.map(BackReference::Placeholder)),
                ));
            }
        }
        Ok(matcher)
    }

    /// Whether `row` matches. Writes each placeholder's value to `captures`, or an empty string for
    /// a missing optional field.
    fn match_row(&mut self, row: usize, captures: &mut Vec<&'a str>) -> bool {
        captures.clear();
        for (pattern, column) in &self.patterns {
            match self.table.columns[*column].get_text(row) {
                Some(text)
                    if capture_values(pattern, text, &mut self.time_parsers, captures)
                        .is_some() => {}
                None if pattern.optional => {
                    captures.extend(pattern.iter_placeholders().map(|_| ""))
                }
                _ => return false,
            }
        }
        self.placeholders
            .iter()
            .zip(captures.iter())
            .all(|((_, back_reference), capture)| match back_reference {
                None => true,
                Some(BackReference::Placeholder(placeholder)) => captures[*placeholder] == *capture,
                Some(BackReference::Column(column)) => {
                    self.table.columns[*column]
                        .get_text(row)
                        .unwrap_or_default()
                        == *capture
                }
            })
    }

    /// Whether the captured fields replace `column`. A column whose pattern only filters rows is
    /// retained.
    fn is_replaced(&self, column: FieldId) -> bool {
        let is_same_field = |placeholder: &PatternSegment| {
            placeholder.get_field() == Some(&self.table.columns[column].name)
        };
        let splits_column = |pattern: &MatchPattern| {
            pattern.iter_placeholders().next().is_some()
                && !pattern.iter_placeholders().any(is_same_field)
        };
        self.patterns
            .iter()
            .any(|(pattern, pattern_column)| *pattern_column == column && splits_column(pattern))
    }
}

/// Returns the rows that match `patterns` and none of `excluded_patterns`, with their keys parsed
/// into fields.
pub fn select_rows(
    table: &ColumnTable,
    patterns: &[MatchPattern],
    excluded_patterns: &[Vec<MatchPattern>],
) -> Result<ColumnTable, Message> {
    let mut matcher = PatternMatcher::new(table, patterns)?;
    let mut exclusions = excluded_patterns
        .iter()
        .map(|patterns| PatternMatcher::new(table, patterns))
        .collect::<Result<Vec<_>, _>>()?;
    let new_placeholders: Vec<usize> = (0..matcher.placeholders.len())
        .filter(|index| matcher.placeholders[*index].1.is_none())
        .collect();
    let builder = |index: &usize| {
        PartialColumn::new(
            matcher.placeholders[*index]
                .0
                .get_field()
                .unwrap_or_default(),
        )
    };
    let mut fields: Vec<PartialColumn> = new_placeholders.iter().map(builder).collect();
    let mut rows = Vec::new();
    let mut captures = Vec::new();
    let mut exclusion_captures = Vec::new();
    for row in 0..table.row_count {
        if matcher.match_row(row, &mut captures)
            && !exclusions
                .iter_mut()
                .any(|exclusion| exclusion.match_row(row, &mut exclusion_captures))
        {
            for (field, index) in fields.iter_mut().zip(&new_placeholders) {
                if !captures[*index].is_empty() {
                    field.push_text(rows.len(), captures[*index]);
                }
            }
            rows.push(row);
        }
    }

    // The captured fields are not stored attributes. The size of the keys built from them is added
    // per design.
    let mut sizes = table.compute_row_sizes(None);
    let mut selected = ColumnTable {
        row_count: rows.len(),
        has_object_sizes: table.has_object_sizes,
        ..ColumnTable::default()
    };
    selected.notices.extend(
        table
            .notices
            .iter()
            .filter(|(column, _)| column.is_none())
            .cloned(),
    );
    for (index, column) in FieldId::enumerate_fields(&table.columns) {
        if !matcher.is_replaced(index) {
            let column = column.select_rows(&rows);
            match column.kind {
                _ if column.get_distinct_count() == 0 => {}
                ColumnType::Text => selected.add_inferred_column(column, false),
                ColumnType::Number | ColumnType::Time => selected.columns.push(column),
            }
        } else if !table.has_object_sizes {
            column.subtract_sizes(&mut sizes);
        }
    }
    for (mut field, index) in fields.into_iter().zip(new_placeholders) {
        field.deduplicate_values();
        field.codes.resize(rows.len(), 0);
        let column = Column::new(
            field.name,
            ColumnType::Text,
            field.codes,
            field.dictionary.strings,
        );
        match matcher.placeholders[index].0 {
            PatternSegment::Time { format, .. } => selected
                .columns
                .push(infer::convert_column(&column, format)?),
            _ => selected.add_inferred_column(column, true),
        }
    }
    selected.sizes = Some(
        rows.iter()
            .map(|row| sizes[*row])
            .collect::<Vec<_>>()
            .into(),
    );
    selected.weights = table
        .weights
        .as_ref()
        .map(|weights| rows.iter().map(|row| weights[*row]).collect());
    Ok(selected)
}

/// Returns the rows of `table` that belong to `entity`.
pub(crate) fn select_entity_rows(
    entity: &Entity,
    table: &ColumnTable,
) -> Result<ColumnTable, Message> {
    // Numbers are merged before the keys are parsed, because `V#1.1` and `V#1.10` are different
    // strings.
    let is_text = |name: &str| {
        entity
            .types
            .iter()
            .any(|(field, kind)| field.eq_ignore_ascii_case(name) && kind == "text")
    };
    let table = table.merge_equal_numbers(&is_text);
    if entity.patterns.is_empty() && entity.excluded_patterns.is_empty() {
        return Ok(table);
    }
    let selected = select_rows(&table, &entity.patterns, &entity.excluded_patterns)?;
    if selected.row_count == 0 {
        Err(msg!("nothing-matches", entity = &entity.name))
    } else {
        Ok(selected)
    }
}
