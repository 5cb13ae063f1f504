//! An entity's `count`, time span and insert rate. Any two determine the third: `count = insert_rate × span`.

use crate::{
    DocumentEdit, Entity, EntitySource, FieldKind, Literal, RateCurve, ScenarioDocument,
    ScenarioInputs, ScenarioPath, limits, quantity, schema,
};
use keyheat_messages::msg;
use keyheat_messages::{Message, formatting};

/// The maximum factor between `insert_rate × span` and `count`. A configured rate is rarely the
/// long-term mean.
const TOLERANCE_FACTOR: f64 = 2.0;
/// Significant digits of a derived value.
const DERIVED_DIGITS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VolumeInput {
    Count,
    Span,
    InsertRate,
}

impl VolumeInput {
    pub const ALL: [Self; 3] = [Self::Count, Self::Span, Self::InsertRate];
}

#[derive(Clone, Debug, PartialEq)]
pub struct Volume {
    /// The number of items stored at the start of the run.
    pub count: f64,
    /// Seconds over which the stored items were created.
    pub span: f64,
    /// Mean inserts per second over the run, summed over the entity's insert access patterns.
    /// Always positive.
    pub insert_rate: f64,
    entity_name: String,
    count_path: ScenarioPath,
    /// The path of the clock field's `span`; `None` if the span is not configurable, as for a file.
    span_path: Option<ScenarioPath>,
    insert_rates: Vec<(ScenarioPath, RateCurve)>,
}

/// Returns the path and value of the `span` of the clock field of a generated `entity`.
fn find_clock_span(entity: &Entity) -> Option<(ScenarioPath, f64)> {
    let EntitySource::Fields(fields) = &entity.source else {
        return None;
    };
    fields.iter().find_map(|field| {
        let FieldKind::Time { span, .. } = field.kind else {
            return None;
        };
        let is_clock = entity
            .clock
            .as_ref()
            .map_or(entity.find_default_clock() == Some(field), |name| {
                name.eq_ignore_ascii_case(&field.name)
            });
        is_clock.then(|| {
            (
                entity
                    .get_path()
                    .join(schema::entity::FIELDS.key)
                    .join(&field.name)
                    .join(schema::field::SPAN.key),
                span,
            )
        })
    })
}

fn scale_rate_literal(rate: &RateCurve, factor: f64) -> Literal {
    let scale = |value: f64| {
        Literal::from(
            formatting::round_to_significant_digits(value * factor, DERIVED_DIGITS)
                .min(limits::RATE),
        )
    };
    match rate.points.as_slice() {
        [(_, value)] => scale(*value),
        points => Literal::List(
            points
                .iter()
                .map(|(time, value)| {
                    Literal::List(vec![Literal::from_seconds(*time), scale(*value)])
                })
                .collect(),
        ),
    }
}

/// Rounds `seconds` to an integer multiple of the largest unit for which the error is at most 5%.
fn round_span(seconds: f64) -> f64 {
    let units = [quantity::DAY, quantity::HOUR, quantity::MINUTE, 1.0];
    let unit = units
        .into_iter()
        .find(|unit| seconds >= 10.0 * unit || seconds % unit == 0.0)
        .unwrap_or(0.001);
    ((seconds / unit).round() * unit).clamp(0.001, limits::SPAN)
}

impl Volume {
    /// Returns the volume of the generated entity at `entity_index`, or `None` if it has no clock
    /// field or no inserts.
    pub fn from_inputs(inputs: &ScenarioInputs, entity_index: usize) -> Option<Self> {
        let entity = inputs.entities.get(entity_index)?;
        let (_, span) = find_clock_span(entity)?;
        Self::from_measurements(
            inputs,
            entity_index,
            entity.get_generated_count() as f64,
            span,
        )
    }

    /// Returns the volume of the entity at `entity_index` from its sample's `count` and `span`
    /// (seconds), or `None` if it has no inserts or is a request log (`log`).
    pub fn from_measurements(
        inputs: &ScenarioInputs,
        entity_index: usize,
        count: f64,
        span: f64,
    ) -> Option<Self> {
        let entity = inputs
            .entities
            .get(entity_index)
            .filter(|entity| !entity.log)?;
        let id = keyheat_units::EntityId::new(entity_index);
        let insert_rates: Vec<_> = inputs
            .iter_inserts(id)
            .map(|(access_pattern, _)| {
                let key = match access_pattern.every {
                    Some(_) => schema::traffic::EVERY.key,
                    None => schema::traffic::RATE.key,
                };
                (access_pattern.path.join(key), access_pattern.rate.clone())
            })
            .collect();
        let insert_rate = inputs.compute_insert_rate(id).0;
        (insert_rate > 0.0 && count > 0.0 && span > 0.0).then(|| Self {
            count,
            span,
            insert_rate,
            entity_name: entity.name.clone(),
            count_path: entity.get_path().join(schema::entity::COUNT.key),
            span_path: find_clock_span(entity).map(|(path, _)| path),
            insert_rates,
        })
    }

