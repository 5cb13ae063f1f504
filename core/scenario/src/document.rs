//! The scenario's TOML document. Edits are applied in place, preserving comments and formatting.

use super::reader::{SectionReader, TomlNode};
use super::{Diagnostic, Literal, Scenario, ScenarioPath, SourceLocation, limits};
use keyheat_messages::msg;
use serde::{Deserialize, Serialize};
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Value};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum DocumentEdit {
    Set(ScenarioPath, Literal),
    Remove(ScenarioPath),
    /// Appends to the list at the path.
    Push(ScenarioPath, Literal),
    /// Renames the last key of the path, preserving its position.
    Rename(ScenarioPath, String),
}

#[derive(Clone, Debug, Default)]
pub struct ScenarioDocument(DocumentMut);

fn get_child<'a>(item: &'a Item, segment: &str) -> Option<&'a Item> {
    if item.is_table_like() {
        item.get(segment)
    } else {
        item.get(segment.parse::<usize>().ok()?)
    }
}

/// The prefix of the trailing comment on a value that an import guessed.
pub const GUESS_COMMENT_PREFIX: &str = "# guess: ";

fn parse_guess_reason(value: &Value) -> Option<&str> {
    value
        .decor()
        .suffix()?
        .as_str()?
        .trim()
        .strip_prefix(GUESS_COMMENT_PREFIX)
}

/// Names the character at `error` if it only resembles a space or a quote. Word processors and web
/// pages insert these.
fn describe_toml_error(text: &str, error: &toml_edit::TomlError) -> keyheat_messages::Message {
    let offset = text.floor_char_boundary(error.span().map_or(0, |span| span.start));
    let (before, after) = text.split_at(offset);
    let describe_character = |character: char| {
        let code = format!("U+{:04X}", u32::from(character));
        match character {
            '\u{2018}' | '\u{2019}' | '\u{201c}' | '\u{201d}' => {
                Some(msg!("toml-curly-quote", code = code))
            }
            '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}' => {
                Some(msg!("toml-unusual-space", code = code))
            }
            _ if character.is_whitespace() && !character.is_ascii() => {
                Some(msg!("toml-unusual-space", code = code))
            }
            _ => None,
        }
    };
    let span_text = after
        .get(..error.span().map_or(0, |span| span.len()))
        .unwrap_or_default();
    let mut nearby = after
        .chars()
        .take(1)
        .chain(span_text.chars())
        .chain(before.chars().next_back());
    match nearby.find_map(describe_character) {
        Some(cause) => msg!("not-toml", cause = cause),
        None => msg!("not-toml", cause = error.message()),
    }
}

impl ScenarioDocument {
    pub fn from_toml(text: &str) -> Result<Self, Diagnostic> {
        if text.len() > limits::SCENARIO_BYTES {
            return Err(msg!(
                "scenario-too-long",
                bytes = text.len(),
                most = limits::SCENARIO_BYTES
            )
            .into());
        }
        text.parse()
            .map(Self)
            .map_err(|error: toml_edit::TomlError| Diagnostic {
                span: error.span(),
                ..describe_toml_error(text, &error).into()
            })
    }

    pub fn to_scenario(&self) -> Result<Scenario, Diagnostic> {
        Scenario::from_section(SectionReader::new(
            self.0.as_table(),
            ScenarioPath::default(),
        ))
    }

