//! The memory budget of a scenario's samples. Sizes do not depend on the platform or the allocator,
//! so that every build generates the same rows.

use super::{ColumnTable, Sample};
use foldhash::HashSet;
use keyheat_messages::{Message, formatting, msg};
use keyheat_scenario::{Entity, FieldDefinition, FieldKind, limits};
use keyheat_units::Bytes;
use std::rc::Rc;

/// The bytes for each row's rendered placeholders, sizes and groups.
const ROW_OVERHEAD_BYTES: f64 = 100.0;
/// The size of a dictionary code, and of a string's offset.
const CODE_BYTES: f64 = 4.0;
/// The dictionary bytes of a UUID, or of a timestamp with its milliseconds.
const LONG_VALUE_BYTES: f64 = 44.0;
/// The dictionary bytes of a number, or of an id without its prefix.
const SHORT_VALUE_BYTES: f64 = 16.0;
/// The budget never reduces a sample below this row count.
const MIN_ROW_LIMIT: usize = 500;

/// Returns the bytes of `tables`. A buffer that several columns share counts once.
fn measure_tables<'a>(tables: impl Iterator<Item = &'a ColumnTable>) -> f64 {
    let mut seen: HashSet<*const ()> = HashSet::default();
    let mut total_bytes = 0.0;
    for column in tables.flat_map(|table| &table.columns) {
        if seen.insert(Rc::as_ptr(&column.codes).cast()) {
            total_bytes += CODE_BYTES * column.codes.len() as f64;
        }
        if seen.insert(Rc::as_ptr(&column.texts).cast()) {
            total_bytes += column.texts.get_total_bytes() as f64
                + CODE_BYTES * column.texts.get_code_count() as f64
                + (size_of::<i64>() * column.times.len()) as f64;
        }
    }
    total_bytes
}

/// Returns the bytes that `samples` need, without the keys of any design.
pub fn measure_samples<'a>(samples: impl Iterator<Item = &'a Sample> + Clone) -> Bytes {
    let tables = samples.map(|sample| &*sample.table);
    let row_count: f64 = tables.clone().map(|table| table.row_count as f64).sum();
    Bytes(measure_tables(tables) + ROW_OVERHEAD_BYTES * row_count)
}

/// Fails if the named `files` exceed `limit` together.
pub fn check_file_memory(files: &[(String, ColumnTable)], limit: Bytes) -> Result<(), Message> {
    let bytes = measure_tables(files.iter().map(|(_, table)| table));
    if bytes <= limit.0 {
        return Ok(());
    }
    Err(msg!(
        "memory-files-exceeded",
        n = files.len(),
        size = formatting::format_bytes(bytes),
        most = formatting::format_bytes(limit.0)
    ))
}

fn estimate_column_bytes(field: &FieldDefinition, row_count: f64) -> f64 {
    let (value_count, value_bytes) = match &field.kind {
        FieldKind::Choice { .. } => (0.0, 0.0),
        FieldKind::Id { prefix, count, .. } => {
            (*count as f64, prefix.len() as f64 + SHORT_VALUE_BYTES)
        }
        FieldKind::Number { min, max, .. } => (*max as f64 - *min as f64 + 1.0, SHORT_VALUE_BYTES),
        FieldKind::Sequence { prefix } => (row_count, prefix.len() as f64 + SHORT_VALUE_BYTES),
        FieldKind::Time { .. }
        | FieldKind::Unique(_)
        | FieldKind::Reference { .. }
        | FieldKind::Lookup { .. } => (row_count, LONG_VALUE_BYTES),
    };
    CODE_BYTES * row_count + value_bytes * value_count.min(row_count)
}

fn estimate_sample_bytes(entity: &Entity, row_limit: usize) -> f64 {
    let row_count = Sample::count_generated_rows(entity).min(row_limit) as f64;
    let fields = entity.list_declared_fields().iter();
    let column_bytes: f64 = fields
        .map(|field| estimate_column_bytes(field, row_count))
        .sum();
    column_bytes + ROW_OVERHEAD_BYTES * row_count
}

/// Returns the largest row count, to two significant digits, at which the samples of the generated
/// `entities` fit in `budget`. Returns `None` if they fit as declared.
pub fn find_row_limit(entities: &[&Entity], budget: Bytes) -> Option<usize> {
    let is_within_budget = |row_limit: usize| {
        let sizes = entities
            .iter()
            .map(|entity| estimate_sample_bytes(entity, row_limit));
        sizes.sum::<f64>() <= budget.0
    };
    let mut row_limit = limits::GENERATED_ROWS as usize;
    if is_within_budget(row_limit) {
        return None;
    }
    while row_limit > MIN_ROW_LIMIT && !is_within_budget(row_limit) {
        row_limit -= 10usize.pow((row_limit - 1).ilog10() - 1);
    }
    Some(row_limit)
}
