//! The strings that seed the random streams of placeholders and time windows.
//!
//! These strings are part of format 1: a change to any byte changes the results of existing links.

use super::function::{ShardCounts, TemplateFunction};
use crate::data::InsertionPoint;
use keyheat_units::FieldId;

fn encode_field(field: Option<FieldId>) -> String {
    field.map_or("None".to_owned(), |field| {
        format!("Some({})", field.index())
    })
}

fn encode_shard_counts(shards: &ShardCounts) -> String {
    let overrides: Vec<String> = shards
        .overrides
        .iter()
        .map(|(value, count)| format!("({value:?}, {count})"))
        .collect();
    let field = encode_field(shards.field);
    format!(
        "Shards {{ usual: {}, field: {field}, special: [{}] }}",
        shards.default_count,
        overrides.join(", ")
    )
}

fn encode_function(function: &TemplateFunction) -> String {
    let name = match function {
        TemplateFunction::Date { pattern, zone } => {
            return format!("Date {{ pattern: {pattern:?}, zone: {zone:?} }}");
        }
        TemplateFunction::Floor(step_ms) => return format!("Floor({step_ms})"),
        TemplateFunction::Random(shards) => {
            return format!("Random({})", encode_shard_counts(shards));
        }
        TemplateFunction::Shard(shards) => {
            return format!("Shard({})", encode_shard_counts(shards));
        }
        TemplateFunction::Mod(modulus) => return format!("Mod({modulus})"),
        TemplateFunction::Div(divisor) => return format!("Div({divisor})"),
        TemplateFunction::Pad(width) => return format!("Pad({width})"),
        TemplateFunction::Invert(maximum) => return format!("Invert({maximum})"),
        TemplateFunction::Bits(count) => return format!("Bits({count})"),
        TemplateFunction::First(length) => return format!("First({length})"),
        TemplateFunction::Last(length) => return format!("Last({length})"),
        TemplateFunction::Default(text) => return format!("Default({text:?})"),
        TemplateFunction::Iso => "Iso",
        TemplateFunction::EpochSeconds => "EpochSeconds",
        TemplateFunction::EpochMillis => "EpochMillis",
        TemplateFunction::Uuid => "Uuid",
        TemplateFunction::Md5 => "Md5",
        TemplateFunction::Sha256 => "Sha256",
        TemplateFunction::Crc32 => "Crc32",
        TemplateFunction::Murmur3 => "Murmur3",
        TemplateFunction::JavaHash => "JavaHash",
        TemplateFunction::Text => "Text",
        TemplateFunction::Reverse => "Reverse",
        TemplateFunction::Lower => "Lower",
        TemplateFunction::Upper => "Upper",
    };
    name.to_owned()
}

/// Returns the seed of a placeholder that applies `functions` to the column at index `field`.
pub(crate) fn encode_placeholder(field: Option<FieldId>, functions: &[TemplateFunction]) -> String {
    let functions: Vec<String> = functions.iter().map(encode_function).collect();
    format!("{}[{}]", encode_field(field), functions.join(", "))
}

/// Returns the seed of the values drawn for items inserted between `start` and `end`.
pub(crate) fn encode_window(start: InsertionPoint, end: InsertionPoint) -> String {
    [start, end]
        .map(|point| format!("Moment {{ ms: {}, row: {} }}", point.ms, point.row))
        .concat()
}

#[cfg(test)]
mod tests {
    use super::*;
    use jiff::tz::TimeZone;

    #[test]
    fn placeholder_seed_matches_format_1() {
        let shards = ShardCounts {
            default_count: 4,
            field: Some(FieldId::new(1)),
            overrides: vec![("a\"b".to_owned(), 20)],
        };
        assert_eq!(
            encode_placeholder(
                None,
                &[TemplateFunction::Random(shards), TemplateFunction::Pad(2)]
            ),
            r#"None[Random(Shards { usual: 4, field: Some(1), special: [("a\"b", 20)] }), Pad(2)]"#
        );
    }

    /// The zone is formatted by jiff, so this fails if a release of jiff changes that format.
    #[test]
    fn time_zone_seed_matches_format_1() {
        let encode_zone = |zone| {
            encode_placeholder(
                Some(FieldId::new(3)),
                &[TemplateFunction::Date {
                    pattern: "%Y".to_owned(),
                    zone,
                }],
            )
        };
        assert_eq!(
            encode_zone(TimeZone::UTC),
            r#"Some(3)[Date { pattern: "%Y", zone: TimeZone(UTC) }]"#
        );
        assert_eq!(
            encode_zone(TimeZone::get("Asia/Seoul").unwrap()),
            r#"Some(3)[Date { pattern: "%Y", zone: TimeZone(TZif("Asia/Seoul")) }]"#
        );
    }

    #[test]
    fn window_seed_matches_format_1() {
        let seed = encode_window(
            InsertionPoint { ms: -5, row: 0 },
            InsertionPoint { ms: 10, row: 7 },
        );
        assert_eq!(seed, "Moment { ms: -5, row: 0 }Moment { ms: 10, row: 7 }");
    }
}
