//! Fits a generated field to the cardinality and skew of a file's column, with pseudonyms for its
//! values.

use keyheat_engine::data::{ColumnType, FieldValue, TimeDependence, Zipf, times};
use keyheat_engine::keys::{Placeholder, Population, RowSelection, ValueDistribution};
use keyheat_engine::units::FieldId;
use keyheat_messages::formatting::round_to_significant_digits;
use keyheat_scenario::schema;
use keyheat_scenario::{IdFormat, Literal, limits};

/// Maximum number of values whose exact fraction is preserved, for key fields and non-key fields
/// respectively.
const MAX_KEY_FIELD_TOP_VALUES: usize = 64;
const MAX_OTHER_FIELD_TOP_VALUES: usize = 6;
/// A file that contains the whole store and at least this many rows is assumed to contain every
/// distinct value.
const MIN_EXHAUSTIVE_ROWS: usize = 1000;

pub struct FittedField {
    pub field: Literal,
    /// Pairs of (original value, pseudonym).
    pub pseudonyms: Vec<(String, String)>,
}

pub fn round_to_three_digits(value: f64) -> f64 {
    round_to_significant_digits(value, 3)
}

/// Returns the Zipf exponent at which the first of `count` ranks has probability `top_fraction`.
fn fit_zipf_exponent(count: u64, top_fraction: f64) -> f64 {
    let exponents = (0..=40).map(|step| f64::from(step) / 20.0);
    exponents
        .take_while(|exponent| Zipf::new(count, *exponent).get_probability(1).0 <= top_fraction)
        .last()
        .unwrap_or(0.0)
}

/// The fractions of the most frequent values, and a summary of the remaining values.
struct FrequencyProfile {
    top_values: Vec<(String, f64)>,
    /// Fraction of the rows in which the value is not missing.
    present_fraction: f64,
    /// Fraction of the most frequent value that is not in `top_values`.
    next_fraction: f64,
    tail_count: f64,
}

impl FrequencyProfile {
    fn new(
        population: &Population,
        placeholders: &[&Placeholder],
        max_top_values: usize,
        referenced_values: &[(FieldId, String)],
    ) -> Self {
        let sample = &population.sample;
        let distribution: &ValueDistribution = &population.get_distribution(
            placeholders,
            &RowSelection {
                new_rows: true,
                ..RowSelection::default()
            },
        );
        let present_fraction = distribution.get_total_fraction().0.max(f64::MIN_POSITIVE);
        let heaviest = distribution.heavy_keys.iter().take(max_top_values);
        let mut top_values: Vec<(String, f64)> = heaviest
            .map(|(parts, fraction)| (parts.concat(), fraction / present_fraction))
            .collect();
        let next_fraction = distribution
            .heavy_keys
            .get(top_values.len())
            .map_or(0.0, |(_, fraction)| fraction / present_fraction);
        for condition in referenced_values {
            if top_values
                .iter()
                .all(|(existing, _)| *existing != condition.1)
            {
                top_values.push((
                    condition.1.clone(),
                    population
                        .get_matching_fraction(std::slice::from_ref(condition))
                        .0
                        / present_fraction,
                ));
            }
        }
        let mut profile = Self {
            top_values,
            present_fraction,
            next_fraction,
            tail_count: 1.0,
        };
        let tail_count = match distribution.get_mean_tail_key_fraction().0 {
            _ if distribution.tail_fraction.0 == 0.0
                || (sample.is_complete() && sample.table.row_count >= MIN_EXHAUSTIVE_ROWS) =>
            {
                (population
                    .evaluator
                    .group_rows(placeholders)
                    .first_row
                    .len()
                    - 1)
                .saturating_sub(profile.top_values.len()) as f64
            }
            0.0 => limits::COUNT as f64,
            fraction => (profile.compute_tail_fraction() / fraction).round(),
        };
        profile.tail_count = tail_count.clamp(1.0, limits::COUNT as f64 / 2.0);
        profile
    }

