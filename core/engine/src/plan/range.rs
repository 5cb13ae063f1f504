//! A read's range of times or numbers: and its bounds as field values.

use super::field_values::FieldValues;
use crate::data::{ColumnType, FieldValue, Sample, TimeDependence, ids};
use crate::keys::{Placeholder, Population};
use keyheat_messages::msg;
use keyheat_scenario::schema::{range, traffic};
use keyheat_scenario::{AccessPattern, Diagnostic, RangeBounds};
use keyheat_units::{FieldId, Seconds};

/// A read's `range`, or its `within` as a range that has only `from`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RangeCondition {
    pub field: FieldId,
    pub bounds: RangeBounds,
    /// Every value of the field is a multiple of this: seconds for a time, 1 for an integer, and 0
    /// if unknown. The inclusive bounds are `from` rounded up to it, and `to` rounded up minus it.
    pub step: f64,
}

impl RangeCondition {
    pub(super) fn from_access_pattern(
        population: &Population,
        read: &AccessPattern,
    ) -> Result<Option<Self>, Diagnostic> {
        let sample = &population.sample;
        let (field, bounds) = match (&read.range, read.within.zip(population.find_time_field())) {
            (Some(field_range), _) => {
                let path = read.path.join(traffic::RANGE.key).join(range::FIELD.key);
                let name = &field_range.field;
                let field = population.resolve_field(name, &path)?;
                let kind = sample.table.columns[field].kind;
                let is_time = kind == ColumnType::Time || population.is_creation_time(field);
                let cause = match (field_range.bounds.is_time(), is_time, kind) {
                    (true, true, _) | (false, _, ColumnType::Number) => None,
                    (false, true, _) => Some(msg!("range-needs-offsets", field = name)),
                    (true, _, ColumnType::Number) => {
                        Some(msg!("range-needs-numbers", field = name))
                    }
                    _ => Some(msg!("range-not-ordered", field = name)),
                };
                if let Some(cause) = cause {
                    return Err(Diagnostic::new(path, cause));
                }
                (field, field_range.bounds)
            }
            (None, Some((within, field))) => {
                let from = Some(Seconds(-within));
                (field, RangeBounds::Time { from, to: None })
            }
            (None, None) => return Ok(None),
        };
        let step = if bounds.is_time() {
            population.get_time_step_ms(field) as f64 / 1000.0
        } else {
            f64::from(sample.is_generated())
        };
        Ok(Some(Self {
            field,
            bounds,
            step,
        }))
    }

    /// Returns the lowest and the highest value in the range, for a request at the scenario's
    /// start: milliseconds since the Unix epoch for a time. If `step` is 0, the highest is `to`.
    pub fn get_inclusive_bounds(&self, sample: &Sample) -> [Option<f64>; 2] {
        let (origin, scale) = match self.bounds {
            RangeBounds::Time { .. } => (sample.start_ms as f64, 1000.0),
            RangeBounds::Number { .. } => (0.0, 1.0),
        };
        let step = (self.step * scale).round();
        let round_up = |bound: f64| match origin + bound * scale {
            value if step > 0.0 => (value / step).ceil() * step,
            value => value,
        };
        let [from, to] = self.bounds.to_array();
        [from.map(round_up), to.map(|to| round_up(to) - step)]
    }

    /// Whether the value of the sample's `row` is in the self.
    pub(crate) fn contains_row(&self, sample: &Sample, row: usize) -> bool {
        let column = &sample.table.columns[self.field];
        let (start, end) = self.bounds.to_interval();
        let value = match column.get_value(row) {
            FieldValue::Missing => None,
            FieldValue::Time(ms, _) => Some((ms - sample.end_ms) as f64 / 1000.0),
            value if self.bounds.is_time() => {
                // A time-ordered id sorts like its creation time.
                let placeholder = Placeholder::from_field(&sample.table, self.field);
                let [lowest, highest] = self.render_bounds(sample, &placeholder);
                let compare = |bound: String| value.compare_values(&FieldValue::from_string(bound));
                return lowest.is_none_or(|bound| compare(bound).is_ge())
                    && highest.is_none_or(|bound| compare(bound).is_le());
            }
            value => value.into_text().and_then(|text| text.parse().ok()),
        };
        value.is_some_and(|value| (start..end).contains(&value))
    }

    /// Renders `placeholder` for each of `get_inclusive_bounds`.
    pub fn render_bounds(&self, sample: &Sample, placeholder: &Placeholder) -> [Option<String>; 2] {
        let [lowest, highest] = self.get_inclusive_bounds(sample);
        [(lowest, 0), (highest, u128::MAX)].map(|(bound, random_bits)| {
            if self.bounds.is_time() {
                render_time(sample, placeholder, bound? as i64, random_bits)
            } else {
                render_number(placeholder, bound?)
            }
        })
    }
}

/// Renders a time `placeholder` at `ms` since the Unix epoch. `random_bits` is the random component
/// of a time-ordered id.
pub(crate) fn render_time(
    sample: &Sample,
    placeholder: &Placeholder,
    ms: i64,
    random_bits: u128,
) -> Option<String> {
    let field = placeholder.field?;
    placeholder.render_value(match sample.time_dependences[field] {
        TimeDependence::TimeOrderedId(id_format) => ids::build_id(id_format, ms, random_bits),
        _ => FieldValue::Time(
            ms,
            sample.table.columns[field]
                .style
                .format_timestamp(ms)
                .into(),
        ),
    })
}

pub(crate) fn render_number(placeholder: &Placeholder, number: f64) -> Option<String> {
    placeholder.render_value(if number.fract() == 0.0 {
        FieldValue::Int(number as i64)
    } else {
        FieldValue::Decimal(number.to_string().into())
    })
}

/// Replaces a `range` on the clock that has only a past `from` with the equivalent `within`.
pub(crate) fn simplify_range(population: &Population, read: &mut AccessPattern) {
    let Some(range) = &read.range else { return };
    if let RangeBounds::Time {
        from: Some(from),
        to: None,
    } = range.bounds
        && let Some(field) = population.sample.table.find_column(&range.field)
        && from.0 < 0.0
        && population.find_time_field() == Some(field)
        && FieldValues::new(population, field, true).get_extent().1 == 0.0
    {
        read.within = Some(-from.0);
        read.range = None;
    }
}
