//! Selects one table or bucket from the imported files, with the row sets that belong to it.

mod all_tables;

pub use all_tables::{is_all_tables_requested, select_all_tables};

use super::context::{ImportContext, RowSet, RowSetBuilder, RowSetRole};
use super::definition::{TableCandidate, TableDefinition};
use super::prompts::{ImportError, ImportPrompt};
use super::sniff::{get_base_name, has_data_extension};
use super::usage::FileUsage;
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_messages::names::generate_unique_name;
use std::collections::BTreeSet;

pub struct ImportSelection {
    pub definition: Option<TableDefinition>,
    /// The row sets of items or objects.
    pub stored: Vec<RowSet>,
    pub log: Option<RowSet>,
}

/// Returns a distinct option for each of `candidates`: its name, qualified by its file and then by
/// its label if the shorter form is not unique.
fn list_table_options(candidates: &[TableCandidate]) -> Vec<String> {
    let format_option = |candidate: &TableCandidate| {
        let namesakes = candidates
            .iter()
            .filter(|other| other.name == candidate.name);
        let file_count = namesakes
            .clone()
            .filter(|other| other.file == candidate.file)
            .count();
        match (namesakes.count(), file_count) {
            (1, _) => candidate.name.clone(),
            (_, 1) => format!("{}:{}", candidate.file, candidate.name),
            _ => format!("{}:{}", candidate.file, candidate.label),
        }
    };
    let mut options: Vec<String> = Vec::new();
    for option in candidates.iter().map(format_option) {
        let is_taken = |name: &str| options.iter().any(|existing| existing == name);
        options.push(generate_unique_name(&option, is_taken));
    }
    options
}

/// Returns the index of the selected table candidate, or `None` if there are no candidates.
fn select_candidate(context: &mut ImportContext) -> Result<Option<usize>, ImportError> {
    let candidates = &context.candidates;
    if candidates.is_empty() {
        return Ok(None);
    }
    let options = list_table_options(candidates);
    let mut options: Vec<&str> = options.iter().map(String::as_str).collect();
    options.extend(all_tables::find_option(context));
    let answer = context
        .answers
        .get("table")
        .filter(|answer| !options.contains(answer));
    let matches: Vec<usize> = (0..candidates.len())
        .filter(|index| {
            let TableCandidate { name, label, .. } = &candidates[*index];
            answer.is_some_and(|answer| answer == name || answer == label)
        })
        .collect();
    let index = match matches[..] {
        [] => context
            .answers
            .select_option("table", msg!("ask-table"), &options)?,
        [index] => index,
        _ => {
            let options: Vec<&str> = matches.iter().map(|index| options[*index]).collect();
            return Err(ImportPrompt::from_options("table", msg!("ask-table"), &options).into());
        }
    };
    // Templates that define no table are reported by file name instead.
    context
        .notes
        .retain(|note| *note != msg!("no-table-defined"));
    Ok(Some(index))
}

/// Skips the unconfirmed JSON lists of a directory that has other input, unless an answer or the
/// table's name selects them.
fn skip_unconfirmed_lists(context: &mut ImportContext, table: Option<&str>) {
    let has_other_input = table.is_some()
        || context
            .row_set_builders
            .iter()
            .any(|builder| !builder.is_unconfirmed);
    let names = [
        table,
        context.answers.get("table"),
        context.answers.get("rows"),
    ];
    let usage = &mut context.usage;
    context.row_set_builders.retain(|builder| {
        let is_skipped = has_other_input
            && builder.is_unconfirmed
            && !names.contains(&Some(&builder.section))
            && builder
                .files
                .iter()
                .all(|file| usage.is_from_directory(file));
        if is_skipped {
            builder
                .files
                .iter()
                .for_each(|file| usage.record_unrelated_file(file));
        }
        !is_skipped
    });
}

