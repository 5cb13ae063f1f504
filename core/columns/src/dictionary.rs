use super::StringPool;
use foldhash::HashSet;
use std::cmp::Ordering;
use std::hash::{BuildHasher, Hasher};

/// Assigns one code to each distinct string, in order of first appearance.
#[derive(Default)]
pub struct Dictionary {
    pub strings: StringPool,
    /// An open-addressing hash table. Each slot packs the hash (high 32 bits) with the code, so
    /// resizing does not reread the strings. Empty until the first lookup.
    slots: Vec<u64>,
    is_unsorted: bool,
}

/// The number of strings per batched lookup. Their slots are prefetched together.
const BATCH_SIZE: usize = 64;
/// The maximum slot count at which the hash table fits in the CPU cache and prefetching is skipped.
const MAX_CACHED_SLOTS: usize = 1 << 14;

#[inline]
fn compute_hash64(text: &[u8]) -> u64 {
    let mut hasher = foldhash::fast::FixedState::default().build_hasher();
    hasher.write(text);
    hasher.finish()
}

#[inline]
fn compute_hash32(text: &[u8]) -> u32 {
    (compute_hash64(text) >> 32) as u32
}

/// Returns true only if all `strings` are distinct. Two cache-sized bitsets filter the duplicate
/// candidates, which are then compared by hash.
fn has_no_duplicates(strings: &StringPool) -> bool {
    let mut seen = HashSet::default();
    if !strings
        .iter_bytes()
        .take(4096)
        .all(|text| seen.insert(compute_hash64(text)))
    {
        return false;
    }
    seen.clear();
    let word_count = strings.get_code_count().div_ceil(8);
    let mut seen_once = vec![0u64; word_count];
    let mut seen_twice = vec![0u64; word_count];
    let locate_bit = |hash: u64| {
        (
            (((hash >> 32) * word_count as u64) >> 32) as usize,
            1 << (hash & 63),
        )
    };
    let iter_hashes = || strings.iter_bytes().map(compute_hash64);
    for (word, bit) in iter_hashes().map(locate_bit) {
        seen_twice[word] |= seen_once[word] & bit;
        seen_once[word] |= bit;
    }
    iter_hashes()
        .filter(|hash| seen_twice[locate_bit(*hash).0] & locate_bit(*hash).1 != 0)
        .all(|hash| seen.insert(hash))
}

/// Equivalent to `==`, but avoids a function call for strings of 1 to 32 bytes, the common case.
#[inline(always)]
pub fn is_equal(left: &[u8], right: &[u8]) -> bool {
    #[inline(always)]
    fn has_equal_ends<const N: usize>(left: &[u8], right: &[u8]) -> bool {
        (left.first_chunk::<N>() == right.first_chunk())
            & (left.last_chunk::<N>() == right.last_chunk())
    }
    match left.len() {
        length if length != right.len() => false,
        1 => left[0] == right[0],
        2..4 => has_equal_ends::<2>(left, right),
        4..8 => has_equal_ends::<4>(left, right),
        8..=16 => has_equal_ends::<8>(left, right),
        17..=32 => has_equal_ends::<16>(left, right),
        _ => left == right,
    }
}

/// Equivalent to `cmp`, but compares eight bytes per step. The WebAssembly built-in compares one
/// byte per step.
#[inline]
fn compare_bytes(left: &[u8], right: &[u8]) -> Ordering {
    for (left, right) in left.as_chunks::<8>().0.iter().zip(right.as_chunks::<8>().0) {
        if left != right {
            return u64::from_be_bytes(*left).cmp(&u64::from_be_bytes(*right));
        }
    }
    match (left.last_chunk::<8>(), right.last_chunk::<8>()) {
        // The last eight bytes overlap only bytes that are equal.
        (Some(left_end), Some(right_end)) if left.len() == right.len() => {
            u64::from_be_bytes(*left_end).cmp(&u64::from_be_bytes(*right_end))
        }
        _ => {
            let compared_bytes = left.len().min(right.len()) / 8 * 8;
            left[compared_bytes..].iter().cmp(&right[compared_bytes..])
        }
    }
}

impl Dictionary {
    /// Returns the memory usage in bytes.
    pub fn get_memory_bytes(&self) -> usize {
        self.strings.get_total_bytes() + 4 * self.strings.get_code_count() + 8 * self.slots.len()
    }

    /// Builds a dictionary from `strings`, which may contain duplicates, and remaps `codes` to the
    /// deduplicated codes.
    pub fn from_strings(strings: StringPool, codes: &mut [u32]) -> Self {
        if has_no_duplicates(&strings) {
            return Self {
                strings,
                slots: Vec::new(),
                is_unsorted: true,
            };
        }
        let mut dictionary = Self::default();
        let mut remapped_codes = vec![0];
        let mut texts = strings.iter_values();
        while remapped_codes.len() < strings.get_code_count() {
            dictionary.encode_values(
                &texts.by_ref().take(4096).collect::<Vec<_>>(),
                &mut remapped_codes,
            );
        }
        // `encode_values` maps the empty string to code 0, but in `strings` it is a regular value.
        remapped_codes[1..]
            .iter_mut()
            .filter(|code| **code == 0)
            .for_each(|code| *code = dictionary.encode_value(""));
        codes
            .iter_mut()
            .for_each(|code| *code = remapped_codes[*code as usize]);
        dictionary
    }

    /// Whether the strings were inserted in ascending order, as with timestamps and sequence
    /// numbers. Encoding then skips the hash lookup.
    #[inline]
    pub fn is_ascending(&self) -> bool {
        !self.is_unsorted
    }

