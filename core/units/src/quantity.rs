//! Quantities with a unit. Each operator is exactly one `f64` operation, so a typed formula is
//! bit-identical to the untyped one.

use serde::{Deserialize, Serialize};
use std::cmp::Ordering;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Sub, SubAssign};

/// A number with a unit, or a dimensionless `f64`.
pub trait Quantity: Copy + Into<f64> {
    fn from_f64(value: f64) -> Self;
}

impl Quantity for f64 {
    #[inline]
    fn from_f64(value: f64) -> Self {
        value
    }
}

macro_rules! define_quantities {
    ($($(#[$attribute:meta])* $name:ident;)*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub f64);

        impl $name {
            pub const ZERO: Self = Self(0.0);
            pub const INFINITY: Self = Self(f64::INFINITY);

            #[inline]
            pub fn min(self, other: Self) -> Self {
                Self(self.0.min(other.0))
            }

            #[inline]
            pub fn max(self, other: Self) -> Self {
                Self(self.0.max(other.0))
            }

            #[inline]
            pub fn total_cmp(&self, other: &Self) -> Ordering {
                self.0.total_cmp(&other.0)
            }

            #[inline]
            pub fn is_finite(self) -> bool {
                self.0.is_finite()
            }
        }

        impl From<$name> for f64 {
            #[inline]
            fn from(quantity: $name) -> f64 {
                quantity.0
            }
        }

        impl Quantity for $name {
            #[inline]
            fn from_f64(value: f64) -> Self {
                Self(value)
            }
        }

        impl Add for $name {
            type Output = Self;

            #[inline]
            fn add(self, other: Self) -> Self {
                Self(self.0 + other.0)
            }
        }

        impl Sub for $name {
            type Output = Self;

            #[inline]
            fn sub(self, other: Self) -> Self {
                Self(self.0 - other.0)
            }
        }

        impl AddAssign for $name {
            #[inline]
            fn add_assign(&mut self, other: Self) {
                self.0 += other.0;
            }
        }

        impl SubAssign for $name {
            #[inline]
            fn sub_assign(&mut self, other: Self) {
                self.0 -= other.0;
            }
        }

        impl Mul<f64> for $name {
            type Output = Self;

            #[inline]
            fn mul(self, factor: f64) -> Self {
                Self(self.0 * factor)
            }
        }

        impl Mul<$name> for f64 {
            type Output = $name;

            #[inline]
            fn mul(self, quantity: $name) -> $name {
                $name(self * quantity.0)
            }
        }

        impl Div<f64> for $name {
            type Output = Self;

            #[inline]
            fn div(self, divisor: f64) -> Self {
                Self(self.0 / divisor)
            }
        }

        /// The ratio of two quantities with the same unit.
        impl Div for $name {
            type Output = f64;

            #[inline]
            fn div(self, other: Self) -> f64 {
                self.0 / other.0
            }
        }

        impl Sum for $name {
            fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
                Self(terms.map(|term| term.0).sum())
            }
        }

        impl<'a> Sum<&'a Self> for $name {
            fn sum<I: Iterator<Item = &'a Self>>(terms: I) -> Self {
                terms.copied().sum()
            }
        }
    )*};
}

define_quantities! {
    /// A duration, or a time since the start of the run.
    Seconds;
    Bytes;
    /// US dollars.
    Dollars;
    /// A proportion or probability, from 0 to 1.
    Fraction;
    /// The rate of an access pattern.
    OpsPerSecond;
    /// Read or write capacity units for DynamoDB; requests for S3.
    Units;
    /// A load or a throughput limit.
    UnitsPerSecond;
    /// A number of items or objects. An estimate or a mean can be fractional.
    ItemCount;
    /// A mean number of requests or key lookups.
    RequestCount;
    /// An estimated number of Athena partitions.
    PartitionCount;
    /// A multiplier of every access pattern's rate.
    RateFactor;
}

impl Seconds {
    pub const MINUTE: Self = Self(60.0);
}

/// Defines `$left * $right = $product`, in both operand orders.
macro_rules! define_products {
    ($($left:ident * $right:ident = $product:ident;)*) => {$(
        impl Mul<$right> for $left {
            type Output = $product;

            #[inline]
            fn mul(self, other: $right) -> $product {
                $product(self.0 * other.0)
            }
        }

        impl Mul<$left> for $right {
            type Output = $product;

            #[inline]
            fn mul(self, other: $left) -> $product {
                $product(self.0 * other.0)
            }
        }
    )*};
}

define_products! {
    OpsPerSecond * Units = UnitsPerSecond;
    UnitsPerSecond * Seconds = Units;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_preserve_or_derive_unit() {
        let load = OpsPerSecond(500.0) * Units(3.0);
        assert_eq!(load, UnitsPerSecond(1500.0));
        assert_eq!(load / UnitsPerSecond(1000.0), 1.5);
        assert_eq!(load * (Seconds(90.0) - Seconds(30.0)), Units(90_000.0));
        assert_eq!(2.0 * Bytes(512.0) / 4.0, Bytes(256.0));
    }

    #[test]
    fn sum_is_bit_identical_to_f64_sum() {
        for terms in [&[][..], &[0.1, 0.2, 0.3], &[1e16, 1.0, -1e16]] {
            let actual: Dollars = terms.iter().copied().map(Dollars).sum();
            assert_eq!(actual.0.to_bits(), terms.iter().sum::<f64>().to_bits());
        }
    }

    #[test]
    fn quantity_serializes_as_number() {
        assert_eq!(serde_json::to_string(&Seconds(1.5)).unwrap(), "1.5");
        assert_eq!(serde_json::from_str("0.25").ok(), Some(Fraction(0.25)));
    }
}
