//! Derives the sparsity of index key attributes from a definition's item counts.

use crate::definition::{TableDefinition, iter_key_attributes};
use keyheat_columns::sorting::StableSort;
use keyheat_scenario::IndexDesign;

/// Returns the fraction of items that contain each index key attribute, from the `ItemCount` of the
/// table and indexes in `definition`.
pub fn compute_presence_fractions(definition: &TableDefinition) -> Vec<(String, f64)> {
    let Some(total) = definition.item_count else {
        return Vec::new();
    };
    let get_fraction = |index: &IndexDesign| {
        let declared = definition
            .index_counts
            .iter()
            .find(|(name, _)| *name == index.name);
        declared.map_or(1.0, |(_, count)| (count / total).clamp(0.0, 1.0))
    };
    let mut indexes: Vec<&IndexDesign> = definition.design.indexes.iter().collect();
    // Process the index with the most items first: an attribute that it shares with a sparser index
    // is not the cause of that sparsity.
    indexes.stable_sort_by_key(|index| std::cmp::Reverse(get_fraction(index).to_bits()));
    let mut presence: Vec<(String, f64)> = definition
        .list_primary_attributes()
        .into_iter()
        .map(|name| (name, 1.0))
        .collect();
    for index in indexes {
        let keys: Vec<&String> = iter_key_attributes(&index.pk)
            .chain(iter_key_attributes(&index.sk))
            .collect();
        let assigned: f64 = presence
            .iter()
            .filter(|(name, _)| keys.contains(&name))
            .map(|(_, fraction)| fraction)
            .product();
        let mut remaining = if assigned > 0.0 {
            (get_fraction(index) / assigned).min(1.0)
        } else {
            1.0
        };
        for key in keys {
            if presence.iter().all(|(name, _)| name != key) {
                presence.push((key.clone(), std::mem::replace(&mut remaining, 1.0)));
            }
        }
    }
    presence
}
