//! Number formatting for display. The formats are the same in English and Korean.

use super::Message;
use crate::msg;

fn format_grouped_integer(integer: f64) -> String {
    let digits = (integer.abs() as u128).to_string();
    let mut text = String::from(if integer < 0.0 { "-" } else { "" });
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

fn format_decimal(value: f64, precision: usize) -> String {
    format!("{value:.precision$}")
        .trim_end_matches('0')
        .trim_end_matches('.')
        .to_owned()
}

/// Rounds `value` to `digits` significant digits.
pub fn round_to_significant_digits(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

/// Formats `value` as an integer with thousands separators if its magnitude is at least 100,
/// otherwise with about three significant digits.
pub fn format_number(value: f64) -> String {
    match value.abs() {
        magnitude if !magnitude.is_finite() => "∞".to_owned(),
        magnitude if magnitude >= 99.95 || magnitude == 0.0 => {
            format_grouped_integer(value.round())
        }
        magnitude if magnitude >= 10.0 => format_decimal(value, 1),
        magnitude if magnitude >= 0.1 => format_decimal(value, 2),
        magnitude => format_decimal(
            value,
            (1.0 - libm::log10(magnitude).floor()).min(12.0) as usize,
        ),
    }
}

/// Formats `value` for a chart axis: `1,500`, `20k`, `3M`.
pub fn format_compact_number(value: f64) -> String {
    let scales = [
        (1e12, 1e12, "T"),
        (1e9, 1e9, "B"),
        (1e6, 1e6, "M"),
        (1e4, 1e3, "k"),
    ];
    match scales
        .into_iter()
        .find(|(threshold, _, _)| value >= *threshold)
    {
        Some((_, scale, suffix)) => format!("{}{suffix}", format_number(value / scale)),
        None => format_number(value),
    }
}

/// Formats `fraction` as a percentage. Returns `<0.1%` for small nonzero values and uses one
/// decimal from 99.5%, to avoid rounding to 0% or 100%.
pub fn format_percent(fraction: f64) -> String {
    match fraction * 100.0 {
        value if value < 1e-7 => "0%".to_owned(),
        value if value < 0.1 => "<0.1%".to_owned(),
        value if value < 10.0 => format!("{}%", format_decimal(value, 1)),
        value if (99.5..99.95).contains(&value) => format!("{value:.1}%"),
        value => format!("{}%", format_grouped_integer(value.round())),
    }
}

pub fn format_bytes(size: f64) -> String {
    let mut size = size;
    for unit in ["B", "KB", "MB", "GB", "TB"] {
        if size < 1024.0 {
            return format!("{} {unit}", format_number(size));
        }
        size /= 1024.0;
    }
    format!("{} PB", format_number(size))
}

pub fn format_dollars(amount: f64) -> String {
    match amount.abs() {
        magnitude if magnitude >= 100.0 || magnitude == 0.0 => {
            format!("${}", format_grouped_integer(amount.round()))
        }
        magnitude if magnitude >= 0.01 => format!("${amount:.2}"),
        _ => format!("${}", format_number(amount)),
    }
}

/// Formats a rate per second, or per hour if `per_second` is positive and below 0.1.
pub fn format_rate(per_second: f64) -> Message {
    match per_second {
        low_rate if low_rate > 0.0 && low_rate < 0.1 => {
            msg!(
                "per-hour",
                n = round_to_significant_digits(low_rate * 3600.0, 2)
            )
        }
        _ => msg!("per-second", n = per_second),
    }
}

pub fn format_duration(seconds: f64) -> Message {
    // Rounds `seconds / unit` to one decimal below 10, otherwise to an integer, to match the
    // model's precision.
    let round_to_unit = |unit: f64| {
        let scale = if seconds < 10.0 * unit { 10.0 } else { 1.0 };
        (seconds / unit * scale).round() / scale
    };
    let minutes = round_to_unit(60.0);
    let hours = round_to_unit(3600.0);
    match seconds {
        value if value < 1.0 => msg!("milliseconds", n = value * 1000.0),
        value if value.round() < 60.0 => msg!("seconds", n = value.round()),
        _ if minutes < 120.0 && minutes != 60.0 => msg!("minutes", n = minutes),
        _ if hours < 48.0 && hours != 24.0 => msg!("hours", n = hours),
        _ => msg!("days", n = round_to_unit(86_400.0)),
    }
}

/// Formats `seconds` to follow the word "every", which takes `day` and not `1 day`.
pub fn format_period(seconds: f64) -> Message {
    match seconds {
        1.0 => msg!("period-second"),
        60.0 => msg!("period-minute"),
        3600.0 => msg!("period-hour"),
        86_400.0 => msg!("period-day"),
        604_800.0 => msg!("period-week"),
        _ => format_duration(seconds),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Catalogue, Language};

    #[test]
    fn number_has_separators_or_three_significant_digits() {
        let values = [
            0.0,
            0.004_56,
            1.234,
            12.34,
            99.96,
            -1234.5,
            1e6,
            f64::INFINITY,
        ];
        let expected = [
            "0",
            "0.0046",
            "1.23",
            "12.3",
            "100",
            "-1,235",
            "1,000,000",
            "∞",
        ];
        assert_eq!(values.map(format_number), expected);
    }

    #[test]
    fn percent_format_avoids_rounding_to_0_or_100() {
        let fractions = [0.0, 0.0004, 0.025, 0.5, 0.997, 1.0];
        let expected = ["0%", "<0.1%", "2.5%", "50%", "99.7%", "100%"];
        assert_eq!(fractions.map(format_percent), expected);
    }

    #[test]
    fn bytes_use_binary_multiples() {
        let sizes = [1023.0, 1536.0, 1_048_576.0];
        assert_eq!(sizes.map(format_bytes), ["1,023 B", "1.5 KB", "1 MB"]);
    }

    #[test]
    fn duration_format_limits_significant_digits() {
        let catalogue = Catalogue::new(Language::English);
        let cases = [
            (0.25, "250 ms"),
            (59.7, "1 min"),
            (390.0, "6.5 min"),
            (3126.0, "52 min"),
            (3590.0, "1 hour"),
            (5400.0, "90 min"),
            (9000.0, "2.5 hours"),
            (51_200.0, "14 hours"),
            (86_400.0, "1 day"),
            (4_000_000.0, "46 days"),
        ];
        for (seconds, expected) in cases {
            assert_eq!(
                catalogue.format_message(&format_duration(seconds)),
                expected
            );
        }
    }
}
