//! Builds the scenario of a DynamoDB table from its definition, items and request log.

use super::context::{ImportContext, RowSet, RowSetRole};
use super::definition::{TableDefinition, iter_key_attributes};
use super::draft::ScenarioDraft;
use super::entities::{self, ImportedEntity};
use super::join::{add_subset_entities, add_write_traffic, describe_entities, scale_entity_counts};
use super::prompts::ImportError;
use super::selection::ImportSelection;
use super::shapes::{self, RowSubset};
use super::traffic::{self, GUESSED_RATE};
use super::{ImportedScenario, address, insights, keys, modeled, relations, synthesize, table_log};
use keyheat_engine::data::{ColumnTable, ColumnType};
use keyheat_engine::units::Bytes;
use keyheat_messages::msg;
use keyheat_messages::{Message, formatting};
use keyheat_scenario::{
    Capacity, DeployedTable, Design, IndexDesign, Projection, Region, ScenarioPath, ServiceDesign,
};
use keyheat_scenario::{Literal, limits, schema};

/// With fewer examples than this, only the schema is inferred, and not the value distributions.
const MIN_EXAMPLE_COUNT: usize = 200;

/// Returns half of the provisioned or maximum units. In on-demand mode the result is at most
/// `GUESSED_RATE`. `access_index` is 0 for reads and 1 for writes.
fn estimate_consumed_units(definition: &TableDefinition, access_index: usize) -> f64 {
    match &definition.design.capacity {
        Capacity::Provisioned { units, .. } => units[access_index] / 2.0,
        Capacity::OnDemand { max, .. } => max[access_index].map_or(GUESSED_RATE, |max_units| {
            (max_units / 2.0).min(GUESSED_RATE)
        }),
    }
}

fn describe_table(draft: &mut ScenarioDraft, definition: &TableDefinition) {
    let keys = definition.list_primary_attributes().join("`, `");
    let indexes = definition.design.indexes.len();
    draft.preview.push(match definition.design.capacity {
        Capacity::Provisioned {
            units: [read, write],
            ..
        } => {
            msg!(
                "read-provisioned-table",
                table = &definition.name,
                keys = keys,
                indexes = indexes,
                read = read,
                write = write
            )
        }
        Capacity::OnDemand { .. } => msg!(
            "read-table",
            table = &definition.name,
            keys = keys,
            indexes = indexes
        ),
    });
    draft.preview.extend(definition.notes.iter().cloned());
    modeled::describe_entities(draft, definition);
}

/// Adds to the preview the item count and the distinct partition key count of the table and of each
/// index.
fn describe_stores(draft: &mut ScenarioDraft, definition: &TableDefinition, items: &ColumnTable) {
    let table = &definition.design;
    let indexes = table.indexes.iter().map(|index| {
        (
            &index.name,
            if index.local { &table.pk } else { &index.pk },
            &index.sk,
        )
    });
    for (store, pk, sk) in std::iter::once((&definition.name, &table.pk, &table.sk)).chain(indexes)
    {
        let [pk, sk] = [pk, sk].map(|key| iter_key_attributes(key).cloned().collect::<Vec<_>>());
        let (rows, keys) = keys::count_rows_and_keys(items, &pk, &sk);
        draft
            .preview
            .push(msg!("read-store", store = store, items = rows, keys = keys));
    }
}

