//! The additive cost of a part of a design, and the objectives that reduce it to one number.

use crate::SearchObjective;
use keyheat_engine::units::Dollars;
use std::ops::{Add, Sub};

/// The `violations` of a read that scans although a key could serve it.
pub const SCAN_VIOLATIONS: f64 = 1000.0;
/// The `violations` of a Query that discards most of several pages, or of a low-cardinality key.
pub const WASTE_VIOLATIONS: f64 = 100.0;
/// The `violations` of a table key that two items share.
pub const OVERWRITE_VIOLATIONS: f64 = 100_000.0;
/// The fraction of the bill that an index must save to be part of the cheapest design.
const MIN_INDEX_SAVING: f64 = 0.005;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Price {
    /// The severity of the broken constraints. A hot key counts its load divided by the partition
    /// limit.
    pub violations: f64,
    /// The monthly cost.
    pub dollars: Dollars,
    /// The contribution to the mean number of requests per operation.
    pub requests: f64,
}

impl Price {
    /// Whether the planner prefers a read at this price to one at `other`: it minimizes RCU.
    pub fn is_preferred_to(self, other: Self) -> bool {
        (self.violations, self.dollars, self.requests)
            < (other.violations, other.dollars, other.requests)
    }
}

impl Add for Price {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            violations: self.violations + other.violations,
            dollars: self.dollars + other.dollars,
            requests: self.requests + other.requests,
        }
    }
}

impl Sub for Price {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            violations: self.violations - other.violations,
            dollars: self.dollars - other.dollars,
            requests: self.requests - other.requests,
        }
    }
}

/// The coefficients of a linear objective. The minor terms break ties.
#[derive(Clone, Copy, Debug)]
pub struct Weights {
    per_dollar: f64,
    per_request: f64,
    pub per_index: f64,
}

impl Weights {
    const PER_VIOLATION: f64 = 1e6;

    /// `bill` is the approximate monthly cost of a good design.
    pub fn new(objective: SearchObjective, bill: Dollars) -> Self {
        let (per_bill, per_request, per_index) = match objective {
            SearchObjective::Cheapest => (1.0, 0.002, MIN_INDEX_SAVING),
            SearchObjective::FewestRequests => (0.02, 1.0, 0.0004),
            SearchObjective::Simplest => (1.0, 0.002, 1000.0),
        };
        Self {
            per_dollar: per_bill / bill.0.max(1.0),
            per_request,
            per_index,
        }
    }

    /// Returns the value of the objective. Lower is better.
    pub fn score_price(self, price: Price) -> f64 {
        price.violations * Self::PER_VIOLATION
            + price.dollars.0 * self.per_dollar
            + price.requests * self.per_request
    }
}
