use super::times::TimeStyle;
use super::{Column, ColumnType, FieldValue, Random, ids};
use keyheat_scenario::IdFormat;
use std::borrow::Cow;

/// A row's creation time in milliseconds since the Unix epoch, and its index in insertion order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InsertionPoint {
    pub(crate) ms: i64,
    pub(crate) row: u64,
}

/// A field value's dependence on its row's insertion point. It causes the hot partition of a
/// date-based key.
#[derive(Clone, Debug, PartialEq)]
pub enum TimeDependence {
    Independent,
    Clock(TimeStyle),
    Counter {
        prefix: String,
        width: usize,
        first: u64,
    },
    TimeOrderedId(IdFormat),
}

/// The maximum number of rows examined to infer a column's time dependence.
const PROBE_ROWS: usize = 2000;

fn split_numeric_suffix(text: &str) -> Option<(&str, u64)> {
    let (prefix, digits) = text.split_at(
        text.trim_end_matches(|character: char| character.is_ascii_digit())
            .len(),
    );
    Some((
        prefix,
        digits.parse().ok().filter(|number| *number < 1 << 62)?,
    ))
}

impl TimeDependence {
    pub(crate) fn has_timestamp(&self) -> bool {
        matches!(self, Self::Clock(_) | Self::TimeOrderedId(_))
    }

    pub(crate) fn generate_value(
        &self,
        insertion_point: InsertionPoint,
        random: &mut Random,
    ) -> FieldValue<'static> {
        match self {
            Self::Independent => FieldValue::Missing,
            Self::Clock(style) => {
                let ms = insertion_point.ms - insertion_point.ms.rem_euclid(style.step);
                FieldValue::Time(ms, Cow::Owned(style.format_timestamp(ms)))
            }
            Self::Counter {
                prefix,
                width: 0,
                first,
            } if prefix.is_empty() => FieldValue::Int((first + insertion_point.row) as i64),
            Self::Counter {
                prefix,
                width,
                first,
            } => {
                FieldValue::from_string(format!("{prefix}{:0width$}", first + insertion_point.row))
            }
            Self::TimeOrderedId(id_format) => {
                ids::generate_id(*id_format, insertion_point.ms, random)
            }
        }
    }

    /// Infers the time dependence of a file's `column`. Detects `clock` itself, timestamps within 7
    /// days of `clock`, time-ordered ids and counters.
    pub(super) fn from_column(column: &Column, clock: Option<&Column>) -> Self {
        let row_count = column.codes.len();
        let probe_rows = (0..row_count).step_by(row_count.div_ceil(PROBE_ROWS));
        if column.kind == ColumnType::Time {
            const MAX_OFFSET_MS: i64 = 7 * 86_400_000;
            let offsets_ms: Vec<i64> = probe_rows
                .filter_map(|row| Some(column.get_time_ms(row)? - clock?.get_time_ms(row)?))
                .collect();
            let near_count = offsets_ms
                .iter()
                .filter(|offset_ms| offset_ms.abs() <= MAX_OFFSET_MS)
                .count();
            return if near_count * 10 > offsets_ms.len() * 9 {
                Self::Clock(column.style.clone())
            } else {
                Self::Independent
            };
        }
        if column.get_distinct_count() < row_count {
            return Self::Independent;
        }
        let texts: Vec<&str> = probe_rows
            .map(|row| column.texts.get(column.codes[row]))
            .collect();
        if let Some(id_format) = ids::detect_time_ordered_format(texts[0]).filter(|first| {
            texts
                .iter()
                .all(|text| ids::detect_time_ordered_format(text) == Some(*first))
        }) {
            return Self::TimeOrderedId(id_format);
        }
        match texts
            .iter()
            .map(|text| split_numeric_suffix(text))
            .collect::<Option<Vec<_>>>()
        {
            // Eight random rows are sorted with probability 1/40,320.
            Some(parts)
                if row_count >= 8
                    && parts
                        .windows(2)
                        .all(|pair| pair[0].0 == pair[1].0 && pair[0].1 < pair[1].1) =>
            {
                let (prefix, last) = parts[parts.len() - 1];
                let width = if texts[0][prefix.len()..].starts_with('0') && !column.is_numeric {
                    texts[0].len() - prefix.len()
                } else {
                    0
                };
                Self::Counter {
                    prefix: prefix.to_owned(),
                    width,
                    first: (last + 1).saturating_sub(row_count as u64),
                }
            }
            _ => Self::Independent,
        }
    }
}
