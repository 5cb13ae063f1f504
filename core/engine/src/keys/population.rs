//! An entity at production scale: the rows that an operation selects, and the resulting key
//! distribution.

mod cache_keys;
mod factors;
mod fidelity;
mod field_distribution;
mod related;
mod row_distribution;

pub use fidelity::TimeOrder;

use super::row_sizes::RowSizes;
use super::{
    KeyEvaluator, KeySchema, KeyStatistics, LruCache, Placeholder, ValueDistribution,
    list_placeholder_ids,
};
use crate::data::{ColumnBuilder, ColumnTable, InsertionPoint, Sample, TimeDependence, Zipf};
use cache_keys::{
    DistributionKey, PresenceKey, ProbeTableKey, RowFilterKey, RowSizesKey, TimeOrderKey,
};
use factors::DistributionSource;
use keyheat_messages::msg;
use keyheat_scenario::{Diagnostic, FieldKind, Filter, IdFormat, ScenarioPath};
use keyheat_units::{FieldId, Fraction, Seconds};
use std::rc::Rc;

/// A column index and its required value.
pub type Condition = (FieldId, String);

/// With at most this many rows, each row can be a heavy key, so the rows are enumerated
/// individually.
const MAX_ENUMERATED_ROWS: usize = 4096;

/// The rows that an operation accesses.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RowSelection {
    pub filter: Vec<Condition>,
    pub zipf: f64,
    /// Selects only the stored rows created in the last `age` seconds.
    pub age: Option<Seconds>,
    /// Whether the rows are new, as for an insert, and therefore absent from the sample.
    pub new_rows: bool,
    /// The fields that are assigned a new value, as in an update.
    pub updated_fields: Vec<FieldId>,
    /// The interval in which the new rows or the updated values are created.
    pub window: Option<(InsertionPoint, InsertionPoint)>,
    /// Further fields without which a selected row has no key, such as those of a sparse index's
    /// sort key. See `Population::list_optional_key_fields`.
    pub required_fields: Vec<FieldId>,
}

impl RowSelection {
    /// Returns the `required_fields` that keep their stored values.
    fn iter_stored_required_fields(&self) -> impl Iterator<Item = FieldId> {
        let fields = self.required_fields.iter().copied();
        fields.filter(|field| !self.updated_fields.contains(field))
    }

    /// Whether the value of `field` is derived from `window` instead of a stored row.
    pub(crate) fn is_time_dependent(&self, sample: &Sample, field: FieldId) -> bool {
        let is_filtered = self.filter.iter().any(|(column, _)| *column == field)
            && !self.updated_fields.contains(&field);
        match &sample.time_dependences[field] {
            TimeDependence::Independent => false,
            _ if is_filtered || self.window.is_none() => false,
            TimeDependence::Clock(_) => {
                self.new_rows || self.age.is_some() || self.updated_fields.contains(&field)
            }
            TimeDependence::Counter { .. } | TimeDependence::TimeOrderedId(_) => self.new_rows,
        }
    }
}

pub struct Population {
    pub sample: Rc<Sample>,
    pub evaluator: KeyEvaluator,
    key_statistics: LruCache<KeySchema, KeyStatistics>,
    row_sizes: LruCache<RowSizesKey, RowSizes>,
    distributions: LruCache<DistributionKey, ValueDistribution>,
    /// Evaluators over small tables of probe values.
    probe_evaluators: LruCache<ProbeTableKey, KeyEvaluator>,
    selected_rows: LruCache<RowFilterKey, Vec<u32>>,
    time_orders: LruCache<TimeOrderKey, Option<TimeOrder>>,
    /// Keyed by placeholder ids.
    time_cycles: LruCache<Vec<String>, Option<f64>>,
    /// Keyed by placeholder id.
    periods: LruCache<String, f64>,
    /// Keyed by field index.
    present_fractions: LruCache<FieldId, f64>,
    related_fractions: LruCache<PresenceKey, f64>,
}

impl Population {
    pub fn new(sample: Rc<Sample>) -> Self {
        let row_count = sample.table.row_count;
        Self {
            evaluator: KeyEvaluator::new(sample.table.clone()),
            sample,
            key_statistics: LruCache::from_row_count(row_count),
            row_sizes: LruCache::new(4),
            distributions: LruCache::new(256),
            probe_evaluators: LruCache::new(64),
            selected_rows: LruCache::from_row_count(row_count),
            time_orders: LruCache::new(64),
            time_cycles: LruCache::new(64),
            periods: LruCache::new(64),
            present_fractions: LruCache::new(64),
            related_fractions: LruCache::new(128),
        }
    }

