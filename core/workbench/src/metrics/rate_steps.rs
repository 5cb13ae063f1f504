//! Converts the mean rate of each period to a step curve that keeps every spike.

use keyheat_messages::formatting::round_to_significant_digits;
use keyheat_scenario::{Literal, RateCurve, limits};
use keyheat_units::{OpsPerSecond, Seconds};
use std::ops::Range;

/// Each step has two points.
const MAX_STEPS: usize = limits::RATE_POINTS / 2;
/// The first nonzero tolerance, as a fraction of the peak rate, and the factor of each later one.
const MIN_TOLERANCE: f64 = 1e-4;
const TOLERANCE_GROWTH: f64 = 1.25;
/// The tolerance of a step that has a precise period, relative to that of the others.
const PRECISE_TOLERANCE: f64 = 1.0 / 16.0;

/// Splits `rates` into the longest runs whose range is within `tolerance`.
fn split_steps(
    rates: &[OpsPerSecond],
    is_precise: &dyn Fn(usize) -> bool,
    tolerance: f64,
) -> Vec<Range<usize>> {
    let mut steps: Vec<Range<usize>> = Vec::new();
    let (mut min, mut max, mut has_precise) = (0.0, 0.0, false);
    for (period, OpsPerSecond(rate)) in rates.iter().copied().enumerate() {
        (min, max) = (rate.min(min), rate.max(max));
        has_precise |= is_precise(period);
        let max_range = tolerance * if has_precise { PRECISE_TOLERANCE } else { 1.0 };
        match steps.last_mut() {
            Some(step) if max - min <= max_range => step.end = period + 1,
            _ => {
                steps.push(period..period + 1);
                (min, max, has_precise) = (rate, rate, is_precise(period));
            }
        }
    }
    steps
}

/// Returns a curve with the mean `rates` of consecutive periods. If there are too many for a `rate`,
/// it merges the adjacent periods that differ least, and those for which `is_precise` is true last.
pub fn build_step_curve(
    rates: &[OpsPerSecond],
    period: Seconds,
    is_precise: &dyn Fn(usize) -> bool,
) -> RateCurve {
    let peak = rates.iter().map(|rate| rate.0).fold(0.0, f64::max);
    let mut tolerance = 1e-9 * peak;
    let mut steps = split_steps(rates, is_precise, tolerance);
    while steps.len() > MAX_STEPS {
        tolerance = (tolerance * TOLERANCE_GROWTH).max(MIN_TOLERANCE * peak);
        steps = split_steps(rates, is_precise, tolerance);
    }
    let mut points = Vec::new();
    for step in steps {
        let mean = rates[step.clone()].iter().sum::<OpsPerSecond>().0 / step.len() as f64;
        points.extend([step.start, step.end].map(|edge| (edge as f64 * period.0, mean)));
    }
    RateCurve::from_points(points)
}

/// Returns the value of `rate` for `curve`, to five significant digits.
pub fn encode_rate(curve: &RateCurve) -> Literal {
    let encode_value =
        |rate: f64| Literal::Number(round_to_significant_digits(rate.min(limits::RATE), 5));
    let first_rate = curve.get_rate_at(0.0);
    if curve.points.iter().all(|(_, rate)| *rate == first_rate) {
        return encode_value(first_rate);
    }
    let encode_point = |(time, rate): &(f64, f64)| {
        Literal::List(vec![Literal::from_seconds(*time), encode_value(*rate)])
    };
    Literal::List(curve.points.iter().map(encode_point).collect())
}
