//! Ranges of integers.

// The host's ranges step by an unstable trait. Under these names, a bound is not mirrored.
use std::iter::{DoubleEndedIterator as HostDoubleEnded, Iterator as HostIterator};
use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use sycl_rs_macros::{library, standard};

use super::operators::op;
use super::receiver::family;
use super::stand_in::{parts, stand_ins, whole};
use super::values::by_copy;
use crate::Integer;
use crate::intrinsics::convert;

#[standard]
#[derive(Clone, PartialEq)]
struct Range<T> {
    start: T,
    end: T,
}

#[standard]
#[derive(Clone)]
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

// The flag says that the last value has been given, which the bounds cannot say at the ends of `T`.
stand_ins!([T] RangeInclusive<T> => (T, T, bool););
op!([T: Copy] RangeInclusive<T>: Clone<()> = by_copy::<Self>());

/// `start..=end`
#[library]
pub fn inclusive<T>(start: T, end: T) -> RangeInclusive<T> {
    whole((start, end, false))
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
    fn start<'a>(&self) -> &'a T {
        &parts(self).0
    }

    fn end<'a>(&self) -> &'a T {
        &parts(self).1
    }

    fn contains(&self, value: &T) -> bool {
        let (start, end, exhausted) = parts(self);
        *start <= *value && *value <= *end && !*exhausted
    }

    fn is_empty(&self) -> bool {
        let (start, end, exhausted) = parts(self);
        *exhausted || !(*start <= *end)
    }
}

/// The number of steps from `start` up to `end`, or zero if that is downwards.
#[standard]
fn distance<T: Integer>(start: T, end: T) -> usize {
    convert::<T, usize>(end.max(start)) - convert::<T, usize>(start)
}

#[standard]
impl<T: Integer> Iterator for Range<T>
where
    Self: HostDoubleEnded<Item = T>,
{
    const PURE: bool = true;
    const INDEXED: bool = true;

    fn next(&mut self) -> Option<T> {
        if self.start >= self.end {
            return None;
        }
        let value = self.start;
        self.start += T::ONE;
        Some(value)
    }

    fn items_left(&self) -> usize {
        distance(self.start, self.end)
    }

    fn item_at(&mut self, index: usize) -> T {
        self.start + convert(index)
    }

    fn skip_items(&mut self, count: usize) {
        self.start += convert(self.items_left().min(count));
    }

    /// Wraps, and does not stop at the end. So ranges that start side by side in neighbouring lanes stay so, which a
    /// vector load needs.
    fn leap(&mut self, count: usize) -> bool {
        let fits = count <= distance(self.start, T::GREATEST);
        self.start += convert(count);
        fits
    }
}

#[standard]
impl<T: Integer> DoubleEndedIterator for Range<T>
where
    Self: HostDoubleEnded<Item = T>,
{
    fn next_back(&mut self) -> Option<T> {
        if self.start >= self.end {
            return None;
        }
        self.end -= T::ONE;
        Some(self.end)
    }

    fn skip_last_items(&mut self, count: usize) {
        self.end -= convert(self.items_left().min(count));
    }
}

// An inclusive range is not indexed, since its length may not fit a `usize`.
#[standard]
impl<T: Integer> Iterator for RangeInclusive<T>
where
    Self: HostDoubleEnded<Item = T>,
{
    const PURE: bool = true;

    fn next(&mut self) -> Option<T> {
        if self.is_empty() {
            return None;
        }
        let (start, end, exhausted) = parts(self);
        let value = *start;
        // Where `start` can go past `end`, a target sees an ordinary count. Rust leaves open where a finished range is.
        *exhausted = *end == T::GREATEST && value == *end;
        *start += convert(!*exhausted);
        Some(value)
    }

    fn items_left(&self) -> usize {
        distance(*self.start(), *self.end()) + usize::from(!self.is_empty())
    }

    fn skip_items(&mut self, count: usize) {
        let (start, end, exhausted) = parts(self);
        let room = distance(*start, *end);
        *exhausted |= count > room;
        *start += convert(room.min(count));
    }
}

#[standard]
impl<T: Integer> DoubleEndedIterator for RangeInclusive<T>
where
    Self: HostDoubleEnded<Item = T>,
{
    fn next_back(&mut self) -> Option<T> {
        if self.is_empty() {
            return None;
        }
        let (start, end, exhausted) = parts(self);
        let value = *end;
        *exhausted = *start == T::LEAST && value == *start;
        *end -= convert(!*exhausted);
        Some(value)
    }

    fn skip_last_items(&mut self, count: usize) {
        let (start, end, exhausted) = parts(self);
        let room = distance(*start, *end);
        *exhausted |= count > room;
        *end -= convert(room.min(count));
    }
}

#[standard]
impl<T: Integer> Iterator for RangeFrom<T>
where
    Self: HostIterator<Item = T>,
{
    #[inherit_overflow_checks]
    fn next(&mut self) -> Option<T> {
        let value = self.start;
        self.start += T::ONE;
        Some(value)
    }

    fn nth(&mut self, count: usize) -> Option<T> {
        if count > distance(self.start, T::GREATEST) {
            // This step overflows, and so panics if the caller has overflow checks.
            (T::GREATEST..).next();
        }
        self.start += convert(count);
        self.next()
    }
}
