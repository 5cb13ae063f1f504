/// The SplitMix64 finalizer: a fast, well-mixed bijection, used for seeds, random draws and
/// placements.
pub fn mix_bits(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// The SplitMix64 generator, implemented locally so that a shared link generates the same sample in
/// every release.
#[derive(Clone, Debug)]
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(mix_bits(seed))
    }

    /// Creates an independent stream seeded by `name`, so that adding a field does not change the
    /// other fields' values.
    pub fn from_name(name: &str) -> Self {
        Self(
            name.bytes()
                .fold(1, |seed, byte| mix_bits(seed ^ u64::from(byte))),
        )
    }

    pub fn next_u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        mix_bits(self.0)
    }

    /// Returns a uniform value in `[0, 1)`.
    pub fn next_f64(&mut self) -> f64 {
        (self.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    pub fn draw_bounded_integer(&mut self, bound: u64) -> u64 {
        ((u128::from(self.next_u64()) * u128::from(bound)) >> 64) as u64
    }

    /// Returns a uniform value in stratum `index` of `count` equal strata of `[0, 1)`. Unlike a
    /// fixed stride, this cannot alias with `mod`.
    pub(crate) fn draw_stratified_quantile(&mut self, index: usize, count: usize) -> f64 {
        ((index as f64 + self.next_f64()) / count as f64).min(1.0 - f64::EPSILON)
    }

    pub fn shuffle_slice<T>(&mut self, elements: &mut [T]) {
        for last in (1..elements.len()).rev() {
            elements.swap(last, self.draw_bounded_integer(last as u64 + 1) as usize);
        }
    }
}
