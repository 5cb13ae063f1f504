//! Visits the rows of a JSON stream, and describes its syntax errors.

use super::{JsonDocument, JsonType, JsonValue};
use crate::data::records::{self, InvalidUtf8, TextBlock, TextPosition};
use crate::data::size::NESTING_LIMIT;
use crate::data::table::build_read_error;
use keyheat_columns::json::{RowScanner, SyntaxError, SyntaxErrorKind};
use keyheat_messages::{Message, msg};
use std::io::Read;

/// The maximum number of characters of invalid text that an error quotes.
const MAX_QUOTED_CHARACTERS: usize = 20;

/// Receives each row, with the name of the list that contains it.
pub type RowCallback<'a> = dyn FnMut(&str, JsonValue) -> Result<(), Message> + 'a;

pub fn build_parse_error(error: &serde_json::Error) -> Message {
    let cause = error.to_string();
    let cause = cause.split(" at line ").next().unwrap_or_default();
    match error.is_io() {
        true => build_read_error(cause),
        false => msg!(
            "not-json",
            line = error.line(),
            column = error.column(),
            cause = cause
        ),
    }
}

/// Returns the word at the start of `text`, or else its first character. An invisible character is
/// given as its code point.
fn get_first_token(text: &str) -> String {
    let characters = text.chars().take(MAX_QUOTED_CHARACTERS);
    let word: String = characters
        .take_while(|character| character.is_alphanumeric())
        .collect();
    match text.chars().next().filter(|_| word.is_empty()) {
        Some(character) if character.is_ascii_graphic() => character.into(),
        Some(character) => format!("U+{:04X}", u32::from(character)),
        None => word,
    }
}

/// Returns the message for `error` in `text`, which starts at `position` in its file.
fn describe_error_at(text: &str, position: TextPosition, error: SyntaxError) -> Message {
    let (before, after) = text.split_at(text.floor_char_boundary(error.offset));
    let found = get_first_token(after);
    let describe_expected =
        |expected: &str| msg!("json-expected", expected = expected, found = &found);
    let cause = match error.kind {
        SyntaxErrorKind::ExpectedValue | SyntaxErrorKind::InvalidNumber
            if ["nan", "inf", "infinity"].contains(&found.to_ascii_lowercase().as_str()) =>
        {
            msg!("json-non-finite", found = &found)
        }
        SyntaxErrorKind::UnexpectedEnd => msg!("json-unexpected-end"),
        SyntaxErrorKind::ExpectedValue => msg!("json-expected-value", found = &found),
        SyntaxErrorKind::ExpectedName => msg!("json-expected-name", found = &found),
        SyntaxErrorKind::ExpectedColon => describe_expected("`:`"),
        SyntaxErrorKind::ExpectedComma(bracket) => describe_expected(&format!("`,` / `{bracket}`")),
        SyntaxErrorKind::ExpectedEnd => msg!("json-expected-end", found = &found),
        SyntaxErrorKind::InvalidNumber => msg!("json-invalid-number"),
        SyntaxErrorKind::InvalidEscape => msg!("json-invalid-escape"),
        SyntaxErrorKind::ControlCharacter => msg!("json-control-character", found = &found),
        SyntaxErrorKind::TooDeep => msg!("json-too-deep", most = NESTING_LIMIT),
    };
    let position = position.skip_text(match error.kind {
        SyntaxErrorKind::UnexpectedEnd => before.trim_ascii_end(),
        _ => before,
    });
    msg!(
        "not-json",
        line = position.line_count + 1,
        column = position.column_bytes + 1,
        cause = cause
    )
}

/// Returns the message for `error` in `text`, which is the start of a file.
pub fn describe_syntax_error(text: &str, error: SyntaxError) -> Message {
    describe_error_at(text, TextPosition::default(), error)
}

/// Calls `visit` for each list element, and for each object outside a list unless `is_wrapped`.
pub fn for_each_row(
    head: &[u8],
    source: &mut dyn Read,
    is_wrapped: bool,
    visit: &mut RowCallback,
) -> Result<(), Message> {
    let mut scanner = RowScanner::new(is_wrapped || head.trim_ascii_start().starts_with(b"["));
    let mut scan_block = |block: TextBlock| {
        let result = scanner.scan_block(block.text, block.is_last);
        result.map_err(|error| match error.kind {
            SyntaxErrorKind::TooDeep => super::create_depth_error(scanner.row_count as u64 + 1),
            _ => describe_error_at(block.text, block.position, error),
        })
    };
    let mut row_count = 0_u64;
    let mut visit_row = |list: &str, row: JsonValue| {
        row_count += 1;
        match row.get_type() {
            JsonType::Object => visit(list, row),
            _ if is_wrapped => Ok(()),
            // A bare string is an object key, as in the output of `--query 'Contents[].Key'`.
            JsonType::String => {
                let text = ["{\"Key\":", row.get_source(), "}"].concat();
                JsonDocument::parse_text(&text).map_or(Ok(()), |row| visit(list, row.get_root()))
            }
            _ => Err(msg!("row-not-object", row = row_count)),
        }
    };
    records::parse_blocks(
        source,
        InvalidUtf8::Reject,
        &mut scan_block,
        &mut |text, rows| {
            rows.iter_lists(text)
                .try_for_each(|(list, mut rows)| rows.try_for_each(|row| visit_row(list, row)))
        },
    )
}
