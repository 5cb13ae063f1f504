//! Converts one row of a sheet to a `[[traffic]]` section.

use super::columns::{self, COLUMNS, normalize_word};
use super::{Header, Heading};
use crate::editing::{CompoundEdit, generate_unique_name, get_entity_path};
use keyheat_messages::{Message, msg};
use keyheat_scenario::schema::{entity, root, traffic};
use keyheat_scenario::{
    DocumentEdit, InputFormat, Literal, OperationKind, ScenarioDocument, ScenarioPath,
};

/// Returns `cell` on one line with single spaces, or an empty string if it marks an absent value.
fn clean_cell(cell: &str) -> String {
    let words: Vec<&str> = cell.split_whitespace().collect();
    let text = words.join(" ");
    match text.to_lowercase().as_str() {
        "-" | "–" | "—" | "n/a" | "없음" => String::new(),
        _ => text,
    }
}

/// Returns the one of `names` that equals `name`, ignoring case and punctuation if none is equal.
fn resolve_name(name: &str, names: &[String]) -> Option<String> {
    let find_similar = || {
        names
            .iter()
            .find(|candidate| normalize_word(candidate) == normalize_word(name))
    };
    names
        .iter()
        .find(|candidate| *candidate == name)
        .or_else(find_similar)
        .cloned()
}

fn build_unknown_name_error(name: &str, names: &[String]) -> Message {
    msg!("not-one-of", value = name, options = names.join(", "))
        .with_suggestion(name, names.iter().map(String::as_str))
}

/// Replaces each name in `value` by its spelling in `names`. Any name is valid if `names` is empty.
fn resolve_names(value: &mut Literal, names: &[String]) -> Result<(), Message> {
    let resolve = |name: &mut String| -> Result<(), Message> {
        if !names.is_empty() {
            *name =
                resolve_name(name, names).ok_or_else(|| build_unknown_name_error(name, names))?;
        }
        Ok(())
    };
    match value {
        Literal::Text(name) => resolve(name),
        Literal::List(list) => list
            .iter_mut()
            .try_for_each(|name| resolve_names(name, names)),
        Literal::Table(entries) => entries.iter_mut().try_for_each(|(name, _)| resolve(name)),
        Literal::Number(_) | Literal::Flag(_) => Ok(()),
    }
}

/// Parses `-created`, `created DESC` or `created`.
fn parse_order(cell: &str, field_names: &[String]) -> Result<Literal, Message> {
    let (name, last_word) = cell.rsplit_once(' ').unwrap_or((cell, ""));
    let (name, is_descending) = match normalize_word(last_word).as_str() {
        "desc" | "descending" | "내림차순" => (name, true),
        "asc" | "ascending" | "오름차순" => (name, false),
        // A spreadsheet needs an apostrophe before a leading minus sign.
        _ => {
            let name = cell.trim_start_matches('\'');
            (
                name.trim_start_matches(['-', '−', '+']),
                name.starts_with(['-', '−']),
            )
        }
    };
    let mut name = Literal::from(name);
    resolve_names(&mut name, field_names)?;
    let sign = if is_descending { "-" } else { "" };
    Ok(Literal::Text(format!("{sign}{}", name.to_plain_text())))
}

/// Returns the number in `cell` with a decimal point and no spaces. Returns `None` if it depends on
/// the locale: `1.500` or `1,500` in a semicolon-separated file, which spreadsheets write where the
/// comma is the decimal mark.
fn normalize_number(cell: &str, separator: u8) -> Option<String> {
    let text = cell.replace(' ', "");
    let Some((whole, rest)) = text.split_once(['.', ',']) else {
        return Some(text);
    };
    let digit_count = rest.bytes().take_while(u8::is_ascii_digit).count();
    match digit_count == 3 && whole != "0" {
        true => (separator != b';').then_some(text),
        false => Some(format!("{whole}.{rest}")),
    }
}

fn parse_cell(
    cell: &str,
    heading: &Heading,
    separator: u8,
    field_names: &[String],
) -> Result<Literal, Message> {
    let key = heading.column.key;
    let parse_with =
        |format: InputFormat, text: &str| format.parse_input(text).unwrap_or_else(|| text.into());
    match heading.column.format {
        None => columns::parse_flag(cell)
            .map(Literal::Flag)
            .ok_or_else(|| msg!("not-one-of", value = cell, options = "yes, no")),
        _ if key == traffic::OP.key => match columns::parse_operation(cell) {
            Some(operation) => Ok(operation.as_str().into()),
            None => {
                let names: Vec<String> = OperationKind::ALL
                    .iter()
                    .map(|op| op.as_str().to_owned())
                    .collect();
                Err(build_unknown_name_error(cell, &names))
            }
        },
        _ if key == traffic::READ_ORDER.key => parse_order(cell, field_names),
        Some(InputFormat::Text) => Ok(cell.into()),
        Some(format @ (InputFormat::Number | InputFormat::Percent | InputFormat::Rate)) => {
            let period = if cell.contains('/') {
                ""
            } else {
                heading.period
            };
            match normalize_number(cell, separator).map(|text| parse_with(format, &(text + period)))
            {
                Some(Literal::Number(number)) => Ok(number.into()),
                _ => Err(msg!("sheet-not-number", value = cell)),
            }
        }
        Some(format) => {
            let mut value = parse_with(format, &cell.replace(';', ","));
            resolve_names(&mut value, field_names)?;
            Ok(value)
        }
    }
}

