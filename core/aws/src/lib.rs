//! AWS quotas and prices, each with its source and date. Parameters that AWS does not publish are
//! the scenario's `Assumptions`.

pub mod athena;
pub mod dynamodb;
mod prices;
pub mod s3;
pub mod sdk;

pub use prices::{HOURS_PER_MONTH, PRICES_AS_OF, PriceKey, Region};

const KB: f64 = 1024.0;
const MB: f64 = KB * KB;
const GB: f64 = MB * KB;
const TB: f64 = GB * KB;
const DAY: f64 = 86_400.0;
