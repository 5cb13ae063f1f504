//! Converts between form input and scenario values. Unparsable input is stored as text, so that
//! scenario validation reports the cause.

use super::Literal;

#[derive(Clone, Copy, PartialEq)]
pub enum InputFormat {
    Text,
    Number,
    /// A fraction, as `0.9` or `90%`.
    Percent,
    /// `a, b`
    List,
    /// `a = 1, b = x`
    Pairs,
    /// `Pairs` if the input contains `=`, and otherwise `List`.
    ListOrPairs,
    /// `a = 0.4, b = 25%`
    Fractions,
    /// A per-second number, a number with a unit such as `10/h`, or a TOML list.
    Rate,
}

const SUFFIX_DIVISORS: [(&str, f64); 6] = [
    ("%", 100.0),
    ("/s", 1.0),
    ("/m", 60.0),
    ("/min", 60.0),
    ("/h", 3600.0),
    ("/d", 86_400.0),
];

fn parse_number_or_text(input: &str, suffixes: &[(&str, f64)]) -> Literal {
    let mut suffixed_numbers = suffixes.iter().filter_map(|(suffix, divisor)| {
        Some((
            parse_number_or_text(input.strip_suffix(suffix)?.trim(), &[]),
            divisor,
        ))
    });
    if let Some((Literal::Number(number), divisor)) = suffixed_numbers.next() {
        // Parsing the exponent avoids the rounding error of a division, as in 33.3 / 100.
        let fraction = (*divisor == 100.0).then(|| format!("{number}e-2").parse().ok());
        return Literal::Number(fraction.flatten().unwrap_or(number / divisor));
    }
    let has_valid_grouping = input.split(',').skip(1).all(|group| {
        group
            .split('.')
            .next()
            .is_some_and(|digits| digits.len() == 3)
    });
    let number = input.replace([',', '_'], "").parse::<f64>().ok();
    number
        .filter(|number| number.is_finite() && has_valid_grouping)
        .map_or(input.into(), Literal::Number)
}

fn parse_pairs(input: &str, allows_percent: bool) -> Literal {
    let parse_pair = |part: &str| {
        let (name, value) = part.split_once('=')?;
        let value = Some(Literal::from_input(value.trim()))
            .filter(|value| matches!(value, Literal::Number(_)))
            .unwrap_or_else(|| {
                if allows_percent {
                    parse_number_or_text(value.trim(), &SUFFIX_DIVISORS[..1])
                } else {
                    value.trim().into()
                }
            });
        Some((name.trim().to_owned(), value))
    };
    let parts = input.split(',').filter(|part| !part.trim().is_empty());
    parts
        .map(parse_pair)
        .collect::<Option<_>>()
        .map_or(input.into(), Literal::Table)
}

impl InputFormat {
    /// Returns `None` if `input` is blank.
    pub fn parse_input(self, input: &str) -> Option<Literal> {
        let trimmed = Some(input.trim()).filter(|text| !text.is_empty())?;
        let parse_toml = |open, close| {
            Some(Literal::from_input(&format!("{open}{trimmed}{close}")))
                .filter(|value| !matches!(value, Literal::Text(_)))
        };
        let split_words = || {
            trimmed
                .split(',')
                .map(str::trim)
                .filter(|word| !word.is_empty())
                .map(Literal::from)
                .collect()
        };
        Some(match self {
            Self::Text => input.into(),
            Self::Rate if trimmed.starts_with('[') => Literal::from_input(trimmed),
            Self::Rate => parse_number_or_text(trimmed, &SUFFIX_DIVISORS[1..]),
            Self::Number => parse_number_or_text(trimmed, &[]),
            Self::Percent => parse_number_or_text(trimmed, &SUFFIX_DIVISORS[..1]),
            Self::ListOrPairs if trimmed.contains('=') => Self::Pairs.parse_input(input)?,
            Self::List | Self::ListOrPairs => parse_toml('[', ']')
                .filter(|_| trimmed.contains('"'))
                .unwrap_or(Literal::List(split_words())),
            Self::Pairs | Self::Fractions => parse_toml('{', '}')
                .filter(|_| trimmed.contains('"'))
                .unwrap_or(parse_pairs(trimmed, self == Self::Fractions)),
        })
    }

    pub fn format_value(self, value: &Literal) -> String {
        let parts: Vec<String> = match (self, value) {
            (Self::Percent, Literal::Number(fraction)) if *fraction <= 1.0 => {
                return format!("{}%", (fraction * 1e12).round() / 1e10);
            }
            (Self::List | Self::ListOrPairs, Literal::List(list)) => {
                list.iter().map(Literal::to_plain_text).collect()
            }
            (Self::Pairs | Self::ListOrPairs | Self::Fractions, Literal::Table(entries)) => entries
                .iter()
                .map(|(name, value)| format!("{name} = {}", value.to_plain_text()))
                .collect(),
            _ => return value.to_plain_text(),
        };
        let unquoted = parts.join(", ");
        let toml = value.to_plain_text();
        if self
            .parse_input(&unquoted)
            .is_none_or(|parsed| parsed == *value)
        {
            unquoted
        } else {
            toml[1..toml.len() - 1].trim().to_owned()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn number_accepts_thousands_separator_but_not_decimal_comma() {
        assert_eq!(
            InputFormat::Number.parse_input("1,500.5"),
            Some(Literal::Number(1500.5))
        );
        assert_eq!(InputFormat::Number.parse_input("1,5"), Some("1,5".into()));
        assert_eq!(InputFormat::Number.parse_input("inf"), Some("inf".into()));
        assert_eq!(InputFormat::Number.parse_input("  "), None);
    }

    #[test]
    fn rate_accepts_period_and_fraction_accepts_percentage() {
        assert_eq!(
            InputFormat::Rate.parse_input("1,800/h"),
            Some(Literal::Number(0.5))
        );
        assert_eq!(
            InputFormat::Rate.parse_input("1/week"),
            Some("1/week".into())
        );
        assert_eq!(
            InputFormat::Fractions.parse_input("acme = 40%"),
            InputFormat::Fractions.parse_input("acme = 0.4")
        );
        assert_eq!(
            InputFormat::Pairs.parse_input("off = 40%"),
            Some(Literal::from_pairs(&[("off".into(), "40%".into())]))
        );
    }

    #[test]
    fn percentage_round_trips() {
        for (text, fraction) in [("90%", 0.9), ("33.3%", 0.333), ("7%", 0.07), ("0%", 0.0)] {
            let value = Literal::Number(fraction);
            assert_eq!(InputFormat::Percent.format_value(&value), text);
            assert_eq!(InputFormat::Percent.parse_input(text), Some(value));
        }
        assert_eq!(InputFormat::Percent.parse_input("0.9"), Some(0.9.into()));
    }

    #[test]
    fn values_with_separators_are_quoted_and_round_trip() {
        let plain = Literal::from_pairs(&[("status".into(), "PAID".into())]);
        assert_eq!(InputFormat::Pairs.format_value(&plain), "status = PAID");
        for value in ["Seoul, KR", "007", "12", "a\"b"] {
            let pairs = Literal::from_pairs(&[("city".into(), value.into())]);
            assert_eq!(
                InputFormat::Pairs.parse_input(&InputFormat::Pairs.format_value(&pairs)),
                Some(pairs)
            );
            let list = Literal::from_texts(&[value.into(), "x".into()]);
            assert_eq!(
                InputFormat::List.parse_input(&InputFormat::List.format_value(&list)),
                Some(list)
            );
        }
    }
}
