//! Infers column types and the creation-time column (the clock).

use super::TypeAmbiguity;
use super::column::NO_TIME;
use super::times::{TimeFormat, TimeParser, TimeStyle};
use super::{Column, ColumnType, numbers};
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_units::FieldId;
use std::rc::Rc;

const NULL_MARKERS: [&str; 9] = ["", "na", "n/a", "null", "none", "nan", "nat", "-", "\\n"];
const TIME_WORDS: [&str; 12] = [
    "ts",
    "at",
    "dt",
    "time",
    "timestamp",
    "date",
    "datetime",
    "day",
    "epoch",
    "created",
    "updated",
    "modified",
];
const KOREAN_TIME_WORDS: [&str; 6] = ["일자", "일시", "날짜", "시각", "시간", "기준일"];
const CREATION_WORDS: [&str; 7] = ["creat", "insert", "order", "event", "생성", "등록", "주문"];
const NOT_CLOCK_WORDS: [&str; 7] = ["birth", "dob", "expir", "due", "ttl", "생년", "만료"];

/// Whether `text` converts to a number without loss. `007` and a 20-digit id do not.
pub(crate) fn is_number(text: &str) -> bool {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (integer_digits, rest) = unsigned.split_at(
        unsigned
            .find(|character: char| !character.is_ascii_digit())
            .unwrap_or(unsigned.len()),
    );
    let is_plain_integer = (1..20).contains(&integer_digits.len())
        && (integer_digits == "0" || !integer_digits.starts_with('0'));
    is_plain_integer
        && (rest.is_empty()
            || (rest.contains(['.', '-', '+']) && text.parse::<f64>().is_ok_and(f64::is_finite)))
}

/// Whether all values of `column` are numbers. `+15`, `.5` and `15e0` are accepted only if some
/// value has a decimal point, because they may otherwise be phone numbers or hexadecimal ids.
fn is_numeric_column(column: &Column) -> bool {
    let is_loose_number = |text: &str| {
        let is_integer = text
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'-');
        let is_zero_padded = text.starts_with('0') && !text.starts_with("0.");
        !is_integer && !is_zero_padded && numbers::to_canonical(text).is_some()
    };
    let mut non_numbers = column
        .texts
        .iter_values()
        .filter(|text| !is_number(text))
        .peekable();
    non_numbers.peek().is_none()
        || (non_numbers.all(is_loose_number) && column.texts.contains_character('.'))
}

fn is_null_marker(text: &str) -> bool {
    NULL_MARKERS
        .iter()
        .any(|marker| text.trim().eq_ignore_ascii_case(marker))
}

pub fn is_time_name(name: &str) -> bool {
    let lower = name.to_lowercase();
    lower
        .split(|character: char| !character.is_alphanumeric())
        .any(|word| TIME_WORDS.contains(&word))
        || ["At", "Time", "Date", "Timestamp"]
            .iter()
            .any(|suffix| name.ends_with(suffix))
        || KOREAN_TIME_WORDS.iter().any(|word| name.contains(word))
}

/// Whether `name` indicates a time unrelated to the row's creation, such as a birth date.
pub fn is_non_creation_time_name(name: &str) -> bool {
    NOT_CLOCK_WORDS
        .iter()
        .any(|word| name.to_lowercase().contains(word))
}

/// Returns the timestamp of each code, or the first value that `time_format` cannot parse.
fn parse_times<'a>(column: &'a Column, time_format: &TimeFormat) -> Result<Vec<i64>, &'a str> {
    let mut times = Vec::with_capacity(column.texts.get_code_count());
    times.push(NO_TIME);
    let mut parser = TimeParser::new(time_format);
    for text in column.texts.iter_values() {
        times.push(
            parser
                .parse_timestamp(text)
                .or_else(|| is_null_marker(text).then_some(NO_TIME))
                .ok_or(text)?,
        );
    }
    Ok(times)
}

fn build_time_column(column: &Column, time_format: TimeFormat, times: Vec<i64>) -> Column {
    let style = TimeStyle::from_times(
        time_format,
        times.iter().copied().filter(|ms| *ms != NO_TIME),
    );
    Column {
        kind: ColumnType::Time,
        times: Rc::new(times),
        style,
        ..column.clone()
    }
}

enum TimeParseError {
    UnknownFormat(String),
    /// A value that fails to parse in the timestamp format of the first value.
    InvalidValue(String),
    Ambiguous(Message, TypeAmbiguity),
}

fn parse_time_column(column: &Column, allow_numbers: bool) -> Result<Column, TimeParseError> {
    let example = column
        .texts
        .iter_values()
        .find(|text| !is_null_marker(text))
        .unwrap_or_default();
    let mut error = TimeParseError::UnknownFormat(example.to_owned());
    let mut found: Option<(TimeFormat, Vec<i64>)> = None;
    for time_format in TimeFormat::list_matching_formats(example, allow_numbers) {
        match (parse_times(column, &time_format), &found) {
            (Err(invalid_value), _) => {
                error = TimeParseError::InvalidValue(invalid_value.to_owned())
            }
            (Ok(times), None) => found = Some((time_format, times)),
            (Ok(times), Some((first, first_times))) if times != *first_times => {
                let first_pattern = first.as_pattern();
                let second_pattern = time_format.as_pattern();
                let message = msg!(
                    "ambiguous-date",
                    field = &column.name,
                    value = example,
                    one = first_pattern,
                    other = second_pattern
                );
                let ambiguity = TypeAmbiguity::DatePatterns {
                    example: example.to_owned(),
                    patterns: [first_pattern.to_owned(), second_pattern.to_owned()],
                };
                return Err(TimeParseError::Ambiguous(message, ambiguity));
            }
            (Ok(_), Some(_)) => {}
        }
    }
    found
        .map(|(time_format, times)| build_time_column(column, time_format, times))
        .ok_or(error)
}

