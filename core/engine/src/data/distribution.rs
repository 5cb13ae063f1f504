//! A generated field's declared distribution.

use super::times::TimeStyle;
use super::{ColumnType, FieldValue, InsertionPoint, Random, TimeDependence, Zipf, ids, infer};
use keyheat_scenario::{FieldDefinition, FieldKind, IdFormat, NumberDistribution};
use std::borrow::Cow;

/// Values with at least this fraction are listed individually; the others are modeled in aggregate.
const MIN_LISTED_FRACTION: f64 = 1.0 / 8192.0;
/// The density of an exponential `number` decreases by a factor of e^5 from `min` to `max`.
const DECAY: f64 = 5.0;

#[derive(Clone, Debug)]
pub struct FieldDistribution {
    pub field: FieldDefinition,
    pub(crate) kind: ColumnType,
    pub(crate) time_dependence: TimeDependence,
    /// Each frequent value, with its fraction of the rows in which the field is present.
    pub(crate) listed: Vec<(FieldValue<'static>, f64)>,
    /// The sum of squared fractions of the unlisted values.
    pub(crate) unlisted_collision: f64,
    cumulative_fractions: Vec<f64>,
    ranks: Zipf,
    /// The quantile of `ranks` at which the unlisted values begin.
    first_unlisted_quantile: f64,
    /// Set for a ref or a lookup.
    copied_values: Option<CopiedValues>,
}

/// The statistics of the values that a ref or a lookup takes from a parent.
#[derive(Clone, Debug)]
struct CopiedValues {
    /// `None` if the values are from a file.
    origin_kind: Option<FieldKind>,
    cardinality: f64,
}

fn compute_cdf(distribution: NumberDistribution, position: f64) -> f64 {
    match distribution {
        NumberDistribution::Uniform => position,
        // The range covers three standard deviations on each side of the mean.
        NumberDistribution::Normal => {
            let compute_erf =
                |position: f64| libm::erf((position - 0.5) * 6.0 / std::f64::consts::SQRT_2);
            (compute_erf(position) / compute_erf(1.0) + 1.0) / 2.0
        }
        NumberDistribution::Exponential => libm::expm1(-DECAY * position) / libm::expm1(-DECAY),
    }
}

fn compute_inverse_cdf(distribution: NumberDistribution, quantile: f64) -> f64 {
    match distribution {
        NumberDistribution::Uniform => quantile,
        NumberDistribution::Exponential => -libm::log1p(quantile * libm::expm1(-DECAY)) / DECAY,
        NumberDistribution::Normal => {
            (0..40)
                .fold((0.0, 0.5), |(low, step), _| {
                    (
                        if compute_cdf(distribution, low + step) <= quantile {
                            low + step
                        } else {
                            low
                        },
                        step / 2.0,
                    )
                })
                .0
        }
    }
}

fn build_numbered_value(prefix: &str, number: u64) -> FieldValue<'static> {
    if prefix.is_empty() {
        FieldValue::Int(number as i64)
    } else {
        FieldValue::from_string(format!("{prefix}{number}"))
    }
}

impl FieldDistribution {
    pub(crate) fn new(field: &FieldDefinition, count: u64) -> Self {
        let are_numbers = |hot_values: &[(String, f64)]| {
            hot_values.iter().all(|(value, _)| infer::is_number(value))
        };
        let (kind, time_dependence) = match &field.kind {
            FieldKind::Id { prefix, hot, .. } if prefix.is_empty() && are_numbers(hot) => {
                (ColumnType::Number, TimeDependence::Independent)
            }
            FieldKind::Id { .. }
            | FieldKind::Choice { .. }
            | FieldKind::Reference { .. }
            | FieldKind::Lookup { .. }
            | FieldKind::Unique(IdFormat::Uuid4) => (ColumnType::Text, TimeDependence::Independent),
            FieldKind::Number { .. } | FieldKind::Unique(IdFormat::Random64) => {
                (ColumnType::Number, TimeDependence::Independent)
            }
            FieldKind::Sequence { prefix } => {
                let kind = if prefix.is_empty() {
                    ColumnType::Number
                } else {
                    ColumnType::Text
                };
                (
                    kind,
                    TimeDependence::Counter {
                        prefix: prefix.clone(),
                        width: 0,
                        first: 1,
                    },
                )
            }
            FieldKind::Time { live: false, .. } => (ColumnType::Time, TimeDependence::Independent),
            FieldKind::Time { step, .. } => (
                ColumnType::Time,
                TimeDependence::Clock(TimeStyle {
                    step: (step * 1000.0) as i64,
                    ..TimeStyle::default()
                }),
            ),
            FieldKind::Unique(IdFormat::Snowflake) => (
                ColumnType::Number,
                TimeDependence::TimeOrderedId(IdFormat::Snowflake),
            ),
            FieldKind::Unique(id_format) => {
                (ColumnType::Text, TimeDependence::TimeOrderedId(*id_format))
            }
        };
        let listed = Vec::new();
        let cumulative_fractions = Vec::new();
        let ranks = Zipf::new(1, 0.0);
        let mut distribution = Self {
            field: field.clone(),
            kind,
            time_dependence,
            listed,
            unlisted_collision: 0.0,
            cumulative_fractions,
            ranks,
            first_unlisted_quantile: 0.0,
            copied_values: None,
        };
        distribution.populate_frequent_values(count);
        distribution.accumulate_fractions();
        distribution
    }

