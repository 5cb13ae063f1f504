//! Builds a key stream from the time dependence of a key's placeholders.

mod epoch;
mod ordered;

use super::{Epoch, KeyStream, LAST_SORT_POSITION, SURROGATE_KEY_COUNT, SortKeyPoint};
use crate::data::TimeDependence;
use crate::keys::{
    Condition, KeyTemplate, Placeholder, Population, RolloverSchedule, RowSelection, StreamAxis,
    ValueDistribution,
};
use crate::plan::{PlanContext, StoredEntity};
use keyheat_aws::dynamodb::TABLE_PARTITION_LIMITS;
use keyheat_aws::s3::BUCKET_PREFIX_LIMITS;
use keyheat_scenario::{LoadOrder, OperationKind};
use std::rc::Rc;

/// The maximum number of concurrently active time buckets. Above it, traffic is treated as uniform.
const MAX_ACTIVE_BUCKETS: f64 = 256.0;
const MAX_EPOCHS: usize = 720;
/// The maximum number of heavy keys over all epochs. Above it, consecutive epochs are merged.
const MAX_HEAVY_KEYS: usize = 60_000;

/// The key prefix depth that a request specifies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum KeyDepth {
    Item,
    /// The number of leading sort key placeholders (on S3, object key placeholders) that the
    /// request specifies.
    Prefix(usize),
    /// A range read whose load is modeled as uniform over the key's items.
    Wide,
}

/// Returns a heavy key's units relative to the mean, given its placeholder values.
pub type KeyWeightFunction<'a> = &'a dyn Fn(&ValueDistribution, &[Rc<str>]) -> f64;

pub struct StreamBuilder<'a> {
    population: &'a Population,
    pub(crate) selection: RowSelection,
    /// In an index, the placeholders of the table's key, which distinguish entries that have the
    /// same index key.
    pub(crate) tiebreakers: Vec<&'a Placeholder>,
    is_ordered: bool,
    schedule: RolloverSchedule<'a>,
    load_order: Option<LoadOrder>,
    /// In the units of `schedule.axis`: the run's length, the range of rows accessed concurrently,
    /// and the delay before a split.
    horizon: f64,
    window: f64,
    split_delay: f64,
}

/// A key's placeholders, grouped by time dependence.
struct PlaceholderGroups<'a> {
    pk: KeyTemplate,
    /// The partition key placeholders that change with the stream position.
    time_dependent: Vec<Placeholder>,
    period: f64,
    sk: Option<&'a KeyTemplate>,
    /// The placeholders that distinguish items, up to an append point; `None` if traffic is uniform
    /// over the items.
    item_placeholders: Option<Vec<&'a Placeholder>>,
    has_append_point: bool,
    /// The entries of `item_placeholders` that belong to the table's key.
    tiebreakers: Vec<&'a Placeholder>,
    /// A time bucket at the start of the sort key.
    sort_bucket: Option<&'a Placeholder>,
}

impl<'a> StreamBuilder<'a> {
    /// `window` is the maximum age in seconds of the accessed rows. `units` is the cost of one row
    /// of a bulk load.
    pub(crate) fn new(
        context: &'a PlanContext,
        selection: RowSelection,
        window: f64,
        units: f64,
    ) -> Self {
        let population = &**context.population;
        let duration = context.inputs.duration;
        let sample = &*population.sample;
        let is_ordered = context.get_base_store().as_bucket().is_some();
        let split_delay = context.get_split_delay();
        if context.access_pattern.op == OperationKind::Load {
            let rate = (if is_ordered {
                BUCKET_PREFIX_LIMITS
            } else {
                TABLE_PARTITION_LIMITS
            }
            .write
            .0 / units)
                .min(context.access_pattern.rate.compute_peak_rate(duration))
                .max(1.0);
            let schedule = RolloverSchedule {
                sample,
                axis: StreamAxis::Stored,
            };
            let load_order = Some(context.access_pattern.load_order);
            let split_delay = (rate * split_delay).min(sample.count.0);
            return Self {
                population,
                selection,
                tiebreakers: Vec::new(),
                is_ordered,
                schedule,
                load_order,
                horizon: sample.count.0,
                window: rate,
                split_delay,
            };
        }
        let rate = context.insert_rate;
        let window = window.max(1.0);
        let selection = RowSelection {
            window: Some((
                sample.get_live_insertion_point(-window, rate),
                sample.get_live_insertion_point(duration, rate),
            )),
            ..selection
        };
        let schedule = RolloverSchedule {
            sample,
            axis: StreamAxis::Live { rate },
        };
        Self {
            population,
            selection,
            tiebreakers: Vec::new(),
            is_ordered,
            schedule,
            load_order: None,
            horizon: duration,
            window,
            split_delay,
        }
    }