    pub fn get_field_name(&self, field: FieldId) -> &str {
        &self.sample.table.columns[field].name
    }

    pub fn resolve_field(&self, name: &str, path: &ScenarioPath) -> Result<FieldId, Diagnostic> {
        self.sample
            .table
            .require_column(name)
            .map_err(|cause| Diagnostic::new(path.clone(), cause))
    }

    /// Resolves a `where` or `when` filter against the data. A value that matches no row is an
    /// error, because it is almost always a typo.
    pub fn resolve_conditions(
        &self,
        filter: &Filter,
        path: &ScenarioPath,
    ) -> Result<Vec<Condition>, Diagnostic> {
        let resolve_condition = |(name, value): &(String, String)| {
            let field = self.resolve_field(name, &path.join(name))?;
            if self.get_matching_fraction(&[(field, value.clone())]).0 > 0.0 {
                return Ok((field, value.clone()));
            }
            let existing_values = self.sample.table.columns[field]
                .texts
                .iter_values()
                .take(1000);
            Err(Diagnostic::new(
                path.join(name),
                msg!("no-such-value", field = name, value = value)
                    .with_suggestion(value, existing_values),
            ))
        };
        filter.iter().map(resolve_condition).collect()
    }

    pub(crate) fn filter_rows(&self, filter: &[Condition]) -> Vec<u32> {
        let columns = filter
            .iter()
            .map(|(field, value)| (&self.sample.table.columns[*field], value));
        let expected_codes: Vec<(&[u32], Option<u32>)> = columns
            .map(|(column, value)| (column.codes.as_slice(), column.find_code(value)))
            .collect();
        (0..self.sample.table.row_count as u32)
            .filter(|row| {
                expected_codes
                    .iter()
                    .all(|(codes, code)| Some(codes[*row as usize]) == *code)
            })
            .collect()
    }

    /// Returns the sample rows that match `filter` and `age`, in sample order. Empty only if no row
    /// matches `filter`.
    pub fn select_rows(&self, filter: &[Condition], age: Option<Seconds>) -> Rc<Vec<u32>> {
        let key = RowFilterKey {
            filter: filter.to_vec(),
            age: age.map(f64::from),
        };
        self.selected_rows.get_or_compute(&key, || {
            let sample = &self.sample;
            let rows = self.filter_rows(filter);
            let Some(Seconds(age)) = age else { return rows };
            let get_creation_ms = |row: &u32| match sample.clock {
                Some(clock) => sample.table.columns[clock]
                    .get_time_ms(*row as usize)
                    .unwrap_or(i64::MIN),
                None => {
                    sample.end_ms
                        - (sample.span_ms as f64
                            * (1.0 - f64::from(*row) / sample.table.row_count as f64))
                            as i64
                }
            };
            let cutoff_ms = rows
                .iter()
                .map(get_creation_ms)
                .max()
                .unwrap_or(0)
                .min(sample.end_ms - (age * 1000.0) as i64);
            rows.into_iter()
                .filter(|row| get_creation_ms(row) >= cutoff_ms)
                .collect()
        })
    }

    /// Returns the fraction of the stored items that match `filter`.
    pub fn get_matching_fraction(&self, filter: &[Condition]) -> Fraction {
        let sample = &self.sample;
        if filter.iter().any(|(field, value)| {
            filter
                .iter()
                .any(|other| other.0 == *field && other.1 != *value)
        }) {
            return Fraction::ZERO;
        }
        if sample.has_dependent_fields() {
            return Fraction(self.get_related_fraction(filter, &[]));
        }
        if sample.is_generated() || filter.is_empty() {
            let distinct_conditions = filter
                .iter()
                .enumerate()
                .filter(|(index, condition)| !filter[..*index].contains(condition));
            return Fraction(
                distinct_conditions
                    .map(|(_, (field, value))| {
                        sample.distributions[*field].get_value_fraction(value, sample.count.0)
                    })
                    .product(),
            );
        }
        let sum_weights = |rows: &[u32]| {
            rows.iter()
                .map(|row| sample.get_weight(*row as usize))
                .sum::<f64>()
        };
        Fraction(
            sum_weights(&self.select_rows(filter, None))
                / sum_weights(&self.select_rows(&[], None)),
        )
    }

