//! Selects the edits that leave the new import valid.

use super::MergeChange;
use keyheat_messages::Message;
use keyheat_scenario::{DocumentEdit, Scenario, ScenarioDocument, ScenarioPath};
use keyheat_workbench::Workbench;

/// Returns the first error from reading `document` or evaluating one of its designs.
pub fn find_error(workbench: &mut Workbench, document: &ScenarioDocument) -> Option<Message> {
    let evaluate_designs = |scenario: Scenario| {
        workbench.load_entities(&scenario.inputs)?;
        scenario.designs.iter().try_for_each(|design| {
            workbench
                .evaluate_design(&scenario.inputs, design, None)
                .map(drop)
        })
    };
    document
        .to_scenario()
        .and_then(evaluate_designs)
        .err()
        .map(|diagnostic| diagnostic.message)
}

pub fn apply_changes(
    imported: &ScenarioDocument,
    changes: &[MergeChange],
    accepted: &[bool],
) -> ScenarioDocument {
    let mut document = imported.clone();
    for (change, _) in changes
        .iter()
        .zip(accepted)
        .filter(|(_, is_accepted)| **is_accepted)
    {
        let target = match &change.edit {
            DocumentEdit::Push(list, _) => list.join(document.list_child_keys(list).len()),
            DocumentEdit::Set(path, _)
            | DocumentEdit::Remove(path)
            | DocumentEdit::Rename(path, _) => path.clone(),
        };
        document.apply_edit(&change.edit);
        for (relative_path, reason) in &change.guesses {
            document.mark_guess(
                &ScenarioPath([&target.0[..], &relative_path.0[..]].concat()),
                reason,
            );
        }
    }
    document
}

/// Returns, for each of `changes`, whether it can be applied to `imported` without introducing an
/// error.
pub fn select_valid_changes(
    workbench: &mut Workbench,
    imported: &ScenarioDocument,
    changes: &[MergeChange],
) -> Vec<bool> {
    let imported_error = find_error(workbench, imported);
    let mut is_valid = |accepted: &[bool]| {
        let error = find_error(workbench, &apply_changes(imported, changes, accepted));
        error.is_none() || error == imported_error
    };
    let mut accepted = vec![true; changes.len()];
    if is_valid(&accepted) {
        return accepted;
    }
    accepted.fill(false);
    // The second pass accepts a change that depends on a later one.
    for index in (0..changes.len()).chain(0..changes.len()) {
        if !accepted[index] {
            accepted[index] = true;
            accepted[index] = is_valid(&accepted);
        }
    }
    accepted
}
