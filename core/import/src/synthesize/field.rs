//! Guesses a field's generator from its name and its example values.

use crate::default_scenario::normalize_name;
use keyheat_engine::data::infer::{is_non_creation_time_name, is_time_name};
use keyheat_engine::data::times::{TimeFormat, get_pattern_step_ms};
use keyheat_engine::data::{Column, ColumnType, ids};
use keyheat_messages::{Message, msg, names};
use keyheat_scenario::schema::{self, Entry};
use keyheat_scenario::{IdFormat, Literal};

const DAY_MS: i64 = 86_400_000;
const CATEGORY_WORDS: [&str; 14] = [
    "status", "state", "type", "category", "kind", "class", "level", "tier", "priority", "region",
    "country", "genre", "상태", "유형",
];

/// First words of the name of a Boolean attribute, as in `isActive` or `has_attachment`.
const FLAG_PREFIXES: [&str; 9] = [
    "is", "has", "can", "was", "should", "needs", "requires", "allow", "allows",
];
/// Last words of the name of a Boolean attribute.
const FLAG_SUFFIXES: [&str; 21] = [
    "flag",
    "flagged",
    "yn",
    "bool",
    "enabled",
    "disabled",
    "active",
    "inactive",
    "deleted",
    "archived",
    "verified",
    "approved",
    "published",
    "processed",
    "completed",
    "done",
    "paid",
    "unread",
    "visible",
    "hidden",
    "pending",
];

fn is_flag_name(name: &str) -> bool {
    let snake_name = names::to_snake_case(name, "");
    let has_prefix = snake_name
        .split_once('_')
        .is_some_and(|(first, _)| FLAG_PREFIXES.contains(&first));
    let last_word = snake_name.rsplit('_').next().unwrap_or_default();
    has_prefix || FLAG_SUFFIXES.contains(&last_word) || name.ends_with("여부")
}

/// The inferred kind of a field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InferredFieldKind {
    Time {
        whole_days: bool,
    },
    /// A low-cardinality value.
    Category,
    /// A Boolean.
    Flag,
    Shard,
    Amount,
    /// A value that many items share.
    Reference,
    /// A value that is unique to one item.
    Unique,
}

pub struct InferredField<'a> {
    pub name: String,
    pub examples: Option<&'a Column>,
    is_number: bool,
    pub kind: InferredFieldKind,
    /// The fraction of items that have the field, if the definition's item counts determine it.
    pub presence: Option<f64>,
    /// The properties of a ref or a lookup, which replace the generator, and the reason for them.
    pub relation: Option<(Vec<Entry>, Message)>,
    /// A presence condition, and the fraction of the items that meet it and still lack the field.
    pub condition: Option<(Entry, f64)>,
    /// Whether a ref refers to the field, or a lookup takes its presence from the parent.
    pub has_no_missing_values: bool,
}

fn create_kind_entry<'a>(name: &str) -> (&'a str, Option<Literal>) {
    (schema::field::KIND.key, Some(name.into()))
}

impl<'a> InferredField<'a> {
    pub fn new(name: &str, examples: Option<&'a Column>, is_number: bool, is_in_key: bool) -> Self {
        let normalized = normalize_name(name);
        let is_enum_constant = |text: &str| {
            text.len() > 3
                && text
                    .chars()
                    .all(|character| character.is_ascii_uppercase() || character == '_')
        };
        let field_kind = match examples {
            Some(column) if column.kind == ColumnType::Time => InferredFieldKind::Time {
                whole_days: get_pattern_step_ms(column.style.time_format.as_pattern()) == DAY_MS,
            },
            None if is_flag_name(name) => InferredFieldKind::Flag,
            None if is_time_name(name) => InferredFieldKind::Time {
                whole_days: normalized.ends_with("day") || normalized.ends_with("date"),
            },
            Some(column)
                if is_time_name(name)
                    && column
                        .texts
                        .iter_values()
                        .all(|text| text.starts_with("20")) =>
            {
                InferredFieldKind::Time { whole_days: false }
            }
            _ if normalized.contains("shard") => InferredFieldKind::Shard,
            _ if CATEGORY_WORDS.iter().any(|word| normalized.ends_with(word)) => {
                InferredFieldKind::Category
            }
            Some(column) if column.texts.iter_values().all(is_enum_constant) => {
                InferredFieldKind::Category
            }
            Some(column) if !is_in_key && column.is_numeric => InferredFieldKind::Amount,
            Some(column)
                if !is_in_key
                    && column.get_distinct_count() * 2
                        <= column.codes.iter().filter(|code| **code != 0).count()
                    && !normalized.ends_with("id") =>
            {
                InferredFieldKind::Category
            }
            _ => InferredFieldKind::Reference,
        };
        Self {
            name: name.to_owned(),
            examples,
            is_number,
            kind: field_kind,
            presence: None,
            relation: None,
            condition: None,
            has_no_missing_values: false,
        }
    }

