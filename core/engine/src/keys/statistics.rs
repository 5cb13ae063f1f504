//! Exact statistics over one entity's sample: rows and bytes per key, rejected rows and overwritten
//! rows.

use super::row_sizes::RowSizes;
use super::{Condition, DistinctKeys, KeyTemplate, Placeholder, Population, compute_siphash};
use crate::data::size;
use foldhash::{HashMap, HashMapExt};
use keyheat_aws::{dynamodb, s3};
use keyheat_columns::{RowGroups, find_max, has_zero};
use keyheat_scenario::limits;
use keyheat_units::{Bytes, FieldId, Fraction, Units};
use std::rc::Rc;

/// The maximum size in bytes of a partition key (or object key), a sort key and an item.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KeyLimits(pub u32, pub u32, pub f64);

impl KeyLimits {
    pub const TABLE: Self = Self(
        dynamodb::MAX_PARTITION_KEY_BYTES,
        dynamodb::MAX_SORT_KEY_BYTES,
        size::ITEM_LIMIT,
    );
    pub const BUCKET: Self = Self(s3::MAX_KEY_BYTES, 0, f64::INFINITY);
}

/// The keys, filter and limits for one entity's rows in one table, index or bucket.
#[derive(Clone, Debug, PartialEq)]
pub struct KeySchema {
    pub pk: KeyTemplate,
    pub sk: Option<KeyTemplate>,
    pub conditions: Vec<Condition>,
    pub(crate) limits: KeyLimits,
    /// Whether two rows with the same primary key are the same item. False for an index, and for a
    /// prefix of batched files.
    pub is_unique: bool,
    /// The byte length of the partition key's attribute name, if the key adds an attribute to the
    /// item.
    pub(crate) pk_name_bytes: Option<u32>,
    /// The other key attributes that the design adds, each with the byte length of its name.
    pub(crate) added_attributes: Vec<(KeyTemplate, u32)>,
}

impl KeySchema {
    pub fn iter_placeholders(&self) -> impl Iterator<Item = &Placeholder> + Clone {
        self.pk
            .iter_placeholders()
            .chain(self.sk.iter().flat_map(KeyTemplate::iter_placeholders))
    }

