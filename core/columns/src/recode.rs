//! Maps per-value results to per-row results. Each `compute` callback receives the zero-based index
//! of a distinct value.

use super::StringPool;
use crc::{CRC_32_ISO_HDLC, Crc, Table};
use foldhash::{HashMap, HashMapExt};
use std::hint::black_box;
use std::sync::LazyLock;

/// `black_box` prevents the 16 KB table from being embedded in the WebAssembly module.
static CRC32: LazyLock<Crc<u32, Table<16>>> =
    LazyLock::new(|| Crc::<u32, Table<16>>::new(black_box(&CRC_32_ISO_HDLC)));

/// Returns zlib's CRC-32 of `text`.
pub fn compute_crc32(text: &str) -> u32 {
    CRC32.checksum(text.as_bytes())
}

/// Returns the result for each of `times`, calling `compute` once per interval of `step_ms`
/// milliseconds.
pub fn map_by_time_interval(
    times: &[i64],
    step_ms: i64,
    compute: &mut dyn FnMut(usize) -> u32,
) -> Vec<u32> {
    let mut results = Vec::with_capacity(times.len());
    let mut cache = HashMap::<i64, u32>::new();
    while let Some((ms, remaining)) = times[results.len()..].split_first() {
        let index = results.len();
        let interval_start = ms.saturating_sub(ms.rem_euclid(step_ms));
        let run_length = remaining
            .iter()
            .take_while(|ms| (ms.wrapping_sub(interval_start) as u64) < step_ms as u64)
            .count();
        results.resize(
            index + 1 + run_length,
            *cache
                .entry(interval_start)
                .or_insert_with(|| compute(index)),
        );
    }
    results
}

/// Returns the result for each of `texts`, calling `compute` once for each of `shard_count` shards.
#[inline(never)]
pub fn map_by_shard(
    texts: &StringPool,
    shard_count: u32,
    compute: &mut dyn FnMut(usize) -> u32,
) -> Vec<u32> {
    let mut cache = vec![0; shard_count as usize];
    let crc32 = &*CRC32;
    let mut results: Vec<u32> = texts
        .iter_bytes()
        .map(|text| crc32.checksum(text))
        .collect();
    // Computes `crc % shard_count` with two multiplications (Lemire, Kaser and Kurz, 2019), in
    // 32-bit halves because WebAssembly has no 128-bit product.
    let (shard_count, inverse) = (
        u64::from(shard_count),
        (u64::MAX / u64::from(shard_count)).wrapping_add(1),
    );
    for (index, crc) in results.iter_mut().enumerate() {
        let fraction = inverse.wrapping_mul(u64::from(*crc));
        let shard = (((fraction >> 32) * shard_count
            + (((fraction & 0xffff_ffff) * shard_count) >> 32))
            >> 32) as usize;
        if cache[shard] == 0 {
            cache[shard] = compute(index);
        }
        *crc = cache[shard];
    }
    results
}

/// Returns the codes of `rows`, renumbered in order of first appearance, and the old code of each
/// new code. Code 0 is unchanged.
#[inline(never)]
pub fn select_codes(codes: &[u32], code_count: usize, rows: &[usize]) -> (Vec<u32>, Vec<u32>) {
    let mut new_codes = vec![0; code_count];
    let mut old_codes = vec![0];
    let recode_row = |row: &usize| {
        let old_code = codes.get(*row).copied().unwrap_or(0);
        let new_code = &mut new_codes[old_code as usize];
        if old_code != 0 && *new_code == 0 {
            *new_code = old_codes.len() as u32;
            old_codes.push(old_code);
        }
        *new_code
    };
    (rows.iter().map(recode_row).collect(), old_codes)
}

/// Returns `by_value[code - 1]` for each of `codes`, or `missing_result` if there is no such entry.
pub fn expand_to_rows(codes: &[u32], missing_result: u32, by_value: Vec<u32>) -> Vec<u32> {
    let compute_mismatch_bits = || {
        codes
            .iter()
            .zip(1..u32::MAX)
            .fold(0, |bits, (code, expected_code)| {
                bits | (code ^ expected_code)
            })
    };
    if by_value.len() == codes.len() && compute_mismatch_bits() == 0 {
        return by_value;
    }
    codes
        .iter()
        .map(|code| {
            by_value
                .get((*code as usize).wrapping_sub(1))
                .copied()
                .unwrap_or(missing_result)
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::create_proptest_config())]

        #[test]
        fn shard_equals_crc32_modulo_shard_count(
            numbers in vec(any::<u64>(), 0..100),
            shard_count in prop_oneof![1..10_u32, 1..=100_000_u32],
        ) {
            let mut texts = StringPool::default();
            numbers.iter().for_each(|number| _ = texts.push(&number.to_string()));
            let expected: Vec<u32> =
                texts.iter_bytes().map(|text| crc32fast::hash(text) % shard_count + 1).collect();
            let actual = map_by_shard(&texts, shard_count, &mut |index| expected[index]);
            prop_assert_eq!(actual, expected);
        }

        #[test]
        fn time_interval_equals_floor_division(
            times in vec(-500..500_i64, 0..100),
            step_ms in 1..200_i64,
        ) {
            let expected: Vec<u32> = times.iter().map(|ms| ms.div_euclid(step_ms) as u32).collect();
            let actual = map_by_time_interval(&times, step_ms, &mut |index| expected[index]);
            prop_assert_eq!(actual, expected);
        }
    }
}
