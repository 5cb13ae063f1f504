//! An entity's sample rows.

mod construction;
mod sizes;

use super::generate::RowGenerator;
use super::{
    Column, ColumnBuilder, ColumnTable, FieldDistribution, FieldModel, InsertionPoint, Random,
    SAMPLE_WEIGHT, SizeDistribution, TimeDependence,
};
use keyheat_units::{Bytes, FieldId, ItemCount, Seconds};
use std::cell::OnceCell;
use std::rc::Rc;

/// An entity's sample rows, and the properties of the production items that they represent.
#[derive(Clone)]
pub struct Sample {
    pub name: String,
    pub table: Rc<ColumnTable>,
    /// The number of items stored in production at the start of the run.
    pub count: ItemCount,
    /// For each row, the number of items that it represents.
    pub weights: Option<Vec<f64>>,
    /// The mean of the entity's `size`.
    pub declared_size: Option<Bytes>,
    /// Set if `size` is a range.
    pub size_range: Option<SizeDistribution>,
    pub clock: Option<FieldId>,
    /// One entry per column.
    pub time_dependences: Vec<TimeDependence>,
    /// One entry per column of a generated entity; empty for a file.
    pub distributions: Vec<FieldDistribution>,
    /// One entry per column of a generated entity with a ref, a lookup or a presence condition;
    /// otherwise empty.
    pub models: Vec<Rc<FieldModel>>,
    pub identity: Vec<FieldId>,
    pub start_ms: i64,
    /// The stored rows were created in the `span_ms` before `end_ms`. For a file, `end_ms` is its
    /// latest timestamp plus one clock step.
    pub end_ms: i64,
    pub span_ms: i64,
    weight_column: Option<FieldId>,
    row_sizes: OnceCell<Rc<Vec<u32>>>,
    /// Each row's size in bytes under `size_range`.
    drawn_sizes: OnceCell<Rc<[f64]>>,
    pinned_rows: Vec<u64>,
}

impl Sample {
    /// Returns this base sample with its refs, lookups and presence conditions resolved.
    pub(super) fn with_related_fields(
        &self,
        mut table: ColumnTable,
        distributions: Vec<FieldDistribution>,
        models: Vec<Rc<FieldModel>>,
    ) -> Self {
        table.notices.clone_from(&self.table.notices);
        Self {
            table: Rc::new(table),
            distributions,
            models,
            row_sizes: OnceCell::new(),
            ..self.clone()
        }
    }

    /// Returns this sample of a file with `columns` after its own.
    pub(super) fn with_added_columns(&self, columns: Vec<Column>) -> Self {
        let mut sample = self.clone();
        sample.row_sizes = OnceCell::new();
        let table = Rc::make_mut(&mut sample.table);
        for column in columns {
            if let Some(sizes) = table.sizes.as_mut().filter(|_| !table.has_object_sizes) {
                column.add_sizes(Rc::make_mut(sizes).as_mut_slice());
            }
            table.columns.push(column);
            sample.time_dependences.push(TimeDependence::Independent);
        }
        sample
    }

    /// Whether the entity is generated, and has a ref, a lookup or a presence condition.
    pub(crate) fn has_dependent_fields(&self) -> bool {
        !self.models.is_empty()
    }

