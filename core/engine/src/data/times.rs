//! Parses and formats timestamps. A timestamp with no zone is UTC.

use jiff::Timestamp;
use jiff::fmt::strtime::{self, BrokenDownTime};
use jiff::tz::{Offset, TimeZone};
use serde::{Deserialize, Serialize};
use std::cell::RefCell;

/// A time column's format and resolution, so that generated rows can match them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimeStyle {
    pub time_format: TimeFormat,
    /// The column's resolution in milliseconds.
    pub step: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TimeFormat {
    /// RFC 3339 and its variants, with the strftime pattern that reproduces the column's first
    /// value.
    Iso(String),
    Pattern(String),
    /// Time since the Unix epoch, with the number of units per second.
    Epoch(i64),
}

impl Default for TimeStyle {
    fn default() -> Self {
        Self {
            time_format: TimeFormat::Iso(ISO.to_owned()),
            step: 1,
        }
    }
}

pub const ISO: &str = "%Y-%m-%dT%H:%M:%S%.3fZ";

const DATE_PATTERNS: [&str; 21] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y. %m. %d.",
    "%Y. %m. %d",
    "%Y년 %m월 %d일",
    "%m/%d/%Y",
    "%d/%m/%Y",
    "%m/%d/%y",
    "%d/%m/%y",
    "%d.%m.%Y",
    "%d.%m.%y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%d %b %Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%a, %d %b %Y",
];
const TIME_OF_DAY_PATTERNS: [&str; 13] = [
    "",
    " %H:%M:%S%.f",
    " %H:%M",
    " %I:%M:%S %p",
    " %I:%M %p",
    " %p %I:%M:%S",
    " %p %I:%M",
    "T%H:%M:%S%.f",
    " %H:%M:%S%.f %z",
    " %H:%M:%S%.f UTC",
    " %H:%M:%S GMT",
    ", %H:%M:%S",
    ", %I:%M:%S %p",
];
const DATETIME_PATTERNS: [&str; 5] = [
    "%d/%b/%Y:%H:%M:%S %z",
    "[%d/%b/%Y:%H:%M:%S %z]",
    "%a %b %d %H:%M:%S %Y",
    "%a %b %d %H:%M:%S UTC %Y",
    "%a %b %d %H:%M:%S %z %Y",
];

pub(crate) fn format_zoned_timestamp(ms: i64, pattern: &str, zone: &TimeZone) -> Option<String> {
    let zoned = Timestamp::from_millisecond(ms)
        .ok()?
        .to_zoned_datetime(zone.clone());
    strtime::format(pattern, &zoned).ok()
}

pub fn format_utc_timestamp(ms: i64, pattern: &str) -> String {
    format_zoned_timestamp(ms, pattern, &TimeZone::UTC).unwrap_or_default()
}

/// Formats `ms` as fixed-width ISO 8601 with milliseconds.
pub fn format_iso_timestamp(ms: i64) -> String {
    const PRINTER: jiff::fmt::temporal::DateTimePrinter =
        jiff::fmt::temporal::DateTimePrinter::new().precision(Some(3));
    // ISO 8601 is the most common sort key format. Consecutive rows usually have the same date, so
    // the date is cached and only the time of day is formatted.
    thread_local!(static LAST_DAY: RefCell<(i64, String)> = const { RefCell::new((i64::MIN, String::new())) });
    let day = ms.div_euclid(86_400_000);
    let ms_of_day = ms.rem_euclid(86_400_000) as u32;
    LAST_DAY.with_borrow_mut(|(cached_day, text)| {
        if *cached_day != day {
            *text = Timestamp::from_millisecond(ms)
                .map(|time| PRINTER.timestamp_to_string(&time))
                .unwrap_or_default();
            *cached_day = day;
        }
        let mut bytes = text.clone().into_bytes();
        if let Some(time_of_day) = bytes.last_chunk_mut::<13>() {
            keyheat_columns::timestamps::write_time_of_day(time_of_day, ms_of_day);
        }
        String::from_utf8(bytes).unwrap_or_default()
    })
}

/// Returns the resolution of the strftime `pattern` in milliseconds, at most one day.
pub fn get_pattern_step_ms(pattern: &str) -> i64 {
    let fields = pattern
        .split('%')
        .skip(1)
        .filter_map(|rest| rest.chars().find(char::is_ascii_alphabetic));
    let step = |field| match field {
        'f' | 'N' => 1,
        'S' | 's' | 'T' | 'r' | 'X' | 'c' => 1000,
        'M' | 'R' => 60_000,
        'H' | 'I' | 'k' | 'l' | 'p' | 'P' => 3_600_000,
        _ => 86_400_000,
    };
    fields.map(step).min().unwrap_or(86_400_000)
}

