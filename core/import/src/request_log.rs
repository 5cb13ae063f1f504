//! Converts a request log to entities and traffic, with one access pattern for each request type.

use super::context::{RowSet, RowSetRole};
use super::draft::ScenarioDraft;
use super::entities::ImportedEntity;
use super::formats::logs::{self, LogColumns, OperationCounts, RequestType};
use super::prompts::ImportError;
use super::shapes::RowSubset;
use super::{address, join, keys, traffic};
use keyheat_engine::data::ColumnTable;
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_scenario::schema;
use keyheat_scenario::{Literal, OperationKind, ScenarioPath};

pub fn get_row_weight(table: &ColumnTable, row: usize) -> f64 {
    table.weights.as_ref().map_or(1.0, |weights| weights[row])
}

/// A request log, or one entity's rows of it.
#[derive(Clone, Copy)]
pub struct RequestLog<'a> {
    pub table: &'a ColumnTable,
    pub columns: LogColumns,
}

impl<'a> RequestLog<'a> {
    pub fn new(log: &'a RowSet) -> Self {
        Self {
            table: &log.table,
            columns: if log.role.is_bucket() {
                logs::BUCKET_COLUMNS
            } else {
                logs::TABLE_COLUMNS
            },
        }
    }

    pub fn select_rows(self, request_type: RequestType) -> Vec<usize> {
        let Some(index) = self.table.find_column(self.columns.request_type) else {
            return Vec::new();
        };
        let column = &self.table.columns[index];
        let Some(code) = column.find_code(request_type.as_str()) else {
            return Vec::new();
        };
        (0..self.table.row_count)
            .filter(|row| column.codes[*row] == code)
            .collect()
    }

    /// Adds `sign` times the weight of each of `rows` to the count of its operation.
    fn count_operations(
        self,
        rows: impl IntoIterator<Item = usize>,
        sign: f64,
        counts: &mut OperationCounts,
    ) {
        let Some(index) = self.table.find_column(self.columns.operation) else {
            return;
        };
        let column = &self.table.columns[index];
        let mut totals = vec![0.0; column.texts.get_code_count()];
        rows.into_iter()
            .for_each(|row| totals[column.codes[row] as usize] += get_row_weight(self.table, row));
        column
            .texts
            .iter_values()
            .zip(&totals[1..])
            .for_each(|(operation, total)| counts.add_count(operation, sign * total));
    }

    /// Adds an access pattern for the requests of `request_type`, if there are any, and returns its
    /// path.
    ///
    /// Writes are replayed. Reads follow the log's per-second rate, with times relative to
    /// `start_ms`.
    pub fn add_access_pattern(
        self,
        draft: &mut ScenarioDraft,
        entity: &str,
        request_type: RequestType,
        start_ms: i64,
    ) -> Option<ScenarioPath> {
        let rows = Some(self.select_rows(request_type)).filter(|rows| !rows.is_empty())?;
        let clock = &self.table.columns[self.table.find_column(self.columns.time)?];
        let op = request_type.to_operation_kind();
        let mut entries = traffic::create_base_entries(
            request_type.as_str(),
            entity,
            if op.is_read() { "read" } else { "replay" },
        );
        let get_request = |row: &usize| {
            Some((
                (clock.get_time_ms(*row)? - start_ms) / 1000,
                get_row_weight(self.table, *row),
            ))
        };
        entries.extend([
            (
                "as",
                matches!(op, OperationKind::Update | OperationKind::Delete)
                    .then(|| op.as_str().into()),
            ),
            (
                "transaction",
                request_type.is_transaction().then_some(Literal::Flag(true)),
            ),
            (
                "consistent",
                request_type.is_consistent().then_some(Literal::Flag(true)),
            ),
        ]);
        let access_pattern_path = draft.add_access_pattern(entries);
        if entity == request_type.as_str() {
            draft.set_value(access_pattern_path.join(schema::traffic::NAME.key), entity);
        }
        if op.is_read() {
            draft.set_value(
                access_pattern_path.join(schema::traffic::RATE.key),
                traffic::build_rate_steps(rows.iter().filter_map(get_request).collect(), 1.0),
            );
        }
        Some(access_pattern_path)
    }
}

