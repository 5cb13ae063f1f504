//! Reads a format with one record on each line. Lines are parsed concurrently with adding the rows.

use crate::sniff::PeekedStream;
use keyheat_engine::data::StringPool;
use keyheat_engine::data::records::{self, InvalidUtf8, TextBlock};
use keyheat_messages::Message;

/// The cells of the rows of one block, `WIDTH` for each row.
#[derive(Default)]
pub struct ParsedRows<const WIDTH: usize>(StringPool);

impl<const WIDTH: usize> ParsedRows<WIDTH> {
    pub fn push_row(&mut self, cells: [&str; WIDTH]) {
        for cell in cells {
            self.0.push(cell);
        }
    }

    fn iter_rows(&self) -> impl Iterator<Item = [&str; WIDTH]> {
        let first_codes = (1..self.0.get_code_count()).step_by(WIDTH);
        first_codes.map(|first| std::array::from_fn(|index| self.0.get((first + index) as u32)))
    }
}

/// Estimates the number of lines in a file of `file_bytes` that starts like `text`.
pub fn estimate_line_count(text: &PeekedStream, file_bytes: u64) -> usize {
    let line_count = memchr::memchr_iter(b'\n', &text.head).count() as u64;
    (line_count * file_bytes / text.head.len().max(1) as u64) as usize
}

/// Calls `parse_line` with the 1-based number and the text of each non-blank line, and `add_row`
/// with each row that it pushes.
pub fn read_lines<const WIDTH: usize>(
    text: PeekedStream,
    mut parse_line: impl FnMut(usize, &str, &mut ParsedRows<WIDTH>) -> Result<(), Message> + Send,
    mut add_row: impl FnMut([&str; WIDTH]) -> Result<(), Message>,
) -> Result<(), Message> {
    let terminator = if text.head.contains(&b'\n') || !text.head.contains(&b'\r') {
        b'\n'
    } else {
        b'\r'
    };
    let mut parse_block = |TextBlock {
                               text,
                               position,
                               is_last,
                           }: TextBlock| {
        let mut rows = ParsedRows::default();
        let mut start = 0;
        let ends = memchr::memchr_iter(terminator, text.as_bytes()).map(|offset| offset + 1);
        for (index, end) in ends.chain(is_last.then_some(text.len())).enumerate() {
            let line = text[start..end].trim_end_matches(['\n', '\r']);
            if !line.trim_ascii_start().is_empty() {
                parse_line(position.line_count + index + 1, line, &mut rows)?;
            }
            start = end;
        }
        Ok((rows, start))
    };
    records::parse_blocks(
        &mut text.into_stream(),
        InvalidUtf8::Replace,
        &mut parse_block,
        &mut |_, rows| rows.iter_rows().try_for_each(&mut add_row),
    )
}
