//! Decodes dictionary-encoded columns, such as those of Parquet.

use super::StringPool;

/// Marks an entry of a cache that has not been computed.
const UNKNOWN: u32 = u32::MAX;

/// Consecutive cells of one column.
#[derive(Default)]
pub struct CodedCells {
    /// May have duplicates and unused values. An empty string is a missing value.
    pub values: StringPool,
    /// For each row, a code in `values`.
    pub codes: Vec<u32>,
    /// The number of leading codes whose values are the same as in the column's previous batch.
    pub unchanged_code_count: usize,
}

impl CodedCells {
    /// Appends one result for each row to `results`. `compute` appends one result for each text
    /// that it is given: the values that are not in `cache`, in order of first appearance.
    #[inline(never)]
    pub fn map_values(
        &self,
        cache: &mut Vec<u32>,
        results: &mut Vec<u32>,
        compute: &mut dyn FnMut(&[&str], &mut Vec<u32>),
    ) {
        cache.truncate(self.unchanged_code_count);
        cache.resize(self.values.get_code_count(), UNKNOWN);
        let mut new_codes = Vec::new();
        for code in &self.codes {
            if cache[*code as usize] == UNKNOWN {
                cache[*code as usize] = 0;
                new_codes.push(*code);
            }
        }
        let texts: Vec<&str> = new_codes
            .iter()
            .map(|code| self.values.get(*code))
            .collect();
        let mut new_results = Vec::with_capacity(texts.len());
        compute(&texts, &mut new_results);
        for (code, result) in new_codes.iter().zip(new_results) {
            cache[*code as usize] = result;
        }
        results.extend(self.codes.iter().map(|code| cache[*code as usize]));
    }

    /// Appends `count` cells from `bytes`, in which each is a 4-byte length and that many bytes, and
    /// returns the number of bytes read. `push_value` adds a value to `values`, unless `is_text` and
    /// the cells are UTF-8.
    #[inline(never)]
    pub fn push_byte_arrays(
        &mut self,
        bytes: &[u8],
        count: usize,
        is_text: bool,
        push_value: &dyn Fn(&[u8], &mut StringPool) -> u32,
    ) -> Option<usize> {
        let mut ranges = Vec::with_capacity(count.min(bytes.len() / 4));
        let mut end = 0;
        for _ in 0..count {
            let (length, rest) = bytes[end..].split_first_chunk()?;
            let length = rest.get(..u32::from_le_bytes(*length) as usize)?.len();
            end += 4 + length;
            ranges.push(end - length..end);
        }
        // The lengths of short values are ASCII, so one validation usually covers all of them.
        let text = str::from_utf8(&bytes[..end]).ok().filter(|_| is_text);
        self.codes.extend(ranges.into_iter().map(|range| {
            match text.and_then(|text| text.get(range.clone())) {
                Some(value) => self.values.push(value),
                None => push_value(&bytes[range], &mut self.values),
            }
        }));
        Some(end)
    }

    /// Returns the total length of the rows' values.
    #[inline(never)]
    pub fn compute_text_bytes(&self) -> u64 {
        let get_length = |code: &u32| self.values.get_buffer_suffix(*code).1 as u64;
        self.codes.iter().map(get_length).sum()
    }

    /// Adds the length of each row's value and `name_bytes` to `sizes`, unless the value is missing.
    #[inline(never)]
    pub fn add_text_sizes(&self, name_bytes: u32, sizes: &mut [u32]) {
        for (size, code) in sizes.iter_mut().zip(&self.codes) {
            let length = self.values.get_buffer_suffix(*code).1 as u32;
            *size = size.saturating_add(if length > 0 { length + name_bytes } else { 0 });
        }
    }
}

/// Decodes Parquet's hybrid of run-length encoding and bit packing.
///
/// Format: <https://parquet.apache.org/docs/file-format/data-pages/encodings/>
#[derive(Default)]
pub struct HybridDecoder {
    bit_width: usize,
    /// The byte offset of the next run's header.
    next_run_offset: usize,
    /// The number of unread values in the current run.
    remaining_count: usize,
    /// The value of a repeated run, or `None` for a bit-packed run.
    repeated_value: Option<u32>,
    /// The position of the next value of a bit-packed run.
    bit_offset: u64,
}

