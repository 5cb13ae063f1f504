//! Generates unique ids in standard formats.

use super::{FieldValue, Random};
use keyheat_scenario::IdFormat;

const CROCKFORD: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const BASE62: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const KSUID_EPOCH_S: i64 = 1_400_000_000;
const SNOWFLAKE_EPOCH_MS: i64 = 1_288_834_974_657;

fn format_uuid(bits: u128, version: u128) -> String {
    let bits = bits & !(0xf << 76) & !(0b11 << 62) | version << 76 | 0b10 << 62;
    let mut text = String::with_capacity(36);
    for digit in (0..32).rev() {
        text.push(char::from(
            b"0123456789abcdef"[(bits >> (4 * digit)) as usize & 15],
        ));
        if matches!(digit, 24 | 20 | 16 | 12) {
            text.push('-');
        }
    }
    text
}

fn format_ksuid(ms: i64, payload: u128) -> String {
    let seconds = (ms / 1000 - KSUID_EPOCH_S).max(0) as u32;
    let mut words = [
        seconds,
        (payload >> 96) as u32,
        (payload >> 64) as u32,
        (payload >> 32) as u32,
        payload as u32,
    ];
    let mut digits = [0; 27];
    for digit in digits.iter_mut().rev() {
        let remainder = words.iter_mut().fold(0, |carry: u64, word| {
            let dividend = carry << 32 | u64::from(*word);
            *word = (dividend / 62) as u32;
            dividend % 62
        });
        *digit = BASE62[remainder as usize];
    }
    digits.iter().copied().map(char::from).collect()
}

pub fn generate_id(id_format: IdFormat, ms: i64, random: &mut Random) -> FieldValue<'static> {
    build_id(
        id_format,
        ms,
        u128::from(random.next_u64()) << 64 | u128::from(random.next_u64()),
    )
}

/// Builds an id in `id_format` from the timestamp `ms` and `random_bits`.
pub(crate) fn build_id(id_format: IdFormat, ms: i64, random_bits: u128) -> FieldValue<'static> {
    let timestamped_bits = (ms.max(0) as u128) << 80 | random_bits >> 48;
    FieldValue::from_string(match id_format {
        IdFormat::Uuid4 => format_uuid(random_bits, 4),
        IdFormat::Uuid7 => format_uuid(timestamped_bits, 7),
        IdFormat::Ulid => (0..26)
            .rev()
            .map(|digit| char::from(CROCKFORD[(timestamped_bits >> (5 * digit)) as usize & 31]))
            .collect(),
        IdFormat::Random64 => return FieldValue::Int((random_bits >> 65) as i64),
        IdFormat::Ksuid => format_ksuid(ms, random_bits),
        IdFormat::Snowflake => {
            return FieldValue::Int(
                (ms - SNOWFLAKE_EPOCH_MS).max(0) << 22 | (random_bits >> 106) as i64,
            );
        }
    })
}

/// Returns the time-ordered id format that `text` matches, if any.
pub fn detect_time_ordered_format(text: &str) -> Option<IdFormat> {
    let is_uuid = text.len() == 36
        && text
            .bytes()
            .all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    if is_uuid && text.starts_with("01") && &text[13..15] == "-7" {
        return Some(IdFormat::Uuid7);
    }
    (text.len() == 26
        && text.starts_with("01")
        && text.bytes().all(|byte| CROCKFORD.contains(&byte)))
    .then_some(IdFormat::Ulid)
}
