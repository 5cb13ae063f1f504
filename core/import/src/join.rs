//! Combines any of a table definition, items and a request log into one scenario.

use super::context::{ImportContext, RowSet};
use super::draft::ScenarioDraft;
use super::entities::ImportedEntity;
use super::prompts::{HEADER_PROMPT_ID, ImportError, PromptAnswers};
use super::selection::{is_all_tables_requested, select_all_tables, select_source};
use super::shapes::RowSubset;
use super::sniff::get_base_name;
use super::{
    ImportedScenario, InputFile, bucket_scenario, default_scenario, keys, table_scenario, traffic,
};
use keyheat_engine::data::ColumnTable;
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_scenario::schema;
use keyheat_scenario::{Literal, MatchPattern, ScenarioPath};

/// Adds an entity for each of `subsets`, which are rows of `row_set`. `keys` contains the primary
/// key attributes, then the index key attributes.
pub(super) fn add_subset_entities(
    draft: &mut ScenarioDraft,
    row_set: &RowSet,
    subsets: &mut [RowSubset],
    keys: [&[String]; 2],
) -> Result<Vec<ImportedEntity>, ImportError> {
    let mut entities: Vec<ImportedEntity> = Vec::new();
    for subset in subsets.iter_mut() {
        subset.name = draft.generate_entity_name(&subset.name);
        let path = ScenarioPath::from_key(schema::root::ENTITY.key).join(&subset.name);
        draft.set_value(
            path.join(schema::entity::FILE.key),
            row_set.address.as_str(),
        );
        if !subset.patterns.is_empty() {
            draft.set_value(
                path.join(schema::entity::MATCH.key),
                MatchPattern::encode_patterns(&subset.patterns),
            );
        }
        draft.resolve_ambiguous_dates(&path, &mut subset.table)?;
        let bytes: f64 = subset
            .table
            .compute_row_sizes(None)
            .into_iter()
            .map(f64::from)
            .sum();
        let name = subset.name.clone();
        let fields = subset.table.iter_names().map(str::to_owned).collect();
        let mut entity = ImportedEntity {
            name,
            fields,
            count: subset.table.get_input_row_count().0,
            size: bytes / subset.table.row_count as f64,
            ..ImportedEntity::default()
        };
        for (attribute, segments) in keys
            .into_iter()
            .flatten()
            .filter_map(|name| Some((name, subset.get_segments(name)?)))
        {
            entity.add_key(attribute, &segments, keys[0].contains(attribute), &|_| {
                String::new()
            });
        }
        match row_set.role.is_log() {
            true => draft.set_value(path.join(schema::entity::LOG.key), Literal::Flag(true)),
            false => draft.set_value(
                path.join(schema::entity::IDENTITY.key),
                Literal::from_texts(&entity.identity),
            ),
        }
        entities.push(entity);
    }
    let keyless_count = (row_set.table.get_input_row_count().0
        - entities.iter().map(|entity| entity.count).sum::<f64>())
    .round();
    draft
        .preview
        .extend((keyless_count > 0.0 && !row_set.role.is_log()).then(|| {
            msg!(
                "rows-without-key",
                n = keyless_count,
                key = keys[0].join("`, `")
            )
        }));
    draft
        .tables
        .push((row_set.address.clone(), row_set.table.clone()));
    Ok(entities)
}

/// Scales the entity counts to sum to `total`, if the files contain fewer items than that.
pub(super) fn scale_entity_counts(
    draft: &mut ScenarioDraft,
    entities: &mut [ImportedEntity],
    total: Option<f64>,
) {
    let read_count: f64 = entities.iter().map(|entity| entity.count).sum();
    for entity in entities
        .iter_mut()
        .filter(|_| total.is_some_and(|total| total.round() > read_count.round()))
    {
        entity.count = (entity.count / read_count * total.unwrap_or(read_count)).round();
        draft.set_value(
            ScenarioPath::from_key(schema::root::ENTITY.key)
                .join(&entity.name)
                .join(schema::entity::COUNT.key),
            entity.count,
        );
    }
}

pub(super) fn list_subset_tables(subsets: &[RowSubset]) -> Vec<(&str, &ColumnTable)> {
    subsets
        .iter()
        .map(|subset| (subset.name.as_str(), &subset.table))
        .collect()
}

/// Adds inserts that divide `rate` among `entities` by item count, or a replay of their rows if the
/// user requested one.
pub(super) fn add_write_traffic(
    draft: &mut ScenarioDraft,
    entities: &[ImportedEntity],
    subsets: &[RowSubset],
    rate: f64,
) -> Result<(), Message> {
    if traffic::is_replay_requested(draft) {
        let mut timestamped = list_subset_tables(subsets);
        timestamped.retain(|(_, table)| table.infer_clock_column().is_some());
        timestamped
            .first()
            .ok_or_else(|| msg!("needs-clock", entity = &entities[0].name))?;
        return traffic::add_replay_access_patterns(draft, &timestamped);
    }
    let item_count: f64 = entities.iter().map(|entity| entity.count).sum();
    // No write traffic is added for entities with under 1% of the items, such as settings.
    for entity in entities
        .iter()
        .filter(|entity| entity.count * 100.0 >= item_count)
    {
        traffic::add_guessed_inserts(draft, &entity.name, rate * entity.count / item_count);
    }
    Ok(())
}

