//! Formats source text: escapes strings, and breaks bracketed lists that exceed `MAX_LINE_WIDTH`
//! across lines.

use keyheat_scenario::{FieldRange, Literal};

const MAX_LINE_WIDTH: usize = 100;

/// Whether `character` is a control character, a line separator, a bidirectional control, a byte
/// order mark or a noncharacter.
pub fn is_non_printing(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Replaces the non-printing characters of `text` with spaces, so that a line break cannot
/// terminate a comment.
pub fn to_single_line(text: &str) -> String {
    text.replace(is_non_printing, " ")
}

/// Escapes `text` for a double-quoted string. The escapes are valid in JSON, YAML, HCL, Python and
/// TypeScript.
pub fn escape_string(text: &str) -> String {
    let escape = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        '\n' => "\\n".to_owned(),
        non_printing if is_non_printing(non_printing) => {
            format!("\\u{:04x}", u32::from(non_printing))
        }
        printable => printable.to_string(),
    };
    text.chars().map(escape).collect()
}

/// Formats `range` as a condition, such as `0s <= due < 7d`.
pub fn format_range(range: &FieldRange) -> String {
    let [from, to] = range.bounds.format_bounds();
    let from = from.map_or(String::new(), |from| format!("{from} <= "));
    let to = to.map_or(String::new(), |to| format!(" < {to}"));
    format!("{from}{}{to}", range.field)
}

pub fn quote_string(text: &str) -> String {
    format!("\"{}\"", escape_string(text))
}

/// An expression, as text or as elements between brackets.
#[derive(Clone, Debug)]
pub enum SourceNode {
    Text(String),
    Brackets {
        open: String,
        elements: Vec<SourceNode>,
        close: String,
    },
}

impl<T: Into<String>> From<T> for SourceNode {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum OutputSyntax {
    Json,
    Python,
    TypeScript,
}

impl OutputSyntax {
    pub fn get_indent(self) -> &'static str {
        if self == Self::Python { "    " } else { "  " }
    }
}

impl SourceNode {
    pub fn new_bracketed(
        open: &str,
        elements: impl IntoIterator<Item = Self>,
        close: &str,
    ) -> Self {
        Self::Brackets {
            open: open.to_owned(),
            elements: elements.into_iter().collect(),
            close: close.to_owned(),
        }
    }

    pub fn new_call(function: &str, arguments: impl IntoIterator<Item = Self>) -> Self {
        Self::new_bracketed(&format!("{function}("), arguments, ")")
    }

    pub fn new_list(elements: impl IntoIterator<Item = Self>) -> Self {
        Self::new_bracketed("[", elements, "]")
    }

    pub fn new_object(members: impl IntoIterator<Item = Self>) -> Self {
        Self::new_bracketed("{", members, "}")
    }

    pub fn with_affixes(self, prefix: &str, suffix: &str) -> Self {
        match self {
            Self::Text(text) => Self::Text(format!("{prefix}{text}{suffix}")),
            Self::Brackets {
                open,
                elements,
                close,
            } => Self::Brackets {
                open: format!("{prefix}{open}"),
                elements,
                close: close + suffix,
            },
        }
    }

    /// Prefixes the node with `key`, as a member of an object.
    pub fn with_key(self, key: &str) -> Self {
        self.with_affixes(&format!("{key}: "), "")
    }

    pub fn format_inline(&self, syntax: OutputSyntax) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Brackets {
                open,
                elements,
                close,
            } => {
                let is_padded =
                    syntax != OutputSyntax::Python && open.ends_with('{') && !elements.is_empty();
                let padding = if is_padded { " " } else { "" };
                let elements: Vec<String> = elements
                    .iter()
                    .map(|element| element.format_inline(syntax))
                    .collect();
                format!("{open}{padding}{}{padding}{close}", elements.join(", "))
            }
        }
    }

    /// Formats the node as newline-terminated lines, indented by `depth` levels.
    pub fn format_lines(&self, syntax: OutputSyntax, depth: usize) -> String {
        let indent = syntax.get_indent().repeat(depth);
        let inline = self.format_inline(syntax);
        let fits_width = |text: &str| indent.len() + text.chars().count() < MAX_LINE_WIDTH;
        let (open, elements, close) = match self {
            Self::Brackets {
                open,
                elements,
                close,
            } if !fits_width(&inline) && !elements.is_empty() => (open, elements, close),
            _ => return format!("{indent}{inline}\n"),
        };
        // If a call's last argument is an object or a list, its opening bracket is written on the
        // call's first line.
        if let Some((
            last @ Self::Brackets {
                open: last_open, ..
            },
            leading,
        )) = elements.split_last()
        {
            let leading: String = leading
                .iter()
                .map(|element| element.format_inline(syntax) + ", ")
                .collect();
            let can_open_inline =
                open.ends_with('(') && (last_open.ends_with('{') || last_open == "[");
            if can_open_inline && fits_width(&format!("{open}{leading}{last_open}")) {
                return last
                    .clone()
                    .with_affixes(&format!("{open}{leading}"), close)
                    .format_lines(syntax, depth);
            }
        }
        let format_element = |(index, element): (usize, &Self)| {
            let comma = if syntax == OutputSyntax::Json && index + 1 == elements.len() {
                ""
            } else {
                ","
            };
            element
                .clone()
                .with_affixes("", comma)
                .format_lines(syntax, depth + 1)
        };
        format!(
            "{indent}{open}\n{}{indent}{close}\n",
            elements
                .iter()
                .enumerate()
                .map(format_element)
                .collect::<String>()
        )
    }
}

pub fn build_json(value: &Literal) -> SourceNode {
    match value {
        Literal::Text(text) => quote_string(text).into(),
        Literal::Number(number) => number.to_string().into(),
        Literal::Flag(flag) => flag.to_string().into(),
        Literal::List(elements) => SourceNode::new_list(elements.iter().map(build_json)),
        Literal::Table(members) => SourceNode::new_object(
            members
                .iter()
                .map(|(key, member)| build_json(member).with_key(&quote_string(key))),
        ),
    }
}
