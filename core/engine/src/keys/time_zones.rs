//! Resolves time zone names. In the browser the host selects the resolver, so that a WebAssembly
//! module that selects another does not link the time zone database.

use jiff::fmt::temporal::DateTimeParser;
pub use jiff::tz::TimeZone;
use std::sync::OnceLock;

pub type TimeZoneResolver = fn(&str) -> Option<TimeZone>;

static RESOLVER: OnceLock<TimeZoneResolver> = OnceLock::new();

/// Resolves an IANA name in the bundled database, or an offset such as `-05:00`.
pub fn resolve_bundled_time_zone(name: &str) -> Option<TimeZone> {
    DateTimeParser::new().parse_time_zone(name).ok()
}

/// Only the first call has an effect.
pub fn set_time_zone_resolver(resolver: TimeZoneResolver) {
    RESOLVER.get_or_init(|| resolver);
}

pub(super) fn resolve_time_zone(name: &str) -> Option<TimeZone> {
    match RESOLVER.get() {
        Some(resolve) => resolve(name),
        None if cfg!(target_arch = "wasm32") => None,
        None => resolve_bundled_time_zone(name),
    }
}
