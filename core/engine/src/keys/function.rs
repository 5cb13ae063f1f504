//! The template functions. Hashes are byte-exact, so that application code can reproduce them.

use crate::data::{FieldValue, Random, ids, times};
use jiff::tz::TimeZone;
use keyheat_columns::digest::DigestAlgorithm;
use keyheat_columns::recode::compute_crc32;
use keyheat_messages::{MessageId, message_id};
use keyheat_scenario::IdFormat;
use keyheat_units::FieldId;
use std::borrow::Cow;

#[derive(Clone, Debug, PartialEq)]
pub enum TemplateFunction {
    Date { pattern: String, zone: TimeZone },
    Floor(i64),
    Iso,
    EpochSeconds,
    EpochMillis,
    Random(ShardCounts),
    Shard(ShardCounts),
    Uuid,
    Md5,
    Sha256,
    Crc32,
    Murmur3,
    JavaHash,
    Mod(i64),
    Div(i64),
    Pad(usize),
    Invert(i64),
    Bits(usize),
    Text,
    First(usize),
    Last(usize),
    Reverse,
    Lower,
    Upper,
    Default(String),
}

/// A shard count: `default_count`, with `overrides` for specific values of `field`.
#[derive(Clone, Debug, PartialEq)]
pub struct ShardCounts {
    pub default_count: u32,
    pub field: Option<FieldId>,
    pub overrides: Vec<(String, u32)>,
}

impl ShardCounts {
    pub fn get_count(&self, value: &str) -> u32 {
        self.overrides
            .iter()
            .find(|(override_value, _)| override_value == value)
            .map_or(self.default_count, |(_, count)| *count)
    }

    pub fn get_max_count(&self) -> u32 {
        self.overrides
            .iter()
            .map(|(_, count)| *count)
            .fold(self.default_count, u32::max)
    }
}

/// A function's autocompletion entry.
pub struct FunctionSignature {
    pub name: &'static str,
    pub example: &'static str,
    pub(crate) description: MessageId,
}

macro_rules! signatures {
    ($($name:literal $($arguments:literal)? => $description:literal,)*) => {
        [$(FunctionSignature {
            name: $name,
            example: concat!($name $(, "(", $arguments, ")")?),
            description: message_id!($description),
        }),*]
    };
}

pub const FUNCTIONS: [FunctionSignature; 29] = signatures![
    "day" => "function-day",
    "hour" => "function-hour",
    "month" => "function-month",
    "year" => "function-year",
    "date" "'%Y/%m/%d'" => "function-date",
    "floor" "'30m'" => "function-floor",
    "iso" => "function-iso",
    "epoch_s" => "function-epoch_s",
    "epoch_ms" => "function-epoch_ms",
    "random" "10" => "function-random",
    "shard" "10" => "function-shard",
    "uuid" "" => "function-uuid",
    "md5" => "function-md5",
    "sha256" => "function-sha256",
    "crc32" => "function-crc32",
    "murmur3" => "function-murmur3",
    "java_hash" => "function-java_hash",
    "mod" "10" => "function-mod",
    "div" "1000" => "function-div",
    "pad" "10" => "function-pad",
    "invert" "9999999999999" => "function-invert",
    "bits" "20" => "function-bits",
    "text" => "function-text",
    "first" "2" => "function-first",
    "last" "2" => "function-last",
    "reverse" => "function-reverse",
    "lower" => "function-lower",
    "upper" => "function-upper",
    "default" "'none'" => "function-default",
];