/// Adds the stored entities. They use the rows of `stored`, or are generated if those are fewer
/// than `MIN_EXAMPLE_COUNT` example items or a key attribute is missing.
fn add_stored_entities(
    draft: &mut ScenarioDraft,
    definition: &TableDefinition,
    stored: &[RowSet],
    total: Option<f64>,
) -> Result<(Vec<ImportedEntity>, Vec<RowSubset>), ImportError> {
    let primary = definition.list_primary_attributes();
    let indexed = definition.list_index_attributes();
    let mut entities = Vec::new();
    let mut all_subsets = Vec::new();
    let mut examples = Vec::new();
    for row_set in stored {
        draft.add_table_preview(&row_set.address, &row_set.table);
        let missing_attribute = primary.iter().find(|name| {
            row_set
                .table
                .iter_names()
                .all(|column_name| column_name != *name)
        });
        if let Some(name) = missing_attribute {
            draft.preview.push(msg!(
                "items-lack-key",
                file = address::abbreviate_address(&row_set.address),
                key = name
            ));
        } else {
            describe_stores(draft, definition, &row_set.table);
        }
        let has_few_rows = row_set.table.row_count < MIN_EXAMPLE_COUNT;
        if let Some(name) =
            missing_attribute.filter(|_| row_set.role != RowSetRole::Examples || !has_few_rows)
        {
            let cause = msg!(
                "items-lack-key",
                file = address::abbreviate_address(&row_set.address),
                key = name
            );
            return Err(cause
                .with_suggestion(name, row_set.table.iter_names())
                .into());
        }
        if let Some((matched, subsets)) = modeled::add_item_entities(draft, definition, row_set)? {
            entities.extend(matched);
            all_subsets.extend(subsets);
            continue;
        }
        let mut subsets = shapes::split_items_by_entity(&row_set.table, &primary, &indexed, false)?;
        if missing_attribute.is_some()
            || (has_few_rows
                && row_set.role == RowSetRole::Examples
                && draft.answers.get("grow") != Some("no"))
        {
            describe_entities(draft, &subsets);
            examples.extend(
                (stored.len() == 1)
                    .then_some(subsets)
                    .into_iter()
                    .flatten()
                    .map(RowSubset::inline_constant_keys),
            );
            continue;
        }
        entities.extend(add_subset_entities(
            draft,
            row_set,
            &mut subsets,
            [&primary, &indexed],
        )?);
        describe_entities(draft, &subsets);
        for subset in &subsets {
            let string_columns = subset.table.columns.iter().filter(|column| {
                column.kind == ColumnType::Number && definition.has_type(&column.name, "S")
            });
            string_columns.for_each(|column| {
                draft.set_value(
                    ScenarioPath::from_key(schema::root::ENTITY.key)
                        .join(&subset.name)
                        .join(schema::entity::TYPES.key)
                        .join(&column.name),
                    "text",
                )
            });
        }
        all_subsets.extend(subsets);
    }
    if entities.is_empty() {
        return Ok((
            synthesize::synthesize_entities(
                draft,
                &TableDefinition {
                    item_count: total,
                    ..definition.clone()
                },
                examples,
            ),
            Vec::new(),
        ));
    }
    scale_entity_counts(draft, &mut entities, total);
    if stored.iter().all(|row_set| !row_set.role.is_log()) {
        relations::add_file_relations(draft, &relations::list_entity_rows(&all_subsets, &entities));
    }
    Ok((entities, all_subsets))
}

fn add_guessed_traffic(
    draft: &mut ScenarioDraft,
    definition: &TableDefinition,
    entities: &[ImportedEntity],
    subsets: &[RowSubset],
    max_pattern_count: usize,
) -> Result<(), Message> {
    let Some(largest) = entities
        .iter()
        .rev()
        .max_by(|left, right| left.count.total_cmp(&right.count))
    else {
        return Ok(());
    };
    let copies = 1 + definition
        .design
        .indexes
        .iter()
        .filter(|index| index.local)
        .count();
    let write_units = entities
        .iter()
        .map(|entity| keyheat_engine::data::size::compute_write_units(Bytes(entity.size)).0)
        .fold(1.0, f64::max)
        * copies as f64;
    let write_rate = estimate_consumed_units(definition, 1) / write_units;
    let rate = estimate_consumed_units(definition, 0)
        / keyheat_engine::data::size::compute_read_units(Bytes(largest.size)).0;
    let declared = &definition.model.entities;
    if declared.is_empty() || traffic::is_replay_requested(draft) {
        add_write_traffic(draft, entities, subsets, write_rate)?;
    } else {
        let max_total = draft.access_pattern_count + max_pattern_count;
        if modeled::has_operations(definition) {
            modeled::add_declared_operations(
                draft,
                definition,
                entities,
                [rate, write_rate],
                max_pattern_count,
            );
        } else {
            add_write_traffic(draft, entities, subsets, write_rate)?;
            let max_count = max_total.saturating_sub(draft.access_pattern_count);
            modeled::add_guessed_reads(draft, definition, entities, rate, max_count);
        }
        return Ok(());
    }
    if largest.count >= traffic::MIN_READ_ITEM_COUNT && !traffic::is_replay_requested(draft) {
        traffic::add_guessed_reads(
            draft,
            &largest.name,
            &largest.identity,
            rate,
            msg!("guess-rate"),
        );
        // These queries add negligible load. They prevent a fix from changing an index so that it
        // cannot be queried. Distinguishing entities in an index with a partial projection would
        // require an attribute that it does not project.
        let is_queryable = |index: &&IndexDesign| {
            !index.local && (index.project == Projection::All || entities.len() == 1)
        };
        for index in definition.design.indexes.iter().filter(is_queryable) {
            let indexed_entities = entities.iter().filter_map(|entity| {
                Some((
                    entity,
                    entity
                        .list_key_fields(&index.pk)
                        .filter(|_| entity.is_in_index(index))?,
                ))
            });
            if let Some((entity, by)) = indexed_entities
                .rev()
                .max_by(|left, right| left.0.count.total_cmp(&right.0.count))
            {
                traffic::add_guessed_query(draft, &entity.name, &index.name, &by);
            }
        }
    }
    Ok(())
}

