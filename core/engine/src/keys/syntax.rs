//! The template parser. Incomplete input still produces tokens, for syntax highlighting.

use keyheat_messages::Message;
use keyheat_messages::msg;
use std::ops::Range;

pub type Span = Range<usize>;

#[derive(Clone, Debug, PartialEq)]
pub struct TemplateError {
    pub message: Message,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenClass {
    Punctuation,
    Field,
    Function,
    Argument,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CallArgument {
    /// A number, a param or a field.
    Word(String),
    Quoted(String),
    /// `'value' = count`
    Pair(String, String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct FunctionCall {
    pub name: String,
    pub span: Span,
    pub arguments: Vec<(CallArgument, Span)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PlaceholderInput {
    Field(String, Span),
    Constant(String),
    /// The first call generates the value, as `random(n)` does.
    Call,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SyntaxNode {
    Text(String),
    Placeholder {
        input: PlaceholderInput,
        calls: Vec<FunctionCall>,
        span: Span,
    },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SyntaxTree {
    pub nodes: Vec<SyntaxNode>,
    pub tokens: Vec<(Span, TokenClass)>,
    pub error: Option<TemplateError>,
}

pub const SEPARATORS: [char; 2] = ['#', '/'];

pub(crate) fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '-' | '.')
}

/// Formats a field name for use in a placeholder, in backticks if necessary.
pub fn quote_field(name: &str) -> String {
    let is_bare = !name.is_empty() && name.chars().all(is_word_character);
    if is_bare {
        name.to_owned()
    } else {
        format!("`{}`", name.replace('`', "``"))
    }
}

pub fn quote_text(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

pub fn escape_braces(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

/// Returns the entry of `fields` that matches `word`. The match is case-insensitive only if `word`
/// contains a lowercase letter, so that `ORDER` is parsed as a constant.
pub fn resolve_field<'a>(word: &str, fields: &[&'a str]) -> Option<&'a str> {
    let find_ignoring_case = || {
        fields
            .iter()
            .find(|field| field.eq_ignore_ascii_case(word) && word.chars().any(char::is_lowercase))
    };
    fields
        .iter()
        .find(|field| **field == word)
        .or_else(find_ignoring_case)
        .copied()
}

struct TemplateParser<'a> {
    text: &'a str,
    offset: usize,
    syntax: SyntaxTree,
}

impl TemplateParser<'_> {
    fn peek_character(&self) -> Option<char> {
        self.text[self.offset..].chars().next()
    }

    fn skip_spaces(&mut self) {
        self.offset = self.text.len() - self.text[self.offset..].trim_start().len();
    }

    fn consume_punctuation(&mut self, expected: char) -> bool {
        self.skip_spaces();
        let found = self.peek_character() == Some(expected);
        if found {
            self.syntax
                .tokens
                .push((self.offset..self.offset + 1, TokenClass::Punctuation));
            self.offset += 1;
        }
        found
    }

    fn build_error(&self, message: Message) -> TemplateError {
        TemplateError {
            message,
            span: self.offset..self.offset + self.peek_character().map_or(0, char::len_utf8),
        }
    }

    /// Adds the next character, or the end of the template, to `message` as its `found` argument.
    fn build_unexpected_token_error(&self, message: Message) -> TemplateError {
        let found = match self.peek_character() {
            Some(character) => msg!("found-character", character = character.to_string()),
            None => msg!("found-end"),
        };
        self.build_error(message.with_argument("found", found.into()))
    }

    /// Parses text enclosed in `quote`. A doubled `quote` is the escape sequence for a literal
    /// `quote`.
    fn parse_quoted_text(&mut self, quote: char) -> Result<String, TemplateError> {
        let start = self.offset;
        let mut text = String::new();
        loop {
            let rest = &self.text[self.offset + 1..];
            let build_unclosed_error = || TemplateError {
                message: msg!("unclosed-text", text = &self.text[start..]),
                span: start..self.text.len(),
            };
            let length = rest.find(quote).ok_or_else(build_unclosed_error)?;
            text.push_str(&rest[..length]);
            self.offset += length + 2;
            if self.peek_character() != Some(quote) {
                return Ok(text);
            }
            text.push(quote);
        }
    }

    /// Parses a word, a name in backticks or a string literal. The returned flag is true for a
    /// string literal.
    fn parse_term(
        &mut self,
        class: TokenClass,
        missing_message: Message,
    ) -> Result<(String, Span, bool), TemplateError> {
        self.skip_spaces();
        let start = self.offset;
        let (text, is_quoted) = match self.peek_character() {
            Some(quote @ ('\'' | '"' | '`')) => (self.parse_quoted_text(quote)?, quote != '`'),
            Some(first) if is_word_character(first) => {
                let rest = &self.text[start..];
                self.offset += rest
                    .find(|next| !is_word_character(next))
                    .unwrap_or(rest.len());
                (self.text[start..self.offset].to_owned(), false)
            }
            _ => return Err(self.build_unexpected_token_error(missing_message)),
        };
        let is_call = !is_quoted && self.text[self.offset..].trim_start().starts_with('(');
        let class = if is_quoted {
            TokenClass::Argument
        } else if is_call {
            TokenClass::Function
        } else {
            class
        };
        self.syntax.tokens.push((start..self.offset, class));
        Ok((text, start..self.offset, is_quoted))
    }

    fn parse_call(&mut self, name: String, mut span: Span) -> Result<FunctionCall, TemplateError> {
        let mut arguments = Vec::new();
        if self.consume_punctuation('(') {
            while !self.consume_punctuation(')') {
                if !arguments.is_empty() && !self.consume_punctuation(',') {
                    return Err(self.build_unexpected_token_error(msg!("expected-parenthesis")));
                }
                let (text, first_span, is_quoted) =
                    self.parse_term(TokenClass::Argument, msg!("expected-argument"))?;
                arguments.push(if self.consume_punctuation('=') {
                    let (count, last_span, _) =
                        self.parse_term(TokenClass::Argument, msg!("expected-argument"))?;
                    (
                        CallArgument::Pair(text, count),
                        first_span.start..last_span.end,
                    )
                } else {
                    (
                        if is_quoted {
                            CallArgument::Quoted(text)
                        } else {
                            CallArgument::Word(text)
                        },
                        first_span,
                    )
                });
            }
            span.end = self.offset;
        }
        Ok(FunctionCall {
            name,
            span,
            arguments,
        })
    }

    fn parse_placeholder(&mut self) -> Result<SyntaxNode, TemplateError> {
        let start = self.offset;
        let mut calls = Vec::new();
        self.consume_punctuation('{');
        let (text, span, is_quoted) = self.parse_term(TokenClass::Field, msg!("expected-field"))?;
        self.skip_spaces();
        let input = match self.peek_character() {
            _ if is_quoted => PlaceholderInput::Constant(text),
            Some('(') => self
                .parse_call(text, span)
                .map(|call| calls.push(call))
                .map(|()| PlaceholderInput::Call)?,
            _ => PlaceholderInput::Field(text, span),
        };
        while self.consume_punctuation('|') {
            let (name, span, _) =
                self.parse_term(TokenClass::Function, msg!("expected-function"))?;
            calls.push(self.parse_call(name, span)?);
        }
        match self.peek_character() {
            _ if self.consume_punctuation('}') => Ok(SyntaxNode::Placeholder {
                input,
                calls,
                span: start..self.offset,
            }),
            None => Err(TemplateError {
                message: msg!("unclosed-hole", text = &self.text[start..]),
                span: start..self.offset,
            }),
            Some(_) => Err(self.build_unexpected_token_error(msg!("expected-bar"))),
        }
    }

    fn parse_nodes(&mut self) {
        while let Some(next) = self.peek_character() {
            let is_escaped =
                matches!(next, '{' | '}') && self.text[self.offset + 1..].starts_with(next);
            let node = match next {
                '{' if !is_escaped => self.parse_placeholder(),
                '}' if !is_escaped => Err(self.build_error(msg!("stray-brace"))),
                _ => {
                    self.offset += next.len_utf8() + usize::from(is_escaped);
                    Ok(SyntaxNode::Text(next.to_string()))
                }
            };
            match (node, self.syntax.nodes.last_mut()) {
                (Ok(SyntaxNode::Text(suffix)), Some(SyntaxNode::Text(text))) => {
                    text.push_str(&suffix)
                }
                (Ok(node), _) => self.syntax.nodes.push(node),
                (Err(error), _) => {
                    self.syntax.error.get_or_insert(error);
                    self.offset = self.text[self.offset..]
                        .find('}')
                        .map_or(self.text.len(), |brace| self.offset + brace + 1);
                }
            }
        }
    }
}

/// Parses the shorthand form: a template with no braces in which every separated part is a field
/// name.
fn parse_shorthand(text: &str, fields: &[&str]) -> Option<SyntaxTree> {
    let mut syntax = SyntaxTree::default();
    let mut offset = 0;
    let is_single_field = resolve_field(text.trim(), fields).is_some();
    for part in text.split(|next| !is_single_field && SEPARATORS.contains(&next)) {
        let name = resolve_field(part.trim(), fields)?.to_owned();
        let span = offset..offset + part.len();
        syntax
            .nodes
            .extend((offset > 0).then(|| SyntaxNode::Text(text[offset - 1..offset].to_owned())));
        syntax.nodes.push(SyntaxNode::Placeholder {
            input: PlaceholderInput::Field(name, span.clone()),
            calls: Vec::new(),
            span: span.clone(),
        });
        syntax.tokens.push((span, TokenClass::Field));
        offset += part.len() + 1;
    }
    Some(syntax)
}

pub fn parse_template(text: &str, fields: &[&str]) -> SyntaxTree {
    if let Some(syntax) = parse_shorthand(text, fields).filter(|_| !text.contains(['{', '}'])) {
        return syntax;
    }
    let mut parser = TemplateParser {
        text,
        offset: 0,
        syntax: SyntaxTree::default(),
    };
    parser.parse_nodes();
    parser.syntax
}

/// Expands the shorthand form to explicit placeholders, so that segments can be appended.
pub fn expand_shorthand(text: &str, fields: &[&str]) -> String {
    let format_node = |node: &SyntaxNode| match node {
        SyntaxNode::Placeholder {
            input: PlaceholderInput::Field(name, _),
            ..
        } => format!("{{{}}}", quote_field(name)),
        SyntaxNode::Text(text) => text.clone(),
        SyntaxNode::Placeholder { .. } => String::new(),
    };
    match parse_shorthand(text, fields).filter(|_| !text.contains(['{', '}'])) {
        Some(syntax) => syntax.nodes.iter().map(format_node).collect(),
        None => text.to_owned(),
    }
}

/// Returns the placeholders for `part` if it is a field name, a field with functions, or a list of
/// those, written without braces.
fn suggest_placeholders(part: &str, fields: &[&str]) -> Option<String> {
    let match_field = |word: &str| {
        let is_similar = |field: &&&str| word.len() > 2 && strsim::osa_distance(word, field) == 1;
        let field = resolve_field(word, fields).or(fields.iter().find(is_similar).copied());
        field.map(quote_field)
    };
    let is_call = |text: &str| {
        let name = text.split(['(', '|']).next().unwrap_or(text).trim();
        super::FUNCTIONS
            .iter()
            .any(|function| function.name == name)
    };
    let suggest_list = || {
        let mut delimiters = [',', '+', ';', ':', '|', '&', ' ', '-'].into_iter();
        let delimiter = delimiters.find(|delimiter| part.contains(*delimiter))?;
        let words = part
            .split(delimiter)
            .map(str::trim)
            .filter(|word| !word.is_empty());
        let placeholders: Option<Vec<_>> = words
            .map(|word| suggest_placeholders(word, fields))
            .collect();
        Some(placeholders.filter(|list| list.len() > 1)?.join("#"))
    };
    let suggest_calls = || {
        let (word, calls) = part.split_once('|').filter(|(_, calls)| is_call(calls))?;
        Some(format!(
            "{{{} | {}}}",
            match_field(word.trim())?,
            calls.trim()
        ))
    };
    let field = match_field(part.trim()).map(|field| format!("{{{field}}}"));
    field.or_else(suggest_list).or_else(suggest_calls)
}

/// Returns a suggested template if `text` is a constant whose parts match or nearly match field
/// names.
pub fn suggest_template(text: &str, fields: &[&str]) -> Option<String> {
    if text.contains('{') || parse_shorthand(text, fields).is_some() {
        return None;
    }
    // A separator inside a function's arguments, as in `date('%Y/%m')`, does not end a part.
    let mut is_in_call = false;
    let is_separator = |character| {
        is_in_call = character == '(' || (is_in_call && character != ')');
        !is_in_call && SEPARATORS.contains(&character)
    };
    let suggestion = text.split_inclusive(is_separator).map(|part| {
        let word = part.trim_end_matches(SEPARATORS);
        suggest_placeholders(word, fields).map_or(part.to_owned(), |placeholders| {
            placeholders + &part[word.len()..]
        })
    });
    Some(suggestion.collect::<String>()).filter(|suggestion| suggestion != text)
}
