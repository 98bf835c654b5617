//! A hash that is the same in every process and on every target.

/// Each step is a bijection, so one differing word always changes the result.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hasher(u64);

impl Hasher {
    /// Goes on from what [`finish`](Self::finish) returned.
    pub fn going_on_from(hash: u64) -> Self {
        Self(hash)
    }

    pub fn add(&mut self, word: u64) {
        let mixed = (self.0 ^ word).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.0 = mixed ^ mixed >> 32;
    }

    pub fn add_all<const N: usize>(&mut self, words: [u64; N]) {
        words.into_iter().for_each(|word| self.add(word));
    }

    pub fn add_bytes(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        words.iter().for_each(|&word| self.add(u64::from_le_bytes(word)));
        let first = bytes.len() as u64;
        self.add(rest.iter().fold(first, |word, &byte| word << 8 | u64::from(byte)));
    }

    /// Adds the items, each as `add_item` has it, so that their order does not count.
    pub fn add_unordered<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut add_item: impl FnMut(&mut Self, T),
    ) {
        let sum = items.into_iter().fold(0, |sum: u64, item| {
            let mut hasher = Self::default();
            add_item(&mut hasher, item);
            sum.wrapping_add(hasher.0)
        });
        self.add(sum);
    }

    pub fn finish(self) -> u64 {
        self.0
    }
}
