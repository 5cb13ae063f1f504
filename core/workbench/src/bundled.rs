//! Converts a gallery or study file to the scenario that the user sees.

use keyheat_messages::Language;

const EXPECTATION_PREFIX: &str = "# expect:";
/// Separates a `name = "…"` line from the Korean name.
const KOREAN_NAME_SEPARATOR: &str = " # ko: ";

/// Returns `text` without its test and translation comments. In Korean, each quoted name that has a
/// translation is replaced where it is defined and in `cache`.
pub fn prepare_bundled_scenario(text: &str, language: Language) -> String {
    let lines = text
        .lines()
        .filter(|line| !line.starts_with(EXPECTATION_PREFIX));
    let mut translations = Vec::new();
    let mut output = String::new();
    for line in lines {
        match line.split_once(KOREAN_NAME_SEPARATOR) {
            Some((definition, korean)) if language == Language::Korean => {
                let quoted = format!("\"{korean}\"");
                output += &format!("name = {quoted}");
                translations.push((definition.trim_start_matches("name = "), quoted));
            }
            Some((definition, _)) => output += definition,
            None if line.starts_with("cache = ") => {
                let translate = |line: String, (english, korean): &(&str, String)| {
                    line.replace(english, korean)
                };
                output += &translations.iter().fold(line.to_owned(), translate);
            }
            None => output += line,
        }
        output.push('\n');
    }
    output
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str =
        "# expect: true\nname = \"get\" # ko: 조회\nop = \"get\"\ncache = { \"get\" = 0.5 }\n";

    #[test]
    fn english_text_loses_only_its_comments() {
        assert_eq!(
            prepare_bundled_scenario(TEXT, Language::English),
            "name = \"get\"\nop = \"get\"\ncache = { \"get\" = 0.5 }\n"
        );
    }

    #[test]
    fn korean_name_replaces_definition_and_cache_reference() {
        assert_eq!(
            prepare_bundled_scenario(TEXT, Language::Korean),
            "name = \"조회\"\nop = \"get\"\ncache = { \"조회\" = 0.5 }\n"
        );
    }
}
