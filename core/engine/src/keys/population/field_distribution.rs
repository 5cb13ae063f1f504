//! The marginal distribution of the placeholders that read one field.

use super::cache_keys::{ProbeTableKey, ProbeValues};
use super::row_distribution::{
    build_tail_distribution, compute_row_distribution, estimate_population_distribution,
};
use super::{Population, RowSelection};
use crate::data::{
    ColumnBuilder, ColumnTable, ColumnType, FieldValue, InsertionPoint, Random, TimeDependence,
};
use crate::keys::estimate::estimate_frequencies;
use crate::keys::{
    HEAVY_KEY_FRACTION, KeyEvaluator, Placeholder, TemplateFunction, ValueDistribution,
};
use keyheat_scenario::FieldKind;
use keyheat_units::FieldId;
use std::rc::Rc;

/// The number of values drawn to estimate a function's output distribution: four per possible heavy
/// key.
pub(super) const PROBE_COUNT: usize = 16_384;

impl Population {
    /// Whether `field` is a column of a small file with no significantly repeated value, so that
    /// its values represent unseen ones.
    pub(super) fn represents_unseen_values(&self, field: FieldId) -> bool {
        let column = &self.sample.table.columns[field];
        column.codes.len() < PROBE_COUNT
            && estimate_frequencies(&column.count_rows_by_code(), true)
                .heavy_groups
                .is_empty()
    }

