//! A table, GSI or bucket whose limits are token buckets, and whose partitions split.

use super::case::{ItemLayout, READ, SPLIT_AFTER, SimulationCase, WRITE};

/// The hash of a request's partition key, and its position in that key's item collection.
pub type RequestPosition = (u64, u64);

#[derive(Clone)]
struct TokenBucket {
    refill_rate: f64,
    capacity: f64,
    available: f64,
    updated_at: f64,
}

impl TokenBucket {
    fn new(refill_rate: f64, burst_seconds: f64) -> Self {
        Self {
            refill_rate,
            capacity: refill_rate * burst_seconds,
            available: refill_rate * burst_seconds,
            updated_at: 0.0,
        }
    }

    fn try_consume(&mut self, now: f64, units: f64) -> bool {
        (self.available, self.updated_at) = (
            (self.available + (now - self.updated_at) * self.refill_rate).min(self.capacity),
            now,
        );
        let is_available = self.available >= units;
        self.available -= if is_available { units } else { 0.0 };
        is_available
    }
}

#[derive(Clone)]
struct ReferencePartition {
    start: RequestPosition,
    limits: [TokenBucket; 2],
    /// The requests of the current second. `admitted` is the units served in it.
    requests: [Vec<RequestPosition>; 2],
    admitted: [f64; 2],
    seconds_saturated: u32,
}

pub struct ReferenceStore {
    layout: ItemLayout,
    units: [f64; 2],
    partitions: Vec<ReferencePartition>,
    budgets: Option<[TokenBucket; 2]>,
    seconds_overloaded: u32,
}

impl ReferenceStore {
    pub fn new(case: &SimulationCase, layout: ItemLayout) -> Self {
        let [read, write] = case.provisioned.unwrap_or([12_000.0, 4000.0]);
        let (count, limits, units) = match layout {
            ItemLayout::Bucket => (1, [5500.0, 3500.0], [1.0; 2]),
            _ => (
                (read / 3000.0).max(write / 1000.0).ceil() as u64,
                [3000.0, 1000.0],
                [(case.kilobytes / 4.0).ceil(), case.kilobytes],
            ),
        };
        let create_partition = |index: u64| ReferencePartition {
            start: (u64::MAX / count * index, 0),
            limits: limits.map(|limit| TokenBucket::new(limit, 0.1)),
            requests: Default::default(),
            admitted: [0.0; 2],
            seconds_saturated: 0,
        };
        let budgets = case
            .provisioned
            .map(|units| units.map(|units| TokenBucket::new(units, 300.0)));
        Self {
            layout,
            units,
            partitions: (0..count).map(create_partition).collect(),
            budgets,
            seconds_overloaded: 0,
        }
    }

    pub fn serve_request(&mut self, now: f64, access: usize, position: RequestPosition) -> bool {
        let partition_index = self
            .partitions
            .partition_point(|candidate| candidate.start <= position)
            - 1;
        let units = self.units[access];
        let partition = &mut self.partitions[partition_index];
        partition.requests[access].push(position);
        let served = partition.limits[access].try_consume(now, units)
            && self
                .budgets
                .as_mut()
                .is_none_or(|budgets| budgets[access].try_consume(now, units));
        partition.admitted[access] += if served { units } else { 0.0 };
        served
    }

    /// Returns demand divided by the limit for reads and writes, or 0 if `partition` was not
    /// saturated.
    fn compute_overload(&self, partition: &ReferencePartition) -> [f64; 2] {
        [READ, WRITE].map(|access| {
            let limit = partition.limits[access].refill_rate;
            let overload = partition.requests[access].len() as f64 * self.units[access] / limit;
            if overload > 1.0 && partition.admitted[access] >= 0.97 * limit {
                overload
            } else {
                0.0
            }
        })
    }

    /// Splits the partition at `index` at the key boundary nearest to the median of the last
    /// second's requests.
    fn split_partition(&mut self, index: usize) {
        let overload = self.compute_overload(&self.partitions[index]);
        let mut requests =
            self.partitions[index].requests[usize::from(overload[WRITE] >= overload[READ])].clone();
        requests.sort_unstable();
        let boundaries =
            (1..requests.len()).filter(|boundary| requests[boundary - 1] != requests[*boundary]);
        if let Some(boundary) =
            boundaries.min_by_key(|boundary| boundary.abs_diff(requests.len() / 2))
        {
            self.partitions[index].seconds_saturated = 0;
            self.partitions.insert(
                index + 1,
                ReferencePartition {
                    start: requests[boundary],
                    ..self.partitions[index].clone()
                },
            );
        }
    }

    /// Ends a second with the splits that `source` has made, in place of this store's own.
    pub fn copy_splits(&mut self, source: &Self) {
        for (index, source_partition) in source.partitions.iter().enumerate() {
            let start = source_partition.start;
            if self
                .partitions
                .get(index)
                .is_none_or(|partition| partition.start != start)
            {
                let parent = self.partitions[index - 1].clone();
                self.partitions
                    .insert(index, ReferencePartition { start, ..parent });
            }
        }
        self.clear_requests();
    }

    fn clear_requests(&mut self) {
        for partition in &mut self.partitions {
            (partition.requests, partition.admitted) = Default::default();
        }
    }

    pub fn advance_second(&mut self) {
        let overloads: Vec<f64> = self
            .partitions
            .iter()
            .map(|partition| {
                self.compute_overload(partition)
                    .into_iter()
                    .fold(0.0, f64::max)
            })
            .collect();
        let hottest = (0..overloads.len())
            .max_by(|partition, other_partition| {
                overloads[*partition].total_cmp(&overloads[*other_partition])
            })
            .unwrap();
        self.seconds_overloaded = if overloads[hottest] > 0.0 {
            self.seconds_overloaded + 1
        } else {
            0
        };
        for (index, overload) in overloads.into_iter().enumerate().rev() {
            self.partitions[index].seconds_saturated = if overload > 0.0 {
                self.partitions[index].seconds_saturated + 1
            } else {
                0
            };
            if self.layout != ItemLayout::Bucket
                && self.partitions[index].seconds_saturated == SPLIT_AFTER
            {
                self.split_partition(index);
            }
        }
        if self.layout == ItemLayout::Bucket && self.seconds_overloaded == SPLIT_AFTER {
            self.split_partition(hottest);
            self.seconds_overloaded = 0;
        }
        self.clear_requests();
    }
}
