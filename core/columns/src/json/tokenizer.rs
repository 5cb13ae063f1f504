//! Validates JSON (RFC 8259) and records one token for each value.

use super::JsonType;
use crate::is_equal;
use std::ops::Range;

/// The maximum nesting depth, which bounds the recursion.
const MAX_DEPTH: u32 = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyntaxErrorKind {
    UnexpectedEnd,
    ExpectedValue,
    ExpectedName,
    ExpectedColon,
    /// The payload is the closing bracket that is also accepted.
    ExpectedComma(char),
    ExpectedEnd,
    InvalidNumber,
    InvalidEscape,
    ControlCharacter,
    TooDeep,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    /// The byte offset in the tokenized text.
    pub offset: usize,
    pub kind: SyntaxErrorKind,
}

/// A byte range of the text. That of a string excludes its quotes.
#[derive(Clone, Copy)]
pub(super) struct Span(u32, u32);

impl Span {
    #[inline(always)]
    pub fn to_range(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }

    #[inline(always)]
    fn shift_by(&mut self, distance: u32) {
        *self = Self(self.0 + distance, self.1 + distance);
    }
}

#[derive(Clone, Copy)]
pub(super) struct Token {
    pub name: Span,
    pub content: Span,
    /// The number of tokens that follow this one and are inside its value.
    pub descendant_count: u32,
    pub json_type: JsonType,
    pub has_escaped_name: bool,
    pub has_escaped_content: bool,
    /// Whether the value is a row that differs from the previous row only in its scalars' texts.
    pub has_previous_shape: bool,
}

impl Token {
    pub const NULL: Self = Self {
        name: Span(0, 0),
        content: Span(0, 0),
        descendant_count: 0,
        json_type: JsonType::Null,
        has_escaped_name: false,
        has_escaped_content: false,
        has_previous_shape: false,
    };

    /// Returns the span of the value's JSON text, including the quotes of a string.
    #[inline(always)]
    pub fn get_source_span(&self) -> Span {
        let quote_bytes = u32::from(self.json_type == JsonType::String);
        Span(self.content.0 - quote_bytes, self.content.1 + quote_bytes)
    }
}

/// Each `read_` method takes the offset of its input and returns the offset after it.
pub(super) struct Tokenizer<'a> {
    bytes: &'a [u8],
    /// Whether the input ends with `bytes`. Otherwise a final number may have more digits.
    is_last: bool,
    pub tokens: Vec<Token>,
}

/// Returns the offset of the first quote, backslash or control character at or after `offset`, or
/// the length of `bytes`. It tests eight bytes per step.
#[inline(always)]
fn find_special_byte(bytes: &[u8], mut offset: usize) -> usize {
    const ONES: u64 = 0x0101_0101_0101_0101;
    while let Some(chunk) = bytes.get(offset..).and_then(<[u8]>::first_chunk) {
        let word = u64::from_le_bytes(*chunk);
        // Flipping bit 1 maps the quote to 0x20, and a control character to another one.
        let is_quote_or_control = (word ^ (ONES * 2)).wrapping_sub(ONES * 0x21);
        let is_backslash = (word ^ (ONES * u64::from(b'\\'))).wrapping_sub(ONES);
        let mask = (is_quote_or_control | is_backslash) & !word & (ONES << 7);
        if mask != 0 {
            return offset + mask.trailing_zeros() as usize / 8;
        }
        offset += 8;
    }
    while bytes
        .get(offset)
        .is_some_and(|byte| !matches!(byte, b'"' | b'\\' | ..0x20))
    {
        offset += 1;
    }
    offset
}

impl<'a> Tokenizer<'a> {
    pub fn new(text: &'a str, is_last: bool, token_capacity: usize) -> Self {
        Self {
            bytes: text.as_bytes(),
            is_last,
            tokens: Vec::with_capacity(token_capacity),
        }
    }

