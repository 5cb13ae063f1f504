//! The distribution of one access pattern's requests over a store's keys, as a function of time.

mod builder;

pub(super) use builder::{KeyDepth, KeyWeightFunction, StreamBuilder};

use super::StoredEntity;
use crate::keys::{
    Condition, KeyEvaluator, KeyTemplate, Placeholder, RowSelection, ValueDistribution,
    compute_siphash,
};
use keyheat_columns::sorting::StableSort;
use keyheat_units::Fraction;
use std::rc::Rc;

/// The number of surrogate keys that represent a bucket's tail keys, whose byte order determines
/// their partition.
const SURROGATE_KEY_COUNT: usize = 2048;
const LAST_SORT_POSITION: f64 = 1.0 - 1e-9;

/// Traffic at one sort key position of a partition key, which a partition split cannot distribute.
#[derive(Clone, Debug)]
pub struct SortKeyPoint {
    /// The position among the partition key's items, from 0 to 1.
    pub(crate) position: f64,
    /// The fraction of the heavy key's traffic.
    pub(crate) fraction: Fraction,
    /// Whether this is the append position of a monotonic sort key instead of a fixed item.
    pub is_append_point: bool,
    pub(crate) sort_key: Rc<str>,
}

impl SortKeyPoint {
    /// Returns the item `sort_key` with all of its partition key's traffic. `is_only_point` is true if
    /// the requests have no other sort key.
    pub(super) fn from_sort_key(sort_key: &str, is_only_point: bool) -> Self {
        let position = if is_only_point {
            LAST_SORT_POSITION
        } else {
            (compute_siphash(sort_key.as_bytes()) >> 12) as f64 / (1u64 << 52) as f64
        };
        Self {
            position,
            fraction: Fraction(1.0),
            is_append_point: false,
            sort_key: sort_key.into(),
        }
    }
}

/// A partition key that is frequent enough to be modeled individually.
#[derive(Clone, Debug)]
pub struct HeavyKey {
    pub key: Rc<str>,
    pub hash: u64,
    pub fraction: Fraction,
    /// Traffic not assigned to these points is uniform over the key's items.
    pub(crate) points: Rc<[SortKeyPoint]>,
    /// Whether this key represents a range of adjacent tail keys instead of one hot key.
    pub(crate) is_surrogate: bool,
    /// The fields that appear unmodified in the key, with their values.
    pub values: Rc<[Condition]>,
    /// At a bucket's append point, the number of trailing bytes of `key` that change within a
    /// minute. `key` is then only an example.
    pub(crate) varying_suffix_bytes: usize,
}

impl HeavyKey {
    /// The last character of a label that represents many keys with a common prefix.
    pub const ELLIPSIS: char = '…';

    pub(crate) fn format_label(&self) -> Rc<str> {
        match self.varying_suffix_bytes {
            0 => self.key.clone(),
            bytes => format!("{}{}", &self.key[..self.key.len() - bytes], Self::ELLIPSIS).into(),
        }
    }

    pub(crate) fn new(key: String, fraction: Fraction, points: Rc<[SortKeyPoint]>) -> Self {
        let hash = compute_siphash(key.as_bytes());
        let values = Rc::default();
        Self {
            hash,
            key: key.into(),
            fraction,
            points,
            is_surrogate: false,
            values,
            varying_suffix_bytes: 0,
        }
    }

    pub(crate) fn get_uniform_fraction(&self) -> f64 {
        Some(
            1.0 - self
                .points
                .iter()
                .map(|point| point.fraction.0)
                .sum::<f64>(),
        )
        .filter(|fraction| *fraction > 1e-9)
        .unwrap_or(0.0)
    }
}

/// A distribution over partition keys. The fractions sum to one.
#[derive(Clone, Debug, Default)]
pub struct KeyDistribution {
    pub heavy_keys: Vec<HeavyKey>,
    /// The total fraction of the tail keys. A partition's fraction of the traffic includes this
    /// value multiplied by its key range width.
    pub(crate) tail_fraction: Fraction,
    /// Whether each hash is already a key space position, which is the same in every placement.
    pub(crate) has_fixed_positions: bool,
}

/// An interval in which the time-dependent placeholders are constant.
#[derive(Clone, Debug)]
pub struct Epoch {
    pub(crate) end: f64,
    pub distribution: KeyDistribution,
    /// The cumulative number of rollovers of the sort key's time bucket. After each rollover, all
    /// traffic sorts after every earlier split point.
    pub(crate) sort_offset: f64,
}

#[derive(Clone, Debug)]
pub struct KeyStream {
    /// Never empty. The last epoch is unbounded.
    pub epochs: Vec<Epoch>,
    /// Whether epochs end at a count of loaded rows instead of a time.
    pub(crate) is_progress_based: bool,
    /// The interval between changes of the time-dependent placeholders; infinite if the key has
    /// none.
    pub period: f64,
    /// Whether only the sort key has a time-dependent placeholder.
    pub has_only_sort_key_rollover: bool,
}

