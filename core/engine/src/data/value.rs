use std::borrow::Cow;
use std::cmp::Ordering;

/// An attribute value, or the result of a template function.
#[derive(Clone, Debug, PartialEq)]
pub enum FieldValue<'a> {
    Missing,
    Text(Cow<'a, str>),
    /// A number in its source representation, so that no precision is lost.
    Decimal(Cow<'a, str>),
    Int(i64),
    /// Milliseconds since the Unix epoch, and the source text, which may be empty.
    Time(i64, Cow<'a, str>),
}

impl<'a> FieldValue<'a> {
    pub(crate) fn from_string(text: String) -> Self {
        Self::Text(Cow::Owned(text))
    }

    /// Formats the value as it appears in a key.
    #[inline]
    pub fn into_text(self) -> Option<Cow<'a, str>> {
        match self {
            Self::Missing => None,
            Self::Int(integer) => Some(Cow::Owned(itoa::Buffer::new().format(integer).to_owned())),
            Self::Time(ms, text) if text.is_empty() => {
                Some(Cow::Owned(super::times::format_iso_timestamp(ms)))
            }
            Self::Text(text) | Self::Decimal(text) | Self::Time(_, text) => Some(text),
        }
    }

    /// Returns the value rounded down to an integer. Numeric text, such as `007`, is also
    /// converted.
    pub fn to_integer(&self) -> Option<i128> {
        match self {
            Self::Missing => None,
            Self::Int(integer) => Some(i128::from(*integer)),
            Self::Text(text) | Self::Decimal(text) | Self::Time(_, text) => {
                text.parse().ok().or_else(|| {
                    text.parse::<f64>()
                        .ok()
                        .filter(|number| number.abs() < 1e30)
                        .map(|number| number.floor() as i128)
                })
            }
        }
    }

    /// Orders timestamps chronologically and numbers numerically, followed by text in byte order.
    pub fn compare_values(&self, other: &Self) -> Ordering {
        let text = |value: &Self| value.clone().into_text().unwrap_or_default();
        let is_text = |value: &Self| matches!(value, Self::Text(_) | Self::Missing);
        match (self, other) {
            (Self::Time(self_ms, _), Self::Time(other, _)) => self_ms.cmp(other),
            _ if is_text(self) || is_text(other) => {
                (is_text(self), text(self)).cmp(&(is_text(other), text(other)))
            }
            _ => compare_numbers(&text(self), &text(other)),
        }
    }

    pub(crate) fn from_integer(integer: i128) -> Self {
        i64::try_from(integer).map_or_else(
            |_| Self::Decimal(Cow::Owned(integer.to_string())),
            Self::Int,
        )
    }
}

pub(crate) fn compare_numbers(left: &str, right: &str) -> Ordering {
    match (left.parse::<i128>(), right.parse::<i128>()) {
        (Ok(left), Ok(right)) => left.cmp(&right),
        _ => left
            .parse()
            .unwrap_or(f64::NAN)
            .total_cmp(&right.parse().unwrap_or(f64::NAN)),
    }
}