    /// Returns the byte at `offset`, or 0 at the end of the text.
    #[inline(always)]
    fn get_byte(&self, offset: usize) -> u8 {
        self.bytes.get(offset).copied().unwrap_or(0)
    }

    #[cold]
    pub fn create_error(&self, offset: usize, kind: SyntaxErrorKind) -> SyntaxError {
        match offset < self.bytes.len() {
            true => SyntaxError { offset, kind },
            false => SyntaxError {
                offset: self.bytes.len(),
                kind: SyntaxErrorKind::UnexpectedEnd,
            },
        }
    }

    /// Returns the offset and the value of the first byte at or after `offset` that is not
    /// whitespace.
    #[inline(always)]
    pub fn skip_whitespace(&self, mut offset: usize) -> (usize, u8) {
        loop {
            let byte = self.get_byte(offset);
            if byte > b' ' || !matches!(byte, b' ' | b'\n' | b'\r' | b'\t') {
                return (offset, byte);
            }
            offset += 1;
        }
    }

    /// `offset` is that of the opening quote. Also returns whether the string has escape sequences.
    #[inline(always)]
    fn read_string(&self, offset: usize) -> Result<(usize, bool), SyntaxError> {
        let offset = find_special_byte(self.bytes, offset + 1);
        match self.get_byte(offset) {
            b'"' => Ok((offset + 1, false)),
            _ => Ok((self.read_escaped_string(offset)?, true)),
        }
    }

    #[inline(never)]
    fn read_escaped_string(&self, mut offset: usize) -> Result<usize, SyntaxError> {
        loop {
            let length = match (self.get_byte(offset), self.get_byte(offset + 1)) {
                (b'"', _) => return Ok(offset + 1),
                (b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't') => 2,
                (b'\\', b'u') => 6,
                (b'\\', _) => {
                    return Err(self.create_error(offset + 1, SyntaxErrorKind::InvalidEscape));
                }
                _ => return Err(self.create_error(offset, SyntaxErrorKind::ControlCharacter)),
            };
            let is_invalid = |digit: &usize| !self.get_byte(*digit).is_ascii_hexdigit();
            if let Some(invalid) = (offset + 2..offset + length).find(is_invalid) {
                return Err(self.create_error(invalid, SyntaxErrorKind::InvalidEscape));
            }
            offset = find_special_byte(self.bytes, offset + length);
        }
    }

    #[inline(always)]
    fn read_digits(&self, start: usize) -> Result<usize, SyntaxError> {
        let mut offset = start;
        while self.get_byte(offset).is_ascii_digit() {
            offset += 1;
        }
        if offset == start || (offset == self.bytes.len() && !self.is_last) {
            return Err(self.create_error(offset, SyntaxErrorKind::InvalidNumber));
        }
        Ok(offset)
    }

    #[inline(always)]
    fn read_number(&self, start: usize) -> Result<usize, SyntaxError> {
        let integer_start = start + usize::from(self.get_byte(start) == b'-');
        let mut offset = self.read_digits(integer_start)?;
        if self.get_byte(integer_start) == b'0' && offset > integer_start + 1 {
            return Err(self.create_error(integer_start + 1, SyntaxErrorKind::InvalidNumber));
        }
        if self.get_byte(offset) == b'.' {
            offset = self.read_digits(offset + 1)?;
        }
        if matches!(self.get_byte(offset), b'e' | b'E') {
            let has_sign = matches!(self.get_byte(offset + 1), b'+' | b'-');
            offset = self.read_digits(offset + 1 + usize::from(has_sign))?;
        }
        Ok(offset)
    }

    #[inline]
    fn read_keyword(&self, offset: usize, keyword: &[u8]) -> Result<usize, SyntaxError> {
        let rest = &self.bytes[offset..];
        if rest.starts_with(keyword) {
            return Ok(offset + keyword.len());
        }
        let error_offset = match keyword.starts_with(rest) {
            true => self.bytes.len(),
            false => offset,
        };
        Err(self.create_error(error_offset, SyntaxErrorKind::ExpectedValue))
    }