    fn compute_tail_fraction(&self) -> f64 {
        1.0 - self
            .top_values
            .iter()
            .map(|(_, fraction)| fraction)
            .sum::<f64>()
    }

    /// Returns a `choice` field, or an `id` field with `hot` values. If `prefix` is `None`, the
    /// values are numbers.
    fn fit_categorical_field(&self, prefix: Option<&str>) -> FittedField {
        let format_pseudonym = |rank: usize| match prefix {
            Some(prefix) => format!("{prefix}top{rank:02}"),
            None => format!("{}", self.tail_count + rank as f64),
        };
        let build_weights = |scale: f64| {
            let round_weight =
                |fraction: f64| round_to_significant_digits(fraction * scale, 5).into();
            Literal::Table(
                (1..)
                    .zip(&self.top_values)
                    .map(|(rank, (_, fraction))| (format_pseudonym(rank), round_weight(*fraction)))
                    .collect(),
            )
        };
        let entries = if self.compute_tail_fraction() < 1e-6 && prefix.is_some() {
            vec![
                build_kind_entry("choice"),
                (schema::field::WEIGHTS.key, Some(build_weights(100.0))),
            ]
        } else {
            let zipf = fit_zipf_exponent(
                self.tail_count as u64,
                self.next_fraction / self.compute_tail_fraction().max(1e-9),
            );
            // Scales the weights down so that their sum is at most 1 after rounding.
            let hot_weights = (!self.top_values.is_empty()).then(|| {
                build_weights(if self.compute_tail_fraction() < 1e-3 {
                    0.9999
                } else {
                    1.0
                })
            });
            vec![
                build_kind_entry("id"),
                (schema::field::PREFIX.key, prefix.map(Literal::from)),
                (schema::field::COUNT.key, Some(self.tail_count.into())),
                (schema::field::ZIPF.key, (zipf > 0.0).then(|| zipf.into())),
                ("hot", hot_weights),
            ]
        };
        self.build_fitted_field(entries, format_pseudonym)
    }

    fn build_fitted_field(
        &self,
        mut entries: Vec<(&str, Option<Literal>)>,
        format_pseudonym: impl Fn(usize) -> String,
    ) -> FittedField {
        entries.push((
            schema::field::MISSING.key,
            (self.present_fraction < 1.0 - 1e-9)
                .then(|| round_to_three_digits(1.0 - self.present_fraction).into()),
        ));
        let pseudonyms = (1..)
            .zip(&self.top_values)
            .map(|(rank, (value, _))| (value.clone(), format_pseudonym(rank)));
        FittedField {
            field: Literal::from_entries(entries),
            pseudonyms: pseudonyms.collect(),
        }
    }
}

fn build_kind_entry(name: &str) -> (&'static str, Option<Literal>) {
    (schema::field::KIND.key, Some(name.into()))
}

/// How the scenario uses a column.
#[derive(Clone, Copy, PartialEq)]
pub enum ColumnRole {
    Key,
    /// The unique field that a ref refers to.
    RefTarget,
    Other,
}

/// Returns the most frequent values of a ref to `parent_count` parents with their fractions, and
/// the Zipf exponent of the others.
pub fn fit_reference_skew(
    population: &Population,
    field: FieldId,
    parent_count: f64,
) -> (Vec<(String, f64)>, f64) {
    let placeholder = Placeholder::from_field(&population.sample.table, field);
    let profile = FrequencyProfile::new(population, &[&placeholder], MAX_KEY_FIELD_TOP_VALUES, &[]);
    let zipf = fit_zipf_exponent(
        (parent_count - profile.top_values.len() as f64).max(1.0) as u64,
        profile.next_fraction / profile.compute_tail_fraction().max(1e-9),
    );
    // Rounds down, so that the fractions sum to at most 1.
    let round_fraction = |(value, fraction): (String, f64)| (value, (fraction * 1e5).floor() / 1e5);
    (
        profile.top_values.into_iter().map(round_fraction).collect(),
        zipf,
    )
}

