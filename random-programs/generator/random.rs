//! Seeded choices.

use fastrand::Rng;

/// The kinds of choice that the generators make.
pub(crate) struct Random(Rng);

impl Random {
    pub(crate) fn new(seed: u64) -> Self {
        Self(Rng::with_seed(seed))
    }

    pub(crate) fn next(&mut self) -> u64 {
        self.0.u64(..)
    }

    pub(crate) fn below(&mut self, bound: usize) -> usize {
        self.0.usize(..bound)
    }

    pub(crate) fn percent(&mut self, chance: u64) -> bool {
        self.0.u64(..100) < chance
    }

    pub(crate) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub(crate) fn any<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        self.0.choice(choices).cloned()
    }

    /// Picks one of the words in a list that is separated by spaces.
    pub(crate) fn word(&mut self, words: &'static str) -> &'static str {
        self.pick(&Vec::from_iter(words.split_whitespace()))
    }

    pub(crate) fn weighted<T: Copy>(&mut self, choices: &[(u64, T)]) -> T {
        let mut ticket = self.0.u64(..choices.iter().map(|(weight, _)| weight).sum::<u64>());
        for &(weight, choice) in choices {
            match ticket.checked_sub(weight) {
                Some(rest) => ticket = rest,
                None => return choice,
            }
        }
        unreachable!("the ticket is below the sum of the weights")
    }
}