fn slice_text(text: Cow<'_, str>, range: std::ops::Range<usize>) -> FieldValue<'_> {
    match text {
        Cow::Borrowed(text) => FieldValue::Text(Cow::Borrowed(&text[range])),
        Cow::Owned(text) => FieldValue::from_string(text[range].to_owned()),
    }
}

/// Zeros are inserted after the sign, which counts towards `width`, as in `printf("%05d")`.
fn pad_with_zeros(text: &str, width: usize) -> String {
    let (sign, digits) = text.split_at(usize::from(text.starts_with('-')));
    let integer_digits = digits.split('.').next().unwrap_or(digits).chars().count();
    format!(
        "{sign}{}{digits}",
        "0".repeat(width.saturating_sub(sign.len() + integer_digits))
    )
}

impl TemplateFunction {
    /// Applies the function to `value`, with the current row's `shard_count` and `random_bits`.
    /// Returns `None` if `value` has the wrong type, such as non-numeric text for `mod`.
    #[inline]
    pub(crate) fn evaluate_call<'a>(
        &'a self,
        value: FieldValue<'a>,
        shard_count: u32,
        random_bits: u64,
    ) -> Option<FieldValue<'a>> {
        let time = if let FieldValue::Time(ms, _) = value {
            Some(ms)
        } else {
            None
        };
        Some(match self {
            Self::Date { pattern, zone } => {
                FieldValue::from_string(times::format_zoned_timestamp(time?, pattern, zone)?)
            }
            Self::Floor(step) => {
                FieldValue::Time(time? - time?.rem_euclid(*step), Cow::Borrowed(""))
            }
            Self::Iso => FieldValue::from_string(times::format_iso_timestamp(time?)),
            Self::EpochSeconds => FieldValue::Int(time?.div_euclid(1000)),
            Self::EpochMillis => FieldValue::Int(time?),
            Self::Random(_) => FieldValue::Int((random_bits % u64::from(shard_count)) as i64),
            Self::Shard(_) => {
                FieldValue::Int(i64::from(compute_crc32(&value.into_text()?) % shard_count))
            }
            Self::Uuid => ids::generate_id(IdFormat::Uuid4, 0, &mut Random::new(random_bits)),
            Self::Md5 => {
                FieldValue::from_string(DigestAlgorithm::Md5.hash_string(&value.into_text()?))
            }
            Self::Sha256 => {
                FieldValue::from_string(DigestAlgorithm::Sha256.hash_string(&value.into_text()?))
            }
            Self::Crc32 => FieldValue::Int(i64::from(compute_crc32(&value.into_text()?))),
            Self::Murmur3 => FieldValue::Int(i64::from(
                murmur3::murmur3_32(&mut value.into_text()?.as_bytes(), 0).ok()?,
            )),
            Self::JavaHash => {
                let step =
                    |hash: i32, unit: u16| hash.wrapping_mul(31).wrapping_add(i32::from(unit));
                FieldValue::Int(i64::from(value.into_text()?.encode_utf16().fold(0, step)))
            }
            Self::Mod(divisor) => {
                FieldValue::from_integer(value.to_integer()?.rem_euclid(i128::from(*divisor)))
            }
            Self::Div(divisor) => {
                FieldValue::from_integer(value.to_integer()?.div_euclid(i128::from(*divisor)))
            }
            Self::Pad(width) => {
                FieldValue::from_string(pad_with_zeros(&value.into_text()?, *width))
            }
            Self::Invert(max) => {
                FieldValue::from_integer(i128::from(*max).checked_sub(value.to_integer()?)?)
            }
            Self::Bits(width) => FieldValue::from_string(format!(
                "{:0width$b}",
                value.to_integer()? & ((1 << width) - 1)
            )),
            Self::Text => FieldValue::Text(value.into_text()?),
            Self::First(count) => {
                let text = value.into_text()?;
                let end = text
                    .char_indices()
                    .nth(*count)
                    .map_or(text.len(), |(offset, _)| offset);
                slice_text(text, 0..end)
            }
            Self::Last(count) => {
                let text = value.into_text()?;
                let range = text
                    .char_indices()
                    .nth_back(count - 1)
                    .map_or(0, |(offset, _)| offset)..text.len();
                slice_text(text, range)
            }
            Self::Reverse => FieldValue::from_string(value.into_text()?.chars().rev().collect()),
            Self::Lower => FieldValue::from_string(value.into_text()?.to_lowercase()),
            Self::Upper => FieldValue::from_string(value.into_text()?.to_uppercase()),
            Self::Default(fallback) => match value {
                FieldValue::Missing => FieldValue::Text(Cow::Borrowed(fallback)),
                FieldValue::Text(text) if text.is_empty() => {
                    FieldValue::Text(Cow::Borrowed(fallback))
                }
                present => present,
            },
        })
    }

    /// Whether the function generates a value without an input: `random` or `uuid`.
    pub(crate) fn is_generator(&self) -> bool {
        matches!(self, Self::Random(_) | Self::Uuid)
    }

    /// Whether distinct inputs are assumed to map to distinct outputs.
    pub(crate) fn is_injective(&self) -> bool {
        use TemplateFunction::{
            Default, EpochMillis, Invert, Iso, Lower, Md5, Pad, Reverse, Sha256, Text, Upper, Uuid,
        };
        matches!(
            self,
            Uuid | Iso
                | EpochMillis
                | Md5
                | Sha256
                | Pad(_)
                | Invert(_)
                | Text
                | Reverse
                | Lower
                | Upper
                | Default(_)
        )
    }

    /// Whether the function deliberately discards the sort order of its input.
    pub(crate) fn discards_order(&self) -> bool {
        use TemplateFunction::{
            Bits, Crc32, JavaHash, Last, Md5, Mod, Murmur3, Random, Reverse, Sha256, Shard,
        };
        matches!(
            self,
            Random(_)
                | Shard(_)
                | Md5
                | Sha256
                | Crc32
                | Murmur3
                | JavaHash
                | Mod(_)
                | Bits(_)
                | Last(_)
                | Reverse
        )
    }

    /// Returns the interval in milliseconds within which all timestamps map to the same result.
    pub fn get_time_step_ms(&self) -> Option<i64> {
        match self {
            Self::Date { pattern, zone } if *zone == TimeZone::UTC => {
                Some(times::get_pattern_step_ms(pattern))
            }
            // Every current time zone's UTC offset is a multiple of 15 minutes.
            Self::Date { pattern, .. } => Some(times::get_pattern_step_ms(pattern).min(900_000)),
            Self::Floor(step) => Some(*step),
            Self::EpochSeconds => Some(1000),
            _ => None,
        }
    }
}
