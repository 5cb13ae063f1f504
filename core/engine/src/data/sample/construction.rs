//! Builds a sample from an entity's field definitions or from its rows.

use super::Sample;
use crate::data::{
    ColumnTable, ColumnType, FieldDistribution, SAMPLE_WEIGHT, SizeDistribution, TimeDependence,
    infer, numbers, split,
};
use keyheat_messages::{Message, msg};
use keyheat_scenario::{
    Diagnostic, Entity, EntitySource, FieldDefinition, FieldKind, ItemSize, quantity, schema,
};
use keyheat_units::{Bytes, FieldId, ItemCount};
use std::cell::OnceCell;
use std::rc::Rc;

const DEFAULT_ROWS: u64 = 100_000;
/// The maximum number of generated cells (rows times fields).
const MAX_CELLS: usize = 30_000_000;
/// The assumed creation time span of rows that have no time field.
const DEFAULT_SPAN_MS: i64 = 30 * quantity::DAY as i64 * 1000;

fn build_error_mapper(entity: &Entity, key: &str) -> impl Fn(Message) -> Diagnostic {
    let path = entity.get_path().join(key);
    move |message| Diagnostic::new(path.clone(), message)
}

fn resolve_clock_column(
    entity: &Entity,
    table: &ColumnTable,
    proposed: Option<FieldId>,
) -> Result<Option<FieldId>, Diagnostic> {
    let Some(name) = &entity.clock else {
        return Ok(proposed);
    };
    if name.is_empty() {
        return Ok(None);
    }
    let clock = table
        .require_column(name)
        .map_err(build_error_mapper(entity, "clock"))?;
    if table.columns[clock].kind == ColumnType::Time {
        Ok(Some(clock))
    } else {
        let cause = infer::describe_date_serials(&table.columns[clock])
            .unwrap_or_else(|| msg!("clock-not-time", field = name));
        Err(build_error_mapper(entity, "clock")(cause))
    }
}

fn resolve_identity_columns(
    entity: &Entity,
    table: &ColumnTable,
) -> Result<Vec<FieldId>, Diagnostic> {
    entity
        .identity
        .iter()
        .map(|name| {
            table
                .require_column(name)
                .map_err(build_error_mapper(entity, "identity"))
        })
        .collect()
}

fn read_weights(table: &ColumnTable, column: FieldId) -> Result<Vec<f64>, Message> {
    let column = &table.columns[column];
    if let Some(cause) = infer::describe_ambiguous_number(column) {
        return Err(cause);
    }
    let build_weight_error =
        |text: &str| msg!("value-not-weight", field = &column.name, value = text);
    let weight = |text: &String| {
        text.parse()
            .ok()
            .filter(|weight| (0.0..1e15).contains(weight))
            .ok_or_else(|| build_weight_error(text))
    };
    let normalized =
        numbers::normalize_numbers(column.texts.iter_values()).map_err(build_weight_error)?;
    let by_code: Vec<f64> = std::iter::once(Ok(0.0))
        .chain(normalized.iter().map(weight))
        .collect::<Result<_, _>>()?;
    if by_code.iter().all(|weight| *weight == 0.0) {
        return Err(msg!("no-weights"));
    }
    Ok(column
        .codes
        .iter()
        .map(|code| by_code[*code as usize])
        .collect())
}

impl Sample {
    /// `file` is the parsed table of the entity's `file` key. A generated sample includes the
    /// ascending `pinned_rows`. `Dataset` resolves refs, lookups and presence conditions.
    pub(in crate::data) fn new(
        entity: &Entity,
        start_ms: i64,
        file: Option<&ColumnTable>,
        pinned_rows: &[u64],
    ) -> Result<Self, Diagnostic> {
        match &entity.source {
            EntitySource::Fields(fields) => {
                Self::from_fields(entity, fields, start_ms, pinned_rows)
            }
            EntitySource::Items(lines) => Self::from_table(
                entity,
                &ColumnTable::from_reader(&mut lines.as_bytes())
                    .map_err(build_error_mapper(entity, "items"))?,
                start_ms,
            ),
            EntitySource::File(name) => Self::from_table(
                entity,
                file.ok_or_else(|| {
                    build_error_mapper(entity, "file")(msg!("file-needed", file = name))
                })?,
                start_ms,
            ),
        }
    }

    fn new_empty(entity: &Entity, count: f64, start_ms: i64) -> Self {
        Self {
            name: entity.name.clone(),
            table: Rc::default(),
            count: ItemCount(count),
            weights: None,
            declared_size: entity
                .size
                .map(|size| SizeDistribution(size).compute_mean_size(Bytes::INFINITY).0)
                .map(Bytes),
            size_range: entity
                .size
                .filter(|size| !matches!(size, ItemSize::Fixed(_)))
                .map(SizeDistribution),
            drawn_sizes: OnceCell::new(),
            models: Vec::new(),
            pinned_rows: Vec::new(),
            clock: None,
            time_dependences: Vec::new(),
            distributions: Vec::new(),
            identity: Vec::new(),
            start_ms,
            end_ms: start_ms,
            span_ms: DEFAULT_SPAN_MS,
            weight_column: None,
            row_sizes: OnceCell::new(),
        }
    }

