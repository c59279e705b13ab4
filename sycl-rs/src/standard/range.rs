//! Ranges of integers.

use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use sycl_rs_macros::{library, standard};

use super::iterator::{Skip, SkipBack};
use super::receiver::family;
use crate::Integer;
use crate::intrinsics::{convert, same};

#[standard]
#[derive(Clone, PartialEq)]
struct Range<T> {
    start: T,
    end: T,
}

#[standard]
struct RangeFrom<T> {
    start: T,
}

#[standard]
struct RangeTo<T> {
    end: T,
}

#[standard]
struct RangeToInclusive<T> {
    end: T,
}

#[standard]
struct RangeFull;

/// Stands in for `RangeInclusive`.
#[library]
pub(super) struct Inclusive<T> {
    pub start: T,
    pub end: T,
    /// Whether the last value has been given, which the bounds cannot say at the ends of `T`.
    pub exhausted: bool,
}

/// `start..=end`
#[library]
pub fn inclusive<T>(start: T, end: T) -> RangeInclusive<T> {
    same(Inclusive { start, end, exhausted: false })
}

#[library]
pub(super) fn parts<T>(range: &mut RangeInclusive<T>) -> &mut Inclusive<T> {
    same(range)
}

family!(Ranges: [T] Range<T> => Range<T>);
family!(InclusiveRanges: [T] RangeInclusive<T> => RangeInclusive<T>);

#[standard(Ranges)]
impl<T: PartialOrd> Range<T> {
    fn contains(&self, value: &T) -> bool {
        self.start <= *value && *value < self.end
    }

    fn is_empty(&self) -> bool {
        !(self.start < self.end)
    }
}

#[standard(InclusiveRanges)]
impl<T: PartialOrd> RangeInclusive<T> {
    fn contains(&self, value: &T) -> bool {
        let range: &Inclusive<T> = same(self);
        range.start <= *value && *value <= range.end && !range.exhausted
    }
}

#[standard]
impl<T: Integer> Iterator for Range<T> {
    fn next(&mut self) -> Option<T> {
        if self.start >= self.end {
            return None;
        }
        self.start += T::ONE;
        Some(self.start - T::ONE)
    }
}

#[standard]
impl<T: Integer> DoubleEndedIterator for Range<T> {
    fn next_back(&mut self) -> Option<T> {
        if self.start >= self.end {
            return None;
        }
        self.end -= T::ONE;
        Some(self.end)
    }
}

#[standard]
impl<T: Integer> Iterator for RangeInclusive<T> {
    fn next(&mut self) -> Option<T> {
        let range = parts(self);
        if range.exhausted || range.start > range.end {
            return None;
        }
        let value = range.start;
        if value < range.end {
            range.start += T::ONE
        } else {
            range.exhausted = true
        }
        Some(value)
    }
}

#[standard]
impl<T: Integer> DoubleEndedIterator for RangeInclusive<T> {
    fn next_back(&mut self) -> Option<T> {
        let range = parts(self);
        if range.exhausted || range.start > range.end {
            return None;
        }
        let value = range.end;
        if range.start < value {
            range.end -= T::ONE
        } else {
            range.exhausted = true
        }
        Some(value)
    }
}

#[standard]
impl<T: Integer> Iterator for RangeFrom<T> {
    #[inherit_overflow_checks]
    fn next(&mut self) -> Option<T> {
        let value = self.start;
        self.start += T::ONE;
        Some(value)
    }
}

/// The number of steps from `start` up to `end`, or zero if that is downwards.
#[library]
fn distance<T: Integer>(start: T, end: T) -> u64 {
    if start < end { convert::<T, u64>(end) - convert::<T, u64>(start) } else { 0 }
}

#[library]
impl<T: Integer> Skip for Range<T> {
    fn skip_front(&mut self, count: usize) {
        self.start += convert(distance(self.start, self.end).min(count as u64));
    }
}

#[library]
impl<T: Integer> SkipBack for Range<T> {
    fn skip_back(&mut self, count: usize) {
        self.end -= convert(distance(self.start, self.end).min(count as u64));
    }
}

#[library]
impl<T: Integer> Skip for RangeInclusive<T> {
    fn skip_front(&mut self, count: usize) {
        let range = parts(self);
        let room = distance(range.start, range.end);
        range.exhausted |= count as u64 > room;
        range.start += convert(room.min(count as u64));
    }
}

#[library]
impl<T: Integer> SkipBack for RangeInclusive<T> {
    fn skip_back(&mut self, count: usize) {
        let range = parts(self);
        let room = distance(range.start, range.end);
        range.exhausted |= count as u64 > room;
        range.end -= convert(room.min(count as u64));
    }
}
