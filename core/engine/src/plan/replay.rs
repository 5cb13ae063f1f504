//! Replays a file's rows at their timestamps.

use super::PlanContext;
use keyheat_columns::sorting::StableSort;
use keyheat_messages::msg;
use keyheat_scenario::schema;
use keyheat_scenario::{Diagnostic, EntitySource, OperationKind, RateCurve};
use keyheat_units::EntityId;
use std::ops::Range;

/// The maximum number of groups of active seconds. Each group's peak second is preserved and its
/// other seconds are averaged.
const MAX_INTERVAL_GROUPS: usize = 400;
/// The minimum units per second of a key that is modeled individually.
const MIN_HEAVY_KEY_UNITS: f64 = 10.0;

pub struct Replay {
    rows: Vec<u32>,
    /// Each interval's end time, rate and range in `rows`. The first starts at time zero.
    intervals: Vec<(f64, f64, Range<usize>)>,
}

/// Returns the start timestamp of the run, in milliseconds. It is common to all entities of one
/// file, which preserves their relative timing.
fn find_start_ms(context: &PlanContext) -> Option<i64> {
    let inputs = context.inputs;
    let current_entity = context.access_pattern.entity;
    let is_replayed = |entity: EntityId| {
        inputs.access_patterns.iter().any(|access_pattern| {
            access_pattern.entity == entity && access_pattern.op == OperationKind::Replay
        })
    };
    let shares_timeline = |id: EntityId| {
        let entity = &inputs.entities[id.index()];
        matches!(entity.source, EntitySource::File(_))
            && entity.source == inputs.entities[current_entity.index()].source
            && (entity.log || is_replayed(id))
    };
    let stored_entities = context
        .get_base_store()
        .stored_entities
        .iter()
        .filter(|stored_entity| {
            stored_entity.entity == current_entity || shares_timeline(stored_entity.entity)
        });
    let samples = stored_entities.map(|stored_entity| &stored_entity.population.sample);
    samples
        .filter_map(|sample| Some(sample.table.columns[sample.clock?].compute_time_range()?.0))
        .min()
}

impl Replay {
    pub(super) fn new(context: &PlanContext) -> Result<Self, Diagnostic> {
        let sample = &context.population.sample;
        let access_pattern = context.access_pattern;
        let duration = context.inputs.duration;
        let build_clock_error = || {
            Diagnostic::new(
                access_pattern.path.join(schema::traffic::OP.key),
                msg!("needs-clock", entity = &sample.name),
            )
        };
        let clock = &sample.table.columns[sample.clock.ok_or_else(build_clock_error)?];
        let start_ms = find_start_ms(context)
            .filter(|_| clock.compute_time_range().is_some())
            .ok_or_else(build_clock_error)?;
        let get_second = |row: u32| {
            Some(
                ((clock.get_time_ms(row as usize)? - start_ms) as f64
                    / 1000.0
                    / access_pattern.speed)
                    .floor(),
            )
        };
        let rows = context
            .population
            .select_rows(&context.selection.filter, None);
        let mut timed_rows: Vec<(f64, u32)> = rows
            .iter()
            .filter_map(|row| Some((get_second(*row).filter(|time| *time < duration)?, *row)))
            .collect();
        timed_rows.stable_sort_by(|left, right| left.0.total_cmp(&right.0));

        let mut seconds: Vec<(f64, f64, Range<usize>)> = Vec::new();
        for same_second in timed_rows.chunk_by(|left, right| left.0 == right.0) {
            let start_index = seconds.last().map_or(0, |(_, _, rows)| rows.end);
            seconds.push((
                same_second[0].0,
                same_second
                    .iter()
                    .map(|(_, row)| sample.get_weight(*row as usize))
                    .sum(),
                start_index..start_index + same_second.len(),
            ));
        }
        let mut replay = Self {
            rows: timed_rows.iter().map(|(_, row)| *row).collect(),
            intervals: Vec::new(),
        };
        for group in seconds.chunks(seconds.len().div_ceil(MAX_INTERVAL_GROUPS).max(1)) {
            let peak_index = (0..group.len())
                .max_by(|left, right| group[*left].1.total_cmp(&group[*right].1))
                .unwrap_or(0);
            [
                &group[..peak_index],
                &group[peak_index..=peak_index],
                &group[peak_index + 1..],
            ]
            .into_iter()
            .for_each(|interval| replay.add_interval(interval));
        }
        replay.intervals.push((f64::INFINITY, 0.0, 0..0));
        Ok(replay)
    }

    fn add_interval(&mut self, seconds: &[(f64, f64, Range<usize>)]) {
        let (Some((start_time, _, first)), Some((last, _, rows))) =
            (seconds.first(), seconds.last())
        else {
            return;
        };
        if self
            .intervals
            .last()
            .map_or(0.0, |(end_time, _, _)| *end_time)
            < *start_time
        {
            self.intervals.push((*start_time, 0.0, 0..0));
        }
        let rate =
            seconds.iter().map(|(_, weight, _)| weight).sum::<f64>() / (last + 1.0 - start_time);
        self.intervals
            .push((last + 1.0, rate, first.start..rows.end));
    }

    pub(crate) fn to_rate_curve(&self) -> RateCurve {
        let starts =
            std::iter::once(0.0).chain(self.intervals.iter().map(|(end_time, _, _)| *end_time));
        let steps = starts
            .zip(&self.intervals)
            .flat_map(|(start_time, (end_time, rate, _))| {
                [(start_time, *rate), (*end_time, *rate)]
            });
        RateCurve::from_points(steps.filter(|(time, _)| time.is_finite()).collect())
    }

    /// Returns each interval's end time, rows and minimum heavy key fraction, given the `units` per
    /// row.
    pub(crate) fn list_intervals(&self, units: f64) -> Vec<(f64, &[u32], f64)> {
        self.intervals
            .iter()
            .map(|(end_time, rate, rows)| {
                (
                    *end_time,
                    &self.rows[rows.clone()],
                    MIN_HEAVY_KEY_UNITS / (rate * units),
                )
            })
            .collect()
    }
}
