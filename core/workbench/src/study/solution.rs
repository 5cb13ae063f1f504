//! Describes how a challenge's solution differs from its initial design.

use keyheat_messages::{Message, msg};
use keyheat_scenario::schema::{bucket, design, table};
use keyheat_scenario::{Design, Literal};

/// The path of a property, with an index or table identified by its name, and its value as text.
type Setting = (Vec<String>, String);

fn collect_settings(literal: &Literal, path: &[String], settings: &mut Vec<Setting>) {
    let join = |segment: &str| [path, &[segment.to_owned()]].concat();
    match literal {
        Literal::Table(entries) => {
            for (key, value) in entries.iter().filter(|(key, _)| key != design::NAME.key) {
                collect_settings(value, &join(key), settings);
            }
        }
        Literal::List(items) if matches!(items.first(), Some(Literal::Table(_))) => {
            for item in items {
                let Literal::Table(entries) = item else {
                    continue;
                };
                let name = entries.iter().find(|(key, _)| key == design::NAME.key);
                let name = name
                    .map(|(_, name)| name.to_plain_text())
                    .unwrap_or_default();
                collect_settings(item, &join(&name), settings);
            }
        }
        Literal::List(items) => {
            let texts: Vec<String> = items.iter().map(Literal::to_plain_text).collect();
            settings.push((path.to_vec(), texts.join(", ")));
        }
        scalar => settings.push((path.to_vec(), scalar.to_plain_text())),
    }
}

fn describe_path(path: &[String]) -> Message {
    let describe_segment = |segment: &String| match segment.as_str() {
        key if key == table::PK.key => msg!("partition-key"),
        key if key == table::SK.key => msg!("sort-key"),
        key if key == bucket::KEY.key => msg!("object-key"),
        key if key == table::INDEX.key => msg!("solution-index"),
        key => msg!("solution-name", name = key),
    };
    path.iter()
        .map(describe_segment)
        .reduce(|parent, child| msg!("solution-path", parent = parent, child = child))
        .unwrap_or_default()
}

/// Returns one message for each property that `solution` adds, changes or removes.
pub fn list_design_changes(initial_design: &Design, solution: &Design) -> Vec<Message> {
    let [before, after] = [initial_design, solution].map(|design| {
        let mut settings = Vec::new();
        collect_settings(&design.to_literal(), &[], &mut settings);
        settings
    });
    let find_value = |settings: &[Setting], path: &[String]| {
        let setting = settings.iter().find(|(other, _)| other == path);
        setting.map(|(_, value)| value.clone())
    };
    let changes = after.iter().filter_map(|(path, new)| {
        let property = describe_path(path);
        match find_value(&before, path) {
            None => Some(msg!("solution-added", property = property, new = new)),
            Some(old) if old == *new => None,
            Some(old) => Some(msg!(
                "solution-changed",
                property = property,
                old = old,
                new = new
            )),
        }
    });
    let removals = before
        .iter()
        .filter(|(path, _)| find_value(&after, path).is_none())
        .map(|(path, old)| {
            msg!(
                "solution-removed",
                property = describe_path(path),
                old = old
            )
        });
    changes.chain(removals).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use keyheat_messages::Catalogue;
    use keyheat_scenario::ScenarioDocument;

    #[test]
    fn changes_list_changed_added_and_removed_properties() {
        let text = r#"
            entity.order.fields = { id = { kind = "uuid4" }, day = { kind = "time" } }
            design = [
                { name = "start", pk = "{day}", sk = "{id}" },
                { name = "solution", pk = "{id}", index = [{ name = "by-day", pk = "{day}" }] },
            ]
        "#;
        let document = ScenarioDocument::from_toml(text).unwrap();
        let designs = document.to_scenario().unwrap().designs;
        let catalogue = Catalogue::new_english();
        let changes: Vec<String> = list_design_changes(&designs[0], &designs[1])
            .iter()
            .map(|change| catalogue.format_message(change))
            .collect();
        assert_eq!(
            changes,
            [
                "Partition key: `{day}` → `{id}`",
                "Index · `by-day` · Partition key: added `{day}`",
                "Sort key: removed `{id}`",
            ]
        );
    }
}
