//! A three-way merge that preserves the user's edits when a scenario is reimported with more files.
//!
//! `baseline` is the earlier import, `edited` is that text with the user's edits, and `imported` is
//! the new import.

mod merger;
mod validation;

use keyheat_columns::sorting::StableSort;
use keyheat_scenario::schema;
use keyheat_scenario::{
    Diagnostic, DocumentEdit, GUESS_COMMENT_PREFIX, Literal, ScenarioDocument, ScenarioPath,
};
use keyheat_workbench::Workbench;
use merger::{DocumentMerger, MergeLocation};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use validation::{apply_changes, select_valid_changes};

#[derive(Debug, Serialize, Deserialize)]
pub struct MergeResult {
    pub text: String,
    /// The path of each edit, and the text of each comment, that `text` does not contain.
    pub rejected_edits: Vec<String>,
}

/// One edit by the user, expressed as an edit of the new import.
pub struct MergeChange {
    /// The path of the edited value in `edited`.
    source: ScenarioPath,
    edit: DocumentEdit,
    /// The guess markers inside the value that `edit` writes, with paths relative to that value.
    guesses: Vec<(ScenarioPath, String)>,
}

/// Returns the names of the entities in `document` that are absent from `other`.
fn find_extra_entities(document: &ScenarioDocument, other: &ScenarioDocument) -> Vec<String> {
    let other_names = other.list_child_keys(&ScenarioPath::from_key(schema::root::ENTITY.key));
    document
        .list_child_keys(&ScenarioPath::from_key(schema::root::ENTITY.key))
        .into_iter()
        .filter(|name| !other_names.contains(name))
        .collect()
}

fn rename_entity(document: &mut ScenarioDocument, old_name: &str, new_name: &str) {
    for edit in document.build_entity_rename_edits(old_name, new_name) {
        document.apply_edit(&edit);
    }
}

/// Returns the entities of `imported` that replace `entity` of `baseline`: the new entities with
/// the same `file`, or all new entities if none matches.
fn find_successors(
    workbench: &mut Workbench,
    baseline: &ScenarioDocument,
    entity: &str,
    imported: &ScenarioDocument,
) -> Vec<(String, f64)> {
    let get_file = |document: &ScenarioDocument, name: &str| {
        document.get(
            &ScenarioPath::from_key(schema::root::ENTITY.key)
                .join(name)
                .join(schema::entity::FILE.key),
        )
    };
    let mut names = find_extra_entities(imported, baseline);
    if names
        .iter()
        .any(|name| get_file(imported, name) == get_file(baseline, entity))
    {
        names.retain(|name| get_file(imported, name) == get_file(baseline, entity));
    }
    let loaded = imported
        .to_scenario()
        .and_then(|scenario| workbench.load_entities(&scenario.inputs))
        .unwrap_or_default();
    let get_count = |name: &String| {
        loaded
            .iter()
            .map(|entity| entity.get_summary())
            .find(|summary| summary.name == *name)
            .map_or(1.0, |matching| matching.count.0)
    };
    let total_count: f64 = names.iter().map(get_count).sum();
    let mut successors: Vec<(String, f64)> = names
        .iter()
        .map(|name| (name.clone(), get_count(name) / total_count))
        .collect();
    successors.stable_sort_by(|left, right| right.1.total_cmp(&left.1));
    successors
}

/// Returns the comments that the user added to `edited` and that are absent from `merged`.
fn find_dropped_comments(edited: &str, merged: &str) -> Vec<String> {
    let comments = edited.lines().filter_map(|line| {
        let start = if line.trim_start().starts_with('#') {
            line.find('#')
        } else {
            line.find(" # ")
        };
        Some(line[start?..].trim())
    });
    comments
        .filter(|text| !text.starts_with(GUESS_COMMENT_PREFIX) && !merged.contains(text))
        .map(str::to_owned)
        .collect()
}

