//! Counts the sample rows for each partition key of a store, across all its entities.

use crate::keys::ATTRIBUTE_SEPARATOR;
use crate::plan::{Store, StoredEntity};
use foldhash::{HashMap, HashMapExt};
use keyheat_columns::sorting::StableSort;
use serde::{Deserialize, Serialize};

const TOP_KEY_COUNT: usize = 20;
/// Row counts below this are accumulated in an array. Larger counts are rare and are stored in
/// `large_counts`.
const HISTOGRAM_SIZE: usize = 4096;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeyCount {
    pub key: String,
    pub rows: u64,
    pub bytes: u64,
}

pub struct KeyCounts {
    pub distinct_count: usize,
    /// Sorted by descending row count; ties are in order of first appearance.
    pub top_keys: Vec<KeyCount>,
    /// The rank-frequency curve, as (row count, last rank with that count).
    pub ranks: Vec<(f64, f64)>,
}

/// A partition key with its totals, and one entity that contains it.
#[derive(Clone, Copy)]
pub(crate) struct KeyEntry<'a> {
    pub hash: u64,
    pub rows: f64,
    pub bytes: f64,
    stored_entity: &'a StoredEntity,
    key_index: usize,
}

impl KeyEntry<'_> {
    pub(crate) fn render_key(&self) -> String {
        self.stored_entity
            .population
            .evaluator
            .render_key(
                &self.stored_entity.key_schema.pk,
                self.stored_entity.statistics.get_first_row(self.key_index),
            )
            .unwrap_or_default()
    }

    pub(crate) fn to_key_count(self) -> KeyCount {
        KeyCount {
            key: self.render_key().replace(ATTRIBUTE_SEPARATOR, " · "),
            rows: self.rows.round() as u64,
            bytes: self.bytes.round() as u64,
        }
    }
}

#[inline]
pub(crate) fn iter_key_entries(stored_entity: &StoredEntity) -> impl Iterator<Item = KeyEntry<'_>> {
    let keys = stored_entity
        .statistics
        .totals
        .iter()
        .zip(&stored_entity.statistics.keys.hashes)
        .enumerate();
    keys.filter(|(_, ((rows, _), _))| *rows > 0.0)
        .map(move |(key_index, ((rows, bytes), hash))| KeyEntry {
            hash: *hash,
            rows: *rows,
            bytes: *bytes,
            stored_entity,
            key_index,
        })
}

/// Calls `visit` once for each distinct partition key of `store`.
pub(crate) fn visit_distinct_keys<'a>(store: &'a Store, mut visit: impl FnMut(KeyEntry<'a>)) {
    let stored_entities = store.list_data_entities();
    if let [only] = stored_entities[..] {
        return iter_key_entries(only).for_each(visit);
    }
    let (mut merged, mut index_by_hash): (Vec<KeyEntry>, HashMap<u64, usize>) =
        (Vec::new(), HashMap::new());
    for entry in stored_entities.into_iter().flat_map(iter_key_entries) {
        let index = *index_by_hash.entry(entry.hash).or_insert(merged.len());
        match merged.get_mut(index) {
            Some(existing) => {
                (existing.rows, existing.bytes) =
                    (existing.rows + entry.rows, existing.bytes + entry.bytes)
            }
            None => merged.push(entry),
        }
    }
    merged.into_iter().for_each(&mut visit);
}

/// The `TOP_KEY_COUNT` entries with the most rows, in descending order.
pub struct TopKeys<'a>(pub Vec<KeyEntry<'a>>);

impl<'a> TopKeys<'a> {
    #[inline]
    pub(crate) fn insert_entry(&mut self, entry: KeyEntry<'a>) {
        if self
            .0
            .get(TOP_KEY_COUNT - 1)
            .is_none_or(|last| entry.rows > last.rows)
        {
            self.0.insert(
                self.0
                    .partition_point(|existing| existing.rows >= entry.rows),
                entry,
            );
            self.0.truncate(TOP_KEY_COUNT);
        }
    }
}

impl KeyCounts {
    #[inline(never)]
    pub fn from_store(store: &Store) -> Self {
        let mut top_keys = TopKeys(Vec::new());
        let mut histogram = vec![0u32; HISTOGRAM_SIZE];
        let mut large_counts = Vec::new();
        // Run-length encodes the row counts, because most keys have the same count as the previous
        // key.
        let mut run = (f64::INFINITY, 0);
        let mut record_run = |(rows, key_count): (f64, u32)| match histogram.get_mut(rows as usize)
        {
            Some(count) => *count += key_count,
            None => large_counts.extend((key_count > 0).then_some((rows, key_count))),
        };
        visit_distinct_keys(
            store,
            #[inline(always)]
            |entry| {
                if entry.rows != run.0 {
                    record_run(std::mem::replace(&mut run, (entry.rows, 0)));
                }
                run.1 += 1;
                if run.1 as usize <= TOP_KEY_COUNT {
                    top_keys.insert_entry(entry);
                }
            },
        );
        record_run(run);
        large_counts.stable_sort_by(|left, right| right.0.total_cmp(&left.0));
        let counts = large_counts.into_iter().chain(
            histogram
                .into_iter()
                .enumerate()
                .rev()
                .filter(|(_, key_count)| *key_count > 0)
                .map(|(rows, key_count)| (rows as f64, key_count)),
        );
        let mut distinct_count = 0;
        let mut ranks = Vec::<(f64, f64)>::new();
        for (rows, key_count) in counts {
            distinct_count += key_count as usize;
            // Merges row counts within 2%, which are indistinguishable on a logarithmic axis.
            match ranks.last_mut().filter(|(last, _)| rows > *last * 0.98) {
                Some(last) => last.1 = distinct_count as f64,
                None => ranks.push((rows, distinct_count as f64)),
            }
        }
        Self {
            distinct_count,
            top_keys: top_keys
                .0
                .iter()
                .copied()
                .map(KeyEntry::to_key_count)
                .collect(),
            ranks,
        }
    }
}
