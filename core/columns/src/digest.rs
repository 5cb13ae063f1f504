//! MD5 (RFC 1321) and SHA-256 (FIPS 180-4) of several short strings at once, one per SIMD lane.
//! WebAssembly has no hash instructions, and the libraries hash one string at a time.

use super::StringPool;
use sha2::Digest;
use wide::{u32x4, u32x8};

/// A string of at most this length fits in one 64-byte block with its padding.
const MAX_SINGLE_BLOCK_BYTES: usize = 55;
const LANE_COUNT: usize = 8;
const MAX_DIGEST_BYTES: usize = 32;

/// Word `i` of each lane's block, or of its digest.
type LaneWords<const N: usize> = [[u32; LANE_COUNT]; N];

const MD5_CONSTANTS: [u32; 64] = [
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391,
];
const SHA256_CONSTANTS: [u32; 64] = [
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
];
const SHA256_INITIAL_STATE: [u32; 8] = [
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DigestAlgorithm {
    Md5,
    Sha256,
}

/// Returns the padded blocks of `texts` as little-endian words, without the length field.
#[inline]
fn load_blocks(texts: &[&[u8]]) -> LaneWords<16> {
    let mut blocks = [[0; LANE_COUNT]; 16];
    for (lane, text) in texts.iter().enumerate().take(LANE_COUNT) {
        let (words, remainder) = text[..text.len().min(MAX_SINGLE_BLOCK_BYTES)].as_chunks::<4>();
        for (block_words, word) in blocks.iter_mut().zip(words) {
            block_words[lane] = u32::from_le_bytes(*word);
        }
        let last_word = remainder
            .iter()
            .rfold(0x80, |word, byte| word << 8 | u32::from(*byte));
        blocks[words.len()][lane] = last_word;
    }
    blocks
}

#[inline]
fn compress_md5(blocks: LaneWords<16>, bit_lengths: [u32; LANE_COUNT]) -> LaneWords<8> {
    let mut words = blocks.map(u32x8::from_array);
    words[14] = u32x8::from_array(bit_lengths);
    let initial_state = [0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476].map(u32x8::splat);
    let [mut a, mut b, mut c, mut d] = initial_state;
    // A macro keeps the rotation counts compile-time constants.
    macro_rules! run_round {
        ($round:literal, $mix:expr, $stride:literal, $offset:literal, [$($rotation:literal),*]) => {
            let mut step = 16 * $round;
            for _ in 0..4 {
                $(
                    let word = words[($stride * step + $offset) % 16];
                    let sum = a + u32x8::splat(MD5_CONSTANTS[step]) + word + $mix;
                    (a, b, c, d) = (d, b + (sum << $rotation | sum >> (32 - $rotation)), b, c);
                    step += 1;
                )*
            }
        };
    }
    run_round!(0, d ^ (b & (c ^ d)), 1, 0, [7_u32, 12_u32, 17_u32, 22_u32]);
    run_round!(1, c ^ (d & (b ^ c)), 5, 1, [5_u32, 9_u32, 14_u32, 20_u32]);
    run_round!(2, b ^ c ^ d, 3, 5, [4_u32, 11_u32, 16_u32, 23_u32]);
    run_round!(3, c ^ (b | !d), 7, 0, [6_u32, 10_u32, 15_u32, 21_u32]);
    let mut digests = [[0; LANE_COUNT]; 8];
    for (index, word) in [a, b, c, d].into_iter().enumerate() {
        digests[index] = (word + initial_state[index]).to_array();
    }
    digests
}

#[inline(always)]
fn rotate_right(word: u32x4, bits: u32) -> u32x4 {
    word >> bits | word << (32 - bits)
}

#[inline]
fn run_sha256_rounds(schedule: &mut [u32x4; 64]) -> [u32x4; 8] {
    for index in 16..64 {
        let (early, late) = (schedule[index - 15], schedule[index - 2]);
        schedule[index] = schedule[index - 16]
            + (rotate_right(early, 7) ^ rotate_right(early, 18) ^ (early >> 3_u32))
            + schedule[index - 7]
            + (rotate_right(late, 17) ^ rotate_right(late, 19) ^ (late >> 10_u32));
    }
    let initial_state = SHA256_INITIAL_STATE.map(u32x4::splat);
    let mut state = initial_state;
    for (word, constant) in schedule.iter().zip(SHA256_CONSTANTS) {
        let [a, b, c, d, e, f, g, h] = state;
        let choice_sum = h
            + *word
            + u32x4::splat(constant)
            + (g ^ (e & (f ^ g)))
            + (rotate_right(e, 6) ^ rotate_right(e, 11) ^ rotate_right(e, 25));
        let majority_sum = (rotate_right(a, 2) ^ rotate_right(a, 13) ^ rotate_right(a, 22))
            + (b ^ ((a ^ b) & (b ^ c)));
        state = [choice_sum + majority_sum, a, b, c, d + choice_sum, e, f, g];
    }
    std::array::from_fn(|index| state[index] + initial_state[index])
}

/// Four lanes at a time, because the state of eight does not fit in the registers.
#[inline]
fn compress_sha256(blocks: LaneWords<16>, bit_lengths: [u32; LANE_COUNT]) -> LaneWords<8> {
    let mut digests = [[0; LANE_COUNT]; 8];
    let mut schedule = [u32x4::splat(0); 64];
    for half in 0..2 {
        for (word, lanes) in schedule.iter_mut().zip(&blocks) {
            *word = u32x4::from_array(lanes.as_chunks::<4>().0[half].map(u32::swap_bytes));
        }
        schedule[15] = u32x4::from_array(bit_lengths.as_chunks::<4>().0[half]);
        for (lanes, word) in digests.iter_mut().zip(run_sha256_rounds(&mut schedule)) {
            lanes.as_chunks_mut::<4>().0[half] = word.to_array().map(u32::swap_bytes);
        }
    }
    digests
}

/// Returns the eight lowercase hexadecimal digits of the little-endian bytes of `word`.
#[inline]
fn encode_hex_word(word: u32) -> [u8; 8] {
    const ONES: u64 = 0x0101_0101_0101_0101;
    let halves = (u64::from(word) | u64::from(word) << 16) & 0x0000_ffff_0000_ffff;
    let bytes = (halves | halves << 8) & 0x00ff_00ff_00ff_00ff;
    let nibbles = (bytes >> 4 | bytes << 8) & (15 * ONES);
    let letter_flags = (nibbles + 6 * ONES) >> 4 & ONES;
    (nibbles + u64::from(b'0') * ONES + letter_flags * u64::from(b'a' - b'9' - 1)).to_le_bytes()
}

impl DigestAlgorithm {
    pub fn get_digit_count(self) -> usize {
        match self {
            Self::Md5 => 32,
            Self::Sha256 => 64,
        }
    }

    /// Returns the digest as little-endian words, padded with zeros.
    fn compute_digest_words(self, text: &[u8]) -> [u32; 8] {
        let mut digest = [0; MAX_DIGEST_BYTES];
        match self {
            Self::Md5 => digest[..16].copy_from_slice(&md5::Md5::digest(text)),
            Self::Sha256 => digest.copy_from_slice(&sha2::Sha256::digest(text)),
        }
        std::array::from_fn(|index| u32::from_le_bytes(digest.as_chunks().0[index]))
    }

    /// Returns the digest of `text` in hexadecimal.
    pub fn hash_string(self, text: &str) -> String {
        let digits = self
            .compute_digest_words(text.as_bytes())
            .map(encode_hex_word);
        String::from_utf8_lossy(&digits.as_flattened()[..self.get_digit_count()]).into_owned()
    }

    #[inline]
    fn hash_lanes(self, texts: &[&[u8]]) -> LaneWords<8> {
        let bit_lengths = std::array::from_fn(|lane| {
            texts
                .get(lane)
                .map_or(0, |text| (text.len() as u32).wrapping_mul(8))
        });
        let mut digests = match self {
            Self::Md5 => compress_md5(load_blocks(texts), bit_lengths),
            Self::Sha256 => compress_sha256(load_blocks(texts), bit_lengths),
        };
        for (lane, text) in texts.iter().enumerate() {
            if text.len() > MAX_SINGLE_BLOCK_BYTES {
                for (lanes, word) in digests.iter_mut().zip(self.compute_digest_words(text)) {
                    lanes[lane] = word;
                }
            }
        }
        digests
    }

    /// Returns the first `digit_count` hexadecimal digits of the digest of each of `texts`.
    #[inline(never)]
    pub fn hash_strings(self, texts: &StringPool, digit_count: usize) -> StringPool {
        let digit_count = digit_count.min(self.get_digit_count());
        let value_count = texts.get_code_count() - 1;
        // Each word is written whole, and its excess digits are overwritten by the next string.
        let mut digits = vec![0; value_count * digit_count + 8];
        for start in (0..value_count).step_by(LANE_COUNT) {
            let lane_count = LANE_COUNT.min(value_count - start);
            let lane_texts: [&[u8]; LANE_COUNT] = std::array::from_fn(|lane| {
                texts.get_bytes((start + lane.min(lane_count - 1) + 1) as u32)
            });
            let digests = self.hash_lanes(&lane_texts);
            for lane in 0..lane_count {
                let outputs = digits[(start + lane) * digit_count..].as_chunks_mut().0;
                for (output, lanes) in outputs.iter_mut().zip(&digests[..digit_count.div_ceil(8)]) {
                    *output = encode_hex_word(lanes[lane]);
                }
            }
        }
        StringPool::from_fixed_width(digits, digit_count, value_count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;

    #[test]
    fn digests_match_the_standards_examples() {
        assert_eq!(
            DigestAlgorithm::Md5.hash_string("abc"),
            "900150983cd24fb0d6963f7d28e17f72"
        );
        assert_eq!(
            DigestAlgorithm::Sha256.hash_string("abc"),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
        );
    }

    proptest! {
        #![proptest_config(crate::create_proptest_config())]

        #[test]
        fn lanes_match_the_libraries(values in vec("[a-z0-9é가]{0,62}", 0..20), digit_count in 1..70_usize) {
            let mut texts = StringPool::default();
            values.iter().for_each(|value| _ = texts.push(value));
            for algorithm in [DigestAlgorithm::Md5, DigestAlgorithm::Sha256] {
                let expected: Vec<String> = values
                    .iter()
                    .map(|value| algorithm.hash_string(value).chars().take(digit_count).collect())
                    .collect();
                let digests = algorithm.hash_strings(&texts, digit_count);
                prop_assert_eq!(digests.iter_values().collect::<Vec<_>>(), expected);
            }
        }
    }
}