/// Returns the warning for a column whose decimal separator is ambiguous.
pub(crate) fn describe_ambiguous_number(column: &Column) -> Option<Message> {
    let TypeAmbiguity::DecimalSeparator { example } = column.ambiguity.as_deref()? else {
        return None;
    };
    Some(msg!(
        "ambiguous-number",
        field = &column.name,
        value = example
    ))
}

/// Returns the reason that `column` is not a time, if its values are Excel's serial numbers of dates
/// from 1950 to 2099.
pub(crate) fn describe_date_serials(column: &Column) -> Option<Message> {
    let is_serial = |text: &str| {
        let days = text.replace(',', ".").parse::<f64>();
        days.is_ok_and(|days| (18_264.0..73_051.0).contains(&days))
    };
    let values = column.texts.iter_values();
    let mut values = values.filter(|text| !is_null_marker(text));
    let example = values.next().filter(|first| is_serial(first))?;
    values
        .all(is_serial)
        .then(|| msg!("date-serials", field = &column.name, value = example))
}

/// Infers the type of `column`, which was read as text or as JSON numbers. Also returns a warning
/// if the type is ambiguous.
pub(crate) fn infer_column_type(column: Column, allow_numbers: bool) -> (Column, Option<Message>) {
    if let Some(warning) = describe_ambiguous_number(&column) {
        return (column, Some(warning));
    }
    let is_numeric = column.is_numeric
        || (allow_numbers && column.get_distinct_count() > 0 && is_numeric_column(&column));
    let mut column = Column {
        is_numeric,
        ambiguity: None,
        kind: if is_numeric {
            ColumnType::Number
        } else {
            ColumnType::Text
        },
        ..column
    };
    let has_time_name = is_time_name(&column.name);
    match parse_time_column(&column, has_time_name) {
        Ok(times) => (times, None),
        Err(TimeParseError::Ambiguous(message, ambiguity)) => {
            column.ambiguity = Some(ambiguity.into());
            (column, Some(message))
        }
        // An overloaded key attribute can contain a timestamp for one entity and `ORDER#1` for
        // another.
        Err(TimeParseError::InvalidValue(value)) if !is_numeric && !value.contains('#') => {
            let warning = msg!("stray-time", field = &column.name, value = value);
            (column, Some(warning))
        }
        Err(_) => {
            let grouped = (allow_numbers && !is_numeric)
                .then(|| numbers::find_grouped_number(&column))
                .flatten();
            let warning =
                grouped.map(|value| msg!("grouped-numbers", field = &column.name, value = value));
            column.ambiguity = warning
                .is_some()
                .then(|| TypeAmbiguity::GroupedNumbers.into());
            (column, warning)
        }
    }
}

/// Converts `column` to `requested_type`, the value of its `types` entry.
pub fn convert_column(column: &Column, requested_type: &str) -> Result<Column, Message> {
    let field = &column.name;
    let build_time_error = |value: &str| {
        describe_date_serials(column)
            .unwrap_or_else(|| msg!("value-not-time", field = field, value = value))
    };
    let parse_numbers = |decimal_separator: Option<char>| {
        numbers::parse_number_column(column, decimal_separator)
            .map_err(|value| msg!("value-not-number", field = field, value = value))
    };
    match requested_type {
        "text" => Ok(Column {
            kind: ColumnType::Text,
            is_numeric: false,
            times: Rc::default(),
            ..column.clone()
        }),
        // The locales that separate cells with semicolons have a decimal comma.
        "number" => parse_numbers(describe_ambiguous_number(column).map(|_| ',')),
        "1.234,5" => parse_numbers(Some(',')),
        "1,234.5" => parse_numbers(Some('.')),
        "time" => parse_time_column(column, true).map_err(|error| match error {
            TimeParseError::UnknownFormat(value) | TimeParseError::InvalidValue(value) => {
                build_time_error(&value)
            }
            TimeParseError::Ambiguous(message, _) => message,
        }),
        pattern if pattern.contains('%') => {
            let time_format = if pattern == "%s" {
                TimeFormat::Epoch(1)
            } else {
                TimeFormat::Pattern(pattern.to_owned())
            };
            let times = parse_times(column, &time_format).map_err(build_time_error)?;
            Ok(build_time_column(column, time_format, times))
        }
        other => Err(msg!("unknown-type", value = other).with_suggestion(other, ColumnType::NAMES)),
    }
}

/// Returns the index of the time column most likely to be the creation time: by name, then by
/// finest resolution.
pub(crate) fn infer_clock_column(columns: &[Column]) -> Option<FieldId> {
    let name_contains = |index: FieldId, words: &[&str]| {
        words
            .iter()
            .any(|word| columns[index].name.to_lowercase().contains(word))
    };
    let time_columns = FieldId::iter_all(columns.len()).filter(|&index| {
        columns[index].kind == ColumnType::Time && !is_non_creation_time_name(&columns[index].name)
    });
    time_columns.min_by_key(|&index| {
        (
            !name_contains(index, &CREATION_WORDS),
            columns[index].style.step,
        )
    })
}