/// Parses a column's timestamps, with a fast path for the format `2026-01-26T12:00:00` that caches
/// the previous date.
pub struct TimeParser<'a> {
    time_format: &'a TimeFormat,
    last_date: Option<([u8; 10], i64)>,
}

impl<'a> TimeParser<'a> {
    pub(crate) fn new(time_format: &'a TimeFormat) -> Self {
        Self {
            time_format,
            last_date: None,
        }
    }

    #[inline]
    fn parse_iso_seconds(&mut self, text: &str) -> Option<i64> {
        let (date, time_of_day) = text.as_bytes().split_first_chunk::<10>()?;
        let (&[b'T' | b' ', h, hh, b':', m, mm, b':', s, ss], rest) =
            time_of_day.split_first_chunk()?
        else {
            return None;
        };
        let fraction_ms = match rest {
            [] | [b'Z'] => 0,
            _ => parse_utc_fraction(rest)?,
        };
        let pair = |tens: u8, ones: u8, bound: i64| {
            let tens = i64::from(tens.wrapping_sub(b'0'));
            let ones = i64::from(ones.wrapping_sub(b'0'));
            Some(tens * 10 + ones).filter(|pair| ones < 10 && *pair < bound)
        };
        if self.last_date.is_none_or(|(last, _)| last != *date) {
            let civil: jiff::civil::Date = text.get(..10)?.parse().ok()?;
            self.last_date = Some((
                *date,
                Offset::UTC
                    .to_timestamp(civil.into())
                    .ok()?
                    .as_millisecond(),
            ));
        }
        Some(
            self.last_date?.1
                + (pair(h, hh, 24)? * 3600 + pair(m, mm, 60)? * 60 + pair(s, ss, 60)?) * 1000
                + fraction_ms,
        )
    }

    #[inline]
    pub(crate) fn parse_timestamp(&mut self, text: &str) -> Option<i64> {
        let fast_result =
            matches!(self.time_format, TimeFormat::Iso(_)).then(|| self.parse_iso_seconds(text));
        fast_result
            .flatten()
            .or_else(|| self.time_format.parse_timestamp(text))
    }
}

/// Returns the milliseconds in the suffix after a timestamp's seconds, if the suffix is an optional
/// fraction and an optional UTC zone.
fn parse_utc_fraction(text: &[u8]) -> Option<i64> {
    let fraction = text
        .strip_suffix(b"Z")
        .or_else(|| text.strip_suffix(b"+00:00"));
    match fraction.unwrap_or(text) {
        [] => Some(0),
        [b'.', digits @ ..]
            if (3..=9).contains(&digits.len()) && digits.iter().all(u8::is_ascii_digit) =>
        {
            Some(
                digits[..3]
                    .iter()
                    .fold(0, |ms, digit| ms * 10 + i64::from(digit - b'0')),
            )
        }
        _ => None,
    }
}

fn parse_iso_timestamp(text: &str) -> Option<i64> {
    // jiff also accepts 20190304, which is ambiguous with a number.
    let time_of_day = text.get(10..).filter(|_| text.as_bytes()[4] == b'-')?;
    let time = match time_of_day
        .bytes()
        .any(|byte| matches!(byte, b'Z' | b'z' | b'+' | b'-'))
    {
        true => text.parse().ok()?,
        false => Offset::UTC.to_timestamp(text.parse().ok()?).ok()?,
    };
    Some(Timestamp::as_millisecond(time))
}

impl TimeFormat {
    pub fn parse_timestamp(&self, text: &str) -> Option<i64> {
        match self {
            Self::Iso(_) => parse_iso_timestamp(text.trim()),
            Self::Epoch(units) => {
                let ms = (text.trim().parse::<f64>().ok()? * 1000.0 / *units as f64).round() as i64;
                Timestamp::from_millisecond(ms).ok().map(|_| ms)
            }
            Self::Pattern(pattern) => {
                let english = text
                    .contains('오')
                    .then(|| text.replace("오전", "AM").replace("오후", "PM"));
                let mut parts =
                    BrokenDownTime::parse(pattern, english.as_deref().unwrap_or(text).trim())
                        .ok()?;
                if parts.month().is_some() && parts.day().is_none() {
                    parts.set_day(Some(1)).ok()?;
                }
                let local = parts
                    .to_datetime()
                    .ok()
                    .filter(|local| local.year() >= 1000)?;
                Some(
                    parts
                        .offset()
                        .unwrap_or(Offset::UTC)
                        .to_timestamp(local)
                        .ok()?
                        .as_millisecond(),
                )
            }
        }
    }

