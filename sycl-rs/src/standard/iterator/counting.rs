//! Adapters that choose or pair items by their positions.
//!
//! Over indexed iterators, the `rest` of `Enumerate`, `Zip` and `Take` is the range of indices that is left. They
//! advance what they wrap only from the back, and only if that has effects.

use std::iter::{Enumerate, Rev, Skip, StepBy, Take, Zip};
use std::ops::Range;

use sycl_rs_macros::standard;

use super::generator::yield_item;
use crate::standard::stand_in::{parts, stand_ins};

stand_ins! {
    [I] Rev<I> => (I,);
    [I] Enumerate<I> => (I, Range<usize>);
    [A, B] Zip<A, B> => (A, B, Range<usize>);
    [I] Take<I> => (I, Range<usize>);
    // The last part of these is the number of items to drop before the next.
    [I] Skip<I> => (I, usize);
    [I] StepBy<I> => (I, usize, usize);
}

#[standard]
fn width(rest: &Range<usize>) -> usize {
    rest.end - rest.start
}

/// Drops the items after the first `len`.
#[standard]
fn truncate<I: DoubleEndedIterator>(inner: &mut I, len: usize) {
    if inner.items_left() > len {
        inner.nth_back(inner.items_left() - len - 1);
    }
}

/// Drops `pending` items, and then `gap` after each that it yields.
#[standard]
fn yield_with_gaps<I: Iterator, const LAST: bool>(inner: &mut I, pending: &mut usize, gap: usize) {
    while let Some(item) = inner.next_in_loop::<LAST>() {
        if *pending > 0 {
            *pending -= 1;
        } else {
            *pending = gap;
            yield_item(item);
        }
    }
    *pending = gap;
}

#[standard]
impl<I: DoubleEndedIterator> Iterator for Rev<I> {
    const PURE: bool = I::PURE;
    // Starting from the back has effects of its own where an adapter has to drop a surplus.
    const INDEXED: bool = I::INDEXED && I::PURE;

    fn next(&mut self) -> Option<I::Item> {
        parts(self).0.next_back()
    }

    fn items_left(&self) -> usize {
        parts(self).0.items_left()
    }

    fn item_at(&mut self, index: usize) -> I::Item {
        parts(self).0.item_at(self.items_left() - 1 - index)
    }

    fn skip_items(&mut self, count: usize) {
        parts(self).0.skip_last_items(count);
    }
}

#[standard]
impl<I: DoubleEndedIterator> DoubleEndedIterator for Rev<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        parts(self).0.next()
    }

    fn skip_last_items(&mut self, count: usize) {
        parts(self).0.skip_items(count);
    }
}

#[standard]
impl<I: Iterator> Iterator for Enumerate<I> {
    const PURE: bool = I::PURE && I::INDEXED;
    const INDEXED: bool = I::INDEXED;
    const GENERATOR: bool = I::GENERATOR;

    fn next(&mut self) -> Option<(usize, I::Item)> {
        let (inner, rest) = parts(self);
        if I::INDEXED {
            let index = rest.next()?;
            return Some((index, inner.item_at(index)));
        }
        let (item, index) = (inner.next()?, rest.start);
        rest.start += 1;
        Some((index, item))
    }

    fn yield_items<const LAST: bool>(&mut self) {
        let (inner, rest) = parts(self);
        while let Some(item) = inner.next_in_loop::<LAST>() {
            let index = rest.start;
            rest.start += 1;
            yield_item((index, item));
        }
    }

    fn items_left(&self) -> usize {
        let (inner, rest) = parts(self);
        if I::INDEXED { width(rest) } else { inner.items_left() }
    }

    fn item_at(&mut self, index: usize) -> (usize, I::Item) {
        let (inner, rest) = parts(self);
        (rest.start + index, inner.item_at(rest.start + index))
    }

    fn skip_items(&mut self, count: usize) {
        parts(self).1.skip_items(count);
    }
}

#[standard]
impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Enumerate<I> {
    fn next_back(&mut self) -> Option<(usize, I::Item)> {
        let (inner, rest) = parts(self);
        if I::INDEXED {
            let index = rest.next_back()?;
            return Some((index, if I::PURE { inner.item_at(index) } else { inner.next_back()? }));
        }
        let item = inner.next_back()?;
        Some((rest.start + inner.items_left(), item))
    }

    fn skip_last_items(&mut self, count: usize) {
        parts(self).1.skip_last_items(count);
    }
}

#[standard]
impl<A: Iterator, B: Iterator> Iterator for Zip<A, B> {
    const PURE: bool = A::PURE && B::PURE && Self::INDEXED;
    const INDEXED: bool = A::INDEXED && B::INDEXED;
    const GENERATOR: bool = A::GENERATOR;

    fn next(&mut self) -> Option<(A::Item, B::Item)> {
        let (first, second, rest) = parts(self);
        if Self::INDEXED {
            let index = rest.next()?;
            return Some((first.item_at(index), second.item_at(index)));
        }
        Some((first.next()?, second.next()?))
    }

    fn yield_items<const LAST: bool>(&mut self) {
        let (first, second, _) = parts(self);
        while let Some(item) = first.next_in_loop::<LAST>() {
            let Some(other) = second.next() else { break };
            yield_item((item, other));
        }
    }

    fn items_left(&self) -> usize {
        let (first, second, rest) = parts(self);
        if Self::INDEXED { width(rest) } else { first.items_left().min(second.items_left()) }
    }

    fn item_at(&mut self, index: usize) -> (A::Item, B::Item) {
        let (first, second, rest) = parts(self);
        (first.item_at(rest.start + index), second.item_at(rest.start + index))
    }

