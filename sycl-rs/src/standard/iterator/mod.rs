//! The twins of `Iterator` and its kin.
//!
//! A chain should become the loop that one would write with an index. So an iterator says what it can do beyond `next`,
//! and adapters branch on those constants; lowering never enters the other branch. An adapter that counts, such as
//! `zip`, `enumerate` or `take`, leaves an indexed iterator where it is and keeps the only counter itself.
//!
//! An adapter whose `next` has loops or branches of its own is also a [generator], so that a `for` over it becomes the
//! nested loops that one would write.

mod counting;
mod filtering;
mod generator;
mod joining;
mod mapping;
mod sources;
mod totals;

use std::cmp::Ordering;
use std::iter::{Chain, Cloned, Copied, Enumerate, Filter, FilterMap, FlatMap, Flatten, Fuse, Inspect, Map, MapWhile};
use std::iter::{Peekable, Product, Rev, Scan, Skip, SkipWhile, StepBy, Sum, Take, TakeWhile, Zip};

use sycl_rs_codegen::quote::{Callee, Intrinsic};
use sycl_rs_macros::standard;

pub use filtering::PeekablesMethods;
pub use totals::{ProductTwin, SumTwin};

use self::generator::generate;
use super::compare::OrdTwin;
use super::operators::op;
use super::question_mark::{FromResidual, Try};
use super::stand_in::whole;

op!([I: IteratorTwin] I: IntoIterator<()> = Callee::Intrinsic(Intrinsic::Same));

#[standard]
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no `Iterator` in device code",
    note = "put #[device] on the impl; the language reference lists the standard iterators"
)]
pub trait IteratorTwin: Iterator + Sized {
    /// Whether nobody can tell when it advances, and it has `skip_items`.
    const PURE: bool = false;
    /// Whether the iterator has `item_at` and `items_left`.
    const INDEXED: bool = false;
    /// Whether the iterator has `yield_items`. It is then neither pure nor indexed.
    const GENERATOR: bool = false;

    fn next(&mut self) -> Option<Self::Item>;

    /// `next`, as the whole condition of a `while let Some(item)`. `LAST` says that nothing uses `self` after the loop.
    fn next_in_loop<const LAST: bool>(&mut self) -> Option<Self::Item> {
        generate::<Self, LAST>(self);
        self.next()
    }

    /// Calls `yield_item` with what `next` would give, until that is `None`.
    /// Unless `LAST` is set, `self` is at each call and at the end as `next` would have left it.
    fn yield_items<const LAST: bool>(&mut self) {
        unreachable!()
    }

    /// The exact length, which an `ExactSizeIterator` has too.
    fn items_left(&self) -> usize {
        self.written_size_hint().0
    }

    /// The `size_hint` of a user's iterator.
    fn written_size_hint(&self) -> (usize, Option<usize>) {
        panic!("in device code, an `ExactSizeIterator` needs a `size_hint`")
    }

    /// Makes the item that is `index` places from the front, without advancing. The caller knows that there is one.
    fn item_at(&mut self, index: usize) -> Self::Item {
        unreachable!()
    }

    /// Advances by up to `count` items in constant time.
    fn skip_items(&mut self, count: usize) {
        unreachable!()
    }

    /// Skips items for an adapter that hides this iterator. If the result is false, the iterator has gone past its end
    /// and must not be used again.
    fn leap(&mut self, count: usize) -> bool {
        self.skip_items(count);
        true
    }

    fn nth(&mut self, count: usize) -> Option<Self::Item> {
        if Self::PURE {
            self.skip_items(count);
        } else {
            for _ in 0..count {
                self.next()?;
            }
        }
        self.next()
    }

    fn by_ref<'a>(&mut self) -> &'a mut Self {
        self
    }

    fn rev(self) -> Rev<Self> {
        whole((self,))
    }

    fn enumerate(self) -> Enumerate<Self> {
        whole((self, 0..if Self::INDEXED { self.items_left() } else { 0 }))
    }

    fn zip<U: IntoIterator>(self, other: U) -> Zip<Self, U::IntoIter> {
        let other = IntoIterator::into_iter(other);
        let is_indexed = Self::INDEXED && <U::IntoIter as IteratorTwin>::INDEXED;
        whole((self, other, 0..if is_indexed { self.items_left().min(other.items_left()) } else { 0 }))
    }

    fn take(self, count: usize) -> Take<Self> {
        whole((self, 0..if Self::INDEXED { count.min(self.items_left()) } else { count }))
    }