/// Fits the column at index `field`. Each of `referenced_values` occurs in the scenario, and is
/// therefore assigned a pseudonym. Pseudonyms start with `public_name`.
pub fn fit_column(
    population: &Population,
    field: FieldId,
    public_name: &str,
    referenced_values: &[(FieldId, String)],
    role: ColumnRole,
) -> FittedField {
    let sample = &population.sample;
    let column = &population.sample.table.columns[field];
    let max_top_values = match role {
        ColumnRole::Key => MAX_KEY_FIELD_TOP_VALUES,
        ColumnRole::RefTarget => 0,
        ColumnRole::Other => MAX_OTHER_FIELD_TOP_VALUES,
    };
    let is_ref_target = role == ColumnRole::RefTarget;
    let profile = FrequencyProfile::new(
        population,
        &[&Placeholder::from_field(&sample.table, field)],
        max_top_values,
        referenced_values,
    );
    let integer_values = column
        .texts
        .iter_values()
        .take(100)
        .filter(|text| FieldValue::Text((*text).into()).to_integer().is_some());
    let is_numeric =
        column.is_numeric || integer_values.count() * 2 > column.get_distinct_count().min(100);
    let prefix = (!is_numeric).then(|| format!("{public_name}_"));
    let format_pseudonym = |rank: usize| format!("{}{rank}", prefix.as_deref().unwrap_or_default());
    match &sample.time_dependences[field] {
        time_dependence if column.kind == ColumnType::Time => {
            let (first, last) = column.compute_time_range().unwrap_or_default();
            let span = ((last - first + column.style.step) as f64 / 1000.0)
                .clamp(1.0, limits::SPAN)
                .ceil();
            let entries = vec![
                build_kind_entry("time"),
                (schema::field::SPAN.key, Some(Literal::from_seconds(span))),
                (
                    schema::field::STEP.key,
                    (column.style.step > 1)
                        .then(|| Literal::from_seconds(column.style.step as f64 / 1000.0)),
                ),
                (
                    schema::field::LIVE.key,
                    (*time_dependence == TimeDependence::Independent)
                        .then_some(Literal::Flag(false)),
                ),
            ];
            profile.build_fitted_field(entries, |rank| {
                times::format_iso_timestamp(sample.start_ms - rank as i64 * column.style.step)
            })
        }
        // A ref can name a parent only in a sequence.
        time_dependence
            if matches!(time_dependence, TimeDependence::Counter { .. })
                || (is_ref_target && !referenced_values.is_empty()) =>
        {
            profile.build_fitted_field(
                vec![
                    build_kind_entry("sequence"),
                    (
                        schema::field::PREFIX.key,
                        prefix.as_deref().map(Literal::from),
                    ),
                ],
                format_pseudonym,
            )
        }
        TimeDependence::TimeOrderedId(id_format) => profile.build_fitted_field(
            vec![build_kind_entry(if *id_format == IdFormat::Uuid7 {
                "uuid7"
            } else {
                "ulid"
            })],
            format_pseudonym,
        ),
        _ if is_ref_target || (population.is_unique(field) && sample.weights.is_none()) => profile
            .build_fitted_field(
                vec![build_kind_entry(if is_numeric {
                    "random64"
                } else {
                    "uuid4"
                })],
                format_pseudonym,
            ),
        _ => profile.fit_categorical_field(prefix.as_deref()),
    }
}

/// Fits one field to the joint distribution of `placeholders`.
pub fn fit_joint_field(population: &Population, placeholders: &[&Placeholder]) -> Literal {
    FrequencyProfile::new(population, placeholders, MAX_KEY_FIELD_TOP_VALUES, &[])
        .fit_categorical_field(Some("key_"))
        .field
}