/// Adds a notice with the count of each operation that is in none of `subsets` and is not a scan.
/// Fails if all requests are skipped.
fn report_skipped_requests(
    draft: &mut ScenarioDraft,
    log: &RowSet,
    subsets: &[RowSubset],
) -> Result<(), Message> {
    let requests = RequestLog::new(log);
    let scans = [RequestType::Scan, RequestType::ConsistentScan]
        .map(|scan| requests.select_rows(scan))
        .concat();
    let is_empty = subsets.is_empty() && scans.is_empty();
    let mut counts = OperationCounts::default();
    requests.count_operations(0..log.table.row_count, 1.0, &mut counts);
    requests.count_operations(scans, -1.0, &mut counts);
    for subset in subsets {
        RequestLog {
            table: &subset.table,
            ..requests
        }
        .count_operations(0..subset.table.row_count, -1.0, &mut counts);
    }
    match counts.to_notice() {
        Some(notice) if is_empty => {
            let cause = msg!("no-simulated-requests", cause = notice);
            return Err(msg!(
                "in-file",
                file = address::abbreviate_address(&log.address),
                cause = cause
            ));
        }
        notice => draft.preview.extend(notice),
    }
    Ok(())
}

/// Adds an entity with its traffic for each of `subsets`. `key_attributes` contains the primary key
/// attributes, then the index key attributes.
///
/// These entities contain only the items in `log`, or one nominal item each if `stored` is not
/// empty.
pub fn add_log_entities(
    draft: &mut ScenarioDraft,
    log: &RowSet,
    subsets: &mut [RowSubset],
    key_attributes: [&[String]; 2],
    stored: &[ImportedEntity],
) -> Result<Vec<ImportedEntity>, ImportError> {
    let columns = RequestLog::new(log).columns;
    draft.add_table_preview(&log.address, &log.table);
    report_skipped_requests(draft, log, subsets)?;
    let mut entities = join::add_subset_entities(draft, log, subsets, key_attributes)?;
    let log_start_ms = traffic::extend_duration_for_tables(
        draft,
        &[(&log.address, &log.table)],
        Some(columns.time),
    )?;
    // A replay starts at the first row of these entities, and the reads must use the same start
    // time.
    let is_replayed = |(_, request_type): &(&str, RequestType)| {
        !request_type.to_operation_kind().is_read()
            && !RequestLog::new(log).select_rows(*request_type).is_empty()
    };
    let start_ms = match RequestType::NAMES.iter().any(is_replayed) {
        true => traffic::extend_duration_for_tables(
            draft,
            &join::list_subset_tables(subsets),
            Some(columns.time),
        )?,
        false => log_start_ms,
    };
    for (entity, subset) in entities.iter_mut().zip(subsets.iter()) {
        let path = ScenarioPath::from_key(schema::root::ENTITY.key).join(&entity.name);
        let requests = RequestLog {
            table: &subset.table,
            columns,
        };
        let is_listing = log.role == RowSetRole::BucketLog && entity.keys.is_empty();
        entity.count = if stored.is_empty() {
            keys::count_rows_and_keys(&subset.table, &entity.identity, &[]).1 as f64
        } else {
            1.0
        };
        draft.set_value(path.join(schema::entity::COUNT.key), entity.count);
        draft.set_value(path.join(schema::entity::CLOCK.key), columns.time);
        // A Query or a list request specifies only a key prefix. With a random key suffix, the
        // planner selects that request type.
        let key_prefix = if is_listing {
            format!("{{{}}}", logs::LIST_PREFIX_COLUMN)
        } else {
            "*".to_owned()
        };
        entity
            .identity
            .extend(is_listing.then(|| logs::LIST_PREFIX_COLUMN.to_owned()));
        for attribute in key_attributes[0] {
            if entity
                .keys
                .iter()
                .all(|(existing, _)| existing != attribute)
            {
                entity
                    .keys
                    .push((attribute.clone(), format!("{key_prefix}{{uuid()}}")));
            }
        }
        for (name, request_type) in RequestType::NAMES {
            let Some(access_pattern_path) =
                requests.add_access_pattern(draft, &entity.name, request_type, start_ms)
            else {
                continue;
            };
            if requests.select_rows(request_type).len() < subset.table.row_count {
                draft.set_value(
                    access_pattern_path.join(schema::traffic::WHERE.key),
                    Literal::from_pairs(&[(columns.request_type.to_owned(), name.to_owned())]),
                );
            }
            if request_type.to_operation_kind().is_read() {
                draft.set_value(
                    access_pattern_path.join(schema::traffic::BY.key),
                    Literal::from_texts(&entity.identity),
                );
            }
        }
    }
    Ok(entities)
}