    fn is_time_dependent(&self, placeholder: &Placeholder) -> bool {
        let (sample, Some(field), None) = (
            &self.population.sample,
            placeholder.field,
            placeholder.get_selector_field(),
        ) else {
            return false;
        };
        match self.load_order {
            None => self.selection.is_time_dependent(sample, field),
            Some(LoadOrder::File) if sample.is_generated() => {
                sample.time_dependences[field] != TimeDependence::Independent
            }
            Some(LoadOrder::File) => {
                let column = &sample.table.columns[field];
                let count_runs = || column.codes.chunk_by(|left, right| left == right).count();
                self.population.is_unique(field)
                    || (column.get_distinct_count() * 2 < column.codes.len()
                        && count_runs() <= 2 * column.get_distinct_count())
                    || (sample.time_dependences[field] != TimeDependence::Independent
                        && column.times.is_sorted())
            }
            Some(_) => false,
        }
    }

    /// Returns the period of a time-dependent `placeholder`, if it is at least `window /
    /// MAX_ACTIVE_BUCKETS`, so that each value is a heavy key.
    fn get_bucket_period(&self, placeholder: &Placeholder) -> Option<f64> {
        let is_unique = placeholder.is_injective()
            && placeholder.field.is_some_and(|field| {
                self.population.is_unique(field)
                    && !matches!(
                        self.population.sample.time_dependences[field],
                        TimeDependence::Clock(_)
                    )
            });
        Some(placeholder)
            .filter(|placeholder| !is_unique && self.is_time_dependent(placeholder))
            .map(|placeholder| self.schedule.compute_period(placeholder))
            .filter(|period| period * MAX_ACTIVE_BUCKETS >= self.window)
    }

    fn is_append_point(&self, placeholder: &Placeholder) -> bool {
        let outlasts_split_delay = self
            .get_bucket_period(placeholder)
            .is_some_and(|period| period >= self.split_delay);
        self.is_time_dependent(placeholder)
            && !outlasts_split_delay
            && self.window <= self.split_delay
            && self.schedule.is_monotonic(placeholder, self.split_delay)
    }

