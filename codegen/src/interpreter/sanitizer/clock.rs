//! Vector clocks that share their structure.
//!
//! When many items pass through one lock or counter, each ends up with a clock that names most of the others. So a
//! clock is a persistent binary trie, and a join visits only the parts in which its operands differ.

use std::rc::Rc;

/// The number of barriers and fences that a work-group has been through.
pub(super) type Time = u64;

/// A time for each key, which is 0 for most.
#[derive(Clone, Default)]
pub(super) struct Clock(Option<Rc<Node>>);

enum Node {
    Leaf { path: u64, time: Time },
    Fork([Clock; 2]),
}

/// A permutation that spreads neighbouring keys over the trie.
fn path(key: u64) -> u64 {
    key.wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

fn turn(path: u64, depth: u32) -> usize {
    (path << depth >> 63) as usize
}

impl Clock {
    pub(super) fn of(key: u64, time: Time) -> Self {
        Self((time != 0).then(|| Rc::new(Node::Leaf { path: path(key), time })))
    }

    pub(super) fn is_zero(&self) -> bool {
        self.0.is_none()
    }

    pub(super) fn get(&self, key: u64) -> Time {
        let (wanted, mut clock, mut depth) = (path(key), self, 0);
        loop {
            match clock.0.as_deref() {
                Some(Node::Fork(halves)) => (clock, depth) = (&halves[turn(wanted, depth)], depth + 1),
                Some(&Node::Leaf { path, time }) if path == wanted => return time,
                _ => return 0,
            }
        }
    }

    /// Keeps the later time for each key.
    pub(super) fn join(&mut self, other: &Self) {
        *self = self.joined(other, 0);
    }

    fn joined(&self, other: &Self, depth: u32) -> Self {
        match (self.0.as_deref(), other.0.as_deref()) {
            (None, _) => other.clone(),
            (_, None) => self.clone(),
            _ if self.is(other) => self.clone(),
            (Some(Node::Leaf { path: a, time: own }), Some(Node::Leaf { path: b, time })) if a == b => {
                if own > time { self } else { other }.clone()
            }
            _ => {
                let (own, others) = (self.halves(depth), other.halves(depth));
                let halves = [0, 1].map(|side| own[side].joined(&others[side], depth + 1));
                match [(other, others), (self, own)].iter().find(|(_, [a, b])| a.is(&halves[0]) && b.is(&halves[1])) {
                    Some(&(unchanged, _)) => unchanged.clone(),
                    None => Self(Some(Rc::new(Node::Fork(halves)))),
                }
            }
        }
    }

    fn halves(&self, depth: u32) -> [Self; 2] {
        match self.0.as_deref() {
            Some(Node::Fork(halves)) => halves.clone(),
            Some(&Node::Leaf { path, .. }) if turn(path, depth) == 0 => [self.clone(), Self(None)],
            _ => [Self(None), self.clone()],
        }
    }

    fn is(&self, other: &Self) -> bool {
        self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }
}

#[cfg(test)]
mod tests {
    use super::Clock;

    #[test]
    fn random_joins_agree_with_arrays() {
        const KEYS: usize = 40;
        let (mut random, mut clocks) = (fastrand::Rng::with_seed(1), vec![(Clock::default(), [0; KEYS]); 6]);
        for now in 1..3000 {
            let [to, from, key] = [6, 8, KEYS].map(|bound| random.usize(..bound));
            let time = random.u64(..now);
            let single = (Clock::of((key as u64) << 32, time), std::array::from_fn(|k| u64::from(k == key) * time));
            let (other, others) = clocks.get(from).cloned().unwrap_or(single);
            let (clock, times) = &mut clocks[to];
            clock.join(&other);
            *times = std::array::from_fn(|key| times[key].max(others[key]));
            assert_eq!(std::array::from_fn(|key| clock.get((key as u64) << 32)), *times);
        }
    }

    #[test]
    fn a_join_with_a_later_version_is_that_version() {
        let mut early = Clock::default();
        (0..100).for_each(|key| early.join(&Clock::of(key, 1)));
        let mut late = early.clone();
        late.join(&Clock::of(100, 1));
        early.join(&late);
        assert!(early.is(&late));
    }
}