    /// Whether the field's cardinality is high enough to identify a table's items.
    fn has_high_cardinality(&self) -> bool {
        matches!(
            self.kind,
            InferredFieldKind::Reference
                | InferredFieldKind::Unique
                | InferredFieldKind::Time { whole_days: false }
        )
    }

    /// Returns the template function suffix that formats a generated time like the examples.
    pub fn get_time_function(&self) -> &'static str {
        match (
            self.kind,
            self.examples.map(|column| &column.style.time_format),
        ) {
            (InferredFieldKind::Time { .. }, Some(TimeFormat::Epoch(1))) => " | epoch_s",
            (InferredFieldKind::Time { whole_days: true }, _) => " | day",
            (InferredFieldKind::Time { .. }, _) if self.is_number => " | epoch_ms",
            _ => "",
        }
    }

    /// Returns a lower bound on the number of values, if a shared id has `id_count`.
    pub fn estimate_cardinality(&self, id_count: f64) -> f64 {
        match self.kind {
            InferredFieldKind::Reference => id_count,
            InferredFieldKind::Unique | InferredFieldKind::Time { whole_days: false } => {
                f64::INFINITY
            }
            InferredFieldKind::Category => self
                .examples
                .map_or(1.0, |column| column.get_distinct_count() as f64),
            _ => 1.0,
        }
    }

    fn build_weights(&self) -> Literal {
        let Some(column) = self.examples else {
            return Literal::Table(
                [("a", 70.0), ("b", 20.0), ("c", 10.0)]
                    .map(|(value, weight)| (value.to_owned(), weight.into()))
                    .into(),
            );
        };
        let counts = column
            .texts
            .iter_values()
            .zip(column.count_rows_by_code().into_iter().skip(1));
        Literal::Table(
            counts
                .map(|(value, count)| (value.to_owned(), f64::from(count).into()))
                .collect(),
        )
    }

    pub fn build_definition(&self, id_count: f64) -> (Literal, Message) {
        let example = self
            .examples
            .and_then(|column| column.texts.iter_values().next())
            .unwrap_or_default();
        let iter_numbers = || {
            self.examples
                .iter()
                .flat_map(|column| column.texts.iter_values())
                .filter_map(|text| text.parse::<f64>().ok())
        };
        let prefix = (
            schema::field::PREFIX.key,
            (!self.is_number).then(|| Literal::Text(format!("{}_", self.name))),
        );
        let (mut entries, reason) = match self.kind {
            _ if let Some(relation) = &self.relation => relation.clone(),
            InferredFieldKind::Time { whole_days } => {
                let live = is_non_creation_time_name(&self.name).then_some(Literal::Flag(false));
                (
                    vec![
                        create_kind_entry("time"),
                        (schema::field::SPAN.key, Some("30d".into())),
                        (schema::field::STEP.key, whole_days.then(|| "1d".into())),
                        ("live", live),
                    ],
                    msg!("guess-time"),
                )
            }
            // A `choice` field is text, so an integer range is used for a Number attribute.
            InferredFieldKind::Flag if self.is_number => (
                vec![
                    create_kind_entry("number"),
                    (schema::field::MAX.key, Some(1.0.into())),
                ],
                msg!("guess-flag"),
            ),
            InferredFieldKind::Flag => {
                let weights = Literal::from_entries(vec![
                    ("false", Some(70.0.into())),
                    ("true", Some(30.0.into())),
                ]);
                (
                    vec![
                        create_kind_entry("choice"),
                        (schema::field::WEIGHTS.key, Some(weights)),
                    ],
                    msg!("guess-flag"),
                )
            }
            InferredFieldKind::Category if self.is_number && self.examples.is_none() => (
                vec![
                    create_kind_entry("number"),
                    (schema::field::MAX.key, Some(2.0.into())),
                ],
                msg!("guess-few-numbers"),
            ),
            InferredFieldKind::Category => (
                vec![
                    create_kind_entry("choice"),
                    (schema::field::WEIGHTS.key, Some(self.build_weights())),
                ],
                msg!("guess-category"),
            ),
            InferredFieldKind::Shard => (
                vec![
                    create_kind_entry("number"),
                    (
                        schema::field::MAX.key,
                        Some(iter_numbers().fold(9.0, f64::max).min(1e5).floor().into()),
                    ),
                ],
                msg!("guess-shard"),
            ),
            InferredFieldKind::Amount => {
                let min = iter_numbers().fold(0.0, f64::min).max(-1e14);
                let max = iter_numbers().fold(1.0, f64::max).min(1e14);
                (
                    vec![
                        create_kind_entry("number"),
                        (schema::field::MIN.key, Some(min.floor().into())),
                        (schema::field::MAX.key, Some(max.ceil().into())),
                    ],
                    msg!("guess-range"),
                )
            }
            InferredFieldKind::Reference => (
                vec![
                    create_kind_entry("id"),
                    prefix,
                    (schema::field::COUNT.key, Some(id_count.into())),
                ],
                msg!("guess-reference"),
            ),
            InferredFieldKind::Unique => match ids::detect_time_ordered_format(example) {
                Some(layout) => (
                    vec![create_kind_entry(if layout == IdFormat::Ulid {
                        "ulid"
                    } else {
                        "uuid7"
                    })],
                    msg!("guess-own"),
                ),
                None if self.is_number => (vec![create_kind_entry("sequence")], msg!("guess-own")),
                None => (vec![create_kind_entry("uuid4")], msg!("guess-own")),
            },
        };
        let missing = self.examples.map_or(0.0, |column| {
            f64::from(column.count_rows_by_code()[0]) / column.codes.len() as f64
        });
        let missing = match &self.condition {
            _ if self.has_no_missing_values => 0.0,
            Some((entry, missing)) => {
                entries.push(entry.clone());
                *missing
            }
            None => missing,
        };
        let observed = (missing > 0.0).then(|| (missing * 100.0).round().clamp(1.0, 99.0) / 100.0);
        let declared = self
            .presence
            .map(|presence| ((1.0 - presence) * 1e9).round() / 1e9)
            .filter(|missing| *missing > 0.0);
        entries.push((
            schema::field::MISSING.key,
            declared.or(observed).map(Literal::from),
        ));
        (Literal::from_entries(entries), reason)
    }
}

