//! Generates the stored rows of a synthetic entity, oldest first.

use super::{
    Column, ColumnBuilder, ColumnTable, ColumnType, Dictionary, FieldDistribution, FieldValue,
    InsertionPoint, Random, StringPool, TimeDependence,
};
use foldhash::{HashSet, HashSetExt};
use keyheat_messages::Message;
use keyheat_messages::msg;
use keyheat_scenario::FieldKind;
use keyheat_units::FieldId;

/// The base number of draws allowed for generating distinct identity values.
const BASE_IDENTITY_ATTEMPTS: usize = 1000;

pub struct RowGenerator<'a> {
    pub(crate) entity: &'a str,
    pub(crate) distributions: &'a [FieldDistribution],
    pub(crate) count: u64,
    pub(crate) clock: Option<FieldId>,
    pub(crate) start_ms: i64,
    /// The time span in milliseconds over which the stored rows were created.
    pub(crate) span_ms: i64,
    /// The ascending rows that a sample must contain, as far as it has room.
    pub(crate) pinned_rows: &'a [u64],
}

/// Puts each of `pinned_rows` in the ascending `rows`, in place of the nearest one that is not
/// pinned.
fn pin_rows(rows: &mut [u64], pinned_rows: &[u64]) {
    let is_replaceable = |row: &u64| pinned_rows.binary_search(row).is_err();
    for pinned_row in pinned_rows {
        let Err(index) = rows.binary_search(pinned_row) else {
            continue;
        };
        if let Some(offset) = rows[index..].iter().position(is_replaceable) {
            rows[index..=index + offset].rotate_right(1);
            rows[index] = *pinned_row;
        } else if let Some(replaced) = rows[..index].iter().rposition(is_replaceable) {
            rows[replaced..index].rotate_left(1);
            rows[index - 1] = *pinned_row;
        }
    }
}

