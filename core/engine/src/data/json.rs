//! Reads JSON rows, plain or with DynamoDB type tags, from an array of objects or a sequence of
//! objects.

mod layout;
mod stream;

pub use keyheat_columns::json::{JsonDocument, JsonType, JsonValue};
pub(super) use layout::RowLayout;
pub use layout::{add_attributes, add_row, add_row_of_previous_shape};
pub use stream::{RowCallback, build_parse_error, describe_syntax_error, for_each_row};

use super::size;
use keyheat_messages::{Message, msg};

/// The DynamoDB type of a value such as `{"N": "5"}`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TypeTag {
    String,
    Number,
    Binary,
    Boolean,
    Null,
    Map,
    List,
    StringSet,
    NumberSet,
    BinarySet,
}

impl TypeTag {
    #[inline(always)]
    fn from_member(member: JsonValue) -> Option<Self> {
        Some(match member.get_name_bytes() {
            b"S" => Self::String,
            b"N" => Self::Number,
            b"B" => Self::Binary,
            b"BOOL" => Self::Boolean,
            b"NULL" => Self::Null,
            b"M" => Self::Map,
            b"L" => Self::List,
            b"SS" => Self::StringSet,
            b"NS" => Self::NumberSet,
            b"BS" => Self::BinarySet,
            _ => return None,
        })
    }
}

/// Returns the type tag and the content of a value such as `{"N": "5"}`.
#[inline(always)]
pub fn parse_tagged_value(value: JsonValue<'_>) -> Option<(TypeTag, JsonValue<'_>)> {
    let content = value.get_only_member()?;
    Some((TypeTag::from_member(content)?, content))
}

/// Whether more than half of the members of `item` have a DynamoDB type tag.
pub fn is_tagged(item: JsonValue) -> bool {
    let mut balance = 0_isize;
    for member in item.iter_children() {
        let first = member.iter_children().next();
        let has_tag = first.and_then(TypeTag::from_member).is_some();
        balance += if has_tag { 1 } else { -1 };
    }
    balance > 0
}

fn create_depth_error(row_number: u64) -> Message {
    msg!(
        "nested-too-deep",
        row = row_number,
        most = size::NESTING_LIMIT
    )
}

pub fn is_json(head: &[u8]) -> bool {
    let mut non_whitespace = head.iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (non_whitespace.next(), non_whitespace.next()),
        (Some(b'{'), Some(b'"' | b'}' | b'\'' | b'/') | None)
            | (Some(b'['), Some(b'{' | b'[' | b']' | b'"') | None)
    )
}
