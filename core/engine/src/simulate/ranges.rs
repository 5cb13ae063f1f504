//! The key space and its division into partitions.

use super::StoreLimits;
use crate::data::mix_bits;
use crate::plan::{Epoch, HeavyKey, KeyDistribution};
use keyheat_columns::sorting::StableSort;
use std::ops::Range;

const HASH_SPACE_SIZE: f64 = 18_446_744_073_709_551_616.0;

/// One possible assignment of keys to positions by AWS's unpublished hash function.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    pub(crate) number: u64,
    salt: u64,
}

impl Placement {
    pub fn new(number: u64) -> Self {
        Self {
            number,
            salt: mix_bits(number.wrapping_add(0x9e37_79b9_7f4a_7c15)),
        }
    }

    #[inline]
    pub fn map_hash(self, siphash: u64) -> u64 {
        mix_bits(siphash ^ self.salt)
    }

    #[inline]
    pub(crate) fn locate_key(self, heavy_key: &HeavyKey, distribution: &KeyDistribution) -> u64 {
        if distribution.has_fixed_positions {
            heavy_key.hash
        } else {
            self.map_hash(heavy_key.hash)
        }
    }
}

/// A position in the key space, ordered by partition key hash and then by sort key.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct KeyPosition {
    pub(crate) hash: u64,
    pub sort: f64,
}

impl KeyPosition {
    pub const END: Self = Self {
        hash: u64::MAX,
        sort: f64::INFINITY,
    };

    /// Returns the position before all items with `hash`.
    pub fn from_hash(hash: u64) -> Self {
        Self {
            hash,
            sort: f64::NEG_INFINITY,
        }
    }

    /// Returns the position as a fraction of the key space, from 0 to 1.
    pub(crate) fn to_fraction(self) -> f64 {
        self.hash as f64 / HASH_SPACE_SIZE
    }

    #[inline]
    pub(crate) fn get_width_to(self, end: Self) -> f64 {
        (end.hash - self.hash) as f64 / HASH_SPACE_SIZE
    }
}

/// The start position of each partition. Each ends where the next starts, so they cover the key
/// space.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PartitionRanges {
    pub starts: Vec<KeyPosition>,
}

impl PartitionRanges {
    pub(crate) fn new_uniform(count: usize) -> Self {
        Self {
            starts: (0..count as u128)
                .map(|index| KeyPosition::from_hash((index << 64).div_ceil(count as u128) as u64))
                .collect(),
        }
    }

    /// Returns the index of the range that contains `position` among `count` equal ranges, in
    /// constant time.
    #[inline]
    pub(crate) fn find_uniform_partition(count: usize, position: u64) -> usize {
        (((position >> 32) * count as u64) >> 32) as usize
    }

    /// Creates equal ranges, plus the splits that each key of more than 10 GB requires.
    pub(crate) fn new_initial(
        limits: &StoreLimits,
        stored: &KeyDistribution,
        placement: Placement,
    ) -> Self {
        let mut ranges = Self::new_uniform(limits.partition_count);
        for heavy_key in stored
            .heavy_keys
            .iter()
            .filter(|heavy_key| limits.count_key_partitions(heavy_key.fraction.0) > 1)
        {
            let hash = placement.locate_key(heavy_key, stored);
            let partition_count = limits.count_key_partitions(heavy_key.fraction.0);
            ranges
                .starts
                .extend((1..partition_count).map(|index| KeyPosition {
                    hash,
                    sort: index as f64 / partition_count as f64,
                }));
        }
        ranges.starts.stable_sort_by(|left, right| {
            left.hash
                .cmp(&right.hash)
                .then(left.sort.total_cmp(&right.sort))
        });
        ranges.starts.dedup();
        ranges
    }

    pub fn get_partition_count(&self) -> usize {
        self.starts.len()
    }

    #[inline]
    pub fn get_end(&self, partition: usize) -> KeyPosition {
        match self.starts.get(partition + 1) {
            Some(start) => *start,
            None => KeyPosition::END,
        }
    }

    #[inline]
    pub fn get_width(&self, partition: usize) -> f64 {
        self.starts[partition].get_width_to(self.get_end(partition))
    }

