/// Short strings stored in one buffer and indexed by code. Code 0 is a missing value.
#[derive(Clone, Debug)]
pub struct StringPool {
    text: String,
    offsets: Vec<u32>,
}

impl Default for StringPool {
    fn default() -> Self {
        Self {
            text: String::new(),
            offsets: vec![0, 0],
        }
    }
}

impl StringPool {
    /// `bytes` must be ASCII. `offsets` has the start of each code, from 0, and then the end.
    pub(crate) fn from_parts(bytes: Vec<u8>, offsets: Vec<u32>) -> Self {
        let text = String::from_utf8(bytes).unwrap_or_default();
        Self { text, offsets }
    }

    /// Returns the first `count` strings of `width` ASCII characters in `bytes`.
    pub(crate) fn from_fixed_width(mut bytes: Vec<u8>, width: usize, count: usize) -> Self {
        bytes.truncate(count * width);
        let offsets = (0..count as u32 + 2).map(|code| code.saturating_sub(1) * width as u32);
        Self::from_parts(bytes, offsets.collect())
    }

    pub(crate) fn is_ascii(&self) -> bool {
        self.text.is_ascii()
    }

    /// Returns a copy with `suffix` appended to every string, including that of code 0. The buffer
    /// is padded for fixed-size chunk reads.
    pub fn with_suffix(&self, suffix: &str) -> Self {
        let mut suffixed = Self {
            text: String::new(),
            offsets: vec![0],
        };
        for code in 0..self.get_code_count() as u32 {
            suffixed.text.extend([self.get(code), suffix]);
            suffixed.offsets.push(suffixed.text.len() as u32);
        }
        suffixed.text += &" ".repeat(64);
        suffixed
    }

    #[inline]
    pub fn push(&mut self, text: &str) -> u32 {
        self.text.push_str(text);
        self.offsets.push(self.text.len() as u32);
        self.offsets.len() as u32 - 2
    }

    /// Removes the strings of codes `code_count` and above. Code 0 is always kept.
    pub fn truncate(&mut self, code_count: usize) {
        self.offsets.truncate(code_count.max(1) + 1);
        self.text
            .truncate(self.offsets[self.offsets.len() - 1] as usize);
    }

    /// Pushes each of `texts` and appends its code to `codes`. An empty string is encoded as 0.
    #[inline(never)]
    pub fn push_strings(&mut self, texts: &[&str], codes: &mut Vec<u32>) {
        codes.extend(
            texts
                .iter()
                .map(|text| if text.is_empty() { 0 } else { self.push(text) }),
        );
    }

    #[inline]
    pub fn get(&self, code: u32) -> &str {
        &self.text[self.offsets[code as usize] as usize..self.offsets[code as usize + 1] as usize]
    }

    /// Returns the bytes of string `code`. Unlike `get`, it skips the UTF-8 boundary check, which
    /// adds a second memory access in hot loops.
    #[inline]
    pub fn get_bytes(&self, code: u32) -> &[u8] {
        &self.text.as_bytes()
            [self.offsets[code as usize] as usize..self.offsets[code as usize + 1] as usize]
    }

    /// Returns the buffer from the start of string `code` to the end, and that string's length.
    #[inline]
    pub fn get_buffer_suffix(&self, code: u32) -> (&[u8], usize) {
        let start = self.offsets[code as usize] as usize;
        let end = self.offsets[code as usize + 1] as usize;
        (&self.text.as_bytes()[start..], end - start)
    }

    /// Returns the number of codes, including code 0.
    #[inline]
    pub fn get_code_count(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Iterates over the strings of codes 1 and above.
    pub fn iter_values(&self) -> impl Iterator<Item = &str> + Clone {
        (1..self.get_code_count() as u32).map(|code| self.get(code))
    }

    /// Like `iter_values`, without UTF-8 boundary checks.
    pub fn iter_bytes(&self) -> impl Iterator<Item = &[u8]> {
        self.offsets[1..]
            .windows(2)
            .map(|pair| &self.text.as_bytes()[pair[0] as usize..pair[1] as usize])
    }

    pub fn iter_lengths(&self) -> impl Iterator<Item = u32> {
        self.offsets[2..]
            .iter()
            .zip(&self.offsets[1..])
            .map(|(end, start)| end - start)
    }

    /// Adds to `sums[i]` the length of string `codes[i]` plus `extra_bytes`, or `missing_bytes` for
    /// code 0.
    #[inline(never)]
    pub fn add_lengths(
        &self,
        codes: &[u32],
        extra_bytes: u32,
        missing_bytes: u32,
        sums: &mut [u32],
    ) {
        for (sum, code) in sums.iter_mut().zip(codes.iter().map(|code| *code as usize)) {
            let length = self.offsets[code + 1] - self.offsets[code] + extra_bytes;
            *sum = sum.saturating_add(if code == 0 { missing_bytes } else { length });
        }
    }

    #[inline(never)]
    pub fn get_max_length(&self) -> usize {
        self.iter_lengths().fold(0, u32::max) as usize
    }

    /// Reserves capacity for `additional` strings of the current mean length.
    pub fn reserve(&mut self, additional: usize) {
        self.text
            .reserve(self.text.len().div_ceil(self.get_code_count()) * additional);
        self.offsets.reserve(additional);
    }

    pub fn get_total_bytes(&self) -> usize {
        self.text.len()
    }

    pub fn contains_character(&self, character: char) -> bool {
        memchr::memmem::find(
            self.text.as_bytes(),
            character.encode_utf8(&mut [0; 4]).as_bytes(),
        )
        .is_some()
    }
}