    pub fn uses_field(&self, field: FieldId) -> bool {
        self.iter_placeholders()
            .any(|placeholder| placeholder.field == Some(field))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RejectionReason {
    NoPartitionKey,
    NoSortKey,
    PartitionKeyBytes(u32),
    SortKeyBytes(u32),
    ItemBytes(f64),
}

impl RejectionReason {
    /// Whether a key attribute is missing. In an index this is not an error: the index is sparse.
    pub fn is_missing_key(self) -> bool {
        matches!(self, Self::NoPartitionKey | Self::NoSortKey)
    }
}

pub struct KeyStatistics {
    pub(crate) keys: Rc<DistinctKeys>,
    /// The key index of each row, or 0 for a row that is not stored.
    pub key_by_row: Rc<Vec<u32>>,
    /// For each key, its weighted row count and total bytes.
    pub(crate) totals: Vec<(f64, f64)>,
    pub(crate) row_count: usize,
    /// The fraction of the entity's items that are written to this store.
    pub stored_fraction: Fraction,
    pub(crate) rejected_count: usize,
    /// An example rejected row and the reason. A size violation takes precedence over a missing
    /// key.
    pub example_rejection: Option<(usize, RejectionReason)>,
    pub overwritten_count: usize,
    pub(crate) example_overwrite: Option<(usize, usize)>,
    /// `item_bytes`, `key_bytes`, `write_units` and `read_units` are means over the stored rows.
    pub(crate) item_bytes: Bytes,
    pub(crate) key_bytes: Bytes,
    pub(crate) write_units: Units,
    pub(crate) read_units: Units,
}

impl KeyStatistics {
    #[inline(never)]
    pub(super) fn new(population: &Population, key_schema: &KeySchema) -> Self {
        let sample = &population.sample;
        let evaluator = &population.evaluator;
        let keys = evaluator.get_distinct_keys(&key_schema.pk);
        let sizes = population.get_row_sizes(key_schema);
        let pk_name_bytes = key_schema
            .pk_name_bytes
            .filter(|_| sample.declared_size.is_none());
        let get_pk_attribute_bytes =
            |length: u32| pk_name_bytes.map_or(0.0, |name_bytes| f64::from(name_bytes + length));
        let mut key_by_row = keys.groups.group_by_row.clone();
        if !key_schema.conditions.is_empty() {
            let mut filtered_keys = vec![0; key_by_row.len()];
            population
                .filter_rows(&key_schema.conditions)
                .into_iter()
                .for_each(|row| filtered_keys[row as usize] = key_by_row[row as usize]);
            key_by_row = Rc::new(filtered_keys);
        }

        let KeyLimits(pk_limit, sk_limit, item_limit) = key_schema.limits;
        let max_pk_bytes = find_max(&keys.lengths[1..]);
        let max_item_bytes = f64::from(sizes.max_item_bytes) + get_pk_attribute_bytes(max_pk_bytes);
        let length = |row: usize, key: u32| {
            (
                if key == 0 {
                    0
                } else {
                    keys.lengths[key as usize]
                },
                sizes.sort_key_lengths.get(row).copied(),
            )
        };
        // `sizes.item_bytes` saturates at 4 GB.
        let get_excess_bytes = |row: usize| match sizes.item_bytes[row] {
            u32::MAX => (sample.get_row_bytes(row).0 - f64::from(u32::MAX)).max(0.0),
            _ => 0.0,
        };
        let get_item_bytes = |row: usize, key: u32| {
            f64::from(sizes.item_bytes[row])
                + get_excess_bytes(row)
                + get_pk_attribute_bytes(keys.lengths[key as usize])
        };
        let rejection = |(row, key): (usize, &u32)| match length(row, *key) {
            (0, _) => Some((row, RejectionReason::NoPartitionKey)),
            (_, Some(0)) => Some((row, RejectionReason::NoSortKey)),
            (pk, _) if pk > pk_limit => Some((row, RejectionReason::PartitionKeyBytes(pk))),
            (_, Some(sk)) if sk > sk_limit => Some((row, RejectionReason::SortKeyBytes(sk))),
            _ => (get_item_bytes(row, *key) > item_limit)
                .then(|| (row, RejectionReason::ItemBytes(get_item_bytes(row, *key)))),
        };
        let exceeds_limit = max_pk_bytes > pk_limit
            || sizes.max_sort_key_bytes > sk_limit
            || max_item_bytes > item_limit;
        let mut rejections: Vec<(usize, RejectionReason)> = Vec::new();
        if exceeds_limit
            || sizes.has_missing_sort_key
            || has_zero(&key_by_row)
            || has_zero(&keys.lengths[1..])
        {
            rejections.extend(key_by_row.iter().enumerate().filter_map(rejection));
            let key_by_row = Rc::make_mut(&mut key_by_row);
            rejections.iter().for_each(|(row, _)| key_by_row[*row] = 0);
        }

        let mut totals =
            compute_key_totals(&keys.groups, &key_by_row, &sizes, sample.weights.as_deref());
        if sizes.max_item_bytes == u32::MAX {
            for (row, key) in key_by_row.iter().enumerate().filter(|(_, key)| **key != 0) {
                totals[*key as usize].1 += sample.get_weight(row) * get_excess_bytes(row);
            }
        }
        let mut weight = 0.0;
        let mut bytes = 0.0;
        let mut key_bytes = 0.0;
        for (total, length) in totals.iter_mut().zip(&keys.lengths) {
            total.1 += total.0 * get_pk_attribute_bytes(*length);
            (weight, bytes, key_bytes) = (
                weight + total.0,
                bytes + total.1,
                key_bytes + total.0 * f64::from(*length),
            );
        }
        let weighted_sum = |metric: &dyn Fn(usize, u32) -> f64| -> f64 {
            let stored_rows = key_by_row.iter().enumerate().filter(|(_, key)| **key != 0);
            stored_rows
                .map(|(row, key)| sample.get_weight(row) * metric(row, *key))
                .sum()
        };
        key_bytes += match rejections.is_empty() {
            true => sizes.total_sort_key_bytes,
            false => weighted_sum(&|row, key| f64::from(length(row, key).1.unwrap_or(0))),
        };
        let [write_units, read_units] =
            [size::WRITE_UNIT_BYTES, size::READ_UNIT_BYTES].map(|unit: f64| {
                if let Some(range) = sample.size_range {
                    return weight * range.compute_mean_units(Bytes(unit), Bytes(item_limit));
                }
                match max_item_bytes <= unit || sample.declared_size.is_some() {
                    true => weight * (max_item_bytes / unit).ceil().max(1.0),
                    false => {
                        weighted_sum(&|row, key| (get_item_bytes(row, key) / unit).ceil().max(1.0))
                    }
                }
            });
        let mean = |weighted_sum: f64| {
            if weight > 0.0 {
                weighted_sum / weight
            } else {
                0.0
            }
        };
        let (overwritten_count, example_overwrite) = if key_schema.is_unique {
            count_overwrites(population, key_schema, &keys, &key_by_row)
        } else {
            (0, None)
        };
        // A sample of 100,000 rows has few of the items of a very sparse index.
        let stored_fraction = match population.list_optional_key_fields(key_schema) {
            fields if fields.is_empty() || exceeds_limit || sample.is_complete() => {
                weight / sample.compute_total_weight()
            }
            fields => {
                population.get_matching_fraction(&key_schema.conditions).0
                    * population.get_joint_present_fraction(&fields, &key_schema.conditions)
            }
        };
        if let Some(range) = sample.size_range {
            bytes = weight * range.compute_mean_size(Bytes(item_limit)).0;
        }
        Self {
            row_count: key_by_row.len() - rejections.len(),
            stored_fraction: Fraction(stored_fraction),
            rejected_count: rejections.len(),
            example_rejection: rejections
                .iter()
                .find(|(_, rejection)| !rejection.is_missing_key())
                .or(rejections.first())
                .copied(),
            item_bytes: Bytes(mean(bytes)),
            key_bytes: Bytes(mean(key_bytes)),
            write_units: Units(mean(write_units)),
            read_units: Units(mean(read_units)),
            keys,
            key_by_row,
            totals,
            overwritten_count,
            example_overwrite,
        }
    }

    /// Returns the first row that has the key at index `key`.
    pub(crate) fn get_first_row(&self, key: usize) -> usize {
        self.keys.groups.first_row[key] as usize
    }

    /// Returns each stored row with the hash of its primary key, to detect collisions between
    /// entities that share a table.
    pub(crate) fn hash_primary_keys(
        &self,
        population: &Population,
        key_schema: &KeySchema,
    ) -> Vec<(usize, u64)> {
        let sort_keys = key_schema
            .sk
            .as_ref()
            .map(|sk| population.evaluator.get_distinct_keys(sk));
        let stored_rows = self
            .key_by_row
            .iter()
            .enumerate()
            .filter(|(_, key)| **key != 0);
        let hash = |row: usize, key: u32| {
            let sk = sort_keys.as_ref().map_or(0, |sort_keys| {
                sort_keys.hashes[sort_keys.groups.group_by_row[row] as usize]
            });
            compute_siphash(
                [
                    self.keys.hashes[key as usize].to_le_bytes(),
                    sk.to_le_bytes(),
                ]
                .as_flattened(),
            )
        };
        stored_rows
            .map(|(row, key)| (row, hash(row, *key)))
            .collect()
    }
}

const _: () = assert!(
    limits::FILE_ROWS < RowGroups::MAX_ROWS
        && (limits::GENERATED_ROWS as usize) < RowGroups::MAX_ROWS
);

/// Returns each key's weighted row count and total bytes. Both are zero for key 0.
fn compute_key_totals(
    groups: &RowGroups,
    key_by_row: &Rc<Vec<u32>>,
    sizes: &RowSizes,
    weights: Option<&[f64]>,
) -> Vec<(f64, f64)> {
    let unweighted_totals = weights
        .is_none()
        .then(|| groups.compute_totals(key_by_row, &sizes.item_bytes, sizes.max_item_bytes))
        .flatten();
    let mut totals = unweighted_totals.unwrap_or_else(|| {
        let mut totals = vec![(0.0, 0.0); groups.first_row.len()];
        for (row, (key, size)) in key_by_row.iter().zip(sizes.item_bytes.iter()).enumerate() {
            let total = &mut totals[*key as usize];
            let weight = weights.map_or(1.0, |weights| weights[row]);
            *total = (total.0 + weight, total.1 + weight * f64::from(*size));
        }
        totals
    });
    totals[0] = (0.0, 0.0);
    totals
}

/// Returns the number of stored rows whose primary key equals that of an earlier row, and the first
/// such pair of rows.
fn count_overwrites(
    population: &Population,
    key_schema: &KeySchema,
    keys: &DistinctKeys,
    key_by_row: &[u32],
) -> (usize, Option<(usize, usize)>) {
    let evaluator = &population.evaluator;
    let groups = match &key_schema.sk {
        None => keys.groups.clone(),
        Some(sk) if keys.ambiguous_rows.is_none() && evaluator.is_unambiguous(sk) => {
            evaluator.group_rows(&key_schema.iter_placeholders().collect::<Vec<_>>())
        }
        Some(sk) => {
            let (sort_keys, mut first_row_by_key): (_, HashMap<(u32, u32), usize>) =
                (evaluator.get_distinct_keys(sk), HashMap::new());
            let stored_rows = key_by_row.iter().enumerate().filter(|(_, key)| **key != 0);
            let pairs = stored_rows.map(|(row, key)| {
                (
                    *first_row_by_key
                        .entry((*key, sort_keys.groups.group_by_row[row]))
                        .or_insert(row),
                    row,
                )
            });
            return count_duplicates(pairs);
        }
    };
    if groups.has_only_singletons() {
        return (0, None);
    }
    let stored_rows = key_by_row
        .iter()
        .zip(groups.group_by_row.iter())
        .enumerate()
        .filter(|(_, (key, _))| **key != 0);
    count_duplicates(
        stored_rows.map(|(row, (_, group))| (groups.first_row[*group as usize] as usize, row)),
    )
}

fn count_duplicates(
    row_pairs: impl Iterator<Item = (usize, usize)>,
) -> (usize, Option<(usize, usize)>) {
    let mut duplicates = row_pairs.filter(|(first_row, row)| first_row != row);
    let example = duplicates.next();
    (duplicates.count() + usize::from(example.is_some()), example)
}
