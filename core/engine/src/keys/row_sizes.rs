//! Row sizes excluding the partition key, so that editing that key does not invalidate their cache
//! entry.

use super::{KeySchema, Population};
use keyheat_columns::{find_max, has_zero};
use std::rc::Rc;

pub(super) struct RowSizes {
    pub(crate) item_bytes: Rc<Vec<u32>>,
    pub(crate) max_item_bytes: u32,
    /// Empty if the schema has no sort key; 0 for a row whose sort key is missing.
    pub(crate) sort_key_lengths: Vec<u32>,
    pub(crate) max_sort_key_bytes: u32,
    pub(crate) has_missing_sort_key: bool,
    /// The weighted sum of `sort_key_lengths`.
    pub(crate) total_sort_key_bytes: f64,
}

impl RowSizes {
    pub(crate) fn new(population: &Population, key_schema: &KeySchema) -> Self {
        let sample = &population.sample;
        let evaluator = &population.evaluator;
        let mut item_bytes = match (sample.declared_size.map(f64::from), sample.size_range) {
            (None, _) => sample.row_sizes().clone(),
            (Some(size), None) => Rc::new(vec![size as u32; sample.table.row_count]),
            (Some(_), Some(_)) => Rc::new(
                (0..sample.table.row_count)
                    .map(|row| sample.get_row_bytes(row).0 as u32)
                    .collect(),
            ),
        };
        let sort_key_lengths = key_schema
            .sk
            .as_ref()
            .map(|sk| evaluator.compute_key_lengths(sk))
            .unwrap_or_default();
        for (template, name_bytes) in key_schema
            .added_attributes
            .iter()
            .filter(|_| sample.declared_size.is_none())
        {
            let attribute_lengths = (key_schema.sk.as_ref() != Some(template))
                .then(|| evaluator.compute_key_lengths(template));
            for (size, length) in Rc::make_mut(&mut item_bytes)
                .iter_mut()
                .zip(attribute_lengths.as_ref().unwrap_or(&sort_key_lengths))
            {
                *size = size.saturating_add(u32::from(*length > 0) * (name_bytes + length));
            }
        }

        Self {
            max_item_bytes: find_max(&item_bytes),
            max_sort_key_bytes: find_max(&sort_key_lengths),
            has_missing_sort_key: has_zero(&sort_key_lengths),
            total_sort_key_bytes: sample.compute_weighted_sum(&sort_key_lengths),
            item_bytes,
            sort_key_lengths,
        }
    }
}
