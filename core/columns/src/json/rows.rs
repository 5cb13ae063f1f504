//! Finds and tokenizes the rows of a JSON stream, one block of text at a time.

use super::tokenizer::{SyntaxError, SyntaxErrorKind, Token, Tokenizer};
use super::{JsonValue, JsonValues};

/// The position in the objects and the list that enclose the rows.
#[derive(Clone, Copy)]
enum State {
    BeforeValue,
    AfterValue,
    ObjectStart,
    ListStart,
    AfterRow,
}

/// The complete rows of one block.
pub struct JsonRows {
    tokens: Vec<Token>,
    /// The name of each list, and the index of its first token.
    lists: Vec<(String, usize)>,
}

impl JsonRows {
    /// Iterates over the name and the rows of each list. `text` is the block that was scanned.
    pub fn iter_lists<'a>(
        &'a self,
        text: &'a str,
    ) -> impl Iterator<Item = (&'a str, JsonValues<'a>)> {
        let ends = self.lists[1..].iter().map(|(_, start)| *start);
        let lists = self.lists.iter().zip(ends.chain([self.tokens.len()]));
        lists.map(move |((name, start), end)| {
            let tokens = &self.tokens[*start..end];
            (name.as_str(), JsonValues { text, tokens })
        })
    }
}

/// The state that persists between blocks.
pub struct RowScanner {
    has_lists: bool,
    state: State,
    object_depth: usize,
    list_name: String,
    /// The number of tokens in the previous block, which estimates that of the next.
    token_count: usize,
    /// The index of the first token of the list's previous row in this block, if it has one.
    previous_row_index: usize,
    pub row_count: usize,
}

impl RowScanner {
    /// If `has_lists`, the rows are the elements of the outermost arrays, which may be in nested
    /// objects. Otherwise each top-level value is a row.
    pub fn new(has_lists: bool) -> Self {
        Self {
            has_lists,
            state: State::BeforeValue,
            object_depth: 0,
            list_name: String::new(),
            token_count: 0,
            previous_row_index: 0,
            row_count: 0,
        }
    }

    /// Returns the complete rows of `text` and the number of bytes consumed. The next block must
    /// start with the remaining bytes.
    #[inline(never)]
    pub fn scan_block(
        &mut self,
        text: &str,
        is_last: bool,
    ) -> Result<(JsonRows, usize), SyntaxError> {
        let mut tokenizer = Tokenizer::new(text, is_last, self.token_count * 9 / 8);
        let mut lists = vec![(self.list_name.clone(), 0)];
        let mut offset = 0;
        self.previous_row_index = 0;
        loop {
            offset = tokenizer.skip_whitespace(offset).0;
            if offset == text.len() && self.is_at_top_level() {
                break;
            }
            match self.advance_state(&mut tokenizer, text, offset) {
                Ok(end) => offset = end,
                Err(error) if error.kind == SyntaxErrorKind::UnexpectedEnd && !is_last => break,
                Err(error) => return Err(error),
            }
            if matches!(self.state, State::ListStart) {
                self.previous_row_index = tokenizer.tokens.len();
                lists.push((self.list_name.clone(), tokenizer.tokens.len()));
            }
        }
        let tokens = tokenizer.tokens;
        self.token_count = tokens.len();
        Ok((JsonRows { tokens, lists }, offset))
    }

    fn is_at_top_level(&self) -> bool {
        self.object_depth == 0 && matches!(self.state, State::BeforeValue | State::AfterValue)
    }

    /// Reads one row, name or bracket at `offset`. On an error, `self` is unchanged.
    #[inline]
    fn advance_state(
        &mut self,
        tokenizer: &mut Tokenizer,
        text: &str,
        offset: usize,
    ) -> Result<usize, SyntaxError> {
        let (offset, byte) = tokenizer.skip_whitespace(offset);
        let mut read_row = |start: usize| {
            let index = tokenizer.tokens.len();
            let end = tokenizer.read_row(start, self.previous_row_index)?;
            self.previous_row_index = index;
            self.row_count += 1;
            Ok(end)
        };
        let state = match self.state {
            State::AfterValue if self.object_depth == 0 => State::BeforeValue,
            state => state,
        };
        let end;
        (self.state, end) = match (state, byte) {
            _ if !self.has_lists => (State::AfterValue, read_row(offset)?),
            (State::ListStart | State::AfterRow, b']') => (State::AfterValue, offset + 1),
            (State::ListStart, _) => (State::AfterRow, read_row(offset)?),
            (State::AfterRow, b',') => (State::AfterRow, read_row(offset + 1)?),
            (State::BeforeValue, b'[') => (State::ListStart, offset + 1),
            (State::BeforeValue, b'{') => {
                self.object_depth += 1;
                (State::ObjectStart, offset + 1)
            }
            (State::BeforeValue, _) => {
                let end = tokenizer.read_unnamed_value(offset)?;
                tokenizer.tokens.pop();
                (State::AfterValue, end)
            }
            (State::ObjectStart | State::AfterValue, b'}') => {
                self.object_depth -= 1;
                (State::AfterValue, offset + 1)
            }
            (State::ObjectStart, _) | (State::AfterValue, b',') => {
                let start = offset + usize::from(matches!(state, State::AfterValue));
                let mut token = Token::NULL;
                let end = tokenizer.read_name(start, &mut token)?;
                let tokens = &[token];
                self.list_name = JsonValue { text, tokens }.decode_name().into_owned();
                (State::BeforeValue, end)
            }
            (State::AfterRow, _) => {
                return Err(tokenizer.create_error(offset, SyntaxErrorKind::ExpectedComma(']')));
            }
            (State::AfterValue, _) => {
                return Err(tokenizer.create_error(offset, SyntaxErrorKind::ExpectedComma('}')));
            }
        };
        Ok(end)
    }
}