    fn skip_items(&mut self, count: usize) {
        parts(self).2.skip_items(count);
    }
}

#[standard]
impl<A, B> DoubleEndedIterator for Zip<A, B>
where
    A: DoubleEndedIterator + ExactSizeIterator,
    B: DoubleEndedIterator + ExactSizeIterator,
{
    fn next_back(&mut self) -> Option<(A::Item, B::Item)> {
        let (first, second, rest) = parts(self);
        let len = if Self::INDEXED { rest.next_back()? + 1 } else { self.items_left() };
        if Self::PURE {
            return Some((first.item_at(rest.end), second.item_at(rest.end)));
        }
        truncate(first, len);
        truncate(second, len);
        first.next_back().zip(second.next_back())
    }

    fn skip_last_items(&mut self, count: usize) {
        parts(self).2.skip_last_items(count);
    }
}

#[standard]
impl<I: Iterator> Iterator for Take<I> {
    const PURE: bool = I::PURE && I::INDEXED;
    const INDEXED: bool = I::INDEXED;
    const GENERATOR: bool = I::GENERATOR;

    fn next(&mut self) -> Option<I::Item> {
        let (inner, rest) = parts(self);
        let index = rest.next()?;
        if I::INDEXED { Some(inner.item_at(index)) } else { inner.next() }
    }

    fn yield_items<const LAST: bool>(&mut self) {
        let (inner, rest) = parts(self);
        if rest.next().is_none() {
            return;
        }
        while let Some(item) = inner.next_in_loop::<LAST>() {
            yield_item(item);
            if rest.next().is_none() {
                break;
            }
        }
    }

    fn items_left(&self) -> usize {
        let (inner, rest) = parts(self);
        if I::INDEXED { width(rest) } else { width(rest).min(inner.items_left()) }
    }

    fn item_at(&mut self, index: usize) -> I::Item {
        let (inner, rest) = parts(self);
        inner.item_at(rest.start + index)
    }

    fn skip_items(&mut self, count: usize) {
        parts(self).1.skip_items(count);
    }
}

#[standard]
impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Take<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        let (inner, rest) = parts(self);
        let len = if I::INDEXED { rest.end } else { width(rest) };
        let index = rest.next_back()?;
        if Self::PURE {
            return Some(inner.item_at(index));
        }
        truncate(inner, len);
        inner.next_back()
    }

    fn skip_last_items(&mut self, count: usize) {
        parts(self).1.skip_last_items(count);
    }
}

// A pure iterator has dropped its items already.
#[standard]
impl<I: Iterator> Iterator for Skip<I> {
    const PURE: bool = I::PURE;
    const INDEXED: bool = I::INDEXED && I::PURE;
    const GENERATOR: bool = I::GENERATOR;

    fn next(&mut self) -> Option<I::Item> {
        let (inner, pending) = parts(self);
        if I::PURE { inner.next() } else { inner.nth(std::mem::take(pending)) }
    }

    fn yield_items<const LAST: bool>(&mut self) {
        let (inner, pending) = parts(self);
        yield_with_gaps::<I, LAST>(inner, pending, 0);
    }

    fn items_left(&self) -> usize {
        let (inner, pending) = parts(self);
        if I::PURE { inner.items_left() } else { inner.items_left().saturating_sub(*pending) }
    }

    fn item_at(&mut self, index: usize) -> I::Item {
        parts(self).0.item_at(index)
    }

    fn skip_items(&mut self, count: usize) {
        parts(self).0.skip_items(count);
    }
}

#[standard]
impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Skip<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        if I::PURE || self.items_left() > 0 { parts(self).0.next_back() } else { None }
    }

    fn skip_last_items(&mut self, count: usize) {
        parts(self).0.skip_last_items(count);
    }
}

// A pure iterator drops each gap as soon as it has given the item before, so that every round of a loop is alike.
#[standard]
impl<I: Iterator> Iterator for StepBy<I> {
    const PURE: bool = I::PURE && I::INDEXED;
    const INDEXED: bool = Self::PURE;
    const GENERATOR: bool = I::GENERATOR;

    fn next(&mut self) -> Option<I::Item> {
        let (inner, step, pending) = parts(self);
        if !I::PURE {
            return inner.nth(std::mem::replace(pending, *step - 1));
        }
        if *pending != 0 {
            return None;
        }
        let item = inner.next()?;
        // A gap that is left pending is one that reached past the end.
        *pending = if inner.leap(*step - 1) { 0 } else { usize::MAX };
        Some(item)
    }

    fn yield_items<const LAST: bool>(&mut self) {
        let (inner, step, pending) = parts(self);
        yield_with_gaps::<I, LAST>(inner, pending, *step - 1);
    }

    fn items_left(&self) -> usize {
        let (inner, step, pending) = parts(self);
        inner.items_left().saturating_sub(*pending).div_ceil(*step)
    }

    fn item_at(&mut self, index: usize) -> I::Item {
        let (inner, step, _) = parts(self);
        inner.item_at(index * *step)
    }

    fn skip_items(&mut self, count: usize) {
        let (inner, step, _) = parts(self);
        inner.skip_items(count.saturating_mul(*step));
    }
}

#[standard]
impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for StepBy<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        let (inner, step, pending) = parts(self);
        let len = inner.items_left();
        // The items after the last one that is on the step are dropped.
        inner.nth_back(if len > *pending { (len - *pending - 1) % *step } else { len })
    }

    fn skip_last_items(&mut self, count: usize) {
        let (inner, step, _) = parts(self);
        inner.skip_last_items(count.saturating_mul(*step));
    }
}