    /// Returns `insert_rate × span / count`, which is 1 if the three values are exactly consistent.
    pub fn compute_consistency_ratio(&self) -> f64 {
        self.insert_rate * self.span / self.count
    }

    pub fn is_consistent(&self) -> bool {
        (1.0 / TOLERANCE_FACTOR..=TOLERANCE_FACTOR).contains(&self.compute_consistency_ratio())
    }

    /// Returns the input to derive from the other two, because it is absent from `document` or has
    /// a `# guess:` comment. Returns `None` if all three are set, or if both `count` and
    /// `insert_rate` are unset.
    pub fn find_unset_input(&self, document: &ScenarioDocument) -> Option<VolumeInput> {
        let is_unset = |path: &ScenarioPath| {
            document.get(path).is_none() || document.get_guess_reason(path).is_some()
        };
        match (
            is_unset(&self.count_path),
            self.insert_rates.iter().all(|(path, _)| is_unset(path)),
        ) {
            (true, true) => None,
            (true, false) => Some(VolumeInput::Count),
            (false, true) => Some(VolumeInput::InsertRate),
            (false, false) => self
                .span_path
                .as_ref()
                .is_some_and(is_unset)
                .then_some(VolumeInput::Span),
        }
    }

    /// Computes `input` from the other two inputs, rounded and clamped to `limits`.
    pub fn derive_value(&self, input: VolumeInput) -> f64 {
        let round = |value: f64| formatting::round_to_significant_digits(value, DERIVED_DIGITS);
        match input {
            VolumeInput::Count => round(self.insert_rate * self.span)
                .round()
                .clamp(1.0, limits::COUNT as f64),
            VolumeInput::Span => round_span(self.count / self.insert_rate),
            VolumeInput::InsertRate => round(self.count / self.span).min(limits::RATE),
        }
    }

    /// Returns the edits that set `input` to its derived value. All insert rates and rate points
    /// are scaled by the same factor. Empty if `input` is `Span` and `span_path` is `None`.
    pub fn build_edits(&self, input: VolumeInput) -> Vec<DocumentEdit> {
        let value = self.derive_value(input);
        match input {
            VolumeInput::Count => vec![DocumentEdit::Set(self.count_path.clone(), value.into())],
            VolumeInput::Span => self
                .span_path
                .iter()
                .map(|path| DocumentEdit::Set(path.clone(), Literal::from_seconds(value)))
                .collect(),
            VolumeInput::InsertRate => {
                let factor = 1.0 / self.compute_consistency_ratio();
                let scale = |(path, rate): &(ScenarioPath, RateCurve)| {
                    let value = match path.last() == schema::traffic::EVERY.key {
                        true => Literal::from_seconds(1.0 / (rate.get_rate_at(0.0) * factor)),
                        false => scale_rate_literal(rate, factor),
                    };
                    DocumentEdit::Set(path.clone(), value)
                };
                self.insert_rates.iter().map(scale).collect()
            }
        }
    }

    /// Returns a message with the inconsistent count, span and rate.
    pub fn describe_mismatch(&self) -> Message {
        msg!(
            "volume-mismatch",
            entity = &self.entity_name,
            count = self.count,
            span = formatting::format_duration(self.span),
            rate = formatting::format_rate(self.insert_rate),
            inserted = self.derive_value(VolumeInput::Count)
        )
    }

    /// Returns the label for the edits of `build_edits(input)`.
    pub fn describe_edit(&self, input: VolumeInput) -> Message {
        let value = self.derive_value(input);
        match input {
            VolumeInput::Count => msg!("volume-set-count", count = value),
            VolumeInput::Span => msg!("volume-set-span", span = formatting::format_duration(value)),
            VolumeInput::InsertRate => {
                msg!("volume-set-rate", rate = formatting::format_rate(value))
            }
        }
    }
}