    /// Reads a member's name and its colon, and sets the name of `token`.
    #[inline(always)]
    pub fn read_name(&self, offset: usize, token: &mut Token) -> Result<usize, SyntaxError> {
        let (start, byte) = self.skip_whitespace(offset);
        if byte != b'"' {
            return Err(self.create_error(start, SyntaxErrorKind::ExpectedName));
        }
        let (end, has_escapes) = self.read_string(start)?;
        token.name = Span(start as u32 + 1, end as u32 - 1);
        token.has_escaped_name = has_escapes;
        match self.skip_whitespace(end) {
            (offset, b':') => Ok(offset + 1),
            (offset, _) => Err(self.create_error(offset, SyntaxErrorKind::ExpectedColon)),
        }
    }

    /// Reads a value other than an object or an array, which starts with `byte`, into `token`.
    #[inline(always)]
    fn read_scalar(&self, start: usize, byte: u8, token: &mut Token) -> Result<usize, SyntaxError> {
        let end;
        if byte == b'"' {
            (end, token.has_escaped_content) = self.read_string(start)?;
            token.content = Span(start as u32 + 1, end as u32 - 1);
            token.json_type = JsonType::String;
            return Ok(end);
        }
        (token.json_type, end) = match byte {
            b'-' | b'0'..=b'9' => (JsonType::Number, self.read_number(start)?),
            b't' => (JsonType::Boolean, self.read_keyword(start, b"true")?),
            b'f' => (JsonType::Boolean, self.read_keyword(start, b"false")?),
            b'n' => (JsonType::Null, self.read_keyword(start, b"null")?),
            _ => return Err(self.create_error(start, SyntaxErrorKind::ExpectedValue)),
        };
        token.content = Span(start as u32, end as u32);
        token.has_escaped_content = false;
        Ok(end)
    }

    /// Reads a value and pushes `token`, which has only its name, completed.
    #[inline(always)]
    fn read_value(
        &mut self,
        offset: usize,
        mut token: Token,
        depth: u32,
    ) -> Result<usize, SyntaxError> {
        let (start, byte) = self.skip_whitespace(offset);
        if !matches!(byte, b'{' | b'[') {
            let end = self.read_scalar(start, byte, &mut token)?;
            self.tokens.push(token);
            return Ok(end);
        }
        self.tokens.push(token);
        match byte {
            b'{' => self.read_container::<b'}'>(start, depth),
            _ => self.read_container::<b']'>(start, depth),
        }
    }

    /// Reads the object or array that ends with `CLOSING_BRACKET`, and completes the last token.
    #[inline(never)]
    fn read_container<const CLOSING_BRACKET: u8>(
        &mut self,
        start: usize,
        depth: u32,
    ) -> Result<usize, SyntaxError> {
        if depth == MAX_DEPTH {
            return Err(self.create_error(start, SyntaxErrorKind::TooDeep));
        }
        let is_object = CLOSING_BRACKET == b'}';
        let initial_token_count = self.tokens.len();
        let (mut offset, mut byte) = self.skip_whitespace(start + 1);
        while byte != CLOSING_BRACKET {
            let mut token = Token::NULL;
            if is_object {
                offset = self.read_name(offset, &mut token)?;
            } else {
                token.name = Span(offset as u32, offset as u32);
            }
            offset = self.read_value(offset, token, depth + 1)?;
            (offset, byte) = self.skip_whitespace(offset);
            if byte == b',' {
                offset += 1;
            } else if byte != CLOSING_BRACKET {
                let kind = SyntaxErrorKind::ExpectedComma(CLOSING_BRACKET.into());
                return Err(self.create_error(offset, kind));
            }
        }
        let descendant_count = (self.tokens.len() - initial_token_count) as u32;
        let token = &mut self.tokens[initial_token_count - 1];
        token.content = Span(start as u32, offset as u32 + 1);
        token.descendant_count = descendant_count;
        token.json_type = match is_object {
            true => JsonType::Object,
            false => JsonType::Array,
        };
        Ok(offset + 1)
    }

