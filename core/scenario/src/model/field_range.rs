//! A read's `range`: a half-open interval of one field's values.

use crate::reader::TomlNode;
use crate::schema::{RANGE_VALUE, range};
use crate::{Diagnostic, limits, quantity};
use keyheat_messages::msg;
use keyheat_units::Seconds;

#[derive(Clone, Debug, PartialEq)]
pub struct FieldRange {
    pub field: String,
    pub bounds: RangeBounds,
}

/// The interval from `from` up to, but not including, `to`. At least one bound is present.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RangeBounds {
    /// Offsets from the time of the request.
    Time {
        from: Option<Seconds>,
        to: Option<Seconds>,
    },
    Number {
        from: Option<f64>,
        to: Option<f64>,
    },
}

impl RangeBounds {
    pub fn is_time(self) -> bool {
        matches!(self, Self::Time { .. })
    }

    /// Returns `from` and `to`, in seconds for `Time`.
    pub fn to_array(self) -> [Option<f64>; 2] {
        match self {
            Self::Time { from, to } => [from, to].map(|bound| bound.map(f64::from)),
            Self::Number { from, to } => [from, to],
        }
    }

    /// Returns `to_array` with an infinite value for each absent bound.
    pub fn to_interval(self) -> (f64, f64) {
        let [from, to] = self.to_array();
        (
            from.unwrap_or(f64::NEG_INFINITY),
            to.unwrap_or(f64::INFINITY),
        )
    }

    /// Formats `from` and `to` as they are written in a scenario, without quotes.
    pub fn format_bounds(self) -> [Option<String>; 2] {
        let format_bound = |bound: f64| match self {
            Self::Time { .. } if bound < 0.0 => format!("-{}", quantity::format_seconds(-bound)),
            Self::Time { .. } => quantity::format_seconds(bound.abs()),
            Self::Number { .. } => bound.to_string(),
        };
        self.to_array().map(|bound| bound.map(format_bound))
    }
}

/// Parses a duration with an optional sign, such as `-1h30m`.
pub fn parse_time_offset(text: &str) -> Option<Seconds> {
    let text = text.trim();
    let magnitude = quantity::parse_seconds(text.strip_prefix(['-', '+']).unwrap_or(text))
        .filter(|seconds| (0.0..=limits::SPAN).contains(seconds))?;
    Some(Seconds(if text.starts_with('-') {
        -magnitude
    } else {
        magnitude
    }))
}

/// Returns the bound's value, and whether it is a time offset.
fn read_bound(node: TomlNode) -> Result<(f64, bool), Diagnostic> {
    let bound = match node.clone().read_text() {
        Ok(text) => parse_time_offset(&text).map(|offset| (offset.0, true)),
        Err(_) => {
            (node.read_number(RANGE_VALUE.min, RANGE_VALUE.max).ok()).map(|number| (number, false))
        }
    };
    bound.ok_or_else(|| node.build_type_diagnostic(msg!("a-range-bound")))
}

impl FieldRange {
    pub(super) fn from_node(node: TomlNode) -> Result<Self, Diagnostic> {
        let mut section = node.read_section()?;
        let field = section.read_property(&range::FIELD)?;
        let from = section.read_property_with(&range::FROM, read_bound)?;
        let to = section.read_property_with(&range::TO, read_bound)?;
        section.finish_section(())?;
        let Some((_, is_time)) = from.or(to) else {
            return Err(node.build_diagnostic(msg!("range-needs-bound")));
        };
        let to_path = node.path().join(range::TO.key);
        if to.is_some_and(|(_, is_offset)| is_offset != is_time) {
            return Err(Diagnostic::new(to_path, msg!("range-mixed-bounds")));
        }
        let [from, to] = [from, to].map(|bound| bound.map(|(value, _)| value));
        let bounds = if is_time {
            RangeBounds::Time {
                from: from.map(Seconds),
                to: to.map(Seconds),
            }
        } else {
            RangeBounds::Number { from, to }
        };
        let (start, end) = bounds.to_interval();
        if start >= end {
            let [from, to] = bounds.format_bounds().map(Option::unwrap_or_default);
            return Err(Diagnostic::new(
                to_path,
                msg!("range-empty", from = from, to = to),
            ));
        }
        Ok(Self { field, bounds })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sign_applies_to_the_whole_offset() {
        assert_eq!(parse_time_offset("-1h30m"), Some(Seconds(-5400.0)));
        assert_eq!(parse_time_offset("+7d"), Some(Seconds(604_800.0)));
        assert_eq!(parse_time_offset("--1h"), None);
        assert_eq!(parse_time_offset("5"), None);
    }
}
