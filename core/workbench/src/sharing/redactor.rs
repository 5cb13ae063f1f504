//! Replaces private words with their pseudonyms throughout a scenario.

use super::pseudonyms::{copy_letter_case, generate_pseudonyms};
use super::slots::{TextSlot, rewrite_key, rewrite_literal, visit_slots};
use super::sources::{SourceWords, find_owning_entity};
use super::words::{fold_case, is_generic_word, list_name_parts, split_runs, split_words};
use super::{PrivateWord, ValueIndex, WordList};
use crate::sharing::profile::Profile;
use keyheat_engine::data::Column;
use keyheat_messages::Language;
use keyheat_scenario::schema;
use keyheat_scenario::{
    DeployedTable, DocumentEdit, EntitySource, Literal, OperationKind, Scenario, ScenarioDocument,
    ScenarioPath,
};
use std::collections::{BTreeMap, BTreeSet};

/// The words encountered during a redaction, keyed by their case-folded form.
#[derive(Default)]
pub struct WordLog {
    public_words: BTreeMap<String, String>,
    private_words: BTreeMap<String, PrivateWord>,
}

impl WordLog {
    fn add_public_word(&mut self, word: &str) {
        if !word.is_empty() {
            self.public_words
                .entry(fold_case(word))
                .or_insert_with(|| word.to_owned());
        }
    }

    pub fn into_word_list(self) -> WordList {
        WordList {
            public_words: self.public_words.into_values().collect(),
            private_words: self.private_words.into_values().collect(),
        }
    }
}

/// Returns true if `text` is the default name of an unnamed design or access pattern, such as `read
/// 2`. A design's `cache` can reference such a name.
fn is_default_name(text: &str) -> bool {
    text.split_once(' ').is_some_and(|(kind, index)| {
        (kind == "design" || kind.parse::<OperationKind>().is_ok()) && index.parse::<u8>().is_ok()
    })
}

/// True if `reason` is a catalogue message without arguments, and therefore contains no user data.
fn is_catalogue_text(reason: &str) -> bool {
    let entry = format!(" = {reason}\n");
    [Language::English, Language::Korean]
        .into_iter()
        .flat_map(Language::get_fluent_sources)
        .any(|source| source.contains(&entry))
}

pub struct Redactor {
    sources: SourceWords,
    pseudonyms: BTreeMap<String, String>,
    revealed_words: BTreeSet<String>,
}

impl Redactor {
    /// A word of `document` is private if it is in `sources` or occurs in a value of `private_columns`.
    pub fn new(
        document: &ScenarioDocument,
        mut sources: SourceWords,
        private_columns: &[Column],
        value_index: &mut ValueIndex,
        revealed: &[String],
    ) -> Self {
        let mut candidates = BTreeSet::new();
        let mut labels = BTreeSet::new();
        let mut add_candidates = |slot: TextSlot, text: &str| {
            // Generated field and entity names have numeric suffixes, as in `sk_2`. Those digits
            // occur in any file, so they are not private.
            let is_counter = |word: &str| {
                word.len() == 1 && text.contains(&format!("_{word}")) && word.parse::<u8>().is_ok()
            };
            for word in split_words(text).filter(|word| !is_counter(word) && !is_default_name(text))
            {
                let parts = list_name_parts(word)
                    .into_iter()
                    .map(|part| fold_case(&word[part]));
                if slot == TextSlot::Label {
                    labels.extend(parts)
                } else {
                    candidates.extend(parts)
                }
            }
        };
        visit_slots(document, &mut |_, slot, text| {
            if slot != TextSlot::Field || !sources.is_attribute(text) {
                add_candidates(slot, text);
            }
        });
        for (_, reason) in document
            .list_guesses()
            .iter()
            .filter(|(_, reason)| !is_catalogue_text(reason))
        {
            add_candidates(TextSlot::Text, reason);
        }
        candidates.extend(labels.iter().cloned());
        let unknown_words: BTreeSet<String> = candidates
            .difference(&sources.private_words)
            .filter(|word| !is_generic_word(word))
            .cloned()
            .collect();
        for column in private_columns {
            sources
                .private_words
                .extend(value_index.find_words(column, &unknown_words));
        }
        candidates.extend(
            sources
                .attributes
                .iter()
                .flat_map(|name| split_words(name))
                .map(fold_case),
        );
        let pseudonyms = generate_pseudonyms(&sources.private_words, &labels, candidates);
        let revealed_words = revealed
            .iter()
            .flat_map(|text| split_words(text))
            .map(fold_case)
            .collect();
        Self {
            sources,
            pseudonyms,
            revealed_words,
        }
    }

