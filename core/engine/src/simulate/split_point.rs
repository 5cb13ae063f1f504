//! Selects a partition's split point: the median of its load, if a split reduces the load.

use super::{KeyPosition, Placement};
use crate::plan::{KeyDistribution, Workload};

/// The smaller side of a split must exceed this fraction of the load, unless the split ends the
/// overload.
const MIN_SPLIT_FRACTION: f64 = 0.005;
/// A bucket's split point may deviate from the median by this fraction of the load, if its prefix
/// is then shorter.
const PREFIX_TOLERANCE: f64 = 0.02;

/// The load at one hash between two sort positions. A segment of zero length cannot be divided.
#[derive(Clone, Copy)]
struct LoadSegment {
    hash: u64,
    start: f64,
    end: f64,
    load: f64,
}

/// The position and index of each heavy key of a distribution, in key order.
pub type HeavyKeyPositions = Vec<(u64, usize)>;

pub fn compute_key_positions(
    distribution: &KeyDistribution,
    placement: Placement,
) -> HeavyKeyPositions {
    let mut positions: Vec<_> = distribution
        .heavy_keys
        .iter()
        .map(|heavy_key| placement.locate_key(heavy_key, distribution))
        .zip(0..)
        .collect();
    positions.sort_unstable();
    positions
}

/// An `amount` of units per second, or of bytes, distributed over a store's keys.
pub struct LoadComponent<'a> {
    pub distribution: &'a KeyDistribution,
    pub key_positions: &'a [(u64, usize)],
    pub sort_offset: f64,
    pub amount: f64,
}

/// The distribution of traffic or data within one partition, in key order.
pub struct LoadProfile {
    start: KeyPosition,
    end: KeyPosition,
    /// The tail load per unit of hash.
    density: f64,
    segments: Vec<LoadSegment>,
}

/// Returns the load of `segments`, which are in hash order, that precedes `position`.
fn sum_load_before(segments: &[LoadSegment], position: KeyPosition) -> f64 {
    let mut load = 0.0;
    for segment in segments {
        if segment.hash > position.hash {
            break;
        }
        if segment.hash == position.hash && segment.end > segment.start {
            let fraction = (position.sort - segment.start) / (segment.end - segment.start);
            load += segment.load * fraction.clamp(0.0, 1.0);
        } else if segment.hash < position.hash || segment.start < position.sort {
            load += segment.load;
        }
    }
    load
}

/// Collects the components of the load within one partition.
pub struct LoadProfileBuilder {
    start: KeyPosition,
    end: KeyPosition,
    can_split_keys: bool,
    tail_load: f64,
    segments: Vec<LoadSegment>,
}

impl LoadProfileBuilder {
    pub fn new(start: KeyPosition, end: KeyPosition, can_split_keys: bool) -> Self {
        Self {
            start,
            end,
            can_split_keys,
            tail_load: 0.0,
            segments: Vec::new(),
        }
    }

    pub fn add_component(&mut self, component: LoadComponent) {
        let LoadComponent {
            distribution,
            key_positions,
            sort_offset,
            amount,
        } = component;
        let (start, end) = (self.start, self.end);
        self.tail_load += amount * distribution.tail_fraction.0;
        let first = key_positions.partition_point(|(hash, _)| *hash < start.hash);
        for &(hash, index) in &key_positions[first..] {
            if hash > end.hash {
                break;
            }
            let heavy_key = &distribution.heavy_keys[index];
            let load = amount * heavy_key.fraction.0;
            let sort_start = if hash == start.hash {
                start.sort
            } else {
                f64::NEG_INFINITY
            };
            let sort_end = if hash == end.hash {
                end.sort
            } else {
                f64::INFINITY
            };
            let mut add_point = |sort: f64, load: f64| {
                if sort_start <= sort && sort < sort_end {
                    self.segments.push(LoadSegment {
                        hash,
                        start: sort,
                        end: sort,
                        load,
                    });
                }
            };
            if !self.can_split_keys {
                add_point(0.0, load);
                continue;
            }
            for point in heavy_key.points.iter() {
                add_point(sort_offset + point.position, load * point.fraction.0);
            }
            let sort_start = sort_start.max(sort_offset);
            let sort_end = sort_end.min(sort_offset + 1.0);
            let uniform_fraction = heavy_key.get_uniform_fraction();
            if sort_start < sort_end && uniform_fraction > 0.0 {
                self.segments.push(LoadSegment {
                    hash,
                    start: sort_start,
                    end: sort_end,
                    load: load * uniform_fraction * (sort_end - sort_start),
                });
            }
        }
    }

    pub fn into_profile(self) -> LoadProfile {
        let mut segments = self.segments;
        if !segments.is_sorted_by_key(|segment| segment.hash) {
            let hashes = segments.iter().map(|segment| segment.hash);
            let mut order: HeavyKeyPositions = hashes.zip(0..).collect();
            order.sort_unstable();
            segments = order.iter().map(|(_, index)| segments[*index]).collect();
        }
        LoadProfile {
            start: self.start,
            end: self.end,
            density: self.tail_load / u64::MAX as f64,
            segments,
        }
    }
}

impl LoadProfile {
    #[inline]
    fn compute_load_before(&self, position: KeyPosition) -> f64 {
        self.density * (position.hash - self.start.hash) as f64
            + sum_load_before(&self.segments, position)
    }

