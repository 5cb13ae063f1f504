//! Checks that the catalogues use AWS's terms.

use crate::run::assert_no_failures;
use keyheat_messages::Language;

/// Each banned term, with its replacement. An English term matches whole words, and a Korean term
/// matches the start of a word, because particles follow it.
const BANNED_TERMS: &[(&str, &str)] = &[
    ("refuse", "throttle or reject"),
    ("refused", "throttled or rejected"),
    ("write unit", "WCU"),
    ("read unit", "RCU"),
    ("row", "item"),
    ("field", "attribute"),
    ("folder", "prefix"),
    ("each operation", "each access pattern"),
    ("by operation", "by access pattern"),
    ("look up", "lookup"),
    ("쓰기 단위", "WCU"),
    ("읽기 단위", "RCU"),
    ("필드", "속성"),
    ("폴더", "접두사"),
    ("아이템", "항목"),
    ("프리픽스", "접두사"),
    ("쓰로틀", "스로틀"),
    ("접근 패턴", "액세스 패턴"),
    ("작업별", "액세스 패턴별"),
    ("강력한 일관된", "강력히 일관된"),
    ("최종적 일관된", "최종적으로 일관된"),
];

/// Messages in which "row" is a row of a data file, and does not need the word "file" to say so.
const FILE_ROW_MESSAGES: &[&str] = &[
    "comment-rows",
    "footer-row",
    "header-repeated",
    "json-unknown",
    "line-too-long",
    "log-too-long",
    "nested-too-deep",
    "no-first-row",
    "paste-here",
    "record-link-profile",
    "row-not-object",
    "rows-without-key",
    "scenario-not-data",
    "supported-inputs",
    "units-row",
];

/// Returns the id and the text of each message in a Fluent source.
fn parse_messages(source: &str) -> Vec<(&str, String)> {
    let mut messages: Vec<(&str, String)> = Vec::new();
    for line in source.lines().filter(|line| !line.starts_with('#')) {
        if line.starts_with(char::is_alphabetic) {
            let (id, text) = line.split_once('=').unwrap();
            messages.push((id.trim_end(), text.to_owned()));
        } else if let Some((_, text)) = messages.last_mut() {
            text.extend([" ", line]);
        }
    }
    messages
}

/// Returns the lowercase words of `text` outside code spans and variable names, each between spaces.
fn extract_prose(text: &str) -> String {
    let prose = text.split('`').step_by(2).collect::<Vec<_>>().join(" ");
    let words = prose
        .split_whitespace()
        .filter(|token| !token.starts_with('$'))
        .flat_map(|token| token.split(|character: char| !character.is_alphanumeric()))
        .filter(|word| !word.is_empty());
    format!(" {} ", words.collect::<Vec<_>>().join(" ").to_lowercase())
}

fn contains_term(prose: &str, term: &str) -> bool {
    let suffixes: &[&str] = if term.is_ascii() { &[" ", "s "] } else { &[""] };
    suffixes
        .iter()
        .any(|suffix| prose.contains(&format!(" {term}{suffix}")))
}

fn find_banned_terms(source: &str) -> Vec<String> {
    let mut failures = Vec::new();
    for (id, text) in parse_messages(source) {
        let prose = extract_prose(&text);
        let is_about_file = text.to_lowercase().contains("file")
            || id.starts_with("sheet-")
            || FILE_ROW_MESSAGES.contains(&id);
        for &(term, replacement) in BANNED_TERMS {
            if contains_term(&prose, term) && !(term == "row" && is_about_file) {
                failures.push(format!("{id}: replace \"{term}\" with \"{replacement}\""));
            }
        }
    }
    failures
}

#[test]
fn catalogues_have_no_banned_term() {
    let sources = [Language::English, Language::Korean]
        .into_iter()
        .flat_map(|language| language.get_fluent_sources());
    assert_no_failures(sources.flat_map(|source| find_banned_terms(source)));
}

#[test]
fn banned_terms_are_found_in_prose_only() {
    let source = "# A field in a comment.
field-count = `fields` has { $rows } entries; the arrow keys browse them.
empty = The file has no rows.
count = { $n ->
    [one] One item
   *[other] { $n } Rows
}
layout = 폴더를 추가하세요.
";
    assert_eq!(
        find_banned_terms(source),
        [
            r#"count: replace "row" with "item""#,
            r#"layout: replace "폴더" with "접두사""#
        ]
    );
}
