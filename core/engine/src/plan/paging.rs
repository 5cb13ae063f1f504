//! Estimates how many pages a read requests, and the RCU that DynamoDB bills for them.

use super::clustering::{MatchRun, count_items_to_limit};
use super::{PlanContext, ReadRequest};
use crate::data::size;
use keyheat_aws::dynamodb::PAGE_BYTES;
use keyheat_units::Bytes;

/// The items selected by a key condition, summed over all lookups.
pub struct KeyConditionEstimate {
    /// Lookups in each time bucket.
    pub(crate) fan_out: f64,
    pub(crate) bucket_count: f64,
    pub(crate) item_count: f64,
    /// The number of items that match every filter.
    pub(crate) match_count: f64,
    /// Key-order positions of the matching items. Empty if they are uniformly distributed.
    pub(crate) match_runs: Vec<MatchRun>,
}

/// The numbers of lookups, time buckets and items that a read processes before it terminates.
pub struct Traversal {
    pub(crate) lookups: f64,
    pub(crate) bucket_count: f64,
    pub(crate) items_per_lookup: f64,
    /// The number of items per lookup to which the mean selectivity of the pre-fetch filters
    /// applies. Excludes the items at the offsets of match runs, which those filters discard.
    pub(crate) unclustered_items_per_lookup: f64,
}

impl KeyConditionEstimate {
    /// Returns the mean number of items read until `request.stop_after` items match the filters.
    fn count_items_until_limit(
        &self,
        request: &ReadRequest,
        match_runs: &[MatchRun],
    ) -> Option<f64> {
        let limit = request.stop_after?.0;
        let item_count = if request.is_filtered() {
            let lookups = if match_runs.is_empty() {
                1.0
            } else {
                self.fan_out * self.bucket_count
            };
            count_items_to_limit(
                match_runs,
                self.item_count / lookups,
                self.match_count / lookups,
                limit,
            )
        } else {
            limit
        };
        Some((item_count - 1e-6).ceil())
    }

    pub(crate) fn estimate_traversal(&self, request: &ReadRequest) -> Traversal {
        let visited_fraction = request
            .bucket_traversal
            .map_or(1.0, |walk| (walk.stop_after.0 / self.match_count).min(1.0));
        let bucket_count = 1.0 + (self.bucket_count - 1.0) * visited_fraction;
        let count_items = |match_runs: &[MatchRun]| {
            let max_items = self
                .count_items_until_limit(request, match_runs)
                .unwrap_or(f64::INFINITY);
            (self.item_count / self.fan_out / self.bucket_count).min(max_items)
        };
        let items_per_lookup = count_items(&self.match_runs);
        let needs_fetch = self
            .match_runs
            .iter()
            .any(|match_run| match_run.needs_fetch);
        Traversal {
            lookups: self.fan_out * bucket_count,
            bucket_count,
            items_per_lookup,
            unclustered_items_per_lookup: if needs_fetch {
                items_per_lookup
            } else {
                count_items(&[])
            },
        }
    }

    /// Returns DynamoDB's `Limit`, sized so that one page is expected to contain
    /// `request.stop_after` matching items.
    pub(crate) fn get_page_size(&self, request: &ReadRequest) -> Option<f64> {
        self.count_items_until_limit(request, &self.match_runs)
            .map(|page_size| page_size.min(i32::MAX.into()))
    }
}

/// Returns the page count and strongly consistent RCU of one Query or Scan that reads a mean of
/// `item_count` items. `fetch_units` is the RCU of the table item fetched for each LSI entry; it
/// counts toward the page size.
pub(crate) fn compute_page_cost(item_count: f64, item_bytes: f64, fetch_units: f64) -> (f64, f64) {
    if item_count < 1.0 {
        return (
            1.0,
            compute_lookup_units(
                item_count,
                size::compute_read_units(Bytes(item_bytes)).0 + fetch_units,
            ),
        );
    }
    let items_per_page = (PAGE_BYTES / (item_bytes + fetch_units * size::READ_UNIT_BYTES).max(1.0))
        .floor()
        .max(1.0);
    let full_pages = ((item_count / items_per_page - 1e-9).ceil() - 1.0).max(0.0);
    let last_page_items = item_count - full_pages * items_per_page;
    let units = full_pages * size::compute_read_units(Bytes(items_per_page * item_bytes)).0
        + size::compute_read_units(Bytes(last_page_items * item_bytes)).0;
    (full_pages + 1.0, units + item_count * fetch_units)
}

/// Returns the mean strongly consistent RCU of a single-item lookup. A hit consumes `item_units`; a
/// miss consumes the minimum of 1 RCU.
pub(crate) fn compute_lookup_units(hit_probability: f64, item_units: f64) -> f64 {
    hit_probability * item_units.max(1.0) + (1.0 - hit_probability)
}

/// Returns the RCU multiplier: 2 for a transactional read, 1 for a strongly consistent read and 0.5
/// for an eventually consistent read.
pub(crate) fn get_consistency_factor(context: &PlanContext) -> f64 {
    if context.access_pattern.transaction {
        2.0
    } else if context.access_pattern.consistent {
        1.0
    } else {
        0.5
    }
}
