//! Determines which placeholders of a key are supplied as read parameters and which are enumerable.

use super::fetch::deduplicate_fields;
use super::field_values::FieldValues;
use super::range_access::RangeSelection;
use super::stream::StreamBuilder;
use super::{PlanContext, RangeCondition, StoredEntity};
use crate::data::TimeDependence;
use crate::keys::{Placeholder, RowSelection};
use keyheat_scenario::Diagnostic;
use keyheat_units::{FieldId, Seconds};

/// The maximum cardinality of a field whose values a read can enumerate.
const MAX_ENUMERATED_VALUES: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PlaceholderBinding {
    Known,
    /// Shards, hash digits or a low-cardinality field, with the number of values. Each value
    /// requires one lookup.
    Enumerated(f64),
    /// A time bucket, with its period in seconds.
    Bucket(f64),
    Unknown,
}

/// The equality conditions of a read on a key. The other request parameters are in `ReadRequest`.
#[derive(Clone, Debug, Default)]
pub struct Lookup {
    /// The fields supplied as read parameters: those of `by`, then those of `where`.
    pub parameter_fields: Vec<FieldId>,
    /// One entry per placeholder of the partition key; on S3, of the listed prefix.
    pub bindings: Vec<PlaceholderBinding>,
    /// The number of leading sort key placeholders bound by the key condition.
    pub fixed_sort_count: usize,
    /// The read's `order` field, if key order is assumed to match the requested order.
    pub key_order_field: Option<FieldId>,
    pub bucket_count: f64,
    /// The read's `range` or `within`, which `ReadRequest::range` and `Predicate::InRange` apply.
    pub range: Option<RangeCondition>,
}

impl Lookup {
    /// Whether the read enumerates a key placeholder, which requires multiple lookups.
    pub fn has_fan_out(&self) -> bool {
        self.bindings
            .iter()
            .any(|binding| *binding != PlaceholderBinding::Known)
    }
}

/// Plans one read against one store's key schema.
#[derive(Clone)]
pub struct ReadPlanner<'a> {
    pub(crate) context: &'a PlanContext<'a>,
    pub(crate) stored_entity: &'a StoredEntity,
    pub(crate) parameter_fields: Vec<FieldId>,
    pub(crate) order: Option<FieldId>,
    pub(crate) select: Option<Vec<FieldId>>,
    pub(crate) range_condition: Option<RangeCondition>,
    /// `None` if the read has no `range`, even if it has `within`.
    pub(crate) range: Option<RangeSelection<'a>>,
    /// The mean number of matching rows; `returned_rows` is the mean after the read's limit. Both
    /// are independent of the design.
    pub(crate) matching_rows: f64,
    pub(crate) returned_rows: f64,
}

impl<'a> ReadPlanner<'a> {
    pub(crate) fn new(
        context: &'a PlanContext,
        stored_entity: &'a StoredEntity,
    ) -> Result<Self, Diagnostic> {
        let access_pattern = context.access_pattern;
        let order: Vec<String> = access_pattern
            .order
            .iter()
            .map(|order| order.field.clone())
            .collect();
        let constants = context.selection.filter.iter().map(|(field, _)| *field);
        let range_condition =
            RangeCondition::from_access_pattern(context.population, access_pattern)?;
        let range = range_condition
            .filter(|_| access_pattern.range.is_some())
            .map(|condition| RangeSelection {
                condition,
                values: FieldValues::new(
                    context.population,
                    condition.field,
                    condition.bounds.is_time(),
                ),
            });
        let mut planner = Self {
            range_condition,
            range,
            context,
            stored_entity,
            parameter_fields: deduplicate_fields(
                context
                    .resolve_fields(&access_pattern.by, "by")?
                    .into_iter()
                    .chain(constants),
            ),
            order: context.resolve_fields(&order, "order")?.pop(),
            select: access_pattern
                .select
                .as_ref()
                .map(|names| context.resolve_fields(names, "select"))
                .transpose()?,
            matching_rows: 0.0,
            returned_rows: 0.0,
        };
        (planner.matching_rows, planner.returned_rows) = planner.estimate_row_counts();
        Ok(planner)
    }

    /// Returns the value that `where` specifies for `field`.
    pub(crate) fn get_filter_value(&self, field: FieldId) -> Option<String> {
        self.context
            .selection
            .filter
            .iter()
            .find(|(column, _)| *column == field)
            .map(|(_, value)| value.clone())
    }

    /// Returns the field that `range` or `within` applies to.
    pub(crate) fn get_range_field(&self) -> Option<FieldId> {
        self.range_condition.map(|condition| condition.field)
    }

    pub(crate) fn has_time_range(&self) -> bool {
        self.range_condition
            .is_some_and(|condition| condition.bounds.is_time())
    }

    /// Returns the fraction of the rows with the range's field that are in `range` or `within`.
    pub(crate) fn get_range_fraction(&self) -> f64 {
        match &self.range {
            Some(range) => range.get_fraction(),
            None => {
                self.context
                    .population
                    .get_recent_fraction(Seconds(self.get_time_span()))
                    .0
            }
        }
    }

    /// Whether `placeholder` renders the row's creation time without hashing it.
    pub(crate) fn renders_creation_time(&self, placeholder: &Placeholder) -> bool {
        !placeholder.discards_order()
            && placeholder
                .field
                .is_some_and(|field| self.context.population.is_creation_time(field))
    }

    pub(crate) fn is_bound_by_parameters(&self, placeholder: &Placeholder) -> bool {
        placeholder
            .field
            .is_some_and(|field| self.parameter_fields.contains(&field))
            && placeholder
                .get_selector_field()
                .is_none_or(|field| self.parameter_fields.contains(&field))
    }

