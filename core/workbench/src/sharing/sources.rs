//! Collects the words of a scenario that originate from imported files, and the attribute names
//! that are not redacted.

use super::slots::{TextSlot, rewrite_date_pattern, visit_slots};
use super::words::{fold_case, is_generic_word, split_words, strip_extensions};
use keyheat_engine::data::ColumnTable;
use keyheat_scenario::schema;
use keyheat_scenario::{
    DocumentEdit, Entity, EntitySource, Literal, PatternSegment, Scenario, ScenarioDocument,
    ScenarioPath,
};
use std::collections::BTreeSet;

/// In these formats a dot in a column name is part of the name, and not a path into a map.
const FLAT_EXTENSIONS: [&str; 3] = [".csv", ".tsv", ".xlsx"];

#[derive(Default)]
pub struct SourceWords {
    /// The case-folded words to pseudonymize.
    pub(super) private_words: BTreeSet<String>,
    /// Column names and top-level attribute names.
    pub(super) attributes: BTreeSet<String>,
    /// The entities that are private only for the values that their source code lists.
    declared_entities: BTreeSet<String>,
}

/// Returns the entity whose field contains the value at `path`. Returns `None` for a value in a
/// design, which may belong to any entity.
pub(super) fn find_owning_entity<'a>(scenario: &'a Scenario, path: &[&str]) -> Option<&'a Entity> {
    let inputs = &scenario.inputs;
    match path {
        ["entity", name, ..] => inputs.entities.iter().find(|entity| entity.name == *name),
        // A value is private if any entity of its access pattern is.
        ["traffic", index, ..] => {
            let pattern = inputs.access_patterns.get(index.parse::<usize>().ok()?)?;
            let steps = pattern.get_steps().iter();
            steps
                .flat_map(|step| std::iter::once(&step.entity).chain(&step.other_entities))
                .filter_map(|id| inputs.entities.get(id.index()))
                .max_by_key(|entity| entity.private)
        }
        _ => None,
    }
}

fn has_private_generated_entity(scenario: &Scenario) -> bool {
    scenario
        .inputs
        .entities
        .iter()
        .any(|entity| entity.private && matches!(entity.source, EntitySource::Fields(_)))
}

/// Whether `text` at `path` is the constant by which a client library identifies an entity's items:
/// the entity's own name in an attribute such as `_type`, or ElectroDB's version.
fn is_discriminator(path: &[&str], text: &str) -> bool {
    match path {
        ["entity", _, "fields", "__edb_v__", ..] => true,
        ["entity", name, "fields", field, ..] => field.starts_with('_') && text == *name,
        _ => false,
    }
}

/// Returns `name` without its deduplication suffix, such as the `_2` of `item_2`.
fn strip_numeric_suffix(name: &str) -> &str {
    name.strip_suffix(|last: char| last.is_ascii_digit())
        .and_then(|rest| rest.strip_suffix('_'))
        .unwrap_or(name)
}

/// Returns true if the title of `scenario` is the table name from a user-written definition, which
/// is treated as user input.
fn is_title_deployed_table_name(scenario: &Scenario) -> bool {
    scenario
        .deployed
        .as_ref()
        .is_some_and(|deployed| deployed.name.as_ref() == Some(&scenario.title.en))
}

/// Returns true if `document`, which has no `[provenance]` section, may have been imported by a
/// release that predates that section.
fn is_legacy_import(document: &ScenarioDocument, scenario: &Scenario) -> bool {
    let design_name = document
        .get(&ScenarioPath::from_dotted("design.0.name"))
        .map(|name| name.to_plain_text());
    document
        .get(&ScenarioPath::from_key(schema::root::FORMAT.key))
        .is_some()
        && (matches!(design_name.as_deref(), Some("current" | "design 1"))
            || !scenario.title.en.contains(' ')
            || has_private_generated_entity(scenario)
            || !document.list_guesses().is_empty())
}

impl SourceWords {
    pub fn add_declared_entity(&mut self, name: &str) {
        self.declared_entities.insert(name.to_owned());
    }

    /// Whether source code, and no data file, is the origin of every private entity of `scenario`.
    fn has_only_declared_entities(&self, scenario: &Scenario) -> bool {
        let mut entities = scenario.inputs.entities.iter();
        !self.declared_entities.is_empty()
            && self.attributes.is_empty()
            && entities
                .all(|entity| !entity.private || self.declared_entities.contains(&entity.name))
    }

    fn add_label_words(&mut self, text: &str) {
        self.private_words.extend(split_words(text).map(fold_case));
    }

    fn add_name_words(&mut self, text: &str) {
        self.private_words.extend(
            split_words(text)
                .map(fold_case)
                .filter(|word| !is_generic_word(word)),
        );
    }

    fn add_file_path_words(&mut self, path: &str) {
        let (directory, file_name) = path.rsplit_once(['/', '\\']).unwrap_or(("", path));
        self.add_name_words(directory);
        self.add_label_words(strip_extensions(file_name));
    }

    pub(super) fn is_attribute(&self, name: &str) -> bool {
        self.attributes.contains(name)
            || self
                .attributes
                .iter()
                .any(|attribute| attribute.eq_ignore_ascii_case(name))
    }