    fn skip(self, count: usize) -> Skip<Self> {
        if Self::PURE {
            self.skip_items(count);
        }
        whole((self, if Self::PURE { 0 } else { count }))
    }

    fn step_by(self, step: usize) -> StepBy<Self> {
        assert!(step != 0);
        whole((self, step, 0))
    }

    fn copied(self) -> Copied<Self> {
        whole((self,))
    }

    fn cloned(self) -> Cloned<Self> {
        whole((self,))
    }

    fn map<B, F: FnMut(Self::Item) -> B>(self, function: F) -> Map<Self, F> {
        whole((self, function))
    }

    fn inspect<F: FnMut(&Self::Item)>(self, function: F) -> Inspect<Self, F> {
        whole((self, function))
    }

    fn scan<S, B, F: FnMut(&mut S, Self::Item) -> Option<B>>(self, state: S, function: F) -> Scan<Self, S, F> {
        whole((self, state, function))
    }

    fn filter<P: FnMut(&Self::Item) -> bool>(self, predicate: P) -> Filter<Self, P> {
        whole((self, predicate))
    }

    fn filter_map<B, F: FnMut(Self::Item) -> Option<B>>(self, function: F) -> FilterMap<Self, F> {
        whole((self, function))
    }

    fn take_while<P: FnMut(&Self::Item) -> bool>(self, predicate: P) -> TakeWhile<Self, P> {
        whole((self, predicate, false))
    }

    fn skip_while<P: FnMut(&Self::Item) -> bool>(self, predicate: P) -> SkipWhile<Self, P> {
        whole((self, predicate, false))
    }

    fn map_while<B, F: FnMut(Self::Item) -> Option<B>>(self, function: F) -> MapWhile<Self, F> {
        whole((self, function))
    }

    fn peekable(self) -> Peekable<Self> {
        whole((self, None))
    }

    fn fuse(self) -> Fuse<Self> {
        whole((self, false))
    }

    fn chain<U: IntoIterator<Item = Self::Item>>(self, other: U) -> Chain<Self, U::IntoIter> {
        whole((self.fuse(), IntoIterator::into_iter(other)))
    }

    fn flatten(self) -> Flatten<Self>
    where
        Self::Item: IntoIterator,
    {
        whole((self.fuse(), None, None))
    }

