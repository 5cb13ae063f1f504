//! The sizes of an entity's items under a declared `size`.

use super::Random;
use super::size::ITEM_LIMIT;
use keyheat_scenario::{ItemSize, limits};
use keyheat_units::Bytes;

/// The 99th percentile of the standard normal distribution.
const NORMAL_P99: f64 = 2.326_347_874_040_841;
/// A size is assumed to occur if at least one item in this many has it. A log-normal distribution
/// has no maximum, but two percentiles do not determine the extreme tail.
const MAX_EXTRAPOLATED_ITEMS: f64 = 100_000.0;
/// Above this many units, the sum over them is replaced by the mean size plus half a unit.
const MAX_SUMMED_UNITS: f64 = 1000.0;

fn compute_normal_cdf(deviation: f64) -> f64 {
    libm::erfc(-deviation / std::f64::consts::SQRT_2) / 2.0
}

/// Abramowitz and Stegun 26.2.23, which is within 0.00045.
fn compute_normal_quantile(quantile: f64) -> f64 {
    let root = libm::sqrt(-2.0 * libm::log(quantile.min(1.0 - quantile)));
    let correction = (2.515_517 + root * (0.802_853 + root * 0.010_328))
        / (1.0 + root * (1.432_788 + root * (0.189_269 + root * 0.001_308)));
    (root - correction).copysign(quantile - 0.5)
}

fn compute_sigma(p50: Bytes, p99: Bytes) -> f64 {
    libm::log(p99 / p50) / NORMAL_P99
}

#[derive(Clone, Copy, Debug)]
pub struct SizeDistribution(pub ItemSize);

impl SizeDistribution {
    /// Returns the fraction of the items whose size is at most `limit`.
    pub(crate) fn get_fraction_within(self, limit: Bytes) -> f64 {
        match self.0 {
            ItemSize::Fixed(bytes) => f64::from(bytes <= limit),
            ItemSize::Uniform { min, max } => ((limit - min) / (max - min)).clamp(0.0, 1.0),
            ItemSize::LogNormal { p50, p99 } => {
                compute_normal_cdf(libm::log(limit / p50) / compute_sigma(p50, p99))
            }
        }
    }

    pub(crate) fn get_quantile(self, quantile: f64) -> Bytes {
        match self.0 {
            ItemSize::Fixed(bytes) => bytes,
            ItemSize::Uniform { min, max } => min + (max - min) * quantile,
            ItemSize::LogNormal { p50, p99 } => {
                p50 * libm::exp(compute_sigma(p50, p99) * compute_normal_quantile(quantile))
            }
        }
    }

    /// Returns the mean size of the items whose size is at most `limit`.
    pub(crate) fn compute_mean_size(self, limit: Bytes) -> Bytes {
        match self.0 {
            ItemSize::Fixed(bytes) => bytes,
            ItemSize::Uniform { min, max } => (min + max.min(limit).max(min)) / 2.0,
            ItemSize::LogNormal { p50, p99 } => {
                let sigma = compute_sigma(p50, p99);
                let deviation = libm::log(limit.min(Bytes(limits::OBJECT_BYTES)) / p50) / sigma;
                p50 * libm::exp(sigma * sigma / 2.0) * compute_normal_cdf(deviation - sigma)
                    / compute_normal_cdf(deviation).max(f64::MIN_POSITIVE)
            }
        }
    }

    /// Returns the mean number of `unit`s of the items whose size is at most `limit`, each rounded
    /// up.
    pub(crate) fn compute_mean_units(self, unit: Bytes, limit: Bytes) -> f64 {
        let stored_fraction = self.get_fraction_within(limit).max(f64::MIN_POSITIVE);
        let max_units = (limit.min(self.get_quantile(1.0 - 1e-12)) / unit).ceil();
        if max_units > MAX_SUMMED_UNITS {
            return (self.compute_mean_size(limit) / unit + 0.5).max(1.0);
        }
        let get_larger_fraction = |units: u32| {
            1.0 - (self.get_fraction_within(unit * f64::from(units)) / stored_fraction).min(1.0)
        };
        1.0 + (1..max_units as u32).map(get_larger_fraction).sum::<f64>()
    }

    /// Returns the sizes in bytes of `row_count` rows that represent `item_count` items, in an order
    /// seeded by `name`. If any of those items is over DynamoDB's limit, so is one row.
    pub(super) fn draw_row_sizes(self, row_count: usize, item_count: f64, name: &str) -> Vec<f64> {
        let get_bytes = |quantile: f64| {
            self.get_quantile(quantile)
                .0
                .round()
                .clamp(1.0, limits::OBJECT_BYTES)
        };
        let mut sizes: Vec<f64> = (0..row_count)
            .map(|row| get_bytes((row as f64 + 0.5) / row_count as f64))
            .collect();
        let largest = get_bytes(match self.0 {
            ItemSize::LogNormal { .. } => {
                1.0 - 0.5 / item_count.clamp(50.0, MAX_EXTRAPOLATED_ITEMS)
            }
            ItemSize::Fixed(_) | ItemSize::Uniform { .. } => 1.0,
        });
        if let Some(last) = sizes
            .last_mut()
            .filter(|last| **last <= ITEM_LIMIT && largest > ITEM_LIMIT)
        {
            *last = largest;
        }
        Random::from_name(&format!("{name} size")).shuffle_slice(&mut sizes);
        sizes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uniform_units_are_rounded_for_each_item() {
        // A quarter of the items take 1 WCU, half take 2 and a quarter take 3.
        let sizes = SizeDistribution(ItemSize::Uniform {
            min: Bytes(512.0),
            max: Bytes(2560.0),
        });
        assert_eq!(
            sizes.compute_mean_units(Bytes(1024.0), Bytes(ITEM_LIMIT)),
            2.0
        );
    }

    #[test]
    fn log_normal_quantiles_match_the_declared_ones() {
        let sizes = SizeDistribution(ItemSize::LogNormal {
            p50: Bytes(1000.0),
            p99: Bytes(10_000.0),
        });
        assert!((sizes.get_quantile(0.5).0 - 1000.0).abs() < 1.0);
        assert!((sizes.get_quantile(0.99).0 - 10_000.0).abs() < 10.0);
        assert!((sizes.get_fraction_within(Bytes(10_000.0)) - 0.99).abs() < 1e-9);
    }
}
