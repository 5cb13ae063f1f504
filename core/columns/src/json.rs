//! Tokenizes JSON into a flat array. A value is a view of that array and of the source text, so
//! reading it neither allocates nor parses it again.

mod rows;
mod tokenizer;

pub use rows::{JsonRows, RowScanner};
pub use tokenizer::{SyntaxError, SyntaxErrorKind};

use std::borrow::Cow;
use tokenizer::{Token, Tokenizer};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum JsonType {
    #[default]
    Null,
    Boolean,
    Number,
    String,
    Array,
    Object,
}

/// One tokenized JSON value.
pub struct JsonDocument<'a> {
    text: &'a str,
    tokens: Vec<Token>,
}

impl<'a> JsonDocument<'a> {
    /// Tokenizes the value at the start of `text`, and returns the text that follows it.
    pub fn parse_prefix(text: &'a str) -> Result<(Self, &'a str), SyntaxError> {
        let mut tokenizer = Tokenizer::new(text, true, 0);
        let end = tokenizer.read_unnamed_value(0)?;
        let tokens = tokenizer.tokens;
        Ok((Self { text, tokens }, &text[end..]))
    }

    /// Tokenizes `text`, which must be exactly one value.
    pub fn parse_text(text: &'a str) -> Result<Self, SyntaxError> {
        let (document, rest) = Self::parse_prefix(text)?;
        match rest.trim_ascii_start().len() {
            0 => Ok(document),
            length => Err(SyntaxError {
                offset: text.len() - length,
                kind: SyntaxErrorKind::ExpectedEnd,
            }),
        }
    }

    pub fn get_root(&self) -> JsonValue<'_> {
        JsonValue {
            text: self.text,
            tokens: &self.tokens,
        }
    }
}

/// A value, with its name if it is a member of an object. The default is `null`.
#[derive(Clone, Copy)]
pub struct JsonValue<'a> {
    text: &'a str,
    /// The value's token, then those of its descendants and perhaps of later values.
    tokens: &'a [Token],
}

impl Default for JsonValue<'_> {
    fn default() -> Self {
        Self {
            text: "",
            tokens: &[Token::NULL],
        }
    }
}

/// An iterator over adjacent values, such as the members of an object.
#[derive(Clone)]
pub struct JsonValues<'a> {
    text: &'a str,
    tokens: &'a [Token],
}

impl<'a> Iterator for JsonValues<'a> {
    type Item = JsonValue<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<JsonValue<'a>> {
        let tokens = self.tokens;
        self.tokens = tokens.get(tokens.first()?.descendant_count as usize + 1..)?;
        Some(JsonValue {
            text: self.text,
            tokens,
        })
    }
}

/// Decodes the escape sequences of `content`, which the tokenizer has validated. Returns `None` if
/// it has an unpaired surrogate.
fn unescape_string(mut content: &str) -> Option<String> {
    let parse_code_unit = |text: &str| u16::from_str_radix(text.get(..4)?, 16).ok();
    let mut text = String::with_capacity(content.len());
    while let Some(offset) = content.bytes().position(|byte| byte == b'\\') {
        text.push_str(&content[..offset]);
        let code = content.as_bytes()[offset + 1];
        content = &content[offset + 2..];
        text.push(match code {
            b'b' => '\u{8}',
            b'f' => '\u{c}',
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            b'u' => {
                let first = parse_code_unit(content)?;
                content = &content[4..];
                match char::from_u32(first.into()) {
                    Some(character) => character,
                    None => {
                        let second = parse_code_unit(content.strip_prefix("\\u")?)?;
                        content = &content[6..];
                        char::decode_utf16([first, second]).next()?.ok()?
                    }
                }
            }
            other => other.into(),
        });
    }
    Some(text + content)
}

/// Returns the index of the member `name` of the value whose token is the first of `tokens`.
fn find_member_index(text: &str, tokens: &[Token], name: &str) -> Option<usize> {
    let members = tokens.get(..tokens.first()?.descendant_count as usize + 1)?;
    let mut index = 1;
    loop {
        let member = members.get(index)?;
        let range = member.name.to_range();
        if range.end - range.start == name.len() {
            let (candidate, name) = (text.as_bytes().get(range)?, name.as_bytes());
            if crate::is_equal(candidate, name) || candidate.eq_ignore_ascii_case(name) {
                return Some(index);
            }
        }
        index += member.descendant_count as usize + 1;
    }
}

/// A string with an unpaired surrogate has no UTF-8 form, and keeps its escape sequences.
#[inline(never)]
fn decode_escaped_string(content: &str) -> Cow<'_, str> {
    unescape_string(content).map_or(content.into(), Cow::Owned)
}

