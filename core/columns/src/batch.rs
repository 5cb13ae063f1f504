//! Builds a batch of keys one segment at a time. Short, uniform loops avoid pipeline stalls.

use super::StringPool;
use siphasher::sip::SipHasher13;
use std::rc::Rc;

/// Strings are copied in fixed-size chunks, which avoids a function call in WebAssembly.
const CHUNK_BYTES: usize = 32;
/// The target buffer size of a batch, chosen to fit in the L1 cache.
const BATCH_BYTES: usize = 16 * 1024;

#[inline]
pub fn compute_siphash(key: &[u8]) -> u64 {
    SipHasher13::new().hash(key)
}

/// SipHash-1-3 with a zero key, of the first `length` bytes of `slot`, which has at least eight
/// more. Loading the entire last word avoids the branches that `compute_siphash` takes on its
/// length.
#[inline(always)]
fn hash_slot(slot: &[u8], length: usize) -> u64 {
    let mut state = [
        0x736f_6d65_7073_6575,
        0x646f_7261_6e64_6f6d,
        0x6c79_6765_6e65_7261,
        0x7465_6462_7974_6573,
    ];
    let run_round = |[a, b, c, d]: [u64; 4]| {
        let (a, c) = (a.wrapping_add(b), c.wrapping_add(d));
        let (b, d) = (b.rotate_left(13) ^ a, d.rotate_left(16) ^ c);
        let (a, c) = (a.rotate_left(32).wrapping_add(d), c.wrapping_add(b));
        [
            a,
            b.rotate_left(17) ^ c,
            c.rotate_left(32),
            d.rotate_left(21) ^ a,
        ]
    };
    let absorb_word = |[a, b, c, d]: [u64; 4], word: u64| {
        let [a, b, c, d] = run_round([a, b, c, d ^ word]);
        [a ^ word, b, c, d]
    };
    let words = slot.as_chunks::<8>().0;
    for word in &words[..length / 8] {
        state = absorb_word(state, u64::from_le_bytes(*word));
    }
    let last_bytes = u64::from_le_bytes(words[length / 8]) & ((1 << (length % 8 * 8)) - 1);
    state = absorb_word(state, last_bytes | (length as u64) << 56);
    state[2] ^= 0xff;
    let [a, b, c, d] = run_round(run_round(run_round(state)));
    a ^ b ^ c ^ d
}

/// A part of a key: the string of `texts` that each row's code selects, or code 0 for a literal.
pub struct KeySegment {
    pub texts: Rc<StringPool>,
    pub codes: Option<Rc<Vec<u32>>>,
}

/// Returns the SipHash and the size of the key of each of `rows`: `prefix`, then `segments`. The
/// size is the length in bytes, unless `measure_key` is given.
#[inline(never)]
pub fn hash_keys(
    prefix: &str,
    segments: &[KeySegment],
    rows: &[u32],
    measure_key: Option<fn(&[u8]) -> u32>,
) -> (Vec<u64>, Vec<u32>) {
    let max_lengths = segments.iter().map(|segment| {
        segment
            .texts
            .get_max_length()
            .max(segment.texts.get(0).len())
    });
    let mut batch = KeyBatch::new(prefix, max_lengths.sum());
    let mut hashes = Vec::with_capacity(rows.len());
    let mut sizes = Vec::with_capacity(rows.len());
    let mut batch_codes = Vec::new();
    for rows in rows.chunks(batch.get_capacity()) {
        batch.reset_keys(rows.len());
        for segment in segments {
            batch_codes.clear();
            match &segment.codes {
                Some(codes) => batch_codes.extend(rows.iter().map(|row| codes[*row as usize])),
                None => batch_codes.resize(rows.len(), 0),
            }
            batch.append_segment(&segment.texts, &batch_codes);
        }
        hashes.extend(batch.iter_slots().map(|(slot, end)| hash_slot(slot, *end)));
        match measure_key {
            Some(measure) => {
                sizes.extend(batch.iter_slots().map(|(slot, end)| measure(&slot[..*end])))
            }
            None => sizes.extend(batch.end_offsets.iter().map(|end| *end as u32)),
        }
    }
    (hashes, sizes)
}

struct KeyBatch {
    /// One fixed-size slot per key, each starting with the shared prefix.
    bytes: Vec<u8>,
    slot_bytes: usize,
    prefix_bytes: usize,
    /// The end offset of each key within its slot.
    end_offsets: Vec<usize>,
}

impl KeyBatch {
    /// Creates a batch for keys with at most `max_suffix_bytes` after `prefix`.
    fn new(prefix: &str, max_suffix_bytes: usize) -> Self {
        let slot = [prefix.as_bytes(), &vec![0; max_suffix_bytes + CHUNK_BYTES]].concat();
        Self {
            bytes: slot.repeat(BATCH_BYTES.div_ceil(slot.len())),
            slot_bytes: slot.len(),
            prefix_bytes: prefix.len(),
            end_offsets: Vec::new(),
        }
    }

    fn get_capacity(&self) -> usize {
        self.bytes.len() / self.slot_bytes
    }

    fn reset_keys(&mut self, key_count: usize) {
        self.end_offsets.clear();
        self.end_offsets.resize(key_count, self.prefix_bytes);
    }

    /// Appends the string with code `codes[i]` to key `i`.
    #[inline(never)]
    fn append_segment(&mut self, texts: &StringPool, codes: &[u32]) {
        for ((slot, end), code) in self
            .bytes
            .chunks_exact_mut(self.slot_bytes)
            .zip(&mut self.end_offsets)
            .zip(codes)
        {
            let (text, length) = texts.get_buffer_suffix(*code);
            let destination = &mut slot[*end..];
            match (
                text.first_chunk::<CHUNK_BYTES>(),
                destination.first_chunk_mut(),
            ) {
                (Some(chunk), Some(destination)) if length <= CHUNK_BYTES => *destination = *chunk,
                _ => destination[..length].copy_from_slice(&text[..length]),
            }
            *end += length;
        }
    }

    /// Iterates over each key's slot and length.
    fn iter_slots(&self) -> impl Iterator<Item = (&[u8], &usize)> {
        self.bytes
            .chunks_exact(self.slot_bytes)
            .zip(&self.end_offsets)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::create_proptest_config())]

        #[test]
        fn hashes_match_the_library(prefix in ".{0,9}", values in vec(".{0,80}", 1..300)) {
            let mut texts = StringPool::default();
            let codes: Vec<u32> = values.iter().map(|value| texts.push(value)).collect();
            let rows: Vec<u32> = (0..codes.len() as u32).collect();
            let segment = KeySegment { texts: Rc::new(texts), codes: Some(Rc::new(codes)) };
            let keys = values.iter().map(|value| format!("{prefix}{value}"));
            let expected = keys.map(|key| (compute_siphash(key.as_bytes()), key.len() as u32)).unzip();
            prop_assert_eq!(hash_keys(&prefix, &[segment], &rows, None), expected);
        }
    }
}
