//! Parses numbers with locale-specific separators: `1,234.5`, `1.234,5`, `1 234,5`.

use super::{Column, ColumnBuilder, ColumnType, FieldValue, StringPool};
use foldhash::HashMap;
use std::rc::Rc;

const GROUP_SEPARATORS: &str = ",. '\u{a0}\u{202f}";
/// DynamoDB numbers range from 1E-130 to 1E+126.
const MAX_EXPONENT: i64 = 200;

/// Formats `text` with no exponent and no redundant zero or sign, as DynamoDB stores it: returns
/// `15` for `1.50e1`. It shifts decimal digits without a float conversion, so it is lossless.
pub fn to_canonical(text: &str) -> Option<String> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let exponent: i64 = exponent
        .parse()
        .ok()
        .filter(|power| (-MAX_EXPONENT..MAX_EXPONENT).contains(power))?;
    let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
    let (integer_part, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let digits = format!("{integer_part}{fraction}");
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let point_index = integer_part.len() as i64 + exponent;
    let zeros = |count: i64| "0".repeat(count.max(0) as usize);
    let padded = format!(
        "{}{digits}{}",
        zeros(-point_index),
        zeros(point_index - digits.len() as i64)
    );
    let (integer_part, fraction) = padded.split_at(point_index.max(0) as usize);
    let sign = if mantissa.starts_with('-') { "-" } else { "" };
    Some(
        match (
            integer_part.trim_start_matches('0'),
            fraction.trim_end_matches('0'),
        ) {
            ("", "") => "0".to_owned(),
            (integer_part, "") => format!("{sign}{integer_part}"),
            (integer_part, fraction) => format!("{sign}{integer_part:0>1}.{fraction}"),
        },
    )
}

/// Returns the number of decimal digits, or `None` if `number` has an exponent or a redundant
/// prefix.
fn get_decimal_scale(number: &[u8]) -> Option<usize> {
    let unsigned = number.strip_prefix(b"-").unwrap_or(number);
    let integer_length = unsigned
        .iter()
        .take_while(|byte| byte.is_ascii_digit())
        .count();
    let is_negative_zero =
        number.starts_with(b"-0") && unsigned.iter().all(|byte| b"0.".contains(byte));
    match &unsigned[integer_length..] {
        _ if integer_length == 0
            || (integer_length > 1 && unsigned[0] == b'0')
            || is_negative_zero =>
        {
            None
        }
        [] => Some(0),
        [b'.', fraction @ ..]
            if !fraction.is_empty() && fraction.iter().all(u8::is_ascii_digit) =>
        {
            Some(fraction.len())
        }
        _ => None,
    }
}

/// Merges different representations of one number, such as `15` and `15.0`, into one code with the
/// canonical text. A number with only one representation is unchanged. Returns `None` if nothing is
/// merged.
pub(crate) fn merge_equal_numbers(column: &Column) -> Option<Column> {
    if !column.is_numeric {
        return None;
    }
    // Numbers with the same scale, such as integers or prices, cannot collide, so this common case
    // skips hashing.
    let mut scales = column
        .texts
        .iter_values()
        .map(|text| get_decimal_scale(text.as_bytes()));
    let first_scale = scales.next()?;
    if first_scale.is_some() && scales.all(|scale| scale == first_scale) {
        return None;
    }
    let is_canonical = |text: &str| {
        get_decimal_scale(text.as_bytes()).is_some_and(|scale| scale == 0 || !text.ends_with('0'))
    };
    let mut representation_counts = HashMap::<String, usize>::default();
    for canonical in column
        .texts
        .iter_values()
        .filter(|text| !is_canonical(text))
        .filter_map(to_canonical)
    {
        *representation_counts.entry(canonical).or_default() += 1;
    }
    if !representation_counts.is_empty() {
        column.texts.iter_values().for_each(|text| {
            representation_counts
                .get_mut(text)
                .into_iter()
                .for_each(|count| *count += 1)
        });
    }
    representation_counts.retain(|_, count| *count > 1);
    if representation_counts.is_empty() {
        return None;
    }
    let canonicalize = |code: u32| {
        let text = column.texts.get(code);
        let canonical = (code != 0 && !is_canonical(text))
            .then(|| to_canonical(text))
            .flatten();
        match (
            canonical.filter(|canonical| representation_counts.contains_key(canonical)),
            column.decode_value(code),
        ) {
            (Some(canonical), FieldValue::Time(ms, _)) => FieldValue::Time(ms, canonical.into()),
            (Some(canonical), _) => FieldValue::Decimal(canonical.into()),
            (None, value) => value,
        }
    };
    // One row for each old code, so that `merged.codes` maps the old codes to the new.
    let merged = ColumnBuilder::collect_column(
        column,
        (0..column.texts.get_code_count() as u32).map(canonicalize),
    );
    let codes = column
        .codes
        .iter()
        .map(|code| merged.codes[*code as usize])
        .collect();
    Some(Column {
        codes: Rc::new(codes),
        ..merged
    })
}