    pub(crate) fn build_generator(&self) -> RowGenerator<'_> {
        let distributions = &self.distributions;
        let count = (self.count.0 as u64).max(1);
        RowGenerator {
            entity: &self.name,
            distributions,
            count,
            clock: self.clock,
            start_ms: self.end_ms,
            span_ms: self.span_ms,
            pinned_rows: &self.pinned_rows,
        }
    }

    /// Returns a table of `rows`. Time-dependent values are regenerated for each index at which
    /// `insertion_point` returns `Some`.
    pub(crate) fn copy_rows_at_times(
        &self,
        rows: &[usize],
        insertion_point: impl Fn(usize) -> Option<InsertionPoint>,
    ) -> ColumnTable {
        let mut random = Random::new(0);
        let column = |(column, time_dependence): (&Column, &TimeDependence)| {
            let value = |(index, row): (usize, &usize)| match insertion_point(index)
                .filter(|_| *time_dependence != TimeDependence::Independent)
            {
                Some(insertion_point) => {
                    time_dependence.generate_value(insertion_point, &mut random)
                }
                None => column.get_value(*row),
            };
            ColumnBuilder::collect_column(column, rows.iter().enumerate().map(value))
        };
        ColumnTable::from_columns(
            self.table
                .columns
                .iter()
                .zip(&self.time_dependences)
                .map(column)
                .collect(),
        )
    }

    /// Returns a sample of the same population with at most `max_rows` rows, for evaluating many
    /// designs quickly.
    pub fn to_subsample(&self, max_rows: usize) -> Self {
        let mut random = Random::new(0);
        let rows: Vec<usize> = (0..max_rows)
            .map(|index| {
                (random.draw_stratified_quantile(index, max_rows) * self.table.row_count as f64)
                    as usize
            })
            .collect();
        let rows: Vec<usize> = rows
            .chunk_by(|left, right| left == right)
            .map(|duplicates| duplicates[0])
            .collect();
        let row_sizes = OnceCell::from(Rc::new(
            rows.iter()
                .map(|row| self.row_sizes()[*row])
                .collect::<Vec<_>>(),
        ));
        let weights = self
            .weights
            .as_ref()
            .map(|weights| rows.iter().map(|row| weights[*row]).collect());
        Self {
            table: Rc::new(self.copy_rows_at_times(&rows, |_| None)),
            row_sizes,
            drawn_sizes: OnceCell::new(),
            weights,
            ..self.clone()
        }
    }

    pub fn is_generated(&self) -> bool {
        !self.distributions.is_empty()
    }

    /// Whether the sample contains every stored item, or has exact `weights`.
    pub fn is_complete(&self) -> bool {
        self.weights.is_some() || self.count.0 <= self.table.row_count as f64
    }

    /// Whether `weights` are inverse sampling rates, so that a row represents other items like it,
    /// and not copies of itself. `SAMPLE_WEIGHT` can include a source's own weights, which outliers
    /// reveal.
    pub(crate) fn has_sampling_weights(&self) -> bool {
        const MAX_WEIGHT_RATIO: f64 = 2.0;
        const MAX_ROW_FRACTION: f64 = 0.01;
        let is_from_sampling = self
            .weight_column
            .is_none_or(|column| self.table.columns[column].name == SAMPLE_WEIGHT);
        let Some(weights) = self.weights.as_ref().filter(|_| is_from_sampling) else {
            return false;
        };
        let total = self.compute_total_weight();
        let mean_per_item = weights.iter().map(|weight| weight * weight).sum::<f64>() / total;
        let max_weight = weights.iter().copied().fold(0.0, f64::max);
        total > weights.len() as f64
            && max_weight <= (MAX_WEIGHT_RATIO * mean_per_item).min(MAX_ROW_FRACTION * total)
    }

    /// Returns the creation time span of the stored rows in seconds.
    pub fn get_span_seconds(&self) -> Seconds {
        Seconds(self.span_ms as f64 / 1000.0)
    }

    pub fn has_timestamp(&self) -> bool {
        self.time_dependences
            .iter()
            .any(TimeDependence::has_timestamp)
    }

    /// Returns the insertion point `seconds` into the run, when `rate` rows are inserted per
    /// second.
    pub(crate) fn get_live_insertion_point(&self, seconds: f64, rate: f64) -> InsertionPoint {
        let stored_count = if self.is_generated() {
            self.count.0
        } else {
            self.table.row_count as f64
        };
        InsertionPoint {
            ms: self.start_ms + (seconds * 1000.0).floor() as i64,
            row: (stored_count + seconds * rate).clamp(0.0, 4e18) as u64,
        }
    }

    /// Returns the sum of `values`, one per row, each multiplied by its row's weight.
    pub(crate) fn compute_weighted_sum(&self, values: &[u32]) -> f64 {
        match &self.weights {
            Some(weights) => values
                .iter()
                .zip(weights)
                .map(|(value, weight)| weight * f64::from(*value))
                .sum(),
            None => keyheat_columns::compute_sum(values) as f64,
        }
    }

    /// Returns the sum of the row weights.
    pub(crate) fn compute_total_weight(&self) -> f64 {
        self.weights
            .as_ref()
            .map_or(self.table.row_count as f64, |weights| weights.iter().sum())
    }

    pub(crate) fn get_weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }
}