    /// Returns the number of rows in the sample of a generated `entity`.
    pub(in crate::data) fn count_generated_rows(entity: &Entity) -> usize {
        let default_count =
            DEFAULT_ROWS.min((MAX_CELLS / entity.list_declared_fields().len()) as u64);
        let row_count = entity
            .rows
            .map_or(default_count, |row_count| row_count as u64);
        row_count.min(entity.get_generated_count()) as usize
    }

    /// Whether the sample of a generated `entity` would have more than `MAX_CELLS` cells.
    pub(in crate::data) fn exceeds_cell_limit(entity: &Entity) -> bool {
        let field_count = entity.list_declared_fields().len();
        Self::count_generated_rows(entity).saturating_mul(field_count) > MAX_CELLS
    }

    fn from_fields(
        entity: &Entity,
        fields: &[FieldDefinition],
        start_ms: i64,
        pinned_rows: &[u64],
    ) -> Result<Self, Diagnostic> {
        let count = entity.get_generated_count();
        let row_count = Self::count_generated_rows(entity);
        if Self::exceeds_cell_limit(entity) {
            return Err(build_error_mapper(entity, "rows")(msg!(
                "too-many-cells",
                rows = row_count,
                fields = fields.len(),
                cells = row_count.saturating_mul(fields.len()),
                most = MAX_CELLS
            )));
        }
        if let Some(key) = [
            ("weight", entity.weight.is_some()),
            ("types", !entity.types.is_empty()),
            ("match", !entity.patterns.is_empty()),
        ]
        .iter()
        .find(|(_, is_set)| *is_set)
        {
            return Err(build_error_mapper(entity, key.0)(msg!(
                "only-for-files",
                key = key.0
            )));
        }
        let mut sample = Self::new_empty(entity, count as f64, start_ms);
        sample.pinned_rows = pinned_rows.to_vec();
        sample.distributions = fields
            .iter()
            .map(|field| FieldDistribution::new(field, count))
            .collect();
        sample.time_dependences = sample
            .distributions
            .iter()
            .map(|distribution| distribution.time_dependence.clone())
            .collect();
        let empty_table = sample.build_generator().generate_table(0, &[])?;
        let first_time = entity
            .find_default_clock()
            .and_then(|clock| empty_table.find_column(&clock.name));
        sample.clock = resolve_clock_column(entity, &empty_table, first_time)?;
        if let Some(FieldKind::Time { span, future, .. }) =
            sample.clock.map(|clock| &fields[clock].kind)
        {
            if future.0 > 0.0 {
                return Err(build_error_mapper(entity, "clock")(msg!("future-not-live")));
            }
            sample.span_ms = (span * 1000.0) as i64;
        }
        sample.identity = resolve_identity_columns(entity, &empty_table)?;
        sample.table = Rc::new(
            sample
                .build_generator()
                .generate_table(row_count, &sample.identity)
                .map_err(build_error_mapper(entity, "identity"))?,
        );
        Ok(sample)
    }

    fn from_table(
        entity: &Entity,
        source_table: &ColumnTable,
        start_ms: i64,
    ) -> Result<Self, Diagnostic> {
        let mut table = split::select_entity_rows(entity, source_table)
            .map_err(build_error_mapper(entity, "match"))?;
        for (name, requested_type) in &entity.types {
            let build_diagnostic = |message| {
                Diagnostic::new(
                    entity.get_path().join(schema::entity::TYPES.key).join(name),
                    message,
                )
            };
            let column = table.require_column(name).map_err(build_diagnostic)?;
            table.columns[column] = infer::convert_column(&table.columns[column], requested_type)
                .map_err(build_diagnostic)?;
            table.notices.retain(|(column_name, _)| {
                column_name.as_ref() != Some(&table.columns[column].name)
            });
        }
        let weight_column = entity
            .weight
            .as_ref()
            .map(|name| table.require_column(name))
            .transpose()
            .map_err(build_error_mapper(entity, "weight"))?;
        let weight_column = weight_column.or(table.find_column(SAMPLE_WEIGHT));
        table.notices.retain(|(column_name, _)| {
            column_name
                .as_ref()
                .is_none_or(|column_name| Some(column_name) != entity.weight.as_ref())
        });
        let weights = weight_column
            .map(|column| read_weights(&table, column))
            .transpose()
            .map_err(build_error_mapper(entity, "weight"))?;
        let weights = table.combine_weights(weights);
        let sample_count = weights
            .as_ref()
            .map_or(table.row_count as f64, |weights| weights.iter().sum());
        let mut sample = Self::new_empty(
            entity,
            entity.count.map_or(sample_count, |count| count as f64),
            start_ms,
        );
        sample.clock = resolve_clock_column(entity, &table, table.infer_clock_column())?;
        let clock = sample.clock.map(|clock| &table.columns[clock]);
        if let Some((clock, (first, last))) =
            clock.and_then(|clock| Some((clock, clock.compute_time_range()?)))
        {
            sample.end_ms = last + clock.style.step;
            sample.span_ms = sample.end_ms - first;
        }
        sample.time_dependences = table
            .columns
            .iter()
            .map(|column| TimeDependence::from_column(column, clock))
            .collect();
        sample.identity = resolve_identity_columns(entity, &table)?;
        Ok(Self {
            table: Rc::new(table),
            weights,
            weight_column,
            ..sample
        })
    }
}
