/// A running hash of what happened. It uses only 64-bit integers, so it is the same on every
/// target, and each step is a bijection, so one differing event always changes it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Checksum(pub u64);

impl Checksum {
    pub fn add(&mut self, words: [u64; 3]) {
        for word in words {
            let mixed = (self.0 ^ word).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            self.0 = mixed ^ mixed >> 32;
        }
    }
}
