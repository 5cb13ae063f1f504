use crate::quantity::format_seconds;
use crate::reader::{SectionReader, TomlNode};
use crate::schema::{Decode, Pair, RATE_POINTS, RATE_VALUE, traffic};
use crate::{Diagnostic, ScenarioPath};
use keyheat_messages::msg;
use keyheat_units::Seconds;

/// The number of linear segments that approximate a rate multiplied by a ramp.
const RAMP_SEGMENTS: u32 = 20;

/// Operations per second as a piecewise-linear function of time, constant before the first point
/// and after the last. Two points with the same time form a step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RateCurve {
    pub points: Vec<(f64, f64)>,
    pub cycle: Option<RateCycle>,
}

/// The interval of a curve that repeats forever. No point is later than its end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RateCycle {
    pub start: Seconds,
    pub period: Seconds,
}

impl RateCycle {
    pub fn get_end(self) -> Seconds {
        self.start + self.period
    }
}

/// Returns `dividend % divisor` for positive operands. `%` is a slow library call, and for an integer
/// `divisor` a subtraction gives the same exact result.
fn compute_remainder(dividend: f64, divisor: f64) -> f64 {
    let remainder = dividend - ((dividend / divisor) as i64) as f64 * divisor;
    let is_exact = (divisor as i64) as f64 == divisor && dividend < 1e15 && remainder >= 0.0;
    if is_exact {
        remainder
    } else {
        dividend % divisor
    }
}

impl RateCurve {
    pub fn from_points(points: Vec<(f64, f64)>) -> Self {
        Self {
            points,
            cycle: None,
        }
    }

    pub fn from_constant(rate: f64) -> Self {
        Self::from_points(vec![(0.0, rate)])
    }

    /// Creates the rate of one operation per `period`, which takes `length` from its start.
    pub fn from_pulse(length: Seconds, period: Seconds) -> Self {
        let rate = 1.0 / length.0;
        Self {
            points: vec![(0.0, rate), (length.0, rate), (length.0, 0.0)],
            cycle: Some(RateCycle {
                start: Seconds::ZERO,
                period,
            }),
        }
    }

    /// Maps `time` into the first period. The end of a period maps to the start of the cycle.
    fn wrap_time(&self, time: f64) -> f64 {
        match self.cycle {
            Some(RateCycle { start, period }) if time > start.0 => {
                start.0 + compute_remainder(time - start.0, period.0)
            }
            _ => time,
        }
    }

    fn count_points_until(&self, time: f64) -> usize {
        self.points
            .partition_point(|(point_time, _)| *point_time <= time)
    }

    fn interpolate_rate(&self, next_index: usize, time: f64) -> f64 {
        match (
            next_index
                .checked_sub(1)
                .map(|previous_index| self.points[previous_index]),
            self.points.get(next_index),
        ) {
            (Some((start_time, start_rate)), Some(&(end_time, end_rate))) => {
                start_rate + (end_rate - start_rate) * (time - start_time) / (end_time - start_time)
            }
            (Some((_, constant_rate)), None) | (None, Some(&(_, constant_rate))) => constant_rate,
            (None, None) => 0.0,
        }
    }

    pub fn get_rate_at(&self, time: f64) -> f64 {
        let time = self.wrap_time(time);
        self.interpolate_rate(self.count_points_until(time), time)
    }

    /// Returns the left limit of the rate at `time`, which differs from `get_rate_at` at a step.
    pub fn get_rate_before(&self, time: f64) -> f64 {
        let time = match (self.cycle, self.wrap_time(time)) {
            (Some(cycle), wrapped) if wrapped == cycle.start.0 && time > wrapped => {
                cycle.get_end().0
            }
            (_, wrapped) => wrapped,
        };
        self.interpolate_rate(
            self.points
                .partition_point(|(point_time, _)| *point_time < time),
            time,
        )
    }

