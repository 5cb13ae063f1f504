//! Text functions over a whole `StringPool` of ASCII strings, where a character is a byte.

use super::StringPool;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AsciiFunction {
    First(usize),
    Last(usize),
    Reverse,
    Lower,
    Upper,
}

#[inline(always)]
fn map_strings(texts: &StringPool, write_result: impl Fn(&[u8], &mut Vec<u8>)) -> StringPool {
    let mut bytes = Vec::with_capacity(texts.get_total_bytes());
    let mut offsets = Vec::with_capacity(texts.get_code_count() + 1);
    offsets.extend([0, 0]);
    for text in texts.iter_bytes() {
        write_result(text, &mut bytes);
        offsets.push(bytes.len() as u32);
    }
    StringPool::from_parts(bytes, offsets)
}

impl AsciiFunction {
    /// Returns `None` unless all of `texts` are ASCII.
    #[inline(never)]
    pub fn apply_to_strings(self, texts: &StringPool) -> Option<StringPool> {
        // Iterators, because a short `copy_from_slice` is a slow call in WebAssembly.
        texts.is_ascii().then(|| match self {
            Self::First(count) => map_strings(texts, |text, output| {
                text.iter().take(count).for_each(|byte| output.push(*byte))
            }),
            Self::Last(count) => map_strings(texts, |text, output| {
                text[text.len().saturating_sub(count)..]
                    .iter()
                    .for_each(|byte| output.push(*byte))
            }),
            Self::Reverse => map_strings(texts, |text, output| output.extend(text.iter().rev())),
            Self::Lower => map_strings(texts, |text, output| {
                output.extend(text.iter().map(u8::to_ascii_lowercase))
            }),
            Self::Upper => map_strings(texts, |text, output| {
                output.extend(text.iter().map(u8::to_ascii_uppercase))
            }),
        })
    }
}
