//! Paths that follow their value when it is renamed or moves within its list, so that its form is
//! never rebuilt.

use crate::components::*;
use crate::state::use_session;
use keyheat_scenario::{Literal, ScenarioDocument, ScenarioPath, schema};
use leptos::prelude::*;
use std::sync::Arc;

/// The current path of the value that a control edits.
#[derive(Clone, Copy)]
pub struct FormPath(Signal<ScenarioPath>);

impl FormPath {
    pub fn derive(get_path: impl Fn() -> ScenarioPath + Send + Sync + 'static) -> Self {
        Self::from_boxed(Box::new(get_path))
    }

    fn from_boxed(get_path: Box<dyn Fn() -> ScenarioPath + Send + Sync>) -> Self {
        Self(Signal::derive(get_path))
    }

    pub fn from_key(key: &'static str) -> Self {
        Self::derive(move || ScenarioPath::from_key(key))
    }

    pub fn join(self, key: &str) -> Self {
        let key = key.to_owned();
        Self::derive(move || self.get().join(&key))
    }

    pub fn get(self) -> ScenarioPath {
        self.0.get()
    }

    /// Returns the current path of the child `key`.
    pub fn get_child(self, key: &str) -> ScenarioPath {
        self.get().join(key)
    }

    /// Returns the current last segment, such as an entity's name.
    pub fn get_key(self) -> String {
        self.get().last().to_owned()
    }
}

#[derive(Clone, PartialEq)]
struct Row {
    id: String,
    /// The key or index in the parent.
    key: String,
    /// Identifies the row after it moves: its key in a table, or its name in a list.
    label: String,
}

/// Gives each of `rows` the id of the row of `old_rows` that has its label, or else of the otherwise
/// unmatched row at its position, which was renamed.
fn inherit_row_ids(rows: &mut [Row], old_rows: &[Row]) {
    let mut unmatched: Vec<Option<&Row>> = old_rows.iter().map(Some).collect();
    for (needs_label, needs_position) in [(true, true), (true, false), (false, true)] {
        for (position, row) in rows
            .iter_mut()
            .enumerate()
            .filter(|(_, row)| row.id.is_empty())
        {
            let is_match = |old_position: &usize| {
                (!needs_position || *old_position == position)
                    && unmatched[*old_position]
                        .is_some_and(|old| !needs_label || old.label == row.label)
            };
            if let Some(old_position) = (0..unmatched.len()).find(is_match) {
                row.id = old_rows[old_position].id.clone();
                unmatched[old_position] = None;
            }
        }
    }
}

fn list_rows(document: &ScenarioDocument, parent: &ScenarioPath) -> Vec<Row> {
    let keys = document.list_child_keys(parent);
    let is_list = keys.first().is_some_and(|key| key == "0");
    let build_row = |key: String| {
        let path = parent.join(&key);
        let get_element = || {
            document
                .get(&path.join(schema::design::NAME.key))
                .or_else(|| document.get(&path))
        };
        let label = is_list.then(get_element).flatten();
        Row {
            id: String::new(),
            label: label.as_ref().map_or(key.clone(), Literal::to_plain_text),
            key,
        }
    };
    keys.into_iter().map(build_row).collect()
}

/// Calls `render_row` once for each entry of the table, or each element of the list, at `parent`.
pub fn render_rows(parent: FormPath, render_row: fn(FormPath) -> AnyView) -> AnyView {
    let session = use_session();
    let rows = Memo::new(move |old_rows: Option<&Vec<Row>>| {
        let mut rows = list_rows(&session.editor.read_document(), &parent.get());
        inherit_row_ids(&mut rows, old_rows.map_or(&[], Vec::as_slice));
        for row in rows.iter_mut().filter(|row| row.id.is_empty()) {
            row.id = generate_element_id();
        }
        rows
    });
    let keys = Signal::derive(move || rows.read().iter().map(|row| row.id.clone()).collect());
    let render_keyed_row = move |id: String| {
        // A removed row keeps its last key until its form is disposed of.
        let key = Memo::new(move |last_key: Option<&String>| {
            let rows = rows.read();
            let key = rows.iter().find(|row| row.id == id).map(|row| &row.key);
            key.or(last_key).cloned().unwrap_or_default()
        });
        render_row(FormPath::derive(move || parent.get().join(key.get())))
    };
    view! { <KeyedList keys render_row=Arc::new(render_keyed_row) /> }.into_any()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn row_keeps_its_id_through_a_rename_a_removal_and_an_insertion() {
        let create_rows = |labels: &str, has_ids: bool| -> Vec<Row> {
            let create_row = |label: &str| Row {
                id: if has_ids {
                    label.to_uppercase()
                } else {
                    String::new()
                },
                key: String::new(),
                label: label.to_owned(),
            };
            labels.split(' ').map(create_row).collect()
        };
        for (labels, expected) in [
            ("a x c", "A,B,C"),
            ("b c", "B,C"),
            ("x a b c", ",A,B,C"),
            ("c b c", "A,B,C"),
        ] {
            let mut rows = create_rows(labels, false);
            inherit_row_ids(&mut rows, &create_rows("a b c", true));
            let ids: Vec<String> = rows.into_iter().map(|row| row.id).collect();
            assert_eq!(ids.join(","), expected, "{labels}");
        }
    }
}
