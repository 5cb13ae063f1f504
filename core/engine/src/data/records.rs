//! Reads text in blocks of complete rows.

use super::pipeline::transform_in_background;
use super::table::build_read_error;
pub use keyheat_columns::cells::RowBlock;
use keyheat_columns::cells::count_lines;
use keyheat_messages::msg;
use keyheat_messages::{Message, formatting};
use keyheat_scenario::limits;
use std::io::Read;

pub const BLOCK_BYTES: usize = 256 * 1024;

/// Returns the longest prefix of `bytes` that is valid UTF-8.
pub fn get_utf8_prefix(bytes: &[u8]) -> &str {
    str::from_utf8(bytes)
        .or_else(|error| str::from_utf8(&bytes[..error.valid_up_to()]))
        .unwrap_or_default()
}

/// The handling of bytes that are not valid UTF-8.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InvalidUtf8 {
    Reject,
    Replace,
}

/// A position in a file, as the amount of text before it.
#[derive(Clone, Copy, Default)]
pub struct TextPosition {
    pub line_count: usize,
    pub column_bytes: usize,
}

impl TextPosition {
    /// Returns the position after `text`, which starts at `self`.
    pub fn skip_text(self, text: &str) -> Self {
        let line_count = count_lines(text.as_bytes());
        Self {
            line_count: self.line_count + line_count,
            column_bytes: match line_count {
                0 => self.column_bytes + text.len(),
                _ => text.len() - text.rfind(['\n', '\r']).map_or(0, |offset| offset + 1),
            },
        }
    }
}

/// Text that starts with a row, and ends inside one unless `is_last`.
#[derive(Clone, Copy)]
pub struct TextBlock<'a> {
    pub text: &'a str,
    pub position: TextPosition,
    pub is_last: bool,
}

/// Appends up to `requested_bytes` of `source` to `buffer`, and returns whether `source` ended.
fn read_chunk(
    source: &mut dyn Read,
    requested_bytes: usize,
    buffer: &mut Vec<u8>,
) -> Result<bool, Message> {
    buffer.reserve_exact(requested_bytes + 1);
    let result = source.take(requested_bytes as u64).read_to_end(buffer);
    Ok(result.map_err(build_read_error)? < requested_bytes)
}

/// Decodes `buffer`. Unless `is_last`, the final UTF-8 sequence may continue in the next block, and
/// is returned separately.
fn decode_block(
    mut buffer: Vec<u8>,
    is_last: bool,
    preceding_line_count: usize,
    invalid_utf8: InvalidUtf8,
) -> Result<(String, Vec<u8>), Message> {
    let last_start = buffer
        .iter()
        .rposition(|byte| byte & 0xc0 != 0x80)
        .filter(|_| !is_last);
    let tail = buffer.split_off(last_start.unwrap_or(buffer.len()));
    match String::from_utf8(buffer) {
        Ok(text) => Ok((text, tail)),
        Err(error) if invalid_utf8 == InvalidUtf8::Replace => {
            Ok((String::from_utf8_lossy(error.as_bytes()).into_owned(), tail))
        }
        Err(error) => {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line_number = preceding_line_count + count_lines(valid) + 1;
            Err(msg!("file-not-utf8", line = line_number))
        }
    }
}

/// Fails if `pending`, the start of an incomplete row, exceeds `limits::ROW_BYTES`.
fn validate_row_length(pending: &[u8], preceding_line_count: usize) -> Result<(), Message> {
    if pending.len() <= limits::ROW_BYTES {
        return Ok(());
    }
    Err(msg!(
        "line-too-long",
        line = preceding_line_count + 1,
        most = formatting::format_bytes(limits::ROW_BYTES as f64)
    ))
}

/// Parses the complete rows of a block, and returns them with their length in bytes.
pub type BlockParser<'a, Rows> = dyn FnMut(TextBlock) -> Result<(Rows, usize), Message> + Send + 'a;

/// Passes the text of `source` to `parse` in blocks, and each block's text and rows to `consume`.
/// `parse` runs concurrently with reading and with `consume`.
pub fn parse_blocks<Rows: Send>(
    source: &mut dyn Read,
    invalid_utf8: InvalidUtf8,
    parse: &mut BlockParser<Rows>,
    consume: &mut dyn FnMut(&str, Rows) -> Result<(), Message>,
) -> Result<(), Message> {
    let mut has_ended = false;
    let chunks = std::iter::from_fn(|| {
        let mut chunk = Vec::new();
        let result = (!has_ended).then(|| read_chunk(source, BLOCK_BYTES, &mut chunk))?;
        has_ended = result != Ok(false);
        Some(result.map(|is_last| (chunk, is_last)))
    });
    let mut pending = Vec::new();
    let mut min_block_bytes = 0;
    let mut position = TextPosition::default();
    let parse_chunk = move |chunk: Result<(Vec<u8>, bool), Message>| {
        let (chunk, is_last) = chunk?;
        pending.extend_from_slice(&chunk);
        if pending.len() < min_block_bytes && !is_last {
            return Ok(None);
        }
        let buffer = std::mem::take(&mut pending);
        let (text, tail) = decode_block(buffer, is_last, position.line_count, invalid_utf8)?;
        let (rows, length) = parse(TextBlock {
            text: &text,
            position,
            is_last,
        })?;
        position = position.skip_text(&text[..length]);
        pending.reserve_exact(text.len() - length + tail.len() + BLOCK_BYTES);
        pending.extend_from_slice(&text.as_bytes()[length..]);
        pending.extend_from_slice(&tail);
        validate_row_length(&pending, position.line_count)?;
        // For a row longer than `BLOCK_BYTES`, the block size doubles, to limit repeated parsing.
        min_block_bytes = (2 * pending.len()).min(limits::ROW_BYTES + 1);
        Ok::<_, Message>(Some((text, rows)))
    };
    transform_in_background(chunks, parse_chunk, |block| {
        block?.map_or(Ok(()), |(text, rows)| consume(&text, rows))
    })
}

/// Tokenizes the delimited text of `source`, and calls `visit` for each block.
pub fn for_each_block(
    source: &mut dyn Read,
    separator: u8,
    visit: &mut dyn FnMut(RowBlock) -> Result<(), Message>,
) -> Result<(), Message> {
    let mut pending = Vec::new();
    let mut preceding_line_count = 0;
    loop {
        // For a row longer than `BLOCK_BYTES`, the buffer size doubles with each read, to limit
        // repeated tokenization.
        let is_last = read_chunk(source, BLOCK_BYTES.max(pending.len()), &mut pending)?;
        let (text, tail) =
            decode_block(pending, is_last, preceding_line_count, InvalidUtf8::Reject)?;
        let length = text.len();
        let (mut block, remainder) = RowBlock::parse_rows(text, separator, is_last);
        let line_count = block.count_lines_before(length - remainder.len());
        block.preceding_line_count = preceding_line_count;
        visit(block)?;
        preceding_line_count += line_count;
        pending = [remainder.as_bytes(), &tail].concat();
        match pending.len() {
            0 if is_last => return Ok(()),
            _ if is_last => return Err(msg!("unclosed-quote", line = preceding_line_count + 1)),
            _ => validate_row_length(&pending, preceding_line_count)?,
        }
    }
}
