//! Selects every table of a definition, and assigns each row set to one of them.

use super::{ImportSelection, report_unused_inputs, skip_unconfirmed_lists};
use crate::context::{ImportContext, RowSetBuilder, RowSetRole};
use crate::definition::merging::discard_separate_sources;
use crate::definition::{TableCandidate, TableDefinition, is_one_definition, share_source_files};
use crate::prompts::ImportError;
use crate::sniff::get_base_name;
use keyheat_messages::{Message, msg};
use keyheat_scenario::limits;

/// Returns the answer to the `table` prompt that selects all the candidates: `all`, or `*` if a
/// table has that name. Returns `None` if they cannot form one design.
pub fn find_option(context: &ImportContext) -> Option<&'static str> {
    let candidates = &context.candidates;
    let fits_limit = |(index, limit): (usize, usize)| {
        let sizes = candidates
            .iter()
            .map(|candidate| candidate.estimate_scenario_size()[index]);
        sizes.sum::<usize>() <= limit
    };
    let limits = [limits::ENTITIES, limits::ACCESS_PATTERNS];
    let has_unique_name = |(position, candidate): (usize, &TableCandidate)| {
        candidates[..position]
            .iter()
            .all(|other| other.name != candidate.name)
    };
    let is_unused = |option: &&str| {
        candidates
            .iter()
            .all(|candidate| candidate.name != *option && candidate.label != *option)
    };
    ["all", "*"].into_iter().find(is_unused).filter(|_| {
        candidates.len() > 1
            && (context.has_merged_tables || is_one_definition(candidates))
            && limits.into_iter().enumerate().all(fits_limit)
            && candidates.iter().enumerate().all(has_unique_name)
    })
}

/// All tables are the default for code, and for a directory that has only definitions.
pub fn is_all_tables_requested(context: &ImportContext) -> bool {
    find_option(context).is_some_and(|option| match context.answers.get("table") {
        Some(answer) => answer == option,
        None => {
            let is_from_directory =
                |candidate: &TableCandidate| context.usage.is_from_directory(&candidate.file);
            let is_code = |candidate: &TableCandidate| candidate.model.location.is_some();
            context.is_project
                || context.candidates.iter().any(is_code)
                || (context.row_set_builders.is_empty()
                    && context.candidates.iter().all(is_from_directory))
        }
    })
}

/// Validates every candidate. Returns the prompts of all of them together.
fn read_definitions(context: &ImportContext) -> Result<Vec<TableDefinition>, ImportError> {
    let mut definitions = Vec::new();
    let mut prompts: Vec<crate::ImportPrompt> = Vec::new();
    for candidate in &context.candidates {
        match TableDefinition::from_candidate(candidate, context.answers) {
            Ok(definition) => definitions.push(definition),
            Err(ImportError::NeedsAnswers(mut new_prompts)) => {
                new_prompts.retain(|prompt| prompts.iter().all(|other| other.id != prompt.id));
                prompts.extend(new_prompts);
            }
            Err(error) => return Err(error),
        }
    }
    match prompts.is_empty() {
        true => Ok(definitions),
        false => Err(ImportError::NeedsAnswers(prompts)),
    }
}

/// Returns the position in `definitions` of the table that the rows of `builder` name. Items that
/// name no table belong to the one whose primary key attributes they have. If several tables have
/// them, that is an error unless `may_skip`.
fn find_table(
    builder: &RowSetBuilder,
    definitions: &[TableDefinition],
    may_skip: bool,
) -> Result<Option<usize>, Message> {
    if builder.role.is_bucket() {
        return Ok(None);
    }
    let named = definitions
        .iter()
        .position(|definition| definition.name == builder.section);
    if named.is_some() || builder.role.is_log() || !builder.section.is_empty() {
        return Ok(named);
    }
    let has_attribute = |key: &String| {
        builder
            .rows
            .iter_names()
            .any(|name| name.eq_ignore_ascii_case(key))
    };
    let file_name = get_base_name(&builder.files[0]);
    let mut positions: Vec<usize> = (0..definitions.len())
        .filter(|position| {
            definitions[*position]
                .list_primary_attributes()
                .iter()
                .all(has_attribute)
        })
        .collect();
    if positions.len() > 1 {
        let stem = file_name.split('.').next().unwrap_or_default();
        let names: Vec<&str> = positions
            .iter()
            .map(|position| definitions[*position].name.as_str())
            .collect();
        positions.retain(|position| {
            builder.files.len() == 1 && definitions[*position].name.eq_ignore_ascii_case(stem)
        });
        if positions.is_empty() && !may_skip {
            return Err(msg!(
                "items-match-several-tables",
                file = file_name,
                names = names.join("`, `")
            ));
        }
    }
    Ok(positions.pop())
}

/// Returns each table with its row sets.
pub fn select_all_tables(
    context: &mut ImportContext,
) -> Result<Vec<(ImportSelection, TableDefinition)>, ImportError> {
    discard_separate_sources(&mut context.candidates);
    share_source_files(&mut context.candidates);
    let definitions = read_definitions(context)?;
    skip_unconfirmed_lists(context, Some(&definitions[0].name));
    context
        .notes
        .retain(|note| *note != msg!("no-table-defined"));
    // A Contributor Insights report does not identify its table.
    context.report = None;
    for file in std::mem::take(&mut context.report_files) {
        context.usage.record_unused_file(&file);
    }

    let builders = &context.row_set_builders;
    let mut owners = Vec::new();
    for builder in builders {
        let may_skip = context.is_project && context.usage.is_from_directory(&builder.files[0]);
        owners.push(find_table(builder, &definitions, may_skip)?);
    }
    // A table has at most one log, and uses a model's example items only if it has no real items.
    for (index, builder) in builders.iter().enumerate() {
        let is_preferred = |other: usize| match builder.role {
            RowSetRole::Examples => {
                matches!(builders[other].role, RowSetRole::Items | RowSetRole::Plain)
            }
            role => role.is_log() && other < index && builders[other].role.is_log(),
        };
        if (0..builders.len()).any(|other| owners[other] == owners[index] && is_preferred(other)) {
            owners[index] = None;
        }
    }
    let is_selected = |index: usize| owners[index].is_some();
    let candidate_indexes: Vec<usize> = (0..definitions.len()).collect();
    report_unused_inputs(context, &candidate_indexes, &is_selected);

    let create_selection = |definition: TableDefinition| {
        let selection = ImportSelection {
            definition: Some(definition.clone()),
            stored: Vec::new(),
            log: None,
        };
        (selection, definition)
    };
    let mut tables: Vec<_> = definitions.into_iter().map(create_selection).collect();
    for (row_set, owner) in context
        .finish_row_sets(is_selected)?
        .into_iter()
        .zip(owners.iter().flatten())
    {
        let (selection, _) = &mut tables[*owner];
        match row_set.role.is_log() {
            true => selection.log = Some(row_set),
            false => selection.stored.push(row_set),
        }
    }
    Ok(tables)
}
