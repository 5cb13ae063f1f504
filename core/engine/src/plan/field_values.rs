//! The cumulative distribution of a time or number field.

use crate::data::{FieldDistribution, InsertionPoint, Random};
use crate::keys::Population;
use keyheat_columns::sorting::StableSort;
use keyheat_scenario::FieldKind;
use keyheat_units::FieldId;
use std::rc::Rc;

/// The maximum number of sample rows from which a distribution is estimated.
const MAX_SAMPLED_ROWS: usize = 8192;
/// The number of bisections that locate a quantile to the precision of an `f64`.
const BISECTION_COUNT: usize = 52;

/// The present values of a field: numbers, or seconds after the time of a request.
#[derive(Clone)]
pub enum FieldValues<'a> {
    Uniform {
        start: f64,
        end: f64,
    },
    /// A generated number.
    Declared(&'a FieldDistribution),
    /// Values in ascending order, each with the total weight up to and including it.
    Sampled(Rc<[(f64, f64)]>),
}

fn get_quantile_value(distribution: &FieldDistribution, quantile: f64) -> f64 {
    let insertion_point = InsertionPoint { ms: 0, row: 0 };
    let value = distribution.draw_value(quantile, insertion_point, &mut Random::new(0));
    value.to_integer().unwrap_or(0) as f64
}

impl<'a> FieldValues<'a> {
    pub(crate) fn new(population: &'a Population, field: FieldId, is_time: bool) -> Self {
        let sample = &population.sample;
        let distribution = sample.distributions.get(field.index());
        let (start, end) = match distribution.map(|source| (source, &source.field.kind)) {
            Some((_, FieldKind::Time { span, future, .. })) => (-span, future.0),
            _ if is_time && population.is_creation_time(field) => {
                (-sample.get_span_seconds().0, 0.0)
            }
            Some((_, FieldKind::Sequence { .. })) => (1.0, sample.count.0 + 1.0),
            Some((distribution, FieldKind::Number { .. })) => return Self::Declared(distribution),
            _ => return Self::from_rows(population, field, is_time),
        };
        Self::Uniform { start, end }
    }

    fn from_rows(population: &Population, field: FieldId, is_time: bool) -> Self {
        let sample = &population.sample;
        let column = &sample.table.columns[field];
        let read_row = |row: usize| {
            let value = if is_time {
                (column.get_time_ms(row)? - sample.end_ms) as f64 / 1000.0
            } else {
                column.get_text(row)?.parse().ok()?
            };
            Some((value, sample.get_weight(row)))
        };
        let row_count = sample.table.row_count;
        let rows = (0..row_count).step_by(row_count.div_ceil(MAX_SAMPLED_ROWS).max(1));
        let mut values: Vec<(f64, f64)> = rows.filter_map(read_row).collect();
        values.stable_sort_by(|left, right| left.0.total_cmp(&right.0));
        for index in 1..values.len() {
            values[index].1 += values[index - 1].1;
        }
        Self::Sampled(values.into())
    }

    /// Returns the lowest and the highest value.
    pub(crate) fn get_extent(&self) -> (f64, f64) {
        match self {
            Self::Uniform { start, end } => (*start, *end),
            Self::Declared(distribution) => (
                get_quantile_value(distribution, 0.0),
                get_quantile_value(distribution, 1.0 - f64::EPSILON),
            ),
            Self::Sampled(values) => (values.first().zip(values.last()))
                .map_or((0.0, 0.0), |(first, last)| (first.0, last.0)),
        }
    }

    /// Returns the fraction of the values that are less than `bound`.
    pub(crate) fn get_fraction_below(&self, bound: f64) -> f64 {
        match self {
            Self::Uniform { start, end } => ((bound - start) / (end - start)).clamp(0.0, 1.0),
            Self::Declared(distribution) => {
                let mut fraction = 0.0;
                let mut width = 1.0;
                for _ in 0..BISECTION_COUNT {
                    width /= 2.0;
                    if get_quantile_value(distribution, fraction + width) < bound {
                        fraction += width;
                    }
                }
                fraction
            }
            Self::Sampled(values) => {
                let count = values.partition_point(|(value, _)| *value < bound);
                let get_weight = |values: &[(f64, f64)]| values.last().map_or(0.0, |last| last.1);
                get_weight(&values[..count]) / get_weight(values).max(f64::MIN_POSITIVE)
            }
        }
    }

    pub(crate) fn get_interval_fraction(&self, (start, end): (f64, f64)) -> f64 {
        (self.get_fraction_below(end) - self.get_fraction_below(start)).max(0.0)
    }
}
