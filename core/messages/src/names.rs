//! Converts user-defined names to valid AWS resource names and code identifiers.

/// Whether Python, TypeScript and SQL engines all allow `character` in an identifier: ASCII
/// alphanumerics, kana, Han and Hangul.
fn is_identifier_character(character: char) -> bool {
    matches!(character, 'a'..='z' | 'A'..='Z' | '0'..='9' | 'ぁ'..='ゖ' | 'ァ'..='ヺ' | '一'..='龥' | '가'..='힣')
}

pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text
            .chars()
            .all(|character| character == '_' || is_identifier_character(character))
}

/// Splits `text` into lowercase words at punctuation and camel-case boundaries. Prepends `fallback`
/// if the result is empty or starts with a digit.
fn split_words(text: &str, fallback: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lowercase = false;
    for character in text.chars().filter(|character| *character != '\'').take(80) {
        if follows_lowercase && character.is_ascii_uppercase() {
            spaced.push(' ');
        }
        follows_lowercase = character.is_ascii_lowercase();
        spaced.push(if is_identifier_character(character) {
            character.to_ascii_lowercase()
        } else {
            ' '
        });
    }
    let mut words: Vec<String> = spaced.split_whitespace().map(str::to_owned).collect();
    if words.first().is_none_or(|first| !is_identifier(first)) {
        words.insert(0, fallback.to_owned());
    }
    words
}

fn capitalize_word(word: &str) -> String {
    let mut characters = word.chars();
    characters
        .next()
        .map(|first| first.to_ascii_uppercase())
        .into_iter()
        .chain(characters)
        .collect()
}

pub fn to_snake_case(text: &str, fallback: &str) -> String {
    split_words(text, fallback).join("_")
}

pub fn to_camel_case(text: &str, fallback: &str) -> String {
    let words = split_words(text, fallback);
    words[1..]
        .iter()
        .fold(words[0].clone(), |name, word| name + &capitalize_word(word))
}

pub fn to_pascal_case(text: &str, fallback: &str) -> String {
    capitalize_word(&to_camel_case(text, fallback))
}

/// Converts `text` to a table or index name: 3 to 255 characters of `A-Za-z0-9_.-`. `None` if fewer
/// than 3 remain.
pub fn to_resource_name(text: &str) -> Option<String> {
    let is_allowed =
        |character: char| character.is_ascii_alphanumeric() || "_.-".contains(character);
    let parts: Vec<&str> = text
        .split(|character| !is_allowed(character))
        .filter(|part| !part.is_empty())
        .collect();
    let name: String = parts
        .join("-")
        .trim_start_matches(['.', '-'])
        .chars()
        .take(200)
        .collect();
    (name.len() >= 3).then_some(name)
}

/// Allocates unique names.
#[derive(Clone, Default)]
pub struct NameAllocator(foldhash::HashSet<String>);

impl NameAllocator {
    pub fn with_reserved<'a>(reserved: impl IntoIterator<Item = &'a str>) -> Self {
        Self(reserved.into_iter().map(str::to_owned).collect())
    }

    /// Reserves `name`. Returns false if it was already reserved.
    pub fn reserve_name(&mut self, name: &str) -> bool {
        self.0.insert(name.to_owned())
    }

    /// Returns the name that `allocate_name` would, without reserving it.
    pub fn find_unused_name(&self, requested: &str) -> String {
        let mut candidates = (1..).map(|attempt| match attempt {
            1 => requested.to_owned(),
            2 => format!("{requested}_"),
            _ => format!("{requested}{}", attempt - 1),
        });
        candidates
            .find(|name| !self.0.contains(name))
            .unwrap_or_default()
    }

    pub fn allocate_name(&mut self, requested: &str) -> String {
        let name = self.find_unused_name(requested);
        self.reserve_name(&name);
        name
    }
}

/// Returns the first of `stem`, `stem_2`, `stem_3`, … for which `is_in_use` is false.
pub fn generate_unique_name(stem: &str, is_in_use: impl Fn(&str) -> bool) -> String {
    let mut names = (1..).map(|suffix| {
        if suffix == 1 {
            stem.to_owned()
        } else {
            format!("{stem}_{suffix}")
        }
    });
    names.find(|name| !is_in_use(name)).unwrap_or_default()
}