impl<'a> JsonValue<'a> {
    #[inline(always)]
    fn get_token(self) -> &'a Token {
        &self.tokens[0]
    }

    #[inline(always)]
    fn get_descendant_tokens(self) -> &'a [Token] {
        &self.tokens[1..self.get_token().descendant_count as usize + 1]
    }

    #[inline(always)]
    pub fn get_type(self) -> JsonType {
        self.get_token().json_type
    }

    #[inline(always)]
    pub fn is_object(self) -> bool {
        self.get_type() == JsonType::Object
    }

    #[inline(always)]
    pub fn is_container(self) -> bool {
        matches!(self.get_type(), JsonType::Array | JsonType::Object)
    }

    /// Returns the value's JSON text.
    pub fn get_source(self) -> &'a str {
        &self.text[self.get_token().get_source_span().to_range()]
    }

    /// Whether the value is a row with the same members, elements and types as the previous row of
    /// its list. A descendant then has the same index in both. It may be false for such a row.
    #[inline(always)]
    pub fn has_previous_shape(self) -> bool {
        self.get_token().has_previous_shape
    }

    /// Returns the index of `descendant` among the value, which is 0, and its descendants.
    #[inline(always)]
    pub fn get_descendant_index(self, descendant: Self) -> usize {
        (descendant.tokens.as_ptr().addr() - self.tokens.as_ptr().addr()) / size_of::<Token>()
    }

    #[inline(always)]
    pub fn get_descendant(self, index: usize) -> Self {
        Self {
            text: self.text,
            tokens: &self.tokens[index..],
        }
    }

    /// Returns the content of a string, or the JSON text of any other value.
    #[inline(always)]
    pub fn decode_text(self) -> Cow<'a, str> {
        let token = self.get_token();
        let content = &self.text[token.content.to_range()];
        match token.has_escaped_content {
            true => decode_escaped_string(content),
            false => content.into(),
        }
    }

    /// Returns the length of `decode_text` in bytes.
    #[inline(always)]
    pub fn get_text_length(self) -> usize {
        match self.get_token().has_escaped_content {
            true => self.decode_text().len(),
            false => self.get_token().content.to_range().len(),
        }
    }

    /// Returns the member's name, or an empty string if the value is not a member of an object.
    #[inline(always)]
    pub fn decode_name(self) -> Cow<'a, str> {
        let token = self.get_token();
        let name = &self.text[token.name.to_range()];
        match token.has_escaped_name {
            true => decode_escaped_string(name),
            false => name.into(),
        }
    }

    /// Returns the member's name without decoding its escape sequences.
    #[inline(always)]
    pub fn get_name_bytes(self) -> &'a [u8] {
        &self.text.as_bytes()[self.get_token().name.to_range()]
    }

    /// Iterates over the members of an object or the elements of an array, in source order.
    #[inline(always)]
    pub fn iter_children(self) -> JsonValues<'a> {
        JsonValues {
            text: self.text,
            tokens: self.get_descendant_tokens(),
        }
    }

    /// Iterates over the elements that are objects. A value other than an array has none.
    pub fn iter_object_elements(self) -> impl Iterator<Item = Self> {
        let is_array = self.get_type() == JsonType::Array;
        self.iter_children()
            .filter(move |element| is_array && element.is_object())
    }

    /// Returns the member of an object that has exactly one.
    #[inline(always)]
    pub fn get_only_member(self) -> Option<Self> {
        let member = self.iter_children().next()?;
        (self.is_object()
            && member.get_token().descendant_count + 1 == self.get_token().descendant_count)
            .then_some(member)
    }

    /// Whether a descendant of the value is an object.
    #[inline]
    pub fn has_nested_object(self) -> bool {
        self.get_descendant_tokens()
            .iter()
            .any(|token| token.json_type == JsonType::Object)
    }

    /// Returns the first member whose name is `name`, ignoring ASCII case.
    #[inline(always)]
    pub fn get_member(self, name: &str) -> Option<Self> {
        Some(self.get_descendant(find_member_index(self.text, self.tokens, name)?))
    }

    /// Returns the member `name` if it is an object.
    #[inline(always)]
    pub fn get_object(self, name: &str) -> Option<Self> {
        self.get_member(name).filter(|member| member.is_object())
    }

    /// Returns the text of the member `name`, unless it is absent or `null`.
    #[inline(always)]
    pub fn get_text(self, name: &str) -> Option<Cow<'a, str>> {
        self.get_member(name)
            .filter(|member| member.get_type() != JsonType::Null)
            .map(Self::decode_text)
    }
}