/// Sets the scenario's Region to that of the first of `definitions` that has one.
fn set_region(draft: &mut ScenarioDraft, definitions: &[&TableDefinition]) {
    /// The guesses for a global table whose definition lists only its other Regions.
    const COMMON_REGIONS: [&str; 4] = ["us-east-1", "us-east-2", "us-west-2", "eu-west-1"];
    let path = ScenarioPath::from_key(schema::root::REGION.key);
    let is_replica = |region: &str| {
        definitions
            .iter()
            .flat_map(|definition| &definition.design.replicas)
            .any(|replica| replica == region)
    };
    if let Some(region) = definitions
        .iter()
        .find_map(|definition| definition.region.as_deref())
    {
        draft.set_value(path, region);
    } else if is_replica(Region::default().as_str())
        && let Some(region) = COMMON_REGIONS
            .into_iter()
            .find(|region| !is_replica(region))
    {
        draft.set_guess(path, region, msg!("guess-home-region"));
    }
}

/// Marks the settings of the table at `position` that its code does not determine.
fn mark_table_guesses(
    draft: &mut ScenarioDraft,
    definition: &TableDefinition,
    position: Option<usize>,
) {
    let design_path = ScenarioPath::from_key(schema::root::DESIGN.key).join(0);
    let table_path =
        position.map(|position| design_path.join(schema::tables::TABLE.key).join(position));
    if let Some(expression) = &definition.model.name_expression {
        let path = match &table_path {
            Some(path) => path.join(schema::named_table::NAME.key),
            None => ScenarioPath::from_key(schema::root::TITLE.key),
        };
        draft.mark_guess(path, msg!("guess-table-name", expression = expression));
    }
    if definition.model.has_guessed_capacity {
        let path = table_path
            .unwrap_or(design_path)
            .join(schema::table::CAPACITY.key);
        let on_demand = Literal::from_entries(vec![("mode", Some("on-demand".into()))]);
        let capacity = draft.document.get(&path).unwrap_or(on_demand);
        draft.set_guess(path, capacity, msg!("guess-capacity"));
    }
}

/// Adds the declared entities of the `tables` that have no items. They are added together, since
/// one may refer to an entity of another table.
fn add_declared_entities(
    draft: &mut ScenarioDraft,
    tables: &mut [(ImportSelection, TableDefinition)],
) -> Vec<Vec<ImportedEntity>> {
    for (selection, definition) in tables.iter_mut() {
        let entities = &mut definition.model.entities;
        let omitted = entities.split_off(entities.len().min(limits::ENTITIES));
        (definition.notes).extend(
            omitted
                .iter()
                .map(|entity| msg!("left-out", what = &entity.name)),
        );
        // Declared entities take precedence over a model's sample items.
        (selection.stored)
            .retain(|row_set| entities.is_empty() || row_set.role != RowSetRole::Examples);
    }
    let mut requests = Vec::new();
    for (selection, definition) in tables.iter() {
        let count = if selection.stored.is_empty() {
            definition.model.entities.len()
        } else {
            0
        };
        requests.push((definition, (0..count).collect(), definition.item_count));
    }
    modeled::add_generated_entities(draft, &requests)
}

/// Returns the number of access patterns that the table at `position` may add, so that each later
/// table has its part of the limit.
fn allocate_access_patterns(
    draft: &ScenarioDraft,
    needed_counts: &[usize],
    position: usize,
) -> usize {
    let remaining = &needed_counts[position..];
    let spare_count = limits::ACCESS_PATTERNS
        .saturating_sub(draft.access_pattern_count + remaining.iter().sum::<usize>());
    remaining[0] + spare_count / remaining.len()
}

