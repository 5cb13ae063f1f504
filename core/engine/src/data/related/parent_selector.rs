//! The parent row that a ref selects for each child row, and the frequency of each parent.

use super::row_space::{RowSpace, find_unused_number};
use super::{FieldModel, NO_ROW};
use crate::data::{Column, FieldValue, Random};
use foldhash::{HashMap, HashMapExt};
use keyheat_columns::sorting::StableSort;
use keyheat_units::FieldId;
use std::cell::OnceCell;
use std::rc::Rc;

/// Parent rows, each with its fraction of the children that have the ref.
#[derive(Clone, Default)]
pub struct WeightedParents {
    pub(crate) rows: Vec<u64>,
    pub(crate) weights: Vec<f64>,
    /// The fraction of the children whose parent is not in `rows`.
    pub(crate) tail_fraction: f64,
    /// The probability that two of those children have the same parent.
    pub(crate) tail_collision: f64,
}

pub struct ParentSelector {
    /// The parent's unique field.
    pub(crate) target: Rc<FieldModel>,
    /// The child's rows, and the field of its base sample that holds the ranks.
    child: Rc<RowSpace>,
    field: FieldId,
    /// The rows of `hot`, in its order and in ascending order.
    hot_rows: Vec<u64>,
    sorted_hot_rows: Vec<u64>,
    /// A permutation of infrequent parents that gives the sampled children sampled parents. It
    /// changes no frequency, so it adds no hot key to the sample.
    swapped_rows: HashMap<u64, u64>,
    /// For each sample row of the child, its parent or `NO_ROW`.
    pub(super) sampled_parents: Vec<u64>,
    weighted_parents: OnceCell<Rc<WeightedParents>>,
}

impl ParentSelector {
    pub(super) fn new(
        child: Rc<RowSpace>,
        field: FieldId,
        target: Rc<FieldModel>,
        hot_rows: Vec<u64>,
    ) -> Self {
        let mut sorted_hot_rows = hot_rows.clone();
        sorted_hot_rows.stable_sort();
        let mut selector = Self {
            target,
            child: child.clone(),
            field,
            hot_rows,
            sorted_hot_rows,
            swapped_rows: HashMap::new(),
            sampled_parents: Vec::new(),
            weighted_parents: OnceCell::new(),
        };
        let ranks = &child.sample.table.columns[field];
        if !selector.target.rows.is_fully_sampled() {
            selector.swapped_rows = selector.pair_unsampled_parents(ranks);
        }
        selector.sampled_parents = selector.resolve_column(ranks);
        selector
    }

    /// Returns the parent that a value of the base sample selects.
    pub(super) fn resolve_rank(&self, rank: &FieldValue) -> u64 {
        let row = match rank.to_integer() {
            None => return NO_ROW,
            Some(slot @ ..0) => self.hot_rows[(-slot - 1) as usize],
            Some(rank) => find_unused_number(&self.sorted_hot_rows, rank as u64 - 1)
                .min(self.target.rows.count - 1),
        };
        self.swapped_rows.get(&row).copied().unwrap_or(row)
    }

    fn resolve_codes(&self, ranks: &Column) -> Vec<u64> {
        let codes = 0..ranks.texts.get_code_count() as u32;
        codes
            .map(|code| self.resolve_rank(&ranks.decode_value(code)))
            .collect()
    }

    pub(super) fn resolve_column(&self, ranks: &Column) -> Vec<u64> {
        let rows = self.resolve_codes(ranks);
        ranks
            .codes
            .iter()
            .map(|code| rows[*code as usize])
            .collect()
    }