    /// Returns an evaluator over a table of `values` for `field`. Placeholders address columns by
    /// index, so the column is repeated up to index `field`.
    pub(super) fn get_probe_evaluator<'a>(
        &self,
        key: ProbeValues,
        field: FieldId,
        values: impl Iterator<Item = FieldValue<'a>>,
    ) -> Rc<KeyEvaluator> {
        self.probe_evaluators
            .get_or_compute(&ProbeTableKey::Field { field, values: key }, || {
                let prototype = &self.sample.table.columns[field];
                let mut builder = ColumnBuilder::new(&prototype.name);
                let mut previous_ms = None;
                for value in values {
                    let ms = match &value {
                        FieldValue::Time(ms, text) if text.is_empty() => Some(*ms),
                        _ => None,
                    };
                    // A repeated time is formatted and encoded only once.
                    match builder.codes.last().copied() {
                        Some(code) if ms.is_some() && ms == previous_ms => builder.codes.push(code),
                        _ => builder.push_value(value),
                    }
                    previous_ms = ms;
                }
                let column = builder.into_column_like(prototype);
                KeyEvaluator::new(Rc::new(ColumnTable::from_columns(vec![
                    column;
                    field.index() + 1
                ])))
            })
    }

    /// Returns the longest interval in which all of `placeholders` are constant, if they read only
    /// the instant of the time field `field`, and not its text.
    fn find_common_time_step_ms(
        &self,
        field: FieldId,
        placeholders: &[&Placeholder],
    ) -> Option<i64> {
        let mut common_step = 0;
        for placeholder in placeholders {
            let mut step = placeholder.functions.first()?.get_time_step_ms()?;
            // Euclid's algorithm.
            while step > 0 {
                (common_step, step) = (step, common_step % step);
            }
        }
        (common_step > 1 && self.sample.table.columns[field].kind == ColumnType::Time)
            .then_some(common_step)
    }

    /// Returns the marginal distribution of `placeholders`, which all read `field`.
    pub(super) fn compute_field_distribution(
        &self,
        field: FieldId,
        placeholders: &[&Placeholder],
        selection: &RowSelection,
    ) -> ValueDistribution {
        let sample = &self.sample;
        if let Some((start, end)) = selection
            .window
            .filter(|_| selection.is_time_dependent(sample, field))
        {
            let reads_text = self.find_common_time_step_ms(field, placeholders).is_none();
            return self.compute_high_cardinality_distribution(
                field,
                placeholders,
                &crate::keys::seed::encode_window(start, end),
                0.0,
                &|quantile, random| {
                    let ms = start.ms + ((end.ms - start.ms) as f64 * quantile) as i64;
                    let row = start.row + ((end.row - start.row) as f64 * quantile) as u64;
                    match &sample.time_dependences[field] {
                        TimeDependence::Clock(style) if !reads_text => {
                            FieldValue::Time(ms - ms.rem_euclid(style.step), "".into())
                        }
                        other => other.generate_value(InsertionPoint { ms, row }, random),
                    }
                },
            );
        }
        let Some(distribution) = sample.distributions.get(field.index()) else {
            return self.compute_column_distribution(field, placeholders);
        };
        if let Some((_, value)) = selection
            .filter
            .iter()
            .find(|(column, _)| *column == field && !selection.updated_fields.contains(column))
        {
            return compute_row_distribution(
                &self.get_probe_evaluator(
                    ProbeValues::Constant(value.clone()),
                    field,
                    std::iter::once(distribution.parse_value(value)),
                ),
                placeholders,
                None,
                None,
            );
        }
        self.compute_declared_distribution(
            field,
            placeholders,
            selection,
            distribution.field.missing,
        )
    }

    /// Returns the distribution of `placeholders` over the generator of `field`, if the field is
    /// absent from `missing_fraction` of the rows.
    pub(super) fn compute_declared_distribution(
        &self,
        field: FieldId,
        placeholders: &[&Placeholder],
        selection: &RowSelection,
        missing_fraction: f64,
    ) -> ValueDistribution {
        let sample = &self.sample;
        let distribution = &sample.distributions[field];
        let present_fraction = 1.0 - missing_fraction;
        let unlisted_fraction = distribution.get_unlisted_fraction();
        let values = distribution
            .listed
            .iter()
            .map(|(value, _)| value.clone())
            .chain([FieldValue::Missing]);
        let weights: Vec<f64> = distribution
            .listed
            .iter()
            .map(|(_, fraction)| fraction * present_fraction)
            .chain([missing_fraction])
            .collect();
        let listed_distribution = compute_row_distribution(
            &self.get_probe_evaluator(ProbeValues::Listed, field, values),
            placeholders,
            None,
            Some(&weights),
        );
        if unlisted_fraction == 0.0 {
            return listed_distribution;
        }
        let generator = sample.build_generator();
        let recent = selection
            .age
            .map_or(1.0, |age| self.get_recent_fraction(age).0);
        if let FieldKind::Time { span, future, .. } = distribution.field.kind
            && distribution.unlisted_collision >= HEAVY_KEY_FRACTION
        {
            let span = if sample.clock == Some(field) {
                span * recent
            } else {
                span
            };
            return listed_distribution.into_mixture(
                1.0 - present_fraction,
                &self.compute_time_step_distribution(field, placeholders, span, future.0),
                present_fraction,
            );
        }
        let collision = if distribution.is_unique() {
            0.0
        } else {
            distribution.unlisted_collision / (unlisted_fraction * unlisted_fraction)
        };
        let unlisted_distribution = self.compute_high_cardinality_distribution(
            field,
            placeholders,
            &format!("unlisted {recent}"),
            collision,
            &|quantile, random| {
                distribution.draw_unlisted_value(
                    quantile,
                    generator.get_field_insertion_point(
                        field,
                        generator.get_insertion_point(1.0 - recent + quantile * recent),
                        quantile,
                    ),
                    random,
                )
            },
        );
        listed_distribution.into_mixture(
            1.0 - unlisted_fraction * present_fraction,
            &unlisted_distribution,
            unlisted_fraction * present_fraction,
        )
    }

    /// Returns the distribution of `placeholders` over a low-cardinality time field, such as a
    /// date: one value per step from `span` seconds before the start to `future` seconds after it.
    fn compute_time_step_distribution(
        &self,
        field: FieldId,
        placeholders: &[&Placeholder],
        span: f64,
        future: f64,
    ) -> ValueDistribution {
        let step_ms = self.get_time_step_ms(field);
        let step_count = ((span + future) * 1000.0 / step_ms as f64).ceil().max(1.0) as i64;
        let latest_ms =
            (self.sample.end_ms + (future * 1000.0) as i64 - 1).div_euclid(step_ms) * step_ms;
        let values =
            (0..step_count).map(|index| FieldValue::Time(latest_ms - index * step_ms, "".into()));
        compute_row_distribution(
            &self.get_probe_evaluator(ProbeValues::TimeSteps(step_count), field, values),
            placeholders,
            None,
            None,
        )
    }

    /// Returns the marginal distribution of `placeholders` over a file's column.
    fn compute_column_distribution(
        &self,
        field: FieldId,
        placeholders: &[&Placeholder],
    ) -> ValueDistribution {
        if !self.represents_unseen_values(field) {
            return estimate_population_distribution(&self.evaluator, placeholders, None, true);
        }
        let column = &self.sample.table.columns[field];
        let observed =
            estimate_frequencies(&self.sample.table.columns[field].count_rows_by_code(), true);
        let (first, last) = column.compute_time_range().unwrap_or_default();
        let characters: Vec<char> = column
            .texts
            .iter_values()
            .take(200)
            .flat_map(str::chars)
            .collect();
        let example_value: Vec<char> = column
            .texts
            .iter_values()
            .next()
            .unwrap_or_default()
            .chars()
            .collect();
        let varies: Vec<bool> = (0..example_value.len())
            .map(|index| {
                column
                    .texts
                    .iter_values()
                    .any(|text| text.chars().nth(index) != Some(example_value[index]))
            })
            .collect();
        // Generates values in the format of the observed ones, redrawing the characters that vary.
        let draw_unseen = |quantile: f64, random: &mut Random| {
            let draw_character = |(index, observed): (usize, &char)| {
                let mut candidates = (0..20).map(|_| {
                    characters[random.draw_bounded_integer(characters.len() as u64) as usize]
                });
                candidates
                    .find(|candidate| {
                        varies[index]
                            && candidate.is_ascii_hexdigit() == observed.is_ascii_hexdigit()
                            && candidate.is_alphanumeric()
                    })
                    .unwrap_or(*observed)
            };
            match column.kind {
                ColumnType::Time => {
                    FieldValue::Time(first + ((last - first) as f64 * quantile) as i64, "".into())
                }
                ColumnType::Number => FieldValue::Int((quantile * 1e9) as i64),
                ColumnType::Text => FieldValue::from_string(format!(
                    "{}{}",
                    example_value
                        .iter()
                        .enumerate()
                        .map(draw_character)
                        .collect::<String>(),
                    random.draw_bounded_integer(1_000_000)
                )),
            }
        };
        let distribution = self.compute_high_cardinality_distribution(
            field,
            placeholders,
            "unseen",
            observed.tail_collision,
            &draw_unseen,
        );
        let present_fraction = observed.tail_fraction;
        distribution.into_mixture(present_fraction, &ValueDistribution::default(), 0.0)
    }

    /// Returns the distribution of `placeholders` over a high-cardinality field, where two values
    /// are equal with probability `collision`.
    fn compute_high_cardinality_distribution(
        &self,
        field: FieldId,
        placeholders: &[&Placeholder],
        id: &str,
        collision: f64,
        draw: &dyn Fn(f64, &mut Random) -> FieldValue<'static>,
    ) -> ValueDistribution {
        if placeholders
            .iter()
            .any(|placeholder| placeholder.is_injective())
        {
            return build_tail_distribution(placeholders, collision);
        }
        if let [placeholder] = placeholders
            && let TemplateFunction::Shard(shards) = &placeholder.functions[0]
        {
            return ValueDistribution::new_uniform(
                &placeholder.id,
                placeholder.render_shards(shards.default_count),
            );
        }
        let mut random = Random::from_name(id);
        let step_ms = self.find_common_time_step_ms(field, placeholders);
        let values = (0..PROBE_COUNT).map(|index| {
            let quantile = random.draw_stratified_quantile(index, PROBE_COUNT);
            match (draw(quantile, &mut random), step_ms) {
                (FieldValue::Time(ms, _), Some(step)) => {
                    FieldValue::Time(ms - ms.rem_euclid(step), "".into())
                }
                (value, _) => value,
            }
        });
        let key = ProbeValues::Drawn {
            id: id.to_owned(),
            step_ms,
        };
        let mut distribution = estimate_population_distribution(
            &self.get_probe_evaluator(key, field, values),
            placeholders,
            None,
            false,
        );
        let cardinality: Option<f64> = placeholders
            .iter()
            .map(|placeholder| self.get_max_cardinality(placeholder))
            .product();
        let min_collision = collision.max(cardinality.map_or(0.0, |cardinality| 1.0 / cardinality))
            * distribution.tail_fraction.0
            * distribution.tail_fraction.0;
        distribution.tail_collision = distribution.tail_collision.max(min_collision);
        distribution
    }
}