impl CompoundEdit {
    /// Returns the name and the definition of the access pattern in the row at `row_index`.
    pub(super) fn parse_row(
        &self,
        header: &Header,
        row_index: usize,
        existing_names: &[String],
    ) -> (String, Result<Literal, Message>) {
        let cells: Vec<String> = header.block.iter_cells(row_index).map(clean_cell).collect();
        let name_cell = header
            .find_heading(traffic::NAME.key)
            .and_then(|heading| cells.get(heading.position));
        let name = name_cell
            .filter(|name| !name.is_empty())
            .cloned()
            .unwrap_or_else(|| {
                generate_unique_name(
                    &format!("access pattern {}", row_index - header.row_index),
                    existing_names,
                )
            });
        let definition = self.build_definition(header, &cells, &name);
        (name, definition)
    }

    fn build_definition(
        &self,
        header: &Header,
        cells: &[String],
        name: &str,
    ) -> Result<Literal, Message> {
        let column_count = header.block.get_cell_range(header.row_index).len();
        if let Some(cell) = cells
            .iter()
            .skip(column_count)
            .find(|cell| !cell.is_empty())
        {
            return Err(msg!("sheet-extra-cell", value = cell, count = column_count));
        }
        let entity_names = self.document.list_entity_names();
        // The names that the next cell may use: the entities, and then their fields.
        let mut valid_names = entity_names.clone();
        let mut entries = vec![(traffic::NAME.key.to_owned(), name.into())];
        for column in COLUMNS
            .iter()
            .filter(|column| column.key != traffic::NAME.key)
        {
            let heading = header.find_heading(column.key);
            let cell = heading
                .and_then(|heading| cells.get(heading.position))
                .filter(|cell| !cell.is_empty());
            let mut value = match heading.zip(cell) {
                Some((heading, cell)) => Some(
                    parse_cell(cell, heading, header.separator, &valid_names).map_err(|cause| {
                        msg!("sheet-cell-error", column = &heading.text, cause = cause)
                    })?,
                ),
                None => None,
            };
            if column.key == traffic::ENTITY.key {
                if let Some(Literal::List(names)) = &value {
                    valid_names = names.iter().map(Literal::to_plain_text).collect();
                    value = Some(match names.as_slice() {
                        [single] => single.clone(),
                        _ => Literal::List(names.clone()),
                    });
                }
                valid_names = self.list_known_fields(&valid_names);
            }
            // Spreadsheets often fill a column that does not apply to the row with "no" or 0.
            let is_default = column.key != traffic::RATE.key
                && matches!(value, Some(Literal::Flag(false) | Literal::Number(0.0)));
            entries.extend(
                value
                    .filter(|_| !is_default)
                    .map(|value| (column.key.to_owned(), value)),
            );
        }
        let definition = Literal::Table(entries);
        validate_definition(&definition, &entity_names)?;
        Ok(definition)
    }

    /// Returns the fields of `entity_names`, or none if the document does not list them all.
    fn list_known_fields(&self, entity_names: &[String]) -> Vec<String> {
        let mut field_names = Vec::new();
        for entity_name in entity_names {
            let mut names = self.list_field_names(entity_name);
            if names.is_empty() {
                return names;
            }
            names.retain(|name| !field_names.contains(name));
            field_names.extend(names);
        }
        field_names
    }
}

/// Parses `definition` in a scenario of its own, so that an error elsewhere in the user's scenario
/// does not hide its errors.
fn validate_definition(definition: &Literal, entity_names: &[String]) -> Result<(), Message> {
    let mut document = ScenarioDocument::default();
    for name in entity_names {
        let path = get_entity_path(name).join(entity::FILE.key);
        document.apply_edit(&DocumentEdit::Set(path, name.as_str().into()));
    }
    let list_path = ScenarioPath::from_key(root::TRAFFIC.key);
    document.apply_edit(&DocumentEdit::Push(list_path, definition.clone()));
    document
        .to_scenario()
        .map(drop)
        .map_err(|diagnostic| diagnostic.message)
}