/// Adds the `[provenance]` words of `edited` to `merged`, since an edit may contain a word from a
/// file that is no longer an input.
fn merge_provenance(edited: &ScenarioDocument, merged: &mut ScenarioDocument) {
    for path in ["provenance.private_words", "provenance.attributes"].map(ScenarioPath::from_dotted)
    {
        let Some(Literal::List(edited_words)) = edited.get(&path) else {
            continue;
        };
        let mut words = if let Some(Literal::List(words)) = merged.get(&path) {
            words
        } else {
            Vec::new()
        };
        let known_words: BTreeSet<String> = words.iter().map(Literal::to_plain_text).collect();
        words.extend(
            edited_words
                .into_iter()
                .filter(|word| !known_words.contains(&word.to_plain_text())),
        );
        merged.apply_edit(&DocumentEdit::Set(path, Literal::List(words)));
    }
}

/// Applies the differences between `baseline` and `edited` to `imported`, whose data files must be
/// loaded in `workbench`.
///
/// Fails only if one of the texts is not valid TOML.
pub fn merge_edits(
    workbench: &mut Workbench,
    baseline: &str,
    edited: &str,
    imported: &str,
) -> Result<MergeResult, Diagnostic> {
    if baseline == edited {
        return Ok(MergeResult {
            text: imported.to_owned(),
            rejected_edits: Vec::new(),
        });
    }
    let imported = ScenarioDocument::from_toml(imported)?;
    let mut merger = DocumentMerger {
        baseline: ScenarioDocument::from_toml(baseline)?,
        edited: ScenarioDocument::from_toml(edited)?,
        imported: &imported,
        successors: Vec::new(),
        changes: Vec::new(),
    };

    // The merge compares entities by name, so the user's rename is reverted here and repeated at the end.
    let removed_entities = find_extra_entities(&merger.baseline, &merger.edited);
    let added_entities = find_extra_entities(&merger.edited, &merger.baseline);
    let mut user_rename = None;
    if let ([old_name], [new_name]) = (removed_entities.as_slice(), added_entities.as_slice()) {
        rename_entity(&mut merger.edited, new_name, old_name);
        user_rename = Some((old_name.clone(), new_name));
    }
    if let [replaced] = find_extra_entities(&merger.baseline, &imported).as_slice() {
        merger.successors = find_successors(workbench, &merger.baseline, replaced, &imported);
        if let Some((successor, _)) = merger.successors.first() {
            rename_entity(&mut merger.baseline, replaced, successor);
            rename_entity(&mut merger.edited, replaced, successor);
            if let Some((old_name, _)) = user_rename
                .as_mut()
                .filter(|(old_name, _)| old_name == replaced)
            {
                old_name.clone_from(successor);
            }
        }
    }

    let root = MergeLocation::default();
    for key in merger
        .list_keys(&root)
        .iter()
        .filter(|key| *key != "provenance")
    {
        merger.merge_value(&root.join(key));
    }
    let accepted = select_valid_changes(workbench, &imported, &merger.changes);
    let mut document = apply_changes(&imported, &merger.changes, &accepted);
    let rejected_changes = merger
        .changes
        .iter()
        .zip(accepted)
        .filter(|(_, is_accepted)| !is_accepted);
    let mut rejected_edits: Vec<String> = rejected_changes
        .map(|(change, _)| change.source.to_string())
        .collect();
    rejected_edits.dedup();
    if let Some((old_name, new_name)) = user_rename {
        let names = document.list_child_keys(&ScenarioPath::from_key(schema::root::ENTITY.key));
        match names.contains(&old_name) && !names.contains(new_name) && !merger.is_split(&old_name)
        {
            true => rename_entity(&mut document, &old_name, new_name),
            false => rejected_edits.push(
                ScenarioPath::from_key(schema::root::ENTITY.key)
                    .join(new_name)
                    .to_string(),
            ),
        }
    }
    merge_provenance(&merger.edited, &mut document);
    let text = document.to_toml();
    rejected_edits.extend(find_dropped_comments(edited, &text));
    Ok(MergeResult {
        text,
        rejected_edits,
    })
}
