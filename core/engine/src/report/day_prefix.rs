//! Determines whether lifecycle rules, which filter by prefix, can select the objects of one day.

use crate::keys::{Placeholder, Population, RolloverSchedule, RowSelection};
use crate::plan::StoredEntity;
use keyheat_aws::s3::MAX_LIFECYCLE_RULES;
use keyheat_columns::sorting::StableSort;
use keyheat_messages::{Message, msg};
use keyheat_scenario::quantity::{DAY, HOUR};

/// The days after a probed one from which its prefix must differ. A weekday, a day of the month
/// and a day of the year each repeat within them.
const OTHER_DAYS: [f64; 9] = [-1.0, 1.0, 7.0, 28.0, 29.0, 30.0, 31.0, 365.0, 366.0];
/// A time zone moves midnight by a multiple of this.
const ZONE_STEP: f64 = 0.25 * HOUR;

/// The rendered values of a time placeholder during one day.
struct DayValues {
    common_prefix: String,
    distinct_count: usize,
}

fn probe_day(schedule: &RolloverSchedule, placeholder: &Placeholder, start: f64) -> DayValues {
    let times = (0..24).map(|hour| start + f64::from(hour) * (HOUR + 61.0));
    let mut values: Vec<String> = times
        .chain([start + DAY - 0.001])
        .map(|time| schedule.render_placeholder(placeholder, time))
        .collect();
    values.stable_sort();
    values.dedup();
    let pairs = values[0].chars().zip(values[values.len() - 1].chars());
    DayValues {
        common_prefix: pairs
            .take_while(|(first, last)| first == last)
            .map(|(first, _)| first)
            .collect(),
        distinct_count: values.len(),
    }
}

/// Returns the index of the first of `placeholders` at which their values identify the day from
/// `start`.
fn find_day_end(
    schedule: &RolloverSchedule,
    placeholders: &[&Placeholder],
    start: f64,
) -> Option<usize> {
    // The first and the last instant of each other day.
    let mut other_times: Vec<f64> = OTHER_DAYS
        .iter()
        .flat_map(|days| [start + days * DAY, start + (days + 1.0) * DAY - 0.001])
        .collect();
    placeholders.iter().position(|placeholder| {
        let prefix = probe_day(schedule, placeholder, start).common_prefix;
        other_times.retain(|time| {
            schedule
                .render_placeholder(placeholder, *time)
                .starts_with(&prefix)
        });
        other_times.is_empty()
    })
}

/// Returns the number of values of `placeholder`, or infinity if they cannot all be listed.
fn count_values(population: &Population, placeholder: &Placeholder) -> f64 {
    population
        .get_max_cardinality(placeholder)
        .unwrap_or_else(|| {
            let distribution =
                population.get_distribution(&[placeholder], &RowSelection::default());
            let is_unique = placeholder
                .field
                .is_some_and(|field| population.is_unique(field))
                && placeholder.is_injective();
            match distribution.tail_fraction.0 == 0.0 && !is_unique {
                true => distribution.heavy_keys.len() as f64,
                false => f64::INFINITY,
            }
        })
}

/// Returns `None` if the data has no time attribute.
pub(crate) fn describe_lifecycle_rules(stored_entity: &StoredEntity) -> Option<Message> {
    let population = &stored_entity.population;
    let sample = Some(&population.sample).filter(|sample| sample.has_timestamp())?;
    let schedule = RolloverSchedule::from_clock(sample);
    let is_time = |placeholder: &Placeholder| {
        placeholder
            .field
            .is_some_and(|field| sample.time_dependences[field].has_timestamp())
            && (!placeholder.discards_order() || schedule.compute_period(placeholder) >= DAY)
    };
    let placeholders = || stored_entity.key_schema.pk.iter_placeholders();
    let times: Vec<&Placeholder> = placeholders()
        .filter(|placeholder| is_time(placeholder))
        .collect();
    let utc_midnight = 2.0 * DAY - (sample.start_ms as f64 / 1000.0).rem_euclid(DAY);
    // A placeholder may have a time zone, so its day may start at another hour.
    let local_midnights = times.iter().filter_map(|placeholder| {
        let period = schedule.compute_period(placeholder);
        let change = schedule.find_next_change(placeholder, utc_midnight);
        (period >= DAY && change.is_finite() && (change - utc_midnight) % ZONE_STEP == 0.0)
            .then_some(change)
    });
    let hours = (0..24).map(|hour| utc_midnight + f64::from(hour) * HOUR);
    let mut day_starts = std::iter::once(utc_midnight)
        .chain(local_midnights)
        .chain(hours.skip(1));
    let Some((start, last_index)) =
        day_starts.find_map(|start| Some((start, find_day_end(&schedule, &times, start)?)))
    else {
        return Some(msg!("lifecycle-no-day"));
    };
    let mut rule_count = 1.0;
    for placeholder in
        placeholders().take_while(|candidate| !std::ptr::eq(*candidate, times[last_index]))
    {
        rule_count *= match is_time(placeholder) {
            true => match probe_day(&schedule, placeholder, start).distinct_count {
                count @ ..=24 if schedule.compute_period(placeholder) >= HOUR => count as f64,
                _ => f64::INFINITY,
            },
            false => count_values(population, placeholder),
        };
        if rule_count > MAX_LIFECYCLE_RULES {
            return Some(msg!("lifecycle-blocked", hole = &placeholder.text));
        }
    }
    Some(msg!("lifecycle-rules", n = rule_count))
}
