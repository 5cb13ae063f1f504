//! Compares the keys of different entities from their templates: whether they share a partition
//! key, and whether one entity's sort keys all precede another's.

use super::StoredEntity;
use crate::data::ColumnType;
use crate::keys::{KeyTemplate, Placeholder, TemplateFunction, TemplateSegment};
use std::cmp::Ordering;

/// The number of sample rows from which the first character of a placeholder is determined.
const PROBE_ROWS: usize = 16;

/// The inclusive bounds of a character.
type CharacterRange = (char, char);
const ANY_CHARACTER: CharacterRange = ('\0', char::MAX);

#[derive(Clone, Debug)]
pub enum KeyToken<'a> {
    Character(char),
    /// A placeholder that renders a parameter of the read.
    Parameter {
        parameter: usize,
        functions: &'a [TemplateFunction],
        first: CharacterRange,
    },
}

impl KeyToken<'_> {
    fn get_first_character(&self) -> CharacterRange {
        match self {
            Self::Character(character) => (*character, *character),
            Self::Parameter { first, .. } => *first,
        }
    }

    fn get_identity(&self) -> Result<char, (usize, &[TemplateFunction])> {
        match self {
            Self::Character(character) => Ok(*character),
            Self::Parameter {
                parameter,
                functions,
                ..
            } => Err((*parameter, functions)),
        }
    }
}

impl PartialEq for KeyToken<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.get_identity() == other.get_identity()
    }
}

/// The part of a key that is constant within one request.
#[derive(Clone, Debug, Default)]
pub struct KeyPrefix<'a> {
    pub(crate) tokens: Vec<KeyToken<'a>>,
    /// The first character of the variable part that follows; `None` if the key is complete.
    pub(crate) next: Option<CharacterRange>,
}

/// Returns the bounds of the first character of `placeholder`, if its format fixes them.
fn find_first_character(stored_entity: &StoredEntity, placeholder: &Placeholder) -> CharacterRange {
    let population = &stored_entity.population;
    let sample = &population.sample;
    let has_fixed_format = placeholder.field.is_some_and(|field| {
        sample.table.columns[field].kind != ColumnType::Text
            || sample.time_dependences[field].has_timestamp()
            || (sample.is_generated() && population.is_unique(field))
    });
    if !has_fixed_format || !placeholder.requires_value() {
        return ANY_CHARACTER;
    }
    let row_count = sample.table.row_count;
    let characters: Vec<char> = (0..row_count)
        .step_by(row_count.div_ceil(PROBE_ROWS).max(1))
        .filter_map(|row| population.evaluator.render_placeholder(placeholder, row))
        .filter_map(|text| text.chars().next())
        .collect();
    let is_within = |(lowest, highest): CharacterRange| {
        (characters.iter()).all(|character| (lowest..=highest).contains(character))
    };
    match characters.first() {
        None => ANY_CHARACTER,
        Some(_) if is_within(('-', '9')) => ('-', '9'),
        Some(&first) if characters.len() > 1 && is_within((first, first)) => (first, first),
        Some(_) if characters.iter().all(char::is_ascii_hexdigit) => ('0', 'f'),
        Some(_) => ANY_CHARACTER,
    }
}

impl<'a> KeyPrefix<'a> {
    /// Returns the prefix of `template` up to the first placeholder for which `find_parameter`
    /// returns `None`.
    pub(crate) fn new(
        stored_entity: &StoredEntity,
        template: &'a KeyTemplate,
        find_parameter: &dyn Fn(&Placeholder) -> Option<usize>,
    ) -> Self {
        let mut prefix = Self::default();
        for segment in &template.segments {
            let placeholder = match segment {
                TemplateSegment::Text(text) => {
                    prefix.tokens.extend(text.chars().map(KeyToken::Character));
                    continue;
                }
                TemplateSegment::Placeholder(placeholder) => placeholder,
            };
            let first = find_first_character(stored_entity, placeholder);
            let Some(parameter) = find_parameter(placeholder) else {
                prefix.next = Some(first);
                break;
            };
            prefix.tokens.push(KeyToken::Parameter {
                parameter,
                functions: &placeholder.functions,
                first,
            });
        }
        prefix
    }

    pub(crate) fn count_common_tokens(&self, other: &Self) -> usize {
        let pairs = self.tokens.iter().zip(&other.tokens);
        pairs.take_while(|(left, right)| left == right).count()
    }

    /// Returns the bounds of the character after `token_count` tokens, or `None` if the key ends.
    pub(crate) fn get_character(&self, token_count: usize) -> Option<CharacterRange> {
        (self
            .tokens
            .get(token_count)
            .map(KeyToken::get_first_character))
        .or(self.next)
    }

    /// Returns the order of all keys of `self` relative to all keys of `other`, or `Equal` if they
    /// can interleave.
    pub(crate) fn compare_prefixes(&self, other: &Self) -> Ordering {
        let common_count = self.count_common_tokens(other);
        match (
            self.get_character(common_count),
            other.get_character(common_count),
        ) {
            (None, Some(_)) => Ordering::Less,
            (Some(_), None) => Ordering::Greater,
            (Some(left), Some(right)) if left.1 < right.0 => Ordering::Less,
            (Some(left), Some(right)) if right.1 < left.0 => Ordering::Greater,
            _ => Ordering::Equal,
        }
    }

    /// Whether every key of `other` starts with the tokens of `self`, so that the bounds of `self`
    /// include it.
    pub(crate) fn is_prefix_of(&self, other: &Self) -> bool {
        self.count_common_tokens(other) == self.tokens.len()
            && (self.next.is_some() || other.get_character(self.tokens.len()).is_none())
    }
}

/// Returns the prefix of `template` that has `token_count` tokens.
pub(crate) fn take_tokens(template: &KeyTemplate, mut token_count: usize) -> KeyTemplate {
    let mut segments = Vec::new();
    for segment in &template.segments {
        if token_count == 0 {
            break;
        }
        segments.push(match segment {
            TemplateSegment::Text(text) => {
                let text: String = text.chars().take(token_count).collect();
                token_count -= text.chars().count();
                TemplateSegment::Text(text)
            }
            TemplateSegment::Placeholder(_) => {
                token_count -= 1;
                segment.clone()
            }
        });
    }
    KeyTemplate { segments }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_prefix(text: &str, next: Option<CharacterRange>) -> KeyPrefix<'static> {
        let tokens = text.chars().map(KeyToken::Character).collect();
        KeyPrefix { tokens, next }
    }

    #[test]
    fn prefixes_are_ordered_only_if_no_keys_can_interleave() {
        let issues = build_prefix("ISSUE#", Some(ANY_CHARACTER));
        let digits = build_prefix("", Some(('0', '9')));
        for (other, expected) in [
            (build_prefix("#META", None), Ordering::Less),
            (build_prefix("META", None), Ordering::Greater),
            (build_prefix("ISSUE", None), Ordering::Less),
            (build_prefix("ISSUE#COUNT", None), Ordering::Equal),
            (build_prefix("I", Some(ANY_CHARACTER)), Ordering::Equal),
            (digits, Ordering::Less),
        ] {
            assert_eq!(other.compare_prefixes(&issues), expected, "{other:?}");
        }
    }
}