    /// Returns every format that parses `example`. Numeric formats are included only if
    /// `allow_numbers`.
    pub fn list_matching_formats(example: &str, allow_numbers: bool) -> Vec<Self> {
        if parse_iso_timestamp(example.trim()).is_some() {
            return vec![Self::Iso(infer_iso_pattern(example.trim()))];
        }
        if let Ok(number) = example.trim().parse::<f64>() {
            // Between 1990 and 2100, the ranges of the three units do not overlap.
            let units = [1, 1000, 1_000_000]
                .into_iter()
                .filter(|units| (6.3e8..4.1e9).contains(&(number / *units as f64)));
            let compact = [(8, "%Y%m%d"), (12, "%Y%m%d%H%M"), (14, "%Y%m%d%H%M%S")];
            let compact = compact
                .into_iter()
                .filter(|(digits, _)| *digits == example.trim().len());
            let formats = compact
                .map(|(_, pattern)| Self::Pattern(pattern.to_owned()))
                .chain(units.map(Self::Epoch));
            return formats
                .filter(|time_format| {
                    allow_numbers && time_format.parse_timestamp(example).is_some()
                })
                .take(1)
                .collect();
        }
        if example.len() > 48 || example.bytes().filter(u8::is_ascii_digit).count() < 3 {
            return Vec::new();
        }
        let joined = DATE_PATTERNS.iter().flat_map(|date| {
            TIME_OF_DAY_PATTERNS.map(|time_of_day| format!("{date}{time_of_day}"))
        });
        let patterns = joined
            .chain(DATETIME_PATTERNS.map(str::to_owned))
            .map(Self::Pattern);
        patterns
            .filter(|time_format| time_format.parse_timestamp(example).is_some())
            .collect()
    }

    pub fn as_pattern(&self) -> &str {
        match self {
            Self::Iso(pattern) | Self::Pattern(pattern) => pattern,
            Self::Epoch(_) => "%s",
        }
    }
}

fn infer_iso_pattern(example: &str) -> String {
    let time_of_day = &example[10..];
    let Some(separator) = time_of_day.chars().next() else {
        return "%Y-%m-%d".to_owned();
    };
    let (local, zone) = time_of_day.split_at(
        time_of_day
            .find(['Z', 'z', '+', '-'])
            .unwrap_or(time_of_day.len()),
    );
    let seconds = match local.split_once(['.', ',']) {
        Some((_, fraction)) => format!(":%S%.{}f", fraction.len().clamp(1, 9)),
        None if local.len() > 6 => ":%S".to_owned(),
        None => String::new(),
    };
    let zone = if zone.len() > 1 { "%:z" } else { zone };
    format!("%Y-%m-%d{separator}%H:%M{seconds}{zone}")
}

impl TimeStyle {
    /// Infers `step` from `time_format` and `times`. It can exceed the format's resolution only
    /// with more than 50 `times`, when a common divisor is unlikely to be coincidental.
    pub(crate) fn from_times(
        time_format: TimeFormat,
        times: impl Iterator<Item = i64> + Clone,
    ) -> Self {
        let format_step = match &time_format {
            TimeFormat::Epoch(units) => (1000 / units).max(1),
            other if other.as_pattern().contains("%.f") => 1000,
            other => get_pattern_step_ms(other.as_pattern()),
        };
        let steps = [86_400_000, 3_600_000, 60_000, 1000, 1].into_iter();
        let has_enough_values = times.clone().nth(50).is_some();
        let step = steps
            .filter(|step| has_enough_values || *step <= format_step)
            .find(|step| match step {
                // A constant divisor is much faster, and this case most often scans every value.
                1000 => times.clone().all(|ms| ms % 1000 == 0),
                _ => *step == 1 || times.clone().all(|ms| ms % step == 0),
            });
        Self {
            time_format,
            step: step.unwrap_or(1),
        }
    }

    pub fn format_timestamp(&self, ms: i64) -> String {
        match &self.time_format {
            TimeFormat::Iso(pattern) if pattern == ISO => format_iso_timestamp(ms),
            TimeFormat::Epoch(units) => (i128::from(ms) * i128::from(*units) / 1000).to_string(),
            other => format_utc_timestamp(ms, other.as_pattern()),
        }
    }
}