/// Returns the `bit_width` bits of `bytes` at `bit_offset`. Bits past the end are zero.
#[inline(always)]
fn extract_bits(bytes: &[u8], bit_offset: u64, bit_width: usize) -> u32 {
    let rest = bytes.get((bit_offset / 8) as usize..).unwrap_or_default();
    let word = match rest.first_chunk() {
        Some(chunk) => u64::from_le_bytes(*chunk),
        None => rest
            .iter()
            .rfold(0, |word, byte| word << 8 | u64::from(*byte)),
    };
    ((word >> (bit_offset % 8)) & ((1 << bit_width) - 1)) as u32
}

impl HybridDecoder {
    /// Returns `None` if `bit_width` exceeds 32.
    pub fn new(bit_width: u8) -> Option<Self> {
        (bit_width <= 32).then(|| Self {
            bit_width: bit_width.into(),
            ..Self::default()
        })
    }

    fn start_run(&mut self, bytes: &[u8]) -> Option<()> {
        let rest = bytes.get(self.next_run_offset..)?;
        let header_bytes = rest.iter().take(5).position(|byte| *byte < 0x80)? + 1;
        let header = rest[..header_bytes]
            .iter()
            .rfold(0, |header, byte| header << 7 | u64::from(byte & 0x7f));
        let start = self.next_run_offset + header_bytes;
        let available_bytes = (bytes.len() - start) as u64;
        let bit_width = self.bit_width as u64;
        self.bit_offset = start as u64 * 8;
        let (value_count, run_bytes) = if header & 1 == 0 {
            self.repeated_value = Some(extract_bits(bytes, self.bit_offset, self.bit_width));
            let value_bytes = Some(bit_width.div_ceil(8));
            (
                header / 2,
                value_bytes.filter(|length| *length <= available_bytes)?,
            )
        } else {
            self.repeated_value = None;
            // Some writers omit the padding of the last group of eight values.
            let run_bytes = (header / 2 * bit_width).min(available_bytes);
            let value_count = (run_bytes * 8).checked_div(bit_width);
            (value_count.unwrap_or(header / 2 * 8), run_bytes)
        };
        self.remaining_count = usize::try_from(value_count).ok()?;
        self.next_run_offset = start + run_bytes as usize;
        Some(())
    }

    /// Appends the next `count` values of `bytes` to `values`. Returns `None` if there are fewer.
    #[inline(never)]
    pub fn read_values(
        &mut self,
        bytes: &[u8],
        mut count: usize,
        values: &mut Vec<u32>,
    ) -> Option<()> {
        while count > 0 {
            if self.remaining_count == 0 {
                self.start_run(bytes)?;
            }
            let run_count = count.min(self.remaining_count);
            let (bit_offset, bit_width) = (self.bit_offset, self.bit_width);
            match self.repeated_value {
                Some(value) => values.resize(values.len() + run_count, value),
                None => values.extend((0..run_count as u64).map(|index| {
                    extract_bits(bytes, bit_offset + index * bit_width as u64, bit_width)
                })),
            }
            self.bit_offset += run_count as u64 * bit_width as u64;
            self.remaining_count -= run_count;
            count -= run_count;
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hybrid_decoder_resumes_inside_a_run() {
        // The specification's example of 0 to 7 in three bits, then a run of four times 5.
        let bytes = [0b11, 0b1000_1000, 0b1100_0110, 0b1111_1010, 4 << 1, 5];
        let mut decoder = HybridDecoder::new(3).unwrap();
        let mut values = Vec::new();
        for count in [3, 7, 2] {
            decoder.read_values(&bytes, count, &mut values).unwrap();
        }
        assert_eq!(values, [0, 1, 2, 3, 4, 5, 6, 7, 5, 5, 5, 5]);
        assert_eq!(decoder.read_values(&bytes, 1, &mut values), None);
    }
}
