//! Bounds the depth of a syntax tree before it is built, since parsing and dropping it are recursive.

use ruff_python_ast::token::TokenKind;
use ruff_python_parser::{Mode, lexer};

const MAX_NESTING_DEPTH: usize = 200;

/// Counts the operators of the enclosing expressions, each of which may add a level.
pub fn is_nesting_bounded(text: &str) -> bool {
    let mut lexer = lexer::lex(text, Mode::Module);
    let mut depth = 0_usize;
    let mut indent_depth = 0_usize;
    // The depth at which the current element starts, and that of each enclosing one.
    let mut element_depth = 0;
    let mut enclosing = Vec::new();
    loop {
        match lexer.next_token() {
            TokenKind::EndOfFile => return true,
            TokenKind::Indent => indent_depth += 1,
            TokenKind::Dedent => indent_depth = indent_depth.saturating_sub(1),
            TokenKind::Newline | TokenKind::Semi if enclosing.is_empty() => {
                (depth, element_depth) = (0, 0);
            }
            TokenKind::Comma => depth = element_depth,
            // A comma between its parameters does not end it.
            TokenKind::Lambda | TokenKind::Yield => {
                depth += 1;
                element_depth = depth;
            }
            kind @ (TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace) => {
                // Calls and subscripts chain; the interpolations of a string do not.
                enclosing.push((
                    depth + usize::from(kind != TokenKind::Lbrace),
                    element_depth,
                ));
                depth += 1;
                element_depth = depth;
            }
            TokenKind::Rpar | TokenKind::Rsqb | TokenKind::Rbrace => {
                (depth, element_depth) = enclosing.pop().unwrap_or((depth, element_depth));
            }
            kind if kind.is_operator() || kind.is_keyword() => depth += 1,
            _ => {}
        }
        if depth + indent_depth > MAX_NESTING_DEPTH {
            return false;
        }
    }
}