/// Returns `text` without thousands separators and with `decimal_separator` replaced by `.`.
fn normalize_number(text: &str, decimal_separator: char) -> Option<String> {
    let (integer_part, fraction) = text
        .trim()
        .split_once(decimal_separator)
        .map_or((text.trim(), None), |(integer_part, rest)| {
            (integer_part, Some(rest))
        });
    let groups: Vec<&str> = integer_part
        .split(|character| GROUP_SEPARATORS.contains(character))
        .collect();
    let is_first_group_valid = matches!(groups[0].trim_start_matches('-').as_bytes(), [b'1'..=b'9' | b'+', rest @ ..] if rest.len() < 3);
    (groups.len() == 1
        || (is_first_group_valid && groups[1..].iter().all(|group| group.len() == 3)))
    .then_some(())?;
    let plain = fraction.map_or_else(
        || groups.concat(),
        |fraction| format!("{}.{fraction}", groups.concat()),
    );
    plain
        .parse::<f64>()
        .is_ok_and(f64::is_finite)
        .then_some(plain)
}

fn normalize_with_separator<'a>(
    values: impl Iterator<Item = &'a str>,
    decimal_separator: char,
) -> Result<Vec<String>, &'a str> {
    values
        .map(|text| normalize_number(text, decimal_separator).ok_or(text))
        .collect()
}

/// Normalizes all `values`, or returns the first that is not a number. A comma is tried as the
/// decimal separator only if a period fails.
pub(crate) fn normalize_numbers<'a>(
    values: impl Iterator<Item = &'a str> + Clone,
) -> Result<Vec<String>, &'a str> {
    normalize_with_separator(values.clone(), '.')
        .or_else(|invalid_value| normalize_with_separator(values, ',').map_err(|_| invalid_value))
}

/// Returns a value, such as `1.200`, if all of `values` are numbers with either decimal separator
/// and that value then differs.
pub(super) fn find_ambiguous_number(values: &StringPool) -> Option<&str> {
    let has_separators = values.contains_character('.') || values.contains_character(',');
    let mut example = None;
    for text in values.iter_values().take_while(|_| has_separators) {
        if normalize_number(text, '.')? != normalize_number(text, ',')? {
            example = example.or(Some(text));
        }
    }
    example
}

/// Whether all of `values` are numbers, and only if the decimal separator is a period.
pub(super) fn has_decimal_periods(values: &StringPool) -> bool {
    let iter_values = || values.iter_values().take(1000);
    normalize_with_separator(iter_values(), '.').is_ok()
        && normalize_with_separator(iter_values(), ',').is_err()
}

/// Returns an example value if `column` is numeric only after normalizing its separators.
pub(crate) fn find_grouped_number(column: &Column) -> Option<&str> {
    let values = column.texts.iter_values().take(1000);
    normalize_numbers(values.clone()).ok()?;
    values
        .into_iter()
        .find(|text| text.trim().parse::<f64>().is_err())
}

/// `decimal_separator` is inferred if it is `None`.
pub(crate) fn parse_number_column(
    column: &Column,
    decimal_separator: Option<char>,
) -> Result<Column, &str> {
    let normalized = match decimal_separator {
        Some(separator) => normalize_with_separator(column.texts.iter_values(), separator)?,
        None => normalize_numbers(column.texts.iter_values())?,
    };
    let mut numbers = ColumnBuilder::new(&column.name);
    for code in column.codes.iter() {
        match code.checked_sub(1) {
            Some(index) => numbers.push_text(&normalized[index as usize]),
            None => numbers.codes.push(0),
        }
    }
    let numbers = numbers.into_column(ColumnType::Number);
    Ok(merge_equal_numbers(&numbers).unwrap_or(numbers))
}