/// Returns the indexes of the row set builders that satisfy `has_role` and belong to the table.
/// `table` is its name if known, and is otherwise set here.
fn select_row_set_builders(
    context: &ImportContext,
    has_role: impl Fn(RowSetRole) -> bool,
    table: &mut Option<String>,
    prompt_id: &str,
) -> Result<Vec<usize>, ImportError> {
    let iter_matching = || {
        (0..context.row_set_builders.len())
            .filter(|index| has_role(context.row_set_builders[*index].role))
    };
    let mut sections: Vec<&str> = Vec::new();
    for section in iter_matching()
        .map(|index| context.row_set_builders[index].section.as_str())
        .filter(|section| !section.is_empty())
    {
        sections.extend((!sections.contains(&section)).then_some(section));
    }
    let unconfirmed = iter_matching()
        .map(|index| &context.row_set_builders[index])
        .find(|builder| builder.is_unconfirmed);
    let answer_id = if table.is_some() { prompt_id } else { "table" };
    let section = match table.as_deref() {
        _ if sections.is_empty() => "",
        Some(name) if sections.contains(&name) => name,
        _ if let Some(builder) = unconfirmed
            && context.answers.get(answer_id).is_none() =>
        {
            let question = msg!("ask-list", file = &builder.files[0]);
            return Err(ImportPrompt::from_options(answer_id, question, &sections).into());
        }
        Some(name) => {
            sections[context.answers.select_option(
                prompt_id,
                msg!("ask-rows", table = name),
                &sections,
            )?]
        }
        None => {
            sections[context
                .answers
                .select_option("table", msg!("ask-table"), &sections)?]
        }
    };
    let indexes = iter_matching()
        .filter(|index| ["", section].contains(&context.row_set_builders[*index].section.as_str()))
        .collect();
    let section = section.to_owned();
    *table = table
        .take()
        .or(Some(section).filter(|section| !section.is_empty()));
    Ok(indexes)
}

/// Checks that plain rows contain the primary key attributes of `definition`. Rows without them are
/// skipped if they are from a directory, and are otherwise an error.
fn check_key_attributes(
    context: &mut ImportContext,
    definition: &TableDefinition,
) -> Result<(), Message> {
    let primary = definition.list_primary_attributes();
    let is_project = context.is_project;
    let find_missing_key = |builder: &RowSetBuilder| {
        let has_column = |key: &str| {
            builder
                .rows
                .iter_names()
                .any(|name| name.eq_ignore_ascii_case(key))
        };
        let is_checked =
            builder.role == RowSetRole::Plain || (is_project && builder.role == RowSetRole::Items);
        primary.iter().find(|key| is_checked && !has_column(key))
    };
    // Another sheet or list of these files may belong to another table.
    let matching_files: BTreeSet<String> = context
        .row_set_builders
        .iter()
        .filter(|builder| find_missing_key(builder).is_none())
        .flat_map(|builder| builder.files.clone())
        .collect();
    for builder in std::mem::take(&mut context.row_set_builders) {
        let may_skip = |file: &String| {
            context.usage.is_from_directory(file) && (is_project || !has_data_extension(file))
        };
        match find_missing_key(&builder) {
            Some(_) if builder.files.iter().all(may_skip) => builder
                .files
                .iter()
                .for_each(|file| context.usage.record_unrelated_file(file)),
            Some(key)
                if builder.section.is_empty() || !matching_files.contains(&builder.files[0]) =>
            {
                let cause = msg!(
                    "items-lack-key",
                    file = get_base_name(&builder.files[0]),
                    key = key
                );
                return Err(cause.with_suggestion(key, builder.rows.iter_names()));
            }
            _ => context.row_set_builders.push(builder),
        }
    }
    Ok(())
}