impl KeyStream {
    pub(crate) fn from_distribution(distribution: KeyDistribution) -> Self {
        let epochs = vec![Epoch {
            end: f64::INFINITY,
            distribution,
            sort_offset: 0.0,
        }];
        Self {
            epochs,
            is_progress_based: false,
            period: f64::INFINITY,
            has_only_sort_key_rollover: false,
        }
    }

    pub(crate) fn find_epoch_index(&self, position: f64) -> usize {
        self.epochs
            .partition_point(|epoch| epoch.end <= position)
            .min(self.epochs.len() - 1)
    }
}

/// Returns the placeholder values of at most `max_count` of `rows` that represent the tail of
/// `distribution`, evenly spaced in byte order.
fn select_surrogate_keys(
    evaluator: &KeyEvaluator,
    placeholders: &[&Placeholder],
    distribution: &ValueDistribution,
    rows: &[u32],
    max_count: usize,
) -> Vec<Vec<Rc<str>>> {
    let heavy_keys = distribution.to_fraction_map();
    let ordered_placeholders = distribution.placeholder_ids.iter().filter_map(|id| {
        placeholders
            .iter()
            .find(|placeholder| placeholder.id == *id)
    });
    let values = |row: &u32| {
        ordered_placeholders
            .clone()
            .map(|placeholder| {
                evaluator
                    .render_placeholder(placeholder, *row as usize)
                    .map(Rc::from)
            })
            .collect::<Option<Vec<Rc<str>>>>()
    };
    let candidates = rows
        .iter()
        .step_by(rows.len().div_ceil(4 * max_count).max(1))
        .filter_map(values);
    let mut candidates: Vec<Vec<Rc<str>>> = candidates
        .filter(|values| !heavy_keys.contains_key(values.as_slice()))
        .collect();
    let value_indexes: Vec<usize> = placeholders
        .iter()
        .filter_map(|placeholder| {
            distribution
                .placeholder_ids
                .iter()
                .position(|id| *id == placeholder.id)
        })
        .collect();
    candidates.stable_sort_by(|left, right| {
        value_indexes
            .iter()
            .map(|index| &left[*index])
            .cmp(value_indexes.iter().map(|index| &right[*index]))
    });
    let stride = candidates.len().div_ceil(max_count).max(1);
    candidates
        .into_iter()
        .skip(stride / 2)
        .step_by(stride)
        .collect()
}

impl KeyDistribution {
    /// Returns the distribution of the stored bytes of `stored_entities`. If `is_ordered`,
    /// surrogate keys represent the tail.
    pub(super) fn from_stored_entities(stored_entities: &[StoredEntity], is_ordered: bool) -> Self {
        let bytes: f64 = stored_entities
            .iter()
            .map(|stored_entity| stored_entity.item_count.0 * stored_entity.item_bytes.0)
            .sum();
        let mut key_distribution = Self::default();
        for stored_entity in stored_entities
            .iter()
            .filter(|stored_entity| stored_entity.item_count.0 > 0.0 && bytes > 0.0)
        {
            let (population, pk): (_, &KeyTemplate) =
                (&stored_entity.population, &stored_entity.key_schema.pk);
            let placeholders: Vec<&Placeholder> = pk.iter_placeholders().collect();
            let distribution = population.get_distribution(
                &placeholders,
                &RowSelection {
                    filter: stored_entity.key_schema.conditions.clone(),
                    ..RowSelection::default()
                },
            );
            let scale = stored_entity.item_count.0 * stored_entity.item_bytes.0
                / bytes
                / distribution.get_total_fraction().0.max(f64::MIN_POSITIVE);
            let build_heavy_key = |values: &[Rc<str>], fraction: f64| {
                HeavyKey::new(
                    pk.render_prefix(|placeholder| {
                        distribution.get_placeholder_value(values, &placeholder.id)
                    })
                    .0,
                    Fraction(fraction * scale),
                    Rc::default(),
                )
            };
            key_distribution.heavy_keys.extend(
                distribution
                    .heavy_keys
                    .iter()
                    .map(|(values, fraction)| build_heavy_key(values, *fraction)),
            );
            if is_ordered && distribution.tail_fraction.0 > 0.0 {
                let surrogates = select_surrogate_keys(
                    &population.evaluator,
                    &placeholders,
                    &distribution,
                    &population.select_rows(&[], None),
                    SURROGATE_KEY_COUNT,
                );
                key_distribution
                    .heavy_keys
                    .extend(surrogates.iter().map(|values| HeavyKey {
                        is_surrogate: true,
                        ..build_heavy_key(
                            values,
                            distribution.tail_fraction.0 / surrogates.len() as f64,
                        )
                    }));
            }
        }
        key_distribution.with_remainder_as_tail()
    }

    pub(super) fn with_remainder_as_tail(self) -> Self {
        let remainder = 1.0
            - self
                .heavy_keys
                .iter()
                .map(|heavy_key| heavy_key.fraction.0)
                .sum::<f64>();
        Self {
            tail_fraction: Fraction(if remainder > 1e-9 { remainder } else { 0.0 }),
            ..self
        }
    }
}