    /// Returns the distribution of a ref or a lookup that has `self` in its base sample.
    pub(super) fn to_copied(
        &self,
        kind: ColumnType,
        origin_kind: Option<FieldKind>,
        listed: Vec<(FieldValue<'static>, f64)>,
        unlisted_collision: f64,
        cardinality: f64,
    ) -> Self {
        let mut distribution = Self {
            kind,
            listed,
            unlisted_collision,
            copied_values: Some(CopiedValues {
                origin_kind,
                cardinality,
            }),
            ..self.clone()
        };
        distribution.accumulate_fractions();
        distribution
    }

    /// Returns the generator of the values, following refs and lookups; `None` if they lead to a
    /// file.
    pub fn get_origin_kind(&self) -> Option<&FieldKind> {
        match &self.copied_values {
            Some(copied) => copied.origin_kind.as_ref(),
            None => Some(&self.field.kind),
        }
    }

    fn list_hot_values(&self) -> &[(String, f64)] {
        match &self.field.kind {
            FieldKind::Id { hot, .. } => hot,
            _ => &[],
        }
    }

    /// Returns the fraction of the present values that are the entry of `hot` at `index`.
    pub(super) fn get_hot_fraction(&self, index: usize) -> f64 {
        self.list_hot_values()[index].1
    }

    /// Returns the fraction of the present values that are the id of `rank`.
    pub(super) fn get_rank_fraction(&self, rank: u64) -> f64 {
        let hot_fraction: f64 = self
            .list_hot_values()
            .iter()
            .map(|(_, fraction)| fraction)
            .sum();
        (1.0 - hot_fraction).max(0.0) * self.ranks.get_probability(rank).0
    }

    fn accumulate_fractions(&mut self) {
        self.cumulative_fractions = self
            .listed
            .iter()
            .scan(0.0, |sum, (_, fraction)| {
                Some(*sum + fraction).inspect(|next| *sum = *next)
            })
            .collect();
    }

    fn populate_frequent_values(&mut self, stored_count: u64) {
        let to_listed_value = |(value, fraction): &(String, f64)| {
            (FieldValue::Text(Cow::Owned(value.clone())), *fraction)
        };
        match &self.field.kind {
            FieldKind::Id {
                prefix,
                count,
                zipf,
                hot,
            } => {
                self.ranks = Zipf::new(*count, *zipf);
                let remaining_fraction =
                    (1.0 - hot.iter().map(|(_, fraction)| fraction).sum::<f64>()).max(0.0);
                let heavy_fractions = (1..=*count)
                    .map(|rank| self.ranks.get_probability(rank).0)
                    .take_while(|fraction| *fraction >= MIN_LISTED_FRACTION);
                let heavy_fractions: Vec<f64> = heavy_fractions.collect();
                self.first_unlisted_quantile = heavy_fractions.iter().sum();
                self.unlisted_collision = remaining_fraction
                    * remaining_fraction
                    * self
                        .ranks
                        .compute_tail_collision_probability(heavy_fractions.len() as u64);
                self.listed.extend(hot.iter().map(to_listed_value));
                self.listed
                    .extend((1..).zip(heavy_fractions).map(|(rank, fraction)| {
                        (
                            build_numbered_value(prefix, rank),
                            fraction * remaining_fraction,
                        )
                    }));
            }
            FieldKind::Choice { weights } => {
                let total: f64 = weights.iter().map(|(_, weight)| weight).sum();
                self.listed.extend(
                    weights
                        .iter()
                        .map(to_listed_value)
                        .map(|(value, weight)| (value, weight / total)),
                );
            }
            FieldKind::Number {
                min,
                max,
                distribution,
            } => match (max - min + 1) as f64 {
                cardinality if cardinality * MIN_LISTED_FRACTION <= 1.0 => {
                    let get_cdf = |number: i64| {
                        compute_cdf(*distribution, (number - min) as f64 / cardinality)
                    };
                    self.listed.extend((*min..=*max).map(|number| {
                        (
                            FieldValue::Int(number),
                            get_cdf(number + 1) - get_cdf(number),
                        )
                    }));
                }
                cardinality => {
                    self.unlisted_collision = [1.0, 1.7, 2.5][*distribution as usize] / cardinality
                }
            },
            FieldKind::Sequence { .. } => self.unlisted_collision = 1.0 / stored_count as f64,
            FieldKind::Time {
                span, future, step, ..
            } => self.unlisted_collision = (step / (span + future.0)).min(1.0),
            FieldKind::Unique(_) | FieldKind::Reference { .. } | FieldKind::Lookup { .. } => {}
        }
        self.listed.retain(|(_, fraction)| *fraction > 0.0);
    }

    pub(crate) fn get_unlisted_fraction(&self) -> f64 {
        Some(1.0 - self.cumulative_fractions.last().unwrap_or(&0.0))
            .filter(|fraction| *fraction > 1e-9)
            .unwrap_or(0.0)
    }

    /// Whether every row has a distinct value.
    pub(crate) fn is_unique(&self) -> bool {
        matches!(
            self.field.kind,
            FieldKind::Sequence { .. } | FieldKind::Unique(_)
        )
    }

    /// Returns the number of distinct values, or `None` if it is not fixed.
    pub(crate) fn get_cardinality(&self) -> Option<f64> {
        match &self.field.kind {
            FieldKind::Id { count, hot, .. } => Some(*count as f64 + hot.len() as f64),
            FieldKind::Choice { .. } => Some(self.listed.len() as f64),
            FieldKind::Number { min, max, .. } => Some((max - min + 1) as f64),
            _ => self.copied_values.as_ref().map(|copied| copied.cardinality),
        }
    }

    /// Returns the value at `quantile` for a row created at `insertion_point`.
    pub(crate) fn draw_value(
        &self,
        quantile: f64,
        insertion_point: InsertionPoint,
        random: &mut Random,
    ) -> FieldValue<'static> {
        let unlisted = self.get_unlisted_fraction();
        match self
            .listed
            .get(
                self.cumulative_fractions
                    .partition_point(|sum| *sum <= quantile),
            )
            .or(self.listed.last().filter(|_| unlisted == 0.0))
        {
            Some((value, _)) => value.clone(),
            None => self.draw_unlisted_value(
                (quantile - (1.0 - unlisted)) / unlisted,
                insertion_point,
                random,
            ),
        }
    }