    /// Whether the text of `span` occurs again `distance` bytes later.
    #[inline(always)]
    fn is_text_repeated(&self, mut span: Span, distance: u32) -> bool {
        let expected = &self.bytes[span.to_range()];
        span.shift_by(distance);
        match self.bytes.get(span.to_range()) {
            Some(text) => is_equal(text, expected),
            None => false,
        }
    }

    /// Reads the row at `start`, if the text between its scalars equals that of the object whose
    /// tokens are `expected`. `row` is a copy of these tokens, and is updated.
    #[inline(always)]
    fn match_row(&self, start: usize, expected: &[Token], row: &mut [Token]) -> Option<usize> {
        let Span(expected_start, expected_end) = expected[0].content;
        // The distance from the expected row's text to this row's, and the end of the part of the
        // expected row that has been compared.
        let mut distance = start as u32 - expected_start;
        let mut compared_end = expected_start;
        let mut has_same_types = true;
        let mut has_containers = false;
        for token in &mut row[1..] {
            token.name.shift_by(distance);
            let expected_type = token.json_type;
            if matches!(expected_type, JsonType::Object | JsonType::Array) {
                token.content.shift_by(distance);
                has_containers = true;
                continue;
            }
            let Span(scalar_start, scalar_end) = token.get_source_span();
            self.is_text_repeated(Span(compared_end, scalar_start), distance)
                .then_some(())?;
            let offset = (scalar_start + distance) as usize;
            let end = self
                .read_scalar(offset, self.get_byte(offset), token)
                .ok()?;
            has_same_types &= token.json_type == expected_type;
            (distance, compared_end) = (end as u32 - scalar_end, scalar_end);
        }
        self.is_text_repeated(Span(compared_end, expected_end), distance)
            .then_some(())?;
        if has_containers {
            // A container's end offset shifts by the same distance as that of its last descendant.
            for (index, token) in expected.iter().enumerate().skip(1) {
                if token.descendant_count > 0 {
                    let last = index + token.descendant_count as usize;
                    let distance =
                        row[last].get_source_span().1 - expected[last].get_source_span().1;
                    row[index].content.1 = token.content.1 + distance;
                }
            }
        }
        row[0].content = Span(start as u32, expected_end + distance);
        row[0].has_previous_shape = has_same_types;
        Some((expected_end + distance) as usize)
    }

    /// Like `read_unnamed_value`, but faster if the value has the same members as the previous one,
    /// whose tokens are those from `previous_index` on.
    #[inline(never)]
    pub fn read_row(&mut self, offset: usize, previous_index: usize) -> Result<usize, SyntaxError> {
        let previous = self.tokens.get(previous_index);
        if previous.is_some_and(|token| token.json_type == JsonType::Object) {
            let mut tokens = std::mem::take(&mut self.tokens);
            let token_count = tokens.len();
            tokens.extend_from_within(previous_index..);
            let (earlier, row) = tokens.split_at_mut(token_count);
            let end = self.match_row(
                self.skip_whitespace(offset).0,
                &earlier[previous_index..],
                row,
            );
            self.tokens = tokens;
            match end {
                Some(end) => return Ok(end),
                None => self.tokens.truncate(token_count),
            }
        }
        self.read_unnamed_value(offset)
    }

    /// Reads a value that is not a member of an object. On an error, it adds no tokens.
    #[inline(never)]
    pub fn read_unnamed_value(&mut self, offset: usize) -> Result<usize, SyntaxError> {
        let token_count = self.tokens.len();
        self.read_value(offset, Token::NULL, 0)
            .inspect_err(|_| self.tokens.truncate(token_count))
    }
}