impl RowGenerator<'_> {
    /// Returns the insertion point of the stored row at `progress`, from 0 (oldest) to 1 (newest).
    pub(crate) fn get_insertion_point(&self, progress: f64) -> InsertionPoint {
        let ms = self.start_ms - self.span_ms
            + ((progress * self.span_ms as f64) as i64).min(self.span_ms - 1);
        InsertionPoint {
            ms,
            row: ((progress * self.count as f64) as u64).min(self.count - 1),
        }
    }

    /// Returns the insertion point of `field` in `row`. A time field other than the clock is drawn
    /// at `quantile` of its `span` and `future`, independently of `row.ms`.
    pub(crate) fn get_field_insertion_point(
        &self,
        field: FieldId,
        row: InsertionPoint,
        quantile: f64,
    ) -> InsertionPoint {
        match self.distributions[field].field.kind {
            FieldKind::Time { span, future, .. } if self.clock != Some(field) => InsertionPoint {
                ms: self.start_ms + (future.0 * 1000.0) as i64
                    - 1
                    - (quantile * ((span + future.0) * 1000.0 - 1.0)) as i64,
                ..row
            },
            _ => row,
        }
    }

    pub(super) fn draw_value(
        &self,
        field: FieldId,
        quantile: f64,
        row: InsertionPoint,
        random: &mut Random,
    ) -> FieldValue<'static> {
        let distribution = &self.distributions[field];
        if distribution.field.missing > 0.0 && random.next_f64() < distribution.field.missing {
            return FieldValue::Missing;
        }
        distribution.draw_value(
            quantile,
            self.get_field_insertion_point(field, row, quantile),
            random,
        )
    }

    fn create_random_stream(&self, field: FieldId) -> Random {
        Random::from_name(&format!(
            "{}.{}",
            self.entity, self.distributions[field].field.name
        ))
    }

    fn finish_column(&self, field: FieldId, builder: ColumnBuilder) -> Column {
        let mut column = builder.into_column(self.distributions[field].kind);
        if let TimeDependence::Clock(style) = &self.distributions[field].time_dependence {
            column.style = style.clone();
        }
        column
    }

    fn generate_column(&self, field: FieldId, insertion_points: &[InsertionPoint]) -> Column {
        let distribution = &self.distributions[field];
        let row_count = insertion_points.len();
        let mut random = self.create_random_stream(field);
        // A low-cardinality field is stratified, so that its declared fractions are exact.
        let is_stratified = matches!(distribution.field.kind, FieldKind::Choice { .. })
            || distribution
                .get_cardinality()
                .is_some_and(|values| values * 16.0 <= row_count as f64);
        let mut quantiles: Vec<f64> = (0..row_count)
            .map(|row| {
                if is_stratified {
                    (row as f64 + 0.5) / row_count as f64
                } else {
                    random.next_f64()
                }
            })
            .collect();
        if is_stratified {
            random.shuffle_slice(&mut quantiles);
        }
        let values = insertion_points
            .iter()
            .zip(quantiles)
            .map(|(insertion_point, quantile)| {
                self.draw_value(field, quantile, *insertion_point, &mut random)
            });
        if distribution.kind != ColumnType::Time && !is_stratified {
            // Batch dictionary encoding is faster for high-cardinality columns.
            let mut texts = StringPool::default();
            let mut codes: Vec<u32> = values
                .map(|value| value.into_text().map_or(0, |text| texts.push(&text)))
                .collect();
            let texts = Dictionary::from_strings(texts, &mut codes).strings;
            return Column::new(
                distribution.field.name.clone(),
                distribution.kind,
                codes,
                texts,
            );
        }
        let mut builder = ColumnBuilder::new(&distribution.field.name);
        values.for_each(|value| builder.push_value(value));
        self.finish_column(field, builder)
    }

    /// Generates the `identity` columns together, redrawing until each row is distinct.
    fn generate_identity_columns(
        &self,
        identity: &[FieldId],
        insertion_points: &[InsertionPoint],
    ) -> Result<Vec<Column>, Message> {
        let cardinality: Option<f64> = identity
            .iter()
            .map(|field| self.distributions[*field].get_cardinality())
            .product();
        if cardinality.is_some_and(|cardinality| cardinality < self.count as f64) {
            return Err(msg!("identity-too-narrow", count = self.count));
        }
        let mut random = self.create_random_stream(identity[0]);
        let mut builders: Vec<ColumnBuilder> = identity
            .iter()
            .map(|field| ColumnBuilder::new(&self.distributions[*field].field.name))
            .collect();
        let mut seen: HashSet<Vec<String>> = HashSet::with_capacity(insertion_points.len());
        // When the row count approaches the cardinality, drawing an unused combination requires
        // about one attempt per existing row.
        let mut remaining_attempts = BASE_IDENTITY_ATTEMPTS + 40 * insertion_points.len();
        for insertion_point in insertion_points {
            let values = loop {
                remaining_attempts = remaining_attempts
                    .checked_sub(1)
                    .ok_or_else(|| msg!("identity-too-narrow", count = self.count))?;
                let values: Vec<FieldValue> = identity
                    .iter()
                    .map(|field| {
                        self.draw_value(*field, random.next_f64(), *insertion_point, &mut random)
                    })
                    .collect();
                if seen.insert(
                    values
                        .iter()
                        .map(|value| value.clone().into_text().unwrap_or_default().into_owned())
                        .collect(),
                ) {
                    break values;
                }
            };
            builders
                .iter_mut()
                .zip(values)
                .for_each(|(builder, value)| builder.push_value(value));
        }
        Ok(identity
            .iter()
            .zip(builders)
            .map(|(field, builder)| self.finish_column(*field, builder))
            .collect())
    }

    /// Returns the insertion points of a sample of `row_count` rows, oldest first.
    pub(super) fn list_insertion_points(&self, row_count: usize) -> Vec<InsertionPoint> {
        let mut random = Random::from_name(self.entity);
        let draw_insertion_point = |row: usize| {
            // Integer stratum bounds ensure that a sampled sequence has no duplicates.
            let bound =
                |row: usize| (row as u128 * u128::from(self.count) / row_count as u128) as u64;
            let first = bound(row);
            InsertionPoint {
                row: first + random.draw_bounded_integer(bound(row + 1) - first),
                ..self.get_insertion_point(random.draw_stratified_quantile(row, row_count))
            }
        };
        let mut points: Vec<InsertionPoint> = (0..row_count).map(draw_insertion_point).collect();
        if !self.pinned_rows.is_empty() {
            let mut rows: Vec<u64> = points.iter().map(|point| point.row).collect();
            pin_rows(&mut rows, self.pinned_rows);
            points
                .iter_mut()
                .zip(rows)
                .for_each(|(point, row)| point.row = row);
        }
        points
    }

    pub(crate) fn generate_table(
        &self,
        row_count: usize,
        identity: &[FieldId],
    ) -> Result<ColumnTable, Message> {
        let insertion_points = self.list_insertion_points(row_count);
        let identity_columns = if identity.is_empty() {
            Vec::new()
        } else {
            self.generate_identity_columns(identity, &insertion_points)?
        };
        let build_column = |field: FieldId| match identity
            .iter()
            .position(|identity_field| *identity_field == field)
        {
            Some(index) => identity_columns[index].clone(),
            None => self.generate_column(field, &insertion_points),
        };
        Ok(ColumnTable::from_columns(
            FieldId::iter_all(self.distributions.len())
                .map(build_column)
                .collect(),
        ))
    }
}