    pub(super) fn get_root_node(&self, key: &str) -> Option<TomlNode<'_>> {
        TomlNode::from_item(self.0.get(key)?, ScenarioPath::from_key(key), 0)
    }

    pub fn to_toml(&self) -> String {
        self.0.to_string()
    }

    /// Returns a copy with the same values, default formatting and no comments.
    pub fn strip_comments(&self) -> Self {
        let mut stripped = Self::default();
        for (key, literal) in self
            .0
            .iter()
            .filter_map(|(key, item)| Some((key, Literal::from_item(item)?)))
        {
            stripped.apply_edit(&DocumentEdit::Set(ScenarioPath::from_key(key), literal));
        }
        stripped
    }

    /// Returns every string value, unquoted and unescaped, one per line.
    pub fn to_plain_text(&self) -> String {
        fn format_lines(literal: &Literal) -> String {
            match literal {
                Literal::Text(text) => format!("{text}\n"),
                Literal::List(list) => list.iter().map(format_lines).collect(),
                Literal::Table(entries) => entries
                    .iter()
                    .map(|(_, element)| format_lines(element))
                    .collect(),
                Literal::Number(_) | Literal::Flag(_) => String::new(),
            }
        }
        self.get(&ScenarioPath::default())
            .as_ref()
            .map(format_lines)
            .unwrap_or_default()
    }

    pub fn get(&self, path: &ScenarioPath) -> Option<Literal> {
        Literal::from_item(
            path.0
                .iter()
                .try_fold(self.0.as_item(), |item, segment| get_child(item, segment))?,
        )
    }

    /// Returns the keys of the table, or the indexes of the list, at `path`.
    pub fn list_child_keys(&self, path: &ScenarioPath) -> Vec<String> {
        let Some(item) = path
            .0
            .iter()
            .try_fold(self.0.as_item(), |item, segment| get_child(item, segment))
        else {
            return Vec::new();
        };
        match item.as_table_like() {
            Some(table) => table.iter().map(|(key, _)| key.to_owned()).collect(),
            None => (0..)
                .take_while(|index: &usize| item.get(*index).is_some())
                .map(|index| index.to_string())
                .collect(),
        }
    }

    /// Returns the item at `segments`, creating intermediate tables.
    fn get_or_create_item(&mut self, segments: &[&str]) -> Option<&mut Item> {
        let mut item = self.0.as_item_mut();
        for (depth, segment) in segments.iter().enumerate() {
            // `autoscale = true` is shorthand for a table of default values.
            if item.is_none() || item.as_bool() == Some(true) {
                *item = Literal::Table(Vec::new()).to_toml_item(&segments[..depth]);
            }
            item = if item.is_table_like() {
                item.get_mut(segment)?
            } else {
                item.get_mut(segment.parse::<usize>().ok()?)?
            };
        }
        Some(item)
    }

    /// Returns the reason in the `# guess:` comment of the value at `path`. Setting the value
    /// removes the comment.
    pub fn get_guess_reason(&self, path: &ScenarioPath) -> Option<String> {
        let item = path
            .0
            .iter()
            .try_fold(self.0.as_item(), |item, segment| get_child(item, segment))?;
        parse_guess_reason(item.as_value()?).map(str::to_owned)
    }

    /// Returns the path and reason of every value with a `# guess:` comment.
    pub fn list_guesses(&self) -> Vec<(ScenarioPath, String)> {
        fn collect_guesses(
            document: &ScenarioDocument,
            path: ScenarioPath,
            guesses: &mut Vec<(ScenarioPath, String)>,
        ) {
            let item = path
                .0
                .iter()
                .try_fold(document.0.as_item(), |item, segment| {
                    get_child(item, segment)
                });
            match item.and_then(Item::as_value) {
                Some(value) => guesses
                    .extend(parse_guess_reason(value).map(|reason| (path, reason.to_owned()))),
                None => document
                    .list_child_keys(&path)
                    .iter()
                    .for_each(|key| collect_guesses(document, path.join(key), guesses)),
            }
        }
        let mut guesses = Vec::new();
        collect_guesses(self, ScenarioPath::default(), &mut guesses);
        guesses
    }

    /// Appends a `# guess:` comment with `reason` to the value at `path`. No-op inside an inline
    /// table, which cannot contain comments.
    pub fn mark_guess(&mut self, path: &ScenarioPath, reason: &str) {
        let item = path
            .0
            .iter()
            .try_fold(self.0.as_item_mut(), |item, segment| match item {
                Item::Table(table) => table.get_mut(segment),
                Item::ArrayOfTables(_) => item.get_mut(segment.parse::<usize>().ok()?),
                _ => None,
            });
        if let Some(value) = item.and_then(Item::as_value_mut) {
            value.decor_mut().set_suffix(format!(
                "  {GUESS_COMMENT_PREFIX}{}",
                reason.replace(char::is_control, " ")
            ));
        }
    }

    /// Applies `edit`. No-op if its path no longer exists.
    pub fn apply_edit(&mut self, edit: &DocumentEdit) {
        let (DocumentEdit::Set(path, _)
        | DocumentEdit::Remove(path)
        | DocumentEdit::Push(path, _)
        | DocumentEdit::Rename(path, _)) = edit;
        let segments: Vec<&str> = path.0.iter().map(String::as_str).collect();
        match edit {
            DocumentEdit::Set(_, literal) => self.set_value(&segments, literal),
            DocumentEdit::Push(_, literal) => self.push_value(&segments, literal),
            DocumentEdit::Remove(_) => self.get(path).and_then(|_| self.remove_value(&segments)),
            DocumentEdit::Rename(_, name) => self
                .get(path)
                .and_then(|_| self.rename_key(&segments, name)),
        };
    }

    fn set_value(&mut self, segments: &[&str], literal: &Literal) -> Option<()> {
        let is_inline = self
            .get_or_create_item(segments.split_last()?.1)?
            .is_value();
        let slot = self.get_or_create_item(segments)?;
        let mut item = if is_inline {
            Item::Value(literal.to_toml_value())
        } else {
            literal.to_toml_item(segments)
        };
        match (&*slot, &mut item) {
            (Item::Value(old), Item::Value(new)) => {
                *new.decor_mut() = old.decor().clone();
                if parse_guess_reason(old).is_some() {
                    new.decor_mut().set_suffix("");
                }
            }
            (Item::Table(old), Item::Table(new)) => *new.decor_mut() = old.decor().clone(),
            _ => {}
        }
        *slot = item;
        self.get_or_create_item(segments.split_last()?.1)?
            .as_inline_table_mut()
            .map(InlineTable::fmt)
    }

    fn push_value(&mut self, segments: &[&str], literal: &Literal) -> Option<()> {
        let is_inline = self
            .get_or_create_item(segments.split_last()?.1)?
            .is_value();
        match self.get_or_create_item(segments)?.or_insert(if is_inline {
            Literal::List(Vec::new()).to_toml_value().into()
        } else {
            Literal::List(Vec::new()).to_toml_item(segments)
        }) {
            Item::ArrayOfTables(tables) => tables.push(
                literal
                    .to_toml_item(&[segments, &["0"]].concat())
                    .into_table()
                    .ok()?,
            ),
            other => other.as_array_mut()?.push(literal.to_toml_value()),
        }
        Some(())
    }

    fn remove_value(&mut self, segments: &[&str]) -> Option<()> {
        let (last, parent) = segments.split_last()?;
        match self.get_or_create_item(parent)? {
            Item::ArrayOfTables(tables) => drop(ArrayOfTables::remove(tables, last.parse().ok()?)),
            Item::Value(Value::Array(values)) => drop(values.remove(last.parse().ok()?)),
            other => drop(other.as_table_like_mut()?.remove(last)),
        }
        self.get_or_create_item(parent)?
            .as_inline_table_mut()
            .map(InlineTable::fmt)
    }

    fn rename_key(&mut self, segments: &[&str], name: &str) -> Option<()> {
        let (last, parent) = segments.split_last()?;
        let table = self
            .get_or_create_item(parent)?
            .as_table_like_mut()
            .filter(|table| !table.contains_key(name))?;
        let keys: Vec<String> = table
            .iter()
            .map(|(key, _)| key.to_owned())
            .skip_while(|key| key != last)
            .collect();
        for key in keys {
            // `toml_edit` stores the comment above an entry in the decor of its key.
            let old_key = table.key(&key)?.clone();
            let item = table.remove(&key)?;
            let renamed = toml_edit::Key::new(name).with_leaf_decor(old_key.leaf_decor().clone());
            table
                .entry_format(if key == *last { &renamed } else { &old_key })
                .or_insert(item);
        }
        Some(())
    }

    /// Returns the location of `diagnostic` in `text`: that of its path, or of the nearest existing
    /// ancestor.
    pub fn locate_diagnostic(text: &str, diagnostic: &Diagnostic) -> Option<SourceLocation> {
        let span = if diagnostic.path.0.is_empty() {
            diagnostic.span.clone()?
        } else {
            Self::find_span(text, diagnostic)?
        };
        Some(SourceLocation {
            line: text.get(..span.start)?.matches('\n').count() + 1,
            span,
        })
    }

    fn find_span(text: &str, diagnostic: &Diagnostic) -> Option<std::ops::Range<usize>> {
        let document = toml_edit::Document::parse(text).ok()?;
        let mut item = document.as_item();
        let mut span = None;
        for segment in &diagnostic.path.0 {
            let Some(inner) = get_child(item, segment) else {
                break;
            };
            let key = item
                .as_table_like()
                .and_then(|table| table.key(segment))
                .and_then(toml_edit::Key::span);
            span = match (key, inner.span()) {
                (Some(key), Some(value)) if inner.is_value() => Some(key.start..value.end),
                (key, value) => key.or(value).or(span),
            };
            item = inner;
        }
        // Maps `diagnostic.span` from template offsets to document offsets, unless the string
        // contains escapes.
        let map_template_span = || {
            let inner = diagnostic.span.as_ref()?;
            let string_span = item.span()?;
            let start = string_span.start + text[string_span].find(item.as_str()?)?.max(1);
            Some(start + inner.start..start + inner.end)
        };
        map_template_span().or(span)
    }
}