    /// Returns the time of the first point or end of a period after `time`.
    pub fn find_next_point_time(&self, time: f64) -> f64 {
        let wrapped = self.wrap_time(time);
        let next = self.points.get(self.count_points_until(wrapped));
        let end = self.cycle.map_or(f64::INFINITY, |cycle| cycle.get_end().0);
        next.map_or(end, |(point_time, _)| *point_time) + (time - wrapped).round()
    }

    /// Returns the time of the last point or start of a period that is not after `time`.
    pub fn find_previous_point_time(&self, time: f64) -> f64 {
        let wrapped = self.wrap_time(time);
        let previous = self.points[..self.count_points_until(wrapped)].last();
        previous.map_or(0.0, |(point_time, _)| *point_time) + (time - wrapped).round()
    }

    /// Returns the mean over `duration`, or over one period if the curve repeats.
    pub fn compute_mean_rate(&self, duration: f64) -> f64 {
        let (start, end) = self
            .cycle
            .map_or((0.0, duration), |cycle| (cycle.start.0, cycle.get_end().0));
        let mut time = start;
        let mut operations = 0.0;
        while time < end {
            let next = self.find_next_point_time(time).min(end);
            operations +=
                (self.get_rate_at(time) + self.get_rate_before(next)) / 2.0 * (next - time);
            time = next;
        }
        operations / (end - start)
    }

    /// Returns the maximum over `duration`, or over one period if the curve repeats.
    pub fn compute_peak_rate(&self, duration: f64) -> f64 {
        let end = self.cycle.map_or(duration, |cycle| cycle.get_end().0);
        let rates = self
            .points
            .iter()
            .filter(|(point_time, _)| *point_time < end)
            .map(|(_, rate)| *rate);
        rates.fold(self.get_rate_before(end), f64::max)
    }

    pub fn to_scaled(&self, factor: f64) -> Self {
        Self {
            points: self
                .points
                .iter()
                .map(|(point_time, rate)| (*point_time, rate * factor))
                .collect(),
            cycle: self.cycle,
        }
    }

    /// Returns an equal curve whose cycle starts at or after `time`.
    fn to_unrolled(&self, time: Seconds) -> Self {
        let Some(RateCycle { start, period }) = self.cycle else {
            return self.clone();
        };
        let cycle = RateCycle {
            start: start + period * ((time - start) / period).ceil().max(0.0),
            period,
        };
        let mut points = vec![(0.0, self.get_rate_at(0.0))];
        let mut point_time = 0.0;
        while point_time < cycle.get_end().0 {
            point_time = self.find_next_point_time(point_time);
            points.push((point_time, self.get_rate_before(point_time)));
            points.push((point_time, self.get_rate_at(point_time)));
        }
        Self {
            points,
            cycle: Some(cycle),
        }
    }

    /// Multiplies the rate by a linear ramp from 0 to 1 over `length`.
    pub fn to_ramped(&self, length: Seconds) -> Self {
        let mut curve = self.to_unrolled(length);
        for segment in 0..=RAMP_SEGMENTS {
            let time = (f64::from(segment) / f64::from(RAMP_SEGMENTS) * length.0).round();
            let index = curve.count_points_until(time);
            if curve.points[..index].last().map(|(time, _)| *time) != Some(time) {
                curve.points.insert(index, (time, self.get_rate_at(time)));
            }
        }
        for (time, rate) in &mut curve.points {
            *rate *= (*time / length.0).min(1.0);
        }
        curve
    }