    #[inline]
    fn get_initial_slot(&self, hash: u32) -> usize {
        ((u64::from(hash) * self.slots.len() as u64) >> 32) as usize
    }

    /// Reserves capacity for `additional` strings, keeping the load factor at or below 5/8.
    #[inline]
    fn reserve_slots(&mut self, additional: usize) {
        let code_count = self.strings.get_code_count() + additional;
        // Up to `MAX_CACHED_SLOTS`, the load factor is lower, because a collision is then slower
        // than a memory access.
        let required_slots = (code_count * 8 / 5).max(MAX_CACHED_SLOTS.min(code_count * 8));
        if required_slots > self.slots.len() {
            self.resize_table(required_slots.next_power_of_two());
        }
    }

    fn resize_table(&mut self, slot_count: usize) {
        self.is_unsorted = true;
        let mut entries = std::mem::replace(&mut self.slots, vec![0; slot_count]);
        if entries.is_empty() {
            let entry = |code: u32| {
                u64::from(compute_hash32(self.strings.get_bytes(code))) << 32 | u64::from(code)
            };
            entries = (1..self.strings.get_code_count() as u32)
                .map(entry)
                .collect();
        }
        // Empty slots are unpredictable, so the compaction is branchless.
        let mut occupied_count = 0;
        for slot_index in 0..entries.len() {
            entries[occupied_count] = entries[slot_index];
            occupied_count += usize::from(entries[slot_index] != 0);
        }
        for entry in entries.into_iter().take(occupied_count) {
            let mut slot_index = self.get_initial_slot((entry >> 32) as u32);
            while self.slots[slot_index] != 0 {
                slot_index = (slot_index + 1) & (slot_count - 1);
            }
            self.slots[slot_index] = entry;
        }
    }

    /// Returns the code of `text`, or `Err` with the index of the empty slot to insert it in.
    #[inline(always)]
    fn probe_slots(&self, text: &str, hash: u32) -> Result<u32, usize> {
        let mut slot_index = self.get_initial_slot(hash);
        loop {
            let entry = self.slots[slot_index];
            if entry == 0 {
                return Err(slot_index);
            }
            if (entry >> 32) as u32 == hash
                && is_equal(self.strings.get_bytes(entry as u32), text.as_bytes())
            {
                return Ok(entry as u32);
            }
            slot_index = (slot_index + 1) & (self.slots.len() - 1);
        }
    }

    #[inline(always)]
    fn get_or_insert(&mut self, text: &str, hash: u32) -> u32 {
        self.probe_slots(text, hash).unwrap_or_else(|slot_index| {
            let code = self.strings.push(text);
            self.slots[slot_index] = u64::from(hash) << 32 | u64::from(code);
            code
        })
    }

    /// Returns the last code and the ordering of `text` relative to its string. The ordering is
    /// always `Less` once the strings are unsorted.
    #[inline]
    fn compare_with_last(&self, text: &str) -> (u32, Ordering) {
        let last = self.strings.get_code_count() as u32 - 1;
        match (self.is_ascending(), last) {
            (false, _) => (last, Ordering::Less),
            (true, 0) => (last, Ordering::Greater),
            (true, _) => (
                last,
                compare_bytes(text.as_bytes(), self.strings.get_bytes(last)),
            ),
        }
    }

    #[inline]
    pub fn encode_value(&mut self, text: &str) -> u32 {
        match self.compare_with_last(text) {
            (_, Ordering::Greater) => self.strings.push(text),
            (last, Ordering::Equal) => last,
            (_, Ordering::Less) => {
                self.reserve_slots(1);
                self.get_or_insert(text, compute_hash32(text.as_bytes()))
            }
        }
    }

    /// Returns the code of `text` without inserting it.
    pub fn find_code(&mut self, text: &str) -> Option<u32> {
        match self.compare_with_last(text) {
            (_, Ordering::Greater) => None,
            (last, Ordering::Equal) => Some(last),
            (_, Ordering::Less) => {
                self.reserve_slots(1);
                self.probe_slots(text, compute_hash32(text.as_bytes())).ok()
            }
        }
    }

    /// Prefetches the slots of `hashes`, then the candidate strings in those slots.
    fn prefetch_slots(&self, hashes: &[u32; BATCH_SIZE]) {
        let candidate_codes = hashes.map(|hash| {
            let entry = self.slots[self.get_initial_slot(hash)];
            std::hint::select_unpredictable((entry >> 32) as u32 == hash, entry as u32, 0)
        });
        let texts = candidate_codes.map(|code| self.strings.get_buffer_suffix(code).0);
        std::hint::black_box(texts.map(|text| text.first().copied()));
    }

    /// Appends the code of each of `texts` to `codes`. An empty string is encoded as 0.
    #[inline(never)]
    pub fn encode_values(&mut self, texts: &[&str], codes: &mut Vec<u32>) {
        for batch in texts.chunks(BATCH_SIZE) {
            if self.is_ascending() {
                codes.extend(batch.iter().map(|text| {
                    if text.is_empty() {
                        0
                    } else {
                        self.encode_value(text)
                    }
                }));
                continue;
            }
            self.reserve_slots(BATCH_SIZE);
            let mut hashes = [0; BATCH_SIZE];
            hashes
                .iter_mut()
                .zip(batch)
                .for_each(|(slot, text)| *slot = compute_hash32(text.as_bytes()));
            if self.slots.len() > MAX_CACHED_SLOTS {
                self.prefetch_slots(&hashes);
            }
            let encode = |(text, hash): (&&str, u32)| {
                if text.is_empty() {
                    0
                } else {
                    self.get_or_insert(text, hash)
                }
            };
            codes.extend(batch.iter().zip(hashes).map(encode));
        }
    }
}
