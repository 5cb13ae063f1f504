//! Adds a table's CloudTrail events or change records to its scenario.

use super::context::{RowSet, RowSetRole};
use super::definition::TableDefinition;
use super::draft::ScenarioDraft;
use super::entities::ImportedEntity;
use super::formats::logs::{self, RequestType};
use super::prompts::ImportError;
use super::request_log::{self, RequestLog, get_row_weight};
use super::{address, shapes, synthesize, traffic};
use keyheat_engine::data::size::PAGE_BYTES;
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_scenario::ScenarioPath;
use keyheat_scenario::schema;

const GUESSED_ITEM_BYTES: f64 = 1000.0;

fn count_items(entities: &[ImportedEntity]) -> f64 {
    entities.iter().map(|entity| entity.count).sum()
}

fn get_mean_size(entities: &[ImportedEntity]) -> Option<f64> {
    let bytes: f64 = entities
        .iter()
        .map(|entity| entity.size * entity.count)
        .sum();
    (bytes > 0.0).then(|| bytes / count_items(entities))
}

fn count_requests(requests: RequestLog, request_type: RequestType) -> f64 {
    requests
        .select_rows(request_type)
        .into_iter()
        .map(|row| get_row_weight(requests.table, row))
        .sum::<f64>()
        .round()
        .abs()
}

/// Adds the Scan requests in `log` as reads of the largest of `entities`. Each event is one page,
/// not a full table scan.
fn add_scan_access_patterns(
    draft: &mut ScenarioDraft,
    log: &RowSet,
    entities: &[ImportedEntity],
) -> Result<(), Message> {
    let requests = RequestLog::new(log);
    let Some(largest) = entities
        .iter()
        .rev()
        .max_by(|left, right| left.count.total_cmp(&right.count))
    else {
        return Ok(());
    };
    let start_ms = traffic::extend_duration_for_tables(
        draft,
        &[(&largest.name, &log.table)],
        Some(requests.columns.time),
    )?;
    let items_per_page = (PAGE_BYTES / get_mean_size(entities).unwrap_or(GUESSED_ITEM_BYTES))
        .floor()
        .max(1.0);
    let limits = log
        .table
        .find_column(logs::SCAN_LIMIT_COLUMN)
        .map(|index| &log.table.columns[index]);
    let count_items_read = |row: &usize| {
        let limit = limits.and_then(|limits| limits.get_text(*row)?.parse::<f64>().ok());
        limit.unwrap_or(f64::INFINITY).min(items_per_page)
    };
    for request_type in [RequestType::Scan, RequestType::ConsistentScan] {
        let Some(access_pattern_path) =
            requests.add_access_pattern(draft, &largest.name, request_type, start_ms)
        else {
            continue;
        };
        let rows = requests.select_rows(request_type);
        let table_fraction = rows.iter().map(count_items_read).sum::<f64>()
            / rows.len() as f64
            / count_items(entities);
        if table_fraction < 1.0 {
            draft.set_value(
                access_pattern_path.join(schema::traffic::LIMIT.key),
                (table_fraction * largest.count).floor().max(1.0),
            );
        }
        draft.preview.push(msg!(
            "read-scans",
            n = count_requests(requests, request_type)
        ));
    }
    Ok(())
}

fn describe_changes(draft: &mut ScenarioDraft, requests: RequestLog) {
    let [inserts, updates, deletes] = [
        RequestType::Insert,
        RequestType::Update,
        RequestType::Delete,
    ]
    .map(|request_type| count_requests(requests, request_type));
    draft.preview.push(msg!(
        "read-changes",
        inserts = inserts,
        updates = updates,
        deletes = deletes
    ));
}

/// Appends the entities of `log` to `entities`, which contains the stored entities.
pub fn add_request_entities(
    draft: &mut ScenarioDraft,
    log: &RowSet,
    definition: &TableDefinition,
    entities: &mut Vec<ImportedEntity>,
) -> Result<(), ImportError> {
    let primary = definition.list_primary_attributes();
    let requests = RequestLog::new(log);
    // Change records contain complete items. CloudTrail events contain only their keys.
    let has_items = log.role == RowSetRole::Changes;
    let indexed = if has_items {
        definition.list_index_attributes()
    } else {
        Vec::new()
    };
    let mut subsets = Vec::new();
    if log.table.iter_names().any(|name| name == primary[0]) {
        subsets = shapes::split_items_by_entity(&log.table, &primary, &indexed, true)?;
    } else if log.table.iter_names().any(logs::is_table_attribute) {
        return Err(msg!(
            "items-lack-key",
            file = address::abbreviate_address(&log.address),
            key = &primary[0]
        )
        .into());
    }
    if entities.is_empty() && subsets.is_empty() {
        *entities = synthesize::synthesize_entities(draft, definition, Vec::new());
    }
    let mut log_entities =
        request_log::add_log_entities(draft, log, &mut subsets, [&primary, &indexed], entities)?;
    if has_items {
        describe_changes(draft, requests);
    } else {
        for entity in &mut log_entities {
            entity.size = get_mean_size(entities)
                .unwrap_or(GUESSED_ITEM_BYTES)
                .round()
                .max(1.0);
            let path = ScenarioPath::from_key(schema::root::ENTITY.key)
                .join(&entity.name)
                .join(schema::entity::SIZE.key);
            draft.set_guess(
                path,
                format!("{}B", entity.size).as_str(),
                msg!("guess-size"),
            );
        }
        let has_queries = [RequestType::Query, RequestType::ConsistentQuery]
            .iter()
            .any(|query| count_requests(requests, *query) > 0.0);
        draft
            .preview
            .extend(has_queries.then(|| msg!("log-query-size")));
        draft
            .preview
            .extend((!definition.design.indexes.is_empty()).then(|| msg!("log-without-indexes")));
    }
    entities.extend(log_entities);
    Ok(add_scan_access_patterns(draft, log, entities)?)
}
