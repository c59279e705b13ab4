//! Philox 4x32-10, from "Parallel random numbers: as easy as 1, 2, 3" by Salmon, Moraes, Dror and Shaw.

use sycl_rs_macros::library;

use super::{Distribution, Exponential, Normal, Uniform};
use crate::Real;

/// The words of 32 bits that one counter gives.
pub(super) const BLOCK_WORDS: u64 = 4;

/// The counter-based generator Philox 4x32-10. It is not for secrets.
///
/// Each seed has 2⁶⁴ independent streams of 2⁶⁴ words. A draw takes 1, 2 or 4 words, and starts at a multiple of that
/// number.
///
/// ```
/// use sycl_rs::random::{Normal, Philox};
///
/// let mut rng = Philox::new(2024, 0);
/// assert!((0.0..1.0).contains(&rng.uniform::<f64>()));
/// assert!((1..=6).contains(&rng.range(1..=6)));
/// assert!(rng.sample(Normal { mean: 170.0_f32, std_dev: 8.0 }) > 100.0);
/// ```
#[doc(alias = "curandStatePhilox4_32_10_t", alias = "philox4x32x10", alias = "rng")]
#[library]
#[derive(Clone, Debug)]
pub struct Philox {
    seed: u64,
    stream: u64,
    pub(super) position: u64,
    /// The block that holds the next word, unless that word starts a block.
    words: [u32; 4],
}

#[library]
impl Philox {
    /// The start of a stream. Give each item its own `stream`, such as its id.
    #[doc(alias = "curand_init", alias = "seed_from_u64")]
    pub fn new(seed: u64, stream: u64) -> Self {
        Self { seed, stream, position: 0, words: [0; 4] }
    }

    /// The function behind the generator. A stream's words are its results for the counters 0, 1, 2 and so on, with the
    /// stream's number in the counter's upper half and the seed for a key. All numbers have their low word first.
    pub fn block(counter: [u32; 4], key: [u32; 2]) -> [u32; 4] {
        let ([mut a, mut b, mut c, mut d], [mut low, mut high]) = (counter, key);
        #[unroll]
        for _ in 0..10 {
            let ([p_low, p_high], [q_low, q_high]) = (halves(a as u64 * 0xd251_1f53), halves(c as u64 * 0xcd9e_8d57));
            (a, b, c, d) = (q_high ^ b ^ low, q_low, p_high ^ d ^ high, p_low);
            (low, high) = (low.wrapping_add(0x9e37_79b9), high.wrapping_add(0xbb67_ae85));
        }
        [a, b, c, d]
    }

    /// Passes over so many words, in constant time.
    #[doc(alias = "skipahead", alias = "discard")]
    pub fn skip(&mut self, words: u64) {
        self.position = self.position.wrapping_add(words);
        if !self.position.is_multiple_of(BLOCK_WORDS) {
            self.words = self.block_at(self.position);
        }
    }

    /// A draw from a distribution.
    ///
    /// # Panics
    /// If the distribution's parameters are invalid.
    pub fn sample<T, D: Distribution<T>>(&mut self, distribution: D) -> T {
        let parameters = D::__parameters(distribution);
        D::__assert_valid(parameters);
        let start = aligned(self.position, D::__WORDS);
        if start.is_multiple_of(BLOCK_WORDS) {
            self.words = self.block_at(start);
        }
        self.position = start.wrapping_add(D::__WORDS);
        D::__value(parameters, words_from(self.words, start))
    }

    /// Any integer or `bool`, or a float in `0.0..1.0`. See [`Uniform`].
    #[doc(alias = "random", alias = "next_u32", alias = "next_u64", alias = "curand", alias = "curand_uniform")]
    pub fn uniform<T>(&mut self) -> T
    where
        Uniform: Distribution<T>,
    {
        self.sample(Uniform)
    }

    /// A number in `start..end` or `start..=end`.
    ///
    /// # Panics
    /// If the range is empty, or its width is not finite.
    #[doc(alias = "random_range", alias = "gen_range")]
    pub fn range<T>(&mut self, range: impl Distribution<T>) -> T {
        self.sample(range)
    }

    /// A draw from the [`Normal`] distribution with mean 0 and standard deviation 1.
    #[doc(alias = "curand_normal", alias = "gaussian")]
    pub fn normal<T: Real>(&mut self) -> T {
        self.sample(Normal { mean: T::ZERO, std_dev: T::ONE })
    }

    /// A draw from the [`Exponential`] distribution with rate 1.
    pub fn exponential<T: Real>(&mut self) -> T {
        self.sample(Exponential { rate: T::ONE })
    }

    /// The block that holds the word at a position.
    pub(super) fn block_at(&self, position: u64) -> [u32; 4] {
        let ([a, b], [c, d]) = (halves(position / BLOCK_WORDS), halves(self.stream));
        Self::block([a, b, c, d], halves(self.seed))
    }
}

/// The position at which the next draw of so many words starts.
#[library]
pub(super) fn aligned(position: u64, words: u64) -> u64 {
    position.wrapping_add(words - 1) & !(words - 1)
}

/// Brings the words of the draw at a position to the front of their block. Selects keep the block in registers.
#[library]
pub(super) fn words_from([a, b, c, d]: [u32; 4], position: u64) -> [u32; 4] {
    let (first, second) = if position & 2 == 0 { (a, b) } else { (c, d) };
    [if position & 1 == 0 { first } else { second }, second, c, d]
}

#[library]
fn halves(x: u64) -> [u32; 2] {
    [x as u32, (x >> 32) as u32]
}
