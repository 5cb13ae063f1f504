//! The retry behaviour of the AWS SDKs after a throttling error. Source: botocore 1.45,
//! `retries/standard.py`, `retries/quota.py` and `data/_retry.json`, as of 2027-01-06.

use keyheat_units::Seconds;

/// The attempts of the standard mode, including the first.
pub const STANDARD_ATTEMPTS: u32 = 3;
pub const STANDARD_DYNAMODB_ATTEMPTS: u32 = 4;
/// Retry `i`, from 0, waits a random fraction of `min(BASE_DELAY × 2^i, MAX_DELAY)`.
pub const BASE_DELAY: Seconds = Seconds(1.0);
pub const MAX_DELAY: Seconds = Seconds(20.0);

/// The size of each client's retry quota in the standard mode.
pub const QUOTA_TOKENS: f64 = 500.0;
/// The tokens that a retry takes. They are returned if that retry succeeds.
pub const RETRY_TOKENS: f64 = 5.0;
/// The tokens returned by a first attempt that succeeds.
pub const SUCCESS_TOKENS: f64 = 1.0;

/// The legacy mode has no quota and no maximum delay.
pub const LEGACY_ATTEMPTS: u32 = 5;
pub const LEGACY_DYNAMODB_ATTEMPTS: u32 = 10;
/// DynamoDB's legacy delays have no jitter.
pub const LEGACY_DYNAMODB_BASE_DELAY: Seconds = Seconds(0.05);