    pub(crate) fn has_timestamp(&self, placeholder: &Placeholder) -> bool {
        placeholder.field.is_some_and(|field| {
            self.context.population.sample.time_dependences[field].has_timestamp()
        })
    }

    /// Returns the interval in seconds between value changes of the time `placeholder`.
    pub(crate) fn get_period(&self, placeholder: &Placeholder) -> f64 {
        self.context.population.get_period(placeholder).0
    }

    pub(crate) fn build_stored_selection(&self) -> RowSelection {
        RowSelection {
            filter: self.stored_entity.key_schema.conditions.clone(),
            ..RowSelection::default()
        }
    }

    pub(crate) fn get_binding(&self, placeholder: &Placeholder) -> PlaceholderBinding {
        let population = self.context.population;
        if self.is_bound_by_parameters(placeholder) {
            return PlaceholderBinding::Known;
        }
        if let Some(cardinality) = population.get_max_cardinality(placeholder) {
            return PlaceholderBinding::Enumerated(cardinality);
        }
        let is_range_time = self.has_time_range() && self.renders_range_value(placeholder);
        if is_range_time || self.has_timestamp(placeholder) {
            // The read's time range does not bound other time fields, such as a last-update
            // timestamp.
            let is_bounded = is_range_time
                || !self.has_time_range()
                || (self.range.is_none()
                    && placeholder
                        .field
                        .is_some_and(|field| population.is_creation_time(field)));
            let period = self.get_period(placeholder);
            return if is_bounded && period >= 1.0 {
                PlaceholderBinding::Bucket(period)
            } else {
                PlaceholderBinding::Unknown
            };
        }
        let distribution =
            population.get_distribution(&[placeholder], &self.build_stored_selection());
        let is_unique = placeholder
            .field
            .is_some_and(|field| population.is_unique(field))
            && placeholder.is_injective();
        if distribution.tail_fraction.0 == 0.0
            && distribution.heavy_keys.len() <= MAX_ENUMERATED_VALUES
            && !is_unique
        {
            PlaceholderBinding::Enumerated(distribution.heavy_keys.len() as f64)
        } else {
            PlaceholderBinding::Unknown
        }
    }

    /// Returns the number of lookups: the product of the enumerated placeholders' value counts.
    /// `get_selector_value` returns the field value that selects a per-value shard count.
    pub(crate) fn compute_fan_out(
        &self,
        placeholders: &[&Placeholder],
        bindings: &[PlaceholderBinding],
        get_selector_value: &dyn Fn(FieldId) -> Option<String>,
    ) -> f64 {
        let distinct =
            placeholders
                .iter()
                .zip(bindings)
                .enumerate()
                .filter(|(index, (placeholder, _))| {
                    !placeholders[..*index]
                        .iter()
                        .any(|earlier| earlier.id == placeholder.id)
                });
        let get_value_count = |placeholder: &Placeholder, value_count: f64| match (
            placeholder.get_shard_counts(),
            placeholder
                .get_selector_field()
                .filter(|field| self.parameter_fields.contains(field)),
        ) {
            (Some(shards), Some(field)) => {
                f64::from(shards.get_count(&get_selector_value(field).unwrap_or_default()))
            }
            _ => value_count,
        };
        distinct
            .map(|(_, (placeholder, binding))| {
                if let PlaceholderBinding::Enumerated(value_count) = binding {
                    // A rare attribute can have no value in the sample.
                    get_value_count(placeholder, *value_count).max(1.0)
                } else {
                    1.0
                }
            })
            .product()
    }

    /// Returns the period in seconds of the finest time bucket in `bindings`.
    pub(crate) fn find_min_bucket_period(bindings: &[PlaceholderBinding]) -> Option<f64> {
        bindings
            .iter()
            .filter_map(|binding| {
                if let PlaceholderBinding::Bucket(period) = binding {
                    Some(*period)
                } else {
                    None
                }
            })
            .reduce(f64::min)
    }

    /// Returns the time span in seconds of the stored rows that the read covers.
    pub(crate) fn get_time_span(&self) -> f64 {
        self.context
            .access_pattern
            .within
            .unwrap_or(f64::INFINITY)
            .min(self.context.population.sample.get_span_seconds().0)
    }

    /// Whether `placeholder` sorts in the read's order. A time-ordered id sorts by creation time.
    pub(crate) fn is_in_requested_order(&self, placeholder: &Placeholder) -> bool {
        let sample = &self.context.population.sample;
        let is_time_ordered_id = self.order.is_some()
            && self.order == sample.clock
            && placeholder.field.is_some_and(|field| {
                matches!(
                    sample.time_dependences[field],
                    TimeDependence::TimeOrderedId(_)
                )
            });
        is_time_ordered_id || (self.order.is_some() && placeholder.field == self.order)
    }

    /// A read of the last `window` seconds targets keys that advance with time; with `None`, it
    /// targets stored rows.
    pub(crate) fn create_stream_builder(&self, window: Option<f64>) -> StreamBuilder<'a> {
        let context = self.context;
        let mut selection = self.context.selection.clone();
        let time_dependences = &context.population.sample.time_dependences;
        if window.is_some() {
            selection.updated_fields = FieldId::iter_all(time_dependences.len())
                .filter(|field| {
                    matches!(time_dependences[*field], TimeDependence::Clock(_))
                        && !self.parameter_fields.contains(field)
                })
                .collect();
        }
        StreamBuilder::new(
            context,
            selection,
            window.or(context.access_pattern.age).unwrap_or(0.0),
            1.0,
        )
    }
}