/// Builds a scenario whose design has each of `tables`.
pub fn build_scenario(
    mut draft: ScenarioDraft,
    context: &ImportContext,
    mut tables: Vec<(ImportSelection, TableDefinition)>,
) -> Result<ImportedScenario, ImportError> {
    let has_several_tables = tables.len() > 1;
    let is_defined = tables
        .iter()
        .all(|(selection, _)| selection.definition.is_some());
    let definitions: Vec<&TableDefinition> =
        tables.iter().map(|(_, definition)| definition).collect();
    set_region(&mut draft, &definitions);
    let needed_counts: Vec<usize> = (definitions.iter())
        .map(|definition| {
            definition
                .model
                .count_required_patterns(definition.design.indexes.len())
        })
        .collect();
    let generated = add_declared_entities(&mut draft, &mut tables);
    let mut designs = Vec::new();
    let mut deployed: Option<DeployedTable> = None;
    let mut added_tables = Vec::new();
    for (position, ((selection, mut definition), generated)) in
        tables.into_iter().zip(generated).enumerate()
    {
        draft.table_name = has_several_tables.then(|| definition.name.clone());
        let max_pattern_count = allocate_access_patterns(&draft, &needed_counts, position);
        let entities = add_entities_and_traffic(
            &mut draft,
            context,
            &selection,
            &mut definition,
            generated,
            max_pattern_count,
        )?;
        let mut design = entities::build_table_design(&mut draft, &definition, &entities);
        modeled::apply_index_conditions(&mut draft, &definition, &entities, &mut design);
        if has_several_tables {
            design.name = Some(definition.name.clone());
            design.entities = entities.iter().map(|entity| entity.name.clone()).collect();
        }
        designs.push(design);
        match (
            &mut deployed,
            entities::build_deployed_table(&definition, &entities),
        ) {
            (Some(first), Some(mut table)) => {
                table
                    .source
                    .take_if(|source| first.source.as_ref() == Some(source));
                first.other_tables.push(table);
            }
            (first, table) => *first = first.take().or(table),
        }
        added_tables.push((definition, entities));
    }
    let max_count = limits::ACCESS_PATTERNS.saturating_sub(draft.access_pattern_count);
    modeled::add_transactions(&mut draft, &added_tables, max_count);
    draft.add_design(&Design::new("current", ServiceDesign::Tables(designs)));
    for (position, (definition, _)) in added_tables.iter().enumerate() {
        mark_table_guesses(
            &mut draft,
            definition,
            has_several_tables.then_some(position),
        );
    }
    if let Some(deployed) = deployed {
        draft.set_value(DeployedTable::get_section_path(), deployed.to_literal());
    }
    if !is_defined {
        draft.mark_guess(ScenarioPath::from_dotted("design.0.pk"), msg!("guess-keys"));
    }
    draft.into_imported_scenario()
}

/// Adds the entities and the access patterns of one table, and returns the entities. `entities` are
/// those that have been added already.
fn add_entities_and_traffic(
    draft: &mut ScenarioDraft,
    context: &ImportContext,
    selection: &ImportSelection,
    definition: &mut TableDefinition,
    mut entities: Vec<ImportedEntity>,
    max_pattern_count: usize,
) -> Result<Vec<ImportedEntity>, ImportError> {
    let is_defined = selection.definition.is_some();
    selection
        .stored
        .iter()
        .chain(&selection.log)
        .take(1)
        .for_each(|row_set| keys::match_attribute_case(definition, &row_set.table));
    if is_defined {
        describe_table(draft, definition);
    }
    let mut subsets = Vec::new();
    if entities.is_empty() && (is_defined || !selection.stored.is_empty()) {
        let total = definition
            .item_count
            .or(context
                .manifests
                .iter()
                .filter(|manifest| draft.table_name.is_none() || manifest.table == draft.table_name)
                .find_map(|manifest| manifest.item_count))
            .filter(|count| *count > 0.0);
        (entities, subsets) = add_stored_entities(draft, definition, &selection.stored, total)?;
        modeled::add_entities_without_items(draft, definition, &mut entities);
        let sum_by =
            |get_value: fn(&ImportedEntity) -> f64| entities.iter().map(get_value).sum::<f64>();
        let observed_bytes =
            sum_by(|entity| entity.size * entity.count) / sum_by(|entity| entity.count);
        if let Some(declared_bytes) = definition.item_bytes.filter(|declared_bytes| {
            (declared_bytes / observed_bytes).max(observed_bytes / declared_bytes) > 2.0
        }) {
            draft.preview.push(msg!(
                "sizes-differ",
                stated = formatting::format_bytes(declared_bytes),
                seen = formatting::format_bytes(observed_bytes)
            ));
        }
    }
    if selection.log.is_none() && context.report.is_none() {
        add_guessed_traffic(draft, definition, &entities, &subsets, max_pattern_count)?;
    }
    if let Some(log) = &selection.log {
        table_log::add_request_entities(draft, log, definition, &mut entities)?;
    }
    if let Some(report) = &context.report {
        entities.extend(insights::add_insights_report(draft, report, definition)?);
    }
    Ok(entities)
}