/// Adjusts the kinds of the `identity` fields so that the primary key has high cardinality. Returns
/// false for a constant key, which identifies one item.
pub fn ensure_key_cardinality(fields: &mut [InferredField], identity: &[String]) -> bool {
    let find_index = |name: &String| fields.iter().position(|field| field.name == *name);
    let is_constant = |index: &usize| {
        fields[*index].kind == InferredFieldKind::Category
            && fields[*index]
                .examples
                .is_some_and(|column| column.get_distinct_count() == 1)
    };
    let key: Vec<usize> = identity
        .iter()
        .filter_map(find_index)
        .filter(|index| !is_constant(index))
        .collect();
    let Some(&last) = key.last() else {
        return false;
    };
    let high_cardinality_count = key
        .iter()
        .filter(|index| fields[**index].has_high_cardinality())
        .count();
    let is_last_high_cardinality = fields[last].has_high_cardinality();
    let unique_index = match fields[last].kind {
        InferredFieldKind::Time { .. } => {
            fields[last].kind = InferredFieldKind::Time {
                whole_days: high_cardinality_count > 0
                    && !is_last_high_cardinality
                    && fields[last].examples.is_some(),
            };
            None
        }
        _ if high_cardinality_count == 0 || fields[last].examples.is_none() => Some(last),
        _ => key.iter().copied().find(|index| {
            high_cardinality_count == 1 && fields[*index].kind == InferredFieldKind::Reference
        }),
    };
    unique_index
        .into_iter()
        .for_each(|index| fields[index].kind = InferredFieldKind::Unique);
    true
}
