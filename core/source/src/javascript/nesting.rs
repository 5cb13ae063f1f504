//! Estimates how deeply the parser will recurse, since it has no limit of its own.

/// The maximum nesting depth. It exceeds that of typical source code, and fits in a 1 MiB stack.
const MAX_DEPTH: usize = 128;
const PREFIX_KEYWORDS: [&[u8]; 10] = [
    b"new",
    b"typeof",
    b"void",
    b"await",
    b"yield",
    b"delete",
    b"keyof",
    b"readonly",
    b"extends",
    b"infer",
];
const STATEMENT_KEYWORDS: [&[u8]; 5] = [b"if", b"while", b"for", b"do", b"with"];

/// The constructs that are open within one pair of brackets.
#[derive(Clone, Copy, Default)]
struct Level {
    outer_depth: usize,
    operator_count: usize,
    statement_count: usize,
    type_argument_count: usize,
    tag_count: usize,
    is_template: bool,
}

impl Level {
    fn get_depth(self) -> usize {
        self.outer_depth
            + self.operator_count
            + self.statement_count
            + self.type_argument_count
            + self.tag_count
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// Returns the offset after the string or regular expression whose content starts at `offset`, or
/// `None` if it does not end on its line.
fn skip_literal(bytes: &[u8], mut offset: usize, delimiter: u8) -> Option<usize> {
    let mut is_in_class = false;
    loop {
        match *bytes.get(offset)? {
            b'\n' => return None,
            b'\\' => offset += 1,
            byte @ (b'[' | b']') if delimiter == b'/' => is_in_class = byte == b'[',
            byte if byte == delimiter && !is_in_class => return Some(offset + 1),
            _ => {}
        }
        offset += 1;
    }
}

/// Returns the offset after a template's text, and whether a `${` ends that text.
fn skip_template_text(bytes: &[u8], mut offset: usize) -> (usize, bool) {
    while offset < bytes.len() {
        match bytes[offset..] {
            [b'\\', ..] => offset += 1,
            [b'`', ..] => return (offset + 1, false),
            [b'$', b'{', ..] => return (offset + 2, true),
            _ => {}
        }
        offset += 1;
    }
    (bytes.len(), false)
}

/// Returns the offset at which `text` nests more deeply than `MAX_DEPTH`.
pub fn find_excessive_nesting(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut outer_levels: Vec<Level> = Vec::new();
    let mut level = Level::default();
    // The last byte of the previous token: `a` for an operand, and `=` for a keyword.
    let mut previous = b';';
    let mut is_line_start = true;
    // A literal that starts before this offset is known not to end on its line.
    let mut unterminated_end = 0;
    let mut offset = 0;
    while let Some(&byte) = bytes.get(offset) {
        let start = offset;
        offset += 1;
        let next = bytes.get(offset).copied().unwrap_or_default();
        let follows_operand = matches!(previous, b'a' | b')' | b']' | b'}');
        let find_end = |end: &[u8]| {
            memchr::memmem::find(&bytes[start + 1..], end).map_or(bytes.len(), |at| start + 1 + at)
        };
        let mut token = byte;
        match byte {
            _ if byte.is_ascii_whitespace() => {
                is_line_start |= byte == b'\n';
                continue;
            }
            b'/' if next == b'/' => {
                offset = find_end(b"\n");
                continue;
            }
            b'/' if next == b'*' => {
                offset = find_end(b"*/") + 2;
                continue;
            }
            b'/' if next == b'>' || previous == b'<' => {
                level.tag_count = level.tag_count.saturating_sub(1);
                level.operator_count = 0;
            }
            b'/' if follows_operand => {}
            b'/' | b'"' | b'\'' if start >= unterminated_end => {
                match skip_literal(bytes, offset, byte) {
                    Some(end) => (offset, token) = (end, b'a'),
                    None => unterminated_end = find_end(b"\n"),
                }
            }
            b'(' | b'[' | b'{' => {
                outer_levels.push(level);
                level = Level {
                    outer_depth: level.get_depth() + 1,
                    ..Level::default()
                };
            }
            b')' | b']' | b'}' | b'`' => {
                let is_template = byte == b'`' || (byte == b'}' && level.is_template);
                if byte != b'`' {
                    level = outer_levels.pop().unwrap_or(level);
                }
                if is_template {
                    let has_expression;
                    (offset, has_expression) = skip_template_text(bytes, offset);
                    token = if has_expression { b'(' } else { b'a' };
                    if has_expression {
                        outer_levels.push(level);
                        let outer_depth = level.get_depth() + 1;
                        level = Level {
                            outer_depth,
                            is_template,
                            ..Level::default()
                        };
                    }
                }
            }
            b',' => level.operator_count = 0,
            b';' => {
                (
                    level.operator_count,
                    level.type_argument_count,
                    level.tag_count,
                ) = (0, 0, 0)
            }
            b'<' if previous == b'a' && next != b'/' => level.type_argument_count += 1,
            b'<' if next != b'/' => level.tag_count += 1,
            b'>' if previous != b'=' => {
                level.type_argument_count = level.type_argument_count.saturating_sub(1);
            }
            b'=' if !matches!(previous, b'=' | b'!') && next != b'=' => level.operator_count += 1,
            b'?' if !matches!(next, b'.' | b'?') => level.operator_count += 1,
            b':' => level.operator_count += 1,
            b'*' if next == b'*' => level.operator_count += 1,
            b'!' | b'~' | b'+' | b'-' | b'@' if !follows_operand => level.operator_count += 1,
            _ if is_word_byte(byte) => {
                offset += bytes[offset..]
                    .iter()
                    .take_while(|byte| is_word_byte(**byte))
                    .count();
                let word = &bytes[start..offset];
                let starts_statement =
                    matches!(previous, b';' | b'}') || (is_line_start && follows_operand);
                if starts_statement || word == b"case" {
                    (level.operator_count, level.type_argument_count) = (0, 0);
                    if word != b"else" && previous != b')' {
                        level.statement_count = 0;
                    }
                }
                let is_keyword = |keywords: &[&[u8]]| previous != b'.' && keywords.contains(&word);
                let is_prefix = is_keyword(&PREFIX_KEYWORDS);
                level.operator_count += usize::from(is_prefix);
                level.statement_count += usize::from(is_keyword(&STATEMENT_KEYWORDS));
                token = if is_prefix || is_keyword(&[b"return", b"else", b"do"]) {
                    b'='
                } else {
                    b'a'
                };
            }
            _ => {}
        }
        if level.get_depth() > MAX_DEPTH {
            return Some(start);
        }
        (previous, is_line_start) = (token, false);
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recursive_constructs_are_refused() {
        let prefixes = [
            "(",
            "[",
            "{a:",
            "!",
            "- ",
            "a=",
            "a=>",
            "a?b:",
            "new ",
            "if(a)",
            "if(a){}else ",
            "`${",
            "A<B,",
            "<a>",
            "(')',",
            "a:",
            "2**",
        ];
        for prefix in prefixes {
            assert!(
                find_excessive_nesting(&prefix.repeat(1000)).is_some(),
                "{prefix}"
            );
        }
    }

    #[test]
    fn long_flat_code_is_accepted() {
        let statements = [
            "const a = b ? '(' : /[(/]/\n",
            "if (a) { b = `(${c}` }\n",
            "a = 1; // (\n",
            "'a' + ",
            "a: Map<B, C>\n",
            "<a b={c} />\n",
            "<a>b</a>\n",
        ];
        for statement in statements {
            assert_eq!(
                find_excessive_nesting(&statement.repeat(1000)),
                None,
                "{statement}"
            );
        }
    }
}