    /// Reads `rate`, `repeat` and `every` of the access pattern at `path`. Returns the rate and
    /// the value of `every`, or `None` if the section has neither `rate` nor `every`.
    pub(super) fn from_section(
        section: &mut SectionReader,
        path: &ScenarioPath,
    ) -> Result<Option<(Self, Option<Seconds>)>, Diagnostic> {
        let curve = section.read_property_with(&traffic::RATE, Self::from_node)?;
        let period = section.read_optional(&traffic::REPEAT)?.map(f64::round);
        if let Some(interval) = section.read_optional(&traffic::EVERY)? {
            let other_key = match (curve, period) {
                (Some(_), _) => traffic::RATE.key,
                (None, Some(_)) => traffic::REPEAT.key,
                (None, None) => {
                    let curve = Self::from_constant(1.0 / interval);
                    return Ok(Some((curve, Some(Seconds(interval)))));
                }
            };
            let message = msg!("every-conflict", other = other_key);
            return Err(Diagnostic::new(path.join(traffic::EVERY.key), message));
        }
        let Some(mut curve) = curve else {
            return Ok(None);
        };
        if let (Some(period), [_, .., (last_time, _)]) = (period, curve.points.as_slice()) {
            if *last_time > period {
                let message = msg!(
                    "repeat-too-short",
                    period = format_seconds(period),
                    time = format_seconds(*last_time)
                );
                return Err(Diagnostic::new(path.join(traffic::REPEAT.key), message));
            }
            curve.cycle = Some(RateCycle {
                start: Seconds::ZERO,
                period: Seconds(period),
            });
        }
        Ok(Some((curve, None)))
    }

    fn from_node(node: TomlNode) -> Result<Self, Diagnostic> {
        if !node.is_list() {
            return Ok(Self::from_constant(RATE_VALUE.decode(node)?));
        }
        let Pair(time_type, rate_type) = RATE_POINTS.elements;
        let mut points: Vec<(f64, f64)> = Vec::new();
        for point in node.read_list()? {
            let pair = point.read_list().unwrap_or_default();
            let [time, rate] = pair.as_slice() else {
                return Err(point.build_type_diagnostic(msg!("rate-points")));
            };
            let time = time_type.decode(time.clone())?.round();
            if let Some(&(previous, _)) = points.last()
                && previous > time
            {
                return Err(point.build_diagnostic(msg!(
                    "rate-out-of-order",
                    time = format_seconds(time),
                    previous = format_seconds(previous)
                )));
            }
            points.push((time, rate_type.decode(rate.clone())?));
        }
        match points.len() {
            0 => Err(node.build_type_diagnostic(msg!("rate-points"))),
            count if count <= RATE_POINTS.max_length => Ok(Self::from_points(points)),
            count => Err(node.build_length_diagnostic(count, RATE_POINTS.max_length)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Rises from 10 to 30 in the first 20 s of each 100 s, and then stays at 30.
    fn build_sawtooth() -> RateCurve {
        RateCurve {
            points: vec![(0.0, 10.0), (20.0, 30.0)],
            cycle: Some(RateCycle {
                start: Seconds::ZERO,
                period: Seconds(100.0),
            }),
        }
    }

    #[test]
    fn end_of_period_is_a_step() {
        let curve = build_sawtooth();
        assert_eq!(curve.get_rate_before(300.0), 30.0);
        assert_eq!(curve.get_rate_at(300.0), 10.0);
        assert_eq!(curve.get_rate_at(310.0), 20.0);
        assert_eq!(curve.find_next_point_time(300.0), 320.0);
        assert_eq!(curve.find_next_point_time(320.0), 400.0);
        assert_eq!(curve.find_previous_point_time(399.0), 320.0);
    }

    #[test]
    fn mean_and_peak_cover_one_period_for_any_duration() {
        for duration in [5.0, 150.0] {
            assert_eq!(build_sawtooth().compute_mean_rate(duration), 28.0);
            assert_eq!(build_sawtooth().compute_peak_rate(duration), 30.0);
        }
    }

    #[test]
    fn ramp_does_not_repeat() {
        let curve = build_sawtooth().to_ramped(Seconds(200.0));
        assert_eq!(curve.get_rate_at(50.0), 7.5);
        assert_eq!(curve.get_rate_at(150.0), 22.5);
        assert_eq!(curve.get_rate_at(910.0), 20.0);
        assert_eq!(curve.compute_mean_rate(1.0), 28.0);
    }
}