    pub fn compute_max_width(&self) -> f64 {
        let mut end_hash = u64::MAX;
        let mut max_width = 0_u64;
        for start in self.starts.iter().rev() {
            max_width = max_width.max(end_hash - start.hash);
            end_hash = start.hash;
        }
        max_width as f64 / HASH_SPACE_SIZE
    }

    pub fn find_partition(&self, position: KeyPosition) -> usize {
        self.find_partition_among(0..self.starts.len(), position)
    }

    /// Returns the partition of `position`, which must be one of `candidates`.
    #[inline]
    fn find_partition_among(&self, candidates: Range<usize>, position: KeyPosition) -> usize {
        let (mut low, mut high) = (candidates.start, candidates.end);
        while high - low > 1 {
            let middle = (low + high) / 2;
            let KeyPosition { hash, sort } = self.starts[middle];
            if hash < position.hash || (hash == position.hash && sort <= position.sort) {
                low = middle;
            } else {
                high = middle;
            }
        }
        low
    }

    /// Calls `add` with the index of each partition that `heavy_key` spans, and the fraction of the
    /// key in that partition.
    pub(crate) fn distribute_key(
        &self,
        heavy_key: &HeavyKey,
        hash: u64,
        sort_offset: f64,
        add: impl FnMut(usize, f64),
    ) {
        self.distribute_key_among(0..self.starts.len(), heavy_key, hash, sort_offset, add)
    }

    /// `candidates` must include every partition that `heavy_key` spans.
    fn distribute_key_among(
        &self,
        candidates: Range<usize>,
        heavy_key: &HeavyKey,
        hash: u64,
        sort_offset: f64,
        mut add: impl FnMut(usize, f64),
    ) {
        let start = KeyPosition {
            hash,
            sort: sort_offset,
        };
        let first = self.find_partition_among(candidates.clone(), start);
        let end = self.get_end(first);
        if end.hash > hash || end.sort > sort_offset + 1.0 {
            return add(first, 1.0);
        }
        for point in heavy_key.points.iter() {
            let sort = sort_offset + point.position;
            let partition =
                self.find_partition_among(candidates.clone(), KeyPosition { hash, sort });
            add(partition, point.fraction.0);
        }
        let get_sort_fraction = |position: KeyPosition| match position.hash.cmp(&hash) {
            std::cmp::Ordering::Equal => (position.sort - sort_offset).clamp(0.0, 1.0),
            ordering => f64::from(ordering.is_gt()),
        };
        let uniform_fraction = heavy_key.get_uniform_fraction();
        for partition in (first..self.get_partition_count()).take_while(|partition| {
            uniform_fraction > 0.0 && get_sort_fraction(self.starts[*partition]) < 1.0
        }) {
            add(
                partition,
                uniform_fraction
                    * (get_sort_fraction(self.get_end(partition))
                        - get_sort_fraction(self.starts[partition])),
            );
        }
    }

    /// Divides the key space into `interval_count` equal intervals, and returns the number of
    /// partitions that start before each interval. Most intervals contain no partition boundary, so
    /// their keys require no binary search.
    fn build_lookup_index(&self, interval_count: usize) -> Vec<u32> {
        let mut preceding_counts = vec![0; interval_count + 1];
        for start in &self.starts {
            preceding_counts[Self::find_uniform_partition(interval_count, start.hash) + 1] += 1;
        }
        let mut total = 0;
        for count in &mut preceding_counts {
            total += *count;
            *count = total;
        }
        preceding_counts
    }