    fn flat_map<U: IntoIterator, F: FnMut(Self::Item) -> U>(self, function: F) -> FlatMap<Self, U, F> {
        whole((self.map(function).flatten(),))
    }

    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, mut folded: B, mut function: F) -> B {
        while let Some(item) = self.next() {
            folded = function(folded, item);
        }
        folded
    }

    fn try_fold<B, F: FnMut(B, Self::Item) -> R, R>(&mut self, mut folded: B, mut function: F) -> R
    where
        R: Try<Output = B> + FromResidual<R::Residual>,
    {
        while let Some(item) = self.next_in_loop::<false>() {
            folded = function(folded, item)?;
        }
        R::from_output(folded)
    }

    fn for_each<F: FnMut(Self::Item)>(self, mut function: F) {
        self.fold((), |(), item| function(item));
    }

    fn try_for_each<F: FnMut(Self::Item) -> R, R>(&mut self, mut function: F) -> R
    where
        R: Try<Output = ()> + FromResidual<R::Residual>,
    {
        self.try_fold((), |(), item| function(item))
    }

    fn reduce<F: FnMut(Self::Item, Self::Item) -> Self::Item>(self, function: F) -> Option<Self::Item> {
        let first = self.next()?;
        Some(self.fold(first, function))
    }

    fn count(self) -> usize {
        if Self::PURE && Self::INDEXED { self.items_left() } else { self.fold(0, |count, _| count + 1) }
    }

    fn last(self) -> Option<Self::Item> {
        if Self::PURE && Self::INDEXED {
            Some(self.item_at(self.items_left().checked_sub(1)?))
        } else {
            self.fold(None, |_, item| Some(item))
        }
    }

    fn sum<S: Sum<Self::Item>>(self) -> S {
        Sum::sum(self)
    }

    fn product<P: Product<Self::Item>>(self) -> P {
        Product::product(self)
    }

    fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, mut function: F) -> Option<B> {
        while let Some(item) = self.next_in_loop::<false>() {
            if let Some(found) = function(item) {
                return Some(found);
            }
        }
        None
    }

    fn find<P: FnMut(&Self::Item) -> bool>(&mut self, mut predicate: P) -> Option<Self::Item> {
        while let Some(item) = self.next_in_loop::<false>() {
            if predicate(&item) {
                return Some(item);
            }
        }
        None
    }

    fn position<P: FnMut(Self::Item) -> bool>(&mut self, mut predicate: P) -> Option<usize> {
        if Self::INDEXED {
            let len = self.items_left();
            return self.any(predicate).then_some(len - 1 - self.items_left());
        }
        let mut position = 0;
        while let Some(item) = self.next_in_loop::<false>() {
            if predicate(item) {
                return Some(position);
            }
            position += 1;
        }
        None
    }

    fn rposition<P: FnMut(Self::Item) -> bool>(&mut self, predicate: P) -> Option<usize>
    where
        Self: DoubleEndedIterator,
    {
        let len = self.items_left();
        Some(len - 1 - self.rev().position(predicate)?)
    }

    fn any<P: FnMut(Self::Item) -> bool>(&mut self, mut predicate: P) -> bool {
        while let Some(item) = self.next_in_loop::<false>() {
            if predicate(item) {
                return true;
            }
        }
        false
    }

    fn all<P: FnMut(Self::Item) -> bool>(&mut self, mut predicate: P) -> bool {
        !self.any(|item| !predicate(item))
    }

    fn min_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(self, mut compare: F) -> Option<Self::Item> {
        self.reduce(|least, item| if compare(&least, &item).is_gt() { item } else { least })
    }

    fn max_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(self, mut compare: F) -> Option<Self::Item> {
        self.reduce(|greatest, item| if compare(&greatest, &item).is_gt() { greatest } else { item })
    }

    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        if <Self::Item as OrdTwin>::BUILT_IN { self.reduce(Ord::min) } else { self.min_by(Ord::cmp) }
    }

    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        if <Self::Item as OrdTwin>::BUILT_IN { self.reduce(Ord::max) } else { self.max_by(Ord::cmp) }
    }

    fn min_by_key<K: Ord, F: FnMut(&Self::Item) -> K>(self, mut key: F) -> Option<Self::Item> {
        Some(self.map(|item| (key(&item), item)).min_by(|a, b| Ord::cmp(&a.0, &b.0))?.1)
    }

    fn max_by_key<K: Ord, F: FnMut(&Self::Item) -> K>(self, mut key: F) -> Option<Self::Item> {
        Some(self.map(|item| (key(&item), item)).max_by(|a, b| Ord::cmp(&a.0, &b.0))?.1)
    }

    fn is_sorted(self) -> bool
    where
        Self::Item: PartialOrd,
    {
        let Some(mut last) = self.next() else { return true };
        self.all(|item| std::mem::replace(&mut last, item) <= item)
    }
}

#[standard]
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no `DoubleEndedIterator` in device code",
    note = "put #[device] on the impl"
)]
pub trait DoubleEndedIteratorTwin: DoubleEndedIterator + IteratorTwin {
    fn next_back(&mut self) -> Option<Self::Item>;

    /// The counterpart of `skip_items`.
    fn skip_last_items(&mut self, count: usize) {
        unreachable!()
    }

    fn nth_back(&mut self, count: usize) -> Option<Self::Item> {
        if Self::PURE {
            self.skip_last_items(count);
        } else {
            for _ in 0..count {
                self.next_back()?;
            }
        }
        self.next_back()
    }

    fn rfold<B, F: FnMut(B, Self::Item) -> B>(self, folded: B, function: F) -> B {
        self.rev().fold(folded, function)
    }

    fn rfind<P: FnMut(&Self::Item) -> bool>(&mut self, predicate: P) -> Option<Self::Item> {
        self.rev().find(predicate)
    }
}

#[standard]
pub trait ExactSizeIteratorTwin: IteratorTwin {
    fn len(&self) -> usize {
        self.items_left()
    }
}

impl<I: ExactSizeIterator + IteratorTwin> ExactSizeIteratorTwin for I {}

// The owner sees every step, so it is neither pure nor indexed.
#[standard]
impl<I: Iterator> Iterator for &mut I {
    const GENERATOR: bool = I::GENERATOR;

    fn next(&mut self) -> Option<I::Item> {
        (**self).next()
    }

    fn yield_items<const LAST: bool>(&mut self) {
        (**self).yield_items::<false>();
    }

    fn items_left(&self) -> usize {
        (**self).items_left()
    }

    fn nth(&mut self, count: usize) -> Option<I::Item> {
        (**self).nth(count)
    }
}

#[standard]
impl<I: DoubleEndedIterator> DoubleEndedIterator for &mut I {
    fn next_back(&mut self) -> Option<I::Item> {
        (**self).next_back()
    }

    fn nth_back(&mut self, count: usize) -> Option<I::Item> {
        (**self).nth_back(count)
    }
}