    /// Returns the candidate split points on both sides of the median. Unused entries are
    /// `self.end`.
    fn list_median_candidates(&self, half_load: f64, can_split_keys: bool) -> [KeyPosition; 4] {
        let mut hash = self.start.hash;
        let mut load = 0.0;
        let mut previous_hash = self.start.hash;
        let mut keys = self
            .segments
            .chunk_by(|first, second| first.hash == second.hash)
            .peekable();
        while let Some(key) = keys.next() {
            let tail_load = self.density * (key[0].hash - hash) as f64;
            if load + tail_load >= half_load {
                break;
            }
            (hash, load) = (
                key[0].hash,
                load + tail_load + key.iter().map(|segment| segment.load).sum::<f64>(),
            );
            if load >= half_load {
                // If there is no load between two keys, the split point is their midpoint.
                let next_hash = keys.peek().map_or(self.end.hash, |next| next[0].hash);
                let [left, right] = if self.density > 0.0 {
                    [hash, hash.saturating_add(1)]
                } else {
                    [
                        hash - (hash - previous_hash) / 2,
                        hash + (next_hash - hash).div_ceil(2),
                    ]
                };
                let [low, high] = match can_split_keys {
                    true => self.bisect_key(key, half_load),
                    false => [self.end; 2],
                };
                return [
                    KeyPosition::from_hash(left),
                    KeyPosition::from_hash(right),
                    low,
                    high,
                ];
            }
            previous_hash = hash;
        }
        let median = hash.saturating_add(((half_load - load) / self.density) as u64);
        [KeyPosition::from_hash(median), self.end, self.end, self.end]
    }

    fn bisect_key(&self, key: &[LoadSegment], half_load: f64) -> [KeyPosition; 2] {
        let hash = key[0].hash;
        let (mut low, mut high) = key
            .iter()
            .fold((f64::MAX, f64::MIN), |(low, high), segment| {
                (low.min(segment.start), high.max(segment.end + 1e-10))
            });
        let target_load = half_load - self.compute_load_before(KeyPosition::from_hash(hash));
        if let [
            LoadSegment {
                start, end, load, ..
            },
        ] = *key
            && end > start
            && (1e-6..1.0 - 1e-6).contains(&(target_load / load))
        {
            let sort = start + (end - start) * target_load / load;
            return [KeyPosition { hash, sort }, self.end];
        }
        for _ in 0..44 {
            let sort = (low + high) / 2.0;
            let is_below = sum_load_before(key, KeyPosition { hash, sort }) < target_load;
            let previous = (low, high);
            low = if is_below { sort } else { low };
            high = if is_below { high } else { sort };
            if (low, high) == previous {
                break;
            }
        }
        [
            KeyPosition { hash, sort: low },
            KeyPosition { hash, sort: high },
        ]
    }

    /// Returns `None` if the traffic is on one item, on an append point, or on an item collection
    /// that an LSI makes unsplittable.
    pub fn find_split_point(
        &self,
        partition_limit: f64,
        can_split_keys: bool,
    ) -> Option<KeyPosition> {
        let total = self.compute_load_before(self.end);
        let mut best: Option<(KeyPosition, f64)> = None;
        for position in self.list_median_candidates(total / 2.0, can_split_keys) {
            if position < self.end && self.start < position {
                let before = self.compute_load_before(position);
                let smaller_load = before.min(total - before);
                if best.is_none_or(|(_, best_load)| smaller_load > best_load * (1.0 + 1e-9)) {
                    best = Some((position, smaller_load));
                }
            }
        }
        let (position, smaller_load) = best?;
        let ends_overload = smaller_load > 0.0
            && total > partition_limit
            && total - smaller_load <= partition_limit;
        (smaller_load > total * MIN_SPLIT_FRACTION || ends_overload).then_some(position)
    }

    /// S3 partitions by prefix. Moves `split_point` to the shortest prefix that divides the load
    /// within `PREFIX_TOLERANCE` of it.
    pub fn align_split_to_prefix(
        &self,
        split_point: KeyPosition,
        workload: &Workload,
    ) -> KeyPosition {
        let total = self.compute_load_before(self.end);
        let smaller_side = |before: f64| before.min(total - before);
        let best = smaller_side(self.compute_load_before(split_point));
        let min_load = (best - total * PREFIX_TOLERANCE).max(best * 0.9);
        let mut before = 0.0;
        let mut candidates = Vec::new();
        for pair in self.segments.windows(2) {
            before += pair[0].load;
            if pair[0].hash != pair[1].hash && smaller_side(before) >= min_load {
                let (length, position) = workload.find_prefix_boundary(pair[0].hash, pair[1].hash);
                candidates.push((
                    length,
                    smaller_side(before),
                    KeyPosition::from_hash(position),
                ));
            }
        }
        let shortest = candidates
            .into_iter()
            .min_by(|left, right| left.0.cmp(&right.0).then(right.1.total_cmp(&left.1)));
        shortest.map_or(split_point, |(_, _, position)| position)
    }

    /// Returns a split point before the segment with the highest load. It separates old items from
    /// new ones without dividing the traffic.
    pub fn find_split_before_append_point(&self) -> Option<KeyPosition> {
        let append_point = self
            .segments
            .iter()
            .max_by(|left, right| left.load.total_cmp(&right.load))?;
        let sort_start = if append_point.hash == self.start.hash {
            self.start.sort
        } else {
            f64::NEG_INFINITY
        }
        .max(append_point.start.floor());
        Some(KeyPosition {
            hash: append_point.hash,
            sort: sort_start + (append_point.start - sort_start) / 1024.0,
        })
        .filter(|position| self.start < *position)
    }
}