    /// Returns each partition's fraction of `distribution`.
    pub(crate) fn compute_fractions(
        &self,
        distribution: &KeyDistribution,
        sort_offset: f64,
        placement: Placement,
    ) -> Vec<f64> {
        let mut fractions = vec![0.0; self.get_partition_count()];
        if distribution.tail_fraction.0 != 0.0 {
            let mut end = KeyPosition::END;
            for (fraction, start) in fractions.iter_mut().zip(&self.starts).rev() {
                *fraction = distribution.tail_fraction.0 * start.get_width_to(end);
                end = *start;
            }
        }
        let (key_count, partition_count) = (distribution.heavy_keys.len(), fractions.len());
        let interval_count = (2 * key_count).min(8 * partition_count);
        let index = match key_count > partition_count / 8 {
            true => self.build_lookup_index(interval_count),
            false => Vec::new(),
        };
        for heavy_key in &distribution.heavy_keys {
            let hash = placement.locate_key(heavy_key, distribution);
            let interval = Self::find_uniform_partition(interval_count, hash);
            let candidates = match index.get(interval..interval + 2) {
                Some(&[preceding, end]) => (preceding as usize).saturating_sub(1)..end as usize,
                _ => 0..partition_count,
            };
            if candidates.end == candidates.start + 1 {
                fractions[candidates.start] += heavy_key.fraction.0;
                continue;
            }
            let add = |partition: usize, key_fraction: f64| {
                fractions[partition] += heavy_key.fraction.0 * key_fraction
            };
            self.distribute_key_among(candidates, heavy_key, hash, sort_offset, add);
        }
        fractions
    }

    /// Returns element `partition` of `compute_fractions`. `key_positions` has the position and the
    /// index of each heavy key of `distribution`, in key order.
    pub(super) fn compute_partition_fraction(
        &self,
        partition: usize,
        distribution: &KeyDistribution,
        key_positions: &[(u64, usize)],
        sort_offset: f64,
    ) -> f64 {
        let (start, end) = (self.starts[partition], self.get_end(partition));
        let first = key_positions.partition_point(|(hash, _)| *hash < start.hash);
        let last = key_positions.partition_point(|(hash, _)| *hash <= end.hash);
        // The keys are added in the order of `compute_fractions`, so that rounding is the same.
        let mut keys: Vec<(u64, usize)> = (first..last)
            .map(|rank| (key_positions[rank].1 as u64, rank))
            .collect();
        keys.sort_unstable();
        let mut fraction = distribution.tail_fraction.0 * start.get_width_to(end);
        for (_, rank) in keys {
            let (hash, index) = key_positions[rank];
            let heavy_key = &distribution.heavy_keys[index];
            if start.hash < hash && hash < end.hash {
                fraction += heavy_key.fraction.0;
                continue;
            }
            self.distribute_key(heavy_key, hash, sort_offset, |target, key_fraction| {
                if target == partition {
                    fraction += heavy_key.fraction.0 * key_fraction;
                }
            });
        }
        fraction
    }

    pub(crate) fn compute_epoch_fractions(&self, epoch: &Epoch, placement: Placement) -> Vec<f64> {
        self.compute_fractions(&epoch.distribution, epoch.sort_offset, placement)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simulate::split_point::compute_key_positions;
    use keyheat_units::Fraction;

    #[test]
    fn partition_fraction_equals_element_of_all_fractions() {
        let build_key = |rank: u32| {
            let fraction = Fraction(0.1 / f64::from(rank));
            HeavyKey::new(rank.to_string(), fraction, Default::default())
        };
        let distribution = KeyDistribution {
            heavy_keys: (1..=50).map(build_key).collect(),
            tail_fraction: Fraction(0.5),
            has_fixed_positions: false,
        };
        let placement = Placement::new(3);
        let positions = compute_key_positions(&distribution, placement);
        let mut ranges = PartitionRanges::new_uniform(7);
        for (rank, sort) in [(0, f64::NEG_INFINITY), (20, 0.25), (20, 0.5), (49, 0.75)] {
            let position = KeyPosition {
                hash: positions[rank].0,
                sort,
            };
            let index = ranges.find_partition(position) + 1;
            ranges.starts.insert(index, position);
        }
        let actual: Vec<f64> = (0..11)
            .map(|index| ranges.compute_partition_fraction(index, &distribution, &positions, 0.0))
            .collect();
        assert_eq!(
            actual,
            ranges.compute_fractions(&distribution, 0.0, placement)
        );
        let key_total: f64 = (1..=50).map(|rank| build_key(rank).fraction.0).sum();
        assert!((actual.iter().sum::<f64>() - 0.5 - key_total).abs() < 1e-12);
    }
}