    /// Returns the fraction of the stored items created in the last `seconds`.
    pub fn get_recent_fraction(&self, seconds: Seconds) -> Fraction {
        Fraction((seconds / self.sample.get_span_seconds()).min(1.0))
    }

    pub(crate) fn get_key_statistics(&self, key_schema: &KeySchema) -> Rc<KeyStatistics> {
        self.key_statistics
            .get_or_compute(key_schema, || KeyStatistics::new(self, key_schema))
    }

    pub(super) fn get_row_sizes(&self, key_schema: &KeySchema) -> Rc<RowSizes> {
        let key = RowSizesKey {
            sk: key_schema.sk.clone(),
            added_attributes: key_schema.added_attributes.clone(),
        };
        self.row_sizes
            .get_or_compute(&key, || RowSizes::new(self, key_schema))
    }

    /// Whether every item has a distinct value of `field`.
    pub fn is_unique(&self, field: FieldId) -> bool {
        let table = &self.sample.table;
        self.sample.distributions.get(field.index()).map_or(
            table.columns[field].get_distinct_count() == table.row_count,
            crate::data::FieldDistribution::is_unique,
        )
    }

    /// Returns the maximum number of distinct values of `placeholder`, if its functions bound it
    /// regardless of the data.
    pub fn get_max_cardinality(&self, placeholder: &Placeholder) -> Option<f64> {
        let is_uuid = placeholder
            .field
            .and_then(|field| self.sample.distributions.get(field.index()))
            .is_some_and(|distribution| {
                distribution.get_origin_kind() == Some(&FieldKind::Unique(IdFormat::Uuid4))
            });
        placeholder.get_max_cardinality(if is_uuid { 8 } else { 0 })
    }

    pub fn get_distribution(
        &self,
        placeholders: &[&Placeholder],
        selection: &RowSelection,
    ) -> Rc<ValueDistribution> {
        let placeholders = deduplicate_placeholders(placeholders);
        let is_time_dependent = placeholders
            .iter()
            .filter_map(|placeholder| placeholder.field)
            .any(|field| selection.is_time_dependent(&self.sample, field));
        let key = DistributionKey {
            placeholder_ids: list_placeholder_ids(&placeholders),
            selection: RowSelection {
                window: selection.window.filter(|_| is_time_dependent),
                ..selection.clone()
            },
        };
        self.distributions.get_or_compute(&key, || {
            self.compute_distribution(&placeholders, &key.selection)
        })
    }

    /// Returns the exact distribution over the sample's `rows`, as a replay accesses them.
    pub(crate) fn compute_distribution_over_rows(
        &self,
        placeholders: &[&Placeholder],
        rows: &[u32],
    ) -> ValueDistribution {
        let weights: Vec<f64> = rows
            .iter()
            .map(|row| self.sample.get_weight(*row as usize))
            .collect();
        row_distribution::compute_row_distribution(
            &self.evaluator,
            &deduplicate_placeholders(placeholders),
            Some(rows),
            Some(&weights),
        )
        .into_canonical()
    }

