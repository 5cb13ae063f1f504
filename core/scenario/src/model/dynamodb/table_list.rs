//! The `[[design.table]]` list of a design, and the assignment of entities to its tables.

use crate::reader::TomlNode;

use crate::schema::{Entry, named_table, table, tables};
use crate::{Diagnostic, Entity, Literal, ScenarioPath, TableDesign};
use keyheat_messages::msg;

fn read_entity_names(node: TomlNode, entities: &[Entity]) -> Result<Vec<String>, Diagnostic> {
    let names = node.clone().read_texts()?;
    if names.is_empty() {
        return Err(node.build_diagnostic(msg!("table-without-entities")));
    }
    let iter_names = || entities.iter().map(|entity| entity.name.as_str());
    match names
        .iter()
        .find(|name| !iter_names().any(|known| known == *name))
    {
        Some(name) => Err(node.build_diagnostic(
            msg!("unknown-entity", name = name).with_suggestion(name, iter_names()),
        )),
        None => Ok(names),
    }
}

fn read_named_table(node: TomlNode, entities: &[Entity]) -> Result<TableDesign, Diagnostic> {
    let mut section = node.read_section()?;
    let name = section.read_property_with(&named_table::NAME, |node| {
        match node.clone().read_text()? {
            name if name.trim().is_empty() => Err(node.build_diagnostic(msg!("table-name-empty"))),
            name => Ok(name),
        }
    })?;
    let names = section.read_property_with(&named_table::ENTITIES, |node| {
        read_entity_names(node, entities)
    })?;
    let table = TableDesign {
        name: Some(name.unwrap_or_default()),
        entities: names.unwrap_or_default(),
        ..TableDesign::from_section(&mut section, entities)?
    };
    section.finish_section(table)
}

/// Checks that each of `entities` is in exactly one of `tables`, which are listed at `path`.
fn validate_entity_assignment(
    tables: &[TableDesign],
    entities: &[Entity],
    path: &ScenarioPath,
) -> Result<(), Diagnostic> {
    let key = named_table::ENTITIES.key;
    let mut assignments: Vec<(&String, &str)> = Vec::new();
    for (position, table) in tables.iter().enumerate() {
        let build_error = |cause| Err(Diagnostic::new(path.join(position).join(key), cause));
        if table.entities.is_empty() && tables.len() > 1 {
            return build_error(msg!("missing-key", key = key));
        }
        for entity in &table.entities {
            if let Some((_, owner)) = assignments.iter().find(|(name, _)| *name == entity) {
                return build_error(msg!(
                    "entity-in-two-tables",
                    entity = entity,
                    table = *owner
                ));
            }
            assignments.push((entity, table.get_name()));
        }
    }
    let is_stored = |entity: &&Entity| tables.iter().any(|table| table.has_entity(&entity.name));
    match entities.iter().find(|entity| !is_stored(entity)) {
        Some(entity) => Err(Diagnostic::new(
            match tables.len().checked_sub(1) {
                Some(last) => path.join(last).join(key),
                None => path.clone(),
            },
            msg!("entity-without-table", entity = &entity.name),
        )),
        None => Ok(()),
    }
}

/// Checks that the keys of `table`, which is at `path`, have templates only for its own entities.
fn validate_key_entities(table: &TableDesign, path: &ScenarioPath) -> Result<(), Diagnostic> {
    for (key_path, definitions) in table.list_keys(path) {
        let mut names = definitions.iter().filter_map(|key| key.entity.as_ref());
        if let Some(name) = names.find(|name| !table.has_entity(name)) {
            return Err(Diagnostic::new(
                key_path.join(name),
                msg!(
                    "entity-in-other-table",
                    entity = name,
                    table = table.get_name()
                ),
            ));
        }
    }
    Ok(())
}

impl TableDesign {
    /// Returns the `pk` and `sk` of the table at `path` and of its indexes, each with its path.
    pub fn list_keys(&self, path: &ScenarioPath) -> Vec<(ScenarioPath, &[crate::KeyDefinition])> {
        let mut keys = Vec::new();
        let indexes = self.indexes.iter().enumerate().map(|(position, index)| {
            (
                path.join(table::INDEX.key).join(position),
                &index.pk,
                &index.sk,
            )
        });
        for (path, pk, sk) in std::iter::once((path.clone(), &self.pk, &self.sk)).chain(indexes) {
            keys.push((path.join(table::PK.key), pk.as_slice()));
            keys.push((path.join(table::SK.key), sk.as_slice()));
        }
        keys
    }

    pub(crate) fn read_list(node: TomlNode, entities: &[Entity]) -> Result<Vec<Self>, Diagnostic> {
        static NO_NAME: String = String::new();
        let list = node.read_named_list(
            tables::TABLE.value_type.max_length,
            |node| read_named_table(node, entities),
            |table| table.name.as_ref().unwrap_or(&NO_NAME),
        )?;
        validate_entity_assignment(&list, entities, node.path())?;
        for (position, table) in list.iter().enumerate() {
            validate_key_entities(table, &node.path().join(position))?;
        }
        Ok(list)
    }

    /// Returns the entries of a `[[design]]` that has the tables in `list`.
    pub(crate) fn encode_list(list: &[Self]) -> Vec<Entry> {
        if let [table @ Self { name: None, .. }] = list {
            return table.to_entries();
        }
        let encode_table = |table: &Self| {
            let mut entries = vec![
                named_table::NAME.encode_entry(&table.get_name().to_owned()),
                named_table::ENTITIES.encode_non_default_entry(&table.entities),
            ];
            entries.extend(table.to_entries());
            Literal::from_entries(entries)
        };
        vec![tables::TABLE.encode_entry(&list.iter().map(encode_table).collect())]
    }
}