    fn group_placeholders<'k>(
        &self,
        pk: &KeyTemplate,
        sk: Option<&'k KeyTemplate>,
        depth: KeyDepth,
    ) -> PlaceholderGroups<'k>
    where
        'a: 'k,
    {
        let specified_count = if let KeyDepth::Prefix(prefix_length) = depth {
            prefix_length
        } else {
            usize::MAX
        };
        let mut groups = PlaceholderGroups {
            pk: pk.clone(),
            time_dependent: Vec::new(),
            period: f64::INFINITY,
            sk,
            item_placeholders: None,
            has_append_point: false,
            tiebreakers: Vec::new(),
            sort_bucket: None,
        };
        if self.is_ordered {
            let append_index = pk
                .iter_placeholders()
                .take(specified_count)
                .position(|placeholder| self.is_append_point(placeholder));
            (groups.pk, groups.has_append_point) = (
                pk.take_placeholders(append_index.map_or(specified_count, |index| index + 1)),
                append_index.is_some(),
            );
        }
        let placeholder_count = groups.pk.iter_placeholders().count();
        for (index, placeholder) in groups.pk.iter_placeholders().enumerate() {
            let period = if groups.has_append_point && index + 1 == placeholder_count {
                Some(self.window)
            } else {
                self.get_bucket_period(placeholder)
            };
            groups
                .time_dependent
                .extend(period.map(|_| placeholder.clone()));
            groups.period = groups.period.min(period.unwrap_or(f64::INFINITY));
        }
        let mut item_placeholders = Vec::new();
        for placeholder in sk
            .iter()
            .flat_map(|sk| sk.iter_placeholders())
            .take(specified_count)
        {
            if self.is_append_point(placeholder) {
                groups.has_append_point = true;
                break;
            }
            match self
                .get_bucket_period(placeholder)
                .filter(|period| *period >= self.split_delay)
            {
                Some(_) if item_placeholders.is_empty() => groups.sort_bucket = Some(placeholder),
                Some(_) => {}
                None => item_placeholders.push(placeholder),
            }
        }
        if !groups.has_append_point {
            groups.tiebreakers.clone_from(&self.tiebreakers);
            item_placeholders.extend(&groups.tiebreakers);
        }
        PlaceholderGroups {
            item_placeholders: (depth != KeyDepth::Wide).then_some(item_placeholders),
            ..groups
        }
    }

    /// Returns the key stream, and the fraction of the operations that have a key in this store.
    pub(crate) fn build_stream(
        &self,
        stored_entity: &StoredEntity,
        sk: Option<&KeyTemplate>,
        depth: KeyDepth,
        get_weight: Option<KeyWeightFunction>,
    ) -> (KeyStream, f64) {
        let groups = self.group_placeholders(&stored_entity.key_schema.pk, sk, depth);
        let rows = || {
            Some(
                self.population
                    .select_rows(&self.selection.filter, self.selection.age),
            )
            .filter(|rows| !rows.is_empty())
            .unwrap_or_else(|| self.population.select_rows(&[], None))
        };
        let selection = RowSelection {
            required_fields: self
                .population
                .list_optional_key_fields(&stored_entity.key_schema),
            ..self.selection.clone()
        };
        let mut base_keys = self.build_base_keys(
            &groups,
            &|placeholders| self.population.get_distribution(placeholders, &selection),
            &rows,
            SURROGATE_KEY_COUNT,
        );
        if let Some(get_weight) = get_weight {
            base_keys.keys.iter_mut().for_each(|base_key| {
                base_key.fraction *= get_weight(&base_keys.distribution, &base_key.values)
            });
            let total = base_keys
                .keys
                .iter()
                .map(|base_key| base_key.fraction)
                .sum::<f64>();
            let total = if base_keys.distribution.tail_fraction.0 > 0.0 && !self.is_ordered {
                total.max(1.0)
            } else {
                total
            };
            base_keys
                .keys
                .iter_mut()
                .for_each(|base_key| base_key.fraction /= total);
        }
        let sort_bucket_period = groups
            .sort_bucket
            .and_then(|placeholder| self.get_bucket_period(placeholder))
            .unwrap_or(f64::INFINITY);
        let period = if base_keys.keys.is_empty() {
            f64::INFINITY
        } else {
            groups.period.min(sort_bucket_period)
        };
        let bucket_count = ((self.window / groups.period - 1e-6).ceil() as usize).max(1);
        base_keys
            .keys
            .truncate((MAX_HEAVY_KEYS / 4 / bucket_count).max(1));
        let stride = (self.horizon
            / (MAX_HEAVY_KEYS / (base_keys.keys.len() * bucket_count).max(1)).clamp(4, MAX_EPOCHS)
                as f64)
            .max(1.0);

        let mut epochs = Vec::new();
        let mut position = 0.0;
        let mut sort_offset = 0.0;
        loop {
            let changing = groups
                .time_dependent
                .iter()
                .chain(groups.sort_bucket)
                .filter(|_| !base_keys.keys.is_empty());
            let end = match period <= stride {
                true => position + stride,
                false => changing
                    .map(|placeholder| self.schedule.find_next_change(placeholder, position))
                    .fold(f64::INFINITY, f64::min)
                    .max(position + 1.0),
            };
            // Include one epoch after the run, so that the verdict can check the next rollover.
            let end = if position >= self.horizon || epochs.len() > 2 * MAX_EPOCHS {
                f64::INFINITY
            } else {
                end.ceil()
            };
            epochs.push(Epoch {
                end,
                distribution: self.build_epoch_distribution(
                    &groups,
                    &base_keys,
                    position,
                    bucket_count,
                ),
                sort_offset,
            });
            if end.is_infinite() {
                break;
            }
            sort_offset += f64::from(groups.sort_bucket.is_some_and(|placeholder| {
                self.schedule.render_placeholder(placeholder, position)
                    != self.schedule.render_placeholder(placeholder, end)
            }));
            position = end;
        }
        let has_only_sort_key_rollover = period.is_finite() && groups.period.is_infinite();
        (
            KeyStream {
                epochs,
                is_progress_based: self.load_order.is_some(),
                period,
                has_only_sort_key_rollover,
            },
            base_keys.present_fraction,
        )
    }
}

/// A heavy key without its time-dependent placeholders.
struct BaseKey {
    values: Vec<Rc<str>>,
    fraction: f64,
    points: Rc<[SortKeyPoint]>,
    is_surrogate: bool,
    field_values: Rc<[Condition]>,
}

struct BaseKeySet {
    distribution: Rc<ValueDistribution>,
    keys: Vec<BaseKey>,
    present_fraction: f64,
}