    fn compute_distribution(
        &self,
        placeholders: &[&Placeholder],
        selection: &RowSelection,
    ) -> ValueDistribution {
        let sample = &self.sample;
        let is_filtered = !selection.filter.is_empty() || selection.age.is_some();
        let rows = (is_filtered && (!sample.is_generated() || sample.is_complete()))
            .then(|| self.select_rows(&selection.filter, selection.age));
        let rows = rows.as_ref().map(|rows| rows.as_slice());
        let selects_existing = !selection.new_rows;
        let stored_count = sample.count.0
            * self.get_matching_fraction(&selection.filter).0
            * selection
                .age
                .map_or(1.0, |age| self.get_recent_fraction(age).0);
        let is_enumerable = selects_existing && stored_count <= MAX_ENUMERATED_ROWS as f64;
        let compute_unranked = || {
            // A large generated sample only adds sampling noise to its declared distribution.
            if sample.is_generated() {
                return self.compute_joint_distribution(
                    placeholders,
                    selection,
                    DistributionSource::Declared,
                );
            }
            let weights = sample.weights.as_ref().map(|weights| {
                rows.map_or_else(
                    || weights.clone(),
                    |rows| rows.iter().map(|row| weights[*row as usize]).collect(),
                )
            });
            let exact = weights.is_some() || (selects_existing && sample.is_complete());
            self.compute_joint_distribution(
                placeholders,
                selection,
                DistributionSource::Rows {
                    evaluator: &self.evaluator,
                    rows,
                    weights: weights.as_deref(),
                    exact,
                    has_sampling_weights: sample.has_sampling_weights(),
                },
            )
        };
        if selection.zipf == 0.0 && !(is_enumerable && sample.is_generated()) {
            return compute_unranked();
        }

        let uses_sample_rows = !sample.is_generated()
            || (sample.is_complete() && rows.is_none_or(|rows| !rows.is_empty()));
        let surrogate_rows =
            (!uses_sample_rows).then(|| self.generate_surrogate_rows(selection, stored_count));
        let evaluator = surrogate_rows.as_deref().unwrap_or(&self.evaluator);
        let all_rows: Vec<u32> =
            (0..evaluator.table.row_count.min(MAX_ENUMERATED_ROWS) as u32).collect();
        let top_rows = rows
            .filter(|_| uses_sample_rows)
            .map_or(all_rows.as_slice(), |rows| {
                &rows[..rows.len().min(MAX_ENUMERATED_ROWS)]
            });
        let ranks = Zipf::new(
            if is_enumerable && sample.is_generated() {
                top_rows.len()
            } else {
                top_rows.len().max(stored_count as usize)
            } as u64,
            selection.zipf,
        );
        let mut weights: Vec<f64> = (1..=top_rows.len() as u64)
            .map(|rank| ranks.get_probability(rank).0)
            .collect();
        let top_fraction: f64 = weights.iter().sum();
        for field in selection.iter_stored_required_fields() {
            let codes = &evaluator.table.columns[field].codes;
            for (weight, row) in weights.iter_mut().zip(top_rows) {
                *weight *= f64::from(codes[*row as usize] != 0);
            }
        }
        let source = DistributionSource::Rows {
            evaluator,
            rows: Some(top_rows),
            weights: Some(&weights),
            exact: true,
            has_sampling_weights: false,
        };
        let mut distribution = self.compute_joint_distribution(placeholders, selection, source);
        if !selection.required_fields.is_empty() {
            distribution = distribution.into_scaled(weights.iter().sum::<f64>() / top_fraction);
        }
        if top_fraction > 1.0 - 1e-9 {
            distribution
        } else {
            distribution
                .into_mixture(top_fraction, &compute_unranked(), 1.0 - top_fraction)
                .into_canonical()
        }
    }

    /// Generates surrogate rows for the first `MAX_ENUMERATED_ROWS` of the `stored_count` items
    /// that match `selection`.
    fn generate_surrogate_rows(
        &self,
        selection: &RowSelection,
        stored_count: f64,
    ) -> Rc<KeyEvaluator> {
        let rows = (stored_count.round() as usize).clamp(1, MAX_ENUMERATED_ROWS);
        let key = ProbeTableKey::SurrogateRows {
            row_count: rows,
            rows: RowFilterKey {
                filter: selection.filter.clone(),
                age: selection.age.map(f64::from),
            },
        };
        self.probe_evaluators.get_or_compute(&key, || {
            let mut generator = self.sample.build_generator();
            generator.span_ms = selection.age.map_or(generator.span_ms, |Seconds(age)| {
                ((age * 1000.0) as i64).clamp(1, generator.span_ms)
            });
            if self.sample.has_dependent_fields() {
                let requirements = self.build_requirements(&selection.filter, &[]);
                let table =
                    self.sample
                        .generate_matching_rows(&requirements, rows, generator.span_ms);
                return KeyEvaluator::new(Rc::new(table));
            }
            generator.pinned_rows = &[];
            let mut columns = generator
                .generate_table(rows, &[])
                .map(|table| table.columns)
                .unwrap_or_default();
            for (field, value) in &selection.filter {
                let value = self.sample.distributions[*field].parse_value(value);
                columns[*field] = ColumnBuilder::collect_column(
                    &columns[*field],
                    std::iter::repeat_n(value, rows),
                );
            }
            KeyEvaluator::new(Rc::new(ColumnTable::from_columns(columns)))
        })
    }
}

fn deduplicate_placeholders<'a>(placeholders: &[&'a Placeholder]) -> Vec<&'a Placeholder> {
    let is_first_occurrence = |(index, placeholder): &(usize, &&Placeholder)| {
        !placeholders[..*index]
            .iter()
            .any(|earlier| earlier.id == placeholder.id)
    };
    placeholders
        .iter()
        .enumerate()
        .filter(is_first_occurrence)
        .map(|(_, placeholder)| *placeholder)
        .collect()
}
