//! Compares the three documents, and expresses each of the user's edits as an edit of the new import.

use super::MergeChange;
use keyheat_columns::sorting::StableSort;
use keyheat_messages::formatting;
use keyheat_messages::names::generate_unique_name;
use keyheat_scenario::schema;
use keyheat_scenario::{DocumentEdit, Literal, PatternSegment, ScenarioDocument, ScenarioPath};

/// Lists whose entries are identified by their `name`.
const NAMED_LISTS: [&str; 4] = ["traffic", "design", "table", "index"];
const KEY_TEMPLATES: [&str; 3] = ["pk", "sk", "key"];

/// The path of one value in each of the three documents.
#[derive(Clone, Default)]
pub struct MergeLocation {
    baseline: ScenarioPath,
    edited: ScenarioPath,
    imported: ScenarioPath,
}

impl MergeLocation {
    pub fn join(&self, key: &str) -> Self {
        Self {
            baseline: self.baseline.join(key),
            edited: self.edited.join(key),
            imported: self.imported.join(key),
        }
    }
}

pub struct DocumentMerger<'a> {
    pub baseline: ScenarioDocument,
    pub edited: ScenarioDocument,
    pub imported: &'a ScenarioDocument,
    /// The entities that replace one entity of `baseline`, largest first, each with its fraction of the items.
    pub successors: Vec<(String, f64)>,
    pub changes: Vec<MergeChange>,
}

fn get_text(document: &ScenarioDocument, path: &ScenarioPath) -> String {
    document
        .get(path)
        .map(|value| value.to_plain_text())
        .unwrap_or_default()
}

fn list_entry_names(document: &ScenarioDocument, list: &ScenarioPath) -> Vec<String> {
    document
        .list_child_keys(list)
        .iter()
        .map(|index| get_text(document, &list.join(index).join(schema::traffic::NAME.key)))
        .collect()
}

/// Multiplies a number, a rate such as `10/h`, or the rate of each `[time, rate]` point by `factor`.
fn scale_rate(rate: &Literal, factor: f64) -> Literal {
    match rate {
        Literal::Number(number) => {
            formatting::round_to_significant_digits(number * factor, 5).into()
        }
        Literal::Text(text) => {
            let parts = text
                .split_once('/')
                .and_then(|(number, unit)| Some((number.trim().parse::<f64>().ok()?, unit)));
            parts.map_or(rate.clone(), |(number, unit)| {
                Literal::Text(format!("{}/{unit}", number * factor))
            })
        }
        Literal::List(points) => {
            let scale_point = |point: &Literal| match point {
                Literal::List(pair) if pair.len() == 2 => {
                    Literal::List(vec![pair[0].clone(), scale_rate(&pair[1], factor)])
                }
                other => other.clone(),
            };
            Literal::List(points.iter().map(scale_point).collect())
        }
        other => other.clone(),
    }
}

