//! Determines when a placeholder's value changes as rows are inserted. It renders probe rows, so it
//! works for any template.

use super::Placeholder;
use crate::data::{ColumnType, FieldValue, Random, Sample, TimeDependence, compare_numbers};
use keyheat_units::FieldId;
use std::borrow::Cow;
use std::cmp::Ordering;

/// The unit of a `position` in a stream of rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StreamAxis {
    /// Seconds since the start of the run, with `rate` rows inserted per second.
    Live { rate: f64 },
    /// The number of stored rows processed, in file order.
    Stored,
}

pub struct RolloverSchedule<'a> {
    pub(crate) sample: &'a Sample,
    pub(crate) axis: StreamAxis,
}

impl<'a> RolloverSchedule<'a> {
    /// Creates a schedule in which time advances and no rows are inserted.
    pub fn from_clock(sample: &'a Sample) -> Self {
        Self {
            sample,
            axis: StreamAxis::Live { rate: 0.0 },
        }
    }

    /// Returns the position resolution, and the search horizon beyond which a placeholder is
    /// treated as constant.
    fn get_search_bounds(&self) -> (f64, f64) {
        match self.axis {
            StreamAxis::Live { .. } => (0.001, 800.0 * 86_400.0),
            StreamAxis::Stored => (1.0, self.sample.count.0),
        }
    }

    /// Returns how `field` changes with time. A time that does not follow the clock is rendered as
    /// if it did, so that a range of it can be planned.
    fn get_time_dependence(&self, field: FieldId) -> Cow<'_, TimeDependence> {
        let column = &self.sample.table.columns[field];
        match &self.sample.time_dependences[field] {
            TimeDependence::Independent if column.kind == ColumnType::Time => {
                Cow::Owned(TimeDependence::Clock(column.style.clone()))
            }
            time_dependence => Cow::Borrowed(time_dependence),
        }
    }

    fn get_field_value(
        &self,
        field: FieldId,
        position: f64,
        random: &mut Random,
    ) -> FieldValue<'_> {
        let sample = self.sample;
        let progress = (position / self.sample.count.0).clamp(0.0, 1.0);
        match self.axis {
            // Offset by half a step, so that rounding cannot move the position across a boundary.
            StreamAxis::Live { rate } => self.get_time_dependence(field).generate_value(
                sample.get_live_insertion_point(position + 0.0005, rate),
                random,
            ),
            StreamAxis::Stored if sample.is_generated() => sample.time_dependences[field]
                .generate_value(
                    sample
                        .build_generator()
                        .get_insertion_point(progress + 0.5 / sample.count.0),
                    random,
                ),
            StreamAxis::Stored => sample.table.columns[field].get_value(
                ((progress * sample.table.row_count as f64) as usize)
                    .min(sample.table.row_count - 1),
            ),
        }
    }

    fn render_seeded_placeholder(
        &self,
        placeholder: &Placeholder,
        position: f64,
        seed: u64,
    ) -> String {
        placeholder
            .field
            .and_then(|field| {
                placeholder.render_value(self.get_field_value(
                    field,
                    position,
                    &mut Random::new(seed),
                ))
            })
            .unwrap_or_default()
    }

    pub fn render_placeholder(&self, placeholder: &Placeholder, position: f64) -> String {
        self.render_seeded_placeholder(placeholder, position, 0)
    }

    pub(crate) fn render_placeholders(
        &self,
        placeholders: &[&Placeholder],
        position: f64,
    ) -> Vec<String> {
        placeholders
            .iter()
            .map(|placeholder| self.render_placeholder(placeholder, position))
            .collect()
    }

    /// Returns the first position after `position` at which the placeholder's value differs, or
    /// infinity if there is none.
    pub(crate) fn find_next_change(&self, placeholder: &Placeholder, position: f64) -> f64 {
        let (step, horizon) = self.get_search_bounds();
        let initial_text = self.render_placeholder(placeholder, position);
        let start_step = (position / step).round();
        let has_changed = |steps: f64| {
            self.render_placeholder(placeholder, (start_step + steps) * step) != initial_text
        };
        let mut upper = 1.0;
        while !has_changed(upper) {
            upper *= 2.0;
            if upper * step > 2.0 * horizon {
                return f64::INFINITY;
            }
        }
        let mut lower = (upper / 2.0).floor();
        while upper - lower > 1.0 {
            let middle = ((lower + upper) / 2.0).floor();
            *(if has_changed(middle) {
                &mut upper
            } else {
                &mut lower
            }) = middle;
        }
        (start_step + upper) / (1.0 / step)
    }

    /// Returns the interval between value changes: zero if rows inserted at the same position
    /// differ, infinity if the value changes at most once.
    pub(crate) fn compute_period(&self, placeholder: &Placeholder) -> f64 {
        let initial_text = self.render_placeholder(placeholder, 0.0);
        if (1..24)
            .any(|seed| self.render_seeded_placeholder(placeholder, 0.0, seed) != initial_text)
        {
            return 0.0;
        }
        let first_change = self.find_next_change(placeholder, 0.0);
        if first_change.is_finite() {
            self.find_next_change(placeholder, first_change) - first_change
        } else {
            first_change
        }
    }

    /// Whether the value of `placeholder` is monotonic over positions `0..=interval`. Writes then
    /// target one end of any key range, so a partition split cannot distribute them.
    pub(crate) fn is_monotonic(&self, placeholder: &Placeholder, interval: f64) -> bool {
        const PROBE_COUNT: u64 = 40;
        let texts: Vec<String> = (0..=PROBE_COUNT)
            .map(|index| {
                self.render_seeded_placeholder(
                    placeholder,
                    interval * index as f64 / PROBE_COUNT as f64,
                    index,
                )
            })
            .collect();
        let compare_pair = |pair: &[String]| {
            if placeholder.is_number_key {
                compare_numbers(&pair[0], &pair[1])
            } else {
                pair[0].cmp(&pair[1])
            }
        };
        let count_pairs = |expected: Ordering| {
            texts
                .windows(2)
                .filter(|pair| compare_pair(pair) == expected)
                .count()
        };
        let increase_count = count_pairs(Ordering::Less);
        let decrease_count = count_pairs(Ordering::Greater);
        increase_count.max(decrease_count) > 0
            && increase_count.min(decrease_count) * 10 <= increase_count.max(decrease_count)
    }
}
