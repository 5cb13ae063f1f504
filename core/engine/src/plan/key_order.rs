//! S3 partitions are ranges of the unhashed key, so a key's position in a bucket is its rank in
//! byte order.

use super::{KeyDistribution, Workload};
use keyheat_columns::sorting::StableSort;
use std::rc::Rc;

impl Workload {
    fn visit_key_distributions(&mut self, mut visit: impl FnMut(&mut KeyDistribution)) {
        let bucket = self.get_bucket_id();
        visit(&mut self.stores[bucket].storage_distribution);
        for demand in self
            .access_plans
            .iter_mut()
            .flat_map(|access_plan| &mut access_plan.demands)
        {
            Rc::make_mut(&mut demand.keys)
                .epochs
                .iter_mut()
                .for_each(|epoch| visit(&mut epoch.distribution));
        }
    }

    pub(super) fn assign_key_positions(&mut self) {
        let mut indexed_keys: Vec<(Rc<str>, usize)> = Vec::new();
        self.visit_key_distributions(|distribution| {
            indexed_keys.extend(
                distribution
                    .heavy_keys
                    .iter()
                    .map(|heavy_key| heavy_key.key.clone())
                    .zip(indexed_keys.len()..),
            )
        });
        indexed_keys.stable_sort_by(|left, right| left.0.cmp(&right.0));
        let mut keys = Vec::new();
        let mut ranks = vec![0; indexed_keys.len()];
        for duplicates in indexed_keys.chunk_by(|left, right| left.0 == right.0) {
            duplicates
                .iter()
                .for_each(|(_, index)| ranks[*index] = keys.len() as u64);
            keys.push(duplicates[0].0.clone());
        }
        let width = u64::MAX / keys.len().max(1) as u64;
        let mut ranks = ranks.into_iter();
        self.visit_key_distributions(|distribution| {
            distribution.has_fixed_positions = true;
            distribution
                .heavy_keys
                .iter_mut()
                .zip(&mut ranks)
                .for_each(|(heavy_key, rank)| heavy_key.hash = rank * width + width / 2);
        });
        self.key_order = Rc::new(keys);
    }

    fn get_rank_width(&self) -> u64 {
        u64::MAX / self.key_order.len().max(1) as u64
    }

    /// Returns the shortest prefix that separates the keys before `position` from those after it.
    pub(crate) fn find_boundary_prefix(&self, position: u64) -> String {
        let width = self.get_rank_width();
        let rank = (position.saturating_add(width / 2 - 1) / width) as usize;
        match (
            rank.checked_sub(1)
                .and_then(|rank| self.key_order.get(rank)),
            self.key_order.get(rank),
        ) {
            (Some(before), Some(after)) => find_separating_prefix(before, after).to_owned(),
            _ => String::new(),
        }
    }

    /// Returns the length and the position of the shortest prefix that separates the keys at
    /// positions `before` and `after`.
    pub(crate) fn find_prefix_boundary(&self, before: u64, after: u64) -> (usize, u64) {
        let get_key = |position: u64| &*self.key_order[(position / self.get_rank_width()) as usize];
        let prefix = find_separating_prefix(get_key(before), get_key(after));
        (
            prefix.len(),
            self.key_order
                .partition_point(|get_key| **get_key < *prefix) as u64
                * self.get_rank_width(),
        )
    }
}

fn find_separating_prefix<'a>(before: &str, after: &'a str) -> &'a str {
    let common_length = before
        .bytes()
        .zip(after.bytes())
        .take_while(|(left, right)| left == right)
        .count();
    &after[..after.ceil_char_boundary(common_length + 1)]
}
