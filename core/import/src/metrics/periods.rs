//! Aligns the data points of all series to one sequence of periods. CloudWatch's output does not
//! state the period, and omits each period that has no data.

use super::identification::{LabelledSeries, Measure, StoreName};
use crate::prompts::{ImportError, ImportPrompt, PromptAnswers};
use keyheat_engine::data::times::format_utc_timestamp;
use keyheat_engine::plan::Access;
use keyheat_messages::{Message, formatting, msg};
use keyheat_scenario::quantity::{DAY, parse_seconds};
use keyheat_scenario::{ObservedSeries, ScenarioInputs, limits};
use keyheat_units::{Seconds, Units};
use std::collections::BTreeMap;
use std::ops::Range;

/// All times and periods in this module are in seconds.
const MINUTE: i64 = 60;
const PERIOD_PROMPT_ID: &str = "period";
const PERIOD_OPTIONS: [i64; 3] = [60, 300, 3600];
/// With this many points that are mostly evenly spaced, their interval is the period.
const MIN_REGULAR_POINTS: usize = 3;

/// Returns the greatest common divisor of the intervals between `times`, or 0 for one time.
pub fn find_common_period(times: impl IntoIterator<Item = i64>) -> i64 {
    let mut times = times.into_iter();
    let first = times.next().unwrap_or(0);
    times.fold(0, |mut divisor, time| {
        let mut remainder = (time - first).abs();
        while remainder != 0 {
            (divisor, remainder) = (remainder, divisor % remainder);
        }
        divisor
    })
}

fn iter_times(series: &LabelledSeries) -> impl Iterator<Item = i64> {
    series.raw.points.iter().map(|(time, _)| *time)
}

fn validate_period(seconds: i64) -> Result<i64, Message> {
    match seconds % MINUTE == 0 && (MINUTE..=DAY as i64).contains(&seconds) {
        true => Ok(seconds),
        false => Err(msg!("metric-period-invalid", seconds = seconds as f64)),
    }
}

fn parse_period(answer: &str) -> Result<i64, Message> {
    let seconds = answer.parse().ok().or_else(|| parse_seconds(answer));
    validate_period(seconds.ok_or_else(|| msg!("metric-value-invalid", value = answer))? as i64)
}

fn create_period_prompt(id: &str, question: Message, periods: &[i64]) -> ImportError {
    ImportError::from(ImportPrompt {
        id: id.to_owned(),
        question,
        options: periods.iter().map(i64::to_string).collect(),
    })
}

/// Returns the period that divides the times and the stated periods of all of `list`.
fn find_shared_period(
    list: &[(StoreName, LabelledSeries)],
    answers: PromptAnswers,
) -> Result<i64, ImportError> {
    let answer = answers
        .get(PERIOD_PROMPT_ID)
        .map(parse_period)
        .transpose()?;
    let times = list.iter().flat_map(|(_, series)| iter_times(series));
    let interval = find_common_period(times);
    let stated: Vec<i64> = list
        .iter()
        .filter_map(|(_, series)| series.period)
        .chain(answer)
        .collect();
    let has_adjacent_points = list.iter().any(|(_, series)| {
        let mut pairs = series.raw.points.windows(2);
        pairs.any(|pair| pair[1].0 - pair[0].0 == interval)
            && (series.measure == Measure::Consumed || interval == MINUTE)
    });
    if stated.is_empty() && !has_adjacent_points && interval != MINUTE {
        return Err(create_period_prompt(
            PERIOD_PROMPT_ID,
            msg!("ask-metric-period"),
            &PERIOD_OPTIONS,
        ));
    }
    Ok(validate_period(find_common_period(
        [0, interval].into_iter().chain(stated),
    ))?)
}