impl DocumentMerger<'_> {
    fn add_change(&mut self, source: &ScenarioPath, edit: DocumentEdit) {
        let to_relative = |(path, reason): (ScenarioPath, String)| {
            Some((
                ScenarioPath(path.0.strip_prefix(&source.0[..])?.to_vec()),
                reason,
            ))
        };
        let guesses = self
            .edited
            .list_guesses()
            .into_iter()
            .filter_map(to_relative)
            .collect();
        self.changes.push(MergeChange {
            source: source.clone(),
            edit,
            guesses,
        });
    }

    /// Whether the user edited the value at `location`. A value still marked as a guess does not
    /// count as edited; a confirmed guess does.
    fn is_edited(&self, location: &MergeLocation) -> bool {
        let value = self.edited.get(&location.edited);
        let is_changed = self.baseline.get(&location.baseline) != value;
        match self.edited.get_guess_reason(&location.edited) {
            Some(_) => is_changed && matches!(value, Some(Literal::Table(_))),
            None => is_changed || self.baseline.get_guess_reason(&location.baseline).is_some(),
        }
    }

    pub fn list_keys(&self, location: &MergeLocation) -> Vec<String> {
        let mut keys = self.edited.list_child_keys(&location.edited);
        let removed_keys: Vec<String> = self
            .baseline
            .list_child_keys(&location.baseline)
            .into_iter()
            .filter(|key| !keys.contains(key))
            .collect();
        keys.extend(removed_keys);
        keys
    }

    fn merge_table(&mut self, location: &MergeLocation) {
        for key in self.list_keys(location) {
            self.merge_value(&location.join(&key));
        }
    }

    pub fn merge_value(&mut self, location: &MergeLocation) {
        let segments: Vec<&str> = location.imported.0.iter().map(String::as_str).collect();
        let is_table = |document: &ScenarioDocument, path: &ScenarioPath| {
            matches!(document.get(path), Some(Literal::Table(_)))
        };
        let is_named_list = matches!(
            segments[..],
            [_] | ["design", _, _] | ["design", _, "table", _, _]
        ) && NAMED_LISTS.contains(&location.imported.last());
        let is_key_template =
            segments[0] == "design" && KEY_TEMPLATES.contains(&location.imported.last());
        // The fields of `capacity` are interdependent, so it is merged atomically.
        let is_atomic = is_key_template || location.imported.last() == "capacity";
        if is_named_list {
            self.merge_list(location);
        } else if !is_atomic
            && is_table(&self.edited, &location.edited)
            && is_table(self.imported, &location.imported)
        {
            self.merge_table(location);
        } else if self.is_edited(location) {
            let value = self.edited.get(&location.edited);
            let imported_value = self.imported.get(&location.imported);
            if is_key_template
                && imported_value != value
                && imported_value != self.baseline.get(&location.baseline)
            {
                return self.add_design_copy(&location.edited);
            }
            match (segments.as_slice(), value) {
                (["entity", name, key @ ("count" | "size")], Some(value))
                    if self.is_split(name) =>
                {
                    self.set_successor_values(&location.edited, key, &value);
                }
                (_, Some(value)) => self.add_change(
                    &location.edited,
                    DocumentEdit::Set(location.imported.clone(), value),
                ),
                (_, None) => self.add_change(
                    &location.edited,
                    DocumentEdit::Remove(location.imported.clone()),
                ),
            }
        }
    }

    pub fn is_split(&self, entity: &str) -> bool {
        self.successors.len() > 1 && self.successors[0].0 == entity
    }

    /// Sets `key` on each successor: to `value` for `size`, or to the successor's fraction of
    /// `value` for `count`.
    fn set_successor_values(&mut self, source: &ScenarioPath, key: &str, value: &Literal) {
        for (name, fraction) in self.successors.clone() {
            let value = match value {
                Literal::Number(count) if key == "count" => {
                    (count * fraction).round().max(1.0).into()
                }
                other => other.clone(),
            };
            self.add_change(
                source,
                DocumentEdit::Set(
                    ScenarioPath::from_key(schema::root::ENTITY.key)
                        .join(name)
                        .join(key),
                    value,
                ),
            );
        }
    }

    /// Appends the user's design as a separate design, because both the user and the import changed
    /// the key at `key_path`.
    fn add_design_copy(&mut self, key_path: &ScenarioPath) {
        let list = ScenarioPath::from_key(schema::root::DESIGN.key);
        let design_path = ScenarioPath(key_path.0[..2].to_vec());
        let is_copied = self.changes.iter().any(|change| {
            change.source.is_within(&design_path)
                && matches!(&change.edit, DocumentEdit::Push(path, _) if *path == list)
        });
        let Some(Literal::Table(mut entries)) =
            self.edited.get(&design_path).filter(|_| !is_copied)
        else {
            return;
        };
        let used_names = [
            list_entry_names(self.imported, &list),
            list_entry_names(&self.edited, &list),
        ]
        .concat();
        let name = generate_unique_name(
            &get_text(&self.edited, &design_path.join(schema::design::NAME.key)),
            |name| used_names.iter().any(|used| used == name),
        );
        entries.retain(|(key, _)| key != "name");
        entries.insert(0, ("name".to_owned(), Literal::Text(name)));
        self.add_change(key_path, DocumentEdit::Push(list, Literal::Table(entries)));
    }

    /// Returns the indexes in `imported` of the entries that correspond to entry `index` of `list`
    /// in `baseline`.
    fn find_target_indexes(&self, list: &MergeLocation, index: usize) -> Vec<usize> {
        let baseline_names = list_entry_names(&self.baseline, &list.baseline);
        let imported_names = list_entry_names(self.imported, &list.imported);
        if let Some(target) = imported_names
            .iter()
            .position(|name| *name == baseline_names[index])
        {
            return vec![target];
        }
        let get_baseline =
            |key: &str| get_text(&self.baseline, &list.baseline.join(index).join(key));
        if self
            .successors
            .first()
            .is_none_or(|(name, _)| *name != get_baseline("entity"))
        {
            return Vec::new();
        }
        let is_successor_pattern = |target: &usize| {
            let get_imported =
                |key: &str| get_text(self.imported, &list.imported.join(target).join(key));
            !baseline_names.contains(&imported_names[*target])
                && get_imported("op") == get_baseline("op")
                && self
                    .successors
                    .iter()
                    .any(|(name, _)| *name == get_imported("entity"))
        };
        (0..imported_names.len())
            .filter(is_successor_pattern)
            .collect()
    }

    /// Applies the edits of one access pattern to the `access_patterns` that replace it, dividing
    /// its rate among them.
    fn merge_split_access_pattern(&mut self, access_patterns: &[MergeLocation]) {
        let get_rate = |access_pattern: &MergeLocation| {
            get_text(
                self.imported,
                &access_pattern.imported.join(schema::traffic::RATE.key),
            )
            .parse()
            .unwrap_or(1.0)
        };
        let rates: Vec<f64> = access_patterns.iter().map(get_rate).collect();
        let total_rate: f64 = rates.iter().sum();
        for (index, access_pattern) in access_patterns.iter().enumerate() {
            for key in self
                .list_keys(access_pattern)
                .iter()
                .filter(|key| index == 0 || *key != "name")
            {
                let location = access_pattern.join(key);
                match self.edited.get(&location.edited) {
                    Some(rate) if key == "rate" && self.is_edited(&location) => {
                        let rate = scale_rate(&rate, rates[index] / total_rate);
                        self.add_change(
                            &location.edited,
                            DocumentEdit::Set(location.imported, rate),
                        );
                    }
                    _ => self.merge_value(&location),
                }
            }
        }
    }

    /// Replaces each attribute in the `by` list of `entries` with the fields that the import split it into.
    fn expand_key_attributes(&self, entries: &mut [(String, Literal)]) -> Option<()> {
        let entities = self.imported.to_scenario().ok()?.inputs.entities;
        let entity_name = entries
            .iter()
            .find(|(key, _)| key == "entity")
            .map(|(_, name)| name.to_plain_text());
        let entity = entities
            .iter()
            .find(|entity| entity_name.as_ref().is_none_or(|name| *name == entity.name))?;
        let (_, Literal::List(attributes)) = entries.iter_mut().find(|(key, _)| key == "by")?
        else {
            return None;
        };
        let expand_attribute = |attribute: &Literal| -> Vec<Literal> {
            match entity
                .patterns
                .iter()
                .find(|pattern| pattern.field == attribute.to_plain_text())
            {
                Some(pattern) => pattern
                    .segments
                    .iter()
                    .filter_map(PatternSegment::get_field)
                    .map(Literal::from)
                    .collect(),
                None => vec![attribute.clone()],
            }
        };
        *attributes = attributes.iter().flat_map(expand_attribute).collect();
        Some(())
    }

    fn append_entry(&mut self, list: &MergeLocation, index: usize) {
        let source = list.edited.join(index);
        if let Some(Literal::Table(mut entries)) = self.edited.get(&source) {
            self.expand_key_attributes(&mut entries);
            self.add_change(
                &source,
                DocumentEdit::Push(list.imported.clone(), Literal::Table(entries)),
            );
        }
    }

    /// Merges the entries of `list` by name. Removals are added last, in descending index order, so
    /// that any subset of the changes has valid indexes.
    fn merge_list(&mut self, list: &MergeLocation) {
        let baseline_names = list_entry_names(&self.baseline, &list.baseline);
        let edited_names = list_entry_names(&self.edited, &list.edited);
        let mut removed_indexes: Vec<usize> = (0..baseline_names.len()).collect();
        for (index, name) in edited_names.iter().enumerate() {
            let is_renamed = edited_names.len() >= baseline_names.len()
                && baseline_names
                    .get(index)
                    .is_some_and(|old_name| !edited_names.contains(old_name));
            let origin = baseline_names
                .iter()
                .position(|old_name| old_name == name)
                .or(is_renamed.then_some(index));
            let Some(origin) = origin else {
                self.append_entry(list, index);
                continue;
            };
            removed_indexes.retain(|removed| *removed != origin);
            let locate_entry = |target: usize| MergeLocation {
                baseline: list.baseline.join(origin),
                edited: list.edited.join(index),
                imported: list.imported.join(target),
            };
            let entries: Vec<MergeLocation> = self
                .find_target_indexes(list, origin)
                .into_iter()
                .map(locate_entry)
                .collect();
            match entries.as_slice() {
                [] => {
                    let entry = locate_entry(0);
                    if self
                        .list_keys(&entry)
                        .iter()
                        .any(|key| self.is_edited(&entry.join(key)))
                    {
                        self.append_entry(list, index);
                    }
                }
                [entry] => self.merge_table(entry),
                _ => self.merge_split_access_pattern(&entries),
            }
        }
        let mut targets: Vec<usize> = removed_indexes
            .iter()
            .flat_map(|index| self.find_target_indexes(list, *index))
            .collect();
        targets.stable_sort();
        targets.dedup();
        for target in targets.into_iter().rev() {
            self.add_change(
                &list.edited,
                DocumentEdit::Remove(list.imported.join(target)),
            );
        }
    }
}
