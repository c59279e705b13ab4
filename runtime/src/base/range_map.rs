//! Values for ranges of bytes.

use std::ops::Range;

use super::ranges::Bytes;

/// The ranges are in ascending order. None is empty, and no two overlap.
pub(crate) struct RangeMap<T>(Vec<(Bytes, T)>);

impl<T> Default for RangeMap<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Clone> RangeMap<T> {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The positions of the ranges that have any of `bytes`.
    fn overlapping(&self, bytes: &Bytes) -> Range<usize> {
        // Most maps have one range, which is all of a buffer.
        if matches!(&self.0[..], [(only, _)] if only == bytes) {
            return 0..1;
        }
        let first = self.0.partition_point(|(range, _)| range.end <= bytes.start);
        first..if bytes.is_empty() { first } else { self.0.partition_point(|(range, _)| range.start < bytes.end) }
    }

    /// The parts of `bytes` that have values.
    pub(crate) fn get(&self, bytes: &Bytes) -> impl Iterator<Item = (Bytes, &T)> + use<'_, T> {
        let Range { start, end } = *bytes;
        let found = self.0[self.overlapping(bytes)].iter();
        found.map(move |(range, value)| (range.start.max(start)..range.end.min(end), value))
    }

    /// Gives `bytes` a value, or takes theirs away.
    pub(crate) fn set(&mut self, bytes: &Bytes, value: Option<T>) {
        let positions = self.overlapping(bytes);
        match (&mut self.0[positions.clone()], value) {
            _ if bytes.is_empty() => {}
            ([(range, old)], Some(new)) if range == bytes => *old = new,
            (replaced, value) => {
                let before = replaced.first().map(|(range, value)| (range.start..bytes.start, value.clone()));
                let after = replaced.last().map(|(range, value)| (bytes.end..range.end, value.clone()));
                let entries = [before, value.map(|value| (bytes.clone(), value)), after].into_iter().flatten();
                self.0.splice(positions, entries.filter(|(range, _)| !range.is_empty()));
            }
        }
    }

    /// Drops the one value of a map that has no other, if that `is_spent`.
    #[inline]
    pub(crate) fn clear_if(&mut self, is_spent: impl Fn(&T) -> bool) {
        if matches!(&self.0[..], [(_, only)] if is_spent(only)) {
            self.0.clear();
        }
    }

    /// Drops the values that are `is_spent`, but only when the map would have to grow, which makes the cost constant.
    pub(crate) fn prune(&mut self, is_spent: impl Fn(&T) -> bool) {
        if self.0.len() + 2 > self.0.capacity() {
            self.0.retain(|(_, value)| !is_spent(value));
            self.0.reserve(self.0.len() + 3);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_three_changes_do_what_they_would_to_an_array() {
        const LEN: usize = 4;
        let ranges = Vec::from_iter((0..=LEN).flat_map(|start| (start..=LEN).map(move |end| start..end)));
        let changes = Vec::from_iter(ranges.iter().flat_map(|range| [(range, true), (range, false)]));
        for number in 0..changes.len().pow(3) {
            let (mut map, mut array) = (RangeMap::default(), [None; LEN]);
            for turn in 0..3 {
                let (range, is_set) = changes[number / changes.len().pow(turn) % changes.len()];
                map.set(range, is_set.then_some(turn));
                array[range.clone()].fill(is_set.then_some(turn));
            }
            for range in &ranges {
                let found = map.get(range).flat_map(|(part, &value)| part.map(move |byte| (byte, value)));
                assert!(found.eq(range.clone().filter_map(|byte| Some((byte, array[byte]?)))));
            }
        }
    }
}
