//! Formats many timestamps as fixed-width ISO 8601.

use super::StringPool;
use foldhash::{HashMap, HashMapExt};

const DAY_MS: i64 = 86_400_000;
/// The length of `2026-01-26T23:45:10.120Z`.
const ISO_BYTES: usize = 24;

/// Overwrites the digits of `time_of_day`, which has the form `23:45:10.120Z`.
#[inline]
pub fn write_time_of_day(time_of_day: &mut [u8; 13], ms_of_day: u32) {
    let parts = [
        (0, ms_of_day / 3_600_000),
        (3, ms_of_day / 60_000 % 60),
        (6, ms_of_day / 1000 % 60),
        (9, ms_of_day / 10 % 100),
    ];
    for (offset, part) in parts {
        time_of_day[offset] = b'0' + (part / 10) as u8;
        time_of_day[offset + 1] = b'0' + (part % 10) as u8;
    }
    time_of_day[11] = b'0' + (ms_of_day % 10) as u8;
}

/// Formats each of `times`, calling `format_timestamp` once per day. Returns `None` if a result
/// has another length, as for a year of more than four digits.
#[inline(never)]
pub fn format_iso_timestamps(
    times: &[i64],
    format_timestamp: fn(i64) -> String,
) -> Option<StringPool> {
    let mut text_by_day = HashMap::<i64, Option<[u8; ISO_BYTES]>>::new();
    let mut bytes = vec![0; times.len() * ISO_BYTES];
    let mut current_day: Option<(i64, [u8; ISO_BYTES])> = None;
    for (output, ms) in bytes.as_chunks_mut::<ISO_BYTES>().0.iter_mut().zip(times) {
        let (day_start, text) = match current_day {
            Some(day) if (ms.wrapping_sub(day.0) as u64) < DAY_MS as u64 => day,
            _ => {
                let day_start = ms.checked_sub(ms.rem_euclid(DAY_MS))?;
                let format_day = || format_timestamp(*ms).as_bytes().try_into().ok();
                *current_day.insert((
                    day_start,
                    (*text_by_day.entry(day_start).or_insert_with(format_day))?,
                ))
            }
        };
        *output = text;
        write_time_of_day(output.last_chunk_mut()?, (ms - day_start) as u32);
    }
    Some(StringPool::from_fixed_width(bytes, ISO_BYTES, times.len()))
}

#[inline(never)]
pub fn is_strictly_ascending(times: &[i64]) -> bool {
    times.is_sorted_by(|earlier, later| earlier < later)
}
