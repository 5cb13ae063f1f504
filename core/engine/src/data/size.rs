//! DynamoDB item sizes: the sum over attributes of the name's UTF-8 length and the value's size.

use super::Column;
use super::json::{self, JsonDocument, JsonType, JsonValue, TypeTag, parse_tagged_value};
pub use keyheat_aws::dynamodb::{
    ITEM_LIMIT, NESTING_LIMIT, PAGE_BYTES, READ_UNIT_BYTES, WRITE_UNIT_BYTES,
};
use keyheat_units::{Bytes, Units};

pub fn compute_write_units(bytes: Bytes) -> Units {
    Units((bytes.0 / WRITE_UNIT_BYTES - 1e-9).ceil().max(1.0))
}

/// Returns the RCU of a strongly consistent read of `bytes`.
pub fn compute_read_units(bytes: Bytes) -> Units {
    Units((bytes.0 / READ_UNIT_BYTES - 1e-9).ceil().max(1.0))
}

/// Returns the size of a Number in bytes. Digits are paired outward from the decimal point; leading
/// and trailing zero pairs are not stored.
pub fn measure_number(text: &str) -> u32 {
    // Fast path for positive integers.
    if !text.starts_with('0') && text.bytes().all(|byte| byte.is_ascii_digit()) {
        let zeros = text
            .bytes()
            .rev()
            .take_while(|digit| *digit == b'0')
            .count();
        return (text.len().div_ceil(2) - zeros / 2 + 1).min(21) as u32;
    }
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let digits = mantissa.trim_start_matches(['-', '+']);
    let point = digits.find('.').unwrap_or(digits.len()) as i64;
    let get_exponent = |index: usize| {
        point - index as i64 - i64::from((index as i64) < point)
            + exponent.parse::<i32>().map_or(0, i64::from)
    };
    let is_significant = |digit: char| ('1'..='9').contains(&digit);
    let (Some(first), Some(last)) = (digits.find(is_significant), digits.rfind(is_significant))
    else {
        return 1;
    };
    let pairs = get_exponent(first).div_euclid(2) - get_exponent(last).div_euclid(2) + 1;
    (pairs + 1 + i64::from(text.starts_with('-'))).min(21) as u32
}

/// Returns the size of a list or map: 3 bytes, plus 1 byte and the size of each element.
fn measure_nested_value(value: JsonValue, is_tagged: bool, depth: usize) -> Option<u32> {
    (depth < NESTING_LIMIT).then_some(())?;
    value.iter_children().try_fold(3, |sum, child| {
        let child_bytes = match is_tagged {
            true => measure_tagged_value(child, depth + 1),
            false => measure_content(None, child, depth + 1),
        };
        Some(sum + 1 + child.decode_name().len() as u32 + child_bytes?)
    })
}

fn measure_binary(base64: JsonValue) -> u32 {
    base64.decode_text().trim_end_matches('=').len() as u32 * 3 / 4
}

fn measure_set(tag: TypeTag, set: JsonValue) -> u32 {
    let measure_element = |element: JsonValue| match tag {
        TypeTag::NumberSet => measure_number(&element.decode_text()),
        TypeTag::BinarySet => measure_binary(element),
        _ => element.get_text_length() as u32,
    };
    set.iter_children().map(measure_element).sum()
}

/// Returns the size in bytes of `content`, which is plain JSON if it has no `tag`, or `None` if its
/// nesting exceeds `NESTING_LIMIT`.
#[inline(always)]
pub(super) fn measure_content(
    tag: Option<TypeTag>,
    content: JsonValue,
    depth: usize,
) -> Option<u32> {
    use TypeTag::{Binary, BinarySet, Boolean, List, Map, Null, Number, NumberSet, StringSet};
    Some(match (tag, content.get_type()) {
        (Some(Number), _) | (None, JsonType::Number) => measure_number(&content.decode_text()),
        (Some(Boolean | Null), _) | (None, JsonType::Boolean | JsonType::Null) => 1,
        (Some(Binary), _) => measure_binary(content),
        (Some(tag @ (StringSet | NumberSet | BinarySet)), _) => measure_set(tag, content),
        (Some(List | Map) | None, JsonType::Array | JsonType::Object) => {
            measure_nested_value(content, tag.is_some(), depth)?
        }
        _ => content.get_text_length() as u32,
    })
}

/// Like `measure_content`, for a `value` that may have a DynamoDB type tag.
pub fn measure_tagged_value(value: JsonValue, depth: usize) -> Option<u32> {
    match parse_tagged_value(value) {
        Some((tag, content)) => measure_content(Some(tag), content, depth),
        None => measure_content(None, value, depth),
    }
}

/// The DynamoDB console's CSV encodes lists and maps with type tags. Returns, for each code, the
/// bytes by which the text length exceeds the stored size.
pub(crate) fn compute_tag_overhead(column: &Column) -> Option<Vec<u32>> {
    let get_overhead = |text: &str| {
        text.starts_with(['[', '{']).then_some(())?;
        let document = JsonDocument::parse_text(text).ok()?;
        let value = document.get_root();
        let mut tags = value.iter_children().map(parse_tagged_value).peekable();
        let is_tagged = match value.is_object() {
            true => json::is_tagged(value),
            false => tags.peek().is_some() && tags.all(|tag| tag.is_some()),
        };
        (text.len() as u32).checked_sub(measure_nested_value(value, true, 0).filter(|_| is_tagged)?)
    };
    column.texts.iter_values().take(20).find_map(get_overhead)?;
    Some(
        std::iter::once(0)
            .chain(
                column
                    .texts
                    .iter_values()
                    .map(|text| get_overhead(text).unwrap_or(0)),
            )
            .collect(),
    )
}

/// Expected sizes are from the rules and examples of the DynamoDB developer guide, and from dynalite
/// for numbers.
#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::ColumnTable;

    #[test]
    fn number_size_is_one_byte_per_digit_pair() {
        let vectors: [(u32, &[&str]); 7] = [
            (1, &["0", "0.0", "-0"]),
            (2, &["1", "12", "100", "1000", "0.01", "1700000000", "1e10"]),
            (3, &["123", "1.5", "-1", "15e-1"]),
            (4, &["1234.5"]),
            (6, &["1700000001"]),
            (8, &["1700000000123"]),
            (21, &["-12345678901234567890123456789012345678"]),
        ];
        for (bytes, numbers) in vectors {
            for number in numbers {
                assert_eq!(measure_number(number), bytes, "{number}");
            }
        }
    }

    #[test]
    fn item_size_sums_attribute_names_and_values() {
        let items = [
            (r#"{"shirt-color": "R", "shirt-size": "M"}"#, 23),
            (r#"{"이름": "한글"}"#, 6 + 6),
            (r#"{"a": true, "b": null}"#, 2 + 2),
            (r#"{"l": [], "m": {}}"#, 4 + 4),
            (r#"{"l": ["ab", 123]}"#, 1 + 3 + (1 + 2) + (1 + 3)),
            (r#"{"m": {"key": "ab"}}"#, 1 + 3 + (1 + 3 + 2)),
            ("name,age\nAda,123\n", 4 + 3 + 3 + 3),
        ];
        for (item, bytes) in items {
            let table = ColumnTable::from_reader(&mut item.as_bytes()).unwrap();
            assert_eq!(table.compute_row_sizes(None), [bytes], "{item}");
        }
    }
}
