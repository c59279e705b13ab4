//! Sets of bytes.

use std::ops::Range;

pub(crate) type Bytes = Range<usize>;

pub(crate) fn overlap(one: &Bytes, other: &Bytes) -> bool {
    one.start.max(other.start) < one.end.min(other.end)
}

pub(crate) fn covers(outer: &Bytes, inner: &Bytes) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// A set of bytes, as ranges in ascending order. No range is empty, and no two touch.
#[derive(Default)]
pub(crate) struct Ranges(Vec<Bytes>);

impl From<Bytes> for Ranges {
    fn from(bytes: Bytes) -> Self {
        let mut ranges = Self::default();
        ranges.insert(bytes);
        ranges
    }
}

impl Ranges {
    pub(crate) fn iter(&self) -> impl Iterator<Item = Bytes> {
        self.0.iter().cloned()
    }

    #[inline]
    pub(crate) fn contains(&self, bytes: &Bytes) -> bool {
        // Most sets are one range, which needs no search.
        let candidates = if self.0.len() > 1 { &self.0[self.touching(bytes)] } else { &self.0 };
        candidates.iter().any(|range| covers(range, bytes)) || bytes.is_empty()
    }

    pub(crate) fn overlaps(&self, bytes: &Bytes) -> bool {
        self.0[self.touching(bytes)].iter().any(|range| overlap(range, bytes))
    }

    /// The positions of the ranges that overlap or touch `bytes`.
    fn touching(&self, bytes: &Bytes) -> Range<usize> {
        self.0.partition_point(|range| range.end < bytes.start)
            ..self.0.partition_point(|range| range.start <= bytes.end)
    }

    #[inline]
    pub(crate) fn insert(&mut self, bytes: Bytes) {
        if !self.contains(&bytes) {
            let touching = self.touching(&bytes);
            let join = |all: Bytes, one: &Bytes| all.start.min(one.start)..all.end.max(one.end);
            let joined = self.0[touching.clone()].iter().fold(bytes, join);
            self.0.splice(touching, [joined]);
        }
    }

    pub(crate) fn remove(&mut self, bytes: &Bytes) {
        let touching = self.touching(bytes);
        if !touching.is_empty() && !bytes.is_empty() {
            let rest = [self.0[touching.start].start..bytes.start, bytes.end..self.0[touching.end - 1].end];
            self.0.splice(touching, rest.into_iter().filter(|range| !range.is_empty()));
        }
    }

    /// Removes and returns the ranges that this set has in common with another.
    pub(crate) fn take_common(&mut self, other: &Self) -> Vec<Bytes> {
        let common = self.0.iter().flat_map(|own| {
            other.0[other.touching(own)].iter().map(|range| range.start.max(own.start)..range.end.min(own.end))
        });
        let common = Vec::from_iter(common.filter(|range| !range.is_empty()));
        common.iter().for_each(|range| self.remove(range));
        common
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BITS: usize = 6;

    fn mask(ranges: impl IntoIterator<Item = Bytes>) -> u32 {
        ranges.into_iter().flatten().map(|bit| 1 << bit).sum()
    }

    fn set(mask: u32) -> Ranges {
        let mut set = Ranges::default();
        (0..BITS).filter(|bit| mask >> bit & 1 == 1).for_each(|bit| set.insert(bit..bit + 1));
        set
    }

    #[track_caller]
    fn assert_is(found: &Ranges, expected: u32) {
        assert_eq!(mask(found.iter()), expected);
        assert!(found.iter().all(|range| !range.is_empty()) && found.0.is_sorted_by(|a, b| a.end < b.start));
    }

    #[test]
    fn every_small_set_behaves_as_its_bits_do() {
        for bits in 0..1 << BITS {
            for range in (0..=BITS).flat_map(|start| (start..=BITS).map(move |end| start..end)) {
                let (other, mut more, mut fewer) = (mask([range.clone()]), set(bits), set(bits));
                assert_eq!(more.contains(&range), bits & other == other);
                assert_eq!(more.overlaps(&range), bits & other != 0);
                fewer.remove(&range);
                more.insert(range);
                assert_is(&more, bits | other);
                assert_is(&fewer, bits & !other);
            }
            for other in 0..1 << BITS {
                let mut rest = set(bits);
                assert_eq!(mask(rest.take_common(&set(other))), bits & other);
                assert_is(&rest, bits & !other);
            }
        }
    }
}