/// Reports the rows and files that belong to neither a selected candidate nor a builder for which
/// `is_selected` is true.
fn report_unused_inputs(
    context: &mut ImportContext,
    candidate_indexes: &[usize],
    is_selected: &dyn Fn(usize) -> bool,
) {
    let select_builders = |selected: bool| {
        context
            .row_set_builders
            .iter()
            .enumerate()
            .filter(move |(index, _)| is_selected(*index) == selected)
    };
    let definition_files = candidate_indexes
        .iter()
        .flat_map(|index| &context.candidates[*index].used_files);
    let row_set_files = select_builders(true).flat_map(|(_, builder)| &builder.files);
    let used_files: BTreeSet<&String> = row_set_files
        .chain(definition_files)
        .chain(context.report_files.last())
        .collect();
    let is_unused = |file: &&String| !used_files.contains(file);
    for file in context.definition_files.iter().filter(is_unused) {
        context.usage.record_unrelated_file(file);
    }
    context
        .report_files
        .iter()
        .filter(is_unused)
        .for_each(|file| context.usage.record_unused_file(file));
    for (
        _,
        RowSetBuilder {
            role,
            section,
            files,
            rows,
            ..
        },
    ) in select_builders(false).filter(|(_, builder)| builder.role != RowSetRole::Examples)
    {
        // Rows with a `section` belong to a table that the user did not select.
        let mark = if section.is_empty() {
            FileUsage::record_unused_file
        } else {
            FileUsage::record_unrelated_file
        };
        files
            .iter()
            .filter(is_unused)
            .for_each(|file| mark(&mut context.usage, file));
        let name = if section.is_empty() {
            &files[0]
        } else {
            section
        };
        context.notes.push(match role.is_log() {
            true => msg!("requests-left-out", what = name, n = rows.input_row_count()),
            false => msg!("left-out", what = name),
        });
    }
}

pub fn select_source(context: &mut ImportContext) -> Result<ImportSelection, ImportError> {
    let candidate_index = select_candidate(context)?;
    let definition = candidate_index
        .map(|index| TableDefinition::from_candidate(&context.candidates[index], context.answers))
        .transpose()?;
    if let Some(definition) = &definition {
        check_key_attributes(context, definition)?;
    }
    let mut table = definition
        .as_ref()
        .map(|definition| definition.name.clone());
    skip_unconfirmed_lists(context, table.as_deref());
    let has_role = |role: RowSetRole| {
        context
            .row_set_builders
            .iter()
            .any(|builder| builder.role == role)
    };
    let is_table = definition.is_some()
        || context.report.is_some()
        || has_role(RowSetRole::Items)
        || has_role(RowSetRole::Changes);
    let has_only_objects = !is_table && has_role(RowSetRole::Objects);
    let is_compatible = |role: RowSetRole| {
        if role.is_bucket() {
            !is_table
        } else {
            !has_only_objects
        }
    };
    let is_request_log =
        |role: RowSetRole| role.is_log() && role != RowSetRole::Changes && is_compatible(role);
    let log = select_row_set_builders(context, is_request_log, &mut table, "log")?
        .first()
        .copied();
    let log = log.or_else(|| {
        context
            .row_set_builders
            .iter()
            .position(|builder| builder.role == RowSetRole::Changes)
    });
    let selects_objects = has_only_objects
        || log
            .is_some_and(|builder_index| context.row_set_builders[builder_index].role.is_bucket());
    let is_stored = |role: RowSetRole| {
        if selects_objects {
            role == RowSetRole::Objects
        } else {
            matches!(role, RowSetRole::Plain | RowSetRole::Items)
        }
    };
    let mut stored = select_row_set_builders(context, is_stored, &mut table, "rows")?;
    // Use a model's example items only if there are no real items.
    if stored.is_empty() {
        stored.extend(context.row_set_builders.iter().position(|builder| {
            builder.role == RowSetRole::Examples && Some(&builder.section) == table.as_ref()
        }));
    }
    let is_selected =
        |builder_index: usize| stored.contains(&builder_index) || log == Some(builder_index);
    report_unused_inputs(context, candidate_index.as_slice(), &is_selected);
    let (mut log, stored): (Vec<RowSet>, _) = context
        .finish_row_sets(is_selected)?
        .into_iter()
        .partition(|row_set| row_set.role.is_log());
    Ok(ImportSelection {
        definition,
        stored,
        log: log.pop(),
    })
}