/// Returns the period of `series`, which is a multiple of `shared_period`.
fn find_series_period(
    series: &LabelledSeries,
    shared_period: i64,
    answers: PromptAnswers,
) -> Result<i64, ImportError> {
    let id = format!("{PERIOD_PROMPT_ID}:{}", series.raw.key);
    let interval = find_common_period(iter_times(series));
    let points = &series.raw.points;
    let pairs = points.windows(2);
    let adjacent_count = pairs
        .filter(|pair| pair[1].0 - pair[0].0 == interval)
        .count();
    let is_regular = points.len() >= MIN_REGULAR_POINTS && 2 * adjacent_count >= points.len();
    let answer = answers.get(&id).or(answers.get(PERIOD_PROMPT_ID));
    let period = match series
        .period
        .map(validate_period)
        .or(answer.map(parse_period))
    {
        Some(period) => period?,
        None if !is_regular || interval == shared_period => shared_period,
        None if series.measure == Measure::Consumed => validate_period(interval)?,
        // A scheduled job throttles at regular intervals too.
        None => {
            let question = series.raw.add_context(msg!("ask-metric-period"));
            return Err(create_period_prompt(
                &id,
                question,
                &[shared_period, interval],
            ));
        }
    };
    if interval % period != 0 || period % shared_period != 0 {
        let cause = msg!(
            "metric-period-mismatch",
            period = period as f64,
            interval = interval as f64
        );
        return Err(series.raw.add_context(cause).into());
    }
    Ok(period)
}

/// Returns the time range of the consumed capacity. Without any, returns that of the events, or that
/// of the scenario's run if it contains them.
fn find_time_range(
    list: &[(&LabelledSeries, i64)],
    inputs: &ScenarioInputs,
    period: i64,
) -> Option<Range<i64>> {
    let find_range = |is_consumed: bool| {
        let included = list
            .iter()
            .filter(|(series, _)| (series.measure == Measure::Consumed) == is_consumed);
        let ranges = included.filter_map(|(series, period)| {
            Some(series.raw.points.first()?.0..series.raw.points.last()?.0 + period)
        });
        ranges.reduce(|left, right| left.start.min(right.start)..left.end.max(right.end))
    };
    let run_start = inputs.start_ms / 1000;
    let run = run_start..run_start + inputs.duration as i64 / period * period;
    match (find_range(true), find_range(false)) {
        // A table that serves no requests has no consumed capacity data point, so adjacent events
        // extend the range.
        (Some(consumed), Some(events))
            if events.start <= consumed.end && events.end >= consumed.start =>
        {
            let start = events
                .start
                .max(consumed.start - period)
                .min(consumed.start);
            Some(start..events.end.min(consumed.end + period).max(consumed.end))
        }
        (Some(consumed), _) => Some(consumed),
        (None, Some(events))
            if run.start <= events.start
                && events.end <= run.end
                && (events.start - run.start) % period == 0 =>
        {
            Some(run)
        }
        (None, events) => events,
    }
}

/// Returns the sum of each `period` of `range` for `group`, the series of one metric of one store,
/// each with its own period.
fn resample_series(
    group: &[(&LabelledSeries, i64)],
    range: &Range<i64>,
    period: i64,
    notes: &mut Vec<Message>,
) -> Result<Vec<f64>, Message> {
    let mut sums = vec![None::<f64>; ((range.end - range.start) / period) as usize];
    for (position, (series, own_period)) in group.iter().enumerate() {
        let has_duplicates = series
            .raw
            .points
            .windows(2)
            .any(|pair| pair[0].0 == pair[1].0);
        let mut earlier = group[..position].iter();
        if has_duplicates || earlier.any(|(other, _)| series.conflicts_with(other)) {
            return Err(series.raw.add_context(msg!("metric-conflict")));
        }
        let mut outside_count = 0.0;
        for (time, value) in &series.raw.points {
            let share = value * period as f64 / *own_period as f64;
            for start in (*time..time + own_period).step_by(period as usize) {
                if range.contains(&start) {
                    let sum = sums[((start - range.start) / period) as usize].get_or_insert(0.0);
                    *sum = share.max(*sum);
                } else {
                    outside_count += share;
                }
            }
        }
        if outside_count > 0.0 {
            let cause = series
                .raw
                .add_context(msg!("metric-outside-range", n = outside_count));
            if !iter_times(series).any(|time| range.contains(&time)) {
                return Err(cause);
            }
            notes.push(cause);
        }
        let is_fractional = |(_, value): &(i64, f64)| (value * 2.0).fract() != 0.0;
        if !series.raw.is_known_sum && series.raw.points.iter().any(is_fractional) {
            notes.push(series.raw.add_context(msg!("metric-fractional")));
        }
    }
    let missing_count = sums.iter().filter(|sum| sum.is_none()).count();
    if let Some((series, _)) = group
        .first()
        .filter(|(series, _)| series.measure == Measure::Consumed)
        && missing_count > 0
    {
        notes.push(series.raw.add_context(msg!(
            "metric-gaps",
            n = missing_count,
            total = sums.len()
        )));
    }
    Ok(sums
        .into_iter()
        .map(|sum| (sum.unwrap_or(0.0) * 100.0).round() / 100.0)
        .collect())
}

