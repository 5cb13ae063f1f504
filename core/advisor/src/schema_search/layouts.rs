//! Combines the key options of one entity into layouts: a table key and a set of indexes. A beam
//! search keeps the best layouts for each index count, table key and set of shared collections.

use super::options::{KeyKind, KeyOption};
use super::price::{Price, Weights};
use keyheat_aws::dynamodb::MAX_GLOBAL_INDEXES;
use keyheat_columns::sorting::StableSort;
use std::collections::{BTreeMap, BTreeSet};

/// The number of layouts that are kept for each signature and objective.
const BEAM_WIDTH: usize = 3;
/// The maximum number of layouts with one index count that are extended, for each objective.
const MAX_LEVEL_SIZE: usize = 96;
/// An entity with many index options has smaller levels, down to `MIN_LEVEL_SIZE`.
const MAX_LEVEL_EXTENSIONS: usize = 3000;
const MIN_LEVEL_SIZE: usize = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct IndexCounts {
    pub full: usize,
    pub partial: usize,
    pub dedicated: usize,
}

#[derive(Clone, Debug)]
pub struct Layout {
    /// Indexes into the entity's options: the table key, then the GSI keys in ascending order.
    pub options: Vec<usize>,
    /// For each read, the option that serves it, if it is not combined with other entities.
    pub sources: Vec<usize>,
    pub price: Price,
    pub index_counts: IndexCounts,
    /// One bit for each combination of a multi-entity read and a `KeyKind` that can serve it with
    /// one Query.
    pub collection_mask: u64,
}

fn compute_collection_mask(option: &KeyOption) -> u64 {
    let reads = option.reads.iter().enumerate();
    reads
        .filter(|(_, price)| price.as_ref().is_some_and(|price| price.can_share_query))
        .map(|(read, _)| 1_u64.rotate_left(3 * read as u32 + option.kind as u32))
        .fold(0, |mask, bit| mask | bit)
}

impl Layout {
    /// Returns `None` if the table key at index `table` has no price for some read.
    fn from_table(options: &[KeyOption], table: usize) -> Option<Self> {
        let option = &options[table];
        let mut price = option.upkeep;
        for read in &option.reads {
            price = price + read.as_ref()?.price;
        }
        Some(Self {
            options: vec![table],
            sources: vec![table; option.reads.len()],
            price,
            index_counts: IndexCounts::default(),
            collection_mask: compute_collection_mask(option),
        })
    }

    /// Returns this layout with the option at `index`, or `None` if an index then serves no read.
    /// `masks` has the `collection_mask` of each option.
    fn add_index(&self, options: &[KeyOption], masks: &[u64], index: usize) -> Option<Self> {
        let position = self.options[1..].binary_search(&index).err()?;
        let option = &options[index];
        let mut layout: Option<Self> = (masks[index] != 0).then(|| self.clone());
        for (read, candidate) in option.reads.iter().enumerate() {
            if let Some(candidate) = candidate
                && let Some(current) = &options[self.sources[read]].reads[read]
                && candidate.price.is_preferred_to(current.price)
            {
                let layout = layout.get_or_insert_with(|| self.clone());
                layout.sources[read] = index;
                layout.price = layout.price + (candidate.price - current.price);
            }
        }
        let mut layout = layout?;
        layout.options.insert(position + 1, index);
        layout.price = layout.price + option.upkeep;
        layout.collection_mask |= masks[index];
        match option.kind {
            KeyKind::Table => {}
            KeyKind::FullIndex => layout.index_counts.full += 1,
            KeyKind::PartialIndex => layout.index_counts.partial += 1,
            KeyKind::DedicatedIndex => layout.index_counts.dedicated += 1,
        }
        let is_used = |id: &usize| masks[*id] != 0 || layout.sources.contains(id);
        let uses_every_index = layout.options[1..].iter().all(is_used);
        uses_every_index.then_some(layout)
    }
}

/// Retains the best `max_count` of `layouts` under each of `objectives`.
fn prune_layouts(layouts: &mut Vec<Layout>, objectives: &[Weights], max_count: usize) {
    let mut is_kept = vec![false; layouts.len()];
    for weights in objectives {
        let scores: Vec<f64> = layouts
            .iter()
            .map(|layout| weights.score_price(layout.price))
            .collect();
        let mut ranking: Vec<usize> = (0..layouts.len()).collect();
        ranking.stable_sort_by(|left, right| scores[*left].total_cmp(&scores[*right]));
        let mut counts = BTreeMap::new();
        let mut ranked: Vec<(usize, usize)> = Vec::new();
        for index in ranking {
            let layout = &layouts[index];
            let signature = (
                layout.options[0],
                layout.index_counts,
                layout.collection_mask,
            );
            let count = counts.entry(signature).or_insert(0);
            *count += 1;
            if *count <= BEAM_WIDTH {
                ranked.push((*count, index));
            }
        }
        // The best layout of each signature precedes every second best.
        ranked.stable_sort_by_key(|(rank, _)| *rank);
        for (_, index) in ranked.into_iter().take(max_count) {
            is_kept[index] = true;
        }
    }
    let mut flags = is_kept.into_iter();
    layouts.retain(|_| flags.next().unwrap_or(false));
}

/// Returns the layouts that can be part of the best design for one of `objectives`, by ascending
/// index count.
pub fn list_layouts(options: &[KeyOption], objectives: &[Weights]) -> Vec<Layout> {
    let (tables, indexes): (Vec<usize>, Vec<usize>) =
        (0..options.len()).partition(|id| options[*id].kind == KeyKind::Table);
    let mut layouts: Vec<Layout> = tables
        .into_iter()
        .filter_map(|table| Layout::from_table(options, table))
        .collect();
    let masks: Vec<u64> = options.iter().map(compute_collection_mask).collect();
    let level_size =
        (MAX_LEVEL_EXTENSIONS / indexes.len().max(1)).clamp(MIN_LEVEL_SIZE, MAX_LEVEL_SIZE);
    let mut level_start = 0;
    for _ in 0..MAX_GLOBAL_INDEXES {
        let mut visited = BTreeSet::new();
        let mut level = Vec::new();
        for layout in &layouts[level_start..] {
            for index in &indexes {
                let extended = layout.add_index(options, &masks, *index);
                level.extend(extended.filter(|it| visited.insert(it.options.clone())));
            }
        }
        prune_layouts(&mut level, objectives, level_size);
        level_start = layouts.len();
        layouts.append(&mut level);
    }
    layouts
}