pub(super) fn describe_entities(draft: &mut ScenarioDraft, subsets: &[RowSubset]) {
    let names: Vec<&str> = subsets.iter().map(|subset| subset.name.as_str()).collect();
    if subsets.iter().any(|subset| {
        subset
            .patterns
            .iter()
            .any(|pattern| pattern.segments.len() > 1)
    }) || subsets.len() > 1
    {
        draft.preview.push(msg!(
            "read-entities",
            n = subsets.len(),
            names = names.join("`, `")
        ));
    }
}

/// Returns a prompt if one of `row_sets` has an ambiguous header row and `answers` has no entry for
/// it. The answer `no` is applied earlier, during reading.
fn confirm_header(row_sets: &[RowSet], answers: PromptAnswers) -> Result<(), ImportError> {
    let Some(row_set) = row_sets
        .iter()
        .find(|row_set| row_set.table.has_ambiguous_header)
    else {
        return Ok(());
    };
    let cells: Vec<&str> = row_set.table.iter_names().take(5).collect();
    let question = msg!(
        "ask-header",
        file = super::address::abbreviate_address(&row_set.address),
        cells = cells.join("`, `")
    );
    answers
        .select_option(HEADER_PROMPT_ID, question, &["yes", "no"])
        .map(drop)
}

fn create_draft<'a>(title: &str, context: &ImportContext<'a>) -> ScenarioDraft<'a> {
    let mut draft = ScenarioDraft::new(title, context.answers);
    let manifest_notes = context
        .manifests
        .iter()
        .flat_map(|manifest| &manifest.notes);
    draft.trailing_notes = manifest_notes.chain(&context.notes).cloned().collect();
    draft.trailing_notes.extend(context.usage.get_notices());
    draft
}

fn build_multi_table_scenario(mut context: ImportContext) -> Result<ImportedScenario, ImportError> {
    let tables = select_all_tables(&mut context)?;
    let file_name = get_base_name(&context.candidates[0].file);
    let is_one_file =
        (context.candidates.iter()).all(|candidate| candidate.file == context.candidates[0].file);
    let root_name = context
        .root_name
        .as_deref()
        .filter(|_| context.has_merged_tables && !is_one_file);
    let draft = create_draft(
        root_name
            .or(file_name.split('.').next())
            .unwrap_or_default(),
        &context,
    );
    Ok(ImportedScenario {
        required_files: context.required_files.clone(),
        unused_files: context.usage.get_unused_files(),
        ..table_scenario::build_scenario(draft, &context, tables)?
    })
}

pub fn build_scenario(
    mut context: ImportContext,
    inputs: &[&InputFile],
) -> Result<ImportedScenario, ImportError> {
    let answers = context.answers;
    if is_all_tables_requested(&context) {
        return build_multi_table_scenario(context);
    }
    let selection = select_source(&mut context)?;
    let iter_row_sets = || selection.stored.iter().chain(&selection.log);
    if selection.definition.is_none()
        && iter_row_sets().next().is_none()
        && context.report.is_none()
    {
        return Err(context.create_no_data_error(inputs).into());
    }
    let names = selection
        .definition
        .iter()
        .map(|definition| definition.name.as_str());
    let names = names
        .chain(iter_row_sets().map(|row_set| row_set.section.as_str()))
        .chain(
            context
                .manifests
                .iter()
                .filter_map(|manifest| manifest.table.as_deref()),
        );
    let title = names
        .chain(inputs.iter().map(|input| get_base_name(&input.name)).min())
        .find(|name| !name.is_empty());
    let draft = create_draft(title.unwrap_or_default(), &context);
    let imported = if iter_row_sets().any(|row_set| row_set.role.is_bucket()) {
        bucket_scenario::build_scenario(draft, &context, &selection)?
    } else if let Some(definition) = selection
        .definition
        .clone()
        .or_else(|| keys::infer_definition(&selection, &context))
    {
        table_scenario::build_scenario(draft, &context, vec![(selection, definition)])?
    } else {
        confirm_header(&selection.stored, answers)?;
        default_scenario::build_scenario(
            draft,
            selection
                .stored
                .into_iter()
                .map(|row_set| (row_set.address, row_set.table))
                .collect(),
        )?
    };
    Ok(ImportedScenario {
        unused_files: context.usage.get_unused_files(),
        required_files: context.required_files.clone(),
        ..imported
    })
}