fn describe_series(store: &StoreName, series: &ObservedSeries) -> Message {
    let store = store.format_label();
    let name = match series.access {
        Access::Read => msg!("observed-reads", store = store),
        Access::Write => msg!("observed-writes", store = store),
    };
    let peak = series
        .consumed
        .iter()
        .map(|units| units.0 / series.period.0)
        .fold(0.0, f64::max);
    let events = series.throttle_events.iter().sum::<f64>().round();
    match (
        series.consumed.is_empty(),
        series.throttle_events.is_empty(),
    ) {
        (true, _) => msg!("read-metric-events", series = name, events = events),
        (false, true) => msg!("read-metric-consumed", series = name, peak = peak),
        (false, false) => msg!(
            "read-metric-both",
            series = name,
            peak = peak,
            events = events
        ),
    }
}

/// Returns the start of the first period in epoch milliseconds, and the series of each store and access.
pub fn align_series(
    list: Vec<(StoreName, LabelledSeries)>,
    inputs: &ScenarioInputs,
    answers: PromptAnswers,
    notes: &mut Vec<Message>,
) -> Result<(i64, Vec<ObservedSeries>), ImportError> {
    let no_points = || msg!("metrics-no-points");
    if list.iter().all(|(_, series)| series.raw.points.is_empty()) {
        return Err(no_points().into());
    }
    let period = find_shared_period(&list, answers)?;
    let mut timed = Vec::new();
    let mut groups = BTreeMap::<_, (&StoreName, Vec<(&LabelledSeries, i64)>)>::new();
    for (store, series) in &list {
        let entry = (series, find_series_period(series, period, answers)?);
        timed.push(entry);
        let key = (&store.table, &store.index, series.access);
        groups
            .entry(key)
            .or_insert((store, Vec::new()))
            .1
            .push(entry);
    }
    let range = find_time_range(&timed, inputs, period).ok_or_else(no_points)?;
    let length = formatting::format_duration((range.end - range.start) as f64);
    if (range.end - range.start) as f64 > limits::DURATION {
        let most = formatting::format_duration(limits::DURATION);
        return Err(msg!("metrics-too-long", length = length, most = most).into());
    }
    notes.push(msg!(
        "read-metrics",
        length = length,
        start = format_utc_timestamp(range.start * 1000, "%Y-%m-%d %H:%M"),
        period = formatting::format_duration(period as f64)
    ));
    let mut observed = Vec::new();
    for ((.., access), (store, mut group)) in groups {
        let mut series = ObservedSeries {
            table: store.table.clone(),
            index: store.index.clone(),
            access,
            period: Seconds(period as f64),
            consumed: Vec::new(),
            throttle_events: Vec::new(),
        };
        let has_total = group
            .iter()
            .any(|(series, _)| series.measure == Measure::ThrottleEvents);
        while let Some(measure) = group.first().map(|(series, _)| series.measure) {
            let same: Vec<_> = group
                .extract_if(.., |(series, _)| series.measure == measure)
                .collect();
            if has_total && matches!(measure, Measure::ReasonEvents(_)) {
                notes.extend(
                    same.iter()
                        .map(|(series, _)| series.raw.add_context(msg!("metric-in-total"))),
                );
                continue;
            }
            let sums = resample_series(&same, &range, period, notes)?;
            if measure == Measure::Consumed {
                series.consumed = sums.into_iter().map(Units).collect();
            } else {
                series.throttle_events.resize(sums.len(), 0.0);
                series
                    .throttle_events
                    .iter_mut()
                    .zip(sums)
                    .for_each(|(total, sum)| *total += sum);
            }
        }
        notes.push(describe_series(store, &series));
        observed.push(series);
    }
    Ok((range.start * 1000, observed))
}