    /// Pairs each infrequent, unsampled parent in `ranks` with a sampled parent that has no child.
    fn pair_unsampled_parents(&self, ranks: &Column) -> HashMap<u64, u64> {
        let parents = &self.target.rows;
        let mut frequent_rows = self.list_frequent_parents().rows;
        frequent_rows.stable_sort();
        let mut free_rows = parents.get_sampled_rows().to_vec();
        let mut unsampled_rows = Vec::new();
        for row in self
            .resolve_codes(ranks)
            .iter()
            .skip(1)
            .chain(&frequent_rows)
        {
            match parents.find_sample_row(*row) {
                Ok(index) => free_rows[index] = NO_ROW,
                Err(_) if frequent_rows.binary_search(row).is_ok() => {}
                Err(_) => unsampled_rows.push(*row),
            }
        }
        free_rows.retain(|row| *row != NO_ROW);
        // Every ref takes the parents in one order, so that different children share them.
        let mut order: Vec<usize> = (0..parents.get_sampled_rows().len()).collect();
        Random::from_name(&parents.sample.name).shuffle_slice(&mut order);
        let free_rows = order
            .into_iter()
            .map(|index| parents.get_sampled_rows()[index])
            .filter(|row| free_rows.binary_search(row).is_ok());
        let pairs = unsampled_rows.into_iter().zip(free_rows);
        pairs
            .flat_map(|(unsampled, sampled)| [(unsampled, sampled), (sampled, unsampled)])
            .collect()
    }

    fn list_frequent_parents(&self) -> WeightedParents {
        let ranks = &self.child.sample.distributions[self.field];
        let parse_rank = |rank: &FieldValue| self.resolve_rank(rank);
        let tail_fraction = ranks.get_unlisted_fraction();
        WeightedParents {
            rows: ranks
                .listed
                .iter()
                .map(|(rank, _)| parse_rank(rank))
                .collect(),
            weights: ranks.listed.iter().map(|(_, fraction)| *fraction).collect(),
            tail_fraction,
            tail_collision: ranks.unlisted_collision
                / (tail_fraction * tail_fraction).max(f64::MIN_POSITIVE),
        }
    }

    /// Returns the fraction of the children with a ref whose parent is `row`.
    pub(crate) fn get_parent_fraction(&self, row: u64) -> f64 {
        let row = self.swapped_rows.get(&row).copied().unwrap_or(row);
        let ranks = &self.child.sample.distributions[self.field];
        match self.sorted_hot_rows.binary_search(&row) {
            Ok(_) => {
                let slot = self.hot_rows.iter().take_while(|hot| **hot != row).count();
                ranks.get_hot_fraction(slot)
            }
            Err(hot_count) => ranks.get_rank_fraction(row - hot_count as u64 + 1),
        }
    }

    /// Returns every parent if the parent's sample has them all, and otherwise the frequent ones.
    pub(crate) fn get_weighted_parents(&self) -> &Rc<WeightedParents> {
        self.weighted_parents.get_or_init(|| {
            if !self.target.rows.is_fully_sampled() {
                return self.list_frequent_parents().into();
            }
            let rows = self.target.rows.get_sampled_rows().to_vec();
            Rc::new(WeightedParents {
                weights: rows
                    .iter()
                    .map(|row| self.get_parent_fraction(*row))
                    .collect(),
                rows,
                ..WeightedParents::default()
            })
        })
    }

    /// Returns parents that represent the tail of `get_weighted_parents`. Those of a generated
    /// entity are at least `min_count`, if it has as many.
    pub(crate) fn list_tail_parents(&self, min_count: usize) -> Vec<u64> {
        let parents = &self.target.rows;
        let mut frequent_rows = self.get_weighted_parents().rows.clone();
        frequent_rows.stable_sort();
        let mut rows = parents.get_sampled_rows().to_vec();
        if parents.sample.is_generated() && rows.len() < min_count {
            let points = parents.sample.build_generator();
            let points = points.list_insertion_points(parents.count.min(min_count as u64) as usize);
            rows = points.iter().map(|point| point.row).collect();
        }
        let is_infrequent = |row: &u64| frequent_rows.binary_search(row).is_err();
        if rows.iter().any(is_infrequent) {
            rows.retain(is_infrequent);
        }
        rows
    }

    /// Returns the number of items that each of the tail's `rows` represents, if they differ.
    pub(crate) fn list_tail_weights(&self, rows: &[u64]) -> Option<Vec<f64>> {
        let weights = self.target.rows.sample.weights.as_ref()?;
        Some(rows.iter().map(|row| weights[*row as usize]).collect())
    }
}
