//! Determines whether a key's placeholders preserve a field's value or its chronological order.
//! Each property is tested by rendering probe values, so the test applies to any chain of
//! functions.

use super::Population;
use super::cache_keys::TimeOrderKey;
use crate::data::{ColumnType, FieldDistribution, FieldValue, NO_TIME, TimeDependence};
use crate::keys::{
    KeyTemplate, Placeholder, RolloverSchedule, TemplateFunction, TemplateSegment,
    list_placeholder_ids,
};
use foldhash::{HashSet, HashSetExt};
use keyheat_scenario::FieldKind;
use keyheat_scenario::quantity::{DAY, HOUR};
use keyheat_units::{FieldId, Fraction, Seconds};
use std::cmp::Ordering;

const DAY_MS: i64 = 86_400_000;
/// A column of timestamps is a date field if it has at least this many values, all at midnight UTC.
const MIN_DATE_COUNT: usize = 8;
/// The clock and calendar cycles, each as its possible durations in seconds.
const CALENDAR_CYCLES: [&[f64]; 7] = [
    &[60.0],
    &[HOUR],
    &[12.0 * HOUR],
    &[DAY],
    &[7.0 * DAY],
    &[30.0 * DAY, 31.0 * DAY, 29.0 * DAY, 28.0 * DAY],
    &[365.0 * DAY, 366.0 * DAY],
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeOrder {
    Ascending,
    Descending,
}

/// Returns ascending offsets in seconds from midnight, around each boundary at which a timestamp
/// component increases its digit count or wraps around.
fn list_calendar_boundaries() -> impl Iterator<Item = f64> {
    let seconds = [0.0, 9.0, 10.0, 59.0, 60.0, 540.0, 600.0, 3540.0];
    let hours = (1..48).map(|hour| f64::from(hour) * HOUR);
    let days = (2..40)
        .chain((40..400).step_by(14))
        .map(|day| f64::from(day) * DAY);
    seconds.into_iter().chain(hours).chain(days)
}

impl Population {
    /// Returns the field that a read's time range applies to.
    pub fn find_time_field(&self) -> Option<FieldId> {
        let time_dependences = &self.sample.time_dependences;
        let find_first_clock = || {
            time_dependences
                .iter()
                .position(|time_dependence| matches!(time_dependence, TimeDependence::Clock(_)))
                .map(FieldId::new)
        };
        self.sample.clock.or_else(find_first_clock).or_else(|| {
            time_dependences
                .iter()
                .position(TimeDependence::has_timestamp)
                .map(FieldId::new)
        })
    }

    /// Whether `field` encodes the row's creation time: the clock field or a time-ordered id.
    pub fn is_creation_time(&self, field: FieldId) -> bool {
        match self.sample.time_dependences[field] {
            TimeDependence::TimeOrderedId(_) => true,
            TimeDependence::Clock(_) => self.find_time_field() == Some(field),
            _ => false,
        }
    }

    /// Returns the resolution of the time field `field`, in milliseconds.
    pub(crate) fn get_time_step_ms(&self, field: FieldId) -> i64 {
        if let Some(FieldKind::Time { step, .. }) = self
            .sample
            .distributions
            .get(field.index())
            .and_then(FieldDistribution::get_origin_kind)
        {
            return ((step * 1000.0) as i64).max(1);
        }
        let column = &self.sample.table.columns[field];
        let is_date = column.get_distinct_count() >= MIN_DATE_COUNT
            && column
                .times
                .iter()
                .skip(1)
                .all(|ms| *ms == NO_TIME || ms % DAY_MS == 0);
        column.style.step.max(if is_date { DAY_MS } else { 1 })
    }

    /// Whether the values of `placeholders` together determine the value of `field`, as `{due |
    /// day}` does for a date.
    pub fn is_lossless(&self, placeholders: &[&Placeholder], field: FieldId) -> bool {
        let mut placeholders: Vec<&Placeholder> = placeholders
            .iter()
            .copied()
            .filter(|placeholder| placeholder.field == Some(field))
            .collect();
        if placeholders
            .iter()
            .any(|placeholder| placeholder.is_injective())
        {
            return true;
        }
        // Probe values cannot exclude a collision in a truncated hash or a shard number.
        placeholders.retain(|placeholder| {
            !placeholder
                .functions
                .iter()
                .any(|step| step.discards_order() && !matches!(step, TemplateFunction::Last(_)))
        });
        if placeholders.is_empty() {
            return false;
        }
        let render = |value: &FieldValue| {
            placeholders
                .iter()
                .map(|placeholder| placeholder.render_value(value.clone()))
                .collect::<Vec<_>>()
        };
        let column = &self.sample.table.columns[field];
        if column.kind == ColumnType::Time {
            let step = self.get_time_step_ms(field);
            let render_time = |ms: i64| {
                render(&FieldValue::Time(
                    ms,
                    column.style.format_timestamp(ms).into(),
                ))
            };
            let cycles = CALENDAR_CYCLES
                .into_iter()
                .flatten()
                .map(|seconds| (seconds * 1000.0) as i64);
            let offsets = std::iter::once(step).chain(cycles.filter(|offset| offset % step == 0));
            let latest = self.sample.start_ms - self.sample.start_ms.rem_euclid(step);
            return (0..3).map(|index| latest - index * step).all(|ms| {
                let texts = render_time(ms);
                offsets
                    .clone()
                    .all(|offset| render_time(ms - offset) != texts)
            });
        }
        let mut seen = HashSet::new();
        self.sample
            .distributions
            .get(field.index())
            .is_some_and(|distribution| {
                distribution.get_unlisted_fraction() == 0.0
                    && distribution
                        .listed
                        .iter()
                        .all(|(value, _)| seen.insert(render(value)))
            })
    }

    /// Returns the sort order of `template` over time, among times for which `bucket_placeholders`
    /// have equal values. `None` if it is constant or not monotonic.
    pub fn get_time_order(
        &self,
        template: &KeyTemplate,
        bucket_placeholders: &[&Placeholder],
    ) -> Option<TimeOrder> {
        let key = TimeOrderKey {
            template: template.to_cache_key(),
            bucket_placeholder_ids: list_placeholder_ids(bucket_placeholders),
        };
        *self.time_orders.get_or_compute(&key, || {
            let schedule = RolloverSchedule::from_clock(&self.sample);
            let midnight = -(self.sample.start_ms.rem_euclid(DAY_MS) as f64) / 1000.0;
            let probe = |seconds: f64| {
                let key = template
                    .render_prefix(|placeholder| {
                        Some(schedule.render_placeholder(placeholder, midnight + seconds))
                    })
                    .0;
                (
                    schedule.render_placeholders(bucket_placeholders, midnight + seconds),
                    key,
                )
            };
            let probes: Vec<(Vec<String>, String)> =
                list_calendar_boundaries().map(probe).collect();
            let pairs = probes.windows(2).filter(|pair| pair[0].0 == pair[1].0);
            let orderings: Vec<Ordering> = pairs
                .map(|pair| template.compare_keys(&pair[0].1, &pair[1].1))
                .collect();
            match (
                orderings.contains(&Ordering::Less),
                orderings.contains(&Ordering::Greater),
            ) {
                (true, false) => Some(TimeOrder::Ascending),
                (false, true) => Some(TimeOrder::Descending),
                _ => None,
            }
        })
    }

    /// Whether the stored values of `field` sort chronologically, so that the service can compare
    /// them with a range bound.
    pub fn is_sortable_by_time(&self, field: FieldId) -> bool {
        let column = &self.sample.table.columns[field];
        let identity_template = KeyTemplate {
            segments: vec![TemplateSegment::Placeholder(Placeholder::from_field(
                &self.sample.table,
                field,
            ))],
        };
        // Values with `%z` can have different UTC offsets.
        column.kind != ColumnType::Time
            || (!column.style.time_format.as_pattern().contains('z')
                && self.get_time_order(&identity_template, &[]) == Some(TimeOrder::Ascending))
    }

    /// Returns the interval in seconds between value changes of a time placeholder.
    pub fn get_period(&self, placeholder: &Placeholder) -> Seconds {
        Seconds(*self.periods.get_or_compute(&placeholder.id, || {
            RolloverSchedule::from_clock(&self.sample).compute_period(placeholder)
        }))
    }

    /// Returns the interval in seconds after which the values of `placeholders` repeat, such as
    /// 86,400 for the hour of the day.
    pub(crate) fn find_time_cycle(&self, placeholders: &[&Placeholder]) -> Option<f64> {
        let ids = list_placeholder_ids(placeholders);
        *self.time_cycles.get_or_compute(&ids, || {
            let schedule = RolloverSchedule::from_clock(&self.sample);
            let period = placeholders
                .iter()
                .map(|placeholder| self.get_period(placeholder).0)
                .fold(f64::INFINITY, f64::min);
            let recurs_at = |seconds: f64, lengths: &[f64]| {
                let texts = schedule.render_placeholders(placeholders, seconds);
                lengths.iter().any(|length| {
                    schedule.render_placeholders(placeholders, seconds + length) == texts
                })
            };
            // Probe two start times, because the first can fall on the 31st or immediately before a
            // coarser placeholder changes.
            let is_cycle = |lengths: &&[f64]| {
                lengths[0] > 1.5 * period
                    && [0.0, 10.2 * DAY]
                        .iter()
                        .any(|start| recurs_at(*start, lengths))
            };
            CALENDAR_CYCLES
                .into_iter()
                .find(is_cycle)
                .map(|lengths| lengths[0])
        })
    }

    /// Returns the fraction of the stored rows in which `field` is present.
    pub fn get_present_fraction(&self, field: FieldId) -> Fraction {
        if let Some(distribution) = self.sample.distributions.get(field.index()) {
            return Fraction(1.0 - distribution.field.missing);
        }
        Fraction(*self.present_fractions.get_or_compute(&field, || {
            let codes = &self.sample.table.columns[field].codes;
            if !keyheat_columns::has_zero(codes) {
                return 1.0;
            }
            let missing_rows = codes.iter().enumerate().filter(|(_, code)| **code == 0);
            1.0 - missing_rows
                .map(|(row, _)| self.sample.get_weight(row))
                .sum::<f64>()
                / self.sample.compute_total_weight()
        }))
    }
}