    pub(crate) fn draw_unlisted_value(
        &self,
        quantile: f64,
        insertion_point: InsertionPoint,
        random: &mut Random,
    ) -> FieldValue<'static> {
        match &self.field.kind {
            FieldKind::Id { prefix, .. } => build_numbered_value(
                prefix,
                self.ranks.find_rank(
                    self.first_unlisted_quantile + quantile * (1.0 - self.first_unlisted_quantile),
                ),
            ),
            FieldKind::Number {
                min,
                max,
                distribution,
            } => FieldValue::Int(
                (min + (compute_inverse_cdf(*distribution, quantile) * (max - min + 1) as f64)
                    as i64)
                    .min(*max),
            ),
            FieldKind::Time { step, .. } => FieldValue::Time(
                insertion_point.ms - insertion_point.ms.rem_euclid((step * 1000.0) as i64),
                Cow::Borrowed(""),
            ),
            FieldKind::Unique(id_format) => {
                ids::generate_id(*id_format, insertion_point.ms, random)
            }
            FieldKind::Sequence { .. }
            | FieldKind::Choice { .. }
            | FieldKind::Reference { .. }
            | FieldKind::Lookup { .. } => {
                self.time_dependence.generate_value(insertion_point, random)
            }
        }
    }

    /// Returns the fraction of `stored_count` rows whose value is `text`.
    pub(crate) fn get_value_fraction(&self, text: &str, stored_count: f64) -> f64 {
        let listed = self
            .listed
            .iter()
            .filter(|(value, _)| value.clone().into_text().as_deref() == Some(text));
        let listed: f64 = listed.map(|(_, fraction)| fraction).sum();
        let number = |prefix: &str| {
            text.strip_prefix(prefix)
                .filter(|digits| infer::is_number(digits))?
                .parse::<i64>()
                .ok()
        };
        let fraction = match &self.field.kind {
            _ if listed > 0.0 => listed,
            FieldKind::Id { prefix, .. } => {
                number(prefix).map_or(0.0, |rank| self.ranks.get_probability(rank as u64).0)
            }
            FieldKind::Number { min, max, .. }
                if number("").is_some_and(|number| (*min..=*max).contains(&number)) =>
            {
                self.unlisted_collision
            }
            FieldKind::Sequence { prefix }
                if number(prefix)
                    .is_some_and(|number| number >= 1 && number as f64 <= stored_count) =>
            {
                1.0 / stored_count
            }
            FieldKind::Unique(_) => 1.0 / stored_count,
            FieldKind::Time { .. } if self.parse_value(text) != FieldValue::Missing => {
                self.unlisted_collision
            }
            _ => 0.0,
        };
        fraction * (1.0 - self.field.missing)
    }

    /// Parses `text` from a scenario as a value of this field's type.
    pub(crate) fn parse_value(&self, text: &str) -> FieldValue<'static> {
        match self.kind {
            ColumnType::Time => TimeStyle::default()
                .time_format
                .parse_timestamp(text)
                .map_or(FieldValue::Missing, |ms| {
                    FieldValue::Time(ms, Cow::Borrowed(""))
                }),
            ColumnType::Text | ColumnType::Number => FieldValue::from_string(text.to_owned()),
        }
    }
}
