//! Seeded inputs.

use fastrand::Rng;

/// An endless stream of random words, from a seed.
pub struct Random(pub u64);

impl Iterator for Random {
    type Item = u64;

    fn next(&mut self) -> Option<u64> {
        let mut generator = Rng::with_seed(self.0);
        let word = generator.u64(..);
        self.0 = generator.get_seed();
        Some(word)
    }
}