    fn redact_word(&self, word: &str, slot: TextSlot, log: &mut WordLog) -> String {
        let mut result = String::new();
        let mut copied_length = 0;
        for part in list_name_parts(word) {
            let original = &word[part.clone()];
            let folded = fold_case(original);
            let Some(pseudonym) = self
                .pseudonyms
                .get(&folded)
                .filter(|_| part.start >= copied_length)
            else {
                continue;
            };
            let pseudonym = copy_letter_case(original, pseudonym);
            let is_revealed = self.revealed_words.contains(&folded);
            log.add_public_word(&word[copied_length..part.start]);
            result.extend([
                &word[copied_length..part.start],
                if is_revealed { original } else { &pseudonym },
            ]);
            copied_length = part.end;
            // Prefer the letter case of a key label, such as `ORDER`, because that form is familiar
            // to the user.
            if slot == TextSlot::Label || !log.private_words.contains_key(&folded) {
                log.private_words.insert(
                    folded,
                    PrivateWord {
                        word: original.to_owned(),
                        pseudonym,
                        is_revealed,
                    },
                );
            }
        }
        log.add_public_word(&word[copied_length..]);
        result + &word[copied_length..]
    }

    pub fn redact_text(&self, slot: TextSlot, text: &str, log: &mut WordLog) -> String {
        let is_attribute = |name: &str| slot == TextSlot::Field && self.sources.is_attribute(name);
        let (attribute, rest) = match text.find('.') {
            _ if slot == TextSlot::Text && is_default_name(text) => return text.to_owned(),
            _ if is_attribute(text) => (text, ""),
            Some(dot) if is_attribute(&text[..dot]) => text.split_at(dot),
            _ => ("", text),
        };
        log.add_public_word(attribute);
        let mut result = attribute.to_owned();
        for (run, is_word) in split_runs(rest) {
            result += &if is_word {
                self.redact_word(run, slot, log)
            } else {
                run.to_owned()
            };
        }
        result
    }

    pub fn redact_field_name(&self, name: &str) -> String {
        self.redact_text(TextSlot::Field, name, &mut WordLog::default())
    }

    /// Redacts `profile`, which was built from `original`. The comments in `guesses` are preserved;
    /// all others are removed.
    pub fn redact_profile(
        &self,
        profile: &Profile,
        original: &Scenario,
        guesses: &[(ScenarioPath, String)],
    ) -> (ScenarioDocument, WordList) {
        let is_kept_value = |path: &[&str], text: &str| match find_owning_entity(original, path) {
            // A ref or a lookup of a public entity can name the pseudonym of a private parent.
            _ if profile.pseudonyms.contains(text) => true,
            Some(owner) if !owner.private => {
                !matches!(owner.source, EntitySource::Fields(_)) || text.parse::<f64>().is_ok()
            }
            // The profile has replaced every value of a private entity's fields.
            _ => path[0] == "entity",
        };
        let mut log = WordLog::default();
        let mut renames_deployed_table = false;
        let mut rewrite = |path: &[&str], slot: TextSlot, text: &str| {
            if slot == TextSlot::Value && is_kept_value(path, text) {
                return text.to_owned();
            }
            let new_text = self.redact_text(slot, text, &mut log);
            // A table definition contains the names and types of key attributes, but not their
            // templates.
            let is_in_definition = matches!(path, ["deployed", ..])
                && !matches!(path, [_, "attributes", _, "template", ..]);
            renames_deployed_table |= is_in_definition && new_text != text;
            new_text
        };
        let mut document = ScenarioDocument::default();
        let root = profile
            .document
            .get(&ScenarioPath::default())
            .map(|root| rewrite_literal(&root, &[], &mut rewrite));
        if let Some(Literal::Table(entries)) = root {
            entries.into_iter().for_each(|(key, value)| {
                document.apply_edit(&DocumentEdit::Set(ScenarioPath::from_key(&key), value))
            });
        }
        for (path, reason) in guesses {
            let steps: Vec<&str> = path.0.iter().map(String::as_str).collect();
            let new_steps = (0..steps.len())
                .map(|depth| rewrite_key(&steps[..depth], steps[depth], &mut rewrite));
            let new_path = ScenarioPath(new_steps.collect());
            let reason = if is_catalogue_text(reason) {
                reason.clone()
            } else {
                rewrite(&steps, TextSlot::Text, reason)
            };
            document.mark_guess(&new_path, &reason);
        }
        // An export of the link would no longer match the live table's names or keys.
        if renames_deployed_table {
            document.apply_edit(&DocumentEdit::Set(
                DeployedTable::get_section_path().join(schema::deployed::REDACTED.key),
                Literal::Flag(true),
            ));
        }
        (document, log.into_word_list())
    }
}