    /// Records the top-level attribute of each column of `table` as public, and the nested map keys
    /// as private. All column names are private if `table.has_ambiguous_header` is true.
    pub fn add_column_names(&mut self, address: &str, table: &ColumnTable) {
        if table.has_ambiguous_header {
            return table
                .iter_names()
                .for_each(|name| self.add_label_words(name));
        }
        let address = address.to_ascii_lowercase();
        let is_flat = table.sizes.is_none()
            && FLAT_EXTENSIONS
                .iter()
                .any(|extension| address.contains(extension));
        for name in table.iter_names() {
            let (attribute, map_keys) = name
                .split_once('.')
                .filter(|_| !is_flat)
                .unwrap_or((name, ""));
            self.attributes.insert(attribute.to_owned());
            self.add_label_words(map_keys);
        }
    }

    fn add_key_attributes(&mut self, scenario: &Scenario) {
        let attributes = scenario
            .deployed
            .iter()
            .flat_map(|deployed| deployed.iter_tables())
            .flat_map(|table| &table.attributes);
        self.attributes
            .extend(attributes.map(|attribute| attribute.name.clone()));
    }

    /// Adds the words of every slot in `document` that an import populates from a file.
    fn add_imported_words(&mut self, document: &ScenarioDocument, scenario: &Scenario) {
        visit_slots(document, &mut |_, slot, text| match slot {
            TextSlot::Title if is_title_deployed_table_name(scenario) => {}
            TextSlot::Title => self.add_label_words(strip_extensions(text)),
            TextSlot::Entity => self.add_name_words(strip_numeric_suffix(text)),
            TextSlot::Label => self.add_label_words(text),
            TextSlot::Field
                if !self
                    .attributes
                    .iter()
                    .any(|attribute| attribute.contains(text)) =>
            {
                match (text.split_once('.'), text.rsplit_once("_id")) {
                    (Some((_, map_keys)), _) => self.add_label_words(map_keys),
                    // An import derives the field name of a key component from the preceding label.
                    (None, Some((label, _))) => self.add_name_words(label),
                    (None, None) => {}
                }
            }
            TextSlot::Field | TextSlot::Value | TextSlot::Text => {}
        });
    }

    fn add_pattern_words(&mut self, entity: &Entity) {
        for segment in entity.patterns.iter().flat_map(|pattern| &pattern.segments) {
            match segment {
                PatternSegment::Text(text) => self.add_label_words(text),
                PatternSegment::Time {
                    format: time_format,
                    ..
                } => {
                    rewrite_date_pattern(time_format, &mut |text| {
                        self.add_label_words(text);
                        String::new()
                    });
                }
                PatternSegment::Field(_) => {}
            }
        }
    }

    /// Adds the words that the scenario itself marks as private, regardless of the current file
    /// contents.
    pub(super) fn add_scenario_words(&mut self, document: &ScenarioDocument, scenario: &Scenario) {
        self.add_key_attributes(scenario);
        match &scenario.provenance {
            Some(provenance) => {
                self.attributes
                    .extend(provenance.attributes.iter().cloned());
                provenance
                    .private_words
                    .iter()
                    .for_each(|word| self.add_label_words(word));
            }
            None if is_legacy_import(document, scenario) => {
                self.add_imported_words(document, scenario)
            }
            None => {}
        }
        for entity in scenario
            .inputs
            .entities
            .iter()
            .filter(|entity| entity.private)
        {
            self.add_pattern_words(entity);
            match &entity.source {
                EntitySource::File(address) => address
                    .split(" | ")
                    .for_each(|file| self.add_file_path_words(file)),
                EntitySource::Fields(fields) => {
                    for field in fields {
                        let map_keys = field
                            .name
                            .split_once('.')
                            .filter(|_| !self.is_attribute(&field.name));
                        self.add_label_words(map_keys.unwrap_or_default().1);
                    }
                }
                EntitySource::Items(_) => {}
            }
        }
        visit_slots(document, &mut |path, slot, text| {
            let is_default_prefix =
                matches!(path, [.., field, "prefix"] if text.strip_suffix('_') == Some(*field));
            if slot == TextSlot::Value
                && !is_default_prefix
                && !is_discriminator(path, text)
                && find_owning_entity(scenario, path).is_none_or(|owner| owner.private)
            {
                self.add_name_words(text);
            }
        });
    }

    /// Writes the `[provenance]` section of a newly imported `document`, or removes it if nothing is private.
    pub fn write_provenance(mut self, document: &mut ScenarioDocument, scenario: &Scenario) {
        let path = ScenarioPath::from_key(schema::root::PROVENANCE.key);
        // Record only the words that occur in the scenario, not every map key of the input files.
        self.private_words.clear();
        let is_declared = self.has_only_declared_entities(scenario);
        self.add_key_attributes(scenario);
        if scenario.inputs.has_private_data() && !is_declared {
            self.add_imported_words(document, scenario);
        } else if scenario.title.en.contains('.') && !is_title_deployed_table_name(scenario) {
            // If a definition has no table name, the title is its file name.
            self.add_label_words(strip_extensions(&scenario.title.en));
        } else if !is_declared {
            return document.apply_edit(&DocumentEdit::Remove(path));
        }
        let to_literal = |texts: BTreeSet<String>| Literal::from_texts(&Vec::from_iter(texts));
        let entries = vec![
            ("private_words", Some(to_literal(self.private_words))),
            (
                "attributes",
                has_private_generated_entity(scenario).then(|| to_literal(self.attributes)),
            ),
        ];
        for (key, value) in entries
            .into_iter()
            .filter_map(|(key, value)| Some((key, value?)))
        {
            document.apply_edit(&DocumentEdit::Set(path.join(key), value));
        }
    }
}
