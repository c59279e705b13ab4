//! A cache that drops the least recently used entry, and grows instead if it sees dropped keys come back.

use std::collections::{BTreeMap, HashSet};
use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};

/// How many dropped keys are remembered, at least.
const GHOSTS: usize = 1 << 14;

/// A plain LRU cache misses every time on a cycle that is one key longer than its capacity. This one remembers the
/// hashes of the keys that it has dropped, its *ghosts*, and gains one entry of capacity for each that returns. So it
/// holds `N` entries, or as many more as a program uses again and again, up to `MOST` in all.
pub(crate) struct Lru<K, V, const N: usize, const MOST: usize = { usize::MAX }> {
    /// Each value has the time of its last use.
    entries: FxHashMap<K, (V, u64)>,
    /// Each key under some time at which it was used. A hit leaves this alone, and an eviction brings it up to date.
    by_age: BTreeMap<u64, K>,
    /// The newer generation comes first.
    ghosts: [HashSet<u64, FxBuildHasher>; 2],
    growth: usize,
    now: u64,
}

impl<K, V, const N: usize, const MOST: usize> Default for Lru<K, V, N, MOST> {
    fn default() -> Self {
        Self { entries: FxHashMap::default(), by_age: BTreeMap::new(), ghosts: Default::default(), growth: 0, now: 0 }
    }
}

impl<K: Clone + Eq + Hash, V, const N: usize, const MOST: usize> Lru<K, V, N, MOST> {
    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(crate) fn get(&mut self, key: &K) -> Option<&V> {
        let (value, used) = self.entries.get_mut(key)?;
        self.now += 1;
        *used = self.now;
        Some(value)
    }

    /// Returns the key's value, which `make` supplies if there is none, and the value that was dropped to make room.
    pub(crate) fn get_or_insert(&mut self, key: K, make: impl FnOnce() -> V) -> (&mut V, Option<V>) {
        let mut dropped = None;
        self.now += 1;
        if !self.entries.contains_key(&key) {
            let hash = FxBuildHasher.hash_one(&key);
            self.growth += usize::from(self.ghosts.iter_mut().any(|ghosts| ghosts.remove(&hash)));
            if self.entries.len() >= MOST.min(N + self.growth) {
                dropped = self.evict();
            }
            self.by_age.insert(self.now, key.clone());
        }
        let (value, used) = self.entries.entry(key).or_insert_with(|| (make(), 0));
        *used = self.now;
        (value, dropped)
    }

    fn evict(&mut self) -> Option<V> {
        loop {
            let (time, key) = self.by_age.pop_first()?;
            let used = self.entries[&key].1;
            if used == time {
                if self.ghosts[0].len() == GHOSTS {
                    self.ghosts[1] = std::mem::take(&mut self.ghosts[0]);
                }
                self.ghosts[0].insert(FxBuildHasher.hash_one(&key));
                return self.entries.remove(&key).map(|(value, _)| value);
            }
            self.by_age.insert(used, key);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Lru;

    fn misses(cache: &mut Lru<u32, (), 3>, keys: impl IntoIterator<Item = u32>) -> usize {
        let mut count = 0;
        keys.into_iter().for_each(|key| _ = cache.get_or_insert(key, || count += 1));
        count
    }

    #[test]
    fn the_least_recently_used_entry_goes_first() {
        let mut cache = Lru::default();
        assert_eq!(misses(&mut cache, [1, 2, 3, 1, 4]), 4);
        assert_eq!([1, 2, 3, 4].map(|key| cache.get(&key).is_some()), [true, false, true, true]);
    }

    #[test]
    fn a_cycle_of_any_length_fits_after_its_second_round() {
        for len in [4, 5, 1000] {
            let mut cache = Lru::default();
            assert_eq!([(); 3].map(|()| misses(&mut cache, 0..len)), [len as usize, len as usize - 3, 0]);
        }
    }

    #[test]
    fn growth_ends_at_the_limit() {
        let mut cache = Lru::<u32, (), 3, 10>::default();
        (0..100).cycle().take(1000).for_each(|key| _ = cache.get_or_insert(key, || ()));
        assert_eq!(cache.entries.len(), 10);
    }

    #[test]
    fn keys_that_never_return_do_not_make_it_grow() {
        let mut cache = Lru::default();
        assert_eq!((misses(&mut cache, 0..50_000), cache.entries.len()), (50_000, 3));
    }
}
